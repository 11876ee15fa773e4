/* modules/io/buffered.c: BufferedReader, BufferedWriter and BufferedRandom, which share one implementation. */
#include "modules/io/buffered.h"

#include "types/text/methods.h"

#define SELF io_buffered *this = (io_buffered *)self

static char *memory(io_buffered *self) { return self->storage ? PyBytes_AS_STRING(self->storage) : ""; }
static Py_ssize_t unread(io_buffered *self) { return self->read_end - self->read_at; }
static void drop_read_ahead(io_buffered *self) { self->read_at = self->read_end = 0; }

static int need_storage(io_buffered *self)
{
    return self->storage || (self->storage = PyBytes_FromStringAndSize(NULL, self->size)) ? 0 : -1;
}

static int check_ready(io_buffered *self)
{
    if (LIKELY(self->ready))
        return 0;
    return error_format(PyExc_ValueError,
                        self->detached ? "raw stream has been detached" : "I/O operation on uninitialized object");
}

static int is_closed(io_buffered *self)
{
    return io_is_plain_file(self->raw) ? ((io_file *)self->raw)->fd < 0
                                       : io_truth(PyObject_GetAttr(self->raw, NAME(closed)));
}

/* Bytes that were read ahead can still be had after the raw stream is closed. */
static int check_open(io_buffered *self, const char *operation)
{
    int closed = check_ready(self) < 0 ? -1 : unread(self) ? 0 : is_closed(self);
    return closed > 0   ? error_format(PyExc_ValueError, "%s of closed file", operation)
           : closed < 0 ? -1
                        : check_ready(self);
}

bool io_is_plainly_open(PyObject *self)
{
    SELF;
    return (Py_IS_TYPE(self, &io_writer_type) || Py_IS_TYPE(self, &io_reader_type) ||
            Py_IS_TYPE(self, &io_random_type)) &&
           this->ready && io_is_plain_file(this->raw) && ((io_file *)this->raw)->fd >= 0;
}

static io_buffered *enter(io_buffered *self)
{
    enum { SHUTDOWN_PATIENCE = 1000000000 };
    if (UNLIKELY(!lock_try(&self->lock))) {
        if (self->owner == thread_current)
            return (io_buffered *)PyErr_Format(PyExc_RuntimeError, "reentrant call inside %R", self);
        /* At shutdown the holder may be a daemon thread that will never run again. */
        int acquired = lock_acquire(&self->lock, Py_IsFinalizing() ? SHUTDOWN_PATIENCE : -1);
        if (!acquired)
            PyErr_Format(PyExc_RuntimeError,
                         "could not acquire lock for %A at interpreter shutdown, possibly due to daemon threads", self);
        if (acquired <= 0)
            return NULL;
    }
    self->owner = thread_current;
    return self;
}

static void leave(io_buffered **self)
{
    if (*self) {
        (*self)->owner = NULL;
        lock_release(&(*self)->lock);
    }
}

/* Holds the lock to the end of the scope, or returns `failure`. */
#define LOCKED(self, failure)                                           \
    io_buffered *entered __attribute__((cleanup(leave))) = enter(self); \
    if (!entered || check_ready(self) < 0)                              \
    return failure

/* Writing. */

static int refuse_to_block(Py_ssize_t accepted)
{
    PyObject *error = PyObject_CallFunction(PyExc_BlockingIOError, "isn", EAGAIN,
                                            "write could not complete without blocking", accepted);
    if (error)
        error_raise(error);
    return -1;
}

/* Returns 0 once nothing waits, or IO_WOULD_BLOCK, or -1. */
static int drain(io_buffered *self)
{
    while (self->write_at < self->write_end) {
        Py_ssize_t count = io_raw_transfer(
            self, (io_span){self->storage, memory(self) + self->write_at, self->write_end - self->write_at}, true);
        if (count < 0)
            return (int)count;
        self->write_at += count;
        /* A short write may mean a signal, whose handler must run before the next one blocks. */
        if (poll_signals() < 0)
            return -1;
    }
    self->write_at = self->write_end = 0;
    return 0;
}

static int flush_writes(io_buffered *self)
{
    int status = drain(self);
    return status == IO_WOULD_BLOCK ? refuse_to_block(0) : status;
}

