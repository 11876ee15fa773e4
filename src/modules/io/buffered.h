/* modules/io/buffered.h: the state of BufferedReader, BufferedWriter and BufferedRandom, and their raw calls.
 *
 * Invariants:
 *  - The storage holds either bytes read ahead, from read_at to read_end, or bytes waiting to be written, from
 *    write_at to write_end; never both. So the logical position is the raw one, minus the first, plus the second.
 *  - Whoever may call the raw stream holds the lock. Work within the storage needs only the GIL, if the lock is free.
 */
#pragma once

#include "modules/io/io.h"
#include "runtime/threads/threads.h"

typedef struct {
    io_object head;
    PyObject *raw;
    PyObject *storage; /* a bytes used as memory; NULL until needed */
    Py_ssize_t size, read_at, read_end, write_at, write_end;
    off_t raw_position; /* -1 if not known */
    os_lock lock;
    thread_state *owner;
    bool ready, detached, readable, writable, finalizing;
} io_buffered;

/* Memory, with the object that owns it. */
typedef struct {
    PyObject *owner;
    char *data;
    Py_ssize_t size;
} io_span;

/* Gives the count of bytes moved, or IO_WOULD_BLOCK, or -1. */
Py_ssize_t io_raw_transfer(io_buffered *self, io_span span, bool writes);
/* Both give the position, or -1. */
off_t io_raw_seek(io_buffered *self, off_t offset, int whence);
off_t io_raw_tell(io_buffered *self);
