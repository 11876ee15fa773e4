/* types/int/bits.c: shifts and bitwise operations, which treat an int as endless two's complement. */
#include "types/int/digits.h"

typedef enum { BIT_AND, BIT_OR, BIT_XOR } bit_operation;

ALWAYS_INLINE uint64_t apply(bit_operation operation, uint64_t a, uint64_t b)
{
    return operation == BIT_AND ? a & b : operation == BIT_OR ? a | b : a ^ b;
}

/* Turns digits between magnitude and two's complement as they go by, lowest first, if `flip` is all ones. */
typedef struct {
    digit flip, carry;
} negator;

ALWAYS_INLINE negator negator_for(bool negative) { return (negator){negative ? PyLong_MASK : 0, negative}; }

ALWAYS_INLINE digit negator_step(negator *self, digit value)
{
    value = (value ^ self->flip) + self->carry;
    self->carry = value >> DIGIT_BITS;
    return value & PyLong_MASK;
}

ALWAYS_INLINE PyObject *bitwise(bit_operation operation, PyObject *a, PyObject *b)
{
    if (LIKELY(int_both_words(a, b)))
        return int_from_int64(apply(operation, int_word_value(a), int_word_value(b)));
    if (int_digit_count(a) < int_digit_count(b)) {
        PyObject *longer = b;
        b = a;
        a = longer;
    }
    Py_ssize_t a_count = int_digit_count(a), b_count = int_digit_count(b);
    bool a_negative = int_is_negative(a), b_negative = int_is_negative(b);
    bool masks = operation == BIT_AND && !b_negative;
    if (masks && !a_negative && b_count <= 4)
        return int_from_magnitude(magnitude_low(a) & magnitude_low(b), false);
    Py_ssize_t count = masks ? b_count : a_count;
    PyObject *result = int_alloc(count + 1);
    if (!result)
        return NULL;
    const digit *left = int_digits(a), *right = int_digits(b);
    digit *restrict out = int_digits(result);
    if (!a_negative && !b_negative) {
        for (Py_ssize_t at = 0; at < b_count; at++)
            out[at] = (digit)apply(operation, left[at], right[at]);
        memcpy(out + b_count, left + b_count, (count - b_count) * sizeof(digit));
        return int_finish(result, count, false);
    }
    bool negative = apply(operation, a_negative, b_negative);
    negator from_a = negator_for(a_negative), from_b = negator_for(b_negative), back = negator_for(negative);
    for (Py_ssize_t at = 0; at < count; at++) {
        digit other = negator_step(&from_b, at < b_count ? right[at] : 0);
        out[at] = negator_step(&back, (digit)apply(operation, negator_step(&from_a, left[at]), other));
    }
    out[count] = back.carry;
    return int_finish(result, count + 1, negative);
}

PyObject *int_and(PyObject *a, PyObject *b) { return bitwise(BIT_AND, a, b); }
PyObject *int_or(PyObject *a, PyObject *b) { return bitwise(BIT_OR, a, b); }
PyObject *int_xor(PyObject *a, PyObject *b) { return bitwise(BIT_XOR, a, b); }
PyObject *int_invert(PyObject *self) { return int_subtract(int_small(-1), self); }

/* out[i] takes its high bits from digits[i + 1] and its low bits from the top of digits[i]. */
static void copy_shifted_down(digit *restrict out, const digit *digits, Py_ssize_t count, int bits)
{
    for (Py_ssize_t at = 0; at + 1 < count; at++)
        out[at] = (digits[at] >> bits | digits[at + 1] << (DIGIT_BITS - bits)) & PyLong_MASK;
    out[count - 1] = digits[count - 1] >> bits;
}

PyObject *int_shift_left_by(PyObject *a, int64_t distance)
{
    Py_ssize_t count = int_digit_count(a);
    if (count == 0)
        return int_small(0);
    if (count <= 3 && distance <= 128 - count * DIGIT_BITS)
        return int_from_magnitude(magnitude_low(a) << distance, int_is_negative(a));
    Py_ssize_t whole = distance / DIGIT_BITS;
    int bits = distance % DIGIT_BITS;
    PyObject *result = int_alloc(whole + count + 1);
    if (!result)
        return NULL;
    digit *out = int_digits(result);
    memset(out, 0, whole * sizeof(digit));
    out[whole] = int_digits(a)[0] << bits & PyLong_MASK;
    copy_shifted_down(out + whole + 1, int_digits(a), count, DIGIT_BITS - bits);
    return int_finish(result, whole + count + 1, int_is_negative(a));
}

PyObject *int_shift_right_by(PyObject *a, int64_t distance)
{
    if (LIKELY(int_digit_count(a) <= 2))
        return int_from_int64(int_word_value(a) >> Py_MIN(distance, 63));
    bool negative = int_is_negative(a);
    if (int_digit_count(a) <= 4 && !negative)
        return int_from_magnitude(magnitude_low(a) >> Py_MIN(distance, 127), false);
    Py_ssize_t whole = distance / DIGIT_BITS, count = int_digit_count(a) - whole;
    if (count <= 0)
        return int_small(-negative);
    PyObject *result = int_alloc(count + 1);
    if (!result)
        return NULL;
    digit *out = int_digits(result);
    copy_shifted_down(out, int_digits(a) + whole, count, distance % DIGIT_BITS);
    out[count] = 0;
    if (negative && magnitude_any_below(a, distance)) {
        for (; *out == PyLong_MASK; out++)
            *out = 0;
        ++*out;
    }
    return int_finish(result, count + 1, negative);
}

ALWAYS_INLINE PyObject *shift(PyObject *a, PyObject *b, PyObject *by(PyObject *, int64_t))
{
    if (UNLIKELY(int_is_negative(b)))
        return PyErr_Format(PyExc_ValueError, "negative shift count");
    int64_t distance;
    return by(a, int_to_int64(b, &distance) ? distance : INT64_MAX);
}

PyObject *int_shift_left(PyObject *a, PyObject *b) { return shift(a, b, int_shift_left_by); }
PyObject *int_shift_right(PyObject *a, PyObject *b) { return shift(a, b, int_shift_right_by); }
