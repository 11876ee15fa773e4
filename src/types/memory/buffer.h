/* types/memory/buffer.h: addressing and copying the items of buffers of any shape. */
#pragma once

#include "types/exception/exception.h"

/* Moves from the start of a row along `dimension` to its item `index`. The buffer has strides. */
ALWAYS_INLINE char *buffer_step(const Py_buffer *view, int dimension, char *row, Py_ssize_t index)
{
    char *address = row + index * view->strides[dimension];
    return UNLIKELY(view->suboffsets && view->suboffsets[dimension] >= 0)
               ? *(char **)address + view->suboffsets[dimension]
               : address;
}

/* Copies between buffers of one shape and item size, which may overlap. */
int buffer_copy(const Py_buffer *to, const Py_buffer *from);

/* A view of `object`, whose buffer is asked for with these flags. */
PyObject *memoryview_from_flags(PyObject *object, int flags);

/* A view of memory that is about to go. No other view or export can be made of it, so releasing it is enough. */
PyObject *memoryview_restricted(const Py_buffer *buffer);

/* The slots and methods that read and write a memoryview's items. */
Py_ssize_t memoryview_length(PyObject *self);
PyObject *memoryview_item(PyObject *self, Py_ssize_t index);
PyObject *memoryview_subscript(PyObject *self, PyObject *key);
int memoryview_assign(PyObject *self, PyObject *key, PyObject *value);
PyObject *memoryview_richcompare(PyObject *self, PyObject *other, int op);
PyObject *memoryview_to_list(PyObject *self);
PyObject *memoryview_iter(PyObject *self);

ALWAYS_INLINE bool memoryview_is_released(PyObject *self)
{
    return !((PyMemoryViewObject *)self)->mbuf || ((PyMemoryViewObject *)self)->mbuf->flags;
}

ALWAYS_INLINE int memoryview_check_live(PyObject *self)
{
    return UNLIKELY(memoryview_is_released(self))
               ? error_format(PyExc_ValueError, "operation forbidden on released memoryview object")
               : 0;
}
