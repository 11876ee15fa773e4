/* vm/ops/specials.c: finds the special method that does an instruction's work, and ends the instruction after it. */
#include "vm/ops/specials.h"

#include "model/call.h"
#include "model/protocol/endings.h"
#include "types/iterator/iterator.h"
#include "vm/ops/operands.h"
#include "vm/tracing/tracing.h"

/* X(operator, the stem of its methods' names, its symbol). ** is left out, since it may take three operands. */
#define METHOD_OPERATORS(X)            \
    X(NB_ADD, add, "+")                \
    X(NB_SUBTRACT, sub, "-")           \
    X(NB_MULTIPLY, mul, "*")           \
    X(NB_TRUE_DIVIDE, truediv, "/")    \
    X(NB_FLOOR_DIVIDE, floordiv, "//") \
    X(NB_REMAINDER, mod, "%")          \
    X(NB_MATRIX_MULTIPLY, matmul, "@") \
    X(NB_AND, and, "&")                \
    X(NB_OR, or, "|")                  \
    X(NB_XOR, xor, "^")                \
    X(NB_LSHIFT, lshift, "<<")         \
    X(NB_RSHIFT, rshift, ">>")

typedef struct {
    PyObject *plain, *in_place, *reflected;
    const char *symbol, *assigning_symbol;
} operator_names;

