/* jit/report.c: the output of -X jit_graphs and -X perf. */
#include "jit/report.h"

#include "jit/jit.h"

#include <fcntl.h>
#include <unistd.h>

int jit_reports;

static const char *text_of(PyObject *text) { return PyUnicode_IS_COMPACT_ASCII(text) ? PyUnicode_DATA(text) : "?"; }

static void print_place(int file, const vm_unit *unit, const vm_instruction *ip)
{
    dprintf(file, "%s:%s:%d", text_of(unit->code->co_qualname), text_of(unit->code->co_filename),
            PyCode_Addr2Line(unit->code, 2 * (int)vm_place_of(unit, ip)->offset));
}

/* The name of the file is perf's choice. It is opened each time, since a forked child has its own. */
static void name_for_perf(const jit_region *region, const vm_unit *unit)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    dprintf(file, "%zx %zx py::", (size_t)region->code, region->code_size);
    print_place(file, unit, &unit->instructions[region->entry]);
    dprintf(file, "\n");
    close(file);
}

void report_region(const jit_region *region)
{
    const vm_unit *unit = region->frames[0].profile->unit;
    if (jit_reports & JIT_NAMES_CODE)
        name_for_perf(region, unit);
    if (!(jit_reports & JIT_PRINTS_GRAPHS))
        return;
    fprintf(stderr, "%s ", region->subroutine ? "subroutine" : "region");
    print_place(STDERR_FILENO, unit, &unit->instructions[region->entry]);
    fprintf(stderr, ", instruction %u: %d nodes, %zu bytes at %p\n", region->entry, graph.node_count, region->code_size,
            region->code);
    ir_print(stderr);
}

void report_instruction(const vm_unit *unit, const vm_instruction *ip, const char *news)
{
#define X(NAME, name) #NAME,
    static const char *const names[] = {VM_OP_LIST(X)};
#undef X
    if (!(jit_reports & JIT_PRINTS_GRAPHS))
        return;
    fputs("note ", stderr);
    print_place(STDERR_FILENO, unit, ip);
    if (ip->op < VM_ROUTINE)
        fprintf(stderr, ", %s %s\n", names[ip->op], news);
    else
        fprintf(stderr, ", bytecode %d %s\n", ip->op - VM_ROUTINE, news);
}

void report_exit(const jit_region *region, const region_exit *exit, const char *news)
{
    static const char *const kinds[] = {"a guard",   "new code",     "a finalizer", "a pause",
                                        "its frame", "an exception", "Python code", ""};
    char text[80];
    if (!(jit_reports & JIT_PRINTS_GRAPHS))
        return;
    snprintf(text, sizeof text, "%s, for %s", news, kinds[exit->kind]);
    report_instruction(region->frames[exit->frame].profile->unit, exit->blamed, text);
}
