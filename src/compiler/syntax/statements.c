/* compiler/syntax/statements.c: the grammar of statements. */
#include "compiler/syntax/parser.h"

PyObject *parse_type_comment(parser *p)
{
    token *token = p->next;
    if (!accept(p, TOKEN_TYPE_COMMENT))
        return NULL;
    return job_keep(p->job, PyUnicode_DecodeUTF8(token_text(p, token), token->end - token->start, NULL));
}

static bool at_statement_end(parser *p) { return at(p, TOKEN_NEWLINE) || at(p, TOKEN_SEMI); }

/* Assignments */

// clang-format off
static const uint8_t augmented_operators[TOKEN_KIND_COUNT] = {
    [TOKEN_PLUSEQUAL] = AST_Add, [TOKEN_MINEQUAL] = AST_Sub, [TOKEN_STAREQUAL] = AST_Mult, [TOKEN_SLASHEQUAL] = AST_Div,
    [TOKEN_PERCENTEQUAL] = AST_Mod, [TOKEN_AMPEREQUAL] = AST_BitAnd, [TOKEN_VBAREQUAL] = AST_BitOr,
    [TOKEN_CIRCUMFLEXEQUAL] = AST_BitXor, [TOKEN_LEFTSHIFTEQUAL] = AST_LShift, [TOKEN_RIGHTSHIFTEQUAL] = AST_RShift,
    [TOKEN_DOUBLESTAREQUAL] = AST_Pow, [TOKEN_DOUBLESLASHEQUAL] = AST_FloorDiv, [TOKEN_ATEQUAL] = AST_MatMult,
};
// clang-format on

static bool is_single_target(node *target)
{
    return target->kind == AST_Name || target->kind == AST_Attribute || target->kind == AST_Subscript;
}

static bool is_bare_yield(node *value)
{
    return (value->kind == AST_Yield || value->kind == AST_YieldFrom) && !value->parenthesized;
}

/* Returns the first token of the last item, if the tokens up to `end` are a tuple without brackets; else `start`. */
static token *last_item_start(token *start, token *end)
{
    while (end > start && !(end[-1].kind == TOKEN_COMMA && !end[-1].depth))
        end--;
    return end;
}

static _Noreturn void fail_on_target(parser *p, token *start, token *first_sign, node *first, node *target)
{
    token *item_start = last_item_start(start, first_sign);
    if (item_start < first_sign && (item_start == start || first->kind == AST_Tuple))
        diagnose_equal_sign(p, item_start, item_start == start ? first : last_of(first->Tuple.elts));
    if (is_bare_yield(target))
        syntax_error(p, target->at, "assignment to yield expression not possible");
    syntax_make_target(p, target, AST_Store);
    syntax_fail(p);
}

static node *parse_assignment(parser *p, token *start, node *first)
{
    int targets = list_begin(p);
    token *first_sign = p->next;
    node *value = first;
    while (at(p, TOKEN_EQUAL)) {
        if (syntax_find_bad_target(p, value, AST_Store))
            fail_on_target(p, start, first_sign, first, value);
        list_push(p, syntax_make_target(p, value, AST_Store));
        p->next++;
        value = parse_yield_or_expressions(p);
    }
    return NODE(p, Assign, start, list_end(p, targets), value, parse_type_comment(p));
}

static node *parse_annotated(parser *p, token *start, node *target)
{
    if (!is_single_target(target)) {
        if (target->kind == AST_Starred || is_bare_yield(target) || !syntax_probe(p, p->next + 1, parse_expression))
            syntax_fail(p);
        if (target->kind != AST_Tuple && target->kind != AST_List)
            syntax_error(p, target->at, "illegal target for annotation");
        node *shown = last_item_start(start, p->next) == start ? target : target->Tuple.elts.items[0];
        syntax_error(p, shown->at, "only single target (not %s) can be annotated", syntax_describe(target));
    }
    p->next++;
    node *annotation = parse_expression(p), *value = accept(p, TOKEN_EQUAL) ? parse_yield_or_expressions(p) : NULL;
    syntax_require_version(p, 6, "Variable annotation syntax is");
    return NODE(p, AnnAssign, start, syntax_make_target(p, target, AST_Store), annotation, value,
                target->kind == AST_Name && !target->parenthesized);
}

