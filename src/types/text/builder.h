/* types/text/builder.h: builds a str or a bytes piece by piece, on the C stack until it grows large.
 *
 *     STR_BUILDER(out);
 *     builder_add_ascii(&out, "<");
 *     if (builder_add_repr(&out, item) < 0)
 *         return NULL;
 *     return builder_finish(&out);
 *
 * Invariants:
 *  - The functions that return nothing set no exception. Running out of memory is remembered, later pieces are
 *    dropped, and builder_finish raises MemoryError.
 *  - The storage is always of the narrowest kind, behind room for an object header, so a large result is not copied.
 */
#pragma once

#include "types/text/view.h"

enum { BUILDER_INLINE_SIZE = 512 };

typedef struct {
    void *data;
    Py_ssize_t length, capacity; /* in characters */
    Py_UCS4 ceiling;
    text_kind kind;
    void *block; /* the heap block that holds `data`, or NULL */
    bool failed;
    _Alignas(8) char inline_data[BUILDER_INLINE_SIZE];
} text_builder;

ALWAYS_INLINE void builder_init(text_builder *self, bool for_bytes)
{
    self->data = self->inline_data;
    self->length = 0;
    self->capacity = BUILDER_INLINE_SIZE;
    self->ceiling = for_bytes ? 0xff : 0x7f;
    self->kind = for_bytes ? TEXT_BYTES : TEXT_UCS1;
    self->block = NULL;
    self->failed = false;
}

ALWAYS_INLINE void builder_release(text_builder *self)
{
    if (UNLIKELY(self->block))
        heap_free(self->block);
}

/* Declare a builder that is released with its scope. */
#define TEXT_BUILDER(name, for_bytes)                            \
    text_builder name __attribute__((cleanup(builder_release))); \
    builder_init(&name, for_bytes)
#define STR_BUILDER(name) TEXT_BUILDER(name, false)
#define BYTES_BUILDER(name) TEXT_BUILDER(name, true)

/* Returns the new str or bytes, and leaves the builder empty. */
PyObject *builder_finish(text_builder *self);

bool builder_grow(text_builder *self, Py_ssize_t count, Py_UCS4 largest);

/* Makes room for `count` more characters. One of them must need the storage class of `largest`. */
ALWAYS_INLINE bool builder_reserve(text_builder *self, Py_ssize_t count, Py_UCS4 largest)
{
    return LIKELY(count <= self->capacity - self->length && largest <= self->ceiling) ||
           builder_grow(self, count, largest);
}

/* Where the next character goes. Advance `length` after writing to reserved room. */
ALWAYS_INLINE void *builder_end(text_builder *self) { return text_address(self->kind, self->data, self->length); }

ALWAYS_INLINE text_view builder_view(const text_builder *self)
{
    return (text_view){self->data, self->length, self->kind, self->ceiling == 0x7f};
}

ALWAYS_INLINE void builder_add_character(text_builder *self, Py_UCS4 character)
{
    if (builder_reserve(self, 1, character))
        text_write(self->kind, self->data, self->length++, character);
}

void builder_add_text(text_builder *self, text_view text);
void builder_add_str(text_builder *self, PyObject *str);
void builder_add_repeated(text_builder *self, Py_UCS4 character, Py_ssize_t count);
void builder_add_decimal(text_builder *self, long long value);
/* Adds `prefix`, then `value` as `digits` lower-case hexadecimal digits. */
void builder_add_hex(text_builder *self, const char *prefix, uint32_t value, int digits);
/* Adds \xhh, \uhhhh or \Uhhhhhhhh. */
void builder_add_escape(text_builder *self, Py_UCS4 character);
/* The same, but with the short forms that a repr has for tabs, line ends, quotes and the backslash. */
void builder_add_repr_escape(text_builder *self, Py_UCS4 character);

/* For ASCII, or for any bytes if the builder makes a bytes. */
void builder_add_bytes(text_builder *self, const void *data, Py_ssize_t size);
ALWAYS_INLINE void builder_add_ascii(text_builder *self, const char *text)
{
    builder_add_bytes(self, text, (Py_ssize_t)strlen(text));
}

/* These return -1 with an exception set if the conversion fails. `errors` names a handler; NULL is strict. */
int builder_add_utf8(text_builder *self, const char *text, Py_ssize_t size, const char *errors);
int builder_add_repr(text_builder *self, PyObject *object);
int builder_add_str_of(text_builder *self, PyObject *object);
/* As PyUnicode_FromFormat. */
int builder_add_format(text_builder *self, const char *format, ...);
int builder_add_format_list(text_builder *self, const char *format, va_list arguments);
