/* types/tuple_field.h: the descriptor for one field of a named tuple, which sites read inline. */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject_HEAD
    Py_ssize_t index; /* may be out of range */
    PyObject *doc;
} tuple_field;

/* Readied when _collections is imported. */
extern PyTypeObject tuple_field_type;
