/* modules/io/bytes_io.c: BytesIO, a binary stream in memory.
 *
 * The contents are the first `size` bytes of a bytes object. It is shared with the initial value and with the result
 * of getvalue(), and copied before a write if anyone else holds it; while it is exported, nobody else does.
 */
#include "modules/io/io.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/text/methods.h"

typedef struct {
    io_object head;
    PyObject *storage; /* NULL when closed */
    Py_ssize_t size, position, exports;
} bytes_io;

#define OPEN_SELF                      \
    bytes_io *this = (bytes_io *)self; \
    if (check_open(this) < 0)          \
    return NULL

static int check_open(bytes_io *self)
{
    return LIKELY(self->storage) ? 0 : error_format(PyExc_ValueError, "I/O operation on closed file.");
}

bool io_is_open_bytes(PyObject *object) { return Py_IS_TYPE(object, &io_bytes_type) && ((bytes_io *)object)->storage; }

static int check_unexported(bytes_io *self)
{
    return self->exports ? error_format(PyExc_BufferError, "Existing exports of data: object cannot be re-sized") : 0;
}

/* Makes the storage private and `capacity` bytes long. If that fails, nothing is lost. */
static int reallocate(bytes_io *self, Py_ssize_t capacity)
{
    if (Py_REFCNT(self->storage) == 1 && capacity) {
        void *block = heap_realloc(self->storage, BYTES_HEADER_SIZE + (size_t)capacity + 1);
        if (block)
            self->storage = bytes_init_block(block, capacity);
        return block ? 0 : (PyErr_NoMemory(), -1);
    }
    PyObject *copy = PyBytes_FromStringAndSize(NULL, capacity);
    if (!copy)
        return -1;
    memcpy(PyBytes_AS_STRING(copy), PyBytes_AS_STRING(self->storage), self->size);
    Py_SETREF(self->storage, copy);
    return 0;
}

/* Makes the storage safe to write up to `end`. */
static int make_writable(bytes_io *self, Py_ssize_t end)
{
    if (Py_REFCNT(self->storage) == 1 && end <= Py_SIZE(self->storage)) {
        ((PyBytesObject *)self->storage)->ob_shash = -1;
        return 0;
    }
    return reallocate(self, end > self->size ? Py_MAX(end, self->size + self->size / 2 + 64) : self->size);
}

static Py_ssize_t write_object(bytes_io *self, PyObject *object)
{
    TEXT_OPERAND(data);
    if (text_operand_from_buffer(&data, object) < 0 || check_open(self) < 0 || check_unexported(self) < 0)
        return -1;
    Py_ssize_t end;
    if (!data.view.length)
        return 0;
    if (__builtin_add_overflow(self->position, data.view.length, &end))
        return error_format(PyExc_OverflowError, "new buffer size too large");
    if (make_writable(self, end) < 0)
        return -1;
    if (self->position > self->size)
        memset(PyBytes_AS_STRING(self->storage) + self->size, 0, self->position - self->size);
    text_copy_bytes(PyBytes_AS_STRING(self->storage) + self->position, data.view.data, data.view.length);
    self->position = end;
    self->size = Py_MAX(self->size, end);
    return data.view.length;
}

/* Up to `limit` of the bytes after the position. A negative limit is none. */
static text_view ahead(bytes_io *self, Py_ssize_t limit)
{
    Py_ssize_t start = Py_MIN(self->position, self->size);
    return bytes_view(PyBytes_AS_STRING(self->storage) + start,
                      (Py_ssize_t)Py_MIN((size_t)(self->size - start), (size_t)limit));
}

static PyObject *take(bytes_io *self, text_view part)
{
    self->position += part.length;
    if (part.length > 1 && part.length == Py_SIZE(self->storage) && !self->exports)
        return Py_NewRef(self->storage);
    return PyBytes_FromStringAndSize(part.data, part.length);
}

