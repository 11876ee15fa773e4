/* model/slots/wrappers.c: the special methods of native types, each of which calls the slot that stands behind it. */
#include "model/call.h"
#include "model/result.h"
#include "model/slots/table.h"
#include "types/tuple.h"

#define WRAPPER(name) PyObject *wrap_##name(PyObject *self, PyObject *const *args, Py_ssize_t count, void *slot)

WRAPPER(unary) { return ((unaryfunc)slot)(self); }
WRAPPER(binary) { return ((binaryfunc)slot)(self, args[0]); }
WRAPPER(reflected) { return ((binaryfunc)slot)(args[0], self); }
WRAPPER(power) { return ((ternaryfunc)slot)(self, args[0], count > 1 ? args[1] : Py_None); }
WRAPPER(reflected_power) { return ((ternaryfunc)slot)(args[0], self, count > 1 ? args[1] : Py_None); }
WRAPPER(truth) { return bool_unless_failed(((inquiry)slot)(self)); }
WRAPPER(contains) { return bool_unless_failed(((objobjproc)slot)(self, args[0])); }
WRAPPER(assign) { return none_unless_failed(((objobjargproc)slot)(self, args[0], count > 1 ? args[1] : NULL)); }
WRAPPER(lt) { return ((richcmpfunc)slot)(self, args[0], Py_LT); }
WRAPPER(le) { return ((richcmpfunc)slot)(self, args[0], Py_LE); }
WRAPPER(eq) { return ((richcmpfunc)slot)(self, args[0], Py_EQ); }
WRAPPER(ne) { return ((richcmpfunc)slot)(self, args[0], Py_NE); }
WRAPPER(gt) { return ((richcmpfunc)slot)(self, args[0], Py_GT); }
WRAPPER(ge) { return ((richcmpfunc)slot)(self, args[0], Py_GE); }

WRAPPER(size)
{
    Py_ssize_t size = ((lenfunc)slot)(self);
    return size == -1 && error_occurred() ? NULL : PyLong_FromSsize_t(size);
}

WRAPPER(next)
{
    PyObject *item = ((iternextfunc)slot)(self);
    if (!item && !error_occurred())
        PyErr_SetNone(PyExc_StopIteration);
    return item;
}

WRAPPER(del)
{
    ((destructor)slot)(self);
    return Py_None;
}

WRAPPER(get)
{
    PyObject *instance = args[0] == Py_None ? NULL : args[0], *owner = count < 2 || args[1] == Py_None ? NULL : args[1];
    if (!instance && !owner)
        return PyErr_Format(PyExc_TypeError, "__get__(None, None) is invalid");
    return ((descrgetfunc)slot)(self, instance, owner);
}

/* object.__setattr__ must not get round the rules by which types are changed. */
WRAPPER(setattr)
{
    PyTypeObject *native = PyType_Check(self) ? Py_TYPE(self) : NULL;
    while (native && native->tp_setattro == dispatch_setattr)
        native = native->tp_base;
    if (native && native->tp_setattro != slot && slot != PyType_Type.tp_setattro)
        return PyErr_Format(PyExc_TypeError, "can't apply this %s to %s object",
                            count > 1 ? "__setattr__" : "__delattr__", Py_TYPE(self)->tp_name);
    return wrap_assign(self, args, count, slot);
}

WRAPPER(repeat)
{
    Py_ssize_t times = PyNumber_AsSsize_t(args[0], PyExc_OverflowError);
    return times == -1 && error_occurred() ? NULL : ((ssizeargfunc)slot)(self, times);
}

static bool read_index(PyObject *self, PyObject *key, Py_ssize_t *index)
{
    *index = PyNumber_AsSsize_t(key, PyExc_OverflowError);
    if (*index >= 0 || error_occurred())
        return *index >= 0;
    PySequenceMethods *sequence = Py_TYPE(self)->tp_as_sequence;
    Py_ssize_t length = sequence && sequence->sq_length ? sequence->sq_length(self) : 0;
    *index += length;
    return length >= 0;
}

WRAPPER(item)
{
    Py_ssize_t index;
    return read_index(self, args[0], &index) ? ((ssizeargfunc)slot)(self, index) : NULL;
}

WRAPPER(assign_item)
{
    Py_ssize_t index;
    return read_index(self, args[0], &index)
               ? none_unless_failed(((ssizeobjargproc)slot)(self, index, count > 1 ? args[1] : NULL))
               : NULL;
}

COLD static PyObject *refuse_count(const slot_row *row, int least, int most, Py_ssize_t count)
{
    if (row->offset == offsetof(PyTypeObject, tp_descr_get))
        return PyErr_Format(PyExc_TypeError, "__get__ expected at %s, got %zd",
                            count ? "most 2 arguments" : "least 1 argument", count);
    if (least != most)
        return PyErr_Format(PyExc_TypeError, "expected %d or %d arguments, got %zd", least, most, count);
    if (most == 2)
        return PyErr_Format(PyExc_TypeError, "%s expected 2 arguments, got %zd", row->name, count);
    return PyErr_Format(PyExc_TypeError, "expected %d argument%s, got %zd", most, most == 1 ? "" : "s", count);
}

static PyObject *call_with_anything(PyWrapperDescrObject *descriptor, PyObject *self, PyObject *const *args,
                                    Py_ssize_t count, PyObject *kwnames)
{
    if (descriptor->d_base->offset == offsetof(PyTypeObject, tp_call))
        return call_packed(descriptor->d_wrapped, self, args, count, kwnames);
    if (descriptor->d_wrapped == object_init && !count && !kwnames)
        return Py_None;
    OWNED PyObject *kwargs = kwnames ? _PyStack_AsDict(args + count, kwnames) : NULL;
    OWNED PyObject *tuple = kwargs || !kwnames ? tuple_from_array(args, count) : NULL;
    return tuple ? none_unless_failed(((initproc)descriptor->d_wrapped)(self, tuple, kwargs)) : NULL;
}

PyObject *slot_wrapper_call(PyWrapperDescrObject *descriptor, PyObject *self, PyObject *const *args, Py_ssize_t count,
                            PyObject *kwnames)
{
    const slot_row *row = descriptor->d_base;
    if (stack_check(" while calling a Python object") < 0)
        return NULL;
    if (!row->wrapper)
        return call_with_anything(descriptor, self, args, count, kwnames);
    if (UNLIKELY(kwnames) && PyTuple_GET_SIZE(kwnames))
        return PyErr_Format(PyExc_TypeError, "wrapper %s() takes no keyword arguments", row->name);
    int least = row->flags >> ROW_LEAST_SHIFT & ROW_COUNT_MASK, most = row->flags >> ROW_MOST_SHIFT & ROW_COUNT_MASK;
    if (UNLIKELY(count < least || count > most))
        return refuse_count(row, least, most, count);
    return _Py_FUNC_CAST(slot_wrapper *, row->wrapper)(self, args, count, descriptor->d_wrapped);
}
