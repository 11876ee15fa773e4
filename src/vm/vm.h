/* vm/vm.h: what the runtime and the native modules ask of the interpreter, beyond PyEval_* and PyFrame_*. */
#pragma once

#include "model/object.h"

/* Frees the frame stack of a thread that runs no frame. */
void vm_thread_clear(PyThreadState *thread);

/* Runs module or class code. `closure` is a tuple of cells, or NULL. */
PyObject *vm_eval_code(PyObject *code, PyObject *globals, PyObject *locals, PyObject *closure);

/* Calls the function of a class body with `namespace` as its locals. */
PyObject *vm_run_class_body(PyObject *function, PyObject *namespace);

/* The frame object `depth` calls up (new reference), or NULL with no exception if the stack is not that deep. */
PyObject *vm_frame_at_depth(int depth);

/* The globals of the frame `depth` calls up (borrowed), or NULL. Makes no frame object. */
PyObject *vm_globals_at_depth(int depth);

/* The CO_FUTURE_* flags of the running code. */
int vm_future_flags(void);

/* Calls `visit` for each frame of a thread, innermost first. Allocates nothing, so a fault handler may use it. */
void vm_walk_frames(PyThreadState *thread, void (*visit)(PyCodeObject *code, int line, void *context), void *context);

/* sys.settrace and sys.setprofile: `hook` is a Python callable, or None for none. They are read back from
 * c_traceobj and c_profileobj. */
int vm_set_trace(PyThreadState *thread, PyObject *hook);
int vm_set_profile(PyThreadState *thread, PyObject *hook);
/* While on, frames know their line at every instruction, and not only where they call out. That is slower. */
void vm_keep_positions_exact(bool on);
/* sys.call_tracing. */
PyObject *vm_call_tracing(PyObject *function, PyObject *args);
/* Makes the sys.monitoring module. */
PyObject *vm_monitoring_module(void);

/* The built-ins aiter and anext. `fallback` may be NULL. */
PyObject *vm_anext(PyObject *iterator, PyObject *fallback);
