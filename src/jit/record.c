/* jit/record.c: notes what an instruction's operands are, just before it runs. */
#include "jit/intrinsics.h"
#include "jit/profile.h"
#include "jit/quiet.h"
#include "model/descriptor.h"
#include "model/type.h"
#include "types/array.h"
#include "types/dict/dict.h"
#include "types/iterator/iterator.h"
#include "types/range.h"
#include "types/str/str.h"
#include "vm/ops/handler.h"

uint32_t profile_sort_of(PyObject *value)
{
    static const struct {
        PyTypeObject *type;
        uint32_t sort;
    } sorts[] = {
        {&PyFloat_Type, SEEN_FLOAT},
        {&PyList_Type, SEEN_LIST},
        {&PyTuple_Type, SEEN_TUPLE},
        {&PyBool_Type, SEEN_BOOL},
        {&PyDict_Type, SEEN_DICT},
        {&PySet_Type, SEEN_SET},
        {&PyFrozenSet_Type, SEEN_FROZENSET},
        {&PyBytes_Type, SEEN_BYTES},
        {&PyByteArray_Type, SEEN_BYTEARRAY},
        {&PyRangeIter_Type, SEEN_RANGE_ITERATOR},
        {&PyListIter_Type, SEEN_LIST_ITERATOR},
        {&PyTupleIter_Type, SEEN_TUPLE_ITERATOR},
        {&PyEnum_Type, SEEN_ENUMERATE},
        {&PyZip_Type, SEEN_ZIP},
        {&PyGen_Type, SEEN_GENERATOR},
        {&PyCoro_Type, SEEN_COROUTINE},
        {&str_ascii_iterator_type, SEEN_ASCII_ITERATOR},
    };
    if (PyLong_CheckExact(value))
        return int_digit_count(value) > 2 ? SEEN_BIG_INT : int_is_negative(value) ? SEEN_INTS : SEEN_INT;
    if (PyUnicode_CheckExact(value))
        return PyUnicode_IS_COMPACT_ASCII(value) ? SEEN_ASCII : SEEN_WIDE_STR;
    for (size_t i = 0; i < COUNT_OF(sorts); i++) {
        if (Py_IS_TYPE(value, sorts[i].type))
            return sorts[i].sort;
    }
    if (PyRange_Check(value) && !((range_object *)value)->big_length)
        return SEEN_RANGE;
    if (Py_IS_TYPE(value, array_type)) {
        char code = ((array_object *)value)->typecode;
        return code == 'd' ? SEEN_DOUBLES : code == 'i' ? SEEN_INT32S : SEEN_OTHER;
    }
    if (quiet_is_dict(value))
        return SEEN_DICT_SUBCLASS;
    return value == Py_None ? SEEN_NONE : SEEN_OTHER;
}

static void note_sort(jit_site *site, int operand, uint32_t sort)
{
    site->has_changed |= (site->seen[operand] & sort) != sort;
    site->seen[operand] |= sort;
}

static void note(jit_site *site, int operand, PyObject *value)
{
    note_sort(site, operand, value ? profile_sort_of(value) : 0);
}

static bool are_alike(const jit_sample *a, const jit_sample *b)
{
    /* A function is known by its code alone. */
    return a->kind == b->kind && a->has_self == b->has_self && a->callee == b->callee && a->shape == b->shape &&
           a->site.version == b->site.version && a->site.number == b->site.number && a->site.word == b->site.word &&
           a->meta_version == b->meta_version;
}

/* A sample of a type or a namespace that has changed since can never match again. */
static bool is_outdated_by(const jit_sample *old, const jit_sample *sample)
{
    return (sample->kind == TARGET_GLOBAL && old->kind == TARGET_GLOBAL) ||
           (old->type && old->type == sample->type && old->site.version != sample->site.version);
}

static void add_sample(jit_site *site, jit_sample sample)
{
    int kept = 0;
    for (int i = 0; i < site->sample_count; i++) {
        if (are_alike(&site->samples[i], &sample))
            return;
    }
    for (int i = 0; i < site->sample_count; i++) {
        if (is_outdated_by(&site->samples[i], &sample))
            profile_release(site->samples[i].callee);
        else
            site->samples[kept++] = site->samples[i];
    }
    site->sample_count = kept;
    jit_sample *samples = kept < MOST_SAMPLES ? realloc(site->samples, (kept + 1) * sizeof sample) : NULL;
    site->has_changed |= samples || !site->is_varied;
    if (!samples) {
        site->is_varied = true;
        return;
    }
    if (sample.callee)
        sample.callee->references++;
    site->samples = samples;
    samples[site->sample_count++] = sample;
}

/* The profile of a Python function that compiled code could call, or NULL. */
static jit_profile *callee_profile(PyObject *function)
{

    vm_unit *unit = function && PyFunction_Check(function) ? ((function_object *)function)->unit : NULL;
    return unit && unit->plain_arguments >= 0 ? profile_of(unit) : NULL;
}

