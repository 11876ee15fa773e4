"""Calls and objects that compiled code does without are all there as soon as anything looks for them."""

import gc
import sys
import traceback
import types
import time
import unittest
import weakref
from collections import defaultdict
from operator import itemgetter
from pathlib import Path

import support

HOT = 12_000
LAST = HOT - 1


def names_in(error):
    return [entry.name for entry in traceback.extract_tb(error.__traceback__)][1:]


class Assumptions(unittest.TestCase):
    def test_one_code_with_other_globals(self):
        source = "def total():\n    sum = 0\n    for _ in range(count): sum += step\n    return sum"
        space = {"count": HOT, "step": 1}
        exec(source, space)
        other = types.FunctionType(space["total"].__code__, {"count": HOT, "step": 3})
        self.assertEqual([space["total"](), other(), space["total"]()], [HOT, 3 * HOT, HOT])

    def test_a_global_comes_to_hide_a_builtin(self):
        space = {"HOT": HOT}
        source = "total = 0\nfor turn in range(HOT):\n    total += abs(-1)\n    if turn == HOT - 11: abs = lambda n: 2"
        exec(source, space)
        self.assertEqual(space["total"], HOT + 10)

    def test_a_callee_changes_the_class_and_the_code(self):
        class Slow:
            def step(self, turn):
                if turn == LAST - 2:
                    self.__class__ = Fast
                return 1

        class Fast:
            def step(self, turn):
                Fast.step.__code__ = (lambda self, turn: Fast and 100).__code__
                return 10

        walker, total = Slow(), 0
        for turn in range(HOT):
            total += walker.step(turn)
        self.assertEqual(total, HOT - 2 + 10 + 100)


class CallsOfC(unittest.TestCase):
    def test_python_code_under_a_builtin_sees_and_changes_its_callers(self):
        seen = []

        class Nosy:
            def __hash__(self):
                caller = sys._getframe(1)
                seen.append((caller.f_code.co_name, caller.f_locals["doubled"], caller.f_back.f_locals["turn"]))
                seen.append(caller.f_lineno - caller.f_code.co_firstlineno)
                caller.f_locals["doubled"] = 0.5
                return 7

        def inner(key, turn):
            doubled = turn * 2.0
            return hash(key) + doubled

        def outer(keys):
            for turn, key in enumerate(keys):
                last = inner(key, turn)
            return last

        self.assertEqual(outer([1] * LAST + [Nosy()]), 7.5)
        self.assertEqual(seen, [("inner", 2.0 * LAST, LAST), 2])

    def test_a_failure_is_raised_once_and_in_place(self):
        def parse(text, log):
            log.append(text)
            return int(text)

        def run(texts, log):
            for text in texts:
                parse(text, log)

        log = []
        try:
            run(["12"] * HOT + ["x"], log)
        except ValueError as error:
            self.assertEqual(names_in(error), ["run", "parse"])
        self.assertEqual((len(log), log[-1]), (HOT + 1, "x"))

    def test_a_factory_may_turn_to_python_and_empty_its_table(self):
        table = defaultdict(list)
        for turn in range(HOT):
            if turn == LAST:
                table.default_factory = lambda: table.clear() or ["late"]
            table[turn].append(turn)
        self.assertEqual(table, {LAST: ["late", LAST]})


class ChangesUnderC(unittest.TestCase):
    """C that mostly changes nothing may change a container through what it is given, with no Python code running."""

    def outcomes(self, before, call, after, **names):
        """The results of a hot function that makes the call between two uses of `item`, which is new each time."""
        exec(f"def use(item, given):\n    {before}\n    {call}\n    {after}", names)
        made = names["make"]
        return {(names["use"](item, given), repr(item)) for item, given in (made() for _ in range(HOT))}

    def test_a_table_grows_by_its_factory(self):
        def make():
            table = defaultdict(int, dict.fromkeys("abcde", 1))
            return table, map(itemgetter("z"), [table])

        whole = "defaultdict(<class 'int'>, {'a': 2, 'b': 1, 'c': 1, 'd': 1, 'e': 1, 'z': 0})"
        for call in "max([item], key=get)", "[item].sort(key=get)", "'%(z)s' % item", "sum(given)", "5 in given":
            found = self.outcomes("a = item['a']", call, "item['a'] = a + 1", make=make, get=itemgetter("z"))
            self.assertEqual(found, {(None, whole)}, call)

    def test_a_view_uses_up_an_iterator(self):
        def count_rounds(items, keys):
            rounds = 0
            for item in items:
                rounds += 1
                keys | items
            return rounds

        numbers = [1, 2, 3]
        holders = [numbers] * HOT
        before = sys.getrefcount(numbers)
        self.assertEqual({count_rounds(iter(each), {}.keys()) for each in holders}, {1})
        self.assertEqual(sys.getrefcount(numbers), before)

    def test_an_extension_grows_a_list(self):
        meddler = support.load_extension(Path(__file__).with_name("meddler.c")).Meddler()

        def make():
            meddler.list = []
            return meddler.list, meddler

        for call in "any(given)", "next(given)", "max((1,), key=given)":
            found = self.outcomes("item.append(0)", call, "item.append(2)", make=make)
            self.assertEqual(found, {(None, "[0, None, 2]")}, call)
        del meddler.list

    def test_an_extension_replaces_the_c_of_a_builtin(self):
        exchange = support.load_extension(Path(__file__).with_name("meddler.c")).exchange

        def latest():
            return max(time.time() for _ in range(HOT))

        found = []
        for _ in range(4):
            found.append(latest() > 0)
            exchange(time.time)
        self.assertEqual(found, [True, False, True, False])


