/* compiler/syntax/patterns.c: the grammar of the patterns in `case` clauses. */
#include "compiler/syntax/parser.h"

static node *parse_pattern(parser *p);

/* Reads a name to bind; the wildcard gives NULL. */
static PyObject *parse_capture(parser *p)
{
    PyObject *name = parse_name(p);
    if (at(p, TOKEN_DOT) || at(p, TOKEN_LPAR) || at(p, TOKEN_EQUAL))
        syntax_fail(p);
    return str_equals_ascii(name, "_") ? NULL : name;
}

static node *parse_number_pattern(parser *p)
{
    token *start = p->next;
    bool negative = accept(p, TOKEN_MINUS);
    node *number = parse_number(p), *real = negative ? NODE(p, UnaryOp, start, AST_USub, number) : number;
    if (!at(p, TOKEN_PLUS) && !at(p, TOKEN_MINUS))
        return real;
    if (PyComplex_CheckExact(number->Constant.value))
        syntax_error(p, number->at, "real number required in complex literal");
    ast_kind op = p->next++->kind == TOKEN_PLUS ? AST_Add : AST_Sub;
    node *imaginary = parse_number(p);
    if (!PyComplex_CheckExact(imaginary->Constant.value))
        syntax_error(p, imaginary->at, "imaginary number required in complex literal");
    return NODE(p, BinOp, start, real, op, imaginary);
}

/* Reads a literal or a name, which may be dotted. */
static node *parse_value(parser *p)
{
    token *start = p->next;
    switch (start->kind) {
    case TOKEN_STRING:
    case TOKEN_FSTRING_START:
    case TOKEN_TSTRING_START: return parse_strings(p);
    case KEYWORD_None: return p->next++, NODE(p, Constant, start, Py_None);
    case KEYWORD_True: return p->next++, NODE(p, Constant, start, Py_True);
    case KEYWORD_False: return p->next++, NODE(p, Constant, start, Py_False);
    case TOKEN_NAME: break;
    default: return parse_number_pattern(p);
    }
    node *value = NODE(p, Name, start, parse_name(p), AST_Load);
    while (accept(p, TOKEN_DOT))
        value = NODE(p, Attribute, start, value, parse_name(p), AST_Load);
    return value;
}

static node *parse_sequence_item(parser *p)
{
    token *start = p->next;
    return accept(p, TOKEN_STAR) ? NODE(p, MatchStar, start, parse_capture(p)) : parse_nested(p, parse_pattern);
}

static bool at_sequence_end(parser *p)
{
    return at(p, TOKEN_RPAR) || at(p, TOKEN_RSQB) || at(p, TOKEN_COLON) || at(p, KEYWORD_if) || at(p, TOKEN_NEWLINE);
}

static node_list parse_sequence_items(parser *p)
{
    int items = list_begin(p);
    do
        list_push(p, parse_sequence_item(p));
    while (accept(p, TOKEN_COMMA) && !at_sequence_end(p));
    return list_end(p, items);
}

/* Whether the items just read are one pattern, with no comma to make a sequence of it. */
static bool is_lone_pattern(parser *p, node_list items)
{
    if (items.count != 1 || p->next[-1].kind == TOKEN_COMMA)
        return false;
    if (items.items[0]->kind == AST_MatchStar)
        syntax_fail(p);
    return true;
}

static node *parse_bracketed(parser *p, token_kind closer)
{
    token *start = p->next++;
    node_list items = at(p, closer) ? (node_list){0} : parse_sequence_items(p);
    bool is_group = closer == TOKEN_RPAR && is_lone_pattern(p, items);
    expect(p, closer);
    return is_group ? items.items[0] : NODE(p, MatchSequence, start, items);
}

