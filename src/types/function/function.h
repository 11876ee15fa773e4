/* types/function/function.h: making functions and cells. */
#pragma once

#include "model/object.h"

typedef struct {
    PyFunctionObject base;
    /* The register code of func_code, once the VM has seen that calls may go straight to it. Changing the code or the
     * vectorcall resets it. */
    struct vm_unit *unit;
} function_object;

/* The builtins (new reference) that code with these globals uses. */
PyObject *function_builtins_for(PyObject *globals);

/* All references are borrowed. `module` may be NULL. */
PyObject *function_new(PyCodeObject *code, PyObject *globals, PyObject *builtins, PyObject *module);

/* Consumes the reference to `value`, which may be NULL, unless it fails. */
ALWAYS_INLINE PyObject *cell_new(PyObject *value)
{
    PyCellObject *self = object_alloc_gc(&PyCell_Type, sizeof *self);
    if (LIKELY(self))
        self->ob_ref = value;
    return (PyObject *)self;
}
