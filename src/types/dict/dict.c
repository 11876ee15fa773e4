/* types/dict/dict.c: the type `dict`: its slots and methods. */
#include "model/call.h"
#include "model/signature.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/set/set.h"
#include "types/text/builder.h"
#include "types/tuple.h"

static PyObject *dict_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    PyDictObject *self = (PyDictObject *)type->tp_alloc(type, 0);
    if (self)
        self->ma_table = dict_empty_table;
    return (PyObject *)self;
}

static int update_with_arguments(PyObject *self, const char *caller, PyObject *const *argv, Py_ssize_t argc,
                                 PyObject *kwnames)
{
    if (argc > 1)
        return error_format(PyExc_TypeError, "%s expected at most 1 argument, got %zd", caller, argc);
    if (argc && dict_update_from(self, argv[0]) < 0)
        return -1;
    Py_ssize_t count = kwnames ? PyTuple_GET_SIZE(kwnames) : 0;
    if (count > PyDict_GET_SIZE(self) && dict_reserve((PyDictObject *)self, count, DICT_KEYS_STR) < 0)
        return -1;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (dict_set_steal((PyDictObject *)self, PyTuple_GET_ITEM(kwnames, i), Py_NewRef(argv[argc + i])) < 0)
            return -1;
    }
    return 0;
}

static int dict_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (update_with_arguments(self, "dict", _PyTuple_ITEMS(args), PyTuple_GET_SIZE(args), NULL) < 0)
        return -1;
    return !kwargs ? 0 : PyArg_ValidateKeywordArguments(kwargs) ? PyDict_Update(self, kwargs) : -1;
}

static PyObject *dict_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *self = PyDict_New();
    if (!self || update_with_arguments(self, "dict", argv, PyVectorcall_NARGS(nargsf), kwnames) < 0)
        return NULL;
    return ref_take(&self);
}

static void dict_dealloc(PyObject *object)
{
    PyDictObject *self = (PyDictObject *)object;
    if (UNLIKELY(self->ma_watch)) {
        object->ob_refcnt = 1;
        dict_notify(self, PyDict_EVENT_DEALLOCATED, NULL, NULL);
        if (--object->ob_refcnt)
            return;
    }
    gc_untrack(self);
    if (LIKELY(self->ma_table))
        dict_table_release(self->ma_table);
    if (LIKELY(PyDict_CheckExact(self)))
        object_free_gc(self);
    else
        Py_TYPE(self)->tp_free(self);
}

static int dict_traverse(PyObject *self, visitproc visit, void *arg)
{
    dict_table *table = ((PyDictObject *)self)->ma_table;
    for (size_t at = table ? table->first : 0; table && at < table->end; at++) {
        if (table->kind != DICT_KEYS_STR)
            Py_VISIT(table->entries[at].key);
        Py_VISIT(table->entries[at].value);
    }
    return 0;
}

static int dict_clear(PyObject *self)
{
    PyDict_Clear(self);
    return 0;
}

static int write_items(text_builder *out, PyObject *self)
{
    Py_ssize_t position = 0;
    const char *separator = "";
    for (dict_entry *entry; (entry = dict_next(self, &position)); separator = ", ") {
        OWNED PyObject *key = Py_NewRef(entry->key);
        OWNED PyObject *value = Py_NewRef(entry->value);
        builder_add_ascii(out, separator);
        if (builder_add_repr(out, key) < 0)
            return -1;
        builder_add_ascii(out, ": ");
        if (builder_add_repr(out, value) < 0)
            return -1;
    }
    return 0;
}

static PyObject *dict_repr(PyObject *self)
{
    int seen = Py_ReprEnter(self);
    if (seen)
        return seen < 0 ? NULL : STRING("{...}");
    STR_BUILDER(out);
    builder_add_character(&out, '{');
    int status = write_items(&out, self);
    builder_add_character(&out, '}');
    Py_ReprLeave(self);
    return status < 0 ? NULL : builder_finish(&out);
}

static int dicts_equal(PyDictObject *left, PyDictObject *right)
{
    if (poll_signals() < 0)
        return -1;
    if (left->ma_used != right->ma_used)
        return 0;
    Py_ssize_t position = 0;
    for (dict_entry *entry; (entry = dict_next(left, &position));) {
        OWNED PyObject *key = Py_NewRef(entry->key);
        OWNED PyObject *value = Py_NewRef(entry->value);
        Py_ssize_t found = dict_find(right, key, dict_hash_at(left->ma_table, position - 1));
        if (found < 0)
            return found == DICT_ABSENT ? 0 : -1;
        OWNED PyObject *other = Py_NewRef(*dict_value_cell(right, found));
        int equal = value == other ? 1 : PyObject_RichCompareBool(value, other, Py_EQ);
        if (equal <= 0)
            return equal;
    }
    return 1;
}

