"""Small programs for sweep.py. Each returns the same value on every run, and leaves nothing behind."""

import _lsprof
import ast
import codecs
import collections
import contextvars
import copy
import gc
import importlib
import marshal
import pickle
import sys
import time
import types
import typing
import warnings
import weakref
from pathlib import Path

LANGUAGE = """
"A docstring."
from __future__ import division
import sys as system
type Pair[T, *Ts, **P] = tuple[T, T]
class Base[T: int](dict, metaclass=type):
    count: int = 0
    __slots__ = ("a", "__weakref__")
    def __init_subclass__(cls, **options): cls.options = options
    @property
    def size(self) -> int: return super().__len__() + self.__class__.count
class Child(Base[int], flag=1): pass
def outer(a, /, b=2, *rest, c: "int" = 3, **more):
    def inner():
        nonlocal a
        a += 1
        yield from (a, b, c, *rest)
    first, *others = inner()
    return [first, {n: n * 2.5 for n in others if n in {2, 3}}, {**more}, (lambda: a)()]
class Manager:
    def __enter__(self): return self
    def __exit__(self, *error): return True
    async def __aenter__(self): return 1 << 70
    async def __aexit__(self, *error): pass
async def numbers():
    async with Manager() as n:
        yield n
async def gather(): return [n async for n in numbers()]
def shapes(value):
    match value:
        case [1, *rest] | (2, *rest): return rest
        case {"a": int(n), **rest} if n: return n, rest
        case Base(size=0): return f"{value!r:>{5}} {'\\N{SNOWMAN}'} {1e3=}", t"{value}".strings
result = [outer(1, 2, 4, d=b"x" b"y"), *map(shapes, ([1, 2], {"a": 1, "b": 2}, Child()))]
result += Child.options, Base.__annotations__
try:
    gather().send(None)
except StopIteration as stop:
    result += stop.value
try:
    raise ExceptionGroup("g", [KeyError(1), OSError(2)])
except* KeyError as group:
    result.append(repr(group))
except* OSError:
    pass
finally:
    result.append(str(Pair.__value__))
"""


def compiling():
    tree = ast.parse(LANGUAGE)
    code = marshal.loads(marshal.dumps(compile(tree, "<tree>", "exec")))
    names = {"__name__": "made"}
    exec(code, names)
    return names["result"], compile(LANGUAGE, "<text>", "exec").co_names, len(list(code.co_positions()))


def syntax_errors():
    messages = []
    for source in (
        "x = (1,\n2",
        "f(a for a in b, 1)",
        "def f():\n  nonlocal x",
        "x = '\\N{?}'",
        b"# coding: latin-1\n\xe9 \xe9",
    ):
        try:
            compile(source, "<bad>", "exec")
        except SyntaxError as error:
            messages.append((error.msg, error.lineno))
    return messages


def importing():
    if not Path("package").exists():
        Path("package").mkdir()
        Path("package/__init__.py").write_text("from . import part\nfrom .part import *\n")
        Path("package/part.py").write_text("import _stat, itertools\ndef answer(): return 6 * 7\n")
        importlib.invalidate_caches()
    sys.dont_write_bytecode = False
    for name in ("package", "package.part", "_stat"):
        sys.modules.pop(name, None)
    return importlib.import_module("package").answer()


HOT = """
class Point:
    def __init__(self, x): self.x, self.y = x, x * 0.5
    def __add__(self, other): return Point(self.x + other.x)
def squares(n):
    for i in range(n): yield i * i
def weight(value, *more, **named):
    return len([value * 1.5, more, named])
def outer_key(value):
    return max((value, 7000), key=lambda item: (weight(*[item, 1], unit=2), item * 0.5))
def hot(rounds):
    total, table, items = Point(5000), {}, []
    for i in range(rounds):
        total += Point(i if i % 16 else 1 << 62)
        table[i % 7, "k"] = [i * 1.5, (i + 5000, str(i))]
        items.append(min(map(outer_key, (i, 5000 + i))))
        items.append(sum(squares(3)) + len(table) / 3)
    return total.x, total.y, table, items
"""


def jit():
    """Defines its functions afresh, so that they are observed, compiled and left on every run."""
    names = {}
    exec(HOT, names)
    return names["hot"](40), names["hot"](40)


