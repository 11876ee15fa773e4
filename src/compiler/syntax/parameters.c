/* compiler/syntax/parameters.c: the grammar of the parameters of functions and lambdas, and of type parameters. */
#include "compiler/syntax/parser.h"

/* What has been read of a list of parameters. Each named parameter is on the parser's stack, with its default. */
typedef struct {
    token_kind closer;
    int begin;
    int positional_only; /* 0 until the `/` */
    int positional;      /* -1 until the `*` */
    int defaults;
    node *result;
} parameter_list;

static int count_read(parser *p, parameter_list *list) { return (p->stack.count - list->begin) / 2; }

static node *parse_parameter(parser *p, parameter_list *list, parser_rule *annotation)
{
    token *start = p->next;
    PyObject *name = parse_name(p);
    return NODE(p, arg, start, name, list->closer == TOKEN_RPAR && accept(p, TOKEN_COLON) ? annotation(p) : NULL);
}

static void end_parameter(parser *p, parameter_list *list, node *parameter)
{
    bool comma = accept(p, TOKEN_COMMA);
    if (parameter && list->closer == TOKEN_RPAR)
        parameter->arg.type_comment = parse_type_comment(p);
    if (!comma && !at(p, list->closer))
        syntax_fail(p);
}

static void parse_slash(parser *p, parameter_list *list)
{
    token *slash = p->next;
    if (list->positional >= 0)
        syntax_error(p, slash->at, "/ must be ahead of *");
    if (list->positional_only)
        syntax_error(p, slash->at, "/ may appear only once");
    if (!count_read(p, list)) {
        if (slash[1].kind == TOKEN_COMMA)
            syntax_error(p, slash->at, "at least one argument must precede /");
        syntax_fail(p);
    }
    p->next++;
    if (at(p, TOKEN_STAR))
        syntax_error(p, p->next->at, "expected comma between / and *");
    syntax_require_version(p, 8, "Positional-only parameters are");
    list->positional_only = count_read(p, list);
    end_parameter(p, list, NULL);
}

static void parse_star(parser *p, parameter_list *list)
{
    token *star = p->next;
    if (list->positional >= 0) {
        if (star[1].kind == TOKEN_NAME || star[1].kind == TOKEN_COMMA)
            syntax_error(p, star->at, "* argument may appear only once");
        syntax_fail(p);
    }
    p->next++;
    list->positional = count_read(p, list);
    if (at(p, TOKEN_NAME)) {
        node *parameter = list->result->arguments.vararg = parse_parameter(p, list, parse_star_or_expression);
        node *annotation = parameter->arg.annotation;
        if (at(p, TOKEN_EQUAL) && !(annotation && annotation->kind == AST_Starred))
            syntax_error(p, p->next->at, "var-positional argument cannot have default value");
        return end_parameter(p, list, parameter);
    }
    end_parameter(p, list, NULL);
    if (at(p, list->closer) || at(p, TOKEN_DOUBLESTAR))
        syntax_error(p, list->closer == TOKEN_RPAR ? star->at : p->next->at, "named arguments must follow bare *");
    if (at(p, TOKEN_TYPE_COMMENT))
        syntax_error(p, p->next->at, "bare * has associated type comment");
}

static void parse_double_star(parser *p, parameter_list *list)
{
    p->next++;
    node *parameter = list->result->arguments.kwarg = parse_parameter(p, list, parse_expression);
    if (at(p, TOKEN_EQUAL))
        syntax_error(p, p->next->at, "var-keyword argument cannot have default value");
    end_parameter(p, list, parameter);
    if (at(p, TOKEN_NAME) || at(p, TOKEN_STAR) || at(p, TOKEN_DOUBLESTAR) || at(p, TOKEN_SLASH))
        syntax_error(p, at(p, TOKEN_NAME) ? parse_parameter(p, list, parse_expression)->at : p->next->at,
                     "arguments cannot follow var-keyword argument");
    if (!at(p, list->closer))
        syntax_fail(p);
}

