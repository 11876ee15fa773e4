/* types/code/extensions.c: what extensions may attach to code objects: watchers and private data. */
#include "types/code/code.h"
#include "types/exception/exception.h"

enum { MOST_WATCHERS = 8, MOST_EXTRAS = 255 };

static PyCode_WatchCallback watchers[MOST_WATCHERS];
static int watchers_end;

int PyCode_AddWatcher(PyCode_WatchCallback callback)
{
    for (int i = 0; i < MOST_WATCHERS; i++) {
        if (!watchers[i]) {
            watchers[i] = callback;
            watchers_end = Py_MAX(watchers_end, i + 1);
            return i;
        }
    }
    return error_format(PyExc_RuntimeError, "no more code watcher IDs available");
}

int PyCode_ClearWatcher(int id)
{
    if (id < 0 || id >= MOST_WATCHERS)
        return error_format(PyExc_ValueError, "Invalid code watcher ID %d", id);
    if (!watchers[id])
        return error_format(PyExc_ValueError, "No code watcher set for ID %d", id);
    watchers[id] = NULL;
    return 0;
}

void code_notify(PyCodeEvent event, PyCodeObject *code)
{
    if (!watchers_end)
        return;
    code->ob_base.ob_base.ob_refcnt++; /* the code may be dying */
    for (int i = 0; i < watchers_end; i++) {
        if (watchers[i] && watchers[i](event, code) < 0)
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
