/* compiler/syntax/errors.c: chooses and raises the error for a text that does not parse. */
#include "compiler/syntax/parser.h"

#include "types/exception/exception.h"

static token *later(token *a, token *b) { return a > b ? a : b; }

static void note_position(parser *p)
{
    p->seen = later(p->seen, p->next);
    if (!p->probe)
        p->stuck = later(p->stuck, p->next);
}

span syntax_here(parser *p)
{
    token *token = later(p->seen, p->next);
    if (token->at.column >= 0)
        return token->at;
    const char *at = token_text(p, token), *line = at - (at == p->lexer.end && at > p->lexer.text);
    while (line > p->lexer.text && line[-1] != '\n')
        line--;
    return (span){token->at.line, at - line - 1, token->at.line, -2};
}

span syntax_from(parser *p, span start)
{
    span whole = span_join(start, later(p->seen, p->next)->at);
    whole.end_column--;
    return whole;
}

/* Whether the parse failed only because the text stopped. */
static bool ran_out_of_text(parser *p)
{
    token *token = p->stuck;
    if (token->kind == TOKEN_ERROR)
        return p->lexer.failure == LEXER_OPEN_STRING || p->lexer.failure == LEXER_UNEXPECTED_END;
    bool needs_no_lookahead =
        token->kind == TOKEN_STRING || (token->kind == TOKEN_NEWLINE && token->end > token->start);
    return p->lexer.text + token->end == p->lexer.end && !needs_no_lookahead;
}

/* Adds what a traceback needs to suggest a keyword for a misspelt one. */
static _Noreturn void raise_with_metadata(parser *p)
{
    job *job = p->job;
    if (PyErr_ExceptionMatches(PyExc_SyntaxError)) {
        PyObject *error = job_keep(job, PyErr_GetRaisedException());
        PyObject *metadata = job_keep(job, Py_BuildValue("iiz", p->last_compound.line, p->last_compound.column,
                                                         p->lexer.is_script ? NULL : p->lexer.text));
        job_check(job, PyObject_SetAttr(error, NAME(_metadata), metadata));
        PyErr_SetRaisedException(Py_NewRef(error));
    }
    job_fail(job);
}

/* Raises the lexer's error if it comes first, or if it is likely the cause of the parser's. */
static void prefer_lexer_error(parser *p, bool look_further)
{
    lexer *lexer = &p->lexer;
    bool reached = p->seen->kind == TOKEN_ERROR;
    if (!p->lexer_error || (!reached && (!look_further || p->string_prefix || lexer->string_count)))
        return;
    if (reached || lexer->failure == LEXER_BAD_TOKEN || lexer->failure == LEXER_OPEN_STRING)
        PyErr_SetRaisedException(Py_NewRef(p->lexer_error));
    else if (lexer->bracket_count && p->seen->at.line > lexer->brackets[lexer->bracket_count - 1].line)
        lexer_set_unclosed_error(lexer);
    else
        return;
    raise_with_metadata(p);
}

static _Noreturn void raise_error(parser *p, PyObject *type, span at, PyObject *message, bool look_further)
{
    if (p->job->flags & PyCF_ALLOW_INCOMPLETE_INPUT && ran_out_of_text(p)) {
        type = exception_incomplete_input;
        message = STRING("incomplete input");
        p->seen = p->next = p->stuck;
        at = syntax_here(p);
    } else {
        prefer_lexer_error(p, look_further);
    }
    lexer_set_error(&p->lexer, type, message, at, p->lexer.is_script || at.line >= p->seen->at.end_line);
    raise_with_metadata(p);
}

void syntax_fail(parser *p)
{
    note_position(p);
    if (p->probe)
        longjmp(*p->probe, 1);
    for (diagnosis *around = p->diagnosis; around; around = around->outer)
        around->diagnose(p, around->start);
    token_kind kind = p->stuck->kind;
    if (kind != TOKEN_INDENT && kind != TOKEN_DEDENT)
        raise_error(p, PyExc_SyntaxError, p->stuck->at, STRING("invalid syntax"), true);
    raise_error(p, PyExc_IndentationError, syntax_here(p),
                kind == TOKEN_INDENT ? STRING("unexpected indent") : STRING("unexpected unindent"), false);
}

static _Noreturn void fail_with(parser *p, PyObject *type, span at, PyObject *message)
{
    job_keep(p->job, message);
    if (p->terse)
        syntax_fail(p);
    note_position(p);
    raise_error(p, type, at, message, true);
}

void syntax_error(parser *p, span at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    fail_with(p, PyExc_SyntaxError, at, message);
}

void indentation_error(parser *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    fail_with(p, PyExc_IndentationError, syntax_here(p), message);
}

void syntax_require_version(parser *p, int minor, const char *what)
{
    if (p->job->feature_version < minor)
        syntax_error(p, syntax_here(p), "%s only supported in Python 3.%d and greater", what, minor);
}

/* Probing */

/* Runs the rule as if the text ended at `stop`. Leaves p->next where it got to. */
static node *try_rule(parser *p, token *start, token *stop, parser_rule *rule)
{
    jmp_buf escape, *outer = p->probe;
    int stack_count = p->stack.count, nesting = p->nesting;
    diagnosis *around = p->diagnosis;
    char string_prefix = p->string_prefix;
    token_kind hidden = stop->kind;
    bool terse = p->terse;
    node *volatile result = NULL;
    p->probe = &escape;
    p->next = start;
    p->terse = true;
    p->job->muted++;
    stop->kind = stop == p->last ? hidden : TOKEN_OP;
    if (!setjmp(escape))
        result = rule(p);
    stop->kind = hidden;
    p->job->muted--;
    p->terse = terse;
    p->probe = outer;
    p->stack.count = stack_count;
    p->nesting = nesting;
    p->diagnosis = around;
    p->string_prefix = string_prefix;
    p->seen = later(p->seen, p->next);
    return result;
}

