/* types/list/sort.c: list.sort, a stable merge sort that uses the runs it finds, merged in Powersort's order.
 *
 * Where the keys are all ints, all floats or all strs, or tuples that start that way, each gets a 64-bit rank that
 * never contradicts their order. The ranks are sorted without touching an object, and then only keys of equal rank
 * are compared.
 *
 * Invariants:
 *  - The sort works on a table of its own. The list gets its items back rearranged, or as they were if a comparison
 *    failed.
 *  - Fewer than 64 keys with no ranks are compared in CPython's order, so a partial order gives the same result.
 */
#include "model/call.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "types/sequence.h"

typedef struct {
    union {
        uint64_t rank;
        PyObject *key;
    };
    size_t origin; /* the item's index before the sort */
} entry;

typedef struct {
    entry *scratch;
    ptrdiff_t scratch_count; /* at least half the entries */
    bool failed;             /* from then on nothing is less than anything, so the loops soon end */
} sorter;

enum { GALLOP_AFTER = 7, STACK_ENTRIES = 128, DEALT_WHOLE = 1 << 16 };

static bool key_less(sorter *self, PyObject *a, PyObject *b)
{
    int less = UNLIKELY(self->failed) ? 0 : items_less(a, b);
    self->failed |= less < 0;
    return less > 0;
}

/* `ranked` is a constant in every function that takes it, which makes two sorts of one. */
ALWAYS_INLINE bool less(sorter *self, bool ranked, entry a, entry b)
{
    return ranked ? a.rank < b.rank : key_less(self, a.key, b.key);
}

/* Whether `a` strictly comes first on a walk in direction `way`, 1 or -1. */
ALWAYS_INLINE bool leads(sorter *self, bool ranked, int way, entry a, entry b)
{
    return way > 0 ? less(self, ranked, a, b) : less(self, ranked, b, a);
}

/* How many entries on a walk from `first` come before `pivot`, in few comparisons if they are few. */
ALWAYS_INLINE ptrdiff_t gallop(sorter *self, bool ranked, int way, const entry *first, ptrdiff_t count, entry pivot,
                               bool wins_ties)
{
    ptrdiff_t low = 0, high = count;
    for (bool bracketed = false; low < high;) {
        ptrdiff_t probe = bracketed ? low + (high - low) / 2 : Py_MIN(2 * low, high - 1);
        entry other = first[probe * way];
        if (wins_ties ? !leads(self, ranked, way, pivot, other) : leads(self, ranked, way, other, pivot)) {
            low = probe + 1;
        } else {
            high = probe;
            bracketed = true;
        }
    }
    return low;
}

ALWAYS_INLINE void move_entries(int way, entry **to, entry **from, ptrdiff_t count)
{
    ptrdiff_t lowest = way > 0 ? 0 : 1 - count;
    memmove(*to + lowest, *from + lowest, count * sizeof(entry));
    *to += way * count;
    *from += way * count;
}

/* Merges two runs that follow each other on a walk from `out`. The first is set aside, and wins ties. */
ALWAYS_INLINE void merge_along(sorter *self, bool ranked, int way, entry *out, ptrdiff_t first_count,
                               ptrdiff_t second_count)
{
    entry *first = way > 0 ? self->scratch : self->scratch + first_count - 1, *first_end = first, *second = out;
    move_entries(way, &first_end, &second, first_count);
    entry *second_end = second + way * second_count;
    for (int streak = 0; first != first_end && second != second_end;) {
        bool second_leads = leads(self, ranked, way, *second, *first);
        *out = *(second_leads ? second : first);
        out += way;
        second += way * second_leads;
        first += way * !second_leads;
        if (ranked || first == first_end || second == second_end)
            continue;
        streak = second_leads ? Py_MIN(streak, 0) - 1 : Py_MAX(streak, 0) + 1;
        if (streak == GALLOP_AFTER)
            move_entries(way, &out, &first, gallop(self, ranked, way, first, (first_end - first) * way, *second, true));
        else if (streak == -GALLOP_AFTER)
            move_entries(way, &out, &second,
                         gallop(self, ranked, way, second, (second_end - second) * way, *first, false));
    }
    move_entries(way, &out, &first, (first_end - first) * way);
}

