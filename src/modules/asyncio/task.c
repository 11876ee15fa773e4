/* modules/asyncio/task.c: Task, a future that drives a coroutine, one step for each turn that the loop gives it. */
#include "modules/asyncio/asyncio.h"

ALWAYS_INLINE task_object *as_task(PyObject *self) { return (task_object *)self; }

/* The list holds no references: a task leaves it when it is done, or dies. */
task_object *unfinished_tasks;

void task_list_add(task_object *self)
{
    if (self->link)
        return;
    if ((self->next = unfinished_tasks))
        self->next->link = &self->next;
    self->link = &unfinished_tasks;
    unfinished_tasks = self;
}

void task_list_remove(task_object *self)
{
    if (self->link && (*self->link = self->next))
        self->next->link = self->link;
    self->link = NULL;
}

/* Stepping. */

static PyObject *step_callback(PyObject *self, PyObject *const *args, Py_ssize_t count);
static PyObject *wakeup_callback(PyObject *self, PyObject *future);
static PyMethodDef step_method = {"task_step", _PyCFunction_CAST(step_callback), METH_FASTCALL};
static PyMethodDef wakeup_method = {"task_wakeup", wakeup_callback, METH_O};

static int check_ready(task_object *self)
{
    return self->future.loop && self->context && self->coroutine
               ? 0
               : error_format(PyExc_RuntimeError, "uninitialized Task object");
}

/* `error` is NULL, or is to be thrown into the coroutine. */
static int step_soon(task_object *self, PyObject *error)
{
    OWNED PyObject *callback = check_ready(self) < 0 ? NULL : PyCFunction_New(&step_method, (PyObject *)self);
    return callback ? loop_call_soon(self->future.loop, callback, error, self->context) : -1;
}

/* Has the next step throw a RuntimeError.  */
static int complain_soon(task_object *self, const char *format, void *first, PyObject *second)
{
    OWNED PyObject *message = PyUnicode_FromFormat(format, first, second);
    OWNED PyObject *error = message ? PyObject_CallOneArg(PyExc_RuntimeError, message) : NULL;
    return error ? step_soon(self, error) : -1;
}

/* Asks the future that the task awaits to cancel: 1, 0 or -1. */
static int cancel_awaited(task_object *self, PyObject *message)
{
    OWNED PyObject *awaited = Py_NewRef(self->awaited), *held = Py_NewRef(message ? message : Py_None);
    OWNED PyObject *outcome = PyObject_CallMethodOneArg(awaited, NAME(cancel), held);
    return outcome ? PyObject_IsTrue(outcome) : -1;
}

static PyObject *loop_of(PyObject *future)
{
    if (future_is_exact(future))
        return Py_NewRef(((future_object *)future)->loop ? ((future_object *)future)->loop : Py_None);
    OWNED PyObject *method = NULL;
    int found = PyObject_GetOptionalAttr(future, NAME(get_loop), &method);
    return found < 0 ? NULL : found ? PyObject_CallNoArgs(method) : PyObject_GetAttr(future, NAME(_loop));
}

static int subscribe(task_object *self, PyObject *future)
{
    OWNED PyObject *callback = check_ready(self) < 0 ? NULL : PyCFunction_New(&wakeup_method, (PyObject *)self);
    OWNED PyObject *context = Py_XNewRef(self->context);
    if (!callback || future_note_waiter(future, (PyObject *)self, true) < 0)
        return -1;
    if (future_is_exact(future)) {
        ((future_object *)future)->is_blocking = false;
        return future_add_callback((future_object *)future, callback, context);
    }
    if (PyObject_SetAttr(future, NAME(_asyncio_future_blocking), Py_False) < 0)
        return -1;
    OWNED PyObject *done = PyObject_VectorcallMethod(NAME(add_done_callback), (PyObject *[]){future, callback, context},
                                                     2, asyncio.context_keyword);
    return done ? 0 : -1;
}

static int await_future(task_object *self, PyObject *future, PyObject *blocking)
{
    int is_blocking = PyObject_IsTrue(blocking);
    OWNED PyObject *loop = is_blocking < 0 ? NULL : loop_of(future);
    if (!loop)
        return -1;
    if (loop != self->future.loop)
        return complain_soon(self, "Task %R got Future %R attached to a different loop", self, future);
    if (!is_blocking)
        return complain_soon(self, "yield was used instead of yield from in task %R with %R", self, future);
    if (future == (PyObject *)self)
        return complain_soon(self, "Task cannot await on itself: %R", self, NULL);
    if (subscribe(self, future) < 0)
        return -1;
    Py_XSETREF(self->awaited, Py_NewRef(future));
    int passed_on = self->must_cancel ? cancel_awaited(self, self->future.cancel_message) : 0;
    self->must_cancel &= passed_on <= 0;
    return passed_on < 0 ? -1 : 0;
}

