/* compiler/syntax/parser.h: builds the syntax tree by recursive descent.
 *
 * The whole text is cut into tokens first. Correct code is then read once, with no going back: targets are parsed as
 * expressions and converted, and the soft keywords are settled by looking ahead. Only when a failure is certain does
 * the parser probe other readings of the text, to find the most helpful message.
 *
 * Invariant: the last token is TOKEN_END or TOKEN_ERROR, which nothing consumes.
 */
#pragma once

#include "compiler/ast/nodes.h"
#include "compiler/syntax/lexer.h"

node *parse_module(job *job, const char *text, size_t length, bool is_script);

enum { PARSER_CACHED_NAMES = 512 };

typedef struct parser {
    job *job;
    token *next;
    token *last;
    token *stuck; /* the furthest token that the real parse looked at before it failed */
    token *seen;  /* the furthest that anything looked at, probes included */
    int nesting;
    bool barry;               /* `<>` replaces `!=` */
    ARENA_LIST(node *) stack; /* the items of the lists that are being read */
    ARENA_LIST(node *) type_ignores;
    span last_compound; /* the last compound statement, from which a traceback looks for misspelt keywords */
    struct diagnosis *diagnosis;
    char string_prefix; /* of the innermost f-string or t-string */
    PyObject *lexer_error;

    jmp_buf *probe; /* where a failure goes while probing */
    token *probe_end;
    int probes_left;
    bool terse; /* failures are not diagnosed */

    PyObject *names[PARSER_CACHED_NAMES];
    lexer lexer;
} parser;

typedef node *parser_rule(parser *p);

/* A message for a failure inside a construct, if nothing in there has a better one. It returns if it does not apply. */
typedef struct diagnosis {
    void (*diagnose)(parser *p, token *start);
    token *start;
    struct diagnosis *outer;
} diagnosis;

static inline node *parse_diagnosed(parser *p, parser_rule *rule, void (*diagnose)(parser *p, token *start))
{
    diagnosis own = {diagnose, p->next, p->diagnosis};
    p->diagnosis = &own;
    node *result = rule(p);
    p->diagnosis = own.outer;
    return result;
}

/* errors.c */

/* Fails with "invalid syntax" at the next token. */
_Noreturn void syntax_fail(parser *p);
_Noreturn void syntax_error(parser *p, span at, const char *format, ...);
_Noreturn void indentation_error(parser *p, const char *format, ...);

/* The furthest token looked at, and the stretch from `start` to it. */
span syntax_here(parser *p);
span syntax_from(parser *p, span start);

/* Reads as much of the tokens from `start` on as fits the rule, and sets probe_end; or returns NULL. p->next stays. */
node *syntax_probe(parser *p, token *start, parser_rule *rule);

/* Returns what kind of thing an expression is, for a message. */
const char *syntax_describe(node *expression);

void syntax_require_version(parser *p, int minor, const char *what);

/* Each of these is called where an expression is followed by the wrong token, and returns if it has nothing to say. */
void diagnose_adjacent(parser *p, token *start, node *first);
void diagnose_equal_sign(parser *p, token *start, node *left);

/* expressions.c */
parser_rule parse_expression, parse_named_expression, parse_star_expressions, parse_star_named_expression,
    parse_disjunction, parse_bitwise_or, parse_yield_or_expressions, parse_star_or_expression;
node *parse_target_list(parser *p, bool in_comprehension);
void parse_arguments(parser *p, node_list *positional, node_list *keywords, bool allow_generator);
node *syntax_find_bad_target(parser *p, node *target, ast_kind context);
node *syntax_make_target(parser *p, node *target, ast_kind context);

/* parameters.c */
node *parse_parameters(parser *p, token_kind closer);
node_list parse_type_parameters(parser *p);

/* literals.c */
PyObject *parse_name(parser *p);
parser_rule parse_number, parse_strings;

/* patterns.c */
parser_rule parse_case_patterns;

/* statements.c */
void parse_statement(parser *p);
bool syntax_at_compound(parser *p);
PyObject *parse_type_comment(parser *p);
parser_rule parse_simple_statement, parse_match_subject;

static inline bool at(parser *p, token_kind kind) { return p->next->kind == kind; }
static inline bool accept(parser *p, token_kind kind) { return at(p, kind) && (p->next++, true); }

static inline token *expect(parser *p, token_kind kind)
{
    if (!at(p, kind))
        syntax_fail(p);
    return p->next++;
}

static inline const char *token_text(parser *p, const token *token) { return p->lexer.text + token->start; }

static inline bool is_word(parser *p, const token *token, const char *word)
{
    size_t length = strlen(word);
    return token->kind == TOKEN_NAME && (size_t)(token->end - token->start) == length &&
           memcmp(token_text(p, token), word, length) == 0;
}

/* The stretch from a token to the last one read. */
static inline span since(parser *p, const token *start) { return span_join(start->at, p->next[-1].at); }

/* Whether an expression can start with a token; TOKEN_STAR is left to the caller. */
enum { STARTS_NOTHING, STARTS_OR_CONTINUES, STARTS_ONLY };
extern const uint8_t syntax_starts[TOKEN_KIND_COUNT];

static inline bool at_expression(parser *p) { return syntax_starts[p->next->kind]; }
static inline bool at_star_expression(parser *p) { return at_expression(p) || at(p, TOKEN_STAR); }

/* A list is read by noting list_begin(), pushing its items and calling list_end(). */
static inline int list_begin(parser *p) { return p->stack.count; }
static inline void list_push(parser *p, node *item) { *LIST_SLOT(p->job, scratch, p->stack) = item; }
node_list list_end(parser *p, int begin);
node_list list_of(parser *p, node *only);

/* For a list whose items were pushed in pairs. */
void list_end_pairs(parser *p, int begin, node_list *firsts, node_list *seconds);

/* Calls a rule that can nest without brackets, which the lexer would have limited. */
node *parse_nested(parser *p, parser_rule *rule);

/* Makes a node that ends with the last token read. Its fields are computed first, so one of them may read more. */
#define NODE(p, name, start, ...) AST_NEW((p)->job, name, since(p, start), __VA_ARGS__)
