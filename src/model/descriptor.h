/* model/descriptor.h: the layouts of the descriptors that Python code makes, and lookup through super. */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject_HEAD
    PyObject *get, *set, *delete, *doc, *name; /* each may be NULL; __init__ can run again and replace them */
    bool doc_is_getters;
} property_object;

/* A classmethod or a staticmethod. */
typedef struct {
    PyObject_HEAD
    PyObject *callable; /* NULL before __init__ */
    PyObject *dict;
} decorator_object;

typedef struct {
    PyObject_HEAD
    PyTypeObject *type;
    PyObject *self;
    PyTypeObject *self_type;
} super_object;

extern PyTypeObject method_wrapper_type;

/* The type (new reference) whose MRO super(type, self) searches, or NULL with TypeError set. */
PyTypeObject *super_self_type(PyTypeObject *type, PyObject *self);

/* The first value for `name` after `type` in the MRO of `self_type` (borrowed, unbound), or NULL. */
PyObject *super_find(PyTypeObject *type, PyTypeObject *self_type, PyObject *name);

/* super(type, self).name. If `unbound` is not NULL, a method may come back without `self`, and *unbound says so. */
PyObject *super_lookup(PyTypeObject *type, PyObject *self, PyObject *name, bool *unbound);

/* The two parts of the docstring of a builtin called `name`, each None if it is missing. `flags` are METH_ flags. */
PyObject *docstring_text(const char *name, const char *doc);
PyObject *docstring_signature(const char *name, const char *doc, int flags);

/* Calls an __annotate__ for the values. Anything that cannot be called stands for no annotations. */
PyObject *annotations_evaluate(PyObject *annotate);

/* The __isabstractmethod__ of an object that may be NULL: 1, 0 or -1. */
int object_is_abstract(PyObject *object);
