/* compiler/flow/fold.c: computes at compile time what has only constants for operands.
 *
 * An operation that fails is left for run time, and so is one whose result would be large.
 */
#include "compiler/flow/flow.h"

enum { MOST_INT_BITS = 128, MOST_TUPLE_ITEMS = 256, MOST_NESTED_ITEMS = 1024, MOST_CHARACTERS = 4096 };
enum { LEAST_ITEMS_TO_PRELOAD = 3, MOST_OPERANDS = 30 };

PyObject *flow_loaded_constant(flow *self, const instruction *load)
{
    if (load->op == OP_LOAD_SMALL_INT)
        return job_keep(self->job, PyLong_FromLong(load->arg));
    return load->op == OP_LOAD_CONST ? self->constants.items[load->arg].key : NULL;
}

void flow_load_constant(flow *self, instruction *load, PyObject *value)
{
    if (PyLong_CheckExact(value) && PyUnstable_Long_IsCompact((PyLongObject *)value)) {
        Py_ssize_t small = PyUnstable_Long_CompactValue((PyLongObject *)value);
        if (small >= 0 && small <= UINT8_MAX)
            return instruction_set(load, OP_LOAD_SMALL_INT, small);
    }
    if (load->op != OP_LOAD_CONST || self->constants.items[load->arg].key != value)
        instruction_set(load, OP_LOAD_CONST, flow_constant(self, value));
}

static instruction *previous(block *b, instruction *at)
{
    while (at > b->items)
        if ((--at)->op != OP_NOP)
            return at;
    return NULL;
}

/* Fills in the values of the `count` instructions before `at`, and returns the first; or NULL if one is no constant. */
static instruction *constant_operands(flow *self, block *b, instruction *at, int count, PyObject **values)
{
    while (count--)
        if (!(at = previous(b, at)) || !(values[count] = flow_loaded_constant(self, at)))
            return NULL;
    return at;
}

static void erase(instruction *first, instruction *end)
{
    for (; first < end; first++)
        if (first->op != OP_NOP)
            *first = (instruction){OP_NOP, 0, NO_SPAN, first->handler};
}

/* Operators */

static bool is_nonzero_int(PyObject *value) { return PyLong_Check(value) && PyObject_IsTrue(value); }

/* Returns a count that an int stands for, or more than any limit if it is negative or huge. */
static size_t as_count(PyObject *value)
{
    int overflow;
    long count = PyLong_AsLongAndOverflow(value, &overflow);
    return overflow || count < 0 ? INT_MAX : Py_MIN(count, INT_MAX);
}

static size_t bits_of(PyObject *value) { return _PyLong_NumBits(value); }

/* Returns what is left of the allowance after the items of nested tuples. */
static Py_ssize_t spend_on_items(PyObject *value, Py_ssize_t allowance)
{
    if (!PyTuple_Check(value))
        return allowance;
    allowance -= PyTuple_GET_SIZE(value);
    for (Py_ssize_t i = 0; allowance >= 0 && i < PyTuple_GET_SIZE(value); i++)
        allowance = spend_on_items(PyTuple_GET_ITEM(value, i), allowance);
    return allowance;
}

static bool is_small_product(PyObject *left, PyObject *right)
{
    if (PyLong_Check(left) && PyLong_Check(right))
        return !is_nonzero_int(left) || !is_nonzero_int(right) || bits_of(left) + bits_of(right) <= MOST_INT_BITS;
    if (PyLong_Check(right))
        return is_small_product(right, left);
    if (!PyLong_Check(left))
        return true;
    size_t times = as_count(left);
    if (PyTuple_Check(right))
        return times * PyTuple_GET_SIZE(right) <= MOST_TUPLE_ITEMS &&
               (!times || spend_on_items(right, MOST_NESTED_ITEMS / times) >= 0);
    return !(PyUnicode_Check(right) || PyBytes_Check(right)) || times * PyObject_Length(right) <= MOST_CHARACTERS;
}

/* Adding many short pieces to a long sequence, and keeping each result, would take quadratic time and memory. */
static bool is_cheap_sum(PyObject *left, PyObject *right)
{
    if (Py_TYPE(left) != Py_TYPE(right) || !PySequence_Check(left))
        return true;
    return PyObject_Length(left) <= MOST_CHARACTERS || PyObject_Length(left) <= 16 * PyObject_Length(right);
}

