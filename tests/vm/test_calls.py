"""Calls with keywords, * and **; isinstance() as types change; and strings that grow in place."""

import abc
import sys
import types
import unittest


def gather(*args, **kwargs):
    return args, kwargs


class Spreading(unittest.TestCase):
    def test_the_callee_gets_its_own_dict(self):
        options = {"a": 1}
        for callee in (lambda **kwargs: kwargs, dict, lambda **kwargs: types.SimpleNamespace(**kwargs).__dict__):
            received = callee(**options)
            received["b"] = 2
            self.assertEqual(options, {"a": 1})

    def test_keywords_are_read_before_a_lone_iterable(self):
        options = {"a": 1}

        def items():
            options["b"] = 2
            yield 0

        self.assertEqual(gather(*items(), **options), ((0,), {"a": 1}))

    def test_any_mapping_will_do(self):
        for options in (types.MappingProxyType({"a": 1}), type("Table", (dict,), {})(a=1), {"".join("a"): 1}):
            self.assertEqual(gather(**options), ((), {"a": 1}))

    def test_what_is_refused(self):
        for options, message in (([], r"gather.. argument after \*\* must be a mapping"), ({1: 2}, "must be strings")):
            with self.assertRaisesRegex(TypeError, message):
                gather(**options)

    def test_leading_arguments(self):
        for rest in ((), (2, 3), [2, 3], range(2, 4), "ab"):
            self.assertEqual(gather(1, *rest), ((1,) + tuple(rest), {}))
            self.assertEqual((0, *rest, *rest), (0,) + tuple(rest) * 2)
        with self.assertRaisesRegex(TypeError, "must be an iterable"):
            gather(1, *len(""))

    def test_keyword_defaults_that_have_changed(self):
        def function(*, a=1, b, c=3):
            return a, b, c

        self.assertEqual(function(b=2), (1, 2, 3))
        function.__kwdefaults__ = {"c": 6, "b": 5, "a": 4}
        self.assertEqual(function(), (4, 5, 6))
        del function.__kwdefaults__["c"]
        self.assertRaisesRegex(TypeError, "missing 1 required keyword-only argument: 'c'", function)


class Verdicts(unittest.TestCase):
    def answers(self, instance, kind):
        return {isinstance(instance, kind) for _ in range(5)}

    def test_bases_and_hooks_that_change(self):
        meta = type("Meta", (type,), {})
        wanted, other = meta("Wanted", (), {}), meta("Other", (), {})
        instance = meta("Given", (other,), {})()
        self.assertEqual(self.answers(instance, wanted), {False})
        type(instance).__bases__ = (wanted,)
        self.assertEqual(self.answers(instance, wanted), {True})
        meta.__instancecheck__ = lambda cls, instance: False
        self.assertEqual(self.answers(instance, wanted), {False})

    def test_an_instance_that_starts_to_claim_a_class(self):
        instance = type("Given", (), {})()
        self.assertEqual(self.answers(instance, int), {False})
        type(instance).__getattribute__ = lambda self, name: int
        self.assertEqual(self.answers(instance, int), {True})

    def test_registering(self):
        abstract, instance = abc.ABCMeta("Abstract", (), {}), type("Given", (), {})()
        self.assertEqual(self.answers(instance, abstract), {False})
        abstract.register(type(instance))
        self.assertEqual(self.answers(instance, abstract), {True})

    def test_a_hook_that_looks_at_the_instance(self):
        class Meta(abc.ABCMeta):
            def __instancecheck__(cls, instance):
                return super().__instancecheck__(instance) or instance > 0

        positive = Meta("Positive", (), {})
        self.assertEqual([self.answers(number, positive) for number in (-1, 1)], [{False}, {True}])


class Appending(unittest.TestCase):
    def test_other_holders_keep_the_old_text(self):
        source = """
def grow():
    global text
    def inner():
        nonlocal cell
        cell += "x"
    cell, seen = start(), []
    for count in range(40):
        text += "x"; holder.text += "x"; slotted.text += "x"; table["k"] += "x"; items[-1] += "x"; inner()
        if count % 7 == 0:
            seen.append((count + 1, text, holder.text, slotted.text, table["k"], items[0], cell))
    return seen
text, holder.text, slotted.text, table, items = start(), start(), start(), {"k": start()}, [start()]
"""
        names = {
            "start": lambda: "".join(["a"] * 600),
            "holder": type("Holder", (), {})(),
            "slotted": type("Slotted", (), {"__slots__": "text"})(),
        }
        exec(source, names)
        for count, *texts in names["grow"]():
            self.assertEqual(texts, ["a" * 600 + "x" * count] * 6)

    def test_a_store_that_is_refused_changes_nothing(self):
        class Frozen:
            def __setattr__(self, name, value):
                raise AttributeError(name)

        holder, row = Frozen(), ("".join(["a"] * 600),)
        object.__setattr__(holder, "text", "".join(["a"] * 600))
        with self.assertRaises(AttributeError):
            holder.text += "x"
        with self.assertRaises(TypeError):
            row[0] += "x"
        self.assertEqual((holder.text, row[0]), ("a" * 600, "a" * 600))
        self.assertEqual(sys.getrefcount(row[0]), 2)


class Descriptors(unittest.TestCase):
    def test_a_class_attribute_that_changes_its_kind(self):
        def read():
            return {holder.field for _ in range(20)}

        lazy = type("Lazy", (), {"__get__": lambda *args: "computed"})
        strict = type("Strict", (), {"__get__": lambda *args: "strict", "__set__": lambda *args: None})
        descriptor = type("Derived", (lazy,), {})()
        holder = type("Holder", (), {"field": descriptor})()
        self.assertEqual(read(), {"computed"})
        holder.field = "own"
        self.assertEqual(read(), {"own"})
        lazy.__set__ = lambda *args: None
        self.assertEqual(read(), {"computed"})
        del lazy.__set__
        self.assertEqual(read(), {"own"})
        descriptor.__class__ = strict
        self.assertEqual(read(), {"strict"})
        del strict.__get__
        self.assertEqual(read(), {"own"})

    def test_super_follows_changes(self):
        class Base:
            size = property(lambda self: 1)

        class Derived(Base):
            def read(self):
                return super().size

        self.assertEqual([Derived().read() for _ in range(3)], [1] * 3)
        Base.size = property(lambda self: 2)
        self.assertEqual(Derived().read(), 2)


class Variadic(unittest.TestCase):
    def test_a_plain_call_binds_as_a_spread_one_does(self):
        def outcome(caller, *arguments):
            try:
                return caller(*arguments)
            except TypeError as error:
                return str(error)

        for parameters in ("*a", "**w", "p, *a, **w", "p, d=1, *a, k=2", "p, *, k", "p, d=1, *, k=2, **w"):
            owner = type("Owner", (), {"method": eval(f"lambda {parameters}: locals()")})
            for target in (owner, owner()):
                for count in range(7):
                    plain = eval(f"lambda target, x: target.method({'x, ' * count})")
                    expected = outcome(target.method, *[[9]] * count)
                    self.assertEqual([outcome(plain, target, [9]) for _ in range(3)], [expected] * 3)
