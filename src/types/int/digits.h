/* types/int/digits.h: access to the magnitude of an int, for the code in this folder.
 *
 * Linear loops take two 30-bit digits at a time: either as they lie in memory (a pair), or closed up into one
 * 60-bit number (a word).
 */
#pragma once

#include "types/int/int.h"

typedef unsigned __int128 uint128;

enum { DIGIT_BITS = PyLong_SHIFT, WORD_BITS = 2 * DIGIT_BITS };
#define PAIR_MASK UINT64_C(0x3fffffff3fffffff)
#define WORD_MASK ((UINT64_C(1) << WORD_BITS) - 1)

/* Room for `count` digits, rounded up to a whole pair. The tag and digits are uninitialised. */
PyObject *int_alloc(Py_ssize_t count);

/* Completes an int from int_alloc: drops leading zeros, and swaps it for the shared one if it is small. */
PyObject *int_finish(PyObject *self, Py_ssize_t count, bool negative);

/* An exact int with the magnitude of `self`. */
PyObject *int_with_sign(PyObject *self, bool negative);

PyObject *int_from_magnitude(uint128 magnitude, bool negative);

ALWAYS_INLINE uint64_t pair_load(const digit *at)
{
    uint64_t pair;
    memcpy(&pair, at, sizeof pair);
    return pair;
}

/* The pair at `index` of a number with `count` digits, which goes on in zeros. */
ALWAYS_INLINE uint64_t pair_at(const digit *digits, Py_ssize_t count, Py_ssize_t index)
{
    return LIKELY(index + 1 < count) ? pair_load(digits + index) : index < count ? digits[index] : 0;
}

ALWAYS_INLINE void pair_store(digit *at, uint64_t pair) { memcpy(at, &pair, sizeof pair); }
ALWAYS_INLINE uint64_t word_of_pair(uint64_t pair) { return (uint32_t)pair | pair >> 32 << DIGIT_BITS; }
ALWAYS_INLINE uint64_t pair_of_word(uint64_t word) { return ((uint32_t)word | word >> DIGIT_BITS << 32) & PAIR_MASK; }

ALWAYS_INLINE uint64_t magnitude_word(const void *self, Py_ssize_t index)
{
    return word_of_pair(pair_at(int_digits(self), int_digit_count(self), index));
}

/* The value of an int with at most two digits. */
ALWAYS_INLINE int64_t int_word_value(const void *self) { return int_sign(self) * (int64_t)magnitude_word(self, 0); }
ALWAYS_INLINE bool int_both_words(const void *a, const void *b)
{
    return int_digit_count(a) <= 2 && int_digit_count(b) <= 2;
}

/* The low 120 bits. */
ALWAYS_INLINE uint128 magnitude_low(const void *self)
{
    return magnitude_word(self, 0) | (uint128)magnitude_word(self, 2) << WORD_BITS;
}

ALWAYS_INLINE int64_t magnitude_bit_length(const void *self)
{
    Py_ssize_t count = int_digit_count(self);
    return count ? (count - 1) * DIGIT_BITS + 32 - __builtin_clz(int_digits(self)[count - 1]) : 0;
}

/* The 64 bits from bit `position` up. */
ALWAYS_INLINE uint64_t magnitude_bits_at(const void *self, int64_t position)
{
    Py_ssize_t index = position / DIGIT_BITS;
    uint128 window = magnitude_word(self, index) | (uint128)magnitude_word(self, index + 2) << WORD_BITS;
    return (uint64_t)(window >> position % DIGIT_BITS);
}

/* Whether any bit below `position` is set. */
bool magnitude_any_below(const void *self, int64_t position);
int magnitude_compare(const void *a, const void *b);

/* These start a sum, difference or product where the processor has vectors for it. They return how many digits they
 * have done, an even number, and if that is not zero they set *carry. */
enum { WIDE_DIGITS = 24 }; /* from here on they pay */
Py_ssize_t digits_combine_wide(digit *out, const digit *a, const digit *b, Py_ssize_t count, bool subtract,
                               uint64_t *carry);
Py_ssize_t digits_multiply_wide(digit *out, const digit *a, Py_ssize_t count, digit factor, uint64_t *carry);

PyObject *int_invert(PyObject *self);
/* pow() for ints; `modulus` may be NULL. */
PyObject *int_power(PyObject *base, PyObject *exponent, PyObject *modulus);
