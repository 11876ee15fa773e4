"""Compiled code does what the interpreter does, whatever changes under it."""

import math
import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import programs
import support

HOT = 12_000


class Generated(unittest.TestCase):
    @support.krait_only
    def test_random_programs_agree_in_every_mode(self):
        self.assertEqual(programs.differing_seeds(0, 60), [])

    @support.krait_only
    def test_programs_that_outgrow_the_graph(self):
        self.assertEqual(programs.differing_seeds(37080, 16), [])

    @support.needs_jit
    @support.krait_only
    def test_long_ints_and_complex_numbers_agree_with_the_types(self):
        sums = Path(__file__).with_name("sums.py")
        for mode in ("eager", "stress"):
            self.assertEqual(support.output_of("-X", f"jit={mode}", sums, "0", "400"), "")


class Recompiling(unittest.TestCase):
    def test_an_exception_outlasts_the_compiling_that_its_call_brings_about(self):
        class Refuses:
            def __format__(self, specification):
                raise LookupError(vars())

        def score(name):
            return name[0].isalpha() + len(format(table[name]))

        table, raised = {"a": 1.5, "b": Refuses()}, set()
        for name in ["a"] * HOT + ["b"] * 1000:
            try:
                list(map(score, [name]))
            except Exception as error:
                raised.add(type(error))
        self.assertEqual(raised, {LookupError})


class LongInts(unittest.TestCase):
    def test_a_computed_divisor_that_has_always_been_the_word_base(self):
        def quotient(number, high, low):
            return number // ((high << 63) * 2 + low)

        rows = [(-5, 1, 0)] * HOT + [(-50, 0, 7)]
        self.assertEqual([quotient(*row) for row in rows][-2:], [-1, -8])


class Mortal:
    is_alive = True

    def __del__(self):
        self.is_alive = False


current = (Mortal(),)


class ValuesOfGlobals(unittest.TestCase):
    def test_an_item_outlives_the_global_that_held_its_tuple(self):
        def replace():
            global current
            old = current
            current = (Mortal(),)
            return old[0]

        self.assertEqual(sum(replace().is_alive for _ in range(4 * HOT)), 4 * HOT)

    def test_an_old_value_outlives_the_tuple_that_it_passed_through(self):
        def replace():
            global current
            old = current
            current = (Mortal(),)
            return old

        def count_living(turns):
            living = 0
            for _ in range(turns):
                old, *_ = replace(), 1, 2
                living += old[0].is_alive
            return living

        self.assertEqual(count_living(4 * HOT), 4 * HOT)

    def test_a_value_outlives_the_last_function_of_its_module(self):
        def lengths(functions):
            total = 0
            while functions:
                items = functions.pop()()
                other = [7, 8]
                total += len(items) * len(other)
            return total

        scope = {"items": [1, 2, 3]}
        exec("def get(): return items", scope)
        functions = [scope.pop("get")] * HOT
        del scope
        self.assertEqual(lengths(functions), 6 * HOT)


class OrderOfFinalizers(unittest.TestCase):
    def order(self, call):
        """The order in which call() lets go of three objects, the first time that they have finalizers."""
        order = []

        class Named:
            def __init__(self, name):
                self.name = name

            def __del__(self):
                order.append(self.name)

        scope = {"waiting": [[Named(name)] for name in "cba"] + [[] for _ in range(3 * HOT)]}
        exec(f"{call}\ndef run(take):\n    while waiting: call(take(), take(), take())\nrun(waiting.pop)", scope)
        return "".join(order)

    def test_the_last_variable_goes_first(self):
        self.assertEqual(self.order("def call(a, b, c): pass"), "cba")
        self.assertEqual(self.order("def call(a, b, c): yield"), "cba")
        self.assertEqual(self.order("import sys\ndef call(a, b, c): return sys._getframe()"), "cba")

    def test_a_result_that_is_dropped_goes_after_the_variables(self):
        self.assertEqual(self.order("def call(*items, more=None): return items[0]"), "cba")
        self.assertEqual(self.order("def call(a, b, c): return [c][0]"), "bac")

    def test_a_second_name_keeps_an_object_until_its_own_turn(self):
        self.assertEqual(self.order("def call(a, b, c): first = a; a = c"), "abc")
        self.assertEqual(self.order("def call(a, b, c): first = a; a = (c,)"), "abc")