static _Noreturn void fail_on_parentheses(parser *p, parameter_list *list)
{
    token *end = p->next + 1;
    while (end->kind == TOKEN_NAME)
        end += 1 + (end[1].kind == TOKEN_COMMA);
    if (end->kind == TOKEN_RPAR && end > p->next + 1 && !list->defaults && !list->positional_only &&
        list->positional < 0)
        syntax_error(p, span_join(p->next->at, end->at), "%s parameters cannot be parenthesized",
                     list->closer == TOKEN_RPAR ? "Function" : "Lambda expression");
    syntax_fail(p);
}

static void parse_named(parser *p, parameter_list *list)
{
    node *parameter = parse_parameter(p, list, parse_expression), *fallback = NULL;
    if (accept(p, TOKEN_EQUAL)) {
        if (at(p, TOKEN_RPAR) || at(p, TOKEN_COMMA))
            syntax_error(p, p->next[-1].at, "expected default value expression");
        fallback = parse_expression(p);
    }
    end_parameter(p, list, parameter);
    if (list->positional < 0) {
        if (list->defaults && !fallback)
            syntax_error(p, parameter->at, "parameter without a default follows parameter with a default");
        list->defaults += fallback != NULL;
    }
    list_push(p, parameter);
    list_push(p, fallback);
}

static node_list part_of(node_list list, int start, int end) { return (node_list){list.items + start, end - start}; }

/* Stops before the closer, which is `)` for a function and `:` for a lambda. */
node *parse_parameters(parser *p, token_kind closer)
{
    parameter_list list = {
        .closer = closer, .begin = list_begin(p), .positional = -1, .result = ast_new(p->job, AST_arguments, NO_SPAN)};
    while (!at(p, closer)) {
        switch (p->next->kind) {
        case TOKEN_SLASH: parse_slash(p, &list); break;
        case TOKEN_STAR: parse_star(p, &list); break;
        case TOKEN_DOUBLESTAR: parse_double_star(p, &list); break;
        case TOKEN_LPAR: fail_on_parentheses(p, &list);
        default: parse_named(p, &list);
        }
    }
    node_list names, defaults;
    list_end_pairs(p, list.begin, &names, &defaults);
    int positional = list.positional < 0 ? names.count : list.positional;
    node *result = list.result;
    result->arguments.posonlyargs = part_of(names, 0, list.positional_only);
    result->arguments.args = part_of(names, list.positional_only, positional);
    result->arguments.defaults = part_of(defaults, positional - list.defaults, positional);
    result->arguments.kwonlyargs = part_of(names, positional, names.count);
    result->arguments.kw_defaults = part_of(defaults, positional, names.count);
    return result;
}

static node *parse_type_parameter(parser *p)
{
    token *start = p->next;
    ast_kind kind = accept(p, TOKEN_STAR)         ? AST_TypeVarTuple
                    : accept(p, TOKEN_DOUBLESTAR) ? AST_ParamSpec
                                                  : AST_TypeVar;
    PyObject *name = parse_name(p);
    token *colon = p->next;
    node *bound = accept(p, TOKEN_COLON) ? parse_expression(p) : NULL, *fallback = NULL;
    if (bound && kind != AST_TypeVar)
        syntax_error(p, syntax_from(p, colon->at), "cannot use %s with %s",
                     bound->kind == AST_Tuple ? "constraints" : "bound", ast_kinds[kind].name);
    if (accept(p, TOKEN_EQUAL)) {
        fallback = kind == AST_TypeVarTuple ? parse_star_or_expression(p) : parse_expression(p);
        syntax_require_version(p, 13, "Type parameter defaults are");
    }
    if (kind == AST_TypeVar)
        return NODE(p, TypeVar, start, name, bound, fallback);
    node *result = NODE(p, ParamSpec, start, name, fallback);
    result->kind = kind;
    return result;
}

node_list parse_type_parameters(parser *p)
{
    if (!accept(p, TOKEN_LSQB))
        return (node_list){0};
    if (at(p, TOKEN_RSQB))
        syntax_error(p, syntax_from(p, p->next->at), "Type parameter list cannot be empty");
    int parameters = list_begin(p);
    do
        list_push(p, parse_type_parameter(p));
    while (accept(p, TOKEN_COMMA) && !at(p, TOKEN_RSQB));
    expect(p, TOKEN_RSQB);
    syntax_require_version(p, 12, "Type parameter lists are");
    return list_end(p, parameters);
}
