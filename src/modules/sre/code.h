/* modules/sre/code.h: the code that the re package emits, with the numbers of its _constants module. */
#pragma once

#include "base/unicode/unicode.h"
#include "model/object.h"

enum { SRE_MAGIC = 20230612 };

// clang-format off
enum {
    SRE_FAILURE, SRE_SUCCESS, SRE_ANY, SRE_ANY_ALL, SRE_ASSERT, SRE_ASSERT_NOT, SRE_AT, SRE_BRANCH, SRE_CATEGORY,
    SRE_CHARSET, SRE_BIGCHARSET, SRE_GROUPREF, SRE_GROUPREF_EXISTS, SRE_IN, SRE_INFO, SRE_JUMP, SRE_LITERAL, SRE_MARK,
    SRE_MAX_UNTIL, SRE_MIN_UNTIL, SRE_NOT_LITERAL, SRE_NEGATE, SRE_RANGE, SRE_REPEAT, SRE_REPEAT_ONE, SRE_SUBPATTERN,
    SRE_MIN_REPEAT_ONE, SRE_ATOMIC_GROUP, SRE_POSSESSIVE_REPEAT, SRE_POSSESSIVE_REPEAT_ONE,
    SRE_GROUPREF_IGNORE, SRE_IN_IGNORE, SRE_LITERAL_IGNORE, SRE_NOT_LITERAL_IGNORE,
    SRE_GROUPREF_LOC_IGNORE, SRE_IN_LOC_IGNORE, SRE_LITERAL_LOC_IGNORE, SRE_NOT_LITERAL_LOC_IGNORE,
    SRE_GROUPREF_UNI_IGNORE, SRE_IN_UNI_IGNORE, SRE_LITERAL_UNI_IGNORE, SRE_NOT_LITERAL_UNI_IGNORE,
    SRE_RANGE_UNI_IGNORE,
};

enum {
    SRE_AT_BEGINNING, SRE_AT_BEGINNING_LINE, SRE_AT_BEGINNING_STRING, SRE_AT_BOUNDARY, SRE_AT_NON_BOUNDARY,
    SRE_AT_END, SRE_AT_END_LINE, SRE_AT_END_STRING, SRE_AT_LOC_BOUNDARY, SRE_AT_LOC_NON_BOUNDARY,
    SRE_AT_UNI_BOUNDARY, SRE_AT_UNI_NON_BOUNDARY, SRE_AT_COUNT,
};

/* The number after each is its negation. */
enum {
    SRE_DIGIT = 0, SRE_SPACE = 2, SRE_WORD = 4, SRE_LINEBREAK = 6, SRE_LOC_WORD = 8,
    SRE_UNI_DIGIT = 10, SRE_UNI_SPACE = 12, SRE_UNI_WORD = 14, SRE_UNI_LINEBREAK = 16, SRE_CATEGORY_COUNT = 18,
};
// clang-format on

enum { SRE_BITMAP_WORDS = 256 / 32, SRE_BLOCK_INDEX_WORDS = 256 / 4 };

ALWAYS_INLINE bool sre_in_category(uint32_t category, Py_UCS4 c)
{
    bool inside;
    switch (category & ~1u) {
    case SRE_DIGIT: inside = c - '0' < 10; break;
    case SRE_SPACE: inside = c < 0x80 && Py_ISSPACE(c); break;
    case SRE_WORD: inside = c < 0x80 && (Py_ISALNUM(c) || c == '_'); break;
    case SRE_LINEBREAK: inside = c == '\n'; break;
    case SRE_LOC_WORD: inside = c < 0x100 && (isalnum((int)c) || c == '_'); break;
    case SRE_UNI_DIGIT: inside = unicode_is(c, UNICODE_DECIMAL); break;
    case SRE_UNI_SPACE: inside = unicode_is(c, UNICODE_SPACE); break;
    case SRE_UNI_WORD: inside = c < 0x80 ? Py_ISALNUM(c) || c == '_' : unicode_is(c, UNICODE_ALNUM); break;
    default: inside = unicode_is(c, UNICODE_LINE_BREAK);
    }
    return inside != (category & 1);
}

/* The form in which an instruction compares characters: lower case if it ignores case. */
ALWAYS_INLINE Py_UCS4 sre_fold(uint32_t opcode, Py_UCS4 c)
{
    if (opcode >= SRE_GROUPREF_UNI_IGNORE)
        return unicode_simple_case(c, UNICODE_TO_LOWER);
    if (opcode >= SRE_GROUPREF_LOC_IGNORE)
        return c < 0x100 ? (Py_UCS4)tolower((int)c) : c;
    return opcode >= SRE_GROUPREF_IGNORE && c < 0x80 ? Py_TOLOWER(c) : c;
}

/* For an instruction that matches one character: its length, or 0 if it is another or is not valid. */
size_t sre_unit_length(const uint32_t *code, const uint32_t *end);
bool sre_unit_matches(const uint32_t *code, Py_UCS4 character);
/* The answers of sre_unit_matches for the first 256 characters, a bit each. */
void sre_unit_bitmap(const uint32_t *code, uint32_t bitmap[SRE_BITMAP_WORDS]);
/* False only if it matches no character beyond Latin-1. */
bool sre_unit_may_be_wide(const uint32_t *code);
bool sre_unit_uses_locale(const uint32_t *code);
