/* modules/struct.c: the _struct module, which packs values into bytes as a format lays them out.
 *
 * A format is compiled into an immutable layout. Each operation holds the layout that it started with, since
 * converting a value can run code that gives the Struct another.
 */
#include "model/signature.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/memory/scalar.h"
#include "types/tuple.h"

static PyObject *struct_error;

/* One code of a format with its count. For 's' and 'p' the count is the size of the one value. */
typedef struct {
    Py_ssize_t offset, count;
    scalar_type type; /* for a complex number, of each part */
    char code;
} field;

typedef struct {
    PyObject_VAR_HEAD /* ob_size counts the fields */
    PyObject *format; /* bytes */
    Py_ssize_t size, value_count;
    bool big_endian;
    field fields[];
} layout;

static void layout_dealloc(PyObject *self)
{
    Py_DECREF(((layout *)self)->format);
    heap_free(self);
}

static PyTypeObject layout_type = {TYPE_HEAD("_struct.layout", layout), .tp_dealloc = layout_dealloc};

/* Compiling. */

ALWAYS_INLINE bool is_string(char code) { return code == 's' || code == 'p'; }
ALWAYS_INLINE bool is_complex(char code) { return code == 'F' || code == 'D'; }

static scalar_type type_for(char code, bool native)
{
    if (is_string(code) || code == 'x')
        return scalar_type_for('c');
    if (!native && strchr("nNP", code))
        return (scalar_type){SCALAR_NONE};
    if (!native && (code == 'l' || code == 'L'))
        return scalar_type_for(code == 'l' ? 'i' : 'I');
    return scalar_type_for(is_complex(code) ? code | 0x20 : code);
}

static int read_fields(layout *self, const char *at, bool native)
{
    for (; *at; at++) {
        if (Py_ISSPACE(*at))
            continue;
        bool overflow = false;
        Py_ssize_t count = !Py_ISDIGIT(*at), size;
        for (; Py_ISDIGIT(*at); at++)
            overflow |= __builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, *at - '0', &count);
        if (!*at && !overflow)
            return error_format(struct_error, "repeat count given without format specifier");
        scalar_type type = type_for(*at, native);
        if (!type.class && !overflow)
            return error_format(struct_error, "bad char in struct format");
        Py_ssize_t offset = native && !overflow ? (Py_ssize_t)ROUND_UP((size_t)self->size, type.size) : self->size;
        if (overflow || offset < 0 || __builtin_mul_overflow(count, type.size << is_complex(*at), &size) ||
            __builtin_add_overflow(offset, size, &self->size) ||
            __builtin_add_overflow(self->value_count,
                                   *at == 'x'       ? 0
                                   : is_string(*at) ? 1
                                                    : count,
                                   &self->value_count))
            return error_format(struct_error, "total struct size too long");
        if (*at != 'x' && (count || is_string(*at)))
            self->fields[self->ob_base.ob_size++] = (field){offset, count, type, *at};
    }
    return 0;
}

static layout *layout_compile(PyObject *format)
{
    if (!PyUnicode_Check(format) && !PyBytes_Check(format))
        return (layout *)PyErr_Format(PyExc_TypeError, "Struct() argument 1 must be a str or bytes object, not %.200s",
                                      _PyType_Name(Py_TYPE(format)));
    OWNED PyObject *bytes = PyBytes_Check(format) ? Py_NewRef(format) : PyUnicode_AsASCIIString(format);
    if (!bytes)
        return NULL;
    const char *text = PyBytes_AS_STRING(bytes);
    if (strlen(text) != (size_t)Py_SIZE(bytes))
        return (layout *)PyErr_Format(struct_error, "embedded null character");
    OWNED layout *self = object_alloc(&layout_type, sizeof(layout) + Py_SIZE(bytes) * sizeof(field));
    if (!self)
        return NULL;
    Py_SET_SIZE(self, 0);
    self->format = ref_take(&bytes);
    self->size = self->value_count = 0;
    self->big_endian = *text == '>' || *text == '!';
    bool standard = self->big_endian || *text == '<' || *text == '=';
    return read_fields(self, text + (standard || *text == '@'), !standard) < 0 ? NULL : (layout *)ref_take(&self);
}

