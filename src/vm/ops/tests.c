/* vm/ops/tests.c: handlers of comparisons, truth tests and jumps. */
#include "model/type.h"
#include "types/dict/dict.h"
#include "types/set/set.h"
#include "types/str/str.h"
#include "vm/ops/handler.h"

HANDLER(op_jump) { return vm_go(vm_offset_by(ip, ip->jump), frame); }

COLD static HANDLER(poll_and_jump)
{
    frame->ip = ip;
    return vm_pause_loop(frame) < 0 ? vm_raise(ip, frame) : vm_offset_by(ip, ip->jump);
}

HANDLER(op_loop)
{
    return loop_must_pause(frame) ? poll_and_jump(ip, frame) : vm_go(vm_offset_by(ip, ip->jump), frame);
}

/* Ends a test whose operands are released. */
OPERATION(conclude, bool succeeded)
{
    if (form & FORM_AS_VALUE) {
        frame->slots[ip->a] = bool_from(succeeded);
        return vm_go(ip + 1, frame);
    }
    if (succeeded) {
        __asm__ volatile(""); /* a real branch, which the processor can run ahead of, rather than a conditional move */
        return vm_go(vm_offset_by(ip, ip->jump), frame);
    }
    return vm_go(ip + 1, frame);
}

/* `truth` is that of the plain question, or -1. */
NOINLINE static vm_instruction *release_and_conclude(vm_instruction *ip, vm_frame *frame, int truth)
{
    frame->ip = ip;
    release_operands(ip, frame, ip->form);
    return truth < 0 ? vm_raise(ip, frame) : conclude(ip, frame, ip->form, truth == ip->sense);
}

/* The same, inline as long as no operand dies. */
OPERATION(conclude_releasing, PyObject *left, PyObject *right, bool truth)
{
    bool both = (form & FORM_B_OWNED) && (form & FORM_C_OWNED);
    if (((form & FORM_B_OWNED) && UNLIKELY(left->ob_refcnt <= 1u + both)) ||
        ((form & FORM_C_OWNED) && UNLIKELY(right->ob_refcnt == 1)))
        return release_and_conclude(ip, frame, truth);
    if (form & FORM_B_OWNED)
        ref_drop(left);
    if (form & FORM_C_OWNED)
        ref_drop(right);
    return conclude(ip, frame, form, truth == ip->sense);
}

/* Comparisons. */

ALWAYS_INLINE unsigned int_outcome(PyObject *left, PyObject *right)
{
    int64_t a = int_compact_value(left), b = int_compact_value(right);
    return 1u << (2 * (a >= b) + (a <= b));
}

ALWAYS_INLINE unsigned float_outcome(double a, double b) { return 1u << (2 * (a >= b) + (a <= b)); }

ALWAYS_INLINE bool number_as_double(PyObject *number, double *value)
{
    *value = PyFloat_CheckExact(number)     ? PyFloat_AS_DOUBLE(number)
             : int_is_exact_compact(number) ? (double)int_compact_value(number)
                                            : 0;
    return PyFloat_CheckExact(number) || int_is_exact_compact(number);
}

ALWAYS_INLINE void release_compared_numbers(PyObject *left, PyObject *right, unsigned form)
{
    if (form & FORM_B_OWNED)
        number_release(left);
    if (form & FORM_C_OWNED)
        number_release(right);
}

OPERATION(test_ints)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    if (UNLIKELY(!int_is_exact_compact(left) || (!(form & FORM_CONSTANT) && !int_is_exact_compact(right))))
        return op_test_compare(ip, frame);
    unsigned outcome = int_outcome(left, right);
    release_compared_numbers(left, right, form);
    return conclude(ip, frame, form, outcome & ip->outcomes);
}
VARIANTS(FORMS_BINARY, int_tests, test_ints);

OPERATION(test_numbers)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    double a, b;
    if (UNLIKELY(!number_as_double(left, &a) || !number_as_double(right, &b)))
        return op_test_compare(ip, frame);
    release_compared_numbers(left, right, form);
    return conclude(ip, frame, form, float_outcome(a, b) & ip->outcomes);
}
VARIANTS(FORMS_BINARY, number_tests, test_numbers);

NOINLINE static HANDLER(test_characters)
{
    bool equal = str_same_characters(operand_b(ip, frame), operand_c(ip, frame, ip->form));
    return release_and_conclude(ip, frame, equal == (ip->operation == Py_EQ));
}

OPERATION(test_strings)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    if (UNLIKELY(!PyUnicode_CheckExact(left) || (!(form & FORM_CONSTANT) && !PyUnicode_CheckExact(right))))
        return op_test_compare(ip, frame);
    if (left != right && PyUnicode_GET_LENGTH(left) == PyUnicode_GET_LENGTH(right) &&
        !(str_is_interned(left) && str_is_interned(right)))
        return test_characters(ip, frame);
    return conclude_releasing(ip, frame, form, left, right, (left == right) == (ip->operation == Py_EQ));
}
VARIANTS(FORMS_BINARY, string_tests, test_strings);

static bool is_equality(const vm_instruction *ip) { return ip->operation == Py_EQ || ip->operation == Py_NE; }

ALWAYS_INLINE bool compares_by_identity(PyObject *object)
{
    return Py_TYPE(object)->tp_richcompare == PyBaseObject_Type.tp_richcompare;
}

/* Returns a new reference. */
ALWAYS_INLINE PyObject *compare_any(const vm_instruction *ip, PyObject *left, PyObject *right, unsigned outcomes)
{
    double a, b;
    if (number_as_double(left, &a) && number_as_double(right, &b))
        return bool_from(float_outcome(a, b) & outcomes);
    if (is_equality(ip) && compares_by_identity(left) && compares_by_identity(right))
        return bool_from((left == right) == (ip->operation == Py_EQ));
    return PyObject_RichCompare(left, right, ip->operation);
}

