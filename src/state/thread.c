/* state/thread.c: the running thread's state: its error indicator and the bounds of its stack. */
#include "state/thread.h"

#include "state/settle.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

void *compiled_caller;
size_t compiled_handlers;
bool caller_is_narrow;
thread_state *thread_current;
uint32_t poll_word;

/* Left below the limit, for the C code that runs between two checks and for raising the error. */
#ifdef __SANITIZE_ADDRESS__
enum { STACK_MARGIN = 512 << 10 };
#else
enum { STACK_MARGIN = 128 << 10 };
#endif
enum { LARGEST_MAIN_STACK = 1 << 30 };

void thread_state_init(thread_state *thread, int recursion_limit)
{
    thread->base.exc_info = &thread->base.exc_state;
    thread->base.py_recursion_limit = thread->base.py_recursion_remaining = recursion_limit;
    thread->base.what_event = -1;
}

void thread_state_set_stack(thread_state *thread, uintptr_t low, size_t size)
{
    thread->stack_end = low;
    thread->stack_limit = low + Py_MIN(size / 2, STACK_MARGIN);
}

typedef struct {
    uintptr_t low;
    size_t size, doubt; /* the stack may go on for `doubt` bytes below `low` */
} stack_extent;

static stack_extent measure_stack(void)
{
    static bool is_first = true;
    bool is_starting = is_first && gettid() == getpid();
    is_first = false;
    size_t size = 0;
    if (is_starting) {
        /* pthread_getattr_np would read /proc/self/maps, at a cost to start-up. The arguments and the environment,
         * which lie above this frame, take at most a quarter of the limit. */
        struct rlimit limit;
        getrlimit(RLIMIT_STACK, &limit);
        size = Py_MIN(limit.rlim_cur, LARGEST_MAIN_STACK) / 4 * 3;
        return (stack_extent){(uintptr_t)__builtin_frame_address(0) - size, size, size / 3};
    }
    pthread_attr_t attributes;
    void *address = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &address, &size);
        pthread_attr_destroy(&attributes);
    }
    return (stack_extent){(uintptr_t)address, size};
}

void thread_state_bind_stack(thread_state *thread)
{
    static __thread stack_extent own; /* every call into another interpreter binds a new state */
    if (!own.size)
        own = measure_stack();
    thread_state_set_stack(thread, own.low, own.size);
    thread->stack_end -= own.doubt;
}

PyObject *PyErr_Occurred(void)
{
    PyObject *exception = thread_current->base.current_exception;
    return exception ? (PyObject *)Py_TYPE(exception) : NULL;
}

PyObject *PyErr_GetRaisedException(void)
{
    PyObject *exception = thread_current->base.current_exception;
    thread_current->base.current_exception = NULL;
    return exception;
}

void PyErr_SetRaisedException(PyObject *exception) { Py_XSETREF(thread_current->base.current_exception, exception); }

void PyErr_Clear(void) { PyErr_SetRaisedException(NULL); }

int Py_EnterRecursiveCall(const char *where) { return stack_check(where); }

void Py_LeaveRecursiveCall(void) {}
