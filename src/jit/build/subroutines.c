/* jit/build/subroutines.c: native calls between regions, for callees that are recursive or too large to inline.
 *
 * A subroutine has no frame. It gets the function and the arguments in its caller's scratch words, each as a number
 * or as a reference that is lent or given, and is compiled apart for each such combination.
 */
#include "jit/build/builder.h"
#include "jit/callback.h"
#include "types/int/int.h"
#include "vm/interpreter.h"

enum { MOST_VARIANTS = 5, STACK_MARGIN = 64 << 10 };

/* From then on, every call gives all its arguments, which needs only one more variant. */
static bool has_many_variants(const jit_profile *callee)
{
    int count = 0;
    for (const jit_subroutine *each = callee->subroutines; each; each = each->next)
        count++;
    return count >= MOST_VARIANTS;
}

/* The caller's side. */

void prepare_argument(const jit_profile *callee, int index, bool stays)
{
    held argument = *held_at(index);
    if (argument.hold != HOLD_UNBOXED || stays || is_held_twice(argument.value) || is_small_constant(argument.value) ||
        has_many_variants(callee))
        box_at(index);
}

static ir_representation kind_of_result(const jit_profile *callee)
{
    sort_set seen = 0;
    for (uint32_t i = 0; i < callee->unit->count; i++)
        seen |= callee->unit->instructions[i].op == VM_RETURN ? callee->sites[i].seen[1] : 0;
    return callee->returns_boxes        ? AS_WORD
           : seen_only(seen, SEEN_INTS) ? AS_INT
           : seen == SEEN_FLOAT         ? AS_FLOAT
                                        : AS_WORD;
}

static jit_subroutine *subroutine_for(jit_profile *callee, uint64_t passings, uint32_t flags)
{
    jit_subroutine *self = profile_subroutine(callee, passings, flags, kind_of_result(callee));
    wanted_subroutines *wanted = builder.wanted;
    if (self && !self->code && !self->is_under_way && wanted->count < MOST_WANTED)
        wanted->items[wanted->count++] = self;
    return self;
}

static passing pass(held argument, int position, bool gives_all)
{
    bool is_lent = argument.hold == HOLD_BORROWED && !gives_all && is_backed(argument.value, true);
    initialise(SCRATCH(position), is_lent ? argument.value : counted(argument));
    return argument.hold == HOLD_UNBOXED ? (ir_is_float(argument.value) ? PASS_FLOAT : PASS_INT)
           : is_lent                     ? PASS_LENT
                                         : PASS_OWNED;
}

void call_subroutine(jit_profile *callee, held function, const held *arguments, uint32_t flags)
{
    int count = parameter_count(callee->unit), depth = builder.scope->depth + 1;
    bool gives_all = has_many_variants(callee);
    secure(true);
    uint64_t passings = pass(function, 0, gives_all);
    for (int i = 0; i < count; i++)
        passings |= (uint64_t)pass(arguments[i], i + 1, gives_all) << 2 * (i + 1);
    jit_subroutine *target = builder.path->is_dead ? NULL : subroutine_for(callee, passings, flags);
    if (!target) {
        graph.overflowed |= !builder.path->is_dead;
        switch_to(NULL);
        return;
    }
    graph.scratch_words = Py_MAX(graph.scratch_words, count + 1);
    graph.frames[IR_APPEND(frames, frame_count)] = (ir_frame){callee}; /* so that this code goes if that does */
    count_depth(-depth);
    ir_ref result = emit((ir_node){IR_CALL_REGION, target->result, .magnitude = 64, .bits = (intptr_t)&target->code,
                                   .before = snapshot_before(EXIT_CALLER)});
    count_depth(depth);
    forget_memories(CHANGES_ANYTHING);
    builder.finalizers_may_be_due = true;
    conclude_call(target->result == AS_WORD ? owned(result) : as_held(result), &(ir_frame){callee, .flags = flags});
}

/* The callee's side. */

void receive_arguments(void)
{
    int32_t first = graph.is_callback ? offsetof(callback_call, operands) : 0;
    for (int i = 0; i <= parameter_count(builder.scope->unit); i++) {
        passing how = builder.subroutine->passings >> 2 * i & 3;
        address place = {builder.frame, 0, first + i * (int32_t)sizeof(void *),
                         how == PASS_LENT ? MEMORY_FIXED : MEMORY_VOLATILE};
        ir_ref value = load_as(how == PASS_INT ? AS_INT : how == PASS_FLOAT ? AS_FLOAT : AS_WORD, place);
        *slot_at(i - 1) = how == PASS_OWNED ? owned(value) : as_held(value);
    }
}

/* When the machine's stack runs low, the interpreter takes over, and its calls need none. */
void guard_subroutine_entry(void)
{
    if (graph.is_callback) /* whose caller has looked */
        return;
    guard_no_poll();
    ir_ref reach = emit((ir_node){IR_SCRATCH, AS_WORD, .offset = -STACK_MARGIN});
    guard_as(EXIT_PAUSE,
             (test){IF_BELOW, load(FIELD(thread_pointer(), thread_state, stack_limit, MEMORY_VOLATILE)), reach});
}

/* A number that has a box keeps it, so only a small int can go back without. */
bool prepare_subroutine_result(void)
{
    const vm_instruction *ip = builder.ip;
    ir_representation wanted = builder.subroutine->result;
    bool is_constant = ip->form & FORM_CONSTANT;
    ir_ref value = is_constant ? constant_operand(ip->constant).value : slot_value(ip->b);
    if ((wanted == AS_WORD && !is_constant) || is_long_int(value))
        value = slot_object(ip->b);
    if (wanted == AS_WORD || ir_at(value)->representation == wanted)
        return true;
    if (wanted == AS_INT && !is_constant && !ir_is_float(value)) {
        guard(IF_BELOW, compute(IR_SUBTRACT, unbox_int(value), int_constant(INT_SMALL_MIN)),
              int_constant(INT_SMALL_COUNT));
        return true;
    }
    builder.scope->profile->returns_boxes = true;
    restart();
    return false;
}

void return_to_c(ir_ref result)
{
    initialise((address){word_constant(&vm_result), .memory = MEMORY_VOLATILE}, result);
    end_path((ir_node){IR_RETURN, .in = {word_constant(NULL)}});
}

void end_subroutine(ir_ref result)
{
    if (graph.is_callback)
        return_to_c(result);
    else
        end_path((ir_node){IR_RETURN, .in = {result}});
}

ir_ref subroutine_result(held result)
{
    if (builder.subroutine->result == AS_WORD)
        return result.hold == HOLD_UNBOXED ? object_constant(builder.ip->constant) : counted(result);
    mark_dying(result);
    return result.hold == HOLD_UNBOXED ? result.value : unbox_int(result.value);
}
