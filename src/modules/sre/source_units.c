/* modules/sre/source_units.c: reads the parts of a pattern that match one character: escapes, letters and sets. */
#include "modules/sre/source.h"

#include "types/dict/dict.h"

enum { PLANE_SIZE = 0x10000, BLOCK_SIZE = 256, MOST_LISTED_RANGES = 4 };

int source_category(const re_source *self, Py_UCS4 letter)
{
    static const char letters[] = "dDsSwW";
    const char *found = letter && letter < 0x80 ? strchr(letters, (int)letter) : NULL;
    return found ? (int)(found - letters) + (source_is_unicode(self) ? SRE_UNI_DIGIT : SRE_DIGIT) : -1;
}

static Py_UCS4 read_hexadecimal(re_source *self, int count)
{
    uint64_t value = 0;
    while (count--) {
        Py_UCS4 c = source_take(self);
        if (c >= 0x80 || !Py_ISXDIGIT(c))
            source_decline(self);
        value = value * 16 + (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    if (value > TEXT_MAX_CHARACTER)
        source_decline(self);
    return self->declined ? 0 : (Py_UCS4)value;
}

Py_UCS4 source_escaped_character(re_source *self, Py_UCS4 letter)
{
    switch (letter) {
    case 'a': return '\a';
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'v': return '\v';
    case 'x': return read_hexadecimal(self, 2);
    }
    if ((letter == 'u' || letter == 'U') && self->text.kind != TEXT_BYTES)
        return read_hexadecimal(self, letter == 'u' ? 4 : 8);
    if (letter - '0' < 8) {
        Py_UCS4 value = letter - '0';
        for (int i = 0; i < 2 && source_peek(self, 0) - '0' < 8; i++)
            value = value * 8 + source_take(self) - '0';
        if (value > 0xff)
            source_decline(self);
        return value;
    }
    if (letter < 0x80 && Py_ISALNUM(letter))
        source_decline(self);
    return self->declined ? 0 : letter;
}

/* Case. */

static bool folds(const re_source *self, Py_UCS4 c)
{
    if (!(self->flags & RE_IGNORECASE))
        return false;
    if (c < 0x80 || !source_is_unicode(self))
        return c < 0x80 && Py_ISALPHA(c);
    return c != Py_UNICODE_TOLOWER(c) || c != Py_UNICODE_TOUPPER(c);
}

/* The form of `ascii_opcode`, one of those that ignore case, for the flags in force. */
static uint32_t folding(const re_source *self, uint32_t ascii_opcode)
{
    return ascii_opcode + (source_is_unicode(self) ? SRE_GROUPREF_UNI_IGNORE - SRE_GROUPREF_IGNORE : 0);
}

static Py_UCS4 fold(const re_source *self, Py_UCS4 c) { return sre_fold(folding(self, SRE_LITERAL_IGNORE), c); }

/* A character of the basic plane from the table of extra cases. */
static Py_UCS4 listed_character(re_source *self, PyObject *number)
{
    Py_ssize_t value = PyLong_CheckExact(number) ? PyUnstable_Long_CompactValue((PyLongObject *)number) : -1;
    if (value >= 0 && value < PLANE_SIZE)
        return (Py_UCS4)value;
    source_decline(self);
    return 0;
}

static PyObject *extra_cases_of(const re_source *self, Py_UCS4 small)
{
    OWNED PyObject *key = source_is_unicode(self) ? PyLong_FromLong(small) : NULL;
    PyObject *others = key ? PyDict_GetItem(self->extra_cases, key) : NULL;
    return others && PyTuple_Check(others) ? others : NULL;
}

void source_emit_character(re_source *self, Py_UCS4 character, bool negated)
{
    if (!folds(self, character)) {
        source_emit(self, negated ? SRE_NOT_LITERAL : SRE_LITERAL, character);
        return;
    }
    Py_UCS4 small = fold(self, character);
    PyObject *others = extra_cases_of(self, small);
    if (!others) {
        source_emit(self, folding(self, SRE_LITERAL_IGNORE + negated), small);
        return;
    }
    size_t skip = self->code.count + 1;
    source_emit(self, SRE_IN_UNI_IGNORE, 0);
    if (negated)
        source_emit(self, SRE_NEGATE);
    source_emit(self, SRE_LITERAL, small);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(others); i++)
        source_emit(self, SRE_LITERAL, listed_character(self, PyTuple_GET_ITEM(others, i)));
    source_emit(self, SRE_FAILURE);
    source_close_skip(self, skip);
}

/* Sets. Categories and characters beyond the basic plane go to the code at once; the rest wait in a bitmap. */

typedef struct {
    Py_UCS4 limit; /* the bitmap is cleared up to here, a whole number of blocks */
    bool has_case;
    uint32_t categories; /* a bit each */
    uint32_t bitmap[PLANE_SIZE / 32];
} character_set;

static bool set_has(const character_set *set, Py_UCS4 c) { return c < set->limit && set->bitmap[c / 32] >> c % 32 & 1; }

static void set_add(character_set *set, Py_UCS4 c)
{
    if (c >= set->limit) {
        Py_UCS4 limit = ROUND_UP(c + 1, BLOCK_SIZE);
        memset(set->bitmap + set->limit / 32, 0, (limit - set->limit) / 8);
        set->limit = limit;
    }
    set->bitmap[c / 32] |= 1u << c % 32;
}

static void add_range(re_source *self, character_set *set, Py_UCS4 first, Py_UCS4 last)
{
    bool ignores_case = self->flags & RE_IGNORECASE;
    if (last >= PLANE_SIZE) {
        if (ignores_case)
            source_decline(self);
        source_emit(self, SRE_RANGE, Py_MAX(first, PLANE_SIZE), last);
        last = PLANE_SIZE - 1;
    }
    for (Py_UCS4 c = first; c <= last; c++) {
        set->has_case = set->has_case || folds(self, c);
        set_add(set, ignores_case ? fold(self, c) % PLANE_SIZE : c);
        if (!ignores_case && c % 32 == 0 && last - c >= 31) {
            set->bitmap[c / 32] = UINT32_MAX;
            c += 31;
        }
    }
}

static void add_extra_cases(re_source *self, character_set *set)
{
    Py_ssize_t position = 0;
    for (const dict_entry *entry; (entry = dict_next(self->extra_cases, &position));) {
        if (!PyTuple_Check(entry->value) || !set_has(set, listed_character(self, entry->key)))
            continue;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(entry->value); i++)
            set_add(set, listed_character(self, PyTuple_GET_ITEM(entry->value, i)));
    }
}

