/* jit/build/consumers.c: a builtin that runs through a virtual generator becomes a loop whose head is the call. */
#include "jit/build/builder.h"
#include "jit/consumer.h"
#include "jit/intrinsics.h"
#include "types/list/list.h"

#include <math.h>

enum { FIRST_CAPACITY = 8 };

static address total_of(ir_ref self) { return FIELD(self, consumer, total, MEMORY_VOLATILE); }
static address lost_of(ir_ref self) { return FIELD(self, consumer, lost, MEMORY_VOLATILE); }

static consumption kind_of(ir_ref self)
{
    ir_ref kind = load(FIELD(self, consumer, kind, MEMORY_FIXED));
    return ir_is_constant(kind) ? (consumption)ir_at(kind)->bits : CONSUMES_NOT;
}

static void replace(address field, held value)
{
    mark_dying(take_at(field_index_at(field)));
    set_field(field, value);
}

static bool can_take(consumption kind, sort_set items)
{
    bool are_numbers = seen_only(items, SEEN_INTS) || items == SEEN_FLOAT;
    return kind == CONSUMES_TO_SUM     ? are_numbers || items == SEEN_BOOL
           : kind >= CONSUMES_TO_LEAST ? are_numbers
           : kind == CONSUMES_TO_SET   ? is_quiet_key(items)
                                       : kind != CONSUMES_NOT;
}

static sort_set sorts_yielded_by(const jit_profile *profile)
{
    sort_set seen = 0;
    for (uint32_t i = 0; i < profile->unit->count; i++)
        seen |= profile->unit->instructions[i].op == VM_YIELD ? profile->sites[i].seen[0] : 0;
    return seen;
}

static held first_total(consumption kind)
{
    if (kind >= CONSUMES_TO_SUM)
        return kind == CONSUMES_TO_SUM ? as_held(int_constant(0)) : borrowed(word_constant(NULL));
    bool is_set = kind == CONSUMES_TO_SET;
    ir_ref made = is_set ? call_c(AS_WORD, PySet_New, word_constant(NULL), 0, 0) : make_list(FIRST_CAPACITY);
    guard_as(EXIT_PAUSE, negated(is_null(made)));
    remember_type(made, is_set ? &PySet_Type : &PyList_Type);
    return owned(made);
}

bool begin_consuming(void)
{
    const vm_instruction *ip = builder.ip;
    const jit_sample *sample = builder.site->samples;
    if (ip->op != VM_CALL || ip->c != FIRST_ARGUMENT + 1 ||
        slot_at(listed_slot(FIRST_ARGUMENT))->hold != HOLD_VIRTUAL || builder.site->sample_count != 1 ||
        sample->kind < TARGET_BUILTIN || sample->kind >= TARGET_CALLABLE || builder.site->standing != TRUSTED ||
        !instruction_owns_listed(ip, CALLABLE) || !instruction_owns_listed(ip, FIRST_ARGUMENT) ||
        !native_is_constant(sample))
        return false;
    consumption kind = intrinsics[sample->site.number].consumes;
    ir_ref items = slot_value(ip->b + FIRST_ARGUMENT);
    if (manner_of_resuming(items, false) != CALL_INLINED ||
        !can_take(kind, sorts_yielded_by(ir_layout_of(items)->detail)))
        return false;
    ir_place(builder.path->block);
    make_room_for_fields();
    claim_operands();
    match_native(sample);
    held total = first_total(kind);
    ir_ref self = make_plain(&consumer_type, sizeof(consumer));
    initialise(FIELD(self, consumer, kind, MEMORY_FIXED), bits_constant(kind));
    initialise(FIELD(self, consumer, builtin, MEMORY_FIXED), slot_value(ip->b + CALLABLE));
    set_field(total_of(self), total);
    set_field(lost_of(self), borrowed(word_constant(NULL)));
    put_slot(ip->b + CALLABLE, as_held(self));
    return true;
}

ir_ref consumer_of(const scope *caller, const vm_instruction *call)
{
    ir_ref self = held_at(caller->base + call->b + CALLABLE)->value;
    bool is_there =
        instruction_owns_listed(call, CALLABLE) && ir_is_virtual(self) && known_type(self) == &consumer_type;
    return is_there && kind_of(self) ? self : 0;
}

