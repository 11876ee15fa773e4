/* jit/samples.c: describes what an instruction is about to do, in terms that compiled code can check and repeat. */
#include "jit/samples.h"

#include "jit/build/builder.h"
#include "jit/intrinsics.h"
#include "model/descriptor.h"
#include "model/type.h"
#include "types/dict/dict.h"
#include "types/tuple_field.h"
#include "vm/ops/handler.h"

/* The profile of a Python function that compiled code could call, or NULL. */
static jit_profile *callee_profile(PyObject *function)
{
    if (!function || !PyFunction_Check(function))
        return NULL;
    vm_unit *unit = vm_unit_of((PyCodeObject *)PyFunction_GET_CODE(function)); /* this may be its first call */
    if (!unit)
        PyErr_Clear(); /* the call will fail in the same way */
    return unit && (unit->code->co_flags & (CO_OPTIMIZED | CO_VARKEYWORDS)) == CO_OPTIMIZED ? profile_of(unit) : NULL;
}

static uint32_t default_count(PyObject *function)
{
    return PyFunction_GET_DEFAULTS(function) ? (uint32_t)PyTuple_GET_SIZE(PyFunction_GET_DEFAULTS(function)) : 0;
}

/* The methods of a static type last as long as the process, so they need no counting. */
static bool keep_if_built_in(PyObject *descriptor)
{
    PyTypeObject *owner = PyDescr_TYPE(descriptor);
    if (vm_is_built_in(owner))
        _Py_SetImmortal(descriptor);
    return vm_is_built_in(owner);
}

static bool is_object_init(PyObject *callable)
{
    return Py_IS_TYPE(callable, &PyWrapperDescr_Type) && callable == type_lookup(&PyBaseObject_Type, NAME(__init__)) &&
           keep_if_built_in(callable);
}

jit_sample sample_attribute(PyObject *object, PyObject *name, plan made)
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
    if (made.kind == PLAN_TYPE_DESCRIPTOR) {
        bool is_wrapped = (Py_IS_TYPE(found, &PyClassMethod_Type) || Py_IS_TYPE(found, &PyStaticMethod_Type));
        sample.binding = PyFunction_Check(found)                  ? BINDS_NOT
                         : !is_wrapped                            ? BINDS_OTHERWISE
                         : Py_IS_TYPE(found, &PyClassMethod_Type) ? BINDS_CLASS_METHOD
                                                                  : BINDS_STATIC_METHOD;
    }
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

jit_sample sample_super(vm_instruction *ip, vm_frame *frame)
{
    PyObject *self = listed(ip, frame, 2), *found = NULL;
    PyTypeObject *start = (PyTypeObject *)listed(ip, frame, 1), *type = Py_TYPE(self);
    if (listed(ip, frame, 0) == (PyObject *)&PySuper_Type && PyType_Check(start) && !PyType_Check(self) &&
        type_is_subtype(type, start) && type_assign_version(type))
        found = super_find(start, type, frame->unit->names[ip->argument >> 2]);
    if (!found || (!PyFunction_Check(found) && !is_object_init(found) &&
                   !(Py_IS_TYPE(found, &PyMethodDescr_Type) && keep_if_built_in(found))))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{type->tp_version_tag, start->tp_version_tag, {found}},
                        PLAN_METHOD,
                        .is_immortal = _Py_IsImmortal(found),
                        .type = type};
}

static bool learn_cell(PyObject *object, PyObject *name, uint32_t *stamp, PyObject ***cell)
{
    PyDictObject *dict = (PyDictObject *)object;
    if (!PyDict_CheckExact(dict) || !dict_has_only_str_keys(dict) || dict_layout_stamp(dict) > INT32_MAX)
        return false;
    Py_ssize_t position = dict_find_str(dict, name);
    *stamp = (uint32_t)dict->ma_layout;
    *cell = position < 0 ? NULL : dict_value_cell(dict, position);
    return true;
}

jit_sample sample_global(vm_instruction *ip, vm_frame *frame)
{
    const PyFunctionObject *function = frame->function;
    PyObject *name = operand_name(ip, frame), **cell = NULL;
    jit_sample sample = {.kind = TARGET_GLOBAL};
    bool loads = ip->op == VM_LOAD_GLOBAL || ip->op == VM_LOAD_NAME,
         by_name = ip->op == VM_LOAD_NAME || ip->op == VM_STORE_NAME;
    if ((!by_name || frame->locals == function->func_globals) &&
        learn_cell(function->func_globals, name, &sample.site.version, &cell) && !cell && loads)
        learn_cell(function->func_builtins, name, &sample.site.number, &cell);
    sample.site.value = (PyObject *)cell;
    return cell ? sample : (jit_sample){.kind = TARGET_UNKNOWN};
}

