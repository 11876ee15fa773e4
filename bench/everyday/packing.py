"""Dynamic programming: a knapsack, coin change, and the longest common subsequence with a memo."""

import random
import sys
from functools import lru_cache
from typing import NamedTuple


class Item(NamedTuple):
    weight: int
    value: int


def knapsack(items: list[Item], capacity: int) -> int:
    table = [[0] * (capacity + 1) for _ in range(len(items) + 1)]
    for i, item in enumerate(items, 1):
        for room in range(capacity + 1):
            table[i][room] = table[i - 1][room]
            if item.weight <= room:
                table[i][room] = max(table[i][room], table[i - 1][room - item.weight] + item.value)
    return table[-1][-1]


def ways(coins: list[int], amount: int) -> int:
    counts = [1] + [0] * amount
    for coin in coins:
        for total in range(coin, amount + 1):
            counts[total] = (counts[total] + counts[total - coin]) % 1_000_000_007
    return counts[amount]


def common(a: str, b: str) -> int:
    @lru_cache(maxsize=None)
    def longest(i: int, j: int) -> int:
        if i == len(a) or j == len(b):
            return 0
        if a[i] == b[j]:
            return 1 + longest(i + 1, j + 1)
        return max(longest(i + 1, j), longest(i, j + 1))

    return longest(0, 0)


sys.setrecursionlimit(5000)
random.seed(2)
print(knapsack([Item(random.randint(5, 90), random.randint(10, 400)) for _ in range(400)], 5000))
print(ways(list(range(1, 120)), 20000))
print(common("".join(random.choices("acgt", k=600)), "".join(random.choices("acgt", k=600))))