ALWAYS_INLINE void merge(sorter *self, bool ranked, entry *start, entry *middle, entry *end)
{
    start += gallop(self, ranked, 1, start, middle - start, *middle, true);
    if (start == middle)
        return;
    end -= gallop(self, ranked, -1, end - 1, end - middle, middle[-1], true);
    if (middle - start <= end - middle)
        merge_along(self, ranked, 1, start, middle - start, end - middle);
    else if (end > middle)
        merge_along(self, ranked, -1, end - 1, end - middle, middle - start);
}

ALWAYS_INLINE void insert_last(sorter *self, bool ranked, entry *run, ptrdiff_t sorted)
{
    entry arrival = run[sorted];
    ptrdiff_t place = sorted;
    if (ranked) {
        for (; place > 0 && arrival.rank < run[place - 1].rank; place--)
            run[place] = run[place - 1];
    } else {
        for (ptrdiff_t low = 0; low < place;) {
            ptrdiff_t probe = (low + place) / 2;
            if (less(self, ranked, arrival, run[probe]))
                place = probe;
            else
                low = probe + 1;
        }
        memmove(run + place + 1, run + place, (sorted - place) * sizeof(entry));
    }
    run[place] = arrival;
}

static void reverse_entries(entry *low, entry *end)
{
    for (entry *high = end - 1; low < high; low++, high--) {
        entry swapped = *low;
        *low = *high;
        *high = swapped;
    }
}

/* Goes on from `length` for as long as the entries do not fall. */
ALWAYS_INLINE ptrdiff_t rising_end(sorter *self, bool ranked, const entry *run, ptrdiff_t length, ptrdiff_t available)
{
    while (length < available && !less(self, ranked, run[length], run[length - 1]))
        length++;
    return length;
}

/* Turns round the entries that do not rise, which start with `equals` equal ones and a lesser, and counts them.
 * Groups of equals are turned twice, so they keep their order. */
ALWAYS_INLINE ptrdiff_t turn_falling(sorter *self, bool ranked, entry *run, ptrdiff_t equals, ptrdiff_t available)
{
    reverse_entries(run, run + equals);
    ptrdiff_t group = equals, end = equals + 1;
    for (; end < available; end++) {
        if (less(self, ranked, run[end], run[end - 1])) {
            if (end - group > 1)
                reverse_entries(run + group, run + end);
            group = end;
        } else if (ranked || less(self, ranked, run[end - 1], run[end])) {
            break;
        }
    }
    reverse_entries(run + group, run + end);
    reverse_entries(run, run + end);
    return end;
}

/* Makes an ascending run, of at least `least` entries if there are so many, and returns its length. */
ALWAYS_INLINE ptrdiff_t make_run(sorter *self, bool ranked, entry *run, ptrdiff_t available, ptrdiff_t least)
{
    if (available < 2)
        return available;
    ptrdiff_t length = rising_end(self, ranked, run, 1, available);
    if (length == 1 || (!ranked && length < available && !less(self, ranked, run[0], run[length - 1]))) {
        length = turn_falling(self, ranked, run, length, available);
        if (!ranked)
            length = rising_end(self, ranked, run, length, available);
    }
    for (; length < Py_MIN(least, available); length++)
        insert_last(self, ranked, run, length);
    return length;
}

