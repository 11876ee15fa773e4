/* jit/build/joins.c: makes paths agree where they meet, at labels and at the heads of loops.
 *
 * The first round of an innermost loop is compiled apart: the loop proper then starts out knowing all that the first
 * round checked and loaded, which is what moves invariant work out of it and keeps its numbers unboxed.
 *
 * The state at the head of a loop is a guess, which each back edge checks. What it gets wrong is noted in hints, and
 * the region is built again.
 */
#include "jit/build/builder.h"

#define EACH_PATH(each, list) for (path *each = list; each; each = each->next)

static bool is_immortal(held slot) { return slot.value && (ir_at(slot.value)->flags & IR_IMMORTAL); }

static bool is_temporary(int index)
{
    const scope *owner = builder.scope;
    while (owner && index < owner->base - 1)
        owner = owner->caller;
    return owner && index >= owner->base + (int)owner->unit->variable_count;
}

static void give_box(int index)
{
    if (held_at(index)->has_box)
        return;
    initialise(in_frame(index), word_constant(NULL));
    held_at(index)->has_box = true;
    state_changed();
}

/* Ends the present path with a jump that gives each phi of `target` its slot's value. */
static void jump_with_phis(const path *target, ir_ref first_phi)
{
    ir_node jump = {IR_GOTO, .target = {target->block}, .first_move = graph.move_count};
    EACH_INDEX(i) {
        ir_ref phi = target->slots[i].value;
        if (phi >= first_phi && ir_at(phi)->op == IR_PHI) {
            graph.moves[IR_APPEND(moves, move_count)] = (ir_move){phi, held_at(i)->value};
            jump.move_count++;
        }
    }
    end_path(jump);
}

static ir_ref add_phi(ir_node phi, int block)
{
    ir_ref ref = ir_make(phi);
    if (!graph.overflowed)
        ir_append(block, ref);
    return ref;
}

/* Labels. */

typedef struct {
    bool same_value, same_hold, same_representation;
    unsigned holds; /* a bit for each; an immortal object counts as borrowed */
    bool any_box;
} agreement;

static bool is_same_everywhere(const path *list, int index)
{
    held first = list->slots[index];
    EACH_PATH(each, list->next)
    {
        held slot = each->slots[index];
        if (slot.value != first.value || slot.hold != first.hold || slot.has_box != first.has_box)
            return false;
    }
    return true;
}

static agreement compare_slots(path *list, int index)
{
    agreement result = {true, true, true};
    held first = list->slots[index];
    EACH_PATH(each, list)
    {
        held slot = each->slots[index];
        result.same_value &= slot.value == first.value;
        result.same_hold &= slot.hold == first.hold;
        result.same_representation &= ir_at(slot.value)->representation == ir_at(first.value)->representation;
        result.holds |= 1u << (slot.hold == HOLD_OWNED && is_immortal(slot) ? HOLD_BORROWED : slot.hold);
        result.any_box |= slot.has_box;
    }
    return result;
}

/* Boxes a slot's value on the paths where it cannot go into a phi as it is. Says whether it changed anything. */
static bool reconcile_values(path *list, int index)
{
    agreement agreed = compare_slots(list, index);
    bool changed = false;
    EACH_PATH(each, list)
    {
        switch_to(each);
        held slot = *held_at(index);
        if (slot.hold == HOLD_VIRTUAL
                ? !agreed.same_value
                : slot.hold == HOLD_UNBOXED && (!agreed.same_hold || !agreed.same_representation ||
                                                (!agreed.same_value && is_held_twice(slot.value)))) {
            box_at(index);
            changed = true;
        }
    }
    return changed;
}

