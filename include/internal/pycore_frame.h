/* internal/pycore_frame.h: the start of a frame object, whose f_back and f_lineno Cython and mypyc write. */
#pragma once

#include "Python.h"

struct _frame {
    PyObject_HEAD
    PyFrameObject *f_back;
    void *f_frame;
    PyObject *f_trace;
    int f_lineno;
};
