/* jit/build/generators.c: virtual functions and generators, and running the latter inline.
 *
 * A virtual generator's fields are its suspended frame. Resuming it moves them into an inlined scope, and a yield moves
 * them back. While it runs it is empty, so an exit makes an empty generator and fills that in like any other frame.
 */
#include "jit/build/builder.h"
#include "vm/generators/generator.h"

/* Functions. */

bool build_make_function(void)
{
    PyObject *code = known_object(slot_value(listed_slot(0)));
    const jit_sample *sample = builder.site->samples;
    address cell;
    if (!code || !PyCode_Check(code) || !find_global(&cell))
        return false;
    /* A function's builtins are what the global __builtins__ stands for. */
    ir_ref builtins = load(FIELD(running_function(), PyFunctionObject, func_builtins, MEMORY_FIXED));
    ir_ref globals = load(FIELD(running_function(), PyFunctionObject, func_globals, MEMORY_FIXED));
    guard(IF_EQUAL, load(cell), word_constant(sample->name));
    guard(IF_EQUAL, builtins, bits_constant(sample->shape));
    ir_ref function =
        make_virtual((ir_layout){&PyFunction_Type, code, .kind = LAYOUT_FUNCTION, .count = FUNCTION_FIELDS});
    ir_ref values[FUNCTION_FIELDS] = {globals, builtins, word_constant(NULL), word_constant(NULL)};
    for (int i = 0; i < FUNCTION_FIELDS; i++)
        set_field_at(field_index(function, i), borrowed(values[i]), MEMORY_FIXED);
    return finish(as_held(function));
}

bool build_function_attribute(void)
{
    ir_ref function = slot_value(listed_slot(1)), value = slot_value(listed_slot(0));
    uint32_t which = builder.ip->argument;
    if (!ir_is_virtual(function) || known_type(function) != &PyFunction_Type || known_type(value) != &PyTuple_Type ||
        (which != FUNCTION_CLOSURE && which != FUNCTION_DEFAULTS) || leads_to(value, function))
        return false;
    int index = field_index(function, which == FUNCTION_CLOSURE ? FUNCTION_FIELD_CLOSURE : FUNCTION_FIELD_DEFAULTS);
    mark_dying(take_at(index));
    set_field_at(index, slot_pass(listed_slot(0)), MEMORY_FIXED);
    return finish(as_held(function));
}

/* Generators. */

static jit_profile *profile_in(ir_ref self) { return (jit_profile *)ir_layout_of(self)->detail; }

/* -1 if it is not known. */
static intptr_t known_word(ir_ref self, int field)
{
    ir_ref value = held_at(field_index(self, field))->value;
    return ir_is_constant(value) ? ir_at(value)->bits : -1;
}

static void set_word(ir_ref self, int field, uintptr_t bits)
{
    set_field_at(field_index(self, field), (held){bits_constant(bits), HOLD_WORD}, MEMORY_VOLATILE);
}

enum { MOST_YIELDS = 6 };

/* Lists those that have run. Returns -1 if they are too many, or if dropping the generator at one would run code. */
static int find_yields(const jit_profile *profile, vm_instruction **yields)
{
    int count = 0;
    for (uint32_t i = 0; i < profile->unit->count; i++) {
        vm_instruction *ip = &profile->unit->instructions[i];
        if (ip->op != VM_YIELD || !profile->sites[i].runs)
            continue;
        if (count == MOST_YIELDS || ip->sense || generator_catches_at(profile->unit, ip))
            return -1;
        yields[count++] = ip;
    }
    return count;
}

bool generator_dies_quietly(ir_ref self)
{
    return ir_layout_of(self)->type != &PyCoro_Type || known_word(self, GENERATOR_FIELD_STATE) == GENERATOR_FINISHED;
}

/* The states at several yields must be able to meet, so there each field holds something, and `ip` is apt to vary. */
static void suspend(ir_ref self, generator_state state)
{
    vm_instruction *yields[MOST_YIELDS];
    bool has_several = state == GENERATOR_SUSPENDED && find_yields(builder.scope->profile, yields) > 1;
    set_word(self, GENERATOR_FIELD_STATE, state);
    set_field_at(field_index(self, GENERATOR_FIELD_IP), (held){word_constant(builder.ip), HOLD_WORD},
                 has_several ? MEMORY_ITERATOR : MEMORY_VOLATILE);
    for (int i = 0; i < slot_count(builder.scope->unit); i++)
        set_field_at(field_index(self, GENERATOR_FIELD_SLOTS + i),
                     slot_at(i)->hold || !has_several ? *slot_at(i) : borrowed(word_constant(NULL)), MEMORY_VOLATILE);
}

