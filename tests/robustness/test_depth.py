"""However deeply a program nests things, each operation gives an answer or an exception, and never overruns the stack."""

# ruff: noqa: E501, F401 (the tables are source text, which uses the imports)
import ast
import collections
import contextvars
import copy
import csv
import functools
import gc
import io
import itertools
import json
import marshal
import operator
import pickle
import re
import sys
import threading
import types
import typing
import unittest
import weakref
from xml.etree import ElementTree

import support
from children import SANITIZED, failure_of

# A small stack shows with a modest depth what the usual 8 MB would show with a million.
STACK = (2048 if SANITIZED else 256) << 10
DEPTH = STACK // (48 if SANITIZED else 12)


def identity(value, *rest):
    return value


def with_attribute(holder, name, value):
    setattr(holder, name, value)
    return holder


def delegate(inner):
    yield from inner


async def wait_for(inner):
    await inner


def element_around(inner):
    outer = ElementTree.Element("a")
    outer.append(inner)
    return outer


class Plain:
    pass


class Proxied(list):
    pass


kept = []


def proxy_in_list(inner):
    kept.append(Proxied([inner]))
    return weakref.proxy(kept[-1])


class Reference(weakref.ref):
    pass


def reference_to(inner):
    kept.append(inner)
    return Reference(inner)


def hashed_by_id(base):
    return type("Key", (base,), {"__hash__": object.__hash__})


Key = hashed_by_id(tuple)
Point = collections.namedtuple("Point", "x")
CODE = identity.__code__

# The innermost value, and how to put one more level round it.
VALUES = {
    "tuple": ("()", "(x,)"),
    "named tuple": ("()", "Point(x)"),
    "list": ("[]", "[x]"),
    "dict": ("{}", "{1: x}"),
    "dict key": ("()", "Key([{x: 1}])"),
    "dict view": ("{}", "{1: x}.items()"),
    "frozenset": ("()", "frozenset([x])"),
    "slice": ("1", "slice(x)"),
    "deque": ("1", "collections.deque([x])"),
    "OrderedDict": ("1", "collections.OrderedDict(a=x)"),
    "defaultdict": ("list", "functools.partial(collections.defaultdict(x).__getitem__, 1)"),
    "mappingproxy": ("{1: 2}", "types.MappingProxyType(x)"),
    "namespace": ("1", "types.SimpleNamespace(a=x)"),
    "instance": ("1", "with_attribute(Plain(), 'a', x)"),
    "cell": ("1", "types.CellType(x)"),
    "weak proxy": ("1", "proxy_in_list(x)"),
    "weak reference": ("identity", "reference_to(x)"),
    "exception": ("1", "ValueError(x)"),
    "KeyError": ("1", "KeyError(x)"),
    "OSError": ("1", "OSError(1, x)"),
    "SyntaxError": ("1", "SyntaxError(x)"),
    "cause": ("ValueError()", "with_attribute(ValueError(), '__cause__', x)"),
    "group": ("ValueError()", "ExceptionGroup('', [x])"),
    "traceback": ("None", "types.TracebackType(x, sys._getframe(), 0, 1)"),
    "method": ("identity", "types.MethodType(x, 1)"),
    "method of": ("1", "types.MethodType(identity, x)"),
    "method-wrapper": ("identity", "x.__call__"),
    "bound builtin": ("identity", "x.__reduce_ex__"),
    "staticmethod": ("identity", "staticmethod(x)"),
    "classmethod": ("identity", "classmethod(x)"),
    "property": ("identity", "property(x)"),
    "partial": ("identity", "functools.partial(operator.call, x)"),
    "lru_cache": ("identity", "functools._lru_cache_wrapper(x, 1, False, tuple)"),
    "cmp_to_key": ("1", "functools.cmp_to_key(operator.lt)(x)"),
    "itemgetter": ("1", "operator.itemgetter(x)"),
    "methodcaller": ("1", "operator.methodcaller('a', x)"),
    "generic alias": ("typing.TypeVar('T')", "list[x]"),
    "alias origin": ("list", "types.GenericAlias(x, int)"),
    "alias list": ("typing.TypeVar('T')", "[x] if isinstance(x, list) else [[x]]"),
    "type alias": ("int", "typing.TypeAliasType('A', x)"),
    "ParamSpec": ("int", "typing.ParamSpecArgs(x)"),
    "interpolation": ("1", "t'{x}'"),
    "context variable": ("1", "contextvars.ContextVar('v', default=x)"),
    "code": ("CODE", "CODE.replace(co_consts=(x,))"),
    "memoryview": ("b'a'", "memoryview(pickle.PickleBuffer(x))"),
    "syntax tree": ("ast.Constant(1)", "ast.UnaryOp(ast.USub(), x)"),
    "element": ("ElementTree.Element('a')", "element_around(x)"),
    "repeat": ("1", "itertools.repeat(x, 2)"),
    "reader": ("io.BytesIO(b'a')", "io.BufferedReader(x, 8)"),
    "newline decoder": ("None", "io.IncrementalNewlineDecoder(x, True)"),
    "generator": ("iter('ab')", "delegate(x)"),
    "generator expression": ("iter('ab')", "(i for i in x)"),
    "coroutine": ("wait_for(None)", "wait_for(x)"),
    "callable iterator": ("iter('ab')", "iter(x.__next__, 1)"),
    **{
        wrap: ("iter('ab')", wrap)
        for wrap in [
            "map(identity, x)",
            "map(next, [x])",
            "filter(None, x)",
            "zip(x)",
            "enumerate(x)",
            "csv.reader(x)",
            "itertools.chain(x)",
            "itertools.chain.from_iterable(x)",
            "itertools.accumulate(x)",
            "itertools.batched(x, 1)",
            "itertools.compress(x, 'ab')",
            "itertools.compress('ab', x)",
            "itertools.cycle(x)",
            "itertools.dropwhile(bool, x)",
            "itertools.takewhile(bool, x)",
            "itertools.filterfalse(None, x)",
            "itertools.groupby(x)",
            "itertools.islice(x, 5)",
            "itertools.pairwise(x)",
            "itertools.starmap(identity, x)",
            "itertools.tee(map(identity, x))[0]",
            "itertools.zip_longest(x)",
        ]
    },
}

