/* modules/codecs.c: the _codecs module: the registry and the built-in codecs, as the codecs package calls them. */
#include "types/codecs/codecs.h"

#include "modules/define.h"
#include "runtime/codec_registry.h"
#include "types/int/int.h"
#include "types/tuple.h"

/* A codec's result, which is consumed and may be NULL, with the length of the input that it used. */
static PyObject *with_length(PyObject *result, Py_ssize_t length)
{
    return result ? tuple_pair_steal(result, int_from_int64(length)) : NULL;
}

BUILTIN_FUNCTION_O(_codecs, register, search_function, "Add a function that finds a codec by name, or returns None.")
{
    return PyCodec_Register(search_function) < 0 ? NULL : Py_None;
}

BUILTIN_FUNCTION_O(_codecs, unregister, search_function,
                   "Remove a search function, and forget the codecs found so far.")
{
    return PyCodec_Unregister(search_function) < 0 ? NULL : Py_None;
}

#define _codecs_lookup_signature(PARAM, MARK) PARAM(utf8, encoding) MARK(/)
BUILTIN_FUNCTION(_codecs, lookup, "Find the CodecInfo of an encoding.") { return codec_lookup(args.encoding); }

#define _codecs_encode_signature(PARAM, MARK) \
    MARK(/) PARAM(object, obj) PARAM(utf8, encoding, "utf-8") PARAM(utf8, errors, "strict", NULL)
BUILTIN_FUNCTION(_codecs, encode, "Encode with any codec.")
{
    return PyCodec_Encode(args.obj, args.encoding, args.errors);
}

#define _codecs_decode_signature _codecs_encode_signature
BUILTIN_FUNCTION(_codecs, decode, "Decode with any codec.")
{
    return PyCodec_Decode(args.obj, args.encoding, args.errors);
}

#define _codecs_register_error_signature(PARAM, MARK) PARAM(utf8, errors) PARAM(object, handler) MARK(/)
BUILTIN_FUNCTION(_codecs, register_error, "Name a handler that takes a UnicodeError and gives (replacement, position).")
{
    return PyCodec_RegisterError(args.errors, args.handler) < 0 ? NULL : Py_None;
}

#define _codecs__unregister_error_signature(PARAM, MARK) PARAM(utf8, errors) MARK(/)
BUILTIN_FUNCTION(_codecs, _unregister_error, "Remove an error handler, and tell whether there was one.")
{
    int removed = codec_unregister_error(args.errors);
    return removed < 0 ? NULL : bool_from(removed);
}

#define _codecs_lookup_error_signature(PARAM, MARK) PARAM(utf8, name) MARK(/)
BUILTIN_FUNCTION(_codecs, lookup_error, "Find an error handler by name.") { return PyCodec_LookupError(args.name); }

#define _codecs_charmap_build_signature(PARAM, MARK) PARAM(str, map) MARK(/)
BUILTIN_FUNCTION(_codecs, charmap_build, "Invert a decoding table.") { return PyUnicode_BuildEncodingMap(args.map); }

/* The inside of a repr in single quotes. */
static PyObject *escape_bytes(PyObject *bytes)
{
    OWNED PyObject *repr = PyBytes_Repr(bytes, false);
    return repr ? PyBytes_FromStringAndSize((char *)PyUnicode_DATA(repr) + 2, PyUnicode_GET_LENGTH(repr) - 3) : NULL;
}

// clang-format off
#define ERRORS(PARAM) PARAM(utf8_or_none, errors, None, NULL)
#define from_str(PARAM, MARK) PARAM(str, str) ERRORS(PARAM) MARK(/)
#define from_bytes(PARAM, MARK) PARAM(bytes, (str, data)) ERRORS(PARAM) MARK(/)
#define from_str_in_order(PARAM, MARK) PARAM(str, str) ERRORS(PARAM) PARAM(int, byteorder, 0) MARK(/)
#define from_str_by_map(PARAM, MARK) PARAM(str, str) ERRORS(PARAM) PARAM(object, mapping, None) MARK(/)
#define from_data(PARAM, MARK) PARAM(buffer, data) ERRORS(PARAM) MARK(/)
#define from_any_text(PARAM, MARK) PARAM(str_or_buffer, data) ERRORS(PARAM) MARK(/)
#define from_data_by_map(PARAM, MARK) PARAM(buffer, data) ERRORS(PARAM) PARAM(object, mapping, None) MARK(/)
#define from_stream(PARAM, MARK) PARAM(buffer, data) ERRORS(PARAM) PARAM(truth, final, False) MARK(/)
#define from_escapes(PARAM, MARK) PARAM(str_or_buffer, data) ERRORS(PARAM) PARAM(truth, final, True) MARK(/)
#define from_stream_in_order(PARAM, MARK) PARAM(buffer, data) ERRORS(PARAM) PARAM(int, byteorder, 0) \
    PARAM(truth, final, False) MARK(/)

