"""The built-in codecs, the CJK ones, error handlers and the Unicode database."""

import codecs
import unicodedata
import unittest

import support

SAMPLE = "plain text of some length, \xe9\u0101\u20ac\U0001f600 and more plain text"


def decode_bytewise(data, encoding):
    decoder = codecs.getincrementaldecoder(encoding)()
    return "".join(decoder.decode(bytes([byte])) for byte in data) + decoder.decode(b"", True)


SHARED_MEMORY = """
import mmap, os, time
size = 1 << 16
shared = mmap.mmap(-1, size)
texts = b"\\xc3\\xa9" * (size // 2), b"\\xc3\\xa9" + b"a" * (size - 2)
if not (writer := os.fork()):
    for text in texts * 200:
        shared[:] = text
        time.sleep(0.0002)
    os._exit(0)
longest = 0
while not os.waitpid(writer, os.WNOHANG)[0]:
    longest = max(longest, len(str(shared, "utf-8", "ignore")))
print(longest <= size)
"""


class Unicode(unittest.TestCase):
    def test_decoding_memory_that_another_process_writes(self):
        self.assertEqual(support.output_of("-c", SHARED_MEMORY).strip(), "True")

    def test_long_texts_agree_with_their_characters(self):
        for odd in "", "\xe9", "\u6d77", "\U0001f40d", "\ud800":
            for place in 0, 15, 255, 256, 600:
                text = "a" * place + odd + "b\\" * 150 + odd
                for codec in "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "latin-1", "unicode_escape":
                    data = text.encode(codec, "replace")
                    self.assertEqual(data, b"".join(character.encode(codec, "replace") for character in text))
                    self.assertEqual(data.decode(codec), text.replace(odd, odd.encode(codec, "replace").decode(codec)))
        self.assertEqual("港のa港".encode("iso2022_jp"), b"\x1b$B9A$N\x1b(Ba\x1b$B9A\x1b(B")

    def test_known_bytes(self):
        for encoding, expected in (
            ("utf-8", b"a\xc3\xa9\xf0\x9f\x98\x80"),
            ("utf-16-be", b"\0a\0\xe9\xd8\x3d\xde\0"),
            ("utf-32-le", b"a\0\0\0\xe9\0\0\0\0\xf6\1\0"),
            ("utf-7", b"a+AOnYPd4A-"),
            ("unicode_escape", b"a\\xe9\\U0001f600"),
        ):
            with self.subTest(encoding):
                self.assertEqual("a\xe9\U0001f600".encode(encoding), expected)
                for end in range(len(SAMPLE)):
                    self.assertEqual(SAMPLE[:end].encode(encoding).decode(encoding), SAMPLE[:end])
                self.assertEqual(decode_bytewise(SAMPLE.encode(encoding), encoding), SAMPLE)

    def test_bad_utf8(self):
        for data, span, reason in (
            (b"a\xc0\x80", (1, 2), "invalid start byte"),
            (b"\xe2\x82x", (0, 2), "invalid continuation byte"),
            (b"\xed\xa0\x80", (0, 1), "invalid continuation byte"),
            (b"x" * 20 + b"\xf0\x9f\x98", (20, 23), "unexpected end of data"),
        ):
            with self.assertRaises(UnicodeDecodeError) as caught:
                data.decode()
            self.assertEqual(((caught.exception.start, caught.exception.end), caught.exception.reason), (span, reason))


