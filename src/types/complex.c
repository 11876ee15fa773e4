/* types/complex.c: the type complex.
 *
 * As in Annex G of the C standard, a real operand is not first made complex, and a product or quotient that is
 * infinite or zero is not allowed to come out as NaN.
 */
#include "model/call.h"
#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/format/spec.h"
#include "types/int/int.h"

ALWAYS_INLINE Py_complex value_of(PyObject *self) { return ((PyComplexObject *)self)->cval; }

PyObject *PyComplex_FromCComplex(Py_complex value)
{
    PyComplexObject *self = object_alloc(&PyComplex_Type, sizeof(PyComplexObject));
    if (LIKELY(self))
        self->cval = value;
    return (PyObject *)self;
}

PyObject *PyComplex_FromDoubles(double real, double imag) { return PyComplex_FromCComplex((Py_complex){real, imag}); }

/* Arithmetic on values. Errors are left in errno. */

Py_complex _Py_c_sum(Py_complex a, Py_complex b) { return (Py_complex){a.real + b.real, a.imag + b.imag}; }
Py_complex _Py_c_diff(Py_complex a, Py_complex b) { return (Py_complex){a.real - b.real, a.imag - b.imag}; }
Py_complex _Py_c_neg(Py_complex a) { return (Py_complex){-a.real, -a.imag}; }

Py_complex _Py_c_prod(Py_complex a, Py_complex b)
{
    /* C's own product follows Annex G. */
    _Complex double product = __builtin_complex(a.real, a.imag) * __builtin_complex(b.real, b.imag);
    return (Py_complex){__real__ product, __imag__ product};
}

static bool is_infinite(Py_complex z) { return isinf(z.real) || isinf(z.imag); }
static bool is_finite(Py_complex z) { return isfinite(z.real) && isfinite(z.imag); }
static bool is_zero(Py_complex z) { return z.real == 0 && z.imag == 0; }

/* The way that an infinity points. */
static Py_complex direction(Py_complex z)
{
    return (Py_complex){copysign(isinf(z.real) != 0, z.real), copysign(isinf(z.imag) != 0, z.imag)};
}

static Py_complex scaled_by_conjugate(double scale, Py_complex a, Py_complex b)
{
    return (Py_complex){scale * (a.real * b.real + a.imag * b.imag), scale * (a.imag * b.real - a.real * b.imag)};
}

/* Smith's method: divides through by the larger part of the divisor, so that nothing is squared. */
static Py_complex divide(Py_complex a, bool a_is_real, Py_complex b)
{
    if (is_zero(b)) {
        errno = EDOM;
        return (Py_complex){0, 0};
    }
    bool flat = fabs(b.real) >= fabs(b.imag);
    double ratio = flat ? b.imag / b.real : b.real / b.imag;
    double size = flat ? b.real + b.imag * ratio : b.real * ratio + b.imag;
    Py_complex top;
    if (a_is_real)
        top = flat ? (Py_complex){a.real, -a.real * ratio} : (Py_complex){a.real * ratio, -a.real};
    else if (flat)
        top = (Py_complex){a.real + a.imag * ratio, a.imag - a.real * ratio};
    else
        top = (Py_complex){a.real * ratio + a.imag, a.imag * ratio - a.real};
    Py_complex quotient = {top.real / size, top.imag / size};
    if (LIKELY(!isnan(quotient.real) || !isnan(quotient.imag)))
        return quotient;
    if (is_infinite(b) && is_finite(a)) {
        Py_complex way = direction(b);
        return a_is_real ? (Py_complex){0.0 * (a.real * way.real), 0.0 * (-a.real * way.imag)}
                         : scaled_by_conjugate(0.0, a, way);
    }
    return !a_is_real && is_infinite(a) && is_finite(b) ? scaled_by_conjugate(INFINITY, direction(a), b) : quotient;
}

Py_complex _Py_c_quot(Py_complex a, Py_complex b) { return divide(a, false, b); }

