/* modules/sre/source.c: reads the structure of a pattern in one pass, with no tree.
 *
 * Distances in the code are relative, so a finished piece can be moved: a repeat puts its head in front of the last
 * item, and alternatives are put together once all have been read.
 */
#include "modules/sre/source.h"

#include "modules/sre/program.h"

/* The limit on depth keeps the moving of code linear. */
enum { DEEPEST = 64, INFO_WORDS = 5 };

static const re_width no_width = {0, 0}, one_character = {1, 1}, still_open = {1, 0};

static uint64_t capped(uint64_t width) { return Py_MIN(width, UINT32_MAX); }

void source_emit_all(re_source *self, const uint32_t *words, size_t count)
{
    if (self->code.count + count > INT32_MAX || !vector_reserve(&self->code, self->code.count + count)) {
        source_decline(self);
        return;
    }
    for (size_t i = 0; i < count; i++)
        self->code.items[self->code.count++] = words[i];
}

void source_close_skip(re_source *self, size_t place)
{
    if (!self->declined)
        self->code.items[place] = (uint32_t)(self->code.count - place);
}

static re_width read_alternatives(re_source *self);

/* Groups. */

static re_width read_body(re_source *self)
{
    if (++self->depth > DEEPEST)
        source_decline(self);
    re_width width = read_alternatives(self);
    self->depth--;
    if (!source_accept(self, ')'))
        source_decline(self);
    return width;
}

/* An ASCII identifier that ends at `end`, or NULL. */
static PyObject *read_name(re_source *self, Py_UCS4 end)
{
    char name[64];
    size_t length = 0;
    for (Py_UCS4 c; (c = source_take(self)) != end || !length; name[length++] = (char)c) {
        if (c >= 0x80 || length == sizeof name || !(Py_ISALPHA(c) || c == '_' || (length && Py_ISDIGIT(c))))
            return NULL;
    }
    return str_intern_ascii(name, (Py_ssize_t)length);
}

static void name_next_group(re_source *self)
{
    OWNED PyObject *name = read_name(self, '>');
    OWNED PyObject *number = name ? PyLong_FromSize_t(self->groups.count + 1) : NULL;
    if (!number || (!self->group_numbers && !(self->group_numbers = PyDict_New())) ||
        PyDict_SetDefaultRef(self->group_numbers, name, number, NULL) != 0)
        source_decline(self);
}

static re_width read_capture(re_source *self)
{
    uint32_t index = (uint32_t)self->groups.count;
    if (!vector_push(&self->groups, still_open)) {
        source_decline(self);
        return no_width;
    }
    source_emit(self, SRE_MARK, 2 * index);
    re_width width = read_body(self);
    source_emit(self, SRE_MARK, 2 * index + 1);
    return self->groups.items[index] = width;
}

static re_width refer_to_group(re_source *self, size_t number)
{
    const re_width *width = number - 1 < self->groups.count ? &self->groups.items[number - 1] : &still_open;
    if (width->least > width->most || self->depth_behind)
        source_decline(self);
    source_emit(self,
                !(self->flags & RE_IGNORECASE) ? SRE_GROUPREF
                : source_is_unicode(self)      ? SRE_GROUPREF_UNI_IGNORE
                                               : SRE_GROUPREF_IGNORE,
                (uint32_t)number - 1);
    return *width;
}

static re_width read_named_reference(re_source *self)
{
    OWNED PyObject *name = read_name(self, ')');
    PyObject *number = name && self->group_numbers ? PyDict_GetItem(self->group_numbers, name) : NULL;
    return refer_to_group(self, number ? PyLong_AsSize_t(number) : 0);
}

static re_width read_atomic(re_source *self)
{
    size_t skip = self->code.count + 1;
    source_emit(self, SRE_ATOMIC_GROUP, 0);
    re_width width = read_body(self);
    source_emit(self, SRE_SUCCESS);
    source_close_skip(self, skip);
    return width;
}

static re_width read_assertion(re_source *self, Py_UCS4 sign, bool behind)
{
    size_t skip = self->code.count + 1;
    source_emit(self, sign == '=' ? SRE_ASSERT : SRE_ASSERT_NOT, 0, 0);
    self->depth_behind += behind;
    re_width width = read_body(self);
    self->depth_behind -= behind;
    if ((sign != '=' && sign != '!') || (behind && (width.least != width.most || width.most == UINT32_MAX)))
        source_decline(self);
    if (behind && !self->declined)
        self->code.items[skip + 1] = (uint32_t)width.least;
    source_emit(self, SRE_SUCCESS);
    source_close_skip(self, skip);
    return no_width;
}

