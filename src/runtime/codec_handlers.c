/* runtime/codec_handlers.c: the standard error handlers of codecs, and the registry of handlers by name. */
#include "base/unicode/unicode.h"
#include "model/signature.h"
#include "runtime/codec_registry.h"
#include "runtime/interpreters.h"
#include "types/codecs/recovery.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/tuple.h"

enum { ENCODING = 1, DECODING = 2, TRANSLATING = 4, ANY_FAULT = 7 };

/* What a UnicodeError complains of. */
typedef struct {
    int sort;
    PyObject *object; /* owned */
    Py_ssize_t start, end;
    text_view bad;
} fault;

static void fault_release(fault *self) { Py_XDECREF(self->object); }
#define FAULT(name) fault name __attribute__((cleanup(fault_release))) = {0}

static int read_fault(fault *self, PyObject *error, int sorts)
{
    static const struct {
        PyObject **type;
        PyObject *(*object)(PyObject *);
        int (*start)(PyObject *, Py_ssize_t *), (*end)(PyObject *, Py_ssize_t *);
    } readers[] = {
#define READER(type) {&PyExc_##type, Py##type##_GetObject, Py##type##_GetStart, Py##type##_GetEnd}
        READER(UnicodeEncodeError),
        READER(UnicodeDecodeError),
        READER(UnicodeTranslateError),
#undef READER
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (!(sorts & 1 << i) || !PyObject_TypeCheck(error, (PyTypeObject *)*readers[i].type))
            continue;
        self->sort = 1 << i;
        if (!(self->object = readers[i].object(error)) || readers[i].start(error, &self->start) < 0 ||
            readers[i].end(error, &self->end) < 0)
            return -1;
        self->bad = text_slice(text_of(self->object), self->start, Py_MAX(self->start, self->end));
        return 0;
    }
    return error_format(PyExc_TypeError, "don't know how to handle %T in error callback", error);
}

static PyObject *answer(text_builder *replacement, Py_ssize_t position)
{
    PyObject *text = builder_finish(replacement);
    return text ? tuple_pair_steal(text, int_from_int64(position)) : NULL;
}

PyObject *PyCodec_StrictErrors(PyObject *error)
{
    if (!PyExceptionInstance_Check(error))
        return PyErr_Format(PyExc_TypeError, "codec must pass exception instance");
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    return NULL;
}

/* Answers with what `add` makes of each bad character or byte. */
static PyObject *replace_each(PyObject *error, int sorts, void (*add)(text_builder *, Py_UCS4))
{
    FAULT(found);
    if (read_fault(&found, error, sorts) < 0)
        return NULL;
    STR_BUILDER(out);
    for (Py_ssize_t at = 0; add && at < found.bad.length; at++)
        add(&out, text_at(found.bad, at));
    return answer(&out, found.end);
}

static void add_name(text_builder *out, Py_UCS4 character)
{
    char name[UNICODE_NAME_SIZE];
    if (unicode_name_of(character, name))
        builder_add_format(out, "\\N{%s}", name);
    else
        builder_add_escape(out, character);
}

PyObject *PyCodec_IgnoreErrors(PyObject *error) { return replace_each(error, ANY_FAULT, NULL); }
PyObject *PyCodec_XMLCharRefReplaceErrors(PyObject *error)
{
    return replace_each(error, ENCODING, codec_add_reference);
}
PyObject *PyCodec_BackslashReplaceErrors(PyObject *error) { return replace_each(error, ANY_FAULT, builder_add_escape); }
PyObject *PyCodec_NameReplaceErrors(PyObject *error) { return replace_each(error, ENCODING, add_name); }

PyObject *PyCodec_ReplaceErrors(PyObject *error)
{
    FAULT(found);
    if (read_fault(&found, error, ANY_FAULT) < 0)
        return NULL;
    STR_BUILDER(out);
    builder_add_repeated(&out, found.sort == ENCODING ? '?' : Py_UNICODE_REPLACEMENT_CHARACTER,
                         found.sort == DECODING ? 1 : found.bad.length);
    return answer(&out, found.end);
}

static PyObject *escape_surrogates(PyObject *error)
{
    FAULT(found);
    if (read_fault(&found, error, ENCODING | DECODING) < 0)
        return NULL;
    TEXT_BUILDER(out, found.sort == ENCODING);
    if (found.sort == DECODING) {
        while (out.length < Py_MIN(found.bad.length, 4) && text_at(found.bad, out.length) >= 0x80)
            builder_add_character(&out, SURROGATE_ESCAPE + text_at(found.bad, out.length));
        return out.length ? answer(&out, found.start + out.length) : PyCodec_StrictErrors(error);
    }
    for (Py_ssize_t at = 0; at < found.bad.length; at++) {
        if (!is_escaped_byte(text_at(found.bad, at)))
            return PyCodec_StrictErrors(error);
        builder_add_character(&out, text_at(found.bad, at) - SURROGATE_ESCAPE);
    }
    return answer(&out, found.end);
}

