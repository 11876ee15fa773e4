/* types/codecs/utf8.c: UTF-8, and the cached UTF-8 form of a str.
 *
 * Valid bytes are measured first and then decoded into a str of the exact size and kind. Only input with errors in it
 * takes the slower way, a character at a time.
 */
#include "base/lanes.h"
#include "types/codecs/recovery.h"

/* The count of characters, and a ceiling for them, if the bytes are valid. */
static Py_ssize_t measure_encoded(const uint8_t *in, Py_ssize_t size, Py_UCS4 *ceiling)
{
    Py_ssize_t continuations = 0, at = 0;
    lanes past_latin1 = {0}, past_plane = {0};
    while (at + LANES_SIZE <= size) {
        lanes tally = {0};
        for (int round = 0; round < UINT8_MAX && at + LANES_SIZE <= size; round++, at += LANES_SIZE) {
            lanes block = lanes_load(in + at);
            tally -= (lanes)((block & 0xc0) == 0x80);
            past_latin1 |= (lanes)(block >= 0xc4);
            past_plane |= (lanes)(block >= 0xf0);
        }
        for (int i = 0; i < LANES_SIZE; i++)
            continuations += tally[i];
    }
    uint8_t highest = lanes_mask(past_plane) ? 0xf0 : lanes_mask(past_latin1) ? 0xc4 : 0;
    for (; at < size; at++) {
        continuations += (in[at] & 0xc0) == 0x80;
        highest = Py_MAX(highest, in[at]);
    }
    *ceiling = highest >= 0xf0 ? TEXT_MAX_CHARACTER : highest >= 0xc4 ? 0xffff : 0xff;
    return size - continuations;
}

/* The bytes may no longer be those that were measured: another process or a system call can write to a buffer. */
TEXT_GENERIC bool decode_valid(text_kind kind, text_view out, const uint8_t *in, const uint8_t *end)
{
    void *data = (void *)out.data;
    Py_ssize_t at = 0;
    while (in < end && at < out.length) {
        Py_UCS4 c = *in;
        if (c >= 0x80) {
            int length = utf8_get(in, end, &c);
            if (UNLIKELY(length <= 0))
                return false;
            in += length;
            text_write(kind, data, at++, c);
        } else if (end - in >= LANES_SIZE && at + LANES_SIZE <= out.length && in[1] < 0x80) {
            lanes block = lanes_load(in);
            for (int i = 0; i < LANES_SIZE; i++)
                text_write(kind, data, at + i, block[i]);
            int ascii = __builtin_ctz(lanes_mask(block) | 1u << LANES_SIZE);
            in += ascii;
            at += ascii;
        } else {
            in++;
            text_write(kind, data, at++, c);
        }
    }
    return in == end && at == out.length;
}

/* The length of a sequence at the end that more input could complete, a surrogate's included. */
static int unfinished_tail(const uint8_t *in, Py_ssize_t size)
{
    for (int length = 1; length <= 3 && length <= size; length++) {
        const uint8_t *lead = in + size - length;
        if ((*lead & 0xc0) != 0x80)
            return *lead >= 0x80 &&
                           (utf8_get(lead, in + size, &(Py_UCS4){0}) == -length || (*lead == 0xed && length == 2))
                       ? length
                       : 0;
    }
    return 0;
}

NOINLINE static PyObject *decode_with_errors(const char *text, Py_ssize_t size, const char *errors,
                                             Py_ssize_t *consumed)
{
    DECODER(run, "utf-8", errors, text, size);
    while (codec_remaining(&run)) {
        const uint8_t *in = decoder_cursor(&run);
        if (*in < 0x80) {
            decoder_take_ascii(&run);
            continue;
        }
        Py_ssize_t left = codec_remaining(&run);
        Py_UCS4 c;
        int length = utf8_get(in, in + left, &c);
        if (length > 0) {
            builder_add_character(&run.out, c);
            run.at += length;
            continue;
        }
        if (consumed && left == unfinished_tail(in, left))
            break;
        if (run.policy == ON_ERROR_REPLACE) {
            builder_add_character(&run.out, Py_UNICODE_REPLACEMENT_CHARACTER);
            run.at += length ? -length : 1;
            continue;
        }
        const char *reason = !length           ? "invalid start byte"
                             : -length == left ? "unexpected end of data"
                                               : "invalid continuation byte";
        if (decoder_recover(&run, length ? -length : 1, reason) < 0)
            return NULL;
    }
    return decoder_finish(&run, consumed);
}

PyObject *PyUnicode_DecodeUTF8Stateful(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed)
{
    const uint8_t *in = (const uint8_t *)text;
    Py_ssize_t whole = consumed ? size - unfinished_tail(in, size) : size, ascii = text_ascii_prefix(in, whole);
    if (consumed)
        *consumed = whole;
    if (LIKELY(ascii == whole))
        return str_from_ascii(text, whole);
    Py_UCS4 ceiling;
    Py_ssize_t length = ascii + measure_encoded(in + ascii, whole - ascii, &ceiling);
    OWNED PyObject *result = PyUnicode_New(length, ceiling);
    if (!result)
        return NULL;
    text_view out = str_view(result);
    if (!TEXT_DISPATCH_WIDTH(decode_valid, out, in, in + whole))
        return decode_with_errors(text, size, errors, consumed);
    return length == 1 && ceiling == 0xff ? str_item(result, 0) : ref_take(&result);
}

PyObject *PyUnicode_DecodeUTF8(const char *text, Py_ssize_t size, const char *errors)
{
    return PyUnicode_DecodeUTF8Stateful(text, size, errors, NULL);
}

