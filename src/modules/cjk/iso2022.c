/* modules/cjk/iso2022.c: the ISO 2022 codecs, in which escape sequences choose among character sets.
 *
 * A codec lists its sets, in the order that the encoder tries them, by the final byte of their escape sequences: as it
 * is for a set of two-byte codes, and in lower case for one of single bytes.
 *
 *     B @  JIS X 0208     D  JIS X 0212     O Q  JIS X 0213 plane 1, of 2000 and of 2004     P  its plane 2
 *     A    GB 2312        C  KS X 1001      j i  JIS X 0201 Roman and katakana     a f  ISO 8859-1 and -7
 *
 * A state holds the final bytes of the sets in G0, G1 and G2, with WIDE added for two-byte sets, and then flags.
 */
#include "modules/cjk/cjk.h"

enum { ESCAPE = 0x1b, SHIFT_OUT = 0x0e, SHIFT_IN = 0x0f, ASCII = 'B', WIDE = 0x80 };
enum { G0, G1, G2, FLAGS = 4 };
enum { SHIFTED = 1, IN_FOREIGN_ESCAPE = 2 };

static bool is_korean(const cjk_codec *codec) { return codec->designations[0] == 'C'; }
static bool has_set(const cjk_codec *codec, int letter) { return letter && strchr(codec->designations, letter); }
static uint8_t mark_of(char letter) { return (uint8_t)(Py_ISLOWER(letter) ? Py_TOUPPER(letter) : letter | WIDE); }
static char letter_of(uint8_t mark) { return (char)(mark & WIDE ? mark & ~WIDE : mark | 0x20); }

static cjk_charset *charset_of(const cjk_codec *codec, char letter)
{
    switch (letter) {
    case 'A': return &cjk_gb2312;
    case 'C': return &cjk_euc_kr;
    case 'O':
    case 'P':
    case 'Q': return has_set(codec, 'O') ? &cjk_euc_jisx0213 : &cjk_euc_jis_2004;
    default: return &cjk_euc_jp;
    }
}

/* The bits that turn a pair of bytes into a code of the EUC form. */
static cjk_code euc_bits(char letter) { return letter == 'D' || letter == 'P' ? 0 : 0x8080; }

/* JIS X 0213 leaves most rows of its plane 2 to JIS X 0212, which EUC puts in the same place. */
static bool is_in_plane_2(cjk_code code) { return code >= 0x6e00 || (code >> 8 && memchr("!#$%(,-./", code >> 8, 9)); }

int iso2022_load(const cjk_codec *codec)
{
    for (const char *letter = codec->designations; *letter; letter++) {
        if (cjk_charset_load(charset_of(codec, *letter)) < 0)
            return -1;
    }
    return 0;
}

/* Decoding. */

static bool ends_escape(uint8_t byte) { return byte >= '@' && byte <= 'Z'; }

static int decode_designation(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size)
{
    enum { LONGEST = 16, REVISION_SIZE = 3 };
    /* ESC & @ announces the 1990 revision of the JIS X 0208 that follows. */
    bool is_revised = !is_korean(codec) && size >= REVISION_SIZE && in[1] == '&' && in[2] == '@';
    int length = is_revised ? REVISION_SIZE + 1 : 1;
    while (length < LONGEST && length < size && !ends_escape(in[length]))
        length++;
    if (length == LONGEST || length >= size)
        return length == LONGEST ? -1 : CJK_INCOMPLETE;
    uint8_t mark = in[length++], selector = in[length - 2];
    int slot = selector == '(' || selector == '$'                      ? G0
               : selector == ')'                                       ? G1
               : selector == '.' && length == 3 && has_set(codec, 'a') ? G2
                                                                       : -1;
    bool is_wide = in[1] == '$' || is_revised;
    bool is_well_formed = is_revised ? length == 6 && memcmp(in + REVISION_SIZE, "\x1b$B", 3) == 0
                                     : length == 3 || (length == 4 && is_wide && selector != '$');
    mark |= is_wide ? WIDE : 0;
    if (slot < 0 || !is_well_formed || (mark != ASCII && !has_set(codec, letter_of(mark))))
        return -length;
    state->bytes[slot] = mark;
    return length;
}

/* The character for a byte, without its top bit, in the set that G2 holds. */
static Py_UCS4 single_shifted(uint8_t mark, uint8_t byte)
{
    if (byte >= 0x80 || (mark != 'A' && mark != 'F'))
        return byte < 0x80 && mark != 'J' ? byte : 0;
    if (mark == 'A')
        return byte | 0x80;
    OWNED PyObject *greek = PyUnicode_Decode(&(char){(char)(byte | 0x80)}, 1, "iso8859_7", NULL);
    if (!greek)
        PyErr_Clear();
    return greek ? PyUnicode_READ_CHAR(greek, 0) : 0;
}

static int decode_graphic(const cjk_codec *codec, uint8_t mark, const uint8_t *in, Py_ssize_t size, text_builder *out)
{
    char letter = letter_of(mark);
    uint32_t entry = 0;
    if (mark == ASCII || letter == 'j') {
        entry = mark == ASCII ? *in : *in == '\\' ? 0xa5 : *in == '~' ? 0x203e : *in;
    } else if (letter == 'i' && has_set(codec, letter)) {
        entry = cjk_euc_jp.characters[0x8e80 | *in];
    } else if (mark & WIDE) {
        if (size < 2)
            return CJK_INCOMPLETE;
        cjk_code code = (cjk_code)(in[0] << 8 | in[1]);
        if (in[1] < 0x80 && has_set(codec, letter) && (letter != 'P' || is_in_plane_2(code)))
            entry = letter == 'C' && code == 0x2454 ? 0x3164
                                                    : charset_of(codec, letter)->characters[code | euc_bits(letter)];
    }
    if (entry)
        cjk_add_entry(out, entry);
    return (entry ? 1 : -1) * (mark & WIDE ? 2 : 1);
}

