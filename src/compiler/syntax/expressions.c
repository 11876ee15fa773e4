/* compiler/syntax/expressions.c: the grammar of expressions, with the operators read by precedence climbing. */
#include "compiler/syntax/parser.h"

// clang-format off
const uint8_t syntax_starts[TOKEN_KIND_COUNT] = {
    [TOKEN_NAME] = STARTS_ONLY, [TOKEN_NUMBER] = STARTS_ONLY, [TOKEN_STRING] = STARTS_ONLY,
    [TOKEN_FSTRING_START] = STARTS_ONLY, [TOKEN_TSTRING_START] = STARTS_ONLY, [TOKEN_LBRACE] = STARTS_ONLY,
    [TOKEN_TILDE] = STARTS_ONLY, [TOKEN_ELLIPSIS] = STARTS_ONLY, [KEYWORD_None] = STARTS_ONLY,
    [KEYWORD_True] = STARTS_ONLY, [KEYWORD_False] = STARTS_ONLY, [KEYWORD_lambda] = STARTS_ONLY,
    [KEYWORD_await] = STARTS_ONLY, [KEYWORD_not] = STARTS_ONLY,
    [TOKEN_LPAR] = STARTS_OR_CONTINUES, [TOKEN_LSQB] = STARTS_OR_CONTINUES,
    [TOKEN_PLUS] = STARTS_OR_CONTINUES, [TOKEN_MINUS] = STARTS_OR_CONTINUES,
};

typedef enum {
    LEVEL_NONE, LEVEL_OR, LEVEL_AND, LEVEL_NOT, LEVEL_COMPARE, LEVEL_BIT_OR, LEVEL_BIT_XOR, LEVEL_BIT_AND, LEVEL_SHIFT,
    LEVEL_SUM, LEVEL_PRODUCT, LEVEL_UNARY, LEVEL_POWER,
} level;

static const struct {
    uint8_t level, op;
} infixes[TOKEN_KIND_COUNT] = {
    [KEYWORD_or] = {LEVEL_OR, AST_Or}, [KEYWORD_and] = {LEVEL_AND, AST_And},
    [TOKEN_EQEQUAL] = {LEVEL_COMPARE, AST_Eq}, [TOKEN_NOTEQUAL] = {LEVEL_COMPARE, AST_NotEq},
    [TOKEN_LESS] = {LEVEL_COMPARE, AST_Lt}, [TOKEN_LESSEQUAL] = {LEVEL_COMPARE, AST_LtE},
    [TOKEN_GREATER] = {LEVEL_COMPARE, AST_Gt}, [TOKEN_GREATEREQUAL] = {LEVEL_COMPARE, AST_GtE},
    [KEYWORD_is] = {LEVEL_COMPARE, AST_Is}, [KEYWORD_in] = {LEVEL_COMPARE, AST_In},
    [KEYWORD_not] = {LEVEL_COMPARE, AST_NotIn},
    [TOKEN_VBAR] = {LEVEL_BIT_OR, AST_BitOr}, [TOKEN_CIRCUMFLEX] = {LEVEL_BIT_XOR, AST_BitXor},
    [TOKEN_AMPER] = {LEVEL_BIT_AND, AST_BitAnd},
    [TOKEN_LEFTSHIFT] = {LEVEL_SHIFT, AST_LShift}, [TOKEN_RIGHTSHIFT] = {LEVEL_SHIFT, AST_RShift},
    [TOKEN_PLUS] = {LEVEL_SUM, AST_Add}, [TOKEN_MINUS] = {LEVEL_SUM, AST_Sub},
    [TOKEN_STAR] = {LEVEL_PRODUCT, AST_Mult}, [TOKEN_SLASH] = {LEVEL_PRODUCT, AST_Div},
    [TOKEN_DOUBLESLASH] = {LEVEL_PRODUCT, AST_FloorDiv}, [TOKEN_PERCENT] = {LEVEL_PRODUCT, AST_Mod},
    [TOKEN_AT] = {LEVEL_PRODUCT, AST_MatMult}, [TOKEN_DOUBLESTAR] = {LEVEL_POWER, AST_Pow},
};
// clang-format on

