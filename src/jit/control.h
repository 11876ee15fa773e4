/* jit/control.h: when to observe, compile and throw away. */
#pragma once

#include "jit/profile.h"

enum { JIT_MOST_FRAME_SLOTS = 120 }; /* larger functions are only interpreted */

typedef struct {
    int heat;                 /* calls and loop rounds before a function is observed */
    int observations;         /* of each instruction */
    int countdown;            /* further runs of an entry before it is compiled */
    int patience;             /* times that an exit is taken between two looks at it */
    uint32_t frequent_within; /* an exit is frequent if that many take fewer ticks than this */
    int stress_period;        /* if not zero, compiled code leaves at every so many instructions */
    bool prints;
} jit_settings;

extern jit_settings jit_limits;

/* Has the region compiled again once the interpreter has had a look. Frees nothing, so its own exit may call it. */
void control_recompile(jit_region *region);

/* Builds the graph of the region that starts at `entry`. False if there is too little in it, or too much. */
bool build_region(jit_profile *profile, vm_instruction *entry);
