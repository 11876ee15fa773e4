/* jit/build/nodes.c: emits nodes, folding constants and reusing what the path has already computed or checked. */
#include "jit/build/builder.h"

graph_builder builder;

ir_ref emit(ir_node node)
{
    ir_ref ref = ir_make(node);
    if (builder.path->is_dead)
        return ref;
    bool leaks = ir_is_virtual(node.in[0]) || ir_is_virtual(node.in[1]) || ir_is_virtual(node.in[2]) ||
                 ir_is_virtual(node.in[3]);
    assert(!leaks || graph.overflowed || builder.must_restart);
    if (!(graph.overflowed |= leaks))
        ir_append(builder.path->block, ref);
    return ref;
}

ir_ref word_constant(const void *bits)
{
    return ir_constant(AS_WORD, (intptr_t)bits, bits ? 0 : IR_IMMORTAL | IR_MAY_BE_NULL);
}
ir_ref bits_constant(uintptr_t bits) { return word_constant((void *)bits); }
ir_ref int_constant(int64_t value) { return ir_constant(AS_INT, value, 0); }

ir_ref float_constant(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ir_constant(AS_FLOAT, bits, 0);
}

ir_ref object_constant(PyObject *object)
{
    return object ? ir_constant(AS_WORD, (intptr_t)object, IR_READABLE | (_Py_IsImmortal(object) ? IR_IMMORTAL : 0))
                  : word_constant(NULL);
}

PyObject *known_object(ir_ref value)
{
    return ir_is_constant(value) && (ir_at(value)->flags & IR_READABLE) ? (PyObject *)ir_at(value)->bits : NULL;
}

/* Facts. */

static bool are_alike(const ir_node *a, const ir_node *b)
{
    return a->in[0] == b->in[0] && a->op == b->op && a->offset == b->offset && a->in[1] == b->in[1] &&
           a->condition == b->condition && a->width == b->width && a->memory == b->memory &&
           (a->representation == AS_FLOAT) == (b->representation == AS_FLOAT);
}

static uint32_t key_of(const ir_node *pattern)
{
    return ((pattern->in[0] * 61u + pattern->in[1]) * 127u + (uint32_t)pattern->offset + pattern->op) * MEMORY_KINDS +
           pattern->memory;
}

/* A bit for the key of each fact that any path of this graph has had. Most searches end here. */
static uint64_t keys_in_use[256];

static uint32_t key_bit(uint32_t key) { return key * 0x9E3779B1u >> 18; }

void forget_all_facts(void) { memset(keys_in_use, 0, sizeof keys_in_use); }

bool facts_are_alike(fact a, fact b)
{
    return a.value == b.value && (a.pattern == b.pattern || are_alike(ir_at(a.pattern), ir_at(b.pattern)));
}

static fact *find_fact(const ir_node *pattern)
{
    uint32_t key = key_of(pattern);
    if (!(keys_in_use[key_bit(key) / 64] >> key_bit(key) % 64 & 1))
        return NULL;
    for (fact *each = builder.path->facts + builder.path->fact_count; each-- > builder.path->facts;) {
        if (each->key == key && are_alike(ir_at(each->pattern), pattern))
            return each;
    }
    return NULL;
}

ir_ref recall(ir_node pattern)
{
    const fact *known = find_fact(&pattern);
    return known ? known->value : 0;
}

static void add_fact(ir_ref pattern, ir_ref value)
{
    path *self = builder.path;
    if (self->fact_count == MOST_FACTS) { /* the earliest are the likeliest to hold through a loop */
        memmove(self->facts + MOST_FACTS / 3, self->facts + MOST_FACTS / 2, MOST_FACTS / 2 * sizeof(fact));
        self->fact_count = MOST_FACTS / 3 + MOST_FACTS / 2;
    }
    uint32_t key = key_of(ir_at(pattern));
    keys_in_use[key_bit(key) / 64] |= (uint64_t)1 << key_bit(key) % 64;
    self->facts[self->fact_count++] = (fact){key, pattern, value};
}

