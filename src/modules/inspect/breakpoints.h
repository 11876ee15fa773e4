/* modules/inspect/breakpoints.h: traps written into the running program's own machine code. Only for x86-64. */
#pragma once

#include "base/compiler.h"

/* The registers at a breakpoint. */
typedef struct {
    uintptr_t pc, stack, result, arguments[4];
} trap_state;

/* `on_trap` runs in the thread that has met a breakpoint, before the instruction there. It may call whatever could be
 * called at that place. These return false with errno set. */
bool breakpoints_start(void (*on_trap)(const trap_state *state));
bool breakpoint_add(const void *address);

/* Takes all of them out, which `on_trap` may do too. Stopping does so as well, and gives SIGTRAP back. */
void breakpoints_clear(void);
void breakpoints_stop(void);
