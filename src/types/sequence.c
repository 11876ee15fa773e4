/* types/sequence.c: the code that tuples and lists share. */
#include "types/sequence.h"

#include "model/quiet.h"

#include "types/exception/exception.h"

/* A quiet comparison runs no handler, so it gives up instead. */
static int poll_in_comparison(void) { return !compares_quietly ? poll_signals() : poll_pending() ? -1 : 0; }

static int compare_holding(PyObject *item, PyObject *other, int op)
{
    OWNED PyObject *left = Py_NewRef(item);
    OWNED PyObject *right = Py_NewRef(other);
    return poll_in_comparison() < 0 ? -1 : PyObject_RichCompareBool(left, right, op);
}

enum { NEEDS_PYTHON = 2 };

/* Orders two objects as -1, 0 or 1 if they are both ints, floats or strs. */
ALWAYS_INLINE int order_of_scalars(PyObject *a, PyObject *b)
{
    if (Py_TYPE(a) != Py_TYPE(b))
        return NEEDS_PYTHON;
    if (PyLong_CheckExact(a)) {
        if (UNLIKELY(!int_both_compact(a, b)))
            return int_compare(a, b);
        return (int_compact_value(a) > int_compact_value(b)) - (int_compact_value(a) < int_compact_value(b));
    }
    if (PyFloat_CheckExact(a)) {
        double x = PyFloat_AS_DOUBLE(a), y = PyFloat_AS_DOUBLE(b);
        return x < y ? -1 : x > y ? 1 : x == y ? 0 : NEEDS_PYTHON;
    }
    if (!PyUnicode_CheckExact(a))
        return NEEDS_PYTHON;
    int order = str_compare(a, b);
    return (order > 0) - (order < 0);
}

/* The same, and for tuples too as long as scalars settle the matter. */
ALWAYS_INLINE int order_of_plain_values(PyObject *a, PyObject *b)
{
    if (!PyTuple_CheckExact(a) || !PyTuple_CheckExact(b))
        return order_of_scalars(a, b);
    for (Py_ssize_t at = 0, count = Py_MIN(Py_SIZE(a), Py_SIZE(b)); at < count; at++) {
        PyObject *left = PyTuple_GET_ITEM(a, at), *right = PyTuple_GET_ITEM(b, at);
        int order = left == right ? 0 : order_of_scalars(left, right);
        if (order)
            return order;
    }
    return (Py_SIZE(a) > Py_SIZE(b)) - (Py_SIZE(a) < Py_SIZE(b));
}

/* A tuple, or an instance of a subclass that compares as one. */
ALWAYS_INLINE bool compares_as_tuple(PyObject *object)
{
    return PyTuple_CheckExact(object) || (PyTuple_Check(object) && Py_TYPE(object)->tp_richcompare == sequence_compare);
}

/* The caller holds both. */
static int tuples_equal(PyObject *a, PyObject *b)
{
    for (Py_ssize_t at = 0, count = Py_MIN(Py_SIZE(a), Py_SIZE(b)); at < count; at++) {
        PyObject *left = PyTuple_GET_ITEM(a, at), *right = PyTuple_GET_ITEM(b, at);
        if (left == right)
            continue;
        bool nested = Py_TYPE(left) == Py_TYPE(right) && compares_as_tuple(left);
        int equal = !nested                                                         ? items_equal(left, right)
                    : stack_check(" in comparison") < 0 || poll_in_comparison() < 0 ? -1
                                                                                    : tuples_equal(left, right);
        if (equal <= 0)
            return equal;
    }
    return Py_SIZE(a) == Py_SIZE(b);
}

int items_equal_slow(PyObject *item, PyObject *other)
{
    if (Py_TYPE(item) == Py_TYPE(other) && compares_as_tuple(item)) {
        OWNED PyObject *left = Py_NewRef(item);
        OWNED PyObject *right = Py_NewRef(other);
        return tuples_equal(left, right);
    }
    int order = order_of_scalars(item, other);
    return order == NEEDS_PYTHON ? compare_holding(item, other, Py_EQ) : order == 0;
}

int items_ordered_slow(PyObject *item, PyObject *other, int op)
{
    int order = order_of_plain_values(item, other);
    return order == NEEDS_PYTHON ? compare_holding(item, other, op) : op == Py_LT ? order < 0 : order > 0;
}

