"""What awkward.py may call, and the values that it calls it with, all as source text.

Only what is listed here is reached. Nothing listed acts outside the process.
"""

# ruff: noqa: E501 (a line of a table is one family of values)
import re

MODULES = """
    _abc _ast _asyncio _bisect _blake2 _bz2 _codecs _codecs_jp _collections _contextvars _csv _datetime _decimal
    _elementtree _functools _hashlib _heapq _hmac _io _json _lzma _md5 _multibytecodec _opcode _operator _pickle _queue
    _random _sha1 _sha2 _sha3 _sre _stat _statistics _string _struct _suggestions _symtable _tokenize _types _typing
    _warnings _weakref _zstd array binascii builtins cmath itertools marshal math pyexpat unicodedata zlib
""".split()
# Modules of which only some functions are safe.
FUNCTIONS = {
    "sys": "getsizeof intern getrefcount _getframemodulename exception",
    "time": "asctime ctime gmtime localtime mktime strftime strptime struct_time get_clock_info",
    "_thread": "RLock LockType _local _ExceptHookArgs",
    "_sqlite3": "Row Cursor adapt complete_statement",
}
# Names that reach files, the terminal or the state of the harness, or that are slow on purpose.
BARRED = set(
    """
    open open_code FileIO input breakpoint help exit quit copyright credits license __import__ __loader__ globals locals
    vars __subclasses__ __globals__ __builtins__ f_globals f_builtins f_locals f_back tb_frame __self__ register
    unregister register_error _unregister_error scrypt pbkdf2_hmac load_extension enable_load_extension from_file
    FunctionType LambdaType _register_eager_task _enter_task _set_running_loop _swap_current_task
    """.split()
)

PRELUDE = """
import ast, asyncio, codecs, collections, contextvars, copy, csv, datetime, decimal, functools, gc, io, json, mmap
import operator, pickle, re, sqlite3, struct, types, typing, weakref, zoneinfo
from xml.etree import ElementTree

plan = []

def on_callback(source, skip=0):
    "Have a later callback run this."
    plan[:] = [None] * skip + [source]

def meddle():
    if plan and (source := plan.pop(0)):
        try:
            exec(source, variables)
        except SystemError as error:
            complain(error)
        except Exception:
            pass

def wreck(*values):
    for value in values:
        for attempt in ("v.clear()", "del v[:]", "v.release()", "v.close()", "v.__dict__.clear()", "v.cancel()",
                        "for _ in zip(range(99), v): pass"):
            try:
                exec(attempt, {"v": value})
            except Exception:
                pass

def swell(*values):
    for value in values:
        for attempt in ("v.extend([7] * 999)", "v.update(dict.fromkeys(range(99)))", "v.write(b'w' * 99999)",
                        "v.write('w' * 9999)", "v.resize(99999)"):
            try:
                exec(attempt, {"v": value})
            except Exception:
                pass

def hook(answer):
    def method(self, *arguments, **keywords):
        meddle()
        return answer(self.value)
    return method

def fresh(value):
    return copy.copy(value) if type(value) in (list, dict, bytearray) else value

class Sly:
    "Follows every protocol, answering with its value, and meddles first."
    def __init__(self, value=1):
        self.value = value
    def __del__(self):
        meddle()
    __hash__ = hook(lambda value: 1)
    __repr__ = __str__ = __format__ = hook(lambda value: "sly")
    __bool__ = __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __contains__ = hook(bool)
    __float__ = hook(float)
    __iter__ = keys = items = hook(lambda value: (meddle() or item for item in value))
    __len__ = hook(lambda value: value if type(value) is int else len(value))
    __buffer__ = hook(memoryview)
    __release_buffer__ = __setitem__ = hook(lambda value: None)
    __index__ = __call__ = __add__ = __radd__ = __mul__ = __rmul__ = __getitem__ = __deepcopy__ = __round__ = hook(fresh)
    read = readline = write = decode = encode = getstate = as_integer_ratio = __get__ = __conform__ = hook(fresh)

class Raw(io.RawIOBase):
    def __init__(self, value=3):
        self.value = value
    readable = writable = seekable = hook(lambda value: True)
    readinto = write = seek = tell = truncate = hook(fresh)
    flush = hook(lambda value: None)

class Zone(datetime.tzinfo):
    def __init__(self, value=datetime.timedelta(hours=1)):
        self.value = value
    utcoffset = dst = tzname = hook(fresh)

class Loop:
    value = None
    get_debug = is_running = call_soon = call_exception_handler = hook(fresh)

def sly(base):
    "A subclass whose instances meddle."
    names = {name: vars(Sly)[name] for name in ("__hash__", "__eq__", "__lt__", "__repr__", "__del__")}
    return type("Sub", (base,), names | {"value": 1})

def sub(base):
    return type("Sub", (base,), {})

def bare(kind):
    "An instance that __init__ has not seen."
    return kind.__new__(kind)

def after(value, source):
    exec(source, globals() | {"v": value})
    return value

def generator():
    try:
        yield meddle()
        yield from [1, 2]
    finally:
        meddle()

async def coroutine():
    await types.coroutine(lambda: (yield meddle()))()

async def async_generator():
    yield meddle()
    await coroutine()

def function(a=1, *b, c=2, **d):
    meddle()
    return a

def database():
    return after(sqlite3.connect(":memory:"), "v.create_function('f', 1, function);v.execute('create table t as select zeroblob(9) b')")
"""


