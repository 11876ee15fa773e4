/* types/bytes/bytes.c: the type bytes. The empty value and the 256 of one byte are immortal. */
#include "base/hash.h"
#include "model/type.h"
#include "types/bytes/internal.h"
#include "types/exception/exception.h"
#include "types/format/spec.h"
#include "types/iterator/iterator.h"

/* Filled in on first use, so that start-up touches none of their pages. The struct's padding is the terminator. */
static PyBytesObject singletons[257];

static PyObject *singleton(Py_ssize_t size, uint8_t byte)
{
    PyBytesObject *self = &singletons[size ? byte : 256];
    if (UNLIKELY(!Py_TYPE(self))) {
        self->ob_base = (PyVarObject){PyObject_HEAD_INIT(&PyBytes_Type) size};
        self->ob_shash = -1;
        self->ob_sval[0] = (char)byte;
    }
    return (PyObject *)self;
}

PyObject *bytes_empty(void) { return singleton(0, 0); }

PyObject *bytes_init_block(void *block, Py_ssize_t size)
{
    PyBytesObject *self = block;
    self->ob_base = (PyVarObject){{.ob_refcnt_full = 1, .ob_type = &PyBytes_Type}, size};
    self->ob_shash = -1;
    PyBytes_AS_STRING(self)[size] = 0;
    return block;
}

ALWAYS_INLINE PyObject *allocate(Py_ssize_t size, bool zeroed)
{
    if (UNLIKELY(size > PY_SSIZE_T_MAX - BYTES_HEADER_SIZE - 1))
        return PyErr_Format(PyExc_OverflowError, "byte string is too large");
    size_t total = BYTES_HEADER_SIZE + size + 1;
    void *block = zeroed ? heap_alloc_zeroed(total) : heap_alloc(total);
    return LIKELY(block) ? bytes_init_block(block, size) : PyErr_NoMemory();
}

PyObject *bytes_zeroed(Py_ssize_t size) { return size ? allocate(size, true) : bytes_empty(); }

PyObject *PyBytes_FromStringAndSize(const char *data, Py_ssize_t size)
{
    if (size < 0)
        return PyErr_Format(PyExc_SystemError, "Negative size passed to PyBytes_FromStringAndSize");
    if (size == 0 || (size == 1 && data))
        return singleton(size, size ? data[0] : 0);
    PyObject *self = allocate(size, false);
    if (self && data)
        text_copy_bytes(PyBytes_AS_STRING(self), data, size);
    return self;
}

PyObject *PyBytes_FromString(const char *text) { return PyBytes_FromStringAndSize(text, (Py_ssize_t)strlen(text)); }

int _PyBytes_Resize(PyObject **bytes, Py_ssize_t size)
{
    OWNED PyObject *old = ref_take(bytes);
    if (!PyBytes_Check(old) || size < 0) {
        PyErr_BadInternalCall();
        return -1;
    }
    if (size == Py_SIZE(old)) {
        *bytes = ref_take(&old);
    } else if (!size || Py_REFCNT(old) != 1 || !PyBytes_CheckExact(old)) {
        if ((*bytes = PyBytes_FromStringAndSize(NULL, size)))
            memcpy(PyBytes_AS_STRING(*bytes), PyBytes_AS_STRING(old), Py_MIN(size, Py_SIZE(old)));
    } else {
        void *block = heap_realloc(old, BYTES_HEADER_SIZE + (size_t)size + 1);
        old = block ? NULL : old;
        *bytes = block ? bytes_init_block(block, size) : PyErr_NoMemory();
    }
    return *bytes ? 0 : -1;
}

Py_ssize_t PyBytes_Size(PyObject *self)
{
    if (!PyBytes_Check(self))
        return error_format(PyExc_TypeError, "expected bytes, %.200s found", Py_TYPE(self)->tp_name);
    return Py_SIZE(self);
}

char *PyBytes_AsString(PyObject *self) { return PyBytes_Size(self) < 0 ? NULL : PyBytes_AS_STRING(self); }

int PyBytes_AsStringAndSize(PyObject *self, char **data, Py_ssize_t *size)
{
    if (!data) {
        PyErr_BadInternalCall();
        return -1;
    }
    if (PyBytes_Size(self) < 0)
        return -1;
    *data = PyBytes_AS_STRING(self);
    if (size)
        *size = Py_SIZE(self);
    else if (memchr(*data, 0, Py_SIZE(self)))
        return error_format(PyExc_ValueError, "embedded null byte");
    return 0;
}

static PyObject *bytes_concat(PyObject *left, PyObject *right) { return bytes_concat_as(true, left, right); }

void PyBytes_Concat(PyObject **left, PyObject *right)
{
    if (!*left)
        return;
    if (right && *left != right && Py_REFCNT(*left) == 1 && PyBytes_CheckExact(*left) && PyBytes_CheckExact(right)) {
        Py_ssize_t start = Py_SIZE(*left);
        if (_PyBytes_Resize(left, start + Py_SIZE(right)) == 0)
            memcpy(PyBytes_AS_STRING(*left) + start, PyBytes_AS_STRING(right), Py_SIZE(right));
        return;
    }
    Py_SETREF(*left, right ? bytes_concat(*left, right) : NULL);
}

