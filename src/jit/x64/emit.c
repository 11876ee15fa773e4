/* jit/x64/emit.c: the instructions for each node of the graph.
 *
 * The usual path of a node is straight-line code. Its rare paths are set aside, and follow the last block.
 */
#include "jit/region.h"
#include "jit/x64/registers.h"
#include "jit/x64/thunks.h"
#include "state/settle.h"
#include "types/int/int.h"

enum {
    TYPE_AT = offsetof(PyObject, ob_type),
    TAG_AT = offsetof(PyLongObject, long_value.lv_tag),
    DIGIT_AT = offsetof(PyLongObject, long_value.ob_digit),
    FLOAT_AT = offsetof(PyFloatObject, ob_fval),
    SCRATCH_AT = 8,
    NO_LABEL = -1,
};

typedef struct detour detour;
struct detour {
    void (*write)(const detour *self);
    x64_label start, back, before, after;
    x64_operand address;
    int reg, other;
    bool holds_floats;
};

typedef struct {
    x64_label label;
    int64_t bits;
} labelled_word;

static jit_region *region;
static bool failed;
static VECTOR(detour) detours;
static VECTOR(labelled_word) floats, calls;     /* the bits of a constant, or the second word of a call_record */
static uint16_t constant_number[IR_MOST_NODES]; /* in the region, counted from one */
static x64_label block_labels[IR_MOST_BLOCKS], thunk_labels[THUNK_COUNT], leave_label;

x64_operand machine_float_constant(int64_t bits)
{
    VECTOR_EACH(each, &floats) {
        if (each->bits == bits)
            return x64_at(RIP, each->label);
    }
    x64_label label = x64_new_label();
    failed |= !vector_push(&floats, (labelled_word){label, bits});
    return x64_at(RIP, label);
}

static void call_thunk(thunk which)
{
    if (thunk_labels[which] == NO_LABEL)
        thunk_labels[which] = x64_new_label();
    x64_unary(X64_CALL, 4, x64_at(RIP, thunk_labels[which]));
}

/* Returns the label at which the rare path starts; the caller binds `back`, if it has one. */
static x64_label set_aside(detour path)
{
    path.start = x64_new_label();
    path.holds_floats = registers_hold_floats();
    failed |= !vector_push(&detours, path);
    return path.start;
}

/* Exits. */

static void write_exit(const detour *self)
{
    x64_load_constant(RAX, self->other);
    x64_jump(CC_ALWAYS, leave_label);
}

static exit_value locate(const ir_entry *entry, bool on_stack)
{
    const ir_node *node = ir_at(entry->value);
    exit_value value = {entry->slot, entry->hold, entry->has_box, node->representation, FOUND_CONSTANT};
    if (node->op == IR_VIRTUAL) {
        value.index = node->offset;
    } else if (node->op == IR_CONSTANT) {
        if (!constant_number[entry->value]) {
            failed |= !vector_push(&region->constants, node->bits);
            constant_number[entry->value] = region->constants.count;
        }
        value.index = constant_number[entry->value] - 1;
    } else {
        x64_operand home = on_stack ? registers_stack_home(entry->value) : registers_find(entry->value);
        value.home = home.is_memory ? FOUND_ON_STACK : FOUND_IN_REGISTER;
        value.index = home.is_memory ? home.offset / 8 : home.base;
    }
    return value;
}

/* The number of an exit through a snapshot, with the values where they are now. */
static int add_exit(int index, bool on_stack)
{
    const ir_snapshot *snapshot = &graph.snapshots[index];
    uint32_t first = (uint32_t)region->values.count, count = snapshot->entry_count;
    if ((failed |= !vector_reserve(&region->values, first + count + 1)))
        return 0;
    exit_value *values = region->values.items;
    for (uint32_t i = 0; i < count; i++)
        values[first + i] = locate(&graph.entries[snapshot->first_entry + i], on_stack);
    const region_exit *last = region->exits.count ? &vector_last(&region->exits) : NULL;
    if (last && last->value_count == count &&
        memcmp(&values[last->first_value], &values[first], count * sizeof(exit_value)) == 0) {
        first = last->first_value;
        if (last->resume == snapshot->resume && last->blamed == snapshot->blamed && last->kind == snapshot->kind &&
            last->frame == snapshot->frame)
            return (int)region->exits.count - 1;
    } else {
        region->values.count += count;
    }
    failed |= !vector_push(&region->exits, (region_exit){snapshot->resume, snapshot->blamed, first, count,
                                                         snapshot->frame, snapshot->kind});
    return (int)region->exits.count - 1;
}

