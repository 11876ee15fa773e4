/* types/typing/generic.c: the class Generic, and the calls into typing.py that the whole family makes. */
#include "types/typing/family.h"

PyObject *typing_call(const char *function, PyObject *const *argv, size_t argc, PyObject *kwnames)
{
    OWNED PyObject *callable = PyImport_ImportModuleAttrString("typing", function);
    return callable ? PyObject_Vectorcall(callable, argv, argc, kwnames) : NULL;
}

PyObject *typing_check_type(PyObject *type, PyObject *message)
{
    /* typing.py needs this case while it is still being imported. */
    if (type == Py_None)
        return Py_NewRef(Py_TYPE(Py_None));
    return typing_call("_type_check", (PyObject *[]){type, message}, 2, NULL);
}

static PyObject *typing_unpack(PyObject *value)
{
    OWNED PyObject *unpack = PyImport_ImportModuleAttrString("typing", "Unpack");
    return unpack ? PyObject_GetItem(unpack, value) : NULL;
}

PyObject *typing_iterate_unpacked(PyObject *self)
{
    OWNED PyObject *only = Py_BuildValue("(N)", typing_unpack(self));
    return only ? PyObject_GetIter(only) : NULL;
}

PyObject *typing_unpack_variadics(PyObject *parameters)
{
    OWNED PyObject *result = PyTuple_New(PyTuple_GET_SIZE(parameters));
    for (Py_ssize_t i = 0; result && i < PyTuple_GET_SIZE(parameters); i++) {
        PyObject *item = PyTuple_GET_ITEM(parameters, i);
        if (!(item = Py_IS_TYPE(item, typing_classes.TypeVarTuple) ? typing_unpack(item) : Py_NewRef(item)))
            return NULL;
        PyTuple_SET_ITEM(result, i, item);
    }
    return ref_take(&result);
}

PyObject *typing_calling_module(void)
{
    PyObject *globals = PyEval_GetGlobals(), *name = NULL;
    return globals && PyDict_GetItemRef(globals, NAME(__name__), &name) ? name : Py_None;
}

PyObject *typing_subscript_generic(PyObject *parameters)
{
    if (!PyTuple_Check(parameters))
        return PyErr_Format(PyExc_TypeError, "type parameters must be a tuple, not %T", parameters);
    OWNED PyObject *arguments = typing_make_classes() < 0 ? NULL : typing_unpack_variadics(parameters);
    return arguments
               ? typing_call("_GenericAlias", (PyObject *[]){(PyObject *)typing_classes.Generic, arguments}, 2, NULL)
               : NULL;
}

static PyObject *call_with_class(const char *function, PyObject *class, PyObject *const *argv, Py_ssize_t argc,
                                 PyObject *kwnames)
{
    OWNED PyObject *callable = PyImport_ImportModuleAttrString("typing", function),
                   *method = callable ? PyMethod_New(callable, class) : NULL;
    return method ? PyObject_Vectorcall(method, argv, argc, kwnames) : NULL;
}

BUILTIN_CLASSMETHOD_RAW(Generic, __class_getitem__, "/, *args, **kwargs", "Return the class with type arguments.")
{
    return call_with_class("_generic_class_getitem", self, argv, argc, kwnames);
}

BUILTIN_CLASSMETHOD_RAW(Generic, __init_subclass__, "/, *args, **kwargs", "Work out the type parameters of a subclass.")
{
    return call_with_class("_generic_init_subclass", self, argv, argc, kwnames);
}

static int generic_traverse(PyObject *self, visitproc visit, void *arg)
{
    return visit((PyObject *)Py_TYPE(self), arg);
}

PyType_Spec typing_generic_spec = {
    .name = "typing.Generic",
    .basicsize = sizeof(PyObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "The base of classes that take type parameters."},
            {Py_tp_methods,
             (PyMethodDef[]){BUILTIN_ROW(Generic, __class_getitem__), BUILTIN_ROW(Generic, __init_subclass__), {0}}},
            {Py_tp_traverse, generic_traverse},
            {0},
        },
};
