/* vm/translate/builder.c: the model of the stack, and the pass that turns verified steps into a unit. */
#include "vm/translate/builder.h"

#include "vm/frames/frame.h"
#include "vm/tracing/tracing.h"

stack_entry builder_entry(const builder *self, int position)
{
    return position < VM_LOOSE_TEMPORARIES ? self->loose[position] : (stack_entry){ENTRY_SETTLED};
}

static unsigned loose_positions(const builder *self) { return (1u << Py_MIN(self->depth, VM_LOOSE_TEMPORARIES)) - 1; }
static uint16_t owned_mask(const builder *self) { return (uint16_t)(loose_positions(self) & ~self->unsettled); }
bool builder_is_settled(const builder *self) { return !(loose_positions(self) & self->unsettled); }

vm_instruction *builder_emit(builder *self, vm_instruction instruction)
{
    vm_place place = {self->step->offset, self->resume, self->depth, owned_mask(self)};
    self->resume = VM_NO_OFFSET;
    instruction.handler = vm_first_handler(instruction.op);
    size_t count = self->instructions.count;
    if (UNLIKELY(count == self->instructions.capacity) &&
        (!vector_reserve(&self->places, count + 1) || !vector_reserve(&self->instructions, count + 1)))
        self->failed = true;
    if (UNLIKELY(self->failed))
        return &self->discarded;
    self->places.items[self->places.count++] = place;
    self->instructions.items[self->instructions.count++] = instruction;
    return &self->instructions.items[count];
}

static void emit_copy(builder *self, stack_entry entry, int position)
{
    vm_instruction copy = {.op = VM_MOVE, .a = builder_slot(self, position), .b = entry.slot};
    if (entry.kind == ENTRY_CONSTANT) {
        copy.op = entry.constant && !_Py_IsImmortal(entry.constant) ? VM_MOVE : VM_HOLD;
        copy.form = FORM_CONSTANT;
        copy.constant = entry.constant;
    }
    builder_emit(self, copy);
}

void builder_push(builder *self, stack_entry entry)
{
    if (entry.kind != ENTRY_SETTLED && (self->traced || self->depth >= VM_LOOSE_TEMPORARIES)) {
        emit_copy(self, entry, self->depth);
        entry.kind = ENTRY_SETTLED;
    }
    if (self->depth < VM_LOOSE_TEMPORARIES) {
        self->loose[self->depth] = entry;
        self->unsettled = (self->unsettled & loose_positions(self)) | (entry.kind != ENTRY_SETTLED) << self->depth;
    }
    self->depth++;
}

void builder_push_settled(builder *self, int count)
{
    while (count-- > 0)
        builder_push(self, (stack_entry){ENTRY_SETTLED});
}

void builder_settle(builder *self, int position)
{
    if (builder_entry(self, position).kind != ENTRY_SETTLED) {
        emit_copy(self, self->loose[position], position);
        self->loose[position].kind = ENTRY_SETTLED;
        self->unsettled &= ~(1u << position);
    }
}

void builder_settle_range(builder *self, int start, int end)
{
    for (int i = start; i < Py_MIN(end, VM_LOOSE_TEMPORARIES) && self->unsettled >> i; i++)
        builder_settle(self, i);
}

static int find_alias(const builder *self, int slot)
{
    for (int i = 0; i < Py_MIN(self->depth, VM_LOOSE_TEMPORARIES); i++) {
        if (self->loose[i].kind == ENTRY_ALIAS && self->loose[i].slot == slot)
            return i;
    }
    return -1;
}

bool builder_has_alias_of(const builder *self, int slot) { return find_alias(self, slot) >= 0; }

void builder_settle_aliases_of(builder *self, int slot)
{
    for (int position; (position = find_alias(self, slot)) >= 0;)
        builder_settle(self, position);
}

operand builder_operand(builder *self, int position, bool constant_allowed)
{
    stack_entry entry = builder_entry(self, position);
    uint16_t own_slot = builder_slot(self, position);
    if (entry.kind == ENTRY_SETTLED)
        return (operand){own_slot, true};
    if (entry.kind == ENTRY_ALIAS)
        return (operand){entry.slot};
    if (constant_allowed && entry.constant)
        return (operand){.constant = entry.constant};
    builder_emit(self, (vm_instruction){.op = VM_HOLD, .a = own_slot, .constant = entry.constant});
    return (operand){own_slot};
}

