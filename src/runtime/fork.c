/* runtime/fork.c: keeps the runtime whole across fork(). */
#include "runtime/import/import.h"
#include "runtime/runtime.h"

LINKER_LIST_DECLARE(krait_after_fork);

static void run_callbacks(int moment)
{
    if (!runtime.fork_callbacks[moment])
        return;
    OWNED PyObject *callbacks = PyList_AsTuple(runtime.fork_callbacks[moment]);
    if (!callbacks) {
        PyErr_FormatUnraisable("Exception ignored in atfork callback");
        return;
    }
    for (Py_ssize_t i = 0, count = PyTuple_GET_SIZE(callbacks); i < count; i++) {
        PyObject *callback = PyTuple_GET_ITEM(callbacks, moment == FORK_BEFORE ? count - 1 - i : i);
        OWNED PyObject *result = PyObject_CallNoArgs(callback);
        if (!result)
            PyErr_FormatUnraisable("Exception ignored in atfork callback %R", callback);
    }
}

void PyOS_BeforeFork(void)
{
    run_callbacks(FORK_BEFORE);
    recursive_lock_acquire(&import_lock);
}

void PyOS_AfterFork_Parent(void)
{
    recursive_lock_release(&import_lock);
    run_callbacks(FORK_IN_PARENT);
}

void PyOS_AfterFork_Child(void)
{
    runtime.main_thread = PyThread_get_thread_ident();
    for (const void *const *reset = LINKER_LIST_BEGIN(krait_after_fork); reset < LINKER_LIST_END(krait_after_fork);
         reset++)
        ((void (*)(void)) * reset)();
    recursive_lock_release(&import_lock);
    interpreters_after_fork();
    threads_after_fork();
    run_callbacks(FORK_IN_CHILD);
}
