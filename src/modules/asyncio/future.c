/* modules/asyncio/future.c: Future, a result that is still to come, and the iterator that awaits one. */
#include "modules/asyncio/asyncio.h"
#include "types/holder.h"
#include "types/list/list.h"

ALWAYS_INLINE future_object *as_future(PyObject *self) { return (future_object *)self; }

int future_check_ready(future_object *self)
{
    return LIKELY(self->loop) ? 0 : error_format(PyExc_RuntimeError, "Future object is not initialized.");
}

DEFINE_REFERENCE_SLOTS(future, future_object)

int future_set_up(future_object *self, PyObject *given_loop)
{
    future_clear((PyObject *)self);
    self->state = FUTURE_PENDING;
    self->is_blocking = self->logs_traceback = false;
    OWNED PyObject *loop = given_loop == Py_None ? loop_current() : Py_NewRef(given_loop);
    Py_XSETREF(self->loop, Py_XNewRef(loop));
    OWNED PyObject *debug = loop ? PyObject_CallMethodNoArgs(loop, NAME(get_debug)) : NULL;
    int is_debug = debug ? PyObject_IsTrue(debug) : -1;
    if (is_debug <= 0 || Py_IsFinalizing())
        return is_debug < 0 ? -1 : 0;
    Py_XSETREF(self->source_traceback, PyObject_CallNoArgs(asyncio.extract_stack));
    return self->source_traceback ? 0 : -1;
}

/* Callbacks. */

int loop_call_soon(PyObject *loop, PyObject *callback, PyObject *argument, PyObject *context)
{
    OWNED PyObject *held_loop = Py_NewRef(loop), *held_context = Py_NewRef(context);
    PyObject *args[] = {loop, callback, argument ? argument : context, context};
    OWNED PyObject *handle =
        PyObject_VectorcallMethod(NAME(call_soon), args, argument ? 3 : 2, asyncio.context_keyword);
    return handle ? 0 : -1;
}

static int schedule(future_object *self, PyObject *callback, PyObject *context)
{
    return future_check_ready(self) < 0 ? -1 : loop_call_soon(self->loop, callback, (PyObject *)self, context);
}

int future_add_callback(future_object *self, PyObject *callback, PyObject *context)
{
    if (!self->loop)
        return error_format(PyExc_RuntimeError, "uninitialized Future object");
    if (self->state != FUTURE_PENDING)
        return schedule(self, callback, context);
    if (!self->callback && !self->later_callbacks) {
        self->callback = Py_NewRef(callback);
        self->context = Py_NewRef(context);
        return 0;
    }
    if (!self->later_callbacks && !(self->later_callbacks = PyList_New(0)))
        return -1;
    PyObject *pair = tuple_from_array((PyObject *[]){callback, context}, 2);
    return pair ? list_append_steal(self->later_callbacks, pair) : -1;
}

static int settle(future_object *self, future_state state)
{
    self->state = state;
    if (PyObject_TypeCheck(self, &task_type))
        task_list_remove((task_object *)self);
    OWNED PyObject *callback = ref_take(&self->callback), *context = ref_take(&self->context),
                   *later = ref_take(&self->later_callbacks);
    if (callback && schedule(self, callback, context) < 0)
        return -1;
    for (Py_ssize_t i = 0; later && i < PyList_GET_SIZE(later); i++) {
        PyObject **pair = _PyTuple_ITEMS(PyList_GET_ITEM(later, i));
        if (schedule(self, pair[0], pair[1]) < 0)
            return -1;
    }
    return 0;
}

/* A new list of every (callback, context). */
static PyObject *list_callbacks(future_object *self)
{
    OWNED PyObject *first = self->callback ? PyTuple_Pack(2, self->callback, self->context) : NULL;
    OWNED PyObject *all = self->callback && !first ? NULL : list_from_array(&first, first != NULL);
    return !all || (self->later_callbacks && list_extend(all, self->later_callbacks) < 0) ? NULL : ref_take(&all);
}

