/* runtime/shutdown.c: ends an interpreter: joins threads, runs exit callbacks and finalizers, flushes files.
 *
 * At exit the heap is not freed for its own sake: the command tears modules down only if some object could tell the
 * difference. An embedding program's own objects always could.
 */
#include "gc/cycles.h"
#include "gc/gc.h"
#include "runtime/import/import.h"
#include "runtime/signals.h"
#include "runtime/variables.h"
#include "types/int/int.h"
#include "types/module.h"

#include "krait/uncommon.h"

static void (*late_hooks[32])(void);
static size_t late_hook_count;

int Py_IsFinalizing(void) { return runtime.finalizer != NULL; }

int Py_AtExit(void (*function)(void))
{
    if (late_hook_count == COUNT_OF(late_hooks))
        return -1;
    late_hooks[late_hook_count++] = function;
    return 0;
}

void shutdown_run_exit_callbacks(void)
{
    OWNED PyObject *callbacks = runtime.exit_callbacks ? PyList_AsTuple(runtime.exit_callbacks) : NULL;
    for (Py_ssize_t i = callbacks ? PyTuple_GET_SIZE(callbacks) : 0; i--;) {
        PyObject **call = _PyTuple_ITEMS(PyTuple_GET_ITEM(callbacks, i));
        OWNED PyObject *result = PyObject_Call(call[0], call[1], call[2] == Py_None ? NULL : call[2]);
        if (!result)
            PyErr_FormatUnraisable("Exception ignored in atexit callback %R", call[0]);
    }
    PyErr_Clear();
    Py_CLEAR(runtime.exit_callbacks);
}

static void join_threads(void)
{
    OWNED PyObject *threading = PyImport_GetModule(NAME(threading));
    OWNED PyObject *result = threading ? PyObject_CallMethodNoArgs(threading, NAME(_shutdown)) : NULL;
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored on threading shutdown");
}

/* The three layers of each standard stream need only the flush that they get anyway. */
typedef struct {
    PyObject *streams[9];
    bool found;
} finalizer_search;

static void look_for_finalizer(void *object, uint8_t *mark, void *context)
{
    finalizer_search *search = context;
    if (LIKELY(!Py_TYPE(object)->tp_finalize && !Py_TYPE(object)->tp_del) || !Py_REFCNT(object))
        return;
    for (size_t i = 0; i < COUNT_OF(search->streams); i++) {
        if (search->streams[i] == object)
            return;
    }
    search->found = true;
}

static bool finalizers_remain(void)
{
    finalizer_search search = {0};
    PyObject *names[] = {NAME(__stdin__), NAME(__stdout__), NAME(__stderr__)}, **layer = search.streams;
    PyObject *current[] = {sys_get(STRING("stdin")), sys_get(STRING("stdout")), sys_get(STRING("stderr"))};
    for (int i = 0; i < 3; i++, layer += 3) {
        if ((layer[0] = Py_XNewRef(sys_get(names[i]))) != current[i] && current[i] != Py_None)
            search.found = true;
        else if (layer[0] && PyObject_GetOptionalAttr(layer[0], NAME(buffer), &layer[1]) > 0)
            PyObject_GetOptionalAttr(layer[1], NAME(raw), &layer[2]);
        PyErr_Clear();
    }
    heap_each_marked(MARK_YOUNG, MARK_FROZEN, look_for_finalizer, &search);
    for (size_t i = 0; i < COUNT_OF(search.streams); i++)
        Py_XDECREF(search.streams[i]);
    return search.found;
}

static void reset_sys(void)
{
    static const char *const emptied[] = {"path",       "argv",
                                          "ps1",        "ps2",
                                          "last_exc",   "last_type",
                                          "last_value", "last_traceback",
                                          "path_hooks", "path_importer_cache",
                                          "meta_path",  "__interactivehook__"};
    PyDict_SetItem(runtime.builtins, NAME(_), Py_None);
    for (size_t i = 0; i < COUNT_OF(emptied); i++)
        PySys_SetObject(emptied[i], Py_None);
    PySys_SetObject("stdin", sys_get(NAME(__stdin__)) ?: Py_None);
    PySys_SetObject("stdout", sys_get(NAME(__stdout__)) ?: Py_None);
    PySys_SetObject("stderr", sys_get(NAME(__stderr__)) ?: Py_None);
    PyErr_Clear();
}

/* Empties sys.modules, and returns weak references to what was in it. */
static PyObject *drop_modules(void)
{
    PyObject *watched = PyList_New(0), *name, *module;
    for (Py_ssize_t at = 0; watched && PyDict_Next(runtime.modules, &at, &name, &module);) {
        OWNED PyObject *key = Py_NewRef(name);
        OWNED PyObject *reference = PyModule_Check(module) ? PyWeakref_NewRef(module, NULL) : NULL;
        if (reference && PyList_Append(watched, reference) == 0)
            PyDict_SetItem(runtime.modules, key, Py_None);
        PyErr_Clear();
    }
    PyDict_Clear(runtime.modules);
    return watched;
}

