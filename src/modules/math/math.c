/* modules/math/math.c: the math module, with the functions that front the C library's.
 *
 * Errors are read from results rather than from errno: a NaN from numbers is a domain error, and an infinity from
 * finite numbers is an overflow or a pole.
 */
#include "model/call.h"
#include "modules/define.h"
#include "modules/math/functions.h"
#include "types/tuple.h"

typedef enum { OVERFLOWS, HAS_POLES, POLES_AT_WHOLE_NUMBERS } infinity_cause;

COLD static PyObject *unusual_result(double x, double result, infinity_cause cause, const char *expected)
{
    if (isnan(x) || (isinf(x) && isinf(result)))
        return float_new(result);
    if (isinf(result) && (cause == OVERFLOWS || (cause == POLES_AT_WHOLE_NUMBERS && (x > 0 || x != floor(x)))))
        return math_range_error();
    char text[DOUBLE_REPR_SIZE + 1] = {0};
    double_write_repr(text, x);
    return expected ? PyErr_Format(PyExc_ValueError, "expected %s, got %s", expected, text) : math_domain_error();
}

ALWAYS_INLINE PyObject *apply(PyObject *argument, double function(double), infinity_cause cause, const char *expected)
{
    double x;
    if (float_unbox(argument, &x) < 0)
        return NULL;
    double result = function(x);
    return LIKELY(isfinite(result)) ? float_new(result) : unusual_result(x, result, cause, expected);
}

static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }

/* The C library's gamma is a little off for some whole numbers, whose factorials fit a double exactly. */
static double gamma_of(double x)
{
    if (!(x >= 1 && x <= 23) || x != floor(x))
        return tgamma(x);
    double product = 1;
    while (--x > 1)
        product *= x;
    return product;
}

static double unit_in_last_place(double x)
{
    x = fabs(x);
    return !isfinite(x) ? x : x == DBL_MAX ? x - nextafter(x, 0) : nextafter(x, INFINITY) - x;
}

#define UNIT_RANGE "a number in range from -1 up to 1"
#define FINITE "a finite input"
#define NO_POLE "a noninteger or positive integer"
#define POSITIVE "a positive input"

/* X(name, C function, why it may be infinite, what it expects, doc) */
#define UNARY_FUNCTIONS(X)                                                                                  \
    X(acos, acos, HAS_POLES, UNIT_RANGE, "Return the angle whose cosine is x, in radians.")                 \
    X(acosh, acosh, HAS_POLES, "argument value not less than 1", "Return the inverse hyperbolic cosine.")   \
    X(asin, asin, HAS_POLES, UNIT_RANGE, "Return the angle whose sine is x, in radians.")                   \
    X(asinh, asinh, HAS_POLES, NULL, "Return the inverse hyperbolic sine.")                                 \
    X(atan, atan, HAS_POLES, NULL, "Return the angle whose tangent is x, in radians.")                      \
    X(atanh, atanh, HAS_POLES, "a number between -1 and 1", "Return the inverse hyperbolic tangent.")       \
    X(cbrt, cbrt, HAS_POLES, NULL, "Return the cube root.")                                                 \
    X(cos, cos, HAS_POLES, FINITE, "Return the cosine of x radians.")                                       \
    X(cosh, cosh, OVERFLOWS, NULL, "Return the hyperbolic cosine.")                                         \
    X(erf, erf, HAS_POLES, NULL, "Return the error function.")                                              \
    X(erfc, erfc, HAS_POLES, NULL, "Return 1 - erf(x), accurately.")                                        \
    X(exp, exp, OVERFLOWS, NULL, "Return e to the power x.")                                                \
    X(exp2, exp2, OVERFLOWS, NULL, "Return 2 to the power x.")                                              \
    X(expm1, expm1, OVERFLOWS, NULL, "Return exp(x) - 1, accurately.")                                      \
    X(fabs, fabs, HAS_POLES, NULL, "Return the absolute value, as a float.")                                \
    X(gamma, gamma_of, POLES_AT_WHOLE_NUMBERS, NO_POLE, "Return the gamma function.")                       \
    X(lgamma, log_gamma, POLES_AT_WHOLE_NUMBERS, NO_POLE, "Return the natural logarithm of abs(gamma(x)).") \
    X(log1p, log1p, HAS_POLES, "argument value > -1", "Return log(1 + x), accurately.")                     \
    X(sin, sin, HAS_POLES, FINITE, "Return the sine of x radians.")                                         \
    X(sinh, sinh, OVERFLOWS, NULL, "Return the hyperbolic sine.")                                           \
    X(sqrt, sqrt, HAS_POLES, "a nonnegative input", "Return the square root.")                              \
    X(tan, tan, HAS_POLES, FINITE, "Return the tangent of x radians.")                                      \
    X(tanh, tanh, HAS_POLES, NULL, "Return the hyperbolic tangent.")                                        \
    X(ulp, unit_in_last_place, HAS_POLES, NULL, "Return the value of the last bit of x.")

