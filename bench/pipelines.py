"""Streams records through generators, itertools and a small scheduler of coroutines."""

import itertools
import types
from collections import deque
from collections.abc import AsyncIterator, Coroutine, Generator, Iterable, Iterator
from operator import itemgetter
from typing import Any


def readings(count: int) -> Iterator[tuple[str, int]]:
    state = 12345
    for sensor in itertools.islice(itertools.cycle(["north", "south", "east"]), count):
        state = (state * 1103515245 + 12345) % 2**31
        yield sensor, state % 1000


def smoothed(values: Iterable[int], width: int) -> Iterator[float]:
    window: deque[int] = deque(maxlen=width)
    for value in values:
        window.append(value)
        if len(window) == width:
            yield sum(window) / width


def running_peak() -> Generator[float, float]:
    peak = 0.0
    while True:
        peak = max(peak, (yield peak))


def flatten(nested: Any) -> Iterator[int]:
    for item in nested:
        if isinstance(item, (list, tuple)):
            yield from flatten(item)
        else:
            yield item


@types.coroutine
def pause() -> Generator[None]:
    yield


class Channel:
    def __init__(self) -> None:
        self.items: deque[int | None] = deque()

    async def put(self, item: int | None) -> None:
        while len(self.items) >= 4:
            await pause()
        self.items.append(item)

    async def __aiter__(self) -> AsyncIterator[int]:
        while True:
            while not self.items:
                await pause()
            if (item := self.items.popleft()) is None:
                return
            yield item


async def produce(channel: Channel, count: int) -> int:
    for number in range(count):
        await channel.put(number)
    await channel.put(None)
    return 0


async def consume(channel: Channel) -> int:
    return sum([item * item % 7 async for item in channel])


def run(tasks: Iterable[Coroutine[Any, Any, int]]) -> int:
    ready, total = deque(tasks), 0
    while ready:
        task = ready.popleft()
        try:
            task.send(None)
        except StopIteration as stop:
            total += stop.value
        else:
            ready.append(task)
    return total


def main() -> None:
    for sensor, group in itertools.groupby(sorted(readings(400_000), key=itemgetter(0)), key=itemgetter(0)):
        peak = running_peak()
        next(peak)
        rises = sum(b > a for a, b in itertools.pairwise(map(peak.send, smoothed((v for _, v in group), 5))))
        print(sensor, rises)
    nested: Any = [1, 2]
    for depth in range(15):
        nested = [nested, depth, (nested, [depth])]
    print(sum(filter(lambda n: n % 3, flatten(nested))))
    print(
        sum(1 for hand in itertools.combinations(range(30), 4) if any(a + b == 30 for a, b in itertools.pairwise(hand)))
    )
    channels = [Channel() for _ in range(40)]
    print(run(itertools.chain((produce(c, 10_000) for c in channels), map(consume, channels))))


main()
