"""Sites that have learnt something notice when it stops being true."""

import builtins
import types
import unittest

WARM = range(10)


class Attributes(unittest.TestCase):
    def test_an_instance_attribute_hides_a_method(self):
        class Thing:
            def answer(self):
                return "class"

        def site(thing):
            return thing.answer()

        for hide in (lambda t: setattr(t, "answer", lambda: "own"), lambda t: vars(t).update(answer=lambda: "own")):
            thing = Thing()
            self.assertEqual([site(thing) for _ in WARM], ["class"] * 10)
            hide(thing)
            self.assertEqual(site(thing), "own")
            del thing.answer
            self.assertEqual(site(thing), "class")

    def test_deleting_an_attribute_keeps_the_others_in_order(self):
        class Thing:
            def __init__(self):
                self.a, self.b, self.c, self.d = "abcd"

        for name in "abcd" * 500:
            thing = Thing()
            self.assertEqual(thing.a + thing.b + thing.c + thing.d, "abcd")
            delattr(thing, name)
            self.assertFalse(hasattr(thing, name))
            setattr(thing, name, name)
            self.assertEqual(thing.a + thing.b + thing.c + thing.d, "abcd")
            self.assertEqual(list(vars(thing)), [*"abcd".replace(name, ""), name])

    def test_an_object_changes_its_class(self):
        class Old: ...

        class New: ...

        def site(thing):
            return thing.__class__

        thing = Old()
        self.assertEqual([site(thing) for _ in WARM], [Old] * 10)
        thing.__class__ = New
        self.assertEqual([site(thing) for _ in WARM], [New] * 10)

    def test_a_property_found_through_super_is_replaced(self):
        class Base:
            size = property(lambda self: 1)

        class Thing(Base):
            def site(self):
                return super().size

        self.assertEqual([Thing().site() for _ in WARM], [1] * 10)
        Base.size = 2
        self.assertEqual(Thing().site(), 2)

    def test_a_class_gains_a_property(self):
        class Thing:
            def __init__(self):
                self.size = 1

        def site(thing):
            thing.size = 2
            return thing.size

        thing = Thing()
        self.assertEqual([site(thing) for _ in WARM], [2] * 10)
        Thing.size = property(lambda self: "property", lambda self, value: None)
        self.assertEqual(site(thing), "property")

    def test_a_class_attribute_becomes_a_descriptor(self):
        class Value:
            pass

        class Thing:
            part = Value()

        def site(thing):
            return thing.part, Thing.part

        for _ in WARM:
            site(Thing())
        Value.__get__ = lambda self, instance, owner: instance is None
        self.assertEqual(site(Thing()), (False, True))

    def test_many_types_at_one_site(self):
        things = []
        for number in range(40):
            thing = type("Thing", (), {"kind": lambda self, number=number: number})()
            for padding in range(number % 5):
                setattr(thing, f"padding{padding}", None)
            thing.value = number
            things.append(thing)
        for _ in range(100):
            for thing in things:
                thing.value += 1
        self.assertEqual([thing.value - thing.kind() for thing in things], [100] * 40)

    def test_the_class_of_an_instance_changes(self):
        First = type("First", (), {"name": lambda self: "first"})
        Second = type("Second", (), {"name": lambda self: "second"})
        thing, names = First(), []
        thing.kept = 1
        for turn in WARM:
            if turn == 8:
                thing.__class__ = Second
            names.append((thing.name(), thing.kept))
        self.assertEqual(names, [("first", 1)] * 8 + [("second", 1)] * 2)

    def test_super_follows_changes(self):
        class Base:
            def name(self):
                return "base"

        class Derived(Base):
            def name(self):
                return super().name()

        self.assertEqual([Derived().name() for _ in WARM], ["base"] * 10)
        Base.name = lambda self: "new"
        self.assertEqual(Derived().name(), "new")


