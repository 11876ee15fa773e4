/* jit/x64/assembler.c: the encodings. */
#include "jit/x64/assembler.h"

#include <string.h>

enum { UNBOUND = -1, NO_LABEL = -1 };

typedef struct {
    int32_t offset;
    x64_label alias;
} label_state;

typedef struct {
    uint32_t at; /* of a 32-bit distance that ends its instruction */
    x64_label label;
} label_use;

static VECTOR(uint8_t) code;
static VECTOR(label_state) labels;
static VECTOR(label_use) uses;
static bool failed;
static x64_label pending_jump;

void x64_begin(void)
{
    code.count = labels.count = uses.count = 0;
    failed = false;
    pending_jump = NO_LABEL;
}

static void put(unsigned byte) { failed |= !vector_push(&code, (uint8_t)byte); }

static void put_32(uint32_t value)
{
    for (int shift = 0; shift < 32; shift += 8)
        put(value >> shift);
}

static void put_distance(x64_label label)
{
    failed |= !vector_push(&uses, (label_use){(uint32_t)code.count, label});
    put_32(0);
}

static void flush_jump(void)
{
    if (pending_jump != NO_LABEL) {
        put(0xE9);
        put_distance(pending_jump);
        pending_jump = NO_LABEL;
    }
}

void x64_byte(unsigned byte)
{
    flush_jump();
    put(byte);
}

void x64_word(int64_t word)
{
    flush_jump();
    put_32((uint32_t)word);
    put_32((uint32_t)(word >> 32));
}

void x64_align(size_t alignment)
{
    flush_jump();
    while (code.count % alignment && !failed)
        put(0xCC);
}

x64_label x64_new_label(void)
{
    failed |= !vector_push(&labels, (label_state){UNBOUND, NO_LABEL});
    return failed ? 0 : (x64_label)labels.count - 1;
}

static x64_label resolve(x64_label label)
{
    while (!failed && label != NO_LABEL && labels.items[label].alias != NO_LABEL)
        label = labels.items[label].alias;
    return label;
}

void x64_bind(x64_label label)
{
    if (resolve(pending_jump) == label)
        pending_jump = NO_LABEL;
    flush_jump();
    if (!failed)
        labels.items[label].offset = (int32_t)code.count;
}

void x64_alias(x64_label label, x64_label target)
{
    if (resolve(target) == label) {
        x64_bind(label);
        x64_jump(CC_ALWAYS, label);
    } else if (!failed) {
        labels.items[label].alias = target;
    }
}

size_t x64_offset_of(x64_label label) { return labels.items[resolve(label)].offset; }

const uint8_t *x64_finish(size_t *size)
{
    flush_jump();
    if (failed)
        return NULL;
    VECTOR_EACH(use, &uses) {
        assert(labels.items[resolve(use->label)].offset != UNBOUND);
        int32_t distance = (int32_t)(x64_offset_of(use->label) - use->at - 4);
        memcpy(code.items + use->at, &distance, sizeof distance);
    }
    *size = code.count;
    return code.items;
}

static bool fits_8(int32_t value) { return value == (int8_t)value; }

static unsigned high_bit(int reg) { return reg < REGISTER_COUNT ? reg >> 3 & 1 : 0; }

static void put_operand(int reg, x64_operand other)
{
    unsigned field = (reg & 7) << 3, index = other.index == NO_REGISTER ? RSP : other.index & 7;
    if (!other.is_memory) {
        put(0xC0 | field | (other.base & 7));
    } else if (other.base == RIP) {
        put(field | RBP);
        put_distance(other.offset);
    } else if (other.base == NO_REGISTER) {
        put(field | RSP);
        put(other.scale << 6 | index << 3 | RBP);
        put_32(other.offset);
    } else {
        unsigned mode = !other.offset && (other.base & 7) != RBP ? 0 : fits_8(other.offset) ? 0x40 : 0x80;
        bool has_index_byte = other.index != NO_REGISTER || (other.base & 7) == RSP;
        put(mode | field | (has_index_byte ? RSP : other.base & 7));
        if (has_index_byte)
            put(other.scale << 6 | index << 3 | (other.base & 7));
        if (mode == 0x40)
            put(other.offset);
        else if (mode)
            put_32(other.offset);
    }
}

