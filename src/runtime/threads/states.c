/* runtime/threads/states.c: creating, listing and deleting thread states.
 *
 * A state may be created without the GIL, so the lists have a lock of their own for writers. States are added at the
 * head and freed under the GIL, so a holder of the GIL may walk a list without that lock.
 */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "vm/vm.h"

static os_lock list_lock;
static __thread PyThreadState *own_state; /* what PyGILState_Ensure uses in this thread */

static void lock_list(void)
{
    if (!lock_try(&list_lock))
        lock_wait(&list_lock, TIME_FOREVER, false);
}

PyThreadState *thread_new_unbound(PyInterpreterState *interpreter)
{
    static uint64_t last_id;
    thread_state *state = calloc(1, sizeof *state);
    if (!state)
        return NULL;
    PyThreadState *thread = &state->base;
    lock_list();
    thread->next = interpreter->threads;
    thread_state_init(state, interpreter->recursion_limit ?: DEFAULT_RECURSION_LIMIT);
    thread->interp = interpreter;
    thread->id = ++last_id;
    thread->gilstate_counter = 1;
    thread->_status.initialized = 1;
    if (thread->next)
        thread->next->prev = thread;
    __atomic_store_n(&interpreter->threads, thread, __ATOMIC_RELEASE);
    lock_release(&list_lock);
    return thread;
}

void thread_make_own(PyThreadState *thread)
{
    own_state = thread;
    thread->_status.bound_gilstate = 1;
}

void thread_bind(PyThreadState *thread)
{
    if (!own_state)
        thread_make_own(thread);
    if (thread->_status.bound && thread->thread_id == PyThread_get_thread_ident())
        return;
    thread->thread_id = PyThread_get_thread_ident();
    thread->native_thread_id = PyThread_get_thread_native_id();
    thread->_status.bound = 1;
    thread_state_bind_stack((thread_state *)thread);
}

PyThreadState *PyThreadState_New(PyInterpreterState *interpreter)
{
    PyThreadState *thread = thread_new_unbound(interpreter);
    if (thread)
        thread_bind(thread);
    return thread;
}

void PyThreadState_Clear(PyThreadState *thread)
{
    Py_CLEAR(thread->threading_local_sentinel);
    Py_CLEAR(thread->dict);
    Py_CLEAR(thread->async_exc);
    Py_CLEAR(thread->current_exception);
    Py_CLEAR(thread->exc_state.exc_value);
    if (thread->c_tracefunc)
        vm_set_trace(thread, Py_None);
    if (thread->c_profilefunc)
        vm_set_profile(thread, Py_None);
    Py_CLEAR(thread->async_gen_firstiter);
    Py_CLEAR(thread->async_gen_finalizer);
    Py_CLEAR(thread->context);
    Py_CLEAR(((thread_state *)thread)->repr_stack);
    /* The finalizers above may have used thread-local data again. */
    Py_CLEAR(thread->threading_local_sentinel);
    if (!thread->current_frame)
        vm_thread_clear(thread);
    thread->_status.cleared = 1;
}

void PyThreadState_Delete(PyThreadState *thread)
{
    lock_list();
    if (thread->interp) {
        *(thread->prev ? &thread->prev->next : &thread->interp->threads) = thread->next;
        if (thread->next)
            thread->next->prev = thread->prev;
    }
    lock_release(&list_lock);
    if (own_state == thread)
        own_state = NULL;
    free(thread);
}

void PyThreadState_DeleteCurrent(void)
{
    PyThreadState_Delete(PyThreadState_Get());
    gil_release();
}

/* The states stay allocated, since their threads may yet wake and frame objects may point into them. */
void threads_abandon_others(void)
{
    PyThreadState *survivor = thread_attached, *others = NULL;
    lock_list();
    for (PyThreadState *thread = current_interpreter->threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread != survivor) {
            thread->interp = NULL;
            thread->next = others;
            others = thread;
        }
    }
    survivor->prev = survivor->next = NULL;
    current_interpreter->threads = survivor;
    lock_release(&list_lock);
    for (; others; others = others->next)
        PyThreadState_Clear(others);
}

void threads_after_fork(void)
{
    list_lock = (os_lock){0};
    thread_attached->native_thread_id = PyThread_get_thread_native_id();
    threads_abandon_others();
}

PyThreadState *PyGILState_GetThisThreadState(void)
{
    /* Its interpreter has ended, but this thread was not running in it. */
    if (own_state && !own_state->interp && !own_state->current_frame) {
        if (thread_attached == own_state) /* it shut Krait down, and another thread has started it again */
            thread_attached = NULL;
        own_state = NULL;
    }
    return own_state;
}

PyGILState_STATE PyGILState_Ensure(void)
{
    if (!PyGILState_GetThisThreadState()) {
        if (!PyThreadState_New(&main_interpreter))
            Py_FatalError("Couldn't create thread-state for new thread");
        own_state->gilstate_counter = 0;
    }
    bool held = thread_attached;
    if (!held)
        PyEval_RestoreThread(own_state);
    own_state->gilstate_counter++;
    return held ? PyGILState_LOCKED : PyGILState_UNLOCKED;
}

void PyGILState_Release(PyGILState_STATE previous)
{
    PyThreadState *thread = own_state;
    if (!thread)
        Py_FatalError("auto-releasing thread-state, but no thread-state for this thread");
    if (thread->gilstate_counter == 1 && previous == PyGILState_UNLOCKED) {
        PyThreadState_Clear(thread);
        PyThreadState_DeleteCurrent();
        return;
    }
    thread->gilstate_counter--;
    if (previous == PyGILState_UNLOCKED)
        PyEval_SaveThread();
}

int PyThreadState_SetAsyncExc(unsigned long ident, PyObject *exception)
{
    for (PyThreadState *thread = current_interpreter->threads; thread; thread = thread->next) {
        if (thread->thread_id == ident) {
            Py_XSETREF(thread->async_exc, Py_XNewRef(exception));
            poll_request(POLL_ASYNC_EXCEPTION);
            return 1;
        }
    }
    return 0;
}

void Py_SetRecursionLimit(int limit)
{
    current_interpreter->recursion_limit = limit;
    for (PyThreadState *thread = current_interpreter->threads; thread; thread = thread->next) {
        thread->py_recursion_remaining += limit - thread->py_recursion_limit;
        thread->py_recursion_limit = limit;
    }
}

PyObject *PyThreadState_GetDict(void)
{
    if (thread_attached && !thread_attached->dict && !(thread_attached->dict = PyDict_New()))
        PyErr_Clear();
    return thread_attached ? thread_attached->dict : NULL;
}

uint64_t PyThreadState_GetID(PyThreadState *thread) { return thread->id; }
PyThreadState *PyThreadState_Next(PyThreadState *thread) { return thread->next; }
PyInterpreterState *PyThreadState_GetInterpreter(PyThreadState *thread) { return thread->interp; }