def expressions(text):
    return re.split(r"; |\n", text.strip())


NUMBERS = expressions("""
0; 1; 2; 3; -1; -2; 7; 64; 255; 256; 1000; 0x110000; 2**31 - 1; 2**31; -2**31; 2**32; 2**62; 2**63 - 1; 2**63; -2**63
-2**63 + 1; 2**64; 10**30; -10**400; True; None; Sly(0); Sly(1); Sly(2); Sly(-1); Sly(50); Sly(2**62)
0.0; -1.5; 1e308; 5e-324; float('nan'); float('inf'); 1e18; 1j; sly(int)(2); sly(float)(2)
""")
TEXTS = expressions(r"""
''; 'a'; 'ab c\n' * 9; '\0'; '\xe9'; '\u20ac1'; '\U0001f600'; '\udc80'; '12'; '1e999999999999999999'; 'utf-8'; 'utf-16'
'ignore'; 'replace'; 'surrogateescape'; 'big'; 'B'; 'i'; '2h3s'; 'sha256'; 'NFC'; '%s %(a)s'; '%*.*f'; '{0}{a.b[0]:{1}}'; '%Y%z%Z%f'
'>99999999999999999'; '.2147483647f'; '010,.3f'; '\\1\\g<0>'; '[1, {"a": 2.5}]'; '<a b="c">d<e/></a>'; '2020-02-29T01:02:03+04:05'
'select f(?)'; 'select f(b) from t'; 'value'; '__class__'; sly(str)('a'); sly(str)('value')
b''; b'a'; b'ab c\n' * 9; b'\xff\xfe\0\x80'; bytes(256); b'%s%d'; b'\x07\xe4\1\1\0\0\0\0\0\0'; b'\xff' * 10; b'\xff' * 6; b'\xff' * 4
bytearray(); bytearray(b'abc' * 400); bytearray(b'ab'); sly(bytes)(b'a'); Sly(b'abcd'); Sly('a'); Sly(bytearray(8))
memoryview(bytearray(16)); memoryview(b'abcdef')[::-2]; memoryview(bytearray(24)).cast('i', (2, 3)); array.array('i', range(9))
""")
CONTAINERS = expressions("""
(); (1,); (1, 2); (0, 0, 0); (b'', 0); ('', '', 0, None); (None,) * 5; (2**62,) * 3; (1,) * 9; ('a', 'b'); (Sly(), Sly(0))
[]; [3, 1, 2]; ['a', 'b']; [b'a', bytearray(2)]; [Sly(), Sly(0), Sly(), Sly(2)]; [Sly(0) for _ in range(40)]; [(1, 2), [3, 4]]
[[Sly(), Sly()], [Sly(0), Sly(0)]]; [1.5, Sly()]; [Sly(b'ab'), Sly(b'c')]; after([], 'v.append(v)')
{}; {'a': 1}; {97: 'b', 98: None}; {Sly(0): Sly(), Sly(0): [Sly()]}; {'a': Sly(), 'b': Sly()}; {sly(str)('a'): Sly()}; {Sly(): 1}
{1, 2}; {Sly(0), Sly(0), Sly(0)}; frozenset({Sly()}); range(5); range(2**63); iter([1, 2]); generator()
Sly([1, 2]); Sly([(1, 2)]); Sly(['a']); Sly((1, 2)); Sly(None); Sly({}); Sly([Sly(), Sly()])
slice(None); slice(1, None); slice(None, None, -2); slice(Sly(0), Sly(30)); slice(Sly(30), None, Sly(-1)); slice(0, 2**63, 2**63 - 1)
slice(None, None, -2**63); slice(2, None, 2**63 - 1)
""")
OTHERS = expressions("""
None; ...; object(); function; len; sub(object); sub(int); sub(tuple); sub(ValueError); ValueError('a'); Raw(); Raw(-5); Raw(2**40)
Raw(None); Zone(); Zone(None); Zone('a'); Loop(); x; x; x; x; x; x; y; y; [x]; (x, x); copy.copy(x); copy.copy(x); type(x); iter(x)
""")

