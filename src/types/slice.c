/* types/slice.c: the type slice, and the arithmetic of its bounds. */
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/range.h"
#include "types/sequence.h"
#include "types/tuple.h"

#define BAD_BOUND "slice indices must be integers or None or have an __index__ method"
#define ZERO_STEP "slice step cannot be zero"

HOLDER_SLOTS(slice, PySliceObject, start, step)

PyObject *PySlice_New(PyObject *start, PyObject *stop, PyObject *step)
{
    PySliceObject *self = object_alloc_gc(&PySlice_Type, sizeof(PySliceObject));
    if (LIKELY(self)) {
        self->start = start ? Py_NewRef(start) : Py_None;
        self->stop = stop ? Py_NewRef(stop) : Py_None;
        self->step = step ? Py_NewRef(step) : Py_None;
    }
    return (PyObject *)self;
}

PyObject *_PySlice_FromIndices(Py_ssize_t start, Py_ssize_t stop)
{
    OWNED PyObject *first = int_from_int64(start);
    OWNED PyObject *last = int_from_int64(stop);
    return first && last ? PySlice_New(first, last, NULL) : NULL;
}

ALWAYS_INLINE bool read_bound(PyObject *bound, Py_ssize_t *value, const char *complaint)
{
    if (LIKELY(int_is_exact_compact(bound))) {
        *value = int_compact_value(bound);
        return true;
    }
    *value = PyIndex_Check(bound) ? PyNumber_AsSsize_t(bound, NULL) : error_format(PyExc_TypeError, complaint);
    return *value != -1 || !error_occurred();
}

ALWAYS_INLINE bool read_optional_bound(PyObject *bound, Py_ssize_t *value)
{
    return bound == Py_None || read_bound(bound, value, BAD_BOUND);
}

int _PyEval_SliceIndex(PyObject *bound, Py_ssize_t *value) { return read_optional_bound(bound, value); }

int _PyEval_SliceIndexNotNone(PyObject *bound, Py_ssize_t *value)
{
    return read_bound(bound, value, "slice indices must be integers or have an __index__ method");
}

int PySlice_Unpack(PyObject *slice, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step)
{
    PySliceObject *self = (PySliceObject *)slice;
    *step = 1;
    if (!read_optional_bound(self->step, step))
        return -1;
    if (*step == 0)
        return error_format(PyExc_ValueError, ZERO_STEP);
    *step = Py_MAX(*step, -PY_SSIZE_T_MAX); /* so that it can be negated */
    *start = *step < 0 ? PY_SSIZE_T_MAX : 0;
    *stop = *step < 0 ? PY_SSIZE_T_MIN : PY_SSIZE_T_MAX;
    return read_optional_bound(self->start, start) && read_optional_bound(self->stop, stop) ? 0 : -1;
}

Py_ssize_t PySlice_AdjustIndices(Py_ssize_t length, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t step)
{
    Py_ssize_t lowest = -(step < 0), highest = length + lowest;
    *start = *start < 0 ? Py_MAX(*start + length, lowest) : Py_MIN(*start, highest);
    *stop = *stop < 0 ? Py_MAX(*stop + length, lowest) : Py_MIN(*stop, highest);
    return range_count(*start, *stop, step);
}

int PySlice_GetIndicesEx(PyObject *self, Py_ssize_t length, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step,
                         Py_ssize_t *count)
{
    if (PySlice_Unpack(self, start, stop, step) < 0)
        return -1;
    *count = PySlice_AdjustIndices(length, start, stop, *step);
    return 0;
}

static bool read_unclamped(PyObject *bound, Py_ssize_t fallback, Py_ssize_t length, Py_ssize_t *value)
{
    *value = PyLong_Check(bound) ? PyLong_AsSsize_t(bound) : fallback;
    if (bound != Py_None && *value < 0)
        *value += length;
    return bound == Py_None || PyLong_Check(bound);
}

/* Fails without an exception, and does not clamp. */
int PySlice_GetIndices(PyObject *slice, Py_ssize_t length, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step)
{
    PySliceObject *self = (PySliceObject *)slice;
    bool read = read_unclamped(self->step, 1, 0, step) &&
                read_unclamped(self->start, *step < 0 ? length - 1 : 0, length, start) &&
                read_unclamped(self->stop, *step < 0 ? -1 : length, length, stop);
    return read && *stop <= length && *start < length && *step ? 0 : -1;
}

static PyObject *bound_as_int(PyObject *bound)
{
    return PyIndex_Check(bound) ? PyNumber_Index(bound) : PyErr_Format(PyExc_TypeError, BAD_BOUND);
}

