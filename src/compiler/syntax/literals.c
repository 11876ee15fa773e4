/* compiler/syntax/literals.c: gives names, numbers and strings their values, and reads f-strings and t-strings. */
#include "compiler/syntax/parser.h"

#include "types/bytes/bytes.h"

static bool is_ascii(const char *text, size_t length) { return (size_t)text_ascii_prefix(text, length) == length; }

/* Names */

static PyObject *normalized_name(parser *p, token *token)
{
    job *job = p->job;
    PyObject *name = job_keep(job, PyUnicode_DecodeUTF8(token_text(p, token), token->end - token->start, NULL));
    PyObject *normalize = job_keep(job, PyImport_ImportModuleAttrString("unicodedata", "normalize"));
    name = job_keep(job, PyObject_CallFunctionObjArgs(normalize, STRING("NFKC"), name, NULL));
    if (!PyUnicode_CheckExact(name))
        job_raise(job, PyExc_TypeError, "unicodedata.normalize() must return a string, not %T", name);
    if (str_equals_ascii(name, "None") || str_equals_ascii(name, "True") || str_equals_ascii(name, "False"))
        job_raise(job, PyExc_ValueError, "identifier field can't represent '%U' constant", name);
    return job_intern(job, Py_NewRef(name));
}

PyObject *parse_name(parser *p)
{
    token *token = expect(p, TOKEN_NAME);
    const uint8_t *text = (const uint8_t *)token_text(p, token);
    size_t length = token->end - token->start;
    PyObject **cached =
        &p->names[(text[0] * 31 + text[length / 2] * 151 + text[length - 1] * 7 + length * 59) % PARSER_CACHED_NAMES];
    if (*cached && (size_t)PyUnicode_GET_LENGTH(*cached) == length &&
        memcmp(str_ascii_data(*cached), text, length) == 0)
        return *cached;
    if (!is_ascii((const char *)text, length))
        return normalized_name(p, token);
    return *cached = job_keep(p->job, str_intern_ascii((const char *)text, length));
}

/* Numbers */

static PyObject *number_value(parser *p, token *token)
{
    enum { SAFE_DIGITS = 18 };
    const char *text = token_text(p, token);
    size_t length = token->end - token->start, count = 0;
    long small = 0;
    while (count < length && count < SAFE_DIGITS && Py_ISDIGIT(text[count]))
        small = 10 * small + text[count++] - '0';
    if (count == length)
        return PyLong_FromLong(small);

    char *plain = JOB_ARRAY(p->job, scratch, char, length + 1), *end = plain;
    for (size_t i = 0; i < length; i++)
        if (text[i] != '_')
            *end++ = Py_TOLOWER(text[i]);
    *end = '\0';
    if (end != plain + length)
        syntax_require_version(p, 6, "Underscores in numeric literals are");
    if (plain[1] == 'x' || !strpbrk(plain, ".ej")) {
        PyObject *value = PyLong_FromString(plain, NULL, 0);
        if (!value && PyErr_ExceptionMatches(PyExc_ValueError))
            syntax_error(p, (span){token->at.line, -1, token->at.line, -1},
                         "%S - Consider hexadecimal for huge integer literals to avoid decimal conversion limits.",
                         job_keep(p->job, PyErr_GetRaisedException()));
        return value;
    }
    double value = PyOS_string_to_double(plain, &end, NULL);
    if (value == -1 && PyErr_Occurred())
        return NULL;
    return *end == 'j' ? PyComplex_FromDoubles(0, value) : PyFloat_FromDouble(value);
}

node *parse_number(parser *p)
{
    token *token = expect(p, TOKEN_NUMBER);
    return AST_NEW(p->job, Constant, token->at, job_keep(p->job, number_value(p, token)));
}

/* The text of strings */

