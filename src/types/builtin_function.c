/* types/builtin_function.c: functions written in C, which may be bound to an object or a module. */
#include "model/descriptor.h"
#include "model/descriptor/native_call.h"
#include "model/signature.h"
#include "state/upcalls.h"

#define DEFINE_CALL(name, convention)                                                                                 \
    static PyObject *invoke_##name(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)           \
    {                                                                                                                 \
        PyTypeObject *owner = (convention)&METH_METHOD ? ((PyCMethodObject *)self)->mm_class : NULL;                  \
        return native_call(convention, self, PyCFunction_GET_FUNCTION(self), PyCFunction_GET_SELF(self), owner, args, \
                           PyVectorcall_NARGS(nargsf), kwnames);                                                      \
    }
EACH_CONVENTION(DEFINE_CALL)

PyObject *PyCMethod_New(PyMethodDef *def, PyObject *receiver, PyObject *module, PyTypeObject *owner)
{
    vectorcallfunc call;
    switch (def->ml_flags & CONVENTION_BITS) {
#define CHOOSE_CALL(name, convention) \
    case convention: call = invoke_##name; break;
        EACH_CONVENTION(CHOOSE_CALL)
    default: return PyErr_Format(PyExc_SystemError, "%s() method: bad call flags", def->ml_name);
    }
    if (!owner != !(def->ml_flags & METH_METHOD))
        return PyErr_Format(PyExc_SystemError,
                            owner ? "attempting to create PyCFunction with class but without a METH_METHOD flag"
                                  : "attempting to create PyCMethod with a METH_METHOD flag but no class");
    PyCFunctionObject *self = object_alloc_gc(owner ? &PyCMethod_Type : &PyCFunction_Type, sizeof(PyCMethodObject));
    if (LIKELY(self)) {
        *self = (PyCFunctionObject){self->ob_base, def, Py_XNewRef(receiver), Py_XNewRef(module), NULL, call};
        ((PyCMethodObject *)self)->mm_class = (PyTypeObject *)Py_XNewRef(owner);
    }
    return (PyObject *)self;
}

PyObject *PyCFunction_NewEx(PyMethodDef *def, PyObject *receiver, PyObject *module)
{
    return PyCMethod_New(def, receiver, module, NULL);
}
PyObject *PyCFunction_New(PyMethodDef *def, PyObject *receiver) { return PyCMethod_New(def, receiver, NULL, NULL); }

static bool require_function(PyObject *object)
{
    if (!PyCFunction_Check(object))
        PyErr_BadInternalCall();
    return PyCFunction_Check(object);
}

PyCFunction PyCFunction_GetFunction(PyObject *self)
{
    return require_function(self) ? PyCFunction_GET_FUNCTION(self) : NULL;
}
PyObject *PyCFunction_GetSelf(PyObject *self) { return require_function(self) ? PyCFunction_GET_SELF(self) : NULL; }
int PyCFunction_GetFlags(PyObject *self) { return require_function(self) ? PyCFunction_GET_FLAGS(self) : -1; }

ALWAYS_INLINE PyCFunctionObject *as_function(PyObject *self) { return (PyCFunctionObject *)self; }
ALWAYS_INLINE PyMethodDef *def_of(PyObject *self) { return as_function(self)->m_ml; }
ALWAYS_INLINE PyTypeObject *owner_of(PyObject *self)
{
    return PyCMethod_CheckExact(self) ? ((PyCMethodObject *)self)->mm_class : NULL;
}

/* The object that the function is a method of, or NULL. */
ALWAYS_INLINE PyObject *receiver_of(PyObject *self)
{
    PyObject *receiver = as_function(self)->m_self;
    return receiver && !PyModule_Check(receiver) ? receiver : NULL;
}

static void function_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (as_function(self)->m_weakreflist)
        PyObject_ClearWeakRefs(self);
    Py_XDECREF(owner_of(self));
    Py_XDECREF(as_function(self)->m_self);
    Py_XDECREF(as_function(self)->m_module);
    object_free_gc(self);
}

