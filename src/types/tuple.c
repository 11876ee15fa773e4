/* types/tuple.c: the type tuple. */
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/sequence.h"

PyTupleObject tuple_empty_object = {PyVarObject_HEAD_INIT(&PyTuple_Type, 0).ob_hash = -1};

#define MOST_ITEMS ((Py_ssize_t)((PY_SSIZE_T_MAX - sizeof(PyTupleObject)) / sizeof(PyObject *)))

PyObject *PyTuple_New(Py_ssize_t count)
{
    if (UNLIKELY(count < 0))
        return PyErr_BadInternalCall(), NULL;
    PyObject *self = count > MOST_ITEMS ? PyErr_NoMemory() : tuple_alloc(count);
    if (LIKELY(self))
        memset(_PyTuple_ITEMS(self), 0, count * sizeof(PyObject *));
    return self;
}

PyObject *PyTuple_Pack(Py_ssize_t count, ...)
{
    PyObject *self = PyTuple_New(count);
    va_list items;
    va_start(items, count);
    for (Py_ssize_t at = 0; self && at < count; at++)
        PyTuple_SET_ITEM(self, at, Py_NewRef(va_arg(items, PyObject *)));
    va_end(items);
    return self;
}

PyObject *tuple_pair_steal(PyObject *first, PyObject *second)
{
    PyObject *items[] = {first, second};
    if (LIKELY(first && second))
        return tuple_from_array_steal(items, 2);
    refs_release(items, 2);
    return NULL;
}

static bool check_tuple(PyObject *object)
{
    return LIKELY(object && PyTuple_Check(object)) || (PyErr_BadInternalCall(), false);
}

Py_ssize_t PyTuple_Size(PyObject *self) { return check_tuple(self) ? Py_SIZE(self) : -1; }

PyObject *PyTuple_GetItem(PyObject *self, Py_ssize_t index)
{
    if (!check_tuple(self))
        return NULL;
    return (size_t)index < (size_t)Py_SIZE(self) ? PyTuple_GET_ITEM(self, index)
                                                 : PyErr_Format(PyExc_IndexError, "tuple index out of range");
}

int PyTuple_SetItem(PyObject *self, Py_ssize_t index, PyObject *item)
{
    OWNED PyObject *owned = item;
    if (!PyTuple_Check(self) || Py_REFCNT(self) != 1)
        return PyErr_BadInternalCall(), -1;
    if ((size_t)index >= (size_t)Py_SIZE(self))
        return error_format(PyExc_IndexError, "tuple assignment index out of range");
    ((PyTupleObject *)self)->ob_hash = -1;
    Py_XSETREF(PyTuple_GET_ITEM(self, index), ref_take(&owned));
    return 0;
}

static PyObject *tuple_span(PyObject *self, subscript_span span)
{
    if (span.count == Py_SIZE(self) && span.step == 1 && PyTuple_CheckExact(self))
        return Py_NewRef(self);
    PyObject *result = tuple_alloc(span.count);
    if (result)
        refs_copy_span(_PyTuple_ITEMS(result), _PyTuple_ITEMS(self), span);
    return result;
}

PyObject *PyTuple_GetSlice(PyObject *self, Py_ssize_t start, Py_ssize_t stop)
{
    if (!check_tuple(self))
        return NULL;
    start = Py_MAX(start, 0);
    stop = Py_MIN(stop, Py_SIZE(self));
    return tuple_span(self, (subscript_span){start, 1, stop > start ? stop - start : 0});
}

int _PyTuple_Resize(PyObject **place, Py_ssize_t count)
{
    OWNED PyObject *old = ref_take(place);
    if (!old || !PyTuple_CheckExact(old) || (Py_SIZE(old) && Py_REFCNT(old) != 1))
        return PyErr_BadInternalCall(), -1;
    *place = count == Py_SIZE(old) ? ref_take(&old) : PyTuple_New(count);
    for (Py_ssize_t at = 0; old && *place && at < Py_MIN(count, Py_SIZE(old)); at++)
        PyTuple_SET_ITEM(*place, at, ref_take(&PyTuple_GET_ITEM(old, at)));
    return *place ? 0 : -1;
}

PyObject *tuple_from_iterable(PyObject *iterable)
{
    if (PyTuple_CheckExact(iterable))
        return Py_NewRef(iterable);
    if (PyList_CheckExact(iterable))
        return tuple_from_array(_PyList_CAST(iterable)->ob_item, Py_SIZE(iterable));
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    if (!iterator)
        return NULL;
    PyObject *first_items[16], *item;
    for (size_t count = 0; count < COUNT_OF(first_items); count++) {
        int status = iterator_next(iterator, &first_items[count]);
        if (status == 0)
            return tuple_from_array_steal(first_items, count);
        if (status < 0)
            return refs_release(first_items, count), NULL;
    }
    OWNED PyObject *list = list_from_array_steal(first_items, COUNT_OF(first_items));
    int status = list ? 1 : -1;
    while (status > 0 && (status = iterator_next(iterator, &item)) > 0)
        status = list_append_steal(list, item) < 0 ? -1 : 1;
    return status < 0 ? NULL : list_move_to_tuple(list);
}

#define tuple_new_signature(PARAM, MARK) PARAM(object, iterable, (), tuple_empty()) MARK(/)
BUILTIN_NEW(tuple, "An immutable sequence of the iterable's items.")
{
    OWNED PyObject *items = tuple_from_iterable(args.iterable);
    if (!items || type == &PyTuple_Type)
        return ref_take(&items);
    PyObject *self = type->tp_alloc(type, Py_SIZE(items));
    if (self) {
        ((PyTupleObject *)self)->ob_hash = -1;
        refs_copy(_PyTuple_ITEMS(self), _PyTuple_ITEMS(items), Py_SIZE(items));
    }
    return self;
}

