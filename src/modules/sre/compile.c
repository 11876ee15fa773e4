/* modules/sre/compile.c: checks the code of a regular expression, and makes its graph of nodes. */
#include "base/vector.h"
#include "modules/sre/code.h"
#include "modules/sre/program.h"
#include "types/exception/exception.h"

typedef struct {
    VECTOR(re_node) nodes;
    re_program *program;
    uint32_t tail; /* the node whose `next` the following one becomes */
    bool refers_to_groups;
} graph;

typedef const uint32_t *cursor;

/* An instruction adds fewer nodes than this before its body, or after it. */
enum { NODES_PER_STEP = 8 };

#define NODE(index) (&self->nodes.items[index])

static bool make_room(graph *self)
{
    return vector_reserve(&self->nodes, self->nodes.count + NODES_PER_STEP) || PyErr_NoMemory();
}

static uint32_t add_loose(graph *self, re_node node)
{
    *NODE(self->nodes.count) = node;
    return (uint32_t)self->nodes.count++;
}

static void go_to(graph *self, uint32_t node)
{
    NODE(self->tail)->next.index = node;
    self->tail = node;
}

static uint32_t add(graph *self, re_node node)
{
    go_to(self, add_loose(self, node));
    return self->tail;
}

/* Goes on from the `other` of a node. */
static void continue_from_other(graph *self, uint32_t node)
{
    NODE(node)->other.index = self->tail = add_loose(self, (re_node){RE_PASS});
}

static uint32_t take_registers(graph *self, uint32_t count) { return (self->program->register_count += count) - count; }

/* The place that the offset at `at` leads to, if it is at least `least` words on and not past `end`. */
static cursor follow(cursor at, cursor end, uint32_t least)
{
    return at < end && *at >= least && *at <= end - at ? at + *at : NULL;
}

static void fill_set(re_node *node)
{
    node->set = (re_set){.may_be_wide = sre_unit_may_be_wide(node->code)};
    uint32_t bitmap[SRE_BITMAP_WORDS];
    sre_unit_bitmap(node->code, bitmap);
    memcpy(node->set.bits, bitmap, sizeof bitmap);
}

static void add_unit(graph *self, re_node node)
{
    self->program->uses_locale |= sre_unit_uses_locale(node.code);
    fill_set(&node);
    add(self, node);
}

/* Compiles the instructions up to `end`, and sets *consumes if they cannot match the empty text. Leaves room for
 * NODES_PER_STEP nodes. */
static bool add_sequence(graph *self, cursor at, cursor end, bool *consumes);

/* These take the address of an instruction, and return that of the next or NULL. */

static cursor add_instruction(graph *self, cursor at, cursor end, bool *consumes);

static cursor add_branch(graph *self, cursor at, cursor end, bool *consumes)
{
    uint32_t join = add_loose(self, (re_node){RE_PASS});
    bool all_consume = true;
    cursor after = NULL;
    for (at++; at < end && *at;) {
        cursor following = follow(at, end - 1, 3);
        if (!following || following[-2] != SRE_JUMP || !follow(following - 1, end, 2) ||
            (after && after != following - 1 + following[-1]))
            return NULL;
        after = following - 1 + following[-1];
        uint32_t split = *following ? add(self, (re_node){RE_SPLIT}) : 0;
        bool one_consumes = false;
        if (!add_sequence(self, at + 1, following - 2, &one_consumes))
            return NULL;
        all_consume &= one_consumes;
        go_to(self, join);
        if (split)
            continue_from_other(self, split);
        at = following;
    }
    *consumes |= all_consume;
    return after == at + 1 ? after : NULL;
}

static cursor add_condition(graph *self, cursor at, cursor end)
{
    if (end - at < 3 || at[1] >= self->program->mark_count / 2 || at[2] < 2 || at[2] >= end - at)
        return NULL;
    cursor otherwise = at + 1 + at[2], after = otherwise, yes_end = otherwise;
    uint32_t test = add(self, (re_node){RE_IF_GROUP, .slot = 2 * at[1]}), join = add_loose(self, (re_node){RE_PASS});
    self->refers_to_groups = true;
    bool ignored = false;
    /* A jump that ends the first part, and is no operand, leads over a second. */
    for (cursor step = at + 3; step < yes_end;) {
        if (*step == SRE_JUMP && step + 2 == otherwise) {
            yes_end = step;
            after = follow(step + 1, end, 1);
        } else if (!make_room(self) || !(step = add_instruction(self, step, yes_end, &ignored))) {
            return NULL;
        }
    }
    if (!after || !make_room(self))
        return NULL;
    go_to(self, join);
    continue_from_other(self, test);
    if (!add_sequence(self, otherwise, after, &ignored))
        return NULL;
    go_to(self, join);
    return after;
}

