"""sys.settrace, sys.setprofile and sys.monitoring, switched on and off around running code."""

import sys
import unittest


class Recorder:
    def __init__(self, function):
        self.code, self.events = function.__code__, []

    def __call__(self, frame, event, detail):
        if frame.f_code is self.code:
            self.events.append((event, frame.f_lineno - self.code.co_firstlineno))
        return self


class Hooks(unittest.TestCase):
    def setUp(self):
        self.addCleanup(sys.settrace, sys.gettrace())
        self.addCleanup(sys.setprofile, sys.getprofile())

    def test_lines_of_a_loop_and_an_exception(self):
        def subject():
            for n in (1, 0):
                try:
                    1 / n
                except ZeroDivisionError:
                    return

        subject()
        sys.settrace(recorder := Recorder(subject))
        subject()
        sys.settrace(None)
        lines = [("line", line) for line in (1, 2, 3, 1, 2, 3)]
        ending = [("exception", 3), ("line", 4), ("line", 5), ("return", 5)]
        self.assertEqual(recorder.events, [("call", 0), *lines, *ending])

    def test_switched_on_and_off_in_a_running_loop(self):
        def subject():
            total = 0
            for turn in range(100):
                switch(turn)
                total += turn
            return total

        def switch(turn):
            if turn == 50:
                sys._getframe(1).f_trace = recorder
                sys.settrace(recorder)
            elif turn == 51:
                sys.settrace(None)

        recorder = Recorder(subject)
        self.assertEqual(subject(), 4950)
        self.assertEqual(recorder.events, [("line", 4), ("line", 2), ("line", 3)])

    def test_a_generator_that_began_untraced(self):
        def subject():
            yield 1
            yield 2

        generator = subject()
        next(generator)
        sys.settrace(recorder := Recorder(subject))
        next(generator)
        sys.settrace(None)
        self.assertEqual(recorder.events, [("call", 1), ("line", 2), ("return", 2)])

    def test_profile_sees_builtins(self):
        def subject():
            return [].copy(), len("")

        sys.setprofile(recorder := Recorder(subject))
        subject()
        sys.setprofile(None)
        self.assertEqual([event for event, _ in recorder.events], ["call", *["c_call", "c_return"] * 2, "return"])


class Monitoring(unittest.TestCase):
    def test_local_line_events_can_be_disabled(self):
        def subject():
            for _ in range(3):
                pass

        def note(code, line):
            lines.append(line - code.co_firstlineno)
            return monitoring.DISABLE if lines[-1] == 2 else None

        monitoring, lines = sys.monitoring, []
        monitoring.use_tool_id(4, "test")
        self.addCleanup(monitoring.free_tool_id, 4)
        monitoring.register_callback(4, monitoring.events.LINE, note)
        monitoring.set_local_events(4, subject.__code__, monitoring.events.LINE)
        subject()
        self.assertEqual((lines.count(2), lines.count(1)), (1, 4))

    def test_a_hot_function_whose_events_were_all_disabled_is_heard_after_a_restart(self):
        def subject(n):
            n += 1
            return n

        def note(code, line):
            lines.append(line - code.co_firstlineno)
            return monitoring.DISABLE

        monitoring, lines, returns = sys.monitoring, [], []
        events = monitoring.events
        monitoring.use_tool_id(4, "test")
        self.addCleanup(monitoring.free_tool_id, 4)
        monitoring.register_callback(4, events.LINE, note)
        monitoring.set_local_events(4, subject.__code__, events.LINE | events.PY_RETURN)
        for n in range(20_000):
            if n == 10_000:
                monitoring.restart_events()
            if n == 19_998:
                monitoring.register_callback(4, events.PY_RETURN, lambda code, offset, value: returns.append(value))
            subject(n)
        self.assertEqual((lines, returns), ([1, 2, 1, 2], [19_999, 20_000]))