static node *parse_operators(parser *p, level lowest);
static node *parse_key(parser *p);

/* Targets */

node *syntax_find_bad_target(parser *p, node *target, ast_kind context)
{
    switch (target->kind) {
    case AST_Name:
    case AST_Attribute:
    case AST_Subscript: return NULL;
    case AST_Starred: return context == AST_Del ? target : syntax_find_bad_target(p, target->Starred.value, context);
    case AST_List:
    case AST_Tuple:
        EACH(item, target->Tuple.elts) {
            node *bad = syntax_find_bad_target(p, item, context);
            if (bad)
                return bad;
        }
        return NULL;
    default: return target;
    }
}

static void set_context(node *target, ast_kind context)
{
    switch (target->kind) {
    case AST_Name: target->Name.ctx = context; break;
    case AST_Attribute: target->Attribute.ctx = context; break;
    case AST_Subscript: target->Subscript.ctx = context; break;
    case AST_Starred:
        target->Starred.ctx = context;
        set_context(target->Starred.value, context);
        break;
    default:
        target->Tuple.ctx = context;
        EACH(item, target->Tuple.elts)
            set_context(item, context);
    }
}

node *syntax_make_target(parser *p, node *target, ast_kind context)
{
    node *bad = syntax_find_bad_target(p, target, context);
    if (bad)
        syntax_error(p, bad->at, context == AST_Del ? "cannot delete %s" : "cannot assign to %s", syntax_describe(bad));
    set_context(target, context);
    return target;
}

/* Lists of expressions */

static node *parse_starred(parser *p, parser_rule *operand)
{
    token *start = p->next++;
    return NODE(p, Starred, start, operand(p), AST_Load);
}

node *parse_star_or_expression(parser *p)
{
    return at(p, TOKEN_STAR) ? parse_starred(p, parse_bitwise_or) : parse_expression(p);
}

node *parse_star_named_expression(parser *p)
{
    return at(p, TOKEN_STAR) ? parse_starred(p, parse_bitwise_or) : parse_named_expression(p);
}

/* Reads the items that follow the first, each after a comma. */
static node_list parse_more_items(parser *p, node *first, parser_rule *item)
{
    int items = list_begin(p);
    list_push(p, first);
    while (accept(p, TOKEN_COMMA) && at_star_expression(p))
        list_push(p, item(p));
    return list_end(p, items);
}

static inline node *parse_item_or_tuple(parser *p, parser_rule *item)
{
    token *start = p->next;
    node *first = item(p);
    return at(p, TOKEN_COMMA) ? NODE(p, Tuple, start, parse_more_items(p, first, item), AST_Load) : first;
}

node *parse_star_expressions(parser *p) { return parse_item_or_tuple(p, parse_star_or_expression); }

node *parse_match_subject(parser *p)
{
    node *subject = parse_item_or_tuple(p, parse_star_named_expression);
    if (subject->kind == AST_Starred)
        syntax_fail(p);
    return subject;
}

node *parse_yield_or_expressions(parser *p)
{
    token *start = p->next;
    if (!accept(p, KEYWORD_yield))
        return parse_star_expressions(p);
    if (accept(p, KEYWORD_from))
        return NODE(p, YieldFrom, start, parse_expression(p));
    return NODE(p, Yield, start, at_star_expression(p) ? parse_star_expressions(p) : NULL);
}

/* Comprehensions */

/* Each clause nests a loop, and the cost of compiling grows with the square of the depth. */
enum { MOST_CLAUSES = 1000 };

static node *parse_loop_variable(parser *p)
{
    return at(p, TOKEN_STAR) ? parse_starred(p, parse_bitwise_or) : parse_bitwise_or(p);
}

