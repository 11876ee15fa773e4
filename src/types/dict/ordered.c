/* types/dict/ordered.c: OrderedDict. The table keeps the order and can move an entry to either end, so this type adds
 * only behaviour, and costs no more than a dict. */
#include "model/signature.h"
#include "state/upcalls.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

typedef struct {
    PyDictObject base;
    PyObject *attributes, *weak_list;
} ordered_dict;

ALWAYS_INLINE PyDictObject *as_dict(PyObject *self) { return (PyDictObject *)self; }

/* Iterators. Any change to the keys or their order ends the dict's layout stamp. */

enum { GIVES_KEYS = 1, GIVES_VALUES = 2, GIVES_ITEMS = 3, IN_REVERSE = 4 };

typedef struct {
    PyObject_HEAD
    PyObject *dict;
    uint64_t stamp;
    Py_ssize_t position, remaining;
    int mode;
} ordered_iterator;

static PyObject *iterate(PyObject *dict, int mode)
{
    ordered_iterator *self = object_alloc_gc(&PyODictIter_Type, sizeof *self);
    dict_table *table = as_dict(dict)->ma_table;
    if (self)
        *self = (ordered_iterator){self->ob_base,
                                   Py_NewRef(dict),
                                   dict_layout_stamp(as_dict(dict)),
                                   mode & IN_REVERSE ? dict_trimmed_end(table) - 1 : table->first,
                                   PyDict_GET_SIZE(dict),
                                   mode};
    return (PyObject *)self;
}

static PyObject *refuse_mutation(void)
{
    return PyErr_Format(PyExc_RuntimeError, "OrderedDict mutated during iteration");
}

/* The next entry of a dict that has one left and has not changed. */
ALWAYS_INLINE dict_entry *step(PyObject *dict, Py_ssize_t *position, int direction)
{
    dict_entry *entries = as_dict(dict)->ma_table->entries;
    while (!entries[*position].key)
        *position += direction;
    return &entries[(*position += direction) - direction];
}

static PyObject *ordered_iterator_next(PyObject *object)
{
    ordered_iterator *self = (ordered_iterator *)object;
    if (!self->remaining || as_dict(self->dict)->ma_layout != self->stamp) {
        bool was_mutated = self->remaining;
        self->remaining = 0;
        Py_CLEAR(self->dict);
        return was_mutated ? refuse_mutation() : NULL;
    }
    self->remaining--;
    dict_entry *entry = step(self->dict, &self->position, self->mode & IN_REVERSE ? -1 : 1);
    if ((self->mode & GIVES_ITEMS) == GIVES_ITEMS)
        return tuple_from_array((PyObject *[]){entry->key, entry->value}, 2);
    return Py_NewRef(self->mode & GIVES_KEYS ? entry->key : entry->value);
}

