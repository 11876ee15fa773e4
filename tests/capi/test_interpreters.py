"""Subinterpreters, through interpreters.c. What is not marked as Krait's own passes on CPython too."""

import functools
import signal
import textwrap
import unittest
from pathlib import Path

import support

KINDS = ["global_state", "own_state", "multi_phase", "main_only"]
PRELUDE = """\
import interpreters, sys, textwrap
from interpreters import create, end, all_ids
sys.stdout.reconfigure(line_buffering=True)
def run(handle, source):
    interpreters.run(handle, textwrap.dedent(source))
"""


@functools.cache
def folder():
    built = support.build_extension(Path(__file__).with_name("interpreters.c"))
    for kind in KINDS:
        (built / f"{kind}.so").symlink_to("interpreters.so")
    return built


def outcome(source, *options):
    return support.interpreter(*options, "-c", PRELUDE + textwrap.dedent(source), cwd=folder())


class InterpreterTest(unittest.TestCase):
    def assert_prints(self, source, *lines, options=()):
        result = outcome(source, *options)
        self.assertEqual((result.stdout.splitlines(), result.returncode), (list(lines), 0), result.stderr)
        self.assertEqual(result.stderr, "")

    def test_making_and_ending(self):
        source = """
            first, second = create(), create()
            print(all_ids())
            run(second, "import interpreters as i; print(i.current_id(), i.id_in_callback(), __name__)")
            print(interpreters.id_in_callback(), end(first), all_ids())
            run(second, "third = i.create(); i.run(third, 'print(6 * 7)'); print(i.all_ids()); i.end(third)")
            print(end(second), all_ids())
        """
        self.assert_prints(source, "[2, 1, 0]", "2 2 __main__", "0 True [2, 0]", "42", "[3, 2, 0]", "True [0]")

    def test_each_has_its_own(self):
        change = """
            import builtins, codecs, gc, interpreters, json, sys, warnings
            builtins.added = sys.added = interpreters.own_dict()["added"] = 1
            sys.path.append("added")
            sys.setrecursionlimit(555)
            codecs.register(lambda name: codecs.lookup("ascii") if name == "added" else None)
            codecs.register_error("added", print)
            warnings.simplefilter("error")
            gc.callbacks.append(lambda *_: None)
            sys.addaudithook(lambda event, _: event == "added" and print("audited", end=" "))
        """
        look = """
            import builtins, codecs, gc, interpreters, sys, warnings
            def works(function, argument):
                try:
                    function(argument)
                except (LookupError, Warning):
                    return False
                return True
            sys.audit("added")
            print({
                hasattr(builtins, "added"), hasattr(sys, "added"), "added" in interpreters.own_dict(),
                "added" in sys.path, "json" in sys.modules, sys.getrecursionlimit() == 555,
                works(codecs.lookup, "added"), bool(gc.callbacks),
                works(codecs.lookup_error, "added"), not works(warnings.warn, ImportWarning()),
            }, sys.modules["sys"] is sys, len.__self__ is builtins)
        """
        source = f"""
            first, second = create(), create()
            run(first, {change!r})
            for handle in first, second:
                run(handle, {look!r})
            exec(textwrap.dedent({look!r}))
            end(first), end(second)
        """
        self.assert_prints(source, "audited {True} True True", "{False} True True", "{False} True True")

    def test_order_of_ending(self):
        source = """
            import atexit
            atexit.register(print, "main's callback")
            handle = create()
            run(handle, '''
                import atexit, interpreters, threading
                class Last:
                    def __del__(self): print("finalizer", flush=True)
                last = Last()
                atexit.register(print, "callback")
                interpreters.add_exit_hook()
                threading.Timer(0.2, lambda: print("thread in", interpreters.current_id())).start()
            ''')
            end(handle)
            print("ended")
        """
        self.assert_prints(source, "thread in 1", "callback", "finalizer", "hook", "ended", "main's callback")

    def test_ending_waits_for_no_other_interpreters_thread(self):
        source = """
            import threading
            done = threading.Event()
            threading.Thread(target=done.wait).start()
            handle = create()
            run(handle, "import threading")
            print(end(handle))
            done.set()
        """
        self.assert_prints(source, "True")

    @support.krait_only
    def test_exit_ends_those_that_remain(self):
        source = """
            run(create(), '''
                import atexit, threading, time
                atexit.register(print, "callback")
                threading.Thread(target=time.sleep, args=[99], daemon=True).start()
                unclosed = open(1, "w", closefd=False)
                unclosed.write("flushed")
            ''')
        """
        self.assert_prints(source, "callback", "flushed")
        result = outcome("import atexit; atexit.register(print, 'callback'); run(create(), 'raise SystemExit(3)')")
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("callback\n", "", 3))

    def test_threads_take_turns(self):
        source = """
            import threading
            sys.setswitchinterval(1e-5)
            handles = [create() for _ in range(3)]
            for number, handle in enumerate(handles):
                run(handle, f"import sys, time; sys.mark = mark = {number}; wrong = 0")
            work = "for n in range(20000): wrong += __import__('sys').mark != mark; n % 500 or time.sleep(0)"
            serve = interpreters.run_in_new_thread
            threads = [threading.Thread(target=serve, args=[each, work]) for each in handles * 2]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            for handle in handles:
                run(handle, "print(wrong, n)")
                end(handle)
        """
        self.assert_prints(source, *["0 19999"] * 3)

    def test_signals_wait_for_the_main_interpreter(self):
        source = """
            import signal
            signal.signal(signal.SIGUSR1, lambda *_: print("handled in", interpreters.current_id()))
            handle = create()
            run(handle, '''
                import signal
                signal.raise_signal(signal.SIGUSR1)
                try:
                    signal.signal(signal.SIGUSR1, print)
                except ValueError as error:
                    print(error)
            ''')
            end(handle)
            for _ in range(2):
                pass
            print(signal.getsignal(signal.SIGINT) in (signal.default_int_handler, signal.SIG_IGN))
        """
        self.assert_prints(source, "signal only works in main thread of the main interpreter", "handled in 0", "True")

    @support.krait_only
    def test_fork_leaves_them_behind(self):
        source = """
            import os
            handle = create()
            run(handle, "import atexit; atexit.register(print, 'callback')")
            if os.fork() == 0:
                sys.exit(print(all_ids()))
            os.wait()
            end(handle)
        """
        self.assert_prints(source, "[0]", "callback")

    @support.krait_only
    def test_state_without_modules(self):
        source = """
            kept = object()
            before = sys.getrefcount(kept)
            print(interpreters.keep_in_bare_state(kept), all_ids(), sys.getrefcount(kept) - before)
        """
        self.assert_prints(source, "[1, 0] [0] 0")

    def test_kinds_of_extension(self):
        look = f"print([(m.made_in, m.items.append(0) or len(m.items)) for m in map(__import__, {KINDS})])"
        source = f"""
            for _ in range(2):
                handle = create()
                run(handle, {look!r})
                end(handle)
            {look}
        """
        self.assert_prints(
            source,
            "[(0, 1), (1, 1), (1, 1), (1, 1)]",
            "[(0, 2), (2, 1), (2, 1), (2, 1)]",
            "[(0, 3), (0, 1), (0, 1), (0, 1)]",
        )

    def test_restrictions(self):
        source = f"""
            attempt = '''
                import os, threading
                for action in %r:
                    try:
                        exec(action)
                    except (ImportError, RuntimeError) as error:
                        print(error)
            '''
            handle = create(False, False, False, False, True)
            run(handle, attempt % ["import " + kind for kind in {KINDS}])
            run(handle, attempt % ["os.fork()", "os.execv('/bin/true', ['true'])", "threading.Thread().start()"])
            end(handle)
            handle = create(True, True, True, False)
            run(handle, attempt % ["threading.Thread(daemon=True)"])
            end(handle)
        """
        refusal = "module {} does not support loading in subinterpreters"
        self.assert_prints(
            source,
            *map(refusal.format, ["global_state", "own_state", "main_only"]),
            *map("{} not supported for isolated subinterpreters".format, ["fork", "exec", "thread is"]),
            "daemon threads are disabled in this (sub)interpreter",
        )

    @support.krait_only
    def test_no_gil_of_its_own(self):
        self.assertIn("RuntimeError: Krait's interpreters share one GIL", outcome("create(1, 1, 1, 1, 1, 2)").stderr)

    def test_hot_code_sees_its_own_builtins(self):
        source = """
            shared = compile('''if 1:
                def work():
                    return sum(len("ab") + abs(-1) + isinstance(n, int) + any(x for x in (0, 1)) for n in range(5000))
                print(work())
            ''', "shared", "exec")
            first, second = create(), create()
            run(second, "import builtins as b; b.len, b.abs, b.any = lambda _: 20, lambda _: 100, lambda _: 1000")
            def run_shared(handle):
                interpreters.pass_on(shared)
                run(handle, "import interpreters; exec(interpreters.pass_on(None))")
            for _ in range(2):
                run_shared(first), run_shared(second), exec(shared)
            end(first)
            run_shared(second)
            end(second)
            exec(shared)
        """
        for mode in "off", "on", "eager":
            lines = ["25000", "5605000", "25000"] * 2 + ["5605000", "25000"]
            self.assert_prints(source, *lines, options=["-X", f"jit={mode}"])

    def test_native_modules_outlive_the_first_to_import_them(self):
        use = """
            import asyncio, copyreg, csv, datetime, decimal, fractions, numbers, pickle, re, sqlite3, warnings
            from xml.etree import ElementTree
            async def cancel():
                task = asyncio.create_task(asyncio.sleep(9))
                await asyncio.sleep(0)
                task.cancel()
                try:
                    await task
                except asyncio.CancelledError:
                    return len(asyncio.all_tasks())
            copyreg.pickle(range, lambda _: (str, ("reduced",)))
            def use():
                warnings.simplefilter("ignore")
                with sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_COLNAMES) as database:
                    day = database.execute('select ? as "d [date]"', [datetime.date(2000, 1, 2)]).fetchone()[0].day
                database.close()
                half = decimal.Decimal("0.5")
                print(
                    asyncio.run(cancel()), pickle.loads(pickle.dumps(range(3))), day, half == fractions.Fraction(1, 2),
                    isinstance(half, numbers.Number), half.as_tuple()._replace(sign=1).sign,
                    len(decimal.getcontext().traps.items()), ElementTree.XML("<a><b>c</b></a>").find("./b").text,
                    next(csv.reader(["d,e"]))[1], re.sub("(f)", r"\\1g", "f"),
                )
            use()
        """
        source = f"""
            for _ in range(2):
                handle = create()
                run(handle, {use!r})
                end(handle)
                if "use" not in dir():
                    exec(textwrap.dedent({use!r}))
            use()
        """
        self.assert_prints(source, *["1 reduced 2 True True 1 9 c e fg"] * 4)

    @support.krait_only
    def test_objects_of_a_module_that_this_interpreter_has_not_imported(self):
        source = """
            handle = create()
            run(handle, '''
                import decimal, interpreters, pickle
                interpreters.pass_on((decimal.Decimal(1), pickle.dumps))
            ''')
            one, dumps = interpreters.pass_on(None)
            print(one == "1", len(dumps(range(3))) > 0, end(handle))
        """
        self.assert_prints(source, "False True True")

    @support.krait_only
    def test_nothing_is_left_behind(self):
        source = """
            import gc
            counts = []
            for _ in range(5):
                handle = create()
                run(handle, '''
                    import atexit, codecs, multi_phase, own_state, global_state, pickle, sys, threading, warnings
                    codecs.register(lambda name: None)
                    sys.addaudithook(lambda *_: None)
                    for n in range(20000):
                        len("ab") + abs(n) + any(x for x in (0, 1))
                ''')
                end(handle)
                sys._clear_internal_caches()
                gc.collect()
                counts.append(len(gc.get_objects()))
                counts.append(sys.getallocatedblocks())
            print(counts[-2] - counts[-6], counts[-1] - counts[-5] < 10)
        """
        self.assert_prints(source, "0 True")

    def test_daemon_threads_never_wake(self):
        source = """
            import os, time
            reader, writer = os.pipe()
            handle = create()
            run(handle, f'''
                import _thread, os, time
                _thread.start_new(lambda write=os.write: write(1, os.read({reader}, 9)), ())
                time.sleep(0.1)
            ''')
            end(handle)
            os.write(writer, b"woken")
            time.sleep(0.1)
            print(all_ids())
        """
        self.assert_prints(source, "[0]")

    def test_a_thread_state_cannot_be_initialised_by_hand(self):
        source = """
            import ctypes, resource
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.pythonapi._PyThreadState_Init(None)
        """
        result = outcome(source)
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertIn("_PyThreadState_Init() is for internal use only", result.stderr)
