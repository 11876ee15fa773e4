"""Deals poker hands, and counts how often each kind comes up and wins."""

import random
from collections import Counter
from typing import NamedTuple

KINDS = ["high card", "pair", "two pairs", "three", "straight", "flush", "full house", "four", "straight flush"]


class Card(NamedTuple):
    rank: int
    suit: str


def score(hand: list[Card]) -> tuple[int, list[int]]:
    ranks = sorted((card.rank for card in hand), reverse=True)
    counts: dict[int, int] = {}
    for rank in ranks:
        counts[rank] = counts.get(rank, 0) + 1
    shape = sorted(counts.values(), reverse=True)
    is_flush = all(card.suit == hand[0].suit for card in hand)
    is_straight = len(counts) == 5 and ranks[0] - ranks[4] == 4
    if is_straight and is_flush:
        kind = 8
    elif shape[0] == 4:
        kind = 7
    elif shape == [3, 2]:
        kind = 6
    elif is_flush:
        kind = 5
    elif is_straight:
        kind = 4
    elif shape[0] == 3:
        kind = 3
    else:
        kind = shape.count(2)
    return kind, sorted(counts, key=lambda rank: (counts[rank], rank), reverse=True)


def main() -> None:
    chance = random.Random(11)
    deck = [Card(rank, suit) for rank in range(2, 15) for suit in "CDHS"]
    dealt: Counter[int] = Counter()
    won: Counter[int] = Counter()
    for _ in range(40000):
        chance.shuffle(deck)
        scores = [score(deck[seat * 5 : seat * 5 + 5]) for seat in range(6)]
        for kind, _ranks in scores:
            dealt[kind] += 1
        won[max(scores)[0]] += 1
    for kind, name in enumerate(KINDS):
        print(f"{name:15}{dealt[kind]:7}{won[kind]:7}")


main()
