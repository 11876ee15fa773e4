/* jit/samples/globals.c: where the globals and builtins that instructions name are kept. */
#include "jit/samples/samples.h"
#include "types/dict/dict.h"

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
