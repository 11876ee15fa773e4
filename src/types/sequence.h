/* types/sequence.h: what tuples, lists and other sequences share: subscripts, searching, comparison and repr. */
#pragma once

#include "model/signature.h"
#include "types/int/int.h"
#include "types/str/str.h"

int items_equal_slow(PyObject *item, PyObject *other);

/* `item is other or item == other`: 1, 0 or -1. Both may be borrowed from containers that the comparison changes. */
ALWAYS_INLINE int items_equal(PyObject *item, PyObject *other)
{
    if (item == other)
        return 1;
    if (Py_TYPE(item) == Py_TYPE(other)) {
        if (PyLong_CheckExact(item) && LIKELY(int_both_compact(item, other)))
            return int_tag(item) == int_tag(other) && int_digits(item)[0] == int_digits(other)[0];
        if (PyUnicode_CheckExact(item))
            return str_equal(item, other);
    }
    return items_equal_slow(item, other);
}

/* True for two tuples whose items are the same objects or equal compact ints, as most keys are. False tells nothing. */
ALWAYS_INLINE bool are_plainly_equal_tuples(PyObject *a, PyObject *b)
{
    if (!PyTuple_CheckExact(a) || !PyTuple_CheckExact(b) || Py_SIZE(a) != Py_SIZE(b))
        return false;
    for (Py_ssize_t at = Py_SIZE(a); at--;) {
        PyObject *left = PyTuple_GET_ITEM(a, at), *right = PyTuple_GET_ITEM(b, at);
        if (left != right && !(int_is_exact_compact(left) && PyLong_CheckExact(right) &&
                               int_tag(left) == int_tag(right) && int_digits(left)[0] == int_digits(right)[0]))
            return false;
    }
    return true;
}

int items_ordered_slow(PyObject *item, PyObject *other, int op);

/* `item < other` for Py_LT or `item > other` for Py_GT, on the same terms. */
ALWAYS_INLINE int items_ordered(PyObject *item, PyObject *other, int op)
{
    PyObject *low = op == Py_LT ? item : other, *high = op == Py_LT ? other : item;
    if (Py_TYPE(item) == Py_TYPE(other)) {
        if (PyLong_CheckExact(item) && LIKELY(int_both_compact(item, other)))
            return int_compact_value(low) < int_compact_value(high);
        if (PyFloat_CheckExact(item))
            return PyFloat_AS_DOUBLE(low) < PyFloat_AS_DOUBLE(high);
    }
    return items_ordered_slow(item, other, op);
}

ALWAYS_INLINE int items_less(PyObject *item, PyObject *other) { return items_ordered(item, other, Py_LT); }
ALWAYS_INLINE int items_greater(PyObject *item, PyObject *other) { return items_ordered(item, other, Py_GT); }

/* The items that a subscript picks. */
typedef struct {
    Py_ssize_t start, step, count;
} subscript_span;

typedef enum { SUBSCRIPT_FAILED = -1, SUBSCRIPT_INDEX, SUBSCRIPT_SLICE } subscript_kind;

subscript_kind subscript_resolve_slow(PyObject *key, const Py_ssize_t *length, subscript_span *span,
                                      const char *complaint);

/* Resolves an index or slice against *length, which is read after any __index__ has run. An index is left in
 * span->start, counted from the front but not checked. `complaint` words the TypeError, with one %s for the type. */
ALWAYS_INLINE subscript_kind subscript_resolve(PyObject *key, const Py_ssize_t *length, subscript_span *span,
                                               const char *complaint)
{
    if (!int_is_exact_compact(key))
        return subscript_resolve_slow(key, length, span, complaint);
    span->start = int_compact_value(key) + (int_is_negative(key) ? *length : 0);
    return SUBSCRIPT_INDEX;
}

/* Counts a negative index from the end, and keeps any index within 0 to `length`. */
ALWAYS_INLINE Py_ssize_t index_clamp(Py_ssize_t index, Py_ssize_t length)
{
    return index < 0 ? Py_MAX(index + length, 0) : Py_MIN(index, length);
}

/* An argument kind for the bounds of index(): clamped to a machine word, and not None. */
ARG_KIND_INTEGER(bound, Py_ssize_t)

#define SEQUENCE_INDEX_SIGNATURE(PARAM, MARK) \
    PARAM(object, value) PARAM(bound, start, 0) PARAM(bound, stop, sys.maxsize, PY_SSIZE_T_MAX) MARK(/)

/* The rest take a tuple or a list, which may change while they run. */

enum { SEQUENCE_ABSENT = -1, SEQUENCE_FAILED = -2 };

/* The first index from `start` up to `stop` whose item equals `value`. Negative bounds count from the end. */
Py_ssize_t sequence_find(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t stop);
PyObject *sequence_index(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t stop);
PyObject *sequence_count(PyObject *self, PyObject *value);
int sequence_contains(PyObject *self, PyObject *value);
Py_ssize_t sequence_length(PyObject *self);
PyObject *sequence_compare(PyObject *self, PyObject *other, int op);

/* The items' reprs between `open` and `close`, with "..." there instead for a sequence that holds itself. */
PyObject *sequence_repr(PyObject *self, const char *open, const char *close);

/* Fills `to` with new references to `times` copies of the items. `to` may be where the items' next copy would go. */
void refs_repeat(PyObject **to, PyObject *const *items, Py_ssize_t count, Py_ssize_t times);

ALWAYS_INLINE void refs_reverse(PyObject **items, Py_ssize_t count)
{
    for (Py_ssize_t low = 0, high = count - 1; low < high; low++, high--) {
        PyObject *item = items[low];
        items[low] = items[high];
        items[high] = item;
    }
}

void refs_copy_span(PyObject **to, PyObject *const *items, subscript_span span);

/* The hash of a tuple with these items; without the length mixed in, that of a slice. */
Py_hash_t refs_hash(PyObject *const *items, Py_ssize_t count, bool with_length);
/* The same with the length, or -1 with no exception unless each item is a compact int or a str that has been hashed. */
Py_hash_t refs_plain_hash(PyObject *const *items, Py_ssize_t count);
