/* vm/tracing/extensions.c: the events of sys.monitoring that extensions raise for code of their own. */
#include "types/exception/exception.h"
#include "vm/tracing/tracing.h"

int PyMonitoring_EnterScope(PyMonitoringState *states, uint64_t *version, const uint8_t *events, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; *version != monitoring_version && i < count; i++)
        states[i].active = monitoring_tools_for(events[i]);
    *version = monitoring_version;
    return 0;
}

int PyMonitoring_ExitScope(void) { return 0; }

/* `place` is an offset or a line. */
static int fire(PyMonitoringState *state, event_kind kind, PyObject *code, long place, PyObject *first,
                PyObject *second)
{
    PyThreadState *thread = &thread_current->base;
    if (thread->tracing)
        return 0;
    if (place < 0 && kind != EVENT_LINE)
        return error_format(PyExc_ValueError, "offset must be non-negative");
    int status = 0, outer_event = thread->what_event;
    thread->tracing++;
    thread->what_event = kind;
    for (int tool = MONITORING_TOOLS; status >= 0 && tool-- > 0;)
        if (state->active >> tool & 1 && (status = monitoring_call(tool, kind, code, place, first, second)) > 0)
            state->active &= ~(1 << tool);
    thread->what_event = outer_event;
    thread->tracing--;
    return status < 0 ? -1 : 0;
}

static int fire_raised(PyMonitoringState *state, event_kind kind, PyObject *code, int32_t offset)
{
    OWNED PyObject *raised = PyErr_GetRaisedException();
    if (!raised)
        return error_format(PyExc_ValueError, "Firing event %d with no exception set", kind);
    if (fire(state, kind, code, offset, raised, NULL) < 0)
        return -1;
    PyErr_SetRaisedException(ref_take(&raised));
    return 0;
}

#define EVENT_FUNCTION(name, ...)                                                 \
    int _PyMonitoring_Fire##name##Event(PyMonitoringState *state, PyObject *code, \
                                        int32_t offset __VA_OPT__(, ) __VA_ARGS__)
#define PLAIN_EVENT(name, kind) \
    EVENT_FUNCTION(name) { return fire(state, EVENT_##kind, code, offset, NULL, NULL); }
#define DETAILED_EVENT(name, kind) \
    EVENT_FUNCTION(name, PyObject *detail) { return fire(state, EVENT_##kind, code, offset, detail, NULL); }
#define EXCEPTION_EVENT(name, kind) \
    EVENT_FUNCTION(name) { return fire_raised(state, EVENT_##kind, code, offset); }

PLAIN_EVENT(PyStart, PY_START)
PLAIN_EVENT(PyResume, PY_RESUME)
DETAILED_EVENT(PyReturn, PY_RETURN)
DETAILED_EVENT(PyYield, PY_YIELD)
DETAILED_EVENT(Jump, JUMP)
DETAILED_EVENT(Branch, BRANCH_RIGHT)
DETAILED_EVENT(BranchRight, BRANCH_RIGHT)
DETAILED_EVENT(BranchLeft, BRANCH_LEFT)
DETAILED_EVENT(CReturn, C_RETURN)
EXCEPTION_EVENT(PyThrow, PY_THROW)
EXCEPTION_EVENT(Raise, RAISE)
EXCEPTION_EVENT(Reraise, RERAISE)
EXCEPTION_EVENT(ExceptionHandled, EXCEPTION_HANDLED)
EXCEPTION_EVENT(CRaise, C_RAISE)
EXCEPTION_EVENT(PyUnwind, PY_UNWIND)

EVENT_FUNCTION(Call, PyObject *callable, PyObject *first)
{
    return fire(state, EVENT_CALL, code, offset, callable, first);
}
EVENT_FUNCTION(Line, int line) { return fire(state, EVENT_LINE, code, line, NULL, NULL); }

EVENT_FUNCTION(StopIteration, PyObject *value)
{
    PyErr_SetObject(PyExc_StopIteration, value);
    OWNED PyObject *stop = PyErr_GetRaisedException();
    return fire(state, EVENT_STOP_ITERATION, code, offset, stop, NULL);
}
