/* types/str/repr.c: str as source text: its repr, and its reading as an identifier or a number. */
#include "base/lanes.h"
#include "base/unicode/unicode.h"
#include "types/str/internal.h"

/* Moves up to the first character to escape, or into the last block. */
ALWAYS_INLINE Py_ssize_t skip_plain_blocks(text_view text, Py_ssize_t at, uint8_t mark)
{
    for (; at + LANES_SIZE < text.length; at += LANES_SIZE) {
        lanes block = lanes_load((const char *)text.data + at);
        unsigned special = lanes_mask((lanes)((block - ' ' >= 0x7f - ' ') | (block == mark) | (block == '\\')));
        if (special)
            return at + __builtin_ctz(special);
    }
    return at;
}

TEXT_GENERIC PyObject *quote(text_kind kind, text_view text)
{
    bool use_double = text_find_character(text, '\'') >= 0 && text_find_character(text, '"') < 0;
    Py_UCS4 mark = use_double ? '"' : '\'';
    STR_BUILDER(out);
    builder_reserve(&out, text.length + 2, 0);
    builder_add_character(&out, mark);
    Py_ssize_t start = 0;
    for (Py_ssize_t at = 0; at < text.length; at++) {
        if (text.ascii)
            at = skip_plain_blocks(text, at, (uint8_t)mark);
        Py_UCS4 c = text_read(kind, text.data, at);
        if (LIKELY(c < 0x7f ? c >= ' ' && c != mark && c != '\\' : unicode_is(c, UNICODE_PRINTABLE)))
            continue;
        if (at > start)
            builder_add_text(&out, text_slice(text, start, at));
        builder_add_repr_escape(&out, c);
        start = at + 1;
    }
    builder_add_text(&out, text_slice(text, start, text.length));
    builder_add_character(&out, mark);
    return builder_finish(&out);
}

PyObject *str_repr(PyObject *self)
{
    text_view text = str_view(self);
    return TEXT_DISPATCH_WIDTH(quote, text);
}

PyObject *str_escape_non_ascii(PyObject *str)
{
    text_view text = str_view(str);
    if (text.ascii)
        return Py_NewRef(str);
    STR_BUILDER(out);
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 c = text_at(text, at);
        if (c < 0x80)
            builder_add_character(&out, c);
        else
            builder_add_escape(&out, c);
    }
    return builder_finish(&out);
}

Py_ssize_t str_identifier_prefix(PyObject *str)
{
    text_view text = str_view(str);
    Py_ssize_t at = 0;
    while (at < text.length &&
           (unicode_is(text_at(text, at), at ? UNICODE_ID_CONTINUE : UNICODE_ID_START) || text_at(text, at) == '_'))
        at++;
    return at;
}

int PyUnicode_IsIdentifier(PyObject *str)
{
    return PyUnicode_GET_LENGTH(str) && str_identifier_prefix(str) == PyUnicode_GET_LENGTH(str);
}

PyObject *str_number_text(PyObject *str)
{
    text_view text = str_view(str);
    if (text.ascii)
        return Py_NewRef(str);
    PyObject *result = str_alloc_ascii(text.length);
    for (Py_ssize_t at = 0; result && at < text.length; at++) {
        Py_UCS4 c = text_at(text, at);
        const unicode_type *type = unicode_type_of(c);
        if (c >= 0x80)
            c = type->flags & UNICODE_SPACE ? ' ' : type->flags & UNICODE_DECIMAL ? '0' + type->digit : '?';
        str_ascii_data(result)[at] = (char)c;
    }
    return result;
}
