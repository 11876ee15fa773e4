/* model/parse_format.c: the PyArg_* functions, which unpack arguments as a format string describes.
 *
 * Invariant: when parsing fails, every buffer and allocation that earlier units handed out is given back.
 */
#include "base/vector.h"
#include "model/signature.h"
#include "types/exception/exception.h"

typedef int (*converter)(PyObject *, void *);

typedef struct {
    converter undo;
    void *target;
} cleanup;

enum { DEEPEST_NESTING = 30 };

typedef struct {
    const char *format;
    va_list targets;
    const char *function, *message; /* the text after ':' or ';' */
    Py_ssize_t position;            /* of the argument, from 1; 0 for PyArg_Parse */
    int depth, items[DEEPEST_NESTING];
    VECTOR(cleanup) cleanups;
} parser;

/* What a format says about the argument list as a whole. */
typedef struct {
    int total, required, positional;
} format_shape;

static int parse_unit(parser *from, PyObject *value);

static bool is_end(char c) { return !c || c == ':' || c == ';'; }
static bool accept(parser *from, char c) { return *from->format == c && from->format++; }

/* Counts the units up to the end of the format or of the enclosing parentheses. */
static const char *measure(const char *format, format_shape *shape)
{
    int total = 0, required = -1, positional = -1;
    for (int depth = 0;; format++) {
        char c = *format;
        if ((unsigned)((c | 0x20) - 'a') < 26)
            total += !depth && c != 'e';
        else if (is_end(c) || (c == ')' && !depth--))
            break;
        else if (c == '(')
            total += !depth++;
        else if (c == '|' && !depth)
            required = total;
        else if (c == '$' && !depth)
            positional = total;
    }
    *shape = (format_shape){total, required < 0 ? total : required, positional < 0 ? total : positional};
    return format;
}

static format_shape begin(parser *from, const char *format)
{
    format_shape shape;
    const char *end = measure(format, &shape);
    from->format = format;
    from->function = *end == ':' ? end + 1 : NULL;
    from->message = *end == ';' ? end + 1 : NULL;
    from->position = from->depth = 0;
    from->cleanups = (__typeof__(from->cleanups)){0};
    return shape;
}

static int finish(parser *from, int result)
{
    VECTOR_EACH(entry, &from->cleanups) {
        if (result < 0)
            entry->undo(NULL, entry->target);
    }
    if (from->cleanups.items)
        vector_free(&from->cleanups);
    va_end(from->targets);
    return result >= 0;
}

static int undo_on_failure(parser *from, converter undo, void *target)
{
    if (vector_push(&from->cleanups, (cleanup){undo, target}))
        return 0;
    undo(NULL, target);
    PyErr_NoMemory();
    return -1;
}

static int release_buffer(PyObject *unused, void *view) { return PyBuffer_Release(view), 0; }

static int free_text(PyObject *unused, void *target)
{
    PyMem_Free(*(void **)target);
    *(void **)target = NULL;
    return 0;
}

/* Raises "f() argument 2, item 0 PROBLEM", or the format's own message. */
COLD static int refuse(parser *from, const char *problem, ...)
{
    if (error_occurred())
        return -1;
    if (from->message)
        return error_format(PyExc_TypeError, "%s", from->message);
    char place[512];
    int length = snprintf(place, sizeof place, "%.200s%sargument", from->function ?: "", from->function ? "() " : "");
    if (from->position)
        length += sprintf(place + length, " %zd", from->position);
    for (int i = 0; i < from->depth && length < 480; i++)
        length += sprintf(place + length, ", item %d", from->items[i]);
    va_list values;
    va_start(values, problem);
    OWNED PyObject *text = PyUnicode_FromFormatV(problem, values);
    va_end(values);
    return text ? error_format(*problem == '(' ? PyExc_SystemError : PyExc_TypeError, "%s %U", place, text) : -1;
}

static int expected(parser *from, const char *kind, PyObject *value)
{
    return refuse(from, "must be %.50s, not %.50s", kind, value == Py_None ? "None" : Py_TYPE(value)->tp_name);
}

