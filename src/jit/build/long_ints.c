/* jit/build/long_ints.c: arithmetic on ints that outgrow a signed word, as those of hashes and random numbers do.
 *
 * Such an int is a virtual object of three words in two's complement, which hold any product of two words. Words that
 * are known to be zero fold away, and those that a mask drops are dead code, so `a * b & 2**64 - 1` is one instruction.
 * A boxed operand must fit one word, signed or not; any other is left to C.
 */
#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "types/int/int.h"

typedef struct {
    ir_ref low, middle, top;
} long_int;

/* Words. */

static ir_ref zero(void) { return int_constant(0); }
static uint64_t bits_of(ir_ref constant) { return ir_at(constant)->bits; }

/* How many bits the word may use, taken as unsigned. */
static int width_of(ir_ref word)
{
    bool is_short = ir_is_constant(word)
                        ? ir_at(word)->bits >= 0
                        : (ir_at(word)->flags & IR_NOT_NEGATIVE) || test_outcome((test){IF_LESS, word, zero()}) == 0;
    return is_short ? Py_MIN(ir_at(word)->magnitude, 63) : 64;
}

static ir_ref on_words(ir_op op, ir_ref left, ir_ref right, int width)
{
    if (width <= 0)
        return zero();
    return emit(
        (ir_node){op, AS_INT, width < 64 ? IR_NOT_NEGATIVE : 0, .magnitude = Py_MIN(width, 64), .in = {left, right}});
}

/* AND, OR, XOR or ADD. */
static ir_ref combine(ir_op op, ir_ref a, ir_ref b)
{
    ir_ref neutral = int_constant(op == IR_AND ? -1 : 0);
    if (a == neutral || b == neutral)
        return a == neutral ? b : a;
    return on_words(
        op, a, b, op == IR_AND ? Py_MIN(width_of(a), width_of(b)) : Py_MAX(width_of(a), width_of(b)) + (op == IR_ADD));
}

static ir_ref sign_of(ir_ref word)
{
    if (width_of(word) < 64 || ir_is_constant(word))
        return int_constant(width_of(word) < 64 ? 0 : -1);
    return emit((ir_node){IR_SHIFT_RIGHT, AS_INT, .magnitude = 1, .in = {word, int_constant(63)}});
}

/* The count is from 0 to 63. */
static ir_ref shift_word(ir_op op, ir_ref word, ir_ref count)
{
    if (word == zero() || count == zero())
        return word;
    int least = ir_is_constant(count) ? (int)bits_of(count) : 0, most = ir_is_constant(count) ? least : 63;
    return on_words(op, word, count, op == IR_SHIFT_LEFT ? width_of(word) + most : width_of(word) - least);
}

/* The bits that cross into the next word when it is shifted the other way. */
static ir_ref crossing(ir_op op, ir_ref word, ir_ref count)
{
    if (ir_is_constant(count))
        return count == zero() ? count : shift_word(op, word, int_constant(64 - ir_at(count)->bits));
    return shift_word(op, shift_word(op, word, int_constant(1)), compute(IR_XOR, count, int_constant(63)));
}

static ir_ref one_if_below(ir_ref a, ir_ref b) { return select_if((test){IF_BELOW, a, b}, int_constant(1), zero()); }

/* Returns a + b or a - b, and adds what that carries or borrows to `carry`. */
static ir_ref step(bool adds, ir_ref a, ir_ref b, ir_ref *carry)
{
    if (b == zero() || (adds && a == zero()))
        return b == zero() ? a : b;
    ir_ref result = adds ? combine(IR_ADD, a, b) : on_words(IR_SUBTRACT, a, b, 64);
    if (!adds || width_of(a) == 64 || width_of(b) == 64) {
        ir_ref out = adds ? one_if_below(result, a) : one_if_below(a, b);
        *carry = *carry == zero() ? out : binary_on_ints(NB_ADD, *carry, out);
    }
    return result;
}

/* Operands. */

bool is_long_int(ir_ref value) { return ir_is_virtual(value) && ir_layout_of(value)->kind == LAYOUT_LONG_INT; }

static long_int words_of(ir_ref self)
{
    const held *fields = held_at(field_index(self, 0));
    return (long_int){fields[0].value, fields[1].value, fields[2].value};
}

static long_int extended(ir_ref word)
{
    ir_ref sign = sign_of(word);
    return (long_int){word, sign, sign};
}

static long_int unsigned_word(ir_ref word) { return (long_int){word, zero(), zero()}; }

static bool read_constant(ir_ref value, uint64_t words[LONG_INT_WORDS])
{
    PyObject *constant = known_object(value);
    Py_ssize_t size = LONG_INT_WORDS * sizeof *words;
    return constant && PyLong_CheckExact(constant) &&
           PyLong_AsNativeBytes(constant, words, size, Py_ASNATIVEBYTES_NATIVE_ENDIAN) <= size;
}

