/* types/int/int.c: the type int, with its slots and methods. */
#include "model/signature.h"
#include "types/float/float.h"
#include "types/format/spec.h"
#include "types/int/digits.h"
#include "types/tuple.h"

static PyObject *int_exact(PyObject *self)
{
    return PyLong_CheckExact(self) ? Py_NewRef(self) : _PyLong_Copy((PyLongObject *)self);
}

/* Consumes the exact int `value`, which may be NULL. */
static PyObject *as_instance_of(PyTypeObject *type, PyObject *value)
{
    if (type == &PyLong_Type || !value)
        return value;
    Py_ssize_t count = Py_MAX(int_digit_count(value), 1);
    PyObject *self = type->tp_alloc(type, count);
    if (self) {
        ((PyLongObject *)self)->long_value.lv_tag = int_tag(value);
        memcpy(int_digits(self), int_digits(value), count * sizeof(digit));
    }
    Py_DECREF(value);
    return self;
}

static PyObject *from_text(PyObject *text, PyObject *base_object)
{
    Py_ssize_t base = PyNumber_AsSsize_t(base_object, NULL);
    if (base == -1 && error_occurred())
        return NULL;
    if (base < 0 || base == 1 || base > 36)
        return PyErr_Format(PyExc_ValueError, "int() base must be >= 2 and <= 36, or 0");
    if (PyUnicode_Check(text))
        return PyLong_FromUnicodeObject(text, (int)base);
    if (PyBytes_Check(text))
        return int_from_ascii(PyBytes_AS_STRING(text), Py_SIZE(text), (int)base);
    if (PyByteArray_Check(text))
        return int_from_ascii(PyByteArray_AS_STRING(text), Py_SIZE(text), (int)base);
    return PyErr_Format(PyExc_TypeError, "int() can't convert non-string with explicit base");
}

#define int_new_signature(PARAM, MARK) PARAM(object, x, ABSENT) MARK(/) PARAM(object, base, ABSENT)
BUILTIN_NEW(int, "")
{
    if (!args.x)
        return args.base ? PyErr_Format(PyExc_TypeError, "int() missing string argument")
                         : as_instance_of(type, int_small(0));
    return as_instance_of(type, args.base ? from_text(args.x, args.base) : PyNumber_Long(args.x));
}

static PyObject *int_call(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    Py_ssize_t argc = PyVectorcall_NARGS(nargsf);
    if (LIKELY(argc == 1 && !kwnames)) {
        if (PyFloat_CheckExact(argv[0]))
            return PyLong_FromDouble(PyFloat_AS_DOUBLE(argv[0]));
        return PyUnicode_CheckExact(argv[0]) ? PyLong_FromUnicodeObject(argv[0], 10) : PyNumber_Long(argv[0]);
    }
    if (argc > 2 && !kwnames)
        return PyErr_Format(PyExc_TypeError, "int expected at most 2 arguments, got %zd", argc);
    return int_vectorcall(type, argv, nargsf, kwnames);
}