class CaughtExceptions(unittest.TestCase):
    """Each handler does something unusual in its last round, when the exception has no traceback yet."""

    def last_round(self, action):
        def inner(turn):
            doubled = turn * 2
            raise ValueError(doubled)

        def outer(turn):
            try:
                inner(turn)
            finally:
                ended[0] = turn

        ended = [0]
        for turn in range(HOT):
            try:
                outer(turn)
            except ValueError as error:
                if turn == LAST:
                    return action(error)
        return None

    def test_the_traceback_has_every_frame_with_its_variables(self):
        frames = [frame for frame, _ in traceback.walk_tb(self.last_round(lambda error: error.__traceback__))]
        self.assertEqual([frame.f_code.co_name for frame in frames], ["last_round", "outer", "inner"])
        self.assertEqual(frames[-1].f_locals, {"turn": LAST, "doubled": 2 * LAST})

    def test_it_is_the_exception_being_handled(self):
        self.assertIs(self.last_round(lambda error: sys.exception() is error), True)
        self.assertIsNone(sys.exception())

    def test_it_is_the_context_of_an_error_in_c(self):
        def total(texts):
            count = 0
            for text in texts:
                try:
                    count += {}[text]
                except KeyError:
                    count += int(text)

        with self.assertRaises(ValueError) as caught:
            total(["1"] * HOT + ["x"])
        self.assertEqual(repr(caught.exception.__context__), "KeyError('x')")

    def test_one_that_is_kept_now_and_then_has_its_traceback(self):
        kept = {0: None, 1: None}
        for turn in range(HOT):
            try:
                raise KeyError(turn)
            except KeyError as error:
                kept[turn & 1] = error if turn % 1000 == 999 else kept[turn & 1]
        self.assertEqual((kept[1].args, kept[1].__traceback__.tb_frame), ((LAST,), sys._getframe()))


class Recursion(unittest.TestCase):
    def test_the_limit_is_met_at_the_same_depth(self):
        def descend(depth):
            try:
                return descend(depth + 1)
            except RecursionError:
                return depth

        self.assertEqual(len({descend(0) for _ in range(40)}), 1)

    def test_the_limit_holds_for_calls_that_need_frames(self):
        def descend(depth):
            vars()
            return descend(depth - 1) if depth else "bottom"

        for _ in range(HOT):
            descend(3)
        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(len(traceback.extract_stack()) + 20)
        self.assertEqual(descend(19), "bottom")
        with self.assertRaises(RecursionError):
            descend(20)

    def test_a_result_outgrows_a_word_on_the_way_back(self):
        def factorial(n):
            return 1 if n < 2 else n * factorial(n - 1)

        for _ in range(HOT):
            factorial(10)
        self.assertEqual(factorial(25), 15511210043330985984000000)

    def test_every_level_has_its_frame(self):
        def count(n, probe):
            return count(n - 1, probe) + 1 if n else len(probe)

        class Probe:
            def __len__(self):
                levels.extend(frame.f_locals["n"] for frame, _ in traceback.walk_stack(sys._getframe(1))
                              if frame.f_code is count.__code__)
                return 100

        levels = []
        for _ in range(HOT):
            count(5, "")
        self.assertEqual((count(5, Probe()), levels), (105, [0, 1, 2, 3, 4, 5]))


