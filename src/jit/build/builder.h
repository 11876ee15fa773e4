/* jit/build/builder.h: turns register code into a graph by running it on symbols.
 *
 * The builder knows, for each slot of the frame and of the calls that it inlines, which node has the value and how it
 * is held. Counting references, boxing numbers, making objects and writing to the frame are put off until something
 * needs them, and most never happen.
 *
 * Invariants:
 *  - An instruction checks everything before it changes anything, so a guard leaves to the start of the instruction.
 *    Boxing can fail, so it counts as a check.
 *  - An instruction that cannot be compiled says so before it changes anything, and the interpreter runs it.
 *  - Before anything is released or overwritten, each borrowed reference that nothing backs is counted.
 *  - A number or a virtual object gets at most one box, which then replaces it in every slot, so `is` cannot tell.
 */
#pragma once

#include "jit/control.h"

/* Kinds of memory. A store changes only loads of its own kind. */
typedef enum {
    MEMORY_FIXED,    /* only changes once the frames are settled: types, versions, the insides of immutable objects */
    MEMORY_VOLATILE, /* never remembered */
    MEMORY_STEADY,   /* only a call out changes it: stamps, the storage of arrays */
    MEMORY_SHAPE,
    MEMORY_LIST,  /* the size and storage of a list */
    MEMORY_ITEMS, /* of lists */
    MEMORY_RAW,   /* the contents of arrays and bytearrays */
    MEMORY_ITERATOR,
    MEMORY_ITERATED, /* an iterator's sequence */
    MEMORY_CELL,
    MEMORY_DICT, /* the keys of a dict, and its table */
    MEMORY_VALUES,
    MEMORY_SET,
    MEMORY_GLOBALS,                     /* and the 7 after it, by address */
    MEMORY_FIELDS = MEMORY_GLOBALS + 8, /* and the 10 after it, by offset */
    MEMORY_KINDS = 32,
} memory_kind;

/* Sets of those, for calls. One that changes anything may also free anything. */
enum {
    CHANGES_NOTHING = 0,
    CHANGES_ITERATORS = 1 << MEMORY_ITERATOR | 1 << MEMORY_ITERATED,
    CHANGES_LISTS = CHANGES_ITERATORS | 1 << MEMORY_LIST | 1 << MEMORY_ITEMS,
    CHANGES_SETS = CHANGES_ITERATORS | 1 << MEMORY_SET,
    CHANGES_GLOBALS = (1 << MEMORY_FIELDS) - (1 << MEMORY_GLOBALS),
    CHANGES_ANYTHING = -(1 << MEMORY_STEADY),
};

typedef struct {
    ir_ref base, index;
    int32_t offset;
    memory_kind memory;
    uint8_t width; /* of the item, and so the step of the index; zero means a word */
} address;

typedef struct {
    ir_ref value;
    uint8_t hold;
    uint8_t memory : 5; /* of a field */
    bool has_box : 1;   /* as in ir_entry */
} held;

/* A node like `pattern` would give `value`. */
typedef struct {
    uint32_t key; /* a hash of the pattern, above its kind of memory */
    ir_ref pattern, value;
} fact;

enum {
    ROOT_BASE = FIELD_SLOTS + 1,
    MOST_SLOTS = ROOT_BASE + 256,
    MOST_FIELDS = 22, /* of one virtual object */
    MOST_FACTS = 96,
    MOST_DYING = 96,
    MOST_ARGUMENTS = JIT_MOST_ARGUMENTS,
    MOST_INLINE_DEPTH = 6,
    NODE_BUDGET = IR_MOST_NODES / 2,
};

/* What holds along one path. */
typedef struct path {
    struct path *next;
    int block;
    bool is_dead; /* a guard that always fails has ended it, and the rest of the instruction is built for nothing */
    uint64_t fields_used;
    uint16_t changed_at[MEMORY_KINDS]; /* by the builder's clock */
    ir_ref anchored_from;              /* earlier nodes were made before a global may have changed */
    int fact_count;
    fact facts[MOST_FACTS];
    held slots[MOST_SLOTS];
} path;

