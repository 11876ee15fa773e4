/* jit/build/generic.c: compiles an instruction to a call of the protocol, whatever its operands are.
 *
 * The region goes on afterwards unless the call has needed the frames (state/settle.h). An instruction that often does
 * is left to the interpreter.
 */
#include "jit/build/builder.h"
#include "jit/protocol.h"
#include "types/iterator/iterator.h"
#include "vm/ops/handler.h"
#include "vm/ops/shared_plans.h"
#include "vm/routines/routines.h"

static ir_ref emit_call_out(outcall call)
{
    if (builder.site->calls_back)
        call.changes = CHANGES_ANYTHING;
    if (call.changes)
        secure(call.changes & CHANGES_GLOBALS);
    ir_node node = {IR_CALL_OUT,
                    call.gives_status ? AS_INT : AS_WORD,
                    IR_MAY_BE_NULL,
                    .width = call.gives_status ? 4 : 8,
                    .magnitude = 64,
                    .before =
                        snapshot_before(call.changes == (uint32_t)CHANGES_ANYTHING ? EXIT_CALLS_BACK : EXIT_SETTLED),
                    .bits = (intptr_t)call.function};
    memcpy(node.in, call.arguments, sizeof node.in);
    ir_ref result = emit(node);
    forget_memories(call.changes);
    return result;
}

ir_ref call_out(outcall call)
{
    ir_ref result = emit_call_out(call);
    catch_failure(call.gives_status ? (test){IF_NOT_LESS, result, int_constant(0)} : negated(is_null(result)));
    ir_at(result)->flags &= ~IR_MAY_BE_NULL;
    return result;
}

bool is_loud(void)
{
    const jit_site *site = builder.site;
    return (site->loud_runs + (site->raising_runs && !can_catch() ? site->raising_runs : 0)) * 4 > site->runs;
}

/* The type of an operand, checked, if the site has met just one and may still rely on that. */
static const PyTypeObject *checked_type(ir_ref value, int operand)
{
    const PyTypeObject *type = builder.site->standing < GENERIC ? type_of_sorts(builder.site->seen[operand]) : NULL;
    if (type)
        guard_type(value, type);
    return known_type(value) && sorts_of_type(known_type(value)) ? known_type(value) : NULL;
}

static uint32_t changes_to(const PyTypeObject *type)
{
    return type == &PyList_Type ? CHANGES_LISTS : type == &PySet_Type ? CHANGES_SETS : CHANGES_ANYTHING;
}

static bool is_sequence_type(const PyTypeObject *type)
{
    return type == &PyList_Type || type == &PyTuple_Type || type == &PyBytes_Type || type == &PyUnicode_Type;
}

static bool build_operator(ir_ref left, ir_ref right)
{
    int operation = builder.ip->operation;
    const PyTypeObject *type = checked_type(left, 0), *other = checked_type(right, 1);
    bool in_place =
        operation >= NB_INPLACE_ADD && !seen_only(type ? sorts_of_type(type) : 0, SEEN_SCALARS | SEEN_TUPLE);
    bool concatenates = type == other && is_sequence_type(type) && operation % NB_INPLACE_ADD == NB_ADD;
    if (operation % NB_INPLACE_ADD == NB_ADD && (builder.site->seen[0] & SEEN_STR))
        return false; /* the interpreter lets a string grow in place */
    const void *function = !concatenates ? vm_protocol_function(operation)
                           : in_place    ? type->tp_as_sequence->sq_inplace_concat
                                         : type->tp_as_sequence->sq_concat;
    bool may_iterate = !type || !other || ((sorts_of_type(type) | sorts_of_type(other)) & (SEEN_KEYS | SEEN_ITEMS));
    uint32_t changes = in_place ? changes_to(type) : may_iterate ? CHANGES_ITERATORS : CHANGES_NOTHING;
    ir_ref result = call_out((outcall){function, changes, .arguments = {left, right}});
    if (concatenates)
        remember_type(result, type);
    return finish(owned(result));
}

static bool build_question(const void *function, uint32_t changes, ir_ref first, ir_ref second, ir_ref third)
{
    ir_ref answer = call_out((outcall){function, changes, true, {first, second, third}});
    return finish_test((test){IF_NOT_EQUAL, answer, int_constant(0)});
}

