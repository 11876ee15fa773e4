/* types/str/intern.c: the table of interned strings.
 *
 * It is an open-addressed set with linear probing. The low half of each hash is kept in an array of its own, so that a
 * probe rarely touches a string that is not the one it wants. Strings shorter than two Latin-1 characters are
 * singletons and are not in it.
 */
#include "base/hash.h"
#include "types/str/internal.h"

enum { FIRST_SIZE = 8192, OCCUPIED = 1u << 31 };

static PyObject *first_strings[FIRST_SIZE];
static uint32_t first_tags[FIRST_SIZE];

static struct {
    PyObject **strings;
    uint32_t *tags; /* zero where empty */
    size_t size, count;
} table = {first_strings, first_tags, FIRST_SIZE};

static uint32_t tag_of(Py_hash_t hash) { return (uint32_t)hash | OCCUPIED; }
static size_t wrap(size_t slot) { return slot & (table.size - 1); }

/* The slot that holds the text, or the empty one where it would go. */
ALWAYS_INLINE size_t probe(text_view text, uint32_t tag)
{
    size_t slot = wrap(tag);
    for (; table.tags[slot]; slot = wrap(slot + 1)) {
        if (table.tags[slot] != tag)
            continue;
        text_view other = str_view(table.strings[slot]);
        if (other.length == text.length && other.kind == text.kind &&
            text_same_bytes(other.data, text.data, text_size(text.kind, text.length)))
            break;
    }
    return slot;
}

COLD static bool grow(void)
{
    __typeof__(table) old = table;
    size_t size = 2 * old.size;
    PyObject **strings = reallocarray(NULL, size, sizeof(PyObject *) + sizeof(uint32_t));
    if (!strings)
        return false;
    memset(strings + size, 0,
           size * sizeof(uint32_t)); /* memory from calloc would fault on the read and on the write */
    table = (__typeof__(table)){strings, (uint32_t *)(strings + size), size, old.count};
    for (size_t from = 0; from < old.size; from++) {
        if (!old.tags[from])
            continue;
        size_t slot = wrap(old.tags[from]);
        while (table.tags[slot])
            slot = wrap(slot + 1);
        table.tags[slot] = old.tags[from];
        table.strings[slot] = old.strings[from];
    }
    if (old.strings != first_strings)
        free(old.strings);
    return true;
}

static bool make_room(void) { return table.count < table.size / 3 * 2 || grow(); }

static void insert(size_t slot, PyObject *str)
{
    table.tags[slot] = tag_of(str_hash(str));
    table.strings[slot] = str;
    table.count++;
    ((PyASCIIObject *)str)->state.interned = SSTATE_INTERNED_MORTAL;
}

/* Closes the gap by moving back each later entry that its probe could no longer reach. */
void str_forget_interned(PyObject *str)
{
    size_t gap = wrap(tag_of(str_hash(str)));
    while (!table.tags[gap] || table.strings[gap] != str)
        gap = wrap(gap + 1);
    for (size_t slot = wrap(gap + 1); table.tags[slot]; slot = wrap(slot + 1)) {
        if (wrap(slot - table.tags[slot]) >= wrap(slot - gap)) {
            table.tags[gap] = table.tags[slot];
            table.strings[gap] = table.strings[slot];
            gap = slot;
        }
    }
    table.tags[gap] = 0;
    table.count--;
}

void PyUnicode_InternInPlace(PyObject **str)
{
    if (!*str || !PyUnicode_CheckExact(*str) || str_is_interned(*str))
        return;
    text_view text = str_view(*str);
    if (text.length <= 1 && text.kind == TEXT_UCS1) {
        Py_SETREF(*str, str_from_view(text));
        return;
    }
    if (!make_room())
        return;
    size_t slot = probe(text, tag_of(str_hash(*str)));
    if (table.tags[slot])
        Py_SETREF(*str, Py_NewRef(table.strings[slot]));
    else
        insert(slot, *str);
}

void str_intern_immortal(PyObject **str)
{
    PyUnicode_InternInPlace(str);
    if (PyUnicode_CHECK_INTERNED(*str) == SSTATE_INTERNED_MORTAL) {
        ((PyASCIIObject *)*str)->state.interned = SSTATE_INTERNED_IMMORTAL;
        _Py_SetImmortal(*str);
    }
}

PyObject *str_intern_ascii(const char *text, Py_ssize_t length)
{
    if (length <= 1)
        return str_from_ascii(text, length);
    if (!make_room())
        return PyErr_NoMemory();
    Py_hash_t hash = hash_bytes(text, length);
    size_t slot = probe(ascii_view(text, length), tag_of(hash));
    if (table.tags[slot])
        return Py_NewRef(table.strings[slot]);
    PyObject *str = str_from_ascii(text, length);
    if (str) {
        ((PyASCIIObject *)str)->hash = hash;
        insert(slot, str);
    }
    return str;
}

PyObject *PyUnicode_InternFromString(const char *text)
{
    Py_ssize_t size = (Py_ssize_t)strlen(text);
    if (text_ascii_prefix(text, size) == size)
        return str_intern_ascii(text, size);
    PyObject *str = PyUnicode_FromString(text);
    PyUnicode_InternInPlace(&str);
    return str;
}

/* A constant may first be needed when memory has run out, so it takes a static block and the table's spare third. */
static PyObject *intern_in_reserve(const char *text, size_t length)
{
    static _Alignas(HEAP_ALIGN) char reserve[512 << 10];
    static size_t used;
    Py_hash_t hash = hash_bytes(text, length);
    size_t slot = probe(ascii_view(text, (Py_ssize_t)length), tag_of(hash));
    if (table.tags[slot])
        return Py_NewRef(table.strings[slot]);
    size_t size = ROUND_UP(sizeof(PyASCIIObject) + length + 1, HEAP_ALIGN);
    if (size > sizeof reserve - used || table.count + 2 > table.size)
        Py_FatalError("out of memory for a constant string");
    PyObject *str = str_init_block(reserve + used, (Py_ssize_t)length, 0x7f);
    used += size;
    memcpy(PyUnicode_DATA(str), text, length);
    ((PyASCIIObject *)str)->hash = hash;
    insert(slot, str);
    return str;
}

PyObject *str_intern_constant(PyObject **cache, const char *text)
{
    size_t length = strlen(text);
    make_room();
    PyObject *str = length <= 1 ? str_from_ascii(text, (Py_ssize_t)length) : intern_in_reserve(text, length);
    str_intern_immortal(&str);
    return *cache = str;
}

Py_ssize_t str_interned_count(void) { return (Py_ssize_t)table.count + (Py_ssize_t)COUNT_OF(str_characters) + 1; }
