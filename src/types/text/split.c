/* types/text/split.c: the methods that cut a text into pieces. */
#include "base/lanes.h"
#include "types/list/list.h"
#include "types/str/str.h"
#include "types/text/methods.h"

enum { FIRST_CAPACITY = 8 };

ALWAYS_INLINE int add_piece(PyObject *list, PyObject *self, text_view text, Py_ssize_t start, Py_ssize_t end)
{
    PyObject *piece =
        text.ascii && end - start != text.length ? str_from_ascii((const char *)text.data + start, end - start)
        : text.kind != TEXT_BYTES && end - start != text.length ? str_from_view(text_slice(text, start, end))
                                                                : text_piece(self, text, start, end);
    return LIKELY(piece) ? list_append_steal(list, piece) : -1;
}

TEXT_GENERIC int split_at_spaces(text_kind kind, text_view text, PyObject *self, PyObject *list, Py_ssize_t limit)
{
    for (Py_ssize_t at = 0;; limit--) {
        while (at < text.length && text_is_space(kind, text, at))
            at++;
        if (at == text.length)
            return 0;
        Py_ssize_t start = at;
        for (at = limit ? at + 1 : text.length; at < text.length && !text_is_space(kind, text, at);)
            at++;
        if (add_piece(list, self, text, start, at) < 0)
            return -1;
    }
}

/* The pieces come out last first. */
TEXT_GENERIC int rsplit_at_spaces(text_kind kind, text_view text, PyObject *self, PyObject *list, Py_ssize_t limit)
{
    for (Py_ssize_t end = text.length, start;; end = start, limit--) {
        while (end > 0 && text_is_space(kind, text, end - 1))
            end--;
        if (!end)
            return 0;
        for (start = limit ? end - 1 : 0; start > 0 && !text_is_space(kind, text, start - 1);)
            start--;
        if (add_piece(list, self, text, start, end) < 0)
            return -1;
    }
}

/* Bit i is set if the character at `at` + i, within one block or the rest of the text, is the one wanted. */
ALWAYS_INLINE unsigned places_of(text_view text, Py_ssize_t at, uint8_t character)
{
    Py_ssize_t overhang = at + LANES_SIZE - text.length;
    if (text.length >= LANES_SIZE)
        return lanes_mask(lanes_equal(1, lanes_load((const char *)text.data + at - Py_MAX(overhang, 0)), character)) >>
               Py_MAX(overhang, 0);
    unsigned mask = 0;
    for (int i = 0; i < text.length; i++)
        mask |= (unsigned)(text_read(TEXT_UCS1, text.data, i) == character) << i;
    return mask;
}

static int split_at_byte(text_view text, uint8_t separator, PyObject *self, PyObject *list, Py_ssize_t limit)
{
    Py_ssize_t start = 0;
    for (Py_ssize_t at = 0; at < text.length && limit; at += LANES_SIZE) {
        for (unsigned mask = places_of(text, at, separator); mask && limit; mask &= mask - 1, limit--) {
            if (add_piece(list, self, text, start, at + __builtin_ctz(mask)) < 0)
                return -1;
            start = at + __builtin_ctz(mask) + 1;
        }
    }
    return add_piece(list, self, text, start, text.length);
}

static int split_at(text_view text, text_view separator, PyObject *self, PyObject *list, Py_ssize_t limit)
{
    if (separator.length == 1 && Py_MAX(text.kind, separator.kind) <= TEXT_UCS1)
        return split_at_byte(text, (uint8_t)text_at(separator, 0), self, list, limit);
    Py_ssize_t start = 0;
    for (; limit > 0; limit--) {
        Py_ssize_t found = text_find(text_slice(text, start, text.length), separator);
        if (found < 0)
            break;
        if (add_piece(list, self, text, start, start + found) < 0)
            return -1;
        start += found + separator.length;
    }
    return add_piece(list, self, text, start, text.length);
}

static int rsplit_at(text_view text, text_view separator, PyObject *self, PyObject *list, Py_ssize_t limit)
{
    Py_ssize_t end = text.length;
    for (Py_ssize_t found; limit > 0 && (found = text_rfind(text_slice(text, 0, end), separator)) >= 0; limit--) {
        if (add_piece(list, self, text, found + separator.length, end) < 0)
            return -1;
        end = found;
    }
    return add_piece(list, self, text, 0, end);
}

