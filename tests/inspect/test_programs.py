"""A program sees the same under `trace` and `profile` as it does alone."""

import py_compile
import zipapp

from commands import CommandCase, command, needs_x86
from support import output_of, scratch

SOURCE = """\
import sys
print([sys.argv, sys.path[:2], sys._getframe().f_code.co_filename, __builtins__, type(__loader__), __package__,
       __spec__ and __spec__.name, globals().get("__file__"), sorted(globals())])
"""


@needs_x86
class Programs(CommandCase):
    def setUp(self):
        self.folder = scratch(self, work=SOURCE)
        (self.folder / "app").mkdir()
        (self.folder / "empty").mkdir()
        (self.folder / "app/__main__.py").write_text(SOURCE)

    def test_each_kind(self):
        zipapp.create_archive(self.folder / "app", self.folder / "app.pyz")
        py_compile.compile(self.folder / "work.py", self.folder / "bytes.pyc")
        for program in "work.py", "bytes.pyc", "app", "app.pyz", ["-m", "work"], ["-m", "app"], ["-c", SOURCE]:
            arguments = [*([program] if isinstance(program, str) else program), "one", "-x"]
            alone = output_of(*arguments, cwd=self.folder).strip()
            for tool in "trace", "profile":
                with self.subTest(tool=tool, program=program):
                    self.assertEqual(command(tool, *arguments, cwd=self.folder).splitlines()[0], alone)

    def test_bad_input(self):
        for message, *arguments in [
            ("no module named 'nothing'", "-m", "nothing"),
            ("no module named 'empty.__main__'", "-m", "empty"),
            ("'sys' has no Python code", "-m", "sys"),
            ("'empty' has no __main__.py", "empty"),
        ]:
            self.assertRefused(message, "profile", *arguments, cwd=self.folder)
