"""sys, and the identity that installers read."""

import contextlib
import io
import platform
import sys
import sysconfig
import unittest

import support


class SysTest(unittest.TestCase):
    def test_identity(self):
        self.assertEqual((sys.implementation.name, sys.version_info[:2], sys.abiflags), ("cpython", (3, 14), ""))
        self.assertEqual(platform.python_version(), "3.14.7")
        self.assertEqual(sysconfig.get_config_var("EXT_SUFFIX"), ".cpython-314-x86_64-linux-gnu.so")
        self.assertRaises(TypeError, type(sys.flags))

    @support.krait_only
    def test_own_name(self):
        self.assertEqual(platform.python_build()[0], f"Krait {sys.implementation._krait}")
        self.assertEqual(sys.implementation.cache_tag, "krait-314")

    def test_exception_being_handled(self):
        try:
            raise KeyError
        except KeyError as error:
            self.assertEqual(sys.exc_info(), (KeyError, error, error.__traceback__))
        self.assertIsNone(sys.exception())

    def test_frames(self):
        self.assertIs((lambda: sys._getframe(1))(), sys._getframe())
        self.assertEqual(sys._getframemodulename(), __name__)
        self.assertRaises(ValueError, sys._getframe, 10_000)

    def test_recursion_limit(self):
        def depth(n):
            return n and depth(n - 1) + 1

        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        self.assertRaises(RecursionError, sys.setrecursionlimit, 1)
        self.assertRaises(RecursionError, depth, 5000)
        sys.setrecursionlimit(6000)
        self.assertEqual(depth(5000), 5000)

    def test_display_hook_escapes(self):
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)) as stream:
            sys.displayhook("é")
        self.assertEqual(stream.buffer.getvalue(), b"'\\xe9'\n")

    def test_size(self):
        class Sized:
            def __sizeof__(self):
                return "big"

        self.assertEqual(sys.getsizeof(bytes(100)) - sys.getsizeof(b""), 100)
        self.assertEqual(sys.getsizeof(Sized(), -1), -1)
