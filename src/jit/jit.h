/* jit/jit.h: turning the compiler on. */
#pragma once

#include "base/compiler.h"

typedef enum {
    JIT_OFF,
    JIT_ON,
    JIT_EAGER,  /* compiles almost at once */
    JIT_STRESS, /* and leaves compiled code every few instructions */
} jit_mode;

/* Call it before any code runs. With `prints`, each region's graph goes to the standard error. */
void jit_start(jit_mode mode, bool prints);
