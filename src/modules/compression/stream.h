/* modules/compression/stream.h: drives a compression library's stream, whichever library it is.
 *
 * Each module supplies one step of its library. The growth of the output, the GIL, the lock and the bookkeeping of a
 * decompressor that limits its output are here.
 */
#pragma once

#include "modules/define.h"
#include "modules/library.h"
#include "types/bytes/bytes.h"
#include "types/exception/exception.h"
#include "types/int/int.h"

/* What is left of the input, and of the room for output. */
typedef struct {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
} stream_window;

typedef enum {
    STEP_IDLE, /* another step is due only if there is input left or no room left */
    STEP_BUSY,
    STEP_END,
    STEP_STUCK, /* a failure that is not raised, so that the output so far is kept */
    STEP_FAILED,
} step_outcome;

typedef struct stream_object stream_object;

typedef struct {
    /* Runs without the GIL. `mode` is the library's own flush mode; zero, in all of them, is none. */
    step_outcome (*step)(stream_object *self, stream_window *window, int mode);
    /* Raises for the status that the step stored. */
    void (*raise)(stream_object *self, int mode);
    const char *past_end; /* the message for decompressing after the end */
} stream_driver;

struct stream_object {
    PyObject_HEAD
    const stream_driver *driver;
    long status;
    PyMutex lock;
    bool ended, needs_input;
    PyObject *unused_data;
    PyObject *backlog; /* a bytes whose last backlog_size bytes are input not yet used, or NULL */
    size_t backlog_size;
};

/* A zeroed instance, but for the fields above. */
void *stream_new(PyTypeObject *type, const stream_driver *driver);
/* The end of a tp_dealloc. */
void stream_free(PyObject *self);

static inline void stream_unlock(stream_object **self) { PyMutex_Unlock(&(*self)->lock); }
#define STREAM_LOCKED(self)                                                                  \
    stream_object *locked __attribute__((cleanup(stream_unlock))) = (stream_object *)(self); \
    PyMutex_Lock(&locked->lock)

static inline stream_window stream_input(const Py_buffer *data)
{
    return (stream_window){data->buf, (size_t)data->len};
}

/* Steps until there is nothing to do or `limit` bytes, if it is not negative, have come out; and returns those. */
PyObject *stream_pump(stream_object *self, stream_window *window, int mode, Py_ssize_t limit);

/* Moves the window on to where the library left its own pointers. */
static inline void stream_advance(stream_window *window, const void *in, void *out)
{
    *window = (stream_window){in, window->in_size - ((const uint8_t *)in - window->in), out,
                              window->out_size - ((uint8_t *)out - window->out)};
}

/* For a compressor that can be flushed only once. */
PyObject *stream_compress(PyObject *self, const Py_buffer *data);
PyObject *stream_finish(PyObject *self, int mode);

extern PyMethodDef stream_decompressor_methods[];
#define STREAM_DECOMPRESSOR_MEMBERS                                                      \
    {"eof", Py_T_BOOL, offsetof(stream_object, ended), Py_READONLY},                     \
        {"needs_input", Py_T_BOOL, offsetof(stream_object, needs_input), Py_READONLY},   \
    {                                                                                    \
        "unused_data", Py_T_OBJECT_EX, offsetof(stream_object, unused_data), Py_READONLY \
    }
