/* types/int/convert.c: the C API that converts between ints and C's numbers, bytes and digit arrays. */
#include "base/double.h"
#include "types/exception/exception.h"
#include "types/int/digits.h"

PyObject *PyLong_FromLong(long value) { return int_from_int64(value); }
PyObject *PyLong_FromLongLong(long long value) { return int_from_int64(value); }
PyObject *PyLong_FromSsize_t(Py_ssize_t value) { return int_from_int64(value); }
PyObject *PyLong_FromInt32(int32_t value) { return int_from_int64(value); }
PyObject *PyLong_FromInt64(int64_t value) { return int_from_int64(value); }
PyObject *PyLong_FromUInt32(uint32_t value) { return int_from_int64(value); }
PyObject *PyLong_FromUInt64(uint64_t value)
{
    return value >> 63 ? int_from_magnitude(value, false) : int_from_int64(value);
}
PyObject *PyLong_FromUnsignedLong(unsigned long value) { return PyLong_FromUInt64(value); }
PyObject *PyLong_FromUnsignedLongLong(unsigned long long value) { return PyLong_FromUInt64(value); }
PyObject *PyLong_FromSize_t(size_t value) { return PyLong_FromUInt64(value); }
PyObject *PyLong_FromVoidPtr(void *pointer) { return PyLong_FromUInt64((uintptr_t)pointer); }
PyObject *_PyLong_Copy(PyLongObject *self) { return int_with_sign((PyObject *)self, int_is_negative(self)); }

COLD static int refuse_null(void)
{
    PyErr_BadInternalCall();
    return -1;
}

/* A new reference to an int, or to an instance of a subclass. */
ALWAYS_INLINE PyObject *index_of(PyObject *object)
{
    if (UNLIKELY(!object))
        return refuse_null(), NULL;
    return LIKELY(PyLong_Check(object)) ? Py_NewRef(object) : _PyNumber_Index(object);
}

ALWAYS_INLINE int require_int(PyObject *object)
{
    return UNLIKELY(!object)      ? refuse_null()
           : PyLong_Check(object) ? 0
                                  : error_format(PyExc_TypeError, "an integer is required");
}

long PyLong_AsLongAndOverflow(PyObject *object, int *overflow)
{
    *overflow = 0;
    OWNED PyObject *self = index_of(object);
    int64_t value;
    if (self && int_to_int64(self, &value))
        return value;
    if (self)
        *overflow = int_sign(self);
    return -1;
}

long long PyLong_AsLongLongAndOverflow(PyObject *object, int *overflow)
{
    return PyLong_AsLongAndOverflow(object, overflow);
}

ALWAYS_INLINE int64_t as_signed(PyObject *object, int64_t largest, const char *message)
{
    if (LIKELY(object && PyLong_Check(object) && int_is_compact(object)))
        return int_compact_value(object);
    int overflow;
    int64_t value = PyLong_AsLongAndOverflow(object, &overflow);
    return overflow || value > largest || value < ~largest ? error_format(PyExc_OverflowError, message) : value;
}

#define TOO_LARGE_FOR(type) "Python int too large to convert to C " type
#define TOO_BIG "int too big to convert"
#define NOT_UNSIGNED "can't convert negative int to unsigned"

long PyLong_AsLong(PyObject *object) { return as_signed(object, LONG_MAX, TOO_LARGE_FOR("long")); }
long long PyLong_AsLongLong(PyObject *object) { return as_signed(object, LLONG_MAX, TOO_BIG); }
int PyLong_AsInt(PyObject *object) { return (int)as_signed(object, INT_MAX, TOO_LARGE_FOR("int")); }

Py_ssize_t PyLong_AsSsize_t(PyObject *object)
{
    return require_int(object) < 0 ? -1 : as_signed(object, PY_SSIZE_T_MAX, TOO_LARGE_FOR("ssize_t"));
}

int PyLong_AsInt32(PyObject *object, int32_t *value)
{
    *value = (int32_t)as_signed(object, INT32_MAX, TOO_LARGE_FOR("int32_t"));
    return *value == -1 && error_occurred() ? -1 : 0;
}