ALWAYS_INLINE void sort_entries(sorter *self, bool ranked, entry *entries, ptrdiff_t count)
{
    ptrdiff_t least = count;
    while (least >= (ranked ? 12 : 64))
        least = (least + 1) / 2;
    /* A boundary's depth is that of the first halving of the table that parts the midpoints of its two runs. */
    uint64_t scale = ((UINT64_C(1) << 62) + count - 1) / count;
    struct {
        ptrdiff_t start;
        int depth;
    } waiting[65];
    int height = 0;
    ptrdiff_t start = 0, end = make_run(self, ranked, entries, count, least);
    while (start > 0 || end < count) {
        ptrdiff_t next_end = end + make_run(self, ranked, entries + end, count - end, least);
        int depth = end == count ? -1 : __builtin_clzll((start + end) * scale ^ (end + next_end) * scale);
        for (; height && waiting[height - 1].depth >= depth; start = waiting[--height].start) {
            if (self->failed || poll_signals() < 0) {
                self->failed = true;
                return;
            }
            merge(self, ranked, entries + waiting[height - 1].start, entries + start, entries + end);
        }
        if (end == count)
            return;
        waiting[height].start = start;
        waiting[height++].depth = depth;
        start = end;
        end = next_end;
    }
}

static void merge_by_rank(sorter *self, entry *entries, ptrdiff_t count) { sort_entries(self, true, entries, count); }

/* Sorts ranks that never rise. Turning each group of equals round first keeps it in its order. */
static void sort_falling(entry *entries, ptrdiff_t count)
{
    for (ptrdiff_t start = 0, at = 1; at <= count; at++) {
        if (at == count || entries[at].rank != entries[start].rank) {
            if (at - start > 1)
                reverse_entries(entries + start, entries + at);
            start = at;
        }
    }
    reverse_entries(entries, entries + count);
}

/* Deals ranks that are in no particular order into buckets by their leading bits, which leaves little to merge. */
static void sort_by_rank(sorter *self, entry *entries, ptrdiff_t count)
{
    enum { WORTH_DEALING = 96, MOST_BUCKET_BITS = 11 };
    uint64_t least = entries[0].rank, most = least;
    ptrdiff_t descents = 0, ascents = 0;
    for (ptrdiff_t at = 1; count >= WORTH_DEALING && at < count; at++) {
        least = Py_MIN(least, entries[at].rank);
        most = Py_MAX(most, entries[at].rank);
        descents += entries[at].rank < entries[at - 1].rank;
        ascents += entries[at].rank > entries[at - 1].rank;
    }
    if (descents && !ascents) {
        sort_falling(entries, count);
        return;
    }
    bool disordered = descents > count / 32;
    if (!disordered || count > Py_MIN(self->scratch_count, INT32_MAX) || stack_is_low()) {
        if (disordered && !stack_is_low()) {
            sort_by_rank(self, entries, count / 2);
            sort_by_rank(self, entries + count / 2, count - count / 2);
        }
        merge_by_rank(self, entries, count);
        return;
    }
    int bucket_bits = Py_MIN(63 - __builtin_clzll(count), MOST_BUCKET_BITS),
        shift = Py_MAX(64 - __builtin_clzll(most - least) - bucket_bits, 0);
    size_t last = (most - least) >> shift;
    uint32_t ends[(1 << MOST_BUCKET_BITS) + 1];
    memset(ends, 0, (last + 2) * sizeof *ends);
    for (ptrdiff_t at = 0; at < count; at++)
        ends[((entries[at].rank - least) >> shift) + 1]++;
    for (size_t bucket = 0; bucket < last; bucket++)
        ends[bucket + 1] += ends[bucket];
    memcpy(self->scratch, entries, count * sizeof(entry));
    for (const entry *item = self->scratch; item < self->scratch + count; item++)
        entries[ends[(item->rank - least) >> shift]++] = *item;
    for (size_t bucket = 0, start = 0; shift && bucket <= last; start = ends[bucket++]) {
        ptrdiff_t size = ends[bucket] - start;
        if (size > 12)
            sort_by_rank(self, entries + start, size);
        else
            for (ptrdiff_t sorted = 1; sorted < size; sorted++)
                insert_last(self, true, entries + start, sorted);
    }
}

