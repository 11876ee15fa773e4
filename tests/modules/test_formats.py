"""Data formats: JSON, CSV, pickle, XML, base 64 and the compressors."""

import binascii
import bz2
import collections
import contextlib
import csv
import fractions
import io
import json
import lzma
import pickle
import types
import unittest
import zlib
from compression import zstd
from xml.etree import ElementTree
from xml.parsers import expat

from support import krait_only


class Json(unittest.TestCase):
    def test_reading(self):
        text = '{"a": [1, -0.5e1, 12345678901234567890, null], "\\u00e9\\ud83d\\ude00\\n": {"\u0101": true}}'
        expected = {"a": [1, -5.0, 12345678901234567890, None], "\xe9\U0001f600\n": {"\u0101": True}}
        self.assertEqual(json.loads(text), expected)

    def test_keys_that_look_alike_stay_apart(self):
        record = {f"k{number:03}-same-tail": number for number in range(300)}
        self.assertEqual(json.loads(json.dumps([record, record])), [record, record])

    def test_every_truncation_is_refused(self):
        text = '{"a": [1.5, "x\\u0041", false]}'
        for end in range(len(text)):
            self.assertRaises(json.JSONDecodeError, json.loads, text[:end])

    def test_writing(self):
        self.assertEqual(json.dumps({1: ["\x7f\u0101", ()]}, indent=1), '{\n "1": [\n  "\\u007f\\u0101",\n  []\n ]\n}')

    def test_escapes_at_every_offset(self):
        for character in '\0\n"\\\x7f\xe9\u6d77\ud83d\U0001f600':
            for length in range(40):
                text = "a" * length + character * length + "z"
                self.assertEqual(json.dumps(text), json.encoder.py_encode_basestring_ascii(text))
                self.assertEqual(json.dumps(text, ensure_ascii=False), json.encoder.py_encode_basestring(text))
                self.assertEqual(json.loads(json.dumps(text)), text)

    def test_cycles_at_any_depth(self):
        for depth in (1, 40):
            chain = [[] for _ in range(depth)]
            for outer, inner in zip(chain, [*chain[1:], chain[-1]], strict=True):
                outer.append(inner)
            self.assertRaisesRegex(ValueError, "Circular", json.dumps, chain[0])


class Csv(unittest.TestCase):
    def test_round_trip(self):
        rows = [["a,b", 'say "hi"', "two\nlines", ""], ["\u0101"], [""]]
        csv.writer(sheet := io.StringIO()).writerows(rows)
        self.assertEqual(sheet.getvalue(), '"a,b","say ""hi""","two\nlines",\r\n\u0101\r\n""\r\n')
        self.assertEqual(list(csv.reader(io.StringIO(sheet.getvalue(), newline=""))), rows)

    def test_dialects(self):
        reader = csv.reader([r'1;; "x\"y"'], delimiter=";", escapechar="\\", skipinitialspace=True, quoting=4)
        self.assertEqual(next(reader), [1.0, None, 'x"y'])
        self.assertRaises(csv.Error, list, csv.reader(['"open'], strict=True))


class Plain:
    pass


class Pickle(unittest.TestCase):
    def setUp(self):
        self.value = [None, True, -(2**70), 65536, 0.1, "\u0101\n", b"\0", bytearray(b"x"), (1, 2, 3, 4), {1}]
        self.value += [collections.OrderedDict(a=frozenset("b")), fractions.Fraction(1, 3), len, [0, 1, 2] * 700]

    def test_agrees_with_the_python_pickler(self):
        for protocol in range(6):
            data = pickle.dumps(self.value, protocol)
            self.assertEqual(pickle._loads(data), self.value)
            self.assertEqual(pickle.loads(pickle._dumps(self.value, protocol)), self.value)

    def test_identity_and_cycles(self):
        node = Plain()
        node.ring = (node, shared := [], shared)
        ring = pickle.loads(pickle.dumps(node.ring))
        self.assertIs(ring[0].ring, ring)
        self.assertIs(ring[1], ring[2])

    def test_items_go_into_a_set_without_its_own_add(self):
        class Sealed(set):
            add = None

        unpickler = pickle.Unpickler(io.BytesIO(b"NQ(K\x01\x90."))
        unpickler.persistent_load = lambda _: Sealed()
        self.assertEqual(unpickler.load(), {1})

    @krait_only
    def test_a_lookup_may_drop_the_dispatch_table(self):
        class Dropping(type):
            def __hash__(cls):
                pickler.dispatch_table = {}
                return 1

        file = io.BytesIO()
        pickler = pickle.Pickler(file)
        kind = Dropping("Kind", (), {})
        pickler.dispatch_table = {kind: lambda _: (int, ("7",))}
        pickler.dump(kind())
        self.assertEqual(pickle.loads(file.getvalue()), 7)

    def test_a_file_is_left_just_past_the_pickle(self):
        for protocol in (0, 5):
            file = io.BufferedReader(io.BytesIO(pickle.dumps([b"x" * 70_000, "y"], protocol) + b"rest"))
            self.assertEqual((len(pickle.load(file)[0]), file.read()), (70_000, b"rest"))

    def test_every_truncation_is_refused(self):
        data = pickle.dumps(self.value[:-1], 2)
        for end in range(len(data)):
            self.assertRaises((pickle.UnpicklingError, EOFError), pickle.loads, data[:end])

    def test_full_last_batch(self):
        self.assertEndsWith(pickle.dumps(dict.fromkeys(range(1000))), b"Nu(u.")
        self.assertEndsWith(pickle.dumps(set(range(2000))), b"\x90(\x90.")
        self.assertEndsWith(pickle.dumps([None] * 1000), b"Ne.")

    def test_state_needs_a_dict_to_go_in(self):
        self.assertRaises(AttributeError, pickle.loads, b"N}b.")


