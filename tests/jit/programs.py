"""Writes random programs, and compares what they log in each mode of the compiler.

    krait tests/jit/programs.py FIRST COUNT    compares that many programs, and prints the seeds that differ
    krait tests/jit/programs.py show SEED      prints one
    krait tests/jit/programs.py log SEED       prints what it logs

A program logs results, exceptions with their lines, identities and the order of finalizers, while its hot loops change
classes, globals, code objects and frames. Of every four, one is juggling.py's and one throwing.py's.
"""

import marshal
import random
import re
import signal
import subprocess
import sys
import warnings
import zlib

import juggling
import throwing

MODES = ("off", "eager", "stress")

PRELUDE = """
import array, collections, functools, heapq, math, sys
class Noisy:
    def __init__(self, name): self.name = name
    def __del__(self): log.append(("del", self.name, sys._getframe(1).f_lineno))
    def __repr__(self): return f"Noisy({self.name})"
class Point:
    scale = 2
    def __init__(self, x, y=1): self.x = x; self.y = y
    def norm(self): return self.x * self.scale + self.y
    def move(self, by): self.x += by; return self
    def slow(self, by):
        try: return self.x + by
        finally: vars()
    def deep(self, n): return self.deep(n - 1) + self.deep(n - 2) + sum([self.y for _ in range(n)]) if n > 0 else n
    @property
    def total(self): return self.x + self.y
    def __add__(self, other): return Point(self.x + other.x, self.y) if isinstance(other, Point) else NotImplemented
    def __getitem__(self, index): return (self.x, self.y)[index]
    def __setitem__(self, index, value): self.y = value
    def __repr__(self): return f"{type(self).__name__}({self.x!r}, {self.y!r})"
class Child(Point):
    def norm(self): return super().norm() + 1
class Packed:
    __slots__ = ("x", "y")
    def __init__(self, x, y=0.5): self.x = x; self.y = y
    norm, move, total, scale, __repr__ = Point.norm, Point.move, Point.total, 3, Point.__repr__
def same(value): return value
def pick(a, b=3):
    if a < b: return a
    return b
def styled(a, /, b=2, *, by=3, extra): return a * by + b + extra
def rest(first, *more, last=1): return more[-1] + last if more else first
def twice(point, name, value):
    method = point.slow if name else point.deep
    return [method(value) for _ in range(2)][1] + method(1)
def kept(*items): return items
def pair(a, b): return b, a
def keep(value):
    held = Noisy("local")
    return value
def swap_in(items, value):
    old = items[0]
    items[0] = value
    return old
def set_global(value):
    global G
    old = G
    G = value
    return old
K = ("first", [0.5])
def swap(value):
    global K
    old = K
    K = (Noisy(value), [value])
    return old
def swap_for_part(value, part):
    global K
    old = K
    K = (Noisy(value), [value])
    return old[part]
def peek(name): return repr(sys._getframe(1).f_locals.get(name))
def poke(name, value): sys._getframe(1).f_locals[name] = value
def enclose(value):
    if value == 77777: return lambda: value
    value = value + 1
    return value
def counter():
    count = 1000
    def step(by):
        nonlocal count
        count += by
        return count
    return step
def counting(limit):
    total = 0.5
    for n in range(limit):
        total += n
        yield total
def depth(n, value):
    if n <= 0: return value
    return depth(n - 1, value + 1) + depth(n - 2, 1)
def halve(value, n):
    return halve(value * 0.5, n - 1) if n else value + 0.25
def descend(n, held, value):
    if not n: return 100 // value if value != 3 else len(peek("held"))
    held = Noisy(n) if n == 2 else held
    return descend(n - 1, held, value) + n
def find(items, wanted):
    for index, item in enumerate(items):
        if item >= wanted: return index, item
    return -1, 0.5
def total(items, start):
    best = None
    for item in items:
        for n in range(2):
            start += item * n
        if best is None or item > best: best = item
    return start
def scaled(items, by): return [item * by for item in items]
def evens(limit):
    for n in range(limit):
        held = Noisy(n) if n == 3 else n
        if n % 2 == 0: yield n * 700
def guarded(limit):
    try:
        yield limit
        yield limit + 1
    finally:
        log.append("closed")
def chained(limit):
    yield from evens(limit)
def nested(n):
    yield n
    if n: yield from nested(n - 1)
    if n == 1: log.append(sys._getframe(1).f_lineno)
    if n: yield from nested(0)
async def later(value): return value + 1
async def summed(n, value):
    if n <= 0: return await later(value)
    return await summed(n - 1, value) + await later(100 // (value - 2))
def drive(coroutine):
    try: coroutine.send(None)
    except StopIteration as stop: return stop.value
def adder(by): return lambda value: value + by
def apply(function, value): return function(value)
class Loud:
    def __init__(self, value): self.value = value
    def __hash__(self): log.append(("hash", sys._getframe(1).f_lineno)); return 1
    def __eq__(self, other): log.append(peek("c")); return self.value == other
    def __lt__(self, other): return self.value < other
    def __gt__(self, other): return self.value > other
    def __bool__(self): return bool(self.value)
    def __index__(self): poke("b", 9); return self.value & 1
    def __iter__(self): yield self.value; yield 2
    def __neg__(self): return 4
    def __str__(self): return str(self.value)
    __repr__ = __str__
def rarely_loud(turn, value): return Loud(value) if turn > 20 and turn % 4 == 0 else value
class Shape:
    made = 0
    def __init__(self, size, *, name="shape"): self.size = size; self.name = name
    def area(self): return self.size
    @classmethod
    def of(cls, size): cls.made += 1; return cls(size)
    @staticmethod
    def double(value): return value + value
    @property
    def width(self): return self.size + 1
    @width.setter
    def width(self, value): self.size = value - 1
    def __getattr__(self, name): return len(name)
    def __call__(self, by): return self.size + by
    def __len__(self): return self.size & 3
    def __eq__(self, other): return isinstance(other, Shape) and self.size == other.size
    def __iadd__(self, by): self.size = by; return self
    def __radd__(self, other): return other
    def __iter__(self): return iter((self.size, 2))
    def __enter__(self): return self.size
    def __exit__(self, kind, *rest): log.append(kind); return self.size & 1
    def __repr__(self): return f"Shape({self.size})"
class Square(Shape):
    def __init__(self, size): super().__init__(size, name="square"); self.sides = [Noisy("side")] if size == 3 else ()
    def area(self): return super().area() - 1
class Link:
    def __init__(self, value, next): self.value = value; self.next = next
class Filled(dict):
    def __missing__(self, key): self[key] = key; return key
def linked(count, value):
    head = None
    for n in range(count): head = Link(value if n else Noisy("link"), head)
    while head and head.next: value, head = head.value, head.next
    return value
def checked(value):
    if value & 7 == 5: raise KeyError(value)
    return value
def caught(value):
    try: return checked(value)
    except KeyError as error: return error.args[0] + 1
def cleaned(value):
    held = Noisy("cleaned")
    try: return 100 // value
    finally: held = None
def classify(value):
    match value:
        case 0 | 1: return 1
        case int(n) if n > 9: return n
        case (first, *_): return 2
        case Point(x=x): return x
        case {1: found}: return found
        case _: return -1
def passed_on(function): return lambda *args, **keywords: function(*args, **keywords)
def echo(total):
    while True: total += yield total
def sent(start, value):
    receiver = echo(start)
    next(receiver)
    return receiver.send(value)
def pairs_of(items):
    for index, item in enumerate(items):
        for other in items[:index]: yield item, other
def first_over(items, limit):
    for item in (item for item in items if item > limit): return item
    return 0.5
def unbound(value):
    if value & 3: found = value
    return found
def collatz(n):
    steps = 0
    while n > 1 and steps < 9: n, steps = n // 2 if n % 2 == 0 else 3 * n + 1, steps + 1
    return n
def curry(a):
    def middle(b, c=a): return lambda: a + b + c
    return middle
def noisy_table(count): return {n: Noisy(n) for n in range(count)}
def thinned(table):
    for item in table.items(): table[item[0]] = None
    return len(table)
def swapped(items, i, j): items[i], items[j] = items[j], items[i]; return items[i]
class Money:
    def __init__(self, value, tag=None): self.value = value; self.tag = tag
    def __eq__(self, other):
        if not isinstance(other, Money) or other.value == 3: return NotImplemented
        return self.value == other.value if self.value != 2 else self.value
    def __lt__(self, other): return self.value < other.value if other.value != 1 else NotImplemented
    def __hash__(self): return self.value & 3
    def __neg__(self): return Money(-self.value, self.tag)
    def __add__(self, other): return Money(self.value + other) if other != 2 else NotImplemented
    def __iadd__(self, other):
        if other & 1: return NotImplemented
        self.value += other & 255
        return self
    def __rmul__(self, other): return self.value * other if other != 3 else NotImplemented
    def __bool__(self): return self.value > 2 if self.value != 255 else 1
    def __contains__(self, item): return item == self.value if item != 1 else item
    def __repr__(self): return f"Money({self.value})"
class Sized:
    def __init__(self, size): self.size = size
    def __len__(self): held = Noisy("len") if self.size == 2 else None; return self.size
    def __iter__(self): return Countdown(self.size & 3) if self.size != 1 else self
    def __enter__(self): self.size += 1; return self
    def __exit__(self, kind, error, trace): self.size -= 1
    def __call__(self, value, by=1, *, more=0): return value + by + more + self.size
    def __repr__(self): return f"Sized({self.size})"
class Countdown:
    def __init__(self, left, held=None): self.left = left; self.held = held
    def __iter__(self): return self
    def __next__(self):
        held = Noisy("next") if self.left == 0 and self.held else None
        if self.left <= 0: raise StopIteration
        if self.left == 5: raise StopIteration(self.left)
        self.left -= 1
        return 12 // (self.left - 5)
class Field:
    def __get__(self, instance, owner): return instance.raw + 1 if instance else owner
    def __set__(self, instance, value): instance.raw = value // (value & 7)
class Lazy:
    def __get__(self, instance, owner): return len(owner.__name__)
class Record:
    field, lazy, raw = Field(), Lazy(), 3
    @staticmethod
    def double(value): return value * 2
    @classmethod
    def named(cls, value): return len(cls.__name__) + value
    def __repr__(self): return f"Record({self.raw})"
class Frozen:
    def __init__(self, x, y): object.__setattr__(self, "x", x); super().__setattr__("y", y)
    def __setattr__(self, name, value):
        if name == "x": raise AttributeError(name)
        object.__setattr__(self, name, value)
    def __hash__(self): return hash((self.x, 1))
    def __eq__(self, other): return (self.x, self.y) == (other.x, other.y)
    def __repr__(self): return f"Frozen({self.x})"
class Picky:
    def __new__(cls, value, other=None):
        return value if value & 1 else object.__new__(Eager if value & 2 else cls)
    def __repr__(self): return type(self).__name__
class Eager(Picky):
    def __init__(self, value, other=None): log.append(value)
class Mortal:
    def __del__(self): log.append("mortal")
    def __repr__(self): return "Mortal"
class Vector(collections.namedtuple("Vector", "x y")):
    __slots__ = ()
    def __add__(self, other): return Vector(self.x + other[0], self.y) if other[0] != 1 else NotImplemented
    def __bool__(self): return self.x > 1
class Wide(Point):
    def __init__(self, *values, **options): super().__init__(*values, **options)
class Tall(Point):
    def __init__(self, x, **options): super().__init__(x, **options); self.options = options
def options(a, b=1, **more): return a + b + len(more) + more.get("k", 0)
def forwarded(*args, **keywords): return styled(*args, **keywords)
def prefixed(first, *more): return rest(first, *more)
def around(x, y):
    if x & 1: yield x - 1, y
    held = Noisy("around") if y & 3 == 3 else None
    yield x + 1, y
    if y & 1: yield x, 100 // (y - 1)
def mixed(limit):
    yield 0.5
    for n in range(limit):
        yield n
        if n == 1: yield Noisy("mixed") and 7
    total = limit * 1000
    yield total
    return total
def forever():
    while True: yield from (1, 2000)
class Plain:
    def __init__(self, x): super().__init__(); self.x = x
    def __getattr__(self, name): return same
    def __iter__(self): yield self.x
def delegating(value): yield from Plain(value)
def looped(value):
    def again(): return again
    return value if again() is again else 0
doubles, words = array.array("d", [0.5, 1.5, 2.5]), array.array("i", [1, -2, 3])
arrays = [array.array(code, [1, 200]) for code in "IqlB"]
def rotated(items, value):
    items[0], items[1] = value, items[0]
    return items[1]
def rotated_bytes(value):
    arrays[3][0] = value
    return arrays[3][0] + arrays[0][value & 1]
def two_of(items):
    walk = (item * 2 for item in items)
    return next(walk) + next(walk, 1) + next(walk, 2)
def drained(limit):
    walk, total = mixed(limit), 0
    while (item := next(walk, None)) is not None and item != 1: total += item
    return total
def scored(value):
    held = Noisy("scored") if value == 2 else None
    return 100 // value if value != 3 else len(peek("a"))
def nested_key(value): return max((value, 1), key=scored)
def touched(value):
    global G
    G = G + 1 & 0xffff
    shared.x = value
    return value
shared, cached, partial = Point(1), functools.lru_cache(2)(scored), functools.partial(pick, 2)
Pair = collections.namedtuple("Pair", "x y")
G, H, step = 5000, 0.25, counter()
"""

