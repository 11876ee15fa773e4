/* types/function/cell.c: cells, which hold the variables that closures share. */
#include "model/signature.h"
#include "types/function/function.h"

PyObject *PyCell_New(PyObject *value)
{
    PyObject *self = cell_new(value);
    if (self)
        Py_XINCREF(value);
    return self;
}

PyObject *PyCell_Get(PyObject *self)
{
    if (!PyCell_Check(self)) {
        PyErr_BadInternalCall();
        return NULL;
    }
    return Py_XNewRef(PyCell_GET(self));
}

int PyCell_Set(PyObject *self, PyObject *value)
{
    if (!PyCell_Check(self)) {
        PyErr_BadInternalCall();
        return -1;
    }
    Py_XSETREF(PyCell_GET(self), Py_XNewRef(value));
    return 0;
}

static void cell_dealloc(PyObject *self)
{
    PyObject *value = PyCell_GET(self);
    object_free_gc(self);
    Py_XDECREF(value);
}

static int cell_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(PyCell_GET(self));
    return 0;
}

static int cell_clear(PyObject *self) { return PyCell_Set(self, NULL); }

static PyObject *cell_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyCell_Check(other))
        return Py_NotImplemented;
    OWNED PyObject *left = PyCell_Get(self);
    OWNED PyObject *right = PyCell_Get(other);
    if (left && right)
        return PyObject_RichCompare(left, right, op);
    Py_RETURN_RICHCOMPARE(left != NULL, right != NULL, op);
}

static PyObject *cell_repr(PyObject *self)
{
    PyObject *value = PyCell_GET(self);
    if (!value)
        return PyUnicode_FromFormat("<cell at %p: empty>", self);
    return PyUnicode_FromFormat("<cell at %p: %.80s object at %p>", self, Py_TYPE(value)->tp_name, value);
}

static PyObject *get_contents(PyObject *self, void *unused)
{
    return PyCell_GET(self) ? PyCell_Get(self) : PyErr_Format(PyExc_ValueError, "Cell is empty");
}

static int set_contents(PyObject *self, PyObject *value, void *unused) { return PyCell_Set(self, value); }

#define cell_type_new_signature(PARAM, MARK) PARAM(object, contents, ABSENT) MARK(/)
SIGNATURE_PARSER(constructor, cell_type_new_signature, NULL, "cell")
SIGNATURE_ENTRY(construct_vector, constructor, NULL, PyCell_New(args.contents))

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(construct_vector, (PyObject *)type, args, kwargs);
}

PyTypeObject PyCell_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "cell",
    .tp_doc = "A box for one variable that several scopes share; empty unless given contents.",
    .tp_basicsize = sizeof(PyCellObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = construct,
    .tp_dealloc = cell_dealloc,
    .tp_traverse = cell_traverse,
    .tp_clear = cell_clear,
    .tp_repr = cell_repr,
    .tp_richcompare = cell_richcompare,
    .tp_getset = (PyGetSetDef[]){{"cell_contents", get_contents, set_contents}, {0}},
};
CORE_TYPE(PyCell_Type);
