/* modules/array.c: the array module, growable arrays of C numbers or characters.
 *
 * Converting an item can run code that changes the array, so it is done before any index is checked.
 */
#include "types/array.h"
#include "modules/define.h"

#include "base/lanes.h"
#include "model/quiet.h"
#include "model/result.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/memory/scalar.h"
#include "types/sequence.h"

#define TYPECODES "bBuwhHiIlLqQfd"

static PyTypeObject the_array_type, array_iterator_type;

ALWAYS_INLINE array_object *as_array(PyObject *self) { return (array_object *)self; }
ALWAYS_INLINE bool is_array(PyObject *object) { return PyObject_TypeCheck(object, &the_array_type); }
ALWAYS_INLINE bool is_text_code(int code) { return code == 'u' || code == 'w'; }
ALWAYS_INLINE scalar_type item_type(PyObject *self)
{
    return (scalar_type){as_array(self)->item_class, as_array(self)->item_size};
}
ALWAYS_INLINE char *item_address(PyObject *self, Py_ssize_t index)
{
    return as_array(self)->items + index * as_array(self)->item_size;
}
ALWAYS_INLINE Py_ssize_t byte_count(PyObject *self) { return Py_SIZE(self) * as_array(self)->item_size; }

static scalar_type type_for_code(Py_UCS4 code)
{
    return scalar_type_for(is_text_code(code) ? 'I' : code && code < 128 && strchr(TYPECODES, (int)code) ? code : 0);
}

/* Storage. `items` is never NULL. */

static int resize(PyObject *array, Py_ssize_t size)
{
    array_object *self = as_array(array);
    if (self->exports && size != Py_SIZE(self))
        return error_format(PyExc_BufferError, "cannot resize an array that is exporting buffers");
    if (!self->items || (size_t)size > (size_t)self->allocated || (size < self->allocated / 2 - 16 && !self->exports)) {
        size_t capacity = self->items && size ? (size_t)size + size / 8 + 8 : (size_t)size;
        char *items = size < 0 || capacity > (size_t)PY_SSIZE_T_MAX / self->item_size
                          ? NULL
                          : PyMem_Realloc(self->items, capacity * self->item_size);
        if (items) {
            self->items = items;
            self->allocated = capacity;
        } else if (!self->items || (size_t)size > (size_t)self->allocated) {
            return PyErr_NoMemory(), -1;
        }
    }
    Py_SET_SIZE(self, size);
    return 0;
}

/* The items are uninitialised. */
static PyObject *array_alloc(PyTypeObject *type, char code, Py_ssize_t size)
{
    OWNED PyObject *self = type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    as_array(self)->typecode = code;
    as_array(self)->item_class = type_for_code(code).class;
    as_array(self)->item_size = type_for_code(code).size;
    return resize(self, size) < 0 ? NULL : ref_take(&self);
}

static void array_dealloc(PyObject *self)
{
    if (as_array(self)->weak_list)
        PyObject_ClearWeakRefs(self);
    PyMem_Free(as_array(self)->items);
    Py_TYPE(self)->tp_free(self);
}

/* Makes the `old_count` items at `start` into `new_count` uninitialised ones. */
static int splice(PyObject *self, Py_ssize_t start, Py_ssize_t old_count, Py_ssize_t new_count)
{
    Py_ssize_t size = Py_SIZE(self), new_size = size - old_count + new_count;
    bool can_move_first = new_count < old_count && !as_array(self)->exports;
    if (!can_move_first && resize(self, new_size) < 0)
        return -1;
    if (old_count != new_count)
        memmove(item_address(self, start + new_count), item_address(self, start + old_count),
                (size - start - old_count) * as_array(self)->item_size);
    return can_move_first ? resize(self, new_size) : 0;
}

static int append_bytes(PyObject *self, const void *bytes, Py_ssize_t size)
{
    Py_ssize_t before = Py_SIZE(self);
    if (size % as_array(self)->item_size)
        return error_format(PyExc_ValueError, "bytes length not a multiple of item size");
    bool from_itself = bytes == as_array(self)->items;
    if (size == 0 || resize(self, before + size / as_array(self)->item_size) < 0)
        return size ? -1 : 0;
    memcpy(item_address(self, before), from_itself ? as_array(self)->items : bytes, size);
    return 0;
}

/* Items. */

ALWAYS_INLINE PyObject *load_item(PyObject *self, Py_ssize_t index)
{
    if (UNLIKELY(is_text_code(as_array(self)->typecode)))
        return PyUnicode_FromOrdinal((int)scalar_load_bits(item_address(self, index), sizeof(Py_UCS4)));
    return scalar_load(item_type(self), item_address(self, index));
}

