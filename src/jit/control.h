/* jit/control.h: when to observe, compile and throw away. */
#pragma once

#include "jit/profile.h"
#include "vm/ops/operands.h"

enum { JIT_MOST_FRAME_SLOTS = 120 }; /* larger functions are only interpreted */

typedef struct {
    int heat;                 /* calls and loop rounds before a function is observed */
    int observations;         /* of each instruction */
    int countdown;            /* further runs of an entry before it is compiled */
    int rare_below;           /* an instruction that was observed less often than this may leave inlined code */
    int patience;             /* times that an exit is taken between two looks at it */
    uint32_t frequent_within; /* an exit is frequent if that many take fewer ticks than this */
    size_t cheap_code;        /* bytes of it, beyond which functions must be ever hotter */
    size_t bytes_per_exit;    /* a region is compiled again no sooner than an exit is taken once for so many */
    int stress_period;        /* if not zero, compiled code leaves at every so many instructions */
} jit_settings;

extern jit_settings jit_limits;

/* Has the unit observed, and then compiled. */
void control_warm(vm_unit *unit);

/* Has the region compiled again once the interpreter has had a look. Frees nothing, so its own exit may call it. */
void control_recompile(jit_region *region);

/* Does what control_recompile has put off. No region may be running. */
void control_catch_up(void);

/* For region_settle, when it is not compiled code that has called C, but perhaps an instruction under observation. */
void control_note_loud_run(void);
/* The same when that C calls a function that needs no frame. */
void control_note_callback(void);

/* No region may be running. */
void control_compile_callback(jit_profile *profile);

typedef enum {
    BUILT,
    BUILT_NOTHING,  /* there is too little in it, or too much, or a subroutine cannot do without a frame */
    BUILT_TOO_SOON, /* it calls subroutines that have no code yet: the builder's `wanted` */
} build_outcome;

enum { MOST_WANTED = 16 };

typedef struct {
    int count;
    jit_subroutine *items[MOST_WANTED];
} wanted_subroutines;

/* Builds the graph of the region that starts at `entry`, or of a subroutine. */
build_outcome build_region(jit_profile *profile, vm_instruction *entry, jit_subroutine *subroutine,
                           wanted_subroutines *wanted);
