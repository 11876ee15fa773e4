/* model/result.h: turns the status of a C function into what a builtin returns. Negative means an exception is set. */
#pragma once

#include "model/object.h"

ALWAYS_INLINE PyObject *none_unless_failed(int status) { return status < 0 ? NULL : Py_None; }
ALWAYS_INLINE PyObject *bool_unless_failed(int truth) { return truth < 0 ? NULL : bool_from(truth); }
