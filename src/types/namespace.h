/* types/namespace.h: types.SimpleNamespace. */
#pragma once

#include "Python.h"

extern PyTypeObject namespace_type;

/* A namespace holding a copy of the items of `attributes`, a dict or NULL. */
PyAPI_FUNC(PyObject *) _PyNamespace_New(PyObject *attributes);