/* The layouts of recent formats, by hash. */
static layout *cache[256];

static layout *layout_for(PyObject *format)
{
    bool is_text = PyUnicode_CheckExact(format) && PyUnicode_IS_ASCII(format);
    if (!is_text && !PyBytes_CheckExact(format))
        return layout_compile(format);
    const void *text = is_text ? PyUnicode_DATA(format) : PyBytes_AS_STRING(format);
    Py_ssize_t length = is_text ? PyUnicode_GET_LENGTH(format) : Py_SIZE(format);
    layout **place = &cache[(size_t)Py_TYPE(format)->tp_hash(format) % COUNT_OF(cache)];
    if (LIKELY(*place && Py_SIZE((*place)->format) == length &&
               memcmp(PyBytes_AS_STRING((*place)->format), text, length) == 0))
        return (layout *)Py_NewRef(*place);
    layout *compiled = layout_compile(format);
    if (compiled)
        Py_XSETREF(*place, (layout *)Py_NewRef(compiled));
    return compiled;
}

/* Packing. */

static int pack_string(const field *spec, PyObject *value, char *out)
{
    if (!PyBytes_Check(value) && !PyByteArray_Check(value))
        return error_format(struct_error, "argument for '%c' must be a bytes object", spec->code);
    bool counted = spec->code == 'p' && spec->count;
    Py_ssize_t length = Py_MIN(Py_SIZE(value), spec->count - counted);
    memmove(out + counted, PyBytes_Check(value) ? PyBytes_AS_STRING(value) : PyByteArray_AS_STRING(value), length);
    if (counted)
        *out = (char)Py_MIN(length, 255);
    return 0;
}

static int pack_double(double value, int size, char *out, bool big_endian)
{
    return (size == 8 ? PyFloat_Pack8 : size == 4 ? PyFloat_Pack4 : PyFloat_Pack2)(value, out, !big_endian);
}

static int pack_inexact(const field *spec, PyObject *value, char *out, bool big_endian)
{
    bool both = is_complex(spec->code);
    Py_complex number = both ? PyComplex_AsCComplex(value) : (Py_complex){PyFloat_AsDouble(value), 0};
    if (number.real == -1.0 && error_occurred())
        return error_format(struct_error, "required argument is not a %s", both ? "complex" : "float");
    int size = spec->type.size;
    if (spec->code == 'F') /* which overflows to infinity, where 'f' raises */
        number = (Py_complex){(float)number.real, (float)number.imag};
    if (pack_double(number.real, size, out, big_endian) == 0 &&
        (!both || pack_double(number.imag, size, out + size, big_endian) == 0))
        return 0;
    return PyLong_Check(value) ? error_format(struct_error, "int too large to convert") : -1;
}

COLD static int refuse_value(const field *spec, PyObject *value, int status)
{
    if (spec->type.class == SCALAR_CHAR)
        return error_format(struct_error, "char format requires a bytes object of length 1");
    if (status < 0)
        return spec->type.class == SCALAR_BOOL || PyIndex_Check(value)
                   ? -1
                   : error_format(struct_error, "required argument is not an integer");
    if (spec->code == 'P')
        return error_format(struct_error, "int too large to convert");
    return error_format(struct_error, "'%c' format requires %lld <= number <= %llu", spec->code,
                        (long long)scalar_smallest(spec->type), (unsigned long long)scalar_largest(spec->type));
}

