"""A short tour of Python 3.14 on Krait: `make run` runs it."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Operation:
    symbol: str
    left: Expression
    right: Expression


type Expression = int | Operation


def evaluate(expression: Expression) -> Fraction:
    match expression:
        case int(number):
            return Fraction(number)
        case Operation("+", left, right):
            return evaluate(left) + evaluate(right)
        case Operation("/", left, right):
            return evaluate(left) / evaluate(right)
    raise ValueError(f"cannot evaluate {expression!r}")


def primes(limit: int) -> Iterator[int]:
    composite = bytearray(limit)
    for number in range(2, limit):
        if not composite[number]:
            yield number
            for multiple in range(number * number, limit, number):
                composite[multiple] = 1


print("Python", sys.version)

golden: Expression = 1
for _ in range(40):
    golden = Operation("+", 1, Operation("/", 1, golden))
print(f"The golden ratio is close to {evaluate(golden)}, or {evaluate(golden):.12f}.")
print(f"2**521 - 1 has {len(str(2**521 - 1))} digits.")

start = time.perf_counter()
endings = Counter(prime % 10 for prime in primes(2_000_000))
print(f"{endings.total():,} primes below two million, found in {time.perf_counter() - start:.2f} s.")
print("Their commonest last digits:", endings.most_common(4))
