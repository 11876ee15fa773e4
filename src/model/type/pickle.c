/* model/type/pickle.c: how pickle and copy take apart an object whose class has not said how. */
#include "model/call.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"

static PyObject *copyreg_attribute(PyObject *name)
{
    OWNED PyObject *module = PyImport_GetModule(NAME(copyreg));
    if (!module && !error_occurred())
        module = PyImport_Import(NAME(copyreg));
    return module ? PyObject_GetAttr(module, name) : NULL;
}

static PyObject *refuse(PyObject *self)
{
    return PyErr_Format(PyExc_TypeError, "cannot pickle '%.200s' object", Py_TYPE(self)->tp_name);
}

/* A list of the __slots__ of a class and its bases, or None. */
static PyObject *slot_names_of(PyTypeObject *type)
{
    OWNED PyObject *names = NULL;
    int cached = PyDict_GetItemRef(type->tp_dict, NAME(__slotnames__), &names);
    OWNED PyObject *compute = cached ? NULL : copyreg_attribute(NAME(_slotnames));
    if (compute)
        names = PyObject_CallOneArg(compute, (PyObject *)type);
    if (!names || names == Py_None || PyList_Check(names))
        return ref_take(&names);
    if (!cached)
        return PyErr_Format(PyExc_TypeError, "copyreg._slotnames didn't return a list or None");
    return PyErr_Format(PyExc_TypeError, "%.200s.__slotnames__ should be a list or None, not %.200s", type->tp_name,
                        Py_TYPE(names)->tp_name);
}

/* The instance's dict, or None if it is empty. A shaped instance gives a copy, and so keeps its shape. */
static PyObject *dict_state(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    if (!type->tp_dictoffset)
        return Py_None;
    bool is_shaped = type->tp_flags & Py_TPFLAGS_MANAGED_DICT && instance_shape(self);
    OWNED PyObject *dict = is_shaped ? instance_copy_attributes(self) : PyObject_GenericGetDict(self, NULL);
    return dict && !PyDict_GET_SIZE(dict) ? Py_None : ref_take(&dict);
}

/* With `required`, refuses an object that has native fields, since nothing else would save them. */
PyObject *object_get_state(PyObject *self, bool required)
{
    PyTypeObject *type = Py_TYPE(self);
    if (required && type->tp_itemsize)
        return refuse(self);
    OWNED PyObject *state = dict_state(self);
    OWNED PyObject *names = state ? slot_names_of(type) : NULL;
    if (!names)
        return NULL;
    type = Py_TYPE(self);
    Py_ssize_t count = names == Py_None ? 0 : PyList_GET_SIZE(names);
    Py_ssize_t known_fields = count + (type->tp_dictoffset > 0) + (type->tp_weaklistoffset > 0);
    if (required && (size_t)type->tp_basicsize > sizeof(PyObject) + known_fields * sizeof(PyObject *))
        return refuse(self);
    if (!count)
        return ref_take(&state);
    OWNED PyObject *slots = PyDict_New();
    for (Py_ssize_t i = 0; slots && i < count; i++) {
        OWNED PyObject *name = Py_NewRef(PyList_GET_ITEM(names, i)), *value = NULL;
        if (PyObject_GetOptionalAttr(self, name, &value) < 0 || (value && PyDict_SetItem(slots, name, value) < 0))
            return NULL;
        if (PyList_GET_SIZE(names) != count)
            return PyErr_Format(PyExc_RuntimeError, "__slotnames__ changed size during iteration");
    }
    return !slots ? NULL : PyDict_GET_SIZE(slots) ? PyTuple_Pack(2, state, slots) : ref_take(&state);
}

