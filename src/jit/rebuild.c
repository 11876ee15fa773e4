/* jit/rebuild.c: makes the interpreter's frames, and the objects in them, from the snapshot of an exit. */
#include "jit/rebuild.h"

#include "jit/profile.h"
#include "model/quiet.h"
#include "state/settle.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "vm/generators/generator.h"
#include "vm/ops/handler.h"
#include "vm/ops/operands.h"

typedef struct {
    const jit_region *region;
    const exit_value *values;
    int count;
    PyObject **objects; /* for each value: a reference, or what the interpreter would have in its place */
    PyObject **made;    /* for each field slot: the virtual object that starts there */
} exit_contents;

/* Virtual objects. */

PyObject *region_make_function(PyCodeObject *code, PyObject **fields)
{
    PyDictObject *globals = (PyDictObject *)fields[FUNCTION_FIELD_GLOBALS];
    PyFunctionObject *self = (PyFunctionObject *)function_new(
        code, (PyObject *)globals, fields[FUNCTION_FIELD_BUILTINS], dict_get(globals, NAME(__name__)));
    if (!self)
        return NULL;
    self->func_closure = fields[FUNCTION_FIELD_CLOSURE];
    self->func_defaults = fields[FUNCTION_FIELD_DEFAULTS];
    ref_drop(self->func_globals);
    ref_drop(self->func_builtins);
    return (PyObject *)self;
}

PyObject *region_make_generator(vm_unit *unit, PyObject **fields)
{
    generator *self = generator_new(unit, (PyFunctionObject *)fields[GENERATOR_FIELD_FUNCTION]);
    if (!self)
        return NULL;
    self->state = (uint8_t)(uintptr_t)fields[GENERATOR_FIELD_STATE];
    self->frame.ip = (vm_instruction *)fields[GENERATOR_FIELD_IP];
    PyObject *volatile *slots = self->frame.slots;
    for (size_t i = 0, count = unit->variable_count + vm_place_of(unit, self->frame.ip)->depth; i < count; i++)
        slots[i] = fields[GENERATOR_FIELD_SLOTS + i];
    return (PyObject *)self;
}

PyObject *region_make_long_int(const uint64_t *words)
{
    if (!words[1] && !words[2])
        return PyLong_FromUInt64(words[0]);
    return PyLong_FromNativeBytes(words, LONG_INT_WORDS * sizeof *words, Py_ASNATIVEBYTES_NATIVE_ENDIAN);
}

static PyObject *make_plain(const ir_layout *layout, PyObject **fields)
{
    char *block = heap_alloc(layout->size);
    if (!block)
        return PyErr_NoMemory();
    PyObject *self = PyObject_Init((PyObject *)(block + layout->preheader), (PyTypeObject *)layout->type);
    for (int i = 0; i < layout->count; i++)
        *(PyObject **)((char *)self + layout_offset(layout, i)) = fields[i];
    if (layout->is_tracked)
        gc_track_new(self);
    return self;
}

/* Makes the object for a value that is virtual, unless it has it already. */
static void make_virtual_at(exit_contents contents, int at)
{
    if (contents.values[at].hold != HOLD_VIRTUAL || contents.objects[at])
        return;
    const ir_layout *layout = &contents.region->layouts[contents.values[at].index];
    if (layout->kind == LAYOUT_HANDLING) { /* its fields wait for raise_again */
        contents.objects[at] = Py_None;
        return;
    }
    PyObject *fields[FIELD_SLOTS] = {0}, **made = &contents.made[layout->first];
    if (*made) {
        contents.objects[at] = Py_NewRef(*made);
        return;
    }
    int start = 0, end = 0;
    for (; end < contents.count && contents.values[end].slot < layout->first + layout->count; end++) {
        start += contents.values[end].slot < layout->first;
        if (start <= end) {
            make_virtual_at(contents, end);
            fields[contents.values[end].slot - layout->first] = contents.objects[end];
        }
    }
    *made = error_occurred()               ? NULL
            : layout->kind == LAYOUT_PLAIN ? make_plain(layout, fields)
            : layout->kind == LAYOUT_LONG_INT
                ? region_make_long_int((uint64_t[]){(uintptr_t)fields[0], (uintptr_t)fields[1], (uintptr_t)fields[2]})
            : layout->kind == LAYOUT_FUNCTION ? region_make_function((PyCodeObject *)layout->detail, fields)
                                              : region_make_generator(((jit_profile *)layout->detail)->unit, fields);
    for (int i = start; *made && i < end; i++)
        contents.objects[i] = Py_None;
    contents.objects[at] = *made ? *made : (*made = Py_None);
}