/* The first character from `c` on that is in the set, or that is not; at most its limit. */
static Py_UCS4 find_edge(const character_set *set, Py_UCS4 c, bool inside)
{
    for (; c < set->limit; c = (c | 31) + 1) {
        uint32_t bits = (inside ? set->bitmap[c / 32] : ~set->bitmap[c / 32]) >> c % 32;
        if (bits)
            return c + __builtin_ctz(bits);
    }
    return set->limit;
}

static void emit_blocks(re_source *self, const character_set *set)
{
    static const uint32_t no_characters[SRE_BITMAP_WORDS];
    const uint32_t *distinct[PLANE_SIZE / BLOCK_SIZE];
    uint32_t index[SRE_BLOCK_INDEX_WORDS], count = 0;
    for (Py_UCS4 c = 0; c < PLANE_SIZE; c += BLOCK_SIZE) {
        const uint32_t *block = c && c < set->limit ? set->bitmap + c / 32 : no_characters;
        uint32_t number = 0;
        while (number < count && memcmp(distinct[number], block, sizeof no_characters) != 0)
            number++;
        distinct[number] = block;
        count += number == count;
        ((uint8_t *)index)[c / BLOCK_SIZE] = (uint8_t)number;
    }
    source_emit(self, SRE_BIGCHARSET, count);
    source_emit_all(self, index, COUNT_OF(index));
    for (uint32_t i = 0; i < count; i++)
        source_emit_all(self, distinct[i], SRE_BITMAP_WORDS);
}

static void emit_bitmap(re_source *self, const character_set *set)
{
    if (find_edge(set, 0, true) < Py_MIN(set->limit, BLOCK_SIZE)) {
        source_emit(self, SRE_CHARSET);
        source_emit_all(self, set->bitmap, SRE_BITMAP_WORDS);
    }
    size_t start = self->code.count;
    int ranges = 0;
    for (Py_UCS4 c = BLOCK_SIZE; (c = find_edge(set, c, true)) < set->limit;) {
        if (++ranges > MOST_LISTED_RANGES) {
            self->code.count = start;
            emit_blocks(self, set);
            return;
        }
        Py_UCS4 first = c;
        c = find_edge(set, c, false);
        source_emit(self, SRE_RANGE, first, c - 1);
    }
}

/* A character, or with `category` not negative that. A doubled operator is reserved for the future. */
static Py_UCS4 read_member(re_source *self, int *category)
{
    Py_UCS4 c = source_take(self);
    *category = -1;
    if (c == '\\')
        return (*category = source_category(self, c = source_take(self))) < 0 ? source_escaped_character(self, c) : 0;
    if ((c == '-' || c == '&' || c == '~' || c == '|') && source_peek(self, 0) == c)
        source_decline(self);
    return self->declined ? 0 : c;
}

void source_read_set(re_source *self)
{
    if (source_peek(self, 0) == '[')
        source_decline(self);
    bool negated = source_accept(self, '^');
    size_t start = self->code.count;
    source_emit(self, SRE_IN, 0);
    if (negated)
        source_emit(self, SRE_NEGATE);
    character_set set;
    memset(&set, 0, offsetof(character_set, bitmap));
    Py_UCS4 first, last;
    int count = 0;
    do {
        int category, last_category = -1;
        last = first = read_member(self, &category);
        bool is_range = source_peek(self, 0) == '-' && source_peek(self, 1) != ']';
        if (is_range) {
            if (source_peek(self, 1) == '-')
                source_decline(self);
            source_take(self);
            last = read_member(self, &last_category);
        }
        if (is_range && (category >= 0 || last_category >= 0 || last < first)) {
            source_decline(self);
        } else if (category < 0) {
            add_range(self, &set, first, last);
        } else {
            set.categories |= 1u << category;
            source_emit(self, SRE_CATEGORY, category);
        }
        count++;
    } while (!self->declined && !source_accept(self, ']'));
    if (self->declined)
        return;

    if (count == 1 && first == last && !set.categories) {
        self->code.count = start;
        source_emit_character(self, first, negated);
    } else if (!negated && (set.categories & set.categories >> 1 & 0x55555555)) { /* a category and its opposite */
        self->code.count = start;
        source_emit(self, SRE_ANY_ALL);
    } else {
        if (set.has_case)
            self->code.items[start] = folding(self, SRE_IN_IGNORE);
        if (set.has_case && source_is_unicode(self))
            add_extra_cases(self, &set);
        emit_bitmap(self, &set);
        source_emit(self, SRE_FAILURE);
        source_close_skip(self, start + 1);
    }
}
