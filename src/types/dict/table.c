/* types/dict/table.c: the hash table under every dict: finding, adding and removing entries.
 *
 * The index is an array of 32-bit slots that lies below the table's header. The bits of a slot under `mask` hold an
 * entry's position plus one, and the bits above it a tag taken from the hash, so a probe seldom touches an entry
 * that it is not looking for. The first probe uses the hash as it is, which keeps neighbouring ints together.
 *
 * Invariants:
 *  - A slot is 0 if it was never used, and `mask` if its entry was removed. At least a third of the slots are 0.
 *  - A dict is consistent whenever a reference is released or a key is compared, since both can run any code.
 */
#include "types/dict/table.h"

#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/sequence.h"
#include "types/str/str.h"

enum { SMALLEST_SLOTS = 8, SMALLEST_CAPACITY = 5 };
static const size_t LARGEST_SLOTS = (size_t)1 << 32;

static struct {
    uint32_t index[SMALLEST_SLOTS];
    _Alignas(8) uint32_t header[sizeof(dict_table) / sizeof(uint32_t)];
} empty = {.header = {SMALLEST_SLOTS - 1}};
dict_table *const dict_empty_table = (dict_table *)empty.header;

uint64_t dict_last_stamp;

typedef struct {
    size_t at;
    uint32_t mixed;
} probe;

ALWAYS_INLINE probe probe_start(Py_hash_t hash)
{
    unsigned __int128 product = (unsigned __int128)(size_t)hash * 0x9e3779b97f4a7c15;
    return (probe){(size_t)hash, (uint32_t)(product >> 64) ^ (uint32_t)(product >> 32)};
}

ALWAYS_INLINE uint32_t *probe_slot(const dict_table *table, probe p)
{
    return (uint32_t *)table - 1 - (p.at & table->mask);
}
ALWAYS_INLINE uint32_t probe_tag(const dict_table *table, probe p) { return p.mixed & ~table->mask; }
ALWAYS_INLINE void probe_advance(probe *p) { p->at += p->mixed | 1; }

/* Advances to the next entry whose tag matches, and gives its position; DICT_ABSENT at the end of the chain. */
ALWAYS_INLINE Py_ssize_t probe_candidate(const dict_table *table, probe *p)
{
    for (uint32_t slot; (slot = *probe_slot(table, *p)); probe_advance(p)) {
        uint32_t position = (slot ^ probe_tag(table, *p)) - 1;
        if (LIKELY(position < table->mask - 1))
            return position;
    }
    return DICT_ABSENT;
}

ALWAYS_INLINE Py_hash_t *hashes_of(dict_table *table) { return (Py_hash_t *)(table->entries + table->capacity); }
ALWAYS_INLINE void *block_of(const dict_table *table) { return (uint32_t *)table - ((size_t)table->mask + 1); }

ALWAYS_INLINE size_t block_size(size_t slots, size_t capacity, dict_key_kind kind)
{
    size_t entry_size = sizeof(dict_entry) + (kind == DICT_KEYS_ANY ? sizeof(Py_hash_t) : 0);
    return slots * sizeof(uint32_t) + sizeof(dict_table) + capacity * entry_size;
}

size_t dict_table_bytes(const dict_table *table)
{
    return table == dict_empty_table ? 0 : block_size((size_t)table->mask + 1, table->capacity, table->kind);
}

ALWAYS_INLINE dict_key_kind kind_of(PyObject *key)
{
    return PyUnicode_CheckExact(key) ? DICT_KEYS_STR : int_is_exact_compact(key) ? DICT_KEYS_STR_OR_INT : DICT_KEYS_ANY;
}

/* Finding. */

static NOINLINE Py_ssize_t find_comparing(PyDictObject *dict, PyObject *key, Py_hash_t hash)
{
    dict_table *table = dict->ma_table;
    probe p = probe_start(hash);
    for (Py_ssize_t position; (position = probe_candidate(table, &p)) >= 0;) {
        PyObject *candidate = table->entries[position].key;
        if (candidate == key)
            return position;
        if (PyUnicode_CheckExact(key) && PyUnicode_CheckExact(candidate)) {
            if (str_equal(key, candidate))
                return position;
        } else if (dict_hash_at(table, position) == hash) {
            int equal = items_equal(candidate, key);
            if (equal < 0)
                return DICT_FAILED;
            if (dict->ma_table != table || !dict_value_cell_if_key(dict, position, candidate)) {
                table = dict->ma_table;
                p = probe_start(hash);
                continue;
            }
            if (equal)
                return position;
        }
        probe_advance(&p);
    }
    return DICT_ABSENT;
}

