/* types/int/wide.c: sums and short products of long ints, eight digits at a time.
 *
 * A carry is passed on by one digit only. It would have to go further only through a digit that is all ones or all
 * zeros, so that case is just detected, and left to the plain loops.
 */
#include "types/int/digits.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <sys/platform/x86.h>

#define WIDE __attribute__((target("avx2")))
enum { LANES = 8 };

typedef struct {
    __m256i passed; /* the last carries, turned by one lane */
    __m256i seen;   /* every digit written, ORed together */
} carry_state;

/* Moves each lane up by one. The lowest comes from the top of the previous vector. */
WIDE ALWAYS_INLINE __m256i pass_on(__m256i lanes, __m256i *passed)
{
    __m256i turned = _mm256_permutevar8x32_epi32(lanes, _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6));
    __m256i result = _mm256_blend_epi32(turned, *passed, 1);
    *passed = turned;
    return result;
}

WIDE ALWAYS_INLINE __m256i low_digits(__m256i lanes) { return _mm256_and_si256(lanes, _mm256_set1_epi32(PyLong_MASK)); }
WIDE ALWAYS_INLINE __m256i load(const digit *at) { return _mm256_loadu_si256((const __m256i *)at); }

WIDE ALWAYS_INLINE void store_carrying(digit *out, __m256i sums, carry_state *state)
{
    __m256i digits = _mm256_add_epi32(low_digits(sums), pass_on(_mm256_srai_epi32(sums, DIGIT_BITS), &state->passed));
    state->seen = _mm256_or_si256(state->seen, digits);
    _mm256_storeu_si256((__m256i *)out, digits);
}

WIDE ALWAYS_INLINE bool all_settled(const carry_state *state)
{
    return _mm256_testz_si256(state->seen, _mm256_set1_epi32(~PyLong_MASK));
}

WIDE static Py_ssize_t combine(digit *out, const digit *a, const digit *b, Py_ssize_t count, bool subtract,
                               uint64_t *carry)
{
    carry_state state = {0};
    __m256i sign = _mm256_set1_epi32(subtract ? -1 : 1);
    Py_ssize_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store_carrying(out + at, _mm256_add_epi32(load(a + at), _mm256_sign_epi32(load(b + at), sign)), &state);
    if (!all_settled(&state))
        return 0;
    *carry = _mm256_cvtsi256_si32(state.passed) != 0;
    return at;
}

WIDE static Py_ssize_t multiply(digit *out, const digit *a, Py_ssize_t count, digit factor, uint64_t *carry)
{
    carry_state state = {0};
    /* With the factor shifted up by two bits, the halves of a 64-bit product are its two digits. */
    __m256i scale = _mm256_set1_epi32((int)(factor << 2)), passed_high = _mm256_setzero_si256();
    Py_ssize_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        __m256i digits = load(a + at), even = _mm256_mul_epu32(digits, scale),
                odd = _mm256_mul_epu32(_mm256_srli_epi64(digits, 32), scale);
        __m256i low = _mm256_srli_epi32(_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xaa), 2);
        __m256i high = _mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
        store_carrying(out + at, _mm256_add_epi32(low, pass_on(high, &passed_high)), &state);
    }
    if (!all_settled(&state))
        return 0;
    *carry = _mm256_cvtsi256_si32(state.passed) + _mm256_cvtsi256_si32(passed_high);
    return at;
}

Py_ssize_t digits_combine_wide(digit *out, const digit *a, const digit *b, Py_ssize_t count, bool subtract,
                               uint64_t *carry)
{
    return CPU_FEATURE_ACTIVE(AVX2) ? combine(out, a, b, count, subtract, carry) : 0;
}

Py_ssize_t digits_multiply_wide(digit *out, const digit *a, Py_ssize_t count, digit factor, uint64_t *carry)
{
    return CPU_FEATURE_ACTIVE(AVX2) ? multiply(out, a, count, factor, carry) : 0;
}

#else

Py_ssize_t digits_combine_wide(digit *out, const digit *a, const digit *b, Py_ssize_t count, bool subtract,
                               uint64_t *carry)
{
    return 0;
}
Py_ssize_t digits_multiply_wide(digit *out, const digit *a, Py_ssize_t count, digit factor, uint64_t *carry)
{
    return 0;
}

#endif
