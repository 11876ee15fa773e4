/* compiler/codegen/statements.c: code for simple statements, branches and loops. */
#include "compiler/codegen/codegen.h"

/* Assignments */

static void emit_assignment(unit *u, node *s)
{
    emit_expression(u, s->Assign.value);
    for (int i = 0; i < s->Assign.targets.count; i++) {
        if (i + 1 < s->Assign.targets.count)
            emit(u, s->at, OP_COPY, 1);
        emit_expression(u, s->Assign.targets.items[i]);
    }
}

/* The target's object and index are evaluated once, and copied. */
static void emit_augmented_assignment(unit *u, node *s)
{
    node *target = s->AugAssign.target;
    span at = target->at;
    int operands = 0, store = 0, name = 0;
    if (target->kind == AST_Name) {
        emit_variable(u, at, target->Name.id, AST_Load);
    } else if (target->kind == AST_Attribute) {
        emit_expression(u, target->Attribute.value);
        emit(u, at, OP_COPY, operands = 1);
        at = attribute_span(at, target);
        emit(u, at, OP_LOAD_ATTR, (name = name_index(u, target->Attribute.attr)) << 1);
        store = OP_STORE_ATTR;
    } else if (target->kind == AST_Subscript) {
        bool is_slice = is_plain_slice(target->Subscript.slice);
        emit_expression(u, target->Subscript.value);
        (is_slice ? emit_slice_bounds : emit_expression)(u, target->Subscript.slice);
        operands = 2 + is_slice;
        for (int i = 0; i < operands; i++)
            emit(u, at, OP_COPY, operands);
        emit(u, at, is_slice ? OP_BINARY_SLICE : OP_BINARY_OP, is_slice ? 0 : NB_SUBSCR);
        store = is_slice ? OP_STORE_SLICE : OP_STORE_SUBSCR;
    } else {
        job_raise(u->job, PyExc_SystemError, "invalid node type (%s) for augmented assignment",
                  ast_kinds[target->kind].name);
    }
    emit_expression(u, s->AugAssign.value);
    emit_binary_operator(u, s->at, s->AugAssign.op, true);
    for (int depth = operands + 1; depth > 1; depth--)
        emit(u, at, OP_SWAP, depth);
    if (store)
        emit(u, at, store, name);
    else
        emit_variable(u, at, target->Name.id, AST_Store);
}

/* Imports */

static void emit_import_name(unit *u, span at, int level, PyObject *names, PyObject *module)
{
    emit_int(u, at, level);
    emit_constant(u, at, names);
    emit(u, at, OP_IMPORT_NAME, name_index(u, module));
}

/* Returns the part of a dotted name that begins at *start, and moves that past it and its dot. */
static PyObject *next_component(unit *u, PyObject *name, Py_ssize_t *start)
{
    Py_ssize_t length = PyUnicode_GET_LENGTH(name), first = *start,
               dot = PyUnicode_FindChar(name, '.', first, length, 1);
    *start = (dot < 0 ? length : dot) + 1;
    return job_intern(u->job, PyUnicode_Substring(name, first, *start - 1));
}

static void emit_import(unit *u, node *s)
{
    EACH(alias, s->Import.names) {
        PyObject *name = alias->alias.name;
        Py_ssize_t start = 0, length = PyUnicode_GET_LENGTH(name);
        emit_import_name(u, s->at, 0, Py_None, name);
        PyObject *package = next_component(u, name, &start);
        bool descends = alias->alias.asname && start <= length;
        while (descends && start <= length) {
            emit(u, s->at, OP_IMPORT_FROM, name_index(u, next_component(u, name, &start)));
            if (start <= length) {
                emit(u, s->at, OP_SWAP, 2);
                emit0(u, s->at, OP_POP_TOP);
            }
        }
        emit_variable(u, s->at, alias->alias.asname ? alias->alias.asname : package, AST_Store);
        if (descends)
            emit0(u, s->at, OP_POP_TOP);
    }
}

static void emit_import_from(unit *u, node *s)
{
    node_list aliases = s->ImportFrom.names;
    PyObject *names = job_keep(u->job, PyTuple_New(aliases.count));
    for (int i = 0; i < aliases.count; i++)
        PyTuple_SET_ITEM(names, i, Py_NewRef(aliases.items[i]->alias.name));
    emit_import_name(u, s->at, s->ImportFrom.level, names, s->ImportFrom.module ? s->ImportFrom.module : str_empty());
    if (aliases.items[0]->alias.name == STRING("*")) {
        emit(u, s->at, OP_CALL_INTRINSIC_1, INTRINSIC_IMPORT_STAR);
        return emit0(u, NO_SPAN, OP_POP_TOP);
    }
    EACH(alias, aliases) {
        emit(u, s->at, OP_IMPORT_FROM, name_index(u, alias->alias.name));
        emit_variable(u, s->at, alias->alias.asname ? alias->alias.asname : alias->alias.name, AST_Store);
    }
    emit0(u, s->at, OP_POP_TOP);
}

/* Other simple statements */

static void emit_expression_statement(unit *u, node *s)
{
    if (!u->is_interactive && s->Expr.value->kind == AST_Constant)
        return emit0(u, s->at, OP_NOP);
    emit_expression(u, s->Expr.value);
    if (u->is_interactive)
        emit(u, s->at, OP_CALL_INTRINSIC_1, INTRINSIC_PRINT);
    emit0(u, NO_SPAN, OP_POP_TOP);
}

