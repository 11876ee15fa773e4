/* base/opcodes.h: the Python 3.14 stack bytecode, which the compiler writes and the VM reads.
 *
 * An instruction is two bytes, opcode and argument, followed by its cache entries of two zero bytes each.
 * EXTENDED_ARG supplies the higher bytes of the next argument. A jump counts two-byte units from the end of
 * the instruction's caches.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    OPF_ARG = 1 << 0,
    OPF_CONST = 1 << 1,    /* the argument indexes co_consts */
    OPF_NAME = 1 << 2,     /* ... co_names, shifted left by 1 (LOAD_ATTR, LOAD_GLOBAL) or 2 (LOAD_SUPER_ATTR) */
    OPF_LOCAL = 1 << 3,    /* ... the frame's variables; the paired forms hold two indices of four bits */
    OPF_FREE = 1 << 4,     /* ... a variable that holds a cell; LOAD_DEREF is listed as local, as `opcode` shows it */
    OPF_JUMP = 1 << 5,     /* END_ASYNC_FOR never jumps: its argument only points back at the loop's END_SEND */
    OPF_BACKWARD = 1 << 6, /* the jump's distance is subtracted */
    OPF_ENDS = 1 << 7,     /* never continues with the next instruction */
    OPF_HANDLER = 1 << 8,  /* names an exception handler; the stack effect is that of entering the handler */
};

/* X(name, number, cache entries, flags, values popped, values pushed). The last two are expressions in `arg`; a value
 * that is only looked at counts as popped and pushed. RETURN_VALUE's push is on the caller's stack. */
