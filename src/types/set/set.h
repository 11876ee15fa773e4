/* types/set/set.h: the table behind set and frozenset.
 *
 * Programs come to rely on the order in which CPython iterates over a set of small ints, so the table has the same
 * sizes, growth and probe sequence.
 *
 * Invariants:
 *  - An unused slot has a NULL key and hash 0. A deleted one has a NULL key and hash -1, which no object has.
 *  - `fill` counts the used and deleted slots, and stays below the size, so a probe ends.
 *  - The usage map has a bit for each slot, set if the slot holds a key. Tables are mostly empty and which slots are in
 *    use cannot be predicted, so walks read the map rather than branch on each slot.
 */
#pragma once

#include "model/object.h"

enum { SET_INLINE_SLOTS = 8, SET_WORD_SLOTS = 64, SET_INLINE_MAP_SLOTS = 1024 };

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
    uint64_t only_word; /* the usage map of a table that needs one word */
    union {
        set_slot inline_slots[SET_INLINE_SLOTS];
        uint64_t inline_map[SET_INLINE_MAP_SLOTS / SET_WORD_SLOTS];
        struct {
            size_t word;       /* no key lay before this word of the map, */
            uint32_t arrivals; /* at this time */
        } start;               /* of a larger table, whose map follows its slots */
    };
} set_object;

/* `key in self` for a set or frozenset: 1, 0 or -1. Unlike PySet_Contains, it accepts a set as the key. */
int set_contains(PyObject *self, PyObject *key);

/* Adds a borrowed key to a set or frozenset. */
int set_add(PyObject *self, PyObject *key);

ALWAYS_INLINE uint64_t *set_usage(const set_object *self)
{
    return (uint64_t *)(self->mask < SET_WORD_SLOTS         ? &self->only_word
                        : self->mask < SET_INLINE_MAP_SLOTS ? self->inline_map
                                                            : (void *)(self->slots + self->mask + 1));
}

/* A walk over the slots in use. Start from zeros. The set may change between steps. */
typedef struct {
    size_t position;  /* after the slot last given */
    size_t base;      /* of the slots that `pending` is about */
    uint64_t pending; /* a bit for each that was in use and has not been given */
    uint32_t arrivals;
    bool is_started;
} set_cursor;

/* The next slot in use, or NULL. */
ALWAYS_INLINE const set_slot *set_cursor_next(set_cursor *cursor, const void *set)
{
    const set_object *self = set;
    for (;;) {
        if (!cursor->pending || UNLIKELY(cursor->arrivals != self->arrivals)) {
            size_t base = cursor->base + SET_WORD_SLOTS;
            uint64_t pending = -(uint64_t)1;
            if (UNLIKELY(!cursor->is_started || cursor->arrivals != self->arrivals)) {
                base = cursor->position & -(size_t)SET_WORD_SLOTS;
                pending <<= cursor->position % SET_WORD_SLOTS;
            }
            for (const uint64_t *usage = set_usage(self);; base += SET_WORD_SLOTS, pending = -(uint64_t)1) {
                if (base > self->mask)
                    return NULL;
                if (pending &= usage[base / SET_WORD_SLOTS])
                    break;
            }
            *cursor = (set_cursor){cursor->position, base, pending, self->arrivals, true};
        }
        size_t at = cursor->base + __builtin_ctzll(cursor->pending);
        cursor->pending &= cursor->pending - 1;
        cursor->position = at + 1;
        if (LIKELY(self->slots[at].key))
            return &self->slots[at];
    }
}

/* Steps through the keys (borrowed) and their hashes. Start with *position at 0. */
ALWAYS_INLINE bool set_next(const void *set, Py_ssize_t *position, PyObject **key, Py_hash_t *hash)
{
    set_cursor cursor = {.position = *position};
    const set_slot *slot = set_cursor_next(&cursor, set);
    if (slot) {
        *key = slot->key;
        *hash = slot->hash;
        *position = (Py_ssize_t)cursor.position;
    }
    return slot;
}
