"""Runs a job on CPython and on this interpreter, and compares what they print. Jobs also check themselves."""

import sys
import unittest

import support

MODES = ["on", "eager"]


class JobTest(unittest.TestCase):
    maxDiff = None
    executable = sys.executable
    env = support.WITH_PACKAGES  # for both interpreters

    def compare(self, job, *arguments, modes=MODES):
        env = self.env | {"OPENBLAS_NUM_THREADS": "1", "MPLCONFIGDIR": f"{self.env['PYTHONPYCACHEPREFIX']}/matplotlib"}
        expected = support.output_of(job, *arguments, env=env, executable=support.REFERENCE / "bin/python")
        self.assertTrue(expected)
        for mode in modes:
            with self.subTest(jit=mode):
                printed = support.output_of(job, *arguments, env=env | {"KRAIT_JIT": mode}, executable=self.executable)
                self.assertEqual(printed, expected)
