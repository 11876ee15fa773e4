/* jit/intrinsics.h: the builtins whose usual cases compiled code does itself. */
#pragma once

#include "jit/profile.h"

/* Makes the sample a TARGET_BUILTIN if `callable` is one of them. */
void intrinsic_recognise(jit_sample *sample, PyObject *callable);

/* Compiles a call whose first sample is such a one. */
bool build_intrinsic(void);