subscript_kind subscript_resolve_slow(PyObject *key, const Py_ssize_t *length, subscript_span *span,
                                      const char *complaint)
{
    if (PySlice_Check(key)) {
        Py_ssize_t stop;
        if (PySlice_Unpack(key, &span->start, &stop, &span->step) < 0)
            return SUBSCRIPT_FAILED;
        span->count = PySlice_AdjustIndices(*length, &span->start, &stop, span->step);
        return SUBSCRIPT_SLICE;
    }
    if (!PyIndex_Check(key))
        return error_format(PyExc_TypeError, complaint, Py_TYPE(key)->tp_name);
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    span->start = index < 0 ? index + *length : index;
    return index == -1 && error_occurred() ? SUBSCRIPT_FAILED : SUBSCRIPT_INDEX;
}

int arg_convert_bound_slow(PyObject *value, Py_ssize_t *out, arg_place place)
{
    return _PyEval_SliceIndexNotNone(value, out) ? 0 : -1;
}

Py_ssize_t sequence_length(PyObject *self) { return Py_SIZE(self); }

/* Passes over the items that plainly differ from `value`, which runs no Python code. */
ALWAYS_INLINE Py_ssize_t skip_unequal(PyObject *const *items, Py_ssize_t at, Py_ssize_t stop, PyObject *value)
{
    if (PyLong_CheckExact(value)) {
        while (at < stop && PyLong_CheckExact(items[at]) && int_digits(items[at])[0] != int_digits(value)[0])
            at++;
    } else if (PyUnicode_CheckExact(value)) {
        while (at < stop && PyUnicode_CheckExact(items[at]) && items[at] != value &&
               (PyUnicode_GET_LENGTH(items[at]) != PyUnicode_GET_LENGTH(value) ||
                (str_is_interned(items[at]) && str_is_interned(value))))
            at++;
    }
    return at;
}

Py_ssize_t sequence_find(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t stop)
{
    if (stop < 0)
        stop = index_clamp(stop, Py_SIZE(self));
    for (Py_ssize_t at = index_clamp(start, Py_SIZE(self));; at++) {
        PyObject **items = PySequence_Fast_ITEMS(self);
        Py_ssize_t end = Py_MIN(stop, Py_SIZE(self));
        at = skip_unequal(items, at, end, value);
        if (at >= end)
            return SEQUENCE_ABSENT;
        int equal = items_equal(items[at], value);
        if (equal)
            return equal < 0 ? SEQUENCE_FAILED : at;
    }
}

PyObject *sequence_index(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t stop)
{
    Py_ssize_t at = sequence_find(self, value, start, stop);
    const char *kind = PyList_Check(self) ? "list" : "tuple";
    if (at == SEQUENCE_ABSENT)
        return PyErr_Format(PyExc_ValueError, "%s.index(x): x not in %s", kind, kind);
    return at < 0 ? NULL : int_from_int64(at);
}

PyObject *sequence_count(PyObject *self, PyObject *value)
{
    Py_ssize_t count = 0;
    for (Py_ssize_t at = 0; at < Py_SIZE(self); at++) {
        int equal = items_equal(PySequence_Fast_GET_ITEM(self, at), value);
        if (UNLIKELY(equal < 0))
            return NULL;
        count += equal;
    }
    return int_from_int64(count);
}

int sequence_contains(PyObject *self, PyObject *value)
{
    Py_ssize_t at = sequence_find(self, value, 0, PY_SSIZE_T_MAX);
    return at == SEQUENCE_FAILED ? -1 : at >= 0;
}

PyObject *sequence_compare(PyObject *self, PyObject *other, int op)
{
    if (!PyType_HasFeature(Py_TYPE(other),
                           Py_TYPE(self)->tp_flags & (Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS)))
        Py_RETURN_NOTIMPLEMENTED;
    bool equality = op == Py_EQ || op == Py_NE;
    if (equality && PyList_Check(self) && Py_SIZE(self) != Py_SIZE(other))
        return bool_from(op == Py_NE);
    if (equality && PyTuple_Check(self)) {
        int equal = tuples_equal(self, other);
        return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
    }
    int order = PyTuple_CheckExact(self) ? order_of_plain_values(self, other) : NEEDS_PYTHON;
    if (order != NEEDS_PYTHON)
        Py_RETURN_RICHCOMPARE(order, 0, op);
    for (Py_ssize_t at = 0; at < Py_SIZE(self) && at < Py_SIZE(other); at++) {
        PyObject *const *mine = PySequence_Fast_ITEMS(self), *const *theirs = PySequence_Fast_ITEMS(other);
        for (Py_ssize_t last = Py_MIN(Py_SIZE(self), Py_SIZE(other)) - 1; at < last && mine[at] == theirs[at];)
            at++;
        int equal = items_equal(mine[at], theirs[at]);
        if (equal < 0)
            return NULL;
        if (equal || at >= Py_SIZE(self) || at >= Py_SIZE(other))
            continue;
        if (equality)
            return bool_from(op == Py_NE);
        OWNED PyObject *left = Py_NewRef(PySequence_Fast_GET_ITEM(self, at));
        OWNED PyObject *right = Py_NewRef(PySequence_Fast_GET_ITEM(other, at));
        return PyObject_RichCompare(left, right, op);
    }
    Py_RETURN_RICHCOMPARE(Py_SIZE(self), Py_SIZE(other), op);
}

