/* modules/cjk/codecs.c: the list of codecs, and the framing of those that are not ISO 2022. */
#include "base/unicode/unicode.h"
#include "modules/cjk/cjk.h"

static int decode_code(const cjk_codec *codec, cjk_code code, int size, text_builder *out)
{
    uint32_t entry = codec->charset->characters[code];
    if (!entry)
        return -1;
    cjk_add_entry(out, entry);
    return size;
}

static int decode_plain(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size, text_builder *out)
{
    if (!in[0] || codec->charset->characters[in[0]]) {
        builder_add_character(out, codec->charset->characters[in[0]]);
        return 1;
    }
    if (in[0] != 0x8f || !codec->charset->has_three_bytes)
        return size < 2 ? CJK_INCOMPLETE : decode_code(codec, (cjk_code)(in[0] << 8 | in[1]), 2, out);
    if (size < 3)
        return CJK_INCOMPLETE;
    return in[1] > 0x80 && in[2] > 0x80 ? decode_code(codec, (in[1] << 8 | in[2]) & 0x7f7f, 3, out) : -1;
}

/* Shift JIS knows from the first byte alone that some sequences are bad. */
static int decode_shift_jis(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size,
                            text_builder *out)
{
    bool cannot_lead = in[0] == 0x80 || in[0] == 0xa0 || in[0] > (codec->charset == &cjk_shift_jis ? 0xea : 0xfc);
    return cannot_lead ? -1 : decode_plain(codec, state, in, size, out);
}

static void add_code(text_builder *out, cjk_code code)
{
    bool has_three_bytes = code > 0xff && code < 0x8000;
    if (has_three_bytes)
        builder_add_character(out, 0x8f);
    if (code > 0xff)
        builder_add_character(out, code >> 8 | 0x80);
    builder_add_character(out, (code & 0xff) | (has_three_bytes ? 0x80 : 0));
}

static int encode_plain(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out)
{
    cjk_code code;
    int used = cjk_find_code(codec->charset, text, final, &code);
    if (used > 0)
        add_code(out, code);
    return used;
}

/* GB 18030 numbers in four bytes, in order, first the characters of the basic plane that have no shorter code, and
 * then, from a fixed place on, those of the other planes. */

enum { GB_BASIC_COUNT = 39420, GB_OTHER_PLANES = 189000 };
static uint16_t gb_remaining[GB_BASIC_COUNT];

static void list_gb_remaining(void)
{
    for (Py_UCS4 c = 0x80, count = 0; c <= 0xffff && count < GB_BASIC_COUNT; c++) {
        if (!cjk_gb18030.codes[c] && !Py_UNICODE_IS_SURROGATE(c))
            gb_remaining[count++] = (uint16_t)c;
    }
}

static int decode_gb18030(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size,
                          text_builder *out)
{
    if (in[0] < 0x80 || size < 2 || !Py_ISDIGIT(in[1]))
        return decode_plain(codec, state, in, size, out);
    if (size < 4)
        return CJK_INCOMPLETE;
    if (in[0] == 0x80 || in[0] == 0xff || in[2] <= 0x80 || in[2] == 0xff || !Py_ISDIGIT(in[3]))
        return -1;
    Py_UCS4 number = (((in[0] - 0x81) * 10 + in[1] - '0') * 126 + in[2] - 0x81) * 10 + in[3] - '0';
    if (number >= GB_BASIC_COUNT && number - GB_OTHER_PLANES > TEXT_MAX_CHARACTER - 0x10000)
        return -1;
    builder_add_character(out, number < GB_BASIC_COUNT ? gb_remaining[number] : number - GB_OTHER_PLANES + 0x10000);
    return 4;
}

static int compare_units(const void *left, const void *right)
{
    return *(const uint16_t *)left - *(const uint16_t *)right;
}

static int encode_gb18030(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out)
{
    Py_UCS4 c = text_at(text, 0), number = GB_OTHER_PLANES + c - 0x10000;
    if (encode_plain(codec, state, text, final, out) > 0)
        return 1;
    if (c <= 0xffff) {
        const uint16_t *place =
            bsearch(&(uint16_t){(uint16_t)c}, gb_remaining, GB_BASIC_COUNT, sizeof *place, compare_units);
        if (!place)
            return -1;
        number = (Py_UCS4)(place - gb_remaining);
    }
    builder_add_bytes(out,
                      (uint8_t[]){(uint8_t)(0x81 + number / 12600), '0' + number / 1260 % 10, 0x81 + number / 10 % 126,
                                  '0' + number % 10},
                      4);
    return 1;
}

/* EUC-KR spells a syllable that it has no code for as a filler and three letters, all from one row. */

enum { LETTER_ROW = 0xa4, FILLER = 0xd4, FIRST_VOWEL = 0xbf };
static const char lead_letters[] = "\xa1\xa2\xa4\xa7\xa8\xa9\xb1\xb2\xb3\xb5\xb6\xb7\xb8\xb9\xba\xbb\xbc\xbd\xbe";
static const char tail_letters[] =
    "\xd4\xa1\xa2\xa3\xa4\xa5\xa6\xa7\xa9\xaa\xab\xac\xad\xae\xaf\xb0\xb1\xb2\xb4\xb5\xb6\xb7\xb8\xba\xbb\xbc\xbd\xbe";

