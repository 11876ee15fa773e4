/* types/typing/union.c: typing.Union, the value of `int | str`.
 *
 * A union is flat, has no repeats, and has at least two members. Their order counts for repr but not for equality.
 */
#include "types/typing/family.h"

#include "types/exception/exception.h"
#include "types/list/list.h"

typedef struct {
    PyObject_HEAD
    PyObject *members;    /* a list until the union is finished, and then a tuple */
    PyObject *hashable;   /* a frozenset of the members that could be hashed */
    PyObject *unhashable; /* a list of the others, or NULL */
    PyObject *parameters; /* computed on demand */
    PyObject *weak_list;
} union_object;

PyObject *typing_union_members(PyObject *self) { return ((union_object *)self)->members; }

static bool is_evidently_a_type(PyObject *object)
{
    return object == Py_None || PyType_Check(object) || typing_is_union(object) ||
           PyObject_TypeCheck(object, &Py_GenericAliasType) || Py_IS_TYPE(object, &typing_alias_type);
}

/* Returns 1 if the member is new. */
static int remember(union_object *self, PyObject *member)
{
    if (PyObject_Hash(member) != -1) {
        Py_ssize_t before = PySet_GET_SIZE(self->hashable);
        return PySet_Add(self->hashable, member) < 0 ? -1 : PySet_GET_SIZE(self->hashable) > before;
    }
    if (!error_discard(PyExc_Exception) || (!self->unhashable && !(self->unhashable = PyList_New(0))))
        return -1;
    int present = PySequence_Contains(self->unhashable, member);
    return present ? (present < 0 ? -1 : 0) : PyList_Append(self->unhashable, member) < 0 ? -1 : 1;
}

static int add_members(union_object *self, PyObject *const *candidates, Py_ssize_t count, bool checked)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *candidate = candidates[i] == Py_None ? (PyObject *)Py_TYPE(Py_None) : candidates[i];
        OWNED PyObject *member =
            checked || is_evidently_a_type(candidate)
                ? Py_NewRef(candidate)
                : typing_check_type(candidate, STRING("Union[arg, ...]: each arg must be a type."));
        if (!member)
            return -1;
        PyObject *inner = typing_is_union(member) ? typing_union_members(member) : NULL;
        int status =
            inner ? add_members(self, _PyTuple_ITEMS(inner), PyTuple_GET_SIZE(inner), true) : remember(self, member);
        if (status < 0 || (status && PyList_Append(self->members, member) < 0))
            return -1;
    }
    return 0;
}

static PyObject *union_make(PyObject *const *candidates, Py_ssize_t count)
{
    if (!count)
        return PyErr_Format(PyExc_TypeError, "Cannot take a Union of no types.");
    OWNED union_object *self = holder_alloc(&typing_union_type, &typing_union_type, sizeof(union_object));
    if (!self)
        return NULL;
    gc_untrack(self);
    if (!(self->members = PyList_New(0)) || !(self->hashable = PyFrozenSet_New(NULL)) ||
        add_members(self, candidates, count, false) < 0)
        return NULL;
    Py_SETREF(self->members, PyList_AsTuple(self->members));
    if (!self->members)
        return NULL;
    PyObject_GC_Track(self);
    return PyTuple_GET_SIZE(self->members) == 1 ? Py_NewRef(PyTuple_GET_ITEM(self->members, 0)) : ref_take(&self);
}

PyObject *typing_union_of(PyObject *members)
{
    return PyTuple_CheckExact(members) ? union_make(_PyTuple_ITEMS(members), PyTuple_GET_SIZE(members))
                                       : union_make(&members, 1);
}

PyObject *typing_union_or_anything(PyObject *left, PyObject *right)
{
    return union_make((PyObject *[]){left, right}, 2);
}

PyObject *typing_union_or(PyObject *left, PyObject *right)
{
    return is_evidently_a_type(left) && is_evidently_a_type(right) ? typing_union_or_anything(left, right)
                                                                   : Py_NotImplemented;
}

HOLDER_SLOTS(union_fields, union_object, members, parameters)

