/* types/text/view.c: scanning, copying and comparing runs of characters of any kind. */
#include "types/text/view.h"

#include "base/lanes.h"

#include <wchar.h>

Py_ssize_t text_ascii_prefix(const void *data, Py_ssize_t size)
{
    const uint8_t *bytes = data;
    Py_ssize_t at = 0;
    while (at + 4 * LANES_SIZE <= size &&
           !lanes_mask(lanes_load(bytes + at) | lanes_load(bytes + at + LANES_SIZE) |
                       lanes_load(bytes + at + 2 * LANES_SIZE) | lanes_load(bytes + at + 3 * LANES_SIZE)))
        at += 4 * LANES_SIZE;
    for (; at + LANES_SIZE <= size; at += LANES_SIZE) {
        unsigned mask = lanes_mask(lanes_load(bytes + at));
        if (mask)
            return at + __builtin_ctz(mask);
    }
    if (size >= LANES_SIZE) {
        unsigned mask = lanes_mask(lanes_load(bytes + size - LANES_SIZE));
        return mask ? size - LANES_SIZE + __builtin_ctz(mask) : size;
    }
    while (at < size && bytes[at] < 0x80)
        at++;
    return at;
}

TEXT_GENERIC Py_UCS4 scan_ceiling(text_kind kind, text_view text)
{
    enum { STRETCH = 64 };
    if (kind == TEXT_UCS1)
        return text_ascii_prefix(text.data, text.length) == text.length ? 0x7f : 0xff;
    Py_UCS4 bits = 0;
    for (Py_ssize_t at = 0; at < text.length && text_kind_for(bits) != kind;) {
        for (Py_ssize_t stop = Py_MIN(at + STRETCH, text.length); at < stop; at++)
            bits |= text_read(kind, text.data, at);
    }
    return text_ceiling_of(bits);
}

Py_UCS4 text_scan_ceiling(text_view text) { return TEXT_DISPATCH_WIDTH(scan_ceiling, text); }

TEXT_GENERIC void convert_from(text_kind from_kind, text_view from, text_kind kind, void *restrict to)
{
    for (Py_ssize_t at = 0; at < from.length; at++)
        text_write(kind, to, at, text_read(from_kind, from.data, at));
}

void text_convert(text_kind kind, void *to, text_view from)
{
    if (kind <= TEXT_UCS1)
        TEXT_DISPATCH_WIDTH(convert_from, from, TEXT_UCS1, to);
    else if (kind == TEXT_UCS2)
        TEXT_DISPATCH_WIDTH(convert_from, from, TEXT_UCS2, to);
    else
        TEXT_DISPATCH_WIDTH(convert_from, from, TEXT_UCS4, to);
}

void text_fill(text_kind kind, void *to, Py_ssize_t at, Py_UCS4 character, Py_ssize_t count)
{
    to = text_address(kind, to, at);
    if (kind <= TEXT_UCS1) {
        memset(to, (int)character, count);
    } else if (kind == TEXT_UCS4) {
        wmemset(to, (wchar_t)character, count);
    } else {
        for (Py_ssize_t i = 0; i < count; i++)
            text_write(TEXT_UCS2, to, i, character);
    }
}

TEXT_GENERIC int compare_characters(text_kind kind, text_view left, text_view right, Py_ssize_t count)
{
    for (Py_ssize_t at = 0; at < count; at++) {
        Py_UCS4 a = text_read(kind, left.data, at), b = text_at(right, at);
        if (a != b)
            return a < b ? -1 : 1;
    }
    return 0;
}

int text_compare(text_view left, text_view right)
{
    Py_ssize_t common = Py_MIN(left.length, right.length);
    int order = left.kind <= TEXT_UCS1 && right.kind <= TEXT_UCS1
                    ? memcmp(left.data, right.data, common)
                    : TEXT_DISPATCH_WIDTH(compare_characters, left, right, common);
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

bool text_matches_at(text_view text, Py_ssize_t at, text_view part)
{
    text = text_slice(text, at, at + part.length);
    if (text.kind >> 1 == part.kind >> 1)
        return memcmp(text.data, part.data, text_size(part.kind, part.length)) == 0;
    return TEXT_DISPATCH_WIDTH(compare_characters, text, part, part.length) == 0;
}
