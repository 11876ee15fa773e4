/* capi/old_writer.c: _PyUnicodeWriter, which extensions used before PyUnicodeWriter and which their binaries import.
 *
 * They keep the struct on their own stack and write into `data` themselves, so its layout is that of cp314.
 */
#include "types/str/str.h"

typedef struct {
    PyObject *buffer; /* a str of `size` characters, of which `pos` are written */
    void *data;
    int kind;
    Py_UCS4 maxchar;
    Py_ssize_t size, pos, min_length;
    Py_UCS4 min_char;
    unsigned char overallocate, readonly;
} old_writer;

Py_EXPORTED_SYMBOL void _PyUnicodeWriter_Init(old_writer *self) { *self = (old_writer){.min_char = 0x7f}; }
Py_EXPORTED_SYMBOL void _PyUnicodeWriter_Dealloc(old_writer *self) { Py_CLEAR(self->buffer); }

Py_EXPORTED_SYMBOL int _PyUnicodeWriter_PrepareInternal(old_writer *self, Py_ssize_t count, Py_UCS4 largest)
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

Py_EXPORTED_SYMBOL int _PyUnicodeWriter_PrepareKindInternal(old_writer *self, int kind)
{
    return _PyUnicodeWriter_PrepareInternal(self, 0,
                                            kind == TEXT_UCS1   ? 0xff
                                            : kind == TEXT_UCS2 ? 0xffff
                                                                : TEXT_MAX_CHARACTER);
}

static int write_text(old_writer *self, text_view text)
{
    Py_UCS4 ceiling = text_ceiling(text);
    if ((text.length > self->size - self->pos || ceiling > self->maxchar) &&
        _PyUnicodeWriter_PrepareInternal(self, text.length, ceiling) < 0)
        return -1;
    text_copy(self->kind, self->data, self->pos, text);
    self->pos += text.length;
    return 0;
}

Py_EXPORTED_SYMBOL int _PyUnicodeWriter_WriteChar(old_writer *self, Py_UCS4 character)
{
    return write_text(self, (text_view){&character, 1, TEXT_UCS4});
}
Py_EXPORTED_SYMBOL int _PyUnicodeWriter_WriteStr(old_writer *self, PyObject *str)
{
    return write_text(self, str_view(str));
}

Py_EXPORTED_SYMBOL int _PyUnicodeWriter_WriteSubstring(old_writer *self, PyObject *str, Py_ssize_t start,
                                                       Py_ssize_t end)
{
    return write_text(self, text_slice(str_view(str), start, end));
}

Py_EXPORTED_SYMBOL int _PyUnicodeWriter_WriteLatin1String(old_writer *self, const char *text, Py_ssize_t length)
{
    return write_text(self, (text_view){text, length, TEXT_UCS1});
}

Py_EXPORTED_SYMBOL int _PyUnicodeWriter_WriteASCIIString(old_writer *self, const char *text, Py_ssize_t length)
{
    return write_text(self, ascii_view(text, length < 0 ? (Py_ssize_t)strlen(text) : length));
}

Py_EXPORTED_SYMBOL PyObject *_PyUnicodeWriter_Finish(old_writer *self)
{
    OWNED PyObject *buffer = ref_take(&self->buffer);
    return buffer ? str_from_view((text_view){self->data, self->pos, self->kind}) : str_empty();
}
