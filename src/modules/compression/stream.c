/* modules/compression/stream.c: the loop that every compressor and decompressor runs. */
#include "modules/compression/stream.h"

#include "runtime/os.h"

void *stream_new(PyTypeObject *type, const stream_driver *driver)
{
    stream_object *self = (stream_object *)type->tp_alloc(type, 0);
    if (self) {
        self->driver = driver;
        self->needs_input = true;
        self->unused_data = bytes_empty();
    }
    return self;
}

void stream_free(PyObject *self)
{
    Py_XDECREF(((stream_object *)self)->unused_data);
    Py_XDECREF(((stream_object *)self)->backlog);
    Py_TYPE(self)->tp_free(self);
}

PyObject *stream_pump(stream_object *self, stream_window *window, int mode, Py_ssize_t limit)
{
    enum { LEAST_GROWTH = 16 * 1024 };
    BYTES_BUILDER(out);
    for (step_outcome outcome;;) {
        if (out.length == out.capacity &&
            !builder_reserve(&out, Py_MAX(LEAST_GROWTH, Py_MIN(window->in_size, 64 * LEAST_GROWTH)), 0))
            break;
        window->out = builder_end(&out);
        window->out_size = Py_MIN((size_t)out.capacity, (size_t)limit) - out.length;
        outcome = BLOCKING(self->driver->step(self, window, mode));
        out.length = window->out - (uint8_t *)out.data;
        if (outcome == STEP_FAILED) {
            self->driver->raise(self, mode);
            return NULL;
        }
        self->ended |= outcome == STEP_END;
        if (outcome == STEP_END || outcome == STEP_STUCK || out.length == limit ||
            (outcome == STEP_IDLE && !window->in_size && window->out_size))
            break;
    }
    return builder_finish(&out);
}

PyObject *stream_compress(PyObject *self, const Py_buffer *data)
{
    STREAM_LOCKED(self);
    if (locked->ended)
        return PyErr_Format(PyExc_ValueError, "Compressor has been flushed");
    stream_window window = stream_input(data);
    return data->len ? stream_pump(locked, &window, 0, -1) : bytes_empty();
}

PyObject *stream_finish(PyObject *self, int mode)
{
    STREAM_LOCKED(self);
    if (locked->ended)
        return PyErr_Format(PyExc_ValueError, "Repeated call to flush()");
    locked->ended = true;
    return stream_pump(locked, &(stream_window){0}, mode, -1);
}

/* Puts `data` behind what is waiting. */
static int extend_backlog(stream_object *self, const Py_buffer *data)
{
    PyObject *joined = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)self->backlog_size + data->len);
    if (!joined)
        return -1;
    const char *end = PyBytes_AS_STRING(self->backlog) + Py_SIZE(self->backlog);
    memcpy(mempcpy(PyBytes_AS_STRING(joined), end - self->backlog_size, self->backlog_size), data->buf, data->len);
    Py_SETREF(self->backlog, joined);
    self->backlog_size = Py_SIZE(joined);
    return 0;
}

#define Decompressor_decompress_signature(PARAM, MARK) MARK(/) PARAM(buffer, data) PARAM(ssize, max_length, -1)
BUILTIN_METHOD(Decompressor, decompress,
               "Decompress some more. Past max_length bytes, the input is kept for the next call.")
{
    STREAM_LOCKED(self);
    if (locked->ended)
        return PyErr_Format(PyExc_EOFError, "%s", locked->driver->past_end);
    if (locked->backlog && args.data.len && extend_backlog(locked, &args.data) < 0)
        return NULL;
    stream_window window = stream_input(&args.data);
    if (locked->backlog)
        window = (stream_window){(uint8_t *)PyBytes_AS_STRING(locked->backlog) + Py_SIZE(locked->backlog) -
                                     locked->backlog_size,
                                 locked->backlog_size};
    OWNED PyObject *result = stream_pump(locked, &window, 0, args.max_length);
    locked->backlog_size = result ? window.in_size : 0;
    locked->needs_input = result && !locked->ended && !window.in_size && Py_SIZE(result) != args.max_length;
    if (locked->backlog_size && (locked->ended || !locked->backlog)) {
        PyObject *rest = PyBytes_FromStringAndSize((const char *)window.in, (Py_ssize_t)window.in_size);
        if (!rest)
            return NULL;
        *(locked->ended ? &locked->unused_data : &locked->backlog) = rest;
    }
    if (locked->ended || !locked->backlog_size)
        Py_CLEAR(locked->backlog);
    return ref_take(&result);
}

PyMethodDef stream_decompressor_methods[] = {BUILTIN_ROW(Decompressor, decompress), {0}};
