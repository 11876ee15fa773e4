/* types/set/table.c: the open-addressed table behind set and frozenset.
 *
 * A probe looks at a run of neighbouring slots, which share cache lines, and then jumps by the hash's higher bits.
 */
#include "types/set/table.h"

#include "types/dict/dict.h"
#include "types/iterator/iterator.h"
#include "types/sequence.h"

enum { PROBE_RUN = 9, JUMP_BITS = 5, DELETED_HASH = -1 };

typedef struct {
    size_t base, at, last, mask, jump;
} probe;

ALWAYS_INLINE void probe_run_from(probe *self, size_t base)
{
    self->base = self->at = base & self->mask;
    self->last = self->base + PROBE_RUN <= self->mask ? self->base + PROBE_RUN : self->base;
}

ALWAYS_INLINE probe probe_start(size_t mask, Py_hash_t hash)
{
    probe self = {.mask = mask, .jump = hash};
    probe_run_from(&self, hash);
    return self;
}

ALWAYS_INLINE void probe_advance(probe *self)
{
    if (self->at++ == self->last) {
        self->jump >>= JUMP_BITS;
        probe_run_from(self, self->base * 5 + 1 + self->jump);
    }
}

enum { TABLE_CHANGED = 2 };

/* Compares with a key of the same hash: 1, 0, -1, or TABLE_CHANGED if the search must start again. */
NOINLINE static int compare_key(set_object *self, set_slot *slot, PyObject *key)
{
    set_slot *slots = self->slots;
    size_t mask = self->mask;
    PyObject *held = slot->key;
    int equal = items_equal(held, key);
    return equal < 0 || (self->slots == slots && self->mask == mask && slot->key == held) ? equal : TABLE_CHANGED;
}

/* The slot that holds the key, or else the unused one that ended the search, or NULL on failure. If `vacancy` is
 * given it gets the last deleted slot on the way, or NULL. */
ALWAYS_INLINE set_slot *find_slot(set_object *self, PyObject *key, Py_hash_t hash, set_slot **vacancy)
{
    for (;;) {
        set_slot *slots = self->slots;
        if (vacancy)
            *vacancy = NULL;
        for (probe walk = probe_start(self->mask, hash);; probe_advance(&walk)) {
            set_slot *slot = &slots[walk.at];
            if (!slot->key) {
                if (LIKELY(slot->hash != DELETED_HASH))
                    return slot;
                if (vacancy)
                    *vacancy = slot;
            } else if (slot->hash == hash) {
                if (slot->key == key || (int_is_exact_compact(key) && int_is_exact_compact(slot->key) && hash != -2))
                    return slot;
                int equal = compare_key(self, slot, key);
                if (equal == TABLE_CHANGED)
                    break;
                if (equal)
                    return equal < 0 ? NULL : slot;
            }
        }
    }
}

/* For a key that is known to be absent from a table with no deleted slots. */
ALWAYS_INLINE void place_new(set_slot *slots, size_t mask, set_slot arrival)
{
    probe walk = probe_start(mask, arrival.hash);
    while (slots[walk.at].key)
        probe_advance(&walk);
    slots[walk.at] = arrival;
}

enum { BLOCK_SLOTS = 64 };

ALWAYS_INLINE uint64_t block_usage(const set_slot *block, size_t mask)
{
    uint64_t usage = 0;
    for (size_t at = Py_MIN(mask + 1, BLOCK_SLOTS); at; at -= 8)
        usage = usage << 8 | set_group_usage(block + at - 8);
    return usage;
}

uint32_t set_block_usage(set_object *self, size_t position)
{
    uint32_t usage = (uint32_t)block_usage(self->slots + position, Py_MIN(self->mask, SET_CURSOR_BLOCK - 1));
    if (!position) {
        self->first_usage = usage;
        self->first_usage_arrivals = self->arrivals;
    }
    return usage;
}

/* Visits the slots in use of a table that cannot change meanwhile. Which those are cannot be predicted, so this does
 * not branch on each. */
#define EACH_KEYED_SLOT(slot, slots, mask)                                                                      \
    for (const set_slot *block = (slots), *last = block + (mask), *slot; block < last;                          \
         block += Py_MIN((mask) + 1, BLOCK_SLOTS))                                                              \
        for (uint64_t usage = block_usage(block, mask); usage && (slot = block + __builtin_ctzll(usage), true); \
             usage &= usage - 1)

