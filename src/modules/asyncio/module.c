/* modules/asyncio/module.c: _asyncio, which knows the loop and the task that each thread is running. */
#include "modules/asyncio/asyncio.h"
#include "runtime/runtime.h"
#include "types/list/list.h"

struct asyncio_imports asyncio;

/* Tasks of other classes: a WeakSet, and a set of those that are starting eagerly. */
static PyObject *foreign_tasks, *eager_tasks;

PER_INTERPRETER_ONCE_IMPORTED(asyncio, asyncio);
PER_INTERPRETER_ONCE_IMPORTED(foreign_tasks, foreign_tasks);
PER_INTERPRETER_ONCE_IMPORTED(eager_tasks, eager_tasks);

/* A thread has one of these while it runs a loop or a task. They are listed so that other threads can ask. */
typedef struct runner {
    PyObject *loop, *task;
    struct runner *next;
} runner;

static runner *runners;
static _Thread_local runner *own_runner;

static PyObject *running_loop(void) { return own_runner ? own_runner->loop : NULL; }

static int set_running_loop(PyObject *loop)
{
    if (!own_runner) {
        if (!(own_runner = heap_alloc(sizeof *own_runner)))
            return PyErr_NoMemory(), -1;
        *own_runner = (runner){.next = runners};
        runners = own_runner;
    }
    OWNED PyObject *old = own_runner->loop;
    own_runner->loop = Py_XNewRef(loop);
    if (!loop && !own_runner->task) {
        runner **link = &runners;
        while (*link != own_runner)
            link = &(*link)->next;
        *link = own_runner->next;
        heap_free(ref_take(&own_runner));
    }
    return 0;
}

/* A child runs none of its parent's loops or tasks. They stay alive there, like all else that other threads held. */
static void runners_after_fork(void) { runners = own_runner = NULL; }
AFTER_FORK(runners_after_fork);

static PyObject *require_running_loop(void)
{
    return running_loop() ? Py_NewRef(running_loop()) : PyErr_Format(PyExc_RuntimeError, "no running event loop");
}

PyObject *loop_current(void)
{
    if (running_loop())
        return Py_NewRef(running_loop());
    OWNED PyObject *policy = PyObject_CallNoArgs(asyncio.get_policy);
    return policy ? PyObject_CallMethodNoArgs(policy, NAME(get_event_loop)) : NULL;
}

static int check_running(PyObject *loop)
{
    return loop == running_loop() ? 0 : error_format(PyExc_RuntimeError, "%R is not the running loop", loop);
}

int task_enter(PyObject *loop, PyObject *task)
{
    if (check_running(loop) < 0)
        return -1;
    if (own_runner->task)
        return error_format(PyExc_RuntimeError, "Cannot enter into task %R while another task %R is being executed.",
                            task, own_runner->task);
    own_runner->task = Py_NewRef(task);
    return 0;
}

int task_leave(PyObject *loop, PyObject *task)
{
    if (check_running(loop) < 0)
        return -1;
    if (own_runner->task != task)
        return error_format(PyExc_RuntimeError, "Invalid attempt to leave task %R while task %R is entered.", task,
                            own_runner->task ? own_runner->task : Py_None);
    Py_CLEAR(own_runner->task);
    return 0;
}

PyObject *task_swap(PyObject *loop, PyObject *task)
{
    if (check_running(loop) < 0)
        return NULL;
    PyObject *old = own_runner->task;
    own_runner->task = task == Py_None ? NULL : Py_NewRef(task);
    return old ? old : Py_None;
}

BUILTIN_FUNCTION_NOARGS(_asyncio, _get_running_loop, "Give this thread's running loop, or None.")
{
    return Py_NewRef(running_loop() ? running_loop() : Py_None);
}
BUILTIN_FUNCTION_NOARGS(_asyncio, get_running_loop, "Give this thread's running loop, or raise RuntimeError.")
{
    return require_running_loop();
}
BUILTIN_FUNCTION_NOARGS(_asyncio, get_event_loop, "Give the running loop, or else the one that the policy offers.")
{
    return loop_current();
}

BUILTIN_FUNCTION_O(_asyncio, _set_running_loop, loop, "Record this thread's running loop.")
{
    return set_running_loop(loop == Py_None ? NULL : loop) < 0 ? NULL : Py_None;
}

