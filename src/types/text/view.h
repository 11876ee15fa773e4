/* types/text/view.h: one way to look at the characters of a str, a bytes or a bytearray.
 *
 * An algorithm is written once as a TEXT_GENERIC function of a kind; TEXT_DISPATCH calls it with a constant, so the
 * compiler makes a specialised loop for each.
 */
#pragma once

#include "model/object.h"

#include <string.h>

typedef enum { TEXT_BYTES = 0, TEXT_UCS1 = 1, TEXT_UCS2 = 2, TEXT_UCS4 = 4 } text_kind;

typedef struct {
    const void *data;
    Py_ssize_t length;
    text_kind kind;
    bool ascii; /* known to be ASCII; false says nothing */
} text_view;

enum { TEXT_MAX_CHARACTER = 0x10ffff };

#define TEXT_GENERIC ALWAYS_INLINE
#define TEXT_DISPATCH(generic, text, ...)                                               \
    ((text).kind == TEXT_UCS1    ? generic(TEXT_UCS1, text __VA_OPT__(, ) __VA_ARGS__)  \
     : (text).kind == TEXT_BYTES ? generic(TEXT_BYTES, text __VA_OPT__(, ) __VA_ARGS__) \
     : (text).kind == TEXT_UCS2  ? generic(TEXT_UCS2, text __VA_OPT__(, ) __VA_ARGS__)  \
                                 : generic(TEXT_UCS4, text __VA_OPT__(, ) __VA_ARGS__))
/* For algorithms to which bytes and Latin-1 are the same. */
#define TEXT_DISPATCH_WIDTH(generic, text, ...)                                       \
    ((text).kind <= TEXT_UCS1   ? generic(TEXT_UCS1, text __VA_OPT__(, ) __VA_ARGS__) \
     : (text).kind == TEXT_UCS2 ? generic(TEXT_UCS2, text __VA_OPT__(, ) __VA_ARGS__) \
                                : generic(TEXT_UCS4, text __VA_OPT__(, ) __VA_ARGS__))

/* The bytes that `count` characters take. */
ALWAYS_INLINE size_t text_size(text_kind kind, Py_ssize_t count) { return (size_t)count << (kind >> 1); }

ALWAYS_INLINE Py_UCS4 text_read(text_kind kind, const void *data, Py_ssize_t at)
{
    return kind <= TEXT_UCS1   ? ((const uint8_t *)data)[at]
           : kind == TEXT_UCS2 ? ((const uint16_t *)data)[at]
                               : ((const uint32_t *)data)[at];
}

ALWAYS_INLINE void text_write(text_kind kind, void *data, Py_ssize_t at, Py_UCS4 character)
{
    if (kind <= TEXT_UCS1)
        ((uint8_t *)data)[at] = (uint8_t)character;
    else if (kind == TEXT_UCS2)
        ((uint16_t *)data)[at] = (uint16_t)character;
    else
        ((uint32_t *)data)[at] = character;
}

ALWAYS_INLINE void *text_address(text_kind kind, const void *data, Py_ssize_t at)
{
    return (char *)data + text_size(kind, at);
}

ALWAYS_INLINE Py_UCS4 text_at(text_view text, Py_ssize_t at) { return text_read(text.kind, text.data, at); }

ALWAYS_INLINE text_view text_slice(text_view text, Py_ssize_t start, Py_ssize_t end)
{
    return (text_view){text_address(text.kind, text.data, start), end - start, text.kind, text.ascii};
}

ALWAYS_INLINE text_view str_view(PyObject *str)
{
    PyASCIIObject *head = (PyASCIIObject *)str;
    if (LIKELY(head->state.compact && head->state.ascii))
        return (text_view){head + 1, head->length, TEXT_UCS1, true};
    return (text_view){PyUnicode_DATA(str), head->length, head->state.kind, head->state.ascii};
}

ALWAYS_INLINE text_view bytes_view(const void *data, Py_ssize_t size)
{
    return (text_view){data, size, TEXT_BYTES, false};
}

ALWAYS_INLINE text_view ascii_view(const char *data, Py_ssize_t length)
{
    return (text_view){data, length, TEXT_UCS1, true};
}

/* The characters of a str, a bytes or a bytearray. */
ALWAYS_INLINE text_view text_of(PyObject *object)
{
    if (LIKELY(PyUnicode_Check(object)))
        return str_view(object);
    return bytes_view(PyBytes_Check(object) ? PyBytes_AS_STRING(object) : PyByteArray_AS_STRING(object),
                      Py_SIZE(object));
}

