/* jit/build/exceptions.c: exceptions that are raised and caught in one region, with no traceback and no frames made.
 *
 * While the handler runs, a virtual object stands where the interpreter keeps the exception that was being handled
 * before. It holds the new one and the variables of the inlined calls that this has ended. An exit raises the exception
 * again from those (rebuild.c), so whatever looks for the traceback finds it.
 *
 * Invariants:
 *  - That object is never made in compiled code. If something needs it, the exception is left to the interpreter.
 *  - Nothing else holds the exception when it is raised, or when its handler ends.
 *  - What would have died with a frame dies without a finalizer, so the moment cannot be told.
 */
#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "state/settle.h"
#include "types/tuple.h"
#include "vm/routines/routines.h"

/* Instances of the built-in classes that have no fields of their own. */

#define EXCEPTION_FIELD(self, member) FIELD(self, PyBaseExceptionObject, member, MEMORY_VOLATILE)

enum { MOST_UNMADE_ARGUMENTS = 4 };

static bool is_unmade_exception(ir_ref value)
{
    return ir_is_virtual(value) && !ir_layout_of(value)->is_class && PyExceptionClass_Check(known_type(value));
}

bool build_exception(const PyTypeObject *type)
{
    const PyTypeObject *root = (PyTypeObject *)PyExc_BaseException;
    int count = builder.ip->c - FIRST_ARGUMENT;
    if (type->tp_vectorcall != root->tp_vectorcall || type->tp_dealloc != root->tp_dealloc ||
        type->tp_basicsize != root->tp_basicsize || builder.ip->op != VM_CALL || count > MOST_UNMADE_ARGUMENTS)
        return false;
    held items[MOST_UNMADE_ARGUMENTS];
    for (int i = 0; i < count; i++)
        items[i] = slot_pass(listed_slot(FIRST_ARGUMENT + i));
    held arguments = count ? make_tuple(items, count) : borrowed(object_constant(tuple_empty()));
    ir_ref self = make_plain(type, sizeof(PyBaseExceptionObject));
    for (int i = 0; i < ir_layout_of(self)->count; i++)
        set_field_at(field_index(self, i), (held){word_constant(NULL), HOLD_WORD}, MEMORY_VOLATILE);
    set_field(EXCEPTION_FIELD(self, args), arguments);
    return finish(as_held(self));
}

bool build_exception_arguments(void)
{
    ir_ref self = slot_value(builder.ip->b);
    return is_unmade_exception(self) && loads_plain_attribute("args") &&
           finish(as_held(load(EXCEPTION_FIELD(self, args))));
}

bool build_exception_match(void)
{
    test matches;
    return test_classes(quiet_catches, slot_value(builder.ip->b - 1), listed_slot(0), &matches) &&
           finish(borrowed(bool_of(matches)));
}

/* Raising and catching. */

typedef struct {
    vm_instruction *source; /* which has raised */
    int thrower;            /* its frame */
    scope *catcher;
    vm_instruction *position; /* of the catcher */
    const vm_catch *handler;
    int field_count;
} throw_plan;

static bool is_handling(ir_ref value) { return ir_is_virtual(value) && ir_layout_of(value)->kind == LAYOUT_HANDLING; }
static int first_temporary(const scope *self) { return self->base + (int)self->unit->variable_count; }

static const vm_catch *handler_at(const scope *self, const vm_instruction *ip)
{
    return vm_find_catch(self->unit, vm_place_of(self->unit, ip)->offset);
}

static vm_instruction *handler_start(const throw_plan *self)
{
    return &self->catcher->unit->instructions[self->handler->target];
}

/* Follows an exception outwards from `position`, in the present scope. */
static bool find_catcher(throw_plan *self)
{
    for (self->catcher = builder.scope; !(self->handler = handler_at(self->catcher, self->position));) {
        const ir_frame *frame = &graph.frames[self->catcher->frame];
        if (!self->catcher->caller || frame->flags)
            return false;
        self->field_count += ENDED_VARIABLES + (int)self->catcher->unit->variable_count;
        self->position = frame->call;
        self->catcher = self->catcher->caller;
    }
    vm_instruction *start = handler_start(self);
    return start->op == VM_ROUTINE + OP_PUSH_EXC_INFO && start > self->position && !self->handler->wants_offset &&
           self->field_count <= MOST_FIELDS && graph.node_count < NODE_BUDGET &&
           profile_site(self->catcher->profile, start)->runs >= jit_limits.rare_below;
}

static bool plan_throw(throw_plan *self)
{
    *self = (throw_plan){builder.ip, builder.scope->frame, .position = builder.ip, .field_count = 1};
    return !builder.site->needs_traceback && !builder.dying_count && !builder.path->is_dead && find_catcher(self);
}

bool can_catch(void) { return plan_throw(&(throw_plan){0}); }

