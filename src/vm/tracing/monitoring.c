/* vm/tracing/monitoring.c: sys.monitoring. */
#include "model/call.h"
#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/namespace.h"
#include "vm/ops/handler.h"
#include "vm/tracing/tracing.h"
#include "vm/vm.h"

enum {
    LOCAL_EVENTS = EVENT_BIT(RAISE) - 1,
    CALL_EVENTS = EVENT_BIT(CALL) | EVENT_BIT(C_RETURN) | EVENT_BIT(C_RAISE),
    BRANCH_SIDES = EVENT_BIT(BRANCH_LEFT) | EVENT_BIT(BRANCH_RIGHT),
};

static struct {
    PyObject *name;
    uint32_t events, answered; /* those it wants from all code, and those it has a callback for */
    PyObject *callbacks[EVENT_COUNT];
} tools[MONITORING_TOOLS];

static PyObject *disable_marker, *missing_marker;
static uint32_t generation;
uint8_t monitoring_tools_in_use;
uint64_t monitoring_version = 1;
static vm_monitors *all_monitors;

uint32_t monitoring_events(void)
{
    uint32_t events = 0;
    for (int tool = 0; tool < MONITORING_TOOLS; tool++)
        events |= tools[tool].events;
    return events;
}

static vm_monitors *monitors_of(PyCodeObject *code)
{
    vm_unit *unit = vm_unit_of(code);
    if (!unit || unit->monitors)
        return unit ? unit->monitors : NULL;
    vm_monitors *monitors = unit->monitors = heap_alloc(sizeof *monitors);
    if (!monitors)
        return PyErr_NoMemory(), NULL;
    *monitors = (vm_monitors){.next = all_monitors, .link = &all_monitors};
    if (all_monitors)
        all_monitors->link = &monitors->next;
    if (unit->twin)
        unit->twin->monitors = monitors;
    return all_monitors = monitors;
}

void monitoring_forget(vm_monitors *monitors)
{
    if ((*monitors->link = monitors->next))
        monitors->next->link = monitors->link;
    heap_free(monitors->disabled);
    heap_free(monitors);
}

static void set_local_events(vm_monitors *monitors, int tool, uint32_t events)
{
    monitors->events_by_tool[tool] = events;
    monitors->events = 0;
    for (tool = 0; tool < MONITORING_TOOLS; tool++)
        monitors->events |= monitors->events_by_tool[tool];
}

static const char *event_name(event_kind kind)
{
#define X(name) #name,
    static const char *const names[] = {EVENT_LIST(X)};
#undef X
    return names[kind];
}

static int disable(PyCodeObject *code, int tool, const vm_event *event)
{
    if (!(1u << event->kind & LOCAL_EVENTS)) {
        Py_CLEAR(tools[tool].callbacks[event->kind]);
        return error_format(PyExc_ValueError, "Cannot disable %s events. Callback removed.", event_name(event->kind));
    }
    vm_monitors *monitors = monitors_of(code);
    if (!monitors)
        return -1;
    if (!monitors->disabled || monitors->generation != generation) {
        heap_free(monitors->disabled);
        monitors->generation = generation;
        if (!(monitors->disabled = heap_alloc_zeroed((Py_SIZE(code) + 1) * sizeof *monitors->disabled)))
            return PyErr_NoMemory(), -1;
    }
    bool both_sides = (1u << event->kind & BRANCH_SIDES) && tools[tool].callbacks[EVENT_BRANCH];
    monitors->disabled[event->offset][tool] |= both_sides ? BRANCH_SIDES : 1u << event->kind;
    monitors->may_be_silent = true;
    vm_unit *traced = ((code_object *)code)->unit->twin;
    if (traced)
        tracing_find(traced, event->offset)->handler = op_trace;
    return 0;
}

static uint32_t tool_events_at(const vm_monitors *monitors, int tool, uint32_t offset)
{
    uint32_t events = tools[tool].events | (monitors ? monitors->events_by_tool[tool] : 0);
    if (monitors && monitors->disabled && monitors->generation == generation)
        events &= ~(uint32_t)monitors->disabled[offset][tool];
    return events & EVENT_BIT(CALL) ? events | CALL_EVENTS : events;
}