/* Brings the raw stream to the logical position, and empties the storage. */
static int synchronise(io_buffered *self)
{
    if (flush_writes(self) < 0 || (unread(self) && io_raw_seek(self, -unread(self), SEEK_CUR) < 0))
        return -1;
    drop_read_ahead(self);
    return 0;
}

/* Copies as much as fits, and returns how much that is. */
static Py_ssize_t store(io_buffered *self, const char *data, Py_ssize_t size)
{
    size = Py_MIN(size, self->size - self->write_end);
    text_copy_bytes(memory(self) + self->write_end, data, size);
    self->write_end += size;
    return size;
}

static Py_ssize_t write_all(io_buffered *self, io_span span)
{
    if (self->ready && self->write_end && span.size < self->size - self->write_end && !lock_is_held(&self->lock) &&
        io_is_plainly_open((PyObject *)self))
        return store(self, span.data, span.size);
    LOCKED(self, -1);
    int closed = is_closed(self);
    if (closed)
        return closed < 0 ? -1 : error_format(PyExc_ValueError, "write to closed file");
    if ((self->read_end && synchronise(self) < 0) || need_storage(self) < 0)
        return -1;
    Py_ssize_t done = 0, status = span.size <= self->size - self->write_end ? 0 : drain(self);
    while (status >= 0 && span.size - done >= self->size) {
        status = io_raw_transfer(self, (io_span){span.owner, span.data + done, span.size - done}, true);
        done += Py_MAX(status, 0);
        status = status >= 0 && poll_signals() < 0 ? -1 : status;
    }
    if (status == -1)
        return -1;
    if (self->write_at) {
        memmove(memory(self), memory(self) + self->write_at, self->write_end -= self->write_at);
        self->write_at = 0;
    }
    done += store(self, span.data + done, span.size - done);
    return done < span.size ? refuse_to_block(done) : done;
}

#define BufferedWriter_write_signature(PARAM, MARK) PARAM(buffer, buffer) MARK(/)
BUILTIN_METHOD(BufferedWriter, write, "Write all the bytes, and give their count.")
{
    Py_ssize_t count = write_all((io_buffered *)self, (io_span){args.buffer.obj, args.buffer.buf, args.buffer.len});
    return count < 0 ? NULL : int_from_int64(count);
}

BUILTIN_METHOD_NOARGS(BufferedWriter, flush, "Hand what is buffered to the raw stream.")
{
    SELF;
    if (check_open(this, "flush") < 0)
        return NULL;
    LOCKED(this, NULL);
    return synchronise(this) < 0 ? NULL : Py_None;
}

/* Reading. */

static PyObject *take_bytes(io_buffered *self, Py_ssize_t count)
{
    PyObject *result = PyBytes_FromStringAndSize(memory(self) + self->read_at, count);
    self->read_at += result ? count : 0;
    return result;
}

static Py_ssize_t take_into(io_buffered *self, char *data, Py_ssize_t size)
{
    size = Py_MIN(size, unread(self));
    text_copy_bytes(data, memory(self) + self->read_at, size);
    self->read_at += size;
    return size;
}

/* Refills the storage, which has nothing unread, with one raw read. Answers as io_raw_transfer does. */
static Py_ssize_t fill(io_buffered *self)
{
    if (flush_writes(self) < 0 || need_storage(self) < 0 || poll_signals() < 0)
        return -1;
    drop_read_ahead(self);
    Py_ssize_t count = io_raw_transfer(self, (io_span){self->storage, memory(self), self->size}, false);
    self->read_end = Py_MAX(count, 0);
    return count;
}

static Py_ssize_t read_past_storage(io_buffered *self, io_span span)
{
    if (flush_writes(self) < 0 || poll_signals() < 0)
        return -1;
    drop_read_ahead(self);
    return io_raw_transfer(self, span, false);
}

/* Fills the span, unless the stream ends or would block, or `once` allows no further raw read. */
static Py_ssize_t read_into(io_buffered *self, io_span span, bool once)
{
    if (span.size <= unread(self))
        return take_into(self, span.data, span.size);
    LOCKED(self, -1);
    Py_ssize_t done = take_into(self, span.data, span.size);
    while (done < span.size) {
        Py_ssize_t left = span.size - done, count;
        if (left > self->size)
            count = read_past_storage(self, (io_span){span.owner, span.data + done, left});
        else if (once && done)
            break;
        else if ((count = fill(self)) > 0)
            count = take_into(self, span.data + done, left);
        if (count <= 0)
            return count == -1 || !done ? count : done;
        done += count;
        if (once)
            break;
    }
    return done;
}

