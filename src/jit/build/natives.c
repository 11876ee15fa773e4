/* jit/build/natives.c: calls of functions and types that are written in C. */
#include "jit/build/builder.h"
#include "jit/intrinsics.h"
#include "jit/protocol.h"
#include "model/descriptor/native_call.h"

static const jit_sample *called;

ir_ref native_receiver(void)
{
    return called->kind == TARGET_BUILTIN_METHOD
               ? slot_object(builder.ip->b + SELF)
               : load(FIELD(slot_object(listed_slot(CALLABLE)), PyCFunctionObject, m_self, MEMORY_FIXED));
}

typedef struct {
    ir_ref values[MOST_ARGUMENTS + 1], names;
    int count, positional;
} argument_list;

/* Boxes the operands from `first` on. */
static argument_list arguments_from(int first)
{
    const vm_instruction *ip = builder.ip;
    argument_list self = {.count = ip->c - first - (ip->op == VM_CALL_KEYWORDS), .names = word_constant(NULL)};
    for (int i = 0; i < self.count; i++)
        slot_object(listed_slot(first + i));
    for (int i = 0; i < self.count; i++)
        self.values[i] = slot_object(listed_slot(first + i));
    if (ip->op == VM_CALL_KEYWORDS)
        self.names = slot_object(listed_slot(ip->c - 1));
    self.positional = self.count - (known_object(self.names) ? (int)Py_SIZE(known_object(self.names)) : 0);
    return self;
}

static void call_by_vector(const void *function, uint32_t changes, ir_ref first, const argument_list *list)
{
    ir_ref array = list->count ? gather(list->values, list->count, 0) : word_constant(NULL);
    finish(owned(call_out((outcall){function, changes, .arguments = {first, array, int_constant(list->positional), list->names}})));
}

static void call_anything(bool has_self)
{
    guard_self(has_self);
    slot_object(listed_slot(CALLABLE));
    argument_list list = arguments_from(has_self ? SELF : FIRST_ARGUMENT);
    call_by_vector(protocol_call, CHANGES_ANYTHING, slot_object(listed_slot(CALLABLE)), &list);
}

static void call_definition(const PyMethodDef *definition, uint32_t changes)
{
    native_receiver();
    argument_list list = arguments_from(FIRST_ARGUMENT);
    if (definition->ml_flags & METH_FASTCALL)
        call_by_vector(definition->ml_meth, changes, native_receiver(), &list);
    else
        finish(owned(call_out((outcall){definition->ml_meth, changes,
                                        .arguments = {native_receiver(), list.count ? list.values[0] : word_constant(NULL)}})));
}

/* Definitions and the objects of the other kinds are never freed. */
static const PyMethodDef *definition_of(const jit_sample *sample)
{
    return sample->kind == TARGET_BUILTIN_METHOD ? ((PyMethodDescrObject *)sample->site.value)->d_method
           : sample->kind == TARGET_BUILTIN      ? (PyMethodDef *)sample->site.value
                                                 : NULL;
}

static bool fits_convention(const jit_sample *sample)
{
    const PyMethodDef *definition = definition_of(sample);
    int count = builder.ip->c - FIRST_ARGUMENT, convention = definition ? definition->ml_flags & (CONVENTION_BITS | METH_STATIC) : 0;
    return !definition || convention == (METH_FASTCALL | METH_KEYWORDS) ||
           (builder.ip->op == VM_CALL &&
            (convention == METH_FASTCALL || (convention == METH_O && count == 1) || (convention == METH_NOARGS && !count)));
}

static test matches_native(const jit_sample *sample)
{
    ir_ref callable = slot_object(listed_slot(CALLABLE));
    if (sample->kind != TARGET_BUILTIN || sample->is_immortal)
        return (test){IF_EQUAL, callable, object_constant(sample->kind == TARGET_BUILTIN ? sample->name : sample->site.value)};
    guard_type(callable, &PyCFunction_Type);
    return (test){IF_EQUAL, load(FIELD(callable, PyCFunctionObject, m_ml, MEMORY_FIXED)), word_constant(sample->site.value)};
}

static void compile_native(const jit_sample *sample)
{
    const intrinsic *row = &intrinsics[sample->site.number];
    int count = builder.ip->c - FIRST_ARGUMENT, callable = listed_slot(CALLABLE);
    called = sample;
    if ((sample->kind != TARGET_BUILTIN || sample->is_immortal) && slot_is_consumed(callable)) {
        *slot_at(callable) = borrowed(object_constant(sample->kind == TARGET_BUILTIN ? sample->name : sample->site.value));
        state_changed();
    }
    guard_self(sample->has_self);
    if (sample->kind == TARGET_BUILTIN_METHOD && sample->site.version)
        guard_as(EXIT_GUARD, has_version(slot_value(builder.ip->b + SELF), sample->site.version));
    else if (sample->kind == TARGET_BUILTIN_METHOD)
        guard_type(slot_value(builder.ip->b + SELF), sample->type);
    if (row->build && builder.ip->op == VM_CALL && builder.site->standing < GENERIC && count >= row->least &&
        count <= row->most && (row->build(row->detail) || !builder.path))
        return;
    if (is_loud(builder.site) || !fits_convention(sample)) {
        leave_instruction_to_interpreter();
    } else if (sample->kind == TARGET_BUILTIN_TYPE) {
        argument_list list = arguments_from(FIRST_ARGUMENT);
        vectorcallfunc direct = ((PyTypeObject *)sample->site.value)->tp_vectorcall;
        call_by_vector(direct ? direct : protocol_call, row->changes, object_constant(sample->site.value), &list);
    } else {
        call_definition(definition_of(sample), row->changes);
    }
}

bool build_native_call(void)
{
    const jit_site *site = builder.site;
    const vm_instruction *ip = builder.ip;
    PyObject *names = ip->op == VM_CALL_KEYWORDS ? known_object(slot_value(listed_slot(ip->c - 1))) : NULL;
    if (!site->sample_count || site->is_varied || ip->c > MOST_ARGUMENTS ||
        (ip->op == VM_CALL_KEYWORDS && !(names && PyTuple_CheckExact(names) && Py_SIZE(names) < ip->c - FIRST_ARGUMENT)))
        return false;
    bool are_known = true;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        if (sample->kind < TARGET_BUILTIN || sample->has_self != site->samples->has_self)
            return false;
        are_known &= sample->kind == site->samples->kind && sample->kind != TARGET_CALLABLE &&
                     (i == 0 || sample->site.value != site->samples->site.value);
    }
    if (are_known)
        return for_each_sample(matches_native, compile_native);
    if (is_loud(site))
        return false;
    call_anything(site->samples->has_self);
    return true;
}
