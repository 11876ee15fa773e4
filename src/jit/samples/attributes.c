/* jit/samples/attributes.c: the samples of instructions that load and store attributes. */
#include "jit/samples/samples.h"
#include "model/descriptor.h"
#include "model/descriptor/native_call.h"
#include "model/slots/table.h"
#include "types/tuple_field.h"

static int binding_in_class(PyObject *found)
{
    return Py_IS_TYPE(found, &PyClassMethod_Type)    ? BINDS_CLASS_METHOD
           : Py_IS_TYPE(found, &PyStaticMethod_Type) ? BINDS_STATIC_METHOD
           : PyFunction_Check(found) || Py_IS_TYPE(found, &PyMethodDescr_Type) ||
                   Py_IS_TYPE(found, &PyWrapperDescr_Type)
               ? BINDS_NOT
               : BINDS_OTHERWISE;
}

jit_sample sample_plan(PyObject *object, PyObject *name, plan made)
{
    jit_sample sample = {made.site, made.kind, .basic_size = Py_TYPE(object)->tp_basicsize, .type = Py_TYPE(object),
                         .name = name};
    PyObject *found = made.site.value;
    if (made.kind == PLAN_DESCRIPTOR && Py_IS_TYPE(found, &tuple_field_type) && PyTuple_Check(object) &&
        (size_t)((tuple_field *)found)->index < UINT16_MAX)
        return (jit_sample){
            {made.site.version, ((tuple_field *)found)->index}, TARGET_TUPLE_FIELD, .type = Py_TYPE(object)};
    if (made.kind == PLAN_PROPERTY)
        sample.callee = callee_profile(((property_object *)found)->get);
    if (made.kind == PLAN_TYPE_DESCRIPTOR)
        sample.binding = binding_in_class(found);
    if (made.kind == PLAN_UNLESS_HIDDEN && (int32_t)made.site.number < 0 && instance_shape(object)) {
        /* For one shape, that is settled. */
        bool is_method = Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR;
        sample.kind = is_method ? PLAN_METHOD : Py_TYPE(found)->tp_descr_get ? PLAN_PROTOCOL : PLAN_VALUE;
        sample.shape = *instance_word(object);
    }
    if (sample.kind == PLAN_METHOD && Py_IS_TYPE(found, &PyMethodDescr_Type))
        keep_if_built_in(found);
    if (sample.kind == PLAN_METHOD || sample.kind == PLAN_VALUE || sample.kind == PLAN_TYPE_VALUE)
        sample.is_immortal = _Py_IsImmortal(found);
    if ((sample.kind == PLAN_UNLESS_HIDDEN || sample.kind == PLAN_METHOD) && PyFunction_Check(found))
        sample.binding = BINDS_AS_METHOD;
    if (sample.kind == PLAN_VALUE || sample.kind == PLAN_TYPE_VALUE)
        sample.binding = Py_TYPE(found)->tp_flags & Py_TPFLAGS_IMMUTABLETYPE ? BINDS_NOT : BINDS_OTHERWISE;
    if (made.kind == PLAN_OFFSET_DICT)
        sample.size = (uint16_t)Py_TYPE(object)->tp_dictoffset;
    if (made.kind == PLAN_NEW_SLOT)
        sample.shape = shape_word(((shape *)made.site.word)->parent);
    if (Py_TYPE(object)->tp_dictoffset > UINT16_MAX || Py_TYPE(object)->tp_basicsize > UINT16_MAX)
        sample.kind = PLAN_PROTOCOL;
    return sample;
}

/* Python code that does the work. Its instruction keeps its operands, as it does when C calls that code. */

static jit_sample with_method(jit_sample sample, int kind, PyObject *function)
{
    jit_profile *callee = sample.site.version ? callee_profile(function) : NULL;
    if (!callee)
        return (jit_sample){.kind = TARGET_UNKNOWN};
    sample.kind = kind;
    sample.flags = FRAME_OPERATES;
    sample.method = function;
    sample.callee = callee;
    return sample;
}

static jit_sample through_descriptor(jit_sample sample, PyObject *found, PyObject *function)
{
    sample.site.value = found;
    sample.meta_version = type_assign_version(Py_TYPE(found));
    return with_method(sample, TARGET_DESCRIPTOR, sample.meta_version ? function : NULL);
}

