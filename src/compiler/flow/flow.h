/* compiler/flow/flow.h: turns the instructions of one code object into its final bytecode.
 *
 * Code generation fills in `code` and `labels`. flow_finish() cuts that into basic blocks, runs the passes over them
 * and assembles the result. Everything here lives in the job's scratch arena.
 *
 * Invariants, once there are blocks:
 *  - Only the last instruction of a block jumps (until NOT_TAKEN is put after it).
 *  - The argument of a jump or a SETUP_* is the number of a block.
 *  - A pass that drops an instruction makes it a NOP, which goes only if its line has another instruction to stand
 *    for it: tracing must see every line that runs.
 */
#pragma once

#include "base/opcodes.h"
#include "compiler/job.h"
#include "types/code/code.h"

/* An instruction with NO_SPAN takes the position of the one before it, and one with NEXT_SPAN of the one after. */
#define NEXT_SPAN ((span){-2, -2, -2, -2})

typedef struct block block;

typedef struct {
    int op, arg;
    span at;
    block *handler;
} instruction;

struct block {
    instruction *items;
    int count, capacity;
    block *next;      /* in the order of the bytecode */
    block *next_work; /* in the work list of the running pass */
    int number, predecessors;
    int depth;                 /* of the stack on entry */
    int offset, jump_distance; /* in code units */
    bool is_target, visited, is_warm, is_cold;
    uint64_t maybe_unbound;

    block *entry_handler; /* the one in force on entry; for a handler, the one around it */
    bool is_handler, wants_offset;
};

typedef struct {
    job *job;
    ARENA_LIST(instruction) code;
    ARENA_LIST(int) labels; /* label -> position in code */
    table constants, names;
    table locals;       /* name -> its VARIABLE_* bits; the parameters come first */
    table cells, frees; /* until the end, an instruction numbers a free variable after the cells */
    int parameter_count;
    code_parts parts;

    block *entry;
    ARENA_LIST(block *) blocks;
    block *work;
    bool has_handlers;
} flow;

PyObject *flow_finish(flow *self);

static inline int flow_constant(flow *self, PyObject *value)
{
    return table_add(self->job, &self->job->scratch, &self->constants, job_constant(self->job, value));
}

#define EACH_BLOCK(b, flow) for (block *b = (flow)->entry; b; b = b->next)
#define EACH_INSTRUCTION(i, block) \
    for (instruction *i = (block)->items, *i##_end = i + (block)->count; i < i##_end; i++)

static inline bool op_has(int op, int flags) { return opcode_table[op].flags & flags; }
static inline bool op_is_plain_jump(int op) { return op == OP_JUMP || op == OP_JUMP_NO_INTERRUPT; }
static inline bool op_leaves(int op) { return op_has(op, OPF_ENDS) && !op_has(op, OPF_JUMP); }

static inline block *flow_target(flow *self, const instruction *jump) { return self->blocks.items[jump->arg]; }
static inline instruction *block_last(block *self) { return self->count ? &self->items[self->count - 1] : NULL; }
static inline bool block_falls_through(block *self) { return !self->count || !op_has(block_last(self)->op, OPF_ENDS); }

static inline block *block_skip_empty(block *self)
{
    while (self && !self->count)
        self = self->next;
    return self;
}

static inline void instruction_set(instruction *self, int op, int arg) { self->op = op, self->arg = arg; }
static inline void instruction_drop(instruction *self) { instruction_set(self, OP_NOP, 0); }

/* A work list of blocks, each of which is on it at most once. */
void flow_begin_walk(flow *self);

static inline void flow_visit(flow *self, block *b)
{
    if (b->visited)
        return;
    b->visited = true;
    b->next_work = self->work;
    self->work = b;
}

static inline block *flow_next_visit(flow *self)
{
    block *b = self->work;
    if (b)
        self->work = b->next_work;
    return b;
}

/* graph.c */
void flow_build_blocks(flow *self);
block *flow_add_block_after(flow *self, block *before);
void block_append(flow *self, block *b, instruction added);
void flow_assign_handlers(flow *self);
void flow_remove_unreachable(flow *self);
void flow_move_cold_blocks(flow *self);
int flow_measure_stack(flow *self);

/* lines.c */
void flow_inline_exits(flow *self);
void flow_fill_positions(flow *self);
bool block_remove_nops(block *b);
void flow_remove_nops_and_jumps(flow *self);

/* peephole.c */
void flow_simplify(flow *self);
void flow_pair_instructions(flow *self);

/* fold.c: each looks at the instruction at `at` and the constants loaded before it. */
PyObject *flow_loaded_constant(flow *self, const instruction *load);
void flow_load_constant(flow *self, instruction *load, PyObject *value);
void fold_operator(flow *self, block *b, instruction *at);
void fold_tuple(flow *self, block *b, instruction *at);
void fold_list_or_set(flow *self, block *b, instruction *at, bool only_read);
void fold_long_tuple(flow *self, block *b, instruction *at);

/* locals.c */
void flow_check_unbound_locals(flow *self);
void flow_borrow_locals(flow *self);
void flow_lay_out_variables(flow *self);

/* assemble.c */
void flow_assemble(flow *self);