static int handle_yield(task_object *self, PyObject *yielded)
{
    if (yielded == Py_None)
        return step_soon(self, NULL);
    OWNED PyObject *blocking = future_is_exact(yielded) ? bool_from(((future_object *)yielded)->is_blocking) : NULL;
    if (!blocking && PyObject_GetOptionalAttr(yielded, NAME(_asyncio_future_blocking), &blocking) < 0)
        return -1;
    if (blocking && blocking != Py_None)
        return await_future(self, yielded, blocking);
    if (PyGen_Check(yielded))
        return complain_soon(self, "yield was used instead of yield from for generator in task %R with %R", self,
                             yielded);
    return complain_soon(self, "Task got bad yield: %R", yielded, NULL);
}

static int handle_failure(task_object *self)
{
    OWNED PyObject *error = PyErr_GetRaisedException();
    if (PyErr_GivenExceptionMatches(error, asyncio.cancelled_error)) {
        Py_XSETREF(self->future.cancel_error, ref_take(&error));
        return future_cancel(&self->future, NULL) < 0 ? -1 : 0;
    }
    if (future_set_exception(&self->future, error) < 0)
        return -1;
    if (!PyErr_GivenExceptionMatches(error, PyExc_KeyboardInterrupt) &&
        !PyErr_GivenExceptionMatches(error, PyExc_SystemExit))
        return 0;
    PyErr_SetRaisedException(ref_take(&error));
    return -1;
}

/* Runs the coroutine up to its next await. The task is the current one. */
static int advance(task_object *self, PyObject *given_error)
{
    if (self->future.state != FUTURE_PENDING)
        return error_format(asyncio.invalid_state_error, "__step(): already done: %R %R", self,
                            given_error ? given_error : Py_None);
    OWNED PyObject *error = Py_XNewRef(given_error), *coroutine = Py_XNewRef(self->coroutine), *result = NULL;
    if (check_ready(self) < 0)
        return -1;
    if (self->must_cancel && !PyErr_GivenExceptionMatches(error, asyncio.cancelled_error)) {
        Py_XSETREF(error, future_cancelled_error(&self->future));
        if (!error)
            return -1;
    }
    self->must_cancel = false;
    Py_CLEAR(self->awaited);
    PySendResult outcome;
    if (!error)
        outcome = PyIter_Send(coroutine, Py_None, &result);
    else if ((result = PyObject_CallMethodOneArg(coroutine, NAME(throw), error)))
        outcome = PYGEN_NEXT;
    else
        outcome = error_fetch_stop_iteration(&result) < 0 ? PYGEN_ERROR : PYGEN_RETURN;
    if (outcome != PYGEN_RETURN)
        return outcome == PYGEN_NEXT ? handle_yield(self, result) : handle_failure(self);
    if (!self->must_cancel)
        return future_set_result(&self->future, result);
    self->must_cancel = false;
    return future_cancel(&self->future, self->future.cancel_message) < 0 ? -1 : 0;
}

static PyObject *step(task_object *self, PyObject *error)
{
    OWNED PyObject *loop = Py_XNewRef(self->future.loop);
    if (future_check_ready(&self->future) < 0 || task_enter(loop, (PyObject *)self) < 0)
        return NULL;
    advance(self, error);
    PyObject *failure = PyErr_GetRaisedException();
    task_leave(loop, (PyObject *)self);
    _PyErr_ChainExceptions1(failure);
    return error_occurred() ? NULL : Py_None;
}

static PyObject *step_callback(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    return step(as_task(self), count ? args[0] : NULL);
}

static PyObject *wakeup_callback(PyObject *self, PyObject *future)
{
    if (future_note_waiter(future, self, false) < 0)
        return NULL;
    /* The coroutine fetches a result for itself, so only a failure is passed in. */
    Py_XDECREF(future_is_exact(future) ? future_result((future_object *)future)
                                       : PyObject_CallMethodNoArgs(future, NAME(result)));
    OWNED PyObject *error = PyErr_GetRaisedException();
    return step(as_task(self), error);
}

/* Starting. */

static int start_eagerly(task_object *self)
{
    OWNED PyObject *loop = Py_NewRef(self->future.loop), *context = Py_NewRef(self->context);
    OWNED PyObject *interrupted = task_swap(loop, (PyObject *)self);
    if (!interrupted)
        return -1;
    task_list_add(self);
    bool has_entered = PyContext_Enter(context) == 0;
    if (has_entered)
        advance(self, NULL);
    PyObject *failure = PyErr_GetRaisedException();
    Py_XDECREF(task_swap(loop, interrupted));
    if (has_entered)
        PyContext_Exit(context);
    _PyErr_ChainExceptions1(failure);
    if (self->future.state != FUTURE_PENDING)
        Py_CLEAR(self->coroutine);
    return error_occurred() ? -1 : 0;
}

