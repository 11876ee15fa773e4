/* jit/x64/registers.c: the register allocator. */
#include "jit/x64/registers.h"

typedef struct {
    ir_ref holders[REGISTER_COUNT];
    uint32_t taken;
    bool is_known;
} register_file;

int registers_stack_words;

static register_file present, at_block[IR_MOST_BLOCKS];
static uint16_t stack_word[IR_MOST_NODES];   /* counted from one; zero if the value never needs one */
static uint8_t last_register[IR_MOST_NODES]; /* a guess, to save searching */
static uint32_t locked;
static int position, loop_start;

#define EACH_REGISTER(reg, mask) \
    for (uint32_t rest = (mask), reg; rest && (reg = __builtin_ctz(rest), true); rest &= rest - 1)

enum { WORD_REGISTERS = KEPT_BY_CALLEE | LOST_IN_CALLS, ALL_REGISTERS = WORD_REGISTERS | FLOAT_REGISTERS };

x64_operand registers_stack_home(ir_ref value)
{
    if (!stack_word[value])
        stack_word[value] = ++registers_stack_words;
    return x64_at(RSP, (stack_word[value] - 1) * 8);
}

void registers_begin(bool is_first_walk)
{
    if (is_first_walk) {
        registers_stack_words = liveness.makes_calls ? 1 + graph.scratch_words : 0;
        for (int ref = 0; ref < graph.node_count; ref++)
            stack_word[ref] =
                liveness.lives[ref].is_on_stack && liveness.lives[ref].position ? ++registers_stack_words : 0;
    }
    for (int block = 0; block < graph.block_count; block++)
        at_block[block].is_known = false;
    at_block[graph.order[0]] = (register_file){0};
    loop_start = 0;
}

static int register_in(const register_file *file, ir_ref value)
{
    if (file->holders[last_register[value]] == value)
        return last_register[value];
    EACH_REGISTER(reg, file->taken)
    {
        if (file->holders[reg] == value)
            return last_register[value] = reg;
    }
    return NO_REGISTER;
}

static void set_holder(register_file *file, int reg, ir_ref value)
{
    file->holders[reg] = value;
    file->taken = (file->taken & ~(1u << reg)) | (uint32_t)(value != 0) << reg;
    last_register[value] = reg;
}

static x64_operand home_in(const register_file *file, ir_ref value)
{
    int reg = register_in(file, value);
    return reg == NO_REGISTER ? registers_stack_home(value) : x64_in(reg);
}

x64_operand registers_find(ir_ref value) { return home_in(&present, value); }

static void forget_dead(register_file *file, int from)
{
    EACH_REGISTER(reg, file->taken)
    {
        if (liveness.lives[file->holders[reg]].end < from || ir_is_constant(file->holders[reg]))
            set_holder(file, (int)reg, 0);
    }
}

void registers_begin_block(int block)
{
    present = at_block[block];
    if (graph.blocks[block].loop_end)
        loop_start = liveness.block_start[block];
}

void registers_begin_node(ir_ref ref)
{
    position = liveness.lives[ref].position;
    locked = 0;
    if (ir_at(ref)->op != IR_PHI)
        forget_dead(&present, position);
    for (int i = 0; i < IR_INPUTS; i++) {
        int reg = ir_at(ref)->in[i] ? register_in(&present, ir_at(ref)->in[i]) : NO_REGISTER;
        locked |= reg == NO_REGISTER ? 0 : 1u << reg;
    }
}

/* With no use ahead, a value that the loop has used is wanted again in its next round. */
static int next_need(ir_ref value)
{
    int next = liveness_next_use(value, position);
    return next == INT_MAX && liveness_next_use(value, loop_start) != INT_MAX ? liveness.lives[value].end : next;
}

static int free_register(const register_file *file, ir_ref value, uint32_t allowed)
{
    uint32_t free = allowed & ~file->taken & (ir_is_float(value) ? FLOAT_REGISTERS : WORD_REGISTERS);
    uint32_t preferred = free & (liveness.lives[value].crosses_call ? KEPT_BY_CALLEE : LOST_IN_CALLS);
    /* From the top, since division and shifts take the lowest. */
    return preferred ? 31 - __builtin_clz(preferred) : free ? 31 - __builtin_clz(free) : NO_REGISTER;
}

static int take_register(ir_ref value)
{
    int chosen = free_register(&present, value, ~locked), furthest = -1;
    EACH_REGISTER(reg, chosen == NO_REGISTER ? ~locked & (ir_is_float(value) ? FLOAT_REGISTERS : WORD_REGISTERS) : 0)
    {
        int need = next_need(present.holders[reg]);
        if (need > furthest) {
            furthest = need;
            chosen = (int)reg;
        }
    }
    registers_define_in(value, chosen);
    return chosen;
}

void registers_define_in(ir_ref ref, int reg)
{
    set_holder(&present, reg, ref);
    locked |= 1u << reg;
}

static void load_constant(x64_operand to, ir_ref constant)
{
    int64_t bits = ir_at(constant)->bits;
    if (!to.is_memory && x64_is_xmm(to.base)) {
        x64_move(to, machine_float_constant(bits));
    } else if (to.is_memory) {
        x64_load_constant(R11, bits);
        x64_move(to, x64_in(R11));
    } else {
        x64_load_constant(to.base, bits);
    }
}

