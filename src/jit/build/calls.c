/* jit/build/calls.c: calls of Python functions, methods, classes and special methods. */
#include "jit/build/builder.h"
#include "jit/consumer.h"
#include "types/tuple.h"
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

static test has_code(ir_ref function, const jit_profile *callee)
{
    if (ir_is_virtual(function))
        return ALWAYS(ir_layout_of(function)->detail == callee->unit->code);
    return (test){IF_EQUAL, load(FIELD(function, function_object, unit, MEMORY_FIXED)), word_constant(callee->unit)};
}

/* The instruction's operands have been dealt with. */
static void enter(call_manner manner, jit_profile *callee, held function, const held *arguments, uint32_t flags)
{
    if (manner == CALL_INLINED)
        inline_scope(callee, function, arguments, parameter_count(callee->unit), callee->unit->instructions, flags);
    else
        call_subroutine(callee, function, arguments, flags);
}

/* Special methods and getters. */

bool can_call_method(const jit_profile *callee, int count)
{
    return manner_of_calling(callee) >= CALL_INLINED && callee->unit->plain_arguments == count;
}

void call_method(ir_ref function, jit_profile *callee, const int *slots, int count)
{
    const vm_instruction *ip = builder.ip;
    call_manner manner = manner_of_calling(callee);
    if (manner < CALL_INLINED) { /* an earlier case has used up the budget */
        leave_region(EXIT_GUARD);
        return;
    }
    guard_as(EXIT_GUARD, has_code(function, callee));
    guard_depth();
    /* An operator keeps its operands until it has returned, in case the other one must be asked. */
    bool is_operator = ip->op == VM_BINARY;
    int sources[3];
    for (int i = 0; i < count; i++) {
        sources[i] = slots[i] >= 0 ? slots[i] : ip->form & FORM_CONSTANT ? -1 : ip->c;
        if (manner == CALL_NATIVELY && sources[i] >= 0)
            prepare_argument(callee, builder.scope->base + sources[i], is_operator || !slot_is_consumed(sources[i]));
    }
    held arguments[3];
    for (int i = 0; i < count; i++) {
        arguments[i] = sources[i] >= 0 ? (is_operator ? as_held(slot_value(sources[i])) : slot_pass(sources[i]))
                       : manner == CALL_INLINED ? constant_operand(ip->constant)
                                                : borrowed(object_constant(ip->constant));
    }
    if (!is_operator)
        pop_operands();
    enter(manner, callee, borrowed(function), arguments, is_operator ? FRAME_OPERATES : 0);
}

static int special_argument_count(void)
{
    int op = builder.ip->op;
    return op == VM_SET_ITEM ? 3 : op == VM_GET_ITEM || op == VM_BINARY ? 2 : 1;
}

static int receiver_slot(void) { return builder.ip->op >= VM_ROUTINE ? listed_slot(0) : builder.ip->b; }

static void match_first(const jit_sample *sample)
{
    expect(has_version(slot_view(receiver_slot()), sample->site.version));
    if (builder.path && sample->site.number)
        expect(has_version(second_value(), sample->site.number));
}

static void compile_special(const jit_sample *sample)
{
    call_method(word_constant(sample->site.value), sample->callee, (int[]){receiver_slot(), -1, builder.ip->a},
                special_argument_count());
}

bool build_special_method(void)
{
    const jit_site *site = builder.site;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        if (sample->kind != TARGET_SPECIAL_METHOD || !can_call_method(sample->callee, special_argument_count()))
            return false;
    }
    return seen_only(site->seen[0], SEEN_OTHER | SEEN_TUPLE_SUBCLASS | SEEN_DICT_SUBCLASS) && site->sample_count &&
           !site->is_varied && for_each_sample(match_first, compile_special);
}

/* Calls. */

enum { FROM_NOWHERE = -1, FROM_FIRST = -2, FROM_DEFAULTS = -3, FROM_KEYWORD_DEFAULTS = -4, FROM_REST = -5 };
enum { LONGEST_REST = 8 };

/* For each parameter, the operand that fills it. */
typedef struct {
    call_manner manner;
    int sources[MOST_ARGUMENTS];
    int rest_start, rest_end; /* the operands that are left over for *args */
    bool uses_defaults;
} binding;

static int find_parameter(const PyCodeObject *code, PyObject *name)
{
    for (int i = code->co_posonlyargcount; i < code->co_argcount + code->co_kwonlyargcount; i++) {
        if (PyTuple_GET_ITEM(code->co_localsplusnames, i) == name)
            return i;
    }
    return -1;
}

