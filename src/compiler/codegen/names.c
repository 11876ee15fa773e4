/* compiler/codegen/names.c: chooses the instruction that loads, stores or deletes a variable. */
#include "compiler/codegen/codegen.h"

static int add_name(unit *u, PyObject *name) { return table_add(u->job, &u->job->scratch, &u->flow.names, name); }

int name_index(unit *u, PyObject *name) { return add_name(u, scope_mangle(u->job, u->scope, name)); }
int local_index(unit *u, PyObject *name) { return table_add(u->job, &u->job->scratch, &u->flow.locals, name); }
int cell_index(unit *u, PyObject *name) { return table_find(&u->flow.cells, name); }
static int free_index(unit *u, PyObject *name) { return u->flow.cells.count + table_find(&u->flow.frees, name); }

/* The cell that a function made here gets for one of its free variables. */
int closure_index(unit *u, PyObject *name)
{
    bool is_own = symbol_storage(table_get(&u->scope->symbols, name)) == STORAGE_CELL ||
                  table_find(&u->flow.frees, name) < 0 || (u->scope->kind == SCOPE_CLASS && scope_is_class_cell(name));
    return is_own ? cell_index(u, name) : free_index(u, name);
}

static int pick(ast_kind context, int load, int store, int delete)
{
    return context == AST_Load ? load : context == AST_Store ? store : delete;
}

/* Loads the class namespace that is searched before the variable itself, if there is one. */
static bool emit_namespace(unit *u, span at)
{
    if (u->scope->sees_class)
        emit(u, at, OP_LOAD_DEREF, free_index(u, NAME(__classdict__)));
    else if (u->scope->kind == SCOPE_CLASS && !u->inlined_depth)
        emit0(u, at, OP_LOAD_LOCALS);
    else
        return false;
    return true;
}

void emit_variable(unit *u, span at, PyObject *name, ast_kind context)
{
    scope *scope = u->scope;
    name = scope_mangle(u->job, scope, name);
    storage storage = symbol_storage(table_get(&scope->symbols, name));
    bool in_function = scope_is_function_like(scope), loads = context == AST_Load;
    if (storage == STORAGE_LOCAL && (in_function || table_get(&u->hidden, name)))
        return emit(u, at, pick(context, OP_LOAD_FAST, OP_STORE_FAST, OP_DELETE_FAST), local_index(u, name));
    if (storage == STORAGE_FREE || storage == STORAGE_CELL) {
        int op = loads && emit_namespace(u, at) ? OP_LOAD_FROM_DICT_OR_DEREF
                                                : pick(context, OP_LOAD_DEREF, OP_STORE_DEREF, OP_DELETE_DEREF);
        return emit(u, at, op, storage == STORAGE_CELL ? cell_index(u, name) : free_index(u, name));
    }
    if (loads && storage == STORAGE_IMPLICIT_GLOBAL && scope->sees_class) {
        emit_namespace(u, at);
        return emit(u, at, OP_LOAD_FROM_DICT_OR_GLOBALS, add_name(u, name));
    }
    if (storage == STORAGE_GLOBAL || in_function || (loads && scope->kind == SCOPE_CLASS && u->inlined_depth))
        return emit(u, at, pick(context, OP_LOAD_GLOBAL, OP_STORE_GLOBAL, OP_DELETE_GLOBAL),
                    add_name(u, name) << loads);
    emit(u, at, pick(context, OP_LOAD_NAME, OP_STORE_NAME, OP_DELETE_NAME), add_name(u, name));
}
