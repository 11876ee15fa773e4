"""A virtual environment, and what pip installs into it."""

import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import support

WHEEL = {
    "greeter.py": "import sys\ndef main():\n    print('hello', sys.argv[1], 'from', sys.prefix)\n    return 3\n",
    "greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
    "greeter-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greeter-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreet = greeter:main\n",
    "greeter-1.0.dist-info/RECORD": "",
}


def make_wheel(folder):
    wheel = folder / "greeter-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    return wheel


class PipTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.venv = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "an environment").resolve()
        support.output_of("-m", "venv", cls.venv)

    def pip(self, *arguments, env=None):
        options = "--isolated", "--disable-pip-version-check", "--no-cache-dir"
        return support.output_of(*options, *arguments, executable=self.venv / "bin/pip", env=env)

    def test_a_wheel_is_installed_run_and_removed(self):
        wheel = make_wheel(support.scratch(self))
        self.assertIn("Successfully installed greeter-1.0", self.pip("install", "--no-index", wheel))
        result = support.interpreter("world", executable=self.venv / "bin/greet")
        self.assertEqual((result.returncode, result.stdout), (3, f"hello world from {self.venv}\n"))
        self.assertIn("No module named 'greeter'", support.run_source("import greeter").stderr)
        self.pip("uninstall", "-y", "greeter")
        self.assertEqual(list(self.venv.rglob("greet*")), [])

    def test_activation(self):
        script = ". bin/activate && python -c 'import sys; print(sys.prefix)'"
        output = subprocess.check_output(["bash", "-c", script], cwd=self.venv, env=support.environment(), text=True)
        self.assertEqual(output, f"{self.venv}\n")


@support.needs_reference
class UvTest(unittest.TestCase):
    def test_an_environment_is_made_for_the_command_on_the_path(self):
        folder = support.scratch(self)
        name = "krait" if support.IS_KRAIT else "python3.14"
        (folder / name).symlink_to(sys.executable)

        def uv(*arguments):
            settings = {"executable": support.REFERENCE / "bin/uv", "cwd": folder, "env": {"PATH": str(folder)}}
            support.output_of("--offline", "--no-cache", "--no-config", *arguments, **settings)

        uv("venv", "--python", name)
        uv("pip", "install", "--python", ".venv", "--no-index", make_wheel(folder))
        result = support.interpreter("world", executable=folder / ".venv/bin/greet")
        self.assertEqual(result.stdout, f"hello world from {folder}/.venv\n")
        version = support.output_of("-c", "import sys; print(sys.version)", executable=folder / ".venv/bin/python")
        self.assertEqual(version, f"{sys.version}\n")
