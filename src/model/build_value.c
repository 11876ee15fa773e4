/* model/build_value.c: Py_BuildValue, and the calls that take their arguments from such a format.
 *
 * After a failure the rest of the format is still read, so that every reference given with N is released.
 */
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/tuple.h"

typedef struct {
    const char *format;
    va_list values;
    PyObject *failure; /* the first exception */
    PyObject **items;  /* those of every container that is still open, the innermost last */
    size_t count, capacity;
} builder;

enum { USUAL_ITEMS = 32 }; /* so many are on the C stack */

ALWAYS_INLINE PyObject *build_item(builder *from, char code);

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

static bool make_room(builder *from)
{
    PyObject **items = PyMem_New(PyObject *, 2 * from->capacity);
    if (!items)
        return note_failure(from, PyErr_NoMemory());
    memcpy(items, from->items, from->count * sizeof *items);
    if (from->capacity > USUAL_ITEMS)
        PyMem_Free(from->items);
    from->items = items;
    from->capacity *= 2;
    return true;
}

/* Builds the items up to `closer`, and returns how many. They lie just past the end of `items`, for the caller to take.
 */
static Py_ssize_t build_items(builder *from, char closer)
{
    size_t start = from->count;
    for (char code; (code = *from->format++) != closer;) {
        if (code == ' ' || code == ',' || code == ':' || code == '\t')
            continue;
        PyObject *item = note_failure(from, build_item(from, code));
        if (LIKELY(item && (from->count < from->capacity || make_room(from))))
            from->items[from->count++] = item;
        else
            Py_XDECREF(item);
        if (UNLIKELY(!item) && !*from->format)
            break;
    }
    Py_ssize_t count = (Py_ssize_t)(from->count - start);
    from->count = start;
    if (!from->failure)
        return count;
    refs_release(from->items + start, count);
    return -1;
}

static PyObject *build_tuple(builder *from, char closer)
{
    Py_ssize_t count = build_items(from, closer);
    return count < 0 ? NULL : tuple_from_array_steal(from->items + from->count, count);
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

ALWAYS_INLINE PyObject *build_item(builder *from, char code)
{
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
    case 'i': return int_from_int64(va_arg(from->values, int));
    case 'H':
    case 'I': return int_from_int64(va_arg(from->values, unsigned));
    case 'l':
    case 'L':
    case 'n': return int_from_int64(va_arg(from->values, long));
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
    case '\0':
    case ')':
    case ']':
    case '}': return bad_format(from, "unmatched paren in format");
    default: return bad_format(from, "bad format char passed to Py_BuildValue");
    }
}

static PyObject *build(const char *format, va_list values, bool as_tuple)
{
    PyObject *room[USUAL_ITEMS];
    builder from = {.format = format, .items = room, .capacity = USUAL_ITEMS};
    va_copy(from.values, values);
    Py_ssize_t count = build_items(&from, '\0');
    va_end(from.values);
    PyObject *result = count < 0               ? NULL
                       : as_tuple || count > 1 ? tuple_from_array_steal(from.items, count)
                       : count                 ? from.items[0]
                                               : Py_None;
    if (from.items != room)
        PyMem_Free(from.items);
    if (from.failure)
        PyErr_SetRaisedException(from.failure);
    return result;
}

PyObject *Py_VaBuildValue(const char *format, va_list values) { return build(format, values, false); }

/* A format that makes one tuple gives the whole argument list. */
static PyObject *call_formatted(PyObject *callable, const char *format, va_list values)
{
    if (!callable)
        return error_null_argument();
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
