/* jit/build/flow.c: follows the paths through register code, and joins them at labels and at the heads of loops.
 *
 * Instructions are visited in order, so every path to a label is waiting there when it is reached. The first round of
 * an innermost loop is compiled apart: the loop proper then starts out knowing all that the first round checked and
 * loaded, which is what moves invariant work out of it and keeps its numbers unboxed.
 */
#include "jit/build/builder.h"
#include "vm/frames/frame.h"

enum { MOST_PATHS = 400, NODE_BUDGET = IR_MOST_NODES / 2, LEAST_WORK = 3, MOST_ATTEMPTS = 12, LONGEST_PEELED = 400 };

static path paths[MOST_PATHS], *spare_paths;
static int paths_used;

static size_t path_size(void) { return offsetof(path, slots) + builder.scope->end * sizeof(held); }

path *fork_path(void)
{
    path *copy = spare_paths ? spare_paths : paths_used < MOST_PATHS ? &paths[paths_used++] : NULL;
    graph.overflowed |= !copy;
    if (copy) {
        spare_paths = spare_paths ? copy->next : NULL;
        memcpy(copy, builder.path, path_size());
    }
    return copy;
}

void switch_to(path *other)
{
    builder.path = other;
    state_changed();
}

static void end_path(ir_node terminator)
{
    ir_place(builder.path->block);
    emit(terminator);
    builder.path->next = spare_paths;
    spare_paths = builder.path;
    switch_to(NULL);
}

static void add_path(path **list)
{
    builder.path->next = *list;
    *list = builder.path;
    switch_to(NULL);
}

static size_t index_of(const vm_instruction *ip) { return ip - builder.scope->unit->instructions; }

bool has_run(vm_instruction *ip) { return profile_site(builder.scope->profile, ip)->has_run; }

static void visit(vm_instruction *ip)
{
    builder.ip = ip;
    builder.site = profile_site(builder.scope->profile, ip);
    state_changed();
}

/* Leaving. */

void leave_region(ir_exit_kind kind) { end_path((ir_node){IR_LEAVE, .before = snapshot_before(kind)}); }

void dispatch(ir_ref instruction, ir_ref frame) { end_path((ir_node){IR_DISPATCH, .in = {instruction, frame}}); }

void add_successor(vm_instruction *ip)
{
    if (graph.successor_count < IR_MOST_SUCCESSORS && index_of(ip) < builder.scope->unit->count)
        graph.successors[graph.successor_count++] = ip;
}

static void refuse_inlining(void)
{
    builder.scope->profile->cannot_inline = true;
    builder.must_restart = true;
    switch_to(NULL);
}

/* Brings the frame up to date, and jumps to an instruction's handler. */
static void hand_to_interpreter(vm_instruction *ip)
{
    if (builder.scope->caller) {
        refuse_inlining();
        return;
    }
    vm_instruction *present = builder.ip;
    visit(ip);
    /* Unless it has a frame object, a frame that returns is never looked at again. */
    bool is_last = ip->op == VM_RETURN;
    if (is_last && !(ip->form & FORM_CONSTANT))
        flush_slot(ip->b);
    for (int i = 0; i < builder.scope->end; i++) {
        if (is_last && slot_at(i)->hold == HOLD_UNBOXED)
            guard_as(EXIT_PAUSE, (test){IF_NO_BITS, load(FIELD(builder.frame, vm_frame, flags, MEMORY_FIXED)),
                                        word_constant((void *)FRAME_HAS_EXTRAS)});
        else
            flush_slot(i);
    }
    dispatch(word_constant(ip), builder.frame);
    visit(present);
}

static void leave_instruction_to_interpreter(vm_instruction *ip)
{
    bool is_test = ip->op >= VM_TEST_COMPARE && ip->op <= VM_TEST_MEMBER && !(ip->form & FORM_AS_VALUE);
    bool steps = ip->op == VM_ITERATE || ip->op == VM_SEND;
    if (!builder.scope->caller) {
        if (is_test || steps || ip->op == VM_JUMP)
            add_successor(vm_offset_by(ip, ip->jump));
        if (ip->op != VM_RETURN && ip->op != VM_JUMP)
            add_successor(steps ? vm_offset_by(ip, ip->body) : ip + 1);
        if (ip->op == VM_ITERATE && ip[1].op >= VM_UNPACK && ip[1].op <= VM_UNPACK_TO_VARIABLES)
            add_successor(ip + 2); /* which the interpreter's loops over pairs jump to */
    }
    hand_to_interpreter(ip);
}

