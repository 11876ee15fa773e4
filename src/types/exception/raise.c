/* types/exception/raise.c: raising, matching and fetching exceptions. The error indicator always holds an instance. */
#include "model/type.h"
#include "state/settle.h"
#include "types/exception/internal.h"
#include "types/tuple.h"

ALWAYS_INLINE PyObject *raised(void) { return thread_current->base.current_exception; }

/* Matching. */

int PyErr_GivenExceptionMatches(PyObject *error, PyObject *pattern)
{
    if (!error || !pattern)
        return false;
    if (PyExceptionInstance_Check(error))
        error = (PyObject *)Py_TYPE(error);
    if (error == pattern)
        return true;
    if (!PyTuple_Check(pattern))
        return PyExceptionClass_Check(error) && PyExceptionClass_Check(pattern) &&
               type_is_subtype((PyTypeObject *)error, (PyTypeObject *)pattern);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(pattern) && !stack_is_low(); i++) {
        if (PyErr_GivenExceptionMatches(error, PyTuple_GET_ITEM(pattern, i)))
            return true;
    }
    return false;
}

int PyErr_ExceptionMatches(PyObject *pattern) { return PyErr_GivenExceptionMatches(raised(), pattern); }

bool error_discard(PyObject *type)
{
    if (!raised() || !PyErr_ExceptionMatches(type))
        return false;
    PyErr_Clear();
    return true;
}

/* The exception being handled. */

PyObject *error_handled(void)
{
    frames_settle_handlers();
    for (_PyErr_StackItem *item = thread_current->base.exc_info; item; item = item->previous_item) {
        if (item->exc_value && item->exc_value != Py_None)
            return item->exc_value;
    }
    return NULL;
}

PyObject *PyErr_GetHandledException(void) { return Py_XNewRef(error_handled()); }

void PyErr_SetHandledException(PyObject *error)
{
    frames_settle_handlers();
    Py_XSETREF(thread_current->base.exc_info->exc_value, error == Py_None ? NULL : Py_XNewRef(error));
}

void PyErr_GetExcInfo(PyObject **type, PyObject **value, PyObject **traceback)
{
    *value = PyErr_GetHandledException();
    *type = *value ? Py_NewRef(Py_TYPE(*value)) : Py_None;
    *traceback = *value && as_exception(*value)->traceback ? PyException_GetTraceback(*value) : Py_None;
}

void PyErr_SetExcInfo(PyObject *type, PyObject *value, PyObject *traceback)
{
    PyErr_SetHandledException(value);
    refs_release((PyObject *[]){type, value, traceback}, 3);
}

/* Raising. */

/* Makes `context` the context of `error`, first cutting the link, if any, that would close a cycle. The chain may have
 * a cycle of its own already, which a marker that moves at doubling intervals detects. */
static void link_context(PyObject *error, PyObject *context)
{
    PyObject *link = context, *marker = context;
    for (size_t steps = 1; as_exception(link)->context; steps++) {
        if (as_exception(link)->context == error) {
            PyException_SetContext(link, NULL);
            break;
        }
        if ((link = as_exception(link)->context) == marker || !PyExceptionInstance_Check(link))
            break;
        if (!(steps & (steps - 1)))
            marker = link;
    }
    PyException_SetContext(error, Py_NewRef(context));
}

void error_raise(PyObject *error)
{
    PyObject *handled = error_handled();
    if (handled && handled != error)
        link_context(error, handled);
    PyErr_SetRaisedException(error);
}

PyObject *exception_instantiate(PyObject *class, PyObject *value)
{
    PyTypeObject *type = (PyTypeObject *)class;
    OWNED PyObject *args = !value || value == Py_None ? tuple_empty()
                           : PyTuple_Check(value)     ? Py_NewRef(value)
                                                      : tuple_from_array(&value, 1);
    if (!args)
        return NULL;
    if (type->tp_vectorcall == exception_vectorcall)
        return exception_new(type, args, NULL);
    if (stack_check(" while calling a Python object") < 0)
        return NULL;
    OWNED PyObject *error = PyType_CheckExact(class) ? type_call(class, args, NULL) : PyObject_Call(class, args, NULL);
    if (!error || PyExceptionInstance_Check(error))
        return ref_take(&error);
    OWNED PyObject *shown = PyObject_Repr(class); /* which may rename a class, and so free its tp_name */
    return shown ? PyErr_Format(PyExc_TypeError, "calling %U should have returned an instance of BaseException, not %s",
                                shown, Py_TYPE(error)->tp_name)
                 : NULL;
}

