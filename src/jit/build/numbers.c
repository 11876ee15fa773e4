/* jit/build/numbers.c: arithmetic on unboxed ints and floats. An int is a machine word, and overflow leaves. */
#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "types/float/float.h"
#include "types/int/int.h"
#include "types/str/str.h"
#include "vm/ops/appending.h"

#include <math.h>

enum { BOX_MAGNITUDE = 2 * PyLong_SHIFT, EXACT_IN_DOUBLE = 53, LARGEST_EXPONENT = 8 };

sort_set sort_of(ir_ref value, sort_set seen)
{
    if (known_object(value))
        return profile_sort_of(known_object(value));
    if (ir_at(value)->representation == AS_INT)
        return SEEN_INT | (seen & SEEN_NEGATIVE);
    const PyTypeObject *type = known_type(value);
    sort_set possible = type ? sorts_of_type(type) : 0;
    /* The type may be that of a class which has died, so only its address is looked at. */
    return !possible                 ? seen
           : seen & possible         ? seen & possible
           : type == &PyLong_Type    ? SEEN_INT
           : type == &PyUnicode_Type ? SEEN_ASCII
                                     : possible;
}

static int magnitude_of(ir_ref number) { return ir_at(number)->magnitude; }

ir_ref with_magnitude(ir_ref number, int magnitude)
{
    ir_at(number)->magnitude = Py_MIN(magnitude_of(number), magnitude);
    return number;
}

ir_ref sign_extended(ir_ref bits)
{
    return with_magnitude(compute(IR_SHIFT_RIGHT, compute(IR_SHIFT_LEFT, bits, int_constant(32)), int_constant(32)),
                          32);
}

ir_ref unbox_int(ir_ref value)
{
    int64_t known;
    if (ir_at(value)->representation == AS_INT)
        return value;
    if (is_long_int(value))
        return narrow_long_int(value);
    if (known_object(value) && PyLong_CheckExact(known_object(value)) && int_to_int64(known_object(value), &known))
        return int_constant(known);
    guard_type(value, &PyLong_Type);
    if (builder.path->is_dead)
        return int_constant(0);
    ir_node node = {IR_UNBOX_INT, AS_INT, .magnitude = BOX_MAGNITUDE, .in = {value}};
    ir_ref number = recall(node);
    if (!number) {
        node.before = snapshot_before(EXIT_GUARD);
        remember(node, number = emit(node));
    }
    return number;
}

static ir_ref int_to_float(ir_ref number)
{
    if (ir_is_constant(number))
        return float_constant((double)ir_at(number)->bits);
    ir_node node = {IR_TO_FLOAT, AS_FLOAT, .in = {number}};
    ir_ref converted = recall(node);
    if (!converted)
        remember(node, converted = emit(node));
    return converted;
}

void guard_magnitude(ir_ref number, int magnitude)
{
    int64_t limit = (int64_t)1 << magnitude;
    if (magnitude_of(number) > magnitude)
        guard(IF_BELOW, compute(IR_ADD, number, int_constant(limit)), int_constant(2 * limit));
}

static ir_ref plain_float(ir_ref value)
{
    if (ir_is_float(value))
        return value;
    if (known_object(value) && PyFloat_CheckExact(known_object(value)))
        return float_constant(PyFloat_AS_DOUBLE(known_object(value)));
    guard_type(value, &PyFloat_Type);
    return builder.path->is_dead ? float_constant(0)
                                 : load_as(AS_FLOAT, FIELD(value, PyFloatObject, ob_fval, MEMORY_FIXED));
}

/* Either a float or an int of one digit, without a branch. Both have a word and a digit's room after the header. */
static ir_ref either_to_float(ir_ref value)
{
    test is_float = {IF_EQUAL, type_of(value), word_constant(&PyFloat_Type)};
    guard(IF_EQUAL, select_if(is_float, word_constant(&PyLong_Type), type_of(value)), word_constant(&PyLong_Type));
    ir_ref tag = load_as(AS_INT, FIELD(value, PyLongObject, long_value.lv_tag, MEMORY_VOLATILE));
    guard(IF_BELOW, select_if(is_float, int_constant(0), tag), int_constant(2 * INT_TAG_DIGIT));
    ir_ref size = load_as(AS_INT, FIELD(value, PyLongObject, long_value.ob_digit[0], MEMORY_VOLATILE));
    ir_ref whole =
        compute(IR_MULTIPLY, compute(IR_SUBTRACT, int_constant(1), compute(IR_AND, tag, int_constant(3))), size);
    ir_ref real = load_as(AS_FLOAT, FIELD(value, PyFloatObject, ob_fval, MEMORY_VOLATILE));
    return select_if(is_float, real, int_to_float(whole));
}