void PyBytes_ConcatAndDel(PyObject **left, PyObject *right)
{
    PyBytes_Concat(left, right);
    Py_XDECREF(right);
}

PyObject *PyBytes_Join(PyObject *separator, PyObject *iterable)
{
    if (!separator) {
        PyErr_BadInternalCall();
        return NULL;
    }
    if (!PyBytes_Check(separator))
        return PyErr_Format(PyExc_TypeError, "sep: expected bytes, got %T", separator);
    return text_join(separator, iterable);
}

PyObject *PyBytes_Repr(PyObject *self, int smart_quotes)
{
    STR_BUILDER(out);
    bytes_add_repr(&out, text_of(self), smart_quotes, false);
    return builder_finish(&out);
}

#define bytes_GUARD(self) (void)0
BYTES_DEFINE_METHODS(bytes)

BUILTIN_METHOD_NOARGS(bytes, __bytes__, "Convert to an exact bytes.")
{
    return text_piece(self, text_of(self), 0, Py_SIZE(self));
}

static PyMethodDef bytes_methods[] = {
    BYTES_METHOD_ROWS(bytes),
    BUILTIN_ROW(bytes, __bytes__),
    {"__getnewargs__", text_getnewargs, METH_NOARGS},
    {0},
};

#define bytes_new_signature bytes_source_signature
BUILTIN_NEW(bytes, "")
{
    bool converts_itself =
        args.source && !args.encoding && !args.errors && type_lookup(Py_TYPE(args.source), NAME(__bytes__));
    OWNED PyObject *value = converts_itself
                                ? PyObject_Bytes(args.source)
                                : bytes_from_arguments(&PyBytes_Type, args.source, args.encoding, args.errors);
    if (!value || type == &PyBytes_Type)
        return ref_take(&value);
    PyObject *self = type->tp_alloc(type, Py_SIZE(value));
    if (self) {
        memcpy(PyBytes_AS_STRING(self), PyBytes_AS_STRING(value), Py_SIZE(value) + 1);
        ((PyBytesObject *)self)->ob_shash = ((PyBytesObject *)value)->ob_shash;
    }
    return self;
}

static void bytes_dealloc(PyObject *self)
{
    if (LIKELY(PyBytes_CheckExact(self)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static PyObject *bytes_repr(PyObject *self) { return PyBytes_Repr(self, true); }
static PyObject *bytes_str(PyObject *self)
{
    return bytes_warn("str() on a bytes instance") < 0 ? NULL : bytes_repr(self);
}

static Py_hash_t bytes_hash(PyObject *self)
{
    Py_hash_t *hash = &((PyBytesObject *)self)->ob_shash;
    return *hash != -1 ? *hash : (*hash = hash_bytes(PyBytes_AS_STRING(self), Py_SIZE(self)));
}

static PyObject *bytes_compare(PyObject *self, PyObject *other, int op)
{
    if (PyBytes_Check(self) && PyBytes_Check(other))
        return bytes_compare_views(text_of(self), text_of(other), op);
    const char *warning = PyUnicode_Check(other) ? "Comparison between bytes and string"
                          : PyLong_Check(other)  ? "Comparison between bytes and int"
                                                 : NULL;
    return warning && (op == Py_EQ || op == Py_NE) && bytes_warn(warning) < 0 ? NULL : Py_NotImplemented;
}

static PyObject *bytes_remainder(PyObject *left, PyObject *right)
{
    return PyBytes_Check(left) ? format_percent(left, right) : Py_NotImplemented;
}

static int bytes_get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    return PyBuffer_FillInfo(view, self, PyBytes_AS_STRING(self), Py_SIZE(self), true, flags);
}

static PyObject *bytes_iterate(PyObject *self) { return sequence_iterator_new(&PyBytesIter_Type, self, 0); }

PyTypeObject PyBytes_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "bytes",
    .tp_basicsize = BYTES_HEADER_SIZE + 1,
    .tp_itemsize = 1,
    .tp_dealloc = bytes_dealloc,
    .tp_repr = bytes_repr,
    .tp_as_number = &(PyNumberMethods){.nb_remainder = bytes_remainder},
    .tp_as_sequence = &(PySequenceMethods){.sq_length = text_length,
                                           .sq_concat = bytes_concat,
                                           .sq_repeat = text_repeat,
                                           .sq_item = text_item,
                                           .sq_contains = bytes_contains},
    .tp_as_mapping = &(PyMappingMethods){.mp_length = text_length, .mp_subscript = text_subscript},
    .tp_hash = bytes_hash,
    .tp_str = bytes_str,
    .tp_as_buffer = &(PyBufferProcs){.bf_getbuffer = bytes_get_buffer},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_BYTES_SUBCLASS | _Py_TPFLAGS_MATCH_SELF,
    .tp_doc = "bytes([source[, encoding[, errors]]]) -> bytes\n\n"
              "An immutable sequence of bytes, made from a size, a buffer, an iterable of ints or an encoded str.",
    .tp_richcompare = bytes_compare,
    .tp_iter = bytes_iterate,
    .tp_methods = bytes_methods,
    .tp_new = bytes_new,
    .tp_free = PyObject_Free,
    .tp_vectorcall = bytes_vectorcall,
};
CORE_TYPE(PyBytes_Type);
