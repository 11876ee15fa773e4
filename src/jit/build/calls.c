/* jit/build/calls.c: calls of Python functions, methods, classes and callable instances. */
#include "jit/build/builder.h"
#include "jit/consumer.h"
#include "model/descriptor.h"
#include "vm/frames/frame.h"

enum {
    MOST_INLINED_SLOTS = 40,
    LONGEST_INLINED = 100, /* in instructions that have run */
    LONGEST_INLINED_LOOP = 40,
    LONGEST_INLINED_IN_ITSELF = 16,
    INLINING_BUDGET = IR_MOST_NODES / 4,
};

bool has_room_to_inline(const jit_profile *callee, int length)
{
    int size = slot_count(callee->unit), nesting = 0;
    for (const scope *each = builder.scope; each; each = each->caller)
        nesting += each->profile == callee;
    int longest = nesting ? (nesting == 1 && !callee->has_loops ? LONGEST_INLINED_IN_ITSELF : 0)
                  : callee->has_loops && !callee->generator_start ? LONGEST_INLINED_LOOP
                                                                  : LONGEST_INLINED;
    return length <= longest && !callee->is_kept_apart &&
           (graph.node_count < INLINING_BUDGET || (length <= 8 && graph.node_count < NODE_BUDGET)) &&
           size <= MOST_INLINED_SLOTS && builder.scope->end + size + 1 < MOST_SLOTS &&
           builder.scope->depth < MOST_INLINE_DEPTH;
}

call_manner manner_of_calling(const jit_profile *callee)
{
    if (!callee || !callee->unit || parameter_count(callee->unit) > MOST_ARGUMENTS)
        return CALL_NOT;
    call_manner with_frame =
        builder.scope->has_frame && callee->unit->variable_count <= MOST_INLINED_SLOTS ? CALL_PUSHED : CALL_NOT;
    if (!callee->sites[0].runs)
        return with_frame;
    if (callee->generator_start) /* all that the call runs is the making of the generator */
        return !callee->needs_generator && GENERATOR_FIELD_SLOTS + slot_count(callee->unit) <= MOST_FIELDS &&
                       has_room_to_inline(callee, 0)
                   ? CALL_INLINED
                   : with_frame;
    return callee->needs_frame ? with_frame : has_room_to_inline(callee, callee->length) ? CALL_INLINED : CALL_NATIVELY;
}

test has_code(ir_ref function, const jit_profile *callee)
{
    if (ir_is_virtual(function))
        return ALWAYS(ir_layout_of(function)->detail == callee->unit->code);
    return (test){IF_EQUAL, load(FIELD(function, function_object, unit, MEMORY_FIXED)), word_constant(callee->unit)};
}

void enter_callee(call_manner manner, jit_profile *callee, held function, const held *arguments, uint32_t flags)
{
    if (manner == CALL_INLINED)
        inline_scope(callee, function, arguments, parameter_count(callee->unit), callee->unit->instructions, flags);
    else
        call_subroutine(callee, function, arguments, flags);
}

static ir_ref make_instance(const jit_sample *sample)
{
    int words = (sample->size - (int)sizeof(PyObject)) / (int)sizeof(void *);
    ir_ref instance = make_virtual((ir_layout){sample->type, .size = ROUND_UP(sample->size, HEAP_ALIGN),
                                               .preheader = sample->preheader, .count = Py_MIN(words, MOST_FIELDS),
                                               .is_tracked = true, .is_class = true});
    if (sample->preheader) {
        initialise((address){instance, 0, -(int32_t)sample->preheader, MEMORY_VOLATILE}, word_constant(NULL));
        initialise((address){instance, 0, -(int32_t)sizeof(uintptr_t), MEMORY_SHAPE}, bits_constant(sample->shape));
    }
    for (int32_t offset = sizeof(PyObject); offset < sample->basic_size; offset += sizeof(PyObject *))
        set_field(field_at(instance, offset), borrowed(word_constant(NULL)));
    return instance;
}

/* The function that a sample's callable comes down to, once its type is known to be right. */
static ir_ref function_of(const jit_sample *sample)
{
    if (sample->kind == TARGET_CLASS || sample->kind == TARGET_INSTANCE)
        return word_constant(sample->site.value);
    ir_ref callable = slot_view(listed_slot(CALLABLE)), function;
    if (sample->kind == TARGET_NEW) {
        guard_not_null(function = load_optional(
                           FIELD(word_constant(sample->site.value), decorator_object, callable, MEMORY_FIXED)));
    } else if (sample->kind == TARGET_BOUND_METHOD) {
        guard_type(callable, &PyMethod_Type);
        function = load(FIELD(callable, PyMethodObject, im_func, MEMORY_FIXED));
    } else {
        function = callable;
    }
    guard_type(function, &PyFunction_Type);
    return function;
}

static bool calls_class(const jit_sample *sample) { return sample->kind >= TARGET_CLASS && sample->kind <= TARGET_NEW; }

static void match_callee(const jit_sample *sample)
{
    ir_ref callable = slot_view(listed_slot(CALLABLE));
    expect(calls_class(sample)               ? (test){IF_EQUAL, callable, word_constant(sample->type)}
           : sample->kind == TARGET_INSTANCE ? has_version(callable, sample->site.version)
                                             : has_code(function_of(sample), sample->callee));
    if (builder.path && builder.ip->op == VM_CALL_SPREAD)
        match_spread(sample);
}

void guard_self(bool has_self)
{
    ir_ref self = builder.ip->form & FORM_NO_SELF ? word_constant(NULL) : slot_value(builder.ip->b + SELF);
    if (has_self)
        guard_not_null(self);
    else
        guard_as(EXIT_GUARD, is_null(self));
}

