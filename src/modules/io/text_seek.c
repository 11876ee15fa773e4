/* modules/io/text_seek.c: positions in a TextIOWrapper.
 *
 * A position names a byte at which the decoder holds nothing back, and says how to get from there to the character.
 * Where that takes nothing, as it mostly does, the number is simply the byte's offset.
 */
#include "modules/io/text.h"

/* As an int, these bytes in little-endian order. */
typedef struct __attribute__((packed)) {
    int64_t offset;
    int32_t decoder_flags, bytes_to_feed, characters_to_skip;
    uint8_t needs_end; /* the decoder yields the character only when told that the input ends */
} text_position;

static PyObject *pack(const text_position *position)
{
    return _PyLong_FromByteArray((const uint8_t *)position, sizeof *position, true, false);
}

static int restart_decoder(io_text *self, const text_position *position)
{
    if (!position->offset && !position->decoder_flags)
        return line_decoder_reset(&self->decoder);
    return line_decoder_set_state(&self->decoder, bytes_empty(), (uint32_t)position->decoder_flags);
}

/* The outcome of feeding bytes to the decoder. */
typedef struct {
    Py_ssize_t characters, held;
    uint64_t flags;
} probe;

static int feed(io_text *self, const char *data, Py_ssize_t size, bool final, probe *outcome)
{
    OWNED PyObject *input = PyBytes_FromStringAndSize(data, size);
    OWNED PyObject *text = input ? line_decoder_decode(&self->decoder, input, final) : NULL;
    OWNED PyObject *held = NULL;
    if (!text || line_decoder_get_state(&self->decoder, &held, &outcome->flags) < 0 ||
        (outcome->held = PyBytes_Size(held)) < 0)
        return -1;
    outcome->characters = PyUnicode_GET_LENGTH(text);
    return 0;
}

/* Moves the position, which is at the start of `input`, past `skip` of the `length` characters that it gives. */
static int advance(io_text *self, text_position *position, PyObject *input, Py_ssize_t length, Py_ssize_t skip)
{
    const char *data = PyBytes_AS_STRING(input);
    probe seen = {0};
    /* Guess by proportion, and back off until the guess is neither too far nor inside a character. */
    Py_ssize_t at = (Py_ssize_t)((__int128)Py_SIZE(input) * skip / length);
    for (Py_ssize_t step = 1; at > 0; step *= 2) {
        if (restart_decoder(self, position) < 0 || feed(self, data, at, false, &seen) < 0)
            return -1;
        if (seen.characters <= skip && !seen.held)
            break;
        at -= seen.characters > skip ? step : seen.held;
    }
    if (at > 0) {
        position->offset += at;
        position->decoder_flags = (int32_t)seen.flags;
        skip -= seen.characters;
    } else if (at = 0, restart_decoder(self, position) < 0) {
        return -1;
    }
    /* Then go on a byte at a time, moving the start up to each place where nothing is held back. */
    for (Py_ssize_t produced = 0; produced < skip && !position->needs_end; at++) {
        position->needs_end = at == Py_SIZE(input);
        if (feed(self, data + at, !position->needs_end, position->needs_end, &seen) < 0)
            return -1;
        produced += seen.characters;
        position->bytes_to_feed += !position->needs_end;
        if (position->needs_end && produced < skip)
            return error_format(PyExc_OSError, "can't reconstruct logical file position");
        if (!position->needs_end && !seen.held && produced <= skip) {
            *position = (text_position){position->offset + position->bytes_to_feed, (int32_t)seen.flags};
            skip -= produced;
            produced = 0;
        }
    }
    position->characters_to_skip = (int32_t)skip;
    return 0;
}

static int check_seekable(io_text *self)
{
    if (io_text_check_open(self) < 0)
        return -1;
    return self->seekable ? 0 : (io_unsupported("underlying stream is not seekable"), -1);
}

static int flush(io_text *self)
{
    return io_status(io_call((PyObject *)self, NAME(flush))) < 0 ? -1 : io_text_check_ready(self);
}

