import os

import mypy.checker
from mypy import api

assert mypy.checker.__file__.endswith(".so")
PROGRAM = """
def first[T](items: list[T]) -> T:
    return items[0]

reveal_type(first([(1, "a")]))
count: int = first(["a"])
first(3).upper()
"""
report, errors, status = api.run(["--cache-dir", os.devnull, "--no-site-packages", "--strict", "-c", PROGRAM])
assert status == 1 and not errors and "[assignment]" in report and "[arg-type]" in report
print(report)
