/* jit/build/builder.h: turns register code into a graph by running it on symbols.
 *
 * The builder knows, for each slot of the frame and of the calls that it inlines, which node has the value and how it
 * is held. Counting references and boxing numbers are put off until something needs them, and most never happen.
 *
 * Invariants:
 *  - An instruction checks everything before it changes anything, so a guard leaves to the start of the instruction.
 *  - An instruction that cannot be compiled says so before it changes anything, and the interpreter runs it.
 *  - A variable of the region's own frame that holds an object is always up to date in the frame.
 *  - Before anything is released or overwritten, each borrowed reference that no slot backs is counted.
 *  - A number gets at most one box, which then replaces it in every slot, so `is` cannot tell.
 */
#pragma once

#include "jit/control.h"

/* Kinds of memory. A store changes only loads of its own kind. */
typedef enum {
    MEMORY_FIXED,    /* nothing in a region changes it: types, versions, stamps, the insides of immutable objects */
    MEMORY_VOLATILE, /* never remembered */
    MEMORY_SHAPE,
    MEMORY_LIST,  /* the size and storage of a list */
    MEMORY_ITEMS, /* of lists */
    MEMORY_RAW,   /* the contents of arrays and bytearrays */
    MEMORY_ITERATOR,
    MEMORY_ITERATED, /* an iterator's sequence */
    MEMORY_CELL,
    MEMORY_DICT,
    MEMORY_GLOBALS,                     /* and the 7 after it, by address */
    MEMORY_FIELDS = MEMORY_GLOBALS + 8, /* and the 13 after it, by offset */
    MEMORY_KINDS = 32,
} memory_kind;

typedef struct {
    ir_ref base, index;
    int32_t offset;
    memory_kind memory;
    uint8_t width; /* of the item, and so the step of the index; zero means a word */
} address;

typedef struct {
    ir_ref value;
    uint8_t hold;
    bool is_written; /* since the head of the loop */
} held;

/* A node like `pattern` would give `value`. */
typedef struct {
    ir_ref pattern, value;
} fact;

enum { MOST_SLOTS = 256, MOST_FACTS = 96, MOST_DYING = 64, MOST_INLINE_DEPTH = 5 };

/* What holds along one path. */
typedef struct path {
    struct path *next;
    int block;
    uint32_t stored; /* the kinds of memory changed since the head of the loop */
    int fact_count;
    fact facts[MOST_FACTS];
    held slots[MOST_SLOTS];
} path;

typedef struct open_loop {
    struct open_loop *outer;
    vm_instruction *head;
    path *back_edges;
} open_loop;

typedef struct scope {
    struct scope *caller;
    jit_profile *profile;
    vm_unit *unit;
    int frame; /* in graph.frames */
    int base, end, depth;
    path **waiting; /* for each instruction, the paths that lead to it */
    open_loop *loop;
} scope;

typedef struct {
    path *path; /* NULL where control cannot reach */
    scope *scope;
    vm_instruction *ip;
    jit_site *site;
    ir_ref frame;
    int snapshot; /* of the present state before `ip`, if one has been taken */
    ir_ref dying[MOST_DYING];
    int dying_count;
    ir_ref loop_first_node;
    int work;          /* instructions compiled */
    bool must_restart; /* an assumption was wrong, and a site has been marked */
} graph_builder;

extern graph_builder builder;

/* nodes.c: emitting nodes, without repeating what is known. */

ir_ref emit(ir_node node);
ir_ref word_constant(const void *bits);
ir_ref int_constant(int64_t value);
ir_ref float_constant(double value);
/* For a constant of the code or a static object. */
ir_ref object_constant(PyObject *object);
/* The object, if the node is such a constant. */
PyObject *known_object(ir_ref value);

#define FIELD(base, type, member, memory) \
    ((address){base, 0, offsetof(type, member), memory, sizeof(((type *)0)->member)})

