/* vm/ops/shared_plans.c: fills the tables of shared plans, and runs the simplest ones for callers with no site. */
#include "vm/ops/shared_plans.h"

#include "model/call.h"

_Alignas(64) shared_plan shared_loads[SHARED_PLANS], shared_stores[SHARED_PLANS / 2];

static void shared_add(shared_plan *table, size_t count, PyObject *object, PyObject *name, plan made)
{
    shared_plan *pair = &table[shared_hash_of(object, name) % (count / 2) * 2];
    pair[1] = pair[0];
    pair[0] = (shared_plan){made.site, name, made.kind};
}

void shared_plan_load(PyObject *object, PyObject *name)
{
    shared_add(shared_loads, COUNT_OF(shared_loads), object, name, plan_load(object, name));
}

void shared_plan_store(PyObject *object, PyObject *name)
{
    shared_add(shared_stores, COUNT_OF(shared_stores), object, name, plan_store(object, name));
}

ALWAYS_INLINE bool is_for(const shared_plan *shared, PyObject *object)
{
    return LIKELY(shared && shared->site.version == Py_TYPE(object)->tp_version_tag);
}

ALWAYS_INLINE bool finds_own(plan_kind kind)
{
    return kind == PLAN_SLOT || kind == PLAN_MEMBER || kind == PLAN_MANAGED_DICT || kind == PLAN_OFFSET_DICT;
}

/* The attribute (borrowed) if a plan gives it with no call, or else NULL. It is a method if *needs_self is set. */
ALWAYS_INLINE PyObject *find(PyObject *object, PyObject *name, bool *needs_self)
{
    const shared_plan *shared = shared_find(shared_loads, COUNT_OF(shared_loads), object, name);
    if (!is_for(shared, object)) {
        if (Py_TYPE(object)->tp_version_tag)
            shared_plan_load(object, name);
        return NULL;
    }
    const vm_site *site = &shared->site;
    if (finds_own(shared->kind)) {
        PyObject **field = own_field(shared->kind, site, object, false);
        return field ? *field : NULL;
    }
    *needs_self = shared->kind == PLAN_METHOD;
    if (shared->kind == PLAN_TYPE_VALUE)
        return ((PyTypeObject *)object)->tp_version_tag == site->number ? site->value : NULL;
    return (*needs_self || shared->kind == PLAN_VALUE) &&
                   !(site->number && is_dict_word((uintptr_t)*field_of(object, (int32_t)site->number)))
               ? site->value
               : NULL;
}

PyObject *shared_get_attribute(PyObject *object, PyObject *name)
{
    bool needs_self = false;
    PyObject *found = find(object, name, &needs_self);
    return found && !needs_self ? Py_NewRef(found) : PyObject_GetAttr(object, name);
}

int shared_get_method(PyObject *object, PyObject *name, PyObject **method)
{
    bool needs_self = false;
    *method = Py_XNewRef(find(object, name, &needs_self));
    return *method ? needs_self : attribute_get_method(object, name, method);
}

int shared_set_attribute(PyObject *object, PyObject *name, PyObject *value)
{
    const shared_plan *shared = shared_find(shared_stores, COUNT_OF(shared_stores), object, name);
    if (!is_for(shared, object)) {
        if (Py_TYPE(object)->tp_version_tag)
            shared_plan_store(object, name);
    } else if (shared->kind == PLAN_NEW_SLOT) {
        const shape *extended = (const shape *)shared->site.word;
        if (*instance_word(object) == shape_word(extended->parent)) {
            *instance_word(object) = shape_word(extended);
            *field_of(object, (int32_t)shared->site.number) = Py_NewRef(value);
            return 0;
        }
    } else if (finds_own(shared->kind)) {
        PyObject **field = own_field(shared->kind, &shared->site, object, true);
        if (field) {
            Py_XSETREF(*field, Py_NewRef(value));
            return 0;
        }
    }
    return PyObject_SetAttr(object, name, value);
}
