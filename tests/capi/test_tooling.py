"""The calls that profilers and compilers make, through tooling.c."""

import binascii
import ctypes
import opcode
import socket
import sys
import time
import tracemalloc
import unittest
from pathlib import Path

import support

SOURCE = Path(__file__).with_name("tooling.c")
tooling = support.load_extension(SOURCE) if support.IS_KRAIT else None


class OptionsTest(unittest.TestCase):
    def test_values_are_those_in_force(self):
        source = "import ctypes; get = ctypes.pythonapi.PyConfig_Get; get.restype = ctypes.py_object"
        source += "; print(get(b'tracemalloc'), get(b'install_signal_handlers'))"
        self.assertEqual(support.output_of("-Xtracemalloc=3", "-c", source), "3 True\n")

    def test_old_calls_add_after_start_up(self):
        source = """
            import sys
            from ctypes import pythonapi as api
            print(api.PySys_HasWarnOptions())
            api.PySys_AddWarnOption("ignore"), api.PySys_AddXOption("a=b=c"), api.PySys_AddXOption("d")
            print(api.PySys_HasWarnOptions(), sys.warnoptions, sys._xoptions)
        """
        self.assertEqual(support.run_source(source).stdout, "0\n1 ['ignore'] {'a': 'b=c', 'd': True}\n")


@support.krait_only
class HabitsOfExtensionsTest(unittest.TestCase):
    def test_functions_that_read_the_clock_are_called_as_on_cpython(self):
        get_flags = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object)(("PyCFunction_GetFlags", ctypes.pythonapi))
        names = "time time_ns clock_gettime clock_gettime_ns gmtime localtime strftime"
        self.assertEqual([get_flags(getattr(time, name)) for name in names.split()], [4, 4, 8, 8, 1, 1, 1])

    def test_functions_of_two_names_are_two_keys(self):
        functions = socket.htonl, socket.ntohl, socket.htons, socket.ntohs
        functions += binascii.hexlify, binascii.b2a_hex, binascii.unhexlify, binascii.a2b_hex
        self.assertEqual(len(set(functions)), 8)

    def test_a_profiler_can_tell_a_yield_from_a_return(self):
        def numbers():
            yield 1

        def profile(frame, event, value):
            if event == "return" and frame.f_code is numbers.__code__:
                seen.append(opcode.opname[tooling.generator_opcode(frame)])

        seen = []
        sys.setprofile(profile)
        list(numbers())
        sys.setprofile(None)
        self.assertEqual(seen, ["YIELD_VALUE", "RETURN_VALUE"])

    def test_objects_have_gone_when_late_hooks_run(self):
        for hook in "sys.kept = keep", "os.register_at_fork(before=keep)":
            source = f"import os, sys, tooling\ndef keep(): pass\nwatched = tooling.watch_at_exit()\n{hook}"
            self.assertEqual(support.run_source(source, cwd=support.build_extension(SOURCE)).stdout, "gone\n")


