/* types/format/number.c: lays out the digits of ints, floats and complex numbers with signs, groups and padding. */
#include "types/format/number.h"

#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/int/int.h"

#include <locale.h>

/* A number in ASCII, as [sign][prefix][whole][.][fraction][tail]. */
typedef struct {
    bool negative, has_point;
    const char *prefix;
    text_view whole, fraction, tail;
    Py_ssize_t least_digits;
} number_parts;

/* How digits are grouped. `sizes` is as in struct lconv: from the right, with the last one repeating. */
typedef struct {
    text_view point, separator;
    const char *sizes;
} punctuation;

static Py_ssize_t next_group_size(const char **sizes)
{
    char size = **sizes;
    if (size && (*sizes)[1])
        ++*sizes;
    return size <= 0 || size == CHAR_MAX ? PY_SSIZE_T_MAX : size;
}

/* Walks the groups from the right, adding zeros until they are at least `width` wide, and returns their width. If
 * `out` is not NULL, writes them so that they end at its position `end`. */
static Py_ssize_t walk_groups(text_view digits, Py_ssize_t width, const punctuation *marks, text_builder *out,
                              Py_ssize_t end)
{
    const char *sizes = marks->sizes;
    for (Py_ssize_t used = 0, left = digits.length;;) {
        Py_ssize_t wanted = Py_MAX(Py_MAX(left, width - used), 1), allowed = next_group_size(&sizes);
        Py_ssize_t size = Py_MIN(wanted, allowed), taken = Py_MIN(size, left);
        used += size;
        left -= taken;
        if (out) {
            text_fill(out->kind, out->data, end - used, '0', size - taken);
            text_copy(out->kind, out->data, end - used + size - taken, text_slice(digits, left, left + taken));
        }
        if (!left && used >= width)
            return used;
        used += marks->separator.length;
        if (out)
            text_copy(out->kind, out->data, end - used, marks->separator);
    }
}

static void lay_out(text_builder *out, const number_parts *number, const format_spec *spec, const punctuation *marks)
{
    enum { FRACTION_GROUP = 3 };
    char sign = number->negative ? '-' : spec->sign == '-' ? 0 : spec->sign;
    Py_ssize_t fraction_group = spec->fraction_grouping ? FRACTION_GROUP : Py_MAX(number->fraction.length, 1);
    Py_ssize_t fixed = (sign != 0) + (number->prefix ? 2 : 0) + (number->has_point ? marks->point.length : 0) +
                       number->fraction.length + Py_MAX(number->fraction.length - 1, 0) / fraction_group +
                       number->tail.length;
    /* Refuses an absurd width before walking it. */
    if (!builder_reserve(out, Py_MAX(spec->width, 0), 0))
        return;
    Py_ssize_t least = Py_MAX(spec->fill == '0' && spec->align == '=' ? spec->width - fixed : 0, number->least_digits);
    Py_ssize_t grouped = number->whole.length ? walk_groups(number->whole, least, marks, NULL, 0) : 0;
    Py_ssize_t margin = Py_MAX(spec->width - fixed - grouped, 0), inside = spec->align == '=' ? margin : 0;
    Py_ssize_t before = spec->align == '>' ? margin : spec->align == '^' ? margin / 2 : 0;

    if (before)
        builder_add_repeated(out, spec->fill, before);
    if (sign)
        builder_add_character(out, sign);
    if (number->prefix)
        builder_add_ascii(out, number->prefix);
    if (inside)
        builder_add_repeated(out, spec->fill, inside);
    if (grouped == number->whole.length) {
        builder_add_text(out, number->whole);
    } else {
        const char *sizes = marks->sizes;
        if (builder_reserve(out, grouped, grouped > next_group_size(&sizes) ? text_ceiling(marks->separator) : 0))
            walk_groups(number->whole, least, marks, out, out->length += grouped);
    }
    if (number->has_point)
        builder_add_text(out, marks->point);
    for (Py_ssize_t at = 0; at < number->fraction.length; at += fraction_group) {
        if (at)
            builder_add_character(out, spec->fraction_grouping);
        builder_add_text(out, text_slice(number->fraction, at, Py_MIN(at + fraction_group, number->fraction.length)));
    }
    if (number->tail.length)
        builder_add_text(out, number->tail);
    if (margin > before + inside)
        builder_add_repeated(out, spec->fill, margin - before - inside);
}