static HANDLER(test_any)
{
    if (site_may_retry(ip))
        return op_test_compare(ip, frame);
    frame->ip = ip;
    PyObject *result =
        compare_any(ip, operand_b(ip, frame), operand_c(ip, frame, ip->form), ip->sense ? ip->outcomes : ~ip->outcomes);
    release_operands(ip, frame, ip->form);
    int truth = result == Py_True ? 1 : result == Py_False ? 0 : result ? PyObject_IsTrue(result) : -1;
    Py_XDECREF(result);
    return truth < 0 ? vm_raise(ip, frame) : conclude(ip, frame, ip->form, truth == ip->sense);
}

HANDLER(op_test_compare)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, ip->form);
    vm_handler handler = test_any;
    double a, b;
    bool first = ip->form < FORM_MISS;
    if (site_is_restless(ip))
        handler = test_any;
    else if (int_is_exact_compact(left) && int_is_exact_compact(right) &&
             (first || *own_handler(ip, frame) == test_any))
        handler = variant_for(int_tests, ip);
    else if (number_as_double(left, &a) && number_as_double(right, &b))
        handler = variant_for(number_tests, ip);
    else if (is_equality(ip) && PyUnicode_CheckExact(left) && PyUnicode_CheckExact(right))
        handler = variant_for(string_tests, ip);
    return vm_become(ip, frame, handler);
}

HANDLER(op_compare)
{
    frame->ip = ip;
    PyObject *result = compare_any(ip, operand_b(ip, frame), operand_c(ip, frame, ip->form), ip->outcomes);
    release_operands(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, result);
}

/* Identity and membership. */

OPERATION(test_identity)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, form);
    return conclude_releasing(ip, frame, form, left, right, left == right);
}
VARIANTS(FORMS_BINARY, identity_tests, test_identity);

HANDLER(op_test_identity) { return vm_become(ip, frame, variant_for(identity_tests, ip)); }

HANDLER(op_test_member)
{
    PyObject *item = operand_b(ip, frame), *container = operand_c(ip, frame, ip->form);
    frame->ip = ip;
    const PySequenceMethods *methods = Py_TYPE(container)->tp_as_sequence;
    int found =
        methods && methods->sq_contains ? methods->sq_contains(container, item) : PySequence_Contains(container, item);
    release_operands(ip, frame, ip->form);
    return found < 0 ? vm_raise(ip, frame) : conclude(ip, frame, ip->form, (found > 0) == ip->sense);
}

/* Truth. */

typedef enum { TRUTH_OF_BOOL, TRUTH_OF_INT, TRUTH_OF_SIZED, TRUTH_OF_PLAIN } truth_plan;

OPERATION(test_truth, truth_plan plan)
{
    PyObject *value = operand_b(ip, frame);
    if (plan == TRUTH_OF_BOOL && LIKELY(PyBool_Check(value)))
        return conclude(ip, frame, form, (value == Py_True) == ip->sense);
    if (plan == TRUTH_OF_INT && LIKELY(int_is_exact_compact(value))) {
        bool truth = !int_is_zero(value);
        release_compared_numbers(value, NULL, form);
        return conclude(ip, frame, form, truth == ip->sense);
    }
    if (plan == TRUTH_OF_SIZED && LIKELY(Py_IS_TYPE(value, ip->known_type)))
        return conclude_releasing(ip, frame, form, value, NULL, Py_SIZE(value) != 0);
    if (value == Py_None)
        return conclude(ip, frame, form, !ip->sense);
    if (plan == TRUTH_OF_PLAIN && LIKELY(Py_TYPE(value)->tp_version_tag == ip->known_version))
        return conclude_releasing(ip, frame, form, value, NULL, true);
    return op_test_truth(ip, frame);
}
VARIANTS(FORMS_UNARY, bool_truths, test_truth, TRUTH_OF_BOOL);
VARIANTS(FORMS_UNARY, int_truths, test_truth, TRUTH_OF_INT);
VARIANTS(FORMS_UNARY, sized_truths, test_truth, TRUTH_OF_SIZED);
VARIANTS(FORMS_UNARY, plain_truths, test_truth, TRUTH_OF_PLAIN);

static HANDLER(any_truth)
{
    PyObject *value = operand_b(ip, frame);
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyBool_Type || value == Py_None)
        return conclude(ip, frame, ip->form, (value == Py_True) == ip->sense);
    frame->ip = ip;
    return release_and_conclude(ip, frame,
                                has_inline_length(type)   ? Py_SIZE(value) != 0
                                : vm_is_always_true(type) ? 1
                                                          : PyObject_IsTrue(value));
}

HANDLER(op_test_truth)
{
    PyObject *value = operand_b(ip, frame);
    PyTypeObject *type = Py_TYPE(value);
    if (site_is_restless(ip))
        return vm_become(ip, frame, any_truth);
    if (type == &PyBool_Type || value == Py_None)
        return vm_become(ip, frame, variant_for(bool_truths, ip));
    if (int_is_exact_compact(value))
        return vm_become(ip, frame, variant_for(int_truths, ip));
    if (has_inline_length(type)) {
        ip->known_type = type;
        return vm_become(ip, frame, variant_for(sized_truths, ip));
    }
    if (vm_is_always_true(type) && (ip->known_version = type_assign_version(type)))
        return vm_become(ip, frame, variant_for(plain_truths, ip));
    return vm_become(ip, frame, any_truth);
}
