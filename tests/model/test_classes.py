import abc
import ast
import inspect
import binascii
import gc
import operator
import os
import types
import sys
import unittest

import support


def make(*bases, **namespace):
    return type("Made", bases, namespace)


class HierarchyTest(unittest.TestCase):
    def test_linearisation(self):
        a, b, c = (type(name, (), {}) for name in "ABC")
        left, right = make(a, b), make(b, c)
        both = make(left, right)
        self.assertEqual(both.__mro__, (both, left, a, right, b, c, object))
        self.assertRaisesRegex(TypeError, "for bases A, B$", make, left, make(b, a))
        self.assertRaisesRegex(TypeError, "duplicate base class A", make, a, a)
        self.assertRaisesRegex(TypeError, "lay-out conflict", make, int, str)

    def test_assigning_bases_updates_slots_and_subclasses(self):
        old, new = make(__len__=lambda self: 1), make(__len__=lambda self: 2, extra=3)
        middle = make(old)
        item = make(middle)()
        middle.__bases__ = (new,)
        self.assertEqual((len(item), item.extra, old.__subclasses__(), new.__subclasses__()), (2, 3, [], [middle]))

    def test_failed_assignment_of_bases_changes_nothing(self):
        a, b = make(), make()
        middle = make(a)
        bottom = make(middle, make(b, a))
        before = bottom.__mro__
        with self.assertRaises(TypeError):
            middle.__bases__ = (a, b)
        self.assertEqual((middle.__bases__, bottom.__mro__, middle in b.__subclasses__()), ((a,), before, False))

    def test_custom_mro_follows_a_stranger(self):
        stranger = make(value=1)
        meta = make(type, mro=lambda cls: [cls, stranger, object])
        item = meta("Odd", (), {})()
        self.assertEqual(item.value, 1)
        stranger.value = 2
        self.assertEqual(item.value, 2)

    def test_creation_hooks_run_in_order(self):
        steps = []
        named = make(__set_name__=lambda self, owner, name: steps.append(name))
        base = make(__init_subclass__=lambda cls, **options: steps.append(options))
        type("Sub", (base,), {"first": named(), "second": named()}, colour="red")
        self.assertEqual(steps, ["first", "second", {"colour": "red"}])

    def test_an_mro_without_object_makes_instances_unhashable(self):
        base = make(__init_subclass__=lambda cls: None)
        item = base()
        item.__class__ = make(type, mro=lambda cls: [cls, base])("Rootless", (base,), {})
        self.assertRaisesRegex(TypeError, "unhashable", hash, item)

    def test_an_unfinished_class_gets_no_instances_and_no_subclasses(self):
        item = make(__slots__=())()

        def mro(cls):
            self.assertRaises(TypeError, setattr, item, "__class__", cls)
            if cls.__name__ == "Unfinished":
                self.assertRaises(TypeError, make, cls)
            return type.mro(cls)

        make(type, mro=mro)("Unfinished", (), {})

    @support.krait_only
    def test_a_class_that_could_not_be_made_has_its_names(self):
        seen = []
        meta = make(type, __del__=lambda cls: seen.append((cls.__name__, cls.__qualname__)))
        self.assertRaises(TypeError, meta, "Failed", (), {"__qualname__": 1})
        self.assertRaises(UnicodeEncodeError, meta, "\ud800", (), {})
        self.assertEqual(seen, [("Failed", "Failed")])

    @support.krait_only
    def test_a_struct_sequence_keeps_its_class(self):
        size = os.terminal_size((1, 2))
        self.assertRaisesRegex(TypeError, "layout differs", setattr, size, "__class__", os.times_result)

    @support.krait_only
    def test_the_dict_of_a_class_cannot_be_replaced(self):
        kind = make(ast.AST, type, __init__=type.__init__)("Kind", (), {"x": 1})
        self.assertRaisesRegex(AttributeError, "not writable", setattr, kind, "__dict__", {})
        self.assertEqual(kind.x, 1)

    def test_a_class_outlives_a_lookup_in_it(self):
        item = make()()

        def abandon(name):
            item.__class__ = make()
            gc.collect()
            return 1

        self.assertFalse(hasattr(item, make(str, __hash__=abandon)("x")))

    def test_most_derived_metaclass_wins(self):
        meta = make(type)
        self.assertIs(type(make(make(), meta("Base", (), {}))), meta)
        self.assertRaisesRegex(TypeError, "metaclass conflict", make, meta("A", (), {}), make(type)("B", (), {}))


