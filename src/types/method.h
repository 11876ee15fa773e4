/* types/method.h: making bound methods. */
#pragma once

#include "model/object.h"

PyObject *method_vectorcall(PyObject *method, PyObject *const *args, size_t nargsf, PyObject *kwnames);

ALWAYS_INLINE PyObject *method_new(PyObject *function, PyObject *self)
{
    PyMethodObject *method = object_alloc_gc(&PyMethod_Type, sizeof *method);
    if (LIKELY(method)) {
        method->im_func = Py_NewRef(function);
        method->im_self = Py_NewRef(self);
        method->im_weakreflist = NULL;
        method->vectorcall = method_vectorcall;
    }
    return (PyObject *)method;
}
