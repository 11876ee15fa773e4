/* runtime/os.h: making system calls from Python's point of view: without the GIL, and restarted after signals. */
#pragma once

#include "model/object.h"

#include <sys/uio.h>

/* Evaluates `call` with the GIL released. errno survives. */
#define BLOCKING(call)                                       \
    ({                                                       \
        PyThreadState *blocked_thread = PyEval_SaveThread(); \
        __auto_type blocked_result = (call);                 \
        PyEval_RestoreThread(blocked_thread);                \
        blocked_result;                                      \
    })

/* The same, repeated after EINTR unless a signal handler raises. Follow a negative result with os_error(). */
#define RETRYING(call)                                                                               \
    ({                                                                                               \
        __typeof__(call) retried_result;                                                             \
        while ((retried_result = BLOCKING(call)) < 0 && errno == EINTR && PyErr_CheckSignals() == 0) \
            continue;                                                                                \
        retried_result;                                                                              \
    })

/* For calls that may wait for ever. Python code polls only in loops and on calls of its own, so a signal may be due. */
#define WAITING(call) (PyErr_CheckSignals() < 0 ? (errno = EINTR, -1) : RETRYING(call))

/* Raises OSError from errno, unless a signal handler has raised already. Returns NULL. */
static inline PyObject *os_error(void) { return error_occurred() ? NULL : PyErr_SetFromErrno(PyExc_OSError); }
static inline PyObject *os_error_code(int code)
{
    errno = code;
    return os_error();
}

/* Turn the result of a system call into that of a builtin. */
static inline PyObject *os_none(long result) { return result < 0 ? os_error() : Py_None; }
static inline PyObject *os_int(long result) { return result < 0 ? os_error() : PyLong_FromLong(result); }

/* Returns -1 with errno set on failure. Safe between fork and exec. */
int os_set_inheritable(int fd, bool inheritable);
int os_set_blocking(int fd, bool blocking);

/* The rest of a stream as bytes. */
PyObject *os_read_stream(FILE *file);

/* Closes the descriptors from `first` up to `end`. Safe between fork and exec. Returns 0. */
int os_close_range(int first, int end);

/* The buffers of a scattered read or gathered write, held until the variable goes out of scope. */
typedef struct {
    struct iovec *parts;
    Py_buffer *views;
    int count;
} io_vectors;
#define IO_VECTORS __attribute__((cleanup(io_vectors_release))) io_vectors
int io_vectors_from(io_vectors *vectors, PyObject *buffers, bool writable);
void io_vectors_release(io_vectors *vectors);

/* IN_PYTHON holds the GIL to the end of the block. A library may call back while an exception is on its way up, which
 * is set aside. */
typedef struct {
    PyGILState_STATE gil;
    PyObject *pending;
} python_scope;

static inline python_scope enter_python(void)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    return (python_scope){gil, PyErr_GetRaisedException()};
}

static inline void leave_python(python_scope *scope)
{
    PyErr_SetRaisedException(scope->pending);
    PyGILState_Release(scope->gil);
}

#define IN_PYTHON __attribute__((cleanup(leave_python))) python_scope scope = enter_python()