static void reconcile_holds(path *list, int index)
{
    agreement agreed = compare_slots(list, index);
    bool goes_to_frame =
        agreed.holds == 1 << HOLD_IN_FRAME || (agreed.holds >> HOLD_IN_FRAME & 1 && index_is_own_variable(index));
    EACH_PATH(each, list)
    {
        switch_to(each);
        held *slot = held_at(index);
        if (slot->hold == HOLD_UNBOXED && agreed.any_box) {
            give_box(index);
        } else if (goes_to_frame) {
            flush_at(index);
            slot->value = agreed.same_value ? slot->value : 0;
        } else if (!(agreed.holds & ~(1 << HOLD_BORROWED | 1 << HOLD_NOTHING))) {
            *slot = (held){slot->value ? slot->value : word_constant(NULL), HOLD_BORROWED, slot->memory};
        } else if (slot->hold < HOLD_UNBOXED) {
            own_at(index);
        }
    }
}

static ir_ref make_phi(path *list, int index, path *joined)
{
    ir_node phi = {IR_PHI, ir_at(list->slots[index].value)->representation, IR_IMMORTAL | IR_ANCHORED};
    PyTypeObject *type = NULL;
    bool is_reference = list->slots[index].hold < HOLD_UNBOXED;
    EACH_PATH(each, list)
    {
        switch_to(each);
        ir_ref value = held_at(index)->value;
        bool stays = ir_is_constant(value) || is_immortal(*held_at(index)) || is_anchored(value);
        int flags = (ir_at(value)->flags & ~IR_ANCHORED) | (stays ? IR_ANCHORED : 0);
        phi.flags = (phi.flags & (flags | IR_MAY_BE_NULL)) | (is_reference && may_be_null(value) ? IR_MAY_BE_NULL : 0);
        phi.magnitude = Py_MAX(phi.magnitude, ir_at(value)->magnitude);
        type = is_reference && (each == list || type == known_type(value)) ? known_type(value) : NULL;
        joined->slots[index].memory = Py_MAX(joined->slots[index].memory, held_at(index)->memory);
    }
    switch_to(joined);
    ir_ref ref = add_phi(phi, joined->block);
    if (type)
        remember_type(ref, type);
    return ref;
}

static void keep_common_facts(path *into, const path *other)
{
    int kept = 0;
    for (int i = 0; i < into->fact_count; i++) {
        fact known = into->facts[i];
        bool is_shared = i < other->fact_count && facts_are_alike(other->facts[i], known);
        for (int k = 0; k < other->fact_count && !is_shared; k++)
            is_shared = other->facts[k].key == known.key && facts_are_alike(other->facts[k], known);
        if (is_shared)
            into->facts[kept++] = known;
    }
    into->fact_count = kept;
    into->anchored_from = Py_MAX(into->anchored_from, other->anchored_from);
    for (int i = 0; i < MEMORY_KINDS; i++)
        into->changed_at[i] = Py_MAX(into->changed_at[i], other->changed_at[i]);
}

void merge(path *list)
{
    if (!list || !list->next) {
        switch_to(list);
        return;
    }
    EACH_INDEX(i) { /* a temporary that is dead on any path is dead on all */
        bool is_dead = !is_same_everywhere(list, i) && is_temporary(i) && compare_slots(list, i).holds & 1;
        EACH_PATH(each, is_dead ? list : NULL)
        each->slots[i] = (held){0};
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = builder.scope->end; i-- > builder.first_slot;)
            changed |= !is_same_everywhere(list, i) && reconcile_values(list, i);
    }
    EACH_INDEX(i) {
        if (!is_same_everywhere(list, i))
            reconcile_holds(list, i);
    }

    switch_to(list);
    path *joined = fork_path();
    if (!joined)
        return;
    joined->block = ir_new_block();
    EACH_PATH(each, list->next)
    keep_common_facts(joined, each);
    ir_ref first_phi = graph.node_count;
    EACH_INDEX(i) {
        if (!is_same_everywhere(list, i))
            joined->slots[i].value = make_phi(list, i, joined);
    }
    for (path *each = list, *next; each; each = next) {
        next = each->next;
        switch_to(each);
        jump_with_phis(joined, first_phi);
    }
    switch_to(joined);
}

/* Loops. */

