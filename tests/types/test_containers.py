import ctypes
import functools
import itertools
import operator
import os
import pickle
import random
import sys
import types
import unittest

from support import krait_only


class Lists(unittest.TestCase):
    def test_slices_pick_what_a_range_does(self):
        bounds = [None, -9, -2, 0, 3, 9]
        for part in itertools.starmap(slice, itertools.product(bounds, bounds, [None, 2, -1, -3, sys.maxsize])):
            picked, items = list(range(7)[part]), list(range(7))
            self.assertEqual((items[part], tuple(items)[part]), (picked, tuple(picked)))
            items[part] = [-1] * len(picked)
            self.assertEqual(items, [-1 if n in picked else n for n in range(7)])
            del items[part]
            self.assertEqual(items, [n for n in range(7) if n not in picked])

    def test_assigning_a_list_to_its_own_slice(self):
        items = [1, 2, 3]
        items[1:2] = items
        self.assertEqual(items, [1, 1, 2, 3, 3])

    def test_a_comparison_may_empty_the_list(self):
        class Vandal:
            def __eq__(self, other):
                items.clear()
                return False

        for search in (list.count, list.__contains__, lambda a, b: a == [b] * 50):
            items = [Vandal() for _ in range(50)]
            self.assertFalse(search(items, 0))