/* One number gets one box. */
static PyObject *make_number(exit_contents contents, int at, int64_t bits)
{
    const exit_value *values = contents.values, *self = &values[at];
    for (int i = 0; i < at; i++) {
        if (values[i].hold == HOLD_UNBOXED && values[i].home == self->home && values[i].index == self->index &&
            values[i].representation == self->representation)
            return Py_NewRef(contents.objects[i]);
    }
    double real;
    memcpy(&real, &bits, sizeof real);
    return (self->representation == AS_FLOAT ? float_new(real) : int_from_int64(bits)) ?: Py_None;
}

/* What cannot be made is None, and MemoryError is set. */
static void make_objects(exit_contents contents, const int64_t *registers, const int64_t *stack)
{
    for (int i = 0; i < contents.count; i++) {
        const exit_value *value = &contents.values[i];
        int64_t bits = value->hold == HOLD_VIRTUAL     ? 0
                       : value->home == FOUND_CONSTANT ? contents.region->constants.items[value->index]
                       : value->home == FOUND_ON_STACK ? stack[value->index]
                                                       : registers[value->index];
        contents.objects[i] = value->hold == HOLD_UNBOXED    ? make_number(contents, i, bits)
                              : value->hold == HOLD_BORROWED ? Py_XNewRef((PyObject *)bits)
                                                             : (PyObject *)bits;
    }
    for (int i = 0; i < contents.count; i++)
        make_virtual_at(contents, i);
}

/* Frames. */

static void release_quietly(PyObject *object)
{
    if (object && ref_drop(object))
        object_dealloc_quietly(object);
}

/* Pushes the frames from the catcher's callee up to `index`, whose own are the first of `fields`. */
static bool call_again(const ir_frame *frames, int index, int catcher, PyObject *const *fields)
{
    const ir_frame *layout = &frames[index];
    PyThreadState *thread = &thread_current->base;
    if (index == catcher)
        return true;
    size_t count = layout->profile->unit->variable_count;
    if (!call_again(frames, layout->parent, catcher, fields + ENDED_VARIABLES + count))
        return false;
    thread->current_frame->ip = layout->call;
    vm_frame *frame = frame_reserve(fields[ENDED_FUNCTION], layout->profile->unit);
    if (!frame)
        return false;
    for (size_t i = 0; i < count; i++)
        frame->slots[i] = Py_XNewRef(fields[ENDED_VARIABLES + i]);
    frame->previous = thread->current_frame;
    thread->current_frame = frame;
    return true;
}

/* Does what raising and catching an exception in the current frame would have done, and returns the one that was being
 * handled before. `fields` keep all alive, so no finalizer runs. */
static PyObject *raise_again(const ir_frame *frames, const ir_layout *layout, PyObject *const *fields)
{
    PyThreadState *thread = &thread_current->base;
    vm_frame *catcher = thread->current_frame;
    vm_instruction *source = (vm_instruction *)layout->detail;
    bool is_whole = call_again(frames, layout->thrower, layout->catcher, fields + 1);
    thread->current_frame->ip = is_whole ? source : thread->current_frame->ip;
    /* One that came from C has its context already. */
    (source->op == VM_ROUTINE + OP_RAISE_VARARGS ? error_raise : PyErr_SetRaisedException)(Py_NewRef(fields[0]));
    for (PyObject *const *ended = fields + 1;;) {
        vm_frame *frame = thread->current_frame;
        is_whole = is_whole && traceback_add(frame) == 0;
        if (frame == catcher)
            break;
        if (is_whole && (intptr_t)ended[ENDED_OFFSET] >= 0)
            frame->object->last_offset = 2 * (int)(intptr_t)ended[ENDED_OFFSET];
        ended += ENDED_VARIABLES + frame->unit->variable_count;
        thread->current_frame = frame->previous;
        frame_pop(frame);
    }
    PyErr_Clear();
    if (!is_whole)
        PyErr_NoMemory();
    PyObject *before = thread->exc_info->exc_value;
    thread->exc_info->exc_value = Py_NewRef(fields[0]);
    return before ?: Py_None;
}

/* For a value that stands for an exception which the current frame is handling, if it is one. */
static void start_handling(exit_contents contents, int at, int frame)
{
    const exit_value *values = contents.values;
    const ir_layout *layout = values[at].hold == HOLD_VIRTUAL ? &contents.region->layouts[values[at].index] : NULL;
    if (!layout || layout->kind != LAYOUT_HANDLING || layout->catcher != frame || error_occurred())
        return;
    int first = 0;
    while (values[first].slot != layout->first)
        first++;
    PyObject **before = &contents.made[layout->first];
    contents.objects[at] = *before ? Py_NewRef(*before)
                                   : (*before = raise_again(contents.region->frames, layout, contents.objects + first));
}