/* The locale's marks are in the encoding of LC_NUMERIC, which need not be that of LC_CTYPE. */
static PyObject *decode_numeric_mark(const char *mark)
{
    Py_ssize_t size = (Py_ssize_t)strlen(mark);
    if (text_ascii_prefix(mark, size) == size)
        return str_from_ascii(mark, size);
    locale_t numeric = newlocale(LC_CTYPE_MASK, setlocale(LC_NUMERIC, NULL), NULL);
    if (!numeric)
        return PyErr_SetFromErrno(PyExc_OSError);
    locale_t previous = uselocale(numeric);
    PyObject *text = PyUnicode_DecodeLocale(mark, NULL);
    uselocale(previous);
    freelocale(numeric);
    return text;
}

static int add_number(text_builder *out, const number_parts *number, const format_spec *spec)
{
    if (spec->type != 'n') {
        bool in_fours = spec->type == 'b' || spec->type == 'o' || spec->type == 'x' || spec->type == 'X';
        const char *sizes = !spec->grouping ? "" : in_fours ? "\4" : "\3";
        lay_out(out, number, spec, &(punctuation){ascii_view(".", 1), ascii_view(&spec->grouping, 1), sizes});
        return 0;
    }
    struct lconv locale = *localeconv();
    OWNED PyObject *point = decode_numeric_mark(locale.decimal_point);
    OWNED PyObject *separator = point ? decode_numeric_mark(locale.thousands_sep) : NULL;
    if (!separator)
        return -1;
    lay_out(out, number, spec, &(punctuation){str_view(point), str_view(separator), locale.grouping});
    return 0;
}

int format_add_int(text_builder *out, PyObject *value, const format_spec *spec)
{
    int bits = spec->type == 'b' ? 1 : spec->type == 'o' ? 3 : (spec->type | 0x20) == 'x' ? 4 : 0;
    char prefix[] = {'0', (char)spec->type, 0}, buffer[64], *end = buffer + sizeof buffer, *start = end;
    OWNED PyObject *long_text = NULL;
    int64_t small;
    if (int_to_int64(value, &small)) {
        uint64_t magnitude = small < 0 ? -(uint64_t)small : (uint64_t)small;
        if (!bits)
            start = uint64_write_decimal(end, magnitude);
        for (; bits && (magnitude || start == end); magnitude >>= bits)
            *--start = Py_hexdigits[magnitude & ((1u << bits) - 1)];
    } else {
        if (!(long_text = int_format(value, bits ? 1 << bits : 10, false)))
            return -1;
        start = str_ascii_data(long_text) + int_is_negative(value);
        end = str_ascii_data(long_text) + PyUnicode_GET_LENGTH(long_text);
    }
    for (char *at = start; spec->type == 'X' && at < end; at++)
        *at = (char)Py_TOUPPER(*at);
    number_parts number = {.negative = int_is_negative(value),
                           .prefix = bits && spec->alternate ? prefix : NULL,
                           .whole = ascii_view(start, end - start),
                           .least_digits = spec->precision};
    return add_number(out, &number, spec);
}

/* Adds the text of a double in `style`, followed by `suffix` if it is not NUL. */
static int add_double_text(text_builder *out, double value, char style, Py_ssize_t precision, int flags, char suffix,
                           const format_spec *spec)
{
    if (precision > INT_MAX)
        return error_format(PyExc_ValueError, "precision too big");
    flags |= (spec->alternate ? Py_DTSF_ALT : 0) | (spec->no_negative_zero ? Py_DTSF_NO_NEG_0 : 0);
    char *text = PyOS_double_to_string(value, style, (int)precision, flags, NULL);
    if (!text)
        return -1;
    char *end = text + strlen(text), *at = text + (*text == '-'), *start = at;
    number_parts number = {.negative = *text == '-'};
    while (Py_ISDIGIT(*at))
        at++;
    number.whole = ascii_view(start, at - start);
    number.has_point = *at == '.';
    for (start = at += number.has_point; Py_ISDIGIT(*at);)
        at++;
    number.fraction = ascii_view(start, at - start);
    *end = suffix;
    number.tail = ascii_view(at, end - at + (suffix != 0));
    int outcome = add_number(out, &number, spec);
    PyMem_Free(text);
    return outcome;
}

