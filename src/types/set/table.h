/* types/set/table.h: the operations on a set's table, for the set types and compiled code.
 *
 * Comparing keys can run any code, so a search starts again if the table has changed, and a walk rereads the table at
 * each step. The caller of set_has_hashed holds the key.
 */
#pragma once

#include "types/set/set.h"

ALWAYS_INLINE set_object *as_set(PyObject *self) { return (set_object *)self; }

/* An instance of a subtype of set or frozenset, filled from `iterable` unless that is NULL. */
PyObject *set_new_of(PyTypeObject *type, PyObject *iterable);

/* The key's hash, or -1 with an error that says what it was wanted for. */
Py_hash_t set_hash_key(PyObject *key);

/* These give 1 or 0 for whether the key was there, or -1. */
int set_has_hashed(PyObject *self, PyObject *key, Py_hash_t hash);
int set_add_hashed(PyObject *self, PyObject *key, Py_hash_t hash);
int set_toggle_hashed(PyObject *self, PyObject *key, Py_hash_t hash); /* discards it if it is there, or else adds it */
int set_discard_hashed(PyObject *self, PyObject *key, Py_hash_t hash);

/* As set_hash_key, but a set stands for the frozenset with its keys. */
Py_hash_t set_hash_sought(PyObject *key);
Py_hash_t set_hash_contents(PyObject *self);

/* For two sets: whether every key of `other` is in `self`, or with `present` false, whether none is. */
int set_all_keys_are(bool present, PyObject *self, PyObject *other);
/* For three sets: gives the empty `result` those keys of `source` that are in `searched`, or that are not. */
int set_select_keys(PyObject *result, PyObject *source, bool present, PyObject *searched);

int set_update(PyObject *self, PyObject *iterable);
void set_dealloc(PyObject *self);
int set_clear(PyObject *self);
PyObject *set_pop(PyObject *self);
void set_swap_contents(PyObject *a, PyObject *b);

/* Rebuilds a table that is largely deleted slots. */
int set_compact(PyObject *self);