static uint32_t default_count(PyObject *function)
{
    return PyFunction_GET_DEFAULTS(function) ? (uint32_t)PyTuple_GET_SIZE(PyFunction_GET_DEFAULTS(function)) : 0;
}

static jit_sample sample_attribute(PyObject *object, PyObject *name, plan made)
{
    jit_sample sample = {made.site, made.kind, .type = Py_TYPE(object), .name = name};
    PyObject *found = made.site.value;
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
    if (sample.kind == PLAN_UNLESS_HIDDEN && PyFunction_Check(found))
        sample.binding = BINDS_AS_METHOD;
    if (sample.kind == PLAN_VALUE || sample.kind == PLAN_TYPE_VALUE)
        sample.binding = Py_TYPE(found)->tp_flags & Py_TPFLAGS_IMMUTABLETYPE ? BINDS_NOT : BINDS_OTHERWISE;
    if (made.kind == PLAN_OFFSET_DICT)
        sample.size = (uint16_t)Py_TYPE(object)->tp_dictoffset;
    if (made.kind == PLAN_NEW_SLOT)
        sample.shape = shape_word(((shape *)made.site.word)->parent);
    if (Py_TYPE(object)->tp_dictoffset > UINT16_MAX)
        sample.kind = PLAN_PROTOCOL;
    return sample;
}

static jit_sample sample_super(vm_instruction *ip, vm_frame *frame)
{
    PyObject *self = listed(ip, frame, 2), *found = NULL;
    PyTypeObject *start = (PyTypeObject *)listed(ip, frame, 1), *type = Py_TYPE(self);
    if (listed(ip, frame, 0) == (PyObject *)&PySuper_Type && PyType_Check(start) && !PyType_Check(self) &&
        type_is_subtype(type, start) && type_assign_version(type))
        found = super_find(start, type, frame->unit->names[ip->argument >> 2]);
    if (!found || !PyFunction_Check(found))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{type->tp_version_tag, start->tp_version_tag, {found}}, PLAN_METHOD, .type = type};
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

static jit_sample sample_global(vm_instruction *ip, vm_frame *frame)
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

static jit_sample sample_class(PyTypeObject *type)
{
    PyObject *function = type_makes_plain_instances(type) ? type_special_function(type, NAME(__init__)) : NULL;
    const shape *root = type_root_shape(type);
    size_t preheader = type_preheader_size(type),
           size = preheader + type->tp_basicsize + (root ? root->capacity * sizeof(PyObject *) : 0);
    jit_profile *callee = callee_profile(function);
    if (!callee || size > HEAP_SMALL_MAX || !PyType_IS_GC(type) || type->tp_alloc != PyType_GenericAlloc ||
        !type_assign_version(type) || !type_assign_version(Py_TYPE(type)))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{type->tp_version_tag, default_count(function), {function}},
                        TARGET_CLASS,
                        .size = Py_MAX(size, HEAP_GRANULE),
                        .basic_size = type->tp_basicsize,
                        .preheader = preheader,
                        .meta_version = Py_TYPE(type)->tp_version_tag,
                        .type = type,
                        .shape = root ? shape_word(root) : 0,
                        .callee = callee};
}

static jit_sample sample_call(vm_instruction *ip, vm_frame *frame)
{
    PyObject *callable = listed(ip, frame, 0), *self = ip->form & FORM_NO_SELF ? NULL : frame->slots[ip->b + 1];
    PyObject *function = PyMethod_Check(callable) && !self ? PyMethod_GET_FUNCTION(callable) : callable;
    jit_sample sample = {.kind = TARGET_UNKNOWN, .has_self = self};
    if (PyFunction_Check(function)) {
        sample.kind = function == callable ? TARGET_FUNCTION : TARGET_BOUND_METHOD;
        sample.callee = callee_profile(function);
        sample.site.number = sample.callee ? default_count(function) : 0;
    } else if (Py_TYPE(callable)->tp_call == type_call && PyType_Check(callable) &&
               (((PyTypeObject *)callable)->_tp_traits & TYPE_IS_CLASS) && !self) {
        return sample_class((PyTypeObject *)callable);
    } else if (ip->op == VM_CALL) {
        intrinsic_recognise(&sample, callable);
    }
    return sample;
}

static jit_sample sample_special(PyObject *left, PyObject *right, PyObject *function)
{
    uint32_t version = type_assign_version(Py_TYPE(left)), second = right ? type_assign_version(Py_TYPE(right)) : 0;
    jit_profile *callee = version && (second || !right) ? callee_profile(function) : NULL;
    if (!callee)
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{version, second, {function}}, TARGET_SPECIAL_METHOD, .type = Py_TYPE(left), .callee = callee};
}