#define OPTIONAL_LOOP(PARAM, MARK) MARK(/) PARAM(object, loop, None)
#define LOOP_AND_TASK(PARAM, MARK) MARK(/) PARAM(object, loop) PARAM(object, task)
#define ONE_TASK(PARAM, MARK) MARK(/) PARAM(object, task)
#define FUTURE_AND_WAITER(PARAM, MARK) PARAM(object, fut) PARAM(object, waiter) MARK(/)

#define _asyncio_current_task_signature OPTIONAL_LOOP
BUILTIN_FUNCTION(_asyncio, current_task, "Give the task that the loop is running, or None.")
{
    OWNED PyObject *loop = args.loop == Py_None ? require_running_loop() : Py_NewRef(args.loop);
    runner *found = loop == running_loop() ? own_runner : runners;
    while (found && found->loop != loop)
        found = found->next;
    return !loop ? NULL : Py_NewRef(found && found->task ? found->task : Py_None);
}

#define _asyncio__enter_task_signature LOOP_AND_TASK
BUILTIN_FUNCTION(_asyncio, _enter_task, "Make a task the current one.")
{
    return task_enter(args.loop, args.task) < 0 ? NULL : Py_None;
}

#define _asyncio__leave_task_signature LOOP_AND_TASK
BUILTIN_FUNCTION(_asyncio, _leave_task, "Make a task stop being the current one.")
{
    return task_leave(args.loop, args.task) < 0 ? NULL : Py_None;
}

#define _asyncio__swap_current_task_signature LOOP_AND_TASK
BUILTIN_FUNCTION(_asyncio, _swap_current_task, "Make a task the current one, and give the one that was.")
{
    return task_swap(args.loop, args.task);
}

/* The registry of tasks. */

static PyObject *update_registry(PyObject *task, PyObject *set, bool is_member)
{
    if (!PyObject_TypeCheck(task, &task_type))
        return PyObject_CallMethodOneArg(set, is_member ? NAME(add) : NAME(discard), task);
    (is_member ? task_list_add : task_list_remove)((task_object *)task);
    return Py_None;
}

#define _asyncio__register_task_signature ONE_TASK
BUILTIN_FUNCTION(_asyncio, _register_task, "Let all_tasks() find a task.")
{
    return update_registry(args.task, foreign_tasks, true);
}

#define _asyncio__unregister_task_signature ONE_TASK
BUILTIN_FUNCTION(_asyncio, _unregister_task, "Hide a task from all_tasks().")
{
    return update_registry(args.task, foreign_tasks, false);
}

#define _asyncio__register_eager_task_signature ONE_TASK
BUILTIN_FUNCTION(_asyncio, _register_eager_task, "Let all_tasks() find a task that is starting.")
{
    return update_registry(args.task, eager_tasks, true);
}

#define _asyncio__unregister_eager_task_signature ONE_TASK
BUILTIN_FUNCTION(_asyncio, _unregister_eager_task, "Hide a task that has started.")
{
    return update_registry(args.task, eager_tasks, false);
}

static int add_if_unfinished(PyObject *result, PyObject *task, PyObject *loop)
{
    OWNED PyObject *done = PyObject_CallMethodNoArgs(task, NAME(done));
    OWNED PyObject *its_loop = !done             ? NULL
                               : done == Py_True ? Py_None
                                                 : PyObject_CallMethodNoArgs(task, NAME(get_loop));
    if (!its_loop && done && error_discard(PyExc_AttributeError))
        its_loop = PyObject_GetAttr(task, NAME(_loop));
    return !its_loop ? -1 : its_loop == loop ? PySet_Add(result, task) : 0;
}

#define _asyncio_all_tasks_signature OPTIONAL_LOOP
BUILTIN_FUNCTION(_asyncio, all_tasks, "Give the set of the loop's tasks that are not done.")
{
    OWNED PyObject *loop = args.loop == Py_None ? require_running_loop() : Py_NewRef(args.loop);
    OWNED PyObject *tasks = loop ? list_from_iterable(eager_tasks) : NULL;
    OWNED PyObject *result = tasks && list_extend(tasks, foreign_tasks) == 0 ? PySet_New(NULL) : NULL;
    for (task_object *task = unfinished_tasks; result && task; task = task->next) {
        if (Py_REFCNT(task) && PyList_Append(tasks, (PyObject *)task) < 0)
            return NULL;
    }
    for (Py_ssize_t i = 0; result && i < PyList_GET_SIZE(tasks); i++) {
        if (add_if_unfinished(result, PyList_GET_ITEM(tasks, i), loop) < 0)
            return NULL;
    }
    return ref_take(&result);
}

