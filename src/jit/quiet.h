/* jit/quiet.h: operations that compiled code calls, which refuse rather than run Python code or raise.
 *
 * One that refuses has changed nothing, and the interpreter does it again. Arguments and results are borrowed unless
 * it says otherwise.
 */
#pragma once

#include "model/object.h"

#define QUIET_REFUSAL ((PyObject *)1)

/* Tells model/quiet.h of the built-in types that die quietly. */
void quiet_mark_types(void);

/* Where the value is, or NULL if the key is absent. */
PyObject **quiet_dict_find(PyDictObject *dict, PyObject *key);
PyObject **quiet_dict_find_int(PyDictObject *dict, int64_t key);
/* Returns the old value, which is the caller's to release, or NULL. */
PyObject *quiet_dict_set(PyDictObject *dict, PyObject *key, PyObject *value);

/* These five give Py_True or NULL. */
PyObject *quiet_set_has(PyObject *set, PyObject *key);
PyObject *quiet_set_has_int(PyObject *set, int64_t key);
PyObject *quiet_contains(PyObject *sequence, PyObject *item);
PyObject *quiet_is_instance(PyTypeObject *type, PyObject *wanted);
PyObject *quiet_catches(PyTypeObject *type, PyObject *pattern); /* as `except` does */

/* Whether an instance with a managed dict has, or for all that can be told quietly might have, an attribute of its own.
 */
uintptr_t quiet_may_have_own(PyObject *object, PyObject *name);

/* For one more item. */
PyObject *quiet_make_room(PyObject *list);
PyObject *quiet_set_add(PyObject *set, PyObject *key);

/* These give a new reference, or NULL when memory runs out. */

/* Of a tuple, a str or bytes. */
PyObject *quiet_slice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop);
PyObject *quiet_list_span(PyObject *list, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t step);
/* Of a list or a tuple, between bounds that are in range. */
PyObject *quiet_list_of(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop);
/* Consumes `text` unless it fails. */
PyObject *quiet_append_text(PyObject *text, PyObject *more);

/* // and %, for a divisor that is not zero. */
uint64_t quiet_word_quotient(uint64_t dividend, uint64_t divisor);
uint64_t quiet_long_remainder(uint64_t low, uint64_t middle, int64_t top, uint64_t divisor);

/* -1 is a refusal. */
Py_hash_t quiet_hash_of(PyObject *key);
PyObject *quiet_compare_tuples(PyObject *left, PyObject *right, int operation);

/* For these four, NULL is the refusal. */

/* Whether releasing the object, which may be NULL, frees at most itself and runs nothing. */
PyObject *quiet_if_unnoticed(PyObject *object);
/* Whether it is an exception that nothing else knows of. */
PyObject *quiet_if_throwable(PyObject *object);
/* New references to such: one of a class, and the one that has been raised. */
PyObject *quiet_make_exception(PyObject *class);
PyObject *quiet_take_raised(void);
