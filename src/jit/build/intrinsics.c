/* jit/build/intrinsics.c: the usual cases of the commonest builtins. Any other case leaves to the builtin itself. */
#include "jit/intrinsics.h"

#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/range.h"
#include "types/str/str.h"
#include "vm/frames/frame.h"

#include <math.h>

static int argument_count(void) { return builder.ip->c - FIRST_ARGUMENT; }
static int argument_slot(int index) { return listed_slot(FIRST_ARGUMENT + index); }
static ir_ref argument(int index) { return slot_value(argument_slot(index)); }
static sort_set argument_sort(int index) { return sort_of(argument(index), builder.site->seen[index]); }
static bool is_int(int index) { return seen_only(argument_sort(index), SEEN_INTS); }
static bool is_number(int index) { return seen_only(argument_sort(index), SEEN_NUMBERS); }
static bool finish_none(void) { return finish(borrowed(object_constant(Py_None))); }

/* Builtins. */

bool build_len(const void *unused)
{
    sort_set sort = argument_sort(0);
    const jit_sample *sample = builder.site->samples;
    if (builder.site->sample_count == 1 && can_call_method(sample->callee, 1, FRAME_OPERATES)) {
        guard_as(EXIT_GUARD, has_version(argument(0), sample->meta_version));
        call_method(word_constant(sample->method), sample->callee, &(method_argument){argument_slot(0)}, 1,
                    FRAME_OPERATES);
        return true;
    }
    if (!sized_type(sort) && sort != SEEN_RANGE)
        return false;
    ir_ref object = slot_view(argument_slot(0));
    guard_sort(object, sort & SEEN_STR ? SEEN_STR : sort);
    return finish(as_held(sort == SEEN_RANGE ? range_word(object, offsetof(range_words, remaining))
                                             : length_of(object, sized_type(sort))));
}

static bool build_abs(const void *unused)
{
    if (argument_sort(0) == SEEN_FLOAT)
        return finish(as_held(magnitude_of_float(unbox_float(argument(0), SEEN_FLOAT))));
    if (argument_sort(0) == SEEN_COMPLEX)
        return build_complex_size(argument(0));
    if (!is_int(0))
        return false;
    ir_ref number = unbox_int(argument(0));
    return finish(as_held(select_if((test){IF_LESS, number, int_constant(0)}, negative_of(number), number)));
}

static bool may_lose_identity(int index)
{
    return ir_at(argument(index))->representation == AS_INT && !is_held_twice(argument(index)) &&
           !slot_is_variable(argument_slot(index));
}

/* Compiles the rest of a search in which argument `best` leads and `next` is the next to challenge it. */
static bool pick_extreme(int comparison, int best, int next)
{
    const sort_set *seen = builder.site->seen;
    test wins;
    if (!builder.path || next == argument_count())
        return !builder.path || finish(slot_pass(argument_slot(best)));
    if (!compare_numbers(comparison, argument(next), seen[next], argument(best), seen[best], &wins))
        return false;
    if (next + 1 == argument_count() && may_lose_identity(best) && may_lose_identity(next))
        return finish(as_held(select_if(wins, argument(next), argument(best))));
    path *other = branch(wins);
    pick_extreme(comparison, next, next + 1);
    switch_to(other);
    return pick_extreme(comparison, best, next + 1);
}

/* The result is one of the arguments itself. */
static bool build_extreme(const void *comparison)
{
    bool are_ints = true, are_floats = true;
    for (int i = 0; i < argument_count(); i++) {
        are_ints &= is_int(i);
        are_floats &= argument_sort(i) == SEEN_FLOAT;
    }
    return (argument_count() == 2 || are_ints || are_floats) && pick_extreme((int)(intptr_t)comparison, 0, 1);
}

static bool build_isinstance(const void *unused)
{
    test holds;
    return test_classes(quiet_is_instance, argument(0), argument_slot(1), &holds) && finish(borrowed(bool_of(holds)));
}

static bool build_ord(const void *unused)
{
    sort_set sort = argument_sort(0);
    if (known_character(argument(0)))
        return finish(as_held(known_character(argument(0))));
    if (sort != SEEN_ASCII && sort != SEEN_BYTES)
        return false;
    ir_ref text = slot_object(argument_slot(0));
    guard_sort(text, sort);
    guard(IF_EQUAL, length_of(text, sized_type(sort)), int_constant(1));
    held first = sequence_item(text, sort, int_constant(0));
    return finish(sort == SEEN_BYTES ? first : as_held(known_character(first.value)));
}

