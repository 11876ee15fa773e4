"""Times what applications are made of: calls of every form, attributes, classes, exceptions and library helpers.

Usage: idioms.py [--against OTHER_PYTHON] [WORD...]
Prints nanoseconds per statement for the cases that contain every WORD, or the speed-up over the other interpreter.
"""

from timing import time_calls

SETUP = r"""
import abc, collections, contextlib, copy, dataclasses, enum, functools, logging, os, pathlib, re, sys, types
import weakref
from collections.abc import Iterable, Mapping
def plain(a, b=1, c=2): return a
def keyed(a, *, key=None, reverse=False): return a
def spread(*args, **kwargs): return args
def forward(*args, **kwargs): return plain(*args, **kwargs)
def prefixed(first, *args): return plain(first, *args)
def annotated(a):
    def inner(b: int = 1) -> int: return a
    return inner
def fail(error): raise error
def caught(function, argument):
    try: function(argument)
    except Exception: pass
class Meta(type): pass
class Node(metaclass=Meta):
    limit = 3
    def __init__(self, left=None, right=None, **options): self.left, self.right = left, right
    def visit(self, depth=0, *, trim=False): return self
    @property
    def size(self): return 1
    @classmethod
    def make(cls): return cls
    @functools.cached_property
    def label(self): return "node"
class Leaf(Node):
    def __init__(self): super().__init__(None, right=None)
    def visit(self, *args, **kwargs): return super().visit(*args, **kwargs)
    @property
    def size(self): return super().size
    @classmethod
    def make(cls): return super().make()
class Proxy:
    def __getattr__(self, name): return name
    def __call__(self, a): return a
    def __enter__(self): return self
    def __exit__(self, *error): pass
    def __len__(self): return 1
    def __contains__(self, a): return True
    def __eq__(self, other): return True
    def __hash__(self): return 1
class Guarded:
    def __setattr__(self, name, value): object.__setattr__(self, name, value)
class Field:
    def __get__(self, instance, owner): return 1
    def __set__(self, instance, value): pass
class Model:
    field = Field()
class Bare: pass
class Fresh:
    def __new__(cls, a): return super().__new__(cls)
class Markup(str):
    def __new__(cls, text): return super().__new__(cls, text)
class Table(dict):
    def __init__(self): super().__init__()
class Failure(Exception):
    def __init__(self, text): super().__init__(text); self.text = text
class Shape(abc.ABC): pass
class Square(Shape): pass
class Colour(enum.Enum): RED = 1; BLUE = 2
@dataclasses.dataclass
class Point: x: int; y: int; label: str = ""
@dataclasses.dataclass(frozen=True)
class Key: x: int; y: int
Pair = collections.namedtuple("Pair", "x y")
@contextlib.contextmanager
def scope(): yield
cached, partial = functools.lru_cache(plain), functools.partial(plain, 1, c=3)
node, leaf, proxy, guarded, model, square, point = Node(), Leaf(), Proxy(), Guarded(), Model(), Square(), Point(1, 2)
nodes = [type(f"Node{i}", (Node,), {})() for i in range(40)]
opened, key, pair = Node(), Key(1, 2), Pair(1, 2); vars(opened)
row, options, text, suffix = (1, 2), {"b": 1, "c": 2}, "some text", "ft"
table, names, nested = dict.fromkeys("abcdefgh", 1), {"a", "b", Node}, {"a": [1, 2, {"b": (3, 4)}], "c": "d"}
by_colour, weak = {Colour.RED: 1}, weakref.WeakKeyDictionary({node: 1})
log = logging.Logger("bench", logging.INFO); log.addHandler(logging.StreamHandler(open(os.devnull, "w")))
"""

CASES = r"""
plain(1, c=3)
keyed(1)
keyed(1, reverse=True)
spread(1, 2)
spread(1, a=2, b=3)
plain(*row)
plain(1, **options)
forward(1, 2)
forward(1, c=2)
prefixed(1, 2)
annotated(1)
node.visit(1, trim=True)
leaf.visit(1)
leaf.size
Leaf.make()
node.label
cached(1, 2); partial(2)
proxy(1)
Bare()
Node(1, 2)
Node(left=1, name=2)
Leaf()
Fresh(1)
Markup(text)
Table()
Point(1, y=2)
Key(1, 2)
Pair(1, 2)
types.SimpleNamespace(a=1, b=2)
type(node); type(text)
str(text); bool(text); int(3); tuple(row)
list(row); dict(options); set(row)
dict(a=1, b=2)
isinstance(text, Node)
isinstance(leaf, Node)
isinstance(text, (int, float, list))
isinstance(text, int | None)
isinstance(square, Shape)
isinstance(text, Mapping); isinstance(row, Iterable)
issubclass(Leaf, dict); issubclass(Leaf, Node)
getattr(node, "left"); getattr(node, "absent", None)
getattr(node, "le" + suffix)
hasattr(node, "visit"); hasattr(text, "absent"); hasattr(Node, "absent")
setattr(node, "left", 1)
proxy.anything
guarded.value = 1
model.field; model.field = 1
node.__class__.__name__
opened.left; opened.visit(); opened.limit
Colour.RED; Colour.RED.value
Colour(2)
by_colour[Colour.RED]
for each in nodes: each.left
for each in nodes: each.visit()
for each in nodes: each.size
for each in nodes: each.right = None
for each in nodes: isinstance(each, Leaf)
proxy == proxy; 1 in proxy; len(proxy); not proxy
point == point; hash(key)
with proxy: pass
with scope(): pass
caught(fail, ValueError)
Failure("no")
caught(table.__getitem__, "z")
caught(lambda each: each.absent, node)
caught(os.stat, "/absent")
table["a"]; table.get("z"); "b" in table
"a" in names; Leaf in names; "x" in text; "b" in ("a", "b")
{"a": 1, "b": text, "c": row}
{**options, "d": 1}
{k: v for k, v in table.items()}
for k in table: pass
for v in table.values(): pass
any(v > 1 for v in row)
text.replace("&", "&amp;")
weak[node]; weakref.ref(node)()
id(node); sys._getframe().f_lineno
class Local(Node): "A class."; size = 2; visit = plain
copy.copy(point)
copy.deepcopy(nested)
dataclasses.replace(point, x=3)
log.debug("quiet %d", 1)
log.info("loud %d", 1)
re.match("[a-z]+", text)
os.path.join(text, suffix); os.environ.get("ABSENT")
str(pathlib.PurePath("a/b") / "c.txt")
import os.path; from os import sep
"""

if __name__ == "__main__":
    time_calls(SETUP, CASES)
