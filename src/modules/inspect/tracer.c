/* modules/inspect/tracer.c: records the bytecodes that one thread runs, and the slot functions that they call.
 *
 * The functions get breakpoints, so no slot changes, the interpreter takes the paths that it always takes, and nothing
 * is spent while no trace runs. Recording makes no object, since that would be traced too.
 */
#include "base/vector.h"
#include "base/word_map.h"
#include "model/slots/table.h"
#include "model/type/internal.h"
#include "modules/inspect/breakpoints.h"
#include "modules/inspect/inspect.h"
#include "runtime/signals.h"
#include "vm/frames/frame.h"
#include "vm/vm.h"

#include <dlfcn.h>

typedef struct {
    int level;
    PyObject *code; /* owned; NULL for a call of C */
    int offset;     /* of a bytecode, or -1 where the code starts or resumes */
    label name;
    uintptr_t function;
    char arguments[160];
    label result;
} event;

typedef struct {
    const slot_description *what;
    uintptr_t function, stack, return_address;
    PyTypeObject *readied;
    size_t event; /* its index plus one, or zero if it is not shown */
} open_call;

static struct {
    PyThreadState *thread;
    size_t limit;
    bool is_cut_short;
    int outer_depth;
    word_map watched; /* from a function to its description */
    VECTOR(event) events;
    VECTOR(open_call) calls;
} trace;

static const slot_description importing = {"import", "oo"}, readying = {"ready the type", "io"};

static bool watch(const void *function, const slot_description *what)
{
    if (!function || word_map_find(&trace.watched, (uintptr_t)function, 0))
        return true;
    word_entry *entry = word_map_add(&trace.watched, (uintptr_t)function, 0);
    if (entry)
        entry->pointer = (void *)what;
    return entry && breakpoint_add(function);
}

/* Code made at run time may go, and a breakpoint in it could not be taken out. */
static bool is_from_file(const void *code) { return dladdr(code, &(Dl_info){0}); }

static bool watch_slots(PyTypeObject *type)
{
    for (const slot_description *slot = inspect_slots; slot->name; slot++) {
        void *function = slot->signature ? slot_value(type, slot->offset) : NULL;
        if (function && !word_map_find(&trace.watched, (uintptr_t)function, 0) && is_from_file(function) &&
            !watch(function, slot))
            return false;
    }
    return true;
}

/* The steps, like type_call, PyType_Ready and the importer, are NOINLINE so that they stay visible. */
static bool watch_dispatchers_and_steps(void)
{
    static const struct {
        const void *function;
        slot_description what;
    } steps[] = {
        {type_calculate_metaclass, {"find the metaclass", "oo"}},
        {vm_run_class_body, {"run the class body", "o"}},
        {type_best_base, {"choose the base for the layout", "o"}},
        {type_compute_mro, {"compute the MRO", "vo"}},
        {shape_plant, {"make the root shape", "vo"}},
        {slots_fill_class, {"fill the slots", "vo"}},
    };
    bool is_set = watch(PyImport_ImportModuleLevelObject, &importing) && watch(PyType_Ready, &readying);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        is_set = is_set && watch(steps[i].function, &steps[i].what);
    for (const slot_description *slot = inspect_slots; slot->name; slot++) {
        for (const slot_row *row = slot_rows(); row->name; row++)
            is_set = is_set && (row->offset != slot->offset || watch(row->function, slot));
        if (slot->offset == offsetof(PyTypeObject, tp_getattro))
            is_set = is_set && watch(dispatch_getattr_hook, slot);
    }
    return is_set;
}

static bool is_in_import(void)
{
    VECTOR_EACH(call, &trace.calls) {
        if (call->what == &importing)
            return true;
    }
    return false;
}

static void cut_short(void)
{
    trace.is_cut_short = true;
    breakpoints_clear();
}