static bool build_chr(const void *unused)
{
    if (!is_int(0))
        return false;
    guard(IF_BELOW, unbox_int(argument(0)), int_constant(128));
    return finish(borrowed(character_of(unbox_int(argument(0)))));
}

static bool build_divmod(const void *unused)
{
    if (!is_int(0) || !is_int(1))
        return false;
    ir_ref left = unbox_int(argument(0)), right = unbox_int(argument(1));
    ir_ref quotient = binary_on_ints(NB_FLOOR_DIVIDE, left, right);
    held both[] = {as_held(quotient), as_held(compute(IR_SUBTRACT, left, compute(IR_MULTIPLY, quotient, right)))};
    return finish(make_tuple(both, 2));
}

static bool build_hash(const void *unused)
{
    bool is_plain = !builder.site->calls_back && seen_only(argument_sort(0), SEEN_STR | SEEN_TUPLE);
    ir_ref hash = is_plain ? hash_quietly(argument_slot(0)) : 0;
    return hash && finish(as_held(hash));
}

static ir_ref truncate_float(ir_ref number)
{
    ir_ref whole = emit((ir_node){IR_TRUNCATE, AS_INT, .magnitude = 63, .in = {number}});
    guard(IF_NOT_EQUAL, whole, int_constant(INT64_MIN));
    return whole;
}

static bool build_int(const void *unused)
{
    if (is_int(0))
        guard_type(argument(0), &PyLong_Type);
    if (argument_sort(0) == SEEN_FLOAT)
        return finish(as_held(truncate_float(unbox_float(argument(0), SEEN_FLOAT))));
    return is_int(0) && finish(slot_pass(argument_slot(0)));
}

static bool build_float(const void *unused)
{
    if (argument_sort(0) == SEEN_FLOAT)
        guard_type(argument(0), &PyFloat_Type);
    if (is_int(0))
        return finish(as_held(unbox_float(argument(0), SEEN_INT)));
    return argument_sort(0) == SEEN_FLOAT && finish(slot_pass(argument_slot(0)));
}

static bool build_complex(const void *unused)
{
    if (!is_number(0) || !is_number(1))
        return false;
    ir_ref real = unbox_float(argument(0), builder.site->seen[0]);
    return finish_complex(real, unbox_float(argument(1), builder.site->seen[1]));
}

static bool build_type(const void *unused) { return finish(borrowed(type_of(argument(0)))); }

/* Iterables. */

static bool build_range(const void *unused)
{
    enum { SAFE_MAGNITUDE = 61 };
    int count = argument_count();
    for (int i = 0; i < count; i++) {
        if (!is_int(i))
            return false;
    }
    ir_ref start = count > 1 ? unbox_int(argument(0)) : int_constant(0), stop = unbox_int(argument(count > 1));
    ir_ref step = count > 2 ? unbox_int(argument(2)) : int_constant(1), length;
    guard_magnitude(start, SAFE_MAGNITUDE);
    guard_magnitude(stop, SAFE_MAGNITUDE);
    guard_magnitude(step, SAFE_MAGNITUDE);
    if (step == int_constant(1) || step == int_constant(-1)) {
        length = step == int_constant(1) ? compute(IR_SUBTRACT, stop, start) : compute(IR_SUBTRACT, start, stop);
        length = select_if((test){IF_LESS, length, int_constant(0)}, int_constant(0), length);
    } else {
        guard(IF_NOT_EQUAL, step, int_constant(0));
        length = call_c(AS_INT, range_count, start, stop, step);
    }
    ir_ref range = make_plain(&PyRange_Type, sizeof(range_object));
    initialise(FIELD(range, range_object, words.next, MEMORY_FIXED), start);
    initialise(FIELD(range, range_object, words.step, MEMORY_FIXED), step);
    initialise(FIELD(range, range_object, words.remaining, MEMORY_FIXED), length);
    set_field(FIELD(range, range_object, start, MEMORY_FIXED),
              count > 1 ? slot_pass(argument_slot(0)) : as_held(start));
    set_field(FIELD(range, range_object, stop, MEMORY_FIXED), slot_pass(argument_slot(count > 1)));
    set_field(FIELD(range, range_object, step, MEMORY_FIXED), count > 2 ? slot_pass(argument_slot(2)) : as_held(step));
    initialise(FIELD(range, range_object, big_length, MEMORY_FIXED), word_constant(NULL));
    return finish(as_held(range));
}