COLD static int refuse_number(char code, PyObject *value, bool too_large)
{
    static const char *const names[128] = {
        ['b'] = "signed char",    ['B'] = "unsigned byte integer", ['h'] = "signed short integer",
        ['H'] = "unsigned short", ['i'] = "signed integer",        ['I'] = "unsigned int",
    };
    OWNED PyObject *integer = PyNumber_Index(value);
    if (integer && (code == 'I' || code == 'L' || code == 'Q'))
        (code == 'Q' ? (void)PyLong_AsUnsignedLongLong(integer) : (void)PyLong_AsUnsignedLong(integer));
    else if (integer)
        (code == 'q' ? (void)PyLong_AsLongLong(integer) : (void)PyLong_AsLong(integer));
    if (error_occurred())
        return -1;
    return error_format(PyExc_OverflowError, "%s is %s", names[(int)code] ?: "integer",
                        too_large ? "greater than maximum" : "less than minimum");
}

static int convert_character(PyObject *value, uint64_t *bits)
{
    if (!PyUnicode_Check(value))
        return error_format(PyExc_TypeError, "array item must be a unicode character, not %T", value);
    if (PyUnicode_GET_LENGTH(value) != 1)
        return error_format(PyExc_TypeError, "array item must be a unicode character, not a string of length %zd",
                            PyUnicode_GET_LENGTH(value));
    *bits = PyUnicode_READ_CHAR(value, 0);
    return 0;
}

ALWAYS_INLINE int convert_item(PyObject *self, PyObject *value, uint64_t *bits)
{
    if (UNLIKELY(is_text_code(as_array(self)->typecode)))
        return convert_character(value, bits);
    int status = scalar_unbox(item_type(self), value, bits);
    return LIKELY(status <= 0) ? status : refuse_number(as_array(self)->typecode, value, status == SCALAR_TOO_LARGE);
}

static int insert_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    uint64_t bits;
    if (convert_item(self, value, &bits) < 0)
        return -1;
    Py_ssize_t size = Py_SIZE(self);
    index = index_clamp(index, size);
    if (LIKELY(index == size && size < as_array(self)->allocated && !as_array(self)->exports))
        Py_SET_SIZE(self, size + 1);
    else if (splice(self, index, 0, 1) < 0)
        return -1;
    scalar_store_bits(item_address(self, index), as_array(self)->item_size, bits);
    return 0;
}

static int append_each(PyObject *self, PyObject *iterable)
{
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    for (int status = iterator ? 1 : -1;;) {
        OWNED PyObject *item = NULL;
        if (status < 0 || (status = iterator_next(iterator, &item)) <= 0)
            return status;
        status = insert_item(self, PY_SSIZE_T_MAX, item);
    }
}

static int extend(PyObject *self, PyObject *iterable)
{
    if (!is_array(iterable))
        return append_each(self, iterable);
    if (as_array(self)->typecode != as_array(iterable)->typecode)
        return error_format(PyExc_TypeError, "can only extend with array of same kind");
    return append_bytes(self, as_array(iterable)->items, byte_count(iterable));
}

static int append_text(PyObject *self, PyObject *text)
{
    Py_ssize_t before = Py_SIZE(self), length = PyUnicode_GET_LENGTH(text);
    return resize(self, before + length) < 0 ||
                   !PyUnicode_AsUCS4(text, (Py_UCS4 *)item_address(self, before), length, false)
               ? -1
               : 0;
}

/* Subscripts. */

static PyObject *array_item(PyObject *self, Py_ssize_t index)
{
    return LIKELY((size_t)index < (size_t)Py_SIZE(self)) ? load_item(self, index)
                                                         : PyErr_Format(PyExc_IndexError, "array index out of range");
}

static void copy_items(char *to, Py_ssize_t to_step, const char *from, Py_ssize_t from_step, Py_ssize_t count, int size)
{
    if (to_step == 1 && from_step == 1)
        memcpy(to, from, count * size);
    else
        for (Py_ssize_t at = 0; at < count; at++)
            scalar_store_bits(to + at * to_step * size, size, scalar_load_bits(from + at * from_step * size, size));
}

static PyObject *copy_span(PyObject *self, subscript_span span)
{
    PyObject *result = array_alloc(&the_array_type, as_array(self)->typecode, span.count);
    if (result && span.count)
        copy_items(as_array(result)->items, 1, item_address(self, span.start), span.step, span.count,
                   as_array(self)->item_size);
    return result;
}

static PyObject *copy_of(PyObject *self) { return copy_span(self, (subscript_span){0, 1, Py_SIZE(self)}); }

ALWAYS_INLINE subscript_kind resolve(PyObject *self, PyObject *key, subscript_span *span)
{
    return subscript_resolve(key, &_PyVarObject_CAST(self)->ob_size, span, "array indices must be integers");
}

