"""Frames, tracebacks, recursion and generators."""

import gc
import sys
import unittest
import weakref


def drive(awaitable):
    passed = []
    try:
        while True:
            passed.append(awaitable.send(None))
    except StopIteration as stop:
        return passed, stop.value


class Pause:
    def __await__(self):
        yield "pause"


class Frames(unittest.TestCase):
    def test_a_frame_outlives_its_call(self):
        def inner(a):
            b = a + 1  # noqa: F841
            return sys._getframe()

        def outer():
            return inner(1)

        frame = outer()
        self.assertEqual((dict(frame.f_locals), frame.f_back.f_code.co_name), ({"a": 1, "b": 2}, "outer"))
        self.assertEqual(frame.f_lineno - frame.f_code.co_firstlineno, 2)

    def test_a_callee_writes_to_its_callers_variables(self):
        def change(value):
            sys._getframe(1).f_locals["item"] = "new"
            return value[0]

        item = ["old"]
        self.assertEqual(max(item, key=change), "old")
        self.assertEqual(item, "new")

    def test_traceback_lines(self):
        def fail(x):
            return (x +
                    1 / x)  # fmt: skip

        try:
            fail(0)
        except ZeroDivisionError as error:
            inner = error.__traceback__.tb_next
        self.assertEqual((inner.tb_lineno - fail.__code__.co_firstlineno, inner.tb_next), (2, None))


class Recursion(unittest.TestCase):
    def test_python_calls_use_no_c_stack(self):
        def depth(n):
            return n and 1 + depth(n - 1)

        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(300_000)
        self.assertEqual(depth(200_000), 200_000)

    def test_runaway_recursion(self):
        class Endless:
            def __add__(self, other):
                return self + other

            def __getitem__(self, key):
                return self[key]

            @property
            def part(self):
                return self.part

        def generate():
            yield from generate()

        for action in (lambda: Endless() + 1, lambda: Endless()[0], lambda: Endless().part, lambda: list(generate())):
            self.assertRaises(RecursionError, action)

    def test_runaway_recursion_through_c_with_a_high_limit(self):
        def through_c():
            sorted([1], key=lambda _: through_c())

        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(10**7)
        self.assertRaises(RecursionError, through_c)


class Generators(unittest.TestCase):
    def test_send_throw_and_close_pass_through_delegation(self):
        log = []

        def inner():
            try:
                log.append((yield 1))
                yield 2
            except KeyError:
                return "caught"
            finally:
                log.append("inner done")

        def outer():
            log.append((yield from inner()))
            yield 3

        generator = outer()
        self.assertEqual([next(generator), generator.send("sent"), generator.throw(KeyError)], [1, 2, 3])
        generator = outer()
        next(generator)
        generator.close()
        self.assertEqual(log, ["sent", "inner done", "caught", "inner done"])

    def test_handled_exceptions_stay_with_their_generator(self):
        def handling():
            try:
                raise KeyError
            except KeyError:
                yield
                yield sys.exception()

        seen = [(item, sys.exception()) for item in handling()]
        self.assertEqual([(type(inside), outside) for inside, outside in seen], [(type(None), None), (KeyError, None)])

    def test_a_suspended_generator_in_a_cycle_is_collected(self):
        def holding(box):
            print(box, (yield))

        box = []
        generator = holding(box)
        box.append(generator)
        next(generator)
        link = weakref.ref(generator)
        del generator, box
        gc.collect()
        self.assertIsNone(link())

    def test_async_generators_tell_awaits_from_yields(self):
        async def produce():
            for number in range(2):
                await Pause()
                yield number

        async def relay():
            async for number in produce():
                yield number * 10

        async def consume():
            return [number async for number in relay()], await anext(produce()), await anext(nothing(), "default")

        async def nothing():
            return
            yield

        self.assertEqual(drive(consume()), (["pause"] * 3, ([0, 10], 0, "default")))

    def test_closing_an_async_generator_runs_its_clean_up(self):
        log = []

        async def produce():
            try:
                yield 1
            finally:
                await Pause()
                log.append("closed")

        generator = produce()
        self.assertEqual([drive(generator.asend(None)), drive(generator.aclose())], [([], 1), (["pause"], None)])
        self.assertEqual(log, ["closed"])