class Xml(unittest.TestCase):
    def test_tree(self):
        root = ElementTree.fromstring('<r xmlns:n="u" k="&lt;">a<n:c>b&amp;<!-- x -->c</n:c>d<e/></r>')
        self.assertEqual([element.tag for element in root.iter()], ["r", "{u}c", "e"])
        self.assertEqual((root.attrib, list(root.itertext())), ({"k": "<"}, ["a", "b&c", "d"]))
        root[:1] = []
        self.assertEqual(ElementTree.tostring(pickle.loads(pickle.dumps(root))), b'<r k="&lt;">a<e /></r>')

    def test_children_added_to_the_element_just_given_are_visited(self):
        tags = []
        for element in ElementTree.fromstring("<r><a/><b/></r>").iter():
            tags.append(element.tag)
            if element.tag == "a":
                ElementTree.SubElement(element, "new")
        self.assertEqual(tags, ["r", "a", "new", "b"])

    def test_errors_have_positions(self):
        with self.assertRaises(ElementTree.ParseError) as caught:
            ElementTree.fromstring("<a>\n<b></a>")
        self.assertEqual(caught.exception.position, (2, 5))

    def test_a_declared_encoding(self):
        document = '<?xml version="1.0" encoding="koi8-r"?><a>порт</a>'.encode("koi8-r")
        self.assertEqual(ElementTree.fromstring(document).text, "порт")

    @krait_only
    def test_a_handler_removes_itself_in_the_middle_of_long_text(self):
        for name in ("CharacterDataHandler", "DefaultHandler", "DefaultHandlerExpand"):
            parser, seen = expat.ParserCreate("iso-8859-1"), []
            parser.Parse(b"<a>")
            setattr(parser, name, lambda text, name=name, to=parser, seen=seen: seen.append(setattr(to, name, None)))
            self.assertEqual((parser.Parse(b"x" * 5000 + b"</a>", True), len(seen)), (1, 1))

    def test_text_before_a_mistake_reaches_the_target(self):
        seen = []
        parser = ElementTree.XMLParser(target=types.SimpleNamespace(data=seen.append))
        self.assertRaises(ElementTree.ParseError, parser.feed, "<a>so far&unknown;</a>")
        self.assertEqual(seen, ["so far"])

    def test_a_handler_that_raises_stops_the_parser(self):
        parser, seen = expat.ParserCreate(), []
        parser.StartElementHandler = lambda name, attributes: seen.append((name, attributes["k"]))
        self.assertRaises(KeyError, parser.Parse, '<a k="1"><b/><c k="2"/></a>', True)
        self.assertEqual(seen, [("a", "1")])


class Binary(unittest.TestCase):
    def test_hexadecimal_takes_any_byte_as_separator(self):
        self.assertEqual(binascii.hexlify(b"abc", b"\xe9"), b"61\xe962\xe963")
        self.assertRaises(ValueError, b"abc".hex, b"\xe9")
        data = bytes(range(200, 240))
        groups = ["".join(f"{byte:02x}" for byte in data[start : start + 18]) for start in (0, 18, 36)]
        self.assertEqual(data.hex(":", -18), ":".join(groups))

    def test_repr_of_every_byte_reads_back(self):
        for data in bytes(range(256)) * 3, b"'" * 300, b'"' * 300:
            self.assertEqual((eval(repr(data)), eval(repr(bytearray(data)))), (data, data))

    def test_ascii_forms(self):
        self.assertEqual(binascii.b2a_base64(b"ferry"), b"ZmVycnk=\n")
        self.assertEqual(binascii.a2b_base64("ZmVy\ncnk="), b"ferry")
        self.assertRaises(binascii.Error, binascii.a2b_base64, "ZmVy\ncnk=", strict_mode=True)
        self.assertEqual(binascii.a2b_qp(binascii.b2a_qp(b"\xff= \n" * 50)), b"\xff= \n" * 50)

    def test_checksums(self):
        self.assertEqual((binascii.crc32(b"123456789"), binascii.crc_hqx(b"123456789", 0)), (0xCBF43926, 0x31C3))
        self.assertEqual(binascii.crc32(data := bytes(range(250)), 7), zlib.crc32(data, 7))

    def test_flush_gives_what_comes_before_the_damage(self):
        data, decompressor = bytes(range(100)), zlib.decompressobj()
        first = decompressor.decompress(zlib.compress(data)[:-4] + b"sum?", 5)
        self.assertEqual((first + decompressor.flush(), decompressor.eof), (data, False))

    def test_decompressors_honour_a_limit(self):
        data = bytes(range(256)) * 300
        for module, make in (
            (zlib, zlib._ZlibDecompressor),
            (bz2, bz2.BZ2Decompressor),
            (lzma, lzma.LZMADecompressor),
            (zstd, zstd.ZstdDecompressor),
        ):
            with self.subTest(module.__name__):
                packed, decompressor = module.compress(data), make()
                parts = [decompressor.decompress(packed + b"rest", 5000)]
                while not decompressor.eof:
                    parts.append(decompressor.decompress(b"", 5000))
                self.assertEqual((b"".join(parts), max(map(len, parts))), (data, 5000))
                self.assertEqual(decompressor.unused_data, b"rest")
                with contextlib.suppress(zlib.error, OSError, lzma.LZMAError, zstd.ZstdError):
                    make().decompress(b"\xff" * 30)
                    self.fail("damaged data was accepted")