ALWAYS_INLINE void release_keys(const set_slot *slots, size_t mask)
{
    EACH_KEYED_SLOT(slot, slots, mask)
        Py_DECREF(slot->key);
}

/* Rebuilds the table with more than `wanted` slots. */
static int resize(set_object *self, size_t wanted)
{
    size_t size = wanted < SET_INLINE_SLOTS ? SET_INLINE_SLOTS : (size_t)2 << (63 - __builtin_clzll(wanted));
    set_slot *old = self->slots, *slots = self->inline_slots, saved[SET_INLINE_SLOTS];
    if (size > SET_INLINE_SLOTS && !(slots = heap_alloc_zeroed(size * sizeof(set_slot))))
        return PyErr_NoMemory(), -1;
    if (slots == old)
        old = memcpy(saved, old, sizeof saved);
    if (slots == self->inline_slots)
        memset(slots, 0, sizeof saved);
    size_t old_mask = self->mask;
    EACH_KEYED_SLOT(slot, old, old_mask)
        place_new(slots, size - 1, *slot);
    if (old != saved && old != self->inline_slots)
        heap_free(old);
    self->arrivals++;
    self->slots = slots;
    self->mask = size - 1;
    self->fill = self->used;
    return 0;
}

ALWAYS_INLINE bool is_crowded(const set_object *self, size_t extra)
{
    return (self->fill + extra) * 5 >= self->mask * 3;
}
static int regrow(set_object *self) { return resize(self, self->used * (self->used > 50000 ? 2 : 4)); }
static int reserve(set_object *self, size_t extra)
{
    return is_crowded(self, extra) ? resize(self, (self->used + extra) * 2) : 0;
}

int set_compact(PyObject *set)
{
    set_object *self = as_set(set);
    return (size_t)(self->fill - self->used) > self->mask / 4 ? regrow(self) : 0;
}

COLD static Py_hash_t explain_unhashable(PyObject *key)
{
    OWNED PyObject *error = PyErr_GetRaisedException();
    if (Py_IS_TYPE(error, (PyTypeObject *)PyExc_TypeError))
        PyErr_Format(PyExc_TypeError, "cannot use '%T' as a set element (%S)", key, error);
    else
        PyErr_SetRaisedException(ref_take(&error));
    return -1;
}

ALWAYS_INLINE Py_hash_t hash_key(PyObject *key)
{
    Py_hash_t hash = dict_hash(key);
    return LIKELY(hash != -1) ? hash : explain_unhashable(key);
}

Py_hash_t set_hash_key(PyObject *key) { return hash_key(key); }

Py_hash_t set_hash_sought(PyObject *key)
{
    Py_hash_t hash = hash_key(key);
    if (LIKELY(hash != -1) || !PySet_Check(key) || !PyErr_ExceptionMatches(PyExc_TypeError))
        return hash;
    PyErr_Clear();
    return set_hash_contents(key);
}

ALWAYS_INLINE uint64_t scatter(uint64_t hash) { return (hash ^ 89869747 ^ hash << 16) * 3644798167u; }

/* The values are CPython's, since the order of a set of frozensets depends on them. */
Py_hash_t set_hash_contents(PyObject *self)
{
    uint64_t state = (as_set(self)->used + 1) * UINT64_C(1927868237);
    for (const set_slot *slot = as_set(self)->slots, *last = slot + as_set(self)->mask; slot <= last; slot++)
        state ^= scatter(slot->hash) & -(uint64_t)(slot->key != NULL);
    state = (state ^ state >> 11 ^ state >> 25) * 69069 + 907133923;
    return state == UINT64_MAX ? 590923713 : (Py_hash_t)state;
}

int set_has_hashed(PyObject *self, PyObject *key, Py_hash_t hash)
{
    set_slot *slot = find_slot(as_set(self), key, hash, NULL);
    return slot ? slot->key != NULL : -1;
}

int set_contains(PyObject *self, PyObject *key)
{
    Py_hash_t hash = int_is_exact_compact(key) ? int_compact_hash(key) : set_hash_sought(key);
    set_slot *slot = UNLIKELY(hash == -1) ? NULL : find_slot(as_set(self), key, hash, NULL);
    return slot ? slot->key != NULL : -1;
}

ALWAYS_INLINE PyObject *take_key(set_object *self, set_slot *slot)
{
    slot->hash = DELETED_HASH;
    self->used--;
    return ref_take(&slot->key);
}

