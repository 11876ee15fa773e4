"""The cycle collector."""

import gc
import sys
import unittest
import weakref


class Node:
    pass


def make_cycle(kind=Node):
    node = kind()
    node.me = node
    return node


class Collection(unittest.TestCase):
    def test_each_young_collection_finds_what_was_made_since_the_last(self):
        gc.collect()
        for size in range(0, 600, 7):
            ring = []
            ring.append((ring,) * (size + 1))
            del ring
            self.assertEqual((gc.collect(0), gc.collect(0)), (2, 0))

    def setUp(self):
        gc.collect()

    def test_only_unreachable_cycles_go(self):
        kept, link = make_cycle(), weakref.ref(make_cycle())
        self.assertEqual((gc.collect(), link(), kept.me), (1, None, kept))

    def test_large_objects_in_cycles(self):
        node = Node()
        node.wide = (node,) * 10_000
        link = weakref.ref(node)
        del node
        gc.collect()
        self.assertIsNone(link())

    def test_cyclic_garbage_stays_bounded(self):
        before = sys.getallocatedblocks()
        for _ in range(300_000):
            make_cycle()
        self.assertLess(sys.getallocatedblocks() - before, 200_000)

    def test_a_finalizer_runs_once_and_may_resurrect(self):
        saved = []

        class Phoenix:
            def __del__(self):
                saved.append(self)

        make_cycle(Phoenix).part = [1]
        gc.collect()
        self.assertEqual((saved[0].part, gc.is_finalized(saved[0])), ([1], True))
        link = weakref.ref(saved.pop())
        gc.collect()
        self.assertEqual((link(), saved), (None, []))

    def test_only_live_weak_references_call_back(self):
        log = []
        node = make_cycle()
        node.inner = weakref.ref(node, lambda _: log.append("inner"))
        outer = weakref.ref(node, lambda _: log.append("outer"))
        del node
        gc.collect()
        self.assertEqual((log, outer()), (["outer"], None))

    def test_survivors_grow_older(self):
        node = Node()
        for generation in range(3):
            self.assertTrue(any(each is node for each in gc.get_objects(generation)))
            gc.collect(generation)

    def test_frozen_objects_are_left_alone(self):
        link = weakref.ref(make_cycle())
        gc.freeze()
        gc.collect()
        alive = link() is not None
        gc.unfreeze()
        gc.collect()
        self.assertEqual((alive, link()), (True, None))

    def test_a_class_that_is_being_taken_apart_is_no_subclass(self):
        seen = []

        class Base:
            def __del__(self):
                seen.append(Base.__subclasses__())

        self.addCleanup(gc.enable)
        gc.disable()
        older = [Base()]
        gc.collect()
        type("Garbage", (Base,), {"held": older.pop()})
        gc.collect(0)
        self.assertEqual(seen, [[]])

    def test_deep_structures_are_traversed_and_freed(self):
        chain = None
        for _ in range(200_000):
            chain = [chain]
        gc.collect()
        before = sys.getallocatedblocks()
        del chain
        self.assertGreaterEqual(before - sys.getallocatedblocks(), 200_000)


class Pace(unittest.TestCase):
    def test_garbage_that_lives_a_while_stays_bounded(self):
        alive, most = weakref.WeakSet(), 0
        for _ in range(200):
            tree = make_cycle()
            tree.leaves = [[tree] for _ in range(10_000)]
            alive.add(tree)
            most = max(most, len(alive))
        self.assertLess(most, 40)
