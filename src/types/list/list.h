/* types/list/list.h: building and slicing lists from C.
 *
 * Invariants:
 *  - ob_item comes from heap_alloc, and is NULL only while `allocated` is zero.
 *  - While a list is being sorted it looks empty, with `allocated` at -1.
 */
#pragma once

#include "types/tuple.h"

/* An empty list with room for `capacity` items. */
ALWAYS_INLINE PyListObject *list_with_capacity(Py_ssize_t capacity)
{
    PyObject **items = NULL;
    if (capacity && UNLIKELY((size_t)capacity > PY_SSIZE_T_MAX / sizeof(PyObject *) ||
                             !(items = heap_alloc(capacity * sizeof(PyObject *)))))
        return (PyListObject *)PyErr_NoMemory();
    PyListObject *self = object_alloc_gc(&PyList_Type, sizeof(PyListObject));
    if (UNLIKELY(!self)) {
        heap_free(items);
        return NULL;
    }
    Py_SET_SIZE(self, 0);
    self->ob_item = items;
    self->allocated = capacity;
    return self;
}

int list_append_grow(PyListObject *self, PyObject *item);

/* Consumes the reference to `item`, even on failure. */
ALWAYS_INLINE int list_append_steal(void *list, PyObject *item)
{
    PyListObject *self = list;
    Py_ssize_t size = Py_SIZE(self);
    if (UNLIKELY(size >= self->allocated))
        return list_append_grow(self, item);
    self->ob_item[size] = item;
    Py_SET_SIZE(self, size + 1);
    return 0;
}

PyObject *list_from_array(PyObject *const *items, Py_ssize_t count);

/* Consumes the references, even on failure. */
ALWAYS_INLINE PyObject *list_from_array_steal(PyObject *const *items, Py_ssize_t count)
{
    PyListObject *self = list_with_capacity(count);
    if (UNLIKELY(!self)) {
        refs_release(items, count);
        return NULL;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        self->ob_item[i] = items[i];
    Py_SET_SIZE(self, count);
    return (PyObject *)self;
}

int list_extend(PyObject *self, PyObject *iterable);
PyObject *list_from_iterable(PyObject *iterable);
PyObject *tuple_from_iterable(PyObject *iterable);

/* Moves the items of a list into a new tuple, and leaves the list empty. */
PyObject *list_move_to_tuple(PyObject *self);

/* self[start:stop] and self[start:stop] = iterable, where NULL deletes. The indices are as in Python: negative ones
 * count from the end, and both are clamped. */
PyObject *list_get_slice(PyObject *self, Py_ssize_t start, Py_ssize_t stop);
int list_set_slice(PyObject *self, Py_ssize_t start, Py_ssize_t stop, PyObject *iterable);

/* list.pop(index). */
PyObject *list_pop(PyObject *self, Py_ssize_t index);

/* `key` may be NULL. */
int list_sort(PyObject *self, PyObject *key, bool reverse);