ALWAYS_INLINE int pack_value(const field *spec, PyObject *value, char *out, bool big_endian)
{
    if (spec->type.class == SCALAR_FLOAT && (spec->code != 'd' || !PyFloat_CheckExact(value)))
        return pack_inexact(spec, value, out, big_endian);
    uint64_t bits;
    int status = scalar_unbox(spec->type, value, &bits);
    if (UNLIKELY(status) && spec->code == 'P' && status == SCALAR_TOO_SMALL)
        status = scalar_unbox_slow(scalar_type_for('n'), value, &bits);
    if (UNLIKELY(status))
        return refuse_value(spec, value, status);
    scalar_store_bits(out, spec->type.size, big_endian ? scalar_swap_bytes(bits, spec->type.size) : bits);
    return 0;
}

static int pack_values(const layout *self, PyObject *const *values, char *record)
{
    memset(record, 0, self->size);
    for (const field *spec = self->fields; spec < self->fields + Py_SIZE(self); spec++) {
        char *out = record + spec->offset;
        if (is_string(spec->code)) {
            if (pack_string(spec, *values++, out) < 0)
                return -1;
            continue;
        }
        for (Py_ssize_t left = spec->count; left > 0; left--, out += spec->type.size << is_complex(spec->code)) {
            if (pack_value(spec, *values++, out, self->big_endian) < 0)
                return -1;
        }
    }
    return 0;
}

/* The operations from here on consume the layout, which may be NULL with an exception set. */

static PyObject *pack(layout *given, PyObject *const *values, Py_ssize_t count)
{
    OWNED layout *self = given;
    if (self && count != self->value_count)
        return PyErr_Format(struct_error, "pack expected %zd items for packing (got %zd)", self->value_count, count);
    OWNED PyObject *bytes = self ? PyBytes_FromStringAndSize(NULL, self->size) : NULL;
    return bytes && pack_values(self, values, PyBytes_AS_STRING(bytes)) == 0 ? ref_take(&bytes) : NULL;
}

/* The record at `offset`, which may count from the end of the buffer, or NULL if it does not fit. */
static char *find_record(const layout *self, const Py_buffer *buffer, Py_ssize_t offset, bool packing)
{
    if (offset < 0 && offset + self->size > 0)
        PyErr_Format(struct_error, "%s %zd bytes at offset %zd",
                     packing ? "no space to pack" : "not enough data to unpack", self->size, offset);
    else if (offset < 0 && offset + buffer->len < 0)
        PyErr_Format(struct_error, "offset %zd out of range for %zd-byte buffer", offset, buffer->len);
    else if (offset >= 0 && buffer->len - offset < self->size)
        PyErr_Format(struct_error,
                     "%s requires a buffer of at least %zu bytes for %spacking %zd bytes at offset %zd (actual buffer "
                     "size is %zd)",
                     packing ? "pack_into" : "unpack_from", (size_t)self->size + offset, packing ? "" : "un",
                     self->size, offset, buffer->len);
    else
        return (buffer->buf ? (char *)buffer->buf : "") + (offset < 0 ? offset + buffer->len : offset);
    return NULL;
}

static PyObject *pack_into(layout *given, PyObject *const *argv, Py_ssize_t argc)
{
    OWNED layout *self = given;
    if (!self)
        return NULL;
    if (argc < 2)
        return PyErr_Format(struct_error, "pack_into expected %s argument", argc ? "offset" : "buffer");
    if (argc - 2 != self->value_count)
        return PyErr_Format(struct_error, "pack_into expected %zd items for packing (got %zd)", self->value_count,
                            argc - 2);
    Py_buffer buffer __attribute__((cleanup(PyBuffer_Release))) = {0};
    if (PyObject_GetBuffer(argv[0], &buffer, PyBUF_WRITABLE) < 0)
        return PyErr_Format(PyExc_TypeError, "argument must be read-write bytes-like object, not %.50s",
                            argv[0] == Py_None ? "None" : Py_TYPE(argv[0])->tp_name);
    Py_ssize_t offset = PyNumber_AsSsize_t(argv[1], PyExc_IndexError);
    char *record = offset == -1 && error_occurred() ? NULL : find_record(self, &buffer, offset, true);
    return record && pack_values(self, argv + 2, record) == 0 ? Py_None : NULL;
}

