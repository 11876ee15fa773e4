/* types/int/int.h: making and reading ints without a call, and the operations that other code shares.
 *
 * Invariants:
 *  - An exact int from INT_SMALL_MIN to INT_SMALL_MAX is always the immortal one in int_small_table.
 *  - The block of an exact int is at least sizeof(PyLongObject), 32 bytes, and comes from heap_alloc. Its sole owner
 *    may overwrite it with int_store_compact, and heap_free frees it.
 *  - The top digit is not zero, except that zero stores one digit, 0.
 */
#pragma once

#include "base/double.h"
#include "model/object.h"

enum { INT_SMALL_MIN = -5, INT_SMALL_MAX = 1024, INT_SMALL_COUNT = INT_SMALL_MAX - INT_SMALL_MIN + 1 };
enum { INT_TAG_POSITIVE = 0, INT_TAG_ZERO = 1, INT_TAG_NEGATIVE = 2, INT_TAG_DIGIT = 8 };

extern PyLongObject int_small_table[INT_SMALL_COUNT];

/* Reading. The object is an int or an instance of a subclass. */

ALWAYS_INLINE uintptr_t int_tag(const void *self) { return ((const PyLongObject *)self)->long_value.lv_tag; }
ALWAYS_INLINE Py_ssize_t int_digit_count(const void *self) { return int_tag(self) / INT_TAG_DIGIT; }
ALWAYS_INLINE digit *int_digits(const void *self)
{
    return (digit *)((char *)self + offsetof(PyLongObject, long_value.ob_digit));
}
ALWAYS_INLINE int int_sign(const void *self) { return 1 - (int)(int_tag(self) & 3); }
ALWAYS_INLINE bool int_is_negative(const void *self) { return int_tag(self) & INT_TAG_NEGATIVE; }
ALWAYS_INLINE bool int_is_zero(const void *self) { return int_tag(self) & INT_TAG_ZERO; }

/* A compact int has at most one digit. */
ALWAYS_INLINE bool int_is_compact(const void *self) { return int_tag(self) < 2 * INT_TAG_DIGIT; }
ALWAYS_INLINE bool int_both_compact(const void *a, const void *b)
{
    return (int_tag(a) | int_tag(b)) < 2 * INT_TAG_DIGIT;
}
ALWAYS_INLINE int64_t int_compact_value(const void *self)
{
    return (1 - (int64_t)(int_tag(self) & 3)) * int_digits(self)[0];
}

/* For any object. */
ALWAYS_INLINE bool int_is_exact_compact(const void *object)
{
    return PyLong_CheckExact(object) && int_is_compact(object);
}

bool int_to_int64_wide(const void *self, int64_t *value);

/* False, with no exception, if the value does not fit. */
ALWAYS_INLINE bool int_to_int64(const void *self, int64_t *value)
{
    if (UNLIKELY(!int_is_compact(self)))
        return int_to_int64_wide(self, value);
    *value = int_compact_value(self);
    return true;
}

/* Making. */

ALWAYS_INLINE bool int_value_is_small(int64_t value) { return (uint64_t)value - INT_SMALL_MIN < INT_SMALL_COUNT; }
ALWAYS_INLINE bool int_value_is_compact(int64_t value)
{
    return (uint64_t)value + PyLong_MASK <= 2 * (uint64_t)PyLong_MASK;
}
ALWAYS_INLINE PyObject *int_small(int64_t value) { return (PyObject *)&int_small_table[value - INT_SMALL_MIN]; }

/* `value` is compact and not small. */
ALWAYS_INLINE void int_store_compact(void *self, int64_t value)
{
    ((PyLongObject *)self)->long_value.lv_tag = INT_TAG_DIGIT | ((uint64_t)value >> 62 & INT_TAG_NEGATIVE);
    int_digits(self)[0] = (digit)(value < 0 ? -value : value);
}

/* For a value that is not compact. */
PyObject *int_from_int64_wide(int64_t value);
PyObject *int_from_int128(__int128 value);

ALWAYS_INLINE PyObject *int_from_int64(int64_t value)
{
    if (int_value_is_small(value))
        return int_small(value);
    if (UNLIKELY(!int_value_is_compact(value)))
        return int_from_int64_wide(value);
    PyObject *self = object_alloc(&PyLong_Type, sizeof(PyLongObject));
    if (LIKELY(self))
        int_store_compact(self, value);
    return self;
}

/* Python's // and % on machine words. The divisor is not zero, and the quotient fits. */

ALWAYS_INLINE int64_t int64_floor_divide(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a ^ b) < 0); }

ALWAYS_INLINE int64_t int64_modulo(int64_t a, int64_t b)
{
    int64_t remainder = a % b;
    return remainder != 0 && (remainder ^ b) < 0 ? remainder + b : remainder;
}

ALWAYS_INLINE Py_hash_t int_compact_hash(const void *self)
{
    int64_t value = int_compact_value(self);
    return value == -1 ? -2 : value;
}

/* Operations on two ints of any size, which may be instances of subclasses. They run no Python code. */
PyObject *int_add(PyObject *a, PyObject *b);
PyObject *int_subtract(PyObject *a, PyObject *b);
PyObject *int_multiply(PyObject *a, PyObject *b);
PyObject *int_floor_divide(PyObject *a, PyObject *b);
PyObject *int_modulo(PyObject *a, PyObject *b);
PyObject *int_true_divide(PyObject *a, PyObject *b);
PyObject *int_and(PyObject *a, PyObject *b);
PyObject *int_or(PyObject *a, PyObject *b);
PyObject *int_xor(PyObject *a, PyObject *b);
PyObject *int_shift_left(PyObject *a, PyObject *b);
PyObject *int_shift_right(PyObject *a, PyObject *b);
PyObject *int_shift_left_by(PyObject *a, int64_t count);
PyObject *int_shift_right_by(PyObject *a, int64_t count);
int int_divmod(PyObject *a, PyObject *b, PyObject **quotient, PyObject **remainder); /* either may be NULL */
PyObject *int_divide_to_nearest(PyObject *a, PyObject *b);                           /* ties go to even */
int int_compare(PyObject *a, PyObject *b);                                           /* -1, 0 or 1 */

/* Raises ZeroDivisionError and returns NULL. */
PyObject *error_division_by_zero(void);

PyObject *int_negative(PyObject *self);
PyObject *int_absolute(PyObject *self);
Py_hash_t int_hash(PyObject *self);

/* Returns the value rounded to 53 bits as a fraction of 0.5 to 1 in size, and its power of two. Cannot fail. */
double int_frexp(PyObject *self, int64_t *exponent);

/* Text. */

/* The value in base 2, 8, 10 or 16 as a str, with "-" and, if `prefix`, "0b", "0o" or "0x". */
PyObject *int_format(PyObject *self, int base, bool prefix);

/* int(bytes, base). */
PyObject *int_from_ascii(const char *text, Py_ssize_t length, int base);

/* sys.get_int_max_str_digits(): 0 for no limit, or at least INT_STR_DIGITS_THRESHOLD. */
enum { INT_STR_DIGITS_DEFAULT = 4300, INT_STR_DIGITS_THRESHOLD = 640 };
extern int int_max_str_digits;
