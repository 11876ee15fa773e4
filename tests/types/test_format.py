"""Format specifications, str.format and the % operator."""

import unittest


class Specifications(unittest.TestCase):
    def test_values(self):
        for value, spec, expected in (
            (1234567, "012,", "0,001,234,567"),
            (-255, "#_b", "-0b1111_1111"),
            (255, "*=+#8X", "+0X***FF"),
            (10**22, "_d", "10_000_000_000_000_000_000_000"),
            (0x101, "^3c", " \u0101 "),
            (True, ">2", " 1"),
            (1234.56789, ",.5_f", "1,234.567_89"),
            (-0.001, "z.1f", "0.0"),
            (0.256, ".1%", "25.6%"),
            (1e16, "", "1e+16"),
            (12.0, ".3", "12.0"),
            (float("-inf"), "06", "-00inf"),
            (1.5 - 2j, ">10.1f", "  1.5-2.0j"),
            (2j, "+", "+2j"),
            ("harbour", "\u0101^6.3", "\u0101har\u0101\u0101"),
        ):
            with self.subTest(value=value, spec=spec):
                self.assertEqual(format(value, spec), expected)

    def test_refusals(self):
        for value, spec, message in (
            (1, ".2d", "Precision not allowed"),
            (1, ",x", "Cannot specify ',' with 'x'"),
            (1.0, "d", "Unknown format code 'd' for object of type 'float'"),
            ("a", "+", "Sign not allowed"),
            (1, "5 5", "Invalid format specifier '5 5'"),
            (1, "9" * 30, "Too many decimal digits"),
        ):
            with self.subTest(spec=spec):
                self.assertRaisesRegex(ValueError, message, format, value, spec)


class Safe(str):
    def __str__(self):
        return self


class Templates(unittest.TestCase):
    def test_a_result_of_one_piece_keeps_its_class(self):
        text = Safe("ab")
        for template in ("{}", "{0!s}", "{1}{0}", "{0:{1}}"):
            self.assertIs(template.format(text, ""), text)
        self.assertIs(text.format(), text)
        for template, expected in (("{}c", "abc"), ("c{}", "cab"), (Safe("{{"), "{"), (Safe(""), "")):
            result = template.format(text)
            self.assertEqual((type(result), result), (str, expected))

    def test_many_keywords(self):
        values = {f"k{n}": n for n in range(100)}
        template = "".join(f"{{{name}}}," for name in values)
        self.assertEqual((template + "{0}").format("end", **values), "".join(f"{n}," for n in range(100)) + "end")
        self.assertRaisesRegex(KeyError, "other", (template + "{other}").format, **values)

    def test_fields(self):
        template = "{{{0.imag}}} {rows[1][k]!r:>{width}}"
        self.assertEqual(template.format(2j, rows=[0, {"k": "v"}], width=5), "{2.0}   'v'")

    def test_refusals(self):
        for template in ("{", "}", "{0", "{}{0}", "{0!x}", "{0.}", "{0:{0:{0}}}"):
            with self.subTest(template=template):
                self.assertRaises(ValueError, template.format, 1)


class Percent(unittest.TestCase):
    def test_str_and_bytes(self):
        template, values = "%5.3d|%-#6x|%+08.2f|%*c|%a|%%", (7, 255, 3.14159, 3, 65, "\xe9")
        expected = "  007|0xff  |+0003.14|  A|'\\xe9'|%"
        self.assertEqual(template % values, expected)
        self.assertEqual(template.encode() % values, expected.encode())

    def test_a_result_of_one_piece_keeps_its_class(self):
        text = Safe("ab")
        for template, values in (("%s", text), ("%2.2s", (text,)), ("%(a)s", {"a": text}), (text, ())):
            self.assertIs(template % values, text)
        for template, expected in (("%sc", "abc"), ("c%s", "cab"), ("%3s", " ab"), ("%.1s", "a")):
            result = template % text
            self.assertEqual((type(result), result), (str, expected))

    def test_keys(self):
        template = bytearray(b"%(a(b))s")
        self.assertEqual(template % {b"a(b)": memoryview(b"x")}, b"x")

    def test_counts_must_agree(self):
        self.assertRaisesRegex(TypeError, "not enough", "%s %s".__mod__, (1,))
        self.assertRaisesRegex(TypeError, "not all", "%s".__mod__, (1, 2))
