/* jit/quiet.h: operations that compiled code calls, which refuse rather than run Python code or raise.
 *
 * One that refuses has changed nothing, and the interpreter does it again. Arguments and results are borrowed unless
 * it says otherwise.
 */
#pragma once

#include "model/object.h"

#define QUIET_REFUSAL ((PyObject *)1)

/* A dict, or an instance of a subclass that reads and writes the items it has as a dict does. */
bool quiet_is_dict(PyObject *object);

/* NULL if the key is absent. */
PyObject *quiet_dict_get(PyObject *dict, PyObject *key);
/* Returns the old value, which is the caller's to release, or NULL. */
PyObject *quiet_dict_set(PyObject *dict, PyObject *key, PyObject *value);

/* These two give Py_True or NULL. */
PyObject *quiet_contains(PyObject *container, PyObject *item);
PyObject *quiet_is_instance(PyObject *object, PyObject *types);

/* Whether an instance with a managed dict has, or for all that can be told quietly might have, an attribute of its own.
 */
uintptr_t quiet_may_have_own(PyObject *object, PyObject *name);

PyObject *quiet_append(PyObject *list, PyObject *item);
PyObject *quiet_set_add(PyObject *set, PyObject *key);

/* Of a tuple or a str: a new reference, or NULL when memory runs out. */
PyObject *quiet_slice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop);