static void tuple_dealloc(PyObject *self)
{
    gc_untrack(self);
    refs_release(_PyTuple_ITEMS(self), Py_SIZE(self));
    if (LIKELY(PyTuple_CheckExact(self)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static int tuple_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (Py_ssize_t at = Py_SIZE(self) - 1; at >= 0; at--)
        Py_VISIT(PyTuple_GET_ITEM(self, at));
    return 0;
}

Py_hash_t tuple_plain_hash(PyObject *self)
{
    /* A subclass's tp_alloc leaves zero here. */
    Py_hash_t *cached = &((PyTupleObject *)self)->ob_hash;
    return *cached != -1 && *cached != 0 ? *cached : (*cached = refs_plain_hash(_PyTuple_ITEMS(self), Py_SIZE(self)));
}

Py_hash_t tuple_hash(PyObject *self)
{
    Py_hash_t hash = tuple_plain_hash(self);
    return hash != -1 ? hash
                      : (((PyTupleObject *)self)->ob_hash = refs_hash(_PyTuple_ITEMS(self), Py_SIZE(self), true));
}

static PyObject *tuple_repr(PyObject *self) { return sequence_repr(self, "(", ")"); }
static PyObject *tuple_iter(PyObject *self) { return sequence_iterator_new(&PyTupleIter_Type, self, 0); }
static PyObject *tuple_item(PyObject *self, Py_ssize_t index) { return Py_XNewRef(PyTuple_GetItem(self, index)); }

static PyObject *tuple_subscript(PyObject *self, PyObject *key)
{
    subscript_span span;
    switch (subscript_resolve(key, &_PyVarObject_CAST(self)->ob_size, &span,
                              "tuple indices must be integers or slices, not %.200s")) {
    case SUBSCRIPT_INDEX: return tuple_item(self, span.start);
    case SUBSCRIPT_SLICE: return tuple_span(self, span);
    default: return NULL;
    }
}

static PyObject *tuple_concat(PyObject *self, PyObject *other)
{
    if (!PyTuple_Check(other))
        return PyErr_Format(PyExc_TypeError, "can only concatenate tuple (not \"%.200s\") to tuple",
                            Py_TYPE(other)->tp_name);
    if (self == tuple_empty() && PyTuple_CheckExact(other))
        return Py_NewRef(other);
    if (Py_SIZE(other) == 0 && PyTuple_CheckExact(self))
        return Py_NewRef(self);
    PyObject *result = tuple_alloc(Py_SIZE(self) + Py_SIZE(other));
    if (result) {
        refs_copy(_PyTuple_ITEMS(result), _PyTuple_ITEMS(self), Py_SIZE(self));
        refs_copy(_PyTuple_ITEMS(result) + Py_SIZE(self), _PyTuple_ITEMS(other), Py_SIZE(other));
    }
    return result;
}

static PyObject *tuple_repeat(PyObject *self, Py_ssize_t times)
{
    if (times == 1 && PyTuple_CheckExact(self))
        return Py_NewRef(self);
    Py_ssize_t total;
    if (__builtin_mul_overflow(Py_SIZE(self), Py_MAX(times, 0), &total) || total > MOST_ITEMS)
        return PyErr_NoMemory();
    PyObject *result = tuple_alloc(total);
    if (result)
        refs_repeat(_PyTuple_ITEMS(result), _PyTuple_ITEMS(self), Py_SIZE(self), times);
    return result;
}

#define tuple_index_signature SEQUENCE_INDEX_SIGNATURE
BUILTIN_METHOD(tuple, index, "Find the first item equal to value, or raise ValueError.")
{
    return sequence_index(self, args.value, args.start, args.stop);
}
BUILTIN_METHOD_O(tuple, count, value, "Count the items equal to value.") { return sequence_count(self, value); }
BUILTIN_METHOD_NOARGS(tuple, __getnewargs__, "Return the arguments that rebuild the tuple.")
{
    return Py_BuildValue("(N)", PyTuple_GetSlice(self, 0, Py_SIZE(self)));
}

static PyMethodDef tuple_methods[] = {
    BUILTIN_ROW(tuple, __getnewargs__), BUILTIN_ROW(tuple, index), BUILTIN_ROW(tuple, count), CLASS_GETITEM_ROW, {0}};

static PySequenceMethods tuple_as_sequence = {
    .sq_length = sequence_length,
    .sq_concat = tuple_concat,
    .sq_repeat = tuple_repeat,
    .sq_item = tuple_item,
    .sq_contains = sequence_contains,
};

static PyMappingMethods tuple_as_mapping = {.mp_length = sequence_length, .mp_subscript = tuple_subscript};

PyTypeObject PyTuple_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "tuple",
    .tp_basicsize = offsetof(PyTupleObject, ob_item),
    .tp_itemsize = sizeof(PyObject *),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_TUPLE_SUBCLASS | _Py_TPFLAGS_MATCH_SELF |
                Py_TPFLAGS_SEQUENCE,
    .tp_doc = tuple_doc,
    .tp_dealloc = tuple_dealloc,
    .tp_repr = tuple_repr,
    .tp_as_sequence = &tuple_as_sequence,
    .tp_as_mapping = &tuple_as_mapping,
    .tp_hash = tuple_hash,
    .tp_traverse = tuple_traverse,
    .tp_richcompare = sequence_compare,
    .tp_iter = tuple_iter,
    .tp_methods = tuple_methods,
    .tp_new = tuple_new,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = tuple_vectorcall,
};
CORE_TYPE(PyTuple_Type);