static x64_label exit_through(int index)
{
    static x64_label last_label;
    size_t known = region->exits.count;
    if (!index)
        return NO_LABEL;
    int exit = add_exit(index, false);
    return (size_t)exit < known ? last_label : (last_label = set_aside((detour){write_exit, .other = exit}));
}

/* The machine's frame. A subroutine leaves RBP to the outermost region, so one instruction abandons them all. */

static void write_prologue(void)
{
    int words = registers_stack_words;
    region->stack_bytes = 8 * (graph.is_subroutine ? words | 1 : words + words % 2);
    if (region->stack_bytes && !graph.is_subroutine) {
        x64_push(RBP);
        x64_move(x64_in(RBP), x64_in(RSP));
    }
    if (region->stack_bytes)
        x64_op_immediate(X64_SUB, 8, x64_in(RSP), (int32_t)region->stack_bytes);
}

/* Operands. */

static bool is_immediate(ir_ref value)
{
    return ir_is_constant(value) && !ir_is_float(value) && x64_fits_32(ir_at(value)->bits);
}

/* A register or memory. A constant that is a word goes into R11. */
static x64_operand any_operand(ir_ref value)
{
    if (!ir_is_constant(value))
        return registers_find(value);
    return ir_is_float(value) ? machine_float_constant(ir_at(value)->bits) : x64_in(registers_use(value, R11));
}

/* A constant base goes into `scratch` if it is far. */
static x64_operand address_of(const ir_node *node, int scratch)
{
    x64_operand address;
    if (!node->in[0])
        address = x64_at(RSP, SCRATCH_AT + node->offset);
    else if (ir_is_constant(node->in[0]))
        address = x64_absolute((char *)ir_at(node->in[0])->bits + node->offset, scratch);
    else
        address = x64_at(registers_use(node->in[0], scratch), node->offset);
    if (node->in[1]) {
        address.index = registers_use(node->in[1], NO_REGISTER);
        address.scale = node->scale;
    }
    return address;
}

static void with_constant(x64_opcode opcode, int size, x64_operand place, int64_t value, int scratch)
{
    if (x64_fits_32(value) || size < 8) {
        x64_op_immediate(opcode, size, place, (int32_t)value);
        return;
    }
    x64_load_constant(scratch, value);
    /* The forms that take the register second are two below those that take it first. */
    x64_op(opcode == X64_STORE || opcode == X64_TEST ? opcode : opcode - 2, 8, scratch, place);
}

/* Conditions. */

/* A load that only the next node looks at, to compare it with a constant, is done by the comparison. */
static bool is_folded(ir_ref ref)
{
    const ir_node *load = ir_at(ref), *user = ir_at(load->next);
    return load->op == IR_LOAD && load->representation != AS_FLOAT && load->width != 2 &&
           liveness.lives[ref].use_count == 1 && (user->op == IR_GUARD || user->op == IR_BRANCH) &&
           user->in[0] == ref && ir_is_constant(user->in[1]) &&
           (load->width == 8 || (user->condition & ~1) == IF_EQUAL || (user->condition & ~1) == IF_ANY_BITS);
}

static x64_operand folded_address;

static x64_condition compare_floats(const ir_node *node)
{
    if ((node->condition & ~1) == IF_EQUAL) {
        x64_move(x64_in(XMM15), any_operand(node->in[0]));
        x64_operand other = any_operand(node->in[1]);
        if (other.base == RIP) { /* an immediate may not follow a distance to a label */
            x64_move(x64_in(XMM15), other);
            other = any_operand(node->in[0]);
        }
        x64_op(X64_CMPSD, 4, XMM15, other);
        x64_byte(0);
        x64_move(x64_in(RAX), x64_in(XMM15));
        x64_op(X64_TEST, 4, RAX, x64_in(RAX));
        return CC_NOT_ZERO;
    }
    int larger = registers_use(node->in[1], XMM15);
    x64_op(X64_UCOMISD, 4, larger, any_operand(node->in[0]));
    return (node->condition & ~1) == IF_LESS ? CC_ABOVE : CC_NOT_BELOW;
}

