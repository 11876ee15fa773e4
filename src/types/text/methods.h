/* types/text/methods.h: the methods that str, bytes and bytearray have in common.
 *
 * Each is one function of a `self` of any of the three types, and its result is of the same family.
 * TEXT_DEFINE_METHODS gives a type its entry points for them.
 */
#pragma once

#include "base/unicode/unicode.h"
#include "model/signature.h"
#include "types/text/view.h"

/* A text argument: a str for a str's method, and any buffer for the others'. */
typedef struct {
    text_view view;
    Py_buffer buffer;
    uint8_t byte;
} text_operand;

ALWAYS_INLINE void text_operand_release(text_operand *self)
{
    if (UNLIKELY(self->buffer.obj))
        PyBuffer_Release(&self->buffer);
}

#define TEXT_OPERAND(name)                                            \
    text_operand name __attribute__((cleanup(text_operand_release))); \
    name.buffer.obj = NULL

int text_operand_from_buffer(text_operand *operand, PyObject *value);
/* Raises TypeError, "PLACEmust be str, not T", and returns -1. */
int text_refuse_non_str(const char *place, PyObject *value);

ALWAYS_INLINE int text_operand_get(text_operand *operand, PyObject *self, PyObject *value, const char *place)
{
    if (!PyUnicode_Check(self))
        return text_operand_from_buffer(operand, value);
    if (UNLIKELY(!PyUnicode_Check(value))) {
        text_refuse_non_str(place, value);
        return -1;
    }
    operand->view = str_view(value);
    return 0;
}

/* A new object of the family of `self`, holding `text`. */
PyObject *text_like(PyObject *self, text_view text);
/* self[start:end], where `text` is the view of `self`. */
PyObject *text_piece(PyObject *self, text_view text, Py_ssize_t start, Py_ssize_t end);
/* An object of the family of `self`, to be filled through *out. Only a str needs the ceiling. */
PyObject *text_alloc_like(PyObject *self, Py_ssize_t length, Py_UCS4 ceiling, text_view *out);

ALWAYS_INLINE Py_UCS4 text_object_ceiling(PyObject *object)
{
    return PyUnicode_Check(object) ? PyUnicode_MAX_CHAR_VALUE(object) : 0xff;
}

/* Cuts the view down to text[*start:end], with indices as in a slice. False if they cross. */
ALWAYS_INLINE bool text_restrict(text_view *text, Py_ssize_t *start, Py_ssize_t end)
{
    end = end < 0 ? Py_MAX(end + text->length, 0) : Py_MIN(end, text->length);
    if (*start < 0)
        *start = Py_MAX(*start + text->length, 0);
    if (*start > end)
        return false;
    *text = text_slice(*text, *start, end);
    return true;
}

/* An int in range(256), or -1 with an exception set. The message calls the value `what`. */
int text_byte_value(PyObject *value, const char *what);

/* Fills `size` bytes with copies of the first `unit` of them. */
void text_replicate(char *data, size_t unit, size_t size);

/* Slots. */
Py_ssize_t text_length(PyObject *self);
PyObject *text_item(PyObject *self, Py_ssize_t index);
PyObject *text_subscript(PyObject *self, PyObject *key);
PyObject *text_repeat(PyObject *self, Py_ssize_t count);
PyObject *text_getnewargs(PyObject *self, PyObject *no_argument);

typedef enum { TEXT_LEFT = 1, TEXT_RIGHT = 2, TEXT_BOTH = 3 } text_side;
typedef enum { TEXT_FIND, TEXT_RFIND, TEXT_INDEX, TEXT_RINDEX, TEXT_COUNT } text_query;
/* The first four are those of unicode_case. */
typedef enum { TEXT_LOWER, TEXT_UPPER, TEXT_TITLE, TEXT_FOLD, TEXT_CAPITALIZE, TEXT_SWAP } text_case;

/* Returns the index or count; -1 if there is no match; or -2 with an exception set. */
Py_ssize_t text_locate(PyObject *self, PyObject *needle, Py_ssize_t start, Py_ssize_t end, text_query query);
PyObject *text_search(PyObject *self, PyObject *needle, Py_ssize_t start, Py_ssize_t end, text_query query);
PyObject *text_has_affix(PyObject *self, PyObject *affix, Py_ssize_t start, Py_ssize_t end, text_side side);
PyObject *text_remove_affix(PyObject *self, PyObject *affix, text_side side);
PyObject *text_strip(PyObject *self, PyObject *characters, text_side side);
/* `side` is where the padding goes. `fill` is NULL for spaces. */
PyObject *text_pad(PyObject *self, Py_ssize_t width, PyObject *fill, text_side side);
PyObject *text_zero_fill(PyObject *self, PyObject *width);
PyObject *text_expand_tabs(PyObject *self, int tab_size);
PyObject *text_split(PyObject *self, PyObject *separator, Py_ssize_t limit, text_side from);
PyObject *text_split_lines(PyObject *self, bool keep_ends);
PyObject *text_partition(PyObject *self, PyObject *separator, text_side from);
PyObject *text_join(PyObject *self, PyObject *iterable);
PyObject *text_replace(PyObject *self, PyObject *old, PyObject *new, Py_ssize_t limit);
PyObject *text_change_case(PyObject *self, text_case to);
/* True if the text is not empty and each character has one of the UNICODE_ flags. */
PyObject *text_is_all(PyObject *self, unsigned flags);
PyObject *text_is_in_case(PyObject *self, text_case wanted);
PyObject *text_is_ascii(PyObject *self);

