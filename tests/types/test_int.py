import math
import random
import sys
import unittest
from fractions import Fraction

from support import krait_only


def samples():
    """Values on either side of every boundary between representations, and some of no special form."""
    rng = random.Random(1)
    sizes = [0, 1, 10, 29, 30, 31, 53, 59, 60, 61, 63, 64, 65, 90, 119, 120, 121, 128, 200, 959, 960, 961, 6000]
    values = [(1 << bits) + nudge for bits in sizes for nudge in (-1, 0, 1)] + [rng.getrandbits(n) for n in sizes]
    return values + [-value for value in values]


class Arithmetic(unittest.TestCase):
    def pairs(self):
        values = samples()
        return [(a, b) for a in values for b in values[::7]]

    def test_results_agree_modulo_a_prime(self):
        def residue(value):
            total = 0
            for byte in abs(value).to_bytes(1600):
                total = (total * 256 + byte) % 32749
            return total if value >= 0 else -total % 32749

        for a, b in self.pairs()[::23]:
            self.assertEqual(residue(a * b), residue(a) * residue(b) % 32749)
            self.assertEqual(residue(a + b), (residue(a) + residue(b)) % 32749)
            self.assertEqual(residue(a - b), (residue(a) - residue(b)) % 32749)

    def test_division_undoes_multiplication(self):
        for a, b in self.pairs():
            if b:
                quotient, remainder = divmod(a, b)
                self.assertEqual((quotient, remainder), (a // b, a % b))
                self.assertEqual(quotient * b + remainder, a)
                self.assertTrue(0 <= remainder < b or b < remainder <= 0)
                self.assertEqual((b * 77 // b, (b * 77 - b // abs(b)) // b), (77, 76))

    def test_bitwise_identities(self):
        for a, b in self.pairs():
            self.assertEqual((a & b) + (a | b), a + b)
            self.assertEqual(a ^ b, (a | b) - (a & b))
            self.assertEqual(~(a & b), ~a | ~b)

    def test_shifts_are_powers_of_two(self):
        for a in samples():
            for count in (0, 1, 29, 30, 31, 38, 60, 64, 68, 98, 99, 200):
                self.assertEqual((a << count, a >> count), (a * 2**count, a // 2**count))
        self.assertEqual((0 << 2**70, -5 >> 2**70), (0, -1))

    def test_true_division_rounds_once(self):
        for a, b in self.pairs():
            if b and abs(a) < abs(b) << 1000:
                result = a / b
                self.assertLessEqual(abs(Fraction(result) - Fraction(a, b)), Fraction(math.ulp(result)) / 2)
        self.assertEqual((1 / 2**1075, 3 / 2**1076, float(2**53 + 1)), (0.0, 5e-324, 2.0**53))
        self.assertRaises(OverflowError, lambda: 2**1024 / 1)

    def test_powers(self):
        self.assertEqual((3**40, (-2) ** 63, (-1) ** (2**70 + 1)), (12157665459056928801, -(1 << 63), -1))
        self.assertEqual((pow(3, -1, 7), pow(2, 5, -7), pow(5, 2**127 - 2, 2**127 - 1)), (5, -3, 1))
        self.assertRaises(ValueError, pow, 2, -1, 4)

    def test_hash(self):
        for a in samples():
            expected = abs(a) % (2**61 - 1) * (-1 if a < 0 else 1)
            self.assertEqual(hash(a), -2 if expected == -1 else expected)

    def test_round(self):
        self.assertEqual([round(n, -1) for n in (15, 25, -25, 26)], [20, 20, -20, 30])

    @krait_only
    def test_a_result_too_large_for_memory_is_refused(self):
        self.assertRaises(MemoryError, pow, 3, 10**12)
        self.assertRaises(MemoryError, pow, 7, 2**80)
        self.assertRaises(MemoryError, math.factorial, 10**12)

    def test_carries_through_long_numbers(self):
        ones, rest = (1 << 3000) - 1, 7**1000
        self.assertEqual((ones + 1, (ones + rest) - rest, ones * 1000), (1 << 3000, ones, (1000 << 3000) - 1000))
        self.assertEqual((rest * 7**10, rest + rest), (7**1010, rest << 1))


class Conversion(unittest.TestCase):
    def test_text_round_trips(self):
        for a in samples():
            self.assertEqual([int(write(a), 0) for write in (str, hex, oct, bin)], [a] * 4)

    def test_literals(self):
        self.assertEqual(
            [int(" -1_000 "), int("0x_ff", 16), int("0b1", 16), int("٤٢"), int(b"z", 36)], [-1000, 255, 177, 42, 35]
        )
        for text in ("", "_1", "1_", "1__0", "0x", "01", "1 2", "- 1", "1\0"):
            self.assertRaises(ValueError, int, text, 0)

    def test_digit_limit(self):
        limit = sys.get_int_max_str_digits()
        self.assertEqual(str(10**limit - 1), "9" * limit)
        self.assertRaises(ValueError, str, 10**limit)
        self.assertRaises(ValueError, int, "1" * (limit + 1))

    def test_bytes_round_trip_in_the_least_room(self):
        for a in filter(None, samples()):
            size = (a + (a < 0)).bit_length() // 8 + 1
            for order in ("little", "big"):
                self.assertEqual(int.from_bytes(a.to_bytes(size, order, signed=True), order, signed=True), a)
            self.assertRaises(OverflowError, a.to_bytes, size - 1, signed=True)