static int read_flags(re_source *self)
{
    for (int flags = 0;; self->at++) {
        switch (source_peek(self, 0)) {
        case 'i': flags |= RE_IGNORECASE; break;
        case 'm': flags |= RE_MULTILINE; break;
        case 's': flags |= RE_DOTALL; break;
        case 'x': flags |= RE_VERBOSE; break;
        case 'a': flags |= RE_ASCII; break;
        case 'u': flags |= RE_UNICODE; break;
        default: return flags;
        }
    }
}

static void check_character_flags(re_source *self, int flags)
{
    if ((flags & RE_UNICODE) && ((flags & RE_ASCII) || self->text.kind == TEXT_BYTES))
        source_decline(self);
}

static re_width read_flagged_group(re_source *self)
{
    int outer = self->flags, added = read_flags(self), removed = 0;
    check_character_flags(self, added);
    if ((source_accept(self, '-') && !(removed = read_flags(self))) || (removed & (added | RE_ASCII | RE_UNICODE)) ||
        !source_accept(self, ':'))
        source_decline(self);
    self->flags = (outer | added) & ~removed & ~(added & RE_UNICODE ? RE_ASCII : 0);
    re_width width = read_body(self);
    self->flags = outer;
    return width;
}

/* After the opening parenthesis. */
static re_width read_group(re_source *self)
{
    if (!source_accept(self, '?'))
        return read_capture(self);
    if (source_accept(self, 'P')) {
        if (source_accept(self, '='))
            return read_named_reference(self);
        if (source_take(self) != '<')
            source_decline(self);
        name_next_group(self);
        return read_capture(self);
    }
    if (source_accept(self, '>'))
        return read_atomic(self);
    bool behind = source_accept(self, '<');
    if (behind || source_peek(self, 0) == '=' || source_peek(self, 0) == '!')
        return read_assertion(self, source_take(self), behind);
    return read_flagged_group(self);
}

/* Items. */

static re_width emit_anchor(re_source *self, uint32_t anchor)
{
    source_emit(self, SRE_AT, anchor);
    return no_width;
}

/* After a backslash. */
static re_width read_escape(re_source *self)
{
    Py_UCS4 letter = source_take(self), second = source_peek(self, 0);
    switch (letter) {
    case 'A': return emit_anchor(self, SRE_AT_BEGINNING_STRING);
    case 'z':
    case 'Z': return emit_anchor(self, SRE_AT_END_STRING);
    case 'b': return emit_anchor(self, source_is_unicode(self) ? SRE_AT_UNI_BOUNDARY : SRE_AT_BOUNDARY);
    case 'B': return emit_anchor(self, source_is_unicode(self) ? SRE_AT_UNI_NON_BOUNDARY : SRE_AT_NON_BOUNDARY);
    }
    bool is_octal = letter - '0' < 8 && second - '0' < 8 && source_peek(self, 1) - '0' < 8;
    if (letter - '1' < 9 && !is_octal)
        return refer_to_group(self, second - '0' < 10 ? (letter - '0') * 10 + source_take(self) - '0' : letter - '0');
    int category = source_category(self, letter);
    if (category >= 0)
        source_emit(self, SRE_IN, 4, SRE_CATEGORY, category, SRE_FAILURE);
    else
        source_emit_character(self, source_escaped_character(self, letter), false);
    return one_character;
}

static re_width read_item(re_source *self)
{
    Py_UCS4 c = source_take(self);
    switch (c) {
    case '(': return read_group(self);
    case '\\': return read_escape(self);
    case '^': return emit_anchor(self, self->flags & RE_MULTILINE ? SRE_AT_BEGINNING_LINE : SRE_AT_BEGINNING);
    case '$': return emit_anchor(self, self->flags & RE_MULTILINE ? SRE_AT_END_LINE : SRE_AT_END);
    case '.': source_emit(self, self->flags & RE_DOTALL ? SRE_ANY_ALL : SRE_ANY); break;
    case '[': source_read_set(self); break;
    default: source_emit_character(self, c, false);
    }
    return one_character;
}

/* Skips comments, and the white space of a verbose pattern. A backslash hides the end of a comment. */
static void skip_remarks(re_source *self)
{
    for (;;) {
        Py_UCS4 c = source_peek(self, 0);
        if (c == '(' && source_peek(self, 1) == '?' && source_peek(self, 2) == '#') {
            while (!self->declined && (c = source_take(self)) != ')') {
                if (c == '\\')
                    source_take(self);
            }
        } else if ((self->flags & RE_VERBOSE) && c == '#') {
            while (self->at < self->text.length && (c = source_take(self)) != '\n') {
                if (c == '\\')
                    source_take(self);
            }
        } else if ((self->flags & RE_VERBOSE) && c < 0x80 && Py_ISSPACE(c)) {
            self->at++;
        } else {
            return;
        }
    }
}

