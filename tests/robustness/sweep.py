"""Make a fault happen at each chance in turn, and check that the outcome is the right exception or the right answer.

Run it with krait-faults. The subjects are `start-up`, the functions of workloads.py, `awkward` for the episodes of
awkward.py, and test files, of which the cases that are quick and stay inside the process are used.
"""

import argparse
import contextvars
import gc
import mmap
import os
import re
import runpy
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import _faults
import awkward
import specimens
from children import describe, gist
from workloads import WORKLOADS

# What each fault is to _faults, what its signal handler does, and what it may raise.
FAULTS = {
    "allocation": (_faults.FAULT_ALLOCATION, None, MemoryError),
    "exhaustion": (_faults.FAULT_EXHAUSTION, None, MemoryError),
    "signal": (_faults.FAULT_SIGNAL, signal.default_int_handler, KeyboardInterrupt),
    "collection": (_faults.FAULT_SIGNAL, lambda number, frame: gc.collect(), ()),
}


def chain_of(error):
    for _ in range(100):  # the chain may be a cycle
        if error is None:
            return
        yield error
        error = error.__context__


def sweep(function, options, check=None):
    """Run function() once whole, and in a child for each fault. There, `check` gets the result and the exception."""
    kind, handler, _ = FAULTS[options.fault]
    signal.signal(signal.SIGUSR1, handler or signal.SIG_DFL)
    result = error = None
    try:
        try:
            _faults.arm(kind, options.repeats, options.depth)
            result = function()
        finally:
            is_child = _faults.disarm() is None
    except BaseException as caught:
        error, is_child = caught, _faults.disarm() is None
    if not is_child:
        return result
    try:
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        assert not any(type(link) is SystemError for link in chain_of(error)), repr(error)
        if check:
            check(result, error)
        gc.collect()
        os._exit(0)
    except BaseException as failure:
        awkward.complain(failure)


def sweep_workload(workload, options):
    expected = workload()

    def check(result, error):
        if error:
            assert any(isinstance(link, FAULTS[options.fault][2]) for link in chain_of(error)), repr(error)
        else:
            assert result == expected, "a wrong answer"
        assert workload() == expected, "a wrong answer afterwards"

    gc.freeze()
    sweep(workload, options, check)


def sweep_episodes(options):
    # A child that is forked inside SQLite cannot take the mutex that its parent holds.
    specimens.INSTANCES[:] = [text for text in specimens.INSTANCES if "database" not in text]
    stage = awkward.Stage()
    author = awkward.Author(stage, mmap.mmap(-1, 1 << 20), options.seed, stage.subjects())

    def execute(code, variables):
        def use_afterwards(result, error):
            for name in "xyab":
                stage.execute, stage.context = exec, contextvars.Context()
                stage.run(f"repr({name}); copy.copy({name})")

        error = sweep(lambda: attempt(code, variables), options, use_afterwards)
        if error:
            raise error

    stage.enter_child()
    stage.execute = execute
    while sum(os.times()[:4]) < options.seconds:
        author.episode()


def attempt(code, variables):
    try:
        exec(code, variables)
    except SystemError:
        raise
    except (Exception, awkward.Overtime) as error:
        return error


def sweep_tests(path, options):
    events = []
    outside = ("open", "os.", "subprocess.", "socket.", "_thread.", "ctypes.", "signal.", "mmap.", "sqlite3.")
    sys.addaudithook(lambda event, arguments: event.startswith(outside) and events.append(event))
    sys.path[:0] = [str(path.parent), str(Path(__file__).parent.parent)]
    for kind in runpy.run_path(str(path)).values():
        if isinstance(kind, type) and issubclass(kind, unittest.TestCase):
            for case in unittest.defaultTestLoader.loadTestsFromTestCase(kind):
                events.clear()
                start, result = time.process_time(), case.run()
                if result.wasSuccessful() and not (result.skipped or events) and time.process_time() - start < 0.05:
                    gc.freeze()
                    sweep(case.debug, options)


def run_subject(options):
    workloads = {workload.__name__: workload for workload in WORKLOADS}
    (subject,) = options.subjects
    sys.path.append(os.getcwd())
    if subject in workloads:
        sweep_workload(workloads[subject], options)
    elif subject == "awkward":
        sweep_episodes(options)
    else:
        sweep_tests(Path(subject), options)


def places(addresses):
    command = [
        "addr2line",
        "--functions",
        "--inlines",
        "--pretty-print",
        "--basenames",
        "-e",
        sys.executable,
        *addresses,
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [
        line.replace("(inlined by)", "").strip() for line in lines if not re.search(r"faults\.c|pages\.c|\.h:", line)
    ]


def supervise(subject, options):
    """Sweep one subject in a process of its own, print its faults, and return how many there were."""
    settings = [f"--{name}={getattr(options, name)}" for name in ("fault", "repeats", "depth", "seconds", "seed")]
    command = [sys.executable, "-X", "jit=eager" if subject == "jit" else "jit=off", __file__, "--inside", *settings]
    command.append(os.path.abspath(subject) if subject.endswith(".py") else subject)
    environment = os.environ.copy()
    if subject == "start-up":
        command, environment["KRAIT_SWEEP_START_UP"] = (
            [sys.executable, "-I", "-Xjit=off", "-c", "print(1)"],
            str(options.repeats),
        )
    with tempfile.TemporaryDirectory() as scratch:
        run = subprocess.run(
            command, cwd=scratch, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
    *endings, rest = re.split(r"\n(SURVIVED|FAULT .*)\n", run.stderr.decode(errors="replace"))
    faults = {}
    for output, ending in zip(endings[::2], endings[1::2]):
        if found := re.fullmatch(r"FAULT .* status (\d+), injected at (.*)", ending):
            faults.setdefault((gist(f"{describe(int(found[1]))}\n{output}"), *found[2].split()[3:6]), found[2].split())
    for (failure, *_), addresses in faults.items():
        print(failure, *(f"injected in {place}" for place in places(addresses)[:4]), sep="\n    ")
    if run.returncode:
        print(f"with no fault injected: {gist(f'status {run.returncode}\n{rest}')}\n{rest[-500:]}")
    print(f"{subject}, {options.fault}: {len(endings) // 2} tried, {len(faults)} faults", flush=True)
    return len(faults) + bool(run.returncode or not endings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=["start-up", *(workload.__name__ for workload in WORKLOADS)])
    parser.add_argument(
        "--fault", choices=FAULTS, default="allocation", help="exhaustion fails 100 allocations in a row"
    )
    parser.add_argument(
        "--repeats", type=int, default=0, help="tries for one place in the C code (default: every chance)"
    )
    parser.add_argument("--depth", type=int, default=12, help="how many frames of the C stack make a place")
    parser.add_argument("--seconds", type=float, default=60, help="of processor time, for `awkward`")
    parser.add_argument("--seed", type=int, default=0, help="for `awkward`")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        return run_subject(options)
    subjects = [subject for subject in options.subjects if subject != "start-up" or options.fault == "allocation"]
    return int(sum(supervise(subject, options) for subject in subjects) > 0)


if __name__ == "__main__":
    sys.exit(main())
