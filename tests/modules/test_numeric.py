import array
import bisect
import cmath
import heapq
import math
import pickle
import random
import statistics
import struct
import unittest
from fractions import Fraction


class Math(unittest.TestCase):
    def test_binomials_on_both_sides_of_a_word(self):
        for n in range(60, 72):
            expected = [math.factorial(n) // math.factorial(k) // math.factorial(n - k) for k in range(n + 1)]
            self.assertEqual([math.comb(n, k) for k in range(n + 1)], expected)

    def test_short_sums_are_exact(self):
        for count in range(30):
            values = [1e100, *[0.1] * count, -1e100]
            self.assertEqual(math.fsum(values), float(sum(map(Fraction, values))))

    def test_errors_name_their_cause(self):
        for function, argument in [(math.sqrt, -1), (math.log, 0), (math.atanh, 1), (math.gamma, -2), (cmath.log, 0)]:
            self.assertRaises(ValueError, function, argument)
        for function, argument in [(math.exp, 1000), (math.gamma, 200), (cmath.cosh, 1000), (math.sin, 10**400)]:
            self.assertRaises(OverflowError, function, argument)

    def test_sums_are_exact(self):
        rng = random.Random(5)
        for _ in range(40):
            p, q = ([rng.uniform(-1, 1) * 2 ** rng.randrange(40) for _ in range(20)] for _ in range(2))
            self.assertEqual(math.fsum(p), float(sum(map(Fraction, p))))
            self.assertEqual(math.sumprod(p, q), float(sum(Fraction(a) * Fraction(b) for a, b in zip(p, q))))
        self.assertEqual(
            (math.fsum([2.0**53, 1, 1e-9]), sum([0.1] * 10), sum([1, 2**63, 0.5j])), (2.0**53 + 2, 1.0, 2**63 + 0.5j)
        )

    def test_lengths_neither_overflow_nor_underflow(self):
        for scale in (1, 2.0**1000, 5e-324):
            self.assertEqual(math.hypot(2 * scale, 3 * scale, 6 * scale), 7 * scale)

    def test_counting(self):
        for n in (0, 5, 20, 21, 67, 68, 300):
            self.assertEqual(math.factorial(n), math.prod(range(1, n + 1)))
            self.assertEqual(sum(math.comb(n, k) for k in range(n + 2)), 2**n)
            self.assertEqual(math.perm(n, n // 2), math.comb(n, n // 2) * math.factorial(n // 2))
        for root in (1, 2**26 + 1, 3037000499, 10**40):
            self.assertEqual((math.isqrt(root**2), math.isqrt(root**2 - 1)), (root, root - 1))
        self.assertEqual((math.gcd(-(6**50), 15**40), math.lcm(4, -6)), (3**40, 12))

    def test_normal_quantiles(self):
        for p in (1e-20, 0.01, 0.4, 0.999):
            self.assertAlmostEqual(math.erfc(-statistics.NormalDist().inv_cdf(p) / math.sqrt(2)) / 2 / p, 1)

    def test_complex_tangents_on_the_axes(self):
        self.assertEqual((cmath.tan(1), cmath.tanh(3)), (math.tan(1), math.tanh(3)))
        self.assertEqual((cmath.tan(2j), cmath.tanh(1j)), (math.tanh(2) * 1j, math.tan(1) * 1j))


class Random(unittest.TestCase):
    def test_published_sequence(self):
        generator = random.Random(0x456 << 96 | 0x345 << 64 | 0x234 << 32 | 0x123)
        self.assertEqual([generator.getrandbits(32) for _ in range(2)], [1067595299, 955945823])

    def test_state_round_trips(self):
        generator = random.Random("seed")
        generator.getrandbits(30_001)
        self.assertEqual(pickle.loads(pickle.dumps(generator)).random(), generator.random())


class Struct(unittest.TestCase):
    def test_layout(self):
        self.assertEqual(struct.pack(">hx?3s2pe", -2, 5, b"abcd", b"xy", 1.5), b"\xff\xfe\0\1abc\1x\x3e\0")
        self.assertEqual([struct.calcsize(f) for f in ("bq", "=bq", "b0i", "<l")], [16, 9, 4, 4])

    def test_limits_of_each_integer(self):
        for code in "bBhHiIqQ":
            bits = 8 * struct.calcsize(code)
            low = -(1 << bits - 1) if code.islower() else 0
            for value in (low, low + (1 << bits) - 1):
                self.assertEqual(struct.unpack("!" + code, struct.pack("!" + code, value)), (value,))
                self.assertEqual(array.array(code, [value])[0], value)
            for value in (low - 1, low + (1 << bits)):
                self.assertRaises(struct.error, struct.pack, code, value)
                self.assertRaises(OverflowError, array.array, code, [value])

    def test_complex_overflows_to_infinity(self):
        for layout in "F", ">F":
            self.assertEqual(struct.unpack(layout, struct.pack(layout, 1e300 - 1e300j)), (complex("inf-infj"),))


class Array(unittest.TestCase):
    def test_repeating_past_any_size_leaves_the_array_alone(self):
        items = array.array("b", [1, 2, 3])
        with self.assertRaises(MemoryError):
            items *= 2**63 - 1
        self.assertEqual(items.tolist(), [1, 2, 3])

    def test_order_follows_the_first_difference(self):
        for code in "bhiqd":
            for place in 0, 63, 64, 299:
                low, high = array.array(code, [1] * 300), array.array(code, [1] * 300)
                low[place] = -1
                self.assertEqual((low < high, high < low, low == high, high[:299] < high), (True, False, False, True))

    def test_byteswap_reaches_every_item(self):
        for code in "BHIQ":
            items = array.array(code, range(19))
            items.byteswap()
            self.assertEqual(items.tobytes(), struct.pack(f">19{code}", *range(19)))

    def test_slices_behave_as_a_list_s_do(self):
        for part in (slice(2, 5), slice(None, None, 3), slice(6, 0, -2), slice(5, 2)):
            items, model = array.array("h", range(9)), list(range(9))
            self.assertEqual(items[part].tolist(), model[part])
            del items[part], model[part]
            items[1:2], model[1:2] = items, model
            self.assertEqual(list(items * 3), model * 3)

    def test_an_exported_array_keeps_its_size(self):
        items = array.array("d", [1, 2])
        with memoryview(items) as view:
            self.assertRaises(BufferError, items.pop, 0)
            self.assertEqual(view.tolist(), [1, 2])

    def test_pickling(self):
        for items in (array.array("w", "a€"), array.array("f", [0.5]), array.array("Q", [2**63])):
            for protocol in (2, 4):
                self.assertEqual(pickle.loads(pickle.dumps(items, protocol)), items)

    def test_wide_items_of_the_other_byte_order(self):
        rebuilt = array._array_reconstructor(array.array, "q", 13, (-2).to_bytes(8, signed=True))
        self.assertEqual(repr(rebuilt), "array('q', [-2])")


class Ordering(unittest.TestCase):
    def test_heaps_sort(self):
        values = [(n * 37 % 11, str(n)) for n in range(60)]
        low, high = values[:], []
        heapq.heapify(low)
        for value in values:
            heapq.heappush_max(high, value)
        self.assertEqual([heapq.heappop(low) for _ in values], sorted(values))
        self.assertEqual([heapq.heappop_max(high) for _ in values], sorted(values, reverse=True))

    def test_bisect(self):
        self.assertEqual((bisect.bisect_left([1, 2, 2, 3], 2), bisect.bisect_right((1, 2, 2, 3), 2)), (1, 3))
        self.assertEqual(bisect.bisect_left(range(10**9), 10**12, key=lambda n: n * n), 10**6)