/* Whether the object has no attribute of its own by that name, nor has any that passes the guard of `sample->shape`. */
static bool lacks_own(PyObject *object, PyObject *name, jit_sample *sample)
{
    if (!(Py_TYPE(object)->tp_flags & Py_TPFLAGS_MANAGED_DICT))
        return !Py_TYPE(object)->tp_dictoffset;
    if (!instance_shape(object) || shape_find(instance_shape(object), name) >= 0)
        return false;
    sample->shape = *instance_word(object);
    return true;
}

jit_sample sample_load(PyObject *object, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(object);
    plan made = plan_load(object, name);
    jit_sample sample = {{made.site.version, 0, {made.site.value}}, .type = type, .name = name};
    PyObject *found = made.site.value;
    if (made.kind == PLAN_PROTOCOL && type->tp_getattro == dispatch_getattr_hook && !PyType_Check(object) &&
        !type_lookup(type, name) && lacks_own(object, name, &sample))
        return with_method(sample, TARGET_HOOK, type_special_function(type, NAME(__getattr__)));
    if (made.kind == PLAN_DESCRIPTOR || (made.kind == PLAN_UNLESS_HIDDEN && lacks_own(object, name, &sample))) {
        PyObject *function = type_special_function(Py_TYPE(found), NAME(__get__));
        if (function)
            return through_descriptor(sample, found, function);
        sample.kind = TARGET_DECORATED;
        sample.binding = binding_in_class(found);
        if (sample.binding == BINDS_CLASS_METHOD || sample.binding == BINDS_STATIC_METHOD)
            return sample;
    }
    return sample_plan(object, name, made);
}

jit_sample sample_store(PyObject *object, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(object);
    plan made = plan_store(object, name);
    if (made.kind != PLAN_PROTOCOL)
        return sample_plan(object, name, made);
    PyObject *found = type->tp_setattro == PyObject_GenericSetAttr ? type_lookup(type, name) : NULL;
    jit_sample sample = {{made.site.version, 0, {found}}, .type = type, .name = name};
    if (type->tp_setattro == dispatch_setattr)
        return with_method(sample, TARGET_HOOK, type_special_function(type, NAME(__setattr__)));
    if (found && Py_IS_TYPE(found, &PyProperty_Type))
        return with_method(sample, PLAN_PROPERTY, ((property_object *)found)->set);
    PyObject *function =
        found && !type_is_variable(type, name) ? type_special_function(Py_TYPE(found), NAME(__set__)) : NULL;
    return function ? through_descriptor(sample, found, function) : sample_plan(object, name, made);
}

jit_sample sample_super(vm_instruction *ip, vm_frame *frame)
{
    PyObject *self = listed(ip, frame, 2), *found = NULL;
    PyTypeObject *start = (PyTypeObject *)listed(ip, frame, 1), *type = Py_TYPE(self);
    if (listed(ip, frame, 0) == (PyObject *)&PySuper_Type && PyType_Check(start) && !PyType_Check(self) &&
        type_is_subtype(type, start) && type_assign_version(type))
        found = super_find(start, type, frame->unit->names[ip->argument >> 2]);
    if (!found ||
        (!PyFunction_Check(found) && !is_method_of_object(found, NAME(__init__)) &&
         !is_method_of_object(found, NAME(__setattr__)) &&
         !((Py_IS_TYPE(found, &PyMethodDescr_Type) || is_plain_exception_init(found)) && keep_if_built_in(found))))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{type->tp_version_tag, start->tp_version_tag, {found}},
                        PLAN_METHOD,
                        .is_immortal = _Py_IsImmortal(found),
                        .binding = PyFunction_Check(found) ? BINDS_AS_METHOD : BINDS_OTHERWISE,
                        .type = type};
}

jit_sample sample_context_method(PyObject *manager, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(manager);
    PyObject *found = type_lookup(type, name);
    if (!found || !type_assign_version(type) ||
        !(PyFunction_Check(found) || (Py_IS_TYPE(found, &PyMethodDescr_Type) && keep_if_built_in(found))))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){
        {type->tp_version_tag, 0, {found}}, PLAN_METHOD, .is_immortal = _Py_IsImmortal(found), .type = type};
}
