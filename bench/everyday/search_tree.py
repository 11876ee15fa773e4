"""Keeps scores in a balanced search tree, and asks for ranges of them."""

import random
from collections.abc import Iterator


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.left: Node | None = None
        self.right: Node | None = None
        self.height = 1

    def update(self) -> Node:
        self.height = 1 + max(height(self.left), height(self.right))
        return self

    def lean(self) -> int:
        return height(self.left) - height(self.right)


def height(node: Node | None) -> int:
    return node.height if node else 0


def turn_right(node: Node) -> Node:
    top = node.left
    assert top
    node.left, top.right = top.right, node
    node.update()
    return top.update()


def turn_left(node: Node) -> Node:
    top = node.right
    assert top
    node.right, top.left = top.left, node
    node.update()
    return top.update()


def insert(node: Node | None, key: int) -> Node:
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
    elif key > node.key:
        node.right = insert(node.right, key)
    lean = node.update().lean()
    if lean > 1 and node.left:
        if node.left.lean() < 0:
            node.left = turn_left(node.left)
        return turn_right(node)
    if lean < -1 and node.right:
        if node.right.lean() > 0:
            node.right = turn_right(node.right)
        return turn_left(node)
    return node


def between(node: Node | None, low: int, high: int) -> Iterator[int]:
    if node is None:
        return
    if low < node.key:
        yield from between(node.left, low, high)
    if low <= node.key <= high:
        yield node.key
    if node.key < high:
        yield from between(node.right, low, high)


def main() -> None:
    chance = random.Random(6)
    root = None
    for _ in range(90_000):
        root = insert(root, chance.randrange(50_000))
    print(height(root), sum(sum(between(root, low, low + 60)) for low in range(0, 50_000, 10)))


main()
