/* compiler/syntax/lexer.c: cuts UTF-8 source into tokens.
 *
 * Invariants:
 *  - `line` and `line_start` move on only when the next line is needed and exists, so that nothing is read ahead of
 *    an interactive source and the end of the text belongs to its last line.
 *  - next_line() may move the text, so only offsets are held across it.
 */
#include "compiler/syntax/lexer.h"

static inline bool is_digit(char c) { return (unsigned)(c - '0') < 10; }
static inline bool is_letter(char c) { return (unsigned)((c | 0x20) - 'a') < 26; }
static inline bool is_name_part(char c)
{
    static const bool parts[256] = {
        ['0' ... '9'] = 1, ['A' ... 'Z'] = 1, ['_'] = 1, ['a' ... 'z'] = 1, [128 ... 255] = 1};
    return parts[(uint8_t)c];
}

static inline int offset_of(const lexer *self, const char *at) { return at - self->text; }
static inline int column_of(const lexer *self, const char *at) { return at - self->line_start; }

void lexer_init(lexer *self, const char *text, size_t length, PyObject *filename)
{
    memset(self, 0, offsetof(lexer, indents) + sizeof self->indents[0]);
    self->text = self->cursor = self->line_start = text;
    self->end = text + length;
    self->filename = filename;
    self->at_line_start = true;
}

/* Called with the cursor just past a line end. Returns false if no line follows. */
static inline bool next_line(lexer *self)
{
    if (self->cursor == self->end) {
        if (!self->read_line || self->failure)
            return false;
        int cursor = offset_of(self, self->cursor), line_start = offset_of(self, self->line_start);
        int status = self->read_line(self);
        self->cursor = self->text + cursor;
        self->line_start = self->text + line_start;
        if (status < 0)
            self->failure = LEXER_FOREIGN_FAILURE;
        if (status <= 0)
            return false;
    }
    self->line++;
    self->line_start = self->cursor;
    return true;
}

/* Errors */

int utf8_count(const char *text, size_t length)
{
    int count = 0;
    for (size_t i = 0; i < length; i++)
        count += (text[i] & 0xC0) != 0x80;
    return count;
}

static const char *find_line(const lexer *self, int line, int *length)
{
    const char *start = self->text;
    for (const char *newline; line > 1 && (newline = strchr(start, '\n')) && newline + 1 < self->end; line--)
        start = newline + 1;
    *length = strcspn(start, "\n");
    return start;
}

/* Turns a byte column into the 1-based character offset of a SyntaxError. */
static int error_offset(const lexer *self, int line, int column)
{
    if (column < 0)
        return column + 1;
    int length;
    const char *start = find_line(self, line, &length);
    return 1 + (column <= length ? utf8_count(start, column) : utf8_count(start, length) + column - length);
}

void lexer_set_error(lexer *self, PyObject *type, PyObject *message, span at, bool with_newline)
{
    int length;
    const char *start = find_line(self, at.line, &length);
    OWNED PyObject *text = PyUnicode_DecodeUTF8(start, length + (with_newline && start[length]), "replace");
    if (!text)
        return;
    OWNED PyObject *arguments =
        Py_BuildValue("O(OiiOii)", message, self->filename, at.line, error_offset(self, at.line, at.column), text,
                      at.end_line, error_offset(self, at.end_line, at.end_column));
    if (arguments)
        PyErr_SetObject(type, arguments);
}

static COLD token_kind fail(lexer *self, lexer_failure failure, PyObject *type, span at, const char *format, ...)
{
    if (self->failure)
        return TOKEN_ERROR;
    self->failure = failure;
    va_list arguments;
    va_start(arguments, format);
    OWNED PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    if (message)
        lexer_set_error(self, type, message, at, failure >= LEXER_BAD_LAYOUT && at.line == self->line);
    return TOKEN_ERROR;
}

static span point(int line, int column) { return (span){line, column, line, column}; }

