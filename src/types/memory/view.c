/* types/memory/view.c: the type memoryview: making, casting, exporting and releasing views.
 *
 * Invariants:
 *  - The exporter is asked for its buffer once. A lease holds that buffer, and gives it back when the last of the
 *    views that share it is released. A released view has no lease.
 *  - A view's `flags` is nonzero if it is restricted.
 *  - A view with dimensions always has its own shape and strides, and every view has a format.
 */
#include "types/bytes/bytes.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/memory/buffer.h"
#include "types/memory/scalar.h"
#include "types/sequence.h"
#include "types/tuple.h"

typedef _PyManagedBufferObject lease;

ALWAYS_INLINE PyMemoryViewObject *as_view(PyObject *self) { return (PyMemoryViewObject *)self; }

/* Leases. `flags` is nonzero once the buffer has been given back. */

static int lease_clear(PyObject *self)
{
    ((lease *)self)->flags = 1;
    PyBuffer_Release(&((lease *)self)->master);
    return 0;
}

typedef struct {
    lease base;
    PyObject *format; /* bytes that own the text of master.format, or NULL */
} owning_lease;

static void lease_dealloc(PyObject *self)
{
    gc_untrack(self);
    lease_clear(self);
    Py_XDECREF(((owning_lease *)self)->format);
    heap_free(self);
}

static int lease_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((lease *)self)->master.obj);
    return 0;
}

static PyTypeObject lease_type = {
    TYPE_HEAD("managedbuffer", owning_lease),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = lease_dealloc,
    .tp_traverse = lease_traverse,
    .tp_clear = lease_clear,
};
CORE_TYPE(lease_type);

static lease *lease_new(void) { return holder_alloc(&lease_type, &lease_type, sizeof(owning_lease)); }

/* Making views. */

static int check_shareable(PyObject *self)
{
    if (memoryview_check_live(self) < 0)
        return -1;
    return as_view(self)->flags ? error_format(PyExc_ValueError, "cannot create new view on a restricted memoryview")
                                : 0;
}

PyObject *memoryview_restricted(const Py_buffer *buffer)
{
    PyObject *self = PyMemoryView_FromBuffer(buffer);
    if (self)
        as_view(self)->flags = true;
    return self;
}

static PyObject *view_new(lease *owner, const Py_buffer *source)
{
    int ndim = source->ndim;
    if (ndim > PyBUF_MAX_NDIM)
        return PyErr_Format(PyExc_ValueError, "memoryview: number of dimensions must not exceed %d", PyBUF_MAX_NDIM);
    size_t header = offsetof(PyMemoryViewObject, ob_array), row = ndim * sizeof(Py_ssize_t);
    PyMemoryViewObject *self = object_alloc_gc(&PyMemoryView_Type, header + 3 * row);
    if (!self)
        return NULL;
    Py_SET_SIZE(self, 3 * ndim);
    self->mbuf = (lease *)Py_NewRef(owner);
    self->hash = -1;
    self->flags = self->exports = 0;
    self->weakreflist = NULL;
    Py_buffer *view = &self->view;
    *view = *source;
    view->format = source->format ? source->format : "B";
    view->shape = view->strides = view->suboffsets = NULL;
    if (ndim == 0)
        return (PyObject *)self;
    view->shape = (Py_ssize_t *)((char *)self + header);
    view->strides = view->shape + ndim;
    for (int at = 0; at < ndim; at++) {
        view->shape[at] = source->shape ? source->shape[at] : at ? 1 : source->len / (source->itemsize ?: 1);
        view->strides[at] = source->strides ? source->strides[at] : 0;
    }
    if (!source->strides)
        PyBuffer_FillContiguousStrides(ndim, view->shape, view->strides, (int)view->itemsize, 'C');
    if (source->suboffsets)
        view->suboffsets = memcpy(view->strides + ndim, source->suboffsets, row);
    return (PyObject *)self;
}