static void guard_unnoticed(ir_exit_kind kind, held value)
{
    for (int i = 0; value.hold == HOLD_VIRTUAL && !is_handling(value.value) && i < ir_layout_of(value.value)->count;
         i++)
        guard_unnoticed(kind, *held_at(field_index(value.value, i)));
    if (value.hold == HOLD_OWNED && may_finalize(value, false))
        guard_as(kind, negated(is_null(call_c(AS_WORD, quiet_if_unnoticed, value.value, 0, 0))));
}

/* Visits the temporaries that unwinding releases, in its order. */
static void each_lost(const throw_plan *plan, void (*visit)(int index))
{
    vm_instruction *at = builder.ip;
    for (const scope *each = builder.scope; each != plan->catcher->caller; each = each->caller) {
        const vm_place *place = vm_place_of(each->unit, at);
        int first = first_temporary(each);
        for (int i = each->end; i-- > first + (each == plan->catcher ? plan->handler->depth : 0);) {
            if (held_at(i)->hold == HOLD_IN_FRAME && vm_place_owns(place, i - first))
                own_at(i);
            visit(i);
        }
        at = graph.frames[each->frame].call;
    }
}

static bool is_raise(void) { return builder.ip->op == VM_ROUTINE + OP_RAISE_VARARGS; }

static void check_lost(int index)
{
    if (!is_raise() || !builder.ip->c || index != builder.scope->base + builder.ip->b)
        guard_unnoticed(EXIT_GUARD, *held_at(index));
}

static void check_lost_in_failure(int index) { guard_unnoticed(EXIT_FAILED, *held_at(index)); }

static void drop_lost(int index)
{
    mark_dying(*held_at(index));
    *held_at(index) = (held){0};
}

static void count_handlers(int change)
{
    address count = {word_constant(&compiled_handlers), .memory = MEMORY_VOLATILE};
    initialise(count, compute(IR_ADD, load(count), int_constant(change)));
}

/* Drops the temporaries that the handler does not keep, and returns the index of the first that it is given. */
static int unwind_temporaries(const throw_plan *plan)
{
    each_lost(plan, drop_lost);
    int first = first_temporary(plan->catcher);
    for (int i = 0; i < plan->handler->depth; i++) {
        if (!vm_place_owns(vm_place_of(plan->catcher->unit, plan->position), i))
            *held_at(first + i) = borrowed(object_constant(Py_None));
    }
    state_changed();
    return first + plan->handler->depth;
}

/* Ends the present path, which goes on in the handler, past its PUSH_EXC_INFO. `fields` has the first `count`, and the
 * present scope ends at `last_offset`. */
static void throw(const throw_plan *plan, held *fields, int count, ir_ref last_offset)
{
    int given = unwind_temporaries(plan);
    for (const scope *each = builder.scope; each != plan->catcher; each = each->caller) {
        fields[count + ENDED_FUNCTION] = take_at(each->base - 1);
        fields[count + ENDED_OFFSET] = (held){each == builder.scope ? last_offset : int_constant(-1), HOLD_WORD};
        count += ENDED_VARIABLES;
        for (int i = each->base; i < first_temporary(each); i++)
            fields[count++] = take_at(i);
    }
    ir_ref self = make_virtual((ir_layout){&PyBaseObject_Type, plan->source, .kind = LAYOUT_HANDLING, .count = count,
                                           .thrower = plan->thrower, .catcher = plan->catcher->frame});
    for (int i = 0; i < count; i++)
        set_field_at(field_index(self, i), fields[i], MEMORY_VOLATILE);
    *held_at(given) = as_held(self);
    *held_at(given + 1) = as_held(fields[0].value);
    build_handler(plan->catcher, plan->position, handler_start(plan));
}

static void throw_new(const throw_plan *plan, held exception)
{
    held fields[MOST_FIELDS] = {exception};
    count_handlers(1);
    throw(plan, fields, 1, int_constant(-1));
}

/* The index of the temporary that stands for the exception which the present scope is handling, or -1. */
static int find_handling(void)
{
    int index = builder.scope->end - 1;
    while (index >= first_temporary(builder.scope) && !is_handling(held_at(index)->value))
        index--;
    return index >= first_temporary(builder.scope) ? index : -1;
}

static ir_ref exception_in(ir_ref handling) { return held_at(field_index(handling, 0))->value; }

/* The offset that a frame goes back to when an instruction raises again. */
static ir_ref offset_after(const vm_instruction *ip)
{
    return ip->op == VM_ROUTINE + OP_RERAISE && ip->argument
               ? unbox_int(slot_value(ip->b - (int)ip->argument))
               : int_constant(vm_place_of(builder.scope->unit, ip)->offset);
}

/* Raising the exception that is being handled leads to the code that ends the handling. */
bool build_reraise(void)
{
    vm_instruction *ip = builder.ip;
    int index = find_handling();
    throw_plan plan = {.catcher = builder.scope, .position = ip, .handler = handler_at(builder.scope, ip)};
    if (index < 0 || !plan.handler || first_temporary(builder.scope) + plan.handler->depth <= index ||
        !plan.handler->wants_offset || handler_start(&plan) <= ip ||
        (ip->c && slot_value(listed_slot(0)) != exception_in(held_at(index)->value)))
        return false;
    ir_ref offset = offset_after(ip);
    each_lost(&plan, check_lost);
    int given = unwind_temporaries(&plan);
    *held_at(given) = as_held(offset);
    *held_at(given + 1) = as_held(exception_in(held_at(index)->value));
    release_dying_for_now();
    end_instruction(handler_start(&plan));
    return true;
}