PyObject *io_text_tell(io_text *self)
{
    if (check_seekable(self) < 0)
        return NULL;
    if (!self->tracks_position)
        return PyErr_Format(PyExc_OSError, "telling position disabled by 'next()' call");
    OWNED PyObject *offset =
        io_text_write_pending(self) < 0 || flush(self) < 0 ? NULL : io_call(self->buffer, NAME(tell));
    if (!offset || !self->chunk_input)
        return ref_take(&offset);
    text_position position = {PyLong_AsLongLong(offset), (int32_t)self->chunk_flags};
    if (error_occurred() || !self->chunk_input)
        return error_occurred() ? NULL : ref_take(&offset);
    OWNED PyObject *input = Py_NewRef(self->chunk_input);
    Py_ssize_t skip = self->decoded_used, length = skip ? PyUnicode_GET_LENGTH(self->decoded) : 0;
    position.offset -= Py_SIZE(input);
    bool is_byte_for_byte = self->builtin && !position.decoder_flags && length == Py_SIZE(input) &&
                            str_equals_ascii(self->errors, "strict");
    if (!skip || is_byte_for_byte) {
        position.offset += skip;
        return pack(&position);
    }
    OWNED PyObject *held = NULL;
    uint64_t flags;
    uint8_t seen = self->decoder.seen;
    if (line_decoder_get_state(&self->decoder, &held, &flags) < 0)
        return NULL;
    advance(self, &position, input, length, skip);
    PyObject *failure = PyErr_GetRaisedException();
    line_decoder_set_state(&self->decoder, held, flags);
    self->decoder.seen = seen;
    _PyErr_ChainExceptions1(failure);
    return error_occurred() ? NULL : pack(&position);
}

static PyObject *seek_to_end(io_text *self)
{
    if (flush(self) < 0)
        return NULL;
    io_text_forget_decoded(self);
    OWNED PyObject *end =
        line_decoder_reset(&self->decoder) < 0 ? NULL : PyObject_CallMethod(self->buffer, "seek", "ii", 0, SEEK_END);
    int is_empty = end ? PyObject_RichCompareBool(end, int_small(0), Py_EQ) : -1;
    return is_empty < 0 || io_text_place_encoder(self, is_empty) < 0 ? NULL : ref_take(&end);
}

static int replay(io_text *self, const text_position *position)
{
    OWNED PyObject *input = io_call_with_size(self->buffer, NAME(read), position->bytes_to_feed);
    if (input && !PyBytes_Check(input))
        return error_format(PyExc_TypeError, "underlying read() should have returned a bytes object, not '%.200s'",
                            Py_TYPE(input)->tp_name);
    OWNED PyObject *decoded = input ? line_decoder_decode(&self->decoder, input, position->needs_end) : NULL;
    if (!decoded)
        return -1;
    if ((size_t)position->characters_to_skip > (size_t)PyUnicode_GET_LENGTH(decoded))
        return error_format(PyExc_OSError, "can't restore logical file position");
    io_text_set_decoded(self, ref_take(&decoded), position->characters_to_skip, ref_take(&input));
    return 0;
}

static int seek_to(io_text *self, PyObject *cookie)
{
    int is_negative = PyObject_RichCompareBool(cookie, int_small(0), Py_LT);
    if (is_negative)
        return is_negative < 0 ? -1 : error_format(PyExc_ValueError, "negative seek position %R", cookie);
    text_position position;
    OWNED PyObject *number = flush(self) < 0 ? NULL : PyNumber_Long(cookie);
    if (!number ||
        _PyLong_AsByteArray((PyLongObject *)number, (uint8_t *)&position, sizeof position, true, false, true) < 0 ||
        io_status(io_call_with_size(self->buffer, NAME(seek), position.offset)) < 0)
        return -1;
    io_text_forget_decoded(self);
    self->chunk_flags = (uint32_t)position.decoder_flags;
    if (restart_decoder(self, &position) < 0 || (position.characters_to_skip && replay(self, &position) < 0))
        return -1;
    self->chunk_input = self->chunk_input ?: bytes_empty();
    return io_text_place_encoder(self, !position.offset && !position.decoder_flags);
}

PyObject *io_text_seek(io_text *self, PyObject *cookie, int whence)
{
    if (check_seekable(self) < 0)
        return NULL;
    if (whence < SEEK_SET || whence > SEEK_END)
        return PyErr_Format(PyExc_ValueError, "invalid whence (%d, should be 0, 1 or 2)", whence);
    int is_zero = whence == SEEK_SET ? true : PyObject_RichCompareBool(cookie, int_small(0), Py_EQ);
    if (is_zero <= 0)
        return is_zero < 0 ? NULL
                           : PyErr_Format(io_unsupported_operation, "can't do nonzero %s-relative seeks",
                                          whence == SEEK_CUR ? "cur" : "end");
    if (whence == SEEK_END)
        return seek_to_end(self);
    OWNED PyObject *target = whence == SEEK_CUR ? io_call((PyObject *)self, NAME(tell)) : Py_NewRef(cookie);
    return target && seek_to(self, target) == 0 ? ref_take(&target) : NULL;
}
