/* jit/build/containers.c: indexing, building and unpacking the built-in containers. */
#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "types/array.h"
#include "types/list/list.h"
#include "types/str/str.h"
#include "types/tuple.h"

enum { LENGTH_MAGNITUDE = 48, LONGEST_BUILT = 32, LONGEST_UNPACKED = 8 };

const PyTypeObject *sized_type(uint32_t sort)
{
    if (seen_only(sort, SEEN_STR))
        return &PyUnicode_Type;
    switch (sort) {
    case SEEN_LIST: return &PyList_Type;
    case SEEN_TUPLE: return &PyTuple_Type;
    case SEEN_DICT: return &PyDict_Type;
    case SEEN_BYTES: return &PyBytes_Type;
    case SEEN_BYTEARRAY: return &PyByteArray_Type;
    case SEEN_INT32S:
    case SEEN_DOUBLES: return array_type;
    default: return NULL;
    }
}

static address size_field(ir_ref object, const PyTypeObject *type)
{
    return FIELD(object, PyVarObject, ob_size,
                 type == &PyList_Type   ? MEMORY_LIST
                 : type == &PyDict_Type ? MEMORY_DICT
                                        : MEMORY_FIXED);
}

ir_ref length_of(ir_ref object, const PyTypeObject *type)
{
    PyObject *constant = known_object(object);
    if (constant && Py_IS_TYPE(constant, type) && size_field(object, type).memory == MEMORY_FIXED &&
        type->tp_hash != PyObject_HashNotImplemented)
        return int_constant(Py_SIZE(constant));
    return with_magnitude(load_as(AS_INT, size_field(object, type)), LENGTH_MAGNITUDE);
}

ir_ref allocate_object(size_t size, size_t preheader, ir_ref type, bool is_tracked)
{
    ir_ref block =
        emit((ir_node){IR_ALLOCATE, AS_WORD, .offset = (int32_t)size, .before = snapshot_before(EXIT_PAUSE)});
    ir_ref object = compute(IR_ADD, block, word_constant((void *)preheader));
    initialise((address){object, 0, 0, MEMORY_VOLATILE}, int_constant(1));
    initialise(FIELD(object, PyObject, ob_type, MEMORY_FIXED), type);
    if (is_tracked) {
        ir_ref granule = compute(IR_SHIFT_RIGHT, object, int_constant(__builtin_ctz(HEAP_GRANULE)));
        ir_ref mark = size % HEAP_GRANULE ? compute(IR_OR, compute(IR_AND, object, int_constant(MARK_UPPER_HALF)),
                                                    int_constant(MARK_YOUNG))
                                          : int_constant(MARK_YOUNG | (preheader & MARK_UPPER_HALF));
        initialise((address){word_constant(heap.marks - heap.base / HEAP_GRANULE), granule, 0, MEMORY_VOLATILE, 1},
                   mark);
    }
    return object;
}

/* Items by position. */

static bool is_sequence(uint32_t sort) { return sized_type(sort) && sort != SEEN_DICT && !(sort & SEEN_WIDE_STR); }

static address item_at(ir_ref sequence, uint32_t sort, ir_ref index)
{
    switch (sort) {
    case SEEN_LIST: return (address){load(FIELD(sequence, PyListObject, ob_item, MEMORY_LIST)), index, 0, MEMORY_ITEMS};
    case SEEN_TUPLE: return (address){sequence, index, offsetof(PyTupleObject, ob_item), MEMORY_FIXED};
    case SEEN_ASCII: return (address){sequence, index, sizeof(PyASCIIObject), MEMORY_FIXED, 1};
    case SEEN_BYTES: return (address){sequence, index, offsetof(PyBytesObject, ob_sval), MEMORY_FIXED, 1};
    case SEEN_BYTEARRAY:
        return (address){load(FIELD(sequence, PyByteArrayObject, ob_start, MEMORY_FIXED)), index, 0, MEMORY_RAW, 1};
    default:
        return (address){load(FIELD(sequence, array_object, items, MEMORY_FIXED)), index, 0, MEMORY_RAW,
                         sort == SEEN_INT32S ? 4 : 8};
    }
}