static span stretch(const lexer *self, const char *start, const char *end)
{
    return (span){self->line, column_of(self, start), self->line, column_of(self, end)};
}

#define FAIL_AT(self, place, ...) \
    fail(self, LEXER_BAD_TOKEN, PyExc_SyntaxError, stretch(self, place, place), __VA_ARGS__)

/* An error in layout has a start but no end. */
static token_kind fail_layout(lexer *self, lexer_failure failure, PyObject *type, int column, const char *message)
{
    return fail(self, failure, type,
                (span){self->line, column, self->line,
                       failure == LEXER_UNEXPECTED_END || (type == PyExc_IndentationError && column) ? -2 : -1},
                message);
}

void lexer_set_unclosed_error(lexer *self)
{
    lexer_bracket *open = &self->brackets[self->bracket_count - 1];
    self->failure = LEXER_OK;
    fail(self, LEXER_UNEXPECTED_END, PyExc_SyntaxError, (span){open->line, open->column, open->line, -1},
         "'%c' was never closed", open->symbol);
}

static token_kind fail_at_end(lexer *self)
{
    if (self->failure)
        return TOKEN_ERROR;
    bool nothing_to_mark = self->is_script && self->line_start[strspn(self->line_start, " \t\f")] == '\\';
    if (!self->bracket_count)
        return fail_layout(self, LEXER_UNEXPECTED_END, PyExc_SyntaxError,
                           nothing_to_mark ? -1 : column_of(self, self->cursor) - 1, "unexpected EOF while parsing");
    lexer_set_unclosed_error(self);
    return TOKEN_ERROR;
}

/* If the warning is made an error, raises a SyntaxError in its place. */
static int warn(lexer *self, span at, PyObject *message, PyObject *as_error)
{
    if (!message || !as_error)
        return -1;
    if (PyErr_WarnExplicitObject(PyExc_SyntaxWarning, message, self->filename, at.line, NULL, NULL) == 0)
        return 0;
    if (PyErr_ExceptionMatches(PyExc_SyntaxWarning)) {
        PyErr_Clear();
        lexer_set_error(self, PyExc_SyntaxError, as_error, at, false);
    }
    return -1;
}

int lexer_warn_of_escape(lexer *self, span at, const char *escape, int length)
{
    OWNED PyObject *text = PyUnicode_DecodeUTF8(escape, length, "replace");
    if (!text)
        return -1;
    const char *kind = length > 1 && is_digit(*escape) ? "octal " : "";
    const char *format =
        "\"\\%U\" is an invalid %sescape sequence. %sDid you mean \"\\\\%U\"? A raw string is also an option.";
    OWNED PyObject *message =
        PyUnicode_FromFormat(format, text, kind, "Such sequences will not work in the future. ", text);
    OWNED PyObject *as_error = PyUnicode_FromFormat(format, text, kind, "", text);
    return warn(self, at, message, as_error);
}

/* Layout */

/* Steps over the line end after a backslash. */
static bool join_lines(lexer *self)
{
    self->cursor += 1 + (self->cursor[1] == '\r');
    if (*self->cursor != '\n') {
        fail_layout(self, LEXER_BAD_LAYOUT, PyExc_SyntaxError, column_of(self, self->cursor) - !*self->cursor,
                    "unexpected character after line continuation character");
        return false;
    }
    self->cursor++;
    return next_line(self) || (fail_at_end(self), false);
}

static bool change_indent(lexer *self, int wide, int narrow)
{
    int count = self->indent_count;
    bool consistent;
    if (wide > self->indents[count].wide) {
        if (count + 1 == LEXER_MAX_INDENTS)
            return fail_layout(self, LEXER_BAD_LAYOUT, PyExc_IndentationError, 0, "too many levels of indentation"),
                   false;
        consistent = narrow > self->indents[count++].narrow;
        self->indents[count].wide = wide;
        self->indents[count].narrow = narrow;
    } else {
        while (wide < self->indents[count].wide)
            count--;
        if (wide != self->indents[count].wide)
            return fail_layout(self, LEXER_BAD_LAYOUT, PyExc_IndentationError, strcspn(self->line_start, "\n"),
                               "unindent does not match any outer indentation level"),
                   false;
        consistent = narrow == self->indents[count].narrow;
    }
    if (!consistent)
        return fail_layout(self, LEXER_BAD_LAYOUT, PyExc_TabError, 0,
                           "inconsistent use of tabs and spaces in indentation"),
               false;
    self->pending_indents = count - self->indent_count;
    self->indent_count = count;
    return true;
}

