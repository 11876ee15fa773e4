/* modules/datetime/delta.c: the type timedelta. */
#include "modules/datetime/civil.h"
#include "types/float/float.h"
#include "types/tuple.h"

PyObject *delta_of_type(PyTypeObject *type, __int128 ticks)
{
    enum { MOST_DAYS = 999999999 };
    __int128 days = ticks == (int64_t)ticks ? int64_floor_divide((int64_t)ticks, TICKS_PER_DAY)
                                            : ticks / TICKS_PER_DAY - (ticks % TICKS_PER_DAY < 0);
    if (days != (int)days)
        return PyErr_Format(PyExc_OverflowError, "Python int too large to convert to C int");
    if (days < -MOST_DAYS || days > MOST_DAYS)
        return PyErr_Format(PyExc_OverflowError, "days=%d; must have magnitude <= %d", (int)days, MOST_DAYS);
    int64_t rest = (int64_t)(ticks - days * TICKS_PER_DAY);
    PyDateTime_Delta *self = type == &delta_type ? object_alloc(type, sizeof *self) : (void *)type->tp_alloc(type, 0);
    if (self)
        *self = (PyDateTime_Delta){self->ob_base, -1, (int)days, (int)(rest / TICKS_PER_SECOND),
                                   (int)(rest % TICKS_PER_SECOND)};
    return (PyObject *)self;
}

static PyObject *ticks_as_int(PyObject *self) { return int_from_int128(delta_ticks(self)); }

/* Consumes an int of ticks, which may be NULL. */
static PyObject *delta_from_int(PyTypeObject *type, PyObject *given)
{
    OWNED PyObject *count = given;
    __int128 ticks;
    if (!count)
        return NULL;
    bool fits =
        _PyLong_AsByteArray((PyLongObject *)count, (unsigned char *)&ticks, sizeof ticks, true, true, false) == 0;
    return delta_of_type(type, fits ? ticks : (__int128)1 << 120);
}

/* The sum of a constructor's arguments: what fits words, what does not, and fractions of a tick. */
typedef struct {
    __int128 ticks;
    PyObject *excess;
    double fraction;
} tally;

static int tally_add(tally *self, PyObject *amount, int64_t unit, const char *name)
{
    if (!amount)
        return 0;
    if (!PyLong_Check(amount) && !PyFloat_Check(amount))
        return error_format(PyExc_TypeError, "unsupported type for timedelta %s component: %s", name,
                            Py_TYPE(amount)->tp_name);
    OWNED PyObject *whole = PyLong_Check(amount) ? Py_NewRef(amount) : PyLong_FromDouble(PyFloat_AS_DOUBLE(amount));
    if (!whole)
        return -1;
    if (!PyLong_Check(amount)) {
        double part;
        self->fraction += modf(modf(PyFloat_AS_DOUBLE(amount), &part) * unit, &part);
        self->ticks += (int64_t)part;
    }
    int64_t word;
    if (int_to_int64(whole, &word)) {
        self->ticks += (__int128)word * unit;
        return 0;
    }
    OWNED PyObject *factor = int_from_int64(unit);
    OWNED PyObject *product = factor ? int_multiply(whole, factor) : NULL;
    Py_SETREF(self->excess, product ? int_add(self->excess, product) : NULL);
    return self->excess ? 0 : -1;
}

#define timedelta_new_signature(PARAM, MARK) \
    PARAM(object, days, 0, NULL)             \
    PARAM(object, seconds, 0, NULL)          \
    PARAM(object, microseconds, 0, NULL)     \
    PARAM(object, milliseconds, 0, NULL)     \
    PARAM(object, minutes, 0, NULL) PARAM(object, hours, 0, NULL) PARAM(object, weeks, 0, NULL)
BUILTIN_NEW(timedelta, "A length of time, to the microsecond.")
{
    tally sum = {.excess = int_small(0)};
#define ADD(field, unit) tally_add(&sum, args.field, unit, #field) < 0
    bool failed = ADD(microseconds, 1) || ADD(milliseconds, 1000) || ADD(seconds, TICKS_PER_SECOND) ||
                  ADD(minutes, 60 * TICKS_PER_SECOND) || ADD(hours, 3600 * TICKS_PER_SECOND) ||
                  ADD(days, TICKS_PER_DAY) || ADD(weeks, 7 * TICKS_PER_DAY);
    OWNED PyObject *excess = sum.excess;
    if (failed)
        return NULL;
    if (sum.fraction != 0) {
        /* A tie goes to the even total. */
        int odd = (sum.ticks ^ int_digits(excess)[0]) & 1;
        double rounded = round(sum.fraction);
        sum.ticks += (int64_t)(fabs(rounded - sum.fraction) == 0.5 ? rint(sum.fraction + odd) - odd : rounded);
    }
    if (int_is_zero(excess))
        return delta_of_type(type, sum.ticks);
    OWNED PyObject *ticks = int_from_int128(sum.ticks);
    return delta_from_int(type, ticks ? int_add(ticks, excess) : NULL);
}

