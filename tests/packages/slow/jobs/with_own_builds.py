"""Uses the projects that pip has built from source."""

import array
import asyncio
import datetime
import traceback

import bound
import compiled
import plain
import typed

assert all(module.__file__.endswith(".cpython-314-x86_64-linux-gnu.so") for module in (plain, compiled, bound, typed))
assert plain.weigh(bytes(range(256)), start=1) == 32641

assert list(compiled.Tally("abca")) == ["a=02", "b=01", "c=01"]
assert compiled.total(array.array("d", [0.5] * 9)) == 4.5
assert asyncio.run(compiled.twice(asyncio.sleep(0.001, 21))) == 42
assert compiled.year_of(datetime.date(2024, 5, 1)) == 2024
try:
    compiled.year_of(datetime.date(1, 1, 1))
except ValueError as error:
    print(error, traceback.extract_tb(error.__traceback__)[-1].name)


class Square(bound.Shape):
    def __init__(self, side):
        super().__init__()
        self.side = side

    def area(self):
        return self.side**2


assert bound.areas([Square(n) for n in range(5000)], lambda area: area / 2) == [n * n / 2 for n in range(5000)]
try:
    bound.areas([], abs)
except ValueError as error:
    print(error)

assert typed.describe({27, 2**70}) == {"from 27": 9232, f"from {2**70}": 2**69}