node *syntax_probe(parser *p, token *start, parser_rule *rule)
{
    if (p->terse)
        return NULL;
    note_position(p);
    token *next = p->next;
    node *result = NULL;
    for (token *stop = p->last; !result && stop > start && p->probes_left-- > 0;) {
        result = try_rule(p, start, stop, rule);
        p->probe_end = p->next;
        /* What fails inside brackets can succeed only without them. */
        for (stop = (p->next < stop ? p->next : stop) - 1; stop > start && stop[-1].depth > start->depth;)
            stop--;
    }
    p->next = next;
    return result;
}

/* Messages */

const char *syntax_describe(node *expression)
{
    static const char *const names[AST_KIND_COUNT] = {
        [AST_Attribute] = "attribute",
        [AST_Subscript] = "subscript",
        [AST_Starred] = "starred",
        [AST_Name] = "name",
        [AST_List] = "list",
        [AST_Tuple] = "tuple",
        [AST_Lambda] = "lambda",
        [AST_Call] = "function call",
        [AST_GeneratorExp] = "generator expression",
        [AST_Yield] = "yield expression",
        [AST_YieldFrom] = "yield expression",
        [AST_Await] = "await expression",
        [AST_ListComp] = "list comprehension",
        [AST_SetComp] = "set comprehension",
        [AST_DictComp] = "dict comprehension",
        [AST_Dict] = "dict literal",
        [AST_Set] = "set display",
        [AST_JoinedStr] = "f-string expression",
        [AST_TemplateStr] = "t-string expression",
        [AST_Compare] = "comparison",
        [AST_IfExp] = "conditional expression",
        [AST_NamedExpr] = "named expression",
    };
    if (expression->kind != AST_Constant)
        return names[expression->kind] ? names[expression->kind] : "expression";
    PyObject *value = expression->Constant.value;
    return value == Py_None       ? "None"
           : value == Py_True     ? "True"
           : value == Py_False    ? "False"
           : value == Py_Ellipsis ? "ellipsis"
                                  : "literal";
}

static bool is_soft_keyword(parser *p, token *token)
{
    return is_word(p, token, "match") || is_word(p, token, "case") || is_word(p, token, "type") ||
           is_word(p, token, "_");
}

/* Notices a quote that was meant to be escaped, as in "say "hello" twice". */
static void diagnose_inner_quotes(parser *p, token *start)
{
    node *first = NULL, *last = NULL, *part;
    token *rest = start + 1;
    while (rest->kind != TOKEN_STRING && (part = syntax_probe(p, rest, parse_expression))) {
        first = first ? first : part;
        last = part;
        rest = p->probe_end;
    }
    if (first && rest->kind == TOKEN_STRING)
        syntax_error(p, span_join(first->at, last->at), "invalid syntax. Is this intended to be part of the string?");
}

void diagnose_adjacent(parser *p, token *start, node *first)
{
    if (start->kind == TOKEN_STRING)
        diagnose_inner_quotes(p, start);
    bool was_statement = is_word(p, start, "print") || is_word(p, start, "exec");
    bool maybe_prefix = start->kind == TOKEN_NAME && start[1].kind == TOKEN_STRING;
    node *second;
    if (!maybe_prefix && !is_soft_keyword(p, start) && (second = syntax_probe(p, p->next, parse_expression)) &&
        p->probe_end[-1].depth && !(was_statement && first->kind == AST_Name))
        syntax_error(p, span_join(first->at, second->at), "invalid syntax. Perhaps you forgot a comma?");
    if (start->kind != TOKEN_NAME || start[1].kind == TOKEN_LPAR ||
        !(second = syntax_probe(p, start + 1, parse_star_expressions)) || !was_statement)
        return;
    const char *name = is_word(p, start, "print") ? "print" : "exec";
    syntax_error(p, span_join(start->at, second->at), "Missing parentheses in call to '%s'. Did you mean %s(...)?",
                 name, name);
}

/* Whether a token begins a list, a tuple, a generator or one of the named constants. */
static bool starts_plain_value(parser *p, token *start)
{
    if (start->kind == KEYWORD_True || start->kind == KEYWORD_False || start->kind == KEYWORD_None)
        return true;
    if (start->kind != TOKEN_LSQB && start->kind != TOKEN_LPAR)
        return false;
    bool has_comma = false, has_for = false;
    token *token = start + 1;
    for (; token < p->last && token->depth >= start->depth; token++) {
        has_for |= token->depth == start->depth && token->kind == KEYWORD_for;
        has_comma |= token->depth == start->depth && token->kind == TOKEN_COMMA;
    }
    return start->kind == TOKEN_LSQB ? !has_for : has_for || has_comma || token == start + 1;
}

void diagnose_equal_sign(parser *p, token *start, node *left)
{
    if (!syntax_probe(p, start, parse_bitwise_or) || p->probe_end->kind != TOKEN_EQUAL)
        return;
    token *equal = p->probe_end;
    node *right = syntax_probe(p, equal + 1, parse_bitwise_or);
    if (!right || p->probe_end->kind == TOKEN_EQUAL || p->probe_end->kind == TOKEN_COLONEQUAL)
        return;
    if (start->kind == TOKEN_NAME && equal == start + 1)
        syntax_error(p, span_join(left->at, right->at), "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
    if (!starts_plain_value(p, start))
        syntax_error(p, left->at, "cannot assign to %s here. Maybe you meant '==' instead of '='?",
                     syntax_describe(left));
}
