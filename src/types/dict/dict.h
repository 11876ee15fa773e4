/* types/dict/dict.h: what the rest of the runtime may know about dicts beyond the public API.
 *
 * Invariants:
 *  - ma_layout is zero or a stamp that no other dict or earlier state has had. Adding or removing a key, or moving
 *    the entries, zeroes it; replacing a value does not. While a stamp stands, pointers from dict_value_cell hold
 *    and absent keys stay absent.
 *  - ma_watch is nonzero for the dict of a type and for a dict with C API watchers. Only dict.c may write to those.
 */
#pragma once

#include "model/object.h"

/* Gives the dict a stamp if it has none, and returns it. */
uint64_t dict_layout_stamp(PyDictObject *dict);

/* True if every key is an exact str, so that looking up an exact str runs no Python code. */
bool dict_has_only_str_keys(const PyDictObject *dict);

/* For dicts with only str keys and an exact str `key`: the position of its entry, or -1. Cannot fail. */
Py_ssize_t dict_find_str(PyDictObject *dict, PyObject *key);

/* Where the value of the entry at `position` is stored. */
PyObject **dict_value_cell(PyDictObject *dict, Py_ssize_t position);

/* The same for any dict and any position, if the entry there has this very key; NULL otherwise. */
PyObject **dict_value_cell_if_key(PyDictObject *dict, size_t position, PyObject *key);

/* The value (borrowed), or NULL: with an exception set if the lookup failed, without if the key is absent. */
PyObject *dict_get(PyDictObject *dict, PyObject *key);

/* Stores an item, consuming the reference to `value` even on failure. */
int dict_set_steal(PyDictObject *dict, PyObject *key, PyObject *value);

/* A new dict from `count` keys and values that alternate in `items` (borrowed). */
PyObject *dict_from_pairs(PyObject *const *items, Py_ssize_t count);

/* Merges a mapping for a `**` in a call. A key that is present already raises KeyError(key). */
int dict_merge_unique(PyDictObject *dict, PyObject *mapping);

/* Steps an iterator of type PyDictIterItem_Type without making a tuple: 1 with two new references, 0 at the end, or -1.
 */
int dict_item_iterator_next(PyObject *iterator, PyObject **key, PyObject **value);
