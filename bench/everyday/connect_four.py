"""Two players of Connect Four, each searching with alpha-beta pruning."""

ROWS, COLUMNS = 6, 7
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Board:
    def __init__(self) -> None:
        self.cells = [["."] * COLUMNS for _ in range(ROWS)]
        self.heights = [0] * COLUMNS

    def moves(self) -> list[int]:
        return [column for column in (3, 2, 4, 1, 5, 0, 6) if self.heights[column] < ROWS]

    def play(self, column: int, piece: str) -> None:
        self.cells[self.heights[column]][column] = piece
        self.heights[column] += 1

    def undo(self, column: int) -> None:
        self.heights[column] -= 1
        self.cells[self.heights[column]][column] = "."

    def longest_line(self, column: int) -> int:
        row = self.heights[column] - 1
        piece = self.cells[row][column]
        longest = 0
        for dr, dc in DIRECTIONS:
            length = 1
            for sign in (1, -1):
                r, c = row + sign * dr, column + sign * dc
                while 0 <= r < ROWS and 0 <= c < COLUMNS and self.cells[r][c] == piece:
                    length += 1
                    r += sign * dr
                    c += sign * dc
            longest = max(longest, length)
        return longest


def search(board: Board, piece: str, depth: int, alpha: float, beta: float) -> tuple[float, int]:
    best, choice = -float("inf"), -1
    other = "o" if piece == "x" else "x"
    for column in board.moves():
        board.play(column, piece)
        line = board.longest_line(column)
        if line >= 4:
            score: float = 1000 + depth
        elif depth == 0 or not board.moves():
            score = line * 3 - abs(column - 3)
        else:
            score = -search(board, other, depth - 1, -beta, -alpha)[0]
        board.undo(column)
        if score > best:
            best, choice = score, column
        alpha = max(alpha, score)
        if alpha >= beta:
            break
    return best, choice


board = Board()
piece = "x"
while board.moves():
    _, column = search(board, piece, 6, -float("inf"), float("inf"))
    board.play(column, piece)
    if board.longest_line(column) >= 4:
        break
    piece = "o" if piece == "x" else "x"
print("\n".join("".join(row) for row in reversed(board.cells)))
