"""Plans a round trip: nearest neighbour first, and then by uncrossing pairs of legs."""

import math
import random


class City:
    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def distance_to(self, other: City) -> float:
        return math.sqrt((self.x - other.x) ** 2 + (self.y - other.y) ** 2)


def length(tour: list[City]) -> float:
    return sum(tour[i - 1].distance_to(city) for i, city in enumerate(tour))


def greedy(cities: list[City]) -> list[City]:
    tour, left = [cities[0]], cities[1:]
    while left:
        nearest = min(left, key=tour[-1].distance_to)
        left.remove(nearest)
        tour.append(nearest)
    return tour


def uncross(tour: list[City]) -> int:
    swaps, improved = 0, True
    while improved:
        improved = False
        for i in range(1, len(tour) - 2):
            for j in range(i + 1, len(tour) - 1):
                a, b, c, d = tour[i - 1], tour[i], tour[j], tour[j + 1]
                if a.distance_to(c) + b.distance_to(d) < a.distance_to(b) + c.distance_to(d) - 1e-9:
                    tour[i : j + 1] = reversed(tour[i : j + 1])
                    swaps += 1
                    improved = True
    return swaps


chance = random.Random(4)
tour = greedy([City(chance.uniform(0, 1000), chance.uniform(0, 1000)) for _ in range(550)])
print(f"{length(tour):.2f}", uncross(tour), f"{length(tour):.2f}")