static bool build_reversed(const void *unused)
{
    int slot = argument_slot(0);
    sort_set sort = argument_sort(0);
    if ((sort != SEEN_LIST && !(sort == SEEN_RANGE && ir_is_virtual(argument(0)))) || !check_iterable(slot, sort))
        return false;
    ir_ref self = argument(0);
    ir_ref length =
        sort == SEEN_LIST ? length_of(self, &PyList_Type) : range_word(self, offsetof(range_words, remaining));
    ir_ref last = compute(IR_SUBTRACT, length, int_constant(1));
    if (sort == SEEN_LIST)
        return finish(as_held(make_sequence_iterator(&PyListRevIter_Type, slot_pass(slot), last)));
    ir_ref step = range_word(self, offsetof(range_words, step));
    ir_ref first = compute(IR_ADD, range_word(self, offsetof(range_words, next)), compute(IR_MULTIPLY, last, step));
    return finish(as_held(make_range_iterator(first, compute(IR_SUBTRACT, int_constant(0), step), length)));
}

static bool build_iter(const void *unused)
{
    sort_set sort = argument_sort(0);
    return check_iterable(argument_slot(0), sort) && finish(make_iterator(argument_slot(0), sort));
}

/* The interpreter resumes a generator that exists, with no C between the two. */
static bool build_next(const void *unused)
{
    if (argument_sort(0) == SEEN_GENERATOR && !build_resume())
        leave_instruction_to_interpreter();
    return !builder.path;
}

static bool build_enumerate(const void *unused)
{
    sort_set sort = argument_sort(0);
    if ((argument_count() > 1 && !is_int(1)) || !check_iterable(argument_slot(0), sort))
        return false;
    ir_ref first = argument_count() > 1 ? unbox_int(argument(1)) : int_constant(0);
    guard_magnitude(first, 62);
    held inner = make_iterator(argument_slot(0), sort);
    ir_ref self = make_plain(&PyEnum_Type, sizeof(enumerate_object));
    initialise(FIELD(self, enumerate_object, index, MEMORY_ITERATOR), first);
    set_field(FIELD(self, enumerate_object, iterator, MEMORY_FIXED), inner);
    initialise(FIELD(self, enumerate_object, pair, MEMORY_VOLATILE), word_constant(NULL));
    initialise(FIELD(self, enumerate_object, big_index, MEMORY_VOLATILE), word_constant(NULL));
    return finish(as_held(self));
}

static bool build_zip(const void *unused)
{
    int count = argument_count();
    sort_set sorts[3];
    held iterators[3];
    for (int i = 0; i < count; i++) {
        if (!check_iterable(argument_slot(i), sorts[i] = argument_sort(i)))
            return false;
    }
    for (int i = 0; i < count; i++)
        iterators[i] = make_iterator(argument_slot(i), sorts[i]);
    held all = make_tuple(iterators, count);
    ir_ref self = make_plain(&PyZip_Type, sizeof(zip_object));
    set_field(FIELD(self, zip_object, iterators, MEMORY_FIXED), all);
    initialise(FIELD(self, zip_object, result, MEMORY_VOLATILE), word_constant(NULL));
    initialise(FIELD(self, zip_object, strict, MEMORY_FIXED), word_constant(NULL));
    return finish(as_held(self));
}

/* math. A result that is not finite may stand for an error. */

static bool build_sqrt(const void *unused)
{
    if (!is_number(0))
        return false;
    ir_ref number = unbox_float(argument(0), builder.site->seen[0]);
    guard(IF_NOT_LESS, number, float_constant(0));
    return finish(as_held(emit((ir_node){IR_SQUARE_ROOT, AS_FLOAT, .in = {number}})));
}

static bool build_libm(const void *function)
{
    if (!is_number(0))
        return false;
    ir_ref result = call_c(AS_FLOAT, function, unbox_float(argument(0), builder.site->seen[0]), 0, 0);
    guard_finite(result);
    return finish(as_held(result));
}

static bool build_floor(const void *unused)
{
    if (argument_sort(0) != SEEN_FLOAT)
        return false;
    ir_ref number = unbox_float(argument(0), SEEN_FLOAT), whole = truncate_float(number);
    test went_up = {IF_LESS, number, unbox_float(whole, SEEN_INT)};
    return finish(as_held(select_if(went_up, compute(IR_SUBTRACT, whole, int_constant(1)), whole)));
}

