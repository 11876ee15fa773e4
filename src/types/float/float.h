/* types/float/float.h: making floats without a call, and Python's arithmetic on doubles.
 *
 * An exact float comes from heap_alloc, and heap_free frees it.
 */
#pragma once

#include "model/object.h"

ALWAYS_INLINE PyObject *float_new(double value)
{
    PyFloatObject *self = object_alloc(&PyFloat_Type, sizeof(PyFloatObject));
    if (LIKELY(self))
        self->ob_fval = value;
    return (PyObject *)self;
}

/* Python's % and //. The divisor is not zero. */
double double_modulo(double a, double b);
double double_floor_divide(double a, double b);

/* What pow() gives, but sooner for squares and square roots. */
double double_raised(double base, double exponent);

/* Python's **: usually a float, but a complex for a fractional power of a negative number, or NULL on an error. */
PyObject *double_power(double base, double exponent);

/* Compares exactly with an int of any size, giving -1, 0 or 1. `value` is not a NaN. */
int double_compare_int(double value, PyObject *integer);

/* PyFloat_AsDouble with the result apart from the status. */
ALWAYS_INLINE int float_unbox(PyObject *object, double *value)
{
    if (LIKELY(PyFloat_CheckExact(object))) {
        *value = PyFloat_AS_DOUBLE(object);
        return 0;
    }
    *value = PyFloat_AsDouble(object);
    return *value == -1.0 && error_occurred() ? -1 : 0;
}

/* Writes repr(value), with no NUL, and returns its length. */
enum { DOUBLE_REPR_SIZE = 32 };
int double_write_repr(char text[DOUBLE_REPR_SIZE], double value);

/* float.hex and float.fromhex. */
PyObject *double_to_hex(double value);
PyObject *float_from_hex(PyObject *string);

/* What float() and complex() share: strips spaces and the underscores between digits, and calls `parse`, which gives
 * NULL with no exception to have the usual ValueError raised. */
typedef PyObject *(*number_parser)(const char *text, const char *end);
PyObject *number_text_parse(const char *text, Py_ssize_t length, PyObject *original, const char *type_name,
                            number_parser parse);

/* round(value, places), or round(value) if `places` is None. */
PyObject *double_round(double value, PyObject *places);

/* Consumes the exact number `value`, which may be NULL, and returns it or what the subclass `type` makes of it. */
PyObject *number_for_class(PyObject *type, PyObject *value);
