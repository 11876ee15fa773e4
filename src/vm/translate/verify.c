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

static uint64_t bit(size_t index) { return index < TRACKED_BITS ? (uint64_t)1 << index : 0; }
static uint64_t bits_below(size_t index) { return bit(index) - 1; }

static bool argument_is_in_range(const PyCodeObject *code, int op, uint32_t arg)
{
    unsigned flags = opcode_table[op].flags;
    if (flags & OPF_CONST)
        return arg < PyTuple_GET_SIZE(code->co_consts);
    if (flags & OPF_NAME) {
        int shift = op == OP_LOAD_SUPER_ATTR ? 2 : op == OP_LOAD_ATTR || op == OP_LOAD_GLOBAL;
        return arg >> shift < PyTuple_GET_SIZE(code->co_names);
    }
    if (flags & (OPF_LOCAL | OPF_FREE))
        return arg < (uint32_t)code->co_nlocalsplus;
    switch (op) {
    case OP_BINARY_OP: return arg < NB_COUNT;
    case OP_COMPARE_OP: return arg >> COMPARE_SHIFT <= Py_GE;
    case OP_CALL_INTRINSIC_1: return arg > 0 && arg < INTRINSIC_1_COUNT;
    case OP_CALL_INTRINSIC_2: return arg > 0 && arg < INTRINSIC_2_COUNT;
    case OP_CONVERT_VALUE: return arg >= CONVERT_STR && arg <= CONVERT_ASCII;
    case OP_BUILD_INTERPOLATION: return arg >> 2 <= CONVERT_ASCII;
    case OP_BUILD_SLICE: return arg == 2 || arg == 3;
    case OP_LOAD_COMMON_CONSTANT: return arg < CONSTANT_COUNT;
    case OP_LOAD_SPECIAL: return arg < SPECIAL_COUNT;
    case OP_LOAD_SMALL_INT: return arg <= UINT8_MAX;
    case OP_RAISE_VARARGS: return arg <= 2;
    case OP_COPY_FREE_VARS: return arg <= (uint32_t)code->co_nlocalsplus;
    case OP_RETURN_GENERATOR:
    case OP_YIELD_VALUE: return code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
    case OP_COPY:
    case OP_SWAP:
    case OP_LIST_APPEND:
    case OP_LIST_EXTEND:
    case OP_SET_ADD:
    case OP_SET_UPDATE:
    case OP_MAP_ADD:
    case OP_DICT_UPDATE:
    case OP_DICT_MERGE: return arg > 0 && arg < MOST_SLOTS;
    case OP_CACHE:
    case OP_RESERVED:
    case OP_INTERPRETER_EXIT:
    case OP_EXIT_INIT_CHECK: return false;
    default: return arg < 1 << 28;
    }
}

static int add_step(step_list *list, step made)
{
    if (!argument_is_in_range(list->code, made.op, made.arg))
        return refuse(list, made.offset, "an argument is out of range");
    list->steps[list->count++] = made;
    return 0;
}

static int add_pair(step_list *list, step made, int first, int second)
{
    uint32_t arg = made.arg;
    made.op = first;
    made.arg = arg >> 4;
    if (add_step(list, made) < 0)
        return -1;
    made.op = second;
    made.arg = arg & 15;
    made.is_second_half = true;
    return add_step(list, made);
}

static int add_instruction(step_list *list, step made)
{
    switch (made.op) {
    case OP_LOAD_FAST_LOAD_FAST: return add_pair(list, made, OP_LOAD_FAST, OP_LOAD_FAST);
    case OP_LOAD_FAST_BORROW_LOAD_FAST_BORROW: return add_pair(list, made, OP_LOAD_FAST_BORROW, OP_LOAD_FAST_BORROW);
    case OP_STORE_FAST_LOAD_FAST: return add_pair(list, made, OP_STORE_FAST, OP_LOAD_FAST);
    case OP_STORE_FAST_STORE_FAST: return add_pair(list, made, OP_STORE_FAST, OP_STORE_FAST);
    default: return add_step(list, made);
    }
}

