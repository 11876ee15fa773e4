"""faulthandler: what is written when the process crashes."""

import signal
import unittest
from pathlib import Path

import support


class CrashTest(unittest.TestCase):
    def test_both_stacks_and_the_extensions(self):
        folder = support.build_extension(Path(__file__).parent.parent / "capi/gauge.c")
        source = "import faulthandler, gauge, math\ndef doomed(): faulthandler._sigabrt()\ndoomed()"
        result = support.run_source(source, "-Xfaulthandler", cwd=folder)
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertRegex(result.stderr, r"\AFatal Python error: Aborted\n\n.*\n.* line 2 in doomed\n")
        self.assertRegex(result.stderr, r"C stack trace.*\n  Binary file ")
        self.assertEndsWith(result.stderr, "\n\nExtension modules: gauge (total: 1)\n")

    def test_the_c_stack_can_be_left_out(self):
        result = support.run_source("import faulthandler; faulthandler.enable(c_stack=False); faulthandler._sigabrt()")
        self.assertEndsWith(result.stderr, 'File "<string>", line 1 in <module>\n')
