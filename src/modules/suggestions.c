/* modules/suggestions.c: _suggestions, with which tracebacks guess at a misspelt name. */
#include "modules/define.h"
#include "types/exception/exception.h"

#define _suggestions__generate_suggestions_signature(PARAM, MARK) PARAM(object, candidates) PARAM(str, item) MARK(/)
BUILTIN_FUNCTION(_suggestions, _generate_suggestions, "Give the candidate that is closest to item, or None.")
{
    if (!PyList_CheckExact(args.candidates))
        return PyErr_Format(PyExc_TypeError, "candidates must be a list");
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(args.candidates); i++) {
        if (!PyUnicode_Check(PyList_GET_ITEM(args.candidates, i)))
            return PyErr_Format(PyExc_TypeError, "all elements in 'candidates' must be strings");
    }
    PyObject *closest = suggestion_closest(args.candidates, args.item);
    return closest || error_occurred() ? closest : Py_None;
}

static PyMethodDef functions[] = {BUILTIN_ROW(_suggestions, _generate_suggestions), {0}};

DEFINE_MODULE(_suggestions, "Find the name that was probably meant.", functions, NULL);
