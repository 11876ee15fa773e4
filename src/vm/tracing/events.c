/* vm/tracing/events.c: raises the events of traced code, and those of exceptions. */
#include "types/exception/exception.h"
#include "vm/ops/calls.h"
#include "vm/tracing/tracing.h"

_Thread_local vm_frame *tracing_paused_frame;

ALWAYS_INLINE int notify(vm_frame *frame, const vm_event *event)
{
    PyThreadState *thread = &thread_current->base;
    if (thread->tracing || (frame_code(frame)->co_flags & CO_NO_MONITORING_EVENTS))
        return 0;
    int outer_event = thread->what_event;
    thread->tracing++;
    thread->what_event = event->kind;
    int status = thread->c_tracefunc || thread->c_profilefunc ? hooks_notify(frame, event) : 0;
    if (status == 0 && monitoring_tools_in_use)
        status = monitoring_notify(frame, event);
    thread->what_event = outer_event;
    thread->tracing--;
    return status;
}

int tracing_notify(vm_frame *frame, vm_event event) { return notify(frame, &event); }

/* Reports an event while an exception may be set. A listener that fails replaces it. */
static int notify_keeping_error(vm_frame *frame, vm_event event, bool shows_error)
{
    PyObject *raised = PyErr_GetRaisedException();
    if (shows_error)
        event.first = raised;
    int status = tracing_notify(frame, event);
    if (status < 0)
        Py_XDECREF(raised);
    else
        PyErr_SetRaisedException(raised);
    return status;
}

/* Events of exceptions. */

static int notify_raised(vm_frame *frame, event_kind kind, uint32_t offset)
{
    return tracing_wanted(frame->unit) & 1u << kind ? notify_keeping_error(frame, (vm_event){kind, offset}, true) : 0;
}

void tracing_report_exception(vm_frame *frame, bool is_reraise, const vm_catch *handler, uint32_t offset)
{
    uint32_t here = tracing_offset(frame, frame->ip);
    notify_raised(frame, is_reraise ? EVENT_RERAISE : EVENT_RAISE, here);
    if (handler) {
        notify_raised(frame, EVENT_EXCEPTION_HANDLED,
                      tracing_offset(frame, &frame->unit->instructions[handler->target]));
        return;
    }
    PyObject *raised = PyErr_GetRaisedException();
    if (offset != here && frame_object_of(frame))
        frame->object->last_offset = 2 * (int)offset;
    PyErr_SetRaisedException(raised);
    notify_raised(frame, EVENT_PY_UNWIND, here);
}

void tracing_report_throw(vm_frame *frame)
{
    /* The frame counts as having passed its RESUME, so that a handler on the line of the yield is a new line. */
    if (frame->unit->is_traced && frame->ip->op == VM_YIELD)
        frame->last_trace = frame->ip + 1 - frame->unit->instructions;
    notify_raised(frame, EVENT_PY_THROW, tracing_offset(frame, frame->ip) + 1);
}

void tracing_report_stop_iteration(vm_frame *frame)
{
    notify_raised(frame, EVENT_RAISE, tracing_offset(frame, frame->ip));
}

int tracing_report_generator_end(vm_frame *frame, PyObject *value)
{
    if (!(tracing_wanted(frame->unit) & EVENT_BIT(STOP_ITERATION)))
        return 0;
    OWNED PyObject *stop = PyObject_Vectorcall(PyExc_StopIteration, &value, value != Py_None, NULL);
    return stop ? tracing_notify(frame,
                                 (vm_event){EVENT_STOP_ITERATION, tracing_offset(frame, frame->ip), .first = stop})
                : -1;
}

/* Instructions that are carried out here, so that what happens inside them can be reported too. Each gets its TRACE
 * instruction, at which all the operands are still on the stack. */

static PyObject **stack_top(vm_frame *frame, const vm_instruction *ip)
{
    return frame_temporaries(frame) + vm_place_of(frame->unit, ip)->depth;
}

/* Reports the end of a call of anything but Python code, and returns its result, or NULL. */
static PyObject *end_native_call(vm_frame *frame, vm_event *event, PyObject *result)
{
    event->kind = result ? EVENT_C_RETURN : EVENT_C_RAISE;
    if ((result ? notify(frame, event) : notify_keeping_error(frame, *event, false)) < 0)
        Py_CLEAR(result);
    return result;
}

static vm_event describe_call(vm_frame *frame, const vm_instruction *call)
{
    PyObject **operands = &frame->slots[call->b];
    vm_event event = {EVENT_CALL, tracing_offset(frame, call), .first = operands[0], .second = operands[1]};
    if (call->op == VM_CALL_SPREAD) {
        bool is_sequence = PyTuple_Check(operands[2]) || PyList_Check(operands[2]);
        event.second = is_sequence && Py_SIZE(operands[2]) ? PySequence_Fast_GET_ITEM(operands[2], 0) : NULL;
    } else if (!event.second && PyMethod_Check(event.first)) {
        event.first = PyMethod_GET_FUNCTION(operands[0]);
        event.second = PyMethod_GET_SELF(operands[0]);
    } else if (!event.second && call->c > 2 + (call->op == VM_CALL_KEYWORDS)) {
        event.second = operands[2];
    }
    return event;
}

