/* types/format/spec.h: the format specification mini-language, and the __format__ methods built on it. */
#pragma once

#include "types/str/str.h"

typedef struct {
    Py_UCS4 fill, type;     /* type is 0 if none was given */
    char align;             /* '<', '>', '^' or '=' */
    char sign;              /* '+', '-', ' ' or 0 */
    char grouping;          /* ',', '_' or 0 */
    char fraction_grouping; /* the same, after the point */
    bool alternate, no_negative_zero;
    Py_ssize_t width, precision; /* -1 if not given */
} format_spec;

/* Parses the specification for `value`, whose type the messages name. */
int format_spec_parse(format_spec *spec, text_view text, PyObject *value, Py_UCS4 default_type, char default_align);

/* Adds text padded to the specification's width. */
void format_add_padded(text_builder *out, text_view text, const format_spec *spec);

/* The bodies of the __format__ methods: `spec` is the method's argument, and is checked here. */
PyObject *format_str(PyObject *self, PyObject *spec);
PyObject *format_int(PyObject *self, PyObject *spec);
PyObject *format_float(PyObject *self, PyObject *spec);
PyObject *format_complex(PyObject *self, PyObject *spec);

/* format(value, spec) for a str `spec`, without the method look-up for an exact str, int or float. */
PyObject *format_value(PyObject *value, PyObject *spec);
/* The same, added to a builder. If `whole` is not NULL, a str that a __format__ method returns is put there instead. */
int format_add_value(text_builder *out, PyObject *value, text_view spec, PyObject **whole);

/* template % arguments, for a str, a bytes or a bytearray. */
PyObject *format_percent(PyObject *template, PyObject *arguments);
