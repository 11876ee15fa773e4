/* jit/consumer.c: finishes a builtin's pass over a generator that compiled code has begun. */
#include "jit/consumer.h"

#include "model/quiet.h"
#include "state/upcalls.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

/* Calls the builtin with `items` for its last argument. */
static PyObject *call_builtin(const consumer *self, PyObject *args, PyObject *items)
{
    PyObject *arguments[] = {PyTuple_GET_ITEM(args, 0), items};
    size_t count = PyTuple_GET_SIZE(args);
    return call_vector(self->builtin, arguments + 2 - count, count, NULL);
}

static PyObject *finish_extreme(consumer *self, PyObject *args, PyObject *rest)
{
    for (;;) {
        OWNED PyObject *item = NULL;
        int status = iterator_next(rest, &item);
        if (status <= 0)
            return status < 0 ? NULL : self->total ? ref_take(&self->total) : call_builtin(self, args, rest);
        status = self->total
                     ? PyObject_RichCompareBool(item, self->total, self->kind == CONSUMES_TO_LEAST ? Py_LT : Py_GT)
                     : 1;
        if (status < 0)
            return NULL;
        if (status)
            Py_XSETREF(self->total, ref_take(&item));
    }
}

static PyObject *consumer_call(PyObject *object, PyObject *args, PyObject *keywords)
{
    consumer *self = (consumer *)object;
    PyObject *rest = PyTuple_GET_ITEM(args, PyTuple_GET_SIZE(args) - 1);
    if (self->kind >= CONSUMES_TO_LEAST)
        return finish_extreme(self, args, rest);
    OWNED PyObject *total = ref_take(&self->total);
    if (self->kind == CONSUMES_TO_SUM)
        return builtins_sum_from(rest, total, self->lost ? PyFloat_AS_DOUBLE(self->lost) : 0);
    if ((self->kind == CONSUMES_TO_SET ? _PySet_Update : list_extend)(total, rest) < 0)
        return NULL;
    return self->kind == CONSUMES_FOR_CALL ? call_builtin(self, args, total) : ref_take(&total);
}

static void consumer_dealloc(PyObject *self)
{
    Py_XDECREF(((consumer *)self)->total);
    Py_XDECREF(((consumer *)self)->lost);
    heap_free(self);
}

/* The collector does not know of these, so no program can get hold of one. */
PyTypeObject consumer_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "consumer",
    .tp_basicsize = sizeof(consumer),
    .tp_dealloc = consumer_dealloc,
    .tp_call = consumer_call,
    ._tp_traits = TYPE_DIES_QUIETLY,
};
