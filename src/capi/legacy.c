/* capi/legacy.c: deprecated calls, and those that only binaries built for an earlier stable ABI still import. */
#include "capi/options.h"
#include "runtime/threads/threads.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "types/str/str.h"
#include "types/weakref.h"

#include "krait/uncommon.h"

/* For a function that Python.h no longer declares. */
#define ABI_ONLY(type) Py_EXPORTED_SYMBOL type

const char *Py_FileSystemDefaultEncodeErrors = "surrogateescape";
int Py_HasFileSystemDefaultEncoding;
int _Py_SwappedOp[] = {Py_GT, Py_GE, Py_EQ, Py_NE, Py_LT, Py_LE};

/* Calls. */

ABI_ONLY(PyObject *) PyCFunction_Call(PyObject *callable, PyObject *args, PyObject *kwargs)
{
    return PyObject_Call(callable, args, kwargs);
}

ABI_ONLY(PyObject *) PyEval_CallObjectWithKeywords(PyObject *callable, PyObject *args, PyObject *kwargs)
{
    if ((args && !PyTuple_Check(args)) || (kwargs && !PyDict_Check(kwargs)))
        return PyErr_Format(PyExc_TypeError, args && !PyTuple_Check(args) ? "argument list must be a tuple"
                                                                          : "keyword list must be a dictionary");
    return PyObject_Call(callable, args ? args : tuple_empty(), kwargs);
}

/* Consumes `callable`. */
static PyObject *call_formatted(PyObject *callable, const char *format, va_list values)
{
    OWNED PyObject *held = callable;
    OWNED PyObject *args = !held ? NULL : format && *format ? Py_VaBuildValue(format, values) : tuple_empty();
    return !args ? NULL : PyTuple_Check(args) ? PyObject_Call(held, args, NULL) : PyObject_CallOneArg(held, args);
}

ABI_ONLY(PyObject *) PyEval_CallFunction(PyObject *callable, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *result = call_formatted(Py_NewRef(callable), format, values);
    va_end(values);
    return result;
}

ABI_ONLY(PyObject *) PyEval_CallMethod(PyObject *self, const char *name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *result = call_formatted(PyObject_GetAttrString(self, name), format, values);
    va_end(values);
    return result;
}

PyObject *_PyObject_CallMethodId(PyObject *self, _Py_Identifier *name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *result = call_formatted(_PyObject_GetAttrId(self, name), format, values);
    va_end(values);
    return result;
}

ABI_ONLY(int) _PyArg_VaParse_SizeT(PyObject *args, const char *format, va_list targets)
{
    return PyArg_VaParse(args, format, targets);
}
ABI_ONLY(PyObject *) _Py_VaBuildValue_SizeT(const char *format, va_list values)
{
    return Py_VaBuildValue(format, values);
}
ABI_ONLY(int) _Py_CheckRecursiveCall(PyThreadState *thread, const char *where) { return stack_check(where); }

ABI_ONLY(int)
_PyArg_VaParseTupleAndKeywords_SizeT(PyObject *args, PyObject *kwargs, const char *format, char **names,
                                     va_list targets)
{
    return PyArg_VaParseTupleAndKeywords(args, kwargs, format, names, targets);
}

/* Buffers that nobody releases. */

static int borrow_buffer(PyObject *object, int flags, void **data, Py_ssize_t *size)
{
    Py_buffer view;
    if (!object || !data || !size)
        return error_null_argument() ? 0 : -1;
    if (PyObject_GetBuffer(object, &view, flags) < 0)
        return flags ? error_format(PyExc_TypeError, "expected a writable bytes-like object") : -1;
    *data = view.buf;
    *size = view.len;
    PyBuffer_Release(&view);
    return 0;
}

ABI_ONLY(int) PyObject_AsCharBuffer(PyObject *object, void **data, Py_ssize_t *size)
{
    return borrow_buffer(object, PyBUF_SIMPLE, data, size);
}
ABI_ONLY(int) PyObject_AsReadBuffer(PyObject *object, void **data, Py_ssize_t *size)
{
    return borrow_buffer(object, PyBUF_SIMPLE, data, size);
}
ABI_ONLY(int) PyObject_AsWriteBuffer(PyObject *object, void **data, Py_ssize_t *size)
{
    return borrow_buffer(object, PyBUF_WRITABLE, data, size);
}