/* Repeats. */

static uint64_t read_count(re_source *self, uint64_t if_absent)
{
    Py_ssize_t start = self->at;
    uint64_t count = 0;
    while (source_peek(self, 0) - '0' < 10) {
        count = count * 10 + source_take(self) - '0';
        if (count >= RE_MAX_REPEAT || self->at - start > 10)
            source_decline(self);
    }
    return self->at == start ? if_absent : count;
}

/* False, with nothing read, if no repeat stands here. A brace that opens none is an ordinary character. */
static bool read_repeat(re_source *self, re_width *times)
{
    Py_UCS4 c = source_peek(self, 0);
    if (c == '*' || c == '+' || c == '?') {
        *times = (re_width){c == '+', c == '?' ? 1 : RE_MAX_REPEAT};
        return ++self->at;
    }
    if (c != '{' || source_peek(self, 1) == '}')
        return false;
    Py_ssize_t start = self->at++;
    times->least = read_count(self, 0);
    times->most = source_accept(self, ',') ? read_count(self, RE_MAX_REPEAT) : times->least;
    if (self->declined || source_accept(self, '}'))
        return true;
    self->at = start;
    return false;
}

/* Repeats the code from `start` on. */
static void repeat(re_source *self, size_t start, re_width times)
{
    bool is_lazy = source_accept(self, '?'), is_possessive = !is_lazy && source_accept(self, '+');
    size_t length = self->code.count - start;
    source_emit(self, 0, 0, 0, 0);
    if (times.least > times.most)
        source_decline(self);
    if (self->declined)
        return;
    uint32_t *head = self->code.items + start;
    bool is_unit = length && sre_unit_length(head, head + length) == length;
    memmove(head + 4, head, length * sizeof *head);
    if (is_unit)
        head[0] = is_lazy ? SRE_MIN_REPEAT_ONE : is_possessive ? SRE_POSSESSIVE_REPEAT_ONE : SRE_REPEAT_ONE;
    else
        head[0] = is_possessive ? SRE_POSSESSIVE_REPEAT : SRE_REPEAT;
    head[1] = (uint32_t)length + 3 + is_unit;
    head[2] = (uint32_t)times.least;
    head[3] = (uint32_t)times.most;
    source_emit(self, is_unit || is_possessive ? SRE_SUCCESS : is_lazy ? SRE_MIN_UNTIL : SRE_MAX_UNTIL);
}

static re_width read_sequence(re_source *self)
{
    re_width total = no_width, times;
    skip_remarks(self);
    for (Py_UCS4 c; (c = source_peek(self, 0)) != RE_END_OF_TEXT && c != '|' && c != ')';) {
        if (read_repeat(self, &times)) {
            source_decline(self);
            break;
        }
        size_t start = self->code.count;
        re_width width = read_item(self);
        skip_remarks(self);
        if (read_repeat(self, &times)) {
            if (!self->declined && c != '(' && self->code.items[start] == SRE_AT)
                source_decline(self);
            repeat(self, start, times);
            width = (re_width){capped(width.least * times.least), capped(width.most * times.most)};
            skip_remarks(self);
        }
        total = (re_width){capped(total.least + width.least), capped(total.most + width.most)};
    }
    return total;
}

/* Alternatives. Alternative i is the words of `code` from bounds[i] to bounds[i + 1]. */

typedef struct {
    const uint32_t *code;
    const size_t *bounds;
    size_t count, shared; /* the words that all of them start with */
} choice;

static const uint32_t *start_of(const choice *self, size_t i) { return self->code + self->bounds[i] + self->shared; }
static const uint32_t *end_of(const choice *self, size_t i) { return self->code + self->bounds[i + 1]; }

/* The length of an anchor or a unit that every alternative starts with, or 0. */
static size_t common_step(const choice *self)
{
    const uint32_t *first = start_of(self, 0);
    size_t length = first < end_of(self, 0) && *first == SRE_AT ? 2 : sre_unit_length(first, end_of(self, 0));
    for (size_t i = 1; length && i < self->count; i++) {
        if (start_of(self, i) + length > end_of(self, i) || memcmp(first, start_of(self, i), length * sizeof *first))
            return 0;
    }
    return length;
}

