/* types/codecs/system.c: the encodings of the locale and of file names. Neither needs the codec registry. */
#include "state/config.h"
#include "types/codecs/recovery.h"
#include "types/exception/exception.h"

#include <wchar.h>

/* Reads one character in the locale's encoding, or in UTF-8, and returns its size; 0 if the bytes are not valid. */
static size_t read_character(const uint8_t *in, size_t size, bool utf8, mbstate_t *state, Py_UCS4 *character)
{
    if (utf8) {
        int length = (*character = *in) < 0x80 ? 1 : utf8_get(in, in + size, character);
        return Py_MAX(length, 0);
    }
    size_t length = mbrtowc((wchar_t *)character, (const char *)in, size, state) ?: 1;
    if (length <= size && *character <= TEXT_MAX_CHARACTER && !Py_UNICODE_IS_SURROGATE(*character))
        return length;
    *state = (mbstate_t){0};
    return 0;
}

/* The size of the character's bytes, or 0 if it has none. */
static size_t write_character(char out[MB_LEN_MAX], Py_UCS4 character, bool utf8)
{
    if (Py_UNICODE_IS_SURROGATE(character) || character > TEXT_MAX_CHARACTER)
        return 0;
    size_t size = utf8 ? (size_t)((char *)utf8_put((uint8_t *)out, character) - out)
                       : wcrtomb(out, (wchar_t)character, &(mbstate_t){0});
    return size <= MB_LEN_MAX ? size : 0;
}

static PyObject *locale_decode(const char *text, Py_ssize_t size, const char *errors)
{
    if (text_ascii_prefix(text, size) == size)
        return str_from_ascii(text, size);
    DECODER(run, "locale", errors, text, size);
    mbstate_t state = {0};
    while (codec_remaining(&run)) {
        Py_UCS4 c;
        size_t length = read_character(decoder_cursor(&run), codec_remaining(&run), false, &state, &c);
        builder_add_repeated(&run.out, c, length > 0);
        run.at += (Py_ssize_t)length;
        if (!length && decoder_recover(&run, 1, "decoding error") < 0)
            return NULL;
    }
    return builder_finish(&run.out);
}

static PyObject *locale_encode(PyObject *str, const char *errors)
{
    if (PyUnicode_IS_ASCII(str))
        return PyBytes_FromStringAndSize(PyUnicode_DATA(str), PyUnicode_GET_LENGTH(str));
    ENCODER(run, "locale", errors, str);
    while (codec_remaining(&run)) {
        char bytes[MB_LEN_MAX];
        size_t size = write_character(bytes, text_at(run.input, run.at), false);
        builder_add_bytes(&run.out, bytes, (Py_ssize_t)size);
        run.at += size > 0;
        if (!size &&
            encoder_recover(&run, 1, "encoding error", (character_encoder){encoder_add_byte, &(Py_UCS4){0x7f}, 1}) < 0)
            return NULL;
    }
    return builder_finish(&run.out);
}

static int check_locale_call(text_view text, const char *errors)
{
    if (text_find_character(text, 0) >= 0)
        return error_format(PyExc_ValueError, "embedded null %s", text.kind == TEXT_BYTES ? "byte" : "character");
    if (errors && strcmp(errors, "strict") != 0 && strcmp(errors, "surrogateescape") != 0)
        return error_format(PyExc_ValueError, "unsupported error handler");
    return 0;
}

PyObject *PyUnicode_DecodeLocaleAndSize(const char *text, Py_ssize_t size, const char *errors)
{
    if (!decoder_accepts(size))
        return NULL;
    return check_locale_call(bytes_view(text, size), errors) < 0 ? NULL : locale_decode(text, size, errors);
}

PyObject *PyUnicode_DecodeLocale(const char *text, const char *errors)
{
    return PyUnicode_DecodeLocaleAndSize(text, (Py_ssize_t)strlen(text), errors);
}

