/* types/method.c: bound methods, and instancemethod, which makes any callable bind like a function. */
#include "types/method.h"

#include "model/call.h"
#include "model/references.h"
#include "model/signature.h"
#include "state/upcalls.h"

/* Both layouts start with the function. */
ALWAYS_INLINE PyObject *function_of(PyObject *self) { return PyMethod_GET_FUNCTION(self); }

static PyObject *bad_call(void)
{
    PyErr_BadInternalCall();
    return NULL;
}

/* What the type lacks comes from the function. */
static PyObject *method_getattro(PyObject *self, PyObject *name)
{
    PyObject *found = PyUnicode_Check(name) ? type_lookup(Py_TYPE(self), name) : NULL;
    if (found)
        return descriptor_bind(found, self, Py_TYPE(self));
    return stack_check(" while getting an attribute") < 0 ? NULL : PyObject_GetAttr(function_of(self), name);
}

static PyObject *method_get_doc(PyObject *self, void *unused)
{
    return PyObject_GetAttr(function_of(self), NAME(__doc__));
}
static PyGetSetDef method_getsets[] = {{"__doc__", method_get_doc}, {0}};

static PyObject *method_richcompare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || Py_TYPE(self) != Py_TYPE(other))
        return Py_NotImplemented;
    int same = PyObject_RichCompareBool(function_of(self), function_of(other), Py_EQ);
    if (same > 0 && PyMethod_Check(self))
        same = PyMethod_GET_SELF(self) == PyMethod_GET_SELF(other);
    return same < 0 ? NULL : bool_from(same == (op == Py_EQ));
}

/* Bound methods. */

PyObject *PyMethod_New(PyObject *function, PyObject *self) { return self ? method_new(function, self) : bad_call(); }
PyObject *PyMethod_Function(PyObject *method) { return PyMethod_Check(method) ? function_of(method) : bad_call(); }
PyObject *PyMethod_Self(PyObject *method) { return PyMethod_Check(method) ? PyMethod_GET_SELF(method) : bad_call(); }

PyObject *method_vectorcall(PyObject *method, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (stack_check(" while calling a Python object") < 0)
        return NULL;
    return call_prepending(function_of(method), PyMethod_GET_SELF(method), args, nargsf, kwnames);
}

#define method_make_new_signature(PARAM, MARK) PARAM(object, function) PARAM(object, instance) MARK(/)
SIGNATURE_PARSER(method_new, method_make_new_signature, NULL, "method")

static PyObject *method_from_vector(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    method_new_args args;
    if (method_new_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    if (!PyCallable_Check(args.function))
        return PyErr_Format(PyExc_TypeError, "first argument must be callable");
    if (args.instance == Py_None)
        return PyErr_Format(PyExc_TypeError, "instance must not be None");
    return method_new(args.function, args.instance);
}

static PyObject *method_from_arguments(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(method_from_vector, (PyObject *)type, args, kwargs);
}

static void method_dealloc(PyObject *self)
{
    heap_set_mark(self, MARK_UNTRACKED);
    if (UNLIKELY(((PyMethodObject *)self)->im_weakreflist))
        PyObject_ClearWeakRefs(self);
    Py_DECREF(function_of(self));
    Py_DECREF(PyMethod_GET_SELF(self));
    heap_free(self);
}

static int method_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(function_of(self));
    return visit(PyMethod_GET_SELF(self), arg);
}

static PyObject *method_repr(PyObject *self)
{
    OWNED PyObject *name = NULL;
    int found = PyObject_GetOptionalAttr(function_of(self), NAME(__qualname__), &name);
    if (found < 0 || (!found && PyObject_GetOptionalAttr(function_of(self), NAME(__name__), &name) < 0))
        return NULL;
    return PyUnicode_FromFormat("<bound method %V of %R>", name && PyUnicode_Check(name) ? name : NULL, "?",
                                PyMethod_GET_SELF(self));
}

static Py_hash_t method_hash(PyObject *self)
{
    Py_hash_t hash = stack_check(" while hashing") < 0 ? -1 : PyObject_Hash(function_of(self));
    if (hash == -1)
        return -1;
    hash ^= Py_HashPointer(PyMethod_GET_SELF(self));
    return hash == -1 ? -2 : hash;
}

