/* types/memory/scalar.c: the table of scalar codes, and the general conversion from objects. */
#include "types/memory/scalar.h"

// clang-format off
const scalar_type scalar_types[128] = {
    ['b'] = {SCALAR_SIGNED, 1},                  ['B'] = {SCALAR_UNSIGNED, 1},
    ['h'] = {SCALAR_SIGNED, sizeof(short)},      ['H'] = {SCALAR_UNSIGNED, sizeof(short)},
    ['i'] = {SCALAR_SIGNED, sizeof(int)},        ['I'] = {SCALAR_UNSIGNED, sizeof(int)},
    ['l'] = {SCALAR_SIGNED, sizeof(long)},       ['L'] = {SCALAR_UNSIGNED, sizeof(long)},
    ['q'] = {SCALAR_SIGNED, sizeof(long long)},  ['Q'] = {SCALAR_UNSIGNED, sizeof(long long)},
    ['n'] = {SCALAR_SIGNED, sizeof(Py_ssize_t)}, ['N'] = {SCALAR_UNSIGNED, sizeof(size_t)},
    ['P'] = {SCALAR_UNSIGNED, sizeof(void *)},   ['?'] = {SCALAR_BOOL, 1},    ['c'] = {SCALAR_CHAR, 1},
    ['e'] = {SCALAR_FLOAT, 2},                   ['f'] = {SCALAR_FLOAT, 4},   ['d'] = {SCALAR_FLOAT, 8},
};
// clang-format on

static int unbox_integer(scalar_type type, PyObject *object, uint64_t *bits)
{
    OWNED PyObject *integer = _PyNumber_Index(object);
    if (!integer)
        return -1;
    int64_t value;
    *bits = PyLong_AsUnsignedLongMask(integer);
    if (int_is_negative(integer))
        return int_to_int64(integer, &value) && value >= scalar_smallest(type) ? 0 : SCALAR_TOO_SMALL;
    return _PyLong_NumBits(integer) <= 64 && *bits <= scalar_largest(type) ? 0 : SCALAR_TOO_LARGE;
}

static int unbox_float(int size, PyObject *object, char *bytes)
{
    double value;
    if (float_unbox(object, &value) < 0)
        return -1;
    if (size == 4)
        return PyFloat_Pack4(isnan(value) ? value : (float)value, bytes, true);
    return size == 2 ? PyFloat_Pack2(value, bytes, true) : PyFloat_Pack8(value, bytes, true);
}

int scalar_unbox_slow(scalar_type type, PyObject *object, uint64_t *bits)
{
    *bits = 0;
    switch (type.class) {
    case SCALAR_FLOAT: return unbox_float(type.size, object, (char *)bits);
    case SCALAR_BOOL: return (int)(*bits = PyObject_IsTrue(object)) < 0 ? -1 : 0;
    case SCALAR_CHAR:
        if (!PyBytes_Check(object))
            return SCALAR_WRONG_TYPE;
        *bits = (unsigned char)PyBytes_AS_STRING(object)[0];
        return Py_SIZE(object) == 1 ? 0 : SCALAR_TOO_LARGE;
    default: return unbox_integer(type, object, bits);
    }
}
