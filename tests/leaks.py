"""Finds leaks by repeating a test: a cache that is filling up stops growing, and a leak does not."""

import gc
import linecache
import os
import sys
import typing
from array import array
from collections.abc import Callable

MOST_REPEATS = 6
IMMORTAL = 1 << 30
MEASURES = ("blocks", "references", "descriptors")


def references() -> int:
    """The sum of the counts of the objects that the collector tracks, and of what those refer to."""
    objects = gc.get_objects()
    objects += gc.get_referents(*objects)
    distinct = dict(zip(map(id, objects), objects, strict=True))
    objects.clear()
    return sum(filter(IMMORTAL.__gt__, map(sys.getrefcount, distinct.values())))


def measure(counts: array[int]) -> None:
    """The counts go into an array, where they take no blocks of their own."""
    sys._clear_internal_caches()
    linecache.clearcache()
    for clear_cache in typing._cleanups:  # type: ignore[attr-defined]
        clear_cache()
    while gc.collect():
        pass
    counts[0] = sys.getallocatedblocks()
    counts[1] = references()
    counts[2] = len(os.listdir("/proc/self/fd"))


def leaks_of(run: Callable[[], object]) -> str:
    """Say what grows on every run, if anything does."""
    before, after, least = (array("q", [sys.maxsize] * len(MEASURES)) for _ in range(3))
    measure(after)
    for _ in range(MOST_REPEATS):
        before[:] = after
        run()
        measure(after)
        least[:] = array("q", map(min, least, map(int.__sub__, after, before)))
        if max(least) <= 0:
            return ""
    return "leaks " + " and ".join(f"{n} {name}" for n, name in zip(least, MEASURES) if n > 0) + " on every run"
