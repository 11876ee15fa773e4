/* types/iterator/iterator.h: the layouts of the iterators that loops step inline, and helpers for any iterator. */
#pragma once

#include "model/call.h"
#include "types/int/int.h"
#include "types/range.h"
#include "types/tuple.h"

/* PyListIter_Type, PyTupleIter_Type and PySeqIter_Type count up; PyListRevIter_Type and PyReversed_Type count down.
 * `index` is that of the next item, and may be out of range on either side, so compare it as a size_t. tp_iternext
 * releases `sequence` and leaves NULL when it finds the end. */
typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *sequence;
} sequence_iterator;

ALWAYS_INLINE PyObject *sequence_iterator_new(PyTypeObject *type, PyObject *sequence, Py_ssize_t index)
{
    sequence_iterator *self = object_alloc_gc(type, sizeof(sequence_iterator));
    if (LIKELY(self)) {
        self->index = index;
        self->sequence = Py_NewRef(sequence);
    }
    return (PyObject *)self;
}

/* Slots for any type with that layout. */
void sequence_iterator_dealloc(PyObject *self);
int sequence_iterator_traverse(PyObject *self, visitproc visit, void *arg);
extern PyMethodDef sequence_iterator_methods[]; /* for one that counts up through a sequence with sq_length */

/* PyEnum_Type. While `index` is below PY_SSIZE_T_MAX it is the next count; after that, `big_index` is. */
typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *iterator;
    PyObject *pair; /* the tuple last returned, or NULL */
    PyObject *big_index;
} enumerate_object;

/* PyZip_Type and PyMap_Type. */
typedef struct {
    PyObject_HEAD
    PyObject *iterators; /* a tuple */
    union {
        PyObject *result;   /* of a zip: the tuple last returned, or NULL */
        PyObject *function; /* of a map */
    };
    bool strict;
} zip_object;

/* The next item, or NULL: at the end there may be a StopIteration set or nothing. */
ALWAYS_INLINE PyObject *iterator_step(PyObject *iterator)
{
    iternextfunc next = Py_TYPE(iterator)->tp_iternext;
    if (UNLIKELY(caller_is_narrow) && !is_built_in(next))
        frames_allow_changes();
    return next(iterator);
}

/* After iterator_step gave NULL: returns 0, with no exception left, if that was the end, and -1 otherwise. */
ALWAYS_INLINE int iterator_ended(void)
{
    if (LIKELY(!error_occurred()))
        return 0;
    if (!PyErr_ExceptionMatches(PyExc_StopIteration))
        return -1;
    PyErr_Clear();
    return 0;
}

/* One step of a loop in C, which Ctrl-C can stop: 1 with a new reference in *item, 0 at the end, or -1. */
ALWAYS_INLINE int iterator_next(PyObject *iterator, PyObject **item)
{
    *item = NULL;
    if (poll_signals() < 0)
        return -1;
    *item = iterator_step(iterator);
    return LIKELY(*item) ? 1 : iterator_ended();
}

/* Steps the iterator of a list or a range without a call. NULL, with no exception, leaves the step to tp_iternext. */
ALWAYS_INLINE PyObject *iterator_try_inline(PyObject *iterator)
{
    sequence_iterator *walk = (sequence_iterator *)iterator;
    range_words *words = &((range_iterator *)iterator)->words;
    if (Py_IS_TYPE(iterator, &PyListIter_Type) &&
        LIKELY(walk->sequence && (size_t)walk->index < (size_t)Py_SIZE(walk->sequence)))
        return Py_NewRef(PyList_GET_ITEM(walk->sequence, walk->index++));
    if (Py_IS_TYPE(iterator, &PyRangeIter_Type) && words->remaining > 0 && int_value_is_small(words->next))
        return int_small(range_words_take(words));
    return NULL;
}