static void continue_in_another_region(vm_instruction *ip)
{
    if (!builder.scope->caller)
        add_successor(ip);
    hand_to_interpreter(ip);
}

void go_to(vm_instruction *target)
{
    target = profile_original(target);
    if (target > builder.ip) {
        add_path(&builder.scope->waiting[index_of(target)]);
        return;
    }
    open_loop *loop = builder.scope->loop;
    while (loop && loop->head != target)
        loop = loop->outer;
    if (loop)
        add_path(&loop->back_edges);
    else
        continue_in_another_region(target);
}

/* Branching. */

static void take_side(vm_instruction *target)
{
    if (builder.path) {
        pop_operands();
        end_instruction(target);
    }
}

bool finish_test(test truth)
{
    vm_instruction *ip = builder.ip, *target = vm_offset_by(ip, ip->jump);
    test succeeds = ip->sense ? truth : negated(truth);
    if (ip->form & FORM_AS_VALUE)
        return finish(borrowed(bool_of(succeeds)));
    if (has_run(target) != has_run(ip + 1) && test_outcome(succeeds) < 0) {
        guard_as(EXIT_UNREACHED, has_run(target) ? succeeds : negated(succeeds));
        take_side(has_run(target) ? target : ip + 1);
        return true;
    }
    path *other = branch(succeeds);
    take_side(target);
    switch_to(other);
    take_side(ip + 1);
    return true;
}

bool for_each_sample(test (*matches)(const jit_sample *), void (*compile)(const jit_sample *))
{
    const jit_site *site = builder.site;
    vm_instruction *ip = builder.ip;
    for (int i = 0; i < site->sample_count && builder.path && !builder.must_restart; i++) {
        path *other = NULL;
        if (i + 1 < site->sample_count)
            other = branch(matches(&site->samples[i]));
        else
            guard_as(EXIT_GUARD, matches(&site->samples[i]));
        if (builder.path)
            compile(&site->samples[i]);
        switch_to(other);
        visit(ip);
    }
    switch_to(NULL);
    return true;
}

/* Merging. */

static bool is_own_variable(int index) { return index < (int)graph.frames[0].profile->unit->variable_count; }

/* Of a scope's temporaries, one that is dead on any path is dead on all. */
static bool is_dead(path *list, int index)
{
    const scope *owner = builder.scope;
    while (index < owner->base - 1)
        owner = owner->caller;
    bool is_temporary = index >= owner->base + (int)owner->unit->variable_count, any = false, all = true;
    for (const path *each = list; each; each = each->next) {
        any |= each->slots[index].hold == HOLD_NOTHING;
        all &= each->slots[index].hold == HOLD_NOTHING;
    }
    return is_temporary ? any : all;
}

typedef struct {
    bool same_value, same_hold, same_representation;
} agreement;

static agreement compare_slots(const path *list, int index)
{
    agreement result = {true, true, true};
    held first = list->slots[index];
    for (const path *each = list->next; each; each = each->next) {
        held slot = each->slots[index];
        result.same_value &= slot.value == first.value;
        result.same_hold &= slot.hold == first.hold;
        result.same_representation &= ir_at(slot.value)->representation == ir_at(first.value)->representation;
    }
    return result;
}

/* Boxes a slot's number on the paths where it cannot go into a phi as it is. Says whether it changed anything. */
static bool reconcile_numbers(path *list, int index)
{
    agreement agreed = compare_slots(list, index);
    bool changed = false;
    for (path *each = list; each; each = each->next) {
        switch_to(each);
        held slot = each->slots[index];
        if (slot.hold == HOLD_UNBOXED &&
            (!agreed.same_hold || !agreed.same_representation || (!agreed.same_value && is_held_twice(slot.value)))) {
            box_everywhere(slot.value);
            changed = true;
        }
    }
    return changed;
}

