/* vm/generators/async.c: async generators, and the awaitables that step them.
 *
 * An async generator suspends for two reasons. An await, which leaves it delegating, passes through to whoever drives
 * the step; a yield of its own ends the step.
 */
#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/tuple.h"
#include "vm/generators/generator.h"
#include "vm/vm.h"

static PyTypeObject throw_step_type;

static int call_hooks(generator *self)
{
    const PyThreadState *thread = &thread_current->base;
    self->has_called_hooks = true;
    self->extra = Py_XNewRef(thread->async_gen_finalizer);
    OWNED PyObject *hook = Py_XNewRef(thread->async_gen_firstiter);
    OWNED PyObject *result = hook ? PyObject_CallOneArg(hook, (PyObject *)self) : Py_None;
    return result ? 0 : -1;
}

static PyObject *step_new(PyTypeObject *type, PyObject *object, PyObject *value)
{
    generator *target = (generator *)object;
    if (!target->has_called_hooks && call_hooks(target) < 0)
        return NULL;
    async_step *self = object_alloc_gc(type, sizeof *self);
    if (self) {
        self->target = (generator *)Py_NewRef(target);
        self->value = Py_XNewRef(value);
        self->progress = STEP_NEW;
    }
    return (PyObject *)self;
}

static const char *method_of(const async_step *self)
{
    return PyAsyncGenASend_CheckExact(self) ? "asend" : self->value ? "athrow" : "aclose";
}

static int refuse_reuse(const async_step *self)
{
    return error_format(PyExc_RuntimeError, "cannot reuse already awaited %s",
                        PyAsyncGenASend_CheckExact(self) ? "__anext__()/asend()" : "aclose()/athrow()");
}

static int check_not_running(async_step *self)
{
    if (self->progress != STEP_NEW || !self->target->is_stepping)
        return 0;
    self->progress = STEP_ENDED;
    return error_format(PyExc_RuntimeError, "%s(): asynchronous generator is already running",
                        PyAsyncGenASend_CheckExact(self) ? "anext" : method_of(self));
}

static void begin(async_step *self)
{
    self->progress = STEP_UNDER_WAY;
    self->target->is_stepping = true;
}

/* Turns the outcome of resuming the generator into that of the step. */
static PySendResult conclude(async_step *self, PySendResult outcome, PyObject **result)
{
    if (outcome == PYGEN_NEXT && self->target->state == GENERATOR_DELEGATING)
        return PYGEN_NEXT;
    async_step_end(self);
    if (outcome == PYGEN_NEXT && self->value)
        return PYGEN_RETURN;
    Py_CLEAR(*result);
    if (outcome != PYGEN_ERROR && (self->value || outcome == PYGEN_NEXT)) {
        if (outcome == PYGEN_NEXT)
            error_format(PyExc_RuntimeError, "async generator ignored GeneratorExit");
        else
            PyErr_SetNone(PyExc_StopAsyncIteration);
    }
    if (self->value ||
        (error_occurred() && !error_discard(PyExc_StopAsyncIteration) && !error_discard(PyExc_GeneratorExit)))
        return PYGEN_ERROR;
    *result = Py_None;
    return PYGEN_RETURN;
}

static PySendResult start_throwing(async_step *self, PyObject *sent, PyObject **result)
{
    if (self->target->is_closing) {
        self->progress = STEP_ENDED;
        PyErr_SetNone(PyExc_StopAsyncIteration);
        return PYGEN_ERROR;
    }
    if (sent != Py_None)
        return error_format(PyExc_RuntimeError, "can't send non-None value to a just-started coroutine");
    begin(self);
    throw_arguments arguments = {&PyExc_GeneratorExit, 1};
    if (self->value)
        arguments = (throw_arguments){_PyTuple_ITEMS(self->value), PyTuple_GET_SIZE(self->value)};
    else
        self->target->is_closing = true;
    return conclude(self, generator_throw(self->target, arguments, false, result), result);
}

static PySendResult step_send(PyObject *object, PyObject *sent, PyObject **result)
{
    async_step *self = (async_step *)object;
    bool throws = !PyAsyncGenASend_CheckExact(self);
    *result = NULL;
    if (self->progress == STEP_ENDED)
        return refuse_reuse(self);
    if (throws && self->target->state == GENERATOR_FINISHED) {
        self->progress = STEP_ENDED;
        *result = Py_None;
        return PYGEN_RETURN;
    }
    if (check_not_running(self) < 0)
        return PYGEN_ERROR;
    if (self->progress == STEP_NEW && throws)
        return start_throwing(self, sent, result);
    if (self->progress == STEP_NEW && sent == Py_None)
        sent = self->value;
    begin(self);
    return conclude(self, generator_send((PyObject *)self->target, sent, result), result);
}

