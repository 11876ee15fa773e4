/* vm/translate/select.c: chooses the register instructions for each bytecode, merging neighbours where it can. */
#include "types/int/int.h"
#include "vm/routines/routines.h"
#include "vm/translate/builder.h"

static void push_constant(builder *self, PyObject *constant)
{
    builder_push(self, (stack_entry){ENTRY_CONSTANT, .constant = constant});
}

static void push_alias(builder *self, int slot, bool counted)
{
    builder_push(self, (stack_entry){ENTRY_ALIAS, counted, (uint16_t)slot});
}

static uint16_t name_index(uint32_t index) { return (uint16_t)Py_MIN(index, VM_FAR_NAME); }

static bool next_is(const builder *self, int distance, int op)
{
    const step *next = builder_peek(self, distance);
    return next && next->op == op;
}

static void use_as_a(vm_instruction *instruction, operand value)
{
    instruction->a = value.slot;
    instruction->form |= (value.owned ? FORM_A_OWNED : 0) | FORM_DISCARD;
}

static void use_as_b(vm_instruction *instruction, operand value)
{
    instruction->b = value.slot;
    instruction->form |= value.owned ? FORM_B_OWNED : 0;
    if (value.constant) {
        instruction->constant = value.constant;
        instruction->form |= FORM_CONSTANT;
    }
}

static void use_as_c(vm_instruction *instruction, operand value)
{
    instruction->c = value.slot;
    instruction->constant = value.constant;
    instruction->form |= value.constant ? FORM_CONSTANT : value.owned ? FORM_C_OWNED : 0;
}

/* An instruction may overwrite or release one operand before it has done with another, so none may alias another. */
static void separate_operands(builder *self, int count)
{
    for (int position = self->depth - count; position < self->depth; position++) {
        stack_entry entry = builder_entry(self, position);
        if (entry.kind == ENTRY_ALIAS && entry.slot >= builder_slot(self, self->depth - count))
            builder_settle(self, position);
    }
}

static vm_instruction pop_one(builder *self, int op, bool constant_allowed)
{
    vm_instruction instruction = {.op = op};
    use_as_b(&instruction, builder_operand(self, self->depth - 1, constant_allowed));
    self->depth--;
    return instruction;
}

static vm_instruction pop_two(builder *self, int op)
{
    vm_instruction instruction = {.op = op};
    separate_operands(self, 2);
    use_as_b(&instruction, builder_operand(self, self->depth - 2, false));
    use_as_c(&instruction, builder_operand(self, self->depth - 1, true));
    self->depth -= 2;
    return instruction;
}

static void pop_and_release(builder *self)
{
    if (builder_entry(self, --self->depth).kind == ENTRY_SETTLED)
        builder_emit(self, (vm_instruction){.op = VM_RELEASE, .b = builder_slot(self, self->depth)});
}

static void store_variable(builder *self, int variable)
{
    stack_entry top = builder_entry(self, self->depth - 1);
    if (top.kind == ENTRY_CONSTANT && !top.constant)
        builder_settle(self, self->depth - 1);
    builder_settle_aliases_of(self, variable);
    vm_instruction move = pop_one(self, VM_MOVE, true);
    move.a = (uint16_t)variable;
    move.form |= FORM_TO_VARIABLE;
    builder_emit(self, move);
}

/* The positions count down from the top. */
static void store_item(builder *self, int value, int container, int key)
{
    vm_instruction store = {.op = VM_SET_ITEM};
    separate_operands(self, 3);
    use_as_a(&store, builder_operand(self, self->depth - value, false));
    use_as_b(&store, builder_operand(self, self->depth - container, false));
    use_as_c(&store, builder_operand(self, self->depth - key, true));
    self->depth -= 3;
    builder_emit(self, store);
}

static void store_attribute(builder *self, int value, int owner)
{
    vm_instruction store = {.op = VM_STORE_ATTRIBUTE, .c = name_index(self->step->arg)};
    separate_operands(self, 2);
    use_as_a(&store, builder_operand(self, self->depth - value, false));
    use_as_b(&store, builder_operand(self, self->depth - owner, false));
    self->depth -= 2;
    builder_emit(self, store);
}

