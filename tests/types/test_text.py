"""str, bytes and bytearray: the shared algorithms in every storage kind, and what is particular to each type."""

import itertools
import sys
import unittest

import support

# One letter of each storage kind, to stand in for "b".
LETTERS = ("b", "\xe9", "\u0101", "\U0001f600")


def families(*texts):
    """Yield the ASCII texts as each kind of str, as bytes and as a bytearray."""
    for letter in LETTERS:
        yield [text.replace("b", letter) for text in texts]
    for family in (bytes, bytearray):
        yield [family(text, "ascii") for text in texts]


def naive_find(text, needle, places):
    return next((at for at in places if text[at : at + len(needle)] == needle), -1)


class Searching(unittest.TestCase):
    def test_agrees_with_a_naive_search_across_block_boundaries(self):
        needles = ["".join(letters) for size in (1, 2, 3) for letters in itertools.product("ab", repeat=size)]
        for gap, needle in itertools.product((0, 1, 7, 15, 16, 17, 40), needles):
            for text, part in families("a" * gap + "bab" + "a" * gap + "bb", needle):
                self.assertEqual(text.find(part), naive_find(text, part, range(len(text))))
                self.assertEqual(text.rfind(part), naive_find(text, part, reversed(range(len(text)))))

    def test_periodic_needles_in_both_directions(self):
        needle = "a" * 300 + "b" + "a" * 300
        for text, part in families("a" * 9000 + needle + "a" * 9000, needle):
            self.assertEqual((text.find(part), text.rfind(part), text.count(part)), (9000, 9000, 1))
            self.assertNotIn(part, text[:9600])

    def test_a_wider_needle_is_absent(self):
        self.assertEqual(("\x01" * 40).find("\u0101"), -1)
        self.assertEqual(("\uf600" * 40).count("\U0001f600"), 0)

    def test_ranges(self):
        self.assertEqual(["abc".find("", 3), "abc".find("", 4), "abc".count("", 1, 2)], [3, -1, 2])
        self.assertTrue("abcdef".startswith(("x", "cd"), -4))
        self.assertFalse(b"abcdef".endswith(b"ef", 0, 5))
        self.assertEqual(b"abc".index(99), 2)


class Cutting(unittest.TestCase):
    def test_split_and_join(self):
        for text, comma, *pieces in families("ab,," + "b" * 20 + ",c,", ",", "ab", "", "b" * 20, "c", ""):
            self.assertEqual(text.split(comma), pieces)
            self.assertEqual(text.rsplit(comma, 1), [text[:-1], pieces[-1]])
            self.assertEqual(comma.join(pieces), text)

    def test_partition_gives_the_separator_itself(self):
        separator = bytearray(b"-")
        self.assertIs(b"a-b".partition(separator)[1], separator)
        self.assertIsNot(bytearray(b"a-b").rpartition(separator)[1], separator)

    def test_a_bytearray_is_partitioned_at_a_strided_view(self):
        self.assertEqual(bytearray(b"abcd").partition(memoryview(b"b-c")[::2]), (b"a", b"bc", b"d"))

    def test_a_str_that_is_a_buffer_replaces_bytes_with_bytes(self):
        class Both(str):
            def __buffer__(self, flags):
                return memoryview(b"x")

        self.assertEqual(b"ab".replace(b"a", Both("y")), b"xb")

    def test_bytes_are_not_latin1(self):
        self.assertEqual("a\xa0b\x1cc".split(), ["a", "b", "c"])
        self.assertEqual(b"a\xa0b\x1cc".split(), [b"a\xa0b\x1cc"])
        self.assertEqual("a\r\nb\x85c\u2028".splitlines(True), ["a\r\n", "b\x85", "c\u2028"])
        self.assertEqual(b"\xe9a".upper(), b"\xe9A")

    def test_replace(self):
        for text, old, new, some, every in families("ab" * 100, "b", "cc", "acc" * 70 + "ab" * 30, "acc" * 100):
            self.assertEqual(text.replace(old, new, 70), some)
            self.assertEqual(text.replace(old, new), every)
        self.assertEqual("ab".replace("", "-"), "-a-b-")

    def test_results_are_stored_in_the_narrowest_kind(self):
        for letter in LETTERS[1:]:
            text = f"xy{letter}"
            for result in (text[:2], text.strip(letter), text.replace(letter, ""), f"{text:.2}", text.split(letter)[0]):
                self.assertEqual((result, hash(result), result.isascii()), ("xy", hash("xy"), True))

    def test_padding(self):
        self.assertEqual(["ab".center(5, "\u0101"), "-7".zfill(4)], ["\u0101\u0101ab\u0101", "-007"])
        self.assertEqual(bytearray(b"a\tb\nc\td").expandtabs(4), b"a   b\nc   d")


