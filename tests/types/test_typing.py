"""Generic aliases, unions, type parameters and templates."""

import pickle
import types
import typing
import unittest
from collections.abc import Callable
from string.templatelib import Interpolation, Template

T = typing.TypeVar("T")
Ts = typing.TypeVarTuple("Ts")
P = typing.ParamSpec("P")


class Aliases(unittest.TestCase):
    def test_an_alias_stands_in_for_its_origin(self):
        alias = dict[str, list[int]]
        self.assertEqual(
            (repr(alias), alias(a=1), alias.fromkeys("a")), ("dict[str, list[int]]", {"a": 1}, {"a": None})
        )
        self.assertEqual(types.new_class("C", (alias,)).__bases__, (dict,))
        self.assertRaises(TypeError, isinstance, {}, alias)

    def test_substitution(self):
        self.assertEqual(dict[T, list[T]][int], dict[int, list[int]])
        self.assertEqual(tuple[T, *Ts][int, str, bytes], tuple[int, str, bytes])
        self.assertEqual(Callable[P, T][[int], str], Callable[[int], str])
        self.assertRaisesRegex(TypeError, "Too many arguments", lambda: list[T][int, int])

    def test_pickling(self):
        for alias in (list[int], *tuple[int], int | None):
            self.assertEqual(pickle.loads(pickle.dumps(alias)), alias)


class Unions(unittest.TestCase):
    def test_flat_without_repeats_and_in_any_order(self):
        self.assertEqual(((int | str) | (None | int)).__args__, (int, str, types.NoneType))
        self.assertEqual({int | str: 1}[str | int], 1)
        self.assertIs(int | int, int)
        self.assertEqual(repr((T | None)[list[int]]), "list[int] | None")

    def test_what_can_be_a_member(self):
        self.assertIsInstance(1, str | int)
        self.assertRaises(TypeError, lambda: int | "str")
        self.assertEqual((T | "str").__args__[1], typing.ForwardRef("str"))


class Parameters(unittest.TestCase):
    def tearDown(self):
        for clear_cache in typing._cleanups:
            clear_cache()

    def test_bounds_and_defaults_are_lazy(self):
        def function[A: later, B: (int, str) = int, *C = *tuple[int], **D = ...]():
            pass

        a, b, c, d = function.__type_params__
        later = float
        self.assertEqual((a.__bound__, a.has_default(), a.__default__), (float, False, typing.NoDefault))
        self.assertEqual(
            (b.__constraints__, b.__default__, repr(c.__default__), d.__default__),
            ((int, str), int, "*tuple[int]", ...),
        )

    def test_constructors(self):
        self.assertEqual(
            (repr(typing.TypeVar("V", covariant=True)), T.__module__, repr(P.args)), ("+V", __name__, "P.args")
        )
        self.assertRaises(TypeError, typing.TypeVar, "V", int)

    def test_generic_classes_and_type_statements(self):
        class Box[V, *Vs]:
            pass

        type Tree[V] = V | list[Tree[V]]
        self.assertEqual(Box[int, str].__args__, (int, str))
        self.assertEqual((repr(Tree.__value__), Tree.__module__), ("V | list[Tree[V]]", __name__))


class Templates(unittest.TestCase):
    def test_parts(self):
        x = 1
        template = t"a{x + 1!r:>{x}}{x=}"
        self.assertEqual((template.strings, template.values), (("a", "x=", ""), (2, 1)))
        self.assertEqual(repr(template.interpolations[0]), "Interpolation(2, 'x + 1', 'r', '>1')")

    def test_joining(self):
        field = Interpolation(1, "x")
        joined = Template("a", "b", field, field) + t"c"
        self.assertEqual((joined.strings, list(joined)), (("ab", "", "c"), ["ab", field, field, "c"]))
        self.assertRaises(TypeError, lambda: joined + "d")
