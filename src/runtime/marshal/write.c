/* runtime/marshal/write.c: writes values in the marshal format.
 *
 * The first failure sets an exception and `failed`, after which nothing more is written.
 */
#include "runtime/marshal/marshal.h"

#include "model/memo.h"
#include "types/code/code.h"
#include "types/dict/dict.h"
#include "types/int/int.h"
#include "types/str/str.h"

typedef struct {
    text_builder out;
    int version, depth;
    bool allow_code, failed;
    bool shares_nothing; /* set while writing the keys by which a set is sorted */
    PyObject *outermost; /* if set, the functions inside this code are written deferred */
    object_memo shared;
    size_t shared_count;
} writer;

/* In the index of a shared value while it is being written, if its type can be made only from finished parts. */
#define UNFINISHED ((size_t)1 << 63)

static void write_value(writer *w, PyObject *value);
static void write_held(writer *w, PyObject *value, bool is_shared);

static void fail(writer *w, const char *message)
{
    if (!w->failed && message)
        PyErr_SetString(PyExc_ValueError, message);
    w->failed = true;
}

static inline void write_raw(writer *w, const void *data, Py_ssize_t size)
{
    if (!builder_reserve(&w->out, size, 0))
        return;
    memcpy((char *)w->out.data + w->out.length, data, size);
    w->out.length += size;
}

static inline void write_byte(writer *w, uint8_t byte) { write_raw(w, &byte, 1); }
static inline void write_int32(writer *w, int32_t value) { write_raw(w, &value, sizeof value); }

static inline void write_tagged(writer *w, uint8_t code, int32_t value)
{
    if (!builder_reserve(&w->out, 1 + sizeof value, 0))
        return;
    uint8_t *out = (uint8_t *)w->out.data + w->out.length;
    w->out.length += 1 + sizeof value;
    *out = code;
    memcpy(out + 1, &value, sizeof value);
}

static void write_size(writer *w, int code, Py_ssize_t size)
{
    if (size > INT32_MAX)
        return fail(w, "unmarshallable object");
    write_tagged(w, code, size);
}

static void write_sized(writer *w, int code, const void *data, Py_ssize_t size)
{
    write_size(w, code, size);
    if (!w->failed)
        write_raw(w, data, size);
}

/* Numbers */

static void write_int(writer *w, PyObject *value, int shared)
{
    int64_t small;
    if (int_to_int64(value, &small) && small == (int32_t)small)
        return write_tagged(w, MARSHAL_INT32 | shared, small);
    const digit *digits = int_digits(value);
    Py_ssize_t count = int_digit_count(value), halves = 2 * count - !(digits[count - 1] >> MARSHAL_DIGIT_BITS);
    if (halves > INT32_MAX)
        return fail(w, "unmarshallable object");
    write_size(w, MARSHAL_LONG | shared, int_sign(value) * halves);
    for (Py_ssize_t i = 0; i < halves; i++)
        write_raw(w, &(uint16_t){digits[i / 2] >> i % 2 * MARSHAL_DIGIT_BITS & 0x7FFF}, sizeof(uint16_t));
}

static void write_double(writer *w, double value)
{
    if (w->version > 1)
        return write_raw(w, &value, sizeof value);
    char *text = PyOS_double_to_string(value, 'g', 17, 0, NULL);
    if (!text)
        return fail(w, NULL);
    write_byte(w, strlen(text));
    write_raw(w, text, strlen(text));
    PyMem_Free(text);
}

static inline void write_float(writer *w, PyObject *value, int shared)
{
    write_byte(w, (w->version > 1 ? MARSHAL_FLOAT : MARSHAL_FLOAT_TEXT) | shared);
    write_double(w, PyFloat_AS_DOUBLE(value));
}

/* Text */

static void write_str(writer *w, PyObject *value, int shared)
{
    bool interned = w->version >= 3 && str_is_interned(value);
    Py_ssize_t length = PyUnicode_GET_LENGTH(value);
    if (w->version >= 4 && PyUnicode_IS_ASCII(value)) {
        if (length > UINT8_MAX)
            return write_sized(w, (interned ? MARSHAL_ASCII_INTERNED : MARSHAL_ASCII) | shared, PyUnicode_DATA(value),
                               length);
        write_byte(w, (interned ? MARSHAL_SHORT_ASCII_INTERNED : MARSHAL_SHORT_ASCII) | shared);
        write_byte(w, length);
        return write_raw(w, PyUnicode_DATA(value), length);
    }
    OWNED PyObject *utf8 = PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass");
    if (!utf8)
        return fail(w, NULL);
    write_sized(w, (interned ? MARSHAL_UTF8_INTERNED : MARSHAL_UTF8) | shared, PyBytes_AS_STRING(utf8),
                PyBytes_GET_SIZE(utf8));
}