typedef struct open_loop {
    struct open_loop *outer;
    vm_instruction *head;
    path *back_edges;
} open_loop;

/* Where the walk of a scope is, while one of its exception handlers is built out of turn. */
typedef struct handler_detour {
    const struct handler_detour *outer;
    vm_instruction *position, *handler;
    path **waiting;
} handler_detour;

typedef struct scope {
    struct scope *caller;
    jit_profile *profile;
    vm_unit *unit;
    int frame; /* in graph.frames */
    int base, end, depth;
    bool has_frame;
    path **waiting; /* for each instruction, the paths that lead to it */
    int rewinds;    /* paths that wait at the head of a loop which was entered in the middle */
    open_loop *loop;
    const handler_detour *detour;
} scope;

typedef struct {
    path *path; /* NULL where control cannot reach */
    scope *scope;
    vm_instruction *entry, *ip;
    jit_site *site;
    jit_subroutine *subroutine; /* that is being built, or NULL */
    wanted_subroutines *wanted;
    ir_ref frame;
    int snapshot; /* of the present state before `ip`, if one has been taken */
    held dying[MOST_DYING];
    int dying_count;
    int first_slot; /* no field lies below it */
    int clock;
    int attempt;
    int work;          /* instructions compiled */
    path **unexpected; /* where `expect` puts the paths that fail, or NULL if they leave */
    bool finalizers_may_be_due;
    bool must_restart; /* an assumption was wrong, and has been noted */
    bool must_repeat;  /* the same for a loop; building goes on, to find out about the others */
} graph_builder;

extern graph_builder builder;

/* Indices count across all scopes, and slots from the base of the present one. */
#define EACH_INDEX(index) for (int index = builder.first_slot; index < builder.scope->end; index++)

/* nodes.c: emitting nodes, without repeating what is known. */

ir_ref emit(ir_node node);
ir_ref word_constant(const void *bits);
ir_ref bits_constant(uintptr_t bits);
ir_ref int_constant(int64_t value);
ir_ref float_constant(double value);
/* For a constant of the code or a static object. */
ir_ref object_constant(PyObject *object);
/* The object, if the node is such a constant. */
PyObject *known_object(ir_ref value);

#define FIELD(base, type, member, memory) \
    ((address){base, 0, offsetof(type, member), memory, sizeof(((type *)0)->member)})
#define SCRATCH(index) ((address){0, 0, (index) * (int32_t)sizeof(void *), MEMORY_VOLATILE})

/* What is loaded from a virtual object may be a number or virtual itself. */
ir_ref load(address from);
ir_ref load_as(ir_representation representation, address from);
/* A reference that may be NULL. */
ir_ref load_optional(address from);
void store(address to, ir_ref value);
/* A store to memory that no earlier load can have read. */
void initialise(address to, ir_ref value);
/* Drops what is known about a kind of memory, or a set of them. */
void forget_memory(memory_kind memory);
void forget_memories(uint32_t kinds);
/* For a new graph. */
void forget_all_facts(void);
void remember_load(address from, ir_ref value);
void remember(ir_node pattern, ir_ref value);
ir_ref recall(ir_node pattern);
ir_node node_at(ir_op op, address place);
bool facts_are_alike(fact a, fact b);
ALWAYS_INLINE memory_kind memory_of(fact known) { return known.key % MEMORY_KINDS; }

/* For addresses and other words that cannot overflow. */
ir_ref compute(ir_op op, ir_ref left, ir_ref right);
ir_ref call_c(ir_representation result, const void *function, ir_ref first, ir_ref second, ir_ref third);
/* Puts values side by side on the machine's stack, and returns the address of the one at `first`. */
ir_ref gather(const ir_ref *values, int count, int first);

typedef struct {
    ir_condition condition;
    ir_ref left, right;
} test;

