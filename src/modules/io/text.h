/* modules/io/text.h: the state of a TextIOWrapper, shared by its transfers (text.c) and its positions (text_seek.c). */
#pragma once

#include "modules/io/newlines.h"

typedef struct {
    io_object head;
    PyObject *buffer, *encoding, *errors;
    Py_ssize_t chunk_size;
    newline_mode newline;
    bool ready, detached, finalizing, line_buffering, write_through, readable, writable, seekable, has_read1;
    bool tracks_position; /* off during iteration, which would otherwise pay for tell() */

    line_decoder decoder;
    PyObject *decoded; /* the latest chunk as text, or NULL */
    Py_ssize_t decoded_used;
    /* From the decoder's state (b"", chunk_flags), the bytes chunk_input give `decoded`. NULL if not known. */
    PyObject *chunk_input;
    uint64_t chunk_flags;

    builtin_codec builtin;
    PyObject *encoder;    /* NULL for a built-in codec */
    text_builder pending; /* encoded, and not yet handed to the buffer */
} io_text;

int io_text_check_ready(io_text *self);
int io_text_check_open(io_text *self);
int io_text_write_pending(io_text *self);
/* Consumes the references, which may be NULL. */
void io_text_set_decoded(io_text *self, PyObject *decoded, Py_ssize_t used, PyObject *input);
static inline void io_text_forget_decoded(io_text *self) { io_text_set_decoded(self, NULL, 0, NULL); }
/* Tells the encoder whether it is at the start of the stream, where it may write a byte order mark. */
int io_text_place_encoder(io_text *self, bool at_start);

PyObject *io_text_tell(io_text *self);
PyObject *io_text_seek(io_text *self, PyObject *cookie, int whence);
