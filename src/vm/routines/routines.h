/* vm/routines/routines.h: the bytecodes that need no handler of their own, as plain functions.
 *
 * `operands` points at those that the bytecode consumes; the routine borrows them. Operands that stay on the stack lie
 * below and are owned by their slots, so a routine may replace them, and one that consumes nothing may write further
 * results from operands[0] on. A routine returns its result, None if it has none, or NULL.
 */
#pragma once

#include "vm/frames/frame.h"

/* X(bytecode, operands consumed, whether there is a result). The count is an expression in `arg`. */
#define ROUTINE_LIST(X)                         \
    X(BINARY_SLICE, 3, true)                    \
    X(BUILD_INTERPOLATION, 2 + (arg & 1), true) \
    X(BUILD_MAP, 2 * arg, true)                 \
    X(BUILD_SET, arg, true)                     \
    X(BUILD_SLICE, arg, true)                   \
    X(BUILD_STRING, arg, true)                  \
    X(BUILD_TEMPLATE, 2, true)                  \
    X(CALL_INTRINSIC_1, 1, true)                \
    X(CALL_INTRINSIC_2, 2, true)                \
    X(CHECK_EG_MATCH, 0, false)                 \
    X(CHECK_EXC_MATCH, 1, true)                 \
    X(CLEANUP_THROW, 1, false)                  \
    X(CONVERT_VALUE, 1, true)                   \
    X(DELETE_ATTR, 1, false)                    \
    X(DELETE_DEREF, 0, false)                   \
    X(DELETE_FAST, 0, false)                    \
    X(DELETE_GLOBAL, 0, false)                  \
    X(DELETE_NAME, 0, false)                    \
    X(DELETE_SUBSCR, 2, false)                  \
    X(DICT_MERGE, 1, false)                     \
    X(DICT_UPDATE, 1, false)                    \
    X(END_ASYNC_FOR, 2, false)                  \
    X(FORMAT_SIMPLE, 1, true)                   \
    X(FORMAT_WITH_SPEC, 2, true)                \
    X(GET_AITER, 1, true)                       \
    X(GET_ANEXT, 0, true)                       \
    X(GET_AWAITABLE, 1, true)                   \
    X(GET_LEN, 0, true)                         \
    X(GET_YIELD_FROM_ITER, 1, true)             \
    X(IMPORT_FROM, 0, true)                     \
    X(IMPORT_NAME, 2, true)                     \
    X(LIST_EXTEND, 1, false)                    \
    X(LOAD_BUILD_CLASS, 0, true)                \
    X(LOAD_COMMON_CONSTANT, 0, true)            \
    X(LOAD_FROM_DICT_OR_DEREF, 1, true)         \
    X(LOAD_FROM_DICT_OR_GLOBALS, 1, true)       \
    X(LOAD_LOCALS, 0, true)                     \
    X(LOAD_SPECIAL, 0, false)                   \
    X(MAKE_FUNCTION, 1, true)                   \
    X(MAP_ADD, 2, false)                        \
    X(MATCH_CLASS, 3, true)                     \
    X(MATCH_KEYS, 0, true)                      \
    X(MATCH_MAPPING, 0, true)                   \
    X(MATCH_SEQUENCE, 0, true)                  \
    X(POP_EXCEPT, 1, false)                     \
    X(PUSH_EXC_INFO, 0, true)                   \
    X(RAISE_VARARGS, arg, false)                \
    X(RERAISE, 1, false)                        \
    X(SETUP_ANNOTATIONS, 0, false)              \
    X(SET_ADD, 1, false)                        \
    X(SET_FUNCTION_ATTRIBUTE, 2, true)          \
    X(SET_UPDATE, 1, false)                     \
    X(STORE_SLICE, 4, false)                    \
    X(UNARY_INVERT, 1, true)                    \
    X(UNPACK_EX, 0, false)                      \
    X(WITH_EXCEPT_START, 0, true)

#define ROUTINE(bytecode) PyObject *routine_##bytecode(vm_frame *frame, PyObject **operands, uint32_t arg)

#define X(bytecode, ...) ROUTINE(bytecode);
ROUTINE_LIST(X)
#undef X

/* Returned instead of NULL when the exception has been here before, and needs no new line in its traceback. */
#define ROUTINE_RERAISE ((PyObject *)1)

extern PyObject *(*const routines[])(vm_frame *frame, PyObject **operands, uint32_t arg);

int routine_consumes(int op, int arg);
bool routine_has_result(int op);

ALWAYS_INLINE PyObject *routine_status(int status) { return status < 0 ? NULL : Py_None; }

/* Raises SystemError for an operand that no compiler would supply, and returns NULL. */
PyObject *routine_bad_operand(const char *expected);

/* The general cases of handlers. */

PyObject *namespace_load_global(vm_frame *frame, PyObject *name);
PyObject *namespace_load_name(vm_frame *frame, PyObject *name);
/* Consumes `value`. */
int namespace_store_name(vm_frame *frame, PyObject *name, PyObject *value);

/* Adds the items of a ** operand to the keywords for `callable`. */
int merge_keywords(PyObject *dict, PyObject *mapping, PyObject *callable);

/* In the argument of LIST_EXTEND: the list then becomes a tuple. */
enum { EXTEND_TO_TUPLE = 1 << 16 };

/* A tuple of the items of a list and then those of an iterable. Only for a tuple or a list is the list left as it is.
 */
PyObject *tuple_of_both(PyObject *list, PyObject *iterable);

/* The name of a method of context managers, by the argument of LOAD_SPECIAL. */
PyObject *context_method_name(uint32_t which);

PyObject *error_unbound_variable(vm_frame *frame, int variable);

/* Writes `before` items, then if `after` is not negative a list and `after` more, to `slots` in reverse order. */
int unpack_iterable(PyObject *iterable, int before, int after, PyObject **slots);

/* Shared by the intrinsics. */
PyObject *import_all_from(vm_frame *frame, PyObject *module);
PyObject *exception_for_escaped_stop(vm_frame *frame, PyObject *exception);