ABI_ONLY(int) PyObject_CheckReadBuffer(PyObject *object)
{
    int status = borrow_buffer(object, PyBUF_SIMPLE, &(void *){0}, &(Py_ssize_t){0});
    PyErr_Clear();
    return status == 0;
}

/* Objects. */

PyObject *PyImport_ImportModuleNoBlock(const char *name)
{
    const char *message = "PyImport_ImportModuleNoBlock() is deprecated and scheduled for removal in Python 3.15. "
                          "Use PyImport_ImportModule() instead.";
    return PyErr_WarnEx(PyExc_DeprecationWarning, message, 1) < 0 ? NULL : PyImport_ImportModule(name);
}

ABI_ONLY(int) _PyState_AddModule(PyThreadState *thread, PyObject *module, PyModuleDef *def)
{
    return PyState_AddModule(module, def);
}
ABI_ONLY(Py_ssize_t) PyUnicode_GetSize(PyObject *text) { return PyUnicode_GetLength(text); }
ABI_ONLY(void) PyUnicode_InternImmortal(PyObject **text) { str_intern_immortal(text); }

#undef PyUnstable_Long_IsCompact
#undef PyUnstable_Long_CompactValue
ABI_ONLY(int) PyUnstable_Long_IsCompact(const PyLongObject *number) { return _PyLong_IsCompact(number); }
ABI_ONLY(Py_ssize_t) PyUnstable_Long_CompactValue(const PyLongObject *number) { return _PyLong_CompactValue(number); }

const char *PyModule_GetFilename(PyObject *module)
{
    OWNED PyObject *name = PyModule_GetFilenameObject(module);
    return name ? PyUnicode_AsUTF8(name) : NULL;
}

PyObject *PyWeakref_GetObject(PyObject *reference)
{
    if (reference && PyWeakref_Check(reference))
        return weakref_target(reference) ? weakref_target(reference) : Py_None;
    PyErr_BadInternalCall();
    return NULL;
}

/* Bytecode is optimised as it is compiled, so there is nothing left to do. */
PyObject *PyCode_Optimize(PyObject *code, PyObject *constants, PyObject *names, PyObject *lines)
{
    return Py_NewRef(code);
}

static PyObject *recode(PyObject *text, const char *encoding, const char *errors, bool encodes, bool must_be_str)
{
    if (!PyUnicode_Check(text))
        return PyErr_BadArgument(), NULL;
    if (PyErr_WarnFormat(PyExc_DeprecationWarning, 1, "PyUnicode_As%scoded%s() is deprecated; use PyCodec_%scode()",
                         encodes ? "En" : "De", must_be_str ? "Unicode" : "Object", encodes ? "En" : "De") < 0)
        return NULL;
    OWNED PyObject *result = (encodes ? PyCodec_Encode : PyCodec_Decode)(text, encoding ? encoding : "utf-8", errors);
    if (result && must_be_str && !PyUnicode_Check(result))
        return PyErr_Format(PyExc_TypeError, "the codec returned '%T' instead of 'str'", result);
    return ref_take(&result);
}

PyObject *PyUnicode_AsDecodedObject(PyObject *text, const char *encoding, const char *errors)
{
    return recode(text, encoding, errors, false, false);
}
PyObject *PyUnicode_AsDecodedUnicode(PyObject *text, const char *encoding, const char *errors)
{
    return recode(text, encoding, errors, false, true);
}
PyObject *PyUnicode_AsEncodedObject(PyObject *text, const char *encoding, const char *errors)
{
    return recode(text, encoding, errors, true, false);
}
PyObject *PyUnicode_AsEncodedUnicode(PyObject *text, const char *encoding, const char *errors)
{
    return recode(text, encoding, errors, true, true);
}

char *Py_UniversalNewlineFgets(char *line, int size, FILE *file, PyObject *unused)
{
    int length = 0;
    for (int c = 0; c != '\n' && length + 1 < size && (c = getc(file)) != EOF; line[length++] = (char)c) {
        if (c == '\r' && (c = getc(file)) != '\n') {
            ungetc(c, file);
            c = '\n';
        }
    }
    line[length] = '\0';
    return length ? line : NULL;
}