void guard_sort(ir_ref sequence, uint32_t sort)
{
    enum { COMPACT_ASCII = 3 << 5 };
    guard_type(sequence, sized_type(sort));
    if (sort == SEEN_DOUBLES || sort == SEEN_INT32S)
        guard(IF_EQUAL, load_as(AS_INT, FIELD(sequence, array_object, typecode, MEMORY_FIXED)),
              int_constant(sort == SEEN_DOUBLES ? 'd' : 'i'));
    if (sort == SEEN_ASCII) {
        ir_node pattern = {IR_AND, .in = {sequence}};
        ir_ref bits = recall(pattern);
        if (!bits)
            remember(pattern, bits = compute(
                                  IR_AND, load((address){sequence, 0, offsetof(PyASCIIObject, state), MEMORY_FIXED, 1}),
                                  int_constant(COMPACT_ASCII)));
        guard(IF_EQUAL, bits, int_constant(COMPACT_ASCII));
    }
}

static address checked_item(uint32_t sort)
{
    ir_ref sequence = slot_object(builder.ip->b), key = second_value();
    guard_sort(sequence, sort);
    ir_ref index = unbox_int(key), length = length_of(sequence, sized_type(sort));
    if (ir_is_constant(index) && ir_at(index)->bits < 0)
        index = compute(IR_ADD, length, index);
    else if (!ir_is_constant(index) && (builder.site->seen[1] & SEEN_NEGATIVE))
        index = compute(IR_ADD, compute(IR_AND, compute(IR_SHIFT_RIGHT, index, int_constant(63)), length), index);
    guard(IF_BELOW, index, length);
    return item_at(sequence, sort, index);
}

static held read_item(address place, uint32_t sort)
{
    if (sort == SEEN_LIST || sort == SEEN_TUPLE)
        return borrowed(load(place));
    if (sort == SEEN_DOUBLES) /* a copy, since each reading makes a float of its own */
        return as_held(emit((ir_node){IR_OR, AS_FLOAT, .in = {load_as(AS_FLOAT, place), load_as(AS_FLOAT, place)}}));
    ir_ref bits = load_as(AS_INT, place);
    if (sort == SEEN_INT32S)
        return as_held(with_magnitude(
            compute(IR_SHIFT_RIGHT, compute(IR_SHIFT_LEFT, bits, int_constant(32)), int_constant(32)), 32));
    if (sort != SEEN_ASCII)
        return as_held(bits);
    ir_ref character = compute(IR_ADD, word_constant(str_characters),
                               compute(IR_SHIFT_LEFT, bits, int_constant(__builtin_ctz(sizeof(str_singleton)))));
    ir_at(character)->flags |= IR_IMMORTAL;
    remember_type(character, &PyUnicode_Type);
    return borrowed(character);
}

held sequence_item(ir_ref sequence, uint32_t sort, ir_ref index)
{
    return read_item(item_at(sequence, sort, index), sort);
}

/* Dicts and sets. */

bool is_quiet_key(uint32_t seen)
{
    return seen_only(seen, SEEN_NUMBERS | SEEN_BIG_INT | SEEN_STR | SEEN_TUPLE | SEEN_BYTES | SEEN_BOOL | SEEN_NONE |
                               SEEN_OTHER);
}

ir_ref call_quietly(const void *function, ir_ref first, ir_ref second, ir_ref third)
{
    ir_ref result = call_c(AS_WORD, function, first, second, third);
    guard(IF_NOT_EQUAL, result, word_constant(QUIET_REFUSAL));
    return result;
}

ir_ref look_up_key(ir_ref dict, ir_ref key) { return call_quietly(quiet_dict_get, dict, key, 0); }

static bool build_get_value(void)
{
    slot_object(builder.ip->b);
    ir_ref key = second_object(), value = look_up_key(slot_object(builder.ip->b), key);
    guard_not_null(value);
    return finish(borrowed(value));
}

