/* model/type/lookup.c: version tags, the cache of lookups that they guard, and the watchers of types. */
#include "model/type/internal.h"
#include "model/watchers.h"
#include "state/settle.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

enum { MOST_VERSIONS = 1000, VERSIONS_BEFORE_VARIABLES = 32 };

type_cache_entry type_cache[TYPE_CACHE_SIZE];
static unsigned last_version;
static watcher_table watchers = {"type", .first = 1};

unsigned type_assign_version(PyTypeObject *type)
{
    if (type->tp_version_tag || !(type->tp_flags & Py_TPFLAGS_READY) || type->_tp_traits & TYPE_HAS_CUSTOM_MRO ||
        type->tp_versions_used >= MOST_VERSIONS || stack_is_low())
        return type->tp_version_tag;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(type->tp_bases); i++) {
        if (!type_assign_version(type_at(type->tp_bases, i)))
            return 0;
    }
    if (last_version == UINT_MAX)
        return 0;
    type->tp_versions_used++;
    return type->tp_version_tag = ++last_version;
}

void type_notify_watchers(PyTypeObject *type)
{
    EACH_WATCHER(id, &watchers, type->tp_watched) {
        if (((PyType_WatchCallback)watchers.callbacks[id])(type) < 0)
            PyErr_FormatUnraisable("Exception ignored in type watcher callback #%d for %R", id, type);
    }
}

void PyType_Modified(PyTypeObject *type)
{
    if (!type->tp_version_tag)
        return;
    frames_settle();
    EACH_SUBCLASS(link, type)
        PyType_Modified(link->type);
    type_notify_watchers(type);
    type->tp_version_tag = 0;
}

static bool could_be_variable(PyObject *name, PyObject *value)
{
    PyTypeObject *type = Py_TYPE(value);
    bool keeps_its_class = type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE && !PyModule_Check(value);
    return keeps_its_class && !type->tp_descr_get && !type->tp_descr_set &&
           (PyUnicode_GET_LENGTH(name) < 2 || PyUnicode_READ_CHAR(name, 0) != '_' ||
            PyUnicode_READ_CHAR(name, 1) != '_');
}

bool type_assign_variable(PyTypeObject *type, PyObject *name, PyObject *value)
{
    PyDictObject *dict = (PyDictObject *)type->tp_dict;
    if (type->tp_versions_used < VERSIONS_BEFORE_VARIABLES || type->tp_watched || dict_has_watchers(dict) ||
        !dict_has_only_str_keys(dict) || !could_be_variable(name, value))
        return false;
    Py_ssize_t position = dict_find_str(dict, name);
    if (position < 0 || !could_be_variable(name, *dict_value_cell(dict, position)))
        return false;
    if (!(type->_tp_traits & TYPE_HAS_VARIABLES)) {
        PyType_Modified(type); /* one last time, to drop the values that are remembered */
        type->_tp_traits |= TYPE_HAS_VARIABLES;
        return false;
    }
    Py_SETREF(*dict_value_cell(dict, position), Py_NewRef(value));
    return true;
}

static PyObject *search_mro(PyTypeObject *type, PyObject *name, bool *is_variable)
{
    /* Hashing and comparing can run code that replaces the MRO, or drops all that else keeps the type alive. */
    OWNED PyObject *mro = Py_XNewRef(type->tp_mro);
    Py_hash_t hash = dict_hash(name);
    Py_ssize_t position = hash == -1 ? DICT_FAILED : DICT_ABSENT;
    for (Py_ssize_t i = 0; mro && position == DICT_ABSENT && i < PyTuple_GET_SIZE(mro); i++) {
        PyDictObject *dict = (PyDictObject *)type_at(mro, i)->tp_dict;
        if (dict && (position = dict_find(dict, name, hash)) >= 0) {
            PyObject *value = *dict_value_cell(dict, position);
            *is_variable = type_at(mro, i)->_tp_traits & TYPE_HAS_VARIABLES && could_be_variable(name, value);
            return value;
        }
    }
    if (position == DICT_FAILED)
        PyErr_Clear();
    return NULL;
}

PyObject *type_lookup_uncached(PyTypeObject *type, PyObject *name)
{
    if (UNLIKELY(!(type->tp_flags & (Py_TPFLAGS_READY | Py_TPFLAGS_READYING))) && PyType_Ready(type) < 0)
        PyErr_Clear();
    unsigned version = str_is_interned(name) ? type_assign_version(type) : 0;
    bool is_variable = false;
    PyObject *value = search_mro(type, name, &is_variable);
    if (!is_variable && version && version == type->tp_version_tag) {
        type_cache_entry *entry = type_cache_entry_for(version, name);
        entry->version = version;
        entry->value = value;
        Py_XSETREF(entry->name, Py_NewRef(name));
    }
    return value;
}

bool type_is_variable(PyTypeObject *type, PyObject *name)
{
    bool is_variable = false;
    search_mro(type, name, &is_variable);
    return is_variable;
}

PyObject *_PyType_Lookup(PyTypeObject *type, PyObject *name) { return type_lookup(type, name); }
PyObject *_PyType_LookupRef(PyTypeObject *type, PyObject *name) { return Py_XNewRef(type_lookup(type, name)); }
int PyUnstable_Type_AssignVersionTag(PyTypeObject *type) { return type_assign_version(type) != 0; }

unsigned int PyType_ClearCache(void)
{
    for (int i = 0; i < TYPE_CACHE_SIZE; i++)
        Py_CLEAR(type_cache[i].name);
    return last_version;
}

int PyType_AddWatcher(PyType_WatchCallback callback) { return watchers_add(&watchers, callback); }
int PyType_ClearWatcher(int id) { return watchers_clear(&watchers, id); }

static int set_watching(int id, PyObject *object, bool watching)
{
    if (!PyType_Check(object))
        return error_format(PyExc_ValueError, "Cannot watch non-type");
    if (watchers_check(&watchers, id) < 0)
        return -1;
    PyTypeObject *type = (PyTypeObject *)object;
    type_assign_version(type);
    type->tp_watched = (type->tp_watched & ~(1 << id)) | watching << id;
    return 0;
}

int PyType_Watch(int id, PyObject *type) { return set_watching(id, type, true); }
int PyType_Unwatch(int id, PyObject *type) { return set_watching(id, type, false); }