/* Compiles a body between `enter` and a node that leaves it. */
static bool add_enclosed(graph *self, re_node enter, re_operation leave, cursor at, cursor end, bool *consumes)
{
    enter.slot = take_registers(self, 1);
    uint32_t start = add(self, enter);
    if (!add_sequence(self, at, end, consumes))
        return false;
    add(self, (re_node){leave, .slot = enter.slot});
    if (leave == RE_LEAVE_NOT)
        continue_from_other(self, start);
    return true;
}

static cursor add_group(graph *self, cursor at, cursor end, bool *consumes)
{
    bool is_atomic = *at == SRE_ATOMIC_GROUP, is_negative = *at == SRE_ASSERT_NOT, ignored = false;
    cursor after = follow(at + 1, end, is_atomic ? 2 : 3);
    if (!after || after[-1] != SRE_SUCCESS)
        return NULL;
    re_node enter = {is_negative ? RE_ENTER_NOT : RE_ENTER, .min = is_atomic ? 0 : at[2]};
    re_operation leave = is_atomic ? RE_LEAVE_ATOMIC : is_negative ? RE_LEAVE_NOT : RE_LEAVE_ASSERTION;
    return add_enclosed(self, enter, leave, at + (is_atomic ? 2 : 3), after - 1, is_atomic ? consumes : &ignored)
               ? after
               : NULL;
}

static cursor add_run(graph *self, cursor at, cursor end, bool *consumes)
{
    cursor after = follow(at + 1, end, 5);
    if (!after || after[-1] != SRE_SUCCESS || at[2] > at[3])
        return NULL;
    *consumes |= at[2] > 0;
    if (at[4] == SRE_FAILURE && after == at + 6) {
        add(self, (re_node){at[2] ? RE_FAIL : RE_PASS});
        return after;
    }
    re_operation operation = at[2] == at[3] || *at == SRE_POSSESSIVE_REPEAT_ONE ? RE_POSSESSIVE
                             : *at == SRE_REPEAT_ONE                            ? RE_GREEDY
                                                                                : RE_LAZY;
    size_t length = sre_unit_length(at + 4, after - 1);
    if (!length || at + 5 + length != after)
        return NULL;
    add_unit(self, (re_node){operation, .min = at[2], .max = at[3], .code = at + 4});
    return after;
}

/* A loop needs no registers if it need not count and its body cannot be empty: then it is a choice that recurs. */
static void simplify_loop(graph *self, uint32_t start, uint32_t loop, uint32_t body_end, bool body_consumes)
{
    re_node *node = NODE(loop);
    bool is_optional = node->min == 0 && node->max == 1;
    if (!is_optional && (!body_consumes || node->min > 1 || node->max != RE_MAX_REPEAT))
        return;
    *NODE(start) = (re_node){RE_PASS, .next.index = node->min ? node->next.index : loop};
    if (is_optional)
        NODE(body_end)->next = node->other;
    *node = node->operation == RE_LOOP ? (re_node){RE_SPLIT, .next = node->next, .other = node->other}
                                       : (re_node){RE_SPLIT, .next = node->other, .other = node->next};
}

/* A possessive loop is atomic as a whole, and so is each round. */
static cursor add_loop(graph *self, cursor at, cursor end, bool *consumes)
{
    cursor last = follow(at + 1, end - 1, 3);
    bool is_possessive = *at == SRE_POSSESSIVE_REPEAT, body_consumes = false;
    if (!last || at[2] > at[3] ||
        (is_possessive ? *last != SRE_SUCCESS : *last != SRE_MAX_UNTIL && *last != SRE_MIN_UNTIL))
        return NULL;
    uint32_t slot = take_registers(self, is_possessive ? 3 : 2);
    if (is_possessive)
        add(self, (re_node){RE_ENTER, .slot = slot + 2});
    uint32_t start = add(self, (re_node){RE_LOOP_START, .slot = slot});
    uint32_t loop =
        add(self, (re_node){*last == SRE_MIN_UNTIL ? RE_LAZY_LOOP : RE_LOOP, .slot = slot, .min = at[2], .max = at[3]});
    if (!(is_possessive ? add_enclosed(self, (re_node){RE_ENTER}, RE_LEAVE_ATOMIC, at + 4, last, &body_consumes)
                        : add_sequence(self, at + 4, last, &body_consumes)))
        return NULL;
    uint32_t body_end = add(self, (re_node){RE_PASS});
    go_to(self, loop);
    continue_from_other(self, loop);
    simplify_loop(self, start, loop, body_end, body_consumes);
    if (is_possessive)
        add(self, (re_node){RE_LEAVE_ATOMIC, .slot = slot + 2});
    *consumes |= body_consumes && at[2] > 0;
    return last + 1;
}