/* Reads what stands between `for` and `in`, and the `in`. */
node *parse_target_list(parser *p, bool in_comprehension)
{
    token *start = p->next;
    node *target = at(p, KEYWORD_not) || at(p, KEYWORD_lambda) ? NULL : parse_item_or_tuple(p, parse_loop_variable);
    if (target && accept(p, KEYWORD_in))
        return syntax_make_target(p, target, AST_Store);
    if (target && in_comprehension)
        syntax_error(p, syntax_here(p), "'in' expected after for-loop variables");
    target = syntax_probe(p, start, parse_star_expressions);
    node *bad = target ? syntax_find_bad_target(p, target, AST_Store) : NULL;
    if (bad && bad->kind != AST_Compare)
        syntax_make_target(p, bad, AST_Store);
    syntax_fail(p);
}

static bool at_comprehension(parser *p)
{
    return at(p, KEYWORD_for) || (at(p, KEYWORD_async) && p->next[1].kind == KEYWORD_for);
}

static node_list parse_clauses(parser *p)
{
    int clauses = list_begin(p);
    for (int count = 0; at_comprehension(p); count++) {
        if (count == MOST_CLAUSES)
            syntax_error(p, syntax_here(p), "too many 'for' clauses in a comprehension");
        bool is_async = accept(p, KEYWORD_async);
        p->next++;
        node *target = parse_target_list(p, true), *iterable = parse_disjunction(p);
        int conditions = list_begin(p);
        while (accept(p, KEYWORD_if))
            list_push(p, parse_disjunction(p));
        if (is_async)
            syntax_require_version(p, 6, "Async comprehensions are");
        list_push(p, AST_NEW(p->job, comprehension, NO_SPAN, target, iterable, list_end(p, conditions), is_async));
    }
    return list_end(p, clauses);
}

static node *parse_comprehension(parser *p, ast_kind kind, token *start, node *element, token_kind closer)
{
    node_list clauses = parse_clauses(p);
    if (element->kind == AST_Starred)
        syntax_error(p, element->at, "iterable unpacking cannot be used in comprehension");
    expect(p, closer);
    node *result = NODE(p, ListComp, start, element, clauses);
    result->kind = kind;
    return result;
}

/* Displays */

static node *parse_parenthesized(parser *p)
{
    token *start = p->next++;
    if (accept(p, TOKEN_RPAR))
        return NODE(p, Tuple, start, {0}, AST_Load);
    if (at(p, TOKEN_DOUBLESTAR) && syntax_probe(p, p->next + 1, parse_expression) && p->probe_end->kind == TOKEN_RPAR)
        syntax_error(p, p->next->at, "cannot use double starred expression here");
    bool is_yield = at(p, KEYWORD_yield);
    node *first = is_yield ? parse_yield_or_expressions(p) : parse_star_named_expression(p);
    if (!is_yield && at_comprehension(p))
        return parse_comprehension(p, AST_GeneratorExp, start, first, TOKEN_RPAR);
    if (!is_yield && at(p, TOKEN_COMMA)) {
        node_list items = parse_more_items(p, first, parse_star_named_expression);
        expect(p, TOKEN_RPAR);
        return NODE(p, Tuple, start, items, AST_Load);
    }
    if (first->kind == AST_Starred && at(p, TOKEN_RPAR))
        syntax_error(p, first->at, "cannot use starred expression here");
    expect(p, TOKEN_RPAR);
    first->parenthesized = true;
    return first;
}

/* Reads the rest of a list or set display. */
static node_list parse_display_items(parser *p, node *first, token_kind closer)
{
    node_list items = parse_more_items(p, first, parse_star_named_expression);
    if (at_comprehension(p)) {
        span last = items.count > 1 ? last_of(items)->at : p->next[-1].at;
        parse_clauses(p);
        syntax_error(p, span_join(first->at, last), "did you forget parentheses around the comprehension target?");
    }
    expect(p, closer);
    return items;
}

