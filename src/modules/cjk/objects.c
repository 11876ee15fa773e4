/* modules/cjk/objects.c: the _multibytecodec module, whose classes run the CJK codecs, and the modules that name them.
 */
#include "modules/cjk/cjk.h"
#include "modules/define.h"
#include "types/codecs/recovery.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/tuple.h"

#define ILLEGAL "illegal multibyte sequence"
enum { MOST_PENDING = 8 };

/* A codec by itself has only `codec`. */
typedef struct {
    PyObject_HEAD
    PyObject *errors, *stream;
    PyObject *pending; /* a str or a bytes that waits for more input */
    const cjk_codec *codec;
    cjk_state state;
} converter;

#define SELF ((converter *)self)

static PyTypeObject codec_type;

typedef struct {
    const cjk_codec *codec;
    cjk_state *state;
} encoding_context;

static int add_replacement(codec_run *run, Py_UCS4 character, const void *context)
{
    const encoding_context *how = context;
    return how->codec->encode(how->codec, how->state, (text_view){&character, 1, TEXT_UCS4}, true, &run->out) > 0;
}

/* These two convert what needs only the tables, in a codec with no states: codes of one or two bytes that stand for
 * one character of the basic plane. They stop at anything else. */

TEXT_GENERIC bool encode_simply(text_kind kind, text_view text, codec_run *run, const cjk_charset *charset)
{
    uint8_t *out = builder_end(&run->out);
    Py_ssize_t at = run->at, stop = Py_MIN(text.length, at + (run->out.capacity - run->out.length) / 2);
    for (; at < stop; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        cjk_code code =
            c > 0xffff || (charset->pair_count && c >= 0x80 && c < CJK_FIRST_IDEOGRAPH) ? 0 : charset->codes[c];
        if (code >= 0x8000)
            *out++ = (uint8_t)(code >> 8);
        else if (!code || code > 0xff)
            break;
        *out++ = (uint8_t)code;
    }
    run->out.length = out - (uint8_t *)run->out.data;
    return (run->at = at) < text.length;
}

static bool decode_simply(codec_run *run, const uint32_t *characters)
{
    const uint8_t *in = decoder_cursor(run),
                  *last = in + Py_MIN(codec_remaining(run), run->out.capacity - run->out.length) - 1;
    Py_UCS2 *out = builder_end(&run->out);
    while (in < last) {
        uint32_t single = characters[*in], c = single ?: *in < 0x80 ? 0 : characters[in[0] << 8 | in[1]];
        if (c - 1 >= 0xffff)
            break;
        *out++ = (Py_UCS2)c;
        in += single ? 1 : 2;
    }
    run->out.length = out - (Py_UCS2 *)run->out.data;
    return (run->at = in - (const uint8_t *)run->input.data) < run->input.length;
}

/* If `used` is not NULL, what needs more input is left over. `unshifts` returns to the initial state at the end. */
static PyObject *encode(const cjk_codec *codec, cjk_state *state, PyObject *text, const char *errors, Py_ssize_t *used,
                        bool unshifts)
{
    ENCODER(run, codec->name, errors, text);
    character_encoder replacer = {add_replacement, &(encoding_context){codec, state}, 1};
    builder_reserve(&run.out, 2 * run.input.length, 0);
    while (codec->unshift ? codec_remaining(&run)
                          : TEXT_DISPATCH_WIDTH(encode_simply, run.input, &run, codec->charset)) {
        int count = codec->encode(codec, state, text_slice(run.input, run.at, run.input.length), !used, &run.out);
        if (count == CJK_INCOMPLETE)
            break;
        if (count > 0)
            run.at += count;
        else if (encoder_recover(&run, -count, ILLEGAL, replacer) < 0)
            return NULL;
    }
    if (unshifts && codec->unshift)
        codec->unshift(state, &run.out);
    if (used)
        *used = run.at;
    return builder_finish(&run.out);
}