static void swap(builder *self, int distance)
{
    /* An augmented assignment only shuffles the operands of its store. */
    if (distance == 3 && next_is(self, 1, OP_SWAP) && self->step[1].arg == 2 && next_is(self, 2, OP_STORE_SUBSCR)) {
        self->step += 2;
        store_item(self, 1, 3, 2);
        return;
    }
    if (distance == 2 && next_is(self, 1, OP_STORE_ATTR)) {
        self->step++;
        store_attribute(self, 1, 2);
        return;
    }
    int high = self->depth - 1, low = self->depth - distance;
    separate_operands(self, distance);
    if (builder_entry(self, low).kind != ENTRY_SETTLED && builder_entry(self, high).kind != ENTRY_SETTLED) {
        stack_entry lower = self->loose[low];
        self->loose[low] = self->loose[high];
        self->loose[high] = lower;
        return;
    }
    builder_settle(self, low);
    builder_settle(self, high);
    builder_emit(self, (vm_instruction){.op = VM_SWAP, .a = builder_slot(self, low), .b = builder_slot(self, high)});
}

static void copy(builder *self, int distance)
{
    stack_entry entry = builder_entry(self, self->depth - distance);
    if (entry.kind == ENTRY_SETTLED)
        push_alias(self, builder_slot(self, self->depth - distance), true);
    else
        builder_push(self, entry);
}

static void emit_branch(builder *self, vm_instruction test, int target)
{
    builder_settle_range(self, 0, self->depth);
    test.jump = target;
    builder_emit(self, test);
}

/* Emits a test whose operands are popped, as a branch if one follows. `sense` is the outcome that means true. */
static void emit_test(builder *self, vm_instruction test, bool sense)
{
    int distance = 1;
    for (; next_is(self, distance, OP_TO_BOOL) || next_is(self, distance, OP_UNARY_NOT); distance++)
        sense ^= self->step[distance].op == OP_UNARY_NOT;
    bool on_false = next_is(self, distance, OP_POP_JUMP_IF_FALSE);
    bool branches = on_false || next_is(self, distance, OP_POP_JUMP_IF_TRUE);
    test.sense = sense ^ on_false;
    if (!test.sense)
        test.outcomes ^= COMPARE_UNORDERED | COMPARE_LESS | COMPARE_GREATER | COMPARE_EQUAL;
    if (branches) {
        emit_branch(self, test, self->step[distance].target);
    } else {
        test.form |= FORM_AS_VALUE;
        test.a = builder_slot(self, self->depth);
        builder_emit(self, test);
        builder_push_settled(self, 1);
    }
    self->step += distance - !branches;
}

static void compare(builder *self, uint32_t arg)
{
    static const uint8_t outcomes[] = {
        [Py_LT] = COMPARE_LESS,    [Py_LE] = COMPARE_LESS | COMPARE_EQUAL,
        [Py_EQ] = COMPARE_EQUAL,   [Py_NE] = COMPARE_LESS | COMPARE_GREATER | COMPARE_UNORDERED,
        [Py_GT] = COMPARE_GREATER, [Py_GE] = COMPARE_GREATER | COMPARE_EQUAL,
    };
    vm_instruction instruction = pop_two(self, arg & COMPARE_TO_BOOL ? VM_TEST_COMPARE : VM_COMPARE);
    instruction.operation = (uint8_t)(arg >> COMPARE_SHIFT);
    instruction.outcomes = outcomes[instruction.operation];
    if (arg & COMPARE_TO_BOOL)
        emit_test(self, instruction, true);
    else
        builder_emit_result(self, instruction, false);
}

static void branch_on(builder *self, int op, bool sense)
{
    vm_instruction test = pop_one(self, op, false);
    test.sense = sense;
    if (op == VM_TEST_IDENTITY)
        use_as_c(&test, (operand){.constant = Py_None});
    emit_branch(self, test, self->step->target);
}

/* A jump back to the head of a `for` or an `await` repeats that instruction instead. */
static void jump(builder *self, int op)
{
    builder_settle_range(self, 0, self->depth);
    const step *target = &self->list.steps[self->step->target];
    bool repeats = target->op == OP_FOR_ITER || (target->op == OP_SEND && op == VM_JUMP);
    if (self->traced || self->failed || !repeats || target > self->step) {
        builder_emit(self, (vm_instruction){.op = op, .jump = self->step->target});
        return;
    }
    builder_emit(self, self->instructions.items[target->instruction]);
    if (!self->failed) {
        vm_place *place = &vector_last(&self->places);
        uint32_t resume = place->resume;
        *place = self->places.items[target->instruction];
        place->resume = resume;
    }
}

