"""Special methods, star calls and calls from C, which compiled code inlines or runs with no frame, end as usual."""

import dataclasses
import enum
import functools
import sys
import threading
import traceback
import typing
import unittest

HOT = 12_000
LAST = HOT - 1


def outcomes(action, usual, *unusual):
    """Run the action until it is hot, and return what it then gives or raises for each unusual value."""
    found = []
    for value in [usual] * HOT + list(unusual):
        try:
            found.append(action(value))
        except Exception as error:
            found.append(f"{type(error).__name__}: {error}")
    return found[LAST:]


class Answers:
    """Each special method gives the answer that the instance holds."""

    def __init__(self, answer):
        self.answer = answer

    def give(self):
        return self.answer

    def give_for(self, other):
        return self.answer

    __len__ = __iter__ = __neg__ = give
    __eq__ = __lt__ = __contains__ = __iadd__ = __rmul__ = give_for

    def __add__(self, other):
        return "added"


class Operators(unittest.TestCase):
    def test_comparisons(self):
        self.assertEqual(
            outcomes(lambda answer: Answers(answer) != Answers(True), True, [], NotImplemented), [False, True, False]
        )
        self.assertEqual(
            outcomes(lambda answer: "yes" if Answers(0) > Answers(answer) else "no", False, "text", NotImplemented),
            ["no", "yes", "TypeError: '>' not supported between instances of 'Answers' and 'Answers'"],
        )

    def test_lengths(self):
        refusals = [
            "ValueError: __len__() should return >= 0",
            "TypeError: 'str' object cannot be interpreted as an integer",
        ]
        self.assertEqual(outcomes(lambda answer: len(Answers(answer)), 2, True, -1, ""), [2, 1, *refusals])
        self.assertEqual(outcomes(lambda answer: not Answers(answer), 2, 0, -1, ""), [False, True, *refusals])

    def test_the_truth_of_a_tuple_that_has_its_own(self):
        class Hollow(tuple):
            def __bool__(self):
                return False

        class Plain(tuple):
            pass

        self.assertEqual(outcomes(lambda value: 1 if value else 0, Plain([1]), Hollow([1])), [1, 0])
        self.assertEqual(outcomes(lambda value: 1 if value else 0, Hollow([1]), Plain([1])), [0, 1])

    def test_membership(self):
        self.assertEqual(outcomes(lambda answer: 1 not in Answers(answer), True, 0, "x"), [False, True, False])

    def test_an_assignment_that_is_declined_falls_back(self):
        def add(answer):
            total = Answers(answer)
            total += 1
            return total

        self.assertEqual(outcomes(add, 5, NotImplemented), [5, "added"])

    def test_reflection(self):
        self.assertEqual(
            outcomes(lambda answer: 2 * Answers(answer), 5, NotImplemented),
            [5, "TypeError: unsupported operand type(s) for *: 'int' and 'Answers'"],
        )

    def test_a_list_is_not_asked_as_a_number(self):
        class Refuses:
            def __mul__(self, other):
                return NotImplemented

        expected = "TypeError: can't multiply sequence by non-int of type 'Refuses'"
        self.assertEqual(outcomes(lambda other: Refuses() * other, [1]), [expected])

    def test_small_powers(self):
        self.assertEqual(outcomes(lambda n: (n**3, n**8), -3, 2**21), [(-27, 6561), (2**63, 2**168)])


class Iteration(unittest.TestCase):
    def test_an_iterator_written_in_python(self):
        class Countdown:
            def __init__(self, left):
                self.left = left

            def __iter__(self):
                return self

            def __next__(self):
                if self.left == 0:
                    raise StopIteration
                if self.left == 7:
                    next(iter(()))
                self.left -= 1
                return 6 // (self.left + 2)

        found = outcomes(lambda count: [item for item in Countdown(count)], 2, 0, 9, -1)
        self.assertEqual(found, [[2, 3], [], [0, 0], "ZeroDivisionError: division by zero"])

    def test_what_iter_returns_is_checked(self):
        found = outcomes(lambda make: [item for item in Answers(make((1,)))], iter, list)
        self.assertEqual(found, [[1], "TypeError: iter() returned non-iterator of type 'list'"])

    def test_a_generator_with_several_yields(self):
        def steps(n):
            if n & 1:
                yield n - 1
            for extra in range(n & 2):
                yield extra
            yield 10 // n

        self.assertEqual(outcomes(lambda n: [step for step in steps(n)], 3, 4), [[2, 0, 1, 3], [2]])
        self.assertEqual(outcomes(lambda n: sum(steps(n)), 3, 0), [6, "ZeroDivisionError: division by zero"])

    def test_next(self):
        def one(value):
            if value:
                yield value
            return "done"

        self.assertEqual(outcomes(lambda value: next(one(value), "none"), 1, 0), [1, "none"])
        self.assertEqual(outcomes(lambda value: next(one(value)), 1, 0), [1, "StopIteration: done"])

    def test_unpacking(self):
        def split(items):
            first, *middle, last = items
            low, high = map(abs, middle)
            return first, low, high, last

        self.assertEqual(
            outcomes(split, [1, -2, 3, 4], [1], [1, 2, 3]),
            [
                (1, 2, 3, 4),
                "ValueError: not enough values to unpack (expected at least 2, got 1)",
                "ValueError: not enough values to unpack (expected 2, got 1)",
            ],
        )


