/* jit/build/tables.c: looking things up in dicts and sets, and adding to them.
 *
 * A lookup gives the place of the value, and is remembered until the dict's keys may have changed, so that a test, a
 * read and a write of one key hash it once. A key that is only looked for, compared or hashed needs no box.
 */
#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "types/dict/dict.h"

enum {
    LONGEST_UNMADE_KEY = 3,
    LONGEST_COMPARED = 8,
    TUPLE_HEAD_WORDS = offsetof(PyTupleObject, ob_item) / sizeof(void *)
};

bool is_quiet_key(sort_set seen)
{
    return !builder.site->calls_back &&
           seen_only(seen, SEEN_SCALARS | SEEN_COMPLEX | SEEN_TUPLE | SEEN_TUPLE_SUBCLASS | SEEN_OTHER);
}

ir_ref call_quietly(const void *function, ir_ref first, ir_ref second, ir_ref third)
{
    ir_ref result = call_c(AS_WORD, function, first, second, third);
    guard(IF_NOT_EQUAL, result, word_constant(QUIET_REFUSAL));
    return result;
}

static ir_ref value_of(int slot) { return slot < 0 ? second_value() : slot_value(slot); }
static ir_ref object_of(int slot) { return slot < 0 ? second_object() : slot_object(slot); }
static int second_slot(void) { return builder.ip->form & FORM_CONSTANT ? -1 : builder.ip->c; }

/* A key as an unboxed int, an object, or the items of a tuple. */
typedef struct {
    ir_ref parts[LONGEST_UNMADE_KEY];
    int item_count;
} lookup_key;

/* How many items an exact tuple has that is virtual and short; else zero. */
static int unmade_length(ir_ref value, int longest)
{
    bool is_unmade = ir_is_virtual(value) && known_type(value) == &PyTuple_Type;
    int count = is_unmade ? (int)ir_at(length_of(value, &PyTuple_Type))->bits : 0;
    return count <= longest ? count : 0;
}

static void box_items(ir_ref tuple, int count, ir_ref *items)
{
    int first = field_index(tuple, ir_layout_of(tuple)->count - count);
    for (int i = 0; i < count; i++)
        box_at(first + i);
    for (int i = 0; i < count; i++)
        items[i] = held_at(first + i)->value;
}

/* Writes the words of an immortal tuple, for the machine's stack, and returns their number. */
static int spell_tuple(const ir_ref *items, int count, ir_ref *words)
{
    words[0] = bits_constant(_Py_IMMORTAL_INITIAL_REFCNT);
    words[1] = word_constant(&PyTuple_Type);
    words[2] = int_constant(count);
    words[3] = int_constant(-1);
    memcpy(words + TUPLE_HEAD_WORDS, items, count * sizeof *items);
    return TUPLE_HEAD_WORDS + count;
}

static lookup_key prepare_key(int slot)
{
    ir_ref value = value_of(slot), number = recall((ir_node){IR_UNBOX_INT, .in = {value}});
    lookup_key self = {.item_count = unmade_length(value, LONGEST_UNMADE_KEY)};
    if (ir_at(value)->representation == AS_INT || number)
        return (lookup_key){{number ? number : value}};
    if (!self.item_count)
        return (lookup_key){{object_of(slot)}};
    box_items(value, self.item_count, self.parts);
    return self;
}

static ir_ref key_argument(lookup_key key)
{
    ir_ref words[TUPLE_HEAD_WORDS + LONGEST_UNMADE_KEY];
    return key.item_count ? gather(words, spell_tuple(key.parts, key.item_count, words), 0) : key.parts[0];
}

ir_ref hash_quietly(int slot)
{
    if (ir_at(slot_value(slot))->representation == AS_INT || recall((ir_node){IR_UNBOX_INT, .in = {slot_value(slot)}}))
        return 0;
    ir_ref hash = call_c(AS_INT, quiet_hash_of, key_argument(prepare_key(slot)), 0, 0);
    guard(IF_NOT_EQUAL, hash, int_constant(-1));
    return hash;
}

