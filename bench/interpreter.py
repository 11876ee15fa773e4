"""Scans, parses and evaluates a small language, with dataclasses, match statements and closures."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

SOURCE = """
let gcd = fn a b -> if b == 0 then a else gcd(b, a % b) in
let collatz = fn n steps -> if n == 1 then steps else collatz(if n % 2 == 0 then n / 2 else 3 * n + 1, steps + 1) in
let total = fn f n -> if n < 1 then 0 else f(n) + total(f, n - 1) in
total(fn n -> gcd(n * 36, 840) + collatz(n, 0), LIMIT)
"""
TOKEN = re.compile(r"\s*(?:(?P<NUMBER>\d+)|(?P<WORD>[a-z]\w*)|(?P<SYMBOL>->|==|[-+*/%<=(),]))")
OPERATORS: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "==": (1, operator.eq),
    "<": (1, operator.lt),
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (3, operator.mul),
    "/": (3, operator.floordiv),
    "%": (3, operator.mod),
}


class Kind(Enum):
    NUMBER = auto()
    WORD = auto()
    SYMBOL = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str


@dataclass(frozen=True)
class Binary:
    symbol: str
    left: Any
    right: Any


@dataclass(slots=True)
class Call:
    function: Any
    arguments: list[Any]


def scan(text: str) -> Iterator[Token]:
    for found in TOKEN.finditer(text):
        assert found.lastgroup
        yield Token(Kind[found.lastgroup], found.group(found.lastgroup))
    yield Token(Kind.END, "")


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens = scan(text)
        self.current = next(self.tokens)

    def advance(self) -> Token:
        token, self.current = self.current, next(self.tokens, self.current)
        return token

    def accept(self, text: str) -> bool:
        return self.current.text == text and self.advance() is not None

    def after(self, text: str) -> Any:
        if not self.accept(text):
            raise SyntaxError(f"expected {text!r}, found {self.current.text!r}")
        return self.expression()

    def expression(self, level: int = 1) -> Any:
        node = self.primary()
        while (entry := OPERATORS.get(self.current.text)) and entry[0] >= level:
            node = Binary(self.advance().text, node, self.expression(entry[0] + 1))
        return node

    def primary(self) -> Any:
        token = self.advance()
        if token.kind is Kind.NUMBER:
            return int(token.text)
        if token.text == "let":
            return ("let", self.advance().text, self.after("="), self.after("in"))
        if token.text == "if":
            return ("if", self.expression(), self.after("then"), self.after("else"))
        if token.text == "fn":
            names = []
            while self.current.kind is Kind.WORD:
                names.append(self.advance().text)
            return ("fn", names, self.after("->"))
        if not self.accept("("):
            return token.text
        arguments = [self.expression()]
        while not self.accept(")"):
            arguments.append(self.after(","))
        return Call(token.text, arguments)


def evaluate(node: Any, scope: dict[str, Any]) -> Any:
    match node:
        case int():
            return node
        case str(name):
            return scope[name]
        case Binary(symbol, left, right):
            return OPERATORS[symbol][1](evaluate(left, scope), evaluate(right, scope))
        case Call(function=function, arguments=arguments):
            return evaluate(function, scope)(*[evaluate(argument, scope) for argument in arguments])
        case ("if", test, then, otherwise):
            return evaluate(then if evaluate(test, scope) else otherwise, scope)
        case ("fn", names, body):
            return lambda *values: evaluate(body, {**scope, **dict(zip(names, values, strict=True))})
        case ("let", name, value, body):
            inner = dict(scope)
            inner[name] = evaluate(value, inner)
            return evaluate(body, inner)
    raise TypeError(node)


def main() -> None:
    trees = [Parser(SOURCE.replace("LIMIT", str(n % 50))).expression() for n in range(800)]
    print(sum(evaluate(tree, {}) for tree in trees[::7]))


main()
