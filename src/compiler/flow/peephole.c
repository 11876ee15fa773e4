/* compiler/flow/peephole.c: replaces short runs of instructions by better ones. */
#include "compiler/flow/flow.h"

static int op_after(block *b, instruction *i) { return i < block_last(b) ? i[1].op : OP_CACHE; }

/* Constants that are tested */

/* `load` is LOAD_CONST None, and IS_OP follows it. */
static void branch_on_none(block *b, instruction *load)
{
    instruction *test = load + 1, *branch = test + 1;
    if (op_after(b, test) == OP_TO_BOOL)
        instruction_drop(branch++);
    if (branch > block_last(b) || (branch->op != OP_POP_JUMP_IF_FALSE && branch->op != OP_POP_JUMP_IF_TRUE))
        return;
    branch->op = test->arg ^ (branch->op == OP_POP_JUMP_IF_FALSE) ? OP_POP_JUMP_IF_NOT_NONE : OP_POP_JUMP_IF_NONE;
    instruction_drop(load);
    instruction_drop(test);
}

static void decide_constant_tests(flow *self, block *b)
{
    PyObject *value = NULL;
    EACH_INSTRUCTION(i, b) {
        if (i->op != OP_COPY || i->arg != 1)
            value = i->op == OP_LOAD_CONST || i->op == OP_LOAD_SMALL_INT ? flow_loaded_constant(self, i) : NULL;
        if (!value)
            continue;
        if (i->op == OP_LOAD_CONST)
            flow_load_constant(self, i, value);
        int next = op_after(b, i);
        bool pops = next == OP_POP_JUMP_IF_FALSE || next == OP_POP_JUMP_IF_TRUE;
        if (pops || next == OP_JUMP_IF_FALSE || next == OP_JUMP_IF_TRUE) {
            if (pops)
                instruction_drop(i);
            if (job_check(self->job, PyObject_IsTrue(value)) ==
                (next == OP_POP_JUMP_IF_TRUE || next == OP_JUMP_IF_TRUE))
                i[1].op = OP_JUMP;
            else
                instruction_drop(i + 1);
        } else if (next == OP_TO_BOOL) {
            instruction_drop(i);
            flow_load_constant(self, i + 1, bool_from(job_check(self->job, PyObject_IsTrue(value))));
        } else if (next == OP_IS_OP && value == Py_None) {
            branch_on_none(b, i);
        }
    }
}

/* Jumps to jumps */

/* Returns whether the block's last instruction was changed. */
static bool shorten_jump(flow *self, block *b)
{
    instruction *jump = block_last(b);
    if (!jump || !op_has(jump->op, OPF_JUMP))
        return false;
    block *target = flow_target(self, jump);
    instruction onward = target->items[0];
    int op = jump->op;
    switch (op) {
    case OP_JUMP_IF_FALSE:
    case OP_JUMP_IF_TRUE:
        if (onward.op != op && (onward.op == OP_JUMP_IF_FALSE || onward.op == OP_JUMP_IF_TRUE)) {
            jump->arg = target->next->number;
            return true;
        }
        if (onward.op != op && onward.op != OP_JUMP)
            return false;
        break;
    case OP_JUMP:
    case OP_JUMP_NO_INTERRUPT:
        if (!op_is_plain_jump(onward.op))
            return false;
        op = onward.op == OP_JUMP ? OP_JUMP : op;
        break;
    case OP_FOR_ITER:
    case OP_SEND:
    case OP_END_ASYNC_FOR: return false;
    default:
        if (onward.op != OP_JUMP)
            return false;
    }
    if (onward.arg == jump->arg)
        return false;
    instruction_drop(jump);
    block_append(self, b, (instruction){op, onward.arg, onward.at, jump->handler});
    return true;
}

/* Swaps */

