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
    finish(owned(call_out(
        (outcall){function, changes, .arguments = {first, array, int_constant(list->positional), list->names}})));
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
    if (!called->site.number) /* an extension may replace the function, as those that stop the clock for tests do */
        guard(IF_EQUAL, load(FIELD(word_constant(definition), PyMethodDef, ml_meth, MEMORY_FIXED)),
              word_constant(definition->ml_meth));
    native_receiver();
    argument_list list = arguments_from(FIRST_ARGUMENT);
    if (definition->ml_flags & METH_FASTCALL)
        call_by_vector(definition->ml_meth, changes, native_receiver(), &list);
    else
        finish(owned(
            call_out((outcall){definition->ml_meth, changes,
                               .arguments = {native_receiver(), list.count ? list.values[0] : word_constant(NULL)}})));
}

/* Definitions and the objects of the other kinds are never freed. */
static const PyMethodDef *definition_of(const jit_sample *sample)
{
    return sample->kind == TARGET_BUILTIN_METHOD ? ((PyMethodDescrObject *)sample->site.value)->d_method
           : sample->kind == TARGET_BUILTIN      ? (PyMethodDef *)sample->site.value
                                                 : NULL;
}

static bool can_call_directly(const jit_sample *sample)
{
    const PyMethodDef *definition = definition_of(sample);
    int count = builder.ip->c - FIRST_ARGUMENT,
        convention = definition ? definition->ml_flags & (CONVENTION_BITS | METH_STATIC) : 0;
    if (definition && !is_built_in(definition->ml_meth))
        return false;
    return !definition || convention == (METH_FASTCALL | METH_KEYWORDS) ||
           (builder.ip->op == VM_CALL && (convention == METH_FASTCALL || (convention == METH_O && count == 1) ||
                                          (convention == METH_NOARGS && !count)));
}

bool native_is_constant(const jit_sample *sample) { return sample->kind != TARGET_BUILTIN || sample->is_immortal; }

static ir_ref constant_callable(const jit_sample *sample)
{
    return object_constant(sample->kind == TARGET_BUILTIN ? sample->name : sample->site.value);
}

void match_native(const jit_sample *sample)
{
    int slot = listed_slot(CALLABLE);
    ir_ref callable = slot_object(slot);
    if (native_is_constant(sample)) {
        expect((test){IF_EQUAL, callable, constant_callable(sample)});
    } else {
        guard_type(callable, &PyCFunction_Type);
        expect((test){IF_EQUAL, load(FIELD(callable, PyCFunctionObject, m_ml, MEMORY_FIXED)),
                      word_constant(sample->site.value)});
    }
    if (!builder.path)
        return;
    if (native_is_constant(sample) && slot_is_consumed(slot))
        put_slot(slot, borrowed(constant_callable(sample)));
    guard_self(sample->has_self);
    if (sample->kind == TARGET_BUILTIN_METHOD) {
        ir_ref self = slot_value(builder.ip->b + SELF);
        expect(sample->site.version ? has_version(self, sample->site.version)
                                    : (test){IF_EQUAL, type_of(self), word_constant(sample->type)});
    }
}

void call_native(const jit_sample *sample)
{
    uint32_t changes = intrinsics[sample->site.number].changes;
    called = sample;
    if (sample->kind == TARGET_BUILTIN_TYPE) {
        argument_list list = arguments_from(FIRST_ARGUMENT);
        vectorcallfunc direct = ((PyTypeObject *)sample->site.value)->tp_vectorcall;
        call_by_vector(direct ? direct : protocol_call, direct ? changes : (uint32_t)CHANGES_ANYTHING,
                       constant_callable(sample), &list);
    } else {
        call_definition(definition_of(sample), changes);
    }
}

static void compile_native(const jit_sample *sample)
{
    const intrinsic *row = &intrinsics[sample->site.number];
    int count = builder.ip->c - FIRST_ARGUMENT;
    called = sample;
    if (sample->kind == TARGET_OBJECT_INIT)
        finish(borrowed(object_constant(Py_None)));
    else if (row->build && builder.ip->op == VM_CALL && builder.site->standing < GENERIC && count >= row->least &&
             count <= row->most && (row->build(row->detail) || !builder.path))
        return;
    else if (sample->kind == TARGET_BUILTIN_TYPE && build_exception((PyTypeObject *)sample->site.value))
        return;
    else if (is_loud() || !can_call_directly(sample))
        leave_instruction_to_interpreter();
    else
        call_native(sample);
}

/* Whether the interpreter makes the call by way of C, whatever that comes down to. */
static bool sample_runs_in_c(const jit_sample *sample)
{
    return sample->kind >= TARGET_BUILTIN || sample->kind == TARGET_BARE_CLASS || sample->kind == TARGET_NEW;
}

bool build_native_call(void)
{
    const jit_site *site = builder.site;
    const vm_instruction *ip = builder.ip;
    PyObject *names = ip->op == VM_CALL_KEYWORDS ? known_object(slot_value(listed_slot(ip->c - 1))) : NULL;
    if (!site->sample_count || site->is_varied || ip->c > MOST_ARGUMENTS || ip->op == VM_CALL_SPREAD ||
        (ip->op == VM_CALL_KEYWORDS &&
         !(names && PyTuple_CheckExact(names) && Py_SIZE(names) < ip->c - FIRST_ARGUMENT)))
        return false;
    bool are_known = true;
    for (int i = 0; i < site->sample_count; i++) {
        const jit_sample *sample = &site->samples[i];
        if (!sample_runs_in_c(sample) || sample->has_self != site->samples->has_self)
            return false;
        are_known &=
            sample->kind == site->samples->kind && sample->kind >= TARGET_BUILTIN && sample->kind < TARGET_CALLABLE;
    }
    if (are_known)
        return for_each_sample(match_native, compile_native);
    if (is_loud())
        return false;
    call_anything(site->samples->has_self);
    return true;
}