static x64_condition compare_words(const ir_node *node)
{
    static const x64_condition plain[] = {CC_ZERO, CC_LESS, CC_NOT_GREATER, CC_BELOW, CC_NOT_ZERO};
    static const x64_condition swapped[] = {CC_ZERO, CC_GREATER, CC_NOT_LESS, CC_ABOVE, CC_NOT_ZERO};
    bool swaps = ir_is_constant(node->in[0]);
    ir_ref left = node->in[swaps], right = node->in[!swaps];
    x64_opcode opcode = (node->condition & ~1) == IF_ANY_BITS ? X64_TEST : X64_CMP;
    if (is_folded(left))
        with_constant(opcode, ir_at(left)->width, folded_address, ir_at(right)->bits, RAX);
    else if (ir_is_constant(right))
        with_constant(opcode, 8, any_operand(left), ir_at(right)->bits, RAX);
    else
        x64_op(opcode, 8, registers_use(left, RAX), any_operand(right));
    return (swaps ? swapped : plain)[node->condition / 2];
}

/* Sets the flags, and returns the condition under which the node's holds. */
static x64_condition compare(const ir_node *node)
{
    return (ir_is_float(node->in[0]) ? compare_floats(node) : compare_words(node)) ^ (node->condition & 1);
}

/* Memory and arithmetic. */

static void emit_load(ir_ref ref, const ir_node *node)
{
    x64_operand address = folded_address = address_of(node, R11);
    if (is_folded(ref))
        return;
    int reg = registers_define(ref, node->in[0]);
    if (node->width == 8)
        x64_move(x64_in(reg), address);
    else
        x64_op(node->width == 4 ? X64_LOAD : node->width == 2 ? X64_LOAD_SHORT : X64_LOAD_BYTE, 4, reg, address);
}

static void emit_store(const ir_node *node)
{
    x64_operand address = address_of(node, R11);
    if (ir_is_constant(node->in[2]))
        with_constant(X64_STORE, node->width, address, ir_at(node->in[2])->bits, RAX);
    else if (node->width == 8)
        x64_move(address, x64_in(registers_use(node->in[2], RAX)));
    else
        x64_op(node->width == 1 ? X64_STORE_BYTE : X64_STORE, node->width, registers_use(node->in[2], RAX), address);
}

static void emit_binary(ir_ref ref, const ir_node *node, x64_opcode opcode)
{
    ir_ref left = node->in[0], right = node->in[1];
    bool is_float = ir_is_float(ref), commutes = node->op != IR_SUBTRACT && node->op != IR_DIVIDE;
    if (commutes && !is_float &&
        (ir_is_constant(left) || (!ir_is_constant(right) && liveness.lives[right].end < liveness.lives[left].end))) {
        left = node->in[1];
        right = node->in[0];
    }
    if (!ir_is_constant(right))
        registers_use(right, NO_REGISTER);
    x64_operand first = any_operand(left);
    int reg = registers_define(ref, left == right ? 0 : left);
    x64_move(x64_in(reg), first);
    if (is_immediate(right) && opcode != X64_IMUL) {
        x64_op_immediate(opcode, 8, x64_in(reg), (int32_t)ir_at(right)->bits);
    } else if (is_float && node->op >= IR_AND) {
        x64_op(opcode, 4, reg, x64_in(registers_use(right, XMM15)));
    } else {
        x64_op(opcode, is_float ? 4 : 8, reg, any_operand(right));
    }
    if (node->before)
        x64_jump(CC_OVERFLOW, exit_through(node->before));
}

/* For an instruction that works on RDX and RAX together; its other operand is R11. */
static void prepare_pair(const ir_node *node)
{
    x64_move(x64_in(RAX), any_operand(node->in[0]));
    x64_move(x64_in(R11), any_operand(node->in[1]));
    registers_vacate(1u << RDX);
}

static void emit_high_product(ir_ref ref, const ir_node *node)
{
    prepare_pair(node);
    x64_unary(X64_MUL, 8, x64_in(R11));
    x64_move(x64_in(registers_define(ref, 0)), x64_in(RDX));
}

