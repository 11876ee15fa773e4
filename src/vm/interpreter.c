/* vm/interpreter.c: the ways into register code from C, and the ways out of a frame. */
#include "vm/interpreter.h"

#include "gc/gc.h"
#include "types/exception/exception.h"
#include "types/tuple.h"
#include "vm/generators/generator.h"
#include "vm/ops/specials.h"
#include "vm/tracing/tracing.h"
#include "vm/vm.h"

PyObject *vm_result;

NOINLINE PyObject *vm_run(vm_instruction *ip)
{
    while (ip) {
        ip = ip->handler(ip, thread_current->base.current_frame);
#ifdef __x86_64__
        /* Compiled code does not keep these, so they are saved once here and not in every region. */
        __asm__ volatile("" : "+a"(ip) : : "rbx", "r12", "r13", "r14", "r15", "memory");
#endif
    }
    return vm_result;
}

int vm_poll(void)
{
    if (poll_pending() & POLL_COLLECT)
        gc_collect_due();
    return poll_pending() & ~POLL_COLLECT ? runtime_handle_poll() : 0;
}

ALWAYS_INLINE PyObject *run_from_c(vm_frame *frame)
{
    PyThreadState *thread = &thread_current->base;
    frame->flags |= FRAME_FROM_C;
    frame->previous = thread->current_frame;
    thread->current_frame = frame;
    return vm_run(frame->ip);
}

PyObject *vm_call_function(PyObject *function, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    const vm_unit *unit = ((function_object *)function)->unit;
    if (unit && !kwnames && (unit->has_callback || UNLIKELY(compiled_caller)))
        return vm_jit->call_back(function, args, PyVectorcall_NARGS(nargsf));
    return vm_call_in_frame(function, args, PyVectorcall_NARGS(nargsf), kwnames);
}

NOINLINE PyObject *vm_call_in_frame(PyObject *function, PyObject *const *args, size_t count, PyObject *kwnames)
{
    frames_settle();
    if (stack_check("") < 0)
        return NULL;
    vm_unit *unit = ((function_object *)function)->unit;
    vm_frame *frame;
    if (LIKELY(unit && unit->plain_arguments == (Py_ssize_t)count && !kwnames &&
               (frame = frame_try_reserve(&thread_current->base, unit)))) {
        frame_init(frame, Py_NewRef(function), unit, 0);
        refs_copy(frame->slots, args, count);
        frame_unbind_from(frame, count);
    } else if (!(frame = frame_push_call(function, NULL, args, count, kwnames))) {
        return NULL;
    }
    return run_from_c(frame);
}

static PyObject *run_with_locals(PyObject *function, PyObject *locals, PyObject *const *args, size_t count,
                                 PyObject *kwnames)
{
    frames_settle();
    vm_frame *frame = stack_check("") < 0 ? NULL : frame_push_call(function, NULL, args, count, kwnames);
    if (!frame)
        return NULL;
    Py_XSETREF(frame->locals, Py_NewRef(locals));
    frame->flags |= FRAME_HAS_EXTRAS;
    return run_from_c(frame);
}

NOINLINE PyObject *vm_run_class_body(PyObject *function, PyObject *namespace)
{
    return run_with_locals(function, namespace, NULL, 0, NULL);
}

static PyFunctionObject *function_for_code(PyObject *code, PyObject *globals, PyObject *closure)
{
    if (!PyCode_Check(code) || !PyDict_Check(globals)) {
        PyErr_BadInternalCall();
        return NULL;
    }
    OWNED PyObject *builtins = function_builtins_for(globals);
    PyFunctionObject *function =
        builtins ? (PyFunctionObject *)function_new((PyCodeObject *)code, globals, builtins, NULL) : NULL;
    if (function)
        function->func_closure = Py_XNewRef(closure);
    return function;
}

PyObject *vm_eval_code(PyObject *code, PyObject *globals, PyObject *locals, PyObject *closure)
{
    OWNED PyFunctionObject *function = function_for_code(code, globals, closure);
    return function ? run_with_locals((PyObject *)function, locals ? locals : globals, NULL, 0, NULL) : NULL;
}

PyObject *PyEval_EvalCode(PyObject *code, PyObject *globals, PyObject *locals)
{
    return vm_eval_code(code, globals, locals, NULL);
}

PyObject *PyEval_EvalCodeEx(PyObject *code, PyObject *globals, PyObject *locals, PyObject *const *args, int count,
                            PyObject *const *keywords, int keyword_count, PyObject *const *defaults, int default_count,
                            PyObject *keyword_defaults, PyObject *closure)
{
    OWNED PyFunctionObject *function = function_for_code(code, globals, closure);
    OWNED PyObject *values = function ? PyTuple_New(count + keyword_count) : NULL;
    OWNED PyObject *names = values ? PyTuple_New(keyword_count) : NULL;
    if (!names || !(function->func_defaults = tuple_from_array(defaults, default_count)))
        return NULL;
    function->func_kwdefaults = Py_XNewRef(keyword_defaults);
    refs_copy(_PyTuple_ITEMS(values), args, count);
    for (size_t i = 0; i < (size_t)keyword_count; i++) {
        PyTuple_SET_ITEM(names, i, Py_NewRef(keywords[2 * i]));
        PyTuple_SET_ITEM(values, count + i, Py_NewRef(keywords[2 * i + 1]));
    }
    return run_with_locals((PyObject *)function, locals ? locals : globals, _PyTuple_ITEMS(values), count, names);
}

