/* model/type/object.c: the type `object`, whose slots and methods every other type inherits. */
#include "model/call.h"
#include "model/signature.h"
#include "model/slots/slots.h"
#include "model/type/internal.h"
#include "state/settle.h"
#include "types/exception/exception.h"

ALWAYS_INLINE bool has_arguments(PyObject *args, PyObject *kwargs)
{
    return PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs));
}

COLD static PyObject *refuse_abstract(PyTypeObject *type)
{
    OWNED PyObject *methods = PyObject_GetAttr((PyObject *)type, NAME(__abstractmethods__));
    OWNED PyObject *names = methods ? PySequence_List(methods) : NULL;
    OWNED PyObject *text = !names || PyList_Sort(names) < 0 ? NULL : PyUnicode_Join(STRING("', '"), names);
    if (!text)
        return NULL;
    return PyErr_Format(PyExc_TypeError,
                        "Can't instantiate abstract class %s without an implementation for abstract method%s '%U'",
                        type->tp_name, PyList_GET_SIZE(names) > 1 ? "s" : "", text);
}

/* Each of __new__ and __init__ lets arguments pass only if the other one has been overridden to take them. */
PyObject *object_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (has_arguments(args, kwargs)) {
        if (type->tp_new != object_new)
            return PyErr_Format(PyExc_TypeError,
                                "object.__new__() takes exactly one argument (the type to instantiate)");
        if (type->tp_init == object_init)
            return PyErr_Format(PyExc_TypeError, "%.200s() takes no arguments", type->tp_name);
    }
    if (UNLIKELY(type->tp_flags & Py_TPFLAGS_IS_ABSTRACT))
        return refuse_abstract(type);
    return type->_tp_traits & TYPE_IS_PLAIN ? instance_new(type) : type->tp_alloc(type, 0);
}

int object_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    PyTypeObject *type = Py_TYPE(self);
    if (!has_arguments(args, kwargs) || (type->tp_init == object_init && type->tp_new != object_new))
        return 0;
    return error_format(PyExc_TypeError, "%.200s.__init__() takes exactly one argument (the instance to initialize)",
                        type->tp_init == object_init ? type->tp_name : "object");
}

static PyObject *object_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (PyVectorcall_NARGS(nargsf) || kwnames)
        return call_packed(type_call, type, args, PyVectorcall_NARGS(nargsf), kwnames);
    return object_alloc(&PyBaseObject_Type, sizeof(PyObject));
}

static void object_dealloc(PyObject *self) { Py_TYPE(self)->tp_free(self); }

static PyObject *object_repr(PyObject *self)
{
    OWNED PyObject *name = type_display_name(Py_TYPE(self));
    return name ? PyUnicode_FromFormat("<%U object at %p>", name, self) : NULL;
}

static PyObject *object_str(PyObject *self) { return Py_TYPE(self)->tp_repr(self); }

/* The low bits of an address are always zero, so they go to the top. */
Py_hash_t Py_HashPointer(const void *pointer)
{
    Py_hash_t hash = (Py_hash_t)((size_t)pointer >> 4 | (size_t)pointer << 60);
    return hash == -1 ? -2 : hash;
}

Py_hash_t PyObject_GenericHash(PyObject *self) { return Py_HashPointer(self); }

static PyObject *object_richcompare(PyObject *self, PyObject *other, int op)
{
    if (op != Py_NE || !Py_TYPE(self)->tp_richcompare)
        return op == Py_EQ && self == other ? Py_True : Py_NotImplemented;
    OWNED PyObject *equal = Py_TYPE(self)->tp_richcompare(self, other, Py_EQ);
    if (!equal || equal == Py_NotImplemented)
        return ref_take(&equal);
    int truth = PyObject_IsTrue(equal);
    return truth < 0 ? NULL : bool_from(!truth);
}

static PyObject *get_class(PyObject *self, void *unused) { return Py_NewRef(Py_TYPE(self)); }

static int set_class(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_TypeError, "can't delete __class__ attribute");
    if (!PyType_Check(value))
        return error_format(PyExc_TypeError, "__class__ must be set to a class, not '%s' object",
                            Py_TYPE(value)->tp_name);
    if (PySys_Audit("object.__setattr__", "OsO", self, "__class__", value) < 0)
        return -1;
    PyTypeObject *old = Py_TYPE(self), *type = (PyTypeObject *)value;
    bool are_modules = PyModule_Check(self) && PyType_IsSubtype(type, &PyModule_Type);
    if (!are_modules && (old->tp_flags | type->tp_flags) & Py_TPFLAGS_IMMUTABLETYPE)
        return error_format(PyExc_TypeError,
                            "__class__ assignment only supported for mutable types or ModuleType subclasses");
    if (type_check_interchangeable(old, type, "__class__") < 0 || (old != type && instance_unshape(self) < 0))
        return -1;
    frames_settle();
    slots_prepare_kind(old, type->tp_descr_get, type->tp_descr_set);
    type->_tp_traits |= old->_tp_traits & TYPE_KIND_IS_RELIED_ON;
    Py_SET_TYPE(self, (PyTypeObject *)Py_NewRef(type));
    Py_DECREF(old);
    return 0;
}