static ir_ref to_float(ir_ref value, sort_set seen, bool must_be_exact)
{
    seen = sort_of(value, seen);
    if (!(seen & SEEN_INT))
        return plain_float(value);
    if (seen & SEEN_FLOAT)
        return either_to_float(value);
    ir_ref number = unbox_int(value);
    if (must_be_exact)
        guard_magnitude(number, EXACT_IN_DOUBLE);
    return int_to_float(number);
}

ir_ref unbox_float(ir_ref value, sort_set seen) { return to_float(value, seen, false); }

/* Ints. */

static ir_ref int_operation(ir_op op, ir_ref left, ir_ref right, int magnitude)
{
    bool may_overflow = magnitude > 63 && op <= IR_MULTIPLY;
    return emit((ir_node){op, AS_INT, .magnitude = Py_MIN(magnitude, 64), .in = {left, right},
                          .before = may_overflow ? snapshot_before(EXIT_GUARD) : 0});
}

static int64_t positive_constant(ir_ref number)
{
    return ir_is_constant(number) && ir_at(number)->bits > 0 ? ir_at(number)->bits : 0;
}

/* Multiplies by the reciprocal, rounded up to 64 bits, which is exact below 2**63. A negative number is complemented
 * before and after, which rounds down. */
static ir_ref divide_by_constant(ir_ref number, int64_t divisor)
{
    int bits = 64 - __builtin_clzll(divisor);
    uint64_t reciprocal = (uint64_t)(((unsigned __int128)1 << (63 + bits)) / divisor) + 1;
    ir_ref sign = compute(IR_SHIFT_RIGHT, number, int_constant(63));
    ir_ref high = compute(IR_MULTIPLY_HIGH, compute(IR_XOR, number, sign), int_constant((int64_t)reciprocal));
    return with_magnitude(compute(IR_XOR, compute(IR_SHIFT_RIGHT, high, int_constant(bits - 1)), sign),
                          magnitude_of(number));
}

static ir_ref divide_ints(int operation, ir_ref left, ir_ref right)
{
    int64_t known = positive_constant(right);
    bool is_modulo = operation == NB_REMAINDER;
    if (known && !(known & (known - 1))) {
        if (is_modulo)
            return int_operation(IR_AND, left, int_constant(known - 1), magnitude_of(right));
        return int_operation(IR_SHIFT_RIGHT, left, int_constant(__builtin_ctzll(known)), magnitude_of(left));
    }
    if (known) {
        ir_ref quotient = divide_by_constant(left, known);
        return is_modulo ? with_magnitude(compute(IR_SUBTRACT, left, compute(IR_MULTIPLY, quotient, right)),
                                          magnitude_of(right))
                         : quotient;
    }
    guard(IF_NOT_BELOW, compute(IR_ADD, right, int_constant(1)), int_constant(2));
    return int_operation(is_modulo ? IR_MODULO : IR_DIVIDE, left, right, magnitude_of(is_modulo ? right : left));
}

static ir_ref shift_left(ir_ref left, ir_ref count)
{
    guard(IF_BELOW, count, int_constant(63));
    int magnitude = magnitude_of(left) + (ir_is_constant(count) ? (int)(ir_at(count)->bits & 63) : 63);
    ir_ref shifted = int_operation(IR_SHIFT_LEFT, left, count, magnitude);
    if (magnitude > 63)
        guard(IF_EQUAL, int_operation(IR_SHIFT_RIGHT, shifted, count, 64), left);
    return shifted;
}

static ir_ref raise_int(ir_ref base, int64_t exponent)
{
    ir_ref root = exponent < 4 ? base : raise_int(base, exponent / 2), square = binary_on_ints(NB_MULTIPLY, root, root);
    return exponent % 2 ? binary_on_ints(NB_MULTIPLY, square, base) : square;
}

int64_t small_exponent(ir_ref value)
{
    PyObject *constant = known_object(value);
    int64_t exponent = constant && int_is_exact_compact(constant) ? int_compact_value(constant) : 0;
    return exponent >= 2 && exponent <= LARGEST_EXPONENT ? exponent : 0;
}

ir_ref binary_on_ints(int operation, ir_ref left, ir_ref right)
{
    int a = magnitude_of(left), b = magnitude_of(right), larger = Py_MAX(a, b);
    switch (operation) {
    case NB_ADD: return int_operation(IR_ADD, left, right, larger + 1);
    case NB_SUBTRACT: return int_operation(IR_SUBTRACT, left, right, larger + 1);
    case NB_MULTIPLY: return int_operation(IR_MULTIPLY, left, right, a + b);
    case NB_AND:
        return int_operation(IR_AND, left, right,
                             positive_constant(right)  ? b
                             : positive_constant(left) ? a
                                                       : larger + 1);
    case NB_OR: return int_operation(IR_OR, left, right, larger + 1);
    case NB_XOR: return int_operation(IR_XOR, left, right, larger + 1);
    case NB_LSHIFT: return shift_left(left, right);
    case NB_RSHIFT: guard(IF_BELOW, right, int_constant(64)); return int_operation(IR_SHIFT_RIGHT, left, right, a);
    case NB_POWER: return raise_int(left, ir_at(right)->bits);
    default: return divide_ints(operation, left, right);
    }
}

