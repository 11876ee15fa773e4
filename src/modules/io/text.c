/* modules/io/text.c: TextIOWrapper, which encodes and decodes over a binary stream.
 *
 * UTF-8, ASCII and Latin-1 are handled here, with no codec object and no import. Any call on the buffer or on a codec
 * can come back and detach or reconfigure the stream, so those objects are held while in use.
 */
#include "modules/io/text.h"

#include "runtime/codec_registry.h"
#include "state/config.h"

#include <langinfo.h>

enum { DEFAULT_CHUNK_SIZE = 8192 };

#define SELF io_text *this = (io_text *)self

int io_text_check_ready(io_text *self)
{
    if (LIKELY(self->ready))
        return 0;
    return error_format(PyExc_ValueError, self->detached ? "underlying buffer has been detached"
                                                         : "I/O operation on uninitialized object");
}

int io_text_check_open(io_text *self)
{
    if (io_text_check_ready(self) < 0)
        return -1;
    if (LIKELY(Py_IS_TYPE(self, &io_text_type) && (io_is_plainly_open(self->buffer) || io_is_open_bytes(self->buffer))))
        return 0;
    return io_check_open((PyObject *)self) < 0 ? -1 : io_text_check_ready(self);
}

/* Calls a method of the buffer with one argument, or with none if it is NULL. */
static PyObject *call_buffer(io_text *self, PyObject *name, PyObject *argument)
{
    OWNED PyObject *buffer = io_text_check_ready(self) < 0 ? NULL : Py_NewRef(self->buffer);
    return !buffer ? NULL : argument ? PyObject_CallMethodOneArg(buffer, name, argument) : io_call(buffer, name);
}

void io_text_set_decoded(io_text *self, PyObject *decoded, Py_ssize_t used, PyObject *input)
{
    OWNED PyObject *old_decoded = self->decoded, *old_input = self->chunk_input;
    self->decoded = decoded;
    self->decoded_used = used;
    self->chunk_input = input;
}

/* Setting up. */

int io_text_place_encoder(io_text *self, bool at_start)
{
    OWNED PyObject *encoder = Py_XNewRef(self->encoder);
    return !encoder
               ? 0
               : io_status(at_start ? io_call(encoder, NAME(reset)) : io_call_with_size(encoder, NAME(setstate), 0));
}

static PyObject *encoding_named(const char *encoding)
{
    if (encoding && strcmp(encoding, "locale") != 0)
        return PyUnicode_FromString(encoding);
    return PyUnicode_FromString(!encoding && config.utf8_mode > 0 ? "utf-8" : nl_langinfo(CODESET));
}

/* Changes nothing unless it succeeds. A stream becomes writable only together with its encoder. */
static int set_codec(io_text *self, PyObject *encoding, PyObject *errors, newline_mode newline, bool readable,
                     bool writable)
{
    const char *name = PyUnicode_AsUTF8(encoding), *handler = name ? PyUnicode_AsUTF8(errors) : NULL;
    if (!handler)
        return -1;
    builtin_codec builtin = codec_recognise(name) > CODEC_LATIN1 ? CODEC_OTHER : codec_recognise(name);
    OWNED PyObject *decoder = NULL;
    OWNED PyObject *encoder = NULL;
    if (!builtin) {
        OWNED PyObject *info = codec_lookup_text(name, NULL);
        if (!info || (readable && !(decoder = codec_make_incremental(info, NAME(incrementaldecoder), handler))) ||
            (writable && !(encoder = codec_make_incremental(info, NAME(incrementalencoder), handler))))
            return -1;
    }
    line_decoder old = self->decoder;
    OWNED PyObject *old_encoder = self->encoder;
    self->decoder = (line_decoder){ref_take(&decoder), builtin, Py_NewRef(errors), .universal = newline <= NEWLINE_ANY,
                                   .translates = newline == NEWLINE_TRANSLATE};
    self->encoder = ref_take(&encoder);
    self->builtin = builtin;
    self->readable = readable;
    self->writable = writable;
    self->newline = newline;
    Py_XSETREF(self->encoding, Py_NewRef(encoding));
    Py_XSETREF(self->errors, Py_NewRef(errors));
    line_decoder_clear(&old);
    if (!self->encoder || !self->seekable)
        return 0;
    OWNED PyObject *position = io_call(self->buffer, NAME(tell));
    int at_start = position ? PyObject_RichCompareBool(position, int_small(0), Py_EQ) : -1;
    return at_start ? Py_MIN(at_start, 0) : io_text_place_encoder(self, false);
}

