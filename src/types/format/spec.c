/* types/format/spec.c: parses format specifications, and applies them to strs and to objects in general.
 *
 *     [[fill]align][sign]["z"]["#"]["0"][width][grouping]["." [precision][grouping]][type]
 */
#include "types/exception/exception.h"
#include "types/format/number.h"

ALWAYS_INLINE Py_UCS4 peek(const text_view *rest, Py_ssize_t at) { return at < rest->length ? text_at(*rest, at) : 0; }
ALWAYS_INLINE void skip(text_view *rest, Py_ssize_t count) { *rest = text_slice(*rest, count, rest->length); }
ALWAYS_INLINE bool take(text_view *rest, Py_UCS4 wanted) { return peek(rest, 0) == wanted && (skip(rest, 1), true); }
ALWAYS_INLINE bool is_alignment(Py_UCS4 c) { return c == '<' || c == '>' || c == '^' || c == '='; }

int format_take_count(text_view *rest, Py_ssize_t *count)
{
    for (*count = -1;; skip(rest, 1)) {
        Py_UCS4 c = peek(rest, 0);
        unsigned digit = c < 0x80 ? c - '0' : (unsigned)Py_UNICODE_TODECIMAL(c);
        if (digit > 9)
            return 0;
        if (__builtin_mul_overflow(Py_MAX(*count, 0), 10, count) || __builtin_add_overflow(*count, digit, count))
            return error_format(PyExc_ValueError, "Too many decimal digits in format string");
    }
}

static int take_grouping(text_view *rest, char *grouping)
{
    *grouping = take(rest, ',') ? ',' : take(rest, '_') ? '_' : 0;
    if (*grouping && peek(rest, 0) == (*grouping == ',' ? '_' : ','))
        return error_format(PyExc_ValueError, "Cannot specify both ',' and '_'.");
    return 0;
}

static bool is_visible(Py_UCS4 c) { return c > ' ' && c < 0x80; }

static int refuse_grouping(char grouping, Py_UCS4 type)
{
    return error_format(PyExc_ValueError,
                        is_visible(type) ? "Cannot specify '%c' with '%c'." : "Cannot specify '%c' with '\\x%x'.",
                        grouping, type);
}

int format_refuse_type(Py_UCS4 type, PyObject *value)
{
    return error_format(PyExc_ValueError,
                        is_visible(type) ? "Unknown format code '%c' for object of type '%.200s'"
                                         : "Unknown format code '\\x%x' for object of type '%.200s'",
                        type, Py_TYPE(value)->tp_name);
}

int format_spec_parse(format_spec *spec, text_view text, PyObject *value, Py_UCS4 default_type, char default_align)
{
    text_view rest = text;
    *spec = (format_spec){.fill = ' ', .type = default_type, .precision = -1};
    bool has_fill = is_alignment(peek(&rest, 1));
    if (has_fill) {
        spec->fill = peek(&rest, 0);
        skip(&rest, 1);
    }
    if (is_alignment(peek(&rest, 0))) {
        spec->align = (char)peek(&rest, 0);
        skip(&rest, 1);
    }
    spec->sign = take(&rest, '+') ? '+' : take(&rest, '-') ? '-' : take(&rest, ' ') ? ' ' : 0;
    spec->no_negative_zero = take(&rest, 'z');
    spec->alternate = take(&rest, '#');
    if (!has_fill && take(&rest, '0')) {
        spec->fill = '0';
        default_align = default_align == '>' ? '=' : default_align;
    }
    spec->align = spec->align ?: default_align;
    if (format_take_count(&rest, &spec->width) < 0 || take_grouping(&rest, &spec->grouping) < 0)
        return -1;
    if (take(&rest, '.')) {
        if (format_take_count(&rest, &spec->precision) < 0 || take_grouping(&rest, &spec->fraction_grouping) < 0)
            return -1;
        if (spec->precision < 0 && !spec->fraction_grouping)
            return error_format(PyExc_ValueError, "Format specifier missing precision");
    }
    if (rest.length > 1) {
        OWNED PyObject *shown = str_from_view(text);
        return shown ? error_format(PyExc_ValueError, "Invalid format specifier '%U' for object of type '%.200s'",
                                    shown, Py_TYPE(value)->tp_name)
                     : -1;
    }
    if (rest.length)
        spec->type = peek(&rest, 0);
    if (spec->grouping &&
        (spec->type >= 0x80 || !strchr(spec->grouping == '_' ? "deEfFgG%boxX" : "deEfFgG%", (int)spec->type)))
        return refuse_grouping(spec->grouping, spec->type);
    return spec->fraction_grouping && spec->type == 'n' ? refuse_grouping(spec->fraction_grouping, 'n') : 0;
}

