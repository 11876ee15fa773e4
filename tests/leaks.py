"""Finds leaks by repeating a test: a cache that is filling up stops growing, and a leak does not."""

import _ctypes
import gc
import linecache
import os
import sys
import time
import typing
from array import array
from collections.abc import Callable
from itertools import filterfalse

MOST_REPEATS = 6
# The JIT keeps its profiles and code with malloc, and settles only after many runs. A slow test gets fewer of them.
MALLOC_REPEATS, MALLOC_SECONDS = 50, 1.5
MEASURES = ("blocks", "references", "descriptors", "bytes of malloc")
SET_ASIDE: list[object] = []

try:
    MALLOC_COUNTER = _ctypes.dlsym(_ctypes.dlopen(None), "__sanitizer_get_current_allocated_bytes")
except OSError:
    MALLOC_COUNTER = 0


def visible() -> list[object]:
    """The mortal objects that the collector tracks, and those that they refer to."""
    objects = gc.get_objects()
    objects += gc.get_referents(*objects)
    distinct = dict(zip(map(id, objects), objects, strict=True))
    return list(filterfalse(sys._is_immortal, distinct.values()))


def set_aside() -> None:
    """Keep what exists now for good, which spares each measure the search for it and for its cycles."""
    gc.collect()
    SET_ASIDE.extend(visible())
    gc.freeze()


def references() -> int:
    return sum(map(sys.getrefcount, SET_ASIDE)) + sum(map(sys.getrefcount, visible()))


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
    counts[3] = MALLOC_COUNTER and _ctypes.call_function(MALLOC_COUNTER, ())


def leaks_of(run: Callable[[], object]) -> str:
    """Say what grows on every run, if anything does."""
    before, after, least = (array("q", [sys.maxsize] * len(MEASURES)) for _ in range(3))
    measure(after)
    deadline = time.process_time() + MALLOC_SECONDS
    for repeats in range(1, MALLOC_REPEATS + 1):
        before[:] = after
        run()
        measure(after)
        least[:] = array("q", map(min, least, map(int.__sub__, after, before)))
        if max(least[:-1]) > 0:
            if repeats == MOST_REPEATS:
                break
        elif least[-1] <= 0 or time.process_time() > deadline:
            return ""
    return "leaks " + " and ".join(f"{n} {name}" for n, name in zip(least, MEASURES) if n > 0) + " on every run"