ALWAYS_INLINE int add_hashed(PyObject *set, PyObject *key, Py_hash_t hash, bool toggles)
{
    set_object *self = as_set(set);
    OWNED PyObject *held = Py_NewRef(key);
    set_slot *vacancy, *slot = find_slot(self, key, hash, &vacancy);
    if (!slot)
        return -1;
    if (slot->key) {
        if (toggles)
            Py_DECREF(take_key(self, slot));
        return 1;
    }
    self->arrivals++;
    /* A comparison may have filled or cleared the deleted slot since it was seen. */
    if (vacancy && vacancy->hash == DELETED_HASH) {
        *vacancy = (set_slot){ref_take(&held), hash};
        self->used++;
        return 0;
    }
    /* After failures to grow, the last unused slot must stay so. */
    if (UNLIKELY((size_t)self->fill >= self->mask))
        return regrow(self) < 0 ? -1 : set_add_hashed(set, key, hash);
    *slot = (set_slot){ref_take(&held), hash};
    self->used++;
    self->fill++;
    return UNLIKELY(is_crowded(self, 0)) ? regrow(self) : 0;
}

int set_add_hashed(PyObject *self, PyObject *key, Py_hash_t hash) { return add_hashed(self, key, hash, false); }
int set_toggle_hashed(PyObject *self, PyObject *key, Py_hash_t hash) { return add_hashed(self, key, hash, true); }

/* Adds a key that is known to be absent, and may take the reference that *held has to it. */
ALWAYS_INLINE int add_distinct(set_object *self, set_slot arrival, PyObject **held)
{
    if (UNLIKELY(self->fill != self->used || (size_t)self->fill >= self->mask))
        return set_add_hashed((PyObject *)self, arrival.key, arrival.hash);
    place_new(self->slots, self->mask, (set_slot){ref_take(held), arrival.hash});
    self->arrivals++;
    self->fill = ++self->used;
    return UNLIKELY(is_crowded(self, 0)) ? regrow(self) : 0;
}

int set_add(PyObject *self, PyObject *key)
{
    Py_hash_t hash = hash_key(key);
    return hash == -1 || add_hashed(self, key, hash, false) < 0 ? -1 : 0;
}

int set_discard_hashed(PyObject *self, PyObject *key, Py_hash_t hash)
{
    OWNED PyObject *held = Py_NewRef(key);
    set_slot *slot = find_slot(as_set(self), key, hash, NULL);
    if (!slot || !slot->key)
        return slot ? 0 : -1;
    Py_DECREF(take_key(as_set(self), slot));
    return 1;
}

PyObject *set_pop(PyObject *set)
{
    set_object *self = as_set(set);
    if (!self->used)
        return PyErr_Format(PyExc_KeyError, "pop from an empty set");
    size_t at = self->finger & self->mask;
    while (!self->slots[at].key)
        at = (at + 1) & self->mask;
    self->finger = at + 1;
    return take_key(self, &self->slots[at]);
}

ALWAYS_INLINE void make_empty(set_object *self)
{
    self->arrivals++;
    self->fill = self->used = 0;
    self->mask = SET_INLINE_SLOTS - 1;
    self->slots = memset(self->inline_slots, 0, sizeof self->inline_slots);
}

int set_clear(PyObject *set)
{
    set_object *self = as_set(set);
    set_slot *slots = self->slots, saved[SET_INLINE_SLOTS];
    size_t mask = self->mask;
    if (slots == self->inline_slots)
        slots = memcpy(saved, slots, sizeof saved);
    make_empty(self);
    release_keys(slots, mask);
    if (slots != saved)
        heap_free(slots);
    return 0;
}