static int parse_newline(const char *text, newline_mode *mode)
{
    *mode = newline_mode_from(text);
    return *mode == NEWLINE_INVALID ? error_format(PyExc_ValueError, "illegal newline value: %s", text) : 0;
}

static int ask(PyObject *buffer, PyObject *method, bool *answer)
{
    int truth = io_truth(io_call(buffer, method));
    *answer = truth > 0;
    return Py_MIN(truth, 0);
}

static int set_up(io_text *self, PyObject *buffer, const char *encoding_name, const char *errors_name,
                  const char *newline_text)
{
    self->ready = self->detached = false;
    if (!encoding_name && config.warn_default_encoding &&
        PyErr_WarnEx(PyExc_EncodingWarning, "'encoding' argument not specified", 1) < 0)
        return -1;
    if (errors_name && config.dev_mode && io_status(PyCodec_LookupError(errors_name)) < 0)
        return -1;
    newline_mode newline;
    OWNED PyObject *encoding = parse_newline(newline_text, &newline) < 0 ? NULL : encoding_named(encoding_name);
    OWNED PyObject *errors = !encoding ? NULL : errors_name ? PyUnicode_FromString(errors_name) : NAME(strict);
    if (!errors)
        return -1;
    io_text_forget_decoded(self);
    builder_release(&self->pending);
    builder_init(&self->pending, true);
    self->chunk_size = DEFAULT_CHUNK_SIZE;
    Py_XSETREF(self->buffer, Py_NewRef(buffer));
    int has_read1;
    bool readable, writable;
    if (ask(buffer, NAME(readable), &readable) < 0 || ask(buffer, NAME(writable), &writable) < 0 ||
        ask(buffer, NAME(seekable), &self->seekable) < 0 ||
        (has_read1 = PyObject_HasAttrWithError(buffer, NAME(read1))) < 0 ||
        set_codec(self, encoding, errors, newline, readable, writable) < 0)
        return -1;
    self->has_read1 = has_read1;
    self->tracks_position = self->seekable;
    self->ready = true;
    return 0;
}

#define TextIOWrapper_init_signature(PARAM, MARK) \
    PARAM(object, buffer)                         \
    PARAM(utf8_or_none, encoding, None, NULL)     \
    PARAM(utf8_or_none, errors, None, NULL)       \
    PARAM(utf8_or_none, newline, None, NULL) PARAM(truth, line_buffering, False) PARAM(truth, write_through, False)
BUILTIN_INIT(TextIOWrapper, "A text stream over a buffered binary one.")
{
    SELF;
    this->line_buffering = args.line_buffering;
    this->write_through = args.write_through;
    return set_up(this, args.buffer, args.encoding, args.errors, args.newline);
}

PyObject *io_text_open(PyObject *buffer, const char *encoding, const char *errors, const char *newline,
                       bool line_buffering)
{
    OWNED io_text *self = (io_text *)io_text_type.tp_alloc(&io_text_type, 0);
    if (!self || set_up(self, buffer, encoding, errors, newline) < 0)
        return NULL;
    self->line_buffering = line_buffering;
    return ref_take(&self);
}

/* Leaves *flag alone for None. */
static int read_optional_flag(PyObject *value, bool *flag)
{
    long number = value == Py_None ? *flag : PyLong_AsLong(value);
    *flag = number != 0;
    return number == -1 && error_occurred() ? -1 : 0;
}

/* None is a value of `newline`, so this stands for leaving it out. */
static const char unchanged[] = "";

/* As utf8_or_none, but a name with a NUL in it is one more that no codec has. */
ARG_KIND(encoding, const char *)
static int arg_convert_encoding(PyObject *value, const char **out, arg_place place)
{
    if (PyUnicode_Check(value) && text_find_character(str_view(value), 0) >= 0)
        return error_format(PyExc_LookupError, "unknown encoding: %U", value);
    return arg_convert_utf8_or_none(value, out, place);
}

#define TextIOWrapper_reconfigure_signature(PARAM, MARK) \
    MARK(/)                                              \
    MARK(*)                                              \
    PARAM(encoding, encoding, None, NULL)                \
    PARAM(utf8_or_none, errors, None, NULL)              \
    PARAM(utf8_or_none, newline, None, unchanged) PARAM(object, line_buffering, None) PARAM(object, write_through, None)
