/* jit/protocol.h: what compiled code calls out to, where the C API has nothing of the right shape. */
#pragma once

#include "model/object.h"

/* These three give 1, 0 or -1. The second is for two objects of one built-in container type. */
int protocol_compare(PyObject *left, PyObject *right, int operation);
int protocol_compare_alike(PyObject *left, PyObject *right, int operation);
int protocol_truth(PyObject *value);

PyObject *protocol_next(PyObject *iterator);
PyObject *protocol_call(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames);
PyObject *protocol_set_slice(PyObject *list, Py_ssize_t start, Py_ssize_t stop, PyObject *items);

/* A tuple of just `count` items, which is not zero. */
PyObject *protocol_unpack(PyObject *iterable, int count);

/* The attribute, with this bit added if the object is still to be passed to it. */
enum { METHOD_NEEDS_SELF = 1 };
PyObject *protocol_get_method(PyObject *object, PyObject *name);
