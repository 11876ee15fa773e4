/* jit/control.c: the path of a function from warm to compiled, and back when its code goes.
 *
 * A warm function is observed. Its first instruction and the heads of its loops count down, and a region is compiled
 * from each that reaches zero. Wherever a region hands over to the interpreter, the next instruction counts down too.
 * A subroutine is compiled when a region needs it.
 */
#include "jit/control.h"

#include "jit/callback.h"
#include "jit/jit.h"
#include "jit/liveness.h"
#include "jit/quiet.h"
#include "jit/report.h"
#include "state/settle.h"
#include "vm/ops/handler.h"

enum { MOST_COMPILATIONS = 16, MOST_ROUNDS = 6, DEEPEST_SUBROUTINE = 10, MOST_REFUSALS = 32 };

jit_settings jit_limits;

static jit_region *regions;
static size_t code_in_use;
static jit_subroutine *outdated_subroutine;

static void arm(jit_profile *profile, vm_instruction *ip)
{
    jit_site *site = profile_site(profile, ip);
    if (!site->countdown && !site->compilations) {
        site->countdown = jit_limits.countdown;
        profile_patch(profile, ip);
    }
}

void control_warm(vm_unit *unit)
{
    unit->heat = INT32_MAX;
    jit_profile *profile = profile_of(unit);
    for (uint32_t i = 0; profile && i < unit->count; i++) {
        vm_instruction *ip = &unit->instructions[i];
        /* A loop that goes round only by way of an exception's handler has no `loop_end`. */
        if (i == 0 || profile->sites[i].loop_end || (ip->op == VM_ITERATE && profile_original(ip) == ip))
            arm(profile, ip);
        else if (ip->op == VM_LOOP)
            arm(profile, profile_original(vm_offset_by(ip, ip->jump)));
    }
    if (profile)
        callback_allow(profile);
}

/* The more code there is, the flatter the program's profile, and the less one more function is likely to repay its
 * compiling and its memory. So only one in several is taken, and the others warm up again: the hottest soon get in. */
static void warm(vm_unit *unit)
{
    static size_t refused;
    size_t steps = code_in_use / jit_limits.cheap_code;
    if (refused < Py_MIN(steps * steps, MOST_REFUSALS)) {
        refused++;
        unit->heat = vm_first_heat;
        return;
    }
    refused = 0;
    control_warm(unit);
}

/* Throwing away. */

static void free_region(jit_region *region)
{
    if (region->code)
        code_release(region->code, region->code_size);
    vector_free(&region->exits);
    vector_free(&region->values);
    vector_free(&region->constants);
    free(region->frames);
    free(region->layouts);
    free(region);
}

static void discard(jit_region *region)
{
    jit_profile *profile = region->frames[0].profile;
    if (region->subroutine) {
        region->subroutine->region = NULL;
        region->subroutine->code = NULL;
        outdated_subroutine = outdated_subroutine == region->subroutine ? NULL : outdated_subroutine;
    } else {
        profile->sites[region->entry].region = NULL;
        profile_patch(profile, &profile->unit->instructions[region->entry]);
    }
    *region->link = region->next;
    if (region->next)
        region->next->link = region->link;
    for (int i = 1; i < region->frame_count; i++)
        region->frames[i].profile->dependants--;
    code_in_use -= region->code_size;
    free_region(region);
}

void control_recompile(jit_region *region)
{
    jit_profile *profile = region->frames[0].profile;
    jit_site *site = &profile->sites[region->entry];
    if (region->subroutine) {
        outdated_subroutine = region->subroutine;
        return;
    }
    region->is_outdated = true;
    if (!site->countdown)
        site->countdown = Py_MIN(UINT8_MAX, jit_limits.countdown / 4 * site->compilations + 1);
    profile_patch(profile, &profile->unit->instructions[region->entry]);
}

static bool relies_on(const jit_region *region, const jit_profile *profile)
{
    for (int i = 1; i < region->frame_count; i++) {
        if (region->frames[i].profile == profile)
            return true;
    }
    return false;
}