uint32_t monitoring_events_at(const vm_monitors *monitors, uint32_t offset)
{
    uint32_t events = 0;
    for (int tool = 0; tool < MONITORING_TOOLS; tool++)
        if (tools[tool].name)
            events |= tool_events_at(monitors, tool, offset) & tools[tool].answered;
    return events;
}

uint8_t monitoring_tools_for(int kind)
{
    uint8_t users = 0;
    for (int tool = 0; kind < EVENT_COUNT && tool < MONITORING_TOOLS; tool++)
        users |= (tool_events_at(NULL, tool, 0) >> kind & 1) << tool;
    return users;
}

ALWAYS_INLINE int call_back(PyObject *callback, PyObject *code, long place, PyObject *first, PyObject *second)
{
    OWNED PyObject *held = Py_NewRef(callback), *number = int_from_int64(place);
    if (UNLIKELY(!number))
        return -1;
    PyObject *args[] = {NULL, code, number, first, second};
    OWNED PyObject *result = call_vector(callback, args + 1,
                                         (second  ? 4
                                          : first ? 3
                                                  : 2) |
                                             PY_VECTORCALL_ARGUMENTS_OFFSET,
                                         NULL);
    return !result ? -1 : result == disable_marker;
}

int monitoring_call(int tool, event_kind kind, PyObject *code, long place, PyObject *first, PyObject *second)
{
    return tools[tool].callbacks[kind] ? call_back(tools[tool].callbacks[kind], code, place, first, second) : 0;
}

int monitoring_notify(vm_frame *frame, const vm_event *event)
{
    event_kind kind = event->kind;
    if (kind == EVENT_LINE && event->first)
        return 0;
    for (unsigned left = monitoring_tools_in_use, tool; left; left ^= 1u << tool) {
        tool = 31 ^ __builtin_clz(left);
        PyObject *callback = tools[tool].callbacks[kind];
        if (!callback || !(tool_events_at(frame->unit->monitors, tool, event->offset) >> kind & 1))
            continue;
        int outcome =
            call_back(callback, (PyObject *)frame_code(frame), kind == EVENT_LINE ? event->line : 2L * event->offset,
                      event->first, CALL_EVENTS >> kind & 1 ? event->second ?: missing_marker : NULL);
        if (UNLIKELY(outcome) && (outcome < 0 || disable(frame_code(frame), tool, event) < 0))
            return -1;
    }
    return 0;
}

static void refresh(void)
{
    monitoring_version++;
    tracing_refresh();
}

ARG_KIND(tool, int)

static int arg_convert_tool(PyObject *value, int *tool, arg_place place)
{
    if (arg_convert_int(value, tool, place) < 0)
        return -1;
    return *tool >= 0 && *tool < MONITORING_TOOLS
               ? 0
               : error_format(PyExc_ValueError, "invalid tool %d (must be between 0 and 5)", *tool);
}

#define tool_signature(PARAM, MARK) PARAM(tool, tool_id) MARK(/)

#define monitoring_use_tool_id_signature(PARAM, MARK) PARAM(tool, tool_id) PARAM(object, name) MARK(/)
BUILTIN_FUNCTION(monitoring, use_tool_id, "Claim a tool's number.")
{
    if (!PyUnicode_Check(args.name))
        return PyErr_Format(PyExc_ValueError, "tool name must be a str");
    if (tools[args.tool_id].name)
        return PyErr_Format(PyExc_ValueError, "tool %d is already in use", args.tool_id);
    tools[args.tool_id].name = Py_NewRef(args.name);
    monitoring_tools_in_use |= 1 << args.tool_id;
    return Py_None;
}

static void clear_tool(int tool)
{
    tools[tool].events = tools[tool].answered = 0;
    for (vm_monitors *monitors = all_monitors; monitors; monitors = monitors->next)
        set_local_events(monitors, tool, 0);
    refresh();
    for (int event = 0; event < EVENT_COUNT; event++)
        Py_CLEAR(tools[tool].callbacks[event]);
}

