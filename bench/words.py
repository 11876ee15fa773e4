"""Counts, indexes, corrects and reformats the words of a generated text."""

import random
import string
import textwrap
from collections import Counter, defaultdict
from typing import Any

SYLLABLES = ["ka", "ri", "to", "men", "sha", "lo", "vé", "an", "dor", "is", "ul", "pre"]


def compose(rng: random.Random) -> str:
    vocabulary = ["".join(rng.choices(SYLLABLES, k=rng.randrange(1, 5))) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    stream = iter(rng.choices(vocabulary, weights, k=330_000))
    lines = []
    for number in range(30_000):
        sentence = " ".join(next(stream) for _ in range(5 + number % 12))
        lines.append(sentence.capitalize() + ".!?,"[number % 4])
    return "\n".join(lines)


def near_misses(word: str) -> set[str]:
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    dropped = [left + right[1:] for left, right in splits if right]
    swapped = [left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1]
    changed = [left + letter + right[1:] for left, right in splits if right for letter in string.ascii_lowercase]
    return {*dropped, *swapped, *changed}


def main() -> None:
    text = compose(random.Random(11))
    counts: Counter[str] = Counter()
    lines_with = defaultdict(set)
    for number, line in enumerate(text.splitlines(), 1):
        for word in line.lower().split():
            word = word.strip(string.punctuation)
            counts[word] += 1
            lines_with[word].add(number)
    for word, count in counts.most_common(3):
        print(f"{word:<12}{count:>8,}{len(lines_with[word]) / 300:8.2f}%")

    trie: dict[str, Any] = {}
    anagrams: dict[str, list[str]] = {}
    for word in counts:
        anagrams.setdefault("".join(sorted(word)), []).append(word)
        node = trie
        for letter in word:
            node = node.setdefault(letter, {})
    print(len(trie), max(map(len, anagrams.values())))
    print(sum(len(near_misses(word[::-1][:1] + word[1:]) & counts.keys()) for word in counts))

    shifted = ""
    for character in text[:700_000]:
        if "a" <= character <= "z":
            shifted += chr((ord(character) - 97 + 13) % 26 + 97)
        elif character.isupper() or not character.isspace():
            shifted += character
    print(len(shifted), shifted.count("xn"), len(shifted.encode()), shifted.replace("é", "e").find("ferc"))
    print(len(textwrap.fill(text[:500_000], width=60).split("\n")), sum(w.startswith(("ka", "lo")) for w in counts))


main()
