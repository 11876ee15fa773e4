/* types/codecs/recovery.h: the state of one run of a codec, and its way of consulting an error handler. */
#pragma once

#include "types/codecs/codecs.h"

/* The standard handlers whose work is done without calling them. */
typedef enum {
    ON_ERROR_UNKNOWN,
    ON_ERROR_IGNORE,
    ON_ERROR_REPLACE,
    ON_ERROR_ESCAPE,
    ON_ERROR_BACKSLASH,
    ON_ERROR_REFERENCE,
    ON_ERROR_CALL,
} error_policy;

typedef struct {
    const char *encoding, *errors;
    text_view input;  /* a handler may replace a decoder's */
    PyObject *source; /* the str that an encoder reads */
    Py_ssize_t at;
    error_policy policy;
    PyObject *handler, *exception, *replaced_input; /* owned; made at the first error */
    text_builder out;
} codec_run;

void codec_run_start(codec_run *run, const char *encoding, const char *errors, text_view input, PyObject *source);
void codec_run_release(codec_run *run);

#define CODEC_RUN(run, ...)                                    \
    codec_run run __attribute__((cleanup(codec_run_release))); \
    codec_run_start(&run, __VA_ARGS__)
#define DECODER(run, encoding, errors, data, size) CODEC_RUN(run, encoding, errors, bytes_view(data, size), NULL)
#define ENCODER(run, encoding, errors, str) CODEC_RUN(run, encoding, errors, str_view(str), str)

/* Callers of the public decoders sometimes pass -1 to mean "up to the NUL". */
ALWAYS_INLINE bool decoder_accepts(Py_ssize_t size)
{
    return LIKELY(size >= 0) || PyErr_Format(PyExc_SystemError, "Negative size passed to a decoder");
}

ALWAYS_INLINE const uint8_t *decoder_cursor(const codec_run *run) { return (const uint8_t *)run->input.data + run->at; }
ALWAYS_INLINE Py_ssize_t codec_remaining(const codec_run *run) { return run->input.length - run->at; }
PyObject *decoder_finish(codec_run *run, Py_ssize_t *consumed);
/* Copies the ASCII at the cursor to the output. */
void decoder_take_ascii(codec_run *run);

/* Adds an XML character reference. */
void codec_add_reference(text_builder *out, Py_UCS4 character);

/* These deal with the `count` units at run->at that cannot be converted. They add what the handler gives, and move
 * run->at to where it says to go on; or they return -1. */

int decoder_recover(codec_run *run, Py_ssize_t count, const char *reason);

/* How an encoder adds the handler's characters: 1 if it did, 0 if it cannot, or -1. */
typedef struct {
    int (*add)(codec_run *run, Py_UCS4 character, const void *context);
    const void *context;
    int unit; /* bytes from the handler come in multiples of this */
} character_encoder;
int encoder_recover(codec_run *run, Py_ssize_t count, const char *reason, character_encoder encoder);

/* The `add` of an encoder that stores each character up to the ceiling (the context) as one byte. */
int encoder_add_byte(codec_run *run, Py_UCS4 character, const void *ceiling);