class Calls(unittest.TestCase):
    def test_a_decorator_passes_on_whatever_it_gets(self):
        def area(width, height=2, *, scale=1):
            return width * height * scale

        def wrapper(*args, **keywords):
            return area(*args, **keywords)

        self.assertEqual(outcomes(lambda n: wrapper(n) + wrapper(n, scale=3), 5, "a"), [40, "aaaaaaaa"])
        self.assertEqual(outcomes(lambda options: wrapper(1, **options), {"scale": 4}, {"height": 4}, {}), [8, 4, 2])

    def test_each_call_has_its_own_keywords(self):
        def collect(**keywords):
            return keywords

        first, second = outcomes(lambda n: collect(), 0, 0)
        first["key"] = 1
        self.assertEqual((second, outcomes(lambda n: collect(a=n, b=2), 1)), ({}, [{"a": 1, "b": 2}]))

    def test_new_may_give_another_kind_of_object(self):
        class Base:
            def __new__(cls, kind):
                return object.__new__(kind or cls)

        class Derived(Base):
            def __init__(self, kind):
                self.kind = kind

        self.assertEqual(outcomes(lambda kind: vars(Base(kind)), None, Derived), [{}, {"kind": Derived}])

    def test_records(self):
        class Pair(typing.NamedTuple):
            x: int
            y: int = 2

        @dataclasses.dataclass(frozen=True)
        class Key:
            x: int

        class Colour(enum.Enum):
            RED = 1
            BLUE = 5

        _, (pair, key, name) = outcomes(lambda each: (Pair(each.value), Key(3), each.name), Colour.RED, Colour.BLUE)
        self.assertEqual((type(pair), pair, hash(pair)), (Pair, (5, 2), hash((5, 2))))
        self.assertEqual((vars(key), name), ({"x": 3}, "BLUE"))

    def test_with(self):
        class Guard:
            def __enter__(self):
                log.append("in")

            def __exit__(self, kind, error, trace):
                log.append(kind)
                return True

        def divide(by):
            log.clear()
            with Guard():
                log.append(4 // by)
            return tuple(log)

        log = []
        self.assertEqual(outcomes(divide, 2, 0), [("in", 2, None), ("in", ZeroDivisionError)])


class Callbacks(unittest.TestCase):
    def test_one_that_raises_has_all_the_frames(self):
        def inner(value):
            return 10 // value

        def outer(value):
            return max((value, 1), key=inner)

        def caller(value):
            return min((value,), key=outer)

        try:
            for turn in range(HOT):
                caller(LAST - turn)
        except ZeroDivisionError as error:
            names = [entry.name for entry in traceback.extract_tb(error.__traceback__)]
        self.assertEqual(names[1:], ["caller", "outer", "inner"])

    def test_the_caller_sees_what_one_has_changed(self):
        class Key:
            hashed = 0

            def __init__(self):
                self.count = 0.5

            def __hash__(self):
                self.count += 1
                return 1

        key, total = Key(), 0
        table = {key: 1}
        for _ in range(HOT):
            before = key.count
            total += table[key] + key.count - before
        self.assertEqual(total, 2 * HOT)

    def test_a_finalizer_runs_before_one_returns(self):
        class Noisy:
            def __del__(self):
                log.append("gone")

        def drop(box):
            box[0] = None

        def run(make):
            log.clear()
            boxes = [[make()], [make()]]
            return [log.append("next") for _ in map(drop, boxes)] and tuple(log)

        log = []
        self.assertEqual(outcomes(run, object, Noisy), [("next", "next"), ("gone", "next", "gone", "next")])

    def test_recursion_through_c_meets_the_limit(self):
        def descend(left):
            return left and again(left - 1)

        def deepest():
            return next(depth for depth in range(1, 200) if isinstance(attempt(depth), RecursionError))

        def attempt(depth):
            try:
                return descend(depth)
            except RecursionError as error:
                return error

        again = functools.partial(descend)
        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(len(traceback.extract_stack()) + 60)
        cold = deepest()
        for _ in range(HOT):
            descend(3)
        self.assertEqual(deepest(), cold)

    def test_another_thread_runs_during_a_long_run_of_them(self):
        def is_stopped():
            return state[0]

        state = [False]
        timer = threading.Timer(0.05, state.__setitem__, (0, True))
        timer.start()
        self.assertFalse(any(iter(is_stopped, True)))
        timer.join()
