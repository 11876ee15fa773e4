/* types/codecs/codecs.h: the built-in codecs, with the options that the public functions lack.
 *
 * `errors` names an error handler, and NULL is "strict". A decoder that is given `consumed` leaves an incomplete
 * sequence at the end for the next call, and stores how many bytes it used.
 */
#pragma once

#include "types/bytes/bytes.h"
#include "types/str/str.h"

typedef enum { CODEC_OTHER, CODEC_UTF8, CODEC_ASCII, CODEC_LATIN1, CODEC_UTF16, CODEC_UTF32 } builtin_codec;

/* Knows the usual spellings, so that these codecs need no look-up. NULL is UTF-8. */
builtin_codec codec_recognise(const char *encoding);

PyObject *utf8_encode(PyObject *str, const char *errors);
PyObject *utf7_encode(PyObject *str);
/* Latin-1 or ASCII, by the largest character that it can hold. */
PyObject *narrow_encode(PyObject *str, const char *errors, Py_UCS4 ceiling);
/* UTF-16 or UTF-32, by the bytes in a code unit. The order is negative for little-endian, positive for big-endian, and
 * zero for the native order after a byte order mark. */
PyObject *wide_encode(PyObject *str, const char *errors, int unit, int order);
/* `mapping` is NULL for Latin-1. */
PyObject *charmap_encode(PyObject *str, PyObject *mapping, const char *errors);
PyObject *unicode_escape_decode(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed);
PyObject *raw_unicode_escape_decode(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed);

/* Writes one character as UTF-8, and returns the end. */
ALWAYS_INLINE uint8_t *utf8_put(uint8_t *out, Py_UCS4 c)
{
    if (c < 0x80) {
        *out++ = (uint8_t)c;
        return out;
    }
    if (c < 0x800) {
        *out++ = (uint8_t)(0xc0 | c >> 6);
    } else {
        if (c < 0x10000) {
            *out++ = (uint8_t)(0xe0 | c >> 12);
        } else {
            *out++ = (uint8_t)(0xf0 | c >> 18);
            *out++ = 0x80 | (c >> 12 & 0x3f);
        }
        *out++ = 0x80 | (c >> 6 & 0x3f);
    }
    *out++ = 0x80 | (c & 0x3f);
    return out;
}

/* Reads the sequence that starts with a byte beyond ASCII at `in`, and returns its length. If it is not valid, returns
 * minus the length of the longest start of it that could be, or zero if there is none. */
ALWAYS_INLINE int utf8_get(const uint8_t *in, const uint8_t *end, Py_UCS4 *character)
{
    Py_UCS4 lead = in[0];
    if (lead < 0xe0) {
        if (UNLIKELY(lead < 0xc2 || in + 1 == end || (in[1] & 0xc0) != 0x80))
            return lead < 0xc2 ? 0 : -1;
        *character = (lead & 0x1f) << 6 | (in[1] & 0x3f);
        return 2;
    }
    if (UNLIKELY(lead > 0xf4))
        return 0;
    uint8_t low = lead == 0xe0   ? 0xa0
                  : lead == 0xf0 ? 0x90
                                 : 0x80,
            high = lead == 0xed   ? 0x9f
                   : lead == 0xf4 ? 0x8f
                                  : 0xbf;
    if (UNLIKELY(in + 1 == end || in[1] < low || in[1] > high))
        return -1;
    if (UNLIKELY(in + 2 == end || (in[2] & 0xc0) != 0x80))
        return -2;
    Py_UCS4 bits = (lead & 0xf) << 12 | (in[1] & 0x3f) << 6 | (in[2] & 0x3f);
    if (lead < 0xf0) {
        *character = bits;
        return 3;
    }
    if (UNLIKELY(in + 3 == end || (in[3] & 0xc0) != 0x80))
        return -3;
    *character = bits << 6 | (in[3] & 0x3f);
    return 4;
}

/* A code unit of 2 or 4 bytes. */
ALWAYS_INLINE Py_UCS4 wide_get(const uint8_t *in, int unit, bool big_endian)
{
    uint32_t value = 0;
    memcpy(&value, in, unit);
    return big_endian ? __builtin_bswap32(value) >> (32 - 8 * unit) : value;
}

ALWAYS_INLINE uint8_t *wide_put(uint8_t *out, Py_UCS4 value, int unit, bool big_endian)
{
    value = big_endian ? __builtin_bswap32(value << (32 - 8 * unit)) : value;
    memcpy(out, &value, unit);
    return out + unit;
}

/* surrogateescape stores the byte b, which is not ASCII, as the character SURROGATE_ESCAPE + b. */
enum { SURROGATE_ESCAPE = 0xdc00 };
ALWAYS_INLINE bool is_escaped_byte(Py_UCS4 c) { return c >> 7 == (SURROGATE_ESCAPE + 0x80) >> 7; }