void x64_op(x64_opcode opcode, int size, int reg, x64_operand other)
{
    flush_jump();
    if (opcode >> 16)
        put(opcode >> 16);
    unsigned extension = (size == 8) << 3 | high_bit(reg) << 2 | high_bit(other.index) << 1 | high_bit(other.base);
    if (extension || size == 1)
        put(0x40 | extension);
    if (opcode & 0xFF00)
        put(0x0F);
    put(opcode & 0xFF);
    put_operand(reg, other);
}

void x64_unary(x64_unary_opcode opcode, int size, x64_operand operand)
{
    x64_op((x64_opcode)(opcode & 0xFF), size, opcode >> 8, operand);
}

void x64_shift(x64_unary_opcode opcode, int reg, int count)
{
    x64_unary(opcode, 8, x64_in(reg));
    put(count);
}

void x64_op_immediate(x64_opcode opcode, int size, x64_operand operand, int32_t value)
{
    bool is_arithmetic = opcode != X64_STORE && opcode != X64_TEST,
         is_short = size == 1 || (is_arithmetic && fits_8(value));
    unsigned byte = opcode == X64_STORE ? 0xC7 : opcode == X64_TEST ? 0xF7 : is_short && size != 1 ? 0x83 : 0x81;
    x64_op((x64_opcode)(byte - (size == 1)), size, is_arithmetic ? opcode >> 3 : 0, operand);
    if (is_short)
        put(value);
    else
        put_32(value);
}

void x64_move(x64_operand to, x64_operand from)
{
    if (to.is_memory)
        x64_op(x64_is_xmm(from.base) ? X64_STORE_DOUBLE : X64_STORE, x64_is_xmm(from.base) ? 4 : 8, from.base, to);
    else if (from.is_memory)
        x64_op(x64_is_xmm(to.base) ? X64_LOAD_DOUBLE : X64_LOAD, x64_is_xmm(to.base) ? 4 : 8, to.base, from);
    else if (x64_is_xmm(to.base) != x64_is_xmm(from.base))
        x64_is_xmm(to.base) ? x64_op(X64_TO_XMM, 8, to.base, from) : x64_op(X64_FROM_XMM, 8, from.base, to);
    else if (to.base != from.base)
        x64_op(x64_is_xmm(to.base) ? X64_MOVAPS : X64_LOAD, x64_is_xmm(to.base) ? 4 : 8, to.base, from);
}

void x64_load_constant(int reg, int64_t value)
{
    if (value < 0 && x64_fits_32(value)) {
        x64_op_immediate(X64_STORE, 8, x64_in(reg), (int32_t)value);
        return;
    }
    bool is_wide = (uint64_t)value >> 32;
    if (is_wide || high_bit(reg))
        x64_byte(0x40 | is_wide << 3 | high_bit(reg));
    x64_byte(0xB8 | (reg & 7));
    if (is_wide)
        x64_word(value);
    else
        put_32((uint32_t)value);
}

x64_operand x64_absolute(const void *address, int scratch)
{
    if (x64_fits_32((intptr_t)address))
        return x64_at(NO_REGISTER, (int32_t)(intptr_t)address);
    x64_load_constant(scratch, (intptr_t)address);
    return x64_at(scratch, 0);
}

static void put_with_register(unsigned opcode, int reg)
{
    if (high_bit(reg))
        x64_byte(0x41);
    x64_byte(opcode | (reg & 7));
}

void x64_push(int reg) { put_with_register(0x50, reg); }
void x64_return(void) { x64_byte(0xC3); }
void x64_leave(void) { x64_byte(0xC9); }

void x64_jump(x64_condition condition, x64_label label)
{
    flush_jump();
    if (condition == CC_ALWAYS) {
        pending_jump = label;
        return;
    }
    put(0x0F);
    put(0x80 | condition);
    put_distance(label);
}

void x64_call(const void *function)
{
    x64_load_constant(R11, (intptr_t)function);
    x64_unary(X64_CALL, 4, x64_in(R11));
}

size_t x64_skip(x64_condition condition)
{
    x64_byte(condition == CC_ALWAYS ? 0xEB : 0x70 | condition);
    put(0);
    return code.count;
}

void x64_land(size_t skip)
{
    flush_jump();
    assert(code.count - skip <= INT8_MAX);
    if (!failed)
        code.items[skip - 1] = (uint8_t)(code.count - skip);
}