static void reconcile_references(path *list, int index)
{
    agreement agreed = compare_slots(list, index);
    int hold = list->slots[index].hold;
    if (agreed.same_hold && (agreed.same_value || hold == HOLD_UNBOXED))
        return;
    for (path *each = list; each; each = each->next) {
        switch_to(each);
        held *slot = &each->slots[index];
        if (is_own_variable(index) || (agreed.same_hold && hold == HOLD_IN_FRAME))
            slot->value = 0;
        else if (slot->hold == HOLD_NOTHING)
            *slot = owned(word_constant(NULL));
        else
            own_at(index);
    }
}

static ir_ref make_phi(const path *list, int index, int block)
{
    ir_node phi = {IR_PHI, ir_at(list->slots[index].value)->representation, IR_IMMORTAL};
    for (const path *each = list; each; each = each->next) {
        const ir_node *input = ir_at(each->slots[index].value);
        phi.flags = (phi.flags & input->flags & IR_IMMORTAL) | ((phi.flags | input->flags) & IR_MAY_BE_NULL);
        phi.magnitude = Py_MAX(phi.magnitude, input->magnitude);
    }
    ir_ref ref = ir_make(phi);
    if (!graph.overflowed)
        ir_append(block, ref);
    return ref;
}

static void keep_common_facts(path *into, const path *other)
{
    int kept = 0;
    for (int i = 0; i < into->fact_count; i++) {
        fact known = into->facts[i];
        bool is_shared =
            i < other->fact_count && other->facts[i].pattern == known.pattern && other->facts[i].value == known.value;
        for (int k = 0; k < other->fact_count && !is_shared; k++)
            is_shared = other->facts[k].value == known.value && facts_are_alike(other->facts[k].pattern, known.pattern);
        if (is_shared)
            into->facts[kept++] = known;
    }
    into->fact_count = kept;
    into->stored |= other->stored;
}

/* Ends the present path with a jump that gives each phi of `target` its slot's value. */
static void jump_with_phis(const path *target, int block)
{
    ir_node jump = {IR_GOTO, .target = {block}, .first_move = graph.move_count};
    IR_EACH_NODE(phi, block)
    {
        for (int i = 0; i < builder.scope->end && ir_at(phi)->op == IR_PHI; i++) {
            if (target->slots[i].value == phi) {
                graph.moves[IR_APPEND(moves, move_count)] = (ir_move){phi, builder.path->slots[i].value};
                jump.move_count++;
            }
        }
    }
    end_path(jump);
}

static PyTypeObject *common_type(path *list, int index)
{
    PyTypeObject *type = NULL;
    for (path *each = list; each; each = each->next) {
        switch_to(each);
        PyTypeObject *own = known_type(each->slots[index].value);
        if (!own || (type && own != type))
            return NULL;
        type = own;
    }
    return type;
}

/* Makes the paths of a list into the present one. */
static void merge(path *list)
{
    int end = builder.scope->end;
    if (!list || !list->next) {
        switch_to(list);
        return;
    }
    for (int i = 0; i < end; i++) {
        for (path *each = is_dead(list, i) ? list : NULL; each; each = each->next)
            each->slots[i] = (held){.is_written = each->slots[i].is_written};
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < end; i++)
            changed |= reconcile_numbers(list, i);
    }
    for (int i = 0; i < end; i++)
        reconcile_references(list, i);

    switch_to(list);
    path *joined = fork_path();
    if (!joined)
        return;
    joined->block = ir_new_block();
    for (const path *each = list->next; each; each = each->next)
        keep_common_facts(joined, each);
    for (int i = 0; i < end; i++) {
        for (const path *each = list; each; each = each->next)
            joined->slots[i].is_written |= each->slots[i].is_written;
        if (compare_slots(list, i).same_value)
            continue;
        joined->slots[i].value = make_phi(list, i, joined->block);
        PyTypeObject *type = joined->slots[i].hold == HOLD_OWNED ? common_type(list, i) : NULL;
        switch_to(joined);
        if (type)
            remember_type(joined->slots[i].value, type);
    }
    for (path *each = list, *next; each; each = next) {
        next = each->next;
        switch_to(each);
        jump_with_phis(joined, joined->block);
    }
    switch_to(joined);
}

/* Loops. */

