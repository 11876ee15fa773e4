/* host.c: a program that embeds Krait in the oldest way, and calls it from a thread of its own. */
#include <Python.h>

static void *call_from_thread(void *function)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(function, "i", 100000);
    printf("%lld\n", result && Py_IS_TYPE(result, &PyLong_Type) ? PyLong_AsLongLong(result) : -1);
    Py_XDECREF(result);
    PyGILState_Release(state);
    return NULL;
}

int main(int argc, char **argv)
{
    Py_OptimizeFlag = 1;
    Py_Initialize();
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyObject *function = PyRun_String(argv[1], Py_eval_input, globals, globals);
    if (!function) {
        PyErr_Print();
        return 1;
    }
    pthread_t thread;
    Py_BEGIN_ALLOW_THREADS
    pthread_create(&thread, NULL, call_from_thread, function);
    pthread_join(thread, NULL);
    Py_END_ALLOW_THREADS
    Py_DECREF(function);
    return Py_FinalizeEx();
}
