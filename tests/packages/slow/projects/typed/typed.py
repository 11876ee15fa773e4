"""An extension that mypyc compiles."""

from collections.abc import Iterator


class Walk:
    def __init__(self, start: int) -> None:
        self.start = start

    def steps(self) -> Iterator[int]:
        number = self.start
        while number != 1:
            number = number * 3 + 1 if number % 2 else number // 2
            yield number


def describe(starts: set[int]) -> dict[str, int]:
    return {f"from {start}": max(Walk(start).steps()) for start in sorted(starts)}
