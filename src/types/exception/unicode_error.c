/* types/exception/unicode_error.c: the errors of encoding, decoding and translating, with their accessors for codecs.
 */
#include "types/exception/internal.h"

#define unicode_error_references(X) exception_references(X) X(encoding) X(object) X(reason)
DEFINE_REFERENCE_SLOTS(unicode_error, PyUnicodeErrorObject)

typedef enum { ENCODING, DECODING, TRANSLATING } conversion;

static int init(PyObject *object, PyObject *args, PyObject *kwargs, conversion kind)
{
    PyUnicodeErrorObject *self = (PyUnicodeErrorObject *)object;
    PyObject *encoding = NULL, *given, *reason;
    Py_ssize_t start, end;
    if (exception_init(object, args, kwargs) < 0 ||
        !(kind == TRANSLATING
              ? PyArg_ParseTuple(args, "UnnU", &given, &start, &end, &reason)
              : PyArg_ParseTuple(args, kind == ENCODING ? "UUnnU" : "UOnnU", &encoding, &given, &start, &end, &reason)))
        return -1;
    OWNED PyObject *subject = Py_NewRef(given);
    if (kind == DECODING && !PyBytes_Check(given)) {
        Py_buffer view;
        if (PyObject_GetBuffer(given, &view, PyBUF_SIMPLE) < 0)
            return -1;
        Py_SETREF(subject, PyBytes_FromStringAndSize(view.buf, view.len));
        PyBuffer_Release(&view);
    }
    if (!subject)
        return -1;
    Py_XSETREF(self->encoding, Py_XNewRef(encoding));
    Py_XSETREF(self->object, ref_take(&subject));
    Py_XSETREF(self->reason, Py_NewRef(reason));
    self->start = start;
    self->end = end;
    return 0;
}

/* A new reference to a field, which Python code may have deleted or set to anything. */
static PyObject *checked_field(PyObject *value, const char *name, bool is_bytes)
{
    if (!value)
        return PyErr_Format(PyExc_TypeError, "UnicodeError '%s' attribute is not set", name);
    if (is_bytes ? !PyBytes_Check(value) : !PyUnicode_Check(value))
        return PyErr_Format(PyExc_TypeError, "UnicodeError '%s' attribute must be a %s", name,
                            is_bytes ? "bytes" : "string");
    return Py_NewRef(value);
}

static Py_ssize_t length_of(PyObject *subject)
{
    return PyBytes_Check(subject) ? PyBytes_GET_SIZE(subject) : PyUnicode_GET_LENGTH(subject);
}

static PyObject *describe(PyObject *object, conversion kind)
{
    static const char *const verbs[] = {"encode", "decode", "translate"};
    PyUnicodeErrorObject *self = (PyUnicodeErrorObject *)object;
    if (!self->object)
        return STRING("");
    OWNED PyObject *held_reason = Py_XNewRef(self->reason), *reason = PyObject_Str(held_reason);
    OWNED PyObject *encoding = Py_XNewRef(self->encoding);
    OWNED PyObject *codec = !reason               ? NULL
                            : kind == TRANSLATING ? STRING("")
                                                  : PyUnicode_FromFormat("'%S' codec ", encoding);
    OWNED PyObject *subject = codec ? checked_field(self->object, "object", kind == DECODING) : NULL;
    if (!subject)
        return NULL;
    Py_ssize_t start = self->start;
    if (start < 0 || start >= length_of(subject) || self->end != start + 1)
        return PyUnicode_FromFormat("%Ucan't %s %s in position %zd-%zd: %U", codec, verbs[kind],
                                    kind == DECODING ? "bytes" : "characters", start, self->end - 1, reason);
    Py_UCS4 unit = kind == DECODING ? (uint8_t)PyBytes_AS_STRING(subject)[start] : PyUnicode_READ_CHAR(subject, start);
    char shown[32];
    snprintf(shown, sizeof shown,
             kind == DECODING ? "byte 0x%02x"
             : unit <= 0xff   ? "character '\\x%02x'"
             : unit <= 0xffff ? "character '\\u%04x'"
                              : "character '\\U%08x'",
             unit);
    return PyUnicode_FromFormat("%Ucan't %s %s in position %zd: %U", codec, verbs[kind], shown, start, reason);
}

