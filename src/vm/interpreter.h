/* vm/interpreter.h: entering and leaving register code. */
#pragma once

#include "state/settle.h"
#include "state/upcalls.h"
#include "vm/frames/frame.h"

/* The result of the frame that was entered from C, or NULL if it raised. It is read as soon as a handler returns NULL.
 */
extern PyObject *vm_result;

/* Runs the thread's current frame, which has FRAME_FROM_C, from `ip`. If that is NULL, the frame has already left. */
PyObject *vm_run(vm_instruction *ip);

/* vm_call_function, where the compiler does not take the call. */
PyObject *vm_call_in_frame(PyObject *function, PyObject *const *args, size_t count, PyObject *kwnames);

/* Serves the poll word. Returns -1 if that raised. */
int vm_poll(void);

/* Raises RecursionError and returns -1 if the thread may not enter another frame. */
int vm_check_depth(void);

/* These have the type of handlers: they unwind to where the raised exception is caught. `ip` has released its operands.
 * vm_raise adds the frame to the traceback, and vm_reraise does not. */
__attribute__((cold)) vm_instruction *vm_raise(vm_instruction *ip, vm_frame *frame);
__attribute__((cold)) vm_instruction *vm_reraise(vm_instruction *ip, vm_frame *frame);

/* Returns `value` (consumed) from a frame with any flags. */
vm_instruction *vm_leave(vm_frame *frame, PyObject *value);