static PyObject *array_subscript(PyObject *self, PyObject *key)
{
    subscript_span span;
    subscript_kind kind = resolve(self, key, &span);
    return kind == SUBSCRIPT_INDEX   ? array_item(self, span.start)
           : kind == SUBSCRIPT_SLICE ? copy_span(self, span)
                                     : NULL;
}

static int array_assign_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    uint64_t bits = 0;
    if (value && (size_t)index < (size_t)Py_SIZE(self) && convert_item(self, value, &bits) < 0)
        return -1;
    if (UNLIKELY((size_t)index >= (size_t)Py_SIZE(self)))
        return error_format(PyExc_IndexError, "array assignment index out of range");
    if (!value)
        return splice(self, index, 1, 0);
    scalar_store_bits(item_address(self, index), as_array(self)->item_size, bits);
    return 0;
}

static int delete_span(PyObject *self, subscript_span span)
{
    if (span.count == 0 || as_array(self)->exports)
        return resize(self, Py_SIZE(self) - span.count);
    Py_ssize_t stride = Py_ABS(span.step), gap = span.step > 0 ? span.start : span.start + (span.count - 1) * span.step;
    for (Py_ssize_t removed = 1; removed < span.count; removed++, gap += stride)
        memmove(item_address(self, gap + 1 - removed), item_address(self, gap + 1),
                (stride - 1) * as_array(self)->item_size);
    return splice(self, gap + 1 - span.count, span.count, 0);
}

static int assign_span(PyObject *self, subscript_span span, PyObject *value)
{
    if (!is_array(value))
        return error_format(PyExc_TypeError, "can only assign array (not \"%.200s\") to array slice",
                            Py_TYPE(value)->tp_name);
    if (as_array(value)->typecode != as_array(self)->typecode)
        return PyErr_BadArgument(), -1;
    Py_ssize_t count = Py_SIZE(value);
    if (count == 0)
        return delete_span(self, span);
    if (span.step != 1 && count != span.count)
        return error_format(PyExc_ValueError, "attempt to assign array of size %zd to extended slice of size %zd",
                            count, span.count);
    OWNED PyObject *source = value == self ? copy_of(self) : Py_NewRef(value);
    if (!source || (count != span.count && splice(self, span.start, span.count, count) < 0))
        return -1;
    copy_items(item_address(self, span.start), span.step, as_array(source)->items, 1, count, as_array(self)->item_size);
    return 0;
}

static int array_assign_subscript(PyObject *self, PyObject *key, PyObject *value)
{
    subscript_span span;
    subscript_kind kind = resolve(self, key, &span);
    if (LIKELY(kind == SUBSCRIPT_INDEX))
        return array_assign_item(self, span.start, value);
    return kind == SUBSCRIPT_FAILED ? -1 : value ? assign_span(self, span, value) : delete_span(self, span);
}

/* Other operators. */

static PyObject *array_concat(PyObject *self, PyObject *other)
{
    if (!is_array(other))
        return PyErr_Format(PyExc_TypeError, "can only append array (not \"%.200s\") to array",
                            Py_TYPE(other)->tp_name);
    if (as_array(self)->typecode != as_array(other)->typecode)
        return PyErr_BadArgument(), NULL;
    PyObject *result = array_alloc(&the_array_type, as_array(self)->typecode, Py_SIZE(self) + Py_SIZE(other));
    if (result)
        memcpy(mempcpy(as_array(result)->items, as_array(self)->items, byte_count(self)), as_array(other)->items,
               byte_count(other));
    return result;
}

static PyObject *array_inplace_concat(PyObject *self, PyObject *other)
{
    if (!is_array(other))
        return PyErr_Format(PyExc_TypeError, "can only extend array with array (not \"%.200s\")",
                            Py_TYPE(other)->tp_name);
    return extend(self, other) < 0 ? NULL : Py_NewRef(self);
}

/* -1, which no array can have, if it overflows. */
static Py_ssize_t repeated_size(PyObject *self, Py_ssize_t times)
{
    Py_ssize_t size;
    return __builtin_mul_overflow(Py_SIZE(self), Py_MAX(times, 0), &size) ? -1 : size;
}

/* Fills the array with copies of its first `done` bytes. */
static void fill_with_start(PyObject *self, Py_ssize_t done)
{
    for (char *items = as_array(self)->items; done < byte_count(self); done *= 2)
        memcpy(items + done, items, Py_MIN(done, byte_count(self) - done));
}

static PyObject *array_repeat(PyObject *self, Py_ssize_t times)
{
    PyObject *result = array_alloc(&the_array_type, as_array(self)->typecode, repeated_size(self, times));
    if (result && Py_SIZE(result)) {
        memcpy(as_array(result)->items, as_array(self)->items, byte_count(self));
        fill_with_start(result, byte_count(self));
    }
    return result;
}