class Handlers(unittest.TestCase):
    def test_encoding(self):
        for errors, expected in (
            ("ignore", b"a"),
            ("replace", b"a?"),
            ("backslashreplace", b"a\\u0101"),
            ("xmlcharrefreplace", b"a&#257;"),
            ("namereplace", b"a\\N{LATIN SMALL LETTER A WITH MACRON}"),
        ):
            for encoding in ("ascii", "cp1252", "shift_jis"):
                self.assertEqual("a\u0101".encode(encoding, errors), expected)

    def test_decoding(self):
        data = b"a\xffb\xe6\xb5c\xe6" * 200
        self.assertEqual(data.decode("ascii", "replace"), "a\ufffdb\ufffd\ufffdc\ufffd" * 200)
        self.assertEqual(data.decode("utf-8", "replace"), "a\ufffdb\ufffdc\ufffd" * 200)
        self.assertEqual(data.decode("ascii", "surrogateescape"), "a\udcffb\udce6\udcb5c\udce6" * 200)

    def test_surrogates(self):
        data = bytes(range(256))
        self.assertEqual(data.decode("utf-8", "surrogateescape").encode("utf-8", "surrogateescape"), data)
        self.assertEqual("\ud800".encode("utf-16-be", "surrogatepass"), b"\xd8\0")
        self.assertRaises(UnicodeEncodeError, "\ud800".encode)

    def test_a_handler_may_replace_the_input_and_move_anywhere(self):
        def restart(error):
            error.object = b"fresh"
            return "|", -3

        codecs.register_error("tests.restart", restart)
        self.assertEqual(b"ab\xff".decode("ascii", "tests.restart"), "ab|esh")
        codecs.register_error("tests.beyond", lambda error: ("", 99))
        self.assertRaises(IndexError, b"\xff".decode, "ascii", "tests.beyond")


class EastAsian(unittest.TestCase):
    def test_known_bytes(self):
        for encoding, text, expected in (
            ("gbk", "海港", "baa3b8db"),
            ("gb18030", "\x80\U00010000", "8130813090308130"),
            ("hz", "a港~", "617e7b385b7e7d7e7e"),
            ("big5", "港", "b4e4"),
            ("shift_jis", "\\港ｱ", "5c8d60b1"),
            ("euc_jp", "丂", "8fb0a1"),
            ("euc_jis_2004", "か\u309aか", "a4f7a4ab"),
            ("euc_kr", "쓔", "a4d4a4b6a4d0a4d4"),
            ("iso2022_jp", "a港", "611b244239411b2842"),
            ("iso2022_kr", "항", "1b2429430e47570f"),
        ):
            with self.subTest(encoding):
                self.assertEqual(text.encode(encoding).hex(), expected)
                self.assertEqual(decode_bytewise(bytes.fromhex(expected), encoding), text)

    @support.krait_only
    def test_a_state_that_names_a_foreign_character_set(self):
        source = """
            import codecs
            decoder = codecs.getincrementaldecoder("iso2022_kr")("replace")
            decoder.setstate((b"", ord("I")))
            print(ascii(decoder.decode(b"A")))
        """
        self.assertEqual(support.run_source(source).stdout, "'\\ufffd'\n")

    def test_damage_costs_one_byte(self):
        self.assertEqual(b"\x81 \xb8\xdb\xb8".decode("gbk", "replace"), "\ufffd 港\ufffd")


class Database(unittest.TestCase):
    def test_names(self):
        for name, character in (
            ("ANCHOR", "\u2693"),
            ("HANGUL SYLLABLE HANG", "\ud56d"),
            ("CJK UNIFIED IDEOGRAPH-6E2F", "\u6e2f"),
            ("HARP", "\U0001fa89"),
        ):
            self.assertEqual((unicodedata.name(character), unicodedata.lookup(name.lower())), (name, character))
        self.assertEqual(unicodedata.lookup("KEYCAP DIGIT ONE"), "1\ufe0f\u20e3")

    def test_properties_by_version(self):
        self.assertEqual((unicodedata.category("\u0221"), unicodedata.ucd_3_2_0.category("\u0221")), ("Ll", "Cn"))
        self.assertEqual((unicodedata.numeric("\xbe"), unicodedata.east_asian_width("\u6e2f")), (0.75, "W"))

    def test_normal_forms(self):
        text = "\u1e9b\u0323\ud56d"
        self.assertEqual(unicodedata.normalize("NFD", text), "\u017f\u0323\u0307\u1112\u1161\u11bc")
        self.assertEqual(unicodedata.normalize("NFKC", text), "\u1e69\ud56d")
        self.assertEqual(unicodedata.normalize("NFD", "\u0301\u0323" * 50), "\u0323" * 50 + "\u0301" * 50)
