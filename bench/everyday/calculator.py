"""Tokenises, parses and evaluates arithmetic expressions with variables."""

import random
from dataclasses import dataclass


@dataclass
class Token:
    kind: str
    text: str


def tokenise(source: str) -> list[Token]:
    tokens = []
    i = 0
    while i < len(source):
        c = source[i]
        if c.isspace():
            i += 1
        elif c.isdigit():
            start = i
            while i < len(source) and source[i].isdigit():
                i += 1
            tokens.append(Token("number", source[start:i]))
        elif c.isalpha():
            start = i
            while i < len(source) and source[i].isalnum():
                i += 1
            tokens.append(Token("name", source[start:i]))
        else:
            tokens.append(Token("operator", c))
            i += 1
    tokens.append(Token("end", ""))
    return tokens


class Node:
    def evaluate(self, names: dict[str, int]) -> int:
        raise NotImplementedError


class Number(Node):
    def __init__(self, value: int) -> None:
        self.value = value

    def evaluate(self, names: dict[str, int]) -> int:
        return self.value


class Name(Node):
    def __init__(self, name: str) -> None:
        self.name = name

    def evaluate(self, names: dict[str, int]) -> int:
        return names[self.name]


class Binary(Node):
    def __init__(self, operator: str, left: Node, right: Node) -> None:
        self.operator = operator
        self.left = left
        self.right = right

    def evaluate(self, names: dict[str, int]) -> int:
        left, right = self.left.evaluate(names), self.right.evaluate(names)
        if self.operator == "+":
            return left + right
        if self.operator == "-":
            return left - right
        return left * right % 10007


class Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0

    def peek(self) -> Token:
        return self.tokens[self.position]

    def advance(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def expression(self) -> Node:
        node = self.term()
        while self.peek().text in ("+", "-"):
            node = Binary(self.advance().text, node, self.term())
        return node

    def term(self) -> Node:
        node = self.atom()
        while self.peek().text == "*":
            node = Binary(self.advance().text, node, self.atom())
        return node

    def atom(self) -> Node:
        token = self.advance()
        if token.kind == "number":
            return Number(int(token.text))
        if token.kind == "name":
            return Name(token.text)
        node = self.expression()
        if self.advance().text != ")":
            raise SyntaxError("expected )")
        return node


def invent(chance: random.Random, depth: int) -> str:
    if depth == 0:
        return chance.choice(["width", "height", "x1", str(chance.randrange(500))])
    return f"({invent(chance, depth - 1)} {chance.choice('+-*')} {invent(chance, chance.randrange(depth))})"


chance = random.Random(3)
sources = [invent(chance, 8) for _ in range(200)]
total = 0
for round_number in range(12):
    for source in sources:
        tree = Parser(tokenise(source)).expression()
        for width in range(20):
            total += tree.evaluate({"width": width, "height": round_number, "x1": 7})
print(total)
