"""orjson, msgpack and PyYAML's C loader."""

import dataclasses
import datetime
import enum
import json
import uuid

import msgpack
import orjson
import yaml

plain = [{"id": n * 2**40, "name": "a€\U0001f40d"[: n % 4], "share": n / 8, "tags": [None, True]} for n in range(500)]
assert orjson.loads(orjson.dumps(plain)) == json.loads(orjson.dumps(plain)) == plain
assert msgpack.Packer.__module__ == "msgpack._cmsgpack" and msgpack.unpackb(msgpack.packb(plain)) == plain
assert yaml.load(yaml.dump(plain, Dumper=yaml.CSafeDumper), yaml.CSafeLoader) == plain


@dataclasses.dataclass
class Event:
    when: datetime.datetime
    key: uuid.UUID
    level: enum.Enum


@dataclasses.dataclass(slots=True)
class Pair:
    left: object
    right: object


moment = datetime.datetime(2024, 2, 29, 12, 30, 1, 5, datetime.UTC)
event = Event(moment, uuid.UUID(int=5), enum.Enum("Level", "LOW HIGH").HIGH)
print({orjson.dumps([event, Pair({3, 1}, moment.date())], default=sorted) for _ in range(5000)})
assert msgpack.unpackb(msgpack.packb(moment, datetime=True), timestamp=3) == moment
print(yaml.load("base: &b {day: 2024-02-29, raw: !!binary AAE=}\nmore: {<<: *b, n: 0x10}", yaml.CSafeLoader))
parsers = {"[1,": orjson.loads, b"\xc1": msgpack.unpackb, "a: [": lambda text: yaml.load(text, yaml.CSafeLoader)}
for text, parse in parsers.items():
    try:
        parse(text)
    except Exception as error:
        print(type(error).__name__, error)
