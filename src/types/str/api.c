/* types/str/api.c: the public functions on strs that are thin layers over the internal ones, and PyUnicodeWriter. */
#include "types/exception/exception.h"
#include "types/format/spec.h"
#include "types/str/internal.h"
#include "types/text/methods.h"

#include <wchar.h>

static bool require_str(PyObject *object)
{
    return PyUnicode_Check(object) || (text_refuse_non_str("", object), false);
}
static bool require_argument(PyObject *object) { return (object && PyUnicode_Check(object)) || PyErr_BadArgument(); }

static int refuse_index(void) { return error_format(PyExc_IndexError, "string index out of range"); }

static int refuse_call(void)
{
    PyErr_BadInternalCall();
    return -1;
}

/* Making. */

PyObject *PyUnicode_FromString(const char *text) { return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), NULL); }

PyObject *PyUnicode_FromStringAndSize(const char *text, Py_ssize_t size)
{
    if (size < 0)
        return PyErr_Format(PyExc_SystemError, "Negative size passed to PyUnicode_FromStringAndSize");
    if (!text && size)
        return PyErr_Format(PyExc_SystemError,
                            "NULL string with positive size with NULL passed to PyUnicode_FromStringAndSize");
    return PyUnicode_DecodeUTF8(text, size, NULL);
}

PyObject *PyUnicode_FromOrdinal(int ordinal)
{
    if (ordinal < 0 || ordinal > TEXT_MAX_CHARACTER)
        return PyErr_Format(PyExc_ValueError, "chr() arg not in range(0x110000)");
    PyObject *self = ordinal < 256 ? NULL : PyUnicode_New(1, ordinal);
    if (self)
        text_write(text_kind_for(ordinal), (PyCompactUnicodeObject *)self + 1, 0, ordinal);
    return ordinal < 256 ? str_latin1((uint8_t)ordinal) : self;
}

static int check_code_points(text_view text)
{
    for (Py_ssize_t at = 0; text.kind == TEXT_UCS4 && at < text.length; at++) {
        if (text_at(text, at) > TEXT_MAX_CHARACTER)
            return error_format(PyExc_ValueError, "character U+%x is not in range [U+0000; U+10ffff]",
                                text_at(text, at));
    }
    return 0;
}

PyObject *PyUnicode_FromKindAndData(int kind, const void *data, Py_ssize_t length)
{
    if (length < 0)
        return PyErr_Format(PyExc_ValueError, "size must be positive");
    if (kind != TEXT_UCS1 && kind != TEXT_UCS2 && kind != TEXT_UCS4)
        return PyErr_Format(PyExc_SystemError, "invalid kind");
    text_view text = {data, length, kind};
    return check_code_points(text) < 0 ? NULL : length ? str_from_view(text) : str_empty();
}

PyObject *PyUnicode_FromWideChar(const wchar_t *text, Py_ssize_t length)
{
    if (!text && length) {
        PyErr_BadInternalCall();
        return NULL;
    }
    return PyUnicode_FromKindAndData(sizeof(wchar_t), text, length == -1 ? (Py_ssize_t)wcslen(text) : length);
}

PyObject *PyUnicode_FromObject(PyObject *object)
{
    if (!PyUnicode_Check(object))
        return PyErr_Format(PyExc_TypeError, "Can't convert '%.100s' object to str implicitly",
                            Py_TYPE(object)->tp_name);
    return str_exact(object);
}

PyObject *PyUnicode_Substring(PyObject *self, Py_ssize_t start, Py_ssize_t end)
{
    if (start < 0 || end < 0) {
        refuse_index();
        return NULL;
    }
    end = Py_MIN(end, PyUnicode_GET_LENGTH(self));
    return str_slice(self, Py_MIN(start, end), end);
}

PyObject *PyUnicode_Concat(PyObject *left, PyObject *right)
{
    if (!require_str(left))
        return NULL;
    if (!PyUnicode_Check(right))
        return PyErr_Format(PyExc_TypeError, "can only concatenate str (not \"%.200s\") to str",
                            Py_TYPE(right)->tp_name);
    return str_concat(left, right);
}

