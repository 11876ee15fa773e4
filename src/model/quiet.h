/* model/quiet.h: freeing and comparing for a caller that must not let Python code run, as compiled code must not. */
#pragma once

#include "model/object.h"

/* A bit of _tp_traits, for a built-in type whose tp_dealloc only releases what the object holds. */
enum { TYPE_DIES_QUIETLY = 1 << 16 };

/* Another, for a type whose instances do so in some states, and the function that tells. */
enum { TYPE_DIES_QUIETLY_IF_ASKED = 1 << 17 };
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