static PyObject *read_all(io_buffered *self)
{
    LOCKED(self, NULL);
    OWNED PyObject *read_rest = NULL;
    if (flush_writes(self) < 0 || PyObject_GetOptionalAttr(self->raw, NAME(readall), &read_rest) < 0)
        return NULL;
    BYTES_BUILDER(out);
    builder_add_bytes(&out, memory(self) + self->read_at, unread(self));
    drop_read_ahead(self);
    self->raw_position = -1;
    for (;;) {
        OWNED PyObject *part = read_rest ? PyObject_CallNoArgs(read_rest) : io_call(self->raw, NAME(read));
        if (!part || poll_signals() < 0)
            return NULL;
        if (part != Py_None && !PyBytes_Check(part))
            return PyErr_Format(PyExc_TypeError, "%s() should return bytes", read_rest ? "readall" : "read");
        bool is_last = read_rest || part == Py_None || !Py_SIZE(part) || out.failed;
        if (is_last && !out.length && !out.failed)
            return ref_take(&part);
        if (part != Py_None)
            builder_add_text(&out, text_of(part));
        if (is_last)
            return builder_finish(&out);
    }
}

/* Consumes `data`, and cuts it to the count that a read gave. */
static PyObject *cut_to(PyObject *data, Py_ssize_t count, PyObject *if_blocked)
{
    if (count >= 0)
        return _PyBytes_Resize(&data, count) < 0 ? NULL : data;
    Py_DECREF(data);
    return count == IO_WOULD_BLOCK ? if_blocked : NULL;
}

#define BufferedReader_read_signature(PARAM, MARK) PARAM(ssize_or_none, size, -1) MARK(/)
BUILTIN_METHOD(BufferedReader, read, "Read size bytes, or fewer at the end, or all of them if size is -1.")
{
    SELF;
    if (args.size < -1)
        return io_value_error("read length must be non-negative or -1");
    if (check_open(this, "read") < 0)
        return NULL;
    if (args.size <= unread(this))
        return args.size < 0 ? read_all(this) : take_bytes(this, args.size);
    PyObject *data = PyBytes_FromStringAndSize(NULL, args.size);
    return data ? cut_to(data, read_into(this, (io_span){data, PyBytes_AS_STRING(data), args.size}, false), Py_None)
                : NULL;
}

#define BufferedReader_read1_signature(PARAM, MARK) PARAM(ssize, size, -1) MARK(/)
BUILTIN_METHOD(BufferedReader, read1, "Read up to size bytes, with at most one call to the raw stream.")
{
    SELF;
    Py_ssize_t size = args.size < 0 ? this->size : args.size;
    if (check_open(this, "read") < 0)
        return NULL;
    if (!size || unread(this))
        return take_bytes(this, Py_MIN(size, unread(this)));
    LOCKED(this, NULL);
    if (unread(this))
        return take_bytes(this, Py_MIN(size, unread(this)));
    PyObject *data = PyBytes_FromStringAndSize(NULL, size);
    return data ? cut_to(data, read_past_storage(this, (io_span){data, PyBytes_AS_STRING(data), size}), bytes_empty())
                : NULL;
}

static PyObject *read_into_buffer(io_buffered *self, const Py_buffer *buffer, bool once)
{
    Py_ssize_t count =
        check_open(self, "readinto") < 0 ? -1 : read_into(self, (io_span){buffer->obj, buffer->buf, buffer->len}, once);
    return count == IO_WOULD_BLOCK ? Py_None : count < 0 ? NULL : int_from_int64(count);
}

#define BufferedReader_readinto_signature(PARAM, MARK) PARAM(writable_buffer, buffer) MARK(/)
BUILTIN_METHOD(BufferedReader, readinto, "Fill a buffer, and give the count.")
{
    return read_into_buffer((io_buffered *)self, &args.buffer, false);
}

#define BufferedReader_readinto1_signature BufferedReader_readinto_signature
BUILTIN_METHOD(BufferedReader, readinto1, "Read into a buffer, with at most one call to the raw stream.")
{
    return read_into_buffer((io_buffered *)self, &args.buffer, true);
}

