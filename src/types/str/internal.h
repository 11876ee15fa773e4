/* types/str/internal.h: what the files of this folder share. */
#pragma once

#include "types/str/str.h"

/* True if nobody else can see the str change. */
ALWAYS_INLINE bool str_is_private(PyObject *str)
{
    return Py_REFCNT(str) == 1 && PyUnicode_IS_COMPACT(str) && !str_is_interned(str);
}

PyObject *str_new_of_subclass(PyTypeObject *type, PyObject *value);
void str_dealloc(PyObject *self);
void str_forget_interned(PyObject *str);
PyObject *str_repr(PyObject *self);
