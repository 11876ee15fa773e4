/* modules/interpreters/module.c: _interpreters, which makes interpreters, runs code in them and ends them.
 *
 * Invariants:
 *  - Code runs only in interpreters that were made here, and in each on one caller's behalf at a time.
 *  - Entering an interpreter lets other threads run, so it is claimed first. One that is claimed is not ended.
 */
#include "modules/interpreters/interpreters.h"

#include "krait/aliases.h"
#include "krait/uncommon.h"

enum { WHENCE_UNKNOWN, WHENCE_RUNTIME, WHENCE_LEGACY_CAPI, WHENCE_CAPI, WHENCE_XI, WHENCE_STDLIB };

/* What is known of an interpreter that was made here. */
typedef struct record {
    struct record *next;
    int64_t id;
    Py_ssize_t users;
    bool ends_with_users, is_running;
} record;

static record *records;
static int unfinished; /* how many interpreters are being made, and so have no record yet */
static PyObject *interpreter_error, *not_found_error;
PyObject *not_shareable_error;

int interpreters_add_error(PyObject *module, PyObject **error, const char *name, PyObject *base)
{
    char full_name[64];
    snprintf(full_name, sizeof full_name, "concurrent.interpreters.%s", name);
    *error = *error ?: PyErr_NewException(full_name, base, NULL);
    return PyModule_AddObjectRef(module, name, *error);
}

int interpreters_read_id(PyObject *value, int64_t *id, const char *sort)
{
    if (!PyIndex_Check(value))
        return error_format(PyExc_TypeError, "%s ID must be an int, got %T", sort, value);
    if (PyLong_AsInt64(value, id) < 0)
        return -1;
    return *id < 0 ? error_format(PyExc_ValueError, "%s ID must be a non-negative int, got %R", sort, value) : 0;
}

PyObject *interpreters_call_support(const char *name, PyObject *new_arguments)
{
    OWNED PyObject *arguments = new_arguments;
    OWNED PyObject *function = arguments ? PyImport_ImportModuleAttrString("_interpreters_support", name) : NULL;
    return function ? PyObject_CallObject(function, arguments) : NULL;
}

PyObject *interpreters_main_globals(void)
{
    OWNED PyObject *module = PyImport_AddModuleRef("__main__");
    return module ? Py_XNewRef(PyModule_GetDict(module)) : NULL;
}

/* Finding interpreters. */

