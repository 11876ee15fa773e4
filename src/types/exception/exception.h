/* types/exception/exception.h: raising and inspecting exceptions, beyond the public PyErr_ functions.
 *
 * _PyErr_SetKeyError, _PyErr_FormatFromCause, _PyErr_ChainExceptions1, _PyGen_FetchStopIterationValue and
 * PyUnstable_Exc_PrepReraiseStar (the merge that ends `except*`) are public, and are defined in this folder.
 */
#pragma once

#include "model/object.h"

/* Puts every built-in exception into the dict of builtins. */
int exceptions_publish(PyObject *builtins);

/* _IncompleteInputError. */
extern PyObject *exception_incomplete_input;

/* Makes an instance as `raise type` or PyErr_SetObject does. `value` is NULL, an argument or a tuple of them. */
PyObject *exception_instantiate(PyObject *type, PyObject *value);

/* Raises an instance, consuming the reference, with the exception being handled as its context. */
void error_raise(PyObject *exception);

/* The exception being handled (borrowed), or NULL. */
PyObject *error_handled(void);

/* Clears the error if it matches `type`, and says whether it did. */
bool error_discard(PyObject *type);

/* For the public tests that cannot fail: turns an `outcome` of -1 into 0, and reports the error as unraisable. */
int error_ignore_in_test(int outcome, const char *function);

/* For a NULL passed to the public API: keeps the error that made it, or raises SystemError. Returns NULL. */
__attribute__((cold)) PyObject *error_null_argument(void);

/* Appends a note to the raised exception. */
void error_add_note(const char *format, ...);

/* Raises StopIteration with exactly this value, even a tuple or an exception. */
void error_set_stop_iteration(PyObject *value);

/* Takes the value out of a raised StopIteration; None if nothing is raised. Leaves any other error, and returns -1. */
int error_fetch_stop_iteration(PyObject **value);

/* These raise, and return NULL. The message of error_name() has one %U, for the name. */
PyObject *error_name(PyObject *type, const char *format, PyObject *name);
PyObject *error_attribute(PyObject *object, PyObject *name, const char *format, ...);
PyObject *error_no_attribute(PyObject *object, PyObject *name);
PyObject *error_import_from(PyObject *message, PyObject *module_name, PyObject *path, PyObject *name_from);

/* Raises with a message formatted as by PyErr_Format, and returns -1. */
__attribute__((cold)) int error_format(PyObject *type, const char *format, ...);

/* Splits `exception` for `except* pattern`. *match and *rest are new references, None where empty. A lone exception
 * that matches is wrapped in a new group, which has no traceback yet. */
int exception_group_match(PyObject *exception, PyObject *pattern, PyObject **match, PyObject **rest);

/* The str in the list `candidates` that is closest to `name`. NULL with no exception if none is close. */
PyObject *suggestion_closest(PyObject *candidates, PyObject *name);
