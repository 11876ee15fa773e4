/* types/format/number.h: numbers as text, as format specifications and `%` both need them. */
#pragma once

#include "types/format/spec.h"

/* Adds an int in the base that spec->type names. The precision, which only `%` allows, is the least count of digits. */
int format_add_int(text_builder *out, PyObject *value, const format_spec *spec);
/* spec->type is one of "eEfFgGn%", or 0. */
int format_add_double(text_builder *out, double value, const format_spec *spec);

/* These parse the specification first. */
int format_add_int_as(text_builder *out, PyObject *value, text_view spec);
int format_add_float_as(text_builder *out, PyObject *value, text_view spec);
int format_add_complex_as(text_builder *out, PyObject *value, text_view spec);

/* Reads decimal digits, of any script, off the front of *rest. Stores -1 if there are none. */
int format_take_count(text_view *rest, Py_ssize_t *count);
int format_refuse_type(Py_UCS4 type, PyObject *value);
