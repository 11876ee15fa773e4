"""A small Lisp, and some programs for it."""

import operator
from typing import Any

PROGRAM = """
(begin
  (define fib (lambda (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))
  (define up (lambda (a b) (if (< a b) (cons a (up (+ a 1) b)) nil)))
  (define fold (lambda (f start items) (if items (fold f (f start (car items)) (cdr items)) start)))
  (define repeat (lambda (n) (if (< n 1) 0 (+ (fold (lambda (a b) (+ a (* b b))) 0 (up 0 60)) (repeat (- n 1))))))
  (cons (fib 26) (repeat 100)))
"""


class Scope:
    def __init__(self, names: dict[str, Any], outer: Scope | None = None) -> None:
        self.names = names
        self.outer = outer

    def look_up(self, name: str) -> Any:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.outer
        raise NameError(name)


class Procedure:
    def __init__(self, parameters: list[str], body: Any, scope: Scope) -> None:
        self.parameters, self.body, self.scope = parameters, body, scope

    def __call__(self, *arguments: Any) -> Any:
        return evaluate(self.body, Scope(dict(zip(self.parameters, arguments, strict=True)), self.scope))


def read(tokens: list[str]) -> Any:
    token = tokens.pop(0)
    if token != "(":
        return int(token) if token.isdigit() else token
    items = []
    while tokens[0] != ")":
        items.append(read(tokens))
    tokens.pop(0)
    return items


def evaluate(form: Any, scope: Scope) -> Any:
    if isinstance(form, str):
        return scope.look_up(form)
    if not isinstance(form, list):
        return form
    head = form[0]
    if head == "if":
        return evaluate(form[2] if evaluate(form[1], scope) else form[3], scope)
    if head == "define":
        scope.names[form[1]] = evaluate(form[2], scope)
        return None
    if head == "lambda":
        return Procedure(form[1], form[2], scope)
    return evaluate(head, scope)(*[evaluate(argument, scope) for argument in form[1:]])


WORLD = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    "nil": None,
    "cons": lambda first, rest: (first, rest),
    "car": lambda pair: pair[0],
    "cdr": lambda pair: pair[1],
    "begin": lambda *values: values[-1],
}
print(evaluate(read(PROGRAM.replace("(", " ( ").replace(")", " ) ").split()), Scope(WORLD)))
