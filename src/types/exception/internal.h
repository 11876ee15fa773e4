/* types/exception/internal.h: how the built-in exception types are defined. */
#pragma once

#include "model/references.h"
#include "types/exception/exception.h"

typedef PyBaseExceptionObject exception_object;

ALWAYS_INLINE exception_object *as_exception(const void *object) { return (exception_object *)object; }

PyObject *exception_new(PyTypeObject *type, PyObject *args, PyObject *kwargs);
PyObject *exception_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames);
int exception_init(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *exception_str(PyObject *self);

int exception_add_note(PyObject *self, PyObject *note);

/* (type, args), with `state` as a third item unless it is NULL. */
PyObject *exception_reduction(PyObject *self, PyObject *args, PyObject *state);

/* The class ExceptionGroup (borrowed), which is made on first use because it has two bases. */
PyObject *exception_group_class(void);

#define exception_references(X) X(dict) X(args) X(notes) X(traceback) X(cause) X(context)

/* Defines exception_type_NAME and PyExc_NAME, given `layout` and any further slots. */
#define EXCEPTION_WITH(name, base, layout, doc, ...)                                                       \
    PyTypeObject exception_type_##name = {                                                                 \
        TYPE_HEAD(#name, layout), .tp_base = base, .tp_doc = doc,                                          \
        .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASE_EXC_SUBCLASS, __VA_ARGS__}; \
    CORE_TYPE(exception_type_##name);                                                                      \
    LINKER_LIST_ADD(krait_exceptions, name, &exception_type_##name);                                       \
    PyObject *PyExc_##name = (PyObject *)&exception_type_##name

/* For a type that adds nothing to its base, whose fields are those of `kind`. */
#define EXCEPTION_LIKE(name, base, kind, layout, doc) \
    EXCEPTION_WITH(name, &exception_type_##base, layout, doc, REFERENCE_SLOTS(kind))

#define EXCEPTION_MEMBER(layout, name, field, doc)          \
    {                                                       \
        name, _Py_T_OBJECT, offsetof(layout, field), 0, doc \
    }

extern PyTypeObject exception_type_BaseException, exception_type_Exception, exception_type_LookupError,
    exception_type_UnicodeError;