static const operator_names *names_of(int operation)
{
    static operator_names names[NB_INPLACE_ADD];
    if (UNLIKELY(!names[NB_ADD].plain)) {
#define X(operation, stem, symbol)                                                                                   \
    names[operation] = (operator_names){STRING("__" #stem "__"), STRING("__i" #stem "__"), STRING("__r" #stem "__"), \
                                        symbol, symbol "="};
        METHOD_OPERATORS(X)
#undef X
    }
    return &names[operation % NB_INPLACE_ADD];
}

/* Finding. */

static special_method method_of(PyObject *object, PyObject *name, uint32_t flags)
{
    return (special_method){type_special_function(Py_TYPE(object), name), FRAME_OPERATES | flags};
}

static bool right_goes_first(PyObject *left, PyObject *right)
{
    return Py_TYPE(right) != Py_TYPE(left) && type_is_subtype(Py_TYPE(right), Py_TYPE(left));
}

special_method special_for_operator(int operation, PyObject *left, PyObject *right)
{
    const operator_names *names = names_of(operation);
    if (!names->plain)
        return (special_method){0};
    /* These two know no plain class. */
    if ((PyLong_CheckExact(left) || PyFloat_CheckExact(left)) && (Py_TYPE(right)->_tp_traits & TYPE_IS_PLAIN))
        return method_of(right, names->reflected, FRAME_REFLECTS);
    if (!(Py_TYPE(left)->_tp_traits & TYPE_IS_CLASS) || right_goes_first(left, right))
        return (special_method){0};
    if (operation < NB_INPLACE_ADD)
        return method_of(left, names->plain, 0);
    return type_lookup(Py_TYPE(left), names->in_place) ? method_of(left, names->in_place, 0)
                                                       : method_of(left, names->plain, FRAME_STANDS_IN);
}

special_method special_for_comparison(int comparison, PyObject *left, PyObject *right)
{
    PyObject *name = comparison_method_name(comparison);
    if (!(Py_TYPE(left)->_tp_traits & TYPE_IS_CLASS) || right_goes_first(left, right))
        return (special_method){0};
    if (comparison == Py_EQ || type_lookup(Py_TYPE(left), name) != type_lookup(&PyBaseObject_Type, name))
        return method_of(left, name, 0);
    return comparison == Py_NE
               ? method_of(left, NAME(__eq__), FRAME_STANDS_IN)
               : method_of(right, comparison_method_name(comparison_mirrored(comparison)), FRAME_REFLECTS);
}

special_method special_for_truth(PyObject *value)
{
    return type_lookup(Py_TYPE(value), NAME(__bool__)) ? method_of(value, NAME(__bool__), 0)
                                                       : method_of(value, NAME(__len__), FRAME_STANDS_IN);
}

/* Ending. Each of these consumes the answer. */

static PyObject *ask(PyObject *self, PyObject *name, PyObject *other)
{
    PyObject *method = type_lookup(Py_TYPE(self), name);
    return method ? special_call(method, (PyObject *[]){self, other}, 2) : Py_NotImplemented;
}

static PyObject *operate_after_refusal(int operation, PyObject *left, PyObject *right, uint32_t flags)
{
    const operator_names *names = names_of(operation);
    const PyNumberMethods *numeric = Py_TYPE(right)->tp_as_number;
    bool assigns = operation >= NB_INPLACE_ADD;
    /* The __rmul__ of a sequence is no method of a number. */
    bool asks_right = !(flags & FRAME_REFLECTS) && Py_TYPE(left) != Py_TYPE(right) &&
                      (operation % NB_INPLACE_ADD != NB_MULTIPLY || (numeric && numeric->nb_multiply));
    bool asks_left = assigns && flags == FRAME_OPERATES &&
                     (Py_TYPE(left)->_tp_traits & TYPE_IS_PLAIN || type_special_function(Py_TYPE(left), names->plain));
    PyObject *result = asks_left ? ask(left, names->plain, right) : Py_NotImplemented;
    if (result == Py_NotImplemented && asks_right)
        result = ask(right, names->reflected, left);
    return result != Py_NotImplemented
               ? result
               : ending_of_operator(left, right, assigns ? names->assigning_symbol : names->symbol);
}

static int truth_of_answer(PyObject *answer)
{
    OWNED PyObject *held = answer;
    return held ? object_truth(held) : -1;
}

static PyObject *end_on_two(const vm_instruction *ip, vm_frame *frame, PyObject *answer, uint32_t flags)
{
    if (answer == Py_NotImplemented) {
        OWNED PyObject *left = Py_NewRef(operand_b(ip, frame));
        OWNED PyObject *right = Py_NewRef(operand_c(ip, frame, ip->form));
        return ip->op == VM_BINARY ? operate_after_refusal(ip->operation, left, right, flags)
                                   : ending_of_comparison(left, right, ip->operation, !(flags & FRAME_REFLECTS));
    }
    if (ip->op == VM_BINARY || !(flags & FRAME_STANDS_IN))
        return answer;
    int is_equal = truth_of_answer(answer);
    return is_equal < 0 ? NULL : bool_from(!is_equal);
}

static int end_truth(PyObject *answer, uint32_t flags)
{
    Py_ssize_t size = flags & FRAME_STANDS_IN ? ending_of_len(answer) : ending_of_bool(answer);
    return size < 0 ? -1 : size > 0;
}

/* A call of len(), or of a class whose __new__ stands in for it. */
static PyObject *end_call(const vm_instruction *ip, vm_frame *frame, PyObject *answer, uint32_t flags)
{
    if (!(flags & FRAME_STANDS_IN)) {
        Py_ssize_t size = ending_of_len(answer);
        return size < 0 ? NULL : PyLong_FromSsize_t(size);
    }
    PyObject **operands = list_gather(ip, frame), *names = ip->op == VM_CALL_KEYWORDS ? operands[ip->c - 1] : NULL;
    if (!PyType_Check(operands[CALLABLE])) /* its variable has been written through f_locals */
        return answer;
    return ending_of_new(answer, (PyTypeObject *)operands[CALLABLE], operands + FIRST_ARGUMENT,
                         ip->c - FIRST_ARGUMENT - (names ? 1 + Py_SIZE(names) : 0), names);
}

vm_instruction *special_finish(vm_instruction *ip, vm_frame *frame, PyObject *answer, uint32_t flags)
{
    flags &= FRAME_OPERATES | FRAME_REFLECTS | FRAME_STANDS_IN;
    switch (ip->op) {
    case VM_BINARY:
    case VM_COMPARE: return vm_end_with_result(ip, frame, end_on_two(ip, frame, answer, flags));
    case VM_TEST_COMPARE: return vm_end_with_status(ip, frame, truth_of_answer(end_on_two(ip, frame, answer, flags)));
    case VM_TEST_MEMBER: return vm_end_with_status(ip, frame, truth_of_answer(answer));
    case VM_TEST_TRUTH: return vm_end_with_status(ip, frame, end_truth(answer, flags));
    case VM_GET_ITERATOR: return vm_end_with_result(ip, frame, ending_of_iter(answer));
    case VM_CALL:
    case VM_CALL_KEYWORDS: return vm_end_with_result(ip, frame, end_call(ip, frame, answer, flags));
    default: return vm_end_with_result(ip, frame, answer);
    }
}

vm_instruction *special_fail(vm_instruction *ip, vm_frame *frame)
{
    vm_release_all_operands(ip, frame);
    if (ip->op != VM_ITERATE)
        return NULL;
    if (UNLIKELY(tracing_wanted(frame->unit)) && PyErr_ExceptionMatches(PyExc_StopIteration))
        tracing_report_stop_iteration(frame);
    return iterator_ended() < 0 ? NULL : vm_offset_by(ip, ip->jump);
}