Py_complex _Py_c_pow(Py_complex base, Py_complex exponent)
{
    if (is_zero(exponent))
        return (Py_complex){1, 0};
    if (is_zero(base)) {
        if (exponent.imag != 0 || exponent.real < 0)
            errno = EDOM;
        return (Py_complex){0, 0};
    }
    int saved_errno = errno;
    double radius = hypot(base.real, base.imag), angle = atan2(base.imag, base.real);
    double size = pow(radius, exponent.real), turn = angle * exponent.real;
    if (exponent.imag != 0) {
        size *= exp(-angle * exponent.imag);
        turn += exponent.imag * log(radius);
    }
    Py_complex result = {size * cos(turn), size * sin(turn)};
    errno = isinf(turn) ? EDOM : is_infinite(result) ? ERANGE : saved_errno;
    return result;
}

static Py_complex whole_power(Py_complex base, int exponent)
{
    Py_complex result = {1, 0};
    for (int bits = abs(exponent); bits; bits >>= 1, base = _Py_c_prod(base, base)) {
        if (bits & 1)
            result = _Py_c_prod(result, base);
    }
    return exponent > 0 ? result : _Py_c_quot((Py_complex){1, 0}, result);
}

double _Py_c_abs(Py_complex z)
{
    double size = hypot(z.real, z.imag);
    errno = isinf(size) && is_finite(z) ? ERANGE : 0;
    return size;
}

/* Conversion. */

/* The result of __complex__, or NULL: with no exception if there is no such method. */
static PyObject *call_complex_method(PyObject *object)
{
    PyObject *method = type_lookup(Py_TYPE(object), NAME(__complex__));
    OWNED PyObject *result = method ? special_call(method, &object, 1) : NULL;
    if (!result || PyComplex_CheckExact(result))
        return ref_take(&result);
    const char *returned = Py_TYPE(result)->tp_name;
    if (!PyComplex_Check(result))
        return PyErr_Format(PyExc_TypeError, "__complex__ returned non-complex (type %.200s)", returned);
    if (PyErr_WarnFormat(
            PyExc_DeprecationWarning, 1,
            "__complex__ returned non-complex (type %.200s).  The ability to return an instance of a strict "
            "subclass of complex is deprecated, and may be removed in a future version of Python.",
            returned) < 0)
        return NULL;
    return ref_take(&result);
}

Py_complex PyComplex_AsCComplex(PyObject *object)
{
    if (PyComplex_Check(object))
        return value_of(object);
    OWNED PyObject *converted = call_complex_method(object);
    return converted ? value_of(converted) : (Py_complex){error_occurred() ? -1.0 : PyFloat_AsDouble(object), 0};
}

double PyComplex_RealAsDouble(PyObject *object) { return PyComplex_AsCComplex(object).real; }

double PyComplex_ImagAsDouble(PyObject *object)
{
    Py_complex value = PyComplex_AsCComplex(object);
    return value.real == -1.0 && error_occurred() ? -1.0 : value.imag;
}

/* Reads a number that may end in j, where a bare j stands for 1j. Returns NULL if there is none. */
static const char *parse_term(const char *text, const char *end, double *value, bool *imaginary)
{
    const char *at = double_parse(text, end, value);
    bool bare = at == text;
    if (bare && at < end) {
        *value = *at == '-' ? -1 : 1;
        at += *at == '-' || *at == '+';
    }
    *imaginary = at < end && (*at | 0x20) == 'j';
    return bare && !*imaginary ? NULL : at + *imaginary;
}

static PyObject *parse_complex(const char *text, const char *end)
{
    if (end - text >= 2 && *text == '(' && end[-1] == ')') {
        for (text++, end--; text < end && Py_ISSPACE(*text);)
            text++;
        while (text < end && Py_ISSPACE(end[-1]))
            end--;
    }
    double first, second;
    bool imaginary;
    const char *at = parse_term(text, end, &first, &imaginary);
    if (at == end)
        return imaginary ? PyComplex_FromDoubles(0, first) : PyComplex_FromDoubles(first, 0);
    if (at && !imaginary && (*at == '+' || *at == '-') && parse_term(at, end, &second, &imaginary) == end && imaginary)
        return PyComplex_FromDoubles(first, second);
    return PyErr_Format(PyExc_ValueError, "complex() arg is a malformed string");
}

