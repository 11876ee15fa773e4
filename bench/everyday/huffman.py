"""Packs a text with a Huffman code, and unpacks it again."""

import heapq
import random
from dataclasses import dataclass, field


@dataclass(order=True)
class Node:
    weight: int
    symbols: str
    left: Node | None = field(default=None, compare=False)
    right: Node | None = field(default=None, compare=False)


def build_tree(text: str) -> Node:
    counts: dict[str, int] = {}
    for character in text:
        counts[character] = counts.get(character, 0) + 1
    heap = [Node(count, character) for character, count in counts.items()]
    heapq.heapify(heap)
    while len(heap) > 1:
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, Node(left.weight + right.weight, left.symbols + right.symbols, left, right))
    return heap[0]


def codes(node: Node, bits: int = 0, length: int = 0) -> dict[str, tuple[int, int]]:
    if node.left is None or node.right is None:
        return {node.symbols: (bits, length)}
    return codes(node.left, bits << 1, length + 1) | codes(node.right, bits << 1 | 1, length + 1)


def pack(text: str, tree: Node) -> bytes:
    table, packed = codes(tree), bytearray()
    pending = filled = 0
    for character in text:
        bits, length = table[character]
        pending = pending << length | bits
        filled += length
        while filled >= 8:
            filled -= 8
            packed.append(pending >> filled)
            pending &= (1 << filled) - 1
    packed.append(pending << 8 - filled & 0xFF)
    return bytes(packed)


def unpack(packed: bytes, tree: Node, count: int) -> str:
    characters, node = [], tree
    for byte in packed:
        for shift in range(7, -1, -1):
            child = node.right if byte >> shift & 1 else node.left
            assert child is not None
            node = child
            if node.left is None:
                characters.append(node.symbols)
                node = tree
    return "".join(characters[:count])


def main() -> None:
    words = "the of and a to in is you that it he was for on are as with his they quick zebra jumps, Vex!".split()
    text = " ".join(random.Random(2).choices(words, k=330_000))
    tree = build_tree(text)
    packed = pack(text, tree)
    print(len(text), len(packed), unpack(packed, tree, len(text)) == text)


main()
