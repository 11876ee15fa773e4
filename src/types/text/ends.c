/* types/text/ends.c: the methods that locate a part of a text, or test, trim or pad its ends. */
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/str/str.h"
#include "types/text/methods.h"

/* Most text is; testing for it first lets the compiler drop every choice of kind and family. */
ALWAYS_INLINE bool is_plain_ascii(PyObject *object)
{
    return PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object);
}

/* Bytes may also be searched for an int. */
ALWAYS_INLINE int get_needle(text_operand *needle, PyObject *self, PyObject *value, text_query query)
{
    static const char *const places[] = {"find() argument 1 ", "rfind() argument 1 ", "index() argument 1 ",
                                         "rindex() argument 1 ", "count() argument 1 "};
    if (PyUnicode_Check(self) || PyObject_CheckBuffer(value))
        return text_operand_get(needle, self, value, places[query]);
    if (!PyIndex_Check(value))
        return error_format(PyExc_TypeError, "argument should be integer or bytes-like object, not '%.200s'",
                            Py_TYPE(value)->tp_name);
    int byte = text_byte_value(value, "byte");
    needle->byte = (uint8_t)byte;
    needle->view = bytes_view(&needle->byte, 1);
    return byte < 0 ? -1 : 0;
}

Py_ssize_t text_locate(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t end, text_query query)
{
    TEXT_OPERAND(needle);
    if (get_needle(&needle, self, value, query) < 0)
        return -2;
    text_view text = text_of(self);
    if (!text_restrict(&text, &start, end))
        return query == TEXT_COUNT ? 0 : -1;
    if (query == TEXT_COUNT)
        return text_count(text, needle.view, PY_SSIZE_T_MAX);
    Py_ssize_t at = (query == TEXT_FIND || query == TEXT_INDEX ? text_find : text_rfind)(text, needle.view);
    return at < 0 ? -1 : start + at;
}

PyObject *text_search(PyObject *self, PyObject *needle, Py_ssize_t start, Py_ssize_t end, text_query query)
{
    if (query == TEXT_FIND && is_plain_ascii(self) && is_plain_ascii(needle) && PyUnicode_GET_LENGTH(needle) == 1) {
        text_view text = str_view(self);
        const char *found =
            text_restrict(&text, &start, end) ? memchr(text.data, *str_ascii_data(needle), text.length) : NULL;
        return int_from_int64(found ? found - str_ascii_data(self) : -1);
    }
    Py_ssize_t answer = text_locate(self, needle, start, end, query);
    if (answer == -1 && (query == TEXT_INDEX || query == TEXT_RINDEX))
        return PyErr_Format(PyExc_ValueError, "%s not found", PyUnicode_Check(self) ? "substring" : "subsection");
    return answer == -2 ? NULL : int_from_int64(answer);
}

ALWAYS_INLINE bool has_affix(text_view text, text_view affix, text_side side)
{
    if (affix.length > text.length || !affix.length)
        return !affix.length;
    Py_ssize_t at = side == TEXT_LEFT ? 0 : text.length - affix.length;
    if (text_at(text, at) != text_at(affix, 0) || affix.length == 1)
        return text_at(text, at) == text_at(affix, 0);
    return text.kind == affix.kind ? text_same_bytes(text_address(text.kind, text.data, at), affix.data,
                                                     text_size(affix.kind, affix.length))
                                   : text_matches_at(text, at, affix);
}

COLD static PyObject *refuse_affix(PyObject *self, PyObject *affix, text_side side, bool in_tuple)
{
    const char *method = side == TEXT_LEFT ? "startswith" : "endswith", *given = Py_TYPE(affix)->tp_name;
    const char *wanted = PyUnicode_Check(self) ? "str" : "bytes";
    if (!PyErr_ExceptionMatches(PyExc_TypeError) || (in_tuple && !PyUnicode_Check(self)))
        return NULL;
    if (in_tuple)
        return PyErr_Format(PyExc_TypeError, "tuple for %s must only contain str, not %.100s", method, given);
    return PyErr_Format(PyExc_TypeError, "%s first arg must be %s or a tuple of %s, not %.100s", method, wanted, wanted,
                        given);
}

