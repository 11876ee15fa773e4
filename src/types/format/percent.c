/* types/format/percent.c: the % operator of str, bytes and bytearray. */
#include "model/type.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/format/number.h"
#include "types/int/int.h"
#include "types/text/methods.h"

typedef struct {
    text_view template;
    Py_ssize_t at;
    PyObject *const *values; /* those not used yet */
    Py_ssize_t count;
    PyObject *mapping;   /* the right operand, if it can be indexed by key */
    PyObject *looked_up; /* owned: the value for the latest key */
    PyObject *whole;     /* owned: a str that is all of the result, or NULL */
    text_builder *out;
} percent_state;

enum { END = TEXT_MAX_CHARACTER + 1 };

ALWAYS_INLINE Py_UCS4 peek(percent_state *self)
{
    return self->at < self->template.length ? text_at(self->template, self->at) : END;
}

ALWAYS_INLINE bool for_bytes(percent_state *self) { return self->template.kind == TEXT_BYTES; }

/* Whether a directive that ends at `end` is all that the result has. Its text is then given as it is, so that the class
 * of what a __str__ returns is kept. */
ALWAYS_INLINE bool stands_alone(percent_state *self, Py_ssize_t end)
{
    return !self->out->length && end == self->template.length && !for_bytes(self) && !self->out->failed;
}

ALWAYS_INLINE PyObject *next_value(percent_state *self)
{
    if (UNLIKELY(!self->count))
        return PyErr_Format(PyExc_TypeError, "not enough arguments for format string");
    self->count--;
    return *self->values++;
}

static int look_up_key(percent_state *self)
{
    if (!self->mapping)
        return error_format(PyExc_TypeError, "format requires a mapping");
    Py_ssize_t start = ++self->at;
    for (Py_ssize_t depth = 1; depth; self->at++) {
        Py_UCS4 c = peek(self);
        if (c == END)
            return error_format(PyExc_ValueError, "incomplete format key");
        depth += (c == '(') - (c == ')');
    }
    text_view name = text_slice(self->template, start, self->at - 1);
    OWNED PyObject *key = for_bytes(self) ? PyBytes_FromStringAndSize(name.data, name.length) : str_from_view(name);
    if (!key)
        return -1;
    Py_XSETREF(self->looked_up, PyObject_GetItem(self->mapping, key));
    self->values = &self->looked_up;
    self->count = 1;
    return self->looked_up ? 0 : -1;
}

/* Leaves *count alone if there is none. */
static int read_count(percent_state *self, Py_ssize_t *count, bool is_width)
{
    if (peek(self) == '*') {
        self->at++;
        PyObject *value = next_value(self);
        if (!value || !PyLong_Check(value))
            return value ? error_format(PyExc_TypeError, "* wants int") : -1;
        *count = is_width ? PyLong_AsSsize_t(value) : PyLong_AsInt(value);
        return *count == -1 && error_occurred() ? -1 : 0;
    }
    for (Py_ssize_t most = is_width ? PY_SSIZE_T_MAX : INT_MAX, digit; (digit = peek(self) - '0') <= 9; self->at++) {
        if (*count > (most - digit) / 10)
            return error_format(PyExc_ValueError, "%s too big",
                                is_width          ? "width"
                                : for_bytes(self) ? "prec"
                                                  : "precision");
        *count = *count * 10 + digit;
    }
    return 0;
}

static int read_directive(percent_state *self, format_spec *spec)
{
    *spec = (format_spec){.fill = ' ', .align = '>', .precision = -1};
    if (peek(self) == '(' && look_up_key(self) < 0)
        return -1;
    bool zero = false;
    for (Py_UCS4 c;; self->at++) {
        if ((c = peek(self)) == '-')
            spec->align = '<';
        else if (c == '+' || c == ' ')
            spec->sign = spec->sign == '+' ? '+' : (char)c;
        else if (c == '#' || c == '0')
            *(c == '#' ? &spec->alternate : &zero) = true;
        else
            break;
    }
    if (read_count(self, &spec->width, true) < 0)
        return -1;
    if (spec->width < 0) {
        spec->align = '<';
        spec->width = spec->width == PY_SSIZE_T_MIN ? PY_SSIZE_T_MAX : -spec->width;
    }
    if (peek(self) == '.') {
        self->at++;
        spec->precision = 0;
        if (read_count(self, &spec->precision, false) < 0)
            return -1;
        spec->precision = Py_MAX(spec->precision, 0);
    }
    self->at += peek(self) == 'h' || peek(self) == 'l' || peek(self) == 'L';
    if ((spec->type = peek(self)) == END)
        return error_format(PyExc_ValueError, "incomplete format");
    self->at++;
    if (zero && spec->align == '>' && !strchr("sracb", (int)spec->type)) {
        spec->fill = '0';
        spec->align = '=';
    }
    return 0;
}