static PyObject *compute_binary(binary_operator op, PyObject *left, PyObject *right)
{
    bool both_ints = is_nonzero_int(left) && is_nonzero_int(right);
    switch (op) {
    case NB_ADD: return is_cheap_sum(left, right) ? PyNumber_Add(left, right) : NULL;
    case NB_SUBTRACT: return PyNumber_Subtract(left, right);
    case NB_MULTIPLY: return is_small_product(left, right) ? PyNumber_Multiply(left, right) : NULL;
    case NB_TRUE_DIVIDE: return PyNumber_TrueDivide(left, right);
    case NB_FLOOR_DIVIDE: return PyNumber_FloorDivide(left, right);
    case NB_REMAINDER: return PyUnicode_Check(left) || PyBytes_Check(left) ? NULL : PyNumber_Remainder(left, right);
    case NB_POWER:
        if (both_ints && PyLong_IsPositive(right) && bits_of(left) > MOST_INT_BITS / as_count(right))
            return NULL;
        return PyNumber_Power(left, right, Py_None);
    case NB_LSHIFT:
        return both_ints && bits_of(left) + as_count(right) > MOST_INT_BITS ? NULL : PyNumber_Lshift(left, right);
    case NB_RSHIFT: return PyNumber_Rshift(left, right);
    case NB_OR: return PyNumber_Or(left, right);
    case NB_XOR: return PyNumber_Xor(left, right);
    case NB_AND: return PyNumber_And(left, right);
    case NB_SUBSCR: return PyObject_GetItem(left, right);
    default: return NULL;
    }
}

static PyObject *compute_unary(int op, PyObject *value)
{
    switch (op) {
    case OP_UNARY_NEGATIVE: return PyNumber_Negative(value);
    case OP_UNARY_INVERT: return PyBool_Check(value) ? NULL : PyNumber_Invert(value); /* that warns */
    case OP_UNARY_NOT: return PyBool_Check(value) ? bool_from(value == Py_False) : NULL;
    default: return PyNumber_Positive(value);
    }
}

void fold_operator(flow *self, block *b, instruction *at)
{
    PyObject *operands[2];
    bool binary = at->op == OP_BINARY_OP;
    instruction *first = constant_operands(self, b, at, 1 + binary, operands);
    if (!first)
        return;
    PyObject *result = binary ? compute_binary(at->arg, operands[0], operands[1]) : compute_unary(at->op, operands[0]);
    if (!result) {
        if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
            job_fail(self->job);
        return PyErr_Clear();
    }
    erase(first, at);
    flow_load_constant(self, at, job_keep(self->job, result));
}

/* Displays */

static PyObject *take_items(flow *self, block *b, instruction *at)
{
    PyObject *items[MOST_OPERANDS];
    instruction *first = at->arg <= MOST_OPERANDS ? constant_operands(self, b, at, at->arg, items) : NULL;
    if (!first)
        return NULL;
    erase(first, at);
    return job_tuple(self->job, items, at->arg);
}

void fold_tuple(flow *self, block *b, instruction *at)
{
    PyObject *tuple = take_items(self, b, at);
    if (tuple)
        flow_load_constant(self, at, tuple);
}

/* A display that is only searched or iterated over can be immutable; another is filled from a constant. */
void fold_list_or_set(flow *self, block *b, instruction *at, bool only_read)
{
    bool is_set = at->op == OP_BUILD_SET;
    if (!only_read && at->arg < LEAST_ITEMS_TO_PRELOAD)
        return;
    PyObject *items = take_items(self, b, at);
    if (!items) {
        if (only_read && !is_set)
            at->op = OP_BUILD_TUPLE;
        return;
    }
    if (is_set)
        items = job_keep(self->job, PyFrozenSet_New(items));
    if (only_read)
        return flow_load_constant(self, at, items);
    at[-2].at = at->at;
    instruction_set(&at[-2], at->op, 0);
    flow_load_constant(self, &at[-1], items);
    instruction_set(at, is_set ? OP_SET_UPDATE : OP_LIST_EXTEND, 1);
}

/* A long tuple is built as a list, an item at a time, and then converted by the instruction at `at`. */
void fold_long_tuple(flow *self, block *b, instruction *at)
{
    int count = 0;
    instruction *first = at;
    for (; (first = previous(b, first)) && first->op == OP_LIST_APPEND && first->arg == 1; count++)
        if (!(first = previous(b, first)) || (first->op != OP_LOAD_CONST && first->op != OP_LOAD_SMALL_INT))
            return;
    if (!first || first->op != OP_BUILD_LIST || first->arg)
        return;
    PyObject **items = JOB_ARRAY(self->job, scratch, PyObject *, count);
    count = 0;
    for (instruction *i = first; i < at; i++)
        if (i->op == OP_LOAD_CONST || i->op == OP_LOAD_SMALL_INT)
            items[count++] = flow_loaded_constant(self, i);
    erase(first, at);
    flow_load_constant(self, at, job_tuple(self->job, items, count));
}
