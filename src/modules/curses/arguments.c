/* modules/curses/arguments.c: reads the kinds of argument that are particular to curses. */
#include "modules/curses/screen.h"

#include <langinfo.h>

int cell_from_object(PyObject *window, PyObject *value, chtype *cell)
{
    const char *expected = "expect int or bytes or str of length 1";
    long number = -1;
    if (PyLong_Check(value)) {
        int overflow;
        number = PyLong_AsLongAndOverflow(value, &overflow);
    } else if (PyBytes_Check(value)) {
        if (PyBytes_GET_SIZE(value) != 1)
            return error_format(PyExc_TypeError, "%s, got a bytes of length %zd", expected, PyBytes_GET_SIZE(value));
        number = (uint8_t)PyBytes_AS_STRING(value)[0];
    } else if (!PyUnicode_Check(value)) {
        return error_format(PyExc_TypeError, "%s, got %T", expected, value);
    } else if (PyUnicode_GET_LENGTH(value) != 1) {
        return error_format(PyExc_TypeError, "%s, got a str of length %zd", expected, PyUnicode_GET_LENGTH(value));
    } else if ((number = PyUnicode_READ_CHAR(value, 0)) > 127) {
        OWNED PyObject *name = window ? Py_NewRef(((window_object *)window)->encoding) : NULL;
        OWNED PyObject *bytes =
            PyUnicode_AsEncodedString(value, name ? PyUnicode_AsUTF8(name) : nl_langinfo(CODESET), NULL);
        if (!bytes)
            return -1;
        number = PyBytes_GET_SIZE(bytes) == 1 ? (uint8_t)PyBytes_AS_STRING(bytes)[0] : -1;
    }
    *cell = (chtype)number;
    return *cell == number ? 0 : error_format(PyExc_OverflowError, "byte doesn't fit in chtype");
}

int ints_from_arguments(PyObject *const *argv, Py_ssize_t argc, int *values)
{
    for (Py_ssize_t i = 0; i < argc; i++) {
        if (arg_convert_int(argv[i], &values[i], (arg_place){0}) < 0)
            return -1;
    }
    return 0;
}

PyObject *curses_wrong_count(const char *owner, const char *function, int least, int most)
{
    return PyErr_Format(PyExc_TypeError, "%s.%s requires %d to %d arguments", owner, function, least, most);
}

int placed_call_parse(placed_call *call, const char *method, PyObject *const *argv, Py_ssize_t argc, int required,
                      int optional)
{
    int place_count = argc >= required + 2 ? 2 : 0;
    Py_ssize_t extra = argc - place_count - required;
    if (extra < 0 || extra > optional)
        return curses_wrong_count(window_type.tp_name, method, required, required + optional + 2), -1;
    *call = (placed_call){.moves = place_count, .rest = argv + place_count, .has_optional = extra};
    return ints_from_arguments(argv, place_count, call->place);
}