static PySendResult step_throw(async_step *self, throw_arguments arguments, PyObject **result)
{
    *result = NULL;
    if (self->progress == STEP_ENDED)
        return refuse_reuse(self);
    if (check_not_running(self) < 0)
        return PYGEN_ERROR;
    begin(self);
    return conclude(self, generator_throw(self->target, arguments, true, result), result);
}

BUILTIN_METHOD_O(step, send, value, "Resume the async generator with value.")
{
    PyObject *result;
    PySendResult outcome = step_send(self, value, &result);
    return generator_result(self, outcome, result);
}

BUILTIN_METHOD_RAW(step, throw, "value, /", "Raise an exception in the async generator.")
{
    throw_arguments arguments = {argv, argc};
    if (generator_check_throw("throw", arguments, kwnames) < 0)
        return NULL;
    PyObject *result;
    PySendResult outcome = step_throw((async_step *)self, arguments, &result);
    return generator_result(self, outcome, result);
}

BUILTIN_METHOD_NOARGS(step, close, "Abandon the step, raising GeneratorExit in the async generator.")
{
    if (((async_step *)self)->progress == STEP_ENDED)
        return Py_None;
    OWNED PyObject *result = NULL;
    PySendResult outcome = step_throw((async_step *)self, (throw_arguments){&PyExc_GeneratorExit, 1}, &result);
    if (outcome == PYGEN_NEXT)
        return PyErr_Format(PyExc_RuntimeError, "coroutine ignored GeneratorExit");
    bool ended = outcome == PYGEN_RETURN || error_discard(PyExc_StopIteration) ||
                 error_discard(PyExc_StopAsyncIteration) || error_discard(PyExc_GeneratorExit);
    return ended ? Py_None : NULL;
}

static PyObject *step_next(PyObject *self) { return builtin_step_send_entry(self, Py_None); }

static void step_finalize(PyObject *object)
{
    async_step *self = (async_step *)object;
    if (self->progress != STEP_NEW)
        return;
    PyObject *raised = PyErr_GetRaisedException();
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "coroutine method '%s' of %R was never awaited", method_of(self),
                         self->target->qualname) < 0)
        PyErr_FormatUnraisable("Exception ignored while finalizing async generator %R", self->target);
    PyErr_SetRaisedException(raised);
}

static void step_dealloc(PyObject *object)
{
    async_step self = *(async_step *)object;
    if (self.progress == STEP_NEW && PyObject_CallFinalizerFromDealloc(object) < 0)
        return;
    object_free_gc(object);
    Py_DECREF(self.target);
    Py_XDECREF(self.value);
}

static int step_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((async_step *)self)->target);
    Py_VISIT(((async_step *)self)->value);
    return 0;
}

static PyAsyncMethods step_protocol = {.am_await = PyObject_SelfIter, .am_send = step_send};
static PyMethodDef step_methods[] = {BUILTIN_ROW(step, send), BUILTIN_ROW(step, throw), BUILTIN_ROW(step, close), {0}};

#define STEP_TYPE(name)                                                                                 \
    {                                                                                                   \
        PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = name, .tp_basicsize = sizeof(async_step),      \
                                            .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,        \
                                            .tp_dealloc = step_dealloc, .tp_finalize = step_finalize,   \
                                            .tp_traverse = step_traverse, .tp_iter = PyObject_SelfIter, \
                                            .tp_iternext = step_next, .tp_as_async = &step_protocol,    \
                                            .tp_methods = step_methods,                                 \
    }

PyTypeObject _PyAsyncGenASend_Type = STEP_TYPE("async_generator_asend");
CORE_TYPE(_PyAsyncGenASend_Type);
static PyTypeObject throw_step_type = STEP_TYPE("async_generator_athrow");
CORE_TYPE(throw_step_type);

static PyObject *next_step(PyObject *self) { return step_new(&_PyAsyncGenASend_Type, self, Py_None); }

BUILTIN_METHOD_O(async_generator, asend, value, "An awaitable that resumes the generator with value.")
{
    return step_new(&_PyAsyncGenASend_Type, self, value);
}

