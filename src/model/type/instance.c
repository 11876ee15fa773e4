/* model/type/instance.c: making, traversing and destroying the instances of classes. */
#include "model/call.h"
#include "model/protocol/endings.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/tuple.h"
#include "types/weakref.h"

/* Making. */

COLD static PyObject *refuse_instance(PyTypeObject *type)
{
    return PyErr_Format(PyExc_TypeError, "cannot create '%s' instances", type->tp_name);
}

NOINLINE PyObject *type_call(PyObject *callable, PyObject *args, PyObject *kwargs)
{
    PyTypeObject *type = (PyTypeObject *)callable;
    if (type == &PyType_Type && PyTuple_GET_SIZE(args) == 1) {
        if (kwargs && PyDict_GET_SIZE(kwargs))
            return PyErr_Format(PyExc_TypeError, "type() takes no keyword arguments");
        return Py_NewRef(Py_TYPE(PyTuple_GET_ITEM(args, 0)));
    }
    if (type == &PyType_Type && PyTuple_GET_SIZE(args) != 3)
        return PyErr_Format(PyExc_TypeError, "type() takes 1 or 3 arguments");
    if (!type->tp_new)
        return refuse_instance(type);
    OWNED PyObject *self = _Py_CheckFunctionResult(NULL, callable, type->tp_new(type, args, kwargs), NULL);
    if (self && PyObject_TypeCheck(self, type) && Py_TYPE(self)->tp_init &&
        Py_TYPE(self)->tp_init(self, args, kwargs) < 0)
        return NULL;
    return ref_take(&self);
}

int instance_check_init_result(PyObject *result)
{
    if (LIKELY(result == Py_None))
        return 0;
    OWNED PyObject *unwanted = result;
    return result
               ? error_format(PyExc_TypeError, "__init__() should return None, not '%.200s'", Py_TYPE(result)->tp_name)
               : -1;
}

PyObject *instance_call_new(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    PyObject *found = PyType_CheckExact(type) ? type_lookup((PyTypeObject *)type, NAME(__new__)) : NULL;
    OWNED PyObject *function =
        found ? descriptor_bind(found, NULL, (PyTypeObject *)type) : PyObject_GetAttr(type, NAME(__new__));
    return !function || stack_check(" while calling a Python object") < 0
               ? NULL
               : call_prepending(function, type, args, nargsf, kwnames);
}

#define BASE_EXCEPTION ((PyTypeObject *)PyExc_BaseException)

/* Does what type_call does, without a tuple unless a native __new__ or __init__ needs one. */
PyObject *class_vectorcall(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    PyTypeObject *type = (PyTypeObject *)callable;
    Py_ssize_t count = PyVectorcall_NARGS(nargsf);
    PyObject *self;
    if (type_makes_plain_instances(type) && (type->tp_init != object_init || (!count && !kwnames)))
        self = instance_new(type);
    else if (type->tp_new == BASE_EXCEPTION->tp_new && type->tp_init == BASE_EXCEPTION->tp_init)
        return BASE_EXCEPTION->tp_vectorcall(callable, args, nargsf, kwnames);
    else if (type->tp_new == dispatch_new)
        self = instance_call_new(callable, args, nargsf, kwnames);
    else
        return stack_check(" while calling a Python object") < 0
                   ? NULL
                   : call_packed(type_call, callable, args, count, kwnames);
    return ending_of_new(self, type, args, nargsf, kwnames);
}

PyObject *ending_of_new(PyObject *answer, PyTypeObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *self = answer;
    if (!self || !PyObject_TypeCheck(self, type) || (Py_TYPE(self) == type && type->tp_init == object_init))
        return ref_take(&self);
    PyObject *init = type_lookup(Py_TYPE(self), NAME(__init__));
    if (init && instance_check_init_result(special_call_on(init, self, args, nargsf, kwnames)) < 0)
        return NULL;
    return ref_take(&self);
}

