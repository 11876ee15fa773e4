/* jit/ir.h: the graph of one region, in static single assignment form.
 *
 * Nodes are machine-level: the builder has already turned the rules of Python into guards, loads, stores and calls of
 * C. When one cannot go on, it leaves through a snapshot and the interpreter takes over.
 *
 * Invariants:
 *  - `order` lists the blocks so that each follows its predecessors, apart from the back edges of loops, and the
 *    blocks of a loop are together.
 *  - Only a GOTO leads to a block with several predecessors, and it carries the inputs of that block's phis.
 *  - Constants and virtual objects belong to no block, and only snapshots refer to the latter.
 */
#pragma once

#include "vm/unit.h"

#include <stdio.h>

typedef uint16_t ir_ref; /* zero is no node */

enum {
    IR_PURE = 0,   /* dropped if unused */
    IR_EFFECT = 1, /* always kept */
};

/* X(name, kind). An address is in[0] + (in[1] << scale) + offset; without in[0], it is in the scratch words. */
#define IR_OP_LIST(X)                                                                                          \
    X(CONSTANT, IR_PURE)       /* `bits` */                                                                    \
    X(VIRTUAL, IR_PURE)        /* an object that has not been made; `offset` is its layout */                  \
    X(FRAME, IR_PURE)          /* the frame that the region runs in, or where its arguments are  */            \
    X(SCRATCH, IR_PURE)        /* room for arguments on the machine's stack */                                 \
    X(PHI, IR_PURE)            /* */                                                                           \
    X(LOAD, IR_PURE)           /* `width` bytes at an address, zero-extended */                                \
    X(STORE, IR_EFFECT)        /* in[2] to an address */                                                       \
    X(ADD, IR_PURE)            /* of words or floats; with a snapshot, these leave on overflow */              \
    X(SUBTRACT, IR_PURE)       /* */                                                                           \
    X(MULTIPLY, IR_PURE)       /* */                                                                           \
    X(MULTIPLY_HIGH, IR_PURE)  /* the upper word of an unsigned product */                                     \
    X(DIVIDE, IR_PURE)         /* floats, or words rounded down; the divisor is not 0 or -1 */                 \
    X(MODULO, IR_PURE)         /* */                                                                           \
    X(AND, IR_PURE)            /* the three work on the bits of floats too */                                  \
    X(OR, IR_PURE)             /* */                                                                           \
    X(XOR, IR_PURE)            /* */                                                                           \
    X(SHIFT_LEFT, IR_PURE)     /* by 0 to 63 */                                                                \
    X(SHIFT_RIGHT, IR_PURE)    /* keeping the sign */                                                          \
    X(SHIFT_IN_ZEROS, IR_PURE) /* to the right */                                                              \
    X(SQUARE_ROOT, IR_PURE)    /* */                                                                           \
    X(TO_FLOAT, IR_PURE)       /* */                                                                           \
    X(TRUNCATE, IR_PURE)       /* gives INT64_MIN if the float does not fit */                                 \
    X(SELECT, IR_PURE)         /* in[2] if the condition holds, else in[3] */                                  \
    X(GUARD, IR_EFFECT)        /* leaves unless the condition holds for in[0] and in[1] */                     \
    X(UNBOX_INT, IR_PURE)      /* leaves if the int has more than two digits */                                \
    X(BOX, IR_PURE)            /* a new reference to an int or a float; leaves if memory runs out */           \
    X(ALLOCATE, IR_PURE)       /* a block of `offset` bytes; likewise */                                       \
    X(RETAIN, IR_EFFECT)       /* */                                                                           \
    X(RELEASE, IR_EFFECT)      /* leaves through `after` if a finalizer is due */                              \
    X(STORE_NUMBER, IR_EFFECT) /* boxes in[2] at an address, in the old box if it can; releases that */        \
    X(CALL, IR_EFFECT)         /* the quiet C function at `bits`; a `width` of 4 means that it gives an int */ \
    X(CALL_OUT, IR_EFFECT)     /* any C function, during which the frames can be rebuilt from `before` */      \
    X(CALL_REGION, IR_EFFECT)  /* the subroutine whose address is kept at `bits`; likewise */                  \
    X(GOTO, IR_EFFECT)         /* to target[0] */                                                              \
    X(BRANCH, IR_EFFECT)       /* to target[0] if the condition holds, else target[1] */                       \
    X(LEAVE, IR_EFFECT)        /* through the snapshot */                                                      \
    X(RETURN, IR_EFFECT)       /* in[0], from a subroutine */                                                  \
    X(DISPATCH, IR_EFFECT)     /* to the instruction in[0] in the frame in[1]; in[2] may be the handler */