static void emit_assert(unit *u, node *s)
{
    node *test = s->Assert.test;
    if ((test->kind == AST_Tuple && test->Tuple.elts.count) ||
        (test->kind == AST_Constant && PyTuple_Check(test->Constant.value) && PyTuple_GET_SIZE(test->Constant.value)))
        job_warn(u->job, s->at, "assertion is always true, perhaps remove parentheses?");
    if (u->job->optimize)
        return;
    label end = new_label(u);
    emit_branch(u, test, true, end);
    emit(u, s->at, OP_LOAD_COMMON_CONSTANT, CONSTANT_ASSERTION_ERROR);
    if (s->Assert.msg) {
        emit_expression(u, s->Assert.msg);
        emit(u, s->at, OP_CALL, 0);
    }
    emit(u, test->at, OP_RAISE_VARARGS, 1);
    place_label(u, end);
}

static void emit_raise(unit *u, node *s)
{
    if (s->Raise.exc)
        emit_expression(u, s->Raise.exc);
    if (s->Raise.cause)
        emit_expression(u, s->Raise.cause);
    emit(u, s->at, OP_RAISE_VARARGS, !!s->Raise.exc + !!s->Raise.cause);
}

/* Branches and loops */

static void emit_if(unit *u, node *s)
{
    label end = new_label(u);
    for (;; s = ast_elif(s)) {
        label otherwise = new_label(u);
        emit_branch(u, s->If.test, false, otherwise);
        emit_statements(u, s->If.body);
        if (s->If.orelse.count)
            emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
        place_label(u, otherwise);
        if (!ast_elif(s))
            break;
    }
    emit_statements(u, s->If.orelse);
    place_label(u, end);
}

static void emit_while(unit *u, node *s)
{
    region loop = {REGION_WHILE, s->at, s, label_here(u), new_label(u)};
    label finished = new_label(u);
    region_open(u, &loop);
    emit_branch(u, s->While.test, false, finished);
    emit_statements(u, s->While.body);
    emit(u, NO_SPAN, OP_JUMP, loop.start);
    region_close(u);
    place_label(u, finished);
    emit_statements(u, s->While.orelse);
    place_label(u, loop.end);
}

static void emit_for(unit *u, node *s)
{
    bool is_async = s->kind == AST_AsyncFor;
    span iterable_at = s->For.iter->at;
    emit_expression(u, s->For.iter);
    emit0(u, iterable_at, is_async ? OP_GET_AITER : OP_GET_ITER);
    region loop = {REGION_FOR, s->at, s, label_here(u), new_label(u)};
    label exhausted = new_label(u), send = 0;
    region_open(u, &loop);
    if (is_async) {
        emit(u, s->at, OP_SETUP_FINALLY, exhausted);
        send = emit_await(u, s->at, OP_GET_ANEXT, 0);
        emit0(u, s->at, OP_POP_BLOCK);
        emit0(u, s->at, OP_NOT_TAKEN);
    } else {
        emit(u, iterable_at, OP_FOR_ITER, exhausted);
        emit0(u, s->For.target->at, OP_NOP);
    }
    emit_expression(u, s->For.target);
    emit_statements(u, s->For.body);
    emit(u, NO_SPAN, OP_JUMP, loop.start);
    region_close(u);
    place_label(u, exhausted);
    if (is_async) {
        emit(u, iterable_at, OP_END_ASYNC_FOR, send);
    } else {
        emit0(u, NO_SPAN, OP_END_FOR);
        emit0(u, NO_SPAN, OP_POP_ITER);
    }
    emit_statements(u, s->For.orelse);
    place_label(u, loop.end);
}

static void emit_control_flow(unit *u, node *s)
{
    u->conditional_depth++;
    switch (s->kind) {
    case AST_If: emit_if(u, s); break;
    case AST_While: emit_while(u, s); break;
    case AST_For:
    case AST_AsyncFor: emit_for(u, s); break;
    case AST_With:
    case AST_AsyncWith: emit_with(u, s, 0); break;
    case AST_Match: emit_match(u, s); break;
    default: emit_try(u, s);
    }
    u->conditional_depth--;
}

static void emit_statement(unit *u, node *s)
{
    switch (s->kind) {
    case AST_Expr: return emit_expression_statement(u, s);
    case AST_Assign: return emit_assignment(u, s);
    case AST_AugAssign: return emit_augmented_assignment(u, s);
    case AST_AnnAssign: return emit_annotated_assignment(u, s);
    case AST_Return: return emit_return(u, s);
    case AST_Break:
    case AST_Continue: return emit_loop_exit(u, s);
    case AST_Pass: return emit0(u, s->at, OP_NOP);
    case AST_Raise: return emit_raise(u, s);
    case AST_Assert: return emit_assert(u, s);
    case AST_Import: return emit_import(u, s);
    case AST_ImportFrom: return emit_import_from(u, s);
    case AST_FunctionDef:
    case AST_AsyncFunctionDef: return emit_function_definition(u, s);
    case AST_ClassDef: return emit_class_definition(u, s);
    case AST_TypeAlias: return emit_type_alias(u, s);
    case AST_Global:
    case AST_Nonlocal: return;
    case AST_Delete:
        EACH(target, s->Delete.targets)
            emit_expression(u, target);
        return;
    default: return emit_control_flow(u, s);
    }
}

void emit_statements(unit *u, node_list body)
{
    job_check_stack(u->job);
    EACH(statement, body)
        emit_statement(u, statement);
}
