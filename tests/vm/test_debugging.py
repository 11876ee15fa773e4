"""What debuggers, profilers and coverage tools rely on."""

import cProfile
import sys
import tracemalloc
import unittest
import warnings

from support import krait_only, run_source

EVENTS = sys.monitoring.events
TOOL = 4


def line_of(function, frame):
    return frame.f_lineno - function.__code__.co_firstlineno


def run_traced(function, on_event):
    def tracer(frame, event, argument):
        if frame.f_code is function.__code__:
            on_event(frame, event)
            return tracer

    sys.settrace(tracer)
    try:
        return function()
    finally:
        sys.settrace(None)


def run_with_jump(function, start, end):
    """Jump once, between lines counted from the `def`."""
    pending = [True]

    def on_event(frame, event):
        if event == "line" and line_of(function, frame) == start and pending and pending.pop():
            frame.f_lineno += end - start

    with warnings.catch_warnings(action="ignore"):
        return run_traced(function, on_event)


class Tracing(unittest.TestCase):
    def test_a_function_that_starts_with_a_loop_reports_its_call(self):
        def function():
            while True:
                return

        events = []
        run_traced(function, lambda frame, event: events.append((event, line_of(function, frame))))
        self.assertEqual(events, [("call", 0), ("line", 1), ("line", 2), ("return", 2)])

    def test_breakpoint_stops_on_its_own_line(self):
        source = "def f(x):\n    breakpoint()\n    print('x is', x)\nf(1)"
        output = run_source(source, stdin="x = 5\ncontinue\n").stdout
        self.assertIn("<string>(2)f()", output)
        self.assertIn("x is 5", output)


class Jumps(unittest.TestCase):
    def test_out_of_a_loop_and_a_handler(self):
        def function():
            log = []
            for i in range(3):
                try:
                    raise KeyError
                except KeyError:
                    log.append(i)
            log.append(sys.exception())
            return log

        self.assertEqual(run_with_jump(function, 6, 7), [None])

    def test_backwards_and_over_an_assignment(self):
        def function():
            log = []
            log.append(1)
            x = 2
            return log, x

        self.assertEqual(run_with_jump(function, 4, 2), ([1, 1], 2))
        self.assertEqual(run_with_jump(function, 3, 4), ([1], None))

    def test_to_the_head_of_a_loop_starts_it_again(self):
        def function():
            log = []
            for i in range(2):
                log.append(i)
                log.append("end")
            return log

        self.assertEqual(run_with_jump(function, 4, 2), [0, 0, "end", 1, "end"])

    def test_refused(self):
        def function():
            log = []
            for i in range(3):
                log.append(i)

        self.assertRaisesRegex(ValueError, "into the body of a for loop", run_with_jump, function, 1, 3)
        self.assertRaisesRegex(ValueError, "comes after", run_with_jump, function, 1, 9)
        self.assertRaisesRegex(ValueError, "trace function", setattr, sys._getframe(), "f_lineno", 1)


class Monitoring(unittest.TestCase):
    def setUp(self):
        sys.monitoring.use_tool_id(TOOL, "test")
        self.addCleanup(sys.monitoring.free_tool_id, TOOL)

    @staticmethod
    def count_odd(n):
        count = 0
        for i in range(n):
            if i % 2:
                count += 1
        return count

    def test_a_disabled_line_is_heard_again_after_a_restart(self):
        code, lines = self.count_odd.__code__, []

        def on_line(_, line):
            lines.append(line - code.co_firstlineno - 1)
            return sys.monitoring.DISABLE

        sys.monitoring.register_callback(TOOL, EVENTS.LINE, on_line)
        sys.monitoring.set_local_events(TOOL, code, EVENTS.LINE)
        for _ in range(2):
            self.assertEqual([self.count_odd(4), self.count_odd(4)], [2, 2])
            self.assertEqual(set(lines), {1, 2, 3, 4, 5})
            lines.clear()
            self.count_odd(4)
            self.assertEqual(lines, [])
            sys.monitoring.restart_events()

    def test_branches_are_those_that_the_code_lists(self):
        code, taken = self.count_odd.__code__, set()
        sys.monitoring.register_callback(TOOL, EVENTS.BRANCH, lambda _, start, end: taken.add((start, end)))
        sys.monitoring.set_local_events(TOOL, code, EVENTS.BRANCH)
        self.count_odd(2)
        self.assertEqual(taken, {(start, end) for start, *ends in code.co_branches() for end in ends})

    @krait_only
    def test_clearing_a_tool_clears_its_local_events(self):
        sys.monitoring.set_local_events(TOOL, self.count_odd.__code__, EVENTS.CALL)
        sys.monitoring.clear_tool_id(TOOL)
        self.assertEqual(sys.monitoring.get_local_events(TOOL, self.count_odd.__code__), 0)


class Profiling(unittest.TestCase):
    def test_calls_and_times(self):
        clock = [0]

        def descend(n):
            clock[0] += 1
            return [].append(descend(n - 1)) if n else None

        with cProfile.Profile(lambda: clock[0], 1.0) as profile:
            descend(3)
        (entry,) = [entry for entry in profile.getstats() if entry.code is descend.__code__]
        self.assertEqual((entry.callcount, entry.reccallcount, entry.totaltime, entry.inlinetime), (4, 3, 4, 4))
        self.assertEqual(
            {callee.code: callee.callcount for callee in entry.calls},
            {descend.__code__: 3, "<method 'append' of 'list' objects>": 3},
        )

    def test_allocations_are_traced_to_their_line_until_freed(self):
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        line = sys._getframe().f_lineno
        small = f"line {line}"
        large = bytes(100_000)
        self.assertEqual([tracemalloc.get_object_traceback(x)[0].lineno - line for x in (small, large)], [1, 2])
        del large
        current, peak = tracemalloc.get_traced_memory()
        self.assertGreater(peak - current, 50_000)