/* Drops one registration, if it is still there. Both are borrowed from elsewhere, so no code runs. */
static void drop_callback(future_object *self, PyObject *callback, PyObject *context)
{
    if (self->callback == callback && self->context == context) {
        Py_CLEAR(self->callback);
        Py_CLEAR(self->context);
        return;
    }
    PyObject *later = self->later_callbacks;
    for (Py_ssize_t i = 0; later && i < PyList_GET_SIZE(later); i++) {
        PyObject **pair = _PyTuple_ITEMS(PyList_GET_ITEM(later, i));
        if (pair[0] == callback && pair[1] == context) {
            Py_XDECREF(list_pop(later, i));
            return;
        }
    }
}

/* Outcomes. */

static int check_pending(future_object *self)
{
    if (future_check_ready(self) < 0)
        return -1;
    return self->state == FUTURE_PENDING ? 0 : error_format(asyncio.invalid_state_error, "invalid state");
}

int future_set_result(future_object *self, PyObject *result)
{
    if (check_pending(self) < 0)
        return -1;
    self->result = Py_NewRef(result);
    return settle(self, FUTURE_FINISHED);
}

int future_set_exception(future_object *self, PyObject *given)
{
    OWNED PyObject *error = check_pending(self) < 0         ? NULL
                            : PyExceptionClass_Check(given) ? PyObject_CallNoArgs(given)
                                                            : Py_NewRef(given);
    if (!error || check_pending(self) < 0)
        return -1;
    if (!PyExceptionInstance_Check(error))
        return error_format(PyExc_TypeError, "invalid exception object");
    if (PyErr_GivenExceptionMatches(error, PyExc_StopIteration)) {
        PyErr_SetRaisedException(ref_take(&error));
        _PyErr_FormatFromCause(PyExc_RuntimeError,
                               "StopIteration interacts badly with generators and cannot be raised into a Future");
        error = PyErr_GetRaisedException();
    }
    self->traceback = PyException_GetTraceback(error);
    self->exception = ref_take(&error);
    self->logs_traceback = true;
    return settle(self, FUTURE_FINISHED);
}

int future_cancel(future_object *self, PyObject *message)
{
    self->logs_traceback = false;
    if (self->state != FUTURE_PENDING)
        return 0;
    OWNED PyObject *old_message = self->cancel_message;
    self->cancel_message = Py_XNewRef(message);
    return settle(self, FUTURE_CANCELLED) < 0 ? -1 : 1;
}

PyObject *future_cancelled_error(future_object *self)
{
    if (self->cancel_error)
        return ref_take(&self->cancel_error);
    OWNED PyObject *message = Py_XNewRef(self->cancel_message);
    return PyObject_Vectorcall(asyncio.cancelled_error, &message, message && message != Py_None, NULL);
}

/* Raises unless the future has a result or an exception. `wanted` is for the message. */
static int check_finished(future_object *self, const char *wanted)
{
    if (LIKELY(self->state == FUTURE_FINISHED)) {
        self->logs_traceback = false;
        return 0;
    }
    if (!self->loop || self->state == FUTURE_PENDING)
        return error_format(asyncio.invalid_state_error,
                            self->loop ? "%s is not set." : "Future object is not initialized.", wanted);
    OWNED PyObject *error = future_cancelled_error(self);
    if (error)
        PyErr_SetObject(asyncio.cancelled_error, error);
    return -1;
}

PyObject *future_result(future_object *self)
{
    if (check_finished(self, "Result") < 0)
        return NULL;
    if (!self->exception)
        return Py_NewRef(self->result ? self->result : Py_None);
    /* Each raise starts from the original traceback, so that it does not grow with every waiter. */
    OWNED PyObject *error = Py_NewRef(self->exception);
    if (PyException_SetTraceback(error, self->traceback ? self->traceback : Py_None) == 0)
        error_raise(ref_take(&error));
    return NULL;
}

