/* modules/decimal/operations.c: the arithmetic, as operators, as methods of Decimal and as methods of Context.
 *
 * Each operation is a function of its operands and a context, from which the three fronts are derived.
 */
#include "modules/decimal/decimal.h"
#include "types/tuple.h"

typedef void unary_function(mpd_t *, const mpd_t *, const mpd_context_t *, uint32_t *);
typedef void binary_function(mpd_t *, const mpd_t *, const mpd_t *, const mpd_context_t *, uint32_t *);
typedef void ternary_function(mpd_t *, const mpd_t *, const mpd_t *, const mpd_t *, const mpd_context_t *, uint32_t *);

/* One operation's operands as decimals, and its context. If anything is wrong, `outcome` is NULL or NotImplemented. */
typedef struct {
    PyObject *operands[3], *context;
    PyObject *outcome; /* else a fresh decimal for the result */
    uint32_t status;
} job;

ALWAYS_INLINE void job_release(job *self)
{
    refs_release(self->operands, 3);
    Py_XDECREF(self->context);
    Py_XDECREF(self->outcome);
}

/* `context` is None for the current one, or NULL for an operator. Returns whether to go on. */
ALWAYS_INLINE bool job_start(job *self, PyObject *context, PyObject *const *operands, int count)
{
    *self = (job){0};
    for (int at = 0; at < count; at++) {
        PyObject *operand = self->operands[at] =
            Py_IS_TYPE(operands[at], &decimal_type) ? Py_NewRef(operands[at]) : decimal_operand(operands[at], context);
        if (!operand || operand == Py_NotImplemented) {
            self->outcome = operand;
            return false;
        }
    }
    return (self->context = context_or_current(context ? context : Py_None)) &&
           (self->outcome = decimal_alloc(&decimal_type));
}

/* Declares `work`, and returns early unless it can start. */
#define START_JOB(context, ...)                                                                           \
    job work __attribute__((cleanup(job_release)));                                                       \
    if (!job_start(&work, context, (PyObject *[]){__VA_ARGS__}, COUNT_OF(((PyObject *[]){__VA_ARGS__})))) \
    return ref_take(&work.outcome)
#define OPERAND(index) value_of(work.operands[index])

ALWAYS_INLINE PyObject *job_finish(job *self)
{
    return context_report(self->context, self->status) < 0 ? NULL : ref_take(&self->outcome);
}

static PyObject *unary_rounding(unary_function *function, PyObject *x, PyObject *rounding, PyObject *context)
{
    START_JOB(context, x);
    mpd_context_t settings = *settings_of(work.context);
    if (rounding != Py_None && rounding_read(rounding, &settings.round) < 0)
        return NULL;
    function(value_of(work.outcome), OPERAND(0), &settings, &work.status);
    return job_finish(&work);
}

static PyObject *unary(unary_function *function, PyObject *x, PyObject *context)
{
    return unary_rounding(function, x, Py_None, context);
}

static PyObject *binary(binary_function *function, PyObject *x, PyObject *y, PyObject *context)
{
    START_JOB(context, x, y);
    function(value_of(work.outcome), OPERAND(0), OPERAND(1), settings_of(work.context), &work.status);
    return job_finish(&work);
}

static PyObject *ternary(ternary_function *function, PyObject *x, PyObject *y, PyObject *z, PyObject *context)
{
    START_JOB(context, x, y, z);
    function(value_of(work.outcome), OPERAND(0), OPERAND(1), OPERAND(2), settings_of(work.context), &work.status);
    return job_finish(&work);
}

PyObject *decimal_quantize(PyObject *x, PyObject *pattern, PyObject *rounding, PyObject *context)
{
    START_JOB(context, x, pattern);
    mpd_context_t settings = *settings_of(work.context);
    if (rounding_read(rounding, &settings.round) < 0)
        return NULL;
    mpd_qquantize(value_of(work.outcome), OPERAND(0), OPERAND(1), &settings, &work.status);
    return job_finish(&work);
}

static PyObject *divide_with_remainder(PyObject *x, PyObject *y, PyObject *context)
{
    START_JOB(context, x, y);
    OWNED PyObject *remainder = decimal_alloc(&decimal_type);
    if (!remainder)
        return NULL;
    mpd_qdivmod(value_of(work.outcome), value_of(remainder), OPERAND(0), OPERAND(1), settings_of(work.context),
                &work.status);
    return tuple_pair_steal(job_finish(&work), ref_take(&remainder));
}

