/* types/format/template.c: parses and fills format strings with fields in braces. */
#include "types/format/template.h"

#include "types/exception/exception.h"
#include "types/format/number.h"
#include "types/int/int.h"

static int refuse(const char *message) { return error_format(PyExc_ValueError, "%s", message); }

/* Reads from just after the opening brace, and returns the index after the closing one, or -1. */
TEXT_GENERIC Py_ssize_t read_field(text_kind kind, text_view text, Py_ssize_t at, template_piece *piece)
{
    Py_ssize_t start = at;
    Py_UCS4 c;
    for (bool in_key = false;; at++) {
        if (at == text.length)
            return refuse("expected '}' before end of string");
        c = text_read(kind, text.data, at);
        if (!in_key && c == '{')
            return refuse("unexpected '{' in field name");
        if (!in_key && (c == '}' || c == ':' || c == '!'))
            break;
        in_key = in_key ? c != ']' : c == '[';
    }
    piece->name = text_slice(text, start, at++);
    if (c == '!') {
        if (at == text.length)
            return refuse("end of string while looking for conversion specifier");
        piece->conversion = text_read(kind, text.data, at++);
        if (at < text.length && (c = text_read(kind, text.data, at++)) != '}' && c != ':')
            return refuse("expected ':' after conversion specifier");
    }
    if (c == '}')
        return at;
    start = at;
    for (Py_ssize_t depth = 1; at < text.length; at++) {
        c = text_read(kind, text.data, at);
        piece->spec_has_fields |= c == '{';
        if (!(depth += (c == '{') - (c == '}'))) {
            piece->spec = text_slice(text, start, at);
            return at + 1;
        }
    }
    return refuse("unmatched '{' in format spec");
}

TEXT_GENERIC Py_ssize_t read_piece(text_kind kind, text_view text, template_piece *piece)
{
    Py_ssize_t at = 0;
    Py_UCS4 c = 0;
    while (at < text.length && (c = text_read(kind, text.data, at)) != '{' && c != '}')
        at++;
    bool is_doubled = at + 1 < text.length && text_read(kind, text.data, at + 1) == c;
    *piece = (template_piece){.literal = text_slice(text, 0, at + is_doubled), .spec = ascii_view("", 0)};
    if (at == text.length || is_doubled)
        return at + 2 * is_doubled;
    if (c == '}' || at + 1 == text.length)
        return error_format(PyExc_ValueError, "Single '%c' encountered in format string", c);
    piece->has_field = true;
    return read_field(kind, text, at + 1, piece);
}

int template_next_piece(text_view *rest, template_piece *piece)
{
    if (!rest->length)
        return 0;
    Py_ssize_t used = TEXT_DISPATCH_WIDTH(read_piece, *rest, piece);
    if (used < 0)
        return -1;
    *rest = text_slice(*rest, used, rest->length);
    return 1;
}

static int read_number(template_step *step)
{
    text_view digits = step->text;
    if (format_take_count(&digits, &step->number) < 0)
        return -1;
    step->number = digits.length ? -1 : step->number;
    return 0;
}

static text_view take_name(text_view *rest)
{
    Py_ssize_t end = 0;
    while (end < rest->length && text_at(*rest, end) != '.' && text_at(*rest, end) != '[')
        end++;
    text_view name = text_slice(*rest, 0, end);
    *rest = text_slice(*rest, end, rest->length);
    return name;
}

int template_first_step(text_view *rest, template_step *step)
{
    *step = (template_step){take_name(rest), -1};
    return step->text.length ? read_number(step) : 0;
}

int template_next_step(text_view *rest, template_step *step)
{
    if (!rest->length)
        return 0;
    Py_UCS4 opening = text_at(*rest, 0);
    *rest = text_slice(*rest, 1, rest->length);
    if (opening == '.') {
        *step = (template_step){take_name(rest), -1, true};
    } else if (opening == '[') {
        Py_ssize_t end = text_find_character(*rest, ']');
        if (end < 0)
            return refuse("Missing ']' in format string");
        *step = (template_step){text_slice(*rest, 0, end)};
        *rest = text_slice(*rest, end + 1, rest->length);
        if (read_number(step) < 0)
            return -1;
    } else {
        return refuse("Only '.' or '[' may follow ']' in format field specifier");
    }
    return step->text.length ? 1 : refuse("Empty attribute in format string");
}

typedef struct {
    const format_arguments *arguments;
    Py_ssize_t next_number; /* for fields that give none; -1 once one has given its own */
    Py_ssize_t scans;       /* of the names of the keywords */
    PyObject *keywords;     /* owned: a dict of them, once scanning costs too much */
    PyObject *whole;        /* owned: a str that is all of the result, or NULL. It keeps its class */
} filler;

