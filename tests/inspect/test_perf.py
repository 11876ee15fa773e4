"""Linux's perf, watching a Krait that runs with -X perf."""

import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from commands import needs_x86
from support import needs_jit, environment, output_of, scratch

PROGRAM = """\
import os, time
def spin():
    total = 0
    for turn in range(1_000_000):
        total = (total + turn) & 255
print(os.getpid(), flush=True)
end = time.process_time() + 0.2
while time.process_time() < end:
    spin()
"""
# A software clock needs no counters, which virtual machines lack, and samples of user code need no privilege.
RECORD = ("record", "--output=perf.data", "--no-buildid", "--no-buildid-cache", "--event=cpu-clock:u")


@needs_x86
@unittest.skipUnless(shutil.which("perf"), "needs perf")
@needs_jit
class Perf(unittest.TestCase):
    def setUp(self):
        self.folder = scratch(self, program=PROGRAM)
        trial = self.perf(*RECORD, "true")
        if trial.returncode:
            self.skipTest(f"perf cannot record here: {' '.join(trial.stderr.split())[:200]}")

    def perf(self, *arguments):
        settings = {"cwd": self.folder, "env": environment(), "stdin": subprocess.DEVNULL, "timeout": 120}
        return subprocess.run(["perf", *arguments], capture_output=True, text=True, check=False, **settings)

    def test_the_variable_does_what_the_option_does(self):
        process = int(output_of("-X", "jit=on", self.folder / "program.py", env={"PYTHONPERFSUPPORT": "1"}))
        names = Path(f"/tmp/perf-{process}.map")
        self.addCleanup(names.unlink)
        self.assertIn("py::spin:", names.read_text())

    def test_the_report_names_the_compiled_function(self):
        recording = self.perf(*RECORD, sys.executable, "-X", "jit=on", "-X", "perf", "program.py")
        self.assertEqual(recording.returncode, 0, recording.stderr)
        self.addCleanup(Path(f"/tmp/perf-{int(recording.stdout)}.map").unlink)
        report = self.perf("report", "--input=perf.data", "--stdio", "--quiet", "--sort=symbol")
        self.assertRegex(report.stdout, r"\A\s*[\d.]+%\s+\[\.\] py::spin:\S*program\.py:\d+", report.stderr)
