/* model/type.h: looking names up in types, and making their instances.
 *
 * Invariants:
 *  - tp_version_tag is zero or a number that no other type or earlier state has had. While it stands, so do the
 *    type's MRO, the dicts along it, its slots, its flags and its root shape.
 *    The exception is a class variable, whose value alone may change: see type_is_variable().
 *  - If a type has a tag, all its bases have one, so invalidation stops at a type that has none.
 */
#pragma once

#include "model/shape.h"

/* Readies every CORE_TYPE. Needs the heap and a thread state. Returns -1 on failure. */
int model_init(void);

/* The bits of _tp_traits. */
enum {
    TYPE_IS_CLASS = 1,       /* made by type.__new__, so its slots follow its special methods */
    TYPE_IS_PLAIN = 2,       /* a class whose instances are an `object` followed only by __slots__ */
    TYPE_HAS_CUSTOM_MRO = 4, /* the MRO holds a type that is no ancestor, whose changes would go unnoticed */
    TYPE_HAS_VARIABLES = 8,  /* the plain values in its dict have been reassigned often */
    /* Some site counts on whether its instances are descriptors, and of which kind. Changing that is so rare that it
     * ends the version tags of all types. */
    TYPE_KIND_IS_RELIED_ON = 16,
    TYPE_IS_GARBAGE = 32,             /* the collector is taking it apart, so it is no longer listed as a subclass */
    TYPE_DIES_QUIETLY = 64,           /* it is built in, and its tp_dealloc only releases what the object holds */
    TYPE_DIES_QUIETLY_IF_ASKED = 128, /* the same in some states, which object_goes_quietly tells */
    TYPE_CLOSES_LAST = 256,           /* its finalizer closes something that other garbage may still want to use */
};

/* Gives the type a version tag if it has none, and returns it. Zero means that it changes too often to have one. */
unsigned type_assign_version(PyTypeObject *type);

typedef struct {
    PyObject *name, *value; /* the name is owned, the value borrowed or NULL */
    unsigned version;
} type_cache_entry;

enum { TYPE_CACHE_SIZE = 4096 };
extern type_cache_entry type_cache[TYPE_CACHE_SIZE];

ALWAYS_INLINE type_cache_entry *type_cache_entry_for(unsigned version, PyObject *name)
{
    return &type_cache[(version ^ (uintptr_t)name >> 4) % TYPE_CACHE_SIZE];
}

PyObject *type_lookup_uncached(PyTypeObject *type, PyObject *name);

/* The first value for the str `name` along the MRO (borrowed), or NULL. Sets no exception. Fast for interned names. */
ALWAYS_INLINE PyObject *type_lookup(PyTypeObject *type, PyObject *name)
{
    type_cache_entry *entry = type_cache_entry_for(type->tp_version_tag, name);
    if (LIKELY(entry->version == type->tp_version_tag && entry->name == name))
        return entry->value;
    return type_lookup_uncached(type, name);
}

/* The Python function (borrowed) that the slot for the special method `name` calls with the instance first. NULL if
 * the slot does anything else. This does not cover __new__, which is a staticmethod. */
ALWAYS_INLINE PyObject *type_special_function(PyTypeObject *type, PyObject *name)
{
    PyObject *found = type->_tp_traits & TYPE_IS_CLASS ? type_lookup(type, name) : NULL;
    return found && PyFunction_Check(found) ? found : NULL;
}

/* True if the value that type_lookup() finds may be replaced with no new version tag, so that it must not be
 * remembered. It is no descriptor and cannot become one, and the same goes for its replacement. This keeps a class
 * that counts its instances from invalidating every site that uses it. */
bool type_is_variable(PyTypeObject *type, PyObject *name);

/* Applies the rule for private names: in class C, __x stands for _C__x. Returns an exact str. */
PyObject *type_mangle(PyObject *class_name, PyObject *name);

/* PyType_IsSubtype, inline. */
ALWAYS_INLINE bool type_is_subtype(PyTypeObject *type, PyTypeObject *base)
{
    PyObject *mro = type->tp_mro;
    if (UNLIKELY(!mro))
        return PyType_IsSubtype(type, base);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(mro); i++) {
        if (PyTuple_GET_ITEM(mro, i) == (PyObject *)base)
            return true;
    }
    return false;
}

/* The most derived of `metatype` and the types of `bases` (borrowed), or NULL with TypeError set. */
PyTypeObject *type_calculate_metaclass(PyTypeObject *metatype, PyObject *bases);

/* Runs a finalizer or a callback from a deallocator. What it releases dies at once, however deep that deallocator is.
 */
void object_run_cleanup(destructor cleanup, PyObject *self);

/* Slots that sites recognise. The plain tp_getattro of instances is PyObject_GenericGetAttr. */
PyObject *object_new(PyTypeObject *type, PyObject *args, PyObject *kwargs);
int object_init(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *type_call(PyObject *type, PyObject *args, PyObject *kwargs);
PyObject *type_getattro(PyObject *type, PyObject *name);
PyObject *dispatch_getattr_hook(PyObject *self, PyObject *name);              /* the generic lookup, then __getattr__ */
PyObject *dispatch_new(PyTypeObject *type, PyObject *args, PyObject *kwargs); /* calls __new__ */
PyObject *iterator_next_missing(PyObject *self); /* tp_iternext of a class with no __next__; raises TypeError */

/* True if calling the type comes down to instance_new() followed by __init__. Holds while the version tag does,
 * given that the metatype's tp_call is type_call. */
ALWAYS_INLINE bool type_makes_plain_instances(const PyTypeObject *type)
{
    return (type->_tp_traits & TYPE_IS_PLAIN) && type->tp_new == object_new &&
           !(type->tp_flags & Py_TPFLAGS_IS_ABSTRACT);
}

/* A new, tracked instance of a TYPE_IS_PLAIN class. */
ALWAYS_INLINE PyObject *instance_new(PyTypeObject *type)
{
    const shape *root = type_root_shape(type);
    if (UNLIKELY(!root || root->trial || type->tp_basicsize != sizeof(PyObject)))
        return PyType_GenericAlloc(type, 0);
    object_preheader *block = heap_alloc(sizeof *block + sizeof(PyObject) + root->capacity * sizeof(PyObject *));
    if (UNLIKELY(!block))
        return PyErr_NoMemory();
    *block = (object_preheader){NULL, shape_word(root)};
    PyObject *self = (PyObject *)(block + 1);
    *self = (PyObject){.ob_refcnt_full = 1, .ob_type = (PyTypeObject *)Py_NewRef(type)};
    gc_track_new(self);
    return self;
}
