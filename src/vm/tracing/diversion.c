/* vm/tracing/diversion.c: moves frames between plain code and its traced twin. */
#include "vm/ops/handler.h"
#include "vm/tracing/tracing.h"
#include "vm/vm.h"

uint32_t tracing_global_events;

/* The units to visit when more events are wanted. A unit that is on no list has no `link`. */
static vm_unit *undiverted_units, *silent_units, *specialised_twins;

static void enlist(vm_unit **list, vm_unit *unit)
{
    unit->next = *list;
    unit->link = list;
    if (unit->next)
        unit->next->link = &unit->next;
    *list = unit;
}

/* Returns whether it was listed. */
static bool delist(vm_unit *unit)
{
    if (!unit || !unit->link)
        return false;
    *unit->link = unit->next;
    if (unit->next)
        unit->next->link = unit->link;
    unit->link = NULL;
    return true;
}

void tracing_note_specialised(vm_unit *traced)
{
    if (!traced->link)
        enlist(&specialised_twins, traced);
}

static void unspecialise(vm_unit *traced)
{
    for (uint32_t i = delist(traced) ? traced->count : 0; i-- > 0;)
        if (traced->instructions[i].op == VM_TRACE)
            traced->instructions[i].handler = op_trace;
}

vm_instruction *tracing_find(vm_unit *traced, uint32_t offset)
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

/* The plain instruction during which tracing began may have done the work of the next bytecode too, such as dropping
 * its result. That one's event is still due: breakpoint() stops at it. */
static int report_merged(vm_frame *frame, const vm_instruction *last, vm_instruction *merged, vm_instruction *there)
{
    if (merged >= there || last->op == VM_MAKE_GENERATOR)
        return 0;
    frame->ip = merged;
    return tracing_notify(
        frame, (vm_event){merged->b == OP_RESUME ? EVENT_PY_RESUME : EVENT_INSTRUCTION, tracing_offset(frame, merged)});
}

/* Whether every event that is wanted belongs to an instruction, and has been disabled at each. */
static bool has_fallen_silent(const vm_unit *plain)
{
    const vm_unit *traced = plain->twin;
    if (!plain->monitors || !plain->monitors->may_be_silent || !traced)
        return false;
    plain->monitors->may_be_silent = false;
    if (tracing_wanted(plain) >= EVENT_BIT(STOP_ITERATION))
        return false;
    for (const vm_instruction *ip = traced->instructions; ip < traced->instructions + traced->count; ip++) {
        if (ip->op == VM_TRACE && tracing_heard_at(traced, ip))
            return false;
    }
    return true;
}

ALWAYS_INLINE vm_instruction *start_traced(vm_frame *frame)
{
    frame->unit = frame->unit->twin;
    frame->last_trace = 0;
    return vm_go(frame->unit->instructions, frame);
}

static NOINLINE HANDLER(cross_over_or_undivert)
{
    vm_unit *plain = frame->unit;
    bool is_wanted = tracing_wanted(plain);
    if (!is_wanted || has_fallen_silent(plain)) {
        for (uint32_t i = 0; i < plain->count; i++) {
            plain->instructions[i].handler = vm_first_handler(plain->instructions[i].op);
            plain->instructions[i].form %= FORM_MISS;
        }
        plain->is_diverted = false;
        enlist(is_wanted ? &silent_units : &undiverted_units, plain);
        plain->heat = vm_first_heat;
        return ip;
    }
    if (ip == plain->instructions && plain->twin)
        return start_traced(frame);
    const vm_instruction *last = frame->ip;
    uint32_t last_offset = tracing_offset(frame, last);
    frame->ip = ip;
    if (!plain->twin && !(plain->twin = vm_translate(plain->code, true))) {
        PyErr_FormatUnraisable("Exception ignored while preparing %R for tracing", plain->code);
        ip->handler = vm_first_handler(ip->op);
        return ip;
    }
    plain->twin->monitors = plain->monitors;
    uint32_t resume = vm_place_of(plain, ip)->resume;
    frame->unit = plain->twin;
    vm_instruction *there = tracing_find(frame->unit, resume);
    frame->last_trace = tracing_find(frame->unit, last_offset) - frame->unit->instructions;
    if (last + 1 == ip && report_merged(frame, last, tracing_find(frame->unit, last_offset + 1), there) < 0)
        return vm_raise(there, frame);
    return frame->ip = there;
}

static HANDLER(cross_over)
{
    const vm_unit *plain = frame->unit;
    bool is_call_as_usual = ip == plain->instructions && plain->twin && tracing_wanted(plain) &&
                            !(plain->monitors && plain->monitors->may_be_silent);
    return is_call_as_usual ? start_traced(frame) : cross_over_or_undivert(ip, frame);
}

uint16_t tracing_diversions;

static void divert(vm_unit *unit)
{
    tracing_diversions++;
    if (unit->twin)
        unit->twin->monitors = unit->monitors;
    if (unit->monitors)
        unit->monitors->may_be_silent = true;
    if (unit->is_diverted)
        return;
    vm_unit_cool(unit);
    delist(unit);
    unit->is_diverted = true;
    for (uint32_t i = 0; i < unit->count; i++) {
        if (unit->places[i].resume != VM_NO_OFFSET)
            unit->instructions[i].handler = cross_over;
    }
}

void tracing_divert(vm_unit *unit)
{
    unspecialise(unit->twin);
    divert(unit);
}

/* Wanting an event that is never raised keeps frames in traced code. */
static uint32_t position_events;

void vm_keep_positions_exact(bool on)
{
    position_events = on ? 1u << EVENT_COUNT : 0;
    tracing_refresh();
}

void tracing_refresh(void)
{
    while (specialised_twins)
        unspecialise(specialised_twins);
    tracing_global_events = hooks_events() | monitoring_events() | position_events;
    while (silent_units)
        divert(silent_units);
    while (tracing_global_events && undiverted_units)
        divert(undiverted_units);
}

void tracing_adopt(vm_unit *unit)
{
    enlist(&undiverted_units, unit);
    if (tracing_global_events)
        divert(unit);
}

void tracing_forget(vm_unit *unit)
{
    delist(unit);
    delist(unit->twin);
    if (unit->monitors)
        monitoring_forget(unit->monitors);
}

vm_instruction *tracing_cross_back(vm_instruction *ip, vm_frame *frame)
{
    vm_unit *plain = ((code_object *)frame->unit->code)->unit;
    vm_instruction *there = vm_find_resume(plain, tracing_offset(frame, ip));
    if (!there)
        return ip + 1;
    frame->unit = plain;
    return frame->ip = there;
}