/* Rewrites a run of SWAPs as the fewest that have the same effect. Returns the last instruction of the run. */
static instruction *shorten_swaps(flow *self, block *b, instruction *first)
{
    instruction *last = first;
    int depth = first->arg, swaps = 1;
    for (; op_after(b, last) == OP_SWAP || op_after(b, last) == OP_NOP; last++) {
        swaps += last[1].op == OP_SWAP;
        depth = Py_MAX(depth, last[1].arg);
    }
    if (swaps == 1)
        return first;
    int *source = JOB_ARRAY(self->job, scratch, int, depth);
    for (int i = 0; i < depth; i++)
        source[i] = i;
    for (instruction *i = first; i <= last; i++) {
        if (i->op == OP_SWAP) {
            int top = source[0];
            source[0] = source[i->arg - 1];
            source[i->arg - 1] = top;
        }
        instruction_drop(i);
    }
    /* Each cycle of the permutation is walked through the top of the stack, and written from the end backwards. */
    instruction *out = last;
    for (int start = 0; start < depth; start++) {
        if (source[start] == start || source[start] < 0)
            continue;
        for (int at = start, next;; at = next) {
            if (at)
                instruction_set(out--, OP_SWAP, at + 1);
            if ((next = source[at]) < 0)
                break;
            source[at] = -1;
        }
    }
    return last;
}

static bool is_store(instruction *i) { return i->op == OP_STORE_FAST || i->op == OP_STORE_FAST_MAYBE_NULL; }

/* Returns the next instruction if it only stores or drops the top of the stack, and is on `line` (if that is known). */
static instruction *next_consumer(block *b, instruction *i, int line)
{
    while (i++ < block_last(b) && (line < 0 || i->at.line == line))
        if (i->op != OP_NOP)
            return is_store(i) || i->op == OP_POP_TOP ? i : NULL;
    return NULL;
}

/* Exchanges the two instructions that consume the swapped values, where nobody could tell. */
static bool swap_consumers(block *b, instruction *swap)
{
    instruction *top = next_consumer(b, swap, -1), *deep = top;
    for (int i = 1; deep && i < swap->arg; i++)
        deep = next_consumer(b, deep, top->at.line);
    if (!deep)
        return false;
    for (instruction *i = top; i <= deep; i++)
        if (is_store(i) &&
            ((i != top && is_store(top) && i->arg == top->arg) || (i != deep && is_store(deep) && i->arg == deep->arg)))
            return false;
    instruction_drop(swap);
    instruction moved = *top;
    *top = *deep;
    *deep = moved;
    return true;
}

static void remove_swaps(flow *self, block *b)
{
    EACH_INSTRUCTION(i, b) {
        if (i->op != OP_SWAP)
            continue;
        i = shorten_swaps(self, b, i);
        for (int back = i - b->items; back >= 0; back--) {
            instruction *earlier = &b->items[back];
            if (earlier->op == OP_SWAP ? !swap_consumers(b, earlier)
                                       : !(earlier->op == OP_NOP || earlier->op == OP_POP_TOP || is_store(earlier)))
                break;
        }
    }
}

/* Neighbours */

/* Makes one instruction of two, at the position of the second. */
static void merge_into_next(instruction *i, int arg)
{
    instruction_set(i + 1, i->op, arg);
    instruction_drop(i);
}

