/* modules/itertools/buffering.c: groupby and tee, in which several iterators read from one source. */
#include "modules/itertools/itertools.h"

#include "types/sequence.h"

/* groupby */

typedef struct {
    PyObject_HEAD
    PyObject *source, *function;
    PyObject *group_key;  /* of the group last given */
    PyObject *key, *item; /* read from the source but not yet given, or NULL */
    uint64_t group_number;
} groupby_object;
HOLDER_SLOTS(groupby, groupby_object, source, item)

/* A group is good only until the next is asked for. */
typedef struct {
    PyObject_HEAD
    groupby_object *parent;
    PyObject *key;
    uint64_t number;
} grouper_object;
HOLDER_SLOTS(grouper, grouper_object, parent, key)

#define groupby_new_signature(PARAM, MARK) PARAM(object, iterable) PARAM(object, key, None)
BUILTIN_NEW(groupby, "Pairs of a key and an iterator over a run of items that have it.")
{
    OWNED PyObject *source = PyObject_GetIter(args.iterable);
    groupby_object *self = source ? tool_alloc(type) : NULL;
    if (self) {
        self->source = ref_take(&source);
        self->function = Py_NewRef(args.key);
    }
    return (PyObject *)self;
}

static bool read_ahead(groupby_object *self)
{
    OWNED PyObject *item = poll_signals() < 0 ? NULL : iterator_step_inner(self->source);
    PyObject *key = !item                       ? NULL
                    : self->function == Py_None ? Py_NewRef(item)
                                                : call_vector(self->function, &item, 1, NULL);
    if (!key)
        return false;
    OWNED PyObject *old_item = self->item;
    OWNED PyObject *old_key = self->key;
    self->item = ref_take(&item);
    self->key = key;
    return true;
}

static PyObject *grouper_next(PyObject *iterator)
{
    grouper_object *self = (grouper_object *)iterator;
    groupby_object *parent = self->parent;
    if (self->number != parent->group_number || (!parent->item && !read_ahead(parent)) || !parent->key ||
        items_equal(self->key, parent->key) <= 0)
        return NULL;
    OWNED PyObject *key = ref_take(&parent->key);
    return ref_take(&parent->item);
}

static PyTypeObject grouper_type = {HELPER_SLOTS("_grouper", grouper_object), HOLDER_ITERATOR(grouper)};

static PyObject *groupby_next(PyObject *iterator)
{
    groupby_object *self = (groupby_object *)iterator;
    self->group_number++;
    for (;;) {
        int same = !self->key ? 1 : self->group_key ? items_equal(self->group_key, self->key) : 0;
        if (!same && self->key)
            break;
        if (same < 0 || !read_ahead(self))
            return NULL;
    }
    grouper_object *group = object_alloc_gc(&grouper_type, sizeof(grouper_object));
    if (!group)
        return NULL;
    *group =
        (grouper_object){group->ob_base, (groupby_object *)Py_NewRef(self), Py_NewRef(self->key), self->group_number};
    Py_XSETREF(self->group_key, Py_NewRef(group->key));
    return tuple_pair_steal(Py_NewRef(group->key), (PyObject *)group);
}

/* tee: the items wait in a chain of blocks, each of which dies when the last copy has passed it. */

enum { BLOCK_ITEMS = 59 };

typedef struct tee_block {
    PyObject_HEAD
    PyObject *source, *items[BLOCK_ITEMS];
    struct tee_block *next;
    int count;
    bool reading;
} tee_block;
HOLDER_SLOTS(tee_block, tee_block, source, next)

static int tee_block_clear(PyObject *block)
{
    tee_block *self = (tee_block *)block;
    Py_CLEAR(self->source);
    while (self->count) {
        PyObject *item = ref_take(&self->items[--self->count]);
        Py_DECREF(item);
    }
    return 0;
}

static PyTypeObject tee_block_type = {
    HELPER_SLOTS("_tee_dataobject", tee_block),
    .tp_dealloc = tee_block_dealloc,
    .tp_traverse = tee_block_traverse,
    .tp_clear = tee_block_clear,
    .tp_free = PyObject_GC_Del,
};

