/* types/memory/items.c: reads, writes and compares the items of a memoryview.
 *
 * Converting an index or a value can run code that releases the view, so that is checked again just before memory
 * is touched.
 */
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/memory/buffer.h"
#include "types/memory/scalar.h"
#include "types/sequence.h"

#define ZERO_DIMENSIONS "invalid indexing of 0-dim memory"
#define BAD_KEY "memoryview: invalid slice key"

ALWAYS_INLINE Py_buffer *view_of(PyObject *self) { return PyMemoryView_GET_BUFFER(self); }
static const char *bare_format(const Py_buffer *view)
{
    return !view->format ? "B" : view->format + (*view->format == '@');
}

COLD static int refuse_format(const Py_buffer *view)
{
    const char *format = bare_format(view);
    return strlen(format) == 1
               ? error_format(PyExc_NotImplementedError, "memoryview: format %s not supported", format)
               : error_format(PyExc_NotImplementedError, "memoryview: unsupported format %s", view->format);
}

ALWAYS_INLINE int item_type(const Py_buffer *view, scalar_type *type)
{
    *type = scalar_type_of_format(view->format);
    return LIKELY(type->class) ? 0 : refuse_format(view);
}

Py_ssize_t memoryview_length(PyObject *self)
{
    if (memoryview_check_live(self) < 0)
        return -1;
    return view_of(self)->ndim ? view_of(self)->shape[0] : error_format(PyExc_TypeError, "0-dim memory has no length");
}

/* The address of the item with an index for each dimension, or NULL. */
ALWAYS_INLINE char *locate(PyObject *self, const Py_ssize_t *indices, Py_ssize_t count)
{
    const Py_buffer *view = view_of(self);
    if (memoryview_check_live(self) < 0)
        return NULL;
    char *address = view->buf;
    for (int dimension = 0; dimension < count; dimension++) {
        Py_ssize_t index = indices[dimension] + (indices[dimension] < 0 ? view->shape[dimension] : 0);
        if ((size_t)index >= (size_t)view->shape[dimension])
            return (char *)PyErr_Format(PyExc_IndexError, "index out of bounds on dimension %d", dimension + 1);
        address = buffer_step(view, dimension, address, index);
    }
    return address;
}

static bool all_are(PyObject *tuple, bool slices)
{
    for (Py_ssize_t at = 0; at < Py_SIZE(tuple); at++) {
        if (!(slices ? PySlice_Check(PyTuple_GET_ITEM(tuple, at)) : PyIndex_Check(PyTuple_GET_ITEM(tuple, at))))
            return false;
    }
    return true;
}

/* The address of the item that `key` names, which is anything but a slice of a view that can be sliced. */
static char *locate_key(PyObject *self, PyObject *key, bool writing)
{
    int ndim = view_of(self)->ndim;
    bool is_tuple = PyTuple_Check(key);
    if (ndim == 0)
        return key == Py_Ellipsis || (is_tuple && !Py_SIZE(key))
                   ? view_of(self)->buf
                   : (void *)PyErr_Format(PyExc_TypeError, ZERO_DIMENSIONS);
    if (is_tuple ? !all_are(key, false) : !PyIndex_Check(key)) {
        if (!PySlice_Check(key) && !(is_tuple && all_are(key, true)))
            return (char *)PyErr_Format(PyExc_TypeError, BAD_KEY);
        return (char *)PyErr_Format(PyExc_NotImplementedError,
                                    writing ? "memoryview slice assignments are currently restricted to ndim = 1"
                                            : "multi-dimensional slicing is not implemented");
    }
    Py_ssize_t count = is_tuple ? Py_SIZE(key) : 1, indices[PyBUF_MAX_NDIM];
    if (count < ndim)
        return (char *)PyErr_Format(PyExc_NotImplementedError, is_tuple || writing
                                                                   ? "sub-views are not implemented"
                                                                   : "multi-dimensional sub-views are not implemented");
    if (count > ndim)
        return (char *)PyErr_Format(PyExc_TypeError, "cannot index %d-dimension view with %zd-element tuple", ndim,
                                    count);
    for (Py_ssize_t at = 0; at < count; at++) {
        if ((indices[at] = PyNumber_AsSsize_t(is_tuple ? PyTuple_GET_ITEM(key, at) : key, PyExc_IndexError)) == -1 &&
            error_occurred())
            return NULL;
    }
    return locate(self, indices, count);
}

ALWAYS_INLINE char *locate_index(PyObject *self, PyObject *key, bool writing)
{
    if (view_of(self)->ndim != 1 || !int_is_exact_compact(key))
        return locate_key(self, key, writing);
    return locate(self, &(Py_ssize_t){int_compact_value(key)}, 1);
}

/* Narrows the first dimension of a view whose shape and strides may be written. */
static int apply_slice(Py_buffer *view, PyObject *slice)
{
    subscript_span span;
    if (subscript_resolve(slice, view->shape, &span, "") == SUBSCRIPT_FAILED)
        return -1;
    view->buf = (char *)view->buf + Py_MAX(span.start, 0) * view->strides[0];
    view->len = span.count ? view->len / view->shape[0] * span.count : 0;
    view->shape[0] = span.count;
    view->strides[0] *= span.step;
    return 0;
}