@support.krait_only
class MemoryTest(unittest.TestCase):
    def test_hooks_see_every_object(self):
        source = """
            import gc, tooling, tracemalloc
            earlier = [list(range(n)) for n in range(300)]
            tooling.install_hooks(10**7)
            for items in earlier:
                items.extend(range(500))
            for traced in False, True:
                given, taken_back = tooling.hook_counts()
                cycles = [[str(n), n / 3] for n in range(1000, 21000)]
                for cycle in cycles:
                    cycle.append(cycle)
                assert tooling.hook_counts()[0] - given >= 80000
                del cycles, cycle
                gc.collect()
                assert tooling.hook_counts()[1] - taken_back >= 80000
                tracemalloc.start()
            try:
                bytes(10**8)
            except MemoryError:
                print(sum(map(sum, earlier)))
        """
        result = support.run_source(source, cwd=support.build_extension(SOURCE))
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("41880100\n", "", 0))

    def test_hooks_can_be_taken_away(self):
        self.assertEqual([tooling.count_in_domain(domain) for domain in (0, 1)], [(2, 2, 7)] * 2)

    def test_tracemalloc_is_told_of_foreign_blocks(self):
        def sizes():
            snapshot = tracemalloc.take_snapshot().filter_traces([tracemalloc.DomainFilter(True, 77)])
            return sorted((trace.size, trace.traceback[0].filename) for trace in snapshot.traces)

        self.assertEqual(tooling.track(77, 4096, 10), -2)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for address, size in (4096, 10), (8192, 20), (4096, 30):
            self.assertEqual(tooling.track(77, address, size), 0)
        self.assertEqual(sizes(), [(20, __file__), (30, __file__)])
        self.assertEqual([tooling.track(77, 8192), tooling.track(78, 4096)], [0, 0])
        self.assertEqual(sizes(), [(30, __file__)])

    def test_only_a_temporary_is_called_one(self):
        for _ in range(6000):
            held, holder = [], [[]]
            answers = tooling.is_temporary([]), tooling.is_temporary(held), tooling.is_temporary(holder[0])
            self.assertEqual(answers, (True, False, False))
        self.assertEqual([*map(tooling.is_temporary, holder), tooling.is_temporary(*([],))], [False, False])


@support.krait_only
class MonitoringTest(unittest.TestCase):
    def listen(self, names, reply=None):
        heard, monitoring = [], sys.monitoring
        monitoring.use_tool_id(3, "test")
        self.addCleanup(monitoring.free_tool_id, 3)
        for name in names:

            def callback(code, *details, name=name):
                if code == "mine":
                    heard.append((name, *details))
                    return reply

            monitoring.register_callback(3, getattr(monitoring.events, name), callback)
        monitoring.set_events(3, sum(getattr(monitoring.events, name) for name in names))
        return heard

    def test_events(self):
        heard = self.listen(["PY_START", "LINE", "CALL", "PY_RETURN", "PY_UNWIND"])
        self.assertEqual(tooling.monitored("mine", abs, -3), 3)
        self.assertEqual(heard, [("PY_START", 0), ("LINE", 17), ("CALL", 4, abs, -3), ("PY_RETURN", 6, 3)])
        with self.assertRaises(TypeError) as caught:
            tooling.monitored("mine", abs, "")
        self.assertEqual(heard[-1], ("PY_UNWIND", 6, caught.exception))

    def test_a_disabled_event_stays_silent_until_restarted(self):
        heard = self.listen(["LINE"], sys.monitoring.DISABLE)
        for _ in range(2):
            tooling.monitored("mine", abs, 1)
            tooling.monitored("mine", abs, 1)
            sys.monitoring.restart_events()
        self.assertEqual(heard, [("LINE", 17)] * 2)


@support.krait_only
class FrameTest(unittest.TestCase):
    def test_a_new_frame_can_be_run(self):
        self.assertEqual(tooling.run_frame(compile("x * 2", "", "eval"), {"x": 21}), 42)
        with self.assertRaisesRegex(UnboundLocalError, "parameter 'x'"):
            tooling.run_frame((lambda x: x).__code__, {})

    def test_a_new_frame_can_become_a_generator(self):
        made = tooling.run_frame((lambda: (yield from letters)).__code__, {"letters": "ab"}, "spell")
        self.assertEqual((made.__qualname__, list(made)), ("spell", ["a", "b"]))
        self.assertRaises(ValueError, tooling.run_frame, (lambda: 1).__code__, {}, "plain")

    def test_the_running_record(self):
        self.assertEqual(tooling.where(), (sys._getframe().f_code, sys._getframe().f_lineno))


@support.krait_only
class OldCallTest(unittest.TestCase):
    def test_flags(self):
        source = "import tooling; print(tooling.old_flags())"
        folder = support.build_extension(SOURCE)
        self.assertEqual(support.output_of("-OO", "-B", "-c", source, cwd=folder), "(2, 1, 0)\n")

    def test_private_calls(self):
        table = {"get": "it"}
        self.assertEqual((tooling.private_calls(table), table), (("it", "it", -(2**30 + 5), 11, 14, 0), {}))
