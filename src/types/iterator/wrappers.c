/* types/iterator/wrappers.c: enumerate, zip, map, filter, and the iterator that calls a function until a sentinel. */
#include "model/call.h"
#include "model/descriptor/native_call.h"
#include "state/upcalls.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/iterator/iterator.h"
#include "types/sequence.h"

#define REDUCE_DOC "Return what pickle needs to rebuild the iterator."
#define WRAPPER_FLAGS (Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE)

/* The caller has checked the stack. */
ALWAYS_INLINE PyObject *step_wrapped(PyObject *inner, bool reuses)
{
    if (reuses || !iterator_reuses_tuples(Py_TYPE(inner)))
        return iterator_try_inline(inner) ?: iterator_step(inner);
    return iterator_step_afresh(inner);
}

ALWAYS_INLINE PyObject *result_tuple(PyObject **last, PyObject **items, Py_ssize_t count, bool reuses)
{
    return reuses ? iterator_result_tuple(last, items, count) : tuple_from_array_steal(items, count);
}

/* enumerate */

HOLDER_SLOTS(enumerate, enumerate_object, iterator, big_index)

#define enumerate_new_signature(PARAM, MARK) PARAM(object, iterable) PARAM(object, start, 0, int_small(0))
BUILTIN_NEW(enumerate, "An iterator that pairs each item with its number, counting from start.")
{
    OWNED PyObject *start = PyLong_CheckExact(args.start) ? Py_NewRef(args.start) : PyNumber_Index(args.start);
    OWNED PyObject *iterator = start ? PyObject_GetIter(args.iterable) : NULL;
    enumerate_object *self = iterator ? holder_alloc(type, &PyEnum_Type, sizeof(enumerate_object)) : NULL;
    if (self) {
        self->iterator = ref_take(&iterator);
        if (!int_to_int64(start, &self->index)) {
            self->index = PY_SSIZE_T_MAX;
            self->big_index = ref_take(&start);
        }
    }
    return (PyObject *)self;
}

static PyObject *enumerate_index(enumerate_object *self)
{
    return self->big_index ? Py_NewRef(self->big_index) : int_from_int64(self->index);
}

COLD static PyObject *take_big_index(enumerate_object *self)
{
    OWNED PyObject *index = enumerate_index(self);
    PyObject *following = index ? int_add(index, int_small(1)) : NULL;
    if (!following)
        return NULL;
    Py_XSETREF(self->big_index, following);
    return ref_take(&index);
}

ALWAYS_INLINE PyObject *enumerate_step(enumerate_object *self, bool reuses)
{
    PyObject *item = stack_check(" while iterating") < 0 ? NULL : step_wrapped(self->iterator, reuses);
    if (!item)
        return NULL;
    PyObject *pair[] = {LIKELY(self->index < PY_SSIZE_T_MAX) ? int_from_int64(self->index++) : take_big_index(self),
                        item};
    return LIKELY(pair[0]) ? result_tuple(&self->pair, pair, 2, reuses) : tuple_pair_steal(NULL, item);
}

static PyObject *enumerate_next(PyObject *self) { return enumerate_step((enumerate_object *)self, true); }

BUILTIN_METHOD_NOARGS(enumerate, __reduce__, REDUCE_DOC)
{
    return Py_BuildValue("O(ON)", Py_TYPE(self), ((enumerate_object *)self)->iterator,
                         enumerate_index((enumerate_object *)self));
}

PyTypeObject PyEnum_Type = {
    TYPE_HEAD("enumerate", enumerate_object),
    HOLDER_ITERATOR(enumerate),
    .tp_flags = WRAPPER_FLAGS,
    .tp_doc = enumerate_doc,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(enumerate, __reduce__), CLASS_GETITEM_ROW, {0}},
    .tp_new = enumerate_new,
    .tp_vectorcall = enumerate_vectorcall,
};
CORE_TYPE(PyEnum_Type);

/* zip and map, which share a layout: a map keeps its function where a zip keeps its last result. */

HOLDER_SLOTS(zip, zip_object, iterators, result)
HOLDER_SLOTS(map, zip_object, iterators, function)