static PyObject *keyword_argument(filler *self, text_view name)
{
    enum { MANY = 32 };
    const format_arguments *arguments = self->arguments;
    Py_ssize_t count = arguments->names ? PyTuple_GET_SIZE(arguments->names) : 0;
    if (count > MANY && ++self->scans == MANY &&
        !(self->keywords = _PyStack_AsDict(arguments->values + arguments->count, arguments->names)))
        return NULL;
    PyObject *mapping = arguments->mapping ?: self->keywords;
    for (Py_ssize_t i = 0; !mapping && i < count; i++) {
        text_view candidate = str_view(PyTuple_GET_ITEM(arguments->names, i));
        if (candidate.length == name.length && text_matches_at(candidate, 0, name))
            return Py_NewRef(arguments->values[arguments->count + i]);
    }
    OWNED PyObject *key = str_from_view(name);
    if (key && mapping)
        return PyObject_GetItem(mapping, key);
    if (key)
        _PyErr_SetKeyError(key);
    return NULL;
}

static PyObject *argument_for(filler *self, const template_step *step)
{
    bool is_automatic = !step->text.length;
    if (!is_automatic && step->number < 0)
        return keyword_argument(self, step->text);
    if (is_automatic ? self->next_number < 0 : self->next_number > 0) {
        const char *ways[] = {"automatic field numbering", "manual field specification"};
        return PyErr_Format(PyExc_ValueError, "cannot switch from %s to %s", ways[is_automatic], ways[!is_automatic]);
    }
    Py_ssize_t number = is_automatic ? self->next_number : step->number;
    self->next_number = is_automatic ? number + 1 : -1;
    if (self->arguments->mapping)
        return PyErr_Format(PyExc_ValueError, "Format string contains positional fields");
    if (number >= self->arguments->count)
        return PyErr_Format(PyExc_IndexError, "Replacement index %zd out of range for positional args tuple", number);
    return Py_NewRef(self->arguments->values[number]);
}

static PyObject *field_value(filler *self, text_view name)
{
    template_step step;
    OWNED PyObject *value = template_first_step(&name, &step) < 0 ? NULL : argument_for(self, &step);
    for (int status; value && (status = template_next_step(&name, &step));) {
        OWNED PyObject *key = status < 0         ? NULL
                              : step.number >= 0 ? int_from_int64(step.number)
                                                 : str_from_view(step.text);
        if (!key)
            return NULL;
        if (step.is_attribute)
            PyUnicode_InternInPlace(&key);
        Py_SETREF(value, (step.is_attribute ? PyObject_GetAttr : PyObject_GetItem)(value, key));
    }
    return ref_take(&value);
}

static PyObject *convert(PyObject *value, Py_UCS4 conversion)
{
    switch (conversion) {
    case 'r': return PyObject_Repr(value);
    case 's': return PyObject_Str(value);
    case 'a': return PyObject_ASCII(value);
    }
    bool is_visible = conversion > ' ' && conversion < 0x7f;
    return PyErr_Format(PyExc_ValueError,
                        is_visible ? "Unknown conversion specifier %c" : "Unknown conversion specifier \\x%x",
                        conversion);
}

static int fill(filler *self, text_builder *out, text_view rest, int depth);

NOINLINE static int add_with_nested_spec(filler *self, text_builder *out, PyObject *value, text_view spec, int depth,
                                         PyObject **whole)
{
    if (depth > 0)
        return refuse("Max string recursion exceeded");
    STR_BUILDER(filled);
    if (fill(self, &filled, spec, depth + 1) < 0)
        return -1;
    return filled.failed ? (PyErr_NoMemory(), -1) : format_add_value(out, value, builder_view(&filled), whole);
}

static int fill(filler *self, text_builder *out, text_view rest, int depth)
{
    template_piece piece;
    int status;
    while ((status = template_next_piece(&rest, &piece)) > 0) {
        builder_add_text(out, piece.literal);
        if (!piece.has_field)
            continue;
        OWNED PyObject *value = field_value(self, piece.name);
        if (value && piece.conversion)
            Py_SETREF(value, convert(value, piece.conversion));
        PyObject **whole = !out->length && !rest.length && !depth && !out->failed ? &self->whole : NULL;
        if (!value || (piece.spec_has_fields ? add_with_nested_spec(self, out, value, piece.spec, depth, whole)
                                             : format_add_value(out, value, piece.spec, whole)) < 0)
            return -1;
    }
    return status;
}

PyObject *format_template(PyObject *template, const format_arguments *arguments)
{
    if (arguments->count && PyUnicode_CheckExact(arguments->values[0]) && str_equals_ascii(template, "{}"))
        return Py_NewRef(arguments->values[0]);
    text_view text = str_view(template);
    if (!PyUnicode_CheckExact(template) && text.length && text_find_character(text, '{') < 0 &&
        text_find_character(text, '}') < 0)
        return Py_NewRef(template);
    STR_BUILDER(out);
    filler state = {arguments};
    int status = fill(&state, &out, text, 0);
    Py_XDECREF(state.keywords);
    return status < 0 ? NULL : state.whole ?: builder_finish(&out);
}
