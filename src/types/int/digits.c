/* types/int/digits.c: allocates and normalises ints, and holds the immortal small ones. */
#include "types/int/digits.h"

// clang-format off
#define SMALL(v) {PyObject_HEAD_INIT(&PyLong_Type) \
    {(v) == 0 ? INT_TAG_ZERO : INT_TAG_DIGIT | ((v) < 0 ? INT_TAG_NEGATIVE : 0), {(v) < 0 ? -(v) : (v)}}}
#define SMALL_4(v) SMALL(v), SMALL((v) + 1), SMALL((v) + 2), SMALL((v) + 3)
#define SMALL_16(v) SMALL_4(v), SMALL_4((v) + 4), SMALL_4((v) + 8), SMALL_4((v) + 12)
#define SMALL_64(v) SMALL_16(v), SMALL_16((v) + 16), SMALL_16((v) + 32), SMALL_16((v) + 48)
#define SMALL_256(v) SMALL_64(v), SMALL_64((v) + 64), SMALL_64((v) + 128), SMALL_64((v) + 192)

_Alignas(32) PyLongObject int_small_table[INT_SMALL_COUNT] = {
    SMALL(-5), SMALL_4(-4), SMALL_256(0), SMALL_256(256), SMALL_256(512), SMALL_256(768), SMALL(1024),
};
// clang-format on

ALWAYS_INLINE void set_tag(PyObject *self, Py_ssize_t count, bool negative)
{
    ((PyLongObject *)self)->long_value.lv_tag = count * INT_TAG_DIGIT | (negative ? INT_TAG_NEGATIVE : 0);
}

ALWAYS_INLINE size_t block_size(size_t count)
{
    return offsetof(PyLongObject, long_value.ob_digit) + count * sizeof(digit);
}

PyObject *int_alloc(Py_ssize_t count)
{
    /* Lengths in bits must fit an int64_t. */
    if (UNLIKELY(count > (INT64_MAX - 1) / DIGIT_BITS))
        return PyErr_Format(PyExc_OverflowError, "too many digits in integer");
    return object_alloc(&PyLong_Type, block_size(count ? ROUND_UP(count, 2) : 2));
}

PyObject *int_finish(PyObject *self, Py_ssize_t count, bool negative)
{
    const digit *digits = int_digits(self);
    Py_ssize_t room = count;
    while (count && !digits[count - 1])
        count--;
    if (count <= 1) {
        int64_t value = count ? digits[0] : 0;
        heap_free(self);
        return int_from_int64(negative ? -value : value);
    }
    set_tag(self, count, negative);
    if (UNLIKELY(room > 2 * count + 16))
        return heap_realloc(self, block_size(count)) ?: self;
    return self;
}

PyObject *int_with_sign(PyObject *self, bool negative)
{
    Py_ssize_t count = int_digit_count(self);
    if (PyLong_CheckExact(self) && int_is_negative(self) == negative)
        return Py_NewRef(self);
    if (count <= 1)
        return int_from_int64(negative ? -(int64_t)int_digits(self)[0] : int_digits(self)[0]);
    PyObject *copy = int_alloc(count);
    if (copy) {
        memcpy(int_digits(copy), int_digits(self), count * sizeof(digit));
        set_tag(copy, count, negative);
    }
    return copy;
}

PyObject *int_from_int64_wide(int64_t value)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (UNLIKELY(magnitude > WORD_MASK))
        return int_from_magnitude(magnitude, value < 0);
    PyObject *self = object_alloc(&PyLong_Type, block_size(2));
    if (LIKELY(self)) {
        pair_store(int_digits(self), pair_of_word(magnitude));
        set_tag(self, 2, value < 0);
    }
    return self;
}

PyObject *int_from_magnitude(uint128 magnitude, bool negative)
{
    if (magnitude <= WORD_MASK)
        return int_from_int64(negative ? -(int64_t)magnitude : (int64_t)magnitude);
    PyObject *self = object_alloc(&PyLong_Type, block_size(6));
    if (UNLIKELY(!self))
        return NULL;
    digit *digits = int_digits(self);
    pair_store(digits, pair_of_word((uint64_t)magnitude));
    pair_store(digits + 2, pair_of_word((uint64_t)(magnitude >> WORD_BITS)));
    digits[4] = (digit)(magnitude >> 2 * WORD_BITS);
    set_tag(self, digits[4] ? 5 : digits[3] ? 4 : 3, negative);
    return self;
}

PyObject *int_from_int128(__int128 value)
{
    return int_from_magnitude(value < 0 ? -(uint128)value : (uint128)value, value < 0);
}

bool int_to_int64_wide(const void *self, int64_t *value)
{
    if (int_digit_count(self) > 3)
        return false;
    uint128 magnitude = magnitude_low(self);
    *value = int_is_negative(self) ? -(uint64_t)magnitude : (uint64_t)magnitude;
    return magnitude <= (uint64_t)INT64_MAX + int_is_negative(self);
}

bool magnitude_any_below(const void *self, int64_t position)
{
    const digit *digits = int_digits(self);
    Py_ssize_t count = int_digit_count(self), whole = position / DIGIT_BITS;
    if (whole >= count)
        return count != 0;
    for (Py_ssize_t i = 0; i < whole; i++) {
        if (digits[i])
            return true;
    }
    return digits[whole] & ((1u << position % DIGIT_BITS) - 1);
}

int magnitude_compare(const void *a, const void *b)
{
    Py_ssize_t count = int_digit_count(a);
    if (count != int_digit_count(b))
        return count < int_digit_count(b) ? -1 : 1;
    const digit *left = int_digits(a), *right = int_digits(b);
    while (--count >= 0) {
        if (left[count] != right[count])
            return left[count] < right[count] ? -1 : 1;
    }
    return 0;
}