static void iterate(builder *self)
{
    builder_settle_range(self, 0, self->depth);
    vm_instruction instruction = {
        .op = VM_ITERATE, .b = builder_slot(self, self->depth - 1), .jump = self->step->target};
    instruction.body = (int32_t)self->instructions.count + 1;
    builder_emit_result(self, instruction, false);
}

static void send(builder *self)
{
    builder_settle_range(self, 0, self->depth);
    uint16_t value = builder_slot(self, --self->depth);
    builder_emit(self, (vm_instruction){.op = VM_SEND,
                                        .a = value,
                                        .b = value - 1,
                                        .body = (int32_t)self->instructions.count + 1,
                                        .jump = self->step->target});
    builder_push_settled(self, 1);
}

static void yield(builder *self)
{
    builder_settle_range(self, 0, self->depth - 1);
    vm_instruction instruction = pop_one(self, VM_YIELD, false);
    instruction.sense = self->step->arg && self->depth; /* whether it delegates, to the topmost temporary */
    step *present = self->step;
    uint32_t first = (uint32_t)self->places.count;
    self->step += next_is(self, 1, OP_RESUME);
    builder_emit_result(self, instruction, true);
    if (!self->failed)
        self->places.items[first].offset = present->offset;
}

static void unpack(builder *self, int count)
{
    vm_instruction instruction = {.op = VM_UNPACK_TO_VARIABLES};
    for (int i = 0; i < count && instruction.op != VM_UNPACK; i++) {
        if (i < VM_MOST_TARGETS && next_is(self, i + 1, OP_STORE_FAST) && self->step[i + 1].arg <= UINT8_MAX)
            instruction.targets[i] = (uint8_t)self->step[i + 1].arg;
        else
            instruction.op = VM_UNPACK;
    }
    for (int i = 0; i < count && instruction.op != VM_UNPACK; i++)
        builder_settle_aliases_of(self, instruction.targets[i]);
    use_as_b(&instruction, builder_operand(self, self->depth - 1, false));
    instruction.a = builder_slot(self, --self->depth);
    instruction.c = (uint16_t)count;
    builder_emit(self, instruction);
    if (instruction.op == VM_UNPACK)
        builder_push_settled(self, count);
    else
        self->step += count;
}

/* For a load that may be of a method, and then has two results. */
static void emit_load(builder *self, vm_instruction instruction, bool method)
{
    if (!method) {
        builder_emit_result(self, instruction, false);
        return;
    }
    instruction.form |= FORM_METHOD;
    instruction.a = builder_slot(self, self->depth);
    builder_emit(self, instruction);
    builder_push_settled(self, 2);
}

static vm_instruction pop_list(builder *self, int op, int count)
{
    vm_instruction instruction = {.op = op, .argument = self->step->arg};
    builder_pop_list(self, &instruction, count);
    return instruction;
}

static void return_value(builder *self)
{
    while (self->depth > 1) {
        builder_settle_range(self, self->depth - 2, self->depth);
        builder_emit(self, (vm_instruction){.op = VM_SWAP,
                                            .a = builder_slot(self, self->depth - 2),
                                            .b = builder_slot(self, self->depth - 1)});
        pop_and_release(self);
    }
    builder_emit(self, pop_one(self, VM_RETURN, true));
}

static void routine(builder *self, int op, uint32_t arg)
{
    int bottom = self->depth - opcode_pops(op, (int)arg), top = bottom + opcode_pushes(op, (int)arg);
    int consumed = routine_consumes(op, (int)arg);
    builder_settle_range(self, bottom, self->depth - consumed);
    vm_instruction instruction = pop_list(self, VM_ROUTINE + op, consumed);
    if (routine_has_result(op)) {
        builder_emit_result(self, instruction, true);
        return;
    }
    instruction.form |= FORM_DISCARD;
    builder_emit(self, instruction);
    builder_push_settled(self, top - self->depth);
}

