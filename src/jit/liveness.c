/* jit/liveness.c: removes dead nodes and measures the lives of the others. */
#include "jit/liveness.h"

graph_liveness liveness;

static void need(ir_ref value) { liveness.lives[value].use_count++; }

static void each_in_snapshot(int index, void (*visit)(ir_ref value, int position), int position)
{
    for (int i = 0; index && i < graph.snapshots[index].entry_count; i++)
        visit(graph.entries[graph.snapshots[index].first_entry + i].value, position);
}

static void need_at(ir_ref value, int position) { need(value); }

/* Nodes are numbered after their inputs, so one pass backwards finds all but what the phis need. */
static void count_uses(void)
{
    static bool counted[IR_MOST_NODES], move_counted[IR_MOST_MOVES];
    memset(counted, 0, graph.node_count);
    memset(move_counted, 0, graph.move_count);
    for (bool changed = true; changed;) {
        for (int ref = graph.node_count - 1; ref > 0; ref--) {
            const ir_node *node = ir_at(ref);
            if (counted[ref] || !(liveness.lives[ref].use_count || ir_has_effect(node->op)))
                continue;
            counted[ref] = true;
            for (int i = 0; i < IR_INPUTS; i++)
                need(node->in[i]);
            each_in_snapshot(node->before, need_at, 0);
            each_in_snapshot(node->after, need_at, 0);
        }
        changed = false;
        for (int i = 0; i < graph.move_count; i++) {
            if (!move_counted[i] && liveness.lives[graph.moves[i].phi].use_count) {
                need(graph.moves[i].value);
                changed = move_counted[i] = true;
            }
        }
    }
}

static void remove_dead_nodes(int block)
{
    for (ir_ref *link = &graph.blocks[block].first; *link;) {
        ir_node *node = ir_at(*link);
        if (!liveness.lives[*link].use_count && !ir_has_effect(node->op)) {
            *link = node->next;
            continue;
        }
        int kept = 0;
        for (int i = 0; i < node->move_count; i++) {
            if (liveness.lives[graph.moves[node->first_move + i].phi].use_count)
                graph.moves[node->first_move + kept++] = graph.moves[node->first_move + i];
        }
        node->move_count = kept;
        link = &node->next;
    }
}

/* The loops around the block being measured, the outermost first. */
static struct {
    int start, end;
} loops[IR_MOST_BLOCKS];
static int loop_depth;

/* A value from before a loop is needed again in its next round. */
static void keep_until(ir_ref value, int position)
{
    value_life *life = &liveness.lives[value];
    for (int i = 0; i < loop_depth; i++) {
        if (loops[i].start > life->position)
            position = Py_MAX(position, loops[i].end + 1);
    }
    life->end = Py_MAX(life->end, position);
}

static void keep_on_stack(ir_ref value, int position) { liveness.lives[value].is_on_stack = true; }

static void measure_block(int block)
{
    while (loop_depth && loops[loop_depth - 1].end < liveness.block_start[block])
        loop_depth--;
    if (graph.blocks[block].loop_end) {
        loops[loop_depth].start = liveness.block_start[block];
        loops[loop_depth++].end = liveness.block_end[graph.blocks[block].loop_end];
    }
    IR_EACH_NODE(ref, block) {
        const ir_node *node = ir_at(ref);
        int position = liveness.lives[ref].position;
        for (int i = 0; i < IR_INPUTS; i++)
            keep_until(node->in[i], position);
        for (int i = 0; i < node->move_count; i++)
            keep_until(graph.moves[node->first_move + i].value, position);
        each_in_snapshot(node->before, keep_until, position + 1);
        each_in_snapshot(node->after, keep_until, position + 1);
        if (ir_is_call(node))
            each_in_snapshot(node->before, keep_on_stack, 0);
        liveness.makes_calls |= ir_is_call(node) || node->op == IR_SCRATCH;
    }
}

void liveness_analyse(void)
{
    static ir_ref in_order[IR_MOST_NODES];
    memset(liveness.lives, 0, graph.node_count * sizeof(value_life));
    count_uses();
    int count = 0;
    for (int i = 0; i < graph.placed_count; i++) {
        int block = graph.order[i];
        remove_dead_nodes(block);
        liveness.block_start[block] = 2 * count + 2;
        IR_EACH_NODE(ref, block) {
            in_order[count++] = ref;
            liveness.lives[ref].position = liveness.lives[ref].end = 2 * count;
        }
        liveness.block_end[block] = 2 * count;
    }
    loop_depth = 0;
    liveness.makes_calls = false;
    for (int i = 0; i < graph.placed_count; i++)
        measure_block(graph.order[i]);

    for (int use = 0, next_call = INT_MAX; count-- > 0;) {
        const ir_node *node = ir_at(in_order[count]);
        value_life *life = &liveness.lives[in_order[count]];
        life->crosses_call = next_call < life->end;
        if (ir_is_call(node))
            next_call = life->position;
        for (int i = 0; i < IR_INPUTS; i++) {
            if (node->in[i]) {
                liveness.uses[++use] = (value_use){life->position, liveness.lives[node->in[i]].first_use};
                liveness.lives[node->in[i]].first_use = use;
            }
        }
    }
}

int liveness_next_use(ir_ref value, int position)
{
    for (int use = liveness.lives[value].first_use; use; use = liveness.uses[use].next) {
        if (liveness.uses[use].position >= position)
            return liveness.uses[use].position;
    }
    return INT_MAX;
}