static PyObject *array_inplace_repeat(PyObject *self, Py_ssize_t times)
{
    Py_ssize_t before = byte_count(self);
    if (resize(self, repeated_size(self, times)) < 0)
        return NULL;
    fill_with_start(self, before);
    return Py_NewRef(self);
}

/* How many items at the start are equal by their bytes alone, which floats never are. */
static Py_ssize_t count_identical(PyObject *self, PyObject *other)
{
    enum { BLOCK = 256 };
    if (as_array(self)->typecode != as_array(other)->typecode || item_type(self).class == SCALAR_FLOAT)
        return 0;
    const char *a = as_array(self)->items, *b = as_array(other)->items;
    Py_ssize_t size = Py_MIN(byte_count(self), byte_count(other)), same = memcmp(a, b, size) ? 0 : size;
    while (size - same >= BLOCK && memcmp(a + same, b + same, BLOCK) == 0)
        same += BLOCK;
    while (same < size && a[same] == b[same])
        same++;
    return same / as_array(self)->item_size;
}

static PyObject *array_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!is_array(other))
        Py_RETURN_NOTIMPLEMENTED;
    bool equality = op == Py_EQ || op == Py_NE;
    if (equality && Py_SIZE(self) != Py_SIZE(other))
        return bool_from(op == Py_NE);
    for (Py_ssize_t at = count_identical(self, other); at < Py_SIZE(self) && at < Py_SIZE(other); at++) {
        OWNED PyObject *left = load_item(self, at);
        OWNED PyObject *right = left ? load_item(other, at) : NULL;
        int equal = right ? items_equal(left, right) : -1;
        if (equal <= 0)
            return equal < 0 ? NULL : PyObject_RichCompare(left, right, op);
    }
    Py_RETURN_RICHCOMPARE(Py_SIZE(self), Py_SIZE(other), op);
}

static Py_ssize_t find(PyObject *self, PyObject *value, Py_ssize_t start, Py_ssize_t stop)
{
    for (Py_ssize_t at = start; at < stop && at < Py_SIZE(self); at++) {
        OWNED PyObject *item = load_item(self, at);
        int equal = item ? items_equal(item, value) : -1;
        if (equal)
            return equal < 0 ? SEQUENCE_FAILED : at;
    }
    return SEQUENCE_ABSENT;
}

static int array_contains(PyObject *self, PyObject *value)
{
    Py_ssize_t at = find(self, value, 0, PY_SSIZE_T_MAX);
    return at == SEQUENCE_FAILED ? -1 : at >= 0;
}

static int array_getbuffer(PyObject *array, Py_buffer *view, int flags)
{
    array_object *self = as_array(array);
    if (PyBuffer_FillInfo(view, array, self->items, byte_count(array), false, flags) < 0)
        return -1;
    static const char formats[] = "b\0B\0w\0w\0h\0H\0i\0I\0l\0L\0q\0Q\0f\0d";
    view->itemsize = self->item_size;
    view->format = view->format ? (char *)formats + 2 * (strchr(TYPECODES, self->typecode) - TYPECODES) : NULL;
    view->shape = view->shape ? &self->ob_base.ob_size : NULL;
    self->exports++;
    return 0;
}

static void array_releasebuffer(PyObject *self, Py_buffer *view) { as_array(self)->exports--; }

/* Conversion. */

static PyObject *to_list(PyObject *self)
{
    OWNED PyListObject *list = list_with_capacity(Py_SIZE(self));
    for (Py_ssize_t at = 0; list && at < Py_SIZE(self); at++) {
        PyObject *item = load_item(self, at);
        if (!item || list_append_steal(list, item) < 0)
            return NULL;
    }
    return ref_take(&list);
}

static PyObject *to_bytes(PyObject *self) { return PyBytes_FromStringAndSize(as_array(self)->items, byte_count(self)); }

static PyObject *to_text(PyObject *self)
{
    if (as_array(self)->typecode == 'u')
        return PyUnicode_FromWideChar((wchar_t *)as_array(self)->items, Py_SIZE(self));
    return PyUnicode_DecodeUTF32(as_array(self)->items, byte_count(self), "surrogatepass", &(int){-1});
}

static PyObject *array_repr(PyObject *self)
{
    const char *name = _PyType_Name(Py_TYPE(self));
    char code = as_array(self)->typecode;
    if (!Py_SIZE(self))
        return PyUnicode_FromFormat("%s('%c')", name, code);
    OWNED PyObject *items = is_text_code(code) ? to_text(self) : to_list(self);
    return items ? PyUnicode_FromFormat("%s('%c', %R)", name, code, items) : NULL;
}