/* In f(**options), the call itself reads the variable, and copies it only if it must. */
static void build_map(builder *self)
{
    bool is_lone = !self->step->arg && (next_is(self, 1, OP_LOAD_FAST_BORROW) || next_is(self, 1, OP_LOAD_FAST)) &&
                   next_is(self, 2, OP_DICT_MERGE) && self->step[2].arg == 1 && next_is(self, 3, OP_CALL_FUNCTION_EX);
    if (!is_lone) {
        routine(self, OP_BUILD_MAP, self->step->arg);
        return;
    }
    push_alias(self, (int)self->step[1].arg, false);
    self->step += 2;
}

/* In f(first, *rest), the list that gathers the arguments need not grow. */
static void extend_list(builder *self)
{
    bool becomes_tuple =
        self->step->arg == 1 && next_is(self, 1, OP_CALL_INTRINSIC_1) && self->step[1].arg == INTRINSIC_LIST_TO_TUPLE;
    routine(self, OP_LIST_EXTEND, self->step->arg);
    if (becomes_tuple && !self->failed) {
        vector_last(&self->instructions).argument |= EXTEND_TO_TUPLE;
        self->step++;
    }
}

static void emit_on_variable(builder *self, int op, int variable)
{
    builder_settle_aliases_of(self, variable);
    builder_emit(self, (vm_instruction){.op = op, .a = builder_slot(self, self->depth), .b = (uint16_t)variable});
}

static void emit_store(builder *self, int op, uint16_t a, uint16_t c)
{
    vm_instruction store = pop_one(self, op, false);
    store.a = a;
    store.c = c;
    builder_emit(self, store);
}

