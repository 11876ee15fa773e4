/* compiler/codegen/unit.c: opens and closes the unit of each code object. */
#include "compiler/codegen/codegen.h"

enum { MOST_NESTED_REGIONS = 21 };

void emit_int(unit *u, span at, long value) { emit_constant(u, at, job_keep(u->job, PyLong_FromLong(value))); }

static int compare_names(const void *left, const void *right)
{
    return PyUnicode_Compare(*(PyObject **)left, *(PyObject **)right);
}

void sort_names(PyObject **names, int count)
{
    if (count > 1)
        qsort(names, count, sizeof *names, compare_names);
}

/* Adds the names with a storage or a flag, in alphabetical order. */
static void add_variables(unit *u, table *variables, storage storage, int flag)
{
    ARENA_LIST(PyObject *) names = {0};
    EACH(symbol, u->scope->symbols)
        if (symbol_storage(symbol.value) == storage || symbol.value & flag)
            LIST_PUSH(u->job, scratch, names, symbol.key);
    sort_names(names.items, names.count);
    EACH(name, names)
        table_add(u->job, &u->job->scratch, variables, name);
}

static void add_cell_if(unit *u, bool needed, PyObject *name)
{
    if (needed)
        table_add(u->job, &u->job->scratch, &u->flow.cells, name);
}

static PyObject *qualified_name(unit *u, PyObject *name)
{
    unit *parent = u->outer;
    if (parent && parent->scope->kind >= SCOPE_ANNOTATIONS)
        parent = parent->outer;
    if (!parent || !parent->outer)
        return name;
    scope *outer = parent->scope;
    ast_kind kind = u->scope->node_kind;
    bool is_definition = u->scope->kind <= SCOPE_CLASS &&
                         (kind == AST_FunctionDef || kind == AST_AsyncFunctionDef || kind == AST_ClassDef);
    if (is_definition &&
        symbol_storage(table_get(&outer->symbols, scope_mangle(u->job, outer, name))) == STORAGE_GLOBAL)
        return name;
    PyObject *parts[] = {parent->flow.parts.qualname,
                         outer->kind == SCOPE_FUNCTION && !outer->is_comprehension ? STRING(".<locals>.") : STRING("."),
                         name};
    return job_keep(u->job, str_concat_all(parts, 3));
}

static int code_flags(job *job, scope *scope)
{
    int flags = job->flags & PyCF_MASK;
    if (scope->is_coroutine)
        flags |= scope->is_generator ? CO_ASYNC_GENERATOR : CO_COROUTINE;
    if (!scope_is_function_like(scope))
        return flags;
    return flags | CO_OPTIMIZED | CO_NEWLOCALS | (scope->is_generator && !scope->is_coroutine ? CO_GENERATOR : 0) |
           (scope->nested ? CO_NESTED : 0) | (scope->has_star_args ? CO_VARARGS : 0) |
           (scope->has_star_keywords ? CO_VARKEYWORDS : 0) | (scope->has_docstring ? CO_HAS_DOCSTRING : 0) |
           (scope->is_method ? CO_METHOD : 0);
}

static unit *open_unit(job *job, scope_tree *scopes, unit *outer, scope *scope, PyObject *name, int first_line)
{
    arena before = job->scratch;
    unit *u = JOB_ARRAY(job, scratch, unit, 1);
    *u = (unit){job, scopes, scope, outer, .flow = {job, .parameter_count = scope->parameter_count}, before};
    u->repeating = outer && outer->repeating;
    u->flow.code.items = JOB_ARRAY(job, scratch, instruction, u->flow.code.capacity = 64);
    u->flow.parts = (code_parts){.flags = code_flags(job, scope),
                                 .filename = job->filename,
                                 .name = name,
                                 .qualname = qualified_name(u, name),
                                 .firstlineno = first_line};
    for (table_entry *symbol = scope->symbols.items; u->flow.locals.count < scope->parameter_count; symbol++)
        if (symbol->value & SYMBOL_PARAMETER)
            local_index(u, symbol->key);
    add_variables(u, &u->flow.cells, STORAGE_CELL, SYMBOL_GUEST_CELL);
    add_cell_if(u, scope->needs_class_cell, NAME(__class__));
    add_cell_if(u, scope->needs_dict_cell, NAME(__classdict__));
    add_cell_if(u, scope->has_conditional_annotations, NAME(__conditional_annotations__));
    add_variables(u, &u->flow.frees, STORAGE_FREE, SYMBOL_PASSED_THROUGH);
    emit(u, (span){outer ? first_line : 0, 0, first_line, 0}, OP_RESUME, RESUME_AT_START);
    return u;
}

unit *unit_open(unit *outer, scope *scope, PyObject *name, int first_line)
{
    return open_unit(outer->job, outer->scopes, outer, scope, name, first_line);
}

