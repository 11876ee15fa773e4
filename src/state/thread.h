/* state/thread.h: the state of a thread that runs Python, with its error indicator and stack guard. */
#pragma once

#include "Python.h"
#include "base/compiler.h"
#include "state/poll.h"

typedef struct thread_state {
    PyThreadState base;
    uintptr_t stack_limit; /* recursion in C stops when the stack grows below this */
    PyObject *repr_stack;  /* for Py_ReprEnter */
    void *runtime;         /* private to runtime/: the GIL, handles and locals */
    uintptr_t stack_end;   /* what lies below this is another stack, such as a C coroutine's, whose size is unknown */
} thread_state;

/* The thread that holds the GIL. Meaningless in a thread that does not. */
extern thread_state *thread_current;

/* Fills in the fields above and the exception chain and recursion limit of a zeroed state. */
void thread_state_init(thread_state *thread, int recursion_limit);
/* Measures the stack of the calling thread, which is the one that will run `thread`. */
void thread_state_bind_stack(thread_state *thread);
void thread_state_set_stack(thread_state *thread, uintptr_t low, size_t size);

ALWAYS_INLINE bool error_occurred(void) { return thread_current->base.current_exception != NULL; }

ALWAYS_INLINE bool stack_is_low(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return UNLIKELY(here < thread_current->stack_limit) && here >= thread_current->stack_end;
}

/* Raises RecursionError, with `where` (such as " in comparison") ending the message, and returns -1. */
int error_stack_overflow(const char *where);

/* Every recursion in C passes through this. Returns -1 with RecursionError set when the stack is nearly full. */
ALWAYS_INLINE int stack_check(const char *where) { return UNLIKELY(stack_is_low()) ? error_stack_overflow(where) : 0; }

/* For long loops in C: runs signal handlers if any are due. Returns -1 if one raised. */
ALWAYS_INLINE int poll_signals(void) { return UNLIKELY(poll_pending() & POLL_SIGNALS) ? PyErr_CheckSignals() : 0; }
