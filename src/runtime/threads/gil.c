/* runtime/threads/gil.c: the global interpreter lock.
 *
 * Taking and releasing it cost one atomic operation each while no other thread wants it, and none while there is no
 * other thread. A thread that has waited a whole interval with no change of holder sets POLL_DROP_GIL, and the holder
 * then stands back until another has run.
 *
 * Invariants:
 *  - thread_current is the state of the holder, or of the last holder while the lock is free.
 *  - Once runtime.finalizer is set, any other thread that asks for the lock sleeps for ever. So does a thread whose
 * interpreter has ended.
 */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "state/settle.h"

#include <sys/single_threaded.h>

PyTime_t gil_switch_interval = 5 * NS_PER_MILLISECOND;
__thread PyThreadState *thread_attached;

static os_lock gil;
static uint32_t switches; /* counts changes of holder */
static uint32_t waiters;
static uint64_t holder_id;
static bool holder_stood_back;

COLD static void gil_wait(void)
{
    __atomic_fetch_add(&waiters, 1, __ATOMIC_SEQ_CST);
    for (;;) {
        uint32_t seen = __atomic_load_n(&switches, __ATOMIC_RELAXED);
        if (lock_wait(&gil, time_deadline(gil_switch_interval), false) == PY_LOCK_ACQUIRED)
            break;
        if (seen == __atomic_load_n(&switches, __ATOMIC_RELAXED))
            poll_request(POLL_DROP_GIL);
    }
    __atomic_fetch_sub(&waiters, 1, __ATOMIC_SEQ_CST);
}

COLD static void gil_change_holder(PyThreadState *thread)
{
    holder_id = thread->id;
    thread_bind(thread);
    thread_make_own(thread);
    __atomic_fetch_add(&switches, 1, __ATOMIC_SEQ_CST);
    poll_clear(POLL_DROP_GIL);
    if (holder_stood_back)
        futex_wake(&switches, INT_MAX);
    holder_stood_back = false;
    if (!thread->interp || (runtime.finalizer && thread->thread_id != runtime.finalizer->thread_id)) {
        lock_release(&gil);
        for (;;)
            pause();
    }
    if (thread->interp != current_interpreter)
        interpreter_switch(thread->interp);
    thread_restore_poll(thread);
}

void PyEval_RestoreThread(PyThreadState *thread)
{
    if (__libc_single_threaded && gil.word == LOCK_FREE)
        gil.word = LOCK_HELD;
    else if (UNLIKELY(!lock_try(&gil)))
        gil_wait();
    if (UNLIKELY(thread->id != holder_id))
        gil_change_holder(thread);
    thread_current = (thread_state *)thread;
    thread_attached = thread;
    thread->holds_gil = 1;
}

void gil_release(void)
{
    thread_attached = NULL;
    if (__libc_single_threaded)
        gil.word = LOCK_FREE;
    else
        lock_release(&gil);
}

PyThreadState *PyEval_SaveThread(void)
{
    PyThreadState *thread = PyThreadState_Get();
    thread->holds_gil = 0;
    gil_release();
    return thread;
}

void gil_yield(void)
{
    if (!__atomic_load_n(&waiters, __ATOMIC_SEQ_CST))
        return;
    uint32_t seen = switches;
    holder_stood_back = true;
    PyThreadState *thread = PyEval_SaveThread();
    futex_wait(&switches, seen, time_deadline(5 * NS_PER_MILLISECOND));
    PyEval_RestoreThread(thread);
}

void PyEval_AcquireThread(PyThreadState *thread)
{
    thread_bind(thread);
    PyEval_RestoreThread(thread);
}

void PyEval_ReleaseThread(PyThreadState *thread) { PyEval_SaveThread(); }

/* An extension may go on to read the frames, or to switch stacks. */
PyThreadState *PyThreadState_GetUnchecked(void)
{
    if (thread_attached)
        frames_settle();
    return thread_attached;
}

/* Before Krait has started, nothing needs the GIL. */
int PyGILState_Check(void) { return !runtime.starts || (thread_attached && thread_attached->interp); }

PyThreadState *PyThreadState_Get(void)
{
    if (UNLIKELY(!thread_attached))
        Py_FatalError("the function must be called with the GIL held, after Python initialization and before Python "
                      "finalization, but the GIL is released (the current Python thread state is NULL)");
    frames_settle();
    return thread_attached;
}

PyThreadState *PyThreadState_Swap(PyThreadState *thread)
{
    PyThreadState *previous = thread_attached ? PyEval_SaveThread() : NULL;
    if (thread)
        PyEval_AcquireThread(thread);
    return previous;
}

static void gil_after_fork(void)
{
    waiters = 0;
    gil.word = LOCK_HELD;
}
AFTER_FORK(gil_after_fork);