static bool begin_line(lexer *self)
{
    self->at_line_start = false;
    if (!next_line(self) && self->failure)
        return false;
    const char *at = self->cursor;
    while (*at == ' ')
        at++;
    int wide = at - self->cursor, narrow = wide, before_backslash = 0;
    for (self->cursor = at;; self->cursor++) {
        char c = *self->cursor;
        if (c == ' ') {
            wide++, narrow++;
        } else if (c == '\t') {
            wide = (wide / 8 + 1) * 8, narrow++;
        } else if (c == '\f') {
            wide = narrow = 0;
        } else if (c == '\\') {
            before_backslash = before_backslash ? before_backslash : wide;
            if (!join_lines(self))
                return false;
            self->cursor--;
        } else {
            self->line_is_blank = c == '#' || c == '\n' || c == '\r';
            break;
        }
    }
    if (self->line_is_blank || self->bracket_count)
        return true;
    return before_backslash ? change_indent(self, before_backslash, before_backslash)
                            : change_indent(self, wide, narrow);
}

/* Names */

static token_kind keyword_or_name(const char *text, size_t length)
{
#define X(word)                                                                                          \
    if (length == sizeof #word - 1 && text[0] == #word[0] && memcmp(text, #word, sizeof #word - 1) == 0) \
        return KEYWORD_##word;
    /* Within each case the length is a constant, so only the keywords of that length are compared. */
    switch (length) {
    case 2: KEYWORD_LIST(X) break;
    case 3: KEYWORD_LIST(X) break;
    case 4: KEYWORD_LIST(X) break;
    case 5: KEYWORD_LIST(X) break;
    case 6: KEYWORD_LIST(X) break;
    case 7 ... 8: KEYWORD_LIST(X) break;
    }
#undef X
    return TOKEN_NAME;
}

static token_kind fail_on_character(lexer *self, const char *at, Py_UCS4 c)
{
    if (Py_UNICODE_ISPRINTABLE(c))
        return FAIL_AT(self, at, "invalid character '%c' (U+%04X)", (int)c, (int)c);
    return FAIL_AT(self, at, "invalid non-printable character U+%04X", (int)c);
}

static token_kind check_unicode_name(lexer *self, const char *start)
{
    OWNED PyObject *name = PyUnicode_DecodeUTF8(start, self->cursor - start, NULL);
    if (!name)
        return self->failure = LEXER_FOREIGN_FAILURE, TOKEN_ERROR;
    Py_ssize_t valid = str_identifier_prefix(name);
    if (valid == PyUnicode_GET_LENGTH(name))
        return TOKEN_NAME;
    for (Py_ssize_t i = 0; i < valid; i++)
        while ((*++start & 0xC0) == 0x80) {
        }
    return fail_on_character(self, start, PyUnicode_READ_CHAR(name, valid));
}

/* Numbers */

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && !is_name_part(text[length]);
}