static node *parse_list(parser *p)
{
    token *start = p->next++;
    if (accept(p, TOKEN_RSQB))
        return NODE(p, List, start, {0}, AST_Load);
    node *first = parse_star_named_expression(p);
    if (at_comprehension(p))
        return parse_comprehension(p, AST_ListComp, start, first, TOKEN_RSQB);
    return NODE(p, List, start, parse_display_items(p, first, TOKEN_RSQB), AST_Load);
}

static node *parse_dict_value(parser *p, node *key)
{
    if (!accept(p, TOKEN_COLON))
        syntax_error(p, (span){key->at.line, key->at.end_column - 1, key->at.end_line, -1},
                     "':' expected after dictionary key");
    if (at(p, TOKEN_STAR) && syntax_probe(p, p->next + 1, parse_bitwise_or))
        syntax_error(p, syntax_from(p, p->next->at), "cannot use a starred expression in a dictionary value");
    if (at(p, TOKEN_RBRACE) || at(p, TOKEN_COMMA))
        syntax_error(p, p->next[-1].at, "expression expected after dictionary key and ':'");
    return parse_expression(p);
}

/* `key` is the first key, or NULL if the display starts with `**`. */
static node *parse_dict(parser *p, token *start, node *key)
{
    int pairs = list_begin(p);
    do {
        bool is_first = pairs == p->stack.count;
        if (!is_first)
            key = at(p, TOKEN_DOUBLESTAR) ? NULL : parse_key(p);
        node *value = key ? parse_dict_value(p, key) : (p->next++, parse_bitwise_or(p));
        if (is_first && at_comprehension(p)) {
            node_list clauses = parse_clauses(p);
            expect(p, TOKEN_RBRACE);
            if (!key)
                syntax_error(p, start[1].at, "dict unpacking cannot be used in dict comprehension");
            return NODE(p, DictComp, start, key, value, clauses);
        }
        list_push(p, key);
        list_push(p, value);
    } while (accept(p, TOKEN_COMMA) && !at(p, TOKEN_RBRACE));
    expect(p, TOKEN_RBRACE);
    node *dict = NODE(p, Dict, start);
    list_end_pairs(p, pairs, &dict->Dict.keys, &dict->Dict.values);
    return dict;
}

static bool is_bare_assignment(node *expression)
{
    return expression->kind == AST_NamedExpr && !expression->parenthesized;
}

static node *parse_braces(parser *p)
{
    token *start = p->next++;
    if (accept(p, TOKEN_RBRACE))
        return NODE(p, Dict, start);
    if (at(p, TOKEN_DOUBLESTAR))
        return parse_dict(p, start, NULL);
    node *first = parse_star_named_expression(p);
    if (at(p, TOKEN_COLON) && first->kind != AST_Starred && !is_bare_assignment(first))
        return parse_dict(p, start, first);
    if (at_comprehension(p))
        return parse_comprehension(p, AST_SetComp, start, first, TOKEN_RBRACE);
    return NODE(p, Set, start, parse_display_items(p, first, TOKEN_RBRACE));
}

static node *parse_constant(parser *p, PyObject *value) { return AST_NEW(p->job, Constant, p->next++->at, value); }

static node *parse_atom(parser *p)
{
    token *start = p->next;
    switch (start->kind) {
    case TOKEN_NAME: return AST_NEW(p->job, Name, start->at, parse_name(p), AST_Load);
    case TOKEN_NUMBER: return parse_number(p);
    case TOKEN_STRING:
    case TOKEN_FSTRING_START:
    case TOKEN_TSTRING_START: return parse_strings(p);
    case KEYWORD_None: return parse_constant(p, Py_None);
    case KEYWORD_True: return parse_constant(p, Py_True);
    case KEYWORD_False: return parse_constant(p, Py_False);
    case TOKEN_ELLIPSIS: return parse_constant(p, Py_Ellipsis);
    case TOKEN_LPAR: return parse_nested(p, parse_parenthesized);
    case TOKEN_LSQB: return parse_nested(p, parse_list);
    case TOKEN_LBRACE: return parse_nested(p, parse_braces);
    }
    syntax_fail(p);
}

