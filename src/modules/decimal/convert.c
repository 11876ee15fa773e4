/* modules/decimal/convert.c: conversions between decimals and other numbers, tuples and text.
 *
 * Large ints travel as decimal digits through GMP, since libmpdec's own change of base is quadratic.
 */
#include "modules/decimal/decimal.h"
#include "types/float/float.h"
#include "types/int/bignum.h"
#include "types/list/list.h"

PyObject *decimal_tuple_class;

static void text_release(char **text) { free(*text); }
#define OWNED_TEXT __attribute__((cleanup(text_release))) char

static const mpd_context_t unlimited = {
    .prec = MPD_MAX_PREC, .emax = MPD_MAX_EMAX, .emin = MPD_MIN_EMIN, .round = MPD_ROUND_HALF_EVEN, .allcr = 1};

PyObject *decimal_alloc(PyTypeObject *type)
{
    decimal_object *self =
        LIKELY(type == &decimal_type) ? object_alloc(type, sizeof *self) : (void *)type->tp_alloc(type, 0);
    if (LIKELY(self)) {
        self->hash = -1;
        self->value =
            (mpd_t){.flags = MPD_STATIC | MPD_STATIC_DATA, .alloc = DECIMAL_INLINE_WORDS, .data = self->words};
    }
    return (PyObject *)self;
}

PyObject *decimal_finish(PyObject *result, PyObject *context, uint32_t status)
{
    if (result && context_report(context, status) < 0)
        Py_CLEAR(result);
    return result;
}

/* Consumes `result`, for which nothing but memory can have failed. */
static PyObject *unless_out_of_memory(PyObject *result, uint32_t status)
{
    if (status & MPD_Malloc_error)
        Py_SETREF(result, PyErr_NoMemory());
    return result;
}

/* To decimals. */

static PyObject *from_bignum(PyTypeObject *type, mpz_srcptr number)
{
    OWNED_TEXT *digits = malloc(mpz_sizeinbase(number, 10) + 2);
    PyObject *self = !digits                                         ? PyErr_NoMemory()
                     : bignum_reserve(mpz_sizeinbase(number, 2)) < 0 ? NULL
                                                                     : decimal_alloc(type);
    uint32_t status = 0;
    if (self)
        mpd_qset_string(value_of(self), mpz_get_str(digits, 10, number), &unlimited, &status);
    return unless_out_of_memory(self, status);
}

PyObject *decimal_from_int(PyTypeObject *type, PyObject *integer)
{
    enum { TWO_WORD_DIGITS = 4 }; /* an int with so many is less than MPD_RADIX squared */
    int64_t word;
    bool is_word = int_to_int64(integer, &word);
    if (UNLIKELY(!is_word && int_digit_count(integer) > TWO_WORD_DIGITS)) {
        BIGNUM(number);
        return bignum_set(number, integer) < 0 ? NULL : from_bignum(type, number);
    }
    PyObject *self = decimal_alloc(type);
    if (!self)
        return NULL;
    mpd_t *value = value_of(self);
    value->len = 1;
    if (LIKELY(is_word)) {
        value->data[0] = word < 0 ? -(uint64_t)word : (uint64_t)word;
    } else {
        unsigned __int128 size = 0;
        for (Py_ssize_t at = int_digit_count(integer); at--;)
            size = size << PyLong_SHIFT | int_digits(integer)[at];
        value->data[1] = (mpd_uint_t)(size / MPD_RADIX);
        value->data[0] = (mpd_uint_t)size - value->data[1] * MPD_RADIX;
        value->len += value->data[1] != 0;
    }
    value->flags |= int_is_negative(integer) ? MPD_NEG : MPD_POS;
    value->digits = (value->len - 1) * MPD_RDIGITS + uint64_decimal_length(value->data[value->len - 1]);
    return self;
}

