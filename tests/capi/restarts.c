/* restarts.c: a program that starts Krait afresh for each of its arguments, and runs it there.
 *
 * A program that begins with "# thread" is started from another thread, one with "# config" from a PyConfig, and one
 * with "# named" from a PyInitConfig. One with "# main" is given to Py_BytesMain.
 */
#include <Python.h>
#include <marshal.h>

static struct _frozen frozen[3];

static void say(const char *text) { dprintf(STDOUT_FILENO, "%s\n", text); }
static void free_module(void *module) { say("module freed"); }
static void free_token(PyObject *token) { say("token freed"); }
static PyObject *token(PyObject *module, PyObject *unused) { return PyCapsule_New(frozen, NULL, free_token); }

/* Makes the code both the package `ice` and its module `cube`. */
static PyObject *freeze(PyObject *module, PyObject *code)
{
    PyObject *data = PyMarshal_WriteObjectToString(code, Py_MARSHAL_VERSION);
    if (!data)
        return NULL;
    frozen[0] = (struct _frozen){"ice", (unsigned char *)PyBytes_AS_STRING(data), (int)PyBytes_GET_SIZE(data), 1};
    frozen[1] = (struct _frozen){"ice.cube", frozen[0].code, frozen[0].size, 0};
    PyImport_FrozenModules = frozen;
    Py_RETURN_NONE;
}

static PyObject *notes(PyObject *module, PyObject *unused)
{
    return Py_NewRef(PyInterpreterState_GetDict(PyInterpreterState_Get()));
}

static PyObject *leave_subinterpreter(PyObject *module, PyObject *source)
{
    const char *text = PyUnicode_AsUTF8(source);
    PyThreadState *outer = PyThreadState_Get();
    Py_NewInterpreter();
    PyRun_SimpleString(text);
    PyThreadState_Swap(outer);
    Py_RETURN_NONE;
}

static PyObject *make_module(void)
{
    static PyMethodDef functions[] = {{"token", token, METH_NOARGS},
                                      {"freeze", freeze, METH_O},
                                      {"notes", notes, METH_NOARGS},
                                      {"leave_subinterpreter", leave_subinterpreter, METH_O},
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "host", NULL, -1, functions, .m_free = free_module};
    return PyModule_Create(&definition);
}

static void start_from_config(void)
{
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.optimization_level = 2;
    config.int_max_str_digits = 700;
    PyConfig_SetString(&config, &config.stdio_encoding, L"ascii");
    PyStatus status = Py_InitializeFromConfig(&config);
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
    PyConfig_Clear(&config);
    Py_OptimizeFlag = 0;
}

static void start_from_named_options(void)
{
    PyInitConfig *config = PyInitConfig_Create();
    if (PyInitConfig_SetInt(config, "utf8_mode", 1) < 0 ||
        PyInitConfig_SetStrList(config, "argv", 2, (char *[]){"host", "-O"}) < 0 ||
        Py_InitializeFromInitConfig(config) < 0)
        exit(1);
    PyInitConfig_Free(config);
}

static void *run(void *source)
{
    PyImport_AppendInittab("host", make_module);
    if (strstr(source, "# main") == source) {
        Py_BytesMain(4, (char *[]){"host", "-O", "-c", source});
        say("ended");
        return NULL;
    }
    if (strstr(source, "# config") == source)
        start_from_config();
    else if (strstr(source, "# named") == source)
        start_from_named_options();
    else
        Py_Initialize();
    PyGILState_Release(PyGILState_Ensure());
    if (PyRun_SimpleString(source) < 0 || Py_FinalizeEx() < 0)
        exit(1);
    say("ended");
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        if (strstr(argv[i], "# thread") != argv[i])
            run(argv[i]);
        else if (pthread_create(&thread, NULL, run, argv[i]) || pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}