#define _asyncio_future_add_to_awaited_by_signature FUTURE_AND_WAITER
BUILTIN_FUNCTION(_asyncio, future_add_to_awaited_by, "Record that waiter awaits fut.")
{
    return future_note_waiter(args.fut, args.waiter, true) < 0 ? NULL : Py_None;
}

#define _asyncio_future_discard_from_awaited_by_signature FUTURE_AND_WAITER
BUILTIN_FUNCTION(_asyncio, future_discard_from_awaited_by, "Record that waiter no longer awaits fut.")
{
    return future_note_waiter(args.fut, args.waiter, false) < 0 ? NULL : Py_None;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_asyncio, current_task),
    BUILTIN_ROW(_asyncio, get_event_loop),
    BUILTIN_ROW(_asyncio, get_running_loop),
    BUILTIN_ROW(_asyncio, _get_running_loop),
    BUILTIN_ROW(_asyncio, _set_running_loop),
    BUILTIN_ROW(_asyncio, _register_task),
    BUILTIN_ROW(_asyncio, _register_eager_task),
    BUILTIN_ROW(_asyncio, _unregister_task),
    BUILTIN_ROW(_asyncio, _unregister_eager_task),
    BUILTIN_ROW(_asyncio, _enter_task),
    BUILTIN_ROW(_asyncio, _leave_task),
    BUILTIN_ROW(_asyncio, _swap_current_task),
    BUILTIN_ROW(_asyncio, all_tasks),
    BUILTIN_ROW(_asyncio, future_add_to_awaited_by),
    BUILTIN_ROW(_asyncio, future_discard_from_awaited_by),
    {0},
};

static int take_imports(void)
{
    static const struct {
        PyObject **target;
        const char *module, *name;
    } wanted[] = {
        {&asyncio.get_policy, "asyncio.events", "_get_event_loop_policy"},
        {&asyncio.cancelled_error, "asyncio.exceptions", "CancelledError"},
        {&asyncio.invalid_state_error, "asyncio.exceptions", "InvalidStateError"},
        {&asyncio.is_coroutine, "asyncio.coroutines", "iscoroutine"},
        {&asyncio.extract_stack, "traceback", "extract_stack"},
        {&asyncio.future_repr, "asyncio.base_futures", "_future_repr"},
        {&asyncio.task_repr, "asyncio.base_tasks", "_task_repr"},
        {&asyncio.task_get_stack, "asyncio.base_tasks", "_task_get_stack"},
        {&asyncio.task_print_stack, "asyncio.base_tasks", "_task_print_stack"},
    };
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        PyObject *value = PyImport_ImportModuleAttrString(wanted[i].module, wanted[i].name);
        if (!value)
            return -1;
        Py_XSETREF(*wanted[i].target, value);
    }
    OWNED PyObject *weak_set = PyImport_ImportModuleAttrString("weakref", "WeakSet");
    OWNED PyObject *foreign = weak_set ? PyObject_CallNoArgs(weak_set) : NULL;
    OWNED PyObject *eager = foreign ? PySet_New(NULL) : NULL;
    if (!eager || !(asyncio.context_keyword = asyncio.context_keyword ?: PyTuple_Pack(1, NAME(context))))
        return -1;
    Py_XSETREF(foreign_tasks, ref_take(&foreign));
    Py_XSETREF(eager_tasks, ref_take(&eager));
    return 0;
}

/* Importing the asyncio package imports from this module in turn, so the types come first. */
static int populate(PyObject *module)
{
    if (PyType_Ready(&future_iterator_type) < 0 || PyModule_AddType(module, &future_type) < 0 ||
        PyModule_AddType(module, &task_type) < 0)
        return -1;
    return take_imports();
}

DEFINE_MODULE(_asyncio, "Futures, tasks and the running loop, for the asyncio package.", functions, populate);