#define ALWAYS(truth) ((test){(truth) ? IF_EQUAL : IF_NOT_EQUAL, int_constant(0), int_constant(0)})

static inline test negated(test self) { return (test){self.condition ^ 1, self.left, self.right}; }
static inline test is_null(ir_ref value) { return (test){IF_EQUAL, value, word_constant(NULL)}; }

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
bool may_be_null(ir_ref object);
void remember_type(ir_ref object, const PyTypeObject *type);
test has_version(ir_ref object, uint32_t version);

/* slots.c: who holds what. */

ALWAYS_INLINE held *held_at(int index) { return &builder.path->slots[index]; }
ALWAYS_INLINE held *slot_at(int slot) { return held_at(builder.scope->base + slot); }
ALWAYS_INLINE void state_changed(void) { builder.snapshot = 0; }
bool slot_is_variable(int slot);
bool slot_is_consumed(int slot);
/* Whether it is a variable of the region's own frame. */
bool index_is_own_variable(int index);
/* The value, which may be unboxed or virtual. */
ir_ref slot_value(int slot);
/* The same for a variable that may be unbound. */
ir_ref slot_optional_value(int slot);
/* The value as a reference, boxed if need be. It stays held as it was. */
ir_ref slot_object(int slot);
/* The same, but a virtual object other than an int stays so: for loading from and storing to. */
ir_ref slot_view(int slot);
/* Takes a reference out for keeping, which cannot fail once slot_object has been called. */
ir_ref slot_take(int slot);
/* The same without boxing or counting: an operand moves, and any other slot lends. */
held slot_pass(int slot);
/* Empties a variable or a field, and returns what it had. */
held take_at(int index);

/* Operand c, or the constant. */
ir_ref second_value(void);
ir_ref second_object(void);
int listed_slot(int index);

held borrowed(ir_ref value);
held owned(ir_ref value);
/* Unboxed or virtual if the node is, else borrowed. */
held as_held(ir_ref value);
void retain(ir_ref object);
/* For where no finalizer can be due, or those that are can wait. */
void release_quietly(ir_ref object);
/* The reference, counted if it was only borrowed. */
ir_ref counted(held object);
void own_at(int index);
/* Whether something that cannot change keeps a borrowed object alive. */
bool is_backed(ir_ref object, bool globals_change);
/* Whether a global still holds the object on this path. */
bool is_anchored(ir_ref object);
/* Counts the borrowed references that only changeable memory keeps alive. */
void secure(bool globals_change);

/* Whether releasing the value could run a finalizer. */
bool may_finalize(held value, bool is_field);

/* Whether a counted reference would be lost if the path ended without an exit. */
bool would_leak(void);

/* Notes that the instruction's temporary operands are its to release. */
void claim_operands(void);
/* Drops the operands; those that were owned are released when the instruction ends. */
void pop_operands(void);
void mark_dying(held value);
/* The same for a value that may be borrowed from one that is dying already. */
void mark_dying_in_turn(held value);
void put_slot(int slot, held value);
/* Stores as the instruction's form says. */
void deliver_result(held result);
/* If finalizers are then due, the region leaves to `next`; without that, they wait. */
void release_dying(vm_instruction *next);
/* Those that are due wait for the end of the instruction. */
void release_dying_for_now(void);
/* Releases the dying, and goes on at `next`. */
void end_instruction(vm_instruction *next);
/* All three of those, for the usual case. Returns true. */
bool finish(held result);
bool finish_without_result(void);

/* Puts a slot's value at an address in the heap or a virtual object, and ends the instruction. */
bool finish_with_store(address to, int slot, bool is_new);

int snapshot_before(ir_exit_kind kind);
int snapshot_at(vm_instruction *resume, ir_exit_kind kind);

/* boxes.c: giving numbers and virtual objects their boxes. */