static node *parse_augmented(parser *p, token *start, node *target)
{
    if (!is_single_target(target)) {
        if (!is_bare_yield(target) && syntax_probe(p, p->next + 1, parse_yield_or_expressions))
            syntax_error(p, target->at, "'%s' is an illegal expression for augmented assignment",
                         syntax_describe(target));
        syntax_fail(p);
    }
    ast_kind op = augmented_operators[p->next++->kind];
    if (op == AST_MatMult)
        syntax_require_version(p, 5, "The '@' operator is");
    return NODE(p, AugAssign, start, syntax_make_target(p, target, AST_Store), op, parse_yield_or_expressions(p));
}

static node *parse_expression_statement(parser *p)
{
    token *start = p->next;
    node *first = parse_yield_or_expressions(p);
    if (at(p, TOKEN_EQUAL))
        return parse_assignment(p, start, first);
    if (at(p, TOKEN_COLON))
        return parse_annotated(p, start, first);
    if (augmented_operators[p->next->kind])
        return parse_augmented(p, start, first);
    if (at(p, TOKEN_COLONEQUAL) && !is_bare_yield(first) && last_item_start(start, p->next) == start &&
        (start->kind != TOKEN_NAME || p->next > start + 1) && syntax_probe(p, p->next + 1, parse_expression))
        syntax_error(p, first->at, "cannot use assignment expressions with %s", syntax_describe(first));
    return NODE(p, Expr, start, first);
}

/* Imports */

static PyObject *parse_dotted_name(parser *p)
{
    PyObject *name = parse_name(p);
    if (!at(p, TOKEN_DOT))
        return name;
    job_text text = {0};
    job_text_add_str(p->job, &text, name);
    while (accept(p, TOKEN_DOT)) {
        job_text_add(p->job, &text, ".", 1);
        job_text_add_str(p->job, &text, parse_name(p));
    }
    return job_intern(p->job, Py_NewRef(job_text_finish(p->job, &text)));
}

static node *parse_alias(parser *p, PyObject *(*parse_source)(parser *))
{
    token *start = p->next;
    PyObject *name = parse_source(p);
    if (!accept(p, KEYWORD_as))
        return NODE(p, alias, start, name);
    token_kind after = at(p, TOKEN_NAME) ? p->next[1].kind : TOKEN_END;
    if (after != TOKEN_COMMA && after != TOKEN_RPAR && after != TOKEN_SEMI && after != TOKEN_NEWLINE) {
        node *target = syntax_probe(p, p->next, parse_expression);
        if (target)
            syntax_error(p, target->at, "cannot use %s as import target", syntax_describe(target));
    }
    return NODE(p, alias, start, name, parse_name(p));
}

static void expect_imported_names(parser *p)
{
    expect(p, KEYWORD_import);
    if (at(p, TOKEN_NEWLINE))
        syntax_error(p, syntax_from(p, p->next->at), "Expected one or more names after 'import'");
}

static node *parse_import(parser *p)
{
    token *start = p->next;
    expect_imported_names(p);
    int names = list_begin(p);
    bool renamed = false;
    do {
        node *alias = parse_alias(p, parse_dotted_name);
        renamed |= alias->alias.asname != NULL;
        list_push(p, alias);
    } while (accept(p, TOKEN_COMMA));
    if (!renamed && at(p, KEYWORD_from) && p->next[1].kind == TOKEN_NAME) {
        p->next++;
        parse_dotted_name(p);
        syntax_error(p, syntax_from(p, start->at), "Did you mean to use 'from ... import ...' instead?");
    }
    return NODE(p, Import, start, list_end(p, names));
}

static node_list parse_imported_names(parser *p)
{
    if (accept(p, TOKEN_STAR))
        return list_of(p, NODE(p, alias, p->next - 1, STRING("*")));
    bool parenthesized = accept(p, TOKEN_LPAR);
    int names = list_begin(p);
    do {
        if (at(p, TOKEN_NEWLINE))
            syntax_error(p, p->next->at, "trailing comma not allowed without surrounding parentheses");
        list_push(p, parse_alias(p, parse_name));
    } while (accept(p, TOKEN_COMMA) && !at(p, TOKEN_RPAR));
    if (parenthesized)
        expect(p, TOKEN_RPAR);
    return list_end(p, names);
}

static node *parse_import_from(parser *p)
{
    token *start = p->next++;
    int level = 0;
    while (at(p, TOKEN_DOT) || at(p, TOKEN_ELLIPSIS))
        level += p->next++->kind == TOKEN_DOT ? 1 : 3;
    PyObject *module = level && at(p, KEYWORD_import) ? NULL : parse_dotted_name(p);
    expect_imported_names(p);
    node_list names = parse_imported_names(p);
    if (!level && str_equals_ascii(module, "__future__"))
        EACH(alias, names)
            p->barry |= str_equals_ascii(alias->alias.name, "barry_as_FLUFL");
    return NODE(p, ImportFrom, start, module, names, level);
}

