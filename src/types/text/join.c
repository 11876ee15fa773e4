/* types/text/join.c: the methods that assemble a text from pieces: join and replace. */
#include "base/lanes.h"
#include "types/str/str.h"
#include "types/text/methods.h"

/* The items are all strs, or all exact bytes. `length` is their total. */
ALWAYS_INLINE PyObject *assemble(PyObject *self, bool for_str, PyObject *const *items, Py_ssize_t count,
                                 Py_ssize_t length, Py_UCS4 ceiling)
{
    text_view separator = text_of(self), out;
    Py_ssize_t between;
    if (__builtin_mul_overflow(separator.length, count - 1, &between) ||
        __builtin_add_overflow(length, between, &length))
        return PyErr_Format(PyExc_OverflowError, "join() result is too long for a Python string");
    PyObject *result =
        text_alloc_like(self, length, between ? Py_MAX(ceiling, text_object_ceiling(self)) : ceiling, &out);
    if (!result)
        return NULL;
    if (out.kind <= TEXT_UCS1 && separator.length <= 1) {
        /* The last separator lands on the terminator, which is then put back. */
        char *end = (char *)out.data, between_items = separator.length ? (char)text_at(separator, 0) : 0;
        for (Py_ssize_t i = 0; length && i < count; i++) {
            Py_ssize_t size = for_str ? PyUnicode_GET_LENGTH(items[i]) : Py_SIZE(items[i]);
            text_copy_bytes(end, for_str ? str_view(items[i]).data : PyBytes_AS_STRING(items[i]), size);
            end[size] = between_items;
            end += size + separator.length;
        }
        if (length)
            ((char *)out.data)[length] = 0;
        return result;
    }
    for (Py_ssize_t i = 0, at = 0; i < count; i++) {
        text_view item = for_str ? str_view(items[i]) : bytes_view(PyBytes_AS_STRING(items[i]), Py_SIZE(items[i]));
        if (between && i) {
            text_copy(out.kind, (void *)out.data, at, separator);
            at += separator.length;
        }
        text_copy(out.kind, (void *)out.data, at, item);
        at += item.length;
    }
    return result;
}

static PyObject *join_strs(PyObject *self, PyObject *const *items, Py_ssize_t count)
{
    Py_ssize_t length = 0;
    Py_UCS4 ceiling = 0x7f;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (UNLIKELY(!PyUnicode_Check(items[i])))
            return PyErr_Format(PyExc_TypeError, "sequence item %zd: expected str instance, %.80s found", i,
                                Py_TYPE(items[i])->tp_name);
        if (UNLIKELY(__builtin_add_overflow(length, PyUnicode_GET_LENGTH(items[i]), &length)))
            return PyErr_NoMemory();
        if (UNLIKELY(!PyUnicode_IS_ASCII(items[i])))
            ceiling = Py_MAX(ceiling, PyUnicode_MAX_CHAR_VALUE(items[i]));
    }
    if (count <= 1)
        return count ? str_exact(items[0]) : str_empty();
    return assemble(self, true, items, count, length, ceiling);
}

PyObject *str_concat_all(PyObject *const *items, Py_ssize_t count)
{
    Py_ssize_t length = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (UNLIKELY(!PyUnicode_CheckExact(items[i]) || !PyUnicode_IS_ASCII(items[i]) ||
                     __builtin_add_overflow(length, PyUnicode_GET_LENGTH(items[i]), &length)))
            return join_strs(str_empty(), items, count);
    }
    PyObject *result = length ? str_alloc_ascii(length) : str_empty();
    if (UNLIKELY(!result))
        return NULL;
    char *out = str_ascii_data(result);
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t size = PyUnicode_GET_LENGTH(items[i]);
        text_copy_bytes(out, str_ascii_data(items[i]), size);
        out += size;
    }
    return result;
}

/* Getting a buffer can run code that changes the list, so each item is looked up afresh. */
static PyObject *join_buffers(PyObject *self, PyObject *sequence)
{
    BYTES_BUILDER(out);
    for (Py_ssize_t i = 0, count = Py_SIZE(sequence); i < count; i++) {
        {
            OWNED PyObject *value = Py_NewRef(PySequence_Fast_ITEMS(sequence)[i]);
            TEXT_OPERAND(item);
            if (text_operand_from_buffer(&item, value) < 0)
                return PyErr_Format(PyExc_TypeError, "sequence item %zd: expected a bytes-like object, %.80s found", i,
                                    Py_TYPE(value)->tp_name);
            if (i)
                builder_add_text(&out, text_of(self));
            builder_add_text(&out, item.view);
        }
        if (Py_SIZE(sequence) != count)
            return PyErr_Format(PyExc_RuntimeError, "sequence changed size during iteration");
    }
    return PyBytes_Check(self) || out.failed ? builder_finish(&out) : text_like(self, builder_view(&out));
}