static void restore_builtins(void)
{
    OWNED PyObject *additions = PyDict_Copy(runtime.builtins); /* released only once the dict is whole again */
    PyDict_Clear(runtime.builtins);
    PyDict_Update(runtime.builtins, runtime.original_builtins);
    PyErr_Clear();
}

static bool process_is_ending(void) { return runtime.is_command && interpreter_is_main(); }

/* Stands for the interpreter's variables in the last collection, so that what only they hold is garbage: a hook that
 * was registered holds the globals of its module, and with them perhaps a file that is still to be flushed. */
typedef struct {
    PyObject_HEAD
    PyInterpreterState *interpreter; /* NULL once it has let go */
} last_holder;

static int last_holder_traverse(PyObject *self, visitproc visit, void *arg)
{
    if (((last_holder *)self)->interpreter != current_interpreter)
        return 0;
    Py_VISIT(self); /* its maker's reference */
    return interpreter_visit_variables(visit, arg);
}

/* The variables stay set, so what they hold is also emptied only if no code will use it and an extension could tell. */
static void last_holder_finalize(PyObject *self)
{
    if (!process_is_ending() || !runtime.loaded_extension)
        ((last_holder *)self)->interpreter = NULL;
}

static void last_holder_dealloc(PyObject *self)
{
    gc_untrack(self);
    object_free_gc(self);
}

static PyTypeObject last_holder_type = {
    TYPE_HEAD("last_holder", last_holder), .tp_flags = Py_TPFLAGS_HAVE_GC,      .tp_dealloc = last_holder_dealloc,
    .tp_traverse = last_holder_traverse,   .tp_finalize = last_holder_finalize,
};

static void free_monitoring_tools(void)
{
    enum { TOOL_COUNT = 6 };
    OWNED PyObject *monitoring = Py_XNewRef(sys_get(STRING("monitoring")));
    for (int tool = 0; monitoring && tool < TOOL_COUNT; tool++) {
        Py_XDECREF(PyObject_CallMethod(monitoring, "free_tool_id", "i", tool));
        PyErr_Clear();
    }
}

/* The list of audit hooks is kept from the collector while the program runs. */
static int reveal(PyObject *value, void *unused)
{
    if (PyList_CheckExact(value) && !PyObject_GC_IsTracked(value))
        PyObject_GC_Track(value);
    return 0;
}

static void collect_what_hooks_hold(void)
{
    interpreter_visit_variables(reveal, NULL);
    /* These two are still used afterwards. */
    OWNED PyObject *sys = Py_NewRef(runtime.sys);
    OWNED PyObject *builtins = Py_NewRef(runtime.builtins);
    OWNED PyObject *holder = PyType_Ready(&last_holder_type) < 0 ? NULL : PyType_GenericAlloc(&last_holder_type, 0);
    if (holder)
        ((last_holder *)holder)->interpreter = current_interpreter;
    PyErr_Clear();
    gc_collect(GC_GENERATIONS - 1);
}

static void gather_native_stream(void *object, uint8_t *mark, void *streams)
{
    PyTypeObject *type = Py_TYPE(object);
    if (type->tp_finalize && !(type->tp_flags & Py_TPFLAGS_HEAPTYPE) && Py_REFCNT(object) && io_closing_turn(type) &&
        vector_push((object_vector *)streams, object))
        Py_INCREF(object);
}

/* What the classes of native modules hold outlasts every collection. A file among it at least loses nothing, unless a
 * daemon thread or another interpreter may be halfway through using it. */
static void flush_surviving_files(void)
{
    if (PyInterpreterState_Head() != &main_interpreter || main_interpreter.threads->next)
        return;
    object_vector streams = {0};
    heap_each_marked(MARK_YOUNG, MARK_FROZEN, gather_native_stream, &streams);
    VECTOR_EACH(stream, &streams) {
        Py_XDECREF(PyObject_CallMethodNoArgs(*stream, NAME(flush)));
        PyErr_Clear();
        Py_DECREF(*stream);
    }
    vector_free(&streams);
}

