"""The C API for str and bytes, through text_probe.c."""

import unittest
from pathlib import Path

import support


class TextProbe(unittest.TestCase):
    def setUp(self):
        self.probe = support.load_extension(Path(__file__).with_name("text_probe.c"))

    def test_formats(self):
        expected = ("-0042|ff  |1099511627776|\u0101|%", "ab|   [1|list|spare", b"text -1 \xff")
        self.assertEqual(self.probe.formats([1, 2]), expected)

    def test_writers_grow_and_widen(self):
        for text in ("", "\xe9", "\u0101", "\U0001f600"):
            self.assertEqual(self.probe.write_both_ways(text), ("ab" * 300 + text,) * 2)

    def test_filling_and_shrinking(self):
        self.assertEqual(self.probe.fill_and_shrink(), ("\u0101x\u0101", b"yy", "\u0101x\u0101"))
