/* vm/generators/running.c: the life of a generator: making it, resuming it from C, throwing into it and closing it. */
#include "types/exception/exception.h"
#include "types/tuple.h"
#include "vm/generators/generator.h"
#include "vm/ops/handler.h"
#include "vm/tracing/tracing.h"

static const char *kind_of(const void *self)
{
    return PyCoro_CheckExact(self) ? "coroutine" : PyAsyncGen_CheckExact(self) ? "async generator" : "generator";
}

static PyObject *trace_origin(vm_frame *frame, int depth)
{
    OWNED PyObject *places = PyList_New(0);
    for (; places && frame && depth-- > 0; frame = frame->previous) {
        OWNED PyObject *line = PyLong_FromLong(frame_line(frame));
        OWNED PyObject *place =
            line ? PyTuple_Pack(3, frame_code(frame)->co_filename, line, frame_code(frame)->co_name) : NULL;
        if (!place || PyList_Append(places, place) < 0)
            return NULL;
    }
    return places ? PyList_AsTuple(places) : NULL;
}

ALWAYS_INLINE generator *allocate(vm_unit *unit, PyFunctionObject *function)
{
    PyCodeObject *code = unit->code;
    generator *self = object_alloc_gc(generator_type_for(code), offsetof(generator, frame) + unit->frame_size);
    if (UNLIKELY(!self))
        return NULL;
    self->weak_list = self->extra = NULL;
    self->name = Py_NewRef(function ? function->func_name : code->co_name);
    self->qualname = Py_NewRef(function ? function->func_qualname : code->co_qualname);
    self->handled = (_PyErr_StackItem){0};
    self->state = GENERATOR_NEW;
    self->has_called_hooks = self->is_closing = self->is_stepping = false;
    self->frame.previous = NULL;
    frame_init(&self->frame, (PyObject *)function, unit, FRAME_IN_GENERATOR);
    return self;
}

generator *generator_new(vm_unit *unit, PyFunctionObject *function) { return allocate(unit, function); }

PyObject *generator_from_frame(vm_frame *frame)
{
    vm_unit *unit = frame->unit;
    int depth = thread_current->base.coroutine_origin_tracking_depth;
    PyObject *origin = NULL;
    if (UNLIKELY(depth && (unit->code->co_flags & CO_COROUTINE)) && !(origin = trace_origin(frame->previous, depth)))
        return NULL;
    generator *self = allocate(unit, frame->function);
    if (UNLIKELY(!self)) {
        Py_XDECREF(origin);
        return NULL;
    }
    self->extra = origin;
    /* Field by field: a wider copy would have to wait for the stores that have just filled the frame. */
    const volatile vm_frame *source = frame;
    self->frame.ip = source->ip;
    self->frame.locals = source->locals;
    self->frame.object = source->object;
    self->frame.last_trace = source->last_trace;
    self->frame.flags = (frame->flags & FRAME_HAS_EXTRAS) | FRAME_IN_GENERATOR;
    PyObject *volatile *slots = frame->slots;
    for (size_t i = 0, count = unit->variable_count + vm_place_of(unit, frame->ip)->depth; i < count; i++) {
        self->frame.slots[i] = slots[i];
        slots[i] = NULL;
    }
    if (UNLIKELY(frame->object))
        frame->object->frame = &self->frame;
    frame->function = NULL;
    frame->locals = NULL;
    frame->object = NULL;
    return (PyObject *)self;
}

static void clear(generator *self)
{
    frame_clear(&self->frame);
    Py_CLEAR(self->handled.exc_value);
}

void generator_finish(generator *self)
{
    generator_unlink(self, GENERATOR_FINISHED);
    clear(self);
}

/* Ends a generator that is not running, without running it. */
static void abandon(generator *self)
{
    self->state = GENERATOR_FINISHED;
    frame_release_temporaries(&self->frame, 0);
    clear(self);
}

