/* modules/math/summing.c: the functions of math that combine many numbers, keeping what rounding would lose. */
#include "modules/math/functions.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

/* A rounded result and its error, whose sum is exact. */
typedef struct {
    double rounded, error;
} exact_pair;

ALWAYS_INLINE exact_pair exact_sum(double a, double b)
{
    double sum = a + b, from_b = sum - a;
    return (exact_pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* For |a| >= |b|. Unlike exact_sum, it overflows only if the sum does. */
ALWAYS_INLINE exact_pair ordered_sum(double a, double b) { return (exact_pair){a + b, b - ((a + b) - a)}; }
ALWAYS_INLINE exact_pair exact_product(double a, double b) { return (exact_pair){a * b, fma(a, b, -(a * b))}; }

/* fsum. The exact total is a list of doubles, smallest first, whose bits do not overlap (Shewchuk's method). Since
 * adding to that is slow, numbers that are far from overflowing, but for the first few, gather in integer columns of 32
 * bits each. */

enum {
    MOST_PARTS = DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 2,
    COLUMN_COUNT = 68,
    LEAST_EXPONENT = -1074,
    FEW_ADDITIONS = 12,
    ADDITIONS_PER_FLUSH = 1 << 20
};

typedef struct {
    int64_t columns[COLUMN_COUNT];
    int count;
    double parts[MOST_PARTS];
} exact_total;

/* False if the total overflows. */
static bool add_part(exact_total *self, double value)
{
    int kept = 0;
    for (int at = 0; at < self->count; at++) {
        double part = self->parts[at];
        exact_pair sum = fabs(value) < fabs(part) ? ordered_sum(part, value) : ordered_sum(value, part);
        self->parts[kept] = sum.error;
        kept += sum.error != 0;
        value = sum.rounded;
    }
    self->parts[kept] = value;
    self->count = kept + (value != 0);
    return isfinite(value);
}

ALWAYS_INLINE void add_to_columns(exact_total *self, double value)
{
    binary_double split = double_split(value);
    int position = split.exponent - LEAST_EXPONENT;
    int64_t *column = &self->columns[position / 32], sign = signbit(value) ? -1 : 1;
    uint64_t above = split.mantissa >> (32 - position % 32);
    column[0] += sign * (uint32_t)(split.mantissa << position % 32);
    column[1] += sign * (uint32_t)above;
    column[2] += sign * (int64_t)(above >> 32);
}

static bool flush_columns(exact_total *self)
{
    for (int at = 0; at < COLUMN_COUNT; at++) {
        if (self->columns[at] && !add_part(self, ldexp((double)self->columns[at], 32 * at + LEAST_EXPONENT)))
            return false;
        self->columns[at] = 0;
    }
    return true;
}

static double round_parts(const double *parts, int count)
{
    exact_pair total = {count ? parts[--count] : 0, 0};
    while (count && total.error == 0)
        total = ordered_sum(total.rounded, parts[--count]);
    /* What looked like a tie is not one if the parts below lean the same way. */
    if (count && (total.error < 0) == (parts[count - 1] < 0)) {
        exact_pair further = ordered_sum(total.rounded, 2 * total.error);
        if (further.error == 0)
            return further.rounded;
    }
    return total.rounded;
}

BUILTIN_FUNCTION_O(math, fsum, seq, "Add the numbers, rounding only once.")
{
    OWNED PyObject *iterator = PyObject_GetIter(seq);
    exact_total total;
    total.count = 0;
    double unbounded = 0, infinities = 0, value = 0;
    for (int64_t status = iterator ? 1 : -1, seen = 0, additions = 0; status; seen++) {
        OWNED PyObject *item = NULL;
        if (status < 0 || (status = iterator_next_inline(iterator, &item)) < 0 ||
            (status && float_unbox(item, &value) < 0))
            return NULL;
        if (UNLIKELY(seen == FEW_ADDITIONS))
            memset(total.columns, 0, sizeof total.columns);
        bool fits = true, has_columns = seen >= FEW_ADDITIONS;
        if (LIKELY(status && has_columns && fabs(value) < 0x1p900)) {
            add_to_columns(&total, value);
            fits = ++additions % ADDITIONS_PER_FLUSH || flush_columns(&total);
        } else if (status && !isfinite(value)) {
            unbounded += value;
            infinities += isinf(value) ? value : 0;
            total.count = 0;
        } else {
            fits = (!has_columns || flush_columns(&total)) && (!status || add_part(&total, value));
        }
        if (!fits)
            return PyErr_Format(PyExc_OverflowError, "intermediate overflow in fsum");
    }
    return isnan(infinities) ? PyErr_Format(PyExc_ValueError, "-inf + inf in fsum")
                             : float_new(unbounded != 0 ? unbounded : round_parts(total.parts, total.count));
}

/* hypot and dist */

static double length_of(const double *sides, Py_ssize_t count)
{
    double longest = 0;
    bool any_nan = false;
    for (Py_ssize_t at = 0; at < count; at++) {
        longest = sides[at] > longest ? sides[at] : longest;
        any_nan |= isnan(sides[at]);
    }
    if (isinf(longest) || any_nan || longest == 0)
        return any_nan && !isinf(longest) ? NAN : longest;
    double scale = longest > 0x1p400 ? 0x1p-600 : longest < 0x1p-400 ? 0x1p700 : 1;
    exact_pair total = {0, 0};
    for (Py_ssize_t at = 0; at < count; at++) {
        exact_pair square = exact_product(sides[at] * scale, sides[at] * scale),
                   sum = exact_sum(total.rounded, square.rounded);
        total = (exact_pair){sum.rounded, total.error + (sum.error + square.error)};
    }
    /* One step of Newton's method takes in the bits that the square root did not see. */
    double root = sqrt(total.rounded);
    return (root + (fma(-root, root, total.rounded) + total.error) / (2 * root)) / scale;
}

/* The distance between two points. `from` is NULL for the origin. */
static PyObject *distance(PyObject *const *from, PyObject *const *to, Py_ssize_t count)
{
    double on_stack[16], *sides = count <= (Py_ssize_t)COUNT_OF(on_stack) ? on_stack : PyMem_New(double, count);
    if (!sides)
        return PyErr_NoMemory();
    Py_ssize_t at = 0;
    for (double start = 0, end;
         at < count && (!from || float_unbox(from[at], &start) == 0) && float_unbox(to[at], &end) == 0; at++)
        sides[at] = fabs(start - end);
    PyObject *result = at < count ? NULL : float_new(count ? length_of(sides, count) : 0);
    if (sides != on_stack)
        PyMem_Free(sides);
    return result;
}

BUILTIN_FUNCTION_VARIADIC(math, hypot, "*coordinates", "Return the distance of a point from the origin.")
{
    return distance(NULL, argv, argc);
}

#define math_dist_signature(PARAM, MARK) PARAM(object, p) PARAM(object, q) MARK(/)
BUILTIN_FUNCTION(math, dist, "Return the distance between two points.")
{
    OWNED PyObject *p = PyTuple_Check(args.p) ? Py_NewRef(args.p) : tuple_from_iterable(args.p);
    OWNED PyObject *q = !p ? NULL : PyTuple_Check(args.q) ? Py_NewRef(args.q) : tuple_from_iterable(args.q);
    if (q && Py_SIZE(p) != Py_SIZE(q))
        return PyErr_Format(PyExc_ValueError, "both points must have the same number of dimensions");
    return q ? distance(_PyTuple_ITEMS(p), _PyTuple_ITEMS(q), Py_SIZE(p)) : NULL;
}

/* sumprod. The leading terms that are products of ints are added as words, and the floats that follow with three
 * times the precision of a double. From the first term that is neither, Python's own operators take over. */

typedef struct {
    enum { WORDS, FLOATS, OBJECTS } stage;
    bool used; /* in this stage */
    int64_t words;
    double high, middle, low;
} product_sum;

static bool add_word_term(product_sum *self, PyObject *p, PyObject *q)
{
    int64_t a, b, total;
    if (!PyLong_CheckExact(p) || !PyLong_CheckExact(q) || !int_to_int64(p, &a) || !int_to_int64(q, &b) ||
        __builtin_mul_overflow(a, b, &total) || __builtin_add_overflow(self->words, total, &total))
        return false;
    self->words = total;
    return true;
}

static bool add_float_term(product_sum *self, PyObject *p, PyObject *q)
{
    PyObject *real = PyFloat_CheckExact(p) ? p : q, *other = real == p ? q : p;
    double factor;
    if (!PyFloat_CheckExact(real) || !(PyFloat_CheckExact(other) || PyLong_CheckExact(other) || PyBool_Check(other)))
        return false;
    if (float_unbox(other, &factor) < 0)
        return PyErr_Clear(), false;
    exact_pair term = exact_product(PyFloat_AS_DOUBLE(real), factor), high = exact_sum(self->high, term.rounded);
    exact_pair errors = exact_sum(self->middle, term.error), middle = exact_sum(errors.rounded, high.error);
    if (!isfinite(high.rounded))
        return false;
    self->high = high.rounded;
    self->middle = middle.rounded;
    self->low = self->low + errors.error + middle.error;
    return true;
}

/* Moves on to the next stage, and adds what this one gathered to *total. */
static int end_stage(product_sum *self, PyObject **total)
{
    bool was_words = self->stage++ == WORDS;
    if (self->used) {
        exact_pair top = exact_sum(self->middle, self->high);
        OWNED PyObject *gathered =
            was_words ? int_from_int64(self->words) : float_new(self->low + top.error + top.rounded);
        Py_SETREF(*total, gathered ? PyNumber_Add(*total, gathered) : NULL);
    }
    self->used = false;
    return *total ? 0 : -1;
}

#define math_sumprod_signature math_dist_signature
BUILTIN_FUNCTION(math, sumprod, "Return the sum of the products of matching items.")
{
    OWNED PyObject *iterators = iterators_of((PyObject *[]){args.p, args.q}, 2);
    OWNED PyObject *total = int_small(0);
    for (product_sum sum = {WORDS}; iterators && total;) {
        OWNED PyObject *p = NULL;
        OWNED PyObject *q = NULL;
        if (iterator_next_inline(PyTuple_GET_ITEM(iterators, 0), &p) < 0 ||
            iterator_next_inline(PyTuple_GET_ITEM(iterators, 1), &q) < 0)
            return NULL;
        if (!p != !q)
            return PyErr_Format(PyExc_ValueError, "Inputs are not the same length");
        while (sum.stage != OBJECTS &&
               !(p && (sum.stage == WORDS ? add_word_term(&sum, p, q) : add_float_term(&sum, p, q)))) {
            if (end_stage(&sum, &total) < 0)
                return NULL;
        }
        if (!p)
            return ref_take(&total);
        sum.used = true;
        if (sum.stage == OBJECTS) {
            OWNED PyObject *term = PyNumber_Multiply(p, q);
            Py_SETREF(total, term ? PyNumber_Add(total, term) : NULL);
        }
    }
    return NULL;
}

#define math_prod_signature(PARAM, MARK) PARAM(object, iterable) MARK(/) MARK(*) PARAM(object, start, 1, int_small(1))
BUILTIN_FUNCTION(math, prod, "Multiply start by the items.")
{
    OWNED PyObject *iterator = PyObject_GetIter(args.iterable);
    OWNED PyObject *product = Py_NewRef(args.start);
    while (iterator && product) {
        OWNED PyObject *item = NULL;
        int status = iterator_next_inline(iterator, &item);
        if (status <= 0)
            return status < 0 ? NULL : ref_take(&product);
        if (PyFloat_CheckExact(product) && PyFloat_CheckExact(item) && Py_REFCNT(product) == 1)
            ((PyFloatObject *)product)->ob_fval *= PyFloat_AS_DOUBLE(item);
        else
            Py_SETREF(product, PyLong_CheckExact(product) && PyLong_CheckExact(item)
                                   ? int_multiply(product, item)
                                   : PyNumber_Multiply(product, item));
    }
    return NULL;
}

PyMethodDef math_summing_functions[] = {
    BUILTIN_ROW(math, dist), BUILTIN_ROW(math, fsum),    BUILTIN_ROW(math, hypot),
    BUILTIN_ROW(math, prod), BUILTIN_ROW(math, sumprod), {0},
};
