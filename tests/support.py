"""What tests share: child interpreters, scratch folders and C extensions. tests/run.py puts this on the path."""

import functools
import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import unittest
from pathlib import Path

IS_KRAIT = hasattr(sys.implementation, "_krait")
krait_only = unittest.skipUnless(IS_KRAIT, "particular to Krait")
needs_jit = unittest.skipUnless(sys._jit.is_available(), "built without the JIT")

# An installation of CPython 3.14 with suites/packages.txt in it, which scripts/install-reference makes.
REFERENCE = Path(os.environ.get("KRAIT_REFERENCE") or Path(sys.base_prefix, "reference"))
needs_reference = unittest.skipUnless(REFERENCE.is_dir(), "needs the reference installation: make reference")

# The environment in which a child can import those packages. Their bytecode is kept between runs, apart from them.
WITH_PACKAGES = {
    "PYTHONPATH": str(REFERENCE / "lib/python3.14/site-packages"),
    "PYTHONPYCACHEPREFIX": str(Path(__file__).resolve().parent.parent / "build/pycache"),
}


def environment(env=None):
    """Return this process's environment with no PYTHON* variables but those in `env`."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | (env or {})


def interpreter(*arguments, stdin="", env=None, cwd=None, executable=sys.executable):
    """Run this interpreter in environment(env), and return the finished process."""
    return subprocess.run(
        [executable, *arguments],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env=environment(env),
        cwd=cwd,
        timeout=120,
        check=False,
    )


def run_source(source, *options, **settings):
    return interpreter(*options, "-c", textwrap.dedent(source), **settings)


def output_of(*arguments, **settings):
    """Run interpreter(), and return what it printed. Fail with all that it wrote unless it succeeds."""
    result = interpreter(*arguments, **settings)
    assert result.returncode == 0, f"exit status {result.returncode}\n{result.stdout}{result.stderr}"
    return result.stdout


def scratch(case, **files):
    """Return a folder that lasts for the test, holding NAME.py for each keyword."""
    folder = Path(case.enterContext(tempfile.TemporaryDirectory())).resolve()
    for name, source in files.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(source))
    return folder


def make_certificate(folder):
    """Write a self-signed certificate for localhost and its key into `folder`, and return their paths."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        " -addext subjectAltName=DNS:localhost -keyout key -out certificate"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return Path(folder, "certificate"), Path(folder, "key")


@functools.cache
def _build_folder():
    return tempfile.TemporaryDirectory()


@functools.cache
def build_extension(source, include=None):
    """Compile a C file, by default against this interpreter's headers, and return the folder that holds the result."""
    folder = Path(tempfile.mkdtemp(dir=_build_folder().name))
    include = include or sysconfig.get_path("include")
    target = folder / f"{Path(source).stem}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", f"-I{include}", source, "-o", target], check=True)
    return folder


@functools.cache
def load_extension(source):
    name = Path(source).stem
    spec = importlib.util.spec_from_file_location(name, build_extension(source) / f"{name}.so")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