BUILTIN_METHOD_NOARGS(odict_iterator, __reduce__, "Describe the items that are left, for pickle.")
{
    OWNED ordered_iterator *copy = object_alloc_gc(&PyODictIter_Type, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *(ordered_iterator *)self;
    Py_SET_REFCNT(copy, 1);
    Py_XINCREF(copy->dict);
    OWNED PyObject *items = list_from_iterable((PyObject *)copy);
    return items ? Py_BuildValue("N(O)", builtins_lookup(NAME(iter)), items) : NULL;
}

HOLDER_SLOTS(ordered_iterator, ordered_iterator, dict, dict)

PyTypeObject PyODictIter_Type = {
    TYPE_HEAD("odict_iterator", ordered_iterator),
    HOLDER_ITERATOR(ordered_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(odict_iterator, __reduce__), {0}},
};
CORE_TYPE(PyODictIter_Type);

#define VIEW_TYPE(type, base, name, mode)                                                                         \
    static PyObject *name##_iter(PyObject *self) { return iterate((PyObject *)((dict_view *)self)->dict, mode); } \
    BUILTIN_METHOD_NOARGS(name, __reversed__, "Iterate from the last to the first.")                              \
    {                                                                                                             \
        return iterate((PyObject *)((dict_view *)self)->dict, mode | IN_REVERSE);                                 \
    }                                                                                                             \
    PyTypeObject type = {TYPE_HEAD(#name, dict_view), .tp_base = &base, .tp_iter = name##_iter,                   \
                         .tp_methods = (PyMethodDef[]){BUILTIN_ROW(name, __reversed__), {0}}};                    \
    CORE_TYPE(type)

VIEW_TYPE(PyODictKeys_Type, PyDictKeys_Type, odict_keys, GIVES_KEYS);
VIEW_TYPE(PyODictValues_Type, PyDictValues_Type, odict_values, GIVES_VALUES);
VIEW_TYPE(PyODictItems_Type, PyDictItems_Type, odict_items, GIVES_ITEMS);

/* Updating. Unlike dict, this goes through the __setitem__ of a subclass. */

static int store_pair(PyObject *self, PyObject *pair)
{
    if (PyTuple_CheckExact(pair) && PyTuple_GET_SIZE(pair) == 2)
        return PyObject_SetItem(self, PyTuple_GET_ITEM(pair, 0), PyTuple_GET_ITEM(pair, 1));
    OWNED PyObject *parts = PyObject_GetIter(pair);
    OWNED PyObject *key = parts ? PyIter_Next(parts) : NULL, *value = key ? PyIter_Next(parts) : NULL;
    OWNED PyObject *surplus = value ? PyIter_Next(parts) : NULL;
    if (error_occurred())
        return -1;
    if (!value || surplus)
        return error_format(PyExc_ValueError, surplus ? "too many values to unpack (expected 2)"
                                              : key   ? "need more than 1 value to unpack"
                                                      : "need more than 0 values to unpack");
    return PyObject_SetItem(self, key, value);
}

/* Stores each of `items`: a pair, or if `source` is not NULL a key to look up in it. */
static int store_each(PyObject *self, PyObject *items, PyObject *source)
{
    OWNED PyObject *iterator = items ? PyObject_GetIter(items) : NULL;
    while (iterator) {
        OWNED PyObject *item = NULL;
        int more = iterator_next(iterator, &item);
        if (more <= 0)
            return more;
        OWNED PyObject *value = source ? PyObject_GetItem(source, item) : NULL;
        if (source ? !value || PyObject_SetItem(self, item, value) < 0 : store_pair(self, item) < 0)
            break;
    }
    return -1;
}

static int update_from(PyObject *self, PyObject *source)
{
    if (PyDict_CheckExact(source) || PyODict_CheckExact(source)) {
        OWNED PyObject *items = PyODict_CheckExact(self) ? NULL : PyDict_Items(source);
        return PyODict_CheckExact(self) ? PyDict_Update(self, source) : store_each(self, items, NULL);
    }
    OWNED PyObject *method = NULL;
    int has_keys = PyObject_GetOptionalAttr(source, NAME(keys), &method);
    if (has_keys < 0 || (!has_keys && PyObject_GetOptionalAttr(source, NAME(items), &method) < 0))
        return -1;
    OWNED PyObject *items = method ? PyObject_CallNoArgs(method) : Py_NewRef(source);
    return store_each(self, items, has_keys ? source : NULL);
}

static PyObject *ordered_update(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) > 1)
        return PyErr_Format(PyExc_TypeError, "update() takes at most 1 positional argument (%zd given)",
                            PyTuple_GET_SIZE(args));
    if (PyTuple_GET_SIZE(args) && update_from(self, PyTuple_GET_ITEM(args, 0)) < 0)
        return NULL;
    return kwargs && update_from(self, kwargs) < 0 ? NULL : Py_None;
}

static int ordered_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) > 1)
        return error_format(PyExc_TypeError, "expected at most 1 argument, got %zd", PyTuple_GET_SIZE(args));
    return ordered_update(self, args, kwargs) ? 0 : -1;
}