PyObject *iterators_of(PyObject *const *iterables, Py_ssize_t count)
{
    OWNED PyObject *iterators = PyTuple_New(count);
    for (Py_ssize_t at = 0; iterators && at < count; at++) {
        if (!(PyTuple_GET_ITEM(iterators, at) = PyObject_GetIter(iterables[at])))
            return NULL;
    }
    return ref_take(&iterators);
}

static zip_object *lockstep_new(PyObject *type, PyTypeObject *exact, PyObject *const *iterables, Py_ssize_t count,
                                bool strict)
{
    OWNED PyObject *iterators = iterators_of(iterables, count);
    zip_object *self = iterators ? holder_alloc((PyTypeObject *)type, exact, sizeof(zip_object)) : NULL;
    if (self) {
        self->iterators = ref_take(&iterators);
        self->strict = strict;
    }
    return self;
}

/* The iterator at index `ended` has run out: raises ValueError unless all the others have too. */
COLD static void check_lengths(zip_object *self, const char *name, Py_ssize_t ended)
{
    const char *verdict = ended ? "shorter" : "longer";
    int status = iterator_ended();
    for (Py_ssize_t at = 1; status == 0 && !ended && at < Py_SIZE(self->iterators); at++) {
        OWNED PyObject *item = NULL;
        if ((status = iterator_next(PyTuple_GET_ITEM(self->iterators, at), &item)) > 0)
            ended = at;
    }
    if (status >= 0 && ended)
        PyErr_Format(PyExc_ValueError, "%s() argument %zd is %s than argument%s%zd", name, ended + 1, verdict,
                     ended == 1 ? " " : "s 1-", ended);
}

/* Takes an item from each iterator, or returns false. */
ALWAYS_INLINE bool step_all(zip_object *self, const char *name, PyObject **items, Py_ssize_t count, bool reuses)
{
    if (UNLIKELY(!items) || stack_check(" while iterating") < 0)
        return false;
#pragma GCC unroll 2
    for (Py_ssize_t at = 0; at < count; at++) {
        if (UNLIKELY(!(items[at] = step_wrapped(PyTuple_GET_ITEM(self->iterators, at), reuses)))) {
            refs_release(items, at);
            if (self->strict)
                check_lengths(self, name, at);
            return false;
        }
    }
    return true;
}

NOINLINE static PyObject *zip_step_of_any(zip_object *self, bool reuses)
{
    Py_ssize_t count = Py_SIZE(self->iterators);
    SCRATCH_REFS(row, count);
    return count && step_all(self, "zip", row.items, count, reuses)
               ? result_tuple(&self->result, row.items, count, reuses)
               : NULL;
}

ALWAYS_INLINE PyObject *zip_step(zip_object *self, bool reuses)
{
    if (UNLIKELY(Py_SIZE(self->iterators) != 2))
        return zip_step_of_any(self, reuses);
    if (stack_check(" while iterating") < 0)
        return NULL;
    PyObject *first = step_wrapped(PyTuple_GET_ITEM(self->iterators, 0), reuses);
    PyObject *second = first ? step_wrapped(PyTuple_GET_ITEM(self->iterators, 1), reuses) : NULL;
    if (LIKELY(second))
        return result_tuple(&self->result, (PyObject *[]){first, second}, 2, reuses);
    Py_XDECREF(first);
    if (self->strict)
        check_lengths(self, "zip", first != NULL);
    return NULL;
}

static PyObject *zip_next(PyObject *self) { return zip_step((zip_object *)self, true); }

PyObject *iterator_step_afresh(PyObject *iterator)
{
    if (Py_IS_TYPE(iterator, &PyEnum_Type))
        return enumerate_step((enumerate_object *)iterator, false);
    if (Py_IS_TYPE(iterator, &PyZip_Type))
        return zip_step((zip_object *)iterator, false);
    const dict_entry *entry = dict_iterator_step((dict_iterator *)iterator);
    return entry ? tuple_from_array((PyObject *[]){entry->key, entry->value}, 2) : NULL;
}

