/* types/tuple.h: making tuples without a call.
 *
 * Invariants:
 *  - There is one exact empty tuple, which is immortal.
 *  - ob_hash is -1 until the hash is computed. Code that refills a tuple resets it.
 *  - A tuple is tracked from birth; the collector may untrack one that cannot be part of a cycle.
 */
#pragma once

#include "model/object.h"

extern PyTupleObject tuple_empty_object;

ALWAYS_INLINE PyObject *tuple_empty(void) { return (PyObject *)&tuple_empty_object; }

/* A tuple whose items are uninitialised: fill them all before anything can fail or run Python code.
 * `count` is the length of something that exists, so its size in bytes does not overflow. */
ALWAYS_INLINE PyObject *tuple_alloc(Py_ssize_t count)
{
    if (UNLIKELY(count == 0))
        return tuple_empty();
    PyTupleObject *self = object_alloc_gc(&PyTuple_Type, offsetof(PyTupleObject, ob_item) + count * sizeof(PyObject *));
    if (LIKELY(self)) {
        Py_SET_SIZE(self, count);
        self->ob_hash = -1;
    }
    return (PyObject *)self;
}

ALWAYS_INLINE void refs_copy(PyObject **to, PyObject *const *from, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; i < count; i++)
        to[i] = Py_NewRef(from[i]);
}

/* Releases the references, last first. Some may be NULL. */
ALWAYS_INLINE void refs_release(PyObject *const *items, Py_ssize_t count)
{
    while (--count >= 0)
        Py_XDECREF(items[count]);
}

ALWAYS_INLINE PyObject *tuple_from_array(PyObject *const *items, Py_ssize_t count)
{
    PyObject *self = tuple_alloc(count);
    if (LIKELY(self))
        refs_copy(_PyTuple_ITEMS(self), items, count);
    return self;
}

/* Consumes the references, even on failure. */
ALWAYS_INLINE PyObject *tuple_from_array_steal(PyObject *const *items, Py_ssize_t count)
{
    PyObject *self = tuple_alloc(count);
    if (UNLIKELY(!self)) {
        refs_release(items, count);
        return NULL;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        _PyTuple_ITEMS(self)[i] = items[i];
    return self;
}

/* Consumes both references. Either may be NULL with an exception set, which gives NULL. */
PyObject *tuple_pair_steal(PyObject *first, PyObject *second);

/* For an iterator that keeps the tuple it last returned. If nobody else holds it, readies it to be refilled, takes
 * a new reference to it and returns true. */
ALWAYS_INLINE bool tuple_recycle(PyObject *self)
{
    if (Py_REFCNT(self) != 1)
        return false;
    self->ob_refcnt = 2;
    ((PyTupleObject *)self)->ob_hash = -1;
    if (UNLIKELY(!gc_is_tracked(self)))
        PyObject_GC_Track(self);
    return true;
}

Py_hash_t tuple_hash(PyObject *self);
/* The same if that is known or needs no call; else -1, with no exception. */
Py_hash_t tuple_plain_hash(PyObject *self);

/* For sys.float_info and its like: readies `type` on first use as a struct sequence that Python cannot instantiate,
 * and returns an instance holding the tuple that Py_BuildValue makes from `format`. */
PyObject *structseq_of_settings(PyTypeObject *type, PyStructSequence_Desc *description, const char *format, ...);