static void emit_division(ir_ref ref, const ir_node *node)
{
    prepare_pair(node);
    x64_byte(0x48);
    x64_byte(0x99); /* cqo */
    x64_unary(X64_IDIV, 8, x64_in(R11));
    int reg = registers_define(ref, 0);
    x64_move(x64_in(reg), x64_in(node->op == IR_MODULO ? RDX : RAX));
    x64_op(X64_TEST, 8, RDX, x64_in(RDX));
    size_t is_exact = x64_skip(CC_ZERO);
    x64_op(X64_XOR, 8, RDX, x64_in(R11));
    x64_shift(X64_SAR, RDX, 63);
    if (node->op == IR_MODULO)
        x64_op(X64_AND, 8, RDX, x64_in(R11));
    x64_op(X64_ADD, 8, reg, x64_in(RDX));
    x64_land(is_exact);
}

static void emit_shift(ir_ref ref, const ir_node *node, x64_unary_opcode by_constant, x64_unary_opcode by_register)
{
    x64_operand value = any_operand(node->in[0]);
    if (ir_is_constant(node->in[1])) {
        int reg = registers_define(ref, node->in[0]);
        x64_move(x64_in(reg), value);
        x64_shift(by_constant, reg, (int)ir_at(node->in[1])->bits);
        return;
    }
    x64_move(x64_in(RAX), value);
    x64_move(x64_in(RCX), any_operand(node->in[1]));
    registers_vacate(1u << RCX);
    x64_unary(by_register, 8, x64_in(RAX));
    x64_move(x64_in(registers_define(ref, 0)), x64_in(RAX));
}

static void emit_conversion(ir_ref ref, const ir_node *node, x64_opcode opcode)
{
    x64_operand value = any_operand(node->in[0]);
    int reg = registers_define(ref, 0);
    if (x64_is_xmm(reg)) /* or the instruction would wait for the register's old value */
        x64_op(X64_XORPS, 4, reg, x64_in(reg));
    x64_op(opcode, opcode == X64_SQRTSD ? 4 : 8, reg, value);
}

static void emit_select(ir_ref ref, const ir_node *node)
{
    x64_condition condition = compare(node);
    x64_move(x64_in(RAX), any_operand(node->in[3]));
    x64_operand chosen = any_operand(node->in[2]);
    if (ir_is_float(ref))
        x64_move(x64_in(R11), chosen);
    x64_op(X64_CMOV + condition, 8, RAX, ir_is_float(ref) ? x64_in(R11) : chosen);
    x64_move(x64_in(registers_define(ref, 0)), x64_in(RAX));
}

/* Boxes. */

/* The int in `other` is negative or has two digits; its low digit is in `reg`. */
static void write_unusual_unbox(const detour *self)
{
    x64_op_immediate(X64_CMP, 8, x64_at(self->other, TAG_AT), 2 * INT_TAG_DIGIT);
    size_t is_short = x64_skip(CC_BELOW);
    x64_op_immediate(X64_CMP, 8, x64_at(self->other, TAG_AT), 3 * INT_TAG_DIGIT);
    x64_jump(CC_NOT_BELOW, self->before);
    x64_op(X64_LOAD, 4, RAX, x64_at(self->other, DIGIT_AT + sizeof(digit)));
    x64_shift(X64_SHL, RAX, PyLong_SHIFT);
    x64_op(X64_OR, 8, self->reg, x64_in(RAX));
    x64_op_immediate(X64_TEST, 1, x64_at(self->other, TAG_AT), INT_TAG_NEGATIVE);
    x64_jump(CC_ZERO, self->back);
    x64_land(is_short);
    x64_unary(X64_NEG, 8, x64_in(self->reg));
    x64_jump(CC_ALWAYS, self->back);
}

static void emit_unbox_int(ir_ref ref, const ir_node *node)
{
    int box = registers_use(node->in[0], R11), reg = registers_define(ref, 0);
    x64_label back = x64_new_label();
    x64_op(X64_LOAD, 4, reg, x64_at(box, DIGIT_AT));
    x64_op_immediate(X64_CMP, 8, x64_at(box, TAG_AT), INT_TAG_DIGIT);
    x64_jump(CC_ABOVE, set_aside((detour){write_unusual_unbox, .back = back, .before = exit_through(node->before),
                                          .reg = reg, .other = box}));
    x64_bind(back);
}