#define DEFINE_UNARY(name, function, cause, expected, doc) \
    BUILTIN_FUNCTION_O(math, name, x, doc) { return apply(x, function, cause, expected); }
UNARY_FUNCTIONS(DEFINE_UNARY)

/* A function of one real number that cannot fail; `result` is an expression in `value`. */
#define TOTAL_FUNCTION(name, result, doc)                    \
    BUILTIN_FUNCTION_O(math, name, x, doc)                   \
    {                                                        \
        double value;                                        \
        return float_unbox(x, &value) < 0 ? NULL : (result); \
    }

static PyObject *fraction_and_exponent(double value)
{
    int exponent = 0;
    double fraction = isfinite(value) ? frexp(value, &exponent) : value;
    return tuple_pair_steal(float_new(fraction), int_from_int64(exponent));
}

static PyObject *fraction_and_whole(double value)
{
    double whole, fraction = modf(value, &whole);
    return tuple_pair_steal(float_new(fraction), float_new(whole));
}

TOTAL_FUNCTION(degrees, float_new(value *(180 / M_PI)), "Convert radians to degrees.")
TOTAL_FUNCTION(radians, float_new(value *(M_PI / 180)), "Convert degrees to radians.")
TOTAL_FUNCTION(isfinite, bool_from(isfinite(value)), "Say whether x is neither infinite nor NaN.")
TOTAL_FUNCTION(isinf, bool_from(isinf(value)), "Say whether x is infinite.")
TOTAL_FUNCTION(isnan, bool_from(isnan(value)), "Say whether x is NaN.")
TOTAL_FUNCTION(frexp, fraction_and_exponent(value),
               "Return m and e such that x is m * 2**e, with m from 0.5 up to 1 in size.")
TOTAL_FUNCTION(modf, fraction_and_whole(value), "Return the fractional and whole parts of x.")

/* Rounding. */

ALWAYS_INLINE PyObject *round_by(PyObject *x, PyObject *method_name, double function(double))
{
    if (PyLong_CheckExact(x))
        return Py_NewRef(x);
    PyObject *method = PyFloat_CheckExact(x) ? NULL : type_lookup(Py_TYPE(x), method_name);
    double value;
    return method                       ? special_call(method, &x, 1)
           : float_unbox(x, &value) < 0 ? NULL
                                        : PyLong_FromDouble(function(value));
}

BUILTIN_FUNCTION_O(math, floor, x, "Round down to a whole number.") { return round_by(x, NAME(__floor__), floor); }
BUILTIN_FUNCTION_O(math, ceil, x, "Round up to a whole number.") { return round_by(x, NAME(__ceil__), ceil); }

BUILTIN_FUNCTION_O(math, trunc, x, "Round towards zero to a whole number.")
{
    if (!type_lookup(Py_TYPE(x), NAME(__trunc__)))
        return PyErr_Format(PyExc_TypeError, "type %.100s doesn't define __trunc__ method", Py_TYPE(x)->tp_name);
    return round_by(x, NAME(__trunc__), trunc);
}

/* Logarithms, which take ints of any size. */

