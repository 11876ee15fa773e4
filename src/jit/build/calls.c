/* jit/build/calls.c: inlines calls of Python functions, methods, classes and special methods.
 *
 * An inlined call has no frame: its variables are slots of the builder, and an exit pushes the frame that the
 * interpreter would have had. A function is inlined only if all of it that has run can be compiled.
 */
#include "jit/build/builder.h"
#include "jit/intrinsics.h"
#include "vm/frames/frame.h"

enum { CALLABLE, SELF, FIRST_ARGUMENT, MOST_INLINED_SLOTS = 40, INLINING_BUDGET = IR_MOST_NODES / 3 };

static int slot_count(const vm_unit *unit) { return (int)((unit->frame_size - sizeof(vm_frame)) / sizeof(PyObject *)); }

static bool has_room_for(const jit_profile *callee)
{
    if (!callee || !callee->unit || callee->cannot_inline || !callee->sites[0].has_run)
        return false;
    int size = slot_count(callee->unit), nesting = 0;
    for (const scope *each = builder.scope; each; each = each->caller)
        nesting += each->profile == callee;
    /* The budget is checked only at the top, so that a callee is not blamed for where it is called from. */
    bool fits = builder.scope->caller || graph.node_count < INLINING_BUDGET;
    return fits && !nesting && size <= MOST_INLINED_SLOTS && builder.scope->end + size + 1 < MOST_SLOTS &&
           builder.scope->depth < MOST_INLINE_DEPTH;
}

bool can_inline(const jit_profile *callee, int count)
{
    return has_room_for(callee) && callee->unit->plain_arguments == count;
}

static test has_code(ir_ref function, const jit_profile *callee)
{
    return (test){IF_EQUAL, load(FIELD(function, function_object, unit, MEMORY_FIXED)), word_constant(callee->unit)};
}

static void guard_depth(void)
{
    ir_ref remaining = load(FIELD(thread_pointer(), PyThreadState, py_recursion_remaining, MEMORY_FIXED));
    /* The count is loaded without its sign. */
    ir_node pattern = {IR_SUBTRACT, .in = {remaining}};
    ir_ref spare = recall(pattern);
    if (!spare)
        remember(pattern, spare = compute(IR_SUBTRACT, remaining, int_constant(MOST_INLINE_DEPTH + 1)));
    guard_as(EXIT_PAUSE, (test){IF_BELOW, spare, int_constant(INT32_MAX - MOST_INLINE_DEPTH)});
}

void guard_code(ir_ref function, const jit_profile *callee)
{
    guard_as(EXIT_GUARD, has_code(function, callee));
    guard_depth();
}

/* Goes on in the callee, whose returns deliver the result. The instruction's operands have been dealt with. */
static void enter(jit_profile *callee, held function, const held *arguments, uint32_t flags)
{
    scope *caller = builder.scope;
    scope inner = {
        caller, callee, callee->unit, IR_APPEND(frames, frame_count), caller->end + 1, .depth = caller->depth + 1};
    vm_instruction *ip = builder.ip;
    inner.end = inner.base + slot_count(callee->unit);
    graph.frames[inner.frame] = (ir_frame){callee, ip, caller->frame, inner.base, flags};
    held *slots = builder.path->slots + inner.base;
    slots[-1] = function;
    for (int i = 0; i < inner.end - inner.base; i++)
        slots[i] = i < callee->unit->plain_arguments ? arguments[i] : (held){0};
    /* What is left dying, such as a bound method, goes before the callee's first instruction. */
    builder.scope = &inner;
    builder.ip = callee->unit->instructions;
    release_dying(builder.ip);
    build_scope(&inner, builder.ip);
    builder.ip = ip;
    builder.site = profile_site(caller->profile, ip);
}

bool build_return(void)
{
    scope *inner = builder.scope;

    vm_instruction *ip = builder.ip;
    const ir_frame *layout = &graph.frames[inner->frame];
    ir_ref value = ip->form & FORM_CONSTANT ? object_constant(ip->constant) : slot_value(ip->b);
    if (layout->flags && ir_at(value)->representation == AS_WORD) {
        bool initialises = layout->flags & FRAME_INITIALISES;
        guard(initialises ? IF_EQUAL : IF_NOT_EQUAL, value, object_constant(initialises ? Py_None : Py_NotImplemented));
    } else if (layout->flags & FRAME_INITIALISES) {
        guard_as(EXIT_GUARD, ALWAYS(false));
    }
    held result = ip->form & FORM_CONSTANT ? constant_operand(ip->constant) : slot_pass(ip->b);
    if (!(ip->form & FORM_CONSTANT) && slot_at(ip->b)->hold == HOLD_OWNED) {
        result = *slot_at(ip->b);
        *slot_at(ip->b) = (held){0};
    }
    for (uint32_t i = 0; i < inner->unit->variable_count; i++)
        mark_dying(*slot_at((int)i));
    mark_dying(*slot_at(-1));

    builder.scope = inner->caller;
    builder.ip = layout->call;
    state_changed();
    if (layout->flags & FRAME_INITIALISES) {
        mark_dying(result);
        result = slot_pass(builder.ip->b);
    }
    finish(result);
    builder.scope = inner;
    builder.ip = ip;
    return true;
}

