/* modules/collections/deque.c: deque, on a ring, so that any item is reached in constant time. */
#include "modules/collections/collections.h"
#include "modules/collections/ring.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/sequence.h"

typedef struct {
    PyObject_HEAD
    ring ring;
    size_t limit;   /* SIZE_MAX for none */
    size_t changes; /* counts those that move items, which end an iteration */
    PyObject *weak_list;
} deque;

ALWAYS_INLINE deque *as_deque(PyObject *self) { return (deque *)self; }
ALWAYS_INLINE ring *ring_of(PyObject *self) { return &as_deque(self)->ring; }
static Py_ssize_t deque_length(PyObject *self) { return ring_of(self)->size; }
static PyObject *refuse_mutation(PyObject *class) { return PyErr_Format(class, "deque mutated during iteration"); }

/* Adding and removing. */

ALWAYS_INLINE int push(PyObject *self, PyObject *item, bool at_front)
{
    as_deque(self)->changes++;
    if (ring_push(ring_of(self), item, at_front) < 0)
        return -1;
    if (UNLIKELY((size_t)deque_length(self) > as_deque(self)->limit))
        Py_DECREF(ring_pop(ring_of(self), !at_front));
    return 0;
}

ALWAYS_INLINE PyObject *pop(PyObject *self, bool at_front)
{
    if (UNLIKELY(!deque_length(self)))
        return PyErr_Format(PyExc_IndexError, "pop from an empty deque");
    as_deque(self)->changes++;
    return ring_pop(ring_of(self), at_front);
}

/* A deque that holds nothing is the usual way to run an iterator to its end. */
static int exhaust(PyObject *iterator)
{
    for (PyObject *item; (item = iterator_step(iterator));) {
        Py_DECREF(item);
        if (poll_signals() < 0)
            return -1;
    }
    return iterator_ended();
}

ALWAYS_INLINE int extend(PyObject *self, PyObject *iterable, bool at_front)
{
    OWNED PyObject *source = iterable == self ? list_from_iterable(self) : Py_NewRef(iterable);
    OWNED PyObject *iterator = source ? PyObject_GetIter(source) : NULL;
    if (iterator && !as_deque(self)->limit)
        return exhaust(iterator);
    while (iterator) {
        OWNED PyObject *item = NULL;
        int more = iterator_next(iterator, &item);
        if (more <= 0)
            return more;
        if (push(self, item, at_front) < 0)
            break;
    }
    return -1;
}

/* When nothing has to be dropped, no code can run, and the items of a sequence go in at once. */
static int extend_back(PyObject *self, PyObject *iterable)
{
    bool is_deque = Py_IS_TYPE(iterable, &deque_type);
    Py_ssize_t count = is_deque                                                      ? deque_length(iterable)
                       : PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable) ? Py_SIZE(iterable)
                                                                                     : 0;
    if (!count || (size_t)(deque_length(self) + count) > as_deque(self)->limit)
        return extend(self, iterable, false);
    if (ring_reserve(ring_of(self), count) < 0)
        return -1;
    as_deque(self)->changes++;
    Py_ssize_t unbroken = is_deque ? Py_MIN(count, ring_room_from(ring_of(iterable), 0)) : count;
    ring_append(ring_of(self), is_deque ? ring_at(ring_of(iterable), 0) : PySequence_Fast_ITEMS(iterable), unbroken);
    if (unbroken < count)
        ring_append(ring_of(self), ring_of(iterable)->items, count - unbroken);
    return 0;
}

static int deque_clear(PyObject *self)
{
    as_deque(self)->changes += deque_length(self) > 0;
    ring_clear(ring_of(self));
    return 0;
}

/* Carries the item at `from` to `to`, and shifts those between by one. */
static void carry(ring *items, Py_ssize_t from, Py_ssize_t to)
{
    PyObject *carried = *ring_at(items, from);
    for (Py_ssize_t step = from < to ? 1 : -1; from != to; from += step)
        *ring_at(items, from) = *ring_at(items, from + step);
    *ring_at(items, to) = carried;
}

static void remove_at(PyObject *self, Py_ssize_t index)
{
    bool at_front = index < deque_length(self) / 2;
    carry(ring_of(self), index, at_front ? 0 : deque_length(self) - 1);
    Py_DECREF(pop(self, at_front));
}

/* Life cycle. */

