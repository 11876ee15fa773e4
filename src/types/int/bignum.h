/* types/int/bignum.h: the bridge between ints and GMP, which does the superlinear work on large ones.
 *
 * GMP aborts when it cannot allocate, so every call that makes a large number is preceded by bignum_reserve.
 */
#pragma once

#include "types/int/int.h"

#include <gmp.h>

/* Declares a GMP integer that is zero at first and released with its scope. */
#define BIGNUM(name)                                     \
    mpz_t name __attribute__((cleanup(bignum_release))); \
    mpz_init(name)

static inline void bignum_release(mpz_t *number) { mpz_clear(*number); }

/* Checks that GMP will find the memory to work on numbers of this many bits. Raises MemoryError if not. */
int bignum_reserve(double bits);

int bignum_set(mpz_ptr number, PyObject *integer);
PyObject *bignum_to_int(mpz_srcptr number);

/* Products and quotients of magnitudes. For a quotient, `a` is at least `b`, and either result
 * may be NULL; the caller releases them even on failure. */
PyObject *bignum_multiply(PyObject *a, PyObject *b, bool negative);
int bignum_divide(PyObject *a, PyObject *b, PyObject **quotient, PyObject **remainder);
