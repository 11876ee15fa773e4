/* jit/x64/thunks.c: the rare paths of compiled code that end up in C. */
#include "jit/x64/thunks.h"

#include "jit/region.h"
#include "jit/x64/registers.h"
#include "model/quiet.h"
#include "types/int/int.h"

const void *thunks[THUNK_COUNT];

enum { SAVE_AREA = REGISTER_COUNT * 8 };

static void move_all(uint32_t registers, bool to_stack)
{
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        if (registers >> reg & 1)
            x64_move(to_stack ? x64_at(RSP, reg * 8) : x64_in(reg), to_stack ? x64_in(reg) : x64_at(RSP, reg * 8));
    }
}

/* Aligns the stack, and makes room to save each register by its number. */
static void open_frame(void)
{
    x64_push(RBP);
    x64_move(x64_in(RBP), x64_in(RSP));
    x64_op_immediate(X64_SUB, 8, x64_in(RSP), SAVE_AREA);
    x64_op_immediate(X64_AND, 8, x64_in(RSP), -16);
}

static void close_frame(void)
{
    x64_leave();
    x64_op(X64_TEST, 8, RAX, x64_in(RAX));
    x64_return();
}

static void call_keeping(uint32_t registers, const void *function)
{
    open_frame();
    move_all(registers, true);
    x64_move(x64_in(RDI), x64_in(RAX));
    x64_call(function);
    move_all(registers, false);
    close_frame();
}

static void compare_type(int reg, const PyTypeObject *type)
{
    x64_load_constant(R11, (intptr_t)type);
    x64_op(X64_CMP, 8, R11, x64_at(reg, offsetof(PyObject, ob_type)));
}

static void write_free(uint32_t kept)
{
    compare_type(RAX, &PyFloat_Type);
    size_t is_float = x64_skip(CC_ZERO);
    compare_type(RAX, &PyLong_Type);
    size_t is_other = x64_skip(CC_NOT_ZERO);
    x64_op_immediate(X64_CMP, 8, x64_at(RAX, offsetof(PyLongObject, long_value.lv_tag)), 3 * INT_TAG_DIGIT);
    size_t is_long = x64_skip(CC_NOT_BELOW);
    x64_land(is_float);
    x64_move(x64_in(R11), x64_absolute(&heap.spare, R11));
    x64_move(x64_at(RAX, 0), x64_in(R11));
    x64_move(x64_absolute(&heap.spare, R11), x64_in(RAX));
    x64_op(X64_XOR, 4, RAX, x64_in(RAX));
    x64_return();
    x64_land(is_other);
    x64_land(is_long);
    call_keeping(kept, object_dealloc_quietly);
}

/* Leaves in RAX a block for a box, taken from the current page, or returns the jump that is made if it has none. */
static size_t take_from_page(void)
{
    x64_move(x64_in(R11), x64_absolute(&heap.current[sizeof(PyLongObject) / HEAP_ALIGN], R11));
    x64_op_immediate(X64_CMP, 8, x64_at(R11, offsetof(heap_page, free)), 0);
#ifdef __SANITIZE_ADDRESS__
    size_t has_none = x64_skip(CC_ALWAYS); /* only C can tell the sanitizer that the block is in use */
#else
    size_t has_none = x64_skip(CC_ZERO);
#endif
    x64_unary(X64_INC, 4, x64_at(R11, offsetof(heap_page, countdown)));
    x64_move(x64_in(RAX), x64_at(R11, offsetof(heap_page, free)));
    x64_move(x64_in(XMM15), x64_at(RAX, 0));
    x64_move(x64_at(R11, offsetof(heap_page, free)), x64_in(XMM15));
    x64_op_immediate(X64_STORE, 8, x64_at(RAX, 0), 0);
    return has_none;
}

static void write_spare_box(void)
{
    size_t has_none = take_from_page();
    x64_op(X64_TEST, 8, RAX, x64_in(RAX));
    x64_return();
    x64_land(has_none);
    call_keeping(LOST_IN_CALLS | FLOAT_REGISTERS, region_spare_box);
}

