/* compiler/flow/flow.c: the order of the passes, and the small ones that lower pseudo-instructions. */
#include "compiler/flow/flow.h"

/* The first constant stays whether it is used or not, since it may be the docstring. */
static PyObject *keep_used_constants(flow *self)
{
    job *job = self->job;
    int count = self->constants.count, kept = 0;
    table_entry *constants = self->constants.items;
    EACH_BLOCK(b, self)
        EACH_INSTRUCTION(i, b)
            if (i->op == OP_LOAD_CONST)
                constants[i->arg].value = true;
    PyObject **values = JOB_ARRAY(job, scratch, PyObject *, count);
    for (int i = 0; i < count; i++) {
        if (i && !constants[i].value)
            continue;
        constants[i].value = kept;
        values[kept++] = constants[i].key;
    }
    if (kept < count)
        EACH_BLOCK(b, self)
            EACH_INSTRUCTION(i, b)
                if (i->op == OP_LOAD_CONST)
                    i->arg = constants[i->arg].value;
    return job_tuple(job, values, kept);
}

/* JUMP_IF_TRUE and JUMP_IF_FALSE leave their operand, which lets `a and b and c` jump straight to its end. */
static void lower_keeping_jumps(flow *self)
{
    EACH_BLOCK(b, self) {
        instruction *last = block_last(b);
        if (!last || (last->op != OP_JUMP_IF_TRUE && last->op != OP_JUMP_IF_FALSE))
            continue;
        instruction jump = *last;
        instruction_set(last, OP_COPY, 1);
        block_append(self, b, (instruction){OP_TO_BOOL, 0, jump.at, jump.handler});
        jump.op = jump.op == OP_JUMP_IF_TRUE ? OP_POP_JUMP_IF_TRUE : OP_POP_JUMP_IF_FALSE;
        block_append(self, b, jump);
    }
}

static void lower_pseudo_instructions(flow *self)
{
    bool dropped = false;
    EACH_BLOCK(b, self) {
        EACH_INSTRUCTION(i, b) {
            if (i->op == OP_LOAD_CLOSURE)
                i->op = OP_LOAD_FAST;
            else if (i->op == OP_STORE_FAST_MAYBE_NULL)
                i->op = OP_STORE_FAST;
            else if (op_has(i->op, OPF_HANDLER))
                instruction_drop(i), dropped = true;
        }
    }
    if (dropped)
        flow_remove_nops_and_jumps(self);
}

static int opposite_branch(int op)
{
    switch (op) {
    case OP_POP_JUMP_IF_TRUE: return OP_POP_JUMP_IF_FALSE;
    case OP_POP_JUMP_IF_FALSE: return OP_POP_JUMP_IF_TRUE;
    case OP_POP_JUMP_IF_NONE: return OP_POP_JUMP_IF_NOT_NONE;
    case OP_POP_JUMP_IF_NOT_NONE: return OP_POP_JUMP_IF_NONE;
    }
    return 0;
}

/* A branch can only go forward, and is followed by NOT_TAKEN. */
static void lower_branches(flow *self)
{
    flow_begin_walk(self);
    EACH_BLOCK(b, self) {
        b->visited = true;
        instruction *last = block_last(b);
        if (!last || !opposite_branch(last->op))
            continue;
        instruction not_taken = {OP_NOT_TAKEN, 0, last->at, last->handler};
        block *target = flow_target(self, last);
        if (!target->visited) {
            block_append(self, b, not_taken);
            continue;
        }
        instruction_set(last, opposite_branch(last->op), b->next->number);
        block *back = flow_add_block_after(self, b);
        back->depth = target->depth;
        back->is_cold = b->is_cold;
        block_append(self, back, not_taken);
        block_append(self, back, (instruction){OP_JUMP, target->number, last->at, last->handler});
    }
}

PyObject *flow_finish(flow *self)
{
    job *job = self->job;
    flow_build_blocks(self);
    flow_assign_handlers(self);
    flow_inline_exits(self);
    flow_remove_unreachable(self);
    flow_fill_positions(self);
    flow_simplify(self);
    flow_remove_unreachable(self);
    flow_remove_nops_and_jumps(self);
    self->parts.consts = job_constant(job, keep_used_constants(self));
    flow_check_unbound_locals(self);
    flow_pair_instructions(self);
    flow_move_cold_blocks(self);
    flow_fill_positions(self);
    lower_keeping_jumps(self);
    self->parts.stacksize = flow_measure_stack(self);
    flow_lay_out_variables(self);
    lower_pseudo_instructions(self);
    lower_branches(self);
    flow_borrow_locals(self);
    flow_assemble(self);
    self->parts.names = job_constant(job, table_keys(job, &self->names));
    return job_keep(job, (PyObject *)code_new(&self->parts));
}
