/* types/int/text.c: writes ints as text, and reads them from it. */
#include "base/double.h"
#include "types/int/bignum.h"
#include "types/int/digits.h"
#include "types/str/str.h"

int int_max_str_digits = INT_STR_DIGITS_DEFAULT;

static bool past_limit(int64_t digits) { return int_max_str_digits && digits > int_max_str_digits; }

COLD static PyObject *refuse_to_write(void)
{
    return PyErr_Format(PyExc_ValueError,
                        "Exceeds the limit (%d digits) for integer string conversion; "
                        "use sys.set_int_max_str_digits() to increase the limit",
                        int_max_str_digits);
}

static PyObject *format_decimal(PyObject *self)
{
    int64_t bits = magnitude_bit_length(self);
    bool negative = int_is_negative(self);
    if (LIKELY(bits <= 64)) {
        uint64_t magnitude = (uint64_t)magnitude_low(self);
        if (magnitude < 10 && !negative)
            return str_latin1((uint8_t)('0' + magnitude));
        int length = negative + uint64_decimal_length(magnitude);
        PyObject *text = str_alloc_ascii(length);
        if (text) {
            str_ascii_data(text)[0] = '-';
            uint64_write_decimal(str_ascii_data(text) + length, magnitude);
        }
        return text;
    }
    if (past_limit(bits / 10 * 3))
        return refuse_to_write();
    BIGNUM(number);
    if (bignum_set(number, self) < 0)
        return NULL;
    /* GMP's estimate of the length may be one too many. */
    OWNED PyObject *text = str_alloc_ascii(mpz_sizeinbase(number, 10) + negative);
    if (!text || bignum_reserve(bits) < 0)
        return NULL;
    Py_ssize_t length = strlen(mpz_get_str(str_ascii_data(text), 10, number));
    if (past_limit(length - negative))
        return refuse_to_write();
    ((PyASCIIObject *)text)->length = length;
    return ref_take(&text);
}

PyObject *int_format(PyObject *self, int base, bool prefix)
{
    if (base == 10)
        return format_decimal(self);
    int width = __builtin_ctz(base);
    Py_ssize_t count = Py_MAX((magnitude_bit_length(self) + width - 1) / width, 1);
    Py_ssize_t length = int_is_negative(self) + 2 * prefix + count;
    if (length == 1)
        return str_latin1("0123456789abcdef"[int_digits(self)[0]]);
    PyObject *text = str_alloc_ascii(length);
    if (!text)
        return NULL;
    char *start = str_ascii_data(text), *out = start + length;
    /* A word holds a whole number of binary, octal and hexadecimal digits. */
    for (Py_ssize_t at = 0; count; at += 2) {
        uint64_t word = magnitude_word(self, at);
        for (int taken = 0; taken < WORD_BITS && count; taken += width, count--, word >>= width)
            *--out = "0123456789abcdef"[word & (base - 1)];
    }
    if (prefix)
        memcpy(out - 2, base == 16 ? "0x" : base == 8 ? "0o" : "0b", 2);
    if (int_is_negative(self))
        *start = '-';
    return text;
}

/* Reading. */

ALWAYS_INLINE unsigned digit_value(char character)
{
    unsigned decimal = (unsigned char)character - '0', letter = ((unsigned char)character | 0x20) - 'a';
    return decimal < 10 ? decimal : letter < 26 ? letter + 10 : 36;
}

/* Lets a text that is over the digit limit be refused quickly. */
ALWAYS_INLINE bool are_eight_digits(const char *text)
{
    const uint64_t each = UINT64_MAX / 0xff;
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return (bytes & 0xf0 * each) == '0' * each && ((bytes + 6 * each) & 0xf0 * each) == '0' * each;
}

typedef struct {
    const char *start, *end; /* the digits, with any underscores */
    Py_ssize_t count;
    uint64_t value; /* unless `large` */
    int base;
    bool negative, large;
} int_literal;

