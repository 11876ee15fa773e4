/* modules/csv/reader.c: cuts lines into fields.
 *
 * A row is parsed by one call, which pulls in further lines where a quote or an escape carries a field over. A field
 * that is one stretch of one line is sliced straight out of it.
 */
#include "modules/csv/csv.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

typedef struct {
    PyObject_HEAD
    PyObject *dialect, *lines;
    unsigned long line_number;
} csv_reader;

/* What peek gives past the last character of a line. */
#define LINE_END ((Py_UCS4)-2)

typedef struct {
    csv_reader *reader;
    const csv_dialect *dialect;
    PyObject *line; /* owned */
    text_view text;
    Py_ssize_t at;
    text_view piece;    /* the latest part of the field, in `line` */
    text_builder field; /* the parts before it */
} row_parser;

ALWAYS_INLINE Py_UCS4 peek(row_parser *self)
{
    return self->at < self->text.length ? text_at(self->text, self->at) : LINE_END;
}
ALWAYS_INLINE bool ends_row(Py_UCS4 c) { return c == '\n' || c == '\r' || c == LINE_END; }

static int set_piece(row_parser *self, text_view piece)
{
    if (self->piece.length)
        builder_add_text(&self->field, self->piece);
    self->piece = piece;
    if (piece.length && self->field.length + piece.length > csv_field_limit)
        return error_format(csv_error, "field larger than field limit (%zd)", csv_field_limit);
    return 0;
}

/* Adds the next character to the field. The end of a line counts as "\n". */
static int take_character(row_parser *self)
{
    return set_piece(self, peek(self) == LINE_END ? ascii_view("\n", 1)
                                                  : (self->at++, text_slice(self->text, self->at - 1, self->at)));
}

/* Returns 1, or 0 if there are no more lines, or -1. */
static int next_line(row_parser *self, bool within_field)
{
    set_piece(self, ascii_view("", 0));
    PyObject *line;
    unsigned long line_number = self->reader->line_number;
    int status = iterator_next(self->reader->lines, &line);
    if (!status && within_field && self->dialect->strict)
        return error_format(csv_error, "unexpected end of data");
    if (status <= 0)
        return status;
    Py_XSETREF(self->line, line);
    if (!PyUnicode_Check(line))
        return error_format(csv_error,
                            "iterator should return strings, not %.200s (the file should be opened in text mode)",
                            Py_TYPE(line)->tp_name);
    if (self->reader->line_number++ != line_number)
        return error_format(csv_error, "iterator has already advanced the reader");
    self->text = str_view(line);
    self->at = 0;
    return 1;
}

TEXT_GENERIC Py_ssize_t find_stop(text_kind kind, text_view text, Py_ssize_t at, Py_UCS4 stop, Py_UCS4 escape,
                                  bool or_line_break)
{
    for (; at < text.length; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (c == stop || c == escape || (or_line_break && (c == '\n' || c == '\r')))
            break;
    }
    return at;
}

/* Adds to the field everything up to the next character that needs attention. */
ALWAYS_INLINE int take_run(row_parser *self, Py_UCS4 stop, bool or_line_break)
{
    Py_ssize_t start = self->at;
    self->at = TEXT_DISPATCH_WIDTH(find_stop, self->text, start, stop, self->dialect->escape, or_line_break);
    return self->at == start ? 0 : set_piece(self, text_slice(self->text, start, self->at));
}

/* Takes the character after an escape. These and the next two answer as next_line does. */
static int read_escaped(row_parser *self)
{
    self->at++;
    bool was_last = peek(self) == LINE_END;
    return take_character(self) < 0 ? -1 : was_last ? next_line(self, true) : 1;
}

static int read_unquoted(row_parser *self)
{
    for (bool continues = false;;) {
        if (take_run(self, self->dialect->delimiter, true) < 0)
            return -1;
        int status;
        if (peek(self) == self->dialect->escape) {
            continues = self->at + 1 < self->text.length && ends_row(text_at(self->text, self->at + 1));
            status = read_escaped(self);
        } else if (peek(self) == LINE_END && continues) {
            status = next_line(self, true);
        } else {
            return 1;
        }
        if (status <= 0)
            return status;
    }
}

