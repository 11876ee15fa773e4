/* runtime/marshal/read.c: reads values in the marshal format, from memory or from a stream.
 *
 * The data may be damaged, so no count in it is trusted with memory before the bytes to back it are known to exist.
 */
#include "runtime/marshal/marshal.h"

#include "base/vector.h"
#include "state/upcalls.h"
#include "types/code/code.h"
#include "types/float/float.h"
#include "types/int/int.h"
#include "types/list/list.h"
#include "types/str/str.h"
#include "types/tuple.h"

typedef struct {
    const uint8_t *next, *end; /* for a stream, what has been read ahead into `chunk` */
    PyObject *file;
    FILE *c_file;
    VECTOR(uint8_t) chunk;     /* what was last read from the stream */
    VECTOR(PyObject *) shared; /* owned; NULL for a value that is not finished */
    Py_ssize_t awaited;        /* the items that open tuples have room for, and have not begun to read */
    int depth;
    bool allow_code;
} reader;

enum { TRUSTED_COUNT = 4096 };

static const uint8_t nothing[1];

static PyObject *read_value(reader *r, const char *container);

static COLD PyObject *bad_data(const char *reason)
{
    return PyErr_Format(PyExc_ValueError, "bad marshal data (%s)", reason);
}

/* Bytes */

static Py_ssize_t read_from_stream(reader *r, uint8_t *into, Py_ssize_t size)
{
    if (r->c_file)
        return fread(into, 1, size, r->c_file);
    /* The file gets a buffer that it may keep. */
    OWNED PyObject *buffer = PyByteArray_FromStringAndSize(NULL, size),
                   *view = buffer ? PyMemoryView_FromObject(buffer) : NULL;
    OWNED PyObject *result = view ? PyObject_CallMethodOneArg(r->file, NAME(readinto), view) : NULL;
    Py_ssize_t count = result ? PyNumber_AsSsize_t(result, PyExc_ValueError) : -1;
    if (count > size)
        PyErr_Format(PyExc_ValueError, "read() returned too much data: %zd bytes requested, %zd returned", size, count);
    else if (count > 0)
        memcpy(into, PyByteArray_AS_STRING(buffer), Py_MIN(count, PyByteArray_GET_SIZE(buffer)));
    return count;
}

static COLD const uint8_t *take_slowly(reader *r, Py_ssize_t size)
{
    enum { LARGEST_READ = 1 << 20 };
    if (!r->file && !r->c_file)
        return PyErr_SetString(PyExc_EOFError, "marshal data too short"), NULL;
    Py_ssize_t done = r->end - r->next;
    if (done)
        memmove(r->chunk.items, r->next, (size_t)done);
    r->next = r->end = nothing;
    for (Py_ssize_t step; done < size; done += step) {
        step = Py_MIN(size - done, LARGEST_READ);
        if (!vector_reserve(&r->chunk, (size_t)(done + step)))
            return PyErr_NoMemory(), NULL;
        if (read_from_stream(r, r->chunk.items + done, step) == step)
            continue;
        if (!PyErr_Occurred())
            PyErr_SetString(PyExc_EOFError, "EOF read where not expected");
        return NULL;
    }
    return r->chunk.items;
}

/* The bytes are good until the next call. */
static inline const uint8_t *take(reader *r, Py_ssize_t size)
{
    if (UNLIKELY(size > r->end - r->next))
        return take_slowly(r, size);
    return (r->next += size) - size;
}

static inline bool read_into(reader *r, void *value, size_t size)
{
    const uint8_t *bytes = take(r, size);
    return bytes && memcpy(value, bytes, size);
}

static inline int read_byte(reader *r)
{
    const uint8_t *byte = take(r, 1);
    if (LIKELY(byte))
        return *byte;
    if (PyErr_ExceptionMatches(PyExc_EOFError))
        PyErr_SetString(PyExc_EOFError, "EOF read where object expected");
    return -1;
}

/* Returns -1 on failure. */
static inline Py_ssize_t read_size(reader *r, const char *what)
{
    int32_t size;
    if (!read_into(r, &size, sizeof size))
        return -1;
    if (size < 0)
        PyErr_Format(PyExc_ValueError, "bad marshal data (%s size out of range)", what);
    return Py_MAX(size, -1);
}

/* Numbers */

