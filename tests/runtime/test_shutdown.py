"""What happens as the interpreter ends, and how errors that nothing handles are reported."""

import bz2
import signal
import unittest

from support import krait_only, run_source, scratch


class ShutdownTest(unittest.TestCase):
    def test_an_event_loop_that_was_left_open_ends_quietly(self):
        for keeper in "asyncio.set_event_loop", "contextvars.ContextVar('loop').set":
            result = run_source(f"import asyncio, contextvars; {keeper}(asyncio.new_event_loop())")
            self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_order(self):
        result = run_source("""
            import atexit, sys, threading, time
            class Last:
                def __del__(self):
                    print("finalizer", sys.is_finalizing(), word)
            word, last = "intact", Last()
            last.cycle = last
            atexit.register(print, "registered first")
            atexit.register(print, "registered second")
            threading.Thread(target=lambda: (time.sleep(0.05), print("thread"))).start()
        """)
        self.assertEqual(result.stdout, "thread\nregistered second\nregistered first\nfinalizer True intact\n")

    def test_open_files_lose_nothing(self):
        folder = scratch(self, holder="file = open('b', 'w')\ndef keep(): pass")
        source = """
            import holder, os, sys
            def keep(): pass
            file = open("a", "w")
            os.kept, sys.kept = open("c", "w"), open("d", "w")
            for each in file, holder.file, os.kept, sys.kept:
                each.write("kept")
        """
        run_source(source, cwd=folder)
        self.assertEqual([(folder / name).read_text() for name in "abcd"], ["kept"] * 4)

    def test_files_that_only_a_hook_reaches_lose_nothing(self):
        folder = scratch(self)
        for hook in (
            "os.register_at_fork(before=keep)",
            "import codecs; codecs.register(keep)",
            "import codecs; codecs.register_error('keep', keep)",
            "import gc; gc.callbacks.append(keep)",
            "import gc; gc.garbage.append(keep)",
            "sys.addaudithook(keep)",
            "sys.monitoring.use_tool_id(3, 'keep'); sys.monitoring.register_callback(3, 1, keep)",
            "import logging; logging.getLogger('app').addFilter(keep)",
            "import copyreg, pickle; copyreg.pickle(range, keep)",
            "import sqlite3; sqlite3.register_adapter(range, keep)",
            "import ast; ast.AST.keep = keep",
            "import csv; csv.Error.keep = keep",
            "import readline; readline.set_completer(keep)",
        ):
            with self.subTest(hook):
                source = f"import os, sys\ndef keep(*_): pass\nfile = open('a', 'w')\nfile.write('kept')\n{hook}"
                result = run_source(source, cwd=folder)
                self.assertEqual((result.returncode, result.stderr, (folder / "a").read_text()), (0, "", "kept"))

    def test_connections_outlive_the_finalizers_of_their_owners(self):
        source = """
            import asyncio, socket, sqlite3
            class Owner:
                def __init__(self):
                    self.database, self.pair = sqlite3.connect(":memory:"), socket.socketpair()
                def __del__(self): print(*self.database.execute("select 1"), self.pair[0].send(b"bye"))
            owner, loop = Owner(), asyncio.new_event_loop()
        """
        result = run_source(source)
        self.assertEqual((result.stdout, result.stderr), ("(1,) 3\n", ""))

    @krait_only
    def test_streams_in_a_cycle_close_from_the_outside_in(self):
        source = """
            import bz2
            class Last:
                def __del__(self): file.write(" too")
            file, last = bz2.open("a", "wt"), Last()
            file.write("kept")
        """
        folder = scratch(self)
        run_source(source, cwd=folder)
        self.assertEqual(bz2.decompress((folder / "a").read_bytes()), b"kept too")

    def test_suspended_generator_is_closed(self):
        source = "def steps():\n try: yield\n finally: print('closed')\nwalk = steps()\nnext(walk)"
        self.assertEqual(run_source(source).stdout, "closed\n")

    def test_daemon_thread_does_not_hold_up_exit(self):
        source = "import threading\ndef spin():\n while True: pass\nthreading.Thread(target=spin, daemon=True).start()"
        self.assertEqual(run_source(source).returncode, 0)


class ReportTest(unittest.TestCase):
    def test_unraisable(self):
        result = run_source("class A:\n def __del__(self): 1 / 0\nA()\nprint('on')")
        self.assertEqual(result.stdout, "on\n")
        self.assertRegex(result.stderr, r"(?s)^Exception ignored .*line 2, in __del__\n.*ZeroDivisionError: division")

    def test_hook_that_fails(self):
        result = run_source("import sys; sys.excepthook = lambda *_: [][0]; 1 / 0")
        self.assertRegex(result.stderr, r"(?s)^Error in sys.excepthook:.*IndexError.*Original.*ZeroDivisionError")

    def test_unraisable_recursion_is_shortened(self):
        result = run_source("def f(n): f(n - 1) if n else 1 / 0\nclass A:\n def __del__(self): f(9)\nA()")
        self.assertEqual(result.stderr.count("in f\n"), 3)
        self.assertIn("  [Previous line repeated 7 more times]\n", result.stderr)

    def test_hook_with_no_exception(self):
        self.assertEqual(run_source("import sys; sys.excepthook(*sys.exc_info())").stderr, "NoneType: None\n")

    def test_without_the_traceback_module(self):
        result = run_source("import sys; sys.modules['traceback'] = None\nraise KeyError(1) from OSError('why')")
        self.assertRegex(result.stderr, r"(?s)^OSError: why\n.*direct cause.*line 2, in <module>\nKeyError: 1\n$")

    def test_fault_handler(self):
        source = (
            "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\ndef crash(): os.abort()\ncrash()"
        )
        result = run_source(source, "-Xfaulthandler")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertIn('  File "<string>", line 2 in crash\n  File "<string>", line 3 in <module>\n', result.stderr)

    def test_audit_hook_sees_and_refuses(self):
        result = run_source("""
            import os, sys
            def hook(event, args):
                if event == "os.mkdir":
                    raise PermissionError(args)
            sys.addaudithook(hook)
            os.mkdir("refused", 7)
        """)
        self.assertIn("PermissionError: ('refused', 7, -1)", result.stderr)
