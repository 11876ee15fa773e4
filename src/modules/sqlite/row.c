/* modules/sqlite/row.c: sqlite3.Row, a row whose values can also be found by column name. */
#include "modules/sqlite/sqlite.h"

typedef struct {
    PyObject_HEAD
    PyObject *values, *description;
} row_object;

#define ROW(object) ((row_object *)(object))

PyObject *row_new(PyTypeObject *type, PyObject *description, PyObject *values)
{
    PyObject *self = type->tp_alloc(type, 0);
    if (self) {
        ROW(self)->values = Py_NewRef(values);
        ROW(self)->description = description == Py_None ? PyTuple_New(0) : Py_NewRef(description);
    }
    return self;
}

#define IS_CURSOR(value) PyObject_TypeCheck(value, &sqlite_cursor_type)
ARG_KIND_CHECKED(cursor, IS_CURSOR, "sqlite3.Cursor")

#define Row_new_signature(PARAM, MARK) PARAM(cursor, cursor) PARAM(tuple, data) MARK(/)
BUILTIN_NEW(Row, "A row whose values can also be found by column name, in any case.")
{
    return row_new(type, cursor_description(args.cursor), args.data);
}

static int row_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(ROW(self)->values);
    return 0;
}

static void row_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(ROW(self)->values);
    Py_XDECREF(ROW(self)->description);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *name_of(PyObject *self, Py_ssize_t column)
{
    return PyTuple_GET_ITEM(PyTuple_GET_ITEM(ROW(self)->description, column), 0);
}
static Py_ssize_t row_length(PyObject *self) { return PyTuple_GET_SIZE(ROW(self)->values); }
static PyObject *row_item(PyObject *self, Py_ssize_t index)
{
    return Py_XNewRef(PyTuple_GetItem(ROW(self)->values, index));
}
static PyObject *row_iter(PyObject *self) { return PyObject_GetIter(ROW(self)->values); }

static bool names_match(PyObject *a, PyObject *b)
{
    if (!PyUnicode_IS_ASCII(a) || !PyUnicode_IS_ASCII(b))
        return PyUnicode_Equal(a, b);
    return PyUnicode_GET_LENGTH(a) == PyUnicode_GET_LENGTH(b) && !PyOS_stricmp(PyUnicode_DATA(a), PyUnicode_DATA(b));
}

static PyObject *row_subscript(PyObject *self, PyObject *key)
{
    if (PyIndex_Check(key) || PySlice_Check(key))
        return PyObject_GetItem(ROW(self)->values, key);
    if (!PyUnicode_Check(key))
        return PyErr_Format(PyExc_IndexError, "Index must be int or string");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(ROW(self)->description); i++) {
        if (names_match(key, name_of(self, i)))
            return row_item(self, i);
    }
    return PyErr_Format(PyExc_IndexError, "No item with key %R", key);
}

BUILTIN_METHOD_NOARGS(Row, keys, "List the names of the columns.")
{
    PyObject *names = PyList_New(PyTuple_GET_SIZE(ROW(self)->description));
    for (Py_ssize_t i = 0; names && i < PyList_GET_SIZE(names); i++)
        PyList_SET_ITEM(names, i, Py_NewRef(name_of(self, i)));
    return names;
}

static Py_hash_t row_hash(PyObject *self)
{
    OWNED PyObject *both = PyTuple_Pack(2, ROW(self)->description, ROW(self)->values);
    return both ? PyObject_Hash(both) : -1;
}

static PyObject *row_compare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyObject_TypeCheck(other, &sqlite_row_type))
        return Py_NotImplemented;
    int same_columns = PyObject_RichCompareBool(ROW(self)->description, ROW(other)->description, Py_EQ);
    return same_columns < 0 ? NULL
           : same_columns   ? PyObject_RichCompare(ROW(self)->values, ROW(other)->values, op)
                            : bool_from(op == Py_NE);
}

PyTypeObject sqlite_row_type = {
    TYPE_HEAD("sqlite3.Row", row_object),
    .tp_doc = Row_doc,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = Row_new,
    .tp_dealloc = row_dealloc,
    .tp_traverse = row_traverse,
    .tp_hash = row_hash,
    .tp_richcompare = row_compare,
    .tp_iter = row_iter,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = row_length, .sq_item = row_item},
    .tp_as_mapping = &(PyMappingMethods){row_length, row_subscript},
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Row, keys), {0}},
};
