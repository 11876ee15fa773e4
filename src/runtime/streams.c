/* runtime/streams.c: opens and flushes sys.stdin, sys.stdout and sys.stderr. */
#include "runtime/runtime.h"

#include <fcntl.h>

static PyObject *open_stream(PyObject *io, int fd, const char *name, const char *encoding)
{
    if (fcntl(fd, F_GETFD) < 0)
        return Py_None;
    bool writes = fd != STDIN_FILENO, buffered = !writes || !config.unbuffered;
    OWNED PyObject *raw = PyObject_CallMethod(io, "FileIO", "isO", fd, writes ? "wb" : "rb", Py_False);
    OWNED PyObject *label = PyUnicode_FromFormat("<%s>", name);
    if (!raw || !label || PyObject_SetAttr(raw, NAME(name), label) < 0)
        return NULL;
    OWNED PyObject *buffer =
        !buffered ? Py_NewRef(raw)
                  : PyObject_CallMethodOneArg(io, writes ? NAME(BufferedWriter) : NAME(BufferedReader), raw);
    if (!buffer)
        return NULL;
    bool by_line = !config.unbuffered && (fd == STDERR_FILENO || isatty(fd));
    const char *errors = fd == STDERR_FILENO ? "backslashreplace" : config.stdio_errors;
    OWNED PyObject *text = PyObject_CallMethod(io, "TextIOWrapper", "OsssOO", buffer, encoding, errors, "\n",
                                               bool_from(by_line), bool_from(config.unbuffered));
    if (!text || PyObject_SetAttr(text, NAME(mode), writes ? NAME(w) : NAME(r)) < 0)
        return NULL;
    return ref_take(&text);
}

int streams_open_early(void)
{
    OWNED PyObject *io = PyImport_Import(NAME(_io));
    OWNED PyObject *stream = io ? open_stream(io, STDERR_FILENO, "stderr", "utf-8") : NULL;
    return stream ? PySys_SetObject("stderr", stream) : -1;
}

int streams_open(void)
{
    static const char *const names[][2] = {{"stdin", "__stdin__"}, {"stdout", "__stdout__"}, {"stderr", "__stderr__"}};
    OWNED PyObject *io = PyImport_Import(NAME(_io));
    OWNED PyObject *open = io ? PyObject_GetAttr(io, NAME(open)) : NULL;
    if (!open || PyDict_SetItem(runtime.builtins, NAME(open), open) < 0)
        return -1;
    for (int fd = 0; fd < 3; fd++) {
        OWNED PyObject *stream = open_stream(io, fd, names[fd][0], config.stdio_encoding);
        if (!stream || PySys_SetObject(names[fd][1], stream) < 0 || PySys_SetObject(names[fd][0], stream) < 0)
            return -1;
    }
    return 0;
}

static int flush(PyObject *name)
{
    OWNED PyObject *file = Py_XNewRef(sys_get(name));
    if (!file || file == Py_None)
        return 0;
    OWNED PyObject *closed = PyObject_GetAttr(file, NAME(closed));
    if (closed && PyObject_IsTrue(closed) > 0)
        return 0;
    PyErr_Clear();
    OWNED PyObject *result = PyObject_CallMethodNoArgs(file, NAME(flush));
    return result ? 0 : -1;
}

int streams_flush(void)
{
    int result = flush(STRING("stdout"));
    if (result < 0)
        PyErr_FormatUnraisable("Exception ignored while flushing sys.stdout");
    result |= flush(STRING("stderr"));
    PyErr_Clear();
    return result;
}

void streams_flush_quietly(void)
{
    PyObject *pending = PyErr_GetRaisedException();
    flush(STRING("stderr"));
    PyErr_Clear();
    flush(STRING("stdout"));
    PyErr_SetRaisedException(pending);
}