static bool is_real_number(PyObject *object)
{
    PyNumberMethods *slots = Py_TYPE(object)->tp_as_number;
    return slots && (slots->nb_float || slots->nb_index);
}

/* complex(object). */
static PyObject *convert(PyObject *object)
{
    if (PyComplex_CheckExact(object))
        return Py_NewRef(object);
    if (PyUnicode_Check(object)) {
        OWNED PyObject *ascii = str_number_text(object);
        return ascii ? number_text_parse(PyUnicode_DATA(ascii), PyUnicode_GET_LENGTH(ascii), object, "complex",
                                         parse_complex)
                     : NULL;
    }
    PyObject *converted = call_complex_method(object);
    if (converted || error_occurred())
        return converted;
    if (!is_real_number(object))
        return PyErr_Format(PyExc_TypeError, "complex() argument must be a string or a number, not %T", object);
    double real;
    return float_unbox(object, &real) < 0 ? NULL : PyComplex_FromDoubles(real, 0);
}

typedef struct {
    Py_complex value;
    bool is_real;
} operand;

/* Reads an argument of complex(real, imag). `object` is `given`, or what its __complex__ returned. */
static int read_part(PyObject *given, PyObject *object, const char *name, operand *part)
{
    static const char message[] = "complex() argument '%s' must be a real number, not %T";
    *part = (operand){.is_real = !PyComplex_Check(object)};
    if (part->is_real) {
        OWNED PyObject *real =
            is_real_number(object) ? PyNumber_Float(object) : PyErr_Format(PyExc_TypeError, message, name, object);
        part->value.real = real ? PyFloat_AS_DOUBLE(real) : 0;
        return real ? 0 : -1;
    }
    part->value = value_of(object);
    return given != object && is_real_number(given)
               ? 0
               : PyErr_WarnFormat(PyExc_DeprecationWarning, 1, message, name, given);
}

static PyObject *make_instance(PyTypeObject *type, Py_complex value)
{
    if (type == &PyComplex_Type)
        return PyComplex_FromCComplex(value);
    PyComplexObject *self = (PyComplexObject *)type->tp_alloc(type, 0);
    if (self)
        self->cval = value;
    return (PyObject *)self;
}

#define complex_parts_signature(PARAM, MARK) PARAM(object, real, 0, int_small(0)) PARAM(object, imag, ABSENT)
SIGNATURE_PARSER(complex_parts, complex_parts_signature, NULL, "complex")

