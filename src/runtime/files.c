/* runtime/files.c: Python's file objects, descriptors and paths as C code sees them. */
#include "model/call.h"
#include "runtime/os.h"
#include "runtime/runtime.h"

#include <fcntl.h>
#include <sys/ioctl.h>

const char *Py_FileSystemDefaultEncoding;

static Py_OpenCodeHookFunction open_code_hook;
static void *open_code_data;

int os_set_inheritable(int fd, bool inheritable) { return fcntl(fd, F_SETFD, inheritable ? 0 : FD_CLOEXEC); }
int os_set_blocking(int fd, bool blocking) { return ioctl(fd, FIONBIO, &(int){!blocking}); }

int os_close_range(int first, int end)
{
    /* Kernels before 5.9, and some sandboxes, refuse close_range. */
    if (first < end && close_range((unsigned)first, (unsigned)end - 1, 0) < 0) {
        for (long fd = first, limit = Py_MIN(end, sysconf(_SC_OPEN_MAX)); fd < limit; fd++)
            close((int)fd);
    }
    return 0;
}

int io_vectors_from(io_vectors *vectors, PyObject *buffers, bool writable)
{
    OWNED PyObject *items = PySequence_Tuple(buffers);
    if (!items)
        return -1;
    Py_ssize_t count = PyTuple_GET_SIZE(items);
    if (count > INT_MAX || !(vectors->parts = PyMem_New(struct iovec, count)) ||
        !(vectors->views = PyMem_New(Py_buffer, count)))
        return PyErr_NoMemory(), -1;
    for (; vectors->count < count; vectors->count++) {
        Py_buffer *view = &vectors->views[vectors->count];
        if (!PyArg_Parse(PyTuple_GET_ITEM(items, vectors->count), writable ? "w*" : "y*", view))
            return -1;
        vectors->parts[vectors->count] = (struct iovec){view->buf, (size_t)view->len};
    }
    return 0;
}

void io_vectors_release(io_vectors *vectors)
{
    for (int i = 0; i < vectors->count; i++)
        PyBuffer_Release(&vectors->views[i]);
    PyMem_Free(vectors->parts);
    PyMem_Free(vectors->views);
}

PyObject *os_read_stream(FILE *file)
{
    OWNED PyObject *data = PyBytes_FromStringAndSize(NULL, 32768);
    for (Py_ssize_t length = 0; data;) {
        size_t room = (size_t)(PyBytes_GET_SIZE(data) - length);
        size_t got = BLOCKING(fread(PyBytes_AS_STRING(data) + length, 1, room, file));
        length += (Py_ssize_t)got;
        if (got == room) {
            _PyBytes_Resize(&data, length * 2);
        } else if (!ferror(file)) {
            _PyBytes_Resize(&data, length);
            return ref_take(&data);
        } else if (errno != EINTR || PyErr_CheckSignals() < 0) {
            return os_error();
        } else {
            clearerr(file);
        }
    }
    return NULL;
}

int PyObject_AsFileDescriptor(PyObject *object)
{
    if (PyBool_Check(object) && PyErr_WarnEx(PyExc_RuntimeWarning, "bool is used as a file descriptor", 1) < 0)
        return -1;
    OWNED PyObject *number = Py_NewRef(object);
    if (!PyLong_Check(object)) {
        OWNED PyObject *method = NULL;
        if (PyObject_GetOptionalAttr(object, NAME(fileno), &method) == 0)
            PyErr_SetString(PyExc_TypeError, "argument must be an int, or have a fileno() method.");
        Py_SETREF(number, method ? PyObject_CallNoArgs(method) : NULL);
        if (!number)
            return -1;
        if (!PyLong_Check(number)) {
            PyErr_SetString(PyExc_TypeError, "fileno() returned a non-integer");
            return -1;
        }
    }
    int fd = PyLong_AsInt(number);
    if (fd < 0 && !error_occurred())
        PyErr_Format(PyExc_ValueError, "file descriptor cannot be a negative integer (%i)", fd);
    return fd < 0 ? -1 : fd;
}

