/* runtime/sys_access.c: the attributes of sys, and writing to its streams, from C. */
#include "runtime/runtime.h"

PyObject *sys_get(PyObject *name) { return runtime.sys ? PyDict_GetItem(runtime.sys, name) : NULL; }

PyObject *sys_require(PyObject *name)
{
    PyObject *value = sys_get(name);
    return value ? Py_NewRef(value) : PyErr_Format(PyExc_RuntimeError, "lost sys.%U", name);
}

PyObject *PySys_GetObject(const char *name) { return runtime.sys ? PyDict_GetItemString(runtime.sys, name) : NULL; }

int PySys_SetObject(const char *name, PyObject *value)
{
    if (value)
        return PyDict_SetItemString(runtime.sys, name, value);
    return PyDict_PopString(runtime.sys, name, NULL) < 0 ? -1 : 0;
}

PyObject *PySys_GetXOptions(void)
{
    PyObject *options = sys_get(NAME(_xoptions));
    if (options && PyDict_Check(options))
        return options;
    OWNED PyObject *fresh = PyDict_New();
    return fresh && PyDict_SetItem(runtime.sys, NAME(_xoptions), fresh) == 0 ? fresh : NULL;
}

static PyObject *format_like_printf(const char *format, va_list values)
{
    char text[1001];
    int length = vsnprintf(text, sizeof text, format, values);
    return PyUnicode_FromFormat("%s%s", text, length >= (int)sizeof text ? "... truncated" : "");
}

/* Falls back on the C stream, and leaves the error indicator as it is. */
static void write_to(PyObject *name, FILE *fallback, PyObject *(*make)(const char *, va_list), const char *format,
                     va_list values)
{
    PyObject *pending = PyErr_GetRaisedException();
    OWNED PyObject *text = make(format, values);
    OWNED PyObject *file = Py_XNewRef(sys_get(name));
    if (text && (!file || PyFile_WriteObject(text, file, Py_PRINT_RAW) < 0)) {
        PyErr_Clear();
        const char *utf8 = PyUnicode_AsUTF8(text);
        fputs(utf8 ? utf8 : "", fallback);
    }
    PyErr_SetRaisedException(pending);
}

#define STREAM_WRITER(function, stream, make)                    \
    void function(const char *format, ...)                       \
    {                                                            \
        va_list values;                                          \
        va_start(values, format);                                \
        write_to(STRING(#stream), stream, make, format, values); \
        va_end(values);                                          \
    }
STREAM_WRITER(PySys_WriteStdout, stdout, format_like_printf)
STREAM_WRITER(PySys_WriteStderr, stderr, format_like_printf)
STREAM_WRITER(PySys_FormatStdout, stdout, PyUnicode_FromFormatV)
STREAM_WRITER(PySys_FormatStderr, stderr, PyUnicode_FromFormatV)