int PyLong_AsInt64(PyObject *object, int64_t *value)
{
    *value = as_signed(object, INT64_MAX, TOO_LARGE_FOR("int64_t"));
    return *value == -1 && error_occurred() ? -1 : 0;
}

static uint64_t as_unsigned(PyObject *object, const char *if_negative, const char *if_large)
{
    if (require_int(object) < 0)
        return -1;
    if (int_is_negative(object))
        return error_format(PyExc_OverflowError, if_negative);
    return magnitude_bit_length(object) > 64 ? (uint64_t)error_format(PyExc_OverflowError, if_large)
                                             : (uint64_t)magnitude_low(object);
}

unsigned long PyLong_AsUnsignedLong(PyObject *object)
{
    return as_unsigned(object, "can't convert negative value to unsigned int", TOO_LARGE_FOR("unsigned long"));
}

size_t PyLong_AsSize_t(PyObject *object)
{
    return as_unsigned(object, "can't convert negative value to size_t", TOO_LARGE_FOR("size_t"));
}

unsigned long long PyLong_AsUnsignedLongLong(PyObject *object) { return as_unsigned(object, NOT_UNSIGNED, TOO_BIG); }

static int as_fixed_unsigned(PyObject *object, void *value, Py_ssize_t size, const char *if_large)
{
    int flags = Py_ASNATIVEBYTES_NATIVE_ENDIAN | Py_ASNATIVEBYTES_UNSIGNED_BUFFER | Py_ASNATIVEBYTES_REJECT_NEGATIVE |
                Py_ASNATIVEBYTES_ALLOW_INDEX;
    Py_ssize_t needed = PyLong_AsNativeBytes(object, value, size, flags);
    return needed < 0 ? -1 : needed > size ? error_format(PyExc_OverflowError, if_large) : 0;
}

int PyLong_AsUInt32(PyObject *object, uint32_t *value)
{
    return as_fixed_unsigned(object, value, 4, TOO_LARGE_FOR("uint32_t"));
}
int PyLong_AsUInt64(PyObject *object, uint64_t *value)
{
    return as_fixed_unsigned(object, value, 8, TOO_LARGE_FOR("uint64_t"));
}

unsigned long PyLong_AsUnsignedLongMask(PyObject *object)
{
    OWNED PyObject *self = index_of(object);
    return self ? int_sign(self) * (uint64_t)magnitude_low(self) : (uint64_t)-1;
}

unsigned long long PyLong_AsUnsignedLongLongMask(PyObject *object) { return PyLong_AsUnsignedLongMask(object); }

void *PyLong_AsVoidPtr(PyObject *object)
{
    bool negative = object && PyLong_Check(object) && int_is_negative(object);
    long value = negative ? PyLong_AsLong(object) : (long)PyLong_AsUnsignedLong(object);
    return value == -1 && error_occurred() ? NULL : (void *)value;
}

/* Signs and sizes. */

int PyLong_GetSign(PyObject *object, int *sign)
{
    if (!PyLong_Check(object)) {
        PyErr_Format(PyExc_TypeError, "expect int, got %T", object);
        return -1;
    }
    *sign = int_sign(object);
    return 0;
}

static int has_sign(PyObject *object, int wanted)
{
    if (!PyLong_Check(object)) {
        PyErr_Format(PyExc_TypeError, "expected int, got %T", object);
        return -1;
    }
    return int_sign(object) == wanted;
}

int PyLong_IsNegative(PyObject *object) { return has_sign(object, -1); }
int PyLong_IsZero(PyObject *object) { return has_sign(object, 0); }
int PyLong_IsPositive(PyObject *object) { return has_sign(object, 1); }
int _PyLong_Sign(PyObject *self) { return int_sign(self); }
int64_t _PyLong_NumBits(PyObject *self) { return magnitude_bit_length(self); }

/* Doubles. */

PyObject *PyLong_FromDouble(double value)
{
    if (LIKELY(fabs(value) < 0x1p63))
        return int_from_int64((int64_t)value);
    if (isinf(value))
        return PyErr_Format(PyExc_OverflowError, "cannot convert float infinity to integer");
    if (isnan(value))
        return PyErr_Format(PyExc_ValueError, "cannot convert float NaN to integer");
    binary_double parts = double_split(value);
    OWNED PyObject *mantissa = int_from_magnitude(parts.mantissa, value < 0);
    return mantissa ? int_shift_left_by(mantissa, parts.exponent) : NULL;
}

