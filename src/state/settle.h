/* state/settle.h: bringing the frames up to date under a C function that compiled code has called.
 *
 * Compiled code keeps its frames to itself while it calls C, and relies on no Python code running meanwhile. So
 * frames_settle() comes before anything that runs Python code or an unknown builtin, reads or writes a frame, gives up
 * the GIL, hands the thread state to an extension, or changes a class, the class of an object or a function.
 */
#pragma once

#include "base/compiler.h"

/* Upcalls to vm/. */
void vm_settle_frames(void);
void vm_widen_caller(void);

/* Not NULL while there is something to settle. */
extern void *compiled_caller;

/* Its value while the JIT only wants to know whether an instruction would need that. */
#define CALLER_IS_OBSERVED ((void *)1)

/* Cannot fail, and runs no Python code. */
ALWAYS_INLINE void frames_settle(void)
{
    if (UNLIKELY(compiled_caller))
        vm_settle_frames();
}

/* The same before a builtin that compiled code, unlike the interpreter, would have called directly. */
ALWAYS_INLINE void frames_settle_for_builtin(void)
{
    if (UNLIKELY((uintptr_t)compiled_caller > (uintptr_t)CALLER_IS_OBSERVED))
        vm_settle_frames();
}

/* How many exceptions compiled code is handling that have no traceback yet, and that the thread does not know of. */
extern size_t compiled_handlers;

/* Comes before a look at the exception being handled, or at the traceback or the context of any. */
ALWAYS_INLINE void frames_settle_handlers(void)
{
    if (UNLIKELY(compiled_handlers))
        frames_settle();
}

/* Set by compiled code when it calls C that it expects to change only some kinds of object. It may stay set after. */
extern bool caller_is_narrow;

/* Comes before C calls whatever it was given, which may change any container though it runs no Python code. The frames
 * are settled if compiled code does not allow for that, and it learns to. */
ALWAYS_INLINE void frames_allow_changes(void)
{
    if (UNLIKELY(caller_is_narrow))
        vm_widen_caller();
}