/* The bytes that a surrogate takes in one of the UTF encodings, or 0 for any other. */
static int surrogate_size(const char *encoding, bool *big_endian)
{
    char name[8] = {0};
    for (size_t length = 0; *encoding; encoding++) {
        if (length + 1 == sizeof name && *encoding != '-' && *encoding != '_')
            return 0;
        if (*encoding != '-' && *encoding != '_')
            name[length++] = (char)Py_TOLOWER(*encoding);
    }
    if (strcmp(name, "utf8") == 0 || strcmp(name, "cp65001") == 0)
        return 3;
    *big_endian = strcmp(name + 5, "be") == 0;
    if (name[5] && !*big_endian && strcmp(name + 5, "le") != 0)
        return 0;
    return memcmp(name, "utf16", 5) == 0 ? 2 : memcmp(name, "utf32", 5) == 0 ? 4 : 0;
}

static PyObject *pass_surrogates(PyObject *error)
{
    FAULT(found);
    if (read_fault(&found, error, ENCODING | DECODING) < 0)
        return NULL;
    OWNED PyObject *encoding =
        (found.sort == ENCODING ? PyUnicodeEncodeError_GetEncoding : PyUnicodeDecodeError_GetEncoding)(error);
    const char *name = encoding ? PyUnicode_AsUTF8(encoding) : NULL;
    if (!name)
        return NULL;
    bool big_endian = false;
    int size = surrogate_size(name, &big_endian);
    if (!size || (found.sort == DECODING && Py_SIZE(found.object) - found.start < size))
        return PyCodec_StrictErrors(error);
    TEXT_BUILDER(out, found.sort == ENCODING);
    if (found.sort == DECODING) {
        const uint8_t *in = found.bad.data;
        Py_UCS4 c = size != 3 ? wide_get(in, size, big_endian)
                    : in[0] == 0xed && in[1] >> 6 == 2 && in[2] >> 6 == 2
                        ? 0xd000 | (in[1] & 0x3f) << 6 | (in[2] & 0x3f)
                        : 0u;
        if (!Py_UNICODE_IS_SURROGATE(c))
            return PyCodec_StrictErrors(error);
        builder_add_character(&out, c);
        return answer(&out, found.start + size);
    }
    for (Py_ssize_t at = 0; at < found.bad.length; at++) {
        Py_UCS4 c = text_at(found.bad, at);
        uint8_t bytes[4];
        if (!Py_UNICODE_IS_SURROGATE(c))
            return PyCodec_StrictErrors(error);
        builder_add_bytes(&out, bytes, (size == 3 ? utf8_put(bytes, c) : wide_put(bytes, c, size, big_endian)) - bytes);
    }
    return answer(&out, found.end);
}

// clang-format off
#define STANDARD_HANDLERS(X) \
    X(strict, strict_errors, PyCodec_StrictErrors, "Raise the error.") \
    X(ignore, ignore_errors, PyCodec_IgnoreErrors, "Leave out what cannot be converted.") \
    X(replace, replace_errors, PyCodec_ReplaceErrors, "Put a question mark or U+FFFD in its place.") \
    X(xmlcharrefreplace, xmlcharrefreplace_errors, PyCodec_XMLCharRefReplaceErrors, "Write XML character references.") \
    X(backslashreplace, backslashreplace_errors, PyCodec_BackslashReplaceErrors, "Write backslash escapes.") \
    X(namereplace, namereplace_errors, PyCodec_NameReplaceErrors, "Write \\N{...} escapes.") \
    X(surrogateescape, surrogateescape, escape_surrogates, "Keep undecodable bytes as lone surrogates.") \
    X(surrogatepass, surrogatepass, pass_surrogates, "Let lone surrogates through the UTF encodings.")
#define DEFINE_HANDLER(key, name, body, doc) BUILTIN_FUNCTION_O(codecs, name, error, doc) { return body(error); }
#define HANDLER_ROW(key, name, body, doc) {#key, BUILTIN_ROW(codecs, name)},
STANDARD_HANDLERS(DEFINE_HANDLER)

static struct {
    const char *key;
    PyMethodDef method;
} standard_handlers[] = {STANDARD_HANDLERS(HANDLER_ROW)};
// clang-format on

static PyObject *handlers;
PER_INTERPRETER(error_handlers, handlers);

/* The dict of handlers (borrowed), or NULL. */
static PyObject *registry(void)
{
    if (handlers)
        return handlers;
    OWNED PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < COUNT_OF(standard_handlers); i++) {
        OWNED PyObject *function = PyCFunction_NewEx(&standard_handlers[i].method, NULL, NULL);
        if (!function || PyDict_SetItemString(dict, standard_handlers[i].key, function) < 0)
            return NULL;
    }
    return handlers = ref_take(&dict);
}

int PyCodec_RegisterError(const char *name, PyObject *handler)
{
    if (!PyCallable_Check(handler))
        return error_format(PyExc_TypeError, "handler must be callable");
    return registry() ? PyDict_SetItemString(registry(), name, handler) : -1;
}

int codec_unregister_error(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(standard_handlers); i++) {
        if (strcmp(name, standard_handlers[i].key) == 0)
            return error_format(PyExc_ValueError, "cannot un-register built-in error handler '%s'", name);
    }
    return registry() ? PyDict_PopString(registry(), name, NULL) : -1;
}

PyObject *PyCodec_LookupError(const char *name)
{
    PyObject *handler = NULL;
    if (registry() && PyDict_GetItemStringRef(registry(), name ?: "strict", &handler) == 0)
        PyErr_Format(PyExc_LookupError, "unknown error handler name '%.400s'", name);
    return handler;
}
