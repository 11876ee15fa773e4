/* modules/itertools/itertools.h: what the files of the itertools module share. */
#pragma once

#include "model/signature.h"
#include "types/holder.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

/* The slots of the tool `name`, whose traverse and dealloc functions are those of `holder`. */
#define TOOL_SLOTS(name, layout, holder)                                                                            \
    TYPE_HEAD("itertools." #name, layout),                                                                          \
        .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE, .tp_doc = name##_doc, .tp_dealloc = holder##_dealloc, \
        .tp_traverse = holder##_traverse, .tp_free = PyObject_GC_Del, .tp_iter = PyObject_SelfIter,                 \
        .tp_iternext = name##_next, .tp_new = name##_new, .tp_vectorcall = name##_vectorcall,                       \
        ._tp_traits = TYPE_DIES_QUIETLY

/* The same for a type that only the module makes. */
#define HELPER_SLOTS(name, layout) TYPE_HEAD("itertools." name, layout), .tp_flags = Py_TPFLAGS_HAVE_GC

ALWAYS_INLINE void *tool_alloc(PyTypeObject *type) { return type->tp_alloc(type, 0); }

/* These end with NULL. */
extern PyTypeObject *const itertools_combinatoric_types[], *const itertools_buffering_types[];
extern PyMethodDef itertools_functions[];
