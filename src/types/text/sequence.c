/* types/text/sequence.c: text as a sequence: its items, slices and repetitions. */
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/str/str.h"
#include "types/text/methods.h"
#include "types/tuple.h"

int text_operand_from_buffer(text_operand *operand, PyObject *value)
{
    if (PyBytes_CheckExact(value)) {
        operand->view = bytes_view(PyBytes_AS_STRING(value), Py_SIZE(value));
        return 0;
    }
    if (PyObject_GetBuffer(value, &operand->buffer, PyBUF_SIMPLE) < 0) {
        operand->buffer.obj = NULL;
        return -1;
    }
    operand->view = bytes_view(operand->buffer.buf, operand->buffer.len);
    return 0;
}

int text_refuse_non_str(const char *place, PyObject *value)
{
    return error_format(PyExc_TypeError, "%smust be str, not %.100s", place,
                        *place && value == Py_None ? "None" : Py_TYPE(value)->tp_name);
}

int text_byte_value(PyObject *value, const char *what)
{
    Py_ssize_t byte = int_is_exact_compact(value) ? int_compact_value(value) : PyNumber_AsSsize_t(value, NULL);
    if (LIKELY((size_t)byte < 256))
        return (int)byte;
    return error_occurred() ? -1 : error_format(PyExc_ValueError, "%s must be in range(0, 256)", what);
}

PyObject *text_like(PyObject *self, text_view text)
{
    if (LIKELY(text.kind != TEXT_BYTES))
        return text.ascii ? str_from_ascii(text.data, text.length) : str_from_view(text);
    return (PyBytes_Check(self) ? PyBytes_FromStringAndSize : PyByteArray_FromStringAndSize)(text.data, text.length);
}

PyObject *text_piece(PyObject *self, text_view text, Py_ssize_t start, Py_ssize_t end)
{
    if (end - start == text.length && (PyUnicode_CheckExact(self) || PyBytes_CheckExact(self)))
        return Py_NewRef(self);
    return text_like(self, text_slice(text, start, end));
}

PyObject *text_alloc_like(PyObject *self, Py_ssize_t length, Py_UCS4 ceiling, text_view *out)
{
    PyObject *result = PyUnicode_Check(self) ? PyUnicode_New(length, ceiling)
                       : PyBytes_Check(self) ? PyBytes_FromStringAndSize(NULL, length)
                                             : PyByteArray_FromStringAndSize(NULL, length);
    if (LIKELY(result))
        *out = text_of(result);
    return result;
}

/* The length of a str is where ob_size would be. */
Py_ssize_t text_length(PyObject *self) { return ((PyVarObject *)self)->ob_size; }

PyObject *text_item(PyObject *self, Py_ssize_t index)
{
    text_view text = text_of(self);
    if (UNLIKELY((size_t)index >= (size_t)text.length)) {
        const char *owner = PyUnicode_Check(self) ? "string " : PyBytes_Check(self) ? "" : "bytearray ";
        return PyErr_Format(PyExc_IndexError, "%sindex out of range", owner);
    }
    return text.kind == TEXT_BYTES ? int_small(text_at(text, index)) : str_from_character(text_at(text, index));
}

TEXT_GENERIC PyObject *gather(text_kind kind, text_view text, PyObject *self, Py_ssize_t start, Py_ssize_t step,
                              Py_ssize_t count)
{
    Py_UCS4 bits = 0;
    for (Py_ssize_t i = 0; !text.ascii && text.kind != TEXT_BYTES && i < count; i++)
        bits |= text_read(kind, text.data, start + i * step);
    text_view out;
    PyObject *result = text_alloc_like(self, count, text_ceiling_of(bits), &out);
    for (Py_ssize_t i = 0; result && i < count; i++)
        text_write(kind == TEXT_UCS1 ? kind : out.kind, (void *)out.data, i,
                   text_read(kind, text.data, start + i * step));
    return result;
}

PyObject *text_subscript(PyObject *self, PyObject *key)
{
    if (PySlice_Check(key)) {
        Py_ssize_t start, stop, step;
        if (PySlice_Unpack(key, &start, &stop, &step) < 0)
            return NULL;
        text_view text = text_of(self);
        Py_ssize_t count = PySlice_AdjustIndices(text.length, &start, &stop, step);
        if (step == 1 || count <= 1)
            return text_piece(self, text, count ? start : 0, count ? start + count : 0);
        return TEXT_DISPATCH_WIDTH(gather, text, self, start, step, count);
    }
    Py_ssize_t index;
    if (LIKELY(int_is_exact_compact(key))) {
        index = int_compact_value(key);
    } else if (PyIndex_Check(key)) {
        index = PyNumber_AsSsize_t(key, PyExc_IndexError);
        if (index == -1 && error_occurred())
            return NULL;
    } else if (PyUnicode_Check(self)) {
        return PyErr_Format(PyExc_TypeError, "string indices must be integers, not '%.200s'", Py_TYPE(key)->tp_name);
    } else {
        return PyErr_Format(PyExc_TypeError, "%s indices must be integers or slices, not %.200s",
                            PyBytes_Check(self) ? "byte" : "bytearray", Py_TYPE(key)->tp_name);
    }
    return text_item(self, index < 0 ? index + text_length(self) : index);
}

void text_replicate(char *data, size_t unit, size_t size)
{
    if (unit == 1)
        memset(data, data[0], size);
    for (size_t done = unit; unit > 1 && done < size; done *= 2)
        text_copy_bytes(data + done, data, Py_MIN(done, size - done));
}

PyObject *text_repeat(PyObject *self, Py_ssize_t count)
{
    text_view text = text_of(self), out;
    if (count <= 1 || !text.length)
        return text_piece(self, text, 0, count == 1 ? text.length : 0);
    Py_ssize_t length;
    if (__builtin_mul_overflow(text.length, count, &length)) {
        if (PyByteArray_Check(self))
            return PyErr_NoMemory();
        return PyErr_Format(PyExc_OverflowError, "repeated %s too long",
                            PyBytes_Check(self) ? "bytes are" : "string is");
    }
    PyObject *result = text_alloc_like(self, length, text_object_ceiling(self), &out);
    if (result) {
        text_copy(out.kind, (void *)out.data, 0, text);
        text_replicate((char *)out.data, text_size(out.kind, text.length), text_size(out.kind, length));
    }
    return result;
}

PyObject *text_getnewargs(PyObject *self, PyObject *no_argument)
{
    PyObject *copy = text_like(self, text_of(self));
    return copy ? tuple_from_array_steal(&copy, 1) : NULL;
}
