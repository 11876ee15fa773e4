/* types/module.h: the layout of modules, and what the importer asks of them. */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject_HEAD
    PyObject *dict; /* the same dict for the module's whole life */
    PyModuleDef *def;
    void *state;
    PyObject *weak_list;
    PyObject *name;
} module_object;

/* The generic lookup, then the module's own __getattr__. */
PyObject *module_getattro(PyObject *module, PyObject *name);

/* The same, but a missing attribute gives NULL with no exception. */
PyObject *module_get_optional(PyObject *module, PyObject *name);

/* Sets the globals to None, private ones first, as shutdown does. */
void module_clear_globals(PyObject *dict);

/* Whether spec._initializing is true: 1, 0 or -1. `spec` may be NULL. */
int module_spec_is_initializing(PyObject *spec);

/* What can be told about a module that lacks a name, to explain why. */
typedef struct {
    PyObject *origin;     /* owned: the file, or NULL */
    bool may_shadow;      /* the file is in the script's folder, so it may hide another module of that name */
    bool shadows_stdlib;  /* and the standard library has such a module */
    bool is_initializing; /* it is still being imported */
} module_diagnosis;

int module_diagnose(PyObject *spec, PyObject *module_name, module_diagnosis *diagnosis);

/* The folder of the main script (a str), or NULL under -P. Set by start-up. */
extern PyObject *module_script_folder;

/* While an extension's init function runs, its full dotted name, which PyModule_Create2 gives to the module. */
extern __thread const char *module_name_being_loaded;