PyObject *decimal_from_double(PyTypeObject *type, double number)
{
    if (!isfinite(number)) {
        PyObject *self = decimal_alloc(type);
        if (self)
            mpd_setspecial(value_of(self), number < 0 ? MPD_NEG : MPD_POS, isnan(number) ? MPD_NAN : MPD_INF);
        return self;
    }
    /* m / 2**k is m * 5**k / 10**k. */
    binary_double parts = double_split(number);
    int zeros = parts.mantissa ? __builtin_ctzll(parts.mantissa) : 0,
        exponent = parts.mantissa ? parts.exponent + zeros : 0;
    BIGNUM(coefficient);
    mpz_ui_pow_ui(coefficient, exponent < 0 ? 5 : 2, abs(exponent));
    mpz_mul_ui(coefficient, coefficient, parts.mantissa >> zeros);
    PyObject *self = from_bignum(type, coefficient);
    if (self) {
        value_of(self)->exp = Py_MIN(exponent, 0);
        value_of(self)->flags |= signbit(number) ? MPD_NEG : MPD_POS;
    }
    return self;
}

static PyObject *from_ascii(PyTypeObject *type, const char *text, PyObject *context, bool rounded)
{
    PyObject *self = decimal_alloc(type);
    uint32_t status = 0;
    if (self)
        mpd_qset_string(value_of(self), text, rounded ? settings_of(context) : &unlimited, &status);
    if (!rounded && status & (MPD_Inexact | MPD_Rounded | MPD_Clamped))
        mpd_seterror(value_of(self), MPD_Invalid_operation, &status);
    return decimal_finish(self, context, rounded ? status : status & MPD_Errors);
}

/* Only the constructor allows spaces at the ends, and underscores. */
static PyObject *from_str(PyTypeObject *type, PyObject *str, PyObject *context, bool rounded)
{
    OWNED PyObject *ascii = str_number_text(str);
    OWNED PyObject *cleaned = ascii ? str_alloc_ascii(PyUnicode_GET_LENGTH(ascii)) : NULL;
    if (!cleaned)
        return NULL;
    const char *at = PyUnicode_DATA(ascii), *end = at + PyUnicode_GET_LENGTH(ascii);
    while (!rounded && at < end && Py_UNICODE_ISSPACE(*at))
        at++;
    while (!rounded && at < end && Py_UNICODE_ISSPACE(end[-1]))
        end--;
    char *out = str_ascii_data(cleaned);
    for (; at < end; at++) {
        if (rounded || *at != '_')
            *out++ = *at ? *at : '?';
    }
    *out = '\0';
    return from_ascii(type, str_ascii_data(cleaned), context, rounded);
}

static bool is_int_within(PyObject *object, int most)
{
    return PyLong_Check(object) && int_is_compact(object) && (uint64_t)int_compact_value(object) <= (uint64_t)most;
}

/* The text for a sequence of sign, digits and exponent. */
static PyObject *text_of_triple(PyObject *triple)
{
    if (Py_SIZE(triple) != 3)
        return PyErr_Format(PyExc_ValueError, "argument must be a sequence of length 3");
    PyObject **parts = PySequence_Fast_ITEMS(triple), *digits = parts[1], *exponent = parts[2];
    if (!is_int_within(parts[0], 1))
        return PyErr_Format(PyExc_ValueError, "sign must be an integer with the value 0 or 1");
    const char *special = !PyUnicode_Check(exponent)        ? ""
                          : str_equals_ascii(exponent, "F") ? "Inf"
                          : str_equals_ascii(exponent, "n") ? "NaN"
                          : str_equals_ascii(exponent, "N") ? "sNaN"
                                                            : NULL;
    if (!special || (!*special && !PyLong_Check(exponent)))
        return PyErr_Format(PyExc_ValueError, special
                                                  ? "exponent must be an integer"
                                                  : "string argument in the third position must be 'F', 'n' or 'N'");
    Py_ssize_t power = *special ? 0 : PyLong_AsSsize_t(exponent);
    if (error_occurred())
        return NULL;
    STR_BUILDER(out);
    builder_add_ascii(&out, int_is_zero(parts[0]) ? "+" : "-");
    builder_add_ascii(&out, *special ? special : "0");
    bool valid = PyTuple_Check(digits) || PyList_Check(digits);
    for (Py_ssize_t at = 0; valid && at < Py_SIZE(digits); at++) {
        PyObject *item = PySequence_Fast_GET_ITEM(digits, at);
        if ((valid = is_int_within(item, 9)) && *special != 'I')
            builder_add_character(&out, '0' + (int)int_compact_value(item));
    }
    if (!*special) {
        builder_add_character(&out, 'E');
        builder_add_decimal(&out, power);
    }
    return valid ? builder_finish(&out) : PyErr_Format(PyExc_ValueError, "coefficient must be a tuple of digits");
}