/* iterator_next for the hottest loops. */
ALWAYS_INLINE int iterator_next_inline(PyObject *iterator, PyObject **item)
{
    return LIKELY(!poll_pending()) && (*item = iterator_try_inline(iterator)) ? 1 : iterator_next(iterator, item);
}

/* iterator_step for an iterator that wraps another. Wrappers, and the functions that they call, can nest without limit.
 */
ALWAYS_INLINE PyObject *iterator_step_inner(PyObject *inner)
{
    return stack_check(" while iterating") < 0 ? NULL : iterator_try_inline(inner) ?: iterator_step(inner);
}

ALWAYS_INLINE bool iterator_reuses_tuples(const PyTypeObject *type)
{
    return type == &PyEnum_Type || type == &PyZip_Type || type == &PyDictIterItem_Type;
}

/* Steps such an iterator, and those that it wraps, without the tuple that each keeps. */
PyObject *iterator_step_afresh(PyObject *iterator);

/* The step of a `for` loop. Compiled code makes no tuple at all, so none may keep an item alive in the interpreter. */
ALWAYS_INLINE PyObject *iterator_step_in_loop(PyObject *iterator)
{
    iternextfunc next =
        iterator_reuses_tuples(Py_TYPE(iterator)) ? iterator_step_afresh : Py_TYPE(iterator)->tp_iternext;
    return LIKELY(next)
               ? next(iterator)
               : PyErr_Format(PyExc_TypeError, "'%.200s' object is not an iterator", Py_TYPE(iterator)->tp_name);
}

/* A tuple of an iterator over each of the iterables. */
PyObject *iterators_of(PyObject *const *iterables, Py_ssize_t count);

/* Returns a tuple of the items, whose references it consumes. It is *last if nobody else holds that, and becomes
 * *last if there is none yet. */
ALWAYS_INLINE PyObject *iterator_result_tuple(PyObject **last, PyObject **items, Py_ssize_t count)
{
    PyObject *result = *last;
    if (!result || !tuple_recycle(result)) {
        result = tuple_from_array_steal(items, count);
        if (!*last)
            *last = Py_XNewRef(result);
        return result;
    }
#pragma GCC unroll 2
    for (Py_ssize_t at = 0; at < count; at++)
        Py_SETREF(PyTuple_GET_ITEM(result, at), items[at]);
    return result;
}

/* Scratch room for object pointers, on the C stack if they are few. `items` is NULL if memory ran out. */
typedef struct {
    PyObject **items;
    PyObject *on_stack[16];
} scratch_refs;

ALWAYS_INLINE void scratch_refs_release(scratch_refs *self)
{
    if (UNLIKELY(self->items != self->on_stack))
        heap_free(self->items);
}

#define SCRATCH_REFS(name, count)                                     \
    scratch_refs name __attribute__((cleanup(scratch_refs_release))); \
    name.items = LIKELY((size_t)(count) <= COUNT_OF(name.on_stack)) ? name.on_stack : PyMem_New(PyObject *, count) ?: (void *)PyErr_NoMemory()

/* PyObject_IsTrue, with the commonest values inline. */
ALWAYS_INLINE int object_truth(PyObject *object)
{
    return object == Py_True ? 1 : object == Py_False || object == Py_None ? 0 : PyObject_IsTrue(object);
}

/* bool(function(item)): 1, 0 or -1. */
ALWAYS_INLINE int predicate_holds(PyObject *function, PyObject *item)
{
    OWNED PyObject *verdict = call_vector(function, &item, 1, NULL);
    return verdict ? object_truth(verdict) : -1;
}

/* The layout and workings of filter, which the filters of itertools share. */
typedef struct {
    PyObject_HEAD
    PyObject *function, *iterator;
    bool passed; /* for dropwhile and takewhile: the function has refused an item */
} filter_object;

PyObject *filter_object_new(PyTypeObject *type, PyObject *function, PyObject *iterable);
PyObject *filter_object_next(PyObject *self, bool wanted);
