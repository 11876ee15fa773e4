/* model/protocol/iterator.c: getting and stepping iterators, plain and asynchronous. */
#include "types/iterator/iterator.h"

#include "model/protocol/endings.h"
#include "model/type.h"
#include "types/exception/exception.h"

#define ASYNC_SLOT(object, slot) (Py_TYPE(object)->tp_as_async ? Py_TYPE(object)->tp_as_async->am_##slot : NULL)

int PyIter_Check(PyObject *self)
{
    return Py_TYPE(self)->tp_iternext && Py_TYPE(self)->tp_iternext != iterator_next_missing;
}
int PyAIter_Check(PyObject *self) { return ASYNC_SLOT(self, anext) != NULL; }
PyObject *PyObject_SelfIter(PyObject *self) { return Py_NewRef(self); }

PyObject *PyObject_GetIter(PyObject *self)
{
    if (!Py_TYPE(self)->tp_iter)
        return PySequence_Check(self) ? PySeqIter_New(self) : iterator_next_missing(self);
    return ending_of_iter(Py_TYPE(self)->tp_iter(self));
}

PyObject *ending_of_iter(PyObject *answer)
{
    OWNED PyObject *iterator = answer;
    if (iterator && UNLIKELY(!PyIter_Check(iterator)))
        return PyErr_Format(PyExc_TypeError, "iter() returned non-iterator of type '%.100s'",
                            Py_TYPE(iterator)->tp_name);
    return ref_take(&iterator);
}

PyObject *PyObject_GetAIter(PyObject *self)
{
    if (!ASYNC_SLOT(self, aiter))
        return PyErr_Format(PyExc_TypeError, "'%.200s' object is not an async iterable", Py_TYPE(self)->tp_name);
    OWNED PyObject *iterator = Py_TYPE(self)->tp_as_async->am_aiter(self);
    if (iterator && !PyAIter_Check(iterator))
        return PyErr_Format(PyExc_TypeError, "aiter() returned not an async iterator of type '%.100s'",
                            Py_TYPE(iterator)->tp_name);
    return ref_take(&iterator);
}

PyObject *PyIter_Next(PyObject *iterator)
{
    PyObject *item = iterator_step(iterator);
    if (UNLIKELY(!item))
        iterator_ended();
    return item;
}

int PyIter_NextItem(PyObject *iterator, PyObject **item)
{
    *item = NULL;
    if (!Py_TYPE(iterator)->tp_iternext)
        return error_format(PyExc_TypeError, "expected an iterator, got '%T'", iterator);
    return iterator_next(iterator, item);
}

PySendResult PyIter_Send(PyObject *iterator, PyObject *value, PyObject **result)
{
    sendfunc send = ASYNC_SLOT(iterator, send);
    if (send)
        return send(iterator, value, result);
    *result = value == Py_None && PyIter_Check(iterator) ? iterator_step(iterator)
                                                         : PyObject_CallMethodOneArg(iterator, NAME(send), value);
    return *result ? PYGEN_NEXT : error_fetch_stop_iteration(result) < 0 ? PYGEN_ERROR : PYGEN_RETURN;
}
