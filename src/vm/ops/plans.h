/* vm/ops/plans.h: what an attribute access comes down to for the kind of object that a site has met.
 *
 * A plan is a guard and an action. Its guard always includes `version`, the version tag of the object's type, and that
 * keeps alive whatever the plan points to. Making a plan runs no Python code and cannot fail.
 */
#pragma once

#include "vm/unit.h"

typedef enum {
    PLAN_PROTOCOL,        /* no short cut: call the type's slot */
    PLAN_SLOT,            /* the shape is `word`, and the value is `number` bytes into the object */
    PLAN_NEW_SLOT,        /* a store that takes the object from the parent of the shape `word` to that shape */
    PLAN_MEMBER,          /* one of __slots__, `number` bytes into the object */
    PLAN_MANAGED_DICT,    /* the name, `value`, is expected at position `number` of the object's dict */
    PLAN_OFFSET_DICT,     /* the same for a dict at tp_dictoffset */
    PLAN_VALUE,           /* `value` is in the class and is no descriptor; the object has no dict that could hide it */
    PLAN_METHOD,          /* the same for a function or a method descriptor */
    PLAN_UNLESS_HIDDEN,   /* `value` is in the class, and applies unless the object's dict has the name */
    PLAN_PROPERTY,        /* `value` is a property */
    PLAN_DESCRIPTOR,      /* `value` is a data descriptor */
    PLAN_TYPE_VALUE,      /* the object is a class with version `number`, and has `value`, which binds to nothing */
    PLAN_TYPE_DESCRIPTOR, /* the same for a value that does bind */
    PLAN_COUNT,
} plan_kind;

/* In the three plans for a class's attribute, `number` is the signed offset of the object's dict or shape, or zero. */
typedef struct {
    vm_site site;
    plan_kind kind;
} plan;

plan plan_load(PyObject *object, PyObject *name);
plan plan_store(PyObject *object, PyObject *name);
/* For object.__setattr__, whatever the type does otherwise. */
plan plan_generic_store(PyObject *object, PyObject *name);
