/* modules/unicodedata.c: the unicodedata module: properties, names and normal forms.
 *
 * The same functions serve as the methods of ucd_3_2_0, and tell by `self` which version is meant. Unicode 3.2.0 has
 * its own properties, and shares names and decompositions for the characters that it assigns.
 */
#include "base/unicode/unicode.h"
#include "base/vector.h"
#include "model/signature.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/str/str.h"

static PyTypeObject old_database_type;

static bool is_old(PyObject *self) { return Py_IS_TYPE(self, &old_database_type); }

ALWAYS_INLINE const unicode_properties *properties_of(Py_UCS4 c, bool old)
{
    return old ? &unicode_old_property_records[UNICODE_TRIE(unicode_old_property, c)]
               : &unicode_property_records[UNICODE_TRIE(unicode_property, c)];
}

/* True for a character that was assigned after the version in use. Every assigned one has a bidirectional class. */
static bool is_too_new(Py_UCS4 c, bool old) { return old && !properties_of(c, true)->bidirectional; }

static PyObject *word(uint8_t index)
{
    static PyObject *words[UINT8_MAX + 1];
    return words[index] ?: str_intern_constant(&words[index], unicode_words[index]);
}

static PyObject *fall_back(PyObject *fallback, const char *complaint)
{
    return fallback ? Py_NewRef(fallback) : PyErr_Format(PyExc_ValueError, "%s", complaint);
}

/* Stores the parts of a Hangul syllable, and returns their count; 0 for any other character. */
static int split_syllable(Py_UCS4 c, Py_UCS4 parts[3])
{
    Py_UCS4 index = c - HANGUL_FIRST;
    if (index >= HANGUL_COUNT)
        return 0;
    parts[0] = HANGUL_LEAD_FIRST + index / (HANGUL_VOWELS * HANGUL_TAILS);
    parts[1] = HANGUL_VOWEL_FIRST + index / HANGUL_TAILS % HANGUL_VOWELS;
    parts[2] = HANGUL_TAIL_ZERO + index % HANGUL_TAILS;
    return index % HANGUL_TAILS ? 3 : 2;
}

typedef struct {
    const Py_UCS4 *parts;
    int count, tag;
    Py_UCS4 jamo[3];
} decomposition;

static void find_decomposition(Py_UCS4 c, bool old, decomposition *out)
{
    const uint32_t *entry = &unicode_decompositions[is_too_new(c, old) ? 0 : UNICODE_TRIE(unicode_decomposition, c)];
    int jamo = split_syllable(c, out->jamo);
    out->parts = jamo ? out->jamo : entry + 1;
    out->count = jamo ?: (int)(*entry & 0xff);
    out->tag = (int)(*entry >> 8);
}

// clang-format off
#define one_character(PARAM, MARK) PARAM(character, chr) MARK(/)
#define with_default(PARAM, MARK) PARAM(character, chr) PARAM(object, (fallback, default), ABSENT) MARK(/)
#define QUERY(name, list, doc) SIGNATURE_FULL(builtin_unicodedata_##name, list, "unicodedata", #name, "$self", 0, doc)
#define PROPERTIES properties_of(args.chr, is_old(self))

QUERY(category, one_character, "Give the general category.") { return word(PROPERTIES->category); }
QUERY(bidirectional, one_character, "Give the bidirectional class, or ''.") { return word(PROPERTIES->bidirectional); }
QUERY(east_asian_width, one_character, "Give the East Asian width.") { return word(PROPERTIES->width); }
QUERY(combining, one_character, "Give the canonical combining class.") { return int_small(PROPERTIES->combining); }
QUERY(mirrored, one_character, "Give 1 if the character is mirrored in right-to-left text.")
{
    return int_small(PROPERTIES->mirrored);
}
// clang-format on

QUERY(decimal, with_default, "Give the value of a decimal digit.")
{
    return PROPERTIES->decimal < 0 ? fall_back(args.fallback, "not a decimal") : int_small(PROPERTIES->decimal);
}

QUERY(digit, with_default, "Give the value of a digit.")
{
    int value = Py_UNICODE_TODIGIT(args.chr);
    return value < 0 ? fall_back(args.fallback, "not a digit") : int_small(value);
}

QUERY(numeric, with_default, "Give the value of a numeral, as a float.")
{
    const unicode_number *row =
        is_old(self) ? UNICODE_FIND_ROW(unicode_old_numbers, args.chr) : UNICODE_FIND_ROW(unicode_numbers, args.chr);
    return row ? PyFloat_FromDouble(row->value) : fall_back(args.fallback, "not a numeric character");
}

QUERY(decomposition, one_character, "Give the decomposition as hexadecimal code points after any tag, or ''.")
{
    decomposition found;
    find_decomposition(args.chr, is_old(self), &found);
    STR_BUILDER(out);
    builder_add_ascii(&out, unicode_words[found.tag]);
    for (int i = 0; i < found.count; i++)
        builder_add_format(&out, out.length ? " %04X" : "%04X", found.parts[i]);
    return builder_finish(&out);
}