static int fill_new(PyObject *self, PyObject *source)
{
    char code = as_array(self)->typecode;
    if (!is_text_code(code) &&
        (PyUnicode_Check(source) || (is_array(source) && is_text_code(as_array(source)->typecode))))
        return error_format(PyExc_TypeError, "cannot use a %s to initialize an array with typecode '%c'",
                            PyUnicode_Check(source) ? "str" : "unicode array", code);
    if (PyUnicode_Check(source))
        return append_text(self, source);
    if (PyBytes_Check(source) || PyByteArray_Check(source))
        return append_bytes(self, PyBytes_Check(source) ? PyBytes_AS_STRING(source) : PyByteArray_AS_STRING(source),
                            Py_SIZE(source));
    return is_array(source) && as_array(source)->typecode == code ? extend(self, source) : append_each(self, source);
}

static PyObject *make_array(PyTypeObject *type, Py_UCS4 code, PyObject *source)
{
    if (!type_for_code(code).class)
        return PyErr_Format(PyExc_ValueError, "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)");
    bool sized = source && (PyList_CheckExact(source) || PyTuple_CheckExact(source) || PyBytes_CheckExact(source));
    OWNED PyObject *self = array_alloc(type, (char)code,
                                       !sized                  ? 0
                                       : PyBytes_Check(source) ? Py_SIZE(source) / type_for_code(code).size
                                                               : Py_SIZE(source));
    if (self)
        Py_SET_SIZE(self, 0);
    return self && (!source || fill_new(self, source) == 0) ? ref_take(&self) : NULL;
}

#define array_new_signature(PARAM, MARK) PARAM(character, typecode) PARAM(object, initializer, ABSENT) MARK(/)
BUILTIN_NEW(array, "A list of C numbers or characters, of the type that the code names.")
{
    if (args.typecode == 'u' &&
        PyErr_WarnEx(PyExc_DeprecationWarning, "The 'u' type code is deprecated and will be removed in Python 3.16",
                     1) < 0)
        return NULL;
    return PySys_Audit("array.__new__", "CO", args.typecode, args.initializer ?: Py_None) < 0
               ? NULL
               : make_array(type, args.typecode, args.initializer);
}

static void swap_bytes(char *items, Py_ssize_t count, int size)
{
    char *end = items + count * size;
    for (; size > 1 && end - items >= LANES_SIZE; items += LANES_SIZE) {
        lanes16 pairs = (lanes16)lanes_load(items) << 8 | (lanes16)lanes_load(items) >> 8;
        if (size == 4)
            pairs = (lanes16)((lanes32)pairs << 16 | (lanes32)pairs >> 16);
        else if (size == 8)
            pairs = __builtin_shufflevector(pairs, pairs, 3, 2, 1, 0, 7, 6, 5, 4);
        lanes_store(items, (lanes)pairs);
    }
    for (; size > 1 && items < end; items += size)
        scalar_store_bits(items, size, scalar_swap_bytes(scalar_load_bits(items, size), size));
}

/* Pickling. A machine format says how the items were stored: this table gives the nearest typecode for each number.
 * From 2 on, the odd ones are big-endian. 18 and 19 are UTF-16. */

static const char machine_formats[] = "BbHHhhIIiiQQqqffdduuww";
enum { MACHINE_UTF16 = 18, MACHINE_UTF32 = 20 };

static int machine_format_of(char code)
{
    char stored = code == 'u' ? 'w' : code == 'l' ? 'q' : code == 'L' ? 'Q' : code;
    return (int)(strchr(machine_formats, stored) - machine_formats);
}

BUILTIN_METHOD_O(array, __reduce_ex__, protocol, "Return what pickle needs to rebuild the array.")
{
    if (!PyLong_Check(protocol))
        return PyErr_Format(PyExc_TypeError, "__reduce_ex__ argument should be an integer");
    OWNED PyObject *state = NULL;
    if (PyObject_GetOptionalAttr(self, NAME(__dict__), &state) < 0)
        return NULL;
    char code = as_array(self)->typecode;
    if (int_compare(protocol, int_small(3)) < 0)
        return Py_BuildValue("O(CN)O", Py_TYPE(self), code, to_list(self), state ?: Py_None);
    OWNED PyObject *maker = PyImport_ImportModuleAttrString("array", "_array_reconstructor");
    return maker ? Py_BuildValue("O(OCiN)O", maker, Py_TYPE(self), code, machine_format_of(code), to_bytes(self),
                                 state ?: Py_None)
                 : NULL;
}

#define array__array_reconstructor_signature(PARAM, MARK) \
    PARAM(object, arraytype) PARAM(character, typecode) PARAM(int, mformat_code) PARAM(object, items) MARK(/)
