/* vm/unit.h: register code, the form in which a code object runs.
 *
 * A frame's slots are the variables followed by one temporary for each position of the bytecode's stack. An
 * instruction names its operands by slot. Each operand is either borrowed (a variable, a constant, or a temporary that
 * lives on) or an owned temporary, which the instruction releases whether it succeeds or fails.
 */
#pragma once

#include "types/code/code.h"

typedef struct vm_frame vm_frame;
typedef struct vm_instruction vm_instruction;

/* Runs an instruction and, where it can, those that follow. Returns the instruction at which the thread's current
 * frame goes on, or NULL when the frame that was entered from C has finished. */
typedef vm_instruction *(*vm_handler)(vm_instruction *ip, vm_frame *frame);

/* X(NAME, name): op_<name> is the handler that an instruction starts with. It may install a more special one. */
#define VM_OP_LIST(X)                                                                                           \
    X(MOVE, move)                               /* a = b or constant */                                         \
    X(HOLD, hold)                               /* a = constant, which may be NULL, borrowed */                 \
    X(SWAP, swap)                               /* a and b trade places */                                      \
    X(RELEASE, release)                         /* b, which may be NULL */                                      \
    X(CHECK_BOUND, check_bound)                 /* b */                                                         \
    X(TAKE_VARIABLE, take_variable)             /* a = b, b = NULL */                                           \
    X(END_SEND, end_send)                       /* a = c, releasing b */                                        \
    X(MAKE_CELL, make_cell)                     /* b */                                                         \
    X(COPY_CLOSURE, copy_closure)               /* c cells to b onwards */                                      \
    X(LOAD_CELL, load_cell)                     /* a = contents of b */                                         \
    X(STORE_CELL, store_cell)                   /* contents of a = b */                                         \
    X(LOAD_GLOBAL, load_global)                 /* a = name c */                                                \
    X(LOAD_NAME, load_name)                     /* a = name c */                                                \
    X(STORE_GLOBAL, store_global)               /* name c = b */                                                \
    X(STORE_NAME, store_name)                   /* name c = b */                                                \
    X(LOAD_ATTRIBUTE, load_attribute)           /* a = b.(name c); with FORM_METHOD, a + 1 = self or NULL */    \
    X(STORE_ATTRIBUTE, store_attribute)         /* b.(name c) = a */                                            \
    X(LOAD_SUPER, load_super)                   /* a = super(class, self).name, from an operand list */         \
    X(BINARY, binary)                           /* a = b operator c */                                          \
    X(NEGATE, negate)                           /* a = -b */                                                    \
    X(GET_ITEM, get_item)                       /* a = b[c] */                                                  \
    X(SET_ITEM, set_item)                       /* b[c] = a */                                                  \
    X(COMPARE, compare)                         /* a = b operator c, of any type */                             \
    X(TEST_COMPARE, test_compare)               /* the tests jump if their outcome is `sense`... */             \
    X(TEST_TRUTH, test_truth)                   /* ...or, with FORM_AS_VALUE, store whether it is in a */       \
    X(TEST_IDENTITY, test_identity)             /* b is c */                                                    \
    X(TEST_MEMBER, test_member)                 /* b in c */                                                    \
    X(JUMP, jump)                               /* */                                                           \
    X(LOOP, loop)                               /* a jump that polls */                                         \
    X(GET_ITERATOR, get_iterator)               /* a = iter(b) */                                               \
    X(ITERATE, iterate)                         /* a = next(b) and on to `body`, or jump at the end */          \
    X(UNPACK, unpack)                           /* c items of b to the temporaries from a up, the first last */ \
    X(UNPACK_TO_VARIABLES, unpack_to_variables) /* c items of b to `targets`; a as for UNPACK */                \
    X(BUILD_TUPLE, build_tuple)                 /* a = an operand list */                                       \
    X(BUILD_LIST, build_list)                   /* a = an operand list */                                       \
    X(APPEND, append)                           /* a.append(b) */                                               \
    X(CALL, call)                               /* a = a call; the list is callable, self or NULL, arguments */ \
    X(CALL_KEYWORDS, call_keywords)             /* the same, and the list ends with the names */                \
    X(CALL_SPREAD, call_spread)                 /* the list is callable, NULL, arguments, keywords or NULL */   \
    X(RETURN, return_value)                     /* b or constant */                                             \
    X(MAKE_GENERATOR, make_generator)           /* returns one; a = the first value sent */                     \
    X(YIELD, yield)                             /* b; a = the value sent */                                     \
    X(SEND, send)                               /* a = b.send(a) and on to `body`, or the result and jump */    \
    X(TRACE, trace)                             /* reports the events of the bytecode that follows */

