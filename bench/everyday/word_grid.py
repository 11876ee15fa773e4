"""Finds all the words in grids of letters, with a trie."""

import random

SIDE = 5
LETTERS = "eeeaaiioottnnssrrldhc"


class Trie:
    def __init__(self) -> None:
        self.children: dict[str, Trie] = {}
        self.word: str | None = None

    def add(self, word: str) -> None:
        node = self
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Trie()
            node = node.children[letter]
        node.word = word


def find_words(grid: list[str], trie: Trie) -> set[str]:
    found = set()
    used = [[False] * SIDE for _ in range(SIDE)]

    def extend(row: int, column: int, node: Trie) -> None:
        child = node.children.get(grid[row][column])
        if child is None:
            return
        if child.word:
            found.add(child.word)
        used[row][column] = True
        for r in range(max(0, row - 1), min(SIDE, row + 2)):
            for c in range(max(0, column - 1), min(SIDE, column + 2)):
                if not used[r][c]:
                    extend(r, c, child)
        used[row][column] = False

    for row in range(SIDE):
        for column in range(SIDE):
            extend(row, column, trie)
    return found


def main() -> None:
    chance, trie = random.Random(31), Trie()
    for _ in range(8000):
        trie.add("".join(chance.choices(LETTERS, k=chance.randint(3, 7))))
    grids = [["".join(chance.choices(LETTERS, k=SIDE)) for _ in range(SIDE)] for _ in range(200)]
    scores = [sum(len(word) - 2 for word in find_words(grid, trie)) for grid in grids]
    print(sum(scores), max(scores), grids[scores.index(max(scores))])


main()
