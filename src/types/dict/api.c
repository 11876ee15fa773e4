/* types/dict/api.c: the PyDict_ functions, with the ways of merging one mapping into another. */
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

#define AS_DICT(object) ((PyDictObject *)(object))

ALWAYS_INLINE bool require_dict(PyObject *object)
{
    if (LIKELY(object && PyDict_Check(object)))
        return true;
    PyErr_BadInternalCall();
    return false;
}

PyObject *PyDict_New(void)
{
    PyDictObject *dict = object_alloc_gc(&PyDict_Type, sizeof *dict);
    if (LIKELY(dict)) {
        dict->ma_used = dict->ma_layout = dict->ma_watch = 0;
        dict->ma_table = dict_empty_table;
    }
    return (PyObject *)dict;
}

PyObject *_PyDict_NewPresized(Py_ssize_t count)
{
    enum { LARGEST_HINT = 1 << 17 };
    OWNED PyObject *dict = PyDict_New();
    if (!dict || (count > 0 && dict_reserve(AS_DICT(dict), Py_MIN(count, LARGEST_HINT), DICT_KEYS_STR) < 0))
        return NULL;
    return ref_take(&dict);
}

Py_ssize_t PyDict_Size(PyObject *dict) { return require_dict(dict) ? PyDict_GET_SIZE(dict) : -1; }

/* Reading. */

PyObject *PyDict_GetItemWithError(PyObject *dict, PyObject *key)
{
    return require_dict(dict) ? dict_get(AS_DICT(dict), key) : NULL;
}

PyObject *_PyDict_GetItem_KnownHash(PyObject *dict, PyObject *key, Py_hash_t hash)
{
    Py_ssize_t position = require_dict(dict) ? dict_find(AS_DICT(dict), key, hash) : DICT_FAILED;
    return position >= 0 ? *dict_value_cell(AS_DICT(dict), position) : NULL;
}

/* Looks up `key`, or `text` if that is NULL, and leaves the error indicator as it was. */
static PyObject *get_quietly(PyObject *dict, PyObject *key, const char *text, const char *caller)
{
    if (!PyDict_Check(dict))
        return NULL;
    PyObject *pending = PyErr_GetRaisedException();
    OWNED PyObject *held = key ? Py_NewRef(key) : PyUnicode_FromString(text);
    Py_hash_t hash = held ? dict_hash(held) : -1;
    PyObject *value = hash == -1 ? NULL : _PyDict_GetItem_KnownHash(dict, held, hash);
    if (error_occurred() && !error_discard(PyExc_KeyError))
        PyErr_FormatUnraisable("Exception ignored in %s(); consider using %sRef()%s", caller, caller,
                               key ? " or PyDict_GetItemWithError()" : "");
    PyErr_SetRaisedException(pending);
    return value;
}

PyObject *PyDict_GetItem(PyObject *dict, PyObject *key)
{
    if (PyDict_Check(dict) && PyUnicode_CheckExact(key) && dict_has_only_str_keys(AS_DICT(dict)))
        return dict_get(AS_DICT(dict), key);
    return get_quietly(dict, key, NULL, "PyDict_GetItem");
}

PyObject *PyDict_GetItemString(PyObject *dict, const char *text)
{
    return get_quietly(dict, NULL, text, "PyDict_GetItemString");
}

int PyDict_GetItemRef(PyObject *dict, PyObject *key, PyObject **value)
{
    Py_ssize_t position = require_dict(dict) ? dict_locate(AS_DICT(dict), key) : DICT_FAILED;
    *value = position >= 0 ? Py_NewRef(*dict_value_cell(AS_DICT(dict), position)) : NULL;
    return position >= 0 ? 1 : position == DICT_ABSENT ? 0 : -1;
}

int PyDict_GetItemStringRef(PyObject *dict, const char *text, PyObject **value)
{
    OWNED PyObject *key = PyUnicode_FromString(text);
    *value = NULL;
    return key ? PyDict_GetItemRef(dict, key, value) : -1;
}

int PyDict_Contains(PyObject *dict, PyObject *key)
{
    Py_ssize_t position = dict_locate(AS_DICT(dict), key);
    return position >= 0 ? 1 : position == DICT_ABSENT ? 0 : -1;
}

int PyDict_ContainsString(PyObject *dict, const char *text)
{
    OWNED PyObject *key = PyUnicode_FromString(text);
    return key ? PyDict_Contains(dict, key) : -1;
}

int PyDict_Next(PyObject *dict, Py_ssize_t *position, PyObject **key, PyObject **value)
{
    dict_entry *entry = PyDict_Check(dict) ? dict_next(dict, position) : NULL;
    if (entry && key)
        *key = entry->key;
    if (entry && value)
        *value = entry->value;
    return entry != NULL;
}

typedef enum { PART_KEY, PART_VALUE, PART_BOTH } entry_part;