static bool bind(const jit_sample *sample, binding *result)
{
    const vm_instruction *ip = builder.ip;
    if ((result->manner = manner_of_calling(sample->callee)) == CALL_NOT)
        return false;
    const PyCodeObject *code = sample->callee->unit->code;
    PyObject *names = ip->op == VM_CALL_KEYWORDS ? known_object(slot_value(listed_slot(ip->c - 1))) : NULL;
    if (ip->op == VM_CALL_KEYWORDS && (!names || !PyTuple_CheckExact(names)))
        return false;
    int named = names ? (int)PyTuple_GET_SIZE(names) : 0, end = ip->c - (names != NULL) - named, filled = 0;
    int first = sample->has_self ? SELF : FIRST_ARGUMENT, has_first = sample->kind != TARGET_FUNCTION;
    int count = parameter_count(sample->callee->unit);
    bool has_rest = code->co_flags & CO_VARARGS;
    result->rest_start = Py_MIN(end, first + code->co_argcount - has_first);
    result->rest_end = end;
    if (end < FIRST_ARGUMENT || has_first > code->co_argcount || end - result->rest_start > has_rest * LONGEST_REST ||
        (has_rest && (result->manner != CALL_INLINED || sample->kind == TARGET_CLASS)))
        return false;
    if (has_first)
        result->sources[filled++] = FROM_FIRST;
    for (int operand = first; operand < result->rest_start; operand++)
        result->sources[filled++] = operand;
    while (filled < count)
        result->sources[filled++] = FROM_NOWHERE;
    if (has_rest)
        result->sources[count - 1] = FROM_REST;
    for (int i = 0; i < named; i++) {
        int parameter = find_parameter(code, PyTuple_GET_ITEM(names, i));
        if (parameter < 0 || result->sources[parameter] != FROM_NOWHERE)
            return false;
        result->sources[parameter] = end + i;
    }
    result->uses_defaults = false;
    for (int i = 0; i < count; i++) {
        if (result->sources[i] != FROM_NOWHERE)
            continue;
        if (i < code->co_argcount - (int)sample->site.number)
            return false;
        result->sources[i] = i < code->co_argcount ? FROM_DEFAULTS : FROM_KEYWORD_DEFAULTS;
        result->uses_defaults |= i < code->co_argcount;
    }
    return true;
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
    ir_ref callable = slot_view(listed_slot(CALLABLE));
    if (sample->kind == TARGET_CLASS)
        return word_constant(sample->site.value);
    guard_type(callable, sample->kind == TARGET_FUNCTION ? &PyFunction_Type : &PyMethod_Type);
    if (sample->kind == TARGET_FUNCTION)
        return callable;
    ir_ref function = load(FIELD(callable, PyMethodObject, im_func, MEMORY_FIXED));
    guard_type(function, &PyFunction_Type);
    return function;
}

static void match_callee(const jit_sample *sample)
{
    expect(sample->kind == TARGET_CLASS
               ? (test){IF_EQUAL, slot_view(listed_slot(CALLABLE)), word_constant(sample->type)}
               : has_code(function_of(sample), sample->callee));
}

void guard_self(bool has_self)
{
    ir_ref self = builder.ip->form & FORM_NO_SELF ? word_constant(NULL) : slot_value(builder.ip->b + SELF);
    if (has_self)
        guard_not_null(self);
    else
        guard_as(EXIT_GUARD, is_null(self));
}

static void guard_class(const jit_sample *sample)
{
    /* Another object may have the address of a class that has died. */
    ir_ref type = word_constant(sample->type);
    guard_as(EXIT_GUARD, has_version(type, sample->meta_version));
    guard(IF_EQUAL, load(FIELD(type, PyTypeObject, tp_version_tag, MEMORY_FIXED)), bits_constant(sample->site.version));
}

/* Boxes what cannot be passed as it is to a call that is not inlined. */
static void box_operands(const jit_sample *sample, const binding *bound)
{
    slot_object(listed_slot(CALLABLE));
    for (int i = ROOT_BASE; bound->manner == CALL_PUSHED && i < builder.scope->end; i++)
        box_at(i);
    for (int i = 0; bound->manner == CALL_NATIVELY && i < parameter_count(sample->callee->unit); i++) {
        int slot = bound->sources[i] < 0 ? -1 : listed_slot(bound->sources[i]);
        if (slot >= 0)
            prepare_argument(sample->callee, builder.scope->base + slot, !slot_is_consumed(slot));
    }
}

