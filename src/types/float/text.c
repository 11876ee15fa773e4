/* types/float/text.c: writes doubles as decimal text, and reads them from it. */
#include "base/double.h"
#include "types/float/float.h"
#include "types/str/str.h"

/* How to set out digits. */
typedef struct {
    bool scientific, keep_point;
    Py_ssize_t places; /* at least this many digits after the point */
    char exponent_mark;
} notation;

/* Writes the digits from position `from` up to `to`, counted from the first, with zeros on either side. */
static char *write_digits(char *out, const decimal_double *decimal, Py_ssize_t from, Py_ssize_t to)
{
    for (Py_ssize_t at = from; at < to; at++)
        *out++ = at >= 0 && at < decimal->count ? decimal->digits[at] : '0';
    return out;
}

static char *write_number(char *out, const decimal_double *decimal, notation style)
{
    int point = style.scientific ? 1 : decimal->point;
    Py_ssize_t places = Py_MAX(style.places, decimal->count - point);
    out = write_digits(out, decimal, Py_MIN(point - 1, 0), point);
    if (places > 0 || style.keep_point)
        *out++ = '.';
    out = write_digits(out, decimal, point, point + places);
    if (!style.scientific)
        return out;
    int size = abs(decimal->point - 1);
    *out++ = style.exponent_mark;
    *out++ = decimal->point < 1 ? '-' : '+';
    *out = '0';
    out += size < 100 ? 2 : 3;
    uint64_write_decimal(out, size);
    return out;
}

/* Finds the digits for the format code 'e', 'f', 'g' or 'r', and the way to show them. */
static notation choose_digits(decimal_double *decimal, double value, char code, int precision, int flags)
{
    notation style = {
        .scientific = code == 'e', .keep_point = flags & Py_DTSF_ALT, .places = precision, .exponent_mark = 'e'};
    bool dot_zero = flags & Py_DTSF_ADD_DOT_0;
    if (code == 'e') {
        double_to_significant(decimal, value, Py_MIN(precision, DOUBLE_MOST_DIGITS) + 1);
    } else if (code == 'f') {
        double_to_places(decimal, value, precision);
    } else if (code == 'g') {
        precision = Py_MAX(precision, 1);
        double_to_significant(decimal, value, precision);
        style.scientific = decimal->point < -3 || decimal->point > precision - dot_zero;
        style.places = style.keep_point ? (Py_ssize_t)precision - (style.scientific ? 1 : decimal->point) : 0;
    } else {
        double_to_shortest(decimal, value);
        style.scientific = decimal->point < -3 || decimal->point > 16;
    }
    if (dot_zero && !style.scientific)
        style.places = Py_MAX(style.places, 1);
    return style;
}

int double_write_repr(char text[DOUBLE_REPR_SIZE], double value)
{
    char *out = text;
    if (signbit(value) && !isnan(value))
        *out++ = '-';
    if (!isfinite(value)) {
        memcpy(out, isnan(value) ? "nan" : "inf", 3);
        return (int)(out + 3 - text);
    }
    decimal_double decimal;
    notation style = choose_digits(&decimal, value, 'r', 0, Py_DTSF_ADD_DOT_0);
    return (int)(write_number(out, &decimal, style) - text);
}

char *PyOS_double_to_string(double value, char code, int precision, int flags, int *kind)
{
    if (!code || !strchr("efgEFGr", code) || precision < 0 || (code == 'r' && precision)) {
        PyErr_BadInternalCall();
        return NULL;
    }
    bool upper = code < 'a', negative = signbit(value) && !isnan(value);
    if (kind)
        *kind = isnan(value) ? Py_DTST_NAN : isinf(value) ? Py_DTST_INFINITE : Py_DTST_FINITE;
    decimal_double decimal;
    notation style = choose_digits(&decimal, isfinite(value) ? value : 1.0, code | 0x20, precision, flags);
    char *text = PyMem_Malloc((size_t)Py_MAX(style.places, 0) + decimal.count + abs(decimal.point) + 16), *out = text;
    if (!text)
        return (char *)PyErr_NoMemory();
    if (negative && (decimal.count || !(flags & Py_DTSF_NO_NEG_0)))
        *out++ = '-';
    else if (flags & Py_DTSF_SIGN)
        *out++ = '+';
    style.exponent_mark = upper ? 'E' : 'e';
    if (isfinite(value))
        *write_number(out, &decimal, style) = '\0';
    else
        strcpy(out, isnan(value) ? (upper ? "NAN" : "nan") : (upper ? "INF" : "inf"));
    return text;
}

double PyOS_string_to_double(const char *text, char **stop, PyObject *overflow_exception)
{
    /* The text may go on far beyond the number. */
    const char *end = text;
    while (Py_ISALNUM(*end) || *end == '.' || *end == '+' || *end == '-')
        end++;
    double value;
    end = double_parse(text, end, &value);
    if (stop)
        *stop = (char *)end;
    if (end == text || (!stop && *end))
        PyErr_Format(PyExc_ValueError, "could not convert string to float: '%.200s'", text);
    else if (overflow_exception && isinf(value) && !Py_ISALPHA(end[-1]))
        PyErr_Format(overflow_exception, "value too large to convert to float: '%.200s'", text);
    else
        return value;
    return -1.0;
}

