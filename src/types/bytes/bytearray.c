/* types/bytes/bytearray.c: the type bytearray.
 *
 * Invariants:
 *  - The bytes start at ob_start, within the block ob_bytes of ob_alloc bytes, and a NUL follows them. Deleting from
 *    the front only moves ob_start.
 *  - While ob_exports is not zero the bytes stay where they are. A method that may run Python code while it looks at
 *    them counts as an export.
 */
#include "model/result.h"
#include "types/bytes/internal.h"
#include "types/exception/exception.h"
#include "types/format/spec.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"

char _PyByteArray_empty_string[1];

static PyByteArrayObject *as_array(PyObject *self) { return (PyByteArrayObject *)self; }
static void unpin(PyObject **self) { as_array(*self)->ob_exports--; }

#define bytearray_GUARD(self)                                               \
    MAYBE_UNUSED PyObject *pinned __attribute__((cleanup(unpin))) = (self); \
    as_array(pinned)->ob_exports++

static int check_resizable(PyObject *self)
{
    if (UNLIKELY(as_array(self)->ob_exports))
        return error_format(PyExc_BufferError, "Existing exports of data: object cannot be re-sized");
    return 0;
}

static int move_to_new_block(PyByteArrayObject *self, Py_ssize_t size)
{
    bool grows_slowly = size > Py_SIZE(self) && size <= self->ob_alloc + self->ob_alloc / 2;
    size_t room = (size_t)size + 1 + (grows_slowly ? size / 4 + 8 : 0);
    bool is_shifted = self->ob_start != self->ob_bytes;
    char *block = is_shifted || !self->ob_bytes ? heap_alloc(room) : heap_realloc(self->ob_bytes, room);
    if (!block)
        return size < Py_SIZE(self) ? 0 : (PyErr_NoMemory(), -1);
    if (is_shifted) {
        memcpy(block, self->ob_start, Py_MIN(size, Py_SIZE(self)));
        heap_free(self->ob_bytes);
    }
    self->ob_bytes = self->ob_start = block;
    self->ob_alloc = (Py_ssize_t)room;
    return 0;
}

int PyByteArray_Resize(PyObject *object, Py_ssize_t size)
{
    PyByteArrayObject *self = as_array(object);
    if (size < 0)
        return error_format(PyExc_ValueError, "Can only resize to positive sizes, got %zd", size);
    if (size == Py_SIZE(self))
        return 0;
    if (check_resizable(object) < 0)
        return -1;
    bool fits = size < self->ob_alloc - (self->ob_start - self->ob_bytes);
    if ((!fits || (size < Py_SIZE(self) && size < self->ob_alloc / 2)) && move_to_new_block(self, size) < 0)
        return -1;
    Py_SET_SIZE(self, size);
    self->ob_start[size] = 0;
    return 0;
}

PyObject *PyByteArray_FromStringAndSize(const char *data, Py_ssize_t size)
{
    if (size < 0)
        return PyErr_Format(PyExc_SystemError, "Negative size passed to PyByteArray_FromStringAndSize");
    OWNED PyObject *self = object_alloc(&PyByteArray_Type, sizeof(PyByteArrayObject));
    if (!self)
        return NULL;
    memset(self + 1, 0, sizeof(PyByteArrayObject) - sizeof *self);
    if (PyByteArray_Resize(self, size) < 0)
        return NULL;
    if (data)
        text_copy_bytes(as_array(self)->ob_start, data, size);
    return ref_take(&self);
}

PyObject *PyByteArray_FromObject(PyObject *source)
{
    return PyObject_CallOneArg((PyObject *)&PyByteArray_Type, source);
}
PyObject *PyByteArray_Concat(PyObject *left, PyObject *right) { return bytes_concat_as(false, left, right); }
char *PyByteArray_AsString(PyObject *self) { return PyByteArray_AS_STRING(self); }
Py_ssize_t PyByteArray_Size(PyObject *self) { return Py_SIZE(self); }