/* For a key that is another object than the first candidate. */
static NOINLINE Py_ssize_t find_unlike(PyDictObject *dict, PyObject *key, Py_hash_t hash, Py_ssize_t position)
{
    return are_plainly_equal_tuples(key, dict->ma_table->entries[position].key) ? position
                                                                                : find_comparing(dict, key, hash);
}

ALWAYS_INLINE Py_ssize_t find(PyDictObject *dict, PyObject *key, Py_hash_t hash)
{
    dict_table *table = dict->ma_table;
    probe p = probe_start(hash);
    Py_ssize_t position = probe_candidate(table, &p);
    if (position < 0)
        return position;
    PyObject *candidate = table->entries[position].key;
    if (LIKELY(candidate == key))
        return position;
    if (int_is_exact_compact(key) && PyLong_CheckExact(candidate) && int_tag(key) == int_tag(candidate) &&
        int_digits(key)[0] == int_digits(candidate)[0])
        return position;
    return find_unlike(dict, key, hash, position);
}

Py_ssize_t dict_find(PyDictObject *dict, PyObject *key, Py_hash_t hash) { return find(dict, key, hash); }

COLD Py_hash_t dict_explain_unhashable(PyObject *key)
{
    if (PyErr_Occurred() == PyExc_TypeError) {
        OWNED PyObject *cause = PyErr_GetRaisedException();
        PyErr_Format(PyExc_TypeError, "cannot use '%T' as a dict key (%S)", key, cause);
    }
    return -1;
}

ALWAYS_INLINE Py_ssize_t locate(PyDictObject *dict, PyObject *key)
{
    Py_hash_t hash = dict_hash_key(key);
    return LIKELY(hash != -1) ? find(dict, key, hash) : DICT_FAILED;
}

Py_ssize_t dict_locate(PyDictObject *dict, PyObject *key) { return locate(dict, key); }

PyObject *dict_get(PyDictObject *dict, PyObject *key)
{
    Py_ssize_t position = locate(dict, key);
    return position >= 0 ? *dict_value_cell(dict, position) : NULL;
}

/* Building tables. */

/* Records `position` in the first free slot for `hash`. Reusing removed slots keeps chains short under churn. */
ALWAYS_INLINE void index_add(dict_table *table, Py_hash_t hash, size_t position)
{
    probe p = probe_start(hash);
    while (*probe_slot(table, p) && *probe_slot(table, p) != table->mask)
        probe_advance(&p);
    *probe_slot(table, p) = probe_tag(table, p) | (uint32_t)(position + 1);
}

ALWAYS_INLINE uint32_t *index_slot_of(dict_table *table, Py_hash_t hash, size_t position)
{
    probe p = probe_start(hash);
    while ((*probe_slot(table, p) & table->mask) != position + 1)
        probe_advance(&p);
    return probe_slot(table, p);
}

ALWAYS_INLINE void table_push(dict_table *table, dict_entry entry, Py_hash_t hash)
{
    size_t position = table->end++;
    table->room--;
    table->entries[position] = entry;
    if (table->kind == DICT_KEYS_ANY)
        hashes_of(table)[position] = hash;
    index_add(table, hash, position);
}

ALWAYS_INLINE size_t slots_for(size_t capacity)
{
    if (capacity <= SMALLEST_CAPACITY)
        return SMALLEST_SLOTS;
    return (size_t)2 << (63 - __builtin_clzl((capacity * 3 + 1) / 2 - 1));
}

ALWAYS_INLINE dict_table *table_new(size_t capacity, dict_key_kind kind)
{
    size_t slots = slots_for(capacity);
    uint32_t *index = slots <= LARGEST_SLOTS ? heap_alloc(block_size(slots, capacity, kind)) : NULL;
    if (UNLIKELY(!index))
        return (dict_table *)PyErr_NoMemory();
    memset(index, 0, slots * sizeof *index);
    dict_table *table = (dict_table *)(index + slots);
    *table = (dict_table){.mask = slots - 1, .room = capacity, .capacity = capacity, .kind = kind};
    return table;
}

