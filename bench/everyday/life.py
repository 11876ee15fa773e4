"""Conway's Game of Life, on a grid of lists and on a set of live cells."""

import random
from collections import Counter

WIDTH, HEIGHT = 64, 48


def step_grid(grid: list[list[int]]) -> list[list[int]]:
    result = []
    for y in range(HEIGHT):
        row = []
        for x in range(WIDTH):
            around = sum(
                grid[(y + dy) % HEIGHT][(x + dx) % WIDTH] for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy
            )
            row.append(1 if around == 3 or (around == 2 and grid[y][x]) else 0)
        result.append(row)
    return result


def step_set(live: set[tuple[int, int]]) -> set[tuple[int, int]]:
    counts: Counter[tuple[int, int]] = Counter()
    for x, y in live:
        for dx in (-1, 0, 1):
            for dy in (-1, 0, 1):
                if dx or dy:
                    counts[(x + dx) % WIDTH, (y + dy) % HEIGHT] += 1
    return {cell for cell, count in counts.items() if count == 3 or (count == 2 and cell in live)}


random.seed(5)
grid = [[int(random.random() < 0.35) for _ in range(WIDTH)] for _ in range(HEIGHT)]
live = {(x, y) for y in range(HEIGHT) for x in range(WIDTH) if grid[y][x]}
for generation in range(200):
    grid, live = step_grid(grid), step_set(live)
print(sum(map(sum, grid)), len(live))