/* A Python call takes two levels: one for itself and one for its bytecodes. */
static event *add_event(int indent)
{
    int depth = trace.thread->py_recursion_limit - trace.thread->py_recursion_remaining - trace.outer_depth;
    if (depth <= 0 || trace.is_cut_short || is_in_import())
        return NULL;
    if (trace.events.count < trace.limit &&
        vector_push(&trace.events, (event){.level = 2 * depth - 1 + (int)trace.calls.count + indent}))
        return &vector_last(&trace.events);
    cut_short();
    return NULL;
}

static label label_of(char kind, uintptr_t word)
{
    label result = {""};
    if (kind == 'o')
        return inspect_label((PyObject *)word);
    if (kind != 'v')
        snprintf(result.text, sizeof result.text, "%zd", kind == 'i' ? (int)word : (Py_ssize_t)word);
    return result;
}

/* A function may fill different slots in different types, and several in one. */
static label name_of(const slot_description *what, const trap_state *state)
{
    PyObject *first = (PyObject *)state->arguments[0];
    label name = {""};
    size_t used = 0;
    for (const slot_description *slot = what->offset && inspect_is_object(first) ? inspect_slots : NULL;
         slot && slot->name && used < sizeof name.text; slot++) {
        if (slot_value(Py_TYPE(first), slot->offset) == (void *)state->pc)
            used += snprintf(name.text + used, sizeof name.text - used, "%s%s", used ? "/" : "", slot->name);
    }
    if (!used)
        snprintf(name.text, sizeof name.text, "%s", what->name);
    return name;
}

static void enter(const slot_description *what, const trap_state *state)
{
    const open_call *last = trace.calls.count ? &vector_last(&trace.calls) : NULL;
    bool is_loop = last && last->function == state->pc && last->stack == state->stack;
    /* Most numbers are freed with no call, and reporting a bytecode frees one. */
    bool frees_int = state->pc == (uintptr_t)PyLong_Type.tp_dealloc;
    event *entry = is_loop || frees_int ? NULL : add_event(1);
    if (!entry && (what != &readying || trace.is_cut_short))
        return;
    open_call call = {what, state->pc, state->stack, *(uintptr_t *)state->stack, NULL, entry ? trace.events.count : 0};
    if (entry) {
        entry->name = name_of(what, state);
        entry->function = state->pc;
        for (int i = 0, used = 0; what->signature[i + 1] && used < (int)sizeof entry->arguments; i++)
            used += snprintf(entry->arguments + used, sizeof entry->arguments - used, "%s%s", i ? ", " : "",
                             label_of(what->signature[i + 1], state->arguments[i]).text);
    }
    if (what == &readying)
        call.readied = (PyTypeObject *)state->arguments[0];
    if (is_from_file((void *)call.return_address) &&
        !(breakpoint_add((void *)call.return_address) && vector_push(&trace.calls, call)))
        cut_short();
}

static void leave(open_call call, const trap_state *state)
{
    if (call.return_address != state->pc)
        return;
    char kind = call.what->signature[0];
    bool has_raised = error_occurred() && (kind == 'o' ? !state->result : kind != 'v' && (int)state->result == -1);
    label *result = call.event ? &trace.events.items[call.event - 1].result : &(label){0};
    if (has_raised)
        snprintf(result->text, sizeof result->text, "raises %.50s", Py_TYPE(trace.thread->current_exception)->tp_name);
    else
        *result = label_of(kind, state->result);
    if (call.readied && !has_raised && !watch_slots(call.readied))
        cut_short();
}

static void on_trap(const trap_state *state)
{
    if (PyGILState_GetThisThreadState() != trace.thread)
        return;
    while (trace.calls.count && vector_last(&trace.calls).stack < state->stack && !trace.is_cut_short)
        leave(vector_pop(&trace.calls), state);
    const word_entry *entry = word_map_find(&trace.watched, state->pc, 0);
    if (entry)
        enter(entry->pointer, state);
}

