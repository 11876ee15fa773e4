"""Plays the game of sliding and merging tiles, looking two moves ahead."""

import random

Board = list[list[int]]


def slide(row: list[int]) -> tuple[list[int], int]:
    tiles = [tile for tile in row if tile]
    merged, points, i = [], 0, 0
    while i < len(tiles):
        if i + 1 < len(tiles) and tiles[i] == tiles[i + 1]:
            merged.append(tiles[i] * 2)
            points += tiles[i] * 2
            i += 2
        else:
            merged.append(tiles[i])
            i += 1
    return merged + [0] * (4 - len(merged)), points


def rotate(board: Board) -> Board:
    return [[board[3 - x][y] for x in range(4)] for y in range(4)]


def moves(board: Board) -> list[tuple[Board, int]]:
    found = []
    for _ in range(4):
        rows, total = [], 0
        for row in board:
            slid, points = slide(row)
            rows.append(slid)
            total += points
        if rows != board:
            found.append((rows, total))
        board = rotate(board)
    return found


def worth(board: Board, depth: int) -> int:
    if depth == 0:
        return 10 * sum(row.count(0) for row in board)
    return max((points + worth(after, depth - 1) for after, points in moves(board)), default=-1000)


def play(chance: random.Random) -> tuple[int, int]:
    board, score = [[0] * 4 for _ in range(4)], 0
    while True:
        y, x = chance.choice([(y, x) for y in range(4) for x in range(4) if not board[y][x]])
        board[y][x] = 2 if chance.random() < 0.9 else 4
        options = moves(board)
        if not options:
            return score, max(map(max, board))
        board, points = max(options, key=lambda option: option[1] + worth(option[0], 2))
        score += points


print([play(random.Random(seed)) for seed in range(10)])