class SlotTest(unittest.TestCase):
    def test_every_operator_and_its_reflection(self):
        for stem in "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split():
            kind = make(**{f"__{form}{stem}__": lambda self, other, form=form: form for form in ("", "r", "i")})
            plain, in_place = getattr(operator, f"__{stem}__"), getattr(operator, f"__i{stem}__")
            self.assertEqual([plain(kind(), 1), plain(1, kind()), in_place(kind(), 1)], ["", "r", "i"])

    def test_subclass_goes_first_only_if_it_overrides(self):
        base = make(__add__=lambda *_: "left", __radd__=lambda *_: "inherited")
        self.assertEqual(base() + make(base)(), "left")
        self.assertEqual(base() + make(base, __radd__=lambda *_: "right")(), "right")

    def test_later_base_provides_what_the_first_lacks(self):
        ordered = make(__lt__=lambda *_: "less", __hash__=lambda self: 7, __getitem__=lambda self, key: key)
        item = make(make(), ordered)()
        self.assertEqual((item < item, hash(item), item[3]), ("less", 7, 3))
        self.assertEqual(make(list, ordered)([5])[0], 5)
        self.assertEqual(make(ordered, list)([5])[0], 0)

    def test_native_slots_come_back_when_an_override_goes(self):
        kind = make(list, __add__=lambda *_: "custom", __getitem__=lambda *_: "custom")
        self.assertEqual((kind([1]) + [2], kind([1])[0]), ("custom", "custom"))
        del kind.__add__, kind.__getitem__
        self.assertEqual((kind([1]) + [2], kind([1])[0], kind([1]) * 2), ([1, 2], 1, [1, 1]))

    def test_a_later_metaclass_base_provides_the_call(self):
        kind = make(abc.ABCMeta, make(type, __call__=lambda cls, value: value))("Kind", (), {})
        self.assertEqual(list(map(kind, [1])), [1])

    def test_a_sequence_extends_in_place_whatever_either_operand_adds(self):
        for base in list, bytearray:
            self.assertEqual(list(operator.iadd(make(base, __add__=lambda *_: "sum")(), b"a")), [97])
            self.assertEqual(list(operator.iadd(make(base)(), make(bytes, __radd__=lambda *_: "sum")(b"a"))), [97])

    def test_a_second_base_does_not_bring_back_an_overridden_slot(self):
        kind = make(make(list, __add__=lambda *_: NotImplemented), make())
        self.assertRaises(TypeError, operator.add, kind(), [1])

    def test_a_conversion_may_rename_the_class(self):
        kind = type("x" * len(__file__), (), {"__float__": lambda self: setattr(kind, "__name__", "Renamed")})
        self.assertRaisesRegex(TypeError, "^Renamed.__float__ returned non-float", float, kind())

    def test_equality_without_a_hash(self):
        kind = make(__eq__=lambda *_: True)
        self.assertRaisesRegex(TypeError, "unhashable", hash, make(kind)())
        self.assertFalse(kind() != kind())

    def test_none_blocks_a_protocol(self):
        kind = make(__getitem__=lambda self, key: key, __iter__=None, __contains__=None)
        self.assertRaisesRegex(TypeError, "not iterable", iter, kind())
        self.assertRaisesRegex(TypeError, "not a container", operator.contains, kind(), 1)

    def test_results_are_checked(self):
        cases = [
            (len, "__len__", -1, ValueError),
            (bool, "__bool__", 1, TypeError),
            (repr, "__repr__", 1, TypeError),
            (hash, "__hash__", "1", TypeError),
            (operator.index, "__index__", 1.0, TypeError),
            (iter, "__iter__", 1, TypeError),
            (memoryview, "__buffer__", b"", TypeError),
        ]
        for function, name, result, error in cases:
            self.assertRaises(error, function, make(**{name: lambda *_, result=result: result})())
        self.assertRaisesRegex(TypeError, "should return None", make(__init__=lambda self: 1))

    def test_wrappers_check_their_arguments(self):
        self.assertEqual((int.__rsub__(1, 5), [1, 2].__getitem__(-1), (2).__pow__(5, 7)), (4, 2, 4))
        self.assertRaisesRegex(TypeError, "requires a 'int' object", int.__add__, "1", 1)
        self.assertRaisesRegex(TypeError, "expected 1 argument, got 0", (1).__add__)
        self.assertRaisesRegex(TypeError, "is not safe", object.__new__, int)
        self.assertRaisesRegex(TypeError, "can't apply this __setattr__", object.__setattr__, int, "x", 1)

    def test_buffers_from_python(self):
        released = []
        data = bytearray(b"ab")
        kind = make(__buffer__=lambda *_: memoryview(data), __release_buffer__=lambda self, view: released.append(1))
        with memoryview(kind()) as view:
            view[0] = 122
            self.assertEqual(released, [])
        self.assertEqual((data, released), (b"zb", [1]))

    def test_endless_recursion_through_slots_is_an_error(self):
        kind = make()
        kind.__call__ = kind()
        self.assertRaises(RecursionError, kind())


