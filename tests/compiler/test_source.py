"""Source files as people save them, and the tokens in them."""

import io
import token
import tokenize
import unittest
import warnings

from support import interpreter, krait_only, scratch


def value_of(source):
    namespace = {}
    exec(source, namespace)
    return namespace["x"]


class Encodings(unittest.TestCase):
    def test_every_way_of_saving_gives_the_same_program(self):
        text = 'if 1:\n\tx = """é\nz"""'
        for source in (
            text.encode(),
            text.encode("utf-8-sig"),
            text.replace("\n", "\r\n").encode(),
            text.replace("\n", "\r").encode(),
            b"# -*- coding: latin-1 -*-\n" + text.encode("latin-1"),
            b"#!/bin/sh\r\n# vim: fileencoding=cp1252\r\n" + text.encode("cp1252"),
            b"# coding: utf-8-unix\n" + text.encode(),
            bytearray(text.encode()),
            memoryview(text.encode()),
        ):
            with self.subTest(source=source):
                self.assertEqual(value_of(source), "é\nz")

    def test_a_declaration_counts_only_in_bytes_and_before_code(self):
        self.assertEqual(value_of("# coding: latin-1\nx = 'é'"), "é")
        self.assertEqual(value_of("y = 1\n# coding: latin-1\nx = 'é'".encode()), "é")

    def test_damage_is_a_syntax_error(self):
        for source, message in (
            (b"\n\nx = '\xff'", r"Non-UTF-8 code starting with '\\xff' on line 3"),
            (b"# coding: klingon\n", "unknown encoding: klingon"),
            (b"\xef\xbb\xbf# coding: latin-1\n", "encoding problem: iso-8859-1 with BOM"),
            (b"x = 1\0", "cannot contain null bytes"),
        ):
            with self.subTest(source=source), self.assertRaisesRegex(SyntaxError, message):
                compile(source, "f", "exec")

    @krait_only
    def test_a_damaged_script_is_named_with_its_line(self):
        script = scratch(self) / "damaged.py"
        script.write_bytes(b"x = 1\ny = '\xfe'\n")
        error = interpreter(script).stderr
        self.assertIn(f'File "{script}", line 2', error)
        self.assertIn("SyntaxError: Non-UTF-8 code", error)


class Literals(unittest.TestCase):
    def test_numbers(self):
        self.assertEqual(
            eval("0xFf_0, 0o17, 0b1_01, 00, 1_000, 1e3, .5, 5., 1E-2j"), (4080, 15, 5, 0, 1000, 1e3, 0.5, 5.0, 0.01j)
        )
        self.assertEqual(eval("9" * 18 + "," + "9" * 19), (10**18 - 1, 10**19 - 1))

    def test_strings(self):
        self.assertEqual(eval(r"'é\n' r'\n' '\N{DIGIT ONE}\101\x42'"), "é\n\\n1AB")
        self.assertEqual(eval("b'a\\\nb' RB'\\x'"), b"ab\\x")

    def test_names_are_normalised(self):
        self.assertEqual(value_of("\N{MATHEMATICAL BOLD SMALL X} = 3"), 3)

    def test_replacement_fields(self):
        x, width = "é", 4
        self.assertEqual(eval("f'{{{x!a:>{width + 3}}}}'", {"x": x, "width": width}), "{ '\\xe9'}")
        self.assertEqual(eval("f'{ x = }{f'{x}'}'", {"x": x}), " x = 'é'é")
        self.assertEqual(eval("f'''{1 + # one\n2=}'''"), "1 + \n2=3")

    def test_an_unknown_escape_warns_on_its_own_line(self):
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.assertEqual(eval("'''\n\\\\d\n\\d'''"), "\n\\d\n\\d")
        self.assertEqual([(warning.category, warning.lineno) for warning in caught], [(SyntaxWarning, 3)])


class Tokenize(unittest.TestCase):
    def tokens(self, text):
        return list(tokenize.generate_tokens(io.StringIO(text, newline="").readline))

    def test_positions_count_characters(self):
        found = [(token.tok_name[t.type], t.string, t.start, t.end) for t in self.tokens("é = f'{é}' # é")]
        self.assertEqual(
            found,
            [
                ("NAME", "é", (1, 0), (1, 1)),
                ("OP", "=", (1, 2), (1, 3)),
                ("FSTRING_START", "f'", (1, 4), (1, 6)),
                ("OP", "{", (1, 6), (1, 7)),
                ("NAME", "é", (1, 7), (1, 8)),
                ("OP", "}", (1, 8), (1, 9)),
                ("FSTRING_END", "'", (1, 9), (1, 10)),
                ("COMMENT", "# é", (1, 11), (1, 14)),
                ("NEWLINE", "", (1, 14), (1, 15)),
                ("ENDMARKER", "", (2, 0), (2, 0)),
            ],
        )

    def test_round_trip(self):
        text = "def f(a,\r\n      b):\r\n    '''x\r\n    y'''\r\n\r\n    return a # c\r\n"
        self.assertEqual(tokenize.untokenize(self.tokens(text)), text)

    def test_no_line_is_read_ahead(self):
        lines = iter(["a\n", "b\n"])
        tokens = tokenize.generate_tokens(lines.__next__)
        self.assertEqual([next(tokens).string, next(tokens).string], ["a", "\n"])
        self.assertEqual(list(lines), ["b\n"])

    def test_a_lone_carriage_return_is_kept(self):
        tokens = tokenize.generate_tokens(iter(["a\r", "b"]).__next__)
        self.assertEqual([token.string for token in tokens], ["a", "\r", "b", "", ""])

    def test_an_open_bracket_is_a_token_error(self):
        with self.assertRaisesRegex(tokenize.TokenError, "EOF in multi-line statement"):
            self.tokens("(1,\n")