static PyObject *method_get(PyObject *self, PyObject *instance, PyObject *type) { return Py_NewRef(self); }

BUILTIN_METHOD_NOARGS(method, __reduce__, "Describe the method for pickle.")
{
    OWNED PyObject *name = PyObject_GetAttr(function_of(self), NAME(__name__));
    return name ? Py_BuildValue("N(OO)", builtins_lookup(NAME(getattr)), PyMethod_GET_SELF(self), name) : NULL;
}

PyTypeObject PyMethod_Type = {
    TYPE_HEAD("method", PyMethodObject),
    .tp_doc = "method(function, instance, /)\n--\n\nA function together with its first argument.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(PyMethodObject, vectorcall),
    .tp_weaklistoffset = offsetof(PyMethodObject, im_weakreflist),
    .tp_new = method_from_arguments,
    .tp_dealloc = method_dealloc,
    .tp_traverse = method_traverse,
    .tp_repr = method_repr,
    .tp_hash = method_hash,
    .tp_call = PyVectorcall_Call,
    .tp_getattro = method_getattro,
    .tp_richcompare = method_richcompare,
    .tp_descr_get = method_get,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(method, __reduce__), {0}},
    .tp_members =
        (PyMemberDef[]){
            {"__func__", _Py_T_OBJECT, offsetof(PyMethodObject, im_func), Py_READONLY, "The function that is called."},
            {"__self__", _Py_T_OBJECT, offsetof(PyMethodObject, im_self), Py_READONLY,
             "The object that it is bound to."},
            {0},
        },
    .tp_getset = method_getsets,
};
CORE_TYPE(PyMethod_Type);

/* instancemethod. */

PyObject *PyInstanceMethod_New(PyObject *function)
{
    PyInstanceMethodObject *self = object_alloc_gc(&PyInstanceMethod_Type, sizeof *self);
    if (self)
        self->func = Py_NewRef(function);
    return (PyObject *)self;
}

PyObject *PyInstanceMethod_Function(PyObject *self)
{
    return PyInstanceMethod_Check(self) ? function_of(self) : bad_call();
}

#define instancemethod_new_signature(PARAM, MARK) PARAM(object, function) MARK(/)
BUILTIN_NEW(instancemethod, "Make a callable bind to instances as a function does.")
{
    if (!PyCallable_Check(args.function))
        return PyErr_Format(PyExc_TypeError, "first argument must be callable");
    return PyInstanceMethod_New(args.function);
}

static PyObject *instancemethod_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return PyObject_Call(function_of(self), args, kwargs);
}

static PyObject *instancemethod_get(PyObject *self, PyObject *instance, PyObject *type)
{
    return instance ? method_new(function_of(self), instance) : Py_NewRef(function_of(self));
}

static PyObject *instancemethod_repr(PyObject *self)
{
    OWNED PyObject *name = NULL;
    if (PyObject_GetOptionalAttr(function_of(self), NAME(__name__), &name) < 0)
        return NULL;
    return PyUnicode_FromFormat("<instancemethod %V at %p>", name && PyUnicode_Check(name) ? name : NULL, "?", self);
}

#define instancemethod_references(X) X(func)
DEFINE_REFERENCE_SLOTS(instancemethod, PyInstanceMethodObject)

PyTypeObject PyInstanceMethod_Type = {
    TYPE_HEAD("instancemethod", PyInstanceMethodObject),
    FROZEN_REFERENCE_SLOTS(instancemethod),
    .tp_doc = instancemethod_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_new = instancemethod_new,
    .tp_repr = instancemethod_repr,
    .tp_call = instancemethod_call,
    .tp_getattro = method_getattro,
    .tp_richcompare = method_richcompare,
    .tp_descr_get = instancemethod_get,
    .tp_members = (PyMemberDef[]){{"__func__", _Py_T_OBJECT, offsetof(PyInstanceMethodObject, func), Py_READONLY}, {0}},
    .tp_getset = method_getsets,
};
CORE_TYPE(PyInstanceMethod_Type);
