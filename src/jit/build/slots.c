/* jit/build/slots.c: keeps track of who holds each value, and emits the counting and boxing that cannot be put off. */
#include "jit/build/builder.h"
#include "types/int/int.h"
#include "vm/frames/frame.h"

static int own_variable_count(void) { return (int)graph.frames[0].profile->unit->variable_count; }

static held *at(int index) { return &builder.path->slots[index]; }
held *slot_at(int slot) { return at(builder.scope->base + slot); }
bool slot_is_variable(int slot) { return slot < (int)builder.scope->unit->variable_count; }

held borrowed(ir_ref value) { return (held){value, HOLD_BORROWED}; }
held owned(ir_ref value) { return (held){value, HOLD_OWNED}; }
held as_held(ir_ref value)
{
    return (held){value, ir_at(value)->representation == AS_WORD ? HOLD_BORROWED : HOLD_UNBOXED};
}

static address in_frame(int index) { return frame_slot(builder.frame, index); }

void state_changed(void) { builder.snapshot = 0; }

static void put(int index, held value)
{
    value.is_written = true;
    *at(index) = value;
    state_changed();
}

/* Snapshots. */

static void add_entry(ir_snapshot *snapshot, ir_entry entry)
{
    graph.entries[IR_APPEND(entries, entry_count)] = entry;
    snapshot->entry_count++;
}

static int take_snapshot(vm_instruction *resume, ir_exit_kind kind)
{
    ir_snapshot snapshot = {resume, builder.ip, builder.scope->frame, graph.entry_count, 0, kind};
    for (int i = 0; i < builder.scope->end; i++) {
        if (at(i)->hold > HOLD_IN_FRAME)
            add_entry(&snapshot, (ir_entry){i, at(i)->hold, at(i)->value});
    }
    for (int i = 0; i < builder.dying_count; i++)
        add_entry(&snapshot, (ir_entry){SLOT_DYING, HOLD_OWNED, builder.dying[i]});
    int index = IR_APPEND(snapshots, snapshot_count);
    graph.snapshots[index] = snapshot;
    return index;
}

int snapshot_before(ir_exit_kind kind)
{
    if (!builder.snapshot || graph.snapshots[builder.snapshot].kind != kind)
        builder.snapshot = take_snapshot(builder.ip, kind);
    return builder.snapshot;
}

/* Counting. */

static bool needs_counting(ir_ref object) { return !(ir_at(object)->flags & IR_IMMORTAL); }

void retain(ir_ref object)
{
    if (needs_counting(object))
        emit((ir_node){IR_RETAIN, .in = {object}});
}

void own_at(int index)
{
    held *slot = at(index);
    if (slot->hold == HOLD_IN_FRAME && !slot->value)
        slot->value = load_optional(in_frame(index));
    else if (slot->hold == HOLD_BORROWED || slot->hold == HOLD_LENT)
        retain(slot->value);
    slot->hold = HOLD_OWNED;
    state_changed();
}

static bool is_backed(ir_ref object, bool needs_slot)
{
    if (ir_is_constant(object) || !needs_counting(object) || (!needs_slot && (ir_at(object)->flags & IR_ANCHORED)))
        return true;
    for (int i = 0; i < builder.scope->end; i++) {
        if (at(i)->value == object && (at(i)->hold == HOLD_OWNED || at(i)->hold == HOLD_IN_FRAME))
            return true;
    }
    return false;
}

/* Counts the borrowed references in the slots below `end` that only the heap keeps alive. */
static void secure(int end, bool globals_change)
{
    for (int i = 0; i < end; i++) {
        if (at(i)->hold == HOLD_BORROWED &&
            (!is_backed(at(i)->value, false) || (globals_change && (ir_at(at(i)->value)->flags & IR_ANCHORED))))
            own_at(i);
    }
}

static void add_dying(ir_ref object)
{
    if (!needs_counting(object))
        return;
    graph.overflowed |= builder.dying_count == MOST_DYING;
    builder.dying[builder.dying_count == MOST_DYING ? 0 : builder.dying_count++] = object;
    state_changed();
}