PyObject *memoryview_from_flags(PyObject *object, int flags)
{
    if (PyMemoryView_Check(object))
        return check_shareable(object) < 0 ? NULL : view_new(as_view(object)->mbuf, &as_view(object)->view);
    if (!PyObject_CheckBuffer(object))
        return PyErr_Format(PyExc_TypeError, "memoryview: a bytes-like object is required, not '%.200s'",
                            Py_TYPE(object)->tp_name);
    OWNED lease *owner = lease_new();
    if (owner && PyObject_GetBuffer(object, &owner->master, flags) == 0)
        return view_new(owner, &owner->master);
    if (owner)
        owner->master.obj = NULL;
    return NULL;
}

PyObject *PyMemoryView_FromObject(PyObject *object) { return memoryview_from_flags(object, PyBUF_FULL_RO); }

PyObject *PyMemoryView_FromBuffer(const Py_buffer *source)
{
    if (!source->buf)
        return PyErr_Format(PyExc_ValueError, "PyMemoryView_FromBuffer(): info->buf must not be NULL");
    OWNED lease *owner = lease_new();
    Py_buffer ownerless = *source;
    ownerless.obj = NULL;
    return owner ? view_new(owner, &ownerless) : NULL;
}

PyObject *PyMemoryView_FromMemory(char *memory, Py_ssize_t size, int access)
{
    return PyMemoryView_FromBuffer(
        &(Py_buffer){.buf = memory, .len = size, .itemsize = 1, .readonly = access != PyBUF_WRITE, .ndim = 1});
}

static PyObject *packed_bytes(const Py_buffer *view, char order)
{
    OWNED PyObject *bytes = PyBytes_FromStringAndSize(NULL, view->len);
    return bytes && PyBuffer_ToContiguous(PyBytes_AS_STRING(bytes), view, view->len, order) == 0 ? ref_take(&bytes)
                                                                                                 : NULL;
}

PyObject *PyMemoryView_GetContiguous(PyObject *object, int access, char order)
{
    OWNED PyObject *self = PyMemoryView_FromObject(object);
    if (!self)
        return NULL;
    const Py_buffer *view = &as_view(self)->view;
    if (access == PyBUF_WRITE && view->readonly)
        return PyErr_Format(PyExc_BufferError, "underlying buffer is not writable");
    if (PyBuffer_IsContiguous(view, order))
        return ref_take(&self);
    if (access == PyBUF_WRITE)
        return PyErr_Format(PyExc_BufferError, "writable contiguous buffer requested for a non-contiguous object.");
    OWNED PyObject *bytes = packed_bytes(view, order);
    OWNED owning_lease *owner = bytes ? (owning_lease *)lease_new() : NULL;
    if (!owner || !(owner->format = PyBytes_FromString(view->format)) ||
        PyObject_GetBuffer(bytes, &owner->base.master, PyBUF_SIMPLE) < 0)
        return NULL;
    Py_ssize_t strides[PyBUF_MAX_NDIM];
    PyBuffer_FillContiguousStrides(view->ndim, view->shape, strides, (int)view->itemsize, order);
    return view_new(&owner->base, &(Py_buffer){PyBytes_AS_STRING(bytes), bytes, view->len, view->itemsize, true,
                                               view->ndim, PyBytes_AS_STRING(owner->format), view->shape, strides});
}

#define memoryview_new_signature(PARAM, MARK) PARAM(object, object)
BUILTIN_NEW(memoryview, "A window on the memory of an object that exports a buffer.")
{
    return PyMemoryView_FromObject(args.object);
}

#define memoryview__from_flags_signature(PARAM, MARK) MARK(/) PARAM(object, object) PARAM(int, flags)
BUILTIN_CLASSMETHOD(memoryview, _from_flags, "Make a view, asking for the buffer with these flags.")
{
    return memoryview_from_flags(args.object, args.flags);
}