# Well-formed instances, for the types whose constructors random arguments would seldom satisfy.
INSTANCES = expressions(r"""
collections.deque([Sly(0), Sly(), Sly(0)]); collections.deque(range(99), 99); collections.defaultdict(Sly(), {Sly(0): 1})
collections.OrderedDict({Sly(0): Sly(), Sly(0): 2}); collections.OrderedDict(a=1, b=2); collections.OrderedDict({Sly(): 1}).items()
{Sly(0): Sly(0), 2: 3}.items(); {Sly(0): 1}.keys(); {1: Sly(0)}.values(); types.MappingProxyType({Sly(0): 1})
array.array('w', 'abc'); array.array('d', [1, 2]); mmap.mmap(-1, 64); pickle.PickleBuffer(bytearray(4))
io.BytesIO(b'ab\ncd'); io.StringIO('ab\r\nc\u20ac', None); io.BufferedReader(Raw(), 8); io.BufferedWriter(Raw(), 4)
io.BufferedRandom(Raw(), 8); io.BufferedRandom(io.BytesIO(b'ab\n' * 9), 4); io.BufferedRWPair(Raw(), Raw(), 8); Raw()
io.TextIOWrapper(io.BytesIO(b'ab\r\ncd' * 9), 'utf-8'); io.TextIOWrapper(io.BufferedRandom(Raw(), 8), 'utf-16-le'); io.TextIOWrapper(Raw(), 'euc_jp')
io.IncrementalNewlineDecoder(Sly('a\r'), True); codecs.getincrementaldecoder('iso2022_jp')(); codecs.getincrementalencoder('euc_jis_2004')()
codecs.getreader('shift_jis')(Sly(b'\x82')); codecs.getwriter('iso2022_jp')(Sly()); codecs.charmap_build('a' * 256); _codecs_jp.getcodec('euc_jp')
re.compile('(a)(?P<b>b)?'); re.compile(b'(a)|'); re.match('(a)(?P<a>b)?', 'ac'); re.search(b'(b)', bytearray(b'ab')); re.compile('a').scanner('aa')
struct.Struct('<i2s?d'); struct.Struct('n'); struct.iter_unpack('h', bytearray(8)); csv.reader(Sly(['a,"b', 'c"'])); csv.writer(Sly()); csv.get_dialect('excel')
json.JSONDecoder(object_hook=Sly(), parse_float=Sly()).scan_once; _json.make_encoder({}, Sly([1]), _json.encode_basestring, None, ':', ',', False, False, True)
_json.make_encoder(None, Sly(), Sly('a'), ' ', ':', ',', True, True, True)
pickle.Pickler(Sly()); pickle.Pickler(io.BytesIO(), 0); pickle.Pickler(Sly(), 5, buffer_callback=Sly()).memo; pickle.Unpickler(io.BytesIO(pickle.dumps([1, 'a', {2: b'b'}]) * 2))
pickle.Unpickler(Sly(b']')); pickle.Unpickler(Sly(b'N')).memo
datetime.date(2020, 1, 31); datetime.datetime.max; datetime.datetime(1, 1, 1, tzinfo=Zone()); datetime.time(1, tzinfo=Zone()); datetime.timedelta.max
datetime.timedelta(0, 1); datetime.UTC; datetime.datetime.min.replace(tzinfo=datetime.UTC); zoneinfo.ZoneInfo.no_cache('Europe/Oslo')
decimal.Decimal('1.50'); decimal.Decimal('sNaN1'); decimal.Decimal('-9e999999'); decimal.Context(); decimal.Context().flags; decimal.localcontext()
functools.partial(function, Sly(), c=Sly()); functools.partial(Sly(), functools.Placeholder, 1); functools.lru_cache(2)(function); functools.cache(function)
functools.cmp_to_key(Sly())(Sly()); operator.itemgetter(Sly(), 0); operator.attrgetter('value.real'); operator.methodcaller('read', Sly(), a=1)
itertools.groupby([Sly(), Sly(), Sly(0)]); next(itertools.groupby([Sly(), Sly(), Sly()]))[1]; itertools.tee(generator())[0]; itertools.product([Sly()], 'ab')
itertools.pairwise(Sly([1, 2, 3])); itertools.cycle(Sly([1])); itertools.accumulate([Sly(), Sly()]); itertools.count(Sly(), Sly()); itertools.chain(Sly([1]), Sly([2]))
itertools.zip_longest(Sly([1]), Sly([1, 2])); itertools.islice(Sly([1, 2, 3]), 1, 3); itertools.batched(Sly([1, 2, 3]), 2); zip(Sly([1]), Sly([1])); enumerate(Sly([1]), 2**63 - 1)
iter(Sly(), Sly(0)); reversed(Sly(3)); map(Sly(), Sly([1, 2]))
ElementTree.fromstring('<a b="c">d<e/>f<e>g</e></a>'); after(ElementTree.Element(Sly()), 'v.extend(ElementTree.Element(Sly(0), a=Sly()) for _ in range(9));v.text = Sly()')
ElementTree.TreeBuilder(); after(ElementTree.TreeBuilder(lambda *a: Sly()), 'v.start("a", {})'); ElementTree.XMLParser(); after(pyexpat.ParserCreate(), 'v.StartElementHandler = v.CharacterDataHandler = Sly();v.buffer_text = True')
ElementTree.XMLParser(target=types.SimpleNamespace(start=Sly(), end=Sly(), data=Sly()))
zlib.compressobj(); zlib.decompressobj(); _bz2.BZ2Compressor(1); _lzma.LZMADecompressor(); _zstd.ZstdDict(b'a' * 20, is_raw=True); _hashlib.new('shake_128'); _hashlib.hmac_new(b'a', b'', 'md5')
_sha3.shake_128(); _md5.md5(); _hmac.new(b'a', b'', 'md5'); _random.Random(1); unicodedata.ucd_3_2_0
asyncio.Future(loop=Loop()); after(asyncio.Future(loop=Loop()), 'v.add_done_callback(Sly(0));v.add_done_callback(Sly());v.add_done_callback(Sly(0))'); asyncio.Task(coroutine(), loop=Loop())
contextvars.ContextVar('a'); contextvars.ContextVar(sly(str)('a')).set(Sly()); after(contextvars.Context(), 'v.run(contextvars.ContextVar("a").set, Sly())')
coroutine(); coroutine().__await__(); async_generator(); async_generator().asend(None); async_generator().aclose(); anext(async_generator(), 1); generator().gi_frame
lambda a=1, *, b=2: meddle(); function.__code__; types.MethodType(Sly(), Sly()); types.CellType(Sly()); types.ModuleType('a'); types.SimpleNamespace(a=Sly(), b=Sly())
property(Sly(), Sly()); classmethod(Sly()); staticmethod(Sly()); super(Sly, Sly()); sub(object); sub(sub(dict)); sub(object)(); sly(object)(); type('A', (), {'__slots__': ('a',)}).a
type('A', (), {sly(str)('a'): Sly()}); sub(type)('A', (), {}); collections.namedtuple('A', 'a').a; list.append; int.__add__; (1).__add__; vars(dict)['fromkeys']; vars(float)['real']
weakref.ref(function, Sly()); weakref.proxy(y := Sly()); list[typing.TypeVar('T'), Sly()]; int | list[typing.TypeVar('T')]; typing.TypeAliasType('A', Sly()); typing.ParamSpec('P'); typing.TypeVarTuple('T')
t'a{Sly()!r:>3}'; t'{Sly()}'.interpolations[0]; ast.parse('a = f(1)'); time.gmtime(0); ExceptionGroup('a', [sly(ValueError)(), KeyError()])
UnicodeEncodeError('a', 'bcd', 1, 2, 'e'); UnicodeDecodeError('a', b'bcd', 1, 2, 'e'); UnicodeTranslateError('bcd', 1, 2, 'e'); OSError(2, Sly(), Sly()); SyntaxError(Sly(), ('a', 1, 2, 'b')); ImportError(Sly(), name=Sly())
database(); database().execute('select f(b) from t union all select f(1) union all select f(2)'); database().blobopen('t', 'b', 1); sqlite3.Row(database().execute('select 1'), (1,))
_tokenize.TokenizerIter(Sly('a\n'), extra_tokens=True); _string.formatter_parser('a{0!r:>3}')
""")
