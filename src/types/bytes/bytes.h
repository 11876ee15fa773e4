/* types/bytes/bytes.h: what the rest of the runtime may know about bytes and bytearray beyond the public API. */
#pragma once

#include "types/text/builder.h"

enum { BYTES_HEADER_SIZE = offsetof(PyBytesObject, ob_sval) };

/* Fills in the header and terminator of a bytes in `block`, and returns it. */
PyObject *bytes_init_block(void *block, Py_ssize_t size);

PyObject *bytes_zeroed(Py_ssize_t size);

/* For a character that is a hexadecimal digit. */
ALWAYS_INLINE int hex_digit_value(int digit) { return (digit & 15) + (digit >> 6) * 9; }

/* Immortal. */
PyObject *bytes_empty(void);

/* The hex() method of bytes, bytearray and memoryview. `separator` is a str or a bytes, or NULL for none. */
PyObject *bytes_to_hex(const void *data, Py_ssize_t size, PyObject *separator, int bytes_per_separator);
/* The same as a bytes, in which the separator may be any byte. */
PyObject *bytes_to_hex_bytes(const void *data, Py_ssize_t size, PyObject *separator, int bytes_per_separator);

/* Decodes the backslash escapes of a bytes literal. If `first_invalid` is not NULL it gets the address just after the
 * backslash of the first escape that deserves a warning (unknown, or octal above 0o377), or NULL if there is none. */
PyObject *bytes_decode_escapes(const char *text, Py_ssize_t size, const char *errors, const char **first_invalid);

/* The same for a str literal, whose other bytes are read as Latin-1. */
PyObject *str_decode_escapes(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed,
                             const char **first_invalid);
