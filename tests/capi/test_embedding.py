"""Programs that link libkrait, built with the flags that krait-config and pkg-config give."""

import os
import shlex
import subprocess
import sys
import textwrap
import unittest
from pathlib import Path

import support

HERE = Path(__file__).parent


class StaticTest(unittest.TestCase):
    folder = Path(sys.base_prefix, "optimised")

    def setUp(self):
        if not any(self.folder.glob("libkrait.*")):
            self.skipTest(f"needs the library in {self.folder}")

    def build(self, source, *flag_command):
        flags = subprocess.check_output(flag_command, env=os.environ | {"PKG_CONFIG_PATH": str(self.folder)}, text=True)
        program = support.scratch(self) / "program"
        subprocess.run(["cc", source, *shlex.split(flags), "-o", program], check=True)
        return program

    def test_example(self):
        program = self.build(HERE / "../../examples/embed.c", "pkg-config", "--cflags", "--libs", "krait")
        self.assertEqual(support.output_of("é", executable=program), '[42, "\\u00e9"]\n')

    def test_plain_start_and_a_foreign_thread(self):
        program = self.build(HERE / "host.c", self.folder / "krait-config", "--cflags", "--ldflags", "--embed")
        function = "lambda n: sum(i * i for i in range(n)) + __debug__ + 7**99 // 7**98"
        self.assertEqual(support.output_of(function, executable=program), "333328333350007\n")
        self.assertIn("SyntaxError", support.interpreter("(", executable=program).stderr)
        if support.REFERENCE.is_dir():
            function = "lambda n: int(__import__('numpy').arange(n).sum())"
            self.assertEqual(support.output_of(function, executable=program, env=support.WITH_PACKAGES), "4999950000\n")

    def lives(self, *sources, env=None):
        """Run each source in a start of its own, and return the lines that each printed."""
        program = self.build(HERE / "restarts.c", self.folder / "krait-config", "--cflags", "--ldflags", "--embed")
        sources = [textwrap.dedent(source).strip() for source in sources]
        result = support.interpreter(*sources, executable=program, env=env)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return [life.splitlines() for life in result.stdout.split("ended\n")[:-1]]

    def test_shutdown_frees_what_the_program_made(self):
        source = "import host; assert not host.notes(); kept = host.token(); host.notes()['key'] = host.token()"
        self.assertEqual(self.lives(source, source), [["token freed", "module freed", "token freed"]] * 2)

    def test_each_start_is_fresh(self):
        source = """
            import asyncio, atexit, builtins, codecs, decimal, gc, json, pickle, re, signal, sys, threading, time
            print(hasattr(builtins, "mark"), hasattr(json, "mark"), sys.getrecursionlimit(), gc.isenabled(),
                  sys.builtin_module_names.count("host"), threading.active_count(), sys.is_finalizing(),
                  signal.getsignal(signal.SIGINT) is signal.default_int_handler,
                  threading.main_thread().ident == threading.get_ident())
            print(asyncio.run(asyncio.sleep(0.001, pickle.loads(pickle.dumps(decimal.Decimal(1) / 8)))),
                  sum(len(re.sub("0", "", str(i))) for i in range(20000)), all(i for i in (1, 2)))
            builtins.mark = json.mark = True
            sys.setrecursionlimit(200)
            gc.disable()
            atexit.register(print, "exit")

            def spin():
                while True:
                    time.sleep(0.001)

            threading.Thread(target=spin, daemon=True).start()
        """
        source = textwrap.dedent(source)
        expected = ["False False 1000 True 1 1 False True True", "0.125 82000 True", "exit"]
        self.assertEqual(self.lives(source, "# thread" + source, source, source), [expected] * 4)

    def test_a_profiler_left_on_ends_with_its_start(self):
        source = "import cProfile, sys; print(sys.monitoring.get_tool(2)); cProfile.Profile().enable()"
        self.assertEqual(self.lives(source, source), [["None"]] * 2)

    def test_settings_last_for_one_start(self):
        source = "\nimport sys; print(sys.flags.optimize, __debug__, sys.get_int_max_str_digits(), sys.stdout.encoding)"
        self.assertEqual(
            self.lives(source, "# config" + source, source, env={"PYTHONIOENCODING": "utf-8"}),
            [["0 True 4300 utf-8"], ["2 False 700 ascii"], ["0 True 4300 utf-8"]],
        )

    def test_an_isolated_start_leaves_the_locale_alone(self):
        source = "\nimport locale, sys; print(locale.setlocale(locale.LC_CTYPE), sys.flags.utf8_mode, sys.orig_argv)"
        self.assertEqual(
            self.lives("# named" + source, "# config" + source, "# named" + source, env={"LC_ALL": "C.UTF-8"}),
            [["C 1 ['host', '-O']"], ["C.UTF-8 0 []"], ["C.UTF-8 1 ['host', '-O']"]],
        )

    def test_the_command_runs_twice(self):
        source = "# main\nimport sys; print(__debug__, sys.argv)"
        self.assertEqual(self.lives(source, source), [["False ['-c']"]] * 2)

    def test_starting_again_does_not_grow_the_heap(self):
        source = "import host, json, sys; host.leave_subinterpreter('import json'); print(sys.getallocatedblocks())"
        counts = [int(life[0]) for life in self.lives(*[source] * 8)]
        self.assertLess(counts[-1], counts[2] * 1.05)

    def test_frozen_modules(self):
        first = "import host; host.freeze(compile('print(__name__, __spec__.origin)', 'ice', 'exec'))"
        second = "import ice.cube; print(ice.__path__ != None, hasattr(ice.cube, '__path__'))"
        self.assertEqual(self.lives(first, second)[1], ["ice frozen", "ice.cube frozen", "True False"])


class SharedTest(StaticTest):
    folder = Path(sys.base_prefix, "shared")
