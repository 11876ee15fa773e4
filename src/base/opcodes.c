/* base/opcodes.c: the tables that derive from the opcode list. */
#include "base/opcodes.h"

const opcode_info opcode_table[OPCODE_LIMIT] = {
#define X(name, number, caches, flags, pops, pushes) [number] = {#name, flags, caches},
    OPCODE_LIST(X) PSEUDO_OPCODE_LIST(X)
#undef X
};

int opcode_pops(int op, int arg)
{
    switch (op) {
#define X(name, number, caches, flags, pops, pushes) \
    case number: return pops;
        OPCODE_LIST(X)
        PSEUDO_OPCODE_LIST(X)
#undef X
    }
    return 0;
}

int opcode_pushes(int op, int arg)
{
    switch (op) {
#define X(name, number, caches, flags, pops, pushes) \
    case number: return pushes;
        OPCODE_LIST(X)
        PSEUDO_OPCODE_LIST(X)
#undef X
    }
    return 0;
}
