/* vm/tracing/tracing.h: the events that debuggers, profilers and coverage tools ask for.
 *
 * Plain register code has no checks for events. When some are wanted, a unit is diverted: each of its instructions at
 * which the state is the same in every translation gets a handler that moves the frame over to the traced twin. That
 * handler undoes the diversion when it finds that no events are wanted any more, or that all have been disabled.
 */
#pragma once

#include "vm/frames/frame.h"

/* In the order of sys.monitoring's bits. Those up to STOP_ITERATION belong to an instruction, and can be disabled
 * there. */
// clang-format off
#define EVENT_LIST(X) \
    X(PY_START) X(PY_RESUME) X(PY_RETURN) X(PY_YIELD) X(CALL) X(LINE) X(INSTRUCTION) X(JUMP) X(BRANCH_LEFT) \
    X(BRANCH_RIGHT) X(STOP_ITERATION) X(RAISE) X(EXCEPTION_HANDLED) X(PY_UNWIND) X(PY_THROW) X(RERAISE) X(C_RETURN) \
    X(C_RAISE) X(BRANCH)
// clang-format on

#define X(name) EVENT_##name,
typedef enum { EVENT_LIST(X) EVENT_COUNT } event_kind;
#undef X

#define EVENT_BIT(name) (1u << EVENT_##name)

/* The events that something wants from all code. */
extern uint32_t tracing_global_events;

enum { MONITORING_TOOLS = 6 };

/* What sys.monitoring has asked of one code object. It hangs off the plain unit and is shared with the twin. */
typedef struct vm_monitors {
    uint32_t events, events_by_tool[MONITORING_TOOLS];
    struct vm_monitors *next, **link;       /* in the list of all */
    uint32_t generation;                    /* of `disabled`, which restart_events() makes stale */
    bool may_be_silent;                     /* something has changed since the code was last found to be heard */
    uint16_t (*disabled)[MONITORING_TOOLS]; /* for each offset and tool, the events that it has switched off; or NULL */
} vm_monitors;

/* Changes whenever a unit may have begun to be traced. */
extern uint16_t tracing_diversions;

ALWAYS_INLINE uint32_t tracing_wanted(const vm_unit *unit)
{
    return tracing_global_events | (unit->monitors ? unit->monitors->events : 0);
}

/* For units as they are made and freed. */
void tracing_adopt(vm_unit *unit);
void tracing_forget(vm_unit *unit);

void monitoring_forget(vm_monitors *monitors);

/* Call these after asking for more events, from all code or from one plain unit. */
void tracing_refresh(void);
void tracing_divert(vm_unit *unit);

/* The events that can arise at a bytecode. */
uint32_t tracing_events_at(int op, uint32_t arg, bool begins_line);

/* These report the raised exception, which a hook that fails replaces. `offset` is where the frame will be said to be.
 */
void tracing_report_exception(vm_frame *frame, bool is_reraise, const vm_catch *handler, uint32_t offset);
void tracing_report_throw(vm_frame *frame);
void tracing_report_stop_iteration(vm_frame *frame);

/* A generator that the frame was driving has returned `value`. */
int tracing_report_generator_end(vm_frame *frame, PyObject *value);

/* Some frame has set f_trace_opcodes. */
void hooks_want_opcodes(void);

/* Assigns to f_lineno. */
int tracing_jump(vm_frame *frame, PyObject *line);

/* The rest is for this folder. */

/* The events that something listens for at a TRACE instruction. */
uint32_t tracing_heard_at(const vm_unit *traced, const vm_instruction *ip);

/* A TRACE instruction works out on its first run what is listened for there, and takes a handler to suit. It calls this
 * so that it is made to do so again after any change. */
void tracing_note_specialised(vm_unit *traced);

/* The frame, if any, that stands at a TRACE instruction while this thread reports the events there. */
extern _Thread_local vm_frame *tracing_paused_frame;

ALWAYS_INLINE uint32_t tracing_offset(const vm_frame *frame, const vm_instruction *ip)
{
    return vm_place_of(frame->unit, ip)->offset;
}

/* The TRACE instruction of the bytecode at `offset`. */
vm_instruction *tracing_find(vm_unit *traced, uint32_t offset);

/* Returns where a frame in traced code that nothing listens to goes on, which is in plain code if possible. */
vm_instruction *tracing_cross_back(vm_instruction *ip, vm_frame *frame);

/* An event has up to two details, which are NULL if it lacks them. */
typedef struct {
    event_kind kind;
    uint32_t offset;
    int line;
    PyObject *first, *second;
} vm_event;

int tracing_notify(vm_frame *frame, vm_event event);

/* The two kinds of listener. First, sys.settrace and sys.setprofile. */
uint32_t hooks_events(void);
int hooks_notify(vm_frame *frame, const vm_event *event);

/* sys.monitoring. */
extern uint8_t monitoring_tools_in_use; /* as bits */
uint32_t monitoring_events(void);
uint32_t monitoring_events_at(const vm_monitors *monitors, uint32_t offset);
int monitoring_notify(vm_frame *frame, const vm_event *event);

/* Changes whenever a tool changes what it wants from all code, or restarts events. */
extern uint64_t monitoring_version;
/* A bit for each tool that wants an event from all code. */
uint8_t monitoring_tools_for(int kind);
/* Calls a tool's callback, if it has one. Returns 1 if that asks for the event to be disabled there. */
int monitoring_call(int tool, event_kind kind, PyObject *code, long place, PyObject *first, PyObject *second);
