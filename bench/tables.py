"""Fills tables by dynamic programming, and sorts by hand."""

import bisect
import functools


def edit_distance(a: str, b: str) -> int:
    previous = list(range(len(b) + 1))
    for i, left in enumerate(a, 1):
        current = [i]
        for j, right in enumerate(b, 1):
            current.append(min(previous[j] + 1, current[-1] + 1, previous[j - 1] + (left != right)))
        previous = current
    return previous[-1]


def knapsack(items: list[tuple[int, int]], capacity: int) -> int:
    best = [[0] * (capacity + 1) for _ in range(len(items) + 1)]
    for i in range(1, len(items) + 1):
        weight, value = items[i - 1]
        for room in range(capacity + 1):
            best[i][room] = best[i - 1][room]
            if weight <= room and best[i - 1][room - weight] + value > best[i][room]:
                best[i][room] = best[i - 1][room - weight] + value
    return best[-1][-1]


@functools.cache
def partitions(total: int, largest: int) -> int:
    if total == 0:
        return 1
    return sum(partitions(total - part, min(part, total - part)) for part in range(1, largest + 1))


def longest_rise(values: list[int]) -> int:
    tails: list[int] = []
    for value in values:
        at = bisect.bisect_left(tails, value)
        tails[at : at + 1] = [value]
    return len(tails)


def quicksort(values: list[int], low: int, high: int) -> None:
    while low < high:
        pivot, i, j = values[(low + high) // 2], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        quicksort(values, low, j)
        low = i


def merge_sort(values: list[int]) -> list[int]:
    if len(values) < 2:
        return values
    left, right = merge_sort(values[::2]), merge_sort(values[1::2])
    merged = []
    while left and right:
        merged.append(left.pop() if left[-1] > right[-1] else right.pop())
    return left + right + merged[::-1]


def main() -> None:
    values = [n * 7919 % 100_003 for n in range(80_000)]
    print(edit_distance("".join("acgt"[v % 4] for v in values[:800]), "".join("acgt"[v % 7 % 4] for v in values[:800])))
    print(knapsack([(v % 47 + 3, v % 1009) for v in values[:300]], 2500))
    print(partitions(170, 170), longest_rise(values))
    merged = merge_sort(values)
    quicksort(values, 0, len(values) - 1)
    print(values == merged == sorted(values, reverse=True)[::-1])


main()
