"""Builds linked structures out of objects: a balanced tree, a cache with a linked list, and cyclic garbage."""

from collections.abc import Iterator


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.left: Node | None = None
        self.right: Node | None = None
        self.height = 1

    def refresh(self) -> Node:
        self.height = 1 + max(height(self.left), height(self.right))
        return self

    def __iter__(self) -> Iterator[int]:
        if self.left is not None:
            yield from self.left
        yield self.key
        if self.right is not None:
            yield from self.right


def height(node: Node | None) -> int:
    return node.height if node else 0


def rotate_right(node: Node) -> Node:
    top = node.left
    assert top is not None
    node.left, top.right = top.right, node
    node.refresh()
    return top.refresh()


def rotate_left(node: Node) -> Node:
    top = node.right
    assert top is not None
    node.right, top.left = top.left, node
    node.refresh()
    return top.refresh()


def insert(node: Node | None, key: int) -> Node:
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
        if height(node.left) - height(node.right) > 1:
            if key >= node.left.key:
                node.left = rotate_left(node.left)
            return rotate_right(node)
    else:
        node.right = insert(node.right, key)
        if height(node.right) - height(node.left) > 1:
            if key < node.right.key:
                node.right = rotate_right(node.right)
            return rotate_left(node)
    return node.refresh()


class Link:
    def __init__(self, key: object) -> None:
        self.key = key
        self.before = self.after = self

    def unlink(self) -> None:
        self.before.after, self.after.before = self.after, self.before

    def put_after(self, other: Link) -> None:
        self.before, self.after = other, other.after
        other.after.before = other.after = self


class Page:
    def __init__(self, book: str, number: int) -> None:
        self.book, self.number = book, number

    def __hash__(self) -> int:
        return hash((self.book, self.number))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Page) and (self.book, self.number) == (other.book, other.number)


class Cache:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.links: dict[object, Link] = {}
        self.head = Link(None)

    def __len__(self) -> int:
        return len(self.links)

    def __call__(self, key: object) -> bool:
        link = self.links.get(key)
        if hit := link is not None:
            link.unlink()
        else:
            if len(self) == self.capacity:
                self.links.pop(self.head.before.key).unlink()
            link = self.links[key] = Link(key)
        assert link is not None
        link.put_after(self.head)
        return hit


def main() -> None:
    root = Node(0)
    for n in range(1, 60_000):
        root = insert(root, n * 48271 % 65537)
    print(root.height, sum(key * rank for rank, key in enumerate(root)))
    hits = 0
    for size in range(20, 220, 4):
        cache = Cache(size)
        hits += sum(cache(Page("atlas", n * n % 307)) for n in range(5000))
    print(hits)


main()
