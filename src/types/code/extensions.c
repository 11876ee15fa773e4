/* types/code/extensions.c: what extensions may attach to code objects: watchers and private data. */
#include "model/watchers.h"
#include "types/code/code.h"
#include "types/exception/exception.h"

enum { MOST_EXTRAS = 255 };

static watcher_table watchers = {"code"};

int PyCode_AddWatcher(PyCode_WatchCallback callback) { return watchers_add(&watchers, callback); }
int PyCode_ClearWatcher(int id) { return watchers_clear(&watchers, id); }

void code_notify(PyCodeEvent event, PyCodeObject *code)
{
    if (!watchers.in_use)
        return;
    code->ob_base.ob_base.ob_refcnt++; /* the code may be dying */
    EACH_WATCHER(id, &watchers, UINT8_MAX) {
        if (((PyCode_WatchCallback)watchers.callbacks[id])(event, code) < 0)
            PyErr_FormatUnraisable("Exception ignored in a watcher callback for %R", code);
    }
    code->ob_base.ob_base.ob_refcnt--;
}

typedef struct {
    Py_ssize_t count;
    void *items[];
} code_extras;

static freefunc extra_destructors[MOST_EXTRAS];
static Py_ssize_t extra_count;

Py_ssize_t PyUnstable_Eval_RequestCodeExtraIndex(freefunc destructor)
{
    if (extra_count == MOST_EXTRAS)
        return -1;
    extra_destructors[extra_count] = destructor;
    return extra_count++;
}

int PyUnstable_Code_GetExtra(PyObject *code, Py_ssize_t index, void **extra)
{
    if (!PyCode_Check(code)) {
        PyErr_BadInternalCall();
        return -1;
    }
    const code_extras *extras = ((PyCodeObject *)code)->co_extra;
    *extra = extras && (size_t)index < (size_t)extras->count ? extras->items[index] : NULL;
    return 0;
}

static void destroy_extra(const code_extras *extras, Py_ssize_t index)
{
    if (extras->items[index] && extra_destructors[index])
        extra_destructors[index](extras->items[index]);
}

int PyUnstable_Code_SetExtra(PyObject *code, Py_ssize_t index, void *extra)
{
    if (!PyCode_Check(code) || (size_t)index >= (size_t)extra_count) {
        PyErr_BadInternalCall();
        return -1;
    }
    code_extras *extras = ((PyCodeObject *)code)->co_extra;
    Py_ssize_t count = extras ? extras->count : 0;
    if (index >= count) {
        extras = heap_realloc(extras, sizeof *extras + extra_count * sizeof(void *));
        if (!extras) {
            PyErr_NoMemory();
            return -1;
        }
        memset(extras->items + count, 0, (extra_count - count) * sizeof(void *));
        extras->count = extra_count;
        ((PyCodeObject *)code)->co_extra = extras;
    }
    destroy_extra(extras, index);
    extras->items[index] = extra;
    return 0;
}

void code_free_extras(PyCodeObject *code)
{
    code_extras *extras = code->co_extra;
    for (Py_ssize_t i = 0; extras && i < extras->count; i++)
        destroy_extra(extras, i);
    heap_free(extras);
}