static void write_buffer(writer *w, PyObject *value, int shared)
{
    Py_buffer view;
    if (!PyObject_CheckBuffer(value) || PyObject_GetBuffer(value, &view, PyBUF_SIMPLE) < 0)
        return fail(w, "unmarshallable object");
    write_sized(w, MARSHAL_BYTES | shared, view.buf, view.len);
    PyBuffer_Release(&view);
}

/* Containers. Asking an item for its buffer can run any code, so mutable ones are checked as they are read. */

static void write_tuple(writer *w, PyObject *tuple, int shared)
{
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    if (w->version >= 4 && count <= UINT8_MAX) {
        write_byte(w, MARSHAL_SHORT_TUPLE | shared);
        write_byte(w, count);
    } else {
        write_size(w, MARSHAL_TUPLE | shared, count);
    }
    for (Py_ssize_t i = 0; i < count; i++)
        write_value(w, PyTuple_GET_ITEM(tuple, i));
}

static void write_list(writer *w, PyObject *list, int shared)
{
    Py_ssize_t count = PyList_GET_SIZE(list);
    write_size(w, MARSHAL_LIST | shared, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (PyList_GET_SIZE(list) != count)
            return fail(w, "list changed size while it was marshalled");
        write_value(w, PyList_GET_ITEM(list, i));
    }
}

static void write_dict(writer *w, PyObject *dict, int shared)
{
    write_byte(w, MARSHAL_DICT | shared);
    Py_ssize_t position = 0;
    for (const dict_entry *entry; (entry = dict_next(dict, &position));) {
        PyObject *key = entry->key, *value = entry->value;
        bool is_shared = Py_REFCNT(value) > 1;
        OWNED PyObject *held = Py_NewRef(value);
        write_value(w, key);
        write_held(w, value, is_shared);
    }
    write_byte(w, MARSHAL_END);
}

typedef struct {
    PyObject *member;
    Py_ssize_t start, size; /* of its marshalled bytes */
} sort_key;

