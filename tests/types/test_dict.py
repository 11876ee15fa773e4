import collections
import random
import types
import unittest


class Clash:
    """Equal by value, with one hash for all."""

    def __init__(self, value):
        self.value = value

    def __hash__(self):
        return 7

    def __eq__(self, other):
        return isinstance(other, Clash) and self.value == other.value


KEY_MAKERS = [str, int, lambda n: n << 50, lambda n: -n, lambda n: (n, "x"), lambda n: n + 0.5, lambda n: Clash(n % 9)]


class DictTest(unittest.TestCase):
    def test_agrees_with_a_list_of_pairs(self):
        chance = random.Random(1)
        for kinds in range(1, len(KEY_MAKERS) + 1):
            actual, keys, values = {}, [], []
            for turn in range(1500):
                key, action = chance.choice(KEY_MAKERS[:kinds])(chance.randrange(60)), chance.random()
                at = keys.index(key) if key in keys else None
                if action < 0.55:
                    actual[key] = turn
                    if at is None:
                        keys.append(key)
                        values.append(turn)
                    else:
                        values[at] = turn
                elif action < 0.9:
                    self.assertEqual(actual.pop(key, None), None if at is None else (keys.pop(at), values.pop(at))[1])
                elif action < 0.97 and keys:
                    self.assertEqual(actual.popitem(), (keys.pop(), values.pop()))
                else:
                    actual = actual.copy()
            self.assertEqual(list(actual.items()), list(zip(keys, values, strict=True)))
            self.assertEqual(list(reversed(actual)), keys[::-1])

    def test_equal_numbers_are_one_key(self):
        table = {1: "a", -1: "b", -2: "c"}
        table[1.0] = table[True] = "z"
        self.assertEqual((repr(table), table[-1.0], table[-2 + 0j]), ("{1: 'z', -1: 'b', -2: 'c'}", "b", "c"))

    def test_large_tables_and_draining_from_the_front(self):
        for make in KEY_MAKERS[:3]:
            table = {make(n): n for n in range(25_000)}
            self.assertTrue(all(table[make(n)] == n for n in range(0, 25_000, 7)))
            drained = [table.pop(next(iter(table))) for _ in range(len(table))]
            self.assertEqual(drained, list(range(25_000)))

    def test_comparison_that_empties_the_dict(self):
        class Vandal(Clash):
            __hash__ = Clash.__hash__

            def __eq__(self, other):
                table.clear()
                return True

        table = {Clash(1): 1, "other": 2}
        table[Vandal(2)] = 3
        self.assertEqual(list(table.values()), [3])

    def test_changes_during_iteration(self):
        table = dict.fromkeys("ab")
        with self.assertRaisesRegex(RuntimeError, "changed size"):
            for key in table:
                table[key * 2] = 1
        table = {0: 0}
        with self.assertRaisesRegex(RuntimeError, "keys changed"):
            for key in table:
                table[key + 1] = table.pop(key)

    def test_items_that_are_kept_are_not_reused(self):
        iterator = iter({1: 2, 3: 4}.items())
        self.assertEqual([next(iterator), next(iterator)], [(1, 2), (3, 4)])

    def test_bad_input(self):
        self.assertRaisesRegex(TypeError, "cannot use 'list' as a dict key", {}.get, [])
        self.assertRaisesRegex(ValueError, "element #1 has length 3", dict, ["ab", "abc"])
        with self.assertRaises(KeyError) as caught:
            {}[1, 2]
        self.assertEqual(caught.exception.args, ((1, 2),))

    def test_views_act_as_sets(self):
        left, right = {1: [], 2: "b"}, {1: [], 3: "c"}
        self.assertEqual((left.keys() & right, left.keys() - [1], {9} | right.keys()), ({1}, {2}, {1, 3, 9}))
        self.assertEqual(left.items() ^ right.items(), {(2, "b"), (3, "c")})
        self.assertTrue(left.keys() < {1, 2, 3} and left.keys().isdisjoint("x"))

    def test_proxy_is_live_and_read_only(self):
        table = {}
        proxy = types.MappingProxyType(table)
        table["a"] = 1
        self.assertEqual((proxy["a"], proxy | {"b": 2}), (1, {"a": 1, "b": 2}))
        with self.assertRaises(TypeError):
            proxy["a"] = 2


class OrderedDictTest(unittest.TestCase):
    def test_moves_agree_with_a_list(self):
        chance = random.Random(2)
        for make in KEY_MAKERS[:5]:
            order = [make(n) for n in range(12)]
            table = collections.OrderedDict.fromkeys(order)
            for turn in range(12, 900):
                key, last = chance.choice(order), chance.random() < 0.5
                if chance.random() < 0.8:
                    table.move_to_end(key, last)
                    order.remove(key)
                    order.insert(len(order) if last else 0, key)
                else:
                    self.assertEqual(table.popitem(last)[0], order.pop(-last))
                    order.append(make(turn))
                    table[order[-1]] = None
                self.assertEqual(list(table), order)
            self.assertTrue(all(key in table for key in order))

    def test_order_counts_only_between_ordered_dicts(self):
        first, second = collections.OrderedDict(a=1, b=2), collections.OrderedDict(b=2, a=1)
        self.assertEqual((first == second, first == dict(second)), (False, True))

    def test_moving_ends_an_iteration(self):
        table = collections.OrderedDict(a=1, b=2, c=3)
        with self.assertRaisesRegex(RuntimeError, "mutated during iteration"):
            for key in table:
                table.move_to_end(key)

    def test_its_methods_come_before_those_of_a_later_base(self):
        class Frozen(dict):
            __setitem__ = __delitem__ = clear = None

        class Table(collections.OrderedDict, Frozen):
            pass

        table = Table(a=1)
        table["b"] = 2
        del table["a"]
        table.__setitem__("c", 3)
        table.__delitem__("b")
        self.assertEqual(table, {"c": 3})
        table.clear()
        self.assertEqual(table, {})

    def test_subclass_sees_every_assignment(self):
        class Doubling(collections.OrderedDict):
            def __setitem__(self, key, value):
                super().__setitem__(key, value * 2)

        table = Doubling({"a": 1}, b=2)
        table.setdefault("c", 3)
        self.assertEqual(repr(table), "Doubling({'a': 2, 'b': 4, 'c': 6})")