static void build_span(size_t first, size_t last, bool starts_loop);

static path *build_round(vm_instruction *head, size_t last)
{
    open_loop loop = {builder.scope->loop, head};
    builder.scope->loop = &loop;
    builder.loop_first_node = graph.node_count;
    builder.path->stored = 0;
    for (int i = 0; i < builder.scope->end; i++)
        builder.path->slots[i].is_written = false;
    build_span(index_of(head), last, true);
    builder.scope->loop = loop.outer;
    visit(head);
    return loop.back_edges;
}

static bool can_peel(vm_instruction *head, size_t last)
{
    const jit_site *sites = builder.scope->profile->sites;
    for (size_t i = index_of(head) + 1; i <= last; i++) {
        if (sites[i].loop_end && sites[i].has_run)
            return false;
    }
    return !sites[index_of(head)].cannot_peel && last - index_of(head) < LONGEST_PEELED &&
           graph.node_count < NODE_BUDGET / 2;
}

/* Makes the present path fit to be come back to. After a first round, only what that changed may vary. */
static void prepare_head(bool is_peeled)
{
    path *self = builder.path;
    for (int i = 0; i < builder.scope->end; i++) {
        const held *slot = &self->slots[i];
        if (!is_peeled || slot->hold != HOLD_UNBOXED || !is_own_variable(i) ||
            (slot->is_written && is_held_twice(slot->value)))
            flush_slot(i);
    }
    for (int i = 0; i < builder.scope->end; i++) {
        if (self->slots[i].hold == HOLD_IN_FRAME && (!is_peeled || self->slots[i].is_written))
            self->slots[i].value = 0;
    }
    if (!is_peeled)
        self->stored = ~0u;
    for (memory_kind memory = MEMORY_SHAPE; memory < MEMORY_KINDS; memory++) {
        if (self->stored >> memory & 1)
            forget_memory(memory);
    }
}

/* Brings the present path into the state that the head of its loop has, if it can be done. */
static bool conform(const path *head, ir_ref first_phi)
{
    const path *self = builder.path;
    for (int i = 0; i < builder.scope->end; i++) {
        if (head->slots[i].hold == HOLD_IN_FRAME ||
            (self->slots[i].hold == HOLD_UNBOXED && head->slots[i].value >= first_phi &&
             is_held_twice(self->slots[i].value)))
            flush_slot(i);
    }
    for (int i = 0; i < builder.scope->end; i++) {
        held wanted = head->slots[i], found = self->slots[i];
        bool fits = wanted.hold != HOLD_UNBOXED ? !wanted.value || !found.is_written || found.value == wanted.value
                    : wanted.value < first_phi
                        ? found.hold == HOLD_UNBOXED && found.value == wanted.value
                        : found.hold == HOLD_UNBOXED && ir_is_float(found.value) == ir_is_float(wanted.value);
        if (!fits)
            return false;
    }
    return !(self->stored & ~head->stored & ~(1u << MEMORY_FIXED | 1u << MEMORY_VOLATILE));
}

static void close_loop(const path *head, ir_ref first_phi, path *back_edges)
{
    for (path *each = back_edges, *next; each; each = next) {
        next = each->next;
        switch_to(each);
        if (!conform(head, first_phi)) {
            builder.site->cannot_peel = builder.must_restart = true;
            return;
        }
        jump_with_phis(head, head->block);
    }
    if (back_edges)
        graph.blocks[head->block].loop_end = graph.order[graph.placed_count - 1];
}

static void build_loop(vm_instruction *head, size_t last)
{
    /* Only the paths of exception handlers lead into the middle of a loop. */
    path *entry = builder.path;
    for (size_t i = index_of(head) + 1; i <= last; i++) {
        for (path *each; (each = builder.scope->waiting[i]);) {
            builder.scope->waiting[i] = each->next;
            switch_to(each);
            continue_in_another_region(&builder.scope->unit->instructions[i]);
        }
    }
    switch_to(entry);
    bool is_peeled = can_peel(head, last);
    if (is_peeled)
        merge(build_round(head, last));
    if (!builder.path || builder.must_restart)
        return;
    ir_place(builder.path->block);
    prepare_head(is_peeled);

    path *start = fork_path(), model;
    if (!start)
        return;
    start->block = ir_new_block();
    ir_ref first_phi = graph.node_count;
    for (int i = 0; i < builder.scope->end; i++) {
        if (start->slots[i].hold == HOLD_UNBOXED && start->slots[i].is_written) {
            builder.path->next = NULL;
            start->slots[i].value = make_phi(builder.path, i, start->block);
            ir_at(start->slots[i].value)->magnitude = 64;
        }
    }
    jump_with_phis(start, start->block);
    memcpy(&model, start, path_size());
    switch_to(start);
    ir_place(start->block);
    close_loop(&model, first_phi, build_round(head, last));
    switch_to(NULL);
}