static PyMemberDef unicode_error_members[] = {
    EXCEPTION_MEMBER(PyUnicodeErrorObject, "encoding", encoding, "The name of the codec."),
    EXCEPTION_MEMBER(PyUnicodeErrorObject, "object", object, "What was being converted."),
    {"start", Py_T_PYSSIZET, offsetof(PyUnicodeErrorObject, start), 0, "Where the bad part starts."},
    {"end", Py_T_PYSSIZET, offsetof(PyUnicodeErrorObject, end), 0, "Where the bad part ends."},
    EXCEPTION_MEMBER(PyUnicodeErrorObject, "reason", reason, "What is wrong with it."),
    {0},
};

/* The accessors. */

static PyUnicodeErrorObject *require_error(PyObject *object, const char *expected)
{
    if (PyErr_GivenExceptionMatches((PyObject *)Py_TYPE(object), PyExc_UnicodeEncodeError) ||
        PyErr_GivenExceptionMatches((PyObject *)Py_TYPE(object), PyExc_UnicodeDecodeError) ||
        PyErr_GivenExceptionMatches((PyObject *)Py_TYPE(object), PyExc_UnicodeTranslateError))
        return (PyUnicodeErrorObject *)object;
    return (PyUnicodeErrorObject *)PyErr_Format(PyExc_TypeError, "expecting a %s object, got %T", expected, object);
}

/* Reads `start` or `end`, brought within the object. */
static int get_position(PyUnicodeErrorObject *self, conversion kind, bool is_end, Py_ssize_t *position)
{
    OWNED PyObject *subject = self ? checked_field(self->object, "object", kind == DECODING) : NULL;
    if (!subject)
        return -1;
    Py_ssize_t length = length_of(subject);
    *position = is_end ? Py_MIN(Py_MAX(self->end, 1), length) : Py_MAX(Py_MIN(self->start, length - 1), 0);
    return 0;
}

static int set_position(PyUnicodeErrorObject *self, bool is_end, Py_ssize_t position)
{
    if (self)
        *(is_end ? &self->end : &self->start) = position;
    return self ? 0 : -1;
}

static int set_reason(PyUnicodeErrorObject *self, const char *text)
{
    PyObject *reason = self ? PyUnicode_FromString(text) : NULL;
    if (reason)
        Py_XSETREF(self->reason, reason);
    return reason ? 0 : -1;
}

#define FIELD_GETTER(name, Field, field, is_bytes)                         \
    PyObject *Py##name##_Get##Field(PyObject *object)                      \
    {                                                                      \
        PyUnicodeErrorObject *self = require_error(object, #name);         \
        return self ? checked_field(self->field, #field, is_bytes) : NULL; \
    }

// clang-format off
#define UNICODE_ERROR(name, kind, doc)                                                                                 \
    static int name##_init(PyObject *self, PyObject *args, PyObject *kwargs) { return init(self, args, kwargs, kind); } \
    static PyObject *name##_str(PyObject *self) { return describe(self, kind); }                                       \
    FIELD_GETTER(name, Object, object, kind == DECODING)                                                               \
    FIELD_GETTER(name, Reason, reason, false)                                                                          \
    int Py##name##_GetStart(PyObject *self, Py_ssize_t *at) { return get_position(require_error(self, #name), kind, false, at); } \
    int Py##name##_GetEnd(PyObject *self, Py_ssize_t *at) { return get_position(require_error(self, #name), kind, true, at); } \
    int Py##name##_SetStart(PyObject *self, Py_ssize_t at) { return set_position(require_error(self, #name), false, at); } \
    int Py##name##_SetEnd(PyObject *self, Py_ssize_t at) { return set_position(require_error(self, #name), true, at); } \
    int Py##name##_SetReason(PyObject *self, const char *text) { return set_reason(require_error(self, #name), text); } \
    EXCEPTION_WITH(name, &exception_type_UnicodeError, PyUnicodeErrorObject, doc, REFERENCE_SLOTS(unicode_error),      \
                   .tp_new = exception_new, .tp_init = name##_init, .tp_str = name##_str, .tp_members = unicode_error_members)

UNICODE_ERROR(UnicodeEncodeError, ENCODING, "Text cannot be encoded.");
UNICODE_ERROR(UnicodeDecodeError, DECODING, "Bytes cannot be decoded.");
UNICODE_ERROR(UnicodeTranslateError, TRANSLATING, "Text cannot be translated.");
FIELD_GETTER(UnicodeEncodeError, Encoding, encoding, false)
FIELD_GETTER(UnicodeDecodeError, Encoding, encoding, false)
// clang-format on

PyObject *PyUnicodeDecodeError_Create(const char *encoding, const char *data, Py_ssize_t size, Py_ssize_t start,
                                      Py_ssize_t end, const char *reason)
{
    return PyObject_CallFunction(PyExc_UnicodeDecodeError, "sy#nns", encoding, data, size, start, end, reason);
}
