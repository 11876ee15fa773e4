/* modules/tokenize.c: the _tokenize module, which runs the lexer over lines that a function supplies.
 *
 * Every line is given a line end, which the tokens of the last one must not show if it had none.
 */
#include "base/vector.h"
#include "compiler/syntax/lexer.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/tuple.h"

typedef struct {
    PyObject_HEAD
    PyObject *readline, *encoding;
    PyObject *line; /* the text of the lines of the last token, which start and end at these offsets */
    int line_start, line_end;
    int counted_to, counted; /* the characters in the current line up to an offset, so that columns cost linear time */
    bool added_newline, done, running;
    VECTOR(char) text;
    lexer lexer;
} tokenizer;

static PyObject *next_line_text(tokenizer *self)
{
    OWNED PyObject *line = PyObject_CallNoArgs(self->readline);
    if (!line)
        return error_discard(PyExc_StopIteration) ? str_empty() : NULL;
    if (!self->encoding)
        return PyUnicode_Check(line) ? ref_take(&line)
                                     : PyErr_Format(PyExc_TypeError, "readline() returned a non-string object");
    if (!PyBytes_Check(line))
        return PyErr_Format(PyExc_TypeError, "readline() returned a non-bytes object");
    const char *encoding = PyUnicode_AsUTF8(self->encoding);
    return encoding ? PyUnicode_Decode(PyBytes_AS_STRING(line), PyBytes_GET_SIZE(line), encoding, "replace") : NULL;
}

static int read_line(lexer *lexer)
{
    tokenizer *self = (tokenizer *)((char *)lexer - offsetof(tokenizer, lexer));
    OWNED PyObject *line = next_line_text(self);
    Py_ssize_t size;
    const char *text = line ? PyUnicode_AsUTF8AndSize(line, &size) : NULL;
    if (!text || !size)
        return text ? 0 : -1;
    if (memchr(text, '\0', size)) {
        OWNED PyObject *arguments = Py_BuildValue("s(Oiis)", "source code cannot contain null bytes", lexer->filename,
                                                  lexer->line + 1, 0, text);
        return arguments ? PyErr_SetObject(PyExc_SyntaxError, arguments), -1 : -1;
    }
    if (self->text.count + size > INT_MAX - 2 || !vector_reserve(&self->text, self->text.count + size + 2))
        return PyErr_NoMemory(), -1;
    char *end = mempcpy(self->text.items + self->text.count, text, size);
    if ((self->added_newline = end[-1] != '\n'))
        *end++ = '\n';
    *end = '\0';
    self->text.count = end - self->text.items;
    lexer->text = self->text.items;
    lexer->end = end;
    return 1;
}

#define TokenizerIter_new_signature(PARAM, MARK) \
    PARAM(object, readline) MARK(/) MARK(*) PARAM(truth, extra_tokens) PARAM(str, encoding, 'utf-8', NULL)
