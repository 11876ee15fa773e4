/* types/range.h: the layouts of range and of its iterator over machine words. */
#pragma once

#include "model/object.h"

/* `next` wraps around after the last item, so it is advanced as an unsigned number. */
typedef struct {
    int64_t next, step, remaining;
} range_words;

typedef struct {
    PyObject_HEAD
    range_words words;             /* valid if big_length is NULL */
    PyObject *start, *stop, *step; /* exact ints */
    PyObject *big_length;          /* NULL if those, the length and the value after the last all fit machine words */
} range_object;

/* PyRangeIter_Type. It comes from heap_alloc and holds no references. */
typedef struct {
    PyObject_HEAD
    range_words words;
} range_iterator;

/* The length of range(start, stop, step). `step` is not zero. */
ALWAYS_INLINE uint64_t range_count(int64_t start, int64_t stop, int64_t step)
{
    if (LIKELY(step == 1))
        return start < stop ? (uint64_t)stop - start : 0;
    if (step == -1)
        return start > stop ? (uint64_t)start - stop : 0;
    if (step > 0)
        return start < stop ? ((uint64_t)stop - start - 1) / step + 1 : 0;
    return start > stop ? ((uint64_t)start - stop - 1) / -(uint64_t)step + 1 : 0;
}

/* Takes the next value. `remaining` is above zero. */
ALWAYS_INLINE int64_t range_words_take(range_words *words)
{
    int64_t value = words->next;
    words->next = (int64_t)((uint64_t)value + words->step);
    words->remaining--;
    return value;
}

ALWAYS_INLINE PyObject *range_iterator_new(range_words words)
{
    range_iterator *self = object_alloc(&PyRangeIter_Type, sizeof(range_iterator));
    if (LIKELY(self))
        self->words = words;
    return (PyObject *)self;
}
