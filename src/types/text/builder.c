/* types/text/builder.c: growing, widening and finishing a text builder. */
#include "types/text/builder.h"

#include "base/double.h"
#include "types/bytes/bytes.h"
#include "types/str/str.h"

static size_t header_size(text_kind kind, Py_UCS4 ceiling)
{
    return kind == TEXT_BYTES ? BYTES_HEADER_SIZE
           : ceiling < 0x80   ? sizeof(PyASCIIObject)
                              : sizeof(PyCompactUnicodeObject);
}

COLD static bool give_up(text_builder *self)
{
    self->failed = true;
    self->length = self->capacity = 0;
    return false;
}

bool builder_grow(text_builder *self, Py_ssize_t count, Py_UCS4 largest)
{
    if (self->failed || (size_t)count > (size_t)(PY_SSIZE_T_MAX / 8 - self->length))
        return give_up(self);
    Py_ssize_t needed = self->length + count;
    bool widens = largest > self->ceiling;
    Py_UCS4 ceiling = widens ? text_ceiling_of(largest) : self->ceiling;
    text_kind kind = widens ? text_kind_for(ceiling) : self->kind;

    if (!self->block && text_size(kind, needed) <= BUILDER_INLINE_SIZE) {
        for (Py_ssize_t at = kind == self->kind ? 0 : self->length; at-- > 0;)
            text_write(kind, self->data, at, text_read(self->kind, self->data, at));
        self->capacity = BUILDER_INLINE_SIZE / kind;
    } else {
        Py_ssize_t capacity = needed <= self->capacity ? self->capacity : Py_MAX(needed, self->length * 2);
        size_t header = header_size(kind, ceiling), size = header + text_size(kind, capacity + 1);
        bool moves = widens || !self->block;
        char *block = moves ? heap_alloc(size) : heap_realloc(self->block, size);
        if (!block)
            return give_up(self);
        if (moves) {
            text_copy(kind, block + header, 0, builder_view(self));
            builder_release(self);
        }
        self->block = block;
        self->data = block + header;
        self->capacity = capacity;
    }
    self->kind = kind;
    self->ceiling = ceiling;
    return true;
}

static PyObject *make_result(text_builder *self)
{
    if (self->failed)
        return PyErr_NoMemory();
    if (self->block && self->length > 1) {
        size_t size = header_size(self->kind, self->ceiling) + text_size(self->kind, self->length + 1);
        void *block = heap_realloc(self->block, size) ?: self->block;
        self->block = NULL;
        return self->kind == TEXT_BYTES ? bytes_init_block(block, self->length)
                                        : str_init_block(block, self->length, self->ceiling);
    }
    if (self->kind == TEXT_BYTES)
        return PyBytes_FromStringAndSize(self->data, self->length);
    return self->ceiling == 0x7f ? str_from_ascii(self->data, self->length) : str_from_view(builder_view(self));
}

PyObject *builder_finish(text_builder *self)
{
    PyObject *result = make_result(self);
    builder_release(self);
    builder_init(self, self->kind == TEXT_BYTES);
    return result;
}

ALWAYS_INLINE void add_with_ceiling(text_builder *self, text_view text, Py_UCS4 ceiling)
{
    if (builder_reserve(self, text.length, ceiling)) {
        text_copy(self->kind, self->data, self->length, text);
        self->length += text.length;
    }
}

/* The usual case, bytes into room that is there, kept apart so that it needs no stack frame. */
ALWAYS_INLINE bool add_quickly(text_builder *self, const void *data, Py_ssize_t size)
{
    if (UNLIKELY(self->kind > TEXT_UCS1 || size > self->capacity - self->length))
        return false;
    char *end = (char *)self->data + self->length;
    self->length += size;
    text_copy_bytes(end, data, size);
    return true;
}

NOINLINE static void add_any_text(text_builder *self, text_view text)
{
    bool surely_fits = text.ascii || (text.kind <= self->kind && self->ceiling > 0x7f);
    add_with_ceiling(self, text, surely_fits ? 0 : text_scan_ceiling(text));
}

NOINLINE static void add_any_str(text_builder *self, PyObject *str)
{
    add_with_ceiling(self, str_view(str), PyUnicode_MAX_CHAR_VALUE(str));
}

