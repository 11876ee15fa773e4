/* vm/ops/specials.h: instructions whose work is one special method written in Python.
 *
 * The method runs in a frame with FRAME_OPERATES. The instruction keeps its operands, and ends when it has the answer.
 */
#pragma once

#include "vm/ops/handler.h"

/* The function (borrowed) that is sure to be asked first, or NULL, and the flags for its frame. */
typedef struct {
    PyObject *function;
    uint32_t flags;
} special_method;

special_method special_for_operator(int operation, PyObject *left, PyObject *right);
special_method special_for_comparison(int comparison, PyObject *left, PyObject *right);
special_method special_for_truth(PyObject *value);

/* Ends the instruction with the answer (consumed) of the method whose frame had `flags`. */
vm_instruction *special_finish(vm_instruction *ip, vm_frame *frame, PyObject *answer, uint32_t flags);

/* The same if the method has raised. Returns NULL if the instruction raises too. */
vm_instruction *special_fail(vm_instruction *ip, vm_frame *frame);