static vm_instruction *report_call(vm_instruction *ip, vm_frame *frame)
{
    vm_instruction *call = ip + 1;
    vm_event event = describe_call(frame, call);
    OWNED PyObject *first_argument = Py_XNewRef(event.second);
    if (notify(frame, &event) < 0)
        return vm_raise(ip, frame);
    if (PyFunction_Check(event.first) || PyMethod_Check(event.first))
        return call;
    PyObject *result = end_native_call(frame, &event, vm_call_natively(call, frame));
    if (!result)
        return vm_raise(ip, frame);
    Py_CLEAR(first_argument);
    frame->ip = call;
    list_release_from(call, frame, 0);
    return vm_store_result(call, frame, result);
}

/* `super().name` is shown as the call and the lookup that it stands for. */
static vm_instruction *report_super(vm_instruction *ip, vm_frame *frame)
{
    enum { HAS_ARGUMENTS = 2, NAME_SHIFT = 2 };
    vm_instruction *load = ip + 1;
    PyObject **operands = stack_top(frame, ip) - 3;
    bool has_arguments = load->argument & HAS_ARGUMENTS;
    vm_event event = {EVENT_CALL, tracing_offset(frame, ip), .first = operands[0],
                      .second = has_arguments ? operands[1] : NULL};
    if (tracing_notify(frame, event) < 0)
        return vm_raise(ip, frame);
    PyObject *proxy =
        end_native_call(frame, &event, PyObject_Vectorcall(operands[0], operands + 1, 2 * has_arguments, NULL));
    PyObject *value = proxy ? PyObject_GetAttr(proxy, frame->unit->names[load->argument >> NAME_SHIFT]) : NULL;
    Py_XDECREF(proxy);
    if (!value)
        return vm_raise(ip, frame);
    frame->ip = load;
    list_release_from(load, frame, 0);
    operands[0] = value;
    operands[1] = NULL;
    return load + 1;
}

/* Any iterator but a generator or a coroutine is seen to end by raising StopIteration. */
static vm_instruction *report_send(vm_instruction *ip, vm_frame *frame)
{
    vm_instruction *send = ip + 1;
    PyObject *receiver = frame->slots[send->b], **value = &frame->slots[send->a];
    if (PyGen_CheckExact(receiver) || PyCoro_CheckExact(receiver))
        return send;
    PyObject *result = *value == Py_None && PyIter_Check(receiver)
                           ? Py_TYPE(receiver)->tp_iternext(receiver)
                           : PyObject_CallMethodOneArg(receiver, NAME(send), *value);
    bool ended = !result;
    if (ended && error_occurred() && PyErr_ExceptionMatches(PyExc_StopIteration))
        tracing_report_stop_iteration(frame);
    if (ended && error_fetch_stop_iteration(&result) < 0)
        return vm_raise(ip, frame);
    Py_SETREF(*value, result);
    return vm_offset_by(send, ended ? send->jump : send->body);
}

/* Events at instructions. */

enum {
    BRANCH_EVENTS = EVENT_BIT(BRANCH_LEFT) | EVENT_BIT(BRANCH_RIGHT),
    FRAME_EVENTS = EVENT_BIT(PY_START) | EVENT_BIT(PY_RESUME) | EVENT_BIT(PY_RETURN) | EVENT_BIT(PY_YIELD),
};

static bool is_test(int op) { return op >= OP_POP_JUMP_IF_FALSE && op <= OP_POP_JUMP_IF_TRUE; }

/* A branch is reported where it arrives, but is listened for, and disabled, at the instruction that decides it. */
uint32_t tracing_events_at(int op, uint32_t arg, bool begins_line)
{
    if (op == OP_RESUME)
        return (arg & RESUME_WHERE_MASK) == RESUME_AT_START ? EVENT_BIT(PY_START) : EVENT_BIT(PY_RESUME);
    uint32_t events = EVENT_BIT(INSTRUCTION) | (begins_line ? EVENT_BIT(LINE) : 0);
    switch (op) {
    case OP_RETURN_VALUE: return events | EVENT_BIT(PY_RETURN);
    case OP_YIELD_VALUE: return events | EVENT_BIT(PY_YIELD);
    case OP_JUMP_FORWARD:
    case OP_JUMP_BACKWARD: return events | EVENT_BIT(JUMP);
    case OP_LOAD_SUPER_ATTR:
    case OP_CALL:
    case OP_CALL_KW:
    case OP_CALL_FUNCTION_EX: return events | EVENT_BIT(CALL);
    case OP_SEND: return events | EVENT_BIT(RAISE);
    case OP_END_SEND: return events | EVENT_BIT(BRANCH_LEFT);
    case OP_END_ASYNC_FOR: return events | EVENT_BIT(BRANCH_RIGHT);
    default: return events | (op == OP_FOR_ITER || is_test(op) ? BRANCH_EVENTS : 0);
    }
}

