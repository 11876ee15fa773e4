/* model/protocol/endings.h: what each protocol does with the answer of a special method.
 *
 * The slots of classes use these, and so does an instruction that has run the method in a frame of its own. Those
 * that take an answer consume it, and it may be NULL.
 */
#pragma once

#include "model/object.h"

/* Of __bool__, __len__ and __iter__. */
int ending_of_bool(PyObject *answer);
Py_ssize_t ending_of_len(PyObject *answer);
PyObject *ending_of_iter(PyObject *answer);

/* Of __new__: runs __init__ with the arguments of the call of `type`, if that is due. */
PyObject *ending_of_new(PyObject *answer, PyTypeObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* Of a comparison that `left` has declined, and `right` too unless it is still to be asked. */
PyObject *ending_of_comparison(PyObject *left, PyObject *right, int op, bool asks_right);

ALWAYS_INLINE int comparison_mirrored(int op) { return op == Py_EQ || op == Py_NE ? op : op ^ Py_GT; }

/* Of an operator, such as "+=", that both operands have declined. */
PyObject *ending_of_operator(PyObject *left, PyObject *right, const char *symbol);

/* The name of the special method for a comparison. */
PyObject *comparison_method_name(int op);