/* `value` itself if it is an instance of the class, and otherwise one made from it. */
static PyObject *normalize(PyObject *class, PyObject *value)
{
    if (value && PyExceptionInstance_Check(value) && PyErr_GivenExceptionMatches(value, class))
        return Py_NewRef(value);
    return exception_instantiate(class, value);
}

COLD static void explain_failed_creation(PyObject *class, PyObject *value)
{
    PyObject *error = PyErr_GetRaisedException();
    OWNED PyObject *shown = PyObject_Repr(value);
    PyErr_SetRaisedException(error);
    error_add_note("Normalization failed: type=%s args=%V", ((PyTypeObject *)class)->tp_name, shown, "<unknown>");
}

void PyErr_SetObject(PyObject *class, PyObject *value)
{
    if (UNLIKELY(!class || !PyExceptionClass_Check(class))) {
        PyErr_Format(PyExc_SystemError, "_PyErr_SetObject: exception %R is not a BaseException subclass", class);
        return;
    }
    OWNED PyObject *superseded = PyErr_GetRaisedException(); /* it may be what keeps the arguments alive */
    PyObject *error = normalize(class, value);
    if (LIKELY(error))
        error_raise(error);
    else if (!PyErr_ExceptionMatches(PyExc_MemoryError) && !stack_is_low())
        explain_failed_creation(class, value);
}

/* Consumes `message`, which may be NULL after a failure. */
static PyObject *raise_with(PyObject *class, PyObject *message)
{
    OWNED PyObject *held = message;
    if (held)
        PyErr_SetObject(class, held);
    return NULL;
}

void PyErr_SetNone(PyObject *class) { PyErr_SetObject(class, NULL); }
void PyErr_SetString(PyObject *class, const char *message) { raise_with(class, PyUnicode_FromString(message)); }

PyObject *PyErr_FormatV(PyObject *class, const char *format, va_list arguments)
{
    OWNED PyObject *superseded = PyErr_GetRaisedException();
    return raise_with(class, PyUnicode_FromFormatV(format, arguments));
}

/* Evaluates `call` with `arguments` holding what follows `format`. */
#define WITH_ARGUMENTS(call)         \
    ({                               \
        va_list arguments;           \
        va_start(arguments, format); \
        PyObject *outcome = (call);  \
        va_end(arguments);           \
        outcome;                     \
    })

PyObject *PyErr_Format(PyObject *class, const char *format, ...)
{
    return WITH_ARGUMENTS(PyErr_FormatV(class, format, arguments));
}

int error_format(PyObject *class, const char *format, ...)
{
    WITH_ARGUMENTS(PyErr_FormatV(class, format, arguments));
    return -1;
}

PyObject *_PyErr_FormatFromCause(PyObject *class, const char *format, ...)
{
    PyObject *cause = PyErr_GetRaisedException();
    WITH_ARGUMENTS(PyErr_FormatV(class, format, arguments));
    if (cause) {
        PyException_SetContext(raised(), Py_NewRef(cause));
        PyException_SetCause(raised(), cause);
    }
    return NULL;
}

void _PyErr_ChainExceptions1(PyObject *earlier)
{
    if (earlier && raised())
        PyException_SetContext(raised(), earlier);
    else if (earlier)
        PyErr_SetRaisedException(earlier);
}

void error_add_note(const char *format, ...)
{
    PyObject *error = PyErr_GetRaisedException();
    OWNED PyObject *note = WITH_ARGUMENTS(PyUnicode_FromFormatV(format, arguments));
    if (note && error)
        exception_add_note(error, note);
    _PyErr_ChainExceptions1(error);
}

