/* model/build_value.c: Py_BuildValue, and the calls that take their arguments from such a format.
 *
 * After a failure the rest of the format is still read, so that every reference given with N is released.
 */
#include "model/object.h"

typedef struct {
    const char *format;
    va_list values;
    PyObject *failure; /* the first exception */
} builder;

static PyObject *build_item(builder *from);

/* The number of items before `closer`, or -1 if it never comes. */
static Py_ssize_t count_items(const char *format, char closer)
{
    Py_ssize_t count = 0;
    for (int depth = 0; depth || *format != closer; format++) {
        if (LIKELY((unsigned)((*format | 0x20) - 'a') < 26)) {
            count += depth == 0;
            continue;
        }
        switch (*format) {
        case '\0': return -1;
        case '(':
        case '[':
        case '{': count += depth++ == 0; break;
        case ')':
        case ']':
        case '}':
            if (--depth < 0)
                return -1;
            break;
        case '#':
        case '&':
        case ',':
        case ':':
        case ' ':
        case '\t': break;
        default: count += depth == 0;
        }
    }
    return count;
}

static PyObject *note_failure(builder *from, PyObject *item)
{
    if (UNLIKELY(!item) && error_occurred()) {
        PyObject *exception = PyErr_GetRaisedException();
        if (from->failure)
            Py_DECREF(exception);
        else
            from->failure = exception;
    }
    return item;
}

static PyObject *bad_format(builder *from, const char *problem)
{
    from->format = "";
    return PyErr_Format(PyExc_SystemError, "%s", problem);
}

static PyObject *build_tuple(builder *from, char closer)
{
    Py_ssize_t count = count_items(from->format, closer);
    if (count < 0)
        return bad_format(from, "unmatched paren in format");
    OWNED PyObject *tuple = note_failure(from, PyTuple_New(count));
    for (Py_ssize_t i = 0; i < count && *from->format; i++) {
        PyObject *item = note_failure(from, build_item(from));
        if (tuple)
            PyTuple_SET_ITEM(tuple, i, item);
        else
            Py_XDECREF(item);
    }
    while (*from->format && *from->format++ != closer)
        continue;
    return from->failure ? NULL : ref_take(&tuple);
}

