"""Runs one small program under a line tracer, the profiler, a coverage tool and tracemalloc."""

import cProfile
import sys
import tracemalloc
from types import FrameType
from typing import Any


def collatz(n: int) -> int:
    steps = 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


def work() -> int:
    return max(len(str(collatz(n))) + collatz(n + 1) for n in range(1, 600))


def main() -> None:
    lines: list[int] = []

    def tracer(frame: FrameType, event: str, argument: object) -> Any:
        lines.append(frame.f_lineno)
        return tracer

    sys.settrace(tracer)
    result = work()
    sys.settrace(None)
    print(result, len(lines))

    with cProfile.Profile():
        print(work())

    monitoring = sys.monitoring
    monitoring.use_tool_id(monitoring.COVERAGE_ID, "bench")
    monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, lambda *_: monitoring.DISABLE)
    monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
    print(work())
    monitoring.free_tool_id(monitoring.COVERAGE_ID)

    tracemalloc.start()
    print(work())
    tracemalloc.stop()


main()
