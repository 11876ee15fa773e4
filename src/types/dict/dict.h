/* types/dict/dict.h: what the rest of the runtime may know about dicts beyond the public API.
 *
 * Invariants:
 *  - ma_layout is zero or a stamp that no other dict or earlier state has had. Adding or removing a key, or moving
 *    the entries, zeroes it; replacing a value does not. While a stamp stands, pointers from dict_value_cell hold
 *    and absent keys stay absent.
 *  - ma_watch is nonzero for the dict of a type and for a dict with C API watchers. Only this folder may write to
 * those.
 */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject *key, *value; /* both NULL where an item was deleted */
} dict_entry;

/* What the keys of a table may be. The hashes of the first two kinds are read from the keys themselves. */
typedef enum { DICT_KEYS_STR, DICT_KEYS_STR_OR_INT, DICT_KEYS_ANY } dict_key_kind;

/* One block holds the hash index, this header, the entries in order, and for DICT_KEYS_ANY their hashes. */
typedef struct dict_table {
    uint32_t mask;       /* index slots - 1 */
    uint32_t first, end; /* no live entry lies outside these positions */
    uint32_t room;       /* insertions left before the table must be rebuilt */
    uint32_t capacity;
    dict_key_kind kind;
    dict_entry entries[];
} dict_table;

extern uint64_t dict_last_stamp;

/* Gives the dict a stamp if it has none, and returns it. */
ALWAYS_INLINE uint64_t dict_layout_stamp(PyDictObject *dict)
{
    return dict->ma_layout ? dict->ma_layout : (dict->ma_layout = ++dict_last_stamp);
}

/* True if every key is an exact str, so that looking up an exact str runs no Python code. */
ALWAYS_INLINE bool dict_has_only_str_keys(const PyDictObject *dict) { return dict->ma_table->kind == DICT_KEYS_STR; }

/* PyObject_Hash, with the commonest keys inline. */
ALWAYS_INLINE Py_hash_t dict_hash(PyObject *key)
{
    if (PyUnicode_CheckExact(key)) {
        if (LIKELY(((PyASCIIObject *)key)->hash != -1))
            return ((PyASCIIObject *)key)->hash;
    } else if (PyLong_CheckExact(key) && LIKELY(PyUnstable_Long_IsCompact((PyLongObject *)key))) {
        Py_hash_t value = PyUnstable_Long_CompactValue((PyLongObject *)key);
        return value - (value == -1);
    }
    return PyObject_Hash(key);
}

enum { DICT_ABSENT = -1, DICT_FAILED = -2 };

/* The position of the key's entry in dict->ma_table, DICT_ABSENT or DICT_FAILED. */
Py_ssize_t dict_find(PyDictObject *dict, PyObject *key, Py_hash_t hash);

/* For dicts with only str keys and an exact str `key`: the position of its entry, or -1. Cannot fail. */
ALWAYS_INLINE Py_ssize_t dict_find_str(PyDictObject *dict, PyObject *key)
{
    return dict_find(dict, key, dict_hash(key));
}

/* Where the value of the entry at `position` is stored. */
ALWAYS_INLINE PyObject **dict_value_cell(PyDictObject *dict, Py_ssize_t position)
{
    return &dict->ma_table->entries[position].value;
}

/* The same for any dict and any position, if the entry there has this very key; NULL otherwise. */
ALWAYS_INLINE PyObject **dict_value_cell_if_key(PyDictObject *dict, size_t position, PyObject *key)
{
    dict_table *table = dict->ma_table;
    return position < table->end && table->entries[position].key == key ? &table->entries[position].value : NULL;
}

/* The first live entry at or after *position, which moves past it; NULL at the end. Start from zero. The dict may
 * change between calls, but that invalidates the entry. */
ALWAYS_INLINE dict_entry *dict_next(const void *dict, Py_ssize_t *position)
{
    dict_table *table = ((const PyDictObject *)dict)->ma_table;
    for (size_t at = Py_MAX((size_t)*position, table->first); at < table->end; at++) {
        if (LIKELY(table->entries[at].key)) {
            *position = (Py_ssize_t)at + 1;
            return &table->entries[at];
        }
    }
    return NULL;
}

/* The hash of the live entry at `position`. */
ALWAYS_INLINE Py_hash_t dict_hash_at(const dict_table *table, size_t position)
{
    if (table->kind == DICT_KEYS_ANY)
        return ((const Py_hash_t *)(table->entries + table->capacity))[position];
    return dict_hash(table->entries[position].key);
}

/* The iterators over keys, values and items, in both directions. */
typedef struct {
    PyObject_HEAD
    PyDictObject *dict; /* NULL once exhausted */
    Py_ssize_t size;    /* that the dict must keep */
    Py_ssize_t position, remaining;
    PyObject *pair; /* the last tuple given out, for reuse */
} dict_iterator;

dict_entry *dict_iterator_stop(dict_iterator *iterator);

/* Steps a forward iterator. NULL at the end, with an exception set if the dict has changed. */
ALWAYS_INLINE dict_entry *dict_iterator_step(dict_iterator *iterator)
{
    PyDictObject *dict = iterator->dict;
    if (LIKELY(iterator->remaining > 0 && dict->ma_used == iterator->size)) {
        dict_entry *entry = dict_next(dict, &iterator->position);
        if (LIKELY(entry)) {
            iterator->remaining--;
            return entry;
        }
    }
    return dict_iterator_stop(iterator);
}

/* The value (borrowed), or NULL: with an exception set if the lookup failed, without if the key is absent. */
PyObject *dict_get(PyDictObject *dict, PyObject *key);

/* Stores an item, consuming the reference to `value` even on failure. */
int dict_set_steal(PyDictObject *dict, PyObject *key, PyObject *value);

/* A new dict from `count` keys and values that alternate in `items` (borrowed). */
PyObject *dict_from_pairs(PyObject *const *items, Py_ssize_t count);

/* Merges a mapping for a `**` in a call. A key that is present already raises KeyError(key). */
int dict_merge_unique(PyDictObject *dict, PyObject *mapping);

/* dict[key], with __missing__ and KeyError: the mp_subscript slot. */
PyObject *dict_subscript(PyObject *dict, PyObject *key);

/* Whether the C API watches the dict. */
bool dict_has_watchers(const PyDictObject *dict);

/* Makes every change to the dict invalidate `type` first. NULL undoes that. */
void dict_set_owner(PyObject *dict, PyTypeObject *type);
