/* types/float/float.c: the type float, with its arithmetic and methods. */
#include "types/float/float.h"

#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/format/spec.h"
#include "types/int/int.h"
#include "types/tuple.h"

PyObject *PyFloat_FromDouble(double value) { return float_new(value); }
double PyFloat_GetMax(void) { return DBL_MAX; }
double PyFloat_GetMin(void) { return DBL_MIN; }

static double call_float_slot(PyObject *object)
{
    OWNED PyObject *result = Py_TYPE(object)->tp_as_number->nb_float(object);
    if (!result)
        return -1.0;
    const char *owner = Py_TYPE(object)->tp_name, *returned = Py_TYPE(result)->tp_name;
    if (!PyFloat_Check(result))
        return error_format(PyExc_TypeError, "%.50s.__float__ returned non-float (type %.50s)", owner, returned);
    if (!PyFloat_CheckExact(result) &&
        PyErr_WarnFormat(
            PyExc_DeprecationWarning, 1,
            "%.50s.__float__ returned non-float (type %.50s).  The ability to return an instance of a strict "
            "subclass of float is deprecated, and may be removed in a future version of Python.",
            owner, returned) < 0)
        return -1.0;
    return PyFloat_AS_DOUBLE(result);
}

double PyFloat_AsDouble(PyObject *object)
{
    if (UNLIKELY(!object))
        return PyErr_BadArgument(), -1.0;
    if (PyLong_CheckExact(object))
        return int_is_compact(object) ? (double)int_compact_value(object) : PyLong_AsDouble(object);
    if (PyFloat_Check(object))
        return PyFloat_AS_DOUBLE(object);
    PyNumberMethods *slots = Py_TYPE(object)->tp_as_number;
    if (slots && slots->nb_float)
        return call_float_slot(object);
    if (!slots || !slots->nb_index)
        return error_format(PyExc_TypeError, "must be real number, not %.50s", Py_TYPE(object)->tp_name);
    OWNED PyObject *index = _PyNumber_Index(object);
    return index ? PyLong_AsDouble(index) : -1.0;
}

/* Arithmetic. */

ALWAYS_INLINE double truncated_remainder(double a, double b)
{
    /* While the quotient is small enough to be off by at most one, a fused multiply-add gives the exact remainder. */
    double x = fabs(a), y = fabs(b);
    if (x < y)
        return a;
    if (!(x / y < 0x1p52))
        return fmod(a, b);
    double whole = (double)(int64_t)(x / y), rest = fma(-whole, y, x);
    return copysign(rest < 0 ? fma(1 - whole, y, x) : rest, a);
}

double double_modulo(double a, double b)
{
    double rest = truncated_remainder(a, b);
    return rest == 0 ? copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

double double_floor_divide(double a, double b)
{
    double rest = truncated_remainder(a, b), quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0))
        quotient -= 1.0;
    if (quotient == 0)
        return copysign(0.0, a / b);
    double whole = floor(quotient);
    return quotient - whole > 0.5 ? whole + 1.0 : whole;
}

COLD static PyObject *unbounded_power(double base, double exponent, double result)
{
    if (!isfinite(base) || !isfinite(exponent))
        return float_new(result);
    if (base == 0)
        return PyErr_Format(PyExc_ZeroDivisionError, "zero to a negative power");
    if (isinf(result)) {
        errno = ERANGE;
        return PyErr_SetFromErrno(PyExc_OverflowError);
    }
    OWNED PyObject *left = PyComplex_FromDoubles(base, 0);
    OWNED PyObject *right = PyComplex_FromDoubles(exponent, 0);
    return left && right ? PyNumber_Power(left, right, Py_None) : NULL;
}

/* What is lost when `value * value` is rounded to `square`, exactly, by splitting the value into halves. */
static double error_of_square(double value, double square)
{
    double scaled = value * (0x1p27 + 1), high = scaled - (scaled - value), low = value - high;
    return high * high - square + 2 * high * low + low * low;
}

/* The C library's pow() is within 0.54 of a last place. So it gives the correctly rounded result, as a product and a
 * root do, unless the true one is nearly half-way to the next. */
double double_raised(double base, double exponent)
{
    const double margin = 1.125;
    if (fabs(base) > 0x1p-400 && fabs(base) < 0x1p400) {
        if (exponent == 2) {
            double square = base * base;
            if (square + margin * error_of_square(base, square) == square)
                return square;
        } else if (exponent == 0.5 && base > 0) {
            double root = sqrt(base), square = root * root;
            if (root + margin / 2 * (base - square - error_of_square(root, square)) / root == root)
                return root;
        }
    }
    return pow(base, exponent);
}