#define OPCODE_LIST(X)                                                                       \
    X(CACHE, 0, 0, 0, 0, 0)                                                                  \
    X(BINARY_SLICE, 1, 0, 0, 3, 1)                                                           \
    X(BUILD_TEMPLATE, 2, 0, 0, 2, 1)                                                         \
    X(CALL_FUNCTION_EX, 4, 0, 0, 4, 1)                                                       \
    X(CHECK_EG_MATCH, 5, 0, 0, 2, 2)                                                         \
    X(CHECK_EXC_MATCH, 6, 0, 0, 2, 2)                                                        \
    X(CLEANUP_THROW, 7, 0, 0, 3, 2)                                                          \
    X(DELETE_SUBSCR, 8, 0, 0, 2, 0)                                                          \
    X(END_FOR, 9, 0, 0, 1, 0)                                                                \
    X(END_SEND, 10, 0, 0, 2, 1)                                                              \
    X(EXIT_INIT_CHECK, 11, 0, 0, 1, 0)                                                       \
    X(FORMAT_SIMPLE, 12, 0, 0, 1, 1)                                                         \
    X(FORMAT_WITH_SPEC, 13, 0, 0, 2, 1)                                                      \
    X(GET_AITER, 14, 0, 0, 1, 1)                                                             \
    X(GET_ANEXT, 15, 0, 0, 1, 2)                                                             \
    X(GET_ITER, 16, 0, 0, 1, 1)                                                              \
    X(RESERVED, 17, 0, 0, 0, 0)                                                              \
    X(GET_LEN, 18, 0, 0, 1, 2)                                                               \
    X(GET_YIELD_FROM_ITER, 19, 0, 0, 1, 1)                                                   \
    X(INTERPRETER_EXIT, 20, 0, 0, 1, 0)                                                      \
    X(LOAD_BUILD_CLASS, 21, 0, 0, 0, 1)                                                      \
    X(LOAD_LOCALS, 22, 0, 0, 0, 1)                                                           \
    X(MAKE_FUNCTION, 23, 0, 0, 1, 1)                                                         \
    X(MATCH_KEYS, 24, 0, 0, 2, 3)                                                            \
    X(MATCH_MAPPING, 25, 0, 0, 1, 2)                                                         \
    X(MATCH_SEQUENCE, 26, 0, 0, 1, 2)                                                        \
    X(NOP, 27, 0, 0, 0, 0)                                                                   \
    X(NOT_TAKEN, 28, 0, 0, 0, 0)                                                             \
    X(POP_EXCEPT, 29, 0, 0, 1, 0)                                                            \
    X(POP_ITER, 30, 0, 0, 1, 0)                                                              \
    X(POP_TOP, 31, 0, 0, 1, 0)                                                               \
    X(PUSH_EXC_INFO, 32, 0, 0, 1, 2)                                                         \
    X(PUSH_NULL, 33, 0, 0, 0, 1)                                                             \
    X(RETURN_GENERATOR, 34, 0, 0, 0, 1)                                                      \
    X(RETURN_VALUE, 35, 0, OPF_ENDS, 1, 1)                                                   \
    X(SETUP_ANNOTATIONS, 36, 0, 0, 0, 0)                                                     \
    X(STORE_SLICE, 37, 0, 0, 4, 0)                                                           \
    X(STORE_SUBSCR, 38, 1, 0, 3, 0)                                                          \
    X(TO_BOOL, 39, 3, 0, 1, 1)                                                               \
    X(UNARY_INVERT, 40, 0, 0, 1, 1)                                                          \
    X(UNARY_NEGATIVE, 41, 0, 0, 1, 1)                                                        \
    X(UNARY_NOT, 42, 0, 0, 1, 1)                                                             \
    X(WITH_EXCEPT_START, 43, 0, 0, 5, 6)                                                     \
    X(BINARY_OP, 44, 5, OPF_ARG, 2, 1)                                                       \
    X(BUILD_INTERPOLATION, 45, 0, OPF_ARG, 2 + (arg & 1), 1)                                 \
    X(BUILD_LIST, 46, 0, OPF_ARG, arg, 1)                                                    \
    X(BUILD_MAP, 47, 0, OPF_ARG, 2 * arg, 1)                                                 \
    X(BUILD_SET, 48, 0, OPF_ARG, arg, 1)                                                     \
    X(BUILD_SLICE, 49, 0, OPF_ARG, arg, 1)                                                   \
    X(BUILD_STRING, 50, 0, OPF_ARG, arg, 1)                                                  \
    X(BUILD_TUPLE, 51, 0, OPF_ARG, arg, 1)                                                   \
    X(CALL, 52, 3, OPF_ARG, 2 + arg, 1)                                                      \
    X(CALL_INTRINSIC_1, 53, 0, OPF_ARG, 1, 1)                                                \
    X(CALL_INTRINSIC_2, 54, 0, OPF_ARG, 2, 1)                                                \
    X(CALL_KW, 55, 3, OPF_ARG, 3 + arg, 1)                                                   \
    X(COMPARE_OP, 56, 1, OPF_ARG, 2, 1)                                                      \
    X(CONTAINS_OP, 57, 1, OPF_ARG, 2, 1)                                                     \
    X(CONVERT_VALUE, 58, 0, OPF_ARG, 1, 1)                                                   \
    X(COPY, 59, 0, OPF_ARG, arg, arg + 1)                                                    \
    X(COPY_FREE_VARS, 60, 0, OPF_ARG, 0, 0)                                                  \
    X(DELETE_ATTR, 61, 0, OPF_ARG | OPF_NAME, 1, 0)                                          \
    X(DELETE_DEREF, 62, 0, OPF_ARG | OPF_FREE, 0, 0)                                         \
    X(DELETE_FAST, 63, 0, OPF_ARG | OPF_LOCAL, 0, 0)                                         \
    X(DELETE_GLOBAL, 64, 0, OPF_ARG | OPF_NAME, 0, 0)                                        \
    X(DELETE_NAME, 65, 0, OPF_ARG | OPF_NAME, 0, 0)                                          \
    X(DICT_MERGE, 66, 0, OPF_ARG, 4 + arg, 3 + arg)                                          \
    X(DICT_UPDATE, 67, 0, OPF_ARG, 1 + arg, arg)                                             \
    X(END_ASYNC_FOR, 68, 0, OPF_ARG | OPF_JUMP | OPF_BACKWARD, 2, 0)                         \
    X(EXTENDED_ARG, 69, 0, OPF_ARG, 0, 0)                                                    \
    X(FOR_ITER, 70, 1, OPF_ARG | OPF_JUMP, 1, 2)                                             \
    X(GET_AWAITABLE, 71, 0, OPF_ARG, 1, 1)                                                   \
    X(IMPORT_FROM, 72, 0, OPF_ARG | OPF_NAME, 1, 2)                                          \
    X(IMPORT_NAME, 73, 0, OPF_ARG | OPF_NAME, 2, 1)                                          \
    X(IS_OP, 74, 0, OPF_ARG, 2, 1)                                                           \
    X(JUMP_BACKWARD, 75, 1, OPF_ARG | OPF_JUMP | OPF_BACKWARD | OPF_ENDS, 0, 0)              \
    X(JUMP_BACKWARD_NO_INTERRUPT, 76, 0, OPF_ARG | OPF_JUMP | OPF_BACKWARD | OPF_ENDS, 0, 0) \
    X(JUMP_FORWARD, 77, 0, OPF_ARG | OPF_JUMP | OPF_ENDS, 0, 0)                              \
    X(LIST_APPEND, 78, 0, OPF_ARG, 1 + arg, arg)                                             \
    X(LIST_EXTEND, 79, 0, OPF_ARG, 1 + arg, arg)                                             \
    X(LOAD_ATTR, 80, 9, OPF_ARG | OPF_NAME, 1, 1 + (arg & 1))                                \
    X(LOAD_COMMON_CONSTANT, 81, 0, OPF_ARG, 0, 1)                                            \
    X(LOAD_CONST, 82, 0, OPF_ARG | OPF_CONST, 0, 1)                                          \
    X(LOAD_DEREF, 83, 0, OPF_ARG | OPF_LOCAL, 0, 1)                                          \
    X(LOAD_FAST, 84, 0, OPF_ARG | OPF_LOCAL, 0, 1)                                           \
    X(LOAD_FAST_AND_CLEAR, 85, 0, OPF_ARG | OPF_LOCAL, 0, 1)                                 \
    X(LOAD_FAST_BORROW, 86, 0, OPF_ARG | OPF_LOCAL, 0, 1)                                    \
    X(LOAD_FAST_BORROW_LOAD_FAST_BORROW, 87, 0, OPF_ARG | OPF_LOCAL, 0, 2)                   \
    X(LOAD_FAST_CHECK, 88, 0, OPF_ARG | OPF_LOCAL, 0, 1)                                     \
    X(LOAD_FAST_LOAD_FAST, 89, 0, OPF_ARG | OPF_LOCAL, 0, 2)                                 \
    X(LOAD_FROM_DICT_OR_DEREF, 90, 0, OPF_ARG | OPF_FREE, 1, 1)                              \
    X(LOAD_FROM_DICT_OR_GLOBALS, 91, 0, OPF_ARG | OPF_NAME, 1, 1)                            \
    X(LOAD_GLOBAL, 92, 4, OPF_ARG | OPF_NAME, 0, 1 + (arg & 1))                              \
    X(LOAD_NAME, 93, 0, OPF_ARG | OPF_NAME, 0, 1)                                            \
    X(LOAD_SMALL_INT, 94, 0, OPF_ARG, 0, 1)                                                  \
    X(LOAD_SPECIAL, 95, 0, OPF_ARG, 1, 2)                                                    \
    X(LOAD_SUPER_ATTR, 96, 1, OPF_ARG | OPF_NAME, 3, 1 + (arg & 1))                          \
    X(MAKE_CELL, 97, 0, OPF_ARG | OPF_FREE, 0, 0)                                            \
    X(MAP_ADD, 98, 0, OPF_ARG, 2 + arg, arg)                                                 \
    X(MATCH_CLASS, 99, 0, OPF_ARG, 3, 1)                                                     \
    X(POP_JUMP_IF_FALSE, 100, 1, OPF_ARG | OPF_JUMP, 1, 0)                                   \
    X(POP_JUMP_IF_NONE, 101, 1, OPF_ARG | OPF_JUMP, 1, 0)                                    \
    X(POP_JUMP_IF_NOT_NONE, 102, 1, OPF_ARG | OPF_JUMP, 1, 0)                                \
    X(POP_JUMP_IF_TRUE, 103, 1, OPF_ARG | OPF_JUMP, 1, 0)                                    \
    X(RAISE_VARARGS, 104, 0, OPF_ARG | OPF_ENDS, arg, 0)                                     \
    X(RERAISE, 105, 0, OPF_ARG | OPF_ENDS, 1 + arg, arg)                                     \
    X(SEND, 106, 1, OPF_ARG | OPF_JUMP, 2, 2)                                                \
    X(SET_ADD, 107, 0, OPF_ARG, 1 + arg, arg)                                                \
    X(SET_FUNCTION_ATTRIBUTE, 108, 0, OPF_ARG, 2, 1)                                         \
    X(SET_UPDATE, 109, 0, OPF_ARG, 1 + arg, arg)                                             \
    X(STORE_ATTR, 110, 4, OPF_ARG | OPF_NAME, 2, 0)                                          \
    X(STORE_DEREF, 111, 0, OPF_ARG | OPF_FREE, 1, 0)                                         \
    X(STORE_FAST, 112, 0, OPF_ARG | OPF_LOCAL, 1, 0)                                         \
    X(STORE_FAST_LOAD_FAST, 113, 0, OPF_ARG | OPF_LOCAL, 1, 1)                               \
    X(STORE_FAST_STORE_FAST, 114, 0, OPF_ARG | OPF_LOCAL, 2, 0)                              \
    X(STORE_GLOBAL, 115, 0, OPF_ARG | OPF_NAME, 1, 0)                                        \
    X(STORE_NAME, 116, 0, OPF_ARG | OPF_NAME, 1, 0)                                          \
    X(SWAP, 117, 0, OPF_ARG, arg, arg)                                                       \
    X(UNPACK_EX, 118, 0, OPF_ARG, 1, 1 + (arg & 255) + (arg >> 8))                           \
    X(UNPACK_SEQUENCE, 119, 1, OPF_ARG, 1, arg)                                              \
    X(YIELD_VALUE, 120, 0, OPF_ARG, 1, 1)                                                    \
    X(RESUME, 128, 0, OPF_ARG, 0, 0)

