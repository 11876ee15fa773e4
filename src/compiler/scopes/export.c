/* compiler/scopes/export.c: shows scopes to Python, as the entries that the symtable module wraps. */
#include "compiler/scopes/scopes.h"

typedef struct {
    PyObject_HEAD
    PyObject *name, *id, *symbols, *varnames, *children;
    int type, lineno, nested;
} entry;

static void entry_dealloc(entry *self)
{
    Py_XDECREF(self->name);
    Py_XDECREF(self->id);
    Py_XDECREF(self->symbols);
    Py_XDECREF(self->varnames);
    Py_XDECREF(self->children);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *entry_repr(entry *self)
{
    return PyUnicode_FromFormat("<symtable entry %U(%R), line %d>", self->name, self->id, self->lineno);
}

#define MEMBER(name, type)                              \
    {                                                   \
#name, type, offsetof(entry, name), Py_READONLY \
    }

static PyTypeObject entry_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0) "symtable entry",
    .tp_basicsize = sizeof(entry),
    .tp_dealloc = (destructor)entry_dealloc,
    .tp_repr = (reprfunc)entry_repr,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_members = (PyMemberDef[]){MEMBER(name, Py_T_OBJECT_EX),
                                  MEMBER(id, Py_T_OBJECT_EX),
                                  MEMBER(symbols, Py_T_OBJECT_EX),
                                  MEMBER(varnames, Py_T_OBJECT_EX),
                                  MEMBER(children, Py_T_OBJECT_EX),
                                  MEMBER(type, Py_T_INT),
                                  MEMBER(lineno, Py_T_INT),
                                  MEMBER(nested, Py_T_INT),
                                  {0}},
};

PyObject *scopes_to_object(job *job, scope *self)
{
    job_check_stack(job);
    job_check(job, PyType_Ready(&entry_type));
    entry *result = (entry *)job_keep(job, PyType_GenericAlloc(&entry_type, 0));
    result->name = Py_NewRef(self->name);
    result->id = Py_NewRef(job_keep(job, PyLong_FromVoidPtr(result)));
    result->symbols = Py_NewRef(job_keep(job, PyDict_New()));
    result->varnames = Py_NewRef(job_keep(job, PyList_New(0)));
    result->children = Py_NewRef(job_keep(job, PyList_New(0)));
    result->type = self->kind;
    result->lineno = self->at.line;
    result->nested = self->nested;
    EACH(symbol, self->symbols) {
        job_check(job, PyDict_SetItem(result->symbols, symbol.key,
                                      job_keep(job, PyLong_FromLong(symbol.value & ~SYMBOL_GUEST))));
        if (symbol.value & SYMBOL_PARAMETER)
            job_check(job, PyList_Append(result->varnames, symbol.key));
    }
    EACH(child, self->children)
        job_check(job, PyList_Append(result->children, scopes_to_object(job, child)));
    return (PyObject *)result;
}