PyObject *double_power(double base, double exponent)
{
    double result = double_raised(base, exponent);
    return LIKELY(isfinite(result)) ? float_new(result) : unbounded_power(base, exponent, result);
}

/* 1 with the value, 0 if the object is neither a float nor an int, or -1. */
ALWAYS_INLINE int operand(PyObject *object, double *value)
{
    if (LIKELY(PyFloat_CheckExact(object)) || (!PyLong_Check(object) && PyFloat_Check(object))) {
        *value = PyFloat_AS_DOUBLE(object);
        return 1;
    }
    if (!PyLong_Check(object))
        return 0;
    *value = int_is_compact(object) ? (double)int_compact_value(object) : PyLong_AsDouble(object);
    return *value == -1.0 && error_occurred() ? -1 : 1;
}

#define BINARY_SLOT(name, result)                                        \
    static PyObject *name(PyObject *left, PyObject *right)               \
    {                                                                    \
        double a, b;                                                     \
        int status = operand(left, &a);                                  \
        if (UNLIKELY(status <= 0 || (status = operand(right, &b)) <= 0)) \
            return status < 0 ? NULL : Py_NotImplemented;                \
        return result;                                                   \
    }
#define DIVISION_SLOT(name, result) BINARY_SLOT(name, UNLIKELY(b == 0) ? error_division_by_zero() : (result))
BINARY_SLOT(float_add, float_new(a + b))
BINARY_SLOT(float_subtract, float_new(a - b))
BINARY_SLOT(float_multiply, float_new((a) * (b)))
BINARY_SLOT(float_plain_power, double_power(a, b))
DIVISION_SLOT(float_divide, float_new(a / b))
DIVISION_SLOT(float_modulo, float_new(double_modulo(a, b)))
DIVISION_SLOT(float_floor_divide, float_new(double_floor_divide(a, b)))
DIVISION_SLOT(float_divmod, tuple_pair_steal(float_new(double_floor_divide(a, b)), float_new(double_modulo(a, b))))

