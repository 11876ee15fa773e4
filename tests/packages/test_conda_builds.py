"""The extension packages of suites/packages.txt, as conda-forge built them for CPython, at work."""

import ctypes
import unittest
from pathlib import Path

import comparing
import support

JOBS = Path(__file__).with_name("jobs")


@support.needs_reference
@unittest.skipIf(hasattr(ctypes.CDLL(None), "__asan_init"), "the packages are not built for the sanitizers")
class CondaTest(comparing.JobTest):
    def test_greenlet(self):
        self.compare(JOBS / "with_greenlet.py", modes=["on", "eager", "stress"])

    def test_dask(self):
        self.compare(JOBS / "with_dask.py", modes=["on"])


for job in JOBS.glob("with_*.py"):
    if not hasattr(CondaTest, name := job.stem.replace("with", "test", 1)):
        setattr(CondaTest, name, lambda self, job=job: self.compare(job))
