import re
from pathlib import Path

from commands import CommandCase, command, needs_x86
from support import build_extension, interpreter, scratch


def steps(*arguments, **settings):
    """The lines, without the names of C functions."""
    return re.sub(r": \w+\(", "(", command("trace", *arguments, **settings)).splitlines()


@needs_x86
class Traces(CommandCase):
    def test_each_operand_in_turn(self):
        self.assertInOrder(
            [
                "  BINARY_OP +",
                "    nb_add(1, <R>) -> NotImplemented",
                "    nb_add(1, <R>) -> 5",
                "      R.__radd__ (<string>:2)",
            ],
            steps("-s", "class R:\n def __radd__(self, other): return 5\nr = R()", "-c", "1 + r"),
        )

    def test_subclass_goes_first(self):
        lines = steps("-s", "class R(int):\n def __radd__(self, other): return 5\nr = R()", "-c", "1 + r")
        self.assertEqual([line for line in lines if "nb_add" in line], ["    nb_add(1, <R>) -> 5"])

    def test_shortcuts_are_not_disguised(self):
        self.assertNotIn("nb_add", command("trace", "-s", "x = 1", "-c", "x + x"))

    def test_class_and_instance(self):
        source = "class A(list):\n def __del__(self): pass\nA()"
        self.assertInOrder(
            [
                "run the class body() -> None",
                "A (<string>:1)",
                "tp_new(type) -> A",
                "compute the MRO(A)",
                "fill the slots(A)",
                "tp_call(A) -> <A>",
                "tp_new(A) -> <A>",
                "tp_alloc(A) -> <A>",
                "tp_init(<A>) -> 0",
                "POP_TOP",
                "tp_dealloc(<A>)",
                "tp_finalize(<A>)",
                "A.__del__ (<string>:2)",
            ],
            [line.strip() for line in steps("-c", source)],
        )

    def test_extension_imported_meanwhile(self):
        folder = build_extension(Path(__file__).with_name("knob.c"))
        lines = steps("-c", "import knob; -knob.Knob()", env={"PYTHONPATH": str(folder)})
        self.assertInOrder(
            ["    import('knob') -> <module>", "  STORE_NAME knob", "    nb_negative(<knob.Knob>) -> 42"], lines
        )

    def test_exception(self):
        result = interpreter("-m", "krait", "trace", "-c", "float.__truediv__(1.0, 0)")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"nb_true_divide.* -> raises ZeroDivisionError")
        self.assertIn("ZeroDivisionError", result.stderr)
        self.assertNotIn("tracing.py", result.stderr)

    def test_script_with_arguments(self):
        script = scratch(self) / "a b.py"
        script.write_bytes(b"\xef\xbb\xbfimport sys\r\nprint(__name__, sys.argv[1:])\r\nsys.exit(3)\r\n")
        result = interpreter("-m", "krait", "trace", script, "-c", "x")
        self.assertEqual((result.returncode, result.stdout.splitlines()[0]), (3, "__main__ ['-c', 'x']"))

    def test_limit_lets_the_program_finish(self):
        lines = steps("--limit", "50", "-c", "print(sum(len(str(i)) for i in range(100000)))")
        self.assertEqual((lines[0], len(lines), lines[-1]), ("488890", 52, "(stopped tracing after 50 steps)"))

    def test_threads_and_children(self):
        source = """if 1:
            worker = threading.Thread(target=lambda: [repr([i]) for i in range(500)])
            worker.start(); worker.join()
            print(subprocess.run(["echo", "child"], capture_output=True).stdout)
            if not os.fork(): repr([]); os._exit(7)
            print(os.wait()[1] >> 8)
        """
        text = command("trace", "-s", "import os, subprocess, threading", "-c", source)
        self.assertEqual(text.splitlines()[:2], ["b'child\\n'", "7"])
        self.assertNotRegex(text, r"tp_repr.*<list>")

    def test_the_program_cannot_take_the_trap_away(self):
        block = "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); repr([])"
        self.assertIn("tp_repr", command("trace", "-s", "import signal", "-c", block))
        result = interpreter("-m", "krait", "trace", "-c", "import signal; signal.signal(signal.SIGTRAP, 0)")
        self.assertIn("OSError: SIGTRAP is in use", result.stderr)

    def test_leaves_nothing_behind(self):
        import krait

        def code_now():
            start, end = (
                int(each, 16)
                for each in next(line for line in open("/proc/self/maps") if " r-xp " in line).split()[0].split("-")
            )
            with open("/proc/self/mem", "rb") as memory:
                memory.seek(start)
                return memory.read(end - start)

        before = code_now()
        self.assertIn("tp_repr", str(krait.trace(lambda: repr([]))))
        self.assertTrue(code_now() == before)

    def test_bad_input(self):
        import krait

        self.assertRefused("give a script", "trace")
        self.assertRefused("No such file", "trace", "nothing.py")
        self.assertRefused("SyntaxError", "trace", "-c", "1 +")
        self.assertRefused("--limit", "trace", "--limit", "0", "-c", "1")
        self.assertRaises(TypeError, krait.trace, 3)
        self.assertIn("already running", str(krait.trace(lambda: krait.trace("1")).error))
