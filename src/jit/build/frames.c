/* jit/build/frames.c: calls that are not inlined, and returns from the region's own frame.
 *
 * Both end the region: they push or pop a frame as the interpreter would, and jump to the handler that comes next.
 */
#include "jit/build/builder.h"
#include "model/quiet.h"
#include "vm/frames/frame.h"

#define THREAD(member) FIELD(thread_pointer(), PyThreadState, member, MEMORY_VOLATILE)
#define IN_FRAME(frame, member) FIELD(frame, vm_frame, member, MEMORY_VOLATILE)

ir_ref thread_pointer(void) { return load((address){word_constant(&thread_current), 0, 0, MEMORY_FIXED}); }

address frame_slot(ir_ref frame, int slot)
{
    return (address){frame, 0, offsetof(vm_frame, slots) + slot * sizeof(PyObject *), MEMORY_VOLATILE};
}

address in_frame(int index) { return frame_slot(builder.frame, index - ROOT_BASE); }

void count_depth(int change)
{
    initialise(THREAD(py_recursion_remaining),
               compute(IR_ADD, load(THREAD(py_recursion_remaining)), int_constant(change)));
}

ir_ref check_room_for(const vm_unit *unit)
{
    guard_no_poll();
    ir_ref start = load(THREAD(datastack_top));
    guard_as(EXIT_PAUSE, (test){IF_NOT_BELOW, load(THREAD(datastack_limit)),
                                compute(IR_ADD, start, int_constant(unit->frame_size))});
    return start;
}

void push_frame(ir_ref frame, jit_profile *callee, held function, const held *arguments, uint32_t flags)
{
    vm_unit *unit = callee->unit;
    ir_ref nothing = word_constant(NULL);
    graph.frames[IR_APPEND(frames, frame_count)] = (ir_frame){callee}; /* so that this code goes if the unit does */
    if (unit->heat <= vm_first_heat)
        control_warm(unit);
    for (int i = 0; i < (int)unit->variable_count; i++)
        initialise(frame_slot(frame, i), i < parameter_count(unit) ? counted(arguments[i]) : nothing);
    initialise(IN_FRAME(frame, function), counted(function));
    retain(word_constant(unit->code));
    initialise(IN_FRAME(frame, previous), builder.frame);
    initialise(IN_FRAME(frame, ip), word_constant(unit->instructions));
    initialise(IN_FRAME(frame, unit), word_constant(unit));
    initialise(IN_FRAME(frame, locals), nothing);
    initialise(IN_FRAME(frame, object), nothing);
    initialise(IN_FRAME(frame, flags), int_constant(flags));
    for (int i = ROOT_BASE; i < builder.scope->end; i++)
        flush_at(i);
    initialise(IN_FRAME(builder.frame, ip), word_constant(builder.ip));
    initialise(THREAD(datastack_top), compute(IR_ADD, frame, int_constant(unit->frame_size)));
    initialise(THREAD(current_frame), frame);
    count_depth(-1);
    add_successor(builder.ip + 1);
    builder.work += 2;
    dispatch(word_constant(unit->instructions), frame);
}

/* Returning. The frame is half gone by the time that a finalizer can be due, so those wait until it is all gone. */

static vm_instruction *finish_deallocs(vm_instruction *unused, vm_frame *frame)
{
    object_finish_deallocs();
    return frame->ip + 1;
}

test finalizers_are_due(void)
{
    return negated(is_null(load((address){word_constant(object_deallocs_put_off()), 0, 0, MEMORY_VOLATILE})));
}

static void go_on_in_caller(ir_ref caller, ir_ref call)
{
    static vm_instruction with_finalizers = {finish_deallocs};
    ir_ref next = compute(IR_ADD, call, int_constant(sizeof(vm_instruction)));
    dispatch(select_if(finalizers_are_due(), word_constant(&with_finalizers), next), caller);
}

static address caller_slot(ir_ref caller, ir_ref index)
{
    return (address){caller, index, offsetof(vm_frame, slots), MEMORY_VOLATILE};
}

static void deliver_to_caller(ir_ref caller, ir_ref call, ir_ref value)
{
    ir_ref form = load(FIELD(call, vm_instruction, form, MEMORY_VOLATILE));
    path *kept = branch((test){IF_ANY_BITS, form, int_constant(FORM_DISCARD)});
    release_quietly(value);
    go_on_in_caller(caller, call);
    switch_to(kept);
    if (!kept)
        return;
    address place = caller_slot(caller, load(FIELD(call, vm_instruction, a, MEMORY_VOLATILE)));
    ir_ref old = select_if((test){IF_ANY_BITS, form, int_constant(FORM_TO_VARIABLE)}, load(place), word_constant(NULL));
    ir_at(old)->flags |= IR_MAY_BE_NULL;
    initialise(place, value);
    release_quietly(old);
    go_on_in_caller(caller, call);
}

bool build_own_return(void)
{
    const vm_instruction *ip = builder.ip;
    const vm_unit *unit = builder.scope->unit;
    uint32_t flags = (uint32_t)builder.site->seen[0];
    bool is_constant = ip->form & FORM_CONSTANT;
    if (flags && !(flags == FRAME_INITIALISES && is_constant && ip->constant == Py_None))
        return false;
    guard(IF_EQUAL, load(FIELD(builder.frame, vm_frame, flags, MEMORY_FIXED)), bits_constant(flags));
    if (!is_constant)
        slot_object(ip->b);
    ir_ref value = counted(is_constant ? borrowed(object_constant(ip->constant)) : take_at(ROOT_BASE + ip->b));
    for (int i = (int)unit->variable_count; i--;)
        mark_dying_in_turn(take_at(ROOT_BASE + i));
    release_dying(NULL);
    release_quietly(load(FIELD(builder.frame, vm_frame, function, MEMORY_FIXED)));
    release_quietly(word_constant(unit->code));
    ir_ref caller = load(IN_FRAME(builder.frame, previous)), call = load(IN_FRAME(caller, ip));
    initialise(THREAD(current_frame), caller);
    initialise(THREAD(datastack_top), builder.frame);
    count_depth(1);
    deliver_to_caller(caller, call,
                      flags ? load(caller_slot(caller, load(FIELD(call, vm_instruction, b, MEMORY_VOLATILE)))) : value);
    return true;
}