static int decode_euc_kr(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size,
                         text_builder *out)
{
    if (size < 2 || in[0] != LETTER_ROW || in[1] != FILLER)
        return decode_plain(codec, state, in, size, out);
    if (size < 8)
        return CJK_INCOMPLETE;
    const char *lead = memchr(lead_letters, in[3], HANGUL_LEADS), *tail = memchr(tail_letters, in[7], HANGUL_TAILS);
    unsigned vowel = in[5] - FIRST_VOWEL;
    if (in[2] != LETTER_ROW || in[4] != LETTER_ROW || in[6] != LETTER_ROW || !lead || !tail || vowel >= HANGUL_VOWELS)
        return -1;
    builder_add_character(out, (Py_UCS4)(HANGUL_FIRST + ((lead - lead_letters) * HANGUL_VOWELS + vowel) * HANGUL_TAILS +
                                         (tail - tail_letters)));
    return 8;
}

static int encode_euc_kr(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out)
{
    Py_UCS4 index = text_at(text, 0) - HANGUL_FIRST;
    if (encode_plain(codec, state, text, final, out) > 0)
        return 1;
    if (index >= HANGUL_COUNT)
        return -1;
    builder_add_bytes(out,
                      (uint8_t[]){LETTER_ROW, FILLER, LETTER_ROW, lead_letters[index / HANGUL_TAILS / HANGUL_VOWELS],
                                  LETTER_ROW, FIRST_VOWEL + index / HANGUL_TAILS % HANGUL_VOWELS, LETTER_ROW,
                                  tail_letters[index % HANGUL_TAILS]},
                      8);
    return 1;
}

/* HZ (RFC 1843) puts GB 2312, without the top bits, between "~{" and "~}". The state is whether it is there. */

static int decode_hz(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size, text_builder *out)
{
    bool is_chinese = state->bytes[0];
    if (in[0] >= 0x80)
        return -1;
    if (in[0] != '~' && !is_chinese)
        return decode_plain(codec, state, in, size, out);
    if (size < 2)
        return CJK_INCOMPLETE;
    if (in[0] != '~')
        return in[1] < 0x80 ? decode_code(codec, (cjk_code)(in[0] << 8 | in[1] | 0x8080), 2, out) : -1;
    if (is_chinese ? in[1] != '}' : !memchr("~{\n", in[1], 3))
        return -1;
    builder_add_repeated(out, '~', in[1] == '~');
    state->bytes[0] = in[1] == '{';
    return 2;
}

static void shift_hz(cjk_state *state, text_builder *out, bool to_chinese)
{
    if (state->bytes[0] != to_chinese)
        builder_add_ascii(out, to_chinese ? "~{" : "~}");
    state->bytes[0] = to_chinese;
}

static void unshift_hz(cjk_state *state, text_builder *out) { shift_hz(state, out, false); }

static int encode_hz(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out)
{
    cjk_code code;
    if (cjk_find_code(codec->charset, text, final, &code) < 0)
        return -1;
    shift_hz(state, out, code > 0xff);
    builder_add_repeated(out, code >> 8 & 0x7f, code > 0xff);
    builder_add_repeated(out, code & 0x7f, code == '~' ? 2 : 1);
    return 1;
}

#define CODEC(name, module, decode, encode)                               \
    {                                                                     \
#name, "_codecs_" #module, decode, encode, .charset = &cjk_##name \
    }
#define PLAIN(name, module) CODEC(name, module, decode_plain, encode_plain)
#define SHIFT_JIS(name) CODEC(name, jp, decode_shift_jis, encode_plain)
#define ISO2022(name, sets)                                                                                        \
    {                                                                                                              \
        "iso2022_" #name, "_codecs_iso2022", iso2022_decode, iso2022_encode, iso2022_unshift, NULL, sets, { "BB" } \
    }

/* iso2022.c explains the letters of the designations. */
const cjk_codec cjk_codecs[] = {
    PLAIN(gb2312, cn),
    PLAIN(gbk, cn),
    CODEC(gb18030, cn, decode_gb18030, encode_gb18030),
    {"hz", "_codecs_cn", decode_hz, encode_hz, unshift_hz, &cjk_gb2312},
    CODEC(euc_kr, kr, decode_euc_kr, encode_euc_kr),
    PLAIN(cp949, kr),
    PLAIN(johab, kr),
    PLAIN(big5, tw),
    PLAIN(cp950, tw),
    PLAIN(big5hkscs, hk),
    PLAIN(euc_jp, jp),
    PLAIN(euc_jis_2004, jp),
    PLAIN(euc_jisx0213, jp),
    PLAIN(cp932, jp),
    SHIFT_JIS(shift_jis),
    SHIFT_JIS(shift_jis_2004),
    SHIFT_JIS(shift_jisx0213),
    ISO2022(kr, "C"),
    ISO2022(jp, "Bj@"),
    ISO2022(jp_1, "BDj@"),
    ISO2022(jp_2, "BDCAj@af"),
    ISO2022(jp_ext, "BDji@"),
    ISO2022(jp_3, "BOP"),
    ISO2022(jp_2004, "BQP"),
    {0},
};

int cjk_codec_load(const cjk_codec *codec)
{
    if (!codec->charset)
        return iso2022_load(codec);
    if (cjk_charset_load(codec->charset) < 0)
        return -1;
    if (codec->charset == &cjk_gb18030)
        list_gb_remaining();
    return 0;
}
