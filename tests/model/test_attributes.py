import copy
import gc
import pickle
import types
import unittest
import weakref

import support

WARM = 60  # enough turns for a site to remember what it met


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y


class Slotted:
    __slots__ = ("__hidden", "a", "b")


class InstanceAttributeTest(unittest.TestCase):
    def test_order_follows_assignment_however_many_there_are(self):
        class Bag:
            pass

        for count in (0, 1, 2, 3, 17, 49, 130, 5):
            bag = Bag()
            names = [f"n{count - i}" for i in range(count)]
            for name in names:
                setattr(bag, name, name.upper())
            self.assertEqual([getattr(bag, name) for name in names], [name.upper() for name in names])
            self.assertEqual(list(vars(bag).items()), [(name, name.upper()) for name in names])

    def test_attributes_that_come_late(self):
        class Mostly:
            def fill(self):
                self.a = self.b = self.c = self.d = self.e = self.f = self.g = self.h = self.i = self.j = 1

        items = [Mostly() for _ in range(200)]
        for item in [*items, Mostly()]:
            item.fill()
            self.assertEqual(vars(item), dict.fromkeys("abcdefghij", 1))

    def test_many_different_orders(self):
        class Bag:
            def fill(self):
                self.a = self.b = self.c = None

        for turn in range(700):
            bag = Bag()
            setattr(bag, f"k{turn}", turn)
            bag.a = -turn
            self.assertEqual((getattr(bag, f"k{turn}"), bag.a), (turn, -turn))

    def test_deleting_the_first_and_the_last(self):
        for victim, survivor in ("xy", "yx"):
            point = Point(1, 2)
            delattr(point, victim)
            self.assertFalse(hasattr(point, victim))
            self.assertRaises(AttributeError, delattr, point, victim)
            setattr(point, victim, 9)
            self.assertEqual(list(vars(point)), [survivor, victim])

    def test_dict_and_attributes_stay_in_step(self):
        point = Point(1, 2)
        view = point.__dict__
        for turn in range(WARM):
            point.x = turn
            view["y"] = -turn
            self.assertEqual((view["x"], point.y), (turn, -turn))
        point.__dict__ = {"z": 3}
        self.assertEqual((point.z, hasattr(point, "x"), view["x"]), (3, False, WARM - 1))
        del point.__dict__
        self.assertEqual(vars(point), {})

    def test_names_that_are_not_interned(self):
        class Name(str):
            pass

        point = Point(1, 2)
        point.longer = 5
        self.assertEqual(getattr(point, "".join(["long", "er"])), 5)
        self.assertEqual(getattr(point, Name("y")), 2)
        object.__setattr__(point, "".join(["long", "er"]), 6)
        self.assertEqual(vars(point), {"x": 1, "y": 2, "longer": 6})

    def test_instance_hides_a_method_late(self):
        class Speaker:
            def say(self):
                return "class"

        speaker, heard = Speaker(), []
        for turn in range(WARM):
            if turn == WARM - 1:
                speaker.say = lambda: "instance"
            heard.append(speaker.say())
        self.assertEqual(heard[-2:], ["class", "instance"])

    def test_changing_class_keeps_attributes(self):
        class Other:
            def total(self):
                return self.x + self.y

        point = Point(1, 2)
        point.__class__ = Other
        self.assertEqual(point.total(), 3)
        with self.assertRaisesRegex(TypeError, "object layout differs"):
            point.__class__ = Slotted

    def test_failure_names_the_object_and_follows_renaming(self):
        class Old:
            pass

        item = Old()
        for name in ("Old", "New"):
            Old.__name__ = name
            with self.assertRaises(AttributeError) as caught:
                _ = item.missing
            self.assertEqual(str(caught.exception), f"'{name}' object has no attribute 'missing'")
            self.assertEqual((caught.exception.name, caught.exception.obj), ("missing", item))

    def test_slots(self):
        item = Slotted()
        item.a = item._Slotted__hidden = 1
        self.assertRaises(AttributeError, getattr, item, "b")
        self.assertRaisesRegex(AttributeError, "no __dict__", setattr, item, "c", 1)
        self.assertRaises(TypeError, weakref.ref, item)
        self.assertEqual(item.__getstate__(), (None, {"a": 1, "_Slotted__hidden": 1}))

    def test_copy_and_pickle(self):
        for clone in (copy.copy, copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))):
            self.assertEqual(vars(clone(Point([1], "y"))), {"x": [1], "y": "y"})
        point = Point(1, 2)
        self.assertIs(point.__getstate__(), vars(point))
        self.assertRaisesRegex(TypeError, "cannot pickle 'module' object", gc.__reduce_ex__, 2)

    def test_subclasses_of_builtins_have_attributes(self):
        for base, value in ((int, 2**70), (str, "é"), (tuple, (1,)), (list, [1]), (dict, {1: 2}), (float, 0.5)):
            item = type("Sub", (base,), {})(value)
            item.a, item.b, item.c, item.me = 1, 2, 3, item
            self.assertEqual((item, item.a, item.c), (value, 1, 3))


