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

/* What a plan finds (borrowed), if anything. If it `binds`, it is a descriptor in the class of the object. */
typedef struct {
    PyObject *value;
    bool binds;
} finding;

ALWAYS_INLINE finding find(PyObject *object, PyObject *name)
{
    const shared_plan *shared = shared_find(shared_loads, COUNT_OF(shared_loads), object, name);
    if (!is_for(shared, object)) {
        if (Py_TYPE(object)->tp_version_tag)
            shared_plan_load(object, name);
        return (finding){0};
    }
    const vm_site *site = &shared->site;
    plan_kind kind = shared->kind;
    if (finds_own(kind)) {
        PyObject **field = own_field(kind, site, object, false);
        return (finding){field ? *field : NULL, false};
    }
    if (kind == PLAN_METHOD || kind == PLAN_VALUE) {
        bool has_dict = site->number && is_dict_word((uintptr_t)*field_of(object, (int32_t)site->number));
        return (finding){has_dict ? NULL : site->value, kind == PLAN_METHOD};
    }
    if (kind == PLAN_TYPE_VALUE || kind == PLAN_TYPE_DESCRIPTOR) {
        bool applies = ((PyTypeObject *)object)->tp_version_tag == site->number &&
                       (kind == PLAN_TYPE_VALUE || PyFunction_Check(site->value));
        return (finding){applies ? site->value : NULL, false};
    }
    if (kind == PLAN_PROTOCOL || (kind == PLAN_UNLESS_HIDDEN && is_hidden(site, object, name)))
        return (finding){0};
    return (finding){site->value, Py_TYPE(site->value)->tp_descr_get};
}

NOINLINE static PyObject *bind_descriptor(PyObject *descriptor, PyObject *object)
{
    OWNED PyObject *held = Py_NewRef(descriptor);
    return Py_TYPE(held)->tp_descr_get(held, object, (PyObject *)Py_TYPE(object));
}

PyObject *shared_get_attribute(PyObject *object, PyObject *name)
{
    finding found = find(object, name);
    return !found.value  ? PyObject_GetAttr(object, name)
           : found.binds ? bind_descriptor(found.value, object)
                         : Py_NewRef(found.value);
}

int shared_get_method(PyObject *object, PyObject *name, PyObject **method)
{
    finding found = find(object, name);
    if (!found.value)
        return attribute_get_method(object, name, method);
    if (found.binds && !(Py_TYPE(found.value)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR))
        return (*method = bind_descriptor(found.value, object)) ? 0 : -1;
    *method = Py_NewRef(found.value);
    return found.binds;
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
