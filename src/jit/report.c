/* jit/report.c: the output of -X jit_graphs and -X perf, and what the profiler is told. */
#include "jit/report.h"

#include "jit/jit.h"

#include "krait/uncommon.h"

int jit_reports;
jit_region **report_regions;
void (*report_listener)(jit_setback setback);

static const char *text_of(PyObject *text) { return PyUnicode_IS_COMPACT_ASCII(text) ? PyUnicode_DATA(text) : "?"; }

typedef struct {
    char text[400];
} place_name;

static place_name name_of(const char *prefix, const vm_unit *unit, const vm_instruction *ip)
{
    place_name name;
    snprintf(name.text, sizeof name.text, "%s%.150s:%.200s:%d", prefix, text_of(unit->code->co_qualname),
             text_of(unit->code->co_filename), PyCode_Addr2Line(unit->code, 2 * (int)vm_place_of(unit, ip)->offset));
    return name;
}

void report_region(const jit_region *region)
{
    const vm_unit *unit = region->frames[0].profile->unit;
    const vm_instruction *entry = &unit->instructions[region->entry];
    report_regions = region->link; /* a new region is the first */
    if (jit_reports & JIT_NAMES_CODE)
        PyUnstable_WritePerfMapEntry(region->code, region->code_size, name_of("py::", unit, entry).text);
    if (!(jit_reports & JIT_PRINTS_GRAPHS))
        return;
    fputs(name_of(region_is_callback(region) ? "callback "
                  : region->subroutine       ? "subroutine "
                                             : "region ",
                  unit, entry)
              .text,
          stderr);
    fprintf(stderr, ", instruction %u: %d nodes, %zu bytes at %p\n", region->entry, graph.node_count, region->code_size,
            region->code);
    ir_print(stderr);
}

static void print_note(const vm_unit *unit, const vm_instruction *ip, const char *news)
{
#define X(NAME, name) #NAME,
    static const char *const names[] = {VM_OP_LIST(X)};
#undef X
    if (!(jit_reports & JIT_PRINTS_GRAPHS))
        return;
    fputs(name_of("note ", unit, ip).text, stderr);
    if (ip->op < VM_ROUTINE)
        fprintf(stderr, ", %s %s\n", names[ip->op], news);
    else
        fprintf(stderr, ", bytecode %d %s\n", ip->op - VM_ROUTINE, news);
}

void report_instruction(const vm_unit *unit, const vm_instruction *ip, const char *news)
{
    if (report_listener)
        report_listener((jit_setback){unit, ip, SETBACK_NOT_COMPILED});
    print_note(unit, ip, news);
}

void report_exit(const jit_region *region, const region_exit *exit, setback_kind kind)
{
    static const char *const kinds[] = {"a guard",      "new code",    "a finalizer", "a pause", "its frame",
                                        "an exception", "Python code", "Python code", ""};
    jit_profile *profile = region->frames[exit->frame].profile;
    if (report_listener)
        report_listener(
            (jit_setback){profile->unit, exit->blamed, kind, exit->kind, profile_site(profile, exit->blamed)});
    char text[80];
    if (!(jit_reports & JIT_PRINTS_GRAPHS))
        return;
    snprintf(text, sizeof text, "%s, for %s", kind == SETBACK_NEW_CASE ? "has met something new" : "keeps leaving",
             kinds[exit->kind]);
    print_note(profile->unit, exit->blamed, text);
}
