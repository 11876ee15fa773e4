/* model/shape.h: where an instance of a type with Py_TPFLAGS_MANAGED_DICT keeps its attributes.
 *
 * The `attributes` word before the object says which of two forms it has:
 *  - Shaped (low bit set): the word is a shape, and the values sit in slots that follow the object's
 *    tp_basicsize bytes. The first shape->count slots hold references, never NULL; the rest are uninitialised.
 *  - Otherwise the word is a real dict, or NULL for none yet, and the slots are unused. An instance takes this form
 *    when its __dict__ is asked for, its slots run out, its class is assigned, or an attribute far from the last
 *    is deleted. Sites then find an attribute by a remembered position in the dict.
 *
 * Invariants:
 *  - Shapes belong to one heap type and live as long as it does, so a site that has checked tp_version_tag may
 *    compare the word with a shape that it remembers.
 *  - When an instance outgrows its slots, the type gets a roomier root shape for later instances, and a new
 *    version tag.
 */
#pragma once

#include "model/object.h"

typedef struct shape {
    uint16_t count;    /* attributes present */
    uint16_t capacity; /* slots that instances of this shape have */
    uint16_t budget;   /* in a root: how many more shapes its tree may have */
    uint16_t trial;    /* in a root: how many more instances are made before its capacity is reviewed */
    PyObject *name;    /* of the attribute in slot count - 1; interned */
    PyObject **names;  /* of all the attributes; a first child shares its parent's array */
    struct shape *parent, *first_child, *next_sibling;
} shape;

ALWAYS_INLINE uintptr_t shape_word(const shape *layout) { return (uintptr_t)layout | 1; }
ALWAYS_INLINE uintptr_t *instance_word(const PyObject *object) { return &object_preheader_of(object)->attributes; }

/* NULL unless the instance is shaped. */
ALWAYS_INLINE shape *instance_shape(const PyObject *object)
{
    uintptr_t word = *instance_word(object);
    return word & 1 ? (shape *)(word - 1) : NULL;
}

ALWAYS_INLINE PyObject **instance_slots(const PyObject *object)
{
    return (PyObject **)((char *)object + Py_TYPE(object)->tp_basicsize);
}

/* The empty shape that new instances get, or NULL if the type's instances are never shaped. */
ALWAYS_INLINE shape *type_root_shape(const PyTypeObject *type) { return (shape *)type->tp_cache; }

/* The slot of the interned `name`, or -1. */
ALWAYS_INLINE int shape_find(const shape *layout, PyObject *name)
{
    int slot = layout->count - 1;
    while (slot >= 0 && layout->names[slot] != name)
        slot--;
    return slot;
}

/* The shape with `name` appended. NULL, with no exception, if there is no room or the tree is too large.
 * Making a shape whose name hides an attribute of `type` gives the type a new version tag. */
shape *shape_extend(PyTypeObject *type, shape *layout, PyObject *name);

/* Whether any shape of the type has the interned `name`. If not, no shaped instance hides the type's attribute of
 * that name while the version tag stands. */
bool shape_any_has(PyTypeObject *type, PyObject *name);

/* Gives a new class its root shape, with room for at least `expected` attributes. */
int shape_plant(PyTypeObject *type, Py_ssize_t expected);
/* Counts an instance of a root that is on trial. At the end, plants a smaller root if many slots went unused. */
void shape_count_trial(PyTypeObject *type);
void shape_free_all(PyTypeObject *type);

/* These serve any instance, whether its dict is managed, at an offset or missing. `name` is a str. */

/* Finds the instance's own attribute: 1 with a new reference, 0 if there is none, or -1. */
int instance_get_own(PyObject *self, PyObject *name, PyObject **value);

/* Stores an attribute, or deletes it if `value` is NULL. Returns 1, 0 if there was nothing to delete, or -1. The type
 * must have a dict. */
int instance_set_own(PyObject *self, PyObject *name, PyObject *value);

/* A new dict of the instance's attributes, which leaves it shaped. */
PyObject *instance_copy_attributes(PyObject *self);

/* Turns a shaped instance into one with a real dict. */
int instance_unshape(PyObject *self);

/* Makes `dict`, which may be NULL, the instance's __dict__. */
int instance_replace_dict(PyObject *self, PyObject *dict);
