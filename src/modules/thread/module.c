/* modules/thread/module.c: assembles _thread, and holds its functions about the current thread. */
#include "modules/thread/thread.h"
#include "runtime/os.h"

#include <signal.h>

enum { LONGEST_NAME = 15 };

static PyTypeObject *hook_arguments_type;

BUILTIN_FUNCTION_NOARGS(thread, allocate_lock, "Return a new lock.")
{
    return PyType_GenericAlloc(&thread_lock_type, 0);
}
BUILTIN_FUNCTION_NOARGS(thread, get_ident, "Return a number that no other living thread has.")
{
    return PyLong_FromUnsignedLong(PyThread_get_thread_ident());
}
BUILTIN_FUNCTION_NOARGS(thread, get_native_id, "Return the kernel's number for this thread.")
{
    return PyLong_FromUnsignedLong(PyThread_get_thread_native_id());
}
BUILTIN_FUNCTION_NOARGS(thread, _get_main_thread_ident, "Return the identifier of the main thread.")
{
    return PyLong_FromUnsignedLong(runtime.main_thread);
}
BUILTIN_FUNCTION_NOARGS(thread, _is_main_interpreter, "Tell whether this is the main interpreter.")
{
    return bool_from(interpreter_is_main());
}
BUILTIN_FUNCTION_NOARGS(thread, daemon_threads_allowed, "Tell whether this interpreter may have daemon threads.")
{
    return bool_from(current_interpreter->settings.allow_daemon_threads);
}

BUILTIN_FUNCTION_NOARGS(thread, exit, "End this thread quietly, by raising SystemExit.")
{
    PyErr_SetNone(PyExc_SystemExit);
    return NULL;
}

#define thread_interrupt_main_signature(PARAM, MARK) PARAM(int, signum, SIGINT) MARK(/)
BUILTIN_FUNCTION(thread, interrupt_main, "Have the main thread act as if the signal had arrived.")
{
    if (PyErr_SetInterruptEx(args.signum) < 0)
        return PyErr_Format(PyExc_ValueError, "signal number out of range");
    return PyErr_CheckSignals() < 0 ? NULL : Py_None;
}

#define thread_stack_size_signature(PARAM, MARK) PARAM(ssize, size, 0) MARK(/)
BUILTIN_FUNCTION(thread, stack_size,
                 "Set the stack size of new threads, or 0 for the default, and return the previous one.")
{
    size_t previous = PyThread_get_stacksize();
    if (args.size < 0)
        return PyErr_Format(PyExc_ValueError, "size must be 0 or a positive value");
    if (PyThread_set_stacksize((size_t)args.size) < 0)
        return PyErr_Format(PyExc_ValueError, "size not valid: %zd bytes", args.size);
    return PyLong_FromSize_t(previous);
}

#define thread_set_name_signature(PARAM, MARK) MARK(/) PARAM(str, name)
BUILTIN_FUNCTION(thread, set_name, "Set the name that the system shows for this thread.")
{
    OWNED PyObject *encoded = PyUnicode_AsEncodedString(args.name, config.filesystem_encoding, "replace");
    if (!encoded)
        return NULL;
    char name[LONGEST_NAME + 1] = {0};
    memcpy(name, PyBytes_AS_STRING(encoded), (size_t)Py_MIN(PyBytes_GET_SIZE(encoded), LONGEST_NAME));
    int error = pthread_setname_np(pthread_self(), name);
    return error ? os_error_code(error) : Py_None;
}

BUILTIN_FUNCTION_NOARGS(thread, _get_name, "Return the name that the system shows for this thread.")
{
    char name[LONGEST_NAME + 1];
    int error = pthread_getname_np(pthread_self(), name, sizeof name);
    return error ? os_error_code(error) : PyUnicode_DecodeFSDefault(name);
}

BUILTIN_FUNCTION_O(thread, _excepthook, args, "Show an exception that ended a thread.")
{
    if (!Py_IS_TYPE(args, hook_arguments_type))
        return PyErr_Format(PyExc_TypeError, "_thread.excepthook argument type must be ExceptHookArgs");
    PyObject *exception = PyTuple_GET_ITEM(args, 1), *thread = PyTuple_GET_ITEM(args, 3);
    if (PyErr_GivenExceptionMatches(PyTuple_GET_ITEM(args, 0), PyExc_SystemExit))
        return Py_None;
    OWNED PyObject *file = Py_NewRef(sys_get(STRING("stderr")) ?: Py_None);
    if (file == Py_None && thread != Py_None)
        file = PyObject_GetAttr(thread, NAME(_stderr));
    if (!file || file == Py_None)
        return file;
    OWNED PyObject *name = NULL;
    if (thread != Py_None && PyObject_GetOptionalAttr(thread, NAME(name), &name) < 0)
        return NULL;
    OWNED PyObject *heading = name ? PyUnicode_FromFormat("Exception in thread %S:\n", name)
                                   : PyUnicode_FromFormat("Exception in thread %lu:\n", PyThread_get_thread_ident());
    if (!heading || PyFile_WriteObject(heading, file, Py_PRINT_RAW) < 0)
        return NULL;
    report_exception(file, exception);
    return Py_None;
}

static PyMethodDef functions[] = {
    BUILTIN_ALIAS(allocate, thread, allocate_lock),
    BUILTIN_ALIAS(exit_thread, thread, exit),
    BUILTIN_ROW(thread, allocate_lock),
    BUILTIN_ROW(thread, get_ident),
    BUILTIN_ROW(thread, get_native_id),
    BUILTIN_ROW(thread, _get_main_thread_ident),
    BUILTIN_ROW(thread, _is_main_interpreter),
    BUILTIN_ROW(thread, daemon_threads_allowed),
    BUILTIN_ROW(thread, exit),
    BUILTIN_ROW(thread, interrupt_main),
    BUILTIN_ROW(thread, stack_size),
    BUILTIN_ROW(thread, set_name),
    BUILTIN_ROW(thread, _get_name),
    BUILTIN_ROW(thread, _excepthook),
    {0},
};

static int thread_exec(PyObject *module)
{
    PyTypeObject *types[] = {&thread_lock_type, &thread_rlock_type, &thread_local_type, &thread_handle_type};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            return -1;
    }
    if (PyModule_AddFunctions(module, thread_starting_functions) < 0 ||
        PyModule_AddObjectRef(module, "error", PyExc_RuntimeError) < 0 ||
        PyModule_AddObjectRef(module, "LockType", (PyObject *)&thread_lock_type) < 0 ||
        PyModule_AddIntConstant(module, "_NAME_MAXLEN", LONGEST_NAME) < 0 ||
        PyModule_Add(module, "TIMEOUT_MAX", PyFloat_FromDouble(floor(PyTime_AsSecondsDouble(PyTime_MAX)))) < 0)
        return -1;
    return record_add_type(module, &hook_arguments_type, "_thread._ExceptHookArgs",
                           "exc_type exc_value exc_traceback thread", 0, "What threading.excepthook is told.");
}

DEFINE_MODULE(_thread, "The native side of the threading module.", functions, thread_exec);
