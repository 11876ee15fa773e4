/* types/typing/type_alias.c: typing.TypeAliasType, which the `type` statement makes. */
#include "types/typing/family.h"

typedef struct {
    PyObject_HEAD
    PyObject *name, *parameters, *module;
    typing_lazy value;
} type_alias;

HOLDER_SLOTS(type_alias, type_alias, name, value.evaluate)

static int type_alias_clear(type_alias *self)
{
    Py_CLEAR(self->value.value);
    Py_CLEAR(self->value.evaluate);
    return 0;
}

static PyObject *type_alias_make(PyObject *name, PyObject *parameters, PyObject *value, PyObject *evaluate)
{
    OWNED type_alias *self = PyType_Ready(&typing_alias_type) < 0
                                 ? NULL
                                 : holder_alloc(&typing_alias_type, &typing_alias_type, sizeof(type_alias));
    if (!self)
        return NULL;
    self->name = Py_NewRef(name);
    self->parameters = Py_NewRef(parameters);
    self->value = (typing_lazy){Py_XNewRef(value), Py_XNewRef(evaluate)};
    return (self->module = typing_calling_module()) ? ref_take(&self) : NULL;
}

PyObject *typing_typealias(PyObject *parts)
{
    PyObject *name, *parameters, *evaluate;
    if (!PyArg_ParseTuple(parts, "UOO", &name, &parameters, &evaluate))
        return NULL;
    return type_alias_make(name, PyTuple_Check(parameters) ? parameters : tuple_empty(), NULL, evaluate);
}

#define TypeAliasType_new_signature(PARAM, MARK) \
    PARAM(str, name) PARAM(object, value) MARK(*) PARAM(object, type_params, (), tuple_empty())
BUILTIN_NEW(TypeAliasType, "A name for a type, as the type statement makes.")
{
    if (!PyTuple_Check(args.type_params))
        return PyErr_Format(PyExc_TypeError, "type_params must be a tuple");
    for (Py_ssize_t i = 0, seen_default = 0; i < PyTuple_GET_SIZE(args.type_params); i++) {
        PyObject *parameter = PyTuple_GET_ITEM(args.type_params, i);
        int has_default = typing_parameter_has_default(parameter);
        if (has_default < 0)
            return NULL;
        if (seen_default && !has_default)
            return PyErr_Format(PyExc_TypeError, "non-default type parameter '%R' follows default type parameter",
                                parameter);
        seen_default = has_default;
    }
    return type_alias_make(args.name, args.type_params, args.value, NULL);
}

static PyObject *type_alias_name(type_alias *self) { return Py_NewRef(self->name); }

BUILTIN_METHOD_NOARGS(TypeAliasType, __reduce__, "Return the name under which pickle finds the alias.")
{
    return type_alias_name((type_alias *)self);
}

static PyObject *type_alias_subscript(type_alias *self, PyObject *index)
{
    if (!PyTuple_GET_SIZE(self->parameters))
        return PyErr_Format(PyExc_TypeError, "Only generic type aliases are subscriptable");
    return Py_GenericAlias((PyObject *)self, index);
}

static PyObject *get_value(type_alias *self, void *unused) { return typing_lazy_value(&self->value, Py_None); }
static PyObject *get_evaluator(type_alias *self, void *unused) { return typing_lazy_evaluator(&self->value); }
static PyObject *get_type_params(type_alias *self, void *unused) { return Py_NewRef(self->parameters); }
static PyObject *get_parameters(type_alias *self, void *unused) { return typing_unpack_variadics(self->parameters); }
static PyObject *get_module(type_alias *self, void *unused) { return Py_NewRef(self->module); }

PyTypeObject typing_alias_type = {
    TYPE_HEAD("typing.TypeAliasType", type_alias),
    .tp_dealloc = type_alias_dealloc,
    .tp_repr = (reprfunc)type_alias_name,
    .tp_as_number = &(PyNumberMethods){.nb_or = typing_union_or},
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = (binaryfunc)type_alias_subscript},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = TypeAliasType_doc,
    .tp_traverse = type_alias_traverse,
    .tp_clear = (inquiry)type_alias_clear,
    .tp_iter = typing_iterate_unpacked,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(TypeAliasType, __reduce__), {0}},
    .tp_members = (PyMemberDef[]){{"__name__", Py_T_OBJECT_EX, offsetof(type_alias, name), Py_READONLY}, {0}},
    .tp_getset = (PyGetSetDef[]){{"__value__", (getter)get_value},
                                 {"evaluate_value", (getter)get_evaluator},
                                 {"__type_params__", (getter)get_type_params},
                                 {"__parameters__", (getter)get_parameters},
                                 {"__module__", (getter)get_module},
                                 {0}},
    .tp_new = TypeAliasType_new,
    .tp_free = PyObject_GC_Del,
};