/* Puts `added` in place of self[start:stop]. They may overlap only if the size stays the same. */
static int splice(PyObject *self, Py_ssize_t start, Py_ssize_t stop, text_view added)
{
    Py_ssize_t size = Py_SIZE(self), growth = added.length - (stop - start);
    if (growth && check_resizable(self) < 0)
        return -1;
    if (growth > PY_SSIZE_T_MAX - size)
        return PyErr_NoMemory(), -1;
    if (growth > 0 && PyByteArray_Resize(self, size + growth) < 0)
        return -1;
    char *data = PyByteArray_AS_STRING(self);
    if (growth < 0 && start == 0)
        as_array(self)->ob_start -= growth;
    else if (growth && stop < size)
        memmove(data + stop + growth, data + stop, size - stop);
    if (growth < 0 && PyByteArray_Resize(self, size + growth) < 0)
        return -1;
    if (added.length)
        memmove(as_array(self)->ob_start + start, added.data, added.length);
    return 0;
}

static int append_text(PyObject *self, text_view added) { return splice(self, Py_SIZE(self), Py_SIZE(self), added); }
static int delete_range(PyObject *self, Py_ssize_t start, Py_ssize_t stop)
{
    return splice(self, start, stop, (text_view){0});
}

static int grow_with_zeros(PyObject *self, Py_ssize_t size)
{
    Py_ssize_t old_size = Py_SIZE(self);
    if (PyByteArray_Resize(self, size) < 0)
        return -1;
    if (size > old_size)
        memset(as_array(self)->ob_start + old_size, 0, size - old_size);
    return 0;
}

#define bytearray_init_signature bytes_source_signature
BUILTIN_INIT(bytearray, "")
{
    if (PyByteArray_Resize(self, 0) < 0)
        return -1;
    if (args.source && !args.encoding && !args.errors) {
        if (int_is_exact_compact(args.source) && !int_is_negative(args.source))
            return grow_with_zeros(self, int_compact_value(args.source));
        if (PyByteArray_CheckExact(args.source))
            return append_text(self, text_of(args.source));
    }
    OWNED PyObject *value = bytes_from_arguments(&PyByteArray_Type, args.source, args.encoding, args.errors);
    return value ? append_text(self, text_of(value)) : -1;
}

static PyObject *bytearray_call(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *self = PyByteArray_FromStringAndSize(NULL, 0);
    return self && bytearray_init_vector(self, argv, PyVectorcall_NARGS(nargsf), kwnames) ? ref_take(&self) : NULL;
}

static int assign_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    int byte = value ? text_byte_value(value, "byte") : 0;
    if (byte < 0)
        return -1;
    if (index < 0)
        index += Py_SIZE(self);
    if ((size_t)index >= (size_t)Py_SIZE(self))
        return error_format(PyExc_IndexError, "bytearray index out of range");
    if (!value)
        return delete_range(self, index, index + 1);
    as_array(self)->ob_start[index] = (char)byte;
    return 0;
}

static int delete_stepped(PyObject *self, Py_ssize_t start, Py_ssize_t step, Py_ssize_t count)
{
    if (check_resizable(self) < 0)
        return -1;
    if (step < 0) {
        start += (count - 1) * step;
        step = -step;
    }
    char *data = PyByteArray_AS_STRING(self);
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t from = start + i * step + 1, end = i + 1 < count ? from + step - 1 : Py_SIZE(self);
        memmove(data + from - i - 1, data + from, end - from);
    }
    return PyByteArray_Resize(self, Py_SIZE(self) - count);
}

static int assign_slice(PyObject *self, PyObject *slice, PyObject *value)
{
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0)
        return -1;
    if (value && (PyNumber_Check(value) || PyUnicode_Check(value)))
        return error_format(PyExc_TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
    OWNED PyObject *source = !value ? bytes_empty()
                             : PyByteArray_CheckExact(value) && value != self
                                 ? Py_NewRef(value)
                                 : bytes_from_arguments(&PyByteArray_Type, value, NULL, NULL);
    if (!source)
        return -1;
    text_view added = text_of(source);
    Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(self), &start, &stop, step);
    if (step == 1)
        return splice(self, start, start + count, added);
    if (!added.length)
        return count ? delete_stepped(self, start, step, count) : check_resizable(self);
    if (added.length != count)
        return error_format(PyExc_ValueError, "attempt to assign bytes of size %zd to extended slice of size %zd",
                            added.length, count);
    char *data = as_array(self)->ob_start;
    for (Py_ssize_t i = 0; i < count; i++)
        data[start + i * step] = ((const char *)added.data)[i];
    return 0;
}