/* The escape decoder takes ASCII, so everything else is made an escape, as is a backslash that escapes nothing. */
static const char *escape_non_ascii(job *job, const char *text, size_t *length)
{
    PyObject *decoded = job_keep(job, PyUnicode_DecodeUTF8(text, *length, NULL));
    Py_ssize_t count = PyUnicode_GET_LENGTH(decoded);
    char *escaped = JOB_ARRAY(job, scratch, char, 6 * *length + 1), *out = escaped;
    bool in_escape = false;
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_UCS4 c = PyUnicode_READ_CHAR(decoded, i);
        in_escape = c == '\\' && !in_escape;
        if (c >= 0x80)
            out += sprintf(out, "\\U%08x", c);
        else if (in_escape && (i + 1 == count || PyUnicode_READ_CHAR(decoded, i + 1) >= 0x80))
            out = stpcpy(out, "\\u005c");
        else
            *out++ = c;
    }
    *length = out - escaped;
    return escaped;
}

/* `escape` points into a decoded copy of the token's text, so its place is found again by its spelling. */
static void warn_of_escape(parser *p, token *token, const char *text, const char *escape)
{
    if (p->job->muted || (token->kind != TOKEN_STRING && (*escape == '{' || *escape == '}')))
        return;
    int length = *escape >= '4' && *escape <= '7' ? 3 : 1;
    span at = token->at;
    for (const char *scan = token_text(p, token), *end = p->lexer.text + token->end; scan < end; scan++) {
        if (scan == text && *scan == '\\' && memcmp(scan + 1, escape, length) == 0)
            break;
        if (scan == text)
            text += *scan == '\\' ? 2 : 1;
        if (*scan == '\n')
            at.line++, at.column = 0;
        else
            at.column++;
    }
    job_check(p->job,
              lexer_warn_of_escape(&p->lexer, (span){at.line, at.column, at.line, at.column + 2}, escape, length));
}

static PyObject *decode_text(parser *p, token *token, const char *text, size_t length, bool raw, bool bytes)
{
    job *job = p->job;
    if (bytes && !is_ascii(text, length))
        syntax_error(p, token->at, "bytes can only contain ASCII literal characters");
    if (raw || !memchr(text, '\\', length))
        return job_keep(job,
                        bytes ? PyBytes_FromStringAndSize(text, length) : PyUnicode_DecodeUTF8(text, length, NULL));
    const char *ascii = text, *invalid = NULL;
    if (!bytes && (!is_ascii(text, length) || text[length - 1] == '\\'))
        ascii = escape_non_ascii(job, text, &length);
    PyObject *value = bytes ? bytes_decode_escapes(ascii, length, NULL, &invalid)
                            : str_decode_escapes(ascii, length, NULL, NULL, &invalid);
    if (!value && PyErr_ExceptionMatches(PyExc_ValueError)) {
        const char *kind = PyErr_ExceptionMatches(PyExc_UnicodeError) ? "unicode" : "value";
        syntax_error(p, token->at, "(%s error) %S", kind, job_keep(job, PyErr_GetRaisedException()));
    }
    job_keep(job, value);
    if (invalid)
        warn_of_escape(p, token, text, invalid);
    return value;
}

/* Returns whether the prefix of a string has a letter, in either case. */
static bool has_prefix(const char *text, char letter)
{
    for (; *text != '"' && *text != '\''; text++)
        if ((*text | 0x20) == letter)
            return true;
    return false;
}

static node *parse_plain_string(parser *p)
{
    token *token = p->next;
    const char *start = token_text(p, token), *text = start, *end = p->lexer.text + token->end;
    while (*text != end[-1])
        text++;
    int quotes = end - text >= 6 && text[1] == *text ? 3 : 1;
    PyObject *value =
        decode_text(p, token, text + quotes, end - text - 2 * quotes, has_prefix(start, 'r'), has_prefix(start, 'b'));
    return AST_NEW(p->job, Constant, p->next++->at, value, *start == 'u' ? NAME(u) : NULL);
}