/* Unlinks and clears a frame that has returned or raised. */
static void finish(vm_frame *frame)
{
    if (frame->flags & FRAME_IN_GENERATOR) {
        generator_finish(generator_of(frame));
    } else {
        thread_current->base.current_frame = frame->previous;
        frame_pop(frame);
    }
}

/* The instance that a caller keeps while its __init__ runs. */
static PyObject *waiting_instance(vm_frame *caller) { return caller->slots[caller->ip->b]; }

vm_instruction *vm_leave(vm_frame *frame, PyObject *value)
{
    uint32_t flags = frame->flags;
    vm_frame *caller = frame->previous;
    finish(frame);
    if (flags & FRAME_FROM_C) {
        vm_result = value;
        return NULL;
    }
    if (flags & FRAME_IN_GENERATOR)
        return generator_deliver_return(caller->ip, caller, value, flags);
    if (flags & FRAME_OPERATES)
        return special_finish(caller->ip, caller, value, flags);
    if (flags & FRAME_INITIALISES) {
        OWNED PyObject *returned = value;
        value = waiting_instance(caller);
        if (returned != Py_None) {
            error_format(PyExc_TypeError, "__init__() should return None, not '%.200s'", Py_TYPE(returned)->tp_name);
            Py_CLEAR(returned);
            Py_DECREF(value);
            return vm_raise(caller->ip, caller);
        }
    }
    return vm_store_result(caller->ip, caller, value);
}

/* Leaves the temporaries as the handler expects them, and returns its first instruction. */
static vm_instruction *enter_handler(vm_frame *frame, const vm_catch *handler, uint32_t offset)
{
    const vm_place *place = vm_place_of(frame->unit, frame->ip);
    PyObject **temporaries = frame_temporaries(frame);
    PyObject *exception = PyErr_GetRaisedException();
    frame_release_temporaries(frame, handler->depth);
    unsigned position = 0;
    for (; position < handler->depth; position++) {
        if (!vm_place_owns(place, position))
            temporaries[position] = Py_None;
    }
    if (handler->wants_offset) {
        PyObject *number = PyLong_FromLong(offset);
        temporaries[position++] = number ? number : Py_None;
        PyErr_Clear();
    }
    temporaries[position] = exception;
    return &frame->unit->instructions[handler->target];
}

/* The end of an `async for` throws its StopAsyncIteration away unseen. */
static bool needs_traceback(vm_frame *frame, const vm_catch *handler)
{
    return !handler || frame->unit->instructions[handler->target].op != VM_ROUTINE + OP_END_ASYNC_FOR ||
           !PyErr_ExceptionMatches(PyExc_StopAsyncIteration);
}

static vm_instruction *unwind(vm_instruction *ip, vm_frame *frame, bool is_reraise)
{
    frame->ip = ip;
    frames_settle(); /* while the exception is set, so that an observer can tell why */
    for (;; ip = frame->ip, is_reraise = false) {
        frame->ip = ip;
        uint32_t offset = vm_place_of(frame->unit, ip)->offset;
        const vm_catch *handler = vm_find_catch(frame->unit, offset);
        if (UNLIKELY(!error_occurred()))
            PyErr_SetString(PyExc_SystemError, "error return without exception set");
        if (!is_reraise && needs_traceback(frame, handler))
            traceback_add(frame);
        if (ip->op == VM_ROUTINE + OP_RERAISE && ip->argument) {
            /* The frame goes back to where the exception first arose. */
            PyObject *first = frame->slots[ip->b - ip->argument];
            offset = PyLong_CheckExact(first) ? (uint32_t)PyUnstable_Long_CompactValue((PyLongObject *)first) : offset;
        }
        if (UNLIKELY(tracing_wanted(frame->unit)))
            tracing_report_exception(frame, is_reraise, handler, offset);
        if (handler)
            return enter_handler(frame, handler, offset);

        PyObject *exception = PyErr_GetRaisedException();
        frame_release_temporaries(frame, 0);
        uint32_t flags = frame->flags;
        vm_frame *caller = frame->previous;
        if (frame->object)
            frame->object->last_offset = (int)offset * 2;
        finish(frame);
        if (flags & FRAME_INITIALISES)
            Py_DECREF(waiting_instance(caller));
        PyErr_SetRaisedException(exception);
        if ((flags & FRAME_OPERATES) && (ip = special_fail(caller->ip, caller)))
            return ip;
        if (flags & FRAME_FROM_C) {
            vm_result = NULL;
            return NULL;
        }
        if (flags & FRAME_IN_GENERATOR)
            generator_deliver_error(caller->ip, caller);
        frame = caller;
    }
}

vm_instruction *vm_raise(vm_instruction *ip, vm_frame *frame) { return unwind(ip, frame, false); }

vm_instruction *vm_reraise(vm_instruction *ip, vm_frame *frame) { return unwind(ip, frame, true); }
