/* modules/thread/handle.c: starting threads, and the handles through which they are joined.
 *
 * A handle changes only under the GIL, and a running thread owns a reference to its own.
 */
#include "modules/thread/thread.h"
#include "runtime/os.h"
#include "types/exception/exception.h"

enum { NOT_STARTED, RUNNING, DONE };

typedef struct handle_object {
    PyObject_HEAD
    uint32_t state; /* a futex */
    unsigned long ident;
    bool joinable, awaited_at_exit;
    pid_t process;                      /* in the child of a fork there is nothing to join or detach */
    struct handle_object *next, **link; /* on the list of running handles */
    PyThreadState *thread;
    PyObject *function, *args, *kwargs;
} handle_object;

static handle_object *running_handles;

static handle_object *handle_new(void) { return (handle_object *)PyType_GenericAlloc(&thread_handle_type, 0); }

static void mark_running(handle_object *self, unsigned long ident)
{
    self->state = RUNNING;
    self->ident = ident;
    if ((self->next = running_handles))
        self->next->link = &self->next;
    self->link = &running_handles;
    running_handles = self;
}

static void mark_done(handle_object *self)
{
    if (self->state != RUNNING)
        return;
    if ((*self->link = self->next))
        self->next->link = self->link;
    __atomic_store_n(&self->state, DONE, __ATOMIC_RELEASE);
    futex_wake(&self->state, INT_MAX);
}

static void detach(handle_object *self)
{
    if (self->joinable && self->process == getpid())
        pthread_detach(self->ident);
    self->joinable = false;
}

static void handle_dealloc(PyObject *self)
{
    mark_done((handle_object *)self);
    detach((handle_object *)self);
    PyObject_Free(self);
}

static void forget_call(handle_object *self)
{
    Py_CLEAR(self->function);
    Py_CLEAR(self->args);
    Py_CLEAR(self->kwargs);
}

static void *thread_main(void *handle)
{
    handle_object *self = handle;
    PyThreadState *thread = self->thread;
    PyEval_AcquireThread(thread);
    current_interpreter->started_threads++;
    Py_XDECREF(PyObject_Call(self->function, self->args, self->kwargs));
    if (error_occurred() && !error_discard(PyExc_SystemExit))
        PyErr_FormatUnraisable("Exception ignored in thread started by %R", self->function);
    forget_call(self);
    PyThreadState_Clear(thread);
    current_interpreter->started_threads--;
    mark_done(self);
    Py_DECREF(self);
    PyThreadState_DeleteCurrent();
    return NULL;
}

static int start(handle_object *self, PyObject *function, PyObject *args, PyObject *kwargs, bool daemon)
{
    if (!current_interpreter->settings.allow_threads)
        return error_format(PyExc_RuntimeError, "thread is not supported for isolated subinterpreters");
    if (current_interpreter->is_ending)
        return error_format(PyExc_PythonFinalizationError, "can't create new thread at interpreter shutdown");
    if (self->state != NOT_STARTED)
        return error_format(PyExc_RuntimeError, "thread already started");
    if (!(self->thread = thread_new_unbound(current_interpreter)))
        return PyErr_NoMemory(), -1;
    pthread_t ident;
    if (thread_spawn(&ident, thread_main, self)) {
        PyThreadState_Delete(self->thread);
        return error_format(PyExc_RuntimeError, "can't start new thread");
    }
    /* The new thread reads none of this until it has the GIL. */
    Py_INCREF(self);
    self->function = Py_NewRef(function);
    self->args = Py_NewRef(args);
    self->kwargs = Py_XNewRef(kwargs);
    self->joinable = true;
    self->process = getpid();
    self->awaited_at_exit = !daemon;
    mark_running(self, ident);
    return 0;
}

static int join(handle_object *self, PyTime_t timeout)
{
    if (self->state == NOT_STARTED)
        return error_format(PyExc_RuntimeError, "thread not started");
    if (self->state == RUNNING && self->ident == PyThread_get_thread_ident())
        return error_format(PyExc_RuntimeError, "Cannot join current thread");
    if (self->state == RUNNING && Py_IsFinalizing())
        return error_format(PyExc_PythonFinalizationError, "cannot join thread at interpreter shutdown");
    for (PyTime_t deadline = time_deadline(timeout); self->state == RUNNING;) {
        if (Py_MakePendingCalls() < 0)
            return -1;
        if (BLOCKING(futex_wait(&self->state, RUNNING, deadline)) == ETIMEDOUT)
            return 0;
    }
    if (self->joinable && self->process == getpid()) {
        self->joinable = false;
        BLOCKING(pthread_join(self->ident, NULL));
    }
    return 0;
}

#define _ThreadHandle_join_signature(PARAM, MARK) PARAM(object, timeout, None) MARK(/)
BUILTIN_METHOD(_ThreadHandle, join, "Wait until the thread ends or the timeout does.")
{
    PyTime_t timeout = TIME_FOREVER;
    if (args.timeout != Py_None && time_from_object(args.timeout, NS_PER_SECOND, &timeout) < 0)
        return NULL;
    return join((handle_object *)self, timeout) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(_ThreadHandle, is_done, "Tell whether the thread has ended.")
{
    return bool_from(((handle_object *)self)->state == DONE);
}

BUILTIN_METHOD_NOARGS(_ThreadHandle, _set_done, "Count the thread as ended.")
{
    handle_object *handle = (handle_object *)self;
    if (handle->state == NOT_STARTED)
        return PyErr_Format(PyExc_RuntimeError, "thread not started");
    detach(handle);
    mark_done(handle);
    return Py_None;
}

static PyObject *handle_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s object: ident=%lu>", Py_TYPE(self)->tp_name, ((handle_object *)self)->ident);
}

