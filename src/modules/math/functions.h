/* modules/math/functions.h: the groups of functions that make up the math module, and what cmath shares with it. */
#pragma once

#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/int/int.h"

extern PyMethodDef math_integer_functions[], math_summing_functions[];

static inline PyObject *math_domain_error(void) { return PyErr_Format(PyExc_ValueError, "math domain error"); }
static inline PyObject *math_range_error(void) { return PyErr_Format(PyExc_OverflowError, "math range error"); }

/* Adds pi, e, tau, inf and nan. */
int math_add_constants(PyObject *module);

/* The signature and the test of isclose(). */
#define ISCLOSE_SIGNATURE(kind, PARAM, MARK) \
    MARK(/) PARAM(kind, a) PARAM(kind, b) MARK(*) PARAM(double, rel_tol, 1e-09) PARAM(double, abs_tol, 0.0)
PyObject *math_is_close(bool equal, bool infinite, double gap, double size, double relative, double absolute);
