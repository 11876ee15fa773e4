/* runtime/interpreters.c: makes, lists, switches and frees interpreters. The list changes only under the GIL. */
#include "gc/gc.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "runtime/variables.h"

#include "krait/aliases.h"
#include "krait/uncommon.h"

LINKER_LIST_DECLARE(krait_per_interpreter);

#define EACH_VARIABLE(variable)                                                                                \
    for (const interpreter_variable *const *variable = (const void *)LINKER_LIST_BEGIN(krait_per_interpreter); \
         (const void *)variable < (const void *)LINKER_LIST_END(krait_per_interpreter); variable++)

PyInterpreterState main_interpreter = {
    .settings = {.use_main_obmalloc = true,
                 .allow_fork = true,
                 .allow_exec = true,
                 .allow_threads = true,
                 .allow_daemon_threads = true,
                 .gil = PyInterpreterConfig_SHARED_GIL},
};
PyInterpreterState *current_interpreter = &main_interpreter;

static PyInterpreterState *newest = &main_interpreter;

static size_t count_values(void)
{
    size_t count = 0;
    EACH_VARIABLE(variable)
        count += (*variable)->count;
    return count;
}

int interpreter_visit_variables(visitproc visit, void *arg)
{
    EACH_VARIABLE(variable) {
        for (size_t i = 0; i < (*variable)->count; i++)
            Py_VISIT((*variable)->first[i]);
    }
    return 0;
}

void interpreter_switch(PyInterpreterState *interpreter)
{
    PyObject **outgoing = current_interpreter->parked, **incoming = interpreter->parked;
    EACH_VARIABLE(variable) {
        for (PyObject **value = (*variable)->first, **end = value + (*variable)->count; value < end; value++) {
            *outgoing++ = *value;
            *value = ref_take(incoming++) ?: (*variable)->is_inherited ? Py_XNewRef(*value) : NULL;
        }
    }
    current_interpreter = interpreter;
}

PyThreadState *interpreter_enter(PyInterpreterState *interpreter)
{
    PyThreadState *visitor = thread_new_unbound(interpreter);
    if (!visitor)
        Py_FatalError("out of memory for a thread state");
    return PyThreadState_Swap(visitor);
}

void interpreter_leave(PyThreadState *previous)
{
    PyObject *exception = previous ? PyErr_GetRaisedException() : NULL;
    PyThreadState_Clear(thread_attached);
    PyThreadState_DeleteCurrent();
    PyThreadState_Swap(previous);
    if (exception)
        PyErr_SetRaisedException(exception);
}

/* Needs the GIL. */
static PyInterpreterState *add_interpreter(void)
{
    static int64_t last_id;
    main_interpreter.parked = main_interpreter.parked ?: calloc(count_values(), sizeof(PyObject *));
    PyInterpreterState *interpreter = calloc(1, sizeof *interpreter + count_values() * sizeof(PyObject *));
    if (!interpreter || !main_interpreter.parked) {
        free(interpreter);
        return NULL;
    }
    interpreter->parked = (PyObject **)(interpreter + 1);
    interpreter->settings = main_interpreter.settings;
    interpreter->id = ++last_id;
    interpreter->next = newest;
    return newest = interpreter;
}

PyInterpreterState *PyInterpreterState_New(void)
{
    if (thread_attached)
        return AUDIT("cpython.PyInterpreterState_New", NULL) < 0 ? NULL : add_interpreter();
    interpreter_enter(&main_interpreter);
    PyInterpreterState *interpreter = add_interpreter();
    interpreter_leave(NULL);
    return interpreter;
}

int PyUnstable_AtExit(PyInterpreterState *interpreter, atexit_datacallbackfunc function, void *data)
{
    return vector_push(&interpreter->exit_hooks, (exit_hook){function, data}) ? 0 : (PyErr_NoMemory(), -1);
}

void interpreter_run_exit_hooks(PyInterpreterState *interpreter)
{
    while (interpreter->exit_hooks.count) {
        exit_hook hook = vector_pop(&interpreter->exit_hooks);
        hook.function(hook.data);
    }
}

void PyInterpreterState_Clear(PyInterpreterState *interpreter)
{
    if (AUDIT("cpython.PyInterpreterState_Clear", NULL) < 0)
        PyErr_Clear();
    for (PyThreadState *thread = interpreter->threads; thread; thread = thread->next)
        PyThreadState_Clear(thread);
    interpreter_run_exit_hooks(interpreter);
    Py_CLEAR(interpreter->extension_dict);
    if (interpreter == &main_interpreter)
        return;
    /* The last finalizers run where there still are modules. */
    PyThreadState *previous = interpreter_enter(&main_interpreter);
    for (size_t i = count_values(); i--;)
        Py_CLEAR(interpreter->parked[i]);
    gc_collect(GC_GENERATIONS - 1);
    interpreter_leave(previous);
}

