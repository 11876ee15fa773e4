/* capi/profilers.c: what profilers and libraries that switch stacks ask about the running program. */
#include "types/exception/exception.h"
#include "vm/frames/frame.h"

#include "krait/uncommon.h"

PyObject *PyUnstable_InterpreterFrame_GetCode(vm_frame *frame) { return Py_NewRef(frame_code(frame)); }
int PyUnstable_InterpreterFrame_GetLasti(vm_frame *frame) { return frame_offset(frame); }
int PyUnstable_InterpreterFrame_GetLine(vm_frame *frame) { return frame_line(frame); }

enum { SMALLEST_STACK = 48 << 10 };

int PyUnstable_ThreadState_SetStackProtection(PyThreadState *thread, void *start, size_t size)
{
    if (size < SMALLEST_STACK)
        return error_format(PyExc_ValueError, "stack_size must be at least %d bytes", SMALLEST_STACK);
    thread_state_set_stack((thread_state *)thread, (uintptr_t)start, size);
    return 0;
}

void PyUnstable_ThreadState_ResetStackProtection(PyThreadState *thread)
{
    thread_state_bind_stack((thread_state *)thread);
}
