/* types/codecs/charmap.c: conversions of one character at a time: ASCII, Latin-1, character maps and translate. */
#include "model/signature.h"
#include "types/codecs/recovery.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/int/int.h"

#define UNMAPPED "character maps to <undefined>"
enum { UNDEFINED = 0xfffe };

PyObject *PyUnicode_DecodeLatin1(const char *text, Py_ssize_t size, const char *errors)
{
    if (!decoder_accepts(size))
        return NULL;
    return size ? str_from_view((text_view){text, size, TEXT_UCS1}) : str_empty();
}

/* Decodes the rest as ASCII, under a policy that makes one character of every other byte. */
static void decode_byte_for_byte(codec_run *run)
{
    Py_ssize_t count = codec_remaining(run);
    if (builder_reserve(&run->out, count, Py_UNICODE_REPLACEMENT_CHARACTER)) {
        const uint8_t *restrict in = decoder_cursor(run);
        Py_UCS2 *restrict out = builder_end(&run->out);
        bool escapes = run->policy == ON_ERROR_ESCAPE;
        for (Py_ssize_t at = 0; at < count; at++)
            out[at] = in[at] < 0x80 ? in[at]
                      : escapes     ? (Py_UCS4)SURROGATE_ESCAPE + in[at]
                                    : Py_UNICODE_REPLACEMENT_CHARACTER;
        run->out.length += count;
    }
    run->at += count;
}

PyObject *PyUnicode_DecodeASCII(const char *text, Py_ssize_t size, const char *errors)
{
    if (!decoder_accepts(size))
        return NULL;
    if (text_ascii_prefix(text, size) == size)
        return str_from_ascii(text, size);
    DECODER(run, "ascii", errors, text, size);
    while (decoder_take_ascii(&run), codec_remaining(&run)) {
        if (decoder_recover(&run, 1, "ordinal not in range(128)") < 0)
            return NULL;
        if (run.policy == ON_ERROR_REPLACE || run.policy == ON_ERROR_ESCAPE)
            decode_byte_for_byte(&run);
    }
    return builder_finish(&run.out);
}

/* Encodes up to the next character that needs a handler, or as far as there is room. */
TEXT_GENERIC Py_ssize_t encode_fitting(text_kind kind, text_view text, codec_run *run, Py_UCS4 ceiling)
{
    uint8_t *out = builder_end(&run->out);
    Py_ssize_t at = run->at, stop = Py_MIN(text.length, at + run->out.capacity - run->out.length);
    for (error_policy policy = run->policy; at < stop; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (LIKELY(c <= ceiling))
            *out++ = (uint8_t)c;
        else if (policy == ON_ERROR_REPLACE)
            *out++ = '?';
        else if (policy != ON_ERROR_IGNORE)
            break;
    }
    run->out.length = out - (uint8_t *)run->out.data;
    return at;
}

PyObject *narrow_encode(PyObject *str, const char *errors, Py_UCS4 ceiling)
{
    if (PyUnicode_MAX_CHAR_VALUE(str) <= ceiling)
        return PyBytes_FromStringAndSize(PyUnicode_DATA(str), PyUnicode_GET_LENGTH(str));
    ENCODER(run, ceiling == 0x7f ? "ascii" : "latin-1", errors, str);
    const char *reason = ceiling == 0x7f ? "ordinal not in range(128)" : "ordinal not in range(256)";
    builder_reserve(&run.out, run.input.length, 0);
    while (codec_remaining(&run) && builder_reserve(&run.out, 1, 0)) {
        run.at = TEXT_DISPATCH_WIDTH(encode_fitting, run.input, &run, ceiling);
        Py_ssize_t bad = 0;
        while (bad < codec_remaining(&run) && text_at(run.input, run.at + bad) > ceiling)
            bad++;
        if (bad && encoder_recover(&run, bad, reason, (character_encoder){encoder_add_byte, &ceiling, 1}) < 0)
            return NULL;
    }
    return builder_finish(&run.out);
}

