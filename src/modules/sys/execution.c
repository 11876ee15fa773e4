/* modules/sys/execution.c: the functions of sys that look at or steer running code. */
#include "modules/sys/sys.h"
#include "runtime/threads/threads.h"
#include "types/exception/exception.h"
#include "vm/vm.h"

#define THREAD (&thread_current->base)

static PyObject *or_none(PyObject *object) { return Py_NewRef(object ?: Py_None); }

BUILTIN_FUNCTION_NOARGS(sys, exception, "Return the exception being handled, or None.")
{
    return or_none(error_handled());
}

BUILTIN_FUNCTION_NOARGS(sys, exc_info, "Return the type, value and traceback of the exception being handled.")
{
    PyObject *exception = error_handled();
    if (!exception)
        return PyTuple_Pack(3, Py_None, Py_None, Py_None);
    OWNED PyObject *traceback = PyException_GetTraceback(exception);
    return PyTuple_Pack(3, Py_TYPE(exception), exception, traceback ?: Py_None);
}

#define sys_exit_signature(PARAM, MARK) PARAM(object, status, None) MARK(/)
BUILTIN_FUNCTION(sys, exit, "Raise SystemExit(status).")
{
    PyErr_SetObject(PyExc_SystemExit, args.status);
    return NULL;
}

#define sys__getframe_signature(PARAM, MARK) PARAM(int, depth, 0) MARK(/)
BUILTIN_FUNCTION(sys, _getframe, "Return the frame that is depth calls up.")
{
    OWNED PyObject *frame = vm_frame_at_depth(Py_MAX(args.depth, 0));
    if (!frame)
        return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "call stack is not deep enough");
    return AUDIT("sys._getframe", "(O)", frame) < 0 ? NULL : ref_take(&frame);
}

#define sys__getframemodulename_signature(PARAM, MARK) MARK(/) PARAM(int, depth, 0)
BUILTIN_FUNCTION(sys, _getframemodulename, "Return the name of the module whose code is depth calls up, or None.")
{
    if (AUDIT("sys._getframemodulename", "i", args.depth) < 0)
        return NULL;
    PyObject *globals = vm_globals_at_depth(Py_MAX(args.depth, 0));
    return or_none(globals ? PyDict_GetItem(globals, NAME(__name__)) : NULL);
}

static PyObject *frame_of(PyThreadState *thread) { return (PyObject *)PyThreadState_GetFrame(thread); }

static PyObject *exception_of(PyThreadState *thread)
{
    _PyErr_StackItem *item = thread->exc_info;
    while ((!item->exc_value || item->exc_value == Py_None) && item->previous_item)
        item = item->previous_item;
    return or_none(item->exc_value);
}

static PyObject *for_each_thread(const char *event, PyObject *(*describe)(PyThreadState *))
{
    OWNED PyObject *result = AUDIT(event, NULL) < 0 ? NULL : PyDict_New();
    for (PyThreadState *thread = current_interpreter->threads; result && thread; thread = thread->next) {
        OWNED PyObject *value = thread->_status.bound ? describe(thread) : NULL;
        OWNED PyObject *ident = value ? PyLong_FromUnsignedLong(thread->thread_id) : NULL;
        if (error_occurred() || (ident && PyDict_SetItem(result, ident, value) < 0))
            return NULL;
    }
    return ref_take(&result);
}

BUILTIN_FUNCTION_NOARGS(sys, _current_frames, "Map each thread's identifier to its innermost frame.")
{
    return for_each_thread("sys._current_frames", frame_of);
}
BUILTIN_FUNCTION_NOARGS(sys, _current_exceptions, "Map each thread's identifier to the exception it is handling.")
{
    return for_each_thread("sys._current_exceptions", exception_of);
}

static PyObject *set_in_all_threads(int (*set)(PyThreadState *, PyObject *), PyObject *hook)
{
    /* Setting a hook can run code that ends threads, so each step looks its thread up afresh. */
    for (uint64_t below = UINT64_MAX;;) {
        PyThreadState *thread = current_interpreter->threads;
        while (thread && thread->id >= below)
            thread = thread->next;
        if (!thread)
            return Py_None;
        below = thread->id;
        if (set(thread, hook) < 0)
            return NULL;
    }
}

BUILTIN_FUNCTION_O(sys, settrace, function, "Set this thread's trace function.")
{
    return vm_set_trace(THREAD, function) < 0 ? NULL : Py_None;
}
BUILTIN_FUNCTION_O(sys, setprofile, function, "Set this thread's profile function.")
{
    return vm_set_profile(THREAD, function) < 0 ? NULL : Py_None;
}
BUILTIN_FUNCTION_O(sys, _settraceallthreads, function, "Set every thread's trace function.")
{
    return set_in_all_threads(vm_set_trace, function);
}
BUILTIN_FUNCTION_O(sys, _setprofileallthreads, function, "Set every thread's profile function.")
{
    return set_in_all_threads(vm_set_profile, function);
}
BUILTIN_FUNCTION_NOARGS(sys, gettrace, "Return this thread's trace function.") { return or_none(THREAD->c_traceobj); }
BUILTIN_FUNCTION_NOARGS(sys, getprofile, "Return this thread's profile function.")
{
    return or_none(THREAD->c_profileobj);
}

#define sys_call_tracing_signature(PARAM, MARK) PARAM(object, func) PARAM(tuple, args) MARK(/)
BUILTIN_FUNCTION(sys, call_tracing, "Call func(*args) with tracing on, from inside a trace function.")
{
    return vm_call_tracing(args.func, args.args);
}

BUILTIN_FUNCTION_NOARGS(sys, getrecursionlimit, "Return the greatest allowed depth of calls.")
{
    return PyLong_FromLong(Py_GetRecursionLimit());
}

