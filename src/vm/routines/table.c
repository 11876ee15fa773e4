/* vm/routines/table.c: the tables that derive from the list of routines. */
#include "vm/routines/routines.h"

#define X(bytecode, ...) [OP_##bytecode] = routine_##bytecode,
PyObject *(*const routines[])(vm_frame *frame, PyObject **operands, uint32_t arg) = {ROUTINE_LIST(X)};
#undef X

_Static_assert(VM_ROUTINE + COUNT_OF(routines) <= UINT8_MAX, "an instruction's op is one byte");

int routine_consumes(int op, int arg)
{
    /* By the values for 0, 1 and 2, as in base/opcodes.c. */
#define X(bytecode, consumed, has_result) [OP_##bytecode] = consumed,
    static const int8_t counts[3][COUNT_OF(routines)] = {
#define arg 0
        {ROUTINE_LIST(X)},
#undef arg
#define arg 1
        {ROUTINE_LIST(X)},
#undef arg
#define arg 2
        {ROUTINE_LIST(X)},
#undef arg
    };
#undef X
    return counts[arg & 1][op] + (arg >> 1) * (counts[2][op] - counts[0][op]);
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
