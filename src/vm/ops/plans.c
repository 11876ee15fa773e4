/* vm/ops/plans.c: the resolvers, which apply the rules of attribute lookup once for a whole kind of object. */
#include "vm/ops/plans.h"

#include "model/slots/slots.h"
#include "types/dict/dict.h"
#include "types/module.h"

static plan make(plan_kind kind, PyTypeObject *type, uint32_t number, const void *value)
{
    uint32_t version = type_assign_version(type);
    return (plan){{version, number, {(PyObject *)value}}, version ? kind : PLAN_PROTOCOL};
}

static plan by_protocol(PyTypeObject *type) { return make(PLAN_PROTOCOL, type, 0, NULL); }

static bool is_data_descriptor(PyObject *found) { return found && Py_TYPE(found)->tp_descr_set; }

/* An instance of a class that can change may become a descriptor, or cease to be one. This has the version of its
 * holder end if so. */
static PyObject *look_up(PyTypeObject *type, PyObject *name)
{
    PyObject *found = type_lookup(type, name);
    if (found && !(Py_TYPE(found)->tp_flags & Py_TPFLAGS_IMMUTABLETYPE))
        Py_TYPE(found)->_tp_traits |= TYPE_KIND_IS_RELIED_ON;
    return found;
}

/* The offset of a __slots__ member that is read and written plainly, or zero. */
static uint32_t member_offset(PyObject *found, PyTypeObject *type, int forbidden_flags)
{
    if (!Py_IS_TYPE(found, &PyMemberDescr_Type) || !type_is_subtype(type, ((PyDescrObject *)found)->d_type))
        return 0;
    const PyMemberDef *member = ((PyMemberDescrObject *)found)->d_member;
    bool is_object = member->type == Py_T_OBJECT_EX || member->type == _Py_T_OBJECT;
    return is_object && !(member->flags & forbidden_flags) ? (uint32_t)member->offset : 0;
}

static bool is_managed(const PyTypeObject *type) { return type->tp_flags & Py_TPFLAGS_MANAGED_DICT; }

static int32_t attributes_offset(const PyTypeObject *type)
{
    return is_managed(type) ? -(int32_t)sizeof(uintptr_t) : (int32_t)type->tp_dictoffset;
}

static const shape *shape_if_any(PyObject *object)
{
    return is_managed(Py_TYPE(object)) ? instance_shape(object) : NULL;
}

static PyDictObject *dict_if_any(PyObject *object)
{
    int32_t offset = attributes_offset(Py_TYPE(object));
    return offset && !shape_if_any(object) ? *(PyDictObject **)((char *)object + offset) : NULL;
}

static uint32_t slot_offset(const PyTypeObject *type, int slot)
{
    return type->tp_basicsize + slot * sizeof(PyObject *);
}

/* Finds the name among the object's own attributes. */
static bool plan_own(PyObject *object, PyObject *name, plan *found)
{
    PyTypeObject *type = Py_TYPE(object);
    const shape *layout = shape_if_any(object);
    PyDictObject *dict = dict_if_any(object);
    Py_ssize_t position = layout                                 ? shape_find(layout, name)
                          : dict && dict_has_only_str_keys(dict) ? dict_find_str(dict, name)
                                                                 : -1;
    if (position < 0)
        return false;
    if (layout)
        *found = make(PLAN_SLOT, type, slot_offset(type, (int)position), (void *)shape_word(layout));
    else if (dict_value_cell_if_key(dict, position, name))
        *found = make(is_managed(type) ? PLAN_MANAGED_DICT : PLAN_OFFSET_DICT, type, position, name);
    else
        *found = by_protocol(type);
    return true;
}

static bool has_odd_dict_offset(const PyTypeObject *type) { return !is_managed(type) && type->tp_dictoffset < 0; }

static plan plan_load_from_type(PyTypeObject *type, PyObject *name)
{
    PyTypeObject *metatype = Py_TYPE(type);
    PyObject *in_metatype = look_up(metatype, name), *found = look_up(type, name);
    if (is_data_descriptor(in_metatype) && Py_TYPE(in_metatype)->tp_descr_get)
        return make(PLAN_DESCRIPTOR, metatype, 0, in_metatype);
    uint32_t version = type_assign_version(type);
    if (!found || !version || type_is_variable(type, name) || is_data_descriptor(in_metatype))
        return by_protocol(metatype);
    return make(Py_TYPE(found)->tp_descr_get ? PLAN_TYPE_DESCRIPTOR : PLAN_TYPE_VALUE, metatype, version, found);
}

plan plan_load(PyObject *object, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(object);
    if (type->tp_getattro == type_getattro && PyType_Check(object))
        return plan_load_from_type((PyTypeObject *)object, name);
    /* These fall back on a hook when the lookup raises, so they allow only plans that cannot. */
    bool has_fallback = type->tp_getattro == dispatch_getattr_hook || type->tp_getattro == module_getattro;
    if ((type->tp_getattro != PyObject_GenericGetAttr && !has_fallback) || has_odd_dict_offset(type) ||
        PyType_Check(object))
        return by_protocol(type);

    PyObject *found = look_up(type, name);
    if (name == NAME(__class__) && found == type_lookup(&PyBaseObject_Type, name) && !Py_TYPE(type)->tp_descr_get)
        return make(PLAN_VALUE, type, 0, type);
    if (is_data_descriptor(found)) {
        uint32_t offset = member_offset(found, type, Py_AUDIT_READ);
        if (offset)
            return make(PLAN_MEMBER, type, offset, NULL);
        if (has_fallback || !Py_TYPE(found)->tp_descr_get)
            return by_protocol(type);
        return make(Py_IS_TYPE(found, &PyProperty_Type) ? PLAN_PROPERTY : PLAN_DESCRIPTOR, type, 0, found);
    }
    plan own;
    if (plan_own(object, name, &own))
        return own;
    if (!found || type_is_variable(type, name))
        return by_protocol(type);

    const unsigned long method_flags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_METHOD_DESCRIPTOR;
    bool is_method = (Py_TYPE(found)->tp_flags & method_flags) == method_flags;
    bool binds = Py_TYPE(found)->tp_descr_get;
    if (binds && !is_method && has_fallback)
        return by_protocol(type);
    bool may_be_hidden = dict_if_any(object) || (is_managed(type) && shape_any_has(type, name));
    plan_kind kind = may_be_hidden || (binds && !is_method) ? PLAN_UNLESS_HIDDEN : is_method ? PLAN_METHOD : PLAN_VALUE;
    return make(kind, type, attributes_offset(type), found);
}

plan plan_store(PyObject *object, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(object);
    return type->tp_setattro == PyObject_GenericSetAttr ? plan_generic_store(object, name) : by_protocol(type);
}

plan plan_generic_store(PyObject *object, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(object);
    if (has_odd_dict_offset(type) || PyType_Check(object))
        return by_protocol(type);
    PyObject *found = look_up(type, name);
    if (is_data_descriptor(found)) {
        uint32_t offset = member_offset(found, type, Py_READONLY);
        return offset ? make(PLAN_MEMBER, type, offset, NULL) : by_protocol(type);
    }
    plan own;
    if (plan_own(object, name, &own))
        return own;
    shape *layout = (shape *)shape_if_any(object), *extended = layout ? shape_extend(type, layout, name) : NULL;
    return extended ? make(PLAN_NEW_SLOT, type, slot_offset(type, layout->count), extended) : by_protocol(type);
}
