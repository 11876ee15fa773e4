/* krait/monitoring.h: lets an extension raise the events of sys.monitoring for code of its own. */
#pragma once

#define PY_MONITORING_EVENT_PY_START 0
#define PY_MONITORING_EVENT_PY_RESUME 1
#define PY_MONITORING_EVENT_PY_RETURN 2
#define PY_MONITORING_EVENT_PY_YIELD 3
#define PY_MONITORING_EVENT_CALL 4
#define PY_MONITORING_EVENT_LINE 5
#define PY_MONITORING_EVENT_INSTRUCTION 6
#define PY_MONITORING_EVENT_JUMP 7
#define PY_MONITORING_EVENT_BRANCH_LEFT 8
#define PY_MONITORING_EVENT_BRANCH_RIGHT 9
#define PY_MONITORING_EVENT_STOP_ITERATION 10
#define PY_MONITORING_EVENT_RAISE 11
#define PY_MONITORING_EVENT_EXCEPTION_HANDLED 12
#define PY_MONITORING_EVENT_PY_UNWIND 13
#define PY_MONITORING_EVENT_PY_THROW 14
#define PY_MONITORING_EVENT_RERAISE 15
#define PY_MONITORING_EVENT_C_RETURN 16
#define PY_MONITORING_EVENT_C_RAISE 17
#define PY_MONITORING_EVENT_BRANCH 18
#define PY_MONITORING_IS_INSTRUMENTED_EVENT(event) ((event) <= PY_MONITORING_EVENT_STOP_ITERATION)

typedef struct _PyMonitoringState {
    uint8_t active; /* a bit for each tool that listens */
    uint8_t opaque;
} PyMonitoringState;

PyAPI_FUNC(int) PyMonitoring_EnterScope(PyMonitoringState *, uint64_t *, const uint8_t *, Py_ssize_t);
PyAPI_FUNC(int) PyMonitoring_ExitScope(void);

/* Each takes the event's state, something like a code object, an offset in it, and then the event's details. */
PyAPI_FUNC(int) _PyMonitoring_FirePyStartEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FirePyResumeEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FirePyReturnEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FirePyYieldEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FireCallEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FireLineEvent(PyMonitoringState *, PyObject *, int32_t, int);
PyAPI_FUNC(int) _PyMonitoring_FireJumpEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FireBranchEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FireBranchRightEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FireBranchLeftEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FireCReturnEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);
PyAPI_FUNC(int) _PyMonitoring_FirePyThrowEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FireRaiseEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FireReraiseEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FireExceptionHandledEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FireCRaiseEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FirePyUnwindEvent(PyMonitoringState *, PyObject *, int32_t);
PyAPI_FUNC(int) _PyMonitoring_FireStopIterationEvent(PyMonitoringState *, PyObject *, int32_t, PyObject *);

#define _PyMonitoring_FIRE(event, state, ...) \
    ((state)->active ? _PyMonitoring_Fire##event##Event(state, __VA_ARGS__) : 0)
#define PyMonitoring_FirePyStartEvent(...) _PyMonitoring_FIRE(PyStart, __VA_ARGS__)
#define PyMonitoring_FirePyResumeEvent(...) _PyMonitoring_FIRE(PyResume, __VA_ARGS__)
#define PyMonitoring_FirePyReturnEvent(...) _PyMonitoring_FIRE(PyReturn, __VA_ARGS__)
#define PyMonitoring_FirePyYieldEvent(...) _PyMonitoring_FIRE(PyYield, __VA_ARGS__)
#define PyMonitoring_FireCallEvent(...) _PyMonitoring_FIRE(Call, __VA_ARGS__)
#define PyMonitoring_FireLineEvent(...) _PyMonitoring_FIRE(Line, __VA_ARGS__)
#define PyMonitoring_FireJumpEvent(...) _PyMonitoring_FIRE(Jump, __VA_ARGS__)
#define PyMonitoring_FireBranchRightEvent(...) _PyMonitoring_FIRE(BranchRight, __VA_ARGS__)
#define PyMonitoring_FireBranchLeftEvent(...) _PyMonitoring_FIRE(BranchLeft, __VA_ARGS__)
#define PyMonitoring_FireCReturnEvent(...) _PyMonitoring_FIRE(CReturn, __VA_ARGS__)
#define PyMonitoring_FirePyThrowEvent(...) _PyMonitoring_FIRE(PyThrow, __VA_ARGS__)
#define PyMonitoring_FireRaiseEvent(...) _PyMonitoring_FIRE(Raise, __VA_ARGS__)
#define PyMonitoring_FireReraiseEvent(...) _PyMonitoring_FIRE(Reraise, __VA_ARGS__)
#define PyMonitoring_FireExceptionHandledEvent(...) _PyMonitoring_FIRE(ExceptionHandled, __VA_ARGS__)
#define PyMonitoring_FireCRaiseEvent(...) _PyMonitoring_FIRE(CRaise, __VA_ARGS__)
#define PyMonitoring_FirePyUnwindEvent(...) _PyMonitoring_FIRE(PyUnwind, __VA_ARGS__)
#define PyMonitoring_FireStopIterationEvent(...) _PyMonitoring_FIRE(StopIteration, __VA_ARGS__)
