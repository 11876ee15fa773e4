"""Times single calls on numbers, containers, iterators and their modules, on small and large inputs."""

from timing import time_calls

SETUP = r"""
import array, bisect, cmath, datetime as dt, hashlib, heapq, hmac, itertools as it, math, random, struct
from collections import deque
from decimal import Decimal
from fractions import Fraction
rng = random.Random(1)
n, m, word, wide, big, huge = 48213, 977, 2**50 + 12345, 2**100 + 987, 7**400, 3**20000
big2, huge2, word_text, big_text = 5**300, 5**9000, str(word), str(big)
x, y, z, x_text = 1234.5678, rng.random(), 1.5 - 2j, repr(rng.random())
few, many = [5, 3, 8, 1, 9, 2, 7, 4], [rng.randrange(10**6) for _ in range(5000)]
ordered, reals, names = sorted(many), [rng.random() for _ in many], [f"user{v}" for v in many]
pairs, labelled = [(v % 100, v) for v in many], list(zip(names, many))
fractions = [Fraction(v, 7) for v in many[:200]]
trio, row, long_row, heap, pair_heap = (1, 2, 3), tuple(few), tuple(many), ordered[:], sorted(pairs)
small_set, other_set, frozen = set(few), {1, 2, 3, 50}, frozenset(few)
large_set, half_set, name_set, pair_set = set(many), set(many[::2]), set(names), set(pairs)
data = bytes(range(256)) * 16
view, doubles, ints = memoryview(bytearray(data)), array.array("d", reals), array.array("i", many)
record = struct.Struct("<IHd8s")
packed = record.pack(1, 2, 3.0, b"abc")
price, rate, cent = Decimal("1234.56"), Decimal("0.075"), Decimal("0.01")
moment, later, span = dt.datetime(2024, 5, 17, 9, 30), dt.datetime(2025, 1, 1), dt.timedelta(hours=30)
aware, day = moment.replace(tzinfo=dt.UTC), moment.date()
drain = deque(maxlen=0).extend
"""

