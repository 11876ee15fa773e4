/* types/list/list.c: the type list.
 *
 * A release can run any code, so a list is always whole before the items that left it are released.
 */
#include "types/list/list.h"

#include "model/result.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/range.h"
#include "types/sequence.h"
#include "types/set/set.h"

#define MOST_ITEMS ((Py_ssize_t)(PY_SSIZE_T_MAX / sizeof(PyObject *)))
#define BAD_SUBSCRIPT "list indices must be integers or slices, not %.200s"

ALWAYS_INLINE PyObject **items_of(PyObject *self) { return _PyList_CAST(self)->ob_item; }

/* Storage. */

static bool set_capacity(PyListObject *self, Py_ssize_t capacity)
{
    size_t size = capacity * sizeof(PyObject *);
    PyObject **items = capacity > MOST_ITEMS ? NULL
                       : self->ob_item       ? heap_realloc(self->ob_item, size)
                                             : heap_alloc(size);
    if (items) {
        self->ob_item = items;
        self->allocated = capacity;
    }
    return items;
}

/* Moving a short list copies it, while a long one can usually grow in place: so short ones get more to spare. */
static Py_ssize_t roomy_capacity(Py_ssize_t size) { return ROUND_UP(size + (size < 512 ? size / 2 : size / 8), 4); }

/* Makes room for `extra` more items. */
ALWAYS_INLINE int reserve(PyObject *list, Py_ssize_t extra)
{
    PyListObject *self = (PyListObject *)list;
    Py_ssize_t size = Py_SIZE(self);
    if (LIKELY(extra <= self->allocated - size) || extra == 0)
        return 0;
    if (extra <= MOST_ITEMS &&
        set_capacity(self, extra > size ? (Py_ssize_t)ROUND_UP(size + extra, 2) : roomy_capacity(size + extra)))
        return 0;
    return PyErr_NoMemory(), -1;
}

/* Sets a smaller size, and gives back memory once most of it is unused. */
ALWAYS_INLINE void shrink_to(PyObject *list, Py_ssize_t size)
{
    PyListObject *self = (PyListObject *)list;
    Py_SET_SIZE(self, size);
    if (UNLIKELY(self->allocated > 2 * size + 32))
        set_capacity(self, roomy_capacity(size + 1));
}

int list_append_grow(PyListObject *self, PyObject *item)
{
    if (UNLIKELY(!set_capacity(self, roomy_capacity(Py_SIZE(self) + 1)))) {
        Py_DECREF(item);
        return PyErr_NoMemory(), -1;
    }
    self->ob_item[self->ob_base.ob_size++] = item;
    return 0;
}

static int list_clear(PyObject *list)
{
    PyListObject *self = (PyListObject *)list;
    PyObject **items = self->ob_item;
    Py_ssize_t size = Py_SIZE(self);
    if (items) {
        self->ob_item = NULL;
        self->allocated = self->ob_base.ob_size = 0;
        refs_release(items, size);
        heap_free(items);
    }
    return 0;
}

static void list_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (items_of(self)) {
        refs_release(items_of(self), Py_SIZE(self));
        heap_free(items_of(self));
    }
    if (LIKELY(PyList_CheckExact(self)))
        heap_free(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static int list_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (Py_ssize_t at = Py_SIZE(self) - 1; at >= 0; at--)
        Py_VISIT(items_of(self)[at]);
    return 0;
}

/* Making lists. */

/* A list whose items the caller fills in at once. */
ALWAYS_INLINE PyObject *list_alloc(Py_ssize_t size)
{
    PyListObject *self = list_with_capacity(size);
    if (LIKELY(self))
        Py_SET_SIZE(self, size);
    return (PyObject *)self;
}

PyObject *PyList_New(Py_ssize_t size)
{
    if (UNLIKELY(size < 0))
        return PyErr_BadInternalCall(), NULL;
    PyObject *self = list_alloc(size);
    if (self && size)
        memset(items_of(self), 0, size * sizeof(PyObject *));
    return self;
}

PyObject *list_from_array(PyObject *const *items, Py_ssize_t count)
{
    PyObject *self = list_alloc(count);
    if (LIKELY(self))
        refs_copy(items_of(self), items, count);
    return self;
}

