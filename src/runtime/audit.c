/* runtime/audit.c: audit events and their hooks. Hooks last until shutdown. */
#include "runtime/runtime.h"

typedef struct {
    Py_AuditHookFunction function;
    void *data;
} native_hook;

bool audit_has_hooks;
static VECTOR(native_hook) native_hooks;
static PyObject *python_hooks;
PER_INTERPRETER(audit_hooks, python_hooks);

/* A hook is hidden from tracing unless it has a true __cantrace__. */
static int call_python_hook(PyObject *hook, PyObject *event, PyObject *arguments)
{
    OWNED PyObject *attribute = NULL;
    int traceable = PyObject_GetOptionalAttr(hook, NAME(__cantrace__), &attribute);
    if (traceable > 0)
        traceable = PyObject_IsTrue(attribute);
    if (traceable < 0)
        return -1;
    PyThreadState *thread = &thread_current->base;
    if (!traceable)
        PyThreadState_EnterTracing(thread);
    OWNED PyObject *result = PyObject_Vectorcall(hook, (PyObject *[]){event, arguments}, 2, NULL);
    if (!traceable)
        PyThreadState_LeaveTracing(thread);
    return result ? 0 : -1;
}

static int call_hooks(const char *event, PyObject *arguments)
{
    for (size_t i = 0; i < native_hooks.count; i++) {
        if (native_hooks.items[i].function(event, arguments, native_hooks.items[i].data) < 0)
            return -1;
    }
    OWNED PyObject *name = PyUnicode_FromString(event);
    if (!name)
        return -1;
    for (Py_ssize_t i = 0; python_hooks && i < PyList_GET_SIZE(python_hooks); i++) {
        if (call_python_hook(PyList_GET_ITEM(python_hooks, i), name, arguments) < 0)
            return -1;
    }
    return 0;
}

int PySys_AuditTuple(const char *event, PyObject *arguments)
{
    if (arguments && !PyTuple_Check(arguments)) {
        PyErr_Format(PyExc_TypeError, "args must be tuple, got %s", Py_TYPE(arguments)->tp_name);
        return -1;
    }
    if (!audit_has_hooks)
        return 0;
    OWNED PyObject *pending = PyErr_GetRaisedException();
    if (call_hooks(event, arguments ? arguments : Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_TUPLE)) < 0)
        return -1;
    PyErr_SetRaisedException(ref_take(&pending));
    return 0;
}

int PySys_Audit(const char *event, const char *format, ...)
{
    if (LIKELY(!audit_has_hooks))
        return 0;
    if (!format || !*format)
        return PySys_AuditTuple(event, NULL);
    va_list values;
    va_start(values, format);
    OWNED PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    if (arguments && !PyTuple_Check(arguments))
        Py_SETREF(arguments, PyTuple_Pack(1, arguments));
    return arguments ? PySys_AuditTuple(event, arguments) : -1;
}

/* Returns 1 if the existing hooks allow another, and 0 if one objects by raising `veto`. */
static int may_add_hook(PyObject *veto)
{
    if (!runtime.initialized || PySys_Audit("sys.addaudithook", NULL) == 0)
        return 1;
    if (!PyErr_ExceptionMatches(veto))
        return -1;
    PyErr_Clear();
    return 0;
}

int PySys_AddAuditHook(Py_AuditHookFunction function, void *data)
{
    int allowed = may_add_hook(PyExc_RuntimeError);
    if (allowed <= 0)
        return allowed;
    if (!vector_push(&native_hooks, (native_hook){function, data})) {
        if (runtime.initialized)
            PyErr_NoMemory();
        return -1;
    }
    audit_has_hooks = true;
    return 0;
}

void audit_forget_native_hooks(void) { native_hooks.count = 0; }

int audit_add_hook(PyObject *hook)
{
    int allowed = may_add_hook(PyExc_Exception);
    if (allowed <= 0)
        return allowed;
    if (!python_hooks && !(python_hooks = PyList_New(0)))
        return -1;
    PyObject_GC_UnTrack(python_hooks); /* or gc.get_objects() would hand out the means to remove them */
    audit_has_hooks = true;
    return PyList_Append(python_hooks, hook);
}
