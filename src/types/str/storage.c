/* types/str/storage.c: allocating, growing and freeing strs.
 *
 * Invariants:
 *  - An exact str is compact: its characters follow its header. An instance of a subclass keeps them in a block of
 *    their own, which is also its UTF-8 form if it is ASCII.
 *  - The four bytes after `state` count the characters that str_append may add without moving the str.
 */
#include "base/hash.h"
#include "types/exception/exception.h"
#include "types/str/internal.h"

str_singleton str_characters[256], str_empty_singleton;

static void init_singleton(str_singleton *storage, Py_ssize_t length, uint8_t character)
{
    PyObject *self = str_init_block(storage, length, text_ceiling_of(character));
    PyUnicode_1BYTE_DATA(self)[0] = character;
    *self = (PyObject[]){PyObject_HEAD_INIT(&PyUnicode_Type)}[0];
    storage->head._base.state.interned = SSTATE_INTERNED_IMMORTAL_STATIC;
    storage->head._base.state.statically_allocated = true;
    str_compute_hash(self);
}

void str_init(void)
{
    init_singleton(&str_empty_singleton, 0, 0);
    for (int character = 0; character < 256; character++)
        init_singleton(&str_characters[character], 1, (uint8_t)character);
}

Py_hash_t str_compute_hash(PyObject *str)
{
    text_view text = str_view(str);
    return ((PyASCIIObject *)str)->hash = hash_bytes(text.data, text_size(text.kind, text.length));
}

bool str_same_characters(PyObject *left, PyObject *right)
{
    text_view a = str_view(left), b = str_view(right);
    return a.kind == b.kind && text_same_bytes(a.data, b.data, text_size(a.kind, a.length));
}

int str_compare(PyObject *left, PyObject *right)
{
    text_view a = str_view(left), b = str_view(right);
    if (UNLIKELY(a.kind != TEXT_UCS1 || b.kind != TEXT_UCS1))
        return text_compare(a, b);
    /* An empty str has its terminator to compare. */
    int order =
        *(const uint8_t *)a.data - *(const uint8_t *)b.data ?: memcmp(a.data, b.data, Py_MIN(a.length, b.length));
    return order ?: (a.length > b.length) - (a.length < b.length);
}

/* A size that no allocation satisfies if the str would be too long. */
ALWAYS_INLINE size_t block_size(Py_ssize_t length, Py_UCS4 ceiling)
{
    if (UNLIKELY(length > PY_SSIZE_T_MAX / 8))
        return PY_SSIZE_T_MAX;
    return (ceiling < 0x80 ? sizeof(PyASCIIObject) : sizeof(PyCompactUnicodeObject)) +
           text_size(text_kind_for(ceiling), length + 1);
}

PyObject *PyUnicode_New(Py_ssize_t length, Py_UCS4 largest)
{
    if (UNLIKELY(length <= 0))
        return length ? PyErr_Format(PyExc_SystemError, "Negative size passed to PyUnicode_New") : str_empty();
    if (UNLIKELY(largest > TEXT_MAX_CHARACTER))
        return PyErr_Format(PyExc_SystemError, "invalid maximum character passed to PyUnicode_New");
    void *block = heap_alloc(block_size(length, largest));
    return LIKELY(block) ? str_init_block(block, length, largest) : PyErr_NoMemory();
}

PyObject *str_from_ascii(const char *text, Py_ssize_t length)
{
    if (length <= 1)
        return length ? str_latin1(text[0]) : str_empty();
    PyObject *self = str_alloc_ascii(length);
    if (LIKELY(self))
        text_copy_bytes(str_ascii_data(self), text, length);
    return self;
}

/* For a short text, whose storage class is found and whose characters are copied without any call. */
TEXT_GENERIC PyObject *from_short(text_kind kind, text_view text)
{
    Py_UCS4 bits = 0;
    for (Py_ssize_t at = 0; at < text.length; at++)
        bits |= text_read(kind, text.data, at);
    void *block = heap_alloc(block_size(text.length, bits));
    if (UNLIKELY(!block))
        return PyErr_NoMemory();
    str_init_block(block, text.length, text_ceiling_of(bits));
    void *data = (char *)block + (bits < 0x80 ? sizeof(PyASCIIObject) : sizeof(PyCompactUnicodeObject));
    if (text_kind_for(bits) == kind)
        text_copy_bytes(data, text.data, text_size(kind, text.length));
    for (Py_ssize_t at = 0; text_kind_for(bits) != kind && at < text.length; at++)
        text_write(text_kind_for(bits), data, at, text_read(kind, text.data, at));
    return block;
}

PyObject *str_from_characters(const void *data, Py_ssize_t length, text_kind kind)
{
    enum { SHORT = 16 };
    text_view text = {data, length, kind};
    if (text.length == 1 && text_at(text, 0) < 256)
        return str_latin1((uint8_t)text_at(text, 0));
    if (text.length && text.length <= SHORT)
        return TEXT_DISPATCH_WIDTH(from_short, text);
    PyObject *self = PyUnicode_New(text.length, text_ceiling(text));
    if (LIKELY(self))
        text_copy(PyUnicode_KIND(self), PyUnicode_DATA(self), 0, text);
    return self;
}

PyObject *str_slice(PyObject *str, Py_ssize_t start, Py_ssize_t end)
{
    text_view text = str_view(str);
    if (end - start == text.length && PyUnicode_CheckExact(str))
        return Py_NewRef(str);
    text = text_slice(text, start, end);
    return LIKELY(text.ascii) ? str_from_ascii(text.data, text.length) : str_from_view(text);
}