/* Arithmetic. */

static PyObject *delta_add(PyObject *a, PyObject *b)
{
    return is_delta(a) && is_delta(b) ? delta_from_ticks(delta_ticks(a) + delta_ticks(b)) : Py_NotImplemented;
}
static PyObject *delta_subtract(PyObject *a, PyObject *b)
{
    return is_delta(a) && is_delta(b) ? delta_from_ticks(delta_ticks(a) - delta_ticks(b)) : Py_NotImplemented;
}
static PyObject *delta_negative(PyObject *self) { return delta_from_ticks(-delta_ticks(self)); }
static PyObject *delta_positive(PyObject *self) { return delta_from_ticks(delta_ticks(self)); }
static PyObject *delta_absolute(PyObject *self) { return delta_from_ticks(Py_ABS(delta_ticks(self))); }
static int delta_bool(PyObject *self) { return delta_ticks(self) != 0; }

/* Multiplies or divides by an int or a float, to the nearest tick. */
static PyObject *scaled(PyObject *self, PyObject *number, bool dividing)
{
    if (!dividing && int_is_exact_compact(number))
        return delta_from_ticks(delta_ticks(self) * int_compact_value(number));
    if (!PyLong_Check(number) && !PyFloat_Check(number))
        Py_RETURN_NOTIMPLEMENTED;
    OWNED PyObject *ratio = PyLong_Check(number) ? PyTuple_Pack(2, number, int_small(1))
                                                 : PyObject_CallMethodNoArgs(number, NAME(as_integer_ratio));
    if (!ratio)
        return NULL;
    if (!PyTuple_Check(ratio))
        return PyErr_Format(PyExc_TypeError,
                            "unexpected return type from as_integer_ratio(): expected tuple, not '%.100s'",
                            Py_TYPE(ratio)->tp_name);
    if (Py_SIZE(ratio) != 2)
        return PyErr_Format(PyExc_ValueError, "as_integer_ratio() must return a 2-tuple");
    OWNED PyObject *above = PyNumber_Index(PyTuple_GET_ITEM(ratio, dividing));
    OWNED PyObject *below = above ? PyNumber_Index(PyTuple_GET_ITEM(ratio, !dividing)) : NULL;
    OWNED PyObject *ticks = below ? ticks_as_int(self) : NULL;
    OWNED PyObject *product = ticks ? int_multiply(ticks, above) : NULL;
    return delta_from_int(&delta_type, product ? int_divide_to_nearest(product, below) : NULL);
}

static PyObject *delta_multiply(PyObject *a, PyObject *b)
{
    return is_delta(a) ? scaled(a, b, false) : scaled(b, a, false);
}

/* Applies an operation on ints to the ticks of `a`, and to `b` or its ticks. */
static PyObject *on_ticks(binaryfunc operation, PyObject *a, PyObject *b)
{
    OWNED PyObject *left = ticks_as_int(a);
    OWNED PyObject *right = PyLong_Check(b) ? Py_NewRef(b) : ticks_as_int(b);
    return left && right ? operation(left, right) : NULL;
}

static PyObject *delta_true_divide(PyObject *a, PyObject *b)
{
    return !is_delta(a) ? Py_NotImplemented : is_delta(b) ? on_ticks(int_true_divide, a, b) : scaled(a, b, true);
}
static PyObject *delta_modulo(PyObject *a, PyObject *b)
{
    return is_delta(a) && is_delta(b) ? delta_from_int(&delta_type, on_ticks(int_modulo, a, b)) : Py_NotImplemented;
}

static PyObject *delta_floor_divide(PyObject *a, PyObject *b)
{
    if (!is_delta(a) || (!PyLong_Check(b) && !is_delta(b)))
        Py_RETURN_NOTIMPLEMENTED;
    return PyLong_Check(b) ? delta_from_int(&delta_type, on_ticks(int_floor_divide, a, b))
                           : on_ticks(int_floor_divide, a, b);
}