class Case(unittest.TestCase):
    def test_expansions_and_context(self):
        self.assertEqual("Straße ŉ".upper(), "STRASSE ʼN")
        self.assertEqual("ΟΔΥΣΣΕΥΣ. Σ".lower(), "οδυσσευς. σ")
        self.assertEqual(["ǆx ﬁn".title(), "ẞ".casefold()], ["ǅx Fin", "ss"])

    def test_long_ascii(self):
        self.assertEqual(("@AZ[`az{" * 5).lower(), "@az[`az{" * 5)

    def test_repr(self):
        self.assertEqual(repr("it's\n\xad\u0101\U000e0001"), '"it\'s\\n\\xad\u0101\\U000e0001"')
        self.assertEqual(repr(bytearray(b"\0\xff")), "bytearray(b'\\x00\\xff')")


class Strs(unittest.TestCase):
    def test_appending_in_place_is_invisible(self):
        text, snapshots = "", {}
        for step, letter in enumerate(LETTERS * 30):
            text += letter
            if step % 7 == 0:
                snapshots[step + 1] = text
                text.encode()
        for length, snapshot in snapshots.items():
            self.assertEqual(snapshot.encode(), "".join((LETTERS * 30)[:length]).encode())

    def test_interned_strings_survive_their_neighbours(self):
        names = [sys.intern(f"name {number}") for number in range(6000)]
        del names[::2]
        for name in names:
            self.assertIs(sys.intern(name[:2] + name[2:]), name)

    def test_subclass(self):
        class Tagged(str):
            pass

        self.assertIs(type(Tagged("\u0101b")[:]), str)
        self.assertEqual({"\u0101b": 1}[Tagged("\u0101b")], 1)

    def test_translate(self):
        self.assertEqual("abcabc\xe9".translate({97: "\u0101", 98: None, 99: "xy", 0xE9: 101}), "\u0101xy\u0101xye")

    def test_seeded_hashes(self):
        for seed, expected in (("0", "-4594863902769663758"), ("42", "3869580338025362921")):
            result = support.run_source("print(hash('abc'), hash(b'abc'))", env={"PYTHONHASHSEED": seed})
            self.assertEqual(result.stdout.split(), [expected] * 2)


class ByteArrays(unittest.TestCase):
    def test_as_a_queue(self):
        queue, model = bytearray(), []
        for step in range(600):
            queue += bytes([step % 256]) * 3
            model += [step % 256] * 3
            del queue[:2], model[:2]
        self.assertEqual(list(queue), model)

    def test_slices(self):
        data = bytearray(b"abcdefgh")
        data[1:3] = data
        del data[::-3]
        self.assertEqual(data, b"abcefhdfg")

    def test_an_export_pins_the_size(self):
        data = bytearray(b"abc")
        with memoryview(data):
            self.assertRaises(BufferError, data.append, 1)
            data[0] = 120
        self.assertEqual(data, b"xbc")

    def test_an_argument_cannot_free_the_bytes_being_searched(self):
        data = bytearray(b"abc" * 100)

        class Clearing:
            def __buffer__(self, flags):
                data.clear()

        self.assertRaises(BufferError, data.split, Clearing())

    def test_hex(self):
        self.assertEqual(b"\x01\xab\xff".hex(":", 2), "01:abff")
        self.assertEqual(bytearray.fromhex("01 AB"), b"\x01\xab")
        self.assertRaisesRegex(ValueError, "position 3", bytes.fromhex, "01a ")
