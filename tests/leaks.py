"""Finds leaks by repeating a test: a cache that is filling up stops growing, and a leak does not."""

import _ctypes
import functools
import gc
import linecache
import os
import re
import sys
import time
from array import array
from collections.abc import Callable
from itertools import filterfalse
from typing import Any

# Some caches shrink only after many runs, as when an abstract class drops its dead references.
FEWEST_REPEATS, MOST_REPEATS, SECONDS = 6, 100, 1
MOST_IN_VIEW = 2000
MEASURES = ("blocks", "references", "descriptors", "bytes of malloc")
SET_ASIDE: dict[int, object] = {}
CACHES_SET_ASIDE: list[Any] = []

try:
    PROCESS = _ctypes.dlopen(None)  # type: ignore[arg-type]
    MALLOC_COUNTER = _ctypes.dlsym(PROCESS, "__sanitizer_get_current_allocated_bytes")
except OSError:
    MALLOC_COUNTER = 0


def visible() -> dict[int, object]:
    """The mortal objects that the collector tracks, and those that they refer to, by address."""
    objects = gc.get_objects()
    objects += gc.get_referents(*objects)
    mortals = list(filterfalse(sys._is_immortal, objects))
    return dict(zip(map(object.__hash__, mortals), mortals, strict=True))  # id() would wake audit hooks


def caches() -> list[Any]:
    return [each for each in gc.get_objects() if type(each) is functools._lru_cache_wrapper]


def set_aside() -> None:
    """Keep what exists now for good, which spares each measure the search for it and for its cycles."""
    gc.collect()
    SET_ASIDE.update(visible())
    CACHES_SET_ASIDE.extend(caches())
    gc.freeze()


def references() -> int:
    return sum(sum(map(sys.getrefcount, objects.values())) for objects in (SET_ASIDE, visible()))


def measure(counts: array[int]) -> None:
    """The counts go into an array, where they take no blocks of their own."""
    sys._clear_internal_caches()
    linecache.clearcache()
    sys.path_importer_cache.clear()
    re.purge()
    for cache in CACHES_SET_ASIDE + caches():
        cache.cache_clear()
    while gc.collect():
        pass
    counts[0] = sys.getallocatedblocks()
    counts[1] = references()
    counts[2] = len(os.listdir("/proc/self/fd"))
    # The JIT keeps its profiles and code with malloc, and goes on adding to them for dozens of runs.
    is_compiling = sys._jit.is_enabled()  # type: ignore[attr-defined]
    counts[3] = _ctypes.call_function(MALLOC_COUNTER, ()) if MALLOC_COUNTER and not is_compiling else 0


def leaks_of(run: Callable[[], object]) -> str:
    """Say what grows on every run, if anything does."""
    if len(gc.get_objects()) > MOST_IN_VIEW:
        set_aside()
    before, after, least = (array("q", [sys.maxsize] * len(MEASURES)) for _ in range(3))
    measure(after)
    deadline = time.process_time() + SECONDS
    for repeats in range(1, MOST_REPEATS + 1):
        before[:] = after
        run()
        measure(after)
        least[:] = array("q", map(min, least, map(int.__sub__, after, before)))
        if max(least) <= 0:
            return ""
        if repeats >= FEWEST_REPEATS and time.process_time() > deadline:
            break
    return "leaks " + " and ".join(f"{n} {name}" for n, name in zip(least, MEASURES) if n > 0) + " on every run"