static PyObject *dict_richcompare(PyObject *left, PyObject *right, int op)
{
    if (!PyDict_Check(left) || !PyDict_Check(right) || (op != Py_EQ && op != Py_NE))
        return Py_NotImplemented;
    int equal = dicts_equal((PyDictObject *)left, (PyDictObject *)right);
    return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
}

static Py_ssize_t dict_length(PyObject *self) { return PyDict_GET_SIZE(self); }
static PyObject *dict_iter(PyObject *self) { return dict_iterator_new(&PyDictIterKey_Type, self, false); }

PyObject *dict_subscript(PyObject *self, PyObject *key)
{
    Py_ssize_t position = dict_locate((PyDictObject *)self, key);
    if (LIKELY(position >= 0))
        return Py_NewRef(*dict_value_cell((PyDictObject *)self, position));
    if (position == DICT_FAILED)
        return NULL;
    PyObject *missing = PyDict_CheckExact(self) ? NULL : type_lookup(Py_TYPE(self), NAME(__missing__));
    if (missing && Py_IS_TYPE(missing, &PyMethodDescr_Type) && PyObject_TypeCheck(self, PyDescr_TYPE(missing)) &&
        ((PyMethodDescrObject *)missing)->d_method->ml_flags == METH_O) /* which compiled code need not stop for */
        return ((PyMethodDescrObject *)missing)->d_method->ml_meth(self, key);
    if (missing)
        return special_call(missing, (PyObject *[]){self, key}, 2);
    _PyErr_SetKeyError(key);
    return NULL;
}

static int dict_assign(PyObject *self, PyObject *key, PyObject *value)
{
    return value ? dict_set_steal((PyDictObject *)self, key, Py_NewRef(value)) : PyDict_DelItem(self, key);
}

static PyObject *dict_or(PyObject *left, PyObject *right)
{
    if (!PyDict_Check(left) || !PyDict_Check(right))
        return Py_NotImplemented;
    OWNED PyObject *result = PyDict_Copy(left);
    return !result || dict_update_from(result, right) < 0 ? NULL : ref_take(&result);
}

static PyObject *dict_inplace_or(PyObject *self, PyObject *other)
{
    return dict_update_from(self, other) < 0 ? NULL : Py_NewRef(self);
}

/* Fills an exact dict with the keys of an exact dict or set, whose hashes are known. */
static int fill_from_hashed(PyDictObject *dict, PyObject *source, PyObject *value)
{
    bool is_dict = PyDict_CheckExact(source);
    if (dict_reserve(dict, is_dict ? PyDict_GET_SIZE(source) : PySet_GET_SIZE(source), DICT_KEYS_STR) < 0)
        return -1;
    PyObject *key;
    Py_hash_t hash;
    Py_ssize_t position = 0;
    while (is_dict ? PyDict_Next(source, &position, &key, NULL) : set_next(source, &position, &key, &hash)) {
        if (is_dict)
            hash = dict_hash_at(((PyDictObject *)source)->ma_table, position - 1);
        if (_PyDict_SetItem_KnownHash_LockHeld(dict, key, value, hash) < 0)
            return -1;
    }
    return 0;
}

PyObject *dict_fromkeys(PyObject *type, PyObject *iterable, PyObject *value)
{
    OWNED PyObject *dict = PyObject_CallNoArgs(type);
    if (!dict)
        return NULL;
    if (PyDict_CheckExact(dict) && (PyDict_CheckExact(iterable) || PyAnySet_CheckExact(iterable)))
        return fill_from_hashed((PyDictObject *)dict, iterable, value) < 0 ? NULL : ref_take(&dict);
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    while (iterator) {
        OWNED PyObject *key = NULL;
        int more = iterator_next(iterator, &key);
        if (more == 0)
            return ref_take(&dict);
        if (more < 0 || PyObject_SetItem(dict, key, value) < 0)
            break;
    }
    return NULL;
}

#define dict_fromkeys_signature(PARAM, MARK) PARAM(object, iterable) PARAM(object, value, None) MARK(/)
BUILTIN_CLASSMETHOD(dict, fromkeys, "Make a dictionary that maps each of the keys to the same value.")
{
    return dict_fromkeys(self, args.iterable, args.value);
}

#define dict_get_signature(PARAM, MARK) PARAM(object, key) PARAM(object, (fallback, default), None) MARK(/)
BUILTIN_METHOD(dict, get, "Give the value of key, or default if it is absent.")
{
    Py_ssize_t position = dict_locate((PyDictObject *)self, args.key);
    if (position >= 0)
        return Py_NewRef(*dict_value_cell((PyDictObject *)self, position));
    return position == DICT_ABSENT ? Py_NewRef(args.fallback) : NULL;
}

#define dict_setdefault_signature dict_get_signature
BUILTIN_METHOD(dict, setdefault, "Give the value of key, first storing default if it is absent.")
{
    PyObject *value;
    PyDict_SetDefaultRef(self, args.key, args.fallback, &value);
    return value;
}

