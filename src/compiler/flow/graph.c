/* compiler/flow/graph.c: makes the basic blocks, and the passes that follow control from one to the next. */
#include "compiler/flow/flow.h"

block *flow_add_block_after(flow *self, block *before)
{
    block *b = JOB_ZEROED(self->job, scratch, block, 1);
    block **link = before ? &before->next : &self->entry;
    b->number = self->blocks.count;
    b->next = *link;
    *link = b;
    LIST_PUSH(self->job, scratch, self->blocks, b);
    return b;
}

void block_append(flow *self, block *b, instruction added) { *LIST_SLOT(self->job, scratch, *b) = added; }

void flow_begin_walk(flow *self)
{
    EACH_BLOCK(b, self)
        b->visited = false;
}

/* The blocks are slices of the code as it was emitted, until one has to grow. */
void flow_build_blocks(flow *self)
{
    int count = self->code.count;
    instruction *code = self->code.items;
    int *block_at = JOB_ZEROED(self->job, scratch, int, count + 1);
    for (int i = 0; i < count; i++)
        if (op_has(code[i].op, OPF_JUMP | OPF_HANDLER))
            block_at[code[i].arg = self->labels.items[code[i].arg]] = true;
    block *current = NULL;
    for (int i = 0; i < count; i++) {
        if (!i || block_at[i] || op_has(code[i - 1].op, OPF_JUMP | OPF_ENDS)) {
            current = flow_add_block_after(self, current);
            current->items = &code[i];
            current->is_target = block_at[i];
            block_at[i] = current->number;
        }
        current->capacity = ++current->count;
    }
    for (int i = 0; i < count; i++)
        if (op_has(code[i].op, OPF_JUMP | OPF_HANDLER))
            code[i].arg = block_at[code[i].arg];
}

static void enter_with_handler(flow *self, block *b, block *handler)
{
    if (!b->visited)
        b->entry_handler = handler;
    flow_visit(self, b);
}

/* Gives each instruction the handler that the SETUP_* and POP_BLOCK before it leave in force. */
void flow_assign_handlers(flow *self)
{
    flow_visit(self, self->entry);
    for (block *b; (b = flow_next_visit(self));) {
        block *handler = b->entry_handler;
        bool yielded_at_depth_1 = false;
        EACH_INSTRUCTION(i, b) {
            if (op_has(i->op, OPF_HANDLER)) {
                block *inner = flow_target(self, i);
                enter_with_handler(self, inner, handler);
                inner->is_handler = self->has_handlers = true;
                inner->wants_offset = i->op != OP_SETUP_FINALLY;
                handler = inner;
                continue;
            }
            if (i->op == OP_POP_BLOCK) {
                handler = handler->entry_handler;
                instruction_drop(i);
                continue;
            }
            i->handler = handler;
            if (op_has(i->op, OPF_JUMP))
                enter_with_handler(self, flow_target(self, i), handler);
            else if (i->op == OP_YIELD_VALUE)
                yielded_at_depth_1 = handler && !handler->entry_handler;
            else if (i->op == OP_RESUME && yielded_at_depth_1)
                i->arg |= RESUME_DEPTH_1;
        }
        if (block_falls_through(b))
            enter_with_handler(self, b->next, handler);
    }
}

static void reach(flow *self, block *b)
{
    b->predecessors++;
    flow_visit(self, b);
}

/* Empties the blocks that nothing leads to, and counts the ways into the others. */
void flow_remove_unreachable(flow *self)
{
    EACH_BLOCK(b, self)
        b->visited = false, b->predecessors = 0;
    reach(self, self->entry);
    for (block *b; (b = flow_next_visit(self));) {
        if (b->next && block_falls_through(b))
            reach(self, b->next);
        if (self->has_handlers) {
            EACH_INSTRUCTION(i, b)
                if (op_has(i->op, OPF_HANDLER))
                    reach(self, flow_target(self, i));
        }
        if (b->count && op_has(block_last(b)->op, OPF_JUMP))
            reach(self, flow_target(self, block_last(b)));
    }
    EACH_BLOCK(b, self)
        if (!b->predecessors)
            b->count = 0, b->is_handler = false;
}

/* Visits what follows from the work list without an exception. */
static void spread_heat(flow *self, bool warm)
{
    for (block *b; (b = flow_next_visit(self));) {
        *(warm ? &b->is_warm : &b->is_cold) = true;
        if (b->next && block_falls_through(b))
            flow_visit(self, b->next);
        if (b->count && op_has(block_last(b)->op, OPF_JUMP))
            flow_visit(self, flow_target(self, block_last(b)));
    }
}

/* Moves the blocks that only an exception leads to after all others. */
void flow_move_cold_blocks(flow *self)
{
    if (!self->has_handlers)
        return;
    flow_begin_walk(self);
    flow_visit(self, self->entry);
    spread_heat(self, true);
    EACH_BLOCK(b, self)
        if (b->is_handler)
            flow_visit(self, b);
    spread_heat(self, false);

    EACH_BLOCK(b, self) {
        if (!b->is_cold || !block_falls_through(b) || !b->next || !b->next->is_warm)
            continue;
        block *onward = flow_add_block_after(self, b);
        onward->is_cold = true;
        onward->predecessors = 1;
        block_append(self, onward, (instruction){OP_JUMP_NO_INTERRUPT, onward->next->number, NO_SPAN});
    }
    block *cold = NULL, **ends[2] = {&self->entry, &cold};
    EACH_BLOCK(b, self) {
        *ends[b->is_cold] = b;
        ends[b->is_cold] = &b->next;
    }
    *ends[true] = NULL;
    *ends[false] = cold;
    flow_remove_nops_and_jumps(self);
}

static void enter_with_depth(flow *self, block *b, int depth)
{
    assert(!b->visited || b->depth == depth);
    b->depth = depth;
    flow_visit(self, b);
}

/* Returns the most values that the stack ever holds. */
int flow_measure_stack(flow *self)
{
    int deepest = 0;
    flow_begin_walk(self);
    enter_with_depth(self, self->entry, 0);
    for (block *b; (b = flow_next_visit(self));) {
        int depth = b->depth;
        deepest = Py_MAX(deepest, depth);
        EACH_INSTRUCTION(i, b) {
            int after = depth + opcode_pushes(i->op, i->arg) - opcode_pops(i->op, i->arg);
            if (op_has(i->op, OPF_JUMP | OPF_HANDLER) && i->op != OP_END_ASYNC_FOR)
                enter_with_depth(self, flow_target(self, i), after);
            if (!op_has(i->op, OPF_HANDLER))
                depth = after;
            deepest = Py_MAX(deepest, depth);
        }
        if (b->next && block_falls_through(b))
            enter_with_depth(self, b->next, depth);
    }
    return deepest;
}
