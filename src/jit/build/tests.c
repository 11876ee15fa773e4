/* jit/build/tests.c: comparisons, truth and identity. */
#include "jit/build/builder.h"
#include "types/str/str.h"

static test is_nonzero(ir_ref word) { return (test){IF_NOT_EQUAL, word, int_constant(0)}; }

static int64_t strings_are_equal(PyObject *left, PyObject *right) { return str_equal(left, right); }

/* For a constant of one ASCII character, the first byte of the other's text tells, with its length and kind. */
static test is_character(ir_ref text, Py_UCS4 code)
{
    ir_ref length = length_of(text, &PyUnicode_Type);
    guard_sort(text, SEEN_ASCII);
    ir_ref first = load_as(AS_INT, (address){text, 0, sizeof(PyASCIIObject), MEMORY_FIXED, 1});
    return (test){IF_EQUAL, compute(IR_OR, compute(IR_SHIFT_LEFT, length, int_constant(8)), first),
                  int_constant(1 << 8 | code)};
}

static test compare_strings(ir_ref left, ir_ref right)
{
    guard_type(left, &PyUnicode_Type);
    guard_type(right, &PyUnicode_Type);
    ir_ref right_code = known_character(right);
    if (ir_is_constant(right_code) && ir_at(right_code)->bits < 128 && builder.site->seen[0] == SEEN_ASCII)
        return is_character(left, (Py_UCS4)ir_at(right_code)->bits);
    return is_nonzero(call_c(AS_INT, strings_are_equal, left, right, 0));
}

static void guard_plain_comparison(ir_ref object)
{
    guard(IF_EQUAL, load(FIELD(type_of(object), PyTypeObject, tp_richcompare, MEMORY_FIXED)),
          word_constant(PyBaseObject_Type.tp_richcompare));
}

static bool compare_objects(test *equal)
{
    const jit_site *site = builder.site;
    bool are_strings = seen_only(site->seen[0], SEEN_STR) && seen_only(site->seen[1], SEEN_STR);
    bool are_bools = site->seen[0] == SEEN_BOOL && site->seen[1] == SEEN_BOOL;
    bool by_identity = seen_only(site->seen[0], SEEN_OTHER | SEEN_NONE) && site->sample_count == 1 &&
                       site->samples->kind == TARGET_BY_IDENTITY;
    if (!are_strings && !are_bools && !by_identity)
        return false;
    slot_object(builder.ip->b);
    ir_ref right = second_object(), left = slot_object(builder.ip->b);
    if (are_bools) {
        guard_type(left, &PyBool_Type);
        guard_type(right, &PyBool_Type);
    } else if (by_identity) {
        guard_plain_comparison(left);
        guard_plain_comparison(right);
    }
    *equal = are_strings ? compare_strings(left, right) : (test){IF_EQUAL, left, right};
    return true;
}

bool build_compare(void)
{
    const vm_instruction *ip = builder.ip;
    test holds;
    ir_ref left = known_character(slot_value(ip->b)), right = known_character(second_value());
    if (left && right) {
        compare_numbers(ip->operation, left, SEEN_INT, right, SEEN_INT, &holds);
    } else if (!compare_numbers(ip->operation, slot_value(ip->b), builder.site->seen[0], second_value(),
                                builder.site->seen[1], &holds) &&
               !compare_unmade_tuples(&holds)) {
        if ((ip->operation != Py_EQ && ip->operation != Py_NE) || !compare_objects(&holds))
            return build_special_method();
        holds = ip->operation == Py_EQ ? holds : negated(holds);
    }
    if (ip->op == VM_TEST_COMPARE)
        return finish_test(holds);
    return finish(borrowed(bool_of(holds)));
}

bool build_identity(void)
{
    const vm_instruction *ip = builder.ip;
    PyObject *constant = known_object(second_value());
    if (slot_at(ip->b)->hold == HOLD_UNBOXED && constant && Py_TYPE(constant) != known_type(slot_value(ip->b)))
        return finish_test(ALWAYS(false));
    slot_view(ip->b);
    ir_ref right = ip->form & FORM_CONSTANT ? second_value() : slot_view(ip->c);
    return finish_test((test){IF_EQUAL, slot_view(ip->b), right});
}

