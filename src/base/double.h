/* base/double.h: exact conversions between doubles and their binary and decimal digits, in any locale. */
#pragma once

#include "base/compiler.h"

#include <float.h>
#include <string.h>

/* mantissa * 2**exponent */
typedef struct {
    uint64_t mantissa;
    int exponent;
} binary_double;

/* The magnitude of a finite double. The mantissa has 53 bits, or fewer for a subnormal. */
ALWAYS_INLINE binary_double double_split(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = bits >> 52 & 0x7ff;
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    return biased ? (binary_double){fraction | UINT64_C(1) << 52, biased - 1075} : (binary_double){fraction, -1074};
}

/* The double nearest to mantissa * 2**exponent, or infinity. `inexact` says that the true mantissa is a fraction
 * larger; the mantissa then has at least 55 bits. */
double double_from_binary(uint64_t mantissa, bool inexact, int64_t exponent);

/* Writes the decimal digits of `value`, at most 20, so that they end at `end`. Returns where they start. */
char *uint64_write_decimal(char *end, uint64_t value);
int uint64_decimal_length(uint64_t value);

/* No double has more significant digits than this, or any beyond this many places. */
enum { DOUBLE_MOST_DIGITS = 767, DOUBLE_MOST_PLACES = 1074 };

/* 0.DIGITS * 10**point, with no zero at either end of the digits. Zero has none, and its point is 1. */
typedef struct {
    int count, point;
    char digits[DBL_MAX_10_EXP + DOUBLE_MOST_PLACES + 32];
} decimal_double;

/* These take the magnitude of a finite double. Exact ties round to even. */
void double_to_shortest(decimal_double *out, double value); /* the fewest digits that read back as the value */
void double_to_significant(decimal_double *out, double value, int count); /* count > 0 */
void double_to_places(decimal_double *out, double value, int places);     /* may be negative */

/* The double nearest to the finite value as rounded to so many places, or an infinity. */
double double_round_to_places(double value, int places);

/* Reads a signed decimal number, infinity or NaN from the start of the text. Returns where it ends, which is `text` if
 * there is none. A number that is too large gives an infinity. */
const char *double_parse(const char *text, const char *end, double *value);
