/* vm/tracing/events.c: moves frames between plain and traced code, and raises the events of traced code. */
#include "types/exception/exception.h"
#include "vm/ops/calls.h"
#include "vm/tracing/tracing.h"

uint32_t tracing_global_events;

static vm_unit *undiverted_units;

static void enlist(vm_unit *unit)
{
    unit->is_diverted = false;
    unit->next = undiverted_units;
    unit->link = &undiverted_units;
    if (unit->next)
        unit->next->link = &unit->next;
    undiverted_units = unit;
}

static void delist(vm_unit *unit)
{
    *unit->link = unit->next;
    if (unit->next)
        unit->next->link = unit->link;
}

static int notify(vm_frame *frame, vm_event event)
{
    PyThreadState *thread = &thread_current->base;
    uint32_t bit = 1u << (event.kind == EVENT_C_RETURN || event.kind == EVENT_C_RAISE ? EVENT_CALL : event.kind);
    if (thread->tracing || !(tracing_wanted(frame->unit) & bit) ||
        (frame_code(frame)->co_flags & CO_NO_MONITORING_EVENTS))
        return 0;
    int outer_event = thread->what_event;
    thread->tracing++;
    thread->what_event = event.kind;
    int status = hooks_notify(frame, &event) < 0 ? -1 : monitoring_notify(frame, &event);
    thread->what_event = outer_event;
    thread->tracing--;
    return status;
}

static uint32_t offset_of(const vm_frame *frame, const vm_instruction *ip)
{
    return vm_place_of(frame->unit, ip)->offset;
}

/* Diversion. */

/* The TRACE instruction of the bytecode at `offset`. */
static vm_instruction *find_trace(vm_unit *traced, uint32_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = traced->count - 1; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (traced->places[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &traced->instructions[low];
}

static HANDLER(cross_over)
{
    vm_unit *plain = frame->unit;
    if (!tracing_wanted(plain)) {
        for (uint32_t i = 0; i < plain->count; i++) {
            plain->instructions[i].handler = vm_first_handler(plain->instructions[i].op);
            plain->instructions[i].form %= FORM_MISS;
        }
        enlist(plain);
        return ip;
    }
    const vm_instruction *last = frame->ip;
    uint32_t last_offset = offset_of(frame, last);
    frame->ip = ip;
    if (!plain->twin && !(plain->twin = vm_translate(plain->code, true))) {
        PyErr_FormatUnraisable("Exception ignored while preparing %R for tracing", plain->code);
        ip->handler = vm_first_handler(ip->op);
        return ip;
    }
    plain->twin->monitors = plain->monitors;
    uint32_t resume = vm_place_of(plain, ip)->resume;
    bool is_resuming = last + 1 == ip && last->op == VM_YIELD && vm_opcode_at(plain->code, resume) != OP_RESUME;
    frame->unit = plain->twin;
    frame->ip = find_trace(frame->unit, is_resuming ? last_offset + 1 : resume);
    frame->last_trace = find_trace(frame->unit, last_offset) - frame->unit->instructions;
    if (is_resuming && notify(frame, (vm_event){EVENT_PY_RESUME, last_offset + 1}) < 0)
        return vm_raise(find_trace(frame->unit, resume), frame);
    return frame->ip = find_trace(frame->unit, resume);
}

void tracing_divert(vm_unit *unit)
{
    if (unit->twin)
        unit->twin->monitors = unit->monitors;
    if (unit->is_diverted)
        return;
    delist(unit);
    unit->is_diverted = true;
    for (uint32_t i = 0; i < unit->count; i++) {
        if (unit->places[i].resume != VM_NO_OFFSET)
            unit->instructions[i].handler = cross_over;
    }
}

void tracing_refresh(void)
{
    tracing_global_events = hooks_events() | monitoring_events();
    while (tracing_global_events && undiverted_units)
        tracing_divert(undiverted_units);
}

void tracing_adopt(vm_unit *unit)
{
    enlist(unit);
    if (tracing_global_events)
        tracing_divert(unit);
}

void tracing_forget(vm_unit *unit)
{
    if (!unit->is_diverted)
        delist(unit);
    if (unit->monitors)
        heap_free(unit->monitors->disabled);
    heap_free(unit->monitors);
}

/* A long loop that is no longer watched goes back to plain code at its head. */
static vm_instruction *cross_back(vm_instruction *ip, vm_frame *frame)
{
    vm_unit *plain = ((code_object *)frame->unit->code)->unit;
    vm_instruction *there = vm_find_resume(plain, offset_of(frame, ip));
    if (!there)
        return ip + 1;
    frame->unit = plain;
    return frame->ip = there;
}

/* Events at instructions. */

static bool is_branch(int op) { return op == OP_FOR_ITER || (op >= OP_POP_JUMP_IF_FALSE && op <= OP_POP_JUMP_IF_TRUE); }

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
    case OP_CALL:
    case OP_CALL_KW:
    case OP_CALL_FUNCTION_EX: return events | EVENT_BIT(CALL);
    default: return events;
    }
}