static void discard_dependants(jit_profile *profile)
{
    for (jit_region *region = regions, *next; region && profile->dependants; region = next) {
        next = region->next;
        if (!relies_on(region, profile))
            continue;
        jit_profile *called = region->subroutine ? region->subroutine->profile : NULL;
        if (!called)
            control_recompile(region);
        discard(region);
        if (called) {
            discard_dependants(called);
            next = regions;
        }
    }
}

static void forget(vm_unit *unit)
{
    jit_profile *profile = unit->profile;
    frames_settle();
    discard_dependants(profile);
    for (uint32_t i = 0; i < unit->count; i++) {
        if (profile->sites[i].region)
            discard(profile->sites[i].region);
    }
    for (const jit_subroutine *each = profile->subroutines; each; each = each->next) {
        if (each->region)
            discard(each->region);
    }
    profile_detach(profile);
}

/* Compiling. */

static void *copy_of(const void *items, size_t size)
{
    void *copy = malloc(size + 1);
    return copy ? memcpy(copy, items, size) : NULL;
}

static void *trimmed(void *items, size_t size)
{
    void *smaller = size ? realloc(items, size) : NULL;
    return smaller ? smaller : items;
}

static jit_region *make_region(uint32_t entry, jit_subroutine *subroutine)
{
    jit_region *region = malloc(sizeof *region);
    if (!region)
        return NULL;
    *region = (jit_region){.entry = entry,
                           .built_at = profile_clock,
                           .subroutine = subroutine,
                           .frame_count = graph.frame_count,
                           .frames = copy_of(graph.frames, graph.frame_count * sizeof(ir_frame)),
                           .layouts = copy_of(graph.layouts, graph.layout_count * sizeof(ir_layout))};
#ifndef NDEBUG
    ir_verify();
#endif
    liveness_analyse();
    if (!region->frames || !region->layouts || !machine_compile(region)) {
        free_region(region);
        return NULL;
    }
    for (int i = 1; i < region->frame_count; i++)
        region->frames[i].profile->dependants++;
    code_in_use += region->code_size;
    region->exits.items = trimmed(region->exits.items, region->exits.count * sizeof(region_exit));
    region->values.items = trimmed(region->values.items, region->values.count * sizeof(exit_value));
    region->next = regions;
    region->link = &regions;
    if (regions)
        regions->link = &region->next;
    report_region(region);
    return regions = region;
}

static void compile_subroutine(jit_subroutine *self, int depth);

static jit_region *compile(jit_profile *profile, vm_instruction *entry, jit_subroutine *subroutine, int depth)
{
    assert(!error_occurred());
    for (int round = 0; round < MOST_ROUNDS; round++) {
        wanted_subroutines wanted;
        build_outcome outcome = build_region(profile, entry, subroutine, &wanted);
        if (outcome != BUILT_TOO_SOON)
            return outcome == BUILT ? make_region(entry - profile->unit->instructions, subroutine) : NULL;
        for (int i = 0; i < wanted.count; i++) {
            if (!wanted.items[i]->code)
                compile_subroutine(wanted.items[i], depth + 1);
        }
        graph.successor_count = 0;
    }
    return NULL;
}

/* Others may be compiled to call it meanwhile, and go again if it fails. */
static void compile_subroutine(jit_subroutine *self, int depth)
{
    jit_profile *profile = self->profile;
    vm_instruction *entry = self->flags & FRAME_IN_GENERATOR ? profile->generator_start : profile->unit->instructions;
    self->is_under_way = true;
    bool may_try = depth <= DEEPEST_SUBROUTINE && self->compilations < MOST_COMPILATIONS;
    self->compilations += may_try;
    jit_region *region = may_try ? compile(profile, entry, self, depth) : NULL;
    self->is_under_way = false;
    if (self->region)
        discard(self->region);
    self->region = region;
    self->code = region ? region->code : NULL;
    if (!region) {
        profile->needs_frame |= !profile->returns_boxes || self->result == AS_WORD;
        discard_dependants(profile);
    }
}

