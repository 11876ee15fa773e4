import math
import random
import struct
import unittest
from fractions import Fraction


def samples():
    rng = random.Random(2)
    anywhere = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(300)]
    everyday = [rng.random() * 10 ** rng.randrange(-6, 20) for _ in range(300)]
    return [x for x in anywhere + everyday + [2.0**n for n in range(-1074, 1024, 13)] if math.isfinite(x)]


class Text(unittest.TestCase):
    def test_repr_is_the_shortest_that_reads_back(self):
        for x in samples():
            self.assertEqual(float(repr(x)), x)
            digits = len(repr(abs(x)).partition("e")[0].replace(".", "").strip("0"))
            if digits > 1:
                self.assertNotEqual(float(f"{x:.{digits - 2}e}"), x)

    def test_repr_notation(self):
        values = [1e16, 1e15, 1e-4, 1e-5, -0.0, 5e-324, 1e23, 0.1 + 0.2]
        expected = "1e+16 1000000000000000.0 0.0001 1e-05 -0.0 5e-324 1e+23 0.30000000000000004"
        self.assertEqual(" ".join(map(repr, values)), expected)

    def test_fixed_places_are_exact(self):
        for x in samples():
            for places in (0, 2, 9, 22, 30):
                self.assertEqual(Fraction(f"{x:.{places}f}"), round(Fraction(x), places))
            for places in (-3, 0, 2, 15):
                self.assertEqual(round(x, places), float(round(Fraction(x), places)))

    def test_ties_in_parsing_go_to_even(self):
        self.assertEqual(float("9007199254740993"), 2.0**53)
        self.assertEqual(float("9007199254740993." + "0" * 900 + "1"), 2.0**53 + 2)
        self.assertEqual((float("2.4703282292062327e-324"), float("2.4703282292062328e-324")), (0.0, 5e-324))
        self.assertEqual((float("1e" + "9" * 30), float("0e" + "9" * 30)), (math.inf, 0.0))

    def test_bad_text(self):
        for text in ("", ".", "1e", "e1", "1_.0", "infinit", "1 1", "0x1", "1\0"):
            self.assertRaises(ValueError, float, text)

    def test_hexadecimal(self):
        for x in samples():
            self.assertEqual(float.fromhex(x.hex()), x)
        self.assertEqual((float.fromhex("1.00000000000008"), float.fromhex("-.8p1")), (1.0, -1.0))


class Arithmetic(unittest.TestCase):
    def test_modulo_is_exact(self):
        values = [abs(x) for x in samples()]
        for a, b in zip(values, values[1:]):
            self.assertEqual(Fraction(a % b), Fraction(a) % Fraction(b))
        self.assertEqual((divmod(-7.5, 2), repr(6.0 % -3), 1 // 0.1), ((-4.0, 0.5), "-0.0", 9.0))

    def test_comparison_with_ints_is_exact(self):
        self.assertTrue(2.0**53 < 2**53 + 1 and 2**40 < 2**40 + 0.5 and -1e308 > -(10**400) and 1e22 == 10**22)

    def test_equal_numbers_hash_alike(self):
        for x in samples():
            self.assertEqual({hash(x), hash(complex(x))}, {hash(Fraction(x))})

    def test_power(self):
        self.assertAlmostEqual((-4.0) ** 0.5, 2j)
        self.assertRaises(ZeroDivisionError, pow, 0.0, -1)
        self.assertRaises(OverflowError, pow, 10.0, 400)


class Complex(unittest.TestCase):
    def test_text(self):
        texts = ["j", " ( 1-j ) ", "-0+2.5J", "infj", "1_0"]
        self.assertEqual([repr(complex(t)) for t in texts], ["1j", "(1-1j)", "(-0+2.5j)", "infj", "(10+0j)"])
        for text in ("", "1+", "1+2", "j+1", "(1", "1 + 2j"):
            self.assertRaises(ValueError, complex, text)

    def test_a_real_operand_stays_real(self):
        self.assertEqual(repr(complex(math.inf, 1) * 2), "(inf+2j)")
        self.assertEqual(repr(1 + complex(0, -0.0)), "(1-0j)")

    def test_quotients_and_powers(self):
        self.assertEqual(((4 + 2j) / (1 + 1j), 1 / complex(math.inf, math.inf), (1 + 1j) ** -2), (3 - 1j, 0, -0.5j))
