"""Joins towns by the cheapest cables, and then ranks them by the roads that lead there."""

import random


class Groups:
    def __init__(self, count: int) -> None:
        self.parent = list(range(count))
        self.size = [1] * count

    def find(self, item: int) -> int:
        while self.parent[item] != item:
            self.parent[item] = self.parent[self.parent[item]]
            item = self.parent[item]
        return item

    def join(self, first: int, second: int) -> bool:
        first, second = self.find(first), self.find(second)
        if first == second:
            return False
        if self.size[first] < self.size[second]:
            first, second = second, first
        self.parent[second] = first
        self.size[first] += self.size[second]
        return True


def cheapest_cables(count: int, roads: list[tuple[int, int, int]]) -> int:
    groups = Groups(count)
    return sum(cost for cost, start, end in sorted(roads) if groups.join(start, end))


def ranks(count: int, roads: list[tuple[int, int, int]]) -> dict[int, float]:
    leaving: dict[int, list[int]] = {town: [] for town in range(count)}
    for _, start, end in roads:
        leaving[start].append(end)
    rank = dict.fromkeys(leaving, 1 / count)
    for _ in range(80):
        following = dict.fromkeys(leaving, 0.15 / count)
        for town, ends in leaving.items():
            for end in ends:
                following[end] += 0.85 * rank[town] / len(ends)
        rank = following
    return rank


def main() -> None:
    chance, count = random.Random(14), 5000
    roads = [(chance.randrange(1000), chance.randrange(count), int(count * chance.random() ** 2)) for _ in range(40000)]
    print(cheapest_cables(count, roads))
    print([(town, round(rank, 6)) for town, rank in sorted(ranks(count, roads).items(), key=lambda x: -x[1])[:3]])


main()