static PyObject *top_of_stack(vm_frame *frame, const vm_instruction *ip)
{
    return frame_temporaries(frame)[vm_place_of(frame->unit, ip)->depth - 1];
}

static int notify_transfer(vm_frame *frame, event_kind kind, uint32_t from, uint32_t to)
{
    OWNED PyObject *destination = PyLong_FromLong(2L * to);
    return destination ? notify(frame, (vm_event){kind, from, .first = destination}) : -1;
}

static int notify_branch(vm_frame *frame, const vm_instruction *branch, const vm_instruction *ip)
{
    uint32_t from = offset_of(frame, branch), to = offset_of(frame, ip),
             next = from + 1 + opcode_table[branch->b].caches;
    return notify_transfer(frame, to == next ? EVENT_BRANCH_LEFT : EVENT_BRANCH_RIGHT, from,
                           to + (ip->b == OP_NOT_TAKEN || ip->b == OP_POP_ITER));
}

static PyObject *first_argument(vm_frame *frame, const vm_instruction *call)
{
    PyObject **operands = &frame->slots[call->b];
    if (call->op == VM_CALL_SPREAD)
        return PyTuple_Check(operands[2]) && PyTuple_GET_SIZE(operands[2]) ? PyTuple_GET_ITEM(operands[2], 0) : NULL;
    return operands[1] ? operands[1] : call->c > 2 + (call->op == VM_CALL_KEYWORDS) ? operands[2] : NULL;
}

/* A call of anything but Python code is made here, so that its end can be reported too. */
static vm_instruction *report_call(vm_instruction *ip, vm_frame *frame)
{
    vm_instruction *call = ip + 1;
    vm_event event = {EVENT_CALL, offset_of(frame, ip), .first = frame->slots[call->b],
                      .second = first_argument(frame, call)};
    if (notify(frame, event) < 0)
        return vm_raise(ip, frame);
    if (PyFunction_Check(PyMethod_Check(event.first) ? PyMethod_GET_FUNCTION(event.first) : event.first))
        return call;
    PyObject *result = vm_call_natively(call, frame), *raised = PyErr_GetRaisedException();
    event.kind = result ? EVENT_C_RETURN : EVENT_C_RAISE;
    if (notify(frame, event) < 0) {
        Py_XDECREF(raised);
        Py_CLEAR(result);
    } else {
        PyErr_SetRaisedException(raised);
    }
    if (!result)
        return vm_raise(ip, frame);
    frame->ip = call;
    list_release_from(call, frame, 0);
    return vm_store_result(call, frame, result);
}