void box_at(int index);
/* For a new virtual object that no slot has yet, and whose fields are constants. */
ir_ref make_real_object(ir_ref object);
bool is_held_twice(ir_ref number);
bool is_small_constant(ir_ref number);
void remember_box(ir_ref box, ir_ref number);
/* Releases the outdated number that the frame has for a variable. */
void drop_outdated(int index);
/* Brings one of the region's own slots up to date in its frame. */
void flush_at(int index);

/* virtuals.c: objects that are not made until something needs them. */

/* Its fields are empty. There is always room for MOST_FIELDS of them at the start of an instruction. */
ir_ref make_virtual(ir_layout layout);
/* For a built-in type with the given struct. */
ir_ref make_plain(const PyTypeObject *type, size_t size);
void make_room_for_fields(void);
int field_index(ir_ref object, int field);
/* The index of the field at an address, or -1 if the object keeps none there. */
int field_index_at(address place);
void set_field(address place, held value);
void set_field_at(int index, held value, memory_kind memory);
/* For a part of a number, which is apt to vary in a loop. */
void set_number_field(ir_ref object, int field, ir_ref value);
/* Whether `value` is the virtual object `target`, or holds it. */
bool leads_to(ir_ref value, ir_ref target);
/* Takes the fields out of one that has died, in the order in which it would release them. Returns their number. */
int take_fields(ir_ref object, held *fields);
/* Gives up the place of fields that have been dealt with. */
void vacate(const ir_layout *layout);
/* Moves the fields of one to where those of `wanted` are, if it is alike and that place is free. */
void relocate(ir_ref object, ir_ref wanted);

/* flow.c: paths. */

path *fork_path(void);
void switch_to(path *other);
void end_path(ir_node terminator);
void visit(vm_instruction *ip);
/* Ends the present path with a jump to an instruction of the present scope. */
void go_to(vm_instruction *target);
/* Goes on where the test holds, and returns the path where it does not. Either may be NULL. */
path *branch(test self);
/* Ends a test instruction whose question has the answer `truth`. */
bool finish_test(test truth);
void build_span(size_t first, size_t last, bool starts_loop);
/* Compiles the body of a scope whose slots are set, and leaves no present path. A generator is sent None at `entry`. */
void build_scope(scope *self, vm_instruction *entry);
/* Compiles what follows the first instruction of a handler, for a scope that is at `position`. Ends the present path.
 */
void build_handler(scope *catcher, vm_instruction *position, vm_instruction *handler);
/* Ends the present path with an exit to the present instruction. */
void leave_region(ir_exit_kind kind);
/* Ends it with a jump to the handler of an instruction; the frames are up to date. */
void dispatch(ir_ref instruction, ir_ref frame);
void leave_instruction_to_interpreter(void);
/* The same for just one path, in a scope that has a frame. */
void hand_over_instruction(void);
void continue_in_another_region(vm_instruction *ip);
/* Asks for a region at an instruction where the interpreter will go on. */
void add_successor(vm_instruction *ip);
void restart(void);
bool has_run(vm_instruction *ip);

/* Compiles a case for each sample. `match` makes the tests that tell it from the later ones, with `expect`. */
bool for_each_sample(void (*match)(const jit_sample *), void (*compile)(const jit_sample *));
void expect(test self);
bool samples_are_all(int kind);

/* joins.c: where paths meet. */

/* Makes the paths of a list into the present one. */
void merge(path *list);
void build_loop(vm_instruction *head, size_t last);
void forget_loop_hints(void);

/* The instructions. Each returns false if it has no special code for what the instruction has met. */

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
bool build_map_add(void);
bool build_set_add(void);
bool build_get_slice(void);
bool build_set_slice(void);
bool build_slice(void);
bool build_sequence(void);
bool build_unpack(void);
bool build_unpack_starred(void);
bool build_joined_tuple(void);
bool build_new_tuple(void);
bool build_append(void);
bool build_get_iterator(void);
bool build_iterate(void);
bool build_call(void);
bool build_native_call(void);
bool build_return(void);
bool build_raise(void);
bool build_reraise(void);
bool build_end_of_iterator(void);
bool build_end_of_handler(void);
bool build_context_method(void);
bool build_make_function(void);
bool build_function_attribute(void);
bool build_make_generator(void);
bool build_get_delegate(bool awaits);
bool build_resume(void);
bool build_yield(void);
/* Through the protocol, whatever it has met. */
bool build_generically(void);

