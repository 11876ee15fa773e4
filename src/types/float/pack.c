/* types/float/pack.c: doubles as the bytes of the IEEE 754 half, single and double formats.
 *
 * A NaN keeps its sign, its quiet bit and as much of its payload as fits.
 */
#include "base/double.h"
#include "types/exception/exception.h"

ALWAYS_INLINE void store_bits(char *bytes, uint64_t bits, int size, bool little_endian)
{
    if (!little_endian)
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    memcpy(bytes, &bits, size);
}

ALWAYS_INLINE uint64_t load_bits(const char *bytes, int size, bool little_endian)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return little_endian ? bits : __builtin_bswap64(bits) >> (64 - 8 * size);
}

/* A NaN in a format of `width` bits, of which `fraction` are the fraction. */
static uint64_t narrow_nan(double value, int width, int fraction)
{
    uint64_t bits = load_bits((char *)&value, 8, true), payload = bits << 12 >> (64 - fraction);
    uint64_t exponent = (UINT64_C(1) << (width - 1)) - (UINT64_C(1) << fraction);
    return bits >> 63 << (width - 1) | exponent | (payload ? payload : UINT64_C(1) << (fraction - 1));
}

/* The double for an infinity or NaN in such a format. */
static double widen_special(uint64_t bits, int width, int fraction)
{
    double value;
    store_bits((char *)&value, bits >> (width - 1) << 63 | UINT64_C(0x7ff) << 52 | bits << (64 - fraction) >> 12, 8,
               true);
    return value;
}

int PyFloat_Pack2(double value, char *bytes, int little_endian)
{
    uint64_t bits = signbit(value) ? 0x8000 : 0;
    double size = fabs(value);
    if (isnan(value)) {
        bits = narrow_nan(value, 16, 10);
    } else if (isinf(value)) {
        bits |= 0x7c00;
    } else if (size >= 65520) {
        return error_format(PyExc_OverflowError, "float too large to pack with e format");
    } else {
        int exponent = size < 0x1p-14 ? -14 : ilogb(size);
        bits |= ((exponent + 14) << 10) + (int)rint(ldexp(size, 10 - exponent));
    }
    store_bits(bytes, bits, 2, little_endian);
    return 0;
}

int PyFloat_Pack4(double value, char *bytes, int little_endian)
{
    float single = (float)value;
    if (isinf(single) && !isinf(value))
        return error_format(PyExc_OverflowError, "float too large to pack with f format");
    store_bits(bytes, isnan(value) ? narrow_nan(value, 32, 23) : load_bits((char *)&single, 4, true), 4, little_endian);
    return 0;
}

int PyFloat_Pack8(double value, char *bytes, int little_endian)
{
    store_bits(bytes, load_bits((char *)&value, 8, true), 8, little_endian);
    return 0;
}

double PyFloat_Unpack2(const char *bytes, int little_endian)
{
    uint64_t bits = load_bits(bytes, 2, little_endian);
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 31)
        return widen_special(bits, 16, 10);
    return copysign(exponent ? ldexp(fraction + 1024, exponent - 25) : fraction * 0x1p-24, bits >> 15 ? -1 : 1);
}

double PyFloat_Unpack4(const char *bytes, int little_endian)
{
    uint64_t bits = load_bits(bytes, 4, little_endian);
    float single;
    store_bits((char *)&single, bits, 4, true);
    return isnan(single) ? widen_special(bits, 32, 23) : single;
}

double PyFloat_Unpack8(const char *bytes, int little_endian)
{
    double value;
    store_bits((char *)&value, load_bits(bytes, 8, little_endian), 8, true);
    return value;
}