bool compare_unmade_tuples(test *outcome)
{
    int slots[] = {builder.ip->b, second_slot()}, size = 0, starts[2] = {-1, -1};
    const sort_set *seen = builder.site->seen;
    if (builder.site->calls_back || seen[0] != SEEN_TUPLE || seen[1] != SEEN_TUPLE ||
        !(unmade_length(value_of(slots[0]), LONGEST_COMPARED) | unmade_length(value_of(slots[1]), LONGEST_COMPARED)))
        return false;
    ir_ref words[2 * (TUPLE_HEAD_WORDS + LONGEST_COMPARED)], items[LONGEST_COMPARED], tuples[2];
    for (int pass = 0; pass < 4; pass++) { /* the first two box, and either tuple may hold the other */
        int i = pass % 2, count = unmade_length(value_of(slots[i]), LONGEST_COMPARED);
        if (!count) {
            guard_type(tuples[i] = object_of(slots[i]), &PyTuple_Type);
            continue;
        }
        box_items(value_of(slots[i]), count, items);
        if (pass >= 2)
            size += spell_tuple(items, count, words + (starts[i] = size));
    }
    ir_ref first = gather(words, size, 0);
    for (int i = 0; i < 2; i++)
        tuples[i] = starts[i] < 0 ? tuples[i] : compute(IR_ADD, first, int_constant(starts[i] * (int)sizeof(void *)));
    *outcome =
        negated(is_null(call_quietly(quiet_compare_tuples, tuples[0], tuples[1], int_constant(builder.ip->operation))));
    return true;
}

static ir_node lookup_pattern(ir_ref table, lookup_key key, memory_kind memory)
{
    return (ir_node){IR_CALL, .width = key.item_count, .memory = memory, .in = {table, key.parts[0]},
                     .offset = key.parts[1] | key.parts[2] << 16};
}

static ir_ref look_up(ir_ref table, lookup_key key, memory_kind memory)
{
    ir_ref found = recall(lookup_pattern(table, key, memory));
    if (found)
        return found;
    bool is_int = ir_at(key.parts[0])->representation == AS_INT;
    const void *function = memory == MEMORY_DICT ? (is_int ? (void *)quiet_dict_find_int : (void *)quiet_dict_find)
                                                 : (is_int ? (void *)quiet_set_has_int : (void *)quiet_set_has);
    found = call_quietly(function, table, key_argument(key), 0);
    remember(lookup_pattern(table, key, memory), found);
    return found;
}

ir_ref look_up_key(ir_ref dict, int key) { return look_up(dict, prepare_key(key), MEMORY_DICT); }

ir_ref look_up_name(ir_ref dict, PyObject *name)
{
    return look_up(dict, (lookup_key){{object_constant(name)}}, MEMORY_DICT);
}

address value_at(ir_ref place) { return (address){place, 0, 0, MEMORY_VALUES}; }

/* Checks that the operand is a dict, or of a subclass that does this instruction as a dict does. */
static bool check_dict(ir_ref dict, sort_set seen)
{
    const jit_site *site = builder.site;
    if (sort_of(dict, seen) == SEEN_DICT)
        guard_type(dict, &PyDict_Type);
    else if (seen == SEEN_DICT_SUBCLASS && site->sample_count == 1 && site->samples->kind == TARGET_DICT)
        guard_as(EXIT_GUARD, has_version(dict, site->samples->site.version));
    else
        return false;
    return true;
}

bool build_get_value(void)
{
    const jit_site *site = builder.site;
    if (!check_dict(slot_object(builder.ip->b), site->seen[0]))
        return false;
    ir_ref place = look_up_key(slot_object(builder.ip->b), second_slot());
    if (site->standing == TRUSTED && !site->seen[2]) {
        guard_not_null(place);
        return finish(borrowed(load(value_at(place))));
    }
    path *absent = branch(negated(is_null(place)));
    if (builder.path)
        finish(borrowed(load(value_at(place))));
    switch_to(absent);
    if (!absent || site->seen[0] != SEEN_DICT_SUBCLASS || !can_call_method(site->samples->callee, 2, 0))
        return !absent;
    call_method(word_constant(site->samples->site.value), site->samples->callee,
                (method_argument[]){{builder.ip->b}, second_argument()}, 2, 0);
    return true;
}

static bool insert(int dict, int key, int value)
{
    slot_object(value);
    object_of(key);
    ir_ref old = call_quietly(quiet_dict_set, slot_object(dict), object_of(key), slot_object(value));
    forget_memory(MEMORY_DICT);
    forget_memory(MEMORY_VALUES);
    mark_dying(owned(old));
    return finish_without_result();
}

bool build_set_value(void)
{
    const vm_instruction *ip = builder.ip;
    ir_ref dict = slot_object(ip->b);
    if (!check_dict(dict, builder.site->seen[0]))
        return false;
    ir_ref place = recall(lookup_pattern(dict, prepare_key(second_slot()), MEMORY_DICT));
    if (!place)
        return insert(ip->b, second_slot(), ip->a);
    guard_unwatched(dict);
    path *absent = branch(negated(is_null(place)));
    if (builder.path)
        finish_with_store(value_at(place), ip->a, false);
    switch_to(absent);
    return !absent || insert(ip->b, second_slot(), ip->a);
}