static PyObject *decode(const cjk_codec *codec, cjk_state *state, text_view bytes, const char *errors, Py_ssize_t *used)
{
    DECODER(run, codec->name, errors, bytes.data, bytes.length);
    builder_reserve(&run.out, bytes.length, 0);
    while (codec_remaining(&run) &&
           (codec->unshift || run.out.kind != TEXT_UCS2 || decode_simply(&run, codec->charset->characters))) {
        int count = codec->decode(codec, state, decoder_cursor(&run), codec_remaining(&run), &run.out);
        if (count == CJK_INCOMPLETE && used)
            break;
        if (count > 0)
            run.at += count;
        else if (decoder_recover(&run, count ? -count : codec_remaining(&run),
                                 count ? ILLEGAL : "incomplete multibyte sequence") < 0)
            return NULL;
    }
    return decoder_finish(&run, used);
}

static PyObject *as_str(PyObject *object) { return PyUnicode_Check(object) ? Py_NewRef(object) : PyObject_Str(object); }

#define MultibyteCodec_encode_signature(PARAM, MARK) \
    MARK(/) PARAM(object, input) PARAM(utf8_or_none, errors, None, NULL)
BUILTIN_METHOD(MultibyteCodec, encode, "Give the bytes and the length that was encoded.")
{
    cjk_state state = SELF->codec->initial;
    OWNED PyObject *text = as_str(args.input);
    PyObject *bytes = text ? encode(SELF->codec, &state, text, args.errors, NULL, true) : NULL;
    return bytes ? tuple_pair_steal(bytes, int_from_int64(PyUnicode_GET_LENGTH(text))) : NULL;
}

#define MultibyteCodec_decode_signature(PARAM, MARK) \
    MARK(/) PARAM(buffer, input) PARAM(utf8_or_none, errors, None, NULL)
BUILTIN_METHOD(MultibyteCodec, decode, "Give the text and the count of bytes that were used.")
{
    cjk_state state = SELF->codec->initial;
    PyObject *text = decode(SELF->codec, &state, bytes_view(args.input.buf, args.input.len), args.errors, NULL);
    return text ? tuple_pair_steal(text, int_from_int64(args.input.len)) : NULL;
}

/* Conversion in parts. What is pending stays as it was if a part fails. */

static PyObject *encode_part(PyObject *self, PyObject *part, bool final, bool unshifts)
{
    OWNED PyObject *errors = Py_NewRef(SELF->errors);
    OWNED PyObject *added = as_str(part);
    OWNED PyObject *text = added ? str_concat(SELF->pending, added) : NULL;
    if (!text)
        return NULL;
    Py_ssize_t length = PyUnicode_GET_LENGTH(text), used = length;
    OWNED PyObject *bytes =
        encode(SELF->codec, &SELF->state, text, PyUnicode_AsUTF8(errors), final ? NULL : &used, unshifts);
    PyObject *rest = bytes ? str_slice(text, used, length) : NULL;
    if (!rest)
        return NULL;
    Py_SETREF(SELF->pending, rest);
    return ref_take(&bytes);
}

static int set_pending_bytes(PyObject *self, text_view bytes, const char *complaint)
{
    PyObject *pending = bytes.length <= MOST_PENDING ? PyBytes_FromStringAndSize(bytes.data, bytes.length) : NULL;
    if (pending)
        Py_SETREF(SELF->pending, pending);
    OWNED PyObject *error =
        bytes.length > MOST_PENDING
            ? PyUnicodeDecodeError_Create(SELF->codec->name, bytes.data, bytes.length, 0, bytes.length, complaint)
            : NULL;
    if (error)
        PyCodec_StrictErrors(error);
    return pending ? 0 : -1;
}

static PyObject *decode_part(PyObject *self, PyObject *part, bool final)
{
    OWNED PyObject *errors = Py_NewRef(SELF->errors);
    OWNED PyObject *pending = Py_NewRef(SELF->pending);
    OWNED PyObject *bytes = PySequence_Concat(pending, part);
    if (!bytes)
        return NULL;
    Py_ssize_t size = Py_SIZE(bytes), used = size;
    OWNED PyObject *text =
        decode(SELF->codec, &SELF->state, text_of(bytes), PyUnicode_AsUTF8(errors), final ? NULL : &used);
    return !text || set_pending_bytes(self, text_slice(text_of(bytes), Py_MIN(used, size), size),
                                      "pending buffer overflow") < 0
               ? NULL
               : ref_take(&text);
}

BUILTIN_METHOD_NOARGS(Multibyte, reset, "Drop what is pending, and return to the initial state.")
{
    SELF->state = SELF->codec->initial;
    Py_SETREF(SELF->pending, PyBytes_Check(SELF->pending) ? bytes_empty() : str_empty());
    Py_RETURN_NONE;
}