/* Threads. The GIL always exists. */

void PyEval_InitThreads(void) {}
ABI_ONLY(int) PyEval_ThreadsInitialized(void) { return true; }
ABI_ONLY(void) PyEval_AcquireLock(void) { PyEval_RestoreThread(PyGILState_GetThisThreadState()); }
ABI_ONLY(void) PyEval_ReleaseLock(void) { PyEval_SaveThread(); }
ABI_ONLY(PyThreadState *) _PyThreadState_Prealloc(PyInterpreterState *interpreter)
{
    return thread_new_unbound(interpreter);
}
ABI_ONLY(void) _PyThreadState_Init(PyThreadState *thread)
{
    Py_FatalError("_PyThreadState_Init() is for internal use only");
}
/* The GIL makes every section critical. Bindings from other languages call these in place of the macros. */
ABI_ONLY(void) PyCriticalSection_Begin(void *section, PyObject *object) {}
ABI_ONLY(void) PyCriticalSection_BeginMutex(void *section, PyMutex *mutex) {}
ABI_ONLY(void) PyCriticalSection_End(void *section) {}
ABI_ONLY(void) PyCriticalSection2_Begin(void *section, PyObject *first, PyObject *second) {}
ABI_ONLY(void) PyCriticalSection2_BeginMutex(void *section, PyMutex *first, PyMutex *second) {}
ABI_ONLY(void) PyCriticalSection2_End(void *section) {}

void PyOS_AfterFork(void) { PyOS_AfterFork_Child(); }
void PyThread_exit_thread(void) { pthread_exit(NULL); }
void PyThread_ReInitTLS(void) {}
void PyThread_delete_key(int key) { pthread_key_delete(key); }
void PyThread_delete_key_value(int key) { pthread_setspecific(key, NULL); }
int PyThread_set_key_value(int key, void *value) { return pthread_setspecific(key, value) ? -1 : 0; }
void *PyThread_get_key_value(int key) { return pthread_getspecific(key); }

int PyThread_create_key(void)
{
    pthread_key_t key;
    return pthread_key_create(&key, NULL) ? -1 : (int)key;
}

/* Settings, from before PyConfig. */

void Py_SetProgramName(const wchar_t *name) { config.program_name = name && *name ? setting_from_wide(name) : "krait"; }
void Py_SetPythonHome(const wchar_t *home) { config.home = home && *home ? setting_from_wide(home) : NULL; }

ABI_ONLY(void) PySys_AddXOption(const wchar_t *option)
{
    if (!runtime.initialized) {
        string_list_add(&config.x_options, setting_from_wide(option) ?: "");
        return;
    }
    const wchar_t *equals = wcschr(option, '=');
    OWNED PyObject *name = PyUnicode_FromWideChar(option, equals ? equals - option : -1);
    OWNED PyObject *value = equals ? PyUnicode_FromWideChar(equals + 1, -1) : Py_True;
    PyObject *options = name && value ? PySys_GetXOptions() : NULL;
    if (!options || PyDict_SetItem(options, name, value) < 0)
        PyErr_Clear();
}

static PyObject *warn_options(void)
{
    PyObject *options = runtime.initialized ? sys_get(NAME(warnoptions)) : NULL;
    return options && PyList_Check(options) ? options : NULL;
}

ABI_ONLY(void) PySys_AddWarnOptionUnicode(PyObject *option)
{
    if (warn_options() && PyList_Append(warn_options(), option) < 0)
        PyErr_Clear();
}

ABI_ONLY(void) PySys_AddWarnOption(const wchar_t *option)
{
    if (!runtime.initialized) {
        string_list_add(&config.warn_options, setting_from_wide(option) ?: "");
        return;
    }
    OWNED PyObject *text = PyUnicode_FromWideChar(option, -1);
    if (text)
        PySys_AddWarnOptionUnicode(text);
    else
        PyErr_Clear();
}

ABI_ONLY(int) PySys_HasWarnOptions(void)
{
    return warn_options() ? PyList_GET_SIZE(warn_options()) > 0 : config.warn_options.count > 0;
}