/* A letter may follow a number only as the start of a keyword, as in `1if x else 2`, and that is frowned on. */
static token_kind end_number(lexer *self, const char *at, const char *kind)
{
    self->cursor = at;
    if (self->verbatim || !is_name_part(*at) || *at & 0x80)
        return TOKEN_NUMBER;
    bool keyword = (at[0] == 'i' && at[1] && strchr("fns", at[1])) || starts_with_word(at, "and") ||
                   starts_with_word(at, "else") || starts_with_word(at, "for") || starts_with_word(at, "or") ||
                   starts_with_word(at, "not");
    if (!keyword)
        return FAIL_AT(self, at - 1, "invalid %s literal", kind);
    OWNED PyObject *message = PyUnicode_FromFormat("invalid %s literal", kind);
    if (warn(self, stretch(self, at - 1, at - 1), message, message) < 0)
        return self->failure = LEXER_BAD_TOKEN, TOKEN_ERROR;
    return TOKEN_NUMBER;
}

static bool is_digit_in(char c, int base)
{
    return base == 16 ? is_digit(c) || (unsigned)((c | 0x20) - 'a') < 6 : (unsigned)(c - '0') < (unsigned)base;
}

static token_kind scan_based_number(lexer *self, const char *at, int base, const char *kind)
{
    do {
        at += *at == '_';
        if (!is_digit_in(*at, base) && !is_digit(*at))
            return FAIL_AT(self, at - 1, "invalid %s literal", kind);
        while (is_digit_in(*at, base))
            at++;
        if (is_digit(*at))
            return FAIL_AT(self, at, "invalid digit '%c' in %s literal", *at, kind);
    } while (*at == '_');
    return end_number(self, at, kind);
}

/* Stops after an underscore that no digit follows. */
static const char *skip_digits(const char *at)
{
    if (is_digit(*at))
        while (is_digit(*at) || (*at == '_' && is_digit(*++at)))
            at++;
    return at;
}

static token_kind scan_number(lexer *self)
{
    const char *start = self->cursor;
    if (*start == '0') {
        switch (start[1] | 0x20) {
        case 'x': return scan_based_number(self, start + 2, 16, "hexadecimal");
        case 'o': return scan_based_number(self, start + 2, 8, "octal");
        case 'b': return scan_based_number(self, start + 2, 2, "binary");
        }
    }
    const char *at = skip_digits(start), *whole_end = at;
#define IS_BROKEN (at > start && at[-1] == '_')
    if (!IS_BROKEN && *at == '.')
        at = skip_digits(at + 1);
    if (!IS_BROKEN && (*at | 0x20) == 'e') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*exponent))
            at = skip_digits(exponent);
        else if (exponent > at + 1)
            return FAIL_AT(self, at + 1, "invalid decimal literal");
        else
            whole_end = NULL;
    }
    if (IS_BROKEN)
        return FAIL_AT(self, at - 1, "invalid decimal literal");
#undef IS_BROKEN
    if ((*at | 0x20) == 'j')
        return end_number(self, at + 1, "imaginary");
    if (*start == '0' && at == whole_end && !self->verbatim) {
        const char *zeros_end = start + strspn(start, "0_");
        if (zeros_end < at)
            return fail(
                self, LEXER_BAD_TOKEN, PyExc_SyntaxError, stretch(self, start, zeros_end),
                "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers");
    }
    return end_number(self, at, "decimal");
}

/* Strings */

static lexer_string *current_string(lexer *self)
{
    return self->string_count ? &self->strings[self->string_count - 1] : NULL;
}

static inline bool at_quotes(const char *at, char quote, int length)
{
    return at[0] == quote && (length == 1 || (at[1] == quote && at[2] == quote));
}

