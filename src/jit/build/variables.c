/* jit/build/variables.c: the instructions that move values among slots, cells and globals, and the choice of all
 * others. */
#include "jit/build/builder.h"
#include "types/dict/dict.h"
#include "types/int/int.h"
#include "vm/routines/routines.h"

held constant_operand(PyObject *constant)
{
    if (constant && int_is_exact_compact(constant) && int_value_is_small(int_compact_value(constant)))
        return as_held(int_constant(int_compact_value(constant)));
    return borrowed(object_constant(constant));
}

static bool go_on(void)
{
    end_instruction(builder.ip + 1);
    return true;
}

static bool build_move(void)
{
    const vm_instruction *ip = builder.ip;
    held value = ip->form & FORM_CONSTANT ? constant_operand(ip->constant) : slot_pass(ip->b);
    if (ip->form & FORM_TO_VARIABLE)
        return finish(value);
    put_slot(ip->a, value);
    return go_on();
}

static bool build_hold(void)
{
    PyObject *constant = builder.ip->constant;
    put_slot(builder.ip->a, constant && !_Py_IsImmortal(constant) ? (held){object_constant(constant), HOLD_LENT}
                                                                  : constant_operand(constant));
    return go_on();
}

static held lift(int slot)
{
    if (slot_at(slot)->hold == HOLD_IN_FRAME)
        own_at(builder.scope->base + slot);
    return *slot_at(slot);
}

static bool build_swap(void)
{
    held first = lift(builder.ip->a), second = lift(builder.ip->b);
    put_slot(builder.ip->a, second);
    put_slot(builder.ip->b, first);
    return go_on();
}

static bool build_check_bound(void)
{
    guard_not_null(slot_optional_value(builder.ip->b));
    return go_on();
}

static bool build_take_variable(void)
{
    put_slot(builder.ip->a, take_at(builder.scope->base + builder.ip->b));
    return go_on();
}

static bool build_delete_variable(void)
{
    int slot = (int)builder.ip->argument;
    guard_not_null(slot_optional_value(slot));
    mark_dying(take_at(builder.scope->base + slot));
    return go_on();
}

static bool build_common_constant(void)
{
    PyObject *constant = routine_LOAD_COMMON_CONSTANT(NULL, NULL, builder.ip->argument);
    if (constant)
        _Py_SetImmortal(constant);
    return constant && finish(borrowed(object_constant(constant)));
}

/* Cells. */

ir_ref running_function(void)
{
    if (!builder.scope->has_frame)
        return slot_at(-1)->value;
    return load(FIELD(builder.frame, vm_frame, function, MEMORY_FIXED));
}

static bool build_make_cell(void)
{
    held value = take_at(builder.scope->base + builder.ip->b);
    ir_ref cell = make_plain(&PyCell_Type, sizeof(PyCellObject));
    set_field(FIELD(cell, PyCellObject, ob_ref, MEMORY_CELL), value);
    put_slot(builder.ip->b, as_held(cell));
    return go_on();
}

static bool build_copy_closure(void)
{
    const vm_instruction *ip = builder.ip;
    ir_ref closure = load_optional(FIELD(running_function(), PyFunctionObject, func_closure, MEMORY_FIXED));
    guard_not_null(closure);
    guard(IF_EQUAL, length_of(closure, &PyTuple_Type), int_constant(ip->c));
    for (int i = 0; i < ip->c; i++) {
        if (slot_at(ip->b + i)->hold == HOLD_IN_FRAME)
            slot_at(ip->b + i)->value = word_constant(NULL);
        put_slot(ip->b + i, sequence_item(closure, SEEN_TUPLE, int_constant(i)));
    }
    return go_on();
}

static address contents_of_cell(int slot)
{
    slot_optional_value(slot);
    ir_ref cell = slot_view(slot);
    guard_not_null(cell);
    guard_type(cell, &PyCell_Type);
    return FIELD(cell, PyCellObject, ob_ref, MEMORY_CELL);
}

static bool build_load_cell(void)
{
    ir_ref value = load_optional(contents_of_cell(builder.ip->b));
    guard_not_null(value);
    return finish(as_held(value));
}

static bool build_store_cell(void)
{
    const vm_instruction *ip = builder.ip;
    if (leads_to(slot_value(ip->b), slot_optional_value(ip->a)))
        slot_object(ip->b);
    return finish_with_store(contents_of_cell(ip->a), ip->b, false);
}

/* Globals. */

static void guard_stamp(ir_ref dict, uint32_t stamp)
{
    guard(IF_EQUAL, load(FIELD(dict, PyDictObject, ma_layout, MEMORY_STEADY)), bits_constant(stamp));
}

static ir_ref running_globals(void)
{
    return load(FIELD(running_function(), PyFunctionObject, func_globals, MEMORY_FIXED));
}

bool find_global(address *cell)
{
    const jit_sample *sample = builder.site->samples;
    if (builder.site->sample_count != 1 || sample->kind != TARGET_GLOBAL)
        return false;
    guard_stamp(running_globals(), sample->site.version);
    if (builder.ip->op == VM_LOAD_NAME || builder.ip->op == VM_STORE_NAME) {
        if (!builder.scope->has_frame)
            return false;
        guard(IF_EQUAL, load(FIELD(builder.frame, vm_frame, locals, MEMORY_FIXED)), running_globals());
    }
    if (sample->site.number) {
        ir_ref builtins = load(FIELD(running_function(), PyFunctionObject, func_builtins, MEMORY_FIXED));
        guard_type(builtins, &PyDict_Type);
        guard_stamp(builtins, sample->site.number);
    }
    *cell =
        (address){word_constant(sample->site.value),
                  .memory = MEMORY_GLOBALS + sample->site.word / sizeof(dict_entry) % (MEMORY_FIELDS - MEMORY_GLOBALS)};
    return true;
}