static ir_ref load_tag(ir_ref box)
{
    return load_as(AS_INT, FIELD(box, PyLongObject, long_value.lv_tag, MEMORY_VOLATILE));
}

/* Zero beyond the last. Only the room for two digits is sure to exist. */
static ir_ref load_digit(ir_ref box, ir_ref tag, int index)
{
    test is_absent = {IF_BELOW, tag, int_constant((index + 1) * INT_TAG_DIGIT)};
    ir_ref at = index < 2 ? int_constant(index) : select_if(is_absent, zero(), int_constant(index));
    ir_ref bits = load_as(
        AS_INT, (address){box, at, offsetof(PyLongObject, long_value.ob_digit), MEMORY_VOLATILE, sizeof(digit)});
    return index ? select_if(is_absent, zero(), bits) : bits;
}

static ir_node unboxing_of(ir_ref box) { return (ir_node){IR_UNBOX_INT, .width = 8, .in = {box}}; }

/* Checks that the int is an unsigned word, or else that it is 2**64 and less than a word more. Gives its low word. */
static ir_ref unbox_word(ir_ref box, bool is_word_base)
{
    ir_ref word = is_word_base ? 0 : recall(unboxing_of(box));
    if (word)
        return word;
    guard_type(box, &PyLong_Type);
    if (builder.path->is_dead)
        return zero();
    ir_ref tag = load_tag(box);
    guard(IF_NO_BITS, tag, int_constant(~(3 * INT_TAG_DIGIT | INT_TAG_ZERO)));
    ir_ref third = load_digit(box, tag, 2);
    guard(is_word_base ? IF_EQUAL : IF_BELOW, third, int_constant(1 << (64 - 2 * PyLong_SHIFT)));
    word = combine(IR_OR, load_digit(box, tag, 0),
                   shift_word(IR_SHIFT_LEFT, load_digit(box, tag, 1), int_constant(PyLong_SHIFT)));
    word = combine(IR_OR, word, shift_word(IR_SHIFT_LEFT, third, int_constant(2 * PyLong_SHIFT)));
    if (!is_word_base)
        remember(unboxing_of(box), word);
    return word;
}

void remember_long_box(ir_ref box, const held *fields)
{
    if (fields[1].value == zero() && fields[2].value == zero())
        remember(unboxing_of(box), fields[0].value);
}

static bool can_read(ir_ref value, sort_set seen)
{
    uint64_t words[LONG_INT_WORDS];
    if (known_object(value))
        return read_constant(value, words);
    return is_long_int(value) || ir_at(value)->representation == AS_INT || seen_only(seen, SEEN_INTS) ||
           seen_only(seen, SEEN_UNSIGNED) || seen == SEEN_WORD_BASE;
}

static long_int read_long(ir_ref value, sort_set seen)
{
    uint64_t words[LONG_INT_WORDS];
    if (is_long_int(value))
        return words_of(value);
    if (read_constant(value, words))
        return (long_int){int_constant((int64_t)words[0]), int_constant((int64_t)words[1]),
                          int_constant((int64_t)words[2])};
    if (ir_at(value)->representation == AS_INT || seen_only(seen, SEEN_INTS)) {
        value = unbox_int(value);
        if (seen_only(seen, SEEN_UNSIGNED) && width_of(value) == 64)
            guard(IF_NOT_LESS, value, zero());
        return seen_only(seen, SEEN_UNSIGNED) ? unsigned_word(value) : extended(value);
    }
    if (seen != SEEN_WORD_BASE)
        return unsigned_word(unbox_word(value, false));
    if (!recall((ir_node){IR_UNBOX_INT, .width = 16, .in = {value}}))
        guard(IF_EQUAL, unbox_word(value, true), zero());
    remember((ir_node){IR_UNBOX_INT, .width = 16, .in = {value}}, zero());
    return (long_int){zero(), int_constant(1), zero()};
}

/* Checks that the int is a word, or else a word below zero. Its upper words are then both its sign. */
static long_int shortened(long_int self, sort_set seen)
{
    if (seen_only(seen, SEEN_UNSIGNED)) {
        guard(IF_EQUAL, combine(IR_OR, self.middle, self.top), zero());
        return unsigned_word(self.low);
    }
    guard(IF_EQUAL, self.middle, self.top);
    if (ir_at(self.top)->op != IR_SHIFT_RIGHT || ir_at(self.top)->in[1] != int_constant(63))
        guard(IF_BELOW, compute(IR_ADD, self.top, int_constant(1)), int_constant(2));
    return self;
}

