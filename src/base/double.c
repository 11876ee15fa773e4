/* base/double.c: exact conversions between doubles and their binary and decimal digits.
 *
 * Both directions multiply by a power of ten known to 128 bits. The shortest digits follow Giulietti's Schubfach
 * method. Reading brackets the value between two products, and asks the C library only when they round differently.
 */
#include "base/double.h"

#include <gmp.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 uint128;

double double_from_binary(uint64_t mantissa, bool inexact, int64_t exponent)
{
    if (!mantissa)
        return 0.0;
    int spare = __builtin_clzll(mantissa);
    int64_t top = exponent + 63 - spare;
    if (top >= DBL_MAX_EXP)
        return INFINITY;
    int64_t lost_to_underflow = top < -1022 ? -1022 - top : 0;
    if (lost_to_underflow > DBL_MANT_DIG)
        return 0.0;
    uint128 aligned = (uint128)(mantissa << spare) << (DBL_MANT_DIG - lost_to_underflow);
    uint64_t kept = aligned >> 64, rest = (uint64_t)aligned | inexact, half = UINT64_C(1) << 63;
    kept += rest > half || (rest == half && kept & 1);
    /* The leading one adds itself to the exponent field, as does a carry out of the mantissa. */
    uint64_t bits = kept + ((uint64_t)(top + lost_to_underflow + 1022) << 52);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// clang-format off
static const uint64_t exact_powers[] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000,
    1000000000000, 10000000000000, 100000000000000, 1000000000000000, 10000000000000000, 100000000000000000,
    1000000000000000000, 10000000000000000000u,
};
// clang-format on

int uint64_decimal_length(uint64_t value)
{
    int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return estimate + ((value | 1) >= exact_powers[estimate]);
}

char *uint64_write_decimal(char *end, uint64_t value)
{
#define TENS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
    static const char pairs[] =
        TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");
    for (; value >= 100; value /= 100)
        memcpy(end -= 2, pairs + 2 * (value % 100), 2);
    if (value >= 10)
        memcpy(end -= 2, pairs + 2 * value, 2);
    else
        *--end = (char)('0' + value);
    return end;
}

/* Powers of ten. */

enum { LEAST_POWER = -345, GREATEST_POWER = 345 };

ALWAYS_INLINE int floor_log2_of_power(int power) { return power * 1741647 >> 19; }

COLD static uint128 compute_power(int power)
{
    mpz_t numerator, denominator;
    mpz_init_set_ui(numerator, 1);
    mpz_init_set_ui(denominator, 1);
    mpz_ui_pow_ui(power >= 0 ? numerator : denominator, 10, abs(power));
    int shift = 127 - floor_log2_of_power(power);
    mpz_ptr scaled = shift >= 0 ? numerator : denominator;
    mpz_mul_2exp(scaled, scaled, abs(shift));
    mpz_tdiv_q(numerator, numerator, denominator);
    uint128 bits = (uint128)mpz_getlimbn(numerator, 1) << 64 | mpz_getlimbn(numerator, 0);
    mpz_clears(numerator, denominator, NULL);
    return bits;
}

/* The leading 128 bits of 10**power, rounded down. Each is worked out when it is first needed. */
ALWAYS_INLINE uint128 leading_bits_of_power(int power)
{
    static uint128 known[GREATEST_POWER - LEAST_POWER + 1];
    uint128 *entry = &known[power - LEAST_POWER];
    return LIKELY(*entry) ? *entry : (*entry = compute_power(power));
}

/* The top 128 bits of a 192-bit product. */
ALWAYS_INLINE uint128 multiply_high(uint128 a, uint64_t b) { return (a >> 64) * b + ((uint128)(uint64_t)a * b >> 64); }

/* Writing. */

static void set_digits(decimal_double *out, uint64_t digits, int exponent)
{
    if (!digits) {
        out->count = 0;
        out->point = 1;
        return;
    }
    for (; digits % 10000 == 0; digits /= 10000)
        exponent += 4;
    for (; digits % 10 == 0; digits /= 10)
        exponent++;
    out->count = uint64_decimal_length(digits);
    out->point = out->count + exponent;
    uint64_write_decimal(out->digits + out->count, digits);
}

