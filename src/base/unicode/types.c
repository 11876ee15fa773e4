/* base/unicode/types.c: character classes and case mappings, for ASCII and for all of Unicode. */
#include "base/unicode/unicode.h"

#include "Python.h"

#define TABLE_4(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define TABLE_16(f, c) TABLE_4(f, c), TABLE_4(f, c + 4), TABLE_4(f, c + 8), TABLE_4(f, c + 12)
#define TABLE_64(f, c) TABLE_16(f, c), TABLE_16(f, c + 16), TABLE_16(f, c + 32), TABLE_16(f, c + 48)
#define TABLE_256(f) TABLE_64(f, 0), TABLE_64(f, 64), TABLE_64(f, 128), TABLE_64(f, 192)
#define TO_LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) | 32 : (c))
#define TO_UPPER(c) ((c) >= 'a' && (c) <= 'z' ? (c) & ~32 : (c))

const unsigned char _Py_ctype_tolower[256] = {TABLE_256(TO_LOWER)};
const unsigned char _Py_ctype_toupper[256] = {TABLE_256(TO_UPPER)};
const unsigned int _Py_ctype_table[256] = {
    ['\t' ... '\r'] = PY_CTF_SPACE,
    [' '] = PY_CTF_SPACE,
    ['0' ... '9'] = PY_CTF_DIGIT | PY_CTF_XDIGIT,
    ['A' ... 'F'] = PY_CTF_UPPER | PY_CTF_XDIGIT,
    ['G' ... 'Z'] = PY_CTF_UPPER,
    ['a' ... 'f'] = PY_CTF_LOWER | PY_CTF_XDIGIT,
    ['g' ... 'z'] = PY_CTF_LOWER,
};
const unsigned char _Py_ascii_whitespace[128] = {['\t' ... '\r'] = 1, [0x1c ... ' '] = 1};
const char *Py_hexdigits = "0123456789abcdef";

static int compare_first_word(const void *key, const void *row)
{
    return (int)*(const uint32_t *)key - (int)*(const uint32_t *)row;
}

const void *unicode_find_row(const void *rows, size_t count, size_t row_size, uint32_t character)
{
    return bsearch(&character, rows, count, row_size, compare_first_word);
}

int unicode_full_case(uint32_t character, unicode_case to, uint32_t mapped[3])
{
    const unicode_type *type = unicode_type_of(character);
    if (LIKELY(!(type->flags & UNICODE_EXPANDS))) {
        mapped[0] = character + type->case_offset[to == UNICODE_TO_FOLDED ? UNICODE_TO_LOWER : to];
        return 1;
    }
    const uint16_t *parts = UNICODE_FIND_ROW(unicode_expansions, character)->cases[to];
    int count = 0;
    for (; count < 3 && parts[count]; count++)
        mapped[count] = parts[count];
    return count;
}

int _PyUnicode_IsAlpha(Py_UCS4 c) { return unicode_is(c, UNICODE_ALPHA); }
int _PyUnicode_IsDecimalDigit(Py_UCS4 c) { return unicode_is(c, UNICODE_DECIMAL); }
int _PyUnicode_IsDigit(Py_UCS4 c) { return unicode_is(c, UNICODE_DIGIT); }
int _PyUnicode_IsLinebreak(Py_UCS4 c) { return unicode_is(c, UNICODE_LINE_BREAK); }
int _PyUnicode_IsLowercase(Py_UCS4 c) { return unicode_is(c, UNICODE_LOWER); }
int _PyUnicode_IsNumeric(Py_UCS4 c) { return unicode_is(c, UNICODE_NUMERIC); }
int _PyUnicode_IsPrintable(Py_UCS4 c) { return unicode_is(c, UNICODE_PRINTABLE); }
int _PyUnicode_IsTitlecase(Py_UCS4 c) { return unicode_is(c, UNICODE_TITLE); }
int _PyUnicode_IsUppercase(Py_UCS4 c) { return unicode_is(c, UNICODE_UPPER); }
int _PyUnicode_IsWhitespace(Py_UCS4 c) { return unicode_is(c, UNICODE_SPACE); }
int _PyUnicode_ToDecimalDigit(Py_UCS4 c) { return unicode_is(c, UNICODE_DECIMAL) ? unicode_type_of(c)->digit : -1; }
int _PyUnicode_ToDigit(Py_UCS4 c) { return unicode_is(c, UNICODE_DIGIT) ? unicode_type_of(c)->digit : -1; }
Py_UCS4 _PyUnicode_ToLowercase(Py_UCS4 c) { return unicode_simple_case(c, UNICODE_TO_LOWER); }
Py_UCS4 _PyUnicode_ToTitlecase(Py_UCS4 c) { return unicode_simple_case(c, UNICODE_TO_TITLE); }
Py_UCS4 _PyUnicode_ToUppercase(Py_UCS4 c) { return unicode_simple_case(c, UNICODE_TO_UPPER); }

double _PyUnicode_ToNumeric(Py_UCS4 c)
{
    const unicode_number *row = UNICODE_FIND_ROW(unicode_numbers, c);
    return row ? row->value : -1.0;
}
