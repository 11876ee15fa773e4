/* vm/frames/arguments.h: binding the arguments of a call with * and **. */
#pragma once

#include "vm/frames/frame.h"

/* Like frame_push_call, with the keywords in a dict that has only exact strs for keys, or NULL. */
vm_frame *frame_push_spread(PyObject *function, PyObject *first, PyObject *const *args, size_t count,
                            PyObject *keywords);

/* Fills in the parameters that are unbound after `given` positional arguments, or raises TypeError. */
int frame_bind_defaults(vm_frame *frame, Py_ssize_t given);
