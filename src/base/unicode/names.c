/* base/unicode/names.c: from characters to their names and back. */
#include "base/unicode/unicode.h"

#include "Python.h"
#include "base/lanes.h"

#define SYLLABLE_PREFIX "HANGUL SYLLABLE "
#define IDEOGRAPH_PREFIX "CJK UNIFIED IDEOGRAPH-"
/* Python 3.14 accepts these names, but does not give them out. */
#define TANGUT_PREFIX "TANGUT IDEOGRAPH-"

typedef char jamo_name[4];
static const jamo_name leads[HANGUL_LEADS] = {"G",  "GG", "N", "D",  "DD", "R", "M", "B", "BB", "S",
                                              "SS", "",   "J", "JJ", "C",  "K", "T", "P", "H"};
static const jamo_name vowels[HANGUL_VOWELS] = {"A",  "AE", "YA", "YAE", "EO", "E",  "YEO", "YE", "O",  "WA", "WAE",
                                                "OE", "YO", "U",  "WEO", "WE", "WI", "YU",  "EU", "YI", "I"};
static const jamo_name tails[HANGUL_TAILS] = {"",   "G",  "GG", "GS", "N",  "NJ", "NH", "D", "L",  "LG",
                                              "LM", "LB", "LS", "LT", "LP", "LH", "M",  "B", "BS", "S",
                                              "SS", "NG", "J",  "C",  "K",  "T",  "P",  "H"};

#define IN_RANGES(table, character) in_ranges(table, table##_count, character)

static bool in_ranges(const unicode_range *ranges, size_t count, uint32_t character)
{
    for (size_t i = 0; i < count; i++) {
        if (character >= ranges[i].first && character <= ranges[i].last)
            return true;
    }
    return false;
}

/* Turns `name` into the name stored at `entry`, and returns the next entry. */
static const uint8_t *read_entry(const uint8_t *entry, char *name)
{
    name += *entry++ - 0x80;
    while (*entry < 0x80)
        *name++ = (char)*entry++;
    *name = 0;
    return entry;
}

/* The text ends with padding, so that this may read past the last entry. */
static const uint8_t *next_entry(const uint8_t *inside)
{
    while (!lanes_mask(lanes_load(inside)))
        inside += LANES_SIZE;
    return inside + __builtin_ctz(lanes_mask(lanes_load(inside)));
}

static const uint8_t *block_start(size_t block)
{
    return (const uint8_t *)unicode_name_text + unicode_name_blocks[block];
}

static int compare_code_with_rank(const void *code, const void *rank)
{
    return (int)*(const uint32_t *)code - (int)unicode_name_codes[*(const uint16_t *)rank];
}

bool unicode_name_of(uint32_t character, char name[UNICODE_NAME_SIZE])
{
    uint32_t syllable = character - HANGUL_FIRST;
    if (syllable < HANGUL_COUNT) {
        snprintf(name, UNICODE_NAME_SIZE, SYLLABLE_PREFIX "%s%s%s", leads[syllable / HANGUL_TAILS / HANGUL_VOWELS],
                 vowels[syllable / HANGUL_TAILS % HANGUL_VOWELS], tails[syllable % HANGUL_TAILS]);
        return true;
    }
    if (IN_RANGES(unicode_ideographs, character)) {
        snprintf(name, UNICODE_NAME_SIZE, IDEOGRAPH_PREFIX "%X", character);
        return true;
    }
    const uint16_t *rank =
        bsearch(&character, unicode_name_ranks, unicode_name_ranks_count, sizeof *rank, compare_code_with_rank);
    if (!rank)
        return false;
    const uint8_t *entry = block_start(*rank / UNICODE_NAME_BLOCK);
    for (int i = 0; i <= *rank % UNICODE_NAME_BLOCK; i++)
        entry = read_entry(entry, name);
    return true;
}

/* Consumes the longest of `count` names that *text starts with, and returns its index or -1. */
static int take_jamo(const char **text, const jamo_name *names, int count)
{
    int best = -1;
    for (int i = 0; i < count; i++) {
        if (strncmp(*text, names[i], strlen(names[i])) == 0 && (best < 0 || strlen(names[i]) > strlen(names[best])))
            best = i;
    }
    *text += best < 0 ? 0 : strlen(names[best]);
    return best;
}

static int32_t find_syllable(const char *text)
{
    int lead = take_jamo(&text, leads, HANGUL_LEADS);
    int vowel = take_jamo(&text, vowels, HANGUL_VOWELS);
    int tail = take_jamo(&text, tails, HANGUL_TAILS);
    return vowel < 0 || *text ? -1 : HANGUL_FIRST + (lead * HANGUL_VOWELS + vowel) * HANGUL_TAILS + tail;
}

static int32_t find_ideograph(const char *digits, bool is_tangut)
{
    size_t count = strspn(digits, "0123456789ABCDEF");
    if (digits[count] || digits[0] == '0' || count < 4 || count > 5)
        return -1;
    uint32_t character = (uint32_t)strtoul(digits, NULL, 16);
    return (is_tangut ? IN_RANGES(unicode_tangut, character) : IN_RANGES(unicode_ideographs, character))
               ? (int32_t)character
               : -1;
}

static size_t common_length(const uint8_t *stored, const char *wanted)
{
    size_t length = 0;
    while (stored[length] == (uint8_t)wanted[length] && wanted[length])
        length++;
    return length;
}

int32_t unicode_find_name(const char *name, size_t length)
{
    char wanted[UNICODE_NAME_SIZE];
    if (length >= sizeof wanted)
        return -1;
    for (size_t i = 0; i < length; i++) {
        if ((wanted[i] = (char)Py_TOUPPER(name[i])) <= 0)
            return -1;
    }
    wanted[length] = 0;
    if (strncmp(wanted, SYLLABLE_PREFIX, strlen(SYLLABLE_PREFIX)) == 0)
        return find_syllable(wanted + strlen(SYLLABLE_PREFIX));
    if (strncmp(wanted, IDEOGRAPH_PREFIX, strlen(IDEOGRAPH_PREFIX)) == 0)
        return find_ideograph(wanted + strlen(IDEOGRAPH_PREFIX), false);
    if (strncmp(wanted, TANGUT_PREFIX, strlen(TANGUT_PREFIX)) == 0)
        return find_ideograph(wanted + strlen(TANGUT_PREFIX), true);

    size_t low = 0, high = (unicode_name_codes_count + UNICODE_NAME_BLOCK - 1) / UNICODE_NAME_BLOCK;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        const uint8_t *first = block_start(middle) + 1;
        size_t same = common_length(first, wanted);
        if (first[same] >= 0x80 || first[same] <= wanted[same])
            low = middle;
        else
            high = middle;
    }
    /* Only an entry that keeps as much of the one before as has matched so far can match further. */
    const uint8_t *entry = block_start(low);
    size_t end = Py_MIN(high * UNICODE_NAME_BLOCK, unicode_name_codes_count), matched = 0;
    for (size_t rank = low * UNICODE_NAME_BLOCK, kept; rank < end && (kept = *entry++ - 0x80) >= matched; rank++) {
        if (kept == matched) {
            matched += common_length(entry, wanted + kept);
            if (matched == length && entry[matched - kept] >= 0x80)
                return (int32_t)unicode_name_codes[rank];
        }
        entry = next_entry(entry);
    }
    return -1;
}