static void int_dealloc(PyObject *self)
{
    if (LIKELY(PyLong_CheckExact(self)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static PyObject *int_repr(PyObject *self) { return int_format(self, 10, false); }
static int int_bool(PyObject *self) { return !int_is_zero(self); }

static PyObject *int_float(PyObject *self)
{
    double value = PyLong_AsDouble(self);
    return value == -1.0 && error_occurred() ? NULL : float_new(value);
}

static PyObject *int_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyLong_Check(self) || !PyLong_Check(other))
        Py_RETURN_NOTIMPLEMENTED;
    int64_t order =
        int_both_compact(self, other) ? int_compact_value(self) - int_compact_value(other) : int_compare(self, other);
    Py_RETURN_RICHCOMPARE(order, 0, op);
}

static PyObject *int_divmod_pair(PyObject *a, PyObject *b)
{
    PyObject *quotient, *remainder;
    return int_divmod(a, b, &quotient, &remainder) < 0 ? NULL : tuple_pair_steal(quotient, remainder);
}

#define BINARY_SLOT(operation)                                                                   \
    static PyObject *operation##_slot(PyObject *a, PyObject *b)                                  \
    {                                                                                            \
        return LIKELY(PyLong_Check(a) && PyLong_Check(b)) ? operation(a, b) : Py_NotImplemented; \
    }
BINARY_SLOT(int_add)
BINARY_SLOT(int_subtract)
BINARY_SLOT(int_multiply)
BINARY_SLOT(int_modulo)
BINARY_SLOT(int_divmod_pair)
BINARY_SLOT(int_floor_divide)
BINARY_SLOT(int_true_divide)
BINARY_SLOT(int_shift_left)
BINARY_SLOT(int_shift_right)
BINARY_SLOT(int_and)
BINARY_SLOT(int_xor)
BINARY_SLOT(int_or)

static PyObject *int_power_slot(PyObject *base, PyObject *exponent, PyObject *modulus)
{
    if (!PyLong_Check(base) || !PyLong_Check(exponent) || (modulus != Py_None && !PyLong_Check(modulus)))
        Py_RETURN_NOTIMPLEMENTED;
    return int_power(base, exponent, modulus == Py_None ? NULL : modulus);
}

BUILTIN_METHOD_NOARGS(int, bit_length,
                      "Count the binary digits of the absolute value.\n\n>>> (-0b1011).bit_length()\n4")
{
    return int_from_int64(magnitude_bit_length(self));
}

BUILTIN_METHOD_NOARGS(int, bit_count, "Count the ones in the absolute value.\n\n>>> (-0b1011).bit_count()\n3")
{
    int64_t ones = 0;
    for (Py_ssize_t at = 0, count = int_digit_count(self); at < count; at += 2)
        ones += __builtin_popcountll(pair_at(int_digits(self), count, at));
    return int_from_int64(ones);
}

/* 1 for little-endian, 0 for big-endian, or -1. */
static int byte_order(PyObject *name)
{
    if (!name || str_equals_ascii(name, "big"))
        return 0;
    if (str_equals_ascii(name, "little"))
        return 1;
    PyErr_SetString(PyExc_ValueError, "byteorder must be either 'little' or 'big'");
    return -1;
}

#define int_to_bytes_signature(PARAM, MARK) \
    MARK(/) PARAM(ssize, length, 1) PARAM(str, byteorder, "big", NULL) MARK(*) PARAM(truth, (is_signed, signed), False)
BUILTIN_METHOD(int, to_bytes, "Write the number in so many bytes, in two's complement if signed.")
{
    int little_endian = byte_order(args.byteorder);
    if (little_endian < 0)
        return NULL;
    if (args.length < 0)
        return PyErr_Format(PyExc_ValueError, "length argument must be non-negative");
    OWNED PyObject *bytes = PyBytes_FromStringAndSize(NULL, args.length);
    if (!bytes || _PyLong_AsByteArray((PyLongObject *)self, (unsigned char *)PyBytes_AS_STRING(bytes), args.length,
                                      little_endian, args.is_signed, true) < 0)
        return NULL;
    return ref_take(&bytes);
}

#define int_from_bytes_signature(PARAM, MARK) \
    MARK(/) PARAM(object, bytes) PARAM(str, byteorder, "big", NULL) MARK(*) PARAM(truth, (is_signed, signed), False)
BUILTIN_CLASSMETHOD(int, from_bytes, "Read a number from bytes, as two's complement if signed.")
{
    int little_endian = byte_order(args.byteorder);
    OWNED PyObject *bytes = little_endian < 0 ? NULL : PyObject_Bytes(args.bytes);
    if (!bytes)
        return NULL;
    const unsigned char *data = (unsigned char *)PyBytes_AS_STRING(bytes);
    return number_for_class(self, _PyLong_FromByteArray(data, Py_SIZE(bytes), little_endian, args.is_signed));
}

#define int___round___signature(PARAM, MARK) PARAM(object, ndigits, None) MARK(/)
BUILTIN_METHOD(int, __round__, "Round to a multiple of ten to the power -ndigits, with ties going to even.")
{
    OWNED PyObject *ndigits = args.ndigits == Py_None ? int_small(0) : PyNumber_Index(args.ndigits);
    if (!ndigits || !int_is_negative(ndigits))
        return ndigits ? int_exact(self) : NULL;
    int64_t places;
    if (!int_to_int64(ndigits, &places) || places < -magnitude_bit_length(self))
        return int_small(0);
    OWNED PyObject *exponent = int_negative(ndigits);
    OWNED PyObject *unit = exponent ? int_power(int_small(10), exponent, NULL) : NULL;
    OWNED PyObject *units = unit ? int_divide_to_nearest(self, unit) : NULL;
    return units ? int_multiply(units, unit) : NULL;
}

BUILTIN_METHOD_NOARGS(int, conjugate, "Return the number itself.") { return int_exact(self); }
BUILTIN_METHOD_NOARGS(int, __trunc__, "Return the number itself.") { return int_exact(self); }
BUILTIN_METHOD_NOARGS(int, __floor__, "Return the number itself.") { return int_exact(self); }
BUILTIN_METHOD_NOARGS(int, __ceil__, "Return the number itself.") { return int_exact(self); }
BUILTIN_METHOD_NOARGS(int, is_integer, "Return True, as a whole float does.") { Py_RETURN_TRUE; }
BUILTIN_METHOD_NOARGS(int, as_integer_ratio, "Return the number and 1.\n\n>>> (7).as_integer_ratio()\n(7, 1)")
{
    return tuple_pair_steal(int_exact(self), int_small(1));
}
BUILTIN_METHOD_NOARGS(int, __getnewargs__, "Return the arguments that rebuild the number.")
{
    return Py_BuildValue("(N)", int_exact(self));
}
BUILTIN_METHOD_O(int, __format__, format_spec, "Write the number as the specification says.")
{
    return format_int(self, format_spec);
}

BUILTIN_METHOD_NOARGS(int, __sizeof__, "Return the size in memory, in bytes.")
{
    return int_from_int64(Py_TYPE(self)->tp_basicsize + Py_TYPE(self)->tp_itemsize * Py_MAX(int_digit_count(self), 1));
}

static PyObject *get_self(PyObject *self, void *unused) { return int_exact(self); }
static PyObject *get_constant(PyObject *self, void *value) { return int_small((intptr_t)value); }

static PyMethodDef int_methods[] = {
    BUILTIN_ROW(int, conjugate),  BUILTIN_ROW(int, bit_length),     BUILTIN_ROW(int, bit_count),
    BUILTIN_ROW(int, to_bytes),   BUILTIN_ROW(int, from_bytes),     BUILTIN_ROW(int, as_integer_ratio),
    BUILTIN_ROW(int, __trunc__),  BUILTIN_ROW(int, __floor__),      BUILTIN_ROW(int, __ceil__),
    BUILTIN_ROW(int, __round__),  BUILTIN_ROW(int, __getnewargs__), BUILTIN_ROW(int, __format__),
    BUILTIN_ROW(int, __sizeof__), BUILTIN_ROW(int, is_integer),     {0},
};

static PyGetSetDef int_getset[] = {
    {"real", get_self, NULL, "The number itself."},
    {"imag", get_constant, NULL, "Zero.", (void *)0},
    {"numerator", get_self, NULL, "The number itself."},
    {"denominator", get_constant, NULL, "One.", (void *)1},
    {0},
};

static PyNumberMethods int_as_number = {
    .nb_add = int_add_slot,
    .nb_subtract = int_subtract_slot,
    .nb_multiply = int_multiply_slot,
    .nb_remainder = int_modulo_slot,
    .nb_divmod = int_divmod_pair_slot,
    .nb_power = int_power_slot,
    .nb_negative = int_negative,
    .nb_positive = int_exact,
    .nb_absolute = int_absolute,
    .nb_bool = int_bool,
    .nb_invert = int_invert,
    .nb_lshift = int_shift_left_slot,
    .nb_rshift = int_shift_right_slot,
    .nb_and = int_and_slot,
    .nb_xor = int_xor_slot,
    .nb_or = int_or_slot,
    .nb_int = int_exact,
    .nb_float = int_float,
    .nb_floor_divide = int_floor_divide_slot,
    .nb_true_divide = int_true_divide_slot,
    .nb_index = int_exact,
};

PyTypeObject PyLong_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "int",
    .tp_basicsize = offsetof(PyLongObject, long_value.ob_digit),
    .tp_itemsize = sizeof(digit),
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_LONG_SUBCLASS | _Py_TPFLAGS_MATCH_SELF,
    .tp_doc = "int([x]) or int(text, base=10): a whole number of any size.\n\n>>> int('-ff', 16), int(7.9)\n(-255, 7)",
    .tp_dealloc = int_dealloc,
    .tp_repr = int_repr,
    .tp_as_number = &int_as_number,
    .tp_hash = int_hash,
    .tp_richcompare = int_richcompare,
    .tp_methods = int_methods,
    .tp_getset = int_getset,
    .tp_new = int_new,
    .tp_free = PyObject_Free,
    .tp_vectorcall = int_call,
};
CORE_TYPE(PyLong_Type);

PyObject *PyLong_GetInfo(void)
{
    static PyStructSequence_Field fields[] = {
        {"bits_per_digit"}, {"sizeof_digit"}, {"default_max_str_digits"}, {"str_digits_check_threshold"}, {0},
    };
    static PyStructSequence_Desc description = {"sys.int_info", "How ints are stored.", fields, COUNT_OF(fields) - 1};
    static PyTypeObject type;
    return structseq_of_settings(&type, &description, "(iiii)", DIGIT_BITS, (int)sizeof(digit), INT_STR_DIGITS_DEFAULT,
                                 INT_STR_DIGITS_THRESHOLD);
}