/* Adds the live entries of `source`, without touching their counts. */
static void table_refill(dict_table *table, const dict_table *source)
{
    enum { LOOKAHEAD = 12 };
    size_t start = table->end, end = start, mask = table->mask;
    bool keeps_hashes = table->kind == DICT_KEYS_ANY;
    for (size_t at = source->first, stop = source->end; at < stop; at++) {
        if (UNLIKELY(!source->entries[at].key))
            continue;
        if (keeps_hashes)
            hashes_of(table)[end] = dict_hash_at(source, at);
        table->entries[end++] = source->entries[at];
    }
    table->end = end;
    table->room -= end - start;
    /* A large table would otherwise wait for memory twice an item: for its key, and then for its slot. */
    uint32_t *index = (uint32_t *)table;
    for (size_t at = start; at < end; at++) {
        if (at + 2 * LOOKAHEAD < end && mask > SHRT_MAX) {
            __builtin_prefetch(keeps_hashes ? NULL : (char *)table->entries[at + 2 * LOOKAHEAD].key + sizeof(PyObject));
            __builtin_prefetch(&index[-1 - (ptrdiff_t)(dict_hash_at(table, at + LOOKAHEAD) & mask)], 1);
        }
        probe p = probe_start(dict_hash_at(table, at));
        while (index[-1 - (ptrdiff_t)(p.at & mask)])
            probe_advance(&p);
        index[-1 - (ptrdiff_t)(p.at & mask)] = (p.mixed & ~mask) | (at + 1);
    }
}

/* Moves the items to a new table, starting at position `gap`. */
static NOINLINE int rebuild(PyDictObject *dict, size_t capacity, dict_key_kind kind, size_t gap)
{
    dict_table *old = dict->ma_table;
    dict_table *table = table_new(Py_MAX(capacity, SMALLEST_CAPACITY), kind);
    if (!table)
        return -1;
    if (gap) {
        memset(table->entries, 0, gap * sizeof(dict_entry));
        table->first = table->end = gap;
        table->room -= gap;
    }
    if (old != dict_empty_table) {
        table_refill(table, old);
        heap_free(block_of(old));
    }
    dict->ma_table = table;
    dict->ma_layout = 0;
    return 0;
}

/* A capacity of at least twice `count` that leaves no index slots to spare. */
ALWAYS_INLINE size_t doubled(size_t count) { return slots_for(count * 2) * 2 / 3; }

int dict_reserve(PyDictObject *dict, size_t extra, dict_key_kind kind)
{
    dict_table *table = dict->ma_table;
    size_t used = dict->ma_used;
    if (extra <= table->room)
        return 0;
    return rebuild(dict, used ? slots_for(used + extra) * 2 / 3 : extra, Py_MAX(kind, table->kind), 0);
}

/* Changing. */

ALWAYS_INLINE int append(PyDictObject *dict, PyObject *key, Py_hash_t hash, PyObject *value)
{
    if (UNLIKELY(dict->ma_watch))
        dict_notify(dict, PyDict_EVENT_ADDED, key, value);
    dict_table *table = dict->ma_table;
    dict_key_kind kind = kind_of(key);
    if (UNLIKELY(!table->room || kind > table->kind)) {
        if (table->room && kind != DICT_KEYS_ANY) {
            table->kind = kind;
        } else {
            size_t capacity = table->room ? table->capacity : doubled(dict->ma_used);
            if (rebuild(dict, capacity, Py_MAX(kind, table->kind), 0) < 0) {
                Py_DECREF(value);
                return -1;
            }
            table = dict->ma_table;
        }
    }
    table_push(table, (dict_entry){Py_NewRef(key), value}, hash);
    dict->ma_used++;
    dict->ma_layout = 0;
    return 0;
}

NOINLINE int dict_append(PyDictObject *dict, PyObject *key, Py_hash_t hash, PyObject *value)
{
    return append(dict, key, hash, value);
}

ALWAYS_INLINE void replace_at(PyDictObject *dict, Py_ssize_t position, PyObject *value)
{
    if (UNLIKELY(dict->ma_watch) && *dict_value_cell(dict, position) != value)
        dict_notify(dict, PyDict_EVENT_MODIFIED, dict->ma_table->entries[position].key, value);
    Py_SETREF(*dict_value_cell(dict, position), value);
}

void dict_replace_at(PyDictObject *dict, Py_ssize_t position, PyObject *value) { replace_at(dict, position, value); }

ALWAYS_INLINE int store(PyDictObject *dict, PyObject *key, Py_hash_t hash, PyObject *value)
{
    Py_ssize_t position = LIKELY(hash != -1) ? find(dict, key, hash) : DICT_FAILED;
    if (position == DICT_ABSENT)
        return dict_append(dict, key, hash, value);
    if (UNLIKELY(position == DICT_FAILED)) {
        Py_DECREF(value);
        return -1;
    }
    replace_at(dict, position, value);
    return 0;
}

int dict_store(PyDictObject *dict, PyObject *key, Py_hash_t hash, PyObject *value)
{
    return store(dict, key, hash, value);
}

int dict_set_steal(PyDictObject *dict, PyObject *key, PyObject *value)
{
    return store(dict, key, dict_hash_key(key), value);
}