void PyUnicode_Append(PyObject **left, PyObject *right)
{
    bool valid = left && *left && right && PyUnicode_Check(*left) && PyUnicode_Check(right);
    if (!valid && !error_occurred())
        PyErr_BadInternalCall();
    if (left && (!valid || str_append(left, right) < 0))
        Py_CLEAR(*left);
}

void PyUnicode_AppendAndDel(PyObject **left, PyObject *right)
{
    PyUnicode_Append(left, right);
    Py_XDECREF(right);
}

/* Reading. */

void *(PyUnicode_DATA)(PyObject *self)
{
    return PyUnicode_Check(self) ? PyUnicode_DATA(self) : PyErr_Format(PyExc_TypeError, "expect str, got %T", self);
}

int(PyUnicode_KIND)(PyObject *self)
{
    return PyUnicode_Check(self) ? PyUnicode_KIND(self) : error_format(PyExc_TypeError, "expect str, got %T", self);
}

Py_ssize_t PyUnicode_GetLength(PyObject *self) { return require_argument(self) ? PyUnicode_GET_LENGTH(self) : -1; }

Py_UCS4 PyUnicode_ReadChar(PyObject *self, Py_ssize_t index)
{
    if (!require_argument(self))
        return (Py_UCS4)-1;
    return (size_t)index < (size_t)text_length(self) ? PyUnicode_READ_CHAR(self, index) : (Py_UCS4)refuse_index();
}

Py_UCS4 *PyUnicode_AsUCS4(PyObject *self, Py_UCS4 *buffer, Py_ssize_t size, int with_nul)
{
    if (!buffer || size < 0) {
        PyErr_BadInternalCall();
        return NULL;
    }
    text_view text = str_view(self);
    text.length += with_nul != 0;
    if (text.length > size) {
        if (with_nul && size)
            buffer[0] = 0;
        return (Py_UCS4 *)PyErr_Format(PyExc_SystemError, "string is longer than the buffer");
    }
    text_copy(TEXT_UCS4, buffer, 0, text);
    return buffer;
}

Py_UCS4 *PyUnicode_AsUCS4Copy(PyObject *self)
{
    Py_ssize_t size = PyUnicode_GET_LENGTH(self) + 1;
    Py_UCS4 *buffer = PyMem_Malloc(size * sizeof *buffer);
    return buffer ? PyUnicode_AsUCS4(self, buffer, size, true) : (Py_UCS4 *)PyErr_NoMemory();
}

Py_ssize_t PyUnicode_AsWideChar(PyObject *self, wchar_t *buffer, Py_ssize_t size)
{
    if (!self)
        return refuse_call();
    if (!require_argument(self))
        return -1;
    text_view text = str_view(self);
    if (!buffer)
        return text.length + 1;
    text_copy(TEXT_UCS4, buffer, 0, text_slice(text, 0, Py_MIN(size, text.length + 1)));
    return Py_MIN(size, text.length);
}

wchar_t *PyUnicode_AsWideCharString(PyObject *self, Py_ssize_t *length)
{
    if (PyUnicode_AsWideChar(self, NULL, 0) < 0)
        return NULL;
    if (length)
        *length = PyUnicode_GET_LENGTH(self);
    else if (text_find_character(str_view(self), 0) >= 0)
        return (wchar_t *)PyErr_Format(PyExc_ValueError, "embedded null character");
    return (wchar_t *)PyUnicode_AsUCS4Copy(self);
}

/* Writing into a new str. */

static int check_writable(PyObject *self)
{
    if (!PyUnicode_CheckExact(self) || !str_is_private(self) || ((PyASCIIObject *)self)->hash != -1)
        return error_format(PyExc_SystemError, "Cannot modify a string currently used");
    return 0;
}

