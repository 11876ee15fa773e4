"""Application-like work on the standard library: a small service's day, from imports to reports.

Usage: services.py [ROUNDS]
"""

import argparse
import ast
import asyncio
import configparser
import contextlib
import copy
import csv
import dataclasses
import datetime
import decimal
import difflib
import email
import email.message
import email.policy
import enum
import functools
import gc
import html.parser
import inspect
import io
import json
import logging
import os
import pathlib
import pickle
import pprint
import re
import sqlite3
import string
import subprocess
import sys
import tempfile
import textwrap
import time
import tomllib
import typing
import urllib.parse
import xml.etree.ElementTree as ElementTree
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence


class State(enum.Enum):
    OPEN = "open"
    PAID = "paid"
    SENT = "sent"


@dataclasses.dataclass
class Order:
    number: int
    customer: str
    state: State
    price: decimal.Decimal
    placed: datetime.datetime
    tags: list[str] = dataclasses.field(default_factory=list)


@typing.runtime_checkable
class Priced(typing.Protocol):
    price: decimal.Decimal


ORDERS = [
    Order(
        i,
        f"Customer {i * 7 % 31} <é{i}@example.org>",
        list(State)[i % 3],
        decimal.Decimal(i * 37 % 1000) / 8,
        datetime.datetime(2025, 1 + i % 12, 1 + i % 28, i % 24),
        ["rush", "gift & wrap"][: i % 3],
    )
    for i in range(150)
]
SOURCE = inspect.getsource(textwrap)
log = logging.Logger("service", logging.INFO)
JOBS: list[Callable[[], object]] = []


def job(function: Callable[[], object]) -> Callable[[], object]:
    JOBS.append(function)
    return function


def logged[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        log.debug("calling %s", function.__name__)
        return function(*args, **kwargs)

    return wrapper


@logged
def plain(value: object, *, depth: int = 0) -> typing.Any:
    if isinstance(value, (int, str)):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item, depth=depth + 1) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [plain(item, depth=depth + 1) for item in value]
    return plain(dataclasses.asdict(value)) if isinstance(value, Order) else getattr(value, "value", str(value))


@contextlib.contextmanager
def logging_to(stream: io.StringIO) -> Iterator[None]:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)-5s %(funcName)s: %(message)s"))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@job
def configure() -> object:
    parser = argparse.ArgumentParser(prog="service")
    commands = parser.add_subparsers(dest="command")
    for name in "start", "stop", "report":
        command = commands.add_parser(name, help=f"{name} the service")
        for letter in "abcdefg":
            command.add_argument(f"--{letter}-limit", type=int, default=1, help="at most %(default)s")
    text = "".join(f"[part{i}]\nsize = {i}\nname = 'part {i}'\n" for i in range(40))
    settings = configparser.ConfigParser()
    settings.read_string(text)
    return parser.parse_args(["stop", "--b-limit=4"]), command.format_help(), tomllib.loads(text)


@job
def serialise() -> object:
    rows, table = plain(ORDERS), io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]))
    writer.writerows(rows)
    for _ in range(10):
        json.loads(json.dumps(rows))
        pickle.loads(pickle.dumps((ORDERS, rows)))
    return copy.deepcopy(ORDERS), pprint.pformat(rows[:40]), list(csv.reader(table.getvalue().splitlines()))


@job
def serve() -> object:
    async def handle(order: Order, lock: asyncio.Semaphore) -> int:
        async with lock:
            await asyncio.sleep(0)
            address = urllib.parse.urlsplit("/orders?" + urllib.parse.urlencode({"who": order.customer}))
            try:
                return len(urllib.parse.parse_qs(address.query)["who" if order.tags else "what"])
            except KeyError as error:
                log.warning("order %d has no %s", order.number, error, exc_info=order.number % 30 == 0)
                return 0

    async def fan_out(depth: int) -> int:
        return sum(await asyncio.gather(*[fan_out(depth - 1) for _ in range(4)])) if depth else 1

    async def run() -> int:
        lock = asyncio.Semaphore(20)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(handle(order, lock)) for order in ORDERS]
        return sum(task.result() for task in tasks) + await asyncio.wait_for(fan_out(5), 60)

    with logging_to(io.StringIO()):
        return asyncio.run(run())


@job
def store() -> object:
    with contextlib.closing(sqlite3.connect(":memory:")) as database, tempfile.TemporaryDirectory() as name:
        database.execute("create table orders (number, customer, price)")
        for order in ORDERS:
            database.execute("insert into orders values (?, ?, ?)", (order.number, order.customer, float(order.price)))
        for number, customer in database.execute("select number, customer from orders where price > 100"):
            pathlib.Path(name, f"{number}.txt").write_text(customer, encoding="utf-8")
        return [(path.stat().st_size, os.path.relpath(path, name)) for path in pathlib.Path(name).glob("*.txt")]


@job
def report() -> object:
    totals: dict[State, decimal.Decimal] = defaultdict(decimal.Decimal)
    root, template = ElementTree.Element("table"), string.Template("$who owes $price")
    for order in sorted(ORDERS, key=lambda order: (order.state.value, order.placed)):
        if isinstance(order, Priced):
            totals[order.state] += (order.price * decimal.Decimal("1.2")).quantize(decimal.Decimal("0.01"))
        row = ElementTree.SubElement(root, "tr", day=f"{order.placed:%d %b}")
        row.text = html.escape(template.substitute(who=order.customer.title(), price=f"{order.price:,.2f}"))
    page = ElementTree.tostring(root, encoding="unicode")
    html.parser.HTMLParser().feed(page)
    message = email.message.EmailMessage()
    message["Subject"], message["To"] = "Totals for Zoë", "accounts@example.org"
    message.set_content(textwrap.fill(" ".join(ElementTree.fromstring(page).itertext())))
    return email.message_from_bytes(bytes(message), policy=email.policy.default).get_content()


@job
def review() -> object:
    re.purge()
    for _ in range(5):
        names = Counter(match["name"] for match in re.finditer(r"(?i)\b(?:def|class)\s+(?P<name>[a-z_]\w*)", SOURCE))
        stripped = re.sub(r"(?m)[ \t]*#.*$|(['\"])(?:\\.|(?!\1).)*?\1", "", SOURCE)
        tokens = re.findall(r"\d+(?:\.\d*)?|\w+|[-+*/=<>!]=?|(?<=\()\s*\)", stripped)
    tree = ast.parse(SOURCE)
    exec(compile(tree, "<review>", "exec"), {"__name__": "review"})
    changes = list(difflib.unified_diff(stripped.splitlines(), ast.unparse(tree).splitlines()))
    return names, tokens, changes, gc.collect()


def start_up() -> None:
    """Most programs are short, and spend their time importing."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as caches:
        for _ in range(12):
            command = [sys.executable, "-X", f"pycache_prefix={caches}", __file__, "0"]
            subprocess.run(command, env=environment, check=True)


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 25
    for function in [start_up, *JOBS] if rounds else []:
        start = time.perf_counter()
        for _ in range(1 if function is start_up else rounds):
            function()
        print(f"{function.__name__:12}{time.perf_counter() - start:8.3f} s")


if __name__ == "__main__":
    main()
