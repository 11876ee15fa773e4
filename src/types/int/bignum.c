/* types/int/bignum.c: repacks 30-bit digits as GMP's 64-bit limbs and back. */
#include "types/int/bignum.h"

#include "types/int/digits.h"

_Static_assert(GMP_NUMB_BITS == 64, "limbs are 64 bits");

enum {
    STACK_LIMBS = 160,
    /* GMP keeps scratch space for numbers up to this size on the C stack. */
    UNCHECKED_BITS = 16 * 1024,
    /* Operands, result and scratch space together, as a multiple of the largest number. */
    WORKING_COPIES = 12,
};

int bignum_reserve(double bits)
{
    if (bits <= UNCHECKED_BITS)
        return 0;
    /* An mpz_t counts its limbs in an int. */
    void *volatile trial = bits / GMP_NUMB_BITS < INT_MAX / 2 ? malloc((size_t)(bits / 8) * WORKING_COPIES) : NULL;
    if (!trial) {
        PyErr_NoMemory();
        return -1;
    }
    free(trial);
    return 0;
}

static mp_size_t limb_count(PyObject *integer) { return (magnitude_bit_length(integer) + 63) / 64; }

static void limbs_from_int(mp_limb_t *limbs, mp_size_t size, PyObject *integer)
{
    const digit *digits = int_digits(integer);
    Py_ssize_t count = int_digit_count(integer), at = 0;
    /* Sixteen words make fifteen limbs, each of which takes four more bits from the next word than the one before. */
    for (mp_size_t done = 0; done < size;) {
        uint64_t low = word_of_pair(pair_at(digits, count, at));
        at += 2;
        for (int used = 0; used < WORD_BITS && done < size; used += 4, at += 2) {
            uint64_t high = word_of_pair(pair_at(digits, count, at));
            limbs[done++] = low >> used | high << (WORD_BITS - used);
            low = high;
        }
    }
}

static PyObject *int_from_limbs(const mp_limb_t *limbs, mp_size_t size, bool negative)
{
    while (size && !limbs[size - 1])
        size--;
    if (size <= 2)
        return int_from_magnitude(size == 2 ? (uint128)limbs[1] << 64 | limbs[0] : size ? limbs[0] : 0, negative);
    PyObject *self = int_alloc(2 * (size + size / 15 + 1));
    if (!self)
        return NULL;
    digit *out = int_digits(self);
    for (mp_size_t done = 0; done < size; out += 2) {
        uint64_t left_over = 0;
        for (int held = 0; held < WORD_BITS && done < size; held += 4, out += 2) {
            uint64_t limb = limbs[done++];
            pair_store(out, pair_of_word(left_over | limb << held));
            left_over = limb >> (WORD_BITS - held);
        }
        pair_store(out, pair_of_word(left_over));
    }
    return int_finish(self, out - int_digits(self), negative);
}

int bignum_set(mpz_ptr number, PyObject *integer)
{
    mp_size_t size = limb_count(integer);
    if (bignum_reserve(size * 64.0) < 0)
        return -1;
    limbs_from_int(mpz_limbs_write(number, size ? size : 1), size, integer);
    mpz_limbs_finish(number, int_is_negative(integer) ? -size : size);
    return 0;
}

PyObject *bignum_to_int(mpz_srcptr number)
{
    return int_from_limbs(mpz_limbs_read(number), mpz_size(number), mpz_sgn(number) < 0);
}

/* Two operands and room for the results, in one block. */
typedef struct {
    mp_limb_t *a, *b, *results;
    mp_size_t a_size, b_size;
    mp_limb_t on_stack[STACK_LIMBS];
} workspace;

static void workspace_release(workspace *self)
{
    if (self->a != self->on_stack)
        heap_free(self->a);
}

static int workspace_init(workspace *self, PyObject *a, PyObject *b)
{
    self->a_size = limb_count(a);
    self->b_size = limb_count(b);
    mp_size_t operands = self->a_size + self->b_size;
    self->a = 2 * operands <= STACK_LIMBS ? self->on_stack : heap_alloc(2 * operands * sizeof(mp_limb_t));
    if (!self->a) {
        PyErr_NoMemory();
        return -1;
    }
    self->b = a == b ? self->a : self->a + self->a_size;
    self->results = self->a + operands;
    limbs_from_int(self->a, self->a_size, a);
    if (a != b)
        limbs_from_int(self->b, self->b_size, b);
    return bignum_reserve(operands * 64.0);
}

PyObject *bignum_multiply(PyObject *a, PyObject *b, bool negative)
{
    workspace work __attribute__((cleanup(workspace_release)));
    if (workspace_init(&work, a, b) < 0)
        return NULL;
    if (a == b)
        mpn_sqr(work.results, work.a, work.a_size);
    else if (work.a_size >= work.b_size)
        mpn_mul(work.results, work.a, work.a_size, work.b, work.b_size);
    else
        mpn_mul(work.results, work.b, work.b_size, work.a, work.a_size);
    return int_from_limbs(work.results, work.a_size + work.b_size, negative);
}

int bignum_divide(PyObject *a, PyObject *b, PyObject **quotient, PyObject **remainder)
{
    workspace work __attribute__((cleanup(workspace_release)));
    if (workspace_init(&work, a, b) < 0)
        return -1;
    mp_limb_t *quotient_limbs = work.results + work.b_size;
    mpn_tdiv_qr(quotient_limbs, work.results, 0, work.a, work.a_size, work.b, work.b_size);
    if (quotient && !(*quotient = int_from_limbs(quotient_limbs, work.a_size - work.b_size + 1, false)))
        return -1;
    return remainder && !(*remainder = int_from_limbs(work.results, work.b_size, false)) ? -1 : 0;
}