void unit_set_parameters(unit *u, node *arguments)
{
    code_parts *parts = &u->flow.parts;
    parts->posonlyargcount = arguments->arguments.posonlyargs.count;
    parts->argcount = parts->posonlyargcount + arguments->arguments.args.count;
    parts->kwonlyargcount = arguments->arguments.kwonlyargs.count;
}

static void mark_variables(unit *u)
{
    code_parts *parts = &u->flow.parts;
    int named = parts->argcount + parts->kwonlyargcount;
    for (int i = 0; i < u->flow.locals.count; i++) {
        table_entry *local = &u->flow.locals.items[i];
        local->value = VARIABLE_LOCAL | (table_find(&u->hidden, local->key) >= 0 ? VARIABLE_HIDDEN : 0);
        if (i < named)
            local->value |= (i < parts->argcount ? VARIABLE_ARG_POSITIONAL : 0) |
                            (i >= parts->posonlyargcount ? VARIABLE_ARG_KEYWORD : 0);
        else if (i < named + u->scope->has_star_args + u->scope->has_star_keywords)
            local->value |= VARIABLE_ARG_STAR |
                            (i == named && u->scope->has_star_args ? VARIABLE_ARG_POSITIONAL : VARIABLE_ARG_KEYWORD);
    }
}

PyObject *unit_close(unit *u, bool returns_none)
{
    if (returns_none)
        emit_constant(u, NO_SPAN, Py_None);
    emit0(u, NO_SPAN, OP_RETURN_VALUE);
    mark_variables(u);
    PyObject *code = flow_finish(&u->flow);
    arena_rewind(&u->job->scratch, u->scratch_before);
    return code;
}

void emit_function(unit *u, span at, PyObject *code, int attributes)
{
    PyCodeObject *inner = (PyCodeObject *)code;
    for (int i = inner->co_nlocalsplus - inner->co_nfreevars; i < inner->co_nlocalsplus; i++)
        emit(u, at, OP_LOAD_CLOSURE, closure_index(u, PyTuple_GET_ITEM(inner->co_localsplusnames, i)));
    if (inner->co_nfreevars) {
        emit(u, at, OP_BUILD_TUPLE, inner->co_nfreevars);
        attributes |= FUNCTION_CLOSURE;
    }
    emit_constant(u, at, code);
    emit0(u, at, OP_MAKE_FUNCTION);
    static const int from_top[] = {FUNCTION_CLOSURE, FUNCTION_ANNOTATE, FUNCTION_KWDEFAULTS, FUNCTION_DEFAULTS};
    for (size_t i = 0; i < COUNT_OF(from_top); i++)
        if (attributes & from_top[i])
            emit(u, at, OP_SET_FUNCTION_ATTRIBUTE, from_top[i]);
}

void unit_move_to(unit *u, int position, int start)
{
    instruction *code = u->flow.code.items;
    int count = u->flow.code.count - start;
    instruction *moved = memcpy(JOB_ARRAY(u->job, scratch, instruction, count), code + start, count * sizeof *code);
    memmove(code + position + count, code + position, (start - position) * sizeof *code);
    memcpy(code + position, moved, count * sizeof *code);
    for (int i = 0; i < u->flow.labels.count; i++)
        if (u->flow.labels.items[i] >= position)
            u->flow.labels.items[i] += count;
}

void emit_generator_guard(unit *u)
{
    label handler = new_label(u);
    emit(u, NO_SPAN, OP_SETUP_CLEANUP, handler);
    unit_move_to(u, 0, u->flow.code.count - 1);
    emit_constant(u, NO_SPAN, Py_None);
    emit0(u, NO_SPAN, OP_RETURN_VALUE);
    place_label(u, handler);
    emit(u, NO_SPAN, OP_CALL_INTRINSIC_1, INTRINSIC_STOPITERATION_ERROR);
    emit(u, NO_SPAN, OP_RERAISE, 1);
}

void region_open(unit *u, region *region)
{
    region->outer = u->region;
    region->depth = u->region ? u->region->depth + 1 : 1;
    if (region->depth > MOST_NESTED_REGIONS)
        job_syntax_error(u->job, region->at, "too many statically nested blocks");
    u->region = region;
}

void region_close(unit *u) { u->region = u->region->outer; }

PyObject *codegen_module(job *job, scope_tree *scopes, node *module)
{
    unit *u = open_unit(job, scopes, NULL, scopes->module, STRING("<module>"), 1);
    if (module->kind == AST_Expression) {
        emit_expression(u, module->Expression.body);
        return unit_close(u, false);
    }
    node_list body = module->Module.body;
    u->is_interactive = module->kind == AST_Interactive;
    emit_namespace_body(u, body.count ? body.items[0]->at : (span){1, 0, 1, 0}, body);
    return unit_close(u, true);
}