static void fill(vm_frame *frame, const ir_frame *layout, exit_contents contents)
{
    size_t slot_count = (frame->unit->frame_size - sizeof(vm_frame)) / sizeof(PyObject *);
    for (int i = 0; i < contents.count; i++) {
        size_t slot = contents.values[i].slot - layout->base;
        if (slot >= slot_count)
            continue;
        start_handling(contents, i, (int)(layout - contents.region->frames));
        if (contents.values[i].has_box)
            release_quietly(frame->slots[slot]);
        frame->slots[slot] = ref_take(&contents.objects[i]);
    }
}

/* For a call that the current frame makes at its `ip`. False if there is no room. */
static bool open_frame(const ir_frame *layout, exit_contents contents)
{
    PyThreadState *thread = &thread_current->base;
    vm_frame *caller = thread->current_frame;
    if (error_occurred())
        return false;
    if (layout->flags & FRAME_IN_GENERATOR) {
        generator_link((generator *)caller->slots[instruction_resumed_slot(caller->ip)],
                       layout->flags & FRAME_RESUMERS);
        return true;
    }
    int function = 0;
    while (contents.values[function].slot != layout->base - 1)
        function++;
    vm_frame *frame = frame_reserve(contents.objects[function], layout->profile->unit);
    if (frame) {
        frame->flags |= layout->flags;
        frame->previous = caller;
        thread->current_frame = frame;
    }
    return frame;
}

static bool rebuild_up_to(int index, exit_contents contents)
{
    const ir_frame *layout = &contents.region->frames[index];
    if (index && !rebuild_up_to(layout->parent, contents))
        return false;
    if (index)
        thread_current->base.current_frame->ip = layout->call;
    if ((index || contents.region->subroutine) && !open_frame(layout, contents))
        return false;
    fill(thread_current->base.current_frame, layout, contents);
    return true;
}

static bool rebuild_one(activation self, const int64_t *registers, bool is_whole)
{
    const region_exit *exit = self.exit;
    PyObject *objects[exit->value_count + 1], *made[FIELD_SLOTS];
    exit_contents contents = {self.region, self.region->values.items + exit->first_value, exit->value_count, objects,
                              made};
    if (contents.count && contents.values->slot < FIELD_SLOTS)
        memset(made, 0, sizeof made);
    make_objects(contents, registers, self.stack);
    if ((is_whole = is_whole && rebuild_up_to(exit->frame, contents)))
        thread_current->base.current_frame->ip = exit->resume;
    /* If there was no room, a call that is under way may still be using what is left over. */
    for (int i = 0; i < contents.count && (is_whole || (exit->kind != EXIT_SETTLED && exit->kind != EXIT_CALLS_BACK));
         i++) {
        if (contents.values[i].hold != HOLD_LENT && contents.values[i].hold != HOLD_WORD)
            release_quietly(objects[i]);
    }
    return is_whole;
}

static int64_t *stack_of_caller(activation callee)
{
    return callee.stack + callee.region->stack_bytes / sizeof(int64_t) + 1;
}

bool region_is_callback(const jit_region *region) { return region->frames[0].flags & FRAME_FROM_C; }

rebuilding rebuild_frames(activation innermost, const int64_t *registers)
{
    compiled_handlers = 0;
    /* The outermost comes first, so each caller's free word is made to lead to its callee. */
    activation each = innermost;
    while (each.region->subroutine && !region_is_callback(each.region)) {
        int64_t *callee = each.stack;
        each = machine_caller_at(stack_of_caller(each));
        each.stack[0] = (intptr_t)callee;
        for (int frame = each.exit->frame; frame; frame = each.region->frames[frame].parent)
            thread_current->base.py_recursion_remaining++;
        thread_current->base.py_recursion_remaining++;
    }
    const vm_frame *below = thread_current->base.current_frame;
    bool is_whole = true;
    for (int64_t *stack = each.stack; stack != innermost.stack; stack = (int64_t *)stack[0])
        is_whole = rebuild_one(machine_caller_at(stack), NULL, is_whole);
    if (rebuild_one(innermost, registers, is_whole))
        return REBUILT_WHOLE;
    return region_is_callback(each.region) && thread_current->base.current_frame == below ? REBUILT_NOTHING
                                                                                          : REBUILT_IN_PART;
}
