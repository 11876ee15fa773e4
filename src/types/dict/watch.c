/* types/dict/watch.c: tells types and C extensions that a dict is about to change.
 *
 * The low byte of ma_watch has a bit for each watcher; the rest is the address of the type that owns the dict.
 */
#include "model/watchers.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"

enum { WATCHER_BITS = (1 << WATCHER_COUNT) - 1 };

static watcher_table watchers = {"dict", .first = 2};

bool dict_has_watchers(const PyDictObject *dict) { return dict->ma_watch & WATCHER_BITS; }

void dict_set_owner(PyObject *dict, PyTypeObject *type)
{
    uintptr_t *watch = &((PyDictObject *)dict)->ma_watch;
    *watch = (uintptr_t)type << WATCHER_COUNT | (*watch & WATCHER_BITS);
}

void dict_notify(PyDictObject *dict, PyDict_WatchEvent event, PyObject *key, PyObject *value)
{
    static const char *const event_names[] = {"ADDED", "MODIFIED", "DELETED", "CLONED", "CLEARED", "DEALLOCATED"};
    EACH_WATCHER(id, &watchers, dict->ma_watch) {
        if (((PyDict_WatchCallback)watchers.callbacks[id])(event, (PyObject *)dict, key, value) < 0)
            PyErr_FormatUnraisable("Exception ignored in PyDict_EVENT_%s watcher callback for <dict at %p>",
                                   event_names[event], dict);
    }
    PyTypeObject *owner = (PyTypeObject *)(dict->ma_watch >> WATCHER_COUNT);
    if (owner && owner->tp_version_tag)
        PyType_Modified(owner);
}

int PyDict_AddWatcher(PyDict_WatchCallback callback) { return watchers_add(&watchers, callback); }
int PyDict_ClearWatcher(int id) { return watchers_clear(&watchers, id); }

static int set_watching(int id, PyObject *dict, bool watching)
{
    if (!PyDict_Check(dict))
        return error_format(PyExc_ValueError, "Cannot watch non-dictionary");
    if (watchers_check(&watchers, id) < 0)
        return -1;
    uintptr_t *watch = &((PyDictObject *)dict)->ma_watch;
    *watch = (*watch & ~((uintptr_t)1 << id)) | (uintptr_t)watching << id;
    return 0;
}

int PyDict_Watch(int id, PyObject *dict) { return set_watching(id, dict, true); }
int PyDict_Unwatch(int id, PyObject *dict) { return set_watching(id, dict, false); }