PyObject *memoryview_subscript(PyObject *self, PyObject *key)
{
    if (memoryview_check_live(self) < 0)
        return NULL;
    if (view_of(self)->ndim == 0 && key == Py_Ellipsis)
        return Py_NewRef(self);
    if (view_of(self)->ndim && PySlice_Check(key)) {
        OWNED PyObject *part = PyMemoryView_FromObject(self);
        return part && apply_slice(view_of(part), key) == 0 ? ref_take(&part) : NULL;
    }
    scalar_type type;
    char *address = item_type(view_of(self), &type) < 0 ? NULL : locate_index(self, key, false);
    return address ? scalar_load(type, address) : NULL;
}

PyObject *memoryview_item(PyObject *self, Py_ssize_t index)
{
    OWNED PyObject *key = int_from_int64(index);
    return key ? memoryview_subscript(self, key) : NULL;
}

static bool same_shape(const Py_buffer *a, const Py_buffer *b)
{
    for (int at = 0; at < a->ndim && a->ndim == b->ndim; at++) {
        if (a->shape[at] != b->shape[at])
            return false;
        if (a->shape[at] == 0)
            break;
    }
    return a->ndim == b->ndim;
}

static int assign_slice(PyObject *self, PyObject *slice, PyObject *value)
{
    Py_buffer source __attribute__((cleanup(PyBuffer_Release))) = {0}, part = *view_of(self);
    Py_ssize_t length = part.shape[0], stride = part.strides[0];
    part.shape = &length;
    part.strides = &stride;
    if (PyObject_GetBuffer(value, &source, PyBUF_FULL_RO) < 0 || apply_slice(&part, slice) < 0 ||
        memoryview_check_live(self) < 0)
        return -1;
    if (strcmp(bare_format(&part), bare_format(&source)) != 0 || part.itemsize != source.itemsize || source.ndim != 1 ||
        part.len != source.len)
        return error_format(PyExc_ValueError, "memoryview assignment: lvalue and rvalue have different structures");
    return buffer_copy(&part, &source);
}

int memoryview_assign(PyObject *self, PyObject *key, PyObject *value)
{
    const Py_buffer *view = view_of(self);
    scalar_type type;
    if (memoryview_check_live(self) < 0 || item_type(view, &type) < 0)
        return -1;
    if (view->readonly || !value)
        return error_format(PyExc_TypeError,
                            view->readonly ? "cannot modify read-only memory" : "cannot delete memory");
    if (view->ndim == 1 && PySlice_Check(key))
        return assign_slice(self, key, value);
    char *address = locate_index(self, key, true);
    if (!address)
        return -1;
    uint64_t bits;
    int status = scalar_unbox(type, value, &bits);
    if (UNLIKELY(status == SCALAR_TOO_SMALL) && *bare_format(view) == 'P')
        status = scalar_unbox_slow(scalar_type_for('n'), value, &bits);
    if (memoryview_check_live(self) < 0)
        return -1;
    if (LIKELY(status == 0)) {
        scalar_store_bits(address, type.size, bits);
        return 0;
    }
    if (status < 0 && type.class == SCALAR_BOOL)
        return -1;
    if (status == SCALAR_WRONG_TYPE || (status < 0 && error_discard(PyExc_TypeError)))
        return error_format(PyExc_TypeError, "memoryview: invalid type for format '%s'", bare_format(view));
    if (status > 0 || error_discard(PyExc_OverflowError) || error_discard(PyExc_ValueError))
        return error_format(PyExc_ValueError, "memoryview: invalid value for format '%s'", bare_format(view));
    return -1;
}

static PyObject *list_of_row(const Py_buffer *view, scalar_type type, char *row, int dimension)
{
    if (dimension == view->ndim)
        return scalar_load(type, row);
    OWNED PyListObject *list = list_with_capacity(view->shape[dimension]);
    for (Py_ssize_t at = 0; list && at < view->shape[dimension]; at++) {
        char *address = buffer_step(view, dimension, row, at);
        PyObject *item =
            dimension + 1 == view->ndim ? scalar_load(type, address) : list_of_row(view, type, address, dimension + 1);
        if (!item || list_append_steal(list, item) < 0)
            return NULL;
    }
    return ref_take(&list);
}

PyObject *memoryview_to_list(PyObject *self)
{
    scalar_type type;
    return memoryview_check_live(self) < 0 || item_type(view_of(self), &type) < 0
               ? NULL
               : list_of_row(view_of(self), type, view_of(self)->buf, 0);
}

/* Comparison, which goes by value whatever the two formats are. */

typedef struct {
    const Py_buffer *view;
    scalar_type type;
    PyObject *unpack; /* a Struct's method, for a format that is not one scalar */
} item_reader;

static void reader_release(item_reader *self) { Py_XDECREF(self->unpack); }