BUILTIN_NEW(TokenizerIter, "Iterate over the tokens of the lines that a function returns.")
{
    tokenizer *self = (tokenizer *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->readline = Py_NewRef(args.readline);
    self->encoding = Py_XNewRef(args.encoding);
    lexer_init(&self->lexer, "", 0, STRING("<string>"));
    self->lexer.verbatim = args.extra_tokens;
    self->lexer.read_line = read_line;
    return (PyObject *)self;
}

/* The errors that do not belong to a token are worded, and placed, as the tokenize module expects. */
static PyObject *reword_error(lexer *lexer)
{
    if (lexer->failure != LEXER_UNEXPECTED_END && lexer->failure != LEXER_BAD_LAYOUT)
        return NULL;
    OWNED PyObject *error = PyErr_GetRaisedException();
    OWNED PyObject *message = lexer->failure == LEXER_UNEXPECTED_END ? STRING("unexpected EOF in multi-line statement")
                                                                     : PyObject_GetAttr(error, NAME(msg));
    OWNED PyObject *text =
        message ? PyUnicode_DecodeUTF8(lexer->line_start, strcspn(lexer->line_start, "\n"), "replace") : NULL;
    if (!text)
        return NULL;
    Py_ssize_t offset =
        lexer->failure == LEXER_UNEXPECTED_END && lexer->bracket_count ? 0 : PyUnicode_GET_LENGTH(text) + 1;
    OWNED PyObject *arguments =
        Py_BuildValue("O(OinOOO)", message, lexer->filename, lexer->line, offset, text, Py_None, Py_None);
    if (arguments)
        PyErr_SetObject((PyObject *)Py_TYPE(error), arguments);
    return NULL;
}

static int character_column(tokenizer *self, int offset, int byte_column)
{
    if (byte_column < 0)
        return -1;
    if (self->counted_to <= offset - byte_column || self->counted_to > offset)
        self->counted_to = offset - byte_column, self->counted = 0;
    self->counted += utf8_count(self->lexer.text + self->counted_to, offset - self->counted_to);
    self->counted_to = offset;
    return self->counted;
}

/* Returns the physical lines that a token is on, borrowed. */
static PyObject *lines_of(tokenizer *self, token *token)
{
    lexer *lexer = &self->lexer;
    int start = token->at.column < 0 ? lexer->line_start - lexer->text : token->start - token->at.column;
    int end = lexer->end - lexer->text - self->added_newline;
    if (!self->line || start != self->line_start || end != self->line_end) {
        Py_XSETREF(self->line, PyUnicode_DecodeUTF8(lexer->text + start, end - start, "replace"));
        self->line_start = start, self->line_end = end;
    }
    return self->line;
}

static PyObject *pair(int line, int column)
{
    PyObject *items[] = {PyLong_FromLong(line), PyLong_FromLong(column)};
    return items[0] && items[1] ? tuple_from_array_steal(items, 2) : (refs_release(items, 2), NULL);
}

static PyObject *describe_token(tokenizer *self, token *token)
{
    lexer *lexer = &self->lexer;
    token_kind kind = token->kind > TOKEN_ERROR ? TOKEN_NAME : token->kind;
    span at = token->at;
    bool is_past_end = lexer->verbatim && !lexer->text[token->start] && (kind == TOKEN_END || kind == TOKEN_DEDENT);
    if (kind == TOKEN_NEWLINE && !lexer->verbatim)
        token->end--, at.end_column--;
    at.column = character_column(self, token->start, at.column);
    at.end_column = character_column(self, token->end, at.end_column);
    if (is_past_end)
        at = (span){at.line + 1, 0, at.line + 1, 0};
    if (lexer->verbatim && kind > TOKEN_DEDENT && kind < TOKEN_OP)
        kind = TOKEN_OP;
    if (lexer->verbatim && self->added_newline && (kind == TOKEN_NEWLINE || kind == TOKEN_NL))
        token->end = kind == TOKEN_NL ? token->start : Py_MAX(token->start, token->end - 1);
    PyObject *items[] = {PyLong_FromLong(kind),
                         PyUnicode_DecodeUTF8(lexer->text + token->start, token->end - token->start, NULL),
                         pair(at.line, at.column), pair(at.end_line, at.end_column),
                         is_past_end || kind == TOKEN_END ? str_empty() : Py_XNewRef(lines_of(self, token))};
    return PyErr_Occurred() ? (refs_release(items, COUNT_OF(items)), NULL)
                            : tuple_from_array_steal(items, COUNT_OF(items));
}

static PyObject *tokenizer_next(PyObject *object)
{
    tokenizer *self = (tokenizer *)object;
    if (self->running)
        return PyErr_Format(PyExc_RuntimeError, "tokenizer is already running");
    if (self->done)
        return NULL;
    token token;
    self->running = true;
    token_kind kind = lexer_next(&self->lexer, &token);
    self->running = false;
    self->done = kind == TOKEN_END || self->lexer.failure;
    return self->lexer.failure ? reword_error(&self->lexer) : describe_token(self, &token);
}

static int tokenizer_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((tokenizer *)self)->readline);
    return 0;
}

static void tokenizer_dealloc(PyObject *object)
{
    tokenizer *self = (tokenizer *)object;
    gc_untrack(self);
    Py_XDECREF(self->readline);
    Py_XDECREF(self->encoding);
    Py_XDECREF(self->line);
    vector_free(&self->text);
    Py_TYPE(self)->tp_free(self);
}

static PyTypeObject tokenizer_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0) "_tokenize.TokenizerIter",
    .tp_basicsize = sizeof(tokenizer),
    .tp_dealloc = tokenizer_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = TokenizerIter_doc,
    .tp_traverse = tokenizer_traverse,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = tokenizer_next,
    .tp_new = TokenizerIter_new,
};

static int tokenize_exec(PyObject *module) { return PyModule_AddType(module, &tokenizer_type); }

DEFINE_MODULE(_tokenize, NULL, NULL, tokenize_exec);
