/* types/codecs/wide.c: UTF-16 and UTF-32, which differ only in the size of a code unit and in surrogate pairs. */
#include "base/lanes.h"
#include "types/codecs/recovery.h"

enum { BYTE_ORDER_MARK = 0xfeff };

static const char *name_of(int unit, int order)
{
    static const char *const names[2][3] = {{"utf-16-le", "utf-16", "utf-16-be"}, {"utf-32-le", "utf-32", "utf-32-be"}};
    return names[unit == 4][1 + (order > 0) - (order < 0)];
}

enum { BLOCK = 128 }; /* units that are converted by loops of a fixed length, which the compiler vectorises */

/* Adds a block in which each unit is a character, or returns false. */
ALWAYS_INLINE bool decode_block(text_builder *out, const uint8_t *in, int unit, bool big_endian)
{
    Py_UCS2 narrow[BLOCK];
    Py_UCS4 wide[BLOCK];
    uint16_t has_pairs = 0;
    uint32_t is_invalid = 0;
    for (int i = 0; unit == 2 && i < BLOCK; i++) {
        narrow[i] = (Py_UCS2)wide_get(in + 2 * i, 2, false);
        narrow[i] = big_endian ? (Py_UCS2)(narrow[i] << 8 | narrow[i] >> 8) : narrow[i];
        has_pairs |= (uint16_t) - ((narrow[i] & 0xf800) == 0xd800);
    }
    for (int i = 0; unit == 4 && i < BLOCK; i++) {
        wide[i] = wide_get(in + 4 * i, 4, big_endian);
        is_invalid |= -(uint32_t)(wide[i] >> 11 == 0xd800 >> 11) | -(uint32_t)(wide[i] > TEXT_MAX_CHARACTER);
    }
    if (!has_pairs && !is_invalid)
        builder_add_text(out, unit == 2 ? (text_view){narrow, BLOCK, TEXT_UCS2} : (text_view){wide, BLOCK, TEXT_UCS4});
    return !has_pairs && !is_invalid;
}

/* Decodes until the input ends or something is wrong. */
ALWAYS_INLINE void decode_valid(codec_run *run, int unit, bool big_endian)
{
    const uint8_t *in = decoder_cursor(run), *end = in + codec_remaining(run);
    /* After a mistake, or a block with pairs, more are likely: so some units go one by one. */
    for (int singly = run->policy ? BLOCK : 0; end - in >= unit; in += unit) {
        if (!singly--) {
            while (end - in > BLOCK * unit + unit && decode_block(&run->out, in, unit, big_endian))
                in += BLOCK * unit;
            singly = BLOCK;
        }
        Py_UCS4 c = wide_get(in, unit, big_endian);
        if (UNLIKELY(Py_UNICODE_IS_SURROGATE(c) || c > TEXT_MAX_CHARACTER)) {
            if (unit == 4 || !Py_UNICODE_IS_HIGH_SURROGATE(c) || end - in < 4 ||
                !Py_UNICODE_IS_LOW_SURROGATE(wide_get(in + 2, 2, big_endian)))
                break;
            c = Py_UNICODE_JOIN_SURROGATES(c, wide_get(in += 2, 2, big_endian));
        }
        builder_add_character(&run->out, c);
    }
    run->at = in - (const uint8_t *)run->input.data;
}

ALWAYS_INLINE PyObject *decode(const char *text, Py_ssize_t size, const char *errors, int unit, int *order_place,
                               Py_ssize_t *consumed)
{
    const uint8_t *in = (const uint8_t *)text;
    int order = order_place ? *order_place : 0, mark_size = 0;
    if (!order && size >= unit) {
        order = (wide_get(in, unit, true) == BYTE_ORDER_MARK) - (wide_get(in, unit, false) == BYTE_ORDER_MARK);
        mark_size = order ? unit : 0;
        if (order_place)
            *order_place = order;
    }
    DECODER(run, name_of(unit, order ?: -1), errors, text, size);
    builder_reserve(&run.out, size / unit, 0);
    for (run.at = mark_size;
         order > 0 ? decode_valid(&run, unit, true) : decode_valid(&run, unit, false), codec_remaining(&run);) {
        Py_ssize_t left = codec_remaining(&run);
        Py_UCS4 c = left < unit ? 0 : wide_get(decoder_cursor(&run), unit, order > 0);
        bool is_cut = left < unit || (unit == 2 && left < 4 && Py_UNICODE_IS_HIGH_SURROGATE(c));
        if (is_cut && consumed)
            break;
        const char *reason = left < unit              ? "truncated data"
                             : is_cut                 ? "unexpected end of data"
                             : c > TEXT_MAX_CHARACTER ? "code point not in range(0x110000)"
                             : unit == 4              ? "code point in surrogate code point range(0xd800, 0xe000)"
                             : Py_UNICODE_IS_LOW_SURROGATE(c) ? "illegal encoding"
                                                              : "illegal UTF-16 surrogate";
        if (decoder_recover(&run, is_cut ? left : unit, reason) < 0)
            return NULL;
    }
    return decoder_finish(&run, consumed);
}

