/* modules/thread/local.c: _thread._local, whose attributes differ from thread to thread.
 *
 * Each thread's dict is an entry on two lists: the local's, which owns it, and the thread's, which hangs off a capsule
 * in the thread state. Whichever of the two dies first takes the entry off both.
 */
#include "modules/thread/thread.h"
#include "types/exception/exception.h"

enum { IN_LOCAL, IN_THREAD };

typedef struct local_entry {
    struct local_entry *next[2], **link[2];
    uint64_t thread_id;
    const void *local;
    PyObject *dict;
} local_entry;

typedef struct {
    PyObject_HEAD
    local_entry *entries;    /* the last used first */
    PyObject *args, *kwargs; /* for __init__, which runs once in each thread */
    PyObject *weak_list;
} local_object;

static void entry_insert(local_entry *entry, int list, local_entry **head)
{
    if ((entry->next[list] = *head))
        entry->next[list]->link[list] = &entry->next[list];
    entry->link[list] = head;
    *head = entry;
}

static void entry_remove(local_entry *entry, int list)
{
    if ((*entry->link[list] = entry->next[list]))
        entry->next[list]->link[list] = entry->link[list];
}

static void entry_free(local_entry *entry)
{
    OWNED PyObject *dict = entry->dict;
    entry_remove(entry, IN_LOCAL);
    entry_remove(entry, IN_THREAD);
    PyMem_Free(entry);
}

static void thread_entries_free(PyObject *capsule)
{
    local_entry **head = PyCapsule_GetPointer(capsule, NULL);
    while (*head)
        entry_free(*head);
    PyMem_Free(head);
}

static local_entry **thread_entries(void)
{
    PyObject **capsule = &thread_current->base.threading_local_sentinel;
    if (*capsule)
        return PyCapsule_GetPointer(*capsule, NULL);
    local_entry **head = PyMem_Calloc(1, sizeof(void *));
    if (head && (*capsule = PyCapsule_New(head, NULL, thread_entries_free)))
        return head;
    PyMem_Free(head);
    return (local_entry **)PyErr_NoMemory();
}

/* Walks both lists in step, since there may be many threads or many locals. */
static local_entry *entry_search(local_object *self)
{
    PyObject *capsule = thread_current->base.threading_local_sentinel;
    local_entry *in_thread = capsule ? *(local_entry **)PyCapsule_GetPointer(capsule, NULL) : NULL;
    for (local_entry *in_local = self->entries; in_local; in_local = in_local->next[IN_LOCAL]) {
        if (in_local->thread_id == thread_current->base.id)
            return in_local;
        if (in_thread && in_thread->local == self)
            return in_thread;
        in_thread = in_thread ? in_thread->next[IN_THREAD] : NULL;
    }
    return NULL;
}

static local_entry *entry_find(local_object *self)
{
    local_entry *entry = self->entries;
    if (entry && entry->thread_id != thread_current->base.id && (entry = entry_search(self))) {
        entry_remove(entry, IN_LOCAL);
        entry_insert(entry, IN_LOCAL, &self->entries);
    }
    return entry;
}

static local_entry *entry_add(local_object *self)
{
    local_entry **head = thread_entries();
    OWNED PyObject *dict = head ? PyDict_New() : NULL;
    local_entry *entry = dict ? PyMem_Malloc(sizeof *entry) : NULL;
    if (!entry)
        return (local_entry *)PyErr_NoMemory();
    *entry = (local_entry){.thread_id = thread_current->base.id, .local = self, .dict = ref_take(&dict)};
    entry_insert(entry, IN_LOCAL, &self->entries);
    entry_insert(entry, IN_THREAD, head);
    return entry;
}

static bool has_init(PyTypeObject *type) { return type->tp_init != PyBaseObject_Type.tp_init; }

static PyObject *own_dict(local_object *self)
{
    local_entry *entry = entry_find(self);
    if (LIKELY(entry))
        return Py_NewRef(entry->dict);
    OWNED PyObject *dict = (entry = entry_add(self)) ? Py_NewRef(entry->dict) : NULL;
    if (dict && self->args && has_init(Py_TYPE(self)) &&
        Py_TYPE(self)->tp_init((PyObject *)self, self->args, self->kwargs) < 0) {
        if ((entry = entry_find(self)))
            entry_free(entry);
        return NULL;
    }
    return ref_take(&dict);
}

static PyObject *local_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (!has_init(type) && (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs))))
        return PyErr_Format(PyExc_TypeError, "Initialization arguments are not supported");
    OWNED local_object *self = (local_object *)type->tp_alloc(type, 0);
    if (!self || !entry_add(self))
        return NULL;
    self->args = Py_NewRef(args);
    self->kwargs = Py_XNewRef(kwargs);
    return ref_take(&self);
}

static int local_traverse(PyObject *object, visitproc visit, void *arg)
{
    local_object *self = (local_object *)object;
    Py_VISIT(self->args);
    Py_VISIT(self->kwargs);
    for (local_entry *entry = self->entries; entry; entry = entry->next[IN_LOCAL])
        Py_VISIT(entry->dict);
    return 0;
}

static int local_clear(PyObject *object)
{
    local_object *self = (local_object *)object;
    Py_CLEAR(self->args);
    Py_CLEAR(self->kwargs);
    while (self->entries)
        entry_free(self->entries);
    return 0;
}

static void local_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    local_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static bool names_dict(PyObject *name)
{
    return PyUnicode_Check(name) && PyUnicode_GET_LENGTH(name) == 8 && PyUnicode_EqualToUTF8(name, "__dict__");
}

static PyObject *local_getattro(PyObject *self, PyObject *name)
{
    OWNED PyObject *dict = own_dict((local_object *)self);
    return !dict || names_dict(name) ? ref_take(&dict) : _PyObject_GenericGetAttrWithDict(self, name, dict, false);
}

static int local_setattro(PyObject *self, PyObject *name, PyObject *value)
{
    OWNED PyObject *dict = own_dict((local_object *)self);
    if (dict && names_dict(name))
        return error_format(PyExc_AttributeError, "'%.100s' object attribute '__dict__' is read-only",
                            Py_TYPE(self)->tp_name);
    return dict ? _PyObject_GenericSetAttrWithDict(self, name, value, dict) : -1;
}

PyTypeObject thread_local_type = {
    TYPE_HEAD("_thread._local", local_object),
    .tp_doc = "_local()\n--\n\nAn object whose attributes each thread has its own set of.",
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(local_object, weak_list),
    .tp_new = local_new,
    .tp_dealloc = local_dealloc,
    .tp_traverse = local_traverse,
    .tp_clear = local_clear,
    .tp_getattro = local_getattro,
    .tp_setattro = local_setattro,
};