bool build_make_generator(void)
{
    const scope *inner = builder.scope;
    PyTypeObject *type = generator_type_for(inner->unit->code);
    if (!inner->caller || (graph.frames[inner->frame].flags & FRAME_IN_GENERATOR) ||
        builder.ip != inner->profile->generator_start || (graph.frames[inner->frame].flags & FRAME_INITIALISES))
        return false;
    if (type == &PyCoro_Type)
        guard(IF_EQUAL, load(FIELD(thread_pointer(), PyThreadState, coroutine_origin_tracking_depth, MEMORY_STEADY)),
              word_constant(NULL));
    ir_ref self = make_virtual((ir_layout){type, inner->profile, .kind = LAYOUT_GENERATOR,
                                           .count = GENERATOR_FIELD_SLOTS + slot_count(inner->unit)});
    set_field_at(field_index(self, GENERATOR_FIELD_FUNCTION), *slot_at(-1), MEMORY_VOLATILE);
    suspend(self, GENERATOR_NEW);
    conclude_in_caller(conclude_call, as_held(self));
    return true;
}

/* GET_AWAITABLE and GET_YIELD_FROM_ITER, of an object that is its own iterator. */
bool build_get_delegate(bool awaits)
{
    if (sort_of(slot_value(listed_slot(0)), builder.site->seen[0]) != (awaits ? SEEN_COROUTINE : SEEN_GENERATOR))
        return !awaits && build_special_method();
    ir_ref object = slot_view(listed_slot(0));
    guard_type(object, awaits ? &PyCoro_Type : &PyGen_Type);
    if (awaits && !ir_is_virtual(object))
        guard(IF_BELOW, load_as(AS_INT, FIELD(object, generator, state, MEMORY_VOLATILE)),
              int_constant(GENERATOR_DELEGATING));
    return finish(slot_pass(listed_slot(0)));
}

static bool holds_only_arguments(ir_ref self)
{
    for (int i = parameter_count(profile_in(self)->unit); i < slot_count(profile_in(self)->unit); i++) {
        if (held_at(field_index(self, GENERATOR_FIELD_SLOTS + i))->hold != HOLD_NOTHING)
            return false;
    }
    return true;
}

call_manner manner_of_resuming(ir_ref self, bool awaits)
{
    if (!ir_is_virtual(self) || known_type(self) != (awaits ? &PyCoro_Type : &PyGen_Type))
        return CALL_NOT;
    const jit_profile *profile = profile_in(self);
    intptr_t state = known_word(self, GENERATOR_FIELD_STATE);
    vm_instruction *yields[MOST_YIELDS];
    int count = awaits ? 0 : find_yields(profile, yields);
    if (profile->needs_frame || count < 0 || (state != GENERATOR_NEW && state != GENERATOR_SUSPENDED) ||
        (known_word(self, GENERATOR_FIELD_IP) < 0 && (state == GENERATOR_NEW || !count)))
        return CALL_NOT;
    if (has_room_to_inline(profile, state == GENERATOR_NEW ? profile->length * (Py_MAX(count, 1) + 3) / 4 : 0))
        return CALL_INLINED;
    return awaits && holds_only_arguments(self) ? CALL_NATIVELY : CALL_NOT;
}

static void resume_at(vm_instruction *start, call_manner manner, uint32_t flags)
{
    const vm_instruction *ip = builder.ip;
    ir_ref self = slot_value(instruction_resumed_slot(ip));
    jit_profile *callee = profile_in(self);
    int function = field_index(self, GENERATOR_FIELD_FUNCTION);
    int count = (int)callee->unit->variable_count + vm_place_of(callee->unit, start)->depth;
    for (int i = 0; manner == CALL_NATIVELY && i < count; i++)
        prepare_argument(callee, function + 1 + i, false);
    if (manner == CALL_NATIVELY)
        box_at(function);
    held values[MOST_FIELDS];
    memcpy(values, held_at(function + 1), count * sizeof(held));
    memset(held_at(function + 1), 0, slot_count(callee->unit) * sizeof(held));
    set_word(self, GENERATOR_FIELD_STATE, GENERATOR_RUNNING);
    set_word(self, GENERATOR_FIELD_IP, (uintptr_t)start);
    if (ip->op != VM_CALL)
        pop_operands();
    if (manner == CALL_NATIVELY)
        call_subroutine(callee, as_held(held_at(function)->value), values, flags);
    else
        inline_scope(callee, as_held(held_at(function)->value), values, count, start, flags);
}

