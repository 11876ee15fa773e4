/* model/descriptor/native.c: the descriptors through which native types offer methods, slots, members and getsets. */
#include "model/descriptor.h"
#include "model/descriptor/native_call.h"
#include "model/signature.h"
#include "model/slots/table.h"
#include "state/upcalls.h"
#include "types/exception/exception.h"

/* Slot wrappers are called often enough to deserve a vectorcall, which the public struct has no field for. */
typedef struct {
    PyWrapperDescrObject base;
    vectorcallfunc vectorcall;
} wrapper_descriptor;

/* What all kinds share. */

/* Consumes `name`. `definition` goes into the first field after the common ones. */
static PyObject *descriptor_new(PyTypeObject *kind, PyTypeObject *owner, PyObject *name, void *definition)
{
    OWNED PyObject *held = name;
    PyGetSetDescrObject *self = name ? object_alloc_gc(kind, kind->tp_basicsize) : NULL;
    if (self) {
        *self = (PyGetSetDescrObject){{self->d_common.ob_base, (PyTypeObject *)Py_XNewRef(owner), ref_take(&held)},
                                      definition};
        if (!owner || _Py_IsImmortal(owner))
            gc_untrack(self);
    }
    return (PyObject *)self;
}

static void descriptor_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_XDECREF(PyDescr_TYPE(self));
    Py_DECREF(PyDescr_NAME(self));
    Py_XDECREF(((PyDescrObject *)self)->d_qualname);
    object_free_gc(self);
}

static int descriptor_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(PyDescr_TYPE(self));
    return 0;
}

static PyObject *descriptor_repr(PyObject *self)
{
    const char *kind = Py_IS_TYPE(self, &PyMemberDescr_Type)    ? "member"
                       : Py_IS_TYPE(self, &PyGetSetDescr_Type)  ? "attribute"
                       : Py_IS_TYPE(self, &PyWrapperDescr_Type) ? "slot wrapper"
                                                                : "method";
    return PyUnicode_FromFormat("<%s '%U' of '%s' objects>", kind, PyDescr_NAME(self), PyDescr_TYPE(self)->tp_name);
}

COLD static int refuse_instance(PyObject *self, PyObject *instance)
{
    return error_format(PyExc_TypeError, "descriptor '%U' for '%.100s' objects doesn't apply to a '%.100s' object",
                        PyDescr_NAME(self), PyDescr_TYPE(self)->tp_name, Py_TYPE(instance)->tp_name);
}

ALWAYS_INLINE int check_instance(PyObject *self, PyObject *instance)
{
    return LIKELY(PyObject_TypeCheck(instance, PyDescr_TYPE(self))) ? 0 : refuse_instance(self, instance);
}

COLD static PyObject *refuse_no_argument(PyObject *self)
{
    return PyErr_Format(PyExc_TypeError, "descriptor '%U' of '%.100s' object needs an argument", PyDescr_NAME(self),
                        PyDescr_TYPE(self)->tp_name);
}

static PyObject *descriptor_qualname(PyObject *object, void *unused)
{
    PyDescrObject *self = (PyDescrObject *)object;
    if (self->d_qualname)
        return Py_NewRef(self->d_qualname);
    OWNED PyObject *owner = PyObject_GetAttr((PyObject *)self->d_type, NAME(__qualname__));
    if (owner && !PyUnicode_Check(owner))
        return PyErr_Format(PyExc_TypeError, "<descriptor>.__objclass__.__qualname__ is not a unicode object");
    PyObject *name = owner ? PyUnicode_FromFormat("%S.%U", owner, self->d_name) : NULL;
    Py_XSETREF(self->d_qualname, Py_XNewRef(name));
    return name;
}

BUILTIN_METHOD_NOARGS(descriptor, __reduce__, "Describe the descriptor for pickle.")
{
    return Py_BuildValue("N(OO)", builtins_lookup(NAME(getattr)), PyDescr_TYPE(self), PyDescr_NAME(self));
}

static PyMethodDef descriptor_methods[] = {BUILTIN_ROW(descriptor, __reduce__), {0}};