void builder_pop_list(builder *self, vm_instruction *instruction, int count)
{
    int base = self->depth - count;
    bool is_call = instruction->op == VM_CALL || instruction->op == VM_CALL_KEYWORDS;
    for (int i = 0; i < count && base + i < VM_LOOSE_TEMPORARIES; i++) {
        stack_entry entry = self->loose[base + i];
        bool is_null = entry.kind == ENTRY_CONSTANT && !entry.constant;
        if (is_call && i == 1 && is_null) {
            instruction->form |= FORM_NO_SELF;
            continue;
        }
        int slot = entry.kind == ENTRY_ALIAS ? entry.slot : builder_slot(self, base + i);
        bool aliases_operand = entry.kind == ENTRY_ALIAS && slot >= builder_slot(self, base);
        if (i >= VM_LISTED_OPERANDS || slot > UINT8_MAX || is_null || aliases_operand ||
            (is_call && (i == 1 || entry.counted)))
            builder_settle(self, base + i);
        operand listed = builder_operand(self, base + i, false);
        if (!listed.owned) {
            instruction->source[i] = (uint8_t)listed.slot;
            instruction->borrowed |= 1 << i;
        }
    }
    self->depth = base;
    instruction->b = builder_slot(self, base);
    instruction->c = (uint16_t)count;
}

step *builder_peek(const builder *self, int distance)
{
    step *next = self->step + distance;
    return self->traced || next >= self->list.steps + self->list.count || next->is_label ? NULL : next;
}

vm_instruction *builder_emit_result(builder *self, vm_instruction instruction, bool may_discard)
{
    const step *next = builder_peek(self, 1);
    instruction.a = builder_slot(self, self->depth);
    if (next && next->op == OP_STORE_FAST && !builder_has_alias_of(self, (int)next->arg)) {
        instruction.a = (uint16_t)next->arg;
        instruction.form |= FORM_TO_VARIABLE;
    } else if (next && next->op == OP_POP_TOP && may_discard) {
        instruction.form |= FORM_DISCARD;
    } else {
        next = NULL;
    }
    vm_instruction *emitted = builder_emit(self, instruction);
    if (next)
        self->step++;
    else
        builder_push_settled(self, 1);
    return emitted;
}

typedef struct {
    code_position position;
    int line;     /* of the last step that could begin one */
    bool started; /* the steps before the first RESUME have no events */
} line_tracker;

static void emit_trace(builder *self, line_tracker *lines)
{
    const step *present = self->step;
    while (lines->position.end <= (int)present->offset && code_positions_next(&lines->position))
        continue;
    int op = present->op, line = lines->position.end > (int)present->offset ? lines->position.line : -1;
    lines->started |= op == OP_RESUME;
    bool may_begin_line =
        lines->started && op != OP_RESUME && op != OP_END_SEND && op != OP_END_ASYNC_FOR && op != OP_POP_ITER;
    bool begins_line = may_begin_line && line >= 0 && (present->is_label || line != lines->line);
    if (may_begin_line)
        lines->line = line;
    uint32_t events = lines->started ? tracing_events_at(op, present->arg, begins_line) : 0;
    builder_emit(self, (vm_instruction){.op = VM_TRACE,
                                        .b = op,
                                        .c = present->is_label,
                                        .line = line,
                                        .events = events,
                                        .index = (uint32_t)self->instructions.count});
}