static bool add_to_sum(ir_ref self, ir_ref item, sort_set sort)
{
    ir_ref total = load(total_of(self));
    bool is_float = known_type(total) == &PyFloat_Type;
    if (sort == SEEN_BOOL) {
        guard_type(item, &PyBool_Type);
        item = select_if((test){IF_EQUAL, item, object_constant(Py_True)}, int_constant(1), int_constant(0));
    }
    if (sort != SEEN_FLOAT) {
        replace(total_of(self), as_held(binary_on_ints(NB_ADD, unbox_int(total), unbox_int(item))));
        return true;
    }
    if (!is_float && total != int_constant(0))
        return false;
    ir_ref value = unbox_float(item, sort), before = is_float ? unbox_float(total, sort) : float_constant(0);
    ir_ref sum = float_operation(IR_ADD, before, value), lost = float_constant(0);
    if (is_float) { /* as sum() does it */
        ir_ref kept = unbox_float(load(lost_of(self)), sort);
        test is_larger = {IF_AT_MOST, magnitude_of_float(value), magnitude_of_float(before)};
        ir_ref error = select_if(is_larger, float_operation(IR_ADD, float_operation(IR_SUBTRACT, before, sum), value),
                                 float_operation(IR_ADD, float_operation(IR_SUBTRACT, value, sum), before));
        lost = float_operation(IR_ADD, kept, error);
    }
    replace(total_of(self), as_held(sum));
    replace(lost_of(self), as_held(lost));
    return true;
}

/* Leaves the old extreme, or the item, where the item was. */
static bool keep_extreme(ir_ref self, int slot, sort_set sort)
{
    ir_ref best = load(total_of(self));
    test wins = ALWAYS(true);
    if (best != word_constant(NULL)) {
        guard_not_null(best);
        if (!compare_numbers(kind_of(self) == CONSUMES_TO_LEAST ? Py_LT : Py_GT, slot_value(slot), sort, best, sort,
                             &wins))
            return false;
    }
    path *loses = branch(wins);
    if (builder.path) {
        replace(total_of(self), slot_pass(slot));
        finish_feeding();
    }
    switch_to(loses);
    return true;
}

bool feed(ir_ref self)
{
    int slot = builder.ip->b;
    sort_set sort = sort_of(slot_value(slot), builder.site->seen[0]);
    consumption kind = kind_of(self);
    if (!can_take(kind, sort) || (kind == CONSUMES_TO_SUM && !add_to_sum(self, slot_value(slot), sort)) ||
        (kind >= CONSUMES_TO_LEAST && !keep_extreme(self, slot, sort)))
        return false;
    if (kind == CONSUMES_TO_SET)
        add_to_set(load(total_of(self)), slot);
    else if (kind < CONSUMES_TO_SET)
        append_to_list(load(total_of(self)), slot);
    if (builder.path)
        finish_feeding();
    return true;
}

static ir_ref final_sum(ir_ref total, ir_ref lost)
{
    test is_nothing = {IF_EQUAL, lost, float_constant(0)},
         is_finite = {IF_LESS, magnitude_of_float(lost), float_constant(INFINITY)};
    return select_if(is_nothing, total, select_if(is_finite, float_operation(IR_ADD, total, lost), total));
}

void finish_consuming(ir_ref self)
{
    vm_instruction *ip = builder.ip;
    consumption kind = kind_of(self);
    release_dying(ip);
    ir_ref total = load(total_of(self)), lost = load(lost_of(self));
    guard_not_null(total);
    if (lost != word_constant(NULL)) {
        guard_not_null(lost);
        total = unbox_float(total, SEEN_FLOAT);
        finish(as_held(final_sum(total, unbox_float(lost, SEEN_FLOAT))));
    } else if (kind != CONSUMES_FOR_CALL) {
        finish(take_at(field_index_at(total_of(self))));
    } else {
        mark_dying(*slot_at(ip->b + FIRST_ARGUMENT));
        mark_dying(*slot_at(ip->b + CALLABLE));
        put_slot(ip->b + FIRST_ARGUMENT, take_at(field_index_at(total_of(self))));
        put_slot(ip->b + CALLABLE, borrowed(load(FIELD(self, consumer, builtin, MEMORY_FIXED))));
        release_dying(ip);
        call_native(builder.site->samples);
    }
}