static PyObject *delta_divmod(PyObject *a, PyObject *b)
{
    return is_delta(a) && is_delta(b) ? tuple_pair_steal(delta_floor_divide(a, b), delta_modulo(a, b))
                                      : Py_NotImplemented;
}

static PyObject *delta_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!is_delta(other))
        Py_RETURN_NOTIMPLEMENTED;
    __int128 order = delta_ticks(self) - delta_ticks(other);
    Py_RETURN_RICHCOMPARE(order, 0, op);
}

/* Other slots and methods. */

static PyObject *fields_of(PyObject *self)
{
    const PyDateTime_Delta *delta = (PyDateTime_Delta *)self;
    return Py_BuildValue("iii", delta->days, delta->seconds, delta->microseconds);
}

static Py_hash_t delta_hash(PyObject *self)
{
    Py_hash_t *cached = &((PyDateTime_Delta *)self)->hashcode;
    OWNED PyObject *fields = *cached == -1 ? fields_of(self) : NULL;
    return fields ? (*cached = tuple_hash(fields)) : *cached;
}

static PyMemberDef members[] = {
    {"days", Py_T_INT, offsetof(PyDateTime_Delta, days), Py_READONLY, "The whole days, rounded down."},
    {"seconds", Py_T_INT, offsetof(PyDateTime_Delta, seconds), Py_READONLY, "The whole seconds beyond the days."},
    {"microseconds", Py_T_INT, offsetof(PyDateTime_Delta, microseconds), Py_READONLY,
     "The microseconds beyond the seconds."},
    {0},
};

static PyObject *delta_repr(PyObject *self)
{
    char text[80] = "  0", *out = text;
    for (const PyMemberDef *member = members; member->name; member++) {
        int value = *(int *)((char *)self + member->offset);
        if (value)
            out += sprintf(out, ", %s=%d", member->name, value);
    }
    return PyUnicode_FromFormat("%s(%s)", Py_TYPE(self)->tp_name, text + 2);
}

static PyObject *delta_str(PyObject *self)
{
    const PyDateTime_Delta *delta = (PyDateTime_Delta *)self;
    char text[80], *out = text;
    if (delta->days)
        out += sprintf(out, "%d day%s, ", delta->days, abs(delta->days) == 1 ? "" : "s");
    out += sprintf(out, "%d:%02d:%02d", delta->seconds / 3600, delta->seconds / 60 % 60, delta->seconds % 60);
    if (delta->microseconds)
        out += sprintf(out, ".%06d", delta->microseconds);
    return str_from_ascii(text, out - text);
}

BUILTIN_METHOD_NOARGS(timedelta, total_seconds, "Return the length in seconds, as a float.")
{
    __int128 ticks = delta_ticks(self);
    if (Py_ABS(ticks) >> DBL_MANT_DIG == 0)
        return float_new((double)(int64_t)ticks / TICKS_PER_SECOND);
    OWNED PyObject *second = int_from_int64(TICKS_PER_SECOND);
    return second ? on_ticks(int_true_divide, self, second) : NULL;
}

BUILTIN_METHOD_NOARGS(timedelta, __reduce__, "Return what pickle needs to rebuild the value.")
{
    return Py_BuildValue("ON", Py_TYPE(self), fields_of(self));
}

static PyNumberMethods delta_as_number = {
    .nb_add = delta_add,
    .nb_subtract = delta_subtract,
    .nb_multiply = delta_multiply,
    .nb_remainder = delta_modulo,
    .nb_divmod = delta_divmod,
    .nb_negative = delta_negative,
    .nb_positive = delta_positive,
    .nb_absolute = delta_absolute,
    .nb_bool = delta_bool,
    .nb_floor_divide = delta_floor_divide,
    .nb_true_divide = delta_true_divide,
};

PyTypeObject delta_type = {
    TYPE_HEAD("datetime.timedelta", PyDateTime_Delta),
    ._tp_traits = TYPE_DIES_QUIETLY,
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = timedelta_doc,
    .tp_repr = delta_repr,
    .tp_as_number = &delta_as_number,
    .tp_hash = delta_hash,
    .tp_str = delta_str,
    .tp_richcompare = delta_richcompare,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(timedelta, total_seconds), BUILTIN_ROW(timedelta, __reduce__), {0}},
    .tp_members = members,
    .tp_new = timedelta_new,
    .tp_vectorcall = timedelta_vectorcall,
};
