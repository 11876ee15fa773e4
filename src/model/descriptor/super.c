/* model/descriptor/super.c: super, which continues an attribute search further along an MRO. */
#include "model/call.h"
#include "model/descriptor.h"
#include "model/references.h"
#include "state/upcalls.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

PyTypeObject *super_self_type(PyTypeObject *type, PyObject *self)
{
    bool is_type = PyType_Check(self);
    if (is_type && type_is_subtype((PyTypeObject *)self, type))
        return (PyTypeObject *)Py_NewRef(self);
    if (type_is_subtype(Py_TYPE(self), type))
        return (PyTypeObject *)Py_NewRef(Py_TYPE(self));
    /* A proxy may claim another class. */
    OWNED PyObject *claimed = NULL;
    if (stack_check(" while getting an attribute") < 0 || PyObject_GetOptionalAttr(self, NAME(__class__), &claimed) < 0)
        return NULL;
    if (claimed && PyType_Check(claimed) && type_is_subtype((PyTypeObject *)claimed, type))
        return (PyTypeObject *)ref_take(&claimed);
    PyErr_Format(PyExc_TypeError, "super(type, obj): obj (%s %.200s) is not an instance or subtype of type (%.200s).",
                 is_type ? "type" : "instance of", (is_type ? (PyTypeObject *)self : Py_TYPE(self))->tp_name,
                 type->tp_name);
    return NULL;
}

static NOINLINE PyObject *walk_mro(PyTypeObject *type, PyTypeObject *self_type, PyObject *name)
{
    OWNED PyObject *mro = Py_XNewRef(self_type->tp_mro);
    Py_ssize_t count = mro ? PyTuple_GET_SIZE(mro) : 0, at = 0;
    while (at < count && PyTuple_GET_ITEM(mro, at) != (PyObject *)type)
        at++;
    while (++at < count) {
        PyObject *found = dict_get((PyDictObject *)((PyTypeObject *)PyTuple_GET_ITEM(mro, at))->tp_dict, name);
        if (found || error_occurred())
            return found;
    }
    return NULL;
}

PyObject *super_find(PyTypeObject *type, PyTypeObject *self_type, PyObject *name)
{
    /* The version keeps the type and the value alive, and the name is immortal. */
    static struct {
        PyTypeObject *type;
        PyObject *name, *found;
        unsigned version;
    } known[256];
    unsigned version = self_type->tp_version_tag ?: type_assign_version(self_type);
    __auto_type entry = &known[(version * 29 + (((uintptr_t)type ^ (uintptr_t)name) >> 4)) % COUNT_OF(known)];
    if (LIKELY(entry->version == version && entry->type == type && entry->name == name))
        return entry->found;
    PyObject *found = walk_mro(type, self_type, name);
    /* Anything else could be a class variable, which changes under the same version. */
    if (found && (Py_TYPE(found)->tp_descr_get || name == NAME(__new__)) && _Py_IsImmortal(name) && version &&
        version == self_type->tp_version_tag)
        *entry = (__typeof__(*entry)){type, name, found, version};
    return found;
}

/* Gives NULL with no exception if the search finds nothing, in which case the super object's own attributes count. */
static PyObject *search(PyTypeObject *type, PyObject *self, PyTypeObject *self_type, PyObject *name, bool *unbound)
{
    PyObject *found =
        PyUnicode_Check(name) && (str_is_interned(name) ? name == NAME(__class__) : str_equal(name, NAME(__class__)))
            ? NULL
            : super_find(type, self_type, name);
    if (!found)
        return NULL;
    bool is_on_class = self == (PyObject *)self_type;
    if (unbound && !is_on_class && (*unbound = Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR))
        return Py_NewRef(found);
    return descriptor_bind(found, is_on_class ? NULL : self, self_type);
}

PyObject *super_lookup(PyTypeObject *type, PyObject *self, PyObject *name, bool *unbound)
{
    if (unbound)
        *unbound = false;
    OWNED PyTypeObject *self_type = self == Py_None ? NULL : super_self_type(type, self);
    PyObject *value = self_type ? search(type, self, self_type, name, unbound) : NULL;
    if (value || error_occurred())
        return value;
    OWNED PyObject *object = PyObject_CallFunctionObjArgs((PyObject *)&PySuper_Type, type, self, NULL);
    return object ? PyObject_GenericGetAttr(object, name) : NULL;
}