static int notify_transfer(vm_frame *frame, event_kind kind, uint32_t from, uint32_t to)
{
    /* The destination is where the bytecode jumps to, which is before any EXTENDED_ARG. */
    while (to && vm_opcode_at(frame_code(frame), to - 1) == OP_EXTENDED_ARG)
        to--;
    OWNED PyObject *destination = PyLong_FromLong(2L * to);
    return destination ? tracing_notify(frame, (vm_event){kind, from, .first = destination}) : -1;
}

/* Which way `last` went, if that is to be reported before the events of `ip` (or with `after`, after them). */
static event_kind branch_taken(const vm_instruction *last, const vm_instruction *ip, bool after)
{
    if (last == ip || last->b == OP_END_ASYNC_FOR)
        return EVENT_COUNT;
    if (ip->b == OP_NOT_TAKEN || (last->b == OP_FOR_ITER && ip->b == OP_POP_ITER))
        return !after ? EVENT_COUNT : ip->b == OP_NOT_TAKEN ? EVENT_BRANCH_LEFT : EVENT_BRANCH_RIGHT;
    if (after || last->b == OP_END_SEND ||
        ip != vm_offset_by((vm_instruction *)last + 1, last->b == OP_FOR_ITER ? last[1].body : last[1].jump))
        return EVENT_COUNT;
    return last->b == OP_FOR_ITER ? EVENT_BRANCH_LEFT : EVENT_BRANCH_RIGHT;
}

static int report_branch(vm_instruction *ip, vm_frame *frame, const vm_instruction *last, bool after)
{
    event_kind kind = branch_taken(last, ip, after);
    return kind == EVENT_COUNT
               ? 0
               : notify_transfer(frame, kind, tracing_offset(frame, last), tracing_offset(frame, ip) + after);
}

ALWAYS_INLINE int report_line(vm_instruction *ip, vm_frame *frame, const vm_instruction *last)
{
    bool is_new_line = last->line != ip->line || last->b == OP_RESUME;
    /* The hooks of sys.settrace hear of a line again when a loop comes round within it. */
    bool has_looped = !is_new_line && last->b == OP_JUMP_BACKWARD && (last != ip || ip[1].jump == -(int32_t)sizeof *ip);
    if (!is_new_line && !has_looped)
        return 0;
    return notify(frame,
                  &(vm_event){EVENT_LINE, tracing_offset(frame, ip), ip->line, .first = has_looped ? Py_True : NULL});
}

ALWAYS_INLINE int report_frame_event(vm_instruction *ip, vm_frame *frame)
{
    return notify(frame, &(vm_event){__builtin_ctz(ip->heard & FRAME_EVENTS), tracing_offset(frame, ip),
                                     .first = ip->b == OP_RESUME ? NULL : stack_top(frame, ip)[-1]});
}

/* The event that comes of what the instruction does. */
static int report_action(vm_instruction *ip, vm_frame *frame)
{
    uint32_t offset = tracing_offset(frame, ip), events = ip->heard;
    if (events & EVENT_BIT(JUMP))
        return notify_transfer(frame, EVENT_JUMP, offset, tracing_offset(frame, vm_offset_by(ip + 1, ip[1].jump)));
    if (events & EVENT_BIT(BRANCH_RIGHT) && ip->b == OP_END_ASYNC_FOR)
        return notify_transfer(frame, EVENT_BRANCH_RIGHT, offset + 1 - vm_argument_at(frame_code(frame), offset),
                               offset + 1);
    return events & FRAME_EVENTS ? report_frame_event(ip, frame) : 0;
}

static void listen_at(vm_instruction *ip, vm_frame *frame);

/* Any listener may change what is listened for, or move the frame to another line. */
static bool goes_on(vm_instruction *ip, vm_frame *frame, int status)
{
    if (UNLIKELY(ip->handler == op_trace))
        listen_at(ip, frame);
    return status == 0 && frame->ip == ip;
}

