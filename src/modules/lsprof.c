/* modules/lsprof.c: the _lsprof module, which times calls for cProfile through sys.monitoring.
 *
 * A timer written in Python can do anything, so each callback reads the clock before it looks at the profiler's state.
 */
#include "base/vector.h"
#include "base/word_map.h"
#include "model/type.h"
#include "modules/define.h"
#include "types/exception/exception.h"

/* The figures for one function, or for its calls from one other. */
typedef struct tally {
    PyObject *label; /* a code object or a str; only in a function's own tally */
    struct tally *callee, *first_callee, *next;
    PyTime_t total_time, own_time;
    long calls, recursive_calls, depth;
} tally;

typedef struct {
    tally *function, *from_caller;
    PyTime_t started, time_in_callees;
} running_call;

typedef struct {
    PyObject_HEAD
    PyObject *timer;
    double unit; /* if positive, the timer gives ints of this many seconds */
    bool enabled, with_callers, with_builtins, in_timer;
    word_map tallies; /* (function, 0) and (callee's tally, caller's tally) */
    VECTOR(running_call) stack;
} profiler;

static PyTypeObject *entry_type, *subentry_type;

static PyTime_t read_clock(profiler *self)
{
    PyTime_t now = 0;
    if (!self->timer)
        return PyTime_PerfCounterRaw(&now), now;
    OWNED PyObject *timer = Py_NewRef(self->timer);
    self->in_timer = true;
    OWNED PyObject *reading = PyObject_CallNoArgs(timer);
    self->in_timer = false;
    if (reading && self->unit > 0) {
        now = PyLong_AsLongLong(reading);
    } else if (reading) {
        double nanoseconds = floor(PyFloat_AsDouble(reading) * 1e9);
        now = fabs(nanoseconds) < 0x1p62 ? (PyTime_t)nanoseconds : 0;
    }
    if (error_occurred())
        return PyErr_FormatUnraisable("Exception ignored while calling _lsprof timer %R", timer), 0;
    return now;
}

/* Entering and leaving calls */

static PyObject *builtin_label(PyCFunctionObject *function)
{
    const char *name = function->m_ml->ml_name;
    PyObject *module = function->m_module && PyUnicode_Check(function->m_module) ? function->m_module : NULL;
    if (!function->m_self)
        return module && PyUnicode_CompareWithASCIIString(module, "builtins")
                   ? PyUnicode_FromFormat("<%U.%s>", module, name)
                   : PyUnicode_FromFormat("<%s>", name);
    OWNED PyObject *key = PyUnicode_InternFromString(name);
    PyObject *descriptor = key ? type_lookup(Py_TYPE(function->m_self), key) : NULL;
    if (descriptor && (Py_IS_TYPE(descriptor, &PyMethodDescr_Type) || Py_IS_TYPE(descriptor, &PyClassMethodDescr_Type)))
        return PyObject_Repr(descriptor);
    return key ? PyUnicode_FromFormat("<built-in method %V%s%s>", module, "", module ? "." : "", name) : NULL;
}

static tally *tally_for(profiler *self, const void *key, const tally *caller)
{
    word_entry *entry = word_map_add(&self->tallies, (uintptr_t)key, (uintptr_t)caller);
    if (entry && !entry->pointer && !(entry->pointer = PyMem_RawCalloc(1, sizeof(tally))))
        word_map_remove(&self->tallies, entry), entry = NULL;
    return entry ? entry->pointer : (void *)PyErr_NoMemory();
}

/* What identifies a code object, a built-in function or an unbound method; NULL for anything that is not timed. */
static const void *key_of(PyObject *callable)
{
    return PyCFunction_Check(callable)                 ? ((PyCFunctionObject *)callable)->m_ml
           : Py_IS_TYPE(callable, &PyMethodDescr_Type) ? ((PyMethodDescrObject *)callable)->d_method
                                                       : NULL;
}

static PyObject *enter(profiler *self, const void *key, PyObject *callable)
{
    running_call call = {.started = read_clock(self)};
    if (!(call.function = tally_for(self, key, NULL)))
        return NULL;
    if (!call.function->label &&
        !(call.function->label = key == callable               ? Py_NewRef(callable)
                                 : PyCFunction_Check(callable) ? builtin_label((PyCFunctionObject *)callable)
                                                               : PyObject_Repr(callable)))
        return NULL;
    if (self->with_callers && self->stack.count) {
        tally *caller = vector_last(&self->stack).function;
        if (!(call.from_caller = tally_for(self, call.function, caller)))
            return NULL;
        if (!call.from_caller->callee) {
            *call.from_caller = (tally){.callee = call.function, .next = caller->first_callee};
            caller->first_callee = call.from_caller;
        }
    }
    if (!vector_push(&self->stack, call))
        return PyErr_NoMemory();
    call.function->depth++;
    if (call.from_caller)
        call.from_caller->depth++;
    return Py_None;
}

static void add_call(tally *tally, PyTime_t total, PyTime_t own)
{
    if (--tally->depth)
        tally->recursive_calls++;
    else
        tally->total_time += total;
    tally->own_time += own;
    tally->calls++;
}