/* Modules that nothing else holds die with their globals intact. The others are emptied, the newest first. */
static void tear_down_modules(void)
{
    /* A collection first lets files that are garbage already close while everything still works. */
    PyGC_Collect();
    reset_sys();
    native_modules_release();
    OWNED PyObject *watched = drop_modules();
    restore_builtins();
    gc_collect(GC_GENERATIONS - 1);
    if (process_is_ending() && !runtime.loaded_extension && !finalizers_remain())
        return;
    for (Py_ssize_t i = watched ? PyList_GET_SIZE(watched) : 0; i--;) {
        OWNED PyObject *module = NULL;
        PyWeakref_GetRef(PyList_GET_ITEM(watched, i), &module);
        PyObject *globals = module ? PyModule_GetDict(module) : NULL;
        if (globals && globals != runtime.sys && globals != runtime.builtins)
            module_clear_globals(globals);
    }
    /* What dies from here on finds the modules empty, and its finalizer may well fail for that reason alone. */
    streams_flush_quietly();
    PySys_SetObject("stderr", Py_None);
    PyThreadState_Clear(&thread_current->base);
    /* A late hook may look for what is left, as nanobind's does. */
    if (process_is_ending() && !late_hook_count && !finalizers_remain())
        return;
    gc_collect(GC_GENERATIONS - 1);
    streams_flush_quietly();
    if (interpreter_is_main())
        free_monitoring_tools();
    module_clear_globals(runtime.sys);
    gc_collect(GC_GENERATIONS - 1);
    if (!interpreter_is_main() || late_hook_count || finalizers_remain())
        collect_what_hooks_hold();
    flush_surviving_files();
}

/* What comes first, while everything still works. */
static void finish_program(void)
{
    join_threads();
    if (Py_MakePendingCalls() < 0)
        PyErr_FormatUnraisable("Exception ignored while finishing pending calls");
    shutdown_run_exit_callbacks();
    current_interpreter->is_ending = true;
}

static void tear_down_subinterpreter(void)
{
    streams_flush();
    tear_down_modules();
    interpreter_run_exit_hooks(current_interpreter);
}

void Py_EndInterpreter(PyThreadState *thread)
{
    PyInterpreterState *interpreter = thread->interp;
    if (thread != PyThreadState_Get())
        Py_FatalError("the thread state is not current");
    if (thread->current_frame)
        Py_FatalError("thread still has a frame");
    if (interpreter_is_main())
        Py_FatalError("the main interpreter is ended by Py_FinalizeEx");
    interpreter->is_closing = true;
    if (runtime.modules)
        finish_program();
    threads_abandon_others();
    if (runtime.modules)
        tear_down_subinterpreter();
    PyInterpreterState_Clear(interpreter);
    PyInterpreterState_Delete(interpreter);
}

/* A step may end other interpreters, so each is looked up afresh. While other threads still run, one that they are
 * ending is left to them: it could go from under this thread. */
static void in_each_subinterpreter(void (*step)(void))
{
    for (int64_t below = INT64_MAX;;) {
        PyInterpreterState *interpreter = PyInterpreterState_Head();
        while (interpreter->id >= below)
            interpreter = interpreter->next;
        if (interpreter == &main_interpreter)
            return;
        below = interpreter->id;
        if (interpreter->is_closing && !runtime.finalizer)
            continue;
        interpreter->is_closing = true;
        PyThreadState *previous = interpreter_enter(interpreter);
        if (runtime.original_builtins)
            step();
        interpreter_leave(previous);
    }
}

int Py_FinalizeEx(void)
{
    if (!runtime.initialized)
        return 0;
    if (!interpreter_is_main())
        interpreter_enter(&main_interpreter);
    finish_program();
    in_each_subinterpreter(finish_program);
    runtime.finalizer = &thread_current->base;
    runtime.initialized = false;
    int status = streams_flush();
    signals_uninstall();
    in_each_subinterpreter(tear_down_subinterpreter);

    /* The deallocators of an extension's types may do what finalizers do. */
    if (!runtime.is_command || runtime.loaded_extension || finalizers_remain()) {
        tear_down_modules();
        streams_flush_quietly();
    }
    interpreter_run_exit_hooks(&main_interpreter);
    if (!runtime.is_command) {
        native_modules_forget();
        Py_CLEAR(main_interpreter.extension_dict);
        gc_collect(GC_GENERATIONS - 1);
    }
    audit_forget_native_hooks();
    while (late_hook_count)
        late_hooks[--late_hook_count]();
    fflush(stdout);
    config_reset();
    int_max_str_digits = INT_STR_DIGITS_DEFAULT;
    return status;
}

void shutdown_undo(void)
{
    /* The thread that shut down still has the GIL, so that what it releases afterwards is safe. */
    if (!(runtime.finalizer = thread_new_unbound(&main_interpreter)))
        Py_FatalError("out of memory for a thread state");
    gil_release();
    PyEval_AcquireThread(runtime.finalizer);
    interpreters_retire();
    recursive_lock_after_fork(&import_lock);
    Py_SetRecursionLimit(DEFAULT_RECURSION_LIMIT);
    PyGC_Enable();
    Py_CLEAR(module_script_folder);
    runtime.interrupted = runtime.is_command = false;
    runtime.finalizer = NULL;
}

void Py_Finalize(void) { Py_FinalizeEx(); }
void Py_Exit(int status) { exit(Py_FinalizeEx() < 0 ? 120 : status); }