static PyObject *construct(PyObject *class, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    PyTypeObject *type = (PyTypeObject *)class;
    if (argc == 1 && !kwnames) {
        OWNED PyObject *result = convert(argv[0]);
        return !result || (type == &PyComplex_Type && PyComplex_CheckExact(result))
                   ? ref_take(&result)
                   : make_instance(type, value_of(result));
    }
    complex_parts_args args;
    if (complex_parts_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    if (args.imag && PyFloat_CheckExact(args.real) && PyFloat_CheckExact(args.imag))
        return make_instance(type, (Py_complex){PyFloat_AS_DOUBLE(args.real), PyFloat_AS_DOUBLE(args.imag)});
    OWNED PyObject *converted = call_complex_method(args.real);
    operand real, imag;
    if (error_occurred() || read_part(args.real, converted ? converted : args.real, "real", &real) < 0)
        return NULL;
    if (!args.imag)
        return make_instance(type, real.value);
    if (read_part(args.imag, args.imag, "imag", &imag) < 0)
        return NULL;
    return make_instance(type, (Py_complex){imag.is_real ? real.value.real : real.value.real - imag.value.imag,
                                            real.is_real ? imag.value.real : imag.value.real + real.value.imag});
}

BUILTIN_NEW_RAW(complex, construct)

/* Operators. */

/* 1 with the value, 0 if the object is not a built-in number, or -1. */
ALWAYS_INLINE int read_operand(PyObject *object, operand *out)
{
    if (LIKELY(PyComplex_CheckExact(object)) || (!PyFloat_CheckExact(object) && PyComplex_Check(object))) {
        *out = (operand){value_of(object), false};
        return 1;
    }
    if (!PyLong_Check(object) && !PyFloat_Check(object))
        return 0;
    *out = (operand){{PyLong_Check(object) ? PyLong_AsDouble(object) : PyFloat_AS_DOUBLE(object), 0}, true};
    return out->value.real == -1.0 && error_occurred() ? -1 : 1;
}

ALWAYS_INLINE PyObject *binary(PyObject *left, PyObject *right, PyObject *operation(operand, operand))
{
    operand a, b;
    int status = read_operand(left, &a);
    if (UNLIKELY(status <= 0 || (status = read_operand(right, &b)) <= 0))
        return status < 0 ? NULL : Py_NotImplemented;
    return operation(a, b);
}

static inline PyObject *add(operand a, operand b)
{
    return PyComplex_FromDoubles(a.value.real + b.value.real, a.is_real   ? b.value.imag
                                                              : b.is_real ? a.value.imag
                                                                          : a.value.imag + b.value.imag);
}

static inline PyObject *subtract(operand a, operand b)
{
    return PyComplex_FromDoubles(a.value.real - b.value.real, a.is_real   ? -b.value.imag
                                                              : b.is_real ? a.value.imag
                                                                          : a.value.imag - b.value.imag);
}

static inline PyObject *multiply(operand a, operand b)
{
    if (a.is_real || b.is_real)
        return PyComplex_FromDoubles(a.value.real * b.value.real,
                                     a.is_real ? a.value.real * b.value.imag : a.value.imag * b.value.real);
    return PyComplex_FromCComplex(_Py_c_prod(a.value, b.value));
}

static PyObject *true_divide(operand a, operand b)
{
    if (is_zero(b.value))
        return error_division_by_zero();
    if (b.is_real)
        return PyComplex_FromDoubles(a.value.real / b.value.real, a.value.imag / b.value.real);
    return PyComplex_FromCComplex(divide(a.value, a.is_real, b.value));
}

static PyObject *power(operand a, operand b)
{
    errno = 0;
    bool whole = b.value.imag == 0 && fabs(b.value.real) <= 100 && b.value.real == (int)b.value.real;
    Py_complex result = whole ? whole_power(a.value, (int)b.value.real) : _Py_c_pow(a.value, b.value);
    if (errno == EDOM)
        return PyErr_Format(PyExc_ZeroDivisionError, "zero to a negative or complex power");
    return is_infinite(result) ? PyErr_Format(PyExc_OverflowError, "complex exponentiation")
                               : PyComplex_FromCComplex(result);
}

static PyObject *refuse_modulus(operand a, operand b) { return PyErr_Format(PyExc_ValueError, "complex modulo"); }

static PyObject *complex_add(PyObject *a, PyObject *b) { return binary(a, b, add); }
static PyObject *complex_subtract(PyObject *a, PyObject *b) { return binary(a, b, subtract); }
static PyObject *complex_multiply(PyObject *a, PyObject *b) { return binary(a, b, multiply); }
static PyObject *complex_divide(PyObject *a, PyObject *b) { return binary(a, b, true_divide); }
static PyObject *complex_power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return binary(a, b, modulus == Py_None ? power : refuse_modulus);
}
static PyObject *complex_negative(PyObject *self) { return PyComplex_FromCComplex(_Py_c_neg(value_of(self))); }
static PyObject *complex_exact(PyObject *self)
{
    return PyComplex_CheckExact(self) ? Py_NewRef(self) : PyComplex_FromCComplex(value_of(self));
}
static int complex_bool(PyObject *self) { return !is_zero(value_of(self)); }

static PyObject *complex_absolute(PyObject *self)
{
    double size = _Py_c_abs(value_of(self));
    return errno ? PyErr_Format(PyExc_OverflowError, "absolute value too large") : float_new(size);
}

static PyObject *complex_richcompare(PyObject *self, PyObject *other, int op)
{
    Py_complex value = value_of(self);
    bool equal;
    if (op != Py_EQ && op != Py_NE)
        Py_RETURN_NOTIMPLEMENTED;
    if (PyLong_Check(other))
        equal = value.imag == 0 && !isnan(value.real) && double_compare_int(value.real, other) == 0;
    else if (PyComplex_Check(other))
        equal = value.real == value_of(other).real && value.imag == value_of(other).imag;
    else if (PyFloat_Check(other))
        equal = value.imag == 0 && value.real == PyFloat_AS_DOUBLE(other);
    else
        Py_RETURN_NOTIMPLEMENTED;
    return bool_from(equal == (op == Py_EQ));
}

