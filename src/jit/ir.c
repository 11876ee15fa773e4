/* jit/ir.c: making, printing and checking graphs. */
#include "jit/ir.h"

#include "jit/profile.h"

ir_graph graph;

static ir_ref constants[128]; /* chained through `next` */

void ir_reset(void)
{
    memset(&graph, 0, offsetof(ir_graph, nodes) + sizeof(ir_node));
    memset(constants, 0, sizeof constants);
    graph.node_count = graph.snapshot_count = graph.block_count = 1;
}

ir_ref ir_make(ir_node node)
{
    ir_ref ref = IR_APPEND(nodes, node_count);
    graph.nodes[ref] = node;
    return ref;
}

ir_ref ir_constant(ir_representation representation, int64_t bits, int flags)
{
    ir_ref *chain = &constants[(uint64_t)bits * 0x9E3779B97F4A7C15u >> 57];
    for (ir_ref ref = *chain; ref && !graph.overflowed; ref = ir_at(ref)->next) {
        if (ir_at(ref)->bits == bits && ir_at(ref)->representation == representation) {
            ir_at(ref)->flags |= flags;
            return ref;
        }
    }
    uint64_t size = bits < 0 ? -(uint64_t)bits : (uint64_t)bits;
    return *chain =
               ir_make((ir_node){IR_CONSTANT, representation, flags, .magnitude = size ? 64 - __builtin_clzll(size) : 0,
                                 .next = *chain, .bits = bits});
}

ir_ref ir_virtual(ir_layout layout)
{
    for (int i = 0; i < graph.layout_count; i++) {
        const ir_layout *known = &graph.layouts[i];
        if (known->type == layout.type && known->first == layout.first && known->count == layout.count &&
            known->detail == layout.detail && known->thrower == layout.thrower && known->catcher == layout.catcher)
            return graph.virtuals[i];
    }
    int index = IR_APPEND(layouts, layout_count);
    graph.layouts[index] = layout;
    return graph.virtuals[index] = ir_make((ir_node){IR_VIRTUAL, AS_WORD, .offset = index});
}

int ir_new_block(void)
{
    int block = IR_APPEND(blocks, block_count);
    graph.blocks[block] = (ir_block){0};
    return block;
}

void ir_place(int block)
{
    if (!graph.blocks[block].is_placed)
        graph.order[IR_APPEND(order, placed_count)] = block;
    graph.blocks[block].is_placed = true;
}

void ir_append(int block, ir_ref ref)
{
    ir_block *self = &graph.blocks[block];
    *(self->last ? &ir_at(self->last)->next : &self->first) = ref;
    self->last = ref;
}

bool ir_has_effect(ir_op op)
{
#define X(name, kind) kind,
    static const bool effects[] = {IR_OP_LIST(X)};
#undef X
    return effects[op];
}

static void print_value(FILE *file, ir_ref ref)
{
    if (ir_is_constant(ref))
        fprintf(file, ir_at(ref)->representation == AS_INT ? " %ld" : " %#lx", ir_at(ref)->bits);
    else if (ir_is_virtual(ref))
        fprintf(file, " %s@%d", ir_layout_of(ref)->type->tp_name, ir_layout_of(ref)->first);
    else if (ref)
        fprintf(file, " v%d", ref);
}

static void print_snapshot(FILE *file, const char *label, int index)
{
    if (!index)
        return;
    const ir_snapshot *snapshot = &graph.snapshots[index];
    const vm_unit *unit = graph.frames[snapshot->frame].profile->unit;
    fprintf(file, "  %s %s:%d {", label, PyUnicode_AsUTF8(unit->code->co_name),
            PyCode_Addr2Line(unit->code, 2 * (int)vm_place_of(unit, snapshot->resume)->offset));
    for (const ir_entry *entry = &graph.entries[snapshot->first_entry];
         entry < &graph.entries[snapshot->first_entry + snapshot->entry_count]; entry++) {
        fprintf(file, " %d%c", entry->slot == SLOT_DYING ? -1 : entry->slot, "-fobl#vw"[entry->hold]);
        print_value(file, entry->value);
    }
    fputs(" }", file);
}

