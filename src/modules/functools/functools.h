/* modules/functools/functools.h: the parts of the _functools module. */
#pragma once

#include "model/call.h"
#include "model/references.h"
#include "modules/define.h"
#include "types/exception/exception.h"

extern PyTypeObject partial_type, placeholder_type, lru_cache_type;
extern PyObject partial_placeholder;

/* The tp_descr_get of a callable that binds as a function does. */
PyObject *bind_like_function(PyObject *self, PyObject *instance, PyObject *type);