PyObject *list_from_iterable(PyObject *iterable)
{
    OWNED PyObject *self = list_alloc(0);
    return self && list_extend(self, iterable) == 0 ? ref_take(&self) : NULL;
}

PyObject *list_move_to_tuple(PyObject *self)
{
    Py_ssize_t size = Py_SIZE(self);
    Py_SET_SIZE(self, 0);
    return tuple_from_array_steal(items_of(self), size);
}

PyObject *list_get_slice(PyObject *self, Py_ssize_t start, Py_ssize_t stop)
{
    start = index_clamp(start, Py_SIZE(self));
    stop = index_clamp(stop, Py_SIZE(self));
    return stop > start ? list_from_array(items_of(self) + start, stop - start) : list_alloc(0);
}

static PyObject *list_concat(PyObject *self, PyObject *other)
{
    if (!PyList_Check(other))
        return PyErr_Format(PyExc_TypeError, "can only concatenate list (not \"%.200s\") to list",
                            Py_TYPE(other)->tp_name);
    PyObject *result = list_alloc(Py_SIZE(self) + Py_SIZE(other));
    if (result && Py_SIZE(result)) {
        refs_copy(items_of(result), items_of(self), Py_SIZE(self));
        refs_copy(items_of(result) + Py_SIZE(self), items_of(other), Py_SIZE(other));
    }
    return result;
}

static PyObject *list_repeat(PyObject *self, Py_ssize_t times)
{
    Py_ssize_t total;
    PyObject *result =
        __builtin_mul_overflow(Py_SIZE(self), Py_MAX(times, 0), &total) ? PyErr_NoMemory() : list_alloc(total);
    if (result)
        refs_repeat(items_of(result), items_of(self), Py_SIZE(self), times);
    return result;
}

/* Growing. */

/* There is room for the item. */
ALWAYS_INLINE void push(PyObject *self, PyObject *item) { items_of(self)[_PyVarObject_CAST(self)->ob_size++] = item; }

static int extend_from_range(PyObject *self, range_words words)
{
    if (reserve(self, words.remaining) < 0)
        return -1;
    while (words.remaining) {
        PyObject *item = int_from_int64(range_words_take(&words));
        if (UNLIKELY(!item))
            return -1;
        push(self, item);
    }
    return 0;
}

static int extend_from_dict(PyObject *self, PyDictObject *dict, bool keys)
{
    if (reserve(self, dict->ma_used) < 0)
        return -1;
    PyObject **out = items_of(self) + Py_SIZE(self);
    const dict_table *table = dict->ma_table;
    for (const dict_entry *entry = table->entries + table->first, *end = table->entries + table->end; entry < end;
         entry++) {
        if (LIKELY(entry->key))
            *out++ = Py_NewRef(keys ? entry->key : entry->value);
    }
    Py_SET_SIZE(self, Py_SIZE(self) + dict->ma_used);
    return 0;
}

static int extend_from_set(PyObject *self, PyObject *set)
{
    Py_ssize_t count = PySet_GET_SIZE(set);
    if (reserve(self, count) < 0)
        return -1;
    for (set_cursor cursor = {0}; count; count--)
        push(self, Py_NewRef(set_cursor_next(&cursor, set)->key));
    return 0;
}

static int extend_by_iterating(PyObject *self, PyObject *iterable)
{
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    Py_ssize_t expected = !iterator ? -1 : PyGen_CheckExact(iterable) ? 0 : PyObject_LengthHint(iterable, 0);
    if (expected < 0 || (expected <= PY_SSIZE_T_MAX - Py_SIZE(self) && reserve(self, expected) < 0))
        return -1;
    PyObject *item;
    int status;
    while ((status = iterator_next(iterator, &item)) > 0) {
        if (list_append_steal(self, item) < 0)
            return -1;
    }
    shrink_to(self, Py_SIZE(self));
    return status;
}