enum { VARIES = 1, IS_BOXED = 2, IS_OWNED = 4, IS_OPTIONAL = 8, MOST_HINTS = 48, LONGEST_PEELED = 400 };

/* After this many attempts, the head of a loop assumes nothing. */
enum { HOPEFUL_ATTEMPTS = 9 };

typedef struct {
    const vm_instruction *head;
    int base;
    uint32_t changes;
    uint8_t slots[MOST_SLOTS];
} loop_hints;

static loop_hints hints[MOST_HINTS];
static int hint_count;

void forget_loop_hints(void) { hint_count = 0; }

/* Hints can only cost speed, so loops may share them when there are too many. */
static loop_hints *hints_for(const vm_instruction *head)
{
    loop_hints *each = hints;
    while (each < hints + hint_count && (each->head != head || each->base != builder.scope->base))
        each++;
    if (each == hints + MOST_HINTS)
        return each - 1;
    if (each == hints + hint_count)
        hints[hint_count++] = (loop_hints){head, builder.scope->base};
    return each;
}

static path *build_round(vm_instruction *head, size_t last)
{
    open_loop loop = {builder.scope->loop, head};
    builder.scope->loop = &loop;
    build_span(head - builder.scope->unit->instructions, last, true);
    builder.scope->loop = loop.outer;
    visit(head);
    return loop.back_edges;
}

static bool inlines_a_loop(const jit_site *site)
{
    for (int i = 0; i < site->sample_count; i++) {
        const jit_profile *callee = site->samples[i].callee;
        if (callee && callee->has_loops && manner_of_calling(callee) == CALL_INLINED)
            return true;
    }
    return false;
}

static bool should_peel(vm_instruction *head, size_t last)
{
    const jit_site *sites = builder.scope->profile->sites;
    size_t first = head - builder.scope->unit->instructions;
    if (last - first >= LONGEST_PEELED || builder.attempt >= HOPEFUL_ATTEMPTS)
        return false;
    /* A virtual generator starts in the first round, and is only resumed in the others. */
    if (head->op == VM_CALL || (head->op == VM_ITERATE && manner_of_resuming(slot_at(head->b)->value, false)))
        return true;
    for (size_t i = first + 1; i <= last; i++) {
        if ((sites[i].loop_end && sites[i].runs) || inlines_a_loop(&sites[i]))
            return false;
    }
    return graph.node_count < NODE_BUDGET / 2;
}

/* Marks the variables that the instructions assign to. */
static void find_assigned(vm_instruction *head, size_t last, uint8_t *marks)
{
    for (vm_instruction *ip = head; ip <= builder.scope->unit->instructions + last; ip++) {
        bool has_result = !instruction_is_store(ip) && (ip->form & FORM_TO_VARIABLE);
        if (!has_run(ip))
            continue;
        if (has_result && slot_is_variable(ip->a))
            marks[ip->a] |= VARIES;
        if (ip->op == VM_TAKE_VARIABLE || ip->op == VM_MAKE_CELL)
            marks[ip->b] |= VARIES;
        for (int i = 0; ip->op == VM_UNPACK_TO_VARIABLES && i < ip->c; i++)
            marks[ip->targets[i]] |= VARIES;
    }
}

/* What the loop will do to each slot, going by its first round if there has been one since `entry`. */
static void guess_changes(const held *entry, uint8_t *marks)
{
    EACH_INDEX(i) {
        held slot = *held_at(i);
        if (builder.attempt >= HOPEFUL_ATTEMPTS) {
            marks[i] |= IS_BOXED | IS_OWNED | IS_OPTIONAL | (i >= builder.scope->base && !is_temporary(i) ? VARIES : 0);
        } else if (i >= FIELD_SLOTS && entry) {
            marks[i] = slot.hold == HOLD_VIRTUAL || (slot.value == entry[i].value && slot.hold != HOLD_IN_FRAME)
                           ? 0
                           : marks[i];
        } else if (i >= FIELD_SLOTS) {
            marks[i] |= marks[i] && slot.hold != HOLD_UNBOXED ? IS_BOXED | IS_OWNED : 0;
        } else if (slot.hold == HOLD_WORD) {
            bool may_vary = slot.memory == MEMORY_ITERATOR || slot.memory == MEMORY_RAW;
            marks[i] = may_vary && (!entry || slot.value != entry[i].value) ? VARIES : 0;
        } else if (entry && slot.hold != HOLD_VIRTUAL && slot.value != entry[i].value) {
            marks[i] = VARIES;
        }
    }
}

