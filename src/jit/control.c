/* jit/control.c: the path of a function from warm to compiled, and back when its code goes.
 *
 * A warm function is observed. Its first instruction and the heads of its loops count down, and a region is compiled
 * from each that reaches zero. Wherever a region hands over to the interpreter, the next instruction counts down too.
 */
#include "jit/control.h"

#include "jit/jit.h"
#include "jit/liveness.h"
#include "model/quiet.h"
#include "types/str/str.h"
#include "vm/ops/handler.h"

enum { MOST_COMPILATIONS = 12 };

jit_settings jit_limits;

static jit_region *regions;

static void arm(jit_profile *profile, vm_instruction *ip)
{
    jit_site *site = profile_site(profile, ip);
    if (!site->countdown && !site->compilations) {
        site->countdown = jit_limits.countdown;
        profile_patch(profile, ip);
    }
}

static void warm(vm_unit *unit)
{
    jit_profile *profile = profile_of(unit);
    for (uint32_t i = 0; profile && i < unit->count; i++) {
        if (i == 0 || profile->sites[i].loop_end)
            arm(profile, &unit->instructions[i]);
    }
}

static void free_region(jit_region *region)
{
    if (region->code)
        code_release(region->code, region->code_size);
    vector_free(&region->exits);
    vector_free(&region->values);
    vector_free(&region->constants);
    free(region->frames);
    free(region);
}

static void discard(jit_region *region)
{
    jit_profile *profile = region->frames[0].profile;
    profile->sites[region->entry].region = NULL;
    profile_patch(profile, &profile->unit->instructions[region->entry]);
    *region->link = region->next;
    if (region->next)
        region->next->link = region->link;
    for (int i = 1; i < region->frame_count; i++)
        region->frames[i].profile->inlined_count--;
    free_region(region);
}

void control_recompile(jit_region *region)
{
    jit_profile *profile = region->frames[0].profile;
    jit_site *site = &profile->sites[region->entry];
    if (!site->countdown)
        site->countdown = Py_MIN(UINT8_MAX, jit_limits.countdown / 4 * site->compilations + 1);
    profile_patch(profile, &profile->unit->instructions[region->entry]);
}

static bool inlines(const jit_region *region, const jit_profile *profile)
{
    for (int i = 1; i < region->frame_count; i++) {
        if (region->frames[i].profile == profile)
            return true;
    }
    return false;
}

static void forget(vm_unit *unit)
{
    jit_profile *profile = unit->profile;
    for (uint32_t i = 0; i < unit->count; i++) {
        if (profile->sites[i].region)
            discard(profile->sites[i].region);
    }
    for (jit_region *region = regions, *next; region && profile->inlined_count; region = next) {
        next = region->next;
        if (inlines(region, profile)) {
            control_recompile(region);
            discard(region);
        }
    }
    profile_detach(profile);
}

static jit_region *make_region(uint32_t entry)
{
    jit_region *region = calloc(1, sizeof *region);
    if (!region)
        return NULL;
    region->entry = entry;
    region->frame_count = graph.frame_count;
    region->frames = malloc(graph.frame_count * sizeof(ir_frame));
#ifndef NDEBUG
    ir_verify();
#endif
    liveness_analyse();
    if (!region->frames || !machine_compile(region)) {
        free_region(region);
        return NULL;
    }
    memcpy(region->frames, graph.frames, graph.frame_count * sizeof(ir_frame));
    for (int i = 1; i < region->frame_count; i++)
        region->frames[i].profile->inlined_count++;
    region->next = regions;
    region->link = &regions;
    if (regions)
        regions->link = &region->next;
    return regions = region;
}

static void describe(const vm_unit *unit, const vm_instruction *ip, const jit_region *region)
{
    fprintf(stderr, "region at %s:%d in %s, instruction %td: %zu bytes at %p\n",
            PyUnicode_AsUTF8(unit->code->co_filename),
            PyCode_Addr2Line(unit->code, 2 * (int)vm_place_of(unit, ip)->offset),
            PyUnicode_AsUTF8(unit->code->co_qualname), ip - unit->instructions, region->code_size, region->code);
    ir_print(stderr);
}

static void compile(jit_profile *profile, vm_instruction *entry)
{
    jit_site *site = profile_site(profile, entry);
    if (site->region)
        discard(site->region);
    if (site->compilations == MOST_COMPILATIONS)
        return;
    site->compilations++;
    if (build_region(profile, entry))
        site->region = make_region(entry - profile->unit->instructions);
    if (site->region && jit_limits.prints)
        describe(profile->unit, entry, site->region);
    for (int i = 0; i < graph.successor_count; i++)
        arm(profile, graph.successors[i]);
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
    }
    if (site->countdown && --site->countdown == 0)
        compile(profile, profile_original(ip));
    if (!site->countdown && (site->region || !site->observations))
        profile_patch(profile, ip);
    return site->region && !site->countdown ? site->region->code : own;
}

static const vm_compiler hooks = {warm, forget, observe, region_resume};

/* These free only what they hold, and run no code of their own. */
static void mark_quiet_types(void)
{
    PyTypeObject *types[] = {&PyLong_Type,          &PyFloat_Type,        &PyUnicode_Type,   &PyBytes_Type,
                             &PyTuple_Type,         &PyList_Type,         &PySet_Type,       &PyFrozenSet_Type,
                             &PyCell_Type,          &PyMethod_Type,       &PySlice_Type,     &PyRange_Type,
                             &PyRangeIter_Type,     &PyListIter_Type,     &PyTupleIter_Type, &str_ascii_iterator_type,
                             &PyEnum_Type,          &PyZip_Type,          &PyComplex_Type,   &PyDictIterKey_Type,
                             &PyDictIterValue_Type, &PyDictIterItem_Type, &PySetIter_Type,   &PyCFunction_Type};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        types[i]->_tp_traits |= TYPE_DIES_QUIETLY;
}

void jit_start(jit_mode mode, bool prints)
{
    if (mode == JIT_OFF)
        return;
    static const jit_settings usual = {
        .heat = 4000, .observations = 24, .countdown = 160, .patience = 16, .frequent_within = 640};
    static const jit_settings eager = {.heat = 1, .observations = 2, .countdown = 2, .patience = 2};
    jit_limits = mode == JIT_ON ? usual : eager;
    if (mode == JIT_EAGER) /* the modes for testing do not depend on the clock */
        jit_limits.frequent_within = UINT32_MAX;
    jit_limits.stress_period = mode == JIT_STRESS ? 7 : 0;
    jit_limits.prints = prints;
    vm_first_heat = jit_limits.heat;
    vm_jit = &hooks;
    mark_quiet_types();
}