#define X(name, kind) IR_##name,
typedef enum { IR_OP_LIST(X) IR_OP_COUNT } ir_op;
#undef X

typedef enum {
    AS_NOTHING,
    AS_WORD,  /* an address, or a reference to an object */
    AS_INT,   /* an int, unboxed */
    AS_FLOAT, /* a float, unboxed */
} ir_representation;

/* Each is followed by its negation, which for floats holds for NaN too. */
typedef enum {
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_LESS,
    IF_NOT_LESS,
    IF_AT_MOST,
    IF_NOT_AT_MOST,
    IF_BELOW, /* unsigned */
    IF_NOT_BELOW,
    IF_ANY_BITS,
    IF_NO_BITS,
} ir_condition;

enum {
    IR_MAY_BE_NULL = 1,
    IR_IMMORTAL = 2, /* needs no counting */
    IR_READABLE = 4, /* a constant that is known to be a live object while the graph is built */
    IR_ANCHORED = 8, /* stays alive until a global may change */
    IR_NOT_NEGATIVE = 16,
};

enum { IR_INPUTS = 4 };

typedef struct {
    uint8_t op, representation, flags;
    uint8_t condition, width, scale;
    uint8_t memory;    /* of a load: which kind of store may change it */
    uint8_t magnitude; /* of an int: it lies strictly between plus and minus 2 to this power; 64 if it may be any */
    ir_ref in[IR_INPUTS];
    ir_ref next;
    uint16_t before, after; /* snapshots; zero is none */
    uint16_t target[2];
    uint16_t first_move, move_count;
    int32_t offset;
    int64_t bits;
} ir_node;

typedef struct {
    ir_ref first, last;
    uint16_t loop_end; /* of a loop's head: the last block of the loop */
    bool is_placed;
} ir_block;

typedef struct {
    ir_ref phi, value;
} ir_move;

/* How a slot of the interpreter's frames is represented while compiled code runs. */
typedef enum {
    HOLD_NOTHING,
    HOLD_IN_FRAME, /* the frame has it; the node, if any, is a copy of the pointer */
    HOLD_OWNED,    /* the node is a reference, which the frame lacks */
    HOLD_BORROWED, /* the same, but it is not counted yet */
    HOLD_LENT,     /* a constant that the interpreter would not count either */
    HOLD_UNBOXED,  /* the node is a number */
    HOLD_VIRTUAL,  /* the node is an object that has not been made */
    HOLD_WORD,     /* the slot is a field of such an object, and the node is no reference */
} ir_hold;

enum {
    FIELD_SLOTS = 64,        /* the slots below this are the fields of virtual objects */
    SLOT_DYING = UINT16_MAX, /* a reference that is about to be released */
};

typedef enum {
    LAYOUT_PLAIN, /* a field for each word of the block, the object's header aside */
    LAYOUT_FUNCTION,
    LAYOUT_GENERATOR,
    LAYOUT_LONG_INT,
    LAYOUT_HANDLING, /* an exception, then the ENDED_ fields of each call that it has ended */
} ir_layout_kind;

enum { LONG_INT_WORDS = 3 }; /* in two's complement, the lowest first */

// clang-format off
enum { FUNCTION_FIELD_GLOBALS, FUNCTION_FIELD_BUILTINS, FUNCTION_FIELD_CLOSURE, FUNCTION_FIELD_DEFAULTS, FUNCTION_FIELDS };
enum { ENDED_FUNCTION, ENDED_OFFSET /* unless negative, where it was last */, ENDED_VARIABLES };
enum { GENERATOR_FIELD_STATE, GENERATOR_FIELD_IP, GENERATOR_FIELD_FUNCTION, GENERATOR_FIELD_SLOTS };
// clang-format on

/* What a virtual object would be, and where its fields are. */
typedef struct {
    const PyTypeObject *type;
    const void *detail; /* a function's code, a generator's profile, or the instruction that has raised */
    uint16_t size;      /* of the block */
    uint8_t kind, preheader, first, count;
    uint8_t thrower, catcher; /* the frames in which an exception starts and ends */
    bool is_tracked, is_class, is_tuple;
} ir_layout;

ALWAYS_INLINE uint64_t layout_fields(const ir_layout *self)
{
    return (((uint64_t)1 << self->count) - 1) << self->first;
}

/* Where a field of a plain layout lies, from the start of the object. */
ALWAYS_INLINE int32_t layout_offset(const ir_layout *self, int field)
{
    int32_t offset = field * (int32_t)sizeof(void *) - self->preheader;
    return offset < 0 ? offset : offset + (int32_t)sizeof(PyObject);
}

