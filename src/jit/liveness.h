/* jit/liveness.h: where each value of the graph is needed, counted in positions along the order of blocks. */
#pragma once

#include "jit/ir.h"

typedef struct {
    int position;
    int end;       /* the last position at which the value must exist; a snapshot needs it past its node */
    int first_use; /* heads a list in `uses`, in rising order, of the nodes that want it in a register */
    int use_count; /* in nodes, moves and snapshots */
    bool crosses_call;
    bool is_on_stack; /* frames may be rebuilt from it while a call is under way */
} value_life;

typedef struct {
    int position, next;
} value_use;

typedef struct {
    value_life lives[IR_MOST_NODES];
    value_use uses[IR_MOST_NODES * IR_INPUTS + 1];
    bool makes_calls;
    int block_start[IR_MOST_BLOCKS], block_end[IR_MOST_BLOCKS];
} graph_liveness;

extern graph_liveness liveness;

/* Removes the nodes that nothing needs, and fills in `liveness` for the rest. */
void liveness_analyse(void);

/* The first position from `position` on at which a node wants the value in a register, or INT_MAX. */
int liveness_next_use(ir_ref value, int position);