/* Brings the present path into a state that the back edges can reach too, but for its phis. */
static void prepare_head(const uint8_t *marks, uint32_t changes, bool is_peeled)
{
    EACH_INDEX(i) {
        held slot = *held_at(i);
        if ((marks[i] & IS_BOXED) || ((marks[i] & VARIES) && (slot.hold != HOLD_UNBOXED || is_held_twice(slot.value))))
            box_at(i);
    }
    EACH_INDEX(i) {
        held *slot = held_at(i);
        bool is_unused =
            i < FIELD_SLOTS ? !(builder.path->fields_used >> i & 1) : is_temporary(i) || i == ROOT_BASE - 1;
        if (slot->hold == HOLD_NOTHING && (marks[i] & VARIES) && !is_unused)
            *slot = borrowed(word_constant(NULL));
        if ((marks[i] & IS_OWNED) && slot->hold < HOLD_UNBOXED && index_is_own_variable(i))
            flush_at(i);
        else if ((marks[i] & IS_OWNED) && slot->hold == HOLD_BORROWED)
            own_at(i);
        if (slot->hold == HOLD_IN_FRAME && (marks[i] & VARIES))
            slot->value = 0;
    }
    if (!is_peeled)
        secure(true);
    forget_memories(changes);
}

static ir_ref make_loop_phi(held slot, int marks, int block)
{
    bool is_optional = slot.hold < HOLD_UNBOXED && ((marks & IS_OPTIONAL) || may_be_null(slot.value));
    return add_phi(
        (ir_node){IR_PHI, ir_at(slot.value)->representation, is_optional ? IR_MAY_BE_NULL : 0, .magnitude = 64}, block);
}

static uint32_t changed_since(int moment)
{
    uint32_t changes = 0;
    for (int i = 0; i < MEMORY_KINDS; i++)
        changes |= (uint32_t)(builder.path->changed_at[i] > moment) << i;
    return changes & CHANGES_ANYTHING;
}

/* Makes a slot as the head has it, or else says what the head must allow for. */
static int conform_slot(int index, held wanted, bool is_phi)
{
    held found = *held_at(index);
    if (wanted.hold <= HOLD_IN_FRAME)
        return wanted.hold == HOLD_NOTHING ? (found.hold > HOLD_IN_FRAME ? VARIES : 0)
                                           : (wanted.value && wanted.value != found.value ? VARIES : 0);
    if (found.hold == HOLD_NOTHING && index < FIELD_SLOTS)
        return builder.path->fields_used >> index & 1 ? VARIES | IS_BOXED : 0;
    if (wanted.hold == HOLD_VIRTUAL)
        return found.value == wanted.value ? 0 : IS_BOXED;
    if (wanted.hold == HOLD_UNBOXED &&
        (found.hold != HOLD_UNBOXED || ir_is_float(found.value) != ir_is_float(wanted.value)))
        return IS_BOXED;
    if (!is_phi && found.value != wanted.value)
        return VARIES;
    if (wanted.hold == HOLD_UNBOXED)
        wanted.has_box ? give_box(index) : drop_outdated(index);
    if (wanted.hold >= HOLD_UNBOXED)
        return 0;
    if (wanted.hold == HOLD_OWNED || found.hold == HOLD_NOTHING)
        own_at(index);
    found = *held_at(index);
    return (wanted.hold == HOLD_BORROWED && found.hold != HOLD_BORROWED && !is_immortal(found) ? IS_OWNED : 0) |
           (is_phi && may_be_null(found.value) && !(ir_at(wanted.value)->flags & IR_MAY_BE_NULL) ? IS_OPTIONAL : 0);
}