ALWAYS_INLINE PyObject *logarithm(PyObject *x, double function(double))
{
    if (!PyLong_Check(x))
        return apply(x, function, HAS_POLES, POSITIVE);
    if (int_sign(x) <= 0)
        return PyErr_Format(PyExc_ValueError, "expected " POSITIVE);
    if (int_is_compact(x))
        return float_new(function((double)int_compact_value(x)));
    int64_t exponent;
    double fraction = int_frexp(x, &exponent);
    return float_new(exponent <= DBL_MAX_EXP ? function(ldexp(fraction, (int)exponent))
                                             : function(fraction) + function(2.0) * exponent);
}

BUILTIN_FUNCTION_O(math, log2, x, "Return the logarithm to base 2.") { return logarithm(x, log2); }
BUILTIN_FUNCTION_O(math, log10, x, "Return the logarithm to base 10.") { return logarithm(x, log10); }

#define math_log_signature(PARAM, MARK) PARAM(object, x) PARAM(object, base, ABSENT) MARK(/)
BUILTIN_FUNCTION(math, log, "Return the logarithm to the base, or the natural one.")
{
    OWNED PyObject *top = logarithm(args.x, log);
    if (!top || !args.base)
        return ref_take(&top);
    OWNED PyObject *bottom = logarithm(args.base, log);
    return bottom ? PyNumber_TrueDivide(top, bottom) : NULL;
}

/* Functions of several numbers. */

static PyObject *binary_result(double x, double y, double result)
{
    if (LIKELY(isfinite(result)) || isnan(x) || isnan(y) || (isinf(result) && (isinf(x) || isinf(y))))
        return float_new(result);
    return isnan(result) || x == 0 ? math_domain_error() : math_range_error();
}

#define X_AND_Y(PARAM, MARK) PARAM(double, x) PARAM(double, y) MARK(/)
#define math_copysign_signature X_AND_Y
BUILTIN_FUNCTION(math, copysign, "Return the size of x with the sign of y.")
{
    return float_new(copysign(args.x, args.y));
}
#define math_fmod_signature X_AND_Y
BUILTIN_FUNCTION(math, fmod, "Return the remainder of x / y that has the sign of x.")
{
    return binary_result(args.x, args.y, fmod(args.x, args.y));
}
#define math_pow_signature X_AND_Y
BUILTIN_FUNCTION(math, pow, "Return x to the power y, as a float.")
{
    return binary_result(args.x, args.y, pow(args.x, args.y));
}

#define math_remainder_signature X_AND_Y
BUILTIN_FUNCTION(math, remainder, "Return what x differs by from the nearest multiple of y.")
{
    double rest = remainder(args.x, args.y);
    return binary_result(args.x, args.y, rest == 0 ? copysign(0, args.x) : rest);
}

#define math_atan2_signature(PARAM, MARK) PARAM(double, y) PARAM(double, x) MARK(/)
BUILTIN_FUNCTION(math, atan2, "Return the angle of the point (x, y), in radians.")
{
    return float_new(atan2(args.y, args.x));
}

#define math_fma_signature(PARAM, MARK) PARAM(double, x) PARAM(double, y) PARAM(double, z) MARK(/)
BUILTIN_FUNCTION(math, fma, "Return x * y + z, rounded once.")
{
    double result = fma(args.x, args.y, args.z);
    if (isnan(result) && !isnan(args.x) && !isnan(args.y) && !isnan(args.z))
        return PyErr_Format(PyExc_ValueError, "invalid operation in fma");
    if (isinf(result) && isfinite(args.x) && isfinite(args.y) && isfinite(args.z))
        return PyErr_Format(PyExc_OverflowError, "overflow in fma");
    return float_new(result);
}

#define math_ldexp_signature(PARAM, MARK) PARAM(double, x) PARAM(object, i) MARK(/)
BUILTIN_FUNCTION(math, ldexp, "Return x * 2**i.")
{
    if (!PyLong_Check(args.i))
        return PyErr_Format(PyExc_TypeError, "Expected an int as second argument to ldexp.");
    double result = scalbln(args.x, PyNumber_AsSsize_t(args.i, NULL));
    return isinf(result) && isfinite(args.x) ? math_range_error() : float_new(result);
}

