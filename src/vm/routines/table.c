/* vm/routines/table.c: the tables that derive from the list of routines. */
#include "vm/routines/routines.h"

#define X(bytecode, ...) [OP_##bytecode] = routine_##bytecode,
PyObject *(*const routines[])(vm_frame *frame, PyObject **operands, uint32_t arg) = {ROUTINE_LIST(X)};
#undef X

_Static_assert(VM_ROUTINE + COUNT_OF(routines) <= UINT8_MAX, "an instruction's op is one byte");

int routine_consumes(int op, int arg)
{
    switch (op) {
#define X(bytecode, consumed, has_result) \
    case OP_##bytecode: return consumed;
        ROUTINE_LIST(X)
#undef X
    default: UNREACHABLE();
    }
}

bool routine_has_result(int op)
{
#define X(bytecode, consumed, has_result) [OP_##bytecode] = has_result,
    static const bool answers[] = {ROUTINE_LIST(X)};
#undef X
    return answers[op];
}

PyObject *routine_bad_operand(const char *expected)
{
    return PyErr_Format(PyExc_SystemError, "invalid bytecode: an operand is not %s", expected);
}