// clang-format off
#define TEXT_RANGE_PARAMS(PARAM, MARK) \
    PARAM(slice_index, start, None, 0) PARAM(slice_index, end, None, PY_SSIZE_T_MAX) MARK(/)
#define text_search_signature(PARAM, MARK) PARAM(object, sub) TEXT_RANGE_PARAMS(PARAM, MARK)
#define text_prefix_signature(PARAM, MARK) PARAM(object, prefix) TEXT_RANGE_PARAMS(PARAM, MARK)
#define text_suffix_signature(PARAM, MARK) PARAM(object, suffix) TEXT_RANGE_PARAMS(PARAM, MARK)
#define text_strip_signature(PARAM, MARK) PARAM(object, chars, None) MARK(/)
#define text_split_signature(PARAM, MARK) MARK(/) PARAM(object, sep, None) PARAM(ssize, maxsplit, -1)
#define text_lines_signature(PARAM, MARK) MARK(/) PARAM(truth, keepends, False)
#define text_tabs_signature(PARAM, MARK) MARK(/) PARAM(int, tabsize, 8)

/* The list of methods: FULL(owner, name, signature, call, doc), O(owner, name, parameter, call, doc) and
 * NOARGS(owner, name, call, doc). The owner defines two signatures: `padding` and `replacing`. */
