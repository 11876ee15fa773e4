/* types/exception/base.c: BaseException, and the exceptions that have no fields of their own. */
#include "model/signature.h"
#include "state/settle.h"
#include "types/dict/dict.h"
#include "types/exception/internal.h"
#include "types/tuple.h"

DEFINE_REFERENCE_SLOTS(exception, exception_object)

PyObject *exception_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    exception_object *self;
    if (!(type->tp_flags & Py_TPFLAGS_HEAPTYPE) && type->tp_dealloc == exception_dealloc &&
        type->tp_basicsize == sizeof *self) {
        if ((self = object_alloc_gc(type, sizeof *self)))
            *self = (exception_object){self->ob_base};
    } else {
        self = as_exception(type->tp_alloc(type, 0));
    }
    if (self)
        self->args = args ? Py_NewRef(args) : tuple_empty();
    return (PyObject *)self;
}

static int refuse_keywords(PyTypeObject *type)
{
    return error_format(PyExc_TypeError, "%.200s() takes no keyword arguments", type->tp_name);
}

int exception_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (kwargs && PyDict_GET_SIZE(kwargs))
        return refuse_keywords(Py_TYPE(self));
    PyException_SetArgs(self, args);
    return 0;
}

PyObject *exception_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (UNLIKELY(kwnames) && PyTuple_GET_SIZE(kwnames) && refuse_keywords((PyTypeObject *)type) < 0)
        return NULL;
    OWNED PyObject *tuple = tuple_from_array(args, PyVectorcall_NARGS(nargsf));
    return tuple ? exception_new((PyTypeObject *)type, tuple, NULL) : NULL;
}

/* The collector may have cleared the field of an exception that a finalizer still sees. */
PyObject *PyException_GetArgs(PyObject *self)
{
    return as_exception(self)->args ? Py_NewRef(as_exception(self)->args) : tuple_empty();
}

PyObject *exception_str(PyObject *self)
{
    OWNED PyObject *args = PyException_GetArgs(self);
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    return count ? PyObject_Str(count == 1 ? PyTuple_GET_ITEM(args, 0) : args) : STRING("");
}

static PyObject *exception_repr(PyObject *self)
{
    OWNED PyObject *args = PyException_GetArgs(self);
    if (PyTuple_GET_SIZE(args) == 1)
        return PyUnicode_FromFormat("%s(%R)", _PyType_Name(Py_TYPE(self)), PyTuple_GET_ITEM(args, 0));
    return PyUnicode_FromFormat("%s%R", _PyType_Name(Py_TYPE(self)), args);
}

PyObject *exception_reduction(PyObject *self, PyObject *args, PyObject *state)
{
    return PyTuple_Pack(state ? 3 : 2, Py_TYPE(self), args ? args : tuple_empty(), state);
}

/* The fields, for C. */

/* For the traceback and the context, which compiled code sets late. */
static exception_object *settled(PyObject *self)
{
    frames_settle_handlers();
    return as_exception(self);
}

const char *PyExceptionClass_Name(PyObject *type) { return ((PyTypeObject *)type)->tp_name; }
PyObject *PyException_GetTraceback(PyObject *self) { return Py_XNewRef(settled(self)->traceback); }
PyObject *PyException_GetCause(PyObject *self) { return Py_XNewRef(as_exception(self)->cause); }
PyObject *PyException_GetContext(PyObject *self) { return Py_XNewRef(settled(self)->context); }
void PyException_SetArgs(PyObject *self, PyObject *args) { Py_XSETREF(as_exception(self)->args, Py_NewRef(args)); }
void PyException_SetContext(PyObject *self, PyObject *context) { Py_XSETREF(settled(self)->context, context); }

void PyException_SetCause(PyObject *self, PyObject *cause)
{
    as_exception(self)->suppress_context = true;
    Py_XSETREF(as_exception(self)->cause, cause);
}

int PyException_SetTraceback(PyObject *self, PyObject *traceback)
{
    if (!traceback)
        return error_format(PyExc_TypeError, "__traceback__ may not be deleted");
    if (traceback != Py_None && !PyTraceBack_Check(traceback))
        return error_format(PyExc_TypeError, "__traceback__ must be a traceback or None");
    Py_XSETREF(settled(self)->traceback, traceback == Py_None ? NULL : Py_NewRef(traceback));
    return 0;
}

/* The fields, for Python. */

