"""Runs from_python.py, the object model as a Python program sees it."""

import unittest
from pathlib import Path

import support


class ObjectModelTest(unittest.TestCase):
    def test_from_python(self):
        result = support.interpreter(Path(__file__).with_name("from_python.py"))
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertRegex(result.stdout, r"[1-9]\d* passed, 0 failed")