static PyObject *read_long(reader *r)
{
    int32_t signed_count;
    if (!read_into(r, &signed_count, sizeof signed_count))
        return NULL;
    if (signed_count == INT32_MIN)
        return bad_data("long size out of range");
    Py_ssize_t count = abs(signed_count);
    const uint8_t *bytes = take(r, 2 * count);
    if (!bytes || !count)
        return bytes ? int_small(0) : NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (bytes[2 * i + 1] & 0x80)
            return bad_data("digit out of range in long");
    if (!bytes[2 * count - 1] && !bytes[2 * count - 2])
        return bad_data("unnormalized long data");
    digit *digits;
    PyLongWriter *writer = PyLongWriter_Create(signed_count < 0, (count + 1) / 2, (void **)&digits);
    if (!writer)
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        digit half = bytes[2 * i] | bytes[2 * i + 1] << 8;
        digits[i / 2] = i % 2 ? digits[i / 2] | half << MARSHAL_DIGIT_BITS : half;
    }
    return PyLongWriter_Finish(writer);
}

static bool read_double(reader *r, double *value, bool as_text)
{
    if (!as_text)
        return read_into(r, value, sizeof *value);
    char text[UINT8_MAX + 1] = {0};
    int length = read_byte(r);
    return length >= 0 && read_into(r, text, length) &&
           ((*value = PyOS_string_to_double(text, NULL, NULL)) != -1 || !PyErr_Occurred());
}

/* Text */

static PyObject *intern(PyObject *text)
{
    if (text)
        PyUnicode_InternInPlace(&text);
    return text;
}

static inline PyObject *read_ascii(reader *r, Py_ssize_t length, bool interned)
{
    const char *text = length < 0 ? NULL : (const char *)take(r, length);
    if (!text)
        return NULL;
    if (UNLIKELY(text_ascii_prefix(text, length) < length))
        return PyUnicode_DecodeLatin1(text, length, NULL);
    return interned ? str_intern_ascii(text, length) : str_from_ascii(text, length);
}

static PyObject *read_utf8(reader *r)
{
    Py_ssize_t size = read_size(r, "string");
    const uint8_t *text = size < 0 ? NULL : take(r, size);
    return text ? PyUnicode_DecodeUTF8((const char *)text, size, "surrogatepass") : NULL;
}

static PyObject *read_bytes(reader *r)
{
    Py_ssize_t size = read_size(r, "bytes object");
    const uint8_t *bytes = size < 0 ? NULL : take(r, size);
    return bytes ? PyBytes_FromStringAndSize((const char *)bytes, size) : NULL;
}

static PyObject *read_packed_bytecode(reader *r)
{
    Py_ssize_t count = read_size(r, "bytecode");
    const uint8_t *packed = count < 0 ? NULL : take(r, 2 * count);
    return packed ? marshal_unpack_bytecode(packed, count) : NULL;
}

/* Containers. One that can contain itself is shared, under the number it was given, before its items are read. */

static inline PyObject *share(reader *r, Py_ssize_t number, PyObject *value)
{
    if (number >= 0 && value && !r->shared.items[number])
        r->shared.items[number] = Py_NewRef(value);
    return value;
}

/* Each item takes at least a byte, so a stream may be read that far ahead. */
static COLD bool has_bytes_for(reader *r, Py_ssize_t count)
{
    if ((r->file || r->c_file) && count <= TRUSTED_COUNT)
        return true;
    const uint8_t *ahead = take_slowly(r, count);
    if (ahead)
        r->end = (r->next = ahead) + count;
    else if (PyErr_ExceptionMatches(PyExc_EOFError))
        PyErr_SetString(PyExc_EOFError, "EOF read where object expected");
    return ahead;
}

static bool could_hold(reader *r, Py_ssize_t count)
{
    if (count > TRUSTED_COUNT) /* or nested containers could each claim the same bytes */
        count += r->awaited;
    return count <= r->end - r->next ? count >= 0 : has_bytes_for(r, count);
}

static PyObject *read_tuple(reader *r, Py_ssize_t count, Py_ssize_t number)
{
    OWNED PyObject *tuple = could_hold(r, count) ? share(r, number, tuple_alloc(count)) : NULL;
    if (!tuple)
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_None);
    for (Py_ssize_t i = 0, outer = r->awaited; i < count; i++) {
        r->awaited = outer + count - i - 1;
        PyObject *item = read_value(r, "tuple");
        if (!item)
            return NULL;
        PyTuple_SET_ITEM(tuple, i, item);
    }
    /* If it holds itself, it may have been looked at while it held only None. */
    if (number >= 0 && count && Py_REFCNT(tuple) > 2) {
        ((PyTupleObject *)tuple)->ob_hash = -1;
        if (!gc_is_tracked(tuple))
            PyObject_GC_Track(tuple);
    }
    return ref_take(&tuple);
}

static PyObject *read_list(reader *r, Py_ssize_t number)
{
    Py_ssize_t count = read_size(r, "list");
    OWNED PyObject *list =
        could_hold(r, count) ? share(r, number, (PyObject *)list_with_capacity(Py_MIN(count, r->end - r->next))) : NULL;
    while (list && count--) {
        PyObject *item = read_value(r, "list");
        if (!item || list_append_steal(list, item) < 0)
            return NULL;
    }
    return ref_take(&list);
}

