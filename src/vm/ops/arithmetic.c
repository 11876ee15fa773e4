/* vm/ops/arithmetic.c: handlers of the binary operators and of negation.
 *
 * A result goes into a box that is about to be freed, if there is one: the old value of the variable that receives it,
 * or a temporary operand. Only a box with no other holder is overwritten.
 */
#include "types/float/float.h"
#include "types/str/str.h"
#include "vm/ops/appending.h"
#include "vm/ops/specials.h"

/* The operator without its assignment. */
ALWAYS_INLINE int plain_operator(const vm_instruction *ip)
{
    return ip->operation >= NB_INPLACE_ADD ? ip->operation - NB_INPLACE_ADD : ip->operation;
}

ALWAYS_INLINE void release_numbers(PyObject *left, PyObject *right, unsigned form)
{
    if (form & FORM_B_OWNED)
        number_release(left);
    if (form & FORM_C_OWNED)
        number_release(right);
}

/* The operands are boxed numbers. One that is a temporary with no other holder becomes the result's box. */
ALWAYS_INLINE PyObject *reuse_operand(PyObject *left, PyObject *right, unsigned form)
{
    if (form & FORM_TO_VARIABLE)
        return NULL;
    if ((form & FORM_B_OWNED) && left->ob_refcnt == 1) {
        release_numbers(left, right, form & ~FORM_B_OWNED);
        return left;
    }
    if ((form & FORM_C_OWNED) && right->ob_refcnt == 1) {
        release_numbers(left, right, form & ~FORM_C_OWNED);
        return right;
    }
    return NULL;
}

OPERATION(finish_int, PyObject *left, PyObject *right, int64_t value)
{
    PyObject *box = int_value_is_small(value) ? NULL : reuse_operand(left, right, form);
    if (!box) {
        release_numbers(left, right, form);
        return deliver_int_to(ip, frame, form, value, ip + 1);
    }
    int_store_in_box(box, value);
    return deliver(ip, frame, form, box);
}

OPERATION(finish_float, PyObject *left, PyObject *right, double value, bool may_be_int)
{
    PyObject *box = reuse_operand(left, right, form);
    if (!box) {
        release_numbers(left, right, form);
        return deliver_float(ip, frame, form, value);
    }
    if (may_be_int)
        box->ob_type = &PyFloat_Type;
    ((PyFloatObject *)box)->ob_fval = value;
    return deliver(ip, frame, form, box);
}

static PyObject *power(PyObject *left, PyObject *right) { return PyNumber_Power(left, right, Py_None); }
static PyObject *power_in_place(PyObject *left, PyObject *right) { return PyNumber_InPlacePower(left, right, Py_None); }

static const binaryfunc protocol[NB_SUBSCR] = {
    PyNumber_Add,
    PyNumber_And,
    PyNumber_FloorDivide,
    PyNumber_Lshift,
    PyNumber_MatrixMultiply,
    PyNumber_Multiply,
    PyNumber_Remainder,
    PyNumber_Or,
    power,
    PyNumber_Rshift,
    PyNumber_Subtract,
    PyNumber_TrueDivide,
    PyNumber_Xor,
    PyNumber_InPlaceAdd,
    PyNumber_InPlaceAnd,
    PyNumber_InPlaceFloorDivide,
    PyNumber_InPlaceLshift,
    PyNumber_InPlaceMatrixMultiply,
    PyNumber_InPlaceMultiply,
    PyNumber_InPlaceRemainder,
    PyNumber_InPlaceOr,
    power_in_place,
    PyNumber_InPlaceRshift,
    PyNumber_InPlaceSubtract,
    PyNumber_InPlaceTrueDivide,
    PyNumber_InPlaceXor,
};

static const binaryfunc int_functions[NB_INPLACE_ADD] = {
    [NB_ADD] = int_add,
    [NB_SUBTRACT] = int_subtract,
    [NB_MULTIPLY] = int_multiply,
    [NB_FLOOR_DIVIDE] = int_floor_divide,
    [NB_REMAINDER] = int_modulo,
    [NB_AND] = int_and,
    [NB_OR] = int_or,
    [NB_XOR] = int_xor,
    [NB_LSHIFT] = int_shift_left,
    [NB_RSHIFT] = int_shift_right,
    [NB_TRUE_DIVIDE] = int_true_divide,
};

binaryfunc vm_int_function(int operation) { return int_functions[operation]; }
binaryfunc vm_protocol_function(int operation) { return protocol[operation]; }

NOINLINE static HANDLER(binary_by_protocol)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, ip->form);
    if (PyUnicode_CheckExact(left) && PyUnicode_GET_LENGTH(left) >= VM_LONG_TEXT && PyUnicode_CheckExact(right) &&
        plain_operator(ip) == NB_ADD)
        return vm_append_to_long_text(ip, frame);
    binaryfunc function =
        PyLong_CheckExact(left) && PyLong_CheckExact(right) ? int_functions[plain_operator(ip)] : NULL;
    frame->ip = ip;
    PyObject *result = (function ? function : protocol[ip->operation])(left, right);
    release_operands(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, result);
}