static PyObject *take_line(bytes_io *self, Py_ssize_t limit)
{
    text_view part = ahead(self, limit);
    part.length = text_find_character(part, '\n') + 1 ?: part.length;
    return take(self, part);
}

#define BytesIO_read_signature(PARAM, MARK) PARAM(ssize_or_none, size, -1) MARK(/)
#define BytesIO_read1_signature BytesIO_read_signature
#define BytesIO_readline_signature BytesIO_read_signature
BUILTIN_METHOD(BytesIO, read, "Read up to size bytes, or all of them if it is negative.")
{
    OPEN_SELF;
    return take(this, ahead(this, args.size));
}

BUILTIN_METHOD(BytesIO, read1, "The same as read().")
{
    return builtin_BytesIO_read_body(self, (builtin_BytesIO_read_args){args.size});
}

BUILTIN_METHOD(BytesIO, readline, "Read one line, of at most size bytes.")
{
    OPEN_SELF;
    return take_line(this, args.size);
}

static PyObject *bytes_io_next(PyObject *self)
{
    OPEN_SELF;
    return this->position < this->size ? take_line(this, -1) : NULL;
}

#define BytesIO_readlines_signature(PARAM, MARK) PARAM(object, size, None) MARK(/)
BUILTIN_METHOD(BytesIO, readlines, "Read a list of lines, stopping once their total length reaches a positive size.")
{
    OPEN_SELF;
    if (args.size != Py_None && !PyLong_Check(args.size))
        return PyErr_Format(PyExc_TypeError, "integer argument expected, got '%s'", Py_TYPE(args.size)->tp_name);
    Py_ssize_t hint = args.size == Py_None ? 0 : PyLong_AsSsize_t(args.size), start = this->position;
    OWNED PyObject *lines = error_occurred() ? NULL : PyList_New(0);
    while (lines && this->position < this->size && (hint <= 0 || this->position - start < hint)) {
        PyObject *line = take_line(this, -1);
        if (!line || list_append_steal(lines, line) < 0)
            return NULL;
    }
    return ref_take(&lines);
}

#define BytesIO_readinto_signature(PARAM, MARK) PARAM(writable_buffer, buffer) MARK(/)
BUILTIN_METHOD(BytesIO, readinto, "Fill a buffer, and give the count.")
{
    OPEN_SELF;
    text_view part = ahead(this, args.buffer.len);
    if (part.length)
        memmove(args.buffer.buf, part.data, part.length);
    this->position += part.length;
    return int_from_int64(part.length);
}

BUILTIN_METHOD_O(BytesIO, write, b, "Write the bytes, and give their count.")
{
    Py_ssize_t count = write_object((bytes_io *)self, b);
    return count < 0 ? NULL : int_from_int64(count);
}

BUILTIN_METHOD_O(BytesIO, writelines, lines, "Write each item, adding no line ends.")
{
    OPEN_SELF;
    OWNED PyObject *iterator = PyObject_GetIter(lines);
    while (iterator) {
        OWNED PyObject *line;
        int status = iterator_next(iterator, &line);
        if (status <= 0 || write_object(this, line) < 0)
            return status ? NULL : Py_None;
    }
    return NULL;
}

BUILTIN_METHOD_NOARGS(BytesIO, getvalue, "Give the whole contents.")
{
    OPEN_SELF;
    if (this->exports || this->size <= 1)
        return PyBytes_FromStringAndSize(PyBytes_AS_STRING(this->storage), this->size);
    return this->size != Py_SIZE(this->storage) && reallocate(this, this->size) < 0 ? NULL : Py_NewRef(this->storage);
}

