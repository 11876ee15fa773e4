/* types/codecs/escapes.c: the backslash escapes of str and bytes literals, which are also codecs. */
#include "base/unicode/unicode.h"
#include "types/codecs/recovery.h"
#include "types/exception/exception.h"

/* The first escape that deserves a warning: its letter or its octal value, and its place if that is known. */
typedef struct {
    int value; /* -1 for none */
    const char *place;
} doubtful_escape;

/* Adds what the escape at *at, just after a backslash, stands for, if it means the same in str and bytes or is
 * unknown, and moves past it. */
static void add_common_escape(text_builder *out, text_view text, Py_ssize_t *at, doubtful_escape *doubt)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const uint8_t *in = text.data, *start = in + *at;
    int value = in[(*at)++];
    const char *letter = memchr(letters, value, sizeof letters - 1);
    if (letter || value == '\n') {
        builder_add_repeated(out, letter ? meanings[letter - letters] : 0, letter != NULL);
        return;
    }
    bool is_octal = value >> 3 == '0' >> 3;
    if (is_octal) {
        for (value -= '0'; in + *at < start + 3 && *at < text.length && in[*at] >> 3 == '0' >> 3;)
            value = value * 8 + in[(*at)++] - '0';
    } else {
        builder_add_character(out, '\\');
    }
    builder_add_character(out, out->kind == TEXT_BYTES ? value & 0xff : value);
    if (doubt->value < 0 && (!is_octal || value > 0xff))
        *doubt = (doubtful_escape){value, (const char *)start};
}

/* Reads up to `count` hexadecimal digits from *at. False if there are fewer. */
static bool read_hex(text_view text, Py_ssize_t *at, int count, Py_UCS4 *value)
{
    for (*value = 0; count && *at < text.length && Py_ISXDIGIT(text_at(text, *at)); count--)
        *value = *value << 4 | hex_digit_value((int)text_at(text, (*at)++));
    return !count;
}

/* Copies up to the next backslash as Latin-1, and returns its index or the length. */
static Py_ssize_t copy_plain(text_builder *out, text_view text, Py_ssize_t at)
{
    text_view rest = text_slice(text, at, text.length);
    Py_ssize_t found = text_find_character(rest, '\\');
    rest.length = found < 0 ? rest.length : found;
    builder_add_text(out, rest);
    return at + rest.length;
}

/* Consumes the reference to `result`, which may be NULL. */
static PyObject *warn_if_doubtful(PyObject *result, doubtful_escape doubt)
{
    bool is_octal = doubt.value > 0xff;
    if (result && doubt.value >= 0 &&
        PyErr_WarnFormat(PyExc_DeprecationWarning, 1,
                         is_octal ? "%s\"\\%o\" is an invalid octal escape sequence. %s"
                                  : "%s\"\\%c\" is an invalid escape sequence. %s",
                         PyBytes_Check(result) ? "b" : "", doubt.value,
                         "Such sequences will not work in the future. ") < 0)
        Py_CLEAR(result);
    return result;
}

static PyObject *decode_bytes(text_view text, const char *errors, doubtful_escape *doubt)
{
    BYTES_BUILDER(out);
    for (Py_ssize_t at = 0; (at = copy_plain(&out, text, at)) < text.length;) {
        Py_ssize_t start = at++;
        Py_UCS4 value;
        if (at == text.length)
            return PyErr_Format(PyExc_ValueError, "Trailing \\ in string");
        if (text_at(text, at) != 'x')
            add_common_escape(&out, text, &at, doubt);
        else if (at++, read_hex(text, &at, 2, &value))
            builder_add_character(&out, value);
        else if (!errors || strcmp(errors, "strict") == 0)
            return PyErr_Format(PyExc_ValueError, "invalid \\x escape at position %zd", start);
        else if (strcmp(errors, "replace") == 0)
            builder_add_character(&out, '?');
        else if (strcmp(errors, "ignore") != 0)
            return PyErr_Format(PyExc_ValueError, "decoding error; unknown error handling code: %.400s", errors);
    }
    return builder_finish(&out);
}

PyObject *bytes_decode_escapes(const char *text, Py_ssize_t size, const char *errors, const char **first_invalid)
{
    doubtful_escape doubt = {-1};
    PyObject *result = decode_bytes(bytes_view(text, size), errors, &doubt);
    if (first_invalid)
        *first_invalid = doubt.place;
    return result;
}

PyObject *PyBytes_DecodeEscape(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t unused,
                               const char *recode)
{
    if (!decoder_accepts(size))
        return NULL;
    doubtful_escape doubt = {-1};
    PyObject *result = decode_bytes(bytes_view(text, size), errors, &doubt);
    return warn_if_doubtful(result, doubt);
}

/* Reads {NAME} from *at. Returns what is wrong with it, or NULL. */
static const char *read_name(text_view text, Py_ssize_t *at, Py_UCS4 *value, bool *is_cut)
{
    const char *malformed = "malformed \\N character escape";
    if ((*is_cut = *at == text.length) || text_at(text, *at) != '{')
        return malformed;
    const char *name = (const char *)text.data + ++*at, *end = memchr(name, '}', text.length - *at);
    if ((*is_cut = !end) || end == name) {
        *at = end ? *at : text.length;
        return malformed;
    }
    *at += end - name + 1;
    int32_t code = unicode_find_name(name, end - name);
    *value = code & ~UNICODE_ALIAS;
    return code < 0 || code & UNICODE_SEQUENCE ? "unknown Unicode character name" : NULL;
}