static PyObject *super_getattro(PyObject *object, PyObject *name)
{
    super_object *self = (super_object *)object;
    OWNED PyObject *instance = Py_XNewRef(self->self);
    OWNED PyTypeObject *self_type = (PyTypeObject *)Py_XNewRef(self->self_type);
    PyObject *value = self_type ? search(self->type, instance, self_type, name, NULL) : NULL;
    return value || error_occurred() ? value : PyObject_GenericGetAttr(object, name);
}

static int set_up(super_object *self, PyObject *const *args, Py_ssize_t count, bool has_keywords)
{
    if (has_keywords)
        return error_format(PyExc_TypeError, "super() takes no keyword arguments");
    if (count > 2)
        return error_format(PyExc_TypeError, "super() expected at most 2 arguments, got %zd", count);
    if (count && !PyType_Check(args[0]))
        return error_format(PyExc_TypeError, "super() argument 1 must be a type, not %.200s",
                            Py_TYPE(args[0])->tp_name);
    OWNED PyTypeObject *type = count ? (PyTypeObject *)Py_NewRef(args[0]) : NULL, *self_type = NULL;
    OWNED PyObject *instance = count == 2 ? Py_NewRef(args[1]) : NULL;
    if (!count && vm_super_arguments(&type, &instance) < 0)
        return -1;
    if (instance == Py_None)
        instance = NULL;
    if (instance && !(self_type = super_self_type(type, instance)))
        return -1;
    OWNED PyObject *old_type = (PyObject *)self->type, *old_self = self->self,
                   *old_self_type = (PyObject *)self->self_type;
    *self = (super_object){self->ob_base, (PyTypeObject *)ref_take(&type), ref_take(&instance),
                           (PyTypeObject *)ref_take(&self_type)};
    return 0;
}

static int super_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return set_up((super_object *)self, _PyTuple_ITEMS(args), PyTuple_GET_SIZE(args),
                  kwargs && PyDict_GET_SIZE(kwargs));
}

static PyObject *super_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    OWNED super_object *self = (super_object *)PyType_GenericAlloc(&PySuper_Type, 0);
    return !self || set_up(self, args, PyVectorcall_NARGS(nargsf), kwnames && PyTuple_GET_SIZE(kwnames)) < 0
               ? NULL
               : ref_take(&self);
}

static PyObject *super_get(PyObject *object, PyObject *instance, PyObject *type)
{
    super_object *self = (super_object *)object;
    if (!instance || instance == Py_None || self->self || !self->type)
        return Py_NewRef(self);
    return PyObject_CallFunctionObjArgs((PyObject *)Py_TYPE(self), self->type, instance, NULL);
}

static PyObject *super_repr(PyObject *object)
{
    super_object *self = (super_object *)object;
    const char *name = self->type ? self->type->tp_name : "NULL";
    if (self->self_type)
        return PyUnicode_FromFormat("<super: <class '%s'>, <%s object>>", name, self->self_type->tp_name);
    return PyUnicode_FromFormat("<super: <class '%s'>, NULL>", name);
}

#define super_references(X) X(self) X(type) X(self_type)
DEFINE_REFERENCE_SLOTS(super, super_object)

PyTypeObject PySuper_Type = {
    TYPE_HEAD("super", super_object),
    FROZEN_REFERENCE_SLOTS(super),
    .tp_doc = "Reach the attributes that come after a class in the MRO of an object.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_init = super_init,
    .tp_vectorcall = super_vectorcall,
    .tp_repr = super_repr,
    .tp_getattro = super_getattro,
    .tp_descr_get = super_get,
    .tp_members =
        (PyMemberDef[]){
            {"__thisclass__", _Py_T_OBJECT, offsetof(super_object, type), Py_READONLY,
             "The class after which the search starts."},
            {"__self__", _Py_T_OBJECT, offsetof(super_object, self), Py_READONLY,
             "The object that methods bind to, or None."},
            {"__self_class__", _Py_T_OBJECT, offsetof(super_object, self_type), Py_READONLY,
             "The class whose MRO is searched, or None."},
            {0},
        },
};
CORE_TYPE(PySuper_Type);
