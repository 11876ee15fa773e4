/* model/quiet.h: freeing and comparing for a caller that must not let Python code run, as compiled code must not. */
#pragma once

#include "model/type.h"

/* For a type with TYPE_DIES_QUIETLY_IF_ASKED. */
extern bool (*object_goes_quietly)(PyObject *self);

/* Frees an object whose count is zero, as far as that runs no finalizer, callback or extension's code. Returns
 * how many have been put off. */
size_t object_dealloc_quietly(PyObject *self);

/* Where the number of those is kept. */
const size_t *object_deallocs_put_off(void);

/* Frees what has been put off, in order. */
void object_finish_deallocs(void);

/* While this is set, PyObject_RichCompare fails, with no exception, unless the operands are plain built-in values. */
extern bool compares_quietly;
