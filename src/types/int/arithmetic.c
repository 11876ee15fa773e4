/* types/int/arithmetic.c: sums, products, comparison and hashing of ints. */
#include "types/int/bignum.h"
#include "types/int/digits.h"

int int_compare(PyObject *a, PyObject *b)
{
    int sign = int_sign(a);
    if (sign != int_sign(b))
        return sign < int_sign(b) ? -1 : 1;
    return sign * magnitude_compare(a, b);
}

Py_hash_t int_hash(PyObject *self)
{
    if (LIKELY(int_is_compact(self)))
        return int_compact_hash(self);
    uint64_t residue = 0;
    for (Py_ssize_t at = (int_digit_count(self) - 1) & ~1; at >= 0; at -= 2) {
        /* Modulo 2**61 - 1, multiplying by 2**60 turns the bits one place to the right. */
        residue = (residue >> 1 | (residue & 1) << WORD_BITS) + magnitude_word(self, at);
        if (residue >= PyHASH_MODULUS)
            residue -= PyHASH_MODULUS;
    }
    Py_hash_t hash = int_sign(self) * (Py_hash_t)residue;
    return hash == -1 ? -2 : hash;
}

PyObject *int_negative(PyObject *self) { return int_with_sign(self, !int_is_negative(self)); }
PyObject *int_absolute(PyObject *self) { return int_with_sign(self, false); }

/* Ones in the two spare bits of the low digit pass its carry on to the high one. */
ALWAYS_INLINE uint64_t add_pairs(uint64_t a, uint64_t b, uint64_t *carry)
{
    uint64_t sum = (a | 0xc0000000u) + b + *carry;
    *carry = sum >> 62;
    return sum & PAIR_MASK;
}

ALWAYS_INLINE uint64_t subtract_pairs(uint64_t a, uint64_t b, uint64_t *borrow)
{
    uint64_t difference = a - b - *borrow;
    *borrow = difference >> 63;
    return difference & PAIR_MASK;
}

/* Adds or subtracts magnitudes. `a` is the longer, and for a subtraction the larger. */
ALWAYS_INLINE PyObject *combine_magnitudes(PyObject *a, PyObject *b, bool negative,
                                           uint64_t combine(uint64_t, uint64_t, uint64_t *))
{
    Py_ssize_t a_count = int_digit_count(a), b_count = int_digit_count(b), at = 0;
    PyObject *result = int_alloc(a_count + 1);
    if (!result)
        return NULL;
    const digit *left = int_digits(a), *right = int_digits(b);
    digit *out = int_digits(result);
    uint64_t carry = 0;
    if (b_count >= WIDE_DIGITS)
        at = digits_combine_wide(out, left, right, b_count, combine == subtract_pairs, &carry);
    for (; at + 1 < b_count; at += 2)
        pair_store(out + at, combine(pair_load(left + at), pair_load(right + at), &carry));
    for (; (carry && at + 1 < a_count) || at < b_count; at += 2)
        pair_store(out + at, combine(pair_at(left, a_count, at), pair_at(right, b_count, at), &carry));
    if (a_count - at >= WIDE_DIGITS) {
        memcpy(out + at, left + at, (a_count - at) * sizeof(digit));
        return int_finish(result, a_count, negative);
    }
    for (; at <= a_count; at += 2)
        pair_store(out + at, combine(pair_at(left, a_count, at), pair_at(right, b_count, at), &carry));
    return int_finish(result, a_count + 1, negative);
}

static PyObject *add_signed(PyObject *a, PyObject *b, bool b_negative)
{
    bool a_negative = int_is_negative(a);
    if (a_negative == b_negative) {
        bool swap = int_digit_count(a) < int_digit_count(b);
        return combine_magnitudes(swap ? b : a, swap ? a : b, a_negative, add_pairs);
    }
    bool swap = magnitude_compare(a, b) < 0;
    return combine_magnitudes(swap ? b : a, swap ? a : b, swap ? b_negative : a_negative, subtract_pairs);
}

PyObject *int_add(PyObject *a, PyObject *b)
{
    if (LIKELY(int_both_compact(a, b)))
        return int_from_int64(int_compact_value(a) + int_compact_value(b));
    if (int_both_words(a, b))
        return int_from_int64(int_word_value(a) + int_word_value(b));
    return add_signed(a, b, int_is_negative(b));
}

PyObject *int_subtract(PyObject *a, PyObject *b)
{
    if (LIKELY(int_both_compact(a, b)))
        return int_from_int64(int_compact_value(a) - int_compact_value(b));
    if (int_both_words(a, b))
        return int_from_int64(int_word_value(a) - int_word_value(b));
    return add_signed(a, b, !int_is_negative(b));
}

/* With the factor shifted up by four bits, the two halves of the 128-bit product are the two words. */
ALWAYS_INLINE uint64_t multiply_pair(uint64_t pair, uint64_t shifted_factor, uint64_t *carry)
{
    uint128 product = (uint128)word_of_pair(pair) * shifted_factor;
    uint64_t low = ((uint64_t)product >> 4) + *carry;
    *carry = (uint64_t)(product >> 64) + (low >> WORD_BITS);
    return pair_of_word(low);
}

static PyObject *multiply_by_word(PyObject *a, uint64_t factor, bool negative)
{
    if (factor <= 1)
        return factor ? int_with_sign(a, negative) : int_small(0);
    Py_ssize_t count = int_digit_count(a), at = 0;
    PyObject *result = int_alloc(count + 2);
    if (!result)
        return NULL;
    const digit *digits = int_digits(a);
    digit *out = int_digits(result);
    uint64_t carry = 0;
    if (count >= WIDE_DIGITS && factor <= PyLong_MASK)
        at = digits_multiply_wide(out, digits, count, (digit)factor, &carry);
    for (; at + 1 < count; at += 2)
        pair_store(out + at, multiply_pair(pair_load(digits + at), factor << 4, &carry));
    for (; at < count + 2; at += 2)
        pair_store(out + at, multiply_pair(pair_at(digits, count, at), factor << 4, &carry));
    return int_finish(result, count + 2, negative);
}

PyObject *int_multiply(PyObject *a, PyObject *b)
{
    if (LIKELY(int_both_compact(a, b)))
        return int_from_int64(int_compact_value(a) * int_compact_value(b));
    bool negative = int_is_negative(a) != int_is_negative(b);
    if (int_both_words(a, b))
        return int_from_magnitude((uint128)magnitude_word(a, 0) * magnitude_word(b, 0), negative);
    if (int_digit_count(b) <= 2)
        return multiply_by_word(a, magnitude_word(b, 0), negative);
    if (int_digit_count(a) <= 2)
        return multiply_by_word(b, magnitude_word(a, 0), negative);
    if (magnitude_bit_length(a) <= 64 && magnitude_bit_length(b) <= 64)
        return int_from_magnitude((uint128)(uint64_t)magnitude_low(a) * (uint64_t)magnitude_low(b), negative);
    return bignum_multiply(a, b, negative);
}
