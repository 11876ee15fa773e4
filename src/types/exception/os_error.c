/* types/exception/os_error.c: OSError, its subclass for each kind of errno, and raising from errno. */
#include "model/signature.h"
#include "types/exception/internal.h"
#include "types/tuple.h"

#define os_error_references(X) exception_references(X) X(myerrno) X(strerror) X(filename) X(filename2)
DEFINE_REFERENCE_SLOTS(os_error, PyOSErrorObject)

static PyObject *class_for_errno(long number)
{
    switch (number) {
    case EAGAIN:
    case EALREADY:
    case EINPROGRESS: return PyExc_BlockingIOError;
    case EPIPE:
    case ESHUTDOWN: return PyExc_BrokenPipeError;
    case EACCES:
    case EPERM: return PyExc_PermissionError;
    case ECHILD: return PyExc_ChildProcessError;
    case ECONNABORTED: return PyExc_ConnectionAbortedError;
    case ECONNREFUSED: return PyExc_ConnectionRefusedError;
    case ECONNRESET: return PyExc_ConnectionResetError;
    case EEXIST: return PyExc_FileExistsError;
    case ENOENT: return PyExc_FileNotFoundError;
    case EISDIR: return PyExc_IsADirectoryError;
    case ENOTDIR: return PyExc_NotADirectoryError;
    case EINTR: return PyExc_InterruptedError;
    case ESRCH: return PyExc_ProcessLookupError;
    case ETIMEDOUT: return PyExc_TimeoutError;
    default: return PyExc_OSError;
    }
}

/* The arguments have a meaning if they are (errno, strerror[, filename[, winerror[, filename2]]]). */
static bool has_details(PyObject *args) { return PyTuple_GET_SIZE(args) >= 2 && PyTuple_GET_SIZE(args) <= 5; }

static int fill(PyOSErrorObject *self, PyObject *args, PyObject *kwargs)
{
    if (exception_init((PyObject *)self, args, kwargs) < 0)
        return -1;
    PyObject **parts = _PyTuple_ITEMS(args);
    Py_XSETREF(self->myerrno, has_details(args) ? Py_NewRef(parts[0]) : NULL);
    Py_XSETREF(self->strerror, has_details(args) ? Py_NewRef(parts[1]) : NULL);
    if (!has_details(args) || PyTuple_GET_SIZE(args) == 2 || parts[2] == Py_None)
        return 0;
    if ((PyObject *)Py_TYPE(self) == PyExc_BlockingIOError && PyNumber_Check(parts[2])) {
        self->written = PyNumber_AsSsize_t(parts[2], PyExc_ValueError);
        return error_occurred() ? -1 : 0;
    }
    Py_XSETREF(self->filename, Py_NewRef(parts[2]));
    if (PyTuple_GET_SIZE(args) == 5 && parts[4] != Py_None)
        Py_XSETREF(self->filename2, Py_NewRef(parts[4]));
    OWNED PyObject *shown = tuple_from_array(parts, 2);
    return shown ? exception_init((PyObject *)self, shown, NULL) : -1;
}

static PyObject *os_error_new(PyTypeObject *type, PyObject *args, PyObject *kwargs);
static int os_error_init(PyObject *self, PyObject *args, PyObject *kwargs);

/* __new__ does the work, since it picks the class. A subclass that overrides only __init__ has its own signature,
 * so for it the work waits for __init__. */
static bool is_filled_by_init(PyTypeObject *type)
{
    return type->tp_init != os_error_init && type->tp_new == os_error_new;
}

static PyObject *os_error_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    int overflow;
    if ((PyObject *)type == PyExc_OSError && has_details(args) && PyLong_Check(PyTuple_GET_ITEM(args, 0)))
        type = (PyTypeObject *)class_for_errno(PyLong_AsLongAndOverflow(PyTuple_GET_ITEM(args, 0), &overflow));
    OWNED PyOSErrorObject *self = (PyOSErrorObject *)exception_new(type, NULL, NULL);
    if (self)
        self->written = -1;
    return !self || (!is_filled_by_init(type) && fill(self, args, kwargs) < 0) ? NULL : ref_take(&self);
}

static int os_error_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return is_filled_by_init(Py_TYPE(self)) ? fill((PyOSErrorObject *)self, args, kwargs) : 0;
}

static PyObject *os_error_str(PyObject *object)
{
    PyOSErrorObject *self = (PyOSErrorObject *)object;
    if (!self->filename && !(self->myerrno && self->strerror))
        return exception_str(object);
    OWNED PyObject *number = Py_NewRef(self->myerrno ? self->myerrno : Py_None),
                   *text = Py_NewRef(self->strerror ? self->strerror : Py_None);
    OWNED PyObject *first = Py_XNewRef(self->filename), *second = Py_XNewRef(self->filename2);
    return PyUnicode_FromFormat(!first    ? "[Errno %S] %S"
                                : !second ? "[Errno %S] %S: %R"
                                          : "[Errno %S] %S: %R -> %R",
                                number, text, first, second);
}

