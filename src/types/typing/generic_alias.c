/* types/typing/generic_alias.c: types.GenericAlias, the value of list[int]. It stands in for its origin. */
#include "types/typing/family.h"

#include "state/upcalls.h"
#include "types/exception/exception.h"

typedef struct {
    PyObject_HEAD
    PyObject *origin, *arguments, *parameters; /* the last is computed on demand */
    PyObject *weak_list;
    bool starred;
} alias;

static PyObject *alias_make(PyTypeObject *type, PyObject *origin, PyObject *arguments, bool starred)
{
    OWNED alias *self = holder_alloc(type, &Py_GenericAliasType, sizeof(alias));
    if (!self || !(self->arguments = PyTuple_Check(arguments) ? Py_NewRef(arguments) : tuple_from_array(&arguments, 1)))
        return NULL;
    self->origin = Py_NewRef(origin);
    self->starred = starred;
    return ref_take(&self);
}

PyObject *Py_GenericAlias(PyObject *origin, PyObject *arguments)
{
    return alias_make(&Py_GenericAliasType, origin, arguments, false);
}

#define GenericAlias_new_signature(PARAM, MARK) PARAM(object, origin) PARAM(object, args) MARK(/)
BUILTIN_NEW(GenericAlias, "A class with type arguments, such as list[int].")
{
    return alias_make(type, args.origin, args.args, false);
}

HOLDER_SLOTS(alias_fields, alias, origin, parameters)

