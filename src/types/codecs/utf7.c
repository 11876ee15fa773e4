/* types/codecs/utf7.c: UTF-7 (RFC 2152), in which "+" opens a section of UTF-16 written in base 64. */
#include "types/codecs/recovery.h"

static const char alphabet[64] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static int digit_value(Py_UCS4 c)
{
    const char *place = c < 0x80 ? memchr(alphabet, (int)c, sizeof alphabet) : NULL;
    return place ? (int)(place - alphabet) : -1;
}

typedef struct {
    uint32_t bits; /* the low `count` are waiting */
    int count;
} bit_queue;

/* Decodes the digits from `at` to `end`. Returns what is wrong with the bits left over, or NULL. */
static const char *decode_section(codec_run *run, Py_ssize_t at, Py_ssize_t end, bool is_last)
{
    bit_queue queue = {0};
    Py_UCS4 high = 0;
    for (; at < end; at++) {
        queue.bits = queue.bits << 6 | digit_value(text_at(run->input, at));
        if ((queue.count += 6) < 16)
            continue;
        Py_UCS4 c = queue.bits >> (queue.count -= 16) & 0xffff;
        if (high && Py_UNICODE_IS_LOW_SURROGATE(c))
            c = Py_UNICODE_JOIN_SURROGATES(high, c);
        else if (high)
            builder_add_character(&run->out, high);
        high = Py_UNICODE_IS_HIGH_SURROGATE(c) ? c : 0;
        if (!high)
            builder_add_character(&run->out, c);
    }
    bool has_residue = queue.bits & ((1u << queue.count) - 1);
    if (is_last)
        return high || queue.count >= 6 || has_residue ? "unterminated shift sequence" : NULL;
    if (queue.count >= 6 || has_residue)
        return queue.count >= 6 ? "partial character in shift sequence" : "non-zero padding bits in shift sequence";
    if (high && text_at(run->input, end) < 0x80)
        builder_add_character(&run->out, high);
    return NULL;
}

PyObject *PyUnicode_DecodeUTF7Stateful(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed)
{
    if (!decoder_accepts(size))
        return NULL;
    DECODER(run, "utf7", errors, text, size);
    while (codec_remaining(&run)) {
        Py_UCS4 c = *decoder_cursor(&run);
        Py_ssize_t end = run.at + 1;
        const char *problem = c >= 0x80 ? "unexpected special character" : NULL;
        if (c == '+') {
            while (end < run.input.length && digit_value(text_at(run.input, end)) >= 0)
                end++;
            bool is_last = end == run.input.length, is_closed = !is_last && text_at(run.input, end) == '-';
            if (is_last && consumed)
                break;
            if (end > run.at + 1 || is_last)
                problem = decode_section(&run, run.at + 1, end, is_last);
            else if (is_closed)
                builder_add_character(&run.out, '+');
            else
                problem = "ill-formed sequence";
            end += is_closed || (problem && !is_last);
        } else if (!problem) {
            builder_add_character(&run.out, c);
        }
        if (!problem)
            run.at = end;
        else if (decoder_recover(&run, end - run.at, problem) < 0)
            return NULL;
    }
    return decoder_finish(&run, consumed);
}

PyObject *PyUnicode_DecodeUTF7(const char *text, Py_ssize_t size, const char *errors)
{
    return PyUnicode_DecodeUTF7Stateful(text, size, errors, NULL);
}

static bool is_direct(Py_UCS4 c)
{
    return (c >= ' ' && c < '~' && c != '+' && c != '\\') || c == '\t' || c == '\n' || c == '\r';
}

static void add_bits(text_builder *out, bit_queue *queue, uint32_t bits, int count)
{
    queue->bits = queue->bits << count | bits;
    for (queue->count += count; queue->count >= 6;)
        builder_add_character(out, alphabet[queue->bits >> (queue->count -= 6) & 63]);
}

PyObject *utf7_encode(PyObject *str)
{
    text_view text = str_view(str);
    BYTES_BUILDER(out);
    for (Py_ssize_t at = 0; at < text.length;) {
        Py_UCS4 c = text_at(text, at);
        builder_add_character(&out, is_direct(c) ? c : '+');
        if (is_direct(c) || c == '+') {
            builder_add_repeated(&out, '-', c == '+');
            at++;
            continue;
        }
        bit_queue queue = {0};
        for (; at < text.length && !is_direct(c = text_at(text, at)); at++) {
            if (c > 0xffff)
                add_bits(&out, &queue, Py_UNICODE_HIGH_SURROGATE(c), 16);
            add_bits(&out, &queue, c > 0xffff ? Py_UNICODE_LOW_SURROGATE(c) : c, 16);
        }
        add_bits(&out, &queue, 0, (6 - queue.count) % 6);
        builder_add_repeated(&out, '-', at == text.length || c == '-' || digit_value(c) >= 0);
    }
    return builder_finish(&out);
}