int future_note_waiter(PyObject *future, PyObject *waiter, bool is_waiting)
{
    if (!PyObject_TypeCheck(future, &future_type) || !PyObject_TypeCheck(waiter, &future_type))
        return 0;
    PyObject **waiters = &as_future(future)->awaited_by;
    if (*waiters && PySet_CheckExact(*waiters)) {
        OWNED PyObject *set = Py_NewRef(*waiters);
        return (is_waiting ? PySet_Add(set, waiter) : PySet_Discard(set, waiter)) < 0 ? -1 : 0;
    }
    if (!*waiters || *waiters == waiter || !is_waiting) {
        if (!*waiters || *waiters == waiter)
            Py_XSETREF(*waiters, is_waiting ? Py_NewRef(waiter) : NULL);
        return 0;
    }
    OWNED PyObject *both = PyTuple_Pack(2, *waiters, waiter);
    PyObject *set = both ? PySet_New(both) : NULL;
    if (set)
        Py_XSETREF(*waiters, set);
    return set ? 0 : -1;
}

/* Dying with an exception that nobody has seen. */

void future_report(future_object *self, PyObject *given_message, PyObject *role, PyObject *exception)
{
    OWNED PyObject *message = given_message, *loop = Py_XNewRef(self->loop), *details = PyDict_New(), *done = NULL;
    if (message && loop && details && PyDict_SetItem(details, NAME(message), message) == 0 &&
        (!exception || PyDict_SetItem(details, NAME(exception), exception) == 0) &&
        PyDict_SetItem(details, role, (PyObject *)self) == 0 &&
        (!self->source_traceback || PyDict_SetItem(details, NAME(source_traceback), self->source_traceback) == 0))
        done = PyObject_CallMethodOneArg(loop, NAME(call_exception_handler), details);
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored while calling the exception handler of %R", loop);
}

static void future_finalize(PyObject *object)
{
    future_object *self = as_future(object);
    if (!self->logs_traceback)
        return;
    self->logs_traceback = false;
    PyObject *pending = PyErr_GetRaisedException();
    future_report(self, PyUnicode_FromFormat("%s exception was never retrieved", _PyType_Name(Py_TYPE(self))),
                  NAME(future), self->exception);
    PyErr_SetRaisedException(pending);
}

static void future_finalize_and_dealloc(PyObject *self)
{
    if (as_future(self)->logs_traceback && PyObject_CallFinalizerFromDealloc(self) < 0)
        return;
    gc_untrack(self);
    PyObject_ClearWeakRefs(self);
    PyObject_ClearManagedDict(self);
    future_dealloc(self);
}

static int future_traverse_all(PyObject *self, visitproc visit, void *arg)
{
    int stop = future_traverse(self, visit, arg);
    return stop ? stop : PyObject_VisitManagedDict(self, visit, arg);
}

static int future_clear_all(PyObject *self)
{
    PyObject_ClearManagedDict(self);
    return future_clear(self);
}

/* Awaiting. */

typedef struct {
    PyObject_HEAD
    PyObject *future; /* NULL once closed */
} future_iterator;

HOLDER_SLOTS(future_iterator, future_iterator, future, future)

static PyObject *future_await(PyObject *self)
{
    future_iterator *iterator =
        future_check_ready(as_future(self)) < 0 ? NULL : object_alloc_gc(&future_iterator_type, sizeof *iterator);
    if (iterator)
        iterator->future = Py_NewRef(self);
    return (PyObject *)iterator;
}

