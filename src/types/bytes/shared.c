/* types/bytes/shared.c: the operations that bytes and bytearray have in common and str lacks. */
#include "base/lanes.h"
#include "state/config.h"
#include "types/bytes/internal.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/str/str.h"

int bytes_add_items(text_builder *out, PyObject *iterator, const char *what)
{
    for (;;) {
        OWNED PyObject *item;
        int status = iterator_next(iterator, &item);
        if (status <= 0)
            return status;
        int byte = text_byte_value(item, what);
        if (byte < 0)
            return -1;
        builder_add_character(out, byte);
        if (UNLIKELY(out->failed))
            return PyErr_NoMemory(), -1;
    }
}

static PyObject *copy_buffer(PyObject *source)
{
    Py_buffer view;
    if (PyObject_GetBuffer(source, &view, PyBUF_FULL_RO) < 0)
        return NULL;
    PyObject *copy = PyBytes_FromStringAndSize(NULL, view.len);
    if (copy && PyBuffer_ToContiguous(PyBytes_AS_STRING(copy), &view, view.len, 'C') < 0)
        Py_CLEAR(copy);
    PyBuffer_Release(&view);
    return copy;
}

static PyObject *from_object(PyTypeObject *family, PyObject *source)
{
    if (PyBytes_CheckExact(source))
        return Py_NewRef(source);
    if (PyObject_CheckBuffer(source))
        return copy_buffer(source);
    OWNED PyObject *iterator = PyUnicode_Check(source) ? NULL : PyObject_GetIter(source);
    if (!iterator) {
        if (error_occurred() && !error_discard(PyExc_TypeError))
            return NULL;
        return PyErr_Format(PyExc_TypeError, "cannot convert '%.200s' object to %s", Py_TYPE(source)->tp_name,
                            family->tp_name);
    }
    BYTES_BUILDER(out);
    return bytes_add_items(&out, iterator, family == &PyBytes_Type ? "bytes" : "byte") < 0 ? NULL
                                                                                           : builder_finish(&out);
}

PyObject *PyBytes_FromObject(PyObject *source)
{
    if (source)
        return from_object(&PyBytes_Type, source);
    PyErr_BadInternalCall();
    return NULL;
}

PyObject *bytes_from_arguments(PyTypeObject *family, PyObject *source, const char *encoding, const char *errors)
{
    if (source && PyUnicode_Check(source))
        return encoding ? PyUnicode_AsEncodedString(source, encoding, errors)
                        : PyErr_Format(PyExc_TypeError, "string argument without an encoding");
    if (encoding || errors)
        return PyErr_Format(PyExc_TypeError, "%s without a string argument", encoding ? "encoding" : "errors");
    if (!source)
        return bytes_empty();
    if (PyIndex_Check(source)) {
        Py_ssize_t size = PyNumber_AsSsize_t(source, PyExc_OverflowError);
        if (size >= 0)
            return bytes_zeroed(size);
        if (!error_occurred())
            return PyErr_Format(PyExc_ValueError, "negative count");
        if (!error_discard(PyExc_TypeError))
            return NULL;
    }
    return from_object(family, source);
}

PyObject *bytes_concat_as(bool immutable, PyObject *left, PyObject *right)
{
    TEXT_OPERAND(a);
    TEXT_OPERAND(b);
    if (text_operand_from_buffer(&a, left) < 0 || text_operand_from_buffer(&b, right) < 0)
        return PyErr_Format(PyExc_TypeError, "can't concat %.100s to %.100s", Py_TYPE(right)->tp_name,
                            Py_TYPE(left)->tp_name);
    PyObject *whole = !a.view.length ? right : !b.view.length ? left : NULL;
    if (immutable && whole && PyBytes_CheckExact(whole))
        return Py_NewRef(whole);
    Py_ssize_t size;
    if (__builtin_add_overflow(a.view.length, b.view.length, &size))
        return PyErr_NoMemory();
    PyObject *sum = (immutable ? PyBytes_FromStringAndSize : PyByteArray_FromStringAndSize)(NULL, size);
    if (sum) {
        char *data = (char *)text_of(sum).data;
        text_copy_bytes(data, a.view.data, a.view.length);
        text_copy_bytes(data + a.view.length, b.view.data, b.view.length);
    }
    return sum;
}

int bytes_contains(PyObject *self, PyObject *part)
{
    if (PyIndex_Check(part)) {
        int byte = text_byte_value(part, "byte");
        if (byte >= 0)
            return text_find_character(text_of(self), byte) >= 0;
        if (!error_discard(PyExc_TypeError))
            return -1;
    }
    TEXT_OPERAND(needle);
    return text_operand_from_buffer(&needle, part) < 0 ? -1 : text_find(text_of(self), needle.view) >= 0;
}