def numbers():
    big = 7**900
    return (
        divmod(big * big, big - 1),
        pow(3, big, big + 2),
        int(str(big)) ^ -big >> 9,
        big.to_bytes(400),
        hex(big),
        big / 3**1500,
        round(big, -5),
        float.fromhex((0.1).hex()),
        (0.1).as_integer_ratio(),
        f"{1e300:,.2f} {big:_x} {1 + 2j:>20}",
        complex("1+2j") ** 2,
        list(range(big, big + 3))[::-1],
    )


def text():
    words = ("one tw\xf6 thr\u20ace \U0001f600 " * 30).split()
    line = "-".join(words)
    return (
        line.upper().replace("-", "--").partition("T"),
        line.encode("utf-16").decode("utf-16"),
        ascii(line),
        line.title(),
        line.encode("ascii", "xmlcharrefreplace"),
        "%s %5d %r" % (line, 5000, 1.5),
        "{0[1]:^9}{a!r}".format(words, a=line),
        line.translate({111: "oo"}),
        bytearray(line.encode()).center(900).split(b"-"),
        memoryview(line.encode())[::2].tolist(),
    )


def containers():
    items = [(i * 7919 % 101, str(i)) for i in range(100)]
    table, ordered, queue = dict(items), collections.OrderedDict(items), collections.deque(items, 90)
    ordered.move_to_end(items[5][0], last=False)
    queue.rotate(7)
    items[10:20] = items * 2
    del items[::3]
    return (
        sorted(items, key=lambda item: item[1]),
        table | {"a": 1},
        table.keys() & range(50),
        list(ordered),
        queue.copy(),
        set(items) ^ frozenset(table.items()),
        tuple(zip(*items)),
        repr(table),
        list(enumerate(reversed(table), 5000)),
    )


def classes():
    class Base:
        def __del__(self):
            pass

    class Other:
        value = 1

    class Child(Base):
        pass

    child = Child()
    for i in range(40):
        setattr(child, f"a{i}", child)
    reference, names = weakref.ref(child, id), list(vars(child))
    Child.__bases__ = (Base, Other)
    Other.__len__ = lambda self: 3
    child.__class__ = type("Grandchild", (Child,), {})
    size = len(child) + child.value
    del child
    gc.collect(0)
    return names, size, callable(reference)


