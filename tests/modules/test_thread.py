"""Threads, locks and signals."""

import _thread
import ctypes
import os
import signal
import threading
import unittest
import weakref

from support import run_source


def in_threads(function, count=1):
    threads = [threading.Thread(target=function) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class ThreadTest(unittest.TestCase):
    def test_lock_excludes(self):
        lock, total = threading.Lock(), [0]

        def add():
            for _ in range(200):
                with lock:
                    seen = total[0]
                    os.sched_yield()
                    total[0] = seen + 1

        in_threads(add, 4)
        self.assertEqual(total, [800])

    def test_lock_arguments(self):
        lock = _thread.allocate_lock()
        self.assertRaisesRegex(RuntimeError, "release unlocked lock", lock.release)
        self.assertEqual([lock.acquire(), lock.acquire(False), lock.acquire(timeout=0.001)], [True, False, False])
        self.assertRaises(ValueError, lock.acquire, False, 1)
        self.assertRaises(OverflowError, lock.acquire, timeout=1e100)

    def test_recursive_lock(self):
        lock, results = threading.RLock(), []
        with lock, lock:
            in_threads(lambda: results.append(lock.acquire(False)))
            self.assertEqual((lock._recursion_count(), results), (2, [False]))
        self.assertRaises(RuntimeError, lock.release)

    def test_busy_thread_gives_way(self):
        stop = []

        def spin():
            while not stop:
                pass

        thread = threading.Thread(target=spin)
        thread.start()
        thread.join(0.01)
        stop.append(thread.is_alive())
        thread.join()
        self.assertEqual(stop, [True])

    def test_local_is_separate_and_dies_with_its_thread(self):
        class Local(threading.local):
            def __init__(self, start):
                self.items = {start}

        local, seen = Local(1), []
        local.items.add(2)
        in_threads(lambda: seen.extend([set(local.items), weakref.ref(local.items)]))
        self.assertEqual((seen[0], seen[1](), vars(local)), ({1}, None, {"items": {1, 2}}))

    def test_many_threads_keep_their_own_values_in_several_locals(self):
        stores, barrier, seen = [threading.local() for _ in range(3)], threading.Barrier(12), {}

        def work(number):
            for place, store in enumerate(stores):
                store.value = number, place
            barrier.wait()
            seen[number] = [store.value for store in stores]

        threads = [threading.Thread(target=work, args=[number]) for number in range(12)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(seen, {number: [(number, place) for place in range(3)] for number in range(12)})

    def test_fork_leaves_one_working_thread(self):
        source = """
            import os, threading
            go = threading.Event()
            waiter = threading.Thread(target=go.wait)
            waiter.start()
            if os.fork() == 0:
                fresh = threading.Thread(target=print, args=[waiter.is_alive()], kwargs={"flush": True})
                fresh.start()
                fresh.join()
                os._exit(0)
            os.wait()
            go.set()
        """
        result = run_source(source)
        self.assertEqual(result.stdout, "False\n")
        self.assertIn("multi-threaded", result.stderr)


class SignalTest(unittest.TestCase):
    def handle(self, number, handler):
        self.addCleanup(signal.signal, number, signal.signal(number, handler))

    def test_handler_runs_in_main_thread(self):
        seen = []
        self.handle(signal.SIGUSR1, lambda number, frame: seen.append((number, threading.get_ident())))
        in_threads(lambda: signal.raise_signal(signal.SIGUSR1))
        while not seen:
            pass
        self.assertEqual(seen, [(signal.SIGUSR1, threading.get_ident())])

    def test_interrupted_read_is_retried(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        self.handle(signal.SIGALRM, lambda *_: os.write(writer, b"late"))
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        self.assertEqual(os.read(reader, 10), b"late")

    def test_no_signal_comes_after_its_timer_is_cancelled(self):
        seen, make_due = [], ctypes.CDLL(None)["raise"]
        self.handle(signal.SIGALRM, lambda *_: seen.append("signal"))
        for cancel, *arguments in (signal.alarm, 0), (signal.setitimer, signal.ITIMER_REAL, 0):
            make_due(signal.SIGALRM)
            cancel(*arguments)
            seen.append("cancelled")
        self.assertEqual(seen, ["signal", "cancelled"] * 2)

    def test_mask_and_wait(self):
        self.addCleanup(
            signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        )
        self.assertIsNone(signal.sigtimedwait([signal.SIGUSR2], 0))
        signal.raise_signal(signal.SIGUSR2)
        self.assertEqual(signal.sigpending(), {signal.SIGUSR2})
        self.assertEqual(signal.sigwaitinfo([signal.SIGUSR2]).si_pid, os.getpid())

    def test_bad_arguments(self):
        self.assertRaises(ValueError, signal.signal, 0, signal.SIG_DFL)
        self.assertRaises(TypeError, signal.signal, signal.SIGUSR1, "handler")
        self.assertRaises(OSError, signal.signal, signal.SIGKILL, signal.SIG_IGN)
