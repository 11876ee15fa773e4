/* modules/sre/code.c: checks and evaluates the instructions that match one character. */
#include "modules/sre/code.h"

static bool has_set(uint32_t opcode)
{
    return opcode == SRE_IN || opcode == SRE_IN_IGNORE || opcode == SRE_IN_LOC_IGNORE || opcode == SRE_IN_UNI_IGNORE;
}

static bool is_literal(uint32_t opcode)
{
    return opcode == SRE_LITERAL || opcode == SRE_LITERAL_IGNORE || opcode == SRE_LITERAL_LOC_IGNORE ||
           opcode == SRE_LITERAL_UNI_IGNORE;
}

static bool is_negated_literal(uint32_t opcode)
{
    return opcode == SRE_NOT_LITERAL || (opcode > SRE_LITERAL_IGNORE && is_literal(opcode - 1));
}

/* The length of a member of a set, or 0. Another word follows `member`. */
ALWAYS_INLINE size_t member_length(const uint32_t *member)
{
    switch (*member) {
    case SRE_NEGATE: return 1;
    case SRE_LITERAL: return 2;
    case SRE_CATEGORY: return member[1] < SRE_CATEGORY_COUNT ? 2 : 0;
    case SRE_RANGE:
    case SRE_RANGE_UNI_IGNORE: return 3;
    case SRE_CHARSET: return 1 + SRE_BITMAP_WORDS;
    case SRE_BIGCHARSET: return 2 + SRE_BLOCK_INDEX_WORDS + (size_t)member[1] * SRE_BITMAP_WORDS;
    default: return 0;
    }
}

static bool is_valid_set(const uint32_t *member, const uint32_t *last)
{
    for (size_t length; member < last; member += length) {
        if (!(length = member_length(member)) || length > (size_t)(last - member))
            return false;
        for (int block = 0; *member == SRE_BIGCHARSET && block < 256; block++) {
            if (((const uint8_t *)(member + 2))[block] >= member[1])
                return false;
        }
    }
    return *last == SRE_FAILURE;
}

size_t sre_unit_length(const uint32_t *code, const uint32_t *end)
{
    if (code < end && (*code == SRE_ANY || *code == SRE_ANY_ALL))
        return 1;
    if (end - code < 2)
        return 0;
    if (has_set(*code))
        return code[1] >= 2 && code[1] < end - code && is_valid_set(code + 2, code + code[1]) ? 1 + code[1] : 0;
    return is_literal(*code) || is_negated_literal(*code) || (*code == SRE_CATEGORY && member_length(code)) ? 2 : 0;
}

static bool in_bitmap(const uint32_t *bitmap, Py_UCS4 bit) { return bitmap[bit / 32] >> bit % 32 & 1; }
static bool in_range(const uint32_t *ends, Py_UCS4 c) { return ends[0] <= c && c <= ends[1]; }

ALWAYS_INLINE bool member_has(const uint32_t *member, Py_UCS4 c)
{
    switch (*member) {
    case SRE_LITERAL: return c == member[1];
    case SRE_CATEGORY: return sre_in_category(member[1], c);
    case SRE_RANGE: return in_range(member + 1, c);
    case SRE_RANGE_UNI_IGNORE:
        return in_range(member + 1, c) || in_range(member + 1, unicode_simple_case(c, UNICODE_TO_UPPER));
    case SRE_CHARSET: return c < 256 && in_bitmap(member + 1, c);
    case SRE_BIGCHARSET:
        return c <= 0xffff && in_bitmap(member + 2 + SRE_BLOCK_INDEX_WORDS,
                                        ((const uint8_t *)(member + 2))[c >> 8] * 256u + (c & 255));
    default: return false;
    }
}

static bool set_has(const uint32_t *member, Py_UCS4 c)
{
    bool negated = false;
    for (; *member != SRE_FAILURE; member += member_length(member)) {
        if (member_has(member, c))
            return !negated;
        negated ^= *member == SRE_NEGATE;
    }
    return negated;
}

bool sre_unit_matches(const uint32_t *code, Py_UCS4 c)
{
    uint32_t opcode = *code;
    if (opcode == SRE_IN)
        return set_has(code + 2, c);
    if (opcode == SRE_ANY || opcode == SRE_ANY_ALL)
        return opcode == SRE_ANY_ALL || c != '\n';
    if (opcode == SRE_CATEGORY)
        return sre_in_category(code[1], c);
    Py_UCS4 lower = sre_fold(opcode, c);
    bool by_locale = opcode >= SRE_IN_LOC_IGNORE && opcode <= SRE_NOT_LITERAL_LOC_IGNORE;
    Py_UCS4 upper = by_locale && c < 0x100 ? (Py_UCS4)toupper((int)c) : lower;
    if (has_set(opcode))
        return set_has(code + 2, lower) || (upper != lower && set_has(code + 2, upper));
    return (lower == code[1] || upper == code[1]) == is_literal(opcode);
}