/* Special methods and getters. */

void inline_method(ir_ref function, jit_profile *callee, const int *slots, int count)
{
    const vm_instruction *ip = builder.ip;
    guard_code(function, callee);
    /* An operator keeps its operands until it has returned, in case the other one must be asked. */
    bool is_operator = ip->op == VM_BINARY;
    held arguments[3];
    for (int i = 0; i < count; i++) {
        int slot = slots[i] < 0 ? ip->c : slots[i];
        arguments[i] = slots[i] < 0 && (ip->form & FORM_CONSTANT) ? constant_operand(ip->constant)
                       : is_operator                              ? as_held(slot_value(slot))
                                                                  : slot_pass(slot);
    }
    if (!is_operator)
        pop_operands();
    enter(callee, borrowed(function), arguments, is_operator ? FRAME_OPERATES : 0);
}

static test matches_first(const jit_sample *sample)
{
    return has_version(slot_object(builder.ip->b), sample->site.version);
}

static void compile_special(const jit_sample *sample)
{
    const vm_instruction *ip = builder.ip;
    if (sample->site.number)
        guard_as(EXIT_GUARD, has_version(second_value(), sample->site.number));
    int slots[] = {ip->b, -1, ip->a};
    inline_method(word_constant(sample->site.value), sample->callee, slots, ip->op == VM_SET_ITEM ? 3 : 2);
}

bool build_special_method(void)
{
    const jit_site *site = builder.site;
    for (int i = 0; i < site->sample_count; i++) {
        if (site->samples[i].kind != TARGET_SPECIAL_METHOD ||
            !can_inline(site->samples[i].callee, builder.ip->op == VM_SET_ITEM ? 3 : 2))
            return false;
    }
    return site->seen[0] == SEEN_OTHER && site->sample_count && !site->is_varied &&
           for_each_sample(matches_first, compile_special);
}

/* Calls. */

enum { FROM_NOWHERE = -1, FROM_FIRST = -2, FROM_DEFAULTS = -3 };

/* For each parameter, the operand that fills it. */
typedef struct {
    int sources[MOST_INLINED_SLOTS];
    bool uses_defaults;
} binding;

static int find_parameter(const PyCodeObject *code, PyObject *name)
{
    for (int i = code->co_posonlyargcount; i < code->co_argcount; i++) {
        if (PyTuple_GET_ITEM(code->co_localsplusnames, i) == name)
            return i;
    }
    return -1;
}

/* A call that is not inlined ends the region, so it must leave nothing to release. */
static bool can_push(const jit_sample *sample)
{
    const vm_unit *unit = sample->callee ? sample->callee->unit : NULL;
    return unit && !builder.scope->caller && unit->plain_arguments <= MOST_INLINED_SLOTS &&
           unit->variable_count <= MOST_INLINED_SLOTS &&
           (sample->kind != TARGET_BOUND_METHOD || slot_at(listed_slot(CALLABLE))->hold != HOLD_OWNED);
}

static bool bind(const jit_sample *sample, binding *result)
{
    const vm_instruction *ip = builder.ip;
    if (!has_room_for(sample->callee) && !can_push(sample))
        return false;
    const PyCodeObject *code = sample->callee->unit->code;
    PyObject *names = ip->op == VM_CALL_KEYWORDS ? known_object(slot_value(listed_slot(ip->c - 1))) : NULL;
    if (ip->op == VM_CALL_KEYWORDS && (!names || !PyTuple_CheckExact(names)))
        return false;
    int named = names ? (int)PyTuple_GET_SIZE(names) : 0, end = ip->c - (names != NULL) - named, filled = 0;
    int first = sample->has_self ? SELF : FIRST_ARGUMENT, has_first = sample->kind != TARGET_FUNCTION;
    if (end < FIRST_ARGUMENT || has_first + end - first > code->co_argcount)
        return false;
    if (has_first)
        result->sources[filled++] = FROM_FIRST;
    for (int operand = first; operand < end; operand++)
        result->sources[filled++] = operand;
    while (filled < code->co_argcount)
        result->sources[filled++] = FROM_NOWHERE;
    for (int i = 0; i < named; i++) {
        int parameter = find_parameter(code, PyTuple_GET_ITEM(names, i));
        if (parameter < 0 || result->sources[parameter] != FROM_NOWHERE)
            return false;
        result->sources[parameter] = end + i;
    }
    result->uses_defaults = false;
    for (int i = 0; i < code->co_argcount; i++) {
        if (result->sources[i] != FROM_NOWHERE)
            continue;
        if (i < code->co_argcount - (int)sample->site.number)
            return false;
        result->sources[i] = FROM_DEFAULTS;
        result->uses_defaults = true;
    }
    return true;
}

