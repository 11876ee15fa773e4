/* jit/build/frames.c: passes control between real frames: calls, returns, and switches to and from generators.
 *
 * Each ends the region: it links or unlinks a frame as the interpreter would, and jumps to the handler that comes next.
 */
#include "jit/build/builder.h"
#include "model/quiet.h"
#include "vm/generators/generator.h"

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

static void bring_up_to_date(void)
{
    for (int i = ROOT_BASE; i < builder.scope->end; i++)
        flush_at(i);
    initialise(IN_FRAME(builder.frame, ip), word_constant(builder.ip));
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
    bring_up_to_date();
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
    return frame->ip->op == VM_ITERATE ? vm_offset_by(frame->ip, frame->ip->body) : frame->ip + 1;
}

test finalizers_are_due(void)
{
    return negated(is_null(load((address){word_constant(object_deallocs_put_off()), 0, 0, MEMORY_VOLATILE})));
}

static void go_on_in_caller(ir_ref caller, ir_ref call, ir_ref distance)
{
    static vm_instruction with_finalizers = {finish_deallocs};
    dispatch(select_if(finalizers_are_due(), word_constant(&with_finalizers), compute(IR_ADD, call, distance)), caller);
}

static address caller_slot(ir_ref caller, ir_ref index)
{
    return (address){caller, index, offsetof(vm_frame, slots), MEMORY_VOLATILE};
}

static test has_form(ir_ref instruction, int form)
{
    return (test){IF_ANY_BITS, load(FIELD(instruction, vm_instruction, form, MEMORY_VOLATILE)), int_constant(form)};
}

static void store_in_caller(ir_ref caller, ir_ref call, ir_ref value)
{
    address place = caller_slot(caller, load(FIELD(call, vm_instruction, a, MEMORY_VOLATILE)));
    ir_ref old = select_if(has_form(call, FORM_TO_VARIABLE), load(place), word_constant(NULL));
    ir_at(old)->flags |= IR_MAY_BE_NULL;
    initialise(place, value);
    release_quietly(old);
}

static void deliver_to_caller(ir_ref caller, ir_ref call, ir_ref value)
{
    path *kept = branch(has_form(call, FORM_DISCARD));
    release_quietly(value);
    go_on_in_caller(caller, call, int_constant(sizeof(vm_instruction)));
    switch_to(kept);
    if (!kept)
        return;
    store_in_caller(caller, call, value);
    go_on_in_caller(caller, call, int_constant(sizeof(vm_instruction)));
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

/* Generators that exist, linked and unlinked as in vm/generators/generator.h. */

#define IN_GENERATOR(its_frame, member)                                                                  \
    ((address){its_frame, 0, (int32_t)offsetof(generator, member) - (int32_t)offsetof(generator, frame), \
               MEMORY_VOLATILE, sizeof(((generator *)0)->member)})

/* Goes on where the test holds. Elsewhere the interpreter does the instruction. */
static bool go_on_if(test self)
{
    path *other = branch(self), *present = builder.path;
    switch_to(other);
    if (other)
        hand_over_instruction();
    switch_to(present);
    return present;
}

bool build_switch_to_generator(void)
{
    vm_instruction *ip = builder.ip;
    if (!builder.scope->has_frame)
        return false;
    guard_type(slot_object(ip->b), &PyGen_Type);
    guard_no_poll();
    guard_depth();
    bring_up_to_date();
    add_successor(vm_offset_by(ip, ip->body));
    add_successor(vm_offset_by(ip, ip->jump));
    builder.work += 2;
    ir_ref other = compute(IR_ADD, slot_value(ip->b), int_constant(offsetof(generator, frame)));
    if (!go_on_if((test){IF_BELOW, load(IN_GENERATOR(other, state)), int_constant(GENERATOR_DELEGATING)}))
        return true;
    ir_ref waiting = load(IN_FRAME(other, ip));
    if (!go_on_if(has_form(waiting, FORM_DISCARD)))
        return true;
    initialise(IN_GENERATOR(other, state), int_constant(GENERATOR_RUNNING));
    initialise(IN_FRAME(other, flags), compute(IR_AND, load(IN_FRAME(other, flags)), int_constant(~FRAME_RESUMERS)));
    initialise(IN_FRAME(other, previous), builder.frame);
    initialise(IN_GENERATOR(other, handled.previous_item), load(THREAD(exc_info)));
    initialise(THREAD(exc_info), compute(IR_ADD, other, int_constant(IN_GENERATOR(other, handled.exc_value).offset)));
    initialise(THREAD(current_frame), other);
    count_depth(-1);
    dispatch(compute(IR_ADD, waiting, int_constant(sizeof(vm_instruction))), other);
    return true;
}

bool build_own_yield(void)
{
    vm_instruction *ip = builder.ip;
    bool by_loop = builder.site->seen[1] & RESUMED_BY_LOOP;
    if (ip->sense || !(builder.site->seen[1] & (RESUMED_BY_LOOP | RESUMED_BY_C)))
        return false;
    bring_up_to_date();
    add_successor(ip + 1);
    builder.work += 2;
    ir_ref flags =
        compute(IR_AND, load(IN_FRAME(builder.frame, flags)), int_constant(FRAME_IN_GENERATOR | FRAME_RESUMERS));
    if (!go_on_if((test){IF_EQUAL, flags, int_constant(FRAME_IN_GENERATOR | (by_loop ? 0 : FRAME_FROM_C))}))
        return true;
    ir_ref caller = load(IN_FRAME(builder.frame, previous)), loop = by_loop ? load(IN_FRAME(caller, ip)) : 0;
    if (loop &&
        !go_on_if((test){IF_EQUAL, load(FIELD(loop, vm_instruction, op, MEMORY_VOLATILE)), int_constant(VM_ITERATE)}))
        return true;
    ir_ref value = slot_value(ip->b);
    if (!(ip->form & FORM_B_OWNED))
        retain(value);
    initialise(IN_GENERATOR(builder.frame, state), int_constant(GENERATOR_SUSPENDED));
    initialise(THREAD(exc_info), load(IN_GENERATOR(builder.frame, handled.previous_item)));
    initialise(THREAD(current_frame), caller);
    initialise(IN_FRAME(builder.frame, previous), word_constant(NULL));
    count_depth(1);
    if (!loop) {
        return_to_c(value);
        return true;
    }
    store_in_caller(caller, loop, value);
    go_on_in_caller(caller, loop, sign_extended(load_as(AS_INT, FIELD(loop, vm_instruction, body, MEMORY_VOLATILE))));
    return true;
}