int PyUnicode_WriteChar(PyObject *self, Py_ssize_t index, Py_UCS4 character)
{
    if (!require_argument(self))
        return -1;
    if ((size_t)index >= (size_t)PyUnicode_GET_LENGTH(self))
        return refuse_index();
    if (check_writable(self) < 0)
        return -1;
    if (character > PyUnicode_MAX_CHAR_VALUE(self))
        return error_format(PyExc_ValueError, "character out of range");
    text_write(PyUnicode_KIND(self), PyUnicode_DATA(self), index, character);
    return 0;
}

Py_ssize_t PyUnicode_Fill(PyObject *self, Py_ssize_t start, Py_ssize_t count, Py_UCS4 character)
{
    if (!PyUnicode_Check(self))
        return refuse_call();
    if (check_writable(self) < 0)
        return -1;
    if (start < 0)
        return refuse_index();
    if (character > PyUnicode_MAX_CHAR_VALUE(self))
        return error_format(PyExc_ValueError, "fill character is bigger than the string maximum character");
    count = Py_MIN(count, PyUnicode_GET_LENGTH(self) - start);
    if (count > 0)
        text_fill(PyUnicode_KIND(self), PyUnicode_DATA(self), start, character, count);
    return Py_MAX(count, 0);
}

static const char *storage_name(Py_UCS4 ceiling)
{
    return ceiling == 0x7f ? "ascii" : ceiling == 0xff ? "latin1" : ceiling == 0xffff ? "UCS2" : "UCS4";
}

Py_ssize_t PyUnicode_CopyCharacters(PyObject *to, Py_ssize_t at, PyObject *from, Py_ssize_t start, Py_ssize_t count)
{
    if (!PyUnicode_Check(to) || !PyUnicode_Check(from))
        return refuse_call();
    if ((size_t)start > (size_t)text_length(from) || (size_t)at > (size_t)text_length(to))
        return refuse_index();
    if (count < 0)
        return error_format(PyExc_SystemError, "how_many cannot be negative");
    count = Py_MIN(count, text_length(from) - start);
    if (at + count > text_length(to))
        return error_format(PyExc_SystemError, "Cannot write %zi characters at %zi in a string of %zi characters",
                            count, at, text_length(to));
    if (!count || check_writable(to) < 0)
        return count ? -1 : 0;
    text_view text = text_slice(str_view(from), start, start + count);
    Py_UCS4 source = PyUnicode_MAX_CHAR_VALUE(from), target = PyUnicode_MAX_CHAR_VALUE(to);
    if (source > target && text_ceiling(text) > target)
        return error_format(PyExc_SystemError, "Cannot copy %s characters into a string of %s characters",
                            storage_name(source), storage_name(target));
    text_copy(PyUnicode_KIND(to), PyUnicode_DATA(to), at, text);
    return count;
}

/* Comparing. */

static int sign_of(int order) { return (order > 0) - (order < 0); }

int PyUnicode_Compare(PyObject *left, PyObject *right)
{
    if (!PyUnicode_Check(left) || !PyUnicode_Check(right))
        return error_format(PyExc_TypeError, "Can't compare %.100s and %.100s", Py_TYPE(left)->tp_name,
                            Py_TYPE(right)->tp_name);
    return sign_of(str_compare(left, right));
}

int PyUnicode_CompareWithASCIIString(PyObject *self, const char *text)
{
    return sign_of(text_compare(str_view(self), bytes_view(text, (Py_ssize_t)strlen(text))));
}

int PyUnicode_Equal(PyObject *left, PyObject *right)
{
    if (!PyUnicode_Check(left))
        return error_format(PyExc_TypeError, "first argument must be str, not %T", left);
    if (!PyUnicode_Check(right))
        return error_format(PyExc_TypeError, "second argument must be str, not %T", right);
    return str_equal(left, right);
}

/* The methods. */

int PyUnicode_Contains(PyObject *self, PyObject *part)
{
    if (!PyUnicode_Check(part))
        return error_format(PyExc_TypeError, "'in <string>' requires string as left operand, not %.100s",
                            Py_TYPE(part)->tp_name);
    if (!require_str(self))
        return -1;
    if (PyUnicode_GET_LENGTH(part) != 1)
        return text_find(str_view(self), str_view(part)) >= 0;
    text_view text = str_view(self);
    Py_UCS4 character = text_at(str_view(part), 0);
    if (text.kind == TEXT_UCS1)
        return character <= 0xff && memchr(text.data, (int)character, text.length);
    for (Py_ssize_t at = 0; text.length <= 16; at++) {
        if (at == text.length || text_at(text, at) == character)
            return at < text.length;
    }
    return text_find_character(text, character) >= 0;
}