static int add_integer(text_builder *out, PyObject *value, const format_spec *spec)
{
    if (spec->precision > INT_MAX - 3)
        return error_format(PyExc_OverflowError, "precision too large");
    if (PyLong_Check(value))
        return format_add_int(out, value, spec);
    bool is_decimal = strchr("diu", (int)spec->type);
    OWNED PyObject *integer = !PyNumber_Check(value) ? NULL : is_decimal ? PyNumber_Long(value) : PyNumber_Index(value);
    if (integer)
        return format_add_int(out, integer, spec);
    if (error_occurred() && !error_discard(PyExc_TypeError))
        return -1;
    return error_format(PyExc_TypeError, "%%%c format: %s is required, not %.200s", spec->type,
                        is_decimal ? "a real number" : "an integer", Py_TYPE(value)->tp_name);
}

/* The character or byte for %c, or -1. */
static long character_for(PyObject *value, bool is_byte)
{
    const char *wanted = is_byte ? "an integer in range(256) or a single byte" : "an int or a unicode character";
    if (is_byte ? PyBytes_Check(value) || PyByteArray_Check(value) : PyUnicode_Check(value)) {
        if (text_length(value) == 1)
            return text_at(text_of(value), 0);
        return error_format(PyExc_TypeError, "%%c requires %s, not a %s of length %zd", wanted,
                            !is_byte               ? "string"
                            : PyBytes_Check(value) ? "bytes object"
                                                   : "bytearray object",
                            text_length(value));
    }
    Py_ssize_t code = PyNumber_AsSsize_t(value, NULL);
    if (code == -1 && error_occurred())
        return error_discard(PyExc_TypeError) ? error_format(PyExc_TypeError, "%%c requires %s, not %T", wanted, value)
                                              : -1;
    if (code < 0 || code > (is_byte ? 0xff : TEXT_MAX_CHARACTER))
        return error_format(PyExc_OverflowError, "%%c arg not in range(%s)", is_byte ? "256" : "0x110000");
    return code;
}

static PyObject *bytes_for(PyObject *value)
{
    if (PyBytes_Check(value) || PyByteArray_Check(value))
        return Py_NewRef(value);
    if (type_lookup(Py_TYPE(value), NAME(__bytes__)) || PyObject_CheckBuffer(value))
        return PyObject_Bytes(value);
    return PyErr_Format(PyExc_TypeError,
                        "%%b requires a bytes-like object, or an object that implements __bytes__, not '%.100s'",
                        Py_TYPE(value)->tp_name);
}

/* Consumes the reference to `object`, which is NULL if making it failed. */
static int add_text(percent_state *self, PyObject *object, const format_spec *spec)
{
    if (!object)
        return -1;
    text_view text = text_of(object);
    if (spec->precision >= 0)
        text.length = Py_MIN(text.length, spec->precision);
    if (stands_alone(self, self->at) && text.length == text_length(object) && text.length >= Py_MAX(spec->width, 1))
        self->whole = Py_NewRef(object);
    else
        format_add_padded(self->out, text, spec);
    Py_DECREF(object);
    return 0;
}

