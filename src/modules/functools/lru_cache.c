/* modules/functools/lru_cache.c: the wrapper that remembers a function's results. One dict holds them, in the order
 * in which they were last used. */
#include "modules/functools/functools.h"
#include "types/dict/table.h"
#include "types/tuple.h"

typedef struct {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *function, *results, *info_type, *dict, *weak_list;
    Py_ssize_t limit; /* -1 for none */
    Py_ssize_t hits, misses;
    bool is_typed;
} lru_cache;

#define lru_cache_references(X) X(function) X(results) X(info_type) X(dict)
DEFINE_REFERENCE_SLOTS(lru_cache, lru_cache)

/* In a key, this comes between the positional arguments and the keywords. */
static PyObject keyword_mark = {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, &PyBaseObject_Type};

static PyObject *make_key(PyObject *const *args, Py_ssize_t count, PyObject *kwnames, bool is_typed)
{
    Py_ssize_t keywords = kwnames ? PyTuple_GET_SIZE(kwnames) : 0;
    if (count == 1 && !keywords && !is_typed && (PyUnicode_CheckExact(args[0]) || PyLong_CheckExact(args[0])))
        return Py_NewRef(args[0]);
    PyObject *key = tuple_alloc(count + (keywords ? 1 + 2 * keywords : 0) + (is_typed ? count + keywords : 0));
    if (!key)
        return NULL;
    refs_copy(_PyTuple_ITEMS(key), args, count);
    PyObject **next = _PyTuple_ITEMS(key) + count;
    if (keywords)
        *next++ = &keyword_mark;
    for (Py_ssize_t i = 0; i < keywords; i++) {
        *next++ = Py_NewRef(PyTuple_GET_ITEM(kwnames, i));
        *next++ = Py_NewRef(args[count + i]);
    }
    for (Py_ssize_t i = 0; is_typed && i < count + keywords; i++)
        *next++ = Py_NewRef(Py_TYPE(args[i]));
    return key;
}

/* The call may have stored this key itself, or filled or cleared the cache. */
static int remember(lru_cache *self, PyObject *key, Py_hash_t hash, PyObject *result)
{
    PyDictObject *results = (PyDictObject *)self->results;
    Py_ssize_t position = dict_find(results, key, hash);
    if (position != DICT_ABSENT)
        return position == DICT_FAILED ? -1 : 0;
    bool is_full = self->limit > 0 && results->ma_used >= self->limit;
    dict_entry oldest = is_full ? dict_remove_at(results, results->ma_table->first) : (dict_entry){0};
    OWNED PyObject *old_value = oldest.value, *old_key = oldest.key;
    return dict_append(results, key, hash, Py_NewRef(result));
}

static PyObject *lru_cache_call(PyObject *object, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    lru_cache *self = (lru_cache *)object;
    PyDictObject *results = (PyDictObject *)self->results;
    OWNED PyObject *key = NULL;
    Py_hash_t hash = 0;
    if (self->limit) {
        if (!(key = make_key(args, PyVectorcall_NARGS(nargsf), kwnames, self->is_typed)) ||
            (hash = dict_hash(key)) == -1)
            return NULL;
        Py_ssize_t position = dict_find(results, key, hash);
        if (position >= 0) {
            PyObject *result = *dict_value_cell(results, position);
            self->hits++;
            return self->limit > 0 && dict_move_to_end(results, position, true) < 0 ? NULL : Py_NewRef(result);
        }
        if (position == DICT_FAILED)
            return NULL;
    }
    self->misses++;
    OWNED PyObject *result =
        stack_check(" while calling a Python object") < 0 ? NULL : call_vector(self->function, args, nargsf, kwnames);
    return !result || (key && remember(self, key, hash, result) < 0) ? NULL : ref_take(&result);
}

#define lru_cache_new_signature(PARAM, MARK) \
    PARAM(object, user_function) PARAM(object, maxsize) PARAM(truth, typed) PARAM(object, cache_info_type)
BUILTIN_NEW(lru_cache, "A function that remembers its most recent results.")
{
    if (!PyCallable_Check(args.user_function))
        return PyErr_Format(PyExc_TypeError, "the first argument must be callable");
    if (args.maxsize != Py_None && !PyIndex_Check(args.maxsize))
        return PyErr_Format(PyExc_TypeError, "maxsize should be integer or None");
    Py_ssize_t limit = args.maxsize == Py_None ? 0 : PyNumber_AsSsize_t(args.maxsize, PyExc_OverflowError);
    OWNED PyObject *results = error_occurred() ? NULL : PyDict_New();
    lru_cache *self = results ? object_alloc_gc(type, sizeof *self) : NULL;
    if (self)
        *self = (lru_cache){self->ob_base,
                            lru_cache_call,
                            Py_NewRef(args.user_function),
                            ref_take(&results),
                            Py_NewRef(args.cache_info_type),
                            .limit = args.maxsize == Py_None ? -1 : Py_MAX(limit, 0),
                            .is_typed = args.typed};
    return (PyObject *)self;
}

BUILTIN_METHOD_NOARGS(lru_cache, cache_info, "Give the hits, the misses, the limit and the present size.")
{
    lru_cache *cache = (lru_cache *)self;
    return PyObject_CallFunction(cache->info_type, "nnNn", cache->hits, cache->misses,
                                 cache->limit < 0 ? Py_None : PyLong_FromSsize_t(cache->limit),
                                 PyDict_GET_SIZE(cache->results));
}

BUILTIN_METHOD_NOARGS(lru_cache, cache_clear, "Forget the results and the statistics.")
{
    lru_cache *cache = (lru_cache *)self;
    cache->hits = cache->misses = 0;
    PyDict_Clear(cache->results);
    return Py_None;
}

BUILTIN_METHOD_NOARGS(lru_cache, __reduce__, "Name the function for pickle.")
{
    return PyObject_GetAttr(self, NAME(__qualname__));
}
BUILTIN_METHOD_NOARGS(lru_cache, __copy__, "Give the function itself.") { return Py_NewRef(self); }
BUILTIN_METHOD_O(lru_cache, __deepcopy__, memo, "Give the function itself.") { return Py_NewRef(self); }

static PyMethodDef lru_cache_methods[] = {
    BUILTIN_ROW(lru_cache, cache_info), BUILTIN_ROW(lru_cache, cache_clear),  BUILTIN_ROW(lru_cache, __reduce__),
    BUILTIN_ROW(lru_cache, __copy__),   BUILTIN_ROW(lru_cache, __deepcopy__), {0},
};

PyTypeObject lru_cache_type = {
    TYPE_HEAD("functools._lru_cache_wrapper", lru_cache),
    FROZEN_REFERENCE_SLOTS(lru_cache),
    .tp_doc = "A function that remembers its most recent results.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_vectorcall_offset = offsetof(lru_cache, call),
    .tp_dictoffset = offsetof(lru_cache, dict),
    .tp_weaklistoffset = offsetof(lru_cache, weak_list),
    .tp_new = lru_cache_new,
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = bind_like_function,
    .tp_methods = lru_cache_methods,
    .tp_getset = (PyGetSetDef[]){{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {0}},
};