/* The other simple statements */

static node *parse_declaration(parser *p, ast_kind kind)
{
    token *start = p->next++;
    ARENA_LIST(PyObject *) names = {0};
    do
        LIST_PUSH(p->job, memory, names, parse_name(p));
    while (accept(p, TOKEN_COMMA));
    node *statement = NODE(p, Global, start, {names.items, names.count});
    statement->kind = kind;
    return statement;
}

static node *parse_delete(parser *p)
{
    token *start = p->next++;
    node *targets = syntax_make_target(p, parse_star_expressions(p), AST_Del);
    bool is_list = last_item_start(start, p->next) != start;
    return NODE(p, Delete, start, is_list ? targets->Tuple.elts : list_of(p, targets));
}

static node *parse_type_alias(parser *p)
{
    token *start = p->next++;
    node *name = NODE(p, Name, start + 1, parse_name(p), AST_Store);
    node_list parameters = parse_type_parameters(p);
    expect(p, TOKEN_EQUAL);
    node *value = parse_expression(p);
    syntax_require_version(p, 12, "Type statement is");
    return NODE(p, TypeAlias, start, name, parameters, value);
}

static node *parse_keyword_statement(parser *p, ast_kind kind)
{
    /* A condition after it means that it was taken for an expression, and the message for that is there. */
    if (p->next[1].kind == KEYWORD_if && !p->probe) {
        p->stuck = p->next + 1;
        parse_expression(p);
    }
    return ast_new(p->job, kind, p->next++->at);
}

node *parse_simple_statement(parser *p)
{
    token *start = p->next;
    node *first;
    switch (start->kind) {
    case KEYWORD_pass: return parse_keyword_statement(p, AST_Pass);
    case KEYWORD_break: return parse_keyword_statement(p, AST_Break);
    case KEYWORD_continue: return parse_keyword_statement(p, AST_Continue);
    case KEYWORD_import: return parse_import(p);
    case KEYWORD_from: return parse_import_from(p);
    case KEYWORD_global: return parse_declaration(p, AST_Global);
    case KEYWORD_nonlocal: return parse_declaration(p, AST_Nonlocal);
    case KEYWORD_del: return parse_delete(p);
    case KEYWORD_return:
        p->next++;
        return NODE(p, Return, start, at_star_expression(p) ? parse_star_expressions(p) : NULL);
    case KEYWORD_raise:
        p->next++;
        first = at_statement_end(p) ? NULL : parse_expression(p);
        return NODE(p, Raise, start, first, accept(p, KEYWORD_from) ? parse_expression(p) : NULL);
    case KEYWORD_assert:
        p->next++;
        first = parse_expression(p);
        return NODE(p, Assert, start, first, accept(p, TOKEN_COMMA) ? parse_expression(p) : NULL);
    case TOKEN_NAME:
        if (start[1].kind == TOKEN_NAME && is_word(p, start, "type"))
            return parse_type_alias(p);
    }
    return parse_expression_statement(p);
}

static void parse_simple_statements(parser *p)
{
    do
        list_push(p, parse_simple_statement(p));
    while (accept(p, TOKEN_SEMI) && !at(p, TOKEN_NEWLINE));
    expect(p, TOKEN_NEWLINE);
}

/* Blocks */

/* The stretch from a token to the end of the last statement read. */
static span block_span(parser *p, token *start)
{
    token *end = p->next - 1;
    while (end->kind == TOKEN_NEWLINE || end->kind == TOKEN_DEDENT)
        end--;
    return span_join(start->at, end->at);
}

#define COMPOUND(p, name, start, ...) AST_NEW((p)->job, name, block_span(p, start), __VA_ARGS__)

/* Where nothing but a colon can follow, `certain` says so whatever the next token is. */
static void expect_colon(parser *p, bool certain)
{
    if (!at(p, TOKEN_COLON) && (certain || at(p, TOKEN_NEWLINE)))
        syntax_error(p, certain ? p->next->at : syntax_here(p), "expected ':'");
    expect(p, TOKEN_COLON);
}

static void expect_indent(parser *p, token *header, const char *what)
{
    if (!accept(p, TOKEN_INDENT))
        indentation_error(p, "expected an indented block after %s on line %d", what, header->at.line);
}

