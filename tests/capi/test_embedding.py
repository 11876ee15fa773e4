"""Programs that link libkrait, built with the flags that krait-config and pkg-config give."""

import os
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

import support

HERE = Path(__file__).parent


class StaticTest(unittest.TestCase):
    folder = Path(sys.base_prefix, "optimised")

    def setUp(self):
        if not any(self.folder.glob("libkrait.*")):
            self.skipTest(f"needs the library in {self.folder}")

    def build(self, source, *flag_command):
        flags = subprocess.check_output(flag_command, env=os.environ | {"PKG_CONFIG_PATH": str(self.folder)}, text=True)
        program = support.scratch(self) / "program"
        subprocess.run(["cc", source, *shlex.split(flags), "-o", program], check=True)
        return program

    def test_example(self):
        program = self.build(HERE / "../../examples/embed.c", "pkg-config", "--cflags", "--libs", "krait")
        self.assertEqual(support.output_of("é", executable=program), '[42, "\\u00e9"]\n')

    def test_plain_start_and_a_foreign_thread(self):
        program = self.build(HERE / "host.c", self.folder / "krait-config", "--cflags", "--ldflags", "--embed")
        function = "lambda n: sum(i * i for i in range(n)) + __debug__ + 7**99 // 7**98"
        self.assertEqual(support.output_of(function, executable=program), "333328333350007\n")
        self.assertIn("SyntaxError", support.interpreter("(", executable=program).stderr)
        if support.REFERENCE.is_dir():
            function = "lambda n: int(__import__('numpy').arange(n).sum())"
            self.assertEqual(support.output_of(function, executable=program, env=support.WITH_PACKAGES), "4999950000\n")


class SharedTest(StaticTest):
    folder = Path(sys.base_prefix, "shared")