/* Leaves *cursor at the end of the text, or at the first character that is wrong, and says whether all was well. */
static bool scan_literal(const char **cursor, const char *end, int base, int_literal *literal)
{
    const char *at = *cursor;
    while (at < end && Py_ISSPACE(*at))
        at++;
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    bool leading_zero = at < end && *at == '0', must_be_zero = false;
    char letter = leading_zero && at + 1 < end ? at[1] | 0x20 : 0;
    int marked_base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
    if (marked_base && (base == 0 || base == marked_base)) {
        base = marked_base;
        at += 2;
        at += at < end && *at == '_';
    } else if (base == 0) {
        base = 10;
        must_be_zero = leading_zero;
    }
    *literal = (int_literal){.start = at, .base = base, .negative = negative};
    for (; at < end; at++, literal->count++) {
        if (*at == '_' && literal->count && at + 1 < end && digit_value(at[1]) < (unsigned)base)
            at++;
        unsigned value = digit_value(*at);
        if (value >= (unsigned)base)
            break;
        literal->large |= __builtin_mul_overflow(literal->value, base, &literal->value);
        literal->large |= __builtin_add_overflow(literal->value, value, &literal->value);
        for (; UNLIKELY(literal->large) && base == 10 && end - at > 8 && are_eight_digits(at + 1); at += 8)
            literal->count += 8;
    }
    literal->end = at;
    while (literal->count && at < end && Py_ISSPACE(*at))
        at++;
    *cursor = at;
    return literal->count && at == end && !(must_be_zero && (literal->large || literal->value));
}

static PyObject *literal_value(const int_literal *literal)
{
    if (UNLIKELY(past_limit(literal->count) && literal->base & (literal->base - 1)))
        return PyErr_Format(PyExc_ValueError,
                            "Exceeds the limit (%d digits) for integer string conversion: value has %zd digits; "
                            "use sys.set_int_max_str_digits() to increase the limit",
                            int_max_str_digits, literal->count);
    if (LIKELY(!literal->large))
        return int_from_magnitude(literal->value, literal->negative);
    OWNED PyObject *digits = str_alloc_ascii(literal->count);
    if (!digits || bignum_reserve(literal->count * 6.0) < 0)
        return NULL;
    char *out = str_ascii_data(digits);
    for (const char *at = literal->start; at < literal->end; at++) {
        if (*at != '_')
            *out++ = *at;
    }
    BIGNUM(number);
    mpz_set_str(number, str_ascii_data(digits), literal->base);
    if (literal->negative)
        mpz_neg(number, number);
    return bignum_to_int(number);
}

/* Returns NULL with no exception if the text is not a number. */
static PyObject *parse(const char **cursor, const char *end, int base)
{
    if (base < 0 || base == 1 || base > 36)
        return PyErr_Format(PyExc_ValueError, "int() arg 2 must be >= 2 and <= 36");
    if (base == 10 && end > *cursor && end - *cursor <= 18) {
        const char *at = *cursor;
        int64_t value = 0;
        for (; at < end && (unsigned)(*at - '0') < 10; at++)
            value = value * 10 + (*at - '0');
        if (LIKELY(at == end)) {
            *cursor = end;
            return int_from_int64(value);
        }
    }
    int_literal literal;
    return scan_literal(cursor, end, base, &literal) ? literal_value(&literal) : NULL;
}

COLD static PyObject *refuse_literal(PyObject *shown, int base)
{
    return shown ? PyErr_Format(PyExc_ValueError, "invalid literal for int() with base %d: %.200R", base, shown) : NULL;
}

PyObject *PyLong_FromString(const char *text, char **stop, int base)
{
    const char *cursor = text;
    size_t length = strlen(text);
    PyObject *result = parse(&cursor, text + length, base);
    if (stop)
        *stop = (char *)cursor;
    if (result || error_occurred())
        return result;
    OWNED PyObject *shown = PyUnicode_FromStringAndSize(text, Py_MIN(length, 200));
    return refuse_literal(shown, base);
}

PyObject *int_from_ascii(const char *text, Py_ssize_t length, int base)
{
    const char *cursor = text;
    PyObject *result = parse(&cursor, text + length, base);
    if (result || error_occurred())
        return result;
    OWNED PyObject *shown = PyBytes_FromStringAndSize(text, Py_MIN(length, 200));
    return refuse_literal(shown, base);
}

PyObject *PyLong_FromUnicodeObject(PyObject *text, int base)
{
    if (!PyUnicode_Check(text))
        return PyErr_BadInternalCall(), NULL;
    OWNED PyObject *ascii = PyUnicode_IS_ASCII(text) ? Py_NewRef(text) : str_number_text(text);
    if (!ascii)
        return NULL;
    const char *cursor = PyUnicode_DATA(ascii);
    PyObject *result = parse(&cursor, cursor + PyUnicode_GET_LENGTH(ascii), base);
    return result || error_occurred() ? result : refuse_literal(text, base);
}