NOINLINE static vm_instruction *report(vm_instruction *ip, vm_frame *frame, const vm_instruction *last, uint32_t events)
{
    uint32_t offset = offset_of(frame, ip);
    frame->ip = ip;
    if (last->op == VM_TRACE && is_branch(last->b) && last != ip && notify_branch(frame, last, ip) < 0)
        return vm_raise(ip, frame);
    bool is_new_line = last->op != VM_TRACE || last->line != ip->line || last->b == OP_RESUME;
    /* The hooks of sys.settrace hear of a line again when a loop comes round within it. */
    bool has_looped = last->op == VM_TRACE && last->b == OP_JUMP_BACKWARD && !is_new_line;
    if ((events & EVENT_BIT(LINE)) && (is_new_line || has_looped)) {
        if (notify(frame, (vm_event){EVENT_LINE, offset, ip->line, .first = has_looped ? Py_True : NULL}) < 0)
            return vm_raise(frame->ip, frame);
        if (frame->ip != ip) /* a jump */
            return frame->ip;
    }
    int status = events & EVENT_BIT(INSTRUCTION) ? notify(frame, (vm_event){EVENT_INSTRUCTION, offset}) : 0;
    events &= ~(EVENT_BIT(LINE) | EVENT_BIT(INSTRUCTION));
    if (status < 0 || !events)
        return status < 0 ? vm_raise(ip, frame) : ip + 1;
    event_kind kind = __builtin_ctz(events);
    if (kind == EVENT_CALL)
        return report_call(ip, frame);
    if (kind == EVENT_JUMP)
        status = notify_transfer(frame, kind, offset, offset_of(frame, vm_offset_by(ip + 1, ip[1].jump)));
    else
        status = notify(
            frame,
            (vm_event){kind, offset,
                       .first = kind == EVENT_PY_RETURN || kind == EVENT_PY_YIELD ? top_of_stack(frame, ip) : NULL});
    return status < 0 ? vm_raise(ip, frame) : ip + 1;
}

/* `b` is the bytecode's opcode. */
HANDLER(op_trace)
{
    const vm_instruction *last = &frame->unit->instructions[frame->last_trace];
    frame->last_trace = ip - frame->unit->instructions;
    uint32_t wanted = tracing_wanted(frame->unit), events = wanted & ip->events;
    if (!wanted && last->op == VM_TRACE && last->b == OP_JUMP_BACKWARD)
        return cross_back(ip, frame);
    if ((!events && !(wanted & (EVENT_BIT(BRANCH_LEFT) | EVENT_BIT(BRANCH_RIGHT)))) || thread_current->base.tracing)
        return ip + 1;
    return report(ip, frame, last, events);
}

/* Events of exceptions. */

static void notify_raised(vm_frame *frame, event_kind kind, uint32_t offset)
{
    PyObject *exception = PyErr_GetRaisedException();
    if (notify(frame, (vm_event){kind, offset, .first = exception}) < 0)
        Py_DECREF(exception);
    else
        PyErr_SetRaisedException(exception);
}

void tracing_report_exception(vm_frame *frame, bool is_reraise, const vm_catch *handler, uint32_t offset)
{
    notify_raised(frame, is_reraise ? EVENT_RERAISE : EVENT_RAISE, offset_of(frame, frame->ip));
    if (handler) {
        notify_raised(frame, EVENT_EXCEPTION_HANDLED, offset_of(frame, &frame->unit->instructions[handler->target]));
        return;
    }
    PyFrameObject *object = frame->object;
    if (object)
        object->f_lineno = Py_MAX(PyCode_Addr2Line(frame_code(frame), 2 * (int)offset), 0);
    notify_raised(frame, EVENT_PY_UNWIND, offset);
    if (object)
        object->f_lineno = 0;
}

void tracing_report_throw(vm_frame *frame) { notify_raised(frame, EVENT_PY_THROW, offset_of(frame, frame->ip)); }

void tracing_report_stop_iteration(vm_frame *frame) { notify_raised(frame, EVENT_RAISE, offset_of(frame, frame->ip)); }

int tracing_report_generator_end(vm_frame *frame, PyObject *value)
{
    if (!(tracing_wanted(frame->unit) & EVENT_BIT(STOP_ITERATION)))
        return 0;
    OWNED PyObject *stop = PyObject_Vectorcall(PyExc_StopIteration, &value, value != Py_None, NULL);
    return stop ? notify(frame, (vm_event){EVENT_STOP_ITERATION, offset_of(frame, frame->ip), .first = stop}) : -1;
}

int tracing_jump(vm_frame *frame, PyObject *line)
{
    if (thread_current->base.what_event < 0)
        return error_format(PyExc_ValueError, "f_lineno can only be set in a trace function");
    return error_format(PyExc_NotImplementedError, "Krait cannot jump to another line");
}
