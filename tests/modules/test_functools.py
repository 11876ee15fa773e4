import functools
import hmac
import operator
import pickle
import unittest
from functools import Placeholder, partial

import support


def echo(*args, **kwargs):
    return args, kwargs


class PartialTest(unittest.TestCase):
    def test_arguments_combine(self):
        self.assertEqual(partial(echo, 1, 2, a=1, b=2)(3, b=4), ((1, 2, 3), {"a": 1, "b": 4}))
        self.assertEqual(partial(echo, 1)(*range(20), a=1), ((1, *range(20)), {"a": 1}))

    def test_placeholders_and_nesting(self):
        nested = partial(partial(echo, Placeholder, Placeholder, 3), Placeholder, 2)
        self.assertEqual((nested.func, nested(1, 4)), (echo, ((1, 2, 3, 4), {})))
        self.assertRaisesRegex(TypeError, "missing positional arguments", nested)
        self.assertRaisesRegex(TypeError, "trailing Placeholders", partial, echo, Placeholder)

    @support.krait_only
    def test_partial_that_holds_itself(self):
        looped = partial(echo)
        looped.__setstate__((looped, (), None, None))
        self.assertEqual(repr(looped), "functools.partial(...)")
        self.assertRaises(RecursionError, looped)


class CacheTest(unittest.TestCase):
    def test_least_recently_used_goes_first(self):
        calls = []
        cached = functools.lru_cache(2)(calls.append)
        for key in "abacab":
            cached(key)
        self.assertEqual((calls, cached.cache_info()), (list("abcb"), (2, 4, 2, 2)))

    def test_keys(self):
        typed = functools.lru_cache(typed=True)(echo)
        for args, kwargs in [((1,), {}), ((1.0,), {}), (("a", 1), {}), ((), {"a": 1}), ((1,), {})]:
            self.assertEqual(repr(typed(*args, **kwargs)), repr((args, kwargs)))
        self.assertEqual(typed.cache_info().hits, 1)
        self.assertRaises(TypeError, typed, [])

    def test_recursion_in_a_small_cache(self):
        fibonacci = functools.lru_cache(3)(lambda n: n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2))
        self.assertEqual((fibonacci(80), fibonacci.cache_info().currsize), (23416728348467685, 3))


class FunctionTest(unittest.TestCase):
    def test_reduce(self):
        self.assertEqual(functools.reduce(operator.sub, [9, 2, 3]), 4)
        self.assertEqual(functools.reduce(operator.sub, [], initial=5), 5)
        self.assertRaises(TypeError, functools.reduce, operator.sub, [])

    def test_cmp_to_key(self):
        self.assertEqual(sorted([1, 3, 2], key=functools.cmp_to_key(lambda a, b: b - a)), [3, 2, 1])

    def test_accessors_survive_pickling(self):
        cases = [
            (operator.itemgetter(-1, 0), (1, 2), (2, 1)),
            (operator.attrgetter("imag.real"), 3j, 3.0),
            (operator.methodcaller("split", ",", maxsplit=1), "a,b,c", ["a", "b,c"]),
        ]
        for accessor, subject, expected in cases:
            copy = pickle.loads(pickle.dumps(accessor))
            self.assertEqual((copy(subject), repr(copy)), (expected, repr(accessor)))

    def test_compare_digest(self):
        self.assertEqual([hmac.compare_digest(b"ab", other) for other in (b"ab", b"ac", b"a")], [True, False, False])