BUILTIN_METHOD(TextIOWrapper, reconfigure, "Flush, and change the settings that are given.")
{
    SELF;
    bool has_newline = args.newline != unchanged, changes_codec = args.encoding || args.errors || has_newline;
    if (io_text_check_ready(this) < 0)
        return NULL;
    if (this->decoded && changes_codec)
        return io_unsupported("It is not possible to set the encoding or newline of stream after the first read");
    newline_mode newline = this->newline;
    bool line_buffering = this->line_buffering, write_through = this->write_through;
    if ((has_newline && parse_newline(args.newline, &newline) < 0) ||
        read_optional_flag(args.line_buffering, &line_buffering) < 0 ||
        read_optional_flag(args.write_through, &write_through) < 0 || io_status(io_call(self, NAME(flush))) < 0 ||
        io_text_check_ready(this) < 0)
        return NULL;
    if (changes_codec) {
        OWNED PyObject *encoding = args.encoding ? encoding_named(args.encoding) : Py_NewRef(this->encoding);
        OWNED PyObject *errors =
            args.errors ? PyUnicode_FromString(args.errors) : Py_NewRef(args.encoding ? NAME(strict) : this->errors);
        if (!encoding || !errors || set_codec(this, encoding, errors, newline, this->readable, this->writable) < 0)
            return NULL;
    }
    this->line_buffering = line_buffering;
    this->write_through = write_through;
    Py_RETURN_NONE;
}

/* Writing. */

int io_text_write_pending(io_text *self)
{
    if (LIKELY(!self->pending.length && !self->pending.failed))
        return 0;
    OWNED PyObject *data = builder_finish(&self->pending);
    return data ? io_status(IO_RETRYING(call_buffer(self, NAME(write), data))) : -1;
}

/* Gives the bytes, or the str itself if its characters are its bytes. */
static PyObject *encode(io_text *self, PyObject *text)
{
    if (self->builtin && PyUnicode_IS_ASCII(text))
        return Py_NewRef(text);
    OWNED PyObject *held = Py_NewRef(self->builtin ? self->errors : self->encoder);
    if (self->builtin == CODEC_UTF8)
        return utf8_encode(text, PyUnicode_AsUTF8(held));
    if (self->builtin)
        return narrow_encode(text, PyUnicode_AsUTF8(held), self->builtin == CODEC_ASCII ? 0x7f : 0xff);
    OWNED PyObject *data = PyObject_CallMethodOneArg(held, NAME(encode), text);
    if (data && !PyBytes_Check(data))
        return PyErr_Format(PyExc_TypeError, "encoder should return a bytes object, not '%.200s'",
                            Py_TYPE(data)->tp_name);
    return ref_take(&data);
}

BUILTIN_METHOD_O(TextIOWrapper, write, text, "Write the text, and give its length.")
{
    SELF;
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "write() argument must be str, not %.50s",
                            text == Py_None ? "None" : Py_TYPE(text)->tp_name);
    if (io_text_check_open(this) < 0)
        return NULL;
    if (!this->writable)
        return io_unsupported("not writable");
    OWNED PyObject *translated = newline_for_writing(text, this->newline);
    OWNED PyObject *encoded = translated ? encode(this, translated) : NULL;
    if (!encoded)
        return NULL;
    text_view data = text_of(encoded);
    /* Other threads may add more while this one waits for the buffer. */
    while (data.length >= this->chunk_size && this->pending.length) {
        if (io_text_write_pending(this) < 0)
            return NULL;
    }
    builder_add_bytes(&this->pending, data.data, data.length);
    bool ends_line = this->line_buffering && newline_find_end(str_view(text), NEWLINE_ANY);
    if ((this->pending.length >= this->chunk_size || ends_line || this->write_through || this->pending.failed) &&
        io_text_write_pending(this) < 0)
        return NULL;
    if (ends_line && io_status(call_buffer(this, NAME(flush), NULL)) < 0)
        return NULL;
    if (this->readable) {
        /* Where there is no position, as on a socket, what was read ahead is still to come. */
        if (this->chunk_input)
            io_text_forget_decoded(this);
        if (line_decoder_reset(&this->decoder) < 0)
            return NULL;
    }
    return int_from_int64(PyUnicode_GET_LENGTH(text));
}

