/* vm/tracing/hooks.c: sys.settrace and sys.setprofile, and their C counterparts. */
#include "model/call.h"
#include "vm/tracing/tracing.h"
#include "vm/vm.h"

static int tracing_threads, profiling_threads;

enum {
    FRAME_EVENTS = EVENT_BIT(PY_START) | EVENT_BIT(PY_RESUME) | EVENT_BIT(PY_THROW) | EVENT_BIT(PY_RETURN) |
                   EVENT_BIT(PY_YIELD) | EVENT_BIT(PY_UNWIND),
    TRACE_EVENTS = FRAME_EVENTS | EVENT_BIT(LINE) | EVENT_BIT(RAISE) | EVENT_BIT(STOP_ITERATION),
    PROFILE_EVENTS = FRAME_EVENTS | EVENT_BIT(CALL),
};

static uint32_t opcode_events;

void hooks_want_opcodes(void)
{
    if (opcode_events)
        return;
    opcode_events = EVENT_BIT(INSTRUCTION);
    tracing_refresh();
}

uint32_t hooks_events(void)
{
    return (tracing_threads ? TRACE_EVENTS | opcode_events : 0) | (profiling_threads ? PROFILE_EVENTS : 0);
}

static int call_hook(Py_tracefunc hook, PyObject *context, vm_frame *frame, int what, PyObject *detail)
{
    if (!hook)
        return 0;
    OWNED PyObject *held = Py_XNewRef(context);
    OWNED PyFrameObject *object = (PyFrameObject *)Py_XNewRef(frame_object_of(frame));
    return !object || hook(held, object, what, detail) ? -1 : 0;
}

static int trace(vm_frame *frame, int what, PyObject *detail)
{
    return call_hook(thread_current->base.c_tracefunc, thread_current->base.c_traceobj, frame, what, detail);
}

static int profile(vm_frame *frame, int what, PyObject *detail)
{
    return call_hook(thread_current->base.c_profilefunc, thread_current->base.c_profileobj, frame, what, detail);
}

static int trace_and_profile(vm_frame *frame, int what, PyObject *detail)
{
    return trace(frame, what, detail) < 0 ? -1 : profile(frame, what, detail);
}

static int trace_exception(vm_frame *frame, PyObject *exception)
{
    OWNED PyObject *traceback = PyException_GetTraceback(exception);
    OWNED PyObject *details = PyTuple_Pack(3, Py_TYPE(exception), exception, traceback ? traceback : Py_None);
    return details ? trace(frame, PyTrace_EXCEPTION, details) : -1;
}

static int trace_line(vm_frame *frame, int line)
{
    PyFrameObject *object = thread_current->base.c_tracefunc ? frame_object_of(frame) : NULL;
    if (!object || !object->trace_lines)
        return error_occurred() ? -1 : 0;
    object->f_lineno = line;
    int status = trace(frame, PyTrace_LINE, Py_None);
    object->f_lineno = 0;
    return status;
}

/* Only built-in functions are reported, and a method as bound to its object. */
static int profile_native(vm_frame *frame, int what, const vm_event *event)
{
    PyObject *callable = event->first, *self = event->second;

    if (PyCFunction_Check(callable))
        return profile(frame, what, callable);
    if (!thread_current->base.c_profilefunc || !Py_IS_TYPE(callable, &PyMethodDescr_Type) || !self)
        return 0;
    OWNED PyObject *bound = descriptor_bind(callable, self, Py_TYPE(self));
    return bound ? profile(frame, what, bound) : -1;
}

int hooks_notify(vm_frame *frame, const vm_event *event)
{
    switch (event->kind) {
    case EVENT_PY_START:
    case EVENT_PY_RESUME:
    case EVENT_PY_THROW: return trace_and_profile(frame, PyTrace_CALL, Py_None);
    case EVENT_PY_RETURN:
    case EVENT_PY_YIELD: return trace_and_profile(frame, PyTrace_RETURN, event->first);
    case EVENT_PY_UNWIND: return trace_and_profile(frame, PyTrace_RETURN, NULL);
    case EVENT_LINE: return trace_line(frame, event->line);
    case EVENT_INSTRUCTION:
        return frame->object && frame->object->trace_opcodes ? trace(frame, PyTrace_OPCODE, Py_None) : 0;
    case EVENT_RAISE:
    case EVENT_STOP_ITERATION: return trace_exception(frame, event->first);
    case EVENT_CALL: return profile_native(frame, PyTrace_C_CALL, event);
    case EVENT_C_RETURN: return profile_native(frame, PyTrace_C_RETURN, event);
    case EVENT_C_RAISE: return profile_native(frame, PyTrace_C_EXCEPTION, event);
    default: return 0;
    }
}

