/* jit/record.c: notes what an instruction's operands are, just before it runs. */
#include "jit/consumer.h"
#include "jit/quiet.h"
#include "jit/samples/samples.h"
#include "model/type.h"
#include "types/iterator/iterator.h"
#include "vm/ops/operands.h"
#include "vm/ops/specials.h"
#include "vm/routines/routines.h"

uint32_t profile_clock;

static void note_change_if(jit_site *site, bool has_changed)
{
    if (has_changed)
        site->changed_at = ++profile_clock;
}

void profile_note_callback(jit_site *site)
{
    note_change_if(site, !site->calls_back);
    site->calls_back = true;
}

static void note_sort(jit_site *site, int operand, sort_set sort)
{
    note_change_if(site, (site->seen[operand] & sort) != sort);
    site->seen[operand] |= sort;
}

static void note(jit_site *site, int operand, PyObject *value)
{
    note_sort(site, operand, value ? profile_sort_of(value) : 0);
}

static bool are_alike(const jit_sample *a, const jit_sample *b)
{
    /* A function is known by its code alone. */
    return a->kind == b->kind && a->has_self == b->has_self && a->callee == b->callee && a->shape == b->shape &&
           a->site.version == b->site.version && a->site.number == b->site.number && a->site.word == b->site.word &&
           a->meta_version == b->meta_version && a->type == b->type &&
           (a->name == b->name || a->kind == TARGET_BUILTIN) &&
           (a->is_immortal == b->is_immortal || a->kind != TARGET_STOP) &&
           memcmp(&a->spread, &b->spread, sizeof a->spread) == 0;
}

/* A sample of a type or a namespace that has changed since can never match again. */
static bool is_outdated_by(const jit_sample *old, const jit_sample *sample)
{
    return sample->kind == TARGET_GLOBAL ||
           (old->type && old->type == sample->type && old->site.version != sample->site.version);
}

static void add_sample(jit_site *site, jit_sample sample)
{
    int kept = 0;
    for (int i = 0; i < site->sample_count; i++) {
        if (are_alike(&site->samples[i], &sample))
            return;
        jit_sample *known = &site->samples[i];
        if (sample.kind == PLAN_SLOT && known->kind == PLAN_SLOT && known->site.version == sample.site.version &&
            known->site.number == sample.site.number && known->name == sample.name) {
            note_change_if(site, !known->has_many_shapes);
            known->has_many_shapes = true;
            return;
        }
    }
    for (int i = 0; i < site->sample_count; i++) {
        if (is_outdated_by(&site->samples[i], &sample))
            profile_release(site->samples[i].callee);
        else
            site->samples[kept++] = site->samples[i];
    }
    site->is_varied &= kept == site->sample_count;
    site->sample_count = kept;
    if (kept == MOST_SAMPLES && !site->has_overflowed) { /* the old ones may be of a phase that is over */
        site->has_overflowed = true;
        while (kept)
            profile_release(site->samples[site->sample_count = --kept].callee);
    }
    jit_sample *samples = kept < MOST_SAMPLES ? realloc(site->samples, (kept + 1) * sizeof sample) : NULL;
    note_change_if(site, samples || !site->is_varied);
    if (!samples) {
        site->is_varied = true;
        return;
    }
    if (sample.callee)
        sample.callee->references++;
    site->samples = samples;
    memmove(samples + 1, samples, site->sample_count++ * sizeof sample); /* the newest is tried first */
    samples[0] = sample;
}

/* The sorts of what an enumerate or a zip draws on follow its own. */
static void note_iterator(jit_site *site, PyObject *iterator)
{
    int operand = 0;
    note(site, operand++, iterator);
    if (Py_IS_TYPE(iterator, &PyEnum_Type))
        note(site, operand++, iterator = ((enumerate_object *)iterator)->iterator);
    if (!Py_IS_TYPE(iterator, &PyZip_Type))
        return;
    PyObject *inner = ((zip_object *)iterator)->iterators;
    bool is_pair = PyTuple_GET_SIZE(inner) == 2 && !((zip_object *)iterator)->strict;
    note(site, operand, is_pair ? PyTuple_GET_ITEM(inner, 0) : Py_None);
    note(site, 2, is_pair ? PyTuple_GET_ITEM(inner, 1) : Py_None);
}

static void note_run(jit_profile *self, jit_site *site)
{
    note_change_if(site, !site->runs);
    self->length += !site->runs;
    site->runs += site->runs < UINT8_MAX;
}

static bool is_instance_of_class(PyObject *object) { return Py_TYPE(object)->_tp_traits & TYPE_IS_CLASS; }