def reporting():
    profiler = _lsprof.Profiler(int, 1.0)
    _lsprof.Profiler._pystart_callback(profiler, reporting.__code__, 0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        (lambda: warnings.warn("a warning", stacklevel=2))()
    return [str(warning.message) for warning in caught]


def buffers():
    data = bytearray(range(200))
    data[10:20] = b"ab" * 400
    data.extend(range(200))
    del data[::6]
    data.insert(0, 7)
    data *= 2
    view = memoryview(data)
    view[:20:2] = view[1:21:2]
    grid = view[:24].cast("i", (2, 3))
    return (
        (grid.tolist(), grid.shape, grid.tobytes("F"), grid == grid, list(view[:24].cast("d")), view[::3].hex(":")),
        (hash(memoryview(b"abcd")[::2]), pickle.PickleBuffer(data).raw().nbytes, bytes.fromhex(data.hex())),
        (b"-".join([data, view, b"x"]), data.translate(None, b"a"), b"%b %5a" % (data, 1.5), repr(data), data + b"a"),
    )


def encodings():
    line = "a+\\\xe9\u20ac\U0001f600\udc80" * 90
    names = "utf-7", "utf-8", "utf-32-be", "latin-1", "cp1252", "unicode-escape", "raw-unicode-escape"
    return (
        [line.encode(name, "backslashreplace").decode(name) for name in names],
        [(b"a\xff\x81" * 200).decode(name, "backslashreplace") for name in ("ascii", "utf-8", "cp1252", "utf-32")],
        codecs.charmap_encode("ab", "strict", codecs.charmap_build("\0ab")),
        line.expandtabs().rsplit("+", 9) + line.swapcase().splitlines() + [line.zfill(999).strip("0")[::-2]],
        str.maketrans("ab", "\u20acd", "e"),
    )


def collections_of_keys():
    left, right, table = set(range(2000, 2060)), frozenset(range(2030, 2090)), dict.fromkeys(range(2020, 2040), ())
    left &= right | {2001}
    left.symmetric_difference_update(table)
    proxy = types.MappingProxyType(table)
    return (
        (left - right, left.union([1.5], table), left.issubset(iter(right)), repr(right), left.difference(table)),
        (proxy.items() ^ {1: 2}.items(), proxy.keys() - left, repr(proxy), proxy | {"a": 1}, table.popitem()),
        (dict(zip("abcdefgh", range(2000, 2008)), z=1), collections.OrderedDict(table).copy(), {**table, 1.5: 2}),
    )


def iterators():
    big = 1 << 70
    sources = [[2000], (1, 2), "a\u20ac", b"ab", bytearray(2), {1: 2}.items(), {1}, range(9), range(big, big + 2)]
    wrappers = [enumerate("ab", big), zip("ab", "cd", "ef"), map(pow, [9], [9]), filter(None, [0, 1]), iter(int, 0)]
    wrappers += map(reversed, ([1], "ab", range(big, big + 2), {1: 2}, collections.OrderedDict(a=1)))
    span = slice(big, None, -2)
    return (
        [list(copy.copy(each)) for each in [*map(iter, sources), *wrappers]],
        (span.indices(big), hash(span), repr(span), range(big * 2)[span], range(big).index(big - 1), (1,) * 900),
    )


def exceptions():
    errors = [OSError(2, "gone", "a", None, "b"), SyntaxError("bad", ("a/b", 2000, 1, "x")), ImportError("a", name="b")]
    errors += UnicodeDecodeError("ascii", bytearray(2), 0, 1, "why"), AttributeError("a", name="b"), StopIteration(1)
    group = ExceptionGroup("outer", [ExceptionGroup("inner", errors), KeyError("")])
    group.add_note("a note")
    try:
        raise copy.copy(errors[0]) from group
    except OSError as error:
        if error.__traceback__:  # an exception that cannot be given its traceback goes on without
            assert error.__traceback__.tb_lineno and "group" in dict(error.__traceback__.tb_frame.f_locals)
    return [str(copy.copy(error)) for error in errors], repr(group.split(OSError))


def callables():
    def model(a: int, b=2, *, c=3) -> str:
        return a + b + c + len(names)

    names = model.__code__.co_varnames
    code = model.__code__.replace(co_name="other", co_varnames=("x", "y", "z"))
    function = types.FunctionType(code, globals(), None, (5,), (types.CellType("ab"),), {"z": 1})
    method, module = types.MethodType(function, 2000), types.ModuleType("made", "Its docstring.")
    module.value = property(method, doc="text").setter(staticmethod(len))
    return (
        (method(), repr(method), method.__reduce__()[1], model.__annotations__, [].append.__qualname__),
        (code == code.replace(), hash(code), list(code.co_lines()), list(code.co_branches())),
        (dir(module), module.__annotations__, hasattr(module, "missing"), module.value.__doc__),
    )


def records():
    variable, context = contextvars.ContextVar("name", default=1), contextvars.Context()
    token = context.run(variable.set, 2000)
    other = context.copy()
    context.run(variable.reset, token)
    space = types.SimpleNamespace({"a": 1}, b=[2])
    moment = time.struct_time(range(2000, 2009), {"tm_zone": "Z"})
    template = t"a{space.b!r:>{5}}b" + t"c{1}"
    target = collections.deque([1])
    return (
        (list(other.values()), len(context), repr(copy.replace(space, c=3)), repr(copy.replace(moment, tm_year=1))),
        (copy.copy(moment), repr(list(template)), template.values, weakref.proxy(target) * 2),
    )


def annotations():
    T, P, Ts = typing.TypeVar("T", default=int), typing.ParamSpec("P"), typing.TypeVarTuple("Ts")
    alias = dict[T, [list[T], int | list[T] | None]]
    named = typing.TypeAliasType("Named", alias, type_params=(T,))
    return repr((alias[str], named[int], named.evaluate_value(4), P.args, Ts, *tuple[int, str], dir(list[int])))


WORKLOADS = [compiling, syntax_errors, importing, jit, numbers, text, containers, classes, reporting]
WORKLOADS += [buffers, encodings, collections_of_keys, iterators, exceptions, callables, records, annotations]
