/* vm/translate/steps.h: bytecode decoded and verified, ready for translation. */
#pragma once

#include "base/vector.h"
#include "vm/unit.h"

enum { NO_STEP = -1 };

/* One bytecode instruction, or half of one that names two variables. */
typedef struct {
    uint8_t op;
    bool is_label; /* something jumps here */
    bool is_second_half;
    bool is_queued;
    uint32_t arg;
    uint32_t start, offset; /* of the first EXTENDED_ARG, and of the opcode */
    int32_t target;         /* the step that it jumps to */
    int32_t handler;        /* an index into `catches`, or -1 */
    int32_t depth;          /* of the stack before it; -1 if it cannot be reached */
    uint32_t instruction;   /* the first one that it was translated to */
    uint64_t maybe_null;    /* a bit for each of the first stack positions */
    uint64_t maybe_unbound; /* and for each of the first variables */
} step;

typedef struct {
    PyCodeObject *code;
    step *steps;
    int count;
    int deepest;
    VECTOR(vm_catch) catches; /* whose targets are steps */
} step_list;

/* Fills in a zeroed list, which the caller frees whatever happens. A load of a variable that may be unbound becomes
 * LOAD_FAST_CHECK. */
int steps_read(step_list *list, PyCodeObject *code);
void steps_free(step_list *list);