BUILTIN_FUNCTION(array, _array_reconstructor, "Rebuild a pickled array.")
{
    PyTypeObject *type = (PyTypeObject *)args.arraytype;
    int format = args.mformat_code;
    if (!PyType_Check(type))
        return PyErr_Format(PyExc_TypeError, "first argument must be a type object, not %.200s",
                            Py_TYPE(type)->tp_name);
    if (!PyType_IsSubtype(type, &the_array_type))
        return PyErr_Format(PyExc_TypeError, "%.200s is not a subtype of array.array", type->tp_name);
    if (!type_for_code(args.typecode).class)
        return PyErr_Format(PyExc_ValueError, "second argument must be a valid type code");
    if (format < 0 || format >= (int)strlen(machine_formats))
        return PyErr_Format(PyExc_ValueError, "third argument must be a valid machine format code.");
    if (!PyBytes_Check(args.items))
        return PyErr_Format(PyExc_TypeError, "fourth argument should be bytes, not %.200s",
                            Py_TYPE(args.items)->tp_name);
    if (format == machine_format_of((char)args.typecode))
        return make_array(type, args.typecode, args.items);
    bool big_endian = format > 1 && format % 2;
    if (format >= MACHINE_UTF16) {
        OWNED PyObject *text = (format < MACHINE_UTF32 ? PyUnicode_DecodeUTF16 : PyUnicode_DecodeUTF32)(
            PyBytes_AS_STRING(args.items), Py_SIZE(args.items), "surrogatepass", &(int){big_endian ? 1 : -1});
        return text ? make_array(type, args.typecode, text) : NULL;
    }
    scalar_type stored = type_for_code(machine_formats[format]);
    if (Py_SIZE(args.items) % stored.size)
        return PyErr_Format(PyExc_ValueError, "string length not a multiple of item size");
    OWNED PyObject *result = make_array(type, machine_formats[format], args.items);
    if (result && big_endian)
        swap_bytes(as_array(result)->items, Py_SIZE(result), stored.size);
    return result && stored.class == SCALAR_FLOAT ? make_array(type, args.typecode, result) : ref_take(&result);
}

/* Methods. */

BUILTIN_METHOD_O(array, append, v, "Add the item at the end.")
{
    return none_unless_failed(insert_item(self, PY_SSIZE_T_MAX, v));
}
BUILTIN_METHOD_O(array, extend, bb, "Add the iterable's items at the end.")
{
    return none_unless_failed(extend(self, bb));
}
BUILTIN_METHOD_O(array, __deepcopy__, unused, "Return a copy.") { return copy_of(self); }
BUILTIN_METHOD_NOARGS(array, __copy__, "Return a copy.") { return copy_of(self); }
BUILTIN_METHOD_NOARGS(array, clear, "Remove every item.") { return none_unless_failed(resize(self, 0)); }
BUILTIN_METHOD_NOARGS(array, tolist, "Return the items as a list.") { return to_list(self); }
BUILTIN_METHOD_NOARGS(array, tobytes, "Return the items as they lie in memory.") { return to_bytes(self); }

BUILTIN_METHOD_NOARGS(array, buffer_info, "Return the address and the number of the items.")
{
    return tuple_pair_steal(PyLong_FromVoidPtr(as_array(self)->allocated ? as_array(self)->items : NULL),
                            int_from_int64(Py_SIZE(self)));
}

BUILTIN_METHOD_NOARGS(array, __sizeof__, "Return the size in memory, in bytes.")
{
    return int_from_int64(Py_TYPE(self)->tp_basicsize + as_array(self)->allocated * as_array(self)->item_size);
}