bool test_classes(PyObject *(*question)(PyTypeObject *, PyObject *), ir_ref object, int classes, test *outcome)
{
    ir_ref type = type_of(object), wanted = slot_view(classes), answer = word_constant(NULL);
    bool is_listed = ir_is_virtual(wanted) && known_type(wanted) == &PyTuple_Type;
    int count = is_listed ? (int)ir_at(length_of(wanted, &PyTuple_Type))->bits : 1;
    for (int i = 0; i < count; i++) {
        ir_ref one = is_listed ? sequence_item(wanted, SEEN_TUPLE, int_constant(i)).value : wanted;
        if (as_held(one).hold != HOLD_BORROWED)
            return false;
        ir_node pattern = {IR_CALL, .in = {type, one}, .offset = (int32_t)(intptr_t)question};
        ir_ref found = recall(pattern);
        if (!found)
            remember(pattern, found = call_quietly(question, type, one, 0));
        answer = i ? compute(IR_OR, answer, found) : found;
    }
    *outcome = negated(is_null(answer));
    return true;
}

/* Truth. */

static void match_version(const jit_sample *sample)
{
    expect(has_version(slot_view(builder.ip->b), sample->site.version));
}

static void finish_true(const jit_sample *sample) { finish_test(ALWAYS(true)); }

static void guard_no_bool_method(ir_ref type)
{
    static const PyNumberMethods none;
    ir_ref methods = load(FIELD(type, PyTypeObject, tp_as_number, MEMORY_FIXED));
    methods = select_if(is_null(methods), word_constant(&none), methods);
    guard_as(EXIT_GUARD, is_null(load(FIELD(methods, PyNumberMethods, nb_bool, MEMORY_FIXED))));
}

static bool build_truth_of(ir_ref value, sort_set seen)
{
    const PyTypeObject *sized = sized_type(seen);
    if (seen == SEEN_BOOL) {
        guard_type(value, &PyBool_Type);
        return finish_test((test){IF_EQUAL, value, object_constant(Py_True)});
    }
    if (seen_only(seen, SEEN_INTS))
        return finish_test(is_nonzero(unbox_int(value)));
    if (seen == SEEN_FLOAT)
        return finish_test((test){IF_NOT_EQUAL, unbox_float(value, seen), float_constant(0)});
    if (sized) {
        guard_sort(value, seen & SEEN_STR ? SEEN_STR : seen);
        if (seen & SEEN_TUPLE_SUBCLASS)
            guard_no_bool_method(type_of(value));
        return finish_test(is_nonzero(length_of(value, sized)));
    }
    return for_each_sample(match_version, finish_true);
}

/* Splits off the case that the value is one constant, whose truth is known. */
static void split_constant(ir_ref value, PyObject *constant)
{
    path *other = branch((test){IF_EQUAL, value, object_constant(constant)});
    if (builder.path)
        finish_test(ALWAYS(constant == Py_True));
    switch_to(other);
}

bool build_truth(void)
{
    ir_ref value = slot_value(builder.ip->b);
    sort_set seen = sort_of(value, builder.site->seen[0]), rest = seen & ~(SEEN_NONE | SEEN_BOOL);
    if (known_object(value) && seen_only(seen, SEEN_NONE | SEEN_BOOL | SEEN_NUMBERS | SEEN_STR))
        return finish_test(ALWAYS(PyObject_IsTrue(known_object(value))));
    test holds;
    if ((seen & SEEN_LONG_INTS) &&
        compare_long_ints(value, builder.site->seen[0], IF_NOT_EQUAL, int_constant(0), SEEN_INT, &holds))
        return finish_test(holds);
    if (build_special_method())
        return true;
    if (rest && !seen_only(rest, SEEN_INTS) && rest != SEEN_FLOAT && !sized_type(rest) &&
        !(rest == SEEN_OTHER && samples_are_all(TARGET_ALWAYS_TRUE)))
        return false;
    if (seen == SEEN_NONE) {
        guard(IF_EQUAL, value, object_constant(Py_None));
        return finish_test(ALWAYS(false));
    }
    PyObject *constants[] = {seen & SEEN_NONE ? Py_None : NULL, rest && (seen & SEEN_BOOL) ? Py_True : NULL,
                             rest && (seen & SEEN_BOOL) ? Py_False : NULL};
    for (size_t i = 0; i < COUNT_OF(constants) && builder.path; i++) {
        if (constants[i])
            split_constant(value, constants[i]);
    }
    return !builder.path || build_truth_of(value, rest ? rest : SEEN_BOOL);
}