void remember(ir_node pattern, ir_ref value)
{
    if (ir_is_virtual(pattern.in[0]) || ir_is_virtual(pattern.in[1])) /* another object may come to have its node */
        return;
    fact *known = find_fact(&pattern);
    if (known)
        known->value = value;
    else
        add_fact(ir_make(pattern), value);
}

static ir_ref emit_once(ir_node node)
{
    ir_ref ref = recall(node);
    if (!ref && (ref = emit(node)))
        add_fact(ref, ref);
    return ref;
}

/* Memory. */

ir_node node_at(ir_op op, address place)
{
    int width = place.width ? place.width : 8;
    if (ir_is_constant(place.index) && ir_at(place.index)->magnitude < 24) {
        place.offset += (int32_t)ir_at(place.index)->bits * width;
        place.index = 0;
    } else if (ir_is_constant(place.index)) {
        place.index = emit((ir_node){IR_OR, AS_INT, .in = {place.index, int_constant(0)}});
    }
    return (ir_node){op,
                     .width = width,
                     .scale = __builtin_ctz(width),
                     .memory = place.memory,
                     .in = {place.base, place.index},
                     .offset = place.offset};
}

static ir_ref load_with(ir_representation representation, address from, int flags)
{
    int field = ir_is_virtual(from.base) ? field_index_at(from) : -1;
    if (ir_is_virtual(from.base))
        return field >= 0 && held_at(field)->value ? held_at(field)->value : word_constant(NULL);
    ir_node node = node_at(IR_LOAD, from);
    node.representation = representation;
    node.flags = flags | (CHANGES_GLOBALS >> from.memory & 1 ? IR_ANCHORED : 0);
    node.magnitude = node.width * 8;
    return from.memory == MEMORY_VOLATILE ? emit(node) : emit_once(node);
}

ir_ref load(address from) { return load_with(AS_WORD, from, 0); }
ir_ref load_optional(address from) { return load_with(AS_WORD, from, IR_MAY_BE_NULL); }

ir_ref load_as(ir_representation representation, address from)
{
    ir_ref value = load_with(representation, from, 0);
    /* A guard may have shown it to equal a constant of another representation. */
    if (ir_is_constant(value))
        return ir_constant(representation, ir_at(value)->bits, 0);
    assert(ir_at(value)->representation == representation || builder.path->is_dead || builder.must_repeat);
    return value;
}

void forget_memories(uint32_t kinds)
{
    path *self = builder.path;
    int kept = 0;
    for (int i = 0; i < self->fact_count; i++) {
        if (!(kinds >> memory_of(self->facts[i]) & 1))
            self->facts[kept++] = self->facts[i];
    }
    self->fact_count = kept;
    if (kinds & CHANGES_GLOBALS)
        self->anchored_from = graph.node_count;
    builder.clock++;
    for (uint32_t rest = kinds; rest; rest &= rest - 1)
        self->changed_at[__builtin_ctz(rest)] = builder.clock;
}

void forget_memory(memory_kind memory) { forget_memories(1u << memory); }

void remember_load(address from, ir_ref value)
{
    if (from.memory == MEMORY_VOLATILE)
        return;
    ir_node pattern = node_at(IR_LOAD, from);
    pattern.representation = ir_at(value)->representation;
    remember(pattern, value);
}

void initialise(address to, ir_ref value)
{
    if (ir_is_virtual(to.base)) {
        set_field(to, (held){value, HOLD_WORD});
        return;
    }
    ir_node node = node_at(IR_STORE, to);
    node.in[2] = value;
    emit(node);
    remember_load(to, value);
}

void store(address to, ir_ref value)
{
    if (!ir_is_virtual(to.base))
        forget_memory(to.memory);
    initialise(to, value);
}

/* Arithmetic on words. */

ir_ref compute(ir_op op, ir_ref left, ir_ref right)
{
    ir_representation representation = ir_at(left)->representation;
    bool adds = op == IR_ADD || op == IR_SUBTRACT;
    if (ir_is_constant(right) && !ir_at(right)->bits && (adds || op == IR_OR))
        return left;
    if (ir_is_constant(left) && ir_is_constant(right) && adds)
        return ir_constant(
            representation,
            op == IR_ADD ? ir_at(left)->bits + ir_at(right)->bits : ir_at(left)->bits - ir_at(right)->bits, 0);
    return emit((ir_node){op, representation, .magnitude = 64, .in = {left, right}});
}

