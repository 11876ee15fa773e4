/* jit/build/loops.c: making and stepping the iterators of ranges and sequences. */
#include "jit/build/builder.h"
#include "types/iterator/iterator.h"
#include "types/range.h"
#include "types/str/str.h"
#include "vm/generators/generator.h"

#define RANGE_WORD(iterator, member, memory) ((address){iterator, 0, offsetof(range_iterator, words.member), memory})

ir_ref make_range_iterator(ir_ref first, ir_ref step, ir_ref count)
{
    ir_ref iterator =
        allocate_object(ROUND_UP(sizeof(range_iterator), HEAP_ALIGN), 0, word_constant(&PyRangeIter_Type), false);
    initialise(RANGE_WORD(iterator, next, MEMORY_ITERATOR), first);
    initialise(RANGE_WORD(iterator, step, MEMORY_FIXED), step);
    initialise(RANGE_WORD(iterator, remaining, MEMORY_ITERATOR), count);
    return iterator;
}

static const PyTypeObject *iterator_type(uint32_t sort)
{
    switch (sort) {
    case SEEN_RANGE_ITERATOR: return &PyRangeIter_Type;
    case SEEN_LIST_ITERATOR: return &PyListIter_Type;
    case SEEN_TUPLE_ITERATOR: return &PyTupleIter_Type;
    case SEEN_ASCII_ITERATOR: return &str_ascii_iterator_type;
    case SEEN_ENUMERATE: return &PyEnum_Type;
    case SEEN_ZIP: return &PyZip_Type;
    default: return NULL;
    }
}

bool build_get_iterator(void)
{
    uint32_t sort = builder.site->seen[0];
    ir_ref iterable = slot_value(builder.ip->b);
    if (iterator_type(sort)) {
        guard_type(iterable, iterator_type(sort));
        return finish(slot_pass(builder.ip->b));
    }
    if (sort != SEEN_RANGE && sort != SEEN_LIST && sort != SEEN_TUPLE)
        return false;
    iterable = slot_object(builder.ip->b);
    if (sort == SEEN_RANGE) {
        guard_type(iterable, &PyRange_Type);
        guard(IF_EQUAL, load(FIELD(iterable, range_object, big_length, MEMORY_FIXED)), word_constant(NULL));
        ir_ref first = load_as(AS_INT, FIELD(iterable, range_object, words.next, MEMORY_FIXED));
        ir_ref step = load_as(AS_INT, FIELD(iterable, range_object, words.step, MEMORY_FIXED));
        return finish(owned(make_range_iterator(
            first, step, load_as(AS_INT, FIELD(iterable, range_object, words.remaining, MEMORY_FIXED)))));
    }
    guard_type(iterable, sized_type(sort));
    ir_ref type = word_constant(sort == SEEN_LIST ? &PyListIter_Type : &PyTupleIter_Type);
    ir_ref iterator = allocate_object(ROUND_UP(sizeof(sequence_iterator), HEAP_ALIGN), 0, type, true);
    initialise(FIELD(iterator, sequence_iterator, index, MEMORY_ITERATOR), int_constant(0));
    initialise(FIELD(iterator, sequence_iterator, sequence, MEMORY_ITERATED), slot_take(builder.ip->b));
    return finish(owned(iterator));
}

/* GET_AWAITABLE and GET_YIELD_FROM_ITER, of an object that is its own iterator. */
bool build_get_delegate(bool awaits)
{
    if (builder.site->seen[0] != (awaits ? SEEN_COROUTINE : SEEN_GENERATOR))
        return false;
    ir_ref object = slot_object(listed_slot(0));
    guard_type(object, awaits ? &PyCoro_Type : &PyGen_Type);
    if (awaits)
        guard(IF_NOT_EQUAL, load_as(AS_INT, FIELD(object, generator, state, MEMORY_FIXED)),
              int_constant(GENERATOR_DELEGATING));
    return finish(slot_pass(listed_slot(0)));
}

/* One step of a simple iterator, in parts, so that zip can look at both before it moves either. */
typedef struct {
    ir_ref iterator, sequence, position;
    uint32_t sort;
    test has_more;
} stepper;

static bool is_simple(uint32_t sort) { return iterator_type(sort) && sort != SEEN_ENUMERATE && sort != SEEN_ZIP; }

static uint32_t sequence_sort(uint32_t sort)
{
    return sort == SEEN_LIST_ITERATOR ? SEEN_LIST : sort == SEEN_TUPLE_ITERATOR ? SEEN_TUPLE : SEEN_ASCII;
}

