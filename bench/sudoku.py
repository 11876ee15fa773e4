"""Solves Sudoku puzzles by backtracking, once with sets of candidates and once with bit masks."""

PUZZLE = "000000907000420180000705026100904000050000040000507009920108000034059000507000000"
DIGITS = frozenset(range(1, 10))


def neighbours(cell: int) -> tuple[int, ...]:
    row, column = divmod(cell, 9)
    return tuple(
        other
        for other in range(81)
        if other != cell
        and (other // 9 == row or other % 9 == column or (other // 27, other % 9 // 3) == (row // 3, column // 3))
    )


NEIGHBOURS = [neighbours(cell) for cell in range(81)]


def solve_with_sets(grid: list[int]) -> bool:
    options = {cell: DIGITS - {grid[n] for n in NEIGHBOURS[cell]} for cell, value in enumerate(grid) if not value}
    if not options:
        return True
    cell = min(options, key=lambda c: len(options[c]))
    for digit in sorted(options[cell]):
        grid[cell] = digit
        if solve_with_sets(grid):
            return True
    grid[cell] = 0
    return False


def count_with_masks(grid: list[int]) -> int:
    rows, columns, boxes = [0] * 9, [0] * 9, [0] * 9
    blanks = []
    for cell, value in enumerate(grid):
        r, c = cell // 9, cell % 9
        b = r // 3 * 3 + c // 3
        if value:
            rows[r] |= 1 << value
            columns[c] |= 1 << value
            boxes[b] |= 1 << value
        else:
            blanks.append((r, c, b))

    def search(depth: int) -> int:
        if depth == len(blanks):
            return 1
        r, c, b = blanks[depth]
        free = ~(rows[r] | columns[c] | boxes[b]) & 0x3FE
        found = 0
        while free:
            bit = free & -free
            free ^= bit
            rows[r] ^= bit
            columns[c] ^= bit
            boxes[b] ^= bit
            found += search(depth + 1)
            rows[r] ^= bit
            columns[c] ^= bit
            boxes[b] ^= bit
        return found

    return search(0)


def main() -> None:
    checksum = solutions = 0
    for shift in range(36):
        grid = [int(c) and (int(c) + shift) % 9 + 1 for c in PUZZLE]
        if shift % 2:
            grid.reverse()
        solutions += count_with_masks(grid)
        assert solve_with_sets(grid)
        checksum += int("".join(map(str, grid[:9])))
    print(solutions, checksum)


main()
