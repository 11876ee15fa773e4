/* vm/translate/verify.c: decodes bytecode and proves that running it stays inside its frame.
 *
 * Arguments are in range, jumps land on instructions, the stack has one depth at each point, and NULL reaches only the
 * operands that allow it. The types of operands are for the handlers to check.
 */
#include "types/exception/exception.h"
#include "vm/routines/routines.h"
#include "vm/translate/steps.h"

enum { TRACKED_BITS = 64, MOST_SLOTS = UINT16_MAX - 1 };

COLD static int refuse(const step_list *list, uint32_t offset, const char *fault)
{
    return error_format(PyExc_SystemError, "%U:%d: invalid bytecode in %U: %s", list->code->co_filename,
                        PyCode_Addr2Line(list->code, (int)offset * 2), list->code->co_name, fault);
}

static uint64_t bit(size_t index) { return (uint64_t)(index < TRACKED_BITS) << index % TRACKED_BITS; }
static uint64_t bits_below(size_t index) { return bit(index) - 1; }

/* Much code runs only once, so verifying it is a large part of importing. A jump on the opcode would be mispredicted;
 * these rules let the common bytecodes through without one. */

enum {
    READS_VARIABLE = 1, /* and must check that it is bound, unless it is sure to be */
    BINDS_VARIABLE = 2,
    CALLS = 4,
    PUSHES_NULL = 8,
    PUSHES_NULL_IF_ODD = 16,
    IS_PAIR = 32,
    IS_PECULIAR = 64, /* see apply_peculiar */
};

typedef struct {
    uint16_t lowest, limit; /* of the argument, if the limit is not zero */
    uint8_t shift;          /* of the argument, before it is compared */
    uint8_t traits;
} opcode_rule;

// clang-format off
#define NEVER_VALID {1, 1}
#define STACK_DISTANCE {1, MOST_SLOTS}
// clang-format on
static const opcode_rule rules[UINT8_MAX + 1] = {
    [OP_BINARY_OP] = {0, NB_COUNT},
    [OP_BUILD_INTERPOLATION] = {0, CONVERT_ASCII + 1, 2},
    [OP_BUILD_SLICE] = {2, 4},
    [OP_CACHE] = NEVER_VALID,
    [OP_CALL] = {.traits = CALLS},
    [OP_CALL_FUNCTION_EX] = {.traits = CALLS},
    [OP_CALL_INTRINSIC_1] = {1, INTRINSIC_1_COUNT},
    [OP_CALL_INTRINSIC_2] = {1, INTRINSIC_2_COUNT},
    [OP_CALL_KW] = {.traits = CALLS},
    [OP_COMPARE_OP] = {0, Py_GE + 1, COMPARE_SHIFT},
    [OP_CONVERT_VALUE] = {CONVERT_STR, CONVERT_ASCII + 1},
    [OP_COPY] = STACK_DISTANCE,
    [OP_COPY_FREE_VARS] = {.traits = IS_PECULIAR},
    [OP_DELETE_FAST] = {.traits = IS_PECULIAR},
    [OP_DICT_MERGE] = STACK_DISTANCE,
    [OP_DICT_UPDATE] = STACK_DISTANCE,
    [OP_EXIT_INIT_CHECK] = NEVER_VALID,
    [OP_FOR_ITER] = {.traits = IS_PECULIAR},
    [OP_INTERPRETER_EXIT] = NEVER_VALID,
    [OP_LIST_APPEND] = STACK_DISTANCE,
    [OP_LIST_EXTEND] = STACK_DISTANCE,
    [OP_LOAD_ATTR] = {.shift = 1, PUSHES_NULL_IF_ODD},
    [OP_LOAD_COMMON_CONSTANT] = {0, CONSTANT_COUNT},
    [OP_LOAD_FAST] = {.traits = READS_VARIABLE | BINDS_VARIABLE},
    [OP_LOAD_FAST_AND_CLEAR] = {.traits = PUSHES_NULL | IS_PECULIAR},
    [OP_LOAD_FAST_BORROW] = {.traits = READS_VARIABLE | BINDS_VARIABLE},
    [OP_LOAD_FAST_BORROW_LOAD_FAST_BORROW] = {.traits = IS_PAIR},
    [OP_LOAD_FAST_CHECK] = {.traits = BINDS_VARIABLE},
    [OP_LOAD_FAST_LOAD_FAST] = {.traits = IS_PAIR},
    [OP_LOAD_GLOBAL] = {.shift = 1, PUSHES_NULL_IF_ODD},
    [OP_LOAD_SMALL_INT] = {0, UINT8_MAX + 1},
    [OP_LOAD_SPECIAL] = {0, SPECIAL_COUNT, .traits = PUSHES_NULL},
    [OP_LOAD_SUPER_ATTR] = {.shift = 2, PUSHES_NULL_IF_ODD},
    [OP_MAKE_CELL] = {.traits = BINDS_VARIABLE},
    [OP_MAP_ADD] = STACK_DISTANCE,
    [OP_PUSH_NULL] = {.traits = PUSHES_NULL},
    [OP_RAISE_VARARGS] = {0, 3},
    [OP_RESERVED] = NEVER_VALID,
    [OP_RETURN_GENERATOR] = {.traits = IS_PECULIAR},
    [OP_SET_ADD] = STACK_DISTANCE,
    [OP_SET_UPDATE] = STACK_DISTANCE,
    [OP_STORE_FAST] = {.traits = BINDS_VARIABLE},
    [OP_STORE_FAST_LOAD_FAST] = {.traits = IS_PAIR},
    [OP_STORE_FAST_STORE_FAST] = {.traits = IS_PAIR},
    [OP_SWAP] = {1, MOST_SLOTS, .traits = IS_PECULIAR},
    [OP_YIELD_VALUE] = {.traits = IS_PECULIAR},
};