/* 1 if the items can be read, 0 if their format is not understood, or -1. */
static int reader_init(item_reader *self, const Py_buffer *view)
{
    *self = (item_reader){view, scalar_type_of_format(view->format)};
    if (self->type.class)
        return 1;
    OWNED PyObject *class = PyImport_ImportModuleAttrString("struct", "Struct");
    OWNED PyObject *layout = class ? PyObject_CallFunction(class, "y", view->format) : NULL;
    if (layout && (self->unpack = PyObject_GetAttr(layout, NAME(unpack_from))))
        return 1;
    return PyErr_ExceptionMatches(PyExc_ImportError) || PyErr_ExceptionMatches(PyExc_MemoryError) ? -1
                                                                                                  : (PyErr_Clear(), 0);
}

static PyObject *read_item(const item_reader *self, const char *address)
{
    if (!self->unpack)
        return scalar_load(self->type, address);
    OWNED PyObject *values = PyObject_CallFunction(self->unpack, "y#", address, self->view->itemsize);
    return values && PyTuple_Check(values) && Py_SIZE(values) == 1 ? Py_NewRef(PyTuple_GET_ITEM(values, 0))
                                                                   : ref_take(&values);
}

static int rows_equal(const item_reader *a, char *a_row, const item_reader *b, char *b_row, int dimension)
{
    if (dimension == a->view->ndim) {
        OWNED PyObject *left = read_item(a, a_row);
        OWNED PyObject *right = left ? read_item(b, b_row) : NULL;
        return right ? items_equal(left, right) : -1;
    }
    int equal = 1;
    for (Py_ssize_t at = 0; equal > 0 && at < a->view->shape[dimension]; at++)
        equal = rows_equal(a, buffer_step(a->view, dimension, a_row, at), b, buffer_step(b->view, dimension, b_row, at),
                           dimension + 1);
    return equal;
}

static int views_equal(const Py_buffer *a, const Py_buffer *b)
{
    if (!same_shape(a, b))
        return 0;
    item_reader left __attribute__((cleanup(reader_release))) = {0},
                     right __attribute__((cleanup(reader_release))) = {0};
    int readable = reader_init(&left, a);
    if (readable <= 0 || (readable = reader_init(&right, b)) <= 0)
        return readable;
    bool by_bytes = left.type.class == right.type.class && left.type.size == right.type.size && !left.unpack &&
                    left.type.class != SCALAR_FLOAT && left.type.class != SCALAR_BOOL;
    if (by_bytes && PyBuffer_IsContiguous(a, 'C') && PyBuffer_IsContiguous(b, 'C'))
        return !a->len || memcmp(a->buf, b->buf, a->len) == 0;
    return rows_equal(&left, a->buf, &right, b->buf, 0);
}

PyObject *memoryview_richcompare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyObject_CheckBuffer(other))
        Py_RETURN_NOTIMPLEMENTED;
    if (memoryview_is_released(self) || (PyMemoryView_Check(other) && memoryview_is_released(other)))
        return bool_from((self == other) == (op == Py_EQ));
    /* Views of their own keep the memory while other code runs. */
    OWNED PyObject *left = PyMemoryView_FromObject(self);
    OWNED PyObject *right = left ? PyMemoryView_FromObject(other) : NULL;
    if (!right)
        return left ? (PyErr_Clear(), Py_NotImplemented) : NULL;
    int equal = views_equal(view_of(left), view_of(right));
    return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
}

/* Iteration. */

typedef struct {
    sequence_iterator base;
    scalar_type type; /* of no class if the format is not supported */
} view_iterator;

static PyObject *view_iterator_next(PyObject *iterator)
{
    sequence_iterator *self = (sequence_iterator *)iterator;
    if (!self->sequence || self->index >= view_of(self->sequence)->shape[0]) {
        Py_CLEAR(self->sequence);
        return NULL;
    }
    const Py_buffer *view = view_of(self->sequence);
    scalar_type type = ((view_iterator *)iterator)->type;
    return memoryview_check_live(self->sequence) < 0 || (UNLIKELY(!type.class) && refuse_format(view) < 0)
               ? NULL
               : scalar_load(type, buffer_step(view, 0, view->buf, self->index++));
}

static PyTypeObject view_iterator_type = {
    TYPE_HEAD("memory_iterator", view_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = sequence_iterator_dealloc,
    .tp_traverse = sequence_iterator_traverse,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = view_iterator_next,
};
CORE_TYPE(view_iterator_type);

PyObject *memoryview_iter(PyObject *self)
{
    if (memoryview_check_live(self) < 0)
        return NULL;
    if (view_of(self)->ndim == 1) {
        view_iterator *iterator = object_alloc_gc(&view_iterator_type, sizeof *iterator);
        if (iterator)
            *iterator = (view_iterator){{iterator->base.ob_base, 0, Py_NewRef(self)},
                                        scalar_type_of_format(view_of(self)->format)};
        return (PyObject *)iterator;
    }
    return view_of(self)->ndim
               ? PyErr_Format(PyExc_NotImplementedError, "multi-dimensional sub-views are not implemented")
               : PyErr_Format(PyExc_TypeError, ZERO_DIMENSIONS);
}
