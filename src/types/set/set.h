/* types/set/set.h: the table behind set and frozenset.
 *
 * Programs come to rely on the order in which CPython iterates over a set of small ints, so the table has the same
 * sizes, growth and probe sequence.
 *
 * Invariants:
 *  - An unused slot has a NULL key and hash 0. A deleted one has a NULL key and hash -1, which no object has.
 *  - `fill` counts the used and deleted slots, and stays below the size, so a probe ends.
 */
#pragma once

#include "model/object.h"

enum { SET_INLINE_SLOTS = 8 };

typedef struct {
    PyObject *key;
    Py_hash_t hash;
} set_slot;

typedef struct {
    PyObject_HEAD
    Py_ssize_t fill, used;
    size_t mask;
    set_slot *slots;
    Py_hash_t hash; /* of a frozenset, or -1 */
    size_t finger;  /* where pop() looks first */
    PyObject *weak_list;
    set_slot inline_slots[SET_INLINE_SLOTS];
} set_object;

/* `key in self` for a set or frozenset: 1, 0 or -1. Unlike PySet_Contains, it accepts a set as the key. */
int set_contains(PyObject *self, PyObject *key);

/* Adds a borrowed key to a set or frozenset. */
int set_add(PyObject *self, PyObject *key);

/* For bulk loops that run no Python code: a bit for each slot in use, among the SET_BLOCK_SLOTS from `start` on. */
enum { SET_BLOCK_SLOTS = 64 };
ALWAYS_INLINE uint64_t set_block_usage(const set_object *self, size_t start)
{
    uint64_t used = 0;
    for (const set_slot *first = self->slots + start, *group = first + Py_MIN(self->mask + 1, SET_BLOCK_SLOTS);
         group > first;) {
        group -= 4;
        used = used << 4 | (group[3].key != NULL) << 3 | (group[2].key != NULL) << 2 | (group[1].key != NULL) << 1 |
               (group[0].key != NULL);
    }
    return used;
}

/* Steps through the keys (borrowed) and their hashes. Start with *position at 0. */
ALWAYS_INLINE bool set_next(const void *set, Py_ssize_t *position, PyObject **key, Py_hash_t *hash)
{
    const set_object *self = set;
    for (size_t at = *position; at <= self->mask; at++) {
        if (self->slots[at].key) {
            *key = self->slots[at].key;
            *hash = self->slots[at].hash;
            *position = at + 1;
            return true;
        }
    }
    return false;
}
