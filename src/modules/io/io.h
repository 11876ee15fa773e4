/* modules/io/io.h: what the classes of the _io module share.
 *
 * A layer talks to the one below through its Python methods, unless that one is "plain": exactly our own class, with no
 * method overridden on the instance. Then it calls the C function, with no objects in between.
 */
#pragma once

#include "model/signature.h"
#include "types/bytes/bytes.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/str/str.h"

enum { IO_DEFAULT_BUFFER_SIZE = 128 * 1024 };

/* The start of every stream object. */
typedef struct {
    PyObject_HEAD
    PyObject *dict, *weak_list;
} io_object;

extern PyTypeObject io_base_type, io_raw_base_type, io_buffered_base_type, io_text_base_type, io_file_type,
    io_bytes_type, io_bytes_buffer_type, io_string_type, io_reader_type, io_writer_type, io_random_type, io_pair_type,
    io_text_type, io_newline_decoder_type;
extern PyObject *io_unsupported_operation;

#define IO_TYPE(name, layout, base)                  \
    TYPE_HEAD("_io." name, layout), .tp_base = base, \
                                    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC

/* These raise and return NULL. */
PyObject *io_unsupported(const char *message);
PyObject *io_value_error(const char *message);
PyObject *io_refuse_pickle(PyObject *self, PyObject *no_argument);

/* A stream cannot be pickled, but a subclass with a __getstate__ of its own can, under every protocol. */
PyObject *io_reduce(PyObject *self, PyObject *protocol);
#define IO_PICKLE_ROWS \
    {"__getstate__", io_refuse_pickle, METH_NOARGS}, { "__reduce_ex__", io_reduce, METH_O }

ALWAYS_INLINE PyObject *io_call(PyObject *object, PyObject *name) { return PyObject_CallMethodNoArgs(object, name); }
/* Calls a method with one int. */
PyObject *io_call_with_size(PyObject *object, PyObject *name, Py_ssize_t size);
/* Both consume a result, which may be NULL. The first gives 0 or -1; the second gives its truth or -1. */
int io_status(PyObject *result);
int io_truth(PyObject *result);
/* Clears an OSError for EINTR, so that the call can be repeated, and says whether it did. */
bool io_was_interrupted(void);

/* Evaluates `call`, which gives an object, until it is not interrupted. */
#define IO_RETRYING(call)                                     \
    ({                                                        \
        PyObject *io_result;                                  \
        while (!(io_result = (call)) && io_was_interrupted()) \
            continue;                                         \
        io_result;                                            \
    })

/* Raises ValueError if self.closed is true. */
int io_check_open(PyObject *self);
/* Raises UnsupportedOperation unless the method `ability`, such as readable(), returns True. */
int io_require(PyObject *self, PyObject *ability);
/* Flushes, once, and marks as closed. */
PyObject *io_base_close(PyObject *self);
/* Flushes `self`, and then calls `close` on `inner` even if that fails. If `finalizing`, first has `inner` warn that it
 * was left open. */
PyObject *io_close_layer(PyObject *self, PyObject *inner, bool finalizing,
                         PyObject *(*close)(PyObject *self, PyObject *inner));
/* Adds " label=repr" for an attribute, if it exists. */
int io_add_attribute(text_builder *out, PyObject *self, PyObject *name);
/* A repr that raises RuntimeError if it is re-entered. `describe` adds what follows the name of the type. */
PyObject *io_repr(PyObject *self, int (*describe)(text_builder *out, PyObject *self));

int io_traverse(PyObject *self, visitproc visit, void *arg);
int io_clear(PyObject *self);
/* Finalizes, then frees after calling `clear`. */
void io_dealloc(PyObject *self, inquiry clear, bool needs_closing);

/* The end of a __getstate__ tuple, and its counterpart in __setstate__. */
PyObject *io_copy_dict(PyObject *self);
int io_restore_dict(PyObject *self, PyObject *dict, const char *ordinal);

/* file.c */

typedef struct {
    io_object head;
    int fd; /* negative when closed */
    bool created, readable, writable, appending, owns_fd, finalizing;
    bool may_be_terminal;
    int8_t seekable; /* -1 until known */
    int block_size;
    off_t size_at_open; /* a hint; -1 if there is none */
} io_file;

/* Its dict holds the name. */
ALWAYS_INLINE bool io_is_plain_file(PyObject *object)
{
    PyObject *dict = Py_IS_TYPE(object, &io_file_type) ? ((io_object *)object)->dict : NULL;
    return dict && PyDict_GET_SIZE(dict) == 1;
}

enum { IO_WOULD_BLOCK = -2 };

/* These give a count, or IO_WOULD_BLOCK, or -1. */
Py_ssize_t io_file_read(PyObject *self, void *data, Py_ssize_t size);
Py_ssize_t io_file_write(PyObject *self, const void *data, Py_ssize_t size);
/* Gives the new position, or -1. */
off_t io_file_seek(PyObject *self, off_t offset, int whence);
PyObject *io_file_open(PyObject *name, const char *mode, bool owns_fd, PyObject *opener);

/* buffered.c */

PyObject *io_buffered_open(PyTypeObject *type, PyObject *raw, Py_ssize_t size);
/* True if the object is a plain buffered stream over a plain file that is open. */
bool io_is_plainly_open(PyObject *object);

/* bytes_io.c */

/* True for an exact BytesIO that is open. */
bool io_is_open_bytes(PyObject *object);

/* text.c */

PyObject *io_text_open(PyObject *buffer, const char *encoding, const char *errors, const char *newline,
                       bool line_buffering);