/* Makes one constant of several that are all str or all bytes. */
static node *join_constants(parser *p, node **parts, int count)
{
    if (count == 1)
        return parts[0];
    job *job = p->job;
    PyObject *values = job_keep(job, PyTuple_New(count));
    for (int i = 0; i < count; i++)
        PyTuple_SET_ITEM(values, i, Py_NewRef(parts[i]->Constant.value));
    PyObject *joined = ast_is_str(parts[0]) ? PyUnicode_Join(Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_STR), values)
                                            : PyBytes_Join(Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_BYTES), values);
    return AST_NEW(job, Constant, span_join(parts[0]->at, parts[count - 1]->at), job_keep(job, joined),
                   parts[0]->Constant.kind);
}

/* Ends the list of an f-string's parts, joining neighbouring constants and dropping empty ones. */
static node_list end_parts(parser *p, int begin)
{
    node **parts = p->stack.items;
    int end = p->stack.count;
    p->stack.count = begin;
    for (int i = begin, run; i < end; i += run) {
        run = 1;
        while (parts[i]->kind == AST_Constant && i + run < end && parts[i + run]->kind == AST_Constant)
            run++;
        node *part = join_constants(p, parts + i, run);
        if (part->kind != AST_Constant || PyUnicode_GET_LENGTH(part->Constant.value))
            parts[p->stack.count++] = part;
    }
    return list_end(p, begin);
}

/* Replacement fields */

/* Returns the source between two tokens, without comments. */
static PyObject *source_between(parser *p, token *open, token *close, bool trim_end)
{
    job_text text = {0};
    for (token *token = open + 1; token <= close; token++) {
        const char *at = p->lexer.text + token[-1].end, *end = token_text(p, token);
        if (token == close && trim_end)
            break;
        for (const char *comment; (comment = memchr(at, '#', end - at)); at = strchr(comment, '\n'))
            job_text_add(p->job, &text, at, comment - at);
        job_text_add(p->job, &text, at, (token == close ? end : p->lexer.text + token->end) - at);
    }
    return job_text_finish(p->job, &text);
}

static _Noreturn void fail_in_field(parser *p, token *token, const char *message)
{
    syntax_error(p, token->at, "%c-string: %s", p->string_prefix, message);
}

static bool ends_field_expression(token *token)
{
    return token->kind == TOKEN_EQUAL || token->kind == TOKEN_EXCLAMATION || token->kind == TOKEN_COLON ||
           token->kind == TOKEN_RBRACE;
}

static void diagnose_field(parser *p, token *start)
{
    if (ends_field_expression(start))
        syntax_error(p, start->at, "%c-string: valid expression required before '%c'", p->string_prefix,
                     *token_text(p, start));
    if (!syntax_probe(p, start, parse_yield_or_expressions))
        fail_in_field(p, start, "expecting a valid expression after '{'");
    fail_in_field(p, p->probe_end, "expecting '=', or '!', or ':', or '}'");
}

static node *parse_field_expression(parser *p)
{
    node *value = parse_nested(p, parse_yield_or_expressions);
    if (!ends_field_expression(p->next))
        syntax_fail(p);
    return value;
}

static int parse_conversion(parser *p)
{
    token *mark = p->next++, *name = p->next;
    if (!at(p, TOKEN_NAME))
        fail_in_field(p, name,
                      at(p, TOKEN_COLON) || at(p, TOKEN_RBRACE) ? "missing conversion character"
                                                                : "invalid conversion character");
    if (name->start != mark->end)
        syntax_error(p, span_join(mark->at, name->at),
                     "%c-string: conversion type must come right after the exclamation mark", p->string_prefix);
    PyObject *letter = parse_name(p);
    if (!str_equals_ascii(letter, "s") && !str_equals_ascii(letter, "r") && !str_equals_ascii(letter, "a"))
        syntax_error(p, name->at, "%c-string: invalid conversion character %R: expected 's', 'r', or 'a'",
                     p->string_prefix, letter);
    if (!at(p, TOKEN_COLON) && !at(p, TOKEN_RBRACE))
        fail_in_field(p, p->next, "expecting ':' or '}'");
    return PyUnicode_READ_CHAR(letter, 0);
}

static void push_parts(parser *p, bool raw, bool is_template);