/* Methods. */

static bool build_list_append(const void *unused)
{
    append_to_list(native_receiver(), argument_slot(0));
    return !builder.path || finish_none();
}

static bool build_list_pop(const void *unused)
{
    ir_ref list = native_receiver(), last = compute(IR_SUBTRACT, length_of(list, &PyList_Type), int_constant(1));
    guard(IF_NOT_LESS, last, int_constant(0));
    /* A list that has shrunk far gives back its memory, which is left to the method. */
    ir_ref capacity = load_as(AS_INT, FIELD(list, PyListObject, allocated, MEMORY_LIST));
    guard_as(EXIT_PAUSE, (test){IF_LESS, compute(IR_SHIFT_RIGHT, capacity, int_constant(2)),
                                compute(IR_ADD, last, int_constant(256))});
    held item = sequence_item(list, SEEN_LIST, last);
    store(FIELD(list, PyVarObject, ob_size, MEMORY_LIST), last);
    return finish(owned(item.value));
}

static bool build_dict_get(const void *unused)
{
    if (!is_quiet_key(argument_sort(0)))
        return false;
    ir_ref place = look_up_key(native_receiver(), argument_slot(0));
    path *absent = branch(negated(is_null(place)));
    if (builder.path)
        finish(borrowed(load(value_at(place))));
    switch_to(absent);
    return !absent || (argument_count() == 2 ? finish(slot_pass(argument_slot(1))) : finish_none());
}

static bool build_view(const void *type)
{
    ir_ref dict = native_receiver(), view = make_plain(type, sizeof(dict_view));
    set_field(FIELD(view, dict_view, dict, MEMORY_FIXED), borrowed(dict));
    return finish(as_held(view));
}

static bool build_add(const void *unused)
{
    if (!is_quiet_key(argument_sort(0)))
        return false;
    add_to_set(native_receiver(), argument_slot(0));
    return finish_none();
}

/* A test of an ASCII character that is known to be one, by a table of what the method says. */
static bool build_character_test(const void *name)
{
    ir_ref code = known_character(native_receiver());
    uint64_t mask[2] = {0};
    for (int i = 0; code && i < 128; i++) {
        OWNED PyObject *answer = PyObject_CallMethod(str_latin1(i), name, NULL);
        mask[i / 64] |= (uint64_t)(answer == Py_True) << i % 64;
    }
    return code && !ir_is_constant(code) && !error_discard(PyExc_MemoryError) &&
           finish(borrowed(bool_of(is_in_mask(code, mask))));
}

#define READS(owner, name)           \
    {                                \
        owner, name, CHANGES_NOTHING \
    }
#define ITERATES(owner, name)          \
    {                                  \
        owner, name, CHANGES_ITERATORS \
    }
#define CONSUMES(owner, name, how)                                 \
    {                                                              \
        owner, name, CHANGES_ITERATORS, .consumes = CONSUMES_##how \
    }
#define LIBM(name)                                             \
    {                                                          \
        "math", #name, CHANGES_NOTHING, build_libm, 1, 1, name \
    }
#define CHARACTER_TEST(name)                                           \
    {                                                                  \
        "str", name, CHANGES_NOTHING, build_character_test, 0, 0, name \
    }