enum { INDEX_FLAGS = OPF_CONST | OPF_NAME | OPF_LOCAL | OPF_FREE, LARGEST_ARGUMENT = (1 << 28) - 1 };

/* `limits` is indexed by the INDEX_FLAGS of an opcode. */
ALWAYS_INLINE bool argument_is_in_range(const uint32_t *limits, int op, uint32_t arg)
{
    opcode_rule rule = rules[op];
    uint32_t limit = rule.limit | (limits[opcode_table[op].flags & INDEX_FLAGS] & -(uint32_t)!rule.limit);
    return (arg >> rule.shift) - rule.lowest < limit - rule.lowest;
}

/* Makes two steps of the one at `first`, which names two variables. */
static void split_pair(step *first)
{
    int op = first->op;
    bool loads = op == OP_LOAD_FAST_LOAD_FAST, borrows = op == OP_LOAD_FAST_BORROW_LOAD_FAST_BORROW;
    first[1] = *first;
    first->op = loads ? OP_LOAD_FAST : borrows ? OP_LOAD_FAST_BORROW : OP_STORE_FAST;
    first->arg >>= 4;
    first[1].op = op == OP_STORE_FAST_LOAD_FAST ? OP_LOAD_FAST : first->op;
    first[1].arg &= 15;
    first[1].is_second_half = true;
}

/* Jump targets are left as offsets. */
static int decode(step_list *list)
{
    const PyCodeObject *code = list->code;
    const uint32_t limits[INDEX_FLAGS + 1] = {
        [0] = LARGEST_ARGUMENT + 1,
        [OPF_CONST] = (uint32_t)Py_MIN(PyTuple_GET_SIZE(code->co_consts), UINT32_MAX),
        [OPF_NAME] = (uint32_t)Py_MIN(PyTuple_GET_SIZE(code->co_names), UINT32_MAX),
        [OPF_LOCAL] = code->co_nlocalsplus,
        [OPF_FREE] = code->co_nlocalsplus,
    };
    const uint8_t *units = (const uint8_t *)PyBytes_AS_STRING(((code_object *)code)->bytecode);
    uint32_t size = (uint32_t)Py_SIZE(code), arg = 0, start = 0;
    step *made = list->steps;
    for (uint32_t at = 0; at < size;) {
        int op = units[2 * (size_t)at];
        const opcode_info *info = &opcode_table[op];
        if (!info->name)
            return error_format(PyExc_SystemError, "%U:%d: unknown opcode %d", code->co_filename,
                                PyCode_Addr2Line(list->code, (int)at * 2), op);
        arg = arg << 8 | units[2 * (size_t)at + 1];
        uint32_t offset = at;
        at += 1 + info->caches;
        if (UNLIKELY(op == OP_EXTENDED_ARG))
            continue;
        int32_t target = (int32_t)((info->flags & OPF_BACKWARD ? at - arg : at + arg) & INT32_MAX);
        bool jumps = (info->flags & OPF_JUMP) & -(op != OP_END_ASYNC_FOR);
        *made = (step){.op = op,
                       .arg = arg & -(uint32_t)(info->flags & OPF_ARG),
                       .start = start,
                       .offset = offset,
                       .target = target | (jumps - 1), /* or NO_STEP */
                       .handler = -1,
                       .depth = -1};
        bool fits = true;
        if (rules[op].traits & IS_PAIR) {
            split_pair(made);
            fits = made++->arg < limits[OPF_LOCAL];
        }
        if (UNLIKELY(!fits || !argument_is_in_range(limits, made->op, made->arg)))
            return refuse(list, offset, "an argument is out of range");
        made++;
        arg = 0;
        start = at;
    }
    list->count = (int)(made - list->steps);
    return 0;
}

