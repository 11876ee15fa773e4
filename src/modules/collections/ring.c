/* modules/collections/ring.c: the storage of a ring. */
#include "modules/collections/ring.h"

#include "types/tuple.h"

static bool relocate(ring *self, size_t capacity)
{
    PyObject **items = heap_alloc(capacity * sizeof *items);
    if (items && self->size) {
        size_t before_wrap = Py_MIN(self->size, ring_room_from(self, 0));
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

void ring_append(ring *self, PyObject *const *items, Py_ssize_t count)
{
    Py_ssize_t before_wrap = Py_MIN(count, ring_room_from(self, self->size));
    refs_copy(ring_at(self, self->size), items, before_wrap);
    refs_copy(self->items, items + before_wrap, count - before_wrap);
    self->size += count;
}

/* Items move in runs that wrap neither where they are nor where they go. */
void ring_rotate(ring *self, Py_ssize_t steps)
{
    enum { FEW = 8 };
    ring items = *self;
    for (Py_ssize_t run; steps > FEW; steps -= run, items.head -= run) {
        PyObject **last = ring_at(&items, items.size - 1), **target = ring_at(&items, -1);
        run = Py_MIN(steps, Py_MIN(last, target) - items.items + 1);
        memmove(target + 1 - run, last + 1 - run, run * sizeof *last);
    }
    for (Py_ssize_t run; steps < -FEW; steps += run, items.head += run) {
        PyObject **first = ring_at(&items, 0), **target = ring_at(&items, items.size);
        run = Py_MIN(-steps, items.items + items.capacity - Py_MAX(first, target));
        memmove(target, first, run * sizeof *first);
    }
    for (; steps > 0; steps--, items.head--)
        *ring_at(&items, -1) = *ring_at(&items, items.size - 1);
    for (; steps < 0; steps++, items.head++)
        *ring_at(&items, items.size) = *ring_at(&items, 0);
    self->head = items.head;
}

void ring_reverse(ring *self)
{
    for (Py_ssize_t done = 0, run; done < self->size / 2; done += run) {
        PyObject **restrict low = ring_at(self, done), **restrict high = ring_at(self, self->size - 1 - done);
        run = Py_MIN(self->size / 2 - done, Py_MIN(ring_room_from(self, done), high - self->items + 1));
        for (Py_ssize_t at = 0; at < run; at++) {
            PyObject *item = low[at];
            low[at] = high[-at];
            high[-at] = item;
        }
    }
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