INTS = [0, 1, 2, 3, -1, -7, 255, 1024, 1025, 70000, 2**30 - 1, 2**30, 2**31, -(2**31), 2**59, 2**62, 2**63 - 1, 2**65]
FLOATS = ["0.0", "-0.0", "0.5", "1.5", "-2.25", "1e10", "1e308", "math.inf", "math.nan"]
UPHEAVALS = [
    "Point.scale = 0.5",
    "Point.norm = lambda self: -1",
    "p.__class__ = Child if type(p) is Point else type(p)",
    "pick.__code__ = (lambda a, b: b).__code__",
    "pick.__defaults__ = (-5,)",
    "styled.__kwdefaults__['by'] = 9",
    "rest.__kwdefaults__ = None",
    "Shape.width = 4",
    "del Square.area",
    "shape.area = lambda: 6",
    "Shape.double = classmethod(lambda cls, value: 1)",
    "sys.settrace(lambda *event: None); sys.settrace(None)",
    "globals()['G'] = 1.5",
    "globals()['len'] = lambda value: 2",
    "globals()['same'] = lambda value: 7",
    "Money.__eq__ = lambda self, other: 1",
    "del Money.__iadd__, Money.__bool__",
    "Sized.__len__ = lambda self: -1",
    "Sized.__call__ = lambda self, *rest, **more: 3",
    "Countdown.__next__.__code__ = (lambda self: iter(()).__next__()).__code__",
    "del Field.__set__",
    "Field.__get__ = lambda *rest: 2",
    "vars(record)['lazy'] = vars(record)['double'] = 5",
    "Record.__init__ = lambda self: log.append('init')",
    "Vector.__init__ = Picky.__init__ = lambda self, *rest: log.append(rest)",
    "Vector.__del__ = lambda self: log.append('vector')",
    "Frozen.y = property(lambda self: 1, lambda self, value: log.append(value))",
    "scored.__code__ = same.__code__",
    "globals()['next'] = lambda *rest: 1",
    "vars(p)",
    "items.clear()",
    "poke('a', 2**64)",
    "poke('x', 3)",
    "log.append(peek('a') + peek('x'))",
    "del p.y",
    "a = None",
    "table.pop(1, 0)",
    "setattr(Point, 'scale', 5)",
    "later.__code__ = same.__code__",
    "globals()['depth'] = pick",
    "sys.setrecursionlimit(len(__import__('traceback').extract_stack()) + 4)",
]