PyObject *PyErr_NoMemory(void)
{
    /* The spare is used only when not even this small block can be had. */
    static exception_object spare = {PyObject_HEAD_INIT(NULL)};
    exception_object *error = heap_alloc(sizeof *error);
    if (error) {
        *error = (exception_object){{.ob_refcnt_full = 1}};
        gc_track_new(error);
    } else {
        error = &spare;
        Py_CLEAR(error->traceback);
        Py_CLEAR(error->context);
    }
    Py_SET_TYPE(error, (PyTypeObject *)PyExc_MemoryError);
    Py_XSETREF(error->args, tuple_empty());
    error_raise((PyObject *)error);
    return NULL;
}

/* The three-part form of an error. */

void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback)
{
    *value = ref_take(&thread_current->base.current_exception);
    *type = *value ? Py_NewRef(Py_TYPE(*value)) : NULL;
    *traceback = *value ? PyException_GetTraceback(*value) : NULL;
}

NOINLINE static void restore(PyObject *given_type, PyObject *given_value, PyObject *given_traceback)
{
    OWNED PyObject *type = given_type, *value = given_value, *traceback = given_traceback;
    PyErr_Clear();
    OWNED PyObject *error = !type                          ? NULL
                            : PyExceptionClass_Check(type) ? normalize(type, value)
                                                           : raise_with(type, Py_None);
    if (error && traceback && traceback != Py_None && !PyTraceBack_Check(traceback))
        PyErr_SetString(PyExc_TypeError, "traceback must be a Traceback or None");
    else if (error && PyException_SetTraceback(error, traceback ? traceback : Py_None) == 0)
        PyErr_SetRaisedException(ref_take(&error));
}

/* Cython fetches and restores around every finalizer, when nothing is raised as a rule. */
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback)
{
    if (type || value || traceback || error_occurred())
        restore(type, value, traceback);
}

void PyErr_NormalizeException(PyObject **type, PyObject **value, PyObject **traceback)
{
    if (!*type || !PyExceptionClass_Check(*type))
        return;
    PyObject *error = normalize(*type, *value);
    if (!error && as_exception(error = PyErr_GetRaisedException())->traceback)
        Py_XSETREF(*traceback, PyException_GetTraceback(error));
    Py_SETREF(*type, Py_NewRef(Py_TYPE(error)));
    Py_XSETREF(*value, error);
}

/* Particular errors. */

int PyErr_BadArgument(void) { return error_format(PyExc_TypeError, "bad argument type for built-in operation") + 1; }
void PyErr_BadInternalCall(void) { PyErr_SetString(PyExc_SystemError, "bad argument to internal function"); }
void _PyErr_BadInternalCall(const char *file, int line)
{
    PyErr_Format(PyExc_SystemError, "%s:%d: bad argument to internal function", file, line);
}
PyObject *error_null_argument(void)
{
    return raised() ? NULL : PyErr_Format(PyExc_SystemError, "null argument to internal routine");
}
void _PyErr_SetKeyError(PyObject *key)
{
    PyObject *error = exception_vectorcall(PyExc_KeyError, &key, 1, NULL);
    if (error)
        error_raise(error);
}
void error_set_stop_iteration(PyObject *value) { raise_with(PyExc_StopIteration, tuple_from_array(&value, 1)); }

int error_stack_overflow(const char *where)
{
    return error_format(PyExc_RecursionError, "maximum recursion depth exceeded%s", where);
}

int error_ignore_in_test(int outcome, const char *function)
{
    if (outcome < 0)
        PyErr_FormatUnraisable("Exception ignored in %s(); consider using %sWithError()", function, function);
    return outcome > 0;
}

int error_fetch_stop_iteration(PyObject **value)
{
    if (raised() && !PyErr_ExceptionMatches(PyExc_StopIteration))
        return -1;
    OWNED PyStopIterationObject *stop = (PyStopIterationObject *)PyErr_GetRaisedException();
    *value = stop && stop->value ? Py_NewRef(stop->value) : Py_None;
    return 0;
}

int _PyGen_FetchStopIterationValue(PyObject **value) { return error_fetch_stop_iteration(value); }

PyObject *error_name(PyObject *class, const char *format, PyObject *name)
{
    PyErr_Format(class, format, name);
    /* An unbound local is spelt right, so it gets no name to make suggestions from. */
    if ((PyObject *)Py_TYPE(raised()) == PyExc_NameError)
        Py_XSETREF(((PyNameErrorObject *)raised())->name, Py_NewRef(name));
    return NULL;
}