#define MultibyteIncrementalEncoder_encode_signature(PARAM, MARK) \
    MARK(/) PARAM(object, input) PARAM(truth, final, False)
BUILTIN_METHOD(MultibyteIncrementalEncoder, encode, "Encode the next part.")
{
    return encode_part(self, args.input, args.final, args.final);
}

/* An encoder's state is an int whose bytes are the size of the pending text in UTF-8, that text, and the cjk_state. */
typedef uint8_t packed_state[1 + MOST_PENDING + sizeof(cjk_state)];

BUILTIN_METHOD_NOARGS(MultibyteIncrementalEncoder, getstate, "Give the state as an int.")
{
    Py_ssize_t size;
    const char *pending = PyUnicode_AsUTF8AndSize(SELF->pending, &size);
    if (!pending)
        return NULL;
    packed_state packed = {(uint8_t)Py_MIN(size, MOST_PENDING)};
    memcpy(mempcpy(packed + 1, pending, packed[0]), &SELF->state, sizeof SELF->state);
    return _PyLong_FromByteArray(packed, sizeof packed, true, false);
}

BUILTIN_METHOD_O(MultibyteIncrementalEncoder, setstate, state, "Restore what getstate() gave.")
{
    packed_state packed;
    if (!PyLong_Check(state))
        return PyErr_Format(PyExc_TypeError, "setstate() argument must be int, not %T", state);
    if (_PyLong_AsByteArray((PyLongObject *)state, packed, sizeof packed, true, false, true) < 0)
        return NULL;
    PyObject *pending = packed[0] > MOST_PENDING ? PyErr_Format(PyExc_UnicodeError, "pending buffer too large")
                                                 : PyUnicode_DecodeUTF8((char *)packed + 1, packed[0], NULL);
    if (!pending)
        return NULL;
    Py_SETREF(SELF->pending, pending);
    memcpy(&SELF->state, packed + 1 + packed[0], sizeof SELF->state);
    Py_RETURN_NONE;
}

#define MultibyteIncrementalDecoder_decode_signature(PARAM, MARK) \
    MARK(/) PARAM(buffer, input) PARAM(truth, final, False)
BUILTIN_METHOD(MultibyteIncrementalDecoder, decode, "Decode the next part.")
{
    return decode_part(self, args.input.obj ?: bytes_empty(), args.final);
}

BUILTIN_METHOD_NOARGS(MultibyteIncrementalDecoder, getstate, "Give the pending bytes, and the state as an int.")
{
    return tuple_pair_steal(Py_NewRef(SELF->pending),
                            _PyLong_FromByteArray(SELF->state.bytes, sizeof SELF->state, true, false));
}

BUILTIN_METHOD_O(MultibyteIncrementalDecoder, setstate, state, "Restore what getstate() gave.")
{
    PyObject *pending, *number;
    cjk_state restored;
    if (!PyTuple_Check(state))
        return PyErr_Format(PyExc_TypeError, "setstate() argument must be tuple, not %T", state);
    if (!PyArg_ParseTuple(state, "SO!;setstate(): illegal state argument", &pending, &PyLong_Type, &number) ||
        _PyLong_AsByteArray((PyLongObject *)number, restored.bytes, sizeof restored, true, false, true) < 0 ||
        set_pending_bytes(self, text_of(pending), "pending buffer too large") < 0)
        return NULL;
    SELF->state = restored;
    Py_RETURN_NONE;
}

/* Calls a method of the stream, and then reads on a byte at a time until there is a character. */
static PyObject *read_by(PyObject *self, PyObject *method, PyObject *size_object)
{
    if (size_object != Py_None && !PyLong_Check(size_object))
        return PyErr_Format(PyExc_TypeError, "arg 1 must be an integer");
    Py_ssize_t size = size_object == Py_None ? -1 : PyLong_AsSsize_t(size_object);
    for (; size && !error_occurred(); size = 1, size_object = int_small(1)) {
        OWNED PyObject *bytes = size < 0 ? PyObject_CallMethodNoArgs(SELF->stream, method)
                                         : PyObject_CallMethodOneArg(SELF->stream, method, size_object);
        if (!bytes || !PyBytes_Check(bytes))
            return bytes ? PyErr_Format(PyExc_TypeError, "stream function returned a non-bytes object (%.200s)",
                                        Py_TYPE(bytes)->tp_name)
                         : NULL;
        bool is_last = size < 0 || !Py_SIZE(bytes);
        OWNED PyObject *text = poll_signals() < 0 ? NULL : decode_part(self, bytes, is_last);
        if (!text || is_last || PyUnicode_GET_LENGTH(text))
            return ref_take(&text);
    }
    return error_occurred() ? NULL : str_empty();
}