/* These exist only inside the compiler. */
#define PSEUDO_OPCODE_LIST(X)                                         \
    X(ANNOTATIONS_PLACEHOLDER, 256, 0, 0, 0, 0)                       \
    X(JUMP, 257, 0, OPF_ARG | OPF_JUMP | OPF_ENDS, 0, 0)              \
    X(JUMP_IF_FALSE, 258, 0, OPF_ARG | OPF_JUMP, 1, 1)                \
    X(JUMP_IF_TRUE, 259, 0, OPF_ARG | OPF_JUMP, 1, 1)                 \
    X(JUMP_NO_INTERRUPT, 260, 0, OPF_ARG | OPF_JUMP | OPF_ENDS, 0, 0) \
    X(LOAD_CLOSURE, 261, 0, OPF_ARG | OPF_LOCAL, 0, 1)                \
    X(POP_BLOCK, 262, 0, 0, 0, 0)                                     \
    X(SETUP_CLEANUP, 263, 0, OPF_ARG | OPF_HANDLER, 0, 2)             \
    X(SETUP_FINALLY, 264, 0, OPF_ARG | OPF_HANDLER, 0, 1)             \
    X(SETUP_WITH, 265, 0, OPF_ARG | OPF_HANDLER, 0, 1)                \
    X(STORE_FAST_MAYBE_NULL, 266, 0, OPF_ARG | OPF_LOCAL, 1, 0)

