/* jit/jit.h: turning the compiler on. */
#pragma once

#include "base/compiler.h"

typedef enum {
    JIT_OFF,
    JIT_ON,
    JIT_EAGER,  /* compiles almost at once */
    JIT_STRESS, /* and leaves compiled code every few instructions */
} jit_mode;

enum {
    JIT_PRINTS_GRAPHS = 1, /* each region's graph, and why it is compiled again, to the standard error */
    JIT_NAMES_CODE = 2,    /* in the map file that perf reads */
};

/* Call it before any code runs. */
void jit_start(jit_mode mode, int reports);