#define sys_setrecursionlimit_signature(PARAM, MARK) PARAM(int, limit) MARK(/)
BUILTIN_FUNCTION(sys, setrecursionlimit, "Set the greatest allowed depth of calls.")
{
    int depth = THREAD->py_recursion_limit - THREAD->py_recursion_remaining;
    if (args.limit < 1)
        return PyErr_Format(PyExc_ValueError, "recursion limit must be greater or equal than 1");
    if (depth >= args.limit)
        return PyErr_Format(PyExc_RecursionError,
                            "cannot set the recursion limit to %i at the recursion depth %i: the limit is too low",
                            args.limit, depth);
    Py_SetRecursionLimit(args.limit);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, getswitchinterval, "Return how many seconds a thread waits before it asks for its turn.")
{
    PyTime_t microseconds = gil_switch_interval / 1000;
    return PyFloat_FromDouble(1e-6 * (double)microseconds);
}

#define sys_setswitchinterval_signature(PARAM, MARK) PARAM(double, interval) MARK(/)
BUILTIN_FUNCTION(sys, setswitchinterval, "Set how many seconds a thread waits before it asks for its turn.")
{
    if (!(args.interval > 0))
        return PyErr_Format(PyExc_ValueError, "switch interval must be strictly positive");
    gil_switch_interval = (PyTime_t)fmax(fmin(args.interval, 1e9) * 1e6, 1) * 1000;
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, get_coroutine_origin_tracking_depth, "Return how many frames cr_origin records.")
{
    return PyLong_FromLong(THREAD->coroutine_origin_tracking_depth);
}

#define sys_set_coroutine_origin_tracking_depth_signature(PARAM, MARK) MARK(/) PARAM(int, depth)
BUILTIN_FUNCTION(sys, set_coroutine_origin_tracking_depth, "Set how many frames cr_origin records in this thread.")
{
    if (args.depth < 0)
        return PyErr_Format(PyExc_ValueError, "depth must be >= 0");
    THREAD->coroutine_origin_tracking_depth = args.depth;
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, get_asyncgen_hooks, "Return this thread's hooks for asynchronous generators.")
{
    static PyTypeObject *type;
    if (!type)
        type =
            record_type("builtins.asyncgen_hooks", "firstiter finalizer", 0, "The hooks for asynchronous generators.");
    return record_new(type, "(NN)", or_none(THREAD->async_gen_firstiter), or_none(THREAD->async_gen_finalizer));
}

#define sys_set_asyncgen_hooks_signature(PARAM, MARK) \
    MARK(/)                                           \
    PARAM(object, firstiter, ABSENT)                  \
    PARAM(object, finalizer, ABSENT)
BUILTIN_FUNCTION(sys, set_asyncgen_hooks, "Set this thread's hooks for asynchronous generators.")
{
    if (args.finalizer && args.finalizer != Py_None && !PyCallable_Check(args.finalizer))
        return PyErr_Format(PyExc_TypeError, "callable finalizer expected, got %T", args.finalizer);
    if (args.firstiter && args.firstiter != Py_None && !PyCallable_Check(args.firstiter))
        return PyErr_Format(PyExc_TypeError, "callable firstiter expected, got %T", args.firstiter);
    if ((args.finalizer && AUDIT("sys.set_asyncgen_hook_finalizer", NULL) < 0) ||
        (args.firstiter && AUDIT("sys.set_asyncgen_hook_firstiter", NULL) < 0))
        return NULL;
    if (args.finalizer)
        Py_XSETREF(THREAD->async_gen_finalizer, args.finalizer == Py_None ? NULL : Py_NewRef(args.finalizer));
    if (args.firstiter)
        Py_XSETREF(THREAD->async_gen_firstiter, args.firstiter == Py_None ? NULL : Py_NewRef(args.firstiter));
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, is_finalizing, "Tell whether the interpreter is shutting down.")
{
    return bool_from(Py_IsFinalizing());
}

BUILTIN_FUNCTION_NOARGS(sys, _baserepl, "Run the basic prompt.")
{
    PyRun_InteractiveLoop(stdin, "<stdin>");
    return Py_None;
}

PyMethodDef sys_execution_functions[] = {
    BUILTIN_ROW(sys, exception),
    BUILTIN_ROW(sys, exc_info),
    BUILTIN_ROW(sys, exit),
    BUILTIN_ROW(sys, _getframe),
    BUILTIN_ROW(sys, _getframemodulename),
    BUILTIN_ROW(sys, _current_frames),
    BUILTIN_ROW(sys, _current_exceptions),
    BUILTIN_ROW(sys, settrace),
    BUILTIN_ROW(sys, setprofile),
    BUILTIN_ROW(sys, _settraceallthreads),
    BUILTIN_ROW(sys, _setprofileallthreads),
    BUILTIN_ROW(sys, gettrace),
    BUILTIN_ROW(sys, getprofile),
    BUILTIN_ROW(sys, call_tracing),
    BUILTIN_ROW(sys, getrecursionlimit),
    BUILTIN_ROW(sys, setrecursionlimit),
    BUILTIN_ROW(sys, getswitchinterval),
    BUILTIN_ROW(sys, setswitchinterval),
    BUILTIN_ROW(sys, get_coroutine_origin_tracking_depth),
    BUILTIN_ROW(sys, set_coroutine_origin_tracking_depth),
    BUILTIN_ROW(sys, get_asyncgen_hooks),
    BUILTIN_ROW(sys, set_asyncgen_hooks),
    BUILTIN_ROW(sys, is_finalizing),
    BUILTIN_ROW(sys, _baserepl),
    {0},
};