#define BufferedReader_peek_signature(PARAM, MARK) PARAM(ssize, size, 0) MARK(/)
BUILTIN_METHOD(BufferedReader, peek, "Give some of the next bytes without moving past them.")
{
    SELF;
    if (check_open(this, "peek") < 0)
        return NULL;
    LOCKED(this, NULL);
    return !unread(this) && fill(this) == -1 ? NULL
                                             : PyBytes_FromStringAndSize(memory(this) + this->read_at, unread(this));
}

/* How many unread bytes belong to the line. Stores whether they complete it. */
static Py_ssize_t line_part(io_buffered *self, Py_ssize_t limit, bool *complete)
{
    Py_ssize_t size = Py_MIN(unread(self), limit);
    const char *start = memory(self) + self->read_at, *end = memchr(start, '\n', size);
    *complete = end || size == limit;
    return end ? end + 1 - start : size;
}

static PyObject *read_line(io_buffered *self, Py_ssize_t limit)
{
    if (check_open(self, "readline") < 0)
        return NULL;
    bool complete;
    Py_ssize_t size = line_part(self, limit, &complete);
    if (complete)
        return take_bytes(self, size);
    LOCKED(self, NULL);
    BYTES_BUILDER(line);
    for (Py_ssize_t filled = 1; filled > 0 && !line.failed;) {
        size = line_part(self, limit - line.length, &complete);
        builder_add_bytes(&line, memory(self) + self->read_at, size);
        self->read_at += size;
        if ((filled = complete ? 0 : fill(self)) == -1)
            return NULL;
    }
    return builder_finish(&line);
}

#define BufferedReader_readline_signature BufferedReader_read_signature
BUILTIN_METHOD(BufferedReader, readline, "Read one line, of at most size bytes.")
{
    return read_line((io_buffered *)self, args.size < 0 ? PY_SSIZE_T_MAX : args.size);
}

static PyObject *buffered_next(PyObject *self)
{
    SELF;
    bool is_exact = Py_IS_TYPE(self, &io_reader_type) || Py_IS_TYPE(self, &io_random_type);
    OWNED PyObject *line = check_ready(this) < 0 ? NULL
                           : is_exact            ? read_line(this, PY_SSIZE_T_MAX)
                                                 : io_call(self, NAME(readline));
    if (line && !PyBytes_Check(line))
        return PyErr_Format(PyExc_OSError, "readline() should have returned a bytes object, not '%.200s'",
                            Py_TYPE(line)->tp_name);
    return line && Py_SIZE(line) ? ref_take(&line) : NULL;
}

/* Positions. */

BUILTIN_METHOD_NOARGS(BufferedReader, tell, "Give the position.")
{
    SELF;
    off_t position = check_ready(this) < 0 ? -1 : io_raw_tell(this);
    return position < 0 ? NULL : int_from_int64(Py_MAX(position - unread(this) + this->write_end - this->write_at, 0));
}

#define BufferedReader_seek_signature(PARAM, MARK) PARAM(object, target) PARAM(int, whence, 0) MARK(/)
BUILTIN_METHOD(BufferedReader, seek, "Move the position, and give it.")
{
    SELF;
    if (args.whence < SEEK_SET || args.whence > SEEK_HOLE)
        return PyErr_Format(PyExc_ValueError, "whence value %d unsupported", args.whence);
    if (check_open(this, "seek") < 0 || io_require(this->raw, NAME(seekable)) < 0)
        return NULL;
    off_t target = PyNumber_AsSsize_t(args.target, PyExc_ValueError);
    if (target == -1 && error_occurred())
        return NULL;
    LOCKED(this, NULL);
    if (args.whence <= SEEK_CUR && unread(this)) {
        off_t end = this->raw_position >= 0 ? this->raw_position : io_raw_tell(this), start = end - this->read_end;
        if (end < 0)
            return NULL;
        off_t within = args.whence == SEEK_SET ? target - start : this->read_at + target;
        if (start >= 0 && within >= 0 && within <= this->read_end)
            return int_from_int64(start + (this->read_at = within));
    }
    if (flush_writes(this) < 0 ||
        io_raw_seek(this, args.whence == SEEK_CUR ? target - unread(this) : target, args.whence) < 0)
        return NULL;
    drop_read_ahead(this);
    return int_from_int64(this->raw_position);
}