typedef enum {
#define X(NAME, name) VM_##NAME,
    VM_OP_LIST(X)
#undef X
        VM_ROUTINE /* plus a bytecode's number: runs its routine (vm/routines/routines.h) on an operand list */
} vm_op;

/* The bits of `form`. Those below FORM_VARIANTS choose among the variants of a handler. */
enum {
    FORM_B_OWNED = 1,
    FORM_C_OWNED = 2,
    FORM_CONSTANT = 4, /* the last operand is `constant` */
    FORM_TO_VARIABLE = 8,
    FORM_VARIANTS = 16,
    FORM_DISCARD = 16, /* the result is released at once */
    FORM_MISS = 32,    /* the bits from here up count how often a special handler has met something else */

    FORM_NO_SELF = FORM_B_OWNED,      /* calls: the second operand is known to be NULL, and its slot is not written */
    FORM_METHOD = FORM_C_OWNED,       /* LOAD_ATTRIBUTE, LOAD_SUPER */
    FORM_A_OWNED = FORM_TO_VARIABLE,  /* stores, which also have FORM_DISCARD */
    FORM_AS_VALUE = FORM_TO_VARIABLE, /* tests */
};

enum {
    VM_LISTED_OPERANDS = 10, /* later ones in an operand list are always owned */
    VM_MOST_TARGETS = 16,
    VM_FAR_NAME = UINT16_MAX, /* in c: the index does not fit, and is read from the bytecode */
};

/* What an attribute site has learnt; see vm/ops/plans.h. */
typedef struct {
    uint32_t version, number;
    union {
        PyObject *value;
        uintptr_t word;
    };
} vm_site;

struct vm_instruction {
    vm_handler handler;
    uint8_t op, form;
    uint16_t a, b, c;
    union {
        struct {
            union {
                PyObject *constant;
                PyTypeObject *known_type;
                uint32_t known_version;
            };
            int32_t jump; /* in bytes from this instruction */
            union {
                int32_t body; /* likewise */
                struct {
                    uint8_t operation; /* a binary_operator, or Py_LT and so on */
                    uint8_t outcomes;  /* the COMPARE_ bits for which a comparison's test succeeds */
                    bool sense;
                };
            };
        };
        /* The c operands belong in the temporaries from b up. Those with a bit in `borrowed` are at `source` instead.
         */
        struct {
            uint8_t source[VM_LISTED_OPERANDS];
            uint16_t borrowed;
            uint32_t argument;
        };
        struct {
            uint32_t globals_stamp, builtins_stamp;
            PyObject **cell;
        };
        struct {
            int32_t line;
            uint32_t events; /* those that can arise here */
            uint32_t heard;  /* those of them that have a listener */
            uint32_t index;  /* of this instruction */
        };
        uint8_t targets[VM_MOST_TARGETS];
        vm_site site;
    };
};
_Static_assert(sizeof(vm_instruction) == 32, "two instructions fill a cache line");

enum { VM_LOOSE_TEMPORARIES = 16 }; /* the temporaries above these are never borrowed */
#define VM_NO_OFFSET UINT32_MAX

