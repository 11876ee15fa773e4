/* jit/callback.h: calls from C that go straight into compiled code, with no frame. */
#pragma once

#include "jit/profile.h"

/* What the code of a callback is given in the place of an instruction. It owns the references. */
typedef struct {
    vm_instruction entry;
    PyObject *operands[1 + JIT_MOST_ARGUMENTS]; /* the function, then its arguments */
} callback_call;

/* Lets calls of a warm function from C become callbacks, if they can. */
void callback_allow(jit_profile *profile);

/* The VM's hooks. */
void callback_widen_caller(void);
PyObject *callback_run(PyObject *function, PyObject *const *args, size_t count);

/* Rebuilds the frames of the regions under the callbacks that are running. It comes before those of the callbacks. */
void callback_settle_callers(void);