typedef enum {
#define X(name, number, ...) OP_##name = number,
    OPCODE_LIST(X) PSEUDO_OPCODE_LIST(X)
#undef X
        OPCODE_LIMIT
} opcode;

typedef struct {
    const char *name; /* NULL for a number that is no opcode */
    uint16_t flags;
    uint8_t caches;
} opcode_info;

extern const opcode_info opcode_table[OPCODE_LIMIT];

int opcode_pops(int op, int arg);
int opcode_pushes(int op, int arg);

/* BINARY_OP's argument. X(name, symbol) */
#define BINARY_OPERATOR_LIST(X)         \
    X(NB_ADD, "+")                      \
    X(NB_AND, "&")                      \
    X(NB_FLOOR_DIVIDE, "//")            \
    X(NB_LSHIFT, "<<")                  \
    X(NB_MATRIX_MULTIPLY, "@")          \
    X(NB_MULTIPLY, "*")                 \
    X(NB_REMAINDER, "%")                \
    X(NB_OR, "|")                       \
    X(NB_POWER, "**")                   \
    X(NB_RSHIFT, ">>")                  \
    X(NB_SUBTRACT, "-")                 \
    X(NB_TRUE_DIVIDE, "/")              \
    X(NB_XOR, "^")                      \
    X(NB_INPLACE_ADD, "+=")             \
    X(NB_INPLACE_AND, "&=")             \
    X(NB_INPLACE_FLOOR_DIVIDE, "//=")   \
    X(NB_INPLACE_LSHIFT, "<<=")         \
    X(NB_INPLACE_MATRIX_MULTIPLY, "@=") \
    X(NB_INPLACE_MULTIPLY, "*=")        \
    X(NB_INPLACE_REMAINDER, "%=")       \
    X(NB_INPLACE_OR, "|=")              \
    X(NB_INPLACE_POWER, "**=")          \
    X(NB_INPLACE_RSHIFT, ">>=")         \
    X(NB_INPLACE_SUBTRACT, "-=")        \
    X(NB_INPLACE_TRUE_DIVIDE, "/=")     \
    X(NB_INPLACE_XOR, "^=")             \
    X(NB_SUBSCR, "[]")

