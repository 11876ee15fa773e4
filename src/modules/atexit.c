/* modules/atexit.c: functions to call when the interpreter ends. */
#include "modules/define.h"
#include "runtime/runtime.h"

static PyObject *atexit_register(PyObject *module, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) == 0)
        return PyErr_Format(PyExc_TypeError, "register() takes at least 1 argument (0 given)");
    PyObject *function = PyTuple_GET_ITEM(args, 0);
    if (!PyCallable_Check(function))
        return PyErr_Format(PyExc_TypeError, "the first argument must be callable");
    OWNED PyObject *rest = PyTuple_GetSlice(args, 1, PY_SSIZE_T_MAX);
    OWNED PyObject *call = rest ? PyTuple_Pack(3, function, rest, kwargs ?: Py_None) : NULL;
    if (!call || (!runtime.exit_callbacks && !(runtime.exit_callbacks = PyList_New(0))))
        return NULL;
    return PyList_Append(runtime.exit_callbacks, call) < 0 ? NULL : Py_NewRef(function);
}

BUILTIN_FUNCTION_O(atexit, unregister, func, "Cancel every registered call of func.")
{
    OWNED PyObject *calls = Py_XNewRef(runtime.exit_callbacks);
    OWNED PyObject *snapshot = calls ? PyList_AsTuple(calls) : NULL;
    for (Py_ssize_t i = snapshot ? PyTuple_GET_SIZE(snapshot) : 0; i--;) {
        PyObject *call = PyTuple_GET_ITEM(snapshot, i);
        int equal = PyObject_RichCompareBool(PyTuple_GET_ITEM(call, 0), func, Py_EQ);
        /* The comparison may have removed earlier entries. */
        Py_ssize_t at = equal > 0 ? Py_MIN(i, PyList_GET_SIZE(calls) - 1) : -1;
        while (at >= 0 && PyList_GET_ITEM(calls, at) != call)
            at--;
        if (equal < 0 || (at >= 0 && PySequence_DelItem(calls, at) < 0))
            return NULL;
    }
    return error_occurred() ? NULL : Py_None;
}

BUILTIN_FUNCTION_NOARGS(atexit, _clear, "Cancel all registered calls.")
{
    Py_CLEAR(runtime.exit_callbacks);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(atexit, _run_exitfuncs, "Make the registered calls now, and forget them.")
{
    shutdown_run_exit_callbacks();
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(atexit, _ncallbacks, "Return the number of registered calls.")
{
    return PyLong_FromSsize_t(runtime.exit_callbacks ? PyList_GET_SIZE(runtime.exit_callbacks) : 0);
}

static PyMethodDef functions[] = {
    {"register", _PyCFunction_CAST(atexit_register), METH_VARARGS | METH_KEYWORDS,
     "register($module, func, /, *args, **kwargs)\n--\n\nHave func(*args, **kwargs) called at exit, and return func."},
    BUILTIN_ROW(atexit, unregister),
    BUILTIN_ROW(atexit, _clear),
    BUILTIN_ROW(atexit, _run_exitfuncs),
    BUILTIN_ROW(atexit, _ncallbacks),
    {0},
};

DEFINE_MODULE(atexit, "Functions to call at exit, the last registered first.", functions, NULL);
