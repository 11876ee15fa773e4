"""The native warning filters."""

import unittest
import warnings

from support import krait_only, run_source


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

    def test_bad_category(self):
        self.assertRaisesRegex(TypeError, "must be a Warning subclass", warnings.warn, "x", int)

    @krait_only
    def test_without_the_module(self):
        result = run_source("import _warnings, sys; _warnings.warn('plain'); print('warnings' in sys.modules)", "-S")
        self.assertEqual((result.stdout, result.stderr), ("False\n", "<string>:1: UserWarning: plain\n"))