static void union_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (((union_object *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    union_fields_dealloc(self);
}

static PyObject *union_repr(union_object *self)
{
    STR_BUILDER(out);
    return typing_add_reprs(&out, self->members, " | ") < 0 ? NULL : builder_finish(&out);
}

static Py_hash_t union_hash(union_object *self)
{
    if (!self->unhashable)
        return PyObject_Hash(self->hashable);
    /* Hashing them again gives the original error, unless they have since become hashable. */
    OWNED PyObject *members = PyList_AsTuple(self->unhashable);
    if (members && PyObject_Hash(members) != -1)
        PyErr_Format(PyExc_TypeError, "union contains %zd unhashable elements", PyTuple_GET_SIZE(members));
    return -1;
}

static int contains_all(PyObject *list, PyObject *others)
{
    int status = 1;
    for (Py_ssize_t i = 0; status > 0 && i < PyList_GET_SIZE(others); i++) {
        OWNED PyObject *other = Py_NewRef(PyList_GET_ITEM(others, i));
        status = PySequence_Contains(list, other);
    }
    return status;
}

static PyObject *union_compare(union_object *self, union_object *other, int op)
{
    if (!typing_is_union((PyObject *)other) || (op != Py_EQ && op != Py_NE))
        return Py_NotImplemented;
    int equal = Py_SIZE(self->members) == Py_SIZE(other->members)
                    ? PyObject_RichCompareBool(self->hashable, other->hashable, Py_EQ)
                    : 0;
    if (equal > 0 && self->unhashable && other->unhashable &&
        (equal = contains_all(self->unhashable, other->unhashable)) > 0)
        equal = contains_all(other->unhashable, self->unhashable);
    return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
}

static PyObject *union_get_parameters(union_object *self, void *unused)
{
    return Py_XNewRef(typing_parameters_in(self->members, &self->parameters));
}

static PyObject *union_subscript(union_object *self, PyObject *index)
{
    OWNED PyObject *parameters = union_get_parameters(self, NULL);
    OWNED PyObject *members = parameters ? typing_substitute((PyObject *)self, self->members, parameters, index) : NULL;
    return members ? typing_union_of(members) : NULL;
}

static PyObject *union_getattro(PyObject *self, PyObject *name)
{
    return PyUnicode_Check(name) && str_equals_ascii(name, "__module__") ? NAME(typing)
                                                                         : PyObject_GenericGetAttr(self, name);
}

static PyObject *union_get_name(PyObject *self, void *unused) { return NAME(Union); }
static PyObject *union_get_origin(PyObject *self, void *unused) { return Py_NewRef(&typing_union_type); }

BUILTIN_METHOD_O(Union, __mro_entries__, bases, "Raise TypeError.")
{
    return PyErr_Format(PyExc_TypeError, "Cannot subclass %R", self);
}

BUILTIN_CLASSMETHOD_O(Union, __class_getitem__, members, "Return the union of some types.")
{
    return typing_union_of(members);
}

PyTypeObject typing_union_type = {
    TYPE_HEAD("typing.Union", union_object),
    .tp_dealloc = union_dealloc,
    .tp_repr = (reprfunc)union_repr,
    .tp_as_number = &(PyNumberMethods){.nb_or = typing_union_or_anything},
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = (binaryfunc)union_subscript},
    .tp_hash = (hashfunc)union_hash,
    .tp_getattro = union_getattro,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = "A choice between types, written int | str or Union[int, str].",
    .tp_traverse = union_fields_traverse,
    .tp_richcompare = (richcmpfunc)union_compare,
    .tp_weaklistoffset = offsetof(union_object, weak_list),
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Union, __mro_entries__), BUILTIN_ROW(Union, __class_getitem__), {0}},
    .tp_members = (PyMemberDef[]){{"__args__", Py_T_OBJECT_EX, offsetof(union_object, members), Py_READONLY}, {0}},
    .tp_getset = (PyGetSetDef[]){{"__name__", union_get_name},
                                 {"__qualname__", union_get_name},
                                 {"__origin__", union_get_origin},
                                 {"__parameters__", (getter)union_get_parameters},
                                 {0}},
    .tp_free = PyObject_GC_Del,
};
CORE_TYPE(typing_union_type);