static int assign_subscript(PyObject *self, PyObject *key, PyObject *value)
{
    if (int_is_exact_compact(key))
        return assign_item(self, int_compact_value(key), value);
    if (PySlice_Check(key))
        return assign_slice(self, key, value);
    if (!PyIndex_Check(key))
        return error_format(PyExc_TypeError, "bytearray indices must be integers or slices, not %.200s",
                            Py_TYPE(key)->tp_name);
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return index == -1 && error_occurred() ? -1 : assign_item(self, index, value);
}

BYTES_DEFINE_METHODS(bytearray)

BUILTIN_METHOD_O(bytearray, append, item, "Add a byte at the end.")
{
    int byte = text_byte_value(item, "byte");
    if (byte < 0 || PyByteArray_Resize(self, Py_SIZE(self) + 1) < 0)
        return NULL;
    as_array(self)->ob_start[Py_SIZE(self) - 1] = (char)byte;
    Py_RETURN_NONE;
}

BUILTIN_METHOD_O(bytearray, extend, iterable_of_ints, "Add bytes at the end.")
{
    if (PyObject_CheckBuffer(iterable_of_ints)) {
        OWNED PyObject *source = iterable_of_ints == self ? PyBytes_FromObject(self) : Py_NewRef(iterable_of_ints);
        TEXT_OPERAND(added);
        if (source && text_operand_from_buffer(&added, source) < 0)
            return PyErr_Format(PyExc_TypeError, "can't set bytearray slice from %.100s", Py_TYPE(source)->tp_name);
        return source ? none_unless_failed(append_text(self, added.view)) : NULL;
    }
    OWNED PyObject *iterator = PyObject_GetIter(iterable_of_ints);
    if (!iterator && error_discard(PyExc_TypeError))
        return PyErr_Format(PyExc_TypeError, "can't extend bytearray with %.100s", Py_TYPE(iterable_of_ints)->tp_name);
    if (!iterator || PyObject_LengthHint(iterable_of_ints, 0) < 0)
        return NULL;
    BYTES_BUILDER(out);
    if (bytes_add_items(&out, iterator, "byte") == 0)
        return none_unless_failed(append_text(self, builder_view(&out)));
    if (PyUnicode_Check(iterable_of_ints) && error_discard(PyExc_TypeError))
        PyErr_SetString(PyExc_TypeError, "expected iterable of integers; got: 'str'");
    return NULL;
}

#define bytearray_insert_signature(PARAM, MARK) PARAM(ssize, index) PARAM(object, item) MARK(/)
BUILTIN_METHOD(bytearray, insert, "Put a byte before the index.")
{
    int byte = text_byte_value(args.item, "byte");
    Py_ssize_t at = args.index < 0 ? Py_MAX(args.index + Py_SIZE(self), 0) : Py_MIN(args.index, Py_SIZE(self));
    return byte < 0 ? NULL : none_unless_failed(splice(self, at, at, bytes_view(&(uint8_t){(uint8_t)byte}, 1)));
}

#define bytearray_pop_signature(PARAM, MARK) PARAM(ssize, index, -1) MARK(/)
BUILTIN_METHOD(bytearray, pop, "Remove the byte at the index, and return it.")
{
    Py_ssize_t at = args.index < 0 ? args.index + Py_SIZE(self) : args.index;
    if ((size_t)at >= (size_t)Py_SIZE(self))
        return PyErr_Format(PyExc_IndexError, Py_SIZE(self) ? "pop index out of range" : "pop from empty bytearray");
    PyObject *item = text_item(self, at);
    return delete_range(self, at, at + 1) < 0 ? NULL : item;
}