double int_frexp(PyObject *self, int64_t *exponent)
{
    int64_t bits = magnitude_bit_length(self), dropped = Py_MAX(bits - 64, 0);
    double fraction =
        double_from_binary(magnitude_bits_at(self, dropped), magnitude_any_below(self, dropped), dropped - bits);
    *exponent = bits + (fraction == 1.0);
    return int_sign(self) * (fraction == 1.0 ? 0.5 : fraction);
}

double PyLong_AsDouble(PyObject *self)
{
    int64_t value, exponent;
    if (require_int(self) < 0)
        return -1.0;
    if (LIKELY(int_to_int64(self, &value)))
        return (double)value;
    double fraction = int_frexp(self, &exponent);
    return exponent > DBL_MAX_EXP ? error_format(PyExc_OverflowError, "int too large to convert to float")
                                  : ldexp(fraction, (int)exponent);
}

/* Bytes. */

PyObject *_PyLong_FromByteArray(const unsigned char *bytes, size_t size, int little_endian, int is_signed)
{
    if (size == 0)
        return int_small(0);
    ptrdiff_t step = little_endian ? 1 : -1;
    const unsigned char *lowest = little_endian ? bytes : bytes + size - 1;
    bool negative = is_signed && lowest[(ptrdiff_t)(size - 1) * step] >= 0x80;
    if (size <= 8) {
        uint64_t bits = -(uint64_t)negative;
        for (ptrdiff_t at = size - 1; at >= 0; at--)
            bits = bits << 8 | lowest[at * step];
        return negative ? int_from_int64((int64_t)bits) : PyLong_FromUInt64(bits);
    }
    PyObject *self = int_alloc(size / 15 * 4 + 6);
    if (!self)
        return NULL;
    digit *out = int_digits(self);
    uint128 pending = negative;
    int held = 0;
    for (ptrdiff_t at = 0; at < (ptrdiff_t)size;) {
        int taken = (ptrdiff_t)size - at >= 8 ? 7 : 1;
        uint64_t bits = lowest[at * step];
        if (taken > 1) {
            memcpy(&bits, little_endian ? lowest + at : lowest - at - 7, sizeof bits);
            bits = little_endian ? bits : __builtin_bswap64(bits);
        }
        pending += (uint128)((bits ^ -(uint64_t)negative) & ((UINT64_C(1) << 8 * taken) - 1)) << held;
        at += taken;
        if ((held += 8 * taken) >= WORD_BITS) {
            pair_store(out, pair_of_word((uint64_t)pending));
            out += 2;
            pending >>= WORD_BITS;
            held -= WORD_BITS;
        }
    }
    pair_store(out, pair_of_word((uint64_t)pending));
    out += 2;
    return int_finish(self, out - int_digits(self), negative);
}

/* Writes the low `size` bytes of the two's complement. */
static void write_bytes(PyObject *self, unsigned char *bytes, Py_ssize_t size, bool little_endian)
{
    bool negative = int_is_negative(self), carry = negative;
    for (Py_ssize_t at = 0; at < size; at += 8) {
        uint64_t bits = magnitude_bits_at(self, at * 8);
        if (negative)
            carry = __builtin_add_overflow(~bits, carry, &bits);
        if (size - at < 8) {
            for (Py_ssize_t i = at; i < size; i++, bits >>= 8)
                bytes[little_endian ? i : size - 1 - i] = (unsigned char)bits;
        } else {
            bits = little_endian ? bits : __builtin_bswap64(bits);
            memcpy(bytes + (little_endian ? at : size - 8 - at), &bits, 8);
        }
    }
}

static Py_ssize_t bytes_needed(PyObject *self, bool with_sign)
{
    int64_t bits = magnitude_bit_length(self);
    if (int_is_negative(self))
        bits += magnitude_any_below(self, bits - 1);
    else if (bits)
        bits += with_sign;
    return (bits + 7) / 8;
}

