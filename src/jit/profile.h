/* jit/profile.h: what the instructions of a warm function have met, and the regions compiled from it.
 *
 * An instruction is observed by displacing its handler. A profile holds no reference to any object: what a sample
 * points to may be dead, and may be read only by compiled code that has checked the sample's version tag.
 */
#pragma once

#include "jit/region.h"
#include "vm/ops/plans.h"

/* The sorts of value that the builder has special code for. X(NAME, the exact type, if the sort has only one). */
#define ALL_SORTS(X)                                                              \
    X(INT, &PyLong_Type)       /* of at most two digits */                        \
    X(NEGATIVE, &PyLong_Type)  /* beside INT */                                   \
    X(WORD, &PyLong_Type)      /* from there up to 2**64 */                       \
    X(WORD_BASE, &PyLong_Type) /* 2**64 itself */                                 \
    X(BIG_INT, &PyLong_Type)                                                      \
    X(ASCII, &PyUnicode_Type) /* and compact */                                   \
    X(WIDE_STR, &PyUnicode_Type)                                                  \
    X(RANGE, &PyRange_Type) /* of machine words */                                \
    X(DOUBLES, array_type)                                                        \
    X(INT32S, array_type)                                                         \
    X(UINT8S, array_type)                                                         \
    X(UINT32S, array_type)                                                        \
    X(LONGS, array_type)                                                          \
    X(INT64S, array_type)                                                         \
    X(NONE, Py_TYPE(Py_None))                                                     \
    X(DICT_SUBCLASS, NULL)                                                        \
    X(TUPLE_SUBCLASS, NULL) /* that is indexed and iterated over as a tuple is */ \
    X(OTHER, NULL)                                                                \
    EXACT_SORTS(X)

/* Those that the type alone tells. */
#define EXACT_SORTS(X)                          \
    X(FLOAT, &PyFloat_Type)                     \
    X(COMPLEX, &PyComplex_Type)                 \
    X(LIST, &PyList_Type)                       \
    X(TUPLE, &PyTuple_Type)                     \
    X(BOOL, &PyBool_Type)                       \
    X(DICT, &PyDict_Type)                       \
    X(SET, &PySet_Type)                         \
    X(FROZENSET, &PyFrozenSet_Type)             \
    X(BYTES, &PyBytes_Type)                     \
    X(BYTEARRAY, &PyByteArray_Type)             \
    X(SLICE, &PySlice_Type)                     \
    X(KEYS, &PyDictKeys_Type)                   \
    X(VALUES, &PyDictValues_Type)               \
    X(ITEMS, &PyDictItems_Type)                 \
    X(RANGE_ITERATOR, &PyRangeIter_Type)        \
    X(LIST_ITERATOR, &PyListIter_Type)          \
    X(REVERSED_LIST, &PyListRevIter_Type)       \
    X(TUPLE_ITERATOR, &PyTupleIter_Type)        \
    X(ASCII_ITERATOR, &str_ascii_iterator_type) \
    X(KEY_ITERATOR, &PyDictIterKey_Type)        \
    X(VALUE_ITERATOR, &PyDictIterValue_Type)    \
    X(ITEM_ITERATOR, &PyDictIterItem_Type)      \
    X(SET_ITERATOR, &PySetIter_Type)            \
    X(ENUMERATE, &PyEnum_Type)                  \
    X(ZIP, &PyZip_Type)                         \
    X(GENERATOR, &PyGen_Type)                   \
    X(COROUTINE, &PyCoro_Type)

typedef uint64_t sort_set;

// clang-format off
#define X(NAME, type) SORT_##NAME,
enum { ALL_SORTS(X) SORT_COUNT };
#undef X

#define X(NAME, type) SEEN_##NAME = (sort_set)1 << SORT_##NAME,
enum {
    ALL_SORTS(X)
    SEEN_INTS = SEEN_INT | SEEN_NEGATIVE,
    SEEN_UNSIGNED = SEEN_INT | SEEN_WORD,
    SEEN_LONG_INTS = SEEN_WORD | SEEN_WORD_BASE | SEEN_BIG_INT,
    SEEN_ANY_INT = SEEN_INTS | SEEN_LONG_INTS,
    SEEN_NUMBERS = SEEN_INTS | SEEN_FLOAT,
    SEEN_STR = SEEN_ASCII | SEEN_WIDE_STR,
    SEEN_ARRAYS = SEEN_DOUBLES | SEEN_INT32S | SEEN_UINT8S | SEEN_UINT32S | SEEN_LONGS | SEEN_INT64S,
    SEEN_SETS = SEEN_SET | SEEN_FROZENSET,
    SEEN_SCALARS = SEEN_NUMBERS | SEEN_LONG_INTS | SEEN_STR | SEEN_BYTES | SEEN_BOOL | SEEN_NONE,
};
#undef X
// clang-format on

