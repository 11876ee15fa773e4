/* types/codecs/wide.c: UTF-16 and UTF-32, which differ only in the size of a code unit and in surrogate pairs. */
#include "base/lanes.h"
#include "types/codecs/recovery.h"

enum { BYTE_ORDER_MARK = 0xfeff };

static const char *name_of(int unit, int order)
{
    static const char *const names[2][3] = {{"utf-16-le", "utf-16", "utf-16-be"}, {"utf-32-le", "utf-32", "utf-32-be"}};
    return names[unit == 4][1 + (order > 0) - (order < 0)];
}

enum { BLOCK = 256 }; /* units that are checked together */

ALWAYS_INLINE lanes swap_units(lanes block, int unit)
{
    lanes32 halves = (lanes32)((lanes16)block << 8 | (lanes16)block >> 8);
    return (lanes)(unit == 2 ? halves : halves << 16 | halves >> 16);
}

/* All ones in each lane that holds a surrogate, or more than `largest`. */
ALWAYS_INLINE lanes unfit_units(lanes block, int width, Py_UCS4 largest)
{
    return width == 2 ? (lanes)((lanes16)block >> 11 == 0xd800 >> 11)
                      : (lanes)((lanes32)block >> 11 == 0xd800 >> 11) | (lanes)((lanes32)block > largest);
}

/* Adds a block in which each unit is a character, or returns false. Once the text is that wide, it goes straight in. */
ALWAYS_INLINE bool decode_block(text_builder *out, const uint8_t *in, int unit, bool big_endian)
{
    lanes units[BLOCK * 4 / LANES_SIZE], unfit = {0};
    bool is_direct = (int)out->kind == unit && out->capacity - out->length >= BLOCK;
    uint8_t *to = is_direct ? builder_end(out) : (void *)units;
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK * unit; at += LANES_SIZE) {
        lanes part = big_endian ? swap_units(lanes_load(in + at), unit) : lanes_load(in + at);
        lanes_store(to + at, part);
        unfit |= unfit_units(part, unit, TEXT_MAX_CHARACTER);
    }
    if (lanes_mask(unfit))
        return false;
    if (is_direct)
        out->length += BLOCK;
    else
        builder_add_text(out, (text_view){units, BLOCK, (text_kind)unit});
    return true;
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
    if (!decoder_accepts(size))
        return NULL;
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
        const char *in = text_address(kind, text.data, at);
        lanes unfit = {0};
        for (int i = 0; kind != TEXT_UCS1 && i < (int)kind; i++)
            unfit |= unfit_units(lanes_load(in + i * LANES_SIZE), kind, unit == 2 ? 0xffff : TEXT_MAX_CHARACTER);
        if (lanes_mask(unfit))
            break;
        /* The compiler vectorises these loops, whose length is fixed. */
        union {
            Py_UCS2 narrow[STEP];
            Py_UCS4 wide[STEP];
            lanes parts[4];
        } block;
        for (int i = 0; unit == 2 && i < STEP; i++)
            block.narrow[i] = (Py_UCS2)text_read(kind, in, i);
        for (int i = 0; unit == 4 && i < STEP; i++)
            block.wide[i] = text_read(kind, in, i);
        for (int i = 0; i < unit; i++)
            lanes_store(out + i * LANES_SIZE, big_endian ? swap_units(block.parts[i], unit) : block.parts[i]);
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

/* Latin-1 has no surrogates, so nothing can go wrong and the size is known. */
static PyObject *latin1_to_utf16(text_view text, bool with_mark)
{
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (text.length + with_mark) * 2);
    if (!bytes)
        return NULL;
    uint8_t *out = (uint8_t *)PyBytes_AS_STRING(bytes);
    out = with_mark ? wide_put(out, BYTE_ORDER_MARK, 2, false) : out;
    Py_ssize_t at = 0;
    for (; at + LANES_SIZE <= text.length; at += LANES_SIZE, out += 2 * LANES_SIZE) {
        typedef uint16_t widened __attribute__((vector_size(2 * LANES_SIZE)));
        widened block = __builtin_convertvector(lanes_load((const char *)text.data + at), widened);
        memcpy(out, &block, sizeof block);
    }
    text_convert(TEXT_UCS2, out, text_slice(text, at, text.length));
    return bytes;
}

PyObject *wide_encode(PyObject *str, const char *errors, int unit, int order)
{
    if (PyUnicode_KIND(str) == TEXT_UCS1 && unit == 2 && order <= 0)
        return latin1_to_utf16(str_view(str), !order);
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