void guard_class(const jit_sample *sample)
{
    /* Another object may have the address of a class that has died. */
    ir_ref type = word_constant(sample->type);
    guard_as(EXIT_GUARD, has_version(type, sample->meta_version));
    guard(IF_EQUAL, load(FIELD(type, PyTypeObject, tp_version_tag, MEMORY_FIXED)), bits_constant(sample->site.version));
}

/* Boxes what cannot be passed as it is. */
static void box_operands(const jit_sample *sample, const binding *bound)
{
    box_surplus(bound);
    if (bound->manner != CALL_INLINED)
        slot_object(listed_slot(CALLABLE));
    for (int i = ROOT_BASE; bound->manner == CALL_PUSHED && i < builder.scope->end; i++)
        box_at(i);
    if (bound->manner == CALL_NATIVELY)
        box_arguments(sample, bound);
}

static held first_argument(const jit_sample *sample, const binding *bound)
{
    int slot = listed_slot(CALLABLE);
    switch (sample->kind) {
    case TARGET_BOUND_METHOD: return as_held(load(FIELD(slot_view(slot), PyMethodObject, im_self, MEMORY_FIXED)));
    case TARGET_INSTANCE: return slot_pass(slot);
    case TARGET_NEW: return borrowed(word_constant(sample->type));
    default:
        return as_held(bound->manner == CALL_INLINED && !sample->has_finalizer
                           ? make_instance(sample)
                           : make_real_object(make_instance(sample)));
    }
}

static void compile_call(const jit_sample *sample)
{
    binding bound;
    if (!bind_arguments(sample, &bound)) { /* an earlier case has used up the budget */
        leave_region(EXIT_GUARD);
        return;
    }
    const vm_unit *unit = sample->callee->unit;
    int count = parameter_count(unit);
    bool initialises = sample->kind == TARGET_CLASS, spreads = builder.ip->op == VM_CALL_SPREAD;
    if (!spreads)
        guard_self(sample->has_self);
    if (calls_class(sample))
        guard_class(sample);
    guard_as(EXIT_GUARD, has_code(function_of(sample), sample->callee));
    ir_ref frame = bound.manner == CALL_PUSHED ? check_room_for(unit) : 0;
    guard_depth();
    box_operands(sample, &bound);
    ir_ref callable = slot_view(listed_slot(CALLABLE)), function = function_of(sample);
    held arguments[MOST_ARGUMENTS];
    find_defaults(sample, &bound, function, arguments);
    if (builder.path->is_dead)
        return;
    if (unit->code->co_flags & CO_VARKEYWORDS)
        arguments[count - 1] = gather_surplus(sample, &bound);
    if (sample->kind != TARGET_FUNCTION)
        arguments[0] = first_argument(sample, &bound);
    pass_arguments(sample, &bound, arguments);
    held held_function = function == callable ? slot_pass(listed_slot(CALLABLE)) : as_held(function);
    if (!sample->flags)
        pop_operands();
    if (initialises)
        put_slot(builder.ip->b, ir_is_virtual(arguments[0].value) ? arguments[0] : owned(arguments[0].value));
    if (bound.manner != CALL_INLINED && builder.dying_count) {
        /* What holds the arguments, which are counted first; or a class or the names of keywords, which others hold. */
        held_function = owned(counted(held_function));
        for (int i = 0; (spreads || sample->kind == TARGET_BOUND_METHOD) && i < count; i++)
            arguments[i] = arguments[i].hold == HOLD_BORROWED ? owned(counted(arguments[i])) : arguments[i];
        release_dying(NULL);
    }
    uint32_t flags = initialises ? FRAME_INITIALISES : sample->flags;
    if (frame)
        push_frame(frame, sample->callee, held_function, arguments, flags);
    else
        enter_callee(bound.manner, sample->callee, held_function, arguments, flags);
}

static void compile_bare_class(const jit_sample *sample)
{
    guard_self(false);
    guard_class(sample);
    ir_ref instance = make_instance(sample);
    finish(sample->has_finalizer ? owned(make_real_object(instance)) : as_held(instance));
}

bool build_call(void)
{
    const jit_site *site = builder.site;
    if (known_type(slot_value(listed_slot(CALLABLE))) == &consumer_type)
        return consumer_of(builder.scope, builder.ip) && build_resume();
    if (!site->sample_count || site->is_varied)
        return false;
    if (site->samples->kind < PLAN_COUNT)
        return build_store_attribute();
    if (site->samples->kind == TARGET_NEW_TUPLE)
        return build_new_tuple();
    if (site->samples->kind >= TARGET_BUILTIN)
        return build_native_call();
    if (samples_are_all(TARGET_BARE_CLASS))
        return for_each_sample(match_callee, compile_bare_class);
    binding bound;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        if (sample->kind != site->samples->kind || sample->has_self != site->samples->has_self ||
            !bind_arguments(sample, &bound))
            return false;
    }
    /* Freeing a bound method may run the callback of a weak reference, which needs a frame to leave to. */
    ir_ref callable = slot_value(listed_slot(CALLABLE));
    if (site->samples->kind == TARGET_BOUND_METHOD && !ir_is_virtual(callable)) {
        guard_type(callable, &PyMethod_Type);
        guard_as(EXIT_GUARD, is_null(load(FIELD(callable, PyMethodObject, im_weakreflist, MEMORY_VOLATILE))));
    }
    return for_each_sample(match_callee, compile_call);
}
