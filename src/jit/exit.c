/* jit/exit.c: the way from compiled code back to the interpreter at any point, and the C that compiled code calls. */
#include "jit/control.h"
#include "model/quiet.h"
#include "types/float/float.h"
#include "vm/ops/handler.h"

enum { SPARE_BATCH = 32 };

PyObject *region_box_int(int64_t value)
{
    PyObject *box = int_from_int64(value);
    if (!box)
        PyErr_Clear();
    else if (!heap.spare)
        region_spare_box();
    return box;
}

void *region_spare_box(void)
{
    void *chain = NULL;
    for (int i = 0; i < SPARE_BATCH; i++) {
        void **box = i ? heap_try_alloc(sizeof(PyLongObject)) : heap_alloc(sizeof(PyLongObject));
        if (!box)
            break;
        *box = chain;
        chain = box;
    }
    return heap.spare = chain;
}

uintptr_t region_free_object(PyObject *object) { return object_dealloc_quietly(object); }

/* Rebuilding frames. */

static int64_t bits_of(const jit_region *region, const exit_value *value, const int64_t *registers,
                       const int64_t *stack)
{
    return (value->home == FOUND_IN_REGISTER ? registers
            : value->home == FOUND_ON_STACK  ? stack
                                             : region->constants.items)[value->index];
}

/* A reference for each value, or what the interpreter would have in its place. One number gets one box. */
static void make_objects(const jit_region *region, const exit_value *values, int count, const int64_t *registers,
                         const int64_t *stack, PyObject **objects)
{
    for (int i = 0; i < count; i++) {
        int64_t bits = bits_of(region, &values[i], registers, stack);
        if (values[i].hold != HOLD_UNBOXED) {
            objects[i] = values[i].hold == HOLD_BORROWED ? Py_XNewRef((PyObject *)bits) : (PyObject *)bits;
            continue;
        }
        int same = 0;
        while (values[same].hold != HOLD_UNBOXED || values[same].home != values[i].home ||
               values[same].index != values[i].index || values[same].representation != values[i].representation)
            same++;
        double real;
        memcpy(&real, &bits, sizeof real);
        objects[i] = same < i                               ? Py_NewRef(objects[same])
                     : values[i].representation == AS_FLOAT ? float_new(real)
                                                            : int_from_int64(bits);
        if (!objects[i])
            objects[i] = Py_None; /* and MemoryError is raised at the instruction */
    }
}

static void release_quietly(PyObject *object)
{
    if (object && ref_drop(object))
        object_dealloc_quietly(object);
}

typedef struct {
    const exit_value *values;
    PyObject **objects;
    int count;
} exit_contents;

/* Moves the objects that belong to a frame into it. */
static void fill(vm_frame *frame, const ir_frame *layout, exit_contents contents)
{
    size_t slot_count = (frame->unit->frame_size - sizeof(vm_frame)) / sizeof(PyObject *);
    for (int i = 0; i < contents.count; i++) {
        size_t slot = contents.values[i].slot - layout->base;
        if (slot >= slot_count)
            continue;
        PyObject *old = slot < frame->unit->variable_count ? frame->slots[slot] : NULL;
        frame->slots[slot] = ref_take(&contents.objects[i]);
        release_quietly(old);
    }
}

/* Pushes and fills the frames of the inlined calls up to `index`. False if there was no room for one. */
static bool rebuild(const jit_region *region, int index, exit_contents contents)
{
    PyThreadState *thread = &thread_current->base;
    const ir_frame *layout = &region->frames[index];
    if (index) {
        if (!rebuild(region, layout->parent, contents))
            return false;
        int function = 0;
        while (contents.values[function].slot != layout->base - 1)
            function++;
        thread->current_frame->ip = layout->call;
        vm_frame *frame = frame_reserve(contents.objects[function], layout->profile->unit);
        if (!frame)
            return false;
        frame->flags |= layout->flags;
        frame->previous = thread->current_frame;
        thread->current_frame = frame;
    }
    fill(thread->current_frame, layout, contents);
    return true;
}

/* Learning. */

static void learn_from(jit_region *region, region_exit *exit)
{
    jit_profile *profile = region->frames[exit->frame].profile;
    jit_site *site = profile_site(profile, exit->blamed);
    if (exit->kind == EXIT_PAUSE || ++exit->taken % jit_limits.patience)
        return;
    uint32_t now = machine_ticks();
    bool is_frequent = exit->last_tick && now - exit->last_tick < jit_limits.frequent_within;
    exit->last_tick = now;
    if (exit->kind == EXIT_UNREACHED || site->has_changed) {
        control_recompile(region);
    } else if (is_frequent) {
        site->is_unreliable = site->overflows || exit->blamed->op != VM_BINARY;
        site->overflows = true;
        control_recompile(region);
    }
}

static vm_instruction *blamed;

vm_instruction *region_leave(jit_region *region, uint32_t index, const int64_t *registers, const int64_t *stack)
{
    region_exit *exit = &region->exits.items[index];
    PyObject *objects[exit->value_count + 1];
    exit_contents contents = {region->values.items + exit->first_value, objects, exit->value_count};
    PyErr_Clear(); /* the interpreter will do again whatever has failed */
    make_objects(region, contents.values, contents.count, registers, stack, objects);
    bool is_whole = rebuild(region, exit->frame, contents);
    for (int i = 0; i < contents.count; i++) {
        if (contents.values[i].hold != HOLD_LENT)
            release_quietly(objects[i]);
    }
    vm_frame *frame = thread_current->base.current_frame;
    blamed = is_whole ? exit->blamed : frame->ip;
    if (is_whole)
        frame->ip = exit->resume;
    bool is_worth_a_look = exit->taken < (uint32_t)jit_limits.patience || exit->taken % jit_limits.patience == 0;
    if (is_whole && is_worth_a_look && exit->kind == EXIT_GUARD && exit->resume == exit->blamed)
        profile_record(frame->unit->profile, exit->resume, frame);
    learn_from(region, exit);
    return &vm_detour;
}

vm_handler region_resume(vm_frame *frame)
{
    vm_instruction *ip = frame->ip;
    bool was_before = ip == blamed;
    frame->ip = blamed;
    PyObject *raised = PyErr_GetRaisedException();
    object_finish_deallocs();
    frame->ip = ip;
    if (raised) {
        PyErr_SetRaisedException(raised);
        return vm_raise;
    }
    /* A region that starts at this very instruction would only leave again. */
    const vm_unit *unit = frame->unit;
    vm_handler own =
        was_before && unit->displaced && ip->handler != op_observed ? unit->displaced[ip - unit->instructions] : NULL;
    return own ? own : ip->handler;
}
