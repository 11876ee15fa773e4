/* types/dict/iterator.c: the iterators over a dict's keys, values and items. */
#include "model/signature.h"
#include "state/upcalls.h"
#include "types/dict/table.h"
#include "types/list/list.h"

PyObject *dict_iterator_new(PyTypeObject *type, PyObject *dict, bool reversed)
{
    dict_iterator *self = object_alloc_gc(type, sizeof *self);
    if (LIKELY(self)) {
        self->dict = (PyDictObject *)Py_NewRef(dict);
        self->size = self->remaining = self->dict->ma_used;
        self->position = reversed ? dict_trimmed_end(self->dict->ma_table) : 0;
        self->pair = NULL;
    }
    return (PyObject *)self;
}

static void iterator_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_XDECREF(((dict_iterator *)self)->dict);
    Py_XDECREF(((dict_iterator *)self)->pair);
    object_free_gc(self);
}

static int iterator_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((dict_iterator *)self)->dict);
    Py_VISIT(((dict_iterator *)self)->pair);
    return 0;
}

static bool size_changed(dict_iterator *self)
{
    if (LIKELY(self->dict->ma_used == self->size))
        return false;
    self->size = -1; /* so that it goes on failing */
    PyErr_SetString(PyExc_RuntimeError, "dictionary changed size during iteration");
    return true;
}

static dict_entry *finish(dict_iterator *self)
{
    self->remaining = 0;
    Py_CLEAR(self->dict);
    return NULL;
}

dict_entry *dict_iterator_stop(dict_iterator *self)
{
    if (!self->dict || size_changed(self))
        return NULL;
    if (UNLIKELY(dict_next(self->dict, &self->position) != NULL))
        PyErr_SetString(PyExc_RuntimeError, "dictionary keys changed during iteration");
    return finish(self);
}

static dict_entry *step_back(dict_iterator *self)
{
    if (!self->dict || size_changed(self))
        return NULL;
    dict_table *table = self->dict->ma_table;
    while (self->position > table->first && self->position <= table->end) {
        dict_entry *entry = &table->entries[--self->position];
        if (entry->key) {
            self->remaining -= self->remaining > 0;
            return entry;
        }
    }
    return finish(self);
}

ALWAYS_INLINE PyObject *give_key(dict_iterator *self, dict_entry *entry) { return Py_NewRef(entry->key); }
ALWAYS_INLINE PyObject *give_value(dict_iterator *self, dict_entry *entry) { return Py_NewRef(entry->value); }

NOINLINE static PyObject *give_new_item(dict_iterator *self, dict_entry *entry)
{
    PyObject *fresh = tuple_from_array((PyObject *[]){entry->key, entry->value}, 2);
    if (!self->pair || Py_REFCNT(self->pair) == 1)
        Py_XSETREF(self->pair, Py_XNewRef(fresh));
    return fresh;
}

NOINLINE static PyObject *release_old_items(PyObject *pair, PyObject *old_key, PyObject *old_value)
{
    Py_DECREF(old_key);
    Py_DECREF(old_value);
    return pair;
}

/* The usual way makes no call: a pair that the collector has let go of is replaced, and what may die is released apart.
 */
ALWAYS_INLINE PyObject *give_item(dict_iterator *self, dict_entry *entry)
{
    PyObject *pair = self->pair;
    if (!pair || Py_REFCNT(pair) != 1 || !heap_owns(pair) || !(*heap_mark_of(pair) & MARK_GENERATION))
        return give_new_item(self, entry);
    pair->ob_refcnt = 2;
    ((PyTupleObject *)pair)->ob_hash = -1;
    PyObject **items = _PyTuple_ITEMS(pair), *old_key = items[0], *old_value = items[1];
    items[0] = Py_NewRef(entry->key);
    items[1] = Py_NewRef(entry->value);
    if (UNLIKELY(old_key->ob_refcnt == 1))
        return release_old_items(pair, old_key, old_value);
    if (!_Py_IsImmortal(old_key))
        old_key->ob_refcnt--;
    if (UNLIKELY(old_value->ob_refcnt == 1))
        return release_old_items(pair, Py_None, old_value);
    if (!_Py_IsImmortal(old_value))
        old_value->ob_refcnt--;
    return pair;
}