NOINLINE static PyObject *map_next_of_any(zip_object *self)
{
    Py_ssize_t count = Py_SIZE(self->iterators);
    SCRATCH_REFS(row, count + 1);
    if (!row.items || !step_all(self, "map", row.items + 1, count, true))
        return NULL;
    PyObject *result = call_vector(self->function, row.items + 1, count | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
    refs_release(row.items + 1, count);
    return result;
}

static PyObject *map_next(PyObject *iterator)
{
    zip_object *self = (zip_object *)iterator;
    if (UNLIKELY(Py_SIZE(self->iterators) != 1))
        return map_next_of_any(self);
    OWNED PyObject *item = iterator_step_inner(PyTuple_GET_ITEM(self->iterators, 0));
    PyObject *function = self->function, *arguments[] = {NULL, item};
    if (item && Py_IS_TYPE(function, &PyCFunction_Type) && PyCFunction_GET_FLAGS(function) == METH_O)
        return native_call(METH_O, function, PyCFunction_GET_FUNCTION(function), PyCFunction_GET_SELF(function), NULL,
                           &item, 1, NULL);
    return item ? call_vector(function, arguments + 1, 1 | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL) : NULL;
}

#define STRICT_SIGNATURE(PARAM, MARK) MARK(*) PARAM(truth, strict, False)
SIGNATURE_PARSER(zip_options, STRICT_SIGNATURE, NULL, "zip")
SIGNATURE_PARSER(map_options, STRICT_SIGNATURE, NULL, "map")

static PyObject *zip_construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    zip_options_args options;
    return zip_options_parse(&options, argv + argc, 0, kwnames) < 0
               ? NULL
               : (PyObject *)lockstep_new(type, &PyZip_Type, argv, argc, options.strict);
}

static PyObject *map_construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    map_options_args options;
    if (map_options_parse(&options, argv + argc, 0, kwnames) < 0)
        return NULL;
    if (argc < 2)
        return PyErr_Format(PyExc_TypeError, "map() must have at least two arguments.");
    zip_object *self = lockstep_new(type, &PyMap_Type, argv + 1, argc - 1, options.strict);
    if (self)
        self->function = Py_NewRef(argv[0]);
    return (PyObject *)self;
}

BUILTIN_NEW_RAW(zip, zip_construct)
BUILTIN_NEW_RAW(map, map_construct)

BUILTIN_METHOD_NOARGS(lockstep, __reduce__, REDUCE_DOC)
{
    zip_object *zip = (zip_object *)self;
    OWNED PyObject *leading = tuple_from_array(&zip->function, PyObject_TypeCheck(self, &PyMap_Type));
    OWNED PyObject *arguments = leading ? PySequence_Concat(leading, zip->iterators) : NULL;
    return arguments ? PyTuple_Pack(2 + zip->strict, Py_TYPE(self), arguments, Py_True) : NULL;
}

BUILTIN_METHOD_O(lockstep, __setstate__, state, "Set whether the iterables must be equally long.")
{
    return arg_convert_truth(state, &((zip_object *)self)->strict, (arg_place){0}) < 0 ? NULL : Py_None;
}

static PyMethodDef lockstep_methods[] = {BUILTIN_ROW(lockstep, __reduce__), BUILTIN_ROW(lockstep, __setstate__), {0}};

PyTypeObject PyZip_Type = {
    TYPE_HEAD("zip", zip_object),
    HOLDER_ITERATOR(zip),
    .tp_flags = WRAPPER_FLAGS,
    .tp_doc = "zip(*iterables, strict=False)\n--\n\nAn iterator over tuples that take one item from each "
              "iterable.\n\n>>> list(zip('ab', [1, 2, 3]))\n[('a', 1), ('b', 2)]",
    .tp_methods = lockstep_methods,
    .tp_new = zip_new,
    .tp_vectorcall = zip_vectorcall,
};
CORE_TYPE(PyZip_Type);