static PyObject *get_field(PyObject *self, void *offset)
{
    PyObject *value = *(PyObject **)((char *)self + (size_t)offset);
    return value ? Py_NewRef(value) : Py_None;
}

static PyObject *get_settled_field(PyObject *self, void *offset)
{
    return get_field((PyObject *)settled(self), offset);
}

static int set_args(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_TypeError, "args may not be deleted");
    OWNED PyObject *args = PySequence_Tuple(value);
    return args ? exception_init(self, args, NULL) : -1;
}

static int set_traceback(PyObject *self, PyObject *value, void *unused)
{
    return PyException_SetTraceback(self, value);
}

static int set_link(PyObject *self, PyObject *value, void *offset)
{
    bool is_cause = (size_t)offset == offsetof(exception_object, cause);
    const char *name = is_cause ? "cause" : "context";
    if (!value)
        return error_format(PyExc_TypeError, "__%s__ may not be deleted", name);
    if (value != Py_None && !PyExceptionInstance_Check(value))
        return error_format(PyExc_TypeError, "exception %s must be None or derive from BaseException", name);
    (is_cause ? PyException_SetCause : PyException_SetContext)(self, value == Py_None ? NULL : Py_NewRef(value));
    return 0;
}

BUILTIN_METHOD_NOARGS(BaseException, __reduce__, "Describe the exception for pickle.")
{
    return exception_reduction(self, as_exception(self)->args, as_exception(self)->dict);
}

BUILTIN_METHOD_O(BaseException, __setstate__, state, "Restore the attributes that pickle saved.")
{
    if (state != Py_None && !PyDict_Check(state))
        return PyErr_Format(PyExc_TypeError, "state is not a dictionary");
    Py_ssize_t position = 0;
    for (dict_entry *entry; state != Py_None && (entry = dict_next(state, &position));) {
        OWNED PyObject *name = Py_NewRef(entry->key), *value = Py_NewRef(entry->value);
        if (PyObject_SetAttr(self, name, value) < 0)
            return NULL;
    }
    return Py_None;
}

BUILTIN_METHOD_O(BaseException, with_traceback, tb, "Set __traceback__, and give the exception back.")
{
    return PyException_SetTraceback(self, tb) < 0 ? NULL : Py_NewRef(self);
}

int exception_add_note(PyObject *self, PyObject *note)
{
    OWNED PyObject *notes = NULL;
    int found = PyObject_GetOptionalAttr(self, NAME(__notes__), &notes);
    if (found < 0 || (!found && (!(notes = PyList_New(0)) || PyObject_SetAttr(self, NAME(__notes__), notes) < 0)))
        return -1;
    return PyList_Check(notes) ? PyList_Append(notes, note)
                               : error_format(PyExc_TypeError, "Cannot add note: __notes__ is not a list");
}

#define BaseException_add_note_signature(PARAM, MARK) PARAM(str, note) MARK(/)
BUILTIN_METHOD(BaseException, add_note, "Add a line for the traceback to show after the message.")
{
    return exception_add_note(self, args.note) < 0 ? NULL : Py_None;
}

static PyMethodDef exception_methods[] = {
    BUILTIN_ROW(BaseException, __reduce__),
    BUILTIN_ROW(BaseException, __setstate__),
    BUILTIN_ROW(BaseException, with_traceback),
    BUILTIN_ROW(BaseException, add_note),
    {0},
};

#define OFFSET(field) (void *)offsetof(exception_object, field)
static PyGetSetDef exception_getsets[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
    {"args", get_field, set_args, NULL, OFFSET(args)},
    {"__traceback__", get_settled_field, set_traceback, NULL, OFFSET(traceback)},
    {"__context__", get_settled_field, set_link, "What was being handled when this was raised.", OFFSET(context)},
    {"__cause__", get_field, set_link, "What this was raised from.", OFFSET(cause)},
    {0},
};

static PyMemberDef exception_members[] = {
    {"__suppress_context__", Py_T_BOOL, offsetof(exception_object, suppress_context)}, {0}};

EXCEPTION_WITH(BaseException, NULL, exception_object, "The root of all exceptions.", REFERENCE_SLOTS(exception),
               .tp_dictoffset = offsetof(exception_object, dict), .tp_new = exception_new, .tp_init = exception_init,
               .tp_vectorcall = exception_vectorcall, .tp_repr = exception_repr, .tp_str = exception_str,
               .tp_methods = exception_methods, .tp_members = exception_members, .tp_getset = exception_getsets);

