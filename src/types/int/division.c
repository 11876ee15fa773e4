/* types/int/division.c: quotients and remainders of ints. */
#include "base/double.h"
#include "types/float/float.h"
#include "types/int/bignum.h"
#include "types/int/digits.h"

COLD PyObject *error_division_by_zero(void) { return PyErr_Format(PyExc_ZeroDivisionError, "division by zero"); }

static int divide_by_word(PyObject *a, uint64_t divisor, PyObject **quotient, PyObject **remainder)
{
    Py_ssize_t count = int_digit_count(a);
    PyObject *result = quotient ? int_alloc(count) : NULL;
    if (quotient && !result)
        return -1;
    uint64_t rest = 0;
    for (Py_ssize_t at = (count - 1) & ~1; at >= 0; at -= 2) {
        uint128 part = (uint128)rest << WORD_BITS | magnitude_word(a, at);
        uint64_t word = (uint64_t)(part / divisor);
        rest = (uint64_t)part - word * divisor;
        if (result)
            pair_store(int_digits(result) + at, pair_of_word(word));
    }
    if (quotient && !(*quotient = int_finish(result, count, false)))
        return -1;
    return remainder && !(*remainder = int_from_int64(rest)) ? -1 : 0;
}

/* Divides the magnitudes. Either result may be NULL; the caller releases them even on failure. */
static int divide_magnitudes(PyObject *a, PyObject *b, PyObject **quotient, PyObject **remainder)
{
    if (magnitude_compare(a, b) < 0) {
        if (quotient)
            *quotient = int_small(0);
        return remainder && !(*remainder = int_absolute(a)) ? -1 : 0;
    }
    if (int_digit_count(b) <= 2 && int_digit_count(a) <= 32)
        return divide_by_word(a, magnitude_word(b, 0), quotient, remainder);
    return bignum_divide(a, b, quotient, remainder);
}

/* The leading bits of two long numbers nearly always settle a short quotient. Returns it, with the promise that the
 * division is not exact, or -1. */
static int64_t quotient_from_leading_bits(PyObject *a, PyObject *b)
{
    int64_t a_bits = magnitude_bit_length(a), b_bits = magnitude_bit_length(b);
    if (a_bits < 64 || b_bits > a_bits || a_bits - b_bits > 24)
        return -1;
    uint64_t dividend = magnitude_bits_at(a, a_bits - 63), divisor = magnitude_bits_at(b, a_bits - 63);
    uint64_t least = dividend / (divisor + 1);
    return least == (dividend + 1) / divisor ? (int64_t)least : -1;
}

static int divmod_large(PyObject *a, PyObject *b, PyObject **quotient_out, PyObject **remainder_out)
{
    bool signs_differ = int_is_negative(a) != int_is_negative(b);
    OWNED PyObject *quotient = NULL;
    OWNED PyObject *remainder = NULL;
    if (divide_magnitudes(a, b, quotient_out ? &quotient : NULL, remainder_out || signs_differ ? &remainder : NULL) < 0)
        return -1;
    bool rounds_down = signs_differ && !int_is_zero(remainder);
    if (quotient_out && signs_differ) {
        Py_SETREF(quotient, rounds_down ? int_invert(quotient) : int_negative(quotient));
        if (!quotient)
            return -1;
    }
    if (remainder_out) {
        if (rounds_down)
            Py_SETREF(remainder, int_is_negative(b) ? int_add(b, remainder) : int_subtract(b, remainder));
        else if (int_is_negative(b))
            Py_SETREF(remainder, int_negative(remainder));
        if (!remainder)
            return -1;
        *remainder_out = ref_take(&remainder);
    }
    if (quotient_out)
        *quotient_out = ref_take(&quotient);
    return 0;
}

int int_divmod(PyObject *a, PyObject *b, PyObject **quotient, PyObject **remainder)
{
    if (UNLIKELY(int_is_zero(b))) {
        error_division_by_zero();
        return -1;
    }
    if (!int_both_words(a, b))
        return divmod_large(a, b, quotient, remainder);
    int64_t dividend = int_word_value(a), divisor = int_word_value(b), whole = int64_floor_divide(dividend, divisor);
    if (quotient && !(*quotient = int_from_int64(whole)))
        return -1;
    if (remainder && !(*remainder = int_from_int64(dividend - whole * divisor))) {
        if (quotient)
            Py_CLEAR(*quotient);
        return -1;
    }
    return 0;
}