BUILTIN_METHOD_NOARGS(TextIOWrapper, flush, "Write out what is buffered.")
{
    SELF;
    if (io_text_check_open(this) < 0)
        return NULL;
    this->tracks_position = this->seekable;
    return io_text_write_pending(this) < 0 ? NULL : call_buffer(this, NAME(flush), NULL);
}

/* Reading. */

static text_view undelivered(io_text *self)
{
    return self->decoded ? text_slice(str_view(self->decoded), self->decoded_used, PyUnicode_GET_LENGTH(self->decoded))
                         : ascii_view("", 0);
}

static PyObject *refuse_to_block(void) { return PyErr_Format(PyExc_BlockingIOError, "Read returned None."); }

/* Replaces the decoded text, which has all been delivered. Returns 1, or 0 at the end of the stream, or -1. */
static int read_chunk(io_text *self, Py_ssize_t wanted)
{
    if (!self->readable)
        return io_unsupported("not readable"), -1;
    OWNED PyObject *held = NULL;
    uint64_t flags = 0;
    if (poll_signals() < 0 || (self->tracks_position && line_decoder_get_state(&self->decoder, &held, &flags) < 0))
        return -1;
    if (held && !PyBytes_Check(held))
        return error_format(PyExc_TypeError,
                            "illegal decoder state: the first item should be a bytes object, not '%.200s'",
                            Py_TYPE(held)->tp_name);
    PyObject *method = self->has_read1 ? NAME(read1) : NAME(read);
    OWNED PyObject *size = int_from_int64(Py_MAX(self->chunk_size, wanted));
    OWNED PyObject *input = size ? IO_RETRYING(call_buffer(self, method, size)) : NULL;
    if (input == Py_None)
        return refuse_to_block(), -1;
    if (input && !PyObject_CheckBuffer(input))
        return error_format(PyExc_TypeError, "underlying %U() should have returned a bytes-like object, not '%.200s'",
                            method, Py_TYPE(input)->tp_name);
    if (input)
        Py_SETREF(input, PyBytes_FromObject(input));
    PyObject *decoded = input ? line_decoder_decode(&self->decoder, input, !Py_SIZE(input)) : NULL;
    if (!decoded)
        return -1;
    bool has_more = Py_SIZE(input) || PyUnicode_GET_LENGTH(decoded);
    bool is_tracked = held;
    if (is_tracked)
        PyBytes_Concat(&held, input);
    bool failed = is_tracked && !held;
    self->chunk_flags = flags;
    io_text_set_decoded(self, decoded, 0, ref_take(&held));
    return failed ? -1 : has_more;
}

static PyObject *read_rest(io_text *self)
{
    OWNED PyObject *input = call_buffer(self, NAME(read), NULL);
    OWNED PyObject *rest = !input             ? NULL
                           : input == Py_None ? refuse_to_block()
                                              : line_decoder_decode(&self->decoder, input, true);
    OWNED PyObject *first = rest ? str_from_view(undelivered(self)) : NULL;
    if (!first)
        return NULL;
    if (self->chunk_input)
        io_text_forget_decoded(self);
    self->decoded_used += undelivered(self).length;
    return str_concat(first, rest);
}

/* Reads up to `limit` characters, and no more than a line if `one_line`. */
static PyObject *read_text(io_text *self, Py_ssize_t limit, bool one_line)
{
    STR_BUILDER(out);
    for (;;) {
        text_view text = undelivered(self);
        text.length = Py_MIN(text.length, limit - out.length);
        Py_ssize_t end = one_line ? newline_find_end(text, self->newline) : 0;
        if (one_line && self->newline == NEWLINE_CRLF && out.length && text.length && text_at(text, 0) == '\n' &&
            text_at(builder_view(&out), out.length - 1) == '\r')
            end = 1;
        text.length = end ?: text.length;
        self->decoded_used += text.length;
        bool is_complete = end || out.length + text.length == limit;
        if (is_complete && !out.length && !out.failed)
            return text.ascii ? str_from_ascii(text.data, text.length) : str_from_view(text);
        builder_add_text(&out, text);
        int status = is_complete || out.failed ? 0 : read_chunk(self, one_line ? 0 : limit - out.length);
        if (status < 0)
            return NULL;
        if (!status && !is_complete && one_line)
            io_text_forget_decoded(self);
        if (!status)
            return builder_finish(&out);
    }
}

