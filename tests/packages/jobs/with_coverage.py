"""coverage's C tracer, on code that has become hot before it is measured."""

import asyncio
import os

os.environ["COVERAGE_CORE"] = "ctrace"
import coverage  # noqa: E402


def classify(number):
    if number < 0:
        return "negative"
    try:
        return 12 // number
    except ZeroDivisionError:
        return "zero"


def evens(limit):
    for number in range(limit):
        if number % 2 == 0:
            yield classify(number)


async def later():
    await asyncio.sleep(0)
    return [value for value in evens(9000) if value]


list(evens(20000))
measure = coverage.Coverage(data_file=None, branch=True, include=__file__, config_file=False)
with measure.collect():
    asyncio.run(later())
assert dict(measure.sys_info())["core"] == "CTracer"
lines = measure.get_data().lines(__file__)
assert classify.__code__.co_firstlineno + 2 not in lines and classify.__code__.co_firstlineno + 6 in lines
print(sorted(measure.get_data().arcs(__file__)))
