/* types/int/power.c: powers of ints, plain and modular, and the greatest common divisor. */
#include "types/float/float.h"
#include "types/int/bignum.h"
#include "types/int/digits.h"

static bool power_of_words(int64_t base, uint64_t exponent, int64_t *result)
{
    for (*result = 1;; exponent >>= 1) {
        if (exponent & 1 && __builtin_mul_overflow(*result, base, result))
            return false;
        if (exponent <= 1)
            return true;
        if (__builtin_mul_overflow(base, base, &base))
            return false;
    }
}

static PyObject *plain_power(PyObject *base, PyObject *exponent)
{
    if (int_is_negative(exponent)) {
        double x, y;
        return float_unbox(base, &x) < 0 || float_unbox(exponent, &y) < 0 ? NULL : double_power(x, y);
    }
    int64_t times, word, result;
    if (!int_to_int64(exponent, &times))
        times = INT64_MAX - 1 + (int_digits(exponent)[0] & 1);
    if (int_to_int64(base, &word)) {
        if (power_of_words(word, times, &result))
            return int_from_int64(result);
        if (word == 2 && times < INT32_MAX)
            return int_shift_left_by(int_small(1), times);
    }
    if (times == 2)
        return int_multiply(base, base);
    BIGNUM(number);
    if (bignum_set(number, base) < 0 || bignum_reserve((double)magnitude_bit_length(base) * times) < 0)
        return NULL;
    mpz_pow_ui(number, number, times);
    return bignum_to_int(number);
}

ALWAYS_INLINE uint64_t multiply_modulo(uint64_t a, uint64_t b, uint64_t modulus)
{
    return modulus <= UINT32_MAX ? a * b % modulus : (uint64_t)((uint128)a * b % modulus);
}

static uint64_t modular_power_of_words(uint64_t base, uint64_t exponent, uint64_t modulus)
{
    uint64_t result = 1 % modulus;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = multiply_modulo(result, base, modulus);
        base = multiply_modulo(base, base, modulus);
    }
    return result;
}

/* Bit by bit, for numbers so large that one call of GMP would keep Ctrl-C waiting. */
static int modular_power_polling(mpz_ptr base, mpz_srcptr exponent, mpz_srcptr modulus)
{
    BIGNUM(result);
    mpz_set_ui(result, 1);
    for (size_t bit = mpz_sizeinbase(exponent, 2); bit-- > 0;) {
        if (poll_signals() < 0)
            return -1;
        mpz_mul(result, result, result);
        mpz_mod(result, result, modulus);
        if (mpz_tstbit(exponent, bit)) {
            mpz_mul(result, result, base);
            mpz_mod(result, result, modulus);
        }
    }
    mpz_swap(base, result);
    return 0;
}

static PyObject *modular_power(PyObject *base, PyObject *exponent, PyObject *modulus)
{
    /* GMP tabulates up to this many powers of the base. */
    enum { WINDOW_ENTRIES = 512 };
    if (int_is_zero(modulus))
        return PyErr_Format(PyExc_ValueError, "pow() 3rd argument cannot be 0");
    int64_t b, e, m;
    if (int_to_int64(base, &b) && int_to_int64(exponent, &e) && int_to_int64(modulus, &m) && e >= 0 && m > 0)
        return int_from_int64(modular_power_of_words(int64_modulo(b, m), e, m));

    BIGNUM(number);
    BIGNUM(times);
    BIGNUM(divisor);
    if (bignum_set(number, base) < 0 || bignum_set(times, exponent) < 0 || bignum_set(divisor, modulus) < 0)
        return NULL;
    double bits = magnitude_bit_length(modulus);
    bool lengthy = bits * bits * magnitude_bit_length(exponent) > 4e12;
    if (bignum_reserve(lengthy ? 4 * bits : bits * WINDOW_ENTRIES / 8) < 0)
        return NULL;
    mpz_abs(divisor, divisor);
    if (mpz_cmp_ui(divisor, 1) == 0)
        return int_small(0);
    mpz_mod(number, number, divisor);
    if (int_is_negative(exponent) && !mpz_invert(number, number, divisor))
        return PyErr_Format(PyExc_ValueError, "base is not invertible for the given modulus");
    mpz_abs(times, times);
    if (!lengthy)
        mpz_powm(number, number, times, divisor);
    else if (modular_power_polling(number, times, divisor) < 0)
        return NULL;
    if (int_is_negative(modulus) && mpz_sgn(number) != 0)
        mpz_sub(number, number, divisor);
    return bignum_to_int(number);
}

PyObject *int_power(PyObject *base, PyObject *exponent, PyObject *modulus)
{
    return modulus ? modular_power(base, exponent, modulus) : plain_power(base, exponent);
}

/* `b` is not zero. */
static uint64_t gcd_of_words(int64_t a, int64_t b)
{
    int64_t smaller = a && a < b ? a : b, rest = (a + b - smaller) % smaller;
    if (!rest)
        return smaller;
    int twos = __builtin_ctzll(smaller | rest);
    for (a = smaller >> __builtin_ctzll(smaller), b = rest >> __builtin_ctzll(rest); a != b;) {
        int64_t difference = a - b;
        b = Py_MIN(a, b);
        a = Py_ABS(difference) >> __builtin_ctzll(difference);
    }
    return (uint64_t)a << twos;
}

PyObject *_PyLong_GCD(PyObject *a, PyObject *b)
{
    if (int_is_zero(a) || int_is_zero(b))
        return int_absolute(int_is_zero(a) ? b : a);
    if (int_digit_count(a) < int_digit_count(b))
        return _PyLong_GCD(b, a);
    if (int_digit_count(b) <= 2) {
        /* One division first brings numbers of very different sizes together. */
        OWNED PyObject *rest = int_digit_count(a) <= 2 ? Py_NewRef(a) : int_modulo(a, b);
        return rest ? int_from_int64(gcd_of_words(magnitude_word(rest, 0), magnitude_word(b, 0))) : NULL;
    }
    BIGNUM(left);
    BIGNUM(right);
    if (bignum_set(left, a) < 0 || bignum_set(right, b) < 0)
        return NULL;
    mpz_gcd(left, left, right);
    return bignum_to_int(left);
}
