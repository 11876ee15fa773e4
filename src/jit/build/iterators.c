/* jit/build/iterators.c: making and stepping the iterators of ranges, sequences and dicts. */
#include "jit/build/builder.h"
#include "types/dict/table.h"
#include "types/iterator/iterator.h"
#include "types/range.h"
#include "types/str/str.h"

#define RANGE_WORD(iterator, member, memory) ((address){iterator, 0, offsetof(range_iterator, words.member), memory})

enum {
    OF_SEQUENCES = SEEN_LIST_ITERATOR | SEEN_REVERSED_LIST | SEEN_TUPLE_ITERATOR | SEEN_ASCII_ITERATOR,
    OF_DICTS = SEEN_KEY_ITERATOR | SEEN_VALUE_ITERATOR | SEEN_ITEM_ITERATOR,
    STEPPED_INLINE = SEEN_RANGE_ITERATOR | OF_SEQUENCES | OF_DICTS,
    OWN_ITERATORS = STEPPED_INLINE | SEEN_SET_ITERATOR | SEEN_ENUMERATE | SEEN_ZIP | SEEN_GENERATOR,
    DICT_VIEWS = SEEN_KEYS | SEEN_VALUES | SEEN_ITEMS,
};

static bool is_one_of(sort_set sort, sort_set sorts) { return seen_only(sort, sorts) && !(sort & (sort - 1)); }

/* Making. */

ir_ref make_range_iterator(ir_ref first, ir_ref step, ir_ref count)
{
    ir_ref iterator = make_plain(&PyRangeIter_Type, sizeof(range_iterator));
    initialise(RANGE_WORD(iterator, next, MEMORY_ITERATOR), first);
    initialise(RANGE_WORD(iterator, step, MEMORY_FIXED), step);
    initialise(RANGE_WORD(iterator, remaining, MEMORY_ITERATOR), count);
    return iterator;
}

ir_ref make_sequence_iterator(const PyTypeObject *type, held sequence, ir_ref index)
{
    ir_ref iterator = make_plain(type, sizeof(sequence_iterator));
    initialise(FIELD(iterator, sequence_iterator, index, MEMORY_ITERATOR), index);
    set_field(FIELD(iterator, sequence_iterator, sequence, MEMORY_ITERATED), sequence);
    return iterator;
}

static ir_ref make_dict_iterator(const PyTypeObject *type, held dict)
{
    ir_ref size = length_of(dict.value, &PyDict_Type), iterator = make_plain(type, sizeof(dict_iterator));
    set_field(FIELD(iterator, dict_iterator, dict, MEMORY_ITERATED), dict);
    initialise(FIELD(iterator, dict_iterator, size, MEMORY_STEADY), size);
    initialise(FIELD(iterator, dict_iterator, position, MEMORY_ITERATOR), int_constant(0));
    initialise(FIELD(iterator, dict_iterator, remaining, MEMORY_ITERATOR), size);
    initialise(FIELD(iterator, dict_iterator, pair, MEMORY_VOLATILE), word_constant(NULL));
    return iterator;
}

ir_ref range_word(ir_ref range, size_t offset)
{
    return load_as(AS_INT, (address){range, 0, (int32_t)(offsetof(range_object, words) + offset), MEMORY_FIXED});
}

bool check_iterable(int slot, sort_set sort)
{
    if (!is_one_of(sort, OWN_ITERATORS | DICT_VIEWS | SEEN_RANGE | SEEN_LIST | SEEN_TUPLE | SEEN_ASCII | SEEN_DICT))
        return false;
    ir_ref iterable = sort & (SEEN_LIST | SEEN_TUPLE) ? slot_object(slot) : slot_view(slot);
    guard_sort(iterable, sort);
    if (sort & DICT_VIEWS) /* an OrderedDict has views of its own types */
        guard_not_null(load_optional(FIELD(iterable, dict_view, dict, MEMORY_FIXED)));
    return true;
}

held make_iterator(int slot, sort_set sort)
{
    ir_ref iterable = slot_value(slot);
    if (sort & OWN_ITERATORS)
        return slot_pass(slot);
    if (sort == SEEN_RANGE)
        return as_held(make_range_iterator(range_word(iterable, offsetof(range_words, next)),
                                           range_word(iterable, offsetof(range_words, step)),
                                           range_word(iterable, offsetof(range_words, remaining))));
    if (sort == SEEN_DICT)
        return as_held(make_dict_iterator(&PyDictIterKey_Type, slot_pass(slot)));
    if (sort & DICT_VIEWS)
        return as_held(make_dict_iterator(sort == SEEN_KEYS     ? &PyDictIterKey_Type
                                          : sort == SEEN_VALUES ? &PyDictIterValue_Type
                                                                : &PyDictIterItem_Type,
                                          borrowed(load(FIELD(iterable, dict_view, dict, MEMORY_FIXED)))));
    return as_held(make_sequence_iterator(sort == SEEN_LIST    ? &PyListIter_Type
                                          : sort == SEEN_TUPLE ? &PyTupleIter_Type
                                                               : &str_ascii_iterator_type,
                                          slot_pass(slot), int_constant(0)));
}