/* A POP_EXCEPT and the RERAISE that follows it. */
static bool build_passing_on(ir_ref self)
{
    const ir_layout *layout = ir_layout_of(self);
    vm_instruction *next = builder.ip + 1;
    throw_plan plan = {(vm_instruction *)layout->detail, layout->thrower, .position = next,
                       .field_count = layout->count};
    if (slot_value(instruction_listed_slot(next, 0)) != exception_in(self) || !find_catcher(&plan))
        return false;
    EACH_INDEX(i) {
        if (held_at(i)->value == self &&
            i < first_temporary(builder.scope) + (plan.catcher == builder.scope ? plan.handler->depth : 0))
            return false;
    }
    ir_ref offset = offset_after(next);
    each_lost(&plan, check_lost);
    held fields[MOST_FIELDS];
    memcpy(fields, held_at(layout->first), layout->count * sizeof(held));
    vacate(layout);
    EACH_INDEX(i) {
        if (held_at(i)->value == self)
            *held_at(i) = (held){0};
    }
    throw(&plan, fields, layout->count, offset);
    return true;
}

bool build_raise(void)
{
    throw_plan plan;
    if (!builder.ip->c)
        return build_reraise();
    if (build_end_of_iterator())
        return true;
    if (builder.ip->c != 1 || !plan_throw(&plan))
        return false;
    int slot = listed_slot(0);
    bool is_instance = slot_at(slot)->hold == HOLD_OWNED && slot_is_consumed(slot);
    bool is_unmade = is_unmade_exception(slot_at(slot)->value) && slot_is_consumed(slot);
    EACH_INDEX(i)
        is_unmade &= held_at(i)->value != slot_at(slot)->value || held_at(i) == slot_at(slot);
    if (!is_instance && !is_unmade && slot_at(slot)->hold > HOLD_BORROWED)
        return false;
    each_lost(&plan, check_lost);
    if (is_unmade) {
        throw_new(&plan, slot_pass(slot));
        return true;
    }
    ir_ref made = call_c(AS_WORD, is_instance ? quiet_if_throwable : quiet_make_exception, slot_value(slot), 0, 0);
    guard_not_null(made);
    ir_at(made)->flags &= ~IR_MAY_BE_NULL;
    throw_new(&plan, is_instance ? slot_pass(slot) : owned(made));
    return true;
}

void catch_failure(test succeeds)
{
    throw_plan plan;
    if (!builder.site->raising_runs || !plan_throw(&plan)) {
        guard_as(EXIT_FAILED, succeeds);
        return;
    }
    path *failed = branch(succeeds), *present = builder.path;
    if (!failed)
        return;
    switch_to(failed);
    ir_place(failed->block);
    each_lost(&plan, check_lost_in_failure);
    ir_ref exception = call_c(AS_WORD, quiet_take_raised, 0, 0, 0);
    guard_as(EXIT_FAILED, negated(is_null(exception)));
    ir_at(exception)->flags &= ~IR_MAY_BE_NULL;
    throw_new(&plan, owned(exception));
    switch_to(present);
}

/* Whether the next instruction clears this variable, as at the end of `except ... as name`. */
static bool is_about_to_be_cleared(int index)
{
    const vm_instruction *next = builder.ip + 1;
    return next->op == VM_MOVE && (next->form & FORM_CONSTANT) && (next->form & FORM_TO_VARIABLE) &&
           builder.scope->base + next->a == index;
}

bool build_end_of_handler(void)
{
    ir_ref self = slot_value(listed_slot(0));
    if (!is_handling(self))
        return false;
    if (builder.ip[1].op == VM_ROUTINE + OP_RERAISE)
        return build_passing_on(self);
    secure(true);
    int first = field_index(self, 0), references = 0;
    ir_ref exception = held_at(first)->value;
    EACH_INDEX(i) {
        if (held_at(i)->value == self && i != builder.scope->base + listed_slot(0))
            return false;
        if (held_at(i)->value != exception)
            continue;
        if (i != first && !is_about_to_be_cleared(i))
            return false;
        references += held_at(i)->hold != HOLD_BORROWED;
    }
    if (!ir_is_virtual(exception))
        guard(IF_EQUAL, load(FIELD(exception, PyObject, ob_refcnt, MEMORY_VOLATILE)), bits_constant(references));
    for (int i = 1; i < ir_layout_of(self)->count; i++)
        guard_unnoticed(EXIT_GUARD, *held_at(first + i));
    count_handlers(-1);
    return finish_without_result();
}

void refuse_to_make_handling(const ir_layout *layout)
{
    if (builder.path->is_dead)
        return;
    profile_site(graph.frames[layout->thrower].profile, (vm_instruction *)layout->detail)->needs_traceback = true;
    builder.must_restart = true;
}