/* numpy writes a result into a temporary operand only if it finds a function of this name on the native stack. */
Py_EXPORTED_SYMBOL HANDLER(_PyEval_EvalFrameDefault) __attribute__((alias("binary_by_protocol")));

/* Ints that fit boxes. False if the result would not, or would be an error. */
ALWAYS_INLINE bool int_result(int operation, int64_t a, int64_t b, bool compact, int64_t *result)
{
    switch (operation) {
    case NB_ADD: *result = a + b; break;
    case NB_SUBTRACT: *result = a - b; break;
    case NB_AND: *result = a & b; break;
    case NB_OR: *result = a | b; break;
    case NB_XOR: *result = a ^ b; break;
    case NB_MULTIPLY:
        if (compact)
            *result = a * b;
        else if (__builtin_mul_overflow(a, b, result))
            return false;
        break;
    case NB_FLOOR_DIVIDE:
    case NB_REMAINDER:
        if (compact && LIKELY(a >= 0 && b > 0))
            *result = operation == NB_REMAINDER ? (uint32_t)a % (uint32_t)b : (uint32_t)a / (uint32_t)b;
        else if (b == 0)
            return false;
        else
            *result = operation == NB_REMAINDER ? int64_modulo(a, b) : int64_floor_divide(a, b);
        break;
    case NB_LSHIFT:
        if ((uint64_t)b > 62 || __builtin_mul_overflow(a, (int64_t)1 << b, result))
            return false;
        return int_value_fits_box(*result);
    case NB_RSHIFT:
        if (b < 0)
            return false;
        *result = a >> Py_MIN(b, 63);
        break;
    default: return false;
    }
    return compact || int_value_fits_box(*result);
}

ALWAYS_INLINE bool float_result(int operation, double a, double b, double *result)
{
    switch (operation) {
    case NB_ADD: *result = a + b; return true;
    case NB_SUBTRACT: *result = a - b; return true;
    case NB_MULTIPLY: *result = a * b; return true;
    case NB_TRUE_DIVIDE: *result = a / b; return b != 0;
    default: return false;
    }
}

/* A constant keeps the type for which the handler was chosen. */
ALWAYS_INLINE bool both_are(PyTypeObject *type, PyObject *left, PyObject *right, unsigned form)
{
    return LIKELY(Py_IS_TYPE(left, type) && ((form & FORM_CONSTANT) || Py_IS_TYPE(right, type)));
}

OPERATION(compact_ints, int operation)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    if (!both_are(&PyLong_Type, left, right, form) ||
        UNLIKELY(form & FORM_CONSTANT ? !int_is_compact(left) : !int_both_compact(left, right)))
        return op_binary(ip, frame);
    int64_t result;
    if (UNLIKELY(!int_result(operation, int_compact_value(left), int_compact_value(right), true, &result)))
        return binary_by_protocol(ip, frame);
    return finish_int(ip, frame, form, left, right, result);
}

OPERATION(floats, int operation)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    if (!both_are(&PyFloat_Type, left, right, form))
        return op_binary(ip, frame);
    double result;
    if (UNLIKELY(!float_result(operation, PyFloat_AS_DOUBLE(left), PyFloat_AS_DOUBLE(right), &result)))
        return binary_by_protocol(ip, frame);
    return finish_float(ip, frame, form, left, right, result, false);
}

#define INT_OPERATORS(X) \
    X(NB_ADD)            \
    X(NB_SUBTRACT)       \
    X(NB_MULTIPLY) X(NB_FLOOR_DIVIDE) X(NB_REMAINDER) X(NB_AND) X(NB_OR) X(NB_XOR) X(NB_LSHIFT) X(NB_RSHIFT)
#define FLOAT_OPERATORS(X) X(NB_ADD) X(NB_SUBTRACT) X(NB_MULTIPLY) X(NB_TRUE_DIVIDE)

#define X(operation) VARIANTS(FORMS_BINARY, ints_##operation, compact_ints, operation);
INT_OPERATORS(X)
#undef X
#define X(operation) VARIANTS(FORMS_BINARY, floats_##operation, floats, operation);
FLOAT_OPERATORS(X)
#undef X

#define X(operation) [operation] = ints_##operation,
static const vm_handler *const int_handlers[NB_INPLACE_ADD] = {INT_OPERATORS(X)};
#undef X
#define X(operation) [operation] = floats_##operation,
static const vm_handler *const float_handlers[NB_INPLACE_ADD] = {FLOAT_OPERATORS(X)};
#undef X

/* The value of an int of at most two digits. */
ALWAYS_INLINE int64_t boxed_int_value(PyObject *number)
{
    int64_t high = int_is_compact(number) ? 0 : int_digits(number)[1];
    return (high << PyLong_SHIFT | int_digits(number)[0]) * int_sign(number);
}

/* False unless the object is a float, or an int that a double holds exactly. */
ALWAYS_INLINE bool exact_double(PyObject *number, double *value)
{
    if (PyFloat_CheckExact(number))
        *value = PyFloat_AS_DOUBLE(number);
    else if (int_is_exact_compact(number))
        *value = (double)int_compact_value(number);
    else
        return false;
    return true;
}

