"""A short run of each of the tools in this folder. docs/robustness.md says how to make the long ones."""

import unittest
from pathlib import Path
import sys

import support
from children import SANITIZED, failure_of

HERE = Path(__file__).parent
FAULTS = Path(sys.executable).resolve().with_name("krait-faults")


@support.krait_only
class ShortRuns(unittest.TestCase):
    def run_tool(self, name, *arguments, executable=sys.executable):
        result = support.interpreter(HERE / name, *arguments, executable=executable)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_awkward_calls(self):
        self.run_tool("awkward.py", "--episodes=2000")
        self.run_tool("awkward.py", "--episodes=200", "--leaks")

    @unittest.skipUnless(FAULTS.exists(), "needs krait-faults, which `make test` builds")
    def test_sweeps(self):
        for fault in ("allocation", "signal", "collection"):
            with self.subTest(fault):
                self.run_tool("sweep.py", f"--fault={fault}", "--repeats=1", "--depth=8", executable=FAULTS)

    def test_fuzz_targets(self):
        import fuzz

        def run(name):
            target = fuzz.guarded(name)
            for data in fuzz.mutants(name, 100 if SANITIZED else 1000):
                print(data, file=sys.stderr, flush=True)
                target(data)

        for name in fuzz.TARGETS:
            with self.subTest(name):
                self.assertEqual(failure_of(lambda: run(name), megabytes=200)[-2000:], "")

    @unittest.skipIf(SANITIZED, "the sanitizer holds on to freed memory")
    def test_service(self):
        self.run_tool("service.py", "--seconds=3")
