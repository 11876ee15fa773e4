/* types/text/printf.c: the C-style format strings of PyUnicode_FromFormat and PyBytes_FromFormat. */
#include "types/str/str.h"

#include <wchar.h>

typedef struct {
    bool left, zero, alternate;
    Py_ssize_t width, precision; /* -1 if not given */
    char size;                   /* 'l' for any 64-bit integer or a wide string, else 0 */
} directive;

static int read_count(const char **cursor, va_list *arguments, Py_ssize_t *count, const char *what)
{
    if (**cursor == '*') {
        ++*cursor;
        *count = va_arg(*arguments, int);
        return 1;
    }
    if (!Py_ISDIGIT(**cursor))
        return 0;
    for (*count = 0; Py_ISDIGIT(**cursor); ++*cursor) {
        if (__builtin_mul_overflow(*count, 10, count) || __builtin_add_overflow(*count, **cursor - '0', count)) {
            PyErr_Format(PyExc_ValueError, "%s too big", what);
            return -1;
        }
    }
    return 1;
}

/* Returns the address of the conversion letter, or NULL. */
static const char *read_directive(const char *cursor, va_list *arguments, directive *out)
{
    *out = (directive){.width = -1, .precision = -1};
    for (; *cursor == '-' || *cursor == '0' || *cursor == '#'; cursor++)
        *(*cursor == '-' ? &out->left : *cursor == '0' ? &out->zero : &out->alternate) = true;
    int has_width = read_count(&cursor, arguments, &out->width, "width");
    if (has_width < 0)
        return NULL;
    if (has_width && out->width < 0) {
        out->left = true;
        out->width = -out->width;
    }
    if (*cursor == '.' && (cursor++, read_count(&cursor, arguments, &out->precision, "precision") < 0))
        return NULL;
    if (*cursor && strchr("lztj", *cursor)) {
        out->size = 'l';
        cursor += cursor[0] == 'l' && cursor[1] == 'l' ? 2 : 1;
    }
    return cursor;
}

static void add_integer(text_builder *out, const directive *how, char letter, va_list *arguments)
{
    bool is_signed = letter == 'd' || letter == 'i';
    long long value = how->size   ? va_arg(*arguments, long long)
                      : is_signed ? (long long)va_arg(*arguments, int)
                                  : (long long)va_arg(*arguments, unsigned);
    bool negative = is_signed && value < 0;
    unsigned long long magnitude = negative ? -(unsigned long long)value : (unsigned long long)value;
    unsigned base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' ? 16 : 10;
    char digits[24], *end = digits + sizeof digits, *start = end;
    do
        *--start = (letter == 'X' ? "0123456789ABCDEF" : Py_hexdigits)[magnitude % base];
    while (magnitude /= base);
    Py_ssize_t places = Py_MAX(how->precision, end - start);
    if (how->zero && !how->left)
        places = Py_MAX(places, how->width - negative);
    Py_ssize_t padding = how->width - negative - places;
    builder_add_repeated(out, ' ', how->left ? 0 : padding);
    builder_add_repeated(out, '-', negative);
    builder_add_repeated(out, '0', places - (end - start));
    builder_add_bytes(out, start, end - start);
    builder_add_repeated(out, ' ', how->left ? padding : 0);
}

static void add_pointer(text_builder *out, const void *pointer)
{
    char text[24];
    builder_add_bytes(out, text, snprintf(text, sizeof text, "0x%zx", (size_t)pointer));
}

/* Consumes the reference to `str`, which is NULL if making it failed. */
static int add_padded(text_builder *out, const directive *how, PyObject *str)
{
    if (!str)
        return -1;
    text_view text = str_view(str);
    if (how->precision >= 0)
        text.length = Py_MIN(text.length, how->precision);
    builder_add_repeated(out, ' ', how->left ? 0 : how->width - text.length);
    builder_add_text(out, text);
    builder_add_repeated(out, ' ', how->left ? how->width - text.length : 0);
    Py_DECREF(str);
    return 0;
}

/* Here the precision counts bytes, and a character that it cuts in two is left out. */
static int add_c_string(text_builder *out, const directive *how, const void *text)
{
    size_t limit = how->precision < 0 ? PY_SSIZE_T_MAX : (size_t)how->precision;
    if (how->size)
        return add_padded(out, how, PyUnicode_FromWideChar(text, (Py_ssize_t)wcsnlen(text, limit)));
    Py_ssize_t size = (Py_ssize_t)strnlen(text, limit), consumed;
    if (how->width < 0 && text_ascii_prefix(text, size) == size) {
        builder_add_bytes(out, text, size);
        return 0;
    }
    return add_padded(out, how,
                      PyUnicode_DecodeUTF8Stateful(text, size, "replace", size == how->precision ? &consumed : NULL));
}

static PyObject *qualified_name(PyObject *type, bool with_colon)
{
    if (!PyType_Check(type))
        return PyErr_Format(PyExc_TypeError, "%%N argument must be a type");
    OWNED PyObject *held = Py_NewRef(type);
    OWNED PyObject *full = PyType_GetFullyQualifiedName((PyTypeObject *)type);
    if (!full || !with_colon)
        return ref_take(&full);
    OWNED PyObject *name = PyType_GetQualName((PyTypeObject *)type);
    if (!name || PyUnicode_GET_LENGTH(name) >= PyUnicode_GET_LENGTH(full))
        return ref_take(&name);
    OWNED PyObject *module = str_slice(full, 0, PyUnicode_GET_LENGTH(full) - PyUnicode_GET_LENGTH(name) - 1);
    return module ? PyUnicode_FromFormat("%U:%U", module, name) : NULL;
}