static PyObject *build_dict(builder *from)
{
    OWNED PyObject *items = build_tuple(from, '}');
    if (items && PyTuple_GET_SIZE(items) % 2)
        return PyErr_Format(PyExc_SystemError, "Bad dict format");
    OWNED PyObject *dict = items ? PyDict_New() : NULL;
    for (Py_ssize_t i = 0; dict && i < PyTuple_GET_SIZE(items); i += 2) {
        if (PyDict_SetItem(dict, PyTuple_GET_ITEM(items, i), PyTuple_GET_ITEM(items, i + 1)) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

static bool accept(builder *from, char suffix) { return *from->format == suffix && from->format++; }

static PyObject *build_text(builder *from, char code)
{
    const void *text = va_arg(from->values, const void *);
    Py_ssize_t length = accept(from, '#') ? va_arg(from->values, Py_ssize_t) : -1;
    if (!text)
        return Py_None;
    if (code == 'u')
        return PyUnicode_FromWideChar(text, length < 0 ? -1 : length);
    if (length < 0)
        length = (Py_ssize_t)strlen(text);
    return code == 'y' ? PyBytes_FromStringAndSize(text, length) : PyUnicode_FromStringAndSize(text, length);
}

static PyObject *build_object(builder *from, char code)
{
    if (accept(from, '&')) {
        PyObject *(*convert)(void *) = va_arg(from->values, PyObject * (*)(void *));
        return convert(va_arg(from->values, void *));
    }
    PyObject *object = va_arg(from->values, PyObject *);
    if (!object)
        return error_occurred() || from->failure
                   ? NULL
                   : PyErr_Format(PyExc_SystemError, "NULL object passed to Py_BuildValue");
    return code == 'N' ? object : Py_NewRef(object);
}

static PyObject *build_item(builder *from)
{
    while (*from->format == ' ' || *from->format == ',' || *from->format == ':' || *from->format == '\t')
        from->format++;
    char code = *from->format++;
    switch (code) {
    case 'O':
    case 'N':
    case 'S': return build_object(from, code);
    case 's':
    case 'z':
    case 'U':
    case 'y':
    case 'u': return build_text(from, code);
    case 'b':
    case 'B':
    case 'h':
    case 'i': return PyLong_FromLong(va_arg(from->values, int));
    case 'H':
    case 'I': return PyLong_FromLong(va_arg(from->values, unsigned));
    case 'l':
    case 'L':
    case 'n': return PyLong_FromLong(va_arg(from->values, long));
    case 'k':
    case 'K': return PyLong_FromUnsignedLong(va_arg(from->values, unsigned long));
    case 'p': return bool_from(va_arg(from->values, int));
    case 'f':
    case 'd': return PyFloat_FromDouble(va_arg(from->values, double));
    case 'D': return PyComplex_FromCComplex(*va_arg(from->values, Py_complex *));
    case 'c': return PyBytes_FromStringAndSize(&(char){(char)va_arg(from->values, int)}, 1);
    case 'C': return PyUnicode_FromOrdinal(va_arg(from->values, int));
    case '(': return build_tuple(from, ')');
    case '{': return build_dict(from);
    case '[': {
        OWNED PyObject *items = build_tuple(from, ']');
        return items ? PySequence_List(items) : NULL;
    }
    default: return bad_format(from, "bad format char passed to Py_BuildValue");
    }
}

static PyObject *build(const char *format, va_list values, bool as_tuple)
{
    builder from = {.format = format};
    va_copy(from.values, values);
    Py_ssize_t count = as_tuple ? -1 : count_items(format, '\0');
    PyObject *result = note_failure(&from, count == 0   ? Py_None
                                           : count == 1 ? build_item(&from)
                                                        : build_tuple(&from, '\0'));
    va_end(from.values);
    if (from.failure)
        PyErr_SetRaisedException(from.failure);
    return result;
}

PyObject *Py_VaBuildValue(const char *format, va_list values) { return build(format, values, false); }

/* A format that makes one tuple gives the whole argument list. */
static PyObject *call_formatted(PyObject *callable, const char *format, va_list values)
{
    if (!callable)
        return error_occurred() ? NULL : PyErr_Format(PyExc_SystemError, "null argument to internal routine");
    OWNED PyObject *arguments = build(format ?: "", values, true);
    if (!arguments)
        return NULL;
    bool spreads = PyTuple_GET_SIZE(arguments) == 1 && PyTuple_Check(PyTuple_GET_ITEM(arguments, 0));
    return PyObject_Call(callable, spreads ? PyTuple_GET_ITEM(arguments, 0) : arguments, NULL);
}

static PyObject *call_method_formatted(PyObject *object, const char *name, const char *format, va_list values)
{
    OWNED PyObject *method = object && name ? PyObject_GetAttrString(object, name) : NULL;
    if (method && !PyCallable_Check(method))
        return PyErr_Format(PyExc_TypeError, "attribute of type '%.200s' is not callable", Py_TYPE(method)->tp_name);
    return call_formatted(method, format, values);
}

#define RETURN_WITH_VALUES(call) \
    va_list values;              \
    va_start(values, format);    \
    PyObject *result = (call);   \
    va_end(values);              \
    return result

PyObject *Py_BuildValue(const char *format, ...) { RETURN_WITH_VALUES(build(format, values, false)); }
PyObject *PyObject_CallFunction(PyObject *callable, const char *format, ...)
{
    RETURN_WITH_VALUES(call_formatted(callable, format, values));
}
PyObject *PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...)
{
    RETURN_WITH_VALUES(call_method_formatted(object, name, format, values));
}

/* Extensions built for older versions of the stable ABI use these names. */
PyAPI_FUNC(PyObject *) _Py_BuildValue_SizeT(const char *, ...) __attribute__((alias("Py_BuildValue")));
PyObject *_PyObject_CallFunction_SizeT(PyObject *, const char *, ...) __attribute__((alias("PyObject_CallFunction")));
PyObject *_PyObject_CallMethod_SizeT(PyObject *, const char *, const char *, ...)
    __attribute__((alias("PyObject_CallMethod")));