ir_ref narrow_long_int(ir_ref value)
{
    long_int self = words_of(value);
    ir_ref sign = sign_of(self.low);
    guard(IF_EQUAL, self.middle, sign);
    guard(IF_EQUAL, self.top, self.middle == zero() ? zero() : sign);
    return self.low;
}

/* Operations. */

static long_int add_or_subtract(bool adds, long_int a, long_int b)
{
    ir_ref carry = zero(), next_carry = zero();
    ir_ref low = step(adds, a.low, b.low, &carry);
    ir_ref middle = step(adds, step(adds, a.middle, b.middle, &next_carry), carry, &next_carry), top = a.top;
    ir_ref terms[] = {b.top, next_carry};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        if (terms[i] != zero())
            top = binary_on_ints(adds ? NB_ADD : NB_SUBTRACT, top, terms[i]);
    }
    return (long_int){low, middle, top};
}

/* Both are shortened. A sign stands for minus 2 to the 64th. */
static long_int multiply(long_int a, long_int b)
{
    int width = width_of(a.low) + width_of(b.low);
    long_int product = {on_words(IR_MULTIPLY, a.low, b.low, width),
                        on_words(IR_MULTIPLY_HIGH, a.low, b.low, width - 64),
                        combine(IR_AND, combine(IR_AND, a.top, b.top), int_constant(1))};
    product = add_or_subtract(false, product, (long_int){zero(), combine(IR_AND, a.top, b.low), zero()});
    return add_or_subtract(false, product, (long_int){zero(), combine(IR_AND, b.top, a.low), zero()});
}

static long_int bitwise(ir_op op, long_int a, long_int b)
{
    return (long_int){combine(op, a.low, b.low), combine(op, a.middle, b.middle), combine(op, a.top, b.top)};
}

/* The int is shortened. */
static long_int shift_left(long_int self, ir_ref count)
{
    return (long_int){
        shift_word(IR_SHIFT_LEFT, self.low, count),
        combine(IR_OR, crossing(IR_SHIFT_IN_ZEROS, self.low, count), shift_word(IR_SHIFT_LEFT, self.middle, count)),
        self.top};
}

static long_int shift_right(long_int self, ir_ref count)
{
    for (; ir_is_constant(count) && bits_of(count) >= 64; count = int_constant(ir_at(count)->bits - 64))
        self = (long_int){self.middle, self.top, sign_of(self.top)};
    return (long_int){
        combine(IR_OR, shift_word(IR_SHIFT_IN_ZEROS, self.low, count), crossing(IR_SHIFT_LEFT, self.middle, count)),
        combine(IR_OR, shift_word(IR_SHIFT_IN_ZEROS, self.middle, count), crossing(IR_SHIFT_LEFT, self.top, count)),
        self.top == zero() ? zero() : binary_on_ints(NB_RSHIFT, self.top, count)};
}

/* The exponent, if the int is a constant power of two that fits two words; else -1. */
static int exponent_of(long_int self)
{
    if (!ir_is_constant(self.low) || !ir_is_constant(self.middle) || self.top != zero() ||
        __builtin_popcountll(bits_of(self.low)) + __builtin_popcountll(bits_of(self.middle)) != 1)
        return -1;
    return self.low != zero() ? __builtin_ctzll(bits_of(self.low)) : 64 + __builtin_ctzll(bits_of(self.middle));
}

static long_int divide(bool is_modulo, long_int a, long_int b)
{
    int exponent = exponent_of(b);
    if (exponent >= 0 && !is_modulo)
        return shift_right(a, int_constant(exponent));
    if (exponent >= 0)
        return bitwise(IR_AND, a,
                       (long_int){int_constant((int64_t)(bits_of(b.low) - 1)),
                                  exponent < 64 ? zero() : int_constant((int64_t)(bits_of(b.middle) - 1)), zero()});
    ir_ref divisor = shortened(b, SEEN_UNSIGNED).low;
    guard(IF_NOT_EQUAL, divisor, zero());
    if (!is_modulo)
        return unsigned_word(call_c(AS_INT, quiet_word_quotient, shortened(a, SEEN_UNSIGNED).low, divisor, 0));
    int width = width_of(divisor);
    return unsigned_word(
        emit((ir_node){IR_CALL, AS_INT, width < 64 ? IR_NOT_NEGATIVE : 0, .magnitude = width,
                       .in = {a.low, a.middle, a.top, divisor}, .bits = (intptr_t)quiet_long_remainder}));
}