class Sorting(unittest.TestCase):
    def check(self, keys):
        for reverse in (False, True):
            order = sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
            self.assertEqual(set(order), set(range(len(keys))))
            for a, b in itertools.pairwise(order):
                self.assertTrue(a < b if keys[a] == keys[b] else (keys[a] < keys[b]) != reverse)

    def test_every_kind_of_key_in_every_kind_of_order(self):
        rng = random.Random(3)
        kinds = [
            lambda n: n - 50,
            lambda n: n << 60,
            lambda n: (n - 5) / 3 if n else -0.0,
            lambda n: n if n % 2 else float(n),
            lambda n: "a\0ÿĀ€"[n % 5] * (n % 11) + "zb"[n % 2],
            lambda n: (n % 3, n % 2 * 0.5, str(n)),
            lambda n: (n % 2,) * (n % 4),
        ]
        for size in (0, 1, 2, 11, 70, 700):
            shuffled = [rng.randrange(size // 2 + 1) for _ in range(size)]
            for numbers in (shuffled, sorted(shuffled), sorted(shuffled[::2]) + sorted(shuffled[1::2], reverse=True)):
                for kind in kinds:
                    self.check([kind(n) for n in numbers])

    def test_a_failed_comparison_loses_nothing(self):
        items = [*range(200, 0, -3), "x", *range(90)]
        before = items[:]
        self.assertRaises(TypeError, items.sort)
        self.assertCountEqual(items, before)

    def test_an_inconsistent_order_loses_nothing(self):
        rng = random.Random(4)
        self.assertCountEqual(sorted(range(900), key=functools.cmp_to_key(lambda a, b: rng.random() - 0.5)), range(900))

    def test_changing_the_list_meanwhile_is_reported(self):
        items = [3, 1, 2]
        self.assertRaises(ValueError, items.sort, key=lambda n: items.append(n) or n)
        self.assertEqual(items, [1, 2, 3])

    def test_short_lists_in_a_partial_order(self):
        nan = float("nan")
        self.assertEqual(str(sorted([3.0, nan, 1.0, 2.0, 0.0])), "[0.0, 3.0, nan, 1.0, 2.0]")
        self.assertEqual(sorted([{1, 2}, {1}, {3}, set(), {2}]), [set(), {1}, {3}, {2}, {1, 2}])

    def test_falling_keys_with_repeats(self):
        for values in itertools.product(range(3), repeat=6):
            order = sorted(range(6), key=lambda at, values=values: [values[at]])
            self.assertEqual(order, [at for wanted in range(3) for at in range(6) if values[at] == wanted])


class Sets(unittest.TestCase):
    def test_order_of_small_ints(self):
        self.assertEqual(list(set([8, 0, 16, 1])), [8, 0, 16, 1])
        self.assertEqual(list(set(range(100, 0, -9))), [64, 1, 100, 37, 73, 10, 46, 82, 19, 55, 91, 28])

    def test_algebra(self):
        for a, b in itertools.product([range(0), range(3), range(0, 200, 2), range(90, 110)], repeat=2):
            for other in (set(b), list(b), dict.fromkeys(b)):
                left = set(a)
                self.assertCountEqual(left.intersection(other), [n for n in a if n in b])
                self.assertCountEqual(left.difference(other), [n for n in a if n not in b])
                self.assertEqual(left.symmetric_difference(other), left.union(other) - left.intersection(other))
                self.assertEqual(left.issubset(other), all(n in b for n in a))
                self.assertEqual(left.isdisjoint(other), not any(n in b for n in a))

    def test_isdisjoint_iterates_over_a_subclass(self):
        class Masked(set):
            def __iter__(self):
                return iter([9])

        masked = Masked([1])
        self.assertEqual([keys.isdisjoint(masked) for keys in ({1}, {9}, masked)], [True, False, False])
        self.assertFalse(masked.isdisjoint({1, 2}))

    def test_keys_with_one_hash_stay_apart(self):
        self.assertEqual(len({-1, -2, 2**61 - 1, 0}), 4)

    def test_tables_of_every_size_agree_with_a_dict(self):
        chance = random.Random(2)
        for size in 4, 15, 40, 200, 700, 3000:
            keys, model = set(), {}
            for _ in range(6):
                added = chance.sample(range(9 * size), size)
                keys.update(added)
                model.update(dict.fromkeys(added))
                for _ in range(size // 3):
                    del model[keys.pop()], model[first := next(iter(keys))]
                    keys.remove(first)
                keys &= set(model)
                self.assertEqual((sorted(keys), len(keys)), (sorted(model), len(model)))
                self.assertEqual(sorted(keys.copy()), sorted(model))

    def test_repr_of_a_key_renames_the_class(self):
        class Key:
            def __repr__(self):
                Keys.__name__ = "Renamed"
                return "key"

        Keys = type("Keys" * 20, (set,), {})
        self.assertEqual(repr(Keys([Key()])), "Renamed({key})")

    def test_a_set_finds_its_frozen_twin(self):
        self.assertIn({1, 2}, {frozenset([2, 1])})

    def test_a_comparison_may_empty_the_set(self):
        class Vandal:
            def __hash__(self):
                return 1

            def __eq__(self, other):
                keys.clear()
                return False

        keys = {*range(2, 99), Vandal()}
        keys.add(Vandal())
        self.assertEqual(len(keys), 1)

    def test_repr_shows_the_real_keys(self):
        class Hiding(set):
            def __iter__(self):
                return iter(())

        self.assertEqual(repr(Hiding([1])), "Hiding({1})")


class Iterators(unittest.TestCase):
    def test_ranges_beyond_machine_words(self):
        wide = range(-(2**63), 2**63 - 1, 2**62)
        self.assertEqual(list(reversed(wide)), [2**62, 0, -(2**62), -(2**63)])
        huge = range(10**30)[5::7]
        self.assertEqual((huge[-1] % 7, huge.index(19), 10**29 * 7 + 5 in huge), (5, 2, True))

    def test_only_the_call_of_a_length_hint_may_decline(self):
        class Declines:
            __length_hint__ = staticmethod(lambda: len(5))

        class CannotBind:
            __length_hint__ = property(len)

        self.assertEqual(operator.length_hint(Declines(), 7), 7)
        self.assertRaisesRegex(TypeError, "has no len", operator.length_hint, CannotBind())

    def test_pickling_keeps_the_place(self):
        makers = [iter, reversed, enumerate, lambda s: zip(s, s), lambda s: map(str, s), lambda s: filter(None, s)]
        for make, source in itertools.product(makers, [[1, 2, 3], (1, 2, 3), range(2**64, 2**64 + 3)]):
            iterator = make(source)
            next(iterator)
            self.assertEqual(list(pickle.loads(pickle.dumps(iterator))), list(make(source))[1:])

    def test_reused_tuples_have_fresh_hashes(self):
        self.assertEqual(list(map(hash, enumerate("ab"))), [hash((0, "a")), hash((1, "b"))])

    def test_strict_zip(self):
        with self.assertRaisesRegex(ValueError, "argument 3 is longer than arguments 1-2"):
            list(zip("a", "b", "cd", strict=True))

    @krait_only
    def test_deep_nesting_is_an_error(self):
        iterator, nested = iter([1]), ()
        for _ in range(300_000):
            iterator, nested = map(abs, iterator), (nested,)
        self.assertRaises(RecursionError, next, iterator)
        self.assertRaises(RecursionError, hash, nested)
        items = []
        iterator = filter(tuple, items)
        items += [iterator] * 300_000
        self.assertRaises(RecursionError, next, iterator)
        items.clear()

    def test_tables_of_code(self):
        code = compile("x", "", "eval")
        names = [type(rows).__name__ for rows in (code.co_lines(), code.co_branches(), code.co_positions())]
        self.assertEqual(names, ["line_iterator", "line_iterator", "positions_iterator"])

    def test_negative_state_exhausts_a_mutable_sequence(self):
        for kind, rest in (list, []), (bytearray, []), (bytes, [1]), (tuple, [1]):
            iterator = iter(kind([1]))
            iterator.__setstate__(-1)
            self.assertEqual(list(iterator), rest)


class Records(unittest.TestCase):
    def test_struct_sequence_with_hidden_fields(self):
        status = os.stat_result(range(10), {"st_mtime": 1.5})
        self.assertEqual((len(status), status[8], pickle.loads(pickle.dumps(status)).st_mtime), (10, 8, 1.5))

    @krait_only
    def test_struct_sequence_told_that_it_is_longer(self):
        self.addCleanup(setattr, os.times_result, "n_sequence_fields", 5)
        os.times_result.n_sequence_fields = 7
        self.assertEqual(os.times()[5:], (None, None))

    def test_namespace(self):
        space = types.SimpleNamespace({"a": 1}, b=[])
        space.b.append(space)
        self.assertEqual(repr(space), "namespace(a=1, b=[namespace(...)])")


class Views(unittest.TestCase):
    def test_overlapping_strided_assignment(self):
        view = memoryview(bytearray(b"abcdef"))
        view[::-1] = view
        view[::2] = view[:3]
        self.assertEqual(view, b"feecda")

    def test_an_empty_slice_keeps_its_place(self):
        import ctypes

        view = memoryview(bytearray(8))
        start, later = (ctypes.addressof((ctypes.c_char * 0).from_buffer(part)) for part in (view, view[3:3]))
        self.assertEqual(later - start, 3)

    @krait_only
    def test_items_of_no_size_and_no_shape(self):
        class Empty(ctypes.Structure):
            _fields_ = []

        self.assertEqual(memoryview._from_flags(pickle.PickleBuffer(memoryview((Empty * 3)())), 0).shape, (0,))

    def test_casting_to_a_grid(self):
        grid = memoryview(bytearray(range(6))).cast("B", [2, 3])
        self.assertEqual((grid.tolist(), grid[1, -1], grid.tobytes("F")), ([[0, 1, 2], [3, 4, 5]], 5, b"\0\3\1\4\2\5"))

    def test_the_buffer_is_held_until_the_last_view_goes(self):
        data = bytearray(4)
        with memoryview(data) as view:
            part = view[1:]
        self.assertRaises(BufferError, data.clear)
        part.release()
        data.clear()

    def test_releasing_in_the_middle_of_a_store(self):
        class Vandal:
            def __index__(self):
                view.release()
                return 1

        view = memoryview(bytearray(4))
        self.assertRaises(ValueError, view.__setitem__, 0, Vandal())

    def test_negative_pointer(self):
        view = memoryview(bytearray(8)).cast("P")
        view[0] = -1
        self.assertEqual(view[0], 2**64 - 1)
        self.assertRaises(ValueError, view.__setitem__, 0, -(2**63) - 1)

    def test_empty_slices_with_a_step(self):
        data = bytearray(4)
        view = memoryview(data)
        self.assertEqual((view[:0].contiguous, view[:0:2].contiguous, view[:1:2].contiguous), (True, False, True))
        self.assertRaises(BufferError, data.__delitem__, slice(0, 0, 2))

    def test_one_converted_argument_is_counted_like_any_other(self):
        wording = r"^bytearray.resize\(\) takes exactly one argument \(0 given"
        self.assertRaisesRegex(TypeError, wording, bytearray().resize)