void PySys_ResetWarnOptions(void)
{
    config.warn_options.count = 0;
    if (warn_options())
        PyList_Clear(warn_options());
}

ABI_ONLY(void) Py_SetPath(const wchar_t *path)
{
    config.search_path.count = 0;
    for (char *rest = path ? setting_from_wide(path) : NULL, *entry; (entry = strsep(&rest, ":"));)
        string_list_add(&config.search_path, entry);
}

ABI_ONLY(void) PySys_SetPath(const wchar_t *path)
{
    OWNED PyObject *text = PyUnicode_FromWideChar(path, -1),
                   *entries = text ? PyUnicode_Split(text, STRING(":"), -1) : NULL;
    if (!entries || PySys_SetObject("path", entries) < 0)
        Py_FatalError("can't assign sys.path");
}

void PySys_SetArgv(int argc, wchar_t **argv) { PySys_SetArgvEx(argc, argv, !config.isolated); }

void PySys_SetArgvEx(int argc, wchar_t **argv, int updates_path)
{
    OWNED PyObject *list = PyList_New(0);
    for (int i = 0; list && i < Py_MAX(argc, 1); i++) {
        OWNED PyObject *item = PyUnicode_FromWideChar(i < argc ? argv[i] : L"", -1);
        if (!item || PyList_Append(list, item) < 0)
            break;
    }
    if (error_occurred() || PySys_SetObject("argv", list) < 0)
        Py_FatalError("can't assign sys.argv");
    if (!updates_path)
        return;
    OWNED PyObject *script = PyUnicode_EncodeFSDefault(PyList_GET_ITEM(list, 0));
    char real[PATH_MAX], *slash = script && realpath(PyBytes_AS_STRING(script), real) ? strrchr(real, '/') : NULL;
    OWNED PyObject *folder =
        script ? PyUnicode_DecodeFSDefaultAndSize(real, slash ? Py_MAX(slash - real, 1) : 0) : NULL;
    OWNED PyObject *path = folder ? sys_require(NAME(path)) : NULL;
    if (!path || PyList_Insert(path, 0, folder) < 0)
        Py_FatalError("can't prepend path0 to sys.path");
}

/* Each result is made once in a start, and lives for ever. */
static bool is_due(unsigned *made_in)
{
    bool due = runtime.initialized && *made_in != runtime.starts;
    *made_in = due ? runtime.starts : *made_in;
    return due;
}

#define PATH_GETTER(name, text)                                                                \
    wchar_t *name(void)                                                                        \
    {                                                                                          \
        static wchar_t *made;                                                                  \
        static unsigned made_in;                                                               \
        return is_due(&made_in) ? (made = (text) ? Py_DecodeLocale(text, NULL) : NULL) : made; \
    }

static const char *joined_search_path(void)
{
    const char *joined = NULL;
    VECTOR_EACH(entry, &runtime.paths.search)
        joined = joined ? startup_format("%s:%s", joined, *entry) : *entry;
    return joined;
}

PATH_GETTER(Py_GetPrefix, runtime.paths.base_prefix)
PATH_GETTER(Py_GetExecPrefix, runtime.paths.base_prefix)
PATH_GETTER(Py_GetProgramFullPath, runtime.paths.executable)
PATH_GETTER(Py_GetProgramName, config.program_name)
PATH_GETTER(Py_GetPythonHome, config.home ? config.home : config_variable("PYTHONHOME"))
PATH_GETTER(Py_GetPath, joined_search_path())

void Py_GetArgcArgv(int *argc, wchar_t ***argv)
{
    static PyWideStringList made;
    static unsigned made_in;
    if (is_due(&made_in))
        wide_list_decode(&made, config.original_argv.count, config.original_argv.items);
    *argc = (int)made.length;
    *argv = made.items;
}

ABI_ONLY(uint32_t)(Py_PACK_FULL_VERSION)(int major, int minor, int micro, int level, int serial)
{
    return Py_PACK_FULL_VERSION(major & 0xffu, minor & 0xff, micro & 0xff, level & 0xf, serial & 0xf);
}

ABI_ONLY(uint32_t)(Py_PACK_VERSION)(int major, int minor) { return Py_PACK_VERSION(major & 0xffu, minor & 0xff); }