Py_ssize_t PyUnicode_Count(PyObject *self, PyObject *part, Py_ssize_t start, Py_ssize_t end)
{
    return require_str(self) && require_str(part) ? text_locate(self, part, start, end, TEXT_COUNT) : -1;
}

Py_ssize_t PyUnicode_Find(PyObject *self, PyObject *part, Py_ssize_t start, Py_ssize_t end, int direction)
{
    if (!require_str(self) || !require_str(part))
        return -2;
    return text_locate(self, part, start, end, direction > 0 ? TEXT_FIND : TEXT_RFIND);
}

Py_ssize_t PyUnicode_FindChar(PyObject *self, Py_UCS4 character, Py_ssize_t start, Py_ssize_t end, int direction)
{
    text_view text = str_view(self);
    if (!text_restrict(&text, &start, end))
        return -1;
    Py_ssize_t at = (direction > 0 ? text_find_character : text_rfind_character)(text, character);
    return at < 0 ? -1 : start + at;
}

Py_ssize_t PyUnicode_Tailmatch(PyObject *self, PyObject *part, Py_ssize_t start, Py_ssize_t end, int direction)
{
    if (!require_str(self) || !require_str(part))
        return -1;
    return text_has_affix(self, part, start, end, direction > 0 ? TEXT_RIGHT : TEXT_LEFT) == Py_True;
}

PyObject *PyUnicode_Join(PyObject *separator, PyObject *iterable)
{
    if (separator && !PyUnicode_Check(separator))
        return PyErr_Format(PyExc_TypeError, "separator: expected str instance, %.80s found",
                            Py_TYPE(separator)->tp_name);
    return text_join(separator ?: str_latin1(' '), iterable);
}

static PyObject *split(PyObject *self, PyObject *separator, Py_ssize_t limit, text_side from)
{
    bool valid = require_str(self) && (!separator || require_str(separator));
    return valid ? text_split(self, separator ?: Py_None, limit, from) : NULL;
}

PyObject *PyUnicode_Split(PyObject *self, PyObject *sep, Py_ssize_t limit)
{
    return split(self, sep, limit, TEXT_LEFT);
}
PyObject *PyUnicode_RSplit(PyObject *self, PyObject *sep, Py_ssize_t limit)
{
    return split(self, sep, limit, TEXT_RIGHT);
}

PyObject *PyUnicode_Splitlines(PyObject *self, int keep_ends)
{
    return require_str(self) ? text_split_lines(self, keep_ends) : NULL;
}

PyObject *PyUnicode_Partition(PyObject *self, PyObject *separator)
{
    return require_str(self) ? text_partition(self, separator, TEXT_LEFT) : NULL;
}

PyObject *PyUnicode_RPartition(PyObject *self, PyObject *separator)
{
    return require_str(self) ? text_partition(self, separator, TEXT_RIGHT) : NULL;
}

PyObject *PyUnicode_Replace(PyObject *self, PyObject *old, PyObject *new, Py_ssize_t limit)
{
    return require_str(self) && require_str(old) && require_str(new) ? text_replace(self, old, new, limit) : NULL;
}

PyObject *PyUnicode_Format(PyObject *template, PyObject *arguments)
{
    if (!template || !arguments) {
        PyErr_BadInternalCall();
        return NULL;
    }
    return require_str(template) ? format_percent(template, arguments) : NULL;
}

/* PyUnicodeWriter is a builder on the heap. A write that fails leaves it as it was. */

struct PyUnicodeWriter {
    text_builder out;
};

static int written(PyUnicodeWriter *self) { return self->out.failed ? (PyErr_NoMemory(), -1) : 0; }