static record **link_to(int64_t id)
{
    record **link = &records;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

static record *record_of(const PyInterpreterState *interpreter) { return *link_to(interpreter->id); }

static PyInterpreterState *not_found(int64_t id)
{
    return (void *)PyErr_Format(not_found_error, "unrecognized interpreter ID %lld", (long long)id);
}

static PyInterpreterState *find(PyObject *number)
{
    int64_t id;
    if (interpreters_read_id(number, &id, "interpreter") < 0)
        return NULL;
    PyInterpreterState *interpreter = PyInterpreterState_Head();
    while (interpreter && interpreter->id != id)
        interpreter = interpreter->next;
    return interpreter ?: not_found(id);
}

static bool is_running(const PyInterpreterState *interpreter)
{
    return interpreter == &main_interpreter || (record_of(interpreter) && record_of(interpreter)->is_running);
}

/* Ending such a one would pull its frames from under the caller. */
static bool is_entered_by_this_thread(const PyInterpreterState *interpreter)
{
    const PyThreadState *thread = interpreter->threads;
    while (thread && thread->thread_id != PyThread_get_thread_ident())
        thread = thread->next;
    return thread;
}

/* One that was made here and is not being ended. */
static PyInterpreterState *find_own(PyObject *number, const char *action)
{
    PyInterpreterState *interpreter = find(number);
    if (interpreter && !record_of(interpreter))
        return (void *)PyErr_Format(interpreter_error, "cannot %s unrecognized interpreter %lld", action,
                                    (long long)interpreter->id);
    return interpreter && interpreter->is_closing ? not_found(interpreter->id) : interpreter;
}

static int whence(const PyInterpreterState *interpreter)
{
    return interpreter == &main_interpreter ? WHENCE_RUNTIME : record_of(interpreter) ? WHENCE_STDLIB : WHENCE_CAPI;
}

static PyObject *summary(const PyInterpreterState *interpreter)
{
    return Py_BuildValue("Li", (long long)interpreter->id, whence(interpreter));
}

BUILTIN_FUNCTION_NOARGS(interpreters, get_current, "Return (id, whence) for the caller's interpreter.")
{
    return summary(current_interpreter);
}

BUILTIN_FUNCTION_NOARGS(interpreters, get_main, "Return (id, whence) for the main interpreter.")
{
    return summary(&main_interpreter);
}

#define interpreters_list_all_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(truth, require_ready, False)
BUILTIN_FUNCTION(interpreters, list_all, "Return (id, whence) for each interpreter, the oldest first.")
{
    OWNED PyObject *rows = PyList_New(0);
    for (const PyInterpreterState *each = PyInterpreterState_Head(); rows && each; each = each->next) {
        if (each->is_closing || (unfinished && whence(each) == WHENCE_CAPI))
            continue;
        OWNED PyObject *row = summary(each);
        if (!row || PyList_Append(rows, row) < 0)
            return NULL;
    }
    return rows && PyList_Reverse(rows) == 0 ? ref_take(&rows) : NULL;
}

BUILTIN_FUNCTION_O(interpreters, whence, id, "Return the WHENCE constant that says what made the interpreter.")
{
    PyInterpreterState *interpreter = find(id);
    return interpreter ? PyLong_FromLong(whence(interpreter)) : NULL;
}

/* Every function takes `restrict`, and acts as though it were true where that matters. */
#define ID_SIGNATURE(PARAM, MARK, ...) \
    MARK(/) PARAM(object, id) __VA_ARGS__ MARK(*) PARAM(truth, (is_restricted, restrict), False)

#define interpreters_is_running_signature ID_SIGNATURE
BUILTIN_FUNCTION(interpreters, is_running, "Say whether the interpreter is running a program or a call.")
{
    PyInterpreterState *interpreter = find(args.id);
    return interpreter ? PyBool_FromLong(is_running(interpreter)) : NULL;
}

/* Making and ending. */

static PyObject *new_config(PyObject *module, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *function = PyImport_ImportModuleAttrString("_interpreters_support", "new_config");
    return function ? PyObject_Call(function, args, kwargs) : NULL;
}

#define interpreters_get_config_signature ID_SIGNATURE
BUILTIN_FUNCTION(interpreters, get_config, "Return the settings of the interpreter.")
{
    PyInterpreterState *interpreter = args.id == Py_None ? current_interpreter : find(args.id);
    if (!interpreter)
        return NULL;
    PyInterpreterConfig it = interpreter->settings;
    return interpreters_call_support("config_from_flags",
                                     Py_BuildValue("iiiiii", it.use_main_obmalloc, it.allow_fork, it.allow_exec,
                                                   it.allow_threads, it.allow_daemon_threads,
                                                   it.check_multi_interp_extensions));
}

#define interpreters_create_signature(PARAM, MARK) \
    MARK(/) PARAM(object, config, None) MARK(*) PARAM(truth, reqrefs, False)
BUILTIN_FUNCTION(interpreters, create, "Make an interpreter and return its id. With reqrefs, the last decref ends it.")
{
    if (Py_IsFinalizing())
        return PyErr_Format(PyExc_PythonFinalizationError, "can't create an interpreter at shutdown");
    PyInterpreterConfig it = {.gil = PyInterpreterConfig_SHARED_GIL};
    OWNED PyObject *flags = interpreters_call_support("flags_of_config", PyTuple_Pack(1, args.config));
    if (!flags || !PyArg_Parse(flags, "(pppppp)", &it.use_main_obmalloc, &it.allow_fork, &it.allow_exec,
                               &it.allow_threads, &it.allow_daemon_threads, &it.check_multi_interp_extensions))
        return NULL;
    record *made = PyMem_Malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    PyThreadState *caller = PyThreadState_Get(), *first;
    unfinished++;
    Py_NewInterpreterFromConfig(&first, &it);
    unfinished--;
    if (!first) {
        PyMem_Free(made);
        return error_occurred() ? NULL : PyErr_Format(interpreter_error, "interpreter creation failed");
    }
    int64_t id = first->interp->id;
    *made = (record){records, id, .ends_with_users = args.reqrefs, .is_running = true};
    records = made;
    interpreter_leave(caller);
    made->is_running = false;
    return PyLong_FromInt64(id);
}

static void end(PyInterpreterState *interpreter)
{
    record *own = record_of(interpreter);
    interpreter->is_closing = true;
    PyThreadState *caller = interpreter_enter(interpreter);
    Py_EndInterpreter(PyThreadState_Get());
    PyThreadState_Swap(caller);
    *link_to(own->id) = own->next;
    PyMem_Free(own);
}

#define interpreters_destroy_signature ID_SIGNATURE
BUILTIN_FUNCTION(interpreters, destroy, "End an idle interpreter, after waiting for the threads that it started.")
{
    PyInterpreterState *interpreter = find_own(args.id, "destroy");
    if (!interpreter)
        return NULL;
    if (interpreter == current_interpreter)
        return PyErr_Format(interpreter_error, "cannot destroy the current interpreter");
    if (is_running(interpreter) || is_entered_by_this_thread(interpreter))
        return PyErr_Format(interpreter_error, "interpreter running");
    end(interpreter);
    return Py_None;
}

#define interpreters_incref_signature(PARAM, MARK) ID_SIGNATURE(PARAM, MARK) PARAM(truth, implieslink, False)
BUILTIN_FUNCTION(interpreters, incref, "Count one more user of the interpreter.")
{
    PyInterpreterState *interpreter = find(args.id);
    record *own = interpreter ? record_of(interpreter) : NULL;
    if (own) {
        own->users++;
        own->ends_with_users |= args.implieslink;
    }
    return interpreter ? Py_None : NULL;
}

#define interpreters_decref_signature ID_SIGNATURE
BUILTIN_FUNCTION(interpreters, decref, "Count one user less. An idle interpreter may end with the last.")
{
    PyInterpreterState *interpreter = find(args.id);
    record *own = interpreter ? record_of(interpreter) : NULL;
    if (own && --own->users == 0 && own->ends_with_users && !own->is_running && !interpreter->is_closing &&
        !is_entered_by_this_thread(interpreter))
        end(interpreter);
    return interpreter ? Py_None : NULL;
}

/* Running code. */

/* All parcels, but for `code`. With neither that nor `call`, the names are only bound. */
typedef struct {
    PyObject *names; /* pairs for __main__ */
    PyObject *code;
    PyObject *call; /* (callable, args, pairs of keywords) */
} job;

/* At most one is set: a parcel, the summary of what the code raised, or why a value could not cross. */
typedef struct {
    PyObject *result, *failure, *refusal;
} outcome;

/* Whether it is one of the builtins that work on the namespace of their caller. */
static bool needs_caller(PyObject *callable)
{
    static const char *const names[] = {"eval", "exec", "dir", "globals", "locals", "vars"};
    for (size_t i = 0; PyCFunction_Check(callable) && i < COUNT_OF(names); i++) {
        if (strcmp(((PyCFunctionObject *)callable)->m_ml->ml_name, names[i]) == 0)
            return PyDict_GetItemString(PyEval_GetBuiltins(), names[i]) == callable;
    }
    return false;
}

static PyObject *call_in(PyObject *globals, PyObject *call)
{
    PyObject *callable = PyTuple_GET_ITEM(call, 0), *arguments = PyTuple_GET_ITEM(call, 1);
    OWNED PyObject *keywords = PyDict_New();
    if (!keywords || PyDict_MergeFromSeq2(keywords, PyTuple_GET_ITEM(call, 2), true) < 0)
        return NULL;
    return needs_caller(callable)
               ? interpreters_call_support("call_from", PyTuple_Pack(4, globals, callable, arguments, keywords))
               : PyObject_Call(callable, arguments, keywords);
}

static outcome summarise(bool is_refusal)
{
    OWNED PyObject *exception = PyErr_GetRaisedException();
    PyObject *text =
        is_refusal ? PyObject_Str(exception) : interpreters_call_support("describe", PyTuple_Pack(1, exception));
    PyErr_Clear();
    return is_refusal ? (outcome){.refusal = text} : (outcome){.failure = text};
}

/* Runs inside the interpreter, and leaves no exception. */
static outcome perform(job work)
{
    OWNED PyObject *globals = interpreters_main_globals();
    OWNED PyObject *names = globals && work.names ? parcel_unpack(work.names) : NULL;
    OWNED PyObject *call = !error_occurred() && work.call ? parcel_unpack(work.call) : NULL;
    if (error_occurred() || (names && PyDict_MergeFromSeq2(globals, names, true) < 0))
        return summarise(true);
    OWNED PyObject *result = call        ? call_in(globals, call)
                             : work.code ? PyEval_EvalCode(work.code, globals, globals)
                                         : Py_None;
    if (!result)
        return summarise(false);
    PyObject *parcel = parcel_pack(call ? result : Py_None, true);
    return parcel ? (outcome){parcel} : summarise(true);
}

/* Returns (result, None) or (None, the summary of an exception). */
static PyObject *run(PyObject *id, const char *action, job work)
{
    PyInterpreterState *interpreter = find_own(id, action);
    if (!interpreter || is_running(interpreter))
        return interpreter ? PyErr_Format(interpreter_error, "interpreter already running") : NULL;
    record *own = record_of(interpreter);
    own->is_running = true;
    PyThreadState *caller = interpreter_enter(interpreter);
    outcome done = perform(work);
    interpreter_leave(caller);
    own->is_running = false;
    OWNED PyObject *held = done.result ?: done.failure ?: done.refusal;
    if (done.result)
        return Py_BuildValue("NO", parcel_unpack(held), Py_None);
    if (done.failure)
        return PyTuple_Pack(2, Py_None, held);
    return held ? PyErr_Format(not_shareable_error, "%U", held)
                : PyErr_Format(interpreter_error, "the code raised an exception that could not be described");
}

static PyObject *failure_of(PyObject *new_pair)
{
    OWNED PyObject *pair = new_pair;
    return pair ? Py_NewRef(PyTuple_GET_ITEM(pair, 1)) : NULL;
}

/* The items of a dict, which may be NULL, as a tuple. */
static PyObject *pairs_of(PyObject *dict)
{
    OWNED PyObject *items = dict ? PyDict_Items(dict) : PyList_New(0);
    return items ? PyList_AsTuple(items) : NULL;
}

static PyObject *pack_names(PyObject *dict)
{
    OWNED PyObject *pairs = dict && !PyArg_ValidateKeywordArguments(dict) ? NULL : pairs_of(dict);
    OWNED PyObject *parcels = pairs ? PyTuple_New(Py_SIZE(pairs)) : NULL;
    for (Py_ssize_t i = 0; parcels && i < Py_SIZE(pairs); i++) {
        PyObject *pair = PyTuple_GET_ITEM(pairs, i);
        OWNED PyObject *value = parcel_pack(PyTuple_GET_ITEM(pair, 1), false);
        if (!value || !(PyTuple_GET_ITEM(parcels, i) =
                            Py_BuildValue("NO", PyUnicode_FromObject(PyTuple_GET_ITEM(pair, 0)), value)))
            return NULL;
    }
    return ref_take(&parcels);
}

#define interpreters_set___main___attrs_signature(PARAM, MARK) ID_SIGNATURE(PARAM, MARK, PARAM(dict, updates))
BUILTIN_FUNCTION(interpreters, set___main___attrs, "Bind shareable values to names in the interpreter's __main__.")
{
    if (!PyDict_GET_SIZE(args.updates))
        return PyErr_Format(PyExc_ValueError, "arg 2 must be a non-empty dict");
    OWNED PyObject *names = pack_names(args.updates);
    return names ? failure_of(run(args.id, "update __main__ for", (job){names})) : NULL;
}

static PyObject *run_script(PyObject *id, PyObject *script, PyObject *shared)
{
    OWNED PyObject *code = interpreters_call_support("code_of_script", PyTuple_Pack(1, script));
    if (code && !PyCode_Check(code))
        return PyErr_Format(PyExc_TypeError, "unsupported script %R", script);
    OWNED PyObject *names = code ? pack_names(shared) : NULL;
    return names ? failure_of(run(id, "exec code for", (job){names, code})) : NULL;
}

#define interpreters_exec_signature(PARAM, MARK) \
    ID_SIGNATURE(PARAM, MARK, PARAM(object, code) PARAM(dict, shared, ABSENT))
BUILTIN_FUNCTION(interpreters, exec, "Run text, code or a function in __main__. Return None or what it raised.")
{
    return run_script(args.id, args.code, args.shared);
}

#define interpreters_run_string_signature(PARAM, MARK) \
    ID_SIGNATURE(PARAM, MARK, PARAM(str, script) PARAM(dict, shared, ABSENT))
BUILTIN_FUNCTION(interpreters, run_string, "Like exec, for text.")
{
    return run_script(args.id, args.script, args.shared);
}

#define interpreters_run_func_signature(PARAM, MARK) \
    ID_SIGNATURE(PARAM, MARK, PARAM(object, func) PARAM(dict, shared, ABSENT))
BUILTIN_FUNCTION(interpreters, run_func, "Like exec, for a function or its code.")
{
    if (!PyFunction_Check(args.func) && !PyCode_Check(args.func))
        return PyErr_Format(PyExc_TypeError, "run_func() argument 2 must be a function, not %T", args.func);
    return run_script(args.id, args.func, args.shared);
}

#define interpreters_call_signature(PARAM, MARK) \
    ID_SIGNATURE(PARAM, MARK, PARAM(object, callable) PARAM(tuple, args, ABSENT) PARAM(dict, kwargs, ABSENT))
BUILTIN_FUNCTION(interpreters, call, "Make a call in the interpreter. Return (result, None) or (None, what it raised).")
{
    if (!PyCallable_Check(args.callable))
        return PyErr_Format(PyExc_TypeError, "expected a callable, got %R", args.callable);
    OWNED PyObject *positional = args.args ? PySequence_Tuple(args.args) : PyTuple_New(0);
    OWNED PyObject *keywords = positional ? pairs_of(args.kwargs) : NULL;
    OWNED PyObject *callable = keywords ? parcel_pack(args.callable, true) : NULL;
    OWNED PyObject *arguments = callable ? parcel_pack(positional, true) : NULL;
    OWNED PyObject *call = arguments ? Py_BuildValue("OON", callable, arguments, parcel_pack(keywords, true)) : NULL;
    return call ? run(args.id, "make a call in", (job){.call = call}) : NULL;
}

BUILTIN_FUNCTION_O(interpreters, is_shareable, obj, "Say whether the object's type lets it pass without being pickled.")
{
    return PyBool_FromLong(parcel_needs_no_copy(obj));
}

#define interpreters_capture_exception_signature(PARAM, MARK) MARK(/) PARAM(object, exc, None)
BUILTIN_FUNCTION(interpreters, capture_exception, "Return the summary of an exception, as exec gives it.")
{
    if (args.exc != Py_None && !PyExceptionInstance_Check(args.exc))
        return PyErr_Format(PyExc_TypeError, "expected exception, got %R", args.exc);
    return args.exc == Py_None ? Py_None : interpreters_call_support("describe", PyTuple_Pack(1, args.exc));
}

static PyMethodDef functions[] = {
    {"new_config", _PyCFunction_CAST(new_config), METH_VARARGS | METH_KEYWORDS,
     "new_config($module, name='isolated', /, **overrides)\n--\n\nReturn settings for create."},
    BUILTIN_ROW(interpreters, get_config),
    BUILTIN_ROW(interpreters, create),
    BUILTIN_ROW(interpreters, destroy),
    BUILTIN_ROW(interpreters, incref),
    BUILTIN_ROW(interpreters, decref),
    BUILTIN_ROW(interpreters, list_all),
    BUILTIN_ROW(interpreters, get_current),
    BUILTIN_ROW(interpreters, get_main),
    BUILTIN_ROW(interpreters, whence),
    BUILTIN_ROW(interpreters, is_running),
    BUILTIN_ROW(interpreters, set___main___attrs),
    BUILTIN_ROW(interpreters, exec),
    BUILTIN_ROW(interpreters, run_string),
    BUILTIN_ROW(interpreters, run_func),
    BUILTIN_ROW(interpreters, call),
    BUILTIN_ROW(interpreters, is_shareable),
    BUILTIN_ROW(interpreters, capture_exception),
    {0},
};

static int populate(PyObject *module)
{
    bool failed =
        interpreters_add_error(module, &interpreter_error, "InterpreterError", NULL) < 0 ||
        interpreters_add_error(module, &not_found_error, "InterpreterNotFoundError", interpreter_error) < 0 ||
        interpreters_add_error(module, &not_shareable_error, "NotShareableError", PyExc_TypeError) < 0 ||
        PyModule_AddIntMacro(module, WHENCE_UNKNOWN) < 0 || PyModule_AddIntMacro(module, WHENCE_RUNTIME) < 0 ||
        PyModule_AddIntMacro(module, WHENCE_LEGACY_CAPI) < 0 || PyModule_AddIntMacro(module, WHENCE_CAPI) < 0 ||
        PyModule_AddIntMacro(module, WHENCE_XI) < 0 || PyModule_AddIntMacro(module, WHENCE_STDLIB) < 0;
    return -failed;
}

DEFINE_MODULE(_interpreters, "Other interpreters in this process, under concurrent.interpreters.", functions, populate);
