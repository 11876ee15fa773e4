import abc
import collections.abc
import gc
import pickle
import queue
import random
import threading
import unittest
import weakref
from collections import deque


class DequeTest(unittest.TestCase):
    def test_reversing_across_the_wrap(self):
        for size in range(20):
            for steps in range(size + 1):
                ring = deque(range(size))
                ring.rotate(steps)
                expected = list(ring)[::-1]
                self.assertEqual(list(reversed(ring)), expected)
                ring.reverse()
                self.assertEqual(list(ring), expected)

    def test_agrees_with_a_list(self):
        chance, actual, model = random.Random(3), deque(), []
        for turn in range(3000):
            at, action = chance.randrange(len(model) + 1), chance.randrange(8 if model else 3)
            if action == 0:
                actual.append(turn)
                model.append(turn)
            elif action == 1:
                actual.extendleft([turn, -turn])
                model[:0] = [-turn, turn]
            elif action == 2:
                actual.insert(at, turn)
                model.insert(at, turn)
            elif action == 3:
                self.assertEqual(actual.popleft(), model.pop(0))
            elif action == 4:
                del actual[at - 1], model[at - 1]
            elif action == 5:
                actual.rotate(-at - 3 * len(model))
                model = model[at:] + model[:at]
            elif action == 6 and len(model) < 300:
                actual.extend(actual if turn % 2 else model[:at])
                model.extend(model if turn % 2 else model[:at])
            else:
                actual.reverse()
                model.reverse()
        self.assertEqual((list(actual), list(reversed(actual))), (model, model[::-1]))

    def test_growing_and_draining(self):
        line = deque(range(20_000))
        self.assertEqual([line.popleft() for _ in range(19_998)], list(range(19_998)))
        self.assertEqual(line, deque([19_998, 19_999]))

    def test_limit(self):
        line = deque("abcd", 3)
        line.appendleft("x")
        self.assertEqual(repr(line), "deque(['x', 'b', 'c'], maxlen=3)")
        self.assertEqual("".join(deque("ab", 5) * 10**9), "babab")
        self.assertRaises(IndexError, line.insert, 0, "y")
        self.assertEqual(pickle.loads(pickle.dumps(line)).maxlen, 3)

    def test_mutation_is_noticed(self):
        class Vandal:
            def __eq__(self, other):
                line.clear()

        line = deque([1, 2])
        self.assertRaises(RuntimeError, line.count, Vandal())
        line.extend("ab")
        with self.assertRaises(RuntimeError):
            for item in line:
                line.append(item)


class MappingTest(unittest.TestCase):
    def test_defaultdict(self):
        groups = collections.defaultdict(list, a=[1])
        groups["b"].append(2)
        self.assertEqual((groups.get("c"), repr({"z": 0} | groups)[:27]), (None, "defaultdict(<class 'list'>,"))
        groups.default_factory = None
        self.assertRaises(KeyError, groups.__getitem__, "c")
        self.assertEqual(groups, {"a": [1], "b": [2]})

    def test_counting_past_one_digit_and_through_overrides(self):
        counts = collections.Counter({"a": 2**30 - 1, "b": 0.5})
        counts.update("aabc")
        self.assertEqual(counts, {"a": 2**30 + 1, "b": 1.5, "c": 1})
        generous = type("Generous", (collections.Counter,), {"get": lambda *_: 10})
        self.assertEqual(generous("aa"), {"a": 11})

    def test_named_tuple_fields(self):
        pair = collections.namedtuple("pair", "left right")
        self.assertEqual(pair(1, 2).right, 2)
        self.assertRaises(IndexError, getattr, tuple.__new__(pair, [1]), "right")


class AbstractClassTest(unittest.TestCase):
    def test_registration_overturns_a_remembered_no(self):
        shape, circle = abc.ABCMeta("Shape", (), {}), type("Circle", (), {})
        self.assertEqual([isinstance(circle(), shape) for _ in range(3)], [False] * 3)
        abc.ABCMeta("Round", (shape,), {}).register(circle)
        self.assertEqual([isinstance(circle(), shape) for _ in range(3)], [True] * 3)

    def test_caches_do_not_keep_classes_alive(self):
        shape, circle = abc.ABCMeta("Shape", (), {}), type("Circle", (), {})
        self.assertTrue(issubclass(shape.register(circle), shape))
        watcher = weakref.ref(circle)
        del circle
        gc.collect()
        self.assertIsNone(watcher())

    def test_abstract_methods_are_inherited(self):
        partial = type("Partial", (collections.abc.Sequence,), {"__len__": len})
        self.assertRaisesRegex(TypeError, "abstract method '__getitem__'", partial)


class QueueTest(unittest.TestCase):
    def test_every_item_reaches_one_reader(self):
        line, results = queue.SimpleQueue(), []
        readers = [threading.Thread(target=lambda: results.extend(list(iter(line.get, None)))) for _ in range(3)]
        for reader in readers:
            reader.start()
        for item in [*range(500), None, None, None]:
            line.put(item)
        for reader in readers:
            reader.join()
        self.assertEqual(sorted(results), list(range(500)))
        self.assertRaises(queue.Empty, line.get, timeout=0.001)