static void sort_by_key(sorter *self, entry *entries, ptrdiff_t count, PyObject *const *keys)
{
    for (ptrdiff_t at = 0; at < count; at++)
        entries[at].key = keys[entries[at].origin];
    sort_entries(self, false, entries, count);
}

/* Ranks. */

/* The first eight characters. One beyond Latin-1 ranks last, and hides the rest. */
static uint64_t rank_of_str(PyObject *str)
{
    text_view text = str_view(str);
    uint64_t rank = 0;
    for (int at = 0; at < Py_MIN(text.length, 8); at++) {
        Py_UCS4 character = text_at(text, at);
        if (character >= 0xff)
            return rank | UINT64_MAX >> 8 * at;
        rank |= (uint64_t)character << (56 - 8 * at);
    }
    return rank;
}

ALWAYS_INLINE bool find_rank(PyObject *key, PyTypeObject *type, uint64_t *rank)
{
    const uint64_t sign = UINT64_C(1) << 63;
    int64_t bits;
    if (!Py_IS_TYPE(key, type))
        return false;
    if (type == &PyUnicode_Type) {
        *rank = rank_of_str(key);
    } else if (type == &PyLong_Type && int_to_int64(key, &bits)) {
        *rank = bits ^ sign;
    } else if (type == &PyFloat_Type && !isnan(PyFloat_AS_DOUBLE(key))) {
        double value = PyFloat_AS_DOUBLE(key) + 0.0; /* the two zeros are equal */
        memcpy(&bits, &value, sizeof bits);
        *rank = bits < 0 ? ~(uint64_t)bits : bits | sign;
    } else {
        return false;
    }
    return true;
}

/* What the rank of a key is taken from: with `column` at -1 the key itself, else that item of a tuple. */
ALWAYS_INLINE PyObject *ranked_part(PyObject *key, Py_ssize_t column)
{
    if (column < 0)
        return key;
    return PyTuple_Check(key) && Py_TYPE(key)->tp_richcompare == sequence_compare && column < Py_SIZE(key)
               ? PyTuple_GET_ITEM(key, column)
               : Py_None;
}

/* Sorts entries whose keys are known to be equal before `column`. */
static void sort_from_column(sorter *self, entry *entries, ptrdiff_t count, PyObject *const *keys, Py_ssize_t column)
{
    enum { MOST_COLUMNS = 4, WORTH_RANKING = 8 };
    PyTypeObject *type = Py_TYPE(ranked_part(keys[entries[0].origin], column));
    for (ptrdiff_t at = 0; at < count; at++) {
        if (!find_rank(ranked_part(keys[entries[at].origin], column), type, &entries[at].rank)) {
            sort_by_key(self, entries, count, keys);
            return;
        }
    }
    sort_by_rank(self, entries, count);
    bool ranks_are_exact = type != &PyUnicode_Type;
    for (ptrdiff_t start = 0, end; start < count && !self->failed && (column >= 0 || !ranks_are_exact); start = end) {
        for (end = start + 1; end < count && entries[end].rank == entries[start].rank;)
            end++;
        if (ranks_are_exact && end - start >= WORTH_RANKING && column + 1 < MOST_COLUMNS)
            sort_from_column(self, entries + start, end - start, keys, column + 1);
        else if (end - start > 1)
            sort_by_key(self, entries + start, end - start, keys);
    }
}

/* How many numbers at the start never fall, or with `flip` all ones never rise. */
ALWAYS_INLINE Py_ssize_t monotonic_length(PyObject *const *keys, Py_ssize_t count, PyTypeObject *type, uint64_t flip)
{
    Py_ssize_t at = 0;
    for (uint64_t previous = 0, rank; at < count && find_rank(keys[at], type, &rank) && (rank ^ flip) >= previous; at++)
        previous = rank ^ flip;
    return at;
}