static void note_unsampled(jit_site *site)
{
    note_change_if(site, !site->has_unsampled && site->sample_count);
    site->has_unsampled = true;
}

/* `self` and `other` are in the order of the method's parameters. */
static void note_method(jit_site *site, PyObject *self, PyObject *other, special_method method)
{
    if (method.function)
        add_sample(site, sample_special(self, other, method));
    else
        note_unsampled(site);
}

static void note_special(jit_site *site, PyObject *self, PyObject *name, uint32_t flags)
{
    note_method(site, self, NULL, (special_method){type_special_function(Py_TYPE(self), name), flags});
}

static void note_operator(jit_site *site, PyObject *left, PyObject *right, special_method method)
{
    bool reflects = method.flags & FRAME_REFLECTS;
    note_method(site, reflects ? right : left, reflects ? left : right, method);
}

/* A generator is sure to be an iterator, so there is nothing to do with the answer. */
static void note_iterable(jit_site *site, vm_instruction *ip, PyObject *object)
{
    PyObject *function = type_special_function(Py_TYPE(object), NAME(__iter__));
    note(site, 0, object);
    if (function && (((PyCodeObject *)PyFunction_GET_CODE(function))->co_flags & CO_GENERATOR))
        note_special(site, object, NAME(__iter__), 0);
    else if (ip->op == VM_GET_ITERATOR)
        note_special(site, object, NAME(__iter__), FRAME_OPERATES);
    else
        note_unsampled(site);
}

static bool does_as_dict(PyTypeObject *type, PyObject *name)
{
    PyObject *method = type_lookup(type, name);
    return method == type_lookup(&PyDict_Type, name) || method == type_lookup(&PyODict_Type, name);
}

static void record_item(jit_site *site, vm_instruction *ip, PyObject *container, PyObject *key)
{
    if (ip->op == VM_GET_ITEM && PyDict_Check(container) && !quiet_dict_find((PyDictObject *)container, key))
        note(site, 2, Py_None);
    PyObject *name = ip->op == VM_GET_ITEM   ? NAME(__getitem__)
                     : ip->op == VM_SET_ITEM ? NAME(__setitem__)
                                             : NAME(__contains__);
    if (profile_sort_of(container) == SEEN_DICT_SUBCLASS && does_as_dict(Py_TYPE(container), name))
        add_sample(site, sample_dict(ip->op, container));
    else
        note_special(site, container, name, ip->op == VM_TEST_MEMBER ? FRAME_OPERATES : 0);
}

static void record_operator(jit_site *site, vm_instruction *ip, PyObject *left, PyObject *right)
{
    special_method method = special_for_operator(ip->operation, left, right);
    if (!method.function && !is_instance_of_class(left) &&
        (!is_built_in(Py_TYPE(left)) || !is_built_in(Py_TYPE(right))))
        add_sample(site, (jit_sample){.kind = TARGET_PYTHON}); /* numpy looks at who has called it */
    else
        note_operator(site, left, right, method);
}

static void record_comparison(jit_site *site, vm_instruction *ip, PyObject *left, PyObject *right)
{
    special_method method = special_for_comparison(ip->operation, left, right);
    if (!method.function && ip->op == VM_TEST_COMPARE && (profile_sort_of(left) & (SEEN_OTHER | SEEN_NONE)))
        add_sample(site, sample_comparison(ip, left, right));
    else
        note_operator(site, left, right, method);
}

static void record_pair(jit_site *site, vm_instruction *ip, PyObject *left, PyObject *right)
{
    note(site, 0, left);
    note(site, 1, right);
    if (ip->op == VM_BINARY)
        record_operator(site, ip, left, right);
    else if (ip->op == VM_COMPARE || ip->op == VM_TEST_COMPARE)
        record_comparison(site, ip, left, right);
    else if (ip->op == VM_TEST_MEMBER)
        record_item(site, ip, right, left);
    else
        record_item(site, ip, left, right);
}

static void record_truth(jit_site *site, PyObject *value)
{
    special_method method = special_for_truth(value);
    note(site, 0, value);
    if (!method.function && profile_sort_of(value) == SEEN_OTHER)
        add_sample(site, sample_truth(value));
    else
        note_method(site, value, NULL, method);
}