static PyMemberDef descriptor_members[] = {
    {"__objclass__", _Py_T_OBJECT, offsetof(PyDescrObject, d_type), Py_READONLY},
    {"__name__", _Py_T_OBJECT, offsetof(PyDescrObject, d_name), Py_READONLY},
    {0},
};

#define DESCRIPTOR_SLOTS(name, layout, flags)                                                            \
    TYPE_HEAD(name, layout), .tp_flags = Py_TPFLAGS_HAVE_GC | (flags), .tp_dealloc = descriptor_dealloc, \
                             .tp_traverse = descriptor_traverse, .tp_repr = descriptor_repr,             \
                             .tp_members = descriptor_members

int PyDescr_IsData(PyObject *object) { return Py_TYPE(object)->tp_descr_set != NULL; }

/* Methods and class methods. */

ALWAYS_INLINE PyMethodDef *method_of(PyObject *self) { return ((PyMethodDescrObject *)self)->d_method; }

PyObject *native_call_refuse(PyObject *callable, const char *complaint, Py_ssize_t count)
{
    OWNED PyObject *name = _PyObject_FunctionStr(callable);
    OWNED PyObject *text = name ? PyUnicode_FromFormat(complaint, count) : NULL;
    return text ? PyErr_Format(PyExc_TypeError, "%U %U", name, text) : NULL;
}

COLD static PyObject *refuse_unbound(PyObject *self)
{
    OWNED PyObject *name = _PyObject_FunctionStr(self);
    return name ? PyErr_Format(PyExc_TypeError, "unbound method %U needs an argument", name) : NULL;
}

#define DEFINE_CALL(name, convention)                                                                         \
    static PyObject *invoke_##name(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)   \
    {                                                                                                         \
        Py_ssize_t count = PyVectorcall_NARGS(nargsf);                                                        \
        if (UNLIKELY(!count) || check_instance(self, args[0]) < 0)                                            \
            return count ? NULL : refuse_unbound(self);                                                       \
        return native_call(convention, self, method_of(self)->ml_meth, args[0], PyDescr_TYPE(self), args + 1, \
                           count - 1, kwnames);                                                               \
    }
EACH_CONVENTION(DEFINE_CALL)

PyObject *PyDescr_NewMethod(PyTypeObject *owner, PyMethodDef *method)
{
    vectorcallfunc call;
    switch (method->ml_flags & CONVENTION_BITS) {
#define CHOOSE_CALL(name, convention) \
    case convention: call = invoke_##name; break;
        EACH_CONVENTION(CHOOSE_CALL)
    default: return PyErr_Format(PyExc_SystemError, "%s() method: bad call flags", method->ml_name);
    }
    PyObject *self = descriptor_new(&PyMethodDescr_Type, owner, PyUnicode_InternFromString(method->ml_name), method);
    if (self)
        ((PyMethodDescrObject *)self)->vectorcall = call;
    return self;
}

static PyObject *bind_method(PyObject *self, PyObject *receiver)
{
    return PyCMethod_New(method_of(self), receiver, NULL,
                         method_of(self)->ml_flags & METH_METHOD ? PyDescr_TYPE(self) : NULL);
}

static PyObject *method_get(PyObject *self, PyObject *instance, PyObject *type)
{
    return !instance ? Py_NewRef(self) : check_instance(self, instance) < 0 ? NULL : bind_method(self, instance);
}

static PyObject *class_method_get(PyObject *self, PyObject *instance, PyObject *type)
{
    PyObject *name = PyDescr_NAME(self);
    const char *owner = PyDescr_TYPE(self)->tp_name;
    if (!type && !instance)
        return PyErr_Format(PyExc_TypeError, "descriptor '%U' for type '%.100s' needs either an object or a type", name,
                            owner);
    type = type ? type : (PyObject *)Py_TYPE(instance);
    if (!PyType_Check(type))
        return PyErr_Format(PyExc_TypeError, "descriptor '%U' for type '%.100s' needs a type, not a '%.100s' as arg 2",
                            name, owner, Py_TYPE(type)->tp_name);
    if (!PyType_IsSubtype((PyTypeObject *)type, PyDescr_TYPE(self)))
        return PyErr_Format(PyExc_TypeError, "descriptor '%U' requires a subtype of '%.100s' but received '%.100s'",
                            name, owner, ((PyTypeObject *)type)->tp_name);
    return bind_method(self, type);
}

