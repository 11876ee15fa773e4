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

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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
    uint32_t first_usage, first_usage_arrivals; /* what a cursor found in the first block, and when */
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
    uint64_t pending; /* a bit for each slot from there on that was in use, and one for the end of the block */
    uint32_t arrivals;
} set_cursor;

/* A bit for each of eight slots that is in use. */
ALWAYS_INLINE uint32_t set_group_usage(const set_slot *group)
{
#ifdef __SSE2__
    /* Narrowing with saturation keeps what is not zero so. Each slot becomes a lane for its key and one for its hash.
     */
    const __m128i *slots = (const __m128i *)group;
#define PAIR(at) _mm_packs_epi32(_mm_loadu_si128(slots + (at)), _mm_loadu_si128(slots + (at) + 1))
    __m128i halves = _mm_packs_epi16(_mm_packs_epi16(PAIR(0), PAIR(2)), _mm_packs_epi16(PAIR(4), PAIR(6)));
#undef PAIR
    __m128i keys = _mm_cmpeq_epi16(_mm_slli_epi16(halves, 8), _mm_setzero_si128());
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(keys, _mm_set1_epi16(-1))) ^ 0xffff;
#else
    uint32_t usage = 0;
    for (int at = 0; at < 8; at++)
        usage |= (uint32_t)(group[at].key != NULL) << at;
    return usage;
#endif
}

enum { SET_CURSOR_BLOCK = 32 };

/* A bit for each slot that may be in use in the block that starts at `position`. */
uint32_t set_block_usage(set_object *self, size_t position);

/* The next slot in use, or NULL. */
ALWAYS_INLINE const set_slot *set_cursor_next(set_cursor *cursor, const void *set)
{
    set_object *self = (set_object *)set;
    for (uint64_t pending = cursor->arrivals == self->arrivals ? cursor->pending : 0;;) {
        if (pending <= 1) {
            if (cursor->position > self->mask)
                return NULL;
            size_t size = Py_MIN(self->mask + 1, SET_CURSOR_BLOCK), skipped = cursor->position & (size - 1);
            bool is_known = cursor->position < SET_CURSOR_BLOCK && self->first_usage_arrivals == self->arrivals;
            pending = is_known ? self->first_usage : set_block_usage(self, cursor->position - skipped);
            pending = (pending | (uint64_t)1 << size) >> skipped;
            cursor->arrivals = self->arrivals;
        }
        int gap = __builtin_ctzll(pending);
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