static void begin_step(builder *self, bool falls_in, line_tracker *lines)
{
    step *present = self->step;
    if (present->is_label) {
        if (falls_in)
            builder_settle_range(self, 0, self->depth);
        /* The start of a call needs an instruction of its own, at which to cross over to traced code. */
        if (falls_in && !self->instructions.count)
            builder_emit(self, (vm_instruction){.op = VM_JUMP, .jump = (int32_t)(present - self->list.steps)});
        self->depth = 0;
        builder_push_settled(self, present->depth);
        self->resume = VM_NO_OFFSET;
    }
    assert(self->depth == present->depth);
    present->instruction = (uint32_t)self->instructions.count;
    if (present->op == OP_END_FOR || present->is_second_half)
        return;
    if (self->resume == VM_NO_OFFSET && builder_is_settled(self))
        self->resume = present->offset;
    if (present->handler >= 0)
        builder_settle_range(self, 0, Py_MIN(self->depth, self->list.catches.items[present->handler].depth));
    if (self->traced)
        emit_trace(self, lines);
}

static bool has_jump(int op) { return (op >= VM_TEST_COMPARE && op <= VM_LOOP) || op == VM_ITERATE || op == VM_SEND; }

/* Until now a jump names a step, and a body an instruction. */
static void link_jumps(const builder *self, vm_unit *unit)
{
    for (int32_t i = 0; i < (int32_t)unit->count; i++) {
        vm_instruction *ip = &unit->instructions[i];
        if (has_jump(ip->op))
            ip->jump = ((int32_t)self->list.steps[ip->jump].instruction - i) * (int32_t)sizeof *ip;
        if (ip->op == VM_ITERATE || ip->op == VM_SEND)
            ip->body = (ip->body - i) * (int32_t)sizeof *ip;
    }
    for (uint32_t i = 0; i < unit->catch_count; i++) {
        unit->catches[i] = self->list.catches.items[i];
        unit->catches[i].target = self->list.steps[unit->catches[i].target].instruction;
    }
}

static vm_unit *assemble(const builder *self)
{
    PyCodeObject *code = self->list.code;
    size_t count = self->instructions.count, catch_count = self->list.catches.count;
    vm_unit *unit = self->failed || count > INT32_MAX / sizeof(vm_instruction)
                        ? NULL
                        : heap_alloc_unobserved(sizeof *unit + count * (sizeof(vm_instruction) + sizeof(vm_place)) +
                                                catch_count * sizeof(vm_catch));
    if (!unit)
        return (vm_unit *)PyErr_NoMemory();
    bool only_positional = !code->co_kwonlyargcount && !(code->co_flags & (CO_VARARGS | CO_VARKEYWORDS));
    *unit = (vm_unit){
        .code = code,
        .names = _PyTuple_ITEMS(code->co_names),
        .plain_arguments = only_positional && (code->co_flags & CO_OPTIMIZED) ? code->co_argcount : -1,
        .variable_count = self->variables,
        .frame_size = sizeof(vm_frame) + (self->variables + self->list.deepest) * sizeof(PyObject *),
        .heat = vm_first_heat,
        .count = count,
        .catch_count = catch_count,
        .is_traced = self->traced,
        .places = (vm_place *)(unit->instructions + count),
    };
    unit->catches = (vm_catch *)(unit->places + count);
    memcpy(unit->instructions, self->instructions.items, count * sizeof(vm_instruction));
    memcpy(unit->places, self->places.items, count * sizeof(vm_place));
    link_jumps(self, unit);
    return unit;
}

vm_unit *vm_translate(PyCodeObject *code, bool traced)
{
    builder self = {.traced = traced, .variables = code->co_nlocalsplus, .resume = VM_NO_OFFSET};
    vm_unit *unit = NULL;
    if (steps_read(&self.list, code) == 0) {
        line_tracker lines = {.line = -1};
        code_positions_begin(code, &lines.position);
        self.failed = !vector_reserve(&self.instructions, (size_t)self.list.count) ||
                      !vector_reserve(&self.places, (size_t)self.list.count);
        bool falls_in = false;
        for (self.step = self.list.steps; self.step < self.list.steps + self.list.count && !self.failed; self.step++) {
            if (self.step->depth < 0)
                continue;
            begin_step(&self, falls_in, &lines);
            builder_translate_step(&self);
            falls_in = !(opcode_table[self.step->op].flags & OPF_ENDS);
        }
        unit = assemble(&self);
    }
    steps_free(&self.list);
    vector_free(&self.instructions);
    vector_free(&self.places);
    return unit;
}
