"""The command line that the *_calls.py programs share. A case is a statement, between newlines or "; "."""

import argparse
import os
import re
import statistics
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


def measure(python: str, cases: list[str], seconds: float, instructions: bool) -> list[float]:
    """Return what each case costs on an interpreter, in nanoseconds or in instructions."""
    with tempfile.TemporaryDirectory() as folder:
        dumps = Path(folder, "dumps")
        callgrind = ["valgrind", "--tool=callgrind", "--dump-before=getpgrp", "--combine-dumps=yes"]
        callgrind += [f"--callgrind-out-file={dumps}", f"--log-file={folder}/log"]
        command = [python, sys.argv[0], "--raw", f"--seconds={seconds}", "--", *cases]
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        output = subprocess.check_output(callgrind * instructions + command, env=environment, text=True)
        rows = [line.split() for line in output.splitlines()]
        if not instructions:
            return [float(nanoseconds) for nanoseconds, _ in rows]
        totals = [int(total) for total in re.findall(r"^summary: (\d+)", dumps.read_text(), re.MULTILINE)][1::2]
        return [min(totals[i * SAMPLES : (i + 1) * SAMPLES]) / int(count) for i, (_, count) in enumerate(rows)]


def speed_ups(other: str, cases: list[str], seconds: float, instructions: bool, rounds: int = 1) -> dict[str, float]:
    """The interpreters take turns, and each is judged by its best round."""
    turns = [measure(python, cases, seconds, instructions) for python in [other, sys.executable] * rounds if cases]
    return {case: min(costs[::2]) / min(costs[1::2]) for case, *costs in zip(cases, *turns, strict=True)}


def check(other: str, cases: list[str], seconds: float, least: float) -> bool:
    """Tell whether every case reaches `least`, in time or else in instructions, and print those that do not."""
    times = speed_ups(other, cases, seconds, False)
    times |= speed_ups(other, [case for case in cases if times[case] < least], seconds, False, rounds=5)
    counts = speed_ups(other, [case for case in cases if times[case] < least], seconds, True)
    for case, ratio in counts.items():
        print(f"{'slow' if ratio < least else 'near'} {times[case]:.2f}x in time, {ratio:.2f}x in instructions  {case}")
    slow = sum(ratio < least for ratio in counts.values())
    print(f"{len(cases)} cases, median {statistics.median(times.values()):.2f}x, {slow} slow")
    return not slow


def time_calls(setup: str, listing: str) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--against", metavar="PYTHON", help="show the speed-up over another interpreter")
    parser.add_argument("--least", type=float, help="fail if a speed-up is below this in both time and instructions")
    parser.add_argument("--instructions", action="store_true", help="count instructions, with valgrind, and not time")
    parser.add_argument("--seconds", type=float, default=0.001, help="the least time for one sample")
    parser.add_argument("--raw", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*", help="only the cases that contain one of these")
    options = parser.parse_args()
    if options.raw:
        return run_cases(setup, options.words, options.seconds)
    cases = [case for case in re.split(r"\n+|; ", listing.strip()) if any(w in case for w in options.words or [""])]
    if not cases or (options.least and not options.against):
        parser.error("--least needs --against" if cases else "no case contains those words")
    if options.least:
        sys.exit(not check(options.against, cases, options.seconds, options.least))
    elif options.against:
        for case, ratio in speed_ups(options.against, cases, options.seconds, options.instructions).items():
            print(f"{ratio:6.2f}x  {case}")
    else:
        costs = measure(sys.executable, cases, options.seconds, options.instructions)
        for case, cost in zip(cases, costs, strict=True):
            print(f"{cost:12.1f} {'instructions' if options.instructions else 'ns'}  {case}")
