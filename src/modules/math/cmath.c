/* modules/math/cmath.c: the cmath module, on the C library's complex functions, which follow Annex G. */
#include "modules/define.h"
#include "modules/math/functions.h"
#include "types/tuple.h"

#include <complex.h>

ARG_KIND(complex_number, _Complex double)

static int arg_convert_complex_number(PyObject *object, _Complex double *out, arg_place place)
{
    Py_complex value = PyComplex_AsCComplex(object);
    *out = __builtin_complex(value.real, value.imag);
    return value.real == -1.0 && error_occurred() ? -1 : 0;
}

static bool has_nan(_Complex double z) { return isnan(creal(z)) || isnan(cimag(z)); }
static bool has_infinity(_Complex double z) { return isinf(creal(z)) || isinf(cimag(z)); }
static bool is_finite(_Complex double z) { return !has_nan(z) && !has_infinity(z); }
static PyObject *box(_Complex double z) { return PyComplex_FromDoubles(creal(z), cimag(z)); }

static PyObject *checked(_Complex double z, _Complex double result, bool has_poles)
{
    if (has_nan(result) && !has_nan(z))
        return math_domain_error();
    return !has_infinity(result) || !is_finite(z) ? box(result) : has_poles ? math_domain_error() : math_range_error();
}

static _Complex double common_log(_Complex double z) { return clog(z) / M_LN10; }

/* On the axes the real functions are the more accurate, and they agree with the math module. */
static _Complex double tangent(_Complex double z, bool is_hyperbolic)
{
    double x = creal(z), y = cimag(z);
    if (!is_finite(z) || (x && y))
        return is_hyperbolic ? ctanh(z) : ctan(z);
    return is_hyperbolic ? __builtin_complex(tanh(x), tan(y)) : __builtin_complex(tan(x), tanh(y));
}

static PyObject *polar_form(_Complex double z)
{
    double radius = cabs(z);
    return isinf(radius) && is_finite(z) ? math_range_error() : tuple_pair_steal(float_new(radius), float_new(carg(z)));
}

/* X(name, the result as an expression in z, doc) */
#define UNARY_FUNCTIONS(X)                                                          \
    X(acos, checked(z, cacos(z), true), "Return the inverse cosine.")               \
    X(acosh, checked(z, cacosh(z), true), "Return the inverse hyperbolic cosine.")  \
    X(asin, checked(z, casin(z), true), "Return the inverse sine.")                 \
    X(asinh, checked(z, casinh(z), true), "Return the inverse hyperbolic sine.")    \
    X(atan, checked(z, catan(z), true), "Return the inverse tangent.")              \
    X(atanh, checked(z, catanh(z), true), "Return the inverse hyperbolic tangent.") \
    X(cos, checked(z, ccos(z), false), "Return the cosine.")                        \
    X(cosh, checked(z, ccosh(z), false), "Return the hyperbolic cosine.")           \
    X(exp, checked(z, cexp(z), false), "Return e to the power z.")                  \
    X(log10, checked(z, common_log(z), true), "Return the logarithm to base 10.")   \
    X(sin, checked(z, csin(z), false), "Return the sine.")                          \
    X(sinh, checked(z, csinh(z), false), "Return the hyperbolic sine.")             \
    X(sqrt, checked(z, csqrt(z), false), "Return the square root.")                 \
    X(tan, checked(z, tangent(z, false), false), "Return the tangent.")             \
    X(tanh, checked(z, tangent(z, true), false), "Return the hyperbolic tangent.")  \
    X(phase, float_new(carg(z)), "Return the angle, in radians.")                   \
    X(polar, polar_form(z), "Return the distance from zero and the angle.")         \
    X(isfinite, bool_from(is_finite(z)), "Say whether both parts are finite.")      \
    X(isinf, bool_from(has_infinity(z)), "Say whether either part is infinite.")    \
    X(isnan, bool_from(has_nan(z)), "Say whether either part is NaN.")

#define DEFINE_UNARY(name, result, doc)                                                      \
    BUILTIN_FUNCTION_O(cmath, name, (number, z), doc)                                        \
    {                                                                                        \
        _Complex double z;                                                                   \
        return arg_convert_complex_number(number, &z, (arg_place){0}) < 0 ? NULL : (result); \
    }
UNARY_FUNCTIONS(DEFINE_UNARY)

#define cmath_log_signature(PARAM, MARK) PARAM(complex_number, z) PARAM(object, base, ABSENT) MARK(/)
BUILTIN_FUNCTION(cmath, log, "Return the logarithm to the base, or the natural one.")
{
    _Complex double top = clog(args.z), base;
    if (!args.base)
        return checked(args.z, top, true);
    if (arg_convert_complex_number(args.base, &base, (arg_place){0}) < 0)
        return NULL;
    if (base == 0 || base == 1)
        return math_domain_error();
    base = clog(base);
    return PyComplex_FromCComplex(
        _Py_c_quot((Py_complex){creal(top), cimag(top)}, (Py_complex){creal(base), cimag(base)}));
}

#define cmath_rect_signature(PARAM, MARK) PARAM(double, r) PARAM(double, phi) MARK(/)
BUILTIN_FUNCTION(cmath, rect, "Return the number at this distance from zero and this angle.")
{
    if (isinf(args.phi) && args.r != 0 && !isnan(args.r))
        return math_domain_error();
    if (!isfinite(args.phi))
        return args.r == 0 ? PyComplex_FromDoubles(0, 0) : PyComplex_FromDoubles(isinf(args.r) ? INFINITY : NAN, NAN);
    if (args.phi == 0)
        return PyComplex_FromDoubles(args.r, isnan(args.r) ? 0 : args.phi * copysign(1, args.r));
    return PyComplex_FromDoubles(args.r * cos(args.phi), args.r * sin(args.phi));
}

#define cmath_isclose_signature(PARAM, MARK) ISCLOSE_SIGNATURE(complex_number, PARAM, MARK)
BUILTIN_FUNCTION(cmath, isclose, "Say whether a and b are within either tolerance of each other.")
{
    return math_is_close(args.a == args.b, has_infinity(args.a) || has_infinity(args.b), cabs(args.a - args.b),
                         fmax(cabs(args.a), cabs(args.b)), args.rel_tol, args.abs_tol);
}

#define UNARY_ROW(name, ...) BUILTIN_ROW(cmath, name),
static PyMethodDef functions[] = {
    UNARY_FUNCTIONS(UNARY_ROW) BUILTIN_ROW(cmath, isclose), BUILTIN_ROW(cmath, log), BUILTIN_ROW(cmath, rect), {0}};

static int cmath_exec(PyObject *module)
{
    bool failed =
        math_add_constants(module) < 0 || PyModule_Add(module, "infj", PyComplex_FromDoubles(0, INFINITY)) < 0;
    return failed ? -1 : PyModule_Add(module, "nanj", PyComplex_FromDoubles(0, NAN));
}

DEFINE_MODULE(cmath, "Mathematical functions of complex numbers.", functions, cmath_exec);