static PyObject *refuse_conversion(PyObject *object)
{
    return PyErr_Format(PyExc_TypeError, "conversion from %s to Decimal is not supported", Py_TYPE(object)->tp_name);
}

PyObject *decimal_operand(PyObject *object, bool required)
{
    if (LIKELY(Py_IS_TYPE(object, &decimal_type)) || (!PyLong_Check(object) && is_decimal(object)))
        return Py_NewRef(object);
    return PyLong_Check(object) ? decimal_from_int(&decimal_type, object)
           : required           ? refuse_conversion(object)
                                : Py_NotImplemented;
}

static PyObject *copy_as(PyTypeObject *type, PyObject *decimal)
{
    if (type == &decimal_type && Py_IS_TYPE(decimal, type))
        return Py_NewRef(decimal);
    PyObject *self = decimal_alloc(type);
    uint32_t status = 0;
    if (self)
        mpd_qcopy(value_of(self), value_of(decimal), &status);
    return unless_out_of_memory(self, status);
}

PyObject *decimal_from_object(PyTypeObject *type, PyObject *object, PyObject *context, bool rounded)
{
    if (PyUnicode_Check(object))
        return from_str(type, object, context, rounded);
    if (PyTuple_Check(object) || PyList_Check(object)) {
        OWNED PyObject *text = text_of_triple(object);
        return text ? from_ascii(type, PyUnicode_DATA(text), context, rounded) : NULL;
    }
    OWNED PyObject *exact = PyLong_Check(object)     ? decimal_from_int(type, object)
                            : is_decimal(object)     ? copy_as(type, object)
                            : !PyFloat_Check(object) ? refuse_conversion(object)
                            : context_report(context, MPD_Float_operation) < 0
                                ? NULL
                                : decimal_from_double(type, PyFloat_AS_DOUBLE(object));
    if (!exact || !rounded)
        return ref_take(&exact);
    bool payload_too_long = value_of(exact)->flags & (MPD_NAN | MPD_SNAN) &&
                            value_of(exact)->digits > settings_of(context)->prec - settings_of(context)->clamp;
    return payload_too_long ? from_ascii(type, "", context, true) : decimal_rounded(exact, context);
}

/* From decimals. */

/* The digits of a coefficient or payload, which has some. */
static char *digits_of(const mpd_t *value)
{
    mpd_t bare = *value;
    bare.flags = MPD_STATIC | MPD_CONST_DATA;
    bare.exp = 0;
    return mpd_to_sci(&bare, 0) ?: (char *)PyErr_NoMemory();
}

/* Sets `numerator` and `denominator` to the coefficient and a power of ten, or to their product and 1. */
static int split_finite(const mpd_t *value, mpz_ptr numerator, mpz_ptr denominator)
{
    OWNED_TEXT *digits = digits_of(value);
    mpd_ssize_t exponent = mpd_iszero(value) ? 0 : value->exp;
    if (!digits || bignum_reserve(4.0 * value->digits + 4.0 * Py_ABS(exponent)) < 0)
        return -1;
    mpz_set_str(numerator, digits, 10);
    if (value->flags & MPD_NEG)
        mpz_neg(numerator, numerator);
    mpz_ui_pow_ui(denominator, 10, Py_ABS(exponent));
    if (exponent > 0) {
        mpz_mul(numerator, numerator, denominator);
        mpz_set_ui(denominator, 1);
    }
    return 0;
}