static int write_text(PyUnicodeWriter *self, text_view text)
{
    if (check_code_points(text) < 0)
        return -1;
    builder_add_text(&self->out, text);
    return written(self);
}

/* Consumes the reference to `str`, which is NULL if making it failed. */
static int write_result(PyUnicodeWriter *self, PyObject *str)
{
    if (!str)
        return -1;
    builder_add_str(&self->out, str);
    Py_DECREF(str);
    return written(self);
}

PyUnicodeWriter *PyUnicodeWriter_Create(Py_ssize_t length)
{
    if (length < 0)
        return (PyUnicodeWriter *)PyErr_Format(PyExc_ValueError, "length must be positive");
    PyUnicodeWriter *self = heap_alloc(sizeof *self);
    if (self)
        builder_init(&self->out, false);
    if (self && builder_reserve(&self->out, length, 0))
        return self;
    PyUnicodeWriter_Discard(self);
    return (PyUnicodeWriter *)PyErr_NoMemory();
}

void PyUnicodeWriter_Discard(PyUnicodeWriter *self)
{
    if (self)
        builder_release(&self->out);
    heap_free(self);
}

PyObject *PyUnicodeWriter_Finish(PyUnicodeWriter *self)
{
    PyObject *result = builder_finish(&self->out);
    heap_free(self);
    return result;
}

int PyUnicodeWriter_WriteChar(PyUnicodeWriter *self, Py_UCS4 character)
{
    if (character > TEXT_MAX_CHARACTER)
        return error_format(PyExc_ValueError, "character must be in range(0x110000)");
    builder_add_character(&self->out, character);
    return written(self);
}

int PyUnicodeWriter_WriteASCII(PyUnicodeWriter *self, const char *text, Py_ssize_t size)
{
    return write_text(self, ascii_view(text, size < 0 ? (Py_ssize_t)strlen(text) : size));
}

int PyUnicodeWriter_DecodeUTF8Stateful(PyUnicodeWriter *self, const char *text, Py_ssize_t size, const char *errors,
                                       Py_ssize_t *consumed)
{
    if (consumed)
        *consumed = 0;
    return write_result(
        self, PyUnicode_DecodeUTF8Stateful(text, size < 0 ? (Py_ssize_t)strlen(text) : size, errors, consumed));
}

int PyUnicodeWriter_WriteUTF8(PyUnicodeWriter *self, const char *text, Py_ssize_t size)
{
    return PyUnicodeWriter_DecodeUTF8Stateful(self, text, size, NULL, NULL);
}

int PyUnicodeWriter_WriteUCS4(PyUnicodeWriter *self, Py_UCS4 *text, Py_ssize_t length)
{
    if (length < 0)
        return error_format(PyExc_ValueError, "size must be positive");
    return write_text(self, (text_view){text, length, TEXT_UCS4});
}

int PyUnicodeWriter_WriteWideChar(PyUnicodeWriter *self, const wchar_t *text, Py_ssize_t length)
{
    return write_text(self, (text_view){text, length < 0 ? (Py_ssize_t)wcslen(text) : length, TEXT_UCS4});
}

int PyUnicodeWriter_WriteStr(PyUnicodeWriter *self, PyObject *object)
{
    return write_result(self, PyObject_Str(object));
}
int PyUnicodeWriter_WriteRepr(PyUnicodeWriter *self, PyObject *object)
{
    return write_result(self, PyObject_Repr(object));
}

int PyUnicodeWriter_WriteSubstring(PyUnicodeWriter *self, PyObject *str, Py_ssize_t start, Py_ssize_t end)
{
    if (!PyUnicode_Check(str))
        return error_format(PyExc_TypeError, "expect str, not %T", str);
    if (start < 0 || start > end || end > PyUnicode_GET_LENGTH(str))
        return error_format(PyExc_ValueError, "invalid %s argument", start < 0 || start > end ? "start" : "end");
    return write_text(self, text_slice(str_view(str), start, end));
}

int PyUnicodeWriter_Format(PyUnicodeWriter *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *text = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    return write_result(self, text);
}