/* `owner.__new__(type, ...)`, which must not skip the native code that sets up instances of `type`. */
static PyObject *native_new(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    PyTypeObject *owner = (PyTypeObject *)self, *type = count ? (PyTypeObject *)args[0] : NULL;
    const char *name = owner->tp_name;
    if (!type)
        return PyErr_Format(PyExc_TypeError, "%s.__new__(): not enough arguments", name);
    if (!PyType_Check(type))
        return PyErr_Format(PyExc_TypeError, "%s.__new__(X): X is not a type object (%s)", name,
                            Py_TYPE(type)->tp_name);
    if (!PyType_IsSubtype(type, owner))
        return PyErr_Format(PyExc_TypeError, "%s.__new__(%s): %s is not a subtype of %s", name, type->tp_name,
                            type->tp_name, name);
    PyTypeObject *native = type;
    while (native->tp_new == dispatch_new)
        native = native->tp_base;
    if (!native->tp_new)
        return refuse_instance(type);
    if (native->tp_new != owner->tp_new)
        return PyErr_Format(PyExc_TypeError, "%s.__new__(%s) is not safe, use %s.__new__()", name, type->tp_name,
                            native->tp_name);
    if (owner == &PyBaseObject_Type && count == 1 && !kwnames)
        return object_new(type, tuple_empty(), NULL);
    return call_packed((ternaryfunc)owner->tp_new, (PyObject *)type, args + 1, count - 1, kwnames);
}

PyMethodDef native_new_method = {"__new__", _PyCFunction_CAST(native_new), METH_FASTCALL | METH_KEYWORDS,
                                 "__new__($type, *args, **kwargs)\n--\n\nMake a new instance of the given type."};

/* Traversing and destroying. Each class looks after what it added, then hands over to its nearest native base. */

ALWAYS_INLINE PyObject **field_at(PyObject *self, Py_ssize_t offset) { return (PyObject **)((char *)self + offset); }

ALWAYS_INLINE bool is_reference(const PyMemberDef *member)
{
    return member->type == Py_T_OBJECT_EX && !(member->flags & Py_READONLY);
}

static void clear_members(PyObject *self, PyTypeObject *type)
{
    for (Py_ssize_t i = 0; i < Py_SIZE(type); i++) {
        if (is_reference(&type_own_members(type)[i]))
            Py_CLEAR(*field_at(self, type_own_members(type)[i].offset));
    }
}

static void clear_dict(PyObject *self, PyTypeObject *native)
{
    PyTypeObject *type = Py_TYPE(self);
    if (type->tp_flags & Py_TPFLAGS_MANAGED_DICT)
        PyObject_ClearManagedDict(self);
    else if (type->tp_dictoffset != native->tp_dictoffset)
        Py_CLEAR(*_PyObject_GetDictPtr(self));
}

int instance_traverse(PyObject *self, visitproc visit, void *arg)
{
    PyTypeObject *type = Py_TYPE(self), *native = type;
    if (LIKELY(type->_tp_traits & TYPE_IS_PLAIN)) {
        for (PyObject **field = (PyObject **)(self + 1); field < instance_slots(self); field++)
            Py_VISIT(*field);
        int stop = PyObject_VisitManagedDict(self, visit, arg);
        return stop ? stop : visit((PyObject *)type, arg);
    }
    for (; native->tp_traverse == instance_traverse; native = native->tp_base) {
        for (Py_ssize_t i = 0; i < Py_SIZE(native); i++) {
            if (is_reference(&type_own_members(native)[i]))
                Py_VISIT(*field_at(self, type_own_members(native)[i].offset));
        }
    }
    if (type->tp_dictoffset != native->tp_dictoffset) {
        int stop = PyObject_VisitManagedDict(self, visit, arg);
        if (stop)
            return stop;
        if (!(type->tp_flags & Py_TPFLAGS_MANAGED_DICT))
            Py_VISIT(*_PyObject_GetDictPtr(self));
    }
    /* A native heap type visits the type itself. */
    if (type_is_heap(type) && !(native->tp_traverse && type_is_heap(native)))
        Py_VISIT(type);
    return native->tp_traverse ? native->tp_traverse(self, visit, arg) : 0;
}

int instance_clear(PyObject *self)
{
    OWNED PyTypeObject *type = (PyTypeObject *)Py_NewRef(Py_TYPE(self));
    PyTypeObject *native = type;
    for (; native->tp_clear == instance_clear; native = native->tp_base)
        clear_members(self, native);
    clear_dict(self, native);
    return native->tp_clear ? native->tp_clear(self) : 0;
}