ir_ref call_c(ir_representation result, const void *function, ir_ref first, ir_ref second, ir_ref third)
{
    return emit((ir_node){IR_CALL, result, IR_MAY_BE_NULL, .magnitude = 64, .in = {first, second, third},
                          .bits = (intptr_t)function});
}

ir_ref gather(const ir_ref *values, int count, int first)
{
    graph.scratch_words = Py_MAX(graph.scratch_words, count);
    for (int i = 0; i < count; i++)
        initialise(SCRATCH(i), values[i]);
    return emit((ir_node){IR_SCRATCH, AS_WORD, .offset = first * (int32_t)sizeof(void *)});
}

/* Tests. */

static ir_node pattern_of(test self)
{
    return (ir_node){IR_GUARD, .condition = self.condition & ~1, .in = {self.left, self.right}};
}

static int compare_constants(ir_condition condition, const ir_node *left, const ir_node *right)
{
    int64_t a = left->bits, b = right->bits;
    double x, y;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    bool is_float = left->representation == AS_FLOAT;
    switch (condition) {
    case IF_EQUAL: return is_float ? x == y : a == b;
    case IF_LESS: return is_float ? x < y : a < b;
    case IF_AT_MOST: return is_float ? x <= y : a <= b;
    case IF_BELOW: return (uint64_t)a < (uint64_t)b;
    default: return (a & b) != 0;
    }
}

/* Whether a reference is known to differ from a constant by the type that each has. */
static bool differs_by_type(ir_ref value, ir_ref constant)
{
    PyObject *object = known_object(constant);
    if (!ir_is_constant(constant) || ir_at(constant)->representation != AS_WORD || (!object && ir_at(constant)->bits))
        return false;
    const PyTypeObject *type = known_type(value);
    return type && (object || ir_at(value)->representation == AS_WORD) &&
           (object ? Py_TYPE(object) != type : ir_is_constant(constant) && !ir_at(constant)->bits);
}

int test_outcome(test self)
{
    int plain = (int)self.condition & ~1;
    int truth = -1;
    if (plain == IF_EQUAL &&
        (ir_is_virtual(self.left) || ir_is_virtual(self.right) || differs_by_type(self.left, self.right) ||
         (self.left == self.right && !ir_is_float(self.left))))
        truth = self.left == self.right;
    else if (ir_is_constant(self.left) && ir_is_constant(self.right))
        truth = compare_constants(plain, ir_at(self.left), ir_at(self.right));
    else if (recall(pattern_of(self)))
        truth = (int)ir_at(recall(pattern_of(self)))->bits;
    return truth < 0 ? -1 : truth ^ (int)(self.condition & 1);
}

void assume(test self)
{
    if (self.condition == IF_EQUAL && ir_is_constant(self.right) && !ir_is_float(self.left) &&
        ir_at(self.left)->op == IR_LOAD) {
        /* From here on the load gives the constant, which folds later checks and leaves this one as its only use. */
        for (fact *each = builder.path->facts; each < builder.path->facts + builder.path->fact_count; each++) {
            if (each->value == self.left && ir_at(each->pattern)->op == IR_LOAD &&
                (ir_at(each->pattern)->memory <= MEMORY_SHAPE || (ir_at(self.right)->flags & IR_IMMORTAL))) {
                each->value = self.right;
                if (ir_at(each->pattern)->memory <= MEMORY_SHAPE)
                    return;
            }
        }
    }
    if (ir_at(self.left)->op != IR_LOAD || ir_at(self.left)->memory != MEMORY_VOLATILE)
        remember(pattern_of(self), int_constant(!(self.condition & 1)));
}

/* A test of a bool that was made from another test is that test. */
static test simplified(test self)
{
    const ir_node *choice = ir_at(self.left);
    if (choice->op != IR_SELECT || (self.condition & ~1) != IF_EQUAL || !ir_is_constant(self.right) ||
        !ir_is_constant(choice->in[2]) || !ir_is_constant(choice->in[3]) ||
        (choice->in[2] == self.right) == (choice->in[3] == self.right))
        return self;
    return (test){choice->condition ^ (choice->in[3] == self.right) ^ (self.condition & 1), choice->in[0],
                  choice->in[1]};
}