BUILTIN_METHOD_NOARGS(memoryview, toreadonly, "Return a view that cannot be written through.")
{
    PyObject *copy = PyMemoryView_FromObject(self);
    if (copy)
        as_view(copy)->view.readonly = true;
    return copy;
}

/* Releasing. */

static int view_clear(PyObject *self)
{
    Py_CLEAR(as_view(self)->mbuf);
    return 0;
}

static int view_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(as_view(self)->mbuf);
    return 0;
}

static void view_dealloc(PyObject *self)
{
    gc_untrack(self);
    view_clear(self);
    if (as_view(self)->weakreflist)
        PyObject_ClearWeakRefs(self);
    heap_free(self);
}

BUILTIN_METHOD_NOARGS(memoryview, release, "Let go of the buffer.")
{
    Py_ssize_t exports = as_view(self)->exports;
    if (exports)
        return PyErr_Format(PyExc_BufferError, "memoryview has %zd exported buffer%s", exports,
                            exports == 1 ? "" : "s");
    view_clear(self);
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(memoryview, __enter__, "Return the view.")
{
    return memoryview_check_live(self) < 0 ? NULL : Py_NewRef(self);
}
BUILTIN_METHOD_VARIADIC(memoryview, __exit__, "*exc_info", "Let go of the buffer.")
{
    return builtin_memoryview_release_entry(self, NULL);
}

/* Exporting. */

/* Unlike the C API, a memoryview of one dimension goes by its stride even when it is empty. */
static bool is_contiguous(const Py_buffer *view, char order)
{
    return PyBuffer_IsContiguous(view, order) && (view->len || view->ndim != 1 || view->strides[0] == view->itemsize);
}

static bool asks_for(int flags, int request) { return (flags & request) == request; }

static const char *reason_to_refuse(const Py_buffer *view, int flags)
{
    if (flags & PyBUF_WRITABLE && view->readonly)
        return "underlying buffer is not writable";
    if (asks_for(flags, PyBUF_C_CONTIGUOUS) && !is_contiguous(view, 'C'))
        return "underlying buffer is not C-contiguous";
    if (asks_for(flags, PyBUF_F_CONTIGUOUS) && !is_contiguous(view, 'F'))
        return "underlying buffer is not Fortran contiguous";
    if (asks_for(flags, PyBUF_ANY_CONTIGUOUS) && !is_contiguous(view, 'A'))
        return "underlying buffer is not contiguous";
    if (!asks_for(flags, PyBUF_INDIRECT) && view->suboffsets)
        return "underlying buffer requires suboffsets";
    if (!asks_for(flags, PyBUF_STRIDES) && !is_contiguous(view, 'C'))
        return "underlying buffer is not C-contiguous";
    return !(flags & PyBUF_ND) && flags & PyBUF_FORMAT ? "cannot cast to unsigned bytes if the format flag is present"
                                                       : NULL;
}

static int view_getbuffer(PyObject *self, Py_buffer *out, int flags)
{
    out->obj = NULL;
    if (check_shareable(self) < 0)
        return -1;
    const char *reason = reason_to_refuse(&as_view(self)->view, flags);
    if (reason)
        return error_format(PyExc_BufferError, "memoryview: %s", reason);
    *out = as_view(self)->view;
    out->obj = Py_NewRef(self);
    if (!(flags & PyBUF_FORMAT))
        out->format = NULL;
    if (!asks_for(flags, PyBUF_STRIDES))
        out->strides = NULL;
    if (!(flags & PyBUF_ND)) {
        out->ndim = 1;
        out->shape = NULL;
    }
    as_view(self)->exports++;
    return 0;
}

static void view_releasebuffer(PyObject *self, Py_buffer *view) { as_view(self)->exports--; }

/* Casting. */

static bool is_byte_format(const char *format)
{
    scalar_type type = scalar_type_of_format(format);
    return type.size == 1 && type.class != SCALAR_BOOL;
}

/* The same text in memory that is never freed. `format` is a scalar code after an optional "@". */
static char *lasting_format(const char *format)
{
    static char formats[128][3];
    bool marked = *format == '@';
    char *text = formats[(int)format[marked]];
    text[0] = '@';
    text[1] = format[marked];
    return text + !marked;
}

static int read_shape(PyObject *given, Py_buffer *cast)
{
    Py_ssize_t size = cast->itemsize;
    for (int at = 0; at < cast->ndim; at++) {
        PyObject *extent = PySequence_Fast_GET_ITEM(given, at);
        if (!PyLong_Check(extent))
            return error_format(PyExc_TypeError, "memoryview.cast(): elements of shape must be integers");
        if ((cast->shape[at] = PyLong_AsSsize_t(extent)) <= 0)
            return error_occurred()
                       ? -1
                       : error_format(PyExc_ValueError, "memoryview.cast(): elements of shape must be integers > 0");
        if (__builtin_mul_overflow(size, cast->shape[at], &size))
            return error_format(PyExc_ValueError, "memoryview.cast(): product(shape) > SSIZE_MAX");
    }
    return size == cast->len ? 0
                             : error_format(PyExc_TypeError, "memoryview: product(shape) * itemsize != buffer size");
}

static int check_castable(const Py_buffer *view, PyObject *shape)
{
    if (!is_contiguous(view, 'C'))
        return error_format(PyExc_TypeError, "memoryview: casts are restricted to C-contiguous views");
    if ((shape || view->ndim != 1) && view->ndim > 0 && view->len == 0)
        return error_format(PyExc_TypeError, "memoryview: cannot cast view with zeros in shape or strides");
    if (!shape)
        return 0;
    if (!PyList_Check(shape) && !PyTuple_Check(shape))
        return error_format(PyExc_TypeError, "shape must be a list or a tuple");
    if (Py_SIZE(shape) > PyBUF_MAX_NDIM)
        return error_format(PyExc_ValueError, "memoryview: number of dimensions must not exceed %d", PyBUF_MAX_NDIM);
    return view->ndim == 1 || Py_SIZE(shape) == 1
               ? 0
               : error_format(PyExc_TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D");
}

#define memoryview_cast_signature(PARAM, MARK) MARK(/) PARAM(str, format) PARAM(object, shape, ABSENT)
BUILTIN_METHOD(memoryview, cast, "Return a view of the same bytes with another format or shape.")
{
    Py_buffer cast = as_view(self)->view;
    if (check_shareable(self) < 0 || check_castable(&cast, args.shape) < 0)
        return NULL;
    OWNED PyObject *ascii = PyUnicode_AsASCIIString(args.format);
    if (!ascii)
        return NULL;
    const char *format = PyBytes_AS_STRING(ascii);
    if (!(cast.itemsize = scalar_type_of_format(format).size))
        return PyErr_Format(
            PyExc_ValueError,
            "memoryview: destination format must be a native single character format prefixed with an optional '@'");
    if (!is_byte_format(format) && !is_byte_format(cast.format))
        return PyErr_Format(PyExc_TypeError, "memoryview: cannot cast between two non-byte formats");
    if (cast.len % cast.itemsize)
        return PyErr_Format(PyExc_TypeError, "memoryview: length is not a multiple of itemsize");
    Py_ssize_t shape[PyBUF_MAX_NDIM];
    cast.format = lasting_format(format);
    cast.ndim = args.shape ? (int)Py_SIZE(args.shape) : 1;
    cast.shape = args.shape ? shape : NULL;
    cast.strides = NULL;
    return args.shape && read_shape(args.shape, &cast) < 0 ? NULL : view_new(as_view(self)->mbuf, &cast);
}

/* The contents as a whole. */

#define memoryview_tobytes_signature(PARAM, MARK) MARK(/) PARAM(utf8_or_none, order, "C")
BUILTIN_METHOD(memoryview, tobytes, "Copy the items out, in C order, Fortran order ('F') or as they lie ('A').")
{
    const char *order = args.order ? args.order : "C";
    if (memoryview_check_live(self) < 0)
        return NULL;
    if (strlen(order) != 1 || !strchr("CFA", *order))
        return PyErr_Format(PyExc_ValueError, "order must be 'C', 'F' or 'A'");
    return packed_bytes(&as_view(self)->view, *order);
}

#define memoryview_hex_signature(PARAM, MARK) MARK(/) PARAM(object, sep, ABSENT) PARAM(int, bytes_per_sep, 1)
BUILTIN_METHOD(memoryview, hex,
               "Write each byte as two hexadecimal digits.\n\n>>> memoryview(b'abc').hex(':', 2)\n'61:6263'")
{
    Py_buffer held __attribute__((cleanup(PyBuffer_Release)));
    if (view_getbuffer(self, &held, PyBUF_FULL_RO) < 0)
        return NULL;
    if (PyBuffer_IsContiguous(&held, 'C'))
        return bytes_to_hex(held.buf, held.len, args.sep, args.bytes_per_sep);
    OWNED PyObject *bytes = packed_bytes(&held, 'C');
    return bytes ? bytes_to_hex(PyBytes_AS_STRING(bytes), held.len, args.sep, args.bytes_per_sep) : NULL;
}

static Py_hash_t view_hash(PyObject *self)
{
    if (as_view(self)->hash != -1)
        return as_view(self)->hash;
    Py_buffer held __attribute__((cleanup(PyBuffer_Release)));
    if (view_getbuffer(self, &held, PyBUF_FULL_RO) < 0)
        return -1;
    if (!held.readonly)
        return error_format(PyExc_ValueError, "cannot hash writable memoryview object");
    if (!is_byte_format(held.format))
        return error_format(PyExc_ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
    if (stack_check(" while hashing") < 0 || (as_view(self)->view.obj && PyObject_Hash(as_view(self)->view.obj) == -1))
        return -1;
    if (PyBuffer_IsContiguous(&held, 'C'))
        return as_view(self)->hash = Py_HashBuffer(held.buf, held.len);
    OWNED PyObject *bytes = packed_bytes(&held, 'C');
    return as_view(self)->hash = bytes ? PyObject_Hash(bytes) : -1;
}

static PyObject *view_repr(PyObject *self)
{
    return PyUnicode_FromFormat(memoryview_is_released(self) ? "<released memory at %p>" : "<memory at %p>", self);
}

BUILTIN_METHOD_NOARGS(memoryview, tolist, "Return the items as a list, nested as the dimensions are.")
{
    return memoryview_to_list(self);
}

BUILTIN_METHOD_O(memoryview, count, value, "Count the items equal to value.")
{
    Py_ssize_t count = PySequence_Count(self, value);
    return count < 0 ? NULL : int_from_int64(count);
}

#define memoryview_index_signature SEQUENCE_INDEX_SIGNATURE
BUILTIN_METHOD(memoryview, index, "Find the first item equal to value, or raise ValueError.")
{
    const Py_buffer *view = &as_view(self)->view;
    if (memoryview_check_live(self) < 0)
        return NULL;
    if (view->ndim != 1)
        return view->ndim ? PyErr_Format(PyExc_NotImplementedError, "multi-dimensional lookup is not implemented")
                          : PyErr_Format(PyExc_TypeError, "invalid lookup on 0-dim memory");
    for (Py_ssize_t at = index_clamp(args.start, view->shape[0]); at < index_clamp(args.stop, view->shape[0]); at++) {
        OWNED PyObject *item = memoryview_item(self, at);
        int equal = item ? items_equal(item, args.value) : -1;
        if (equal)
            return equal < 0 ? NULL : int_from_int64(at);
    }
    return PyErr_Format(PyExc_ValueError, "memoryview.index(x): x not found");
}

/* Attributes. */

static PyObject *tuple_of_sizes(const Py_ssize_t *sizes, int count)
{
    OWNED PyObject *tuple = PyTuple_New(sizes ? count : 0);
    for (int at = 0; tuple && at < Py_SIZE(tuple); at++) {
        if (!(PyTuple_GET_ITEM(tuple, at) = int_from_int64(sizes[at])))
            return NULL;
    }
    return ref_take(&tuple);
}

#define ATTRIBUTES(X)                                                                                                  \
    X(obj, Py_NewRef(view->obj ? view->obj : Py_None), "The object that owns the memory.")                             \
    X(nbytes, int_from_int64(view->len), "The size of the items together, in bytes.")                                  \
    X(readonly, bool_from(view->readonly), "Whether writing is refused.")                                              \
    X(itemsize, int_from_int64(view->itemsize), "The size of an item, in bytes.")                                      \
    X(format, PyUnicode_FromString(view->format), "The struct format of an item.")                                     \
    X(ndim, int_from_int64(view->ndim), "The number of dimensions.")                                                   \
    X(shape, tuple_of_sizes(view->shape, view->ndim), "The length along each dimension.")                              \
    X(strides, tuple_of_sizes(view->strides, view->ndim), "The bytes from one item to the next along each dimension.") \
    X(suboffsets, tuple_of_sizes(view->suboffsets, view->ndim),                                                        \
      "The offsets for dimensions that go through pointers.")                                                          \
    X(c_contiguous, bool_from(is_contiguous(view, 'C')), "Whether the items are packed in C order.")                   \
    X(f_contiguous, bool_from(is_contiguous(view, 'F')), "Whether the items are packed in Fortran order.")             \
    X(contiguous, bool_from(is_contiguous(view, 'A')), "Whether the items are packed in either order.")

#define GETTER(name, value, doc)                               \
    static PyObject *get_##name(PyObject *self, void *unused)  \
    {                                                          \
        const Py_buffer *view = &as_view(self)->view;          \
        return memoryview_check_live(self) < 0 ? NULL : value; \
    }
ATTRIBUTES(GETTER)
#define GETSET_ROW(name, value, doc) {#name, get_##name, NULL, doc},
static PyGetSetDef view_getset[] = {ATTRIBUTES(GETSET_ROW){0}};

static PyMethodDef view_methods[] = {
    BUILTIN_ROW(memoryview, release),
    BUILTIN_ROW(memoryview, tobytes),
    BUILTIN_ROW(memoryview, hex),
    BUILTIN_ROW(memoryview, tolist),
    BUILTIN_ROW(memoryview, cast),
    BUILTIN_ROW(memoryview, toreadonly),
    BUILTIN_ROW(memoryview, _from_flags),
    BUILTIN_ROW(memoryview, count),
    BUILTIN_ROW(memoryview, index),
    BUILTIN_ROW(memoryview, __enter__),
    BUILTIN_ROW(memoryview, __exit__),
    CLASS_GETITEM_ROW,
    {0},
};

PyTypeObject PyMemoryView_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "memoryview",
    .tp_basicsize = offsetof(PyMemoryViewObject, ob_array),
    .tp_itemsize = sizeof(Py_ssize_t),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_SEQUENCE,
    .tp_doc = memoryview_doc,
    .tp_dealloc = view_dealloc,
    .tp_repr = view_repr,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = memoryview_length, .sq_item = memoryview_item},
    .tp_as_mapping = &(PyMappingMethods){memoryview_length, memoryview_subscript, memoryview_assign},
    .tp_as_buffer = &(PyBufferProcs){view_getbuffer, view_releasebuffer},
    .tp_hash = view_hash,
    .tp_traverse = view_traverse,
    .tp_clear = view_clear,
    .tp_richcompare = memoryview_richcompare,
    .tp_weaklistoffset = offsetof(PyMemoryViewObject, weakreflist),
    .tp_iter = memoryview_iter,
    .tp_methods = view_methods,
    .tp_getset = view_getset,
    .tp_new = memoryview_new,
    .tp_vectorcall = memoryview_vectorcall,
};
CORE_TYPE(PyMemoryView_Type);