/* The one type that all of the sorts have, or NULL. */
const PyTypeObject *type_of_sorts(sort_set sorts);
/* The sorts that an instance of exactly this type can have. */
sort_set sorts_of_type(const PyTypeObject *type);

/* The type codes of the sorts of array, from DOUBLES on. */
#define ARRAY_SORT_CODES "diBIlq"

/* Whether something was seen, and nothing but `sorts`. */
ALWAYS_INLINE bool seen_only(sort_set seen, sort_set sorts) { return seen && !(seen & ~sorts); }

typedef enum {
    TARGET_UNKNOWN = PLAN_COUNT,
    TARGET_PYTHON,         /* Python code that compiled code cannot call */
    TARGET_FUNCTION,       /* a Python function, of the code of `callee`; `number` counts its defaults */
    TARGET_BOUND_METHOD,   /* the same inside a method object */
    TARGET_INSTANCE,       /* an instance of a class, at `version`, whose __call__ is `value`; `number` likewise */
    TARGET_CLASS,          /* `type`, at `version`, whose __init__ is `value`; `number` likewise */
    TARGET_BARE_CLASS,     /* the same with no __init__ and no arguments */
    TARGET_NEW,            /* the same with the static method `value` for __new__, and no __init__ */
    TARGET_HOOK,           /* a type, at `version`, whose __getattr__ or __setattr__ is `method` */
    TARGET_DESCRIPTOR,     /* one that has the descriptor `value`, whose type has `method` at `meta_version` */
    TARGET_SPECIAL_METHOD, /* the function `value`; its operands' types are at `version` and, unless zero, `number` */
    TARGET_DECORATED,      /* a type, at `version`, that has the class method or static method `value` */
    TARGET_STOP,           /* StopIteration is raised: the class if `is_immortal`, and else an instance */
    TARGET_DICT,        /* a subclass of dict, at `version`, that does this as dict does; `value` may be __missing__ */
    TARGET_TUPLE_FIELD, /* an attribute of a named tuple, at `version`, that is item `number` */
    TARGET_ALWAYS_TRUE, /* a type at `version` that has no truth of its own */
    TARGET_BY_IDENTITY, /* types at `version` and `number` that compare as `object` does */
    TARGET_BUILTIN, /* a function with the definition `value`, which is `name` if that is immortal; `number` is its row
                       among the intrinsics */
    TARGET_BUILTIN_METHOD, /* the same for the immortal descriptor `value`, called on `type`, at `version` if it is a
                              class */
    TARGET_BUILTIN_TYPE,   /* the same for the immortal type `value` */
    TARGET_OBJECT_INIT,    /* object.__init__, which is `value`, with no arguments */
    TARGET_CALLABLE,       /* anything else that is written in C */
    TARGET_NEW_TUPLE,      /* tuple.__new__, which is `method`, for the class `type` at `version` */
    TARGET_GLOBAL,         /* the stamps are `version` and `number`, and the cell is `value` */
} target_kind;

enum { MOST_SPREAD_KEYWORDS = 4 };

/* What a call with * and ** spreads. */
typedef struct {
    bool is_list, has_dict;
    uint8_t positional, keywords;
    uint8_t parameters[MOST_SPREAD_KEYWORDS]; /* that the keywords name */
} spread_shape;

/* One kind of object that an instruction has met. */
typedef struct {
    vm_site site;
    uint8_t kind; /* a plan_kind or a target_kind */
    bool has_self, is_immortal, has_finalizer;
    bool has_many_shapes; /* that all have the attribute in the same slot */
    uint8_t binding;      /* how a value in a class binds to the class */
    uint16_t size;        /* of a class's instances, with what goes before them */
    uint16_t basic_size, preheader;
    uint16_t flags; /* for the frame of a method that does the instruction's work */
    uint32_t meta_version;
    spread_shape spread;
    PyTypeObject *type;
    PyObject *name, *method;
    uintptr_t shape;
    struct jit_profile *callee; /* counted */
} jit_sample;

enum { BINDS_NOT, BINDS_CLASS_METHOD, BINDS_STATIC_METHOD, BINDS_AS_METHOD, BINDS_OTHERWISE };

enum { MOST_SAMPLES = 8, JIT_MOST_ARGUMENTS = 24 };

/* What a YIELD has in place of the sorts of a second operand. */
enum { RESUMED_BY_LOOP = 1, RESUMED_BY_C = 2 };