void guard_as(ir_exit_kind kind, test self)
{
    self = simplified(self);
    int outcome = test_outcome(self);
    if (outcome == 1)
        return;
    if (outcome == 0) {
        ir_place(builder.path->block);
        emit((ir_node){IR_LEAVE, .before = snapshot_before(kind)});
        builder.path->is_dead = true;
        return;
    }
    emit((ir_node){IR_GUARD, .condition = self.condition, .in = {self.left, self.right},
                   .before = snapshot_before(kind)});
    assume(self);
}

void guard(ir_condition condition, ir_ref left, ir_ref right) { guard_as(EXIT_GUARD, (test){condition, left, right}); }

path *branch(test self)
{
    self = simplified(self);
    int outcome = builder.path->is_dead ? 1 : test_outcome(self);
    path *present = builder.path, *other = outcome == 0 ? present : NULL;
    if (outcome >= 0 || !(other = fork_path())) {
        switch_to(outcome ? present : NULL);
        return other;
    }
    ir_place(present->block);
    int blocks[] = {ir_new_block(), ir_new_block()};
    emit((ir_node){IR_BRANCH, .condition = self.condition, .in = {self.left, self.right},
                   .target = {blocks[0], blocks[1]}});
    present->block = blocks[0];
    other->block = blocks[1];
    switch_to(other);
    assume(negated(self));
    switch_to(present);
    assume(self);
    return other;
}

ir_ref select_if(test self, ir_ref if_true, ir_ref if_false)
{
    self = simplified(self);
    int outcome = test_outcome(self);
    if (outcome >= 0)
        return outcome ? if_true : if_false;
    const ir_node *a = ir_at(if_true), *b = ir_at(if_false);
    return emit((ir_node){IR_SELECT, a->representation, a->flags & b->flags & IR_IMMORTAL, self.condition,
                          .magnitude = Py_MAX(a->magnitude, b->magnitude),
                          .in = {self.left, self.right, if_true, if_false}});
}

ir_ref bool_of(test self)
{
    ir_ref result = select_if(self, object_constant(Py_True), object_constant(Py_False));
    if (!ir_is_constant(result))
        remember_type(result, &PyBool_Type);
    return result;
}

/* Types. */

static address type_field(ir_ref object) { return FIELD(object, PyObject, ob_type, MEMORY_FIXED); }

PyTypeObject *known_type(ir_ref value)
{
    if (ir_at(value)->representation > AS_WORD)
        return ir_is_float(value) ? &PyFloat_Type : &PyLong_Type;
    if (ir_is_virtual(value))
        return (PyTypeObject *)ir_layout_of(value)->type;
    PyObject *object = known_object(value);
    if (object && (Py_TYPE(object)->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) && !PyModule_Check(object))
        return Py_TYPE(object);
    ir_ref type = recall(node_at(IR_LOAD, type_field(value)));
    return ir_is_constant(type) ? (PyTypeObject *)ir_at(type)->bits : NULL;
}

ir_ref type_of(ir_ref object)
{
    return known_type(object) ? word_constant(known_type(object)) : load(type_field(object));
}

void guard_type(ir_ref object, const PyTypeObject *type) { guard(IF_EQUAL, type_of(object), word_constant(type)); }

void guard_not_null(ir_ref object)
{
    if (ir_at(object)->flags & IR_MAY_BE_NULL)
        guard(IF_NOT_EQUAL, object, word_constant(NULL));
}

bool may_be_null(ir_ref object)
{
    return (ir_at(object)->flags & IR_MAY_BE_NULL) && test_outcome(is_null(object)) != 0;
}

void remember_type(ir_ref object, const PyTypeObject *type) { remember_load(type_field(object), word_constant(type)); }

test has_version(ir_ref object, uint32_t version)
{
    return (test){IF_EQUAL, load(FIELD(type_of(object), PyTypeObject, tp_version_tag, MEMORY_FIXED)),
                  bits_constant(version)};
}