/* `sent` is NULL to raise the pending exception in it. */
static PySendResult resume(generator *self, PyObject *sent, PyObject **result)
{
    *result = NULL;
    frames_settle();
    if (stack_check("") < 0 || vm_check_depth() < 0)
        return PYGEN_ERROR;
    vm_frame *frame = &self->frame;
    if (self->state == GENERATOR_CHAINED)
        frame = generator_unpark(self, FRAME_FROM_C);
    else
        generator_link(self, FRAME_FROM_C);
    if (sent) {
        *result = vm_run(vm_store_result(frame->ip, frame, Py_NewRef(sent)));
    } else {
        if (self->handled.exc_value && self->handled.exc_value != Py_None)
            error_raise(PyErr_GetRaisedException());
        if (UNLIKELY(tracing_wanted(frame->unit)))
            tracing_report_throw(frame);
        *result = vm_run(vm_raise(frame->ip, frame));
    }
    return !*result ? PYGEN_ERROR : self->state == GENERATOR_FINISHED ? PYGEN_RETURN : PYGEN_NEXT;
}

COLD static PySendResult refuse(generator *self, PyObject **result)
{
    *result = NULL;
    if (self->state == GENERATOR_NEW)
        error_format(PyExc_TypeError, "can't send non-None value to a just-started %s", kind_of(self));
    else if (self->state == GENERATOR_RUNNING)
        error_format(PyExc_ValueError, "%s already executing", kind_of(self));
    else
        error_format(PyExc_RuntimeError, "cannot reuse already awaited coroutine");
    return PYGEN_ERROR;
}

PySendResult generator_send(PyObject *object, PyObject *value, PyObject **result)
{
    generator *self = (generator *)object;
    frames_settle(); /* which changes the depth */
    if (generator_can_unpark(self))
        return resume(self, value ? value : Py_None, result);
    if (generator_untangle(self)->state == GENERATOR_FINISHED && !PyCoro_CheckExact(self)) {
        *result = Py_None;
        return PYGEN_RETURN;
    }
    if (UNLIKELY(self->state >= GENERATOR_RUNNING || (self->state == GENERATOR_NEW && value && value != Py_None)))
        return refuse(self, result);
    return resume(self, value ? value : Py_None, result);
}

PyObject *generator_result(PyObject *self, PySendResult outcome, PyObject *result)
{
    if (outcome != PYGEN_RETURN)
        return result;
    if (PyAsyncGen_CheckExact(self) || result == Py_None)
        PyErr_SetNone(PyAsyncGen_CheckExact(self) ? PyExc_StopAsyncIteration : PyExc_StopIteration);
    else
        error_set_stop_iteration(result);
    Py_DECREF(result);
    return NULL;
}

PyObject *generator_delegate(generator *self)
{
    if (generator_untangle(self)->state != GENERATOR_DELEGATING)
        return NULL;
    return frame_temporaries(&self->frame)[vm_place_of(self->frame.unit, self->frame.ip)->depth - 1];
}

static bool is_native(PyObject *iterator) { return PyGen_CheckExact(iterator) || PyCoro_CheckExact(iterator); }

static int close_iterator(PyObject *iterator)
{
    OWNED PyObject *method = NULL;
    if (!is_native(iterator) && PyObject_GetOptionalAttr(iterator, NAME(close), &method) <= 0) {
        if (error_occurred())
            PyErr_FormatUnraisable("Exception ignored while closing generator %R", iterator);
        return 0;
    }
    OWNED PyObject *result = method ? PyObject_CallNoArgs(method) : generator_close((generator *)iterator);
    return result ? 0 : -1;
}

static int close_delegate(generator *self)
{
    PyObject *delegate = generator_delegate(self);
    if (!delegate)
        return 0;
    self->state = GENERATOR_RUNNING;
    int status = stack_check("") < 0 ? -1 : close_iterator(delegate);
    self->state = GENERATOR_DELEGATING;
    return status;
}

bool generator_catches_at(const vm_unit *unit, const vm_instruction *ip)
{
    const vm_catch *handler = vm_find_catch(unit, vm_place_of(unit, ip)->offset);
    if (!handler)
        return false;
    const vm_instruction *first = &unit->instructions[handler->target];
    first += first->op == VM_TRACE;
    return first->op != VM_ROUTINE + OP_CALL_INTRINSIC_1 || first->argument != INTRINSIC_STOPITERATION_ERROR;
}

