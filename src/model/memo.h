/* model/memo.h: numbers objects by identity, for the formats that write an object once and refer to it afterwards.
 *
 * A zeroed memo is empty. It holds its objects, so that their addresses are not used again.
 */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject *object; /* NULL if the entry is unused */
    size_t index;
} memo_entry;

typedef struct {
    memo_entry *entries; /* open addressing, at most half full */
    size_t size, used;
} object_memo;

/* Where the object is or would go, in a memo that has entries. Good until the next addition. */
ALWAYS_INLINE memo_entry *memo_slot(const object_memo *self, PyObject *object)
{
    /* The top bits of this product spread evenly spaced addresses evenly. */
    size_t mask = self->size - 1, slot = ((uintptr_t)object >> 4) * 0x9e3779b97f4a7c15 >> __builtin_clzll(mask);
    while (self->entries[slot & mask].object && self->entries[slot & mask].object != object)
        slot++;
    return &self->entries[slot & mask];
}

ALWAYS_INLINE memo_entry *memo_find(const object_memo *self, PyObject *object)
{
    memo_entry *entry = self->used ? memo_slot(self, object) : NULL;
    return entry && entry->object ? entry : NULL;
}

ALWAYS_INLINE bool memo_has_room(const object_memo *self) { return self->used < self->size / 2; }

/* `size` is a power of two. */
int memo_resize(object_memo *self, size_t size);

/* Makes room for one more entry. An empty memo gets `first_size`. */
ALWAYS_INLINE int memo_reserve(object_memo *self, size_t first_size)
{
    enum { LARGE = 65536 };
    return LIKELY(memo_has_room(self)) ? 0 : memo_resize(self, self->size * (self->size < LARGE ? 4 : 2) ?: first_size);
}

ALWAYS_INLINE int memo_set(object_memo *self, PyObject *object, size_t index)
{
    if (memo_reserve(self, 128) < 0)
        return -1;
    memo_entry *entry = memo_slot(self, object);
    self->used += !entry->object;
    *entry = (memo_entry){entry->object ?: Py_NewRef(object), index};
    return 0;
}

void memo_clear(object_memo *self);