static tee_block *tee_block_new(PyObject *source)
{
    tee_block *self = tool_alloc(&tee_block_type);
    if (self)
        self->source = Py_XNewRef(source);
    return self;
}

typedef struct {
    PyObject_HEAD
    tee_block *block;
    int index;
    PyObject *weak_list;
} tee_object;
HOLDER_SLOTS(tee_reference, tee_object, block, block)

static PyTypeObject tee_type;

static PyObject *tee_over(PyObject *iterable)
{
    OWNED PyObject *source = PyObject_GetIter(iterable);
    if (!source)
        return NULL;
    tee_object *original = Py_IS_TYPE(source, &tee_type) ? (tee_object *)source : NULL;
    OWNED tee_block *block = original ? (tee_block *)Py_NewRef(original->block) : tee_block_new(source);
    tee_object *self = block ? tool_alloc(&tee_type) : NULL;
    if (self) {
        self->block = (tee_block *)ref_take(&block);
        self->index = original ? original->index : 0;
    }
    return (PyObject *)self;
}

NOINLINE static PyObject *tee_next_in_next_block(tee_object *self)
{
    if (!self->block->next && !(self->block->next = tee_block_new(self->block->source)))
        return NULL;
    self->index = 0;
    Py_SETREF(self->block, (tee_block *)Py_NewRef(self->block->next));
    return iterator_step((PyObject *)self);
}

/* For the copy that is furthest ahead. */
NOINLINE static PyObject *tee_next_from_source(tee_object *self)
{
    tee_block *block = self->block;
    if (UNLIKELY(block->reading))
        return PyErr_Format(PyExc_RuntimeError, "cannot re-enter the tee iterator");
    block->reading = true;
    PyObject *item = block->source ? iterator_step_inner(block->source) : NULL;
    block->reading = false;
    if (!item)
        return NULL;
    block->items[block->count++] = item;
    self->index = block->count;
    return Py_NewRef(item);
}

static PyObject *tee_next(PyObject *iterator)
{
    tee_object *self = (tee_object *)iterator;
    if (self->index < self->block->count)
        return Py_NewRef(self->block->items[self->index++]);
    return UNLIKELY(self->index == BLOCK_ITEMS) ? tee_next_in_next_block(self) : tee_next_from_source(self);
}

static void tee_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (((tee_object *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    tee_reference_dealloc(self);
}

#define _tee_new_signature(PARAM, MARK) PARAM(object, iterable) MARK(/)
BUILTIN_NEW(_tee, "An iterator that can be copied.") { return tee_over(args.iterable); }
BUILTIN_METHOD_NOARGS(_tee, __copy__, "Return an independent iterator at the same place.") { return tee_over(self); }

static PyTypeObject tee_type = {
    HELPER_SLOTS("_tee", tee_object),
    .tp_doc = _tee_doc,
    .tp_dealloc = tee_dealloc,
    .tp_traverse = tee_reference_traverse,
    .tp_weaklistoffset = offsetof(tee_object, weak_list),
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = tee_next,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(_tee, __copy__), {0}},
    .tp_new = _tee_new,
    .tp_free = PyObject_GC_Del,
};

#define itertools_tee_signature(PARAM, MARK) PARAM(object, iterable) PARAM(ssize, n, 2) MARK(/)
BUILTIN_FUNCTION(itertools, tee, "Return n independent iterators over the iterable.")
{
    OWNED PyObject *copies = args.n < 0 ? PyErr_Format(PyExc_ValueError, "n must be >= 0") : PyTuple_New(args.n);
    for (Py_ssize_t at = 0; copies && at < args.n; at++) {
        if (!(PyTuple_GET_ITEM(copies, at) = tee_over(at ? PyTuple_GET_ITEM(copies, 0) : args.iterable)))
            return NULL;
    }
    return ref_take(&copies);
}

PyMethodDef itertools_functions[] = {BUILTIN_ROW(itertools, tee), {0}};

static PyTypeObject groupby_type = {TOOL_SLOTS(groupby, groupby_object, groupby)};
PyTypeObject *const itertools_buffering_types[] = {&groupby_type, &grouper_type, &tee_type, &tee_block_type, NULL};
