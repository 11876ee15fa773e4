"""Searches a random map: breadth first, Dijkstra, a spanning tree and connected components."""

import heapq
import random
from collections import defaultdict, deque

type Point = tuple[int, int]
SIZE = 230


def make_map(rng: random.Random) -> dict[Point, list[tuple[Point, int]]]:
    cost = {(x, y): rng.randint(1, 9) for x in range(SIZE) for y in range(SIZE) if rng.random() > 0.2 or x == y}
    roads: dict[Point, list[tuple[Point, int]]] = defaultdict(list)
    for x, y in cost:
        for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1)):
            target = (x + dx, y + dy)
            if target in cost:
                roads[x, y].append((target, cost[target]))
    return roads


def hops(roads: dict[Point, list[tuple[Point, int]]], start: Point) -> int:
    seen = {start}
    queue = deque([(start, 0)])
    depth = 0
    while queue:
        point, depth = queue.popleft()
        for target, _ in roads[point]:
            if target not in seen:
                seen.add(target)
                queue.append((target, depth + 1))
    return depth


def cheapest(roads: dict[Point, list[tuple[Point, int]]], start: Point) -> dict[Point, int]:
    best = {start: 0}
    frontier = [(0, start)]
    while frontier:
        spent, point = heapq.heappop(frontier)
        if spent > best[point]:
            continue
        for target, price in roads[point]:
            total = spent + price
            if total < best.get(target, 1 << 40):
                best[target] = total
                heapq.heappush(frontier, (total, target))
    return best


class Groups:
    def __init__(self, count: int) -> None:
        self.parent = list(range(count))
        self.size = [1] * count

    def find(self, item: int) -> int:
        while self.parent[item] != item:
            self.parent[item] = self.parent[self.parent[item]]
            item = self.parent[item]
        return item

    def join(self, a: int, b: int) -> bool:
        a, b = self.find(a), self.find(b)
        if a == b:
            return False
        if self.size[a] < self.size[b]:
            a, b = b, a
        self.parent[b] = a
        self.size[a] += self.size[b]
        return True


def main() -> None:
    roads = make_map(random.Random(7))
    for start in ((SIZE // 2, SIZE // 2), (20, 20), (SIZE - 9, SIZE - 9)):
        print(hops(roads, start), max(cheapest(roads, start).values()))
    number = {point: index for index, point in enumerate(roads)}
    edges = sorted((price, number[a], number[b]) for a, out in roads.items() for b, price in out)
    groups = Groups(len(number))
    print(sum(price for price, a, b in edges if groups.join(a, b)), len({groups.find(n) for n in number.values()}))


main()