static void push_field(parser *p, bool raw, bool is_template)
{
    token *open = p->next++;
    node *value = parse_diagnosed(p, parse_field_expression, diagnose_field);

    token *value_end = p->next;
    bool shows_source = accept(p, TOKEN_EQUAL);
    if (shows_source) {
        if (!ends_field_expression(p->next) || at(p, TOKEN_EQUAL))
            fail_in_field(p, p->next, "expecting '!', or ':', or '}'");
        span text = {open->at.line, open->at.column + 1, p->next->at.line, p->next->at.column};
        list_push(p, AST_NEW(p->job, Constant, text, source_between(p, open, p->next, false)));
    }
    int conversion = at(p, TOKEN_EXCLAMATION) ? parse_conversion(p) : -1;
    node *spec = NULL;
    if (at(p, TOKEN_COLON)) {
        token *colon = p->next++;
        int parts = list_begin(p);
        push_parts(p, raw, false);
        spec = NODE(p, JoinedStr, colon, end_parts(p, parts));
    }
    if (!accept(p, TOKEN_RBRACE))
        fail_in_field(p, p->next, "expecting '}', or format specs");
    if (shows_source && conversion < 0 && !spec)
        conversion = 'r';
    if (is_template)
        list_push(p, NODE(p, Interpolation, open, value, source_between(p, open, value_end, true), conversion, spec));
    else
        list_push(p, NODE(p, FormattedValue, open, value, conversion, spec));
}

static void push_parts(parser *p, bool raw, bool is_template)
{
    for (;;) {
        token *token = p->next;
        if (at(p, TOKEN_LBRACE)) {
            push_field(p, raw, is_template);
        } else if (accept(p, TOKEN_FSTRING_MIDDLE) || accept(p, TOKEN_TSTRING_MIDDLE)) {
            PyObject *text = decode_text(p, token, token_text(p, token), token->end - token->start, raw, false);
            span at = token->at;
            at.end_column += token[1].start - token->end == 1; /* the second of two braces */
            if (PyUnicode_GET_LENGTH(text))
                list_push(p, AST_NEW(p->job, Constant, at, text));
        } else {
            return;
        }
    }
}

static void push_formatted_string(parser *p)
{
    token *start = p->next++;
    char outer = p->string_prefix;
    p->string_prefix = start->kind == TOKEN_FSTRING_START ? 'f' : 't';
    push_parts(p, has_prefix(token_text(p, start), 'r'), p->string_prefix == 't');
    expect(p, start->kind + STRING_END);
    p->string_prefix = outer;
}

static bool at_string(parser *p)
{
    return at(p, TOKEN_STRING) || at(p, TOKEN_FSTRING_START) || at(p, TOKEN_TSTRING_START);
}

node *parse_strings(parser *p)
{
    token *start = p->next;
    bool is_template = at(p, TOKEN_TSTRING_START), formatted = false, has_bytes = false, has_str = false;
    int parts = list_begin(p);
    for (span previous = NO_SPAN; at_string(p);) {
        token *first = p->next;
        if (at(p, TOKEN_STRING)) {
            node *constant = parse_plain_string(p);
            *(ast_is_str(constant) ? &has_str : &has_bytes) = true;
            list_push(p, constant);
        } else {
            push_formatted_string(p);
            formatted = has_str = true;
        }
        if ((first->kind == TOKEN_TSTRING_START) != is_template)
            syntax_error(p, span_join(previous, since(p, first)),
                         "cannot mix t-string literals with string or bytes literals");
        previous = since(p, first);
    }
    if (has_bytes && has_str)
        syntax_error(p, syntax_here(p), "cannot mix bytes and nonbytes literals");
    if (is_template) {
        syntax_require_version(p, 14, "t-strings are");
        return NODE(p, TemplateStr, start, end_parts(p, parts));
    }
    if (formatted)
        return NODE(p, JoinedStr, start, end_parts(p, parts));
    node *constant = join_constants(p, p->stack.items + parts, p->stack.count - parts);
    p->stack.count = parts;
    return constant;
}
