/* model/descriptor/decorator.c: classmethod and staticmethod, which change how a function binds. */
#include "model/descriptor.h"
#include "model/references.h"
#include "model/result.h"
#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/method.h"

#define decorator_references(X) X(callable) X(dict)
DEFINE_REFERENCE_SLOTS(decorator, decorator_object)

/* None if __init__ has not run. */
static PyObject *callable_of(PyObject *self)
{
    PyObject *callable = ((decorator_object *)self)->callable;
    return callable ? callable : Py_None;
}

static PyObject *decorator_new(PyTypeObject *type, PyObject *callable)
{
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self)
        ((decorator_object *)self)->callable = Py_NewRef(callable);
    return self;
}

PyObject *PyClassMethod_New(PyObject *callable) { return decorator_new(&PyClassMethod_Type, callable); }
PyObject *PyStaticMethod_New(PyObject *callable) { return decorator_new(&PyStaticMethod_Type, callable); }

static int wrap(PyObject *self, PyObject *callable)
{
    Py_XSETREF(((decorator_object *)self)->callable, Py_NewRef(callable));
    PyObject *const names[] = {NAME(__module__), NAME(__name__), NAME(__qualname__), NAME(__doc__)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OWNED PyObject *value = NULL;
        if (PyObject_GetOptionalAttr(callable, names[i], &value) < 0 ||
            (value && PyObject_SetAttr(self, names[i], value) < 0))
            return -1;
    }
    return 0;
}

#define classmethod_init_signature(PARAM, MARK) PARAM(object, function) MARK(/)
BUILTIN_INIT(classmethod, "Make a function receive the class as its first argument.")
{
    return wrap(self, args.function);
}

#define staticmethod_init_signature classmethod_init_signature
BUILTIN_INIT(staticmethod, "Make a function in a class receive no implicit argument.")
{
    return wrap(self, args.function);
}

static PyObject *classmethod_get(PyObject *self, PyObject *instance, PyObject *type)
{
    return method_new(callable_of(self), type ? type : (PyObject *)Py_TYPE(instance));
}

static PyObject *staticmethod_get(PyObject *self, PyObject *instance, PyObject *type)
{
    return Py_NewRef(callable_of(self));
}

static PyObject *staticmethod_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *callable = Py_NewRef(callable_of(self));
    return PyObject_Call(callable, args, kwargs);
}

static PyObject *decorator_repr(PyObject *self)
{
    OWNED PyObject *callable = Py_NewRef(callable_of(self));
    return PyUnicode_FromFormat(
        "<%s(%R)>", PyObject_TypeCheck(self, &PyClassMethod_Type) ? "classmethod" : "staticmethod", callable);
}

static PyObject *get_is_abstract(PyObject *self, void *unused)
{
    return bool_unless_failed(object_is_abstract(((decorator_object *)self)->callable));
}

/* Annotations are copied from the function when they are first read, since that evaluates them. */
static PyObject *get_deferred(PyObject *self, void *text)
{
    OWNED PyObject *name = PyUnicode_InternFromString(text), *value = NULL;
    OWNED PyObject *dict = name ? PyObject_GenericGetDict(self, NULL) : NULL;
    if (!dict || PyDict_GetItemRef(dict, name, &value) != 0)
        return ref_take(&value);
    OWNED PyObject *callable = Py_NewRef(callable_of(self));
    value = PyObject_GetAttr(callable, name);
    return !value || PyDict_SetItem(dict, name, value) < 0 ? NULL : ref_take(&value);
}

static int set_deferred(PyObject *self, PyObject *value, void *text)
{
    OWNED PyObject *dict = PyObject_GenericGetDict(self, NULL);
    if (!dict || value)
        return dict ? PyDict_SetItemString(dict, text, value) : -1;
    int found = PyDict_PopString(dict, text, NULL);
    if (found == 0)
        PyErr_Format(PyExc_AttributeError, "'%.200s' object has no attribute '%s'", Py_TYPE(self)->tp_name, text);
    return found > 0 ? 0 : -1;
}

static PyMethodDef decorator_methods[] = {CLASS_GETITEM_ROW, {0}};

static PyMemberDef decorator_members[] = {
    {"__func__", _Py_T_OBJECT, offsetof(decorator_object, callable), Py_READONLY},
    {"__wrapped__", _Py_T_OBJECT, offsetof(decorator_object, callable), Py_READONLY},
    {0},
};

static PyGetSetDef decorator_getsets[] = {
    {"__isabstractmethod__", get_is_abstract},
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
    {"__annotations__", get_deferred, set_deferred, NULL, "__annotations__"},
    {"__annotate__", get_deferred, set_deferred, NULL, "__annotate__"},
    {0},
};

#define DECORATOR_TYPE(type, name, call)                      \
    PyTypeObject type = {                                     \
        TYPE_HEAD(#name, decorator_object),                   \
        REFERENCE_SLOTS(decorator),                           \
        .tp_doc = name##_doc,                                 \
        .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE, \
        .tp_dictoffset = offsetof(decorator_object, dict),    \
        .tp_new = PyType_GenericNew,                          \
        .tp_init = name##_init,                               \
        .tp_repr = decorator_repr,                            \
        .tp_call = call,                                      \
        .tp_descr_get = name##_get,                           \
        .tp_methods = decorator_methods,                      \
        .tp_members = decorator_members,                      \
        .tp_getset = decorator_getsets,                       \
    };                                                        \
    CORE_TYPE(type)

DECORATOR_TYPE(PyClassMethod_Type, classmethod, NULL);
DECORATOR_TYPE(PyStaticMethod_Type, staticmethod, staticmethod_call);