class Objects(unittest.TestCase):
    def test_one_that_escapes_is_made_once(self):
        class Point:
            def __init__(self, x, y):
                self.x, self.y = x, y

        kept = []
        for turn in range(HOT):
            point = Point(turn, turn / 2)
            pair = point, point
            if turn == LAST:
                kept += [pair, point, weakref.ref(point)]
        pair, point, reference = kept
        self.assertTrue(pair[0] is pair[1] is point is reference())
        self.assertEqual(vars(point), {"x": LAST, "y": LAST / 2})
        self.assertTrue(gc.is_tracked(point))

    def test_what_one_holds_dies_with_it(self):
        log = []

        class Noisy:
            def __del__(self):
                log.append("gone")

        class Box:
            def __init__(self, item):
                self.item = item

        items = [Noisy()] + [None] * HOT
        while items:
            box = Box(items.pop())
            if not items:
                log.append("held")
            box = None
            if not items:
                log.append("after")
        self.assertEqual((log, box), (["held", "gone", "after"], None))

    def test_a_bound_method_outlives_its_call(self):
        class Namer:
            def name(self, item):
                return vars()["item"]

            def name_all(self, items):
                name = self.name
                return [name(item) for item in items], name.__self__

        namer = Namer()
        for turn in range(HOT):
            self.assertEqual(namer.name_all([turn, "a", "b"]), ([turn, "a", "b"], namer))

    def test_closures_that_escape_share_their_cell(self):
        def make(start, kept):
            def bump():
                nonlocal start
                start += 1
                return start

            bump()
            if start == HOT:
                kept += [bump, lambda: start]

        kept = []
        for turn in range(HOT):
            make(turn, kept)
        self.assertEqual([kept[0](), kept[1]()], [HOT + 1, HOT + 1])


class Generators(unittest.TestCase):
    def test_builtins_that_run_through_one(self):
        def run(rows):
            for row in rows:
                found = sum(x for x in row), min(x for x in row), max(x for x in row), sorted(x for x in row)
            return found

        for usual, row, expected in [
            ([3, 1, 2], [2**62, 2**62, 1], (2**63 + 1, 1, 2**62, [1, 2**62, 2**62])),
            ([3, 1, 2], [1, 0.5, True], (2.5, 0.5, 1, [0.5, 1, True])),
            ([0.5, 1.5], [1e100, 1.0, -1e100], (1.0, -1e100, 1e100, [-1e100, 1.0, 1e100])),
        ]:
            self.assertEqual(run([usual] * HOT + [row]), expected)
        with self.assertRaisesRegex(ValueError, r"min\(\) iterable argument is empty"):
            run([[1, 2]] * HOT + [[]])

    def test_an_exception_inside_one_has_its_frame(self):
        def run(rows):
            for row in rows:
                sum(1 // x for x in row)

        with self.assertRaises(ZeroDivisionError):
            try:
                run([[1, 2]] * HOT + [[1, 0]])
            except ZeroDivisionError as error:
                self.assertEqual(names_in(error), ["run", "<genexpr>"])
                raise

    def test_one_that_escapes_goes_on_where_it_was(self):
        def countdown(n):
            while n:
                yield n
                n -= 1

        for turn in range(HOT):
            numbers = countdown(4)
            for number in numbers:
                if number == 3 and turn == LAST:
                    break
        self.assertEqual((numbers.gi_suspended, dict(numbers.gi_frame.f_locals)), (True, {"n": 3}))
        self.assertEqual(list(numbers), [2, 1])

    def test_a_long_chain_is_whole_whenever_it_is_looked_at(self):
        log = []

        def link(depth):
            try:
                if depth:
                    yield from link(depth - 1)
                else:
                    while True:
                        yield top.gi_running, top.gi_yieldfrom, len(traceback.extract_stack()) if looking else 0
            finally:
                log.append(depth)

        top, looking = link(5), False
        for _ in range(HOT):
            next(top)
        looking = True
        self.assertEqual(next(top), (True, None, len(traceback.extract_stack()) + 6))
        middle = top.gi_yieldfrom.gi_yieldfrom
        self.assertEqual((middle.gi_running, middle.gi_suspended, middle.gi_frame.f_back), (False, True, None))
        self.assertEqual(next(middle)[::2], (False, len(traceback.extract_stack()) + 4))
        self.assertRaises(KeyError, top.throw, KeyError)
        self.assertEqual(log, [0, 1, 2, 3, 4, 5])

    def test_an_awaited_call_that_suspends_at_last(self):
        @types.coroutine
        def pause():
            return (yield "paused")

        async def leaf(turn):
            return await pause() if turn == LAST else 1

        async def main():
            total = 0
            for turn in range(HOT):
                total += await leaf(turn)
            return total

        task = main()
        self.assertEqual((task.send(None), dict(task.cr_await.cr_frame.f_locals)["turn"]), ("paused", LAST))
        with self.assertRaises(StopIteration) as stopped:
            task.send(10)
        self.assertEqual(stopped.exception.value, LAST + 10)