static node_list parse_block(parser *p, token *header, const char *what)
{
    job_check_stack(p->job);
    int body = list_begin(p);
    if (accept(p, TOKEN_NEWLINE)) {
        expect_indent(p, header, what);
        do
            parse_statement(p);
        while (!accept(p, TOKEN_DEDENT));
    } else {
        parse_simple_statements(p);
    }
    return list_end(p, body);
}

/* Reads a clause that is only a keyword and a block, if it is there. */
static node_list parse_clause(parser *p, token_kind keyword, const char *what)
{
    token *start = p->next;
    if (!accept(p, keyword))
        return (node_list){0};
    expect_colon(p, true);
    return parse_block(p, start, what);
}

static node_list parse_else(parser *p)
{
    node_list body = parse_clause(p, KEYWORD_else, "'else' statement");
    if (body.count && at(p, KEYWORD_elif))
        syntax_error(p, p->next->at, "'elif' block follows an 'else' block");
    return body;
}

/* Branches and loops */

static node *parse_if(parser *p)
{
    int chain = list_begin(p);
    do {
        token *start = p->next++;
        node *test = parse_named_expression(p);
        expect_colon(p, false);
        list_push(p, AST_NEW(p->job, If, start->at, test,
                             parse_block(p, start, start->kind == KEYWORD_if ? "'if' statement" : "'elif' statement")));
    } while (at(p, KEYWORD_elif));
    node_list orelse = parse_else(p);
    span end = block_span(p, p->next - 1);
    while (p->stack.count > chain) {
        node *branch = p->stack.items[--p->stack.count];
        branch->at = span_join(branch->at, end);
        branch->If.orelse = orelse;
        orelse = list_of(p, branch);
    }
    return orelse.items[0];
}

static node *parse_while(parser *p)
{
    token *start = p->next++;
    node *test = parse_named_expression(p);
    expect_colon(p, false);
    node_list body = parse_block(p, start, "'while' statement");
    return COMPOUND(p, While, start, test, body, parse_else(p));
}

static node *parse_for(parser *p, token *start)
{
    token *keyword = p->next++;
    node *target = parse_target_list(p, false), *iterable = parse_star_expressions(p);
    expect_colon(p, false);
    PyObject *type_comment = parse_type_comment(p);
    node_list body = parse_block(p, keyword, "'for' statement");
    return COMPOUND(p, For, start, target, iterable, body, parse_else(p), type_comment);
}

/* with */

static node *parse_with_item(parser *p)
{
    node *manager = parse_expression(p), *target = NULL;
    if (accept(p, KEYWORD_as)) {
        target = parse_star_or_expression(p);
        if (!at(p, TOKEN_COMMA) && !at(p, TOKEN_RPAR) && !at(p, TOKEN_COLON) && !at(p, TOKEN_NEWLINE))
            syntax_fail(p);
        syntax_make_target(p, target, AST_Store);
    }
    return AST_NEW(p->job, withitem, NO_SPAN, manager, target);
}

static bool at_parenthesized_as(parser *p)
{
    if (at(p, TOKEN_LPAR))
        for (token *token = p->next; token < p->last && token->depth; token++)
            if (token->kind == KEYWORD_as && token->depth == 1)
                return true;
    return false;
}

/* In `with (a, b):` the parentheses group the items and make no tuple. */
static node_list ungroup_items(parser *p, node_list items)
{
    node *only = items.items[0], *tuple = only->withitem.context_expr;
    if (items.count > 1 || only->withitem.optional_vars || tuple->kind != AST_Tuple || tuple->parenthesized ||
        !tuple->Tuple.elts.count)
        return items;
    EACH(item, tuple->Tuple.elts)
        if (item->kind == AST_Starred || (item->kind == AST_NamedExpr && !item->parenthesized))
            return items;
    int managers = list_begin(p);
    EACH(item, tuple->Tuple.elts)
        list_push(p, AST_NEW(p->job, withitem, NO_SPAN, item));
    return list_end(p, managers);
}

static node *parse_with(parser *p, token *start)
{
    token *keyword = p->next++;
    bool parenthesized = at_parenthesized_as(p);
    p->next += parenthesized;
    int items = list_begin(p);
    do
        list_push(p, parse_with_item(p));
    while (accept(p, TOKEN_COMMA) && !at(p, TOKEN_RPAR));
    if (parenthesized)
        expect(p, TOKEN_RPAR);
    expect_colon(p, false);
    node_list managers = ungroup_items(p, list_end(p, items));
    PyObject *type_comment = parse_type_comment(p);
    return COMPOUND(p, With, start, managers, parse_block(p, keyword, "'with' statement"), type_comment);
}

