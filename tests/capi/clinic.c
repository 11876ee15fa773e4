/* Parses arguments as the output of Argument Clinic does. Its initialisation also lets other threads run. */
#include <Python.h>

/* CPython declares these in an internal header. */
int _PyArg_CheckPositional(const char *, Py_ssize_t, Py_ssize_t, Py_ssize_t);
PyObject *const *_PyArg_UnpackKeywords(PyObject *const *, Py_ssize_t, PyObject *, PyObject *, _PyArg_Parser *, int, int,
                                       int, int, PyObject **);

static PyObject *unpack(_PyArg_Parser *parser, int count, PyObject *const *args, Py_ssize_t given, PyObject *kwnames)
{
    PyObject *room[4];
    if (!(args = _PyArg_UnpackKeywords(args, given, NULL, kwnames, parser, count, count, 0, 0, room)))
        return NULL;
    return count == 1 ? PyTuple_Pack(1, args[0]) : PyTuple_Pack(3, args[0], args[1], args[2]);
}

static PyObject *one(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    static const char *const keywords[] = {"a", NULL};
    static _PyArg_Parser parser = {.keywords = keywords, .fname = "one"};
    return unpack(&parser, 1, args, count, kwnames);
}

static PyObject *three(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    static const char *const keywords[] = {"", "b", "c", NULL};
    static _PyArg_Parser parser = {.keywords = keywords, .fname = "three"};
    return unpack(&parser, 3, args, count, kwnames);
}

static PyObject *check_count(PyObject *module, PyObject *args)
{
    const char *name;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(args, "zn", &name, &count) || !_PyArg_CheckPositional(name, count, 1, 2))
        return NULL;
    Py_RETURN_TRUE;
}

static PyMethodDef functions[] = {
    {"one", _PyCFunction_CAST(one), METH_FASTCALL | METH_KEYWORDS},
    {"three", _PyCFunction_CAST(three), METH_FASTCALL | METH_KEYWORDS},
    {"check_count", check_count, METH_VARARGS},
    {0},
};

PyMODINIT_FUNC PyInit_clinic(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "clinic", NULL, 0, functions};
    PyThreadState *thread = PyEval_SaveThread();
    usleep(50000);
    PyEval_RestoreThread(thread);
    return PyModule_Create(&definition);
}
