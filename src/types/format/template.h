/* types/format/template.h: format strings with fields in braces, for str.format and the _string module. */
#pragma once

#include "types/text/view.h"

/* Either the arguments of a vectorcall, or a mapping. */
typedef struct {
    PyObject *const *values;
    Py_ssize_t count;
    PyObject *names, *mapping;
} format_arguments;

PyObject *format_template(PyObject *template, const format_arguments *arguments);

/* Literal text, and the field that follows it if `has_field`. */
typedef struct {
    text_view literal, name, spec;
    Py_UCS4 conversion; /* 0 for none */
    bool has_field, spec_has_fields;
} template_piece;

/* Takes the next piece off the front of *rest. Returns 1, or 0 at the end, or -1. */
int template_next_piece(text_view *rest, template_piece *piece);

/* A part of a field's name: its start, or an .attribute or [key] after that. */
typedef struct {
    text_view text;
    Py_ssize_t number; /* -1 unless the text is all digits */
    bool is_attribute;
} template_step;

/* These take a step off the front of *rest. The second returns 1, or 0 at the end; both return -1 on failure. */
int template_first_step(text_view *rest, template_step *step);
int template_next_step(text_view *rest, template_step *step);