static PyObject *read_dict(reader *r, Py_ssize_t number)
{
    OWNED PyObject *dict = share(r, number, PyDict_New());
    while (dict) {
        OWNED PyObject *key = read_value(r, NULL), *value = key ? read_value(r, NULL) : NULL;
        if (!value)
            break;
        if (PyDict_SetItem(dict, key, value) < 0)
            return NULL;
    }
    return PyErr_Occurred() ? NULL : ref_take(&dict);
}

static PyObject *read_set(reader *r, bool frozen, Py_ssize_t number)
{
    Py_ssize_t count = read_size(r, "set");
    if (count < 0)
        return NULL;
    OWNED PyObject *set = frozen ? PyFrozenSet_New(NULL) : share(r, number, PySet_New(NULL));
    while (set && count--) {
        OWNED PyObject *member = read_value(r, "set");
        if (!member || PySet_Add(set, member) < 0)
            return NULL;
    }
    return ref_take(&set);
}

static bool read_values(reader *r, PyObject **values, int count, const char *container)
{
    for (int i = 0; i < count; i++)
        if (!(values[i] = read_value(r, container)))
            return false;
    return true;
}

static PyObject *read_slice(reader *r)
{
    PyObject *parts[3] = {0};
    PyObject *slice = read_values(r, parts, 3, "object") ? PySlice_New(parts[0], parts[1], parts[2]) : NULL;
    refs_release(parts, 3);
    return slice;
}

static PyObject *read_code(reader *r)
{
    if (!r->allow_code)
        return PyErr_Format(PyExc_ValueError, "unmarshalling code objects is disallowed");
    int32_t n[5], first_line;
    PyObject *o[10] = {0}, *code = NULL;
    if (read_into(r, n, sizeof n) && read_values(r, o, 8, "object") && read_into(r, &first_line, sizeof first_line) &&
        read_values(r, o + 8, 2, "object"))
        code = (PyObject *)code_new(&(code_parts){n[0], n[1], n[2], n[3], n[4], o[0], o[1], o[2], o[3], o[4], o[5],
                                                  o[6], o[7], first_line, o[8], o[9]});
    refs_release(o, COUNT_OF(o));
    return code;
}

static PyObject *read_deferred_code(reader *r)
{
    if (!r->allow_code)
        return read_code(r);
    code_outline outline;
    PyObject *parts[CODE_LABEL_COUNT + 1] = {0}, *code = NULL;
    if (read_into(r, &outline, sizeof outline) && read_values(r, parts, COUNT_OF(parts), "object"))
        code = (PyObject *)code_new_deferred(&outline, parts, parts[CODE_LABEL_COUNT]);
    refs_release(parts, COUNT_OF(parts));
    return code;
}

static PyObject *read_reference(reader *r)
{
    uint32_t number;
    if (!read_into(r, &number, sizeof number))
        return NULL;
    return number < r->shared.count && r->shared.items[number] ? Py_NewRef(r->shared.items[number])
                                                               : bad_data("invalid reference");
}

static inline PyObject *read_contents(reader *r, int code, Py_ssize_t number)
{
    int32_t narrow;
    int64_t wide;
    double real, imaginary;
    switch (code) {
    case MARSHAL_SHORT_ASCII_INTERNED: return read_ascii(r, read_byte(r), true);
    case MARSHAL_SHORT_ASCII: return read_ascii(r, read_byte(r), false);
    case MARSHAL_ASCII_INTERNED:
    case MARSHAL_ASCII: return read_ascii(r, read_size(r, "string"), code == MARSHAL_ASCII_INTERNED);
    case MARSHAL_UTF8_INTERNED: return intern(read_utf8(r));
    case MARSHAL_UTF8: return read_utf8(r);
    case MARSHAL_BYTES: return read_bytes(r);
    case MARSHAL_PACKED_BYTECODE: return read_packed_bytecode(r);
    case MARSHAL_INT32: return read_into(r, &narrow, sizeof narrow) ? int_from_int64(narrow) : NULL;
    case MARSHAL_INT64: return read_into(r, &wide, sizeof wide) ? int_from_int64(wide) : NULL;
    case MARSHAL_LONG: return read_long(r);
    case MARSHAL_FLOAT_TEXT:
    case MARSHAL_FLOAT: return read_double(r, &real, code == MARSHAL_FLOAT_TEXT) ? float_new(real) : NULL;
    case MARSHAL_COMPLEX_TEXT:
    case MARSHAL_COMPLEX:
        return read_double(r, &real, code != MARSHAL_COMPLEX) && read_double(r, &imaginary, code != MARSHAL_COMPLEX)
                   ? PyComplex_FromDoubles(real, imaginary)
                   : NULL;
    case MARSHAL_SHORT_TUPLE: return read_tuple(r, read_byte(r), number);
    case MARSHAL_TUPLE: return read_tuple(r, read_size(r, "tuple"), number);
    case MARSHAL_LIST: return read_list(r, number);
    case MARSHAL_DICT: return read_dict(r, number);
    case MARSHAL_SET:
    case MARSHAL_FROZENSET: return read_set(r, code == MARSHAL_FROZENSET, number);
    case MARSHAL_SLICE: return read_slice(r);
    case MARSHAL_CODE: return read_code(r);
    case MARSHAL_DEFERRED_CODE: return read_deferred_code(r);
    default: return bad_data("unknown type code");
    }
}