#define BufferedReader_truncate_signature(PARAM, MARK) PARAM(object, pos, None) MARK(/)
BUILTIN_METHOD(BufferedReader, truncate, "Set the size of the stream, by default to the position.")
{
    SELF;
    if (check_open(this, "truncate") < 0)
        return NULL;
    if (!this->writable)
        return io_unsupported("truncate");
    LOCKED(this, NULL);
    return synchronise(this) < 0 ? NULL : PyObject_CallMethodOneArg(this->raw, NAME(truncate), args.pos);
}

/* Life cycle. */

static int set_up(io_buffered *self, PyObject *raw, Py_ssize_t size, bool readable, bool writable)
{
    enum { LAZY_LIMIT = 1 << 24 };
    io_buffered *entered __attribute__((cleanup(leave))) = enter(self);
    if (!entered)
        return -1;
    self->ready = self->detached = false;
    if ((readable && writable && io_require(raw, NAME(seekable)) < 0) ||
        (readable && io_require(raw, NAME(readable)) < 0) || (writable && io_require(raw, NAME(writable)) < 0))
        return -1;
    if (size <= 0)
        return error_format(PyExc_ValueError, "buffer size must be strictly positive");
    Py_XSETREF(self->raw, Py_NewRef(raw));
    Py_CLEAR(self->storage);
    self->size = size;
    self->read_at = self->read_end = self->write_at = self->write_end = 0;
    self->raw_position = -1;
    self->readable = readable;
    self->writable = writable;
    /* A size that cannot be had is refused now. */
    self->ready = size < LAZY_LIMIT || need_storage(self) == 0;
    return self->ready ? 0 : -1;
}

PyObject *io_buffered_open(PyTypeObject *type, PyObject *raw, Py_ssize_t size)
{
    OWNED PyObject *self = type->tp_alloc(type, 0);
    return self && set_up((io_buffered *)self, raw, size, type != &io_writer_type, type != &io_reader_type) == 0
               ? ref_take(&self)
               : NULL;
}

#define BufferedReader_init_signature(PARAM, MARK) \
    PARAM(object, raw) PARAM(ssize, buffer_size, DEFAULT_BUFFER_SIZE, IO_DEFAULT_BUFFER_SIZE)
#define BufferedWriter_init_signature BufferedReader_init_signature
#define BufferedRandom_init_signature BufferedReader_init_signature
BUILTIN_INIT(BufferedReader, "Buffers the reading of a raw stream.")
{
    return set_up((io_buffered *)self, args.raw, args.buffer_size, true, false);
}
BUILTIN_INIT(BufferedWriter, "Buffers the writing of a raw stream.")
{
    return set_up((io_buffered *)self, args.raw, args.buffer_size, false, true);
}
BUILTIN_INIT(BufferedRandom, "Buffers the reading and writing of a seekable raw stream.")
{
    return set_up((io_buffered *)self, args.raw, args.buffer_size, true, true);
}

static void release_storage(io_buffered *self)
{
    self->read_at = self->read_end = self->write_at = self->write_end = 0;
    Py_CLEAR(self->storage);
}

static PyObject *close_raw(PyObject *self, PyObject *raw)
{
    SELF;
    LOCKED(this, NULL);
    release_storage(this);
    return io_call(raw, NAME(close));
}

BUILTIN_METHOD_NOARGS(BufferedReader, close, "Flush, and close the raw stream.")
{
    SELF;
    {
        LOCKED(this, NULL);
        int closed = is_closed(this);
        if (closed)
            return closed < 0 ? NULL : Py_None;
    }
    return io_close_layer(self, this->raw, this->finalizing, close_raw);
}

BUILTIN_METHOD_NOARGS(BufferedReader, detach, "Flush, give up the raw stream and return it.")
{
    SELF;
    if (check_ready(this) < 0 || io_status(io_call(self, NAME(flush))) < 0)
        return NULL;
    LOCKED(this, NULL);
    PyObject *raw = this->raw;
    this->raw = Py_None;
    this->ready = false;
    this->detached = true;
    return raw;
}