/* variables.c */

void guard_no_poll(void);
/* A small int is held unboxed. */
held constant_operand(PyObject *constant);
ir_ref running_function(void);
/* Where the global that the instruction has met is kept. */
bool find_global(address *cell);

/* generic.c */

typedef struct {
    const void *function;
    uint32_t changes;
    bool gives_status;
    ir_ref arguments[IR_INPUTS];
} outcall;

/* Calls C on behalf of the instruction, whose operands are boxed; region_finish says what it must return. Leaves if
 * that raises. */
ir_ref call_out(outcall call);
/* Whether the instruction would often need the frames. */
bool is_loud(void);

/* tests.c */

/* Asks a quiet question about the object's type and the class in a slot, or any of a tuple of them. */
bool test_classes(PyObject *(*question)(PyTypeObject *, PyObject *), ir_ref object, int classes, test *outcome);

/* exceptions.c */

/* A call of a built-in type, if it is a plain exception; the attribute `args` of such a one; and `except`'s test. */
bool build_exception(const PyTypeObject *type);
bool build_exception_arguments(void);
bool build_exception_match(void);
/* Whether what the instruction raises could be caught in the region. */
bool can_catch(void);
/* After a call out: goes on where it has succeeded. Elsewhere its exception is caught, or the region leaves. */
void catch_failure(test succeeds);
/* Has the region built again, with that exception left to the interpreter. */
void refuse_to_make_handling(const ir_layout *layout);

/* iterators.c */

ir_ref make_range_iterator(ir_ref first, ir_ref step, ir_ref count);
ir_ref make_sequence_iterator(const PyTypeObject *type, held sequence, ir_ref index);
/* One of the range_words of a range. */
ir_ref range_word(ir_ref range, size_t offset);
/* Whether there is a virtual iterator for the sort, and that iterator. Checking is a guard, and making is not. */
bool check_iterable(int slot, sort_set sort);
held make_iterator(int slot, sort_set sort);

/* numbers.c */

/* What is known of a value's sort, or else what has been seen. */
sort_set sort_of(ir_ref value, sort_set seen);
ir_ref unbox_int(ir_ref value);
/* An int is converted, and must be small enough for that to be exact. */
ir_ref unbox_float(ir_ref value, sort_set seen);
void guard_magnitude(ir_ref number, int magnitude);
ir_ref with_magnitude(ir_ref number, int magnitude);
ir_ref float_operation(ir_op op, ir_ref left, ir_ref right);
ir_ref magnitude_of_float(ir_ref number);
void guard_finite(ir_ref number);
/* The value, if it is a constant that makes a power worth multiplying out; else zero. */
int64_t small_exponent(ir_ref value);
/* For a word that was loaded from 32 bits. */
ir_ref sign_extended(ir_ref bits);
ir_ref negative_of(ir_ref number);
ir_ref binary_on_ints(int operation, ir_ref left, ir_ref right);
/* False if the operands are not both numbers. */
bool compare_numbers(int operation, ir_ref left, sort_set left_seen, ir_ref right, sort_set right_seen, test *outcome);

/* long_ints.c */

bool is_long_int(ir_ref value);
/* Leaves unless it fits a signed word. */
ir_ref narrow_long_int(ir_ref value);
void remember_long_box(ir_ref box, const held *fields);
bool build_on_long_ints(int operation);
/* Ends the instruction with `constant` minus the value, which is its operand. */
bool build_taken_from(int64_t constant, ir_ref value);
/* The condition is one of equality, IF_LESS or IF_AT_MOST. */
bool compare_long_ints(ir_ref left, sort_set left_seen, ir_condition condition, ir_ref right, sort_set right_seen,
                       test *outcome);

/* complex.c */