/* Whether an exception at the point of suspension would run any code of the generator's own, or be traced. */
static bool would_notice_exception(generator *self)
{
    const vm_unit *unit = self->frame.unit;
    if (UNLIKELY(tracing_wanted(unit) & (EVENT_BIT(PY_RESUME) | EVENT_BIT(PY_UNWIND))) &&
        self->state == GENERATOR_SUSPENDED)
        return true;
    return generator_catches_at(unit, self->frame.ip);
}

bool generator_goes_quietly(PyObject *object)
{
    generator *self = (generator *)object;
    return self->state == GENERATOR_FINISHED || (PyGen_CheckExact(self) && self->state < GENERATOR_DELEGATING &&
                                                 !self->frame.object && !would_notice_exception(self));
}

PyObject *generator_close(generator *self)
{
    PyObject *result;
    if (generator_untangle(self)->state == GENERATOR_FINISHED)
        return Py_None;
    if (self->state == GENERATOR_RUNNING)
        return refuse(self, &result), NULL;
    if (self->state != GENERATOR_DELEGATING && !would_notice_exception(self)) {
        abandon(self);
        return Py_None;
    }
    if (close_delegate(self) == 0)
        PyErr_SetNone(PyExc_GeneratorExit);
    switch (resume(self, NULL, &result)) {
    case PYGEN_RETURN: return result;
    case PYGEN_ERROR: return error_discard(PyExc_GeneratorExit) ? Py_None : NULL;
    default: Py_DECREF(result); return PyErr_Format(PyExc_RuntimeError, "%s ignored GeneratorExit", kind_of(self));
    }
}

int generator_check_throw(const char *name, throw_arguments arguments, PyObject *kwnames)
{
    if (kwnames && PyTuple_GET_SIZE(kwnames))
        return error_format(PyExc_TypeError, "%s() takes no keyword arguments", name);
    if (arguments.count < 1)
        return error_format(PyExc_TypeError, "%s expected at least 1 argument, got 0", name);
    if (arguments.count > 3)
        return error_format(PyExc_TypeError, "%s expected at most 3 arguments, got %zd", name, arguments.count);
    if (arguments.count == 1)
        return 0;
    return PyErr_WarnFormat(
        PyExc_DeprecationWarning, 1,
        "the (type, exc, tb) signature of %s() is deprecated, use the single-arg signature instead.", name);
}

/* Raises what the arguments describe. Returns -1 if they describe nothing, and the generator should not see the error.
 */
static int raise_thrown(throw_arguments arguments)
{
    PyObject *type = arguments.items[0], *value = arguments.count > 1 ? arguments.items[1] : Py_None;
    PyObject *traceback = arguments.count > 2 ? arguments.items[2] : Py_None;
    if (traceback != Py_None && !PyTraceBack_Check(traceback))
        return error_format(PyExc_TypeError, "throw() third argument must be a traceback object");
    PyObject *exception;
    if (PyExceptionClass_Check(type)) {
        bool is_instance = PyObject_TypeCheck(value, (PyTypeObject *)type);
        exception = is_instance ? Py_NewRef(value) : exception_instantiate(type, value == Py_None ? NULL : value);
        if (!exception)
            return 0;
    } else if (!PyExceptionInstance_Check(type)) {
        return error_format(PyExc_TypeError,
                            "exceptions must be classes or instances deriving from BaseException, not %s",
                            Py_TYPE(type)->tp_name);
    } else if (value != Py_None) {
        return error_format(PyExc_TypeError, "instance exception may not have a separate value");
    } else {
        exception = Py_NewRef(type);
    }
    if (traceback != Py_None)
        PyException_SetTraceback(exception, traceback);
    PyErr_SetRaisedException(exception);
    return 0;
}

/* Returns what the delegate yields, or NULL with what it raised. Its frame is linked meanwhile, for tracebacks. */
static PyObject *throw_into_delegate(generator *self, PyObject *method, throw_arguments arguments, bool closes_delegate)
{
    PyThreadState *thread = &thread_current->base;
    PyObject *delegate = generator_delegate(self), *result;
    frames_settle();
    if (stack_check("") < 0)
        return NULL;
    self->state = GENERATOR_RUNNING;
    self->frame.previous = thread->current_frame;
    thread->current_frame = &self->frame;
    if (method) {
        result = PyObject_Vectorcall(method, arguments.items, arguments.count, NULL);
    } else {
        PySendResult outcome = generator_throw((generator *)delegate, arguments, closes_delegate, &result);
        result = generator_result(delegate, outcome, result);
    }
    thread->current_frame = self->frame.previous;
    self->frame.previous = NULL;
    self->state = GENERATOR_DELEGATING;
    return result;
}