/* The walk. */

static void count_down_to_stress(void)
{
    static int64_t countdown;
    address counter = {word_constant(&countdown), 0, 0, MEMORY_VOLATILE};
    ir_ref left = compute(IR_SUBTRACT, load(counter), word_constant((void *)1));
    test is_due = {IF_LESS, left, word_constant(NULL)};
    initialise(counter, select_if(is_due, word_constant((void *)(intptr_t)jit_limits.stress_period), left));
    guard_as(EXIT_PAUSE, negated(is_due));
}

static void build_one(vm_instruction *ip)
{
    bool is_inlined = builder.scope->caller,
         is_jump = ip->op == VM_JUMP || ip->op == VM_LOOP || profile_original(ip) != ip;
    ir_place(builder.path->block);
    if (!builder.site->has_run && !is_jump) {
        leave_region(EXIT_UNREACHED);
        return;
    }
    if (!is_inlined && graph.node_count > NODE_BUDGET) {
        continue_in_another_region(ip);
        return;
    }
    if (jit_limits.stress_period)
        count_down_to_stress();
    builder.site->has_changed = false;
    if ((builder.site->is_unreliable && !is_jump) || !build_instruction())
        leave_instruction_to_interpreter(ip);
    else
        builder.work += ip->op == VM_CALL || ip->op == VM_RETURN ? LEAST_WORK : 1;
}

static void build_span(size_t first, size_t last, bool starts_loop)
{
    scope *self = builder.scope;
    for (size_t i = first; i <= last && !builder.must_restart && !graph.overflowed; i++) {
        if (builder.path)
            add_path(&self->waiting[i]);
        if (!self->waiting[i])
            continue;
        vm_instruction *ip = &self->unit->instructions[i];
        visit(ip);
        path *list = self->waiting[i];
        self->waiting[i] = NULL;
        merge(list);
        size_t loop_end = Py_MIN(self->profile->sites[i].loop_end, last);
        if (loop_end && !(starts_loop && i == first)) {
            ir_place(builder.path->block);
            build_loop(ip, loop_end);
            i = loop_end;
        } else {
            build_one(ip);
        }
    }
    switch_to(NULL);
}

void build_scope(scope *self, vm_instruction *entry)
{
    self->waiting = calloc(self->unit->count + 1, sizeof(path *));
    graph.overflowed |= !self->waiting;
    builder.scope = self;
    build_span(entry - self->unit->instructions, self->unit->count - 1, false);
    builder.scope = self->caller;
    free(self->waiting);
}

static void build_once(jit_profile *profile, vm_instruction *entry)
{
    vm_unit *unit = profile->unit;
    scope root = {
        .profile = profile, .unit = unit, .end = (int)((unit->frame_size - sizeof(vm_frame)) / sizeof(PyObject *))};
    ir_reset();
    graph.frames[graph.frame_count++] = (ir_frame){profile};
    paths_used = 1;
    spare_paths = NULL;
    builder = (graph_builder){paths, &root};
    memset(paths, 0, offsetof(path, facts));
    paths->block = ir_new_block();
    ir_place(paths->block);
    builder.frame = emit((ir_node){IR_FRAME, AS_WORD});
    for (int i = 0; i < root.end; i++)
        paths->slots[i] = (held){0, HOLD_IN_FRAME};
    build_scope(&root, entry);
}

bool build_region(jit_profile *profile, vm_instruction *entry)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        build_once(profile, entry);
        if (!builder.must_restart)
            return !graph.overflowed && builder.work >= LEAST_WORK;
    }
    return false;
}
