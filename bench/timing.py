"""The command line that the *_calls.py programs share. A case is a statement, between newlines or "; "."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

SAMPLES = 3


def run_cases(setup: str, cases: list[str], seconds: float) -> None:
    """Print for each case the least nanoseconds that it took, and how often one sample ran it."""
    names: dict[str, object] = {}
    exec(setup, names)
    for case in cases:
        timer = timeit.Timer(case, timer=time.thread_time, globals=names)
        count = 1
        while timer.timeit(count) < seconds or timer.timeit(count) < seconds:  # a first run may be slow by chance
            count *= 3
        samples = []
        for _ in range(SAMPLES):
            os.getpgrp()  # no case calls this, so it shows callgrind where a sample starts and ends
            samples.append(timer.timeit(count))
            os.getpgrp()
        print(min(samples) / count * 1e9, count)


def measure(python: str, options: argparse.Namespace) -> list[float]:
    """Return what each case costs on an interpreter, in nanoseconds or in instructions."""
    with tempfile.TemporaryDirectory() as folder:
        dumps = Path(folder, "dumps")
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--dump-before=getpgrp", "--combine-dumps=yes"]
        callgrind += [f"--callgrind-out-file={dumps}"]
        command = [python, sys.argv[0], "--raw", f"--seconds={options.seconds}", "--", *options.words]
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        output = subprocess.check_output(callgrind * options.instructions + command, env=environment, text=True)
        rows = [line.split() for line in output.splitlines()]
        if not options.instructions:
            return [float(nanoseconds) for nanoseconds, _ in rows]
        totals = [int(total) for total in re.findall(r"^summary: (\d+)", dumps.read_text(), re.MULTILINE)][1::2]
        return [min(totals[i * SAMPLES : (i + 1) * SAMPLES]) / int(count) for i, (_, count) in enumerate(rows)]


def time_calls(setup: str, listing: str) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--against", metavar="PYTHON", help="show the speed-up over another interpreter")
    parser.add_argument(
        "--below", type=float, help="with --against, show only speed-ups below this, and fail if any is"
    )
    parser.add_argument("--instructions", action="store_true", help="count instructions, with valgrind, and not time")
    parser.add_argument("--seconds", type=float, default=0.001, help="the least time for one sample")
    parser.add_argument("--raw", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*", help="only the cases that contain one of these")
    options = parser.parse_args()
    cases = [case for case in re.split(r"\n+|; ", listing.strip()) if any(w in case for w in options.words or [""])]
    if options.raw:
        return run_cases(setup, cases, options.seconds)
    ours, unit = measure(sys.executable, options), "instructions" if options.instructions else "ns"
    if not options.against:
        for case, cost in zip(cases, ours, strict=True):
            print(f"{cost:12.1f} {unit}  {case}")
        return
    ratios = [theirs / cost for theirs, cost in zip(measure(options.against, options), ours, strict=True)]
    for case, cost, ratio in zip(cases, ours, ratios, strict=True):
        if ratio < (options.below or float("inf")):
            print(f"{ratio:6.2f}x {cost:12.1f} {unit}  {case}")
    print(f"{len(cases)} cases: least {min(ratios):.2f}x, median {sorted(ratios)[len(ratios) // 2]:.2f}x")
    sys.exit(min(ratios) < (options.below or 0))
