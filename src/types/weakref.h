/* types/weakref.h: the lists of weak references, as deallocators and the collector see them.
 *
 * Invariants:
 *  - wr_object is borrowed, and None once the reference is cleared. wr_callback is owned, or NULL.
 *  - A list starts with the shared plain reference and then the shared proxy, where those exist.
 */
#pragma once

#include "model/object.h"

/* The head of the object's list, or NULL if its type has none. A managed list has a negative offset. */
ALWAYS_INLINE PyWeakReference **weakref_list_of(PyObject *object)
{
    Py_ssize_t offset = Py_TYPE(object)->tp_weaklistoffset;
    return offset ? (PyWeakReference **)((char *)object + offset) : NULL;
}

/* The referent (borrowed), or NULL if it is dead or dying. */
ALWAYS_INLINE PyObject *weakref_target(PyObject *reference)
{
    PyObject *target = ((PyWeakReference *)reference)->wr_object;
    return target != Py_None && Py_REFCNT(target) ? target : NULL;
}

/* Takes the reference out of its referent's list, if it is in one. It keeps its callback, and no code runs. */
void weakref_detach(PyWeakReference *reference);

/* Takes the callback from a detached reference, if it has one, and calls it. Reports a failure as unraisable. */
void weakref_run_callback(PyWeakReference *reference);

/* The slots that references and proxies share. */
int weakref_traverse(PyObject *self, visitproc visit, void *arg);
int weakref_clear(PyObject *self);
void weakref_dealloc(PyObject *self);