PyObject *bytes_compare_views(text_view left, text_view right, int op)
{
    if (left.length != right.length && (op == Py_EQ || op == Py_NE))
        return bool_from(op == Py_NE);
    Py_RETURN_RICHCOMPARE(left.length && right.length ? text_compare(left, right) : left.length - right.length, 0, op);
}

int bytes_warn(const char *message) { return config.bytes_warning ? PyErr_WarnEx(PyExc_BytesWarning, message, 1) : 0; }

ALWAYS_INLINE char *write_hex(char *out, const uint8_t *in, Py_ssize_t size)
{
    for (; size >= LANES_SIZE; size -= LANES_SIZE, in += LANES_SIZE) {
        lanes high = lanes_load(in) >> 4, low = lanes_load(in) & 15;
        lanes halves[] = {
            __builtin_shufflevector(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
            __builtin_shufflevector(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)};
        for (int i = 0; i < 2; i++, out += LANES_SIZE)
            lanes_store(out, halves[i] + '0' + ((lanes)(halves[i] > 9) & ('a' - '0' - 10)));
    }
    for (; size; size--, in++) {
        *out++ = "0123456789abcdef"[*in >> 4];
        *out++ = "0123456789abcdef"[*in & 15];
    }
    return out;
}

/* Writes up to four characters. */
ALWAYS_INLINE char *write_shown_byte(char *out, uint8_t byte, uint8_t escaped_quote)
{
    bool is_printable = byte >= ' ' && byte <= '~';
    if (is_printable && byte != escaped_quote && byte != '\\') {
        *out = (char)byte;
        return out + 1;
    }
    *out++ = '\\';
    if (is_printable || byte == '\n' || byte == '\r' || byte == '\t') {
        *out = (char)(is_printable ? byte : byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't');
        return out + 1;
    }
    *out = 'x';
    return write_hex(out + 1, &byte, 1);
}

void bytes_add_repr(text_builder *out, text_view text, bool smart_quotes, bool escape_single_quote)
{
    bool use_double = smart_quotes && text_find_character(text, '\'') >= 0 && text_find_character(text, '"') < 0;
    uint8_t mark = use_double ? '"' : '\'';
    builder_reserve(out, text.length + 3, 0);
    builder_add_character(out, 'b');
    builder_add_character(out, mark);
    enum { PIECE = 256 };
    char piece[4 * PIECE];
    for (const uint8_t *at = text.data, *end = at + text.length; at < end;) {
        char *to = piece;
        for (const uint8_t *stop = at + Py_MIN(end - at, PIECE); at < stop; at++)
            to = write_shown_byte(to, *at, use_double && !escape_single_quote ? '"' : '\'');
        builder_add_bytes(out, piece, to - piece);
    }
    builder_add_character(out, mark);
}

static void fill_identity(uint8_t table[256])
{
    for (int byte = 0; byte < 256; byte++)
        table[byte] = (uint8_t)byte;
}

PyObject *bytes_translate(PyObject *self, PyObject *table_object, PyObject *deleted_object)
{
    uint8_t identity[256], dropped[256] = {0};
    const uint8_t *map = identity;
    TEXT_OPERAND(table);
    TEXT_OPERAND(deleted);
    if (table_object == Py_None) {
        fill_identity(identity);
    } else {
        if (text_operand_from_buffer(&table, table_object) < 0)
            return NULL;
        if (table.view.length != 256)
            return PyErr_Format(PyExc_ValueError, "translation table must be 256 characters long");
        map = table.view.data;
    }
    if (deleted_object && text_operand_from_buffer(&deleted, deleted_object) < 0)
        return NULL;
    for (Py_ssize_t at = 0; deleted_object && at < deleted.view.length; at++)
        dropped[text_at(deleted.view, at)] = true;

    text_view text = text_of(self), result_view;
    OWNED PyObject *result = text_alloc_like(self, text.length, 0xff, &result_view);
    if (!result)
        return NULL;
    uint8_t *out = (uint8_t *)result_view.data;
    Py_ssize_t size = 0;
    for (const uint8_t *in = text.data, *end = in + text.length; in < end; in++) {
        out[size] = map[*in];
        size += !dropped[*in];
    }
    if (size == text.length && memcmp(out, text.data, size) == 0 && PyBytes_CheckExact(self))
        return Py_NewRef(self);
    return size == text.length ? ref_take(&result) : text_like(self, bytes_view(out, size));
}

PyObject *bytes_make_translation(const Py_buffer *from, const Py_buffer *to)
{
    if (from->len != to->len)
        return PyErr_Format(PyExc_ValueError, "maketrans arguments must have same length");
    uint8_t table[256];
    fill_identity(table);
    for (Py_ssize_t at = 0; at < from->len; at++)
        table[((uint8_t *)from->buf)[at]] = ((uint8_t *)to->buf)[at];
    return PyBytes_FromStringAndSize((char *)table, sizeof table);
}

/* The separator's character, or -1. */
static int hex_separator(PyObject *separator, bool for_bytes)
{
    Py_ssize_t length = PyObject_Size(separator);
    if (length != 1)
        return length < 0 ? -1 : error_format(PyExc_ValueError, "sep must be length 1.");
    if (!PyUnicode_Check(separator) && !PyBytes_Check(separator))
        return error_format(PyExc_TypeError, "sep must be str or bytes.");
    Py_UCS4 character = text_at(text_of(separator), 0);
    return character < (for_bytes ? 0x100 : 0x80) ? (int)character
                                                  : error_format(PyExc_ValueError, "sep must be ASCII.");
}

static PyObject *to_hex(const void *data, Py_ssize_t size, PyObject *separator, int bytes_per_separator, bool as_bytes)
{
    int mark = separator ? hex_separator(separator, as_bytes) : 0;
    if (mark < 0)
        return NULL;
    if (!size)
        return as_bytes ? PyBytes_FromStringAndSize(NULL, 0) : str_empty();
    Py_ssize_t group = separator && bytes_per_separator ? labs(bytes_per_separator) : size;
    Py_ssize_t length = 2 * size + (size - 1) / group;
    PyObject *result = as_bytes ? PyBytes_FromStringAndSize(NULL, length) : PyUnicode_New(length, 0x7f);
    if (!result)
        return NULL;
    char *out = as_bytes ? PyBytes_AS_STRING(result) : str_ascii_data(result);
    const uint8_t *in = data, *end = in + size;
    for (; group == 1 && in + 1 < end; *out++ = (char)mark)
        out = write_hex(out, in++, 1);
    for (Py_ssize_t count = bytes_per_separator > 0 ? (size - 1) % group + 1 : group;; count = group) {
        count = Py_MIN(count, end - in);
        out = write_hex(out, in, count);
        if ((in += count) == end)
            return result;
        *out++ = (char)mark;
    }
}

PyObject *bytes_to_hex(const void *data, Py_ssize_t size, PyObject *separator, int bytes_per_separator)
{
    return to_hex(data, size, separator, bytes_per_separator, false);
}

PyObject *bytes_to_hex_bytes(const void *data, Py_ssize_t size, PyObject *separator, int bytes_per_separator)
{
    return to_hex(data, size, separator, bytes_per_separator, true);
}

PyObject *bytes_from_hex(PyObject *type, PyObject *digits)
{
    TEXT_OPERAND(operand);
    if (!PyUnicode_Check(digits) && !PyObject_CheckBuffer(digits))
        return PyErr_Format(PyExc_TypeError, "fromhex() argument must be str or bytes-like, not %T", digits);
    if (text_operand_get(&operand, digits, digits, "") < 0)
        return NULL;
    text_view text = operand.view;
    BYTES_BUILDER(out);
    Py_ssize_t at = 0;
    int high = -1;
    if (text.kind != TEXT_BYTES && !text.ascii) {
        while (text_at(text, at) < 0x80)
            at++;
    } else {
        builder_reserve(&out, text.length / 2, 0);
        for (const uint8_t *in = text.data; at < text.length; at++) {
            if (!Py_ISXDIGIT(in[at]) && (high >= 0 || !Py_ISSPACE(in[at])))
                break;
            if (high >= 0)
                builder_add_character(&out, high << 4 | hex_digit_value(in[at]));
            high = high < 0 && Py_ISXDIGIT(in[at]) ? hex_digit_value(in[at]) : -1;
        }
    }
    if (at < text.length)
        return PyErr_Format(PyExc_ValueError, "non-hexadecimal number found in fromhex() arg at position %zd", at);
    if (high >= 0)
        return PyErr_Format(PyExc_ValueError, "fromhex() arg must contain an even number of hexadecimal digits");
    OWNED PyObject *result = builder_finish(&out);
    if (result && !PyType_FastSubclass((PyTypeObject *)type, Py_TPFLAGS_BYTES_SUBCLASS))
        Py_SETREF(result, PyByteArray_FromObject(result));
    return !result || (PyObject *)Py_TYPE(result) == type ? ref_take(&result) : PyObject_CallOneArg(type, result);
}