/* Leaves a new reference to the number in `value` in RAX. */
static void write_box(int value, x64_label out_of_memory)
{
    if (x64_is_xmm(value)) {
        x64_move(x64_in(RAX), x64_absolute(&heap.spare, RAX));
        x64_op(X64_TEST, 8, RAX, x64_in(RAX));
        size_t has_one = x64_skip(CC_NOT_ZERO);
        call_thunk(THUNK_SPARE_BOX);
        x64_jump(CC_ZERO, out_of_memory);
        x64_land(has_one);
        x64_move(x64_in(XMM15), x64_at(RAX, 0));
        x64_move(x64_absolute(&heap.spare, R11), x64_in(XMM15));
        x64_op_immediate(X64_STORE, 8, x64_at(RAX, 0), 1);
        with_constant(X64_STORE, 8, x64_at(RAX, TYPE_AT), (intptr_t)&PyFloat_Type, R11);
        x64_move(x64_at(RAX, FLOAT_AT), x64_in(value));
        return;
    }
    x64_op(X64_LEA, 8, RAX, x64_at(value, -INT_SMALL_MIN));
    x64_op_immediate(X64_CMP, 8, x64_in(RAX), INT_SMALL_COUNT);
    size_t is_small = x64_skip(CC_BELOW);
    x64_move(x64_in(RAX), x64_in(value));
    call_thunk(THUNK_BOX_INT);
    x64_jump(CC_ZERO, out_of_memory);
    size_t is_done = x64_skip(CC_ALWAYS);
    x64_land(is_small);
    x64_shift(X64_SHL, RAX, __builtin_ctz(sizeof(PyLongObject)));
    with_constant(X64_ADD, 8, x64_in(RAX), (intptr_t)int_small_table, R11);
    x64_land(is_done);
}

/* A register that holds the value and survives the thunks, even if it is a constant. */
static int lasting_register(ir_ref value)
{
    return registers_use(value, ir_is_constant(value) ? registers_define(value, 0) : NO_REGISTER);
}

static void emit_box(ir_ref ref, const ir_node *node)
{
    int value = lasting_register(node->in[0]);
    write_box(value, exit_through(node->before));
    x64_move(x64_in(registers_define(ref, node->in[0])), x64_in(RAX));
}

static void write_slow_allocation(const detour *self)
{
    x64_load_constant(RAX, self->other);
    call_thunk(THUNK_ALLOCATE);
    x64_jump(CC_ZERO, self->before);
    x64_move(x64_in(self->reg), x64_in(RAX));
    x64_jump(CC_ALWAYS, self->back);
}

static void emit_allocate(ir_ref ref, const ir_node *node)
{
    int reg = registers_define(ref, 0);
    x64_label back = x64_new_label();
    x64_label slow = set_aside((detour){write_slow_allocation, .back = back, .before = exit_through(node->before),
                                        .reg = reg, .other = node->offset});
#ifdef __SANITIZE_ADDRESS__
    x64_jump(CC_ALWAYS, slow); /* only C can tell the sanitizer that the block is in use */
#endif
    x64_move(x64_in(R11), x64_absolute(&heap.current[(node->offset + HEAP_ALIGN - 1) / HEAP_ALIGN], R11));
    x64_move(x64_in(reg), x64_at(R11, offsetof(heap_page, free)));
    x64_op(X64_TEST, 8, reg, x64_in(reg));
    x64_jump(CC_ZERO, slow);
    x64_move(x64_in(RAX), x64_at(reg, 0));
    x64_move(x64_at(R11, offsetof(heap_page, free)), x64_in(RAX));
    x64_unary(X64_INC, 4, x64_at(R11, offsetof(heap_page, countdown)));
    x64_bind(back);
}

/* Counts. */

static void emit_retain(const ir_node *node)
{
    int object = registers_use(node->in[0], RAX);
    size_t is_null = 0;
    if (node->flags & IR_MAY_BE_NULL) {
        x64_op(X64_TEST, 8, object, x64_in(object));
        is_null = x64_skip(CC_ZERO);
    }
    x64_op_immediate(X64_CMP, 4, x64_at(object, 0), 0);
    size_t is_immortal = x64_skip(CC_SIGN);
    x64_unary(X64_INC, 4, x64_at(object, 0));
    x64_land(is_immortal);
    if (is_null)
        x64_land(is_null);
}

static void write_free(const detour *self)
{
    x64_move(x64_in(RAX), x64_in(self->reg));
    call_thunk(self->holds_floats ? THUNK_FREE_KEEPING_FLOATS : THUNK_FREE);
    if (self->after != NO_LABEL)
        x64_jump(CC_NOT_ZERO, self->after);
    x64_jump(CC_ALWAYS, self->back);
}

