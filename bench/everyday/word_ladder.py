"""Finds the shortest ladders between words that differ by one letter at each rung."""

import random
from collections import defaultdict, deque


def invent_words(count: int) -> list[str]:
    chance = random.Random(3)
    words: set[str] = set()
    while len(words) < count:
        words.add("".join(chance.choice("bcdlmnprst" if i % 2 == 0 else "aeiou") for i in range(5)))
    return sorted(words)


def link(words: list[str]) -> dict[str, list[str]]:
    buckets = defaultdict(list)
    for word in words:
        for i in range(len(word)):
            buckets[word[:i] + "_" + word[i + 1 :]].append(word)
    neighbours: dict[str, list[str]] = {word: [] for word in words}
    for bucket in buckets.values():
        for word in bucket:
            neighbours[word].extend(other for other in bucket if other != word)
    return neighbours


def ladder(neighbours: dict[str, list[str]], start: str, goal: str) -> list[str]:
    came_from = {start: start}
    queue = deque([start])
    while queue:
        word = queue.popleft()
        if word == goal:
            path = [word]
            while path[-1] != start:
                path.append(came_from[path[-1]])
            return path[::-1]
        for other in neighbours[word]:
            if other not in came_from:
                came_from[other] = word
                queue.append(other)
    return []


def main() -> None:
    words = invent_words(4000)
    neighbours = link(words)
    ladders = [ladder(neighbours, words[i], words[-1 - i * 7]) for i in range(400)]
    longest = max(ladders, key=len)
    print(sum(map(len, ladders)), " > ".join(longest))


main()
