/* jit/samples/calls.c: the samples of calls. */
#include "jit/build/builder.h"
#include "jit/intrinsics.h"
#include "jit/samples/samples.h"
#include "model/descriptor.h"
#include "model/descriptor/native_call.h"
#include "model/type/internal.h"
#include "types/dict/dict.h"
#include "types/str/str.h"

jit_profile *callee_profile(PyObject *function)
{
    if (!function || !PyFunction_Check(function))
        return NULL;
    vm_unit *unit = vm_unit_of((PyCodeObject *)PyFunction_GET_CODE(function)); /* this may be its first call */
    if (!unit)
        PyErr_Clear(); /* the call will fail in the same way */
    return unit && (unit->code->co_flags & CO_OPTIMIZED) ? profile_of(unit) : NULL;
}

static uint32_t default_count(PyObject *function)
{
    return PyFunction_GET_DEFAULTS(function) ? (uint32_t)PyTuple_GET_SIZE(PyFunction_GET_DEFAULTS(function)) : 0;
}

bool keep_if_built_in(PyObject *descriptor)
{
    PyTypeObject *owner = PyDescr_TYPE(descriptor);
    if (is_built_in(owner))
        _Py_SetImmortal(descriptor);
    return is_built_in(owner);
}

bool is_method_of_object(PyObject *callable, PyObject *name)
{
    return Py_IS_TYPE(callable, &PyWrapperDescr_Type) && callable == type_lookup(&PyBaseObject_Type, name) &&
           keep_if_built_in(callable);
}

/* Python code. */

static bool has_versions(PyTypeObject *type) { return type_assign_version(type) && type_assign_version(Py_TYPE(type)); }

static jit_sample of_class(int kind, PyTypeObject *type, PyObject *function, jit_profile *callee)
{
    return (jit_sample){{type->tp_version_tag, callee ? default_count(function) : 0, {function}},
                        kind,
                        .meta_version = Py_TYPE(type)->tp_version_tag,
                        .type = type,
                        .callee = callee};
}

static jit_sample sample_new(PyTypeObject *type)
{
    PyObject *found = type_lookup(type, NAME(__new__));
    PyObject *function =
        found && Py_IS_TYPE(found, &PyStaticMethod_Type) ? ((decorator_object *)found)->callable : NULL;
    jit_profile *callee = PyType_CheckExact(type) && type->tp_init == object_init ? callee_profile(function) : NULL;
    if (!callee || callee->generator_start || !has_versions(type))
        return (jit_sample){.kind = TARGET_CALLABLE};
    jit_sample sample = of_class(TARGET_NEW, type, function, callee);
    sample.site.value = found;
    sample.flags = FRAME_OPERATES | FRAME_STANDS_IN;
    return sample;
}

static jit_sample sample_class(PyTypeObject *type, bool has_arguments)
{
    if (type->tp_new == dispatch_new)
        return sample_new(type);
    PyObject *function = type_makes_plain_instances(type) ? type_special_function(type, NAME(__init__)) : NULL;
    bool is_bare = type_makes_plain_instances(type) && type->tp_init == object_init && !has_arguments;
    const shape *root = type_root_shape(type);
    size_t preheader = type_preheader_size(type),
           size = preheader + type->tp_basicsize + (root ? root->capacity * sizeof(PyObject *) : 0);
    jit_profile *callee = callee_profile(function);
    if ((!is_bare && (!callee || callee->generator_start)) || size > HEAP_SMALL_MAX ||
        preheader + type->tp_basicsize > MOST_FIELDS * sizeof(void *) || !PyType_IS_GC(type) ||
        type->tp_alloc != PyType_GenericAlloc || !has_versions(type))
        return (jit_sample){.kind = function ? TARGET_PYTHON : TARGET_CALLABLE};
    jit_sample sample = of_class(is_bare ? TARGET_BARE_CLASS : TARGET_CLASS, type, function, callee);
    sample.size = Py_MAX(size, HEAP_GRANULE);
    sample.has_finalizer = type->tp_finalize || type->tp_del;
    sample.basic_size = type->tp_basicsize;
    sample.preheader = preheader;
    sample.shape = root ? shape_word(root) : 0;
    return sample;
}