static token_kind scan_plain_string(lexer *self, token *out, char quote, int quote_length)
{
    const char stops[] = {quote, '\\', '\n', 0};
    bool escaped_quote = false;
    for (const char *at = self->cursor;;) {
        at += strcspn(at, stops);
        if (at_quotes(at, quote, quote_length)) {
            self->cursor = at + quote_length;
            return TOKEN_STRING;
        }
        bool escaped = *at == '\\';
        if (escaped) {
            escaped_quote |= *++at == quote;
            at += at[0] == '\r' && at[1] == '\n';
        }
        self->cursor = at;
        if (!*at || (*at == '\n' && !escaped && quote_length == 1))
            break;
        if (*self->cursor++ == '\n' && !next_line(self))
            break;
        at = self->cursor;
    }
    span start = point(out->at.line, out->at.column);
    lexer_string *outer = current_string(self);
    if (outer && outer->quote == quote && outer->quote_length == quote_length)
        return fail(self, LEXER_BAD_TOKEN, PyExc_SyntaxError, start, "%c-string: expecting '}'", outer->prefix);
    return fail(self, *self->cursor ? LEXER_BAD_TOKEN : LEXER_OPEN_STRING, PyExc_SyntaxError, start,
                "unterminated %sstring literal (detected at line %d)%s", quote_length == 3 ? "triple-quoted " : "",
                self->line, escaped_quote && quote_length == 1 ? "; perhaps you escaped the end quote?" : "");
}

static unsigned letter_bit(char letter) { return 1u << ((letter | 0x20) - 'a'); }

/* Returns the set of letters in a name that is made like a string's prefix, or 0. */
static unsigned prefix_letters(const char *at, const char *end)
{
    unsigned letters = 0;
    for (; at < end; at++) {
        if (!is_letter(*at) || !strchr("bfrtu", *at | 0x20) || letters & letter_bit(*at))
            return 0;
        letters |= letter_bit(*at);
    }
    return letters;
}

/* The cursor is at the opening quote. */
static token_kind scan_string(lexer *self, token *out, unsigned letters)
{
    static const char clashes[][2] = {"ub", "ur", "uf", "ut", "bf", "bt", "ft"};
    for (size_t i = 0; letters & (letters - 1) && i < Py_ARRAY_LENGTH(clashes); i++)
        if (letters & letter_bit(clashes[i][0]) && letters & letter_bit(clashes[i][1]))
            return fail(self, LEXER_BAD_TOKEN, PyExc_SyntaxError, stretch(self, self->text + out->start, self->cursor),
                        "'%c' and '%c' prefixes are incompatible", clashes[i][0], clashes[i][1]);
    char quote = *self->cursor, prefix = letters & letter_bit('f') ? 'f' : letters & letter_bit('t') ? 't' : 0;
    int quote_length = at_quotes(self->cursor, quote, 3) ? 3 : 1;
    self->cursor += quote_length;
    if (!prefix)
        return scan_plain_string(self, out, quote, quote_length);
    if (self->string_count + 1 == LEXER_MAX_STRINGS)
        return FAIL_AT(self, self->cursor - 1, "too many nested f-strings or t-strings");
    self->strings[self->string_count++] = (lexer_string){.quote = quote,
                                                         .prefix = prefix,
                                                         .quote_length = quote_length,
                                                         .raw = letters & letter_bit('r'),
                                                         .in_text = true,
                                                         .line = self->line,
                                                         .column = out->at.column};
    return prefix == 'f' ? TOKEN_FSTRING_START : TOKEN_TSTRING_START;
}

static token_kind fail_in_string_text(lexer *self, lexer_string *string)
{
    if (string->open_fields && *self->cursor == '\n')
        return FAIL_AT(self, self->cursor,
                       "%c-string: newlines are not allowed in format specifiers for single quoted %c-strings",
                       string->prefix, string->prefix);
    return fail(self, *self->cursor ? LEXER_BAD_TOKEN : LEXER_OPEN_STRING, PyExc_SyntaxError,
                point(string->line, string->column), "unterminated %s%c-string literal (detected at line %d)",
                string->quote_length == 3 ? "triple-quoted " : "", string->prefix, self->line);
}

static token_kind open_bracket(lexer *self, token_kind kind, bool is_field)
{
    if (self->bracket_count == LEXER_MAX_BRACKETS)
        return FAIL_AT(self, self->cursor, "too many nested parentheses");
    self->brackets[self->bracket_count++] =
        (lexer_bracket){*self->cursor, is_field, self->line, column_of(self, self->cursor)};
    self->cursor++;
    return kind;
}