static cursor add_instruction(graph *self, cursor at, cursor end, bool *consumes)
{
    if (stack_check(" while compiling a regular expression") < 0)
        return NULL;
    bool has_operand = end - at >= 2;
    switch (*at) {
    case SRE_FAILURE: add(self, (re_node){RE_FAIL}); return at + 1;
    case SRE_SUCCESS: add(self, (re_node){RE_ACCEPT}); return at + 1;
    case SRE_INFO: return follow(at + 1, end, 1);
    case SRE_BRANCH: return add_branch(self, at, end, consumes);
    case SRE_GROUPREF_EXISTS: return add_condition(self, at, end);
    case SRE_ASSERT:
    case SRE_ASSERT_NOT:
    case SRE_ATOMIC_GROUP: return add_group(self, at, end, consumes);
    case SRE_REPEAT_ONE:
    case SRE_MIN_REPEAT_ONE:
    case SRE_POSSESSIVE_REPEAT_ONE: return add_run(self, at, end, consumes);
    case SRE_REPEAT:
    case SRE_POSSESSIVE_REPEAT: return add_loop(self, at, end, consumes);
    case SRE_MARK:
        if (!has_operand || at[1] >= self->program->mark_count)
            return NULL;
        add(self, (re_node){RE_MARK, .slot = at[1]});
        return at + 2;
    case SRE_AT:
        if (!has_operand || at[1] >= SRE_AT_COUNT)
            return NULL;
        add(self, (re_node){RE_ANCHOR, (uint8_t)at[1]});
        return at + 2;
    case SRE_GROUPREF:
    case SRE_GROUPREF_IGNORE:
    case SRE_GROUPREF_LOC_IGNORE:
    case SRE_GROUPREF_UNI_IGNORE:
        if (!has_operand || at[1] >= self->program->mark_count / 2)
            return NULL;
        self->refers_to_groups = true;
        add(self, (re_node){RE_BACKREFERENCE, (uint8_t)*at, .slot = 2 * at[1]});
        return at + 2;
    }
    size_t length = sre_unit_length(at, end);
    if (!length)
        return NULL;
    *consumes = true;
    if (*at != SRE_LITERAL) {
        add_unit(self, (re_node){RE_ONE, .code = at});
        return at + length;
    }
    while (at + length + 2 <= end && at[length] == SRE_LITERAL)
        length += 2;
    add(self, (re_node){RE_LITERAL, .min = (uint32_t)(length / 2), .code = at});
    return at + length;
}

static bool add_sequence(graph *self, cursor at, cursor end, bool *consumes)
{
    while (make_room(self) && at < end) {
        if (!(at = add_instruction(self, at, end, consumes)))
            return false;
    }
    return !error_occurred();
}

/* Looking ahead. */

static const re_set anything = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}, true, true};

static re_set combine(re_set a, const re_set *b, bool intersect)
{
    for (int i = 0; i < 4; i++)
        a.bits[i] = intersect ? a.bits[i] & b->bits[i] : a.bits[i] | b->bits[i];
    a.may_be_wide = intersect ? a.may_be_wide && b->may_be_wide : a.may_be_wide || b->may_be_wide;
    a.at_end = intersect ? a.at_end && b->at_end : a.at_end || b->at_end;
    return a;
}

static re_set set_of(Py_UCS4 c)
{
    re_set set = {.may_be_wide = c > 0xff};
    set.bits[c >> 6 & 3] = (uint64_t)(c <= 0xff) << (c & 63);
    return set;
}

static re_set look_ahead(const re_node *node, bool trusts_sets)
{
    const re_set *next = &node->next.node->ahead, *other = &node->other.node->ahead,
                 *own = trusts_sets ? &node->set : &anything;
    switch (node->operation) {
    case RE_FAIL: return (re_set){0};
    case RE_LITERAL: return set_of(node->code[1]);
    case RE_ONE: return *own;
    case RE_GREEDY:
    case RE_POSSESSIVE:
    case RE_LAZY: return node->min ? *own : combine(*own, next, false);
    case RE_SPLIT:
    case RE_IF_GROUP:
    case RE_LOOP:
    case RE_LAZY_LOOP: return combine(*next, other, false);
    case RE_LOOP_START: return node->next.node->min ? node->next.node->next.node->ahead : *next;
    case RE_MARK: return *next;
    case RE_ENTER: return node->min ? anything : *next;
    case RE_ENTER_NOT: return *other;
    case RE_ANCHOR: {
        bool needs_line_end = node->variant >= SRE_AT_END && node->variant <= SRE_AT_END_STRING;
        return needs_line_end ? combine((re_set){{1 << '\n'}, .at_end = true}, next, true) : *next;
    }
    /* What follows an atomic group must not steer the choices made inside it. */
    default: return anything;
    }
}