static bool build_on_two(void)
{
    const vm_instruction *ip = builder.ip;
    slot_object(ip->b);
    ir_ref right = second_object(), left = slot_object(ip->b);
    const PyTypeObject *type;
    switch (ip->op) {
    case VM_BINARY: return build_operator(left, right);
    case VM_COMPARE:
        return finish(
            owned(call_out((outcall){PyObject_RichCompare, .arguments = {left, right, int_constant(ip->operation)}})));
    case VM_TEST_COMPARE:
        type = checked_type(left, 0);
        if (type && type == checked_type(right, 1) &&
            (is_sequence_type(type) || type == &PySet_Type || type == &PyFrozenSet_Type))
            return build_question(protocol_compare_alike, CHANGES_NOTHING, left, right, int_constant(ip->operation));
        return build_question(protocol_compare, CHANGES_NOTHING, left, right, int_constant(ip->operation));
    case VM_TEST_MEMBER: return build_question(PySequence_Contains, CHANGES_ITERATORS, right, left, 0);
    case VM_GET_ITEM:
        type = checked_type(left, 0);
        if (type && type->tp_as_mapping && type->tp_as_mapping->mp_subscript)
            return finish(owned(call_out((outcall){type->tp_as_mapping->mp_subscript, .arguments = {left, right}})));
        return finish(owned(call_out((outcall){PyObject_GetItem, CHANGES_ANYTHING, .arguments = {left, right}})));
    default:
        call_out(
            (outcall){PyObject_SetItem, changes_to(checked_type(left, 0)), true, {left, right, slot_object(ip->a)}});
        return finish_without_result();
    }
}

static ir_ref name_operand(void) { return object_constant(builder.scope->unit->names[builder.ip->c]); }

static void deliver_method(ir_ref method, held self)
{
    pop_operands();
    put_slot(builder.ip->a, owned(method));
    put_slot(builder.ip->a + 1, self);
    end_instruction(builder.ip + 1);
}

static bool build_get_attribute(void)
{
    const vm_instruction *ip = builder.ip;
    bool as_method = ip->form & FORM_METHOD;
    ir_ref found = call_out((outcall){as_method ? protocol_get_method : shared_get_attribute, CHANGES_ANYTHING,
                                      .arguments = {slot_object(ip->b), name_operand()}});
    if (!as_method)
        return finish(owned(found));
    path *bound = branch((test){IF_ANY_BITS, found, bits_constant(METHOD_NEEDS_SELF)});
    if (builder.path)
        deliver_method(compute(IR_SUBTRACT, found, bits_constant(METHOD_NEEDS_SELF)), slot_pass(ip->b));
    switch_to(bound);
    if (bound)
        deliver_method(found, borrowed(word_constant(NULL)));
    return true;
}

static bool build_step(void)
{
    vm_instruction *ip = builder.ip;
    if (builder.site->seen[0] & SEEN_GENERATOR)
        return false;
    guard_no_poll();
    ir_ref iterator = slot_object(ip->b);
    const PyTypeObject *type = checked_type(iterator, 0);
    bool is_plain = type && type->tp_iternext && !iterator_reuses_tuples(type);
    ir_ref item = emit_call_out((outcall){is_plain ? type->tp_iternext : protocol_next,
                                          is_plain ? CHANGES_ITERATORS : CHANGES_ANYTHING, .arguments = {iterator}});
    path *ended = branch(negated(is_null(item)));
    if (builder.path)
        finish(owned(item));
    switch_to(ended);
    if (ended) {
        guard_as(EXIT_FAILED,
                 is_null(load(FIELD(thread_pointer(), PyThreadState, current_exception, MEMORY_VOLATILE))));
        end_instruction(vm_offset_by(ip, ip->jump));
    }
    return true;
}

static bool build_unpack_anything(void)
{
    const vm_instruction *ip = builder.ip;
    if (!ip->c || ip->c > VM_MOST_TARGETS)
        return false;
    ir_ref items =
        call_out((outcall){protocol_unpack, CHANGES_ANYTHING, .arguments = {slot_object(ip->b), int_constant(ip->c)}});
    mark_dying(owned(items));
    return unpack_from(items, SEEN_TUPLE);
}

/* Routines. */

enum { UNDER_ARGUMENT = -1 }; /* it fills the container that is as many places down as its argument says */

typedef struct {
    uint8_t bytecode;
    int8_t below; /* how many temporaries under its operands it reads */
    uint32_t changes;
    const PyTypeObject *result;
} frameless_routine;

