/* types/tuple_field.c: the descriptor through which a named tuple gives a name to one of its items. */
#include "types/tuple_field.h"

#include "model/references.h"
#include "model/signature.h"
#include "types/exception/exception.h"

#define _tuplegetter_new_signature(PARAM, MARK) PARAM(ssize, index) PARAM(object, doc) MARK(/)
BUILTIN_NEW(_tuplegetter, "Read one item of a tuple as an attribute.")
{
    tuple_field *self = object_alloc_gc(type, sizeof *self);
    if (self)
        *self = (tuple_field){self->ob_base, args.index, Py_NewRef(args.doc)};
    return (PyObject *)self;
}

static PyObject *field_get(PyObject *self, PyObject *instance, PyObject *type)
{
    Py_ssize_t index = ((tuple_field *)self)->index;
    if (!instance || instance == Py_None)
        return Py_NewRef(self);
    if (!PyTuple_Check(instance))
        return PyErr_Format(PyExc_TypeError,
                            "descriptor for index '%zd' for tuple subclasses doesn't apply to '%.100s' object", index,
                            Py_TYPE(instance)->tp_name);
    return Py_XNewRef(PyTuple_GetItem(instance, index));
}

static int field_set(PyObject *self, PyObject *instance, PyObject *value)
{
    return error_format(PyExc_AttributeError, "can't %s attribute", value ? "set" : "delete");
}

static PyObject *doc_of(PyObject *self) { return ((tuple_field *)self)->doc ? ((tuple_field *)self)->doc : Py_None; }

static PyObject *field_repr(PyObject *self)
{
    OWNED PyObject *doc = Py_NewRef(doc_of(self));
    return PyUnicode_FromFormat("_tuplegetter(%zd, %R)", ((tuple_field *)self)->index, doc);
}

BUILTIN_METHOD_NOARGS(_tuplegetter, __reduce__, "Describe the field for pickle.")
{
    return Py_BuildValue("O(nO)", Py_TYPE(self), ((tuple_field *)self)->index, doc_of(self));
}

#define field_references(X) X(doc)
DEFINE_REFERENCE_SLOTS(field, tuple_field)

PyTypeObject tuple_field_type = {
    TYPE_HEAD("collections._tuplegetter", tuple_field),
    REFERENCE_SLOTS(field),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_new = _tuplegetter_new,
    .tp_vectorcall = _tuplegetter_vectorcall,
    .tp_repr = field_repr,
    .tp_descr_get = field_get,
    .tp_descr_set = field_set,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(_tuplegetter, __reduce__), {0}},
    .tp_members = (PyMemberDef[]){{"__doc__", _Py_T_OBJECT, offsetof(tuple_field, doc)}, {0}},
};