/* Decodes the escape whose letter is at *at. Returns what is wrong with it, or NULL. */
static const char *decode_escape(codec_run *run, Py_ssize_t *at, bool raw, doubtful_escape *doubt, bool *is_cut)
{
    if ((*is_cut = *at == run->input.length))
        return "\\ at end of string";
    Py_UCS4 letter = text_at(run->input, *at), value;
    int digits = letter == 'u' ? 4 : letter == 'U' ? 8 : letter == 'x' && !raw ? 2 : 0;
    if (!digits && !raw && letter != 'N') {
        add_common_escape(&run->out, run->input, at, doubt);
        return NULL;
    }
    ++*at;
    if (digits) {
        if (!read_hex(run->input, at, digits, &value)) {
            *is_cut = *at == run->input.length;
            return digits == 2   ? "truncated \\xXX escape"
                   : digits == 4 ? "truncated \\uXXXX escape"
                                 : "truncated \\UXXXXXXXX escape";
        }
        if (value > TEXT_MAX_CHARACTER)
            return raw ? "\\Uxxxxxxxx out of range" : "illegal Unicode character";
    } else if (raw) {
        builder_add_character(&run->out, '\\');
        value = letter;
    } else {
        const char *problem = read_name(run->input, at, &value, is_cut);
        if (problem)
            return problem;
    }
    builder_add_character(&run->out, value);
    return NULL;
}

static PyObject *decode_str(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed, bool raw,
                            doubtful_escape *doubt)
{
    if (!decoder_accepts(size))
        return NULL;
    DECODER(run, raw ? "rawunicodeescape" : "unicodeescape", errors, text, size);
    while ((run.at = copy_plain(&run.out, run.input, run.at)) < run.input.length) {
        Py_ssize_t end = run.at + 1;
        if (raw && !consumed && end == run.input.length) {
            builder_add_character(&run.out, '\\');
            break;
        }
        bool is_cut;
        const char *problem = decode_escape(&run, &end, raw, doubt, &is_cut);
        if (is_cut && consumed)
            break;
        if (!problem)
            run.at = end;
        else if (decoder_recover(&run, end - run.at, problem) < 0)
            return NULL;
    }
    if (run.replaced_input)
        doubt->place = NULL;
    return decoder_finish(&run, consumed);
}

PyObject *str_decode_escapes(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed,
                             const char **first_invalid)
{
    doubtful_escape doubt = {-1};
    PyObject *result = decode_str(text, size, errors, consumed, false, &doubt);
    if (first_invalid)
        *first_invalid = doubt.place;
    return result;
}

PyObject *unicode_escape_decode(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed)
{
    doubtful_escape doubt = {-1};
    PyObject *result = decode_str(text, size, errors, consumed, false, &doubt);
    return warn_if_doubtful(result, doubt);
}

PyObject *raw_unicode_escape_decode(const char *text, Py_ssize_t size, const char *errors, Py_ssize_t *consumed)
{
    return decode_str(text, size, errors, consumed, true, &(doubtful_escape){-1});
}

PyObject *PyUnicode_DecodeUnicodeEscape(const char *text, Py_ssize_t size, const char *errors)
{
    return unicode_escape_decode(text, size, errors, NULL);
}

PyObject *PyUnicode_DecodeRawUnicodeEscape(const char *text, Py_ssize_t size, const char *errors)
{
    return raw_unicode_escape_decode(text, size, errors, NULL);
}

ALWAYS_INLINE uint8_t *put_hex(uint8_t *out, char letter, Py_UCS4 value, int digits)
{
    *out++ = (uint8_t)letter;
#pragma GCC unroll 8
    for (int shift = 4 * (digits - 1); shift >= 0; shift -= 4)
        *out++ = (uint8_t) "0123456789abcdef"[value >> shift & 15];
    return out;
}

TEXT_GENERIC bool add_escaped(text_kind kind, text_view text, text_builder *builder, bool raw)
{
    enum { STRETCH = 48, LONGEST_ESCAPE = 10 };
    const void *data = text.data;
    for (Py_ssize_t at = 0; at < text.length && builder_reserve(builder, STRETCH * LONGEST_ESCAPE, 0);) {
        uint8_t *out = builder_end(builder);
        for (Py_ssize_t stop = Py_MIN(at + STRETCH, text.length); at < stop; at++) {
            Py_UCS4 c = text_read(kind, data, at);
            if (LIKELY(raw ? c <= 0xff : c >= ' ' && c <= '~' && c != '\\')) {
                *out++ = (uint8_t)c;
                continue;
            }
            *out++ = '\\';
            if (c > 0xff)
                out = c > 0xffff ? put_hex(out, 'U', c, 8) : put_hex(out, 'u', c, 4);
            else if (c == '\\' || c == '\n' || c == '\r' || c == '\t')
                *out++ = c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : '\\';
            else
                out = put_hex(out, 'x', c, 2);
        }
        builder->length = out - (uint8_t *)builder->data;
    }
    return !builder->failed;
}

static PyObject *encode_str(PyObject *str, bool raw)
{
    if (!PyUnicode_Check(str)) {
        PyErr_BadArgument();
        return NULL;
    }
    text_view text = str_view(str);
    BYTES_BUILDER(out);
    builder_reserve(&out, text.length, 0);
    raw ? TEXT_DISPATCH_WIDTH(add_escaped, text, &out, true) : TEXT_DISPATCH_WIDTH(add_escaped, text, &out, false);
    return builder_finish(&out);
}

PyObject *PyUnicode_AsUnicodeEscapeString(PyObject *str) { return encode_str(str, false); }
PyObject *PyUnicode_AsRawUnicodeEscapeString(PyObject *str) { return encode_str(str, true); }