static PyObject *read_line(io_text *self, Py_ssize_t limit)
{
    return io_text_check_open(self) < 0 || io_text_write_pending(self) < 0
               ? NULL
               : read_text(self, limit < 0 ? PY_SSIZE_T_MAX : limit, true);
}

#define TextIOWrapper_read_signature(PARAM, MARK) PARAM(ssize_or_none, size, -1) MARK(/)
BUILTIN_METHOD(TextIOWrapper, read, "Read size characters, or fewer at the end, or all of them if it is negative.")
{
    SELF;
    if (io_text_check_open(this) < 0)
        return NULL;
    if (!this->readable)
        return io_unsupported("not readable");
    return io_text_write_pending(this) < 0 ? NULL : args.size < 0 ? read_rest(this) : read_text(this, args.size, false);
}

#define TextIOWrapper_readline_signature(PARAM, MARK) PARAM(ssize, size, -1) MARK(/)
BUILTIN_METHOD(TextIOWrapper, readline, "Read one line, of at most size characters.")
{
    return read_line((io_text *)self, args.size);
}

static PyObject *text_next(PyObject *self)
{
    SELF;
    if (io_text_check_ready(this) < 0)
        return NULL;
    this->tracks_position = false;
    OWNED PyObject *line = Py_IS_TYPE(self, &io_text_type) ? read_line(this, -1) : io_call(self, NAME(readline));
    if (line && !PyUnicode_Check(line))
        return PyErr_Format(PyExc_OSError, "readline() should have returned a str object, not '%.200s'",
                            Py_TYPE(line)->tp_name);
    if (!line || PyUnicode_GET_LENGTH(line))
        return ref_take(&line);
    Py_CLEAR(this->chunk_input);
    this->tracks_position = this->seekable;
    return NULL;
}

/* The rest. */

BUILTIN_METHOD_NOARGS(TextIOWrapper, tell, "Give a number that seek() can return to.")
{
    return io_text_tell((io_text *)self);
}

#define TextIOWrapper_seek_signature(PARAM, MARK) PARAM(object, cookie) PARAM(int, whence, SEEK_SET) MARK(/)
BUILTIN_METHOD(TextIOWrapper, seek, "Go to the start, the end or a place that tell() gave.")
{
    return io_text_seek((io_text *)self, args.cookie, args.whence);
}

#define TextIOWrapper_truncate_signature(PARAM, MARK) PARAM(object, pos, None) MARK(/)
BUILTIN_METHOD(TextIOWrapper, truncate, "Flush, and set the size in bytes.")
{
    SELF;
    return io_text_check_ready(this) < 0 || io_status(io_call(self, NAME(flush))) < 0
               ? NULL
               : call_buffer(this, NAME(truncate), args.pos);
}

static PyObject *get_from_buffer(PyObject *self, PyObject *name)
{
    SELF;
    OWNED PyObject *buffer = io_text_check_ready(this) < 0 ? NULL : Py_NewRef(this->buffer);
    return buffer ? PyObject_GetAttr(buffer, name) : NULL;
}

static PyObject *get_closed(PyObject *self, void *closure) { return get_from_buffer(self, NAME(closed)); }
static PyObject *get_name(PyObject *self, void *closure) { return get_from_buffer(self, NAME(name)); }

static PyObject *close_buffer(PyObject *self, PyObject *buffer) { return io_call(buffer, NAME(close)); }

BUILTIN_METHOD_NOARGS(TextIOWrapper, close, "Flush, and close the buffer.")
{
    SELF;
    int closed = io_truth(get_closed(self, NULL));
    return closed < 0               ? NULL
           : closed || !this->ready ? Py_None
                                    : io_close_layer(self, this->buffer, this->finalizing, close_buffer);
}

BUILTIN_METHOD_NOARGS(TextIOWrapper, detach, "Flush, give up the buffer and return it.")
{
    SELF;
    if (io_text_check_ready(this) < 0 || io_status(io_call(self, NAME(flush))) < 0 || io_text_check_ready(this) < 0)
        return NULL;
    PyObject *buffer = this->buffer;
    this->buffer = Py_None;
    this->ready = false;
    this->detached = true;
    return buffer;
}

#define FORWARD(name)                                                             \
    BUILTIN_METHOD_NOARGS(TextIOWrapper, name, "Call this method of the buffer.") \
    {                                                                             \
        return call_buffer((io_text *)self, NAME(name), NULL);                    \
    }