QUERY(name, with_default, "Give the name.")
{
    char name[UNICODE_NAME_SIZE];
    bool found = !is_too_new(args.chr, is_old(self)) && unicode_name_of(args.chr, name);
    return found ? PyUnicode_FromString(name) : fall_back(args.fallback, "no such name");
}

#define by_name(PARAM, MARK) PARAM(str_or_buffer, name) MARK(/)
QUERY(lookup, by_name, "Give the character or the named sequence that has this name.")
{
    enum { LONGEST_NAME = 256 };
    if (args.name.len > LONGEST_NAME)
        return PyErr_Format(PyExc_KeyError, "name too long");
    int32_t code = unicode_find_name(args.name.buf, args.name.len);
    if (code < 0 || (is_old(self) && code >= UNICODE_CODE_SPACE))
        return PyErr_Format(PyExc_KeyError, "undefined character name '%.*s'", (int)args.name.len, args.name.buf);
    if (!(code & UNICODE_SEQUENCE))
        return str_from_character(code & ~UNICODE_ALIAS);
    text_view sequence = {unicode_sequences[code & ~UNICODE_SEQUENCE], COUNT_OF(*unicode_sequences), TEXT_UCS2};
    while (!text_at(sequence, sequence.length - 1))
        sequence.length--;
    return str_from_view(sequence);
}

/* Normal forms. While being normalised, a character carries its combining class in its top byte. */

typedef VECTOR(uint32_t) characters;
enum { CLASS_SHIFT = 24, CODE_MASK = (1 << CLASS_SHIFT) - 1 };

static unicode_answer quick_answer(Py_UCS4 c, unicode_form form)
{
    return properties_of(c, false)->quick_check >> 2 * form & 3;
}

TEXT_GENERIC unicode_answer quick_check_in(text_kind kind, text_view text, unicode_form form)
{
    unicode_answer answer = UNICODE_YES;
    for (Py_ssize_t at = 0, previous = 0; at < text.length; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (c < 0x80) {
            previous = 0;
            continue;
        }
        const unicode_properties *properties = properties_of(c, false);
        answer = Py_MAX(answer, properties->quick_check >> 2 * form & 3u);
        if (answer == UNICODE_NO || (properties->combining && properties->combining < previous))
            return UNICODE_NO;
        previous = properties->combining;
    }
    return answer;
}

static unicode_answer quick_check(text_view text, unicode_form form, bool old)
{
    return text.ascii ? UNICODE_YES : old ? UNICODE_MAYBE : TEXT_DISPATCH_WIDTH(quick_check_in, text, form);
}

/* The tables nest only a few levels deep. */
static bool decompose(characters *out, Py_UCS4 c, bool compatible, bool old)
{
    if (c < 0x80)
        return vector_push(out, c);
    const unicode_correction *correction = old ? UNICODE_FIND_ROW(unicode_corrections, c) : NULL;
    if (correction)
        return decompose(out, correction->old_decomposition, compatible, old);
    decomposition found;
    find_decomposition(c, old, &found);
    if (!found.count || (found.tag && !compatible))
        return vector_push(out, c | (uint32_t)properties_of(c, false)->combining << CLASS_SHIFT);
    for (int i = 0; i < found.count; i++) {
        if (!decompose(out, found.parts[i], compatible, old))
            return false;
    }
    return true;
}

/* Sorts a run of marks by class, keeping equals in order: by insertion if it is short, else by counting. */
static bool sort_marks(uint32_t *marks, size_t count)
{
    enum { SHORT_RUN = 32 };
    for (size_t i = 1; count <= SHORT_RUN && i < count; i++) {
        uint32_t mark = marks[i];
        size_t place = i;
        for (; place && marks[place - 1] >> CLASS_SHIFT > mark >> CLASS_SHIFT; place--)
            marks[place] = marks[place - 1];
        marks[place] = mark;
    }
    if (count <= SHORT_RUN)
        return true;
    uint32_t *copy = heap_alloc(count * sizeof *copy);
    if (!copy)
        return false;
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[((copy[i] = marks[i]) >> CLASS_SHIFT) + 1]++;
    for (int class = 1; class < 256; class ++)
        starts[class] += starts[class - 1];
    for (size_t i = 0; i < count; i++)
        marks[starts[copy[i] >> CLASS_SHIFT]++] = copy[i];
    heap_free(copy);
    return true;
}

static int compare_pairs(const void *left, const void *right)
{
    const unicode_composition *a = left, *b = right;
    return a->first != b->first ? (int)(a->first - b->first) : (int)(a->second - b->second);
}

