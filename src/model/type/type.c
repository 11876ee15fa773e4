/* model/type/type.c: the type `type`: its slots and methods. */
#include "model/call.h"
#include "model/result.h"
#include "model/signature.h"
#include "model/slots/slots.h"
#include "model/type/internal.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/str/str.h"
#include "types/typing/typing.h"

PyObject *type_get_optional(PyTypeObject *type, PyObject *name)
{
    if (attribute_check_name(name) < 0)
        return NULL;
    /* Some extensions never ready a static type. */
    if (UNLIKELY(!(type->tp_flags & (Py_TPFLAGS_READY | Py_TPFLAGS_HEAPTYPE))) && PyType_Ready(type) < 0)
        return NULL;
    PyTypeObject *metatype = Py_TYPE(type);
    OWNED PyObject *shared = Py_XNewRef(type_lookup(metatype, name));
    if (!shared || !Py_TYPE(shared)->tp_descr_get || !Py_TYPE(shared)->tp_descr_set) {
        PyObject *own = type_lookup(type, name);
        if (own)
            return descriptor_bind(own, NULL, type);
    }
    return shared ? descriptor_bind(shared, (PyObject *)type, Py_TYPE(type)) : NULL;
}

static PyObject *refuse_missing(PyTypeObject *type, PyObject *name)
{
    return error_attribute((PyObject *)type, name, "type object '%.100s' has no attribute '%U'", type->tp_name, name);
}

PyObject *type_getattro(PyObject *type, PyObject *name)
{
    PyObject *value = type_get_optional((PyTypeObject *)type, name);
    return LIKELY(value) || error_occurred() ? value : refuse_missing((PyTypeObject *)type, name);
}

static int type_setattro(PyObject *self, PyObject *name, PyObject *value)
{
    PyTypeObject *type = (PyTypeObject *)self;
    if (type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE)
        return error_format(PyExc_TypeError, "cannot set %R attribute of immutable type '%s'", name, type->tp_name);
    OWNED PyObject *key = attribute_check_name(name) < 0 ? NULL : str_exact(name);
    /* mypyc sets attributes on a type that it is still filling in. */
    if (!key || (!type->tp_dict && !(type->tp_dict = PyDict_New())))
        return -1;
    PyUnicode_InternInPlace(&key);
    OWNED PyObject *descriptor = Py_XNewRef(type_lookup(Py_TYPE(type), key));
    if (descriptor && Py_TYPE(descriptor)->tp_descr_set)
        return Py_TYPE(descriptor)->tp_descr_set(descriptor, self, value);
    if (value && type_assign_variable(type, key, value))
        return 0;
    /* The old value outlives the change of the slots, so that its finalizer finds the type consistent. */
    OWNED PyObject *old = NULL;
    int found = value ? PyDict_GetItemRef(type->tp_dict, key, &old) : PyDict_Pop(type->tp_dict, key, &old);
    if (!found && !value)
        refuse_missing(type, key);
    if (found < 0 || (value ? PyDict_SetItem(type->tp_dict, key, value) < 0 : !found))
        return -1;
    return type->tp_flags & Py_TPFLAGS_READY ? slots_refresh_below(type, key) : 0;
}

static int type_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    if (count == 1 && kwargs && PyDict_GET_SIZE(kwargs))
        return error_format(PyExc_TypeError, "type.__init__() takes no keyword arguments");
    return count == 1 || count == 3 ? 0 : error_format(PyExc_TypeError, "type.__init__() takes 1 or 3 arguments");
}

static PyObject *type_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (PyVectorcall_NARGS(nargsf) == 1 && !kwnames)
        return Py_NewRef(Py_TYPE(args[0]));
    return call_packed(type_call, type, args, PyVectorcall_NARGS(nargsf), kwnames);
}

PyObject *type_display_name(PyTypeObject *type)
{
    OWNED PyObject *module = PyType_GetModuleName(type);
    if (!module)
        PyErr_Clear();
    if (!module || !PyUnicode_Check(module) || str_equal(module, NAME(builtins)))
        return PyUnicode_FromString(type->tp_name);
    OWNED PyObject *name = PyType_GetQualName(type);
    return name ? PyUnicode_FromFormat("%U.%U", module, name) : NULL;
}

static PyObject *type_repr(PyObject *self)
{
    if (!((PyTypeObject *)self)->tp_name)
        return PyUnicode_FromFormat("<class at %p>", self);
    OWNED PyObject *name = type_display_name((PyTypeObject *)self);
    return name ? PyUnicode_FromFormat("<class '%U'>", name) : NULL;
}

static void type_dealloc(PyObject *self)
{
    PyHeapTypeObject *heap_type = (PyHeapTypeObject *)self;
    PyTypeObject *type = &heap_type->ht_type;
    if (type->tp_watched) {
        self->ob_refcnt = 1;
        type_notify_watchers(type);
        if (--self->ob_refcnt)
            return;
    }
    gc_untrack(self);
    type_unlink(type);
    if (type->tp_dict)
        dict_set_owner(type->tp_dict, NULL);
    PyObject_ClearWeakRefs(self);
    shape_free_all(type);
    PyObject *parts[] = {(PyObject *)type->tp_base, type->tp_dict,          type->tp_bases,      type->tp_mro,
                         heap_type->ht_name,        heap_type->ht_qualname, heap_type->ht_slots, heap_type->ht_module};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        Py_XDECREF(parts[i]);
    PyMem_Free((char *)type->tp_doc);
    PyMem_Free(heap_type->_ht_tpname);
    Py_TYPE(self)->tp_free(self);
}

static int type_is_gc(PyObject *self) { return type_is_heap((PyTypeObject *)self); }

