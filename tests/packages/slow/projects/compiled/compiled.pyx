"""An extension in Cython, with the constructs for which it reaches into the interpreter."""

from cpython.datetime cimport date, import_datetime

import_datetime()


cdef class Tally:
    cdef public dict counts
    cdef object __weakref__

    def __init__(self, words):
        self.counts = {}
        for word in words:
            self.counts[word] = self.counts.get(word, 0) + 1

    def __iter__(self):
        for word, count in sorted(self.counts.items()):
            yield f"{word}={count:02}"


def total(const double[:] values):
    cdef double result = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(values.shape[0]):
            result += values[i]
    return result


async def twice(awaitable):
    return 2 * await awaitable


def year_of(date day not None):
    if day.year < 1900:
        raise ValueError(t"too early: {day!r}")
    return day.year