/* Jump targets are left as offsets. */
static int decode(step_list *list)
{
    const uint8_t *units = (const uint8_t *)PyBytes_AS_STRING(((code_object *)list->code)->bytecode);
    uint32_t size = (uint32_t)Py_SIZE(list->code), arg = 0, start = 0;
    for (uint32_t at = 0; at < size;) {
        int op = units[2 * (size_t)at];
        const opcode_info *info = &opcode_table[op];
        if (!info->name)
            return error_format(PyExc_SystemError, "%U:%d: unknown opcode %d", list->code->co_filename,
                                PyCode_Addr2Line(list->code, (int)at * 2), op);
        arg = arg << 8 | units[2 * (size_t)at + 1];
        uint32_t offset = at;
        at += 1 + info->caches;
        if (op == OP_EXTENDED_ARG)
            continue;
        step made = {.op = op,
                     .arg = info->flags & OPF_ARG ? arg : 0,
                     .start = start,
                     .offset = offset,
                     .target = NO_STEP,
                     .handler = -1,
                     .depth = -1};
        if ((info->flags & OPF_JUMP) && op != OP_END_ASYNC_FOR)
            made.target = (int32_t)((info->flags & OPF_BACKWARD ? at - arg : at + arg) & INT32_MAX);
        if (add_instruction(list, made) < 0)
            return -1;
        arg = 0;
        start = at;
    }
    return 0;
}

/* Makes the step that starts at `offset` a label, and returns it. */
static int label_at(step_list *list, uint32_t offset)
{
    int low = 0;
    for (int high = list->count; low < high;) {
        int middle = (low + high) / 2;
        if (list->steps[middle].start < offset)
            low = middle + 1;
        else
            high = middle;
    }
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

/* Which of the operands that a step reads may be NULL, as bits from the deepest. */
static uint64_t tolerated_nulls(const step *self, int pops)
{
    switch (self->op) {
    case OP_CALL:
    case OP_CALL_KW:
    case OP_WITH_EXCEPT_START: return 2;
    case OP_CALL_FUNCTION_EX: return 2 | 8;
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

/* Steps the state over one step. */
static int apply(step_list *list, step *self, flow_state *state)
{
    int pops = opcode_pops(self->op, (int)self->arg), pushes = opcode_pushes(self->op, (int)self->arg);
    int base = state->depth - pops, top = base + pushes;
    if (base < 0)
        return refuse(list, self->offset, "the stack underflows");
    if (top + list->code->co_nlocalsplus > MOST_SLOTS)
        return error_format(PyExc_MemoryError, "%U has more than %d variables and temporary values",
                            list->code->co_name, MOST_SLOTS);
    uint64_t nulls = state->maybe_null, operands = base < TRACKED_BITS ? nulls >> base : 0;
    if (UNLIKELY(operands) && (operands & ~tolerated_nulls(self, pops)))
        return refuse(list, self->offset, "an operand may be missing");
    nulls &= bits_below(self->op == OP_CALL || self->op == OP_CALL_KW || self->op == OP_CALL_FUNCTION_EX ? base : top);
    uint64_t variable = bit(self->arg);
    switch (self->op) {
    case OP_LOAD_FAST:
    case OP_LOAD_FAST_BORROW:
        if (!variable || (state->maybe_unbound & variable))
            self->op = OP_LOAD_FAST_CHECK;
        FALLTHROUGH;
    case OP_LOAD_FAST_CHECK:
    case OP_MAKE_CELL: state->maybe_unbound &= ~variable; break;
    case OP_STORE_FAST:
        state->maybe_unbound = operands ? state->maybe_unbound | variable : state->maybe_unbound & ~variable;
        break;
    case OP_LOAD_FAST_AND_CLEAR: nulls |= bit(base); FALLTHROUGH;
    case OP_DELETE_FAST: state->maybe_unbound |= variable; break;
    case OP_COPY_FREE_VARS: state->maybe_unbound &= bits_below(list->code->co_nlocalsplus - self->arg); break;
    case OP_LOAD_ATTR:
    case OP_LOAD_GLOBAL:
    case OP_LOAD_SUPER_ATTR: nulls |= self->arg & 1 ? bit(top - 1) : 0; break;
    case OP_LOAD_SPECIAL:
    case OP_PUSH_NULL: nulls |= bit(top - 1); break;
    case OP_SWAP:
        if (!(nulls & bit(base)) != !(nulls & bit(top - 1)))
            nulls ^= bit(base) | bit(top - 1);
        break;
    default: break;
    }
    state->depth = top;
    state->maybe_null = nulls;
    list->deepest = Py_MAX(list->deepest, top);
    return 0;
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
        if (each->op == OP_FOR_ITER && list->steps[each->target].op != OP_END_FOR)
            return refuse(list, each->offset, "a loop has no end");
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
    flow self = {list, malloc(list->count * sizeof(int)), 0};
    if (!self.queue)
        return PyErr_NoMemory(), -1;
    int parameters = code->co_argcount + code->co_kwonlyargcount + !!(code->co_flags & CO_VARARGS) +
                     !!(code->co_flags & CO_VARKEYWORDS);
    int status = flow_into(&self, 0, (flow_state){0, 0, ~bits_below(parameters)});
    while (status == 0 && self.queued)
        status = follow_block(&self, self.queue[--self.queued]);
    free(self.queue);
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