void mark_dying(held value)
{
    if (value.hold == HOLD_OWNED)
        add_dying(value.value);
}

/* A slot that borrows a dying reference takes it over. */
static bool hand_over(ir_ref object)
{
    for (int i = 0; i < builder.scope->end && !is_backed(object, true); i++) {
        if (at(i)->hold == HOLD_BORROWED && at(i)->value == object) {
            at(i)->hold = HOLD_OWNED;
            return true;
        }
    }
    return false;
}

static bool is_leaf(const PyTypeObject *type)
{
    return type == &PyFloat_Type || type == &PyLong_Type || type == &PyUnicode_Type;
}

void release_dying(vm_instruction *next)
{
    int kept = 0;
    for (int i = 0; i < builder.dying_count; i++) {
        if (!hand_over(builder.dying[i]))
            builder.dying[kept++] = builder.dying[i];
    }
    builder.dying_count = kept;
    if (kept)
        secure(builder.scope->end, false);
    while (builder.dying_count) {
        ir_ref object = builder.dying[0];
        memmove(builder.dying, builder.dying + 1, --builder.dying_count * sizeof object);
        emit((ir_node){IR_RELEASE, .in = {object},
                       .after = is_leaf(known_type(object)) ? 0 : take_snapshot(next, EXIT_FINALIZER)});
    }
    state_changed();
}

/* Boxing. */

static const PyTypeObject *type_of_number(ir_ref number) { return ir_is_float(number) ? &PyFloat_Type : &PyLong_Type; }

static bool is_small_constant(ir_ref number)
{
    return ir_is_constant(number) && !ir_is_float(number) && int_value_is_small(ir_at(number)->bits);
}

static void remember_box(ir_ref box, ir_ref number)
{
    remember_type(box, type_of_number(number));
    if (ir_is_float(number))
        remember_load(FIELD(box, PyFloatObject, ob_fval, MEMORY_FIXED), number);
    else
        remember((ir_node){IR_UNBOX_INT, .in = {box}}, number);
}

bool is_held_twice(ir_ref number)
{
    int count = 0;
    for (int i = 0; i < builder.scope->end; i++)
        count += at(i)->hold == HOLD_UNBOXED && at(i)->value == number;
    return count > 1 && !is_small_constant(number);
}

/* Puts an object in place of the outdated number, or NULL, that the frame has for a variable. */
static void replace_outdated(int index, ir_ref object)
{
    ir_ref old = load_optional(in_frame(index));
    initialise(in_frame(index), object);
    emit((ir_node){IR_RELEASE, .in = {old}});
}

/* Gives the first slot that holds the number a box, and returns the box. */
static ir_ref box_first(int index, ir_ref number)
{
    bool is_own_variable = index < own_variable_count();
    ir_ref box;
    if (is_small_constant(number)) {
        box = object_constant(int_small(ir_at(number)->bits));
        if (is_own_variable)
            replace_outdated(index, box);
    } else if (is_own_variable) {
        ir_node node = node_at(IR_STORE_NUMBER, in_frame(index));
        node.in[2] = number;
        node.before = snapshot_before(EXIT_PAUSE);
        emit(node);
        box = load(in_frame(index));
    } else {
        box = emit((ir_node){IR_BOX, AS_WORD, .in = {number}, .before = snapshot_before(EXIT_PAUSE)});
    }
    if (!ir_is_constant(box))
        remember_box(box, number);
    put(index, (held){box, is_own_variable ? HOLD_IN_FRAME : HOLD_OWNED});
    return box;
}

void box_everywhere(ir_ref number)
{
    ir_ref box = 0;
    for (int i = 0; i < builder.scope->end; i++) {
        if (at(i)->hold != HOLD_UNBOXED || at(i)->value != number)
            continue;
        if (!box) {
            box = box_first(i, number);
        } else if (i < own_variable_count()) {
            retain(box);
            replace_outdated(i, box);
            put(i, (held){box, HOLD_IN_FRAME});
        } else {
            put(i, borrowed(box));
        }
    }
}