NOINLINE static void add_any_bytes(text_builder *self, const void *data, Py_ssize_t size)
{
    add_with_ceiling(self, bytes_view(data, size), 0);
}

void builder_add_text(text_builder *self, text_view text)
{
    bool surely_fits = text.kind <= TEXT_UCS1 && (text.ascii || self->ceiling == 0xff);
    if (!surely_fits || !add_quickly(self, text.data, text.length))
        add_any_text(self, text);
}

void builder_add_str(text_builder *self, PyObject *str)
{
    if (!PyUnicode_IS_COMPACT_ASCII(str) || !add_quickly(self, str_ascii_data(str), PyUnicode_GET_LENGTH(str)))
        add_any_str(self, str);
}

void builder_add_bytes(text_builder *self, const void *data, Py_ssize_t size)
{
    if (!add_quickly(self, data, size))
        add_any_bytes(self, data, size);
}

void builder_add_repeated(text_builder *self, Py_UCS4 character, Py_ssize_t count)
{
    if (count > 0 && builder_reserve(self, count, character)) {
        text_fill(self->kind, self->data, self->length, character, count);
        self->length += count;
    }
}

void builder_add_decimal(text_builder *self, long long value)
{
    char digits[24], *end = digits + sizeof digits;
    char *start = uint64_write_decimal(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0)
        *--start = '-';
    builder_add_bytes(self, start, end - start);
}

TEXT_GENERIC void write_hex(text_kind kind, void *out, const char *prefix, int prefix_length, uint32_t value,
                            int digits)
{
    for (int at = 0; at < prefix_length; at++)
        text_write(kind, out, at, prefix[at]);
#pragma GCC unroll 8
    for (int at = 0; at < digits; at++)
        text_write(kind, out, prefix_length + at, Py_hexdigits[value >> 4 * (digits - 1 - at) & 15]);
}

ALWAYS_INLINE void add_hex(text_builder *self, const char *prefix, uint32_t value, int digits)
{
    int prefix_length = (int)strlen(prefix);
    if (!builder_reserve(self, prefix_length + digits, 0))
        return;
    void *out = builder_end(self);
    self->length += prefix_length + digits;
    if (LIKELY(self->kind <= TEXT_UCS1))
        write_hex(TEXT_UCS1, out, prefix, prefix_length, value, digits);
    else
        write_hex(self->kind, out, prefix, prefix_length, value, digits);
}

void builder_add_hex(text_builder *self, const char *prefix, uint32_t value, int digits)
{
    add_hex(self, prefix, value, digits);
}

void builder_add_escape(text_builder *self, Py_UCS4 character)
{
    if (character <= 0xff)
        add_hex(self, "\\x", character, 2);
    else if (character <= 0xffff)
        add_hex(self, "\\u", character, 4);
    else
        add_hex(self, "\\U", character, 8);
}

void builder_add_repr_escape(text_builder *self, Py_UCS4 character)
{
    Py_UCS4 letter = character == '\n' ? 'n' : character == '\r' ? 'r' : character == '\t' ? 't' : character;
    if (letter < ' ' || letter > '~') {
        builder_add_escape(self, character);
        return;
    }
    builder_add_character(self, '\\');
    builder_add_character(self, letter);
}

static int add_result(text_builder *self, PyObject *result)
{
    if (!result)
        return -1;
    builder_add_str(self, result);
    Py_DECREF(result);
    return 0;
}

int builder_add_repr(text_builder *self, PyObject *object)
{
    if (object && PyLong_CheckExact(object) && PyUnstable_Long_IsCompact((PyLongObject *)object)) {
        builder_add_decimal(self, PyUnstable_Long_CompactValue((PyLongObject *)object));
        return 0;
    }
    return add_result(self, PyObject_Repr(object));
}

int builder_add_str_of(text_builder *self, PyObject *object)
{
    if (object && PyUnicode_CheckExact(object)) {
        builder_add_str(self, object);
        return 0;
    }
    return object && PyLong_CheckExact(object) ? builder_add_repr(self, object)
                                               : add_result(self, PyObject_Str(object));
}
