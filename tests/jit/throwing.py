"""Writes random programs that raise and catch through several calls, for programs.py."""

PRELUDE = """
class Fault(Exception):
    def __init__(self, message, code): super().__init__(message); self.code = code
class Bare(ValueError): pass
class Doomed(KeyError):
    def __del__(self): log.append(("doomed", self.__traceback__ is None))
def trail(error):
    rows, link = [repr(error)], error and error.__traceback__
    while link:
        frame = link.tb_frame
        rows.append((frame.f_code.co_name, link.tb_lineno, link.tb_lasti, frame.f_lineno, frame.f_back.f_code.co_name))
        rows.append(repr([frame.f_locals.get(name) for name in ("n", "mine", "total")]))
        link = link.tb_next
    return rows + (trail(error.__context__) if error and error.__context__ else [])
def shown(): log.append(trail(sys.exception()))
def counted(limit):
    for n in range(limit):
        try: yield table[n]
        except KeyError: yield -n
saved, table, small = [], {0: 1, 2: 3}, [1, 2]
"""

RAISES = [
    "raise ValueError(n)",
    "raise ValueError(f'bad {n}')",
    "raise KeyError",
    "raise Bare",
    "raise Bare(mine, n)",
    "raise Fault('fault', n)",
    "total += table[n & 3]",
    "total += int('x' * (n & 1) + '1')",
    "total += int(str(n) + '.' * (n & 1))",
    "total += small[n & 3]",
    "total += 12 // (n & 1)",
    "total += next(iter(small[n & 3:]))",
    "assert n & 1, n",
]
RARE_RAISES = [
    "raise Doomed(n)",
    "raise ValueError(Noisy(n))",
    "raise ValueError(n) from None",
    "mine = KeyError(n); raise mine",
    "raise n",
    "mine = ValueError(n, [n]); mine.code = n; total += len(mine.args)",
    "raise ValueError((n, Noisy(n)), 2**63 * n)",
    "total += len((Noisy(n), table[n & 3]))",
    "total += Noisy(n).absent",
]
PLAIN = ["total += n", "total -= 1", "mine = (n, total)", "mine = n * 0.5", "table[5] = total", "total = same(total)"]
RARE = [
    "mine = Noisy(n)",
    "mine = [n]",
    "shown()",
    "log.append(repr(sys.exception()))",
    "total += sum(counted(3))",
    "total += max((1, 2), key=lambda v: sys.exception() is None)",
    "total += depth(2, n)",
]
WITH_ERROR = [
    "total += len(error.args)",
    "total += len(str(error))",
    "mine = error.args[:1]",
    "total += getattr(error, 'code', 0)",
    "total += isinstance(error, KeyError)",
]
RARELY_WITH_ERROR = [
    "saved.append(error)",
    "mine = error",
    "mine = error if n & 4 else None",
    "table[6] = (error,)",
    "log.append(trail(error))",
    "total += error.__traceback__ is None",
    "total += error.__context__ is None",
    "error.with_traceback(None)",
    "raise error",
]
CAUGHT = ["Exception", "Exception", "ValueError", "LookupError", "(ValueError, KeyError)", "Fault", "ArithmeticError"]


class Writer:
    def __init__(self, chance):
        self.chance, self.lines, self.oddness = chance, [], chance.choice([0, 0.05, 0.2])

    def add(self, indent, line):
        self.lines.append("    " * indent + line)

    def pick(self, usual, rare):
        return self.chance.choice(rare if self.chance.random() < self.oddness else usual)

    def condition(self):
        return self.chance.choice(["n & 1", "n % 3", "n % 3 == 1", "n > 30", "n == 37", "n & 2", "total & 1"])

    def block(self, indent, depth, callees, context):
        for _ in range(self.chance.randint(1, 2)):
            self.statement(indent, depth, callees, context)

    def statement(self, indent, depth, callees, context):
        """The context has "loop", "handler" and "error" for what the statement is inside."""
        roll = self.chance.random()
        if depth and roll < 0.4:
            self.attempt(indent, depth - 1, callees, context)
        elif depth and roll < 0.45:
            self.add(indent, self.chance.choice(["for _ in range(2):", "for _ in small:"]))
            self.block(indent + 1, depth - 1, callees, context | {"loop"})
        else:
            simple = [self.pick(PLAIN, RARE)] * 2
            simple += [self.pick(RAISES, RARE_RAISES)] * (1 if "handler" in context else 3)
            simple += [f"total += {callee}(n + {self.chance.randrange(2)})" for callee in callees[:2]]
            simple += [self.pick(WITH_ERROR, RARELY_WITH_ERROR)] * 3 * ("error" in context)
            simple += ["raise"] * ("handler" in context)
            simple += [self.chance.choice(["continue", "break"])] * ("loop" in context)
            simple += ["return total"] * ("handler" in context and "main" not in context)
            line = self.chance.choice(simple)
            is_sure = self.chance.random() < (0.1 if line.startswith(("raise", "break")) else 0.7)
            self.add(indent, line if is_sure else f"if {self.condition()}: {line}")

    def attempt(self, indent, depth, callees, context):
        self.add(indent, "try:")
        self.block(indent + 1, depth, callees, context - {"handler"})
        clauses = self.chance.choice([0, 1, 1, 1, 2])
        for _ in range(clauses):
            named = self.chance.random() < 0.5 and "error" not in context
            self.add(indent, f"except {self.chance.choice(CAUGHT)}{' as error' * named}:")
            self.block(indent + 1, depth // 2, callees, context | {"handler"} | ({"error"} if named else set()))
        if not clauses or self.chance.random() < 0.15:
            self.add(indent, "finally:")
            self.add(indent + 1, self.pick(PLAIN, RARE))

    def program(self):
        callees = []
        for name in ("inner", "middle", "outer")[: self.chance.randint(0, 3)]:
            self.lines += [f"def {name}(n):", "    total = mine = 1"]
            self.block(1, self.chance.randint(0, 2), callees, set())
            self.add(1, "return total")
            callees.insert(0, name)
        self.lines += ["def main():", "    total = mine = 1", "    for n in range(60):", "        try:"]
        self.block(3, 2, callees, {"main"})
        self.lines += ["        except Exception as error:", "            total += 1"]
        self.add(3, self.chance.choice(["pass", "if n > 50: shown()", "if n % 25 == 24: saved.append(error)"]))
        self.lines += ["        total &= 4095", "    log.append((total, sys.exception(), list(map(trail, saved))))"]
        return PRELUDE + "\n".join(self.lines)
