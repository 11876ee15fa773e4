/* types/exception/suggestion.c: finds the name that a misspelt one was probably meant to be. */
#include "model/signature.h"
#include "types/exception/exception.h"

/* These agree with the pure-Python fallback in the traceback module, so that both suggest the same. */
enum { MOST_CANDIDATES = 750, LONGEST_DIFFERENCE = 40, EDIT_COST = 2, CASE_COST = 1 };

typedef struct {
    const char *data;
    Py_ssize_t size;
} spelling;

static size_t edit_distance(spelling a, spelling b)
{
    for (; a.size && b.size && *a.data == *b.data; a.data++, b.data++)
        a.size--, b.size--;
    while (a.size && b.size && a.data[a.size - 1] == b.data[b.size - 1])
        a.size--, b.size--;
    if (!a.size || !b.size)
        return (a.size + b.size) * EDIT_COST;
    if (a.size > LONGEST_DIFFERENCE || b.size > LONGEST_DIFFERENCE)
        return SIZE_MAX;
    size_t row[LONGEST_DIFFERENCE + 1];
    for (Py_ssize_t i = 0; i <= a.size; i++)
        row[i] = i * EDIT_COST;
    for (Py_ssize_t k = 0; k < b.size; k++) {
        size_t diagonal = row[0];
        row[0] += EDIT_COST;
        for (Py_ssize_t i = 0; i < a.size; i++) {
            char x = a.data[i], y = b.data[k];
            size_t replaced = diagonal + (x == y ? 0 : Py_TOLOWER(x) == Py_TOLOWER(y) ? CASE_COST : EDIT_COST);
            diagonal = row[i + 1];
            row[i + 1] = Py_MIN(replaced, Py_MIN(row[i], diagonal) + EDIT_COST);
        }
    }
    return row[a.size];
}

PyObject *suggestion_closest(PyObject *candidates, PyObject *name)
{
    spelling wanted, other;
    if (PyList_GET_SIZE(candidates) >= MOST_CANDIDATES || !(wanted.data = PyUnicode_AsUTF8AndSize(name, &wanted.size)))
        return NULL;
    PyObject *best = NULL;
    size_t best_distance = SIZE_MAX;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(candidates); i++) {
        if (!(other.data = PyUnicode_AsUTF8AndSize(PyList_GET_ITEM(candidates, i), &other.size)))
            return NULL;
        /* At most about a third of the characters may differ. */
        size_t distance = edit_distance(wanted, other), limit = (wanted.size + other.size + 3) * EDIT_COST / 6;
        if (distance && distance <= limit && distance < best_distance) {
            best = PyList_GET_ITEM(candidates, i);
            best_distance = distance;
        }
    }
    return Py_XNewRef(best);
}

int error_unexpected_keyword(const char *function, PyObject *keyword, PyObject *names)
{
    OWNED PyObject *closest = names && PyUnicode_Check(keyword) ? suggestion_closest(names, keyword) : NULL;
    return error_format(PyExc_TypeError,
                        closest ? "%s() got an unexpected keyword argument '%S'. Did you mean '%S'?"
                                : "%s() got an unexpected keyword argument '%S'",
                        function, keyword, closest);
}