/* ITERATE, SEND, or the CALL of a consumer or of next(). */
bool build_resume(void)
{
    vm_instruction *ip = builder.ip, *starts[MOST_YIELDS];
    ir_ref self = slot_value(instruction_resumed_slot(ip));
    call_manner manner = manner_of_resuming(self, ip->op == VM_SEND);
    if (manner == CALL_NOT || (ip->op == VM_SEND && known_object(slot_value(ip->a)) != Py_None))
        return false;
    uint32_t resumer = ip->op != VM_CALL ? 0 : consumer_of(builder.scope, ip) ? FRAME_FEEDS : FRAME_STEPS;
    guard_no_poll();
    guard_depth();
    ir_ref place = held_at(field_index(self, GENERATOR_FIELD_IP))->value;
    starts[0] = (vm_instruction *)ir_at(place)->bits;
    int count = ir_is_constant(place) ? 1 : find_yields(profile_in(self), starts);
    for (int i = 0; i < count && builder.path && !builder.must_restart; i++) {
        test is_there = {IF_EQUAL, place, word_constant(starts[i])};
        path *elsewhere = i + 1 < count ? branch(is_there) : NULL;
        if (builder.path) {
            guard_as(EXIT_GUARD, is_there);
            resume_at(starts[i], manner, FRAME_IN_GENERATOR | resumer);
        }
        visit(ip);
        switch_to(elsewhere);
    }
    switch_to(NULL);
    return true;
}

/* The generator that a call has resumed, unless it has had to be made meanwhile. */
static ir_ref resumed_by(const scope *caller, const vm_instruction *ip, const ir_frame *callee)
{
    ir_ref self = held_at(caller->base + instruction_resumed_slot(ip))->value;
    if (ir_is_virtual(self) && (!(callee->flags & FRAME_FEEDS) || consumer_of(caller, ip)))
        return self;
    callee->profile->needs_generator |= !builder.path->is_dead;
    restart();
    return 0;
}

static ir_ref running_generator(void)
{
    const ir_frame *frame = &graph.frames[builder.scope->frame];
    return resumed_by(builder.scope->caller, frame->call, frame);
}

static void conclude_yield(held value, const ir_frame *callee)
{
    if (callee->flags & FRAME_FEEDS)
        end_instruction(builder.ip);
    else
        finish(value);
}

static void finish_yield(held value)
{
    pop_operands();
    suspend(running_generator(), GENERATOR_SUSPENDED);
    mark_dying(*slot_at(-1)); /* a loop may have counted it */
    conclude_in_caller(conclude_yield, value);
}

void finish_feeding(void) { finish_yield((held){0}); }

bool build_yield(void)
{
    const scope *inner = builder.scope;
    const vm_instruction *call = graph.frames[inner->frame].call;
    if (!inner->caller || call->op == VM_SEND || builder.ip->sense)
        return false;
    if (!running_generator())
        return true;
    if (graph.frames[inner->frame].flags & FRAME_FEEDS)
        return feed(consumer_of(inner->caller, call));
    finish_yield(slot_pass(builder.ip->b));
    return true;
}

void conclude_resumption(held result, const ir_frame *callee)
{
    vm_instruction *ip = builder.ip;
    ir_ref self = resumed_by(builder.scope, ip, callee);
    if (!self)
        return;
    set_word(self, GENERATOR_FIELD_STATE, GENERATOR_FINISHED);
    mark_dying(take_at(field_index(self, GENERATOR_FIELD_FUNCTION)));
    if (ip->op == VM_SEND)
        put_slot(ip->a, result);
    else
        mark_dying(result);
    if (callee->flags & FRAME_FEEDS)
        finish_consuming(consumer_of(builder.scope, ip));
    else if (callee->flags & FRAME_STEPS) /* with no default, the path has left already */
        finish(slot_pass(listed_slot(ip->c - 1)));
    else
        end_instruction(vm_offset_by(ip, ip->jump));
}