static PyObject *leave(profiler *self)
{
    PyTime_t now = self->stack.count ? read_clock(self) : 0;
    if (!self->stack.count)
        return Py_None;
    running_call call = vector_pop(&self->stack);
    PyTime_t total = now - call.started;
    if (self->stack.count)
        vector_last(&self->stack).time_in_callees += total;
    add_call(call.function, total, total - call.time_in_callees);
    if (call.from_caller)
        add_call(call.from_caller, total, total - call.time_in_callees);
    return Py_None;
}

#define Profiler__pystart_callback_signature(PARAM, MARK) PARAM(object, code) PARAM(object, offset) MARK(/)
#define Profiler__pythrow_callback_signature(PARAM, MARK) \
    PARAM(object, code) PARAM(object, offset) PARAM(object, detail) MARK(/)
#define Profiler__pyreturn_callback_signature Profiler__pythrow_callback_signature
#define Profiler__ccall_callback_signature(PARAM, MARK) \
    PARAM(object, code) PARAM(object, offset) PARAM(object, callable) PARAM(object, first) MARK(/)
#define Profiler__creturn_callback_signature Profiler__ccall_callback_signature

BUILTIN_METHOD(Profiler, _pystart_callback, "Note that Python code starts or resumes.")
{
    return enter((profiler *)self, args.code, args.code);
}
BUILTIN_METHOD(Profiler, _pythrow_callback, "Note that an exception resumes Python code.")
{
    return enter((profiler *)self, args.code, args.code);
}
BUILTIN_METHOD(Profiler, _pyreturn_callback, "Note that Python code returns, yields or raises.")
{
    return leave((profiler *)self);
}

BUILTIN_METHOD(Profiler, _ccall_callback, "Note that a built-in is called.")
{
    return ((profiler *)self)->with_builtins && key_of(args.callable)
               ? enter((profiler *)self, key_of(args.callable), args.callable)
               : Py_None;
}

BUILTIN_METHOD(Profiler, _creturn_callback, "Note that a built-in returns or raises.")
{
    return ((profiler *)self)->with_builtins && key_of(args.callable) ? leave((profiler *)self) : Py_None;
}

/* Switching on and off */

enum { PROFILER_TOOL = 2 };

static const struct {
    int event;
    const char *method;
} callbacks[] = {
    {PY_MONITORING_EVENT_PY_START, "_pystart_callback"},  {PY_MONITORING_EVENT_PY_RESUME, "_pystart_callback"},
    {PY_MONITORING_EVENT_PY_THROW, "_pythrow_callback"},  {PY_MONITORING_EVENT_PY_RETURN, "_pyreturn_callback"},
    {PY_MONITORING_EVENT_PY_YIELD, "_pyreturn_callback"}, {PY_MONITORING_EVENT_PY_UNWIND, "_pyreturn_callback"},
    {PY_MONITORING_EVENT_CALL, "_ccall_callback"},        {PY_MONITORING_EVENT_C_RETURN, "_creturn_callback"},
    {PY_MONITORING_EVENT_C_RAISE, "_creturn_callback"},
};

static bool succeeded(PyObject *result) { return Py_XDECREF(result), result != NULL; }

#define Profiler_enable_signature(PARAM, MARK) MARK(/) PARAM(truth, subcalls, True) PARAM(truth, builtins, True)
BUILTIN_METHOD(Profiler, enable, "Start timing calls.")
{
    OWNED PyObject *monitoring = PyImport_ImportModuleAttrString("sys", "monitoring");
    if (!monitoring)
        return NULL;
    if (!succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "is", PROFILER_TOOL, "cProfile")))
        return error_discard(PyExc_ValueError)
                   ? PyErr_Format(PyExc_ValueError, "Another profiling tool is already active")
                   : NULL;
    profiler *state = (profiler *)self;
    state->enabled = true;
    state->with_callers = args.subcalls;
    state->with_builtins = args.builtins;
    int events = 0;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++) {
        events |= 1 << callbacks[i].event;
        if (!succeeded(PyObject_CallMethod(monitoring, "register_callback", "iiN", PROFILER_TOOL,
                                           1 << callbacks[i].event, PyObject_GetAttrString(self, callbacks[i].method))))
            return NULL;
    }
    return PyObject_CallMethod(monitoring, "set_events", "ii", PROFILER_TOOL, events);
}

BUILTIN_METHOD_NOARGS(Profiler, disable, "Stop timing calls.")
{
    profiler *state = (profiler *)self;
    if (state->in_timer)
        return PyErr_Format(PyExc_RuntimeError, "cannot disable profiler in external timer");
    if (!state->enabled)
        return Py_None;
    OWNED PyObject *monitoring = PyImport_ImportModuleAttrString("sys", "monitoring");
    if (!monitoring || !succeeded(PyObject_CallMethod(monitoring, "free_tool_id", "i", PROFILER_TOOL)))
        return NULL;
    state->enabled = false;
    while (state->stack.count)
        leave(state);
    return Py_None;
}