typedef struct {
    uint16_t slot; /* among the slots of all frames */
    uint8_t hold;
    bool has_box; /* the frame has NULL or an outdated number there; otherwise what it has is meaningless */
    ir_ref value;
} ir_entry;

/* The frame of the region, or of an inlined call. The slot before `base` holds its function. */
typedef struct {
    struct jit_profile *profile;
    vm_instruction *call; /* in the parent; NULL for the first frame */
    uint16_t parent, base;
    uint32_t flags; /* FRAME_ flags */
} ir_frame;

typedef enum {
    EXIT_GUARD,     /* an assumption about the instruction failed */
    EXIT_UNREACHED, /* the instruction had never run */
    EXIT_FINALIZER,
    EXIT_PAUSE,      /* a poll, a lack of memory or the stress mode: nothing to learn from */
    EXIT_LOUD,       /* the instruction needs a frame, but is thought to be rare */
    EXIT_FAILED,     /* a call out has raised */
    EXIT_SETTLED,    /* a call out, which is still running, needs the frames */
    EXIT_CALLS_BACK, /* the same for one that may change anything, so that callbacks can run above it */
    EXIT_CALLER,     /* a subroutine that was called here has left */
} ir_exit_kind;

typedef struct {
    vm_instruction *resume, *blamed;
    uint16_t frame, first_entry, entry_count;
    uint8_t kind;
} ir_snapshot;

enum {
    IR_MOST_NODES = 6000,
    IR_MOST_BLOCKS = 1500,
    IR_MOST_MOVES = 3000,
    IR_MOST_SNAPSHOTS = 2000,
    IR_MOST_ENTRIES = 30000,
    IR_MOST_FRAMES = 120,
    IR_MOST_SUCCESSORS = 200,
    IR_MOST_LAYOUTS = 120,
};

/* There is one graph, used again for each region. When a table is full, its last item is handed out again and
 * `overflowed` is set, so the builder need not check as it goes. */
typedef struct {
    int node_count, block_count, placed_count, move_count, snapshot_count, entry_count, frame_count, successor_count;
    int layout_count, scratch_words;
    bool is_subroutine, is_callback, overflowed;
    ir_node nodes[IR_MOST_NODES];
    ir_block blocks[IR_MOST_BLOCKS];
    uint16_t order[IR_MOST_BLOCKS];
    ir_move moves[IR_MOST_MOVES];
    ir_snapshot snapshots[IR_MOST_SNAPSHOTS];
    ir_entry entries[IR_MOST_ENTRIES];
    ir_frame frames[IR_MOST_FRAMES];
    ir_layout layouts[IR_MOST_LAYOUTS];
    ir_ref virtuals[IR_MOST_LAYOUTS];
    vm_instruction *successors[IR_MOST_SUCCESSORS]; /* where compiled code could take over from the interpreter again */
} ir_graph;

extern ir_graph graph;

#define IR_APPEND(table, count) \
    (graph.count < (int)COUNT_OF(graph.table) ? graph.count++ : (graph.overflowed = true, graph.count - 1))

ALWAYS_INLINE ir_node *ir_at(ir_ref ref) { return &graph.nodes[ref]; }
ALWAYS_INLINE bool ir_is_constant(ir_ref ref) { return ref && graph.nodes[ref].op == IR_CONSTANT; }
ALWAYS_INLINE bool ir_is_virtual(ir_ref ref) { return graph.nodes[ref].op == IR_VIRTUAL; }
ALWAYS_INLINE const ir_layout *ir_layout_of(ir_ref ref) { return &graph.layouts[graph.nodes[ref].offset]; }
ALWAYS_INLINE bool ir_is_call(const ir_node *node) { return node->op >= IR_CALL && node->op <= IR_CALL_REGION; }
ALWAYS_INLINE bool ir_is_float(ir_ref ref) { return graph.nodes[ref].representation == AS_FLOAT; }

#define IR_EACH_NODE(ref, block) for (ir_ref ref = graph.blocks[block].first; ref; ref = graph.nodes[ref].next)

void ir_reset(void);
ir_ref ir_make(ir_node node);
/* Equal constants are one node. */
ir_ref ir_constant(ir_representation representation, int64_t bits, int flags);
/* So are equal layouts: a virtual object is known by where its fields are. */
ir_ref ir_virtual(ir_layout layout);
int ir_new_block(void);
void ir_place(int block);
void ir_append(int block, ir_ref ref);
bool ir_has_effect(ir_op op);

void ir_print(FILE *file);

/* Aborts if a node is used where it may not have been computed, a block is malformed, or a snapshot is not whole. */
void ir_verify(void);
