/* model/descriptor/property.c: property, an attribute that calls functions. */
#include "model/call.h"
#include "model/descriptor.h"
#include "model/references.h"
#include "model/result.h"
#include "model/signature.h"
#include "types/exception/exception.h"

int object_is_abstract(PyObject *object)
{
    OWNED PyObject *held = Py_XNewRef(object), *flag = NULL; /* the lookup may run its owner's __init__ again */
    int found = held ? PyObject_GetOptionalAttr(held, NAME(__isabstractmethod__), &flag) : 0;
    return found > 0 ? PyObject_IsTrue(flag) : found;
}

/* The name that the class gave, or else the getter's: 1, 0 or -1. */
static int find_name(property_object *self, PyObject **name)
{
    OWNED PyObject *getter = Py_XNewRef(self->get);
    *name = Py_XNewRef(self->name);
    return *name ? 1 : getter ? PyObject_GetOptionalAttr(getter, NAME(__name__), name) : 0;
}

COLD static PyObject *refuse(property_object *self, PyObject *instance, const char *missing)
{
    OWNED PyObject *name = NULL;
    OWNED PyObject *owner = find_name(self, &name) < 0 ? NULL : PyType_GetQualName(Py_TYPE(instance));
    if (owner && name)
        return PyErr_Format(PyExc_AttributeError, "property %R of %R object has no %s", name, owner, missing);
    return owner ? PyErr_Format(PyExc_AttributeError, "property of %R object has no %s", owner, missing) : NULL;
}

static PyObject *property_get(PyObject *object, PyObject *instance, PyObject *type)
{
    property_object *self = (property_object *)object;
    if (!instance || instance == Py_None)
        return Py_NewRef(self);
    OWNED PyObject *function = Py_XNewRef(self->get);
    return function ? call_vector(function, &instance, 1, NULL) : refuse(self, instance, "getter");
}

static int property_set(PyObject *object, PyObject *instance, PyObject *value)
{
    property_object *self = (property_object *)object;
    OWNED PyObject *function = Py_XNewRef(value ? self->set : self->delete);
    OWNED PyObject *result = function ? call_vector(function, (PyObject *[]){instance, value}, value ? 2 : 1, NULL)
                                      : refuse(self, instance, value ? "setter" : "deleter");
    return result ? 0 : -1;
}

ALWAYS_INLINE PyObject *unless_none(PyObject *value) { return value == Py_None ? NULL : Py_XNewRef(value); }
ALWAYS_INLINE PyObject *or_none(PyObject *value) { return value ? value : Py_None; }

#define property_init_signature(PARAM, MARK) \
    PARAM(object, fget, None) PARAM(object, fset, None) PARAM(object, fdel, None) PARAM(object, doc, None)
BUILTIN_INIT(property, "An attribute that calls functions to get, set and delete its value.")
{
    property_object *property = (property_object *)self;
    Py_XSETREF(property->get, unless_none(args.fget));
    Py_XSETREF(property->set, unless_none(args.fset));
    Py_XSETREF(property->delete, unless_none(args.fdel));
    Py_CLEAR(property->doc);
    Py_CLEAR(property->name);
    OWNED PyObject *doc = unless_none(args.doc);
    if (!doc && args.fget != Py_None && PyObject_GetOptionalAttr(args.fget, NAME(__doc__), &doc) < 0)
        return -1;
    property->doc_is_getters = args.doc == Py_None && or_none(doc) != Py_None;
    if (Py_IS_TYPE(self, &PyProperty_Type)) {
        Py_XSETREF(property->doc, unless_none(doc));
        return 0;
    }
    /* The __doc__ of a subclass hides the member, so the instance needs one of its own, if it can have any. */
    if (PyObject_SetAttr(self, NAME(__doc__), or_none(doc)) == 0)
        return 0;
    return !property->doc_is_getters && error_discard(PyExc_AttributeError) ? 0 : -1;
}

/* A property of the same class, with one function replaced. */
static PyObject *copy_with(PyObject *object, int position, PyObject *function)
{
    property_object *self = (property_object *)object;
    PyObject *parts[] = {or_none(self->get), or_none(self->set), or_none(self->delete), or_none(self->doc)};
    if (function != Py_None)
        parts[position] = function;
    if (self->doc_is_getters && parts[0] != Py_None)
        parts[3] = Py_None;
    OWNED PyObject *args = PyTuple_Pack(4, parts[0], parts[1], parts[2], parts[3]);
    PyObject *copy = args ? PyObject_Call((PyObject *)Py_TYPE(self), args, NULL) : NULL;
    if (copy && PyObject_TypeCheck(copy, &PyProperty_Type))
        Py_XSETREF(((property_object *)copy)->name, Py_XNewRef(self->name));
    return copy;
}

BUILTIN_METHOD_O(property, getter, object, "Copy the property with another getter.")
{
    return copy_with(self, 0, object);
}
BUILTIN_METHOD_O(property, setter, object, "Copy the property with another setter.")
{
    return copy_with(self, 1, object);
}
BUILTIN_METHOD_O(property, deleter, object, "Copy the property with another deleter.")
{
    return copy_with(self, 2, object);
}

static int set_name(PyObject *self, PyObject *name, void *unused)
{
    Py_XSETREF(((property_object *)self)->name, Py_XNewRef(name));
    return 0;
}

BUILTIN_METHOD_RAW(property, __set_name__, "owner, name, /", "Remember the name that the property has in its class.")
{
    if (kwnames)
        return PyErr_Format(PyExc_TypeError, "property.__set_name__() takes no keyword arguments");
    if (argc != 2)
        return PyErr_Format(PyExc_TypeError, "__set_name__() takes 2 positional arguments but %zd were given", argc);
    set_name(self, argv[1], NULL);
    return Py_None;
}

static PyObject *get_name(PyObject *self, void *unused)
{
    PyObject *name;
    if (find_name((property_object *)self, &name) == 0)
        PyErr_SetString(PyExc_AttributeError, "'property' object has no attribute '__name__'");
    return name;
}

static PyObject *get_is_abstract(PyObject *object, void *unused)
{
    property_object *self = (property_object *)object;
    int found = object_is_abstract(self->get);
    found = found ? found : object_is_abstract(self->set);
    found = found ? found : object_is_abstract(self->delete);
    return bool_unless_failed(found);
}

#define property_references(X) X(get) X(set) X(delete) X(doc) X(name)
DEFINE_REFERENCE_SLOTS(property, property_object)

PyTypeObject PyProperty_Type = {
    TYPE_HEAD("property", property_object),
    REFERENCE_SLOTS(property),
    .tp_doc = property_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_init = property_init,
    .tp_descr_get = property_get,
    .tp_descr_set = property_set,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(property, getter),
                                  BUILTIN_ROW(property, setter),
                                  BUILTIN_ROW(property, deleter),
                                  BUILTIN_ROW(property, __set_name__),
                                  {0}},
    .tp_members =
        (PyMemberDef[]){
            {"fget", _Py_T_OBJECT, offsetof(property_object, get), Py_READONLY},
            {"fset", _Py_T_OBJECT, offsetof(property_object, set), Py_READONLY},
            {"fdel", _Py_T_OBJECT, offsetof(property_object, delete), Py_READONLY},
            {"__doc__", _Py_T_OBJECT, offsetof(property_object, doc)},
            {0},
        },
    .tp_getset = (PyGetSetDef[]){{"__name__", get_name, set_name}, {"__isabstractmethod__", get_is_abstract}, {0}},
};
CORE_TYPE(PyProperty_Type);
