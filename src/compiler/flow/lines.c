/* compiler/flow/lines.c: the passes that decide which lines a tracer sees.
 *
 * Instructions that the source has no words for, such as the return at the end of a function, start without a
 * position and take that of whatever runs before them. Where several paths lead to one, each gets a copy.
 */
#include "compiler/flow/flow.h"

enum { LARGEST_COPIED_EXIT = 4 };

static bool lacks_lines(block *b)
{
    EACH_INSTRUCTION(i, b)
        if (i->at.line >= 0)
            return false;
    return true;
}

static bool leaves(block *b) { return b->count && op_leaves(block_last(b)->op); }

static void append_copy(flow *self, block *b, block *source)
{
    for (int i = 0, count = source->count; i < count; i++)
        block_append(self, b, source->items[i]);
}

static bool inline_target(flow *self, block *b)
{
    instruction *jump = block_last(b);
    if (!jump || !op_is_plain_jump(jump->op))
        return false;
    block *target = flow_target(self, jump);
    bool unplaced = !block_falls_through(target) && lacks_lines(target);
    if (target == b || !(unplaced || (leaves(target) && target->count <= LARGEST_COPIED_EXIT)))
        return false;
    int op = jump->op;
    instruction_drop(jump);
    append_copy(self, b, target);
    if (op == OP_JUMP && block_last(b)->op == OP_JUMP_NO_INTERRUPT)
        block_last(b)->op = OP_JUMP;
    return true;
}

/* Replaces a jump to a short way out, or to a block with no lines, by a copy of that block. */
void flow_inline_exits(flow *self)
{
    for (bool changed = true; changed;) {
        changed = false;
        EACH_BLOCK(b, self)
            changed |= inline_target(self, b);
    }
}

/* A frame must have a line when it is left, and wherever a signal handler may run. */
static bool needs_a_line(block *b) { return b->count && (leaves(b) || block_last(b)->op == OP_JUMP) && lacks_lines(b); }

static void copy_shared_exits(flow *self)
{
    EACH_BLOCK(b, self) {
        instruction *jump = block_last(b);
        if (!jump || !op_has(jump->op, OPF_JUMP))
            continue;
        block *target = block_skip_empty(flow_target(self, jump));
        if (target->predecessors <= 1 || !needs_a_line(target))
            continue;
        block *copy = flow_add_block_after(self, target);
        append_copy(self, copy, target);
        copy->items[0].at = jump->at;
        copy->predecessors = copy->is_target = 1;
        target->predecessors--;
        jump->arg = copy->number;
    }
    EACH_BLOCK(b, self)
        if (b->count && b->next && block_falls_through(b) && needs_a_line(b->next))
            b->next->items[0].at = block_last(b)->at;
}

static void hand_position_to(block *b, span at)
{
    if (b->predecessors == 1 && b->count && b->items[0].at.line == NO_SPAN.line)
        b->items[0].at = at;
}

void flow_fill_positions(flow *self)
{
    copy_shared_exits(self);
    EACH_BLOCK(b, self) {
        if (!b->count)
            continue;
        for (int i = 1; i < b->count; i++)
            if (b->items[i].at.line == NO_SPAN.line)
                b->items[i].at = b->items[i - 1].at;
        instruction *last = block_last(b);
        if (b->next && block_falls_through(b))
            hand_position_to(b->next, last->at);
        if (op_has(last->op, OPF_JUMP))
            hand_position_to(flow_target(self, last), last->at);
    }
}

static int first_line_from(block *b)
{
    if ((b = block_skip_empty(b)))
        EACH_INSTRUCTION(i, b)
            if (i->op != OP_NOP || i->at.line >= 0)
                return i->at.line;
    return -1;
}

static bool is_needless_nop(block *b, instruction *nop, int previous_line)
{
    if (nop->at.line < 0 || nop->at.line == previous_line)
        return true;
    if (nop == block_last(b))
        return nop->at.line == first_line_from(b->next);
    if (nop[1].at.line < 0)
        nop[1].at = nop->at;
    return nop[1].at.line == nop->at.line;
}

bool block_remove_nops(block *b)
{
    instruction *i = b->items, *end = i + b->count;
    while (i < end && i->op != OP_NOP)
        i++;
    if (i == end)
        return false;
    instruction *kept = i;
    for (; i < end; i++)
        if (i->op != OP_NOP || !is_needless_nop(b, i, kept > b->items ? kept[-1].at.line : -1))
            *kept++ = *i;
    b->count = kept - b->items;
    return kept != end;
}

void flow_remove_nops_and_jumps(flow *self)
{
    for (bool changed = true; changed;) {
        changed = false;
        EACH_BLOCK(b, self)
            changed |= block_remove_nops(b);
        EACH_BLOCK(b, self) {
            instruction *last = block_last(b);
            if (last && op_is_plain_jump(last->op) &&
                block_skip_empty(flow_target(self, last)) == block_skip_empty(b->next)) {
                instruction_drop(last);
                changed = true;
            }
        }
    }
}
