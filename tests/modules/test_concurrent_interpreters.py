"""concurrent.interpreters and InterpreterPoolExecutor. What is not marked as Krait's own passes on CPython too."""

import sys
import threading
import unittest
from concurrent import futures, interpreters

import support


def double_each(inbox, outbox):
    while (item := inbox.get()) is not None:
        outbox.put(item * 2)


class Running(unittest.TestCase):
    def setUp(self):
        self.other = interpreters.create()
        self.addCleanup(self.other.close)

    def test_state_is_apart_and_lasts(self):
        self.other.prepare_main(start=(1, "a", None))
        self.other.exec("import sys; sys.marked = start")
        self.assertEqual(self.other.call(eval, "sys.marked"), (1, "a", None))
        self.assertNotHasAttr(sys, "marked")
        self.assertIs(self.other.call(interpreters.get_current), self.other)
        self.assertEqual((self.other.is_running(), self.other.call(self.other.is_running)), (False, True))

    def test_recursion_limit_lasts(self):
        own = sys.getrecursionlimit()
        self.other.call(sys.setrecursionlimit, own + 1)
        self.assertEqual((self.other.call(sys.getrecursionlimit), sys.getrecursionlimit()), (own + 1, own))

    def test_builtins_work_on_main(self):
        self.other.call(exec, "x = 1")
        self.assertEqual([name for name in self.other.call(dir) if name[0] != "_"], ["x"])
        self.assertEqual(self.other.call(eval, "x + y", None, {"y": 2}), 3)
        self.assertEqual(self.other.call(eval, "x", globals={"x": 2}), 2)

    @support.krait_only
    def test_failure_with_no_traceback_module(self):
        with self.assertRaisesRegex(interpreters.ExecutionFailed, "KeyError: 'key'"):
            self.other.exec("import sys; sys.modules['traceback'] = None; {}['key']")

    def test_values_are_copied_and_views_are_not(self):
        items, memory = [1], bytearray(b"a")
        self.assertEqual(self.other.call(lambda items, *, more: items.append(more) or items, items, more=2), [1, 2])
        self.other.call(lambda view: view.__setitem__(0, 98), memoryview(memory))
        self.assertEqual((items, memory), ([1], b"b"))

    def test_what_cannot_cross(self):
        refusal = interpreters.NotShareableError
        self.assertRaises(refusal, self.other.prepare_main, items=(1, []))
        self.assertRaises(refusal, self.other.call, lambda: self)
        self.assertRaises(refusal, self.other.call, lambda: threading)
        self.assertRaises(refusal, self.other.call, id, threading.Lock())
        self.assertRaises(refusal, self.other.call, lambda: __import__("sys"))
        self.assertRaisesRegex(ValueError, "returns a value", self.other.exec, lambda: 1)
        self.assertRaises(SyntaxError, self.other.exec, "1 +")

    def test_failure(self):
        with self.assertRaises(interpreters.ExecutionFailed) as caught:
            self.other.exec("\n{}['key']")
        summary = caught.exception.excinfo
        self.assertEqual((summary.type.__name__, summary.formatted), ("KeyError", "KeyError: 'key'"))
        self.assertIn('File "<script>", line 2', summary.errdisplay)

    def test_busy_until_its_call_returns(self):
        inbox, outbox = interpreters.create_queue(), interpreters.create_queue()
        thread = self.other.call_in_thread(double_each, inbox, outbox)
        self.addCleanup(thread.join)
        self.addCleanup(inbox.put, None)
        inbox.put([1])
        self.assertEqual(outbox.get(timeout=60), [1, 1])
        self.assertRaisesRegex(interpreters.InterpreterError, "running", self.other.exec, "pass")
        self.assertRaisesRegex(interpreters.InterpreterError, "running", self.other.close)