void PyInterpreterState_Delete(PyInterpreterState *interpreter)
{
    if (interpreter == &main_interpreter)
        Py_FatalError("the main interpreter lasts as long as the process");
    PyThreadState *previous = interpreter_enter(&main_interpreter);
    if (previous && previous->interp == interpreter)
        previous = NULL;
    while (interpreter->threads)
        PyThreadState_Delete(interpreter->threads);
    PyInterpreterState **link = &newest;
    while (*link != interpreter)
        link = &(*link)->next;
    *link = interpreter->next;
    /* What it has inherited since it was cleared. */
    for (size_t i = count_values(); i--;)
        Py_XDECREF(interpreter->parked[i]);
    vector_free(&interpreter->exit_hooks);
    free(interpreter);
    interpreter_leave(previous);
}

PyStatus Py_NewInterpreterFromConfig(PyThreadState **result, const PyInterpreterConfig *settings)
{
    const char *failure = NULL;
    PyInterpreterState *interpreter = NULL;
    *result = NULL;
    if (!runtime.initialized)
        failure = "Py_Initialize must be called first";
    else if (settings->gil != PyInterpreterConfig_DEFAULT_GIL && settings->gil != PyInterpreterConfig_SHARED_GIL)
        failure = "Krait's interpreters share one GIL";
    else if (!settings->use_main_obmalloc && !settings->check_multi_interp_extensions)
        failure = "per-interpreter obmalloc does not support single-phase init extension modules";
    else if (!(interpreter = PyInterpreterState_New()))
        failure = "the interpreter could not be made";
    if (failure)
        return (PyStatus){_PyStatus_TYPE_ERROR, __func__, failure};

    interpreter->settings = *settings;
    PyThreadState *previous = interpreter_enter(interpreter);
    if (!(failure = startup_fill_subinterpreter())) {
        *result = thread_attached;
        return (PyStatus){_PyStatus_TYPE_OK};
    }
    OWNED PyObject *exception = PyErr_GetRaisedException();
    if (exception)
        report_exception(NULL, exception);
    Py_CLEAR(exception);
    PyInterpreterState_Clear(interpreter);
    PyInterpreterState_Delete(interpreter);
    PyThreadState_Swap(previous);
    return (PyStatus){_PyStatus_TYPE_ERROR, __func__, failure};
}

PyThreadState *Py_NewInterpreter(void)
{
    PyThreadState *thread;
    Py_NewInterpreterFromConfig(&thread, &main_interpreter.settings);
    return thread;
}

void interpreters_retire(void)
{
    threads_abandon_others();
    for (PyInterpreterState *interpreter = newest; interpreter->next; interpreter = interpreter->next) {
        PyThreadState *previous = interpreter_enter(interpreter);
        threads_abandon_others();
        interpreter_leave(previous);
    }
    PyInterpreterState *heir = add_interpreter();
    if (!heir)
        Py_FatalError("out of memory for an interpreter");
    PyObject **parked = heir->parked;
    EACH_VARIABLE(variable) {
        for (size_t i = 0; i < (*variable)->count; i++)
            *parked++ = (*variable)->is_inherited ? NULL : ref_take(&(*variable)->first[i]);
    }
    main_interpreter.started_threads = 0;
    main_interpreter.is_ending = false;
}

void interpreters_delete_retired(void)
{
    for (PyInterpreterState *interpreter; (interpreter = newest)->next;) {
        PyInterpreterState_Clear(interpreter);
        PyInterpreterState_Delete(interpreter);
    }
}

void interpreters_after_fork(void)
{
    newest = current_interpreter;
    if (!interpreter_is_main()) {
        newest->next = &main_interpreter;
        main_interpreter.threads = NULL;
    }
}

PyInterpreterState *PyInterpreterState_Get(void) { return current_interpreter; }
PyInterpreterState *PyInterpreterState_Main(void) { return &main_interpreter; }
PyInterpreterState *PyInterpreterState_Head(void) { return newest; }
PyInterpreterState *PyInterpreterState_Next(PyInterpreterState *interpreter) { return interpreter->next; }
PyThreadState *PyInterpreterState_ThreadHead(PyInterpreterState *interpreter) { return interpreter->threads; }

int64_t PyInterpreterState_GetID(PyInterpreterState *interpreter)
{
    if (interpreter)
        return interpreter->id;
    PyErr_SetString(PyExc_RuntimeError, "no interpreter provided");
    return -1;
}

PyObject *PyInterpreterState_GetDict(PyInterpreterState *interpreter)
{
    if (!interpreter->extension_dict && !(interpreter->extension_dict = PyDict_New()))
        PyErr_Clear();
    return interpreter->extension_dict;
}