static void simplify_instruction(flow *self, block *b, instruction *i)
{
    int next = op_after(b, i);
    switch (i->op) {
    case OP_BUILD_TUPLE:
        if (next != OP_UNPACK_SEQUENCE || i[1].arg != i->arg || i->arg < 1 || i->arg > 3)
            return fold_tuple(self, b, i);
        i[1].op = OP_SWAP;
        return instruction_drop(i);
    case OP_BUILD_LIST:
    case OP_BUILD_SET: return fold_list_or_set(self, b, i, next == OP_GET_ITER || next == OP_CONTAINS_OP);
    case OP_STORE_FAST:
        if (next == OP_STORE_FAST && i[1].arg == i->arg && i[1].at.line == i->at.line)
            instruction_set(i, OP_POP_TOP, 0);
        return;
    case OP_SWAP:
        if (i->arg == 1)
            instruction_drop(i);
        return;
    case OP_LOAD_GLOBAL:
        if (next == OP_PUSH_NULL && !(i->arg & 1)) {
            i->arg |= 1;
            instruction_drop(i + 1);
        }
        return;
    case OP_COMPARE_OP:
        if (next == OP_TO_BOOL)
            merge_into_next(i, i->arg | COMPARE_TO_BOOL);
        return;
    case OP_IS_OP:
    case OP_CONTAINS_OP:
        if (next == OP_TO_BOOL || next == OP_UNARY_NOT)
            merge_into_next(i, i->arg ^ (next == OP_UNARY_NOT));
        return;
    case OP_TO_BOOL:
        if (next == OP_TO_BOOL)
            merge_into_next(i, 0);
        return;
    case OP_UNARY_NOT:
        if (next == OP_TO_BOOL)
            return merge_into_next(i, 0);
        if (next != OP_UNARY_NOT)
            return fold_operator(self, b, i);
        instruction_drop(i);
        return instruction_drop(i + 1);
    case OP_CALL_INTRINSIC_1:
        if (i->arg == INTRINSIC_UNARY_POSITIVE)
            fold_operator(self, b, i);
        else if (i->arg == INTRINSIC_LIST_TO_TUPLE && next == OP_GET_ITER)
            instruction_drop(i);
        else if (i->arg == INTRINSIC_LIST_TO_TUPLE)
            fold_long_tuple(self, b, i);
        return;
    case OP_UNARY_INVERT:
    case OP_UNARY_NEGATIVE:
    case OP_BINARY_OP: return fold_operator(self, b, i);
    }
}

/* Drops values that are pushed only to be popped. */
static bool remove_unused_values(flow *self)
{
    bool changed = false;
    instruction *push = NULL;
    EACH_BLOCK(b, self) {
        block_remove_nops(b);
        if (b->is_target)
            push = NULL;
        EACH_INSTRUCTION(i, b) {
            if (i->op == OP_POP_TOP && push &&
                (push->op == OP_LOAD_CONST || push->op == OP_LOAD_SMALL_INT ||
                 (push->op == OP_COPY && push->arg == 1))) {
                instruction_drop(push);
                instruction_drop(i);
                changed = true;
            }
            push = i;
        }
    }
    return changed;
}

void flow_simplify(flow *self)
{
    EACH_BLOCK(b, self)
        decide_constant_tests(self, b);
    EACH_BLOCK(b, self) {
        bool has_swaps = false;
        EACH_INSTRUCTION(i, b) {
            simplify_instruction(self, b, i);
            has_swaps |= i->op == OP_SWAP;
        }
        /* The bound is for loops that consist of nothing but jumps. */
        for (int hops = self->blocks.count; hops && shorten_jump(self, b);)
            hops--;
        if (has_swaps)
            remove_swaps(self, b);
    }
    while (remove_unused_values(self)) {
    }
}

/* Makes one instruction of two that load or store locals with small numbers. */
void flow_pair_instructions(flow *self)
{
    EACH_BLOCK(b, self) {
        EACH_INSTRUCTION(i, b) {
            if (i->op != OP_LOAD_FAST && i->op != OP_STORE_FAST)
                continue;
            int next = op_after(b, i);
            int pair = next == OP_LOAD_FAST ? (i->op == OP_LOAD_FAST ? OP_LOAD_FAST_LOAD_FAST : OP_STORE_FAST_LOAD_FAST)
                       : next == OP_STORE_FAST && i->op == OP_STORE_FAST ? OP_STORE_FAST_STORE_FAST
                                                                         : 0;
            if (!pair || (i->arg | i[1].arg) > 15 ||
                (i->at.line >= 0 && i[1].at.line >= 0 && i->at.line != i[1].at.line))
                continue;
            instruction_set(i, pair, i->arg << 4 | i[1].arg);
            instruction_drop(i + 1);
        }
    }
    EACH_BLOCK(b, self)
        block_remove_nops(b);
}
