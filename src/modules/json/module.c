/* modules/json/module.c: the _json module, which the json package uses in place of its Python scanner and encoder. */
#include "modules/define.h"
#include "modules/json/json.h"

#define _json_scanstring_signature(PARAM, MARK) \
    PARAM(object, string) PARAM(ssize, end) PARAM(truth, strict, True) MARK(/)
BUILTIN_FUNCTION(_json, scanstring,
                 "Read the JSON string whose quote is before index end, and give it with the index after it.")
{
    if (!PyUnicode_Check(args.string))
        return PyErr_Format(PyExc_TypeError, "first argument must be a string, not %.80s",
                            Py_TYPE(args.string)->tp_name);
    if (args.end < 0 || args.end > PyUnicode_GET_LENGTH(args.string))
        return PyErr_Format(PyExc_ValueError, "end is out of bounds");
    PyObject *text = json_read_string(args.string, &args.end, args.strict);
    return text ? tuple_pair_steal(text, int_from_int64(args.end)) : NULL;
}

static PyMethodDef functions[] = {
    {"encode_basestring_ascii", json_quote_ascii, METH_O, "Write a str as a JSON string in ASCII."},
    {"encode_basestring", json_quote, METH_O, "Write a str as a JSON string."},
    BUILTIN_ROW(_json, scanstring),
    {0},
};

static int populate(PyObject *module)
{
    bool failed = PyType_Ready(&json_scanner_type) < 0 || PyType_Ready(&json_encoder_type) < 0 ||
                  PyModule_AddObjectRef(module, "make_scanner", (PyObject *)&json_scanner_type) < 0 ||
                  PyModule_AddObjectRef(module, "make_encoder", (PyObject *)&json_encoder_type) < 0;
    return failed ? -1 : 0;
}

DEFINE_MODULE(_json, "The native scanner and encoder of the json package.", functions, populate);
