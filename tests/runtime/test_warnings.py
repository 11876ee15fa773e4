"""The native warning filters."""

import gc
import unittest
import warnings

from support import interpreter, krait_only, run_source, scratch


class WarningTest(unittest.TestCase):
    def test_actions(self):
        for action, shown in {"ignore": 0, "always": 4, "default": 2, "module": 1, "once": 1}.items():
            with self.subTest(action), warnings.catch_warnings(record=True, action=action) as log:
                for _ in range(2):
                    warnings.warn("same")
                    warnings.warn("same")
                self.assertEqual(len(log), shown)

    def test_filter_by_message_and_category(self):
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", "dan.er", DeprecationWarning)
            warnings.warn("danger")
            self.assertRaises(DeprecationWarning, warnings.warn, DeprecationWarning("Danger here"))

    def test_stack_level(self):
        def caller():
            warnings.warn("up", stacklevel=2)

        with warnings.catch_warnings(record=True, action="always") as log:
            (lambda: caller())()
        self.assertEqual((log[0].filename, log[0].lineno), (__file__, caller.__code__.co_firstlineno + 4))

    def test_the_line_is_shown_in_its_declared_encoding(self):
        script = scratch(self) / "script.py"
        script.write_bytes(b"#!python\r\n# coding: cp1252\r\n'\x80' is 1\r\n")
        self.assertIn("\n  '\u20ac' is 1\n", interpreter("-S", "-Xutf8", script).stderr)

    def test_the_compiler_warns_of_a_generator_in_a_finally_block(self):
        with self.assertWarnsRegex(SyntaxWarning, "literal"):
            compile("def f():\n try: return\n finally: (x is 1 for x in ())", "<test>", "exec")

    @krait_only
    def test_a_warning_that_changes_its_class_keeps_its_category(self):
        def describe(warning):
            warning.__class__ = type("Later", (Warning,), {})
            gc.collect()
            return "text"

        with warnings.catch_warnings(record=True, action="always") as log:
            warnings.warn_explicit(type("First", (Warning,), {"__str__": describe})(), None, "file", 1)
        self.assertEqual(log[0].category.__name__, "First")

    def test_bad_category(self):
        self.assertRaisesRegex(TypeError, "must be a Warning subclass", warnings.warn, "x", int)

    @krait_only
    def test_without_the_module(self):
        result = run_source("import _warnings, sys; _warnings.warn('plain'); print('warnings' in sys.modules)", "-S")
        self.assertEqual((result.stdout, result.stderr), ("False\n", "<string>:1: UserWarning: plain\n"))
