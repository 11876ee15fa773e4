/* modules/io/string_io.c: StringIO, a text stream in memory. Its contents are a text builder that is never finished. */
#include "modules/io/newlines.h"

typedef struct {
    io_object head;
    Py_ssize_t position;
    newline_mode newline;
    bool ready, closed;
    line_decoder decoder;
    text_builder text;
} string_io;

static int check_ready(string_io *self)
{
    return self->ready ? 0 : error_format(PyExc_ValueError, "I/O operation on uninitialized object");
}

static int check_open(string_io *self)
{
    return LIKELY(self->ready && !self->closed) ? 0
           : check_ready(self) < 0              ? -1
                                                : error_format(PyExc_ValueError, "I/O operation on closed file");
}

#define OPEN_SELF                        \
    string_io *this = (string_io *)self; \
    if (check_open(this) < 0)            \
    return NULL

static void discard_text(string_io *self)
{
    builder_release(&self->text);
    builder_init(&self->text, false);
}

static int write_verbatim(string_io *self, PyObject *str)
{
    text_builder *out = &self->text;
    text_view text = str_view(str);
    Py_ssize_t length = out->length, capacity = out->capacity, end;
    if (!text.length)
        return 0;
    if (__builtin_add_overflow(self->position, text.length, &end))
        return error_format(PyExc_OverflowError, "new buffer size too large");
    if (!builder_reserve(out, Py_MAX(end - length, 0), PyUnicode_MAX_CHAR_VALUE(str))) {
        /* A builder that fails forgets its text, but the storage is still there. */
        out->failed = false;
        out->length = length;
        out->capacity = capacity;
        return PyErr_NoMemory(), -1;
    }
    if (self->position > length)
        text_fill(out->kind, out->data, length, 0, self->position - length);
    text_copy(out->kind, out->data, self->position, text);
    out->length = Py_MAX(length, end);
    self->position = end;
    return 0;
}

static int write_str(string_io *self, PyObject *str)
{
    if (LIKELY(self->newline == NEWLINE_LF))
        return write_verbatim(self, str);
    OWNED PyObject *text = self->decoder.universal ? line_decoder_decode(&self->decoder, str, true)
                                                   : newline_for_writing(str, self->newline);
    return text ? write_verbatim(self, text) : -1;
}

#define StringIO_init_signature(PARAM, MARK) \
    PARAM(object, initial_value, "", Py_None) PARAM(object, newline, "\n", NULL)
BUILTIN_INIT(StringIO, "A text stream in memory.")
{
    string_io *this = (string_io *)self;
    PyObject *newline = args.newline ?: str_latin1('\n');
    if (newline != Py_None && !PyUnicode_Check(newline))
        return error_format(PyExc_TypeError, "newline must be str or None, not %.200s", Py_TYPE(newline)->tp_name);
    const char *spelling = newline == Py_None ? NULL : PyUnicode_AsUTF8(newline);
    newline_mode mode = newline_mode_from(spelling);
    if (error_occurred() || mode == NEWLINE_INVALID)
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "illegal newline value: %R", newline);
    if (args.initial_value != Py_None && !PyUnicode_Check(args.initial_value))
        return error_format(PyExc_TypeError, "initial_value must be str or None, not %.200s",
                            Py_TYPE(args.initial_value)->tp_name);
    discard_text(this);
    this->position = 0;
    this->newline = mode;
    this->decoder = (line_decoder){.universal = mode <= NEWLINE_ANY, .translates = mode == NEWLINE_TRANSLATE};
    this->closed = false;
    this->ready = args.initial_value == Py_None || write_str(this, args.initial_value) == 0;
    this->position = 0;
    return this->ready ? 0 : -1;
}

BUILTIN_METHOD_O(StringIO, write, s, "Write the text, and give its length.")
{
    if (!PyUnicode_Check(s))
        return PyErr_Format(PyExc_TypeError, "string argument expected, got '%s'", Py_TYPE(s)->tp_name);
    OPEN_SELF;
    return write_str(this, s) < 0 ? NULL : int_from_int64(PyUnicode_GET_LENGTH(s));
}

static PyObject *take(string_io *self, Py_ssize_t limit, bool one_line)
{
    text_view text = builder_view(&self->text);
    text = text_slice(text, Py_MIN(self->position, text.length), text.length);
    if (limit >= 0)
        text.length = Py_MIN(text.length, limit);
    if (one_line)
        text.length = newline_find_end(text, self->newline) ?: text.length;
    self->position += text.length;
    return str_from_view(text);
}

#define StringIO_read_signature(PARAM, MARK) PARAM(ssize_or_none, size, -1) MARK(/)
BUILTIN_METHOD(StringIO, read, "Read up to size characters, or all of them if it is negative.")
{
    OPEN_SELF;
    return take(this, args.size, false);
}

#define StringIO_readline_signature StringIO_read_signature
BUILTIN_METHOD(StringIO, readline, "Read one line, of at most size characters.")
{
    OPEN_SELF;
    return take(this, args.size, true);
}

static PyObject *string_io_next(PyObject *self)
{
    OPEN_SELF;
    OWNED PyObject *line = Py_IS_TYPE(self, &io_string_type) ? take(this, -1, true) : io_call(self, NAME(readline));
    if (line && !PyUnicode_Check(line))
        return PyErr_Format(PyExc_OSError, "readline() should have returned a str object, not '%.200s'",
                            Py_TYPE(line)->tp_name);
    return line && PyUnicode_GET_LENGTH(line) ? ref_take(&line) : NULL;
}