/* Goes to `dead` if that was the last reference. */
static void write_count_down(int object, bool may_be_null, x64_label dead)
{
    size_t is_null = 0;
    if (may_be_null) {
        x64_op(X64_TEST, 8, object, x64_in(object));
        is_null = x64_skip(CC_ZERO);
    }
    x64_op_immediate(X64_CMP, 4, x64_at(object, 0), 0);
    size_t is_immortal = x64_skip(CC_SIGN);
    x64_unary(X64_DEC, 4, x64_at(object, 0));
    x64_jump(CC_ZERO, dead);
    x64_land(is_immortal);
    if (may_be_null)
        x64_land(is_null);
}

static void emit_release(const ir_node *node)
{
    int object = registers_use(node->in[0], RAX);
    x64_label back = x64_new_label();
    write_count_down(object, node->flags & IR_MAY_BE_NULL,
                     set_aside((detour){write_free, .back = back, .after = exit_through(node->after), .reg = object}));
    x64_bind(back);
}

/* Puts RAX at the address, and releases what was there. */
static void write_replacement(const detour *self)
{
    x64_label dead = x64_new_label();
    x64_move(x64_in(R11), self->address);
    x64_move(self->address, x64_in(RAX));
    write_count_down(R11, true, dead);
    x64_jump(CC_ALWAYS, self->back);
    x64_bind(dead);
    write_free(&(detour){.back = self->back, .after = self->after, .reg = R11, .holds_floats = self->holds_floats});
}

static void write_new_box(const detour *self)
{
    write_box(self->reg, self->before);
    write_replacement(self);
}

static void emit_store_number(const ir_node *node)
{
    x64_operand address = x64_at(lasting_register(node->in[0]), node->offset);
    if (node->in[1])
        address = (x64_operand){address.base, registers_use(node->in[1], NO_REGISTER), node->scale, true, node->offset};
    int value = lasting_register(node->in[2]);
    x64_label back = x64_new_label();
    x64_label slow = set_aside((detour){write_new_box, .back = back, .before = exit_through(node->before),
                                        .after = exit_through(node->after), .address = address, .reg = value});
    if (!x64_is_xmm(value)) {
        x64_op(X64_LEA, 8, RAX, x64_at(value, -INT_SMALL_MAX - 1));
        x64_op_immediate(X64_CMP, 8, x64_in(RAX), PyLong_MASK - INT_SMALL_MAX);
        x64_jump(CC_NOT_BELOW, slow);
    }
    x64_move(x64_in(RAX), address);
    x64_op(X64_TEST, 8, RAX, x64_in(RAX));
    x64_jump(CC_ZERO, slow);
    x64_op_immediate(X64_CMP, 4, x64_at(RAX, 0), 1);
    x64_jump(CC_NOT_ZERO, slow);
    with_constant(X64_CMP, 8, x64_at(RAX, TYPE_AT), (intptr_t)(x64_is_xmm(value) ? &PyFloat_Type : &PyLong_Type), R11);
    x64_jump(CC_NOT_ZERO, slow);
    if (x64_is_xmm(value)) {
        x64_move(x64_at(RAX, FLOAT_AT), x64_in(value));
    } else {
        x64_op_immediate(X64_CMP, 8, x64_at(RAX, TAG_AT), INT_TAG_DIGIT);
        x64_jump(CC_NOT_ZERO, slow);
        x64_op(X64_STORE, 4, value, x64_at(RAX, DIGIT_AT));
    }
    x64_bind(back);
}

/* Control. */

static int callback_depth(const ir_snapshot *snapshot)
{
    int depth = 0;
    for (int frame = snapshot->frame; frame; frame = graph.frames[frame].parent)
        depth++;
    return snapshot->kind == EXIT_CALLS_BACK ? depth : -1;
}

static void write_call(const ir_node *node)
{
    if (node->op == IR_CALL_REGION) {
        x64_unary(X64_CALL, 4, x64_absolute((void *)node->bits, R11));
    } else {
        if (node->op == IR_CALL_OUT)
            x64_move(x64_absolute(&compiled_caller, R11), x64_in(RSP));
        if (node->op == IR_CALL_OUT && graph.snapshots[node->before].kind != EXIT_CALLS_BACK)
            x64_op_immediate(X64_STORE, 1, x64_absolute(&caller_is_narrow, R11), true);
        x64_call((void *)node->bits);
    }
    if (node->before) {
        x64_label record = x64_new_label();
        int64_t depth = callback_depth(&graph.snapshots[node->before]);
        failed |=
            !vector_push(&calls, (labelled_word){record, add_exit(node->before, true) + depth * (INT64_C(1) << 32)});
        x64_op(X64_NOP, 4, RAX, x64_at(RIP, record));
    }
    if (node->op == IR_CALL_OUT)
        x64_op_immediate(X64_STORE, 8, x64_absolute(&compiled_caller, R11), 0);
}