/* Deals with numbers that are in order already, one way or the other. Otherwise it mostly gives up at once. */
ALWAYS_INLINE bool sort_if_monotonic(PyObject **items, PyObject *const *keys, Py_ssize_t count, PyTypeObject *type,
                                     bool reverse)
{
    if (monotonic_length(keys, count, type, -(uint64_t)reverse) == count)
        return true;
    if (monotonic_length(keys, count, type, -(uint64_t)!reverse) < count)
        return false;
    for (Py_ssize_t start = 0, at = 1; at <= count; at++) {
        if (at == count || items_equal(keys[at], keys[start]) == 0) {
            refs_reverse(items + start, at - start);
            start = at;
        }
    }
    refs_reverse(items, count);
    return true;
}

static int sort_items(PyObject **items, PyObject *const *keys, Py_ssize_t count, bool reverse)
{
    if (count < 2 || sort_if_monotonic(items, keys, count, &PyLong_Type, reverse) ||
        sort_if_monotonic(items, keys, count, &PyFloat_Type, reverse))
        return 0;
    entry on_stack[STACK_ENTRIES];
    /* Dealing needs twice the room that merging does, which a very long list is not given: its halves are dealt. */
    ptrdiff_t scratch_count = count <= DEALT_WHOLE ? count : (count + 1) / 2;
    size_t needed = count + scratch_count;
    entry *entries = needed <= STACK_ENTRIES ? on_stack : PyMem_New(entry, needed);
    if (!entries)
        return PyErr_NoMemory(), -1;
    /* Reading and writing back to front keeps equal items in their order. */
    for (Py_ssize_t at = 0; at < count; at++)
        entries[at].origin = reverse ? count - 1 - at : at;
    sorter self = {entries + count, scratch_count};
    sort_from_column(&self, entries, count, keys, PyTuple_Check(keys[0]) ? 0 : -1);
    if (!self.failed) {
        for (Py_ssize_t at = 0; at < count; at++)
            entries[at].key = items[entries[at].origin];
        for (Py_ssize_t at = 0; at < count; at++)
            items[reverse ? count - 1 - at : at] = entries[at].key;
    }
    if (entries != on_stack)
        PyMem_Free(entries);
    return self.failed ? -1 : 0;
}

static int sort_with_keys(PyObject **items, Py_ssize_t count, PyObject *function, bool reverse)
{
    PyObject **keys = PyMem_New(PyObject *, count);
    if (!keys)
        return PyErr_NoMemory(), -1;
    Py_ssize_t made = 0;
    while (made < count && poll_signals() == 0 && (keys[made] = call_vector(function, &items[made], 1, NULL)))
        made++;
    int status = made < count ? -1 : sort_items(items, keys, count, reverse);
    for (Py_ssize_t at = 0; at < made; at++)
        Py_DECREF(keys[at]);
    PyMem_Free(keys);
    return status;
}

int list_sort(PyObject *list, PyObject *key, bool reverse)
{
    if (stack_check(" while sorting") < 0)
        return -1;
    PyListObject *self = (PyListObject *)list;
    PyObject **items = self->ob_item;
    Py_ssize_t count = Py_SIZE(self), allocated = self->allocated;
    Py_SET_SIZE(self, 0);
    self->ob_item = NULL;
    self->allocated = -1;

    int status = key ? sort_with_keys(items, count, key, reverse) : sort_items(items, items, count, reverse);
    if (status == 0 && self->allocated != -1)
        status = error_format(PyExc_ValueError, "list modified during sort");

    PyObject **intruders = self->ob_item;
    Py_ssize_t intruder_count = Py_SIZE(self);
    Py_SET_SIZE(self, count);
    self->ob_item = items;
    self->allocated = allocated;
    if (intruders) {
        refs_release(intruders, intruder_count);
        heap_free(intruders);
    }
    return status;
}