bool build_get_iterator(void)
{
    int slot = builder.ip->b;
    sort_set sort = sort_of(slot_value(slot), builder.site->seen[0]);
    return check_iterable(slot, sort) ? finish(make_iterator(slot, sort)) : build_special_method();
}

/* Stepping, in two parts, so that everything is checked before any iterator moves. */

enum { MOST_ZIPPED = 4 };

typedef struct {
    ir_ref iterator, sequence, position, entries;
    sort_set sort;
    test has_more;
} stepper;

static sort_set sequence_sort(sort_set sort)
{
    return sort == SEEN_TUPLE_ITERATOR ? SEEN_TUPLE : sort == SEEN_ASCII_ITERATOR ? SEEN_ASCII : SEEN_LIST;
}

static address in_entry(const stepper *self, size_t offset)
{
    return (address){self->entries, 0, (int32_t)(offsetof(dict_table, entries) + offset), MEMORY_VOLATILE};
}

/* Only for a dict from which nothing has been deleted. */
static void look_into_dict(stepper *self)
{
    guard_not_null(self->sequence = load_optional(FIELD(self->iterator, dict_iterator, dict, MEMORY_ITERATED)));
    ir_ref size = load_as(AS_INT, FIELD(self->iterator, dict_iterator, size, MEMORY_STEADY));
    ir_ref table = load(FIELD(self->sequence, PyDictObject, ma_table, MEMORY_DICT));
    ir_ref remaining = load_as(AS_INT, FIELD(self->iterator, dict_iterator, remaining, MEMORY_ITERATOR));
    self->position = load_as(AS_INT, FIELD(self->iterator, dict_iterator, position, MEMORY_ITERATOR));
    guard(IF_EQUAL, length_of(self->sequence, &PyDict_Type), size);
    guard(IF_EQUAL, load_as(AS_INT, FIELD(table, dict_table, end, MEMORY_DICT)), size);
    guard(IF_EQUAL, compute(IR_ADD, self->position, remaining), size);
    self->entries =
        compute(IR_ADD, table, compute(IR_SHIFT_LEFT, self->position, int_constant(__builtin_ctz(sizeof(dict_entry)))));
    self->has_more = (test){IF_LESS, int_constant(0), remaining};
}

static bool look_ahead(stepper *self, ir_ref iterator, sort_set seen)
{
    *self = (stepper){iterator, .sort = sort_of(iterator, seen)};
    if (!is_one_of(self->sort, STEPPED_INLINE))
        return false;
    guard_sort(iterator, self->sort);
    if (self->sort == SEEN_RANGE_ITERATOR) {
        self->position = load_as(AS_INT, RANGE_WORD(iterator, remaining, MEMORY_ITERATOR));
        self->has_more = (test){IF_LESS, int_constant(0), self->position};
    } else if (self->sort & OF_DICTS) {
        look_into_dict(self);
    } else {
        guard_not_null(self->sequence = load_optional(FIELD(iterator, sequence_iterator, sequence, MEMORY_ITERATED)));
        self->position = load_as(AS_INT, FIELD(iterator, sequence_iterator, index, MEMORY_ITERATOR));
        self->has_more =
            (test){IF_BELOW, self->position, length_of(self->sequence, sized_type(sequence_sort(self->sort)))};
    }
    return true;
}

static void add_to_word(address word, ir_ref change) { store(word, compute(IR_ADD, load_as(AS_INT, word), change)); }

static held advance(const stepper *self)
{
    if (self->sort & OF_SEQUENCES) {
        store(FIELD(self->iterator, sequence_iterator, index, MEMORY_ITERATOR),
              compute(IR_ADD, self->position, int_constant(self->sort == SEEN_REVERSED_LIST ? -1 : 1)));
        return sequence_item(self->sequence, sequence_sort(self->sort), self->position);
    }
    if (self->sort == SEEN_RANGE_ITERATOR) {
        ir_ref value = load_as(AS_INT, RANGE_WORD(self->iterator, next, MEMORY_ITERATOR));
        add_to_word(RANGE_WORD(self->iterator, next, MEMORY_ITERATOR),
                    load_as(AS_INT, RANGE_WORD(self->iterator, step, MEMORY_FIXED)));
        store(RANGE_WORD(self->iterator, remaining, MEMORY_ITERATOR),
              compute(IR_SUBTRACT, self->position, int_constant(1)));
        return as_held(value);
    }
    add_to_word(FIELD(self->iterator, dict_iterator, remaining, MEMORY_ITERATOR), int_constant(-1));
    store(FIELD(self->iterator, dict_iterator, position, MEMORY_ITERATOR),
          compute(IR_ADD, self->position, int_constant(1)));
    held both[] = {borrowed(load(in_entry(self, offsetof(dict_entry, key)))),
                   borrowed(load(in_entry(self, offsetof(dict_entry, value))))};
    return self->sort == SEEN_ITEM_ITERATOR ? make_tuple(both, 2) : both[self->sort == SEEN_VALUE_ITERATOR];
}