jit_sample sample_builtins(vm_frame *frame)
{
    const PyFunctionObject *function = frame->function;
    jit_sample sample = {.kind = TARGET_GLOBAL, .shape = (uintptr_t)function->func_builtins};
    PyObject **cell = NULL;
    learn_cell(function->func_globals, NAME(__builtins__), &sample.site.version, &cell);
    if (!cell || (PyModule_CheckExact(*cell) ? PyModule_GetDict(*cell) : *cell) != function->func_builtins)
        return (jit_sample){.kind = TARGET_UNKNOWN};
    sample.site.value = (PyObject *)cell;
    sample.name = *cell;
    return sample;
}

static jit_sample sample_class(PyTypeObject *type)
{
    PyObject *function = type_makes_plain_instances(type) ? type_special_function(type, NAME(__init__)) : NULL;
    const shape *root = type_root_shape(type);
    size_t preheader = type_preheader_size(type),
           size = preheader + type->tp_basicsize + (root ? root->capacity * sizeof(PyObject *) : 0);
    jit_profile *callee = callee_profile(function);
    if (!callee || callee->generator_start || size > HEAP_SMALL_MAX ||
        preheader + type->tp_basicsize > MOST_FIELDS * sizeof(void *) || !PyType_IS_GC(type) ||
        type->tp_alloc != PyType_GenericAlloc || !type_assign_version(type) || !type_assign_version(Py_TYPE(type)))
        return (jit_sample){.kind = function ? TARGET_PYTHON : TARGET_CALLABLE};
    return (jit_sample){{type->tp_version_tag, default_count(function), {function}},
                        TARGET_CLASS,
                        .size = Py_MAX(size, HEAP_GRANULE),
                        .has_finalizer = type->tp_finalize || type->tp_del,
                        .basic_size = type->tp_basicsize,
                        .preheader = preheader,
                        .meta_version = Py_TYPE(type)->tp_version_tag,
                        .type = type,
                        .shape = root ? shape_word(root) : 0,
                        .callee = callee};
}

/* The module or the type that a built-in function belongs to. */
static const char *owner_of(const PyCFunctionObject *function)
{
    PyObject *self = function->m_self;
    if (self && PyModule_CheckExact(self))
        return PyModule_GetDef(self) ? PyModule_GetDef(self)->m_name : "?";
    for (const PyTypeObject *type = self ? Py_TYPE(self) : NULL; type; type = type->tp_base) {
        for (const PyMethodDef *row = type->tp_methods; row && row->ml_name; row++) {
            if (row == function->m_ml)
                return type->tp_name;
        }
    }
    return "?";
}

static jit_sample sample_builtin(const jit_site *site, PyCFunctionObject *function)
{
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *known = &site->samples[i];
        if (known->kind == TARGET_BUILTIN && known->site.value == (PyObject *)function->m_ml &&
            (!known->is_immortal || known->name == (PyObject *)function))
            return *known;
    }
    const char *owner = owner_of(function);
    /* These tell counts or change how code runs. */
    if (strcmp(owner, "sys") == 0 || strcmp(owner, "gc") == 0 || strcmp(owner, "sys.monitoring") == 0 ||
        strcmp(owner, "_tracemalloc") == 0)
        return (jit_sample){.kind = TARGET_PYTHON};
    if (function->m_self && PyModule_CheckExact(function->m_self) &&
        PyModule_GetDict(function->m_self) == runtime_main_builtins())
        _Py_SetImmortal((PyObject *)function);
    return (jit_sample){{0, intrinsic_find(owner, function->m_ml->ml_name), {(PyObject *)function->m_ml}},
                        TARGET_BUILTIN,
                        .is_immortal = _Py_IsImmortal(function),
                        .name = (PyObject *)function};
}

static uint32_t row_for(const jit_site *site, PyObject *callable, const char *owner, const char *name)
{
    return site->sample_count && site->samples->site.value == callable && site->samples->kind >= TARGET_BUILTIN
               ? site->samples->site.number
               : intrinsic_find(owner, name);
}

