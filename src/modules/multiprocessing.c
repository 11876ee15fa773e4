/* modules/multiprocessing.c: _multiprocessing and _posixshmem, the named semaphores and memory that processes share. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"

#include <semaphore.h>
#include <sys/mman.h>

enum { RECURSIVE_MUTEX, SEMAPHORE };

typedef struct {
    PyObject_HEAD
    sem_t *handle;
    PyObject *name; /* NULL if it was unlinked at once */
    unsigned long last_thread;
    int kind, maxvalue, count;
} semaphore_object;

#define SEMLOCK(object) ((semaphore_object *)(object))

static bool is_mine(PyObject *self)
{
    return SEMLOCK(self)->count > 0 && SEMLOCK(self)->last_thread == PyThread_get_thread_ident();
}

static PyObject *wrap(PyTypeObject *type, sem_t *handle, int kind, int maxvalue, const char *name)
{
    OWNED semaphore_object *self = SEMLOCK(handle == SEM_FAILED ? os_error() : type->tp_alloc(type, 0));
    if (!self)
        return NULL;
    *self = (semaphore_object){self->ob_base, handle, name ? PyUnicode_FromString(name) : NULL, .kind = kind,
                               .maxvalue = maxvalue};
    return name && !self->name ? NULL : ref_take(&self);
}

#define SemLock_new_signature(PARAM, MARK) \
    PARAM(int, kind)                       \
    PARAM(int, value)                      \
    PARAM(int, maxvalue)                   \
    PARAM(utf8, name)                      \
    PARAM(truth, unlink)
BUILTIN_NEW(SemLock, "A semaphore or recursive lock that processes share.")
{
    if (args.kind != RECURSIVE_MUTEX && args.kind != SEMAPHORE)
        return PyErr_Format(PyExc_ValueError, "unrecognized kind");
    OWNED PyObject *self = wrap(type, sem_open(args.name, O_CREAT | O_EXCL, 0600, args.value), args.kind, args.maxvalue,
                                args.unlink ? NULL : args.name);
    return self && args.unlink && sem_unlink(args.name) < 0 ? os_error() : ref_take(&self);
}

/* A handle means nothing in another process, so only a named semaphore can be rebuilt. */
#define SemLock__rebuild_signature(PARAM, MARK) \
    PARAM(object, handle)                       \
    PARAM(int, kind)                            \
    PARAM(int, maxvalue)                        \
    PARAM(utf8, name)                           \
    MARK(/)
BUILTIN_CLASSMETHOD(SemLock, _rebuild, "Open the semaphore that another process made.")
{
    return wrap((PyTypeObject *)self, sem_open(args.name, 0), args.kind, args.maxvalue, args.name);
}

static void semaphore_dealloc(PyObject *self)
{
    sem_close(SEMLOCK(self)->handle);
    Py_XDECREF(SEMLOCK(self)->name);
    Py_TYPE(self)->tp_free(self);
}

#define SemLock_acquire_signature(PARAM, MARK) MARK(/) PARAM(truth, block, True) PARAM(object, timeout, None)
BUILTIN_METHOD(SemLock, acquire, "Take the semaphore, waiting if allowed, and tell whether that worked.")
{
    semaphore_object *lock = SEMLOCK(self);
    double nanoseconds = args.timeout == Py_None ? INFINITY : ceil(PyFloat_AsDouble(args.timeout) * NS_PER_SECOND);
    if (error_occurred())
        return NULL;
    PyTime_t timeout = nanoseconds >= 0x1p63 ? PyTime_MAX : nanoseconds > 0 ? (PyTime_t)nanoseconds : 0;
    if (!(lock->kind == RECURSIVE_MUTEX && is_mine(self)) && sem_trywait(lock->handle) < 0) {
        struct timespec until = time_to_timespec(time_deadline(timeout));
        if (!args.block || WAITING(sem_clockwait(lock->handle, CLOCK_MONOTONIC, &until)) < 0)
            return !error_occurred() && (errno == EAGAIN || errno == ETIMEDOUT) ? Py_False : os_error();
    }
    lock->count++;
    lock->last_thread = PyThread_get_thread_ident();
    return Py_True;
}

static int value_of(PyObject *self)
{
    int value = 0;
    sem_getvalue(SEMLOCK(self)->handle, &value);
    return Py_MAX(value, 0);
}

BUILTIN_METHOD_NOARGS(SemLock, release, "Give the semaphore back.")
{
    semaphore_object *lock = SEMLOCK(self);
    if (lock->kind == RECURSIVE_MUTEX && !is_mine(self))
        return PyErr_Format(PyExc_AssertionError, "attempt to release recursive lock not owned by thread");
    if (lock->kind == SEMAPHORE && value_of(self) >= lock->maxvalue)
        return PyErr_Format(PyExc_ValueError, "semaphore or lock released too many times");
    if ((lock->kind == SEMAPHORE || lock->count == 1) && sem_post(lock->handle) < 0)
        return os_error();
    lock->count--;
    return Py_None;
}