CASES = r"""
word + word; word * m; word // m; word % m
wide + wide; wide * word; wide >> 7; wide & word
wide // word; wide % m
wide * wide % (wide - 2)
big + big2; big - big2
big * m
big * big2
big // m
divmod(big, big2)
big << 77; big >> 77; big ^ big2
-big & big2
huge + huge2
huge * m
huge % m
huge * huge2
huge // huge2
n**3; pow(n, m, 1000003)
m**40
pow(big, big2, big + 2)
word / m; big / big2
str(n); hex(n)
str(big)
int(word_text); int(x)
int(big_text)
hash(word); hash(big); hash(x)
n.to_bytes(4, "little"); int.from_bytes(b"abcd")
big.to_bytes(200); int.from_bytes(data)
n.bit_length(); n.bit_count(); abs(-n); divmod(n, m)
repr(x); repr(y)
float(x_text); float("2.5")
f"{x:.2f}"; f"{y:.6g}"
round(x); round(x, 2)
x % 7.0; x // 7.0; x**y
x == word; x.is_integer(); x.as_integer_ratio()
z * z + z; z / (z + 1); abs(z); z**2
complex(x, y); repr(z)
few[:]; few[2:5]; few[::-1]
many[:]; many[::2]
few + few; few * 3; [0] * 10
[0] * 5000; [few] * 5000
few[1:4] = few[1:4]; few[:3] = few[2::-1]
few.append(1), few.pop()
few.insert(0, 1), few.pop(0)
4 in few; few.index(9); few.count(3)
-1 in many
"nobody" in names
(5, -1) in pairs
few == few[:]; trio < row
many == list(long_row)
list(row); tuple(few); list(range(10))
list(range(5000))
list(v for v in few); tuple(v for v in few)
repr(few); repr(trio)
repr(reals)
hash((n, m)); trio + trio; row[1:]
sorted(few)
sorted(many)
sorted(ordered)
sorted(ordered, reverse=True)
sorted(reals)
sorted(names)
sorted(pairs)
sorted(pairs[:8])
sorted(labelled)
sorted(many, key=abs)
sorted(fractions)
set(few); frozenset(row); {n, m}
set(many)
set(names)
set(pairs)
n in large_set; "user1" in name_set; (3, n) in pair_set
small_set.add(77), small_set.discard(77)
small_set | other_set; small_set & other_set; small_set - other_set
frozen <= small_set; frozen.isdisjoint(other_set); small_set.copy()
large_set | half_set
large_set & half_set
large_set - half_set
large_set ^ half_set
large_set.copy()
drain(large_set); list(name_set)
min(frozen); hash(frozenset(few))
range(n); len(range(3, n, 7)); m in range(n); range(n)[5]
range(n)[3:50:2]; slice(1, m).indices(n)
drain(enumerate(many))
drain(zip(many, reals))
drain(map(abs, many))
drain(filter(None, many))
drain(reversed(many))
enumerate(few); zip(few, few); map(abs, few); reversed(few)
sum(few); min(few); max(n, m); any(few); all(few)
sum(many); sum(reals)
min(many); max(reals)
max(names); max(pairs)
max(many, key=abs)
isinstance(n, int); getattr(z, "real"); chr(97); ord("a"); next(iter(few))
memoryview(data); view[10:20]; view[5]
view[5] = 7; view[:8] = b"abcdefgh"
view.tobytes(); view.tolist()
sum(view)
math.sqrt(x); math.sin(x); math.log(x); math.floor(x)
math.hypot(x, y); math.dist(trio, trio); math.isclose(x, y)
math.gcd(n, m); math.isqrt(n); math.lcm(n, m)
math.gcd(big, big2); math.isqrt(big)
math.factorial(15); math.comb(30, 12); math.comb(60, 30)
math.factorial(30); math.comb(100, 40); math.perm(30, 20)
math.factorial(2000)
math.fsum(few); math.fsum(reals)
math.sumprod(reals, reals)
math.prod(few); math.prod(reals[:100])
math.gamma(4.5); math.lgamma(x)
cmath.sqrt(z); cmath.exp(z); cmath.log(z); cmath.phase(z)
rng.random(); rng.getrandbits(20); rng.getrandbits(64)
rng.randbytes(4096)
rng.seed(n)
drain(it.chain(many, reals))
drain(it.islice(it.count(), 10, 5000, 2))
drain(it.accumulate(many))
drain(it.product(few, repeat=4))
drain(it.permutations(few, 4)); drain(it.permutations(range(80), 2))
drain(it.combinations(range(20), 4))
drain(it.groupby(ordered, bool)); drain(it.pairwise(many))
drain(it.zip_longest(many, few)); drain(it.batched(many, 4))
drain(zip(*it.tee(many))); drain(it.chain.from_iterable([few] * 600))
it.chain(few, few); it.islice(few, 3); it.product(few, few); it.repeat(0, 3)
heapq.heappush(heap, n), heapq.heappop(heap)
heapq.heapreplace(pair_heap, (rng.getrandbits(8), n))
heapq.heapify(many[:])
bisect.bisect(ordered, n); bisect.bisect_left(few, 4)
struct.pack("<IH", n, m); struct.unpack("<I", b"abcd")
record.pack(n, m, x, b"abc"); record.unpack(packed)
struct.pack(">5000i", *many); struct.unpack(">1024i", data)
doubles[7] = doubles[8]; ints[7] = ints[8]
array.array("d", reals); array.array("i", many)
array.array("i", few); ints[:8]; ints.append(1), ints.pop()
doubles.tolist(); sum(ints); ints < ints[:]; ints.byteswap(), ints.byteswap()
hashlib.md5(packed).hexdigest(); hashlib.sha256(packed).digest()
hashlib.sha256(data).digest(); hashlib.blake2b(data).digest()
hmac.digest(packed, packed, "sha256")
Decimal("19.99"); Decimal(n); str(price)
price + rate; price * rate; price / 3; price < rate
price.quantize(cent); round(price); f"{price:,.2f}"
Decimal(x); float(price); price.as_integer_ratio(); int(Decimal(wide))
dt.datetime(2024, 5, 17, 9, 30); dt.date(2024, 5, 17); dt.timedelta(days=3)
moment + span; later - moment; moment < later; span * 3
moment.year; moment.weekday(); moment.replace(day=1); moment.date(); day + span; day.isocalendar()
moment.isoformat(); str(day); dt.datetime.fromisoformat("2024-05-17T09:30:00")
moment.strftime("%Y-%m-%d %H:%M"); moment.timetuple()
aware.timestamp(); dt.datetime.fromtimestamp(word % 10**9, dt.UTC); dt.datetime.now()
"""

if __name__ == "__main__":
    time_calls(SETUP, CASES)