int _PyLong_AsByteArray(PyLongObject *object, unsigned char *bytes, size_t size, int little_endian, int is_signed,
                        int raises)
{
    PyObject *self = (PyObject *)object;
    if (!is_signed && int_is_negative(self))
        return raises ? error_format(PyExc_OverflowError, NOT_UNSIGNED) : -1;
    write_bytes(self, bytes, size, little_endian);
    if ((size_t)bytes_needed(self, is_signed) > size)
        return raises ? error_format(PyExc_OverflowError, TOO_BIG) : -1;
    return 0;
}

/* Native order is little-endian. */
static bool wants_little_endian(int flags) { return flags & Py_ASNATIVEBYTES_NATIVE_ENDIAN; }

Py_ssize_t PyLong_AsNativeBytes(PyObject *object, void *buffer, Py_ssize_t size, int flags)
{
    if (!object || size < 0)
        return refuse_null();
    if (flags == Py_ASNATIVEBYTES_DEFAULTS)
        flags = Py_ASNATIVEBYTES_NATIVE_ENDIAN | Py_ASNATIVEBYTES_UNSIGNED_BUFFER;
    int sign;
    OWNED PyObject *self = flags & Py_ASNATIVEBYTES_ALLOW_INDEX ? index_of(object) : Py_NewRef(object);
    if (!self || PyLong_GetSign(self, &sign) < 0)
        return -1;
    if (sign < 0 && flags & Py_ASNATIVEBYTES_REJECT_NEGATIVE)
        return error_format(PyExc_ValueError, "Cannot convert negative int");
    write_bytes(self, buffer, size, wants_little_endian(flags));
    Py_ssize_t needed = bytes_needed(self, size == 0 || !(flags & Py_ASNATIVEBYTES_UNSIGNED_BUFFER));
    if (!int_is_compact(self))
        return needed;
    return size > 0 && size <= 8 && needed <= size ? size : 8;
}

static PyObject *from_native_bytes(const void *buffer, size_t size, int flags, bool is_signed)
{
    if (!buffer)
        return refuse_null(), NULL;
    return _PyLong_FromByteArray(buffer, size, wants_little_endian(flags), is_signed);
}

PyObject *PyLong_FromNativeBytes(const void *buffer, size_t size, int flags)
{
    return from_native_bytes(buffer, size, flags, flags == -1 || !(flags & Py_ASNATIVEBYTES_UNSIGNED_BUFFER));
}

PyObject *PyLong_FromUnsignedNativeBytes(const void *buffer, size_t size, int flags)
{
    return from_native_bytes(buffer, size, flags, false);
}

/* Digit arrays. */

const PyLongLayout *PyLong_GetNativeLayout(void)
{
    static const PyLongLayout layout = {DIGIT_BITS, sizeof(digit), -1, -1};
    return &layout;
}

int PyLong_Export(PyObject *self, PyLongExport *export)
{
    *export = (PyLongExport){0};
    int sign;
    if (PyLong_GetSign(self, &sign) < 0)
        return -1;
    if (!int_to_int64(self, &export->value))
        *export = (PyLongExport){0, sign < 0, int_digit_count(self), int_digits(self), (Py_uintptr_t)Py_NewRef(self)};
    return 0;
}

void PyLong_FreeExport(PyLongExport *export) { Py_XDECREF(ref_take(&export->_reserved)); }

PyLongWriter *PyLongWriter_Create(int negative, Py_ssize_t count, void **digits)
{
    *digits = NULL;
    PyLongObject *self =
        (PyLongObject *)(count > 0 ? int_alloc(count) : PyErr_Format(PyExc_ValueError, "ndigits must be positive"));
    if (self) {
        self->long_value.lv_tag = count * INT_TAG_DIGIT | (negative ? INT_TAG_NEGATIVE : 0);
        *digits = int_digits(self);
    }
    return (PyLongWriter *)self;
}

void PyLongWriter_Discard(PyLongWriter *writer) { heap_free(writer); }

PyObject *PyLongWriter_Finish(PyLongWriter *writer)
{
    return int_finish((PyObject *)writer, int_digit_count(writer), int_is_negative(writer));
}