/* try */

static node *parse_caught_types(parser *p)
{
    token *start = p->next;
    node *first = parse_expression(p);
    if (!at(p, TOKEN_COMMA))
        return first;
    int types = list_begin(p);
    list_push(p, first);
    while (accept(p, TOKEN_COMMA) && at_expression(p))
        list_push(p, parse_expression(p));
    if (at(p, KEYWORD_as) && p->next[1].kind == TOKEN_NAME && p->next[2].kind == TOKEN_COLON) {
        p->next += 2;
        syntax_error(p, syntax_from(p, first->at), "multiple exception types must be parenthesized when using 'as'");
    }
    if (!at(p, TOKEN_COLON))
        syntax_fail(p);
    syntax_require_version(p, 14, "except expressions without parentheses are");
    return NODE(p, Tuple, start, list_end(p, types), AST_Load);
}

static node *parse_handler(parser *p)
{
    token *start = p->next++;
    bool star = accept(p, TOKEN_STAR), bare = at(p, TOKEN_COLON) || at(p, TOKEN_NEWLINE);
    if (star && bare)
        syntax_error(p, p->next->at, "expected one or more exception types");
    node *type = bare ? NULL : parse_caught_types(p), *target;
    PyObject *name = NULL;
    if (accept(p, KEYWORD_as)) {
        if ((!at(p, TOKEN_NAME) || p->next[1].kind != TOKEN_COLON) &&
            (target = syntax_probe(p, p->next, parse_expression)) && p->probe_end->kind == TOKEN_COLON)
            syntax_error(p, target->at, "cannot use except%s statement with %s", star ? "*" : "",
                         syntax_describe(target));
        name = parse_name(p);
    }
    expect_colon(p, false);
    return COMPOUND(p, ExceptHandler, start, type, name,
                    parse_block(p, start, star ? "'except*' statement" : "'except' statement"));
}

static node *parse_try(parser *p)
{
    token *start = p->next;
    node_list body = parse_clause(p, KEYWORD_try, "'try' statement");
    if (!at(p, KEYWORD_except) && !at(p, KEYWORD_finally))
        syntax_error(p, syntax_here(p), "expected 'except' or 'finally' block");
    bool star = at(p, KEYWORD_except) && p->next[1].kind == TOKEN_STAR;
    int begin = list_begin(p);
    while (at(p, KEYWORD_except)) {
        token *keyword = p->next;
        if ((keyword[1].kind == TOKEN_STAR) != star)
            syntax_error(p, span_join(keyword->at, keyword[!star].at),
                         "cannot have both 'except' and 'except*' on the same 'try'");
        list_push(p, parse_handler(p));
    }
    node_list handlers = list_end(p, begin), orelse = parse_else(p);
    node *statement =
        COMPOUND(p, Try, start, body, handlers, orelse, parse_clause(p, KEYWORD_finally, "'finally' statement"));
    if (star) {
        syntax_require_version(p, 11, "Except* expressions are");
        statement->kind = AST_TryStar;
    }
    return statement;
}

/* match */

/* No simple statement ends with a colon or has an operand right after its first name. */
static bool at_match(parser *p)
{
    if (!is_word(p, p->next, "match"))
        return false;
    token *end = p->next;
    while (end < p->last && end->kind != TOKEN_NEWLINE)
        end++;
    token_kind second = p->next[1].kind;
    return end[-1].kind == TOKEN_COLON ||
           (syntax_starts[second] == STARTS_ONLY && !(second == KEYWORD_not && p->next[2].kind == KEYWORD_in));
}

static node *parse_case(parser *p)
{
    token *start = p->next;
    if (!is_word(p, start, "case"))
        syntax_fail(p);
    p->next++;
    node *pattern = parse_case_patterns(p), *guard = accept(p, KEYWORD_if) ? parse_named_expression(p) : NULL;
    expect_colon(p, false);
    return AST_NEW(p->job, match_case, NO_SPAN, pattern, guard, parse_block(p, start, "'case' statement"));
}

static node *parse_match(parser *p)
{
    token *start = p->next++;
    node *subject = parse_match_subject(p);
    expect_colon(p, false);
    expect(p, TOKEN_NEWLINE);
    expect_indent(p, start, "'match' statement");
    int cases = list_begin(p);
    do
        list_push(p, parse_case(p));
    while (!accept(p, TOKEN_DEDENT));
    syntax_require_version(p, 10, "Pattern matching is");
    return COMPOUND(p, Match, start, subject, list_end(p, cases));
}