/* Floats. */

ir_ref float_operation(ir_op op, ir_ref left, ir_ref right)
{
    return emit((ir_node){op, AS_FLOAT, .in = {left, right}});
}

ir_ref magnitude_of_float(ir_ref number)
{
    return float_operation(IR_AND, number, ir_constant(AS_FLOAT, INT64_MAX, 0));
}

void guard_finite(ir_ref number) { guard(IF_LESS, magnitude_of_float(number), float_constant(INFINITY)); }

static ir_ref binary_on_floats(int operation, ir_ref left, ir_ref right)
{
    if (operation == NB_ADD || operation == NB_SUBTRACT || operation == NB_MULTIPLY)
        return float_operation(operation == NB_ADD        ? IR_ADD
                               : operation == NB_SUBTRACT ? IR_SUBTRACT
                                                          : IR_MULTIPLY,
                               left, right);
    if (operation == NB_POWER) {
        /* A result that is not finite may stand for an error or a complex number. */
        ir_ref power = call_c(AS_FLOAT, double_raised, left, right, 0);
        guard_finite(power);
        return power;
    }
    guard(IF_NOT_EQUAL, right, float_constant(0));
    if (operation == NB_TRUE_DIVIDE)
        return float_operation(IR_DIVIDE, left, right);
    return call_c(AS_FLOAT, operation == NB_REMAINDER ? double_modulo : double_floor_divide, left, right, 0);
}

/* A string that only its variable holds grows in place. */
static bool build_growth(ir_ref left, ir_ref right)
{
    int variable = builder.scope->base + builder.ip->b;
    EACH_INDEX(i) { /* the count must tell of every holder */
        const PyTypeObject *type = held_at(i)->hold == HOLD_BORROWED ? known_type(held_at(i)->value) : &PyLong_Type;
        if (i == variable || ((!type || type == &PyUnicode_Type) && !ir_is_constant(held_at(i)->value)))
            own_at(i);
    }
    ir_ref sum = call_c(AS_WORD, quiet_append_text, left, right, 0);
    guard_as(EXIT_PAUSE, negated(is_null(sum)));
    remember_type(sum, &PyUnicode_Type);
    *held_at(variable) = owned(sum);
    return finish_without_result();
}

static bool build_concatenation(void)
{
    const vm_instruction *ip = builder.ip;
    ir_ref left = slot_object(ip->b), right = second_object();
    guard_type(left, &PyUnicode_Type);
    guard_type(right, &PyUnicode_Type);
    if ((ip->form & FORM_TO_VARIABLE) && ip->a == ip->b && left != right && !builder.path->is_dead)
        return build_growth(left, right);
    if (!ir_is_constant(left)) /* the interpreter lets a long one grow wherever it is kept */
        guard(IF_LESS, length_of(left, &PyUnicode_Type), int_constant(VM_LONG_TEXT));
    ir_ref sum = call_c(AS_WORD, str_concat, left, right, 0);
    guard_not_null(sum);
    remember_type(sum, &PyUnicode_Type);
    return finish(owned(sum));
}

static bool build_on_any_ints(int operation)
{
    binaryfunc function = vm_int_function(operation);
    if (!function)
        return false;
    slot_object(builder.ip->b);
    ir_ref right = second_object(), left = slot_object(builder.ip->b);
    guard_type(left, &PyLong_Type);
    guard_type(right, &PyLong_Type);
    ir_ref result = call_out((outcall){function, .arguments = {left, right}});
    remember_type(result, &PyLong_Type);
    return finish(owned(result));
}