static PyObject *deque_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    deque *self = holder_alloc(type, &deque_type, sizeof *self);
    if (self)
        self->limit = SIZE_MAX;
    return (PyObject *)self;
}

#define deque_init_signature(PARAM, MARK) PARAM(object, iterable, (), NULL) PARAM(object, maxlen, None)
BUILTIN_INIT(deque, "A sequence that grows and shrinks quickly at both ends.")
{
    Py_ssize_t limit = args.maxlen == Py_None ? -1 : PyLong_AsSsize_t(args.maxlen);
    if (limit < 0 && args.maxlen != Py_None)
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "maxlen must be non-negative");
    as_deque(self)->limit = limit;
    deque_clear(self);
    return args.iterable ? extend_back(self, args.iterable) : 0;
}

static PyObject *deque_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *self = deque_new(&deque_type, NULL, NULL);
    return self && deque_init_vector(self, argv, PyVectorcall_NARGS(nargsf), kwnames) ? ref_take(&self) : NULL;
}

static void deque_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (as_deque(self)->weak_list)
        PyObject_ClearWeakRefs(self);
    ring_clear(ring_of(self));
    Py_TYPE(self)->tp_free(self);
}

static int deque_traverse(PyObject *self, visitproc visit, void *arg)
{
    return ring_traverse(ring_of(self), visit, arg);
}

static PyObject *deque_maxlen(PyObject *self, void *unused)
{
    return as_deque(self)->limit == SIZE_MAX ? Py_None : PyLong_FromSize_t(as_deque(self)->limit);
}

static PyObject *deque_copy(PyObject *self)
{
    OWNED PyObject *limit = deque_maxlen(self, NULL);
    OWNED PyObject *copy = limit ? PyObject_Vectorcall((PyObject *)Py_TYPE(self), (PyObject *[]){self, limit},
                                                       limit == Py_None ? 1 : 2, NULL)
                                 : NULL;
    if (copy && !PyObject_TypeCheck(copy, &deque_type))
        return PyErr_Format(PyExc_TypeError, "%.200s() must return a deque, not %.200s", Py_TYPE(self)->tp_name,
                            Py_TYPE(copy)->tp_name);
    return ref_take(&copy);
}

/* The sequence slots. */

static bool is_in_range(PyObject *self, Py_ssize_t index)
{
    return LIKELY((size_t)index < (size_t)deque_length(self)) ||
           PyErr_Format(PyExc_IndexError, "deque index out of range");
}

static PyObject *deque_item(PyObject *self, Py_ssize_t index)
{
    return is_in_range(self, index) ? Py_NewRef(*ring_at(ring_of(self), index)) : NULL;
}

static int deque_assign_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    if (!is_in_range(self, index))
        return -1;
    if (value)
        Py_SETREF(*ring_at(ring_of(self), index), Py_NewRef(value));
    else
        remove_at(self, index);
    return 0;
}

/* The first index from `start` up to `stop` whose item equals `value`. Raises `class` if comparing moves the items. */
static Py_ssize_t find(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t stop, PyObject *class)
{
    size_t changes = as_deque(self)->changes;
    for (Py_ssize_t i = start; i < Py_MIN(stop, deque_length(self)); i++) {
        int equal = items_equal(*ring_at(ring_of(self), i), value);
        if (equal < 0 || (as_deque(self)->changes != changes && !refuse_mutation(class)))
            return SEQUENCE_FAILED;
        if (equal)
            return i;
    }
    return SEQUENCE_ABSENT;
}

static int deque_contains(PyObject *self, PyObject *value)
{
    Py_ssize_t index = find(self, value, 0, PY_SSIZE_T_MAX, PyExc_RuntimeError);
    return index == SEQUENCE_FAILED ? -1 : index >= 0;
}

