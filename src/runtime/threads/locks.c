/* runtime/threads/locks.c: every kind of lock, on futexes. */
#include "runtime/os.h"
#include "runtime/threads/threads.h"

#include "krait/uncommon.h"

#include <linux/futex.h>
#include <sys/syscall.h>

const long long PY_TIMEOUT_MAX = LLONG_MAX / 1000;

int futex_wait(uint32_t *word, uint32_t expected, PyTime_t deadline)
{
    /* A wait with a deadline is never restarted after a signal, whatever SA_RESTART says. */
    struct timespec until = time_to_timespec(deadline < 0 ? PyTime_MAX : deadline);
    int saved = errno;
    long result = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, &until, NULL, FUTEX_BITSET_MATCH_ANY);
    int outcome = result < 0 && errno != EAGAIN ? errno : 0;
    errno = saved;
    return outcome;
}

void futex_wake(uint32_t *word, int count) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count); }

PyLockStatus lock_wait(os_lock *lock, PyTime_t deadline, bool interruptible)
{
    while (__atomic_exchange_n(&lock->word, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE) {
        int outcome = futex_wait(&lock->word, LOCK_CONTENDED, deadline);
        if (outcome == ETIMEDOUT)
            return PY_LOCK_FAILURE;
        if (outcome == EINTR && interruptible)
            return PY_LOCK_INTR;
    }
    return PY_LOCK_ACQUIRED;
}

int lock_acquire(os_lock *lock, PyTime_t timeout)
{
    if (lock_try(lock))
        return 1;
    if (timeout == 0)
        return 0;
    for (PyTime_t deadline = time_deadline(timeout);;) {
        if (Py_MakePendingCalls() < 0)
            return -1;
        PyLockStatus status = BLOCKING(lock_wait(lock, deadline, true));
        if (status != PY_LOCK_INTR)
            return status == PY_LOCK_ACQUIRED;
    }
}

void recursive_lock_acquire(recursive_lock *lock)
{
    if (!recursive_lock_is_mine(lock)) {
        if (!lock_try(&lock->lock))
            BLOCKING(lock_wait(&lock->lock, TIME_FOREVER, false));
        lock->owner = PyThread_get_thread_ident();
    }
    lock->depth++;
}

bool recursive_lock_release(recursive_lock *lock)
{
    if (!recursive_lock_is_mine(lock))
        return false;
    if (--lock->depth == 0) {
        lock->owner = 0;
        lock_release(&lock->lock);
    }
    return true;
}

void recursive_lock_after_fork(recursive_lock *lock)
{
    if (!recursive_lock_is_mine(lock))
        *lock = (recursive_lock){0};
}

PyThread_type_lock PyThread_allocate_lock(void) { return calloc(1, sizeof(os_lock)); }
void PyThread_free_lock(PyThread_type_lock lock) { free(lock); }
void PyThread_release_lock(PyThread_type_lock lock) { lock_release(lock); }
int PyThread_acquire_lock(PyThread_type_lock lock, int wait)
{
    return PyThread_acquire_lock_timed(lock, wait ? -1 : 0, 0);
}

PyLockStatus PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interruptible)
{
    if (lock_try(lock))
        return PY_LOCK_ACQUIRED;
    if (microseconds == 0)
        return PY_LOCK_FAILURE;
    PyTime_t timeout = microseconds < 0 ? TIME_FOREVER : Py_MIN(microseconds, PY_TIMEOUT_MAX) * 1000;
    return lock_wait(lock, time_deadline(timeout), interruptible);
}

/* A PyMutex is one byte, too small for a futex, so all their waiters sleep on one counter of contended releases. */
static uint32_t mutex_releases;

static PyLockStatus mutex_wait(PyMutex *mutex, PyTime_t deadline, bool interruptible)
{
    for (;;) {
        uint32_t seen = __atomic_load_n(&mutex_releases, __ATOMIC_SEQ_CST);
        if (__atomic_exchange_n(&mutex->_bits, LOCK_HELD | LOCK_CONTENDED, __ATOMIC_SEQ_CST) == LOCK_FREE)
            return PY_LOCK_ACQUIRED;
        int outcome = futex_wait(&mutex_releases, seen, deadline);
        if (outcome == ETIMEDOUT)
            return PY_LOCK_FAILURE;
        if (outcome == EINTR && interruptible)
            return PY_LOCK_INTR;
    }
}

PyLockStatus _PyMutex_LockTimed(PyMutex *mutex, PyTime_t timeout, _PyLockFlags flags)
{
    uint8_t free = LOCK_FREE;
    if (__atomic_compare_exchange_n(&mutex->_bits, &free, LOCK_HELD, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return PY_LOCK_ACQUIRED;
    if (timeout == 0)
        return PY_LOCK_FAILURE;
    PyTime_t deadline = time_deadline(timeout < 0 ? TIME_FOREVER : timeout);
    if (!thread_attached || !(flags & _PY_LOCK_DETACH))
        return mutex_wait(mutex, deadline, false);
    PyLockStatus status;
    do
        status = BLOCKING(mutex_wait(mutex, deadline, flags & _PY_LOCK_HANDLE_SIGNALS));
    while (status == PY_LOCK_INTR && Py_MakePendingCalls() == 0);
    return status;
}

void PyMutex_Lock(PyMutex *mutex) { _PyMutex_LockTimed(mutex, TIME_FOREVER, _PY_LOCK_DETACH); }

void PyMutex_Unlock(PyMutex *mutex)
{
    uint8_t was = __atomic_exchange_n(&mutex->_bits, LOCK_FREE, __ATOMIC_SEQ_CST);
    if (was == LOCK_FREE)
        Py_FatalError("unlocking mutex that is not locked");
    if (was & LOCK_CONTENDED) {
        __atomic_fetch_add(&mutex_releases, 1, __ATOMIC_SEQ_CST);
        futex_wake(&mutex_releases, INT_MAX);
    }
}

int PyMutex_IsLocked(PyMutex *mutex) { return __atomic_load_n(&mutex->_bits, __ATOMIC_RELAXED) & LOCK_HELD; }
