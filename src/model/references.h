/* model/references.h: derives a static type's traversal, clearing and deallocation from a list of its references.
 *
 *     #define pair_references(X) X(first) X(second)
 *     DEFINE_REFERENCE_SLOTS(pair, pair_object)
 *     PyTypeObject pair_type = {TYPE_HEAD("pair", pair_object), REFERENCE_SLOTS(pair), ...};
 *
 * A type whose fields never change can leave out tp_clear, with FROZEN_REFERENCE_SLOTS, and then never sees a NULL.
 */
#pragma once

#include "types/weakref.h"

ALWAYS_INLINE void reference_free(PyObject *object)
{
    if (LIKELY(!(Py_TYPE(object)->tp_flags & Py_TPFLAGS_PREHEADER) && Py_TYPE(object)->tp_free == PyObject_GC_Del))
        object_free_gc(object);
    else
        Py_TYPE(object)->tp_free(object);
}

#define REFERENCE_VISIT(field) Py_VISIT(self->field);
#define REFERENCE_CLEAR(field) Py_CLEAR(self->field);

#define DEFINE_REFERENCE_SLOTS(name, layout)                                 \
    static int name##_traverse(PyObject *object, visitproc visit, void *arg) \
    {                                                                        \
        layout *self = (layout *)object;                                     \
        name##_references(REFERENCE_VISIT) return 0;                         \
    }                                                                        \
    static int name##_clear(PyObject *object)                                \
    {                                                                        \
        layout *self = (layout *)object;                                     \
        name##_references(REFERENCE_CLEAR) return 0;                         \
    }                                                                        \
    static void name##_dealloc(PyObject *object)                             \
    {                                                                        \
        gc_untrack(object);                                                  \
        if (Py_TYPE(object)->tp_weaklistoffset && *weakref_list_of(object))  \
            PyObject_ClearWeakRefs(object);                                  \
        name##_clear(object);                                                \
        reference_free(object);                                              \
    }

#define FROZEN_REFERENCE_SLOTS(name) .tp_dealloc = name##_dealloc, .tp_traverse = name##_traverse
#define REFERENCE_SLOTS(name) FROZEN_REFERENCE_SLOTS(name), .tp_clear = name##_clear
