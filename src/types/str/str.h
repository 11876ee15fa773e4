/* types/str/str.h: what the rest of the runtime may know about str beyond the public API.
 *
 * Invariants:
 *  - A finished str is stored in the narrowest kind, so equal strings have equal kinds and equal bytes.
 *  - An interned str has its hash. The table of interned strings owns no reference: a mortal one leaves as it dies.
 *  - The empty string and the 256 Latin-1 characters are immortal and interned from str_init() on.
 */
#pragma once

#include "types/text/builder.h"

/* Start-up calls this after heap_init() and after seeding the hash (base/hash.h), before any str is made. */
void str_init(void);

/* 64 bytes each, so the character c is at str_characters + (c << 6). */
typedef struct {
    PyCompactUnicodeObject head;
    char data[8];
} str_singleton;
extern str_singleton str_characters[256], str_empty_singleton;

/* Immortal, so each counts as a new reference or a borrowed one. */
ALWAYS_INLINE PyObject *str_empty(void) { return (PyObject *)&str_empty_singleton; }
ALWAYS_INLINE PyObject *str_latin1(uint8_t character) { return (PyObject *)&str_characters[character]; }

ALWAYS_INLINE PyObject *str_from_character(Py_UCS4 character)
{
    return LIKELY(character < 256) ? str_latin1((uint8_t)character) : PyUnicode_FromOrdinal((int)character);
}

/* The str of length 1 at an index that is in range. */
ALWAYS_INLINE PyObject *str_item(PyObject *str, Py_ssize_t at)
{
    return str_from_character(text_at(str_view(str), at));
}

/* Hashing and equality by content, with no regard to what a subclass overrides. They cannot fail. */

Py_hash_t str_compute_hash(PyObject *str);

ALWAYS_INLINE Py_hash_t str_hash(PyObject *str)
{
    Py_hash_t hash = ((PyASCIIObject *)str)->hash;
    return LIKELY(hash != -1) ? hash : str_compute_hash(str);
}

ALWAYS_INLINE bool str_is_interned(PyObject *str) { return ((PyASCIIObject *)str)->state.interned; }

bool str_same_characters(PyObject *left, PyObject *right);

ALWAYS_INLINE bool str_equal(PyObject *left, PyObject *right)
{
    return left == right ||
           (((PyASCIIObject *)left)->length == ((PyASCIIObject *)right)->length && str_same_characters(left, right));
}

ALWAYS_INLINE bool str_equals_ascii(PyObject *str, const char *text)
{
    size_t length = strlen(text);
    return PyUnicode_IS_ASCII(str) && (size_t)PyUnicode_GET_LENGTH(str) == length &&
           memcmp(PyUnicode_DATA(str), text, length) == 0;
}

/* Negative, zero or positive. */
int str_compare(PyObject *left, PyObject *right);

/* Making strings. */

/* Fills in the header and terminator of a compact str in `block`, and returns it. */
ALWAYS_INLINE PyObject *str_init_block(void *block, Py_ssize_t length, Py_UCS4 ceiling)
{
    enum { KIND_SHIFT = 2, COMPACT = 1 << 5, ASCII = 1 << 6 };
    PyCompactUnicodeObject *self = block;
    text_kind kind = text_kind_for(ceiling);
    uint64_t one = 1, state = kind << KIND_SHIFT | COMPACT | (ceiling < 0x80 ? ASCII : 0);
    memcpy(block, &one, sizeof one);
    self->_base.ob_base.ob_type = &PyUnicode_Type;
    self->_base.length = length;
    self->_base.hash = -1;
    memcpy((char *)block + offsetof(PyASCIIObject, state), &state, sizeof state);
    if (ceiling < 0x80) {
        ((char *)block)[sizeof(PyASCIIObject) + length] = 0;
    } else {
        self->utf8_length = 0;
        self->utf8 = NULL;
        text_write(kind, self + 1, length, 0);
    }
    return block;
}

ALWAYS_INLINE char *str_ascii_data(PyObject *compact_ascii) { return (char *)((PyASCIIObject *)compact_ascii + 1); }

/* A new ASCII str for the caller to fill through str_ascii_data. Never a singleton. */
ALWAYS_INLINE PyObject *str_alloc_ascii(Py_ssize_t length)
{
    void *block = heap_alloc(sizeof(PyASCIIObject) + (size_t)length + 1);
    return LIKELY(block) ? str_init_block(block, length, 0x7f) : PyErr_NoMemory();
}

/* The caller vouches that the text is ASCII. */
PyObject *str_from_ascii(const char *text, Py_ssize_t length);
PyObject *str_from_characters(const void *data, Py_ssize_t length, text_kind kind);
ALWAYS_INLINE PyObject *str_from_view(text_view text)
{
    return text.ascii && text.kind == TEXT_UCS1 ? str_from_ascii(text.data, text.length)
                                                : str_from_characters(text.data, text.length, text.kind);
}
/* str[start:end] for 0 <= start <= end <= length, as an exact str. */
PyObject *str_slice(PyObject *str, Py_ssize_t start, Py_ssize_t end);
/* The str itself if it is exact, else an exact copy. */
PyObject *str_exact(PyObject *str);

/* left + right for two strs. */
PyObject *str_concat(PyObject *left, PyObject *right);
/* Concatenates `count` strs (borrowed), as an f-string does. */
PyObject *str_concat_all(PyObject *const *items, Py_ssize_t count);

/* *left += right for two strs, in amortised time when *left is the only reference. On failure it returns -1 and
 * leaves *left as it was. */
int str_append(PyObject **left, PyObject *right);

/* Interning. PyUnicode_InternInPlace gives a mortal string; this gives an immortal one. */
void str_intern_immortal(PyObject **str);
/* The interned str for ASCII text (a new reference); allocates nothing if there is one already. */
PyObject *str_intern_ascii(const char *text, Py_ssize_t length);
Py_ssize_t str_interned_count(void);

/* How many characters at the start of the str form an identifier. */
Py_ssize_t str_identifier_prefix(PyObject *str);

/* For int(), float() and complex(): Unicode digits become ASCII digits and Unicode spaces become ' '. The result is
 * ASCII and of the same length; any other character beyond ASCII becomes '?'. */
PyObject *str_number_text(PyObject *str);

/* For ascii(): escapes every character beyond ASCII with a backslash. */
PyObject *str_escape_non_ascii(PyObject *str);

/* The type of iterators over a compact ASCII str. PyUnicodeIter_Type serves the others. Like the iterators of bytes and
 * bytearray, both have the layout of sequence_iterator. */
extern PyTypeObject str_ascii_iterator_type;
