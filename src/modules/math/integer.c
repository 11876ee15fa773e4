/* modules/math/integer.c: the functions of math that take and give ints. */
#include "modules/math/functions.h"
#include "types/int/bignum.h"

/* Combines the arguments, as ints, from the left. */
ALWAYS_INLINE PyObject *fold(PyObject *const *argv, Py_ssize_t argc, int start, binaryfunc combine)
{
    if (LIKELY(argc == 2 && PyLong_CheckExact(argv[0]) && PyLong_CheckExact(argv[1])))
        return combine(argv[0], argv[1]);
    OWNED PyObject *result = int_small(start);
    for (Py_ssize_t at = 0; result && at < argc; at++) {
        OWNED PyObject *integer = _PyNumber_Index(argv[at]);
        Py_SETREF(result, !integer ? NULL : at ? combine(result, integer) : int_absolute(integer));
    }
    return ref_take(&result);
}

static PyObject *least_common_multiple(PyObject *a, PyObject *b)
{
    if (int_is_zero(a) || int_is_zero(b))
        return int_small(0);
    OWNED PyObject *divisor = _PyLong_GCD(a, b);
    OWNED PyObject *factor = divisor ? int_floor_divide(a, divisor) : NULL;
    OWNED PyObject *multiple = factor ? int_multiply(factor, b) : NULL;
    return multiple ? int_absolute(multiple) : NULL;
}

BUILTIN_FUNCTION_VARIADIC(math, gcd, "*integers", "Return the greatest common divisor.")
{
    return fold(argv, argc, 0, _PyLong_GCD);
}
BUILTIN_FUNCTION_VARIADIC(math, lcm, "*integers", "Return the least common multiple.")
{
    return fold(argv, argc, 1, least_common_multiple);
}

static PyObject *natural_number(PyObject *object, const char *complaint)
{
    OWNED PyObject *integer = _PyNumber_Index(object);
    return integer && int_is_negative(integer) ? PyErr_Format(PyExc_ValueError, complaint) : ref_take(&integer);
}

BUILTIN_FUNCTION_O(math, isqrt, n, "Return the whole part of the square root.")
{
    OWNED PyObject *integer = natural_number(n, "isqrt() argument must be nonnegative");
    if (!integer)
        return NULL;
    int64_t word;
    if (int_to_int64(integer, &word)) {
        uint64_t root = (uint64_t)sqrt((double)word);
        return int_from_int64(root - (root * root > (uint64_t)word));
    }
    BIGNUM(number);
    if (bignum_set(number, integer) < 0)
        return NULL;
    mpz_sqrt(number, number);
    return bignum_to_int(number);
}

/* n * (n - 1) * ... with `count` factors, each divided by its place if `unordered`. False if a word will not do. */
static bool select_in_words(int64_t n, int64_t count, bool unordered, int64_t *result)
{
    int64_t product = 1, divisor = 1, larger;
    for (int64_t taken = 0; taken < count; taken++) {
        /* The division is exact at every step, so it can wait until the room is needed. */
        if (__builtin_mul_overflow(product, n - taken, &larger)) {
            if (__builtin_mul_overflow(product / divisor, n - taken, &larger))
                return false;
            divisor = 1;
        }
        product = larger;
        divisor *= unordered ? taken + 1 : 1;
    }
    *result = unordered ? product / divisor : product;
    return true;
}

enum { LAST_WORD_ROW = 66 }; /* of Pascal's triangle: the last that fits words */

/* For k <= n / 2. Each entry is worked out once. */
static int64_t small_binomial(int64_t n, int64_t k)
{
    static int64_t known[LAST_WORD_ROW + 1][LAST_WORD_ROW / 2 + 1];
    if (!known[n][k])
        known[n][k] = k ? (int64_t)((__int128)small_binomial(n, k - 1) * (n - k + 1) / k) : 1;
    return known[n][k];
}

/* The ways to select `count` of `n` things, where count <= n, or if `unordered` n / 2. */
static PyObject *selections(PyObject *n, int64_t count, bool unordered)
{
    int64_t word, result;
    bool is_word = int_to_int64(n, &word);
    if (is_word && unordered && word <= LAST_WORD_ROW)
        return int_from_int64(small_binomial(word, count));
    if (is_word && select_in_words(word, count, unordered, &result))
        return int_from_int64(result);
    double bits = (double)count * _PyLong_NumBits(n);
    BIGNUM(number);
    BIGNUM(orders);
    if (bignum_reserve(is_word && unordered ? fmin(bits, 4.0 * word) : bits) < 0 || bignum_set(number, n) < 0)
        return NULL;
    if (is_word && count == word) {
        mpz_fac_ui(number, count);
        return bignum_to_int(number);
    }
    if (is_word)
        mpz_bin_uiui(number, word, count);
    else
        mpz_bin_ui(number, number, count);
    if (!unordered) {
        mpz_fac_ui(orders, count);
        mpz_mul(number, number, orders);
    }
    return bignum_to_int(number);
}

BUILTIN_FUNCTION_O(math, factorial, n, "Return the product of the numbers from 1 to n.")
{
    OWNED PyObject *integer = natural_number(n, "factorial() not defined for negative values");
    int64_t count;
    if (integer && !int_to_int64(integer, &count))
        return PyErr_Format(PyExc_OverflowError, "factorial() argument should not exceed %ld", LONG_MAX);
    return integer ? selections(integer, count, false) : NULL;
}

static PyObject *count_selections(PyObject *n_object, PyObject *k_object, bool unordered)
{
    OWNED PyObject *n = _PyNumber_Index(n_object);
    OWNED PyObject *k = n ? _PyNumber_Index(k_object) : NULL;
    if (!k)
        return NULL;
    if (int_is_negative(n) || int_is_negative(k))
        return PyErr_Format(PyExc_ValueError, "%s must be a non-negative integer", int_is_negative(n) ? "n" : "k");
    OWNED PyObject *rest = int_subtract(n, k);
    if (!rest || int_is_negative(rest))
        return rest ? int_small(0) : NULL;
    int64_t count;
    if (!int_to_int64(unordered && int_compare(rest, k) < 0 ? rest : k, &count))
        return PyErr_Format(PyExc_OverflowError, "%s must not exceed %ld", unordered ? "min(n - k, k)" : "k", LONG_MAX);
    return selections(n, count, unordered);
}

#define math_comb_signature(PARAM, MARK) PARAM(object, n) PARAM(object, k) MARK(/)
BUILTIN_FUNCTION(math, comb, "Count the ways to choose k of n things.")
{
    return count_selections(args.n, args.k, true);
}

#define math_perm_signature(PARAM, MARK) PARAM(object, n) PARAM(object, k, None) MARK(/)
BUILTIN_FUNCTION(math, perm, "Count the ways to line up k of n things, or all of them.")
{
    return args.k == Py_None ? builtin_math_factorial_entry(self, args.n) : count_selections(args.n, args.k, false);
}

PyMethodDef math_integer_functions[] = {
    BUILTIN_ROW(math, comb),
    BUILTIN_ROW(math, factorial),
    BUILTIN_ROW(math, gcd),
    BUILTIN_ROW(math, isqrt),
    BUILTIN_ROW(math, lcm),
    BUILTIN_ROW(math, perm),
    {0},
};