/* The character that two compose into, or 0. */
static Py_UCS4 composite_of(Py_UCS4 first, Py_UCS4 second)
{
    if (second < 0x80 || quick_answer(second, UNICODE_NFC) != UNICODE_MAYBE)
        return 0;
    if (first - HANGUL_LEAD_FIRST < HANGUL_LEADS && second - HANGUL_VOWEL_FIRST < HANGUL_VOWELS)
        return HANGUL_FIRST +
               ((first - HANGUL_LEAD_FIRST) * HANGUL_VOWELS + second - HANGUL_VOWEL_FIRST) * HANGUL_TAILS;
    if (first - HANGUL_FIRST < HANGUL_COUNT && (first - HANGUL_FIRST) % HANGUL_TAILS == 0 &&
        second - HANGUL_TAIL_ZERO - 1 < HANGUL_TAILS - 1)
        return first + second - HANGUL_TAIL_ZERO;
    const unicode_composition *pair = bsearch(&(unicode_composition){first, second}, unicode_compositions,
                                              unicode_compositions_count, sizeof *pair, compare_pairs);
    return pair ? pair->composite : 0;
}

static void compose(characters *text)
{
    size_t kept = 0, starter = SIZE_MAX;
    VECTOR_EACH(item, text) {
        bool is_reachable =
            starter != SIZE_MAX && (starter == kept - 1 || text->items[kept - 1] >> CLASS_SHIFT < *item >> CLASS_SHIFT);
        Py_UCS4 composite = is_reachable ? composite_of(text->items[starter], *item & CODE_MASK) : 0;
        if (!composite && *item >> CLASS_SHIFT == 0)
            starter = kept;
        text->items[composite ? starter : kept++] = composite ?: *item;
    }
    text->count = kept;
}

static PyObject *normalise(text_view text, unicode_form form, bool old)
{
    characters work = {0};
    bool fits = vector_reserve(&work, (size_t)text.length + text.length / 4);
    for (Py_ssize_t at = 0; fits && at < text.length; at++)
        fits = decompose(&work, text_at(text, at), form == UNICODE_NFKD || form == UNICODE_NFKC, old);
    for (size_t start = 0, end; fits && start < work.count; start = end + 1) {
        for (end = start; end < work.count && work.items[end] >> CLASS_SHIFT;)
            end++;
        fits = end - start < 2 || sort_marks(work.items + start, end - start);
    }
    if (fits && form >= UNICODE_NFC)
        compose(&work);
    VECTOR_EACH(item, &work)
        *item &= CODE_MASK;
    PyObject *result =
        fits ? str_from_view((text_view){work.items, (Py_ssize_t)work.count, TEXT_UCS4}) : PyErr_NoMemory();
    vector_free(&work);
    return result;
}

/* Any form will do for the empty text. */
static int form_named(PyObject *name, PyObject *text)
{
    static const char *const names[] = {"NFD", "NFKD", "NFC", "NFKC"};
    for (int form = 0; form < (int)COUNT_OF(names); form++) {
        if (str_equals_ascii(name, names[form]) || !PyUnicode_GET_LENGTH(text))
            return form;
    }
    return error_format(PyExc_ValueError, "invalid normalization form");
}

#define form_and_text(PARAM, MARK) PARAM(str, form) PARAM(str, unistr) MARK(/)
QUERY(normalize, form_and_text, "Convert to the form NFC, NFKC, NFD or NFKD.")
{
    int form = form_named(args.form, args.unistr);
    if (form < 0)
        return NULL;
    text_view text = str_view(args.unistr);
    return quick_check(text, form, is_old(self)) == UNICODE_YES ? str_exact(args.unistr)
                                                                : normalise(text, form, is_old(self));
}

QUERY(is_normalized, form_and_text, "Tell whether the text is in the form NFC, NFKC, NFD or NFKD.")
{
    int form = form_named(args.form, args.unistr);
    if (form < 0)
        return NULL;
    unicode_answer answer = quick_check(str_view(args.unistr), form, is_old(self));
    if (answer != UNICODE_MAYBE)
        return bool_from(answer == UNICODE_YES);
    OWNED PyObject *normal = normalise(str_view(args.unistr), form, is_old(self));
    return normal ? bool_from(str_equal(normal, args.unistr)) : NULL;
}

#define ROW(name) BUILTIN_ROW(unicodedata, name)
static PyMethodDef functions[] = {
    ROW(decimal),       ROW(digit),
    ROW(numeric),       ROW(category),
    ROW(bidirectional), ROW(combining),
    ROW(mirrored),      ROW(east_asian_width),
    ROW(decomposition), ROW(name),
    ROW(lookup),        ROW(is_normalized),
    ROW(normalize),     {0},
};

static PyObject *get_old_version(PyObject *self, void *closure) { return STRING("3.2.0"); }

static PyTypeObject old_database_type = {
    TYPE_HEAD("unicodedata.UCD", PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = functions,
    .tp_getset = (PyGetSetDef[]){{"unidata_version", get_old_version}, {0}},
};

static int populate(PyObject *module)
{
    bool failed = PyModule_AddStringConstant(module, "unidata_version", "16.0.0") < 0 ||
                  PyModule_AddType(module, &old_database_type) < 0 ||
                  PyModule_Add(module, "ucd_3_2_0", PyType_GenericAlloc(&old_database_type, 0)) < 0;
    return failed ? -1 : 0;
}

DEFINE_MODULE(unicodedata, "The Unicode Character Database, version 16.0.0.", functions, populate);