BUILTIN_METHOD_NOARGS(array, byteswap, "Reverse the bytes of each item.")
{
    swap_bytes(as_array(self)->items, Py_SIZE(self), as_array(self)->item_size);
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(array, reverse, "Turn the array round in place.")
{
    int size = as_array(self)->item_size;
    for (char *low = as_array(self)->items, *high = low + byte_count(self); high - low > size; low += size) {
        uint64_t bits = scalar_load_bits(high -= size, size);
        scalar_store_bits(high, size, scalar_load_bits(low, size));
        scalar_store_bits(low, size, bits);
    }
    Py_RETURN_NONE;
}

BUILTIN_METHOD_O(array, count, v, "Count the items equal to v.")
{
    Py_ssize_t count = 0, at = -1;
    while ((at = find(self, v, at + 1, PY_SSIZE_T_MAX)) >= 0)
        count++;
    return at == SEQUENCE_FAILED ? NULL : int_from_int64(count);
}

#define array_index_signature SEQUENCE_INDEX_SIGNATURE
BUILTIN_METHOD(array, index, "Find the first item equal to value, or raise ValueError.")
{
    Py_ssize_t at = find(self, args.value, index_clamp(args.start, Py_SIZE(self)),
                         args.stop < 0 ? args.stop + Py_SIZE(self) : args.stop);
    return at >= 0                 ? int_from_int64(at)
           : at == SEQUENCE_FAILED ? NULL
                                   : PyErr_Format(PyExc_ValueError, "array.index(x): x not in array");
}

BUILTIN_METHOD_O(array, remove, v, "Remove the first item equal to v, or raise ValueError.")
{
    Py_ssize_t at = find(self, v, 0, PY_SSIZE_T_MAX);
    if (at < 0)
        return at == SEQUENCE_FAILED ? NULL : PyErr_Format(PyExc_ValueError, "array.remove(x): x not in array");
    return none_unless_failed(at < Py_SIZE(self) ? splice(self, at, 1, 0) : 0);
}

#define array_insert_signature(PARAM, MARK) PARAM(ssize, i) PARAM(object, v) MARK(/)
BUILTIN_METHOD(array, insert, "Put v before the item at index i.")
{
    return none_unless_failed(insert_item(self, args.i, args.v));
}

#define array_pop_signature(PARAM, MARK) PARAM(ssize, i, -1) MARK(/)
BUILTIN_METHOD(array, pop, "Remove the item at index i, and return it.")
{
    Py_ssize_t index = args.i < 0 ? args.i + Py_SIZE(self) : args.i;
    if ((size_t)index >= (size_t)Py_SIZE(self))
        return PyErr_Format(PyExc_IndexError, Py_SIZE(self) ? "pop index out of range" : "pop from empty array");
    OWNED PyObject *item = load_item(self, index);
    return item && splice(self, index, 1, 0) == 0 ? ref_take(&item) : NULL;
}

#define array_frombytes_signature(PARAM, MARK) PARAM(buffer, buffer) MARK(/)
BUILTIN_METHOD(array, frombytes, "Add items as they would lie in memory.")
{
    if (args.buffer.itemsize != 1)
        return PyErr_Format(PyExc_TypeError, "a bytes-like object is required");
    return none_unless_failed(append_bytes(self, args.buffer.buf, args.buffer.len));
}

BUILTIN_METHOD_O(array, fromlist, list, "Add all the items of the list, or none of them.")
{
    if (!PyList_Check(list))
        return PyErr_Format(PyExc_TypeError, "arg must be list");
    OWNED PyObject *items = array_alloc(&the_array_type, as_array(self)->typecode, Py_SIZE(list));
    for (Py_ssize_t at = 0; items && at < Py_SIZE(items); at++) {
        OWNED PyObject *item = Py_NewRef(PyList_GET_ITEM(list, at));
        if (array_assign_item(items, at, item) < 0)
            return NULL;
        if (Py_SIZE(list) != Py_SIZE(items))
            return PyErr_Format(PyExc_RuntimeError, "list changed size during iteration");
    }
    return items ? none_unless_failed(extend(self, items)) : NULL;
}

static bool require_text(PyObject *self, const char *method)
{
    return is_text_code(as_array(self)->typecode) ||
           PyErr_Format(PyExc_ValueError, "%s() may only be called on unicode type arrays ('u' or 'w')", method);
}

#define array_fromunicode_signature(PARAM, MARK) PARAM(str, ustr) MARK(/)
BUILTIN_METHOD(array, fromunicode, "Add the characters of the string.")
{
    return require_text(self, "fromunicode") ? none_unless_failed(append_text(self, args.ustr)) : NULL;
}
BUILTIN_METHOD_NOARGS(array, tounicode, "Return the characters as a string.")
{
    return require_text(self, "tounicode") ? to_text(self) : NULL;
}

#define array_fromfile_signature(PARAM, MARK) PARAM(object, f) PARAM(ssize, n) MARK(/)
BUILTIN_METHOD(array, fromfile, "Read n items from a binary file, and add them.")
{
    Py_ssize_t size;
    if (args.n < 0)
        return PyErr_Format(PyExc_ValueError, "negative count");
    OWNED PyObject *bytes = __builtin_mul_overflow(args.n, as_array(self)->item_size, &size)
                                ? PyErr_NoMemory()
                                : PyObject_CallMethod(args.f, "read", "n", size);
    if (bytes && !PyBytes_Check(bytes))
        return PyErr_Format(PyExc_TypeError, "read() didn't return bytes");
    if (!bytes || append_bytes(self, PyBytes_AS_STRING(bytes), Py_SIZE(bytes)) < 0)
        return NULL;
    return Py_SIZE(bytes) == size ? Py_None : PyErr_Format(PyExc_EOFError, "read() didn't return enough bytes");
}

BUILTIN_METHOD_O(array, tofile, f, "Write the items to a binary file.")
{
    enum { BLOCK_SIZE = 64 * 1024 };
    for (Py_ssize_t done = 0, total = byte_count(self); done < Py_MIN(total, byte_count(self)); done += BLOCK_SIZE) {
        OWNED PyObject *result = PyObject_CallMethod(f, "write", "y#", as_array(self)->items + done,
                                                     Py_MIN(byte_count(self) - done, BLOCK_SIZE));
        if (!result)
            return NULL;
    }
    Py_RETURN_NONE;
}

/* The types and the module. */

static PyObject *array_iter(PyObject *self) { return sequence_iterator_new(&array_iterator_type, self, 0); }

static PyObject *array_iterator_next(PyObject *iterator)
{
    sequence_iterator *self = (sequence_iterator *)iterator;
    if (LIKELY(self->sequence && self->index < Py_SIZE(self->sequence)))
        return load_item(self->sequence, self->index++);
    Py_CLEAR(self->sequence);
    return NULL;
}

static PyTypeObject array_iterator_type = {
    TYPE_HEAD("array.arrayiterator", sequence_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = sequence_iterator_dealloc,
    .tp_traverse = sequence_iterator_traverse,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = array_iterator_next,
    .tp_methods = sequence_iterator_methods,
};

static PyMethodDef methods[] = {
    BUILTIN_ROW(array, append),
    BUILTIN_ROW(array, buffer_info),
    BUILTIN_ROW(array, byteswap),
    BUILTIN_ROW(array, clear),
    BUILTIN_ROW(array, __copy__),
    BUILTIN_ROW(array, count),
    BUILTIN_ROW(array, __deepcopy__),
    BUILTIN_ROW(array, extend),
    BUILTIN_ROW(array, fromfile),
    BUILTIN_ROW(array, fromlist),
    BUILTIN_ROW(array, frombytes),
    BUILTIN_ROW(array, fromunicode),
    BUILTIN_ROW(array, index),
    BUILTIN_ROW(array, insert),
    BUILTIN_ROW(array, pop),
    BUILTIN_ROW(array, __reduce_ex__),
    BUILTIN_ROW(array, remove),
    BUILTIN_ROW(array, reverse),
    BUILTIN_ROW(array, tofile),
    BUILTIN_ROW(array, tolist),
    BUILTIN_ROW(array, tobytes),
    BUILTIN_ROW(array, tounicode),
    BUILTIN_ROW(array, __sizeof__),
    CLASS_GETITEM_ROW,
    {0},
};

static PyMemberDef members[] = {
    {"typecode", Py_T_CHAR, offsetof(array_object, typecode), Py_READONLY, "The code for the type of the items."},
    {"itemsize", Py_T_UBYTE, offsetof(array_object, item_size), Py_READONLY, "The size of an item, in bytes."},
    {0},
};

static PySequenceMethods array_as_sequence = {
    .sq_length = sequence_length,
    .sq_concat = array_concat,
    .sq_repeat = array_repeat,
    .sq_item = array_item,
    .sq_ass_item = array_assign_item,
    .sq_contains = array_contains,
    .sq_inplace_concat = array_inplace_concat,
    .sq_inplace_repeat = array_inplace_repeat,
};

static PyTypeObject the_array_type = {
    TYPE_HEAD("array.array", array_object),
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_SEQUENCE,
    .tp_doc = array_doc,
    .tp_dealloc = array_dealloc,
    ._tp_traits = TYPE_DIES_QUIETLY,
    .tp_repr = array_repr,
    .tp_as_sequence = &array_as_sequence,
    .tp_as_mapping = &(PyMappingMethods){sequence_length, array_subscript, array_assign_subscript},
    .tp_as_buffer = &(PyBufferProcs){array_getbuffer, array_releasebuffer},
    .tp_richcompare = array_richcompare,
    .tp_weaklistoffset = offsetof(array_object, weak_list),
    .tp_iter = array_iter,
    .tp_methods = methods,
    .tp_members = members,
    .tp_new = array_new,
    .tp_vectorcall = array_vectorcall,
};

static int array_exec(PyObject *module)
{
    PyObject *class = (PyObject *)(array_type = &the_array_type);
    if (PyType_Ready(&array_iterator_type) < 0 || PyModule_AddType(module, array_type) < 0 ||
        PyModule_AddObjectRef(module, "ArrayType", class) < 0 ||
        PyModule_AddStringConstant(module, "typecodes", TYPECODES) < 0)
        return -1;
    /* The module behind collections.abc is loaded at start-up, unlike the package. */
    OWNED PyObject *abstract = PyImport_ImportModuleAttrString("_collections_abc", "MutableSequence");
    OWNED PyObject *result = abstract ? PyObject_CallMethodOneArg(abstract, NAME(register), class) : NULL;
    return result ? 0 : -1;
}

static PyMethodDef functions[] = {BUILTIN_ROW(array, _array_reconstructor), {0}};

DEFINE_MODULE(array, "Growable arrays of C numbers or characters.", functions, array_exec);
