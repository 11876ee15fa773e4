/* modules/builtins/loops.c: the built-ins that run through an iterable: all, any, min, max, sorted and sum. */
#include "modules/builtins/builtins.h"
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/sequence.h"

/* Whether some item has the truth `wanted`, turned round if that is false. */
ALWAYS_INLINE PyObject *search_for_truth(PyObject *iterable, bool wanted)
{
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    if (!iterator)
        return NULL;
    for (;;) {
        OWNED PyObject *item = NULL;
        int status = iterator_next_inline(iterator, &item);
        if (status == 0)
            return bool_from(!wanted);
        int truth = status < 0 ? -1 : object_truth(item);
        if (truth < 0 || truth == wanted)
            return truth < 0 ? NULL : bool_from(wanted);
    }
}

BUILTIN_FUNCTION_O(builtins, all, iterable, "Say whether every item is true.")
{
    return search_for_truth(iterable, false);
}
BUILTIN_FUNCTION_O(builtins, any, iterable, "Say whether some item is true.")
{
    return search_for_truth(iterable, true);
}

/* min and max */

/* Whether `challenger` is strictly greater than `best`, or strictly less. */
ALWAYS_INLINE int beats(PyObject *challenger, PyObject *best, bool greatest)
{
    return greatest ? items_greater(challenger, best) : items_less(challenger, best);
}

/* NULL with no exception if there are no items. */
ALWAYS_INLINE PyObject *extreme_of(PyObject *iterable, PyObject *key, bool greatest)
{
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    OWNED PyObject *best = NULL;
    OWNED PyObject *best_rank = NULL;
    for (int status = iterator ? 1 : -1; status >= 0;) {
        OWNED PyObject *item = NULL;
        if ((status = iterator_next_inline(iterator, &item)) <= 0)
            return status < 0 ? NULL : ref_take(&best);
        OWNED PyObject *rank = key ? call_vector(key, &item, 1, NULL) : NULL;
        status = key && !rank ? -1 : !best ? 1 : key ? beats(rank, best_rank, greatest) : beats(item, best, greatest);
        if (status > 0) {
            Py_XSETREF(best_rank, ref_take(&rank));
            Py_XSETREF(best, ref_take(&item));
        }
    }
    return NULL;
}

#define EXTREME_OPTIONS(PARAM, MARK) MARK(*) PARAM(object, key, None) PARAM(object, (fallback, default), ABSENT)
SIGNATURE_PARSER(min_options, EXTREME_OPTIONS, NULL, "min")
SIGNATURE_PARSER(max_options, EXTREME_OPTIONS, NULL, "max")

ALWAYS_INLINE PyObject *extreme(PyObject *const *argv, Py_ssize_t argc, PyObject *key, PyObject *fallback,
                                bool greatest)
{
    const char *name = greatest ? "max" : "min";
    if (argc == 0)
        return PyErr_Format(PyExc_TypeError, "%s expected at least 1 argument, got 0", name);
    if (argc > 1 && fallback)
        return PyErr_Format(PyExc_TypeError, "Cannot specify a default for %s() with multiple positional arguments",
                            name);
    if (argc > 1 && key == Py_None) {
        PyObject *best = argv[0];
        for (Py_ssize_t at = 1; at < argc; at++) {
            int wins = beats(argv[at], best, greatest);
            if (wins < 0)
                return NULL;
            best = wins ? argv[at] : best;
        }
        return Py_NewRef(best);
    }
    OWNED PyObject *items = argc == 1 ? Py_NewRef(argv[0]) : tuple_from_array(argv, argc);
    PyObject *best = !items           ? NULL
                     : key == Py_None ? extreme_of(items, NULL, greatest)
                                      : extreme_of(items, key, greatest);
    if (best || error_occurred())
        return best;
    return fallback ? Py_NewRef(fallback) : PyErr_Format(PyExc_ValueError, "%s() iterable argument is empty", name);
}

BUILTIN_FUNCTION_RAW(builtins, min, "/, *args, key=None, default=<unrepresentable>",
                     "Return the least item, or the least argument.")
{
    min_options_args options;
    return min_options_parse(&options, argv + argc, 0, kwnames) < 0
               ? NULL
               : extreme(argv, argc, options.key, options.fallback, false);
}

BUILTIN_FUNCTION_RAW(builtins, max, "/, *args, key=None, default=<unrepresentable>",
                     "Return the greatest item, or the greatest argument.")
{
    max_options_args options;
    return max_options_parse(&options, argv + argc, 0, kwnames) < 0
               ? NULL
               : extreme(argv, argc, options.key, options.fallback, true);
}

#define SORT_OPTIONS(PARAM, MARK) MARK(*) PARAM(object, key, None) PARAM(truth, reverse, False)
SIGNATURE_PARSER(sort_options, SORT_OPTIONS, NULL, "sort")