/* Steps over a backslash in an f-string, and over what it escapes unless that is a brace or a line end. */
static bool skip_escape(lexer *self, lexer_string *string)
{
    const char *at = ++self->cursor;
    if (*at == '{' || *at == '}') {
        if (string->raw || self->read_line || self->warned_of_escape)
            return true;
        self->warned_of_escape = true;
        if (lexer_warn_of_escape(self, stretch(self, at, at), at, 1) < 0)
            return self->failure = LEXER_BAD_TOKEN, false;
    } else if (*at == 'N' && at[1] == '{' && !string->raw) {
        at += 2 + strcspn(at + 2, (char[]){'}', '{', '\\', '\n', string->quote, 0});
        self->cursor = at + (*at == '}');
    } else if (*at) {
        self->cursor += 1 + (at[0] == '\r' && at[1] == '\n');
        if (self->cursor[-1] == '\n')
            next_line(self);
    }
    return true;
}

/* Scans the literal part of an f-string or of a format specifier. `skipped` is set if the last byte is no part of it.
 */
static token_kind scan_string_text(lexer *self, lexer_string *string, bool *skipped)
{
    token_kind base = string->prefix == 'f' ? TOKEN_FSTRING_START : TOKEN_TSTRING_START;
    if (at_quotes(self->cursor, string->quote, string->quote_length)) {
        self->cursor += string->quote_length;
        self->string_count--;
        return base + STRING_END;
    }
    if (self->cursor[0] == '{' && (self->cursor[1] != '{' || string->open_fields)) {
        if (string->open_fields == LEXER_MAX_FIELDS)
            return FAIL_AT(self, self->cursor - 1, "%c-string: expressions nested too deeply", string->prefix);
        string->open_fields++;
        string->in_text = false;
        return open_bracket(self, TOKEN_LBRACE, true);
    }
    for (const char stops[] = {string->quote, '{', '}', '\\', '\n', 0};;) {
        const char *at = self->cursor += strcspn(self->cursor, stops);
        if (at_quotes(at, string->quote, string->quote_length))
            return base + STRING_MIDDLE;
        if (*at == '{' || *at == '}') {
            *skipped = at[1] == *at && !string->open_fields;
            self->cursor += 2 * *skipped;
            string->in_text = *skipped || *at == '{';
            return base + STRING_MIDDLE;
        }
        if (*at == '\\') {
            if (!skip_escape(self, string))
                return TOKEN_ERROR;
        } else if (!*at || (*at == '\n' && string->quote_length == 1) ||
                   (*self->cursor++ == '\n' && !next_line(self))) {
            return fail_in_string_text(self, string);
        }
    }
}

/* Punctuation */

static token_kind close_bracket(lexer *self, token_kind kind, char opener)
{
    const char *at = self->cursor++;
    lexer_string *string = current_string(self);
    if (string && !string->open_fields)
        return FAIL_AT(self, at, "%c-string: single '}' is not allowed", string->prefix);
    if (!self->bracket_count)
        return self->verbatim ? kind : FAIL_AT(self, at, "unmatched '%c'", *at);
    lexer_bracket *open = &self->brackets[--self->bracket_count];
    if (open->symbol != opener && open->is_field && string)
        return FAIL_AT(self, at, "%c-string: unmatched '%c'", string->prefix, *at);
    if (open->symbol != opener && !self->verbatim)
        return FAIL_AT(self, at,
                       open->line == self->line
                           ? "closing parenthesis '%c' does not match opening parenthesis '%c'"
                           : "closing parenthesis '%c' does not match opening parenthesis '%c' on line %d",
                       *at, open->symbol, open->line);
    if (open->is_field && string) {
        string->open_fields--;
        string->in_text = true;
    }
    return kind;
}

static inline token_kind take(lexer *self, int length, token_kind kind) { return self->cursor += length, kind; }

/* Takes an operator of the given length, or its form that ends in '='. */
static inline token_kind take_either(lexer *self, int length, token_kind plain, token_kind with_equal)
{
    return self->cursor[length] == '=' ? take(self, length + 1, with_equal) : take(self, length, plain);
}