/* Returns 0, or -1 with an exception set, or 1 if the directive is not valid. */
static int add_directive(text_builder *out, const directive *how, char letter, va_list *arguments)
{
    if (!letter || (how->size && !strchr("diuoxXsV", letter)))
        return 1;
    bool plain = how->width < 0 && how->precision < 0;
    switch (letter) {
    case 'd':
    case 'i':
    case 'u':
    case 'o':
    case 'x':
    case 'X': add_integer(out, how, letter, arguments); return 0;
    case 'c': {
        Py_UCS4 character = va_arg(*arguments, int);
        if (character > TEXT_MAX_CHARACTER) {
            PyErr_SetString(PyExc_OverflowError, "character argument not in range(0x110000)");
            return -1;
        }
        builder_add_character(out, character);
        return !plain;
    }
    case 'p': add_pointer(out, va_arg(*arguments, void *)); return !plain;
    case 's': return add_c_string(out, how, va_arg(*arguments, void *));
    case 'V': {
        PyObject *str = va_arg(*arguments, PyObject *);
        const void *fallback = va_arg(*arguments, void *);
        return str ? add_padded(out, how, Py_NewRef(str)) : add_c_string(out, how, fallback);
    }
    case 'U': return add_padded(out, how, Py_NewRef(va_arg(*arguments, PyObject *)));
    case 'S': return add_padded(out, how, PyObject_Str(va_arg(*arguments, PyObject *)));
    case 'R': return add_padded(out, how, PyObject_Repr(va_arg(*arguments, PyObject *)));
    case 'A': return add_padded(out, how, PyObject_ASCII(va_arg(*arguments, PyObject *)));
    case 'N':
    case 'T': {
        PyObject *object = va_arg(*arguments, PyObject *);
        return add_padded(out, how,
                          qualified_name(letter == 'T' ? (PyObject *)Py_TYPE(object) : object, how->alternate));
    }
    default: return 1;
    }
}

/* A bytes format knows fewer directives, and no width. */
static int add_bytes_directive(text_builder *out, const directive *how, char letter, va_list *arguments)
{
    switch (letter) {
    case 'd':
    case 'i':
    case 'u':
    case 'x': add_integer(out, &(directive){.size = how->size}, letter, arguments); return 0;
    case 'p': add_pointer(out, va_arg(*arguments, void *)); return 0;
    case 's': {
        const char *text = va_arg(*arguments, const char *);
        builder_add_bytes(out, text, (Py_ssize_t)(how->precision > 0 ? strnlen(text, how->precision) : strlen(text)));
        return 0;
    }
    case 'c': {
        Py_UCS4 byte = va_arg(*arguments, int);
        if (byte > 0xff) {
            PyErr_SetString(PyExc_OverflowError,
                            "PyBytes_FromFormatV(): %c format expects an integer in range [0; 255]");
            return -1;
        }
        builder_add_character(out, byte);
        return 0;
    }
    default: return 1;
    }
}

static int add_all(text_builder *out, const char *format, va_list *arguments)
{
    bool for_bytes = out->kind == TEXT_BYTES;
    for (;;) {
        const char *percent = strchrnul(format, '%');
        Py_ssize_t ascii = for_bytes ? percent - format : text_ascii_prefix(format, percent - format);
        if (format + ascii != percent) {
            PyErr_Format(PyExc_ValueError,
                         "PyUnicode_FromFormatV() expects an ASCII-encoded format string, got a non-ASCII byte: 0x%02x",
                         (uint8_t)format[ascii]);
            return -1;
        }
        builder_add_bytes(out, format, ascii);
        if (!*percent)
            return 0;
        if (percent[1] == '%') {
            builder_add_character(out, '%');
            format = percent + 2;
            continue;
        }
        directive how;
        const char *letter = read_directive(percent + 1, arguments, &how);
        int outcome = letter ? (for_bytes ? add_bytes_directive : add_directive)(out, &how, *letter, arguments) : -1;
        if (outcome > 0 && for_bytes) {
            builder_add_ascii(out, percent);
            return 0;
        }
        if (outcome > 0)
            PyErr_Format(PyExc_SystemError, "invalid format string: %s", percent);
        if (outcome)
            return -1;
        format = letter + 1;
    }
}

int builder_add_format_list(text_builder *self, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int outcome = add_all(self, format, &copy);
    va_end(copy);
    return outcome;
}

/* Defines the variadic form of a function that takes a va_list. */
#define VARIADIC_BODY(type, call) \
    va_list arguments;            \
    va_start(arguments, format);  \
    type result = call;           \
    va_end(arguments);            \
    return result

int builder_add_format(text_builder *self, const char *format, ...)
{
    VARIADIC_BODY(int, builder_add_format_list(self, format, arguments));
}

static PyObject *build(bool for_bytes, const char *format, va_list arguments)
{
    TEXT_BUILDER(out, for_bytes);
    return builder_add_format_list(&out, format, arguments) < 0 ? NULL : builder_finish(&out);
}

PyObject *PyUnicode_FromFormatV(const char *format, va_list arguments) { return build(false, format, arguments); }
PyObject *PyBytes_FromFormatV(const char *format, va_list arguments) { return build(true, format, arguments); }
PyObject *PyUnicode_FromFormat(const char *format, ...) { VARIADIC_BODY(PyObject *, build(false, format, arguments)); }
PyObject *PyBytes_FromFormat(const char *format, ...) { VARIADIC_BODY(PyObject *, build(true, format, arguments)); }