#define monitoring_clear_tool_id_signature tool_signature
BUILTIN_FUNCTION(monitoring, clear_tool_id, "Remove a tool's events and callbacks.")
{
    clear_tool(args.tool_id);
    return Py_None;
}

#define monitoring_free_tool_id_signature tool_signature
BUILTIN_FUNCTION(monitoring, free_tool_id, "Clear a tool and give up its number.")
{
    clear_tool(args.tool_id);
    monitoring_tools_in_use &= ~(1 << args.tool_id);
    Py_CLEAR(tools[args.tool_id].name);
    return Py_None;
}

#define monitoring_get_tool_signature tool_signature
BUILTIN_FUNCTION(monitoring, get_tool, "The name of the tool with this number, or None.")
{
    return tools[args.tool_id].name ? Py_NewRef(tools[args.tool_id].name) : Py_None;
}

#define monitoring_register_callback_signature(PARAM, MARK) \
    PARAM(tool, tool_id) PARAM(int, event) PARAM(object, func) MARK(/)
BUILTIN_FUNCTION(monitoring, register_callback, "Set a tool's callback for one event, and return the one before.")
{
    if (__builtin_popcount(args.event) != 1)
        return PyErr_Format(PyExc_ValueError, "The callback can only be set for one event at a time");
    int event = __builtin_ctz(args.event);
    if (event >= EVENT_COUNT)
        return PyErr_Format(PyExc_ValueError, "invalid event %d", args.event);
    if (PySys_Audit("sys.monitoring.register_callback", "O", args.func) < 0)
        return NULL;
    PyObject **callbacks = tools[args.tool_id].callbacks, *callback = args.func == Py_None ? NULL : args.func;
    PyObject *old = callbacks[event];
    callbacks[event] = Py_XNewRef(callback);
    if (event == EVENT_BRANCH) {
        Py_XSETREF(callbacks[EVENT_BRANCH_LEFT], Py_XNewRef(callback));
        Py_XSETREF(callbacks[EVENT_BRANCH_RIGHT], Py_XNewRef(callback));
    }
    uint32_t answered = 0;
    for (event = 0; event < EVENT_COUNT; event++)
        answered |= callbacks[event] ? 1u << event : 0;
    tools[args.tool_id].answered = answered & CALL_EVENTS ? answered | CALL_EVENTS : answered;
    tracing_refresh();
    return old ? old : Py_None;
}

/* Turns a set of events as a tool gives it into the events that are raised. */
static int normalise(int tool, int *events, uint32_t allowed, const char *kind)
{
    uint32_t call_ends = CALL_EVENTS & ~EVENT_BIT(CALL), set = *events;
    if ((set & call_ends) && (set & CALL_EVENTS) != CALL_EVENTS)
        return error_format(PyExc_ValueError, "cannot set C_RETURN or C_RAISE events independently");
    set = (set & ~call_ends & ~EVENT_BIT(BRANCH)) | (set & EVENT_BIT(BRANCH) ? BRANCH_SIDES : 0);
    if (set & ~allowed)
        return error_format(PyExc_ValueError, "invalid %sevent set 0x%x", kind, *events);
    *events = (int)set;
    return tools[tool].name ? 0 : error_format(PyExc_ValueError, "tool %d is not in use", tool);
}

#define monitoring_get_events_signature tool_signature
BUILTIN_FUNCTION(monitoring, get_events, "The events that a tool wants from all code.")
{
    return PyLong_FromLong(tools[args.tool_id].events);
}

#define monitoring_set_events_signature(PARAM, MARK) PARAM(tool, tool_id) PARAM(int, event_set) MARK(/)
BUILTIN_FUNCTION(monitoring, set_events, "Choose the events that a tool wants from all code.")
{
    if (normalise(args.tool_id, &args.event_set, (1u << EVENT_COUNT) - 1, "") < 0)
        return NULL;
    tools[args.tool_id].events = args.event_set;
    refresh();
    return Py_None;
}

