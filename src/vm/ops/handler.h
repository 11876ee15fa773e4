/* vm/ops/handler.h: what the handlers of instructions are made of.
 *
 * A handler ends by jumping to the next one, as a tail call; where the compiler is not told to make those
 * (VM_TAIL_CALLS), it returns the next instruction to the loop in vm_run instead. Returning one is always allowed. A
 * function that passes on the address of a local, or has an OWNED one, cannot make a tail call and must do that.
 *
 * The logic of an operation is written once, as an inline function of the instruction's form. A variant calls it with
 * a constant form, so the tests of ownership fold away; a general handler calls it with ip->form.
 *
 * A special handler changes nothing before its guards have passed. If one fails, it goes to the op_ handler, which
 * chooses again. Fast paths leave the rare cases to tail calls, so that they need save no registers.
 */
#pragma once

#include "types/int/int.h"
#include "vm/interpreter.h"

#define HANDLER(name) vm_instruction *name(vm_instruction *ip, vm_frame *frame)
#define OPERATION(name, ...) \
    ALWAYS_INLINE vm_instruction *name(vm_instruction *ip, vm_frame *frame, unsigned form __VA_OPT__(, ) __VA_ARGS__)

#define X(NAME, name) NOINLINE HANDLER(op_##name);
VM_OP_LIST(X)
#undef X
HANDLER(op_routine);

/* For the compiler: the handler of an instruction that it watches, and the instruction that compiled code returns when
 * it has stopped short. */
HANDLER(op_observed);
extern vm_instruction vm_detour;

/* What an operator does for two exact ints of any size, or NULL. */
binaryfunc vm_int_function(int operation);

/* What it does for any two objects. */
binaryfunc vm_protocol_function(int operation);

/* A CALL of next(), for a generator that is ready to run. */
bool vm_can_step(PyObject *object);
HANDLER(vm_call_next);

