/* types/singletons.c: None, NotImplemented and Ellipsis. */
#include "types/singletons.h"

#include "model/signature.h"

PyObject _Py_NoneStruct = {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, &none_type};
PyObject _Py_NotImplementedStruct = {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, &not_implemented_type};
PyObject _Py_EllipsisObject = {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, &PyEllipsis_Type};

static PyObject *singleton_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError, "%s takes no arguments",
                            type == &PyEllipsis_Type ? "EllipsisType" : type->tp_name);
    return type == &none_type ? Py_None : type == &PyEllipsis_Type ? Py_Ellipsis : Py_NotImplemented;
}

static PyObject *singleton_repr(PyObject *self)
{
    return self == Py_None ? NAME(None) : self == Py_Ellipsis ? NAME(Ellipsis) : NAME(NotImplemented);
}

BUILTIN_METHOD_NOARGS(singleton, __reduce__, "Return the name of the built-in.") { return singleton_repr(self); }
static PyMethodDef singleton_methods[] = {BUILTIN_ROW(singleton, __reduce__), {0}};

static int none_bool(PyObject *self) { return 0; }

/* The same in every run, so that the order of a set that holds None is too. */
static Py_hash_t none_hash(PyObject *self) { return 0xfca86420; }

static PyObject *none_richcompare(PyObject *self, PyObject *other, int op)
{
    return PyBaseObject_Type.tp_richcompare(self, other, op);
}

static int not_implemented_bool(PyObject *self)
{
    PyErr_SetString(PyExc_TypeError, "NotImplemented should not be used in a boolean context");
    return -1;
}

/* A dropped count cannot end a singleton's life. */
#define SINGLETON_SLOTS(name, doc)                                                             \
    TYPE_HEAD(name, PyObject), .tp_doc = name "()\n--\n\n" doc, .tp_dealloc = _Py_SetImmortal, \
                               .tp_repr = singleton_repr, .tp_new = singleton_new

PyTypeObject none_type = {
    SINGLETON_SLOTS("NoneType", "The type of None."),
    .tp_as_number = &(PyNumberMethods){.nb_bool = none_bool},
    .tp_hash = none_hash,
    .tp_richcompare = none_richcompare,
};
PyTypeObject not_implemented_type = {
    SINGLETON_SLOTS("NotImplementedType", "The type of NotImplemented."),
    .tp_as_number = &(PyNumberMethods){.nb_bool = not_implemented_bool},
    .tp_methods = singleton_methods,
};
PyTypeObject PyEllipsis_Type = {SINGLETON_SLOTS("ellipsis", "The type of Ellipsis."), .tp_methods = singleton_methods};
CORE_TYPE(none_type);
CORE_TYPE(not_implemented_type);
CORE_TYPE(PyEllipsis_Type);