int builder_add_utf8(text_builder *self, const char *text, Py_ssize_t size, const char *errors)
{
    if (text_ascii_prefix(text, size) == size) {
        builder_add_bytes(self, text, size);
        return 0;
    }
    OWNED PyObject *str = PyUnicode_DecodeUTF8(text, size, errors);
    if (str)
        builder_add_str(self, str);
    return str ? 0 : -1;
}

/* The most bytes that the text can take. */
static Py_ssize_t longest_encoding(text_view text) { return text.length * Py_MIN(text.kind + 1, 4); }

/* Returns the end of the output, or NULL at a surrogate. */
TEXT_GENERIC uint8_t *encode_valid(text_kind kind, text_view text, uint8_t *out)
{
    Py_ssize_t per_block = LANES_SIZE / kind;
    for (Py_ssize_t at = 0; at < text.length;) {
        Py_ssize_t stop = Py_MIN(at + per_block, text.length);
        if (stop == at + per_block && lanes_are_ascii(kind, lanes_load(text_address(kind, text.data, at)))) {
            for (Py_ssize_t i = 0; i < per_block; i++)
                out[i] = (uint8_t)text_read(kind, text.data, at + i);
            out += per_block;
            at = stop;
        }
        for (; at < stop; at++) {
            Py_UCS4 c = text_read(kind, text.data, at);
            if (c >= 0x800 && UNLIKELY(Py_UNICODE_IS_SURROGATE(c)))
                return NULL;
            out = utf8_put(out, c);
        }
    }
    return out;
}

NOINLINE static PyObject *encode_with_errors(PyObject *str, const char *errors)
{
    ENCODER(run, "utf-8", errors, str);
    bool passes = errors && strcmp(errors, "surrogatepass") == 0;
    while (codec_remaining(&run)) {
        Py_ssize_t bad = 0;
        while (!passes && bad < codec_remaining(&run) && Py_UNICODE_IS_SURROGATE(text_at(run.input, run.at + bad)))
            bad++;
        uint8_t bytes[4];
        if (!bad)
            builder_add_bytes(&run.out, bytes, utf8_put(bytes, text_at(run.input, run.at++)) - bytes);
        else if (encoder_recover(&run, bad, "surrogates not allowed",
                                 (character_encoder){encoder_add_byte, &(Py_UCS4){0x7f}, 1}) < 0)
            return NULL;
    }
    return builder_finish(&run.out);
}

PyObject *utf8_encode(PyObject *str, const char *errors)
{
    text_view text = str_view(str);
    if (LIKELY(text.ascii))
        return PyBytes_FromStringAndSize(text.data, text.length);
    PyCompactUnicodeObject *head = (PyCompactUnicodeObject *)str;
    if (head->utf8)
        return PyBytes_FromStringAndSize(head->utf8, head->utf8_length);
    BYTES_BUILDER(out);
    if (builder_reserve(&out, longest_encoding(text), 0)) {
        uint8_t *end = TEXT_DISPATCH_WIDTH(encode_valid, text, out.data);
        if (!end)
            return encode_with_errors(str, errors);
        out.length = end - (uint8_t *)out.data;
    }
    return builder_finish(&out);
}

NOINLINE static int cache_utf8(PyObject *str)
{
    OWNED PyObject *bytes = utf8_encode(str, NULL);
    char *utf8 = !bytes ? NULL : heap_alloc(Py_SIZE(bytes) + 1) ?: (char *)PyErr_NoMemory();
    if (!utf8)
        return -1;
    ((PyCompactUnicodeObject *)str)->utf8 = memcpy(utf8, PyBytes_AS_STRING(bytes), Py_SIZE(bytes) + 1);
    ((PyCompactUnicodeObject *)str)->utf8_length = Py_SIZE(bytes);
    return 0;
}

NOINLINE static const char *any_as_utf8(PyObject *str, Py_ssize_t *size)
{
    PyCompactUnicodeObject *head = (PyCompactUnicodeObject *)str;
    bool is_str = PyUnicode_Check(str) || PyErr_BadArgument(), is_ascii = is_str && PyUnicode_IS_ASCII(str);
    bool ready = is_ascii || (is_str && (head->utf8 || cache_utf8(str) == 0));
    if (size)
        *size = !ready ? -1 : is_ascii ? head->_base.length : head->utf8_length;
    return !ready ? NULL : is_ascii ? PyUnicode_DATA(str) : head->utf8;
}

const char *PyUnicode_AsUTF8AndSize(PyObject *str, Py_ssize_t *size)
{
    if (UNLIKELY(!PyUnicode_CheckExact(str) || !PyUnicode_IS_COMPACT_ASCII(str)))
        return any_as_utf8(str, size);
    if (size)
        *size = PyUnicode_GET_LENGTH(str);
    return (const char *)((PyASCIIObject *)str + 1);
}

const char *PyUnicode_AsUTF8(PyObject *str) { return PyUnicode_AsUTF8AndSize(str, NULL); }

int PyUnicode_EqualToUTF8AndSize(PyObject *str, const char *utf8, Py_ssize_t size)
{
    text_view text = str_view(str);
    if (text.ascii)
        return text.length == size && memcmp(text.data, utf8, size) == 0;
    const uint8_t *in = (const uint8_t *)utf8, *end = in + size;
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 c = in < end ? *in : 0;
        int length = in == end ? 0 : c < 0x80 ? 1 : utf8_get(in, end, &c);
        if (length <= 0 || c != text_at(text, at))
            return false;
        in += length;
    }
    return in == end;
}

int PyUnicode_EqualToUTF8(PyObject *str, const char *utf8)
{
    return PyUnicode_EqualToUTF8AndSize(str, utf8, (Py_ssize_t)strlen(utf8));
}