static PyObject *clamp_int(PyObject *bound, PyObject *fallback, PyObject *length, PyObject *lowest, PyObject *highest)
{
    if (bound == Py_None)
        return Py_NewRef(fallback);
    OWNED PyObject *index = bound_as_int(bound);
    if (index && int_is_negative(index))
        Py_SETREF(index, int_add(index, length));
    return !index ? NULL
                  : Py_NewRef(int_compare(index, lowest) < 0    ? lowest
                              : int_compare(index, highest) > 0 ? highest
                                                                : index);
}

int _PySlice_GetLongIndices(PySliceObject *self, PyObject *length, PyObject **start_out, PyObject **stop_out,
                            PyObject **step_out)
{
    *start_out = *stop_out = *step_out = NULL;
    OWNED PyObject *step = self->step == Py_None ? int_small(1) : bound_as_int(self->step);
    if (!step || int_is_zero(step))
        return step ? error_format(PyExc_ValueError, ZERO_STEP) : -1;
    bool backwards = int_is_negative(step);
    PyObject *lowest = int_small(-backwards);
    OWNED PyObject *highest = int_add(length, lowest);
    OWNED PyObject *start =
        highest ? clamp_int(self->start, backwards ? highest : lowest, length, lowest, highest) : NULL;
    if (!start || !(*stop_out = clamp_int(self->stop, backwards ? lowest : highest, length, lowest, highest)))
        return -1;
    *start_out = ref_take(&start);
    *step_out = ref_take(&step);
    return 0;
}

#define slice_new_signature(PARAM, MARK) \
    PARAM(object, start) PARAM(object, stop, ABSENT) PARAM(object, step, ABSENT) MARK(/)
BUILTIN_NEW(slice, "")
{
    return args.stop ? PySlice_New(args.start, args.stop, args.step) : PySlice_New(NULL, args.start, NULL);
}

/* The start, stop and step, as an array. */
static PyObject **bounds_of(PyObject *self) { return (PyObject **)((char *)self + offsetof(PySliceObject, start)); }
static PyObject *as_tuple(PyObject *self) { return tuple_from_array(bounds_of(self), 3); }
static Py_hash_t slice_hash(PyObject *self) { return poll_signals() ?: refs_hash(bounds_of(self), 3, false); }

static PyObject *slice_repr(PyObject *self)
{
    return PyUnicode_FromFormat("slice(%R, %R, %R)", bounds_of(self)[0], bounds_of(self)[1], bounds_of(self)[2]);
}

static PyObject *slice_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PySlice_Check(other))
        Py_RETURN_NOTIMPLEMENTED;
    OWNED PyObject *left = as_tuple(self);
    OWNED PyObject *right = as_tuple(other);
    return left && right ? PyObject_RichCompare(left, right, op) : NULL;
}

BUILTIN_METHOD_O(slice, indices, length, "Return the start, stop and step for a sequence of this length.")
{
    OWNED PyObject *size = PyNumber_Index(length);
    if (!size || int_is_negative(size))
        return size ? PyErr_Format(PyExc_ValueError, "length should not be negative") : NULL;
    PyObject *bounds[3];
    return _PySlice_GetLongIndices((PySliceObject *)self, size, &bounds[0], &bounds[1], &bounds[2]) < 0
               ? NULL
               : tuple_from_array_steal(bounds, 3);
}

BUILTIN_METHOD_NOARGS(slice, __reduce__, "Return what pickle needs to rebuild the slice.")
{
    return Py_BuildValue("ON", Py_TYPE(self), as_tuple(self));
}

static PyMemberDef slice_members[] = {
    {"start", Py_T_OBJECT_EX, offsetof(PySliceObject, start), Py_READONLY},
    {"stop", Py_T_OBJECT_EX, offsetof(PySliceObject, stop), Py_READONLY},
    {"step", Py_T_OBJECT_EX, offsetof(PySliceObject, step), Py_READONLY},
    {0},
};

PyTypeObject PySlice_Type = {
    TYPE_HEAD("slice", PySliceObject),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_doc = "slice(stop) or slice(start, stop[, step]): the subscript start:stop:step.",
    .tp_dealloc = slice_dealloc,
    .tp_traverse = slice_traverse,
    .tp_repr = slice_repr,
    .tp_hash = slice_hash,
    .tp_richcompare = slice_richcompare,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(slice, indices), BUILTIN_ROW(slice, __reduce__), {0}},
    .tp_members = slice_members,
    .tp_new = slice_new,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = slice_vectorcall,
};
CORE_TYPE(PySlice_Type);