#define BytesIO_seek_signature(PARAM, MARK) PARAM(ssize, pos) PARAM(int, whence, 0) MARK(/)
BUILTIN_METHOD(BytesIO, seek, "Move the position, and give it.")
{
    OPEN_SELF;
    if (args.pos < 0 && args.whence == SEEK_SET)
        return PyErr_Format(PyExc_ValueError, "negative seek value %zd", args.pos);
    if (args.whence < SEEK_SET || args.whence > SEEK_END)
        return PyErr_Format(PyExc_ValueError, "invalid whence (%i, should be 0, 1 or 2)", args.whence);
    Py_ssize_t origin = args.whence == SEEK_SET ? 0 : args.whence == SEEK_CUR ? this->position : this->size;
    if (args.pos > PY_SSIZE_T_MAX - origin)
        return PyErr_Format(PyExc_OverflowError, "new position too large");
    return int_from_int64(this->position = Py_MAX(origin + args.pos, 0));
}

#define BytesIO_truncate_signature(PARAM, MARK) PARAM(object, size, None) MARK(/)
BUILTIN_METHOD(BytesIO, truncate, "Cut the contents to a size, by default the position.")
{
    Py_ssize_t size = ((bytes_io *)self)->position;
    if (arg_convert_ssize_or_none(args.size, &size, (arg_place){0}) < 0)
        return NULL;
    OPEN_SELF;
    if (check_unexported(this) < 0)
        return NULL;
    if (size < 0)
        return PyErr_Format(PyExc_ValueError, "negative size value %zd", size);
    this->size = Py_MIN(this->size, size);
    return this->size < Py_SIZE(this->storage) / 2 && reallocate(this, this->size) < 0 ? NULL : int_from_int64(size);
}

BUILTIN_METHOD_NOARGS(BytesIO, close, "Discard the contents.")
{
    if (check_unexported((bytes_io *)self) < 0)
        return NULL;
    Py_CLEAR(((bytes_io *)self)->storage);
    Py_RETURN_NONE;
}

#define QUERY(name, answer, doc)              \
    BUILTIN_METHOD_NOARGS(BytesIO, name, doc) \
    {                                         \
        OPEN_SELF;                            \
        return answer;                        \
    }
QUERY(readable, Py_True, "Give True.")
QUERY(writable, Py_True, "Give True.")
QUERY(seekable, Py_True, "Give True.")
QUERY(isatty, Py_False, "Give False.")
QUERY(flush, Py_None, "Do nothing.")
QUERY(tell, int_from_int64(this->position), "Give the position.")

static int start_with(bytes_io *self, PyObject *initial)
{
    if (check_unexported(self) < 0)
        return -1;
    Py_XSETREF(self->storage, PyBytes_CheckExact(initial) ? Py_NewRef(initial) : bytes_empty());
    self->size = Py_SIZE(self->storage);
    self->position = 0;
    if (initial != Py_None && !PyBytes_CheckExact(initial) && write_object(self, initial) < 0)
        return -1;
    self->position = 0;
    return 0;
}

#define BytesIO_init_signature(PARAM, MARK) PARAM(object, initial_bytes, b "", Py_None)
BUILTIN_INIT(BytesIO, "A binary stream in memory.") { return start_with((bytes_io *)self, args.initial_bytes); }

BUILTIN_METHOD_NOARGS(BytesIO, __getstate__, "Give the contents, the position and the attributes.")
{
    PyObject *value = builtin_BytesIO_getvalue_entry(self, NULL);
    return value ? Py_BuildValue("NnN", value, ((bytes_io *)self)->position, io_copy_dict(self)) : NULL;
}

