"""Runs a function in a forked child under caps on memory and time, so that a crash or a hang is only a result."""

import os
import re
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path

SANITIZED = "asan" in Path("/proc/self/maps").read_text()


def cap_memory(megabytes):
    """Allow that much more address space. The sanitizer reserves its own, so it goes without."""
    if not SANITIZED:
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (megabytes << 20),) * 2)


def describe(status):
    code = os.waitstatus_to_exitcode(status)
    return signal.Signals(-code).name if code < 0 else f"exit status {code}"


def failure_of(function, *, seconds=60, megabytes=2000):
    """Return "" if function() returns, and otherwise how the child ended and what it printed.

    The seconds are those of the processor, so a busy machine fails nothing.
    """
    sys.stdout.flush()
    with tempfile.TemporaryFile() as output:
        if not (child := os.fork()):
            try:
                os.dup2(output.fileno(), 2)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                cap_memory(megabytes)
                signal.setitimer(signal.ITIMER_PROF, seconds * (10 if SANITIZED else 1))
                function()
                sys.stdout.flush()
                os._exit(0)
            except BaseException:
                traceback.print_exc(-8)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        output.seek(0)
        return f"{describe(status)}\n{output.read().decode(errors='replace')}" if status else ""


def gist(failure):
    """The lines of a failure that tell one fault from another."""
    lines = [line for line in failure.splitlines() if re.search(r"Assertion|runtime error|SUMMARY|Fatal", line)]
    frames = re.findall(r"#\d+ 0x\w+ in (\w+) \S*src/(\S+)", failure)[:5]
    return "\n".join([failure.partition("\n")[0], *lines[:1], *(f"  {name} {place}" for name, place in frames)])