static void set_bit(uint32_t *bitmap, Py_UCS4 bit, bool value)
{
    bitmap[bit / 32] = (bitmap[bit / 32] & ~(1u << bit % 32)) | (uint32_t)value << bit % 32;
}

/* Not for the category that depends on the locale. */
static const uint32_t *category_bitmap(uint32_t category)
{
    static uint32_t bitmaps[SRE_CATEGORY_COUNT][SRE_BITMAP_WORDS], are_ready;
    for (Py_UCS4 c = 0; !(are_ready >> category & 1) && c < 256; c++)
        set_bit(bitmaps[category], c, sre_in_category(category, c));
    are_ready |= 1u << category;
    return bitmaps[category];
}

/* Adds the members of a set, and returns whether it is negated. */
static bool add_members(uint32_t *bitmap, const uint32_t *member)
{
    bool negated = false;
    for (; *member != SRE_FAILURE; member += member_length(member)) {
        const uint32_t *words = *member == SRE_CHARSET    ? member + 1
                                : *member == SRE_CATEGORY ? category_bitmap(member[1])
                                                          : NULL;
        negated ^= *member == SRE_NEGATE;
        for (int i = 0; words && i < SRE_BITMAP_WORDS; i++)
            bitmap[i] |= words[i];
        if (words || *member == SRE_NEGATE)
            continue;
        bool is_range = *member == SRE_LITERAL || *member == SRE_RANGE;
        Py_UCS4 last = is_range ? Py_MIN(member[*member == SRE_RANGE ? 2 : 1], 255) : 255;
        for (Py_UCS4 c = is_range ? member[1] : 0; c <= last; c++)
            bitmap[c / 32] |= (uint32_t)member_has(member, c) << c % 32;
    }
    return negated;
}

void sre_unit_bitmap(const uint32_t *code, uint32_t bitmap[SRE_BITMAP_WORDS])
{
    uint32_t opcode = *code;
    memset(bitmap, 0, SRE_BITMAP_WORDS * sizeof *bitmap);
    if (opcode == SRE_CATEGORY || sre_unit_uses_locale(code)) {
        for (Py_UCS4 c = 0; c < 256; c++)
            set_bit(bitmap, c, sre_unit_matches(code, c));
        return;
    }
    bool negated = has_set(opcode) ? add_members(bitmap, code + 2) : !is_literal(opcode);
    Py_UCS4 single = opcode == SRE_ANY ? '\n' : opcode == SRE_ANY_ALL || has_set(opcode) ? UINT32_MAX : code[1];
    if (single < 256)
        set_bit(bitmap, single, true);
    /* In Latin-1 only these two stretches hold capitals, and a capital goes by its small letter. */
    for (Py_UCS4 c = 'A'; opcode > SRE_GROUPREF_IGNORE && c <= 0xde; c = c == 'Z' ? 0xc0 : c + 1)
        set_bit(bitmap, c, in_bitmap(bitmap, sre_fold(opcode, c)));
    for (int i = 0; negated && i < SRE_BITMAP_WORDS; i++)
        bitmap[i] = ~bitmap[i];
}

bool sre_unit_may_be_wide(const uint32_t *code)
{
    if (*code == SRE_LITERAL || *code == SRE_LITERAL_IGNORE)
        return code[1] > 0xff;
    if (*code != SRE_IN && *code != SRE_IN_IGNORE)
        return true;
    for (const uint32_t *member = code + 2; *member != SRE_FAILURE; member += member_length(member)) {
        bool is_narrow = *member == SRE_CHARSET || (*member == SRE_LITERAL && member[1] <= 0xff) ||
                         (*member == SRE_RANGE && member[2] <= 0xff) ||
                         (*member == SRE_CATEGORY && member[1] <= SRE_LOC_WORD && member[1] % 2 == 0);
        if (!is_narrow)
            return true;
    }
    return false;
}

bool sre_unit_uses_locale(const uint32_t *code)
{
    if (*code >= SRE_IN_LOC_IGNORE && *code <= SRE_NOT_LITERAL_LOC_IGNORE)
        return true;
    if (!has_set(*code))
        return *code == SRE_CATEGORY && (code[1] & ~1u) == SRE_LOC_WORD;
    for (const uint32_t *member = code + 2; *member != SRE_FAILURE; member += member_length(member)) {
        if (*member == SRE_CATEGORY && sre_unit_uses_locale(member))
            return true;
    }
    return false;
}
