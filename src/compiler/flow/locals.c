/* compiler/flow/locals.c: decides where a frame's variables are, and how each load of one is done. */
#include "compiler/flow/flow.h"

/* Loads that must check for an unbound variable */

enum { GROUP_SIZE = 64, MOST_GROUPS = 16 };

static void may_be_unbound_in(flow *self, block *b, uint64_t unbound)
{
    if (unbound & ~b->maybe_unbound) {
        b->maybe_unbound |= unbound;
        flow_visit(self, b);
    }
}

/* Follows the variables from `base` up to base + GROUP_SIZE through a block. */
static void follow_group(flow *self, block *b, int base)
{
    uint64_t unbound = b->maybe_unbound;
    EACH_INSTRUCTION(i, b) {
        if (i->handler)
            may_be_unbound_in(self, i->handler, unbound);
        if (!op_has(i->op, OPF_LOCAL) || (unsigned)(i->arg - base) >= GROUP_SIZE)
            continue;
        uint64_t bit = 1ull << (i->arg - base);
        switch (i->op) {
        case OP_DELETE_FAST:
        case OP_LOAD_FAST_AND_CLEAR:
        case OP_STORE_FAST_MAYBE_NULL: unbound |= bit; break;
        case OP_LOAD_FAST:
            if (unbound & bit)
                i->op = OP_LOAD_FAST_CHECK;
            FALLTHROUGH;
        case OP_LOAD_FAST_CHECK:
        case OP_STORE_FAST: unbound &= ~bit;
        }
    }
    if (b->next && block_falls_through(b))
        may_be_unbound_in(self, b->next, unbound);
    if (b->count && op_has(block_last(b)->op, OPF_JUMP))
        may_be_unbound_in(self, flow_target(self, block_last(b)), unbound);
}

/* Each group of variables costs a walk of its own, so past a limit they are all checked instead. */
void flow_check_unbound_locals(flow *self)
{
    int base = 0;
    for (; base < self->locals.count && base < GROUP_SIZE * MOST_GROUPS; base += GROUP_SIZE) {
        int parameters = Py_MAX(self->parameter_count - base, 0);
        EACH_BLOCK(b, self) {
            b->maybe_unbound = b == self->entry && parameters < GROUP_SIZE ? ~0ull << parameters : 0;
            b->visited = true;
            b->next_work = b->next;
        }
        self->work = self->entry;
        for (block *b; (b = flow_next_visit(self));) {
            b->visited = false;
            follow_group(self, b, base);
        }
    }
    if (base < self->locals.count)
        EACH_BLOCK(b, self)
            EACH_INSTRUCTION(i, b)
                if (i->op == OP_LOAD_FAST && i->arg >= base)
                    i->op = OP_LOAD_FAST_CHECK;
}

/* Loads that can borrow
 *
 * A load borrows if its value is consumed within the block, is not stored in a variable, and the variable that it
 * came from keeps its own reference until then. So each load is presumed to borrow, and is made to own otherwise. */

typedef struct {
    instruction *load; /* NULL for any other value */
    int variable;
} stacked;

typedef struct {
    stacked *bottom, *top; /* top is just past the last value */
} shadow_stack;

static void must_own(stacked value)
{
    if (value.load)
        value.load->op = value.load->op == OP_LOAD_FAST_BORROW || value.load->op == OP_LOAD_FAST
                             ? OP_LOAD_FAST
                             : OP_LOAD_FAST_LOAD_FAST;
}

static void rebind(shadow_stack *stack, int variable)
{
    for (stacked *value = stack->bottom; value < stack->top; value++)
        if (value->variable == variable)
            must_own(*value);
}

static void store(shadow_stack *stack, int variable)
{
    must_own(*--stack->top);
    rebind(stack, variable);
}

static void push_others(shadow_stack *stack, int count)
{
    while (count-- > 0)
        *stack->top++ = (stacked){0};
}