PyTypeObject PyMap_Type = {
    TYPE_HEAD("map", zip_object),
    HOLDER_ITERATOR(map),
    .tp_flags = WRAPPER_FLAGS,
    .tp_doc = "map(function, iterable, /, *iterables, strict=False)\n--\n\nAn iterator that calls the function with "
              "one item from each iterable.",
    .tp_methods = lockstep_methods,
    .tp_new = map_new,
    .tp_vectorcall = map_vectorcall,
};
CORE_TYPE(PyMap_Type);

/* filter */

HOLDER_SLOTS(filter, filter_object, function, iterator)

PyObject *filter_object_new(PyTypeObject *type, PyObject *function, PyObject *iterable)
{
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    filter_object *self = iterator ? holder_alloc(type, &PyFilter_Type, sizeof(filter_object)) : NULL;
    if (self) {
        self->function = Py_NewRef(function);
        self->iterator = ref_take(&iterator);
    }
    return (PyObject *)self;
}

#define filter_new_signature(PARAM, MARK) PARAM(object, function) PARAM(object, iterable) MARK(/)
BUILTIN_NEW(filter, "An iterator over the items that the function accepts, or the true ones if it is None.")
{
    return filter_object_new(type, args.function, args.iterable);
}

PyObject *filter_object_next(PyObject *iterator, bool wanted)
{
    filter_object *self = (filter_object *)iterator;
    while (poll_signals() == 0) {
        OWNED PyObject *item = iterator_step_inner(self->iterator);
        int truth = !item ? -1 : self->function == Py_None ? object_truth(item) : predicate_holds(self->function, item);
        if (truth < 0 || truth == wanted)
            return truth < 0 ? NULL : ref_take(&item);
    }
    return NULL;
}

static PyObject *filter_next(PyObject *self) { return filter_object_next(self, true); }

BUILTIN_METHOD_NOARGS(filter, __reduce__, REDUCE_DOC)
{
    return Py_BuildValue("O(OO)", Py_TYPE(self), ((filter_object *)self)->function, ((filter_object *)self)->iterator);
}

PyTypeObject PyFilter_Type = {
    TYPE_HEAD("filter", filter_object),
    HOLDER_ITERATOR(filter),
    .tp_flags = WRAPPER_FLAGS,
    .tp_doc = filter_doc,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(filter, __reduce__), {0}},
    .tp_new = filter_new,
    .tp_vectorcall = filter_vectorcall,
};
CORE_TYPE(PyFilter_Type);

/* iter(function, sentinel) */

typedef struct {
    PyObject_HEAD
    PyObject *function, *sentinel; /* NULL once exhausted */
} call_iterator;
HOLDER_SLOTS(call_iterator, call_iterator, function, sentinel)

PyObject *PyCallIter_New(PyObject *function, PyObject *sentinel)
{
    call_iterator *self = object_alloc_gc(&PyCallIter_Type, sizeof(call_iterator));
    if (self) {
        self->function = Py_NewRef(function);
        self->sentinel = Py_NewRef(sentinel);
    }
    return (PyObject *)self;
}

static PyObject *call_iterator_next(PyObject *iterator)
{
    call_iterator *self = (call_iterator *)iterator;
    OWNED PyObject *function = Py_XNewRef(self->function);
    if (!function || stack_check(" while iterating") < 0)
        return NULL;
    OWNED PyObject *item = call_vector(function, NULL, 0, NULL);
    int ended = !item ? (iterator_ended() < 0 ? -1 : 1) : !self->sentinel ? 1 : items_equal(self->sentinel, item);
    if (ended > 0) {
        Py_CLEAR(self->function);
        Py_CLEAR(self->sentinel);
    }
    return ended ? NULL : ref_take(&item);
}

BUILTIN_METHOD_NOARGS(call_iterator, __reduce__, REDUCE_DOC)
{
    PyObject *maker = builtins_lookup(NAME(iter));
    call_iterator *iterator = (call_iterator *)self;
    return Py_BuildValue(iterator->function ? "N(OO)" : "N(())", maker, iterator->function, iterator->sentinel);
}

PyTypeObject PyCallIter_Type = {
    TYPE_HEAD("callable_iterator", call_iterator),
    HOLDER_ITERATOR(call_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(call_iterator, __reduce__), {0}},
};
CORE_TYPE(PyCallIter_Type);
