"""The command line that the *_calls.py programs share: it times each line of a listing as a statement."""

import argparse
import subprocess
import sys
import time
import timeit


def measure(setup: str, cases: list[str], seconds: float) -> list[float]:
    names: dict[str, object] = {}
    exec(setup, names)
    results = []
    for case in cases:
        timer = timeit.Timer(case, timer=time.thread_time, globals=names)
        count = 1
        while timer.timeit(count) < seconds:
            count *= 3
        results.append(min(timer.repeat(3, count)) / count * 1e9)
    return results


def time_calls(setup: str, listing: str) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--against", help="another interpreter to compare with")
    parser.add_argument("--seconds", type=float, default=0.001, help="the least time for one sample")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    cases = [case for case in listing.strip().splitlines() if all(word in case for word in options.words)]
    ours = measure(setup, cases, options.seconds)
    if not options.against:
        for case, nanoseconds in zip(cases, ours, strict=True):
            print(f"{nanoseconds:12.1f}  {case}")
        return
    command = [options.against, sys.argv[0], f"--seconds={options.seconds}", "--", *options.words]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for case, nanoseconds, line in zip(cases, ours, theirs, strict=True):
        print(f"{float(line.split()[0]) / nanoseconds:6.2f}x {nanoseconds:12.1f} ns  {case}")