BUILTIN_METHOD_NOARGS(object, __getstate__, "Give the state that pickle saves.")
{
    /* A caller may change the result and expect the instance to follow, so it must be the real dict. */
    return instance_unshape(self) < 0 ? NULL : object_get_state(self, false);
}
BUILTIN_METHOD_NOARGS(object, __reduce__, "Describe the object for pickle.") { return object_reduce(self, 0); }

#define object___reduce_ex___signature(PARAM, MARK) PARAM(int, protocol) MARK(/)
BUILTIN_METHOD(object, __reduce_ex__, "Describe the object for the given pickle protocol.")
{
    OWNED PyObject *method = NULL;
    if (PyObject_GetOptionalAttr(self, NAME(__reduce__), &method) < 0)
        return NULL;
    OWNED PyObject *in_class = method ? PyObject_GetAttr((PyObject *)Py_TYPE(self), NAME(__reduce__)) : NULL;
    if (method && in_class != type_lookup(&PyBaseObject_Type, NAME(__reduce__)))
        return in_class ? PyObject_CallNoArgs(method) : NULL;
    return object_reduce(self, args.protocol);
}

BUILTIN_CLASSMETHOD_O(object, __subclasshook__, object, "Let an abstract class decide issubclass(); this one abstains.")
{
    return Py_NotImplemented;
}

BUILTIN_CLASSMETHOD_NOARGS(object, __init_subclass__, "Run when a subclass is made; this one does nothing.")
{
    return Py_None;
}

BUILTIN_METHOD_O(object, __format__, format_spec, "Give str(self); the format must be empty.")
{
    if (!PyUnicode_Check(format_spec))
        return PyErr_Format(PyExc_TypeError, "__format__() argument must be str, not %s",
                            format_spec == Py_None ? "None" : Py_TYPE(format_spec)->tp_name);
    if (PyUnicode_GET_LENGTH(format_spec))
        return PyErr_Format(PyExc_TypeError, "unsupported format string passed to %.200s.__format__",
                            Py_TYPE(self)->tp_name);
    return PyObject_Str(self);
}

BUILTIN_METHOD_NOARGS(object, __sizeof__, "Give the size of the object in bytes.")
{
    PyTypeObject *type = Py_TYPE(self);
    return PyLong_FromSsize_t(type->tp_basicsize + (type->tp_itemsize ? Py_SIZE(self) * type->tp_itemsize : 0));
}

BUILTIN_METHOD_NOARGS(object, __dir__, "List the attributes of the object and of its class.")
{
    OWNED PyObject *dict = NULL, *class = NULL;
    if (PyObject_GetOptionalAttr(self, NAME(__dict__), &dict) < 0)
        return NULL;
    OWNED PyObject *names = dict && PyDict_Check(dict) ? PyDict_Copy(dict) : PyDict_New();
    if (!names || PyObject_GetOptionalAttr(self, NAME(__class__), &class) < 0 ||
        (class && type_collect_names(names, class) < 0))
        return NULL;
    return PyDict_Keys(names);
}

static PyMethodDef object_methods[] = {
    BUILTIN_ROW(object, __reduce_ex__),    BUILTIN_ROW(object, __reduce__),        BUILTIN_ROW(object, __getstate__),
    BUILTIN_ROW(object, __subclasshook__), BUILTIN_ROW(object, __init_subclass__), BUILTIN_ROW(object, __format__),
    BUILTIN_ROW(object, __sizeof__),       BUILTIN_ROW(object, __dir__),           {0},
};

PyTypeObject PyBaseObject_Type = {
    TYPE_HEAD("object", PyObject),
    .tp_doc = "object()\n--\n\nThe root of every class; its own instances have nothing but an identity.",
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_new = object_new,
    .tp_init = object_init,
    .tp_vectorcall = object_vectorcall,
    .tp_alloc = PyType_GenericAlloc,
    .tp_free = PyObject_Free,
    .tp_dealloc = object_dealloc,
    .tp_repr = object_repr,
    .tp_str = object_str,
    .tp_hash = PyObject_GenericHash,
    .tp_richcompare = object_richcompare,
    .tp_getattro = PyObject_GenericGetAttr,
    .tp_setattro = PyObject_GenericSetAttr,
    .tp_methods = object_methods,
    .tp_getset = (PyGetSetDef[]){{"__class__", get_class, set_class, "The class of the object."}, {0}},
};
CORE_TYPE(PyBaseObject_Type);
