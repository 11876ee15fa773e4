/* types/dict/table.h: the operations on a dict's table, for the dict types and the caches built on them. */
#pragma once

#include "types/dict/dict.h"

extern dict_table *const dict_empty_table;

/* dict_hash(), with a TypeError that says that the key was meant for a dict. */
Py_hash_t dict_explain_unhashable(PyObject *key);
ALWAYS_INLINE Py_hash_t dict_hash_key(PyObject *key)
{
    Py_hash_t hash = dict_hash(key);
    return LIKELY(hash != -1) ? hash : dict_explain_unhashable(key);
}

/* Hashes the key and finds it: a position, DICT_ABSENT or DICT_FAILED. */
Py_ssize_t dict_locate(PyDictObject *dict, PyObject *key);

/* These three consume the reference to `value`, even on failure. dict_append() is for a key known to be absent. */
int dict_append(PyDictObject *dict, PyObject *key, Py_hash_t hash, PyObject *value);
int dict_store(PyDictObject *dict, PyObject *key, Py_hash_t hash, PyObject *value);
void dict_replace_at(PyDictObject *dict, Py_ssize_t position, PyObject *value);

/* Takes a live entry out, and hands over its two references. */
dict_entry dict_remove_at(PyDictObject *dict, Py_ssize_t position);

/* The same for the newest entry of a dict that is not empty. */
dict_entry dict_remove_last(PyDictObject *dict);

/* Makes a live entry the newest or the oldest, in amortised constant time. */
int dict_move_to_end(PyDictObject *dict, Py_ssize_t position, bool newest);

/* Forgets the entries that were deleted from the end, so that draining a dict from there takes linear time. One stays,
 * so that, as in CPython, a reverse iterator lies past the end of the dict if that is cleared and filled again. */
ALWAYS_INLINE Py_ssize_t dict_trimmed_end(dict_table *table)
{
    while (table->end > table->first + 1 && !table->entries[table->end - 1].key && !table->entries[table->end - 2].key)
        table->end--;
    return table->end;
}

/* Makes room for `extra` more keys of the given kind. */
int dict_reserve(PyDictObject *dict, size_t extra, dict_key_kind kind);

/* Gives an empty dict the items of `source`. */
int dict_clone_into(PyDictObject *dict, PyDictObject *source);

void dict_table_release(dict_table *table);
size_t dict_table_bytes(const dict_table *table);

/* Tells the owning type and the watchers of a change that is about to happen. */
void dict_notify(PyDictObject *dict, PyDict_WatchEvent event, PyObject *key, PyObject *value);

/* Adds the items of a mapping, or of an iterable of pairs, as dict.update() does. */
int dict_update_from(PyObject *dict, PyObject *source);

/* Shared with the subclasses. */
PyObject *dict_pop_pair(PyDictObject *dict, bool newest); /* the dict is not empty */
PyObject *dict_fromkeys(PyObject *type, PyObject *iterable, PyObject *value);
PyObject *dict_iterator_new(PyTypeObject *type, PyObject *dict, bool reversed);

typedef struct {
    PyObject_HEAD
    PyDictObject *dict;
} dict_view;

PyObject *dict_view_new(PyTypeObject *type, PyObject *dict);