#define TEXT_METHODS(FULL, O, NOARGS, owner, padding, replacing) \
    FULL(owner, find, text_search_signature, text_search(self, args.sub, args.start, args.end, TEXT_FIND), \
        "Give the first index of sub, or -1.") \
    FULL(owner, rfind, text_search_signature, text_search(self, args.sub, args.start, args.end, TEXT_RFIND), \
        "Give the last index of sub, or -1.") \
    FULL(owner, index, text_search_signature, text_search(self, args.sub, args.start, args.end, TEXT_INDEX), \
        "Give the first index of sub, or raise ValueError.") \
    FULL(owner, rindex, text_search_signature, text_search(self, args.sub, args.start, args.end, TEXT_RINDEX), \
        "Give the last index of sub, or raise ValueError.") \
    FULL(owner, count, text_search_signature, text_search(self, args.sub, args.start, args.end, TEXT_COUNT), \
        "Count the occurrences of sub that do not overlap.") \
    FULL(owner, startswith, text_prefix_signature, \
        text_has_affix(self, args.prefix, args.start, args.end, TEXT_LEFT), \
        "Tell whether the text begins with prefix, or with one of a tuple.") \
    FULL(owner, endswith, text_suffix_signature, \
        text_has_affix(self, args.suffix, args.start, args.end, TEXT_RIGHT), \
        "Tell whether the text ends with suffix, or with one of a tuple.") \
    O(owner, removeprefix, prefix, text_remove_affix(self, prefix, TEXT_LEFT), \
        "Drop prefix from the start, if it is there.") \
    O(owner, removesuffix, suffix, text_remove_affix(self, suffix, TEXT_RIGHT), \
        "Drop suffix from the end, if it is there.") \
    FULL(owner, strip, text_strip_signature, text_strip(self, args.chars, TEXT_BOTH), \
        "Drop whitespace, or any of chars, from both ends.") \
    FULL(owner, lstrip, text_strip_signature, text_strip(self, args.chars, TEXT_LEFT), \
        "Drop whitespace, or any of chars, from the start.") \
    FULL(owner, rstrip, text_strip_signature, text_strip(self, args.chars, TEXT_RIGHT), \
        "Drop whitespace, or any of chars, from the end.") \
    FULL(owner, center, padding, text_pad(self, args.width, args.fillchar, TEXT_BOTH), \
        "Pad both ends to reach the width.") \
    FULL(owner, ljust, padding, text_pad(self, args.width, args.fillchar, TEXT_RIGHT), \
        "Pad the end to reach the width.") \
    FULL(owner, rjust, padding, text_pad(self, args.width, args.fillchar, TEXT_LEFT), \
        "Pad the start to reach the width.") \
    O(owner, zfill, width, text_zero_fill(self, width), "Put zeros after any sign to reach the width.") \
    FULL(owner, expandtabs, text_tabs_signature, text_expand_tabs(self, args.tabsize), \
        "Turn each tab into spaces up to the next tab stop.") \
    FULL(owner, split, text_split_signature, text_split(self, args.sep, args.maxsplit, TEXT_LEFT), \
        "Cut at each sep, or at runs of whitespace if sep is None.") \
    FULL(owner, rsplit, text_split_signature, text_split(self, args.sep, args.maxsplit, TEXT_RIGHT), \
        "Cut as split does, counting maxsplit from the end.") \
    FULL(owner, splitlines, text_lines_signature, text_split_lines(self, args.keepends), "Cut into lines.") \
    O(owner, partition, sep, text_partition(self, sep, TEXT_LEFT), \
        "Give what is before the first sep, sep itself and what is after.") \
    O(owner, rpartition, sep, text_partition(self, sep, TEXT_RIGHT), \
        "Give what is before the last sep, sep itself and what is after.") \
    O(owner, join, iterable, text_join(self, iterable), "Concatenate the items, with this text between them.") \
    FULL(owner, replace, replacing, text_replace(self, args.old, args.new, args.count), \
        "Put new in place of old, at most count times.") \
    NOARGS(owner, lower, text_change_case(self, TEXT_LOWER), "Convert to lower case.") \
    NOARGS(owner, upper, text_change_case(self, TEXT_UPPER), "Convert to upper case.") \
    NOARGS(owner, title, text_change_case(self, TEXT_TITLE), \
        "Start each word with a capital, and put the rest in lower case.") \
    NOARGS(owner, capitalize, text_change_case(self, TEXT_CAPITALIZE), \
        "Start with a capital, and put the rest in lower case.") \
    NOARGS(owner, swapcase, text_change_case(self, TEXT_SWAP), "Exchange upper and lower case.") \
    NOARGS(owner, isalpha, text_is_all(self, UNICODE_ALPHA), "Tell whether the text is one or more letters.") \
    NOARGS(owner, isalnum, text_is_all(self, UNICODE_ALNUM), \
        "Tell whether the text is one or more letters and numerals.") \
    NOARGS(owner, isdigit, text_is_all(self, UNICODE_DIGIT), "Tell whether the text is one or more digits.") \
    NOARGS(owner, isspace, text_is_all(self, UNICODE_SPACE), \
        "Tell whether the text is one or more whitespace characters.") \
    NOARGS(owner, islower, text_is_in_case(self, TEXT_LOWER), \
        "Tell whether there are cased letters and all are in lower case.") \
    NOARGS(owner, isupper, text_is_in_case(self, TEXT_UPPER), \
        "Tell whether there are cased letters and all are in upper case.") \
    NOARGS(owner, istitle, text_is_in_case(self, TEXT_TITLE), \
        "Tell whether there are words and each has just its first letter as a capital.") \
    NOARGS(owner, isascii, text_is_ascii(self), "Tell whether every character is ASCII.")

/* The owner defines owner_GUARD(self), a statement that runs before each body. */
#define TEXT_DEFINE_FULL(owner, name, list, call, doc) \
    SIGNATURE_FULL(builtin_##owner##_##name, list, #owner, #name, "$self", 0, doc) { owner##_GUARD(self); return call; }
#define TEXT_DEFINE_O(owner, name, parameter, call, doc) BUILTIN_METHOD_O(owner, name, parameter, doc) \
    { owner##_GUARD(self); return call; }
#define TEXT_DEFINE_NOARGS(owner, name, call, doc) BUILTIN_METHOD_NOARGS(owner, name, doc) { return call; }
#define TEXT_DEFINE_METHODS(owner, padding, replacing) \
    TEXT_METHODS(TEXT_DEFINE_FULL, TEXT_DEFINE_O, TEXT_DEFINE_NOARGS, owner, padding, replacing)
#define TEXT_ROW(owner, name, ...) BUILTIN_ROW(owner, name),
#define TEXT_METHOD_ROWS(owner) TEXT_METHODS(TEXT_ROW, TEXT_ROW, TEXT_ROW, owner, , )
// clang-format on

/* Bytes are not Latin-1: "\xa0" is a space and b"\xa0" is not. */
TEXT_GENERIC bool text_is_space(text_kind kind, text_view text, Py_ssize_t at)
{
    Py_UCS4 c = text_read(kind, text.data, at);
    if (kind == TEXT_BYTES)
        return Py_ISSPACE(c);
    /* The alphabets between these two have no space of their own. */
    return c < 0x80 ? _Py_ascii_whitespace[c] : (c <= 0xa0 || c >= 0x1680) && unicode_is(c, UNICODE_SPACE);
}