PySendResult generator_throw(generator *self, throw_arguments arguments, bool closes_delegate, PyObject **result)
{
    *result = NULL;
    OWNED PyObject *delegate = Py_XNewRef(generator_delegate(self));
    OWNED PyObject *method = NULL;
    if (delegate && closes_delegate && PyErr_GivenExceptionMatches(arguments.items[0], PyExc_GeneratorExit)) {
        if (close_delegate(self) < 0)
            return resume(self, NULL, result);
    } else if (delegate) {
        if (!is_native(delegate) && PyObject_GetOptionalAttr(delegate, NAME(throw), &method) < 0)
            return PYGEN_ERROR;
        if ((method || is_native(delegate)) && generator_delegate(self) == delegate) {
            *result = throw_into_delegate(self, method, arguments, closes_delegate);
            return *result ? PYGEN_NEXT : resume(self, NULL, result);
        }
    }
    if (raise_thrown(arguments) < 0 || (self->state == GENERATOR_FINISHED && !PyCoro_CheckExact(self)))
        return PYGEN_ERROR;
    return self->state >= GENERATOR_RUNNING ? refuse(self, result) : resume(self, NULL, result);
}

static void warn_never_awaited(generator *self)
{
    OWNED PyObject *warn = PyImport_ImportModuleAttrString("warnings", "_warn_unawaited_coroutine");
    OWNED PyObject *result = warn ? PyObject_CallOneArg(warn, (PyObject *)self) : NULL;
    if (!warn)
        PyErr_Clear();
    bool warned = result || (error_occurred() && PyErr_ExceptionMatches(PyExc_RuntimeWarning));
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored while finalizing coroutine %R", self);
    if (!warned && PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "coroutine '%S' was never awaited", self->qualname) < 0)
        PyErr_FormatUnraisable("Exception ignored while finalizing coroutine %R", self);
}

void generator_finalize(PyObject *object)
{
    generator *self = generator_untangle(object);
    if (self->state >= GENERATOR_RUNNING)
        return;
    PyObject *raised = PyErr_GetRaisedException();
    if (PyAsyncGen_CheckExact(self) && self->extra && !self->is_closing) {
        OWNED PyObject *result = PyObject_CallOneArg(self->extra, object);
        if (!result)
            PyErr_FormatUnraisable("Exception ignored while finalizing generator %R", object);
    } else if (PyCoro_CheckExact(self) && self->state == GENERATOR_NEW) {
        warn_never_awaited(self);
    } else {
        OWNED PyObject *result = generator_close(self);
        if (!result)
            PyErr_FormatUnraisable("Exception ignored while closing generator %R", object);
    }
    PyErr_SetRaisedException(raised);
}

void generator_dealloc(PyObject *object)
{
    generator *self = generator_untangle(object);
    if (self->weak_list)
        PyObject_ClearWeakRefs(object);
    if (self->state != GENERATOR_FINISHED && PyObject_CallFinalizerFromDealloc(object) < 0)
        return;
    gc_untrack(object);
    if (generator_untangle(self)->state ==
        GENERATOR_RUNNING) /* on a stack that was never resumed, so its temporaries are unknown */
        clear(self);
    else if (self->state != GENERATOR_FINISHED)
        abandon(self);
    Py_XDECREF(self->extra);
    Py_DECREF(self->name);
    Py_DECREF(self->qualname);
    Py_DECREF(frame_code(&self->frame));
    object_free_gc(object);
}

int generator_traverse(PyObject *object, visitproc visit, void *arg)
{
    generator *self = (generator *)object;
    Py_VISIT(self->name);
    Py_VISIT(self->qualname);
    Py_VISIT(self->extra);
    Py_VISIT(self->handled.exc_value);
    return self->state == GENERATOR_FINISHED
               ? 0
               : frame_traverse(&self->frame, self->state != GENERATOR_RUNNING, visit, arg);
}