BUILTIN_METHOD_O(bytearray, remove, value, "Remove the first byte with this value.")
{
    int byte = text_byte_value(value, "byte");
    if (byte < 0)
        return NULL;
    Py_ssize_t at = text_find_character(text_of(self), byte);
    if (at < 0)
        return PyErr_Format(PyExc_ValueError, "value not found in bytearray");
    return none_unless_failed(delete_range(self, at, at + 1));
}

#define bytearray_resize_signature(PARAM, MARK) PARAM(ssize, size) MARK(/)
BUILTIN_METHOD(bytearray, resize, "Cut to the size, or extend to it with zeros.")
{
    return none_unless_failed(grow_with_zeros(self, args.size));
}

BUILTIN_METHOD_NOARGS(bytearray, reverse, "Reverse the bytes in place.")
{
    char *data = PyByteArray_AS_STRING(self);
    for (Py_ssize_t low = 0, high = Py_SIZE(self) - 1; low < high; low++, high--) {
        char byte = data[low];
        data[low] = data[high];
        data[high] = byte;
    }
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(bytearray, clear, "Remove every byte.")
{
    return none_unless_failed(PyByteArray_Resize(self, 0));
}
BUILTIN_METHOD_NOARGS(bytearray, copy, "Make a copy.") { return text_like(self, text_of(self)); }

BUILTIN_METHOD_NOARGS(bytearray, __alloc__, "Give the size of the block that holds the bytes.")
{
    return int_from_int64(as_array(self)->ob_alloc);
}

BUILTIN_METHOD_NOARGS(bytearray, __sizeof__, "Give the bytes of memory that the object takes.")
{
    return int_from_int64(Py_TYPE(self)->tp_basicsize + as_array(self)->ob_alloc);
}

static PyObject *reduce(PyObject *self, int protocol)
{
    OWNED PyObject *state = PyObject_CallMethodNoArgs(self, NAME(__getstate__));
    if (!state)
        return NULL;
    text_view text = text_of(self);
    if (!text.length)
        return Py_BuildValue("O()O", Py_TYPE(self), state);
    if (protocol >= 3)
        return Py_BuildValue("O(y#)O", Py_TYPE(self), text.data, text.length, state);
    return Py_BuildValue("O(Ns)O", Py_TYPE(self), PyUnicode_DecodeLatin1(text.data, text.length, NULL), "latin-1",
                         state);
}

#define bytearray___reduce_ex___signature(PARAM, MARK) PARAM(int, proto, 0) MARK(/)
BUILTIN_METHOD(bytearray, __reduce_ex__, "Describe the object for pickle.") { return reduce(self, args.proto); }
BUILTIN_METHOD_NOARGS(bytearray, __reduce__, "Describe the object for pickle.") { return reduce(self, 2); }

static PyMethodDef bytearray_methods[] = {
    BYTES_METHOD_ROWS(bytearray),          BUILTIN_ROW(bytearray, append),     BUILTIN_ROW(bytearray, extend),
    BUILTIN_ROW(bytearray, insert),        BUILTIN_ROW(bytearray, pop),        BUILTIN_ROW(bytearray, remove),
    BUILTIN_ROW(bytearray, resize),        BUILTIN_ROW(bytearray, reverse),    BUILTIN_ROW(bytearray, clear),
    BUILTIN_ROW(bytearray, copy),          BUILTIN_ROW(bytearray, __alloc__),  BUILTIN_ROW(bytearray, __sizeof__),
    BUILTIN_ROW(bytearray, __reduce_ex__), BUILTIN_ROW(bytearray, __reduce__), {0},
};

static PyObject *bytearray_concat_in_place(PyObject *self, PyObject *other)
{
    TEXT_OPERAND(added);
    if (text_operand_from_buffer(&added, other) < 0)
        return PyErr_Format(PyExc_TypeError, "can't concat %.100s to %.100s", Py_TYPE(other)->tp_name,
                            Py_TYPE(self)->tp_name);
    return append_text(self, added.view) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *bytearray_repeat_in_place(PyObject *self, Py_ssize_t count)
{
    Py_ssize_t unit = Py_SIZE(self), size;
    if (__builtin_mul_overflow(unit, Py_MAX(count, 0), &size))
        return PyErr_NoMemory();
    if (PyByteArray_Resize(self, size) < 0)
        return NULL;
    text_replicate(PyByteArray_AS_STRING(self), unit, size);
    return Py_NewRef(self);
}

static int bytearray_contains(PyObject *self, PyObject *part)
{
    bytearray_GUARD(self);
    return bytes_contains(self, part);
}

static PyObject *bytearray_remainder(PyObject *left, PyObject *right)
{
    if (!PyByteArray_Check(left))
        Py_RETURN_NOTIMPLEMENTED;
    bytearray_GUARD(left);
    return format_percent(left, right);
}

static PyObject *bytearray_compare(PyObject *self, PyObject *other, int op)
{
    if (PyUnicode_Check(other) && (op == Py_EQ || op == Py_NE) &&
        bytes_warn("Comparison between bytearray and string") < 0)
        return NULL;
    if (!PyObject_CheckBuffer(other))
        Py_RETURN_NOTIMPLEMENTED;
    TEXT_OPERAND(right);
    if (text_operand_from_buffer(&right, other) < 0) {
        PyErr_Clear();
        Py_RETURN_NOTIMPLEMENTED;
    }
    return bytes_compare_views(text_of(self), right.view, op);
}

static PyObject *bytearray_repr(PyObject *self)
{
    STR_BUILDER(out);
    const char *name = Py_TYPE(self)->tp_name, *dot = strrchr(name, '.');
    if (builder_add_format(&out, "%s(", dot ? dot + 1 : name) < 0)
        return NULL;
    bytes_add_repr(&out, text_of(self), true, true);
    builder_add_character(&out, ')');
    return builder_finish(&out);
}

static PyObject *bytearray_str(PyObject *self)
{
    return bytes_warn("str() on a bytearray instance") < 0 ? NULL : bytearray_repr(self);
}

static int bytearray_get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    if (PyBuffer_FillInfo(view, self, PyByteArray_AS_STRING(self), Py_SIZE(self), false, flags) < 0)
        return -1;
    as_array(self)->ob_exports++;
    return 0;
}

static void bytearray_release_buffer(PyObject *self, Py_buffer *view) { unpin(&self); }
static PyObject *bytearray_iterate(PyObject *self) { return sequence_iterator_new(&PyByteArrayIter_Type, self, 0); }

static void bytearray_dealloc(PyObject *self)
{
    heap_free(as_array(self)->ob_bytes);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject PyByteArray_Type = {
    TYPE_HEAD("bytearray", PyByteArrayObject),
    .tp_dealloc = bytearray_dealloc,
    .tp_repr = bytearray_repr,
    .tp_as_number = &(PyNumberMethods){.nb_remainder = bytearray_remainder},
    .tp_as_sequence = &(PySequenceMethods){.sq_length = text_length,
                                           .sq_concat = PyByteArray_Concat,
                                           .sq_repeat = text_repeat,
                                           .sq_item = text_item,
                                           .sq_ass_item = assign_item,
                                           .sq_contains = bytearray_contains,
                                           .sq_inplace_concat = bytearray_concat_in_place,
                                           .sq_inplace_repeat = bytearray_repeat_in_place},
    .tp_as_mapping = &(PyMappingMethods){text_length, text_subscript, assign_subscript},
    .tp_hash = PyObject_HashNotImplemented,
    .tp_str = bytearray_str,
    .tp_as_buffer = &(PyBufferProcs){bytearray_get_buffer, bytearray_release_buffer},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | _Py_TPFLAGS_MATCH_SELF,
    .tp_doc = "bytearray([source[, encoding[, errors]]]) -> bytearray\n\n"
              "A mutable sequence of bytes, made from a size, a buffer, an iterable of ints or an encoded str.",
    .tp_richcompare = bytearray_compare,
    .tp_iter = bytearray_iterate,
    .tp_methods = bytearray_methods,
    .tp_init = bytearray_init,
    .tp_new = PyType_GenericNew,
    .tp_free = PyObject_Free,
    .tp_vectorcall = bytearray_call,
};
CORE_TYPE(PyByteArray_Type);