static int type_traverse(PyObject *self, visitproc visit, void *arg)
{
    PyTypeObject *type = (PyTypeObject *)self;
    if (!type_is_heap(type))
        return 0;
    Py_VISIT(type->tp_dict);
    Py_VISIT(type->tp_mro);
    Py_VISIT(type->tp_bases);
    Py_VISIT(type->tp_base);
    Py_VISIT(((PyHeapTypeObject *)type)->ht_module);
    return 0;
}

/* The bases stay, since the instances that are still to be destroyed need them. */
static int type_clear(PyObject *self)
{
    PyTypeObject *type = (PyTypeObject *)self;
    if (type->tp_dict)
        PyDict_Clear(type->tp_dict);
    Py_CLEAR(((PyHeapTypeObject *)type)->ht_module);
    PyType_Modified(type);
    Py_CLEAR(type->tp_mro);
    return 0;
}

int type_collect_names(PyObject *names, PyObject *type)
{
    OWNED PyObject *dict = NULL, *bases = NULL;
    if (stack_check(" while listing attributes") < 0 || PyObject_GetOptionalAttr(type, NAME(__dict__), &dict) < 0 ||
        (dict && PyDict_Update(names, dict) < 0) || PyObject_GetOptionalAttr(type, NAME(__bases__), &bases) < 0)
        return -1;
    Py_ssize_t count = bases ? PySequence_Size(bases) : 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        OWNED PyObject *base = PySequence_GetItem(bases, i);
        if (!base || type_collect_names(names, base) < 0)
            return -1;
    }
    return count < 0 ? -1 : 0;
}

BUILTIN_METHOD_NOARGS(type, mro, "Compute the order in which the bases are searched.")
{
    return type_linearize((PyTypeObject *)self);
}

BUILTIN_METHOD_NOARGS(type, __subclasses__, "List the classes that derive directly from this one.")
{
    return type_subclasses((PyTypeObject *)self);
}

BUILTIN_CLASSMETHOD_RAW(type, __prepare__, "name, bases, /, **kwds", "Make the namespace for a class statement.")
{
    return PyDict_New();
}

BUILTIN_METHOD_O(type, __instancecheck__, instance, "Tell whether the object is an instance of the class.")
{
    return bool_unless_failed(object_is_real_instance(instance, self));
}

BUILTIN_METHOD_O(type, __subclasscheck__, subclass, "Tell whether the other class derives from this one.")
{
    return bool_unless_failed(object_is_real_subclass(subclass, self));
}

BUILTIN_METHOD_NOARGS(type, __dir__, "List the attributes of the class and of its bases.")
{
    OWNED PyObject *names = PyDict_New();
    return !names || type_collect_names(names, self) < 0 ? NULL : PyDict_Keys(names);
}

BUILTIN_METHOD_NOARGS(type, __sizeof__, "Give the size of the class in bytes.")
{
    return PyLong_FromSize_t(type_is_heap((PyTypeObject *)self) ? sizeof(PyHeapTypeObject) : sizeof(PyTypeObject));
}

static PyMethodDef type_methods[] = {
    BUILTIN_ROW(type, mro),
    BUILTIN_ROW(type, __subclasses__),
    BUILTIN_ROW(type, __prepare__),
    BUILTIN_ROW(type, __instancecheck__),
    BUILTIN_ROW(type, __subclasscheck__),
    BUILTIN_ROW(type, __dir__),
    BUILTIN_ROW(type, __sizeof__),
    {0},
};

static PyMemberDef type_members[] = {
    {"__basicsize__", Py_T_PYSSIZET, offsetof(PyTypeObject, tp_basicsize), Py_READONLY},
    {"__itemsize__", Py_T_PYSSIZET, offsetof(PyTypeObject, tp_itemsize), Py_READONLY},
    {"__flags__", Py_T_ULONG, offsetof(PyTypeObject, tp_flags), Py_READONLY},
    {"__weakrefoffset__", Py_T_PYSSIZET, offsetof(PyTypeObject, tp_weaklistoffset), Py_READONLY},
    {"__base__", _Py_T_OBJECT, offsetof(PyTypeObject, tp_base), Py_READONLY},
    {"__dictoffset__", Py_T_PYSSIZET, offsetof(PyTypeObject, tp_dictoffset), Py_READONLY},
    {0},
};

PyTypeObject PyType_Type = {
    TYPE_HEAD("type", PyHeapTypeObject),
    .tp_itemsize = sizeof(PyMemberDef),
    .tp_doc = "Give the type of one object, or make a class from a name, bases and a namespace.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_TYPE_SUBCLASS | Py_TPFLAGS_HAVE_VECTORCALL |
                Py_TPFLAGS_ITEMS_AT_END,
    .tp_vectorcall_offset = offsetof(PyTypeObject, tp_vectorcall),
    .tp_weaklistoffset = offsetof(PyTypeObject, tp_weaklist),
    .tp_dictoffset = offsetof(PyTypeObject, tp_dict),
    .tp_new = type_new,
    .tp_init = type_init,
    .tp_vectorcall = type_vectorcall,
    .tp_dealloc = type_dealloc,
    .tp_traverse = type_traverse,
    .tp_clear = type_clear,
    .tp_is_gc = type_is_gc,
    .tp_repr = type_repr,
    .tp_call = type_call,
    .tp_getattro = type_getattro,
    .tp_setattro = type_setattro,
    .tp_as_number = &(PyNumberMethods){.nb_or = typing_union_or},
    .tp_methods = type_methods,
    .tp_members = type_members,
    .tp_getset = type_getsets,
};
CORE_TYPE(PyType_Type);
