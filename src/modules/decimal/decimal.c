/* modules/decimal/decimal.c: the _decimal module, with the type Decimal as a Python value. */
#include "modules/decimal/decimal.h"

#include "model/quiet.h"
#include "modules/define.h"
#include "modules/library.h"
#include "runtime/interpreters.h"
#include "types/float/float.h"

// clang-format off
#define mpdec_functions(X) \
    X(mpd_class) X(mpd_compare_total) X(mpd_compare_total_mag) X(mpd_ieee_context) X(mpd_isfinite) X(mpd_isinfinite) \
    X(mpd_isnan) X(mpd_isnormal) X(mpd_isqnan) X(mpd_issigned) X(mpd_issnan) X(mpd_issubnormal) X(mpd_iszero) \
    X(mpd_maxcontext) X(mpd_parse_fmt_str) X(mpd_qabs) X(mpd_qadd) X(mpd_qand) X(mpd_qcmp) X(mpd_qcompare) \
    X(mpd_qcompare_signal) X(mpd_qcopy) X(mpd_qcopy_abs) X(mpd_qcopy_negate) X(mpd_qcopy_sign) X(mpd_qdiv) \
    X(mpd_qdivint) X(mpd_qdivmod) X(mpd_qexp) X(mpd_qfinalize) X(mpd_qfma) X(mpd_qformat_spec) X(mpd_qget_i64) \
    X(mpd_qinvert) X(mpd_qln) X(mpd_qlog10) X(mpd_qlogb) X(mpd_qmax) X(mpd_qmax_mag) X(mpd_qmin) X(mpd_qmin_mag) \
    X(mpd_qminus) X(mpd_qmul) X(mpd_qnext_minus) X(mpd_qnext_plus) X(mpd_qnext_toward) X(mpd_qor) X(mpd_qplus) \
    X(mpd_qpow) X(mpd_qpowmod) X(mpd_qquantize) X(mpd_qreduce) X(mpd_qrem) X(mpd_qrem_near) X(mpd_qrotate) \
    X(mpd_qround_to_int) X(mpd_qround_to_intx) X(mpd_qscaleb) X(mpd_qset_string) X(mpd_qshift) X(mpd_qsqrt) \
    X(mpd_qsub) X(mpd_qxor) X(mpd_same_quantum) X(mpd_seterror) X(mpd_setspecial) X(mpd_to_eng_size) X(mpd_to_sci) \
    X(mpd_to_sci_size) X(mpd_validate_lconv) X(mpd_version)
// clang-format on
DELAYED_LIBRARY(mpdec, NULL);

static PyObject *rational_class;
PER_INTERPRETER_ONCE_IMPORTED(rational_class, rational_class);

#define Decimal_new_signature(PARAM, MARK) PARAM(object, value, "0", int_small(0)) PARAM(object, context, None)
BUILTIN_NEW(Decimal, "An exact decimal number, from a number, text, or a tuple of sign, digits and exponent.")
{
    OWNED PyObject *context = context_or_current(args.context);
    return context ? decimal_from_object(type, args.value, context, false) : NULL;
}