def forms(text):
    """Split at bars. In a form, {i}, {f}, {n} and {c} stand for an int, a float, either, and a condition."""
    return [form.strip() for form in text.split("|")]


INTEGERS = forms("""
    ({i} + {i}) | ({i} - {i}) | ({i} * {i} % 1000003) | ({i} * {i} % 2**80) | ({i} // {i}) | ({i} % {i}) | ({i} & {i})
    | ({i} ^ {i}) | ({i} << ({i} & 7)) | ({i} >> ({i} & 63)) | ({i} // 4) | ({i} % 8) | -{i} | ~{i} | abs({i})
    | len(items) | min({i}, {i}) | max({i}, {i}) | pick({i}) | pick({i}, b={i}) | same({i}) | step({i} & 3)
    | keep({i}) | G | p.x | enclose({i}) | ({i} if {c} else {i}) | (b := {i}) | table.get({i} & 7, {i})
    | ord(text[{i} % 5]) | data[{i} & 3] | p[0] | pair({i}, {i})[0] | int({f} % 99) | set_global({i}) | p.norm()
    | depth({i} & 3, {i}) | descend({i} & 3, held, {i} & 7) | find(items, {n})[0] | divmod({i}, {i})[{i} & 1]
    | drive(summed({i} & 3, {i} & 7)) | apply(adder({i}), {i}) | apply(lambda v: v + turn, {i})
    | sum(n * turn for n in range({i} & 3)) | max(n for n in evens(5)) | len(set(n & {i} for n in (1, 2, 3)))
    | int(str({i} & 4095)) | len(f"{{i}}:{text}") | text.find(chr(97 + {i} % 26)) | Pair({i}, {i}).y | counts[{i} & 3]
    | tally[text[{i} % 5]] | grid.get(({i} & 1, {i} & 1), 4) | ({i} + ({c} is True)) | len(items[{i} & 3:])
    | pow({i}, 2, 99) | (1, 2000)[rarely_loud(turn, {i} & 1)] | -rarely_loud(turn, {i})
    | len(str(rarely_loud(turn, {i}))) | apply(p.move, {i} & 3).y | next(evens(3)) | sum(nested(2))
    | len("".join(str(n) for n in evens({i} & 7))) | sum(n < {i} for n in range(3)) | list({i} for n in range(2))[1]
    | sorted({i} - n for n in range(2))[0] | min({i} for n in range({i} & 3)) | len(tuple(n for n in evens({i} & 7)))
    | styled({i}, extra={i}) | styled({i}, by={i}, extra=1, b={i}) | rest({i}) | rest({i}, {f}, {i}, last={i})
    | len(kept(held, Noisy(5), {n})) | kept({i}, {i})[1] | min({i}, {i}, {i}) | max({i}, {i}, {i})
    | twice(p, 1, {i}) | twice(Point({i}), 0, {i} & 3) | (Point({i}) + Point({i})).x
    | Shape({i}).area() | Square({i} & 3).area() | Square.of({i}).width | shape.double({i}) | shape.absent | shape({i})
    | len(shape) | ({i} + shape) | shape.area() | Shape.made | linked({i} & 3, {i}) | checked({i}) | caught({i})
    | cleaned({i} & 3) | classify(({i}, held, p, table, items)[turn % 5]) | passed_on(pick)({i}, b={i}) | sent({i}, {i})
    | unbound({i}) | collatz({i}) | curry({i})({i})() | Filled()[{i}] | sum(shape) | pick(*pair({i}, {i}))
    | len([x for x in pairs_of(items)]) | queue[0] | max(map(same, (1, {i}))) | min((a, b, {i}), key=lambda v: -v)
    | (-Money({i}, Noisy(8))).value | ({i} * Money({i})) | (money + {i}).value | len(Sized({i} & 3)) | len(sized)
    | sized({i}) | Sized({i})({i}, more={i}) | sized(*pair({i}, {i})) | sum(Countdown({i} & 7)) | record.field
    | record.lazy | record.double({i}) | Record().named({i}) | apply(record.named, {i}) | Frozen({i}, held).x
    | Vector({i}, held).x | (Vector({i}, 1) + ({i}, 2))[0] | Pair(y={i}, x=held).y | Wide({i}, y={i}).y | Tall({i}).x
    | Tall({i}, y={i}).y | options({i}) | options({i}, k={i}, b={i}, j=Noisy(9)) | options(*[{i}], **{"b": {i}})
    | forwarded({i}, extra={i}) | forwarded({i}, {i}, by={i}, extra=1) | prefixed({i}, {i}) | prefixed({i})
    | passed_on(p.move)({i} & 3).y | passed_on(Point)({i}).x | passed_on(depth)({i} & 3, {i}) | rest(*heap, {i})
    | sum(u for u, v in around({i}, {i})) | max(n for n in range({i} & 3) for m in mixed(n)) | len(list(mixed({i} & 3)))
    | next(n for n in range(4) if n > {i} & 3) | next((n + a for n in evens(5) if {c}), {i}) | next(endless)
    | next(chained({i} & 3), {i}) | next(guarded({i})) | max(({i} & 3, 5), key=scored) | nested_key({i} & 3)
    | sorted(({i} & 7, 4), key=nested_key)[0] | cached({i} & 3) | partial({i}) | sum(map(touched, (a, {i}))) + G
    | (shared.x + max(map(touched, ({i},))) + shared.x) | functools.reduce(pick, ({i}, {i}, {i}))
    | wallet.get(Money({i} & 7), 1) | min(Money({i}), Money({i})).value | (({i}) ** 3 % 2**70) | (({i} & 511) ** 7)
    | math.floor({f}) | sum(n for n in range({i} & 7, -3, -2)) | len(range(0, {i}, {i})) | b"bytes"[{i} % 9 - 4]
    | words[{i} % 5 - 2] | len(b"bytes"[{i} & 3:]) | len({n & {i} for n in range(3)}) | Plain({i}).x
    | Plain(1).other({i})
    | sum(delegating({i})) | looped({i}) | (later({i}).close() or 1)
    | thinned(noisy_table({i} & 7)) | ({i} * 0x9E3779B97F4A7C15 + {i} & 2**64 - 1) | ({i} << 40 >> ({i} & 63))
    | ({i} // 10) | ({i} % 7) | hash(({i}, ({i}, 1))) % 1000 | rotated(arrays[1], {i}) | rotated(arrays[{i} & 3], {i})
    | rotated_bytes({i} & 511) | (((a ^ 2**63) * {i}) % (2**61 - 1) if {c} else {i})
    | getattr(p, 'x', {i}) | (lambda k=Noisy(6): {i})() | ({i} and {i}) | ({i} or {i}) | (({i}) ** 2 % 2**70)
""")
REALS = forms("""
    ({f} + {n}) | ({n} - {f}) | ({f} * {f}) | ({n} / {n}) | -{f} | abs({f}) | math.sqrt(abs({f})) | math.sin({f})
    | float({i}) | ({f} % 7) | ({f} ** 2) | min({f}, {f}) | same({f}) | q.y | q.total | items[{i} % 3] | items[-1]
    | abs(complex({f}, {n}) * 2j + {n}) | (same({n} - 1j) ** 2).imag
    | swap_in(items, {f}) | ({f} if {c} else {n}) | (y := {f}) | Packed({f}).norm() | halve({f}, {i} & 3)
    | total(items, {f}) | scaled(items, {f})[0] | sum(item for item in items) | items[::-1][0] | sorted(items)[0]
    | min(item * 2 for item in items) | max(item for item in items if {c}) | sum(item * {f} for item in items)
    | first_over(items, {f}) | swapped(items, {i} & 1, 2) | abs({f}) ** 0.5 | max({f}, {f}, {f}) | linked(3, {f})
    | float({f}) | doubles[{i} % 6 - 3] | items[{i} % 6 - 3]
    | two_of(items) | drained({i} & 3) | sum(mixed({i} & 3)) | max(items, key=lambda v: v * x) | ({f} * Money({i} & 7))
    | sum(u * v for u, v in pairs_of(items)) | Shape.double({f}) | ({f} // 3) | round({f}, 2) | find(items, {n})[1]
""")
STATEMENTS = forms("""
    a = {i} | b = {i} | c = {i} & 0xffffff | a += {i} | c ^= {i} | x = {f} | y = {f} | x += {n} | y = x | b = a
    | a, b = b, {i} | x, y = pair({f}, {f}) | p.x = {i} | p.x += 1 | q.y = {f} | q.y *= 0.5 | q.y = x | p.move({i})
    | p[1] = {i} | items[0] = x | items[{i} % 3] = {f} | items[1] += {f} | items.append({f}); items.pop()
    | table[{i} & 7] = {i} | G = {i} | G += 1 | H = {f} | data[turn & 3] = {i} & 255 | log.append({n})
    | log.append((a, x)) | held = Noisy(turn) | held = None | held = {n} | held = [Noisy(1), (Noisy(2), x)]
    | p = Point({i}) | p = Child(a, b) | p = p + p | q = Packed({i}) | seen.add(({i} & 3, {i} & 3))
    | a = sum([{i} & n for n in range(3)]) | log.append({c}) | text = text[1:] + text[:1] | counts[{i} & 3] += {i}
    | tally[text[turn % 5]] += 1 | grid[{i} & 1, {i} & 1] = {i} | table[1] = table.get(1, 0) + {i}
    | held = ({i}, Noisy(3)) | held = evens(3) | held = guarded({i}); next(held) | held = adder({i}) | held = p.norm
    | held = Point(Noisy(4), {f}); held.x = held.y | held = Point(1); held.y = held; held.y = 0 | del held; held = 1
    | items[:2] = items[1::-1] | items.insert({i} & 1, items.pop()) | word += text[turn % 5]
    | held = word; word += "x" | heapq.heappush(heap, ({i}, {i})); log.append(heapq.heappop(heap))
    | seen.discard(({i} & 3, 1)) | table[rarely_loud(turn, 1)] = {i} | log.append({ {i} & 3: n for n in range(2)})
    | a, (b, y) = {i}, ({i}, {f}) | a, b = Pair({i}, {i}) | log.append([*items, {i}])
    | shape = Square({i} & 3) | shape = Shape.of({i}) | shape.width = {i} | shape += {i} | assert {c}, {i}
    | queue.append({i}); a = queue.popleft() | a, *held = {i}, x, held | a, b = shape | a, b = map(abs, ({i}, {i}))
    | held = curry({i}) | held = pairs_of(items); next(held) | log.append(f"{x:.2f}{a!r}")
    | held = Link(held, None).value | held = p.slow; a = held({i}) | held = kept() | held = kept(held, {f})
    | money += {i} | money = Money({i} & 0xfff, Noisy(10)) | sized = Sized({i} & 7) | record.field = {i}
    | record = Record()
    | held = Frozen({i}, Noisy(11)); held.y = {f} | Frozen(1, 2).x = Noisy(12) | Frozen(Noisy(13), 2).y = Noisy(14)
    | held = Picky({i}) | log.append(Picky({i}, other=Noisy(15))) | held = Mortal() | Mortal()
    | held = Vector(Noisy(16), Noisy(17))
    | a, b = Vector({i}, {i}) | wallet[Money({i} & 7)] = {i} | log.append(Money({i}) != Money({i}))
    | a, b = Countdown({i} & 3)
    | *held, y = items | x, *held, y = x, Noisy(18), {f} | a, *held = (a,) * ({i} & 1)
    | x, y = (item for item in items[:2])
    | held = mixed({i} & 3); next(held); y = next(held) | held = around({i}, {i}); next(held)
    | log.append(Tall({i}).options) | held = swap({n}) | held = swap_for_part({n}, 0) | held = K[{i} & 1]
    | log.append(repr(swap_for_part({n}, 1))) | held, *_ = swap({n}), 1 | log.append(repr(pair(K[0], swap({n})[1])))
    | held = [swap({n})]; held = held[0][0] | held = Link(swap({n}), None); held.next = 1; held = held.value
    | held = K; swap({n}); held = held[0] | held = pick(K, swap({n}))
    | purse.add(Frozen({i} & 3, 1)) | heapq.heappush(coins, Money({i} & 7)); a = heapq.heappop(coins).value
    | words[{i} & 1] = {i} | doubles[{i} % 3] = {n} | items[turn & 1:2] = items[turn & 1:2][::-1]
    | a, b = [a, {i}] if turn & 1 else ({i}, b) | log.append(({c}) == ({c}))
    | held = enumerate(items); log.append(next(held))
""")
PLAIN_CONDITIONS = forms("""
    {i} < {i} | {i} == {i} | {f} <= {f} | {f} != {n} | {n} > {n} | turn % 3 | not turn & 4 | turn > 25 | {i} in table
    | items | x is y | items[0] is x | p.x is a | isinstance(p, Child) | held is None | held | text[turn % 5] == 'l'
    | text[turn % 5] in 'aeiou' | text[turn % 5].isupper() | {i} in (1, 3, 70) | seen
    | any(item > x for item in items) | all(n < {i} for n in evens(5)) | isinstance(held, (Point, tuple))
    | Money({i}) == money | money != Money({i} & 3) | Money({i}) < Money({i}) | money > Money({i}, Noisy(19))
    | money == {i}
    | Money({i}) | not Sized({i} & 3) | Sized({i}) | {i} in money | {i} not in Money({i}) | Vector({i}, 0)
    | Frozen({i} & 3, 1) in purse | Money({i} & 7) in wallet | Money({i}) in coins
    | {i} + 1 in {a, turn} | ({n}, {i}) >= pair({n}, {i}) | (1, ({i}, 2)) != (1, (a, 2)) | ({i} & 1, held) <= (0, 1)
    | ({i} & 1, rarely_loud(turn, {i})) < (1, 3) | (held := ({i}, x)) == (held, x) | complex({i} & 3, 0) in table
    | (({i} ^ 2**63) - 2**63) % 2**64 is turn | {i} * 2**62 < {i} * 2**61
    | shape | shape == Shape({i}) | hasattr(p, 'y') | type(shape) is Square
    | rarely_loud(turn, {i}) | rarely_loud(turn, {i}) < 3 | ({i}, 1) < (turn, 2) | rarely_loud(turn, {i}) in [1, 2]
""")
NESTED_CONDITIONS = forms("""
    ({c} and {c}) | ({c} or {c}) | {i} < {i} <= {i} | ({i}, {i}) in seen
""")
LOOP_HEADS = forms("""
    c in range({i} & 3) | c in range(4, 0, -1) | y in items | c, y in enumerate(items) | y in counting(3)
    | x, c in zip(items, (1, 2000)) | c in evens({i} & 7) | c in guarded(2) | c in chained(3) | c in nested({i} & 3)
    | c in reversed(range(3)) | y in reversed(items) | c, b in grid | (c, a), b in grid.items() | b in grid.values()
    | c in Loud(3) | held in text | c, (x, y) in enumerate(zip(items, items[1:]), 2000)
    | y in (item + 1 for item in items if item > 1) | c in sorted(counts) | held in zip(range(2), text, items)
    | held in noisy_table(4).items() | held in enumerate(noisy_table(3).items())
    | c, held in enumerate(map(Noisy, items))
    | held in zip(map(Noisy, items), noisy_table(2).items()) | c, held in enumerate(zip(map(Noisy, items), text))
    | c in Countdown({i} & 7) | c in Countdown(2, Noisy(20)) | c in Sized({i} & 3) | c in sized
    | a, b in around({i}, {i})
    | y in mixed({i} & 3) | c in map(scored, (1, {i} & 3)) | y in filter(lambda v: v > x, items)
    | c in map(touched, data)
    | c in frozenset((1, 2)) | x, y in pairs_of(items) | b in shape | b in queue | c in data | held in (Noisy(7), a)
""")


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.lines = []

    def fill(self, choices, depth):
        text = self.chance.choice(choices)
        for mark, make in (("{i}", self.integer), ("{f}", self.real), ("{n}", self.number), ("{c}", self.condition)):
            while mark in text:
                text = text.replace(mark, make(depth - 1), 1)
        return text

    def integer(self, depth):
        if depth <= 0 or self.chance.random() < 0.25:
            limit = len(INTS) if self.chance.random() < 0.15 else 10
            return self.chance.choice(["a", "b", "c", "turn", "turn", f"({self.chance.choice(INTS[:limit])})"])
        return self.fill(INTEGERS, depth)

    def real(self, depth):
        if depth <= 0 or self.chance.random() < 0.25:
            limit = len(FLOATS) if self.chance.random() < 0.2 else 5
            return self.chance.choice(["x", "y", "x", "H", f"({self.chance.choice(FLOATS[:limit])})"])
        return self.fill(REALS, depth)

    def number(self, depth):
        return self.chance.choice((self.integer, self.real))(depth)

    def condition(self, depth):
        return self.fill(PLAIN_CONDITIONS + NESTED_CONDITIONS * (depth > 0), depth)

    def simple_statement(self):
        return self.fill(STATEMENTS, self.chance.randrange(1, 4))

    def block(self, indent, depth):
        for _ in range(self.chance.randrange(1, 5)):
            self.statement(indent, depth)

    def statement(self, indent, depth):
        pad, roll = "    " * indent, self.chance.random()
        if depth <= 0 or roll < 0.66:
            self.lines.append(pad + self.simple_statement())
        elif roll < 0.69:
            manager = self.fill(["Shape({i}) as b", "sized", "Sized({i}) as held, sized"], 2)
            self.lines.append(f"{pad}with {manager}:")
            self.block(indent + 1, depth - 1)
        elif roll < 0.72:
            self.lines.append(f"{pad}try:")
            self.block(indent + 1, depth - 1)
            self.lines.append(pad + self.chance.choice(["finally:", "except (KeyError, ArithmeticError):"]))
            self.block(indent + 1, depth - 1)
        elif roll < 0.82:
            self.lines.append(f"{pad}if {self.condition(2)}:")
            self.block(indent + 1, depth - 1)
            if self.chance.random() < 0.5:
                self.lines.append(f"{pad}else:")
                self.block(indent + 1, depth - 1)
        elif roll < 0.92:
            self.lines.append(f"{pad}for {self.fill(LOOP_HEADS, 1)}:")
            self.block(indent + 1, depth - 1)
            if self.chance.random() < 0.3:
                self.lines.append(f"{pad}    if {self.condition(1)}: {self.chance.choice(['break', 'continue'])}")
        else:
            self.lines.append(f"{pad}if turn == {self.chance.randrange(15, 38)}: {self.chance.choice(UPHEAVALS)}")

    def program(self):
        self.lines += [
            "def main():",
            "    global G, H",
            "    a, b, c, x, y, held, text = 1, 2000, 3, 0.5, 2.5, None, 'hello'",
            "    p, q, items, table, seen, data = Point(7), Packed(1.5), [1.0, 2.0, 3.0], {1: 5}, set(), bytearray(4)",
            "    counts, tally = collections.defaultdict(int), collections.Counter()",
            "    grid, heap, word, shape, queue = {(0, 0): 1}, [], '', Shape(2), collections.deque([1, 2])",
            "    money, sized, record, endless = Money(4), Sized(3), Record(), forever()",
            "    wallet, purse, coins = {}, set(), [Money(0), Money(4)]",
            "    for turn in range(40):",
        ]
        for _ in range(self.chance.randrange(1, 4)):
            self.lines.append("        try:")
            self.block(3, 3)
            self.lines += [
                "        except Exception as error:",
                "            log.append((repr(error), error.__traceback__.tb_lineno))",
            ]
        self.lines += [
            "        if type(a) is not int or not -2**70 < a < 2**70: a = 5",
            "        if type(b) is not int or not -2**70 < b < 2**70: b = 6",
            "        if type(c) is int and not -2**70 < c < 2**70: c = 9",
            "        if not -2**70 < G < 2**70: G = 7",
            "        if not -2**70 < p.x < 2**70: p.x = 8",
            "    log.append((a, b, c, x, y, q, items, table, sorted(seen), data, G, H, x is y))",
            "    log.append((counts, tally, grid, word, money, sized, record, wallet, purse, shared))",
        ]
        if self.chance.random() < 0.15:  # the same as a script
            self.lines = [line[4:] for line in self.lines[2:]] + ["def main(): pass"]
        return "\n".join(self.lines)