static int parse_integer(parser *from, char code, PyObject *value, void *target)
{
    if ((code == 'k' || code == 'K') && !PyIndex_Check(value))
        return expected(from, "int", value);
    long number;
    if (PyLong_CheckExact(value) && PyUnstable_Long_IsCompact((PyLongObject *)value)) {
        number = PyUnstable_Long_CompactValue((PyLongObject *)value);
    } else if (code == 'n') {
        OWNED PyObject *index = PyNumber_Index(value);
        number = index ? PyLong_AsSsize_t(index) : -1;
    } else {
        number = code == 'L'             ? PyLong_AsLongLong(value)
                 : strchr("BHIkK", code) ? (long)PyLong_AsUnsignedLongMask(value)
                                         : PyLong_AsLong(value);
    }
    if (number == -1 && error_occurred())
        return -1;
    long least = code == 'b' ? 0 : code == 'h' ? SHRT_MIN : code == 'i' ? INT_MIN : LONG_MIN;
    long most = code == 'b' ? UCHAR_MAX : -(least + 1);
    if (number < least || number > most)
        return error_format(PyExc_OverflowError, "%s integer is %s",
                            code == 'b'   ? "unsigned byte"
                            : code == 'h' ? "signed short"
                                          : "signed",
                            number < least ? "less than minimum" : "greater than maximum");
    switch (code | 0x20) {
    case 'b': *(char *)target = (char)number; break;
    case 'h': *(short *)target = (short)number; break;
    case 'i': *(int *)target = (int)number; break;
    default: *(long *)target = number;
    }
    return 0;
}

/* p, f, d and D. */
static int parse_scalar(char code, PyObject *value, void *target)
{
    Py_complex number = code == 'D' ? PyComplex_AsCComplex(value)
                                    : (Py_complex){code == 'p' ? PyObject_IsTrue(value) : PyFloat_AsDouble(value)};
    if (number.real == -1.0 && error_occurred())
        return -1;
    switch (code) {
    case 'p': *(int *)target = (int)number.real; break;
    case 'f': *(float *)target = (float)number.real; break;
    case 'd': *(double *)target = number.real; break;
    default: *(Py_complex *)target = number;
    }
    return 0;
}

static int parse_character(parser *from, char code, PyObject *value, void *target)
{
    if (code == 'C') {
        if (!PyUnicode_Check(value))
            return expected(from, "a unicode character", value);
        if (PyUnicode_GET_LENGTH(value) != 1)
            return refuse(from, "must be a unicode character, not a string of length %zd", PyUnicode_GET_LENGTH(value));
        *(int *)target = (int)PyUnicode_READ_CHAR(value, 0);
        return 0;
    }
    if (!PyBytes_Check(value) && !PyByteArray_Check(value))
        return expected(from, "a byte string of length 1", value);
    if (Py_SIZE(value) != 1)
        return refuse(from, "must be a byte string of length 1, not a %s object of length %zd",
                      PyBytes_Check(value) ? "bytes" : "bytearray", Py_SIZE(value));
    *(char *)target = *(PyBytes_Check(value) ? PyBytes_AS_STRING(value) : PyByteArray_AS_STRING(value));
    return 0;
}