static void decimal_dealloc(PyObject *self)
{
    if (UNLIKELY(value_of(self)->data != ((decimal_object *)self)->words))
        free(value_of(self)->data);
    if (LIKELY(Py_IS_TYPE(self, &decimal_type)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static PyObject *decimal_str(PyObject *self)
{
    OWNED PyObject *context = context_or_current(Py_None);
    return context ? decimal_to_text(self, context, false) : NULL;
}

static PyObject *decimal_repr(PyObject *self)
{
    OWNED PyObject *text = decimal_str(self);
    return text ? PyUnicode_FromFormat("Decimal('%U')", text) : NULL;
}

/* Hashing and comparison, which agree with those of other numbers. */

static uint64_t multiply_residues(uint64_t a, uint64_t b)
{
    return (uint64_t)((unsigned __int128)a * b % PyHASH_MODULUS);
}

static Py_hash_t compute_hash(PyObject *self)
{
    const uint64_t inverse_of_ten = 2075258708292324556;
    const mpd_t *value = value_of(self);
    if (value->flags & MPD_SNAN)
        return error_format(PyExc_TypeError, "Cannot hash a signaling NaN value");
    if (value->flags & MPD_NAN)
        return Py_HashPointer(self);
    uint64_t residue = value->flags & MPD_INF ? PyHASH_INF : 0, factor = value->exp < 0 ? inverse_of_ten : 10;
    for (mpd_ssize_t at = value->len - 1; at >= 0; at--)
        residue = (multiply_residues(residue, MPD_RADIX) + value->data[at]) % PyHASH_MODULUS;
    for (mpd_ssize_t power = Py_ABS(value->exp); power; power >>= 1, factor = multiply_residues(factor, factor))
        residue = power & 1 ? multiply_residues(residue, factor) : residue;
    return !(value->flags & MPD_NEG) ? (Py_hash_t)residue : residue == 1 ? -2 : -(Py_hash_t)residue;
}

static Py_hash_t decimal_hash(PyObject *self)
{
    Py_hash_t *cached = &((decimal_object *)self)->hash;
    return *cached != -1 ? *cached : (*cached = compute_hash(self));
}

static PyObject *attribute_as_decimal(PyObject *object, PyObject *name)
{
    OWNED PyObject *value = PyObject_GetAttr(object, name);
    return value ? decimal_operand(value, true) : NULL;
}

/* Multiplies *self by a fraction's denominator, exactly, and returns the numerator to compare that with. */
static PyObject *clear_denominator(PyObject **self, PyObject *fraction)
{
    OWNED PyObject *denominator = attribute_as_decimal(fraction, NAME(denominator));
    OWNED PyObject *product = denominator ? decimal_alloc(&decimal_type) : NULL;
    if (product && !(value_of(*self)->flags & MPD_SPECIAL)) {
        /* The exponent is kept aside, since it may be at its limit. */
        mpd_t coefficient = *value_of(*self);
        coefficient.exp = 0;
        mpd_context_t unlimited;
        mpd_maxcontext(&unlimited);
        uint32_t status = 0;
        mpd_qmul(value_of(product), &coefficient, value_of(denominator), &unlimited, &status);
        if (status)
            return PyErr_Format(PyExc_ValueError, "exact conversion for comparison failed");
        value_of(product)->exp += value_of(*self)->exp;
        Py_SETREF(*self, Py_NewRef(product));
    }
    return product ? attribute_as_decimal(fraction, NAME(numerator)) : NULL;
}

/* The decimal to compare *self with, or NotImplemented. */
static PyObject *comparable(PyObject **self, PyObject *other, bool equality, PyObject *context)
{
    PyObject *operand = decimal_operand(other, false);
    if (operand != Py_NotImplemented)
        return operand;
    if (PyFloat_Check(other) || (equality && PyComplex_Check(other) && PyComplex_ImagAsDouble(other) == 0)) {
        settings_of(context)->status |= MPD_Float_operation;
        if (!equality && context_report(context, MPD_Float_operation) < 0)
            return NULL;
        return decimal_from_double(&decimal_type,
                                   PyFloat_Check(other) ? PyFloat_AS_DOUBLE(other) : PyComplex_RealAsDouble(other));
    }
    int rational = PyObject_IsInstance(other, rational_class);
    return rational < 0 ? NULL : rational ? clear_denominator(self, other) : Py_NotImplemented;
}

static PyObject *decimal_richcompare(PyObject *self, PyObject *other, int op)
{
    uint32_t status = 0;
    if (LIKELY(Py_IS_TYPE(other, &decimal_type) && !((value_of(self)->flags | value_of(other)->flags) & MPD_SPECIAL))) {
        int order = mpd_qcmp(value_of(self), value_of(other), &status);
        Py_RETURN_RICHCOMPARE(order, 0, op);
    }
    bool equality = op == Py_EQ || op == Py_NE;
    OWNED PyObject *context = context_or_current(Py_None);
    OWNED PyObject *left = Py_NewRef(self);
    OWNED PyObject *right = context ? comparable(&left, other, equality, context) : NULL;
    if (!right || right == Py_NotImplemented)
        return right ? Py_NotImplemented : NULL;
    int order = mpd_qcmp(value_of(left), value_of(right), &status);
    if (order != INT_MAX)
        Py_RETURN_RICHCOMPARE(order, 0, op);
    bool signals = !equality || (value_of(left)->flags | value_of(right)->flags) & MPD_SNAN;
    return signals && context_report(context, status) < 0 ? NULL : bool_from(op == Py_NE);
}

/* Methods. The arithmetic ones are in operations.c. */

static PyObject *from_real(PyObject *number)
{
    return PyLong_Check(number) ? decimal_from_int(&decimal_type, number)
                                : decimal_from_double(&decimal_type, PyFloat_AS_DOUBLE(number));
}

BUILTIN_CLASSMETHOD_O(Decimal, from_float, f, "Convert a float or an int, exactly.")
{
    return PyLong_Check(f) || PyFloat_Check(f) ? number_for_class(self, from_real(f))
                                               : PyErr_Format(PyExc_TypeError, "argument must be int or float");
}

BUILTIN_CLASSMETHOD_O(Decimal, from_number, number, "Convert a real number, exactly, but not text.")
{
    OWNED PyObject *context = context_or_current(Py_None);
    OWNED PyObject *value = !context ? NULL : PyFloat_Check(number) ? from_real(number) : decimal_operand(number, true);
    return value ? number_for_class(self, decimal_from_object(&decimal_type, value, context, false)) : NULL;
}

#define Decimal___round___signature(PARAM, MARK) PARAM(object, ndigits, ABSENT) MARK(/)
BUILTIN_METHOD(Decimal, __round__, "Round to ndigits places in the current context, or to the nearest int.")
{
    if (!args.ndigits)
        return decimal_to_int(self, MPD_ROUND_HALF_EVEN);
    if (!PyLong_Check(args.ndigits))
        return PyErr_Format(PyExc_TypeError, "optional arg must be an integer");
    Py_ssize_t places = PyLong_AsSsize_t(args.ndigits);
    OWNED PyObject *pattern = places == -1 && error_occurred() ? NULL : decimal_from_int(&decimal_type, int_small(1));
    if (pattern)
        value_of(pattern)->exp = -Py_MAX(places, -PY_SSIZE_T_MAX);
    return pattern ? decimal_quantize(self, pattern, Py_None, Py_None) : NULL;
}

#define Decimal___format___signature(PARAM, MARK) PARAM(object, format_spec) PARAM(object, override, ABSENT) MARK(/)
BUILTIN_METHOD(Decimal, __format__, "Write the number as the specification says.")
{
    if (!PyUnicode_Check(args.format_spec))
        return PyErr_Format(PyExc_TypeError, "format arg must be str");
    return args.override && !PyDict_Check(args.override)
               ? PyErr_Format(PyExc_TypeError, "optional argument must be a dict")
               : decimal_format(self, args.format_spec, args.override);
}

BUILTIN_METHOD_NOARGS(Decimal, adjusted, "Return the exponent of the leading digit.")
{
    return int_from_int64(value_of(self)->flags & MPD_SPECIAL ? 0 : value_of(self)->exp + value_of(self)->digits - 1);
}

BUILTIN_METHOD_NOARGS(Decimal, __complex__, "Return the nearest complex number.")
{
    OWNED PyObject *real = decimal_to_float(self);
    return real ? PyComplex_FromDoubles(PyFloat_AS_DOUBLE(real), 0) : NULL;
}

BUILTIN_METHOD_NOARGS(Decimal, __sizeof__, "Return the size in memory, in bytes.")
{
    return int_from_int64(Py_TYPE(self)->tp_basicsize +
                          (value_of(self)->flags & MPD_STATIC_DATA ? 0 : value_of(self)->alloc * sizeof(mpd_uint_t)));
}

BUILTIN_METHOD_NOARGS(Decimal, as_tuple, "Return the sign, digits and exponent.") { return decimal_to_tuple(self); }
BUILTIN_METHOD_NOARGS(Decimal, as_integer_ratio, "Return the exact value as a fraction in lowest terms.")
{
    return decimal_to_ratio(self);
}
BUILTIN_METHOD_NOARGS(Decimal, conjugate, "Return the number itself.") { return Py_NewRef(self); }
BUILTIN_METHOD_O(Decimal, __deepcopy__, memo, "Return the number itself.") { return Py_NewRef(self); }
BUILTIN_METHOD_NOARGS(Decimal, __trunc__, "Round towards zero, to an int.")
{
    return decimal_to_int(self, MPD_ROUND_DOWN);
}
BUILTIN_METHOD_NOARGS(Decimal, __floor__, "Round down, to an int.") { return decimal_to_int(self, MPD_ROUND_FLOOR); }
BUILTIN_METHOD_NOARGS(Decimal, __ceil__, "Round up, to an int.") { return decimal_to_int(self, MPD_ROUND_CEILING); }
BUILTIN_METHOD_NOARGS(Decimal, __reduce__, "Return what pickle needs to rebuild the number.")
{
    return Py_BuildValue("O(N)", Py_TYPE(self), decimal_str(self));
}

static PyObject *get_real(PyObject *self, void *unused) { return Py_NewRef(self); }
static PyObject *get_imag(PyObject *self, void *unused) { return decimal_from_int(&decimal_type, int_small(0)); }

static PyMethodDef decimal_methods[] = {
    BUILTIN_ROW(Decimal, from_float),
    BUILTIN_ROW(Decimal, from_number),
    BUILTIN_ROW(Decimal, __round__),
    BUILTIN_ROW(Decimal, __format__),
    BUILTIN_ROW(Decimal, adjusted),
    BUILTIN_ROW(Decimal, __complex__),
    BUILTIN_ROW(Decimal, __sizeof__),
    BUILTIN_ROW(Decimal, as_tuple),
    BUILTIN_ROW(Decimal, as_integer_ratio),
    BUILTIN_ROW(Decimal, conjugate),
    BUILTIN_ALIAS(__copy__, Decimal, conjugate),
    BUILTIN_ROW(Decimal, __deepcopy__),
    BUILTIN_ROW(Decimal, __trunc__),
    BUILTIN_ROW(Decimal, __floor__),
    BUILTIN_ROW(Decimal, __ceil__),
    BUILTIN_ROW(Decimal, __reduce__),
    {0},
};

PyTypeObject decimal_type = {
    TYPE_HEAD("decimal.Decimal", decimal_object),
    ._tp_traits = TYPE_DIES_QUIETLY,
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = Decimal_doc,
    .tp_dealloc = decimal_dealloc,
    .tp_repr = decimal_repr,
    .tp_as_number = &decimal_as_number,
    .tp_hash = decimal_hash,
    .tp_str = decimal_str,
    .tp_richcompare = decimal_richcompare,
    .tp_methods = decimal_methods,
    .tp_getset = (PyGetSetDef[]){{"real", get_real}, {"imag", get_imag}, {0}},
    .tp_new = Decimal_new,
    .tp_vectorcall = Decimal_vectorcall,
};

/* The module. */

/* scripts/install-mpdecimal puts the library beside the standard library. */
static int load_library(void)
{
    PyObject *prefix = PySys_GetObject("base_prefix");
    OWNED PyObject *name = prefix ? PyUnicode_FromFormat("%S/lib/libmpdec.so.4", prefix)
                                  : PyErr_Format(PyExc_ImportError, "lost sys.base_prefix");
    OWNED PyObject *path = name ? PyUnicode_EncodeFSDefault(name) : NULL;
    if (!path)
        return -1;
    mpdec_library.file = PyBytes_AS_STRING(path);
    return library_load(&mpdec_library);
}

static int ready_with_methods(PyTypeObject *type, PyMethodDef *methods)
{
    return PyType_Ready(type) < 0 ? -1 : type_add_methods(type, methods);
}

static int set_up_once(void)
{
    if (load_library() < 0 || ready_with_methods(&decimal_type, decimal_operation_methods) < 0 ||
        ready_with_methods(&context_type, context_operation_methods) < 0)
        return -1;
    OWNED PyObject *namedtuple = PyImport_ImportModuleAttrString("collections", "namedtuple");
    decimal_tuple_class =
        namedtuple ? PyObject_CallFunction(namedtuple, "ss", "DecimalTuple", "sign digits exponent") : NULL;
    return decimal_tuple_class ? PyObject_SetAttr(decimal_tuple_class, NAME(__module__), NAME(decimal)) : -1;
}

static int join_numbers(void)
{
    OWNED PyObject *number = PyImport_ImportModuleAttrString("numbers", "Number");
    OWNED PyObject *registered =
        number ? PyObject_CallMethodOneArg(number, NAME(register), (PyObject *)&decimal_type) : NULL;
    PyObject *rational = registered ? PyImport_ImportModuleAttrString("numbers", "Rational") : NULL;
    if (rational)
        Py_XSETREF(rational_class, rational);
    return rational ? 0 : -1;
}

static int decimal_exec(PyObject *module)
{
    static const int_constant limits[] = {
        {"MAX_PREC", MPD_MAX_PREC},
        {"MAX_EMAX", MPD_MAX_EMAX},
        {"MIN_EMIN", MPD_MIN_EMIN},
        {"MIN_ETINY", MPD_MIN_ETINY},
        {"IEEE_CONTEXT_MAX_BITS", MPD_IEEE_CONTEXT_MAX_BITS},
    };
    if ((!decimal_tuple_class && set_up_once() < 0) || join_numbers() < 0)
        return -1;
    OWNED PyObject *names =
        Py_BuildValue("{sOsOsOsOsOssss}", "Decimal", &decimal_type, "Context", &context_type, "DecimalTuple",
                      decimal_tuple_class, "HAVE_THREADS", Py_True, "HAVE_CONTEXTVAR", Py_True, "__version__", "1.70",
                      "__libmpdec_version__", mpd_version());
    bool failed = !names || PyDict_Update(PyModule_GetDict(module), names) < 0 ||
                  module_add_constants(module, limits) < 0 || signals_add_to_module(module) < 0;
    return failed ? -1 : context_add_to_module(module);
}

DEFINE_MODULE(_decimal, "Decimal arithmetic, on libmpdec.", context_functions, decimal_exec);