#define MultibyteStreamReader_read_signature(PARAM, MARK) PARAM(object, sizeobj, None) MARK(/)
#define MultibyteStreamReader_readline_signature MultibyteStreamReader_read_signature
#define MultibyteStreamReader_readlines_signature MultibyteStreamReader_read_signature
BUILTIN_METHOD(MultibyteStreamReader, read, "Decode about so many bytes, or all.")
{
    return read_by(self, NAME(read), args.sizeobj);
}
BUILTIN_METHOD(MultibyteStreamReader, readline, "Decode one line.")
{
    return read_by(self, NAME(readline), args.sizeobj);
}

BUILTIN_METHOD(MultibyteStreamReader, readlines, "Decode about so many bytes, or all, as a list of lines.")
{
    OWNED PyObject *text = read_by(self, NAME(read), args.sizeobj);
    return text ? PyUnicode_Splitlines(text, true) : NULL;
}

static PyObject *write_part(PyObject *self, PyObject *part, bool final)
{
    OWNED PyObject *bytes = encode_part(self, part, final, final);
    OWNED PyObject *result = !bytes || (final && !Py_SIZE(bytes))
                                 ? Py_XNewRef(bytes)
                                 : PyObject_CallMethodOneArg(SELF->stream, NAME(write), bytes);
    return result ? Py_None : NULL;
}

BUILTIN_METHOD_O(MultibyteStreamWriter, write, strobj, "Encode the text, and write it.")
{
    return write_part(self, strobj, false);
}

BUILTIN_METHOD_O(MultibyteStreamWriter, writelines, lines, "Write each item.")
{
    OWNED PyObject *iterator = PyObject_GetIter(lines);
    while (iterator) {
        OWNED PyObject *line;
        int status = iterator_next(iterator, &line);
        if (status <= 0 || !write_part(self, line, false))
            return status ? NULL : Py_None;
    }
    return NULL;
}

BUILTIN_METHOD_NOARGS(MultibyteStreamWriter, reset, "Write what is pending.")
{
    return PyUnicode_GET_LENGTH(SELF->pending) ? write_part(self, str_empty(), true) : Py_None;
}

/* The subclass names its codec in the attribute `codec`. */
static PyObject *converter_new(PyTypeObject *type, PyObject *args, PyObject *kwargs, bool has_stream, bool decodes)
{
    PyObject *stream = NULL;
    const char *errors = "strict";
    char *keywords[] = {"stream", "errors", NULL};
    if (!(has_stream ? PyArg_ParseTupleAndKeywords(args, kwargs, "O|s", keywords, &stream, &errors)
                     : PyArg_ParseTupleAndKeywords(args, kwargs, "|s", keywords + 1, &errors)))
        return NULL;
    OWNED PyObject *codec = PyObject_GetAttr((PyObject *)type, NAME(codec));
    if (codec && !Py_IS_TYPE(codec, &codec_type))
        return PyErr_Format(PyExc_TypeError, "codec is unexpected type");
    OWNED PyObject *self = codec ? type->tp_alloc(type, 0) : NULL;
    if (!self || !(SELF->errors = PyUnicode_FromString(errors)))
        return NULL;
    SELF->stream = Py_XNewRef(stream);
    SELF->pending = decodes ? bytes_empty() : str_empty();
    SELF->codec = ((converter *)codec)->codec;
    SELF->state = SELF->codec->initial;
    return ref_take(&self);
}

static int accept_arguments(PyObject *self, PyObject *args, PyObject *kwargs) { return 0; }
static PyObject *get_errors(PyObject *self, void *closure) { return Py_NewRef(SELF->errors); }

static int set_errors(PyObject *self, PyObject *value, void *closure)
{
    if (!value || !PyUnicode_Check(value))
        return error_format(value ? PyExc_TypeError : PyExc_AttributeError,
                            value ? "errors must be a string" : "cannot delete attribute");
    if (!PyUnicode_AsUTF8(value))
        return -1;
    Py_SETREF(SELF->errors, Py_NewRef(value));
    return 0;
}