void control_compile_callback(jit_profile *profile)
{
    uint64_t passings = 0;
    for (int i = 0; i <= parameter_count(profile->unit); i++)
        passings |= (uint64_t)PASS_OWNED << 2 * i;
    profile->calls_from_c = 0;
    if ((profile->callback = profile_subroutine(profile, passings, FRAME_FROM_C, AS_WORD)))
        compile_subroutine(profile->callback, 0);
}

void control_catch_up(void)
{
    jit_subroutine *self = outdated_subroutine;
    outdated_subroutine = NULL;
    if (!self)
        return;
    PyObject *raised = PyErr_GetRaisedException(); /* the builder calls builtins, and clears what they raise */
    compile_subroutine(self, 0);
    PyErr_SetRaisedException(raised);
}

static void compile_entry(jit_profile *profile, vm_instruction *entry)
{
    jit_site *site = profile_site(profile, entry);
    if (site->region)
        discard(site->region);
    if (site->compilations == MOST_COMPILATIONS)
        return;
    site->compilations++;
    site->region = compile(profile, entry, NULL, 0);
    for (int i = 0; i < graph.successor_count; i++)
        arm(profile, graph.successors[i]);
}

/* Observing. */

static struct {
    const vm_frame *frame;
    const vm_instruction *ip;
} observed;

static bool is_under_observation(void)
{
    const vm_frame *frame = thread_current->base.current_frame;
    return frame && frame == observed.frame && frame->ip == observed.ip && frame->unit->profile;
}

static jit_site *observed_site(void) { return profile_site(observed.frame->unit->profile, observed.frame->ip); }

void control_note_loud_run(void)
{
    if (!is_under_observation())
        return;
    /* With an exception set, the frames are wanted for its traceback. */
    uint8_t *runs = error_occurred() ? &observed_site()->raising_runs : &observed_site()->loud_runs;
    *runs += *runs < UINT8_MAX;
}

void control_note_callback(void)
{
    compiled_caller = NULL;
    if (is_under_observation())
        profile_note_callback(observed_site());
}

static vm_handler observe(vm_instruction *ip, vm_frame *frame)
{
    vm_unit *unit = frame->unit;
    jit_profile *profile = unit->profile;
    jit_site *site = profile_site(profile, ip);
    vm_handler own = unit->displaced[ip - unit->instructions];
    if (site->observations) {
        site->observations--;
        profile_record(profile, ip, frame);
        observed.frame = frame;
        observed.ip = ip;
        compiled_caller = CALLER_IS_OBSERVED;
    }
    if (site->countdown && --site->countdown == 0)
        compile_entry(profile, profile_original(ip));
    else if (site->region && profile_original(ip)->handler == site->region->code)
        return site->region->code; /* a copy in an exception handler always comes this way */
    if (!site->countdown && (site->region || !site->observations))
        profile_patch(profile, ip);
    return site->region && !site->countdown ? site->region->code : own;
}

static const vm_compiler hooks = {warm,        forget, observe, region_resume, region_settle, callback_widen_caller,
                                  callback_run};

void jit_start(jit_mode mode, int reports)
{
    if (mode == JIT_OFF)
        return;
    static const jit_settings usual = {.heat = 4000,
                                       .observations = 24,
                                       .countdown = 160,
                                       .rare_below = 8,
                                       .patience = 16,
                                       .frequent_within = 640,
                                       .cheap_code = 200 << 10,
                                       .bytes_per_exit = 32};
    static const jit_settings eager = {.heat = 1,
                                       .observations = 3,
                                       .countdown = 3,
                                       .rare_below = 3,
                                       .patience = 2,
                                       .cheap_code = SIZE_MAX,
                                       .bytes_per_exit = SIZE_MAX};
    jit_limits = mode == JIT_ON ? usual : eager;
    if (mode == JIT_EAGER) /* the modes for testing do not depend on the clock */
        jit_limits.frequent_within = UINT32_MAX;
    jit_limits.stress_period = mode == JIT_STRESS ? 17 : 0;
    jit_reports = reports;
    vm_first_heat = jit_limits.heat;
    vm_jit = &hooks;
    quiet_mark_types();
}