static PyObject *float_power(PyObject *base, PyObject *exponent, PyObject *modulus)
{
    if (modulus != Py_None)
        return PyErr_Format(PyExc_TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
    return float_plain_power(base, exponent);
}

static PyObject *float_exact(PyObject *self)
{
    return PyFloat_CheckExact(self) ? Py_NewRef(self) : float_new(PyFloat_AS_DOUBLE(self));
}
static PyObject *float_negative(PyObject *self) { return float_new(-PyFloat_AS_DOUBLE(self)); }
static PyObject *float_absolute(PyObject *self) { return float_new(fabs(PyFloat_AS_DOUBLE(self))); }
static PyObject *float_int(PyObject *self) { return PyLong_FromDouble(PyFloat_AS_DOUBLE(self)); }
static int float_bool(PyObject *self) { return PyFloat_AS_DOUBLE(self) != 0; }

/* Comparison and hashing. */

int double_compare_int(double value, PyObject *integer)
{
    if (int_is_compact(integer) || isinf(value)) {
        double other = int_is_compact(integer) ? (double)int_compact_value(integer) : 0;
        return (value > other) - (value < other);
    }
    int sign = int_sign(integer);
    if (value * sign <= 0)
        return -sign;
    int exponent;
    frexp(value, &exponent);
    int64_t bits = _PyLong_NumBits(integer);
    if (exponent != bits)
        return exponent > bits ? sign : -sign;
    /* They have as many bits: take the int's digits off the double from the top, which is exact. */
    double rest = fabs(value);
    for (int at = (int)int_digit_count(integer) - 1; at >= 0; at--) {
        double whole = floor(ldexp(rest, -at * PyLong_SHIFT));
        if (whole != int_digits(integer)[at])
            return whole > int_digits(integer)[at] ? sign : -sign;
        rest -= ldexp(whole, at * PyLong_SHIFT);
    }
    return rest > 0 ? sign : 0;
}

static PyObject *float_richcompare(PyObject *self, PyObject *other, int op)
{
    double value = PyFloat_AS_DOUBLE(self);
    if (PyLong_Check(other)) {
        double order = isnan(value) ? value : double_compare_int(value, other);
        Py_RETURN_RICHCOMPARE(order, 0, op);
    }
    if (!PyFloat_Check(other))
        Py_RETURN_NOTIMPLEMENTED;
    Py_RETURN_RICHCOMPARE(value, PyFloat_AS_DOUBLE(other), op);
}

Py_hash_t _Py_HashDouble(PyObject *owner, double value)
{
    if (UNLIKELY(!isfinite(value)))
        return isnan(value) ? Py_HashPointer(owner) : value > 0 ? PyHASH_INF : -PyHASH_INF;
    /* Modulo 2**61 - 1, multiplying by a power of two turns the bits round. */
    binary_double parts = double_split(value);
    int turn = (parts.exponent + 18 * PyHASH_BITS) % PyHASH_BITS;
    Py_hash_t hash = (parts.mantissa << turn & PyHASH_MODULUS) | parts.mantissa >> (PyHASH_BITS - turn);
    return value >= 0 ? hash : hash == 1 ? -2 : -hash;
}

static Py_hash_t float_hash(PyObject *self) { return _Py_HashDouble(self, PyFloat_AS_DOUBLE(self)); }

/* Methods. */

static PyObject *float_repr(PyObject *self)
{
    char text[DOUBLE_REPR_SIZE];
    return str_from_ascii(text, double_write_repr(text, PyFloat_AS_DOUBLE(self)));
}

/* BUILTIN_NEW would name the slot float_new, which is taken. */
#define float_new float_tp_new
#define float_new_signature(PARAM, MARK) PARAM(object, x, 0, int_small(0)) MARK(/)
BUILTIN_NEW(float, "A double-precision number, from another number or from text.")
{
    OWNED PyObject *value = PyUnicode_CheckExact(args.x) ? PyFloat_FromString(args.x) : PyNumber_Float(args.x);
    if (!value || type == &PyFloat_Type)
        return ref_take(&value);
    PyFloatObject *self = (PyFloatObject *)type->tp_alloc(type, 0);
    if (self)
        self->ob_fval = PyFloat_AS_DOUBLE(value);
    return (PyObject *)self;
}
#undef float_new

static void float_dealloc(PyObject *self)
{
    if (LIKELY(PyFloat_CheckExact(self)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

PyObject *double_round(double value, PyObject *places_object)
{
    if (places_object == Py_None)
        return PyLong_FromDouble(rint(value));
    Py_ssize_t places = PyNumber_AsSsize_t(places_object, NULL);
    if (places == -1 && error_occurred())
        return NULL;
    if (!isfinite(value) || places > DOUBLE_MOST_PLACES)
        return float_new(value);
    double rounded = double_round_to_places(value, (int)Py_MAX(places, -DOUBLE_MOST_PLACES));
    return isinf(rounded) ? PyErr_Format(PyExc_OverflowError, "rounded value too large to represent")
                          : float_new(rounded);
}

#define float___round___signature(PARAM, MARK) PARAM(object, ndigits, None) MARK(/)
BUILTIN_METHOD(float, __round__, "Round to ndigits places, or to an int, with ties going to even.")
{
    return double_round(PyFloat_AS_DOUBLE(self), args.ndigits);
}

BUILTIN_METHOD_NOARGS(float, as_integer_ratio,
                      "Return the exact value as a fraction in lowest terms.\n\n>>> (2.75).as_integer_ratio()\n(11, 4)")
{
    double value = PyFloat_AS_DOUBLE(self);
    if (isinf(value))
        return PyErr_Format(PyExc_OverflowError, "cannot convert Infinity to integer ratio");
    if (isnan(value))
        return PyErr_Format(PyExc_ValueError, "cannot convert NaN to integer ratio");
    binary_double parts = double_split(value);
    int halvings = value == 0 ? 0 : Py_MAX(-parts.exponent - __builtin_ctzll(parts.mantissa), 0);
    return tuple_pair_steal(PyLong_FromDouble(ldexp(value, halvings)), int_shift_left_by(int_small(1), halvings));
}

PyObject *number_for_class(PyObject *type, PyObject *value)
{
    if (value && type != (PyObject *)Py_TYPE(value))
        Py_SETREF(value, PyObject_CallOneArg(type, value));
    return value;
}

BUILTIN_CLASSMETHOD_O(float, from_number, number, "Convert a real number, but not text.")
{
    double value;
    if (PyFloat_CheckExact(number))
        return number_for_class(self, Py_NewRef(number));
    return float_unbox(number, &value) < 0 ? NULL : number_for_class(self, float_new(value));
}

BUILTIN_CLASSMETHOD_O(float, fromhex, string,
                      "Read a number from hexadecimal text.\n\n>>> float.fromhex('0x1.8p3')\n12.0")
{
    return number_for_class(self, float_from_hex(string));
}

#define float___getformat___signature(PARAM, MARK) PARAM(utf8, typestr) MARK(/)
BUILTIN_CLASSMETHOD(float, __getformat__, "Describe how C stores a 'float' or a 'double'.")
{
    if (strcmp(args.typestr, "double") != 0 && strcmp(args.typestr, "float") != 0)
        return PyErr_Format(PyExc_ValueError, "__getformat__() argument 1 must be 'double' or 'float'");
    return STRING("IEEE, little-endian");
}

BUILTIN_METHOD_NOARGS(float, is_integer, "Say whether the number is whole.")
{
    double value = PyFloat_AS_DOUBLE(self);
    return bool_from(isfinite(value) && floor(value) == value);
}

BUILTIN_METHOD_NOARGS(float, hex,
                      "Write the number exactly, in hexadecimal.\n\n>>> (12.0).hex()\n'0x1.8000000000000p+3'")
{
    return double_to_hex(PyFloat_AS_DOUBLE(self));
}
BUILTIN_METHOD_NOARGS(float, conjugate, "Return the number itself.") { return float_exact(self); }
BUILTIN_METHOD_NOARGS(float, __trunc__, "Round towards zero, to an int.") { return float_int(self); }
BUILTIN_METHOD_NOARGS(float, __floor__, "Round down, to an int.")
{
    return PyLong_FromDouble(floor(PyFloat_AS_DOUBLE(self)));
}
BUILTIN_METHOD_NOARGS(float, __ceil__, "Round up, to an int.")
{
    return PyLong_FromDouble(ceil(PyFloat_AS_DOUBLE(self)));
}
BUILTIN_METHOD_NOARGS(float, __getnewargs__, "Return the arguments that rebuild the number.")
{
    return Py_BuildValue("(d)", PyFloat_AS_DOUBLE(self));
}
BUILTIN_METHOD_O(float, __format__, format_spec, "Write the number as the specification says.")
{
    return format_float(self, format_spec);
}

static PyObject *get_real(PyObject *self, void *unused) { return float_exact(self); }
static PyObject *get_imag(PyObject *self, void *unused) { return float_new(0.0); }

static PyMethodDef float_methods[] = {
    BUILTIN_ROW(float, from_number),
    BUILTIN_ROW(float, conjugate),
    BUILTIN_ROW(float, __trunc__),
    BUILTIN_ROW(float, __floor__),
    BUILTIN_ROW(float, __ceil__),
    BUILTIN_ROW(float, __round__),
    BUILTIN_ROW(float, as_integer_ratio),
    BUILTIN_ROW(float, fromhex),
    BUILTIN_ROW(float, hex),
    BUILTIN_ROW(float, is_integer),
    BUILTIN_ROW(float, __getnewargs__),
    BUILTIN_ROW(float, __getformat__),
    BUILTIN_ROW(float, __format__),
    {0},
};

static PyGetSetDef float_getset[] = {
    {"real", get_real, NULL, "The number itself."}, {"imag", get_imag, NULL, "Zero."}, {0}};

static PyNumberMethods float_as_number = {
    .nb_add = float_add,
    .nb_subtract = float_subtract,
    .nb_multiply = float_multiply,
    .nb_remainder = float_modulo,
    .nb_divmod = float_divmod,
    .nb_power = float_power,
    .nb_negative = float_negative,
    .nb_positive = float_exact,
    .nb_absolute = float_absolute,
    .nb_bool = float_bool,
    .nb_int = float_int,
    .nb_float = float_exact,
    .nb_floor_divide = float_floor_divide,
    .nb_true_divide = float_divide,
};

PyTypeObject PyFloat_Type = {
    TYPE_HEAD("float", PyFloatObject),
    .tp_flags = Py_TPFLAGS_BASETYPE | _Py_TPFLAGS_MATCH_SELF,
    .tp_doc = float_doc,
    .tp_dealloc = float_dealloc,
    .tp_repr = float_repr,
    .tp_as_number = &float_as_number,
    .tp_hash = float_hash,
    .tp_richcompare = float_richcompare,
    .tp_methods = float_methods,
    .tp_getset = float_getset,
    .tp_new = float_tp_new,
    .tp_vectorcall = float_vectorcall,
};
CORE_TYPE(PyFloat_Type);

PyObject *PyFloat_GetInfo(void)
{
    static PyStructSequence_Field fields[] = {
        {"max"}, {"max_exp"},  {"max_10_exp"}, {"min"},   {"min_exp"}, {"min_10_exp"},
        {"dig"}, {"mant_dig"}, {"epsilon"},    {"radix"}, {"rounds"},  {0},
    };
    static PyStructSequence_Desc description = {"sys.float_info", "The range and precision of floats.", fields,
                                                COUNT_OF(fields) - 1};
    static PyTypeObject type;
    return structseq_of_settings(&type, &description, "(diidiiiidii)", DBL_MAX, DBL_MAX_EXP, DBL_MAX_10_EXP, DBL_MIN,
                                 DBL_MIN_EXP, DBL_MIN_10_EXP, DBL_DIG, DBL_MANT_DIG, DBL_EPSILON, FLT_RADIX, 1);
}