static PyObject *refuse_special(PyObject *self, const char *target)
{
    bool infinite = value_of(self)->flags & MPD_INF;
    return PyErr_Format(infinite ? PyExc_OverflowError : PyExc_ValueError, "cannot convert %s to %s",
                        infinite ? "Infinity" : "NaN", target);
}

PyObject *decimal_to_int(PyObject *self, int rounding)
{
    OWNED PyObject *whole =
        value_of(self)->flags & MPD_SPECIAL ? refuse_special(self, "integer") : decimal_alloc(&decimal_type);
    if (!whole)
        return NULL;
    mpd_context_t settings = unlimited;
    settings.round = rounding;
    uint32_t status = 0;
    mpd_qround_to_int(value_of(whole), value_of(self), &settings, &status);
    if (status & MPD_Malloc_error)
        return PyErr_NoMemory();
    int64_t word = mpd_qget_i64(value_of(whole), &status);
    if (!(status & MPD_Invalid_operation))
        return int_from_int64(word);
    const mpd_t *value = value_of(whole);
    if (value->len == 2 && value->exp == 0) {
        __int128 size = (__int128)value->data[1] * MPD_RADIX + value->data[0];
        return int_from_int128(value->flags & MPD_NEG ? -size : size);
    }
    BIGNUM(number);
    BIGNUM(one);
    return split_finite(value_of(whole), number, one) < 0 ? NULL : bignum_to_int(number);
}

PyObject *decimal_to_ratio(PyObject *self)
{
    if (value_of(self)->flags & MPD_SPECIAL)
        return refuse_special(self, "integer ratio");
    const mpd_t *value = value_of(self);
    if (value->digits <= 18 && value->exp <= 0 && value->exp >= -18) {
        /* The denominator is made of twos and fives, and each cancels while it can. */
        int64_t above = (int64_t)value->data[0], below = 1;
        for (mpd_ssize_t places = value->exp; places < 0; places++) {
            above % 2 ? (below *= 2) : (above /= 2);
            above % 5 ? (below *= 5) : (above /= 5);
        }
        return tuple_pair_steal(int_from_int64(value->flags & MPD_NEG ? -above : above), int_from_int64(below));
    }
    BIGNUM(numerator);
    BIGNUM(denominator);
    BIGNUM(common);
    if (split_finite(value_of(self), numerator, denominator) < 0)
        return NULL;
    mpz_gcd(common, numerator, denominator);
    mpz_divexact(numerator, numerator, common);
    mpz_divexact(denominator, denominator, common);
    return tuple_pair_steal(bignum_to_int(numerator), bignum_to_int(denominator));
}

PyObject *decimal_to_tuple(PyObject *self)
{
    const mpd_t *value = value_of(self);
    OWNED_TEXT *text = value->len ? digits_of(value) : NULL;
    const char *digits = value->flags & MPD_INF ? "0" : text ? text : "";
    PyObject *tuple = error_occurred() ? NULL : tuple_alloc(strlen(digits));
    if (!tuple)
        return NULL;
    for (Py_ssize_t at = 0; digits[at]; at++)
        PyTuple_SET_ITEM(tuple, at, int_small(digits[at] - '0'));
    PyObject *exponent = value->flags & MPD_SPECIAL ? str_latin1(value->flags & MPD_INF    ? 'F'
                                                                 : value->flags & MPD_SNAN ? 'N'
                                                                                           : 'n')
                                                    : int_from_int64(value->exp);
    return PyObject_CallFunction(decimal_tuple_class, "iNN", value->flags & MPD_NEG, tuple, exponent);
}

