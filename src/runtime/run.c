/* runtime/run.c: runs source text and files. */
#include "compiler/compiler.h"
#include "marshal.h"
#include "runtime/import/import.h"
#include "runtime/os.h"

static PyObject *evaluate(PyObject *code, PyObject *globals, PyObject *locals)
{
    if (!globals || !PyDict_Check(globals))
        return PyErr_Format(PyExc_SystemError, "globals must be a real dict");
    if (AUDIT("exec", "O", code) < 0 || !PyDict_SetDefault(globals, NAME(__builtins__), runtime.builtins))
        return NULL;
    return PyEval_EvalCode(code, globals, locals ?: globals);
}

PyObject *run_main_globals(void)
{
    PyObject *main = PyImport_AddModuleObject(NAME(__main__));
    return main ? PyModule_GetDict(main) : NULL;
}

int run_exit_status(PyObject *result)
{
    int status = !result;
    Py_XDECREF(result);
    if (status && !report_take_system_exit(&status))
        PyErr_Print();
    return status;
}

void run_list_sources(void)
{
    PyObject *linecache = PyDict_GetItem(runtime.modules, NAME(linecache));
    OWNED PyObject *add = NULL;
    if (linecache && PyObject_GetOptionalAttr(linecache, NAME(_register_code), &add) > 0) {
        OWNED PyObject *sources = ref_take(&runtime.unlisted_sources);
        for (Py_ssize_t i = 0; sources && i < PyList_GET_SIZE(sources) && !error_occurred(); i++)
            Py_XDECREF(PyObject_Call(add, PyList_GET_ITEM(sources, i), NULL));
    }
    PyErr_Clear();
}

PyObject *run_with_source(PyObject *code, PyObject *source, PyObject *filename)
{
    OWNED PyObject *entry = PyTuple_Pack(3, code, source, filename);
    if (!entry || (!runtime.unlisted_sources && !(runtime.unlisted_sources = PyList_New(0))) ||
        PyList_Append(runtime.unlisted_sources, entry) < 0)
        return NULL;
    run_list_sources();
    OWNED PyObject *globals = Py_XNewRef(run_main_globals());
    return globals ? evaluate(code, globals, globals) : NULL;
}

static PyObject *read_file(FILE *file, bool close)
{
    PyObject *data = os_read_stream(file);
    if (close)
        fclose(file);
    return data;
}

static bool is_bytecode(PyObject *data, PyObject *filename)
{
    return PyUnicode_Tailmatch(filename, STRING(".pyc"), 0, PY_SSIZE_T_MAX, 1) > 0 ||
           (PyBytes_GET_SIZE(data) >= 4 && *(uint32_t *)PyBytes_AS_STRING(data) == IMPORT_MAGIC);
}

static PyObject *load_bytecode(PyObject *data)
{
    enum { HEADER_SIZE = 16 };
    if (PyBytes_GET_SIZE(data) < HEADER_SIZE || *(uint32_t *)PyBytes_AS_STRING(data) != IMPORT_MAGIC)
        return PyErr_Format(PyExc_RuntimeError, "Bad magic number in .pyc file");
    OWNED PyObject *code =
        PyMarshal_ReadObjectFromString(PyBytes_AS_STRING(data) + HEADER_SIZE, PyBytes_GET_SIZE(data) - HEADER_SIZE);
    return code && PyCode_Check(code) ? ref_take(&code)
                                      : PyErr_Format(PyExc_RuntimeError, "Bad code object in .pyc file");
}

static int set_loader(PyObject *globals, PyObject *filename, const char *kind)
{
    if (PyUnicode_EqualToUTF8(filename, "<stdin>"))
        return 0;
    OWNED PyObject *external = PyObject_GetAttr(runtime.importlib, NAME(_bootstrap_external));
    OWNED PyObject *loader = external ? PyObject_CallMethod(external, kind, "sO", "__main__", filename) : NULL;
    return loader ? PyDict_SetItem(globals, NAME(__loader__), loader) : -1;
}

static PyObject *load_script(FILE *file, PyObject *filename, bool close, PyObject *globals, PyCompilerFlags *flags)
{
    OWNED PyObject *data = read_file(file, close);
    bool compiled = data && is_bytecode(data, filename);
    if (!data || set_loader(globals, filename, compiled ? "SourcelessFileLoader" : "SourceFileLoader") < 0)
        return NULL;
    return compiled ? load_bytecode(data)
                    : compile_script(PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data), filename, Py_file_input, flags,
                                     config.optimize);
}