static void write_box_int(void)
{
    enum { DIGIT_AT = offsetof(PyLongObject, long_value.ob_digit), TAG_AT = offsetof(PyLongObject, long_value.lv_tag) };
    x64_move(x64_in(R11), x64_in(RAX));
    x64_shift(X64_SHR, R11, 2 * PyLong_SHIFT);
    size_t is_unusual = x64_skip(CC_NOT_ZERO);
    x64_move(x64_in(R11), x64_absolute(&heap.spare, R11));
    x64_op(X64_TEST, 8, R11, x64_in(R11));
    size_t has_none = x64_skip(CC_ZERO);
    x64_op(X64_STORE, 4, RAX, x64_at(R11, DIGIT_AT));
    x64_op_immediate(X64_STORE, 8, x64_at(R11, TAG_AT), INT_TAG_DIGIT);
    x64_shift(X64_SHR, RAX, PyLong_SHIFT);
    size_t is_compact = x64_skip(CC_ZERO);
    x64_op_immediate(X64_AND, 4, x64_at(R11, DIGIT_AT), PyLong_MASK);
    x64_op(X64_STORE, 4, RAX, x64_at(R11, DIGIT_AT + sizeof(digit)));
    x64_op_immediate(X64_STORE, 8, x64_at(R11, TAG_AT), 2 * INT_TAG_DIGIT);
    x64_land(is_compact);
    x64_load_constant(RAX, (intptr_t)&PyLong_Type);
    x64_move(x64_at(R11, offsetof(PyObject, ob_type)), x64_in(RAX));
    x64_move(x64_in(RAX), x64_in(R11));
    x64_move(x64_in(XMM15), x64_at(RAX, 0));
    x64_move(x64_absolute(&heap.spare, R11), x64_in(XMM15));
    x64_op_immediate(X64_STORE, 8, x64_at(RAX, 0), 1);
    x64_op(X64_TEST, 8, RAX, x64_in(RAX));
    x64_return();
    x64_land(is_unusual);
    x64_land(has_none);
    call_keeping(LOST_IN_CALLS | FLOAT_REGISTERS, region_box_int);
}

static void write_leave(void)
{
    enum { REGION_AT = 16, STACK_AT = 24 }; /* above the saved RBP and the return address */
    open_frame();
    move_all(LOST_IN_CALLS | KEPT_BY_CALLEE | FLOAT_REGISTERS, true);
    x64_move(x64_in(RDI), x64_at(RBP, REGION_AT));
    x64_move(x64_in(RSI), x64_in(RAX));
    x64_move(x64_in(RDX), x64_in(RSP));
    x64_op(X64_LEA, 8, RCX, x64_at(RBP, STACK_AT));
    x64_call(region_leave);
    close_frame();
}

static void write_abandoned(void)
{
    x64_move(x64_in(RDI), x64_in(RAX));
    x64_move(x64_in(RSI), x64_at(RSP, 0));
    x64_leave();
    x64_load_constant(R11, (intptr_t)region_finish);
    x64_unary(X64_JMP, 4, x64_in(R11));
}

static const call_record *record_at(void *stack)
{
    enum { NOP_SIZE = 7 };
    const char *after_nop = ((const char **)stack)[-1] + NOP_SIZE;
    int32_t distance;
    memcpy(&distance, after_nop - sizeof distance, sizeof distance);
    return (const call_record *)(after_nop + distance);
}

int machine_callback_depth(void *stack) { return record_at(stack)->callback_depth; }

activation machine_caller_at(void *stack)
{
    const call_record *record = record_at(stack);
    return (activation){record->region, &record->region->exits.items[record->exit], stack};
}

void machine_abandon(int64_t *stack, rebuilding outcome)
{
    stack[0] = outcome;
    stack[-1] = (intptr_t)thunks[THUNK_ABANDONED];
}

bool thunks_prepare(void)
{
    if (thunks[0])
        return true;
    x64_label labels[THUNK_COUNT];
    x64_begin();
    for (thunk each = 0; each < THUNK_COUNT; each++) {
        x64_align(16);
        x64_bind(labels[each] = x64_new_label());
        switch (each) {
        case THUNK_BOX_INT: write_box_int(); break;
        case THUNK_SPARE_BOX: write_spare_box(); break;
        case THUNK_ALLOCATE: call_keeping(LOST_IN_CALLS | FLOAT_REGISTERS, region_allocate); break;
        case THUNK_FREE: write_free(LOST_IN_CALLS); break;
        case THUNK_FREE_KEEPING_FLOATS: write_free(LOST_IN_CALLS | FLOAT_REGISTERS); break;
        case THUNK_LEAVE: write_leave(); break;
        default: write_abandoned(); break;
        }
    }
    size_t size;
    const uint8_t *code = x64_finish(&size);
    const char *installed = code ? code_install(code, size) : NULL;
    for (thunk each = 0; installed && each < THUNK_COUNT; each++)
        thunks[each] = installed + x64_offset_of(labels[each]);
    return installed;
}

uint32_t machine_ticks(void) { return (uint32_t)(__builtin_ia32_rdtsc() >> 9); }
