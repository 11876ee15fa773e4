"""Enciphers a text with a keyword, and breaks the cipher by the frequency of its letters."""

import random

COMMON = "etaoinshrdlu"
WORDS = "it is the state of the east to hold that all these roads lead on into another shore at last".split()


def shift(text: str, key: str, direction: int) -> str:
    result, used = [], 0
    for character in text:
        if character.isalpha():
            offset = direction * (ord(key[used % len(key)]) - ord("a"))
            character = chr((ord(character) - ord("a") + offset) % 26 + ord("a"))
            used += 1
        result.append(character)
    return "".join(result)


def coincidence(letters: str, period: int) -> float:
    return sum(1 for i in range(len(letters) - period) if letters[i] == letters[i + period]) / len(letters)


def likeness(text: str) -> int:
    return sum(len(COMMON) - COMMON.index(letter) for letter in text if letter in COMMON)


def crack(secret: str) -> str:
    letters = secret.replace(" ", "")
    period = next(period for period in range(1, 30) if coincidence(letters, period) > 0.07)
    key = ""
    for start in range(period):
        scores = {guess: likeness(shift(letters[start::period], guess, -1)) for guess in "abcdefghijklmnopqrstuvwxyz"}
        key += max(scores, key=scores.__getitem__)
    return key


plain = " ".join(random.Random(9).choices(WORDS, k=12000))
for keyword in "lighthouse", "crimson", "background", "flower":
    secret = shift(plain, keyword, 1)
    found = crack(secret)
    print(found, shift(secret, found, -1) == plain)
