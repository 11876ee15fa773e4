/* modules/io/pair.c: BufferedRWPair, which joins a buffered reader and a buffered writer. */
#include "model/call.h"
#include "modules/io/io.h"

typedef struct {
    io_object head;
    PyObject *reader, *writer;
} io_pair;

#define BufferedRWPair_init_signature(PARAM, MARK) \
    PARAM(object, reader)                          \
    PARAM(object, writer) PARAM(ssize, buffer_size, DEFAULT_BUFFER_SIZE, IO_DEFAULT_BUFFER_SIZE) MARK(/)
BUILTIN_INIT(BufferedRWPair, "Buffers two raw streams, one for each direction, as one stream.")
{
    if (io_require(args.reader, NAME(readable)) < 0 || io_require(args.writer, NAME(writable)) < 0)
        return -1;
    OWNED PyObject *reader = io_buffered_open(&io_reader_type, args.reader, args.buffer_size);
    PyObject *writer = reader ? io_buffered_open(&io_writer_type, args.writer, args.buffer_size) : NULL;
    if (!writer)
        return -1;
    Py_XSETREF(((io_pair *)self)->writer, writer);
    Py_XSETREF(((io_pair *)self)->reader, ref_take(&reader));
    return 0;
}

static PyObject *forward(PyObject *side, PyObject *name, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    OWNED PyObject *method =
        side ? PyObject_GetAttr(side, name) : io_value_error("I/O operation on uninitialized object");
    return method ? call_vector(method, argv, argc, kwnames) : NULL;
}

#define FORWARDED(X) \
    X(reader, read)  \
    X(reader, peek)  \
    X(reader, read1) \
    X(reader, readinto) X(reader, readinto1) X(reader, readable) X(writer, write) X(writer, flush) X(writer, writable)
#define DEFINE(side, name)                                                                     \
    BUILTIN_METHOD_RAW(BufferedRWPair, name, "/, *args", "Call this method of the " #side ".") \
    {                                                                                          \
        return forward(((io_pair *)self)->side, NAME(name), argv, argc, kwnames);              \
    }
#define ROW(side, name) BUILTIN_ROW(BufferedRWPair, name),
FORWARDED(DEFINE)

BUILTIN_METHOD_NOARGS(BufferedRWPair, close, "Close both streams, even if one fails.")
{
    io_status(forward(((io_pair *)self)->writer, NAME(close), NULL, 0, NULL));
    PyObject *failure = PyErr_GetRaisedException();
    io_status(forward(((io_pair *)self)->reader, NAME(close), NULL, 0, NULL));
    _PyErr_ChainExceptions1(failure);
    return error_occurred() ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(BufferedRWPair, isatty, "Tell whether either stream is a terminal.")
{
    PyObject *answer = forward(((io_pair *)self)->writer, NAME(isatty), NULL, 0, NULL);
    return answer != Py_False ? answer : forward(((io_pair *)self)->reader, NAME(isatty), NULL, 0, NULL);
}

static PyObject *get_closed(PyObject *self, void *closure)
{
    OWNED PyObject *writer = Py_XNewRef(((io_pair *)self)->writer);
    return writer ? PyObject_GetAttr(writer, NAME(closed))
                  : PyErr_Format(PyExc_RuntimeError, "the BufferedRWPair object is being garbage-collected");
}

static int pair_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((io_pair *)self)->reader);
    Py_VISIT(((io_pair *)self)->writer);
    return io_traverse(self, visit, arg);
}

static int pair_clear(PyObject *self)
{
    Py_CLEAR(((io_pair *)self)->reader);
    Py_CLEAR(((io_pair *)self)->writer);
    return io_clear(self);
}

static void pair_dealloc(PyObject *self) { io_dealloc(self, pair_clear, false); }

PyTypeObject io_pair_type = {
    IO_TYPE("BufferedRWPair", io_pair, &io_buffered_base_type),
    .tp_doc = BufferedRWPair_doc,
    .tp_dealloc = pair_dealloc,
    .tp_traverse = pair_traverse,
    .tp_clear = pair_clear,
    .tp_methods =
        (PyMethodDef[]){FORWARDED(ROW) BUILTIN_ROW(BufferedRWPair, close), BUILTIN_ROW(BufferedRWPair, isatty), {0}},
    .tp_getset = (PyGetSetDef[]){{"closed", get_closed}, {0}},
    .tp_init = BufferedRWPair_init,
};