int iso2022_decode(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size, text_builder *out)
{
    uint8_t *flags = &state->bytes[FLAGS];
    if (*flags & IN_FOREIGN_ESCAPE) {
        *flags &= ends_escape(*in) ? ~IN_FOREIGN_ESCAPE : 0xff;
    } else if (*in == ESCAPE) {
        bool is_single_shift = size >= 2 && in[1] == 'N' && has_set(codec, 'a');
        if (size < 2 + is_single_shift)
            return CJK_INCOMPLETE;
        if (memchr("()$.&", in[1], 5))
            return decode_designation(codec, state, in, size);
        if (is_single_shift) {
            Py_UCS4 c = single_shifted(state->bytes[G2], in[2]);
            builder_add_repeated(out, c, c != 0);
            return c ? 3 : -3;
        }
        *flags |= IN_FOREIGN_ESCAPE;
    } else if (is_korean(codec) && (*in == SHIFT_IN || *in == SHIFT_OUT)) {
        *flags = *in == SHIFT_OUT ? SHIFTED : 0;
        return 1;
    } else if (*in >= ' ') {
        return *in >= 0x80 ? -1 : decode_graphic(codec, state->bytes[*flags & SHIFTED ? G1 : G0], in, size, out);
    } else if (*in == '\n') {
        *flags = 0;
    }
    builder_add_character(out, *in);
    return 1;
}

/* Encoding. */

static void designate(cjk_state *state, text_builder *out, int slot, uint8_t mark)
{
    if (state->bytes[slot] == mark)
        return;
    state->bytes[slot] = mark;
    builder_add_ascii(out, slot == G1             ? "\x1b$)"
                           : !(mark & WIDE)       ? "\x1b("
                           : mark == mark_of('B') ? "\x1b$"
                                                  : "\x1b$(");
    builder_add_character(out, mark & ~WIDE);
}

static void shift(cjk_state *state, text_builder *out, bool shifted)
{
    if ((state->bytes[FLAGS] & SHIFTED) != shifted)
        builder_add_character(out, shifted ? SHIFT_OUT : SHIFT_IN);
    state->bytes[FLAGS] = shifted;
}

void iso2022_unshift(cjk_state *state, text_builder *out)
{
    shift(state, out, false);
    designate(state, out, G0, ASCII);
}

/* As cjk_find_code, within one set. */
static int find_in_set(const cjk_codec *codec, char letter, text_view text, bool final, cjk_code *code)
{
    Py_UCS4 c = text_at(text, 0);
    if (letter == 'j') {
        *code = c == 0xa5 ? '\\' : '~';
        return c == 0xa5 || c == 0x203e ? 1 : -1;
    }
    /* Of the tildes, JIS X 0213 has the one of full width only in its EUC form. */
    if (c == 0xff5e && has_set(codec, 'P'))
        return -1;
    int used = letter == 'a' || letter == 'f' ? -1 : cjk_find_code(charset_of(codec, letter), text, final, code);
    if (used <= 0)
        return used;
    bool fits = letter == 'i'      ? *code >> 8 == 0x8e
                : euc_bits(letter) ? *code >= 0xa100
                                   : *code >> 8 && *code < 0x8000 && (letter != 'P' || is_in_plane_2(*code));
    *code &= letter == 'i' ? 0x7f : 0x7f7f;
    return fits ? used : -1;
}

/* Writes the characters from `at` on that need no change of set: ASCII if `charset` is NULL, or else its two-byte
 * codes. Returns where they end. */
TEXT_GENERIC int continue_in_set(text_kind kind, text_view text, int at, const cjk_charset *charset,
                                 text_builder *builder)
{
    uint8_t *out = builder_end(builder);
    for (Py_ssize_t stop = Py_MIN(Py_MIN(text.length, INT_MAX), at + (builder->capacity - builder->length) / 2);
         at < stop; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (charset ? c > 0xffff || charset->codes[c] < 0xa100 : c >= 0x80)
            break;
        if (charset)
            *out++ = charset->codes[c] >> 8 & 0x7f;
        *out++ = (charset ? charset->codes[c] : c) & 0x7f;
    }
    builder->length = out - (uint8_t *)builder->data;
    return at;
}

int iso2022_encode(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out)
{
    if (text_at(text, 0) < 0x80) {
        iso2022_unshift(state, out);
        builder_add_character(out, text_at(text, 0));
        return TEXT_DISPATCH_WIDTH(continue_in_set, text, 1, NULL, out);
    }
    cjk_code code;
    /* A pair of characters that JIS X 0213 has one code for goes before JIS X 0208's code for the first alone. */
    bool has_planes = has_set(codec, 'P');
    const char *letter = codec->designations + has_planes;
    int used = has_planes ? find_in_set(codec, *letter, text, final, &code) : -1;
    if (used == 1 || used < 0) {
        for (letter = codec->designations; *letter && (used = find_in_set(codec, *letter, text, final, &code)) < 0;)
            letter++;
    }
    if (used <= 0)
        return used;
    designate(state, out, is_korean(codec) ? G1 : G0, mark_of(*letter));
    shift(state, out, is_korean(codec));
    if (code > 0xff)
        builder_add_character(out, code >> 8);
    builder_add_character(out, code & 0xff);
    bool is_first_choice = letter == codec->designations && !has_planes;
    return is_first_choice ? TEXT_DISPATCH_WIDTH(continue_in_set, text, used, charset_of(codec, *letter), out) : used;
}