/* A ceiling is the largest character of a storage class: 0x7f, 0xff, 0xffff or 0x10ffff. */
ALWAYS_INLINE Py_UCS4 text_ceiling_of(Py_UCS4 bits)
{
    return bits < 0x80 ? 0x7f : bits < 0x100 ? 0xff : bits < 0x10000 ? 0xffff : TEXT_MAX_CHARACTER;
}

ALWAYS_INLINE text_kind text_kind_for(Py_UCS4 character)
{
    return character < 0x100 ? TEXT_UCS1 : character < 0x10000 ? TEXT_UCS2 : TEXT_UCS4;
}

Py_UCS4 text_scan_ceiling(text_view text);

/* The lowest ceiling that holds every character. */
ALWAYS_INLINE Py_UCS4 text_ceiling(text_view text) { return text.ascii ? 0x7f : text_scan_ceiling(text); }

/* How many bytes at the start are ASCII. */
Py_ssize_t text_ascii_prefix(const void *data, Py_ssize_t size);

/* memcpy, without the call for the short runs that most text comes in. */
ALWAYS_INLINE void text_copy_bytes(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
    if (size > 16) {
        memcpy(out, in, size);
    } else if (size >= 8) {
        memcpy(out, in, 8);
        memcpy(out + size - 8, in + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, in, 4);
        memcpy(out + size - 4, in + size - 4, 4);
    } else if (size) {
        out[0] = in[0];
        out[size / 2] = in[size / 2];
        out[size - 1] = in[size - 1];
    }
}

/* memcmp(left, right, size) == 0, likewise. */
ALWAYS_INLINE bool text_same_bytes(const void *left, const void *right, size_t size)
{
    const char *a = left, *b = right;
    if (size > 16)
        return memcmp(a, b, size) == 0;
    if (size >= 8)
        return memcmp(a, b, 8) == 0 && memcmp(a + size - 8, b + size - 8, 8) == 0;
    if (size >= 4)
        return memcmp(a, b, 4) == 0 && memcmp(a + size - 4, b + size - 4, 4) == 0;
    return !size || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

void text_convert(text_kind kind, void *to, text_view from);

/* Stores the characters, which must fit, from position `at` of an array of `kind`. */
ALWAYS_INLINE void text_copy(text_kind kind, void *to, Py_ssize_t at, text_view from)
{
    if (LIKELY(kind >> 1 == from.kind >> 1))
        text_copy_bytes(text_address(kind, to, at), from.data, text_size(kind, from.length));
    else
        text_convert(kind, text_address(kind, to, at), from);
}

void text_fill(text_kind kind, void *to, Py_ssize_t at, Py_UCS4 character, Py_ssize_t count);

/* Orders by code point: negative, zero or positive. */
int text_compare(text_view left, text_view right);

/* True if `part` stands in `text` at `at`. The caller has checked that it fits. */
bool text_matches_at(text_view text, Py_ssize_t at, text_view part);

/* Searching takes linear time and cannot fail. Each gives an index, or -1. */
Py_ssize_t text_rfind_character(text_view text, Py_UCS4 character);
Py_ssize_t text_rfind(text_view text, text_view needle);
Py_ssize_t text_find_narrow(const void *text, Py_ssize_t length, const void *needle, Py_ssize_t needle_length);
Py_ssize_t text_find_wide(text_view text, text_view needle);

/* A view is passed in memory, which stalls the callee while the stores land. So the usual case goes in registers. */
ALWAYS_INLINE Py_ssize_t text_find(text_view text, text_view needle)
{
    return LIKELY(text.kind <= TEXT_UCS1 && needle.kind <= TEXT_UCS1)
               ? text_find_narrow(text.data, text.length, needle.data, needle.length)
               : text_find_wide(text, needle);
}

ALWAYS_INLINE Py_ssize_t text_find_character(text_view text, Py_UCS4 character)
{
    if (UNLIKELY(text.kind > TEXT_UCS1))
        return text_find_wide(text, (text_view){&character, 1, TEXT_UCS4});
    const char *found =
        character > 0xff || !text.length ? NULL : memchr(text.data, (int)character, (size_t)text.length);
    return found ? found - (const char *)text.data : -1;
}

/* Counts matches that do not overlap, up to `limit`. */
Py_ssize_t text_count(text_view text, text_view needle, Py_ssize_t limit);