static int get_separator(text_operand *separator, PyObject *self, PyObject *value)
{
    if (text_operand_get(separator, self, value, "") < 0)
        return -1;
    if (separator->view.length)
        return 0;
    PyErr_SetString(PyExc_ValueError, "empty separator");
    return -1;
}

PyObject *text_split(PyObject *self, PyObject *value, Py_ssize_t limit, text_side from)
{
    if (limit < 0)
        limit = PY_SSIZE_T_MAX;
    TEXT_OPERAND(separator);
    if (value != Py_None && PyUnicode_Check(self) && !PyUnicode_Check(value))
        return PyErr_Format(PyExc_TypeError, "must be str or None, not %.100s", Py_TYPE(value)->tp_name);
    if (value != Py_None && get_separator(&separator, self, value) < 0)
        return NULL;
    OWNED PyObject *list = (PyObject *)list_with_capacity(Py_MIN(limit, FIRST_CAPACITY - 1) + 1);
    if (!list)
        return NULL;
    text_view text = text_of(self);
    int outcome = value != Py_None ? (from == TEXT_LEFT ? split_at : rsplit_at)(text, separator.view, self, list, limit)
                  : from == TEXT_LEFT ? TEXT_DISPATCH(split_at_spaces, text, self, list, limit)
                                      : TEXT_DISPATCH(rsplit_at_spaces, text, self, list, limit);
    return outcome < 0 || (from == TEXT_RIGHT && PyList_Reverse(list) < 0) ? NULL : ref_take(&list);
}

TEXT_GENERIC bool is_line_break(text_kind kind, Py_UCS4 c)
{
    if (kind == TEXT_BYTES)
        return c == '\n' || c == '\r';
    return c - ' ' > 0x7f - ' ' && unicode_is(c, UNICODE_LINE_BREAK);
}

TEXT_GENERIC int split_lines(text_kind kind, text_view text, PyObject *self, PyObject *list, bool keep_ends)
{
    for (Py_ssize_t start = 0, next; start < text.length; start = next) {
        Py_ssize_t end = start;
        /* Every line break of one byte is outside the printable range of ASCII. */
        for (unsigned found = 0; kind <= TEXT_UCS1 && !found && end + LANES_SIZE <= text.length;) {
            found = lanes_mask((lanes)(lanes_load((const char *)text.data + end) - ' ' >= 0x80 - ' '));
            end += found ? __builtin_ctz(found) : LANES_SIZE;
        }
        while (end < text.length && !is_line_break(kind, text_read(kind, text.data, end)))
            end++;
        next = Py_MIN(end + 1, text.length);
        if (next < text.length && text_read(kind, text.data, end) == '\r' && text_read(kind, text.data, next) == '\n')
            next++;
        if (add_piece(list, self, text, start, keep_ends ? next : end) < 0)
            return -1;
    }
    return 0;
}

PyObject *text_split_lines(PyObject *self, bool keep_ends)
{
    OWNED PyObject *list = (PyObject *)list_with_capacity(0);
    text_view text = text_of(self);
    return !list || TEXT_DISPATCH(split_lines, text, self, list, keep_ends) < 0 ? NULL : ref_take(&list);
}

PyObject *text_partition(PyObject *self, PyObject *value, text_side from)
{
    /* A bytearray takes a buffer of any shape here. */
    OWNED PyObject *packed =
        PyByteArray_Check(self) && PyMemoryView_Check(value) ? PyBytes_FromObject(value) : Py_NewRef(value);
    TEXT_OPERAND(separator);
    if (!packed || get_separator(&separator, self, packed) < 0)
        return NULL;
    text_view text = text_of(self);
    Py_ssize_t start = (from == TEXT_LEFT ? text_find : text_rfind)(text, separator.view);
    Py_ssize_t end = start + separator.view.length;
    if (start < 0)
        start = end = from == TEXT_LEFT ? text.length : 0;
    bool reuses = start != end && !PyByteArray_Check(self);
    PyObject *parts[3] = {text_piece(self, text, 0, start)};
    if (parts[0] && (parts[1] = reuses ? Py_NewRef(value) : text_like(self, text_slice(text, start, end))) &&
        (parts[2] = text_piece(self, text, end, text.length)))
        return tuple_from_array_steal(parts, 3);
    refs_release(parts, 2);
    return NULL;
}