class DescriptorTest(unittest.TestCase):
    @support.krait_only
    def test_super_that_asks_itself_for_the_class(self):
        self.assertRaises(RecursionError, getattr, make(__class__=super(make()))(), "__class__")

    def test_property(self):
        class Box:
            @property
            def size(self):
                """How big."""
                return self.held

            @size.setter
            def size(self, value):
                self.held = value * 2

        box = Box()
        box.size = 2
        self.assertEqual((box.size, Box.size.__doc__, Box.size.__name__), (4, "How big.", "size"))
        self.assertRaisesRegex(AttributeError, "property 'size' of .*Box' object has no deleter", delattr, box, "size")

    @support.krait_only
    def test_descriptors_that_wrap_themselves(self):
        for kind in (property, classmethod, staticmethod):
            looped = kind(len)
            looped.__init__(looped)
            self.assertRaises(RecursionError, getattr, looped, "__isabstractmethod__")

    def test_class_and_static_methods(self):
        kind = make(bound=classmethod(lambda cls: cls), free=staticmethod(lambda: "free"))
        child = make(kind)
        self.assertEqual((child().bound(), child.bound(), child().free()), (child, child, "free"))

    def test_super_follows_the_instance(self):
        top = make(name=lambda self: "top")
        left, right = make(top), make(top, name=lambda self: "right")
        self.assertEqual(super(left, left()).name(), "top")
        self.assertEqual(super(left, make(left, right)()).name(), "right")
        self.assertRaisesRegex(TypeError, "not an instance or subtype", super, left, 1)

    def test_bound_methods_compare_by_identity_of_self(self):
        first, second = [], []
        self.assertEqual(first.append, first.append)
        self.assertNotEqual(first.append, second.append)
        self.assertNotEqual(types.MethodType(len, first), types.MethodType(len, second))

    def test_signatures_of_builtins(self):
        self.assertEqual(str(inspect.signature(dict.get)), "(self, key, default=None, /)")
        self.assertEqual(str(inspect.signature(property)), "(fget=None, fset=None, fdel=None, doc=None)")
        self.assertEqual(str(inspect.signature((1).__add__)), "(value, /)")
        self.assertEqual(str(inspect.signature(sys.audit)), "(event, /, *args)")
        self.assertEqual(str(inspect.signature(sys.stdin.seek)), "(cookie, whence=0, /)")
        self.assertEqual(str(inspect.signature(binascii.unhexlify)), "(hexstr, /)")

    def test_isinstance_believes_class_and_hooks(self):
        self.assertIsInstance(make(__class__=int)(), (str, float | int))
        self.assertIsInstance(1, make(type, __instancecheck__=lambda *_: True)("Any", (), {}))
        self.assertRaisesRegex(TypeError, "arg 2 must be a type", isinstance, 1, 1)

    def test_annotations_are_evaluated_on_demand(self):
        class Lazy:
            field: later

        later = int
        self.assertEqual(Lazy.__annotations__, {"field": int})
        self.assertEqual(make(Lazy).__annotations__, {})