static bool same_set(const re_set *a, const re_set *b)
{
    return memcmp(a->bits, b->bits, sizeof a->bits) == 0 && a->may_be_wide == b->may_be_wide && a->at_end == b->at_end;
}

static void analyse(re_program *program)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (re_node *node = program->nodes + program->node_count; node-- > program->nodes;) {
            re_set ahead = look_ahead(node, !program->uses_locale);
            changed |= !same_set(&ahead, &node->ahead);
            node->ahead = ahead;
        }
    }
    for (re_node *node = program->nodes; node < program->nodes + program->node_count; node++) {
        if (node->operation != RE_GREEDY || program->uses_locale)
            continue;
        re_set shared = combine(node->set, &node->next.node->ahead, true);
        node->never_gives_back = !(shared.bits[0] | shared.bits[1] | shared.bits[2] | shared.bits[3]);
    }
}

static int plan_search(re_program *program, bool refers_to_groups)
{
    const re_node *first = program->start;
    while (first->operation == RE_MARK)
        first = first->next.node;
    program->anchored = first->operation == RE_ANCHOR &&
                        (first->variant == SRE_AT_BEGINNING || first->variant == SRE_AT_BEGINNING_STRING);
    if ((first->operation == RE_GREEDY || first->operation == RE_LAZY) && first->max == RE_MAX_REPEAT &&
        !refers_to_groups)
        program->leading_run = first;
    STR_BUILDER(prefix);
    for (bool whole = true; whole; first = first->next.node) {
        whole = first->operation == RE_LITERAL || first->operation == RE_MARK || first->operation == RE_ANCHOR;
        for (uint32_t i = 0; first->operation == RE_LITERAL && i < first->min; i++)
            builder_add_character(&prefix, Py_MIN(first->code[2 * i + 1], TEXT_MAX_CHARACTER));
    }
    return (prefix.length || prefix.failed) && !(program->prefix = builder_finish(&prefix)) ? -1 : 0;
}

/* Drops the nodes that do nothing, and turns indices into pointers. */
static int link_nodes(graph *self)
{
    re_program *program = self->program;
    uint32_t *places = heap_alloc(self->nodes.count * sizeof *places);
    for (size_t i = 0; places && i < self->nodes.count; i++)
        places[i] = NODE(i)->operation == RE_PASS ? UINT32_MAX : (uint32_t)program->node_count++;
    if (!places || !(program->nodes = heap_alloc(program->node_count * sizeof(re_node)))) {
        heap_free(places);
        return PyErr_NoMemory(), -1;
    }
    for (size_t i = self->nodes.count; i-- > 0;) {
        size_t target = i;
        while (places[target] == UINT32_MAX)
            target = NODE(target)->next.index;
        places[i] = places[target];
    }
    for (size_t i = 0; i < self->nodes.count; i++) {
        re_node node = *NODE(i);
        node.next.node = &program->nodes[places[node.next.index]];
        node.other.node = &program->nodes[places[node.other.index]];
        if (node.operation != RE_PASS)
            program->nodes[places[i]] = node;
    }
    program->start = &program->nodes[places[0]];
    heap_free(places);
    return 0;
}

int re_compile(re_program *program, const uint32_t *code, size_t length, uint32_t groups)
{
    *program = (re_program){.mark_count = 2 * groups, .register_count = 2 * groups};
    graph self = {.program = program};
    bool ignored = false, valid = length && code[length - 1] == SRE_SUCCESS && make_room(&self);
    if (valid)
        add_loose(&self, (re_node){RE_PASS});
    /* The last word may turn out to be an operand, which would leave the graph with no end. */
    valid = valid && add_sequence(&self, code, code + length, &ignored) &&
            self.nodes.items[self.tail].operation == RE_ACCEPT;
    int status = valid              ? link_nodes(&self)
                 : error_occurred() ? -1
                                    : error_format(PyExc_RuntimeError, "invalid SRE code");
    vector_free(&self.nodes);
    if (status < 0)
        return -1;
    program->shortest = *code == SRE_INFO && code[1] >= 4 ? code[3] : 0;
    analyse(program);
    return plan_search(program, self.refers_to_groups);
}

void re_program_free(re_program *program)
{
    heap_free(program->nodes);
    heap_free(program->sieve);
    Py_XDECREF(program->prefix);
}

void re_follow_locale(re_program *program)
{
    /* The C library has one table of character classes for each locale. */
    const void *locale = *__ctype_b_loc();
    for (size_t i = 0; locale != program->locale && i < program->node_count; i++) {
        if (program->nodes[i].code && program->nodes[i].operation != RE_LITERAL)
            fill_set(&program->nodes[i]);
    }
    program->locale = locale;
}