/* Runs the finalizers, and returns true if they brought the object back. */
static bool is_resurrected(PyObject *self)
{
    if (PyType_IS_GC(Py_TYPE(self)) && !gc_is_tracked(self))
        PyObject_GC_Track(self);
    if (PyObject_CallFinalizerFromDealloc(self) < 0)
        return true;
    if (Py_TYPE(self)->tp_del)
        Py_TYPE(self)->tp_del(self);
    return Py_REFCNT(self) > 0;
}

static NOINLINE void dealloc_derived(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self), *native = type;
    if (PyType_IS_GC(type))
        gc_untrack(self);
    /* A native subclass may have called this as its base's deallocator. */
    while (native->tp_dealloc != instance_dealloc)
        native = native->tp_base;
    PyTypeObject *first = native;
    while (native->tp_dealloc == instance_dealloc)
        native = native->tp_base;
    if (type->tp_weaklistoffset && !native->tp_weaklistoffset && *weakref_list_of(self))
        PyObject_ClearWeakRefs(self);
    for (; first->tp_dealloc == instance_dealloc; first = first->tp_base)
        clear_members(self, first);
    clear_dict(self, native);
    bool owns_type = type_is_heap(type) && !type_is_heap(native);
    native->tp_dealloc(self);
    if (owns_type)
        Py_DECREF(type);
}

void instance_dealloc(PyObject *self)
{
    if (UNLIKELY(Py_TYPE(self)->tp_finalize || Py_TYPE(self)->tp_del) && is_resurrected(self))
        return;
    PyTypeObject *type = Py_TYPE(self);
    if (UNLIKELY(!(type->_tp_traits & TYPE_IS_PLAIN))) {
        dealloc_derived(self);
        return;
    }
    heap_set_mark(self, MARK_UNTRACKED);
    void *block = self;
    PyObject **field = (PyObject **)(self + 1), **end = instance_slots(self);
    PyObject *dict = NULL;
    if (LIKELY(type->tp_flags & Py_TPFLAGS_PREHEADER)) {
        block = object_preheader_of(self);
        if (UNLIKELY(object_preheader_of(self)->weak_list))
            PyObject_ClearWeakRefs(self);
        const shape *layout = instance_shape(self);
        if (LIKELY(layout))
            end += layout->count;
        else
            dict = (PyObject *)*instance_word(self);
    }
    for (; field < end; field++)
        Py_XDECREF(*field);
    Py_XDECREF(dict);
    heap_free(block);
    Py_DECREF(type);
}

/* The descriptors __dict__ and __weakref__. */

/* A native base that has a dict of its own, such as `type` or `module`, decides how it is reached. */
static PyObject *native_dict_descriptor(PyObject *self, bool *is_native)
{
    PyTypeObject *type = Py_TYPE(self);
    while (type && (type_is_heap(type) || !type->tp_dictoffset))
        type = type->tp_base;
    *is_native = type;
    PyObject *found = type ? type_lookup(type, NAME(__dict__)) : NULL;
    if (!type || (found && Py_TYPE(found)->tp_descr_get && Py_TYPE(found)->tp_descr_set))
        return found;
    return PyErr_Format(PyExc_TypeError, "this __dict__ descriptor does not support '%.200s' objects",
                        Py_TYPE(self)->tp_name);
}

static PyObject *get_dict(PyObject *self, void *unused)
{
    bool is_native;
    PyObject *descriptor = native_dict_descriptor(self, &is_native);
    return !is_native   ? PyObject_GenericGetDict(self, NULL)
           : descriptor ? descriptor_bind(descriptor, self, Py_TYPE(self))
                        : NULL;
}

static int set_dict(PyObject *self, PyObject *dict, void *unused)
{
    bool is_native;
    PyObject *descriptor = native_dict_descriptor(self, &is_native);
    return !is_native   ? instance_replace_dict(self, dict)
           : descriptor ? Py_TYPE(descriptor)->tp_descr_set(descriptor, self, dict)
                        : -1;
}

static PyObject *get_weakref(PyObject *self, void *unused)
{
    PyWeakReference **list = weakref_list_of(self);
    if (!list)
        return PyErr_Format(PyExc_AttributeError, "This object has no __weakref__");
    return *list && Py_REFCNT(*list) ? Py_NewRef(*list) : Py_None;
}

PyGetSetDef instance_dict_getset = {"__dict__", get_dict, set_dict, "The attributes of the instance."};
PyGetSetDef instance_weakref_getset = {"__weakref__", get_weakref, NULL, "The first weak reference to the instance."};
