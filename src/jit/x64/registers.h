/* jit/x64/registers.h: gives values registers while the code is emitted, in one walk over the blocks.
 *
 * When none is free, the value whose next use is furthest away gives up its register. A value that ever does so is
 * stored on the stack where it is computed, so if the first walk finds such values, the code is emitted again.
 * The first edge to reach a block decides where its values are, and the others move theirs to match.
 *
 * RAX, R11 and XMM15 belong to no value, and any instruction may use them. RBP is the frame pointer of the outermost
 * region. A region need not keep the other registers that C keeps: vm_run does.
 */
#pragma once

#include "jit/liveness.h"
#include "jit/x64/assembler.h"

enum {
    KEPT_BY_CALLEE = 1 << RBX | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    LOST_IN_CALLS = 1 << RCX | 1 << RDX | 1 << RSI | 1 << RDI | 1 << R8 | 1 << R9 | 1 << R10,
    FLOAT_REGISTERS = 0x7FFF << XMM0,
};

/* The stack has a free word and the scratch words, if there are calls, and then the values. */
extern int registers_stack_words;

void registers_begin(bool is_first_walk);
void registers_begin_block(int block);

/* Frees the registers of the values that are dead by this node. */
void registers_begin_node(ir_ref ref);

/* Brings a value into a register, where it stays for the rest of the node. A constant goes into `scratch`. */
int registers_use(ir_ref value, int scratch);

/* Where a value that is no constant is just now. */
x64_operand registers_find(ir_ref value);

x64_operand registers_stack_home(ir_ref value);

/* The register for the node's result. It may be that of `input`, if that is not zero and dies here. */
int registers_define(ir_ref ref, ir_ref input);
void registers_define_in(ir_ref ref, int reg);

/* Stores the node's result on the stack, if it will be looked for there. */
void registers_end_node(ir_ref ref);

/* Takes these registers away from their values for the rest of the node. Their contents are not touched. */
void registers_vacate(uint32_t registers);

bool registers_hold_floats(void);

/* Puts up to IR_INPUTS values where a C function or a handler takes them. */
void registers_pass_arguments(const ir_ref *values);

/* For a GOTO: works out the moves, and says whether there are any; then emits them. */
bool registers_plan_edge(const ir_node *jump);
void registers_take_edge(void);

/* For a branch: the block begins with the registers as they are. */
void registers_share(int block);

/* The operand for a float constant. */
x64_operand machine_float_constant(int64_t bits);
