/* types/holder.h: allocation and the collector's slots for a static type whose references lie side by side. */
#pragma once

#include "model/quiet.h"

/* A zeroed, tracked instance of `exact` or of a subclass. */
ALWAYS_INLINE void *holder_alloc(PyTypeObject *type, PyTypeObject *exact, size_t size)
{
    if (UNLIKELY(type != exact))
        return type->tp_alloc(type, 0);
    PyObject *self = object_alloc_gc(exact, size);
    if (LIKELY(self))
        memset(self + 1, 0, size - sizeof(PyObject));
    return self;
}

/* Frees an instance that has been untracked. */
ALWAYS_INLINE void holder_free(PyObject *self)
{
    if (LIKELY(!PyType_HasFeature(Py_TYPE(self), Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_PREHEADER) &&
               Py_TYPE(self)->tp_free == PyObject_GC_Del))
        object_free_gc(self);
    else
        Py_TYPE(self)->tp_free(self);
}

/* Defines name_traverse and name_dealloc for the fields from `first` to `last`, which may be NULL. */
#define HOLDER_SLOTS(name, layout, first, last)                                                           \
    static int name##_traverse(PyObject *self, visitproc visit, void *arg)                                \
    {                                                                                                     \
        for (size_t at = offsetof(layout, first); at <= offsetof(layout, last); at += sizeof(PyObject *)) \
            Py_VISIT(*(PyObject **)((char *)self + at));                                                  \
        return 0;                                                                                         \
    }                                                                                                     \
    static void name##_dealloc(PyObject *self)                                                            \
    {                                                                                                     \
        gc_untrack(self);                                                                                 \
        for (size_t at = offsetof(layout, first); at <= offsetof(layout, last); at += sizeof(PyObject *)) \
            Py_XDECREF(*(PyObject **)((char *)self + at));                                                \
        holder_free(self);                                                                                \
    }

/* The slots of an iterator with HOLDER_SLOTS and name_next. Its flags include Py_TPFLAGS_HAVE_GC. */
#define HOLDER_ITERATOR(name)                                                                 \
    .tp_dealloc = name##_dealloc, .tp_traverse = name##_traverse, .tp_free = PyObject_GC_Del, \
    .tp_iter = PyObject_SelfIter, .tp_iternext = name##_next, ._tp_traits = TYPE_DIES_QUIETLY
