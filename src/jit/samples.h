/* jit/samples.h: the sample for each kind of instruction. Taking one runs no Python code and cannot fail. */
#pragma once

#include "jit/profile.h"

jit_sample sample_attribute(PyObject *object, PyObject *name, plan made);
jit_sample sample_super(vm_instruction *ip, vm_frame *frame);
jit_sample sample_global(vm_instruction *ip, vm_frame *frame);
/* For MAKE_FUNCTION: the global __builtins__, whose value is `name`, and which stands for the dict `shape`. */
jit_sample sample_builtins(vm_frame *frame);
jit_sample sample_call(const jit_site *site, vm_instruction *ip, vm_frame *frame);
/* `function`, a special method of `left`, may be NULL. So may `right`. */
jit_sample sample_special(PyObject *left, PyObject *right, PyObject *function);
/* For GET_ITEM, SET_ITEM or TEST_MEMBER on an instance of a subclass of dict. */
jit_sample sample_dict(int op, PyObject *dict);
jit_sample sample_comparison(vm_instruction *ip, PyObject *left, PyObject *right);
jit_sample sample_truth(PyObject *value);
