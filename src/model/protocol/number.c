/* model/protocol/number.c: arithmetic operators, which ask both operands in turn, and conversions to numbers. */
#include "model/call.h"
#include "model/protocol/endings.h"
#include "types/exception/exception.h"
#include "types/int/int.h"

#define NB(slot) offsetof(PyNumberMethods, nb_##slot)
#define NUMBER_SLOT(object, slot) (Py_TYPE(object)->tp_as_number ? Py_TYPE(object)->tp_as_number->nb_##slot : NULL)
#define SEQUENCE_SLOT(object, slot) \
    (Py_TYPE(object)->tp_as_sequence ? Py_TYPE(object)->tp_as_sequence->sq_##slot : NULL)

ALWAYS_INLINE void *slot_at(PyObject *object, size_t offset)
{
    PyNumberMethods *slots = Py_TYPE(object)->tp_as_number;
    return slots ? *(void **)((char *)slots + offset) : NULL;
}

/* `modulus` is NULL except for the power slots. */
ALWAYS_INLINE PyObject *try_slot(void *slot, PyObject *left, PyObject *right, PyObject *modulus)
{
    return !slot     ? Py_NotImplemented
           : modulus ? ((ternaryfunc)slot)(left, right, modulus)
                     : ((binaryfunc)slot)(left, right);
}

/* Gives NotImplemented if neither side can do it. A subclass on the right goes first. */
ALWAYS_INLINE PyObject *try_operands(PyObject *left, PyObject *right, PyObject *modulus, size_t offset)
{
    void *first = slot_at(left, offset), *second = Py_TYPE(left) == Py_TYPE(right) ? first : slot_at(right, offset);
    if (first == second)
        return try_slot(first, left, right, modulus);
    if (first && second && type_is_subtype(Py_TYPE(right), Py_TYPE(left))) {
        void *overriding = second;
        second = first;
        first = overriding;
    }
    PyObject *result = try_slot(first, left, right, modulus);
    return result != Py_NotImplemented ? result : try_slot(second, left, right, modulus);
}

static PyObject *try_binary(PyObject *left, PyObject *right, size_t offset)
{
    return try_operands(left, right, NULL, offset);
}

static PyObject *try_in_place(PyObject *left, PyObject *right, size_t in_place_offset, size_t offset)
{
    PyObject *result = try_slot(slot_at(left, in_place_offset), left, right, NULL);
    return result != Py_NotImplemented ? result : try_binary(left, right, offset);
}

COLD static PyObject *refuse(PyObject *left, PyObject *right, const char *symbol)
{
    return PyErr_Format(PyExc_TypeError, "unsupported operand type(s) for %s: '%.100s' and '%.100s'", symbol,
                        Py_TYPE(left)->tp_name, Py_TYPE(right)->tp_name);
}

/* What + and * mean for sequences is tried last. */

static PyObject *concatenate(PyObject *left, PyObject *right, const char *symbol)
{
    binaryfunc slot = symbol[1] == '=' ? SEQUENCE_SLOT(left, inplace_concat) : NULL;
    slot = slot ? slot : SEQUENCE_SLOT(left, concat);
    return slot ? slot(left, right) : refuse(left, right, symbol);
}

static PyObject *repeat(PyObject *left, PyObject *right, const char *symbol)
{
    ssizeargfunc slot = symbol[1] == '=' ? SEQUENCE_SLOT(left, inplace_repeat) : NULL;
    slot = slot ? slot : SEQUENCE_SLOT(left, repeat);
    PyObject *sequence = slot ? left : right, *times = slot ? right : left;
    bool keeps_left = symbol[1] == '=' && Py_TYPE(left)->tp_as_sequence; /* as every class does */
    if (!slot && (keeps_left || !(slot = SEQUENCE_SLOT(right, repeat))))
        return refuse(left, right, symbol);
    if (!PyIndex_Check(times))
        return PyErr_Format(PyExc_TypeError, "can't multiply sequence by non-int of type '%.200s'",
                            Py_TYPE(times)->tp_name);
    Py_ssize_t count = PyNumber_AsSsize_t(times, PyExc_OverflowError);
    return count == -1 && error_occurred() ? NULL : slot(sequence, count);
}

PyObject *ending_of_operator(PyObject *left, PyObject *right, const char *symbol)
{
    return (symbol[0] == '+' ? concatenate : symbol[0] == '*' ? repeat : refuse)(left, right, symbol);
}

#define BINARY(Name, slot, symbol, otherwise)                                         \
    PyObject *PyNumber_##Name(PyObject *left, PyObject *right)                        \
    {                                                                                 \
        PyObject *result = try_binary(left, right, NB(slot));                         \
        return result != Py_NotImplemented ? result : otherwise(left, right, symbol); \
    }
#define OPERATOR(Name, slot, symbol, otherwise)                                           \
    BINARY(Name, slot, symbol, otherwise)                                                 \
    PyObject *PyNumber_InPlace##Name(PyObject *left, PyObject *right)                     \
    {                                                                                     \
        PyObject *result = try_in_place(left, right, NB(inplace_##slot), NB(slot));       \
        return result != Py_NotImplemented ? result : otherwise(left, right, symbol "="); \
    }

OPERATOR(Add, add, "+", concatenate)
OPERATOR(Multiply, multiply, "*", repeat)
OPERATOR(Subtract, subtract, "-", refuse)
OPERATOR(MatrixMultiply, matrix_multiply, "@", refuse)
OPERATOR(FloorDivide, floor_divide, "//", refuse)
OPERATOR(TrueDivide, true_divide, "/", refuse)
OPERATOR(Remainder, remainder, "%", refuse)
OPERATOR(Lshift, lshift, "<<", refuse)
OPERATOR(Rshift, rshift, ">>", refuse)
OPERATOR(And, and, "&", refuse)
OPERATOR(Xor, xor, "^", refuse)
OPERATOR(Or, or, "|", refuse)
BINARY(Divmod, divmod, "divmod()", refuse)

static PyObject *power(PyObject *base, PyObject *exponent, PyObject *modulus, const char *symbol)
{
    PyObject *result = try_operands(base, exponent, modulus, NB(power));
    if (result != Py_NotImplemented)
        return result;
    ternaryfunc last = NUMBER_SLOT(modulus, power);
    if (last != NUMBER_SLOT(base, power) && last != NUMBER_SLOT(exponent, power) &&
        (result = try_slot(last, base, exponent, modulus)) != Py_NotImplemented)
        return result;
    if (modulus == Py_None)
        return refuse(base, exponent, symbol);
    return PyErr_Format(PyExc_TypeError, "unsupported operand type(s) for %s: '%.100s', '%.100s', '%.100s'", symbol,
                        Py_TYPE(base)->tp_name, Py_TYPE(exponent)->tp_name, Py_TYPE(modulus)->tp_name);
}

PyObject *PyNumber_Power(PyObject *base, PyObject *exponent, PyObject *modulus)
{
    return power(base, exponent, modulus, "** or pow()");
}

PyObject *PyNumber_InPlacePower(PyObject *base, PyObject *exponent, PyObject *modulus)
{
    PyObject *result = try_slot(NUMBER_SLOT(base, inplace_power), base, exponent, modulus);
    return result != Py_NotImplemented ? result : power(base, exponent, modulus, "**=");
}

static PyObject *unary(PyObject *operand, size_t offset, const char *operator)
{
    if (!operand)
        return error_null_argument();
    unaryfunc slot = slot_at(operand, offset);
    return slot ? slot(operand)
                : PyErr_Format(PyExc_TypeError, "bad operand type for %s: '%.200s'", operator,
                               Py_TYPE(operand)->tp_name);
}

PyObject *PyNumber_Negative(PyObject *operand) { return unary(operand, NB(negative), "unary -"); }
PyObject *PyNumber_Positive(PyObject *operand) { return unary(operand, NB(positive), "unary +"); }
PyObject *PyNumber_Invert(PyObject *operand) { return unary(operand, NB(invert), "unary ~"); }
PyObject *PyNumber_Absolute(PyObject *operand) { return unary(operand, NB(absolute), "abs()"); }

/* The sequence forms of + and *, which fall back on the number slots for classes. */

static PyObject *sequence_concat(PyObject *left, PyObject *right, bool in_place)
{
    if (!left || !right)
        return error_null_argument();
    if (SEQUENCE_SLOT(left, concat) || (in_place && SEQUENCE_SLOT(left, inplace_concat)))
        return concatenate(left, right, in_place ? "+=" : "+");
    PyObject *result = !PySequence_Check(left) || !PySequence_Check(right) ? Py_NotImplemented
                       : in_place ? try_in_place(left, right, NB(inplace_add), NB(add))
                                  : try_binary(left, right, NB(add));
    return result != Py_NotImplemented
               ? result
               : PyErr_Format(PyExc_TypeError, "'%.200s' object can't be concatenated", Py_TYPE(left)->tp_name);
}

static PyObject *sequence_repeat(PyObject *sequence, Py_ssize_t count, bool in_place)
{
    if (!sequence)
        return error_null_argument();
    ssizeargfunc slot = in_place ? SEQUENCE_SLOT(sequence, inplace_repeat) : NULL;
    if (slot || (slot = SEQUENCE_SLOT(sequence, repeat)))
        return slot(sequence, count);
    OWNED PyObject *times = PyLong_FromSsize_t(count);
    PyObject *result = !times                        ? NULL
                       : !PySequence_Check(sequence) ? Py_NotImplemented
                       : in_place                    ? try_in_place(sequence, times, NB(inplace_multiply), NB(multiply))
                                                     : try_binary(sequence, times, NB(multiply));
    return result != Py_NotImplemented
               ? result
               : PyErr_Format(PyExc_TypeError, "'%.200s' object can't be repeated", Py_TYPE(sequence)->tp_name);
}

PyObject *PySequence_Concat(PyObject *left, PyObject *right) { return sequence_concat(left, right, false); }
PyObject *PySequence_InPlaceConcat(PyObject *left, PyObject *right) { return sequence_concat(left, right, true); }
PyObject *PySequence_Repeat(PyObject *sequence, Py_ssize_t count) { return sequence_repeat(sequence, count, false); }
PyObject *PySequence_InPlaceRepeat(PyObject *sequence, Py_ssize_t count)
{
    return sequence_repeat(sequence, count, true);
}

/* Conversions. */

int PyIndex_Check(PyObject *object) { return NUMBER_SLOT(object, index) != NULL; }

int PyNumber_Check(PyObject *object)
{
    return object &&
           (PyIndex_Check(object) || NUMBER_SLOT(object, int) || NUMBER_SLOT(object, float) || PyComplex_Check(object));
}

/* Consumes what the conversion `method` returned, and passes it on if it is a `wanted`. `owner` may be NULL. */
static PyObject *check_conversion(PyObject *given, PyTypeObject *wanted, PyObject *owner, const char *method)
{
    OWNED PyObject *result = given;
    if (!result || Py_IS_TYPE(result, wanted))
        return ref_take(&result);
    OWNED PyObject *fault =
        PyUnicode_FromFormat("%.50s%s%s returned non-%s (type %.200s)", owner ? Py_TYPE(owner)->tp_name : "",
                             owner ? "." : "", method, wanted->tp_name, Py_TYPE(result)->tp_name);
    if (!fault || !PyObject_TypeCheck(result, wanted))
        return fault ? PyErr_Format(PyExc_TypeError, "%U", fault) : NULL;
    if (PyErr_WarnFormat(PyExc_DeprecationWarning, 1,
                         "%U.  The ability to return an instance of a strict subclass of %s is deprecated, and may be "
                         "removed in a future version of Python.",
                         fault, wanted->tp_name) < 0)
        return NULL;
    return ref_take(&result);
}

/* Consumes an int that may be of a subclass. */
static PyObject *exact_int(PyObject *given)
{
    OWNED PyObject *number = given;
    return !number || PyLong_CheckExact(number) ? ref_take(&number) : _PyLong_Copy((PyLongObject *)number);
}

PyObject *_PyNumber_Index(PyObject *object)
{
    if (!object || PyLong_Check(object))
        return object ? Py_NewRef(object) : error_null_argument();
    if (!PyIndex_Check(object))
        return PyErr_Format(PyExc_TypeError, "'%.200s' object cannot be interpreted as an integer",
                            Py_TYPE(object)->tp_name);
    return check_conversion(Py_TYPE(object)->tp_as_number->nb_index(object), &PyLong_Type, NULL, "__index__");
}

PyObject *PyNumber_Index(PyObject *object) { return exact_int(_PyNumber_Index(object)); }

Py_ssize_t PyNumber_AsSsize_t(PyObject *object, PyObject *overflow_error)
{
    if (object && int_is_exact_compact(object))
        return int_compact_value(object);
    OWNED PyObject *number = _PyNumber_Index(object);
    int64_t value = -1;
    if (!number || int_to_int64(number, &value))
        return value;
    if (!overflow_error)
        return int_is_negative(number) ? PY_SSIZE_T_MIN : PY_SSIZE_T_MAX;
    return error_format(overflow_error, "cannot fit '%.200s' into an index-sized integer", Py_TYPE(object)->tp_name);
}

static PyObject *int_from_buffer(PyObject *object)
{
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) < 0)
        return PyErr_Format(PyExc_TypeError,
                            "int() argument must be a string, a bytes-like object or a real number, not '%.200s'",
                            Py_TYPE(object)->tp_name);
    OWNED PyObject *text = PyBytes_FromStringAndSize(view.buf, view.len);
    PyBuffer_Release(&view);
    return text ? PyObject_CallFunction((PyObject *)&PyLong_Type, "Oi", text, 10) : NULL;
}

PyObject *PyNumber_Long(PyObject *object)
{
    if (!object || PyLong_CheckExact(object))
        return object ? Py_NewRef(object) : error_null_argument();
    unaryfunc slot = NUMBER_SLOT(object, int);
    if (slot)
        return exact_int(check_conversion(slot(object), &PyLong_Type, NULL, "__int__"));
    if (PyIndex_Check(object))
        return PyNumber_Index(object);
    return PyUnicode_Check(object) ? PyLong_FromUnicodeObject(object, 10) : int_from_buffer(object);
}

PyObject *PyNumber_Float(PyObject *object)
{
    if (!object || PyFloat_CheckExact(object))
        return object ? Py_NewRef(object) : error_null_argument();
    unaryfunc slot = NUMBER_SLOT(object, float);
    if (!slot && !PyIndex_Check(object))
        return PyFloat_FromString(object);
    OWNED PyObject *number =
        slot ? check_conversion(slot(object), &PyFloat_Type, object, "__float__") : _PyNumber_Index(object);
    if (!number || PyFloat_CheckExact(number))
        return ref_take(&number);
    double value = slot ? PyFloat_AS_DOUBLE(number) : PyLong_AsDouble(number);
    return value == -1.0 && error_occurred() ? NULL : PyFloat_FromDouble(value);
}

PyObject *PyNumber_ToBase(PyObject *object, int base)
{
    if (base != 2 && base != 8 && base != 10 && base != 16)
        return PyErr_Format(PyExc_SystemError, "PyNumber_ToBase: base must be 2, 8, 10 or 16");
    OWNED PyObject *number = _PyNumber_Index(object);
    return number ? int_format(number, base, base != 10) : NULL;
}
