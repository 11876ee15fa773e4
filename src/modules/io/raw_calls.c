/* modules/io/raw_calls.c: how a buffered stream calls its raw one, and checks the answers. */
#include "modules/io/buffered.h"

/* Lends a span of memory to Python code, and keeps its owner from freeing or moving it for as long as that lasts. */
typedef struct {
    PyObject_HEAD
    Py_buffer owner;
    io_span span;
    bool read_only;
} window;

static int window_get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    return PyBuffer_FillInfo(view, self, ((window *)self)->span.data, ((window *)self)->span.size,
                             ((window *)self)->read_only, flags);
}

static void window_dealloc(PyObject *self)
{
    PyBuffer_Release(&((window *)self)->owner);
    heap_free(self);
}

static PyTypeObject window_type = {
    TYPE_HEAD("_io._Window", window),
    .tp_dealloc = window_dealloc,
    .tp_as_buffer = &(PyBufferProcs){window_get_buffer},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
};

static PyObject *lend(io_span span, bool read_only)
{
    OWNED window *self = PyType_Ready(&window_type) < 0 ? NULL : object_alloc(&window_type, sizeof(window));
    if (!self)
        return NULL;
    self->owner.obj = NULL;
    self->span = span;
    self->read_only = read_only;
    if (span.owner && PyObject_GetBuffer(span.owner, &self->owner, PyBUF_FULL_RO) < 0)
        return NULL;
    return PyMemoryView_FromObject((PyObject *)self);
}

static Py_ssize_t transfer_by_method(PyObject *raw, io_span span, bool writes)
{
    OWNED PyObject *view = lend(span, writes);
    PyObject *method = writes ? NAME(write) : NAME(readinto);
    OWNED PyObject *answer = view ? IO_RETRYING(PyObject_CallMethodOneArg(raw, method, view)) : NULL;
    if (!answer || answer == Py_None)
        return answer ? IO_WOULD_BLOCK : -1;
    Py_ssize_t count = PyNumber_AsSsize_t(answer, PyExc_ValueError);
    if (count >= 0 && count <= span.size)
        return count;
    if (error_occurred() && !writes)
        _PyErr_FormatFromCause(PyExc_OSError, "raw readinto() failed");
    else
        PyErr_Format(PyExc_OSError, "raw %U() returned invalid length %zd (should have been between 0 and %zd)", method,
                     count, span.size);
    return -1;
}

Py_ssize_t io_raw_transfer(io_buffered *self, io_span span, bool writes)
{
    OWNED PyObject *raw = Py_NewRef(self->raw);
    OWNED PyObject *owner = Py_XNewRef(span.owner);
    off_t start = self->raw_position; /* which a tell() may move meanwhile, since that takes no lock */
    Py_ssize_t count = !io_is_plain_file(raw) ? transfer_by_method(raw, span, writes)
                       : writes               ? io_file_write(raw, span.data, span.size)
                                              : io_file_read(raw, span.data, span.size);
    /* Where a write lands is not known: the file may be in append mode. */
    if (count > 0)
        self->raw_position = writes || start < 0 ? -1 : start + count;
    return count;
}

/* Consumes the answer of seek() or tell(), which may be NULL. */
static off_t position_from(PyObject *result)
{
    OWNED PyObject *answer = result;
    off_t position = answer ? PyNumber_AsSsize_t(answer, PyExc_ValueError) : -1;
    if (position < 0 && !error_occurred())
        PyErr_Format(PyExc_OSError, "Raw stream returned invalid position %zd", position);
    return Py_MAX(position, -1);
}

off_t io_raw_seek(io_buffered *self, off_t offset, int whence)
{
    return self->raw_position = io_is_plain_file(self->raw)
                                    ? io_file_seek(self->raw, offset, whence)
                                    : position_from(PyObject_CallMethod(self->raw, "seek", "ni", offset, whence));
}

off_t io_raw_tell(io_buffered *self)
{
    return self->raw_position = io_is_plain_file(self->raw) ? io_file_seek(self->raw, 0, SEEK_CUR)
                                                            : position_from(io_call(self->raw, NAME(tell)));
}
