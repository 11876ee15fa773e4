/* compiler/codegen/comprehensions.c: code for comprehensions and generator expressions.
 *
 * An inlined comprehension runs in the frame around it. Its variables are kept apart by saving the outer values of
 * the same names on the stack, and putting them back however it ends.
 */
#include "compiler/codegen/codegen.h"

static node_list clauses_of(node *whole)
{
    return whole->kind == AST_DictComp ? whole->DictComp.generators : whole->ListComp.generators;
}

static void emit_iterator(unit *u, node *clause)
{
    node *iterable = clause->comprehension.iter;
    emit_expression(u, iterable);
    emit0(u, iterable->at, clause->comprehension.is_async ? OP_GET_AITER : OP_GET_ITER);
}

static span element_span(node *whole)
{
    span at = whole->ListComp.elt->at;
    return whole->kind == AST_DictComp ? span_join(at, whole->DictComp.value->at) : at;
}

/* The container is on the stack under this many iterators. */
static void emit_element(unit *u, node *whole, int iterators)
{
    span at = element_span(whole);
    emit_expression(u, whole->ListComp.elt);
    if (whole->kind == AST_GeneratorExp) {
        emit_yield(u, at);
        return emit0(u, at, OP_POP_TOP);
    }
    if (whole->kind == AST_DictComp)
        emit_expression(u, whole->DictComp.value);
    emit(u, at,
         whole->kind == AST_DictComp  ? OP_MAP_ADD
         : whole->kind == AST_SetComp ? OP_SET_ADD
                                      : OP_LIST_APPEND,
         iterators + 1);
}

/* `for name in [value]` is only an assignment. Returns the value if the clause has that form. */
static node *only_value(node *clause)
{
    node *iterable = clause->comprehension.iter;
    if (clause->comprehension.is_async || (iterable->kind != AST_List && iterable->kind != AST_Tuple) ||
        iterable->Tuple.elts.count != 1)
        return NULL;
    return iterable->Tuple.elts.items[0]->kind == AST_Starred ? NULL : iterable->Tuple.elts.items[0];
}

/* The iterator of the first clause is on the stack. */
static void emit_clause(unit *u, node *whole, int index, int iterators)
{
    job_check_stack(u->job);
    node_list clauses = clauses_of(whole);
    node *clause = clauses.items[index], *value = index ? only_value(clause) : NULL;
    bool is_async = clause->comprehension.is_async;
    if (value)
        emit_expression(u, value);
    else if (index)
        emit_iterator(u, clause);
    label loop = label_here(u), skip = new_label(u), exhausted = new_label(u), send = 0;
    region waiting = {REGION_PLAIN, whole->at};
    if (is_async) {
        region_open(u, &waiting);
        emit(u, whole->at, OP_SETUP_FINALLY, exhausted);
        send = emit_await(u, whole->at, OP_GET_ANEXT, 0);
        emit0(u, whole->at, OP_POP_BLOCK);
    } else if (!value) {
        emit(u, clause->comprehension.iter->at, OP_FOR_ITER, exhausted);
    }
    emit_expression(u, clause->comprehension.target);
    EACH(condition, clause->comprehension.ifs)
        emit_branch(u, condition, false, skip);
    bool is_last = index + 1 == clauses.count;
    if (is_last)
        emit_element(u, whole, iterators + !value);
    else
        emit_clause(u, whole, index + 1, iterators + !value);
    place_label(u, skip);
    if (value)
        return;
    emit(u, is_last ? element_span(whole) : whole->ListComp.elt->at, OP_JUMP, loop);
    place_label(u, exhausted);
    if (is_async) {
        region_close(u);
        emit(u, whole->at, OP_END_ASYNC_FOR, send);
    } else {
        emit0(u, NO_SPAN, OP_END_FOR);
        emit0(u, NO_SPAN, OP_POP_ITER);
    }
}

static void emit_container(unit *u, node *whole)
{
    emit(u, whole->at,
         whole->kind == AST_DictComp  ? OP_BUILD_MAP
         : whole->kind == AST_SetComp ? OP_BUILD_SET
                                      : OP_BUILD_LIST,
         0);
}

/* Inlined */

typedef struct {
    ARENA_LIST(table_entry) symbols; /* as they were outside */
    ARENA_LIST(PyObject *) hidden;
    ARENA_LIST(int) saved; /* the locals whose outer values are on the stack */
} isolation;

