import decimal
import pickle
import unittest
from decimal import Context, Decimal, localcontext
from fractions import Fraction

from support import krait_only


class Decimals(unittest.TestCase):
    def test_ints_of_a_few_words(self):
        edges = [base**power + step for base in (2, 10) for power in range(18, 130) for step in (-1, 0)]
        for value in edges + [-edge for edge in edges]:
            self.assertEqual((str(Decimal(value)), int(Decimal(str(value)))), (str(value), value))

    @krait_only
    def test_setting_a_flag_frees_its_context(self):
        contexts = [Context()]

        class Vandal:
            def __bool__(self):
                contexts.clear()
                return True

        flags = contexts[0].flags
        flags[decimal.Inexact] = Vandal()
        self.assertTrue(flags[decimal.Inexact])

    def test_ratio_is_in_lowest_terms(self):
        ratios = [Decimal(text).as_integer_ratio() for text in ("1234.56", "-0.0625", "0.000", "12e2", "5e-20")]
        self.assertEqual(ratios, [(30864, 25), (-1, 16), (0, 1), (1200, 1), (1, 2 * 10**19)])

    def test_conversions_are_exact(self):
        for number in (0, -(2**63), 7**200, 0.1, -5e-324, 1e300):
            value = Decimal(number)
            self.assertEqual((Fraction(value), hash(value), type(number)(value)), (number, hash(number), number))
            self.assertEqual(repr(Decimal(value.as_tuple())), repr(pickle.loads(pickle.dumps(value))))
        self.assertEqual(str(Decimal(" -1_0.٥0e3\n")), "-1.050E+4")

    def test_arithmetic_follows_the_context(self):
        with localcontext(prec=3, rounding=decimal.ROUND_UP) as context:
            self.assertEqual(
                (Decimal(1) / 3, divmod(Decimal(-7), 2), 2 ** Decimal(10)), (Decimal("0.334"), (-3, -1), 1030)
            )
            self.assertTrue(context.flags[decimal.Inexact])
        self.assertEqual(decimal.getcontext().prec, 28)

    def test_traps(self):
        self.assertRaises(ZeroDivisionError, Context().divide, 1, 0)
        self.assertRaises(decimal.InvalidOperation, Decimal, "1.2.3")
        self.assertEqual(Context(traps=[]).divide(-1, 0), Decimal("-Infinity"))
        with localcontext(traps=[decimal.FloatOperation]):
            self.assertRaises(TypeError, lambda: Decimal(1) < 1.5)

    def test_comparison_with_other_numbers(self):
        self.assertTrue(Fraction(1, 3) > Decimal("0.3333") and Decimal("0.1") != 0.1 and Decimal("0.5") == 0.5 + 0j)

    def test_rounding_and_formatting(self):
        value = Decimal("-1234.565")
        self.assertEqual(
            (round(value, 2), round(value), f"{value:12,.1f}"), (Decimal("-1234.56"), -1235, "    -1,234.6")
        )