NOINLINE static PyObject *has_any_affix(PyObject *self, PyObject *affixes, Py_ssize_t start, Py_ssize_t end,
                                        text_side side)
{
    bool in_tuple = PyTuple_Check(affixes);
    PyObject *const *items = in_tuple ? _PyTuple_ITEMS(affixes) : &affixes;
    text_view text = text_of(self);
    bool in_range = text_restrict(&text, &start, end);
    for (Py_ssize_t i = 0, count = in_tuple ? PyTuple_GET_SIZE(affixes) : 1; i < count; i++) {
        TEXT_OPERAND(affix);
        if (text_operand_get(&affix, self, items[i], "") < 0)
            return refuse_affix(self, items[i], side, in_tuple);
        if (in_range && has_affix(text, affix.view, side))
            return Py_True;
    }
    return Py_False;
}

PyObject *text_has_affix(PyObject *self, PyObject *affix, Py_ssize_t start, Py_ssize_t end, text_side side)
{
    if (!is_plain_ascii(self) || !is_plain_ascii(affix))
        return has_any_affix(self, affix, start, end, side);
    text_view text = str_view(self);
    return bool_from(text_restrict(&text, &start, end) && has_affix(text, str_view(affix), side));
}

PyObject *text_remove_affix(PyObject *self, PyObject *value, text_side side)
{
    TEXT_OPERAND(affix);
    const char *place = side == TEXT_LEFT ? "removeprefix() argument " : "removesuffix() argument ";
    if (text_operand_get(&affix, self, value, place) < 0)
        return NULL;
    text_view text = text_of(self);
    Py_ssize_t cut = has_affix(text, affix.view, side) ? affix.view.length : 0;
    return side == TEXT_LEFT ? text_piece(self, text, cut, text.length) : text_piece(self, text, 0, text.length - cut);
}

TEXT_GENERIC bool is_stripped(text_kind kind, text_view text, Py_ssize_t at, const text_view *set)
{
    enum { SHORT_SET = 8 };
    if (!set)
        return text_is_space(kind, text, at);
    Py_UCS4 character = text_read(kind, text.data, at);
    if (set->length > SHORT_SET)
        return text_find_character(*set, character) >= 0;
    for (Py_ssize_t i = 0; i < set->length; i++) {
        if (text_at(*set, i) == character)
            return true;
    }
    return false;
}

TEXT_GENERIC PyObject *strip(text_kind kind, text_view text, PyObject *self, const text_view *set, text_side side)
{
    Py_ssize_t start = 0, end = text.length;
    while ((side & TEXT_LEFT) && start < end && is_stripped(kind, text, start, set))
        start++;
    while ((side & TEXT_RIGHT) && start < end && is_stripped(kind, text, end - 1, set))
        end--;
    return text_piece(self, text, start, end);
}

PyObject *text_strip(PyObject *self, PyObject *characters, text_side side)
{
    text_view text = text_of(self);
    if (characters == Py_None)
        return TEXT_DISPATCH(strip, text, self, NULL, side);
    if (PyUnicode_Check(self) && !PyUnicode_Check(characters))
        return PyErr_Format(PyExc_TypeError, "%sstrip arg must be None or str",
                            side == TEXT_LEFT    ? "l"
                            : side == TEXT_RIGHT ? "r"
                                                 : "");
    TEXT_OPERAND(set);
    if (text_operand_get(&set, self, characters, "") < 0)
        return NULL;
    return TEXT_DISPATCH_WIDTH(strip, text, self, &set.view, side);
}