/* A small int has its one box already, so the other slots that hold it can stay as they are. */
void box_at(int index)
{
    if (at(index)->hold == HOLD_UNBOXED && is_small_constant(at(index)->value))
        box_first(index, at(index)->value);
    else if (at(index)->hold == HOLD_UNBOXED)
        box_everywhere(at(index)->value);
}

void flush_slot(int index)
{
    box_at(index);
    held *slot = at(index);
    if (slot->hold <= HOLD_IN_FRAME)
        return;
    if (slot->hold == HOLD_BORROWED)
        retain(slot->value);
    initialise(in_frame(index), slot->value);
    slot->hold = HOLD_IN_FRAME;
    state_changed();
}

/* Reading. */

ir_ref slot_value(int slot)
{
    held *self = slot_at(slot);
    if (self->hold == HOLD_NOTHING)
        return word_constant(NULL);
    if (!self->value)
        self->value = (slot_is_variable(slot) ? load : load_optional)(in_frame(slot));
    return self->value;
}

ir_ref slot_object(int slot)
{
    box_at(builder.scope->base + slot);
    return slot_value(slot);
}

static int first_operand_slot(void)
{
    const vm_unit *unit = builder.scope->unit;
    return (int)unit->variable_count + vm_place_of(unit, builder.ip)->depth;
}

/* A temporary that the instruction consumes. A copy, whose place includes its operands, has none. */
static bool is_consumed(int slot)
{
    const vm_instruction *ip = builder.ip;
    return slot >= first_operand_slot() && (ip->op != VM_MOVE || (ip->form & FORM_B_OWNED));
}

held slot_pass(int slot)
{
    ir_ref value = slot_value(slot);
    if (slot_at(slot)->hold != HOLD_OWNED || !is_consumed(slot))
        return as_held(value);
    put(builder.scope->base + slot, borrowed(value));
    return owned(value);
}

ir_ref counted(held object)
{
    if (object.hold == HOLD_BORROWED)
        retain(object.value);
    return object.value;
}

ir_ref slot_take(int slot) { return counted(slot_pass(slot)); }

ir_ref second_value(void)
{
    return builder.ip->form & FORM_CONSTANT ? object_constant(builder.ip->constant) : slot_value(builder.ip->c);
}
ir_ref second_object(void) { return builder.ip->form & FORM_CONSTANT ? second_value() : slot_object(builder.ip->c); }

int listed_slot(int index)
{
    const vm_instruction *ip = builder.ip;
    return index < VM_LISTED_OPERANDS && (ip->borrowed >> index & 1) ? ip->source[index] : ip->b + index;
}

/* The course of an instruction. */

static bool has_list(int op)
{
    return op == VM_LOAD_SUPER || op == VM_BUILD_TUPLE || op == VM_BUILD_LIST || op == VM_CALL ||
           op == VM_CALL_KEYWORDS || op >= VM_ROUTINE;
}

static void claim(int slot, bool is_owned)
{
    if (is_owned && slot_at(slot)->hold == HOLD_IN_FRAME)
        own_at(builder.scope->base + slot);
}

void claim_operands(void)
{
    const vm_instruction *ip = builder.ip;
    if (has_list(ip->op)) {
        bool lacks_self = (ip->op == VM_CALL || ip->op == VM_CALL_KEYWORDS) && (ip->form & FORM_NO_SELF);
        for (int i = 0; i < ip->c; i++)
            claim(ip->b + i, !(i < VM_LISTED_OPERANDS && (ip->borrowed >> i & 1)) && !(i == 1 && lacks_self));
        return;
    }
    claim(ip->b, (ip->form & FORM_B_OWNED) || ip->op == VM_RELEASE);
    claim(ip->c, (ip->form & FORM_C_OWNED) && ip->op != VM_LOAD_ATTRIBUTE);
    claim(ip->a, (ip->op == VM_SET_ITEM || ip->op == VM_STORE_ATTRIBUTE) && (ip->form & FORM_A_OWNED));
}