class ClassAttributeTest(unittest.TestCase):
    def test_counter_is_seen_by_every_reader(self):
        class Base:
            count = 0

        class Derived(Base):
            pass

        item = Derived()
        for turn in range(1, 1200):
            Base.count += 1
            self.assertEqual((Base.count, Derived.count, item.count), (turn, turn, turn))
        Base.count = property(lambda self: "computed")
        self.assertEqual(item.count, "computed")
        del Base.count
        self.assertFalse(hasattr(item, "count"))

    def test_value_becomes_a_plain_module(self):
        class Holder:
            count = 0

        for _ in range(100):
            Holder.count += 1
        Holder.module = type("Lazy", (types.ModuleType,), {})("lazy")
        Holder.module.__class__ = types.ModuleType
        Holder.module = 5
        self.assertEqual(Holder.module, 5)

    def test_value_becomes_a_data_descriptor(self):
        class Value:
            pass

        class Holder:
            field = Value()

        holder = Holder()
        holder.field = "own"
        self.assertEqual({holder.field for _ in range(WARM)}, {"own"})
        Value.__get__ = lambda *_: "descriptor"
        Value.__set__ = lambda *_: None
        self.assertEqual({holder.field for _ in range(WARM)}, {"descriptor"})

    def test_getattr_hook_runs_only_after_the_lookup_fails(self):
        class Hooked:
            present = 1

            @property
            def broken(self):
                raise AttributeError("inside")

            def __getattr__(self, name):
                return name

        self.assertEqual((Hooked().present, Hooked().absent, Hooked().broken), (1, "absent", "broken"))


class LifetimeTest(unittest.TestCase):
    def test_long_chains_die_completely(self):
        makers = [lambda rest: Point(rest, 0), lambda rest: [rest], lambda rest: {0: rest}, lambda rest: rest.__repr__]
        for make in makers:
            chain = last = Point(0, 0)
            watcher = weakref.ref(last)
            del last
            for _ in range(100_000):
                chain = make(chain)
            del chain
            self.assertIsNone(watcher())

    def test_finalizers_of_a_long_chain_run_in_order(self):
        order = []

        class Link(Point):
            def __del__(self):
                temporary = Point(0, 0)
                watcher = weakref.ref(temporary)
                del temporary
                order.append((self.y, watcher()))

        chain = None
        for number in range(5000):
            chain = Link(chain, number)
        del chain
        self.assertEqual(order, [(number, None) for number in reversed(range(5000))])

    def test_a_finalizer_deep_in_a_chain_interns_a_dying_string(self):
        source = """
            import sys
            kept = set()
            class Link(int):
                def __del__(self): kept.add(sys.intern(f"name{self}"))
            chain = None
            for number in range(10_000):
                chain = Link(number), sys.intern(f"name{number}"), chain
            del chain
            print(kept == {f"name{number}" for number in range(10_000)})
        """
        self.assertEqual(support.run_source(source).stdout, "True\n")

    def test_resurrected_object_is_whole_and_is_finalized_once(self):
        saved = []

        class Phoenix(Point):
            def __del__(self):
                saved.append(self)

        Phoenix(1, 2)
        self.assertEqual(vars(saved.pop()), {"x": 1, "y": 2})
        self.assertEqual(saved, [])

    def test_cycles_through_slots_and_classes_are_collected(self):
        class Node(Slotted):
            pass

        node = Node()
        node.a = node.extra = Node.favourite = node
        watchers = weakref.ref(node), weakref.ref(Node)
        del node, Node
        gc.collect()
        self.assertEqual([watcher() for watcher in watchers], [None, None])
        self.assertEqual(Slotted.__subclasses__(), [])


class ReinitialisedPropertyTest(unittest.TestCase):
    @support.krait_only
    def test_the_getter_outlives_a_lookup_on_it(self):
        class Lookup:
            def __get__(self, instance, owner):
                return self

            def __call__(self, name):
                if name != "__doc__":
                    attribute.__init__()
                    survivals.append(alive() is not None)
                raise AttributeError(name)

        class Getter:
            __getattribute__ = Lookup()

        survivals = []
        for name in "__name__", "__isabstractmethod__":
            attribute = property(Getter())
            alive = weakref.ref(attribute.fget)
            getattr(attribute, name, None)
        self.assertEqual(survivals, [True, True])