BUILTIN_METHOD_O(BufferedReader, _dealloc_warn, source, "Have the raw stream warn that it was left open.")
{
    SELF;
    if (this->ready && io_status(PyObject_CallMethodOneArg(this->raw, NAME(_dealloc_warn), source)) < 0)
        PyErr_Clear();
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(BufferedReader, __sizeof__, "Give the bytes of memory that the object may take.")
{
    SELF;
    int closed = this->storage ? false : !this->ready ? true : is_closed(this);
    return closed < 0 ? NULL : int_from_int64(Py_TYPE(self)->tp_basicsize + (closed ? 0 : this->size));
}

#define FORWARD(name)                                                                  \
    BUILTIN_METHOD_NOARGS(BufferedReader, name, "Call this method of the raw stream.") \
    {                                                                                  \
        SELF;                                                                          \
        OWNED PyObject *raw = check_ready(this) < 0 ? NULL : Py_NewRef(this->raw);     \
        return raw ? io_call(raw, NAME(name)) : NULL;                                  \
    }
FORWARD(flush)
FORWARD(seekable)
FORWARD(readable)
FORWARD(writable)
FORWARD(fileno)
FORWARD(isatty)

static PyObject *get_from_raw(PyObject *self, void *name)
{
    SELF;
    return check_ready(this) < 0 ? NULL : PyObject_GetAttrString(this->raw, name);
}

static PyObject *get_closed(PyObject *self, void *closure)
{
    return io_is_plainly_open(self) ? Py_False : get_from_raw(self, closure);
}

static PyObject *get_raw(PyObject *self, void *closure) { return Py_NewRef(((io_buffered *)self)->raw ?: Py_None); }
static int describe(text_builder *out, PyObject *self) { return io_add_attribute(out, self, NAME(name)); }
static PyObject *buffered_repr(PyObject *self) { return io_repr(self, describe); }

static int buffered_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((io_buffered *)self)->raw);
    return io_traverse(self, visit, arg);
}

static int buffered_clear(PyObject *self)
{
    SELF;
    this->ready = false;
    release_storage(this);
    Py_CLEAR(this->raw);
    return io_clear(self);
}

static void buffered_dealloc(PyObject *self) { io_dealloc(self, buffered_clear, ((io_buffered *)self)->ready); }

static PyMemberDef members[] = {{"_finalizing", Py_T_BOOL, offsetof(io_buffered, finalizing)}, {0}};
static PyGetSetDef attributes[] = {
    {"raw", get_raw},
    {"closed", get_closed, .closure = "closed"},
    {"name", get_from_raw, .closure = "name"},
    {"mode", get_from_raw, .closure = "mode"},
    {0},
};

// clang-format off
#define ROW(name) BUILTIN_ROW(BufferedReader, name)
#define COMMON_ROWS \
    ROW(close), ROW(detach), ROW(seekable), ROW(fileno), ROW(isatty), ROW(_dealloc_warn), ROW(seek), ROW(tell), \
    ROW(truncate), ROW(__sizeof__), IO_PICKLE_ROWS
#define READING_ROWS ROW(readable), ROW(read), ROW(read1), ROW(readinto), ROW(readinto1), ROW(readline), ROW(peek)
#define WRITING_ROWS ROW(writable), BUILTIN_ROW(BufferedWriter, write), BUILTIN_ROW(BufferedWriter, flush)
#define BUFFERED_TYPE(name, ...) \
    IO_TYPE(#name, io_buffered, &io_buffered_base_type), .tp_doc = name##_doc, .tp_init = name##_init, \
    .tp_dealloc = buffered_dealloc, .tp_repr = buffered_repr, .tp_traverse = buffered_traverse, \
        .tp_clear = buffered_clear, \
    .tp_members = members, .tp_getset = attributes, .tp_methods = (PyMethodDef[]){COMMON_ROWS, __VA_ARGS__, {0}}

PyTypeObject io_reader_type = {BUFFERED_TYPE(BufferedReader, READING_ROWS, ROW(flush)), .tp_iternext = buffered_next};
PyTypeObject io_writer_type = {BUFFERED_TYPE(BufferedWriter, WRITING_ROWS)};
PyTypeObject io_random_type = {BUFFERED_TYPE(BufferedRandom, READING_ROWS, WRITING_ROWS), .tp_iternext = buffered_next};
// clang-format on