/* mapping[code]. NULL with no exception if there is no such entry. */
static PyObject *look_up(PyObject *mapping, Py_UCS4 code)
{
    OWNED PyObject *key = int_from_int64(code);
    if (key && PyDict_CheckExact(mapping))
        return Py_XNewRef(dict_get((PyDictObject *)mapping, key));
    PyObject *value = key ? PyObject_GetItem(mapping, key) : NULL;
    if (!value)
        error_discard(PyExc_LookupError);
    return value;
}

/* The value of an int, or -1 if it is not from 0 to `most`. */
static long code_within(PyObject *integer, long most)
{
    int64_t code;
    return int_to_int64(integer, &code) && code >= 0 && code <= most ? code : -1;
}

static int refuse_mapped_type(void)
{
    return error_format(PyExc_TypeError, "character mapping must return integer, None or str");
}

/* Returns 1 if it added the byte's text, 0 if the byte has none, or -1. */
static int decode_by_mapping(text_builder *out, PyObject *mapping, uint8_t byte)
{
    OWNED PyObject *value = look_up(mapping, byte);
    if (!value || value == Py_None)
        return error_occurred() ? -1 : 0;
    if (PyUnicode_Check(value) && PyUnicode_GET_LENGTH(value) != 1) {
        builder_add_str(out, value);
        return 1;
    }
    if (!PyUnicode_Check(value) && !PyLong_Check(value))
        return refuse_mapped_type();
    long code = PyLong_Check(value) ? code_within(value, TEXT_MAX_CHARACTER) : PyUnicode_READ_CHAR(value, 0);
    if (code < 0)
        return error_format(PyExc_TypeError, "character mapping must be in range(0x110000)");
    builder_add_repeated(out, (Py_UCS4)code, code != UNDEFINED);
    return code != UNDEFINED;
}

/* Decodes as long as there is room and the characters fit the builder as it is. */
TEXT_GENERIC Py_ssize_t decode_fitting(text_kind kind, text_view out, const uint8_t *in, const Py_UCS2 table[256],
                                       Py_UCS4 ceiling)
{
    Py_ssize_t at = 0;
    for (; at < out.length && table[in[at]] <= ceiling; at++)
        text_write(kind, (void *)out.data, at, table[in[at]]);
    return at;
}

/* Returns 0 at a byte that has no character, else 1. */
static int decode_by_table(codec_run *run, text_view table)
{
    text_view room = {builder_end(&run->out), Py_MIN(codec_remaining(run), run->out.capacity - run->out.length),
                      run->out.kind};
    /* The tables of the standard code pages are all like this. */
    bool is_usual = table.kind == TEXT_UCS2 && table.length >= 256;
    Py_ssize_t count = is_usual ? TEXT_DISPATCH_WIDTH(decode_fitting, room, decoder_cursor(run), table.data,
                                                      Py_MIN(run->out.ceiling, UNDEFINED - 1))
                                : 0;
    run->out.length += count;
    if ((run->at += count) == run->input.length)
        return 1;
    uint8_t byte = *decoder_cursor(run);
    if (byte >= table.length || text_at(table, byte) == UNDEFINED)
        return 0;
    builder_add_character(&run->out, text_at(table, byte));
    run->at++;
    return 1;
}

PyObject *PyUnicode_DecodeCharmap(const char *text, Py_ssize_t size, PyObject *mapping, const char *errors)
{
    if (!mapping)
        return PyUnicode_DecodeLatin1(text, size, errors);
    if (!decoder_accepts(size))
        return NULL;
    DECODER(run, "charmap", errors, text, size);
    builder_reserve(&run.out, size, 0);
    while (codec_remaining(&run)) {
        int mapped;
        if (PyUnicode_CheckExact(mapping))
            mapped = decode_by_table(&run, str_view(mapping));
        else
            run.at += (mapped = decode_by_mapping(&run.out, mapping, *decoder_cursor(&run))) > 0;
        if (mapped < 0 || (!mapped && decoder_recover(&run, 1, UNMAPPED) < 0))
            return NULL;
    }
    return builder_finish(&run.out);
}