static int add_directive(percent_state *self)
{
    format_spec spec;
    PyObject *value = read_directive(self, &spec) < 0 ? NULL : next_value(self);
    if (!value)
        return -1;
    switch (spec.type) {
    case 'b':
        if (!for_bytes(self))
            break;
        FALLTHROUGH;
    case 's': return add_text(self, for_bytes(self) ? bytes_for(value) : PyObject_Str(value), &spec);
    case 'r': return add_text(self, for_bytes(self) ? PyObject_ASCII(value) : PyObject_Repr(value), &spec);
    case 'a': return add_text(self, PyObject_ASCII(value), &spec);
    case 'd':
    case 'i':
    case 'u':
    case 'o':
    case 'x':
    case 'X': return add_integer(self->out, value, &spec);
    case 'e' ... 'g':
    case 'E' ... 'G': {
        double number;
        if (float_unbox(value, &number) == 0)
            return format_add_double(self->out, number, &spec);
        if (for_bytes(self) && error_discard(PyExc_TypeError))
            error_format(PyExc_TypeError, "float argument required, not %.200s", Py_TYPE(value)->tp_name);
        return -1;
    }
    case 'c': {
        long code = character_for(value, for_bytes(self));
        if (code >= 0)
            format_add_padded(self->out, (text_view){&(Py_UCS4){(Py_UCS4)code}, 1, TEXT_UCS4}, &spec);
        return code < 0 ? -1 : 0;
    }
    }
    bool shown = for_bytes(self) || (spec.type >= 0x1f && spec.type < 0x7f);
    return error_format(PyExc_ValueError, "unsupported format character '%c' (0x%x) at index %zd",
                        shown ? spec.type : '?', spec.type, self->at - 1);
}

/* The text between directives is mostly too short to be worth a call. */
ALWAYS_INLINE Py_ssize_t find_percent(text_view text)
{
    enum { NEAR = 8 };
    for (Py_ssize_t at = 0; text.kind <= TEXT_UCS1 && at < NEAR; at++) {
        if (at == text.length || text_read(TEXT_UCS1, text.data, at) == '%')
            return at == text.length ? -1 : at;
    }
    return text_find_character(text, '%');
}

static int add_all(percent_state *self)
{
    for (;;) {
        text_view rest = text_slice(self->template, self->at, self->template.length);
        Py_ssize_t found = find_percent(rest);
        if (found && rest.length)
            builder_add_text(self->out, found < 0 ? rest : text_slice(rest, 0, found));
        if (found < 0)
            return 0;
        self->at += found + 1;
        Py_UCS4 c = peek(self);
        if (c == '%') {
            self->at++;
            builder_add_character(self->out, '%');
        } else if (self->count && c == 's' && for_bytes(self) && PyBytes_CheckExact(*self->values)) {
            self->at++;
            PyObject *bytes = next_value(self);
            builder_add_bytes(self->out, PyBytes_AS_STRING(bytes), Py_SIZE(bytes));
        } else if (self->count && (c == 's' ? !for_bytes(self) && !stands_alone(self, self->at + 1)
                                            : c == 'd' && PyLong_CheckExact(*self->values))) {
            self->at++;
            if (builder_add_str_of(self->out, next_value(self)) < 0)
                return -1;
        } else if (add_directive(self) < 0) {
            return -1;
        }
    }
}

PyObject *format_percent(PyObject *template, PyObject *arguments)
{
    bool is_bytes = !PyUnicode_Check(template), is_tuple = PyTuple_Check(arguments);
    bool is_text = PyUnicode_Check(arguments) ||
                   (is_bytes && !is_tuple && (PyBytes_Check(arguments) || PyByteArray_Check(arguments)));
    TEXT_BUILDER(out, is_bytes);
    percent_state state = {
        .template = text_of(template),
        .values = is_tuple ? _PyTuple_ITEMS(arguments) : &arguments,
        .count = is_tuple ? PyTuple_GET_SIZE(arguments) : 1,
        .mapping = !is_tuple && !is_text && PyMapping_Check(arguments) ? arguments : NULL,
        .out = &out,
    };
    int outcome = add_all(&state);
    OWNED PyObject *whole = state.whole;
    Py_XDECREF(state.looked_up);
    if (outcome < 0)
        return NULL;
    if (state.count && !state.mapping)
        return PyErr_Format(PyExc_TypeError, "not all arguments converted during %s formatting",
                            is_bytes ? "bytes" : "string");
    if (is_bytes && !PyBytes_Check(template) && !out.failed)
        return text_like(template, builder_view(&out));
    if (!is_bytes && out.length && !state.at) /* there were no directives */
        return Py_NewRef(template);
    return whole ? ref_take(&whole) : builder_finish(&out);
}