/* Makes the step that starts at `offset` a label, and returns it. */
static int label_at(step_list *list, uint32_t offset)
{
    int low = 0;
    for (int count = list->count; count > 0; count /= 2)
        low += -(list->steps[low + count / 2].start < offset) & (count - count / 2);
    if (low == list->count || list->steps[low].start != offset)
        return refuse(list, offset, "a jump leads to no instruction");
    list->steps[low].is_label = true;
    return low;
}

static int link_labels(step_list *list)
{
    for (step *each = list->steps; each < list->steps + list->count; each++) {
        if (each->target != NO_STEP && (each->target = label_at(list, each->target)) < 0)
            return -1;
    }
    const uint8_t *cursor = (const uint8_t *)PyBytes_AS_STRING(list->code->co_exceptiontable);
    const uint8_t *limit = cursor + PyBytes_GET_SIZE(list->code->co_exceptiontable);
    code_handler handler;
    for (int at = 0, end = 0; code_handlers_next(&cursor, limit, &handler); end = handler.end) {
        int target = label_at(list, handler.target);
        if (target < 0)
            return -1;
        if (handler.start < end || handler.depth >= MOST_SLOTS)
            return refuse(list, handler.start, "the exception table is out of order");
        for (; at < list->count && list->steps[at].offset < (uint32_t)handler.end; at++) {
            if (list->steps[at].offset >= (uint32_t)handler.start)
                list->steps[at].handler = (int32_t)list->catches.count;
        }
        vm_catch made = {handler.start, handler.end, target, handler.depth, handler.wants_offset};
        if (!vector_push(&list->catches, made))
            return PyErr_NoMemory(), -1;
    }
    return 0;
}

typedef struct {
    int depth;
    uint64_t maybe_null, maybe_unbound;
} flow_state;

typedef struct {
    step_list *list;
    int *queue; /* of labels whose state has changed */
    int queued;
} flow;

static int flow_into(flow *self, int index, flow_state state)
{
    step *label = &self->list->steps[index];
    state.maybe_null &= bits_below(state.depth);
    if (label->depth >= 0 && label->depth != state.depth)
        return refuse(self->list, label->offset, "the stack has two depths");
    bool changed =
        label->depth < 0 || (state.maybe_null & ~label->maybe_null) || (state.maybe_unbound & ~label->maybe_unbound);
    label->depth = state.depth;
    label->maybe_null |= state.maybe_null;
    label->maybe_unbound |= state.maybe_unbound;
    if (changed && !label->is_queued) {
        label->is_queued = true;
        self->queue[self->queued++] = index;
    }
    return 0;
}

/* Which of the operands that a step reads may be NULL, as bits from the deepest. So may the second of any call. */
static uint64_t tolerated_nulls(const step *self, int pops)
{
    switch (self->op) {
    case OP_WITH_EXCEPT_START: return 2;
    case OP_CALL_FUNCTION_EX: return 8;
    case OP_DICT_MERGE: return ~(1 | 8 | bit(pops - 1));
    case OP_POP_TOP:
    case OP_STORE_FAST:
    case OP_SWAP: return ~(uint64_t)0;
    case OP_COPY: return ~(uint64_t)1;
    case OP_RERAISE:
    case OP_LIST_APPEND:
    case OP_LIST_EXTEND:
    case OP_SET_ADD:
    case OP_SET_UPDATE:
    case OP_DICT_UPDATE: return ~(1 | bit(pops - 1));
    case OP_MAP_ADD: return ~(1 | bit(pops - 1) | bit(pops - 2));
    default: return 0;
    }
}

static int apply_peculiar(step_list *list, const step *self, flow_state *state, int base)
{
    const PyCodeObject *code = list->code;
    uint64_t swapped = bit(base) | bit(state->depth - 1);
    switch (self->op) {
    case OP_LOAD_FAST_AND_CLEAR:
    case OP_DELETE_FAST: state->maybe_unbound |= bit(self->arg); return 0;
    case OP_SWAP:
        if (!(state->maybe_null & bit(base)) != !(state->maybe_null & bit(state->depth - 1)))
            state->maybe_null ^= swapped;
        return 0;
    case OP_FOR_ITER:
        return list->steps[self->target].op == OP_END_FOR ? 0 : refuse(list, self->offset, "a loop has no end");
    case OP_COPY_FREE_VARS:
        if (self->arg > (uint32_t)code->co_nlocalsplus)
            break;
        state->maybe_unbound &= bits_below(code->co_nlocalsplus - self->arg);
        return 0;
    default:
        if (code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR))
            return 0;
    }
    return refuse(list, self->offset, "an argument is out of range");
}