/* The kind of set that could take in the alternative, or SRE_FAILURE. */
static uint32_t set_opcode(const uint32_t *at, const uint32_t *end)
{
    if (at == end || at + sre_unit_length(at, end) != end)
        return SRE_FAILURE;
    switch (*at) {
    case SRE_LITERAL: return SRE_IN;
    case SRE_LITERAL_IGNORE: return SRE_IN_IGNORE;
    case SRE_LITERAL_UNI_IGNORE: return SRE_IN_UNI_IGNORE;
    case SRE_IN:
    case SRE_IN_IGNORE:
    case SRE_IN_UNI_IGNORE: return at[2] == SRE_NEGATE ? SRE_FAILURE : *at;
    default: return SRE_FAILURE;
    }
}

static bool emit_as_set(re_source *self, const choice *among)
{
    uint32_t opcode = set_opcode(start_of(among, 0), end_of(among, 0));
    for (size_t i = 0; i < among->count; i++) {
        if (opcode == SRE_FAILURE || set_opcode(start_of(among, i), end_of(among, i)) != opcode)
            return false;
    }
    size_t skip = self->code.count + 1;
    source_emit(self, opcode, 0);
    for (size_t i = 0; i < among->count; i++) {
        const uint32_t *at = start_of(among, i);
        if (*at == opcode)
            source_emit_all(self, at + 2, at[1] - 2);
        else
            source_emit(self, SRE_LITERAL, at[1]);
    }
    source_emit(self, SRE_FAILURE);
    source_close_skip(self, skip);
    return true;
}

static void emit_choice(re_source *self, choice among)
{
    for (size_t length; (length = common_step(&among)); among.shared += length)
        source_emit_all(self, start_of(&among, 0), length);
    if (emit_as_set(self, &among))
        return;
    source_emit(self, SRE_BRANCH);
    size_t after = self->code.count + among.bounds[among.count] + among.count * (3 - among.shared) + 1;
    for (size_t i = 0; i < among.count; i++) {
        size_t length = end_of(&among, i) - start_of(&among, i);
        source_emit(self, (uint32_t)length + 3);
        source_emit_all(self, start_of(&among, i), length);
        source_emit(self, SRE_JUMP, (uint32_t)(after - self->code.count - 1));
    }
    source_emit(self, SRE_FAILURE);
}

static re_width read_alternatives(re_source *self)
{
    size_t start = self->code.count;
    re_width width = read_sequence(self);
    if (source_peek(self, 0) != '|')
        return width;
    VECTOR(size_t) bounds = {0};
    bool has_room = vector_push(&bounds, 0) && vector_push(&bounds, self->code.count - start);
    while (has_room && source_accept(self, '|')) {
        re_width other = read_sequence(self);
        width = (re_width){Py_MIN(width.least, other.least), Py_MAX(width.most, other.most)};
        has_room = vector_push(&bounds, self->code.count - start);
    }
    size_t size = (self->code.count - start) * sizeof(uint32_t);
    uint32_t *copy = has_room && !self->declined ? heap_alloc(size) : NULL;
    if (copy) {
        memcpy(copy, self->code.items + start, size);
        self->code.count = start;
        emit_choice(self, (choice){copy, bounds.items, bounds.count - 1});
    } else {
        source_decline(self);
    }
    heap_free(copy);
    vector_free(&bounds);
    return width;
}

static void read_global_flags(re_source *self)
{
    for (skip_remarks(self); source_peek(self, 0) == '(' && source_peek(self, 1) == '?'; skip_remarks(self)) {
        Py_ssize_t start = self->at;
        self->at += 2;
        int flags = read_flags(self);
        if (!flags || !source_accept(self, ')')) {
            self->at = start;
            return;
        }
        self->flags |= flags;
    }
}

bool re_source_read(re_source *self)
{
    if (self->flags & ~(RE_IGNORECASE | RE_MULTILINE | RE_DOTALL | RE_UNICODE | RE_VERBOSE | RE_ASCII))
        return false;
    read_global_flags(self);
    check_character_flags(self, self->flags);
    source_emit(self, SRE_INFO, INFO_WORDS - 1, 0, 0, 0);
    re_width width = read_alternatives(self);
    source_emit(self, SRE_SUCCESS);
    if (self->declined || self->at < self->text.length)
        return false;
    self->code.items[3] = (uint32_t)width.least;
    self->code.items[4] = (uint32_t)width.most;
    self->flags |= source_is_unicode(self) ? RE_UNICODE : 0;
    return true;
}

void re_source_release(re_source *self)
{
    Py_XDECREF(self->group_numbers);
    vector_free(&self->code);
    vector_free(&self->groups);
}
