/* jit/report.h: tells people and profilers what the compiler does. */
#pragma once

#include "jit/profile.h"

/* The bits of jit/jit.h. */
extern int jit_reports;

/* The graph is still that of the region. */
void report_region(const jit_region *region);
void report_exit(const jit_region *region, const region_exit *exit, const char *news);
void report_instruction(const vm_unit *unit, const vm_instruction *ip, const char *news);