PyObject *dict_from_pairs(PyObject *const *items, Py_ssize_t count)
{
    OWNED PyDictObject *dict = (PyDictObject *)PyDict_New();
    if (!dict || (count && rebuild(dict, count, kind_of(items[0]), 0) < 0))
        return NULL;
    for (PyObject *const *item = items; item < items + 2 * count; item += 2) {
        Py_hash_t hash = dict_hash_key(item[0]);
        Py_ssize_t position = LIKELY(hash != -1) ? find(dict, item[0], hash) : DICT_FAILED;
        if (UNLIKELY(position >= 0))
            dict_replace_at(dict, position, Py_NewRef(item[1]));
        else if (position == DICT_FAILED || append(dict, item[0], hash, Py_NewRef(item[1])) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

/* Empties an entry, and keeps `first` at a live one so that draining from the front takes linear time. */
ALWAYS_INLINE dict_entry vacate(dict_table *table, size_t position)
{
    dict_entry entry = table->entries[position];
    table->entries[position] = (dict_entry){0};
    while (table->first < table->end && !table->entries[table->first].key)
        table->first++;
    return entry;
}

dict_entry dict_remove_at(PyDictObject *dict, Py_ssize_t position)
{
    if (UNLIKELY(dict->ma_watch))
        dict_notify(dict, PyDict_EVENT_DELETED, dict->ma_table->entries[position].key, NULL);
    dict_table *table = dict->ma_table;
    *index_slot_of(table, dict_hash_at(table, position), position) = table->mask;
    dict->ma_used--;
    dict->ma_layout = 0;
    return vacate(table, position);
}

dict_entry dict_remove_last(PyDictObject *dict)
{
    dict_table *table = dict->ma_table;
    while (!table->entries[table->end - 1].key)
        table->end--;
    dict_entry entry = dict_remove_at(dict, table->end - 1);
    table->end--;
    table->first = Py_MIN(table->first, table->end);
    return entry;
}

int dict_move_to_end(PyDictObject *dict, Py_ssize_t position, bool newest)
{
    dict_table *table = dict->ma_table;
    if (position == (newest ? table->end - 1 : table->first))
        return 0;
    Py_hash_t hash = dict_hash_at(table, position);
    if (UNLIKELY(newest ? !table->room : !table->first)) {
        size_t gap = newest ? 0 : (dict->ma_used + 1) / 2, rank = 0;
        for (Py_ssize_t at = table->first; at < position; at++)
            rank += table->entries[at].key != NULL;
        if (rebuild(dict, doubled(dict->ma_used), table->kind, gap) < 0)
            return -1;
        table = dict->ma_table;
        position = gap + rank;
    }
    size_t target = newest ? table->end++ : --table->first;
    table->room -= newest;
    *index_slot_of(table, hash, position) += (uint32_t)(target - position);
    table->entries[target] = table->entries[position];
    if (table->kind == DICT_KEYS_ANY)
        hashes_of(table)[target] = hash;
    vacate(table, position);
    dict->ma_layout = 0;
    return 0;
}

int dict_clone_into(PyDictObject *dict, PyDictObject *source)
{
    const dict_table *from = source->ma_table;
    dict_table *table;
    if (!source->ma_used)
        return 0;
    if (UNLIKELY(dict->ma_watch))
        dict_notify(dict, PyDict_EVENT_CLONED, (PyObject *)source, NULL);
    if (source->ma_used == from->end && from->capacity <= 2 * from->end + SMALLEST_CAPACITY) {
        size_t size = dict_table_bytes(from);
        char *block = heap_alloc(size);
        if (!block) {
            PyErr_NoMemory();
            return -1;
        }
        table = (dict_table *)((char *)memcpy(block, block_of(from), size) + ((char *)from - (char *)block_of(from)));
    } else {
        if (!(table = table_new(Py_MAX(source->ma_used, SMALLEST_CAPACITY), from->kind)))
            return -1;
        table_refill(table, from);
    }
    for (dict_entry *entry = table->entries, *end = entry + table->end; entry < end; entry++) {
        Py_INCREF(entry->key);
        Py_INCREF(entry->value);
    }
    dict_table_release(dict->ma_table);
    dict->ma_table = table;
    dict->ma_used = source->ma_used;
    dict->ma_layout = 0;
    return 0;
}

/* Frees a table that no dict uses any more, with the references in it. */
void dict_table_release(dict_table *table)
{
    if (table == dict_empty_table)
        return;
    for (dict_entry *entry = table->entries + table->first, *end = table->entries + table->end; entry < end; entry++) {
        if (LIKELY(entry->key)) {
            Py_DECREF(entry->key);
            Py_DECREF(entry->value);
        }
    }
    heap_free(block_of(table));
}