int list_extend(PyObject *self, PyObject *iterable)
{
    if (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable) || iterable == self) {
        Py_ssize_t size = Py_SIZE(self), count = Py_SIZE(iterable);
        if (count == 0 || reserve(self, count) < 0)
            return count ? -1 : 0;
        refs_copy(items_of(self) + size, PySequence_Fast_ITEMS(iterable), count);
        Py_SET_SIZE(self, size + count);
        return 0;
    }
    if (PyRange_Check(iterable) && !((range_object *)iterable)->big_length)
        return extend_from_range(self, ((range_object *)iterable)->words);
    if (PyAnySet_CheckExact(iterable))
        return extend_from_set(self, iterable);
    if (PyDict_CheckExact(iterable))
        return extend_from_dict(self, (PyDictObject *)iterable, true);
    if (Py_IS_TYPE(iterable, &PyDictKeys_Type) || Py_IS_TYPE(iterable, &PyDictValues_Type))
        return extend_from_dict(self, ((dict_view *)iterable)->dict, Py_IS_TYPE(iterable, &PyDictKeys_Type));
    return extend_by_iterating(self, iterable);
}

static PyObject *list_inplace_concat(PyObject *self, PyObject *other)
{
    return list_extend(self, other) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *list_inplace_repeat(PyObject *self, Py_ssize_t times)
{
    Py_ssize_t size = Py_SIZE(self), extra;
    if (times <= 0) {
        list_clear(self);
    } else if (size) {
        if (__builtin_mul_overflow(size, times - 1, &extra))
            return PyErr_NoMemory();
        if (reserve(self, extra) < 0)
            return NULL;
        refs_repeat(items_of(self) + size, items_of(self), size, times - 1);
        Py_SET_SIZE(self, size + extra);
    }
    return Py_NewRef(self);
}

static int list_insert(PyObject *self, Py_ssize_t index, PyObject *item)
{
    Py_ssize_t size = Py_SIZE(self);
    if (list_append_steal(self, Py_NewRef(item)) < 0)
        return -1;
    index = index_clamp(index, size);
    memmove(items_of(self) + index + 1, items_of(self) + index, (size - index) * sizeof(PyObject *));
    items_of(self)[index] = item;
    return 0;
}

/* Replacing and removing. */

/* Holds the items that are leaving a list, and releases them with its scope. */
typedef struct {
    PyObject **items;
    Py_ssize_t count;
    PyObject *on_stack[32];
} departures;

static void departures_release(departures *self)
{
    refs_release(self->items, self->count);
    if (self->items != self->on_stack)
        heap_free(self->items);
}

static int departures_init(departures *self, Py_ssize_t most)
{
    self->count = 0;
    self->items = most <= (Py_ssize_t)COUNT_OF(self->on_stack) ? self->on_stack : heap_alloc(most * sizeof(PyObject *));
    return self->items ? 0 : (PyErr_NoMemory(), -1);
}

/* Overwrites a span one item at a time for as long as no release can run code. Returns whether it reached the end;
 * if not, the span can still be replaced from its start. */
ALWAYS_INLINE bool overwrite_shared(PyObject **items, subscript_span span, PyObject *source)
{
    for (Py_ssize_t done = 0, at = span.start; done < span.count; done++, at += span.step) {
        if (Py_REFCNT(items[at]) == 1)
            return false;
        Py_SETREF(items[at], Py_NewRef(PySequence_Fast_GET_ITEM(source, done)));
    }
    return true;
}

/* Replaces or deletes the items of a span. `source` is NULL, or a list or tuple other than `self`. */
static int replace_span(PyObject *self, subscript_span span, PyObject *source)
{
    Py_ssize_t size = Py_SIZE(self), count = source ? Py_SIZE(source) : 0, growth = count - span.count;
    if (source && span.step != 1 && growth)
        return error_format(PyExc_ValueError, "attempt to assign sequence of size %zd to extended slice of size %zd",
                            count, span.count);
    if (count == 0 && span.count == size)
        return list_clear(self);
    if (growth == 0 && overwrite_shared(items_of(self), span, source))
        return 0;
    departures old __attribute__((cleanup(departures_release)));
    if (departures_init(&old, span.count) < 0 || (growth > 0 && reserve(self, growth) < 0))
        return -1;
    PyObject **items = items_of(self), **arrivals = source ? PySequence_Fast_ITEMS(source) : NULL;
    for (; old.count < span.count; old.count++)
        old.items[old.count] = items[span.start + old.count * span.step];
    if (span.step == 1 && growth) {
        Py_ssize_t tail = span.start + span.count;
        memmove(items + tail + growth, items + tail, (size - tail) * sizeof(PyObject *));
    } else if (growth) {
        Py_ssize_t stride = Py_ABS(span.step),
                   gap = span.step > 0 ? span.start : span.start + (span.count - 1) * span.step;
        for (Py_ssize_t removed = 1; removed <= span.count; removed++, gap += stride) {
            Py_ssize_t kept = removed < span.count ? stride - 1 : size - gap - 1;
            memmove(items + gap + 1 - removed, items + gap + 1, kept * sizeof(PyObject *));
        }
    }
    for (Py_ssize_t done = 0; done < count; done++)
        items[span.start + done * span.step] = Py_NewRef(arrivals[done]);
    if (growth < 0)
        shrink_to(self, size + growth);
    else
        Py_SET_SIZE(self, size + growth);
    return 0;
}

/* The bounds are resolved last, because reading the iterable may change the list. */
static int assign_slice(PyObject *self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t step, PyObject *iterable,
                        const char *complaint)
{
    OWNED PyObject *source = !iterable                     ? NULL
                             : iterable == self            ? list_get_slice(self, 0, Py_SIZE(self))
                             : PyList_CheckExact(iterable) ? Py_NewRef(iterable)
                                                           : PySequence_Fast(iterable, complaint);
    if (iterable && !source)
        return -1;
    Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(self), &start, &stop, step);
    return replace_span(self, (subscript_span){start, step, count}, source);
}