static node *parse_mapping(parser *p)
{
    token *start = p->next++;
    int pairs = list_begin(p);
    PyObject *rest = NULL;
    while (!rest && !at(p, TOKEN_RBRACE)) {
        if (accept(p, TOKEN_DOUBLESTAR)) {
            if (is_word(p, p->next, "_"))
                syntax_fail(p);
            rest = parse_capture(p);
        } else {
            node *key = parse_value(p);
            if (key->kind == AST_Name)
                syntax_fail(p);
            expect(p, TOKEN_COLON);
            list_push(p, key);
            list_push(p, parse_nested(p, parse_pattern));
        }
        if (!accept(p, TOKEN_COMMA))
            break;
    }
    expect(p, TOKEN_RBRACE);
    node *mapping = NODE(p, MatchMapping, start, .rest = rest);
    list_end_pairs(p, pairs, &mapping->MatchMapping.keys, &mapping->MatchMapping.patterns);
    return mapping;
}

static bool at_keyword_pattern(parser *p) { return at(p, TOKEN_NAME) && p->next[1].kind == TOKEN_EQUAL; }

static node_list parse_positional_patterns(parser *p)
{
    int patterns = list_begin(p);
    while (!at(p, TOKEN_RPAR) && !at_keyword_pattern(p)) {
        list_push(p, parse_nested(p, parse_pattern));
        if (!at(p, TOKEN_RPAR))
            expect(p, TOKEN_COMMA);
    }
    return list_end(p, patterns);
}

static node *parse_class_pattern(parser *p, token *start, node *class)
{
    node_list positional = parse_positional_patterns(p);
    ARENA_LIST(PyObject *) names = {0};
    int keywords = list_begin(p);
    while (at_keyword_pattern(p)) {
        LIST_PUSH(p->job, memory, names, parse_name(p));
        p->next++;
        list_push(p, parse_nested(p, parse_pattern));
        if (!at(p, TOKEN_RPAR))
            expect(p, TOKEN_COMMA);
    }
    if (!accept(p, TOKEN_RPAR)) {
        node_list late = parse_positional_patterns(p);
        syntax_error(p, span_join(late.items[0]->at, last_of(late)->at), "positional patterns follow keyword patterns");
    }
    return NODE(p, MatchClass, start, class, positional, {names.items, names.count}, list_end(p, keywords));
}

static node *parse_closed_pattern(parser *p)
{
    token *start = p->next;
    switch (start->kind) {
    case TOKEN_LPAR: return parse_bracketed(p, TOKEN_RPAR);
    case TOKEN_LSQB: return parse_bracketed(p, TOKEN_RSQB);
    case TOKEN_LBRACE: return parse_mapping(p);
    case TOKEN_NAME:
        if ((start[1].kind != TOKEN_DOT && start[1].kind != TOKEN_LPAR) || is_word(p, start, "_"))
            return NODE(p, MatchAs, start, NULL, parse_capture(p));
    }
    node *value = parse_value(p);
    if (start->kind == TOKEN_NAME && accept(p, TOKEN_LPAR))
        return parse_class_pattern(p, start, value);
    return start->kind > TOKEN_ERROR ? NODE(p, MatchSingleton, start, value->Constant.value)
                                     : NODE(p, MatchValue, start, value);
}

static node *parse_pattern(parser *p)
{
    token *start = p->next;
    node *pattern = parse_closed_pattern(p);
    if (at(p, TOKEN_VBAR)) {
        int alternatives = list_begin(p);
        list_push(p, pattern);
        while (accept(p, TOKEN_VBAR))
            list_push(p, parse_closed_pattern(p));
        pattern = NODE(p, MatchOr, start, list_end(p, alternatives));
    }
    if (!accept(p, KEYWORD_as))
        return pattern;
    if (is_word(p, p->next, "_"))
        syntax_error(p, p->next->at, "cannot use '_' as a target");
    if (!at(p, TOKEN_NAME) || p->next[1].kind == TOKEN_DOT || p->next[1].kind == TOKEN_LPAR) {
        node *target = syntax_probe(p, p->next, parse_expression);
        if (target)
            syntax_error(p, target->at, "cannot use %s as pattern target", syntax_describe(target));
    }
    return NODE(p, MatchAs, start, pattern, parse_capture(p));
}

node *parse_case_patterns(parser *p)
{
    token *start = p->next;
    node_list items = parse_sequence_items(p);
    return is_lone_pattern(p, items) ? items.items[0] : NODE(p, MatchSequence, start, items);
}