static jit_sample sample_native(const jit_site *site, PyObject *callable, PyObject *self)
{
    if (PyCFunction_CheckExact(callable) && !self && vm_is_built_in(((PyCFunctionObject *)callable)->m_ml))
        return sample_builtin(site, (PyCFunctionObject *)callable);
    if (PyType_Check(callable) && !self && vm_is_built_in(callable))
        return (jit_sample){{0, row_for(site, callable, "", ((PyTypeObject *)callable)->tp_name), {callable}},
                            TARGET_BUILTIN_TYPE};
    if (self && Py_IS_TYPE(callable, &PyMethodDescr_Type) && PyObject_TypeCheck(self, PyDescr_TYPE(callable)) &&
        keep_if_built_in(callable)) {
        PyTypeObject *type = Py_TYPE(self);
        uint32_t version = vm_is_built_in(type) ? 0 : type_assign_version(type);
        uint32_t row = row_for(site, callable, PyDescr_TYPE(callable)->tp_name,
                               ((PyMethodDescrObject *)callable)->d_method->ml_name);
        if (version || vm_is_built_in(type))
            return (jit_sample){{version, row, {callable}}, TARGET_BUILTIN_METHOD, .has_self = true, .type = type};
    }
    /* The interpreter knows what an extension's method expects of the count of its object. */
    bool is_python = Py_TYPE(callable)->_tp_traits & TYPE_IS_CLASS && !PyType_Check(callable);
    return (jit_sample){.kind = is_python || PyMethod_Check(callable) || PyCFunction_Check(callable) ||
                                        Py_IS_TYPE(callable, &PyMethodDescr_Type) ||
                                        Py_IS_TYPE(callable, &PyWrapperDescr_Type)
                                    ? TARGET_PYTHON
                                    : TARGET_CALLABLE,
                        .has_self = self};
}

jit_sample sample_call(const jit_site *site, vm_instruction *ip, vm_frame *frame)
{
    PyObject *callable = listed(ip, frame, CALLABLE),
             *self = ip->form & FORM_NO_SELF ? NULL : frame->slots[ip->b + SELF];
    PyObject *function = PyMethod_Check(callable) && !self ? PyMethod_GET_FUNCTION(callable) : callable;
    if (PyFunction_Check(function)) {
        jit_profile *callee = callee_profile(function);
        return (jit_sample){{0, callee ? default_count(function) : 0},
                            function == callable ? TARGET_FUNCTION : TARGET_BOUND_METHOD,
                            .has_self = self,
                            .callee = callee};
    }
    if (Py_TYPE(callable)->tp_call == type_call && PyType_Check(callable) &&
        (((PyTypeObject *)callable)->_tp_traits & TYPE_IS_CLASS) && !self)
        return sample_class((PyTypeObject *)callable);
    if (self && ip->c == FIRST_ARGUMENT && is_object_init(callable))
        return (jit_sample){{.value = callable}, TARGET_OBJECT_INIT, .has_self = true};
    return sample_native(site, callable, self);
}

jit_sample sample_special(PyObject *left, PyObject *right, PyObject *function)
{
    uint32_t version = type_assign_version(Py_TYPE(left)), second = right ? type_assign_version(Py_TYPE(right)) : 0;
    jit_profile *callee = version && (second || !right) ? callee_profile(function) : NULL;
    if (!callee)
        return (jit_sample){.kind = function ? TARGET_PYTHON : TARGET_UNKNOWN};
    return (jit_sample){{version, second, {function}}, TARGET_SPECIAL_METHOD, .type = Py_TYPE(left), .callee = callee};
}

jit_sample sample_dict(int op, PyObject *dict)
{
    PyTypeObject *type = Py_TYPE(dict);
    PyObject *name = op == VM_GET_ITEM ? NAME(__getitem__) : op == VM_SET_ITEM ? NAME(__setitem__) : NAME(__contains__);
    if (type_lookup(type, name) != type_lookup(&PyDict_Type, name) || !type_assign_version(type))
        return sample_special(dict, NULL, op == VM_TEST_MEMBER ? NULL : type_special_function(type, name));
    PyObject *missing = op == VM_GET_ITEM ? type_special_function(type, NAME(__missing__)) : NULL;
    return (jit_sample){
        {type->tp_version_tag, 0, {missing}}, TARGET_DICT, .type = type, .callee = callee_profile(missing)};
}

jit_sample sample_comparison(vm_instruction *ip, PyObject *left, PyObject *right)
{
    richcmpfunc by_identity = PyBaseObject_Type.tp_richcompare;
    bool is_equality = ip->operation == Py_EQ || ip->operation == Py_NE;
    if (!is_equality || Py_TYPE(left)->tp_richcompare != by_identity || Py_TYPE(right)->tp_richcompare != by_identity)
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){.kind = TARGET_BY_IDENTITY};
}

jit_sample sample_truth(PyObject *value)
{
    PyTypeObject *type = Py_TYPE(value);
    if (!vm_is_always_true(type) || !type_assign_version(type))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{type->tp_version_tag}, TARGET_ALWAYS_TRUE, .type = type};
}
