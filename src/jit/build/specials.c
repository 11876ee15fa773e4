/* jit/build/specials.c: instructions whose work is a special method, a getter or a setter written in Python.
 *
 * With FRAME_OPERATES the instruction keeps its operands, and has something to do with the answer. The usual answers
 * are checked for before the method returns, so that an exit leaves that to vm/ops/specials.c.
 */
#include "jit/build/builder.h"
#include "model/type.h"
#include "vm/frames/frame.h"

/* Calling. */

/* Only an inlined method knows which instruction it runs for, and any other takes that to be an operator. */
bool can_call_method(const jit_profile *callee, int count, uint32_t flags)
{
    call_manner manner = manner_of_calling(callee);
    return (manner == CALL_INLINED || (manner == CALL_NATIVELY && (!flags || builder.ip->op == VM_BINARY))) &&
           callee->unit->plain_arguments == count && (!flags || !callee->generator_start);
}

method_argument second_argument(void)
{
    const vm_instruction *ip = builder.ip;
    return ip->form & FORM_CONSTANT ? (method_argument){.value = object_constant(ip->constant)}
                                    : (method_argument){ip->c};
}

static held pass_to_method(method_argument argument, bool is_inlined, bool stays)
{
    if (!argument.value)
        return stays ? as_held(slot_value(argument.slot)) : slot_pass(argument.slot);
    PyObject *constant = known_object(argument.value);
    return constant && is_inlined ? constant_operand(constant) : borrowed(argument.value);
}

void call_method(ir_ref function, jit_profile *callee, const method_argument *sources, int count, uint32_t flags)
{
    call_manner manner = manner_of_calling(callee);
    if (!can_call_method(callee, count, flags)) { /* an earlier case has used up the budget */
        leave_region(EXIT_GUARD);
        return;
    }
    guard_as(EXIT_GUARD, has_code(function, callee));
    guard_depth();
    for (int i = 0; manner == CALL_NATIVELY && i < count; i++) {
        if (!sources[i].value)
            prepare_argument(callee, builder.scope->base + sources[i].slot,
                             flags || !slot_is_consumed(sources[i].slot));
    }
    held arguments[3];
    for (int i = 0; i < count; i++)
        arguments[i] = pass_to_method(sources[i], manner == CALL_INLINED, flags);
    if (!flags)
        pop_operands();
    enter_callee(manner, callee, borrowed(function), arguments, flags);
}

/* Instructions that have samples of TARGET_SPECIAL_METHOD. */

/* Puts the operands into the order of the method's parameters, and returns their number. */
static int list_operands(const jit_sample *sample, method_argument *operands)
{
    const vm_instruction *ip = builder.ip;
    bool swaps = ip->op == VM_TEST_MEMBER || (sample->flags & FRAME_REFLECTS);
    if (instruction_has_list(ip)) {
        operands[0] = (method_argument){listed_slot(0)};
        return 1;
    }
    operands[swaps] = (method_argument){ip->b};
    if (ip->op == VM_NEGATE || ip->op == VM_TEST_TRUTH || ip->op == VM_GET_ITERATOR || ip->op == VM_ITERATE)
        return 1;
    operands[!swaps] = second_argument();
    operands[2] = (method_argument){ip->a};
    return ip->op == VM_SET_ITEM ? 3 : 2;
}

static ir_ref value_of(method_argument operand) { return operand.value ? operand.value : slot_value(operand.slot); }

static void match_operands(const jit_sample *sample)
{
    method_argument operands[3];
    list_operands(sample, operands);
    expect(has_version(value_of(operands[0]), sample->site.version));
    if (builder.path && sample->site.number)
        expect(has_version(value_of(operands[1]), sample->site.number));
}

static void compile_special(const jit_sample *sample)
{
    method_argument operands[3];
    if (builder.ip->op == VM_ITERATE)
        guard_no_poll();
    int count = list_operands(sample, operands);
    call_method(word_constant(sample->site.value), sample->callee, operands, count, sample->flags);
}

bool build_special_method(void)
{
    const jit_site *site = builder.site;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        method_argument operands[3];
        if (sample->kind != TARGET_SPECIAL_METHOD ||
            !can_call_method(sample->callee, list_operands(sample, operands), sample->flags))
            return false;
    }
    return site->sample_count && !site->is_varied && !site->has_unsampled &&
           for_each_sample(match_operands, compile_special);
}

/* Answers. */

typedef enum { WANTS_ANYTHING, WANTS_RESULT, WANTS_BOOL, WANTS_LENGTH, WANTS_ITERATOR, WANTS_INSTANCE } wanted_answer;