/* The inverse of a decoding table, in pages of 256 characters. Page 0 is empty, and only NUL maps to the byte 0. */
typedef struct {
    PyObject_VAR_HEAD
    uint8_t page_of[256];
    uint8_t pages[][256];
} encoding_map;

BUILTIN_METHOD_NOARGS(EncodingMap, size, "Give the bytes of memory that the map takes.")
{
    return int_from_int64((int64_t)sizeof(encoding_map) + Py_SIZE(self) * 256);
}

static PyTypeObject encoding_map_type = {
    TYPE_HEAD("EncodingMap", encoding_map),
    .tp_itemsize = 256,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(EncodingMap, size), {0}},
};

static PyObject *invert_into_dict(text_view table)
{
    OWNED PyObject *dict = PyDict_New();
    for (Py_ssize_t byte = 0; dict && byte < table.length; byte++) {
        OWNED PyObject *key = int_from_int64(text_at(table, byte));
        if (!key || PyDict_SetItem(dict, key, int_small(byte)) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

PyObject *PyUnicode_BuildEncodingMap(PyObject *str)
{
    if (!PyUnicode_Check(str) || !PyUnicode_GET_LENGTH(str)) {
        PyErr_BadArgument();
        return NULL;
    }
    text_view table = text_slice(str_view(str), 0, Py_MIN(PyUnicode_GET_LENGTH(str), 256));
    if (text_rfind_character(table, 0) != 0 || text_ceiling(table) > 0xffff)
        return invert_into_dict(table);
    uint8_t page_of[256] = {0}, pages = 0;
    for (Py_ssize_t byte = 1; byte < table.length; byte++) {
        uint8_t *page = &page_of[text_at(table, byte) >> 8];
        *page = *page ?: ++pages;
    }
    encoding_map *self =
        PyType_Ready(&encoding_map_type) < 0 ? NULL : (void *)PyType_GenericAlloc(&encoding_map_type, pages + 1);
    if (!self)
        return NULL;
    memcpy(self->page_of, page_of, sizeof page_of);
    for (Py_ssize_t byte = 1; byte < table.length; byte++) {
        Py_UCS4 c = text_at(table, byte);
        self->pages[page_of[c >> 8]][c & 255] = c == UNDEFINED ? 0 : (uint8_t)byte;
    }
    return (PyObject *)self;
}

static inline int byte_in_map(Py_UCS4 c, const void *context)
{
    const encoding_map *map = context;
    return c > 0xffff ? -1 : map->pages[map->page_of[c >> 8]][c & 255] ?: c ? -1 : 0;
}

/* Returns 1 if the character has bytes, and adds them unless `run` is NULL; 0 if it has none; or -1. */
static int encode_by_mapping(codec_run *run, Py_UCS4 c, const void *context)
{
    PyObject *mapping = (PyObject *)context;
    if (Py_IS_TYPE(mapping, &encoding_map_type)) {
        int byte = byte_in_map(c, context);
        if (run && byte >= 0)
            builder_add_character(&run->out, byte);
        return byte >= 0;
    }
    OWNED PyObject *value = look_up(mapping, c);
    if (!value || value == Py_None)
        return error_occurred() ? -1 : 0;
    if (!PyLong_Check(value) && !PyBytes_Check(value))
        return error_format(PyExc_TypeError, "character mapping must return integer, bytes or None, not %.400s",
                            Py_TYPE(value)->tp_name);
    long byte = PyLong_Check(value) ? code_within(value, 0xff) : 0;
    if (byte < 0)
        return error_format(PyExc_TypeError, "character mapping must be in range(256)");
    if (run)
        builder_add_text(&run->out, PyLong_Check(value) ? bytes_view(&(uint8_t){(uint8_t)byte}, 1) : text_of(value));
    return 1;
}

/* Converts for as long as `quick` knows the byte that a character becomes; it gives a negative number if not. */
TEXT_GENERIC int convert_quickly(text_kind kind, text_view text, codec_run *run, int (*quick)(Py_UCS4, const void *),
                                 const void *context)
{
    uint8_t *out = builder_end(&run->out);
    Py_ssize_t at = run->at,
               stop = run->out.kind > TEXT_UCS1 ? at : Py_MIN(text.length, at + run->out.capacity - run->out.length);
    for (int byte; at < stop && (byte = quick(text_read(kind, text.data, at), context)) >= 0; at++)
        *out++ = (uint8_t)byte;
    run->out.length += at - run->at;
    run->at = at;
    return at < text.length;
}

/* Converts the whole input with `convert`, which answers as encode_by_mapping does. `quick` may be NULL. */
ALWAYS_INLINE PyObject *convert_all(codec_run *run, int (*convert)(codec_run *, Py_UCS4, const void *),
                                    int (*quick)(Py_UCS4, const void *), const void *context)
{
    builder_reserve(&run->out, run->input.length, 0);
    while (quick ? TEXT_DISPATCH_WIDTH(convert_quickly, run->input, run, quick, context) : codec_remaining(run) > 0) {
        int mapped = convert(run, text_at(run->input, run->at), context);
        if (LIKELY(mapped > 0)) {
            run->at++;
            continue;
        }
        Py_ssize_t bad = 1;
        while (!mapped && bad < codec_remaining(run))
            bad += !(mapped = convert(NULL, text_at(run->input, run->at + bad), context));
        if (mapped < 0 || (run->encoding ? encoder_recover(run, bad, UNMAPPED, (character_encoder){convert, context, 1})
                                         : decoder_recover(run, bad, UNMAPPED)) < 0)
            return NULL;
    }
    return builder_finish(&run->out);
}

PyObject *charmap_encode(PyObject *str, PyObject *mapping, const char *errors)
{
    if (!mapping)
        return narrow_encode(str, errors, 0xff);
    ENCODER(run, "charmap", errors, str);
    return Py_IS_TYPE(mapping, &encoding_map_type) ? convert_all(&run, encode_by_mapping, byte_in_map, mapping)
                                                   : convert_all(&run, encode_by_mapping, NULL, mapping);
}

/* What a table said of the ASCII characters met so far: another ASCII character, or one of these. */
enum { NOT_ASKED = -1, DELETED = -2 };

typedef struct {
    PyObject *table;
    int8_t known[128];
    bool ignores; /* a character that maps to None is simply left out */
} translation;

static inline int known_translation(Py_UCS4 c, const void *context)
{
    return c < 128 ? ((const translation *)context)->known[c] : NOT_ASKED;
}

static int translate_character(codec_run *run, Py_UCS4 c, const void *context)
{
    translation *self = (translation *)context;
    int known = known_translation(c, self);
    if (known != NOT_ASKED) {
        if (run && known != DELETED)
            builder_add_character(&run->out, known);
        return 1;
    }
    OWNED PyObject *value = look_up(self->table, c);
    if (value == Py_None && self->ignores && c < 128)
        self->known[c] = DELETED;
    if (value == Py_None || (!value && error_occurred()))
        return value ? self->ignores : -1;
    if (value && PyUnicode_Check(value) && PyUnicode_GET_LENGTH(value) != 1) {
        if (run)
            builder_add_str(&run->out, value);
        return 1;
    }
    if (value && !PyUnicode_Check(value) && !PyLong_Check(value))
        return refuse_mapped_type();
    long code = !value                ? c
                : PyLong_Check(value) ? code_within(value, TEXT_MAX_CHARACTER)
                                      : PyUnicode_READ_CHAR(value, 0);
    if (code < 0)
        return error_format(PyExc_ValueError, "character mapping must be in range(0x110000)");
    if (c < 128 && code < 128)
        self->known[c] = (int8_t)code;
    if (run)
        builder_add_character(&run->out, (Py_UCS4)code);
    return 1;
}

PyObject *PyUnicode_Translate(PyObject *str, PyObject *table, const char *errors)
{
    if (!PyUnicode_Check(str) || !table) {
        PyErr_BadArgument();
        return NULL;
    }
    ENCODER(run, NULL, errors, str);
    translation state = {table, .ignores = errors && strcmp(errors, "ignore") == 0};
    memset(state.known, NOT_ASKED, sizeof state.known);
    return convert_all(&run, translate_character, known_translation, &state);
}
