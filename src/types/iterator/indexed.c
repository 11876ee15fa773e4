/* types/iterator/indexed.c: the iterators that index a sequence, forwards or backwards. */
#include "model/call.h"
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/iterator/iterator.h"
#include "types/sequence.h"
#include "types/tuple.h"

ALWAYS_INLINE sequence_iterator *as_indexed(PyObject *self) { return (sequence_iterator *)self; }

void sequence_iterator_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_XDECREF(as_indexed(self)->sequence);
    if (LIKELY(!PyType_HasFeature(Py_TYPE(self), Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HEAPTYPE)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

int sequence_iterator_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(as_indexed(self)->sequence);
    return 0;
}

ALWAYS_INLINE PyObject *step_through_items(PyObject *iterator, bool is_list, int way)
{
    sequence_iterator *self = as_indexed(iterator);
    PyObject *sequence = self->sequence;
    Py_ssize_t at = self->index;
    if (LIKELY(sequence && (size_t)at < (size_t)Py_SIZE(sequence))) {
        self->index = at + way;
        return Py_NewRef(is_list ? PyList_GET_ITEM(sequence, at) : PyTuple_GET_ITEM(sequence, at));
    }
    self->index = -1;
    Py_CLEAR(self->sequence);
    return NULL;
}

static PyObject *list_iterator_next(PyObject *self) { return step_through_items(self, true, 1); }
static PyObject *list_reverse_iterator_next(PyObject *self) { return step_through_items(self, true, -1); }
static PyObject *tuple_iterator_next(PyObject *self) { return step_through_items(self, false, 1); }

ALWAYS_INLINE PyObject *step_by_protocol(PyObject *iterator, int way)
{
    sequence_iterator *self = as_indexed(iterator);
    OWNED PyObject *sequence = Py_XNewRef(self->sequence);
    if (!sequence)
        return NULL;
    if (self->index == PY_SSIZE_T_MAX)
        return PyErr_Format(PyExc_OverflowError, "iter index too large");
    const PySequenceMethods *slots = Py_TYPE(sequence)->tp_as_sequence;
    ssizeargfunc get_item = slots && slots->sq_item ? slots->sq_item : PySequence_GetItem;
    PyObject *item = self->index >= 0 ? get_item(sequence, self->index) : NULL;
    if (item) {
        self->index += way;
    } else if (!error_occurred() || error_discard(PyExc_IndexError) || error_discard(PyExc_StopIteration) || way < 0) {
        self->index = -1;
        Py_CLEAR(self->sequence);
    }
    return item;
}

static PyObject *any_iterator_next(PyObject *self) { return step_by_protocol(self, 1); }
static PyObject *reversed_next(PyObject *self) { return step_by_protocol(self, -1); }

PyObject *PySeqIter_New(PyObject *sequence)
{
    return PySequence_Check(sequence) ? sequence_iterator_new(&PySeqIter_Type, sequence, 0)
                                      : (PyErr_BadInternalCall(), NULL);
}

/* Lengths and pickling. */

static bool goes_by_protocol(PyObject *self)
{
    return PySeqIter_Check(self) || PyObject_TypeCheck(self, &PyReversed_Type);
}

/* The built-in iterators of lists and the like ignore a subclass's __len__. */
static Py_ssize_t sequence_size(PyObject *self)
{
    OWNED PyObject *sequence = Py_XNewRef(as_indexed(self)->sequence);
    if (!sequence)
        return 0;
    if (goes_by_protocol(self))
        return PySequence_Size(sequence);
    return PyUnicode_Check(sequence) ? PyUnicode_GET_LENGTH(sequence) : Py_SIZE(sequence);
}

BUILTIN_METHOD_NOARGS(forward, __length_hint__, "Estimate how many items are left.")
{
    PyObject *sequence = as_indexed(self)->sequence;
    if (sequence && PySeqIter_Check(self) && !type_lookup(Py_TYPE(sequence), NAME(__len__)))
        Py_RETURN_NOTIMPLEMENTED;
    Py_ssize_t size = sequence_size(self), at = as_indexed(self)->index;
    return size < 0 ? NULL : int_from_int64(at >= 0 && at < size ? size - at : 0);
}

BUILTIN_METHOD_NOARGS(backward, __length_hint__, "Estimate how many items are left.")
{
    Py_ssize_t size = sequence_size(self), at = as_indexed(self)->index;
    return size < 0 ? NULL : int_from_int64(at < size ? at + 1 : 0);
}

/* Consumes `maker`. Looking that up can run code, so the iterator is read afterwards. */
static PyObject *reduce(PyObject *iterator, PyObject *maker)
{
    sequence_iterator *self = as_indexed(iterator);
    if (self->sequence && self->index >= 0)
        return Py_BuildValue("N(O)n", maker, self->sequence, self->index);
    if (Py_IS_TYPE(self, &PyUnicodeIter_Type) || Py_IS_TYPE(self, &str_ascii_iterator_type))
        return Py_BuildValue("N(s)", maker, "");
    bool of_list = Py_IS_TYPE(self, &PyListIter_Type) || Py_IS_TYPE(self, &PyListRevIter_Type);
    return Py_BuildValue(of_list ? "N([])" : "N(())", maker);
}

BUILTIN_METHOD_NOARGS(forward, __reduce__, "Return what pickle needs to rebuild the iterator.")
{
    return reduce(self, builtins_lookup(NAME(iter)));
}

BUILTIN_METHOD_NOARGS(backward, __reduce__, "Return what pickle needs to rebuild the iterator.")
{
    return reduce(self,
                  Py_IS_TYPE(self, &PyListRevIter_Type) ? builtins_lookup(NAME(reversed)) : Py_NewRef(Py_TYPE(self)));
}

static PyObject *set_index(PyObject *self, PyObject *state, Py_ssize_t lowest, Py_ssize_t short_of_end)
{
    Py_ssize_t index = PyLong_AsSsize_t(state);
    if (index == -1 && error_occurred())
        return NULL;
    Py_ssize_t size = PySeqIter_Check(self) ? PY_SSIZE_T_MAX : sequence_size(self);
    if (size >= 0 && as_indexed(self)->sequence)
        as_indexed(self)->index = Py_MAX(Py_MIN(index, size - short_of_end), lowest);
    return size < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_O(forward, __setstate__, state, "Go on from this index.")
{
    return set_index(self, state, -(Py_IS_TYPE(self, &PyListIter_Type) || Py_IS_TYPE(self, &PyByteArrayIter_Type)), 0);
}
BUILTIN_METHOD_O(backward, __setstate__, state, "Go on from this index.") { return set_index(self, state, -1, 1); }

PyMethodDef sequence_iterator_methods[] = {
    BUILTIN_ROW(forward, __length_hint__), BUILTIN_ROW(forward, __reduce__), BUILTIN_ROW(forward, __setstate__), {0}};
static PyMethodDef backward_methods[] = {BUILTIN_ROW(backward, __length_hint__),
                                         BUILTIN_ROW(backward, __reduce__),
                                         BUILTIN_ROW(backward, __setstate__),
                                         {0}};

#define reversed_new_signature(PARAM, MARK) PARAM(object, sequence) MARK(/)
BUILTIN_NEW(reversed, "An iterator over a sequence, from its end.")
{
    PyObject *method = type_lookup(Py_TYPE(args.sequence), NAME(__reversed__));
    if (method && method != Py_None)
        return special_call(method, &args.sequence, 1);
    if (method || !PySequence_Check(args.sequence))
        return PyErr_Format(PyExc_TypeError, "'%.200s' object is not reversible", Py_TYPE(args.sequence)->tp_name);
    Py_ssize_t size = PySequence_Size(args.sequence);
    sequence_iterator *self = size < 0 ? NULL : holder_alloc(type, &PyReversed_Type, sizeof(sequence_iterator));
    if (self) {
        self->index = size - 1;
        self->sequence = Py_NewRef(args.sequence);
    }
    return (PyObject *)self;
}

#define INDEXED_SLOTS(name, next, methods)                                                                       \
    TYPE_HEAD(name, sequence_iterator), .tp_dealloc = sequence_iterator_dealloc,                                 \
                                        .tp_traverse = sequence_iterator_traverse, .tp_iter = PyObject_SelfIter, \
                                        .tp_iternext = next, .tp_methods = methods, .tp_free = PyObject_GC_Del

PyTypeObject PyListIter_Type = {INDEXED_SLOTS("list_iterator", list_iterator_next, sequence_iterator_methods),
                                .tp_flags = Py_TPFLAGS_HAVE_GC};
PyTypeObject PyTupleIter_Type = {INDEXED_SLOTS("tuple_iterator", tuple_iterator_next, sequence_iterator_methods),
                                 .tp_flags = Py_TPFLAGS_HAVE_GC};
PyTypeObject PySeqIter_Type = {INDEXED_SLOTS("iterator", any_iterator_next, sequence_iterator_methods),
                               .tp_flags = Py_TPFLAGS_HAVE_GC};
PyTypeObject PyListRevIter_Type = {INDEXED_SLOTS("list_reverseiterator", list_reverse_iterator_next, backward_methods),
                                   .tp_flags = Py_TPFLAGS_HAVE_GC};
PyTypeObject PyReversed_Type = {
    INDEXED_SLOTS("reversed", reversed_next, backward_methods),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_doc = reversed_doc,
    .tp_new = reversed_new,
    .tp_vectorcall = reversed_vectorcall,
};
CORE_TYPE(PyListIter_Type);
CORE_TYPE(PyTupleIter_Type);
CORE_TYPE(PySeqIter_Type);
CORE_TYPE(PyListRevIter_Type);
CORE_TYPE(PyReversed_Type);