static PyObject *ordered_inplace_or(PyObject *self, PyObject *other)
{
    return update_from(self, other) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *ordered_or(PyObject *left, PyObject *right)
{
    if (!PyDict_Check(left) || !PyDict_Check(right))
        return Py_NotImplemented;
    OWNED PyObject *result = PyObject_CallOneArg((PyObject *)Py_TYPE(PyODict_Check(left) ? left : right), left);
    return result ? ordered_inplace_or(result, right) : NULL;
}

/* Other slots. */

static void ordered_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (((ordered_dict *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    Py_CLEAR(((ordered_dict *)self)->attributes);
    PyDict_Type.tp_dealloc(self);
}

static int ordered_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((ordered_dict *)self)->attributes);
    return PyDict_Type.tp_traverse(self, visit, arg);
}

static int ordered_clear(PyObject *self)
{
    Py_CLEAR(((ordered_dict *)self)->attributes);
    return PyDict_Type.tp_clear(self);
}

static PyObject *ordered_iter(PyObject *self) { return iterate(self, GIVES_KEYS); }

static PyObject *ordered_repr(PyObject *self)
{
    if (!PyDict_GET_SIZE(self))
        return PyUnicode_FromFormat("%s()", _PyType_Name(Py_TYPE(self)));
    int seen = Py_ReprEnter(self);
    if (seen)
        return seen < 0 ? NULL : STRING("...");
    OWNED PyObject *plain = PyDict_Copy(self);
    PyObject *text = plain ? PyUnicode_FromFormat("%s(%R)", _PyType_Name(Py_TYPE(self)), plain) : NULL;
    Py_ReprLeave(self);
    return text;
}

static int same_order(PyObject *left, PyObject *right)
{
    uint64_t left_stamp = dict_layout_stamp(as_dict(left)), right_stamp = dict_layout_stamp(as_dict(right));
    Py_ssize_t left_at = 0, right_at = 0;
    for (;;) {
        dict_entry *first = dict_next(left, &left_at), *second = dict_next(right, &right_at);
        if (!first || !second)
            return !first && !second;
        OWNED PyObject *key = Py_NewRef(first->key), *other = Py_NewRef(second->key);
        int equal = PyObject_RichCompareBool(key, other, Py_EQ);
        if (equal >= 0 && (as_dict(left)->ma_layout != left_stamp || as_dict(right)->ma_layout != right_stamp))
            return refuse_mutation() ? 0 : -1;
        if (equal <= 0)
            return equal;
    }
}

static PyObject *ordered_richcompare(PyObject *self, PyObject *other, int op)
{
    PyObject *as_dicts = PyDict_Type.tp_richcompare(self, other, op);
    if (as_dicts != bool_from(op == Py_EQ) || !PyODict_Check(other))
        return as_dicts;
    int equal = same_order(self, other);
    return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
}

/* Methods. */

#define OrderedDict_fromkeys_signature(PARAM, MARK) MARK(/) PARAM(object, iterable) PARAM(object, value, None)
BUILTIN_CLASSMETHOD(OrderedDict, fromkeys, "Make an ordered dictionary that maps each of the keys to the same value.")
{
    return dict_fromkeys(self, args.iterable, args.value);
}

#define OrderedDict_setdefault_signature(PARAM, MARK) \
    MARK(/) PARAM(object, key) PARAM(object, (fallback, default), None)
BUILTIN_METHOD(OrderedDict, setdefault, "Give the value of key, first storing default if it is absent.")
{
    if (PyODict_CheckExact(self)) {
        PyObject *value;
        PyDict_SetDefaultRef(self, args.key, args.fallback, &value);
        return value;
    }
    int present = PySequence_Contains(self, args.key);
    if (present)
        return present < 0 ? NULL : PyObject_GetItem(self, args.key);
    return PyObject_SetItem(self, args.key, args.fallback) < 0 ? NULL : Py_NewRef(args.fallback);
}

#define OrderedDict_pop_signature(PARAM, MARK) MARK(/) PARAM(object, key) PARAM(object, (fallback, default), ABSENT)
BUILTIN_METHOD(OrderedDict, pop, "Remove key and give its value; if it is absent, give default or raise KeyError.")
{
    PyObject *value = NULL;
    if (PyDict_GET_SIZE(self) ? PyDict_Pop(self, args.key, &value) != 0 : dict_hash(args.key) == -1)
        return value;
    if (!args.fallback)
        _PyErr_SetKeyError(args.key);
    return Py_XNewRef(args.fallback);
}

#define OrderedDict_popitem_signature(PARAM, MARK) MARK(/) PARAM(truth, last, True)
BUILTIN_METHOD(OrderedDict, popitem, "Remove the last item, or the first, and give it as a pair.")
{
    if (!PyDict_GET_SIZE(self))
        return PyErr_Format(PyExc_KeyError, "dictionary is empty");
    return dict_pop_pair(as_dict(self), args.last);
}

#define OrderedDict_move_to_end_signature(PARAM, MARK) MARK(/) PARAM(object, key) PARAM(truth, last, True)
BUILTIN_METHOD(OrderedDict, move_to_end, "Make an existing key the last, or the first.")
{
    Py_ssize_t position = PyDict_GET_SIZE(self) ? dict_locate(as_dict(self), args.key) : DICT_ABSENT;
    if (position == DICT_ABSENT)
        _PyErr_SetKeyError(args.key);
    return position < 0 || dict_move_to_end(as_dict(self), position, args.last) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(OrderedDict, copy, "Make a shallow copy.")
{
    OWNED PyObject *copy = PyObject_CallNoArgs((PyObject *)Py_TYPE(self));
    if (!copy || PyODict_CheckExact(self))
        return !copy || PyDict_Update(copy, self) < 0 ? NULL : ref_take(&copy);
    uint64_t stamp = dict_layout_stamp(as_dict(self));
    OWNED PyObject *keys = iterate(self, GIVES_KEYS);
    if (store_each(copy, keys, self) < 0)
        return NULL;
    return as_dict(self)->ma_layout == stamp ? ref_take(&copy) : refuse_mutation();
}

BUILTIN_METHOD_NOARGS(OrderedDict, __reduce__, "Describe the dictionary for pickle.")
{
    OWNED PyObject *state = PyObject_CallMethodNoArgs(self, NAME(__getstate__));
    OWNED PyObject *items = state ? PyObject_CallMethodNoArgs(self, NAME(items)) : NULL;
    return items ? Py_BuildValue("O()OON", Py_TYPE(self), state, Py_None, PyObject_GetIter(items)) : NULL;
}

BUILTIN_METHOD_NOARGS(OrderedDict, keys, "Give a live view of the keys.")
{
    return dict_view_new(&PyODictKeys_Type, self);
}
BUILTIN_METHOD_NOARGS(OrderedDict, values, "Give a live view of the values.")
{
    return dict_view_new(&PyODictValues_Type, self);
}
BUILTIN_METHOD_NOARGS(OrderedDict, items, "Give a live view of the items.")
{
    return dict_view_new(&PyODictItems_Type, self);
}
BUILTIN_METHOD_NOARGS(OrderedDict, __reversed__, "Iterate over the keys, last first.")
{
    return iterate(self, GIVES_KEYS | IN_REVERSE);
}

/* These do what dict's do, but in a class with several bases they come before those of a later subclass of dict. */

#define OrderedDict___setitem___signature(PARAM, MARK) PARAM(object, key) PARAM(object, value) MARK(/)
BUILTIN_METHOD(OrderedDict, __setitem__, "Do self[key] = value.")
{
    return PyDict_SetItem(self, args.key, args.value) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_O(OrderedDict, __delitem__, key, "Do del self[key].")
{
    return PyDict_DelItem(self, key) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(OrderedDict, clear, "Remove every item.")
{
    PyDict_Clear(self);
    return Py_None;
}

static PyMethodDef ordered_methods[] = {
    {"__setitem__", _PyCFunction_CAST(builtin_OrderedDict___setitem___entry),
     METH_FASTCALL | METH_KEYWORDS | METH_COEXIST, builtin_OrderedDict___setitem___doc},
    {"__delitem__", builtin_OrderedDict___delitem___entry, METH_O | METH_COEXIST, builtin_OrderedDict___delitem___doc},
    BUILTIN_ROW(OrderedDict, clear),
    BUILTIN_ROW(OrderedDict, fromkeys),
    BUILTIN_ROW(OrderedDict, __reduce__),
    BUILTIN_ROW(OrderedDict, setdefault),
    BUILTIN_ROW(OrderedDict, pop),
    BUILTIN_ROW(OrderedDict, popitem),
    BUILTIN_ROW(OrderedDict, keys),
    BUILTIN_ROW(OrderedDict, values),
    BUILTIN_ROW(OrderedDict, items),
    {"update", _PyCFunction_CAST(ordered_update), METH_VARARGS | METH_KEYWORDS,
     "update($self, other=(), /, **kwargs)\n--\n\nAdd the items of a mapping or of an iterable of pairs."},
    BUILTIN_ROW(OrderedDict, copy),
    BUILTIN_ROW(OrderedDict, __reversed__),
    BUILTIN_ROW(OrderedDict, move_to_end),
    {0},
};

PyTypeObject PyODict_Type = {
    TYPE_HEAD("collections.OrderedDict", ordered_dict),
    .tp_base = &PyDict_Type,
    .tp_doc = "A dictionary whose order can be rearranged, and counts when it is compared.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_dictoffset = offsetof(ordered_dict, attributes),
    .tp_weaklistoffset = offsetof(ordered_dict, weak_list),
    .tp_init = ordered_init,
    .tp_dealloc = ordered_dealloc,
    .tp_traverse = ordered_traverse,
    .tp_clear = ordered_clear,
    .tp_repr = ordered_repr,
    .tp_richcompare = ordered_richcompare,
    .tp_iter = ordered_iter,
    .tp_as_number = &(PyNumberMethods){.nb_or = ordered_or, .nb_inplace_or = ordered_inplace_or},
    .tp_methods = ordered_methods,
    .tp_getset = (PyGetSetDef[]){{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {0}},
};
CORE_TYPE(PyODict_Type);

PyObject *PyODict_New(void) { return PyDict_Type.tp_new(&PyODict_Type, NULL, NULL); }
int PyODict_SetItem(PyObject *self, PyObject *key, PyObject *value) { return PyDict_SetItem(self, key, value); }
int PyODict_DelItem(PyObject *self, PyObject *key) { return PyDict_DelItem(self, key); }