/* Unpacking. */

ALWAYS_INLINE PyObject *unpack_value(const field *spec, const char *in, bool big_endian)
{
    int size = spec->type.size;
    if (spec->code == 's')
        return PyBytes_FromStringAndSize(in, spec->count);
    if (UNLIKELY(spec->code == 'p'))
        return PyBytes_FromStringAndSize(in + 1, spec->count ? Py_MIN((unsigned char)*in, spec->count - 1) : 0);
    if (UNLIKELY(is_complex(spec->code))) {
        double (*read)(const char *, int) = size == 8 ? PyFloat_Unpack8 : PyFloat_Unpack4;
        return PyComplex_FromDoubles(read(in, !big_endian), read(in + size, !big_endian));
    }
    uint64_t bits = scalar_load_bits(in, size);
    return scalar_box(spec->type, big_endian ? scalar_swap_bytes(bits, size) : bits);
}

static PyObject *unpack_values(const layout *self, const char *record)
{
    OWNED PyObject *values = PyTuple_New(self->value_count);
    PyObject **out = values ? _PyTuple_ITEMS(values) : NULL;
    for (const field *spec = self->fields; values && spec < self->fields + Py_SIZE(self); spec++) {
        const char *in = record + spec->offset;
        for (Py_ssize_t left = is_string(spec->code) ? 1 : spec->count; left > 0;
             left--, in += spec->type.size << is_complex(spec->code)) {
            if (!(*out++ = unpack_value(spec, in, self->big_endian)))
                return NULL;
        }
    }
    return ref_take(&values);
}

static PyObject *unpack(layout *given, const Py_buffer *buffer)
{
    OWNED layout *self = given;
    if (self && buffer->len != self->size)
        return PyErr_Format(struct_error, "unpack requires a buffer of %zd bytes", self->size);
    return self ? unpack_values(self, buffer->buf) : NULL;
}

static PyObject *unpack_from(layout *given, const Py_buffer *buffer, Py_ssize_t offset)
{
    OWNED layout *self = given;
    char *record = self ? find_record(self, buffer, offset, false) : NULL;
    return record ? unpack_values(self, record) : NULL;
}

typedef struct {
    PyObject_HEAD
    layout *layout;
    Py_buffer buffer; /* released at the end */
    Py_ssize_t offset;
} unpack_iterator;

static Py_ssize_t records_left(PyObject *iterator)
{
    unpack_iterator *self = (unpack_iterator *)iterator;
    return self->buffer.obj ? (self->buffer.len - self->offset) / self->layout->size : 0;
}

static PyObject *unpack_iterator_next(PyObject *iterator)
{
    unpack_iterator *self = (unpack_iterator *)iterator;
    if (!self->buffer.obj || self->offset >= self->buffer.len)
        return PyBuffer_Release(&self->buffer), NULL;
    self->offset += self->layout->size;
    return unpack_values(self->layout, (char *)self->buffer.buf + self->offset - self->layout->size);
}

static int unpack_iterator_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((unpack_iterator *)self)->buffer.obj);
    return 0;
}

static void unpack_iterator_dealloc(PyObject *self)
{
    gc_untrack(self);
    PyBuffer_Release(&((unpack_iterator *)self)->buffer);
    Py_XDECREF(((unpack_iterator *)self)->layout);
    PyObject_GC_Del(self);
}

BUILTIN_METHOD_NOARGS(unpack_iterator, __length_hint__, "Count the records that are left.")
{
    return int_from_int64(records_left(self));
}

static PyTypeObject unpack_iterator_type = {
    TYPE_HEAD("_struct.unpack_iterator", unpack_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = unpack_iterator_dealloc,
    .tp_traverse = unpack_iterator_traverse,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = unpack_iterator_next,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(unpack_iterator, __length_hint__), {0}},
};