static PyObject *state_for_reduce(PyObject *self, bool required)
{
    OWNED PyObject *method = PyObject_GetAttr(self, NAME(__getstate__));
    PyMethodDescrObject *standard = (PyMethodDescrObject *)type_lookup(&PyBaseObject_Type, NAME(__getstate__));
    if (method && PyCFunction_CheckExact(method) && ((PyCFunctionObject *)method)->m_ml == standard->d_method &&
        PyCFunction_GET_SELF(method) == self)
        return object_get_state(self, required);
    return method ? PyObject_CallNoArgs(method) : NULL;
}

/* Leaves NULL for what the class does not specify. */
static int arguments_for_new(PyObject *self, PyObject **args, PyObject **kwargs)
{
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__getnewargs_ex__));
    if (!method) {
        if (!(method = type_lookup(Py_TYPE(self), NAME(__getnewargs__))))
            return 0;
        if (!(*args = special_call(method, &self, 1)))
            return -1;
        return PyTuple_Check(*args)
                   ? 0
                   : error_format(PyExc_TypeError, "__getnewargs__ should return a tuple, not '%.200s'",
                                  Py_TYPE(*args)->tp_name);
    }
    OWNED PyObject *pair = special_call(method, &self, 1);
    if (!pair)
        return -1;
    if (!PyTuple_Check(pair))
        return error_format(PyExc_TypeError, "__getnewargs_ex__ should return a tuple, not '%.200s'",
                            Py_TYPE(pair)->tp_name);
    if (PyTuple_GET_SIZE(pair) != 2)
        return error_format(PyExc_ValueError, "__getnewargs_ex__ should return a tuple of length 2, not %zd",
                            PyTuple_GET_SIZE(pair));
    *args = Py_NewRef(PyTuple_GET_ITEM(pair, 0));
    *kwargs = Py_NewRef(PyTuple_GET_ITEM(pair, 1));
    static const char complaint[] = "%s item of the tuple returned by __getnewargs_ex__ must be a %s, not '%.200s'";
    if (!PyTuple_Check(*args))
        return error_format(PyExc_TypeError, complaint, "first", "tuple", Py_TYPE(*args)->tp_name);
    return PyDict_Check(*kwargs)
               ? 0
               : error_format(PyExc_TypeError, complaint, "second", "dict", Py_TYPE(*kwargs)->tp_name);
}

static PyObject *item_iterator(PyObject *self)
{
    OWNED PyObject *items = PyObject_CallMethodNoArgs(self, NAME(items));
    return items ? PyObject_GetIter(items) : NULL;
}

PyObject *object_reduce(PyObject *self, int protocol)
{
    if (protocol < 2) {
        OWNED PyObject *reduce = copyreg_attribute(NAME(_reduce_ex));
        return reduce ? PyObject_CallFunction(reduce, "Oi", self, protocol) : NULL;
    }
    if (!Py_TYPE(self)->tp_new)
        return refuse(self);
    OWNED PyObject *args = NULL, *kwargs = NULL;
    if (arguments_for_new(self, &args, &kwargs) < 0)
        return NULL;
    bool has_keywords = kwargs && PyDict_GET_SIZE(kwargs);
    OWNED PyObject *maker = copyreg_attribute(has_keywords ? NAME(__newobj_ex__) : NAME(__newobj__));
    OWNED PyObject *maker_args = !maker ? NULL : PyTuple_Pack(has_keywords ? 3 : 1, Py_TYPE(self), args, kwargs);
    if (maker_args && args && !has_keywords)
        Py_SETREF(maker_args, PySequence_Concat(maker_args, args));
    OWNED PyObject *state =
        maker_args ? state_for_reduce(self, !args && !PyList_Check(self) && !PyDict_Check(self)) : NULL;
    OWNED PyObject *elements = !state ? NULL : PyList_Check(self) ? PyObject_GetIter(self) : Py_None;
    OWNED PyObject *items = !elements ? NULL : PyDict_Check(self) ? item_iterator(self) : Py_None;
    return items ? PyTuple_Pack(5, maker, maker_args, state, elements, items) : NULL;
}