ALWAYS_INLINE PyObject *list_of(PyObject *dict, entry_part part)
{
    OWNED PyListObject *list = require_dict(dict) ? list_with_capacity(PyDict_GET_SIZE(dict)) : NULL;
    if (!list)
        return NULL;
    Py_ssize_t position = 0;
    for (dict_entry *entry; (entry = dict_next(dict, &position));) {
        PyObject *item = part == PART_BOTH ? tuple_from_array((PyObject *[]){entry->key, entry->value}, 2)
                                           : Py_NewRef(part == PART_KEY ? entry->key : entry->value);
        if (!item)
            return NULL;
        list->ob_item[list->ob_base.ob_size++] = item;
    }
    return ref_take(&list);
}

PyObject *PyDict_Keys(PyObject *dict) { return list_of(dict, PART_KEY); }
PyObject *PyDict_Values(PyObject *dict) { return list_of(dict, PART_VALUE); }
PyObject *PyDict_Items(PyObject *dict) { return list_of(dict, PART_BOTH); }

/* Writing. */

int PyDict_SetItem(PyObject *dict, PyObject *key, PyObject *value)
{
    if (!require_dict(dict))
        return -1;
    OWNED PyObject *held = Py_NewRef(key);
    return dict_set_steal(AS_DICT(dict), held, Py_NewRef(value));
}

int _PyDict_SetItem_KnownHash_LockHeld(PyDictObject *dict, PyObject *key, PyObject *value, Py_hash_t hash)
{
    OWNED PyObject *held = Py_NewRef(key);
    return dict_store(dict, held, hash, Py_NewRef(value));
}

int PyDict_SetItemString(PyObject *dict, const char *text, PyObject *value)
{
    OWNED PyObject *key = PyUnicode_InternFromString(text);
    return key ? PyDict_SetItem(dict, key, value) : -1;
}

int PyDict_SetDefaultRef(PyObject *dict, PyObject *key, PyObject *fallback, PyObject **value)
{
    Py_hash_t hash = require_dict(dict) ? dict_hash_key(key) : -1;
    Py_ssize_t position = hash == -1 ? DICT_FAILED : dict_find(AS_DICT(dict), key, hash);
    if (position == DICT_ABSENT && dict_append(AS_DICT(dict), key, hash, Py_NewRef(fallback)) < 0)
        position = DICT_FAILED;
    PyObject *result = position >= 0 ? *dict_value_cell(AS_DICT(dict), position) : fallback;
    if (value)
        *value = position == DICT_FAILED ? NULL : Py_NewRef(result);
    return position == DICT_FAILED ? -1 : position >= 0;
}

PyObject *PyDict_SetDefault(PyObject *dict, PyObject *key, PyObject *fallback)
{
    OWNED PyObject *value = NULL;
    PyDict_SetDefaultRef(dict, key, fallback, &value);
    return value;
}

ALWAYS_INLINE int pop(PyDictObject *dict, PyObject *key, PyObject **value)
{
    Py_ssize_t position = dict_locate(dict, key);
    if (position < 0)
        return position == DICT_ABSENT ? 0 : -1;
    dict_entry entry = dict_remove_at(dict, position);
    Py_DECREF(entry.key);
    if (value)
        *value = entry.value;
    else
        Py_DECREF(entry.value);
    return 1;
}

int PyDict_Pop(PyObject *dict, PyObject *key, PyObject **value)
{
    if (value)
        *value = NULL;
    return !require_dict(dict) ? -1 : PyDict_GET_SIZE(dict) ? pop(AS_DICT(dict), key, value) : 0;
}

int PyDict_PopString(PyObject *dict, const char *text, PyObject **value)
{
    OWNED PyObject *key = PyUnicode_FromString(text);
    if (value)
        *value = NULL;
    return key ? PyDict_Pop(dict, key, value) : -1;
}

int PyDict_DelItem(PyObject *dict, PyObject *key)
{
    int found = require_dict(dict) ? pop(AS_DICT(dict), key, NULL) : -1;
    if (found == 0)
        _PyErr_SetKeyError(key);
    return found > 0 ? 0 : -1;
}

int PyDict_DelItemString(PyObject *dict, const char *text)
{
    OWNED PyObject *key = PyUnicode_FromString(text);
    return key ? PyDict_DelItem(dict, key) : -1;
}

void PyDict_Clear(PyObject *object)
{
    PyDictObject *dict = AS_DICT(object);
    if (!PyDict_Check(object) || dict->ma_table == dict_empty_table)
        return;
    if (dict->ma_watch)
        dict_notify(dict, PyDict_EVENT_CLEARED, NULL, NULL);
    dict_table *table = dict->ma_table;
    dict->ma_table = dict_empty_table;
    dict->ma_used = dict->ma_layout = 0;
    dict_table_release(table);
}

/* Merging. */

typedef enum { CLASH_KEEP, CLASH_REPLACE, CLASH_REFUSE } clash_policy;

