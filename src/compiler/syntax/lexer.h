/* compiler/syntax/lexer.h: cuts UTF-8 source into tokens, one at a time.
 *
 * It serves both the parser and the _tokenize module, so it knows nothing of jobs: a failure is TOKEN_ERROR with an
 * exception set. The text ends with a NUL and holds no other.
 */
#pragma once

#include "compiler/job.h"

// clang-format off
#define KEYWORD_LIST(X) \
    X(False) X(None) X(True) X(and) X(as) X(assert) X(async) X(await) X(break) X(class) X(continue) X(def) X(del) \
    X(elif) X(else) X(except) X(finally) X(for) X(from) X(global) X(if) X(import) X(in) X(is) X(lambda) X(nonlocal) \
    X(not) X(or) X(pass) X(raise) X(return) X(try) X(while) X(with) X(yield)

/* Up to TOKEN_ERROR, the numbers are those of the `token` module. */
typedef enum {
    TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_NEWLINE, TOKEN_INDENT, TOKEN_DEDENT,
    TOKEN_LPAR, TOKEN_RPAR, TOKEN_LSQB, TOKEN_RSQB, TOKEN_COLON, TOKEN_COMMA, TOKEN_SEMI, TOKEN_PLUS, TOKEN_MINUS,
    TOKEN_STAR, TOKEN_SLASH, TOKEN_VBAR, TOKEN_AMPER, TOKEN_LESS, TOKEN_GREATER, TOKEN_EQUAL, TOKEN_DOT,
    TOKEN_PERCENT, TOKEN_LBRACE, TOKEN_RBRACE, TOKEN_EQEQUAL, TOKEN_NOTEQUAL, TOKEN_LESSEQUAL, TOKEN_GREATEREQUAL,
    TOKEN_TILDE, TOKEN_CIRCUMFLEX, TOKEN_LEFTSHIFT, TOKEN_RIGHTSHIFT, TOKEN_DOUBLESTAR, TOKEN_PLUSEQUAL,
    TOKEN_MINEQUAL, TOKEN_STAREQUAL, TOKEN_SLASHEQUAL, TOKEN_PERCENTEQUAL, TOKEN_AMPEREQUAL, TOKEN_VBAREQUAL,
    TOKEN_CIRCUMFLEXEQUAL, TOKEN_LEFTSHIFTEQUAL, TOKEN_RIGHTSHIFTEQUAL, TOKEN_DOUBLESTAREQUAL, TOKEN_DOUBLESLASH,
    TOKEN_DOUBLESLASHEQUAL, TOKEN_AT, TOKEN_ATEQUAL, TOKEN_RARROW, TOKEN_ELLIPSIS, TOKEN_COLONEQUAL,
    TOKEN_EXCLAMATION, TOKEN_OP, TOKEN_TYPE_IGNORE, TOKEN_TYPE_COMMENT, TOKEN_SOFT_KEYWORD,
    TOKEN_FSTRING_START, TOKEN_FSTRING_MIDDLE, TOKEN_FSTRING_END,
    TOKEN_TSTRING_START, TOKEN_TSTRING_MIDDLE, TOKEN_TSTRING_END,
    TOKEN_COMMENT, TOKEN_NL, TOKEN_ERROR,
#define X(word) KEYWORD_##word,
    KEYWORD_LIST(X)
#undef X
    TOKEN_KIND_COUNT
} token_kind;
// clang-format on

/* What to add to the kind that starts an f-string or t-string. */
enum { STRING_MIDDLE = 1, STRING_END = 2 };

typedef struct {
    uint8_t kind;
    uint8_t depth;  /* the brackets that are open after it */
    int start, end; /* offsets in the text */
    span at;        /* the columns are -1 for a token that has no text */
} token;

/* How an error relates to one that the parser found earlier in the text. */
typedef enum {
    LEXER_OK,
    LEXER_BAD_TOKEN,       /* explains the earlier error better than that does itself */
    LEXER_OPEN_STRING,     /* likewise, though more text could mend it */
    LEXER_BAD_LAYOUT,      /* indentation or line joining: reported only if the parser gets this far */
    LEXER_UNEXPECTED_END,  /* likewise, though more text could mend it */
    LEXER_FOREIGN_FAILURE, /* the exception is not about the text */
} lexer_failure;

enum { LEXER_MAX_INDENTS = 100, LEXER_MAX_BRACKETS = 200, LEXER_MAX_STRINGS = 150, LEXER_MAX_FIELDS = 3 };

typedef struct {
    char symbol;
    bool is_field; /* opens a replacement field */
    int line, column;
} lexer_bracket;

/* An f-string or t-string that has begun. */
typedef struct {
    char quote, prefix; /* prefix is 'f' or 't' */
    uint8_t quote_length;
    uint8_t open_fields;
    bool raw, in_text;
    int line, column;
} lexer_string;

typedef struct lexer {
    const char *text, *end;
    PyObject *filename;
    bool verbatim;      /* yield comments and blank lines too, and let through what only a compiler must refuse */
    bool is_script;     /* the text is the file named on the command line */
    bool type_comments; /* yield `# type:` comments */
    /* If set, called when the text is used up to add a line, moving `text` and `end`. Returns 1, 0 at the end, or -1.
     */
    int (*read_line)(struct lexer *self);

    const char *cursor, *line_start;
    int line;
    bool at_line_start, line_is_blank, warned_of_escape;
    int pending_indents; /* negative for dedents */
    lexer_failure failure;
    int indent_count, bracket_count, string_count;
    struct {
        int wide, narrow; /* with tab stops of 8 and of 1; both must tell the same story */
    } indents[LEXER_MAX_INDENTS];
    lexer_bracket brackets[LEXER_MAX_BRACKETS];
    lexer_string strings[LEXER_MAX_STRINGS];
} lexer;

void lexer_init(lexer *self, const char *text, size_t length, PyObject *filename);
token_kind lexer_next(lexer *self, token *out);

/* Sets a syntax error of the given type for a stretch of the text, in which a column of -1 stays unknown. */
void lexer_set_error(lexer *self, PyObject *type, PyObject *message, span at, bool with_newline);
void lexer_set_unclosed_error(lexer *self);

/* Warns of an escape that means nothing. Returns -1 if that raised. */
int lexer_warn_of_escape(lexer *self, span at, const char *escape, int length);

/* Returns how many characters the first `length` bytes of text hold. */
int utf8_count(const char *text, size_t length);

/* source.c: returns a job-owned, NUL-ended UTF-8 copy of the source with every line end made '\n'. */
const char *source_decode(job *job, const char *source, size_t *length, bool is_script);