static jit_sample sample_comparison(vm_instruction *ip, PyObject *left, PyObject *right)
{
    richcmpfunc by_identity = PyBaseObject_Type.tp_richcompare;
    bool is_equality = ip->operation == Py_EQ || ip->operation == Py_NE;
    if (!is_equality || Py_TYPE(left)->tp_richcompare != by_identity || Py_TYPE(right)->tp_richcompare != by_identity)
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){.kind = TARGET_BY_IDENTITY};
}

static jit_sample sample_truth(PyObject *value)
{
    PyTypeObject *type = Py_TYPE(value);
    if (!vm_is_always_true(type) || !type_assign_version(type))
        return (jit_sample){.kind = TARGET_UNKNOWN};
    return (jit_sample){{type->tp_version_tag}, TARGET_ALWAYS_TRUE, .type = type};
}

static void note_iterator(jit_site *site, PyObject *iterator)
{
    note(site, 0, iterator);
    if (Py_IS_TYPE(iterator, &PyEnum_Type))
        note(site, 1, ((enumerate_object *)iterator)->iterator);
    if (Py_IS_TYPE(iterator, &PyZip_Type)) {
        PyObject *inner = ((zip_object *)iterator)->iterators;
        bool is_pair = PyTuple_GET_SIZE(inner) == 2 && !((zip_object *)iterator)->strict;
        note(site, 1, is_pair ? PyTuple_GET_ITEM(inner, 0) : Py_None);
        note(site, 2, is_pair ? PyTuple_GET_ITEM(inner, 1) : Py_None);
    }
}

static void record_pair(jit_site *site, vm_instruction *ip, PyObject *left, PyObject *right)
{
    note(site, 0, left);
    note(site, 1, right);
    if (profile_sort_of(left) != SEEN_OTHER && left != Py_None)
        return;
    switch (ip->op) {
    case VM_GET_ITEM:
        add_sample(site, sample_special(left, NULL, type_special_function(Py_TYPE(left), NAME(__getitem__))));
        break;
    case VM_SET_ITEM:
        add_sample(site, sample_special(left, NULL, type_special_function(Py_TYPE(left), NAME(__setitem__))));
        break;
    case VM_BINARY:
        add_sample(site, sample_special(left, right, vm_operator_function(ip->operation, left, right)));
        break;
    case VM_TEST_COMPARE: add_sample(site, sample_comparison(ip, left, right)); break;
    default: break;
    }
}

void profile_record(jit_profile *self, vm_instruction *ip, vm_frame *frame)
{
    jit_site *site = profile_site(self, ip);
    site->has_changed |= !site->has_run;
    site->has_run = true;
    switch (ip->op) {
    case VM_LOAD_GLOBAL:
    case VM_LOAD_NAME:
    case VM_STORE_GLOBAL:
    case VM_STORE_NAME: add_sample(site, sample_global(ip, frame)); break;
    case VM_LOAD_ATTRIBUTE:
    case VM_STORE_ATTRIBUTE: {
        PyObject *object = operand_b(ip, frame), *name = operand_name(ip, frame);
        add_sample(
            site, sample_attribute(object, name, (ip->op == VM_LOAD_ATTRIBUTE ? plan_load : plan_store)(object, name)));
        break;
    }
    case VM_LOAD_SUPER: add_sample(site, sample_super(ip, frame)); break;
    case VM_SET_ITEM: note(site, 2, frame->slots[ip->a]); FALLTHROUGH;
    case VM_BINARY:
    case VM_GET_ITEM:
    case VM_COMPARE:
    case VM_TEST_COMPARE:
    case VM_TEST_MEMBER: record_pair(site, ip, operand_b(ip, frame), operand_c(ip, frame, ip->form)); break;
    case VM_TEST_TRUTH:
        if (profile_sort_of(operand_b(ip, frame)) == SEEN_OTHER)
            add_sample(site, sample_truth(operand_b(ip, frame)));
        FALLTHROUGH;
    case VM_NEGATE:
    case VM_GET_ITERATOR:
    case VM_UNPACK:
    case VM_UNPACK_TO_VARIABLES: note(site, 0, operand_b(ip, frame)); break;
    case VM_RETURN: /* a plain return and one with flags must not look like one with flags alone */
        note_sort(site, 0,
                  SEEN_RETURN |
                      (site->seen[0] && site->seen[0] != (SEEN_RETURN | frame->flags) ? FRAME_FROM_C : frame->flags));
        break;
    case VM_ITERATE: note_iterator(site, operand_b(ip, frame)); break;
    case VM_CALL:
    case VM_CALL_KEYWORDS:
        for (int i = 0; i < 3 && i + 2 < ip->c; i++)
            note(site, i, listed(ip, frame, i + 2));
        add_sample(site, sample_call(ip, frame));
        break;
    default:
        for (int i = 0; ip->op >= VM_ROUTINE && i < 3 && i < ip->c; i++)
            note(site, i, listed(ip, frame, i));
    }
}