static stepper look_ahead(ir_ref iterator, uint32_t sort)
{
    stepper self = {iterator, .sort = sort};
    guard_type(iterator, iterator_type(sort));
    if (sort == SEEN_RANGE_ITERATOR) {
        self.position = load_as(AS_INT, RANGE_WORD(iterator, remaining, MEMORY_ITERATOR));
        self.has_more = (test){IF_LESS, int_constant(0), self.position};
        return self;
    }
    guard_not_null(self.sequence = load_optional(FIELD(iterator, sequence_iterator, sequence, MEMORY_ITERATED)));
    self.position = load_as(AS_INT, FIELD(iterator, sequence_iterator, index, MEMORY_ITERATOR));
    self.has_more = (test){IF_BELOW, self.position, length_of(self.sequence, sized_type(sequence_sort(sort)))};
    return self;
}

static held advance(const stepper *self)
{
    if (self->sort != SEEN_RANGE_ITERATOR) {
        store(FIELD(self->iterator, sequence_iterator, index, MEMORY_ITERATOR),
              compute(IR_ADD, self->position, int_constant(1)));
        return sequence_item(self->sequence, sequence_sort(self->sort), self->position);
    }
    ir_ref value = load_as(AS_INT, RANGE_WORD(self->iterator, next, MEMORY_ITERATOR));
    ir_ref step = load_as(AS_INT, RANGE_WORD(self->iterator, step, MEMORY_FIXED));
    store(RANGE_WORD(self->iterator, next, MEMORY_ITERATOR), compute(IR_ADD, value, step));
    store(RANGE_WORD(self->iterator, remaining, MEMORY_ITERATOR),
          compute(IR_SUBTRACT, self->position, int_constant(1)));
    return as_held(value);
}

/* Ends the loop on a path where the iterator has no more. One that has ended lets go of its sequence. */
static void end_loop(path *ended, const stepper *self)
{
    path *present = builder.path;
    switch_to(ended);
    if (ended) {
        if (self->sequence) {
            store(FIELD(self->iterator, sequence_iterator, sequence, MEMORY_ITERATED), word_constant(NULL));
            mark_dying(owned(self->sequence));
        }
        pop_operands();
        end_instruction(vm_offset_by(builder.ip, builder.ip->jump));
    }
    switch_to(present);
}

/* Goes on where there is another item, if that is possible. */
static bool split_at_end(const stepper *self)
{
    end_loop(branch(self->has_more), self);
    return builder.path;
}

static bool unpacks_pairs(const vm_instruction *ip)
{
    const vm_instruction *unpack = ip + 1;
    return !(ip->form & FORM_TO_VARIABLE) && (unpack->op == VM_UNPACK || unpack->op == VM_UNPACK_TO_VARIABLES) &&
           unpack->c == 2 && unpack->b == ip->a && (unpack->form & FORM_B_OWNED);
}

static void step_enumerate(ir_ref iterator)
{
    address counter = FIELD(iterator, enumerate_object, index, MEMORY_ITERATOR);
    stepper inner = look_ahead(load(FIELD(iterator, enumerate_object, iterator, MEMORY_FIXED)), builder.site->seen[1]);
    ir_ref index = load_as(AS_INT, counter);
    guard(IF_NOT_EQUAL, index, int_constant(PY_SSIZE_T_MAX));
    if (!split_at_end(&inner))
        return;
    held items[] = {as_held(index), advance(&inner)};
    store(counter, compute(IR_ADD, index, int_constant(1)));
    pop_operands();
    deliver_unpacked(builder.ip + 1, items);
}

static void step_zip(ir_ref iterator)
{
    ir_ref both = load(FIELD(iterator, zip_object, iterators, MEMORY_FIXED));
    guard(IF_EQUAL, length_of(both, &PyTuple_Type), int_constant(2));
    guard(IF_EQUAL, load(FIELD(iterator, zip_object, strict, MEMORY_FIXED)), word_constant(NULL));
    stepper first = look_ahead(sequence_item(both, SEEN_TUPLE, int_constant(0)).value, builder.site->seen[1]);
    stepper second = look_ahead(sequence_item(both, SEEN_TUPLE, int_constant(1)).value, builder.site->seen[2]);
    guard(IF_NOT_EQUAL, first.iterator, second.iterator);
    if (!split_at_end(&first))
        return;
    held items[2] = {advance(&first)};
    if (!split_at_end(&second))
        return;
    items[1] = advance(&second);
    pop_operands();
    deliver_unpacked(builder.ip + 1, items);
}

bool build_iterate(void)
{
    const uint32_t *seen = builder.site->seen;
    bool is_paired = unpacks_pairs(builder.ip) && is_simple(seen[1]) &&
                     (seen[0] == SEEN_ENUMERATE || (seen[0] == SEEN_ZIP && is_simple(seen[2])));
    if (!is_simple(seen[0]) && !is_paired)
        return false;
    guard_no_poll();
    ir_ref iterator = slot_object(builder.ip->b);
    if (is_paired) {
        guard_type(iterator, iterator_type(seen[0]));
        (seen[0] == SEEN_ENUMERATE ? step_enumerate : step_zip)(iterator);
        return true;
    }
    stepper self = look_ahead(iterator, seen[0]);
    return !split_at_end(&self) || finish(advance(&self));
}