static PyObject *power(PyObject *x, PyObject *y, PyObject *modulus, PyObject *context)
{
    return modulus == Py_None ? binary(mpd_qpow, x, y, context) : ternary(mpd_qpowmod, x, y, modulus, context);
}

/* A question about one number, whose `answer` is an expression in `value` and `work`. */
#define QUESTION(name, answer)                                  \
    static PyObject *ask_##name(PyObject *x, PyObject *context) \
    {                                                           \
        START_JOB(context, x);                                  \
        MAYBE_UNUSED const mpd_t *value = OPERAND(0);           \
        return answer;                                          \
    }
QUESTION(is_normal, bool_from(mpd_isnormal(value, settings_of(work.context))))
QUESTION(is_subnormal, bool_from(mpd_issubnormal(value, settings_of(work.context))))
QUESTION(number_class, PyUnicode_FromString(mpd_class(value, settings_of(work.context))))
QUESTION(to_eng_string, decimal_to_text(work.operands[0], work.context, true))
QUESTION(to_sci_string, decimal_to_text(work.operands[0], work.context, false))

static PyObject *ask_same_quantum(PyObject *x, PyObject *y, PyObject *context)
{
    START_JOB(context, x, y);
    return bool_from(mpd_same_quantum(OPERAND(0), OPERAND(1)));
}

/* libmpdec's functions that do not have the usual shape. */

#define UNARY_ADAPTER(name, call) \
    static void name(mpd_t *result, const mpd_t *a, const mpd_context_t *settings, uint32_t *status) { call; }
#define BINARY_ADAPTER(name, call)                                                                                   \
    static void name(mpd_t *result, const mpd_t *a, const mpd_t *b, const mpd_context_t *settings, uint32_t *status) \
    {                                                                                                                \
        call;                                                                                                        \
    }
UNARY_ADAPTER(copy_abs, mpd_qcopy_abs(result, a, status))
UNARY_ADAPTER(copy_negate, mpd_qcopy_negate(result, a, status))
UNARY_ADAPTER(copy_rounded, mpd_qcopy(result, a, status); mpd_qfinalize(result, settings, status))
BINARY_ADAPTER(copy_sign, mpd_qcopy_sign(result, a, b, status))
BINARY_ADAPTER(compare, mpd_qcompare(result, a, b, settings, status))
BINARY_ADAPTER(compare_signal, mpd_qcompare_signal(result, a, b, settings, status))
BINARY_ADAPTER(compare_total, mpd_compare_total(result, a, b))
BINARY_ADAPTER(compare_total_mag, mpd_compare_total_mag(result, a, b))

PyObject *decimal_rounded(PyObject *self, PyObject *context) { return unary(copy_rounded, self, context); }

/* The lists. X(name, libmpdec's function, doc) */

#define SHARED_UNARY(X)                                                                     \
    X(exp, mpd_qexp, "Return e to the power of the number.")                                \
    X(ln, mpd_qln, "Return the natural logarithm.")                                         \
    X(log10, mpd_qlog10, "Return the logarithm to base 10.")                                \
    X(logb, mpd_qlogb, "Return the exponent of the leading digit.")                         \
    X(logical_invert, mpd_qinvert, "Invert each digit of a number made of zeros and ones.") \
    X(next_minus, mpd_qnext_minus, "Return the nearest representable number below.")        \
    X(next_plus, mpd_qnext_plus, "Return the nearest representable number above.")          \
    X(normalize, mpd_qreduce, "Round, and drop the trailing zeros.")                        \
    X(sqrt, mpd_qsqrt, "Return the square root.")
#define TO_INTEGRAL(X)                                                            \
    X(to_integral, mpd_qround_to_int, "Round to a whole number, silently.")       \
    X(to_integral_value, mpd_qround_to_int, "Round to a whole number, silently.") \
    X(to_integral_exact, mpd_qround_to_intx, "Round to a whole number, signalling any loss.")
#define SIGN_COPIES(X)                                         \
    X(copy_abs, copy_abs, "Clear the sign, without rounding.") \
    X(copy_negate, copy_negate, "Invert the sign, without rounding.")