/* Numbers the doubles in order, with both zeros at zero. */
static int64_t ordinal_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? INT64_MIN - bits : bits;
}

#define math_nextafter_signature(PARAM, MARK) X_AND_Y(PARAM, MARK) MARK(*) PARAM(object, steps, None)
BUILTIN_FUNCTION(math, nextafter, "Return the float that is so many steps from x towards y.")
{
    OWNED PyObject *count = args.steps == Py_None ? int_small(1) : PyNumber_Index(args.steps);
    if (!count || int_is_negative(count))
        return count ? PyErr_Format(PyExc_ValueError, "steps must be a non-negative integer") : NULL;
    if (int_is_zero(count) || isnan(args.x) || isnan(args.y))
        return float_new(int_is_zero(count) || isnan(args.x) ? args.x : args.y);
    __int128 from = ordinal_of(args.x), to = ordinal_of(args.y),
             steps = _PyLong_NumBits(count) > 64 ? UINT64_MAX : PyLong_AsUnsignedLong(count);
    if (steps > Py_ABS(to - from))
        return float_new(args.y);
    int64_t reached = (int64_t)(to > from ? from + steps : from - steps), bits = Py_ABS(reached);
    double size;
    memcpy(&size, &bits, sizeof size);
    return float_new(copysign(size, reached ? reached : args.x));
}

PyObject *math_is_close(bool equal, bool infinite, double gap, double size, double relative, double absolute)
{
    if (relative < 0 || absolute < 0)
        return PyErr_Format(PyExc_ValueError, "tolerances must be non-negative");
    return bool_from(equal || (!infinite && (gap <= relative * size || gap <= absolute)));
}

#define math_isclose_signature(PARAM, MARK) ISCLOSE_SIGNATURE(double, PARAM, MARK)
BUILTIN_FUNCTION(math, isclose, "Say whether a and b are within either tolerance of each other.")
{
    return math_is_close(args.a == args.b, isinf(args.a) || isinf(args.b), fabs(args.a - args.b),
                         fmax(fabs(args.a), fabs(args.b)), args.rel_tol, args.abs_tol);
}

/* The module. */

int math_add_constants(PyObject *module)
{
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"e", M_E}, {"tau", 2 * M_PI}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t at = 0; at < COUNT_OF(constants); at++) {
        if (PyModule_Add(module, constants[at].name, float_new(constants[at].value)) < 0)
            return -1;
    }
    return 0;
}

#define UNARY_ROW(name, ...) BUILTIN_ROW(math, name),
static PyMethodDef functions[] = {
    UNARY_FUNCTIONS(UNARY_ROW) BUILTIN_ROW(math, atan2),
    BUILTIN_ROW(math, ceil),
    BUILTIN_ROW(math, copysign),
    BUILTIN_ROW(math, degrees),
    BUILTIN_ROW(math, floor),
    BUILTIN_ROW(math, fma),
    BUILTIN_ROW(math, fmod),
    BUILTIN_ROW(math, frexp),
    BUILTIN_ROW(math, isclose),
    BUILTIN_ROW(math, isfinite),
    BUILTIN_ROW(math, isinf),
    BUILTIN_ROW(math, isnan),
    BUILTIN_ROW(math, ldexp),
    BUILTIN_ROW(math, log),
    BUILTIN_ROW(math, log10),
    BUILTIN_ROW(math, log2),
    BUILTIN_ROW(math, modf),
    BUILTIN_ROW(math, nextafter),
    BUILTIN_ROW(math, pow),
    BUILTIN_ROW(math, radians),
    BUILTIN_ROW(math, remainder),
    BUILTIN_ROW(math, trunc),
    {0},
};

static int math_exec(PyObject *module)
{
    bool failed = PyModule_AddFunctions(module, math_integer_functions) < 0 ||
                  PyModule_AddFunctions(module, math_summing_functions) < 0;
    return failed ? -1 : math_add_constants(module);
}

DEFINE_MODULE(math, "Mathematical functions of real numbers.", functions, math_exec);
