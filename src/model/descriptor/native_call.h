/* model/descriptor/native_call.h: calls the C function of a PyMethodDef, for method descriptors and built-in functions.
 */
#pragma once

#include "model/call.h"
#include "state/settle.h"
#include "types/tuple.h"

enum { CONVENTION_BITS = METH_VARARGS | METH_KEYWORDS | METH_NOARGS | METH_O | METH_FASTCALL | METH_METHOD };

/* X(name, flags) for each calling convention. */
#define EACH_CONVENTION(X)                                 \
    X(noargs, METH_NOARGS)                                 \
    X(one, METH_O)                                         \
    X(vector, METH_FASTCALL)                               \
    X(vector_keywords, METH_FASTCALL | METH_KEYWORDS)      \
    X(method, METH_METHOD | METH_FASTCALL | METH_KEYWORDS) \
    X(tuple, METH_VARARGS)                                 \
    X(tuple_keywords, METH_VARARGS | METH_KEYWORDS)

/* Raises TypeError with the name of `callable` in front of the complaint, which may have one %zd. */
__attribute__((cold)) PyObject *native_call_refuse(PyObject *callable, const char *complaint, Py_ssize_t count);

/* `convention` is a constant, so each use becomes straight-line code. */
ALWAYS_INLINE PyObject *native_call(int convention, PyObject *callable, PyCFunction function, PyObject *self,
                                    PyTypeObject *owner, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    if (!(convention & METH_KEYWORDS) && UNLIKELY(kwnames) && PyTuple_GET_SIZE(kwnames))
        return native_call_refuse(callable, "takes no keyword arguments", 0);
    if (convention == METH_NOARGS && UNLIKELY(count != 0))
        return native_call_refuse(callable, "takes no arguments (%zd given)", count);
    if (convention == METH_O && UNLIKELY(count != 1))
        return native_call_refuse(callable, "takes exactly one argument (%zd given)", count);
    if (stack_check(" while calling a Python object") < 0)
        return NULL;
    frames_settle_for_builtin();
    switch (convention) {
    case METH_NOARGS: return function(self, NULL);
    case METH_O: return function(self, args[0]);
    case METH_FASTCALL: return _Py_FUNC_CAST(PyCFunctionFast, function)(self, args, count);
    case METH_FASTCALL | METH_KEYWORDS:
        return _Py_FUNC_CAST(PyCFunctionFastWithKeywords, function)(self, args, count, kwnames);
    case METH_VARARGS | METH_KEYWORDS:
        return call_packed(_Py_FUNC_CAST(ternaryfunc, function), self, args, count, kwnames);
    case METH_VARARGS: {
        OWNED PyObject *tuple = tuple_from_array(args, count);
        return tuple ? function(self, tuple) : NULL;
    }
    default: return _Py_FUNC_CAST(PyCMethod, function)(self, owner, args, count, kwnames);
    }
}

/* Whether it is BaseException.__init__, which classes often call and which needs no frames. */
bool is_plain_exception_init(PyObject *object);
