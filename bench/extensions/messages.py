"""Encodes and decodes small messages and a large document with orjson."""

import dataclasses
import datetime

import orjson


@dataclasses.dataclass
class Reading:
    sensor: str
    taken: datetime.datetime
    values: list[float]


def run(count: int) -> int:
    start, size, log = datetime.datetime(2024, 1, 1), 0, []
    for number in range(count):
        reading = Reading(f"sensor {number % 97}", start + datetime.timedelta(seconds=number), [number / 7, 0.5, -2.0])
        message = orjson.loads(orjson.dumps({"id": number, "ok": True, "reading": reading}))
        log.append(message)
        if len(log) == 2000:
            size += sum(len(entry["reading"]["taken"]) for entry in orjson.loads(orjson.dumps(log)))
            log.clear()
    return size


print(run(150_000))