static void record_step(jit_profile *self, jit_site *site, vm_instruction *ip, PyObject *iterator)
{
    note_iterator(site, iterator);
    note_special(site, iterator, NAME(__next__), FRAME_OPERATES);
    /* The interpreter unpacks the pairs of these in the same step. */
    vm_instruction *next = profile_original(ip) + 1;
    if ((site->seen[0] & (SEEN_ENUMERATE | SEEN_ZIP | SEEN_ITEM_ITERATOR)) &&
        (next->op == VM_UNPACK || next->op == VM_UNPACK_TO_VARIABLES)) {
        note_run(self, site + 1);
        note_sort(site + 1, 0, next->b == ip->a ? SEEN_TUPLE : 0);
    }
}

static sort_set resumer_of(const vm_frame *frame)
{
    uint32_t resumer = frame->flags & FRAME_RESUMERS;
    return resumer == FRAME_FROM_C                             ? RESUMED_BY_C
           : !resumer && frame->previous->ip->op == VM_ITERATE ? RESUMED_BY_LOOP
                                                               : 0;
}

void profile_record(jit_profile *self, vm_instruction *ip, vm_frame *frame)
{
    jit_site *site = profile_site(self, ip);
    if (site->is_stale)
        profile_forget_site(site);
    note_run(self, site);
    switch (ip->op) {
    case VM_LOAD_GLOBAL:
    case VM_LOAD_NAME:
    case VM_STORE_GLOBAL:
    case VM_STORE_NAME: add_sample(site, sample_global(ip, frame)); break;
    case VM_LOAD_ATTRIBUTE: add_sample(site, sample_load(operand_b(ip, frame), operand_name(ip, frame))); break;
    case VM_STORE_ATTRIBUTE: add_sample(site, sample_store(operand_b(ip, frame), operand_name(ip, frame))); break;
    case VM_LOAD_SUPER: add_sample(site, sample_super(ip, frame)); break;
    case VM_SET_ITEM: note(site, 2, frame->slots[ip->a]); FALLTHROUGH;
    case VM_BINARY:
    case VM_GET_ITEM:
    case VM_COMPARE:
    case VM_TEST_COMPARE:
    case VM_TEST_MEMBER: record_pair(site, ip, operand_b(ip, frame), operand_c(ip, frame, ip->form)); break;
    case VM_TEST_TRUTH: record_truth(site, operand_b(ip, frame)); break;
    case VM_NEGATE: note_special(site, operand_b(ip, frame), NAME(__neg__), FRAME_OPERATES); FALLTHROUGH;
    case VM_UNPACK:
    case VM_UNPACK_TO_VARIABLES: note(site, 0, operand_b(ip, frame)); break;
    case VM_YIELD:
        note(site, 0, operand_b(ip, frame));
        note_sort(site, 1, resumer_of(frame));
        break;
    case VM_GET_ITERATOR: note_iterable(site, ip, operand_b(ip, frame)); break;
    case VM_ROUTINE + OP_GET_YIELD_FROM_ITER: note_iterable(site, ip, listed(ip, frame, 0)); break;
    case VM_RETURN: /* the first operand is the frame's flags, or all bits if they vary */
        site->seen[0] = site->runs > 1 && site->seen[0] != frame->flags ? UINT32_MAX : frame->flags;
        note(site, 1, ip->form & FORM_CONSTANT ? ip->constant : operand_b(ip, frame));
        break;
    case VM_ITERATE: record_step(self, site, ip, operand_b(ip, frame)); break;
    case VM_CALL:
    case VM_CALL_KEYWORDS:
        if (Py_IS_TYPE(listed(ip, frame, CALLABLE), &consumer_type))
            break;
        for (int i = 0; i < 3 && i + FIRST_ARGUMENT < ip->c; i++)
            note(site, i, listed(ip, frame, i + FIRST_ARGUMENT));
        add_sample(site, sample_call(site, ip, frame));
        break;
    case VM_CALL_SPREAD: add_sample(site, sample_spread(ip, frame)); break;
    case VM_ROUTINE + OP_UNPACK_EX: note(site, 0, frame->slots[ip->b - 1]); break;
    case VM_ROUTINE + OP_RAISE_VARARGS:
        add_sample(site, sample_raised(ip->c == 1 ? listed(ip, frame, 0) : Py_None));
        break;
    case VM_ROUTINE + OP_LOAD_SPECIAL:
        add_sample(site, sample_context_method(frame->slots[ip->b - 1], context_method_name(ip->argument)));
        break;
    case VM_ROUTINE + OP_MAKE_FUNCTION: add_sample(site, sample_builtins(frame)); break;
    default: /* the last three operands */
        for (int first = Py_MAX(ip->c - 3, 0), i = first; ip->op >= VM_ROUTINE && i < ip->c; i++)
            note(site, i - first, listed(ip, frame, i));
    }
}