bool build_binary(void)
{
    const vm_instruction *ip = builder.ip;
    int operation = ip->operation % NB_INPLACE_ADD;
    ir_ref left = slot_value(ip->b), right = second_value();
    sort_set left_seen = sort_of(left, builder.site->seen[0]), right_seen = sort_of(right, builder.site->seen[1]);
    if (operation == NB_ADD && seen_only(left_seen, SEEN_STR) && seen_only(right_seen, SEEN_STR))
        return build_concatenation();
    bool may_be_big = ((left_seen | right_seen) & SEEN_LONG_INTS) || builder.site->standing != TRUSTED;
    if (may_be_big && seen_only(left_seen | right_seen, SEEN_ANY_INT) && operation != NB_TRUE_DIVIDE &&
        operation != NB_POWER)
        return build_on_long_ints(operation) || build_on_any_ints(operation);
    if (!may_be_big && (left_seen == SEEN_COMPLEX || right_seen == SEEN_COMPLEX))
        return build_on_complex(operation, left_seen, right_seen) || build_special_method();
    /* Next to an int, a bool is one too. */
    if ((left_seen == SEEN_BOOL && seen_only(right_seen, SEEN_NUMBERS)) ||
        (right_seen == SEEN_BOOL && seen_only(left_seen, SEEN_NUMBERS))) {
        ir_ref *truth = left_seen == SEEN_BOOL ? &left : &right;
        guard_type(*truth, &PyBool_Type);
        *truth = select_if((test){IF_EQUAL, *truth, object_constant(Py_True)}, int_constant(1), int_constant(0));
        *(truth == &left ? &left_seen : &right_seen) = SEEN_INT;
    }
    if (may_be_big || !seen_only(left_seen, SEEN_NUMBERS) || !seen_only(right_seen, SEEN_NUMBERS) ||
        operation == NB_MATRIX_MULTIPLY)
        return build_special_method();
    bool is_bitwise = operation == NB_AND || operation == NB_OR || operation == NB_XOR || operation == NB_LSHIFT ||
                      operation == NB_RSHIFT;
    if (operation != NB_TRUE_DIVIDE && (left_seen & right_seen & SEEN_INT)) {
        if (operation == NB_POWER && !small_exponent(right))
            return false;
        if ((left_seen | right_seen) & SEEN_FLOAT) {
            /* The result is of either sort, so it takes a path for each. */
            if (is_bitwise)
                return false;
            ir_ref mixed = left_seen & SEEN_FLOAT ? left : right;
            path *as_int = branch((test){IF_EQUAL, type_of(mixed), word_constant(&PyFloat_Type)});
            if (builder.path)
                build_binary();
            switch_to(as_int);
            if (!as_int)
                return true;
            guard_type(mixed, &PyLong_Type);
            return known_type(mixed) == &PyLong_Type && build_binary();
        }
        left = unbox_int(left);
        return finish(as_held(binary_on_ints(operation, left, unbox_int(right))));
    }
    if (is_bitwise)
        return false;
    bool are_ints = left_seen & right_seen & SEEN_INT;
    left = to_float(left, left_seen, are_ints);
    return finish(as_held(binary_on_floats(operation, left, to_float(right, right_seen, are_ints))));
}

ir_ref negative_of(ir_ref number)
{
    if (ir_is_float(number))
        return float_operation(IR_XOR, number, float_constant(-0.0));
    return int_operation(IR_SUBTRACT, int_constant(0), number, magnitude_of(number));
}

bool build_negate(void)
{
    ir_ref value = slot_value(builder.ip->b);
    sort_set seen = sort_of(value, builder.site->seen[0]);
    if (seen != SEEN_FLOAT && !seen_only(seen, SEEN_INTS))
        return build_taken_from(0, value) || build_special_method();
    return finish(as_held(negative_of(seen == SEEN_FLOAT ? plain_float(value) : unbox_int(value))));
}

bool build_invert(void)
{
    ir_ref value = slot_value(listed_slot(0));
    if (!seen_only(sort_of(value, builder.site->seen[0]), SEEN_INTS))
        return build_taken_from(-1, value);
    return finish(as_held(binary_on_ints(NB_XOR, unbox_int(value), int_constant(-1))));
}

bool compare_numbers(int operation, ir_ref left, sort_set left_seen, ir_ref right, sort_set right_seen, test *outcome)
{
    static const ir_condition conditions[] = {IF_LESS, IF_AT_MOST, IF_EQUAL, IF_NOT_EQUAL, IF_LESS, IF_AT_MOST};
    bool swaps = operation == Py_GT || operation == Py_GE;
    sort_set sorts = sort_of(left, left_seen) | sort_of(right, right_seen);
    if (sorts & SEEN_LONG_INTS)
        return swaps ? compare_long_ints(right, right_seen, conditions[operation], left, left_seen, outcome)
                     : compare_long_ints(left, left_seen, conditions[operation], right, right_seen, outcome);
    left_seen = sort_of(left, left_seen);
    right_seen = sort_of(right, right_seen);
    if (!seen_only(left_seen, SEEN_NUMBERS) || !seen_only(right_seen, SEEN_NUMBERS))
        return false;
    bool as_floats = sorts & SEEN_FLOAT;
    left = as_floats ? to_float(left, left_seen, true) : unbox_int(left);
    right = as_floats ? to_float(right, right_seen, true) : unbox_int(right);
    *outcome = (test){conditions[operation], swaps ? right : left, swaps ? left : right};
    return true;
}
