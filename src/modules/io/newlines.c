/* modules/io/newlines.c: recognises and translates line ends; IncrementalNewlineDecoder. */
#include "modules/io/newlines.h"

#include "types/text/methods.h"
#include "types/tuple.h"

enum { SEEN_CR = 1, SEEN_LF = 2, SEEN_CRLF = 4 };

newline_mode newline_mode_from(const char *text)
{
    if (!text)
        return NEWLINE_TRANSLATE;
    newline_mode mode = NEWLINE_ANY;
    while (mode < NEWLINE_INVALID && !str_equals_ascii(newline_mode_object(mode), text))
        mode++;
    return mode;
}

PyObject *newline_mode_object(newline_mode mode)
{
    return (PyObject *[]){Py_None, str_empty(), str_latin1('\n'), str_latin1('\r'), STRING("\r\n")}[mode];
}

TEXT_GENERIC Py_ssize_t find_any_end(text_kind kind, text_view text)
{
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 c = text_read(kind, text.data, at);
        if (UNLIKELY(c <= '\r') && (c == '\n' || c == '\r'))
            return at + 1 + (c == '\r' && at + 1 < text.length && text_read(kind, text.data, at + 1) == '\n');
    }
    return 0;
}

Py_ssize_t newline_find_end(text_view text, newline_mode mode)
{
    if (mode == NEWLINE_ANY)
        return TEXT_DISPATCH_WIDTH(find_any_end, text);
    if (mode != NEWLINE_CRLF)
        return text_find_character(text, mode == NEWLINE_CR ? '\r' : '\n') + 1;
    Py_ssize_t at = text_find(text, ascii_view("\r\n", 2));
    return at < 0 ? 0 : at + 2;
}

PyObject *newline_for_writing(PyObject *text, newline_mode mode)
{
    return mode < NEWLINE_CR ? Py_NewRef(text) : text_replace(text, str_latin1('\n'), newline_mode_object(mode), -1);
}

static PyObject *decode_builtin(line_decoder *self, PyObject *input, bool final)
{
    TEXT_OPERAND(data);
    OWNED PyObject *handler = Py_NewRef(self->errors); /* which may reconfigure the stream */
    const char *errors = PyUnicode_AsUTF8(handler);
    if (!errors || text_operand_from_buffer(&data, input) < 0)
        return NULL;
    text_view bytes = data.view;
    if (self->builtin != CODEC_UTF8)
        return (self->builtin == CODEC_ASCII ? PyUnicode_DecodeASCII : PyUnicode_DecodeLatin1)(bytes.data, bytes.length,
                                                                                               errors);
    BYTES_BUILDER(joined);
    if (self->held_count) {
        builder_add_bytes(&joined, self->held, self->held_count);
        builder_add_text(&joined, bytes);
        bytes = builder_view(&joined);
    }
    Py_ssize_t used = bytes.length;
    PyObject *text = joined.failed
                         ? PyErr_NoMemory()
                         : PyUnicode_DecodeUTF8Stateful(bytes.data, bytes.length, errors, final ? NULL : &used);
    if (text) {
        self->held_count = (size_t)(bytes.length - used) < sizeof self->held ? (uint8_t)(bytes.length - used) : 0;
        for (int i = 0; i < self->held_count; i++)
            self->held[i] = (uint8_t)text_at(bytes, used + i);
    }
    return text;
}

/* Notes the line ends in the text, and turns them into "\n" if `out` is not NULL. */
static void scan(line_decoder *self, text_view text, text_builder *out)
{
    for (;;) {
        Py_ssize_t at = text_find_character(text, '\r');
        text_view before = text_slice(text, 0, at < 0 ? text.length : at);
        if (!(self->seen & SEEN_LF) && text_find_character(before, '\n') >= 0)
            self->seen |= SEEN_LF;
        if (out)
            builder_add_text(out, before);
        if (at < 0)
            return;
        bool is_pair = at + 1 < text.length && text_at(text, at + 1) == '\n';
        self->seen |= is_pair ? SEEN_CRLF : SEEN_CR;
        if (out)
            builder_add_character(out, '\n');
        text = text_slice(text, at + 1 + is_pair, text.length);
    }
}

PyObject *line_decoder_decode(line_decoder *self, PyObject *input, bool final)
{
    OWNED PyObject *codec = Py_XNewRef(self->codec);
    OWNED PyObject *text = self->builtin ? decode_builtin(self, input, final)
                           : codec ? PyObject_CallMethodObjArgs(codec, NAME(decode), input, bool_from(final), NULL)
                                   : Py_NewRef(input);
    if (text && !PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "decoder should return a string result, not '%.200s'",
                            Py_TYPE(text)->tp_name);
    if (!text || !self->universal)
        return ref_take(&text);
    if (self->holds_return && (final || PyUnicode_GET_LENGTH(text))) {
        Py_SETREF(text, str_concat(str_latin1('\r'), text));
        self->holds_return = false;
    }
    if (!text)
        return NULL;
    text_view view = str_view(text);
    if (!final && view.length && text_at(view, view.length - 1) == '\r') {
        view.length--;
        self->holds_return = true;
    }
    bool changes = self->translates && text_find_character(view, '\r') >= 0;
    STR_BUILDER(out);
    scan(self, view, changes ? &out : NULL);
    return changes ? builder_finish(&out) : str_slice(text, 0, view.length);
}

static int read_state(PyObject *state, PyObject **held, uint64_t *flags, const char *complaint)
{
    if (!PyTuple_Check(state) || Py_SIZE(state) != 2)
        return error_format(PyExc_TypeError, "%s", complaint);
    *flags = PyLong_AsUnsignedLongLongMask(PyTuple_GET_ITEM(state, 1));
    *held = error_occurred() ? NULL : Py_NewRef(PyTuple_GET_ITEM(state, 0));
    return *held ? 0 : -1;
}

