"""Times single crossings between Python and extensions, in both directions.

Usage: crossings.py [--against OTHER_PYTHON] [WORD...]
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

from timing import time_calls  # noqa: E402

SETUP = r"""
import cffi, datetime, greenlet, markupsafe, msgpack, numpy as np, orjson, pandas as pd, pydantic, yaml
from lxml import etree
from PIL import Image
a, b, m, large = np.arange(4.0), np.ones(4), np.eye(3), np.ones(100_000)
scalar, count, floats = np.float64(1.5), np.int64(3), [n / 2 for n in range(1000)]
array, objects, square = np.array(floats), np.array(floats, dtype=object), np.frompyfunc(lambda x: x * x, 1, 1)
series, stamp = pd.Series(floats), pd.Timestamp("2024-05-01")
record = {"id": 7, "name": "Ada Lovelace", "tags": ["x", "y"], "score": 1.5}
records = [dict(record, id=n * 1000) for n in range(300)]
encoded, document, packed = orjson.dumps(record), orjson.dumps(records), msgpack.packb(records)
class Person(pydantic.BaseModel):
    id: int
    name: str
    tags: list[str]
    score: float
person = Person(**record)
root = etree.XML("<a>" + "<b k='v'>text</b>" * 100 + "</a>")
child = root[0]
pixels = Image.new("RGB", (8, 8)).load()
ffi = cffi.FFI()
ffi.cdef("int abs(int); void qsort(void *, size_t, size_t, int (*)(int *, int *));")
libc, ints = ffi.dlopen(None), ffi.new("int[100]")
compare = ffi.callback("int(int *, int *)", lambda x, y: x[0] - y[0])
def bounce():
    while True:
        other.parent.switch()
other = greenlet.greenlet(bounce)
"""

CASES = r"""
a + b
a * 2.0
a < b
a[1]
a[1] = 2.0
a[1:3]
m[1, 2]
a.shape
a.sum()
a.dot(b)
a.reshape(2, 2)
np.sqrt(a)
np.add(a, b, out=b)
np.zeros(3)
np.array([1.0, 2.0, 3.0])
np.concatenate((a, b))
np.mean(a)
scalar * scalar + 1
float(scalar); floats[count]
large * 2 + large + 1
np.array(floats)
array.tolist()
for x in array: pass
objects + objects
square(objects)
series.iloc[5]
series + series
series.map(lambda x: x + 1)
stamp.year; stamp + datetime.timedelta(1)
orjson.dumps(record)
orjson.loads(encoded)
orjson.dumps(records)
orjson.loads(document)
msgpack.packb(records)
msgpack.unpackb(packed)
yaml.load("a: [1, 2.5, x]", yaml.CSafeLoader)
Person(**record)
Person.model_validate_json(encoded)
person.model_dump()
person.name
child.tag; child.text
child.get("k")
for element in root: pass
root.find("b")
etree.Element("c", k="v")
markupsafe.escape("a<b")
pixels[1, 2]
libc.abs(-3)
libc.qsort(ints, 100, 4, compare)
other.switch()
"""

if __name__ == "__main__":
    time_calls(SETUP, CASES)
