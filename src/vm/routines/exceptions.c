/* vm/routines/exceptions.c: raise, except and with. */
#include "model/call.h"
#include "model/type.h"
#include "types/exception/exception.h"
#include "vm/routines/routines.h"

/* The instance that a class or an instance stands for in a raise statement. */
static PyObject *instance_for(PyObject *given, const char *refusal)
{
    if (PyExceptionInstance_Check(given))
        return Py_NewRef(given);
    if (!PyExceptionClass_Check(given))
        return PyErr_Format(PyExc_TypeError, "%s must derive from BaseException", refusal);
    OWNED PyObject *instance = PyObject_CallNoArgs(given);
    if (instance && !PyExceptionInstance_Check(instance))
        return PyErr_Format(PyExc_TypeError, "calling %R should have returned an instance of BaseException, not %R",
                            given, Py_TYPE(instance));
    return ref_take(&instance);
}

static PyObject *reraise(PyObject *exception)
{
    if (!PyExceptionInstance_Check(exception))
        return routine_bad_operand("an exception");
    PyErr_SetRaisedException(Py_NewRef(exception));
    return ROUTINE_RERAISE;
}

ROUTINE(RAISE_VARARGS)
{
    if (arg == 0)
        return error_handled() ? reraise(error_handled())
                               : PyErr_Format(PyExc_RuntimeError, "No active exception to reraise");
    OWNED PyObject *exception = instance_for(operands[0], "exceptions");
    if (!exception)
        return NULL;
    if (arg == 2) {
        PyObject *cause = operands[1] == Py_None ? NULL : instance_for(operands[1], "exception causes");
        if (!cause && operands[1] != Py_None)
            return NULL;
        PyException_SetCause(exception, cause);
    }
    error_raise(ref_take(&exception));
    return NULL;
}

ROUTINE(RERAISE) { return reraise(operands[0]); }

static PyObject **handled_slot(void) { return &thread_current->base.exc_info->exc_value; }

ROUTINE(PUSH_EXC_INFO)
{
    PyObject *exception = operands[-1];
    if (!PyExceptionInstance_Check(exception))
        return routine_bad_operand("an exception");
    operands[-1] = *handled_slot() ? *handled_slot() : Py_None;
    *handled_slot() = Py_NewRef(exception);
    return exception;
}

ROUTINE(POP_EXCEPT)
{
    Py_XSETREF(*handled_slot(), PyExceptionInstance_Check(operands[0]) ? Py_NewRef(operands[0]) : NULL);
    return Py_None;
}

static int check_catchable(PyObject *pattern, bool in_star)
{
    bool is_tuple = PyTuple_Check(pattern);
    PyObject *const *classes = is_tuple ? _PyTuple_ITEMS(pattern) : &pattern;
    Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(pattern) : 1;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyExceptionClass_Check(classes[i]))
            return error_format(PyExc_TypeError,
                                "catching classes that do not inherit from BaseException is not allowed");
    }
    for (Py_ssize_t i = 0; in_star && i < count; i++) {
        if (PyType_IsSubtype((PyTypeObject *)classes[i], (PyTypeObject *)PyExc_BaseExceptionGroup))
            return error_format(PyExc_TypeError,
                                "catching ExceptionGroups with except* is not allowed. Use except instead.");
    }
    return 0;
}

ROUTINE(CHECK_EXC_MATCH)
{
    return check_catchable(operands[0], false) < 0 ? NULL
                                                   : bool_from(PyErr_GivenExceptionMatches(operands[-1], operands[0]));
}

ROUTINE(CHECK_EG_MATCH)
{
    PyObject *exception = operands[-2], *match, *rest;
    if (check_catchable(operands[-1], true) < 0 || exception_group_match(exception, operands[-1], &match, &rest) < 0)
        return NULL;
    if (match != Py_None && !PyObject_TypeCheck(exception, (PyTypeObject *)PyExc_BaseExceptionGroup)) {
        PyErr_SetRaisedException(match);
        traceback_add(frame);
        match = PyErr_GetRaisedException();
    }
    Py_SETREF(operands[-2], rest);
    Py_SETREF(operands[-1], match);
    if (match != Py_None)
        PyErr_SetHandledException(match);
    return Py_None;
}

