/* types/memory/scalar.h: C numbers in raw memory, named by the codes that memoryview, array and struct share. */
#pragma once

#include "types/float/float.h"
#include "types/int/int.h"

typedef enum { SCALAR_NONE, SCALAR_SIGNED, SCALAR_UNSIGNED, SCALAR_FLOAT, SCALAR_BOOL, SCALAR_CHAR } scalar_class;

typedef struct {
    uint8_t class, size;
} scalar_type;

extern const scalar_type scalar_types[128];

/* The native type for a code. Its class is SCALAR_NONE if there is none. */
ALWAYS_INLINE scalar_type scalar_type_for(Py_UCS4 code)
{
    return scalar_types[code < COUNT_OF(scalar_types) ? code : 0];
}

/* The same for a buffer's format, which may be NULL, or a code after an optional "@". */
ALWAYS_INLINE scalar_type scalar_type_of_format(const char *format)
{
    if (!format)
        return scalar_type_for('B');
    if (UNLIKELY(*format == '@'))
        format++;
    return scalar_type_for(format[0] && !format[1] ? (unsigned char)format[0] : 0);
}

/* The low `size` bytes of a word: 1, 2, 4 or 8. The address need not be aligned. */
ALWAYS_INLINE uint64_t scalar_load_bits(const void *address, int size)
{
    uint8_t one;
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (size) {
    case 1: return memcpy(&one, address, 1), one;
    case 2: return memcpy(&two, address, 2), two;
    case 4: return memcpy(&four, address, 4), four;
    default: return memcpy(&eight, address, 8), eight;
    }
}

ALWAYS_INLINE void scalar_store_bits(void *address, int size, uint64_t bits)
{
    switch (size) {
    case 1: memcpy(address, &bits, 1); break;
    case 2: memcpy(address, &bits, 2); break;
    case 4: memcpy(address, &bits, 4); break;
    default: memcpy(address, &bits, 8);
    }
}

ALWAYS_INLINE uint64_t scalar_swap_bytes(uint64_t bits, int size) { return __builtin_bswap64(bits) >> (64 - 8 * size); }

ALWAYS_INLINE PyObject *scalar_box(scalar_type type, uint64_t bits)
{
    int spare = 64 - 8 * type.size;
    double value;
    switch (type.class) {
    case SCALAR_SIGNED: return int_from_int64((int64_t)(bits << spare) >> spare);
    case SCALAR_UNSIGNED: return LIKELY(bits <= INT64_MAX) ? int_from_int64(bits) : PyLong_FromUInt64(bits);
    case SCALAR_FLOAT:
        memcpy(&value, &bits, sizeof value);
        return float_new(type.size == 8   ? value
                         : type.size == 4 ? PyFloat_Unpack4((char *)&bits, true)
                                          : PyFloat_Unpack2((char *)&bits, true));
    case SCALAR_BOOL: return bool_from(bits);
    default: return PyBytes_FromStringAndSize((char *)&bits, 1);
    }
}

ALWAYS_INLINE PyObject *scalar_load(scalar_type type, const void *address)
{
    return scalar_box(type, scalar_load_bits(address, type.size));
}

/* The range of an integer type. */
ALWAYS_INLINE uint64_t scalar_largest(scalar_type type)
{
    return UINT64_MAX >> (64 - 8 * type.size + (type.class == SCALAR_SIGNED));
}
ALWAYS_INLINE int64_t scalar_smallest(scalar_type type)
{
    return type.class == SCALAR_SIGNED ? (int64_t)~scalar_largest(type) : 0;
}

/* What scalar_unbox gives, besides 0 and -1. They come with no exception, since each user words its own. */
enum { SCALAR_TOO_SMALL = 1, SCALAR_TOO_LARGE, SCALAR_WRONG_TYPE };

int scalar_unbox_slow(scalar_type type, PyObject *object, uint64_t *bits);

/* Converts an object to the type's bits. It may run Python code. A single float that is too large becomes infinite. */
ALWAYS_INLINE int scalar_unbox(scalar_type type, PyObject *object, uint64_t *bits)
{
    if (type.class <= SCALAR_UNSIGNED && int_is_exact_compact(object)) {
        int64_t value = *bits = int_compact_value(object);
        return value < scalar_smallest(type)               ? SCALAR_TOO_SMALL
               : value > 0 && *bits > scalar_largest(type) ? SCALAR_TOO_LARGE
                                                           : 0;
    }
    if (type.class == SCALAR_FLOAT && type.size == 8 && PyFloat_CheckExact(object))
        return memcpy(bits, &((PyFloatObject *)object)->ob_fval, sizeof *bits), 0;
    return scalar_unbox_slow(type, object, bits);
}
