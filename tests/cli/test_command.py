"""The krait command: ways to name a program, options, variables and exit statuses."""

import os
import py_compile
import select
import signal
import subprocess
import sys
import unittest
import zipfile

from support import interpreter, output_of, run_source, scratch

SHOW = "import sys; print(__name__, sys.argv, repr(sys.path[0]))"


class ProgramTest(unittest.TestCase):
    def test_command(self):
        self.assertEqual(interpreter("-c", SHOW, "-x").stdout, "__main__ ['-c', '-x'] ''\n")

    def test_indented_command(self):
        self.assertEqual(interpreter("-c", "\n  if 1:\n    print(1)\n \n  print(2)").stdout, "1\n2\n")

    def test_script(self):
        folder = scratch(self, show=SHOW)
        self.assertEqual(interpreter("show.py", "a", cwd=folder).stdout, f"__main__ ['show.py', 'a'] '{folder}'\n")

    def test_module(self):
        folder = scratch(self, show=SHOW)
        self.assertEqual(interpreter("-mshow", cwd=folder).stdout, f"__main__ ['{folder}/show.py'] '{folder}'\n")

    def test_standard_input(self):
        self.assertEqual(interpreter(stdin=SHOW).stdout, "__main__ [''] ''\n")
        self.assertEqual(interpreter("-", "a", stdin=SHOW).stdout, "__main__ ['-', 'a'] ''\n")

    def test_folder_zip_file_and_bytecode(self):
        folder = scratch(self, __main__="print('ran')")
        with zipfile.ZipFile(folder / "app.zip", "w") as archive:
            archive.write(folder / "__main__.py", "__main__.py")
        py_compile.compile(folder / "__main__.py", folder / "app.pyc")
        for program in folder, folder / "app.zip", folder / "app.pyc":
            self.assertEqual(interpreter(program).stdout, "ran\n")

    def test_source_as_people_save_it(self):
        script = scratch(self) / "script.py"
        for data in b"\xef\xbb\xbfif 1:\r\n\tprint(ascii('\xc3\xa9'))", b"# coding: latin-1\nprint(ascii('\xe9'))":
            script.write_bytes(data)
            self.assertEqual(interpreter(script).stdout, "'\\xe9'\n")

    def test_prompt(self):
        result = interpreter("-iq", stdin="x = 2\nif x:\n  x * 3\n\n1 +\n1 / 0\n_ + 1\nexit(4)\n")
        self.assertEqual((result.stdout, result.returncode), ("6\n7\n", 4))
        self.assertRegex(result.stderr, r"(?s)>>> >>> \.\.\. \.\.\. .*SyntaxError.*ZeroDivisionError")

    def test_prompt_shows_the_line_of_a_mistake_found_after_parsing(self):
        result = interpreter("-i", "-q", stdin="if 1:\n    break\n\n")
        self.assertIn("line 2\n    break\n    ^^^^^\nSyntaxError: 'break' outside loop", result.stderr)

    def test_prompt_after_program(self):
        self.assertEqual(interpreter("-ic", "x = 5; exit()", stdin="print(x)\n").stdout, "5\n")


class StatusTest(unittest.TestCase):
    def test_system_exit(self):
        for argument, status, message in ("", 0, ""), ("3", 3, ""), ("'sorry'", 1, "sorry\n"):
            result = run_source(f"raise SystemExit({argument})")
            self.assertEqual((result.returncode, result.stderr), (status, message))

    def test_traceback(self):
        result = run_source("{}['key']")
        lines = ['  File "<string>", line 1, in <module>', "    {}['key']", "    ~~^^^^^^^", "KeyError: 'key'"]
        self.assertEqual((result.returncode, result.stderr.splitlines()[1:]), (1, lines))

    def test_mistakes(self):
        for arguments, message in (
            (["-z"], "Unknown option: -z"),
            (["-c"], "Argument expected"),
            (["no.py"], "can't open"),
        ):
            result = interpreter(*arguments)
            self.assertEqual(result.returncode, 2)
            self.assertIn(message, result.stderr)

    def test_help_and_version(self):
        self.assertIn("-m mod", interpreter("--help").stdout)
        self.assertEqual(interpreter("--version").stdout, "Python 3.14.7\n")

    def test_interrupt_stops_any_loop(self):
        for loop in (
            "while True: pass",
            "time.sleep(100)",
            "a = _thread.allocate(); a.acquire(); a.acquire()",
        ):
            command = [sys.executable, "-c", f"import _thread, time; print(flush=True)\n{loop}"]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=allow_interrupt
            ) as child:
                child.stdout.readline()
                child.send_signal(signal.SIGINT)
                self.assertIn(b"KeyboardInterrupt", child.communicate()[1])
            self.assertEqual(child.returncode, -signal.SIGINT)

    def test_a_signal_that_is_due_is_handled_before_a_wait(self):
        waits = [
            "time.sleep(1000)",
            "select.select([], [], [])",
            "os.read(reader, 1)",
            "os.readv(reader, [bytearray(1)])",
            "os.write(writer, bytes(1 << 22))",
            "queue.SimpleQueue().get()",
            "signal.sigwait([signal.SIGUSR2])",
        ]
        source = (
            "import ctypes, os, queue, select, signal, time\n"
            "signal.signal(signal.SIGUSR1, signal.default_int_handler)\n"
            "make_due, (reader, writer) = ctypes.CDLL(None)['raise'], os.pipe()\n"
        )
        for wait in waits:
            source += f"try: make_due({signal.SIGUSR1:d}); {wait}\nexcept KeyboardInterrupt: print({wait!r})\n"
        self.assertEqual(run_source(source).stdout.splitlines(), waits)

    def test_output_that_cannot_be_flushed(self):
        self.assertEqual(run_source("import os; print(1); os.close(1)").returncode, 120)


