"""Arithmetic sites give the same answers however they have been specialised."""

import itertools
import math
import operator
import unittest

EDGES = [0, 1, -1, 5, -6, 1024, 1025, 2**30 - 1, 2**30, -(2**30), 2**31, 2**60 - 1, 2**60, -(2**60), 2**63, 2**65]
FLOATS = [0.0, -0.0, 1.5, -2.25, 1e308, math.inf, math.nan]
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
SHAPES = [
    "return a {0} b",
    "return same(a) {0} same(b)",
    "c = 2000.5; c = a {0} same(b); return c",
    "a = a {0} b; return a",
    "return (a + 0 * 1 if False else a) {0} b",
]


def outcome(function, *args):
    try:
        return repr(function(*args))
    except (ArithmeticError, TypeError, ValueError) as error:
        return repr(error)


def define(body):
    scope = {"same": lambda value: value}
    exec(f"def site(a, b): {body}", scope)
    return scope["site"]


class Arithmetic(unittest.TestCase):
    def test_every_form_of_every_operator(self):
        for (symbol, reference), shape in itertools.product(OPERATORS.items(), SHAPES):
            for warm_up in ((3, 4), (3.0, 4.0)):
                for a in EDGES + FLOATS:
                    site = define(shape.format(symbol))
                    outcome(site, *warm_up)
                    for b in EDGES[::2] + FLOATS[::2]:
                        self.assertEqual(outcome(site, a, b), outcome(reference, a, b), (symbol, shape, a, b))

    def test_shifts(self):
        for symbol, reference in (("<<", operator.lshift), (">>", operator.rshift)):
            for a in EDGES:
                site = define(f"return a {symbol} b")
                for b in (1, 0, 29, 30, 31, 59, 60, 62, 63, 64, 200, -1):
                    self.assertEqual(outcome(site, a, b), outcome(reference, a, b), (symbol, a, b))

    def test_branches_on_nan(self):
        site = define("return [1 if a < b else 0, 1 if not a < b else 0, 1 if a != b else 0, 1 if not a == b else 0]")
        self.assertEqual(site(1.0, 2.0), [1, 0, 1, 1])
        self.assertEqual(site(math.nan, 2.0), [0, 1, 1, 1])


class Boxes(unittest.TestCase):
    def test_a_shared_number_is_not_overwritten(self):
        for start, step in ((5000, 1), (0.5, 1.0), (2**40, 3)):
            seen = []
            value = start + step
            for _ in range(4):
                seen.append(value)
                value = value + step
            self.assertEqual(seen, [start + step * n for n in range(1, 5)])

    def test_a_pending_operand_keeps_its_value(self):
        def site(x):
            x = x + 0.5
            return x + (x := x + 1.0) * 10

        self.assertEqual([site(1.0), site(1.0)], [26.5, 26.5])

    def test_loop_variables_that_are_kept(self):
        self.assertEqual([n for n in range(1023, 1028)], [1023, 1024, 1025, 1026, 1027])
        pairs = []
        for index, item in enumerate("abc", 5000):
            pairs.append((index, item))
        self.assertEqual(pairs, [(5000, "a"), (5001, "b"), (5002, "c")])

    def test_a_shared_string_is_not_extended(self):
        text, seen = "ab", []
        for _ in range(3):
            text += "c"
            seen.append(text)
        text += text
        self.assertEqual((seen, text), (["abc", "abcc", "abccc"], "abcccabccc"))
