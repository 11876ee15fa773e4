/* jit/profile.h: what the instructions of a warm function have met, and the regions compiled from it.
 *
 * An instruction is observed by displacing its handler. A profile holds no reference to any object: what a sample
 * points to may be dead, and may be read only by compiled code that has checked the sample's version tag.
 */
#pragma once

#include "jit/region.h"
#include "vm/ops/plans.h"

/* The sorts of value that the builder has special code for, as bits. */
enum {
    SEEN_INT = 1 << 0,      /* of at most two digits */
    SEEN_NEGATIVE = 1 << 1, /* beside SEEN_INT */
    SEEN_FLOAT = 1 << 2,
    SEEN_BOOL = 1 << 3,
    SEEN_NONE = 1 << 4,
    SEEN_ASCII = 1 << 5, /* a compact str */
    SEEN_WIDE_STR = 1 << 6,
    SEEN_BYTES = 1 << 7,
    SEEN_BYTEARRAY = 1 << 8,
    SEEN_DOUBLES = 1 << 9, /* array('d') */
    SEEN_LIST = 1 << 10,
    SEEN_TUPLE = 1 << 11,
    SEEN_DICT = 1 << 12,
    SEEN_SET = 1 << 13,
    SEEN_RANGE = 1 << 14,
    SEEN_RANGE_ITERATOR = 1 << 15,
    SEEN_LIST_ITERATOR = 1 << 16,
    SEEN_TUPLE_ITERATOR = 1 << 17,
    SEEN_ASCII_ITERATOR = 1 << 18,
    SEEN_ENUMERATE = 1 << 19,
    SEEN_ZIP = 1 << 20,
    SEEN_FROZENSET = 1 << 21,
    SEEN_DICT_SUBCLASS = 1 << 22, /* that reads and writes items as a dict does */
    SEEN_INT32S = 1 << 23,        /* array('i') */
    SEEN_BIG_INT = 1 << 24,
    SEEN_GENERATOR = 1 << 25,
    SEEN_COROUTINE = 1 << 26,
    SEEN_OTHER = 1 << 27,
    SEEN_RETURN = 1 << 28, /* beside the flags of the frame that returned */

    SEEN_INTS = SEEN_INT | SEEN_NEGATIVE,
    SEEN_NUMBERS = SEEN_INTS | SEEN_FLOAT,
    SEEN_STR = SEEN_ASCII | SEEN_WIDE_STR,
};

/* Whether something was seen, and nothing but `sorts`. */
ALWAYS_INLINE bool seen_only(uint32_t seen, uint32_t sorts) { return seen && !(seen & ~sorts); }

typedef enum {
    TARGET_UNKNOWN = PLAN_COUNT,
    TARGET_FUNCTION,       /* a Python function, of the code of `callee`; `number` counts its defaults */
    TARGET_BOUND_METHOD,   /* the same inside a method object */
    TARGET_CLASS,          /* `type`, at `version`, whose __init__ is `value`; `number` counts its defaults */
    TARGET_SPECIAL_METHOD, /* the first operand's type, at `version`, has the function `value`; `number` is the second's
                            */
    TARGET_ALWAYS_TRUE,    /* a type at `version` that has no truth of its own */
    TARGET_BY_IDENTITY,    /* types at `version` and `number` that compare as `object` does */
    TARGET_BUILTIN,        /* the intrinsic `number`, whose definition or type is `value` */
    TARGET_GLOBAL,         /* the stamps are `version` and `number`, and the cell is `value` */
} target_kind;

/* One kind of object that an instruction has met. */
typedef struct {
    vm_site site;
    uint8_t kind; /* a plan_kind or a target_kind */
    bool has_self;
    uint8_t binding; /* how a value in a class binds to the class */
    uint16_t size;   /* of a class's instances, with what goes before them */
    uint16_t basic_size, preheader;
    uint32_t meta_version;
    PyTypeObject *type;
    PyObject *name;
    uintptr_t shape;
    struct jit_profile *callee; /* counted */
} jit_sample;

enum { BINDS_NOT, BINDS_CLASS_METHOD, BINDS_STATIC_METHOD, BINDS_AS_METHOD, BINDS_OTHERWISE };

enum { MOST_SAMPLES = 4 };

typedef struct {
    uint32_t seen[3];     /* operands b, c and a; for a call, its first arguments */
    uint32_t loop_end;    /* at the head of a loop: the last instruction that jumps back here */
    uint8_t observations; /* still to be made */
    uint8_t countdown;    /* runs left until a region is compiled from here; zero if none is wanted */
    uint8_t sample_count, compilations;
    bool has_run : 1, has_changed : 1; /* since a region last relied on it */
    bool is_varied : 1;                /* it has met more than the samples can tell */
    bool is_unreliable : 1;            /* compiled code kept leaving here, so it is left to the interpreter */
    bool overflows : 1;                /* its results outgrow a word */
    bool cannot_peel : 1;
    jit_sample *samples;
    jit_region *region;
} jit_site;

typedef struct jit_profile {
    vm_unit *unit; /* NULL once the unit is gone or is being traced */
    int references, inlined_count;
    bool cannot_inline;
    jit_site sites[];
} jit_profile;

/* The unit's profile, made on first use. NULL if it cannot have one. */
jit_profile *profile_of(vm_unit *unit);

/* Gives the unit its own handlers back, and drops its reference to the profile. */
void profile_detach(jit_profile *self);
void profile_release(jit_profile *self);

/* The instruction that a copy at the foot of a loop repeats; any other instruction itself. */
ALWAYS_INLINE vm_instruction *profile_original(vm_instruction *ip)
{
    return ip->op == VM_ITERATE ? vm_offset_by(ip, ip->body) - 1 : ip;
}

ALWAYS_INLINE jit_site *profile_site(jit_profile *self, vm_instruction *ip)
{
    return &self->sites[profile_original(ip) - self->unit->instructions];
}

/* Sets the instruction's handler by what its site now needs: a region, observation or neither. */
void profile_patch(jit_profile *self, vm_instruction *ip);

/* Notes the operands of an instruction that is about to run. */
void profile_record(jit_profile *self, vm_instruction *ip, vm_frame *frame);

uint32_t profile_sort_of(PyObject *value);