static PySendResult future_iterator_send(PyObject *self, PyObject *unused, PyObject **result)
{
    OWNED future_object *future = as_future(Py_XNewRef(((future_iterator *)self)->future));
    if (!future || future->state != FUTURE_PENDING) {
        *result = future ? future_result(future) : Py_None;
        return *result ? PYGEN_RETURN : PYGEN_ERROR;
    }
    if (future->is_blocking) {
        *result = PyErr_Format(PyExc_RuntimeError, "await wasn't used with future");
        return PYGEN_ERROR;
    }
    future->is_blocking = true;
    *result = ref_take(&future);
    return PYGEN_NEXT;
}

static PyObject *future_iterator_next(PyObject *self)
{
    OWNED PyObject *result = NULL;
    if (future_iterator_send(self, Py_None, &result) != PYGEN_RETURN)
        return ref_take(&result);
    error_set_stop_iteration(result);
    return NULL;
}

BUILTIN_METHOD_O(FutureIter, send, value, "Take the next step; the value is ignored.")
{
    return future_iterator_next(self);
}

BUILTIN_METHOD_NOARGS(FutureIter, close, "Stop waiting.")
{
    Py_CLEAR(((future_iterator *)self)->future);
    return Py_None;
}

BUILTIN_METHOD_VARIADIC(FutureIter, throw, "*args", "Stop waiting, and raise an exception.")
{
    if (argc < 1 || argc > 3)
        return PyErr_Format(PyExc_TypeError, "throw expected at %s, got %zd",
                            argc ? "most 3 arguments" : "least 1 argument", argc);
    if (argc > 1 &&
        PyErr_WarnEx(PyExc_DeprecationWarning,
                     "the (type, exc, tb) signature of throw() is deprecated, use the single-arg signature instead.",
                     1) < 0)
        return NULL;
    PyObject *value = argc > 1 && argv[1] != Py_None ? argv[1] : NULL,
             *traceback = argc > 2 && argv[2] != Py_None ? argv[2] : NULL;
    if (traceback && !PyTraceBack_Check(traceback))
        return PyErr_Format(PyExc_TypeError, "throw() third argument must be a traceback");
    if (PyExceptionClass_Check(argv[0]))
        PyErr_Restore(Py_NewRef(argv[0]), Py_XNewRef(value), Py_XNewRef(traceback));
    else if (!PyExceptionInstance_Check(argv[0]) || value)
        return PyErr_Format(PyExc_TypeError,
                            PyExceptionInstance_Check(argv[0])
                                ? "instance exception may not have a separate value"
                                : "exceptions must be classes deriving BaseException or instances of such a class");
    else if (!traceback || PyException_SetTraceback(argv[0], traceback) == 0)
        PyErr_SetRaisedException(Py_NewRef(argv[0]));
    Py_CLEAR(((future_iterator *)self)->future);
    return NULL;
}

PyTypeObject future_iterator_type = {
    TYPE_HEAD("_asyncio.FutureIter", future_iterator),
    HOLDER_ITERATOR(future_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_as_async = &(PyAsyncMethods){.am_send = future_iterator_send},
    .tp_methods =
        (PyMethodDef[]){
            BUILTIN_ROW(FutureIter, send), BUILTIN_ROW(FutureIter, throw), BUILTIN_ROW(FutureIter, close), {0}},
};

/* Methods. */

#define Future_init_signature(PARAM, MARK) MARK(*) PARAM(object, loop, None)
BUILTIN_INIT(Future, "A result that is still to come, with callbacks that the event loop runs when it has.")
{
    return future_set_up(as_future(self), args.loop);
}

static PyObject *future_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *self = PyType_GenericAlloc(&future_type, 0);
    return self && Future_init_vector(self, argv, PyVectorcall_NARGS(nargsf), kwnames) ? ref_take(&self) : NULL;
}

static PyObject *future_repr(PyObject *self)
{
    return future_check_ready(as_future(self)) < 0
               ? NULL
               : PyObject_CallOneArg(PyObject_TypeCheck(self, &task_type) ? asyncio.task_repr : asyncio.future_repr,
                                     self);
}