/* Any mixture of boxed numbers. */
OPERATION(mixed_numbers, int operation)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    if (operation != NB_TRUE_DIVIDE && PyLong_CheckExact(left) && PyLong_CheckExact(right)) {
        int64_t result;
        if (int_digit_count(left) <= 2 && int_digit_count(right) <= 2 &&
            int_result(operation, boxed_int_value(left), boxed_int_value(right), false, &result))
            return finish_int(ip, frame, form, left, right, result);
        return binary_by_protocol(ip, frame);
    }
    double a, b, result;
    if (exact_double(left, &a) && exact_double(right, &b) && float_result(operation, a, b, &result))
        return finish_float(ip, frame, form, left, right, result, true);
    return binary_by_protocol(ip, frame);
}

#define X(operation) VARIANTS(FORMS_BINARY, mixed_##operation, mixed_numbers, operation);
FLOAT_OPERATORS(X)
#undef X

static HANDLER(any_numbers) { return mixed_numbers(ip, frame, ip->form % FORM_VARIANTS, plain_operator(ip)); }

#define X(operation) [operation] = mixed_##operation,
static const vm_handler *const mixed_handlers[NB_INPLACE_ADD] = {FLOAT_OPERATORS(X)};
#undef X

static HANDLER(float_power)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, ip->form);
    double exponent;
    if (!PyFloat_CheckExact(left) || !exact_double(right, &exponent))
        return binary_by_protocol(ip, frame);
    PyObject *result = double_power(PyFloat_AS_DOUBLE(left), exponent);
    release_numbers(left, right, ip->form);
    return deliver_checked(ip, frame, ip->form, result);
}

static HANDLER(concatenate)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, ip->form);
    if (!both_are(&PyUnicode_Type, left, right, ip->form))
        return op_binary(ip, frame);
    bool is_own_variable = (ip->form & FORM_TO_VARIABLE) && ip->a == ip->b && !(ip->form & FORM_B_OWNED);
    if (is_own_variable && left != right) {
        int status = str_append(&frame->slots[ip->a], right);
        release_operands(ip, frame, ip->form);
        return status < 0 ? vm_raise(ip, frame) : vm_go(ip + 1, frame);
    }
    if (UNLIKELY(PyUnicode_GET_LENGTH(left) >= VM_LONG_TEXT))
        return vm_append_to_long_text(ip, frame);
    PyObject *result = str_concat(left, right);
    release_operands(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, result);
}

static HANDLER(binary_by_method)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, ip->form);
    special_method method = special_for_operator(ip->operation, left, right);
    vm_frame *callee = method.function ? vm_try_frame(method.function, 2) : NULL;
    if (!callee)
        return binary_by_protocol(ip, frame);
    bool reflects = method.flags & FRAME_REFLECTS;
    Py_INCREF(method.function);
    callee->slots[reflects] = Py_NewRef(left);
    callee->slots[!reflects] = Py_NewRef(right);
    callee->flags = method.flags;
    return vm_enter(ip, frame, callee);
}

static vm_handler choose_binary(vm_instruction *ip, PyObject *left, PyObject *right)
{
    int operation = plain_operator(ip);
    bool calm = ip->form < FORM_MISS * 2, restless = site_is_restless(ip);
    if (calm && int_handlers[operation] && int_is_exact_compact(left) && int_is_exact_compact(right))
        return variant_for(int_handlers[operation], ip);
    if (calm && float_handlers[operation] && PyFloat_CheckExact(left) && PyFloat_CheckExact(right))
        return variant_for(float_handlers[operation], ip);
    if (!restless && operation == NB_ADD && PyUnicode_CheckExact(left) && PyUnicode_CheckExact(right))
        return concatenate;
    if (special_for_operator(ip->operation, left, right).function)
        return binary_by_method;
    if (!is_boxed_number(left) && !is_boxed_number(right) && ip->form < FORM_MISS * 2)
        return binary_by_protocol;
    if (operation == NB_POWER)
        return float_power;
    return mixed_handlers[operation] ? variant_for(mixed_handlers[operation], ip) : any_numbers;
}

HANDLER(op_binary)
{
    return vm_become(ip, frame, choose_binary(ip, operand_b(ip, frame), operand_c(ip, frame, ip->form)));
}

NOINLINE static HANDLER(negate_by_protocol)
{
    frame->ip = ip;
    PyObject *result = PyNumber_Negative(operand_b(ip, frame));
    release_operands(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, result);
}

HANDLER(op_negate)
{
    PyObject *value = operand_b(ip, frame);
    unsigned form = ip->form & (FORM_B_OWNED | FORM_TO_VARIABLE);
    if (PyFloat_CheckExact(value))
        return finish_float(ip, frame, form, value, NULL, -PyFloat_AS_DOUBLE(value), false);
    if (int_is_exact_compact(value))
        return finish_int(ip, frame, form, value, NULL, -int_compact_value(value));
    return negate_by_protocol(ip, frame);
}