static void emit_call(ir_ref ref, const ir_node *node)
{
    bool is_subroutine = node->op == IR_CALL_REGION;
    if (is_subroutine)
        x64_op(X64_LEA, 8, RSI, x64_at(RSP, SCRATCH_AT));
    registers_pass_arguments(node->in);
    registers_vacate(LOST_IN_CALLS | FLOAT_REGISTERS | (is_subroutine ? KEPT_BY_CALLEE : 0));
    write_call(node);
    if (!node->representation || !liveness.lives[ref].use_count)
        return;
    if (ir_is_float(ref)) {
        registers_define_in(ref, XMM0);
        return;
    }
    registers_begin_node(ref); /* the arguments and the lost registers are free again */
    x64_op(node->width == 4 ? X64_MOVSXD : X64_LOAD, 8, registers_define(ref, 0), x64_in(RAX));
}

static void emit_return(const ir_node *node)
{
    x64_move(x64_in(ir_is_float(node->in[0]) ? XMM0 : RAX), any_operand(node->in[0]));
    if (graph.is_subroutine)
        x64_op_immediate(X64_ADD, 8, x64_in(RSP), (int32_t)region->stack_bytes);
    else if (region->stack_bytes)
        x64_leave();
    x64_return();
}

static void emit_dispatch(const ir_node *node)
{
    registers_pass_arguments(node->in);
    if (region->stack_bytes)
        x64_leave();
    x64_unary(X64_JMP, 4, node->in[2] ? x64_in(RDX) : x64_at(RDI, offsetof(vm_instruction, handler)));
}

static void emit_branch(const ir_node *node, int next_block)
{
    x64_condition condition = compare(node);
    bool flips = node->target[0] == next_block;
    registers_share(node->target[0]);
    registers_share(node->target[1]);
    x64_jump(condition ^ flips, block_labels[node->target[flips]]);
    x64_jump(CC_ALWAYS, block_labels[node->target[!flips]]);
}

static void emit_node(ir_ref ref, int next_block)
{
    const ir_node *node = ir_at(ref);
    bool is_float = ir_is_float(ref);
    switch (node->op) {
    case IR_FRAME: registers_define_in(ref, graph.is_callback ? RDI : RSI); break;
    case IR_SCRATCH: x64_op(X64_LEA, 8, registers_define(ref, 0), x64_at(RSP, SCRATCH_AT + node->offset)); break;
    case IR_LOAD: emit_load(ref, node); break;
    case IR_STORE: emit_store(node); break;
    case IR_ADD: emit_binary(ref, node, is_float ? X64_ADDSD : X64_ADD); break;
    case IR_SUBTRACT: emit_binary(ref, node, is_float ? X64_SUBSD : X64_SUB); break;
    case IR_MULTIPLY: emit_binary(ref, node, is_float ? X64_MULSD : X64_IMUL); break;
    case IR_AND: emit_binary(ref, node, is_float ? X64_ANDPS : X64_AND); break;
    case IR_OR: emit_binary(ref, node, is_float ? X64_ORPS : X64_OR); break;
    case IR_XOR: emit_binary(ref, node, is_float ? X64_XORPS : X64_XOR); break;
    case IR_DIVIDE:
    case IR_MODULO: is_float ? emit_binary(ref, node, X64_DIVSD) : emit_division(ref, node); break;
    case IR_MULTIPLY_HIGH: emit_high_product(ref, node); break;
    case IR_SHIFT_LEFT: emit_shift(ref, node, X64_SHL, X64_SHL_CL); break;
    case IR_SHIFT_RIGHT: emit_shift(ref, node, X64_SAR, X64_SAR_CL); break;
    case IR_SHIFT_IN_ZEROS: emit_shift(ref, node, X64_SHR, X64_SHR_CL); break;
    case IR_SQUARE_ROOT: emit_conversion(ref, node, X64_SQRTSD); break;
    case IR_TO_FLOAT: emit_conversion(ref, node, X64_CVTSI2SD); break;
    case IR_TRUNCATE: emit_conversion(ref, node, X64_CVTTSD2SI); break;
    case IR_SELECT: emit_select(ref, node); break;
    case IR_GUARD: {
        x64_condition holds = compare(node);
        x64_jump(holds ^ 1, exit_through(node->before));
        break;
    }
    case IR_UNBOX_INT: emit_unbox_int(ref, node); break;
    case IR_BOX: emit_box(ref, node); break;
    case IR_ALLOCATE: emit_allocate(ref, node); break;
    case IR_RETAIN: emit_retain(node); break;
    case IR_RELEASE: emit_release(node); break;
    case IR_STORE_NUMBER: emit_store_number(node); break;
    case IR_CALL:
    case IR_CALL_OUT:
    case IR_CALL_REGION: emit_call(ref, node); break;
    case IR_BRANCH: emit_branch(node, next_block); break;
    case IR_LEAVE: x64_jump(CC_ALWAYS, exit_through(node->before)); break;
    case IR_RETURN: emit_return(node); break;
    case IR_DISPATCH: emit_dispatch(node); break;
    default: break;
    }
}

