/* jit/exit.c: the ways from compiled code back to the interpreter, and what is learnt from taking them. */
#include "jit/callback.h"
#include "jit/control.h"
#include "jit/rebuild.h"
#include "jit/report.h"
#include "model/quiet.h"
#include "state/settle.h"
#include "vm/ops/handler.h"

static void lower_site(jit_site *site, site_standing standing)
{
    site->standing = Py_MAX(site->standing, standing);
    site->changed_at = ++profile_clock;
}

/* What to do about an exit that keeps being taken, although its instruction has met nothing new. */
static void lower_hopes(const jit_region *region, const region_exit *exit)
{
    jit_profile *profile = region->frames[exit->frame].profile;
    jit_site *site = profile_site(profile, exit->blamed);
    int op = exit->blamed->op;
    site->changed_at = ++profile_clock; /* for the other regions that leave here */
    const ir_frame *frame = &region->frames[exit->frame];
    if (op == VM_RETURN && exit->frame && exit->kind == EXIT_GUARD && (frame->flags & (FRAME_OPERATES | FRAME_STEPS)))
        lower_site(profile_site(region->frames[frame->parent].profile, frame->call), GENERIC);
    else if (op == VM_RETURN && !exit->frame && region->subroutine && region->subroutine->result != AS_WORD)
        profile->returns_boxes = true;
    else if (exit->kind == EXIT_LOUD || (op == VM_RETURN && (exit->frame || region->subroutine)))
        profile->needs_frame = true;
    else if (exit->kind == EXIT_FAILED && !site->raising_runs)
        site->raising_runs = 1;
    else if (exit->kind != EXIT_GUARD || site->standing >= GENERIC)
        site->standing = INTERPRETED;
    else if (op == VM_BINARY)
        site->standing++;
    else
        site->standing = site->standing == TRUSTED && op == VM_GET_ITEM ? WIDENED : GENERIC;
}

/* Compiling costs as much as thousands of exits, and a region that has changed often is likely to change again. */
static uint32_t exits_worth_compiling(const jit_region *region)
{
    const jit_subroutine *subroutine = region->subroutine;
    int before = subroutine ? subroutine->compilations : region->frames[0].profile->sites[region->entry].compilations;
    return region->code_size * before / jit_limits.bytes_per_exit;
}

static void learn_from(jit_region *region, region_exit *exit)
{
    if (exit->kind == EXIT_PAUSE || ++exit->taken % jit_limits.patience)
        return;
    const jit_site *site = profile_site(region->frames[exit->frame].profile, exit->blamed);
    uint32_t now = machine_ticks();
    bool is_frequent = exit->last_tick && now - exit->last_tick < jit_limits.frequent_within;
    exit->last_tick = now;
    if (region->is_outdated || exit->taken < exits_worth_compiling(region))
        return;
    if (exit->kind == EXIT_UNREACHED || site->changed_at > region->built_at) {
        report_exit(region, exit, SETBACK_NEW_CASE);
        if (exit->kind == EXIT_GUARD && !region->subroutine)
            profile_observe_again(region->frames[exit->frame].profile, true);
        control_recompile(region);
    } else if (is_frequent) {
        report_exit(region, exit, SETBACK_KEEPS_LEAVING);
        lower_hopes(region, exit);
        control_recompile(region);
    }
}

static void look_again(const jit_region *region, const region_exit *exit, vm_frame *frame)
{
    jit_profile *profile = frame->unit->profile;
    profile_record(profile, exit->resume, frame);
    if (exit->taken || profile_site(profile, exit->resume)->changed_at <= region->built_at)
        return;
    for (int each = exit->frame; each; each = region->frames[each].parent)
        profile_observe_again(region->frames[each].profile, false);
    profile_observe_again(region->frames[0].profile, false);
}

/* From region_leave to region_resume. */
static struct {
    vm_instruction *blamed;
    bool has_failed;
} leaving;

vm_instruction *region_leave(jit_region *region, uint32_t index, const int64_t *registers, int64_t *stack)
{
    region_exit *exit = &region->exits.items[index];
    OWNED PyObject *raised = PyErr_GetRaisedException(); /* unless a call out raised it, the interpreter will again */
    callback_settle_callers();
    rebuilding frames = rebuild_frames((activation){region, exit, stack}, registers);
    if (frames == REBUILT_NOTHING)
        return region_finish(0, frames);
    vm_frame *frame = thread_current->base.current_frame;
    leaving.blamed = frames == REBUILT_WHOLE ? exit->blamed : frame->ip;
    leaving.has_failed = exit->kind == EXIT_FAILED && !error_occurred();
    bool is_worth_a_look = exit->taken < (uint32_t)jit_limits.patience || exit->taken % jit_limits.patience == 0;
    if (!error_occurred() && is_worth_a_look && exit->kind == EXIT_GUARD && exit->resume == exit->blamed)
        look_again(region, exit, frame);
    if (leaving.has_failed)
        PyErr_SetRaisedException(ref_take(&raised));
    learn_from(region, exit);
    return &vm_detour;
}

static HANDLER(finish_failed_call)
{
    bool gives_status = instruction_is_test(ip) || instruction_is_store(ip);
    return region_finish(gives_status ? -1 : 0, REBUILT_WHOLE);
}

vm_handler region_resume(vm_frame *frame)
{
    if (leaving.has_failed)
        return finish_failed_call;
    vm_instruction *ip = frame->ip;
    bool was_before = ip == leaving.blamed;
    frame->ip = leaving.blamed;
    PyObject *raised = PyErr_GetRaisedException();
    control_catch_up();
    object_finish_deallocs();
    frame->ip = ip;
    if (raised) {
        PyErr_SetRaisedException(raised);
        return vm_raise;
    }
    /* A region that starts at this very instruction would only leave again. */
    const vm_unit *unit = frame->unit;
    vm_handler own =
        was_before && unit->displaced && ip->handler != op_observed ? unit->displaced[ip - unit->instructions] : NULL;
    return own ? own : ip->handler;
}

void region_abandon(void *stack)
{
    activation caller = machine_caller_at(stack);
    PyObject *raised = PyErr_GetRaisedException();
    rebuilding frames = rebuild_frames(caller, NULL);
    machine_abandon(stack, frames == REBUILT_WHOLE && error_occurred() ? REBUILT_IN_PART : frames);
    PyErr_SetRaisedException(raised);
    learn_from(caller.region, caller.exit);
}

void region_settle(void)
{
    void *stack = compiled_caller;
    compiled_caller = NULL;
    if (stack == CALLER_IS_OBSERVED) {
        control_note_loud_run();
        return;
    }
    callback_settle_callers();
    region_abandon(stack);
}