static void install(PyThreadState *thread, bool profiles, Py_tracefunc hook, PyObject *context)
{
    Py_tracefunc *field = profiles ? &thread->c_profilefunc : &thread->c_tracefunc;
    PyObject **context_field = profiles ? &thread->c_profileobj : &thread->c_traceobj;
    *(profiles ? &profiling_threads : &tracing_threads) += (hook != NULL) - (*field != NULL);
    *field = hook;
    tracing_refresh();
    Py_XSETREF(*context_field, Py_XNewRef(context));
}

static int audit(bool profiles) { return PySys_Audit(profiles ? "sys.setprofile" : "sys.settrace", NULL); }

static void install_from_c(bool profiles, bool everywhere, Py_tracefunc hook, PyObject *context)
{
    if (audit(profiles) < 0) {
        PyErr_FormatUnraisable("Exception ignored in PyEval_Set%s", profiles ? "Profile" : "Trace");
        return;
    }
    PyThreadState *thread = &thread_current->base;
    while (everywhere && thread->prev)
        thread = thread->prev;
    for (; thread; thread = everywhere ? thread->next : NULL)
        install(thread, profiles, hook, context);
}

void PyEval_SetTrace(Py_tracefunc hook, PyObject *context) { install_from_c(false, false, hook, context); }
void PyEval_SetTraceAllThreads(Py_tracefunc hook, PyObject *context) { install_from_c(false, true, hook, context); }
void PyEval_SetProfile(Py_tracefunc hook, PyObject *context) { install_from_c(true, false, hook, context); }
void PyEval_SetProfileAllThreads(Py_tracefunc hook, PyObject *context) { install_from_c(true, true, hook, context); }

/* Hooks written in Python. One that raises is removed. */

static PyObject *call_python_hook(PyObject *hook, PyFrameObject *frame, int what, PyObject *detail)
{
    static const char *const spellings[] = {"call",   "exception",   "line",     "return",
                                            "c_call", "c_exception", "c_return", "opcode"};
    static PyObject *names[COUNT_OF(spellings)];
    if (UNLIKELY(!names[what]))
        str_intern_constant(&names[what], spellings[what]);
    PyObject *args[] = {(PyObject *)frame, names[what], detail ? detail : Py_None};
    return PyObject_Vectorcall(hook, args, COUNT_OF(args), NULL);
}

static int python_profiler(PyObject *hook, PyFrameObject *frame, int what, PyObject *detail)
{
    OWNED PyObject *result = call_python_hook(hook, frame, what, detail);
    if (!result)
        install(&thread_current->base, true, NULL, NULL);
    return result ? 0 : -1;
}

static int python_tracer(PyObject *global_hook, PyFrameObject *frame, int what, PyObject *detail)
{
    OWNED PyObject *hook = Py_XNewRef(what == PyTrace_CALL ? global_hook : frame->f_trace);
    PyObject *result = hook ? call_python_hook(hook, frame, what, detail) : Py_None;
    if (!result)
        install(&thread_current->base, false, NULL, NULL);
    if (result != Py_None)
        Py_XSETREF(frame->f_trace, result);
    return result ? 0 : -1;
}

static int install_python_hook(PyThreadState *thread, bool profiles, Py_tracefunc adapter, PyObject *hook)
{
    if (audit(profiles) < 0)
        return -1;
    install(thread, profiles, hook == Py_None ? NULL : adapter, hook == Py_None ? NULL : hook);
    return 0;
}

int vm_set_trace(PyThreadState *thread, PyObject *hook)
{
    return install_python_hook(thread, false, python_tracer, hook);
}
int vm_set_profile(PyThreadState *thread, PyObject *hook)
{
    return install_python_hook(thread, true, python_profiler, hook);
}

PyObject *vm_call_tracing(PyObject *function, PyObject *args)
{
    PyThreadState *thread = &thread_current->base;
    int depth = thread->tracing;
    thread->tracing = 0;
    PyObject *result = PyObject_Call(function, args, NULL);
    thread->tracing = depth;
    return result;
}

void PyThreadState_EnterTracing(PyThreadState *thread) { thread->tracing++; }
void PyThreadState_LeaveTracing(PyThreadState *thread) { thread->tracing--; }