/* The next entry, if there is no gap before it and nothing to report; or NULL. */
ALWAYS_INLINE dict_entry *step_quickly(dict_iterator *self)
{
    if (UNLIKELY(self->remaining <= 0 || self->dict->ma_used != self->size))
        return NULL;
    dict_table *table = self->dict->ma_table;
    size_t position = self->position;
    if (UNLIKELY(position >= table->end || !table->entries[position].key))
        return NULL;
    /* As one vector, the two counts would take several times as long to reach the next step. */
    *(volatile Py_ssize_t *)&self->position = (Py_ssize_t)position + 1;
    self->remaining--;
    return &table->entries[position];
}

ALWAYS_INLINE dict_entry *no_quick_step(dict_iterator *self) { return NULL; }

BUILTIN_METHOD_NOARGS(dict_iterator, __length_hint__, "Give the number of items that are left.")
{
    dict_iterator *iterator = (dict_iterator *)self;
    return PyLong_FromSsize_t(iterator->dict && iterator->dict->ma_used == iterator->size ? iterator->remaining : 0);
}

BUILTIN_METHOD_NOARGS(dict_iterator, __reduce__, "Describe the items that are left, for pickle.")
{
    OWNED dict_iterator *copy = object_alloc_gc(Py_TYPE(self), sizeof *copy);
    if (!copy)
        return NULL;
    const dict_iterator *original = (dict_iterator *)self;
    *copy = (dict_iterator){copy->ob_base, (PyDictObject *)Py_XNewRef(original->dict), original->size,
                            original->position, original->remaining};
    OWNED PyObject *items = list_from_iterable((PyObject *)copy);
    return items ? Py_BuildValue("N(O)", builtins_lookup(NAME(iter)), items) : NULL;
}

static PyMethodDef iterator_methods[] = {
    BUILTIN_ROW(dict_iterator, __length_hint__),
    BUILTIN_ROW(dict_iterator, __reduce__),
    {0},
};

#define ITERATOR_TYPE(type, name, quick_step, step, give)                                                 \
    NOINLINE static PyObject *name##_next_slowly(dict_iterator *self)                                     \
    {                                                                                                     \
        dict_entry *entry = step(self);                                                                   \
        return entry ? give(self, entry) : NULL;                                                          \
    }                                                                                                     \
    static PyObject *name##_next(PyObject *self)                                                          \
    {                                                                                                     \
        dict_entry *entry = quick_step((dict_iterator *)self);                                            \
        return entry ? give((dict_iterator *)self, entry) : name##_next_slowly((dict_iterator *)self);    \
    }                                                                                                     \
    PyTypeObject type = {                                                                                 \
        TYPE_HEAD(#name, dict_iterator),  .tp_flags = Py_TPFLAGS_HAVE_GC, .tp_dealloc = iterator_dealloc, \
        .tp_traverse = iterator_traverse, .tp_iter = PyObject_SelfIter,   .tp_iternext = name##_next,     \
        .tp_methods = iterator_methods,                                                                   \
    };                                                                                                    \
    CORE_TYPE(type)

ITERATOR_TYPE(PyDictIterKey_Type, dict_keyiterator, step_quickly, dict_iterator_step, give_key);
ITERATOR_TYPE(PyDictIterValue_Type, dict_valueiterator, step_quickly, dict_iterator_step, give_value);
ITERATOR_TYPE(PyDictIterItem_Type, dict_itemiterator, step_quickly, dict_iterator_step, give_item);
ITERATOR_TYPE(PyDictRevIterKey_Type, dict_reversekeyiterator, no_quick_step, step_back, give_key);
ITERATOR_TYPE(PyDictRevIterValue_Type, dict_reversevalueiterator, no_quick_step, step_back, give_value);
ITERATOR_TYPE(PyDictRevIterItem_Type, dict_reverseitemiterator, no_quick_step, step_back, give_item);
