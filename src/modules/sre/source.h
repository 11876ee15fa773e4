/* modules/sre/source.h: reads the text of a regular expression straight into code.
 *
 * The re package does this in Python, which is a large part of the time that programs take to start. This reader takes
 * the patterns that are plainly right. It declines any that would get an error or a warning, and the rare constructs
 * (locales, conditions, named characters), so that the package alone words every complaint.
 */
#pragma once

#include "base/vector.h"
#include "modules/sre/code.h"
#include "types/text/view.h"

enum {
    RE_IGNORECASE = 2,
    RE_LOCALE = 4,
    RE_MULTILINE = 8,
    RE_DOTALL = 16,
    RE_UNICODE = 32,
    RE_VERBOSE = 64,
    RE_ASCII = 256,
};

/* How many characters something can match. Sums stop at UINT32_MAX. */
typedef struct {
    uint64_t least, most;
} re_width;

typedef struct {
    text_view text;
    Py_ssize_t at;
    int flags; /* in force at `at` */
    int depth, depth_behind;
    bool declined;
    PyObject *extra_cases;   /* the package's dict of the small letters that share a capital */
    PyObject *group_numbers; /* by name; owned, or NULL */
    VECTOR(uint32_t) code;
    VECTOR(re_width) groups; /* one that is still open has least > most */
} re_source;

/* Fills in `code`, `groups`, `group_numbers` and the final `flags`. False if it declines; an exception may then be set.
 */
bool re_source_read(re_source *self);
void re_source_release(re_source *self);

/* Shared by the reader's two files. */

enum { RE_END_OF_TEXT = TEXT_MAX_CHARACTER + 1 };

ALWAYS_INLINE Py_UCS4 source_peek(const re_source *self, Py_ssize_t ahead)
{
    return self->at + ahead < self->text.length ? text_at(self->text, self->at + ahead) : RE_END_OF_TEXT;
}

/* Declining skips the rest of the text, which ends every loop. */
ALWAYS_INLINE void source_decline(re_source *self)
{
    self->declined = true;
    self->at = self->text.length;
}

ALWAYS_INLINE Py_UCS4 source_take(re_source *self)
{
    if (self->at < self->text.length)
        return text_at(self->text, self->at++);
    source_decline(self);
    return RE_END_OF_TEXT;
}

ALWAYS_INLINE bool source_accept(re_source *self, Py_UCS4 wanted)
{
    return source_peek(self, 0) == wanted && ++self->at;
}

ALWAYS_INLINE bool source_is_unicode(const re_source *self)
{
    return self->text.kind != TEXT_BYTES && !(self->flags & RE_ASCII);
}

void source_emit_all(re_source *self, const uint32_t *words, size_t count);
#define source_emit(self, ...) source_emit_all(self, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

/* Makes the word at `place` the distance from there to the end of the code. */
void source_close_skip(re_source *self, size_t place);

/* source_units.c: what matches one character. */

/* The category that a backslash and `letter` stand for, or -1. */
int source_category(const re_source *self, Py_UCS4 letter);
/* The character that a backslash, `letter` and perhaps the digits that follow stand for. */
Py_UCS4 source_escaped_character(re_source *self, Py_UCS4 letter);
void source_emit_character(re_source *self, Py_UCS4 character, bool negated);
/* After the opening bracket. */
void source_read_set(re_source *self);