/* Neither watched nor the globals of compiled code. */
void guard_unwatched(ir_ref dict)
{
    guard_as(EXIT_GUARD, is_null(load(FIELD(dict, PyDictObject, ma_watch, MEMORY_STEADY))));
    guard_as(EXIT_GUARD, is_null(load(FIELD(dict, PyDictObject, ma_layout, MEMORY_STEADY))));
}

static int filled_slot(void) { return builder.ip->b - (int)builder.ip->argument; }

bool build_map_add(void)
{
    guard_type(slot_object(filled_slot()), &PyDict_Type);
    return is_quiet_key(builder.site->seen[0]) && insert(filled_slot(), listed_slot(0), listed_slot(1));
}

void add_to_set(ir_ref set, int key)
{
    call_quietly(quiet_set_add, set, slot_object(key), 0);
    forget_memory(MEMORY_SET);
}

bool build_set_add(void)
{
    if (!is_quiet_key(builder.site->seen[0]))
        return false;
    guard_type(slot_object(filled_slot()), &PySet_Type);
    add_to_set(slot_object(filled_slot()), listed_slot(0));
    return finish_without_result();
}

/* `in`. */

enum { MASK_BITS = 64 };

/* The members of a constant, if they are all ASCII characters or all ints of that range. */
static bool members_as_mask(PyObject *constant, bool as_characters, uint64_t mask[2])
{
    if (!constant ||
        !(PyTuple_CheckExact(constant) || PyFrozenSet_CheckExact(constant) ||
          (as_characters && PyUnicode_CheckExact(constant))) ||
        PyObject_Size(constant) > 2 * MASK_BITS)
        return false;
    OWNED PyObject *members = PySequence_Tuple(constant);
    PyErr_Clear();
    for (Py_ssize_t i = 0; members && i < PyTuple_GET_SIZE(members); i++) {
        PyObject *member = PyTuple_GET_ITEM(members, i);
        uint64_t code =
            as_characters
                ? (PyUnicode_CheckExact(member) && Py_SIZE(member) == 1 ? PyUnicode_READ_CHAR(member, 0) : UINT64_MAX)
            : PyLong_CheckExact(member) && PyUnstable_Long_IsCompact((PyLongObject *)member)
                ? (uint64_t)PyUnstable_Long_CompactValue((PyLongObject *)member)
                : UINT64_MAX;
        if (code >= 2 * MASK_BITS)
            return false;
        mask[code / MASK_BITS] |= (uint64_t)1 << code % MASK_BITS;
    }
    return members;
}

static bool build_by_mask(sort_set item)
{
    ir_ref value = slot_value(builder.ip->b), code = known_character(value);
    uint64_t mask[2] = {0};
    if ((!code && !seen_only(item, SEEN_INTS)) || !members_as_mask(known_object(second_value()), code, mask))
        return false;
    return finish_test(is_in_mask(code ? code : unbox_int(value), mask));
}

test is_in_mask(ir_ref code, const uint64_t mask[2])
{
    ir_ref high =
        select_if((test){IF_BELOW, code, int_constant(2 * MASK_BITS)}, int_constant((int64_t)mask[1]), int_constant(0));
    ir_ref bits = select_if((test){IF_BELOW, code, int_constant(MASK_BITS)}, int_constant((int64_t)mask[0]), high);
    return (test){IF_ANY_BITS, compute(IR_SHIFT_RIGHT, bits, compute(IR_AND, code, int_constant(MASK_BITS - 1))),
                  int_constant(1)};
}

bool build_membership(void)
{
    const vm_instruction *ip = builder.ip;
    sort_set container = sort_of(second_value(), builder.site->seen[1]),
             item = sort_of(slot_value(ip->b), builder.site->seen[0]);
    if (build_by_mask(item))
        return true;
    if (build_special_method())
        return true;
    if (!is_quiet_key(item))
        return false;
    ir_ref found;
    if (container == SEEN_SET || container == SEEN_FROZENSET) {
        guard_sort(second_object(), container);
        found = look_up(second_object(), prepare_key(ip->b), MEMORY_SET);
    } else if (seen_only(container, SEEN_DICT | SEEN_DICT_SUBCLASS) && check_dict(second_object(), container)) {
        found = look_up_key(second_object(), ip->b);
    } else if (seen_only(container, SEEN_TUPLE | SEEN_LIST | SEEN_STR)) {
        slot_object(ip->b);
        ir_ref within = second_object();
        found = call_quietly(quiet_contains, within, slot_object(ip->b), 0);
    } else {
        return false;
    }
    return finish_test(negated(is_null(found)));
}
