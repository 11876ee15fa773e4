import contextlib
import io
import marshal
import tracemalloc
import unittest

import support

VALUES = [
    None,
    True,
    ...,
    StopIteration,
    0,
    -1,
    2**31,
    -(2**100),
    1.5,
    -0.0,
    2j,
    "",
    "é\ud800",
    "a" * 300,
    b"\0",
    (),
    (1, (2,)),
    [[]],
    {"a": {1: 2}},
    {1},
    frozenset(),
]


class Marshal(unittest.TestCase):
    def test_round_trip_in_every_version(self):
        for version in range(marshal.version + 1):
            self.assertEqual(repr(marshal.loads(marshal.dumps(VALUES, version))), repr(VALUES))

    def test_a_stream_is_read_no_further_than_the_value(self):
        nested = [(0,) * 6000] + [0] * 5000
        for value in (None,) * 5000, ["a" * 9000] + [1.5] * 5000, tuple(map(str, range(5000))), nested, tuple(nested):
            stream = io.BytesIO(marshal.dumps(value) + b"rest")
            self.assertTrue(marshal.load(stream) == value)
            self.assertEqual(stream.read(), b"rest")

    @support.krait_only
    def test_a_damaged_count_in_a_stream_takes_no_memory(self):
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertRaisesRegex(EOFError, "where object expected", marshal.load, io.BytesIO(b"(\0\0\0\2NN"))
        self.assertLess(tracemalloc.get_traced_memory()[1], 10**7)

    @support.krait_only
    def test_nested_counts_cannot_claim_the_same_bytes(self):
        data = b"(\0\0\1\0" * 1000 + b"N" * 70_000
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertRaises(EOFError, marshal.loads, data)
        self.assertRaises(EOFError, marshal.load, io.BytesIO(data))
        self.assertLess(tracemalloc.get_traced_memory()[1], 10**7)

    def test_the_format(self):
        self.assertEqual(
            marshal.dumps([1, 2**31, "é", None], 2), b"[\4\0\0\0i\1\0\0\0l\3\0\0\0\0\0\0\0\2\0u\2\0\0\0\xc3\xa9N"
        )
        self.assertEqual(marshal.loads(b")\2\xda\1ar\0\0\0\0"), ("a", "a"))

    def test_sharing_and_cycles_survive(self):
        inner = []
        outer = (inner, inner)
        inner.append(outer)
        copy = marshal.loads(marshal.dumps(outer))
        self.assertIs(copy[0], copy[1])
        self.assertIs(copy[0][0], copy)

    def test_code(self):
        code = compile("(lambda x: x[1:2])('abc')", "f", "eval")
        self.assertEqual(eval(marshal.loads(marshal.dumps(code))), "b")
        self.assertRaises(ValueError, marshal.dumps, code, allow_code=False)
        self.assertRaises(ValueError, marshal.loads, marshal.dumps(code), allow_code=False)

    def test_a_stream_is_read_exactly(self):
        file = io.BytesIO(marshal.dumps(VALUES) + b"rest")
        self.assertEqual((marshal.load(file), file.read()), (VALUES, b"rest"))

    def test_what_cannot_be_written(self):
        deep = []
        for _ in range(3000):
            deep = [deep]
        for value in (object(), [len], deep):
            self.assertRaises(ValueError, marshal.dumps, value)

    def test_damage_raises(self):
        data = marshal.dumps(VALUES, 2)
        for end in range(len(data)):
            self.assertRaises(EOFError, marshal.loads, data[:end])
        for at in range(0, len(data), 7):
            with contextlib.suppress(EOFError, ValueError, TypeError):
                self.assertIsNotNone(marshal.loads(data[:at] + b"\x01" + data[at + 1 :]))
