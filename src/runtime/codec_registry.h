/* runtime/codec_registry.h: the registries of codecs and of error handlers, beyond PyCodec_*. */
#pragma once

#include "model/object.h"

/* The CodecInfo for an encoding. The first look-up imports the `encodings` package. */
PyObject *codec_lookup(const char *encoding);

/* The same, but refuses a codec that is not a text encoding, and names `alternative`, if not NULL, as the way to use
 * it. */
PyObject *codec_lookup_text(const char *encoding, const char *alternative);

/* Calls the factory `name`, "incrementalencoder" or "incrementaldecoder", of a CodecInfo. */
PyObject *codec_make_incremental(PyObject *info, PyObject *name, const char *errors);

/* Returns 1 if there was such a handler, 0 if not, or -1. */
int codec_unregister_error(const char *name);