int list_set_slice(PyObject *self, Py_ssize_t start, Py_ssize_t stop, PyObject *iterable)
{
    return assign_slice(self, start, stop, 1, iterable, "must assign iterable to extended slice");
}

PyObject *list_pop(PyObject *self, Py_ssize_t index)
{
    Py_ssize_t size = Py_SIZE(self);
    if (index < 0)
        index += size;
    if (UNLIKELY((size_t)index >= (size_t)size))
        return PyErr_Format(PyExc_IndexError, size ? "pop index out of range" : "pop from empty list");
    PyObject **place = items_of(self) + index, *item = *place;
    if (index < --size)
        memmove(place, place + 1, (size - index) * sizeof(PyObject *));
    shrink_to(self, size);
    return item;
}

static int list_assign_item(PyObject *self, Py_ssize_t index, PyObject *item)
{
    if (UNLIKELY((size_t)index >= (size_t)Py_SIZE(self)))
        return error_format(PyExc_IndexError, "list assignment index out of range");
    if (item)
        Py_XSETREF(items_of(self)[index], Py_NewRef(item));
    else
        Py_XDECREF(list_pop(self, index));
    return 0;
}

static int list_assign_subscript(PyObject *self, PyObject *key, PyObject *value)
{
    if (PySlice_Check(key)) {
        Py_ssize_t start, stop, step;
        if (PySlice_Unpack(key, &start, &stop, &step) < 0)
            return -1;
        return assign_slice(self, start, stop, step, value, "must assign iterable to extended slice");
    }
    subscript_span span;
    if (subscript_resolve(key, &_PyVarObject_CAST(self)->ob_size, &span, BAD_SUBSCRIPT) == SUBSCRIPT_FAILED)
        return -1;
    return list_assign_item(self, span.start, value);
}

/* Reading. */

ALWAYS_INLINE PyObject *borrow_item(PyObject *self, Py_ssize_t index)
{
    if (LIKELY((size_t)index < (size_t)Py_SIZE(self)))
        return items_of(self)[index];
    PyErr_SetObject(PyExc_IndexError, STRING("list index out of range"));
    return NULL;
}

static PyObject *list_item(PyObject *self, Py_ssize_t index) { return Py_XNewRef(borrow_item(self, index)); }

static PyObject *list_subscript(PyObject *self, PyObject *key)
{
    subscript_span span;
    subscript_kind kind = subscript_resolve(key, &_PyVarObject_CAST(self)->ob_size, &span, BAD_SUBSCRIPT);
    if (kind != SUBSCRIPT_SLICE)
        return kind == SUBSCRIPT_INDEX ? list_item(self, span.start) : NULL;
    PyObject *result = list_alloc(span.count);
    if (result)
        refs_copy_span(items_of(result), items_of(self), span);
    return result;
}

static PyObject *list_repr(PyObject *self) { return sequence_repr(self, "[", "]"); }
static PyObject *list_iter(PyObject *self) { return sequence_iterator_new(&PyListIter_Type, self, 0); }

/* The C API. */

