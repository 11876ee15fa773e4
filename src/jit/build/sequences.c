/* jit/build/sequences.c: indexing, slicing, building and unpacking the built-in sequences. */
#include "jit/build/builder.h"
#include "jit/protocol.h"
#include "jit/quiet.h"
#include "types/array.h"
#include "types/list/list.h"
#include "types/range.h"
#include "types/set/set.h"
#include "types/str/str.h"
#include "types/tuple.h"
#include "vm/routines/routines.h"

enum {
    LENGTH_MAGNITUDE = 48,
    LONGEST_TUPLE = MOST_FIELDS - 2,
    LONGEST_LIST = 64,
    TUPLES = SEEN_TUPLE | SEEN_TUPLE_SUBCLASS
};

const PyTypeObject *sized_type(sort_set sort)
{
    enum { SIZED = SEEN_STR | SEEN_LIST | SEEN_DICT | SEEN_SETS | SEEN_BYTES | SEEN_BYTEARRAY | SEEN_ARRAYS };
    return seen_only(sort, TUPLES) ? &PyTuple_Type : seen_only(sort, SIZED) ? type_of_sorts(sort) : NULL;
}

static address size_field(ir_ref object, const PyTypeObject *type)
{
    if (type == &PySet_Type || type == &PyFrozenSet_Type)
        return FIELD(object, set_object, used, MEMORY_SET);
    return FIELD(object, PyVarObject, ob_size,
                 type == &PyList_Type                              ? MEMORY_LIST
                 : type == &PyDict_Type                            ? MEMORY_DICT
                 : type == &PyByteArray_Type || type == array_type ? MEMORY_STEADY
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

/* Items by position. */

static bool is_sequence(sort_set sort)
{
    return sized_type(sort) && !(sort & (SEEN_DICT | SEEN_SETS | SEEN_WIDE_STR)) &&
           !((sort & SEEN_ARRAYS) && (sort & (sort - 1)));
}

/* In bytes, for a bytearray or an array. */
static int item_width(sort_set sort)
{
    return sort & (SEEN_BYTEARRAY | SEEN_UINT8S) ? 1 : sort & (SEEN_INT32S | SEEN_UINT32S) ? 4 : 8;
}

static address item_at(ir_ref sequence, sort_set sort, ir_ref index)
{
    switch (sort & TUPLES ? SEEN_TUPLE : sort) {
    case SEEN_LIST: return (address){load(FIELD(sequence, PyListObject, ob_item, MEMORY_LIST)), index, 0, MEMORY_ITEMS};
    case SEEN_TUPLE: return (address){sequence, index, offsetof(PyTupleObject, ob_item), MEMORY_FIXED};
    case SEEN_ASCII: return (address){sequence, index, sizeof(PyASCIIObject), MEMORY_FIXED, 1};
    case SEEN_BYTES: return (address){sequence, index, offsetof(PyBytesObject, ob_sval), MEMORY_FIXED, 1};
    case SEEN_BYTEARRAY:
        return (address){load(FIELD(sequence, PyByteArrayObject, ob_start, MEMORY_STEADY)), index, 0, MEMORY_RAW, 1};
    default:
        return (address){load(FIELD(sequence, array_object, items, MEMORY_STEADY)), index, 0, MEMORY_RAW,
                         item_width(sort)};
    }
}

static bool is_known_ascii(ir_ref text)
{
    return builder.path->is_dead || (known_object(text) && PyUnicode_IS_COMPACT_ASCII(known_object(text)));
}

static void guard_slot(ir_ref table, size_t offset, const void *function)
{
    guard(IF_EQUAL, load((address){table, 0, (int32_t)offset, MEMORY_FIXED}), word_constant(function));
}

static void guard_like_tuple(ir_ref type)
{
    guard_slot(type, offsetof(PyTypeObject, tp_iter), PyTuple_Type.tp_iter);
    guard(IF_ANY_BITS, load(FIELD(type, PyTypeObject, tp_flags, MEMORY_FIXED)),
          bits_constant(Py_TPFLAGS_TUPLE_SUBCLASS));
    ir_ref methods = load(FIELD(type, PyTypeObject, tp_as_mapping, MEMORY_FIXED));
    guard_slot(methods, offsetof(PyMappingMethods, mp_subscript), PyTuple_Type.tp_as_mapping->mp_subscript);
    guard_slot(methods, offsetof(PyMappingMethods, mp_length), PyTuple_Type.tp_as_mapping->mp_length);
}

void guard_sort(ir_ref sequence, sort_set sort)
{
    enum { COMPACT_ASCII = 3 << 5 };
    if (sort & SEEN_TUPLE_SUBCLASS) {
        guard_like_tuple(type_of(sequence));
        return;
    }
    guard_type(sequence, type_of_sorts(sort));
    if (sort == SEEN_RANGE)
        guard_as(EXIT_GUARD, is_null(load(FIELD(sequence, range_object, big_length, MEMORY_FIXED))));
    if ((sort & SEEN_ARRAYS) && !(sort & (sort - 1)))
        guard(IF_EQUAL, load_as(AS_INT, FIELD(sequence, array_object, typecode, MEMORY_FIXED)),
              int_constant(ARRAY_SORT_CODES[__builtin_ctzll(sort) - SORT_DOUBLES]));
    if (sort == SEEN_ASCII && !is_known_ascii(sequence)) {
        ir_node pattern = {IR_AND, .in = {sequence}};
        ir_ref bits = recall(pattern);
        if (!bits)
            remember(pattern, bits = compute(
                                  IR_AND, load((address){sequence, 0, offsetof(PyASCIIObject, state), MEMORY_FIXED, 1}),
                                  int_constant(COMPACT_ASCII)));
        guard(IF_EQUAL, bits, int_constant(COMPACT_ASCII));
    }
}

static address checked_item(sort_set sort)
{
    ir_ref index = unbox_int(second_value());
    ir_ref sequence = ir_is_constant(index) && (sort & TUPLES) ? slot_view(builder.ip->b) : slot_object(builder.ip->b);
    guard_sort(sequence, sort);
    ir_ref length = length_of(sequence, sized_type(sort));
    if (ir_is_constant(index) && ir_at(index)->bits < 0)
        index = compute(IR_ADD, length, index);
    else if (!ir_is_constant(index) && (builder.site->seen[1] & SEEN_NEGATIVE))
        index = compute(IR_ADD, compute(IR_AND, compute(IR_SHIFT_RIGHT, index, int_constant(63)), length), index);
    guard(IF_BELOW, index, length);
    return item_at(sequence, sort, index);
}

ir_ref character_of(ir_ref code)
{
    ir_ref offset =
        emit((ir_node){IR_SHIFT_LEFT, AS_INT, .in = {code, int_constant(__builtin_ctz(sizeof(str_singleton)))}});
    ir_ref character = emit((ir_node){IR_ADD, AS_WORD, IR_IMMORTAL, .in = {word_constant(str_characters), offset}});
    remember_type(character, &PyUnicode_Type);
    return character;
}

ir_ref known_character(ir_ref value)
{
    PyObject *constant = known_object(value);
    if (constant)
        return PyUnicode_CheckExact(constant) && PyUnicode_GET_LENGTH(constant) == 1
                   ? int_constant(PyUnicode_READ_CHAR(constant, 0))
                   : 0;
    const ir_node *node = ir_at(value);
    return node->op == IR_ADD && node->in[0] == word_constant(str_characters) ? ir_at(node->in[1])->in[0] : 0;
}

static held read_item(address place, sort_set sort)
{
    if (sort & (SEEN_LIST | TUPLES))
        return as_held(load(place));
    if (sort == SEEN_DOUBLES) /* a copy, since each reading makes a number of its own */
        return as_held(float_operation(IR_OR, load_as(AS_FLOAT, place), load_as(AS_FLOAT, place)));
    ir_ref bits = load_as(AS_INT, place);
    if (sort == SEEN_INT32S)
        return as_held(sign_extended(bits));
    if (place.width > 1)
        return as_held(with_magnitude(compute(IR_AND, bits, bits), 8 * place.width));
    return sort == SEEN_ASCII ? borrowed(character_of(bits)) : as_held(bits);
}

held sequence_item(ir_ref sequence, sort_set sort, ir_ref index)
{
    return read_item(item_at(sequence, sort, index), sort);
}

/* Slices. */

typedef struct {
    ir_ref start, stop, step;
} slice_bounds;

static bool slice_bound(ir_ref value, sort_set seen, int64_t absent, ir_ref *bound)
{
    if (known_object(value) == Py_None)
        *bound = int_constant(absent);
    else if (seen_only(sort_of(value, seen), SEEN_INTS))
        *bound = unbox_int(value);
    else
        return false;
    return true;
}

/* For the two operands from `first` on. */
static bool listed_bounds(int first, const sort_set *seen, slice_bounds *bounds)
{
    bounds->step = int_constant(1);
    return slice_bound(slot_value(listed_slot(first)), seen[0], 0, &bounds->start) &&
           slice_bound(slot_value(listed_slot(first + 1)), seen[1], PY_SSIZE_T_MAX, &bounds->stop);
}

/* For a slice that is a constant or virtual, and whose step is known. */
static bool bounds_of(ir_ref slice, slice_bounds *bounds)
{
    const PySliceObject *constant = (PySliceObject *)known_object(slice);
    if (!constant && !ir_is_virtual(slice))
        return false;
#define PART(member) \
    (constant ? object_constant(constant->member) : load(FIELD(slice, PySliceObject, member, MEMORY_FIXED)))
    if (!slice_bound(PART(step), 0, 1, &bounds->step) || !ir_is_constant(bounds->step) || !ir_at(bounds->step)->bits ||
        ir_at(bounds->step)->magnitude > LENGTH_MAGNITUDE)
        return false;
    bool goes_back = ir_at(bounds->step)->bits < 0;
    return slice_bound(PART(start), SEEN_INTS, goes_back ? PY_SSIZE_T_MAX : 0, &bounds->start) &&
           slice_bound(PART(stop), SEEN_INTS, goes_back ? PY_SSIZE_T_MIN : PY_SSIZE_T_MAX, &bounds->stop);
#undef PART
}

static bool finish_with_slice(int slot, sort_set sort, slice_bounds bounds)
{
    bool has_step = bounds.step != int_constant(1);
    if (sort != SEEN_LIST && (has_step || (sort != SEEN_TUPLE && sort != SEEN_BYTES && !seen_only(sort, SEEN_STR))))
        return false;
    ir_ref sequence = slot_object(slot);
    guard_type(sequence, sized_type(sort));
    const void *function = has_step            ? (void *)quiet_list_span
                           : sort == SEEN_LIST ? (void *)list_get_slice
                                               : (void *)quiet_slice;
    ir_ref slice = emit((ir_node){IR_CALL, AS_WORD, IR_MAY_BE_NULL, .bits = (intptr_t)function,
                                  .in = {sequence, bounds.start, bounds.stop, has_step ? bounds.step : 0}});
    guard_as(EXIT_PAUSE, negated(is_null(slice)));
    remember_type(slice, sized_type(sort));
    return finish(owned(slice));
}

/* For SET_ITEM the outcome is a status, and for the routine an object. */
static bool finish_with_splice(int list, int items, slice_bounds bounds)
{
    bool gives_status = builder.ip->op == VM_SET_ITEM;
    if (bounds.step != int_constant(1))
        return false;
    slot_object(items);
    guard_type(slot_object(list), &PyList_Type);
    call_out((outcall){gives_status ? (void *)list_set_slice : (void *)protocol_set_slice,
                       CHANGES_LISTS,
                       gives_status,
                       {slot_object(list), bounds.start, bounds.stop, slot_object(items)}});
    return finish_without_result();
}

bool build_get_slice(void)
{
    slice_bounds bounds;
    return listed_bounds(1, builder.site->seen + 1, &bounds) &&
           finish_with_slice(listed_slot(0), sort_of(slot_value(listed_slot(0)), builder.site->seen[0]), bounds);
}

bool build_set_slice(void)
{
    slice_bounds bounds;
    return builder.site->seen[0] == SEEN_LIST && !is_loud() && listed_bounds(2, builder.site->seen + 1, &bounds) &&
           finish_with_splice(listed_slot(1), listed_slot(0), bounds);
}

bool build_slice(void)
{
    ir_ref slice = make_plain(&PySlice_Type, sizeof(PySliceObject));
    for (int i = 0; i < 3; i++)
        set_field_at(field_index(slice, i),
                     i < builder.ip->c ? slot_pass(listed_slot(i)) : borrowed(object_constant(Py_None)), MEMORY_FIXED);
    return finish(as_held(slice));
}

/* The instructions. */

bool build_get_item(void)
{
    const vm_instruction *ip = builder.ip;
    sort_set sort = sort_of(slot_value(ip->b), builder.site->seen[0]),
             key = sort_of(second_value(), builder.site->seen[1]);
    slice_bounds bounds;
    if (key == SEEN_SLICE && sized_type(sort))
        return bounds_of(second_value(), &bounds) && finish_with_slice(ip->b, sort, bounds);
    if (is_sequence(sort) && seen_only(key, SEEN_INTS))
        return finish(read_item(checked_item(sort), sort));
    if (sort == (SEEN_LIST | SEEN_TUPLE) && seen_only(key, SEEN_INTS)) {
        path *other = branch((test){IF_EQUAL, type_of(slot_object(ip->b)), word_constant(&PyList_Type)});
        if (builder.path)
            finish(read_item(checked_item(SEEN_LIST), SEEN_LIST));
        switch_to(other);
        return !other || finish(read_item(checked_item(SEEN_TUPLE), SEEN_TUPLE));
    }
    if (seen_only(sort, SEEN_DICT | SEEN_DICT_SUBCLASS) && is_quiet_key(key) && build_get_value())
        return true;
    return build_special_method();
}

bool build_set_item(void)
{
    const vm_instruction *ip = builder.ip;
    sort_set sort = builder.site->seen[0], key = sort_of(second_value(), builder.site->seen[1]);
    sort_set seen = sort_of(slot_value(ip->a), builder.site->seen[2]);
    slice_bounds bounds;
    if (seen_only(sort, SEEN_DICT | SEEN_DICT_SUBCLASS) && is_quiet_key(key) && build_set_value())
        return true;
    if (!sized_type(sort))
        return build_special_method();
    if (sort == SEEN_LIST && key == SEEN_SLICE)
        return !is_loud() && bounds_of(second_value(), &bounds) && finish_with_splice(ip->b, ip->a, bounds);
    if (!seen_only(key, SEEN_INTS))
        return false;
    if (sort == SEEN_LIST)
        return finish_with_store(checked_item(sort), ip->a, false);
    if (!is_sequence(sort) || !(sort & (SEEN_ARRAYS | SEEN_BYTEARRAY)) ||
        !seen_only(seen, sort == SEEN_DOUBLES ? SEEN_NUMBERS : SEEN_INTS))
        return false;
    address place = checked_item(sort);
    ir_ref value = sort == SEEN_DOUBLES ? unbox_float(slot_value(ip->a), seen) : unbox_int(slot_value(ip->a));
    if (sort == SEEN_INT32S)
        guard_magnitude(value, 31);
    else if (place.width < 8)
        guard(IF_BELOW, value, int_constant((int64_t)1 << 8 * place.width));
    store(place, value);
    return finish_without_result();
}

static held fill_tuple(ir_ref self, const held *items, int count)
{
    initialise(size_field(self, &PyTuple_Type), int_constant(count));
    initialise(FIELD(self, PyTupleObject, ob_hash, MEMORY_VOLATILE), int_constant(-1));
    for (int i = 0; i < count; i++)
        set_field(item_at(self, SEEN_TUPLE, int_constant(i)), items[i]);
    return as_held(self);
}

static ir_layout tuple_layout(const PyTypeObject *type, int count)
{
    size_t size = offsetof(PyTupleObject, ob_item) + count * sizeof(PyObject *);
    return (ir_layout){type,
                       .size = ROUND_UP(size, HEAP_ALIGN),
                       .count = (size - sizeof(PyObject)) / sizeof(void *),
                       .is_tracked = true,
                       .is_class = type != &PyTuple_Type,
                       .is_tuple = true};
}

held make_tuple(const held *items, int count)
{
    return fill_tuple(make_virtual(tuple_layout(&PyTuple_Type, count)), items, count);
}

static void match_tuple_class(const jit_sample *sample)
{
    expect((test){IF_EQUAL, slot_view(listed_slot(FIRST_ARGUMENT)), word_constant(sample->type)});
}

static void compile_new_tuple(const jit_sample *sample)
{
    guard(IF_EQUAL, slot_view(listed_slot(CALLABLE)), object_constant(sample->method));
    guard_self(false);
    guard_class(sample);
    ir_ref source = slot_value(listed_slot(FIRST_ARGUMENT + 1));
    int count = (int)ir_at(length_of(source, &PyTuple_Type))->bits;
    held items[LONGEST_TUPLE];
    for (int i = 0; i < count; i++)
        items[i] = sequence_item(source, SEEN_TUPLE, int_constant(i));
    finish(fill_tuple(make_virtual(tuple_layout(sample->type, count)), items, count));
}

/* tuple.__new__(class, items), as a named tuple calls it. */
bool build_new_tuple(void)
{
    ir_ref source = slot_value(listed_slot(FIRST_ARGUMENT + 1));
    return ir_is_virtual(source) && known_type(source) == &PyTuple_Type && samples_are_all(TARGET_NEW_TUPLE) &&
           for_each_sample(match_tuple_class, compile_new_tuple);
}

/* The LIST_EXTEND that ends `(first, *rest)`. */
bool build_joined_tuple(void)
{
    sort_set sort = sort_of(slot_value(listed_slot(0)), builder.site->seen[0]);
    if (builder.ip->argument != (EXTEND_TO_TUPLE | 1) || (sort != SEEN_TUPLE && sort != SEEN_LIST))
        return false;
    int slot = builder.ip->b - 1;
    ir_ref rest = slot_object(listed_slot(0)), list = slot_object(slot);
    guard_sort(rest, sort);
    guard_type(list, &PyList_Type);
    ir_ref tuple = call_c(AS_WORD, tuple_of_both, list, rest, 0);
    guard_as(EXIT_PAUSE, negated(is_null(tuple)));
    remember_type(tuple, &PyTuple_Type);
    mark_dying(take_at(builder.scope->base + slot));
    put_slot(slot, owned(tuple));
    return finish_without_result();
}

static PyObject *new_list(Py_ssize_t capacity) { return (PyObject *)list_with_capacity(capacity); }

ir_ref make_list(int count)
{
    if (count) {
        ir_ref list = call_c(AS_WORD, new_list, int_constant(count), 0, 0);
        guard_as(EXIT_PAUSE, negated(is_null(list)));
        remember_type(list, &PyList_Type);
        return list;
    }
    ir_ref list = make_plain(&PyList_Type, sizeof(PyListObject));
    initialise(size_field(list, &PyList_Type), int_constant(0));
    initialise(FIELD(list, PyListObject, ob_item, MEMORY_LIST), word_constant(NULL));
    initialise(FIELD(list, PyListObject, allocated, MEMORY_LIST), int_constant(0));
    return make_real_object(list);
}

bool build_sequence(void)
{
    int count = builder.ip->c;
    if (count > (builder.ip->op == VM_BUILD_LIST ? LONGEST_LIST : LONGEST_TUPLE))
        return false;
    if (builder.ip->op == VM_BUILD_TUPLE) {
        held items[LONGEST_TUPLE];
        for (int i = 0; i < count; i++)
            items[i] = slot_pass(listed_slot(i));
        return finish(count ? make_tuple(items, count) : borrowed(object_constant(tuple_empty())));
    }
    for (int i = 0; i < count; i++)
        slot_object(listed_slot(i));
    ir_ref list = make_list(count);
    if (count)
        initialise(size_field(list, &PyList_Type), int_constant(count));
    for (int i = 0; i < count; i++)
        initialise(item_at(list, SEEN_LIST, int_constant(i)), slot_take(listed_slot(i)));
    return finish(owned(list));
}

void append_to_list(ir_ref list, int slot)
{
    slot_object(slot);
    ir_ref length = length_of(list, &PyList_Type);
    path *full = branch((test){IF_LESS, length, load_as(AS_INT, FIELD(list, PyListObject, allocated, MEMORY_LIST))}),
         *roomy = builder.path;
    switch_to(full);
    if (full) {
        call_quietly(quiet_make_room, list, 0, 0);
        forget_memory(MEMORY_LIST);
        full->next = roomy;
    }
    if (roomy)
        roomy->next = NULL;
    merge(full ? full : roomy);
    if (!builder.path)
        return;
    forget_memory(MEMORY_ITEMS); /* the place may have been read before a pop */
    initialise(item_at(list, SEEN_LIST, length), slot_take(slot));
    store(size_field(list, &PyList_Type), with_magnitude(compute(IR_ADD, length, int_constant(1)), LENGTH_MAGNITUDE));
}

bool build_append(void)
{
    guard_type(slot_object(builder.ip->a), &PyList_Type);
    append_to_list(slot_object(builder.ip->a), builder.ip->b);
    return !builder.path || finish_without_result();
}

bool unpack_from(ir_ref sequence, sort_set sort)
{
    vm_instruction *ip = builder.ip;
    held items[VM_MOST_TARGETS];
    for (int i = 0; i < ip->c; i++)
        items[i] = sequence_item(sequence, sort, int_constant(i));
    pop_operands();
    for (int i = 0; i < ip->c; i++)
        put_slot(ip->op == VM_UNPACK ? ip->a + ip->c - 1 - i : ip->targets[i], items[i]);
    end_instruction(ip + 1);
    return true;
}

static bool unpack_sort(sort_set sort)
{
    ir_ref sequence = slot_view(builder.ip->b);
    guard_sort(sequence, sort);
    guard(IF_EQUAL, length_of(sequence, sized_type(sort)), int_constant(builder.ip->c));
    return unpack_from(sequence, sort);
}

bool build_unpack_starred(void)
{
    int before = (int)(builder.ip->argument & 255), after = (int)(builder.ip->argument >> 8), slot = builder.ip->b - 1;
    sort_set sort = sort_of(slot_value(slot), builder.site->seen[0]);
    if (sort != SEEN_LIST && sort != SEEN_TUPLE)
        return false;
    ir_ref sequence = slot_object(slot);
    guard_sort(sequence, sort);
    ir_ref length = length_of(sequence, sized_type(sort)), stop = compute(IR_SUBTRACT, length, int_constant(after));
    guard(IF_NOT_LESS, stop, int_constant(before));
    ir_ref rest = call_c(AS_WORD, quiet_list_of, sequence, int_constant(before), stop);
    guard_as(EXIT_PAUSE, negated(is_null(rest)));
    remember_type(rest, &PyList_Type);
    mark_dying(take_at(builder.scope->base + slot));
    for (int i = 0; i < after; i++)
        put_slot(slot++, sequence_item(sequence, sort, compute(IR_SUBTRACT, length, int_constant(i + 1))));
    put_slot(slot++, owned(rest));
    while (before--)
        put_slot(slot++, sequence_item(sequence, sort, int_constant(before)));
    end_instruction(builder.ip + 1);
    return true;
}

bool build_unpack(void)
{
    sort_set sort = sort_of(slot_value(builder.ip->b), builder.site->seen[0]);
    if (builder.ip->c > VM_MOST_TARGETS || sort != (SEEN_LIST | SEEN_TUPLE))
        return builder.ip->c <= VM_MOST_TARGETS && is_sequence(sort) && unpack_sort(sort);
    path *other = branch((test){IF_EQUAL, type_of(slot_view(builder.ip->b)), word_constant(&PyList_Type)});
    if (builder.path)
        unpack_sort(SEEN_LIST);
    switch_to(other);
    return !other || unpack_sort(SEEN_TUPLE);
}