/* With `may_exit`, SystemExit ends the process, as the public functions promise. */
static int run_script(FILE *file, PyObject *filename, bool close, PyCompilerFlags *flags, bool may_exit)
{
    OWNED PyObject *globals = Py_XNewRef(run_main_globals());
    bool names_file = globals && !PyDict_GetItem(globals, NAME(__file__));
    if (!globals || (names_file && (PyDict_SetItem(globals, NAME(__file__), filename) < 0 ||
                                    PyDict_SetItem(globals, NAME(__cached__), Py_None) < 0)))
        return run_exit_status(NULL);
    OWNED PyObject *code = load_script(file, filename, close, globals, flags);
    PyObject *result = code ? evaluate(code, globals, globals) : NULL;
    streams_flush_quietly();
    int status;
    if (!result && report_take_system_exit(&status)) {
        if (may_exit)
            Py_Exit(status);
        return status;
    }
    status = run_exit_status(result);
    if (names_file &&
        (PyDict_Pop(globals, NAME(__file__), NULL) < 0 || PyDict_Pop(globals, NAME(__cached__), NULL) < 0))
        PyErr_Clear();
    return status;
}

int run_main_file(FILE *file, PyObject *filename, bool close, PyCompilerFlags *flags)
{
    return run_script(file, filename, close, flags, false);
}

int PyRun_SimpleFileExFlags(FILE *file, const char *name, int close, PyCompilerFlags *flags)
{
    OWNED PyObject *filename = PyUnicode_DecodeFSDefault(name);
    return filename && run_script(file, filename, close, flags, true) == 0 ? 0 : -1;
}

PyObject *PyRun_FileExFlags(FILE *file, const char *name, int mode, PyObject *globals, PyObject *locals, int close,
                            PyCompilerFlags *flags)
{
    OWNED PyObject *data = read_file(file, close);
    OWNED PyObject *filename = data ? PyUnicode_DecodeFSDefault(name) : NULL;
    OWNED PyObject *code = filename ? compile_script(PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data), filename, mode,
                                                     flags, config.optimize)
                                    : NULL;
    return code ? evaluate(code, globals, locals) : NULL;
}

PyObject *PyRun_StringFlags(const char *source, int mode, PyObject *globals, PyObject *locals, PyCompilerFlags *flags)
{
    OWNED PyObject *code =
        compile_bytes(source, (Py_ssize_t)strlen(source), STRING("<string>"), mode, flags, config.optimize);
    return code ? evaluate(code, globals, locals) : NULL;
}

int PyRun_SimpleStringFlags(const char *source, PyCompilerFlags *flags)
{
    OWNED PyObject *globals = Py_XNewRef(run_main_globals());
    OWNED PyObject *result = globals ? PyRun_StringFlags(source, Py_file_input, globals, globals, flags) : NULL;
    if (!result)
        PyErr_Print();
    return result ? 0 : -1;
}

int PyRun_AnyFileExFlags(FILE *file, const char *name, int close, PyCompilerFlags *flags)
{
    if (!Py_FdIsInteractive(file, name))
        return PyRun_SimpleFileExFlags(file, name ?: "???", close, flags);
    int result = PyRun_InteractiveLoopFlags(file, name ?: "???", flags);
    if (close)
        fclose(file);
    return result;
}

int PyRun_AnyFile(FILE *file, const char *name) { return PyRun_AnyFileExFlags(file, name, 0, NULL); }
int PyRun_AnyFileEx(FILE *file, const char *name, int close) { return PyRun_AnyFileExFlags(file, name, close, NULL); }
int PyRun_AnyFileFlags(FILE *file, const char *name, PyCompilerFlags *flags)
{
    return PyRun_AnyFileExFlags(file, name, 0, flags);
}
int PyRun_SimpleFile(FILE *file, const char *name) { return PyRun_SimpleFileExFlags(file, name, 0, NULL); }
int PyRun_SimpleFileEx(FILE *file, const char *name, int close)
{
    return PyRun_SimpleFileExFlags(file, name, close, NULL);
}
int PyRun_SimpleString(const char *source) { return PyRun_SimpleStringFlags(source, NULL); }
PyObject *PyRun_String(const char *source, int mode, PyObject *globals, PyObject *locals)
{
    return PyRun_StringFlags(source, mode, globals, locals, NULL);
}
PyObject *PyRun_File(FILE *file, const char *name, int mode, PyObject *globals, PyObject *locals)
{
    return PyRun_FileExFlags(file, name, mode, globals, locals, 0, NULL);
}
PyObject *PyRun_FileEx(FILE *file, const char *name, int mode, PyObject *globals, PyObject *locals, int close)
{
    return PyRun_FileExFlags(file, name, mode, globals, locals, close, NULL);
}
PyObject *PyRun_FileFlags(FILE *file, const char *name, int mode, PyObject *globals, PyObject *locals,
                          PyCompilerFlags *flags)
{
    return PyRun_FileExFlags(file, name, mode, globals, locals, 0, flags);
}
