/* jit/protocol.c: the calls out of compiled code, and the ending of one under which the frames have been rebuilt. */
#include "jit/protocol.h"

#include "jit/control.h"
#include "jit/operands.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "vm/ops/handler.h"
#include "vm/ops/shared_plans.h"

int protocol_compare(PyObject *left, PyObject *right, int operation)
{
    OWNED PyObject *result = PyObject_RichCompare(left, right, operation);
    return result ? object_truth(result) : -1;
}

int protocol_compare_alike(PyObject *left, PyObject *right, int operation)
{
    OWNED PyObject *result = Py_TYPE(left)->tp_richcompare(left, right, operation);
    return result ? object_truth(result) : -1;
}

int protocol_truth(PyObject *value) { return object_truth(value); }

PyObject *protocol_next(PyObject *iterator) { return iterator_step_in_loop(iterator); }

PyObject *protocol_call(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    PyObject *result = call_vector(callable, args, nargsf, kwnames);
    return LIKELY(!result == error_occurred()) ? result
                                               : _Py_CheckFunctionResult(&thread_current->base, callable, result, NULL);
}

PyObject *protocol_set_slice(PyObject *list, Py_ssize_t start, Py_ssize_t stop, PyObject *items)
{
    return list_set_slice(list, start, stop, items) < 0 ? NULL : Py_None;
}

PyObject *protocol_get_method(PyObject *object, PyObject *name)
{
    PyObject *method;
    int needs_self = shared_get_method(object, name, &method);
    return needs_self < 0 ? NULL : (PyObject *)((char *)method + (needs_self ? METHOD_NEEDS_SELF : 0));
}

/* Ending. */

static void release_all_operands(const vm_instruction *ip, vm_frame *frame)
{
    for (int i = ip->c; instruction_has_list(ip) && i-- > 0;) {
        if (instruction_owns_listed(ip, i))
            Py_XDECREF(frame->slots[ip->b + i]);
    }
    if (!instruction_has_list(ip))
        release_operands(ip, frame, ip->op == VM_LOAD_ATTRIBUTE ? ip->form & FORM_B_OWNED : ip->form);
    if ((ip->op == VM_SET_ITEM || ip->op == VM_STORE_ATTRIBUTE) && (ip->form & FORM_A_OWNED))
        Py_DECREF(frame->slots[ip->a]);
}

static vm_instruction *finish_with_status(vm_instruction *ip, vm_frame *frame, int status)
{
    if (status < 0)
        return vm_raise(ip, frame);
    bool succeeded = (status > 0) == ip->sense;
    if (instruction_is_test(ip) && (ip->form & FORM_AS_VALUE))
        frame->slots[ip->a] = bool_from(succeeded);
    else if (instruction_is_test(ip) && succeeded)
        return vm_offset_by(ip, ip->jump);
    return ip + 1;
}

vm_instruction *region_finish(intptr_t outcome, bool is_whole)
{
    vm_frame *frame = thread_current->base.current_frame;
    vm_instruction *ip = frame->ip;
    PyObject *result = (PyObject *)outcome, *self = NULL;
    control_catch_up();
    if (!is_whole) {
        PyErr_NoMemory();
        return vm_raise(ip, frame);
    }
    if (ip->op == VM_ITERATE && !result)
        return iterator_ended() < 0 ? vm_raise(ip, frame) : vm_offset_by(ip, ip->jump);
    if (ip->op == VM_LOAD_ATTRIBUTE && (outcome & METHOD_NEEDS_SELF)) {
        result = (PyObject *)(outcome - METHOD_NEEDS_SELF);
        self = Py_NewRef(frame->slots[ip->b]);
    }
    release_all_operands(ip, frame);
    if (instruction_is_test(ip) || ip->op == VM_SET_ITEM || ip->op == VM_STORE_ATTRIBUTE)
        return finish_with_status(ip, frame, (int)outcome);
    if (!result)
        return vm_raise(ip, frame);
    if (ip->op == VM_LOAD_ATTRIBUTE && (ip->form & FORM_METHOD))
        frame->slots[ip->a + 1] = self;
    return vm_store_result(ip, frame, result);
}