static int add_real(text_builder *out, double value, int plain_flags, char suffix, const format_spec *spec)
{
    enum { DEFAULT_PRECISION = 6 };
    Py_ssize_t precision = spec->precision < 0 ? DEFAULT_PRECISION : spec->precision;
    if (!spec->type && spec->precision < 0)
        return add_double_text(out, value, 'r', 0, plain_flags, suffix, spec);
    if (spec->type == '%')
        return add_double_text(out, value * 100, 'f', precision, 0, '%', spec);
    char style = !spec->type || spec->type == 'n' ? 'g' : (char)spec->type;
    return add_double_text(out, value, style, precision, spec->type ? 0 : plain_flags, suffix, spec);
}

int format_add_double(text_builder *out, double value, const format_spec *spec)
{
    return add_real(out, value, Py_DTSF_ADD_DOT_0, 0, spec);
}

static bool is_one_of(Py_UCS4 type, const char *types) { return type && type < 0x80 && strchr(types, (int)type); }

static int add_as_float(text_builder *out, PyObject *value, const format_spec *spec)
{
    if (spec->type && !is_one_of(spec->type, "fegFEGn%"))
        return format_refuse_type(spec->type, value);
    double number;
    return float_unbox(value, &number) < 0 ? -1 : format_add_double(out, number, spec);
}

int format_add_float_as(text_builder *out, PyObject *value, text_view text)
{
    format_spec spec;
    return format_spec_parse(&spec, text, value, 0, '>') < 0 ? -1 : add_as_float(out, value, &spec);
}

int format_add_int_as(text_builder *out, PyObject *value, text_view text)
{
    format_spec spec;
    if (format_spec_parse(&spec, text, value, 'd', '>') < 0)
        return -1;
    if (spec.type != 'd' && !is_one_of(spec.type, "xXbocn"))
        return spec.type ? add_as_float(out, value, &spec) : format_refuse_type(0, value);
    if (spec.precision >= 0 || spec.no_negative_zero)
        return error_format(PyExc_ValueError, "%s not allowed in integer format specifier",
                            spec.precision >= 0 ? "Precision" : "Negative zero coercion (z)");
    if (spec.type != 'c')
        return format_add_int(out, value, &spec);
    if (spec.sign || spec.alternate)
        return error_format(PyExc_ValueError, "%s not allowed with integer format specifier 'c'",
                            spec.sign ? "Sign" : "Alternate form (#)");
    long code = PyLong_AsLong(value);
    if (code < 0 || code > TEXT_MAX_CHARACTER)
        return error_occurred() ? -1 : error_format(PyExc_OverflowError, "%%c arg not in range(0x110000)");
    format_add_padded(out, (text_view){&(Py_UCS4){(Py_UCS4)code}, 1, TEXT_UCS4}, &spec);
    return 0;
}

int format_add_complex_as(text_builder *out, PyObject *value, text_view text)
{
    format_spec spec;
    if (format_spec_parse(&spec, text, value, 0, '>') < 0)
        return -1;
    if (spec.type && !is_one_of(spec.type, "fegFEGn"))
        return format_refuse_type(spec.type, value);
    if (spec.fill == '0' || spec.align == '=')
        return error_format(PyExc_ValueError, "%s is not allowed in complex format specifier",
                            spec.fill == '0' ? "Zero padding" : "'=' alignment flag");
    Py_complex number = ((PyComplexObject *)value)->cval;
    bool has_real = spec.type || number.real != 0 || signbit(number.real), bracketed = has_real && !spec.type;
    format_spec part = spec;
    part.width = -1;
    STR_BUILDER(body);
    builder_add_repeated(&body, '(', bracketed);
    if (has_real && add_real(&body, number.real, 0, 0, &part) < 0)
        return -1;
    part.sign = has_real ? '+' : spec.sign;
    if (add_real(&body, number.imag, 0, 'j', &part) < 0)
        return -1;
    builder_add_repeated(&body, ')', bracketed);
    if (body.failed)
        return PyErr_NoMemory(), -1;
    format_add_padded(out, builder_view(&body), &spec);
    return 0;
}
