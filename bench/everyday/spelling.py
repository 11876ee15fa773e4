"""Suggests spellings from a trie and by edit distance, and groups anagrams."""

import random
from collections import defaultdict


class Trie:
    def __init__(self) -> None:
        self.children: dict[str, Trie] = {}
        self.is_word = False

    def add(self, word: str) -> None:
        node = self
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Trie()
            node = node.children[letter]
        node.is_word = True

    def has(self, word: str) -> bool:
        node = self
        for letter in word:
            child = node.children.get(letter)
            if child is None:
                return False
            node = child
        return node.is_word


def edits(word: str) -> set[str]:
    splits = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    deletes = [left + right[1:] for left, right in splits if right]
    replaces = [left + c + right[1:] for left, right in splits if right for c in "etaoinsr"]
    inserts = [left + c + right for left, right in splits for c in "etaoinsr"]
    return set(deletes + replaces + inserts)


def distance(a: str, b: str) -> int:
    previous = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        current = [i]
        for j, y in enumerate(b, 1):
            current.append(min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (x != y)))
        previous = current
    return previous[-1]


random.seed(11)
words = sorted({"".join(random.choices("etaoinsr", k=random.randint(4, 8))) for _ in range(20000)})
trie = Trie()
groups = defaultdict(list)
for word in words:
    trie.add(word)
    groups["".join(sorted(word))].append(word)
print(len(words), max(len(group) for group in groups.values()))
print(sum(1 for word in words[::3] for edit in edits(word) if trie.has(edit)))
print([min(words[::4], key=lambda word: distance(typed, word)) for typed in ("reason", "station", "iron", "senator")])
print(sum(distance(a, b) for a in words[::100] for b in words[::100]))