void builder_translate_step(builder *self)
{
    int op = self->step->op, count = (int)self->step->arg;
    uint32_t arg = self->step->arg;
    vm_instruction made;
    switch (op) {
    case OP_NOP:
    case OP_NOT_TAKEN:
    case OP_RESUME: break;
    case OP_END_FOR: self->depth--; break; /* an exhausted loop jumps here with no item */
    case OP_POP_ITER:
    case OP_POP_TOP: pop_and_release(self); break;
    case OP_COPY: copy(self, count); break;
    case OP_SWAP: swap(self, count); break;
    case OP_PUSH_NULL: push_constant(self, NULL); break;
    case OP_LOAD_CONST: push_constant(self, PyTuple_GET_ITEM(self->list.code->co_consts, arg)); break;
    case OP_LOAD_SMALL_INT: push_constant(self, int_small(arg)); break;

    case OP_LOAD_FAST_CHECK: builder_emit(self, (vm_instruction){.op = VM_CHECK_BOUND, .b = arg}); FALLTHROUGH;
    case OP_LOAD_FAST:
    case OP_LOAD_FAST_BORROW: push_alias(self, count, op != OP_LOAD_FAST_BORROW); break;
    case OP_STORE_FAST: store_variable(self, count); break;
    case OP_LOAD_FAST_AND_CLEAR:
        emit_on_variable(self, VM_TAKE_VARIABLE, count);
        builder_push_settled(self, 1);
        break;
    case OP_DELETE_FAST:
        builder_settle_aliases_of(self, count);
        routine(self, op, arg);
        break;
    case OP_MAKE_CELL: emit_on_variable(self, VM_MAKE_CELL, count); break;
    case OP_COPY_FREE_VARS:
        builder_settle_range(self, 0, self->depth);
        builder_emit(self, (vm_instruction){.op = VM_COPY_CLOSURE, .b = self->variables - count, .c = count});
        break;
    case OP_LOAD_DEREF: builder_emit_result(self, (vm_instruction){.op = VM_LOAD_CELL, .b = arg}, false); break;
    case OP_STORE_DEREF: emit_store(self, VM_STORE_CELL, arg, 0); break;
    case OP_LOAD_NAME:
        builder_emit_result(self, (vm_instruction){.op = VM_LOAD_NAME, .c = name_index(arg)}, false);
        break;
    case OP_STORE_NAME: emit_store(self, VM_STORE_NAME, 0, name_index(arg)); break;
    case OP_STORE_GLOBAL: emit_store(self, VM_STORE_GLOBAL, 0, name_index(arg)); break;
    case OP_LOAD_GLOBAL:
        made = (vm_instruction){.op = VM_LOAD_GLOBAL, .a = builder_slot(self, self->depth), .c = name_index(arg >> 1)};
        if (arg & 1) {
            builder_emit(self, made);
            builder_push_settled(self, 1);
            push_constant(self, NULL);
        } else {
            builder_emit_result(self, made, false);
        }
        break;

    case OP_LOAD_ATTR:
        made = pop_one(self, VM_LOAD_ATTRIBUTE, false);
        made.c = name_index(arg >> 1);
        emit_load(self, made, arg & 1);
        break;
    case OP_LOAD_SUPER_ATTR: emit_load(self, pop_list(self, VM_LOAD_SUPER, 3), arg & 1); break;
    case OP_STORE_ATTR: store_attribute(self, 2, 1); break;
    case OP_STORE_SUBSCR: store_item(self, 3, 2, 1); break;
    case OP_BINARY_OP:
        made = pop_two(self, arg == NB_SUBSCR ? VM_GET_ITEM : VM_BINARY);
        made.operation = (uint8_t)arg;
        builder_emit_result(self, made, false);
        break;
    case OP_UNARY_NEGATIVE: builder_emit_result(self, pop_one(self, VM_NEGATE, false), false); break;

    case OP_COMPARE_OP: compare(self, arg); break;
    case OP_IS_OP: emit_test(self, pop_two(self, VM_TEST_IDENTITY), !arg); break;
    case OP_CONTAINS_OP: emit_test(self, pop_two(self, VM_TEST_MEMBER), !arg); break;
    case OP_TO_BOOL:
    case OP_UNARY_NOT: emit_test(self, pop_one(self, VM_TEST_TRUTH, false), op == OP_TO_BOOL); break;
    case OP_POP_JUMP_IF_TRUE:
    case OP_POP_JUMP_IF_FALSE: branch_on(self, VM_TEST_TRUTH, op == OP_POP_JUMP_IF_TRUE); break;
    case OP_POP_JUMP_IF_NONE:
    case OP_POP_JUMP_IF_NOT_NONE: branch_on(self, VM_TEST_IDENTITY, op == OP_POP_JUMP_IF_NONE); break;
    case OP_JUMP_FORWARD:
    case OP_JUMP_BACKWARD_NO_INTERRUPT: jump(self, VM_JUMP); break;
    case OP_JUMP_BACKWARD: jump(self, VM_LOOP); break;

    case OP_GET_ITER: builder_emit_result(self, pop_one(self, VM_GET_ITERATOR, false), false); break;
    case OP_FOR_ITER: iterate(self); break;
    case OP_UNPACK_SEQUENCE: unpack(self, count); break;
    case OP_BUILD_TUPLE: builder_emit_result(self, pop_list(self, VM_BUILD_TUPLE, count), false); break;
    case OP_BUILD_LIST: builder_emit_result(self, pop_list(self, VM_BUILD_LIST, count), false); break;
    case OP_BUILD_MAP: build_map(self); break;
    case OP_LIST_EXTEND: extend_list(self); break;
    case OP_LIST_APPEND:
        builder_settle(self, self->depth - 1 - count);
        emit_store(self, VM_APPEND, builder_slot(self, self->depth - 1 - count), 0);
        break;

    case OP_CALL: builder_emit_result(self, pop_list(self, VM_CALL, count + 2), true); break;
    case OP_CALL_KW: builder_emit_result(self, pop_list(self, VM_CALL_KEYWORDS, count + 3), true); break;
    case OP_CALL_FUNCTION_EX: builder_emit_result(self, pop_list(self, VM_CALL_SPREAD, 4), true); break;
    case OP_RETURN_VALUE: return_value(self); break;
    case OP_RETURN_GENERATOR:
        builder_settle_range(self, 0, self->depth);
        builder_emit_result(self, (vm_instruction){.op = VM_MAKE_GENERATOR}, true);
        break;
    case OP_YIELD_VALUE: yield(self); break;
    case OP_SEND: send(self); break;
    case OP_END_SEND:
        builder_settle_range(self, self->depth - 2, self->depth);
        builder_emit_result(self, pop_two(self, VM_END_SEND), true);
        break;
    case OP_CALL_INTRINSIC_1:
        /* The state of an async generator tells its yields from its awaits, so the value needs no wrapper. */
        if (arg != INTRINSIC_ASYNC_GEN_WRAP)
            routine(self, op, arg);
        break;
    default: routine(self, op, arg); break;
    }
}
