/* compiler/scopes/resolve.c: gives every name of every scope its storage.
 *
 * On the way down, each name is looked up in the scopes around it. On the way back, a scope learns which of its
 * children's names are free, and makes cells of them or passes them on. List, set and dict comprehensions are merged
 * into the scope around them then, so no lookup ever sees their variables there.
 */
#include "compiler/scopes/scopes.h"

static _Noreturn void fail_at_declaration(job *job, scope *self, PyObject *name, const char *format)
{
    span at = self->at;
    for (int i = self->declarations.count; i-- > 0;)
        if (self->declarations.items[i].name == name)
            at = self->declarations.items[i].at;
    job_syntax_error(job, at, format, name);
}

/* Returns the flags of the variable that a name in a nested scope refers to, or 0 if it is global. */
static int find_enclosing(scope *self, PyObject *name)
{
    for (scope *outer = self->parent; outer && outer->kind != SCOPE_MODULE; outer = outer->parent) {
        if (outer->kind == SCOPE_CLASS) {
            if (scope_is_class_cell(name))
                return SYMBOL_ASSIGNED;
            continue;
        }
        int symbol = table_get(&outer->symbols, name);
        if (symbol & SYMBOL_GUEST || symbol & SYMBOL_NONLOCAL)
            continue;
        if (symbol & SYMBOL_GLOBAL)
            return 0;
        if (symbol & SYMBOL_BOUND)
            return symbol;
    }
    return 0;
}

static storage choose_storage(job *job, scope *self, PyObject *name, int symbol)
{
    if (symbol & SYMBOL_GLOBAL) {
        if (symbol & SYMBOL_NONLOCAL)
            fail_at_declaration(job, self, name, "name '%U' is nonlocal and global");
        return STORAGE_GLOBAL;
    }
    if (symbol & SYMBOL_NONLOCAL) {
        if (self->kind == SCOPE_MODULE)
            fail_at_declaration(job, self, name, "nonlocal declaration not allowed at module level");
        int outer = find_enclosing(self, name);
        if (!outer || outer & SYMBOL_TYPE_PARAMETER)
            fail_at_declaration(job, self, name,
                                outer ? "nonlocal binding not allowed for type parameter '%U'"
                                      : "no binding for nonlocal '%U' found");
        return STORAGE_FREE;
    }
    if (symbol & SYMBOL_BOUND)
        return STORAGE_LOCAL;
    if (self->sees_class && name != NAME(__classdict__)) {
        scope *class = self;
        while (class->kind != SCOPE_CLASS)
            class = class->parent;
        int in_class = table_get(&class->symbols, name);
        if (in_class & SYMBOL_GLOBAL)
            return STORAGE_GLOBAL;
        if (in_class & SYMBOL_BOUND && !(in_class & SYMBOL_NONLOCAL))
            return STORAGE_IMPLICIT_GLOBAL;
    }
    return find_enclosing(self, name) ? STORAGE_FREE : STORAGE_IMPLICIT_GLOBAL;
}

static bool is_free(int symbol) { return symbol_storage(symbol) == STORAGE_FREE || symbol & SYMBOL_PASSED_THROUGH; }

static bool is_free_in_a_child(scope *self, PyObject *name)
{
    EACH(child, self->children)
        if (is_free(table_get(&child->symbols, name)))
            return true;
    return false;
}

/* Makes a variable available to a child that has it free. */
static void provide(job *job, scope *self, PyObject *name)
{
    if (self->kind == SCOPE_CLASS && scope_is_class_cell(name)) {
        *(name == NAME(__class__)       ? &self->needs_class_cell
          : name == NAME(__classdict__) ? &self->needs_dict_cell
                                        : &self->has_conditional_annotations) = true;
        return;
    }
    int *symbol = table_value(job, &job->memory, &self->symbols, name);
    if (*symbol && (self->kind == SCOPE_CLASS || (self->sees_class && !(*symbol & SYMBOL_BOUND))))
        *symbol |= SYMBOL_PASSED_THROUGH;
    else if (!*symbol || *symbol & SYMBOL_GUEST)
        *symbol = symbol_with_storage(*symbol, STORAGE_FREE);
    else if (symbol_storage(*symbol) == STORAGE_LOCAL)
        *symbol = symbol_with_storage(*symbol, STORAGE_CELL);
}

static void merge_comprehension(job *job, scope *self, scope *comprehension)
{
    comprehension->is_inlined = true;
    for (int i = comprehension->parameter_count; i < comprehension->symbols.count; i++) {
        PyObject *name = comprehension->symbols.items[i].key;
        int *inner = &comprehension->symbols.items[i].value;
        bool captured = is_free(*inner) && is_free_in_a_child(comprehension, name);
        /* A class's own cells are for the functions in it, and its body cannot see them. */
        if (is_free(*inner) && self->kind == SCOPE_CLASS && scope_is_class_cell(name))
            *inner = symbol_with_storage(*inner, STORAGE_IMPLICIT_GLOBAL);
        int *outer = table_value(job, &job->memory, &self->symbols, name);
        if (!*outer)
            *outer = *inner | SYMBOL_GUEST;
        if (symbol_storage(*inner) == STORAGE_CELL || *inner & SYMBOL_GUEST_CELL) {
            *outer |= SYMBOL_GUEST_CELL;
            if (scope_is_function_like(self) && symbol_storage(*outer) == STORAGE_LOCAL)
                *outer = symbol_with_storage(*outer, STORAGE_CELL);
        }
        if (captured || (is_free(*inner) && (self->kind == SCOPE_CLASS || *outer & SYMBOL_GUEST)))
            provide(job, self, name);
    }
}

/* Puts the children of inlined comprehensions in their place. */
static void adopt_grandchildren(job *job, scope *self)
{
    typeof(self->children) children = self->children;
    self->children = (typeof(children)){0};
    EACH(child, children) {
        if (!child->is_inlined)
            LIST_PUSH(job, memory, self->children, child);
        else
            EACH(grandchild, child->children)
                LIST_PUSH(job, memory, self->children, grandchild);
    }
}

static void resolve(job *job, scope *self)
{
    job_check_stack(job);
    for (int i = 0; i < self->symbols.count; i++) {
        table_entry *entry = &self->symbols.items[i];
        entry->value = symbol_with_storage(entry->value, choose_storage(job, self, entry->key, entry->value));
    }
    bool has_inlined = false;
    EACH(child, self->children) {
        resolve(job, child);
        if (child->is_comprehension && !child->is_generator && !self->sees_class) {
            merge_comprehension(job, self, child);
            has_inlined = true;
        }
    }
    EACH(child, self->children)
        if (!child->is_inlined)
            EACH(entry, child->symbols)
                if (is_free(entry.value))
                    provide(job, self, entry.key);
    if (has_inlined)
        adopt_grandchildren(job, self);
}

void scopes_resolve(job *job, scope_tree *tree) { resolve(job, tree->module); }
