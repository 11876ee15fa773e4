"""Aligns two strands of DNA, and finds their commonest short words."""

import random

MATCH, MISMATCH, GAP = 2, -1, -2


def mutate(strand: str, chance: random.Random) -> str:
    copy = ""
    for base in strand:
        luck = chance.random()
        if luck > 0.04:
            copy += base if luck > 0.12 else chance.choice("ACGT")
        if luck > 0.96:
            copy += chance.choice("ACGT")
    return copy


def align(first: str, second: str) -> tuple[int, str]:
    table = [[GAP * (i + j) if i * j == 0 else 0 for j in range(len(second) + 1)] for i in range(len(first) + 1)]
    for i in range(1, len(first) + 1):
        for j in range(1, len(second) + 1):
            paired = table[i - 1][j - 1] + (MATCH if first[i - 1] == second[j - 1] else MISMATCH)
            table[i][j] = max(paired, table[i - 1][j] + GAP, table[i][j - 1] + GAP)
    i, j, marks = len(first), len(second), []
    while i and j:
        if table[i][j] == table[i - 1][j] + GAP:
            i -= 1
            marks.append("-")
        elif table[i][j] == table[i][j - 1] + GAP:
            j -= 1
            marks.append("+")
        else:
            i, j = i - 1, j - 1
            marks.append("|" if first[i] == second[j] else "x")
    return table[-1][-1], "".join(reversed(marks))


def commonest(strand: str, size: int) -> tuple[int, str]:
    counts: dict[str, int] = {}
    for i in range(len(strand) - size + 1):
        word = strand[i : i + size]
        counts[word] = counts.get(word, 0) + 1
    return max((count, word) for word, count in counts.items())


chance = random.Random(23)
for _ in range(16):
    strand = "".join(chance.choices("ACGT", k=500))
    score, marks = align(strand, mutate(strand, chance))
    print(score, marks[:40], commonest(strand * 40, 6))