static const frameless_routine frameless[] = {
    {OP_BINARY_SLICE, 0, CHANGES_ANYTHING},
    {OP_BUILD_MAP, 0, CHANGES_NOTHING, &PyDict_Type},
    {OP_BUILD_SET, 0, CHANGES_NOTHING, &PySet_Type},
    {OP_BUILD_STRING, 0, CHANGES_NOTHING},
    {OP_CONVERT_VALUE, 0, CHANGES_NOTHING},
    {OP_DELETE_SUBSCR, 0, CHANGES_ANYTHING},
    {OP_DICT_UPDATE, UNDER_ARGUMENT, CHANGES_ANYTHING},
    {OP_FORMAT_SIMPLE, 0, CHANGES_NOTHING},
    {OP_FORMAT_WITH_SPEC, 0, CHANGES_NOTHING},
    {OP_GET_LEN, 1, CHANGES_NOTHING},
    {OP_LIST_EXTEND, UNDER_ARGUMENT, CHANGES_LISTS},
    {OP_MAP_ADD, UNDER_ARGUMENT, CHANGES_ANYTHING},
    {OP_MATCH_CLASS, 0, CHANGES_ANYTHING},
    {OP_MATCH_KEYS, 2, CHANGES_ANYTHING},
    {OP_MATCH_MAPPING, 1, CHANGES_NOTHING, &PyBool_Type},
    {OP_MATCH_SEQUENCE, 1, CHANGES_NOTHING, &PyBool_Type},
    {OP_SET_ADD, UNDER_ARGUMENT, CHANGES_SETS},
    {OP_SET_FUNCTION_ATTRIBUTE, 0, CHANGES_ANYTHING},
    {OP_SET_UPDATE, UNDER_ARGUMENT, CHANGES_SETS},
    {OP_STORE_SLICE, 0, CHANGES_ANYTHING},
    {OP_UNARY_INVERT, 0, CHANGES_NOTHING},
    {OP_CALL_INTRINSIC_1, 0, CHANGES_NOTHING},
};

static bool build_routine(void)
{
    const vm_instruction *ip = builder.ip;
    const frameless_routine *self = frameless;
    while (self < frameless + COUNT_OF(frameless) && self->bytecode != ip->op - VM_ROUTINE)
        self++;
    if (self == frameless + COUNT_OF(frameless) || ip->c > 2 * MOST_ARGUMENTS ||
        (self->bytecode == OP_LIST_EXTEND && ip->argument >= EXTEND_TO_TUPLE) ||
        (self->bytecode == OP_CALL_INTRINSIC_1 && ip->argument != INTRINSIC_LIST_TO_TUPLE &&
         ip->argument != INTRINSIC_UNARY_POSITIVE))
        return false;
    bool fills = self->below == UNDER_ARGUMENT;
    int below = fills ? 1 : self->below;
    ir_ref operands[2 * MOST_ARGUMENTS + 2];
    for (int pass = 0; pass < 2; pass++) { /* the first boxes */
        for (int i = 0; i < below + ip->c; i++)
            operands[i] =
                slot_object(i >= below ? listed_slot(i - below) : ip->b - (fills ? (int)ip->argument : below - i));
    }
    ir_ref result = call_out((outcall){routines[self->bytecode], self->changes,
                                       .arguments = {word_constant(NULL), gather(operands, below + ip->c, below),
                                                     int_constant(fills ? 1 : ip->argument)}});
    if (self->result)
        remember_type(result, self->result);
    return routine_has_result(self->bytecode) ? finish(owned(result)) : finish_without_result();
}

static bool meets_python(const jit_site *site)
{
    for (int i = 0; i < site->sample_count; i++) {
        int kind = site->samples[i].kind;
        bool is_function = kind == PLAN_PROPERTY || (kind > TARGET_PYTHON && kind <= TARGET_SPECIAL_METHOD);
        if (kind == TARGET_PYTHON || (is_function && !site->calls_back))
            return true;
    }
    return false;
}

bool build_generically(void)
{
    const vm_instruction *ip = builder.ip;
    if (!builder.path)
        return true;
    if (is_loud() || meets_python(builder.site))
        return false;
    switch (ip->op) {
    case VM_SET_ITEM: slot_object(ip->a); FALLTHROUGH;
    case VM_BINARY:
    case VM_GET_ITEM:
    case VM_COMPARE:
    case VM_TEST_COMPARE:
    case VM_TEST_MEMBER: return build_on_two();
    case VM_NEGATE: return finish(owned(call_out((outcall){PyNumber_Negative, .arguments = {slot_object(ip->b)}})));
    case VM_TEST_TRUTH: return build_question(protocol_truth, CHANGES_NOTHING, slot_object(ip->b), 0, 0);
    case VM_GET_ITERATOR:
        return finish(owned(call_out((outcall){PyObject_GetIter, .arguments = {slot_object(ip->b)}})));
    case VM_ITERATE: return build_step();
    case VM_UNPACK:
    case VM_UNPACK_TO_VARIABLES: return build_unpack_anything();
    case VM_LOAD_ATTRIBUTE: return ip->c != VM_FAR_NAME && build_get_attribute();
    case VM_STORE_ATTRIBUTE:
        if (ip->c == VM_FAR_NAME)
            return false;
        slot_object(ip->a);
        call_out((outcall){
            shared_set_attribute, CHANGES_ANYTHING, true, {slot_object(ip->b), name_operand(), slot_object(ip->a)}});
        return finish_without_result();
    case VM_CALL:
    case VM_CALL_KEYWORDS: return build_native_call();
    default: return ip->op >= VM_ROUTINE && build_routine();
    }
}
