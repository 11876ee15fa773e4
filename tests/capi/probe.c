/* probe.c: an extension that lets the tests reach format strings, foreign threads and stacks, and pending calls. */
#include <Python.h>
#include <ucontext.h>

static PyObject *positional(PyObject *module, PyObject *args)
{
    unsigned char small;
    const char *text;
    Py_ssize_t length;
    int x = -1, y = -1;
    PyObject *list = Py_None;
    if (!PyArg_ParseTuple(args, "bs#|(ii)O!:positional", &small, &text, &length, &x, &y, &PyList_Type, &list))
        return NULL;
    return Py_BuildValue("iy#[ii]{s:O}", small, text, length, x, y, "list", list);
}

static PyObject *keywords(PyObject *module, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"", "scale", "label", "loud", NULL};
    Py_buffer data;
    double scale = 1;
    const char *label = NULL;
    int loud = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "y*|dz$p:keywords", names, &data, &scale, &label, &loud))
        return NULL;
    Py_ssize_t length = data.len;
    PyBuffer_Release(&data);
    return Py_BuildValue("ndzp", length, scale, label, loud);
}

/* Parses while an exception is pending, as clean-up code may, and gives the targets whatever came of it. */
static PyObject *scalars(PyObject *module, PyObject *args)
{
    double real = 7;
    int truth = 7;
    PyErr_SetNone(PyExc_KeyError);
    int parsed = PyArg_ParseTuple(args, "dp", &real, &truth);
    PyErr_Clear();
    return Py_BuildValue("pdi", parsed, real, truth);
}

static PyObject *build_fails(PyObject *module, PyObject *object)
{
    return Py_BuildValue("(Ns[N])", Py_NewRef(object), "\xff", Py_NewRef(object));
}

static int call(void *function)
{
    PyObject *result = PyObject_CallNoArgs(function);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static void *call_with_gil(void *function)
{
    PyGILState_STATE outer = PyGILState_Ensure(), inner = PyGILState_Ensure();
    call(function);
    PyGILState_Release(inner);
    PyGILState_Release(outer);
    return NULL;
}

static PyObject *from_foreign_thread(PyObject *module, PyObject *function)
{
    pthread_t thread;
    Py_BEGIN_ALLOW_THREADS
    if (pthread_create(&thread, NULL, call_with_gil, function) == 0)
        pthread_join(thread, NULL);
    Py_END_ALLOW_THREADS
    Py_RETURN_NONE;
}

static PyObject *on_stack;

static void call_on_stack(void) { on_stack = PyObject_CallNoArgs(on_stack); }

/* As a library of C coroutines does. */
static PyObject *from_foreign_stack(PyObject *module, PyObject *function)
{
    static char stack[4 << 20];
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, call_on_stack, 0);
    on_stack = function;
    swapcontext(&caller, &coroutine);
    return on_stack;
}

static PyObject *later(PyObject *module, PyObject *function)
{
    return PyLong_FromLong(Py_AddPendingCall(call, function));
}

static PyObject *interrupt(PyObject *module, PyObject *ident)
{
    return PyLong_FromLong(PyThreadState_SetAsyncExc(PyLong_AsUnsignedLong(ident), PyExc_InterruptedError));
}

static PyObject *evaluate(PyObject *module, PyObject *args)
{
    const char *source;
    PyObject *globals;
    return PyArg_ParseTuple(args, "sO", &source, &globals) ? PyRun_String(source, Py_eval_input, globals, NULL) : NULL;
}

static PyObject *size_and_last(PyObject *module, PyObject *sequence)
{
    Py_ssize_t size = PySequence_Size(sequence);
    return size < 0 ? NULL : Py_BuildValue("nN", size, PySequence_GetItem(sequence, -1));
}

static PyMethodDef functions[] = {
    {"size_and_last", size_and_last, METH_O},
    {"positional", positional, METH_VARARGS},
    {"keywords", _PyCFunction_CAST(keywords), METH_VARARGS | METH_KEYWORDS},
    {"scalars", scalars, METH_VARARGS},
    {"build_fails", build_fails, METH_O},
    {"from_foreign_thread", from_foreign_thread, METH_O},
    {"from_foreign_stack", from_foreign_stack, METH_O},
    {"later", later, METH_O},
    {"interrupt", interrupt, METH_O},
    {"evaluate", evaluate, METH_VARARGS},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "probe", NULL, -1, functions};

PyMODINIT_FUNC PyInit_probe(void) { return PyModule_Create(&definition); }