static bool finish_long(long_int self)
{
    if (self.middle == zero() && self.top == zero() && width_of(self.low) < 64) /* a new node, as it is a new object */
        return finish(as_held(on_words(IR_OR, self.low, zero(), width_of(self.low))));
    ir_ref result = make_virtual((ir_layout){&PyLong_Type, .kind = LAYOUT_LONG_INT, .count = LONG_INT_WORDS});
    ir_ref words[] = {self.low, self.middle, self.top};
    for (int i = 0; i < LONG_INT_WORDS; i++)
        set_number_field(result, i, words[i]);
    return finish(as_held(result));
}

/* Instructions. */

static bool can_do(int operation, sort_set left, ir_ref divisor, sort_set right)
{
    uint64_t words[LONG_INT_WORDS];
    bool is_constant = read_constant(divisor, words);
    bool is_power = right == SEEN_WORD_BASE ||
                    (is_constant && !words[2] && __builtin_popcountll(words[0]) + __builtin_popcountll(words[1]) == 1);
    switch (operation) {
    case NB_MULTIPLY: return seen_only(left | right, SEEN_UNSIGNED | SEEN_NEGATIVE);
    case NB_LSHIFT:
        return seen_only(left, SEEN_UNSIGNED | SEEN_NEGATIVE) && right == SEEN_INT && (!is_constant || words[0] < 64);
    case NB_RSHIFT: return right == SEEN_INT && (!is_constant || words[0] < 64 * LONG_INT_WORDS);
    case NB_REMAINDER: return is_power || seen_only(right, SEEN_UNSIGNED);
    case NB_FLOOR_DIVIDE: return is_power || seen_only(left | right, SEEN_UNSIGNED);
    default: return operation != NB_TRUE_DIVIDE && operation != NB_POWER && operation != NB_MATRIX_MULTIPLY;
    }
}

bool build_on_long_ints(int operation)
{
    const sort_set *seen = builder.site->seen;
    ir_ref left = slot_value(builder.ip->b), right = second_value();
    if (builder.site->standing >= BOXED || !can_read(left, seen[0]) || !can_read(right, seen[1]) ||
        !can_do(operation, seen[0], right, seen[1]))
        return false;
    long_int a = read_long(left, seen[0]), b = read_long(right, seen[1]);
    ir_ref count = operation == NB_LSHIFT || operation == NB_RSHIFT ? shortened(b, SEEN_INT).low : 0;
    if (count && (operation == NB_LSHIFT || !ir_is_constant(count) || bits_of(count) >= 64 * LONG_INT_WORDS))
        guard(IF_BELOW, count, int_constant(64));
    if (builder.path->is_dead)
        return finish(as_held(zero()));
    switch (operation) {
    case NB_ADD:
    case NB_SUBTRACT: return finish_long(add_or_subtract(operation == NB_ADD, a, b));
    case NB_MULTIPLY: a = shortened(a, seen[0]); return finish_long(multiply(a, shortened(b, seen[1])));
    case NB_LSHIFT: return finish_long(shift_left(shortened(a, seen[0]), count));
    case NB_RSHIFT: return finish_long(shift_right(a, count));
    case NB_REMAINDER:
    case NB_FLOOR_DIVIDE: return finish_long(divide(operation == NB_REMAINDER, a, b));
    default: return finish_long(bitwise(operation == NB_AND ? IR_AND : operation == NB_OR ? IR_OR : IR_XOR, a, b));
    }
}

static bool is_readable_int(ir_ref value, sort_set seen)
{
    return seen_only(sort_of(value, seen), SEEN_ANY_INT) && can_read(value, seen);
}

bool build_taken_from(int64_t constant, ir_ref value)
{
    sort_set seen = builder.site->seen[0];
    return is_readable_int(value, seen) &&
           finish_long(add_or_subtract(false, extended(int_constant(constant)), read_long(value, seen)));
}

bool compare_long_ints(ir_ref left, sort_set left_seen, ir_condition condition, ir_ref right, sort_set right_seen,
                       test *outcome)
{
    if (!is_readable_int(left, left_seen) || !is_readable_int(right, right_seen))
        return false;
    long_int a = read_long(left, left_seen), b = read_long(right, right_seen);
    if (condition == IF_EQUAL || condition == IF_NOT_EQUAL) {
        long_int unlike = bitwise(IR_XOR, a, b);
        *outcome = (test){condition, combine(IR_OR, unlike.low, combine(IR_OR, unlike.middle, unlike.top)), zero()};
        return true;
    }
    bool is_strict = condition == IF_LESS;
    long_int first = is_strict ? a : b, second = is_strict ? b : a;
    test is_less = a.middle == b.middle && a.top == b.top
                       ? (test){IF_BELOW, first.low, second.low}
                       : (test){IF_LESS, add_or_subtract(false, first, second).top, zero()};
    *outcome = is_strict ? is_less : negated(is_less);
    return true;
}