PyObject *PyFile_FromFd(int fd, const char *name, const char *mode, int buffering, const char *encoding,
                        const char *errors, const char *newline, int close_fd)
{
    OWNED PyObject *open = PyImport_ImportModuleAttr(NAME(_io), NAME(open));
    return open ? PyObject_CallFunction(open, "isisssO", fd, mode, buffering, encoding, errors, newline,
                                        bool_from(close_fd))
                : NULL;
}

PyObject *PyFile_GetLine(PyObject *file, int limit)
{
    if (!file)
        return PyErr_BadInternalCall(), NULL;
    OWNED PyObject *line =
        limit > 0 ? PyObject_CallMethod(file, "readline", "i", limit) : PyObject_CallMethodNoArgs(file, NAME(readline));
    if (line && !PyBytes_Check(line) && !PyUnicode_Check(line))
        return PyErr_Format(PyExc_TypeError, "object.readline() returned non-string");
    if (!line || limit >= 0)
        return ref_take(&line);
    Py_ssize_t length = PyBytes_Check(line) ? PyBytes_GET_SIZE(line) : PyUnicode_GET_LENGTH(line);
    if (length == 0)
        return PyErr_Format(PyExc_EOFError, "EOF when reading a line");
    if (PyBytes_Check(line))
        return PyBytes_FromStringAndSize(PyBytes_AS_STRING(line),
                                         length - (PyBytes_AS_STRING(line)[length - 1] == '\n'));
    return PyUnicode_Substring(line, 0, length - (PyUnicode_READ_CHAR(line, length - 1) == '\n'));
}

int PyFile_WriteObject(PyObject *object, PyObject *file, int flags)
{
    if (!file) {
        PyErr_SetString(PyExc_TypeError, "writeobject with NULL file");
        return -1;
    }
    OWNED PyObject *text = flags & Py_PRINT_RAW ? PyObject_Str(object) : PyObject_Repr(object);
    OWNED PyObject *result = text ? PyObject_CallMethodOneArg(file, NAME(write), text) : NULL;
    return result ? 0 : -1;
}

int PyFile_WriteString(const char *utf8, PyObject *file)
{
    if (!file && !error_occurred())
        PyErr_SetString(PyExc_SystemError, "null file for PyFile_WriteString");
    OWNED PyObject *text = error_occurred() ? NULL : PyUnicode_FromString(utf8);
    return text ? PyFile_WriteObject(text, file, Py_PRINT_RAW) : -1;
}

int PyFile_SetOpenCodeHook(Py_OpenCodeHookFunction hook, void *data)
{
    if (runtime.initialized && PySys_Audit("setopencodehook", NULL) < 0)
        return -1;
    if (open_code_hook) {
        if (runtime.initialized)
            PyErr_SetString(PyExc_SystemError, "failed to change existing open_code hook");
        return -1;
    }
    open_code_hook = hook;
    open_code_data = data;
    return 0;
}

PyObject *PyFile_OpenCodeObject(PyObject *path)
{
    if (!PyUnicode_Check(path))
        return PyErr_Format(PyExc_TypeError, "'path' must be 'str', not '%.200s'", Py_TYPE(path)->tp_name);
    if (open_code_hook)
        return open_code_hook(path, open_code_data);
    OWNED PyObject *open = PyImport_ImportModuleAttr(NAME(_io), NAME(open));
    return open ? PyObject_Vectorcall(open, (PyObject *[]){path, NAME(rb)}, 2, NULL) : NULL;
}

PyObject *PyFile_OpenCode(const char *utf8)
{
    OWNED PyObject *path = PyUnicode_FromString(utf8);
    return path ? PyFile_OpenCodeObject(path) : NULL;
}

FILE *Py_fopen(PyObject *path, const char *mode)
{
    OWNED PyObject *bytes = NULL;
    if (AUDIT("open", "Osi", path, mode, 0) < 0 || !PyUnicode_FSConverter(path, &bytes))
        return NULL;
    FILE *file;
    while (!(file = BLOCKING(fopen(PyBytes_AS_STRING(bytes), mode))) && errno == EINTR) {
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    if (file)
        os_set_inheritable(fileno(file), false);
    else
        PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path);
    return file;
}

int Py_fclose(FILE *file) { return fclose(file); }

int Py_FdIsInteractive(FILE *file, const char *name)
{
    return isatty(fileno(file)) || (config.interactive && (!name || !strcmp(name, "<stdin>") || !strcmp(name, "???")));
}
