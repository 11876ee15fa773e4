/* compiler/scopes/scopes.h: which names each scope has, and where each of them lives.
 *
 * collect.c walks the tree and notes how names are used; resolve.c then gives each a storage. The numbers of the
 * flags, storages and kinds are those that the symtable module shows.
 */
#pragma once

#include "compiler/ast/nodes.h"

enum {
    SYMBOL_GLOBAL = 1 << 0,
    SYMBOL_ASSIGNED = 1 << 1,
    SYMBOL_PARAMETER = 1 << 2,
    SYMBOL_NONLOCAL = 1 << 3,
    SYMBOL_USED = 1 << 4,
    SYMBOL_GUEST = 1 << 5,          /* is here only because of an inlined comprehension */
    SYMBOL_PASSED_THROUGH = 1 << 6, /* a class has this name, and its methods need an outer variable of that name */
    SYMBOL_IMPORTED = 1 << 7,
    SYMBOL_ANNOTATED = 1 << 8,
    SYMBOL_LOOP_VARIABLE = 1 << 9, /* of a comprehension */
    SYMBOL_TYPE_PARAMETER = 1 << 10,
    SYMBOL_GUEST_CELL = 1 << 11, /* an inlined comprehension keeps it in a cell */
    SYMBOL_BOUND = SYMBOL_ASSIGNED | SYMBOL_PARAMETER | SYMBOL_IMPORTED,
    SYMBOL_STORAGE_SHIFT = 12,
    SYMBOL_STORAGE_MASK = 15,
};

typedef enum {
    STORAGE_NONE,
    STORAGE_LOCAL,
    STORAGE_GLOBAL,
    STORAGE_IMPLICIT_GLOBAL,
    STORAGE_FREE,
    STORAGE_CELL
} storage;

static inline storage symbol_storage(int symbol) { return symbol >> SYMBOL_STORAGE_SHIFT & SYMBOL_STORAGE_MASK; }

static inline int symbol_with_storage(int symbol, storage storage)
{
    return (symbol & ((1 << SYMBOL_STORAGE_SHIFT) - 1)) | storage << SYMBOL_STORAGE_SHIFT;
}

typedef enum {
    SCOPE_FUNCTION, /* lambdas and comprehensions too */
    SCOPE_CLASS,
    SCOPE_MODULE,
    SCOPE_ANNOTATIONS,
    SCOPE_TYPE_ALIAS,
    SCOPE_TYPE_PARAMETERS,
    SCOPE_TYPE_VARIABLE, /* a bound, constraints or a default */
} scope_kind;

/* One node can open several scopes. */
typedef enum { ROLE_BODY, ROLE_TYPE_PARAMETERS, ROLE_ANNOTATIONS, ROLE_DEFAULT } scope_role;

typedef struct {
    PyObject *name;
    span at;
} scope_declaration;

typedef struct scope {
    scope_kind kind;
    ast_kind node_kind; /* of the node that opens it */
    PyObject *name;
    span at;
    table symbols; /* mangled name -> flags and storage */
    int parameter_count;
    struct scope *parent, *annotations; /* the latter evaluates the annotations of variables */
    ARENA_LIST(struct scope *) children;
    ARENA_LIST(scope_declaration) declarations; /* global and nonlocal */

    PyObject *class_name;    /* that private names are mangled with */
    table *only_mangled;     /* around a generic class, only its type parameters are mangled */
    const char *description; /* of a SCOPE_TYPE_VARIABLE, for messages */

    PyObject *code; /* of a generator expression, once compiled, since it can be emitted more than once */

    bool nested, is_method, has_docstring, has_star_args, has_star_keywords;
    bool is_generator, is_coroutine;
    bool is_comprehension, is_inlined;
    bool sees_class; /* reads names from the enclosing class's namespace, through __classdict__ */
    bool needs_class_cell, needs_dict_cell;
    bool has_annotations, has_conditional_annotations;
} scope;

typedef struct {
    scope *module;
    table index; /* a node's address plus a role -> the position in `all` */
    ARENA_LIST(scope *) all;
} scope_tree;

/* Also simplifies expressions in passing, unless keep_tree is set. */
void scopes_collect(job *job, scope_tree *tree, node *module, bool keep_tree);
void scopes_resolve(job *job, scope_tree *tree);

/* export.c: returns the tables that the symtable module reads. */
PyObject *scopes_to_object(job *job, scope *self);

static inline PyObject *scope_key(node *opener, scope_role role) { return (PyObject *)((char *)opener + role); }

static inline scope *scope_of(scope_tree *tree, node *opener, scope_role role)
{
    return tree->all.items[table_find(&tree->index, scope_key(opener, role))];
}

static inline bool scope_is_function_like(const scope *self)
{
    return self->kind != SCOPE_CLASS && self->kind != SCOPE_MODULE;
}

/* The cells that a class body makes for the functions in it. */
static inline bool scope_is_class_cell(PyObject *name)
{
    return name == NAME(__class__) || name == NAME(__classdict__) || name == NAME(__conditional_annotations__);
}

PyObject *scope_mangle_private(job *job, const scope *self, PyObject *name);

static inline PyObject *scope_mangle(job *job, const scope *self, PyObject *name)
{
    return self->class_name && PyUnicode_GET_LENGTH(name) > 2 && PyUnicode_READ_CHAR(name, 1) == '_'
               ? scope_mangle_private(job, self, name)
               : name;
}
