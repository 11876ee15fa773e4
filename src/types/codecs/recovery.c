/* types/codecs/recovery.c: calls error handlers on behalf of codecs, and checks what they return. */
#include "types/codecs/recovery.h"

#include "base/double.h"
#include "types/exception/exception.h"

void codec_run_start(codec_run *run, const char *encoding, const char *errors, text_view input, PyObject *source)
{
    run->encoding = encoding;
    run->errors = errors;
    run->input = input;
    run->source = source;
    run->at = 0;
    run->policy = ON_ERROR_UNKNOWN;
    run->handler = run->exception = run->replaced_input = NULL;
    builder_init(&run->out, source && encoding);
}

void codec_run_release(codec_run *run)
{
    Py_XDECREF(run->handler);
    Py_XDECREF(run->exception);
    Py_XDECREF(run->replaced_input);
    builder_release(&run->out);
}

PyObject *decoder_finish(codec_run *run, Py_ssize_t *consumed)
{
    if (consumed)
        *consumed = run->at;
    return builder_finish(&run->out);
}

void decoder_take_ascii(codec_run *run)
{
    Py_ssize_t count = text_ascii_prefix(decoder_cursor(run), codec_remaining(run));
    builder_add_bytes(&run->out, decoder_cursor(run), count);
    run->at += count;
}

void codec_add_reference(text_builder *out, Py_UCS4 character)
{
    char text[sizeof "&#1114111;"], *end = text + sizeof text;
    end[-1] = ';';
    char *start = uint64_write_decimal(end - 1, character) - 2;
    memcpy(start, "&#", 2);
    builder_add_bytes(out, start, end - start);
}

static error_policy policy_of(codec_run *run)
{
    if (run->policy == ON_ERROR_UNKNOWN) {
        const char *name = run->errors ?: "";
        run->policy = strcmp(name, "ignore") == 0              ? ON_ERROR_IGNORE
                      : strcmp(name, "replace") == 0           ? ON_ERROR_REPLACE
                      : strcmp(name, "surrogateescape") == 0   ? ON_ERROR_ESCAPE
                      : strcmp(name, "backslashreplace") == 0  ? ON_ERROR_BACKSLASH
                      : strcmp(name, "xmlcharrefreplace") == 0 ? ON_ERROR_REFERENCE
                                                               : ON_ERROR_CALL;
    }
    return run->policy;
}

/* One exception serves every error of a run. A run with a source and no encoding is a translation. */
static int describe_error(codec_run *run, Py_ssize_t start, Py_ssize_t end, const char *reason)
{
    if (run->exception) {
        PyUnicodeErrorObject *error = (PyUnicodeErrorObject *)run->exception;
        PyObject *text = PyUnicode_FromString(reason);
        if (!text)
            return -1;
        error->start = start;
        error->end = end;
        Py_XSETREF(error->reason, text);
    } else if (!run->source) {
        run->exception =
            PyUnicodeDecodeError_Create(run->encoding, run->input.data, run->input.length, start, end, reason);
    } else if (run->encoding) {
        run->exception =
            PyObject_CallFunction(PyExc_UnicodeEncodeError, "sOnns", run->encoding, run->source, start, end, reason);
    } else {
        run->exception = PyObject_CallFunction(PyExc_UnicodeTranslateError, "Onns", run->source, start, end, reason);
    }
    return run->exception ? 0 : -1;
}