#define CONTEXT_UNARY(X)                           \
    X(abs, mpd_qabs, "Return the absolute value.") \
    X(minus, mpd_qminus, "Return -x.")             \
    X(plus, mpd_qplus, "Return +x.")               \
    X(_apply, copy_rounded, "Round to this context.")
#define SHARED_BINARY(X)                                                                                      \
    X(compare, compare, "Return -1, 0 or 1 by the order of the values, or NaN.")                              \
    X(compare_signal, compare_signal, "Compare the values, signalling any NaN.")                              \
    X(compare_total, compare_total, "Return -1, 0 or 1 by the order of the representations.")                 \
    X(compare_total_mag, compare_total_mag, "Compare the representations, ignoring the signs.")               \
    X(copy_sign, copy_sign, "Return the first number with the sign of the second.")                           \
    X(logical_and, mpd_qand, "Combine digits that are zeros and ones by AND.")                                \
    X(logical_or, mpd_qor, "Combine digits that are zeros and ones by OR.")                                   \
    X(logical_xor, mpd_qxor, "Combine digits that are zeros and ones by XOR.")                                \
    X(max, mpd_qmax, "Return the greater number.")                                                            \
    X(max_mag, mpd_qmax_mag, "Return the number further from zero.")                                          \
    X(min, mpd_qmin, "Return the lesser number.")                                                             \
    X(min_mag, mpd_qmin_mag, "Return the number nearer to zero.")                                             \
    X(next_toward, mpd_qnext_toward, "Step from the first number towards the second.")                        \
    X(remainder_near, mpd_qrem_near, "Return the difference from the nearest multiple of the second number.") \
    X(rotate, mpd_qrotate, "Turn the digits round by so many places.")                                        \
    X(scaleb, mpd_qscaleb, "Add the second number to the exponent.")                                          \
    X(shift, mpd_qshift, "Move the digits by so many places.")
#define OPERATORS(X)                             \
    X(add, mpd_qadd, "Return x + y.")            \
    X(subtract, mpd_qsub, "Return x - y.")       \
    X(multiply, mpd_qmul, "Return x * y.")       \
    X(divide, mpd_qdiv, "Return x / y.")         \
    X(divide_int, mpd_qdivint, "Return x // y.") \
    X(remainder, mpd_qrem, "Return x % y.")
#define PROPERTIES(X)                                                                   \
    X(is_finite, mpd_isfinite, "Say whether the number is neither infinite nor a NaN.") \
    X(is_infinite, mpd_isinfinite, "Say whether the number is infinite.")               \
    X(is_nan, mpd_isnan, "Say whether the number is a NaN of either kind.")             \
    X(is_qnan, mpd_isqnan, "Say whether the number is a quiet NaN.")                    \
    X(is_snan, mpd_issnan, "Say whether the number is a signalling NaN.")               \
    X(is_signed, mpd_issigned, "Say whether the sign is negative.")                     \
    X(is_zero, mpd_iszero, "Say whether the number is zero.")
#define QUESTIONS(X)                                                                                 \
    X(is_normal, ask_is_normal, "Say whether the number is finite, and neither zero nor subnormal.") \
    X(is_subnormal, ask_is_subnormal, "Say whether the number is subnormal.")                        \
    X(number_class, ask_number_class, "Name the number's class, such as '+Normal'.")                 \
    X(to_eng_string, ask_to_eng_string, "Write the number with an exponent that is a multiple of three.")

/* The fronts. */