static bool check_list(PyObject *object)
{
    return LIKELY(object && PyList_Check(object)) || (PyErr_BadInternalCall(), false);
}

Py_ssize_t PyList_Size(PyObject *self) { return check_list(self) ? Py_SIZE(self) : -1; }
PyObject *PyList_GetItem(PyObject *self, Py_ssize_t index)
{
    return check_list(self) ? borrow_item(self, index) : NULL;
}
PyObject *PyList_AsTuple(PyObject *self)
{
    return check_list(self) ? tuple_from_array(items_of(self), Py_SIZE(self)) : NULL;
}
int PyList_Append(PyObject *self, PyObject *item)
{
    return check_list(item ? self : NULL) ? list_append_steal(self, Py_NewRef(item)) : -1;
}
int PyList_Insert(PyObject *self, Py_ssize_t index, PyObject *item)
{
    return check_list(item ? self : NULL) ? list_insert(self, index, item) : -1;
}
int PyList_Extend(PyObject *self, PyObject *iterable) { return check_list(self) ? list_extend(self, iterable) : -1; }
int PyList_Clear(PyObject *self) { return check_list(self) ? list_clear(self) : -1; }
int PyList_Sort(PyObject *self) { return check_list(self) ? list_sort(self, NULL, false) : -1; }

PyObject *PyList_GetItemRef(PyObject *self, Py_ssize_t index)
{
    return PyList_Check(self) ? list_item(self, index) : PyErr_Format(PyExc_TypeError, "expected a list");
}

int PyList_SetItem(PyObject *self, Py_ssize_t index, PyObject *item)
{
    OWNED PyObject *owned = item;
    if (!check_list(self))
        return -1;
    if ((size_t)index >= (size_t)Py_SIZE(self))
        return error_format(PyExc_IndexError, "list assignment index out of range");
    Py_XSETREF(items_of(self)[index], ref_take(&owned));
    return 0;
}

PyObject *PyList_GetSlice(PyObject *self, Py_ssize_t start, Py_ssize_t stop)
{
    return check_list(self) ? list_get_slice(self, Py_MAX(start, 0), Py_MAX(stop, 0)) : NULL;
}

int PyList_SetSlice(PyObject *self, Py_ssize_t start, Py_ssize_t stop, PyObject *iterable)
{
    return check_list(self)
               ? assign_slice(self, Py_MAX(start, 0), Py_MAX(stop, 0), 1, iterable, "can only assign an iterable")
               : -1;
}

int PyList_Reverse(PyObject *self)
{
    if (!check_list(self))
        return -1;
    refs_reverse(items_of(self), Py_SIZE(self));
    return 0;
}

/* Methods. */

#define list_init_signature(PARAM, MARK) PARAM(object, iterable, (), tuple_empty()) MARK(/)
BUILTIN_INIT(list, "A mutable sequence of the iterable's items.")
{
    list_clear(self);
    return list_extend(self, args.iterable);
}

/* The keywords are for the __new__ of a subclass that has one. */
static int list_init_slot(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return list_init(self, args, Py_TYPE(self)->tp_new == PyList_Type.tp_new ? kwargs : NULL);
}

static PyObject *list_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    list_init_args args;
    return list_init_parse(&args, argv, PyVectorcall_NARGS(nargsf), kwnames) < 0 ? NULL
                                                                                 : list_from_iterable(args.iterable);
}

BUILTIN_METHOD_O(list, append, object, "Add the object at the end.")
{
    return none_unless_failed(list_append_steal(self, Py_NewRef(object)));
}
BUILTIN_METHOD_O(list, extend, iterable, "Add the iterable's items at the end.")
{
    return none_unless_failed(list_extend(self, iterable));
}
BUILTIN_METHOD_O(list, count, value, "Count the items equal to value.") { return sequence_count(self, value); }
BUILTIN_METHOD_O(list, __getitem__, index, "Return self[index].") { return list_subscript(self, index); }
BUILTIN_METHOD_NOARGS(list, clear, "Remove every item.") { return none_unless_failed(list_clear(self)); }
BUILTIN_METHOD_NOARGS(list, copy, "Return a new list of the same items.")
{
    return list_from_array(items_of(self), Py_SIZE(self));
}
BUILTIN_METHOD_NOARGS(list, reverse, "Turn the list round in place.")
{
    return none_unless_failed(PyList_Reverse(self));
}
BUILTIN_METHOD_NOARGS(list, __reversed__, "Iterate from the end.")
{
    return sequence_iterator_new(&PyListRevIter_Type, self, Py_SIZE(self) - 1);
}