PyObject *decimal_to_float(PyObject *self)
{
    const mpd_t *value = value_of(self);
    if (value->flags & MPD_SNAN)
        return PyErr_Format(PyExc_ValueError, "cannot convert signaling NaN to float");
    OWNED_TEXT *text = mpd_to_sci(value, 0);
    double number = NAN;
    if (text)
        double_parse(text, text + strlen(text), &number);
    return text ? float_new(number) : PyErr_NoMemory();
}

PyObject *decimal_to_text(PyObject *self, PyObject *context, bool engineering)
{
    OWNED_TEXT *text = NULL;
    mpd_ssize_t length =
        (engineering ? mpd_to_eng_size : mpd_to_sci_size)(&text, value_of(self), ((context_object *)context)->capitals);
    return length < 0 ? PyErr_NoMemory() : str_from_ascii(text, length);
}

/* format() */

/* libmpdec lacks some of the options, such as "z" and "_", which the library's own Python has. */
static PyObject *format_in_python(PyObject *self, PyObject *specification, PyObject *context)
{
    OWNED PyObject *class = PyImport_ImportModuleAttrString("_pydecimal", "Decimal");
    OWNED PyObject *twin = class ? PyObject_CallFunction(class, "N", decimal_to_text(self, context, false)) : NULL;
    PyObject *result = twin ? PyObject_CallMethod(twin, "__format__", "OO", specification, context) : NULL;
    return !result && error_discard(PyExc_ValueError) ? PyErr_Format(PyExc_ValueError, "invalid format string")
                                                      : result;
}

/* Points *text at the UTF-8 of overrides[key] if there is one, else of the locale's own text. `kept` holds it. */
static int choose_punctuation(const char **text, PyObject *overrides, const char *key, bool from_locale, PyObject *kept)
{
    OWNED PyObject *str = NULL;
    if ((overrides && PyDict_GetItemStringRef(overrides, key, &str) < 0) ||
        (!str && from_locale && !(str = PyUnicode_DecodeLocale(*text, NULL))))
        return -1;
    return !str || ((*text = PyUnicode_AsUTF8(str)) && PyList_Append(kept, str) == 0) ? 0 : -1;
}

PyObject *decimal_format(PyObject *self, PyObject *specification, PyObject *overrides)
{
    OWNED PyObject *context = context_or_current(Py_None);
    Py_ssize_t length;
    const char *text = context ? PyUnicode_AsUTF8AndSize(specification, &length) : NULL;
    if (!text)
        return NULL;
    mpd_spec_t parsed;
    if (strlen(text) != (size_t)length || !mpd_parse_fmt_str(&parsed, text, ((context_object *)context)->capitals))
        return format_in_python(self, specification, context);
    if (length && text[length - 1] == 'N' &&
        PyErr_WarnEx(PyExc_DeprecationWarning, "Format specifier 'N' is deprecated", 1) < 0)
        return NULL;
    bool localised = length && (text[length - 1] | 0x20) == 'n';
    OWNED PyObject *kept = overrides || localised ? PyList_New(0) : NULL;
    if (error_occurred() || choose_punctuation(&parsed.dot, overrides, "decimal_point", localised, kept) < 0 ||
        choose_punctuation(&parsed.sep, overrides, "thousands_sep", localised, kept) < 0 ||
        choose_punctuation(&parsed.grouping, overrides, "grouping", false, kept) < 0)
        return NULL;
    if (overrides && mpd_validate_lconv(&parsed) < 0)
        return PyErr_Format(PyExc_ValueError, "invalid override dict");
    uint32_t status = 0;
    OWNED_TEXT *result = mpd_qformat_spec(value_of(self), &parsed, settings_of(context), &status);
    if (!result)
        return status & MPD_Malloc_error
                   ? PyErr_NoMemory()
                   : PyErr_Format(PyExc_ValueError, "format specification exceeds internal limits of _decimal");
    return PyUnicode_FromString(result);
}
