/* jit/profile.c: the life of profiles, and the displacing of handlers. */
#include "jit/profile.h"

#include "jit/control.h"
#include "vm/ops/handler.h"

static bool falls_through(int op)
{
    return op != VM_JUMP && op != VM_LOOP && op != VM_RETURN && op != VM_ITERATE && op != VM_SEND &&
           op != VM_ROUTINE + OP_RERAISE && op != VM_ROUTINE + OP_RAISE_VARARGS;
}

/* Exception handlers jump back from the far end of the code, so only what can be reached without them counts. */
static void find_loops(jit_profile *self)
{
    vm_instruction *first = self->unit->instructions;
    self->sites[0].runs = 1; /* stands for "reachable" until the end of this function */
    for (uint32_t i = 0; i < self->unit->count; i++) {
        vm_instruction *ip = first + i;
        if (!self->sites[i].runs)
            continue;
        self->sites[i].runs = 0;
        bool steps = ip->op == VM_ITERATE || ip->op == VM_SEND;
        bool jumps =
            steps || ip->op == VM_JUMP || ip->op == VM_LOOP || (instruction_is_test(ip) && !(ip->form & FORM_AS_VALUE));
        vm_instruction *head = ip->op == VM_LOOP ? vm_offset_by(ip, ip->jump) : profile_original(ip);
        if (head < ip || (head == ip && ip->op == VM_LOOP)) {
            self->sites[head - first].loop_end = i;
            self->has_loops = true;
        }
        if (ip->op == VM_MAKE_GENERATOR && !self->generator_start)
            self->generator_start = ip;
        if (jumps && ip->jump > 0)
            self->sites[vm_offset_by(ip, ip->jump) - first].runs = 1;
        if (falls_through(ip->op) || (steps && ip->body > 0))
            self->sites[i + 1].runs = 1;
    }
}

jit_profile *profile_of(vm_unit *unit)
{
    if (unit->profile || unit->is_traced || unit->is_diverted ||
        unit->frame_size > sizeof(vm_frame) + JIT_MOST_FRAME_SLOTS * sizeof(PyObject *))
        return unit->profile;
    jit_profile *self = calloc(1, sizeof *self + (unit->count + 1) * (sizeof(jit_site) + sizeof(vm_handler)));
    if (!self)
        return NULL;
    self->unit = unit;
    self->references = 1;
    if (jit_limits.stress_period) { /* so that every manner of calling meets every kind of callee */
        static uint32_t chance = 1;
        chance = chance * 1664525 + 1013904223;
        self->needs_frame = chance >> 30 == 0;
        self->is_kept_apart = chance >> 30 == 1;
    }
    unit->profile = self;
    unit->displaced = (vm_handler *)(self->sites + unit->count + 1);
    find_loops(self);
    for (uint32_t i = 0; i < unit->count; i++)
        self->sites[i].observations = jit_limits.observations;
    for (uint32_t i = 0; i < unit->count; i++) {
        unit->displaced[i] = unit->instructions[i].handler;
        unit->instructions[i].handler = op_observed;
    }
    return self;
}

void profile_release(jit_profile *self)
{
    if (self && --self->references == 0)
        free(self);
}

jit_subroutine *profile_subroutine(jit_profile *self, uint64_t passings, uint32_t flags, ir_representation result)
{
    jit_subroutine *found = self->subroutines;
    while (found &&
           (found->passings != passings || found->flags != flags || (self->returns_boxes && found->result != AS_WORD)))
        found = found->next;
    if (!found && (found = malloc(sizeof *found))) {
        *found = (jit_subroutine){self->subroutines, self, .passings = passings, .flags = flags, .result = result};
        self->subroutines = found;
    }
    return found;
}

void profile_forget_site(jit_site *site)
{
    while (site->sample_count)
        profile_release(site->samples[--site->sample_count].callee);
    memset(site->seen, 0, sizeof site->seen);
    site->is_stale = site->is_varied = site->has_unsampled = false;
}

void profile_observe_again(jit_profile *self, bool afresh)
{
    afresh &= !self->has_started_afresh;
    self->has_started_afresh |= afresh;
    for (uint32_t i = 0; i < self->unit->count; i++) {
        vm_instruction *ip = &self->unit->instructions[i];
        jit_site *site = &self->sites[i];
        if (!site->sample_count && !site->seen[0])
            continue;
        site->is_stale |= afresh && !site->sample_count && ip->op != VM_RETURN;
        site->observations = jit_limits.observations;
        profile_patch(self, ip);
    }
}

void profile_detach(jit_profile *self)
{
    vm_unit *unit = self->unit;
    self->unit = NULL;
    for (uint32_t i = 0; i < unit->count; i++) {
        if (unit->displaced[i])
            unit->instructions[i].handler = unit->displaced[i];
        profile_forget_site(&self->sites[i]);
        free(self->sites[i].samples);
    }
    for (jit_subroutine *each = self->subroutines, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    unit->profile = NULL;
    unit->has_callback = false;
    unit->displaced = NULL;
    profile_release(self);
}

static void displace(vm_unit *unit, vm_instruction *ip, vm_handler handler)
{
    vm_handler *displaced = &unit->displaced[ip - unit->instructions], own = *displaced ? *displaced : ip->handler;
    *displaced = handler ? own : NULL;
    ip->handler = handler ? handler : own;
}

void profile_patch(jit_profile *self, vm_instruction *ip)
{
    const jit_site *site = profile_site(self, ip);
    vm_handler handler = site->region && !site->countdown        ? site->region->code
                         : site->observations || site->countdown ? op_observed
                                                                 : NULL;
    vm_instruction *original = profile_original(ip), *last = self->unit->instructions + site->loop_end;
    displace(self->unit, ip, handler);
    for (vm_instruction *copy = original; original->op == VM_ITERATE && copy <= last; copy++) {
        if (profile_original(copy) == original)
            displace(self->unit, copy, handler);
    }
    /* A copy in an exception handler lies beyond the loop, so it must never hold a region's address. */
    if (ip != original && ip > last && handler)
        displace(self->unit, ip, op_observed);
}