/* Each has a __new__ of its own, which comes before that of a later base in a class with several. */
#define PLAIN(name, base, doc)                                                                      \
    EXCEPTION_WITH(name, &exception_type_##base, exception_object, doc, REFERENCE_SLOTS(exception), \
                   .tp_new = exception_new, .tp_vectorcall = exception_vectorcall)

/* A lone key is shown by its repr, or an empty string would be invisible. */
static PyObject *key_error_str(PyObject *self)
{
    OWNED PyObject *args = PyException_GetArgs(self);
    return PyTuple_GET_SIZE(args) == 1 ? PyObject_Repr(PyTuple_GET_ITEM(args, 0)) : exception_str(self);
}

PLAIN(Exception, BaseException, "The root of the exceptions that report errors.");
PLAIN(GeneratorExit, BaseException, "A generator is being closed.");
PLAIN(KeyboardInterrupt, BaseException, "The user has interrupted the program.");
PLAIN(ArithmeticError, Exception, "A calculation has failed.");
PLAIN(FloatingPointError, ArithmeticError, "A floating-point operation has failed.");
PLAIN(OverflowError, ArithmeticError, "A number is too large to represent.");
PLAIN(ZeroDivisionError, ArithmeticError, "A divisor was zero.");
PLAIN(AssertionError, Exception, "An assertion was false.");
PLAIN(BufferError, Exception, "A buffer cannot be shared or changed as asked.");
PLAIN(EOFError, Exception, "The input has ended.");
PLAIN(LookupError, Exception, "A key or index was not found.");
PLAIN(IndexError, LookupError, "An index is out of range.");
EXCEPTION_WITH(KeyError, &exception_type_LookupError, exception_object, "A mapping lacks the key.",
               REFERENCE_SLOTS(exception), .tp_vectorcall = exception_vectorcall, .tp_str = key_error_str);
PLAIN(MemoryError, Exception, "Memory has run out.");
PLAIN(ReferenceError, Exception, "The object behind a weak proxy is gone.");
PLAIN(RuntimeError, Exception, "Something went wrong that no other class describes.");
PLAIN(NotImplementedError, RuntimeError, "The operation has not been written.");
PLAIN(PythonFinalizationError, RuntimeError, "The operation is refused during shutdown.");
PLAIN(RecursionError, RuntimeError, "Calls are nested too deeply.");
PLAIN(StopAsyncIteration, Exception, "An asynchronous iterator has no more items.");
PLAIN(SystemError, Exception, "The runtime or an extension has misbehaved.");
PLAIN(TypeError, Exception, "An object is of the wrong type.");
PLAIN(ValueError, Exception, "An object is of the right type but has a wrong value.");
PLAIN(UnicodeError, ValueError, "Text could not be converted.");
PLAIN(Warning, Exception, "The root of all warning categories.");
PLAIN(BytesWarning, Warning, "Bytes were probably confused with text.");
PLAIN(DeprecationWarning, Warning, "A feature is going to be removed.");
PLAIN(EncodingWarning, Warning, "An encoding was left to the locale.");
PLAIN(FutureWarning, Warning, "A feature is going to change its meaning.");
PLAIN(ImportWarning, Warning, "An import is probably mistaken.");
PLAIN(PendingDeprecationWarning, Warning, "A feature is going to be deprecated.");
PLAIN(ResourceWarning, Warning, "A resource was not released.");
PLAIN(RuntimeWarning, Warning, "The program is behaving suspiciously.");
PLAIN(SyntaxWarning, Warning, "The source is valid but suspicious.");
PLAIN(UnicodeWarning, Warning, "Text is being handled suspiciously.");
PLAIN(UserWarning, Warning, "A warning from the program itself.");

LINKER_LIST_DECLARE(krait_exceptions);

int exceptions_publish(PyObject *builtins)
{
    for (const void *const *entry = LINKER_LIST_BEGIN(krait_exceptions); entry < LINKER_LIST_END(krait_exceptions);
         entry++) {
        if (PyDict_SetItemString(builtins, ((PyTypeObject *)*entry)->tp_name, (PyObject *)*entry) < 0)
            return -1;
    }
    PyObject *group = exception_group_class();
    return !group || PyDict_SetItem(builtins, NAME(ExceptionGroup), group) < 0 ||
                   PyDict_SetItem(builtins, NAME(EnvironmentError), PyExc_OSError) < 0 ||
                   PyDict_SetItem(builtins, NAME(IOError), PyExc_OSError) < 0
               ? -1
               : 0;
}