static ir_ref make_instance(const jit_sample *sample)
{
    ir_ref type = word_constant(sample->type), nothing = word_constant(NULL);
    ir_ref instance = allocate_object(ROUND_UP(sample->size, HEAP_ALIGN), sample->preheader, type, true);
    retain(type);
    if (sample->preheader) {
        initialise((address){instance, 0, -(int32_t)sample->preheader, MEMORY_VOLATILE}, nothing);
        initialise((address){instance, 0, -(int32_t)sizeof(uintptr_t), MEMORY_SHAPE},
                   word_constant((void *)sample->shape));
    }
    for (int32_t offset = sizeof(PyObject); offset < sample->basic_size; offset += sizeof(PyObject *))
        initialise(field_at(instance, offset), nothing);
    remember_load(FIELD(type, PyTypeObject, tp_version_tag, MEMORY_FIXED),
                  word_constant((void *)(uintptr_t)sample->site.version));
    return instance;
}

/* The function that a sample's callable comes down to, once its type is known to be right. */
static ir_ref function_of(const jit_sample *sample, ir_ref callable)
{
    if (sample->kind == TARGET_CLASS)
        return word_constant(sample->site.value);
    guard_type(callable, sample->kind == TARGET_FUNCTION ? &PyFunction_Type : &PyMethod_Type);
    if (sample->kind == TARGET_FUNCTION)
        return callable;
    ir_ref function = load(FIELD(callable, PyMethodObject, im_func, MEMORY_FIXED));
    guard_type(function, &PyFunction_Type);
    return function;
}

static test matches_callee(const jit_sample *sample)
{
    ir_ref callable = slot_object(listed_slot(CALLABLE));
    if (sample->kind == TARGET_CLASS)
        return (test){IF_EQUAL, callable, word_constant(sample->type)};
    return has_code(function_of(sample, callable), sample->callee);
}

void guard_self(bool has_self)
{
    ir_ref self = builder.ip->form & FORM_NO_SELF ? word_constant(NULL) : slot_value(builder.ip->b + SELF);
    if (has_self)
        guard_not_null(self);
    else
        guard_as(EXIT_GUARD,
                 ir_at(self)->representation == AS_WORD ? (test){IF_EQUAL, self, word_constant(NULL)} : ALWAYS(false));
}

static void compile_call(const jit_sample *sample)
{
    binding bound;
    bool is_inlined = has_room_for(sample->callee);
    if (!bind(sample, &bound)) { /* an earlier case has used up the budget */
        leave_region(EXIT_GUARD);
        return;
    }
    ir_ref callable = slot_object(listed_slot(CALLABLE)), function = function_of(sample, callable), defaults = 0;
    guard_self(sample->has_self);
    if (sample->kind == TARGET_CLASS) {
        /* Another object may have the address of a class that has died. */
        guard_as(EXIT_GUARD, has_version(callable, sample->meta_version));
        guard(IF_EQUAL, load(FIELD(callable, PyTypeObject, tp_version_tag, MEMORY_FIXED)),
              word_constant((void *)(uintptr_t)sample->site.version));
    }
    guard_code(function, sample->callee);
    if (bound.uses_defaults) {
        guard_not_null(defaults = load_optional(FIELD(function, PyFunctionObject, func_defaults, MEMORY_FIXED)));
        guard(IF_EQUAL, length_of(defaults, &PyTuple_Type), int_constant(sample->site.number));
    }
    ir_ref frame = is_inlined ? 0 : check_room_for(sample->callee->unit);
    for (int i = 0; frame && i < builder.scope->end; i++) /* whatever could fail comes before the first change */
        box_at(i);
    ir_ref first = sample->kind == TARGET_CLASS          ? make_instance(sample)
                   : sample->kind == TARGET_BOUND_METHOD ? load(FIELD(callable, PyMethodObject, im_self, MEMORY_FIXED))
                                                         : 0;
    held arguments[MOST_INLINED_SLOTS];
    int count = sample->callee->unit->plain_arguments;
    for (int i = 0; i < count; i++) {
        int source = bound.sources[i];
        arguments[i] = source == FROM_FIRST ? borrowed(first)
                       : source == FROM_DEFAULTS
                           ? sequence_item(defaults, SEEN_TUPLE, int_constant(i - count + (int)sample->site.number))
                           : slot_pass(listed_slot(source));
    }
    held held_function = function == callable ? slot_pass(listed_slot(CALLABLE)) : borrowed(function);
    uint32_t flags = sample->kind == TARGET_CLASS ? FRAME_INITIALISES : 0;
    pop_operands();
    if (sample->kind == TARGET_CLASS)
        set_slot(builder.ip->b, owned(first));
    if (!frame) {
        enter(sample->callee, held_function, arguments, flags);
        return;
    }
    /* What is left is a class, which its instance holds too, or the names of the keywords, which the code does. */
    while (builder.dying_count)
        emit((ir_node){IR_RELEASE, .in = {builder.dying[--builder.dying_count]}});
    push_frame(frame, sample->callee, held_function, arguments, flags);
}

bool build_call(void)
{
    const jit_site *site = builder.site;
    if (!site->sample_count || site->is_varied)
        return false;
    if (site->samples->kind == TARGET_BUILTIN)
        return build_intrinsic();
    binding bound;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        if (sample->kind != site->samples->kind || sample->has_self != site->samples->has_self || !bind(sample, &bound))
            return false;
    }
    return for_each_sample(matches_callee, compile_call);
}
