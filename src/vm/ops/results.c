/* vm/ops/results.c: the rare endings that handlers share. */
#include "types/float/float.h"
#include "vm/ops/handler.h"
#include "vm/ops/operands.h"

unsigned vm_retry_countdown = RETRY_PERIOD;

NOINLINE static vm_instruction *dealloc_and_go(vm_instruction *ip, vm_frame *frame, PyObject *dead,
                                               vm_instruction *next)
{
    frame->ip = ip;
    _Py_Dealloc(dead);
    return vm_go(next, frame);
}

vm_instruction *vm_free_and_go(vm_instruction *ip, vm_frame *frame, PyObject *dead, vm_instruction *next)
{
    if (!is_boxed_number(dead))
        return dealloc_and_go(ip, frame, dead, next);
    number_free(dead);
    return vm_go(next, frame);
}

vm_instruction *vm_free_and_deliver(vm_instruction *ip, vm_frame *frame, PyObject *dead, PyObject *value)
{
    frame->ip = ip;
    _Py_Dealloc(dead);
    return deliver(ip, frame, ip->form, value);
}

vm_instruction *vm_store_result(vm_instruction *ip, vm_frame *frame, PyObject *value)
{
    if (ip->form & FORM_DISCARD)
        Py_DECREF(value);
    else if (ip->form & FORM_TO_VARIABLE)
        Py_XSETREF(frame->slots[ip->a], value);
    else
        frame->slots[ip->a] = value;
    return ip + 1;
}

void vm_release_all_operands(const vm_instruction *ip, vm_frame *frame)
{
    for (int i = ip->c; instruction_has_list(ip) && i-- > 0;) {
        if (instruction_owns_listed(ip, i))
            Py_XDECREF(frame->slots[ip->b + i]);
    }
    if (instruction_is_store(ip) && (ip->form & FORM_A_OWNED))
        Py_DECREF(frame->slots[ip->a]);
    if (!instruction_has_list(ip))
        release_operands(ip, frame, ip->op == VM_LOAD_ATTRIBUTE ? ip->form & FORM_B_OWNED : ip->form);
}

vm_instruction *vm_end_with_result(vm_instruction *ip, vm_frame *frame, PyObject *result)
{
    vm_release_all_operands(ip, frame);
    return result ? vm_store_result(ip, frame, result) : vm_raise(ip, frame);
}

vm_instruction *vm_end_with_status(vm_instruction *ip, vm_frame *frame, int status)
{
    vm_release_all_operands(ip, frame);
    if (status < 0)
        return vm_raise(ip, frame);
    bool succeeded = (status > 0) == ip->sense;
    if (instruction_is_test(ip) && (ip->form & FORM_AS_VALUE))
        frame->slots[ip->a] = bool_from(succeeded);
    else if (instruction_is_test(ip) && succeeded)
        return vm_offset_by(ip, ip->jump);
    return ip + 1;
}

vm_instruction *vm_deliver_int(vm_instruction *ip, vm_frame *frame, int64_t value, vm_instruction *next)
{
    PyObject *box = int_from_int64(value);
    return box ? deliver_to(ip, frame, ip->form, box, next) : vm_raise(ip, frame);
}

vm_instruction *vm_deliver_float(vm_instruction *ip, vm_frame *frame, double value)
{
    return deliver_checked(ip, frame, ip->form, float_new(value));
}

HANDLER(op_observed) { return vm_jit->observe(ip, frame)(ip, frame); }

static HANDLER(take_detour)
{
    vm_handler handler = vm_jit->resume(frame);
    return handler(frame->ip, frame);
}

vm_instruction vm_detour = {take_detour};