def program(seed):
    if seed % 4 == 1:
        return throwing.Writer(random.Random(seed)).program()
    return juggling.program(seed) if seed % 4 == 3 else Writer(seed).program()


def run(seed, prelude):
    """Return what the program logs."""
    log = []
    scope = {"log": log}
    exec(prelude, scope)
    try:
        exec(program(seed), scope)  # a few have := where it is not allowed
        scope["main"]()
    except Exception as error:
        log.append(repr(error))
    sys.setrecursionlimit(1000)
    return re.sub("0x[0-9a-f]+", "", repr(log))


def print_digests(first, count):
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda failure: None  # finalizers may meet the recursion limit
    sys.set_int_max_str_digits(0)
    saved = marshal.dumps(compile(PRELUDE, "<prelude>", "exec"))
    for seed in range(first, first + count):
        if seed == first or seed % 2 == 0:  # new code, or code that has met another program's classes and globals
            prelude = marshal.loads(saved)
        signal.setitimer(signal.ITIMER_VIRTUAL, 5)  # which ends the process, so a hang shows as a difference
        print(seed, zlib.crc32(run(seed, prelude).encode()), flush=True)


def differing_seeds(first, count, modes=MODES):
    """Return the seeds whose programs log differently in some mode; after a crash, all that did not finish."""
    outputs = []
    for mode in modes:
        command = [sys.executable, "-X", f"jit={mode}", __file__, "digests", str(first), str(count)]
        lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
        outputs.append(lines + [mode] * (count - len(lines)))
    return [first + index for index, lines in enumerate(zip(*outputs, strict=True)) if len(set(lines)) > 1]


def main(command, *numbers):
    if command == "show":
        print(program(int(numbers[0])))
    elif command == "log":
        print(run(int(numbers[0]), PRELUDE).replace("), (", "),\n("))
    elif command == "digests":
        print_digests(*map(int, numbers))
    else:
        differing = differing_seeds(int(command), int(numbers[0]))
        print(len(differing), "differ:", *differing[:20])
        sys.exit(bool(differing))


if __name__ == "__main__":
    main(*sys.argv[1:])