/* What is known about an instruction, off the fast path. Offsets count code units of the bytecode. */
typedef struct {
    uint32_t offset;
    uint32_t resume; /* where the same state stands in every translation of the code, or VM_NO_OFFSET */
    uint16_t depth;  /* temporaries in use, without the instruction's own operands */
    uint16_t owned;  /* which of the loose ones hold a reference or NULL */
} vm_place;

typedef struct {
    uint32_t start, end; /* offsets */
    uint32_t target;     /* an instruction */
    uint16_t depth;
    bool wants_offset;
} vm_catch;

typedef struct vm_unit {
    PyCodeObject *code; /* which owns the unit */
    PyObject **names;
    int32_t plain_arguments; /* how many fill the parameters by position alone; -1 if there are other kinds */
    uint32_t variable_count, frame_size;
    int32_t heat; /* calls and rounds of loops left before the compiler is told */
    uint32_t count, catch_count;
    bool is_traced;    /* translated with a TRACE before each bytecode, and every value in its own slot */
    bool is_diverted;  /* its instructions lead to the traced twin */
    bool has_callback; /* the compiler takes the calls that come from C */
    struct vm_unit *twin;
    struct vm_unit *next, **link; /* in a list of vm/tracing/diversion.c */
    struct vm_monitors *monitors;
    struct jit_profile *profile;
    vm_handler *displaced; /* with a profile: each instruction's own handler, or NULL if it is in place */
    vm_place *places;
    vm_catch *catches;
    vm_instruction instructions[];
} vm_unit;

/* Verifies the bytecode and translates it. Raises SystemError if it is damaged. */
vm_unit *vm_translate(PyCodeObject *code, bool traced);

vm_unit *vm_unit_make(PyCodeObject *code);

/* The plain unit of a code object, made on first use. */
ALWAYS_INLINE vm_unit *vm_unit_of(PyCodeObject *code)
{
    vm_unit *unit = ((code_object *)code)->unit;
    return LIKELY(unit) ? unit : vm_unit_make(code);
}

vm_handler vm_first_handler(int op);

/* The compiler to machine code, as the VM sees it. It takes over instructions by displacing their handlers. */
typedef struct {
    void (*warm)(vm_unit *unit);
    void (*forget)(vm_unit *unit);                              /* drops the unit's profile and code */
    vm_handler (*observe)(vm_instruction *ip, vm_frame *frame); /* for op_observed: what to run the instruction with */
    vm_handler (*resume)(vm_frame *frame);                      /* for vm_detour: what to run frame->ip with */
    void (*settle)(void);                                       /* see state/settle.h */
    void (*widen)(void);                                        /* likewise */
    PyObject *(*call_back)(PyObject *function, PyObject *const *args, size_t count); /* makes a call from C */
} vm_compiler;

/* NULL if there is none. */
extern const vm_compiler *vm_jit;
extern int32_t vm_first_heat;

void vm_unit_warm(vm_unit *unit);
void vm_unit_cool(vm_unit *unit);

ALWAYS_INLINE const vm_place *vm_place_of(const vm_unit *unit, const vm_instruction *ip)
{
    return &unit->places[ip - unit->instructions];
}

ALWAYS_INLINE bool vm_place_owns(const vm_place *place, unsigned position)
{
    return position < place->depth && (position >= VM_LOOSE_TEMPORARIES || place->owned >> position & 1);
}

/* The handler of exceptions for the bytecode at `offset`, or NULL. */
const vm_catch *vm_find_catch(const vm_unit *unit, uint32_t offset);

/* The instruction whose place resumes at `offset`, or NULL. */
vm_instruction *vm_find_resume(vm_unit *unit, uint32_t offset);

/* The opcode and the whole argument of the bytecode at `offset`. */
int vm_opcode_at(const PyCodeObject *code, uint32_t offset);
uint32_t vm_argument_at(const PyCodeObject *code, uint32_t offset);

ALWAYS_INLINE vm_instruction *vm_offset_by(vm_instruction *ip, int32_t bytes)
{
    return (vm_instruction *)((char *)ip + bytes);
}