/* Returns the handler's replacement, and moves to its position. */
static PyObject *consult_handler(codec_run *run, Py_ssize_t count, const char *reason)
{
    bool is_strict = !run->errors || strcmp(run->errors, "strict") == 0, takes_bytes = run->out.kind == TEXT_BYTES;
    if ((!is_strict && !run->handler && !(run->handler = PyCodec_LookupError(run->errors))) ||
        describe_error(run, run->at, run->at + count, reason) < 0 || poll_signals() < 0)
        return NULL;
    if (is_strict)
        return PyCodec_StrictErrors(run->exception);
    OWNED PyObject *answer = PyObject_CallOneArg(run->handler, run->exception);
    if (!answer)
        return NULL;
    PyObject *replacement = PyTuple_Check(answer) && Py_SIZE(answer) == 2 ? PyTuple_GET_ITEM(answer, 0) : Py_None;
    if (!PyUnicode_Check(replacement) && !(takes_bytes && PyBytes_Check(replacement)))
        return PyErr_Format(PyExc_TypeError, "%s error handler must return (%s, int) tuple",
                            takes_bytes   ? "encoding"
                            : run->source ? "translating"
                                          : "decoding",
                            takes_bytes ? "str/bytes" : "str");
    Py_ssize_t position = PyNumber_AsSsize_t(PyTuple_GET_ITEM(answer, 1), NULL);
    if (position == -1 && error_occurred())
        return NULL;
    if (!run->source) {
        Py_XSETREF(run->replaced_input, PyUnicodeDecodeError_GetObject(run->exception));
        if (!run->replaced_input)
            return NULL;
        run->input = text_of(run->replaced_input);
    }
    run->at = position < 0 ? position + run->input.length : position;
    if (run->at < 0 || run->at > run->input.length)
        return PyErr_Format(PyExc_IndexError, "position %zd from error handler out of bounds", run->at);
    return Py_NewRef(replacement);
}

int decoder_recover(codec_run *run, Py_ssize_t count, const char *reason)
{
    error_policy policy = policy_of(run);
    if (policy == ON_ERROR_IGNORE || (policy == ON_ERROR_REPLACE && !run->source)) {
        if (policy == ON_ERROR_REPLACE)
            builder_add_character(&run->out, Py_UNICODE_REPLACEMENT_CHARACTER);
        run->at += count;
        return 0;
    }
    if (policy == ON_ERROR_ESCAPE && !run->source && *decoder_cursor(run) >= 0x80) {
        for (Py_ssize_t end = run->at + Py_MIN(count, 4); run->at < end && *decoder_cursor(run) >= 0x80; run->at++)
            builder_add_character(&run->out, SURROGATE_ESCAPE + *decoder_cursor(run));
        return 0;
    }
    OWNED PyObject *replacement = consult_handler(run, count, reason);
    if (replacement)
        builder_add_str(&run->out, replacement);
    return replacement ? 0 : -1;
}

int encoder_recover(codec_run *run, Py_ssize_t count, const char *reason, character_encoder encoder)
{
    error_policy policy = policy_of(run);
    for (; count && policy == ON_ERROR_ESCAPE && encoder.unit == 1 && is_escaped_byte(text_at(run->input, run->at));
         count--)
        builder_add_character(&run->out, text_at(run->input, run->at++) - SURROGATE_ESCAPE);
    Py_ssize_t start = run->at;
    int added = 1;
    if (!count || policy == ON_ERROR_IGNORE || policy == ON_ERROR_REPLACE) {
        for (Py_ssize_t i = 0; policy == ON_ERROR_REPLACE && added > 0 && i < count; i++)
            added = encoder.add(run, '?', encoder.context);
        run->at += count;
    } else if ((policy == ON_ERROR_BACKSLASH || policy == ON_ERROR_REFERENCE) && encoder.add == encoder_add_byte) {
        for (; run->at < start + count; run->at++) {
            if (policy == ON_ERROR_BACKSLASH)
                builder_add_escape(&run->out, text_at(run->input, run->at));
            else
                codec_add_reference(&run->out, text_at(run->input, run->at));
        }
    } else {
        OWNED PyObject *replacement = consult_handler(run, count, reason);
        if (!replacement)
            return -1;
        text_view text = text_of(replacement);
        if (text.kind == TEXT_BYTES) {
            added = text.length % encoder.unit == 0;
            builder_add_text(&run->out, text);
        }
        for (Py_ssize_t i = 0; text.kind != TEXT_BYTES && added > 0 && i < text.length; i++)
            added = encoder.add(run, text_at(text, i), encoder.context);
    }
    if (!added && describe_error(run, start, start + count, reason) == 0)
        PyCodec_StrictErrors(run->exception);
    return added > 0 ? 0 : -1;
}

int encoder_add_byte(codec_run *run, Py_UCS4 character, const void *ceiling)
{
    if (character > *(const Py_UCS4 *)ceiling)
        return 0;
    builder_add_character(&run->out, character);
    return 1;
}
