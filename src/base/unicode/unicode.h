/* base/unicode/unicode.h: the Unicode 16.0 character database, as tools/unicode_tables.py lays it out.
 *
 * A table indexed by code point is a trie of three levels that stores equal blocks once. Tables of rows that start
 * with a code point are sorted by it.
 */
#pragma once

#include "base/compiler.h"

enum { UNICODE_CODE_SPACE = 0x110000 };

#define UNICODE_TRIE_DECLARE(name)     \
    extern const uint8_t name##_top[]; \
    extern const uint16_t name##_middle[], name##_leaves[]
#define UNICODE_TRIE(name, c) name##_leaves[name##_middle[name##_top[(c) >> 9] << 5 | ((c) >> 4 & 31)] << 4 | ((c)&15)]
#define UNICODE_TABLE_DECLARE(type, name) \
    extern const type name[];             \
    extern const size_t name##_count

/* The row of a sorted table that starts with `character`, or NULL. */
const void *unicode_find_row(const void *rows, size_t count, size_t row_size, uint32_t character);
#define UNICODE_FIND_ROW(table, character) \
    ((__typeof__(*(table)) *)unicode_find_row(table, table##_count, sizeof *(table), character))

/* What str needs. */

enum {
    UNICODE_ALPHA = 1 << 0,
    UNICODE_DECIMAL = 1 << 1,
    UNICODE_DIGIT = 1 << 2,
    UNICODE_NUMERIC = 1 << 3,
    UNICODE_SPACE = 1 << 4,
    UNICODE_LINE_BREAK = 1 << 5,
    UNICODE_PRINTABLE = 1 << 6,
    UNICODE_TITLE = 1 << 7,
    UNICODE_LOWER = 1 << 8,
    UNICODE_UPPER = 1 << 9,
    UNICODE_CASED = 1 << 10,
    UNICODE_CASE_IGNORABLE = 1 << 11,
    UNICODE_ID_START = 1 << 12,
    UNICODE_ID_CONTINUE = 1 << 13,
    UNICODE_EXPANDS = 1 << 14, /* has a row in unicode_expansions */
    UNICODE_ALNUM = UNICODE_ALPHA | UNICODE_NUMERIC,
};

typedef enum { UNICODE_TO_LOWER, UNICODE_TO_UPPER, UNICODE_TO_TITLE, UNICODE_TO_FOLDED } unicode_case;

typedef struct {
    int32_t case_offset[3]; /* to the first character of each mapping */
    uint16_t flags;
    uint8_t digit;
} unicode_type;

typedef struct {
    uint32_t character;
    uint16_t cases[4][3]; /* padded with zeros */
} unicode_expansion;

typedef struct {
    uint32_t character;
    double value;
} unicode_number;

extern const unicode_type unicode_type_records[];
UNICODE_TRIE_DECLARE(unicode_type);
UNICODE_TABLE_DECLARE(unicode_expansion, unicode_expansions);
UNICODE_TABLE_DECLARE(unicode_number, unicode_numbers);

ALWAYS_INLINE const unicode_type *unicode_type_of(uint32_t character)
{
    uint32_t c = character < UNICODE_CODE_SPACE ? character : UNICODE_CODE_SPACE - 1;
    return &unicode_type_records[UNICODE_TRIE(unicode_type, c)];
}

/* True if the character has any of the flags. */
ALWAYS_INLINE bool unicode_is(uint32_t character, unsigned flags) { return unicode_type_of(character)->flags & flags; }

ALWAYS_INLINE uint32_t unicode_simple_case(uint32_t character, unicode_case to)
{
    return character + unicode_type_of(character)->case_offset[to];
}

/* Stores the one to three characters that `character` maps to, and returns how many. */
int unicode_full_case(uint32_t character, unicode_case to, uint32_t mapped[3]);

/* What unicodedata needs. The "old" tables are those of Unicode 3.2.0. */

typedef enum { UNICODE_NFD, UNICODE_NFKD, UNICODE_NFC, UNICODE_NFKC } unicode_form;
typedef enum { UNICODE_YES, UNICODE_MAYBE, UNICODE_NO } unicode_answer;

typedef struct {
    uint8_t category, bidirectional, width; /* indices into unicode_words */
    uint8_t combining, mirrored;
    uint8_t quick_check; /* a unicode_answer of two bits for each unicode_form */
    int8_t decimal;      /* or -1 */
} unicode_properties;

typedef struct {
    uint32_t first, second, composite;
} unicode_composition;

typedef struct {
    uint32_t character, old_decomposition;
} unicode_correction;

extern const char *const unicode_words[];
extern const unicode_properties unicode_property_records[], unicode_old_property_records[];
UNICODE_TRIE_DECLARE(unicode_property);
UNICODE_TRIE_DECLARE(unicode_old_property);
UNICODE_TABLE_DECLARE(unicode_number, unicode_old_numbers);
UNICODE_TABLE_DECLARE(unicode_composition, unicode_compositions);
UNICODE_TABLE_DECLARE(unicode_correction, unicode_corrections);
/* The trie gives the position of a word, tag << 8 | count, that the parts follow. The tag indexes unicode_words. */
extern const uint32_t unicode_decompositions[];
UNICODE_TRIE_DECLARE(unicode_decomposition);

/* Hangul syllables are composed by arithmetic. */
enum {
    HANGUL_FIRST = 0xac00,
    HANGUL_LEAD_FIRST = 0x1100,
    HANGUL_VOWEL_FIRST = 0x1161,
    HANGUL_TAIL_ZERO = 0x11a7, /* tail 0 is no tail */
    HANGUL_LEADS = 19,
    HANGUL_VOWELS = 21,
    HANGUL_TAILS = 28,
    HANGUL_COUNT = HANGUL_LEADS * HANGUL_VOWELS * HANGUL_TAILS,
};

/* Names. They are sorted, and each is stored as 0x80 plus the length that it shares with the one before, then the
 * rest. The first of each block shares nothing. A name's position in this order is its rank. */

enum { UNICODE_NAME_BLOCK = 32, UNICODE_NAME_SIZE = 128, UNICODE_ALIAS = 1 << 24, UNICODE_SEQUENCE = 1 << 25 };

typedef uint16_t unicode_sequence[4]; /* padded with zeros */
typedef struct {
    uint32_t first, last;
} unicode_range;

extern const char unicode_name_text[];
extern const uint32_t unicode_name_blocks[];
extern const unicode_sequence unicode_sequences[];
UNICODE_TABLE_DECLARE(uint32_t, unicode_name_codes); /* by rank */
UNICODE_TABLE_DECLARE(uint16_t, unicode_name_ranks); /* in order of code point */
UNICODE_TABLE_DECLARE(unicode_range, unicode_ideographs);
UNICODE_TABLE_DECLARE(unicode_range, unicode_tangut);

/* Stores the character's name, ended by NUL. Returns false if it has none. */
bool unicode_name_of(uint32_t character, char name[UNICODE_NAME_SIZE]);

/* Finds a name, in any case. Returns the code point, plus UNICODE_ALIAS for an alias; or UNICODE_SEQUENCE plus an index
 * into unicode_sequences; or -1. */
int32_t unicode_find_name(const char *name, size_t length);
