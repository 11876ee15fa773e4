/* jit/build/slots.c: keeps track of who holds each value, and emits the counting that cannot be put off. */
#include "jit/build/builder.h"

bool slot_is_variable(int slot) { return slot < (int)builder.scope->unit->variable_count; }

bool index_is_own_variable(int index)
{
    return !builder.subroutine && (uint32_t)(index - ROOT_BASE) < graph.frames[0].profile->unit->variable_count;
}

held borrowed(ir_ref value) { return (held){value, HOLD_BORROWED}; }
held owned(ir_ref value) { return (held){value, HOLD_OWNED}; }

held as_held(ir_ref value)
{
    return (held){value, ir_is_virtual(value)                      ? HOLD_VIRTUAL
                         : ir_at(value)->representation == AS_WORD ? HOLD_BORROWED
                                                                   : HOLD_UNBOXED};
}

static void put(int index, held value)
{
    *held_at(index) = value;
    state_changed();
}

/* Snapshots. */

static void add_entry(ir_snapshot *snapshot, int slot, held value)
{
    graph.entries[IR_APPEND(entries, entry_count)] = (ir_entry){slot, value.hold, value.has_box, value.value};
    snapshot->entry_count++;
}

int snapshot_at(vm_instruction *resume, ir_exit_kind kind)
{
    ir_snapshot snapshot = {resume, builder.ip, builder.scope->frame, graph.entry_count, 0, kind};
    EACH_INDEX(i) {
        if (held_at(i)->hold > HOLD_IN_FRAME)
            add_entry(&snapshot, i, *held_at(i));
    }
    for (int i = 0; i < builder.dying_count; i++)
        add_entry(&snapshot, SLOT_DYING, builder.dying[i]);
    int index = IR_APPEND(snapshots, snapshot_count);
    graph.snapshots[index] = snapshot;
    return index;
}

int snapshot_before(ir_exit_kind kind)
{
    if (!builder.snapshot)
        return builder.snapshot = snapshot_at(builder.ip, kind);
    if (graph.snapshots[builder.snapshot].kind != kind) { /* the entries serve again */
        ir_snapshot alike = graph.snapshots[builder.snapshot];
        alike.kind = kind;
        graph.snapshots[builder.snapshot = IR_APPEND(snapshots, snapshot_count)] = alike;
    }
    return builder.snapshot;
}

/* Counting. */

static bool needs_counting(ir_ref object) { return !(ir_at(object)->flags & IR_IMMORTAL); }

static bool has_owner(ir_ref object)
{
    EACH_INDEX(i) {
        const held *slot = held_at(i);
        if (slot->value == object && (slot->hold == HOLD_OWNED || slot->hold == HOLD_IN_FRAME))
            return true;
    }
    return false;
}

/* These two check ownership, in builds with assertions. */

static inline bool would_dangle(ir_ref released)
{
    EACH_INDEX(i) {
        if (held_at(i)->hold == HOLD_BORROWED && held_at(i)->value == released && !is_backed(released, false))
            return !builder.path->is_dead;
    }
    return false;
}

bool would_leak(void)
{
    EACH_INDEX(i) {
        if (held_at(i)->hold == HOLD_OWNED && needs_counting(held_at(i)->value) &&
            known_type(held_at(i)->value) != &PyBool_Type)
            return !builder.path->is_dead;
    }
    return builder.dying_count && !builder.path->is_dead;
}

static void emit_count(ir_op op, ir_ref object, int after)
{
    assert(op == IR_RETAIN || graph.overflowed || !would_dangle(object));
    if (needs_counting(object) && known_type(object) != &PyBool_Type)
        emit((ir_node){op, .flags = may_be_null(object) ? IR_MAY_BE_NULL : 0, .in = {object}, .after = after});
}

void retain(ir_ref object) { emit_count(IR_RETAIN, object, 0); }
void release_quietly(ir_ref object) { emit_count(IR_RELEASE, object, 0); }

void own_at(int index)
{
    held *slot = held_at(index);
    if (slot->hold == HOLD_NOTHING)
        slot->value = word_constant(NULL);
    else if (slot->hold == HOLD_IN_FRAME && !slot->value)
        slot->value = load_optional(in_frame(index));
    else if (slot->hold == HOLD_BORROWED || slot->hold == HOLD_LENT)
        retain(slot->value);
    slot->hold = HOLD_OWNED;
    state_changed();
}

