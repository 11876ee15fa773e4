/* runtime/threads/threads.h: futexes, locks and the GIL. */
#pragma once

#include "runtime/clock.h"

/* Sleeps while *word is `expected`, until woken or the monotonic deadline. Returns 0, ETIMEDOUT or EINTR. */
int futex_wait(uint32_t *word, uint32_t expected, PyTime_t deadline);
void futex_wake(uint32_t *word, int count);

/* A lock that any thread may release. Zero is unlocked. */
enum { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };
typedef struct {
    uint32_t word;
} os_lock;

ALWAYS_INLINE bool lock_try(os_lock *lock)
{
    uint32_t free = LOCK_FREE;
    return __atomic_compare_exchange_n(&lock->word, &free, LOCK_HELD, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

ALWAYS_INLINE bool lock_is_held(os_lock *lock) { return __atomic_load_n(&lock->word, __ATOMIC_RELAXED) != LOCK_FREE; }

ALWAYS_INLINE void lock_release(os_lock *lock)
{
    if (UNLIKELY(__atomic_exchange_n(&lock->word, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_CONTENDED))
        futex_wake(&lock->word, 1);
}

/* Leaves the GIL as it is. */
PyLockStatus lock_wait(os_lock *lock, PyTime_t deadline, bool interruptible);
/* Releases the GIL to wait, and runs signal handlers. Returns 1 if acquired, 0 on timeout, -1 if a handler raised. */
int lock_acquire(os_lock *lock, PyTime_t timeout);

/* A lock that its owner may take again. Used only under the GIL. */
typedef struct {
    os_lock lock;
    unsigned long owner;
    size_t depth;
} recursive_lock;

ALWAYS_INLINE bool recursive_lock_is_mine(recursive_lock *lock)
{
    return lock->depth && lock->owner == PyThread_get_thread_ident();
}
/* Not interrupted by signals. */
void recursive_lock_acquire(recursive_lock *lock);
/* Returns false if the calling thread does not hold it. */
bool recursive_lock_release(recursive_lock *lock);
void recursive_lock_after_fork(recursive_lock *lock);

/* Starts a joinable thread with the stack size that was asked for. Returns 0 or an errno value. */
int thread_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

/* The state that the calling thread runs with; NULL while it does not hold the GIL. */
extern __thread PyThreadState *thread_attached;

/* How long a thread waits for the GIL before it asks the holder to yield. */
extern PyTime_t gil_switch_interval;
/* Lets a waiting thread run. */
void gil_yield(void);
/* Releases the GIL without looking at the thread state, which may be gone. */
void gil_release(void);

enum { DEFAULT_RECURSION_LIMIT = 1000 };

/* Ties a new state to the calling thread. */
void thread_bind(PyThreadState *thread);
/* Makes it the state that PyGILState_Ensure uses in the calling thread. */
void thread_make_own(PyThreadState *thread);
/* A state for a thread that has not started yet. */
PyThreadState *thread_new_unbound(PyInterpreterState *interpreter);
/* Sets the bits of the poll word that wait for this thread in particular. */
void thread_restore_poll(PyThreadState *thread);
/* Leaves the calling thread alone in its interpreter. The other states get an `interp` of NULL, and never run again. */
void threads_abandon_others(void);
void threads_after_fork(void);
