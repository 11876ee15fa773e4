"""Carves a maze, then finds the way through it breadth first and with A*."""

import heapq
import random
from collections import deque

Cell = tuple[int, int]
SIZE = 201
STEPS = [(1, 0), (-1, 0), (0, 1), (0, -1)]


def carve(chance: random.Random) -> set[Cell]:
    open_cells = {(1, 1)}
    stack = [(1, 1)]
    while stack:
        x, y = stack[-1]
        options = [
            (dx, dy)
            for dx, dy in STEPS
            if 0 < x + 2 * dx < SIZE and 0 < y + 2 * dy < SIZE and (x + 2 * dx, y + 2 * dy) not in open_cells
        ]
        if not options:
            stack.pop()
            continue
        dx, dy = chance.choice(options)
        open_cells.add((x + dx, y + dy))
        open_cells.add((x + 2 * dx, y + 2 * dy))
        stack.append((x + 2 * dx, y + 2 * dy))
    return open_cells


def breadth_first(cells: set[Cell], start: Cell, goal: Cell) -> int:
    distance = {start: 0}
    queue = deque([start])
    while queue:
        x, y = here = queue.popleft()
        if here == goal:
            return distance[here]
        for dx, dy in STEPS:
            there = (x + dx, y + dy)
            if there in cells and there not in distance:
                distance[there] = distance[here] + 1
                queue.append(there)
    return -1


def a_star(cells: set[Cell], start: Cell, goal: Cell) -> int:
    best = {start: 0}
    frontier = [(0, 0, start)]
    while frontier:
        _, cost, (x, y) = heapq.heappop(frontier)
        if (x, y) == goal:
            return cost
        for dx, dy in STEPS:
            nx, ny = x + dx, y + dy
            if (nx, ny) in cells and cost + 1 < best.get((nx, ny), 1 << 30):
                best[nx, ny] = cost + 1
                heapq.heappush(frontier, (cost + 1 + abs(goal[0] - nx) + abs(goal[1] - ny), cost + 1, (nx, ny)))
    return -1


for seed in range(20):
    maze = carve(random.Random(seed))
    print(breadth_first(maze, (1, 1), (SIZE - 2, SIZE - 2)), a_star(maze, (1, 1), (SIZE - 2, SIZE - 2)))
