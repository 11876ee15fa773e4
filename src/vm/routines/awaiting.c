/* vm/routines/awaiting.c: finding the iterators that `yield from`, `await` and `async for` drive. */
#include "types/exception/exception.h"
#include "vm/generators/generator.h"
#include "vm/routines/routines.h"

static const PyAsyncMethods *async_slots(PyObject *object)
{
    static const PyAsyncMethods none;
    return Py_TYPE(object)->tp_as_async ? Py_TYPE(object)->tp_as_async : &none;
}

ROUTINE(GET_YIELD_FROM_ITER)
{
    PyObject *iterable = operands[0];
    if (PyCoro_CheckExact(iterable) && !(frame_code(frame)->co_flags & (CO_COROUTINE | CO_ITERABLE_COROUTINE)))
        return PyErr_Format(PyExc_TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
    return PyCoro_CheckExact(iterable) || PyGen_CheckExact(iterable) ? Py_NewRef(iterable) : PyObject_GetIter(iterable);
}

ROUTINE(GET_AWAITABLE)
{
    PyObject *object = operands[0];
    if (PyCoro_CheckExact(object))
        return generator_delegate((generator *)object)
                   ? PyErr_Format(PyExc_RuntimeError, "coroutine is being awaited already")
                   : Py_NewRef(object);
    PyObject *iterator = awaitable_iterator(object);
    if (iterator || arg == AWAIT_PLAIN || async_slots(object)->am_await)
        return iterator;
    PyErr_Clear();
    return PyErr_Format(PyExc_TypeError,
                        "'async with' received an object from %s that does not implement __await__: %.100s",
                        arg == AWAIT_AENTER ? "__aenter__" : "__aexit__", Py_TYPE(object)->tp_name);
}

ROUTINE(GET_AITER)
{
    PyObject *object = operands[0];
    if (!async_slots(object)->am_aiter)
        return PyErr_Format(PyExc_TypeError, "'async for' requires an object with __aiter__ method, got %.100s",
                            Py_TYPE(object)->tp_name);
    OWNED PyObject *iterator = async_slots(object)->am_aiter(object);
    if (iterator && !async_slots(iterator)->am_anext)
        return PyErr_Format(PyExc_TypeError,
                            "'async for' received an object from __aiter__ that does not implement __anext__: %.100s",
                            Py_TYPE(iterator)->tp_name);
    return ref_take(&iterator);
}

ROUTINE(GET_ANEXT)
{
    PyObject *iterator = operands[-1];
    if (!async_slots(iterator)->am_anext)
        return PyErr_Format(PyExc_TypeError, "'async for' requires an iterator with __anext__ method, got %.100s",
                            Py_TYPE(iterator)->tp_name);
    OWNED PyObject *step = async_slots(iterator)->am_anext(iterator);
    if (!step || PyAsyncGen_CheckExact(iterator))
        return ref_take(&step);
    PyObject *awaited = awaitable_iterator(step);
    return awaited ? awaited
                   : _PyErr_FormatFromCause(PyExc_TypeError,
                                            "'async for' received an invalid object from __anext__: %.100s",
                                            Py_TYPE(step)->tp_name);
}
