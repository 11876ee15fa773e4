/* jit/report.h: tells people and profilers what the compiler does. */
#pragma once

#include "jit/profile.h"

/* The bits of jit/jit.h. */
extern int jit_reports;

/* Where the list of all regions starts, for samplers and debuggers. NULL until there has been one. */
extern jit_region **report_regions;

typedef enum { SETBACK_NEW_CASE, SETBACK_KEEPS_LEAVING, SETBACK_NOT_COMPILED } setback_kind;

/* Why code is compiled again, or an instruction is left out of it. */
typedef struct {
    const vm_unit *unit;
    const vm_instruction *ip;
    setback_kind kind;
    ir_exit_kind exit;    /* unless it is not compiled */
    const jit_site *site; /* likewise */
} jit_setback;

/* It may neither run Python code nor touch the error indicator. */
extern void (*report_listener)(jit_setback setback);

/* For a signal handler that has interrupted the holder of the GIL with the ucontext_t `context`. Returns -1 unless that
 * is in compiled code or in C that it has called. Otherwise lists, innermost first, the calls above the current frame
 * that have none of their own, and returns how many. An inlined call is known only while it is itself in a call. */
int machine_find_calls(const void *context, const vm_unit **units, int room);

/* The graph is still that of the region. */
void report_region(const jit_region *region);
void report_exit(const jit_region *region, const region_exit *exit, setback_kind kind);
void report_instruction(const vm_unit *unit, const vm_instruction *ip, const char *news);
