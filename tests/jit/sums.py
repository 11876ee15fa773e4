"""Runs random arithmetic on long ints and complex numbers in hot loops, and prints what differs from `operator`.

krait -X jit=eager tests/jit/sums.py FIRST COUNT
"""

import math
import operator
import random
import sys

EDGES = [2**bits + step for bits in (0, 10, 30, 32, 59, 60, 62, 63, 64) for step in (-1, 0, 1)]
WORDS = [edge for edge in EDGES if edge < 2**64] + [0x9E3779B97F4A7C15, 6364136223846793005, 10**18 + 9, 7, 10]
FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, 1e308, -1e-308]
# What an operand is drawn from, since compiled code differs by what it has met.
INTS = [
    WORDS,
    [word for word in WORDS if word < 2**60],
    [sign * word for word in WORDS if word < 2**60 for sign in (1, -1)],
    [sign * edge for edge in [*EDGES, 2**127, 2**190] for sign in (1, -1)],
    [2**64],
]
COMPLEX = [
    [complex(x, y) for x in FLOATS[:5] for y in FLOATS[:5]],
    [complex(x, y) for x in [*FLOATS, math.inf, math.nan] for y in [*FLOATS, -math.inf]],
    FLOATS,
    [0, 1, -3, 2**59 + 1, 0.5],
]
NAMES = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor", "%": "mod", "//": "floordiv"}
NAMES |= {"<<": "lshift", ">>": "rshift", "/": "truediv", "**": "pow", "<": "lt", "<=": "le", "==": "eq", ">": "gt"}


def joined(symbol, left, right):
    """An expression is a pair: as an operator, and as a call that compiled code knows nothing about."""
    return f"({left[0]} {symbol} {right[0]})", f"operator.{NAMES[symbol]}({left[1]}, {right[1]})"


def leaf(text):
    return f"({text})", f"({text})"


def int_expression(rng, depth):
    if not depth:
        return leaf(rng.choice(["a", "b", "x", "x", rng.choice(EDGES + WORDS), -rng.choice(WORDS)]))
    left, symbol = int_expression(rng, depth - 1), rng.choice("+ - * * & & | ^ % // << >> ~ <".split())
    if symbol == "~":
        sign, name = rng.choice([("~", "invert"), ("-", "neg"), ("not ", "not_")])
        return f"({sign}{left[0]})", f"operator.{name}({left[1]})"
    if symbol in ("<<", ">>"):
        return joined(symbol, left, leaf(rng.choice(["n", 0, 1, 13, 33, 63, 64, 65, 128, 191, 192])))
    symbol = rng.choice(["<", "<=", "==", ">"]) if symbol == "<" else symbol
    return joined(symbol, left, int_expression(rng, rng.randrange(depth)))


def complex_expression(rng, depth):
    if not depth:
        return leaf(rng.choice(["a", "b", "x", "x", "2j", "-0.0", "3"]))
    left, symbol = complex_expression(rng, depth - 1), rng.choice("+ - * * / ** abs real imag complex".split())
    if symbol in ("real", "imag"):
        return f"{left[0]}.{symbol}", f"getattr({left[1]}, '{symbol}')"
    if symbol == "abs":
        return f"abs({left[0]})", f"operator.abs({left[1]})"
    if symbol == "complex":
        return f"complex({left[0]}.real, n)", f"operator.call(complex, {left[1]}.real, n)"
    return joined(symbol, left, leaf(rng.randrange(2, 6)) if symbol == "**" else complex_expression(rng, depth - 1))


def outcome(expression, step, start, rows):
    """The values are kept only now and then, so that most are never made."""
    names = {"operator": operator}
    exec(
        f"""def run(x, rows):
            kept = []
            for a, b, n in rows:
                try:
                    value = {expression}
                    x = {step}
                except ArithmeticError as error:
                    kept.append(error)
                    continue
                if n % 4 == 0:
                    kept.append((value, x))
            return kept""",
        names,
    )
    return repr(names["run"](start, rows))


def compare(seed):
    rng = random.Random(seed)
    pools, write = (INTS, int_expression) if seed % 4 else (COMPLEX, complex_expression)
    expression = write(rng, rng.randint(1, 4))
    step = write(rng, rng.randint(1, 3))
    if pools is INTS:
        symbol, bound = rng.choice([("&", 2**64 - 1), ("%", 2**64), ("%", 2**61 - 1), ("&", 2**32 - 1), ("%", 2**127)])
        step = joined(symbol, step, leaf(bound))
    rows = []
    for _ in range(3):
        first, second, counts = rng.choice(pools), rng.choice(pools), rng.choice([64, 64, 70])
        rows += [(rng.choice(first), rng.choice(second), rng.randrange(counts)) for _ in range(60)]
    start = rng.choice(pools[0])
    if outcome(expression[0], step[0], start, rows) != outcome(expression[1], step[1], start, rows):
        print(seed, expression[0], step[0])


if __name__ == "__main__":
    for each in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        compare(each)