static bool conform(const path *head, ir_ref first_phi, loop_hints *notes)
{
    bool fits = true;
    for (int i = builder.scope->end; i-- > builder.first_slot;) {
        held wanted = head->slots[i], found = *held_at(i);
        if (wanted.hold == HOLD_VIRTUAL && found.hold == HOLD_VIRTUAL && wanted.value != found.value)
            relocate(found.value, wanted.value);
    }
    for (int i = builder.scope->end; i-- > builder.first_slot;) {
        held wanted = head->slots[i], found = *held_at(i);
        if (wanted.hold == HOLD_IN_FRAME)
            flush_at(i);
        else if (wanted.value >= first_phi &&
                 (wanted.hold != HOLD_UNBOXED || (found.hold == HOLD_UNBOXED && is_held_twice(found.value))))
            box_at(i);
    }
    EACH_INDEX(i) {
        int lacking = conform_slot(i, head->slots[i], head->slots[i].value >= first_phi);
        notes->slots[i] |= lacking;
        fits &= !lacking;
    }
    return fits;
}

static void build_steady_rounds(vm_instruction *head, size_t last, const uint8_t *marks, uint32_t changes)
{
    path *start = fork_path(), model;
    if (!start)
        return;
    start->block = ir_new_block();
    ir_ref first_phi = graph.node_count;
    EACH_INDEX(i) {
        held slot = *held_at(i);
        if ((marks[i] & VARIES) && slot.hold > HOLD_IN_FRAME && slot.hold != HOLD_LENT)
            start->slots[i].value = make_loop_phi(slot, marks[i], start->block);
    }
    jump_with_phis(start, first_phi);
    model = *start;
    switch_to(start);
    ir_place(start->block);
    int moment = builder.clock;
    path *back_edges = build_round(head, last);
    loop_hints *notes = hints_for(head);
    for (path *each = back_edges, *next; each && !builder.must_restart; each = next) {
        next = each->next;
        switch_to(each);
        notes->changes |= changed_since(moment) & ~changes;
        bool fits = conform(&model, first_phi, notes) && !(changed_since(moment) & ~changes);
        builder.must_repeat |= !fits;
        jump_with_phis(&model, first_phi);
    }
    if (back_edges)
        graph.blocks[model.block].loop_end = graph.order[graph.placed_count - 1];
}

void build_loop(vm_instruction *head, size_t last)
{
    /* Only the paths of exception handlers lead into the middle of a loop. */
    path *entry = builder.path, **waiting = builder.scope->waiting;
    for (size_t i = head - builder.scope->unit->instructions + 1; i <= last; i++) {
        for (path *each; (each = waiting[i]);) {
            waiting[i] = each->next;
            switch_to(each);
            continue_in_another_region(&builder.scope->unit->instructions[i]);
        }
    }
    switch_to(entry);
    bool is_peeled = should_peel(head, last);
    held before[MOST_SLOTS];
    int moment = builder.clock;
    if (is_peeled) {
        memcpy(before, entry->slots, builder.scope->end * sizeof(held));
        merge(build_round(head, last));
    }
    if (!builder.path || builder.must_restart)
        return;
    ir_place(builder.path->block);
    const loop_hints *notes = hints_for(head);
    uint8_t marks[MOST_SLOTS] = {0};
    find_assigned(head, last, marks + builder.scope->base);
    guess_changes(is_peeled ? before : NULL, marks);
    EACH_INDEX(i)
        marks[i] |= notes->slots[i];
    uint32_t changes = is_peeled ? changed_since(moment) | notes->changes : (uint32_t)CHANGES_ANYTHING;
    prepare_head(marks, changes, is_peeled);
    build_steady_rounds(head, last, marks, changes);
    switch_to(NULL);
}
