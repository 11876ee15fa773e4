/* capi/printer.c: a stream for the standard output or error that works without the io module. */
#include "model/signature.h"
#include "types/exception/exception.h"

#include "krait/uncommon.h"

typedef struct {
    PyObject_HEAD
    int fd;
} printer;

#define FD(self) (((printer *)(self))->fd)

PyObject *PyFile_NewStdPrinter(int fd)
{
    if (fd != STDOUT_FILENO && fd != STDERR_FILENO)
        return PyErr_BadInternalCall(), NULL;
    PyObject *self = object_alloc(&PyStdPrinter_Type, sizeof(printer));
    if (self)
        FD(self) = fd;
    return self;
}

#define printer_write_signature(PARAM, MARK) PARAM(str, text) MARK(/)
BUILTIN_METHOD(printer, write, "Write the text in UTF-8, and return how many bytes went out.")
{
    OWNED PyObject *bytes = PyUnicode_AsEncodedString(args.text, "utf-8", "backslashreplace");
    if (!bytes)
        return NULL;
    ssize_t written = write(FD(self), PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes));
    return written >= 0 ? PyLong_FromSsize_t(written) : errno == EAGAIN ? Py_None : PyErr_SetFromErrno(PyExc_OSError);
}

BUILTIN_METHOD_NOARGS(printer, fileno, "Return the descriptor.") { return PyLong_FromLong(FD(self)); }
BUILTIN_METHOD_NOARGS(printer, isatty, "Tell whether it is a terminal.") { return bool_from(isatty(FD(self))); }
BUILTIN_METHOD_NOARGS(printer, flush, "Do nothing: there is no buffer.") { return Py_None; }
BUILTIN_METHOD_NOARGS(printer, close, "Do nothing: the descriptor stays open.") { return Py_None; }

static PyMethodDef methods[] = {
    BUILTIN_ROW(printer, write), BUILTIN_ROW(printer, fileno), BUILTIN_ROW(printer, isatty),
    BUILTIN_ROW(printer, flush), BUILTIN_ROW(printer, close),  {0},
};

static PyObject *get_closed(PyObject *self, void *unused) { return Py_False; }
static PyObject *get_encoding(PyObject *self, void *unused) { return Py_None; }
static PyObject *get_mode(PyObject *self, void *unused) { return STRING("w"); }

PyTypeObject PyStdPrinter_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "stderrprinter",
    .tp_basicsize = sizeof(printer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"closed", get_closed}, {"encoding", get_encoding}, {"mode", get_mode}, {0}},
};
CORE_TYPE(PyStdPrinter_Type);