/* Puts `left` fill characters after the first `kept` of the text, and as many after it as the width asks for. */
static PyObject *pad(PyObject *self, Py_ssize_t width, Py_UCS4 fill, Py_ssize_t kept, Py_ssize_t left)
{
    text_view text = text_of(self), out;
    if (width <= text.length)
        return text_piece(self, text, 0, text.length);
    PyObject *result = text_alloc_like(self, width, Py_MAX(text_object_ceiling(self), fill), &out);
    if (result) {
        void *data = (void *)out.data;
        text_copy(out.kind, data, 0, text_slice(text, 0, kept));
        text_fill(out.kind, data, kept, fill, left);
        text_copy(out.kind, data, kept + left, text_slice(text, kept, text.length));
        text_fill(out.kind, data, left + text.length, fill, width - left - text.length);
    }
    return result;
}

static int check_fill(PyObject *self, PyObject *fill, text_side side)
{
    const char *given = Py_TYPE(fill)->tp_name;
    if (PyUnicode_Check(self)) {
        if (!PyUnicode_Check(fill))
            return error_format(PyExc_TypeError, "The fill character must be a unicode character, not %.100s", given);
        if (text_length(fill) != 1)
            return error_format(PyExc_TypeError, "The fill character must be exactly one character long");
        return 0;
    }
    const char *method = side == TEXT_BOTH ? "center" : side == TEXT_LEFT ? "rjust" : "ljust";
    if (!PyBytes_Check(fill) && !PyByteArray_Check(fill))
        return error_format(PyExc_TypeError, "%s() argument 2 must be a byte string of length 1, not %.50s", method,
                            fill == Py_None ? "None" : given);
    if (text_length(fill) != 1)
        return error_format(PyExc_TypeError,
                            "%s(): argument 2 must be a byte string of length 1, not a %s object of length %zd", method,
                            PyBytes_Check(fill) ? "bytes" : "bytearray", text_length(fill));
    return 0;
}

PyObject *text_pad(PyObject *self, Py_ssize_t width, PyObject *fill, text_side side)
{
    if (fill && check_fill(self, fill, side) < 0)
        return NULL;
    Py_ssize_t margin = width - text_length(self);
    Py_ssize_t left = side == TEXT_BOTH ? margin / 2 + (margin & width & 1) : side == TEXT_LEFT ? margin : 0;
    return pad(self, width, fill ? text_at(text_of(fill), 0) : ' ', 0, left);
}

PyObject *text_zero_fill(PyObject *self, PyObject *width_object)
{
    Py_ssize_t width;
    if (arg_convert_ssize(width_object, &width, (arg_place){0}) < 0)
        return NULL;
    text_view text = text_of(self);
    bool has_sign = text.length && (text_at(text, 0) == '+' || text_at(text, 0) == '-');
    return pad(self, width, '0', has_sign, width - text.length);
}

PyObject *text_expand_tabs(PyObject *self, int tab_size)
{
    text_view text = text_of(self);
    Py_ssize_t tab = text_find_character(text, '\t'), column = 0;
    if (tab < 0)
        return text_piece(self, text, 0, text.length);
    TEXT_BUILDER(out, text.kind == TEXT_BYTES);
    for (; tab >= 0; tab = text_find_character(text, '\t')) {
        Py_ssize_t line = tab;
        while (line > 0 && text_at(text, line - 1) != '\n' && text_at(text, line - 1) != '\r')
            line--;
        column = (line ? 0 : column) + tab - line;
        Py_ssize_t spaces = tab_size > 0 ? tab_size - column % tab_size : 0;
        builder_add_text(&out, text_slice(text, 0, tab));
        builder_add_repeated(&out, ' ', spaces);
        column += spaces;
        text = text_slice(text, tab + 1, text.length);
    }
    builder_add_text(&out, text);
    return PyByteArray_Check(self) && !out.failed ? text_like(self, builder_view(&out)) : builder_finish(&out);
}