BUILTIN_METHOD_NOARGS(OSError, __reduce__, "Describe the exception for pickle.")
{
    PyOSErrorObject *error = (PyOSErrorObject *)self;
    OWNED PyObject *args = PyException_GetArgs(self);
    if (PyTuple_GET_SIZE(args) == 2 && error->filename)
        Py_SETREF(args, PyTuple_Pack(error->filename2 ? 5 : 3, PyTuple_GET_ITEM(args, 0), PyTuple_GET_ITEM(args, 1),
                                     error->filename, Py_None, error->filename2));
    return args ? exception_reduction(self, args, error->dict) : NULL;
}

static PyObject *get_written(PyObject *self, void *unused)
{
    Py_ssize_t written = ((PyOSErrorObject *)self)->written;
    return written == -1 ? PyErr_Format(PyExc_AttributeError, "characters_written") : PyLong_FromSsize_t(written);
}

static int set_written(PyObject *self, PyObject *value, void *unused)
{
    if (!value && ((PyOSErrorObject *)self)->written == -1)
        return error_format(PyExc_AttributeError, "characters_written");
    Py_ssize_t written = value ? PyNumber_AsSsize_t(value, PyExc_ValueError) : -1;
    if (error_occurred())
        return -1;
    ((PyOSErrorObject *)self)->written = written;
    return 0;
}

static PyMethodDef os_error_methods[] = {BUILTIN_ROW(OSError, __reduce__), {0}};
static PyGetSetDef os_error_getsets[] = {{"characters_written", get_written, set_written}, {0}};
static PyMemberDef os_error_members[] = {
    EXCEPTION_MEMBER(PyOSErrorObject, "errno", myerrno, "The system's number for the error."),
    EXCEPTION_MEMBER(PyOSErrorObject, "strerror", strerror, "The system's message for it."),
    EXCEPTION_MEMBER(PyOSErrorObject, "filename", filename, "The file concerned."),
    EXCEPTION_MEMBER(PyOSErrorObject, "filename2", filename2, "The second file concerned."),
    {0},
};

EXCEPTION_WITH(OSError, &exception_type_Exception, PyOSErrorObject, "The operating system has refused or failed.",
               REFERENCE_SLOTS(os_error), .tp_new = os_error_new, .tp_init = os_error_init, .tp_str = os_error_str,
               .tp_methods = os_error_methods, .tp_members = os_error_members, .tp_getset = os_error_getsets);
PyObject *PyExc_EnvironmentError = (PyObject *)&exception_type_OSError,
         *PyExc_IOError = (PyObject *)&exception_type_OSError;

#define OS_ERROR(name, base, doc) EXCEPTION_LIKE(name, base, os_error, PyOSErrorObject, doc)
OS_ERROR(BlockingIOError, OSError, "The operation would have had to wait.");
OS_ERROR(ChildProcessError, OSError, "There is no such child process.");
OS_ERROR(ConnectionError, OSError, "A connection has failed.");
OS_ERROR(BrokenPipeError, ConnectionError, "The other end has stopped reading.");
OS_ERROR(ConnectionAbortedError, ConnectionError, "The connection was given up.");
OS_ERROR(ConnectionRefusedError, ConnectionError, "The other end would not connect.");
OS_ERROR(ConnectionResetError, ConnectionError, "The other end has dropped the connection.");
OS_ERROR(FileExistsError, OSError, "The file is there already.");
OS_ERROR(FileNotFoundError, OSError, "There is no such file.");
OS_ERROR(InterruptedError, OSError, "A signal cut the call short.");
OS_ERROR(IsADirectoryError, OSError, "A directory was given where a file is needed.");
OS_ERROR(NotADirectoryError, OSError, "A file was given where a directory is needed.");
OS_ERROR(PermissionError, OSError, "The process lacks the right to do this.");
OS_ERROR(ProcessLookupError, OSError, "There is no such process.");
OS_ERROR(TimeoutError, OSError, "The time allowed has passed.");

PyObject *PyErr_SetFromErrnoWithFilenameObjects(PyObject *type, PyObject *first, PyObject *second)
{
    int number = errno;
    if (number == EINTR && PyErr_CheckSignals() < 0)
        return NULL;
    OWNED PyObject *code = PyLong_FromLong(number);
    OWNED PyObject *text = number ? PyUnicode_DecodeLocale(strerror(number), "surrogateescape") : STRING("Error");
    OWNED PyObject *args = code && text
                               ? PyTuple_Pack(!first    ? 2
                                              : !second ? 3
                                                        : 5,
                                              code, text, first, Py_GetConstantBorrowed(Py_CONSTANT_ZERO), second)
                               : NULL;
    if (args)
        PyErr_SetObject(type, args);
    return NULL;
}

PyObject *PyErr_SetFromErrnoWithFilenameObject(PyObject *type, PyObject *file)
{
    return PyErr_SetFromErrnoWithFilenameObjects(type, file, NULL);
}
PyObject *PyErr_SetFromErrno(PyObject *type) { return PyErr_SetFromErrnoWithFilenameObjects(type, NULL, NULL); }

PyObject *PyErr_SetFromErrnoWithFilename(PyObject *type, const char *path)
{
    int number = errno;
    OWNED PyObject *file = path ? PyUnicode_DecodeFSDefault(path) : NULL;
    errno = number;
    return path && !file ? NULL : PyErr_SetFromErrnoWithFilenameObject(type, file);
}