PyObject *PyUnicode_DecodeUTF16Stateful(const char *text, Py_ssize_t size, const char *errors, int *order,
                                        Py_ssize_t *consumed)
{
    return decode(text, size, errors, 2, order, consumed);
}

PyObject *PyUnicode_DecodeUTF32Stateful(const char *text, Py_ssize_t size, const char *errors, int *order,
                                        Py_ssize_t *consumed)
{
    return decode(text, size, errors, 4, order, consumed);
}

PyObject *PyUnicode_DecodeUTF16(const char *text, Py_ssize_t size, const char *errors, int *order)
{
    return PyUnicode_DecodeUTF16Stateful(text, size, errors, order, NULL);
}

PyObject *PyUnicode_DecodeUTF32(const char *text, Py_ssize_t size, const char *errors, int *order)
{
    return PyUnicode_DecodeUTF32Stateful(text, size, errors, order, NULL);
}

typedef struct {
    int unit;
    bool big_endian;
} wide_layout;

static void add_unit(codec_run *run, Py_UCS4 value, const wide_layout *layout)
{
    uint8_t bytes[4];
    builder_add_bytes(&run->out, bytes, wide_put(bytes, value, layout->unit, layout->big_endian) - bytes);
}

static int add_replacement(codec_run *run, Py_UCS4 character, const void *layout)
{
    if (character < 0x80)
        add_unit(run, character, layout);
    return character < 0x80;
}

/* Encodes until the input ends, the room does or there is a surrogate. */
TEXT_GENERIC Py_ssize_t encode_valid(text_kind kind, text_view text, codec_run *run, int unit, bool big_endian)
{
    uint8_t *out = builder_end(&run->out);
    Py_ssize_t at = run->at,
               stop = Py_MIN(text.length, at + (run->out.capacity - run->out.length) / (kind == TEXT_UCS4 ? 4 : unit));
    enum { STEP = 16 };
    for (; at + STEP <= stop; at += STEP, out += STEP * unit) {
        const void *in = text_address(kind, text.data, at);
        lanes unfit = {0};
        for (int i = 0; kind != TEXT_UCS1 && i < (int)kind; i++) {
            lanes part = lanes_load((const char *)in + i * LANES_SIZE);
            unfit |= kind == TEXT_UCS2 ? (lanes)((lanes16)part >> 11 == 0xd800 >> 11)
                                       : (lanes)((lanes32)part >> 11 == 0xd800 >> 11) |
                                             (lanes)((lanes32)part >> 16 > (unit == 2 ? 0 : 0xffff));
        }
        if (lanes_mask(unfit))
            break;
        uint8_t block[STEP * 4];
        for (int i = 0; i < STEP; i++)
            wide_put(block + i * unit, text_read(kind, in, i), unit, big_endian);
        memcpy(out, block, STEP * unit);
    }
    for (; at < stop; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (Py_UNICODE_IS_SURROGATE(c))
            break;
        if (unit == 2 && c > 0xffff) {
            out = wide_put(out, Py_UNICODE_HIGH_SURROGATE(c), unit, big_endian);
            c = Py_UNICODE_LOW_SURROGATE(c);
        }
        out = wide_put(out, c, unit, big_endian);
    }
    run->out.length = out - (uint8_t *)run->out.data;
    return at;
}

PyObject *wide_encode(PyObject *str, const char *errors, int unit, int order)
{
    wide_layout layout = {unit, order > 0};
    ENCODER(run, name_of(unit, order), errors, str);
    if (!order)
        add_unit(&run, BYTE_ORDER_MARK, &layout);
    while (codec_remaining(&run) && builder_reserve(&run.out, codec_remaining(&run) * unit + 2, 0)) {
#define ENCODE_VALID(unit, big_endian) TEXT_DISPATCH_WIDTH(encode_valid, run.input, &run, unit, big_endian)
        run.at = layout.big_endian ? (unit == 4 ? ENCODE_VALID(4, true) : ENCODE_VALID(2, true))
                                   : (unit == 4 ? ENCODE_VALID(4, false) : ENCODE_VALID(2, false));
        if (codec_remaining(&run) && Py_UNICODE_IS_SURROGATE(text_at(run.input, run.at)) &&
            encoder_recover(&run, 1, "surrogates not allowed", (character_encoder){add_replacement, &layout, unit}) < 0)
            return NULL;
    }
    return builder_finish(&run.out);
}