/* TARGET_UNKNOWN unless the callable is written in Python, or is a class. */
static jit_sample sample_python(PyObject *callable, PyObject *self, bool has_arguments)
{
    PyTypeObject *type = Py_TYPE(callable);
    PyObject *function = PyMethod_Check(callable) && !self ? PyMethod_GET_FUNCTION(callable) : callable;
    jit_profile *callee = callee_profile(function);
    if (PyFunction_Check(function))
        return (jit_sample){{0, callee ? default_count(function) : 0},
                            function == callable ? TARGET_FUNCTION : TARGET_BOUND_METHOD,
                            .has_self = self,
                            .callee = callee};
    if (type->tp_call == type_call && PyType_Check(callable) &&
        (((PyTypeObject *)callable)->_tp_traits & TYPE_IS_CLASS) && !self)
        return sample_class((PyTypeObject *)callable, has_arguments);
    function = self ? NULL : type_special_function(type, NAME(__call__));
    if (!(callee = callee_profile(function)) || !type_assign_version(type))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){
        {type->tp_version_tag, default_count(function), {function}}, TARGET_INSTANCE, .type = type, .callee = callee};
}

static bool note_keywords(jit_sample *sample, PyObject *dict)
{
    if (!PyDict_CheckExact(dict) || PyDict_GET_SIZE(dict) > MOST_SPREAD_KEYWORDS)
        return false;
    sample->spread.has_dict = true;
    Py_ssize_t position = 0;
    for (const dict_entry *entry; (entry = dict_next(dict, &position));) {
        int parameter = find_parameter(sample->callee->unit->code, entry->key);
        if (parameter < 0 || parameter > UINT8_MAX)
            return false;
        sample->spread.parameters[sample->spread.keywords++] = parameter;
    }
    return true;
}

jit_sample sample_spread(vm_instruction *ip, vm_frame *frame)
{
    PyObject *sequence = listed(ip, frame, SPREAD_ARGUMENTS), *dict = listed(ip, frame, SPREAD_KEYWORDS);
    jit_sample sample = sample_python(listed(ip, frame, CALLABLE), NULL, true);
    if (!sample.callee || sample.kind == TARGET_NEW || !(PyTuple_CheckExact(sequence) || PyList_CheckExact(sequence)) ||
        Py_SIZE(sequence) > MOST_ARGUMENTS || (dict && !note_keywords(&sample, dict)))
        return (jit_sample){.kind = TARGET_PYTHON};
    sample.spread.is_list = PyList_CheckExact(sequence);
    sample.spread.positional = Py_SIZE(sequence);
    return sample;
}

/* C. */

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
    if (PyCFunction_CheckExact(callable) && !self && is_built_in(((PyCFunctionObject *)callable)->m_ml))
        return sample_builtin(site, (PyCFunctionObject *)callable);
    if (PyType_Check(callable) && !self && is_built_in(callable))
        return (jit_sample){{0, row_for(site, callable, "", ((PyTypeObject *)callable)->tp_name), {callable}},
                            TARGET_BUILTIN_TYPE};
    if (self && Py_IS_TYPE(callable, &PyMethodDescr_Type) && PyObject_TypeCheck(self, PyDescr_TYPE(callable)) &&
        keep_if_built_in(callable)) {
        PyTypeObject *type = Py_TYPE(self);
        uint32_t version = is_built_in(type) ? 0 : type_assign_version(type);
        uint32_t row = row_for(site, callable, PyDescr_TYPE(callable)->tp_name,
                               ((PyMethodDescrObject *)callable)->d_method->ml_name);
        if (version || is_built_in(type))
            return (jit_sample){{version, row, {callable}}, TARGET_BUILTIN_METHOD, .has_self = true, .type = type};
    }
    /* The interpreter knows what an extension's method expects of the count of its object. */
    bool is_python = Py_TYPE(callable)->_tp_traits & TYPE_IS_CLASS && !PyType_Check(callable);
    return (jit_sample){.kind =
                            is_python || PyMethod_Check(callable) || PyCFunction_Check(callable) ||
                                    Py_IS_TYPE(callable, &PyMethodDescr_Type) ||
                                    (Py_IS_TYPE(callable, &PyWrapperDescr_Type) && !is_plain_exception_init(callable))
                                ? TARGET_PYTHON
                                : TARGET_CALLABLE,
                        .has_self = self};
}