static PyMethodDef handle_methods[] = {
    BUILTIN_ROW(_ThreadHandle, join),
    BUILTIN_ROW(_ThreadHandle, is_done),
    BUILTIN_ROW(_ThreadHandle, _set_done),
    {0},
};
static PyMemberDef handle_members[] = {{"ident", Py_T_ULONG, offsetof(handle_object, ident), Py_READONLY}, {0}};

PyTypeObject thread_handle_type = {
    TYPE_HEAD("_thread._ThreadHandle", handle_object),
    .tp_new = PyType_GenericNew,
    .tp_dealloc = handle_dealloc,
    .tp_repr = handle_repr,
    .tp_methods = handle_methods,
    .tp_members = handle_members,
};

#define thread_start_new_thread_signature(PARAM, MARK) \
    PARAM(object, function)                            \
    PARAM(object, args)                                \
    PARAM(object, kwargs, {}, NULL)                    \
    MARK(/)
BUILTIN_FUNCTION(thread, start_new_thread, "Run function(*args, **kwargs) in a new thread, and return its identifier.")
{
    if (!PyCallable_Check(args.function))
        return PyErr_Format(PyExc_TypeError, "first arg must be callable");
    if (!PyTuple_Check(args.args))
        return PyErr_Format(PyExc_TypeError, "2nd arg must be a tuple");
    if (args.kwargs && !PyDict_Check(args.kwargs))
        return PyErr_Format(PyExc_TypeError, "optional 3rd arg must be a dictionary");
    OWNED handle_object *handle =
        AUDIT("_thread.start_new_thread", "OOO", args.function, args.args, args.kwargs ?: Py_None) < 0 ? NULL
                                                                                                       : handle_new();
    return !handle || start(handle, args.function, args.args, args.kwargs, true) < 0
               ? NULL
               : PyLong_FromUnsignedLong(handle->ident);
}

#define thread_start_joinable_thread_signature(PARAM, MARK) \
    MARK(/)                                                 \
    PARAM(object, function)                                 \
    PARAM(object, handle, None)                             \
    PARAM(truth, daemon, True)
BUILTIN_FUNCTION(thread, start_joinable_thread, "Run function() in a new thread, and return a handle to join it by.")
{
    if (!PyCallable_Check(args.function))
        return PyErr_Format(PyExc_TypeError, "thread function must be callable");
    if (args.handle != Py_None && !Py_IS_TYPE(args.handle, &thread_handle_type))
        return PyErr_Format(PyExc_TypeError, "'handle' must be a _ThreadHandle");
    if (AUDIT("_thread.start_joinable_thread", "OiO", args.function, args.daemon, args.handle) < 0)
        return NULL;
    OWNED handle_object *handle = args.handle == Py_None ? handle_new() : (handle_object *)Py_NewRef(args.handle);
    return !handle ||
                   start(handle, args.function, Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_TUPLE), NULL, args.daemon) < 0
               ? NULL
               : ref_take(&handle);
}

BUILTIN_FUNCTION_O(thread, _make_thread_handle, ident, "Make a handle for a thread that was started some other way.")
{
    if (!PyLong_Check(ident))
        return PyErr_Format(PyExc_TypeError, "ident must be an integer");
    unsigned long number = PyLong_AsUnsignedLong(ident);
    handle_object *handle = error_occurred() ? NULL : handle_new();
    if (handle)
        mark_running(handle, number);
    return (PyObject *)handle;
}

static bool is_awaited_here(handle_object *handle)
{
    return handle->awaited_at_exit && handle->thread->interp == current_interpreter &&
           handle->ident != PyThread_get_thread_ident();
}

BUILTIN_FUNCTION_NOARGS(thread, _shutdown, "Wait for every other thread of this interpreter that is not a daemon.")
{
    for (;;) {
        handle_object *found = running_handles;
        while (found && !is_awaited_here(found))
            found = found->next;
        OWNED PyObject *held = Py_XNewRef(found);
        if (!found)
            return Py_None;
        if (join(found, TIME_FOREVER) < 0)
            return NULL;
    }
}

BUILTIN_FUNCTION_NOARGS(thread, _count, "Return the number of running threads that this module started.")
{
    return PyLong_FromLong(current_interpreter->started_threads);
}

PyMethodDef thread_starting_functions[] = {
    BUILTIN_ALIAS(start_new, thread, start_new_thread),
    BUILTIN_ROW(thread, start_new_thread),
    BUILTIN_ROW(thread, start_joinable_thread),
    BUILTIN_ROW(thread, _make_thread_handle),
    BUILTIN_ROW(thread, _shutdown),
    BUILTIN_ROW(thread, _count),
    {0},
};

static void handles_after_fork(void)
{
    current_interpreter->started_threads = 0;
    for (handle_object *handle = running_handles, *next; handle; handle = next) {
        next = handle->next;
        if (handle->ident == PyThread_get_thread_ident()) {
            current_interpreter->started_threads += handle->function != NULL;
        } else {
            mark_done(handle);
        }
    }
}
AFTER_FORK(handles_after_fork);