static bool build_set_value(void)
{
    const vm_instruction *ip = builder.ip;
    slot_object(ip->a);
    slot_object(ip->b);
    ir_ref key = second_object(), old = call_quietly(quiet_dict_set, slot_object(ip->b), key, slot_object(ip->a));
    forget_memory(MEMORY_DICT);
    mark_dying(owned(old));
    return finish_without_result();
}

bool build_membership(void)
{
    uint32_t container = builder.site->seen[1];
    if (!is_quiet_key(builder.site->seen[0]) ||
        !seen_only(container, SEEN_DICT | SEEN_SET | SEEN_FROZENSET | SEEN_TUPLE | SEEN_LIST | SEEN_STR))
        return false;
    slot_object(builder.ip->b);
    ir_ref within = second_object();
    return finish_test(
        (test){IF_NOT_EQUAL, call_quietly(quiet_contains, within, slot_object(builder.ip->b), 0), word_constant(NULL)});
}

/* The instructions. */

bool build_get_item(void)
{
    const vm_instruction *ip = builder.ip;
    uint32_t sort = builder.site->seen[0], key = sort_of(second_value(), builder.site->seen[1]);
    if (is_sequence(sort) && seen_only(key, SEEN_INTS))
        return finish(read_item(checked_item(sort), sort));
    if (sort == (SEEN_LIST | SEEN_TUPLE) && seen_only(key, SEEN_INTS)) {
        path *other = branch((test){IF_EQUAL, type_of(slot_object(ip->b)), word_constant(&PyList_Type)});
        if (builder.path)
            finish(read_item(checked_item(SEEN_LIST), SEEN_LIST));
        switch_to(other);
        return !other || finish(read_item(checked_item(SEEN_TUPLE), SEEN_TUPLE));
    }
    if (seen_only(sort, SEEN_DICT | SEEN_DICT_SUBCLASS) && is_quiet_key(key))
        return build_get_value();
    return build_special_method();
}

bool build_set_item(void)
{
    const vm_instruction *ip = builder.ip;
    uint32_t sort = builder.site->seen[0], key = sort_of(second_value(), builder.site->seen[1]);
    uint32_t seen = sort_of(slot_value(ip->a), builder.site->seen[2]);
    if (seen_only(sort, SEEN_DICT | SEEN_DICT_SUBCLASS) && is_quiet_key(key))
        return build_set_value();
    if (sort == SEEN_OTHER)
        return build_special_method();
    if (!seen_only(key, SEEN_INTS))
        return false;
    if (sort == SEEN_LIST)
        return finish_with_store(checked_item(sort), ip->a, false);
    if (!(sort == SEEN_DOUBLES && seen_only(seen, SEEN_NUMBERS)) &&
        !((sort == SEEN_BYTEARRAY || sort == SEEN_INT32S) && seen_only(seen, SEEN_INTS)))
        return false;
    address place = checked_item(sort);
    ir_ref value = sort == SEEN_DOUBLES ? unbox_float(slot_value(ip->a), seen) : unbox_int(slot_value(ip->a));
    if (sort == SEEN_BYTEARRAY)
        guard(IF_BELOW, value, int_constant(UINT8_MAX + 1));
    if (sort == SEEN_INT32S)
        guard_magnitude(value, 31);
    store(place, value);
    return finish_without_result();
}

static bool slice_bound(int index, int64_t absent, ir_ref *bound)
{
    ir_ref value = slot_value(listed_slot(index));
    if (known_object(value) == Py_None)
        *bound = int_constant(absent);
    else if (seen_only(sort_of(value, builder.site->seen[index]), SEEN_INTS))
        *bound = unbox_int(value);
    else
        return false;
    return true;
}

bool build_get_slice(void)
{
    uint32_t sort = builder.site->seen[0];
    ir_ref start, stop;
    if ((sort != SEEN_LIST && sort != SEEN_TUPLE && !seen_only(sort, SEEN_STR)) || !slice_bound(1, 0, &start) ||
        !slice_bound(2, PY_SSIZE_T_MAX, &stop))
        return false;
    ir_ref sequence = slot_object(listed_slot(0));
    guard_type(sequence, sized_type(sort));
    ir_ref slice = call_c(AS_WORD, sort == SEEN_LIST ? (void *)list_get_slice : quiet_slice, sequence, start, stop);
    guard_not_null(slice);
    remember_type(slice, sized_type(sort));
    return finish(owned(slice));
}