static int profiler_clear(PyObject *object)
{
    profiler *self = (profiler *)object;
    word_map tallies = self->tallies;
    self->tallies = (word_map){0};
    vector_free(&self->stack);
    WORD_MAP_EACH(entry, &tallies) {
        Py_XDECREF(((tally *)entry->pointer)->label);
        PyMem_RawFree(entry->pointer);
    }
    word_map_free(&tallies);
    return 0;
}

BUILTIN_METHOD_NOARGS(Profiler, clear, "Forget all that has been timed.")
{
    if (((profiler *)self)->in_timer)
        return PyErr_Format(PyExc_RuntimeError, "cannot clear profiler in external timer");
    return profiler_clear(self), Py_None;
}

/* Results */

static int append_entry(PyObject *list, const tally *figures, PyObject *callees, double unit)
{
    OWNED PyObject *fields = Py_BuildValue("OllddO", figures->callee ? figures->callee->label : figures->label,
                                           figures->calls, figures->recursive_calls, figures->total_time * unit,
                                           figures->own_time * unit, callees ? callees : Py_None);
    OWNED PyObject *entry = fields ? PyStructSequence_New(figures->callee ? subentry_type : entry_type) : NULL;
    for (Py_ssize_t i = 0; entry && i < Py_SIZE(entry); i++)
        PyStructSequence_SetItem(entry, i, Py_NewRef(PyTuple_GET_ITEM(fields, i)));
    return entry ? PyList_Append(list, entry) : -1;
}

BUILTIN_METHOD_NOARGS(Profiler, getstats, "Return an entry for each function that has been timed.")
{
    profiler *state = (profiler *)self;
    double unit = state->timer && state->unit > 0 ? state->unit : 1e-9;
    OWNED PyObject *entries = PyList_New(0);
    WORD_MAP_EACH(slot, &state->tallies) {
        const tally *function = slot->pointer;
        if (slot->subkey || !function->calls)
            continue;
        OWNED PyObject *callees = function->first_callee ? PyList_New(0) : Py_None;
        if (!entries || !callees)
            return NULL;
        for (const tally *callee = function->first_callee; callee; callee = callee->next)
            if (append_entry(callees, callee, NULL, unit) < 0)
                return NULL;
        if (append_entry(entries, function, callees, unit) < 0)
            return NULL;
    }
    return ref_take(&entries);
}

/* The type */

#define Profiler_init_signature(PARAM, MARK) \
    PARAM(object, timer, None) PARAM(double, timeunit, 0.0) PARAM(truth, subcalls, True) PARAM(truth, builtins, True)
BUILTIN_INIT(Profiler, "Times calls, by a function that reads a clock if one is given.")
{
    profiler *state = (profiler *)self;
    state->unit = args.timeunit;
    state->with_callers = args.subcalls;
    state->with_builtins = args.builtins;
    Py_XSETREF(state->timer, args.timer == Py_None ? NULL : Py_NewRef(args.timer));
    return 0;
}

static int profiler_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((profiler *)self)->timer);
    return 0;
}

static void profiler_dealloc(PyObject *self)
{
    gc_untrack(self);
    profiler_clear(self);
    Py_XDECREF(((profiler *)self)->timer);
    Py_TYPE(self)->tp_free(self);
}

static PyTypeObject profiler_type = {
    TYPE_HEAD("_lsprof.Profiler", profiler),
    .tp_dealloc = profiler_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = Profiler_doc,
    .tp_traverse = profiler_traverse,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Profiler, enable),
                                  BUILTIN_ROW(Profiler, disable),
                                  BUILTIN_ROW(Profiler, clear),
                                  BUILTIN_ROW(Profiler, getstats),
                                  BUILTIN_ROW(Profiler, _pystart_callback),
                                  BUILTIN_ROW(Profiler, _pythrow_callback),
                                  BUILTIN_ROW(Profiler, _pyreturn_callback),
                                  BUILTIN_ROW(Profiler, _ccall_callback),
                                  BUILTIN_ROW(Profiler, _creturn_callback),
                                  {0}},
    .tp_init = Profiler_init,
    .tp_new = PyType_GenericNew,
};

static int lsprof_exec(PyObject *module)
{
#define FIGURES \
    {"code"}, {"callcount"}, {"reccallcount"}, {"totaltime"}, { "inlinetime" }
    static PyStructSequence_Field fields[] = {FIGURES, {"calls"}, {0}}, subfields[] = {FIGURES, {0}};
#undef FIGURES
    if (!entry_type && !(entry_type = PyStructSequence_NewType(
                             &(PyStructSequence_Desc){"_lsprof.profiler_entry", NULL, fields, COUNT_OF(fields) - 1})))
        return -1;
    if (!subentry_type && !(subentry_type = PyStructSequence_NewType(&(PyStructSequence_Desc){
                                "_lsprof.profiler_subentry", NULL, subfields, COUNT_OF(subfields) - 1})))
        return -1;
    return PyModule_AddType(module, &profiler_type) < 0 || PyModule_AddType(module, entry_type) < 0
               ? -1
               : PyModule_AddType(module, subentry_type);
}

DEFINE_MODULE(_lsprof, "The timing half of cProfile.", NULL, lsprof_exec);