void pop_operands(void)
{
    int first = builder.scope->base + first_operand_slot(), count = builder.scope->end - first;
    bool last_first = has_list(builder.ip->op);
    for (int i = 0; i < count; i++) {
        int index = last_first ? first + count - 1 - i : first + i;
        mark_dying(*at(index));
        if (at(index)->hold != HOLD_NOTHING)
            put(index, (held){0});
    }
}

/* Variables of the region's frame whose old value is unknown, and which now hold a number. */
static int undropped[VM_MOST_TARGETS], undropped_count;

static void set_own_variable(int index, held value)
{
    held old = *at(index);
    bool has_number = old.hold == HOLD_UNBOXED || (old.value && known_type(old.value) == type_of_number(value.value));
    if (value.hold == HOLD_UNBOXED && (has_number || old.value == word_constant(NULL))) {
        put(index, value);
        if (old.hold != HOLD_UNBOXED) /* the old box may be overwritten from now on */
            secure(builder.scope->end, false);
        return;
    }
    if (value.hold == HOLD_UNBOXED && !builder.dying_count && !undropped_count &&
        builder.ip->op != VM_UNPACK_TO_VARIABLES && builder.ip->op != VM_ITERATE) {
        put(index, value);
        undropped[undropped_count++] = index;
        return;
    }
    ir_ref previous = old.hold == HOLD_IN_FRAME && old.value ? old.value : load_optional(in_frame(index));
    if (value.hold == HOLD_BORROWED)
        retain(value.value);
    initialise(in_frame(index), value.hold == HOLD_UNBOXED ? word_constant(NULL) : value.value);
    put(index, value.hold == HOLD_UNBOXED ? value : (held){value.value, HOLD_IN_FRAME});
    add_dying(previous);
}

void set_slot(int slot, held value)
{
    int index = builder.scope->base + slot;
    if (index < own_variable_count()) {
        set_own_variable(index, value);
        return;
    }
    if (slot_is_variable(slot))
        mark_dying(*at(index));
    put(index, value);
}

void deliver_result(held result)
{
    const vm_instruction *ip = builder.ip;
    if (ip->form & FORM_DISCARD)
        mark_dying(result);
    else
        set_slot(ip->a, result);
}

void end_instruction(vm_instruction *next)
{
    if (undropped_count) {
        int index = undropped[--undropped_count];
        secure(builder.scope->end, false);
        ir_node drop = node_at(IR_DROP_OBJECT, in_frame(index));
        drop.bits = (intptr_t)type_of_number(at(index)->value);
        drop.after = take_snapshot(next, EXIT_FINALIZER);
        emit(drop);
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

bool finish_with_store(address to, int slot, bool is_new)
{
    bool changes_globals = to.memory >= MEMORY_GLOBALS && to.memory < MEMORY_FIELDS;
    ir_ref value = slot_value(slot), known_old = is_new ? word_constant(NULL) : recall(node_at(IR_LOAD, to));
    if (slot_at(slot)->hold != HOLD_UNBOXED || !is_consumed(slot) || is_held_twice(value) || is_small_constant(value) ||
        known_old == word_constant(NULL)) {
        slot_object(slot);
        ir_ref old = known_old ? known_old : load_optional(to);
        if (changes_globals)
            secure(builder.scope->base + first_operand_slot(), true);
        (is_new ? initialise : store)(to, slot_take(slot));
        add_dying(old);
        return finish_without_result();
    }
    secure(builder.scope->base + first_operand_slot(), changes_globals);
    ir_node node = node_at(IR_STORE_NUMBER, to);
    node.in[2] = value;
    node.before = snapshot_before(EXIT_PAUSE);
    pop_operands();
    node.after = take_snapshot(builder.ip + 1, EXIT_FINALIZER);
    emit(node);
    forget_memory(to.memory);
    remember_box(load(to), value);
    end_instruction(builder.ip + 1);
    return true;
}