static inline token_kind scan_token(lexer *self, token *out)
{
    const char *at = self->cursor;
    switch ((uint8_t)*at) {
    case 'a' ... 'z':
    case 'A' ... 'Z':
    case '_':
    case 128 ... 255: {
        const char *end = at;
        char all_bits = 0;
        while (is_name_part(*end))
            all_bits |= *end++;
        self->cursor = end;
        unsigned letters;
        if ((*end == '"' || *end == '\'') && (letters = prefix_letters(at, end)))
            return scan_string(self, out, letters);
        if (all_bits & 0x80)
            return self->verbatim ? TOKEN_NAME : check_unicode_name(self, at);
        return keyword_or_name(at, end - at);
    }
    case '0' ... '9': return scan_number(self);
    case '"':
    case '\'': return scan_string(self, out, 0);
    case '.':
        if (is_digit(at[1]))
            return scan_number(self);
        return at[1] == '.' && at[2] == '.' ? take(self, 3, TOKEN_ELLIPSIS) : take(self, 1, TOKEN_DOT);
    case '(': return open_bracket(self, TOKEN_LPAR, false);
    case '[': return open_bracket(self, TOKEN_LSQB, false);
    case '{': return open_bracket(self, TOKEN_LBRACE, false);
    case ')': return close_bracket(self, TOKEN_RPAR, '(');
    case ']': return close_bracket(self, TOKEN_RSQB, '[');
    case '}': return close_bracket(self, TOKEN_RBRACE, '{');
    case ':':
        if (self->string_count && self->bracket_count && self->brackets[self->bracket_count - 1].is_field) {
            current_string(self)->in_text = true;
            return take(self, 1, TOKEN_COLON);
        }
        return take_either(self, 1, TOKEN_COLON, TOKEN_COLONEQUAL);
    case ',': return take(self, 1, TOKEN_COMMA);
    case ';': return take(self, 1, TOKEN_SEMI);
    case '~': return take(self, 1, TOKEN_TILDE);
    case '=': return take_either(self, 1, TOKEN_EQUAL, TOKEN_EQEQUAL);
    case '!': return take_either(self, 1, TOKEN_EXCLAMATION, TOKEN_NOTEQUAL);
    case '+': return take_either(self, 1, TOKEN_PLUS, TOKEN_PLUSEQUAL);
    case '%': return take_either(self, 1, TOKEN_PERCENT, TOKEN_PERCENTEQUAL);
    case '&': return take_either(self, 1, TOKEN_AMPER, TOKEN_AMPEREQUAL);
    case '|': return take_either(self, 1, TOKEN_VBAR, TOKEN_VBAREQUAL);
    case '^': return take_either(self, 1, TOKEN_CIRCUMFLEX, TOKEN_CIRCUMFLEXEQUAL);
    case '@': return take_either(self, 1, TOKEN_AT, TOKEN_ATEQUAL);
    case '-': return at[1] == '>' ? take(self, 2, TOKEN_RARROW) : take_either(self, 1, TOKEN_MINUS, TOKEN_MINEQUAL);
    case '*':
        return at[1] == '*' ? take_either(self, 2, TOKEN_DOUBLESTAR, TOKEN_DOUBLESTAREQUAL)
                            : take_either(self, 1, TOKEN_STAR, TOKEN_STAREQUAL);
    case '/':
        return at[1] == '/' ? take_either(self, 2, TOKEN_DOUBLESLASH, TOKEN_DOUBLESLASHEQUAL)
                            : take_either(self, 1, TOKEN_SLASH, TOKEN_SLASHEQUAL);
    case '>':
        return at[1] == '>' ? take_either(self, 2, TOKEN_RIGHTSHIFT, TOKEN_RIGHTSHIFTEQUAL)
                            : take_either(self, 1, TOKEN_GREATER, TOKEN_GREATEREQUAL);
    case '<':
        if (at[1] == '>')
            return take(self, 2, TOKEN_NOTEQUAL);
        return at[1] == '<' ? take_either(self, 2, TOKEN_LEFTSHIFT, TOKEN_LEFTSHIFTEQUAL)
                            : take_either(self, 1, TOKEN_LESS, TOKEN_LESSEQUAL);
    }
    return Py_UNICODE_ISPRINTABLE(*at) ? take(self, 1, TOKEN_OP) : fail_on_character(self, at, *at);
}

