"""Reads a web server's log, line by line, and reports on it."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator


def invent(count: int) -> Iterator[str]:
    chance = random.Random(4)
    for second in range(count):
        user = f"user{chance.randrange(400)}"
        path = f"/{chance.choice(['shop', 'blog', 'api'])}/{chance.randrange(60)}?page={chance.randrange(4)}"
        status = 200 if chance.random() < 0.9 else chance.choice([301, 404, 500])
        clock = f"{second // 3600:02d}:{second // 60 % 60:02d}:{second % 60:02d}"
        yield f"{user} {clock} GET {path} {status} {second % 977}"


def report(lines: list[str]) -> None:
    sections: Counter[str] = Counter()
    sizes: dict[str, list[int]] = defaultdict(list)
    last_seen: dict[str, int] = {}
    visits = errors = 0
    for line in lines:
        user, clock, _, path, status, size = line.split()
        hours, minutes, seconds = map(int, clock.split(":"))
        moment = hours * 3600 + minutes * 60 + seconds
        if moment - last_seen.get(user, -9999) > 600:
            visits += 1
        last_seen[user] = moment
        if status.startswith(("4", "5")):
            errors += 1
            continue
        page = path.partition("?")[0]
        sections[page.split("/")[1]] += 1
        sizes[page].append(int(size))
    heaviest = max(sizes, key=lambda page: sum(sizes[page]) / len(sizes[page]))
    print(visits, errors, sections.most_common(), heaviest)


lines = list(invent(60000))
for _ in range(8):
    report(lines)