bool finish_complex(ir_ref real, ir_ref imag);
bool build_on_complex(int operation, sort_set left_sort, sort_set right_sort);
/* abs(), and the attributes `real` and `imag`. */
bool build_complex_size(ir_ref value);
bool build_complex_part(void);

/* sequences.c */

/* The exact type for a single sort whose length is a field, or NULL. */
const PyTypeObject *sized_type(sort_set sort);
ir_ref length_of(ir_ref object, const PyTypeObject *type);
/* For a sequence of one sort, and an index that is in range. */
held sequence_item(ir_ref sequence, sort_set sort, ir_ref index);
ir_ref make_list(int capacity);
void append_to_list(ir_ref list, int slot);
void guard_sort(ir_ref sequence, sort_set sort);
/* The immortal str for a Latin-1 code, and the code of a value that is known to be one, or zero. */
ir_ref character_of(ir_ref code);
ir_ref known_character(ir_ref value);
held make_tuple(const held *items, int count);
/* Ends an UNPACK of either kind. */
bool unpack_from(ir_ref sequence, sort_set sort);

/* tables.c */

/* Calls a function of jit/quiet.h, and leaves if it refuses. */
ir_ref call_quietly(const void *function, ir_ref first, ir_ref second, ir_ref third);
bool is_quiet_key(sort_set seen);
/* Where the value for a key is, or NULL. The key is a slot, or -1 for the instruction's constant. */
ir_ref look_up_key(ir_ref dict, int key);
ir_ref look_up_name(ir_ref dict, PyObject *name);
/* Zero if the key is an int that has been unboxed. */
ir_ref hash_quietly(int slot);
/* False unless the instruction compares two tuples, of which one at least is virtual. */
bool compare_unmade_tuples(test *outcome);
address value_at(ir_ref place);
void guard_unwatched(ir_ref dict);
bool build_get_value(void);
bool build_set_value(void);
/* Whether an int is among those from 0 to 127 that have a bit. */
test is_in_mask(ir_ref code, const uint64_t mask[2]);
void add_to_set(ir_ref set, int key);

/* calls.c */

typedef enum { CALL_NOT, CALL_PUSHED, CALL_INLINED, CALL_NATIVELY } call_manner;

bool has_room_to_inline(const jit_profile *callee, int length);
call_manner manner_of_calling(const jit_profile *callee);
test has_code(ir_ref function, const jit_profile *callee);
/* Inlines the callee or calls it as a subroutine, once the instruction's operands have been dealt with. */
void enter_callee(call_manner manner, jit_profile *callee, held function, const held *arguments, uint32_t flags);
void guard_self(bool has_self);
/* Checks that the sample's `type` is still that class. */
void guard_class(const jit_sample *sample);

/* arguments.c */

enum {
    FROM_NOWHERE = -1,
    FROM_FIRST = -2,
    FROM_DEFAULTS = -3,
    FROM_KEYWORD_DEFAULTS = -4,
    FROM_REST = -5,
    FROM_SURPLUS = -6
};

typedef struct {
    call_manner manner;
    int sources[MOST_ARGUMENTS];     /* for each parameter, the argument that fills it */
    int rest_start, rest_end;        /* the arguments that are left over for *args; the keywords follow */
    uint8_t surplus[MOST_ARGUMENTS]; /* which of those are left over for **kwargs */
    int surplus_count;
    bool uses_defaults;
} binding;

bool bind_arguments(const jit_sample *sample, binding *result);
/* Tests that a call with * and ** has as many arguments as the sample, and the same keywords. */
void match_spread(const jit_sample *sample);
/* For a subroutine, and for the dict of **kwargs. */
void box_arguments(const jit_sample *sample, const binding *bound);
void box_surplus(const binding *bound);
/* These three fill in the parameters, in this order. Only the first two can leave. */
void find_defaults(const jit_sample *sample, const binding *bound, ir_ref function, held *arguments);
held gather_surplus(const jit_sample *sample, const binding *bound);
void pass_arguments(const jit_sample *sample, const binding *bound, held *arguments);