HOLDER_SLOTS(converter, converter, errors, pending)
static PyGetSetDef attributes[] = {{"errors", get_errors, set_errors}, {0}};
static PyMemberDef stream_members[] = {{"stream", Py_T_OBJECT_EX, offsetof(converter, stream), Py_READONLY}, {0}};

// clang-format off
#define CONVERTER_TYPE(name, has_stream, decodes, ...) \
    static PyObject *name##_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) \
        { return converter_new(type, args, kwargs, has_stream, decodes); } \
    static PyTypeObject name##_type = { \
        TYPE_HEAD("_multibytecodec.Multibyte" #name, converter), \
            .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, \
        .tp_dealloc = converter_dealloc, .tp_traverse = converter_traverse, \
            .tp_methods = (PyMethodDef[]){__VA_ARGS__, {0}}, \
        .tp_members = has_stream ? stream_members : NULL, .tp_getset = attributes, .tp_init = accept_arguments, \
        .tp_new = name##_new, .tp_free = PyObject_GC_Del}
#define ROW(class, name) BUILTIN_ROW(Multibyte##class, name)

CONVERTER_TYPE(IncrementalEncoder, false, false, ROW(IncrementalEncoder, encode), ROW(IncrementalEncoder, getstate),
    ROW(IncrementalEncoder, setstate), ROW(, reset));
CONVERTER_TYPE(IncrementalDecoder, false, true, ROW(IncrementalDecoder, decode), ROW(IncrementalDecoder, getstate),
    ROW(IncrementalDecoder, setstate), ROW(, reset));
CONVERTER_TYPE(StreamReader, true, true, ROW(StreamReader, read), ROW(StreamReader, readline),
    ROW(StreamReader, readlines), ROW(, reset));
CONVERTER_TYPE(StreamWriter, true, false, ROW(StreamWriter, write), ROW(StreamWriter, writelines),
    ROW(StreamWriter, reset));
// clang-format on

static PyTypeObject codec_type = {
    TYPE_HEAD("_multibytecodec.MultibyteCodec", converter),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = (PyMethodDef[]){ROW(Codec, encode), ROW(Codec, decode), {0}},
};

static int populate(PyObject *module)
{
    bool failed = PyModule_AddType(module, &IncrementalEncoder_type) < 0 ||
                  PyModule_AddType(module, &IncrementalDecoder_type) < 0 ||
                  PyModule_AddType(module, &StreamReader_type) < 0 || PyModule_AddType(module, &StreamWriter_type) < 0;
    return failed ? -1 : 0;
}

DEFINE_MODULE(_multibytecodec, "The classes behind the CJK codecs.", NULL, populate);

BUILTIN_FUNCTION_O(_codecs_cjk, getcodec, name, "Give one of this module's codecs.")
{
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "encoding name must be a string.");
    const cjk_codec *codec = cjk_codecs;
    while (codec->name &&
           (!str_equals_ascii(name, codec->name) || strcmp(codec->module, PyModule_GetDef(self)->m_name) != 0))
        codec++;
    if (!codec->name)
        return PyErr_Format(PyExc_LookupError, "no such codec is supported.");
    converter *result = cjk_codec_load(codec) < 0 || PyType_Ready(&codec_type) < 0
                            ? NULL
                            : (converter *)PyType_GenericAlloc(&codec_type, 0);
    if (result)
        result->codec = codec;
    return (PyObject *)result;
}

static PyMethodDef functions[] = {BUILTIN_ROW(_codecs_cjk, getcodec), {0}};
DEFINE_MODULE(_codecs_cn, "Codecs for simplified Chinese.", functions, NULL);
DEFINE_MODULE(_codecs_tw, "Codecs for traditional Chinese.", functions, NULL);
DEFINE_MODULE(_codecs_hk, "The codec for Hong Kong.", functions, NULL);
DEFINE_MODULE(_codecs_jp, "Codecs for Japanese.", functions, NULL);
DEFINE_MODULE(_codecs_kr, "Codecs for Korean.", functions, NULL);
DEFINE_MODULE(_codecs_iso2022, "The ISO 2022 codecs.", functions, NULL);