void format_add_padded(text_builder *out, text_view text, const format_spec *spec)
{
    Py_ssize_t margin = spec->width - text.length;
    Py_ssize_t before = spec->align == '<' ? 0 : spec->align == '^' ? margin / 2 : margin;
    builder_add_repeated(out, spec->fill, before);
    builder_add_text(out, text);
    builder_add_repeated(out, spec->fill, margin - before);
}

static int add_str_as(text_builder *out, PyObject *value, text_view spec_text)
{
    format_spec spec;
    if (format_spec_parse(&spec, spec_text, value, 's', '<') < 0)
        return -1;
    if (spec.type != 's')
        return format_refuse_type(spec.type, value);
    const char *refused = spec.sign == ' '        ? "Space"
                          : spec.sign             ? "Sign"
                          : spec.no_negative_zero ? "Negative zero coercion (z)"
                          : spec.alternate        ? "Alternate form (#)"
                          : spec.align == '='     ? "'=' alignment"
                                                  : NULL;
    if (refused)
        return error_format(PyExc_ValueError, "%s not allowed in string format specifier", refused);
    text_view text = str_view(value);
    if (spec.precision >= 0)
        text.length = Py_MIN(text.length, spec.precision);
    format_add_padded(out, text, &spec);
    return 0;
}

typedef int (*formatter)(text_builder *out, PyObject *value, text_view spec);

static PyObject *format_with(formatter add, PyObject *value, PyObject *spec)
{
    if (!PyUnicode_Check(spec))
        return PyErr_Format(PyExc_TypeError, "__format__() argument must be str, not %.50s",
                            spec == Py_None ? "None" : Py_TYPE(spec)->tp_name);
    if (!PyUnicode_GET_LENGTH(spec))
        return PyObject_Str(value);
    STR_BUILDER(out);
    return add(&out, value, str_view(spec)) < 0 ? NULL : builder_finish(&out);
}

PyObject *format_str(PyObject *self, PyObject *spec) { return format_with(add_str_as, self, spec); }
PyObject *format_int(PyObject *self, PyObject *spec) { return format_with(format_add_int_as, self, spec); }
PyObject *format_float(PyObject *self, PyObject *spec) { return format_with(format_add_float_as, self, spec); }
PyObject *format_complex(PyObject *self, PyObject *spec) { return format_with(format_add_complex_as, self, spec); }

static formatter formatter_for(PyObject *value)
{
    return PyUnicode_CheckExact(value) ? add_str_as
           : PyLong_CheckExact(value)  ? format_add_int_as
           : PyFloat_CheckExact(value) ? format_add_float_as
                                       : NULL;
}

PyObject *format_value(PyObject *value, PyObject *spec)
{
    formatter add = formatter_for(value);
    return add ? format_with(add, value, spec) : PyObject_Format(value, spec);
}

int format_add_value(text_builder *out, PyObject *value, text_view spec, PyObject **whole)
{
    formatter add = formatter_for(value);
    if (add)
        return spec.length ? add(out, value, spec) : builder_add_str_of(out, value);
    OWNED PyObject *spec_str = str_from_view(spec);
    OWNED PyObject *text = spec_str ? PyObject_Format(value, spec_str) : NULL;
    if (text && whole && PyUnicode_GET_LENGTH(text))
        *whole = Py_NewRef(text);
    else if (text)
        builder_add_str(out, text);
    return text ? 0 : -1;
}