static PyObject *class_method_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (!PyTuple_GET_SIZE(args))
        return refuse_no_argument(self);
    OWNED PyObject *bound = class_method_get(self, NULL, PyTuple_GET_ITEM(args, 0));
    return bound ? PyObject_VectorcallDict(bound, _PyTuple_ITEMS(args) + 1, PyTuple_GET_SIZE(args) - 1, kwargs) : NULL;
}

PyObject *PyDescr_NewClassMethod(PyTypeObject *owner, PyMethodDef *method)
{
    return descriptor_new(&PyClassMethodDescr_Type, owner, PyUnicode_InternFromString(method->ml_name), method);
}

static PyObject *method_doc(PyObject *self, void *unused)
{
    return docstring_text(method_of(self)->ml_name, method_of(self)->ml_doc);
}

static PyObject *method_signature(PyObject *self, void *unused)
{
    return docstring_signature(method_of(self)->ml_name, method_of(self)->ml_doc, method_of(self)->ml_flags);
}

static PyGetSetDef method_getsets[] = {
    {"__doc__", method_doc}, {"__qualname__", descriptor_qualname}, {"__text_signature__", method_signature}, {0}};

PyTypeObject PyMethodDescr_Type = {
    DESCRIPTOR_SLOTS("method_descriptor", PyMethodDescrObject,
                     Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR),
    .tp_vectorcall_offset = offsetof(PyMethodDescrObject, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = method_get,
    .tp_methods = descriptor_methods,
    .tp_getset = method_getsets,
};
CORE_TYPE(PyMethodDescr_Type);

PyTypeObject PyClassMethodDescr_Type = {
    DESCRIPTOR_SLOTS("classmethod_descriptor", PyMethodDescrObject, 0),
    .tp_call = class_method_call,
    .tp_descr_get = class_method_get,
    .tp_getset = method_getsets,
};
CORE_TYPE(PyClassMethodDescr_Type);

/* Members and getsets. */

ALWAYS_INLINE PyMemberDef *member_of(PyObject *self) { return ((PyMemberDescrObject *)self)->d_member; }
ALWAYS_INLINE PyGetSetDef *getset_of(PyObject *self) { return ((PyGetSetDescrObject *)self)->d_getset; }

PyObject *PyDescr_NewMember(PyTypeObject *owner, PyMemberDef *member)
{
    if (member->flags & Py_RELATIVE_OFFSET)
        return PyErr_Format(PyExc_SystemError, "PyDescr_NewMember used with Py_RELATIVE_OFFSET");
    return descriptor_new(&PyMemberDescr_Type, owner, PyUnicode_InternFromString(member->name), member);
}

PyObject *PyDescr_NewGetSet(PyTypeObject *owner, PyGetSetDef *getset)
{
    return descriptor_new(&PyGetSetDescr_Type, owner, PyUnicode_InternFromString(getset->name), getset);
}

static PyObject *member_get(PyObject *self, PyObject *instance, PyObject *type)
{
    if (!instance || check_instance(self, instance) < 0)
        return instance ? NULL : Py_NewRef(self);
    if (member_of(self)->flags & Py_AUDIT_READ &&
        PySys_Audit("object.__getattr__", "Os", instance, member_of(self)->name) < 0)
        return NULL;
    return PyMember_GetOne((char *)instance, member_of(self));
}

static int member_set(PyObject *self, PyObject *instance, PyObject *value)
{
    return check_instance(self, instance) < 0 ? -1 : PyMember_SetOne((char *)instance, member_of(self), value);
}

COLD static PyObject *refuse_access(PyObject *self, const char *ability)
{
    return PyErr_Format(PyExc_AttributeError, "attribute '%U' of '%.100s' objects is not %s", PyDescr_NAME(self),
                        PyDescr_TYPE(self)->tp_name, ability);
}

static PyObject *getset_get(PyObject *self, PyObject *instance, PyObject *type)
{
    if (!instance || check_instance(self, instance) < 0)
        return instance ? NULL : Py_NewRef(self);
    /* Many getters ask another object, which may ask back. */
    if (stack_check(" while getting an attribute") < 0)
        return NULL;
    return getset_of(self)->get ? getset_of(self)->get(instance, getset_of(self)->closure)
                                : refuse_access(self, "readable");
}

static int getset_set(PyObject *self, PyObject *instance, PyObject *value)
{
    if (check_instance(self, instance) < 0)
        return -1;
    if (getset_of(self)->set)
        return getset_of(self)->set(instance, value, getset_of(self)->closure);
    refuse_access(self, "writable");
    return -1;
}

static PyObject *field_doc(PyObject *self, void *unused)
{
    const char *doc = Py_IS_TYPE(self, &PyMemberDescr_Type) ? member_of(self)->doc : getset_of(self)->doc;
    return doc ? PyUnicode_FromString(doc) : Py_None;
}

static PyGetSetDef field_getsets[] = {{"__doc__", field_doc}, {"__qualname__", descriptor_qualname}, {0}};

PyTypeObject PyMemberDescr_Type = {
    DESCRIPTOR_SLOTS("member_descriptor", PyMemberDescrObject, 0),
    .tp_descr_get = member_get,
    .tp_descr_set = member_set,
    .tp_methods = descriptor_methods,
    .tp_getset = field_getsets,
};
CORE_TYPE(PyMemberDescr_Type);

PyTypeObject PyGetSetDescr_Type = {
    DESCRIPTOR_SLOTS("getset_descriptor", PyGetSetDescrObject, 0),
    .tp_descr_get = getset_get,
    .tp_descr_set = getset_set,
    .tp_getset = field_getsets,
};
CORE_TYPE(PyGetSetDescr_Type);

/* Slot wrappers, and the method-wrappers that bind them. */

typedef struct {
    PyObject_HEAD
    PyWrapperDescrObject *descriptor;
    PyObject *self;
    vectorcallfunc vectorcall;
} method_wrapper;

ALWAYS_INLINE PyWrapperDescrObject *wrapper_of(PyObject *self)
{
    return Py_IS_TYPE(self, &method_wrapper_type) ? ((method_wrapper *)self)->descriptor : (PyWrapperDescrObject *)self;
}

bool is_plain_exception_init(PyObject *object)
{
    return Py_IS_TYPE(object, &PyWrapperDescr_Type) &&
           ((PyWrapperDescrObject *)object)->d_wrapped == ((PyTypeObject *)PyExc_BaseException)->tp_init;
}

static PyObject *wrapper_call(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    Py_ssize_t count = PyVectorcall_NARGS(nargsf);
    if (UNLIKELY(!count))
        return refuse_no_argument(self);
    if (UNLIKELY(!PyObject_TypeCheck(args[0], PyDescr_TYPE(self))))
        return PyErr_Format(PyExc_TypeError, "descriptor '%U' requires a '%.100s' object but received a '%.100s'",
                            PyDescr_NAME(self), PyDescr_TYPE(self)->tp_name, Py_TYPE(args[0])->tp_name);
    if (!is_plain_exception_init(self))
        frames_settle();
    return slot_wrapper_call((PyWrapperDescrObject *)self, args[0], args + 1, count - 1, kwnames);
}

PyObject *PyDescr_NewWrapper(PyTypeObject *owner, struct wrapperbase *row, void *slot)
{
    PyObject *name = row->name_strobj ? Py_NewRef(row->name_strobj) : PyUnicode_InternFromString(row->name);
    wrapper_descriptor *self = (wrapper_descriptor *)descriptor_new(&PyWrapperDescr_Type, owner, name, row);
    if (self) {
        self->base.d_wrapped = slot;
        self->vectorcall = wrapper_call;
    }
    return (PyObject *)self;
}

static PyObject *bound_call(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    frames_settle();
    return slot_wrapper_call(wrapper_of(self), ((method_wrapper *)self)->self, args, PyVectorcall_NARGS(nargsf),
                             kwnames);
}

PyObject *PyWrapper_New(PyObject *descriptor, PyObject *instance)
{
    method_wrapper *self = object_alloc_gc(&method_wrapper_type, sizeof *self);
    if (self)
        *self = (method_wrapper){self->ob_base, (PyWrapperDescrObject *)Py_NewRef(descriptor), Py_NewRef(instance),
                                 bound_call};
    return (PyObject *)self;
}

static PyObject *wrapper_get(PyObject *self, PyObject *instance, PyObject *type)
{
    return !instance ? Py_NewRef(self) : check_instance(self, instance) < 0 ? NULL : PyWrapper_New(self, instance);
}

static PyObject *wrapper_doc(PyObject *self, void *unused)
{
    return docstring_text(wrapper_of(self)->d_base->name, wrapper_of(self)->d_base->doc);
}

static PyObject *wrapper_signature(PyObject *self, void *unused)
{
    return docstring_signature(wrapper_of(self)->d_base->name, wrapper_of(self)->d_base->doc, 0);
}

PyTypeObject PyWrapperDescr_Type = {
    DESCRIPTOR_SLOTS("wrapper_descriptor", wrapper_descriptor,
                     Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR),
    .tp_vectorcall_offset = offsetof(wrapper_descriptor, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = wrapper_get,
    .tp_methods = descriptor_methods,
    .tp_getset = (PyGetSetDef[]){{"__doc__", wrapper_doc},
                                 {"__qualname__", descriptor_qualname},
                                 {"__text_signature__", wrapper_signature},
                                 {0}},
};
CORE_TYPE(PyWrapperDescr_Type);

ALWAYS_INLINE PyObject *receiver_of(PyObject *self) { return ((method_wrapper *)self)->self; }

static void bound_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_DECREF(wrapper_of(self));
    Py_DECREF(receiver_of(self));
    object_free_gc(self);
}

static int bound_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(wrapper_of(self));
    return visit(receiver_of(self), arg);
}

