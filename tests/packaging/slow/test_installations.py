"""Krait as users get it: from a clone of the last commit, a tarball and a .deb, each used once the clone is gone.

KRAIT_FLAVOUR=release installs the release build, which takes much longer to make. numpy comes from PyPI.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import support

ROOT = Path(__file__).resolve().parents[3]
PACKAGES = "lib/krait/lib/python3.14/site-packages"
LEFT_EARLIER = "pip-99.0.dist-info", "pip/newer", "kept"
SCRIPT = """
    import bz2, ctypes, curses, decimal, hashlib, lzma, pyexpat, readline, sqlite3, ssl, sys, uuid, zlib
    import _decimal, _zstd
    print(sys.prefix, bool(sys.implementation._krait), decimal.Decimal(1) / 8, 7**99 // 7**98)
"""


def run(*command, **settings):
    result = subprocess.run(command, capture_output=True, text=True, env=support.environment(), check=False, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def setUpModule():
    global PLACE, DEB
    PLACE = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory())).resolve()
    clone = PLACE / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    make = "make", "-C", clone, f"FLAVOUR={os.environ.get('KRAIT_FLAVOUR', 'optimised')}"
    (PLACE / "made here").mkdir()
    (PLACE / "made here/share").mkdir(0o700)
    for name in LEFT_EARLIER:
        (PLACE / "made here" / PACKAGES / name).mkdir(parents=True)
    run(*make, "install", "package", f"PREFIX={PLACE}/made here")

    (tarball,) = clone.glob("build/package/*.tar.gz")
    run("tar", "-xf", tarball, cwd=PLACE)
    (PLACE / tarball.name.removesuffix(".tar.gz")).rename(PLACE / "moved here")

    (deb,) = clone.glob("build/package/*.deb")
    DEB = deb.rename(PLACE / deb.name)
    # A scratch root that knows the system's packages, so that dpkg checks the dependencies.
    database = PLACE / "root/var/lib/dpkg"
    (database / "info").mkdir(parents=True)
    for name in "status", "info/format":
        shutil.copy(f"/var/lib/dpkg/{name}", database / name)
    run("dpkg", f"--root={PLACE}/root", "--force-not-root", "--force-bad-path", "--log=/dev/null", "--install", DEB)
    shutil.rmtree(clone)


class Installation:
    def setUp(self):
        self.prefix = PLACE / self.folder
        self.krait = self.prefix / "bin/krait"
        self.work = support.scratch(self, script=SCRIPT)

    def test_a_script(self):
        self.assertEqual(run(self.krait, self.work / "script.py"), f"{self.prefix}/lib/krait True 0.125 7\n")

    def test_numpy_in_a_virtual_environment(self):
        run(self.krait, "-m", "venv", self.work / "venv")
        run(self.work / "venv/bin/pip", "install", "--no-compile", "numpy")
        source = "import numpy as np; print(np.linalg.solve([[2, 0], [0, 4]], [2, 8]))"
        self.assertEqual(run(self.work / "venv/bin/python", "-c", source), "[1. 2.]\n")

    def test_the_library_and_pip_need_no_compiling(self):
        result = support.interpreter("-B", "-v", "-m", "pip", "--version", executable=self.krait)
        loaded = [line for line in result.stderr.splitlines() if line.startswith("# code object from")]
        self.assertGreater(len(loaded), 50)
        self.assertEqual([line for line in loaded if ".pyc" not in line], [])
        self.assertIn(f"from {self.prefix}/lib/krait/", result.stdout)

    def test_no_name_of_cpython_is_taken(self):
        names = {str(path.relative_to(self.prefix)) for path in self.prefix.glob("*/*")}
        expected = {"bin/krait", "bin/krait-config", "lib/krait", "lib/pkgconfig", "share/doc", "share/man"}
        self.assertEqual(names, expected)

    def test_embedding(self):
        for flags in "bin/krait-config --cflags --ldflags --embed", "pkg-config --cflags --libs krait":
            script = f'export PKG_CONFIG_PATH="$PWD/lib/pkgconfig"; eval cc $0 $({flags}) -o $1'
            run("sh", "-c", script, "share/doc/krait/examples/embed.c", self.work / "embed", cwd=self.prefix)
            self.assertEqual(run(self.work / "embed"), "[42]\n")


class MadeTest(Installation, unittest.TestCase):
    folder = "made here"

    def test_a_private_folder_stays_private(self):
        self.assertEqual((self.prefix / "share").stat().st_mode & 0o777, 0o700)

    def test_only_pip_is_replaced(self):
        left = [name for name in LEFT_EARLIER if (self.prefix / PACKAGES / name).exists()]
        self.assertEqual(left, ["kept"])


class TarballTest(Installation, unittest.TestCase):
    folder = "moved here"

    def test_relinking_as_the_copyright_file_says(self):
        notice = (self.prefix / "share/doc/krait/copyright").read_text()
        command = notice[notice.index("cc -no-pie") :].partition("\n\n")[0]
        command = command.replace("/path/to/your/", "-l:").replace("bin/krait", "bin/relinked")
        run("sh", "-c", command, cwd=self.prefix / "lib/krait")
        self.assertEqual(run(self.prefix / "lib/krait/bin/relinked", "-c", "print(7**99 // 7**98)"), "7\n")


class DebTest(Installation, unittest.TestCase):
    folder = "root/usr"

    def test_it_depends_on_what_modules_load(self):
        depends = run("dpkg-deb", "--field", DEB, "Depends")
        for name in "b2 bz2 c6 expat ffi lzma ncursesw nettle sqlite3 ssl uuid zlib zstd".split():
            self.assertIn(name, depends)
        self.assertNotIn("python", depends)
