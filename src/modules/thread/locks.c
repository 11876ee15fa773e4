/* modules/thread/locks.c: _thread.lock and _thread.RLock. */
#include "modules/thread/thread.h"
#include "types/exception/exception.h"

/* A plain lock uses only `state.lock`. */
typedef struct {
    PyObject_HEAD
    recursive_lock state;
    PyObject *weak_list;
} lock_object;

#define STATE(object) (&((lock_object *)(object))->state)

static void lock_dealloc(PyObject *self)
{
    if (((lock_object *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    Py_TYPE(self)->tp_free(self);
}

static int read_timeout(bool blocking, PyObject *seconds, PyTime_t *timeout)
{
    *timeout = -NS_PER_SECOND;
    if (seconds && time_from_object(seconds, NS_PER_SECOND, timeout) < 0)
        return -1;
    if (*timeout == -NS_PER_SECOND)
        *timeout = blocking ? TIME_FOREVER : 0;
    else if (!blocking)
        return error_format(PyExc_ValueError, "can't specify a timeout for a non-blocking call");
    else if (*timeout < 0)
        return error_format(PyExc_ValueError, "timeout value must be a non-negative number");
    return 0;
}

#define ACQUIRE_SIGNATURE(PARAM, MARK) MARK(/) PARAM(truth, blocking, True) PARAM(object, timeout, -1, NULL)

static PyObject *acquire_plain(PyObject *self, PyTime_t timeout)
{
    int acquired = lock_try(&STATE(self)->lock) ? 1 : lock_acquire(&STATE(self)->lock, timeout);
    return acquired < 0 ? NULL : bool_from(acquired);
}

#define lock___enter___signature ACQUIRE_SIGNATURE
BUILTIN_METHOD(lock, __enter__, "Take the lock, waiting if allowed, and tell whether that worked.")
{
    PyTime_t timeout;
    return read_timeout(args.blocking, args.timeout, &timeout) < 0 ? NULL : acquire_plain(self, timeout);
}

/* A signal that came during the wait is handled at once: Condition.wait() guards this call, but not the next one. */
#define lock_acquire_signature ACQUIRE_SIGNATURE
BUILTIN_METHOD(lock, acquire, "Take the lock, waiting if allowed, and tell whether that worked.")
{
    bool waits = lock_is_held(&STATE(self)->lock);
    PyObject *acquired = builtin_lock___enter___body(self, (builtin_lock___enter___args){args.blocking, args.timeout});
    return acquired && waits && poll_signals() < 0 ? NULL : acquired;
}

BUILTIN_METHOD_NOARGS(lock, release, "Release the lock, from any thread.")
{
    if (!lock_is_held(&STATE(self)->lock))
        return PyErr_Format(PyExc_RuntimeError, "release unlocked lock");
    lock_release(&STATE(self)->lock);
    return Py_None;
}

BUILTIN_METHOD_RAW(lock, __exit__, "*exc_info", "Release the lock.") { return builtin_lock_release_entry(self, NULL); }
BUILTIN_METHOD_NOARGS(lock, locked, "Tell whether any thread holds the lock.")
{
    return bool_from(lock_is_held(&STATE(self)->lock));
}

BUILTIN_METHOD_NOARGS(lock, _at_fork_reinit, "Make the lock free again, in the child of a fork.")
{
    *STATE(self) = (recursive_lock){0};
    return Py_None;
}

static const char *condition_of(PyObject *self) { return lock_is_held(&STATE(self)->lock) ? "locked" : "unlocked"; }
static PyObject *lock_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s %s object at %p>", condition_of(self), Py_TYPE(self)->tp_name, self);
}

#define lock_new_signature(PARAM, MARK)
BUILTIN_NEW(lock, "A lock that any thread may release.") { return type->tp_alloc(type, 0); }

static PyMethodDef lock_methods[] = {
    BUILTIN_ROW(lock, __enter__),
    BUILTIN_ALIAS(acquire_lock, lock, acquire),
    BUILTIN_ALIAS(release_lock, lock, release),
    BUILTIN_ALIAS(locked_lock, lock, locked),
    BUILTIN_ROW(lock, acquire),
    BUILTIN_ROW(lock, release),
    BUILTIN_ROW(lock, __exit__),
    BUILTIN_ROW(lock, locked),
    BUILTIN_ROW(lock, _at_fork_reinit),
    {0},
};

PyTypeObject thread_lock_type = {
    TYPE_HEAD("_thread.lock", lock_object),
    .tp_doc = lock_doc,
    .tp_weaklistoffset = offsetof(lock_object, weak_list),
    .tp_new = lock_new,
    .tp_vectorcall = lock_vectorcall,
    .tp_dealloc = lock_dealloc,
    .tp_repr = lock_repr,
    .tp_methods = lock_methods,
};

#define RLock_acquire_signature ACQUIRE_SIGNATURE
BUILTIN_METHOD(RLock, acquire, "Take the lock, or take it once more, and tell whether that worked.")
{
    PyTime_t timeout;
    if (read_timeout(args.blocking, args.timeout, &timeout) < 0)
        return NULL;
    recursive_lock *state = STATE(self);
    PyObject *acquired = recursive_lock_is_mine(state) ? Py_True : acquire_plain(self, timeout);
    if (acquired == Py_True) {
        state->owner = PyThread_get_thread_ident();
        state->depth++;
    }
    return acquired;
}

static PyObject *not_acquired(void) { return PyErr_Format(PyExc_RuntimeError, "cannot release un-acquired lock"); }

BUILTIN_METHOD_NOARGS(RLock, release, "Undo one acquire() of this thread.")
{
    return recursive_lock_release(STATE(self)) ? Py_None : not_acquired();
}
BUILTIN_METHOD_RAW(RLock, __exit__, "*exc_info", "Undo one acquire() of this thread.")
{
    return builtin_RLock_release_entry(self, NULL);
}
BUILTIN_METHOD_NOARGS(RLock, _is_owned, "Tell whether this thread holds the lock.")
{
    return bool_from(recursive_lock_is_mine(STATE(self)));
}

BUILTIN_METHOD_NOARGS(RLock, _recursion_count, "Return how many times this thread holds the lock.")
{
    return PyLong_FromSize_t(recursive_lock_is_mine(STATE(self)) ? STATE(self)->depth : 0);
}

BUILTIN_METHOD_NOARGS(RLock, _release_save, "Release the lock altogether, and return what _acquire_restore() needs.")
{
    recursive_lock *state = STATE(self);
    PyObject *saved = state->depth ? Py_BuildValue("(kk)", state->depth, state->owner) : not_acquired();
    if (saved) {
        state->depth = state->owner = 0;
        lock_release(&state->lock);
    }
    return saved;
}

BUILTIN_METHOD_O(RLock, _acquire_restore, state, "Take the lock back as it was before _release_save().")
{
    unsigned long depth, owner;
    if (!PyArg_Parse(state, "(kk):_acquire_restore", &depth, &owner))
        return NULL;
    recursive_lock_acquire(STATE(self));
    STATE(self)->depth = depth;
    STATE(self)->owner = owner;
    return Py_None;
}

static PyObject *rlock_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s %s object owner=%lu count=%zu at %p>", condition_of(self), Py_TYPE(self)->tp_name,
                                STATE(self)->owner, STATE(self)->depth, self);
}

static PyMethodDef rlock_methods[] = {
    BUILTIN_ALIAS(__enter__, RLock, acquire),
    BUILTIN_ROW(lock, locked),
    BUILTIN_ROW(lock, _at_fork_reinit),
    BUILTIN_ROW(RLock, acquire),
    BUILTIN_ROW(RLock, release),
    BUILTIN_ROW(RLock, __exit__),
    BUILTIN_ROW(RLock, _is_owned),
    BUILTIN_ROW(RLock, _recursion_count),
    BUILTIN_ROW(RLock, _release_save),
    BUILTIN_ROW(RLock, _acquire_restore),
    {0},
};

PyTypeObject thread_rlock_type = {
    TYPE_HEAD("_thread.RLock", lock_object),
    .tp_doc = "RLock()\n--\n\nA lock that the thread holding it may take again.",
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_weaklistoffset = offsetof(lock_object, weak_list),
    .tp_new = PyType_GenericNew,
    .tp_dealloc = lock_dealloc,
    .tp_repr = rlock_repr,
    .tp_methods = rlock_methods,
};
