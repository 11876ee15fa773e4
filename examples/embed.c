/* examples/embed.c: a C program that runs Python, and offers it a module of its own. See docs/embedding.md. */
#include <Python.h>

static PyObject *twice(PyObject *module, PyObject *number) { return PyNumber_Add(number, number); }

static PyMethodDef functions[] = {{"twice", twice, METH_O, "Add a value to itself."}, {0}};
static PyModuleDef host = {PyModuleDef_HEAD_INIT, .m_name = "host", .m_methods = functions};
static PyObject *make_host(void) { return PyModuleDef_Init(&host); }

int main(int argc, char **argv)
{
    PyInitConfig *config = PyInitConfig_Create();
    if (!config)
        return 1;
    if (PyInitConfig_SetStrList(config, "argv", argc, argv) < 0 ||
        PyInitConfig_AddModule(config, "host", make_host) < 0 || Py_InitializeFromInitConfig(config) < 0) {
        const char *message;
        PyInitConfig_GetError(config, &message);
        fprintf(stderr, "cannot start Krait: %s\n", message);
        return 1;
    }
    PyInitConfig_Free(config);
    int failed = PyRun_SimpleString("import host, json, sys; print(json.dumps([host.twice(21), *sys.argv[1:]]))");
    return Py_FinalizeEx() < 0 || failed;
}
