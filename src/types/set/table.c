/* types/set/table.c: the open-addressed table behind set and frozenset.
 *
 * A probe looks at a run of neighbouring slots, which share cache lines, and then jumps by the hash's higher bits.
 */
#include "types/set/table.h"

#include "types/dict/dict.h"
#include "types/iterator/iterator.h"
#include "types/sequence.h"

enum { PROBE_RUN = 9, JUMP_BITS = 5, DELETED_HASH = -1 };
/* In a table of more slots than the cache holds, loops send for those that later keys will need. */
enum { BEYOND_CACHE = 4096, LOOKAHEAD = 8 };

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
    int equal = are_plainly_equal_tuples(held, key) ? 1 : items_equal(held, key);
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

ALWAYS_INLINE uint64_t usage_bit(size_t at) { return (uint64_t)1 << at % SET_WORD_SLOTS; }
ALWAYS_INLINE size_t usage_words(size_t mask) { return mask / SET_WORD_SLOTS + 1; }

/* A set's table, apart from the set, for loops during which it cannot change. */
typedef struct {
    set_slot *slots;
    uint64_t *usage;
    size_t mask;
} table_view;

ALWAYS_INLINE table_view view_of(const set_object *self)
{
    return (table_view){self->slots, set_usage(self), self->mask};
}

#define EACH_KEYED_INDEX(at, table)                                                                                   \
    for (size_t base = 0, at; base <= (table).mask; base += SET_WORD_SLOTS)                                           \
        for (uint64_t left = (table).usage[base / SET_WORD_SLOTS]; left && (at = base + __builtin_ctzll(left), true); \
             left &= left - 1)

ALWAYS_INLINE void place_at(table_view table, size_t at, set_slot arrival)
{
    table.slots[at] = arrival;
    table.usage[at / SET_WORD_SLOTS] |= usage_bit(at);
}

/* For a key that is known to be absent from a table with no deleted slots. It reads only the map. */
ALWAYS_INLINE void place_new(table_view table, set_slot arrival)
{
    probe walk = probe_start(table.mask, arrival.hash);
    while (table.usage[walk.at / SET_WORD_SLOTS] & usage_bit(walk.at))
        probe_advance(&walk);
    place_at(table, walk.at, arrival);
}

ALWAYS_INLINE void release_keys(table_view table)
{
    EACH_KEYED_INDEX(at, table)
    Py_DECREF(table.slots[at].key);
}

/* Gives `to` the table of `from`, whose own is then no longer to be used. */
ALWAYS_INLINE void move_table(set_object *to, const set_object *from)
{
    to->mask = from->mask;
    to->slots = from->slots == from->inline_slots ? to->inline_slots : from->slots;
    to->only_word = from->only_word;
    memcpy(to->inline_slots, from->inline_slots, sizeof to->inline_slots);
}

ALWAYS_INLINE void free_table(set_object *self)
{
    if (self->slots != self->inline_slots)
        heap_free(self->slots);
}

/* `slots` are zeroed, or the inline ones. */
ALWAYS_INLINE void start_table(set_object *self, set_slot *slots, size_t size)
{
    self->arrivals++;
    self->slots = slots;
    self->mask = size - 1;
    self->only_word = 0;
#pragma GCC unroll 8
    for (int at = 0; at < SET_INLINE_SLOTS; at++)
        self->inline_slots[at] = (set_slot){0};
}

/* Rebuilds the table with more than `wanted` slots. */
static int resize(set_object *self, size_t wanted)
{
    size_t size = wanted < SET_INLINE_SLOTS ? SET_INLINE_SLOTS : (size_t)2 << (63 - __builtin_clzll(wanted));
    size_t map_size = size > SET_INLINE_MAP_SLOTS ? usage_words(size - 1) * sizeof(uint64_t) : 0;
    set_slot *slots = self->inline_slots;
    if (size > SET_INLINE_SLOTS && !(slots = heap_alloc_zeroed(size * sizeof(set_slot) + map_size)))
        return PyErr_NoMemory(), -1;
    if (self->used) {
        set_object old;
        move_table(&old, self);
        start_table(self, slots, size);
        table_view from = view_of(&old), to = view_of(self);
        EACH_KEYED_INDEX(at, from)
        place_new(to, from.slots[at]);
        free_table(&old);
    } else {
        free_table(self);
        start_table(self, slots, size);
    }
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
    table_view table = view_of(as_set(self));
    EACH_KEYED_INDEX(at, table)
    state ^= scatter(table.slots[at].hash);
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
    size_t at = slot - self->slots;
    set_usage(self)[at / SET_WORD_SLOTS] &= ~usage_bit(at);
    slot->hash = DELETED_HASH;
    self->used--;
    return ref_take(&slot->key);
}

