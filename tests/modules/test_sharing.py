"""Memory and work shared between processes: mmap, and what multiprocessing stands on."""

import mmap
import multiprocessing
import os
import unittest
from fractions import Fraction

from support import interpreter, scratch


class MapTest(unittest.TestCase):
    def test_file(self):
        path = scratch(self, text="one\ntwo\n") / "text.py"
        with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
            self.assertEqual((memory.readline(), memory.find(b"o"), memory[::-2]), (b"one\n", 6, b"\nw\nn"))
            memory.resize(10)
            memory[8:] = b"!!"
        self.assertEqual(path.read_text(), "one\ntwo\n!!")

    def test_limits(self):
        with mmap.mmap(-1, 4) as memory:
            self.assertRaises(ValueError, memory.write, b"12345")
            self.assertRaises(ValueError, memory.move, 2, 0, 3)
            with memoryview(memory):
                self.assertRaises(BufferError, memory.close)
        self.assertRaises(ValueError, memory.read)
        with mmap.mmap(-1, 4, access=mmap.ACCESS_READ) as memory:
            self.assertRaises(TypeError, memory.write_byte, 1)

    def test_child_writes(self):
        with mmap.mmap(-1, 2) as memory:
            if not (child := os.fork()):
                memory.write(b"hi")
                os._exit(0)
            os.waitpid(child, 0)
            self.assertEqual(memory.read(), b"hi")


class ProcessTest(unittest.TestCase):
    def test_a_lock_takes_any_real_timeout(self):
        lock = multiprocessing.get_context("fork").Lock()
        self.assertTrue(lock.acquire(timeout=float("inf")))
        self.assertFalse(lock.acquire(timeout=-1e30))
        self.assertFalse(lock.acquire(timeout=Fraction(1, 1000)))

    def test_every_start_method(self):
        source = """
            import multiprocessing
            from multiprocessing.shared_memory import SharedMemory

            def store(name, index):
                memory = SharedMemory(name, track=False)
                memory.buf[index] = index + 1
                memory.close()

            if __name__ == "__main__":
                memory = SharedMemory(create=True, size=3)
                for index, method in enumerate(["fork", "spawn", "forkserver"]):
                    with multiprocessing.get_context(method).Pool(1) as pool:
                        pool.apply(store, (memory.name, index))
                print(list(memory.buf))
                memory.close()
                memory.unlink()
        """
        result = interpreter(scratch(self, main=source) / "main.py")
        self.assertEqual((result.stdout, result.stderr), ("[1, 2, 3]\n", ""))