class Numbers(unittest.TestCase):
    def test_growth_past_a_word(self):
        def powers(count):
            value, seen = 1, []
            for turn in range(count):
                value = value * 2 if turn >= count - 66 else 1
                seen.append(value - 1)
            return seen[-36], seen[-4], seen[-1]

        self.assertEqual(powers(HOT), (2**31 - 1, 2**63 - 1, 2**66 - 1))

    def test_signs_of_division(self):
        def divide(pairs):
            return [(a // b, a % b, a // 4, a % 4) for a, b in pairs][-4:]

        pairs = [(7, 2)] * HOT + [(-7, 2), (7, -2), (-7, -2), (-(2**59), -1)]
        expected = [(-4, 1, -2, 1), (-4, -1, 1, 3), (3, -1, -2, 1), (2**59, 0, -(2**57), 0)]
        self.assertEqual(divide(pairs), expected)

    def test_squares_and_roots_are_rounded_as_the_c_library_rounds_them(self):
        values = [(1 + n / 7919) * 3.0 ** (n % 600 - 300) for n in range(20 * HOT)]
        self.assertEqual([value**2 for value in values], [math.pow(value, 2) for value in values])
        self.assertEqual([value**0.5 for value in values], [math.pow(value, 0.5) for value in values])

    def test_an_int_is_not_looked_for_in_an_empty_str(self):
        def is_refused(number):
            try:
                return number in ""
            except TypeError:
                return True

        self.assertTrue(all(map(is_refused, range(HOT))))

    def test_negative_zero_and_nan(self):
        def run(pairs):
            return [(-a, a * b, a < b, a >= b, a != b, abs(a), min(a, b), max(b, a, b)) for a, b in pairs][-2:]

        found = run([(1.5, 2.5)] * HOT + [(0.0, -0.0), (math.nan, 1.0)])
        expected = "(-0.0, -0.0, False, True, False, 0.0, 0.0, -0.0), (nan, nan, False, False, True, nan, nan, 1.0)"
        self.assertEqual(repr(found), f"[{expected}]")

    def test_an_extreme_is_the_first_of_its_equals(self):
        big, same = int("70000"), int("70000")
        for turn in range(HOT):
            least, most = min(80000 + turn, big, same), max(same, turn, big)
        self.assertIs(least, big)
        self.assertIs(most, same)

    def test_a_number_keeps_its_one_box(self):
        def run(holder):
            same = 0
            for turn in range(HOT):
                value = turn * 1.5
                copy = holder[0] = value
                holder[1] = holder[1] + 1.0
                same += holder[0] is value and copy is value
            return same

        start = float("0.5")
        holder = [None, start]
        self.assertEqual((run(holder), holder[1], start), (HOT, HOT + 0.5, 0.5))


class Frames(unittest.TestCase):
    def test_an_exception_in_an_inlined_call_has_its_frames(self):
        def inner(divisor):
            half = divisor / 2
            return 1 / half

        def outer():
            total = 0.0
            for turn in range(HOT, -1, -1):
                total += inner(turn)

        try:
            outer()
        except ZeroDivisionError as error:
            calling = error.__traceback__.tb_next
        called = calling.tb_next
        self.assertEqual((calling.tb_frame.f_locals["turn"], dict(called.tb_frame.f_locals)["half"]), (0, 0.0))
        self.assertEqual(called.tb_lineno - inner.__code__.co_firstlineno, 2)

    def test_an_unbound_variable_is_caught_by_its_try(self):
        caught = 0
        for turn in range(HOT):
            value = turn
            if turn % 1000 == 999:
                del value
            try:
                value += 1
            except UnboundLocalError:
                caught += 1
        self.assertEqual(caught, HOT // 1000)

    def test_a_finalizer_runs_on_time_and_may_replace_a_method(self):
        class Thing:
            def answer(self):
                return 1

        class Switch:
            def __del__(self):
                Thing.answer = lambda self: 10

        def drop(box, turn):
            if turn >= HOT - 1000:
                box[0] = None

        thing, box, total = Thing(), [Switch()], 0
        for turn in range(HOT):
            drop(box, turn)
            total += thing.answer()
        self.assertEqual(total, HOT - 1000 + 10_000)

    def test_an_inlined_operator_may_decline(self):
        class Amount:
            def __add__(self, other):
                return 1 if other.size else NotImplemented

        class Other:
            size = 1

            def __radd__(self, other):
                return 100

        amount, other, total = Amount(), Other(), 0
        for turn in range(HOT):
            other.size = turn != HOT - 1
            total += amount + other
        self.assertEqual(total, HOT + 99)

    def test_tracing_starts_inside_a_hot_loop(self):
        def callee(turn):
            return turn + 1

        def note(frame, event, detail):
            calls.append(frame.f_code.co_name)

        self.addCleanup(sys.settrace, sys.gettrace())
        calls = []
        for turn in range(HOT):
            if turn == HOT - 3:
                sys.settrace(note)
            callee(turn)
        sys.settrace(None)
        self.assertEqual(calls, ["callee"] * 3)


class Interruptions(unittest.TestCase):
    def test_ctrl_c_reaches_finally(self):
        source = """if True:
            def spin():
                turn = 0
                try:
                    while True:
                        turn += 1
                        if turn == 100_000: print("hot", flush=True)
                finally:
                    print("finally", turn >= 100_000)
            spin()
        """
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", source], **pipes) as child:
            self.assertEqual(child.stdout.readline(), "hot\n")
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=60)
        self.assertEqual((output, errors.splitlines()[-1]), ("finally True\n", "KeyboardInterrupt"))

    def test_a_loop_sees_another_threads_write(self):
        result = support.run_source("""
            import threading
            done = False
            def spin():
                while not done:
                    pass
            def stop():
                global done
                done = True
            threading.Timer(0.2, stop).start()
            spin()
            print("stopped")
        """)
        self.assertEqual(result.stdout, "stopped\n")


@support.krait_only
class Options(unittest.TestCase):
    def test_modes(self):
        ask = "import sys; print(sys._jit.is_enabled())"
        answers = [support.run_source(ask, "-X", f"jit={mode}").stdout for mode in ("off", "on", "eager")]
        self.assertEqual(answers, ["False\n"] + [f"{sys._jit.is_available()}\n"] * 2)
        self.assertEqual(support.run_source(ask, env={"KRAIT_JIT": "off"}).stdout, "False\n")

    @support.needs_jit
    def test_a_hot_loop_is_compiled_and_no_page_is_writable_and_executable(self):
        source = "for turn in range(100_000): total = turn * 2\nprint(open('/proc/self/maps').read())"
        result = support.run_source(source, "-X", "jit=on", "-X", "jit_graphs")
        self.assertIn("MULTIPLY", result.stderr)
        self.assertNotIn(" rwx", result.stdout)

    @support.needs_jit
    def test_a_loop_that_prints_stays_compiled_until_the_stream_runs_python_code(self):
        source = """
            import io, sys
            class Spy(io.StringIO):
                def write(self, text): return super().write(f"{sys._getframe(1).f_locals['turn']}{text}")
            def report(files):
                for turn, file in enumerate(files): print("x", file=file, end="")
            plain, spy = io.StringIO(), Spy()
            report([plain] * 100_000 + [spy])
            print(len(plain.getvalue()), spy.getvalue())
        """
        result = support.run_source(source, "-X", "jit=on", "-X", "jit_graphs")
        self.assertEqual(result.stdout, "100000 100000x100000\n")
        self.assertIn("region report", result.stderr)
        self.assertNotRegex(result.stderr, "note report")

    @support.needs_jit
    def test_perf_is_told_the_names_of_compiled_functions(self):
        source = "import os\ndef spin():\n    for turn in range(100_000): total = turn * 2\nspin()\nprint(os.getpid())"
        names = Path(f"/tmp/perf-{support.run_source(source, '-X', 'jit=on', '-X', 'perf').stdout.strip()}.map")
        self.addCleanup(os.remove, names)
        self.assertRegex(names.read_text(), r"(?m)^[0-9a-f]+ [0-9a-f]+ py::spin:<string>:3$")