static void follow_instruction(shadow_stack *stack, instruction *i)
{
    stacked *top = stack->top, moved;
    switch (i->op) {
    case OP_LOAD_FAST:
        i->op = OP_LOAD_FAST_BORROW;
        *stack->top++ = (stacked){i, i->arg};
        return;
    case OP_LOAD_FAST_LOAD_FAST:
        i->op = OP_LOAD_FAST_BORROW_LOAD_FAST_BORROW;
        *stack->top++ = (stacked){i, i->arg >> 4};
        *stack->top++ = (stacked){i, i->arg & 15};
        return;
    case OP_STORE_FAST: return store(stack, i->arg);
    case OP_STORE_FAST_LOAD_FAST: store(stack, i->arg >> 4); return push_others(stack, 1);
    case OP_STORE_FAST_STORE_FAST: store(stack, i->arg >> 4); return store(stack, i->arg & 15);
    case OP_DELETE_FAST: return rebind(stack, i->arg);
    case OP_LOAD_FAST_AND_CLEAR: rebind(stack, i->arg); return push_others(stack, 1);
    case OP_COPY: *stack->top++ = top[-i->arg]; return;
    case OP_SWAP: moved = top[-1], top[-1] = top[-i->arg], top[-i->arg] = moved; return;
    case OP_CHECK_EXC_MATCH:
    case OP_SEND: top[-1] = (stacked){0}; return;
    }

    int pops = opcode_pops(i->op, i->arg), pushes = opcode_pushes(i->op, i->arg);
    switch (i->op) {
    /* These leave, or may leave, the values below their results as they were. */
    case OP_DICT_MERGE:
    case OP_DICT_UPDATE:
    case OP_LIST_APPEND:
    case OP_LIST_EXTEND:
    case OP_MAP_ADD:
    case OP_RERAISE:
    case OP_SET_ADD:
    case OP_SET_UPDATE: stack->top -= pops - pushes; return;
    case OP_FORMAT_SIMPLE:
    case OP_FOR_ITER:
    case OP_GET_ANEXT:
    case OP_GET_LEN:
    case OP_GET_YIELD_FROM_ITER:
    case OP_IMPORT_FROM:
    case OP_MATCH_KEYS:
    case OP_MATCH_MAPPING:
    case OP_MATCH_SEQUENCE:
    case OP_WITH_EXCEPT_START: return push_others(stack, pushes - pops);
    }
    /* And these leave their last operand on top. */
    bool keeps_top = i->op == OP_END_SEND || i->op == OP_SET_FUNCTION_ATTRIBUTE || i->op == OP_LOAD_SPECIAL ||
                     i->op == OP_PUSH_EXC_INFO ||
                     ((i->op == OP_LOAD_ATTR || i->op == OP_LOAD_SUPER_ATTR) && i->arg & 1);
    moved = keeps_top ? top[-1] : (stacked){0};
    stack->top -= pops;
    push_others(stack, pushes);
    if (keeps_top)
        stack->top[-1] = moved;
}

void flow_borrow_locals(flow *self)
{
    if (!self->locals.count && !self->frees.count)
        return;
    shadow_stack stack = {JOB_ARRAY(self->job, scratch, stacked, self->parts.stacksize + 1)};
    EACH_BLOCK(b, self) {
        if (b->is_cold)
            continue;
        stack.top = stack.bottom;
        push_others(&stack, b->count ? b->depth : 0);
        EACH_INSTRUCTION(i, b)
            follow_instruction(&stack, i);
        while (stack.top > stack.bottom)
            must_own(*--stack.top);
    }
}

/* The layout of a frame */

/* A cell shares the slot of the local of the same name; the other cells follow the locals, and then the free variables.
 */
static int *assign_slots(flow *self)
{
    job *job = self->job;
    int *slots = JOB_ARRAY(job, scratch, int, self->cells.count + self->frees.count), *slot = slots;
    EACH(cell, self->cells) {
        *slot = table_add(job, &job->scratch, &self->locals, cell.key);
        self->locals.items[*slot++].value |= VARIABLE_CELL;
    }
    int count = self->locals.count + self->frees.count;
    PyObject *names = job_keep(job, PyTuple_New(count));
    uint8_t *kinds = JOB_ARRAY(job, scratch, uint8_t, count);
    for (int i = 0; i < count; i++) {
        bool is_free = i >= self->locals.count;
        table_entry *variable = is_free ? &self->frees.items[i - self->locals.count] : &self->locals.items[i];
        PyTuple_SET_ITEM(names, i, Py_NewRef(variable->key));
        kinds[i] = is_free ? VARIABLE_FREE : variable->value;
        if (is_free)
            *slot++ = i;
    }
    self->parts.localsplusnames = job_constant(job, names);
    self->parts.localspluskinds = job_constant(job, job_keep(job, PyBytes_FromStringAndSize((char *)kinds, count)));
    return slots;
}

/* Numbers the variables, and starts the code with the instructions that set them up. */
void flow_lay_out_variables(flow *self)
{
    int *slots = assign_slots(self);
    if (self->cells.count || self->frees.count)
        EACH_BLOCK(b, self)
            EACH_INSTRUCTION(i, b)
                if (op_has(i->op, OPF_FREE) || i->op == OP_LOAD_DEREF || i->op == OP_LOAD_CLOSURE)
                    i->arg = slots[i->arg];

    block *prologue = flow_add_block_after(self, NULL);
    if (self->frees.count)
        block_append(self, prologue, (instruction){OP_COPY_FREE_VARS, self->frees.count, NO_SPAN});
    for (int i = 0; self->cells.count && i < self->locals.count; i++)
        if (self->locals.items[i].value & VARIABLE_CELL)
            block_append(self, prologue, (instruction){OP_MAKE_CELL, i, NO_SPAN});
    if (self->parts.flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR)) {
        span first_line = {self->parts.firstlineno, -1, self->parts.firstlineno, -1};
        block_append(self, prologue, (instruction){OP_RETURN_GENERATOR, 0, first_line});
        block_append(self, prologue, (instruction){OP_POP_TOP, 0, first_line});
    }
}
