/* modules/json/scanner.c: parses JSON by recursive descent, with one copy of the parser for each kind of str.
 *
 * Reading a character past the end gives the str's terminating NUL, which no rule accepts; so the parser need not
 * test for the end.
 */
#include "modules/json/json.h"

typedef struct {
    PyObject_HEAD
    PyObject *object_hook, *object_pairs_hook, *parse_float, *parse_int, *parse_constant;
    bool strict;
} json_scanner;

typedef struct {
    const json_scanner *settings;
    PyObject *document;
    text_view text;
    Py_ssize_t at;
    PyObject *keys; /* owned: a dict that makes equal keys one object; NULL until needed */
    size_t depth;
    uint8_t sizes[8]; /* of the latest object at each depth, as a guess at the next */
} parser;

#define PEEK(at) text_read(kind, self->text.data, at)

COLD static PyObject *refuse(const parser *self, const char *message, Py_ssize_t at)
{
    OWNED PyObject *type = PyImport_ImportModuleAttrString("json.decoder", "JSONDecodeError");
    OWNED PyObject *error = type ? PyObject_CallFunction(type, "sOn", message, self->document, at) : NULL;
    if (error)
        PyErr_SetObject(type, error);
    return NULL;
}

/* The json package turns this into "Expecting value". */
COLD static PyObject *refuse_value(Py_ssize_t at)
{
    OWNED PyObject *index = int_from_int64(at);
    if (index)
        PyErr_SetObject(PyExc_StopIteration, index);
    return NULL;
}

/* Strings. */

/* The value of the four hexadecimal digits at `at`, or -1. */
TEXT_GENERIC int32_t read_code_unit(text_kind kind, text_view text, Py_ssize_t at)
{
    /* One more than each value, so that zero means no digit. */
    static const int8_t digits[0x100] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                         12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    if (text.length - at < 4)
        return -1;
    int32_t value = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        value |= (digits[Py_MIN(text_read(kind, text.data, at + i), 0xff)] - 1) * (1 << (12 - 4 * i));
    return Py_MAX(value, -1);
}

TEXT_GENERIC PyObject *read_escaped_string_in(text_kind kind, text_view text, parser *self, bool strict)
{
    static const char meanings[0x80] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    STR_BUILDER(out);
    for (Py_ssize_t at = self->at;;) {
        Py_ssize_t stop = text_read(kind, text.data, at) == '\\' ? at : json_find_special(kind, text, at, false);
        if (stop > at)
            builder_add_text(&out, text_slice(text, at, stop));
        Py_UCS4 c = text_read(kind, text.data, stop);
        at = stop + 1;
        if (at + (c == '\\') > text.length)
            return refuse(self, "Unterminated string starting at", self->at - 1);
        if (c == '"') {
            self->at = at;
            return builder_finish(&out);
        }
        if (c != '\\' && strict)
            return refuse(self, "Invalid control character at", stop);
        if (c == '\\' && (c = text_read(kind, text.data, at++)) != 'u') {
            if (c >= 0x80 || !(c = meanings[c]))
                return refuse(self, "Invalid \\escape", stop);
        } else if (c == 'u') {
            int32_t unit = read_code_unit(kind, text, at), low = -1;
            if (unit < 0)
                return refuse(self, "Invalid \\uXXXX escape", at - 1);
            c = unit;
            at += 4;
            if (Py_UNICODE_IS_HIGH_SURROGATE(unit) && text_at(text, at) == '\\' && text_at(text, at + 1) == 'u')
                low = read_code_unit(kind, text, at + 2);
            if (Py_UNICODE_IS_LOW_SURROGATE(low)) {
                c = Py_UNICODE_JOIN_SURROGATES(unit, low);
                at += 6;
            }
        }
        builder_add_character(&out, c);
    }
}

NOINLINE static PyObject *read_escaped_string(parser *self, bool strict)
{
    text_view text = self->text;
    return TEXT_DISPATCH_WIDTH(read_escaped_string_in, text, self, strict);
}

TEXT_GENERIC PyObject *read_string(text_kind kind, parser *self, bool strict)
{
    Py_ssize_t start = self->at, stop = json_find_special(kind, self->text, start, false);
    if (UNLIKELY(PEEK(stop) != '"'))
        return read_escaped_string(self, strict);
    self->at = stop + 1;
    text_view part = text_slice(self->text, start, stop);
    return part.ascii ? str_from_ascii(part.data, part.length) : str_from_view(part);
}

