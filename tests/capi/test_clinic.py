"""The calls that Argument Clinic generates, through clinic.c."""

import unittest
from pathlib import Path

import support

clinic = support.load_extension(Path(__file__).with_name("clinic.c"))


class ClinicTest(unittest.TestCase):
    def test_each_function_has_its_own_parameters(self):
        for _ in range(2):
            self.assertEqual(clinic.one(a=1), (1,))
            self.assertEqual(clinic.three(1, c=3, b=2), (1, 2, 3))
        self.assertRaisesRegex(TypeError, r"three\(\) missing required argument 'c' \(pos 3\)", clinic.three, 1, b=2)

    def test_counts(self):
        self.assertTrue(clinic.check_count("f", 2))
        self.assertRaisesRegex(TypeError, "^f expected at most 2 arguments, got 3$", clinic.check_count, "f", 3)
        message = "^unpacked tuple should have at least 1 element, but has 0$"
        self.assertRaisesRegex(TypeError, message, clinic.check_count, None, 0)

    def test_modules_that_load_at_once_get_their_own_full_names(self):
        source = f"""
            from concurrent.futures import ThreadPoolExecutor
            from importlib.util import module_from_spec, spec_from_file_location
            specs = [spec_from_file_location(package + ".clinic", {clinic.__file__!r}) for package in "ab"]
            print([module.__name__ for module in ThreadPoolExecutor().map(module_from_spec, specs)])
        """
        self.assertEqual(support.run_source(source).stdout, "['a.clinic', 'b.clinic']\n")