static PyObject *deque_inplace_concat(PyObject *self, PyObject *other)
{
    return extend_back(self, other) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *deque_concat(PyObject *self, PyObject *other)
{
    if (!PyObject_TypeCheck(other, &deque_type))
        return PyErr_Format(PyExc_TypeError, "can only concatenate deque (not \"%.200s\") to deque",
                            Py_TYPE(other)->tp_name);
    OWNED PyObject *copy = deque_copy(self);
    return copy ? deque_inplace_concat(copy, other) : NULL;
}

static PyObject *deque_inplace_repeat(PyObject *self, Py_ssize_t times)
{
    ring *items = ring_of(self);
    Py_ssize_t size = items->size, total;
    if (times <= 0)
        deque_clear(self);
    if (times <= 1 || !size)
        return Py_NewRef(self);
    if (__builtin_mul_overflow(size, times, &total))
        return PyErr_NoMemory();
    /* The result ends with a whole copy, so it grows from the front and nothing is dropped. */
    Py_ssize_t extra = Py_MIN((size_t)total, Py_MAX(as_deque(self)->limit, (size_t)size)) - size;
    if (ring_reserve(items, extra) < 0)
        return NULL;
    as_deque(self)->changes++;
    while (extra-- > 0)
        ring_push(items, *ring_at(items, size - 1), true);
    return Py_NewRef(self);
}

static PyObject *deque_repeat(PyObject *self, Py_ssize_t times)
{
    OWNED PyObject *copy = deque_copy(self);
    return copy ? deque_inplace_repeat(copy, times) : NULL;
}

static PyObject *deque_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyObject_TypeCheck(other, &deque_type))
        return Py_NotImplemented;
    if ((op == Py_EQ || op == Py_NE) && (self == other || deque_length(self) != deque_length(other)))
        return bool_from((self == other) == (op == Py_EQ));
    OWNED PyObject *lefts = PyObject_GetIter(self), *rights = lefts ? PyObject_GetIter(other) : NULL;
    while (rights) {
        OWNED PyObject *left = NULL, *right = NULL;
        if (iterator_next(lefts, &left) < 0 || iterator_next(rights, &right) < 0)
            break;
        if (!left || !right)
            Py_RETURN_RICHCOMPARE(left != NULL, right != NULL, op);
        int equal = items_equal(left, right);
        if (equal <= 0)
            return equal < 0 ? NULL : PyObject_RichCompare(left, right, op);
    }
    return NULL;
}

static PyObject *deque_repr(PyObject *self)
{
    int seen = Py_ReprEnter(self);
    if (seen)
        return seen < 0 ? NULL : STRING("[...]");
    OWNED PyObject *items = list_from_iterable(self);
    size_t limit = as_deque(self)->limit;
    PyObject *text = items ? PyUnicode_FromFormat(limit == SIZE_MAX ? "%s(%R)" : "%s(%R, maxlen=%zu)",
                                                  _PyType_Name(Py_TYPE(self)), items, limit)
                           : NULL;
    Py_ReprLeave(self);
    return text;
}

/* Iterators. */

typedef struct {
    PyObject_HEAD
    PyObject *deque;
    size_t changes;
    Py_ssize_t remaining;
} deque_iterator;

HOLDER_SLOTS(deque_iterator, deque_iterator, deque, deque)
HOLDER_SLOTS(reverse_iterator, deque_iterator, deque, deque)

static PyObject *iterate(PyTypeObject *type, PyObject *source, Py_ssize_t skipped)
{
    deque_iterator *self = object_alloc_gc(type, sizeof *self);
    if (self)
        *self = (deque_iterator){self->ob_base, Py_NewRef(source), as_deque(source)->changes,
                                 Py_MAX(deque_length(source) - Py_MAX(skipped, 0), 0)};
    return (PyObject *)self;
}

static PyObject *deque_iter(PyObject *self) { return iterate(&deque_iterator_type, self, 0); }

static PyObject *deque_iterator_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    PyObject *source;
    Py_ssize_t skipped = 0;
    return PyArg_ParseTuple(args, "O!|n", &deque_type, &source, &skipped) ? iterate(type, source, skipped) : NULL;
}

COLD static PyObject *stop_at_mutation(deque_iterator *self)
{
    self->remaining = 0;
    return refuse_mutation(PyExc_RuntimeError);
}

/* Counting a reference waits for the item's memory, so that of a later one is sent for. */
ALWAYS_INLINE PyObject *take_item(const deque *source, Py_ssize_t index, Py_ssize_t direction)
{
    enum { LOOKAHEAD = 8 };
    __builtin_prefetch(*ring_at(&source->ring, index + LOOKAHEAD * direction));
    return Py_NewRef(*ring_at(&source->ring, index));
}

static PyObject *deque_iterator_next(PyObject *object)
{
    deque_iterator *self = (deque_iterator *)object;
    const deque *source = as_deque(self->deque);
    if (UNLIKELY(self->changes != source->changes))
        return stop_at_mutation(self);
    return self->remaining ? take_item(source, source->ring.size - self->remaining--, 1) : NULL;
}