#define dict_pop_signature(PARAM, MARK) PARAM(object, key) PARAM(object, (fallback, default), ABSENT) MARK(/)
BUILTIN_METHOD(dict, pop, "Remove key and give its value; if it is absent, give default or raise KeyError.")
{
    PyObject *value;
    if (PyDict_Pop(self, args.key, &value) != 0)
        return value;
    if (!args.fallback)
        _PyErr_SetKeyError(args.key);
    return Py_XNewRef(args.fallback);
}

PyObject *dict_pop_pair(PyDictObject *dict, bool newest)
{
    PyObject *pair = tuple_alloc(2);
    if (pair) {
        dict_entry entry = newest ? dict_remove_last(dict) : dict_remove_at(dict, dict->ma_table->first);
        PyTuple_SET_ITEM(pair, 0, entry.key);
        PyTuple_SET_ITEM(pair, 1, entry.value);
    }
    return pair;
}

BUILTIN_METHOD_NOARGS(dict, popitem, "Remove the newest item and give it as a pair.")
{
    if (!PyDict_GET_SIZE(self))
        return PyErr_Format(PyExc_KeyError, "popitem(): dictionary is empty");
    return dict_pop_pair((PyDictObject *)self, true);
}

BUILTIN_METHOD_RAW(dict, update, "other=(), /, **kwargs", "Add the items of a mapping or of an iterable of pairs.")
{
    return update_with_arguments(self, "update", argv, argc, kwnames) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(dict, clear, "Remove every item.")
{
    PyDict_Clear(self);
    return Py_None;
}

BUILTIN_METHOD_NOARGS(dict, copy, "Make a shallow copy.") { return PyDict_Copy(self); }
BUILTIN_METHOD_NOARGS(dict, keys, "Give a live view of the keys.") { return dict_view_new(&PyDictKeys_Type, self); }
BUILTIN_METHOD_NOARGS(dict, values, "Give a live view of the values.")
{
    return dict_view_new(&PyDictValues_Type, self);
}
BUILTIN_METHOD_NOARGS(dict, items, "Give a live view of the items.") { return dict_view_new(&PyDictItems_Type, self); }

BUILTIN_METHOD_NOARGS(dict, __reversed__, "Iterate over the keys, newest first.")
{
    return dict_iterator_new(&PyDictRevIterKey_Type, self, true);
}

BUILTIN_METHOD_NOARGS(dict, __sizeof__, "Give the size of the dictionary in bytes.")
{
    return PyLong_FromSize_t(Py_TYPE(self)->tp_basicsize + dict_table_bytes(((PyDictObject *)self)->ma_table));
}

static PyObject *dict_contains_method(PyObject *self, PyObject *key)
{
    int found = PyDict_Contains(self, key);
    return found < 0 ? NULL : bool_from(found);
}

static PyMethodDef dict_methods[] = {
    {"__getitem__", dict_subscript, METH_O | METH_COEXIST, "__getitem__($self, key, /)\n--\n\nGive self[key]."},
    {"__contains__", dict_contains_method, METH_O | METH_COEXIST,
     "__contains__($self, key, /)\n--\n\nTell whether the key is present."},
    BUILTIN_ROW(dict, __sizeof__),
    BUILTIN_ROW(dict, get),
    BUILTIN_ROW(dict, setdefault),
    BUILTIN_ROW(dict, pop),
    BUILTIN_ROW(dict, popitem),
    BUILTIN_ROW(dict, keys),
    BUILTIN_ROW(dict, items),
    BUILTIN_ROW(dict, values),
    BUILTIN_ROW(dict, update),
    BUILTIN_ROW(dict, fromkeys),
    BUILTIN_ROW(dict, clear),
    BUILTIN_ROW(dict, copy),
    BUILTIN_ROW(dict, __reversed__),
    CLASS_GETITEM_ROW,
    {0},
};

PyTypeObject PyDict_Type = {
    TYPE_HEAD("dict", PyDictObject),
    .tp_doc = "A mapping from hashable keys to values, which remembers the order of insertion.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DICT_SUBCLASS | Py_TPFLAGS_MAPPING |
                _Py_TPFLAGS_MATCH_SELF,
    .tp_new = dict_new,
    .tp_init = dict_init,
    .tp_vectorcall = dict_vectorcall,
    .tp_dealloc = dict_dealloc,
    .tp_traverse = dict_traverse,
    .tp_clear = dict_clear,
    .tp_repr = dict_repr,
    .tp_hash = PyObject_HashNotImplemented,
    .tp_richcompare = dict_richcompare,
    .tp_iter = dict_iter,
    .tp_as_number = &(PyNumberMethods){.nb_or = dict_or, .nb_inplace_or = dict_inplace_or},
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = PyDict_Contains},
    .tp_as_mapping = &(PyMappingMethods){dict_length, dict_subscript, dict_assign},
    .tp_methods = dict_methods,
};
CORE_TYPE(PyDict_Type);
