/* jit/x64/assembler.h: encodes x86-64 instructions into one growing buffer. */
#pragma once

#include "base/vector.h"

// clang-format off
typedef enum {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM15 = XMM0 + 15,
    REGISTER_COUNT, NO_REGISTER = REGISTER_COUNT, RIP,
} x64_register;

/* The low bit negates. */
typedef enum {
    CC_OVERFLOW, CC_BELOW = 2, CC_NOT_BELOW, CC_ZERO, CC_NOT_ZERO, CC_NOT_ABOVE, CC_ABOVE, CC_SIGN, CC_NOT_SIGN,
    CC_LESS = 12, CC_NOT_LESS, CC_NOT_GREATER, CC_GREATER, CC_ALWAYS,
} x64_condition;

/* An opcode with its mandatory prefix in the top byte and its 0F escape, if any, in the second. */
typedef enum {
    X64_ADD = 0x03, X64_OR = 0x0B, X64_AND = 0x23, X64_SUB = 0x2B, X64_XOR = 0x33, X64_CMP = 0x3B, X64_TEST = 0x85,
    X64_STORE_BYTE = 0x88, X64_STORE = 0x89, X64_LOAD = 0x8B, X64_LEA = 0x8D, X64_IMUL = 0x0FAF,
    X64_LOAD_BYTE = 0x0FB6, X64_LOAD_SHORT = 0x0FB7, X64_CMOV = 0x0F40, X64_NOP = 0x0F1F, X64_MOVSXD = 0x63,
    X64_MOVAPS = 0x0F28, X64_ANDPS = 0x0F54, X64_ORPS = 0x0F56, X64_XORPS = 0x0F57, X64_UCOMISD = 0x660F2E,
    X64_TO_XMM = 0x660F6E, X64_FROM_XMM = 0x660F7E, X64_LOAD_DOUBLE = 0xF20F10, X64_STORE_DOUBLE = 0xF20F11,
    X64_CVTSI2SD = 0xF20F2A, X64_CVTTSD2SI = 0xF20F2C, X64_SQRTSD = 0xF20F51, X64_ADDSD = 0xF20F58,
    X64_MULSD = 0xF20F59, X64_SUBSD = 0xF20F5C, X64_DIVSD = 0xF20F5E, X64_CMPSD = 0xF20FC2,
} x64_opcode;

/* Instructions of one operand: the opcode, and above it the digit that takes the place of a register. */
typedef enum {
    X64_NEG = 0x3F7, X64_MUL = 0x4F7, X64_IDIV = 0x7F7, X64_INC = 0x0FF, X64_DEC = 0x1FF, X64_CALL = 0x2FF, X64_JMP = 0x4FF,
    X64_SHL_CL = 0x4D3, X64_SHR_CL = 0x5D3, X64_SAR_CL = 0x7D3, X64_SHL = 0x4C1, X64_SHR = 0x5C1, X64_SAR = 0x7C1,
} x64_unary_opcode;
// clang-format on

/* A register, or the memory at base + (index << scale) + offset. With the base RIP, `offset` is a label. */
typedef struct {
    uint8_t base, index, scale;
    bool is_memory;
    int32_t offset;
} x64_operand;

static inline x64_operand x64_in(int reg) { return (x64_operand){reg, NO_REGISTER}; }
static inline x64_operand x64_at(int base, int32_t offset) { return (x64_operand){base, NO_REGISTER, 0, true, offset}; }
static inline bool x64_fits_32(int64_t value) { return value == (int32_t)value; }
static inline bool x64_is_xmm(int reg) { return reg >= XMM0; }

typedef int x64_label;

void x64_begin(void);
/* Resolves the labels and returns the code, which lasts until the next x64_begin; NULL if memory ran out. */
const uint8_t *x64_finish(size_t *size);

x64_label x64_new_label(void);
void x64_bind(x64_label label);
/* Makes `label` stand for wherever `target` is. */
void x64_alias(x64_label label, x64_label target);
size_t x64_offset_of(x64_label label);

void x64_byte(unsigned byte);
void x64_word(int64_t word);
void x64_align(size_t alignment);

/* `size` is 8 for a 64-bit operation, else 4, or 1 for a byte store. */
void x64_op(x64_opcode opcode, int size, int reg, x64_operand other);
void x64_unary(x64_unary_opcode opcode, int size, x64_operand operand);
void x64_shift(x64_unary_opcode opcode, int reg, int count);
/* For ADD, OR, AND, SUB, XOR, CMP, TEST and STORE. The size may be 1, 4 or 8. */
void x64_op_immediate(x64_opcode opcode, int size, x64_operand operand, int32_t value);

/* These leave the flags alone. x64_move takes registers and memory of either kind, but not two of memory. */
void x64_move(x64_operand to, x64_operand from);
void x64_load_constant(int reg, int64_t value);
/* The operand for an absolute address, which goes through `scratch` if it is far. */
x64_operand x64_absolute(const void *address, int scratch);

void x64_push(int reg);
void x64_return(void);
void x64_leave(void);
/* An unconditional jump to the place that is bound next is left out. */
void x64_jump(x64_condition condition, x64_label label);
/* Goes through R11. */
void x64_call(const void *function);

/* For a jump of a few bytes forward: x64_skip returns what x64_land takes. */
size_t x64_skip(x64_condition condition);
void x64_land(size_t skip);