class Globals(unittest.TestCase):
    def test_a_global_hides_a_builtin(self):
        scope = {}
        exec("def site(): return len('abc')", scope)
        self.assertEqual([scope["site"]() for _ in WARM], [3] * 10)
        scope["len"] = lambda text: "global"
        self.assertEqual(scope["site"](), "global")
        del scope["len"]
        self.assertEqual(scope["site"](), 3)

    def test_one_code_object_with_two_sets_of_globals(self):
        code = compile("value", "<test>", "eval")
        first, second = types.FunctionType(code, {"value": 1}), types.FunctionType(code, {"value": 2})
        self.assertEqual([(first(), second()) for _ in WARM], [(1, 2)] * 10)

    def test_one_set_of_globals_with_two_sets_of_builtins(self):
        scope = {"__builtins__": builtins}
        first = eval("lambda: abs", scope)
        scope["__builtins__"] = {"abs": "other"}
        second = types.FunctionType(first.__code__, scope)
        self.assertEqual([(first(), second()) for _ in WARM], [(abs, "other")] * 10)


class Calls(unittest.TestCase):
    def test_code_and_defaults_are_replaced(self):
        def callee(a, b=1):
            return a + b

        results = []
        for turn in WARM:
            if turn == 6:
                callee.__defaults__ = (100,)
            if turn == 8:
                callee.__code__ = (lambda a, b: a * b).__code__
            results.append(callee(2))
        self.assertEqual(results, [3] * 6 + [102] * 2 + [200] * 2)

    def test_many_kinds_of_callable_at_one_site(self):
        class Box:
            def __init__(self, value):
                self.value = value

            def __call__(self, value):
                return "called"

            def __eq__(self, other):
                return self.value == other

        callables = [len, str.upper, "-".join, lambda text: text * 2, Box, Box(0), Box(0).__call__, tuple]
        expected = [2, "AB", "a-b", "abab", "ab", "called", "called", ("a", "b")]
        for _ in WARM:
            self.assertEqual([call("ab") for call in callables], expected)

    def test_init_must_return_none(self):
        class Thing:
            def __init__(self, result):
                return result

        def site(result):
            return Thing(result)

        for _ in WARM:
            site(None)
        with self.assertRaisesRegex(TypeError, r"__init__\(\) should return None, not 'int'"):
            site(1)

    def test_long_argument_lists(self):
        def callee(*args, **kwargs):
            return args, kwargs

        a, b = "a", "b"
        for _ in WARM:
            result = callee(a, 1, b, 2, a, 3, b, 4, a, 5, b, 6, callee(a, 1, b, 2, a, 3, b, 4, k=a), k=b)
        inner = (("a", 1, "b", 2, "a", 3, "b", 4), {"k": "a"})
        self.assertEqual(result, (("a", 1, "b", 2, "a", 3, "b", 4, "a", 5, "b", 6, inner), {"k": "b"}))


class Lifetimes(unittest.TestCase):
    def test_operands_die_before_the_old_value_of_the_target(self):
        log = []

        class Noisy:
            def __init__(self, name):
                self.name = name

            def __add__(self, other):
                return Noisy("sum")

            def __del__(self):
                log.append(self.name)

        target = Noisy("old")
        target = Noisy("left") + Noisy("right")
        self.assertEqual((sorted(log[:2]), log[2:], target.name), (["left", "right"], ["old"], "sum"))

    def test_a_finalizer_empties_the_list_being_unpacked(self):
        class Clearer:
            def __del__(self):
                items.clear()

        for _ in WARM:
            items = [[1], [2], [3]]
            a = Clearer()
            a, b, c = items
            self.assertEqual((a, b, c, items), ([1], [2], [3], []))

    def test_pending_operands_are_released_by_an_exception(self):
        log = []

        class Noisy:
            def __del__(self):
                log.append("released")

        try:
            print(Noisy(), [Noisy(), 1 / 0])
        except ZeroDivisionError:
            log.append("caught")
        self.assertEqual(log, ["released", "released", "caught"])