BUILTIN_METHOD_RAW(async_generator, athrow, "value, /", "An awaitable that raises an exception in the generator.")
{
    if (generator_check_throw("athrow", (throw_arguments){argv, argc}, kwnames) < 0)
        return NULL;
    OWNED PyObject *arguments = tuple_from_array(argv, argc);
    return arguments ? step_new(&throw_step_type, self, arguments) : NULL;
}

BUILTIN_METHOD_NOARGS(async_generator, aclose, "An awaitable that raises GeneratorExit in the generator.")
{
    return step_new(&throw_step_type, self, NULL);
}

static PyObject *get_stepping(PyObject *self, void *unused) { return bool_from(((generator *)self)->is_stepping); }

PyTypeObject PyAsyncGen_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "async_generator",
    GENERATOR_SLOTS,
    .tp_as_async = &(PyAsyncMethods){.am_aiter = PyObject_SelfIter, .am_anext = next_step},
    .tp_methods =
        (PyMethodDef[]){
            BUILTIN_ROW(async_generator, asend),
            BUILTIN_ROW(async_generator, athrow),
            BUILTIN_ROW(async_generator, aclose),
            {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "Make a generic alias of the type."},
            {0},
        },
    .tp_getset = (PyGetSetDef[]){GENERATOR_ATTRIBUTES("ag_", "await", get_stepping), {0}},
};
CORE_TYPE(PyAsyncGen_Type);

/* anext() with a default: an awaitable that turns StopAsyncIteration into that result. */

typedef struct {
    PyObject_HEAD
    PyObject *awaitable, *fallback;
} defaulted_step;

static PyObject *forward(PyObject *object, PyObject *name, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    defaulted_step *self = (defaulted_step *)object;
    OWNED PyObject *iterator = awaitable_iterator(self->awaitable);
    if (iterator && PyCoro_CheckExact(iterator))
        Py_SETREF(iterator, PyCoro_Type.tp_as_async->am_await(iterator));
    OWNED PyObject *method = iterator ? PyObject_GetAttr(iterator, name) : NULL;
    PyObject *result = method ? PyObject_Vectorcall(method, args, count, kwnames) : NULL;
    if (!result && error_discard(PyExc_StopAsyncIteration))
        error_set_stop_iteration(self->fallback);
    return result;
}

static PyObject *defaulted_next(PyObject *self) { return forward(self, NAME(__next__), NULL, 0, NULL); }

BUILTIN_METHOD_O(defaulted, send, value, "Send value to the wrapped awaitable.")
{
    return forward(self, NAME(send), &value, 1, NULL);
}

BUILTIN_METHOD_RAW(defaulted, throw, "value, /", "Throw into the wrapped awaitable.")
{
    return forward(self, NAME(throw), argv, argc, kwnames);
}

BUILTIN_METHOD_NOARGS(defaulted, close, "Close the wrapped awaitable.")
{
    return forward(self, NAME(close), NULL, 0, NULL);
}

static void defaulted_dealloc(PyObject *object)
{
    defaulted_step self = *(defaulted_step *)object;
    object_free_gc(object);
    Py_DECREF(self.awaitable);
    Py_DECREF(self.fallback);
}

static int defaulted_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((defaulted_step *)self)->awaitable);
    Py_VISIT(((defaulted_step *)self)->fallback);
    return 0;
}

static PyTypeObject defaulted_step_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "anext_awaitable",
    .tp_basicsize = sizeof(defaulted_step),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = defaulted_dealloc,
    .tp_traverse = defaulted_traverse,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = defaulted_next,
    .tp_as_async = &(PyAsyncMethods){.am_await = PyObject_SelfIter},
    .tp_methods =
        (PyMethodDef[]){
            BUILTIN_ROW(defaulted, send), BUILTIN_ROW(defaulted, throw), BUILTIN_ROW(defaulted, close), {0}},
};
CORE_TYPE(defaulted_step_type);

PyObject *vm_anext(PyObject *iterator, PyObject *fallback)
{
    const PyAsyncMethods *async = Py_TYPE(iterator)->tp_as_async;
    if (!async || !async->am_anext)
        return PyErr_Format(PyExc_TypeError, "'%.200s' object is not an async iterator", Py_TYPE(iterator)->tp_name);
    OWNED PyObject *awaitable = async->am_anext(iterator);
    if (!awaitable || !fallback)
        return ref_take(&awaitable);
    defaulted_step *self = object_alloc_gc(&defaulted_step_type, sizeof *self);
    if (self) {
        self->awaitable = ref_take(&awaitable);
        self->fallback = Py_NewRef(fallback);
    }
    return (PyObject *)self;
}