/* Puts the defaults that the call needs among its arguments. */
static void find_defaults(const jit_sample *sample, const binding *bound, ir_ref function, held *arguments)
{
    const PyCodeObject *code = sample->callee->unit->code;
    ir_ref defaults = 0;
    if (bound->uses_defaults) {
        guard_not_null(defaults = load_optional(FIELD(function, PyFunctionObject, func_defaults, MEMORY_FIXED)));
        guard(IF_EQUAL, length_of(defaults, &PyTuple_Type), int_constant(sample->site.number));
    }
    for (int i = 0; i < parameter_count(sample->callee->unit) && !builder.path->is_dead; i++) {
        if (bound->sources[i] == FROM_DEFAULTS) {
            arguments[i] =
                sequence_item(defaults, SEEN_TUPLE, int_constant(i - code->co_argcount + (int)sample->site.number));
        } else if (bound->sources[i] == FROM_KEYWORD_DEFAULTS) {
            ir_ref table = ir_is_virtual(function)
                               ? word_constant(NULL)
                               : load_optional(FIELD(function, PyFunctionObject, func_kwdefaults, MEMORY_FIXED));
            guard_not_null(table);
            guard_type(table, &PyDict_Type);
            ir_ref place = look_up_name(table, PyTuple_GET_ITEM(code->co_localsplusnames, i));
            guard_not_null(place);
            arguments[i] = borrowed(load(value_at(place)));
        }
    }
}

static held gather_rest(const binding *bound)
{
    held items[LONGEST_REST];
    int count = bound->rest_end - bound->rest_start;
    for (int i = 0; i < count; i++)
        items[i] = slot_pass(listed_slot(bound->rest_start + i));
    return count ? make_tuple(items, count) : borrowed(object_constant(tuple_empty()));
}

static void compile_call(const jit_sample *sample)
{
    binding bound;
    if (!bind(sample, &bound)) { /* an earlier case has used up the budget */
        leave_region(EXIT_GUARD);
        return;
    }
    const vm_unit *unit = sample->callee->unit;
    bool is_class = sample->kind == TARGET_CLASS, is_inlined = bound.manner == CALL_INLINED;
    guard_self(sample->has_self);
    if (is_class)
        guard_class(sample);
    guard_as(EXIT_GUARD, has_code(function_of(sample), sample->callee));
    ir_ref frame = bound.manner == CALL_PUSHED ? check_room_for(unit) : 0;
    guard_depth();
    if (!is_inlined)
        box_operands(sample, &bound);
    ir_ref callable = slot_view(listed_slot(CALLABLE)), function = function_of(sample);
    held arguments[MOST_ARGUMENTS];
    find_defaults(sample, &bound, function, arguments);
    if (builder.path->is_dead)
        return;
    ir_ref first = sample->kind == TARGET_BOUND_METHOD    ? load(FIELD(callable, PyMethodObject, im_self, MEMORY_FIXED))
                   : !is_class                            ? 0
                   : is_inlined && !sample->has_finalizer ? make_instance(sample)
                                                          : make_real_object(make_instance(sample));
    for (int i = 0; i < parameter_count(unit); i++) {
        int source = bound.sources[i];
        if (source != FROM_DEFAULTS && source != FROM_KEYWORD_DEFAULTS)
            arguments[i] = source == FROM_FIRST  ? as_held(first)
                           : source == FROM_REST ? gather_rest(&bound)
                                                 : slot_pass(listed_slot(source));
    }
    held held_function = function == callable ? slot_pass(listed_slot(CALLABLE)) : as_held(function);
    pop_operands();
    if (is_class)
        put_slot(builder.ip->b, ir_is_virtual(first) ? as_held(first) : owned(first));
    if (!is_inlined && builder.dying_count) {
        /* A bound method, whose parts are counted first; or a class or the names of keywords, which others hold too. */
        held_function = owned(counted(held_function));
        for (int i = 0; sample->kind == TARGET_BOUND_METHOD && i < parameter_count(unit); i++)
            arguments[i] = arguments[i].hold == HOLD_BORROWED ? owned(counted(arguments[i])) : arguments[i];
        release_dying(NULL);
    }
    uint32_t flags = is_class ? FRAME_INITIALISES : 0;
    if (frame)
        push_frame(frame, sample->callee, held_function, arguments, flags);
    else
        enter(bound.manner, sample->callee, held_function, arguments, flags);
}

bool build_call(void)
{
    const jit_site *site = builder.site;
    if (known_type(slot_value(listed_slot(CALLABLE))) == &consumer_type)
        return consumer_of(builder.scope, builder.ip) && build_resume();
    if (!site->sample_count || site->is_varied)
        return false;
    if (site->samples->kind >= TARGET_BUILTIN)
        return build_native_call();
    binding bound;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        if (sample->kind != site->samples->kind || sample->has_self != site->samples->has_self || !bind(sample, &bound))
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