/* specials.c */

/* A slot, unless there is a value. */
typedef struct {
    int slot;
    ir_ref value;
} method_argument;

/* Operand c, or the constant. */
method_argument second_argument(void);
/* Whether a function with `count` parameters can do the work of the instruction, in a frame with `flags`. */
bool can_call_method(const jit_profile *callee, int count, uint32_t flags);
/* Ends the instruction with such a call. */
void call_method(ir_ref function, jit_profile *callee, const method_argument *sources, int count, uint32_t flags);
bool build_special_method(void);
/* For a RETURN under FRAME_OPERATES. True if it has done the returning too. */
bool check_answer(ir_ref answer);

/* scopes.c */

int slot_count(const vm_unit *unit);
void guard_depth(void);
/* Goes on in the callee, whose returns deliver the result. `values` fill its first slots. */
void inline_scope(jit_profile *callee, held function, const held *values, int count, vm_instruction *entry,
                  uint32_t flags);
/* Runs `conclude` in the caller of the present scope, at the call. */
void conclude_in_caller(void (*conclude)(held result, const ir_frame *callee), held result);
/* Releases the variables and the function of an inlined call or a subroutine. */
void drop_variables(void);
/* Ends a RETURN with another result, which is unboxed or immortal. */
void return_instead(ir_ref result);
/* Ends a call or a resumption whose callee has returned. */
void conclude_call(held result, const ir_frame *callee);

/* subroutines.c */

/* Boxes an argument if the subroutine could not take it as it is. */
void prepare_argument(const jit_profile *callee, int index, bool stays);
void call_subroutine(jit_profile *callee, held function, const held *arguments, uint32_t flags);
void receive_arguments(void);
void guard_subroutine_entry(void);
/* Checks what RETURN gives against the subroutine's kind of result, and then converts it. */
bool prepare_subroutine_result(void);
ir_ref subroutine_result(held result);
void end_subroutine(ir_ref result);
/* Ends as a handler does whose frame was entered from C. */
void return_to_c(ir_ref result);

/* generators.c */

call_manner manner_of_resuming(ir_ref generator, bool awaits);
/* Ends a YIELD whose value has gone to a consumer. */
void finish_feeding(void);
/* Ends an instruction whose generator has returned. */
void conclude_resumption(held result, const ir_frame *callee);
/* Whether a virtual generator would go without running or saying anything. */
bool generator_dies_quietly(ir_ref object);

/* consumers.c */

/* If the instruction is a call that would run through a virtual generator, puts a consumer in the callable's place. */
bool begin_consuming(void);
/* Zero if the call has none. */
ir_ref consumer_of(const scope *caller, const vm_instruction *call);
/* For a YIELD. */
bool feed(ir_ref consumer);
void finish_consuming(ir_ref consumer);

/* natives.c */

bool native_is_constant(const jit_sample *sample);
/* Checks the callable and its object. */
void match_native(const jit_sample *sample);
void call_native(const jit_sample *sample);

/* frames.c */

ir_ref thread_pointer(void);
address frame_slot(ir_ref frame, int slot);
/* For an index among the slots of the region's own frame. */
address in_frame(int index);
void count_depth(int change);
test finalizers_are_due(void);
/* Leaves unless a frame for the unit can be pushed, and returns where it would be. */
ir_ref check_room_for(const vm_unit *unit);
/* Ends the region with a call. The arguments are boxed, and nothing is dying. */
void push_frame(ir_ref frame, jit_profile *callee, held function, const held *arguments, uint32_t flags);
bool build_own_return(void);
/* An ITERATE over a generator that is not virtual, and a YIELD of the region's own frame. */
bool build_switch_to_generator(void);
bool build_own_yield(void);

/* attributes.c */

address field_at(ir_ref object, int32_t offset);
/* Whether the instruction loads this attribute, and not in order to call it. */
bool loads_plain_attribute(const char *name);
