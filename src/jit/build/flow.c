/* jit/build/flow.c: follows the paths through register code.
 *
 * Instructions are visited in order, so every path to a label is waiting there when it is reached.
 */
#include "jit/build/builder.h"
#include "jit/report.h"
#include "vm/frames/frame.h"

enum { MOST_PATHS = 400, LEAST_WORK = 3, MOST_ATTEMPTS = 16, LONGEST_REWOUND = 24 };

static path paths[MOST_PATHS], *spare_paths;
static int paths_used;

path *fork_path(void)
{
    path *copy = spare_paths ? spare_paths : paths_used < MOST_PATHS ? &paths[paths_used++] : NULL;
    const path *self = builder.path;
    graph.overflowed |= !copy;
    if (copy) {
        spare_paths = spare_paths ? copy->next : NULL;
        memcpy(copy, self, offsetof(path, facts) + self->fact_count * sizeof(fact));
        memcpy(copy->slots, self->slots, builder.scope->end * sizeof(held));
    }
    return copy;
}

void switch_to(path *other)
{
    builder.path = other;
    state_changed();
}

static void add_path(path **list)
{
    list = builder.path->is_dead ? &spare_paths : list;
    builder.path->next = *list;
    *list = builder.path;
    switch_to(NULL);
}

void end_path(ir_node terminator)
{
    assert((terminator.op != IR_DISPATCH && terminator.op != IR_RETURN) || graph.overflowed || builder.must_restart ||
           !would_leak());
    ir_place(builder.path->block);
    emit(terminator);
    add_path(&spare_paths);
}

static size_t index_of(const vm_instruction *ip) { return ip - builder.scope->unit->instructions; }

bool has_run(vm_instruction *ip) { return profile_site(builder.scope->profile, ip)->runs; }

void visit(vm_instruction *ip)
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

void restart(void)
{
    builder.must_restart = true;
    builder.dying_count = 0;
    switch_to(NULL);
}

/* Brings the frame up to date, and jumps to an instruction's handler. */
static void hand_over_to(vm_instruction *ip, bool skips_region)
{
    vm_instruction *present = builder.ip;
    visit(ip);
    /* Unless it has a frame object, a frame that returns is never looked at again. */
    bool is_last = ip->op == VM_RETURN;
    if (is_last && !(ip->form & FORM_CONSTANT))
        flush_at(ROOT_BASE + ip->b);
    for (int i = ROOT_BASE; i < builder.scope->end; i++) {
        if (!is_last || held_at(i)->hold != HOLD_UNBOXED) {
            flush_at(i);
            continue;
        }
        guard_as(EXIT_PAUSE, (test){IF_NO_BITS, load(FIELD(builder.frame, vm_frame, flags, MEMORY_FIXED)),
                                    bits_constant(FRAME_HAS_EXTRAS)});
        if (!held_at(i)->has_box)
            initialise(frame_slot(builder.frame, i - ROOT_BASE), word_constant(NULL));
    }
    vm_handler *own = &builder.scope->unit->displaced[index_of(ip)];
    ir_ref handler = skips_region ? load((address){word_constant(own), .memory = MEMORY_VOLATILE}) : 0;
    end_path((ir_node){IR_DISPATCH, .in = {word_constant(ip), builder.frame, handler}});
    visit(present);
}

void hand_over_instruction(void) { hand_over_to(builder.ip, builder.ip == builder.entry); }

/* Code without a frame can only leave, which is worth it if that is rare. */
static void do_without_frame(vm_instruction *ip)
{
    if (builder.path->is_dead || profile_site(builder.scope->profile, ip)->runs < jit_limits.rare_below) {
        vm_instruction *present = builder.ip;
        visit(ip);
        leave_region(EXIT_LOUD);
        visit(present);
        return;
    }
    report_instruction(builder.scope->unit, ip, "needs a frame");
    builder.scope->profile->needs_frame = true;
    restart();
}