static void emit_block(int rank)
{
    int block = graph.order[rank], next_block = rank + 1 < graph.placed_count ? graph.order[rank + 1] : 0;
    registers_begin_block(block);
    IR_EACH_NODE(ref, block) {
        const ir_node *node = ir_at(ref);
        bool is_first = ref == graph.blocks[block].first;
        registers_begin_node(ref);
        bool moves = node->op == IR_GOTO && registers_plan_edge(node);
        if (is_first && rank && node->op == IR_GOTO && !moves) {
            x64_alias(block_labels[block], block_labels[node->target[0]]);
            return;
        }
        if (is_first)
            x64_bind(block_labels[block]);
        if (node->op == IR_GOTO) {
            registers_take_edge();
            x64_jump(CC_ALWAYS, block_labels[node->target[0]]);
        }
        emit_node(ref, next_block);
        registers_end_node(ref);
    }
}

/* False if more values turned out to need the stack. */
static bool emit_graph(bool is_first_walk)
{
    x64_begin();
    registers_begin(is_first_walk);
    int stack_words = registers_stack_words;
    memset(constant_number, 0, graph.node_count * sizeof *constant_number);
    detours.count = floats.count = calls.count = region->exits.count = region->values.count = region->constants.count =
        0;
    leave_label = x64_new_label();
    for (int i = 0; i < graph.block_count; i++)
        block_labels[i] = x64_new_label();
    for (thunk each = 0; each < THUNK_COUNT; each++)
        thunk_labels[each] = NO_LABEL;
    write_prologue();
    for (int rank = 0; rank < graph.placed_count; rank++)
        emit_block(rank);
    return registers_stack_words == stack_words;
}

static void write_rare_paths_and_data(void)
{
    VECTOR_EACH(path, &detours) {
        x64_bind(path->start);
        path->write(path);
    }
    x64_bind(leave_label);
    x64_load_constant(R11, (intptr_t)region);
    x64_push(R11);
    call_thunk(THUNK_LEAVE);
    if (region->stack_bytes)
        x64_leave();
    else
        x64_op_immediate(X64_ADD, 8, x64_in(RSP), 8);
    x64_return();
    x64_align(8);
    VECTOR_EACH(constant, &floats) {
        x64_bind(constant->label);
        x64_word(constant->bits);
    }
    VECTOR_EACH(call, &calls) {
        x64_bind(call->label);
        x64_word((intptr_t)region);
        x64_word(call->bits);
    }
    for (thunk each = 0; each < THUNK_COUNT; each++) {
        if (thunk_labels[each] != NO_LABEL) {
            x64_bind(thunk_labels[each]);
            x64_word((intptr_t)thunks[each]);
        }
    }
}

bool machine_compile(jit_region *compiled)
{
    if (!thunks_prepare())
        return false;
    region = compiled;
    failed = false;
    if (!emit_graph(true))
        emit_graph(false);
    write_rare_paths_and_data();
    const uint8_t *code = x64_finish(&region->code_size);
    region->code = code && !failed ? (vm_handler)code_install(code, region->code_size) : NULL;
    return region->code;
}