BUILTIN_METHOD_VARIADIC(SemLock, __exit__, "*exc_info", "Give the semaphore back.")
{
    return builtin_SemLock_release_entry(self, NULL);
}
BUILTIN_METHOD_NOARGS(SemLock, _count, "Return this process's acquisitions less its releases.")
{
    return PyLong_FromLong(SEMLOCK(self)->count);
}
BUILTIN_METHOD_NOARGS(SemLock, _is_mine, "Tell whether this thread holds the lock.")
{
    return bool_from(is_mine(self));
}
BUILTIN_METHOD_NOARGS(SemLock, _get_value, "Return the semaphore's value.") { return PyLong_FromLong(value_of(self)); }
BUILTIN_METHOD_NOARGS(SemLock, _is_zero, "Tell whether the semaphore's value is 0.")
{
    return bool_from(value_of(self) == 0);
}

BUILTIN_METHOD_NOARGS(SemLock, _after_fork, "Forget the parent's acquisitions.")
{
    SEMLOCK(self)->count = 0;
    return Py_None;
}

static PyMethodDef methods[] = {
    BUILTIN_ALIAS(__enter__, SemLock, acquire),
    BUILTIN_ROW(SemLock, _rebuild),
    BUILTIN_ROW(SemLock, acquire),
    BUILTIN_ROW(SemLock, release),
    BUILTIN_ROW(SemLock, __exit__),
    BUILTIN_ROW(SemLock, _count),
    BUILTIN_ROW(SemLock, _is_mine),
    BUILTIN_ROW(SemLock, _get_value),
    BUILTIN_ROW(SemLock, _is_zero),
    BUILTIN_ROW(SemLock, _after_fork),
    {0},
};

static PyTypeObject semaphore_type = {
    TYPE_HEAD("_multiprocessing.SemLock", semaphore_object),
    .tp_doc = SemLock_doc,
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_new = SemLock_new,
    .tp_dealloc = semaphore_dealloc,
    .tp_methods = methods,
    .tp_members = (PyMemberDef[]){{"handle", Py_T_ULONG, offsetof(semaphore_object, handle), Py_READONLY},
                                  {"kind", Py_T_INT, offsetof(semaphore_object, kind), Py_READONLY},
                                  {"maxvalue", Py_T_INT, offsetof(semaphore_object, maxvalue), Py_READONLY},
                                  {"name", _Py_T_OBJECT, offsetof(semaphore_object, name), Py_READONLY},
                                  {0}},
};

#define multiprocessing_sem_unlink_signature(PARAM, MARK) PARAM(utf8, name) MARK(/)
BUILTIN_FUNCTION(multiprocessing, sem_unlink, "Remove a semaphore's name.") { return os_none(sem_unlink(args.name)); }

static int multiprocessing_exec(PyObject *module)
{
    OWNED PyObject *greatest = PyLong_FromLong(SEM_VALUE_MAX);
    if (!greatest || PyModule_AddType(module, &semaphore_type) < 0 ||
        PyDict_SetItem(semaphore_type.tp_dict, NAME(SEM_VALUE_MAX), greatest) < 0)
        return -1;
    return PyModule_Add(module, "flags", PyDict_New());
}

static PyMethodDef semaphore_functions[] = {BUILTIN_ROW(multiprocessing, sem_unlink), {0}};
DEFINE_MODULE(_multiprocessing, "Semaphores that processes share.", semaphore_functions, multiprocessing_exec);

#define shared_shm_open_signature(PARAM, MARK) MARK(/) PARAM(path, path) PARAM(int, flags) PARAM(int, mode, 511)
BUILTIN_FUNCTION(shared, shm_open, "Open a named block of shared memory, and return its descriptor.")
{
    int fd = RETRYING(shm_open(args.path.text, args.flags, (mode_t)args.mode));
    return fd < 0 ? path_error(&args.path) : PyLong_FromLong(fd);
}

#define shared_shm_unlink_signature(PARAM, MARK) PARAM(path, path) MARK(/)
BUILTIN_FUNCTION(shared, shm_unlink, "Remove the name of a block of shared memory.")
{
    return path_none(RETRYING(shm_unlink(args.path.text)), &args.path);
}

static PyMethodDef memory_functions[] = {BUILTIN_ROW(shared, shm_open), BUILTIN_ROW(shared, shm_unlink), {0}};
DEFINE_MODULE(_posixshmem, "Memory that processes share.", memory_functions, NULL);