/* As one vector, the two counts would take several times as long to reach the next addition. */
ALWAYS_INLINE void count_filled_slot(set_object *self)
{
    ++*(volatile Py_ssize_t *)&self->used;
    self->fill++;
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
        place_at(view_of(self), vacancy - self->slots, (set_slot){ref_take(&held), hash});
        self->used++;
        return 0;
    }
    /* After failures to grow, the last unused slot must stay so. */
    if (UNLIKELY((size_t)self->fill >= self->mask))
        return regrow(self) < 0 ? -1 : set_add_hashed(set, key, hash);
    place_at(view_of(self), slot - self->slots, (set_slot){ref_take(&held), hash});
    count_filled_slot(self);
    return UNLIKELY(is_crowded(self, 0)) ? regrow(self) : 0;
}

int set_add_hashed(PyObject *self, PyObject *key, Py_hash_t hash) { return add_hashed(self, key, hash, false); }
int set_toggle_hashed(PyObject *self, PyObject *key, Py_hash_t hash) { return add_hashed(self, key, hash, true); }

/* Adds a key that is known to be absent, and may take the reference that *held has to it. */
ALWAYS_INLINE int add_distinct(set_object *self, set_slot arrival, PyObject **held)
{
    if (UNLIKELY(self->fill != self->used || (size_t)self->fill >= self->mask))
        return set_add_hashed((PyObject *)self, arrival.key, arrival.hash);
    place_new(view_of(self), (set_slot){ref_take(held), arrival.hash});
    self->arrivals++;
    count_filled_slot(self);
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
    set_cursor cursor = {.position = self->finger & self->mask};
    while (!set_cursor_next(&cursor, self))
        cursor = (set_cursor){0};
    self->finger = cursor.position;
    return take_key(self, &self->slots[cursor.position - 1]);
}

ALWAYS_INLINE void make_empty(set_object *self)
{
    self->fill = self->used = 0;
    start_table(self, self->inline_slots, SET_INLINE_SLOTS);
}

int set_clear(PyObject *set)
{
    set_object old;
    move_table(&old, as_set(set));
    make_empty(as_set(set));
    release_keys(view_of(&old));
    free_table(&old);
    return 0;
}

void set_dealloc(PyObject *set)
{
    set_object *self = as_set(set);
    gc_untrack(self);
    if (self->weak_list)
        PyObject_ClearWeakRefs(set);
    release_keys(view_of(self));
    free_table(self);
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
    move_table(to, from);
    if (to->mask >= SET_INLINE_MAP_SLOTS)
        to->start.word = 0;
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
    table_view from = view_of(other), to = view_of(self);
    bool same_places = to.mask == from.mask && other->fill == other->used;
    EACH_KEYED_INDEX(at, from)
    {
        Py_INCREF(from.slots[at].key);
        if (same_places)
            place_at(to, at, from.slots[at]);
        else
            place_new(to, from.slots[at]);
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

/* Sends for the memory that looking the scout's next key up in `searched` will need. */
ALWAYS_INLINE void scout_ahead(set_cursor *scout, PyObject *source, const set_object *searched)
{
    const set_slot *slot = set_cursor_next(scout, source);
    if (slot) {
        __builtin_prefetch(slot->key);
        __builtin_prefetch(&searched->slots[slot->hash & searched->mask]);
    }
}

int set_select_keys(PyObject *result, PyObject *source, bool present, PyObject *searched)
{
    set_cursor cursor = {0}, scout = {0};
    bool scouts = as_set(searched)->mask >= BEYOND_CACHE;
    for (int step = 0; scouts && step < LOOKAHEAD; step++)
        scout_ahead(&scout, source, as_set(searched));
    for (const set_slot *slot; (slot = set_cursor_next(&cursor, source));) {
        if (scouts)
            scout_ahead(&scout, source, as_set(searched));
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

/* Does nothing unless the key's hash is at hand. */
ALWAYS_INLINE void prefetch_slot_for(const set_object *self, PyObject *key)
{
    if (int_is_exact_compact(key))
        __builtin_prefetch(&self->slots[int_compact_value(key) & self->mask]);
    else if (PyUnicode_CheckExact(key))
        __builtin_prefetch(&self->slots[((PyASCIIObject *)key)->hash & self->mask]);
}

int set_update(PyObject *self, PyObject *iterable)
{
    if (PyDict_CheckExact(iterable))
        return update_from_dict(self, (PyDictObject *)iterable);
    if (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable)) {
        for (Py_ssize_t at = 0; at < Py_SIZE(iterable); at++) {
            if (as_set(self)->mask >= BEYOND_CACHE && at + LOOKAHEAD < Py_SIZE(iterable))
                prefetch_slot_for(as_set(self), PySequence_Fast_GET_ITEM(iterable, at + LOOKAHEAD));
            OWNED PyObject *key = Py_NewRef(PySequence_Fast_GET_ITEM(iterable, at));
            Py_hash_t hash = poll_signals() < 0 ? -1 : hash_key(key);
            if (hash == -1 || add_hashed(self, key, hash, false) < 0)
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
    self->finger = self->arrivals = 0;
    make_empty(self);
    self->hash = -1;
    self->weak_list = NULL;
    return iterable && set_update((PyObject *)self, iterable) < 0 ? NULL : ref_take(&self);
}