OPERATIONS = """
    hash(x); repr(x); str(x); format(x); x == y; x < y; len(x); bool(x); x[1]; 1 in x; x | y; x(1); x(); dir(x)
    next(x); list(x); reversed(x); x.missing; x.__doc__; x.__name__; x.__isabstractmethod__; x.__parameters__
    x.__get__(1); x[int]; list[x].__parameters__; list[x, typing.TypeVar('U')][int, int]; int | x
    x.get(1); x.keys(); x.copy(); x.send(None); x.throw(ValueError); x.read(); x.closed; x.name; x.tell(); x.close()
    x.decode(''); x.getstate(); x.split(KeyError); x.subgroup(ValueError); list(x.iter()); list(x.itertext())
    x.__deepcopy__({}); bytes(x); isinstance(1, x); issubclass(int, x); ''.startswith(x); '%s' % (x,)
    copy.copy(x); pickle.dumps(x); marshal.dumps(x); json.dumps(x); compile(ast.Expression(x), '', 'eval')
    hash(CODE.replace(co_consts=(x,))); CODE.replace(co_consts=(x,)) == CODE.replace(co_consts=(y,))
    sorted([x, y]); gc.collect()
"""
OPERATIONS = [compile(text.strip(), text, "eval") for text in re.split(r"[;\n]", OPERATIONS.strip())]


def nest(seed, wrap, depth):
    value, wrap = eval(seed), eval(f"lambda x: {wrap}")
    try:
        for _ in range(depth):
            value = wrap(value)
    except RecursionError:
        pass
    return value


def on_small_stack(function):
    threading.stack_size(STACK)
    finished = []
    thread = threading.Thread(target=lambda: finished.append(function()))
    thread.start()
    thread.join()
    assert finished


def try_everything(seed, wrap):
    sys.unraisablehook = identity
    # Closing streams that are nested deeper than the stack is slow, and too slow on the sanitizer's larger stack.
    depth = DEPTH if "Buffered" not in wrap else 500 if SANITIZED else DEPTH // 10
    names = {"x": nest(seed, wrap, depth), "y": nest(seed, wrap, depth)}
    for operation in OPERATIONS:
        print(operation.co_filename, end=";", file=sys.stderr, flush=True)
        try:
            eval(operation, globals(), names)
        except SystemError:
            raise
        except Exception:
            pass


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return type(error)


