/* vm/ops/routine.c: the handler of the bytecodes that are plain functions. */
#include "vm/ops/handler.h"
#include "vm/routines/routines.h"

OPERATION(finish_routine, PyObject *result)
{
    return UNLIKELY(result == ROUTINE_RERAISE) ? vm_reraise(ip, frame) : deliver_checked(ip, frame, form, result);
}

/* With few operands, which of them are borrowed is known, and there is no loop to mispredict. */
ALWAYS_INLINE vm_instruction *run_short(vm_instruction *ip, vm_frame *frame, size_t count, unsigned borrowed)
{
    PyObject **operands = &frame->slots[ip->b];
    for (size_t i = 0; i < count; i++) {
        if (borrowed >> i & 1)
            operands[i] = frame->slots[ip->source[i]];
    }
    frame->ip = ip;
    PyObject *result = routines[ip->op - VM_ROUTINE](frame, operands, ip->argument);
    for (size_t i = count; i-- > 0;) {
        if (!(borrowed >> i & 1))
            vm_release(operands[i]);
    }
    return finish_routine(ip, frame, ip->form, result);
}

#define SHORT_LISTS(X) X(0, 0) X(1, 0) X(1, 1) X(2, 0) X(2, 1) X(2, 2) X(2, 3)

#define X(count, borrowed) \
    static HANDLER(run_##count##_##borrowed) { return run_short(ip, frame, count, borrowed); }
SHORT_LISTS(X)
#undef X

static HANDLER(run_any)
{
    frame->ip = ip;
    PyObject *result = routines[ip->op - VM_ROUTINE](frame, list_gather(ip, frame), ip->argument);
    list_release_from(ip, frame, 0);
    return finish_routine(ip, frame, ip->form, result);
}

HANDLER(op_routine)
{
#define X(count, borrowed) [count][borrowed] = run_##count##_##borrowed,
    static const vm_handler by_list[3][4] = {SHORT_LISTS(X)};
#undef X
    return vm_become(ip, frame, ip->c < COUNT_OF(by_list) ? by_list[ip->c][ip->borrowed] : run_any);
}