/* Makes the unit's names mean what they do in the comprehension. */
static void isolate(unit *u, span at, scope *inner, isolation *undo)
{
    job *job = u->job;
    bool in_class = u->scope->kind == SCOPE_CLASS && !u->inlined_depth;
    u->inlined_depth++;
    for (int i = inner->parameter_count; i < inner->symbols.count; i++) {
        PyObject *name = inner->symbols.items[i].key;
        int symbol = inner->symbols.items[i].value, *outer = table_value(job, &job->memory, &u->scope->symbols, name);
        storage storage = symbol_storage(symbol);
        if (in_class || (storage != STORAGE_FREE && storage != symbol_storage(*outer))) {
            LIST_PUSH(job, scratch, undo->symbols, ((table_entry){name, *outer}));
            *outer = symbol;
        }
        /* A name can be free here and yet be assigned, by `:=` or as the variable of a comprehension further in. */
        if (!(symbol & SYMBOL_ASSIGNED) || storage == STORAGE_FREE)
            continue;
        if (!scope_is_function_like(u->scope) && !table_get(&u->hidden, name)) {
            *table_value(job, &job->scratch, &u->hidden, name) = true;
            LIST_PUSH(job, scratch, undo->hidden, name);
        }
        LIST_PUSH(job, scratch, undo->saved, local_index(u, name));
        emit(u, at, OP_LOAD_FAST_AND_CLEAR, local_index(u, name));
        if (storage == STORAGE_CELL)
            emit(u, at, OP_MAKE_CELL, cell_index(u, name));
    }
}

/* The result or the exception is on top of the saved values. */
static void emit_restore(unit *u, span at, isolation *undo)
{
    emit(u, at, OP_SWAP, undo->saved.count + 1);
    for (int i = undo->saved.count; i-- > 0;)
        emit(u, at, OP_STORE_FAST_MAYBE_NULL, undo->saved.items[i]);
}

static void emit_inlined(unit *u, node *whole, scope *inner)
{
    span at = whole->at;
    isolation undo = {0};
    label failed = new_label(u), end = new_label(u);
    emit_iterator(u, clauses_of(whole).items[0]);
    isolate(u, at, inner, &undo);
    if (undo.saved.count) {
        emit(u, at, OP_SWAP, undo.saved.count + 1);
        emit(u, at, OP_SETUP_FINALLY, failed);
    }
    emit_container(u, whole);
    emit(u, at, OP_SWAP, 2);
    emit_clause(u, whole, 0, 0);
    if (undo.saved.count) {
        emit0(u, NO_SPAN, OP_POP_BLOCK);
        emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
        place_label(u, failed);
        emit(u, NO_SPAN, OP_SWAP, 2);
        emit0(u, NO_SPAN, OP_POP_TOP);
        emit_restore(u, at, &undo);
        emit(u, NO_SPAN, OP_RERAISE, 0);
        place_label(u, end);
        emit_restore(u, at, &undo);
    }
    u->inlined_depth--;
    EACH(symbol, undo.symbols)
        *table_value(u->job, &u->job->memory, &u->scope->symbols, symbol.key) = symbol.value;
    EACH(name, undo.hidden)
        *table_value(u->job, &u->job->scratch, &u->hidden, name) = false;
}

/* In a function of its own, which is called with the first iterator */

static PyObject *comprehension_code(unit *outer, node *whole, scope *inner)
{
    unit *u =
        unit_open(outer, inner, job_intern(outer->job, PyUnicode_FromFormat("<%U>", inner->name)), whole->at.line);
    u->flow.parts.argcount = 1;
    if (!inner->is_generator)
        emit_container(u, whole);
    emit(u, whole->at, OP_LOAD_FAST, 0);
    emit_clause(u, whole, 0, 0);
    if (inner->is_generator)
        emit_generator_guard(u);
    else
        emit0(u, whole->at, OP_RETURN_VALUE);
    return unit_close(u, true);
}

void emit_comprehension(unit *u, node *whole)
{
    scope *inner = scope_of(u->scopes, whole, ROLE_BODY);
    if (inner->is_inlined)
        return emit_inlined(u, whole, inner);
    if (!inner->code) {
        int muted = u->job->muted;
        u->job->muted = 0; /* this is the only time that it is compiled */
        inner->code = comprehension_code(u, whole, inner);
        u->job->muted = muted;
    }
    emit_function(u, whole->at, inner->code, 0);
    emit_iterator(u, clauses_of(whole).items[0]);
    emit(u, whole->at, OP_CALL, 0);
    if (inner->is_coroutine && !inner->is_generator)
        emit_await(u, whole->at, OP_GET_AWAITABLE, AWAIT_PLAIN);
}
