/* jit/build/virtuals.c: objects that exist only as slots for their fields, until they escape.
 *
 * A virtual object's count is the number of slots that hold it. Its fields are slots like any other, so they take part
 * in snapshots and phis. Virtual objects never form a cycle, and none has a finalizer.
 */
#include "jit/build/builder.h"

/* The highest place with room for `count` fields, or -1. */
static int find_room(int count)
{
    uint64_t starts = ~builder.path->fields_used;
    for (int i = 1; i < count; i++)
        starts &= starts >> 1;
    return starts ? 63 - __builtin_clzll(starts) : -1;
}

void make_room_for_fields(void)
{
    if (builder.first_slot >= MOST_FIELDS || find_room(MOST_FIELDS) >= 0)
        return;
    for (int i = FIELD_SLOTS; i < builder.scope->end && find_room(MOST_FIELDS) < 0; i++) {
        if (held_at(i)->hold == HOLD_VIRTUAL)
            box_at(i);
    }
}

ir_ref make_virtual(ir_layout layout)
{
    int first = find_room(layout.count);
    graph.overflowed |= first < 0;
    layout.first = Py_MAX(first, 0);
    builder.path->fields_used |= layout_fields(&layout);
    builder.first_slot = Py_MIN(builder.first_slot, layout.first);
    return ir_virtual(layout);
}

ir_ref make_plain(const PyTypeObject *type, size_t size)
{
    bool is_tracked = PyType_IS_GC((PyTypeObject *)type);
    return make_virtual((ir_layout){type, .size = ROUND_UP(size, HEAP_ALIGN), .is_tracked = is_tracked,
                                    .count = (size - sizeof(PyObject)) / sizeof(void *)});
}

int field_index(ir_ref object, int field) { return ir_layout_of(object)->first + field; }

int field_index_at(address place)
{
    static const int32_t in_function[FUNCTION_FIELDS] = {
        offsetof(PyFunctionObject, func_globals), offsetof(PyFunctionObject, func_builtins),
        offsetof(PyFunctionObject, func_closure), offsetof(PyFunctionObject, func_defaults)};
    const ir_layout *layout = ir_layout_of(place.base);
    if (layout->kind >= LAYOUT_GENERATOR || (place.index && !ir_is_constant(place.index)))
        return -1;
    int64_t offset = place.offset + (place.index ? ir_at(place.index)->bits * (int64_t)sizeof(void *) : 0);
    for (int i = 0; i < layout->count; i++) {
        if (offset == (layout->kind == LAYOUT_FUNCTION ? in_function[i] : layout_offset(layout, i)))
            return layout->first + i;
    }
    return -1;
}

void set_field_at(int index, held value, memory_kind memory)
{
    *held_at(index) = (held){value.value, value.hold, memory};
    state_changed();
}

void set_number_field(ir_ref object, int field, ir_ref value)
{
    set_field_at(field_index(object, field), (held){value, HOLD_WORD},
                 ir_is_constant(value) ? MEMORY_FIXED : MEMORY_RAW);
}

void set_field(address place, held value)
{
    int index = field_index_at(place);
    assert(index >= 0 || builder.path->is_dead || graph.overflowed);
    if (index >= 0)
        set_field_at(index, value, place.memory);
}

bool leads_to(ir_ref value, ir_ref target)
{
    for (int i = 0; value != target && ir_is_virtual(value) && i < ir_layout_of(value)->count; i++) {
        if (leads_to(held_at(field_index(value, i))->value, target))
            return true;
    }
    return value == target;
}

int take_fields(ir_ref object, held *fields)
{
    const ir_layout *layout = ir_layout_of(object);
    if (layout->kind == LAYOUT_GENERATOR && !builder.path->is_dead && !generator_dies_quietly(object)) {
        ((jit_profile *)layout->detail)->needs_generator = true;
        builder.must_restart = true;
    }
    int count = 0;
    bool is_last_first = layout->is_tuple || layout->kind == LAYOUT_GENERATOR;
    for (int turn = 0; turn < layout->count; turn++) {
        held *field = held_at(layout->first + (is_last_first ? layout->count - 1 - turn : turn));
        if (field->hold == HOLD_OWNED || field->hold == HOLD_VIRTUAL || field->hold == HOLD_BORROWED)
            fields[count++] = (held){field->value, field->hold};
        *field = (held){0};
    }
    builder.path->fields_used &= ~layout_fields(layout);
    return count;
}

void vacate(const ir_layout *layout)
{
    memset(held_at(layout->first), 0, layout->count * sizeof(held));
    builder.path->fields_used &= ~layout_fields(layout);
    state_changed();
}

void relocate(ir_ref object, ir_ref wanted)
{
    const ir_layout *from = ir_layout_of(object), *to = ir_layout_of(wanted);
    if (from->type != to->type || from->count != to->count || from->detail != to->detail ||
        from->thrower != to->thrower || (builder.path->fields_used & layout_fields(to)))
        return;
    memcpy(held_at(to->first), held_at(from->first), from->count * sizeof(held));
    memset(held_at(from->first), 0, from->count * sizeof(held));
    builder.path->fields_used ^= layout_fields(from) | layout_fields(to);
    EACH_INDEX(i) {
        if (held_at(i)->value == object)
            held_at(i)->value = wanted;
    }
    state_changed();
}
