/* types/text/case.c: the methods that classify characters or change their case. */
#include "base/lanes.h"
#include "types/text/builder.h"
#include "types/text/methods.h"

/* The flags of a character. Beyond ASCII a byte has none, and among the controls only five bytes are spaces. */
TEXT_GENERIC unsigned flags_at(text_kind kind, text_view text, Py_ssize_t at)
{
    Py_UCS4 c = text_read(kind, text.data, at);
    return kind == TEXT_BYTES && !_Py_ctype_table[c] ? 0 : unicode_type_of(c)->flags;
}

TEXT_GENERIC bool is_all(text_kind kind, text_view text, unsigned flags)
{
    unsigned quick = flags == UNICODE_ALPHA ? PY_CTF_ALPHA : flags == UNICODE_ALNUM ? PY_CTF_ALNUM : 0;
    if (flags & (UNICODE_DECIMAL | UNICODE_DIGIT | UNICODE_NUMERIC))
        quick |= PY_CTF_DIGIT;
    for (Py_ssize_t at = 0; at < text.length; at++) {
        if (kind <= TEXT_UCS1 && _Py_ctype_table[text_read(kind, text.data, at)] & quick)
            continue;
        if (!(flags_at(kind, text, at) & flags))
            return false;
    }
    return text.length;
}

PyObject *text_is_all(PyObject *self, unsigned flags)
{
    text_view text = text_of(self);
    return bool_from(TEXT_DISPATCH(is_all, text, flags));
}

TEXT_GENERIC bool is_in_case(text_kind kind, text_view text, text_case wanted)
{
    enum { CAPITAL = UNICODE_UPPER | UNICODE_TITLE, ANY = CAPITAL | UNICODE_LOWER };
    unsigned to_start = wanted == TEXT_LOWER ? UNICODE_LOWER : wanted == TEXT_UPPER ? UNICODE_UPPER : CAPITAL;
    unsigned to_continue = wanted == TEXT_TITLE ? UNICODE_LOWER : to_start, seen = 0, previous = 0;
    for (Py_ssize_t at = 0; at < text.length; at++) {
        unsigned current = flags_at(kind, text, at) & ANY;
        if (current & ~(previous ? to_continue : to_start))
            return false;
        seen |= previous = current;
    }
    return seen;
}

PyObject *text_is_in_case(PyObject *self, text_case wanted)
{
    text_view text = text_of(self);
    return bool_from(TEXT_DISPATCH(is_in_case, text, wanted));
}

PyObject *text_is_ascii(PyObject *self)
{
    return bool_from(PyUnicode_Check(self) ? PyUnicode_IS_ASCII(self) : text_ceiling(text_of(self)) == 0x7f);
}

/* Flips the case of the 26 letters from `first`. */
static void flip_letters(uint8_t *out, const uint8_t *in, Py_ssize_t length, uint8_t first)
{
    Py_ssize_t at = 0;
    for (; at + LANES_SIZE <= length; at += LANES_SIZE) {
        lanes block = lanes_load(in + at);
        lanes_store(out + at, block ^ ((lanes)(block - first < 26) & 0x20));
    }
    for (; at < length; at++)
        out[at] = in[at] ^ ((uint8_t)(in[at] - first) < 26 ? 0x20 : 0);
}

static void change_ascii(uint8_t *out, const uint8_t *in, Py_ssize_t length, text_case to)
{
    if (to == TEXT_SWAP) {
        for (Py_ssize_t at = 0; at < length; at++)
            out[at] = Py_ISALPHA(in[at]) ? in[at] ^ 0x20 : in[at];
    } else if (to == TEXT_TITLE) {
        for (Py_ssize_t at = 0; at < length; at++)
            out[at] = at && Py_ISALPHA(in[at - 1]) ? Py_TOLOWER(in[at]) : Py_TOUPPER(in[at]);
    } else {
        flip_letters(out, in, length, to == TEXT_UPPER ? 'a' : 'A');
        if (to == TEXT_CAPITALIZE && length)
            out[0] = Py_TOUPPER(in[0]);
    }
}

/* True if the first character past `at` in the direction `step` that case does not ignore is cased. */
static bool has_cased_neighbour(text_view text, Py_ssize_t at, int step)
{
    for (at += step; at >= 0 && at < text.length; at += step) {
        if (!unicode_is(text_at(text, at), UNICODE_CASE_IGNORABLE))
            return unicode_is(text_at(text, at), UNICODE_CASED);
    }
    return false;
}

TEXT_GENERIC PyObject *change_unicode(text_kind kind, text_view text, text_case to)
{
    enum { CAPITAL_SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2 };
    STR_BUILDER(out);
    builder_reserve(&out, text.length, 0);
    unsigned previous = 0;
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 c = text_read(kind, text.data, at), mapped[3] = {c};
        if (c < 0x80 && (to == TEXT_LOWER || to == TEXT_UPPER || to == TEXT_FOLD)) {
            builder_add_character(&out, to == TEXT_UPPER ? Py_TOUPPER(c) : Py_TOLOWER(c));
            continue;
        }
        const unicode_type *type = unicode_type_of(c);
        unicode_case target = (unicode_case)to;
        if (to == TEXT_SWAP)
            target = type->flags & UNICODE_UPPER ? UNICODE_TO_LOWER : UNICODE_TO_UPPER;
        else if (to == TEXT_CAPITALIZE || to == TEXT_TITLE)
            target = (to == TEXT_TITLE ? previous & UNICODE_CASED : at > 0) ? UNICODE_TO_LOWER : UNICODE_TO_TITLE;
        previous = type->flags;
        int count = 1;
        if (c == CAPITAL_SIGMA && target == UNICODE_TO_LOWER && has_cased_neighbour(text, at, -1) &&
            !has_cased_neighbour(text, at, 1))
            mapped[0] = FINAL_SIGMA;
        else if (to == TEXT_SWAP && !(type->flags & (UNICODE_UPPER | UNICODE_LOWER)))
            mapped[0] = c;
        else if (type->flags & UNICODE_EXPANDS)
            count = unicode_full_case(c, target, mapped);
        else
            mapped[0] += type->case_offset[target == UNICODE_TO_FOLDED ? UNICODE_TO_LOWER : target];
        for (int i = 0; i < count; i++)
            builder_add_character(&out, mapped[i]);
    }
    return builder_finish(&out);
}

PyObject *text_change_case(PyObject *self, text_case to)
{
    text_view text = text_of(self), out;
    if (!text.ascii && text.kind != TEXT_BYTES)
        return TEXT_DISPATCH_WIDTH(change_unicode, text, to);
    if (text.length == 1) {
        uint8_t changed;
        change_ascii(&changed, text.data, 1, to);
        text.data = &changed;
        return text_like(self, text);
    }
    PyObject *result = text_alloc_like(self, text.length, 0x7f, &out);
    if (result)
        change_ascii((uint8_t *)out.data, text.data, text.length, to);
    return result;
}
