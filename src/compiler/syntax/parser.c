/* compiler/syntax/parser.c: runs the lexer, and then the grammar's start rule for the mode. */
#include "compiler/syntax/parser.h"

enum { MAX_NESTING = 6000, MAX_PROBES = 200 };

node_list list_end(parser *p, int begin)
{
    int count = p->stack.count - begin;
    if (!count)
        return (node_list){0};
    node **items = JOB_ARRAY(p->job, memory, node *, count);
    for (int i = 0; i < count; i++)
        items[i] = p->stack.items[begin + i];
    p->stack.count = begin;
    return (node_list){items, count};
}

node_list list_of(parser *p, node *only)
{
    node **items = JOB_ARRAY(p->job, memory, node *, 1);
    items[0] = only;
    return (node_list){items, 1};
}

void list_end_pairs(parser *p, int begin, node_list *firsts, node_list *seconds)
{
    int count = (p->stack.count - begin) / 2;
    node **items = JOB_ARRAY(p->job, memory, node *, 2 * count);
    for (int i = 0; i < count; i++) {
        items[i] = p->stack.items[begin + 2 * i];
        items[count + i] = p->stack.items[begin + 2 * i + 1];
    }
    p->stack.count = begin;
    *firsts = (node_list){items, count};
    *seconds = (node_list){items + count, count};
}

node *parse_nested(parser *p, parser_rule *rule)
{
    if (++p->nesting > MAX_NESTING || stack_is_low())
        job_raise(p->job, PyExc_MemoryError, "Parser stack overflowed - Python source too complex to parse");
    node *result = rule(p);
    p->nesting--;
    return result;
}

static void read_tokens(parser *p)
{
    job *job = p->job;
    lexer *lexer = &p->lexer;
    ARENA_LIST(token) tokens = {.capacity = (lexer->end - lexer->text) / 5 + 8};
    tokens.items = JOB_ARRAY(job, scratch, token, tokens.capacity);
    tokens.items[tokens.count++] = (token){.kind = TOKEN_NEWLINE}; /* so that every token has one before it */
    bool end_is_newline = false;
    for (;;) {
        token *token = LIST_SLOT(job, scratch, tokens);
        token_kind kind = lexer_next(lexer, token);
        if (kind == TOKEN_TYPE_IGNORE) {
            PyObject *tag = job_keep(job, PyUnicode_DecodeUTF8(token_text(p, token), token->end - token->start, NULL));
            LIST_PUSH(job, memory, p->type_ignores, AST_NEW(job, TypeIgnore, NO_SPAN, token->at.line, tag));
            tokens.count--;
        } else if (kind == TOKEN_END && end_is_newline) {
            /* At a prompt, the end of the text is the blank line that ends a statement. */
            token->kind = TOKEN_NEWLINE;
            if (!(job->flags & PyCF_DONT_IMPLY_DEDENT)) {
                lexer->pending_indents = -lexer->indent_count;
                lexer->indent_count = 0;
            }
        } else if (kind == TOKEN_END || kind == TOKEN_ERROR) {
            break;
        }
        end_is_newline = job->mode == Py_single_input && kind != TOKEN_END;
    }
    p->next = p->stuck = p->seen = tokens.items + 1;
    p->last = &tokens.items[tokens.count - 1];
    if (p->last->kind != TOKEN_ERROR)
        return;
    if (!PyErr_ExceptionMatches(PyExc_SyntaxError))
        job_fail(job);
    p->lexer_error = job_keep(job, PyErr_GetRaisedException());
}

static node *parse_file(parser *p)
{
    int body = list_begin(p);
    while (!at(p, TOKEN_END))
        parse_statement(p);
    return AST_NEW(p->job, Module, NO_SPAN, list_end(p, body), {p->type_ignores.items, p->type_ignores.count});
}

static node *parse_interactive(parser *p)
{
    int body = list_begin(p);
    if (at(p, TOKEN_NEWLINE)) {
        list_push(p, ast_new(p->job, AST_Pass, p->next++->at));
    } else {
        bool compound = syntax_at_compound(p);
        parse_statement(p);
        if (compound)
            expect(p, TOKEN_NEWLINE);
    }
    token *rest = p->next;
    while (rest->kind == TOKEN_NEWLINE || rest->kind == TOKEN_INDENT || rest->kind == TOKEN_DEDENT)
        rest++;
    if (rest->kind != TOKEN_END) {
        p->next--;
        p->lexer_error = NULL;
        syntax_error(p, syntax_here(p), "multiple statements found while compiling a single statement");
    }
    return AST_NEW(p->job, Interactive, NO_SPAN, list_end(p, body));
}

static node *parse_lone_expression(parser *p)
{
    token *start = p->next;
    node *body = parse_expression(p);
    if (at(p, TOKEN_COMMA)) {
        int items = list_begin(p);
        list_push(p, body);
        while (accept(p, TOKEN_COMMA) && at_expression(p))
            list_push(p, parse_expression(p));
        body = NODE(p, Tuple, start, list_end(p, items), AST_Load);
    }
    return AST_NEW(p->job, Expression, NO_SPAN, body);
}

static node *parse_function_type(parser *p)
{
    expect(p, TOKEN_LPAR);
    int types = list_begin(p);
    if (!at(p, TOKEN_RPAR)) {
        int stars = 0;
        do {
            int before = stars;
            stars = at(p, TOKEN_DOUBLESTAR) ? 2 : at(p, TOKEN_STAR);
            if (before && stars <= before)
                syntax_fail(p);
            p->next += stars > 0;
            list_push(p, parse_expression(p));
        } while (accept(p, TOKEN_COMMA));
    }
    expect(p, TOKEN_RPAR);
    expect(p, TOKEN_RARROW);
    node *returns = parse_expression(p);
    return AST_NEW(p->job, FunctionType, NO_SPAN, list_end(p, types), returns);
}

node *parse_module(job *job, const char *text, size_t length, bool is_script)
{
    arena before = job->scratch;
    parser *p = JOB_ARRAY(job, scratch, parser, 1);
    memset(p, 0, offsetof(parser, lexer));
    p->job = job;
    p->barry = job->flags & CO_FUTURE_BARRY_AS_BDFL;
    p->probes_left = MAX_PROBES;
    lexer_init(&p->lexer, text, length, job->filename);
    p->lexer.is_script = is_script;
    p->lexer.type_comments = job->flags & PyCF_TYPE_COMMENTS;
    read_tokens(p);

    node *module;
    if (job->mode == Py_file_input) {
        module = parse_file(p);
    } else if (job->mode == Py_single_input) {
        module = parse_interactive(p);
    } else {
        module = job->mode == Py_eval_input ? parse_lone_expression(p) : parse_function_type(p);
        while (accept(p, TOKEN_NEWLINE)) {
        }
        if (!at(p, TOKEN_END))
            syntax_fail(p);
    }
    arena_rewind(&job->scratch, before);
    return module;
}