static int function_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(owner_of(self));
    Py_VISIT(as_function(self)->m_self);
    Py_VISIT(as_function(self)->m_module);
    return 0;
}

static PyObject *function_repr(PyObject *self)
{
    PyObject *receiver = receiver_of(self);
    if (!receiver)
        return PyUnicode_FromFormat("<built-in function %s>", def_of(self)->ml_name);
    return PyUnicode_FromFormat("<built-in method %s of %s object at %p>", def_of(self)->ml_name,
                                Py_TYPE(receiver)->tp_name, receiver);
}

static Py_hash_t function_hash(PyObject *self)
{
    return Py_HashPointer((void *)((uintptr_t)as_function(self)->m_self ^ (uintptr_t)def_of(self)->ml_meth));
}

static PyObject *function_richcompare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyCFunction_Check(other))
        return Py_NotImplemented;
    bool same =
        as_function(self)->m_self == as_function(other)->m_self && def_of(self)->ml_meth == def_of(other)->ml_meth;
    return bool_from(same == (op == Py_EQ));
}

static PyObject *get_name(PyObject *self, void *unused) { return PyUnicode_FromString(def_of(self)->ml_name); }
static PyObject *get_doc(PyObject *self, void *unused)
{
    return docstring_text(def_of(self)->ml_name, def_of(self)->ml_doc);
}
static PyObject *get_self(PyObject *self, void *unused)
{
    return PyCFunction_GET_SELF(self) ? Py_NewRef(as_function(self)->m_self) : Py_None;
}

static PyObject *get_signature(PyObject *self, void *unused)
{
    return docstring_signature(def_of(self)->ml_name, def_of(self)->ml_doc, def_of(self)->ml_flags);
}

static PyObject *get_qualname(PyObject *self, void *unused)
{
    PyObject *receiver = receiver_of(self);
    if (!receiver)
        return get_name(self, NULL);
    OWNED PyObject *owner =
        PyObject_GetAttr(PyType_Check(receiver) ? receiver : (PyObject *)Py_TYPE(receiver), NAME(__qualname__));
    if (owner && !PyUnicode_Check(owner))
        return PyErr_Format(PyExc_TypeError, "<method>.__class__.__qualname__ is not a unicode object");
    return owner ? PyUnicode_FromFormat("%S.%s", owner, def_of(self)->ml_name) : NULL;
}

BUILTIN_METHOD_NOARGS(builtin_function, __reduce__, "Describe the function for pickle.")
{
    if (!receiver_of(self))
        return get_name(self, NULL);
    return Py_BuildValue("N(Os)", builtins_lookup(NAME(getattr)), receiver_of(self), def_of(self)->ml_name);
}

PyTypeObject PyCFunction_Type = {
    TYPE_HEAD("builtin_function_or_method", PyCFunctionObject),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(PyCFunctionObject, vectorcall),
    .tp_weaklistoffset = offsetof(PyCFunctionObject, m_weakreflist),
    .tp_dealloc = function_dealloc,
    .tp_traverse = function_traverse,
    .tp_repr = function_repr,
    .tp_hash = function_hash,
    .tp_call = PyVectorcall_Call,
    .tp_richcompare = function_richcompare,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(builtin_function, __reduce__), {0}},
    .tp_members = (PyMemberDef[]){{"__module__", _Py_T_OBJECT, offsetof(PyCFunctionObject, m_module)}, {0}},
    .tp_getset = (PyGetSetDef[]){{"__doc__", get_doc},
                                 {"__name__", get_name},
                                 {"__qualname__", get_qualname},
                                 {"__self__", get_self},
                                 {"__text_signature__", get_signature},
                                 {0}},
};
CORE_TYPE(PyCFunction_Type);

PyTypeObject PyCMethod_Type = {
    TYPE_HEAD("builtin_method", PyCMethodObject),
    .tp_base = &PyCFunction_Type,
    .tp_getset = (PyGetSetDef[]){{"__doc__", get_doc}, {0}},
};
CORE_TYPE(PyCMethod_Type);
