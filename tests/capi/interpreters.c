/* Drives subinterpreters as an embedding program would. The file also holds one module of each kind of initialisation.
 */
#include <Python.h>
#include <pthread.h>

static PyThreadState *state_of(PyObject *handle) { return PyLong_AsVoidPtr(handle); }

static PyObject *create(PyObject *module, PyObject *args)
{
    PyInterpreterConfig settings = {.use_main_obmalloc = 1};
    if (!PyArg_ParseTuple(args, "|pppppi", &settings.allow_fork, &settings.allow_exec, &settings.allow_threads,
                          &settings.allow_daemon_threads, &settings.check_multi_interp_extensions, &settings.gil))
        return NULL;
    PyThreadState *outer = PyThreadState_Get(), *made;
    PyStatus status = PyStatus_Ok();
    if (PyTuple_GET_SIZE(args))
        status = Py_NewInterpreterFromConfig(&made, &settings);
    else
        made = Py_NewInterpreter();
    int is_current =
        made && made == PyThreadState_Get() && PyThreadState_GetInterpreter(made) == PyInterpreterState_Get();
    PyThreadState_Swap(outer);
    return is_current ? PyLong_FromVoidPtr(made) : PyErr_Format(PyExc_RuntimeError, "%s", status.err_msg ?: "failed");
}

static PyObject *end(PyObject *module, PyObject *handle)
{
    PyThreadState *outer = PyThreadState_Swap(state_of(handle));
    Py_EndInterpreter(PyThreadState_Get());
    return PyBool_FromLong(PyThreadState_Swap(outer) == NULL);
}

static int run_here(const char *source)
{
    int status = PyRun_SimpleString(source);
    return PyRun_SimpleString("__import__('sys').stdout.flush()") | status;
}

static PyObject *run(PyObject *module, PyObject *args)
{
    PyObject *handle;
    const char *source;
    if (!PyArg_ParseTuple(args, "Os", &handle, &source))
        return NULL;
    PyThreadState *inner = state_of(handle), *outer = PyEval_SaveThread();
    PyEval_RestoreThread(inner);
    int status = run_here(source);
    PyThreadState_Swap(outer);
    return PyLong_FromLong(status);
}

typedef struct {
    PyInterpreterState *interpreter;
    const char *source;
} request;

static void *serve(void *argument)
{
    request *job = argument;
    PyThreadState *state = PyThreadState_New(job->interpreter);
    PyEval_RestoreThread(state);
    run_here(job->source);
    PyThreadState_Clear(state);
    PyThreadState_DeleteCurrent();
    return NULL;
}

static PyObject *run_in_new_thread(PyObject *module, PyObject *args)
{
    PyObject *handle;
    request job;
    if (!PyArg_ParseTuple(args, "Os", &handle, &job.source))
        return NULL;
    job.interpreter = state_of(handle)->interp;
    PyThreadState *outer = PyEval_SaveThread();
    pthread_t thread;
    pthread_create(&thread, NULL, serve, &job);
    pthread_join(thread, NULL);
    PyEval_RestoreThread(outer);
    Py_RETURN_NONE;
}

static PyObject *current_id(PyObject *module, PyObject *unused)
{
    return PyLong_FromLongLong(PyInterpreterState_GetID(PyInterpreterState_Get()));
}

static PyObject *id_in_callback(PyObject *module, PyObject *unused)
{
    PyThreadState *outer = PyEval_SaveThread();
    PyGILState_STATE before = PyGILState_Ensure();
    int64_t id = PyInterpreterState_GetID(PyInterpreterState_Get());
    PyGILState_Release(before);
    PyEval_RestoreThread(outer);
    return PyLong_FromLongLong(id);
}

static PyObject *all_ids(PyObject *module, PyObject *unused)
{
    PyObject *ids = PyList_New(0);
    for (PyInterpreterState *each = PyInterpreterState_Head(); each; each = PyInterpreterState_Next(each))
        PyList_Append(ids, PyLong_FromLongLong(PyInterpreterState_GetID(each)));
    return ids;
}

static PyObject *own_dict(PyObject *module, PyObject *unused)
{
    return Py_NewRef(PyInterpreterState_GetDict(PyInterpreterState_Get()));
}

static void announce(void *text) { dprintf(1, "%s\n", (char *)text); }

static PyObject *add_exit_hook(PyObject *module, PyObject *unused)
{
    return PyLong_FromLong(PyUnstable_AtExit(PyInterpreterState_Get(), announce, "hook"));
}

/* Keeps an object in the dict of an interpreter that has no modules, and lists the interpreters meanwhile. */
static PyObject *keep_in_bare_state(PyObject *module, PyObject *object)
{
    PyInterpreterState *interpreter = PyInterpreterState_New();
    PyThreadState_New(interpreter);
    PyDict_SetItemString(PyInterpreterState_GetDict(interpreter), "kept", object);
    PyObject *ids = all_ids(module, NULL);
    PyInterpreterState_Clear(interpreter);
    PyInterpreterState_Delete(interpreter);
    return ids;
}

/* An object that is passed this way belongs to both interpreters. */
static PyObject *passed;

static PyObject *pass_on(PyObject *module, PyObject *object)
{
    PyObject *previous = passed ?: Py_None;
    passed = Py_NewRef(object);
    return previous;
}

static PyMethodDef functions[] = {
    {"create", create, METH_VARARGS},
    {"end", end, METH_O},
    {"run", run, METH_VARARGS},
    {"run_in_new_thread", run_in_new_thread, METH_VARARGS},
    {"current_id", current_id, METH_NOARGS},
    {"id_in_callback", id_in_callback, METH_NOARGS},
    {"all_ids", all_ids, METH_NOARGS},
    {"own_dict", own_dict, METH_NOARGS},
    {"add_exit_hook", add_exit_hook, METH_NOARGS},
    {"keep_in_bare_state", keep_in_bare_state, METH_O},
    {"pass_on", pass_on, METH_O},
    {0},
};

PyMODINIT_FUNC PyInit_interpreters(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "interpreters", NULL, 0, functions};
    return PyModuleDef_Init(&definition);
}

static int fill(PyObject *module)
{
    return PyModule_Add(module, "made_in", current_id(module, NULL)) | PyModule_Add(module, "items", PyList_New(0));
}

static PyObject *make_single_phase(PyModuleDef *definition)
{
    PyObject *module = PyModule_Create(definition);
    return module && fill(module) == 0 ? module : NULL;
}

PyMODINIT_FUNC PyInit_global_state(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "global_state", NULL, -1};
    return make_single_phase(&definition);
}

PyMODINIT_FUNC PyInit_own_state(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "own_state", NULL, 8};
    return make_single_phase(&definition);
}

PyMODINIT_FUNC PyInit_multi_phase(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "multi_phase", NULL, 0, NULL, slots};
    return PyModuleDef_Init(&definition);
}

PyMODINIT_FUNC PyInit_main_only(void)
{
    static PyModuleDef_Slot slots[] = {
        {Py_mod_exec, fill}, {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "main_only", NULL, 0, NULL, slots};
    return PyModuleDef_Init(&definition);
}
