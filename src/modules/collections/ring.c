/* modules/collections/ring.c: the storage of a ring. */
#include "modules/collections/ring.h"

static bool relocate(ring *self, size_t capacity)
{
    PyObject **items = heap_alloc(capacity * sizeof *items);
    if (items && self->size) {
        size_t before_wrap = Py_MIN((size_t)self->size, (size_t)(self->items + self->capacity - ring_at(self, 0)));
        memcpy(items, ring_at(self, 0), before_wrap * sizeof *items);
        memcpy(items + before_wrap, self->items, (self->size - before_wrap) * sizeof *items);
    }
    if (items) {
        heap_free(self->items);
        *self = (ring){items, 0, capacity, self->size};
    }
    return items;
}

int ring_reserve(ring *self, size_t extra)
{
    size_t capacity = Py_MAX(self->capacity, 8);
    bool is_possible = extra < PY_SSIZE_T_MAX / (4 * sizeof(PyObject *));
    while (is_possible && capacity < self->size + extra)
        capacity *= 2;
    if (is_possible && (capacity == self->capacity || relocate(self, capacity)))
        return 0;
    PyErr_NoMemory();
    return -1;
}

/* If there is no memory for a smaller array, the large one serves. */
void ring_shrink(ring *self) { relocate(self, self->capacity / 4); }

void ring_clear(ring *self)
{
    ring old = *self;
    *self = (ring){0};
    for (Py_ssize_t i = 0; i < old.size; i++)
        Py_DECREF(*ring_at(&old, i));
    heap_free(old.items);
}

int ring_traverse(const ring *self, visitproc visit, void *arg)
{
    for (Py_ssize_t i = 0; i < self->size; i++)
        Py_VISIT(*ring_at(self, i));
    return 0;
}