static int parse_buffer(parser *from, char code, PyObject *value, Py_buffer *view)
{
    if (code == 'z' && value == Py_None)
        return PyBuffer_FillInfo(view, NULL, NULL, 0, true, 0);
    if ((code == 's' || code == 'z') && PyUnicode_Check(value)) {
        Py_ssize_t length;
        const char *utf8 = PyUnicode_AsUTF8AndSize(value, &length);
        if (!utf8 || PyBuffer_FillInfo(view, value, (char *)utf8, length, true, 0) < 0)
            return -1;
    } else if (PyObject_GetBuffer(value, view, code == 'w' ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0) {
        if (code == 'w')
            PyErr_Clear();
        return expected(from, "read-write bytes-like object", value);
    }
    return undo_on_failure(from, release_buffer, view);
}

/* s, z and y, which lend a pointer and so accept only memory that needs no release. */
static int parse_text(parser *from, char code, PyObject *value, const char **text, Py_ssize_t *size)
{
    Py_ssize_t length = 0;
    if (code == 'z' && value == Py_None) {
        *text = NULL;
    } else if (code != 'y' && PyUnicode_Check(value)) {
        const char *utf8 = PyUnicode_AsUTF8AndSize(value, &length);
        if (!utf8)
            return -1;
        *text = utf8;
    } else if (code != 'y' && !size) {
        return expected(from, code == 'z' ? "str or None" : "str", value);
    } else {
        PyBufferProcs *procedures = Py_TYPE(value)->tp_as_buffer;
        Py_buffer view;
        if ((procedures && procedures->bf_releasebuffer) || PyObject_GetBuffer(value, &view, PyBUF_SIMPLE) < 0)
            return expected(from, "read-only bytes-like object", value);
        *text = view.buf;
        length = view.len;
        PyBuffer_Release(&view);
    }
    if (size)
        *size = length;
    else if (*text && memchr(*text, 0, (size_t)length))
        return error_format(PyExc_ValueError, code == 'y' ? "embedded null byte" : "embedded null character");
    return 0;
}

/* es and et, which copy. */
static int parse_encoded(parser *from, PyObject *value, const char *encoding)
{
    bool passes_bytes = accept(from, 't');
    if (!passes_bytes && !accept(from, 's'))
        return refuse(from, "(unknown parser marker combination)");
    char **text = va_arg(from->targets, char **);
    Py_ssize_t *size = accept(from, '#') ? va_arg(from->targets, Py_ssize_t *) : NULL;
    if (!value)
        return 0;
    if (!PyUnicode_Check(value) && !(passes_bytes && (PyBytes_Check(value) || PyByteArray_Check(value))))
        return expected(from, passes_bytes ? "str, bytes or bytearray" : "str", value);
    OWNED PyObject *bytes =
        PyUnicode_Check(value) ? PyUnicode_AsEncodedString(value, encoding, NULL) : PyBytes_FromObject(value);
    if (!bytes)
        return -1;
    Py_ssize_t length = PyBytes_GET_SIZE(bytes);
    if (!size && memchr(PyBytes_AS_STRING(bytes), 0, (size_t)length))
        return expected(from, "encoded string without null bytes", value);
    if (!size || !*text) {
        if (!(*text = PyMem_Malloc((size_t)length + 1)))
            return PyErr_NoMemory(), -1;
        if (undo_on_failure(from, free_text, text) < 0)
            return -1;
    } else if (length >= *size) {
        return error_format(PyExc_ValueError, "encoded string too long (%zd, maximum length %zd)", length, *size - 1);
    }
    memcpy(*text, PyBytes_AS_STRING(bytes), (size_t)length + 1);
    if (size)
        *size = length;
    return 0;
}

static int parse_instance(parser *from, PyObject *value, PyTypeObject *type, PyObject **target)
{
    if (value && !PyObject_TypeCheck(value, type))
        return expected(from, type->tp_name, value);
    if (value)
        *target = value;
    return 0;
}

static int parse_converted(parser *from, PyObject *value, converter convert, void *target)
{
    int result = value ? convert(value, target) : 1;
    if (!result)
        return refuse(from, "(unspecified)");
    return result == Py_CLEANUP_SUPPORTED ? undo_on_failure(from, convert, target) : 0;
}

static int parse_sequence(parser *from, PyObject *value)
{
    format_shape shape;
    if (*measure(from->format, &shape) != ')')
        return error_format(PyExc_SystemError, "missing ')' in getargs format");
    if (from->depth == DEEPEST_NESTING)
        return error_format(PyExc_SystemError, "too many tuple nesting levels in argument format string");
    if (value &&
        (!PySequence_Check(value) || PyUnicode_Check(value) || PyBytes_Check(value) || PyByteArray_Check(value)))
        return refuse(from, "must be %d-item tuple, not %.50s", shape.total,
                      value == Py_None ? "None" : Py_TYPE(value)->tp_name);
    OWNED PyObject *items = !value || PyTuple_Check(value) ? Py_XNewRef(value) : PySequence_Tuple(value);
    if (value && !items)
        return -1;
    if (items && PyTuple_GET_SIZE(items) != shape.total)
        return refuse(from, "must be %s of length %d, not %zd", items == value ? "tuple" : "sequence", shape.total,
                      PyTuple_GET_SIZE(items));
    for (int i = 0; i < shape.total; i++) {
        from->items[from->depth++] = i;
        if (parse_unit(from, items ? PyTuple_GET_ITEM(items, i) : NULL) < 0)
            return -1;
        from->depth--;
    }
    return accept(from, ')') ? 0 : refuse(from, "(bad format char)");
}

/* Consumes one unit and its targets. A NULL `value` is an argument that was left out. */
static int parse_unit(parser *from, PyObject *value)
{
    char code = *from->format++;
    if (code == '(')
        return parse_sequence(from, value);
    void *target = va_arg(from->targets, void *);
    switch (code) {
    case 'O':
        if (accept(from, '!'))
            return parse_instance(from, value, target, va_arg(from->targets, PyObject **));
        if (accept(from, '&'))
            return parse_converted(from, value, (converter)target, va_arg(from->targets, void *));
        if (value)
            *(PyObject **)target = value;
        return 0;
    case 'S': return parse_instance(from, value, &PyBytes_Type, target);
    case 'Y': return parse_instance(from, value, &PyByteArray_Type, target);
    case 'U': return parse_instance(from, value, &PyUnicode_Type, target);
    case 'b':
    case 'B':
    case 'h':
    case 'H':
    case 'i':
    case 'I':
    case 'l':
    case 'k':
    case 'L':
    case 'K':
    case 'n': return value ? parse_integer(from, code, value, target) : 0;
    case 'c':
    case 'C': return value ? parse_character(from, code, value, target) : 0;
    case 'e': return parse_encoded(from, value, target);
    case 's':
    case 'z':
    case 'y':
    case 'w': {
        if (accept(from, '*'))
            return value ? parse_buffer(from, code, value, target) : 0;
        if (code == 'w')
            return refuse(from, "(invalid use of 'w' format character)");
        Py_ssize_t *size = accept(from, '#') ? va_arg(from->targets, Py_ssize_t *) : NULL;
        return value ? parse_text(from, code, value, target, size) : 0;
    }
    case 'p':
    case 'f':
    case 'd':
    case 'D': return value ? parse_scalar(code, value, target) : 0;
    default: return refuse(from, "(impossible<bad format char>)");
    }
}

/* The two strings of a "%s%s" that names the function. */
#define CALLEE(from, fallback) (from)->function ?: (fallback), (from)->function ? "()" : ""

static const char *plural(Py_ssize_t count) { return count == 1 ? "" : "s"; }

static int parse_tuple(parser *from, format_shape shape, PyObject *args)
{
    if (!PyTuple_Check(args))
        return error_format(PyExc_SystemError, "new style getargs format but argument is not a tuple");
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    if (count < shape.required || count > shape.total) {
        int limit = count < shape.required ? shape.required : shape.total;
        if (from->message)
            return error_format(PyExc_TypeError, "%s", from->message);
        return error_format(PyExc_TypeError, "%.150s%s takes %s %d argument%s (%zd given)", CALLEE(from, "function"),
                            shape.required == shape.total ? "exactly"
                            : count < limit               ? "at least"
                                                          : "at most",
                            limit, plural(limit), count);
    }
    while (from->position < count) {
        accept(from, '|');
        if (parse_unit(from, PyTuple_GET_ITEM(args, from->position++)) < 0)
            return -1;
    }
    return 0;
}

static Py_ssize_t index_of(PyObject *keyword, char *const *names)
{
    for (Py_ssize_t i = 0; names[i]; i++) {
        if (*names[i] && PyUnicode_EqualToUTF8(keyword, names[i]))
            return i;
    }
    return -1;
}

COLD static int refuse_keywords(parser *from, Py_ssize_t count, PyObject *kwargs, char *const *names)
{
    PyObject *keyword;
    if (!PyArg_ValidateKeywordArguments(kwargs))
        return -1;
    for (Py_ssize_t at = 0; PyDict_Next(kwargs, &at, &keyword, NULL);) {
        Py_ssize_t index = index_of(keyword, names);
        if (index >= count)
            continue;
        if (index >= 0)
            return error_format(PyExc_TypeError, "argument for %.200s%s given by name ('%U') and position (%zd)",
                                CALLEE(from, "function"), keyword, index + 1);
        OWNED PyObject *known = PyList_New(0);
        for (Py_ssize_t i = 0; known && names[i]; i++) {
            OWNED PyObject *name = PyUnicode_FromString(names[i]);
            if (!name || PyList_Append(known, name) < 0)
                return -1;
        }
        OWNED PyObject *closest = known ? suggestion_closest(known, keyword) : NULL;
        return error_format(PyExc_TypeError,
                            closest ? "%.200s%s got an unexpected keyword argument '%S'. Did you mean '%S'?"
                                    : "%.200s%s got an unexpected keyword argument '%S'",
                            CALLEE(from, "this function"), keyword, closest);
    }
    return error_format(PyExc_TypeError, "invalid keyword argument for %.200s%s", CALLEE(from, "this function"));
}

/* Comparing each key with the name makes no object, and calls pass few keywords. */
static PyObject *keyword_value(PyObject *kwargs, const char *name)
{
    PyObject *keyword, *value;
    for (Py_ssize_t at = 0; PyDict_Next(kwargs, &at, &keyword, &value);) {
        if (PyUnicode_Check(keyword) && PyUnicode_EqualToUTF8(keyword, name))
            return value;
    }
    return NULL;
}

static int check_counts(parser *from, format_shape shape, Py_ssize_t count, Py_ssize_t keywords, char *const *names)
{
    int named = 0, unnamed = 0;
    for (; names[named]; named++) {
        if (!*names[named] && unnamed++ != named)
            return error_format(PyExc_SystemError, "Empty keyword parameter name");
    }
    if (unnamed > shape.positional)
        return error_format(PyExc_SystemError, "Empty parameter name after $");
    if (named > shape.total)
        return error_format(PyExc_SystemError, "More keyword list entries (%d) than format specifiers (%d)", named,
                            shape.total);
    if (named < shape.required)
        return error_format(PyExc_SystemError, "more argument specifiers than keyword list entries");
    if (count + keywords > named)
        return error_format(PyExc_TypeError, "%.200s%s takes at most %d %sargument%s (%zd given)",
                            CALLEE(from, "function"), named, count ? "" : "keyword ", plural(named), count + keywords);
    if (count > shape.positional && shape.positional == 0)
        return error_format(PyExc_TypeError, "%.200s%s takes no positional arguments", CALLEE(from, "function"));
    int least = Py_MIN(unnamed, shape.required), limit = count < least ? least : shape.positional;
    if (count >= least && count <= shape.positional)
        return 0;
    const char *bound = count < least                        ? (least < shape.positional ? "at least" : "exactly")
                        : shape.required <= shape.positional ? "at most"
                                                             : "exactly";
    return error_format(PyExc_TypeError, "%.200s%s takes %s %d positional argument%s (%zd given)",
                        CALLEE(from, "function"), bound, limit, plural(limit), count);
}

static int parse_with_keywords(parser *from, format_shape shape, PyObject *args, PyObject *kwargs, char *const *names)
{
    if (!args || !PyTuple_Check(args) || (kwargs && !PyDict_Check(kwargs)) || !names)
        return PyErr_BadInternalCall(), -1;
    Py_ssize_t count = PyTuple_GET_SIZE(args), unused = kwargs ? PyDict_GET_SIZE(kwargs) : 0;
    if (check_counts(from, shape, count, unused, names) < 0)
        return -1;
    for (Py_ssize_t i = 0; names[i] && (i < count || i < shape.required || unused); i++) {
        PyObject *value = i < count             ? PyTuple_GET_ITEM(args, i)
                          : unused && *names[i] ? keyword_value(kwargs, names[i])
                                                : NULL;
        if (!value && i < shape.required)
            return error_format(PyExc_TypeError, "%.200s%s missing required argument '%s' (pos %zd)",
                                CALLEE(from, "function"), names[i], i + 1);
        unused -= value && i >= count;
        accept(from, '|');
        accept(from, '$');
        from->position = i + 1;
        if (parse_unit(from, value) < 0)
            return -1;
    }
    return unused ? refuse_keywords(from, count, kwargs, names) : 0;
}

int PyArg_VaParse(PyObject *args, const char *format, va_list targets)
{
    parser from;
    va_copy(from.targets, targets);
    return finish(&from, parse_tuple(&from, begin(&from, format), args));
}

int PyArg_ParseTuple(PyObject *args, const char *format, ...)
{
    parser from;
    va_start(from.targets, format);
    return finish(&from, parse_tuple(&from, begin(&from, format), args));
}

int PyArg_VaParseTupleAndKeywords(PyObject *args, PyObject *kwargs, const char *format, char *const *names,
                                  va_list targets)
{
    parser from;
    va_copy(from.targets, targets);
    return finish(&from, parse_with_keywords(&from, begin(&from, format), args, kwargs, names));
}

int PyArg_ParseTupleAndKeywords(PyObject *args, PyObject *kwargs, const char *format, char *const *names, ...)
{
    parser from;
    va_start(from.targets, names);
    return finish(&from, parse_with_keywords(&from, begin(&from, format), args, kwargs, names));
}

int PyArg_Parse(PyObject *value, const char *format, ...)
{
    parser from;
    va_start(from.targets, format);
    format_shape shape = begin(&from, format);
    if (shape.total > 1 || shape.required != shape.total)
        return finish(&from, error_format(PyExc_SystemError, "old style getargs format uses new features"));
    if (!value != !shape.total)
        return finish(&from, error_format(PyExc_TypeError, "%.200s%s takes %s", CALLEE(&from, "function"),
                                          value ? "no arguments" : "at least one argument"));
    return finish(&from, value ? parse_unit(&from, value) : 0);
}

int PyArg_ValidateKeywordArguments(PyObject *kwargs)
{
    if (!PyDict_Check(kwargs))
        return PyErr_BadInternalCall(), 0;
    PyObject *keyword;
    for (Py_ssize_t at = 0; PyDict_Next(kwargs, &at, &keyword, NULL);) {
        if (!PyUnicode_Check(keyword))
            return error_format(PyExc_TypeError, "keywords must be strings"), 0;
    }
    return 1;
}

int _PyArg_CheckPositional(const char *name, Py_ssize_t count, Py_ssize_t least, Py_ssize_t most)
{
    if (count >= least && count <= most)
        return 1;
    Py_ssize_t limit = count < least ? least : most;
    const char *bound = least == most ? "" : count < least ? "at least " : "at most ";
    if (name)
        error_format(PyExc_TypeError, "%.200s expected %s%zd argument%s, got %zd", name, bound, limit, plural(limit),
                     count);
    else
        error_format(PyExc_TypeError, "unpacked tuple should have %s%zd element%s, but has %zd", bound, limit,
                     plural(limit), count);
    return 0;
}

int PyArg_UnpackTuple(PyObject *args, const char *name, Py_ssize_t least, Py_ssize_t most, ...)
{
    if (!PyTuple_Check(args))
        return error_format(PyExc_SystemError, "PyArg_UnpackTuple() argument list is not a tuple"), 0;
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    if (!_PyArg_CheckPositional(name, count, least, most))
        return 0;
    va_list targets;
    va_start(targets, most);
    for (Py_ssize_t i = 0; i < count; i++)
        *va_arg(targets, PyObject **) = PyTuple_GET_ITEM(args, i);
    va_end(targets);
    return 1;
}

/* Extensions built for older versions of the stable ABI use these names. */
PyAPI_FUNC(int) _PyArg_ParseTuple_SizeT(PyObject *, const char *, ...) __attribute__((alias("PyArg_ParseTuple")));
int _PyArg_ParseTupleAndKeywords_SizeT(PyObject *, PyObject *, const char *, char *const *, ...)
    __attribute__((alias("PyArg_ParseTupleAndKeywords")));
PyAPI_FUNC(int) _PyArg_Parse_SizeT(PyObject *, const char *, ...) __attribute__((alias("PyArg_Parse")));