static PyObject *reverse_iterator_next(PyObject *object)
{
    deque_iterator *self = (deque_iterator *)object;
    const deque *source = as_deque(self->deque);
    if (!self->remaining)
        return NULL;
    return UNLIKELY(self->changes != source->changes) ? stop_at_mutation(self)
                                                      : take_item(source, --self->remaining, -1);
}

BUILTIN_METHOD_NOARGS(deque_iterator, __length_hint__, "Give the number of items that are left.")
{
    return PyLong_FromSsize_t(((deque_iterator *)self)->remaining);
}

BUILTIN_METHOD_NOARGS(deque_iterator, __reduce__, "Describe the iterator for pickle.")
{
    deque_iterator *iterator = (deque_iterator *)self;
    return Py_BuildValue("O(On)", Py_TYPE(self), iterator->deque, deque_length(iterator->deque) - iterator->remaining);
}

static PyMethodDef iterator_methods[] = {
    BUILTIN_ROW(deque_iterator, __length_hint__), BUILTIN_ROW(deque_iterator, __reduce__), {0}};

#define ITERATOR_SLOTS(name, holder)                          \
    TYPE_HEAD(name, deque_iterator), HOLDER_ITERATOR(holder), \
        .tp_flags = Py_TPFLAGS_HAVE_GC, .tp_new = deque_iterator_new, .tp_methods = iterator_methods

PyTypeObject deque_iterator_type = {ITERATOR_SLOTS("collections._deque_iterator", deque_iterator)};
PyTypeObject deque_reverse_iterator_type = {ITERATOR_SLOTS("collections._deque_reverse_iterator", reverse_iterator)};

/* Methods. */