/* Goes on where there is another item, if that is possible. An iterator that has ended lets go of its container. */
static bool split_at_end(const stepper *self, const held *taken, int taken_count)
{
    path *ended = branch(self->has_more), *present = builder.path;
    switch_to(ended);
    if (ended) {
        address container = self->sort & OF_DICTS ? FIELD(self->iterator, dict_iterator, dict, MEMORY_ITERATED)
                                                  : FIELD(self->iterator, sequence_iterator, sequence, MEMORY_ITERATED);
        if (self->sequence && ir_is_virtual(self->iterator)) {
            mark_dying(take_at(field_index_at(container)));
            set_field(container, borrowed(word_constant(NULL)));
        } else if (self->sequence) {
            store(container, word_constant(NULL));
            mark_dying(owned(self->sequence));
        }
        for (int i = 0; i < taken_count; i++)
            mark_dying(taken[i]);
        pop_operands();
        end_instruction(vm_offset_by(builder.ip, builder.ip->jump));
    }
    switch_to(present);
    return present;
}

/* The number of iterators, or zero. */
static int look_into_zip(stepper *steppers, ir_ref zip, sort_set first_seen, sort_set other_seen)
{
    guard_type(zip, &PyZip_Type);
    ir_ref all = load(FIELD(zip, zip_object, iterators, MEMORY_FIXED)), length = length_of(all, &PyTuple_Type);
    int count = ir_is_constant(length) ? (int)ir_at(length)->bits : 2;
    if (count > MOST_ZIPPED || (!ir_is_constant(length) && !is_one_of(other_seen, STEPPED_INLINE)))
        return 0;
    guard(IF_EQUAL, length, int_constant(count));
    guard(IF_EQUAL, load(FIELD(zip, zip_object, strict, MEMORY_FIXED)), word_constant(NULL));
    for (int i = 0; i < count; i++) {
        if (!look_ahead(&steppers[i], sequence_item(all, SEEN_TUPLE, int_constant(i)).value,
                        i ? other_seen : first_seen))
            return 0;
        for (int k = 0; k < i; k++) {
            if (steppers[k].iterator == steppers[i].iterator)
                return 0;
            guard(IF_NOT_EQUAL, steppers[k].iterator, steppers[i].iterator);
        }
    }
    return count;
}

bool build_iterate(void)
{
    const sort_set *seen = builder.site->seen;
    ir_ref iterator = slot_view(builder.ip->b), inner = iterator;
    if (sort_of(iterator, seen[0]) == SEEN_GENERATOR)
        return build_resume() || build_switch_to_generator();
    if (seen[0] == SEEN_OTHER)
        return build_special_method();
    bool counts = sort_of(iterator, seen[0]) == SEEN_ENUMERATE;
    address counter = FIELD(iterator, enumerate_object, index, MEMORY_ITERATOR);
    if (counts) {
        guard_type(iterator, &PyEnum_Type);
        guard(IF_NOT_EQUAL, load_as(AS_INT, counter), int_constant(PY_SSIZE_T_MAX));
        inner = load(FIELD(iterator, enumerate_object, iterator, MEMORY_FIXED));
    }
    stepper steppers[MOST_ZIPPED];
    bool zips = sort_of(inner, seen[counts]) == SEEN_ZIP;
    int count =
        zips ? look_into_zip(steppers, inner, seen[1 + counts], seen[2]) : look_ahead(steppers, inner, seen[counts]);
    if (!count || builder.path->is_dead)
        return false;
    guard_no_poll();
    held items[MOST_ZIPPED];
    for (int i = 0; i < count; i++) {
        if (!split_at_end(&steppers[i], items, i))
            return true;
        items[i] = advance(&steppers[i]);
    }
    held item = zips ? make_tuple(items, count) : items[0];
    if (!counts)
        return finish(item);
    held both[] = {as_held(load_as(AS_INT, counter)), item};
    add_to_word(counter, int_constant(1));
    return finish(make_tuple(both, 2));
}