bool is_anchored(ir_ref object)
{
    const ir_node *node = ir_at(object);
    return (node->flags & IR_ANCHORED) &&
           (object >= builder.path->anchored_from || (node->op == IR_LOAD && recall(*node) == object));
}

bool is_backed(ir_ref object, bool globals_change)
{
    const ir_node *node = ir_at(object);
    if (node->op == IR_CONSTANT || node->op == IR_FRAME || !needs_counting(object) ||
        (!globals_change && is_anchored(object)) || has_owner(object))
        return true;
    /* In a graph that has overflowed, the last node may be its own input. */
    return node->op == IR_LOAD && node->memory == MEMORY_FIXED && !graph.overflowed &&
           is_backed(node->in[0], globals_change);
}

/* With `only`, nothing but an object of that type, which holds no other, is about to go. */
static void secure_below(int end, bool globals_change, const PyTypeObject *only)
{
    for (int i = builder.first_slot; i < end; i++) {
        const held *slot = held_at(i);
        if (slot->hold != HOLD_BORROWED || is_backed(slot->value, globals_change))
            continue;
        const PyTypeObject *type = only ? known_type(slot->value) : NULL;
        if (!type || type == only)
            own_at(i);
    }
}

void secure(bool globals_change) { secure_below(builder.scope->end, globals_change, NULL); }

void mark_dying(held value)
{
    if (value.hold != HOLD_VIRTUAL && (value.hold != HOLD_OWNED || !needs_counting(value.value)))
        return;
    graph.overflowed |= builder.dying_count == MOST_DYING;
    builder.dying[builder.dying_count == MOST_DYING ? 0 : builder.dying_count++] = (held){value.value, value.hold};
    state_changed();
}

static const PyTypeObject *leaf_type(ir_ref object)
{
    const PyTypeObject *type = known_type(object);
    return type == &PyFloat_Type || type == &PyLong_Type || type == &PyUnicode_Type ? type : NULL;
}

bool may_finalize(held value, bool is_field)
{
    if (value.hold != HOLD_VIRTUAL)
        return value.hold == HOLD_OWNED && needs_counting(value.value) && !leaf_type(value.value);
    const ir_layout *layout = ir_layout_of(value.value);
    for (int i = 0; i < layout->count; i++) {
        if (is_field || may_finalize(*held_at(layout->first + i), true))
            return true;
    }
    return false;
}

/* Finalizers run in the interpreter's order only if what the first `count` of the dying might free is counted. */
static held outlast_dying(held value, int count)
{
    if (value.hold != HOLD_BORROWED || ir_is_constant(value.value) || !may_finalize(owned(value.value), false))
        return value;
    bool is_backed_elsewhere = is_backed(value.value, false);
    for (int i = 0; i < count; i++) {
        held earlier = builder.dying[i];
        if ((earlier.hold == HOLD_VIRTUAL || !is_backed_elsewhere) && may_finalize(earlier, false))
            return owned(counted(value));
    }
    return value;
}

void mark_dying_in_turn(held value) { mark_dying(outlast_dying(value, builder.dying_count)); }

/* A slot that borrows a dying reference takes it over. */
static bool hand_over(ir_ref object)
{
    EACH_INDEX(i) {
        if (held_at(i)->hold == HOLD_BORROWED && held_at(i)->value == object) {
            if (ir_is_constant(object) || has_owner(object))
                return false;
            held_at(i)->hold = HOLD_OWNED;
            return true;
        }
    }
    return false;
}

static bool is_still_held(ir_ref object, int among_dying)
{
    EACH_INDEX(i) {
        if (held_at(i)->value == object)
            return true;
    }
    for (int i = among_dying; i < builder.dying_count; i++) {
        if (builder.dying[i].value == object)
            return true;
    }
    return false;
}

/* Leaves only real references that no slot wants among the dying: a virtual object gives way to its fields. */
static void sift_dying(void)
{
    for (int i = 0; i < builder.dying_count;) {
        held dead = builder.dying[i] = outlast_dying(builder.dying[i], i), fields[MOST_FIELDS];
        int count = 0, after = builder.dying_count - i - 1;
        if (dead.hold == HOLD_VIRTUAL && !is_still_held(dead.value, i + 1)) {
            count = take_fields(dead.value, fields);
        } else if (dead.hold == HOLD_OWNED && needs_counting(dead.value) && !hand_over(dead.value)) {
            i++;
            continue;
        }
        if ((graph.overflowed |= i + count + after > MOST_DYING))
            count = 0;
        memmove(builder.dying + i + count, builder.dying + i + 1, after * sizeof(held));
        memcpy(builder.dying + i, fields, count * sizeof(held));
        builder.dying_count = i + count + after;
    }
}