FORWARD(fileno)
FORWARD(seekable)
FORWARD(readable)
FORWARD(writable)
FORWARD(isatty)

static bool was_initialised(io_text *self) { return self->detached || io_text_check_ready(self) == 0; }

static PyObject *get_newlines(PyObject *self, void *closure)
{
    SELF;
    return was_initialised(this) ? line_decoder_seen(&this->decoder) : NULL;
}

static PyObject *get_errors(PyObject *self, void *closure)
{
    SELF;
    return was_initialised(this) ? Py_NewRef(this->errors) : NULL;
}

static PyObject *get_chunk_size(PyObject *self, void *closure)
{
    SELF;
    return io_text_check_ready(this) < 0 ? NULL : int_from_int64(this->chunk_size);
}

static int set_chunk_size(PyObject *self, PyObject *value, void *closure)
{
    SELF;
    if (io_text_check_ready(this) < 0)
        return -1;
    if (!value)
        return error_format(PyExc_AttributeError, "cannot delete attribute");
    Py_ssize_t size = PyNumber_AsSsize_t(value, PyExc_ValueError);
    if (size <= 0)
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "a strictly positive integer is required");
    this->chunk_size = size;
    return 0;
}

static int describe(text_builder *out, PyObject *self)
{
    SELF;
    if (!was_initialised(this) || io_add_attribute(out, self, NAME(name)) < 0 ||
        io_add_attribute(out, self, NAME(mode)) < 0)
        return -1;
    return builder_add_format(out, " encoding=%R", this->encoding);
}

static PyObject *text_repr(PyObject *self) { return io_repr(self, describe); }

static int text_traverse(PyObject *self, visitproc visit, void *arg)
{
    SELF;
    Py_VISIT(this->buffer);
    Py_VISIT(this->encoder);
    Py_VISIT(this->decoder.codec);
    return io_traverse(self, visit, arg);
}

static int text_clear(PyObject *self)
{
    SELF;
    this->ready = this->detached = false;
    io_text_forget_decoded(this);
    builder_release(&this->pending);
    builder_init(&this->pending, true);
    line_decoder_clear(&this->decoder);
    Py_CLEAR(this->buffer);
    Py_CLEAR(this->encoder);
    Py_CLEAR(this->encoding);
    Py_CLEAR(this->errors);
    return io_clear(self);
}

static void text_dealloc(PyObject *self) { io_dealloc(self, text_clear, ((io_text *)self)->ready); }

#define ROW(name) BUILTIN_ROW(TextIOWrapper, name)
PyTypeObject io_text_type = {
    IO_TYPE("TextIOWrapper", io_text, &io_text_base_type),
    .tp_doc = TextIOWrapper_doc,
    .tp_dealloc = text_dealloc,
    .tp_repr = text_repr,
    .tp_traverse = text_traverse,
    .tp_clear = text_clear,
    .tp_iternext = text_next,
    .tp_methods = (PyMethodDef[]){ROW(detach),
                                  ROW(reconfigure),
                                  ROW(write),
                                  ROW(read),
                                  ROW(readline),
                                  ROW(flush),
                                  ROW(close),
                                  ROW(fileno),
                                  ROW(seekable),
                                  ROW(readable),
                                  ROW(writable),
                                  ROW(isatty),
                                  ROW(seek),
                                  ROW(tell),
                                  ROW(truncate),
                                  IO_PICKLE_ROWS,
                                  {0}},
    .tp_members = (PyMemberDef[]){{"encoding", _Py_T_OBJECT, offsetof(io_text, encoding), Py_READONLY},
                                  {"buffer", _Py_T_OBJECT, offsetof(io_text, buffer), Py_READONLY},
                                  {"line_buffering", Py_T_BOOL, offsetof(io_text, line_buffering), Py_READONLY},
                                  {"write_through", Py_T_BOOL, offsetof(io_text, write_through), Py_READONLY},
                                  {"_finalizing", Py_T_BOOL, offsetof(io_text, finalizing)},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"name", get_name},
                                 {"closed", get_closed},
                                 {"newlines", get_newlines},
                                 {"errors", get_errors},
                                 {"_CHUNK_SIZE", get_chunk_size, set_chunk_size},
                                 {0}},
    .tp_init = TextIOWrapper_init,
};