static PyObject *new_list(Py_ssize_t capacity) { return (PyObject *)list_with_capacity(capacity); }

bool build_sequence(void)
{
    int count = builder.ip->c;
    bool is_list = builder.ip->op == VM_BUILD_LIST;
    if (count > LONGEST_BUILT)
        return false;
    if (!is_list && !count)
        return finish(borrowed(object_constant(tuple_empty())));
    for (int i = 0; i < count; i++)
        slot_object(listed_slot(i));
    ir_ref made;
    if (is_list) {
        guard_not_null(made = call_c(AS_WORD, new_list, int_constant(count), 0, 0));
        remember_type(made, &PyList_Type);
    } else {
        made = allocate_object(ROUND_UP(offsetof(PyTupleObject, ob_item) + count * sizeof(PyObject *), HEAP_ALIGN), 0,
                               word_constant(&PyTuple_Type), true);
        initialise(FIELD(made, PyTupleObject, ob_hash, MEMORY_VOLATILE), int_constant(-1));
    }
    initialise(size_field(made, is_list ? &PyList_Type : &PyTuple_Type), int_constant(count));
    for (int i = 0; i < count; i++)
        initialise(item_at(made, is_list ? SEEN_LIST : SEEN_TUPLE, int_constant(i)), slot_take(listed_slot(i)));
    return finish(owned(made));
}

void append_to_list(ir_ref list, int slot)
{
    guard_type(list, &PyList_Type);
    ir_ref item = slot_object(slot), length = length_of(list, &PyList_Type);
    path *full = branch((test){IF_LESS, length, load_as(AS_INT, FIELD(list, PyListObject, allocated, MEMORY_LIST))});
    if (builder.path) {
        initialise(item_at(list, SEEN_LIST, length), slot_take(slot));
        store(size_field(list, &PyList_Type),
              with_magnitude(compute(IR_ADD, length, int_constant(1)), LENGTH_MAGNITUDE));
        forget_memory(MEMORY_ITEMS); /* the place may have been read before a pop */
        builder.ip->op == VM_APPEND ? finish_without_result() : finish(borrowed(object_constant(Py_None)));
    }
    switch_to(full);
    if (full) {
        call_quietly(quiet_append, list, item, 0);
        forget_memory(MEMORY_LIST);
        forget_memory(MEMORY_ITEMS);
        builder.ip->op == VM_APPEND ? finish_without_result() : finish(borrowed(object_constant(Py_None)));
    }
}

bool build_append(void)
{
    append_to_list(slot_object(builder.ip->a), builder.ip->b);
    return true;
}

void deliver_unpacked(vm_instruction *unpack, const held *items)
{
    for (int i = 0; i < unpack->c; i++)
        set_slot(unpack->op == VM_UNPACK ? unpack->a + unpack->c - 1 - i : unpack->targets[i], items[i]);
    end_instruction(unpack + 1);
}

bool build_unpack(void)
{
    vm_instruction *ip = builder.ip;
    const PyTypeObject *known = known_type(slot_value(ip->b));
    uint32_t sort = known == &PyTuple_Type ? SEEN_TUPLE : known == &PyList_Type ? SEEN_LIST : builder.site->seen[0];
    if ((sort != SEEN_TUPLE && sort != SEEN_LIST) || ip->c > LONGEST_UNPACKED)
        return false;
    ir_ref sequence = slot_object(ip->b);
    guard_type(sequence, sized_type(sort));
    guard(IF_EQUAL, length_of(sequence, sized_type(sort)), int_constant(ip->c));
    held items[LONGEST_UNPACKED];
    for (int i = 0; i < ip->c; i++)
        items[i] = sequence_item(sequence, sort, int_constant(i));
    pop_operands();
    deliver_unpacked(ip, items);
    return true;
}