/* CALL_INTRINSIC_1's argument. */
#define INTRINSIC_1_LIST(X)          \
    X(INTRINSIC_1_INVALID)           \
    X(INTRINSIC_PRINT)               \
    X(INTRINSIC_IMPORT_STAR)         \
    X(INTRINSIC_STOPITERATION_ERROR) \
    X(INTRINSIC_ASYNC_GEN_WRAP)      \
    X(INTRINSIC_UNARY_POSITIVE)      \
    X(INTRINSIC_LIST_TO_TUPLE)       \
    X(INTRINSIC_TYPEVAR)             \
    X(INTRINSIC_PARAMSPEC)           \
    X(INTRINSIC_TYPEVARTUPLE)        \
    X(INTRINSIC_SUBSCRIPT_GENERIC)   \
    X(INTRINSIC_TYPEALIAS)

/* CALL_INTRINSIC_2's argument. */
#define INTRINSIC_2_LIST(X)               \
    X(INTRINSIC_2_INVALID)                \
    X(INTRINSIC_PREP_RERAISE_STAR)        \
    X(INTRINSIC_TYPEVAR_WITH_BOUND)       \
    X(INTRINSIC_TYPEVAR_WITH_CONSTRAINTS) \
    X(INTRINSIC_SET_FUNCTION_TYPE_PARAMS) \
    X(INTRINSIC_SET_TYPEPARAM_DEFAULT)

#define X(name, ...) name,
typedef enum { BINARY_OPERATOR_LIST(X) NB_COUNT } binary_operator;
typedef enum { INTRINSIC_1_LIST(X) INTRINSIC_1_COUNT } intrinsic_1;
typedef enum { INTRINSIC_2_LIST(X) INTRINSIC_2_COUNT } intrinsic_2;
#undef X

/* COMPARE_OP's argument is the comparison (Py_LT...) shifted left, and COMPARE_TO_BOOL if the result is made a bool.
 * Its low four bits are the outcomes for which the comparison holds. */
enum {
    COMPARE_UNORDERED = 1,
    COMPARE_LESS = 2,
    COMPARE_GREATER = 4,
    COMPARE_EQUAL = 8,
    COMPARE_TO_BOOL = 16,
    COMPARE_SHIFT = 5
};

/* LOAD_COMMON_CONSTANT's argument. */
enum {
    CONSTANT_ASSERTION_ERROR,
    CONSTANT_NOT_IMPLEMENTED_ERROR,
    CONSTANT_BUILTIN_TUPLE,
    CONSTANT_BUILTIN_ALL,
    CONSTANT_BUILTIN_ANY,
    CONSTANT_COUNT
};

/* LOAD_SPECIAL's argument. */
enum { SPECIAL_ENTER, SPECIAL_EXIT, SPECIAL_AENTER, SPECIAL_AEXIT, SPECIAL_COUNT };

/* SET_FUNCTION_ATTRIBUTE's argument. */
enum {
    FUNCTION_DEFAULTS = 1,
    FUNCTION_KWDEFAULTS = 2,
    FUNCTION_ANNOTATIONS = 4,
    FUNCTION_CLOSURE = 8,
    FUNCTION_ANNOTATE = 16
};

/* CONVERT_VALUE's argument. BUILD_INTERPOLATION's is (conversion << 2) | 2 | (whether there is a format spec). */
enum { CONVERT_NONE, CONVERT_STR, CONVERT_REPR, CONVERT_ASCII };

/* RESUME's argument. RESUME_DEPTH_1 marks a yield whose only handler is the generator's implicit one. */
enum {
    RESUME_AT_START,
    RESUME_AFTER_YIELD,
    RESUME_AFTER_YIELD_FROM,
    RESUME_AFTER_AWAIT,
    RESUME_WHERE_MASK = 3,
    RESUME_DEPTH_1 = 4
};

/* GET_AWAITABLE's argument: what produced the value, for the error message. */
enum { AWAIT_PLAIN, AWAIT_AENTER, AWAIT_AEXIT };

/* The bits of co_localspluskinds. */
enum {
    VARIABLE_ARG_POSITIONAL = 0x02,
    VARIABLE_ARG_KEYWORD = 0x04,
    VARIABLE_ARG_STAR = 0x08,
    VARIABLE_HIDDEN = 0x10, /* belongs to a comprehension inlined in a module or class body */
    VARIABLE_LOCAL = 0x20,
    VARIABLE_CELL = 0x40,
    VARIABLE_FREE = 0x80,
};