static int add_items(text_builder *out, PyObject *self)
{
    for (Py_ssize_t at = 0; at < Py_SIZE(self); at++) {
        if (at)
            builder_add_bytes(out, ", ", 2);
        OWNED PyObject *item = Py_XNewRef(PySequence_Fast_GET_ITEM(self, at));
        if (item && int_is_exact_compact(item))
            builder_add_decimal(out, int_compact_value(item));
        else if (poll_signals() < 0 || builder_add_repr(out, item) < 0)
            return -1;
    }
    if (Py_SIZE(self) == 1 && PyTuple_Check(self))
        builder_add_character(out, ',');
    return 0;
}

PyObject *sequence_repr(PyObject *self, const char *open, const char *close)
{
    STR_BUILDER(out);
    builder_add_ascii(&out, open);
    int status = Py_ReprEnter(self);
    if (status > 0) {
        builder_add_ascii(&out, "...");
    } else if (status == 0) {
        status = add_items(&out, self);
        Py_ReprLeave(self);
    }
    builder_add_ascii(&out, close);
    return status < 0 ? NULL : builder_finish(&out);
}

void refs_repeat(PyObject **to, PyObject *const *items, Py_ssize_t count, Py_ssize_t times)
{
    if (count <= 0 || times <= 0)
        return;
    for (Py_ssize_t at = 0; at < count; at++) {
        /* A count too large to hold makes the object immortal, as it does when it gets there step by step. */
        uint64_t references = (uint64_t)Py_REFCNT(items[at]) + times;
        Py_SET_REFCNT(items[at], references > INT32_MAX ? _Py_IMMORTAL_INITIAL_REFCNT : references);
        to[at] = items[at];
    }
    enum { WORTH_COPYING = 32 };
    Py_ssize_t total = count * times, done = count;
    for (; done < Py_MIN(total, WORTH_COPYING); done += count) {
        to[done] = items[0];
        for (Py_ssize_t at = 1; at < count; at++)
            to[done + at] = items[at];
    }
    for (Py_ssize_t block = done; done < total;) {
        Py_ssize_t size = Py_MIN(block, total - done);
        memcpy(to + done, to, size * sizeof(PyObject *));
        done += size;
        /* Stop doubling while the source still fits the cache. */
        if (block < 1024)
            block = done;
    }
}

void refs_copy_span(PyObject **to, PyObject *const *items, subscript_span span)
{
    for (Py_ssize_t done = 0, at = span.start; done < span.count; done++, at += span.step)
        to[done] = Py_NewRef(items[at]);
}

/* One lane of xxHash64, which gives CPython's values: the order of a set of tuples depends on them. */
ALWAYS_INLINE Py_hash_t hash_items(PyObject *const *items, Py_ssize_t count, bool with_length, bool only_plain)
{
    const uint64_t prime_1 = 11400714785074694791u, prime_2 = 14029467366897019727u, prime_5 = 2870177450012600261u;
    uint64_t state = prime_5;
    for (Py_ssize_t at = 0; at < count; at++) {
        PyObject *item = items[at];
        Py_hash_t hash = int_is_exact_compact(item)   ? int_compact_hash(item)
                         : PyUnicode_CheckExact(item) ? (only_plain ? ((PyASCIIObject *)item)->hash : str_hash(item))
                         : only_plain || stack_check(" while hashing") < 0 ? -1
                                                                           : PyObject_Hash(item);
        if (UNLIKELY(hash == -1))
            return -1;
        state += hash * prime_2;
        state = (state << 31 | state >> 33) * prime_1;
    }
    if (with_length)
        state += count ^ prime_5 ^ 3527539;
    return state == UINT64_MAX ? 1546275796 : (Py_hash_t)state;
}

NOINLINE Py_hash_t refs_hash(PyObject *const *items, Py_ssize_t count, bool with_length)
{
    return hash_items(items, count, with_length, false);
}

Py_hash_t refs_plain_hash(PyObject *const *items, Py_ssize_t count) { return hash_items(items, count, true, true); }