/* Tokens */

static inline void begin_token(lexer *self, token *out, const char *start)
{
    out->start = offset_of(self, start);
    out->at.line = self->line;
    out->at.column = column_of(self, start);
}

static inline token_kind end_token(lexer *self, token *out, token_kind kind, const char *end)
{
    out->depth = self->bracket_count;
    out->end = offset_of(self, end);
    out->at.end_line = self->line;
    out->at.end_column = column_of(self, end);
    return out->kind = kind;
}

static token_kind empty_token(lexer *self, token *out, token_kind kind)
{
    begin_token(self, out, kind == TOKEN_INDENT && self->verbatim ? self->line_start : self->cursor);
    end_token(self, out, kind, self->cursor);
    if (!self->verbatim)
        out->at.column = out->at.end_column = -1;
    return kind;
}

/* Makes a token of the comment that ends at the cursor if it starts `# type:`. */
static bool scan_type_comment(lexer *self, token *out, const char *at)
{
    at += 1 + strspn(at + 1, " \t");
    if (strncmp(at, "type:", 5) != 0)
        return false;
    at += 5 + strspn(at + 5, " \t");
    bool ignore = strncmp(at, "ignore", 6) == 0 && (at[6] == '_' || !is_name_part(at[6]));
    begin_token(self, out, ignore ? at + 6 : at);
    end_token(self, out, ignore ? TOKEN_TYPE_IGNORE : TOKEN_TYPE_COMMENT, self->cursor);
    self->line_is_blank &= ignore;
    return true;
}

token_kind lexer_next(lexer *self, token *out)
{
    lexer_string *string = current_string(self);
    if (string && string->in_text) {
        bool skipped = false;
        begin_token(self, out, self->cursor);
        token_kind kind = scan_string_text(self, string, &skipped);
        return end_token(self, out, kind, self->cursor - skipped);
    }
    for (;;) {
        if (self->at_line_start && !begin_line(self))
            return empty_token(self, out, TOKEN_ERROR);
        if (self->pending_indents) {
            bool deeper = self->pending_indents > 0;
            self->pending_indents += deeper ? -1 : 1;
            return empty_token(self, out, deeper ? TOKEN_INDENT : TOKEN_DEDENT);
        }
        const char *at = self->cursor;
        while (*at == ' ' || *at == '\t' || *at == '\f')
            at++;
        self->cursor = at;
        begin_token(self, out, at);
        if (*at == '#') {
            self->cursor += strcspn(at, "\r\n");
            if (self->type_comments && scan_type_comment(self, out, at))
                return out->kind;
            if (self->verbatim)
                return end_token(self, out, TOKEN_COMMENT, self->cursor);
        }
        self->cursor += *self->cursor == '\r';
        switch (*self->cursor) {
        case '\0': return empty_token(self, out, self->bracket_count ? fail_at_end(self) : TOKEN_END);
        case '\\':
            if (!join_lines(self))
                return empty_token(self, out, TOKEN_ERROR);
            continue;
        case '\n':
            self->cursor++;
            self->at_line_start = true;
            if (!self->line_is_blank && !self->bracket_count)
                return end_token(self, out, TOKEN_NEWLINE, self->cursor);
            if (self->verbatim)
                return end_token(self, out, TOKEN_NL, self->cursor);
            continue;
        }
        token_kind kind = scan_token(self, out);
        return end_token(self, out, kind, self->cursor);
    }
}