BUILTIN_FUNCTION_RAW(builtins, sorted, "iterable, /, *, key=None, reverse=False",
                     "Return a new list of the items in ascending order.")
{
    if (argc != 1)
        return PyErr_Format(PyExc_TypeError, "sorted expected 1 argument, got %zd", argc);
    OWNED PyObject *list = list_from_iterable(argv[0]);
    sort_options_args options;
    if (!list || sort_options_parse(&options, argv + 1, 0, kwnames) < 0)
        return NULL;
    return list_sort(list, options.key == Py_None ? NULL : options.key, options.reverse) < 0 ? NULL : ref_take(&list);
}

/* sum
 *
 * The total stays unboxed while it is an int, then a float, then a complex. Each stage returns the total so far,
 * and leaves in *item the first item that it could not take, or NULL at the end. */

static PyObject *sum_ints(PyObject *iterator, int64_t start, PyObject **item)
{
    __int128 total = start;
    int64_t value;
    int status;
    while ((status = iterator_next_inline(iterator, item)) > 0 && (PyLong_CheckExact(*item) || PyBool_Check(*item)) &&
           int_to_int64(*item, &value)) {
        total += value;
        Py_DECREF(*item);
    }
    return status < 0 ? NULL : int_from_int128(total);
}

/* Neumaier's summation: `lost` gathers what rounding takes from `sum`. */
typedef struct {
    double sum, lost;
} running_sum;

ALWAYS_INLINE void running_add(running_sum *self, double value)
{
    double sum = self->sum + value;
    self->lost += fabs(self->sum) >= fabs(value) ? (self->sum - sum) + value : (value - sum) + self->sum;
    self->sum = sum;
}

static double running_total(running_sum self)
{
    return self.lost != 0 && isfinite(self.lost) ? self.sum + self.lost : self.sum;
}

ALWAYS_INLINE PyObject *sum_inexact(PyObject *iterator, Py_complex start, double lost, bool is_complex, PyObject **item)
{
    running_sum real = {start.real, lost}, imag = {start.imag, 0};
    int status;
    for (; (status = iterator_next_inline(iterator, item)) > 0; Py_DECREF(*item)) {
        if (LIKELY(PyFloat_CheckExact(*item)) || (is_complex && PyFloat_Check(*item))) {
            running_add(&real, PyFloat_AS_DOUBLE(*item));
        } else if (PyLong_Check(*item)) {
            running_add(&real, PyLong_AsDouble(*item));
            if (error_occurred())
                return NULL;
        } else if (is_complex && PyComplex_CheckExact(*item)) {
            running_add(&real, ((PyComplexObject *)*item)->cval.real);
            running_add(&imag, ((PyComplexObject *)*item)->cval.imag);
        } else {
            break;
        }
    }
    if (status < 0)
        return NULL;
    return is_complex ? PyComplex_FromDoubles(running_total(real), running_total(imag))
                      : float_new(running_total(real));
}

PyObject *builtins_sum_from(PyObject *iterator, PyObject *start, double lost)
{
    OWNED PyObject *total = Py_NewRef(start);
    enum { INTS, FLOATS, COMPLEXES, ANYTHING } stage = INTS;
    for (;;) {
        OWNED PyObject *item = NULL;
        int64_t word;
        if (stage <= INTS && PyLong_CheckExact(total) && int_to_int64(total, &word)) {
            Py_SETREF(total, sum_ints(iterator, word, &item));
            stage = FLOATS;
        } else if (stage <= FLOATS && PyFloat_CheckExact(total)) {
            Py_SETREF(total, sum_inexact(iterator, (Py_complex){PyFloat_AS_DOUBLE(total), 0}, lost, false, &item));
            stage = COMPLEXES;
        } else if (stage <= COMPLEXES && PyComplex_CheckExact(total)) {
            Py_SETREF(total, sum_inexact(iterator, PyComplex_AsCComplex(total), 0, true, &item));
            stage = ANYTHING;
        } else if (stage = ANYTHING, iterator_next(iterator, &item) < 0) {
            return NULL;
        }
        if (!total || !item)
            return ref_take(&total);
        Py_SETREF(total, PyNumber_Add(total, item));
        if (!total)
            return NULL;
    }
}

#define builtins_sum_signature(PARAM, MARK) PARAM(object, iterable) MARK(/) PARAM(object, start, 0, int_small(0))
BUILTIN_FUNCTION(builtins, sum, "Add the items to start.")
{
    OWNED PyObject *iterator = PyObject_GetIter(args.iterable);
    if (!iterator)
        return NULL;
    if (PyUnicode_Check(args.start))
        return PyErr_Format(PyExc_TypeError, "sum() can't sum strings [use ''.join(seq) instead]");
    if (!PyLong_Check(args.start) && (PyBytes_Check(args.start) || PyByteArray_Check(args.start)))
        return PyErr_Format(PyExc_TypeError, "sum() can't sum %s [use b''.join(seq) instead]",
                            PyBytes_Check(args.start) ? "bytes" : "bytearray");
    return builtins_sum_from(iterator, args.start, 0);
}

PyMethodDef builtins_loop_functions[] = {
    BUILTIN_ROW(builtins, all),
    BUILTIN_ROW(builtins, any),
    BUILTIN_ROW(builtins, max),
    BUILTIN_ROW(builtins, min),
    BUILTIN_ROW(builtins, sorted),
    BUILTIN_ROW(builtins, sum),
    {0},
};
