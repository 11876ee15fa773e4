"""Writes programs that pass short-lived objects among every kind of holder, to try the counting of references.

An object that is freed too soon shows as another's name in the log, and one that is never freed in the final count.
"""

import random
import re

HEADER = """
import itertools, types
names = itertools.count(5000)
class Thing:
    def __init__(self): self.name = next(names)
    def me(self): return self
    def instead(self, other): return other
class Mortal(Thing):
    def __del__(self): log.append(-self.name)
class Holder:
    def __init__(self, item, both=None): self.item = item; self.both = both
    def __getitem__(self, index): return self.item
    def __setitem__(self, index, item): self.item = item
    def get(self): return self.item
    @property
    def shown(self): return self.item
class Slotted:
    __slots__ = ("item",)
def name_of(thing): return thing.name
def left(first, second=None): return first
def spread(*things, **named): return things[-1]
def both_mortal(turn, function):
    return function(turn, Thing()) if turn % 9 < 7 else function(turn, aliased((Mortal(), Thing()), Mortal(), Mortal()))
def aliased(both, second, third):
    whole, other, last = both, second, third
    both, second, third = whole[0], (other,), whole[1]
    return third
def each(*things):
    for thing in things: yield thing
def dig(depth, thing, other): return dig(depth - 1, other, thing) if depth else thing
def closure(kept):
    def exchange(new):
        nonlocal kept
        old = kept; kept = new
        return old
    return exchange
A = B = T = holder = slotted = module = exchange = row = rows = table = None
def main():  # runs once every global exists, since code that has seen one added is compiled more warily
    global A, B, T, holder, slotted, module, exchange, row, rows, table
    A, B, T = Thing(), Thing(), (Thing(), Thing())
    holder, slotted, module = Holder(Thing(), (Thing(), Thing())), Slotted(), types.ModuleType("module")
    slotted.item, module.item, exchange = Thing(), Thing(), closure(Thing())
    row, rows, table = [Thing(), Thing()], [(Thing(), Thing())], {"key": Thing(), 0: Thing(), 1: Thing()}
    juggle()
    log.append(sys.getrefcount(Thing))
"""

# In a form, {o} is a thing and {t} a pair of them; {O} and {T} are places that hold those; {f} is an earlier function.
FORMS = {
    "O": """u | v | u | v | A | A | B | holder.item | slotted.item | module.item | row[0] | row[turn & 1] | table["key"]
        | table[turn & 1] | holder[0]""",
    "T": "s | s | T | T | holder.both | rows[0]",
    "o": """Thing() | Thing() | Thing() | {t}[0] | {t}[1] | {t}[turn & 1] | {f}(turn, {o}) | {f}(turn, {o})
        | left({o}, {o})
        | left({o}, {f}(turn, {o})) | [{o}][0] | Holder({o}).item | Holder({o}).shown | Holder({o}).get() | holder.get()
        | (lambda kept={o}: kept)() | {o}.me() | {o}.instead({o}) | ({o} if turn & 2 else {o}) | next(iter({t}))
        | next(each({o}, {o})) | {0: {o}}[0] | max({t}, key=name_of) | table.get("key") | exchange({o}) | spread(*{t})
        | spread({o}, other={o}) | dig(turn & 3, {o}, {o}) | closure({o})({o}) | ({o} or {o}) | left(*{t})
        | [thing for thing in {t}][1] | (Mortal() if turn % 9 == 8 else {o}) | both_mortal(turn, {f})
        | (v := {o}) | left({o}.me, {o})()""",
    "t": """({o}, {o}) | (Thing(), Thing()) | (Thing(), Thing()) | left({t}, {o}) | {t}[::-1] | tuple(each({o}, {o}))
        | ({t}, {t})[turn & 1] | next(zip({t}, {t})) | ({t} if turn & 1 else {t}) | (s := {t})""",
    "s": """{O} = {o} | {O} = {o} | {O} = Thing() | {T} = {t} | {T} = {t} | {O}, {O} = {t} | {O}, *rest = {t}
        | {O} = {O} = {o} | log.append({o}.name) | log.append({o}.name) | log.append({o} is {o}) | {o}
        | s = T; T = {t} | u = A; A = {o} | u = s[0]; s = {t} | row.append({o}); u = row.pop(0)
        | u = table.pop("key"); table["key"] = Thing() | for u in {t}: {O} = {o} | for v in each({o}, {o}): {T} = {t}
        | for index, u in enumerate(row): {O} = {o} | if turn & 1: {O} = {o} | if turn % 3: {T} = {t}
        | for index, v in table.items(): {O} = {o} | del u; u = Thing() | {O} = {f}(turn, {o})
        | log.append({f}(turn, {o}).name) | s = T; T = Thing(), Thing() | v = A; A = Thing()""",
}
FORMS = {kind: [form.strip() for form in text.split("|")] for kind, text in FORMS.items()}


def program(seed):
    chance, functions = random.Random(seed), ["(lambda turn, thing: thing)"]

    def make(kind, depth):
        if kind == "f":
            return chance.choice(functions)
        if kind in "ot" and (depth <= 0 or chance.random() < 0.4):
            kind = kind.upper()
        return re.sub(r"\{(\w)\}", lambda mark: make(mark[1], depth - 1), chance.choice(FORMS[kind]))

    def block(indent, most):
        return [" " * indent + make("s", chance.randrange(2, 4)) for _ in range(chance.randrange(1, most))]

    lines = [HEADER]
    for name in "first", "second", "third":
        lines += [f"def {name}(turn, u):", "    global A, B, T", "    v, s = A, T", *block(4, 4)]
        lines.append("    return " + chance.choice(["u", "v", "s[0]", make("o", 1)]))
        functions.append(name)
    lines += ["def juggle():", "    global A, B, T", "    u, v, s = Thing(), Thing(), (Thing(), Thing())"]
    lines += ["    for turn in range(40):", *block(8, 7), "        log.append((u.name, v.name, s[0].name))"]
    return "\n".join(lines)
