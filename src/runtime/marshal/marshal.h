/* runtime/marshal/marshal.h: the marshal format, versions 0 to 5.
 *
 * A value is a code byte and then its contents, with little-endian numbers. From version 3 on, a value whose code has
 * MARSHAL_SHARED is numbered in the order of arrival, and can be named again by MARSHAL_REFERENCE.
 */
#pragma once

#include "model/object.h"

#include <marshal.h>

enum {
    MARSHAL_END = '0', /* of a dict */
    MARSHAL_NONE = 'N',
    MARSHAL_FALSE = 'F',
    MARSHAL_TRUE = 'T',
    MARSHAL_STOP_ITERATION = 'S',
    MARSHAL_ELLIPSIS = '.',
    MARSHAL_INT32 = 'i',
    MARSHAL_INT64 = 'I', /* only read */
    MARSHAL_LONG = 'l',  /* a signed count of 15-bit digits */
    MARSHAL_FLOAT_TEXT = 'f',
    MARSHAL_FLOAT = 'g',
    MARSHAL_COMPLEX_TEXT = 'x',
    MARSHAL_COMPLEX = 'y',
    MARSHAL_BYTES = 's',
    MARSHAL_UTF8 = 'u',
    MARSHAL_UTF8_INTERNED = 't',
    MARSHAL_ASCII = 'a',
    MARSHAL_ASCII_INTERNED = 'A',
    MARSHAL_SHORT_ASCII = 'z',
    MARSHAL_SHORT_ASCII_INTERNED = 'Z',
    MARSHAL_TUPLE = '(',
    MARSHAL_SHORT_TUPLE = ')',
    MARSHAL_LIST = '[',
    MARSHAL_DICT = '{',
    MARSHAL_SET = '<',
    MARSHAL_FROZENSET = '>',
    MARSHAL_SLICE = ':',
    MARSHAL_CODE = 'c',
    MARSHAL_DEFERRED_CODE = 'd',   /* Krait's own: a code_outline, the labels, and the body as bytes */
    MARSHAL_PACKED_BYTECODE = 'b', /* Krait's own: a count of instructions, and those without their cache entries */
    MARSHAL_REFERENCE = 'r',
    MARSHAL_SHARED = 0x80,
};

enum { MARSHAL_MAX_DEPTH = 2000, MARSHAL_DIGIT_BITS = 15 };

PyObject *marshal_dumps(PyObject *value, int version, bool allow_code);
/* Writes the functions inside `code` so that their bodies can be left unread. Only Krait reads the result. */
PyObject *marshal_dumps_deferring(PyObject *code);
PyObject *marshal_loads(const void *data, Py_ssize_t size, bool allow_code);

/* Reads one value through file.readinto(), and not a byte more. */
PyObject *marshal_load(PyObject *file, bool allow_code);

/* The bytes of a code object's instructions alone, or None if its cache entries are not all there and zero. */
PyObject *marshal_pack_bytecode(PyObject *bytecode);
PyObject *marshal_unpack_bytecode(const uint8_t *packed, Py_ssize_t count);