#define ONLY_CONTEXT(PARAM, MARK) MARK(/) PARAM(object, context, None)
#define ROUNDING_AND_CONTEXT(PARAM, MARK) MARK(/) PARAM(object, rounding, None) PARAM(object, context, None)
#define OTHER_AND_CONTEXT(PARAM, MARK) MARK(/) PARAM(object, other) PARAM(object, context, None)
#define X_AND_Y(PARAM, MARK) PARAM(object, x) PARAM(object, y) MARK(/)
#define METHOD(owner, name, parameters, doc, result) \
    SIGNATURE_FULL(builtin_##owner##_##name, parameters, #owner, #name, "$self", 0, doc) { return result; }

#define CONTEXT_UNARY_METHOD(name, function, doc) \
    BUILTIN_METHOD_O(Context, name, x, doc) { return unary(function, x, self); }
#define CONTEXT_BINARY_METHOD(name, function, doc) \
    METHOD(Context, name, X_AND_Y, doc, binary(function, args.x, args.y, self))
#define UNARY_METHODS(name, function, doc)    \
    CONTEXT_UNARY_METHOD(name, function, doc) \
    METHOD(Decimal, name, ONLY_CONTEXT, doc, unary(function, self, args.context))
#define INTEGRAL_METHODS(name, function, doc) \
    CONTEXT_UNARY_METHOD(name, function, doc) \
    METHOD(Decimal, name, ROUNDING_AND_CONTEXT, doc, unary_rounding(function, self, args.rounding, args.context))
#define SIGN_METHODS(name, function, doc)                                               \
    CONTEXT_UNARY_METHOD(name, function, doc) BUILTIN_METHOD_NOARGS(Decimal, name, doc) \
    {                                                                                   \
        return unary(function, self, Py_None);                                          \
    }
#define BINARY_METHODS(name, function, doc)    \
    CONTEXT_BINARY_METHOD(name, function, doc) \
    METHOD(Decimal, name, OTHER_AND_CONTEXT, doc, binary(function, self, args.other, args.context))
#define OPERATOR_METHODS(name, function, doc)                                                         \
    CONTEXT_BINARY_METHOD(name, function, doc) static PyObject *slot_##name(PyObject *x, PyObject *y) \
    {                                                                                                 \
        return binary(function, x, y, NULL);                                                          \
    }
#define PROPERTY_METHODS(name, function, doc)                                                                          \
    QUESTION(name, bool_from(function(value))) BUILTIN_METHOD_O(Context, name, x, doc) { return ask_##name(x, self); } \
    BUILTIN_METHOD_NOARGS(Decimal, name, doc) { return bool_from(function(value_of(self))); }
#define QUESTION_METHODS(name, function, doc)                             \
    BUILTIN_METHOD_O(Context, name, x, doc) { return function(x, self); } \
    METHOD(Decimal, name, ONLY_CONTEXT, doc, function(self, args.context))

SHARED_UNARY(UNARY_METHODS)
TO_INTEGRAL(INTEGRAL_METHODS)
SIGN_COPIES(SIGN_METHODS)
CONTEXT_UNARY(CONTEXT_UNARY_METHOD)
SHARED_BINARY(BINARY_METHODS)
OPERATORS(OPERATOR_METHODS)
PROPERTIES(PROPERTY_METHODS)
QUESTIONS(QUESTION_METHODS)

#define FMA_DOC "Multiply and add, rounding once."
#define QUANTIZE_DOC "Round to the exponent of the second number."
#define QUANTUM_DOC "Say whether the exponents are the same."
#define CANONICAL_DOC "Return the number, which has only one encoding."
#define IS_CANONICAL_DOC "Return True, since a number has only one encoding."
#define DECIMAL_FMA(PARAM, MARK) MARK(/) PARAM(object, other) PARAM(object, third) PARAM(object, context, None)
#define DECIMAL_QUANTIZE(PARAM, MARK) \
    MARK(/) PARAM(object, exp) PARAM(object, rounding, None) PARAM(object, context, None)
#define CONTEXT_FMA(PARAM, MARK) PARAM(object, x) PARAM(object, y) PARAM(object, z) MARK(/)
#define CONTEXT_POWER(PARAM, MARK) MARK(/) PARAM(object, a) PARAM(object, b) PARAM(object, modulo, None)

static bool require_decimal(PyObject *object)
{
    return is_decimal(object) || PyErr_Format(PyExc_TypeError, "argument must be a Decimal");
}

METHOD(Decimal, fma, DECIMAL_FMA, FMA_DOC, ternary(mpd_qfma, self, args.other, args.third, args.context))
METHOD(Decimal, quantize, DECIMAL_QUANTIZE, QUANTIZE_DOC, decimal_quantize(self, args.exp, args.rounding, args.context))
METHOD(Decimal, same_quantum, OTHER_AND_CONTEXT, QUANTUM_DOC, ask_same_quantum(self, args.other, args.context))
METHOD(Context, fma, CONTEXT_FMA, FMA_DOC, ternary(mpd_qfma, args.x, args.y, args.z, self))
METHOD(Context, quantize, X_AND_Y, QUANTIZE_DOC, decimal_quantize(args.x, args.y, Py_None, self))
METHOD(Context, same_quantum, X_AND_Y, QUANTUM_DOC, ask_same_quantum(args.x, args.y, self))
METHOD(Context, divmod, X_AND_Y, "Return x // y and x % y.", divide_with_remainder(args.x, args.y, self))
METHOD(Context, power, CONTEXT_POWER, "Return a ** b, reduced by the modulus if there is one.",
       power(args.a, args.b, args.modulo, self))
BUILTIN_METHOD_NOARGS(Decimal, canonical, CANONICAL_DOC) { return Py_NewRef(self); }
BUILTIN_METHOD_NOARGS(Decimal, is_canonical, IS_CANONICAL_DOC) { Py_RETURN_TRUE; }
BUILTIN_METHOD_NOARGS(Decimal, radix, "Return the base, Decimal(10).")
{
    return decimal_from_int(&decimal_type, int_small(10));
}
BUILTIN_METHOD_O(Context, canonical, x, CANONICAL_DOC) { return require_decimal(x) ? Py_NewRef(x) : NULL; }
BUILTIN_METHOD_O(Context, is_canonical, x, IS_CANONICAL_DOC) { return require_decimal(x) ? Py_True : NULL; }
BUILTIN_METHOD_O(Context, copy_decimal, x, "Return the number as a Decimal.") { return decimal_operand(x, true); }
BUILTIN_METHOD_O(Context, to_sci_string, x, "Write the number as str does.") { return ask_to_sci_string(x, self); }

#define SHARED_ROWS(X) \
    SHARED_UNARY(X)    \
    TO_INTEGRAL(X)     \
    SIGN_COPIES(X)     \
    SHARED_BINARY(X) PROPERTIES(X) QUESTIONS(X) X(fma) X(quantize) X(same_quantum) X(canonical) X(is_canonical)
#define DECIMAL_ROW(name, ...) BUILTIN_ROW(Decimal, name),
#define CONTEXT_ROW(name, ...) BUILTIN_ROW(Context, name),

PyMethodDef decimal_operation_methods[] = {SHARED_ROWS(DECIMAL_ROW) BUILTIN_ROW(Decimal, radix), {0}};
PyMethodDef context_operation_methods[] = {
    SHARED_ROWS(CONTEXT_ROW) CONTEXT_UNARY(CONTEXT_ROW) OPERATORS(CONTEXT_ROW) BUILTIN_ROW(Decimal, radix),
    BUILTIN_ROW(Context, divmod),
    BUILTIN_ROW(Context, power),
    BUILTIN_ROW(Context, copy_decimal),
    BUILTIN_ROW(Context, to_sci_string),
    {0},
};

static PyObject *slot_divmod(PyObject *x, PyObject *y) { return divide_with_remainder(x, y, NULL); }
static PyObject *slot_power(PyObject *x, PyObject *y, PyObject *modulus) { return power(x, y, modulus, NULL); }
static PyObject *slot_negative(PyObject *self) { return unary(mpd_qminus, self, NULL); }
static PyObject *slot_positive(PyObject *self) { return unary(mpd_qplus, self, NULL); }
static PyObject *slot_absolute(PyObject *self) { return unary(mpd_qabs, self, NULL); }
static PyObject *slot_int(PyObject *self) { return decimal_to_int(self, MPD_ROUND_DOWN); }
static int slot_bool(PyObject *self) { return !mpd_iszero(value_of(self)); }

PyNumberMethods decimal_as_number = {
    .nb_add = slot_add,
    .nb_subtract = slot_subtract,
    .nb_multiply = slot_multiply,
    .nb_remainder = slot_remainder,
    .nb_divmod = slot_divmod,
    .nb_power = slot_power,
    .nb_negative = slot_negative,
    .nb_positive = slot_positive,
    .nb_absolute = slot_absolute,
    .nb_bool = slot_bool,
    .nb_int = slot_int,
    .nb_float = decimal_to_float,
    .nb_floor_divide = slot_divide_int,
    .nb_true_divide = slot_divide,
};