def allow_interrupt():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class SettingTest(unittest.TestCase):
    def value(self, expression, *options, **env):
        return run_source(f"import sys; print({expression})", *options, env=env).stdout.strip()

    def test_flags(self):
        self.assertEqual(self.value("sys.flags.optimize, __debug__", "-OO"), "2 False")
        self.assertEqual(self.value("sys.flags.optimize", PYTHONOPTIMIZE="x"), "1")
        self.assertEqual(self.value("sys.flags.optimize, '' in sys.path", "-I", PYTHONOPTIMIZE="1"), "0 False")
        self.assertEqual(self.value("sys.flags.debug", PYTHONDEBUG="2"), "1")
        self.assertEqual(self.value("sys._xoptions", "-Xa", "-X", "b=c=d"), "{'a': True, 'b': 'c=d'}")

    def test_the_first_of_repeated_x_options_counts(self):
        options = "-Xcpu_count=3", "-Xcpu_count=5"
        self.assertEqual(output_of(*options, "-c", "import os; print(os.cpu_count())"), "3\n")

    def test_order_of_warning_options(self):
        expected = "['default', 'once', 'error', 'default::BytesWarning']"
        self.assertEqual(self.value("sys.warnoptions", "-bWerror", "-Xdev", PYTHONWARNINGS="once"), expected)

    def test_encodings(self):
        self.assertEqual(self.value("sys.flags.utf8_mode, sys.stdout.encoding", LC_ALL="C"), "1 utf-8")
        self.assertEqual(self.value("sys.stdout.encoding, '\\u20ac'", PYTHONIOENCODING="latin1:replace"), "iso8859-1 ?")

    def test_hash_seed(self):
        self.assertEqual(self.value("hash('a')", PYTHONHASHSEED="7"), self.value("hash('a')", PYTHONHASHSEED="7"))
        self.assertNotEqual(self.value("hash('a')"), self.value("hash('a')"))
        self.assertIn("PYTHONHASHSEED must be", run_source("", env={"PYTHONHASHSEED": "x"}).stderr)

    def test_virtual_environment(self):
        folder = scratch(self)
        interpreter("-m", "venv", "--without-pip", folder)
        (folder / "lib/python3.14/site-packages/installed.py").touch()
        result = run_source(
            "import installed, sys; print(sys.prefix, sys.base_prefix)", executable=folder / "bin/python"
        )
        self.assertEqual(result.stdout, f"{folder} {sys.base_prefix}\n")

    def test_search_path_file(self):
        folder, library = scratch(self), os.path.dirname(os.__file__)
        os.symlink(sys.executable, folder / "linked")
        (folder / "linked._pth").write_text(f"\ufeff{library}\r\n# a comment\r\n\r\nvendor/../app  \r\n")
        source = "import sys; print(sys.path, sys.flags.isolated, sys.flags.no_site)"
        result = run_source(source, executable=folder / "linked", env={"PYTHONPATH": "/ignored"})
        self.assertEqual(result.stdout, f"{[library, str(folder / 'app')]} 1 1\n")

    def test_started_through_a_link_on_the_path(self):
        folder = scratch(self)
        os.symlink(sys.executable, folder / "linked")
        result = run_source("import sys, json; print(sys.executable)", executable="linked", env={"PATH": str(folder)})
        self.assertEqual(result.stdout, f"{folder}/linked\n")


class TerminalTest(unittest.TestCase):
    def test_both_prompts(self):
        for setting, status in ({}, 7), ({"PYTHON_BASIC_REPL": "1"}, 6):
            outer, inner = os.openpty()
            self.addCleanup(os.close, outer)
            self.addCleanup(os.close, inner)
            env = {"TERM": "xterm", "HOME": str(scratch(self))} | setting
            with subprocess.Popen([sys.executable, "-q"], stdin=inner, stdout=inner, stderr=inner, env=env) as child:
                while os.read(outer, 1) != b">":
                    continue
                os.write(outer, b"import sys; exit(7 if sys._getframe().f_back else 6)\r")
                while child.poll() is None:
                    if select.select([outer], [], [], 0.05)[0]:
                        os.read(outer, 4096)
            self.assertEqual(child.returncode, status)