static PyObject *iter_unpack(layout *given, PyObject *source)
{
    OWNED layout *self = given;
    if (self && !self->size)
        return PyErr_Format(struct_error, "cannot iteratively unpack with a struct of length 0");
    OWNED unpack_iterator *iterator = self ? (unpack_iterator *)PyType_GenericAlloc(&unpack_iterator_type, 0) : NULL;
    if (!iterator || PyObject_GetBuffer(source, &iterator->buffer, PyBUF_SIMPLE) < 0)
        return NULL;
    if (iterator->buffer.len % self->size)
        return PyErr_Format(struct_error, "iterative unpacking requires a buffer of a multiple of %zd bytes",
                            self->size);
    iterator->layout = (layout *)ref_take(&self);
    return ref_take(&iterator);
}

/* Struct. */

#define PACK_DOC "Return the values packed as bytes."
#define PACK_INTO_DOC "Pack the values into a writable buffer at the offset."
#define UNPACK_DOC "Return the values that fill the buffer."
#define UNPACK_FROM_DOC "Return the values at the offset in the buffer."
#define ITER_UNPACK_DOC "Iterate over the records that fill the buffer."

typedef struct {
    PyObject_HEAD
    Py_ssize_t size, value_count; /* copies, where extensions such as _testbuffer look for them */
    layout *layout;               /* NULL until __init__ succeeds */
    PyObject *weak_list;
} struct_object;

static layout *layout_of(PyObject *self)
{
    return (layout *)(Py_XNewRef(((struct_object *)self)->layout)
                          ?: PyErr_Format(PyExc_RuntimeError, "Struct object is not initialized"));
}

#define Struct_init_signature(PARAM, MARK) PARAM(object, format)
BUILTIN_INIT(Struct, "A compiled format.")
{
    layout *compiled = layout_for(args.format);
    if (!compiled)
        return -1;
    struct_object *object = (struct_object *)self;
    object->size = compiled->size;
    object->value_count = compiled->value_count;
    Py_XSETREF(object->layout, compiled);
    return 0;
}