/* C that compiled code does without. */

static jit_sample sample_setattr(PyObject *callable, PyObject *object, PyObject *name, bool has_self)
{
    bool is_simple = (Py_TYPE(object)->_tp_traits & TYPE_IS_PLAIN) && PyUnicode_CheckExact(name) &&
                     str_is_interned(name) && _Py_IsImmortal(name);
    jit_sample sample = is_simple ? sample_plan(object, name, plan_generic_store(object, name)) : (jit_sample){0};
    sample.method = callable;
    sample.has_self = has_self;
    return sample.kind == PLAN_PROTOCOL ? (jit_sample){.kind = TARGET_PYTHON} : sample;
}

static bool makes_bare_tuple(PyObject *callable, PyTypeObject *type)
{
    if (!PyCFunction_CheckExact(callable) || ((PyCFunctionObject *)callable)->m_ml != &native_new_method ||
        ((PyCFunctionObject *)callable)->m_self != (PyObject *)&PyTuple_Type || !PyType_Check(type))
        return false;
    const PyTypeObject *native = type;
    while (native->_tp_traits & TYPE_IS_CLASS)
        native = native->tp_base;
    return native == &PyTuple_Type && type != native && type->tp_basicsize == native->tp_basicsize &&
           !type_preheader_size(type) && !type->tp_finalize && !type->tp_del && type->tp_alloc == PyType_GenericAlloc &&
           has_versions(type);
}

/* For a call of len() that has met no other class: adds the operand's __len__, at `meta_version`. */
static jit_sample with_length_method(const jit_site *site, jit_sample sample, PyTypeObject *type)
{
    bool is_first = !site->sample_count || (site->sample_count == 1 && site->samples->type == type);
    sample.method = is_first && sample.is_immortal ? type_special_function(type, NAME(__len__)) : NULL;
    sample.callee = sample.method && type_assign_version(type) ? callee_profile(sample.method) : NULL;
    sample.type = sample.callee ? type : NULL;
    sample.meta_version = sample.callee ? type->tp_version_tag : 0;
    return sample;
}

jit_sample sample_call(const jit_site *site, vm_instruction *ip, vm_frame *frame)
{
    PyObject *callable = listed(ip, frame, CALLABLE),
             *self = ip->form & FORM_NO_SELF ? NULL : frame->slots[ip->b + SELF];
    jit_sample sample = sample_python(callable, self, ip->c > FIRST_ARGUMENT);
    if (sample.kind != TARGET_UNKNOWN)
        return sample;
    int count = ip->op == VM_CALL ? ip->c - FIRST_ARGUMENT + (self != NULL) : 0;
    PyObject *first = self ? self : count ? listed(ip, frame, FIRST_ARGUMENT) : NULL;
    if (self && count == 1 && is_method_of_object(callable, NAME(__init__)))
        return (jit_sample){{.value = callable}, TARGET_OBJECT_INIT, .has_self = true};
    if (count == 3 && (ip->form & FORM_DISCARD) && is_method_of_object(callable, NAME(__setattr__)))
        return sample_setattr(callable, first, listed(ip, frame, ip->c - 2), self);
    if (count == 2 && !self && makes_bare_tuple(callable, (PyTypeObject *)first)) {
        sample = of_class(TARGET_NEW_TUPLE, (PyTypeObject *)first, NULL, NULL);
        _Py_SetImmortal(sample.method = callable);
        return sample;
    }
    sample = sample_native(site, callable, self);
    bool is_len = sample.kind == TARGET_BUILTIN && count == 1 && intrinsics[sample.site.number].build == build_len;
    return is_len ? with_length_method(site, sample, Py_TYPE(first)) : sample;
}
