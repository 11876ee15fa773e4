import gc
import sys
import unittest
import weakref
from pathlib import Path

import support


class Plain:
    def __init__(self):
        self.first, self.second = 1, 2


class SpecTest(unittest.TestCase):
    def setUp(self):
        self.native = support.load_extension(Path(__file__).with_name("spec_types.c"))

    def test_slots_that_a_metaclass_fills_in_as_it_allocates(self):
        kind = self.native.filling_metaclass()("Kind", (), {})
        item = kind()
        for _ in range(3000):
            self.assertEqual((item < 1, item > 1, len(item), item[-1], hash(item)), (0, 4, 5, 4, 5))
            self.assertEqual([type(side) for side in (*(item + 1), *(1 + item))], [kind, int, int, kind])
        self.assertEqual(kind.__len__(item), 5)
        self.assertEqual(len(type(kind)("Sub", (kind,), {"__len__": lambda self: 6})()), 6)

    def test_a_static_type_is_readied_by_its_first_attribute(self):
        self.assertIn("__iter__", self.native.never_readied().__dict__)

    def test_an_exception_that_raises_itself_as_it_is_made(self):
        self.assertRaises(RecursionError, self.native.endless_error())

    def test_native_fields_beside_the_attributes_of_a_python_base(self):
        tagged = self.native.extend(Plain)
        for kind in (tagged, type("Sub", (tagged,), {})):
            item = kind()
            item.tag, item.me = 7, item
            self.assertEqual((self.native.tag_of(item), item.first, item.second), (7, 1, 2))
            watcher = weakref.ref(item)
            del item
            gc.collect()
            self.assertIsNone(watcher())
        self.assertIsNone(self.native.tag_of(Plain()))

    def test_description(self):
        tagged = self.native.extend(list)
        self.assertEqual((tagged.__module__, tagged.__doc__, tagged.__text_signature__), ("spec_types", "Text.", "(x)"))
        self.assertRaisesRegex(SystemError, "variable-size", self.native.extend, tuple)

    def test_native_metaclass_beside_slots(self):
        kind = self.native.extend(type)("Kind", (), {"__slots__": ("a",)})
        item = kind()
        kind.tag, item.a = 3, "value"
        self.assertEqual((self.native.tag_of(kind), item.a), (3, "value"))

    def test_member_that_is_too_narrow(self):
        item = self.native.extend(object)()
        with self.assertWarnsRegex(RuntimeWarning, "Truncation"):
            item.small = 257
        self.assertEqual(item.small, 1)
        self.assertRaises(TypeError, delattr, item, "small")

    def test_dict_pointer_shows_the_attributes(self):
        item = Plain()
        self.native.through_dict_pointer(item)["third"] = 3
        self.assertEqual((item.first, item.third), (1, 3))

    def test_dict_watcher(self):
        def change(table):
            for value in range(60):
                table["a"] = value
            del table["a"]

        expected = [(0, "a", 0), *((1, "a", value) for value in range(1, 60)), (2, "a", None), (5, None, None)]
        self.assertEqual(self.native.watch_dict(change), expected)

    def test_options(self):
        self.assertEqual(self.native.option("module_search_paths"), sys.path)
        self.assertEqual(self.native.option("optimization_level"), sys.flags.optimize)
        self.assertRaises(ValueError, self.native.option, "nonsense")
