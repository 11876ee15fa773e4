/* vm/ops/shared_plans.h: the plans of attribute sites that meet many kinds of object. Names must be immortal. */
#pragma once

#include "model/shape.h"
#include "types/dict/dict.h"
#include "vm/ops/plans.h"

typedef struct {
    vm_site site;
    PyObject *name;
    plan_kind kind;
} shared_plan;

enum { SHARED_PLANS = 4096 };
extern shared_plan shared_loads[SHARED_PLANS], shared_stores[SHARED_PLANS / 2];

ALWAYS_INLINE size_t shared_hash(uint32_t version, uintptr_t detail, PyObject *name)
{
    return (((uintptr_t)name ^ detail * 3) + version * (uintptr_t)16) * 0x9E3779B97F4A7C15u >> 48;
}

/* Objects of one type need different plans if their shapes differ, or if they are classes. */
ALWAYS_INLINE size_t shared_hash_of(PyObject *object, PyObject *name)
{
    const PyTypeObject *type = Py_TYPE(object);
    uintptr_t detail = 0;
    if (type->tp_flags & Py_TPFLAGS_MANAGED_DICT)
        detail = (uintptr_t)instance_shape(object);
    else if (type->tp_flags & Py_TPFLAGS_TYPE_SUBCLASS || type == &PyModule_Type)
        detail = (uintptr_t)object;
    return shared_hash(type->tp_version_tag, detail, name);
}

/* A plan may stand in either half of a cache line. Returns the one that could apply, or NULL. */
ALWAYS_INLINE const shared_plan *shared_find(const shared_plan *table, size_t count, PyObject *object, PyObject *name)
{
    const shared_plan *pair = &table[shared_hash_of(object, name) % (count / 2) * 2];
    pair += pair->name != name || pair->site.version != Py_TYPE(object)->tp_version_tag;
    return LIKELY(pair->name == name) ? pair : NULL;
}

/* Make the plan for the object, and put it into the table. */
void shared_plan_load(PyObject *object, PyObject *name);
void shared_plan_store(PyObject *object, PyObject *name);

ALWAYS_INLINE PyObject **field_of(PyObject *object, int32_t offset) { return (PyObject **)((char *)object + offset); }

ALWAYS_INLINE bool is_dict_word(uintptr_t word) { return word && !(word & 1); }

/* Where a plan for an object's own attribute finds it, or NULL if the guard fails. */
ALWAYS_INLINE PyObject **own_field(plan_kind kind, const vm_site *site, PyObject *object, bool to_write)
{
    if (kind == PLAN_SLOT || kind == PLAN_MEMBER)
        return kind == PLAN_MEMBER || LIKELY(*instance_word(object) == site->word)
                   ? field_of(object, (int32_t)site->number)
                   : NULL;
    uintptr_t word = kind == PLAN_MANAGED_DICT ? *instance_word(object)
                                               : (uintptr_t)*field_of(object, (int32_t)Py_TYPE(object)->tp_dictoffset);
    if (UNLIKELY(!is_dict_word(word) || (to_write && ((PyDictObject *)word)->ma_watch)))
        return NULL;
    return dict_value_cell_if_key((PyDictObject *)word, site->number, site->value);
}

/* For PLAN_UNLESS_HIDDEN: whether the object may have an attribute of its own by that name. */
ALWAYS_INLINE bool is_hidden(const vm_site *site, PyObject *object, PyObject *name)
{
    uintptr_t word = site->number ? (uintptr_t)*field_of(object, (int32_t)site->number) : 0;
    return word & 1 ? shape_find((shape *)(word - 1), name) >= 0
                    : word && (!dict_has_only_str_keys((PyDictObject *)word) ||
                               dict_find_str((PyDictObject *)word, name) >= 0);
}

/* PyObject_GetAttr, attribute_get_method and PyObject_SetAttr, by way of the tables. `value` is not NULL. */
PyObject *shared_get_attribute(PyObject *object, PyObject *name);
int shared_get_method(PyObject *object, PyObject *name, PyObject **method);
int shared_set_attribute(PyObject *object, PyObject *name, PyObject *value);
