/* modules/csv/csv.h: what the parts of the _csv module share. */
#pragma once

#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/str/str.h"

typedef enum { QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE, QUOTE_STRINGS, QUOTE_NOTNULL } csv_quoting;

/* Stands for a character that a dialect does not have. */
#define CSV_NONE ((Py_UCS4)-1)

typedef struct {
    PyObject_HEAD
    PyObject *line_end;
    Py_UCS4 delimiter, quote, escape;
    int quoting;
    bool doubles_quotes, skips_spaces, strict;
} csv_dialect;

extern PyTypeObject csv_reader_type, csv_writer_type;
extern PyObject *csv_error;
extern Py_ssize_t csv_field_limit;

/* Both consume the reference to the dialect. */
PyObject *csv_reader_new(PyObject *lines, PyObject *dialect);
PyObject *csv_writer_new(PyObject *file, PyObject *dialect);

#define CSV_TYPE_FLAGS \
    (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION)
