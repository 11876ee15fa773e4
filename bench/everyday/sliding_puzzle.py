"""Solves shuffled fifteen puzzles by iterative deepening."""

import random

SIDE = 4
NEIGHBOURS = [
    [other for other in range(SIDE * SIDE) if abs(other // SIDE - at // SIDE) + abs(other % SIDE - at % SIDE) == 1]
    for at in range(SIDE * SIDE)
]


def distance(board: list[int]) -> int:
    total = 0
    for at, tile in enumerate(board):
        if tile:
            row, column = divmod(at, SIDE)
            total += abs(row - tile // SIDE) + abs(column - tile % SIDE)
    return total


def solve(board: list[int]) -> tuple[int, int]:
    visited = 0

    def search(gap: int, previous: int, moves: int, bound: int) -> bool:
        nonlocal visited
        visited += 1
        left = distance(board)
        if left == 0:
            return True
        if moves + left > bound:
            return False
        for at in NEIGHBOURS[gap]:
            if at == previous:
                continue
            board[gap], board[at] = board[at], board[gap]
            if search(at, gap, moves + 1, bound):
                return True
            board[gap], board[at] = board[at], board[gap]
        return False

    bound = distance(board)
    while not search(board.index(0), -1, 0, bound):
        bound += 2
    return bound, visited


def shuffled(chance: random.Random) -> list[int]:
    board, gap = list(range(SIDE * SIDE)), 0
    for _ in range(90):
        at = chance.choice(NEIGHBOURS[gap])
        board[gap], board[at], gap = board[at], 0, at
    return board


chance = random.Random(8)
print([solve(shuffled(chance)) for _ in range(12)])