PyObject *json_read_string(PyObject *document, Py_ssize_t *at, bool strict)
{
    parser state = {.document = document, .text = str_view(document), .at = *at};
    PyObject *text = read_string(state.text.kind, &state, strict);
    *at = state.at;
    return text;
}

static PyObject *read_shared_string(parser *self)
{
    OWNED PyObject *text = json_read_string(self->document, &self->at, self->settings->strict);
    if (!text || (!self->keys && !(self->keys = PyDict_New())))
        return NULL;
    return Py_XNewRef(PyDict_SetDefault(self->keys, text, text));
}

/* Documents repeat their keys, and programs read many documents of one shape. So short keys are remembered, hashes and
 * all, in a small table that outlives the document. */
TEXT_GENERIC PyObject *read_key(text_kind kind, parser *self)
{
    enum { SLOT_BITS = 10, LONGEST = 40 };
    static PyObject *recent[1 << SLOT_BITS];
    Py_ssize_t stop = json_find_special(kind, self->text, self->at, true);
    text_view part = text_slice(self->text, self->at, stop);
    if (PEEK(stop) != '"' || part.length > LONGEST || !part.length)
        return read_shared_string(self);
    uint64_t sample = part.length | PEEK(self->at) << 8 | PEEK(self->at + part.length / 2) << 16 |
                      PEEK(stop - 1) << 24 | (uint64_t)PEEK(stop - 2) << 32;
    PyObject **slot = &recent[sample * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
    if (*slot && PyUnicode_GET_LENGTH(*slot) == part.length &&
        (kind == TEXT_UCS1 ? text_same_bytes(part.data, str_ascii_data(*slot), part.length)
                           : text_matches_at(part, 0, str_view(*slot)))) {
        self->at = stop + 1;
        return Py_NewRef(*slot);
    }
    PyObject *key = read_shared_string(self);
    if (key)
        Py_XSETREF(*slot, Py_NewRef(key));
    return key;
}

/* Other values. */

/* Calls `hook` with the text from self->at up to `end`. */
static PyObject *convert_by(parser *self, PyObject *hook, Py_ssize_t end)
{
    OWNED PyObject *text = str_slice(self->document, self->at, end);
    self->at = end;
    return text ? call_vector(hook, &text, 1, NULL) : NULL;
}

TEXT_GENERIC Py_ssize_t skip_digits(text_kind kind, parser *self, Py_ssize_t at)
{
    while (PEEK(at) - '0' < 10)
        at++;
    return at;
}

TEXT_GENERIC PyObject *read_number(text_kind kind, parser *self)
{
    enum { SAFE_DIGITS = 18, SHORT_FLOAT = 40 };
    Py_ssize_t start = self->at, first = start + (PEEK(start) == '-');
    Py_ssize_t whole_end = PEEK(first) == '0' ? first + 1 : skip_digits(kind, self, first), end = whole_end;
    if (end == first)
        return refuse_value(start);
    if (PEEK(end) == '.' && PEEK(end + 1) - '0' < 10)
        end = skip_digits(kind, self, end + 1);
    if ((PEEK(end) | 0x20) == 'e') {
        Py_ssize_t digits = end + 1 + (PEEK(end + 1) == '+' || PEEK(end + 1) == '-');
        end = PEEK(digits) - '0' < 10 ? skip_digits(kind, self, digits) : end;
    }
    PyObject *hook = end == whole_end ? self->settings->parse_int : self->settings->parse_float;
    if (end == whole_end && end - first <= SAFE_DIGITS && hook == (PyObject *)&PyLong_Type) {
        int64_t value = 0;
        for (self->at = first; self->at < end; self->at++)
            value = value * 10 + (PEEK(self->at) - '0');
        return int_from_int64(first == start ? value : -value);
    }
    if (end - start > SHORT_FLOAT || hook != (PyObject *)&PyFloat_Type)
        return convert_by(self, hook, end);
    char copy[SHORT_FLOAT + 1];
    text_copy(TEXT_UCS1, copy, 0, text_slice(self->text, start, end));
    copy[end - start] = 0;
    self->at = end;
    double value = PyOS_string_to_double(copy, NULL, NULL);
    return value == -1.0 && error_occurred() ? NULL : float_new(value);
}

/* `value` is NULL for the words that parse_constant deals with. */
TEXT_GENERIC PyObject *read_word(text_kind kind, parser *self, const char *word, PyObject *value)
{
    Py_ssize_t end = self->at;
    while (*word) {
        if (PEEK(end++) != (Py_UCS4)*word++)
            return refuse_value(self->at);
    }
    if (!value)
        return convert_by(self, self->settings->parse_constant, end);
    self->at = end;
    return value;
}

/* Returns the character that it stops at. */
TEXT_GENERIC Py_UCS4 skip_spaces(text_kind kind, parser *self)
{
    Py_ssize_t at = self->at;
    Py_UCS4 c;
    while ((c = PEEK(at)) <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'))
        at++;
    self->at = at;
    return c;
}

/* After an item: returns 1 if another follows, 0 if `closer` does, or -1. Moves past the comma or the closer. */
TEXT_GENERIC int read_separator(text_kind kind, parser *self, Py_UCS4 closer)
{
    Py_UCS4 c = skip_spaces(kind, self);
    Py_ssize_t place = self->at++;
    if (c == closer)
        return 0;
    if (c != ',')
        refuse(self, "Expecting ',' delimiter", place);
    else if (skip_spaces(kind, self) == closer)
        refuse(self,
               closer == ']' ? "Illegal trailing comma before end of array"
                             : "Illegal trailing comma before end of object",
               place);
    else
        return poll_signals() < 0 ? -1 : 1;
    return -1;
}

typedef PyObject *(*value_reader)(parser *self);

/* Moves past the opening bracket, and past the closing one if it is next. Answers as read_separator does. */
TEXT_GENERIC int read_opening(text_kind kind, parser *self, Py_UCS4 closer, const char *where)
{
    self->at++;
    bool is_empty = skip_spaces(kind, self) == closer;
    self->at += is_empty;
    return stack_check(where) < 0 ? -1 : !is_empty;
}

TEXT_GENERIC PyObject *read_array(text_kind kind, parser *self, value_reader read_value)
{
    int more = read_opening(kind, self, ']', " while decoding a JSON array from a unicode string");
    OWNED PyObject *list = more < 0 ? NULL : (PyObject *)list_with_capacity(more ? 4 : 0);
    for (; list && more > 0; more = read_separator(kind, self, ']')) {
        PyObject *item = read_value(self);
        if (!item || list_append_steal(list, item) < 0)
            return NULL;
    }
    return more < 0 ? NULL : ref_take(&list);
}

TEXT_GENERIC PyObject *read_object(text_kind kind, parser *self, value_reader read_value)
{
    enum { LARGEST_GUESS = 40 };
    bool as_pairs = self->settings->object_pairs_hook != Py_None;
    int more = read_opening(kind, self, '}', " while decoding a JSON object from a unicode string");
    uint8_t *size = &self->sizes[self->depth++ % COUNT_OF(self->sizes)];
    OWNED PyObject *members = more < 0        ? NULL
                              : as_pairs      ? PyList_New(0)
                              : more && *size ? _PyDict_NewPresized(*size)
                                              : PyDict_New();
    for (; members && more > 0; more = read_separator(kind, self, '}')) {
        if (PEEK(self->at++) != '"')
            return refuse(self, "Expecting property name enclosed in double quotes", self->at - 1);
        OWNED PyObject *key = read_key(kind, self);
        if (!key || skip_spaces(kind, self) != ':')
            return key ? refuse(self, "Expecting ':' delimiter", self->at) : NULL;
        self->at++;
        skip_spaces(kind, self);
        PyObject *value = read_value(self);
        if (value && as_pairs)
            value = tuple_pair_steal(ref_take(&key), value);
        if (!value ||
            (as_pairs ? list_append_steal(members, value) : dict_set_steal((PyDictObject *)members, key, value)) < 0)
            return NULL;
    }
    self->depth--;
    *size = members && !as_pairs && PyDict_GET_SIZE(members) <= LARGEST_GUESS ? (uint8_t)PyDict_GET_SIZE(members) : 0;
    PyObject *hook = as_pairs ? self->settings->object_pairs_hook : self->settings->object_hook;
    return more < 0 || !members ? NULL : hook == Py_None ? ref_take(&members) : call_vector(hook, &members, 1, NULL);
}

TEXT_GENERIC PyObject *read_any(text_kind kind, parser *self, value_reader read_value)
{
    switch (PEEK(self->at)) {
    case '"': self->at++; return read_string(kind, self, self->settings->strict);
    case '{': return read_object(kind, self, read_value);
    case '[': return read_array(kind, self, read_value);
    case 'n': return read_word(kind, self, "null", Py_None);
    case 't': return read_word(kind, self, "true", Py_True);
    case 'f': return read_word(kind, self, "false", Py_False);
    case 'N': return read_word(kind, self, "NaN", NULL);
    case 'I': return read_word(kind, self, "Infinity", NULL);
    default:
        return PEEK(self->at) == '-' && PEEK(self->at + 1) == 'I' ? read_word(kind, self, "-Infinity", NULL)
                                                                  : read_number(kind, self);
    }
}

static PyObject *read_ucs1(parser *self) { return read_any(TEXT_UCS1, self, read_ucs1); }
static PyObject *read_ucs2(parser *self) { return read_any(TEXT_UCS2, self, read_ucs2); }
static PyObject *read_ucs4(parser *self) { return read_any(TEXT_UCS4, self, read_ucs4); }

#define Scanner_scan_once_signature(PARAM, MARK) PARAM(object, string) PARAM(ssize, idx)
BUILTIN_PARSER(Scanner, scan_once)

static PyObject *scan(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    Scanner_scan_once_args args;
    if (Scanner_scan_once_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    if (!PyUnicode_Check(args.string))
        return PyErr_Format(PyExc_TypeError, "first argument must be a string, not %.80s",
                            Py_TYPE(args.string)->tp_name);
    if (args.idx < 0)
        return PyErr_Format(PyExc_ValueError, "idx cannot be negative");
    parser state = {(json_scanner *)self, args.string, str_view(args.string), args.idx};
    if (args.idx >= state.text.length)
        return refuse_value(args.idx);
    PyObject *value = (state.text.kind == TEXT_UCS1   ? read_ucs1
                       : state.text.kind == TEXT_UCS2 ? read_ucs2
                                                      : read_ucs4)(&state);
    Py_XDECREF(state.keys);
    return value ? tuple_pair_steal(value, int_from_int64(state.at)) : NULL;
}

static PyObject *scanner_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(scan, self, args, kwargs);
}

#define HOOK(name)                                                       \
    {                                                                    \
#name, Py_T_OBJECT_EX, offsetof(json_scanner, name), Py_READONLY \
    }
static PyMemberDef members[] = {
    {"strict", Py_T_BOOL, offsetof(json_scanner, strict), Py_READONLY},
    HOOK(object_hook),
    HOOK(object_pairs_hook),
    HOOK(parse_float),
    HOOK(parse_int),
    HOOK(parse_constant),
    {0},
};

#define make_scanner_new_signature(PARAM, MARK) PARAM(object, context)
BUILTIN_NEW(make_scanner, "Reads one value at an index of a str, with the settings of a JSONDecoder.")
{
    json_scanner settings = {0};
    OWNED PyObject *strict = PyObject_GetAttr(args.context, NAME(strict));
    bool failed = !strict || arg_convert_truth(strict, &settings.strict, (arg_place){0}) < 0;
    for (const PyMemberDef *hook = members + 1; !failed && hook->name; hook++)
        failed = !(*(PyObject **)((char *)&settings + hook->offset) = PyObject_GetAttrString(args.context, hook->name));
    json_scanner *self = failed ? NULL : object_alloc_gc(type, sizeof *self);
    if (!self) {
        refs_release(&settings.object_hook, COUNT_OF(members) - 2);
        return NULL;
    }
    settings.ob_base = self->ob_base;
    *self = settings;
    return (PyObject *)self;
}

HOLDER_SLOTS(scanner, json_scanner, object_hook, parse_constant)

PyTypeObject json_scanner_type = {
    TYPE_HEAD("_json.Scanner", json_scanner),
    .tp_dealloc = scanner_dealloc,
    .tp_call = scanner_call,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = make_scanner_doc,
    .tp_traverse = scanner_traverse,
    .tp_members = members,
    .tp_new = make_scanner_new,
    .tp_free = PyObject_GC_Del,
};