/* Returns 1 if the key should be stored, 0 if not, or -1. */
static int should_store(PyDictObject *dict, PyObject *key, Py_hash_t hash, clash_policy policy)
{
    if (policy == CLASH_REPLACE)
        return 1;
    Py_ssize_t position = dict_find(dict, key, hash);
    if (position < 0)
        return position == DICT_ABSENT ? 1 : -1;
    if (policy == CLASH_KEEP)
        return 0;
    _PyErr_SetKeyError(key);
    return -1;
}

static int merge_dict(PyDictObject *dict, PyDictObject *source, clash_policy policy)
{
    if (source == dict || !source->ma_used)
        return 0;
    if (!dict->ma_used)
        return dict_clone_into(dict, source);
    if (source->ma_used > dict->ma_used && dict_reserve(dict, source->ma_used, source->ma_table->kind) < 0)
        return -1;
    uint32_t end = source->ma_table->end;
    Py_ssize_t position = 0;
    for (dict_entry *entry; (entry = dict_next(source, &position));) {
        OWNED PyObject *key = Py_NewRef(entry->key);
        OWNED PyObject *value = Py_NewRef(entry->value);
        Py_hash_t hash = dict_hash_at(source->ma_table, position - 1);
        int wanted = should_store(dict, key, hash, policy);
        if (wanted < 0 || (wanted && dict_store(dict, key, hash, ref_take(&value)) < 0))
            return -1;
        if (source->ma_table->end != end)
            return error_format(PyExc_RuntimeError, "dict mutated during update");
    }
    return 0;
}

static int merge(PyObject *dict, PyObject *source, clash_policy policy)
{
    if (!source || !require_dict(dict))
        return error_format(PyExc_SystemError, "bad argument to internal function");
    if (PyDict_Check(source) && (Py_TYPE(source)->tp_iter == PyDict_Type.tp_iter || PyODict_CheckExact(source)))
        return merge_dict(AS_DICT(dict), AS_DICT(source), policy);
    OWNED PyObject *keys = PyMapping_Keys(source);
    if (!keys)
        return -1;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(keys); i++) {
        OWNED PyObject *key = Py_NewRef(PyList_GET_ITEM(keys, i));
        Py_hash_t hash = dict_hash_key(key);
        int wanted = hash == -1 ? -1 : should_store(AS_DICT(dict), key, hash, policy);
        if (wanted == 0)
            continue;
        PyObject *value = wanted < 0 ? NULL : PyObject_GetItem(source, key);
        if (!value || dict_store(AS_DICT(dict), key, hash, value) < 0)
            return -1;
    }
    return 0;
}

int PyDict_Merge(PyObject *dict, PyObject *source, int replace)
{
    return merge(dict, source, replace ? CLASH_REPLACE : CLASH_KEEP);
}

int PyDict_Update(PyObject *dict, PyObject *source) { return merge(dict, source, CLASH_REPLACE); }
int dict_merge_unique(PyDictObject *dict, PyObject *mapping) { return merge((PyObject *)dict, mapping, CLASH_REFUSE); }

int PyDict_MergeFromSeq2(PyObject *dict, PyObject *pairs, int replace)
{
    OWNED PyObject *iterator = PyObject_GetIter(pairs);
    if (!iterator)
        return -1;
    for (Py_ssize_t count = 0;; count++) {
        OWNED PyObject *item = NULL;
        int more = iterator_next(iterator, &item);
        if (more <= 0)
            return more;
        OWNED PyObject *pair =
            PyTuple_CheckExact(item) ? ref_take(&item) : PySequence_Fast(item, "object is not iterable");
        if (!pair) {
            if (PyErr_ExceptionMatches(PyExc_TypeError))
                error_add_note("Cannot convert dictionary update sequence element #%zd to a sequence", count);
            return -1;
        }
        if (Py_SIZE(pair) != 2)
            return error_format(PyExc_ValueError,
                                "dictionary update sequence element #%zd has length %zd; 2 is required", count,
                                Py_SIZE(pair));
        OWNED PyObject *key = Py_NewRef(PySequence_Fast_GET_ITEM(pair, 0));
        OWNED PyObject *value = Py_NewRef(PySequence_Fast_GET_ITEM(pair, 1));
        if ((replace ? dict_set_steal(AS_DICT(dict), key, ref_take(&value))
                     : PyDict_SetDefaultRef(dict, key, value, NULL)) < 0)
            return -1;
    }
}

int dict_update_from(PyObject *dict, PyObject *source)
{
    int is_mapping = PyDict_CheckExact(source) ? 1 : PyObject_HasAttrWithError(source, NAME(keys));
    if (is_mapping < 0)
        return -1;
    return is_mapping ? merge(dict, source, CLASH_REPLACE) : PyDict_MergeFromSeq2(dict, source, true);
}

PyObject *PyDict_Copy(PyObject *source)
{
    OWNED PyObject *copy = require_dict(source) ? PyDict_New() : NULL;
    if (!copy || (PyDict_GET_SIZE(source) && merge(copy, source, CLASH_REPLACE) < 0))
        return NULL;
    return ref_take(&copy);
}
