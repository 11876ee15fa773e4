/* types/template.h: the values of t-strings. Arguments are borrowed and results are new references. */
#pragma once

#include "Python.h"

extern PyTypeObject template_type, interpolation_type;

/* BUILD_TEMPLATE: both are tuples, and there is one more string than there are interpolations. */
PyObject *template_new(PyObject *strings, PyObject *interpolations);

/* BUILD_INTERPOLATION: conversion is a CONVERT_* value (the argument >> 2), and format_spec may be NULL. */
PyObject *interpolation_new(PyObject *value, PyObject *expression, int conversion, PyObject *format_spec);
