"""Times single calls on dicts, classes, functions and the interpreter's own modules, on small and large inputs."""

from timing import time_calls

SETUP = r"""
import abc, ast, atexit, collections as c, collections.abc, contextvars, copy, cProfile, dis, functools as ft, gc
import io, marshal, operator as op, random, statistics, string, symtable, sys, tokenize, tracemalloc, types, typing
import datetime as dt, warnings, weakref, zoneinfo
rng = random.Random(1)
few, many = [5, 3, 8, 1, 9, 2, 7, 4], [rng.randrange(10**6) for _ in range(5000)]
names, reals = [f"user{v}" for v in many], [rng.random() for _ in many]
pairs, few_pairs = list(zip(names, many)), list(zip("abcdefgh", few))
small, large, numbered = dict(few_pairs), dict(pairs), dict.fromkeys(many)
twin, proxy, counts = large.copy(), types.MappingProxyType(small), c.defaultdict(int)
ordered, long_ordered, ring, long_ring = c.OrderedDict(small), c.OrderedDict(large), c.deque(few), c.deque(many)
drain = c.deque(maxlen=0).extend
Point = c.namedtuple("Point", "x y")
class Base(abc.ABC):
    def __init__(self, x=1): self.x = x
    def method(self, y=0): return y
    size = property(lambda self: self.x)
    make, plain = classmethod(lambda cls: cls), staticmethod(lambda: 0)
class Item(Base):
    def method(self, y=0): return super().method(y)
class Slotted:
    __slots__ = "x", "__weakref__"
def add(a, b=2, *, c=0): return a + b
def count(n): yield from range(n)
def echo():
    while True: yield
async def nothing(): pass
async def ticks(): yield 1
def finish(awaitable):
    try: awaitable.send(None)
    except StopIteration: pass
def fail(error):
    try: raise error
    except Exception as caught: return caught
def work():
    total = 0
    for value in many[:300]: total = add(total, abs(value))
def under(start, stop, *arguments):
    start(*arguments), work(), stop(*[None] * len(arguments))
def tracer(frame, event, argument): return tracer
def monitor(events): sys.monitoring.set_events(4, events or 0)
sys.monitoring.use_tool_id(4, "bench")
for event in sys.monitoring.events.LINE, sys.monitoring.events.PY_START:
    sys.monitoring.register_callback(4, event, lambda code, place: None)
point, item, slotted, running, profile = Point(1, 2), Item(), Slotted(), echo(), cProfile.Profile()
items, link, stand_in = [Item(v) for v in many], weakref.ref(item), weakref.proxy(item)
error, group = fail(KeyError(1)), ExceptionGroup("several", [KeyError(1), ValueError(2)] * 4)
bound, cached, recent = ft.partial(add, 1), ft.cache(add), ft.lru_cache(128)(add)
first, by_x, caller = op.itemgetter(0), op.attrgetter("x"), op.methodcaller("method", 1)
by_order = ft.cmp_to_key(op.sub)
variable, context = contextvars.ContextVar("variable", default=0), contextvars.Context()
source = open(string.__file__).read()
tree, code, expression = ast.parse(source), compile(source, "", "exec"), compile("1 + len(few)", "", "eval")
shared = [few_pairs, names[:50]] * 500
small_data, large_data, shared_data, code_data = map(marshal.dumps, (small, large, shared, code))
zone, moment = zoneinfo.ZoneInfo("Europe/London"), dt.datetime(2024, 5, 17, 9, 30)
local, T = moment.replace(tzinfo=zone), typing.TypeVar("T")
warnings.simplefilter("ignore", UserWarning)
"""