static void alias_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (((alias *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    alias_fields_dealloc(self);
}

static PyObject *alias_repr(alias *self)
{
    STR_BUILDER(out);
    builder_add_ascii(&out, self->starred ? "*" : "");
    if (typing_add_repr(&out, self->origin) < 0)
        return NULL;
    builder_add_ascii(&out, PyTuple_GET_SIZE(self->arguments) ? "[" : "[()");
    if (typing_add_reprs(&out, self->arguments, ", ") < 0)
        return NULL;
    builder_add_ascii(&out, "]");
    return builder_finish(&out);
}

static Py_hash_t alias_hash(alias *self)
{
    Py_hash_t origin = stack_check(" while hashing") < 0 ? -1 : PyObject_Hash(self->origin),
              arguments = origin == -1 ? -1 : PyObject_Hash(self->arguments);
    return arguments == -1 ? -1 : (origin ^ arguments) == -1 ? -2 : origin ^ arguments;
}

static PyObject *alias_compare(alias *self, alias *other, int op)
{
    if (!PyObject_TypeCheck(other, &Py_GenericAliasType) || (op != Py_EQ && op != Py_NE))
        return Py_NotImplemented;
    int equal = self->starred == other->starred ? PyObject_RichCompareBool(self->origin, other->origin, Py_EQ) : 0;
    if (equal > 0)
        equal = PyObject_RichCompareBool(self->arguments, other->arguments, Py_EQ);
    return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
}

static PyObject *alias_get_parameters(alias *self, void *unused)
{
    return Py_XNewRef(typing_parameters_in(self->arguments, &self->parameters));
}

static PyObject *alias_subscript(alias *self, PyObject *index)
{
    OWNED PyObject *parameters = alias_get_parameters(self, NULL);
    OWNED PyObject *arguments =
        parameters ? typing_substitute((PyObject *)self, self->arguments, parameters, index) : NULL;
    return arguments ? alias_make(&Py_GenericAliasType, self->origin, arguments, self->starred) : NULL;
}

static PyObject *alias_call(alias *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *instance = PyObject_Call(self->origin, args, kwargs);
    if (instance && PyObject_SetAttr(instance, NAME(__orig_class__), (PyObject *)self) < 0 &&
        !error_discard(PyExc_Exception))
        return NULL;
    return ref_take(&instance);
}

/* Attributes */

static const char *const own_attributes[] = {
    "__class__",
    "__origin__",
    "__args__",
    "__unpacked__",
    "__parameters__",
    "__typing_unpacked_tuple_args__",
    "__mro_entries__",
    "__reduce_ex__",
    "__reduce__",
    /* These three are only kept from coming from the origin. */
    "__bases__",
    "__copy__",
    "__deepcopy__",
};

enum { LISTED_ATTRIBUTES = COUNT_OF(own_attributes) - 3 };

static PyObject *alias_getattro(alias *self, PyObject *name)
{
    for (size_t i = 0; PyUnicode_Check(name) && i < COUNT_OF(own_attributes); i++)
        if (str_equals_ascii(name, own_attributes[i]))
            return PyObject_GenericGetAttr((PyObject *)self, name);
    return stack_check(" while getting an attribute") < 0 ? NULL : PyObject_GetAttr(self->origin, name);
}

BUILTIN_METHOD_NOARGS(GenericAlias, __dir__, "List the origin's attributes and the alias's own.")
{
    OWNED PyObject *names = PyObject_Dir(((alias *)self)->origin);
    for (int i = 0; names && i < LISTED_ATTRIBUTES; i++) {
        OWNED PyObject *name = PyUnicode_FromString(own_attributes[i]);
        int listed = name ? PySequence_Contains(names, name) : -1;
        if (listed < 0 || (!listed && PyList_Append(names, name) < 0))
            return NULL;
    }
    return ref_take(&names);
}

BUILTIN_METHOD_O(GenericAlias, __mro_entries__, bases, "Return the origin, as the base to inherit from.")
{
    return PyTuple_Pack(1, ((alias *)self)->origin);
}

BUILTIN_METHOD_O(GenericAlias, __instancecheck__, instance, "Raise TypeError.")
{
    return PyErr_Format(PyExc_TypeError, "isinstance() argument 2 cannot be a parameterized generic");
}

BUILTIN_METHOD_O(GenericAlias, __subclasscheck__, subclass, "Raise TypeError.")
{
    return PyErr_Format(PyExc_TypeError, "issubclass() argument 2 cannot be a parameterized generic");
}

BUILTIN_METHOD_NOARGS(GenericAlias, __reduce__, "Return what pickle needs to rebuild the alias.")
{
    alias *parts = (alias *)self;
    if (!parts->starred)
        return Py_BuildValue("O(OO)", Py_TYPE(self), parts->origin, parts->arguments);
    OWNED PyObject *plain = Py_GenericAlias(parts->origin, parts->arguments),
                   *next = plain ? builtins_lookup(NAME(next)) : NULL;
    return next ? Py_BuildValue("O(N)", next, PyObject_GetIter(plain)) : NULL;
}

static PyObject *alias_get_unpacked_tuple_args(alias *self, void *unused)
{
    return self->starred && self->origin == (PyObject *)&PyTuple_Type ? Py_NewRef(self->arguments) : Py_None;
}

/* Iterating gives the starred form, once, which is how `*tuple[int]` works. */

typedef struct {
    PyObject_HEAD
    alias *alias;
} star;

HOLDER_SLOTS(star, star, alias, alias)

static PyObject *star_next(PyObject *self)
{
    OWNED alias *plain = (alias *)ref_take(&((star *)self)->alias);
    return plain ? alias_make(&Py_GenericAliasType, plain->origin, plain->arguments, true) : NULL;
}

BUILTIN_METHOD_NOARGS(star, __reduce__, "Return what pickle needs to rebuild the iterator.")
{
    OWNED PyObject *iter = builtins_lookup(NAME(iter));
    PyObject *source = (PyObject *)((star *)self)->alias;
    return iter ? Py_BuildValue("O(O)", iter, source ? source : tuple_empty()) : NULL;
}

static PyTypeObject star_type = {
    TYPE_HEAD("generic_alias_iterator", star),
    HOLDER_ITERATOR(star),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(star, __reduce__), {0}},
};

static PyObject *alias_iter(PyObject *self)
{
    star *iterator = PyType_Ready(&star_type) < 0 ? NULL : object_alloc_gc(&star_type, sizeof(star));
    if (iterator)
        iterator->alias = (alias *)Py_NewRef(self);
    return (PyObject *)iterator;
}

PyTypeObject Py_GenericAliasType = {
    TYPE_HEAD("types.GenericAlias", alias),
    .tp_dealloc = alias_dealloc,
    .tp_repr = (reprfunc)alias_repr,
    .tp_as_number = &(PyNumberMethods){.nb_or = typing_union_or},
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = (binaryfunc)alias_subscript},
    .tp_hash = (hashfunc)alias_hash,
    .tp_call = (ternaryfunc)alias_call,
    .tp_getattro = (getattrofunc)alias_getattro,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_doc = GenericAlias_doc,
    .tp_traverse = alias_fields_traverse,
    .tp_richcompare = (richcmpfunc)alias_compare,
    .tp_weaklistoffset = offsetof(alias, weak_list),
    .tp_iter = alias_iter,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(GenericAlias, __mro_entries__),
                                  BUILTIN_ROW(GenericAlias, __instancecheck__),
                                  BUILTIN_ROW(GenericAlias, __subclasscheck__),
                                  BUILTIN_ROW(GenericAlias, __reduce__),
                                  BUILTIN_ROW(GenericAlias, __dir__),
                                  {0}},
    .tp_members = (PyMemberDef[]){{"__origin__", Py_T_OBJECT_EX, offsetof(alias, origin), Py_READONLY},
                                  {"__args__", Py_T_OBJECT_EX, offsetof(alias, arguments), Py_READONLY},
                                  {"__unpacked__", Py_T_BOOL, offsetof(alias, starred), Py_READONLY},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"__parameters__", (getter)alias_get_parameters},
                                 {"__typing_unpacked_tuple_args__", (getter)alias_get_unpacked_tuple_args},
                                 {0}},
    .tp_new = GenericAlias_new,
    .tp_free = PyObject_GC_Del,
};
CORE_TYPE(Py_GenericAliasType);