PyObject *text_join(PyObject *self, PyObject *iterable)
{
    OWNED PyObject *sequence = PySequence_Fast(iterable, "can only join an iterable");
    if (!sequence)
        return NULL;
    PyObject *const *items = PySequence_Fast_ITEMS(sequence);
    Py_ssize_t count = Py_SIZE(sequence), length = 0;
    if (PyUnicode_Check(self))
        return join_strs(self, items, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyBytes_CheckExact(items[i]) || __builtin_add_overflow(length, Py_SIZE(items[i]), &length))
            return join_buffers(self, sequence);
    }
    if (count == 1 && PyBytes_Check(self))
        return Py_NewRef(items[0]);
    return count ? assemble(self, false, items, count, length, 0xff) : text_like(self, bytes_view("", 0));
}

static void replace_every_byte(uint8_t *out, text_view text, uint8_t from, uint8_t to)
{
    const uint8_t *in = text.data;
    Py_ssize_t at = 0;
    for (; at + LANES_SIZE <= text.length; at += LANES_SIZE) {
        lanes block = lanes_load(in + at);
        lanes_store(out + at, block ^ (lanes_equal(1, block, from) & (uint8_t)(from ^ to)));
    }
    for (; at < text.length; at++)
        out[at] = in[at] == from ? to : in[at];
}

/* The matches, with the gap before each of the first few, so that those need not be searched for twice. */
typedef struct {
    Py_ssize_t count, known, gaps[64];
} match_list;

ALWAYS_INLINE void find_matches(match_list *matches, text_view text, text_view old, Py_ssize_t limit)
{
    for (matches->known = 0; old.length && matches->known < Py_MIN(limit, (Py_ssize_t)COUNT_OF(matches->gaps));) {
        Py_ssize_t gap = text_find(text, old);
        if (gap < 0) {
            matches->count = matches->known;
            return;
        }
        matches->gaps[matches->known++] = gap;
        text = text_slice(text, gap + old.length, text.length);
    }
    matches->count = matches->known + text_count(text, old, limit - matches->known);
}

ALWAYS_INLINE void substitute(text_view out, text_view text, text_view old, text_view new, const match_list *matches)
{
    void *data = (void *)out.data;
    Py_ssize_t at = 0;
    for (Py_ssize_t i = 0; i < matches->count; i++) {
        Py_ssize_t gap = i < matches->known ? matches->gaps[i] : old.length ? text_find(text, old) : i > 0;
        /* A system call may have written to a buffer since its matches were counted. */
        gap = (Py_ssize_t)Py_MIN((size_t)gap, (size_t)(text.length - (matches->count - i) * old.length));
        text_copy(out.kind, data, at, text_slice(text, 0, gap));
        text_copy(out.kind, data, at + gap, new);
        at += gap + new.length;
        text = text_slice(text, gap + old.length, text.length);
    }
    text_copy(out.kind, data, at, text);
}

NOINLINE static PyObject *replace(PyObject *self, PyObject *old_value, PyObject *new_value, Py_ssize_t limit)
{
    TEXT_OPERAND(old);
    TEXT_OPERAND(new);
    if (text_operand_get(&old, self, old_value, "replace() argument 1 ") < 0 ||
        text_operand_get(&new, self, new_value, "replace() argument 2 ") < 0)
        return NULL;
    text_view text = text_of(self), out;
    bool is_bytewise =
        old.view.length == 1 && new.view.length == 1 && limit < 0 && Py_MAX(text.kind, new.view.kind) <= TEXT_UCS1;
    match_list matches;
    find_matches(&matches, text, old.view,
                 old_value == new_value ? 0
                 : is_bytewise          ? 1
                 : limit < 0            ? PY_SSIZE_T_MAX
                                        : limit);
    if (!matches.count)
        return text_piece(self, text, 0, text.length);
    Py_ssize_t length;
    if (__builtin_mul_overflow(matches.count, new.view.length - old.view.length, &length) ||
        __builtin_add_overflow(length, text.length, &length))
        return PyErr_Format(PyExc_OverflowError, "replace %s is too long",
                            text.kind == TEXT_BYTES ? "bytes" : "string");
    Py_UCS4 own = text_object_ceiling(self), added = text_object_ceiling(new_value);
    OWNED PyObject *result = text_alloc_like(self, length, Py_MAX(own, added), &out);
    if (!result)
        return NULL;
    if (is_bytewise)
        replace_every_byte((uint8_t *)out.data, text, (uint8_t)text_at(old.view, 0), (uint8_t)text_at(new.view, 0));
    else
        substitute(out, text, old.view, new.view, &matches);
    bool lost_widest =
        text.kind != TEXT_BYTES && added < own && text_object_ceiling(old_value) == own && text_ceiling(out) < own;
    return lost_widest ? str_from_view(out) : ref_take(&result);
}

PyObject *text_replace(PyObject *self, PyObject *old_value, PyObject *new_value, Py_ssize_t limit)
{
    /* Escaping is a chain of these calls, and most find nothing. */
    if (PyUnicode_CheckExact(self) && PyUnicode_CheckExact(old_value) && PyUnicode_CheckExact(new_value) &&
        PyUnicode_IS_COMPACT_ASCII(self) && PyUnicode_IS_COMPACT_ASCII(old_value) && PyUnicode_GET_LENGTH(old_value) &&
        !memchr(str_ascii_data(self), *str_ascii_data(old_value), PyUnicode_GET_LENGTH(self)))
        return Py_NewRef(self);
    return replace(self, old_value, new_value, limit);
}