static wanted_answer answer_wanted_by(const ir_frame *method)
{
    bool stands_in = method->flags & FRAME_STANDS_IN;
    switch (method->call ? method->call->op : VM_BINARY) {
    case VM_BINARY: return WANTS_RESULT;
    case VM_COMPARE: return stands_in ? WANTS_BOOL : WANTS_RESULT;
    case VM_TEST_COMPARE:
    case VM_TEST_MEMBER: return WANTS_BOOL;
    case VM_TEST_TRUTH: return stands_in ? WANTS_LENGTH : WANTS_BOOL;
    case VM_GET_ITERATOR: return WANTS_ITERATOR;
    case VM_CALL:
    case VM_CALL_KEYWORDS: return stands_in ? WANTS_INSTANCE : WANTS_LENGTH;
    default: return WANTS_ANYTHING;
    }
}

static void guard_is_iterator(ir_ref object)
{
    ir_ref next = load(FIELD(type_of(object), PyTypeObject, tp_iternext, MEMORY_FIXED));
    guard(IF_NOT_EQUAL, next, bits_constant(0));
    guard(IF_NOT_EQUAL, next, word_constant(iterator_next_missing));
}

static void return_truth(test truth)
{
    path *other = branch(truth);
    if (builder.path)
        return_instead(object_constant(Py_True));
    switch_to(other);
    if (other)
        return_instead(object_constant(Py_False));
}

bool check_answer(ir_ref answer)
{
    const ir_frame *method = &graph.frames[builder.scope->frame];
    const vm_instruction *call = method->call;
    switch (answer_wanted_by(method)) {
    case WANTS_RESULT: guard(IF_NOT_EQUAL, answer, object_constant(Py_NotImplemented)); return false;
    case WANTS_ITERATOR: guard_is_iterator(answer); return false;
    case WANTS_INSTANCE:
        guard(IF_EQUAL, held_at(builder.scope->caller->base + instruction_listed_slot(call, CALLABLE))->value,
              type_of(answer));
        return false;
    case WANTS_BOOL:
        guard_type(answer, &PyBool_Type);
        return_truth(
            (test){method->flags & FRAME_STANDS_IN ? IF_NOT_EQUAL : IF_EQUAL, answer, object_constant(Py_True)});
        return true;
    case WANTS_LENGTH:
        guard(IF_NOT_LESS, answer = unbox_int(answer), int_constant(0));
        if (call->op == VM_TEST_TRUTH)
            return_truth((test){IF_NOT_EQUAL, answer, int_constant(0)});
        else
            return_instead(answer);
        return true;
    default: return false;
    }
}

/* The end of an iterator. Its exception would be thrown away unseen, so none is made. */

static void end_loop(held unused, const ir_frame *method)
{
    end_instruction(vm_offset_by(builder.ip, builder.ip->jump));
}

bool build_end_of_iterator(void)
{
    const scope *self = builder.scope;
    const vm_place *place = vm_place_of(self->unit, builder.ip);
    const ir_frame *method = &graph.frames[self->frame];
    const jit_site *site = builder.site;
    if (!self->caller || !(method->flags & FRAME_OPERATES) || method->call->op != VM_ITERATE || place->depth ||
        vm_find_catch(self->unit, place->offset) || site->sample_count != 1 || site->samples->kind != TARGET_STOP)
        return false;
    int slot = listed_slot(0);
    ir_ref raised = slot_view(slot);
    if (site->samples->is_immortal) {
        guard(IF_EQUAL, raised, object_constant(PyExc_StopIteration));
    } else if (slot_at(slot)->hold == HOLD_OWNED && slot_is_consumed(slot)) {
        guard_type(raised, (PyTypeObject *)PyExc_StopIteration);
        guard(IF_EQUAL, load(FIELD(raised, PyObject, ob_refcnt, MEMORY_VOLATILE)), bits_constant(1));
    } else {
        return false;
    }
    pop_operands();
    drop_variables();
    conclude_in_caller(end_loop, (held){0});
    return true;
}

/* `with`. */

static void match_manager(const jit_sample *sample)
{
    expect(has_version(slot_value(builder.ip->b - 1), sample->site.version));
}

static void compile_context_method(const jit_sample *sample)
{
    int slot = builder.ip->b - 1;
    if (slot_at(slot)->hold == HOLD_IN_FRAME)
        own_at(builder.scope->base + slot);
    put_slot(slot + 1, *slot_at(slot));
    put_slot(slot,
             borrowed(sample->is_immortal ? object_constant(sample->site.value) : word_constant(sample->site.value)));
    end_instruction(builder.ip + 1);
}

bool build_context_method(void)
{
    return samples_are_all(PLAN_METHOD) && for_each_sample(match_manager, compile_context_method);
}
