/* capi/old_writer.c: _PyUnicodeWriter, which extensions used before PyUnicodeWriter and still use. */
#include "types/str/str.h"

#include "krait/uncommon.h"

void _PyUnicodeWriter_Init(_PyUnicodeWriter *self) { *self = (_PyUnicodeWriter){.min_char = 0x7f}; }
void _PyUnicodeWriter_Dealloc(_PyUnicodeWriter *self) { Py_CLEAR(self->buffer); }

int _PyUnicodeWriter_PrepareInternal(_PyUnicodeWriter *self, Py_ssize_t count, Py_UCS4 largest)
{
    if (count > PY_SSIZE_T_MAX / 2 - self->pos)
        return PyErr_NoMemory(), -1;
    Py_ssize_t size = self->pos + count <= self->size ? self->size : Py_MAX(self->pos + count, 2 * self->size);
    size = Py_MAX(Py_MAX(size, self->min_length), 1);
    PyObject *buffer = PyUnicode_New(size, Py_MAX(Py_MAX(largest, self->min_char), self->maxchar));
    if (!buffer)
        return -1;
    if (self->pos)
        text_copy(PyUnicode_KIND(buffer), PyUnicode_DATA(buffer), 0, (text_view){self->data, self->pos, self->kind});
    Py_XSETREF(self->buffer, buffer);
    self->data = PyUnicode_DATA(buffer);
    self->kind = PyUnicode_KIND(buffer);
    self->maxchar = PyUnicode_MAX_CHAR_VALUE(buffer);
    self->size = size;
    return 0;
}

int _PyUnicodeWriter_PrepareKindInternal(_PyUnicodeWriter *self, int kind)
{
    return _PyUnicodeWriter_PrepareInternal(self, 0,
                                            kind == TEXT_UCS1   ? 0xff
                                            : kind == TEXT_UCS2 ? 0xffff
                                                                : TEXT_MAX_CHARACTER);
}

static int write_text(_PyUnicodeWriter *self, text_view text)
{
    Py_UCS4 ceiling = text_ceiling(text);
    if ((text.length > self->size - self->pos || ceiling > self->maxchar) &&
        _PyUnicodeWriter_PrepareInternal(self, text.length, ceiling) < 0)
        return -1;
    text_copy(self->kind, self->data, self->pos, text);
    self->pos += text.length;
    return 0;
}

int _PyUnicodeWriter_WriteChar(_PyUnicodeWriter *self, Py_UCS4 character)
{
    return write_text(self, (text_view){&character, 1, TEXT_UCS4});
}
int _PyUnicodeWriter_WriteStr(_PyUnicodeWriter *self, PyObject *str) { return write_text(self, str_view(str)); }

int _PyUnicodeWriter_WriteSubstring(_PyUnicodeWriter *self, PyObject *str, Py_ssize_t start, Py_ssize_t end)
{
    return write_text(self, text_slice(str_view(str), start, end));
}

int _PyUnicodeWriter_WriteLatin1String(_PyUnicodeWriter *self, const char *text, Py_ssize_t length)
{
    return write_text(self, (text_view){text, length, TEXT_UCS1});
}

int _PyUnicodeWriter_WriteASCIIString(_PyUnicodeWriter *self, const char *text, Py_ssize_t length)
{
    return write_text(self, ascii_view(text, length < 0 ? (Py_ssize_t)strlen(text) : length));
}

PyObject *_PyUnicodeWriter_Finish(_PyUnicodeWriter *self)
{
    OWNED PyObject *buffer = ref_take(&self->buffer);
    return buffer ? str_from_view((text_view){self->data, self->pos, self->kind}) : str_empty();
}