void leave_instruction_to_interpreter(void)
{
    vm_instruction *ip = builder.ip;
    builder.work -= builder.scope->has_frame;
    bool is_test = instruction_is_test(ip) && !(ip->form & FORM_AS_VALUE);
    bool steps = ip->op == VM_ITERATE || ip->op == VM_SEND;
    if (!builder.scope->has_frame) {
        do_without_frame(ip);
        return;
    }
    report_instruction(builder.scope->unit, ip, "is left to the interpreter");
    if (is_test || steps || ip->op == VM_JUMP)
        add_successor(vm_offset_by(ip, ip->jump));
    if (ip->op != VM_RETURN && ip->op != VM_JUMP)
        add_successor(steps ? vm_offset_by(ip, ip->body) : ip + 1);
    if (ip->op == VM_ITERATE && ip[1].op >= VM_UNPACK && ip[1].op <= VM_UNPACK_TO_VARIABLES)
        add_successor(ip + 2); /* which the interpreter's loops over pairs jump to */
    hand_over_instruction();
}

void continue_in_another_region(vm_instruction *ip)
{
    if (!builder.scope->has_frame) {
        do_without_frame(ip);
        return;
    }
    add_successor(ip);
    hand_over_to(ip, false);
}

/* For the walk, a jump back from a handler is one from where the exception arose. */
static void go_back_from_handler(vm_instruction *target)
{
    scope *self = builder.scope;
    const handler_detour *detour = self->detour;
    vm_instruction *present = builder.ip;
    path **waiting = self->waiting;
    self->detour = detour->outer;
    self->waiting = detour->waiting;
    visit(detour->position);
    go_to(target);
    visit(present);
    self->waiting = waiting;
    self->detour = detour;
}