ALWAYS_INLINE uint64_t all_bits_if(bool condition) { return -(uint64_t)condition; }

/* Steps the state over one step. */
ALWAYS_INLINE int apply(step_list *list, step *self, flow_state *state)
{
    int pops = opcode_pops(self->op, (int)self->arg), pushes = opcode_pushes(self->op, (int)self->arg);
    int base = state->depth - pops, top = base + pushes;
    if (base < 0)
        return refuse(list, self->offset, "the stack underflows");
    if (top + list->code->co_nlocalsplus > MOST_SLOTS)
        return error_format(PyExc_MemoryError, "%U has more than %d variables and temporary values",
                            list->code->co_name, MOST_SLOTS);
    unsigned traits = rules[self->op].traits;
    uint64_t nulls = state->maybe_null, variable = bit(self->arg);
    uint64_t operands = (base < TRACKED_BITS ? nulls >> base : 0) & ~(all_bits_if(traits & CALLS) & 2);
    if (UNLIKELY(all_bits_if(traits & READS_VARIABLE) & ((state->maybe_unbound & variable) | !variable)))
        self->op = OP_LOAD_FAST_CHECK;
    state->maybe_unbound &= ~(variable & all_bits_if(traits & BINDS_VARIABLE));
    if (UNLIKELY(operands)) {
        if (operands & ~tolerated_nulls(self, pops))
            return refuse(list, self->offset, "an operand may be missing");
        state->maybe_unbound |= self->op == OP_STORE_FAST ? variable : 0;
    }
    bool pushes_null = traits & (PUSHES_NULL | (self->arg & 1) * PUSHES_NULL_IF_ODD);
    state->maybe_null =
        (nulls & bits_below(top - (pushes & all_bits_if(traits & CALLS)))) | (bit(top - 1) & all_bits_if(pushes_null));
    state->depth = top;
    list->deepest = Py_MAX(list->deepest, top);
    return UNLIKELY(traits & IS_PECULIAR) ? apply_peculiar(list, self, state, base) : 0;
}

static int flow_to_handler(flow *self, const step *from, flow_state state)
{
    const vm_catch *handler = &self->list->catches.items[from->handler];
    state.maybe_null &= bits_below(handler->depth);
    state.depth = handler->depth + handler->wants_offset + 1;
    self->list->deepest = Py_MAX(self->list->deepest, state.depth);
    return flow_into(self, (int)handler->target, state);
}

static int follow_block(flow *self, int index)
{
    step_list *list = self->list;
    step *each = &list->steps[index];
    each->is_queued = false;
    flow_state state = {each->depth, each->maybe_null, each->maybe_unbound};
    for (;;) {
        each->depth = state.depth;
        if ((each->handler >= 0 && flow_to_handler(self, each, state) < 0) || apply(list, each, &state) < 0)
            return -1;
        if (each->target != NO_STEP && flow_into(self, each->target, state) < 0)
            return -1;
        if (opcode_table[each->op].flags & OPF_ENDS)
            return 0;
        if (++each == list->steps + list->count)
            return refuse(list, each[-1].offset, "it runs off the end");
        if (each->is_label)
            return flow_into(self, (int)(each - list->steps), state);
    }
}

static int follow_flow(step_list *list)
{
    const PyCodeObject *code = list->code;
    if (!list->count)
        return refuse(list, 0, "it is empty");
    flow self = {list, heap_alloc_unobserved(list->count * sizeof(int)), 0};
    if (!self.queue)
        return PyErr_NoMemory(), -1;
    int parameters = code->co_argcount + code->co_kwonlyargcount + !!(code->co_flags & CO_VARARGS) +
                     !!(code->co_flags & CO_VARKEYWORDS);
    int status = flow_into(&self, 0, (flow_state){0, 0, ~bits_below(parameters)});
    while (status == 0 && self.queued)
        status = follow_block(&self, self.queue[--self.queued]);
    heap_free(self.queue);
    return status;
}

int steps_read(step_list *list, PyCodeObject *code)
{
    list->code = code;
    /* An instruction that names two variables makes two steps. Pages that are never touched cost nothing. */
    list->steps = malloc((2 * Py_SIZE(code) + 1) * sizeof(step));
    if (!list->steps)
        return PyErr_NoMemory(), -1;
    return decode(list) < 0 || link_labels(list) < 0 ? -1 : follow_flow(list);
}

void steps_free(step_list *list)
{
    free(list->steps);
    vector_free(&list->catches);
}
