"""Moves records through the standard library: CSV, JSON, regular expressions, struct, copies and a report."""

import copy
import csv
import io
import json
import re
import struct
from collections import OrderedDict, namedtuple
from dataclasses import asdict, dataclass, field
from typing import Any

LOG_LINE = re.compile(r'(?P<host>[\d.]+) - \[(\d\d):(\d\d)\] "(?:GET|POST) (?P<path>/\S*)" (?P<status>\d{3}) (\d+)$')
RECORD = struct.Struct("<IHd8s")
Hit = namedtuple("Hit", "host path status size")


@dataclass(order=True)
class Order:
    total: float
    number: int
    city: str = "nowhere"
    tags: list[str] = field(default_factory=list, compare=False)


def make_log(count: int) -> list[str]:
    template = '10.0.{}.{} - [{:02d}:{:02d}] "{verb} /{path}" {status} {size}'
    return [
        template.format(
            n % 7,
            n % 31,
            n % 24,
            n % 60,
            verb="GET" if n % 4 else "POST",
            path=f"item/{n % 97}",
            status=404 if n % 13 == 0 else 200,
            size=n * 37 % 5000,
        )
        for n in range(count)
    ]


def summarise(lines: list[str]) -> None:
    traffic: OrderedDict[str, int] = OrderedDict()
    for line in lines:
        if found := LOG_LINE.match(line):
            hit = Hit(found["host"], re.sub(r"\d+$", "N", found["path"]), int(found["status"]), int(found.group(6)))
            if hit.status == 200:
                traffic[hit.host] = traffic.get(hit.host, 0) + hit.size
                traffic.move_to_end(hit.host)
    print(len(traffic), max(traffic.items(), key=lambda item: item[1]), next(iter(traffic)))


def checksum(data: bytes) -> int:
    low, high = 1, 0
    for byte in data:
        low = (low + byte) % 65521
        high = (high + low) % 65521
    return high << 16 | low


def main() -> None:
    summarise(make_log(60_000))
    orders = [
        Order(n * 7919 % 10007 / 8, n, ("Oslo", "Lima", "Pune, IN")[n % 3], ["a", "b"][: n % 3]) for n in range(14_000)
    ]
    rows: list[dict[str, Any]] = json.loads(json.dumps([asdict(order) for order in sorted(orders)], indent=1))
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, list(rows[0]))
    writer.writeheader()
    writer.writerows(copy.deepcopy(rows))
    sheet.seek(0)
    packed = bytearray()
    for row in csv.DictReader(sheet):
        packed += RECORD.pack(int(row["number"]), len(row["tags"]), float(row["total"]), row["city"].encode())
    report = io.StringIO()
    for number, tags, total, city in RECORD.iter_unpack(packed):
        print(str(number).rjust(6), city.rstrip(b"\0").decode().upper(), f"{total:10.2f}", tags, sep="|", file=report)
    print(checksum(bytes(packed)), checksum(report.getvalue().encode()))


main()