int registers_use(ir_ref value, int scratch)
{
    if (ir_is_constant(value)) {
        load_constant(x64_in(scratch), value);
        return scratch;
    }
    int reg = register_in(&present, value);
    if (reg == NO_REGISTER) {
        reg = take_register(value);
        x64_move(x64_in(reg), registers_stack_home(value));
    }
    return reg;
}

int registers_define(ir_ref ref, ir_ref input)
{
    bool is_free = input && !ir_is_constant(input) && liveness.lives[input].end <= position &&
                   ir_is_float(input) == ir_is_float(ref);
    int reg = is_free ? register_in(&present, input) : NO_REGISTER;
    if (reg == NO_REGISTER || (liveness.lives[ref].crosses_call && (LOST_IN_CALLS >> reg & 1)))
        return take_register(ref);
    registers_define_in(ref, reg);
    return reg;
}

void registers_end_node(ir_ref ref)
{
    if (stack_word[ref] && register_in(&present, ref) != NO_REGISTER)
        x64_move(registers_stack_home(ref), registers_find(ref));
}

void registers_vacate(uint32_t registers)
{
    EACH_REGISTER(reg, registers & present.taken) { set_holder(&present, (int)reg, 0); }
    locked |= registers;
}

bool registers_hold_floats(void) { return present.taken & FLOAT_REGISTERS; }

/* Moves that happen all at once. */

typedef struct {
    x64_operand to, from;
    ir_ref constant;
} parallel_move;

static parallel_move moves[IR_MOST_MOVES + REGISTER_COUNT];
static int move_count;

static bool same_place(x64_operand a, x64_operand b) { return a.base == b.base && a.offset == b.offset; }

static void plan_move(x64_operand to, ir_ref value)
{
    if (ir_is_constant(value))
        moves[move_count++] = (parallel_move){to, x64_in(NO_REGISTER), value};
    else if (!same_place(to, registers_find(value)))
        moves[move_count++] = (parallel_move){to, registers_find(value)};
}

static bool is_still_read(x64_operand place)
{
    for (int i = 0; i < move_count; i++) {
        if (same_place(moves[i].from, place))
            return true;
    }
    return false;
}

void registers_take_edge(void)
{
    while (move_count) {
        int ready = 0;
        while (ready < move_count && is_still_read(moves[ready].to))
            ready++;
        if (ready == move_count) { /* only cycles are left: set one place's value aside */
            x64_operand blocked = moves[ready = 0].to;
            x64_move(x64_in(RAX), blocked);
            for (int i = 0; i < move_count; i++)
                moves[i].from = same_place(moves[i].from, blocked) ? x64_in(RAX) : moves[i].from;
        }
        parallel_move move = moves[ready];
        moves[ready] = moves[--move_count];
        if (move.constant) {
            load_constant(move.to, move.constant);
        } else if (move.to.is_memory && move.from.is_memory) {
            x64_move(x64_in(R11), move.from);
            x64_move(move.to, x64_in(R11));
        } else {
            x64_move(move.to, move.from);
        }
    }
}

void registers_pass_arguments(const ir_ref *values)
{
    static const uint8_t word_arguments[IR_INPUTS] = {RDI, RSI, RDX, RCX};
    for (int i = 0, words = 0, floats = 0; i < IR_INPUTS && values[i]; i++)
        plan_move(x64_in(ir_is_float(values[i]) ? XMM0 + floats++ : word_arguments[words++]), values[i]);
    registers_take_edge();
}

/* Edges. */

void registers_share(int block)
{
    at_block[block] = present;
    at_block[block].is_known = true;
}

static bool is_used_in_loop(ir_ref value, int head)
{
    return liveness_next_use(value, liveness.block_start[head]) <= liveness.block_end[graph.blocks[head].loop_end];
}

static void decide_registers(const ir_node *jump)
{
    int block = jump->target[0];
    register_file *file = &at_block[block];
    registers_share(block);
    forget_dead(file, liveness.block_start[block]);
    bool is_loop = graph.blocks[block].loop_end;
    EACH_REGISTER(reg, is_loop ? file->taken : 0)
    {
        if (!is_used_in_loop(file->holders[reg], block))
            set_holder(file, (int)reg, 0);
    }
    for (const ir_move *move = &graph.moves[jump->first_move]; move < &graph.moves[jump->first_move + jump->move_count];
         move++) {
        int reg = register_in(&present, move->value);
        if (reg == NO_REGISTER || file->holders[reg])
            reg = free_register(file, move->phi, ALL_REGISTERS);
        if (reg != NO_REGISTER && (!is_loop || is_used_in_loop(move->phi, block)))
            set_holder(file, reg, move->phi);
    }
}

bool registers_plan_edge(const ir_node *jump)
{
    int block = jump->target[0];
    const register_file *file = &at_block[block];
    if (!file->is_known)
        decide_registers(jump);
    for (const ir_move *move = &graph.moves[jump->first_move]; move < &graph.moves[jump->first_move + jump->move_count];
         move++)
        plan_move(home_in(file, move->phi), move->value);
    EACH_REGISTER(reg, file->taken)
    {
        ir_ref value = file->holders[reg];
        if (liveness.lives[value].position < liveness.block_start[block])
            plan_move(x64_in((int)reg), value);
    }
    return move_count;
}