void go_to(vm_instruction *target)
{
    scope *self = builder.scope;
    target = profile_original(target);
    if (self->detour && target < self->detour->handler) {
        go_back_from_handler(target);
        return;
    }
    if (target > builder.ip) {
        add_path(&self->waiting[index_of(target)]);
        return;
    }
    open_loop *loop = self->loop;
    while (loop && loop->head != target)
        loop = loop->outer;
    size_t loop_end = profile_site(self->profile, target)->loop_end;
    if (loop) {
        add_path(&loop->back_edges);
    } else if (loop_end >= index_of(builder.ip) &&
               (!self->has_frame || loop_end - index_of(target) < LONGEST_REWOUND)) {
        self->rewinds += !self->waiting[index_of(target)] && !builder.path->is_dead;
        add_path(&self->waiting[index_of(target)]);
    } else {
        continue_in_another_region(target);
    }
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

void expect(test self)
{
    if (!builder.path)
        return;
    if (!builder.unexpected) {
        guard_as(EXIT_GUARD, self);
        return;
    }
    path *other = branch(self), *present = builder.path;
    switch_to(other);
    if (other)
        add_path(builder.unexpected);
    switch_to(present);
}

bool samples_are_all(int kind)
{
    const jit_site *site = builder.site;
    for (int i = 0; i < site->sample_count; i++) {
        if (site->samples[i].kind != kind)
            return false;
    }
    return site->sample_count && !site->is_varied;
}

bool for_each_sample(void (*match)(const jit_sample *), void (*compile)(const jit_sample *))
{
    const jit_site *site = builder.site;
    vm_instruction *ip = builder.ip;
    for (int i = 0; i < site->sample_count && builder.path && !builder.must_restart; i++) {
        path *others = NULL;
        builder.unexpected = i + 1 < site->sample_count ? &others : NULL;
        match(&site->samples[i]);
        builder.unexpected = NULL;
        if (builder.path && !builder.path->is_dead)
            compile(&site->samples[i]);
        visit(ip);
        merge(others);
    }
    switch_to(NULL);
    return true;
}

/* The walk. */

static void count_down_to_stress(void)
{
    static int64_t countdown;
    address counter = {word_constant(&countdown), 0, 0, MEMORY_VOLATILE};
    ir_ref left = compute(IR_SUBTRACT, load(counter), bits_constant(1));
    test is_due = {IF_LESS, left, word_constant(NULL)};
    initialise(counter, select_if(is_due, bits_constant(jit_limits.stress_period), left));
    guard_as(EXIT_PAUSE, negated(is_due));
}

static void build_one(vm_instruction *ip)
{
    bool is_jump = ip->op == VM_JUMP || ip->op == VM_LOOP || profile_original(ip) != ip;
    jit_site *site = builder.site;
    ir_place(builder.path->block);
    if (!site->runs && !is_jump) {
        leave_region(EXIT_UNREACHED);
        return;
    }
    if (builder.scope->has_frame && graph.node_count > NODE_BUDGET) {
        continue_in_another_region(ip);
        return;
    }
    if (builder.subroutine && !builder.work)
        guard_subroutine_entry();
    if (jit_limits.stress_period)
        count_down_to_stress();
    make_room_for_fields();
    builder.work++;
    site_standing standing = is_jump || (ip->op == VM_RETURN && !builder.scope->has_frame) ? TRUSTED : site->standing;
    if (standing != INTERPRETED)
        claim_operands();
    if ((standing < GENERIC && build_instruction()) || (standing != INTERPRETED && build_generically()))
        builder.work += ip->op == VM_RETURN ? LEAST_WORK - 1 : 0;
    else
        leave_instruction_to_interpreter();
}

/* Whether an instruction is better compiled apart for the present path, as it needs nothing of the others. */
static bool goes_alone(const vm_instruction *ip)
{
    if (ip->op == VM_RELEASE)
        ip++;
    if (ip->op == VM_RETURN)
        return !builder.scope->has_frame;
    bool tests =
        ip == builder.ip && (ip->op == VM_TEST_TRUTH || (ip->op == VM_TEST_IDENTITY && (ip->form & FORM_CONSTANT)));
    ir_ref value = tests && !builder.site->loop_end ? slot_at(ip->b)->value : 0;
    return value && (ir_is_constant(value) || ir_is_virtual(value) || known_type(value) == &PyBool_Type);
}

/* Compiles the instruction for each path that goes alone, and merges the others. */
static void gather_paths(path *list, vm_instruction *ip)
{
    path *others = list->next ? NULL : list;
    for (path *each = others ? NULL : list, *next; each && !builder.must_restart; each = next) {
        next = each->next;
        switch_to(each);
        visit(ip);
        if (goes_alone(ip))
            build_one(ip);
        else
            add_path(&others);
    }
    visit(ip);
    merge(builder.must_restart ? NULL : others);
}

/* The head of the innermost loop that was entered in the middle and has been built to its end, or `index` plus one. */
static size_t next_index(size_t index)
{
    scope *self = builder.scope;
    for (size_t head = index + 1; self->rewinds && head-- > 0;) {
        if (self->waiting[head] && self->profile->sites[head].loop_end <= index) {
            self->rewinds--;
            return head;
        }
    }
    return index + 1;
}

void build_span(size_t first, size_t last, bool starts_loop)
{
    scope *self = builder.scope;
    if (builder.path)
        add_path(&self->waiting[first]);
    for (size_t i = first; i <= last && !builder.must_restart && !graph.overflowed;
         i = starts_loop ? i + 1 : next_index(i)) {
        path *list = self->waiting[i];
        if (!list)
            continue;
        vm_instruction *ip = &self->unit->instructions[i];
        self->waiting[i] = NULL;
        gather_paths(list, ip);
        size_t loop_end = Py_MIN(self->profile->sites[i].loop_end, last);
        bool may_open = builder.path && !(starts_loop && i == first);
        if (may_open && !loop_end && begin_consuming())
            loop_end = i;
        if (may_open && loop_end) {
            ir_place(builder.path->block);
            build_loop(ip, loop_end);
            i = loop_end;
        } else if (builder.path) {
            build_one(ip);
        }
    }
    switch_to(NULL);
}

void build_scope(scope *self, vm_instruction *entry)
{
    builder.scope = self;
    visit(entry);
    if ((self->waiting = calloc(self->unit->count + 1, sizeof(path *)))) {
        if (graph.frames[self->frame].flags & FRAME_IN_GENERATOR) {
            deliver_result(borrowed(object_constant(Py_None)));
            end_instruction(entry + 1);
        } else { /* what the call has left dying, such as a bound method, goes before the first instruction */
            release_dying(entry);
        }
        build_span(entry - self->unit->instructions, self->unit->count - 1, false);
    }
    graph.overflowed |= !self->waiting;
    switch_to(NULL);
    builder.scope = self->caller;
    free(self->waiting);
}

void build_handler(scope *catcher, vm_instruction *position, vm_instruction *handler)
{
    scope *thrower = builder.scope;
    vm_instruction *present = builder.ip;
    handler_detour detour = {catcher->detour, position, handler, catcher->waiting};
    builder.scope = catcher;
    catcher->detour = &detour;
    if ((catcher->waiting = calloc(catcher->unit->count + 1, sizeof(path *)))) {
        visit(handler);
        release_dying_for_now();
        end_instruction(handler + 1);
        build_span(index_of(handler), catcher->unit->count - 1, true);
    }
    graph.overflowed |= !catcher->waiting;
    switch_to(NULL);
    free(catcher->waiting);
    catcher->waiting = detour.waiting;
    catcher->detour = detour.outer;
    builder.scope = thrower;
    visit(present);
}

static void build_once(jit_profile *profile, vm_instruction *entry)
{
    const jit_subroutine *subroutine = builder.subroutine;
    scope root = {.profile = profile,
                  .unit = profile->unit,
                  .base = ROOT_BASE,
                  .end = ROOT_BASE + slot_count(profile->unit),
                  .has_frame = !subroutine};
    ir_reset();
    forget_all_facts();
    graph.is_callback = subroutine && (subroutine->flags & FRAME_FROM_C);
    graph.is_subroutine = subroutine && !graph.is_callback;
    graph.frames[graph.frame_count++] =
        (ir_frame){profile, .base = ROOT_BASE, .flags = subroutine ? subroutine->flags : 0};
    paths_used = 1;
    spare_paths = NULL;
    builder.path = paths;
    builder.scope = &root;
    memset(paths, 0, offsetof(path, facts));
    memset(paths->slots, 0, root.end * sizeof(held));
    paths->block = ir_new_block();
    ir_place(paths->block);
    builder.frame = emit((ir_node){IR_FRAME, AS_WORD});
    if (subroutine)
        receive_arguments();
    for (int i = ROOT_BASE; !subroutine && i < root.end; i++)
        paths->slots[i] = (held){0, HOLD_IN_FRAME};
    build_scope(&root, entry);
}

build_outcome build_region(jit_profile *profile, vm_instruction *entry, jit_subroutine *subroutine,
                           wanted_subroutines *wanted)
{
    forget_loop_hints();
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (subroutine && (profile->needs_frame || (profile->returns_boxes && subroutine->result != AS_WORD)))
            break;
        builder = (graph_builder){
            .entry = entry, .subroutine = subroutine, .wanted = wanted, .first_slot = FIELD_SLOTS, .attempt = attempt};
        wanted->count = 0;
        build_once(profile, entry);
        if (builder.must_restart || (builder.must_repeat && !graph.overflowed && !wanted->count))
            continue;
        if (graph.overflowed || (!subroutine && builder.work < LEAST_WORK))
            return BUILT_NOTHING;
        return wanted->count ? BUILT_TOO_SOON : BUILT;
    }
    graph.successor_count = 0;
    return BUILT_NOTHING;
}
