/* types/range.c: the type range, and its iterators over machine words and over ints of any size. */
#include "types/range.h"

#include "state/upcalls.h"
#include "types/sequence.h"
#include "types/tuple.h"

ALWAYS_INLINE range_object *as_range(PyObject *self) { return (range_object *)self; }

/* base + count * step */
static PyObject *advanced(PyObject *base, PyObject *count, PyObject *step)
{
    OWNED PyObject *distance = count ? int_multiply(count, step) : NULL;
    return distance ? int_add(base, distance) : NULL;
}

static PyObject *compute_big_length(PyObject *start, PyObject *stop, PyObject *step)
{
    /* The ceiling of (stop - start) / step. */
    OWNED PyObject *back = int_subtract(start, stop);
    OWNED PyObject *steps = back ? int_floor_divide(back, step) : NULL;
    return !steps ? NULL : int_is_negative(steps) ? int_negative(steps) : int_small(0);
}

/* Consumes three exact ints, any of which may be NULL with an exception set. */
static PyObject *range_make(PyObject *start, PyObject *stop, PyObject *step)
{
    range_object *self = start && stop && step ? object_alloc(&PyRange_Type, sizeof(range_object)) : NULL;
    if (UNLIKELY(!self))
        return refs_release((PyObject *[]){start, stop, step}, 3), NULL;
    self->start = start;
    self->stop = stop;
    self->step = step;
    self->big_length = NULL;
    range_words *words = &self->words;
    int64_t end;
    if (LIKELY(int_to_int64(start, &words->next) && int_to_int64(stop, &end) && int_to_int64(step, &words->step) &&
               (words->remaining = range_count(words->next, end, words->step)) >= 0 &&
               !__builtin_add_overflow((__int128)words->remaining * words->step, words->next, &end)))
        return (PyObject *)self;
    if (!(self->big_length = compute_big_length(start, stop, step)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

ALWAYS_INLINE PyObject *exact_index(PyObject *object)
{
    return LIKELY(PyLong_CheckExact(object)) ? Py_NewRef(object) : PyNumber_Index(object);
}

#define range_new_signature(PARAM, MARK) \
    PARAM(object, start) PARAM(object, stop, ABSENT) PARAM(object, step, ABSENT) MARK(/)
BUILTIN_NEW(range, "")
{
    PyObject *start = args.stop ? exact_index(args.start) : int_small(0);
    PyObject *stop = start ? exact_index(args.stop ? args.stop : args.start) : NULL;
    PyObject *step = stop && args.step ? exact_index(args.step) : int_small(1);
    if (step && int_is_zero(step))
        step = PyErr_Format(PyExc_ValueError, "range() arg 3 must not be zero");
    return range_make(start, stop, step);
}

static void range_dealloc(PyObject *self)
{
    range_object *range = as_range(self);
    Py_DECREF(range->start);
    Py_DECREF(range->stop);
    Py_DECREF(range->step);
    Py_XDECREF(range->big_length);
    heap_free(self);
}

static PyObject *length_of(PyObject *self)
{
    return as_range(self)->big_length ? Py_NewRef(as_range(self)->big_length)
                                      : int_from_int64(as_range(self)->words.remaining);
}

static Py_ssize_t range_length(PyObject *self)
{
    return as_range(self)->big_length ? PyLong_AsSsize_t(as_range(self)->big_length) : as_range(self)->words.remaining;
}

static int range_bool(PyObject *self)
{
    return as_range(self)->big_length ? !int_is_zero(as_range(self)->big_length) : as_range(self)->words.remaining > 0;
}

/* Consumes the int `index`, which may be NULL. */
static PyObject *item_at(PyObject *self, PyObject *given)
{
    range_object *range = as_range(self);
    OWNED PyObject *index = given;
    int64_t at;
    if (index && !range->big_length && int_to_int64(index, &at)) {
        at += at < 0 ? range->words.remaining : 0;
        if ((uint64_t)at < (uint64_t)range->words.remaining)
            return int_from_int64(range->words.next + (uint64_t)at * range->words.step);
    } else if (index && range->big_length) {
        if (int_is_negative(index))
            Py_SETREF(index, int_add(index, range->big_length));
        if (index && !int_is_negative(index) && int_compare(index, range->big_length) < 0)
            return advanced(range->start, index, range->step);
    }
    return index ? PyErr_Format(PyExc_IndexError, "range object index out of range") : NULL;
}

static PyObject *range_item(PyObject *self, Py_ssize_t index) { return item_at(self, int_from_int64(index)); }

static PyObject *range_subscript(PyObject *self, PyObject *key)
{
    if (PyLong_CheckExact(key) || PyIndex_Check(key))
        return item_at(self, exact_index(key));
    if (!PySlice_Check(key))
        return PyErr_Format(PyExc_TypeError, "range indices must be integers or slices, not %.200s",
                            Py_TYPE(key)->tp_name);
    range_object *range = as_range(self);
    OWNED PyObject *length = length_of(self);
    OWNED PyObject *start = NULL;
    OWNED PyObject *stop = NULL;
    OWNED PyObject *step = NULL;
    if (!length || _PySlice_GetLongIndices((PySliceObject *)key, length, &start, &stop, &step) < 0)
        return NULL;
    return range_make(advanced(range->start, start, range->step), advanced(range->start, stop, range->step),
                      int_multiply(range->step, step));
}

/* Looks for an int: 1 with a new reference to its index, 0 or -1. */
static int locate_int(PyObject *self, PyObject *value, PyObject **index)
{
    range_object *range = as_range(self);
    int way = int_sign(range->step);
    if (int_compare(value, range->start) * way < 0 || int_compare(value, range->stop) * way >= 0)
        return 0;
    OWNED PyObject *distance = int_subtract(value, range->start);
    OWNED PyObject *rest = NULL;
    return !distance || int_divmod(distance, range->step, index, &rest) < 0 ? -1 : int_is_zero(rest);
}

static bool is_plain_int(PyObject *value) { return PyLong_CheckExact(value) || PyBool_Check(value); }

static int range_contains(PyObject *self, PyObject *value)
{
    range_words words = as_range(self)->words;
    if (int_is_exact_compact(value) && !as_range(self)->big_length && words.step == 1)
        return (uint64_t)int_compact_value(value) - words.next < (uint64_t)words.remaining;
    OWNED PyObject *index = NULL;
    if (is_plain_int(value))
        return locate_int(self, value, &index);
    OWNED PyObject *iterator = PyObject_GetIter(self);
    return iterator ? PySequence_Contains(iterator, value) : -1;
}

BUILTIN_METHOD_O(range, count, object, "Count the items equal to the object.")
{
    Py_ssize_t count = is_plain_int(object) ? range_contains(self, object) : PySequence_Count(self, object);
    return count < 0 ? NULL : int_from_int64(count);
}

BUILTIN_METHOD_O(range, index, object, "Find the item equal to the object, or raise ValueError.")
{
    if (!is_plain_int(object)) {
        Py_ssize_t at = PySequence_Index(self, object);
        return at < 0 ? NULL : int_from_int64(at);
    }
    OWNED PyObject *index = NULL;
    int found = locate_int(self, object, &index);
    return found > 0   ? ref_take(&index)
           : found < 0 ? NULL
                       : PyErr_Format(PyExc_ValueError, "range.index(x): x not in range");
}

/* The length, start and step, with None for those that make no difference to the items. */
static PyObject *essence_of(PyObject *self)
{
    OWNED PyObject *length = length_of(self);
    if (!length)
        return NULL;
    PyObject *step = int_compare(length, int_small(1)) > 0 ? as_range(self)->step : Py_None;
    return PyTuple_Pack(3, length, int_is_zero(length) ? Py_None : as_range(self)->start, step);
}

static Py_hash_t range_hash(PyObject *self)
{
    OWNED PyObject *essence = essence_of(self);
    return essence ? tuple_hash(essence) : -1;
}

static PyObject *range_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyRange_Check(other) || (op != Py_EQ && op != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    OWNED PyObject *left = essence_of(self);
    OWNED PyObject *right = essence_of(other);
    return left && right ? sequence_compare(left, right, op) : NULL;
}

static PyObject *range_repr(PyObject *self)
{
    range_object *range = as_range(self);
    return PyUnicode_FromFormat(range->step == int_small(1) ? "range(%R, %R)" : "range(%R, %R, %R)", range->start,
                                range->stop, range->step);
}

/* Iterators. */

typedef struct {
    PyObject_HEAD
    PyObject *next, *step, *remaining;
} big_range_iterator;

/* Consumes three ints, any of which may be NULL with an exception set. */
static PyObject *big_iterator_new(PyObject *next, PyObject *step, PyObject *remaining)
{
    big_range_iterator *self =
        next && step && remaining ? object_alloc(&PyLongRangeIter_Type, sizeof(big_range_iterator)) : NULL;
    if (!self)
        return refs_release((PyObject *[]){next, step, remaining}, 3), NULL;
    *self = (big_range_iterator){self->ob_base, next, step, remaining};
    return (PyObject *)self;
}

static PyObject *range_iter(PyObject *self)
{
    range_object *range = as_range(self);
    if (LIKELY(!range->big_length))
        return range_iterator_new(range->words);
    return big_iterator_new(Py_NewRef(range->start), Py_NewRef(range->step), Py_NewRef(range->big_length));
}

BUILTIN_METHOD_NOARGS(range, __reversed__, "Iterate from the end.")
{
    range_object *range = as_range(self);
    range_words words = range->words;
    if (!range->big_length && words.step != INT64_MIN)
        return range_iterator_new(
            (range_words){words.next + (uint64_t)(words.remaining - 1) * words.step, -words.step, words.remaining});
    return big_iterator_new(range_bool(self) ? item_at(self, int_small(-1)) : int_small(0), int_negative(range->step),
                            length_of(self));
}

BUILTIN_METHOD_NOARGS(range, __reduce__, "Return what pickle needs to rebuild the range.")
{
    return Py_BuildValue("O(OOO)", Py_TYPE(self), as_range(self)->start, as_range(self)->stop, as_range(self)->step);
}

static PyObject *range_iterator_next(PyObject *self)
{
    range_words *words = &((range_iterator *)self)->words;
    return words->remaining > 0 ? int_from_int64(range_words_take(words)) : NULL;
}

static void range_iterator_dealloc(PyObject *self) { heap_free(self); }

/* Consumes the range, which may be NULL. */
static PyObject *reduce_to(PyObject *range)
{
    return range ? Py_BuildValue("N(N)O", builtins_lookup(NAME(iter)), range, Py_None) : NULL;
}

BUILTIN_METHOD_NOARGS(range_iterator, __length_hint__, "Count the items that are left.")
{
    return int_from_int64(((range_iterator *)self)->words.remaining);
}

BUILTIN_METHOD_NOARGS(range_iterator, __reduce__, "Return what pickle needs to rebuild the iterator.")
{
    range_words words = ((range_iterator *)self)->words;
    return reduce_to(range_make(int_from_int64(words.next),
                                int_from_int128(words.next + (__int128)words.remaining * words.step),
                                int_from_int64(words.step)));
}

BUILTIN_METHOD_O(range_iterator, __setstate__, state, "Skip so many items.")
{
    range_words *words = &((range_iterator *)self)->words;
    long skipped = PyLong_AsLong(state);
    if (skipped == -1 && error_occurred())
        return NULL;
    skipped = Py_MIN(Py_MAX(skipped, 0), words->remaining);
    words->next += (uint64_t)skipped * words->step;
    words->remaining -= skipped;
    Py_RETURN_NONE;
}

static int big_iterator_skip(big_range_iterator *self, PyObject *count)
{
    OWNED PyObject *next = advanced(self->next, count, self->step);
    PyObject *remaining = next ? int_subtract(self->remaining, count) : NULL;
    if (!remaining)
        return -1;
    Py_SETREF(self->next, ref_take(&next));
    Py_SETREF(self->remaining, remaining);
    return 0;
}

static PyObject *big_iterator_next(PyObject *iterator)
{
    big_range_iterator *self = (big_range_iterator *)iterator;
    OWNED PyObject *item = Py_NewRef(self->next);
    return int_is_zero(self->remaining) || big_iterator_skip(self, int_small(1)) < 0 ? NULL : ref_take(&item);
}

static void big_iterator_dealloc(PyObject *iterator)
{
    big_range_iterator *self = (big_range_iterator *)iterator;
    refs_release((PyObject *[]){self->next, self->step, self->remaining}, 3);
    heap_free(self);
}

BUILTIN_METHOD_NOARGS(big_iterator, __length_hint__, "Count the items that are left.")
{
    return Py_NewRef(((big_range_iterator *)self)->remaining);
}

BUILTIN_METHOD_NOARGS(big_iterator, __reduce__, "Return what pickle needs to rebuild the iterator.")
{
    big_range_iterator *iterator = (big_range_iterator *)self;
    return reduce_to(range_make(Py_NewRef(iterator->next),
                                advanced(iterator->next, iterator->remaining, iterator->step),
                                Py_NewRef(iterator->step)));
}

BUILTIN_METHOD_O(big_iterator, __setstate__, state, "Skip so many items.")
{
    big_range_iterator *iterator = (big_range_iterator *)self;
    if (!PyLong_CheckExact(state))
        return PyErr_Format(PyExc_TypeError, "state must be an int, not %T", state);
    PyObject *count = int_is_negative(state)                        ? int_small(0)
                      : int_compare(state, iterator->remaining) > 0 ? iterator->remaining
                                                                    : state;
    return big_iterator_skip(iterator, count) < 0 ? NULL : Py_None;
}

PyTypeObject PyRangeIter_Type = {
    TYPE_HEAD("range_iterator", range_iterator),
    .tp_dealloc = range_iterator_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = range_iterator_next,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(range_iterator, __length_hint__),
                                  BUILTIN_ROW(range_iterator, __reduce__),
                                  BUILTIN_ROW(range_iterator, __setstate__),
                                  {0}},
};
CORE_TYPE(PyRangeIter_Type);

PyTypeObject PyLongRangeIter_Type = {
    TYPE_HEAD("longrange_iterator", big_range_iterator),
    .tp_dealloc = big_iterator_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = big_iterator_next,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(big_iterator, __length_hint__),
                                  BUILTIN_ROW(big_iterator, __reduce__),
                                  BUILTIN_ROW(big_iterator, __setstate__),
                                  {0}},
};
CORE_TYPE(PyLongRangeIter_Type);

static PyMethodDef range_methods[] = {BUILTIN_ROW(range, __reversed__),
                                      BUILTIN_ROW(range, __reduce__),
                                      BUILTIN_ROW(range, count),
                                      BUILTIN_ROW(range, index),
                                      {0}};

static PyMemberDef range_members[] = {
    {"start", Py_T_OBJECT_EX, offsetof(range_object, start), Py_READONLY},
    {"stop", Py_T_OBJECT_EX, offsetof(range_object, stop), Py_READONLY},
    {"step", Py_T_OBJECT_EX, offsetof(range_object, step), Py_READONLY},
    {0},
};

PyTypeObject PyRange_Type = {
    TYPE_HEAD("range", range_object),
    .tp_flags = Py_TPFLAGS_SEQUENCE,
    .tp_doc = "range(stop) or range(start, stop[, step]): evenly spaced ints that end before stop.",
    .tp_dealloc = range_dealloc,
    .tp_repr = range_repr,
    .tp_as_number = &(PyNumberMethods){.nb_bool = range_bool},
    .tp_as_sequence =
        &(PySequenceMethods){.sq_length = range_length, .sq_item = range_item, .sq_contains = range_contains},
    .tp_as_mapping = &(PyMappingMethods){range_length, range_subscript},
    .tp_hash = range_hash,
    .tp_richcompare = range_richcompare,
    .tp_iter = range_iter,
    .tp_methods = range_methods,
    .tp_members = range_members,
    .tp_new = range_new,
    .tp_vectorcall = range_vectorcall,
};
CORE_TYPE(PyRange_Type);