BUILTIN_METHOD_NOARGS(Future, result, "Give the result, or raise the exception.")
{
    return future_result(as_future(self));
}

BUILTIN_METHOD_NOARGS(Future, exception, "Give the exception, or None if there was a result.")
{
    return check_finished(as_future(self), "Exception") < 0
               ? NULL
               : Py_NewRef(as_future(self)->exception ? as_future(self)->exception : Py_None);
}

BUILTIN_METHOD_O(Future, set_result, result, "Finish with a result.")
{
    return future_set_result(as_future(self), result) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_O(Future, set_exception, exception, "Finish with an exception.")
{
    return future_set_exception(as_future(self), exception) < 0 ? NULL : Py_None;
}

#define Future_add_done_callback_signature(PARAM, MARK) PARAM(object, fn) MARK(/) MARK(*) PARAM(object, context, ABSENT)
BUILTIN_METHOD(Future, add_done_callback, "Have the loop call fn with the future once it is done.")
{
    OWNED PyObject *context = args.context ? Py_NewRef(args.context) : PyContext_CopyCurrent();
    return !context || future_add_callback(as_future(self), args.fn, context) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_O(Future, remove_done_callback, fn, "Remove every callback that equals fn, and count them.")
{
    OWNED PyObject *all = future_check_ready(as_future(self)) < 0 ? NULL : list_callbacks(as_future(self));
    Py_ssize_t count = 0;
    for (Py_ssize_t i = 0; all && i < PyList_GET_SIZE(all); i++) {
        PyObject **pair = _PyTuple_ITEMS(PyList_GET_ITEM(all, i));
        int equal = PyObject_RichCompareBool(pair[0], fn, Py_EQ);
        if (equal < 0)
            return NULL;
        if (equal)
            drop_callback(as_future(self), pair[0], pair[1]);
        count += equal;
    }
    return all ? PyLong_FromSsize_t(count) : NULL;
}

#define Future_cancel_signature(PARAM, MARK) MARK(/) PARAM(object, msg, None)
BUILTIN_METHOD(Future, cancel, "Cancel the future unless it is done, and tell whether that happened.")
{
    int outcome = future_check_ready(as_future(self)) < 0 ? -1 : future_cancel(as_future(self), args.msg);
    return outcome < 0 ? NULL : bool_from(outcome);
}

BUILTIN_METHOD_NOARGS(Future, cancelled, "Tell whether the future was cancelled.")
{
    return bool_from(as_future(self)->state == FUTURE_CANCELLED);
}
BUILTIN_METHOD_NOARGS(Future, done, "Tell whether the future has finished or was cancelled.")
{
    return bool_from(as_future(self)->state != FUTURE_PENDING);
}
BUILTIN_METHOD_NOARGS(Future, get_loop, "Give the future's event loop.")
{
    return future_check_ready(as_future(self)) < 0 ? NULL : Py_NewRef(as_future(self)->loop);
}
BUILTIN_METHOD_NOARGS(Future, _make_cancelled_error, "Make the CancelledError to raise.")
{
    return future_cancelled_error(as_future(self));
}

static PyMethodDef future_methods[] = {
    BUILTIN_ROW(Future, result),
    BUILTIN_ROW(Future, exception),
    BUILTIN_ROW(Future, set_result),
    BUILTIN_ROW(Future, set_exception),
    BUILTIN_ROW(Future, add_done_callback),
    BUILTIN_ROW(Future, remove_done_callback),
    BUILTIN_ROW(Future, cancel),
    BUILTIN_ROW(Future, cancelled),
    BUILTIN_ROW(Future, done),
    BUILTIN_ROW(Future, get_loop),
    BUILTIN_ROW(Future, _make_cancelled_error),
    CLASS_GETITEM_ROW,
    {0},
};

/* The attributes that the asyncio package reads. */

static PyObject *get_state(PyObject *self, void *unused)
{
    future_state state = as_future(self)->state;
    return future_check_ready(as_future(self)) < 0 ? NULL
           : state == FUTURE_PENDING               ? NAME(PENDING)
           : state == FUTURE_CANCELLED             ? NAME(CANCELLED)
                                                   : NAME(FINISHED);
}

static PyObject *get_field(PyObject *self, void *offset)
{
    PyObject *value = *(PyObject **)((char *)self + (size_t)offset);
    return future_check_ready(as_future(self)) < 0 ? NULL : Py_NewRef(value ? value : Py_None);
}

static PyObject *get_callbacks(PyObject *self, void *unused)
{
    OWNED PyObject *all = future_check_ready(as_future(self)) < 0 ? NULL : list_callbacks(as_future(self));
    return all && !PyList_GET_SIZE(all) ? Py_None : ref_take(&all);
}

static PyObject *get_awaited_by(PyObject *self, void *unused)
{
    PyObject *waiters = as_future(self)->awaited_by;
    OWNED PyObject *all = !waiters ? NULL : PySet_CheckExact(waiters) ? Py_NewRef(waiters) : PyTuple_Pack(1, waiters);
    return all ? PyFrozenSet_New(all) : waiters ? NULL : Py_None;
}

static int truth_to_assign(PyObject *value)
{
    return value ? PyObject_IsTrue(value) : error_format(PyExc_AttributeError, "cannot delete attribute");
}

static PyObject *get_blocking(PyObject *self, void *unused) { return bool_from(as_future(self)->is_blocking); }

static int set_blocking(PyObject *self, PyObject *value, void *unused)
{
    int truth = future_check_ready(as_future(self)) < 0 ? -1 : truth_to_assign(value);
    if (truth >= 0)
        as_future(self)->is_blocking = truth;
    return truth < 0 ? -1 : 0;
}

static PyObject *get_logging(PyObject *self, void *unused)
{
    return future_check_ready(as_future(self)) < 0 ? NULL : bool_from(as_future(self)->logs_traceback);
}

static int set_logging(PyObject *self, PyObject *value, void *unused)
{
    int truth = truth_to_assign(value);
    if (truth)
        return truth < 0 ? -1 : error_format(PyExc_ValueError, "_log_traceback can only be set to False");
    as_future(self)->logs_traceback = false;
    return 0;
}

static PyGetSetDef future_getsets[] = {
    {"_state", get_state},
    {"_result", get_field, .closure = (void *)offsetof(future_object, result)},
    {"_exception", get_field, .closure = (void *)offsetof(future_object, exception)},
    {"_callbacks", get_callbacks},
    {"_asyncio_awaited_by", get_awaited_by},
    {"_asyncio_future_blocking", get_blocking, set_blocking},
    {"_log_traceback", get_logging, set_logging},
    {0},
};

static PyMemberDef future_members[] = {
    {"_loop", _Py_T_OBJECT, offsetof(future_object, loop), Py_READONLY},
    {"_source_traceback", _Py_T_OBJECT, offsetof(future_object, source_traceback), Py_READONLY},
    {"_cancel_message", _Py_T_OBJECT, offsetof(future_object, cancel_message)},
    {0},
};

PyTypeObject future_type = {
    TYPE_HEAD("_asyncio.Future", future_object),
    .tp_doc = Future_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_PREHEADER,
    .tp_new = PyType_GenericNew,
    .tp_init = Future_init,
    .tp_vectorcall = future_vectorcall,
    .tp_finalize = future_finalize,
    .tp_dealloc = future_finalize_and_dealloc,
    .tp_traverse = future_traverse_all,
    .tp_clear = future_clear_all,
    .tp_repr = future_repr,
    .tp_iter = future_await,
    .tp_as_async = &(PyAsyncMethods){.am_await = future_await},
    .tp_methods = future_methods,
    .tp_members = future_members,
    .tp_getset = future_getsets,
};
