/* types/codecs/dispatch.c: encodes and decodes by the name of a codec, without the registry for the common ones. */
#include "state/config.h"
#include "state/upcalls.h"
#include "types/codecs/codecs.h"
#include "types/text/methods.h"

builtin_codec codec_recognise(const char *encoding)
{
    static const struct {
        char name[12];
        builtin_codec codec;
    } spellings[] = {
        {"utf8", CODEC_UTF8},     {"utf-8", CODEC_UTF8},        {"ascii", CODEC_ASCII},      {"latin-1", CODEC_LATIN1},
        {"latin1", CODEC_LATIN1}, {"iso-8859-1", CODEC_LATIN1}, {"iso8859-1", CODEC_LATIN1}, {"us-ascii", CODEC_ASCII},
        {"utf-16", CODEC_UTF16},  {"utf16", CODEC_UTF16},       {"utf-32", CODEC_UTF32},     {"utf32", CODEC_UTF32},
    };
    if (!encoding)
        return CODEC_UTF8;
    char name[sizeof spellings->name] = {0};
    for (size_t i = 0; encoding[i]; i++) {
        if (i + 1 == sizeof name)
            return CODEC_OTHER;
        name[i] = encoding[i] == '_' ? '-' : (char)Py_TOLOWER(encoding[i]);
    }
#pragma GCC unroll 12
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (memcmp(name, spellings[i].name, sizeof name) == 0)
            return spellings[i].codec;
    }
    return CODEC_OTHER;
}

const char *PyUnicode_GetDefaultEncoding(void) { return "utf-8"; }

/* Development mode refuses unknown names even where they would go unused. */
COLD static int check_names(const char *encoding, const char *errors)
{
    OWNED PyObject *encoder = codec_recognise(encoding) == CODEC_OTHER ? PyCodec_Encoder(encoding) : Py_None;
    OWNED PyObject *handler = encoder ? PyCodec_LookupError(errors) : NULL;
    return handler ? 0 : -1;
}

static PyObject *decode_by_registry(const char *text, Py_ssize_t size, const char *encoding, const char *errors)
{
    /* The codec may keep what it is given, so it gets a copy. */
    OWNED PyObject *copy = PyBytes_FromStringAndSize(text, size);
    OWNED PyObject *view = copy ? PyMemoryView_FromObject(copy) : NULL;
    OWNED PyObject *result = view ? codec_run_text(view, encoding, errors, false) : NULL;
    if (result && !PyUnicode_Check(result))
        return PyErr_Format(PyExc_TypeError,
                            "'%.400s' decoder returned '%.400s' instead of 'str'; use codecs.decode() to decode to "
                            "arbitrary types",
                            encoding, Py_TYPE(result)->tp_name);
    return ref_take(&result);
}

PyObject *PyUnicode_Decode(const char *text, Py_ssize_t size, const char *encoding, const char *errors)
{
    if (UNLIKELY(config.dev_mode) && check_names(encoding, errors) < 0)
        return NULL;
    switch (size ? codec_recognise(encoding) : CODEC_LATIN1) {
    case CODEC_UTF8: return PyUnicode_DecodeUTF8(text, size, errors);
    case CODEC_ASCII: return PyUnicode_DecodeASCII(text, size, errors);
    case CODEC_LATIN1: return PyUnicode_DecodeLatin1(text, size, errors);
    case CODEC_UTF16: return PyUnicode_DecodeUTF16(text, size, errors, NULL);
    case CODEC_UTF32: return PyUnicode_DecodeUTF32(text, size, errors, NULL);
    default: return decode_by_registry(text, size, encoding, errors);
    }
}

PyObject *PyUnicode_FromEncodedObject(PyObject *object, const char *encoding, const char *errors)
{
    if (!object) {
        PyErr_BadInternalCall();
        return NULL;
    }
    if (PyUnicode_Check(object))
        return PyErr_Format(PyExc_TypeError, "decoding str is not supported");
    TEXT_OPERAND(source);
    if (text_operand_from_buffer(&source, object) < 0)
        return PyErr_Format(PyExc_TypeError, "decoding to str: need a bytes-like object, %.80s found",
                            Py_TYPE(object)->tp_name);
    return PyUnicode_Decode(source.view.data, source.view.length, encoding, errors);
}

static PyObject *encode_by_registry(PyObject *str, const char *encoding, const char *errors)
{
    OWNED PyObject *result = codec_run_text(str, encoding, errors, true);
    if (!result || PyBytes_Check(result))
        return ref_take(&result);
    if (!PyByteArray_Check(result))
        return PyErr_Format(PyExc_TypeError,
                            "'%.400s' encoder returned '%.400s' instead of 'bytes'; use codecs.encode() to encode to "
                            "arbitrary types",
                            encoding, Py_TYPE(result)->tp_name);
    if (PyErr_WarnFormat(
            PyExc_RuntimeWarning, 1,
            "encoder %s returned bytearray instead of bytes; use codecs.encode() to encode to arbitrary types",
            encoding) < 0)
        return NULL;
    return PyBytes_FromObject(result);
}

PyObject *PyUnicode_AsEncodedString(PyObject *str, const char *encoding, const char *errors)
{
    if ((!PyUnicode_Check(str) && !PyErr_BadArgument()) ||
        (UNLIKELY(config.dev_mode) && check_names(encoding, errors) < 0))
        return NULL;
    switch (codec_recognise(encoding)) {
    case CODEC_UTF8: return utf8_encode(str, errors);
    case CODEC_ASCII: return narrow_encode(str, errors, 0x7f);
    case CODEC_LATIN1: return narrow_encode(str, errors, 0xff);
    case CODEC_UTF16: return wide_encode(str, errors, 2, 0);
    case CODEC_UTF32: return wide_encode(str, errors, 4, 0);
    default: return encode_by_registry(str, encoding, errors);
    }
}

PyObject *PyUnicode_AsUTF8String(PyObject *str) { return PyUnicode_AsEncodedString(str, NULL, NULL); }
PyObject *PyUnicode_AsASCIIString(PyObject *str) { return PyUnicode_AsEncodedString(str, "ascii", NULL); }
PyObject *PyUnicode_AsLatin1String(PyObject *str) { return PyUnicode_AsEncodedString(str, "latin-1", NULL); }
PyObject *PyUnicode_AsUTF16String(PyObject *str) { return PyUnicode_AsEncodedString(str, "utf-16", NULL); }
PyObject *PyUnicode_AsUTF32String(PyObject *str) { return PyUnicode_AsEncodedString(str, "utf-32", NULL); }

PyObject *PyUnicode_AsCharmapString(PyObject *str, PyObject *mapping)
{
    return (PyUnicode_Check(str) && mapping) || PyErr_BadArgument() ? charmap_encode(str, mapping, NULL) : NULL;
}