BUILTIN_METHOD_O(deque, append, item, "Add an item at the right.")
{
    return push(self, item, false) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_O(deque, appendleft, item, "Add an item at the left.")
{
    return push(self, item, true) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_NOARGS(deque, pop, "Remove the rightmost item and give it.") { return pop(self, false); }
BUILTIN_METHOD_NOARGS(deque, popleft, "Remove the leftmost item and give it.") { return pop(self, true); }
BUILTIN_METHOD_O(deque, extend, iterable, "Add each item at the right.")
{
    return extend_back(self, iterable) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_O(deque, extendleft, iterable, "Add each item at the left.")
{
    return extend(self, iterable, true) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_NOARGS(deque, clear, "Remove every item.") { return deque_clear(self) < 0 ? NULL : Py_None; }
BUILTIN_METHOD_NOARGS(deque, copy, "Make a shallow copy.") { return deque_copy(self); }
BUILTIN_METHOD_NOARGS(deque, __copy__, "Make a shallow copy.") { return deque_copy(self); }
BUILTIN_METHOD_NOARGS(deque, __reversed__, "Iterate from right to left.")
{
    return iterate(&deque_reverse_iterator_type, self, 0);
}

BUILTIN_METHOD_O(deque, count, value, "Count the items that equal value.")
{
    Py_ssize_t count = 0, index = -1;
    while ((index = find(self, value, index + 1, PY_SSIZE_T_MAX, PyExc_RuntimeError)) >= 0)
        count++;
    return index == SEQUENCE_FAILED ? NULL : PyLong_FromSsize_t(count);
}

#define deque_index_signature SEQUENCE_INDEX_SIGNATURE
BUILTIN_METHOD(deque, index, "Give the position of the first item that equals value.")
{
    Py_ssize_t size = deque_length(self);
    Py_ssize_t index =
        find(self, args.value, index_clamp(args.start, size), index_clamp(args.stop, size), PyExc_RuntimeError);
    if (index == SEQUENCE_ABSENT)
        return PyErr_Format(PyExc_ValueError, "deque.index(x): x not in deque");
    return index < 0 ? NULL : PyLong_FromSsize_t(index);
}

BUILTIN_METHOD_O(deque, remove, value, "Remove the first item that equals value.")
{
    Py_ssize_t index = find(self, value, 0, PY_SSIZE_T_MAX, PyExc_IndexError);
    if (index < 0)
        return index == SEQUENCE_FAILED ? NULL : PyErr_Format(PyExc_ValueError, "deque.remove(x): x not in deque");
    remove_at(self, index);
    return Py_None;
}

#define deque_insert_signature(PARAM, MARK) PARAM(ssize, index) PARAM(object, value) MARK(/)
BUILTIN_METHOD(deque, insert, "Put value before the item at index.")
{
    Py_ssize_t size = deque_length(self), index = index_clamp(args.index, size);
    if ((size_t)size >= as_deque(self)->limit)
        return PyErr_Format(PyExc_IndexError, "deque already at its maximum size");
    if (push(self, args.value, index < size / 2) < 0)
        return NULL;
    carry(ring_of(self), index < size / 2 ? 0 : size, index);
    return Py_None;
}

BUILTIN_METHOD_NOARGS(deque, reverse, "Reverse the order of the items.")
{
    ring_reverse(ring_of(self));
    as_deque(self)->changes++;
    return Py_None;
}

#define deque_rotate_signature(PARAM, MARK) PARAM(ssize, n, 1) MARK(/)
BUILTIN_METHOD(deque, rotate, "Move n items from the right end to the left, or the other way if n is negative.")
{
    Py_ssize_t size = deque_length(self);
    if (size <= 1)
        return Py_None;
    Py_ssize_t steps = args.n > -size && args.n < size ? args.n : args.n % size;
    ring_rotate(ring_of(self), steps + (steps > size / 2 ? -size : steps < -size / 2 ? size : 0));
    as_deque(self)->changes++;
    return Py_None;
}

BUILTIN_METHOD_NOARGS(deque, __reduce__, "Describe the deque for pickle.")
{
    OWNED PyObject *state = PyObject_CallMethodNoArgs(self, NAME(__getstate__));
    OWNED PyObject *items = state ? PyObject_GetIter(self) : NULL;
    if (!items || as_deque(self)->limit == SIZE_MAX)
        return items ? Py_BuildValue("O()OO", Py_TYPE(self), state, items) : NULL;
    return Py_BuildValue("O(()n)OO", Py_TYPE(self), as_deque(self)->limit, state, items);
}

BUILTIN_METHOD_NOARGS(deque, __sizeof__, "Give the size of the deque in bytes.")
{
    return PyLong_FromSize_t(Py_TYPE(self)->tp_basicsize + ring_of(self)->capacity * sizeof(PyObject *));
}

static PyMethodDef deque_methods[] = {
    BUILTIN_ROW(deque, append),
    BUILTIN_ROW(deque, appendleft),
    BUILTIN_ROW(deque, clear),
    BUILTIN_ROW(deque, __copy__),
    BUILTIN_ROW(deque, copy),
    BUILTIN_ROW(deque, count),
    BUILTIN_ROW(deque, extend),
    BUILTIN_ROW(deque, extendleft),
    BUILTIN_ROW(deque, index),
    BUILTIN_ROW(deque, insert),
    BUILTIN_ROW(deque, pop),
    BUILTIN_ROW(deque, popleft),
    BUILTIN_ROW(deque, __reduce__),
    BUILTIN_ROW(deque, remove),
    BUILTIN_ROW(deque, __reversed__),
    BUILTIN_ROW(deque, reverse),
    BUILTIN_ROW(deque, rotate),
    BUILTIN_ROW(deque, __sizeof__),
    CLASS_GETITEM_ROW,
    {0},
};

static PySequenceMethods deque_sequence = {
    .sq_length = deque_length,
    .sq_concat = deque_concat,
    .sq_repeat = deque_repeat,
    .sq_item = deque_item,
    .sq_ass_item = deque_assign_item,
    .sq_contains = deque_contains,
    .sq_inplace_concat = deque_inplace_concat,
    .sq_inplace_repeat = deque_inplace_repeat,
};

PyTypeObject deque_type = {
    TYPE_HEAD("collections.deque", deque),
    .tp_doc = deque_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_SEQUENCE,
    .tp_weaklistoffset = offsetof(deque, weak_list),
    .tp_new = deque_new,
    .tp_init = deque_init,
    .tp_vectorcall = deque_vectorcall,
    .tp_dealloc = deque_dealloc,
    ._tp_traits = TYPE_DIES_QUIETLY,
    .tp_traverse = deque_traverse,
    .tp_clear = deque_clear,
    .tp_repr = deque_repr,
    .tp_richcompare = deque_richcompare,
    .tp_iter = deque_iter,
    .tp_as_sequence = &deque_sequence,
    .tp_methods = deque_methods,
    .tp_getset = (PyGetSetDef[]){{"maxlen", deque_maxlen, NULL, "The most items that the deque keeps, or None."}, {0}},
};