static vm_monitors *monitors_of_argument(PyObject *code)
{
    return PyCode_Check(code) ? monitors_of((PyCodeObject *)code)
                              : (void *)PyErr_Format(PyExc_TypeError, "code must be a code object");
}

#define monitoring_get_local_events_signature(PARAM, MARK) PARAM(tool, tool_id) PARAM(object, code) MARK(/)
BUILTIN_FUNCTION(monitoring, get_local_events, "The events that a tool wants from one code object.")
{
    const vm_monitors *monitors = monitors_of_argument(args.code);
    return monitors ? PyLong_FromLong(monitors->events_by_tool[args.tool_id]) : NULL;
}

#define monitoring_set_local_events_signature(PARAM, MARK) \
    PARAM(tool, tool_id) PARAM(object, code) PARAM(int, event_set) MARK(/)
BUILTIN_FUNCTION(monitoring, set_local_events, "Choose the events that a tool wants from one code object.")
{
    vm_monitors *monitors = monitors_of_argument(args.code);
    if (!monitors || normalise(args.tool_id, &args.event_set, LOCAL_EVENTS, "local ") < 0)
        return NULL;
    set_local_events(monitors, args.tool_id, args.event_set);
    tracing_divert(((code_object *)args.code)->unit);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(monitoring, restart_events, "Switch on again every event that a callback has disabled.")
{
    generation++;
    refresh();
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(monitoring, _all_events,
                        "Map the name of each event that is wanted from all code to its tools, as bits.")
{
    OWNED PyObject *result = PyDict_New();
    for (int event = 0; result && event < EVENT_COUNT; event++) {
        long users = event == EVENT_C_RETURN || event == EVENT_C_RAISE ? 0 : monitoring_tools_for(event);
        OWNED PyObject *bits = PyLong_FromLong(users);
        if (!bits || (users && PyDict_SetItemString(result, event_name(event), bits) < 0))
            return NULL;
    }
    return ref_take(&result);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(monitoring, use_tool_id),       BUILTIN_ROW(monitoring, clear_tool_id),
    BUILTIN_ROW(monitoring, free_tool_id),      BUILTIN_ROW(monitoring, get_tool),
    BUILTIN_ROW(monitoring, register_callback), BUILTIN_ROW(monitoring, get_events),
    BUILTIN_ROW(monitoring, set_events),        BUILTIN_ROW(monitoring, get_local_events),
    BUILTIN_ROW(monitoring, set_local_events),  BUILTIN_ROW(monitoring, restart_events),
    BUILTIN_ROW(monitoring, _all_events),       {0},
};

static PyObject *event_names(void)
{
#define X(name) , #name, EVENT_BIT(name)
    OWNED PyObject *bits = Py_BuildValue("{sisisisisisisisisisisisisisisisisisisisi}" EVENT_LIST(X), "NO_EVENTS", 0);
#undef X
    return bits ? _PyNamespace_New(bits) : NULL;
}

PyObject *vm_monitoring_module(void)
{
    OWNED PyObject *module = PyModule_New("sys.monitoring");
    disable_marker = disable_marker ?: PyType_GenericAlloc(&PyBaseObject_Type, 0);
    missing_marker = missing_marker ?: PyType_GenericAlloc(&PyBaseObject_Type, 0);
    bool failed =
        !module || PyModule_AddFunctions(module, functions) < 0 || PyModule_Add(module, "events", event_names()) < 0 ||
        PyModule_AddObjectRef(module, "DISABLE", disable_marker) < 0 ||
        PyModule_AddObjectRef(module, "MISSING", missing_marker) < 0 ||
        PyModule_AddIntConstant(module, "DEBUGGER_ID", 0) < 0 ||
        PyModule_AddIntConstant(module, "COVERAGE_ID", 1) < 0 ||
        PyModule_AddIntConstant(module, "PROFILER_ID", 2) < 0 || PyModule_AddIntConstant(module, "OPTIMIZER_ID", 5) < 0;
    return failed ? NULL : ref_take(&module);
}
