/* base/opcodes.c: the tables that derive from the opcode list. */
#include "base/opcodes.h"

const opcode_info opcode_table[OPCODE_LIMIT] = {
#define X(name, number, caches, flags, pops, pushes) [number] = {#name, flags, caches},
    OPCODE_LIST(X) PSEUDO_OPCODE_LIST(X)
#undef X
};

/* All but one of the effects are a multiple of the argument plus a number that depends on whether it is odd. Their
 * values for 0, 1 and 2 therefore give the rest with no jump, which would be mispredicted. */
typedef struct {
    int8_t pops, pushes;
} stack_effect;

#define X(name, number, caches, flags, pops, pushes) [number] = {pops, pushes},
static const stack_effect effects[3][OPCODE_LIMIT] = {
#define arg 0
    {OPCODE_LIST(X) PSEUDO_OPCODE_LIST(X)},
#undef arg
#define arg 1
    {OPCODE_LIST(X) PSEUDO_OPCODE_LIST(X)},
#undef arg
#define arg 2
    {OPCODE_LIST(X) PSEUDO_OPCODE_LIST(X)},
#undef arg
};
#undef X

int opcode_pops(int op, int arg)
{
    if ((unsigned)op >= OPCODE_LIMIT)
        return 0;
    return effects[arg & 1][op].pops + (arg >> 1) * (effects[2][op].pops - effects[0][op].pops);
}

int opcode_pushes(int op, int arg)
{
    if ((unsigned)op >= OPCODE_LIMIT)
        return 0;
    if (op == OP_UNPACK_EX)
        arg = (arg & 255) + (arg >> 8);
    return effects[arg & 1][op].pushes + (arg >> 1) * (effects[2][op].pushes - effects[0][op].pushes);
}