bool build_load_global(void)
{
    address cell;
    return find_global(&cell) && finish(borrowed(load(cell)));
}

bool build_store_global(void)
{
    address cell;
    if (!find_global(&cell))
        return false;
    guard(IF_EQUAL, load(FIELD(running_globals(), PyDictObject, ma_watch, MEMORY_STEADY)), word_constant(NULL));
    forget_memory(MEMORY_VALUES);
    return finish_with_store(cell, builder.ip->b, false);
}

void guard_no_poll(void)
{
    guard_as(EXIT_PAUSE,
             (test){IF_EQUAL, load((address){word_constant(&poll_word), 0, 0, MEMORY_VOLATILE, sizeof poll_word}),
                    word_constant(NULL)});
}

static bool build_jump(void)
{
    vm_instruction *ip = builder.ip;
    if (ip->op == VM_LOOP)
        guard_no_poll();
    go_to(vm_offset_by(ip, ip->jump));
    return true;
}

bool build_instruction(void)
{
    vm_instruction *ip = builder.ip;
    if (profile_original(ip) != ip) {
        go_to(ip);
        return true;
    }
    switch (ip->op) {
    case VM_MOVE: return build_move();
    case VM_HOLD: return build_hold();
    case VM_SWAP: return build_swap();
    case VM_RELEASE: return finish_without_result();
    case VM_CHECK_BOUND: return build_check_bound();
    case VM_TAKE_VARIABLE: return build_take_variable();
    case VM_END_SEND: return finish(slot_pass(ip->c));
    case VM_MAKE_CELL: return build_make_cell();
    case VM_COPY_CLOSURE: return build_copy_closure();
    case VM_LOAD_CELL: return build_load_cell();
    case VM_STORE_CELL: return build_store_cell();
    case VM_LOAD_GLOBAL:
    case VM_LOAD_NAME: return build_load_global();
    case VM_STORE_GLOBAL:
    case VM_STORE_NAME: return build_store_global();
    case VM_LOAD_ATTRIBUTE: return build_load_attribute();
    case VM_STORE_ATTRIBUTE: return build_store_attribute();
    case VM_LOAD_SUPER: return build_load_super();
    case VM_BINARY: return build_binary();
    case VM_NEGATE: return build_negate();
    case VM_GET_ITEM: return build_get_item();
    case VM_SET_ITEM: return build_set_item();
    case VM_COMPARE:
    case VM_TEST_COMPARE: return build_compare();
    case VM_TEST_TRUTH: return build_truth();
    case VM_TEST_IDENTITY: return build_identity();
    case VM_TEST_MEMBER: return build_membership();
    case VM_JUMP:
    case VM_LOOP: return build_jump();
    case VM_GET_ITERATOR: return build_get_iterator();
    case VM_ITERATE: return build_iterate();
    case VM_UNPACK:
    case VM_UNPACK_TO_VARIABLES: return build_unpack();
    case VM_BUILD_TUPLE:
    case VM_BUILD_LIST: return build_sequence();
    case VM_APPEND: return build_append();
    case VM_CALL:
    case VM_CALL_KEYWORDS:
    case VM_CALL_SPREAD: return build_call();
    case VM_RETURN: return builder.scope->has_frame ? build_own_return() : build_return();
    case VM_MAKE_GENERATOR: return build_make_generator();
    case VM_YIELD: return builder.scope->has_frame ? build_own_yield() : build_yield();
    case VM_SEND: return build_resume();
    case VM_ROUTINE + OP_BUILD_SLICE: return build_slice();
    case VM_ROUTINE + OP_STORE_SLICE: return build_set_slice();
    case VM_ROUTINE + OP_MAP_ADD: return build_map_add();
    case VM_ROUTINE + OP_SET_ADD: return build_set_add();
    case VM_ROUTINE + OP_MAKE_FUNCTION: return build_make_function();
    case VM_ROUTINE + OP_SET_FUNCTION_ATTRIBUTE: return build_function_attribute();
    case VM_ROUTINE + OP_DELETE_FAST: return build_delete_variable();
    case VM_ROUTINE + OP_LOAD_COMMON_CONSTANT: return build_common_constant();
    case VM_ROUTINE + OP_BINARY_SLICE: return build_get_slice();
    case VM_ROUTINE + OP_GET_AWAITABLE: return build_get_delegate(true);
    case VM_ROUTINE + OP_GET_YIELD_FROM_ITER: return build_get_delegate(false);
    case VM_ROUTINE + OP_UNARY_INVERT: return build_invert();
    case VM_ROUTINE + OP_UNPACK_EX: return build_unpack_starred();
    case VM_ROUTINE + OP_LIST_EXTEND: return build_joined_tuple();
    case VM_ROUTINE + OP_LOAD_SPECIAL: return build_context_method();
    case VM_ROUTINE + OP_RAISE_VARARGS: return build_raise();
    case VM_ROUTINE + OP_RERAISE: return build_reraise();
    case VM_ROUTINE + OP_CHECK_EXC_MATCH: return build_exception_match();
    case VM_ROUTINE + OP_POP_EXCEPT: return build_end_of_handler();
    default: return false;
    }
}
