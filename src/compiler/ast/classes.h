/* compiler/ast/classes.h: the Python classes of the syntax tree, which are made on first use and never freed. */
#pragma once

#include "compiler/ast/nodes.h"

enum { AST_SPAN_FIELDS = 4 };

extern struct ast_classes {
    PyTypeObject *root;
    PyTypeObject *of_type[AST_TYPE_COUNT]; /* for a VALUE, the built-in class that annotations show */
    PyTypeObject *of_kind[AST_KIND_COUNT];
    PyObject *singletons[AST_KIND_COUNT];  /* of the variants of an ENUM */
    PyObject *field_names[AST_KIND_COUNT]; /* tuples */
    PyObject *span_names;                  /* a tuple, in the order of a span's members */
    bool ready;
} ast_classes;

int ast_make_classes(void);

/* root.c: the class AST. */
extern PyType_Spec ast_root_spec;
