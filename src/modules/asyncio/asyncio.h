/* modules/asyncio/asyncio.h: the parts of the _asyncio module, which stands in for classes of the asyncio package. */
#pragma once

#include "model/call.h"
#include "model/references.h"
#include "modules/define.h"
#include "types/exception/exception.h"

typedef enum { FUTURE_PENDING, FUTURE_CANCELLED, FUTURE_FINISHED } future_state;

typedef struct {
    PyObject_HEAD
    PyObject *loop;               /* NULL until __init__ has run */
    PyObject *callback, *context; /* the first callback, which is usually the only one */
    PyObject *later_callbacks;    /* a list of (callback, context), or NULL */
    PyObject *result, *exception, *traceback;
    PyObject *cancel_message, *cancel_error;
    PyObject *source_traceback;
    PyObject *awaited_by; /* a future, a set of them, or NULL */
    future_state state;
    bool is_blocking, logs_traceback;
} future_object;

#define future_references(X) \
    X(loop)                  \
    X(callback)              \
    X(context)               \
    X(later_callbacks)       \
    X(result) X(exception) X(traceback) X(cancel_message) X(cancel_error) X(source_traceback) X(awaited_by)

typedef struct task_object {
    future_object future;
    PyObject *coroutine, *context, *awaited;
    PyObject *name;                   /* an int stands for "Task-n" until the name is asked for */
    struct task_object *next, **link; /* in the list of unfinished tasks; `link` is what points here, or NULL */
    int cancel_requests;
    bool must_cancel, logs_destruction;
} task_object;

extern PyTypeObject future_type, future_iterator_type, task_type;

/* What the module takes from the asyncio package when it is imported. */
extern struct asyncio_imports {
    PyObject *get_policy, *cancelled_error, *invalid_state_error, *is_coroutine, *extract_stack;
    PyObject *future_repr, *task_repr, *task_get_stack, *task_print_stack;
    PyObject *context_keyword; /* ("context",) */
} asyncio;

/* Whether the object is a future whose methods are sure to be ours. */
ALWAYS_INLINE bool future_is_exact(PyObject *object)
{
    return Py_IS_TYPE(object, &future_type) || Py_IS_TYPE(object, &task_type);
}

/* future.c */
int future_set_up(future_object *self, PyObject *loop);
int future_check_ready(future_object *self);
int future_set_result(future_object *self, PyObject *result);
int future_set_exception(future_object *self, PyObject *exception);
int future_cancel(future_object *self, PyObject *message); /* 1 if it did, 0 if the future was done, or -1 */
int future_add_callback(future_object *self, PyObject *callback, PyObject *context);
PyObject *future_result(future_object *self);
PyObject *future_cancelled_error(future_object *self);
int future_note_waiter(PyObject *future, PyObject *waiter, bool is_waiting);
/* Has the loop's exception handler report `message`, which it consumes, about the future. */
void future_report(future_object *self, PyObject *message, PyObject *role, PyObject *exception);
/* loop.call_soon(callback, argument, context=context), where `argument` may be NULL. */
int loop_call_soon(PyObject *loop, PyObject *callback, PyObject *argument, PyObject *context);

/* task.c */
extern task_object *unfinished_tasks;
void task_list_add(task_object *self);
void task_list_remove(task_object *self);

/* module.c: the running loop and task of each thread. */
PyObject *loop_current(void);
int task_enter(PyObject *loop, PyObject *task);
int task_leave(PyObject *loop, PyObject *task);
/* Gives the task that was current, or None. */
PyObject *task_swap(PyObject *loop, PyObject *task);