BUILTIN_METHOD_O(BytesIO, __setstate__, state, "Restore what __getstate__() gave.")
{
    OPEN_SELF;
    if (!PyTuple_Check(state) || Py_SIZE(state) < 3)
        return PyErr_Format(PyExc_TypeError, "%.200s.__setstate__ argument should be 3-tuple, got %.200s",
                            Py_TYPE(self)->tp_name, Py_TYPE(state)->tp_name);
    PyObject **items = _PyTuple_ITEMS(state);
    if (start_with(this, Py_None) < 0 || write_object(this, items[0]) < 0)
        return NULL;
    if (!PyLong_Check(items[1]))
        return PyErr_Format(PyExc_TypeError, "second item of state must be an integer, not %.200s",
                            Py_TYPE(items[1])->tp_name);
    Py_ssize_t position = PyLong_AsSsize_t(items[1]);
    if (position < 0)
        return error_occurred() ? NULL : io_value_error("position value cannot be negative");
    this->position = position;
    return io_restore_dict(self, items[2], "third") < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(BytesIO, __sizeof__, "Give the bytes of memory that the object takes.")
{
    PyObject *storage = ((bytes_io *)self)->storage;
    return int_from_int64(Py_TYPE(self)->tp_basicsize +
                          (storage && Py_REFCNT(storage) == 1 ? BYTES_HEADER_SIZE + 1 + Py_SIZE(storage) : 0));
}

/* What getbuffer() makes a memoryview of. It is laid out as a sequence_iterator over the stream. */

static bytes_io *exporter_stream(PyObject *self) { return (bytes_io *)((sequence_iterator *)self)->sequence; }

static int exporter_get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    bytes_io *stream = exporter_stream(self);
    if (check_open(stream) < 0 || (!stream->exports && make_writable(stream, stream->size) < 0) ||
        PyBuffer_FillInfo(view, self, PyBytes_AS_STRING(stream->storage), stream->size, false, flags) < 0)
        return -1;
    stream->exports++;
    return 0;
}

static void exporter_release_buffer(PyObject *self, Py_buffer *view) { exporter_stream(self)->exports--; }

PyTypeObject io_bytes_buffer_type = {
    TYPE_HEAD("_io._BytesIOBuffer", sequence_iterator),
    .tp_dealloc = sequence_iterator_dealloc,
    .tp_as_buffer = &(PyBufferProcs){exporter_get_buffer, exporter_release_buffer},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_traverse = sequence_iterator_traverse,
};

BUILTIN_METHOD_NOARGS(BytesIO, getbuffer, "Give a writable view of the contents, which cannot change size meanwhile.")
{
    OWNED PyObject *exporter = sequence_iterator_new(&io_bytes_buffer_type, self, 0);
    return exporter ? PyMemoryView_FromObject(exporter) : NULL;
}

static PyObject *bytes_io_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    bytes_io *self = (bytes_io *)type->tp_alloc(type, 0);
    if (self)
        self->storage = bytes_empty();
    return (PyObject *)self;
}

static int bytes_io_clear(PyObject *self)
{
    if (!((bytes_io *)self)->exports)
        Py_CLEAR(((bytes_io *)self)->storage);
    return io_clear(self);
}

static void bytes_io_dealloc(PyObject *self) { io_dealloc(self, bytes_io_clear, false); }
static PyObject *get_closed(PyObject *self, void *closure) { return bool_from(!((bytes_io *)self)->storage); }

#define ROW(name) BUILTIN_ROW(BytesIO, name)
PyTypeObject io_bytes_type = {
    IO_TYPE("BytesIO", bytes_io, &io_buffered_base_type),
    .tp_doc = BytesIO_doc,
    .tp_dealloc = bytes_io_dealloc,
    .tp_traverse = io_traverse,
    .tp_clear = bytes_io_clear,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = bytes_io_next,
    .tp_methods = (PyMethodDef[]){ROW(readable),     ROW(writable),
                                  ROW(seekable),     ROW(close),
                                  ROW(flush),        ROW(isatty),
                                  ROW(tell),         ROW(write),
                                  ROW(writelines),   ROW(read),
                                  ROW(read1),        ROW(readinto),
                                  ROW(readline),     ROW(readlines),
                                  ROW(getbuffer),    ROW(getvalue),
                                  ROW(seek),         ROW(truncate),
                                  ROW(__getstate__), ROW(__setstate__),
                                  ROW(__sizeof__),   {0}},
    .tp_getset = (PyGetSetDef[]){{"closed", get_closed}, {0}},
    .tp_init = BytesIO_init,
    .tp_new = bytes_io_new,
};