ROUTINE(END_ASYNC_FOR)
{
    return PyErr_GivenExceptionMatches(operands[1], PyExc_StopAsyncIteration) ? Py_None : reraise(operands[1]);
}

/* A throw() has ended the iterator that a `yield from` was delegating to. */
ROUTINE(CLEANUP_THROW)
{
    if (!PyObject_TypeCheck(operands[0], (PyTypeObject *)PyExc_StopIteration))
        return reraise(operands[0]);
    PyObject *value = ((PyStopIterationObject *)operands[0])->value;
    Py_SETREF(operands[-1], value ? Py_NewRef(value) : Py_None);
    Py_SETREF(operands[-2], Py_None);
    return Py_None;
}

PyObject *exception_for_escaped_stop(vm_frame *frame, PyObject *exception)
{
    int flags = frame_code(frame)->co_flags;
    bool is_stop = PyObject_TypeCheck(exception, (PyTypeObject *)PyExc_StopIteration);
    if (!is_stop &&
        !((flags & CO_ASYNC_GENERATOR) && PyObject_TypeCheck(exception, (PyTypeObject *)PyExc_StopAsyncIteration)))
        return Py_NewRef(exception);
    OWNED PyObject *message = PyUnicode_FromFormat("%s raised %s",
                                                   flags & CO_ASYNC_GENERATOR ? "async generator"
                                                   : flags & CO_COROUTINE     ? "coroutine"
                                                                              : "generator",
                                                   is_stop ? "StopIteration" : "StopAsyncIteration");
    PyObject *error = message ? PyObject_CallOneArg(PyExc_RuntimeError, message) : NULL;
    if (error) {
        PyException_SetCause(error, Py_NewRef(exception));
        PyException_SetContext(error, Py_NewRef(exception));
    }
    return error;
}

PyObject *context_method_name(uint32_t which)
{
    return which == SPECIAL_ENTER    ? NAME(__enter__)
           : which == SPECIAL_EXIT   ? NAME(__exit__)
           : which == SPECIAL_AENTER ? NAME(__aenter__)
                                     : NAME(__aexit__);
}

static bool has_method(PyTypeObject *type, uint32_t which)
{
    PyObject *found = type_lookup(type, context_method_name(which));
    return found && Py_TYPE(found)->tp_descr_get;
}

COLD static PyObject *refuse_context_manager(PyObject *manager, uint32_t which)
{
    bool is_async = which >= SPECIAL_AENTER;
    uint32_t other = is_async ? SPECIAL_ENTER : SPECIAL_AENTER;
    const char *hint =
        !has_method(Py_TYPE(manager), other) || !has_method(Py_TYPE(manager), other + 1) ? ""
        : is_async ? " but it supports the context manager protocol. Did you mean to use 'with'?"
                   : " but it supports the asynchronous context manager protocol. Did you mean to use 'async with'?";
    return PyErr_Format(PyExc_TypeError,
                        "'%T' object does not support the %scontext manager protocol (missed %U method)%s", manager,
                        is_async ? "asynchronous " : "", context_method_name(which), hint);
}

ROUTINE(LOAD_SPECIAL)
{
    PyObject *manager = operands[-1], *found = type_lookup(Py_TYPE(manager), context_method_name(arg));
    if (!found)
        return refuse_context_manager(manager, arg);
    if (Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR) {
        operands[-1] = Py_NewRef(found);
        operands[0] = manager;
        return Py_None;
    }
    PyObject *bound = descriptor_bind(found, manager, Py_TYPE(manager));
    if (!bound)
        return NULL;
    operands[0] = NULL;
    Py_SETREF(operands[-1], bound);
    return Py_None;
}

ROUTINE(WITH_EXCEPT_START)
{
    PyObject *method = operands[-5], *self = operands[-4], *exception = operands[-1];
    if (!PyExceptionInstance_Check(exception))
        return routine_bad_operand("an exception");
    OWNED PyObject *traceback = PyException_GetTraceback(exception);
    OWNED PyObject *type = Py_NewRef(Py_TYPE(exception));
    PyObject *args[] = {self, type, exception, traceback ? traceback : Py_None};
    return PyObject_Vectorcall(method, args + !self, COUNT_OF(args) - !self, NULL);
}