static void print_node(FILE *file, ir_ref ref)
{
#define X(name, kind) #name,
    static const char *const names[] = {IR_OP_LIST(X)};
#undef X
    static const char *const conditions[] = {"==", "!=", "<", "!<", "<=", "!<=", "u<", "u>=", "&", "!&"};
    const ir_node *node = ir_at(ref);
    fprintf(file, "    v%-4d %c %s", ref, " wif"[node->representation], names[node->op]);
    if (node->op == IR_GUARD || node->op == IR_BRANCH || node->op == IR_SELECT)
        fprintf(file, " %s", conditions[node->condition]);
    for (int i = 0; i < IR_INPUTS; i++)
        print_value(file, node->in[i]);
    if (node->offset)
        fprintf(file, " %+d", node->offset);
    for (int i = 0; i < 2 && node->target[i]; i++)
        fprintf(file, " -> b%d", node->target[i]);
    for (int i = 0; i < node->move_count; i++) {
        fprintf(file, ", v%d =", graph.moves[node->first_move + i].phi);
        print_value(file, graph.moves[node->first_move + i].value);
    }
    print_snapshot(file, "before", node->before);
    print_snapshot(file, "after", node->after);
    fputc('\n', file);
}

void ir_print(FILE *file)
{
    for (int i = 0; i < graph.placed_count; i++) {
        fprintf(file, "  b%d%s:\n", graph.order[i], graph.blocks[graph.order[i]].loop_end ? " (loop)" : "");
        IR_EACH_NODE(ref, graph.order[i])
            print_node(file, ref);
    }
}

/* Verification. */

typedef struct {
    uint16_t block_of[IR_MOST_NODES], dominator[IR_MOST_BLOCKS], rank[IR_MOST_BLOCKS];
} dominance;

static void require(bool condition, ir_ref ref, const char *fault)
{
    if (condition)
        return;
    ir_print(stderr);
    fprintf(stderr, "v%d %s\n", ref, fault);
    abort();
}

static int common_dominator(const dominance *tree, int a, int b)
{
    while (a != b) {
        int *later = tree->rank[a] > tree->rank[b] ? &a : &b;
        *later = tree->dominator[*later];
    }
    return a;
}

static void require_available(const dominance *tree, ir_ref value, int block, ir_ref user)
{
    if (value && !ir_is_constant(value))
        require(tree->block_of[value] && common_dominator(tree, tree->block_of[value], block) == tree->block_of[value],
                user, "uses a value that may not have been computed");
}

/* Each field that a snapshot has belongs to an object that it has too, or the field's reference would be lost. */
static void verify_snapshot(const dominance *tree, int index, int block, ir_ref user)
{
    uint64_t fields = 0, covered = 0;
    for (int i = 0; index && i < graph.snapshots[index].entry_count; i++) {
        const ir_entry *entry = &graph.entries[graph.snapshots[index].first_entry + i];
        fields |= entry->slot < FIELD_SLOTS ? (uint64_t)1 << entry->slot : 0;
        require((entry->hold == HOLD_VIRTUAL) == ir_is_virtual(entry->value), user, "mistakes a virtual object");
        if (entry->hold == HOLD_VIRTUAL) {
            covered |= layout_fields(ir_layout_of(entry->value));
            continue;
        }
        require_available(tree, entry->value, block, user);
        require(entry->hold == HOLD_WORD ||
                    (entry->hold == HOLD_UNBOXED) == (ir_at(entry->value)->representation != AS_WORD),
                user, "mistakes a number for a reference");
    }
    require(!(fields & ~covered), user, "has a field that no object owns");
}

void ir_verify(void)
{
    static dominance tree;
    memset(&tree, 0, sizeof tree);
    for (int i = 0; i < graph.placed_count; i++)
        tree.rank[graph.order[i]] = i;
    for (int i = 0; i < graph.placed_count; i++) {
        int block = graph.order[i];
        require(i == 0 || tree.dominator[block], graph.blocks[block].first,
                "begins a block with no earlier predecessor");
        require(ir_at(graph.blocks[block].last)->op >= IR_GOTO, graph.blocks[block].last, "leaves its block open");
        IR_EACH_NODE(ref, block) {
            const ir_node *node = ir_at(ref);
            for (int k = 0; k < IR_INPUTS; k++)
                require_available(&tree, node->in[k], block, ref);
            for (int k = 0; k < node->move_count; k++)
                require_available(&tree, graph.moves[node->first_move + k].value, block, ref);
            verify_snapshot(&tree, node->before, block, ref);
            verify_snapshot(&tree, node->after, block, ref);
            tree.block_of[ref] = block;
            for (int k = 0; k < 2 && node->target[k]; k++) {
                int target = node->target[k];
                require(graph.blocks[target].is_placed, ref, "jumps to a block that is not placed");
                if (tree.rank[target] > i)
                    tree.dominator[target] =
                        tree.dominator[target] ? common_dominator(&tree, tree.dominator[target], block) : block;
            }
        }
    }
}