/* Consumes `outcome`. */
static int truth_of(PyObject *outcome)
{
    OWNED PyObject *held = outcome;
    return held ? PyObject_IsTrue(held) : -1;
}

#define Task_init_signature(PARAM, MARK) \
    PARAM(object, coro)                  \
    MARK(*)                              \
    PARAM(object, loop, None) PARAM(object, name, None) PARAM(object, context, None) PARAM(truth, eager_start, False)
BUILTIN_INIT(Task, "A future that runs a coroutine to get its result.")
{
    static uint64_t last_number;
    task_object *task = as_task(self);
    if (future_set_up(&task->future, args.loop) < 0)
        return -1;
    int is_coroutine =
        PyCoro_CheckExact(args.coro) ? 1 : truth_of(PyObject_CallOneArg(asyncio.is_coroutine, args.coro));
    task->logs_destruction = is_coroutine > 0;
    if (is_coroutine <= 0)
        return is_coroutine < 0 ? -1 : error_format(PyExc_TypeError, "a coroutine was expected, got %R", args.coro);
    task->must_cancel = false;
    task->cancel_requests = 0;
    Py_CLEAR(task->awaited);
    Py_XSETREF(task->coroutine, Py_NewRef(args.coro));
    Py_XSETREF(task->context, args.context == Py_None ? PyContext_CopyCurrent() : Py_NewRef(args.context));
    if (task->context)
        Py_XSETREF(task->name, args.name == Py_None ? PyLong_FromUInt64(++last_number) : PyObject_Str(args.name));
    if (error_occurred() || check_ready(task) < 0)
        return -1;
    int is_eager = args.eager_start ? truth_of(PyObject_CallMethodNoArgs(task->future.loop, NAME(is_running))) : 0;
    if (is_eager)
        return is_eager < 0 || check_ready(task) < 0 ? -1 : start_eagerly(task);
    if (step_soon(task, NULL) < 0)
        return -1;
    task_list_add(task);
    return 0;
}

static PyObject *task_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *self = PyType_GenericAlloc(&task_type, 0);
    return self && Task_init_vector(self, argv, PyVectorcall_NARGS(nargsf), kwnames) ? ref_take(&self) : NULL;
}

/* Ending. */

ALWAYS_INLINE bool is_abandoned(task_object *self)
{
    return self->future.state == FUTURE_PENDING && self->logs_destruction;
}

static void task_finalize(PyObject *self)
{
    if (is_abandoned(as_task(self))) {
        PyObject *pending = PyErr_GetRaisedException();
        future_report(&as_task(self)->future, STRING("Task was destroyed but it is pending!"), NAME(task), NULL);
        PyErr_SetRaisedException(pending);
    }
    future_type.tp_finalize(self);
}

#define task_references(X) X(coroutine) X(context) X(awaited) X(name)

static int task_traverse(PyObject *object, visitproc visit, void *arg)
{
    task_object *self = as_task(object);
    task_references(REFERENCE_VISIT) return future_type.tp_traverse(object, visit, arg);
}

static int task_clear(PyObject *object)
{
    task_object *self = as_task(object);
    task_list_remove(self);
    task_references(REFERENCE_CLEAR) return future_type.tp_clear(object);
}

static void task_dealloc(PyObject *self)
{
    if ((is_abandoned(as_task(self)) || as_task(self)->future.logs_traceback) &&
        PyObject_CallFinalizerFromDealloc(self) < 0)
        return;
    as_task(self)->future.logs_traceback = false;
    gc_untrack(self);
    PyObject_ClearWeakRefs(self);
    task_clear(self);
    future_type.tp_dealloc(self);
}

/* Methods. */

#define Task_cancel_signature(PARAM, MARK) MARK(/) PARAM(object, msg, None)
BUILTIN_METHOD(Task, cancel, "Ask for a CancelledError to be thrown into the coroutine, unless it is done.")
{
    task_object *task = as_task(self);
    task->future.logs_traceback = false;
    if (task->future.state != FUTURE_PENDING)
        return Py_False;
    task->cancel_requests++;
    int passed_on = task->awaited ? cancel_awaited(task, args.msg) : 0;
    if (!passed_on) {
        task->must_cancel = true;
        Py_XSETREF(task->future.cancel_message, Py_NewRef(args.msg));
    }
    return passed_on < 0 ? NULL : Py_True;
}

