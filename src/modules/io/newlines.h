/* modules/io/newlines.h: line ends in text streams, and decoding that is aware of them. */
#pragma once

#include "modules/io/io.h"
#include "types/codecs/codecs.h"

/* The `newline` argument. */
typedef enum { NEWLINE_TRANSLATE, NEWLINE_ANY, NEWLINE_LF, NEWLINE_CR, NEWLINE_CRLF, NEWLINE_INVALID } newline_mode;

/* `text` is NULL for None. */
newline_mode newline_mode_from(const char *text);
/* The argument that stands for the mode. Borrowed. */
PyObject *newline_mode_object(newline_mode mode);
/* The length of the first line with its end, or 0 if the text has no line end. */
Py_ssize_t newline_find_end(text_view text, newline_mode mode);
/* The text with each "\n" written as the mode says. */
PyObject *newline_for_writing(PyObject *text, newline_mode mode);

/* An incremental decoder, with or without the recognition of line ends. A zeroed one passes text through. */
typedef struct {
    PyObject *codec;             /* owned: an object with decode(), or NULL */
    builtin_codec builtin;       /* used in its place unless CODEC_OTHER */
    PyObject *errors;            /* owned: the handler's name for a built-in codec */
    uint8_t held[4], held_count; /* the start of a character whose rest has not come yet */
    bool universal, translates;
    bool holds_return; /* a final "\r" waits to see whether "\n" follows */
    uint8_t seen;
} line_decoder;

PyObject *line_decoder_decode(line_decoder *self, PyObject *input, bool final);
/* Stores the undecoded bytes (a new reference) and the flags. */
int line_decoder_get_state(line_decoder *self, PyObject **held, uint64_t *flags);
int line_decoder_set_state(line_decoder *self, PyObject *held, uint64_t flags);
int line_decoder_reset(line_decoder *self);
/* The `newlines` attribute. */
PyObject *line_decoder_seen(const line_decoder *self);
void line_decoder_clear(line_decoder *self);
