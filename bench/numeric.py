"""Works with numbers of every kind: matrices, heat flow, complex roots, big integers and fractions."""

import cmath
import math
from array import array
from fractions import Fraction

type Matrix = list[list[float]]


def multiply(a: Matrix, b: Matrix) -> Matrix:
    columns = list(zip(*b, strict=True))
    return [[sum(x * y for x, y in zip(row, column, strict=True)) for column in columns] for row in a]


def determinant(matrix: Matrix) -> float:
    rows, result = [row[:] for row in matrix], 1.0
    for k in range(len(rows)):
        result *= rows[k][k]
        for i in range(k + 1, len(rows)):
            factor = rows[i][k] / rows[k][k]
            for j in range(k, len(rows)):
                rows[i][j] -= factor * rows[k][j]
    return result


def heat(cells: int, steps: int) -> float:
    now = array("d", (math.exp(-((x - cells / 2) ** 2) / 500) for x in range(cells)))
    following = array("d", now)
    for _ in range(steps):
        for x in range(1, cells - 1):
            following[x] = now[x] + 0.25 * (now[x - 1] - 2.0 * now[x] + now[x + 1])
        now, following = following, now
    return max(now)


def basins(size: int) -> list[int]:
    counts = [0, 0, 0]
    for y in range(size):
        for x in range(size):
            z = complex(2 * x / size - 1.001, 2 * y / size - 1.001)
            while abs(step := (z * z * z - 1) / (3 * z * z)) > 1e-6:
                z -= step
            counts[round(cmath.phase(z) / math.tau * 3) % 3] += 1
    return counts


def is_probable_prime(n: int) -> bool:
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    for base in (2, 3, 5):
        x = pow(base, (n - 1) >> twos, n)
        if x != 1 and all((x := x * x % n if turn else x) != n - 1 for turn in range(twos)):
            return False
    return True


def mix(count: int) -> int:
    state = 0x9E3779B97F4A7C15
    for n in range(count):
        state = ((state ^ state >> 31) * 0x5851F42D4C957F2D + n) & 0xFFFFFFFFFFFFFFFF
    return state


def main() -> None:
    matrix = [[math.sin(i * j) / 10 + (i == j) for j in range(90)] for i in range(90)]
    print(f"{determinant(multiply(matrix, matrix)):.6e} {heat(1000, 1200):.9f}", basins(200))
    print(sum(is_probable_prime(2**127 + n) for n in range(1, 3000, 2)), hex(mix(600_000)))
    a, b = 0, 1
    for _ in range(30_000):
        a, b = b, a + b
    term, scaled_e = 10**3000, 0
    for k in range(1, 1200):
        scaled_e += term
        term //= k
    print(a % 10**12, str(scaled_e)[2900:2912], math.isqrt(a * b).bit_length())
    print(float(sum(Fraction((-1) ** k, 2 * k + 1) for k in range(4000)) * 4))


main()