PyObject *number_text_parse(const char *text, Py_ssize_t length, PyObject *original, const char *type_name,
                            number_parser parse)
{
    const char *end = text + length;
    while (text < end && Py_ISSPACE(*text))
        text++;
    while (text < end && Py_ISSPACE(end[-1]))
        end--;
    PyObject *result;
    if (LIKELY(!memchr(text, '_', end - text))) {
        result = parse(text, end);
    } else {
        OWNED PyObject *copy = str_alloc_ascii(end - text);
        if (!copy)
            return NULL;
        char *out = str_ascii_data(copy);
        const char *at = text;
        for (; at < end; at++) {
            if (*at != '_')
                *out++ = *at;
            else if (at == text || at + 1 == end || !Py_ISDIGIT(at[-1]) || !Py_ISDIGIT(at[1]))
                break;
        }
        result = at == end ? parse(str_ascii_data(copy), out) : NULL;
    }
    if (result || error_occurred())
        return result;
    return PyErr_Format(PyExc_ValueError, "could not convert string to %s: %R", type_name, original);
}

static PyObject *parse_float(const char *text, const char *end)
{
    double value;
    return text < end && double_parse(text, end, &value) == end ? float_new(value) : NULL;
}

PyObject *PyFloat_FromString(PyObject *object)
{
    if (PyUnicode_Check(object)) {
        OWNED PyObject *ascii = PyUnicode_IS_ASCII(object) ? Py_NewRef(object) : str_number_text(object);
        return ascii
                   ? number_text_parse(PyUnicode_DATA(ascii), PyUnicode_GET_LENGTH(ascii), object, "float", parse_float)
                   : NULL;
    }
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) < 0)
        return PyErr_Format(PyExc_TypeError, "float() argument must be a string or a real number, not '%.200s'",
                            Py_TYPE(object)->tp_name);
    PyObject *result = number_text_parse(view.buf, view.len, object, "float", parse_float);
    PyBuffer_Release(&view);
    return result;
}

/* Hexadecimal. */

PyObject *double_to_hex(double value)
{
    char text[DOUBLE_REPR_SIZE];
    if (!isfinite(value))
        return str_from_ascii(text, double_write_repr(text, value));
    const char *sign = signbit(value) ? "-" : "";
    if (value == 0)
        return PyUnicode_FromFormat("%s0x0.0p+0", sign);
    binary_double parts = double_split(value);
    int length = snprintf(text, sizeof text, "%s0x%d.%013" PRIx64 "p%+d", sign, (int)(parts.mantissa >> 52),
                          parts.mantissa & ((UINT64_C(1) << 52) - 1), parts.exponent + 52);
    return str_from_ascii(text, length);
}

/* Reads the unsigned number at *cursor, which NUL-terminated text holds. */
static bool parse_hex(const char **cursor, double *value)
{
    const char *at = *cursor;
    if (at[0] == '0' && (at[1] | 0x20) == 'x')
        at += 2;
    uint64_t mantissa = 0;
    int64_t exponent = 0;
    bool inexact = false, in_fraction = false, any_digit = false;
    for (; Py_ISXDIGIT(*at) || (*at == '.' && !in_fraction); at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        int nibble = *at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10;
        bool full = mantissa >> 60;
        mantissa = full ? mantissa : mantissa << 4 | nibble;
        inexact |= full && nibble;
        exponent += 4 * (full - in_fraction);
        any_digit = true;
    }
    if ((*at | 0x20) == 'p') {
        if (!Py_ISDIGIT(at[1 + (at[1] == '-' || at[1] == '+')]))
            return false;
        long power = strtol(at + 1, (char **)&at, 10);
        exponent += Py_MAX(Py_MIN(power, LONG_MAX / 2), LONG_MIN / 2);
    }
    *value = double_from_binary(mantissa, inexact, exponent);
    *cursor = at;
    return any_digit;
}

PyObject *float_from_hex(PyObject *string)
{
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(string, &length);
    if (!text)
        return NULL;
    const char *end = text + length;
    while (Py_ISSPACE(*text))
        text++;
    const char *at = text + (*text == '-' || *text == '+');
    bool named = (*at | 0x20) == 'i' || (*at | 0x20) == 'n', valid;
    double value;
    if (named)
        valid = (at = double_parse(text, end, &value)) != text;
    else
        valid = parse_hex(&at, &value);
    if (valid && !named && isinf(value))
        return PyErr_Format(PyExc_OverflowError, "hexadecimal value too large to represent as a float");
    while (Py_ISSPACE(*at))
        at++;
    if (!valid || at != end)
        return PyErr_Format(PyExc_ValueError, "invalid hexadecimal floating-point string");
    return float_new(copysign(value, *text == '-' ? -1 : 1));
}