#define DATA args.data.buf, args.data.len
#define CONSUMED (args.final ? NULL : &consumed)
#define MAPPING (args.mapping == Py_None ? NULL : args.mapping)
#define ENCODERS(X) \
    X(utf_7_encode, from_str, utf7_encode(args.str)) \
    X(utf_8_encode, from_str, utf8_encode(args.str, args.errors)) \
    X(utf_16_encode, from_str_in_order, wide_encode(args.str, args.errors, 2, args.byteorder)) \
    X(utf_16_le_encode, from_str, wide_encode(args.str, args.errors, 2, -1)) \
    X(utf_16_be_encode, from_str, wide_encode(args.str, args.errors, 2, 1)) \
    X(utf_32_encode, from_str_in_order, wide_encode(args.str, args.errors, 4, args.byteorder)) \
    X(utf_32_le_encode, from_str, wide_encode(args.str, args.errors, 4, -1)) \
    X(utf_32_be_encode, from_str, wide_encode(args.str, args.errors, 4, 1)) \
    X(latin_1_encode, from_str, narrow_encode(args.str, args.errors, 0xff)) \
    X(ascii_encode, from_str, narrow_encode(args.str, args.errors, 0x7f)) \
    X(charmap_encode, from_str_by_map, charmap_encode(args.str, MAPPING, args.errors)) \
    X(unicode_escape_encode, from_str, PyUnicode_AsUnicodeEscapeString(args.str)) \
    X(raw_unicode_escape_encode, from_str, PyUnicode_AsRawUnicodeEscapeString(args.str)) \
    X(escape_encode, from_bytes, escape_bytes(args.str))
#define DECODERS(X) \
    X(utf_7_decode, from_stream, PyUnicode_DecodeUTF7Stateful(DATA, args.errors, CONSUMED)) \
    X(utf_8_decode, from_stream, PyUnicode_DecodeUTF8Stateful(DATA, args.errors, CONSUMED)) \
    X(utf_16_decode, from_stream, PyUnicode_DecodeUTF16Stateful(DATA, args.errors, NULL, CONSUMED)) \
    X(utf_16_le_decode, from_stream, PyUnicode_DecodeUTF16Stateful(DATA, args.errors, &(int){-1}, CONSUMED)) \
    X(utf_16_be_decode, from_stream, PyUnicode_DecodeUTF16Stateful(DATA, args.errors, &(int){1}, CONSUMED)) \
    X(utf_32_decode, from_stream, PyUnicode_DecodeUTF32Stateful(DATA, args.errors, NULL, CONSUMED)) \
    X(utf_32_le_decode, from_stream, PyUnicode_DecodeUTF32Stateful(DATA, args.errors, &(int){-1}, CONSUMED)) \
    X(utf_32_be_decode, from_stream, PyUnicode_DecodeUTF32Stateful(DATA, args.errors, &(int){1}, CONSUMED)) \
    X(latin_1_decode, from_data, PyUnicode_DecodeLatin1(DATA, args.errors)) \
    X(ascii_decode, from_data, PyUnicode_DecodeASCII(DATA, args.errors)) \
    X(charmap_decode, from_data_by_map, PyUnicode_DecodeCharmap(DATA, MAPPING, args.errors)) \
    X(unicode_escape_decode, from_escapes, unicode_escape_decode(DATA, args.errors, CONSUMED)) \
    X(raw_unicode_escape_decode, from_escapes, raw_unicode_escape_decode(DATA, args.errors, CONSUMED)) \
    X(escape_decode, from_any_text, PyBytes_DecodeEscape(DATA, args.errors, 0, NULL)) \
    X(readbuffer_encode, from_any_text, PyBytes_FromStringAndSize(DATA))
#define ORDER_FINDERS(X) \
    X(utf_16_ex_decode, from_stream_in_order, PyUnicode_DecodeUTF16Stateful(DATA, args.errors, &args.byteorder, \
        CONSUMED)) \
    X(utf_32_ex_decode, from_stream_in_order, PyUnicode_DecodeUTF32Stateful(DATA, args.errors, &args.byteorder, \
        CONSUMED))

#define DEFINE(name, list, doc) SIGNATURE_FULL(builtin__codecs_##name, list, "_codecs", #name, "$module", 0, doc)
#define DEFINE_ENCODER(name, list, call) \
    DEFINE(name, list, "Give the bytes and the length that was encoded.") \
    { return with_length(call, text_of(args.str).length); }
#define DEFINE_DECODER(name, list, call) \
    DEFINE(name, list, "Give the result and the count of bytes that were used.") \
    { Py_ssize_t consumed = args.data.len; PyObject *result = call; return with_length(result, consumed); }
#define DEFINE_ORDER_FINDER(name, list, call) \
    DEFINE(name, list, "Give the text, the count of bytes that were used and the byte order.") \
    { Py_ssize_t consumed = args.data.len; PyObject *result = call; \
        return result ? Py_BuildValue("Nni", result, consumed, args.byteorder) : NULL; }
#define ROW(name, ...) BUILTIN_ROW(_codecs, name),

ENCODERS(DEFINE_ENCODER)
DECODERS(DEFINE_DECODER)
ORDER_FINDERS(DEFINE_ORDER_FINDER)

static PyMethodDef functions[] = {
    ROW(register) ROW(unregister) ROW(lookup) ROW(encode) ROW(decode)
    ROW(register_error) ROW(_unregister_error) ROW(lookup_error) ROW(charmap_build)
    ENCODERS(ROW) DECODERS(ROW) ORDER_FINDERS(ROW) {0},
};
// clang-format on

DEFINE_MODULE(_codecs, "The codec registry and the built-in codecs.", functions, NULL);
