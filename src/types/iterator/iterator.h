/* types/iterator/iterator.h: the layouts of the iterators that loops step inline, and helpers for any iterator. */
#pragma once

#include "model/object.h"

/* PyListIter_Type, PyTupleIter_Type and PySeqIter_Type count up; PyListRevIter_Type and PyReversed_Type count down.
 * `index` is that of the next item, and may be out of range on either side, so compare it as a size_t. tp_iternext
 * releases `sequence` and leaves NULL when it finds the end. */
typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *sequence;
} sequence_iterator;

ALWAYS_INLINE PyObject *sequence_iterator_new(PyTypeObject *type, PyObject *sequence, Py_ssize_t index)
{
    sequence_iterator *self = object_alloc_gc(type, sizeof(sequence_iterator));
    if (LIKELY(self)) {
        self->index = index;
        self->sequence = Py_NewRef(sequence);
    }
    return (PyObject *)self;
}

/* Slots for any type with that layout. */
void sequence_iterator_dealloc(PyObject *self);
int sequence_iterator_traverse(PyObject *self, visitproc visit, void *arg);
extern PyMethodDef sequence_iterator_methods[]; /* for one that counts up through a sequence with sq_length */

/* PyEnum_Type. While `index` is below PY_SSIZE_T_MAX it is the next count; after that, `big_index` is. */
typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *iterator;
    PyObject *pair; /* the tuple last returned, or NULL */
    PyObject *big_index;
} enumerate_object;

/* PyZip_Type. */
typedef struct {
    PyObject_HEAD
    PyObject *iterators; /* a tuple */
    PyObject *result;    /* the tuple last returned, or NULL */
    bool strict;
} zip_object;

/* The next item, or NULL: at the end there may be a StopIteration set or nothing. */
ALWAYS_INLINE PyObject *iterator_step(PyObject *iterator) { return Py_TYPE(iterator)->tp_iternext(iterator); }

/* After iterator_step gave NULL: returns 0, with no exception left, if that was the end, and -1 otherwise. */
ALWAYS_INLINE int iterator_ended(void)
{
    if (LIKELY(!error_occurred()))
        return 0;
    if (!PyErr_ExceptionMatches(PyExc_StopIteration))
        return -1;
    PyErr_Clear();
    return 0;
}

/* One step of a loop in C, which Ctrl-C can stop: 1 with a new reference in *item, 0 at the end, or -1. */
ALWAYS_INLINE int iterator_next(PyObject *iterator, PyObject **item)
{
    *item = NULL;
    if (poll_signals() < 0)
        return -1;
    *item = iterator_step(iterator);
    return LIKELY(*item) ? 1 : iterator_ended();
}
