/* jit/samples/samples.h: describes what an instruction is about to do, in terms that compiled code can check and
 * repeat.
 *
 * Taking a sample runs no Python code and cannot fail.
 */
#pragma once

#include "jit/profile.h"
#include "vm/ops/specials.h"

/* attributes.c */

jit_sample sample_load(PyObject *object, PyObject *name);
jit_sample sample_store(PyObject *object, PyObject *name);
/* For a plan that needs no Python code. */
jit_sample sample_plan(PyObject *object, PyObject *name, plan made);
jit_sample sample_super(vm_instruction *ip, vm_frame *frame);
jit_sample sample_context_method(PyObject *manager, PyObject *name);

/* globals.c */

jit_sample sample_global(vm_instruction *ip, vm_frame *frame);
/* For MAKE_FUNCTION: the global __builtins__, whose value is `name`, and which stands for the dict `shape`. */
jit_sample sample_builtins(vm_frame *frame);

/* calls.c */

jit_sample sample_call(const jit_site *site, vm_instruction *ip, vm_frame *frame);
jit_sample sample_spread(vm_instruction *ip, vm_frame *frame);
/* The profile of a Python function that compiled code could call, or NULL for anything else. */
jit_profile *callee_profile(PyObject *function);
/* Whether a descriptor is of a static type's method. It then lasts as long as the process, so it is made immortal. */
bool keep_if_built_in(PyObject *descriptor);
/* Whether it is the slot wrapper of `object` for the special method `name`, which is kept likewise. */
bool is_method_of_object(PyObject *callable, PyObject *name);

/* operators.c */

/* `other`, which may be NULL, is the method's second argument if its type matters. */
jit_sample sample_special(PyObject *self, PyObject *other, special_method method);
/* For GET_ITEM, SET_ITEM or TEST_MEMBER on an instance of a subclass of dict that does this as dict does. */
jit_sample sample_dict(int op, PyObject *dict);
jit_sample sample_comparison(vm_instruction *ip, PyObject *left, PyObject *right);
jit_sample sample_truth(PyObject *value);
jit_sample sample_raised(PyObject *exception);