/* Calls */

static void diagnose_star(parser *p, token *start)
{
    if (!syntax_probe(p, start, parse_expression))
        syntax_error(p, syntax_here(p), "Invalid star expression");
}

static node *parse_unpacked_argument(parser *p) { return parse_diagnosed(p, parse_expression, diagnose_star); }

static node *parse_assignment_or_expression(parser *p)
{
    token *start = p->next;
    if (start->kind != TOKEN_NAME || start[1].kind != TOKEN_COLONEQUAL)
        return parse_expression(p);
    node *target = AST_NEW(p->job, Name, start->at, parse_name(p), AST_Store);
    p->next++;
    node *value = parse_nested(p, parse_expression);
    syntax_require_version(p, 8, "Assignment expressions are");
    return NODE(p, NamedExpr, start, target, value);
}

static node *parse_keyword_argument(parser *p)
{
    token *start = p->next;
    PyObject *name = parse_name(p);
    span name_and_sign = span_join(start->at, p->next++->at);
    if (at(p, TOKEN_COMMA) || at(p, TOKEN_RPAR))
        syntax_error(p, name_and_sign, "expected argument value expression");
    node *keyword = NODE(p, keyword, start, name, parse_expression(p));
    if (at_comprehension(p)) {
        parse_clauses(p);
        syntax_error(p, name_and_sign, "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
    }
    return keyword;
}

static _Noreturn void fail_on_argument_with_sign(parser *p, token *start, node *argument)
{
    span with_sign = span_join(argument->at, p->next->at);
    if (start->kind == TOKEN_STAR || start->kind == TOKEN_DOUBLESTAR) {
        node *value = syntax_probe(p, p->next + 1, parse_expression);
        if (value)
            syntax_error(p, span_join(start->at, value->at), "cannot assign to %s argument unpacking",
                         start->kind == TOKEN_STAR ? "iterable" : "keyword");
    } else if (p->next == start + 1 && start->kind >= KEYWORD_False && start->kind <= KEYWORD_True) {
        syntax_error(p, with_sign, "cannot assign to %s", syntax_describe(argument));
    } else if (argument->kind != AST_keyword && !is_bare_assignment(argument)) {
        syntax_error(p, with_sign, "expression cannot contain assignment, perhaps you meant \"==\"?");
    }
    syntax_fail(p);
}

static node *parse_argument(parser *p)
{
    token *start = p->next;
    node *argument;
    if (at(p, TOKEN_STAR))
        argument = parse_starred(p, parse_unpacked_argument);
    else if (accept(p, TOKEN_DOUBLESTAR))
        argument = NODE(p, keyword, start, NULL, parse_expression(p));
    else if (start->kind == TOKEN_NAME && start[1].kind == TOKEN_EQUAL)
        argument = parse_keyword_argument(p);
    else
        argument = parse_assignment_or_expression(p);
    if (at(p, TOKEN_EQUAL))
        fail_on_argument_with_sign(p, start, argument);
    return argument;
}

static node *parse_generator_argument(parser *p, token *open, node *element, bool is_first, bool allowed)
{
    token *first_for = p->next;
    if (element->kind == AST_keyword)
        syntax_fail(p);
    node_list clauses = parse_clauses(p);
    if (is_first && element->kind == AST_Starred)
        syntax_error(p, element->at, "iterable unpacking cannot be used in comprehension");
    if (!is_first || at(p, TOKEN_COMMA)) {
        if (at(p, TOKEN_COMMA) && p->seen <= p->next)
            p->seen = p->next + 1;
        node *clause = last_of(clauses),
             *last = clause->comprehension.ifs.count ? last_of(clause->comprehension.ifs) : clause->comprehension.iter;
        syntax_error(p, span_join(element->at, last->at), "Generator expression must be parenthesized");
    }
    if (!allowed)
        p->next = first_for;
    if (!at(p, TOKEN_RPAR))
        syntax_fail(p);
    return AST_NEW(p->job, GeneratorExp, span_join(open->at, p->next->at), element, clauses);
}

static node *parse_remaining_arguments(parser *p)
{
    node *last;
    do
        last = parse_argument(p);
    while (accept(p, TOKEN_COMMA) && !at(p, TOKEN_RPAR));
    return last;
}

static _Noreturn void fail_on_late_argument(parser *p, token *start, bool after_unpacking)
{
    syntax_probe(p, start, parse_remaining_arguments);
    if (start->kind == TOKEN_STAR)
        syntax_error(p, syntax_from(p, start[-1].at), "iterable argument unpacking follows keyword argument unpacking");
    syntax_error(p, syntax_here(p), "positional argument follows keyword argument%s",
                 after_unpacking ? " unpacking" : "");
}

/* Reads a call's or a class's arguments, with their parentheses. */
void parse_arguments(parser *p, node_list *positional, node_list *keywords, bool allow_generator)
{
    token *open = p->next++;
    int all = list_begin(p), keyword_count = 0;
    bool after_unpacking = false;
    while (!at(p, TOKEN_RPAR)) {
        token *start = p->next;
        node *argument = parse_nested(p, parse_argument);
        if (at_comprehension(p))
            argument = parse_generator_argument(p, open, argument, all == p->stack.count, allow_generator);
        if (argument->kind == AST_keyword) {
            keyword_count++;
            after_unpacking |= !argument->keyword.arg;
        } else if (argument->kind == AST_Starred ? after_unpacking : keyword_count) {
            fail_on_late_argument(p, start, after_unpacking);
        }
        list_push(p, argument);
        if (!accept(p, TOKEN_COMMA))
            break;
    }
    expect(p, TOKEN_RPAR);
    *keywords = (node_list){0};
    if (keyword_count) {
        keywords->items = JOB_ARRAY(p->job, memory, node *, keyword_count);
        int end = p->stack.count;
        p->stack.count = all;
        for (int i = all; i < end; i++) {
            node *argument = p->stack.items[i];
            *(argument->kind == AST_keyword ? &keywords->items[keywords->count++] : &p->stack.items[p->stack.count++]) =
                argument;
        }
    }
    *positional = list_end(p, all);
}

/* Subscripts */

static node *parse_slice(parser *p)
{
    token *start = p->next;
    if (at(p, TOKEN_STAR))
        return parse_starred(p, parse_unpacked_argument);
    node *lower = at(p, TOKEN_COLON) ? NULL : parse_named_expression(p);
    if ((lower && is_bare_assignment(lower)) || !accept(p, TOKEN_COLON))
        return lower;
    node *upper = at_expression(p) ? parse_expression(p) : NULL;
    return NODE(p, Slice, start, lower, upper, accept(p, TOKEN_COLON) && at_expression(p) ? parse_expression(p) : NULL);
}

static node *parse_index(parser *p)
{
    token *start = p->next;
    node *index = parse_slice(p);
    if (at(p, TOKEN_COMMA) || index->kind == AST_Starred) {
        int items = list_begin(p);
        list_push(p, index);
        while (accept(p, TOKEN_COMMA) && !at(p, TOKEN_RSQB))
            list_push(p, parse_slice(p));
        index = NODE(p, Tuple, start, list_end(p, items), AST_Load);
    }
    expect(p, TOKEN_RSQB);
    return index;
}

static node *parse_primary(parser *p)
{
    token *start = p->next;
    for (node *value = parse_atom(p);;) {
        if (accept(p, TOKEN_DOT)) {
            value = NODE(p, Attribute, start, value, parse_name(p), AST_Load);
        } else if (at(p, TOKEN_LPAR)) {
            node_list positional, keywords;
            parse_arguments(p, &positional, &keywords, true);
            value = NODE(p, Call, start, value, positional, keywords);
        } else if (accept(p, TOKEN_LSQB)) {
            value = NODE(p, Subscript, start, value, parse_nested(p, parse_index), AST_Load);
        } else {
            return value;
        }
    }
}

/* Operators */

static node *parse_factor(parser *p) { return parse_operators(p, LEVEL_UNARY); }
static node *parse_inversion(parser *p) { return parse_operators(p, LEVEL_NOT); }
node *parse_bitwise_or(parser *p) { return parse_operators(p, LEVEL_BIT_OR); }
node *parse_disjunction(parser *p) { return parse_operators(p, LEVEL_OR); }

static node *parse_prefixed(parser *p, ast_kind op, parser_rule *operand)
{
    token *start = p->next++;
    return NODE(p, UnaryOp, start, op, parse_nested(p, operand));
}

static _Noreturn void fail_on_misplaced_not(parser *p)
{
    level before = infixes[p->next[-1].kind].level;
    node *negation;
    if ((before == LEVEL_SUM || before == LEVEL_PRODUCT || p->next[-1].kind == TOKEN_TILDE) &&
        (negation = syntax_probe(p, p->next, parse_inversion)))
        syntax_error(p, negation->at, "'not' after an operator must be parenthesized");
    syntax_fail(p);
}

static inline node *parse_operand(parser *p, level lowest)
{
    token *start = p->next;
    switch (start->kind) {
    case TOKEN_MINUS: return parse_prefixed(p, AST_USub, parse_factor);
    case TOKEN_PLUS: return parse_prefixed(p, AST_UAdd, parse_factor);
    case TOKEN_TILDE: return parse_prefixed(p, AST_Invert, parse_factor);
    case KEYWORD_not:
        if (lowest > LEVEL_NOT)
            fail_on_misplaced_not(p);
        return parse_prefixed(p, AST_Not, parse_inversion);
    case KEYWORD_await:
        p->next++;
        syntax_require_version(p, 5, "Await expressions are");
        return NODE(p, Await, start, parse_primary(p));
    }
    return parse_primary(p);
}

static inline level next_level(parser *p)
{
    if (UNLIKELY(at(p, KEYWORD_not)) && p->next[1].kind != KEYWORD_in) {
        if (!p->probe && p->stuck <= p->next)
            p->stuck = p->next + 1;
        return LEVEL_NONE;
    }
    return infixes[p->next->kind].level;
}

static ast_kind parse_comparison_operator(parser *p)
{
    ast_kind op = infixes[p->next->kind].op;
    if (op == AST_NotEq && (*token_text(p, p->next) == '<') != p->barry) {
        if (p->barry)
            syntax_error(p, p->next->at, "with Barry as BDFL, use '<>' instead of '!='");
        syntax_fail(p);
    }
    p->next += op == AST_NotIn ? 2 : 1;
    return op == AST_Is && accept(p, KEYWORD_not) ? AST_IsNot : op;
}

static node *parse_comparison(parser *p, token *start, node *left)
{
    ARENA_LIST(int) ops = {JOB_ARRAY(p->job, memory, int, 2), 0, 2};
    int operands = list_begin(p);
    do {
        LIST_PUSH(p->job, memory, ops, parse_comparison_operator(p));
        list_push(p, parse_bitwise_or(p));
    } while (next_level(p) == LEVEL_COMPARE);
    return NODE(p, Compare, start, left, {ops.items, ops.count}, list_end(p, operands));
}

static node *parse_operators(parser *p, level lowest)
{
    token *start = p->next;
    node *left = parse_operand(p, lowest);
    for (level level; (level = next_level(p)) >= lowest;) {
        token_kind kind = p->next->kind;
        if (level == LEVEL_COMPARE) {
            left = parse_comparison(p, start, left);
        } else if (level <= LEVEL_AND) {
            int values = list_begin(p);
            list_push(p, left);
            while (accept(p, kind))
                list_push(p, parse_operators(p, level + 1));
            left = NODE(p, BoolOp, start, infixes[kind].op, list_end(p, values));
        } else {
            p->next++;
            node *right = level == LEVEL_POWER ? parse_nested(p, parse_factor) : parse_operators(p, level + 1);
            if (kind == TOKEN_AT)
                syntax_require_version(p, 5, "The '@' operator is");
            left = NODE(p, BinOp, start, left, infixes[kind].op, right);
        }
    }
    return left;
}

/* Whole expressions */

static node *parse_lambda(parser *p)
{
    token *start = p->next++;
    node *parameters = parse_parameters(p, TOKEN_COLON);
    token *colon = expect(p, TOKEN_COLON);
    if (at(p, TOKEN_FSTRING_MIDDLE) || at(p, TOKEN_TSTRING_MIDDLE))
        syntax_error(p, span_join(start->at, colon->at),
                     "%c-string: lambda expressions are not allowed without parentheses", p->string_prefix);
    return NODE(p, Lambda, start, parameters, parse_expression(p));
}

static node *parse_conditional(parser *p, token *start, node *body)
{
    node *test = parse_disjunction(p);
    if (!at(p, KEYWORD_else) && !at(p, TOKEN_COLON))
        syntax_error(p, span_join(body->at, test->at), "expected 'else' after 'if' expression");
    expect(p, KEYWORD_else);
    if (!at_expression(p))
        syntax_error(p, syntax_here(p), "expected expression after 'else', but statement is given");
    return NODE(p, IfExp, start, test, body, parse_nested(p, parse_expression));
}

/* Notices `pass if ready else start()`, and the like with `break` and `continue`. */
static _Noreturn void fail_on_statement(parser *p)
{
    if (p->seen <= p->next)
        p->seen = p->next + 1;
    if (p->next[1].kind == KEYWORD_if && syntax_probe(p, p->next + 2, parse_disjunction) &&
        p->probe_end->kind == KEYWORD_else && syntax_probe(p, p->probe_end + 1, parse_simple_statement))
        syntax_error(p, p->next->at, "expected expression before 'if', but statement is given");
    syntax_fail(p);
}

static inline node *read_expression(parser *p, bool may_lack_comma)
{
    token *start = p->next;
    if (start->kind > TOKEN_ERROR) {
        if (start->kind == KEYWORD_lambda)
            return parse_nested(p, parse_lambda);
        if (start->kind == KEYWORD_pass || start->kind == KEYWORD_break || start->kind == KEYWORD_continue)
            fail_on_statement(p);
    }
    node *value = parse_operators(p, LEVEL_OR);
    if (accept(p, KEYWORD_if))
        return parse_conditional(p, start, value);
    if (syntax_starts[p->next->kind] == STARTS_ONLY && may_lack_comma)
        diagnose_adjacent(p, start, value);
    return value;
}

node *parse_expression(parser *p) { return read_expression(p, true); }

/* What follows a key is more likely its value, without the colon, than the next item. */
static node *parse_key(parser *p) { return read_expression(p, false); }

node *parse_named_expression(parser *p)
{
    token *start = p->next;
    node *value = parse_assignment_or_expression(p);
    if (at(p, TOKEN_EQUAL))
        diagnose_equal_sign(p, start, value);
    if (at(p, TOKEN_COLONEQUAL) && !is_bare_assignment(value) && syntax_probe(p, p->next + 1, parse_expression))
        syntax_error(p, value->at, "cannot use assignment expressions with %s", syntax_describe(value));
    return value;
}