@support.krait_only
class Depth(unittest.TestCase):
    def check(self, function, **caps):
        failure = failure_of(function, **caps)
        self.assertFalse(failure, failure[:20] + " ... " + failure[-300:])

    def test_every_operation_on_every_nest(self):
        for name, (seed, wrap) in VALUES.items():
            with self.subTest(name):
                self.check(lambda: on_small_stack(lambda: try_everything(seed, wrap)), seconds=10)

    def test_a_million_levels(self):
        def run():
            self.assertRaises(RecursionError, hash, nest("()", "(x,)", 10**6))
            self.assertRaises(RecursionError, next, nest("iter('a')", "map(identity, x)", 10**6))
            self.assertRaises(RecursionError, next, nest("iter('a')", "itertools.chain(x)", 10**6))

        self.check(run)

    def test_cycles_through_native_calls(self):
        """With the recursion limit out of the way, only the check of the C stack ends these."""
        uses = {
            "call": "x()", "getattr": "x.a", "getattribute": "x.a", "getitem": "x[0]", "len": "len(x)", "add": "x + 1",
            "iter": "iter(x)", "next": "next(x)", "hash": "hash(x)", "repr": "repr(x)", "eq": "x == 1", "bool": "not x",
            "index": "[][x]", "buffer": "bytes(x)", "init": "type(x)()", "new": "type(x)()", "setattr": "setattr(x, 'a', 1)",
            "contains": "1 in x", "format": "format(x)", "reduce_ex": "pickle.dumps(x)", "float": "float(x)",
        }  # fmt: skip

        def run(name, use):
            sys.setrecursionlimit(10**9)
            x = type("Loop", (), {})()
            names = globals() | {"x": x}
            again = functools.partial(
                max, map(eval, itertools.repeat(compile(use, "", "eval")), itertools.repeat(names))
            )
            setattr(type(x), f"__{name}__", staticmethod(lambda *arguments: again()))
            self.assertRaises(RecursionError, eval, use, names)
            setattr(type(x), f"__{name}__", x)
            type(x).__call__ = x
            self.assertRaises(RecursionError, eval, use, names)

        for name, use in uses.items():
            with self.subTest(name):
                self.check(lambda: on_small_stack(lambda: run(name, use)), seconds=10)

    def test_deep_data(self):
        n = 200_000
        cases = [
            (json.loads, "[" * n, RecursionError),
            (json.loads, '{"a":' * n, RecursionError),
            (marshal.loads, b"[\1\0\0\0" * n, ValueError),
            (marshal.loads, b")\1" * n, ValueError),
            (re.compile, "(" * n + ")" * n, RecursionError),
            (lambda data: len(pickle.loads(data)), b")" + b"\x85" * n + b".", 1),
            (lambda text: ElementTree.fromstring(text).tag, "<a>" * n + "</a>" * n, "a"),
            (lambda text: re.match("(?:(a)|b)*c", text).end(), "ab" * n + "c", 2 * n + 1),
            (lambda text: text.format(1), "{0:" * n + "}" * n, ValueError),
        ]
        for function, data, expected in cases:
            with self.subTest(data[:10]):
                self.check(lambda: self.assertEqual(outcome(function, data), expected), seconds=10, megabytes=300)

    def test_deep_source(self):
        """Each shape is compiled or refused, within caps that a quadratic cost would break."""
        n = 30_000
        shapes = [
            "(" * n, "[" * n + "]" * n, "-" * n + "x", "not " * n + "x", "x" + ".a" * n, "x" + "()" * n, "x" + "[0]" * n,
            "x" + "+x" * n, "1" + "+1" * n, "x" + "**x" * n, "x" + " or x" * n, "x" + "<x" * n, "lambda:" * n + "x",
            "x if x else " * n + "x", "x=" * n + "x", "x;" * n, "'a' " * n, "f'{x}' " * n, "f'{" * n, "await " * n + "x",
            "[x " + "for x in x " * n + "]", "[x for x in x " + "if x " * n + "]", "with " + "x," * n + "x: pass",
            "@x\n" * n + "def f(): pass", "import " + "a." * n + "a", "try: pass\n" + "except x: pass\n" * n,
            "try: pass\n" + "except* x: pass\n" * n, "match x:\n" + " case 1: pass\n" * n, "del " + "x," * n,
            "match x:\n case " + "1|" * n + "1: pass", "match x:\n case " + "a." * n + "a: pass", "x: " + "x|" * n + "x",
            "".join(" " * i + "if x:\n" for i in range(1000)), "def f():\n" + " if x: return\n" * n, "x" + " x" * n,
            "def f(" + "".join(f"a{i}," for i in range(n)) + "): pass", "f(" + "".join(f"a{i}=1," for i in range(n)) + ")",
            "(" * 150 + "x y" + ")" * 150, "f(" * 150 + "x y", "[" * 150 + "x" + "]" * 150 + " += 1", "{1:" * 150 + "x y",
            "def f():\n" + "".join(" " * i + "try: pass\n" + " " * i + "finally:\n" for i in range(1, 11)) + " " * 11 + "x",
        ]  # fmt: skip

        def run(source):
            for flags in (0, ast.PyCF_ONLY_AST):
                result = outcome(compile, source, "", "exec", flags)
                if isinstance(result, type):
                    self.assertIn(result, (SyntaxError, IndentationError, RecursionError, MemoryError))
                elif not flags:
                    self.assertIsNot(outcome(exec, result, {}), SystemError)

        for source in shapes:
            with self.subTest(source[:30]):
                self.check(lambda: run(source), seconds=5, megabytes=300)

    def test_ten_thousand_branches(self):
        source = "def f(x):\n if x == 0: return 0\n" + "".join(
            f" elif x == {i}: return {-i}\n" for i in range(1, 10_001)
        )
        names = {}
        exec(source, names)
        self.assertEqual([names["f"](x) for x in (0, 1, 10_000, 10_001)], [0, -1, -10_000, None])
