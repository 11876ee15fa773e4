/* modules/collections/ring.h: a circular array of references that grows and shrinks at both ends.
 *
 * A zeroed ring is empty. The capacity is zero or a power of two. Nothing here runs Python code but ring_clear().
 */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject **items;
    size_t head, capacity;
    Py_ssize_t size;
} ring;

/* `index` counts from the head, and may lie outside the items. */
ALWAYS_INLINE PyObject **ring_at(const ring *self, Py_ssize_t index)
{
    return &self->items[(self->head + index) & (self->capacity - 1)];
}

/* How many places there are from an index to the end of the array. */
ALWAYS_INLINE Py_ssize_t ring_room_from(const ring *self, Py_ssize_t index)
{
    return self->items + self->capacity - ring_at(self, index);
}

/* Makes room for `extra` more items. */
int ring_reserve(ring *self, size_t extra);
/* Adds new references at the back, where there must be room. */
void ring_append(ring *self, PyObject *const *items, Py_ssize_t count);
/* Moves `steps` items from the back to the front, or the other way if that is negative. */
void ring_rotate(ring *self, Py_ssize_t steps);
void ring_reverse(ring *self);
void ring_shrink(ring *self);
void ring_clear(ring *self);
int ring_traverse(const ring *self, visitproc visit, void *arg);

/* Adds a new reference to `item` at one end. */
ALWAYS_INLINE int ring_push(ring *self, PyObject *item, bool at_front)
{
    if (UNLIKELY((size_t)self->size == self->capacity) && ring_reserve(self, 1) < 0)
        return -1;
    self->head -= at_front;
    *ring_at(self, at_front ? 0 : self->size) = Py_NewRef(item);
    self->size++;
    return 0;
}

/* Takes the reference at one end of a ring that is not empty. */
ALWAYS_INLINE PyObject *ring_pop(ring *self, bool at_front)
{
    enum { NEVER_SHRINK = 128 };
    PyObject *item = *ring_at(self, at_front ? 0 : self->size - 1);
    self->head += at_front;
    self->size--;
    if (UNLIKELY(self->capacity > NEVER_SHRINK + 8 * (size_t)self->size))
        ring_shrink(self);
    return item;
}
