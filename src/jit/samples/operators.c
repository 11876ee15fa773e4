/* jit/samples/operators.c: the samples of operators and tests whose operands are instances of classes. */
#include "jit/samples/samples.h"
#include "model/type.h"

jit_sample sample_special(PyObject *self, PyObject *other, special_method method)
{
    uint32_t version = type_assign_version(Py_TYPE(self)), second = other ? type_assign_version(Py_TYPE(other)) : 0;
    jit_profile *callee = version && (second || !other) ? callee_profile(method.function) : NULL;
    if (!callee)
        return (jit_sample){.kind = TARGET_PYTHON};
    return (jit_sample){{version, second, {method.function}},
                        TARGET_SPECIAL_METHOD,
                        .flags = method.flags,
                        .type = Py_TYPE(self),
                        .callee = callee};
}

jit_sample sample_dict(int op, PyObject *dict)
{
    PyTypeObject *type = Py_TYPE(dict);
    if (!type_assign_version(type))
        return (jit_sample){.kind = TARGET_UNKNOWN};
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

jit_sample sample_raised(PyObject *exception)
{
    bool is_class = exception == PyExc_StopIteration;
    bool stops = is_class || Py_IS_TYPE(exception, (PyTypeObject *)PyExc_StopIteration);
    return (jit_sample){.kind = stops ? TARGET_STOP : TARGET_UNKNOWN, .is_immortal = is_class};
}
