/* modules/sre/program.h: a regular expression as a graph of nodes, and the matcher that walks it.
 *
 * The re package emits a flat code. compile.c checks it and turns it into nodes; it also works out, for each node,
 * which characters can come next on a way to success, so that the matcher rarely tries a way that cannot work, and
 * rarely has to remember one.
 */
#pragma once

#include "types/str/str.h"

#define RE_MAX_REPEAT UINT32_MAX

/* Exact for the first 256 characters. */
typedef struct {
    uint64_t bits[4];
    bool may_be_wide; /* may hold others too */
    bool at_end;      /* for a node's `ahead`: the end of the text will do */
} re_set;

ALWAYS_INLINE bool re_set_has(const re_set *set, Py_UCS4 narrow) { return set->bits[narrow >> 6] >> (narrow & 63) & 1; }

typedef enum {
    RE_PASS, /* only while compiling */
    RE_FAIL,
    RE_ACCEPT,
    RE_LITERAL,    /* `min` characters, which are every other word from code[1] */
    RE_ONE,        /* one character of `set` */
    RE_GREEDY,     /* from `min` to `max` characters of `set` */
    RE_POSSESSIVE, /* the same, giving none back */
    RE_LAZY,
    RE_SPLIT, /* `next`, or else `other` */
    RE_MARK,  /* stores the position in register `slot` */
    RE_ANCHOR,
    RE_BACKREFERENCE,
    RE_IF_GROUP,   /* `next` if the group has matched, `other` if not */
    RE_LOOP_START, /* resets registers `slot` (the count) and `slot` + 1 (where the latest round began) */
    RE_LOOP,       /* `next` is the body and `other` the way out */
    RE_LAZY_LOOP,
    RE_ENTER,     /* starts an atomic group or an assertion, `min` characters back; `slot` remembers the stack */
    RE_ENTER_NOT, /* the same for a negative assertion; `other` is the way on if the body fails */
    RE_LEAVE_ATOMIC,
    RE_LEAVE_ASSERTION,
    RE_LEAVE_NOT,
} re_operation;

typedef struct re_node re_node;
typedef union {
    uint32_t index; /* while compiling */
    const re_node *node;
} re_link;

struct re_node {
    uint8_t operation;
    uint8_t variant;       /* an anchor's code, or a backreference's opcode */
    bool never_gives_back; /* in Latin-1 text, no character of `set` can start what follows */
    uint32_t slot, min, max;
    re_link next, other;
    const uint32_t *code; /* the instruction behind `set`, which decides for wide characters */
    re_set set, ahead;
};

/* What the first few characters of a match can be, each taken alone. A search passes over the rest without a branch. */
typedef struct {
    uint8_t length;
    uint8_t refusals[257]; /* by character, with all wide ones last: bit i is set if it cannot stand at place i */
} re_sieve;

typedef struct {
    re_node *nodes;
    size_t node_count;
    const re_node *start;
    uint32_t mark_count, register_count, shortest;
    bool anchored;              /* can match only at the start of the text */
    const re_node *leading_run; /* a first repeat whose failure rules out every start that it covers, or NULL */
    PyObject *prefix;           /* a str that every match starts with, or NULL */
    re_sieve *sieve;            /* made once enough text has been searched */
    size_t unsieved;
    bool uses_locale;
    const void *locale; /* the one that the sets were made for */
} re_program;

/* The program refers to `code`, which must outlive it. */
int re_compile(re_program *program, const uint32_t *code, size_t length, uint32_t groups);
void re_program_free(re_program *program);
/* NULL, with no exception, if there is no memory or nothing to gain. */
re_sieve *re_sieve_new(const re_program *program);
/* Remakes the sets if the locale has changed. */
void re_follow_locale(re_program *program);

typedef enum { RE_MATCH, RE_FULL_MATCH, RE_SEARCH } re_mode;

typedef struct {
    const re_node *node;
    Py_ssize_t first, second;
} re_frame;

/* Serves any number of runs on one text. */
typedef struct {
    text_view text;    /* up to the end position */
    Py_ssize_t start;  /* where to begin; after a match, where it began */
    Py_ssize_t end;    /* after a match, where it ended */
    bool must_advance; /* refuse an empty match at `start` */
    Py_ssize_t last_group;
    Py_ssize_t *registers; /* first the marks, two for each group, which are -1 while unset */
    re_frame *stack, *stack_end;
    Py_ssize_t inline_registers[32];
    re_frame inline_stack[96];
} re_matcher;

int re_matcher_init(re_matcher *self, const re_program *program);
void re_matcher_release(re_matcher *self);
/* Returns 1 for a match, 0 for none, or -1. */
int re_run(re_matcher *self, re_program *program, re_mode mode);
