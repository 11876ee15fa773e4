/* modules/cjk/cjk.h: the Chinese, Japanese and Korean codecs.
 *
 * The character sets come from the C library: on first use, iconv is asked about every code once, and the answers
 * become two tables. The framing of bytes, the shift states and the handling of errors are ours, since iconv cannot
 * save a state or say how long a bad sequence is.
 */
#pragma once

#include "types/codecs/codecs.h"

/* A code is one byte, or two with the first beyond ASCII. The three-byte codes of EUC-JP, 0x8f and two more, are
 * written as those two without their top bits. */
typedef uint16_t cjk_code;

/* `count` codes from `code` stand for as many characters from `character`; for none if that is 0. */
typedef struct {
    cjk_code code;
    uint16_t count;
    Py_UCS4 character;
} cjk_amendment;

/* A character that is written with another code than the lowest that reads as it. */
typedef struct {
    uint16_t character;
    cjk_code code;
} cjk_preference;

/* No pair starts with an ideograph, or with anything after them. */
enum { CJK_CHARACTER_LIMIT = 0x30000, CJK_MOST_PAIRS = 32, CJK_FIRST_IDEOGRAPH = 0x3400 };

typedef struct {
    const char *iconv_name;
    const char *iconv_supplement; /* fills the three-byte codes that are left, or NULL */
    bool has_three_bytes;
    const cjk_amendment *amendments; /* where Python differs from the C library; both end with zeros or are NULL */
    const cjk_preference *preferences;

    uint32_t *characters; /* by code: 0 for none, or a character, or two as first << 16 | second */
    cjk_code *codes;      /* by character */
    cjk_code pairs[CJK_MOST_PAIRS];
    int pair_count;
} cjk_charset;

extern cjk_charset cjk_gb2312, cjk_gbk, cjk_gb18030, cjk_euc_kr, cjk_cp949, cjk_johab, cjk_big5, cjk_cp950,
    cjk_big5hkscs, cjk_euc_jp, cjk_shift_jis, cjk_cp932, cjk_euc_jis_2004, cjk_euc_jisx0213, cjk_shift_jis_2004,
    cjk_shift_jisx0213;

/* Makes the tables, if that is still to do. */
int cjk_charset_load(cjk_charset *charset);

/* Adds what an entry of `characters` holds. */
void cjk_add_entry(text_builder *out, uint32_t entry);

enum { CJK_INCOMPLETE = 0 };

/* Finds the code for the start of the text, which is not empty. Returns how many characters it covers, or -1 if there
 * is none; or CJK_INCOMPLETE if that depends on what comes next and the text is not `final`. */
int cjk_find_code(const cjk_charset *charset, text_view text, bool final, cjk_code *code);

typedef struct {
    uint8_t bytes[8];
} cjk_state;

typedef struct cjk_codec cjk_codec;
struct cjk_codec {
    const char *name, *module;
    /* Each converts one unit or more from the start of its input, and returns how much that used; or CJK_INCOMPLETE; or
     * minus the length of what cannot be converted. */
    int (*decode)(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size, text_builder *out);
    int (*encode)(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out);
    /* Writes the way back to the initial state. NULL if there are no states. */
    void (*unshift)(cjk_state *state, text_builder *out);
    cjk_charset *charset;
    const char *designations; /* for ISO 2022 */
    cjk_state initial;
};

/* Ends with a NULL name. */
extern const cjk_codec cjk_codecs[];
/* Loads the character sets that the codec needs. */
int cjk_codec_load(const cjk_codec *codec);

int iso2022_decode(const cjk_codec *codec, cjk_state *state, const uint8_t *in, Py_ssize_t size, text_builder *out);
int iso2022_encode(const cjk_codec *codec, cjk_state *state, text_view text, bool final, text_builder *out);
void iso2022_unshift(cjk_state *state, text_builder *out);
int iso2022_load(const cjk_codec *codec);
