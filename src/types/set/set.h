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
    Py_hash_t hash;    /* of a frozenset, or -1 */
    uint32_t finger;   /* where pop() looks first */
    uint32_t arrivals; /* changes whenever a key may have been put in a slot */
    PyObject *weak_list;
    set_slot inline_slots[SET_INLINE_SLOTS];
} set_object;

/* `key in self` for a set or frozenset: 1, 0 or -1. Unlike PySet_Contains, it accepts a set as the key. */
int set_contains(PyObject *self, PyObject *key);

/* Adds a borrowed key to a set or frozenset. */
int set_add(PyObject *self, PyObject *key);

/* A walk over the slots in use. Which those are cannot be predicted, so it notes a block of them at a time rather
 * than branch on each. Start from zeros. The set may change between steps. */
typedef struct {
    size_t position;  /* of the next slot to look at */
    uint32_t pending; /* a bit for each slot from there on that was in use, and one for the end of the block */
    uint32_t arrivals;
} set_cursor;

ALWAYS_INLINE uint32_t set_group_usage(const set_slot *group)
{
    return (group[0].key != NULL) | (group[1].key != NULL) << 1 | (group[2].key != NULL) << 2 |
           (group[3].key != NULL) << 3;
}

/* The next slot in use, or NULL. */
ALWAYS_INLINE const set_slot *set_cursor_next(set_cursor *cursor, const void *set)
{
    const set_object *self = set;
    for (uint32_t pending = cursor->arrivals == self->arrivals ? cursor->pending : 0;;) {
        if (pending <= 1) {
            if (cursor->position > self->mask)
                return NULL;
            size_t size = Py_MIN(self->mask + 1, 16), skipped = cursor->position & (size - 1);
            const set_slot *block = self->slots + cursor->position - skipped;
            pending = set_group_usage(block) | set_group_usage(block + 4) << 4;
            if (size > 8)
                pending |= set_group_usage(block + 8) << 8 | set_group_usage(block + 12) << 12;
            pending = (pending | 1u << size) >> skipped;
            cursor->arrivals = self->arrivals;
        }
        int gap = __builtin_ctz(pending);
        cursor->position += gap;
        if (!(pending >>= gap + 1))
            continue;
        const set_slot *slot = &self->slots[cursor->position++];
        cursor->pending = pending;
        if (LIKELY(slot->key))
            return slot;
    }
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
