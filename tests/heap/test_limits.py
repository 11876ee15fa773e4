"""Running out of memory is an exception that a program can recover from."""

import unittest
from pathlib import Path

import support

PROGRAM = """
import resource
with open("/proc/self/statm") as file:
    mapped = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (100 << 20),) * 2)
def fill():
    held = None
    while True:
        held = (held, {})
try:
    fill()
except MemoryError:
    pass
print("recovered", sum(range(1000)))
"""

CHAIN = """
def stack_size():
    with open("/proc/self/status") as file:
        return next(int(line.split()[1]) for line in file if line.startswith("VmStk"))
before = stack_size()
for make in (list, lambda: 1.5 * before, lambda: bytes(before)):
    held = None
    for _ in range(100_000):
        held = (held, make())
    del held
print(stack_size() - before < 100)
"""


class Limits(unittest.TestCase):
    @support.krait_only
    def test_freeing_a_chain_needs_little_stack(self):
        """There may be no address space left for the stack to grow into."""
        self.assertEqual(support.output_of("-c", CHAIN), "True\n")

    def test_impossible_sizes(self):
        for make in (bytes, lambda size: [None] * size, lambda size: "x" * size):
            self.assertRaises(MemoryError, make, 1 << 55)

    @unittest.skipIf("asan" in Path("/proc/self/maps").read_text(), "the sanitizer reserves its own address space")
    def test_exhaustion(self):
        for item in ("1.5", "bytes(5000)"):
            result = support.run_source(PROGRAM.format(item))
            self.assertEqual((result.stdout, result.stderr), ("recovered 499500\n", ""))