static int read_quoted(row_parser *self)
{
    const csv_dialect *dialect = self->dialect;
    int status = 1;
    for (self->at++; status > 0;) {
        if (take_run(self, dialect->quote, false) < 0)
            return -1;
        if (peek(self) != dialect->quote) {
            status = peek(self) == LINE_END ? next_line(self, true) : read_escaped(self);
            continue;
        }
        self->at++;
        Py_UCS4 c = peek(self);
        if (!dialect->doubles_quotes)
            return read_unquoted(self);
        if (c == dialect->delimiter || ends_row(c))
            return 1;
        if (c != dialect->quote && dialect->strict)
            return error_format(csv_error, "'%c' expected after '%c'", dialect->delimiter, dialect->quote);
        if (take_character(self) < 0)
            return -1;
        if (c != dialect->quote)
            return read_unquoted(self);
    }
    return status;
}

static PyObject *finish_field(row_parser *self, bool was_quoted)
{
    text_view piece = self->piece;
    self->piece.length = 0;
    bool has_parts = self->field.length || self->field.failed;
    if (has_parts)
        builder_add_text(&self->field, piece);
    OWNED PyObject *text = has_parts     ? builder_finish(&self->field)
                           : piece.ascii ? str_from_ascii(piece.data, piece.length)
                                         : str_from_view(piece);
    csv_quoting quoting = self->dialect->quoting;
    if (!text || was_quoted || quoting == QUOTE_MINIMAL)
        return ref_take(&text);
    if (!PyUnicode_GET_LENGTH(text))
        return quoting == QUOTE_STRINGS || quoting == QUOTE_NOTNULL ? Py_None : str_empty();
    return quoting == QUOTE_STRINGS || quoting == QUOTE_NONNUMERIC ? PyFloat_FromString(text) : ref_take(&text);
}

static PyObject *read_row(row_parser *self)
{
    const csv_dialect *dialect = self->dialect;
    OWNED PyObject *row = next_line(self, false) > 0 ? (PyObject *)list_with_capacity(0) : NULL;
    if (!row)
        return NULL;
    for (bool has_field = !ends_row(peek(self)); has_field; self->at += has_field) {
        while (dialect->skips_spaces && peek(self) == ' ')
            self->at++;
        bool is_quoted = peek(self) == dialect->quote && dialect->quoting != QUOTE_NONE;
        int status = is_quoted ? read_quoted(self) : read_unquoted(self);
        PyObject *field = status < 0 ? NULL : finish_field(self, is_quoted);
        if (!field || list_append_steal(row, field) < 0)
            return NULL;
        has_field = peek(self) == dialect->delimiter;
    }
    for (; peek(self) != LINE_END; self->at++) {
        if (!ends_row(peek(self)))
            return PyErr_Format(
                csv_error, "new-line character seen in unquoted field - do you need to open the file with newline=''?");
    }
    return ref_take(&row);
}

static PyObject *reader_next(PyObject *self)
{
    if (stack_check(" while iterating") < 0)
        return NULL;
    row_parser parser;
    parser.reader = (csv_reader *)self;
    parser.dialect = (csv_dialect *)parser.reader->dialect;
    parser.line = NULL;
    parser.piece = ascii_view("", 0);
    builder_init(&parser.field, false);
    PyObject *row = read_row(&parser);
    Py_XDECREF(parser.line);
    builder_release(&parser.field);
    return row;
}

PyObject *csv_reader_new(PyObject *lines, PyObject *dialect)
{
    OWNED PyObject *held = dialect;
    OWNED PyObject *iterator = PyObject_GetIter(lines);
    csv_reader *self = iterator ? object_alloc_gc(&csv_reader_type, sizeof *self) : NULL;
    if (self)
        *self = (csv_reader){self->ob_base, ref_take(&held), ref_take(&iterator)};
    return (PyObject *)self;
}

HOLDER_SLOTS(reader, csv_reader, dialect, lines)

PyTypeObject csv_reader_type = {
    TYPE_HEAD("_csv.reader", csv_reader),
    HOLDER_ITERATOR(reader),
    .tp_flags = CSV_TYPE_FLAGS,
    .tp_doc = "An iterator over the rows of a CSV file.",
    .tp_members = (PyMemberDef[]){{"dialect", Py_T_OBJECT_EX, offsetof(csv_reader, dialect), Py_READONLY},
                                  {"line_num", Py_T_ULONG, offsetof(csv_reader, line_number), Py_READONLY},
                                  {0}},
};
