/* jit/protocol.c: the calls out of compiled code, and the ending of one under which the frames have been rebuilt. */
#include "jit/protocol.h"

#include "jit/control.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "vm/ops/handler.h"
#include "vm/ops/operands.h"
#include "vm/ops/shared_plans.h"
#include "vm/routines/routines.h"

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

PyObject *protocol_unpack(PyObject *iterable, int count)
{
    PyObject *reversed[VM_MOST_TARGETS], *items[VM_MOST_TARGETS];
    if (unpack_iterable(iterable, count, -1, reversed) < 0)
        return NULL;
    for (int i = 0; i < count; i++)
        items[i] = reversed[count - 1 - i];
    return tuple_from_array_steal(items, count);
}

PyObject *protocol_get_method(PyObject *object, PyObject *name)
{
    PyObject *method;
    int needs_self = shared_get_method(object, name, &method);
    return needs_self < 0 ? NULL : (PyObject *)((char *)method + (needs_self ? METHOD_NEEDS_SELF : 0));
}

/* Ending. */

vm_instruction *region_finish(intptr_t outcome, rebuilding frames)
{
    if (frames == REBUILT_NOTHING) {
        vm_result = PyErr_NoMemory();
        return NULL;
    }
    vm_frame *frame = thread_current->base.current_frame;
    vm_instruction *ip = frame->ip;
    PyObject *result = (PyObject *)outcome, *self = NULL;
    control_catch_up();
    if (frames == REBUILT_IN_PART) {
        PyErr_NoMemory();
        return vm_raise(ip, frame);
    }
    if (ip->op == VM_ITERATE && !result)
        return iterator_ended() < 0 ? vm_raise(ip, frame) : vm_offset_by(ip, ip->jump);
    if (ip->op == VM_LOAD_ATTRIBUTE && (outcome & METHOD_NEEDS_SELF)) {
        result = (PyObject *)(outcome - METHOD_NEEDS_SELF);
        self = Py_NewRef(frame->slots[ip->b]);
    }
    if (instruction_is_test(ip) || instruction_is_store(ip))
        return vm_end_with_status(ip, frame, (int)outcome);
    if (result && (ip->op == VM_UNPACK || ip->op == VM_UNPACK_TO_VARIABLES))
        return vm_end_unpacking(ip, frame, result);
    if (result && ip->op == VM_LOAD_ATTRIBUTE && (ip->form & FORM_METHOD))
        frame->slots[ip->a + 1] = self;
    return vm_end_with_result(ip, frame, result);
}
