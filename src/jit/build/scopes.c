/* jit/build/scopes.c: goes into an inlined call and comes out of it again.
 *
 * An inlined call has no frame: its variables are slots of the builder, and an exit pushes the frame that the
 * interpreter would have had.
 */
#include "jit/build/builder.h"
#include "vm/frames/frame.h"

int slot_count(const vm_unit *unit) { return (int)((unit->frame_size - sizeof(vm_frame)) / sizeof(PyObject *)); }

void guard_depth(void)
{
    ir_ref remaining = load(FIELD(thread_pointer(), PyThreadState, py_recursion_remaining, MEMORY_FIXED));
    /* The count is loaded without its sign. */
    ir_node pattern = {IR_SUBTRACT, .in = {remaining}};
    ir_ref spare = recall(pattern);
    if (!spare)
        remember(pattern, spare = compute(IR_SUBTRACT, remaining, int_constant(MOST_INLINE_DEPTH + 2)));
    guard_as(EXIT_PAUSE, (test){IF_BELOW, spare, int_constant(INT32_MAX - MOST_INLINE_DEPTH - 1)});
}

void inline_scope(jit_profile *callee, held function, const held *values, int count, vm_instruction *entry,
                  uint32_t flags)
{
    scope *caller = builder.scope;
    scope inner = {
        caller, callee, callee->unit, IR_APPEND(frames, frame_count), caller->end + 1, .depth = caller->depth + 1};
    vm_instruction *ip = builder.ip;
    inner.end = inner.base + slot_count(callee->unit);
    graph.frames[inner.frame] = (ir_frame){callee, ip, caller->frame, inner.base, flags};
    *held_at(inner.base - 1) = function;
    for (int i = 0; i < inner.end - inner.base; i++)
        *held_at(inner.base + i) = i < count ? (held){values[i].value, values[i].hold} : (held){0};
    build_scope(&inner, entry);
    visit(ip);
}

void conclude_in_caller(void (*conclude)(held result, const ir_frame *callee), held result)
{
    scope *inner = builder.scope;
    vm_instruction *ip = builder.ip;
    builder.scope = inner->caller;
    visit(graph.frames[inner->frame].call);
    conclude(result, &graph.frames[inner->frame]);
    builder.scope = inner;
    visit(ip);
}

void conclude_call(held result, const ir_frame *callee)
{
    if (callee->flags & FRAME_IN_GENERATOR) {
        conclude_resumption(result, callee);
        return;
    }
    if (callee->flags & FRAME_INITIALISES) {
        mark_dying(result);
        result = slot_pass(builder.ip->b);
    }
    if (instruction_is_test(builder.ip))
        finish_test(ALWAYS(result.value == object_constant(Py_True)));
    else
        finish(result);
}

static held take_result(void)
{
    const vm_instruction *ip = builder.ip;
    return ip->form & FORM_CONSTANT ? constant_operand(ip->constant) : take_at(builder.scope->base + ip->b);
}

void drop_variables(void)
{
    const scope *self = builder.scope;
    for (int i = (int)self->unit->variable_count; i--;)
        mark_dying_in_turn(take_at(self->base + i));
    mark_dying(take_at(self->base - 1));
}

void return_instead(ir_ref result)
{
    mark_dying(take_result());
    drop_variables();
    conclude_in_caller(conclude_call, as_held(result));
}

bool build_return(void)
{
    const scope *self = builder.scope;
    const vm_instruction *ip = builder.ip;
    const ir_frame *frame = &graph.frames[self->frame];
    ir_ref value = ip->form & FORM_CONSTANT ? object_constant(ip->constant) : slot_value(ip->b);
    /* What the interpreter would have more to do about. */
    if (frame->flags & FRAME_INITIALISES)
        guard(IF_EQUAL, value, object_constant(Py_None));
    if ((frame->flags & FRAME_STEPS) && frame->call->c == FIRST_ARGUMENT + 1)
        guard_as(EXIT_GUARD, ALWAYS(false));
    if (((frame->flags & FRAME_OPERATES) && check_answer(value)) || (!self->caller && !prepare_subroutine_result()))
        return true;
    held result = take_result();
    ir_ref returned = self->caller ? 0 : subroutine_result(result);
    drop_variables();
    if (self->caller) {
        conclude_in_caller(conclude_call, result);
    } else {
        release_dying(NULL);
        end_subroutine(returned);
    }
    return true;
}