PyObject *str_exact(PyObject *str) { return str_slice(str, 0, PyUnicode_GET_LENGTH(str)); }

PyObject *str_concat(PyObject *left, PyObject *right)
{
    text_view a = str_view(left), b = str_view(right);
    if (UNLIKELY(!a.length || !b.length))
        return str_exact(a.length ? left : right);
    if (LIKELY(a.ascii && b.ascii)) {
        PyObject *self = str_alloc_ascii(a.length + b.length);
        if (LIKELY(self)) {
            text_copy_bytes(str_ascii_data(self), a.data, a.length);
            text_copy_bytes(str_ascii_data(self) + a.length, b.data, b.length);
        }
        return self;
    }
    PyObject *self =
        PyUnicode_New(a.length + b.length, Py_MAX(PyUnicode_MAX_CHAR_VALUE(left), PyUnicode_MAX_CHAR_VALUE(right)));
    if (self) {
        text_copy(PyUnicode_KIND(self), PyUnicode_DATA(self), 0, a);
        text_copy(PyUnicode_KIND(self), PyUnicode_DATA(self), a.length, b);
    }
    return self;
}

ALWAYS_INLINE uint32_t *spare_room(PyObject *str) { return (uint32_t *)&((PyASCIIObject *)str)->state + 1; }

ALWAYS_INLINE void drop_utf8(PyObject *str)
{
    if (UNLIKELY(!PyUnicode_IS_ASCII(str)) && ((PyCompactUnicodeObject *)str)->utf8) {
        heap_free(((PyCompactUnicodeObject *)str)->utf8);
        ((PyCompactUnicodeObject *)str)->utf8 = NULL;
    }
}

/* Changes the length of an exact str that has one reference, and leaves room for `spare` more characters. */
static int reallocate(PyObject **str, Py_ssize_t length, uint32_t spare)
{
    Py_UCS4 ceiling = PyUnicode_MAX_CHAR_VALUE(*str);
    drop_utf8(*str);
    void *block = heap_realloc(*str, block_size(length + spare, ceiling));
    if (!block) {
        PyErr_NoMemory();
        return -1;
    }
    *str = str_init_block(block, length, ceiling);
    *spare_room(*str) = spare;
    return 0;
}

int str_append(PyObject **left, PyObject *right)
{
    enum { MOST_SPARE = 1 << 28 };
    if (!str_is_private(*left) || *left == right || PyUnicode_MAX_CHAR_VALUE(right) > PyUnicode_MAX_CHAR_VALUE(*left)) {
        PyObject *sum = str_concat(*left, right);
        if (!sum)
            return -1;
        Py_SETREF(*left, sum);
        return 0;
    }
    text_view added = str_view(right);
    Py_ssize_t start = PyUnicode_GET_LENGTH(*left), length = start + added.length;
    if (LIKELY(added.length <= *spare_room(*left))) {
        *spare_room(*left) -= (uint32_t)added.length;
        drop_utf8(*left);
        ((PyASCIIObject *)*left)->length = length;
        ((PyASCIIObject *)*left)->hash = -1;
    } else {
        /* The block is rounded up anyway, so its last bytes are spare at no cost. */
        Py_ssize_t spare = Py_MIN(start / 4, MOST_SPARE);
        size_t size = block_size(length + spare, PyUnicode_MAX_CHAR_VALUE(*left));
        spare += (Py_ssize_t)(ROUND_UP(size, HEAP_ALIGN) - size) >> (PyUnicode_KIND(*left) >> 1);
        if (reallocate(left, length, (uint32_t)spare) < 0)
            return -1;
    }
    text_view out = str_view(*left);
    text_copy(out.kind, (void *)out.data, start, added);
    text_write(out.kind, (void *)out.data, length, 0);
    return 0;
}

int PyUnicode_Resize(PyObject **str, Py_ssize_t length)
{
    if (!str || !*str || !PyUnicode_Check(*str) || length < 0) {
        PyErr_BadInternalCall();
        return -1;
    }
    text_view old = str_view(*str);
    if (length == old.length)
        return 0;
    if (length && str_is_private(*str))
        return reallocate(str, length, 0);
    PyObject *copy = PyUnicode_New(length, PyUnicode_MAX_CHAR_VALUE(*str));
    if (!copy)
        return -1;
    text_copy(old.kind, PyUnicode_DATA(copy), 0, text_slice(old, 0, Py_MIN(length, old.length)));
    Py_SETREF(*str, copy);
    return 0;
}

PyObject *str_new_of_subclass(PyTypeObject *type, PyObject *value)
{
    text_view text = str_view(value);
    OWNED PyUnicodeObject *self = (PyUnicodeObject *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    if (!(self->data.any = heap_alloc(text_size(text.kind, text.length + 1))))
        return PyErr_NoMemory();
    memcpy(self->data.any, text.data, text_size(text.kind, text.length + 1));
    PyASCIIObject *head = &self->_base._base;
    head->length = text.length;
    head->hash = ((PyASCIIObject *)value)->hash;
    head->state.kind = text.kind;
    head->state.ascii = text.ascii;
    if (text.ascii) {
        self->_base.utf8 = self->data.any;
        self->_base.utf8_length = text.length;
    }
    return ref_take(&self);
}

void str_dealloc(PyObject *self)
{
    if (UNLIKELY(str_is_interned(self)))
        str_forget_interned(self);
    drop_utf8(self);
    if (LIKELY(PyUnicode_IS_COMPACT(self))) {
        heap_free(self);
        return;
    }
    heap_free(((PyUnicodeObject *)self)->data.any);
    Py_TYPE(self)->tp_free(self);
}