/* The whole part of the product, made odd if there is a fraction, so that comparing it with even numbers is exact. */
ALWAYS_INLINE uint64_t scale_to_odd(uint128 power, uint64_t value)
{
    uint128 product = multiply_high(power, value);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

void double_to_shortest(decimal_double *out, double value)
{
    binary_double parts = double_split(value);
    uint64_t mantissa = parts.mantissa;
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value) {
        set_digits(out, (uint64_t)fabs(value), 0);
        return;
    }
    /* Scale by a power of ten that makes the interval of numbers which read back as the value between one and ten
     * units wide. Its ends and the value are kept in quarters of a unit. */
    bool narrow_below = mantissa == UINT64_C(1) << 52 && parts.exponent > -1074;
    int exponent = (parts.exponent * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
    int shift = parts.exponent + floor_log2_of_power(-exponent) + 1;
    uint128 power = leading_bits_of_power(-exponent) + 1;
    bool open = mantissa & 1;
    uint64_t low = scale_to_odd(power, (4 * mantissa - 2 + narrow_below) << shift) + open;
    uint64_t high = scale_to_odd(power, (4 * mantissa + 2) << shift) - open;
    uint64_t middle = scale_to_odd(power, 4 * mantissa << shift);

    uint64_t round_number = high / 40 * 10, digits = middle / 4;
    if (4 * round_number >= low)
        digits = round_number;
    else if (4 * digits < low)
        digits++;
    else if (4 * digits + 4 <= high)
        digits += middle % 4 > 2 || (middle % 4 == 2 && digits & 1);
    set_digits(out, digits, exponent);
}

/* Rounds value * 10**places to a whole number, if 128-bit arithmetic can and the result fits 64 bits. */
static bool scale_exactly(double value, int places, uint64_t *result)
{
    binary_double parts = double_split(value);
    if (places < 0 || places > 22 || parts.exponent > 0 || parts.exponent < -127)
        return false;
    uint128 scaled = (uint128)parts.mantissa * exact_powers[places / 2] * exact_powers[places - places / 2];
    uint128 whole = scaled >> -parts.exponent, unit = (uint128)1 << -parts.exponent,
            twice_rest = 2 * (scaled & (unit - 1));
    whole += twice_rest > unit || (twice_rest == unit && whole & 1);
    *result = (uint64_t)whole;
    return whole <= UINT64_MAX;
}

/* Has the C library print the value, and picks the digits out from around the locale's decimal point. */
static void print_digits(decimal_double *out, double value, bool scientific, int precision)
{
    char *at = out->digits;
    snprintf(at, sizeof out->digits, scientific ? "%.*e" : "%.*f", precision, fabs(value));
    out->point = (int)strspn(at, "0123456789");
    for (out->count = 0; *at && *at != 'e'; at++) {
        if (*at == '0' && !out->count)
            out->point--;
        else if (*at >= '0' && *at <= '9')
            out->digits[out->count++] = *at;
    }
    if (*at)
        out->point += atoi(at + 1);
    while (out->count && out->digits[out->count - 1] == '0')
        out->count--;
    if (!out->count)
        out->point = 1;
}

void double_to_significant(decimal_double *out, double value, int count)
{
    if (count < 19 && fabs(value) >= DBL_MIN) {
        /* The first guess at the place of the leading digit is right, or one too low. */
        int places = count - 1 - ((double_split(value).exponent + 52) * 1262611 >> 22);
        uint64_t digits;
        for (int tries = 0; tries < 2 && scale_exactly(value, places, &digits); tries++, places--) {
            if (digits <= exact_powers[count]) {
                set_digits(out, digits, -places);
                return;
            }
        }
    }
    print_digits(out, value, true, (count < DOUBLE_MOST_DIGITS ? count : DOUBLE_MOST_DIGITS) - 1);
}

void double_to_places(decimal_double *out, double value, int places)
{
    uint64_t digits = 0;
    if (value == 0 || scale_exactly(value, places, &digits)) {
        set_digits(out, digits, -places);
    } else if (places >= 0) {
        print_digits(out, value, false, places < DOUBLE_MOST_PLACES ? places : DOUBLE_MOST_PLACES);
    } else {
        print_digits(out, trunc(value), false, 0);
        int kept = out->point + places;
        bool above_half = out->count && (out->digits[0] > '5' ||
                                         (out->digits[0] == '5' && (out->count > 1 || value != trunc(value))));
        if (kept > 0)
            double_to_significant(out, value, kept);
        else
            set_digits(out, kept == 0 && above_half, -places);
    }
}

/* Reading. */

/* Finds the double nearest to digits * 10**exponent, unless it is too close to call. */
static bool estimate(uint64_t digits, int64_t exponent, double *value)
{
    if (!digits || exponent < LEAST_POWER || exponent > GREATEST_POWER) {
        *value = digits && exponent > 0 ? INFINITY : 0.0;
        return true;
    }
    if (digits >> DBL_MANT_DIG == 0 && exponent >= -19 && exponent <= 19) {
        *value = exponent < 0 ? digits / (double)exact_powers[-exponent] : digits * (double)exact_powers[exponent];
        return true;
    }
    int spare = __builtin_clzll(digits);
    int64_t scale = floor_log2_of_power((int)exponent) + 1 - spare;
    uint128 below = multiply_high(leading_bits_of_power((int)exponent), digits << spare), above = below + 2;
    *value = double_from_binary(below >> 64, (uint64_t)below != 0, scale);
    return ((uint64_t)below && (uint64_t)above > 2) || *value == double_from_binary(above >> 64, true, scale);
}

/* The digits from `start` to `end`, ignoring a point among them, times 10**exponent. */
static double read_digits(const char *start, const char *end, int64_t exponent)
{
    while (start < end && (*start == '0' || *start == '.'))
        start++;
    uint64_t leading = 0;
    int64_t count = 0;
    for (const char *at = start; at < end; at++) {
        if (*at != '.' && count++ < 19)
            leading = leading * 10 + (*at - '0');
    }
    int64_t dropped = count > 19 ? count - 19 : 0;
    double value, next;
    if (estimate(leading, exponent + dropped, &value) &&
        (!dropped || (estimate(leading + 1, exponent + dropped, &next) && next == value)))
        return value;

    /* A tie has no more digits than fit here, so one last digit can stand for all that follow. */
    enum { KEPT = DOUBLE_MOST_DIGITS + 8 };
    char text[KEPT + 32];
    int length = 0;
    for (; start < end && length <= KEPT; start++) {
        if (*start != '.' && (length < KEPT || *start != '0'))
            text[length++] = *start;
    }
    snprintf(text + length, sizeof text - length, "e%d", (int)(exponent + count - length));
    return strtod(text, NULL);
}

double double_round_to_places(double value, int places)
{
    uint64_t digits;
    double size;
    if (!scale_exactly(value, places, &digits) || !estimate(digits, -places, &size)) {
        decimal_double decimal;
        double_to_places(&decimal, value, places);
        size = read_digits(decimal.digits, decimal.digits + decimal.count, decimal.point - decimal.count);
    }
    return copysign(size, value);
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool skip_word(const char **at, const char *end, const char *word)
{
    const char *next = *at;
    for (; *word; word++) {
        if (next == end || (*next++ | 0x20) != *word)
            return false;
    }
    *at = next;
    return true;
}

static const char *read_exponent(const char *text, const char *end, int64_t *exponent)
{
    const char *at = text;
    if (!skip_word(&at, end, "e") || at == end)
        return text;
    bool negative = *at == '-';
    at += *at == '-' || *at == '+';
    const char *stop = skip_digits(at, end);
    if (stop == at)
        return text;
    int64_t size = 0;
    for (; at < stop && size < INT64_MAX / 100; at++)
        size = size * 10 + (*at - '0');
    *exponent += negative ? -size : size;
    return stop;
}

const char *double_parse(const char *text, const char *end, double *value)
{
    const char *start = text + (text < end && (*text == '-' || *text == '+'));
    const char *point = skip_digits(start, end), *at = point;
    if (at < end && *at == '.')
        at = skip_digits(at + 1, end);
    int64_t exponent = at > point ? point + 1 - at : 0;
    if (point > start || exponent) {
        const char *digits_end = at;
        at = read_exponent(at, end, &exponent);
        *value = read_digits(start, digits_end, exponent);
    } else if (at > start) {
        return text;
    } else if (skip_word(&at, end, "infinity") || skip_word(&at, end, "inf")) {
        *value = INFINITY;
    } else if (skip_word(&at, end, "nan")) {
        *value = NAN;
    } else {
        return text;
    }
    if (*text == '-')
        *value = -*value;
    return at;
}