static Py_hash_t complex_hash(PyObject *self)
{
    Py_hash_t hash =
        _Py_HashDouble(self, value_of(self).real) + PyHASH_IMAG * _Py_HashDouble(self, value_of(self).imag);
    return hash == -1 ? -2 : hash;
}

static void add_part(text_builder *out, double part, bool with_sign)
{
    char text[DOUBLE_REPR_SIZE];
    int length = double_write_repr(text, part);
    if (with_sign && text[0] != '-')
        builder_add_character(out, '+');
    builder_add_bytes(out, text, memcmp(text + length - 2, ".0", 2) == 0 ? length - 2 : length);
}

static PyObject *complex_repr(PyObject *self)
{
    Py_complex value = value_of(self);
    bool both = value.real != 0 || signbit(value.real);
    STR_BUILDER(out);
    if (both) {
        builder_add_character(&out, '(');
        add_part(&out, value.real, false);
    }
    add_part(&out, value.imag, both);
    builder_add_ascii(&out, both ? "j)" : "j");
    return builder_finish(&out);
}

BUILTIN_CLASSMETHOD_O(complex, from_number, number, "Convert a number, but not text.")
{
    if (PyComplex_CheckExact(number))
        return number_for_class(self, Py_NewRef(number));
    Py_complex value = PyComplex_AsCComplex(number);
    return value.real == -1.0 && error_occurred() ? NULL : number_for_class(self, PyComplex_FromCComplex(value));
}

BUILTIN_METHOD_NOARGS(complex, conjugate, "Return the number with its imaginary part negated.")
{
    return PyComplex_FromDoubles(value_of(self).real, -value_of(self).imag);
}
BUILTIN_METHOD_NOARGS(complex, __complex__, "Return the number as an exact complex.") { return complex_exact(self); }
BUILTIN_METHOD_NOARGS(complex, __getnewargs__, "Return the arguments that rebuild the number.")
{
    return Py_BuildValue("(dd)", value_of(self).real, value_of(self).imag);
}
BUILTIN_METHOD_O(complex, __format__, format_spec, "Write the number as the specification says.")
{
    return format_complex(self, format_spec);
}

static PyMethodDef complex_methods[] = {
    BUILTIN_ROW(complex, from_number),    BUILTIN_ROW(complex, conjugate),  BUILTIN_ROW(complex, __complex__),
    BUILTIN_ROW(complex, __getnewargs__), BUILTIN_ROW(complex, __format__), {0},
};

static PyMemberDef complex_members[] = {
    {"real", Py_T_DOUBLE, offsetof(PyComplexObject, cval.real), Py_READONLY, "The real part."},
    {"imag", Py_T_DOUBLE, offsetof(PyComplexObject, cval.imag), Py_READONLY, "The imaginary part."},
    {0},
};

static PyNumberMethods complex_as_number = {
    .nb_add = complex_add,
    .nb_subtract = complex_subtract,
    .nb_multiply = complex_multiply,
    .nb_power = complex_power,
    .nb_negative = complex_negative,
    .nb_positive = complex_exact,
    .nb_absolute = complex_absolute,
    .nb_bool = complex_bool,
    .nb_true_divide = complex_divide,
};

PyTypeObject PyComplex_Type = {
    TYPE_HEAD("complex", PyComplexObject),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = "complex(real=0, imag=0)\n--\n\nA complex number, from its parts, another number or text.",
    .tp_repr = complex_repr,
    .tp_as_number = &complex_as_number,
    .tp_hash = complex_hash,
    .tp_richcompare = complex_richcompare,
    .tp_methods = complex_methods,
    .tp_members = complex_members,
    .tp_new = complex_new,
    .tp_vectorcall = complex_vectorcall,
};
CORE_TYPE(PyComplex_Type);