void release_dying(vm_instruction *next)
{
    if (!builder.dying_count)
        return;
    sift_dying();
    for (int i = 0; i < builder.dying_count; i++) {
        const PyTypeObject *only = leaf_type(builder.dying[i].value);
        secure_below(builder.scope->end, false, only);
        if (!only)
            break;
    }
    while (builder.dying_count) {
        ir_ref object = builder.dying[0].value;
        memmove(builder.dying, builder.dying + 1, --builder.dying_count * sizeof(held));
        emit_count(IR_RELEASE, object, !next || leaf_type(object) ? 0 : snapshot_at(next, EXIT_FINALIZER));
    }
    state_changed();
}

void release_dying_for_now(void)
{
    builder.finalizers_may_be_due |= builder.dying_count;
    release_dying(NULL);
}

/* Reading. */

static ir_ref read_slot(int slot, bool is_optional)
{
    held *self = slot_at(slot);
    if (self->hold == HOLD_NOTHING)
        return word_constant(NULL);
    if (!self->value)
        self->value = (is_optional ? load_optional : load)(frame_slot(builder.frame, slot));
    return self->value;
}

ir_ref slot_value(int slot) { return read_slot(slot, !slot_is_variable(slot)); }
ir_ref slot_optional_value(int slot) { return read_slot(slot, true); }

ir_ref slot_object(int slot)
{
    box_at(builder.scope->base + slot);
    return slot_value(slot);
}

ir_ref slot_view(int slot)
{
    return slot_at(slot)->hold == HOLD_VIRTUAL && !is_long_int(slot_value(slot)) ? slot_value(slot) : slot_object(slot);
}

static int first_operand_slot(void)
{
    const vm_unit *unit = builder.scope->unit;
    return (int)unit->variable_count + vm_place_of(unit, builder.ip)->depth;
}

/* A copy, whose place includes its operands, consumes none. */
bool slot_is_consumed(int slot)
{
    const vm_instruction *ip = builder.ip;
    return slot >= first_operand_slot() && (ip->op != VM_MOVE || (ip->form & FORM_B_OWNED));
}

held slot_pass(int slot)
{
    ir_ref value = slot_value(slot);
    if (slot_at(slot)->hold != HOLD_OWNED || !slot_is_consumed(slot))
        return as_held(value);
    put(builder.scope->base + slot, borrowed(value));
    return owned(value);
}

held take_at(int index)
{
    if (held_at(index)->hold == HOLD_IN_FRAME)
        own_at(index);
    drop_outdated(index);
    held value = *held_at(index);
    put(index, index_is_own_variable(index) ? borrowed(word_constant(NULL)) : (held){0});
    return value.hold == HOLD_NOTHING ? borrowed(word_constant(NULL)) : value;
}

ir_ref counted(held object)
{
    if (object.hold == HOLD_BORROWED)
        retain(object.value);
    return object.hold == HOLD_NOTHING ? word_constant(NULL) : object.value;
}

ir_ref slot_take(int slot) { return counted(slot_pass(slot)); }

ir_ref second_value(void)
{
    return builder.ip->form & FORM_CONSTANT ? object_constant(builder.ip->constant) : slot_value(builder.ip->c);
}
ir_ref second_object(void) { return builder.ip->form & FORM_CONSTANT ? second_value() : slot_object(builder.ip->c); }

int listed_slot(int index) { return instruction_listed_slot(builder.ip, index); }

/* The course of an instruction. */

static void claim(int slot, bool is_owned)
{
    if (is_owned && slot_at(slot)->hold == HOLD_IN_FRAME)
        own_at(builder.scope->base + slot);
}

void claim_operands(void)
{
    const vm_instruction *ip = builder.ip;
    if (instruction_has_list(ip)) {
        for (int i = 0; i < ip->c; i++)
            claim(ip->b + i, instruction_owns_listed(ip, i));
        return;
    }
    claim(ip->b, (ip->form & FORM_B_OWNED) || ip->op == VM_RELEASE);
    claim(ip->c, (ip->form & FORM_C_OWNED) && ip->op != VM_LOAD_ATTRIBUTE);
    claim(ip->a, instruction_is_store(ip) && (ip->form & FORM_A_OWNED));
}