static int compare_keys(const void *left, const void *right, void *bytes)
{
    const sort_key *a = left, *b = right;
    int order = memcmp((char *)bytes + a->start, (char *)bytes + b->start, Py_MIN(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* Orders members by their own marshalled bytes, which go after the output for a moment. */
static void sort_members(writer *w, sort_key *keys, Py_ssize_t count)
{
    Py_ssize_t end = w->out.length;
    PyObject *outermost = ref_take(&w->outermost);
    w->shares_nothing = true;
    for (sort_key *key = keys; key < keys + count; key++) {
        key->start = w->out.length;
        write_value(w, key->member);
        key->size = w->out.length - key->start;
    }
    w->outermost = outermost;
    if (!w->out.failed)
        qsort_r(keys, count, sizeof *keys, compare_keys, w->out.data);
    w->out.length = Py_MIN(end, w->out.length);
}

/* The members are sorted, so that the output does not depend on their hashes. */
static void write_set(writer *w, PyObject *set, int shared)
{
    OWNED PyObject *members = PySequence_List(set);
    Py_ssize_t count = members ? PyList_GET_SIZE(members) : 0;
    sort_key *keys = members ? PyMem_Calloc(count, sizeof *keys) : NULL;
    if (!keys)
        return PyErr_NoMemory(), fail(w, NULL);
    for (Py_ssize_t i = 0; i < count; i++)
        keys[i].member = PyList_GET_ITEM(members, i);
    bool shares_nothing = w->shares_nothing;
    if (count > 1)
        sort_members(w, keys, count);
    w->shares_nothing = shares_nothing;
    write_size(w, (PyFrozenSet_CheckExact(set) ? MARSHAL_FROZENSET : MARSHAL_SET) | shared, count);
    for (Py_ssize_t i = 0; i < count; i++)
        write_value(w, keys[i].member);
    PyMem_Free(keys);
}

static void write_slice(writer *w, PySliceObject *slice, int shared)
{
    write_byte(w, MARSHAL_SLICE | shared);
    write_value(w, slice->start);
    write_value(w, slice->stop);
    write_value(w, slice->step);
}

static PyObject *dump_deferring(PyObject *code, PyObject *const *labels, int count, int depth);

static void write_deferred_code(writer *w, PyCodeObject *code, int shared)
{
    code_outline outline;
    PyObject *labels[CODE_LABEL_COUNT];
    code_get_outline(code, &outline, labels);
    OWNED PyObject *body = dump_deferring((PyObject *)code, labels, CODE_LABEL_COUNT, w->depth);
    if (!body)
        return fail(w, NULL);
    write_byte(w, MARSHAL_DEFERRED_CODE | shared);
    write_raw(w, &outline, sizeof outline);
    for (int i = 0; i < CODE_LABEL_COUNT; i++)
        write_value(w, labels[i]);
    write_value(w, body);
}

static void write_bytecode(writer *w, PyObject *bytecode)
{
    OWNED PyObject *packed = w->outermost ? marshal_pack_bytecode(bytecode) : Py_None;
    if (!packed)
        return fail(w, NULL);
    if (packed == Py_None)
        return write_value(w, bytecode);
    write_size(w, MARSHAL_PACKED_BYTECODE, PyBytes_GET_SIZE(packed) / 2);
    write_raw(w, PyBytes_AS_STRING(packed), PyBytes_GET_SIZE(packed));
}

static void write_code(writer *w, PyCodeObject *code, int shared)
{
    if (!w->allow_code)
        return fail(w, "marshalling code objects is disallowed");
    code_parts parts;
    if (code_get_parts(code, &parts) < 0)
        return fail(w, NULL);
    if (w->outermost && w->outermost != (PyObject *)code && parts.flags & CO_OPTIMIZED)
        return write_deferred_code(w, code, shared);
    write_byte(w, MARSHAL_CODE | shared);
    int32_t counts[] = {parts.argcount, parts.posonlyargcount, parts.kwonlyargcount, parts.stacksize, parts.flags};
    write_raw(w, counts, sizeof counts);
    write_bytecode(w, parts.bytecode);
    PyObject *objects[] = {parts.consts,   parts.names, parts.localsplusnames, parts.localspluskinds,
                           parts.filename, parts.name,  parts.qualname};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        write_value(w, objects[i]);
    write_int32(w, parts.firstlineno);
    write_value(w, parts.linetable);
    write_value(w, parts.exceptiontable);
}

static void write_contents(writer *w, PyObject *value, int shared)
{
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyUnicode_Type) {
        write_str(w, value, shared);
    } else if (type == &PyLong_Type) {
        write_int(w, value, shared);
    } else if (type == &PyTuple_Type) {
        write_tuple(w, value, shared);
    } else if (type == &PyBytes_Type) {
        write_sized(w, MARSHAL_BYTES | shared, PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value));
    } else if (type == &PyFloat_Type) {
        write_float(w, value, shared);
    } else if (type == &PyComplex_Type) {
        write_byte(w, (w->version > 1 ? MARSHAL_COMPLEX : MARSHAL_COMPLEX_TEXT) | shared);
        write_double(w, PyComplex_RealAsDouble(value));
        write_double(w, PyComplex_ImagAsDouble(value));
    } else if (type == &PyList_Type) {
        write_list(w, value, shared);
    } else if (type == &PyDict_Type) {
        write_dict(w, value, shared);
    } else if (type == &PySet_Type || type == &PyFrozenSet_Type) {
        write_set(w, value, shared);
    } else if (type == &PyCode_Type) {
        write_code(w, (PyCodeObject *)value, shared);
    } else if (type == &PySlice_Type && w->version >= 5) {
        write_slice(w, (PySliceObject *)value, shared);
    } else {
        write_buffer(w, value, shared);
    }
}

/* Values that are met more than once */

static void write_shared(writer *w, PyObject *value)
{
    enum { FEW = 32 };
    if (memo_reserve(&w->shared, FEW) < 0)
        return fail(w, NULL);
    memo_entry *entry = memo_slot(&w->shared, value);
    if (entry->object && entry->index & UNFINISHED)
        return PyErr_Format(PyExc_ValueError, "cannot marshal recursion %T objects", value), fail(w, NULL);
    if (entry->object)
        return write_size(w, MARSHAL_REFERENCE, (Py_ssize_t)entry->index);
    bool made_last = PyCode_Check(value) || PySlice_Check(value) || PyFrozenSet_CheckExact(value);
    *entry = (memo_entry){Py_NewRef(value), w->shared_count++ | (made_last ? UNFINISHED : 0)};
    w->shared.used++;
    write_contents(w, value, MARSHAL_SHARED);
    if (made_last)
        memo_slot(&w->shared, value)->index &= ~UNFINISHED;
}

static int singleton_code(PyObject *value)
{
    return value == Py_None               ? MARSHAL_NONE
           : value == Py_True             ? MARSHAL_TRUE
           : value == Py_False            ? MARSHAL_FALSE
           : value == Py_Ellipsis         ? MARSHAL_ELLIPSIS
           : value == PyExc_StopIteration ? MARSHAL_STOP_ITERATION
                                          : 0;
}

/* The caller holds a reference of its own to value; is_shared says whether there were several before it took that. */
static void write_held(writer *w, PyObject *value, bool is_shared)
{
    if (w->failed)
        return;
    int code = singleton_code(value);
    if (++w->depth > MARSHAL_MAX_DEPTH || stack_is_low())
        fail(w, "object too deeply nested to marshal");
    else if (poll_signals() < 0)
        fail(w, NULL);
    else if (code)
        write_byte(w, code);
    else if (w->version >= 3 && !w->shares_nothing &&
             (is_shared || (PyUnicode_CheckExact(value) && str_is_interned(value))))
        write_shared(w, value);
    else
        write_contents(w, value, 0);
    w->depth--;
}

NOINLINE static void write_anew(writer *w, PyObject *value)
{
    bool is_shared = Py_REFCNT(value) > 1;
    /* Writing a number runs no code and goes no deeper. A small int is one object however often it is read. */
    if (PyLong_CheckExact(value) && (!is_shared || _Py_IsImmortal(value)) && w->depth < MARSHAL_MAX_DEPTH)
        return write_int(w, value, 0);
    if (PyFloat_CheckExact(value) && !is_shared && w->depth < MARSHAL_MAX_DEPTH)
        return write_float(w, value, 0);
    OWNED PyObject *held = Py_NewRef(value);
    write_held(w, value, is_shared);
}

/* Most values in code, and in data with much sharing, have been written before. */
static void write_value(writer *w, PyObject *value)
{
    const memo_entry *known = Py_REFCNT(value) > 1 && !w->shares_nothing ? memo_find(&w->shared, value) : NULL;
    if (!known || known->index & UNFINISHED || w->depth >= MARSHAL_MAX_DEPTH)
        return write_anew(w, value);
    write_tagged(w, MARSHAL_REFERENCE, (int32_t)known->index);
}

static PyObject *write_and_finish(writer *w, PyObject *value)
{
    builder_init(&w->out, true);
    write_value(w, value);
    memo_clear(&w->shared);
    PyObject *result = w->failed ? NULL : builder_finish(&w->out);
    builder_release(&w->out);
    return result;
}

/* The reader will have the labels already, as its first references. */
static PyObject *dump_deferring(PyObject *code, PyObject *const *labels, int count, int depth)
{
    writer w = {.version = Py_MARSHAL_VERSION, .depth = depth, .allow_code = true, .outermost = code};

    for (int i = 0; i < count; i++, w.shared_count++) {
        if (!memo_find(&w.shared, labels[i]) && memo_set(&w.shared, labels[i], i) < 0)
            fail(&w, NULL);
    }
    return write_and_finish(&w, code);
}

PyObject *marshal_dumps_deferring(PyObject *code) { return dump_deferring(code, NULL, 0, 0); }

PyObject *marshal_dumps(PyObject *value, int version, bool allow_code)
{
    return PySys_Audit("marshal.dumps", "Oi", value, version) < 0
               ? NULL
               : write_and_finish(&(writer){.version = version, .allow_code = allow_code}, value);
}

PyObject *PyMarshal_WriteObjectToString(PyObject *value, int version) { return marshal_dumps(value, version, true); }

void PyMarshal_WriteLongToFile(long value, FILE *file, int version)
{
    fwrite(&(int32_t){value}, sizeof(int32_t), 1, file);
}

void PyMarshal_WriteObjectToFile(PyObject *value, FILE *file, int version)
{
    OWNED PyObject *bytes = marshal_dumps(value, version, true);
    if (bytes)
        fwrite(PyBytes_AS_STRING(bytes), 1, PyBytes_GET_SIZE(bytes), file);
}