ir_ref load(address from);
ir_ref load_as(ir_representation representation, address from);
/* A reference that may be NULL. */
ir_ref load_optional(address from);
void store(address to, ir_ref value);
/* A store to memory that no earlier load can have read. */
void initialise(address to, ir_ref value);
/* Drops what is known about a kind of memory. */
void forget_memory(memory_kind memory);
void remember_load(address from, ir_ref value);
void remember(ir_node pattern, ir_ref value);
ir_ref recall(ir_node pattern);
ir_node node_at(ir_op op, address place);
bool facts_are_alike(ir_ref a, ir_ref b);

/* For addresses and other words that cannot overflow. */
ir_ref compute(ir_op op, ir_ref left, ir_ref right);
ir_ref call_c(ir_representation result, const void *function, ir_ref first, ir_ref second, ir_ref third);

typedef struct {
    ir_condition condition;
    ir_ref left, right;
} test;

#define ALWAYS(truth) ((test){(truth) ? IF_EQUAL : IF_NOT_EQUAL, int_constant(0), int_constant(0)})

static inline test negated(test self) { return (test){self.condition ^ 1, self.left, self.right}; }

/* 1 or 0 if the outcome is known, else -1. */
int test_outcome(test self);
void assume(test self);
void guard(ir_condition condition, ir_ref left, ir_ref right);
void guard_as(ir_exit_kind kind, test self);
ir_ref bool_of(test self);
ir_ref select_if(test self, ir_ref if_true, ir_ref if_false);

ir_ref type_of(ir_ref object);
/* NULL unless a guard or the value's origin has told. */
PyTypeObject *known_type(ir_ref value);
void guard_type(ir_ref object, const PyTypeObject *type);
void guard_not_null(ir_ref object);
void remember_type(ir_ref object, const PyTypeObject *type);
test has_version(ir_ref object, uint32_t version);

/* slots.c: who holds what. Slots are numbered as in the present scope. */

held *slot_at(int slot);
bool slot_is_variable(int slot);
/* The value, which may be unboxed. */
ir_ref slot_value(int slot);
/* The value as a reference, boxed if need be. It stays held as it was. */
ir_ref slot_object(int slot);
/* Takes a reference out for keeping, which cannot fail once slot_object has been called. */
ir_ref slot_take(int slot);
/* The same without boxing or counting: an operand moves, and any other slot lends. */
held slot_pass(int slot);

/* Operand c, or the constant. */
ir_ref second_value(void);
ir_ref second_object(void);
int listed_slot(int index);

held borrowed(ir_ref value);
held owned(ir_ref value);
/* Unboxed if the node is a number, else borrowed. */
held as_held(ir_ref value);
void retain(ir_ref object);
/* The reference, counted if it was only borrowed. */
ir_ref counted(held object);

/* Notes that the instruction's temporary operands are its to release. */
void claim_operands(void);
/* Drops the operands; those that were owned are released when the instruction ends. */
void pop_operands(void);
void mark_dying(held value);
void set_slot(int slot, held value);
/* Stores as the instruction's form says. */
void deliver_result(held result);
void release_dying(vm_instruction *next);
/* Releases the dying, and goes on at `next`. */
void end_instruction(vm_instruction *next);
/* All three of those, for the usual case. Returns true. */
bool finish(held result);
bool finish_without_result(void);

/* Puts a slot's value at an address in the heap and ends the instruction. */
bool finish_with_store(address to, int slot, bool is_new);

int snapshot_before(ir_exit_kind kind);
void state_changed(void);

/* Brings one of the region's own slots up to date in its frame. */
void flush_slot(int slot);
/* For merges, where slots are numbered across all scopes. */
void box_at(int index);
void box_everywhere(ir_ref number);
void own_at(int index);
bool is_held_twice(ir_ref number);

/* flow.c: paths, merges and loops. */

path *fork_path(void);
/* Ends the present path with a jump to an instruction of the present scope. */
void go_to(vm_instruction *target);
/* Goes on where the test holds, and returns the path where it does not. Either may be NULL. */
path *branch(test self);
void switch_to(path *other);
/* Ends a test instruction whose question has the answer `truth`. */
bool finish_test(test truth);
/* Compiles the body of a scope whose slots are set, and leaves no present path. */
void build_scope(scope *self, vm_instruction *entry);
/* Ends the present path with an exit to the present instruction. */
void leave_region(ir_exit_kind kind);
/* Ends it with a jump to the handler of an instruction; the frames are up to date. */
void dispatch(ir_ref instruction, ir_ref frame);
/* Asks for a region at an instruction where the interpreter will go on. */
void add_successor(vm_instruction *ip);
bool has_run(vm_instruction *ip);

