/* modules/csv/writer.c: joins fields into lines, with the quotes and escapes that they need. */
#include "model/call.h"
#include "modules/csv/csv.h"
#include "types/iterator/iterator.h"

typedef struct {
    PyObject_HEAD
    PyObject *dialect, *write;
    bool special[256]; /* is_special for Latin-1 */
} csv_writer;

static bool is_special(const csv_dialect *dialect, Py_UCS4 c)
{
    return c == dialect->delimiter || c == dialect->escape || c == dialect->quote || c == '\n' || c == '\r' ||
           text_find_character(str_view(dialect->line_end), c) >= 0;
}

static void note_special_characters(csv_writer *self, const csv_dialect *dialect)
{
    const Py_UCS4 fixed[] = {dialect->delimiter, dialect->escape, dialect->quote, '\n', '\r'};
    text_view line_end = str_view(dialect->line_end);
    memset(self->special, false, sizeof self->special);
    for (size_t at = 0; at < COUNT_OF(fixed) + line_end.length; at++) {
        Py_UCS4 c = at < COUNT_OF(fixed) ? fixed[at] : text_at(line_end, (Py_ssize_t)(at - COUNT_OF(fixed)));
        if (c < COUNT_OF(self->special))
            self->special[c] = true;
    }
}

TEXT_GENERIC Py_ssize_t find_special(text_kind kind, text_view text, Py_ssize_t at, const csv_writer *self)
{
    for (; at < text.length; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (c < 256 ? self->special[c] : is_special((csv_dialect *)self->dialect, c))
            break;
    }
    return at;
}

static bool needs_escape(const csv_dialect *dialect, Py_UCS4 c)
{
    return dialect->quoting == QUOTE_NONE || c == dialect->escape || (c == dialect->quote && !dialect->doubles_quotes);
}

static int add_text(const csv_writer *self, text_builder *out, text_view text, bool quoted)
{
    const csv_dialect *dialect = (csv_dialect *)self->dialect;
    Py_ssize_t first = TEXT_DISPATCH_WIDTH(find_special, text, 0, self), done = 0;
    for (Py_ssize_t at = first; !quoted && at < text.length; at = TEXT_DISPATCH_WIDTH(find_special, text, at + 1, self))
        quoted = !needs_escape(dialect, text_at(text, at));
    if (quoted)
        builder_add_character(out, dialect->quote);
    for (Py_ssize_t at = first; at < text.length; at = TEXT_DISPATCH_WIDTH(find_special, text, at + 1, self)) {
        bool escapes = needs_escape(dialect, text_at(text, at));
        if (escapes && dialect->escape == CSV_NONE)
            return error_format(csv_error, "need to escape, but no escapechar set");
        if (escapes || text_at(text, at) == dialect->quote) {
            builder_add_text(out, text_slice(text, done, at));
            builder_add_character(out, escapes ? dialect->escape : dialect->quote);
            done = at;
        }
    }
    builder_add_text(out, text_slice(text, done, text.length));
    if (quoted)
        builder_add_character(out, dialect->quote);
    return 0;
}

/* Quotes would turn a None into "" when read back. */
static bool can_quote_empty(const csv_dialect *dialect, bool is_none)
{
    return dialect->quoting != QUOTE_NONE &&
           !(is_none && (dialect->quoting == QUOTE_STRINGS || dialect->quoting == QUOTE_NOTNULL));
}

static int add_field(const csv_writer *self, text_builder *out, PyObject *value)
{
    const csv_dialect *dialect = (csv_dialect *)self->dialect;
    bool quoted = dialect->quoting == QUOTE_ALL || (dialect->quoting == QUOTE_NONNUMERIC && !PyNumber_Check(value)) ||
                  (dialect->quoting == QUOTE_STRINGS && PyUnicode_Check(value)) ||
                  (dialect->quoting == QUOTE_NOTNULL && value != Py_None);
    OWNED PyObject *text = value == Py_None         ? str_empty()
                           : PyUnicode_Check(value) ? Py_NewRef(value)
                                                    : PyObject_Str(value);
    if (!text)
        return -1;
    if (!PyUnicode_GET_LENGTH(text) && dialect->delimiter == ' ' && dialect->skips_spaces &&
        !(quoted = can_quote_empty(dialect, value == Py_None)))
        return error_format(csv_error,
                            "empty field must be quoted if delimiter is a space and skipinitialspace is true");
    return add_text(self, out, str_view(text), quoted);
}

static PyObject *write_row(const csv_writer *self, PyObject *row)
{
    const csv_dialect *dialect = (csv_dialect *)self->dialect;
    OWNED PyObject *fields = PyObject_GetIter(row);
    if (!fields)
        return error_discard(PyExc_TypeError)
                   ? PyErr_Format(csv_error, "iterable expected, not %.200s", Py_TYPE(row)->tp_name)
                   : NULL;
    STR_BUILDER(out);
    bool has_field = false, is_none = false;
    for (;; has_field = true) {
        OWNED PyObject *value;
        int status = iterator_next(fields, &value);
        if (!status)
            break;
        if (has_field)
            builder_add_character(&out, dialect->delimiter);
        if (status < 0 || add_field(self, &out, value) < 0)
            return NULL;
        is_none = value == Py_None;
    }
    if (has_field && !out.length) {
        if (!can_quote_empty(dialect, is_none))
            return PyErr_Format(csv_error, "single empty field record must be quoted");
        builder_add_repeated(&out, dialect->quote, 2);
    }
    builder_add_str(&out, dialect->line_end);
    OWNED PyObject *line = builder_finish(&out);
    return line ? call_vector(self->write, &line, 1, NULL) : NULL;
}

BUILTIN_METHOD_O(writer, writerow, row, "Write the fields as one row, and give what the file's write() gave.")
{
    return write_row((csv_writer *)self, row);
}

BUILTIN_METHOD_O(writer, writerows, rows, "Write each row.")
{
    OWNED PyObject *iterator = PyObject_GetIter(rows);
    while (iterator) {
        OWNED PyObject *row;
        int status = iterator_next(iterator, &row);
        OWNED PyObject *result = status > 0 ? write_row((csv_writer *)self, row) : NULL;
        if (!result)
            return status ? NULL : Py_None;
    }
    return NULL;
}

PyObject *csv_writer_new(PyObject *file, PyObject *dialect)
{
    OWNED PyObject *held = dialect;
    OWNED PyObject *write = NULL;
    if (PyObject_GetOptionalAttr(file, NAME(write), &write) < 0)
        return NULL;
    if (!write || !PyCallable_Check(write))
        return PyErr_Format(PyExc_TypeError, "argument 1 must have a \"write\" method");
    csv_writer *self = object_alloc_gc(&csv_writer_type, sizeof *self);
    if (!self)
        return NULL;
    self->dialect = ref_take(&held);
    self->write = ref_take(&write);
    note_special_characters(self, (csv_dialect *)dialect);
    return (PyObject *)self;
}

HOLDER_SLOTS(writer, csv_writer, dialect, write)

PyTypeObject csv_writer_type = {
    TYPE_HEAD("_csv.writer", csv_writer),
    .tp_dealloc = writer_dealloc,
    .tp_flags = CSV_TYPE_FLAGS,
    .tp_doc = "Writes rows to a CSV file.",
    .tp_traverse = writer_traverse,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(writer, writerow), BUILTIN_ROW(writer, writerows), {0}},
    .tp_members = (PyMemberDef[]){{"dialect", Py_T_OBJECT_EX, offsetof(csv_writer, dialect), Py_READONLY}, {0}},
    .tp_free = PyObject_GC_Del,
};
