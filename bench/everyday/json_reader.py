"""A JSON parser by recursive descent, a character at a time."""

import json
import random

ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\", "/": "/"}


class Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def peek(self) -> str:
        return self.text[self.position] if self.position < len(self.text) else ""

    def take(self) -> str:
        character = self.peek()
        self.position += 1
        return character

    def skip_space(self) -> None:
        while self.peek().isspace():
            self.position += 1

    def accept(self, wanted: str) -> bool:
        self.skip_space()
        if self.peek() != wanted:
            return False
        self.position += 1
        return True

    def value(self) -> object:
        if self.accept("{"):
            members = {}
            while not self.accept("}"):
                self.accept('"')
                key = self.string()
                self.accept(":")
                members[key] = self.value()
                self.accept(",")
            return members
        if self.accept("["):
            items = []
            while not self.accept("]"):
                items.append(self.value())
                self.accept(",")
            return items
        if self.accept('"'):
            return self.string()
        for word, meaning in (("true", True), ("false", False), ("null", None)):
            if self.text.startswith(word, self.position):
                self.position += len(word)
                return meaning
        return self.number()

    def string(self) -> str:
        pieces = []
        while (character := self.take()) != '"':
            pieces.append(ESCAPES[self.take()] if character == "\\" else character)
        return "".join(pieces)

    def number(self) -> float:
        start = self.position
        while self.peek() and self.peek() in "+-.0123456789eE":
            self.position += 1
        digits = self.text[start : self.position]
        return float(digits) if "." in digits else int(digits)


def main() -> None:
    chance = random.Random(5)
    orders = [
        {
            "number": number,
            "note": f'Leave at door "{chance.randrange(99)}"\nor ring',
            "paid": chance.random() < 0.8,
            "coupon": None,
            "lines": [{"item": f"part-{chance.randrange(900)}", "price": chance.randrange(9999) / 100} for _ in "abc"],
        }
        for number in range(500)
    ]
    text = json.dumps(orders, indent=2)
    print(len(text), sum(Reader(text).value() == orders for _ in range(40)))


main()
