/* types/bytes/internal.h: what bytes and bytearray share beyond the methods that str has too. */
#pragma once

#include "types/bytes/bytes.h"
#include "types/text/methods.h"

/* Makes a bytes from the arguments of either constructor. `family` is the base type that is being constructed. */
PyObject *bytes_from_arguments(PyTypeObject *family, PyObject *source, const char *encoding, const char *errors);
/* Adds the ints that an iterator yields. */
int bytes_add_items(text_builder *out, PyObject *iterator, const char *what);

PyObject *bytes_concat_as(bool immutable, PyObject *left, PyObject *right);
int bytes_contains(PyObject *self, PyObject *part);
PyObject *bytes_compare_views(text_view left, text_view right, int op);
/* With the -b option, issues a BytesWarning. */
int bytes_warn(const char *message);
/* Adds b'...'. A bytearray's repr escapes a single quote even between double ones. */
void bytes_add_repr(text_builder *out, text_view text, bool smart_quotes, bool escape_single_quote);
PyObject *bytes_translate(PyObject *self, PyObject *table, PyObject *deleted);
PyObject *bytes_make_translation(const Py_buffer *from, const Py_buffer *to);
PyObject *bytes_from_hex(PyObject *type, PyObject *digits);

// clang-format off
#define bytes_source_signature(PARAM, MARK) PARAM(object, source, ABSENT) PARAM(utf8, encoding, ABSENT) \
    PARAM(utf8, errors, ABSENT)
#define bytes_pad_signature(PARAM, MARK) PARAM(ssize, width) PARAM(object, fillchar, b" ", NULL) MARK(/)
#define bytes_replace_signature(PARAM, MARK) PARAM(object, old) PARAM(object, new) PARAM(ssize, count, -1) MARK(/)
#define bytes_decode_signature(PARAM, MARK) MARK(/) PARAM(utf8, encoding, "utf-8", NULL) \
    PARAM(utf8, errors, "strict", NULL)
#define bytes_hex_signature(PARAM, MARK) MARK(/) PARAM(object, sep, ABSENT) PARAM(int, bytes_per_sep, 1)
#define bytes_translate_signature(PARAM, MARK) PARAM(object, table) MARK(/) PARAM(object, delete, b"", NULL)
#define bytes_maketrans_signature(PARAM, MARK) PARAM(buffer, frm) PARAM(buffer, to) MARK(/)

#define BYTES_METHODS(FULL, owner) \
    FULL(owner, decode, bytes_decode_signature, \
        PyUnicode_Decode(text_of(self).data, Py_SIZE(self), args.encoding, args.errors), \
        "Convert to str with a codec.") \
    FULL(owner, hex, bytes_hex_signature, bytes_to_hex(text_of(self).data, Py_SIZE(self), args.sep, \
        args.bytes_per_sep), \
        "Write each byte as two hexadecimal digits.\n\n>>> " #owner "(b'abc').hex(':', 2)\n'61:6263'") \
    FULL(owner, translate, bytes_translate_signature, bytes_translate(self, args.table, args.delete), \
        "Drop the bytes in delete, and map the others through a table of 256.")

#define BYTES_DEFINE_METHODS(owner) \
    TEXT_DEFINE_METHODS(owner, bytes_pad_signature, bytes_replace_signature) \
    BYTES_METHODS(TEXT_DEFINE_FULL, owner) \
    BUILTIN_CLASSMETHOD_O(owner, fromhex, string, \
        "Read pairs of hexadecimal digits, with any whitespace between pairs.") \
    { return bytes_from_hex(self, string); } \
    SIGNATURE_FULL(builtin_##owner##_maketrans, bytes_maketrans_signature, #owner, "maketrans", "", METH_STATIC, \
        "Make a table for translate().") \
    { return bytes_make_translation(&args.frm, &args.to); }

#define BYTES_METHOD_ROWS(owner) TEXT_METHOD_ROWS(owner) BYTES_METHODS(TEXT_ROW, owner) BUILTIN_ROW(owner, fromhex), \
    BUILTIN_ROW(owner, maketrans)
// clang-format on