void set_dealloc(PyObject *set)
{
    set_object *self = as_set(set);
    gc_untrack(self);
    if (self->weak_list)
        PyObject_ClearWeakRefs(set);
    if (self->used)
        release_keys(self->slots, self->mask);
    if (self->slots != self->inline_slots)
        heap_free(self->slots);
    if (LIKELY(PyAnySet_CheckExact(set)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static void move_contents(set_object *to, const set_object *from)
{
    to->arrivals++;
    to->fill = from->fill;
    to->used = from->used;
    to->mask = from->mask;
    to->slots = from->slots == from->inline_slots ? to->inline_slots : from->slots;
    memcpy(to->inline_slots, from->inline_slots, sizeof to->inline_slots);
}

void set_swap_contents(PyObject *a, PyObject *b)
{
    set_object spare;
    spare.arrivals = 0;
    move_contents(&spare, as_set(a));
    move_contents(as_set(a), as_set(b));
    move_contents(as_set(b), &spare);
}

static int update_from_set(set_object *self, set_object *other)
{
    if (self == other || !other->used)
        return 0;
    if (reserve(self, other->used) < 0)
        return -1;
    if (self->fill) {
        set_cursor cursor = {0};
        for (const set_slot *slot; (slot = set_cursor_next(&cursor, other));) {
            if (set_add_hashed((PyObject *)self, slot->key, slot->hash) < 0)
                return -1;
        }
        return 0;
    }
    bool same_places = self->mask == other->mask && other->fill == other->used;
    set_slot *slots = self->slots, *source = other->slots;
    size_t mask = self->mask, source_mask = other->mask;
    EACH_KEYED_SLOT(slot, source, source_mask) {
        Py_INCREF(slot->key);
        if (same_places)
            slots[slot - source] = *slot;
        else
            place_new(slots, mask, *slot);
    }
    self->arrivals++;
    self->fill = self->used = other->used;
    return 0;
}

/* Looks for another set's key. The first slot nearly always settles it, and then the key need not be held. */
ALWAYS_INLINE int has_key_of(PyObject *set, set_slot sought)
{
    const set_slot *first = &as_set(set)->slots[sought.hash & as_set(set)->mask];
    if (LIKELY((first->key == sought.key) | (!first->key & !first->hash)))
        return first->key != NULL;
    OWNED PyObject *held = Py_NewRef(sought.key);
    return set_has_hashed(set, held, sought.hash);
}

int set_all_keys_are(bool present, PyObject *self, PyObject *other)
{
    set_cursor cursor = {0};
    for (const set_slot *slot; (slot = set_cursor_next(&cursor, other));) {
        int found = has_key_of(self, *slot);
        if (found != present)
            return found < 0 ? -1 : 0;
    }
    return 1;
}

int set_select_keys(PyObject *result, PyObject *source, bool present, PyObject *searched)
{
    set_cursor cursor = {0};
    for (const set_slot *slot; (slot = set_cursor_next(&cursor, source));) {
        set_slot chosen = *slot;
        OWNED PyObject *held = Py_NewRef(chosen.key);
        int found = has_key_of(searched, chosen);
        if (found < 0 || (found == present && add_distinct(as_set(result), chosen, &held) < 0))
            return -1;
    }
    return 0;
}

static int update_from_dict(PyObject *self, PyDictObject *dict)
{
    if (reserve(as_set(self), dict->ma_used) < 0)
        return -1;
    Py_ssize_t position = 0;
    for (dict_entry *entry; (entry = dict_next(dict, &position));) {
        if (set_add_hashed(self, entry->key, dict_hash_at(dict->ma_table, position - 1)) < 0)
            return -1;
    }
    return 0;
}

int set_update(PyObject *self, PyObject *iterable)
{
    if (PyDict_CheckExact(iterable))
        return update_from_dict(self, (PyDictObject *)iterable);
    if (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable)) {
        for (Py_ssize_t at = 0; at < Py_SIZE(iterable); at++) {
            OWNED PyObject *key = Py_NewRef(PySequence_Fast_GET_ITEM(iterable, at));
            if (poll_signals() < 0 || set_add(self, key) < 0)
                return -1;
        }
        return 0;
    }
    if (PyAnySet_Check(iterable))
        return update_from_set(as_set(self), as_set(iterable));
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    for (int status = iterator ? 1 : -1;;) {
        OWNED PyObject *key = NULL;
        if (status < 0 || (status = iterator_next(iterator, &key)) <= 0)
            return status;
        status = set_add(self, key);
    }
}

PyObject *set_new_of(PyTypeObject *type, PyObject *iterable)
{
    bool exact = type == &PySet_Type || type == &PyFrozenSet_Type;
    OWNED set_object *self = exact ? object_alloc_gc(type, sizeof(set_object)) : (void *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->finger = self->arrivals = self->first_usage_arrivals = 0;
    make_empty(self);
    self->hash = -1;
    self->weak_list = NULL;
    return iterable && set_update((PyObject *)self, iterable) < 0 ? NULL : ref_take(&self);
}
