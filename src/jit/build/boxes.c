/* jit/build/boxes.c: makes real objects of unboxed numbers and virtual objects, when something needs one. */
#include "jit/build/builder.h"
#include "types/int/int.h"

/* The slot at `first` gets the new reference, and the others that hold `value` borrow it. */
static void replace_everywhere(ir_ref value, int first, held box)
{
    int hold = held_at(first)->hold;
    EACH_INDEX(i) {
        held *slot = held_at(i);
        if (slot->value != value || slot->hold != hold)
            continue;
        if (i != first)
            drop_outdated(i);
        *slot = (held){box.value, i == first ? box.hold : HOLD_BORROWED, slot->memory};
    }
    state_changed();
}

/* Numbers. */

bool is_small_constant(ir_ref number)
{
    return ir_is_constant(number) && !ir_is_float(number) && int_value_is_small(ir_at(number)->bits);
}

bool is_held_twice(ir_ref number)
{
    int count = 0;
    EACH_INDEX(i)
        count += held_at(i)->value == number && held_at(i)->hold == HOLD_UNBOXED;
    return count > 1 && !is_small_constant(number);
}

void remember_box(ir_ref box, ir_ref number)
{
    remember_type(box, known_type(number));
    if (ir_is_float(number))
        remember_load(FIELD(box, PyFloatObject, ob_fval, MEMORY_FIXED), number);
    else
        remember((ir_node){IR_UNBOX_INT, .in = {box}}, number);
}

void drop_outdated(int index)
{
    if (!held_at(index)->has_box)
        return;
    release_quietly(load_optional(in_frame(index)));
    held_at(index)->has_box = false;
    state_changed();
}

static void box_number(int index)
{
    held *slot = held_at(index);
    ir_ref number = slot->value, box;
    if (is_small_constant(number)) { /* it has its one box already, so the other slots can stay as they are */
        drop_outdated(index);
        *slot = (held){object_constant(int_small(ir_at(number)->bits)), HOLD_BORROWED, slot->memory};
        state_changed();
        return;
    }
    for (int i = ROOT_BASE; !held_at(index)->has_box && index_is_own_variable(i); i++)
        index = held_at(i)->has_box && held_at(i)->value == number ? i : index;
    bool overwrites = held_at(index)->has_box;
    if (overwrites) {
        ir_node node = node_at(IR_STORE_NUMBER, in_frame(index));
        node.in[2] = number;
        node.before = snapshot_before(EXIT_PAUSE);
        emit(node);
        box = load(in_frame(index));
    } else {
        box = emit((ir_node){IR_BOX, AS_WORD, .in = {number}, .before = snapshot_before(EXIT_PAUSE)});
    }
    remember_box(box, number);
    replace_everywhere(number, index, (held){box, overwrites ? HOLD_IN_FRAME : HOLD_OWNED});
}

/* Virtual objects. */

static ir_ref allocate(const ir_layout *layout)
{
    ir_ref block = emit((ir_node){IR_ALLOCATE, AS_WORD, .offset = layout->size, .before = snapshot_before(EXIT_PAUSE)});
    ir_ref object = compute(IR_ADD, block, bits_constant(layout->preheader));
    initialise((address){object, 0, 0, MEMORY_VOLATILE}, int_constant(1));
    initialise(FIELD(object, PyObject, ob_type, MEMORY_FIXED), word_constant(layout->type));
    if (layout->is_class)
        retain(word_constant(layout->type));
    if (layout->is_tracked) {
        ir_ref granule = compute(IR_SHIFT_RIGHT, object, int_constant(__builtin_ctz(HEAP_GRANULE)));
        ir_ref mark =
            layout->size % HEAP_GRANULE
                ? compute(IR_OR, compute(IR_AND, object, int_constant(MARK_UPPER_HALF)), int_constant(MARK_YOUNG))
                : int_constant(MARK_YOUNG | (layout->preheader & MARK_UPPER_HALF));
        initialise((address){word_constant(heap.marks - heap.base / HEAP_GRANULE), granule, 0, MEMORY_VOLATILE, 1},
                   mark);
    }
    return object;
}

static void fill_in(ir_ref object, const ir_layout *layout, const held *fields)
{
    for (int i = 0; i < layout->count; i++) {
        if (fields[i].hold != HOLD_NOTHING)
            initialise((address){object, 0, layout_offset(layout, i), fields[i].memory}, counted(fields[i]));
    }
}

ir_ref make_real_object(ir_ref self)
{
    const ir_layout *layout = ir_layout_of(self);
    held fields[MOST_FIELDS];
    memcpy(fields, held_at(layout->first), layout->count * sizeof(held));
    vacate(layout);
    ir_ref object = allocate(layout);
    fill_in(object, layout, fields);
    return object;
}

static ir_ref make_by_call(const ir_layout *layout)
{
    ir_ref fields[MOST_FIELDS];
    for (int i = 0; i < layout->count; i++) {
        if (held_at(layout->first + i)->hold == HOLD_BORROWED)
            own_at(layout->first + i);
        fields[i] = counted(*held_at(layout->first + i));
    }
    bool is_function = layout->kind == LAYOUT_FUNCTION;
    ir_ref array = gather(fields, layout->count, 0);
    ir_ref object =
        layout->kind == LAYOUT_LONG_INT
            ? call_c(AS_WORD, region_make_long_int, array, 0, 0)
            : call_c(AS_WORD, is_function ? (void *)region_make_function : (void *)region_make_generator,
                     word_constant(is_function ? layout->detail : ((jit_profile *)layout->detail)->unit), array, 0);
    guard_as(EXIT_PAUSE, negated(is_null(object)));
    if (layout->kind == LAYOUT_LONG_INT)
        remember_long_box(object, held_at(layout->first));
    remember_type(object, layout->type);
    return object;
}

static void make_real(int index)
{
    ir_ref self = held_at(index)->value;
    const ir_layout *layout = ir_layout_of(self);
    if (layout->kind == LAYOUT_HANDLING) {
        refuse_to_make_handling(layout);
        vacate(layout);
        replace_everywhere(self, index, borrowed(object_constant(Py_None)));
        return;
    }
    for (int i = 0; i < layout->count; i++)
        box_at(layout->first + i);
    ir_ref object = layout->kind == LAYOUT_PLAIN ? allocate(layout) : make_by_call(layout);
    if (layout->kind == LAYOUT_PLAIN)
        fill_in(object, layout, held_at(layout->first));
    vacate(layout);
    replace_everywhere(self, index, owned(object));
}

void box_at(int index)
{
    if (held_at(index)->hold == HOLD_UNBOXED)
        box_number(index);
    else if (held_at(index)->hold == HOLD_VIRTUAL)
        make_real(index);
}

void flush_at(int index)
{
    box_at(index);
    held *slot = held_at(index);
    if (slot->hold <= HOLD_IN_FRAME)
        return;
    initialise(in_frame(index), counted(*slot));
    slot->hold = HOLD_IN_FRAME;
    state_changed();
}