int line_decoder_get_state(line_decoder *self, PyObject **held, uint64_t *flags)
{
    *flags = 0;
    OWNED PyObject *state = self->codec ? io_call(self->codec, NAME(getstate)) : Py_None;
    if (!state ||
        (state != Py_None || self->codec ? read_state(state, held, flags, "illegal decoder state") < 0
                                         : !(*held = PyBytes_FromStringAndSize((char *)self->held, self->held_count))))
        return -1;
    if (self->universal)
        *flags = *flags << 1 | self->holds_return;
    return 0;
}

int line_decoder_set_state(line_decoder *self, PyObject *held, uint64_t flags)
{
    if (self->universal) {
        self->holds_return = flags & 1;
        flags >>= 1;
    }
    if (self->codec)
        return io_status(PyObject_CallMethod(self->codec, "setstate", "((OK))", held, flags));
    /* The state may be that of a codec which has been replaced since. */
    if (self->builtin && PyBytes_Check(held) && (size_t)Py_SIZE(held) < sizeof self->held)
        memcpy(self->held, PyBytes_AS_STRING(held), self->held_count = (uint8_t)Py_SIZE(held));
    return 0;
}

int line_decoder_reset(line_decoder *self)
{
    self->seen = self->held_count = self->holds_return = 0;
    return self->codec ? io_status(io_call(self->codec, NAME(reset))) : 0;
}

PyObject *line_decoder_seen(const line_decoder *self)
{
    PyObject *ends[3];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        if (self->seen & 1 << i)
            ends[count++] = newline_mode_object((newline_mode[]){NEWLINE_CR, NEWLINE_LF, NEWLINE_CRLF}[i]);
    }
    return count == 0 ? Py_None : count == 1 ? ends[0] : tuple_from_array(ends, count);
}

void line_decoder_clear(line_decoder *self)
{
    line_decoder old = *self;
    *self = (line_decoder){0};
    Py_XDECREF(old.codec);
    Py_XDECREF(old.errors);
}

typedef struct {
    PyObject_HEAD
    line_decoder state;
} newline_decoder;

#define STATE(self) (&((newline_decoder *)(self))->state)

static bool is_ready(PyObject *self)
{
    return STATE(self)->universal || io_value_error("IncrementalNewlineDecoder.__init__() not called");
}

#define IncrementalNewlineDecoder_init_signature(PARAM, MARK) \
    PARAM(object, decoder) PARAM(truth, translate) PARAM(object, errors, "strict", NULL)
BUILTIN_INIT(IncrementalNewlineDecoder,
             "Wraps a decoder, or None, so as to record line ends and perhaps turn them into \\n.")
{
    line_decoder_clear(STATE(self));
    *STATE(self) = (line_decoder){args.decoder == Py_None ? NULL : Py_NewRef(args.decoder), .universal = true,
                                  .translates = args.translate};
    return 0;
}

#define IncrementalNewlineDecoder_decode_signature(PARAM, MARK) MARK(/) PARAM(object, input) PARAM(truth, final, False)
BUILTIN_METHOD(IncrementalNewlineDecoder, decode, "Decode the next part of the input.")
{
    return is_ready(self) ? line_decoder_decode(STATE(self), args.input, args.final) : NULL;
}

BUILTIN_METHOD_NOARGS(IncrementalNewlineDecoder, getstate, "Give the undecoded input and the flags.")
{
    PyObject *held;
    uint64_t flags;
    return is_ready(self) && line_decoder_get_state(STATE(self), &held, &flags) == 0 ? Py_BuildValue("NK", held, flags)
                                                                                     : NULL;
}

BUILTIN_METHOD_O(IncrementalNewlineDecoder, setstate, state, "Restore what getstate() gave.")
{
    OWNED PyObject *held = NULL;
    uint64_t flags = 0;
    if (!is_ready(self) || read_state(state, &held, &flags, "state argument must be a tuple") < 0)
        return NULL;
    return line_decoder_set_state(STATE(self), held, flags) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(IncrementalNewlineDecoder, reset, "Start afresh.")
{
    return is_ready(self) && line_decoder_reset(STATE(self)) == 0 ? Py_None : NULL;
}

static PyObject *get_newlines(PyObject *self, void *closure)
{
    return is_ready(self) ? line_decoder_seen(STATE(self)) : NULL;
}

static int decoder_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(STATE(self)->codec);
    return 0;
}

static int decoder_clear(PyObject *self)
{
    line_decoder_clear(STATE(self));
    return 0;
}

static void decoder_dealloc(PyObject *self)
{
    gc_untrack(self);
    decoder_clear(self);
    Py_TYPE(self)->tp_free(self);
}

#define ROW(name) BUILTIN_ROW(IncrementalNewlineDecoder, name)
PyTypeObject io_newline_decoder_type = {
    IO_TYPE("IncrementalNewlineDecoder", newline_decoder, NULL),
    .tp_doc = IncrementalNewlineDecoder_doc,
    .tp_dealloc = decoder_dealloc,
    .tp_traverse = decoder_traverse,
    .tp_clear = decoder_clear,
    .tp_methods = (PyMethodDef[]){ROW(decode), ROW(getstate), ROW(setstate), ROW(reset), {0}},
    .tp_getset = (PyGetSetDef[]){{"newlines", get_newlines}, {0}},
    .tp_init = IncrementalNewlineDecoder_init,
    .tp_new = PyType_GenericNew,
    .tp_free = PyObject_GC_Del,
};