static void struct_dealloc(PyObject *self)
{
    if (((struct_object *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    Py_XDECREF(((struct_object *)self)->layout);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *get_format(PyObject *object, void *unused)
{
    OWNED layout *self = layout_of(object);
    return self ? PyUnicode_FromString(PyBytes_AS_STRING(self->format)) : NULL;
}

static PyObject *get_size(PyObject *self, void *unused)
{
    return int_from_int64(((struct_object *)self)->layout ? ((struct_object *)self)->layout->size : -1);
}

static PyObject *struct_repr(PyObject *self)
{
    OWNED PyObject *format = get_format(self, NULL);
    return format ? PyUnicode_FromFormat("%s(%R)", _PyType_Name(Py_TYPE(self)), format) : NULL;
}

BUILTIN_METHOD_VARIADIC(Struct, pack, "*values", PACK_DOC) { return pack(layout_of(self), argv, argc); }
BUILTIN_METHOD_VARIADIC(Struct, pack_into, "buffer, offset, *values", PACK_INTO_DOC)
{
    return pack_into(layout_of(self), argv, argc);
}
BUILTIN_METHOD_O(Struct, iter_unpack, buffer, ITER_UNPACK_DOC) { return iter_unpack(layout_of(self), buffer); }
#define Struct_unpack_signature(PARAM, MARK) PARAM(buffer, buffer) MARK(/)
BUILTIN_METHOD(Struct, unpack, UNPACK_DOC) { return unpack(layout_of(self), &args.buffer); }
#define Struct_unpack_from_signature(PARAM, MARK) MARK(/) PARAM(buffer, buffer) PARAM(ssize, offset, 0)
BUILTIN_METHOD(Struct, unpack_from, UNPACK_FROM_DOC) { return unpack_from(layout_of(self), &args.buffer, args.offset); }

BUILTIN_METHOD_NOARGS(Struct, __sizeof__, "Return the size in memory, in bytes.")
{
    OWNED layout *compiled = layout_of(self);
    return compiled ? int_from_int64(Py_TYPE(self)->tp_basicsize + sizeof(layout) + Py_SIZE(compiled) * sizeof(field))
                    : NULL;
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(Struct, iter_unpack),
    BUILTIN_ROW(Struct, pack),
    BUILTIN_ROW(Struct, pack_into),
    BUILTIN_ROW(Struct, unpack),
    BUILTIN_ROW(Struct, unpack_from),
    BUILTIN_ROW(Struct, __sizeof__),
    {0},
};

static PyTypeObject struct_type = {
    TYPE_HEAD("_struct.Struct", struct_object),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = Struct_doc,
    .tp_dealloc = struct_dealloc,
    .tp_repr = struct_repr,
    .tp_weaklistoffset = offsetof(struct_object, weak_list),
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"format", get_format, NULL, "The format."},
                                 {"size", get_size, NULL, "The size of a record, in bytes."},
                                 {0}},
    .tp_init = Struct_init,
    .tp_new = PyType_GenericNew,
};

/* The module. */

static layout *layout_from_arguments(PyObject *const *argv, Py_ssize_t argc)
{
    return argc ? layout_for(argv[0]) : (layout *)PyErr_Format(PyExc_TypeError, "missing format argument");
}

/* CPython gives this one no signature, and PyTorch fails to load its optimizers if it finds a parameter named here. */
BUILTIN_FUNCTION_VARIADIC(_struct, pack, "*format_and_values", PACK_DOC)
{
    return pack(layout_from_arguments(argv, argc), argv + 1, argc - 1);
}
BUILTIN_FUNCTION_VARIADIC(_struct, pack_into, "format, buffer, offset, *values", PACK_INTO_DOC)
{
    return pack_into(layout_from_arguments(argv, argc), argv + 1, argc - 1);
}
#define _struct_unpack_signature(PARAM, MARK) PARAM(object, format) Struct_unpack_signature(PARAM, MARK)
BUILTIN_FUNCTION(_struct, unpack, UNPACK_DOC) { return unpack(layout_for(args.format), &args.buffer); }
#define _struct_unpack_from_signature(PARAM, MARK) PARAM(object, format) Struct_unpack_from_signature(PARAM, MARK)
BUILTIN_FUNCTION(_struct, unpack_from, UNPACK_FROM_DOC)
{
    return unpack_from(layout_for(args.format), &args.buffer, args.offset);
}
#define _struct_iter_unpack_signature(PARAM, MARK) PARAM(object, format) PARAM(object, buffer) MARK(/)
BUILTIN_FUNCTION(_struct, iter_unpack, ITER_UNPACK_DOC) { return iter_unpack(layout_for(args.format), args.buffer); }

BUILTIN_FUNCTION_O(_struct, calcsize, format, "Return the size of a record, in bytes.")
{
    OWNED layout *compiled = layout_for(format);
    return compiled ? int_from_int64(compiled->size) : NULL;
}

BUILTIN_FUNCTION_NOARGS(_struct, _clearcache, "Forget the compiled formats.")
{
    for (size_t at = 0; at < COUNT_OF(cache); at++)
        Py_CLEAR(cache[at]);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_struct, _clearcache), BUILTIN_ROW(_struct, calcsize),
    BUILTIN_ROW(_struct, iter_unpack), BUILTIN_ROW(_struct, pack),
    BUILTIN_ROW(_struct, pack_into),   BUILTIN_ROW(_struct, unpack),
    BUILTIN_ROW(_struct, unpack_from), {0},
};

static int struct_exec(PyObject *module)
{
    if (!struct_error && !(struct_error = PyErr_NewException("struct.error", NULL, NULL)))
        return -1;
    bool failed = PyType_Ready(&layout_type) < 0 || PyType_Ready(&unpack_iterator_type) < 0 ||
                  PyModule_AddType(module, &struct_type) < 0;
    return failed ? -1 : PyModule_AddObjectRef(module, "error", struct_error);
}

DEFINE_MODULE(_struct, "Packs values into bytes as a format lays them out.", functions, struct_exec);