// clang-format off
#define FORMS_UNARY(X, ...) X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(8, __VA_ARGS__) X(9, __VA_ARGS__)
#define FORMS_RESULT(X, ...) X(0, __VA_ARGS__) X(8, __VA_ARGS__)
#define FORMS_OPERAND(X, ...) X(0, __VA_ARGS__) X(1, __VA_ARGS__)
#define FORMS_LOAD(X, ...) FORMS_UNARY(X, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__)
#define FORMS_SOURCE(X, ...) FORMS_UNARY(X, __VA_ARGS__) X(4, __VA_ARGS__) X(12, __VA_ARGS__)
#define FORMS_BINARY(X, ...) \
    FORMS_LOAD(X, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(10, __VA_ARGS__) X(11, __VA_ARGS__) X(12, __VA_ARGS__) X(13, __VA_ARGS__)

#define VARIANT_DEFINE(form, name, operation, ...) static HANDLER(name##_##form) { return operation(ip, frame, form __VA_OPT__(, ) __VA_ARGS__); }
#define VARIANT_ENTRY(form, name) [form] = name##_##form,

/* Defines the table `name` of handlers, one for each of `forms`, that run operation(ip, frame, form, ...). */
#define VARIANTS(forms, name, ...) \
    forms(VARIANT_DEFINE, name, __VA_ARGS__) static const vm_handler name[FORM_VARIANTS] = {forms(VARIANT_ENTRY, name)}
// clang-format on

ALWAYS_INLINE vm_instruction *vm_go(vm_instruction *next, vm_frame *frame)
{
#ifdef VM_TAIL_CALLS
    return next->handler(next, frame);
#else
    return next;
#endif
}

/* Choosing handlers. */

ALWAYS_INLINE vm_handler variant_for(const vm_handler *table, const vm_instruction *ip)
{
    return table[ip->form % FORM_VARIANTS];
}

/* Where an instruction's own handler is kept. */
ALWAYS_INLINE vm_handler *own_handler(vm_instruction *ip, const vm_frame *frame)
{
    vm_unit *unit = frame->unit;
    return UNLIKELY(unit->displaced) && unit->displaced[ip - unit->instructions]
               ? &unit->displaced[ip - unit->instructions]
               : &ip->handler;
}

ALWAYS_INLINE vm_instruction *vm_become(vm_instruction *ip, vm_frame *frame, vm_handler handler)
{
    *own_handler(ip, frame) = handler;
    return handler(ip, frame);
}

enum { MOST_MISSES = 4, RETRY_PERIOD = 1021 };

/* Counts a choice of handler, and says whether the site should now settle for a general one. */
ALWAYS_INLINE bool site_is_restless(vm_instruction *ip)
{
    if (ip->form / FORM_MISS >= MOST_MISSES)
        return true;
    ip->form += FORM_MISS;
    return false;
}

extern unsigned vm_retry_countdown;

/* A general handler asks this, so that a site whose program has calmed down gets another chance. */
ALWAYS_INLINE bool site_may_retry(vm_instruction *ip)
{
    if (LIKELY(--vm_retry_countdown))
        return false;
    vm_retry_countdown = RETRY_PERIOD;
    ip->form = ip->form % FORM_MISS + (MOST_MISSES - 1) * FORM_MISS;
    return true;
}

/* Operands. */

ALWAYS_INLINE PyObject *operand_b(const vm_instruction *ip, const vm_frame *frame) { return frame->slots[ip->b]; }

ALWAYS_INLINE PyObject *operand_c(const vm_instruction *ip, const vm_frame *frame, unsigned form)
{
    return form & FORM_CONSTANT ? ip->constant : frame->slots[ip->c];
}

/* A reference to the only operand, which is b or the constant. */
ALWAYS_INLINE PyObject *take_b(const vm_instruction *ip, const vm_frame *frame, unsigned form)
{
    PyObject *value = form & FORM_CONSTANT ? ip->constant : frame->slots[ip->b];
    return form & FORM_B_OWNED ? value : Py_NewRef(value);
}

/* A reference to the value of a store. */
ALWAYS_INLINE PyObject *take_a(const vm_instruction *ip, const vm_frame *frame, unsigned form)
{
    return form & FORM_A_OWNED ? frame->slots[ip->a] : Py_NewRef(frame->slots[ip->a]);
}

ALWAYS_INLINE PyObject *operand_name(const vm_instruction *ip, const vm_frame *frame)
{
    const vm_unit *unit = frame->unit;
    if (LIKELY(ip->c != VM_FAR_NAME))
        return unit->names[ip->c];
    uint32_t argument = vm_argument_at(unit->code, vm_place_of(unit, ip)->offset);
    return unit->names[argument >> (ip->op == VM_LOAD_GLOBAL || ip->op == VM_LOAD_ATTRIBUTE)];
}

/* These keep their length where a tuple does. */
ALWAYS_INLINE bool has_inline_length(const PyTypeObject *type)
{
    return type == &PyList_Type || type == &PyUnicode_Type || type == &PyTuple_Type || type == &PyDict_Type ||
           type == &PyBytes_Type;
}

ALWAYS_INLINE bool vm_is_always_true(const PyTypeObject *type)
{
    return !(type->tp_as_number && type->tp_as_number->nb_bool) &&
           !(type->tp_as_mapping && type->tp_as_mapping->mp_length) &&
           !(type->tp_as_sequence && type->tp_as_sequence->sq_length);
}

/* Counts a round of a loop, and says whether it must go through vm_pause_loop. */
ALWAYS_INLINE bool loop_must_pause(const vm_frame *frame)
{
    return UNLIKELY(poll_pending() || --frame->unit->heat < 0);
}

ALWAYS_INLINE int vm_pause_loop(vm_frame *frame)
{
    if (frame->unit->heat < 0)
        vm_unit_warm(frame->unit);
    return vm_poll();
}

/* Releasing. */

/* Gives up a reference, and says whether it was the last; the object is then the caller's to free. */
ALWAYS_INLINE bool ref_drop(PyObject *object) { return !_Py_IsImmortal(object) && --object->ob_refcnt == 0; }

ALWAYS_INLINE void number_free(PyObject *number)
{
    *(void **)number = heap.spare;
    heap.spare = number;
}

/* For an exact float, or an exact int of at most two digits. */
ALWAYS_INLINE void number_release(PyObject *number)
{
    if (ref_drop(number))
        number_free(number);
}

ALWAYS_INLINE bool is_boxed_number(PyObject *object)
{
    return PyFloat_CheckExact(object) || (PyLong_CheckExact(object) && int_digit_count(object) <= 2);
}

/* Py_DECREF, with numbers freed inline. */
ALWAYS_INLINE void vm_release(PyObject *object)
{
    if (ref_drop(object)) {
        if (is_boxed_number(object))
            number_free(object);
        else
            _Py_Dealloc(object);
    }
}

ALWAYS_INLINE void release_operands(const vm_instruction *ip, vm_frame *frame, unsigned form)
{
    if (form & FORM_B_OWNED)
        vm_release(frame->slots[ip->b]);
    if (form & FORM_C_OWNED)
        vm_release(frame->slots[ip->c]);
}

/* Frees an object whose count has reached zero, and goes on at `next`. */
vm_instruction *vm_free_and_go(vm_instruction *ip, vm_frame *frame, PyObject *dead, vm_instruction *next);

ALWAYS_INLINE vm_instruction *release_and_go(vm_instruction *ip, vm_frame *frame, PyObject *object,
                                             vm_instruction *next)
{
    return object && ref_drop(object) ? vm_free_and_go(ip, frame, object, next) : vm_go(next, frame);
}

/* Results. */

/* Puts `value` (consumed) where the form says, and goes on at `next`. */
OPERATION(deliver_to, PyObject *value, vm_instruction *next)
{
    if (form & FORM_DISCARD)
        return release_and_go(ip, frame, value, next);
    PyObject *old = form & FORM_TO_VARIABLE ? frame->slots[ip->a] : NULL;
    frame->slots[ip->a] = value;
    return release_and_go(ip, frame, old, next);
}

OPERATION(deliver, PyObject *value) { return deliver_to(ip, frame, form, value, ip + 1); }

/* The same for the result of a call, which is NULL if that failed. */
OPERATION(deliver_checked, PyObject *value)
{
    return LIKELY(value) ? deliver(ip, frame, form, value) : vm_raise(ip, frame);
}

/* Frees an operand whose count has reached zero, and delivers `value`. */
vm_instruction *vm_free_and_deliver(vm_instruction *ip, vm_frame *frame, PyObject *dead, PyObject *value);

/* Releases b if it is owned, and delivers `value`. */
OPERATION(deliver_after_b, PyObject *value)
{
    if ((form & FORM_B_OWNED) && UNLIKELY(ref_drop(operand_b(ip, frame))))
        return vm_free_and_deliver(ip, frame, operand_b(ip, frame), value);
    return deliver(ip, frame, form, value);
}

/* Delivers by the instruction's own form, and returns the next instruction without running it. */
vm_instruction *vm_store_result(vm_instruction *ip, vm_frame *frame, PyObject *value);

/* The endings of an instruction of any kind that still has its operands. They too return the next one. A result may be
 * NULL, and a status -1; that of a test is its truth. */
void vm_release_all_operands(const vm_instruction *ip, vm_frame *frame);
vm_instruction *vm_end_with_result(vm_instruction *ip, vm_frame *frame, PyObject *result);
vm_instruction *vm_end_with_status(vm_instruction *ip, vm_frame *frame, int status);

/* Ends an UNPACK of either kind with a tuple (consumed) of just the items. */
vm_instruction *vm_end_unpacking(vm_instruction *ip, vm_frame *frame, PyObject *items);

/* Numbers. An exact float and an exact int of up to two digits fit the same box. */

/* An uninitialised box if one is at hand, or NULL. */
ALWAYS_INLINE PyObject *number_try_alloc(PyTypeObject *type)
{
    PyObject *box = heap.spare;
    if (LIKELY(box))
        heap.spare = *(void **)box;
    else if (UNLIKELY(!(box = heap_try_alloc(sizeof(PyLongObject)))))
        return NULL;
    *box = (PyObject){.ob_refcnt_full = 1, .ob_type = type};
    return box;
}

/* A variable's value, if it is a box of this type that nothing else holds and so may be overwritten; or NULL. */
ALWAYS_INLINE PyObject *reusable_box(PyObject *old, PyTypeObject *type)
{
    return old && Py_IS_TYPE(old, type) && old->ob_refcnt == 1 && (type == &PyFloat_Type || int_digit_count(old) <= 2)
               ? old
               : NULL;
}

ALWAYS_INLINE bool int_value_fits_box(int64_t value)
{
    const uint64_t limit = ((uint64_t)1 << 2 * PyLong_SHIFT) - 1;
    return (uint64_t)value + limit <= 2 * limit;
}

/* `value` fits a box and is not small. */
ALWAYS_INLINE void int_store_in_box(PyObject *box, int64_t value)
{
    uint64_t size = value < 0 ? -value : value, high = size >> PyLong_SHIFT;
    ((PyLongObject *)box)->long_value.lv_tag =
        (high ? 2 * INT_TAG_DIGIT : INT_TAG_DIGIT) | ((uint64_t)value >> 62 & INT_TAG_NEGATIVE);
    int_digits(box)[0] = size & PyLong_MASK;
    int_digits(box)[1] = (digit)high;
}

/* These deliver a number by the instruction's own form, allocating as they must. */
vm_instruction *vm_deliver_int(vm_instruction *ip, vm_frame *frame, int64_t value, vm_instruction *next);
vm_instruction *vm_deliver_float(vm_instruction *ip, vm_frame *frame, double value);

/* `value` fits a box. */
OPERATION(deliver_int_to, int64_t value, vm_instruction *next)
{
    if (int_value_is_small(value))
        return deliver_to(ip, frame, form, int_small(value), next);
    PyObject *box = form & FORM_TO_VARIABLE ? reusable_box(frame->slots[ip->a], &PyLong_Type) : NULL;
    if (box) {
        int_store_in_box(box, value);
        return vm_go(next, frame);
    }
    if (UNLIKELY(!(box = number_try_alloc(&PyLong_Type))))
        return vm_deliver_int(ip, frame, value, next);
    int_store_in_box(box, value);
    return deliver_to(ip, frame, form, box, next);
}

OPERATION(deliver_float, double value)
{
    PyObject *box = form & FORM_TO_VARIABLE ? reusable_box(frame->slots[ip->a], &PyFloat_Type) : NULL;
    if (box) {
        ((PyFloatObject *)box)->ob_fval = value;
        return vm_go(ip + 1, frame);
    }
    if (UNLIKELY(!(box = number_try_alloc(&PyFloat_Type))))
        return vm_deliver_float(ip, frame, value);
    ((PyFloatObject *)box)->ob_fval = value;
    return deliver(ip, frame, form, box);
}

/* Operand lists. */

ALWAYS_INLINE bool listed_is_borrowed(const vm_instruction *ip, size_t index)
{
    return index < VM_LISTED_OPERANDS && (ip->borrowed & 1 << index);
}

ALWAYS_INLINE PyObject *listed(const vm_instruction *ip, const vm_frame *frame, size_t index)
{
    return frame->slots[listed_is_borrowed(ip, index) ? ip->source[index] : ip->b + index];
}

ALWAYS_INLINE PyObject *listed_take(const vm_instruction *ip, const vm_frame *frame, size_t index)
{
    return listed_is_borrowed(ip, index) ? Py_NewRef(frame->slots[ip->source[index]]) : frame->slots[ip->b + index];
}

ALWAYS_INLINE void listed_release(const vm_instruction *ip, const vm_frame *frame, size_t index)
{
    if (!listed_is_borrowed(ip, index))
        vm_release(frame->slots[ip->b + index]);
}

/* Brings all the operands side by side, and returns the first. The borrowed ones are still not owned. */
ALWAYS_INLINE PyObject **list_gather(const vm_instruction *ip, vm_frame *frame)
{
    PyObject **operands = &frame->slots[ip->b];
    for (unsigned bits = ip->borrowed; bits; bits &= bits - 1)
        operands[__builtin_ctz(bits)] = frame->slots[ip->source[__builtin_ctz(bits)]];
    return operands;
}

/* Releases the owned operands from `first` on, the last first. Some may be NULL. */
ALWAYS_INLINE void list_release_from(const vm_instruction *ip, vm_frame *frame, size_t first)
{
    for (size_t i = ip->c; i-- > first;) {
        if (!listed_is_borrowed(ip, i) && frame->slots[ip->b + i])
            vm_release(frame->slots[ip->b + i]);
    }
}

/* Calls. */

/* Starts a frame whose variables are filled in. Its result is delivered by `ip`. */
ALWAYS_INLINE vm_instruction *vm_enter(vm_instruction *ip, vm_frame *frame, vm_frame *callee)
{
    frame->ip = ip;
    callee->previous = frame;
    thread_current->base.current_frame = callee;
    return vm_go(callee->unit->instructions, callee);
}

/* A frame for a Python function that takes exactly `count` arguments, with only those left to fill in; or NULL if the
 * call must take the general path. The caller passes it a reference to the function. */
ALWAYS_INLINE vm_frame *vm_try_frame(PyObject *function, size_t count)
{
    vm_unit *unit = ((function_object *)function)->unit;
    if (UNLIKELY(!unit || unit->plain_arguments != (int32_t)count))
        return NULL;
    vm_frame *callee = frame_try_reserve(&thread_current->base, unit);
    if (LIKELY(callee)) {
        frame_init(callee, function, unit, 0);
        frame_unbind_from(callee, count);
    }
    return callee;
}