CASES = r"""
{"a": 1, "b": few}; dict(a=1, b=2); dict(few_pairs); small.copy(); small | small; dict.fromkeys(few)
dict(pairs); large.copy(); large | twin; dict.fromkeys(many); {name: 0 for name in names}; large == twin
small["c"]; small.get("z"); "z" in small; small.setdefault("a"); small.update(a=5); 7 in numbered; proxy["c"]
small.setdefault("z"), small.pop("z"); small.setdefault("z"), small.popitem()
list(small); list(small.items()); repr(small); small.keys() & "abz"; len(small.values())
list(large); list(large.values()); drain(large.items()); drain(reversed(large)); repr(large); large.keys() - names[:9]
counts[5] += 1; c.defaultdict(list)[0]; c.Counter(few); c.Counter(names)
c.OrderedDict(few_pairs); ordered.move_to_end("c"); ordered.update([ordered.popitem(last=False)]); ordered.copy()
c.OrderedDict(pairs); list(long_ordered.items()); long_ordered.move_to_end(next(iter(long_ordered)))
c.deque(few); ring.append(ring.popleft()); ring.appendleft(ring.pop()); ring.rotate(3); ring[3]; 4 in ring
c.deque(many); long_ring.rotate(1000); long_ring[2500]; list(long_ring); long_ring.count(5); long_ring.copy()
long_ring.reverse(); list(reversed(long_ring))
Point(1, 2); point.x; point._replace(x=3); types.SimpleNamespace(a=1, b=2)
object(); Item(); Slotted(); item.x; item.x = 1; slotted.x = 1; item.size; item.make(); item.plain(); item.method()
hasattr(item, "y"); setattr(item, "x", 1); vars(item); dir(item); type(item); callable(item); id(item); repr(slotted)
type("Made", (), {"a": 1}); issubclass(Item, Base); isinstance(item, Base); isinstance(few, c.abc.Sequence)
copy.copy(item); item.__reduce_ex__(4); bool(few); property(add); types.MethodType(add, 1); lambda: few
add(1, 2); add(1, c=2); add(*point); add(**{"a": 1}); add.__name__; add.__code__.replace(co_name="sum")
count(3); list(count(3)); list(count(5000)); running.send(None); finish(nothing()); finish(anext(ticks()))
ValueError("text"); OSError(2, "text"); fail(ValueError); str(error); error.__traceback__.tb_lineno
group.split(KeyError)
weakref.ref(item); weakref.ref(item, add); link(); stand_in.x; weakref.WeakValueDictionary(zip(many, items))
ft.partial(add, 1); bound(2); bound(b=2); ft.partial(add, 1, 2)(c=3); cached(1); recent(1, 2); drain(map(recent, many))
ft.reduce(add, few); ft.reduce(op.add, many); sorted(few, key=by_order); sorted(many, key=by_order)
op.add(1, 2); op.getitem(few, 2); op.index(5); op.itemgetter(1, 2); first(few); by_x(item); caller(item)
drain(map(first, pairs)); drain(map(by_x, items)); op.countOf(many, 5)
variable.get(); variable.reset(variable.set(1)); contextvars.copy_context(); context.run(add, 1)
list[int]; int | None; typing.TypeVar("T"); list[T][int]; t"{few} and {item!r:>5}"
marshal.dumps(small); marshal.dumps(large); marshal.dumps(shared); marshal.dumps(code)
marshal.loads(small_data); marshal.loads(large_data); marshal.loads(shared_data); marshal.loads(code_data)
eval(expression); eval("1 + 2"); compile(source, "", "exec"); compile(tree, "", "exec"); ast.parse(source)
ast.Name("x"); symtable.symtable(source, "", "exec"); drain(tokenize.generate_tokens(io.StringIO(source).readline))
list(code.co_lines()); list(code.co_positions()); code.co_code; dis.stack_effect(dis.opmap["BUILD_LIST"], 3)
list(string.Formatter().parse("{a} and {b!r:>5}")); warnings.warn("ignored"); __import__("sys"); import os.path
sys._getframe().f_lineno; sys._getframe().f_locals; locals(); sys.exc_info(); sys.intern("word"); sys.getsizeof(few)
sys.audit("event", 1); atexit.unregister(atexit.register(add)); gc.collect(); gc.get_referents(few)
gc.collect(0); [[] for _ in many], gc.collect(0)
under(sys.settrace, sys.settrace, tracer); under(sys.setprofile, sys.setprofile, tracer)
under(monitor, monitor, sys.monitoring.events.LINE); under(monitor, monitor, sys.monitoring.events.PY_START)
under(profile.enable, profile.disable); under(tracemalloc.start, tracemalloc.stop)
tracemalloc.start(10), ast.parse(source), tracemalloc.stop()
statistics.NormalDist().inv_cdf(0.3); zoneinfo.ZoneInfo("Europe/London"); zoneinfo.ZoneInfo.no_cache("Europe/London")
local.utcoffset(); local.astimezone(dt.UTC); dt.datetime.fromtimestamp(1.7e9, zone)
"""

if __name__ == "__main__":
    time_calls(SETUP, CASES)