static PyObject *bound_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<method-wrapper '%U' of %s object at %p>", PyDescr_NAME(wrapper_of(self)),
                                Py_TYPE(receiver_of(self))->tp_name, receiver_of(self));
}

static Py_hash_t bound_hash(PyObject *self)
{
    return Py_HashPointer((void *)((uintptr_t)receiver_of(self) ^ (uintptr_t)wrapper_of(self)));
}

static PyObject *bound_richcompare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !Py_IS_TYPE(other, &method_wrapper_type))
        return Py_NotImplemented;
    return bool_from((wrapper_of(self) == wrapper_of(other) && receiver_of(self) == receiver_of(other)) ==
                     (op == Py_EQ));
}

static PyObject *bound_objclass(PyObject *self, void *unused) { return Py_NewRef(PyDescr_TYPE(wrapper_of(self))); }
static PyObject *bound_name(PyObject *self, void *unused) { return Py_NewRef(PyDescr_NAME(wrapper_of(self))); }
static PyObject *bound_qualname(PyObject *self, void *unused)
{
    return descriptor_qualname((PyObject *)wrapper_of(self), NULL);
}

BUILTIN_METHOD_NOARGS(method_wrapper, __reduce__, "Describe the method for pickle.")
{
    return Py_BuildValue("N(OO)", builtins_lookup(NAME(getattr)), receiver_of(self), PyDescr_NAME(wrapper_of(self)));
}

PyTypeObject method_wrapper_type = {
    TYPE_HEAD("method-wrapper", method_wrapper),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(method_wrapper, vectorcall),
    .tp_dealloc = bound_dealloc,
    .tp_traverse = bound_traverse,
    .tp_repr = bound_repr,
    .tp_hash = bound_hash,
    .tp_call = PyVectorcall_Call,
    .tp_richcompare = bound_richcompare,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(method_wrapper, __reduce__), {0}},
    .tp_members = (PyMemberDef[]){{"__self__", _Py_T_OBJECT, offsetof(method_wrapper, self), Py_READONLY}, {0}},
    .tp_getset = (PyGetSetDef[]){{"__objclass__", bound_objclass},
                                 {"__name__", bound_name},
                                 {"__qualname__", bound_qualname},
                                 {"__doc__", wrapper_doc},
                                 {"__text_signature__", wrapper_signature},
                                 {0}},
};
CORE_TYPE(method_wrapper_type);