PyObject *int_floor_divide(PyObject *a, PyObject *b)
{
    if (LIKELY(int_both_words(a, b) && !int_is_zero(b)))
        return int_from_int64(int64_floor_divide(int_word_value(a), int_word_value(b)));
    int64_t estimate = quotient_from_leading_bits(a, b);
    if (estimate >= 0)
        return int_from_int64(int_is_negative(a) != int_is_negative(b) ? ~estimate : estimate);
    PyObject *quotient;
    return int_divmod(a, b, &quotient, NULL) < 0 ? NULL : quotient;
}

PyObject *int_modulo(PyObject *a, PyObject *b)
{
    if (LIKELY(int_both_words(a, b) && !int_is_zero(b)))
        return int_from_int64(int64_modulo(int_word_value(a), int_word_value(b)));
    if (int_digit_count(a) <= 4 && int_digit_count(b) <= 4 && int_sign(a) > 0 && int_sign(b) > 0)
        return int_from_magnitude(magnitude_low(a) % magnitude_low(b), false);
    PyObject *remainder;
    return int_divmod(a, b, NULL, &remainder) < 0 ? NULL : remainder;
}

PyObject *int_divide_to_nearest(PyObject *a, PyObject *b)
{
    OWNED PyObject *quotient = NULL;
    OWNED PyObject *remainder = NULL;
    if (int_divmod(a, b, &quotient, &remainder) < 0)
        return NULL;
    OWNED PyObject *twice = int_shift_left_by(remainder, 1);
    if (!twice)
        return NULL;
    int order = magnitude_compare(twice, b);
    return order > 0 || (order == 0 && int_digits(quotient)[0] & 1) ? int_add(quotient, int_small(1))
                                                                    : ref_take(&quotient);
}

/* The magnitude, moved so that its top bit is bit 127, with whatever falls off the end dropped. */
static uint128 leading_bits(PyObject *self, int64_t bits)
{
    int64_t dropped = Py_MAX(bits - 128, 0);
    return ((uint128)magnitude_bits_at(self, dropped + 64) << 64 | magnitude_bits_at(self, dropped))
           << (128 - bits + dropped);
}

/* Finds the size of a / b from the leading bits, unless it is too near a point where the rounding changes. */
static bool estimate_ratio(PyObject *a, int64_t a_bits, PyObject *b, int64_t b_bits, double *value)
{
    uint64_t quotient = (uint64_t)((leading_bits(a, a_bits) >> 2) / (uint64_t)(leading_bits(b, b_bits) >> 64));
    *value = double_from_binary(quotient - 2, true, a_bits - b_bits - 62);
    return *value == double_from_binary(quotient + 1, true, a_bits - b_bits - 62);
}

static int exact_ratio(PyObject *a, int64_t a_bits, PyObject *b, int64_t b_bits, double *value)
{
    /* Scale so that the quotient has 58 or 59 bits, which leaves one rounding to do. */
    int64_t exponent = a_bits - b_bits - 58;
    OWNED PyObject *dividend = int_shift_left_by(a, Py_MAX(-exponent, 0));
    OWNED PyObject *divisor = dividend ? int_shift_left_by(b, Py_MAX(exponent, 0)) : NULL;
    OWNED PyObject *quotient = NULL;
    OWNED PyObject *remainder = NULL;
    if (!divisor || divide_magnitudes(dividend, divisor, &quotient, &remainder) < 0)
        return -1;
    *value = double_from_binary(magnitude_word(quotient, 0), !int_is_zero(remainder), exponent);
    return 0;
}

PyObject *int_true_divide(PyObject *a, PyObject *b)
{
    if (UNLIKELY(int_is_zero(b)))
        return error_division_by_zero();
    int64_t a_bits = magnitude_bit_length(a), b_bits = magnitude_bit_length(b);
    if (LIKELY(a_bits <= DBL_MANT_DIG && b_bits <= DBL_MANT_DIG))
        return float_new((double)int_word_value(a) / (double)int_word_value(b));
    double value = 0;
    if (a_bits && !estimate_ratio(a, a_bits, b, b_bits, &value) && exact_ratio(a, a_bits, b, b_bits, &value) < 0)
        return NULL;
    if (isinf(value))
        return PyErr_Format(PyExc_OverflowError, "integer division result too large for a float");
    return float_new(int_is_negative(a) != int_is_negative(b) ? -value : value);
}
