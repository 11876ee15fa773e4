/* compiler/codegen/calls.c: code for calls. */
#include "compiler/codegen/codegen.h"

static bool has_unpacking(node_list positional, node_list keywords)
{
    EACH(argument, positional)
        if (argument->kind == AST_Starred)
            return true;
    EACH(keyword, keywords)
        if (!keyword->keyword.arg)
            return true;
    return false;
}

static void refuse_repeated_keywords(unit *u, node_list keywords)
{
    table seen = {0};
    for (int i = 0; keywords.count > 1 && i < keywords.count; i++) {
        PyObject *name = keywords.items[i]->keyword.arg;
        if (name && (*table_value(u->job, &u->job->scratch, &seen, name))++)
            job_syntax_error(u->job, keywords.items[i]->at, "keyword argument repeated: %U", name);
    }
}

/* The positional arguments are on the stack already. */
static void emit_keywords_and_call(unit *u, span names_at, span at, int positional, node_list keywords)
{
    if (!keywords.count)
        return emit(u, at, OP_CALL, positional);
    PyObject *names = job_keep(u->job, PyTuple_New(keywords.count));
    for (int i = 0; i < keywords.count; i++) {
        emit_expression(u, keywords.items[i]->keyword.value);
        PyTuple_SET_ITEM(names, i, Py_NewRef(keywords.items[i]->keyword.arg));
    }
    emit_constant(u, names_at, names);
    emit(u, at, OP_CALL_KW, positional + keywords.count);
}

static void emit_named_run(unit *u, span at, node **keywords, int count)
{
    bool is_long = 2 * count > STACK_GUIDELINE;
    if (is_long)
        emit(u, NO_SPAN, OP_BUILD_MAP, 0);
    for (int i = 0; i < count; i++) {
        emit_constant(u, at, keywords[i]->keyword.arg);
        emit_expression(u, keywords[i]->keyword.value);
        if (is_long)
            emit(u, NO_SPAN, OP_MAP_ADD, 1);
    }
    if (!is_long)
        emit(u, at, OP_BUILD_MAP, count);
}

static void emit_keyword_dict(unit *u, span at, node_list keywords)
{
    for (int start = 0, end; start < keywords.count; start = end + 1) {
        for (end = start; end < keywords.count && keywords.items[end]->keyword.arg;)
            end++;
        if (end > start || !start)
            emit_named_run(u, at, keywords.items + start, end - start);
        if (end > start && start)
            emit(u, at, OP_DICT_MERGE, 1);
        if (end < keywords.count) {
            emit_expression(u, keywords.items[end]->keyword.value);
            emit(u, at, OP_DICT_MERGE, 1);
        }
    }
}

void emit_arguments_and_call(unit *u, span at, int pushed, node_list positional, node_list keywords,
                             PyObject *extra_local)
{
    refuse_repeated_keywords(u, keywords);
    if (positional.count + 2 * keywords.count <= STACK_GUIDELINE && !has_unpacking(positional, keywords)) {
        EACH(argument, positional)
            emit_expression(u, argument);
        if (extra_local)
            emit_variable(u, at, extra_local, AST_Load);
        return emit_keywords_and_call(u, at, at, pushed + positional.count + !!extra_local, keywords);
    }
    if (!pushed && positional.count == 1 && positional.items[0]->kind == AST_Starred)
        emit_expression(u, positional.items[0]->Starred.value);
    else
        emit_sequence(u, at, AST_Tuple, positional, pushed, extra_local);
    if (keywords.count)
        emit_keyword_dict(u, at, keywords);
    else
        emit0(u, at, OP_PUSH_NULL);
    emit0(u, at, OP_CALL_FUNCTION_EX);
}

/* Methods */

static bool is_plain_super_call(unit *u, node *call)
{
    if (call->kind != AST_Call || call->Call.func->kind != AST_Name || call->Call.func->Name.id != NAME(super) ||
        call->Call.keywords.count)
        return false;
    if (symbol_storage(table_get(&u->scope->symbols, NAME(super))) != STORAGE_IMPLICIT_GLOBAL ||
        table_get(&u->scopes->module->symbols, NAME(super)))
        return false;
    if (call->Call.args.count)
        return call->Call.args.count == 2 && !has_unpacking(call->Call.args, call->Call.keywords);
    return u->flow.parts.argcount && symbol_storage(table_get(&u->scope->symbols, NAME(__class__))) == STORAGE_FREE;
}

/* Loads `super().name` without making the super object, if the attribute has that form. */
bool emit_super_attribute(unit *u, node *attribute, bool as_method)
{
    node *call = attribute->Attribute.value;
    if (!is_plain_super_call(u, call) || attribute->Attribute.attr == NAME(__class__))
        return false;
    emit_expression(u, call->Call.func);
    EACH(argument, call->Call.args)
        emit_expression(u, argument);
    if (!call->Call.args.count) {
        emit_variable(u, call->at, NAME(__class__), AST_Load);
        emit_variable(u, call->at, u->flow.locals.items[0].key, AST_Load);
    }
    emit(u, attribute->at, OP_LOAD_SUPER_ATTR,
         name_index(u, attribute->Attribute.attr) << 2 | call->Call.args.count | as_method);
    emit0(u, attribute_span(attribute->at, attribute), OP_NOP);
    return true;
}

