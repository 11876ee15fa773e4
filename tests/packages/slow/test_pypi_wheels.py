"""A virtual environment into which plain pip puts the newest wheels from PyPI, and projects built from source."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))

import comparing  # noqa: E402
import support  # noqa: E402

WHEELS = """
    aiohttp aiosqlite cffi coverage cryptography distributed fastapi gmpy2 greenlet ipykernel lxml matplotlib msgpack
    mypy nbclient numpy orjson pandas pillow polars psycopg2-binary pyarrow pydantic pyyaml pyzmq scikit-learn scipy
    sqlalchemy uvicorn uvloop
""".split()


@contextlib.contextmanager
def postgres(tools):
    """Run a server that listens only on a socket in the folder that this gives. It refuses to run as root."""
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.getuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            command = [tools / tool, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, stdout=subprocess.DEVNULL, check=True)

        run("initdb", "--username=tester", "--auth=trust", "--encoding=utf8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-c listen_addresses= -p 5432 -k {folder}")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@support.needs_reference
class WheelTest(comparing.JobTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        venv = cls.folder / "venv"
        cls.executable = venv / "bin/python"
        cls.env = {
            "PYTHONPATH": str(venv / "lib/python3.14/site-packages"),
            "PYTHONPYCACHEPREFIX": str(cls.folder / "pycache"),
            "IPYTHONDIR": str(cls.folder / "ipython"),
        }
        support.output_of("-m", "venv", venv)
        cls.pip_install("--only-binary=:all:", *WHEELS)

    @classmethod
    def pip_install(cls, *arguments):
        command = [cls.executable, "-m", "pip", "install", "--quiet", "--no-compile", *arguments]
        subprocess.run(command, env=support.environment(), check=True)

    def test_own_builds(self):
        self.pip_install(*shutil.copytree(HERE / "projects", self.folder / "projects").iterdir())
        self.compare(HERE / "jobs/with_own_builds.py")

    def test_psycopg2(self):
        program = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if not program:
            raise unittest.SkipTest("needs PostgreSQL's initdb")
        with postgres(Path(program).resolve().parent) as folder:
            self.compare(HERE / "jobs/with_psycopg2.py", folder)

    def test_every_extension_finds_its_symbols(self):
        def symbols(option, *files):
            return set(subprocess.check_output(["nm", "-D", "-j", option, *files], text=True).split())

        wanted = symbols("--undefined-only", *Path(self.env["PYTHONPATH"]).rglob("*.so"))
        offered = symbols("--defined-only", support.REFERENCE / "bin/python")
        missing = {name for name in wanted & offered if "Py" in name[:3]} - symbols("--defined-only", sys.executable)
        self.assertEqual(missing, set())


for job in [*HERE.glob("jobs/with_*.py"), *HERE.parent.glob("jobs/with_*.py")]:
    if not hasattr(WheelTest, name := job.stem.replace("with", "test", 1)):
        setattr(WheelTest, name, lambda self, job=job: self.compare(job))