/* Compiles a case for each sample that `matches` picks out; the last is guarded. */
bool for_each_sample(test (*matches)(const jit_sample *), void (*compile)(const jit_sample *));

/* The instructions. Each returns false if it is left to the interpreter. */

bool build_instruction(void);
bool build_load_global(void);
bool build_store_global(void);
bool build_load_attribute(void);
bool build_store_attribute(void);
bool build_load_super(void);
bool build_binary(void);
bool build_negate(void);
bool build_invert(void);
bool build_compare(void);
bool build_truth(void);
bool build_identity(void);
bool build_membership(void);
bool build_get_item(void);
bool build_set_item(void);
bool build_get_slice(void);
bool build_sequence(void);
bool build_unpack(void);
bool build_append(void);
bool build_get_iterator(void);
bool build_get_delegate(bool awaits);
bool build_iterate(void);
bool build_call(void);
bool build_return(void);

/* variables.c */

void guard_no_poll(void);
/* A small int is held unboxed. */
held constant_operand(PyObject *constant);

/* loops.c */

ir_ref make_range_iterator(ir_ref first, ir_ref step, ir_ref count);

/* numbers.c */

/* What is known of a value's sort, or else what has been seen. */
uint32_t sort_of(ir_ref value, uint32_t seen);
ir_ref unbox_int(ir_ref value);
/* An int is converted, and must be small enough for that to be exact. */
ir_ref unbox_float(ir_ref value, uint32_t seen);
void guard_magnitude(ir_ref number, int magnitude);
ir_ref with_magnitude(ir_ref number, int magnitude);
ir_ref negative_of(ir_ref number);
/* False if the operands are not both numbers. */
bool compare_numbers(int operation, ir_ref left, uint32_t left_seen, ir_ref right, uint32_t right_seen, test *outcome);

/* containers.c */

/* The exact type for a single sort that keeps its length where a tuple does, or NULL. */
const PyTypeObject *sized_type(uint32_t sort);
ir_ref length_of(ir_ref object, const PyTypeObject *type);
ir_ref allocate_object(size_t size, size_t preheader, ir_ref type, bool is_tracked);
/* For a sequence of one sort, and an index that is in range. */
held sequence_item(ir_ref sequence, uint32_t sort, ir_ref index);
/* Ends the instruction. */
void append_to_list(ir_ref list, int slot);
/* Stores the items of an unpacking, the first first. */
void deliver_unpacked(vm_instruction *unpack, const held *items);
void guard_sort(ir_ref sequence, uint32_t sort);
/* Calls a function of jit/quiet.h, and leaves if it refuses. */
ir_ref call_quietly(const void *function, ir_ref first, ir_ref second, ir_ref third);
bool is_quiet_key(uint32_t seen);
/* The value (borrowed) for a key, or NULL. */
ir_ref look_up_key(ir_ref dict, ir_ref key);

/* calls.c */

/* Whether a function with this profile can be inlined here, for `count` arguments. */
bool can_inline(const jit_profile *callee, int count);
void guard_code(ir_ref function, const jit_profile *callee);
/* Ends the instruction with a call of a special method or a getter, whose arguments are in `slots`; -1 is operand c. */
void inline_method(ir_ref function, jit_profile *callee, const int *slots, int count);
bool build_special_method(void);
void guard_self(bool has_self);

/* frames.c */

ir_ref thread_pointer(void);
address frame_slot(ir_ref frame, int slot);
/* Leaves unless a frame for the unit can be pushed, and returns where it would be. */
ir_ref check_room_for(const vm_unit *unit);
/* Ends the region with a call. The arguments are boxed, and nothing is dying. */
void push_frame(ir_ref frame, jit_profile *callee, held function, const held *arguments, uint32_t flags);
bool build_own_return(void);

/* attributes.c */

address field_at(ir_ref object, int32_t offset);