/* Reports what comes after the line, given the `status` so far. `outer` was the paused frame before this one. */
NOINLINE static vm_instruction *report_rest(vm_instruction *ip, vm_frame *frame, const vm_instruction *branch,
                                            vm_frame *outer, int status)
{
    if (goes_on(ip, frame, status) && ip->heard & EVENT_BIT(INSTRUCTION))
        status = tracing_notify(frame, (vm_event){EVENT_INSTRUCTION, tracing_offset(frame, ip)});
    if (branch && goes_on(ip, frame, status))
        status = report_branch(ip, frame, branch, true);
    if (goes_on(ip, frame, status) && ip->heard & ~EVENT_BIT(LINE))
        status = report_action(ip, frame);
    tracing_paused_frame = outer;
    if (!goes_on(ip, frame, status))
        return status < 0 ? vm_raise(frame->ip, frame) : frame->ip;
    if (ip->heard & EVENT_BIT(CALL))
        return ip->b == OP_LOAD_SUPER_ATTR ? report_super(ip, frame) : report_call(ip, frame);
    return ip->heard & EVENT_BIT(RAISE) ? report_send(ip, frame) : ip + 1;
}

NOINLINE static vm_instruction *report_all(vm_instruction *ip, vm_frame *frame, const vm_instruction *last)
{
    vm_frame *outer = tracing_paused_frame;
    tracing_paused_frame = frame;
    const vm_instruction *branch = last->heard & BRANCH_EVENTS ? last : NULL;
    int status = branch ? report_branch(ip, frame, branch, false) : 0;
    if (goes_on(ip, frame, status) && ip->heard & EVENT_BIT(LINE))
        status = report_line(ip, frame, last);
    return report_rest(ip, frame, branch, outer, status);
}

/* Debuggers, coverage tools and profilers mostly hear one event at an instruction. These two do no more than that
 * takes. */

NOINLINE static vm_instruction *report_only_line(vm_instruction *ip, vm_frame *frame, const vm_instruction *last)
{
    vm_frame *outer = tracing_paused_frame;
    tracing_paused_frame = frame;
    int status = report_line(ip, frame, last);
    if (UNLIKELY(status < 0 || ip->handler == op_trace || ip->heard != EVENT_BIT(LINE) || frame->ip != ip))
        return report_rest(ip, frame, NULL, outer, status);
    tracing_paused_frame = outer;
    return ip + 1;
}

NOINLINE static vm_instruction *report_only_frame_event(vm_instruction *ip, vm_frame *frame)
{
    vm_frame *outer = tracing_paused_frame;
    tracing_paused_frame = frame;
    int status = report_frame_event(ip, frame);
    tracing_paused_frame = outer;
    return status < 0 ? vm_raise(frame->ip, frame) : frame->ip == ip ? ip + 1 : frame->ip;
}

/* The handlers of TRACE, in which `b` is the bytecode's opcode and `c` tells whether anything jumps to it. */

static HANDLER(trace_unheard)
{
    frame->last_trace = ip->index;
    frame->ip = ip;
    return vm_go(ip + 1, frame);
}

static HANDLER(trace_heard)
{
    const vm_instruction *last = &frame->unit->instructions[frame->last_trace];
    if (thread_current->base.tracing || !(ip->heard || last->heard & BRANCH_EVENTS))
        return trace_unheard(ip, frame);
    frame->last_trace = ip->index;
    frame->ip = ip;
    if (last->heard & BRANCH_EVENTS)
        return report_all(ip, frame, last);
    if (ip->heard == EVENT_BIT(LINE))
        return report_only_line(ip, frame, last);
    if (ip->heard == EVENT_BIT(CALL) && ip->b != OP_LOAD_SUPER_ATTR)
        return report_call(ip, frame);
    return ip->heard & ~FRAME_EVENTS ? report_all(ip, frame, last) : report_only_frame_event(ip, frame);
}

/* A long loop that is no longer watched goes back to plain code at its head. */
static HANDLER(trace_unwatched)
{
    bool has_looped = frame->unit->instructions[frame->last_trace].b == OP_JUMP_BACKWARD;
    frame->last_trace = ip->index;
    return has_looped ? tracing_cross_back(ip, frame) : trace_unheard(ip, frame);
}

uint32_t tracing_heard_at(const vm_unit *traced, const vm_instruction *ip)
{
    return ip->events & (hooks_events() | monitoring_events_at(traced->monitors, vm_place_of(traced, ip)->offset));
}

static void listen_at(vm_instruction *ip, vm_frame *frame)
{
    uint32_t wanted = tracing_wanted(frame->unit);
    ip->heard = tracing_heard_at(frame->unit, ip);
    bool may_follow_branch =
        ip->c || ip->b == OP_NOT_TAKEN || ip->b == OP_POP_ITER || (ip->index && ip[-1].op == VM_ITERATE);
    ip->handler = ip->heard || (may_follow_branch && wanted & BRANCH_EVENTS) ? trace_heard
                  : !wanted && ip->c                                         ? trace_unwatched
                                                                             : trace_unheard;
    tracing_note_specialised(frame->unit);
}

HANDLER(op_trace)
{
    listen_at(ip, frame);
    return vm_go(ip, frame);
}