static PyObject *blame_attribute(PyObject *object, PyObject *name)
{
    if ((PyObject *)Py_TYPE(raised()) == PyExc_AttributeError) {
        Py_XSETREF(((PyAttributeErrorObject *)raised())->name, Py_NewRef(name));
        Py_XSETREF(((PyAttributeErrorObject *)raised())->obj, Py_NewRef(object));
    }
    return NULL;
}

PyObject *error_attribute(PyObject *object, PyObject *name, const char *format, ...)
{
    WITH_ARGUMENTS(PyErr_FormatV(PyExc_AttributeError, format, arguments));
    return blame_attribute(object, name);
}

PyObject *error_no_attribute(PyObject *object, PyObject *name)
{
    /* Programs raise this one often and on purpose, so the latest message is kept for the next time. */
    static PyObject *message, *message_name;
    static unsigned message_version;
    PyTypeObject *type = Py_TYPE(object);
    unsigned version = type_assign_version(type);
    if (!version || version != message_version || name != message_name) {
        PyObject *text = PyUnicode_FromFormat("'%.100s' object has no attribute '%U'", type->tp_name, name);
        if (!text)
            return NULL;
        message_version = PyUnicode_CheckExact(name) ? version : 0;
        Py_XSETREF(message, text);
        Py_XSETREF(message_name, message_version ? Py_NewRef(name) : NULL);
    }
    raise_with(PyExc_AttributeError, Py_NewRef(message));
    return blame_attribute(object, name);
}

static PyObject *raise_import_error(PyObject *class, PyObject *message, PyObject *name, PyObject *path,
                                    PyObject *name_from)
{
    int is_suitable = PyObject_IsSubclass(class, PyExc_ImportError);
    if (is_suitable <= 0 || !message)
        return is_suitable < 0 ? NULL
                               : PyErr_Format(PyExc_TypeError, is_suitable ? "expected a message argument"
                                                                           : "expected a subclass of ImportError");
    OWNED PyObject *keywords = PyTuple_Pack(3, NAME(name), NAME(path), NAME(name_from));
    PyObject *args[] = {message, name ? name : Py_None, path ? path : Py_None, name_from ? name_from : Py_None};
    return raise_with(class, keywords ? PyObject_Vectorcall(class, args, 1, keywords) : NULL);
}

PyObject *PyErr_SetImportErrorSubclass(PyObject *class, PyObject *message, PyObject *name, PyObject *path)
{
    return raise_import_error(class, message, name, path, NULL);
}

PyObject *PyErr_SetImportError(PyObject *message, PyObject *name, PyObject *path)
{
    return error_import_from(message, name, path, NULL);
}

PyObject *error_import_from(PyObject *message, PyObject *name, PyObject *path, PyObject *name_from)
{
    return raise_import_error(PyExc_ImportError, message, name, path, name_from);
}

/* New classes. */

PyObject *PyErr_NewExceptionWithDoc(const char *name, const char *doc, PyObject *base, PyObject *given_dict)
{
    const char *dot = strrchr(name, '.');
    if (!dot)
        return PyErr_Format(PyExc_SystemError, "PyErr_NewException: name must be module.class");
    base = base ? base : PyExc_Exception;
    OWNED PyObject *dict = given_dict ? Py_NewRef(given_dict) : PyDict_New(),
                   *text = doc ? PyUnicode_FromString(doc) : NULL;
    OWNED PyObject *module = PyUnicode_FromStringAndSize(name, dot - name), *short_name = PyUnicode_FromString(dot + 1);
    OWNED PyObject *bases = PyTuple_Check(base) ? Py_NewRef(base) : PyTuple_Pack(1, base);
    if (!dict || !module || !short_name || !bases ||
        (doc && (!text || PyDict_SetItem(dict, NAME(__doc__), text) < 0)) ||
        PyDict_SetDefaultRef(dict, NAME(__module__), module, NULL) < 0)
        return NULL;
    return PyObject_Vectorcall((PyObject *)&PyType_Type, (PyObject *[]){short_name, bases, dict}, 3, NULL);
}

PyObject *PyErr_NewException(const char *name, PyObject *base, PyObject *dict)
{
    return PyErr_NewExceptionWithDoc(name, NULL, base, dict);
}