BUILTIN_METHOD_NOARGS(Task, cancelling, "Count the requests to cancel that still stand.")
{
    return PyLong_FromLong(as_task(self)->cancel_requests);
}

BUILTIN_METHOD_NOARGS(Task, uncancel, "Withdraw one request to cancel, and count those that still stand.")
{
    task_object *task = as_task(self);
    if (task->cancel_requests && !--task->cancel_requests)
        task->must_cancel = false;
    return PyLong_FromLong(task->cancel_requests);
}

#define Task_get_stack_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(object, limit, None)
BUILTIN_METHOD(Task, get_stack, "List the frames of the coroutine, or of its traceback.")
{
    return PyObject_CallFunctionObjArgs(asyncio.task_get_stack, self, args.limit, NULL);
}

#define Task_print_stack_signature(PARAM, MARK) Task_get_stack_signature(PARAM, MARK) PARAM(object, file, None)
BUILTIN_METHOD(Task, print_stack, "Print the frames of the coroutine, or its traceback.")
{
    return PyObject_CallFunctionObjArgs(asyncio.task_print_stack, self, args.limit, args.file, NULL);
}

static PyObject *or_none(PyObject *value) { return Py_NewRef(value ? value : Py_None); }

BUILTIN_METHOD_NOARGS(Task, get_name, "Give the task's name.")
{
    PyObject *name = as_task(self)->name;
    return name && PyLong_CheckExact(name) ? PyUnicode_FromFormat("Task-%S", name) : or_none(name);
}

BUILTIN_METHOD_O(Task, set_name, value, "Name the task.")
{
    PyObject *name = PyObject_Str(value);
    if (name)
        Py_XSETREF(as_task(self)->name, name);
    return name ? Py_None : NULL;
}

BUILTIN_METHOD_NOARGS(Task, get_coro, "Give the coroutine.") { return or_none(as_task(self)->coroutine); }
BUILTIN_METHOD_NOARGS(Task, get_context, "Give the context in which the coroutine runs.")
{
    return or_none(as_task(self)->context);
}
BUILTIN_METHOD_O(Task, set_result, result, "Refuse: only the coroutine decides.")
{
    return PyErr_Format(PyExc_RuntimeError, "Task does not support set_result operation");
}
BUILTIN_METHOD_O(Task, set_exception, exception, "Refuse: only the coroutine decides.")
{
    return PyErr_Format(PyExc_RuntimeError, "Task does not support set_exception operation");
}

/* Not a member: greenback knows a native task by the words in which this refuses to be set. */
static PyObject *get_coroutine(PyObject *self, void *unused) { return or_none(as_task(self)->coroutine); }
static PyObject *get_logging(PyObject *self, void *unused) { return bool_from(as_task(self)->logs_destruction); }

static int set_logging(PyObject *self, PyObject *value, void *unused)
{
    int truth = value ? PyObject_IsTrue(value) : error_format(PyExc_AttributeError, "cannot delete attribute");
    if (truth >= 0)
        as_task(self)->logs_destruction = truth;
    return truth < 0 ? -1 : 0;
}

static PyMethodDef task_methods[] = {
    BUILTIN_ROW(Task, set_result),  BUILTIN_ROW(Task, set_exception), BUILTIN_ROW(Task, cancel),
    BUILTIN_ROW(Task, cancelling),  BUILTIN_ROW(Task, uncancel),      BUILTIN_ROW(Task, get_stack),
    BUILTIN_ROW(Task, print_stack), BUILTIN_ROW(Task, get_name),      BUILTIN_ROW(Task, set_name),
    BUILTIN_ROW(Task, get_coro),    BUILTIN_ROW(Task, get_context),   {0},
};

static PyMemberDef task_members[] = {
    {"_must_cancel", Py_T_BOOL, offsetof(task_object, must_cancel), Py_READONLY},
    {"_fut_waiter", _Py_T_OBJECT, offsetof(task_object, awaited), Py_READONLY},
    {0},
};

PyTypeObject task_type = {
    TYPE_HEAD("_asyncio.Task", task_object),
    .tp_base = &future_type,
    .tp_doc = Task_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_init = Task_init,
    .tp_vectorcall = task_vectorcall,
    .tp_finalize = task_finalize,
    .tp_dealloc = task_dealloc,
    .tp_traverse = task_traverse,
    .tp_clear = task_clear,
    .tp_methods = task_methods,
    .tp_members = task_members,
    .tp_getset = (PyGetSetDef[]){{"_log_destroy_pending", get_logging, set_logging}, {"_coro", get_coroutine}, {0}},
};