static bool is_method_call(unit *u, node *call)
{
    node *callee = call->Call.func;
    node_list positional = call->Call.args, keywords = call->Call.keywords;
    if (callee->kind != AST_Attribute || positional.count + keywords.count + !!keywords.count >= STACK_GUIDELINE ||
        has_unpacking(positional, keywords))
        return false;
    /* What was imported is most likely a module, which has no methods. */
    node *owner = callee->Attribute.value;
    return owner->kind != AST_Name || !(table_get(&u->scopes->module->symbols, owner->Name.id) & SYMBOL_IMPORTED);
}

static void emit_method_call(unit *u, node *call)
{
    node *method = call->Call.func;
    span name_at = attribute_span(method->at, method);
    refuse_repeated_keywords(u, call->Call.keywords);
    if (!emit_super_attribute(u, method, true)) {
        emit_expression(u, method->Attribute.value);
        emit(u, name_at, OP_LOAD_ATTR, name_index(u, method->Attribute.attr) << 1 | 1);
    }
    EACH(argument, call->Call.args)
        emit_expression(u, argument);
    emit_keywords_and_call(u, name_at, attribute_span(call->at, method), call->Call.args.count, call->Call.keywords);
}

/* all(), any() and tuple() of a generator expression */

/* Returns the CONSTANT_* of the builtin that a call seems to be of, or -1. */
static int consuming_builtin(unit *u, node *call)
{
    node *callee = call->Call.func;
    if (callee->kind != AST_Name || call->Call.args.count != 1 || call->Call.keywords.count)
        return -1;
    node *argument = call->Call.args.items[0];
    if (argument->kind != AST_GeneratorExp || scope_of(u->scopes, argument, ROLE_BODY)->is_coroutine)
        return -1;
    PyObject *name = callee->Name.id;
    return name == NAME(all)     ? CONSTANT_BUILTIN_ALL
           : name == NAME(any)   ? CONSTANT_BUILTIN_ANY
           : name == NAME(tuple) ? CONSTANT_BUILTIN_TUPLE
                                 : -1;
}

/* If the callee on the stack is the builtin, does its work in a loop of bytecode and goes to `end`. */
static void emit_consuming_loop(unit *u, node *call, int builtin, label end)
{
    span at = call->Call.func->at;
    bool collects = builtin == CONSTANT_BUILTIN_TUPLE, is_all = builtin == CONSTANT_BUILTIN_ALL;
    label replaced = new_label(u), exhausted = new_label(u);
    emit(u, at, OP_COPY, 1);
    emit(u, at, OP_LOAD_COMMON_CONSTANT, builtin);
    emit_comparison(u, at, AST_Is);
    emit(u, at, OP_POP_JUMP_IF_FALSE, replaced);
    emit0(u, at, OP_POP_TOP);
    if (collects)
        emit(u, at, OP_BUILD_LIST, 0);
    emit_expression(u, call->Call.args.items[0]);
    label loop = label_here(u);
    emit(u, at, OP_FOR_ITER, exhausted);
    if (collects) {
        emit(u, at, OP_LIST_APPEND, 2);
        emit(u, at, OP_JUMP, loop);
    } else {
        emit0(u, at, OP_TO_BOOL);
        emit(u, at, is_all ? OP_POP_JUMP_IF_TRUE : OP_POP_JUMP_IF_FALSE, loop);
        emit0(u, NO_SPAN, OP_POP_ITER);
        emit_constant(u, at, bool_from(!is_all));
        emit(u, at, OP_JUMP, end);
    }
    place_label(u, exhausted);
    emit0(u, NO_SPAN, OP_END_FOR);
    emit0(u, NO_SPAN, OP_POP_ITER);
    if (collects)
        emit(u, at, OP_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
    else
        emit_constant(u, at, bool_from(is_all));
    emit(u, at, OP_JUMP, end);
    place_label(u, replaced);
}

void emit_call(unit *u, node *call)
{
    if (is_method_call(u, call))
        return emit_method_call(u, call);
    warn_if_not_callable(u, call->Call.func);
    emit_expression(u, call->Call.func);
    /* The argument is emitted twice, so a repeated copy is left plain, or nesting would double the code each time. */
    int builtin = u->repeating ? -1 : consuming_builtin(u, call);
    label end = builtin >= 0 ? new_label(u) : 0;
    if (builtin >= 0)
        emit_consuming_loop(u, call, builtin, end);
    emit0(u, call->Call.func->at, OP_PUSH_NULL);
    u->job->muted += builtin >= 0;
    u->repeating += builtin >= 0;
    emit_arguments_and_call(u, call->at, 0, call->Call.args, call->Call.keywords, NULL);
    u->repeating -= builtin >= 0;
    u->job->muted -= builtin >= 0;
    if (builtin >= 0)
        place_label(u, end);
}
