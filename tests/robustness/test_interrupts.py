"""Ctrl-C stops every loop in C whose length is not bounded by the memory that its input takes."""

# ruff: noqa: E501 (a line of a table is one family of loops)
import signal
import unittest

import support
from children import failure_of

PRELUDE = """
import array, collections, csv, functools, heapq, io, json, marshal, math, operator, pickle, re, struct, types
import _collections, _functools
from itertools import *
from xml.etree import ElementTree
def shared(make, depth=80):
    "A small structure with 2 ** depth paths through it."
    value = make([1])
    for _ in range(depth):
        value = make([value, value])
    return value
class Endless(io.RawIOBase):
    readable = staticmethod(True.__bool__)
    readinto = staticmethod(len)
class Sequence:
    __getitem__ = staticmethod(abs)
    __len__ = staticmethod((1 << 62).__int__)
discard = types.SimpleNamespace(write=len)
big = range(1 << 62)
"""

LOOPS = """
sum(repeat(1)); sum(repeat(1.5)); sum(repeat(1j)); sum(big); max(repeat(1)); min(count(), key=abs); all(repeat(1))
any(repeat(0)); -1 in count(); 0.5 in big; big.count(0.5); big.index(0.5); -1 in Sequence(); -1 in reversed(Sequence())
set(repeat(1)); frozenset(repeat(1)); dict(repeat((1, 1))); dict.fromkeys(repeat(1)); set().isdisjoint(repeat(1))
{2}.issubset(repeat(1)); {1}.issuperset(repeat(1)); {2}.intersection(repeat(1)); {2}.difference(repeat(1))
{}.keys().isdisjoint(repeat(1)); {}.keys() & repeat(1); {}.items() ^ repeat(1); {*repeat(1)}
collections.deque(repeat(1), 0); collections.deque(repeat(1), 5); collections.deque([], 5).extendleft(repeat(1))
collections.OrderedDict(repeat((1, 1))); collections.OrderedDict.fromkeys(repeat(1)); collections.Counter(repeat(1))
next(filter(None, repeat(0))); next(filterfalse(None, repeat(1))); next(dropwhile(bool, repeat(1)))
next(compress(repeat(1), repeat(0))); next(islice(repeat(1), 1 << 62, None)); next(chain.from_iterable(repeat(())))
list(groupby(repeat(1))); functools.reduce(max, repeat(1)); operator.countOf(repeat(1), 1); operator.indexOf(count(), -1)
math.fsum(repeat(1.0)); math.prod(repeat(1)); math.sumprod(repeat(1), repeat(1)); math.sumprod(repeat(1.0), repeat(1.0))
io.StringIO().writelines(repeat("")); io.BytesIO().writelines(repeat(b"")); csv.writer(discard).writerows(repeat([]))
next(csv.reader(chain('"', repeat("")))); re.match("(a*)*b", "a" * 100); re.search("(a|aa)+$", "a" * 200 + "b")
shared(tuple) == shared(tuple); shared(list) < shared(list); isinstance(1, shared(lambda x: tuple(x) if x != [1] else str))
issubclass(int, shared(lambda x: tuple(x) if x != [1] else str)); list[shared(list)].__parameters__
shared(lambda x: dict(enumerate(x))) == shared(lambda x: dict(enumerate(x))); hash(shared(lambda x: slice(*x)))
shared(collections.deque) == shared(collections.deque); sorted([shared(tuple), shared(tuple)])
shared(lambda x: ExceptionGroup("", x) if x != [1] else KeyError()).subgroup(OSError)
pow(3, 1 << 2_000_000, (1 << 50_000) + 1)
"""
# These would fill the memory in the end.
GROWING = """
list(repeat(1)); tuple(repeat(1)); [*repeat(1)]; sorted(repeat(1)); bytes(repeat(1)); bytearray(repeat(1))
"".join(repeat("")); array.array("b", repeat(1)); repr(shared(list)); json.dumps(shared(list)); marshal.dumps(shared(list), 2)
"""


def interrupt(source):
    names = {}
    exec(PRELUDE, names)
    code = compile(source, "", "eval")
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
    try:
        eval(code, names)
    except KeyboardInterrupt as error:
        assert error.__context__ is None
    else:
        raise AssertionError("it ended by itself")


@support.krait_only
class Interrupts(unittest.TestCase):
    def test_long_loops(self):
        exec(PRELUDE, {})
        for source in (LOOPS + GROWING).replace("; ", "\n").splitlines():
            if source:
                with self.subTest(source):
                    self.assertEqual(failure_of(lambda: interrupt(source), seconds=1), "")