static PyObject *note_code(PyObject *const *argv, Py_ssize_t argc, bool is_start)
{
    if (argc < 2 || !PyCode_Check(argv[0]) || !PyLong_CheckExact(argv[1]))
        return PyErr_Format(PyExc_TypeError, "expected a code object and an offset");
    event *entry = &thread_current->base == trace.thread ? add_event(-is_start) : NULL;
    if (entry) {
        entry->code = Py_NewRef(argv[0]);
        entry->offset = is_start ? -1 : PyLong_AsInt(argv[1]);
    }
    return error_occurred() ? NULL : Py_None;
}

BUILTIN_FUNCTION_VARIADIC(tracer, on_instruction, "*event", "The callback for sys.monitoring's INSTRUCTION.")
{
    return note_code(argv, argc, false);
}

BUILTIN_FUNCTION_VARIADIC(tracer, on_start, "*event",
                          "The callback for sys.monitoring's PY_START, PY_RESUME and PY_THROW.")
{
    return note_code(argv, argc, true);
}

#define tracer_start_trace_signature(PARAM, MARK) PARAM(list, types) PARAM(ssize, limit) MARK(/)
BUILTIN_FUNCTION(tracer, start_trace,
                 "Watch the slots of these types and later ones, in the calls that the caller makes.")
{
    if (trace.thread)
        return PyErr_Format(PyExc_RuntimeError, "a trace is already running");
    if (!breakpoints_start(on_trap))
        return PyErr_Format(PyExc_NotImplementedError, "tracing needs an x86-64 processor");
    trace.thread = &thread_current->base;
    trace.outer_depth = trace.thread->py_recursion_limit - trace.thread->py_recursion_remaining;
    trace.limit = args.limit;
    bool is_set = watch_dispatchers_and_steps();
    for (Py_ssize_t i = 0; is_set && i < PyList_GET_SIZE(args.types); i++)
        is_set = !PyType_Check(PyList_GET_ITEM(args.types, i)) ||
                 watch_slots((PyTypeObject *)PyList_GET_ITEM(args.types, i));
    signals.is_borrowed[SIGTRAP] = is_set;
    if (is_set)
        return Py_None;
    int error = errno;
    breakpoints_stop();
    word_map_free(&trace.watched);
    trace.thread = NULL;
    return PyErr_Format(PyExc_OSError, "the system refuses breakpoints in Krait's code: %s", strerror(error));
}

BUILTIN_FUNCTION_NOARGS(tracer, stop_trace, "End the trace, and give its events and whether they were cut short.")
{
    if (trace.thread != &thread_current->base)
        return PyErr_Format(PyExc_RuntimeError, "this thread is not being traced");
    breakpoints_stop();
    signals.is_borrowed[SIGTRAP] = false;
    __auto_type ended = trace;
    trace = (__typeof__(trace)){0};
    OWNED PyObject *list = PyList_New(0);
    VECTOR_EACH(each, &ended.events) {
        if (list && inspect_append(list, each->code ? Py_BuildValue("(iOi)", each->level, each->code, each->offset)
                                                    : Py_BuildValue("(isnNN)", each->level, each->name.text,
                                                                    each->function, inspect_text(each->arguments),
                                                                    inspect_text(each->result.text))) < 0)
            Py_CLEAR(list);
        Py_XDECREF(each->code);
    }
    vector_free(&ended.events);
    vector_free(&ended.calls);
    word_map_free(&ended.watched);
    return list ? PyTuple_Pack(2, list, PyBool_FromLong(ended.is_cut_short)) : NULL;
}

PyMethodDef inspect_tracer_functions[] = {BUILTIN_ROW(tracer, start_trace),
                                          BUILTIN_ROW(tracer, stop_trace),
                                          BUILTIN_ROW(tracer, on_instruction),
                                          BUILTIN_ROW(tracer, on_start),
                                          {0}};