class Ending(unittest.TestCase):
    def test_by_closing_or_by_the_last_reference(self):
        before = interpreters.list_all()
        closed, dropped = interpreters.create(), interpreters.create()
        self.assertEqual(interpreters.list_all(), [*before, closed, dropped])
        closed.close()
        del dropped
        self.assertEqual(interpreters.list_all(), before)
        self.assertRaises(interpreters.InterpreterNotFoundError, closed.exec, "pass")
        self.assertRaises(interpreters.InterpreterError, interpreters.get_main().close)

    def test_at_exit(self):
        source = """
            from concurrent import interpreters
            left = interpreters.create()
            left.exec("import atexit; atexit.register(print, 'ended')")
        """
        result = support.run_source(source)
        self.assertEqual((result.stdout, result.returncode), ("ended\n", 0))

    @support.krait_only
    def test_what_only_a_hook_holds_is_finalized_in_silence(self):
        source = """
            from concurrent import interpreters
            closed, left = interpreters.create(), interpreters.create()
            for each in closed, left:
                each.prepare_main(queue=interpreters.create_queue())
                each.exec("import codecs, sys; codecs.register(lambda name: None); sys.addaudithook(lambda *event: 0)")
                each.exec("file = open(1, 'w', closefd=False); file.write('kept ')")
            closed.close()
        """
        result = support.run_source(source)
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("kept kept ", "", 0))

    @support.krait_only
    def test_exit_while_a_daemon_thread_closes_one(self):
        source = """
            import os, threading
            from concurrent import interpreters
            other, (reader, writer) = interpreters.create(), os.pipe()
            other.prepare_main(writer=writer)
            other.exec("import atexit, os, time; atexit.register(time.sleep, 0.2)")
            other.exec("atexit.register(os.write, writer, b'.'); atexit.register(print, 'once')")
            threading.Thread(target=other.close, daemon=True).start()
            os.read(reader, 1)
        """
        result = support.run_source(source)
        self.assertEqual((result.stdout, result.returncode), ("once\n", 0))


class Queues(unittest.TestCase):
    def test_limit_and_order(self):
        queue = interpreters.create_queue(2)
        queue.put(1)
        queue.put({"a": 2})
        self.assertRaises(interpreters.QueueFull, queue.put_nowait, 3)
        self.assertEqual((queue.full(), queue.get(), queue.get()), (True, 1, {"a": 2}))
        self.assertRaises(interpreters.QueueEmpty, queue.get_nowait)

    @support.krait_only
    def test_items_of_an_interpreter_that_has_ended(self):
        queue, other = interpreters.create_queue(), interpreters.create()
        other.prepare_main(queue=queue)
        other.exec(
            "from concurrent.interpreters._queues import *\n"
            "for fate in UNBOUND, UNBOUND_ERROR, UNBOUND_REMOVE: queue.put(0, unbounditems=fate)"
        )
        other.close()
        queue.put("kept")
        self.assertEqual(queue.qsize(), 3)
        self.assertIs(queue.get(), interpreters._queues.UNBOUND)
        self.assertRaises(interpreters._queues.ItemInterpreterDestroyed, queue.get)
        self.assertEqual(queue.get(), "kept")

    def test_a_queue_in_a_queue_stays_in_being(self):
        outer, inner = interpreters.create_queue(), interpreters.create_queue()
        inner.put(5)
        outer.put(inner)
        del inner
        self.assertEqual(outer.get().get(), 5)


class Pool(unittest.TestCase):
    def test_results_and_exceptions(self):
        with futures.InterpreterPoolExecutor(2) as pool:
            self.assertEqual(list(pool.map(pow, range(4), range(4))), [1, 1, 4, 27])
            self.assertRaises(ValueError, pool.submit(int, "x").result)

    @support.krait_only
    def test_classes_of_the_script_go_and_come_back(self):
        folder = support.scratch(
            self,
            script="""
                from concurrent.futures import InterpreterPoolExecutor
                STEP = 10
                class Count(int): pass
                def advance(count): return Count(count + STEP)
                if __name__ == "__main__":
                    with InterpreterPoolExecutor(1) as pool:
                        result = pool.submit(advance, Count(1)).result()
                    print(result, type(result) is Count)
            """,
        )
        self.assertEqual(support.output_of(folder / "script.py").strip(), "11 True")
