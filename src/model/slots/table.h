/* model/slots/table.h: the one list that pairs slots with special methods.
 *
 * Each slot has a dispatcher, which serves it by calling the special method of a class, and each special method has
 * a wrapper, which serves it by calling the slot of a native type.
 */
#pragma once

#include "model/slots/slots.h"

// clang-format off
/* X(slot, stem of the method names, operator) */
#define EACH_BINARY_OPERATOR(X) \
    X(add, add, "+") X(subtract, sub, "-") X(multiply, mul, "*") X(remainder, mod, "%") X(lshift, lshift, "<<") \
    X(rshift, rshift, ">>") X(and, and, "&") X(xor, xor, "^") X(or, or, "|") X(floor_divide, floordiv, "//") \
    X(true_divide, truediv, "/") X(matrix_multiply, matmul, "@")

/* The slots that take only the object and return an object. X(place, stem, meaning) */
#define EACH_UNARY_SLOT(X) \
    X(ht_type.tp_str, str, "str(self)") X(as_async.am_await, await, "the iterator that awaits self") \
    X(as_async.am_aiter, aiter, "aiter(self)") X(as_async.am_anext, anext, "anext(self)") \
    X(as_number.nb_negative, neg, "-self") X(as_number.nb_positive, pos, "+self") \
    X(as_number.nb_absolute, abs, "abs(self)") X(as_number.nb_invert, invert, "~self") \
    X(as_number.nb_int, int, "int(self)") X(as_number.nb_float, float, "float(self)") \
    X(as_number.nb_index, index, "self as an exact integer")
// clang-format on

/* dispatch.c */
#define DECLARE_BINARY(slot, stem, operator) \
    PyObject *dispatch_##stem(PyObject *, PyObject *), *dispatch_i##stem(PyObject *, PyObject *);
#define DECLARE_UNARY(place, stem, meaning) PyObject *dispatch_##stem(PyObject *);
EACH_BINARY_OPERATOR(DECLARE_BINARY)
EACH_UNARY_SLOT(DECLARE_UNARY)
typedef __typeof__(*(unaryfunc)0) unary_slot;
typedef __typeof__(*(binaryfunc)0) binary_slot;
typedef __typeof__(*(ternaryfunc)0) ternary_slot;
typedef __typeof__(*(objobjargproc)0) assigning_slot;
unary_slot dispatch_repr, dispatch_iter, dispatch_next;
binary_slot dispatch_divmod, dispatch_getitem, dispatch_getattribute;
ternary_slot dispatch_call, dispatch_get, dispatch_pow, dispatch_ipow;
assigning_slot dispatch_setattr, dispatch_set, dispatch_setitem, dispatch_init;
PyObject *dispatch_compare(PyObject *self, PyObject *other, int op);
PyObject *dispatch_item(PyObject *self, Py_ssize_t index);
int dispatch_assign_item(PyObject *self, Py_ssize_t index, PyObject *value);
int dispatch_contains(PyObject *self, PyObject *value);
int dispatch_bool(PyObject *self);
Py_ssize_t dispatch_len(PyObject *self);
Py_hash_t dispatch_hash(PyObject *self);
void dispatch_del(PyObject *self);

/* wrappers.c. Each takes the arguments that follow `self`, whose number the caller has checked. */
typedef PyObject *slot_wrapper(PyObject *self, PyObject *const *args, Py_ssize_t count, void *slot);
slot_wrapper wrap_unary, wrap_binary, wrap_reflected, wrap_power, wrap_reflected_power, wrap_size, wrap_truth,
    wrap_next, wrap_lt, wrap_le, wrap_eq, wrap_ne, wrap_gt, wrap_ge, wrap_contains, wrap_assign, wrap_setattr, wrap_get,
    wrap_del, wrap_repeat, wrap_item, wrap_assign_item;

/* buffer.c */
int dispatch_buffer(PyObject *self, Py_buffer *view, int flags);
void dispatch_release_buffer(PyObject *self, Py_buffer *view);
slot_wrapper wrap_buffer, wrap_release_buffer;

/* A row of the table. Its `wrapper` is a slot_wrapper, or NULL for __call__ and __init__, which take anything.
 * Cython gives descriptors altered copies of rows, so all that a call needs is in the public struct. */
typedef struct wrapperbase slot_row;

enum { ROW_LEAST_SHIFT = 4, ROW_MOST_SHIFT = 8, ROW_COUNT_MASK = 3 };

/* The table, which ends with a row that has no name. */
const slot_row *slot_rows(void);

/* Calls the wrapper of a descriptor. `self` has been checked. */
PyObject *slot_wrapper_call(PyWrapperDescrObject *descriptor, PyObject *self, PyObject *const *args, Py_ssize_t count,
                            PyObject *kwnames);