/* Definitions */

/* A function's type comment is on the line of its colon, or on a line of its own before the body. */
static PyObject *parse_function_type_comment(parser *p)
{
    PyObject *comment = parse_type_comment(p);
    token *next = p->next;
    if (!at(p, TOKEN_NEWLINE) || next[1].kind != TOKEN_TYPE_COMMENT || next[2].kind != TOKEN_NEWLINE ||
        next[3].kind != TOKEN_INDENT)
        return comment;
    p->next++;
    if (comment)
        syntax_error(p, p->next->at, "Cannot have two type comments on def");
    return parse_type_comment(p);
}

static node *parse_function(parser *p, token *start, node_list decorators)
{
    token *keyword = expect(p, KEYWORD_def);
    PyObject *name = parse_name(p);
    node_list type_parameters = parse_type_parameters(p);
    if (!accept(p, TOKEN_LPAR))
        syntax_error(p, p->next->at, "expected '('");
    node *parameters = parse_parameters(p, TOKEN_RPAR), *returns = NULL;
    p->next++;
    if (at(p, TOKEN_RARROW) && syntax_starts[p->next[1].kind]) {
        p->next++;
        returns = parse_expression(p);
    }
    expect_colon(p, true);
    PyObject *type_comment = parse_function_type_comment(p);
    return COMPOUND(p, FunctionDef, start, name, parameters, parse_block(p, keyword, "function definition"), decorators,
                    returns, type_comment, type_parameters);
}

static node *parse_class(parser *p, node_list decorators)
{
    token *start = p->next++;
    PyObject *name = parse_name(p);
    node_list type_parameters = parse_type_parameters(p), bases = {0}, keywords = {0};
    if (at(p, TOKEN_LPAR))
        parse_arguments(p, &bases, &keywords, false);
    expect_colon(p, false);
    return COMPOUND(p, ClassDef, start, name, bases, keywords, parse_block(p, start, "class definition"), decorators,
                    type_parameters);
}

static node *parse_async(parser *p, node_list decorators)
{
    token *start = p->next++;
    node *statement;
    if (at(p, KEYWORD_for) && !decorators.count) {
        (statement = parse_for(p, start))->kind = AST_AsyncFor;
        syntax_require_version(p, 5, "Async for loops are");
    } else if (at(p, KEYWORD_with) && !decorators.count) {
        (statement = parse_with(p, start))->kind = AST_AsyncWith;
        syntax_require_version(p, 5, "Async with statements are");
    } else {
        (statement = parse_function(p, start, decorators))->kind = AST_AsyncFunctionDef;
        syntax_require_version(p, 5, "Async functions are");
    }
    return statement;
}

static node *parse_definition(parser *p)
{
    int begin = list_begin(p);
    while (accept(p, TOKEN_AT)) {
        list_push(p, parse_named_expression(p));
        expect(p, TOKEN_NEWLINE);
    }
    node_list decorators = list_end(p, begin);
    return at(p, KEYWORD_class)   ? parse_class(p, decorators)
           : at(p, KEYWORD_async) ? parse_async(p, decorators)
                                  : parse_function(p, p->next, decorators);
}

static node *parse_plain_for(parser *p) { return parse_for(p, p->next); }
static node *parse_plain_with(parser *p) { return parse_with(p, p->next); }

static parser_rule *compound_rule(parser *p)
{
    switch (p->next->kind) {
    case KEYWORD_if: return parse_if;
    case KEYWORD_while: return parse_while;
    case KEYWORD_for: return parse_plain_for;
    case KEYWORD_with: return parse_plain_with;
    case KEYWORD_try: return parse_try;
    case TOKEN_AT:
    case KEYWORD_async:
    case KEYWORD_class:
    case KEYWORD_def: return parse_definition;
    }
    return at_match(p) ? parse_match : NULL;
}

bool syntax_at_compound(parser *p) { return compound_rule(p) != NULL; }

/* Pushes the statement, or the statements of one line. */
void parse_statement(parser *p)
{
    parser_rule *rule = compound_rule(p);
    if (!rule)
        return parse_simple_statements(p);
    node *statement = rule(p);
    if (statement->at.line >= p->last_compound.line)
        p->last_compound = statement->at;
    list_push(p, statement);
}