static void pop_at(int index)
{
    if (held_at(index)->hold != HOLD_NOTHING) {
        mark_dying(*held_at(index));
        put(index, (held){0});
    }
}

void pop_operands(void)
{
    int first = builder.scope->base + first_operand_slot(), count = builder.scope->end - first;
    bool last_first = instruction_has_list(builder.ip);
    if (instruction_is_store(builder.ip) && (builder.ip->form & FORM_A_OWNED))
        pop_at(builder.scope->base + builder.ip->a);
    for (int i = 0; i < count; i++)
        pop_at(last_first ? first + count - 1 - i : first + i);
}

/* A number that takes the place of one in the frame leaves the old box there, to be overwritten. */
static bool keeps_box(int index, held value)
{
    held old = *held_at(index);
    const PyTypeObject *type = value.hold == HOLD_UNBOXED ? known_type(value.value) : NULL;
    if (!type || !(old.has_box || (old.hold == HOLD_IN_FRAME && old.value && known_type(old.value) == type)))
        return false;
    put(index, (held){value.value, HOLD_UNBOXED, .has_box = true});
    if (!old.has_box)
        secure_below(builder.scope->end, false, type);
    return true;
}

void put_slot(int slot, held value)
{
    int index = builder.scope->base + slot;
    if (slot_is_variable(slot) && keeps_box(index, value))
        return;
    if (slot_is_variable(slot))
        mark_dying(take_at(index));
    put(index, (held){value.value, value.hold});
}

void deliver_result(held result)
{
    const vm_instruction *ip = builder.ip;
    if (ip->form & FORM_DISCARD)
        mark_dying_in_turn(result);
    else
        put_slot(ip->a, result);
}

void end_instruction(vm_instruction *next)
{
    if (builder.finalizers_may_be_due) {
        test none = negated(finalizers_are_due());
        emit((ir_node){IR_GUARD, .condition = none.condition, .in = {none.left, none.right},
                       .before = snapshot_at(next, EXIT_FINALIZER)});
        builder.finalizers_may_be_due = false;
    }
    release_dying(next);
    go_to(next);
}

bool finish_without_result(void)
{
    pop_operands();
    end_instruction(builder.ip + 1);
    return true;
}

bool finish(held result)
{
    pop_operands();
    deliver_result(result);
    end_instruction(builder.ip + 1);
    return true;
}

static bool finish_with_reference(address to, int slot, ir_ref known_old, bool is_new, bool changes_globals)
{
    slot_object(slot);
    ir_ref old = known_old ? known_old : load_optional(to);
    if (changes_globals)
        secure_below(builder.scope->base + first_operand_slot(), true, NULL);
    (is_new ? initialise : store)(to, slot_take(slot));
    mark_dying(owned(old));
    return finish_without_result();
}

bool finish_with_store(address to, int slot, bool is_new)
{
    if (ir_is_virtual(to.base)) {
        if (field_index_at(to) >= 0)
            mark_dying(take_at(field_index_at(to)));
        set_field(to, slot_pass(slot));
        return finish_without_result();
    }
    bool changes_globals = CHANGES_GLOBALS >> to.memory & 1;
    ir_ref value = slot_value(slot), known_old = is_new ? word_constant(NULL) : recall(node_at(IR_LOAD, to));
    if (slot_at(slot)->hold != HOLD_UNBOXED || !slot_is_consumed(slot) || is_held_twice(value) ||
        is_small_constant(value) || known_old == word_constant(NULL))
        return finish_with_reference(to, slot, known_old, is_new, changes_globals);
    const PyTypeObject *only = known_old ? leaf_type(known_old) : NULL;
    secure_below(builder.scope->base + first_operand_slot(), changes_globals, only);
    ir_node node = node_at(IR_STORE_NUMBER, to);
    node.in[2] = value;
    node.before = snapshot_before(EXIT_PAUSE);
    pop_operands();
    node.after = only ? 0 : snapshot_at(builder.ip + 1, EXIT_FINALIZER);
    emit(node);
    forget_memory(to.memory);
    remember_box(load(to), value);
    end_instruction(builder.ip + 1);
    return true;
}