#define StringIO_seek_signature(PARAM, MARK) PARAM(ssize, pos) PARAM(int, whence, 0) MARK(/)
BUILTIN_METHOD(StringIO, seek, "Move the position, and give it.")
{
    OPEN_SELF;
    if (args.whence < SEEK_SET || args.whence > SEEK_END)
        return PyErr_Format(PyExc_ValueError, "Invalid whence (%i, should be 0, 1 or 2)", args.whence);
    if (args.whence == SEEK_SET && args.pos < 0)
        return PyErr_Format(PyExc_ValueError, "Negative seek position %zd", args.pos);
    if (args.whence != SEEK_SET && args.pos)
        return PyErr_Format(PyExc_OSError, "Can't do nonzero cur-relative seeks");
    if (args.whence != SEEK_CUR)
        this->position = args.whence == SEEK_SET ? args.pos : this->text.length;
    return int_from_int64(this->position);
}

#define StringIO_truncate_signature(PARAM, MARK) PARAM(object, pos, None) MARK(/)
BUILTIN_METHOD(StringIO, truncate, "Cut the contents to a length, by default the position.")
{
    Py_ssize_t length = ((string_io *)self)->position;
    if (arg_convert_ssize_or_none(args.pos, &length, (arg_place){0}) < 0)
        return NULL;
    OPEN_SELF;
    if (length < 0)
        return PyErr_Format(PyExc_ValueError, "Negative size value %zd", length);
    if (!(this->text.length = Py_MIN(this->text.length, length)))
        discard_text(this);
    return int_from_int64(length);
}

BUILTIN_METHOD_NOARGS(StringIO, close, "Discard the contents.")
{
    ((string_io *)self)->closed = true;
    discard_text((string_io *)self);
    Py_RETURN_NONE;
}

#define QUERY(name, answer, doc)               \
    BUILTIN_METHOD_NOARGS(StringIO, name, doc) \
    {                                          \
        OPEN_SELF;                             \
        return answer;                         \
    }
QUERY(readable, Py_True, "Give True.")
QUERY(writable, Py_True, "Give True.")
QUERY(seekable, Py_True, "Give True.")
QUERY(tell, int_from_int64(this->position), "Give the position.")
QUERY(getvalue, str_from_view(builder_view(&this->text)), "Give the whole contents.")
QUERY(__getstate__,
      Py_BuildValue("NOnN", str_from_view(builder_view(&this->text)), newline_mode_object(this->newline),
                    this->position, io_copy_dict(self)),
      "Give the contents, the newline argument, the position and the attributes.")

BUILTIN_METHOD_O(StringIO, __setstate__, state, "Restore what __getstate__() gave.")
{
    string_io *this = (string_io *)self;
    if (this->closed)
        return io_value_error("I/O operation on closed file");
    if (!PyTuple_Check(state) || Py_SIZE(state) < 4)
        return PyErr_Format(PyExc_TypeError, "%.200s.__setstate__ argument should be 4-tuple, got %.200s",
                            Py_TYPE(self)->tp_name, Py_TYPE(state)->tp_name);
    PyObject **items = _PyTuple_ITEMS(state);
    if (!StringIO_init_vector(self, items, 2, NULL))
        return NULL;
    /* The saved text has had its line ends translated already. */
    discard_text(this);
    if (items[0] != Py_None && write_verbatim(this, items[0]) < 0)
        return NULL;
    if (!PyLong_Check(items[2]))
        return PyErr_Format(PyExc_TypeError, "third item of state must be an integer, got %.200s",
                            Py_TYPE(items[2])->tp_name);
    Py_ssize_t position = PyLong_AsSsize_t(items[2]);
    if (position < 0)
        return error_occurred() ? NULL : io_value_error("position value cannot be negative");
    this->position = position;
    return io_restore_dict(self, items[3], "fourth") < 0 ? NULL : Py_None;
}

static PyObject *get_closed(PyObject *self, void *closure)
{
    return check_ready((string_io *)self) < 0 ? NULL : bool_from(((string_io *)self)->closed);
}

static PyObject *get_line_buffering(PyObject *self, void *closure)
{
    return check_open((string_io *)self) < 0 ? NULL : Py_False;
}

static PyObject *get_newlines(PyObject *self, void *closure)
{
    OPEN_SELF;
    return line_decoder_seen(&this->decoder);
}

static int string_io_clear(PyObject *self)
{
    discard_text((string_io *)self);
    return io_clear(self);
}

static void string_io_dealloc(PyObject *self) { io_dealloc(self, string_io_clear, false); }

#define ROW(name) BUILTIN_ROW(StringIO, name)
PyTypeObject io_string_type = {
    IO_TYPE("StringIO", string_io, &io_text_base_type),
    .tp_doc = StringIO_doc,
    .tp_dealloc = string_io_dealloc,
    .tp_traverse = io_traverse,
    .tp_clear = string_io_clear,
    .tp_iternext = string_io_next,
    .tp_methods = (PyMethodDef[]){ROW(close),
                                  ROW(getvalue),
                                  ROW(read),
                                  ROW(readline),
                                  ROW(tell),
                                  ROW(truncate),
                                  ROW(seek),
                                  ROW(write),
                                  ROW(seekable),
                                  ROW(readable),
                                  ROW(writable),
                                  ROW(__getstate__),
                                  ROW(__setstate__),
                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){
            {"closed", get_closed}, {"newlines", get_newlines}, {"line_buffering", get_line_buffering}, {0}},
    .tp_init = StringIO_init,
};