const intrinsic intrinsics[] = {
    {"?", NULL, CHANGES_ANYTHING},
    {"builtins", "len", CHANGES_NOTHING, build_len, 1, 1},
    {"builtins", "abs", CHANGES_NOTHING, build_abs, 1, 1},
    {"builtins", "min", CHANGES_ITERATORS, build_extreme, 2, 3, (void *)Py_LT, CONSUMES_TO_LEAST},
    {"builtins", "max", CHANGES_ITERATORS, build_extreme, 2, 3, (void *)Py_GT, CONSUMES_TO_MOST},
    {"builtins", "isinstance", CHANGES_NOTHING, build_isinstance, 2, 2},
    {"builtins", "ord", CHANGES_NOTHING, build_ord, 1, 1},
    {"builtins", "chr", CHANGES_NOTHING, build_chr, 1, 1},
    {"builtins", "divmod", CHANGES_NOTHING, build_divmod, 2, 2},
    {"builtins", "hash", CHANGES_NOTHING, build_hash, 1, 1},
    {"builtins", "iter", CHANGES_NOTHING, build_iter, 1, 1},
    {"builtins", "next", CHANGES_ITERATORS, build_next, 1, 2},
    READS("builtins", "bin"),
    READS("builtins", "callable"),
    READS("builtins", "format"),
    READS("builtins", "hex"),
    READS("builtins", "id"),
    READS("builtins", "issubclass"),
    READS("builtins", "pow"),
    READS("builtins", "repr"),
    READS("builtins", "round"),
    ITERATES("builtins", "all"),
    ITERATES("builtins", "any"),
    CONSUMES("builtins", "sorted", FOR_CALL),
    CONSUMES("builtins", "sum", TO_SUM),
    {"", "int", CHANGES_NOTHING, build_int, 1, 1},
    {"", "float", CHANGES_NOTHING, build_float, 1, 1},
    {"", "complex", CHANGES_NOTHING, build_complex, 2, 2},
    {"", "type", CHANGES_ANYTHING, build_type, 1, 1},
    {"", "range", CHANGES_NOTHING, build_range, 1, 3},
    {"", "reversed", CHANGES_NOTHING, build_reversed, 1, 1},
    {"", "enumerate", CHANGES_NOTHING, build_enumerate, 1, 2},
    {"", "zip", CHANGES_NOTHING, build_zip, 2, 3},
    READS("", "bool"),
    READS("", "str"),
    ITERATES("", "bytes"),
    ITERATES("", "frozenset"),
    CONSUMES("", "list", TO_LIST),
    CONSUMES("", "set", TO_SET),
    CONSUMES("", "tuple", FOR_CALL),
    {"math", "sqrt", CHANGES_NOTHING, build_sqrt, 1, 1},
    {"math", "floor", CHANGES_NOTHING, build_floor, 1, 1},
    LIBM(sin),
    LIBM(cos),
    LIBM(tan),
    LIBM(atan),
    LIBM(tanh),
    LIBM(exp),
    LIBM(log),
    LIBM(fabs),
    ITERATES("math", "dist"),
    ITERATES("math", "fsum"),
    ITERATES("math", "prod"),
    ITERATES("math", "sumprod"),
    READS("math", NULL),
    READS("_random.Random", "random"),
    READS("_random.Random", "getrandbits"),
    {"list", "append", CHANGES_LISTS, build_list_append, 1, 1},
    {"list", "pop", CHANGES_LISTS, build_list_pop, 0, 0},
    READS("list", "copy"),
    READS("list", "count"),
    READS("list", "index"),
    {"list", NULL, CHANGES_LISTS},
    {"_heapq", NULL, CHANGES_LISTS},
    READS("_bisect", "bisect_left"),
    READS("_bisect", "bisect_right"),
    {"dict", "get", CHANGES_NOTHING, build_dict_get, 1, 2},
    {"dict", "keys", CHANGES_NOTHING, build_view, 0, 0, &PyDictKeys_Type},
    {"dict", "values", CHANGES_NOTHING, build_view, 0, 0, &PyDictValues_Type},
    {"dict", "items", CHANGES_NOTHING, build_view, 0, 0, &PyDictItems_Type},
    READS("dict", "copy"),
    {"set", "add", CHANGES_SETS, build_add, 1, 1},
    {"set", NULL, CHANGES_SETS},
    ITERATES("frozenset", NULL),
    ITERATES("collections.deque", NULL),
    CHARACTER_TEST("isalnum"),
    CHARACTER_TEST("isalpha"),
    CHARACTER_TEST("isdigit"),
    CHARACTER_TEST("islower"),
    CHARACTER_TEST("isspace"),
    CHARACTER_TEST("isupper"),
    CONSUMES("str", "join", FOR_CALL),
    CONSUMES("bytes", "join", FOR_CALL),
    {"str", "format", CHANGES_ANYTHING},
    {"str", "format_map", CHANGES_ANYTHING},
    {"str", "translate", CHANGES_ANYTHING},
    READS("str", NULL),
    READS("bytes", NULL),
    READS("int", "bit_count"),
    READS("int", "bit_length"),
    READS("float", NULL),
    READS("tuple", NULL),
    READS("re.Match", NULL),
    READS("re.Pattern", NULL),
};

uint32_t intrinsic_find(const char *owner, const char *name)
{
    for (uint32_t i = 0; i < COUNT_OF(intrinsics); i++) {
        const intrinsic *row = &intrinsics[i];
        if (row->owner[0] == owner[0] && strcmp(row->owner, owner) == 0 && (!row->name || strcmp(row->name, name) == 0))
            return i;
    }
    return 0;
}
