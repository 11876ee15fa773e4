/* runtime/import/stand_ins.h: native functions that take the place of some in the library, which stays unmodified.
 *
 * A stand-in gets the library's function as `self`, and hands it every call that is not of the plain kind.
 */
#pragma once

#include "model/object.h"

typedef struct {
    const char *module;
    PyMethodDef *functions;
} stand_in_list;

/* Has the `functions` put into the module of this name when it has been imported. */
#define STAND_INS(label, module, functions) \
    LINKER_LIST_ADD(krait_stand_ins, label, (&(const stand_in_list){module, functions}))

/* Replaces only Python functions, so doing it twice is harmless. */
int stand_ins_install(PyObject *name, PyObject *module);