BUILTIN_METHOD_NOARGS(list, __sizeof__, "Return the size in memory, in bytes.")
{
    return int_from_int64(Py_TYPE(self)->tp_basicsize + Py_MAX(_PyList_CAST(self)->allocated, 0) * sizeof(PyObject *));
}

#define list_insert_signature(PARAM, MARK) PARAM(ssize, index) PARAM(object, object) MARK(/)
BUILTIN_METHOD(list, insert, "Put the object before the item at index.")
{
    return none_unless_failed(list_insert(self, args.index, args.object));
}

#define list_pop_signature(PARAM, MARK) PARAM(ssize, index, -1) MARK(/)
BUILTIN_METHOD(list, pop, "Remove the item at index, and return it.") { return list_pop(self, args.index); }

#define list_index_signature SEQUENCE_INDEX_SIGNATURE
BUILTIN_METHOD(list, index, "Find the first item equal to value, or raise ValueError.")
{
    return sequence_index(self, args.value, args.start, args.stop);
}

BUILTIN_METHOD_O(list, remove, value, "Remove the first item equal to value, or raise ValueError.")
{
    Py_ssize_t at = sequence_find(self, value, 0, PY_SSIZE_T_MAX);
    if (at == SEQUENCE_ABSENT)
        return PyErr_Format(PyExc_ValueError, "list.remove(x): x not in list");
    if (at >= 0 && at < Py_SIZE(self))
        Py_DECREF(list_pop(self, at));
    return at < 0 ? NULL : Py_None;
}

#define list_sort_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(object, key, None) PARAM(truth, reverse, False)
BUILTIN_METHOD(list, sort, "Sort in place, keeping equal items in their order.")
{
    return none_unless_failed(list_sort(self, args.key == Py_None ? NULL : args.key, args.reverse));
}

static PyMethodDef list_methods[] = {
    {"__getitem__", builtin_list___getitem___entry, METH_O | METH_COEXIST, builtin_list___getitem___doc},
    BUILTIN_ROW(list, __reversed__),
    BUILTIN_ROW(list, __sizeof__),
    BUILTIN_ROW(list, clear),
    BUILTIN_ROW(list, copy),
    BUILTIN_ROW(list, append),
    BUILTIN_ROW(list, insert),
    BUILTIN_ROW(list, extend),
    BUILTIN_ROW(list, pop),
    BUILTIN_ROW(list, remove),
    BUILTIN_ROW(list, index),
    BUILTIN_ROW(list, count),
    BUILTIN_ROW(list, reverse),
    BUILTIN_ROW(list, sort),
    CLASS_GETITEM_ROW,
    {0},
};

static PySequenceMethods list_as_sequence = {
    .sq_length = sequence_length,
    .sq_concat = list_concat,
    .sq_repeat = list_repeat,
    .sq_item = list_item,
    .sq_ass_item = list_assign_item,
    .sq_contains = sequence_contains,
    .sq_inplace_concat = list_inplace_concat,
    .sq_inplace_repeat = list_inplace_repeat,
};

static PyMappingMethods list_as_mapping = {sequence_length, list_subscript, list_assign_subscript};

PyTypeObject PyList_Type = {
    TYPE_HEAD("list", PyListObject),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_LIST_SUBCLASS | _Py_TPFLAGS_MATCH_SELF |
                Py_TPFLAGS_SEQUENCE,
    .tp_doc = list_doc,
    .tp_dealloc = list_dealloc,
    .tp_repr = list_repr,
    .tp_as_sequence = &list_as_sequence,
    .tp_as_mapping = &list_as_mapping,
    .tp_hash = PyObject_HashNotImplemented,
    .tp_traverse = list_traverse,
    .tp_clear = list_clear,
    .tp_richcompare = sequence_compare,
    .tp_iter = list_iter,
    .tp_methods = list_methods,
    .tp_init = list_init_slot,
    .tp_new = PyType_GenericNew,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = list_vectorcall,
};
CORE_TYPE(PyList_Type);