/* With no container to name in an error, MARSHAL_END gives NULL and no exception. */
static PyObject *read_value(reader *r, const char *container)
{
    int code = read_byte(r);
    if (code < 0)
        return NULL;
    if (UNLIKELY(r->depth == MARSHAL_MAX_DEPTH || stack_is_low()))
        return PyErr_Format(PyExc_ValueError, "recursion limit exceeded");
    switch (code & ~MARSHAL_SHARED) {
    case MARSHAL_REFERENCE: return read_reference(r);
    case MARSHAL_NONE: return Py_None;
    case MARSHAL_TRUE: return Py_True;
    case MARSHAL_FALSE: return Py_False;
    case MARSHAL_ELLIPSIS: return Py_Ellipsis;
    case MARSHAL_STOP_ITERATION: return Py_NewRef(PyExc_StopIteration);
    case MARSHAL_END:
        return container ? PyErr_Format(PyExc_TypeError, "NULL object in marshal data for %s", container) : NULL;
    }
    Py_ssize_t number = code & MARSHAL_SHARED ? (Py_ssize_t)r->shared.count : -1;
    if (number >= 0 && !vector_push(&r->shared, NULL))
        return PyErr_NoMemory();
    r->depth++;
    PyObject *value = read_contents(r, code & ~MARSHAL_SHARED, number);
    r->depth--;
    return share(r, number, value);
}

static PyObject *read_and_finish(reader *r)
{
    PyObject *value = read_value(r, "object");
    refs_release(r->shared.items, r->shared.count);
    vector_free(&r->shared);
    vector_free(&r->chunk);
    return value;
}

PyObject *marshal_loads(const void *data, Py_ssize_t size, bool allow_code)
{
    if (PySys_Audit("marshal.loads", "y#", data, size) < 0)
        return NULL;
    return read_and_finish(&(reader){data, (const uint8_t *)data + size, .allow_code = allow_code});
}

PyObject *marshal_read_body(PyObject *body, PyObject *const *labels, int count)
{
    const uint8_t *data = (const uint8_t *)PyBytes_AS_STRING(body);
    reader r = {data, data + PyBytes_GET_SIZE(body), .allow_code = true};
    if (stack_check(" while loading a function") < 0)
        return NULL;
    if (!vector_reserve(&r.shared, (size_t)count + 64))
        return PyErr_NoMemory();
    for (int i = 0; i < count; i++)
        r.shared.items[r.shared.count++] = Py_NewRef(labels[i]);
    return read_and_finish(&r);
}

static PyObject *load_stream(PyObject *file, FILE *c_file, bool allow_code)
{
    return PySys_Audit("marshal.load", NULL) < 0
               ? NULL
               : read_and_finish(&(reader){nothing, nothing, file, c_file, .allow_code = allow_code});
}

PyObject *marshal_load(PyObject *file, bool allow_code) { return load_stream(file, NULL, allow_code); }
PyObject *PyMarshal_ReadObjectFromString(const char *data, Py_ssize_t size) { return marshal_loads(data, size, true); }
PyObject *PyMarshal_ReadObjectFromFile(FILE *file) { return load_stream(NULL, file, true); }
PyObject *PyMarshal_ReadLastObjectFromFile(FILE *file) { return PyMarshal_ReadObjectFromFile(file); }

static bool read_from_c_file(FILE *file, void *value, size_t size)
{
    return fread(value, size, 1, file) == 1 || (PyErr_SetString(PyExc_EOFError, "EOF read where not expected"), false);
}

long PyMarshal_ReadLongFromFile(FILE *file)
{
    int32_t value;
    return read_from_c_file(file, &value, sizeof value) ? value : -1;
}

int PyMarshal_ReadShortFromFile(FILE *file)
{
    int16_t value;
    return read_from_c_file(file, &value, sizeof value) ? value : -1;
}