PyObject *PyUnicode_EncodeLocale(PyObject *str, const char *errors)
{
    if (!PyUnicode_Check(str) && !PyErr_BadArgument())
        return NULL;
    return check_locale_call(str_view(str), errors) < 0 ? NULL : locale_encode(str, errors);
}

/* An encoding of file names that is not built in is the locale's. */
static bool file_names_use_locale(void) { return codec_recognise(config.filesystem_encoding) == CODEC_OTHER; }

PyObject *PyUnicode_DecodeFSDefaultAndSize(const char *text, Py_ssize_t size)
{
    if (text_ascii_prefix(text, size) == size)
        return str_from_ascii(text, size);
    return file_names_use_locale() ? locale_decode(text, size, "surrogateescape")
                                   : PyUnicode_Decode(text, size, config.filesystem_encoding, "surrogateescape");
}

PyObject *PyUnicode_DecodeFSDefault(const char *text)
{
    return PyUnicode_DecodeFSDefaultAndSize(text, (Py_ssize_t)strlen(text));
}

PyObject *PyUnicode_EncodeFSDefault(PyObject *str)
{
    if (!PyUnicode_Check(str) && !PyErr_BadArgument())
        return NULL;
    if (PyUnicode_IS_ASCII(str))
        return utf8_encode(str, NULL);
    return file_names_use_locale() ? locale_encode(str, "surrogateescape")
                                   : PyUnicode_AsEncodedString(str, config.filesystem_encoding, "surrogateescape");
}

/* The body of both "O&" converters for paths. */
static int convert_path(PyObject *argument, PyObject **result, bool to_bytes)
{
    if (!argument) {
        Py_CLEAR(*result);
        return 1;
    }
    OWNED PyObject *path = PyOS_FSPath(argument);
    if (path && to_bytes && !PyBytes_Check(path))
        Py_SETREF(path, PyUnicode_EncodeFSDefault(path));
    else if (path && !to_bytes && PyBytes_Check(path))
        Py_SETREF(path, PyUnicode_DecodeFSDefaultAndSize(PyBytes_AS_STRING(path), Py_SIZE(path)));
    if (!path || check_locale_call(text_of(path), NULL) < 0)
        return 0;
    *result = ref_take(&path);
    return Py_CLEANUP_SUPPORTED;
}

int PyUnicode_FSConverter(PyObject *argument, void *result) { return convert_path(argument, result, true); }
int PyUnicode_FSDecoder(PyObject *argument, void *result) { return convert_path(argument, result, false); }

/* These two work before start-up, so they make no objects. */

wchar_t *Py_DecodeLocale(const char *text, size_t *length)
{
    size_t size = strlen(text), count = 0;
    wchar_t *result = PyMem_RawCalloc(size + 1, sizeof *result);
    mbstate_t state = {0};
    for (const uint8_t *in = (const uint8_t *)text, *end = in + size; result && in < end;) {
        Py_UCS4 c;
        size_t used = read_character(in, end - in, config.utf8_mode > 0, &state, &c);
        result[count++] = used ? (wchar_t)c : SURROGATE_ESCAPE + *in;
        in += used ?: 1;
    }
    if (length)
        *length = result ? count : (size_t)-1;
    return result;
}

char *Py_EncodeLocale(const wchar_t *text, size_t *error_position)
{
    char *result = PyMem_Malloc(wcslen(text) * Py_MAX(MB_CUR_MAX, 4) + MB_LEN_MAX), *out = result;
    size_t at = 0, size = 1;
    for (; result && text[at]; at++, out += size) {
        *out = (char)text[at];
        if (!(size = is_escaped_byte(text[at]) ? 1 : write_character(out, text[at], config.utf8_mode > 0)))
            break;
    }
    if (error_position)
        *error_position = size ? (size_t)-1 : at;
    if (result && size) {
        *out = 0;
        return result;
    }
    PyMem_Free(result);
    return NULL;
}