/* An instruction goes down a step each time that compiled code keeps leaving at it. */
typedef enum {
    TRUSTED,     /* compiled for what it has met */
    WIDENED,     /* the same, but its results outgrow a word, or it meets an unusual case */
    BOXED,       /* arithmetic that outgrows long_ints.c too */
    GENERIC,     /* compiled to a call of the protocol */
    INTERPRETED, /* not compiled */
} site_standing;

typedef struct {
    sort_set seen[3];     /* operands b, c and a; for a call, its first arguments */
    uint32_t loop_end;    /* at the head of a loop: the last instruction that jumps back here */
    uint32_t changed_at;  /* by profile_clock */
    uint8_t observations; /* still to be made */
    uint8_t runs;         /* that were observed */
    uint8_t loud_runs;    /* of those, in which C needed the frames */
    uint8_t raising_runs; /* and in which C raised */
    uint8_t countdown;    /* runs left until a region is compiled from here; zero if none is wanted */
    uint8_t compilations;
    uint8_t sample_count : 4, standing : 4;
    bool is_stale : 1; /* what it has met is forgotten when it is next observed */
    bool has_overflowed : 1;
    bool has_unsampled : 1;   /* it has met operands that have no special method in Python */
    bool calls_back : 1;      /* its C calls objects, such as functions that need no frame */
    bool is_varied : 1;       /* it has met more than the samples can tell */
    bool needs_traceback : 1; /* what it raises is left to the interpreter */
    jit_sample *samples;
    jit_region *region;
} jit_site;

/* How an argument gets to a subroutine. */
typedef enum { PASS_LENT, PASS_OWNED, PASS_INT, PASS_FLOAT } passing;

/* A function compiled for one way of calling it. While a region that calls it exists, it has code. */
typedef struct jit_subroutine {
    struct jit_subroutine *next;
    struct jit_profile *profile;
    vm_handler code;
    jit_region *region;
    uint64_t passings; /* two bits for the function, and for each argument */
    uint32_t flags;    /* of the frame that it stands for */
    uint8_t result;    /* an ir_representation */
    uint8_t compilations;
    bool is_under_way;
} jit_subroutine;

typedef struct jit_profile {
    vm_unit *unit; /* NULL once the unit is gone or is being traced */
    int references, dependants;
    int length; /* of the instructions that have run */
    jit_subroutine *subroutines;
    jit_subroutine *callback;        /* the one of them that C calls, or NULL */
    int calls_from_c;                /* since that was last compiled */
    vm_instruction *generator_start; /* its MAKE_GENERATOR, if it has one */
    bool has_loops;
    bool needs_frame;     /* it often runs an instruction that is not compiled */
    bool needs_generator; /* the generators that it makes cannot be virtual */
    bool is_kept_apart;   /* it is never inlined */
    bool returns_boxes;
    bool has_started_afresh;
    jit_site sites[];
} jit_profile;

/* Ticks whenever a site learns something. */
extern uint32_t profile_clock;

/* The unit's profile, made on first use. NULL if it cannot have one. */
jit_profile *profile_of(vm_unit *unit);

/* How many of its variables a call fills. */
ALWAYS_INLINE int parameter_count(const vm_unit *unit)
{
    return unit->code->co_argcount + unit->code->co_kwonlyargcount + !!(unit->code->co_flags & CO_VARARGS) +
           !!(unit->code->co_flags & CO_VARKEYWORDS);
}

/* The parameter that a keyword names, or -1. */
ALWAYS_INLINE int find_parameter(const PyCodeObject *code, PyObject *name)
{
    for (int i = code->co_posonlyargcount; i < code->co_argcount + code->co_kwonlyargcount; i++) {
        if (PyTuple_GET_ITEM(code->co_localsplusnames, i) == name)
            return i;
    }
    return -1;
}

/* The function's subroutine for a way of calling it, which may have no code yet. NULL if memory ran out. */
jit_subroutine *profile_subroutine(jit_profile *self, uint64_t passings, uint32_t flags, ir_representation result);

/* Gives the unit its own handlers back, and drops its reference to the profile. */
void profile_detach(jit_profile *self);
void profile_release(jit_profile *self);
void profile_forget_site(jit_site *site);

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

/* Has the instructions observed again, as one that has met something new seldom does so alone. The first time that
 * `afresh` is asked for, they forget the past. */
void profile_observe_again(jit_profile *self, bool afresh);

/* Notes the operands of an instruction that is about to run. */
void profile_record(jit_profile *self, vm_instruction *ip, vm_frame *frame);

void profile_note_callback(jit_site *site);

sort_set profile_sort_of(PyObject *value);
